//! Whether a claim that holds is promised by the standard, or rests on the bound on lateness.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use loopcheck_host::{Leaning, Model};

use super::{Explored, Judge, Settings};
use crate::load::{Claim, Directives, Program};
use crate::report::Verdict;

/// `guaranteed` is extra, so the second search that decides it is kept short.
const STRICT_STATES: usize = 20_000;
const STRICT_TIME: Duration = Duration::from_secs(3);

/// Whether each claim also holds under `--strict`.
pub fn guarantees(
    program: &mut Program,
    directives: &Directives,
    verdicts: &[Verdict],
    explored: &Explored,
    settings: &Settings,
) -> Vec<Option<bool>> {
    let is_sampled = |explored: &Explored| {
        [Leaning::Clock, Leaning::Random, Leaning::IntervalLevel, Leaning::IdleDeadline]
            .iter()
            .any(|leaning| explored.system.leanings.contains(leaning))
    };
    let mut strict = None;
    let mut guarantee = |claim: &Claim, verdict| match verdict {
        Verdict::Fails | Verdict::Vacuous => Some(false),
        Verdict::Unknown => None,
        _ if is_sampled(explored) => None,
        // Dropping the bound only adds runs, and adds none if the bound never excluded a turn.
        _ if claim.property.is_existential() || !explored.system.jitter_mattered => Some(true),
        _ => {
            let max_states = settings.max_states.min(STRICT_STATES.max(10 * explored.graph.states()));
            let settings = Settings {
                model: Model { jitter: None, ..settings.model },
                first: false,
                max_states,
                max_time: settings.max_time.min(STRICT_TIME),
                ..settings.clone()
            };
            let explored = strict.get_or_insert_with(|| Explored::new(program, directives, &settings).ok()).as_ref()?;
            match (Judge { explored, interrupt: &AtomicBool::new(false) }).decide(&claim.property).verdict {
                Verdict::Unknown => None,
                verdict => (!is_sampled(explored)).then_some(verdict == Verdict::Holds),
            }
        }
    };
    directives.claims.iter().zip(verdicts).map(|(claim, &verdict)| guarantee(claim, verdict)).collect()
}
