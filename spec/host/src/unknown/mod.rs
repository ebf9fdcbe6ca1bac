//! What a search knows of the readings and draws that steer: the [`Oracle`](loopcheck_script::Oracle) of its symbolic
//! numbers.
//!
//! All that is known is bounds on the difference of two variables. Those on times are in the loop's own zones, so a
//! reading can never contradict the schedule.
//!
//! | File | Holds |
//! | --- | --- |
//! | `moments.rs` | making and forgetting the [variables](crate::variables) that are times |
//! | `grids.rs` | what follows from some differences being whole |
//! | `parts.rs` | a form as a sum of differences |
//! | `forks.rs` | going both ways, within a budget |
//! | `oracle.rs` | the answers |
//! | `spelling.rs` | times as text |
//! | `solve.rs` | numbers that make one run |

mod forks;
mod grids;
mod moments;
mod oracle;
mod parts;
pub(crate) mod solve;
mod spelling;

use std::collections::HashSet;

use loopcheck_event_loop::Timeline;

use crate::Host;

impl Host {
    pub(crate) fn timeline(&mut self) -> &mut dyn Timeline {
        self.world.event_loop.timeline()
    }

    /// Forgets all variables but these, and those that they are told by.
    pub(crate) fn keep_unknowns(&mut self, held: impl Iterator<Item = u64>) {
        let unknowns = &self.commons.unknowns;
        let spelt = unknowns.spelt.iter().map(|it| u64::from(it.stamp.0));
        let live: HashSet<u64> = held.chain(unknowns.sent.iter().copied()).chain(spelt).collect();
        for stamp in self.dead_moments(&live) {
            self.forget_moment(stamp);
        }
        if !self.keeps_moments {
            self.commons.unknowns.draws.retain(|variable| live.contains(&variable));
        }
        if self.options.drift.is_some() && !self.keeps_moments && !self.commons.unknowns.moments.is_empty() {
            let longest_span = self.options.speculations.longest_span;
            self.timeline().extrapolate(longest_span);
        }
    }
}
