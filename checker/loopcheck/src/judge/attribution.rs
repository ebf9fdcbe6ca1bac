//! What an outcome or a fault is due to: the standard's text with turns that take no time, or else only some engines,
//! or a long turn.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use loopcheck_host::{Assumption, Engine, Model, Quirks};
use loopcheck_search::Run;

use super::monitors::Judge;
use crate::explore::{Explored, Settings, explore};
use crate::load::{Directives, Program, QUIRKS};

const LONG_TURN: &str = "long-turn";
/// The search with short turns has fewer runs than the one that it is compared with, but not always fewer states.
const LEAST_STATES: usize = 10_000;
const MOST_TIME: Duration = Duration::from_secs(5);

fn engine_name(engine: Engine) -> &'static str {
    QUIRKS.into_iter().find(|named| named.1 == Quirks::Of(engine)).expect("each engine has a name").0
}

pub struct Attribution<'a> {
    directives: &'a Directives,
    settings: &'a Settings,
    interrupt: &'a AtomicBool,
    /// The same search with short turns, once it has been tried.
    short: Option<Option<Explored>>,
}

/// The plainest run that shows something, and the search that has it.
pub struct Plainest<'a, T> {
    pub explored: &'a mut Explored,
    pub shown: T,
    /// Empty if the text with short turns has it.
    pub only: Vec<&'static str>,
}

impl<'a> Attribution<'a> {
    pub fn new(directives: &'a Directives, settings: &'a Settings, interrupt: &'a AtomicBool) -> Self {
        Attribution { directives, settings, interrupt, short: None }
    }

    /// `run` shows something, as `shown` says. `find` looks for the same among the runs that a judge is given.
    pub fn plainest<'b, T>(
        &'b mut self,
        (program, explored): (&mut Program, &'b mut Explored),
        (run, claim, shown): (&Run, Option<(u32, bool)>, T),
        find: impl Fn(&Judge) -> Option<T>,
    ) -> Plainest<'b, T> {
        let run = explored.symbolic_run(run, claim);
        let (engines, is_long) = (run.engines(), explored.concretiser.needs_long_turns(&run) == Some(true));
        if engines.has(None) && !is_long {
            return Plainest { explored, shown, only: Vec::new() };
        }

        let (interrupt, all) = (self.interrupt, self.settings.model.engines());
        let ways = |explored: &Explored| -> Vec<_> {
            let judge = |engine| Judge { engine: Some(engine), ..Judge::new(explored, interrupt) };
            all.iter().filter_map(|engine| Some((engine, find(&judge(engine))?))).collect()
        };
        let names = |ways: &[(Option<Engine>, T)]| -> Vec<_> {
            let is_chosen = all.iter().count() == 1;
            ways.iter().map_while(|way| way.0.filter(|_| !is_chosen).map(engine_name)).collect()
        };
        let with_long_turns = ways(explored);
        let short = explored
            .system
            .assumptions
            .contains(&Assumption::LongTurn)
            .then(|| self.short(program, explored))
            .flatten();
        let with_short_turns = short.as_deref().map(ways).unwrap_or_default();
        match short {
            Some(short) if !with_short_turns.is_empty() => {
                let mut only = names(&with_short_turns);
                only.extend((!only.is_empty() && names(&with_long_turns).is_empty()).then_some(LONG_TURN));
                let (_, shown) = with_short_turns.into_iter().next().expect("there is one");
                Plainest { explored: short, shown, only }
            }
            _ => {
                let only = names(&with_long_turns).into_iter().chain(is_long.then_some(LONG_TURN)).collect();
                Plainest { explored, shown: with_long_turns.into_iter().next().map_or(shown, |way| way.1), only }
            }
        }
    }

    fn short(&mut self, program: &mut Program, long: &Explored) -> Option<&mut Explored> {
        let settings = Settings {
            model: Model { has_short_turns: true, ..self.settings.model },
            max_states: self.settings.max_states.min(LEAST_STATES.max(2 * long.graph.states())),
            max_time: self.settings.max_time.min(MOST_TIME),
            ..self.settings.clone()
        };
        self.short.get_or_insert_with(|| explore(program, self.directives, &settings).ok()).as_mut()
    }
}
