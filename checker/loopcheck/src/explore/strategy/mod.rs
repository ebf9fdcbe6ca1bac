//! The searches that are made of a program, in their order, with all that tunes them. Beside each runs a
//! [portfolio](super::portfolio), once it has got wide.

mod abstracted;
mod exact;
mod job;

use std::time::Duration;

use abstracted::{Abstracted, Share};
use exact::{Exact, Probes, Size};
use job::{Job, Strategy};

use super::explored::Explored;
use super::settings::Settings;
use crate::load::{Directives, Program};
use crate::problem::Problem;

/// Each runs only if those before it have not settled the matter.
const STRATEGIES: &[&dyn Strategy] = &[
    // 1. Every state, until a limit is reached or a probe under data abstraction shows that they have no end.
    &Exact {
        probes: Probes {
            // An endless program gets deep soon.
            first_depth: 40,
            growth: 4,
            // One whose counters record its schedule gets wide long before that.
            or_first_at: Size { depth: 16, states: 20_000 },
            share: ABSTRACT_STATES,
            cached_states_per_whole: 100,
        },
        patience: Size { depth: 600, states: 20_000 },
    },
    // 2. Every state under data abstraction, in a little extra time.
    &Abstracted { share: ABSTRACT_STATES, time: Duration::from_secs(2) },
];

const ABSTRACT_STATES: Share = Share { one_in: 4, at_least: 3000 };

pub fn explore(program: &mut Program, directives: &Directives, settings: &Settings) -> Result<Explored, Problem> {
    let mut job = Job::new(program, directives, settings);
    for strategy in STRATEGIES {
        if let Some(settled) = strategy.run(&mut job)? {
            return Ok(settled);
        }
    }
    let partial = job.partial.expect("the exact search leaves what it has found");
    Ok(Explored { steering: job.abstraction.steering, ..partial })
}
