//! Whether a claim that holds is promised by the standard, or rests on the bound on lateness.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use loopcheck_host::{Leaning, Model, Platform};

use super::why::{self, Margins};
use super::{Explored, Judge, Settings, caveats};
use crate::load::{Claim, Directives, Program, Property};
use crate::report::Verdict;
use crate::report::why::{Basis, Margin, Promise};

/// `guaranteed` is extra, so the second search that decides it is kept short.
const STRICT_STATES: usize = 20_000;
const STRICT_TIME: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Guarantee {
    /// Whether the claim also holds under `--strict`.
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
fn guaranteed(property: &Property, explored: &Explored, settings: &Settings, program: &Program) -> Guarantee {
    let world = &program.directives.surroundings;
    let is_told = !world.responses.is_empty() || !world.user.is_empty() || world.server.is_some();
    let assumes_more = caveats::assumptions(explored, settings).len() > caveats::ALWAYS_ASSUMED;
    let by = match program.model.platform {
        _ if assumes_more || is_told || world.connections.is_some() => Promise::Assumptions,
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
        schedules: why::schedules(explored).map(|count| count.to_string()),
        chain: Vec::new(),
        schedule: None,
    };
    Guarantee { basis: Some(basis), ..true.into() }
}

pub fn guarantees(
    program: &mut Program,
    directives: &Directives,
    verdicts: &[Verdict],
    explored: &Explored,
    settings: &Settings,
) -> Vec<Guarantee> {
    let is_sampled = |explored: &Explored| {
        [Leaning::Clock, Leaning::Random, Leaning::IntervalLevel, Leaning::IdleDeadline]
            .iter()
            .any(|leaning| explored.system.leanings.contains(leaning))
    };
    let (mut strict, mut margins) = (None, Margins::new(directives, settings, explored));
    let mut guarantee = |Claim { property, .. }: &Claim, verdict| match verdict {
        Verdict::Fails | Verdict::Vacuous => Some(false.into()),
        Verdict::Unknown => None,
        _ if is_sampled(explored) => None,
        // Dropping the bound only adds runs, and adds none if the bound never excluded a turn.
        _ if property.is_existential() => Some(true.into()),
        _ if !explored.system.jitter_mattered => Some(guaranteed(property, explored, settings, program)),
        _ => {
            let max_states = settings.max_states.min(STRICT_STATES.max(10 * explored.graph.states()));
            let settings = Settings {
                model: Model { jitter: None, ..settings.model },
                first: false,
                max_states,
                max_time: settings.max_time.min(STRICT_TIME),
                ..settings.clone()
            };
            let explored = strict.get_or_insert_with(|| Explored::new(program, directives, &settings).ok()).as_mut()?;
            let judgement = Judge { explored, interrupt: &AtomicBool::new(false) }.decide(property);
            match judgement.verdict {
                Verdict::Unknown => None,
                _ if is_sampled(explored) => None,
                Verdict::Holds => Some(guaranteed(property, explored, &settings, program)),
                _ => {
                    let explored = explored.of_search(judgement.is_of_exact_search);
                    let margin = judgement.run.and_then(|run| margins.find(program, property, explored, &run));
                    Some(Guarantee { margin, ..false.into() })
                }
            }
        }
    };
    directives
        .claims
        .iter()
        .zip(verdicts)
        .map(|(claim, &verdict)| guarantee(claim, verdict).unwrap_or_default())
        .collect()
}
