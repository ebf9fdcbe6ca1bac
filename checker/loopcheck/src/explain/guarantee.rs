//! What rests on the bound on lateness: the claims that hold only thanks to it, and the findings that it keeps away.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use loopcheck_host::{Assumption, Model, Platform};

use super::basis::schedules;
use super::margin::{Margins, seen};
use super::reasons::{Basis, Margin, NearFinding, Promise};
use crate::explore::{Explored, Goal, Settings, explore};
use crate::judge::{Judge, Verdict, assumes_more, findings};
use crate::load::{Directives, Program, Property, finding_name};
use crate::replay::template;

/// All this is extra, so the second search that decides it is kept short.
const STRICT_STATES: usize = 20_000;
const STRICT_TIME: Duration = Duration::from_secs(3);
/// It is not made at all after so much work that steers by the clock. With no bound, each deadline in that may have passed.
const MOST_TIMED_WORK: u64 = 100_000;
/// With no claim to decide, it is made only for a small program, and is shorter still.
const FEW_STATES: usize = 200;
const LITTLE_WORK: u64 = 20_000;
const STRICT_STATES_FOR_FINDINGS: usize = 400;
const MOST_NEAR_FINDINGS: usize = 3;

#[derive(Default)]
pub struct Guarantee {
    /// Whether the claim also holds under `--strict`, and rests on nothing that the environment can break.
    pub holds: Option<bool>,
    pub basis: Option<Basis>,
    pub margin: Option<Margin>,
}

impl From<bool> for Guarantee {
    fn from(holds: bool) -> Self {
        Guarantee { holds: Some(holds), ..Guarantee::default() }
    }
}

/// `explored` has every run that there is with no bound on lateness.
fn guaranteed(property: &Property, explored: &Explored, program: &Program) -> Guarantee {
    let world = &program.directives.surroundings;
    let is_told = !world.responses.is_empty() || !world.user.is_empty() || world.server.is_some();
    let by = match program.model.platform {
        _ if assumes_more(explored, program.model) || is_told || world.connections.is_some() => Promise::Assumptions,
        Platform::Browser => Promise::Standard,
        Platform::Node => Promise::Node,
    };
    // Without fairness, a run could stop short of what these promise. No standard says that it cannot.
    let promises_progress = matches!(
        property,
        Property::Eventually(_) | Property::Output(_) | Property::Terminates | Property::Deterministic
    );
    let basis = Basis {
        by,
        if_fair: promises_progress && explored.graph.transitions() > 1,
        schedules: schedules(explored).map(|count| count.to_string()),
        chain: Vec::new(),
        schedule: None,
    };
    Guarantee { holds: (by != Promise::Assumptions).then_some(true), basis: Some(basis), margin: None }
}

/// The search with no bound on lateness, which is made when it is first needed.
pub struct Strict<'a> {
    directives: &'a Directives,
    settings: Settings,
    /// Dropping the bound only adds runs, and adds none if the bound never excluded a turn or a reading.
    has_more_runs: bool,
    states: usize,
    explored: Option<Option<Explored>>,
}

impl<'a> Strict<'a> {
    pub fn new(directives: &'a Directives, settings: &Settings, bounded: &Explored) -> Self {
        let (states, system) = (bounded.graph.states(), &bounded.system);
        let is_timed = system.assumptions.contains(&Assumption::Clock) && settings.model.jitter.is_some();
        let settings = Settings {
            model: Model { jitter: None, ..settings.model },
            goal: Goal::All,
            max_states: settings.max_states.min(STRICT_STATES.max(10 * states)),
            max_time: settings.max_time.min(STRICT_TIME),
            ..settings.clone()
        };
        let explored = (is_timed && system.work > MOST_TIMED_WORK).then_some(None);
        Strict { directives, settings, has_more_runs: system.jitter_mattered || is_timed, states, explored }
    }

    fn explored(&mut self, program: &mut Program) -> Option<&mut Explored> {
        self.explored.get_or_insert_with(|| explore(program, self.directives, &self.settings).ok()).as_mut()
    }

    pub fn guarantee(
        &mut self,
        (program, bounded): (&mut Program, &Explored),
        (property, verdict): (&Property, Verdict),
        margins: &mut Margins,
    ) -> Option<Guarantee> {
        match verdict {
            Verdict::Fails | Verdict::Vacuous => return Some(false.into()),
            Verdict::Unknown => return None,
            _ if bounded.system.assumptions.contains(&Assumption::IntervalLevel) => return None,
            _ if property.is_existential() => return Some(true.into()),
            _ if bounded.system.assumptions.contains(&Assumption::LockHandsOver) => return None,
            _ if !self.has_more_runs => return Some(guaranteed(property, bounded, program)),
            _ => {}
        }
        let decide = |explored: &Explored| Judge::new(explored, &AtomicBool::new(false)).decide(property);
        let explored = self.explored(program)?;
        let judgement = decide(explored);
        match judgement.verdict {
            Verdict::Unknown => None,
            _ if explored.system.assumptions.contains(&Assumption::IntervalLevel) => None,
            Verdict::Holds => Some(guaranteed(property, explored, program)),
            _ => {
                let seen = |explored: &Explored| {
                    let judgement = decide(explored);
                    let run = judgement.run.map(|run| (run, judgement.is_of_exact_search));
                    (run.is_some() || judgement.verdict == Verdict::Holds).then_some(run)
                };
                let explored = explored.of_search(judgement.is_of_exact_search);
                let margin = judgement.run.and_then(|run| margins.jitter(program, (explored, &run), seen));
                Some(Guarantee { margin, ..false.into() })
            }
        }
    }

    /// The findings that only more lateness would bring.
    pub fn near_findings(
        &mut self,
        program: &mut Program,
        bounded: &Explored,
        margins: &mut Margins,
    ) -> Vec<NearFinding> {
        let is_cheap = self.explored.is_some() || self.states <= FEW_STATES && bounded.system.work <= LITTLE_WORK;
        if !(self.has_more_runs && is_cheap && bounded.is_whole() && self.settings.explained.is_some()) {
            return Vec::new();
        }
        self.settings.max_states = self.settings.max_states.min(STRICT_STATES_FOR_FINDINGS);
        let directives = self.directives;
        let Some(strict) = self.explored(program) else { return Vec::new() };
        let mut found = findings::of_graph(strict);
        found.retain(|(it, _)| {
            it.is_proven && !findings::is_expected(it.kind, directives) && seen(bounded, it) == Some(None)
        });
        let near = found.into_iter().take(MOST_NEAR_FINDINGS).filter_map(|(finding, run)| {
            let margin = margins.jitter(program, (strict, &run), |explored| seen(explored, &finding))?;
            let (kind, message) = (finding_name(finding.kind), template::shown(&finding.message));
            Some(NearFinding { kind, message, at: program.place(finding.at), margin })
        });
        near.collect()
    }
}
