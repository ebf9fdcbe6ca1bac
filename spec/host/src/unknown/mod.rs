//! What a search knows of the readings and draws that steer: the [`Oracle`](loopcheck_script::Oracle) of its symbolic
//! numbers.
//!
//! All that is known is bounds on the difference of two variables. Those on times are in the loop's own zones, so a
//! reading can never contradict the schedule.
//!
//! | File | Holds |
//! | --- | --- |
//! | `moments.rs` | the variables that are times |
//! | `grids.rs` | what follows from some differences being whole |
//! | `draws.rs` | those that are draws |
//! | `parts.rs` | a form as a sum of differences |
//! | `forks.rs` | going both ways, within a budget |
//! | `oracle.rs` | the answers |
//! | `spelling.rs` | times as text |
//! | `solve.rs` | numbers that make one run |

pub(crate) mod draws;
mod forks;
mod grids;
pub(crate) mod moments;
mod oracle;
mod parts;
pub(crate) mod solve;
mod spelling;

use std::collections::HashSet;
use std::hash::Hash;

pub(crate) use forks::Forks;
use loopcheck_event_loop::{Stamp, Timeline};
pub(crate) use solve::Note;

use crate::Host;

#[derive(Clone, Debug, Default)]
pub(crate) struct Unknowns {
    /// In the order of their making, as on the timeline.
    moments: Vec<moments::Moment>,
    draws: draws::Draws,
    spelt: Vec<spelling::Spelt>,
    /// The variables that this turn has sent to other loops, which have yet to get them.
    sent: Vec<u64>,
    last_name: u32,
}

/// It holds no address. A state's identity has [`Unknowns::identity`].
impl Hash for Unknowns {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

impl Unknowns {
    pub fn is_empty(&self) -> bool {
        self.moments.is_empty() && self.draws.is_empty()
    }

    /// What stands for a variable in a state's identity.
    fn rank(&self, variable: u64) -> Option<usize> {
        match u32::try_from(variable) {
            Ok(name) => self.moments.binary_search_by_key(&Stamp(name), |moment| moment.stamp).ok(),
            Err(_) => self.draws.rank(variable).map(|rank| self.moments.len() + rank),
        }
    }

    /// All of it but the names, and which variables each of the `holders` has.
    pub fn identity<'a>(&'a self, holders: impl Iterator<Item = &'a [u64]>) -> impl Hash + 'a {
        let rank = |stamp: Stamp| (self.rank(stamp.0.into()), stamp.min(moments::START));
        let holders: Vec<Vec<_>> =
            holders.map(|variables| variables.iter().map(|&it| self.rank(it)).collect()).collect();
        let moments: Vec<_> = self.moments.iter().map(|moment| moment.identity(rank)).collect();
        let spelt: Vec<_> = self.spelt.iter().map(|it| (rank(it.stamp), it.later, it.number)).collect();
        (holders, moments, self.draws.identity(), spelt)
    }

    pub fn begin_turn(&mut self) {
        self.sent.clear();
    }
}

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
