//! One search of a program, started again whenever it loses a bet or meets a new module.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use loopcheck_host::{Bets, Leaning, Stop};
use loopcheck_script::Allowance;
use loopcheck_search::{Graph, Limits, Outcomes, Run};

use super::Settings;
use super::budget::{Budget, Spent};
use super::system::{Move, Observed, PageSystem};
use crate::load::{Directives, Program, Property};
use crate::problem::Problem;

pub struct Explored {
    pub graph: Graph<Move, Observed>,
    pub system: PageSystem,
    /// The claims on state, in the order in which labels number them.
    pub on_state: Vec<Property>,
    pub spent: Option<Spent>,
    /// Some run can go on only by turns that take no time, so it is the start of no fair run.
    pub time_stands_still: bool,
}

/// A slip in a selector would leave out every run in which the user acts, and with them their faults.
fn require_user_elements(system: &PageSystem, directives: &Directives) -> Result<(), Problem> {
    let is_lost = |&index: &usize| {
        system.leanings.contains(&Leaning::UserWaits(index)) && !system.leanings.contains(&Leaning::UserFinds(index))
    };
    let Some(index) = (0..directives.user_places.len()).find(is_lost) else { return Ok(()) };
    let message =
        format!("on no schedule does the page have an element for `@user {}`", directives.surroundings.user[index]);
    Err(Problem::at(directives.user_places[index].clone(), message))
}

impl Explored {
    pub fn new(program: &mut Program, directives: &Directives, settings: &Settings) -> Result<Self, Problem> {
        // The rest of the memory is for judging the graph.
        let budget = Budget::start(settings.max_time, settings.max_memory / 2);
        let allowance = Allowance {
            bytes: settings.max_memory / 6,
            interrupt: Arc::clone(&budget.interrupt),
            ..Allowance::default()
        };
        let stop_at = settings.first.then_some(Box::new(|observed: &Observed| !observed.findings.is_empty()) as Box<_>);
        let limits = Limits { max_states: settings.max_states, interrupt: Arc::clone(&budget.interrupt), stop_at };
        let on_state: Vec<_> = directives
            .claims
            .iter()
            .map(|claim| &claim.property)
            .filter(|property| property.expression().is_some())
            .cloned()
            .collect();
        let mut bets = Bets::default();
        loop {
            let (page, initial) = program.open(settings.model.jitter, bets)?;
            let mut system = PageSystem::new(page, initial, allowance.clone());
            let only_at_end = on_state.iter().map(|property| matches!(property, Property::Finally(_)));
            system.observers = program.observer_sources().zip(only_at_end).collect();
            let initial = system.initial();
            match loopcheck_search::explore(&mut system, initial, &limits) {
                Ok(graph) => {
                    if graph.is_complete() {
                        require_user_elements(&system, directives)?;
                    }
                    return Ok(Explored {
                        time_stands_still: graph.standstill().is_some(),
                        spent: budget.spent(),
                        graph,
                        system,
                        on_state,
                    });
                }
                Err(Stop::LostBet(left)) => bets = left,
                Err(Stop::NeedsModule { referrer, specifier, at }) => program.resolve(referrer, &specifier, at)?,
                Err(Stop::Unsupported { feature, at }) => {
                    return Err(Problem::at(program.place(at), format!("{feature} is not supported")));
                }
            }
        }
    }

    /// Whether what is not in the graph cannot happen.
    pub fn is_whole(&self) -> bool {
        self.graph.is_complete() && !self.time_stands_still
    }

    pub fn outcomes(&self, list: usize, interrupt: &AtomicBool) -> Outcomes {
        self.graph.outcomes(|observed| &observed.lines, list, interrupt)
    }

    /// A shortest run whose last turn shows this.
    pub fn first_run(&self, shows: impl Fn(&Observed) -> bool) -> Option<Run> {
        self.graph.first_uses().find(|(observed, _)| shows(observed)).map(|(_, edge)| self.graph.run_ending_with(edge))
    }
}
