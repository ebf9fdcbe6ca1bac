//! Seeded random runs. A fair coin at each step hardly ever keeps one task waiting for long, so each actor draws a
//! priority instead, and the highest runs. Runs take turns at two ways to draw them:
//!
//! - Each new actor draws its own (partial-order sampling: Yuan, Yang and Gu, *Partial Order Aware Concurrency
//!   Sampling*, 2018).
//! - An actor hands its own on to the first that it starts, and a few times in a run drops to the bottom (PCT: Burckhardt,
//!   Kothari, Musuvathi and Nagarakatte, *A Randomized Scheduler with Probabilistic Guarantees of Finding Bugs*, 2010).

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::departures::OrdinaryRun;
use super::sample::{Hunt, Sample, Visit};
use super::scheduled::{Scheduled, changed};
use crate::topology::NodeId;

/// One in so many choices inside steps takes another option than its first. Runs take turns at these too.
const UNUSUAL_PICKS: [u64; 3] = [2, 8, 32];
/// How often a priority drops in a run of the ordinary length, on average.
const CHANGE_POINTS: u64 = 2;

struct Draws {
    seed: u64,
    count: u64,
}

impl Draws {
    fn below(&mut self, bound: u64) -> u64 {
        self.count += 1;
        xxh3_64_with_seed(&self.count.to_le_bytes(), self.seed) % bound
    }
}

pub struct RandomRuns<State> {
    draws: Draws,
    ordinary: OrdinaryRun,
    finished: usize,
    here: Option<Arc<Visit<State>>>,
    priorities: FxHashMap<u64, i64>,
    visited: FxHashSet<NodeId>,
    has_cut: bool,
}

impl<State> RandomRuns<State> {
    pub fn new(seed: u64, ordinary: OrdinaryRun) -> Self {
        let (draws, (priorities, visited)) = (Draws { seed, count: 0 }, Default::default());
        RandomRuns { draws, ordinary, finished: 0, here: None, priorities, visited, has_cut: false }
    }

    pub fn finished(&self) -> usize {
        self.finished
    }

    /// Whether some run was left before its end.
    pub fn has_cut(&self) -> bool {
        self.has_cut
    }

    fn choose(&mut self, actors: &[u64]) -> Option<u64> {
        let mut draw = || self.draws.below(i64::MAX.cast_unsigned()).cast_signed();
        actors.iter().copied().max_by_key(|&actor| *self.priorities.entry(actor).or_insert_with(&mut draw))
    }

    fn hand_on(&mut self, actor: u64, from: &Visit<State>, to: &Visit<State>) {
        let priority = self.priorities.remove(&actor).filter(|_| self.finished % 2 == 1);
        let heir = to.node.pending.iter().find(|&&it| it == actor || !from.node.pending.contains(&it));
        if let Some((&heir, priority)) = heir.zip(priority) {
            let drops = self.draws.below(self.ordinary.length() as u64 + 1) < CHANGE_POINTS;
            self.priorities.insert(heir, if drops { -(self.visited.len() as i64) } else { priority });
        }
    }
}

impl<S: Scheduled> Hunt<S> for RandomRuns<S::State> {
    fn advance(&mut self, system: &mut S, sample: &mut Sample<S>) -> Result<bool, S::Error> {
        let from = self.here.clone().unwrap_or_else(|| Arc::clone(&sample.initial));
        let Some(actor) = self.choose(&from.actors) else { return Ok(false) };
        // How many options a choice has is known only once it has been met.
        let ((mut to, mut picks), mut place) = (sample.take(system, &from, (actor, &[]))?, 0);
        while let Some(&(_, options)) = picks.get(place) {
            if self.draws.below(UNUSUAL_PICKS[self.finished % UNUSUAL_PICKS.len()]) == 0 {
                let other = 1 + self.draws.below(u64::from(options) - 1) as u8;
                (to, picks) = sample.take(system, &from, (actor, &changed(&picks, place, other)))?;
            }
            place += 1;
        }
        self.hand_on(actor, &from, &to);

        let goes_on = !to.actors.is_empty() && self.visited.insert(to.id);
        let is_too_long = goes_on && self.visited.len() >= self.ordinary.most_steps();
        self.has_cut |= is_too_long;
        self.here = (goes_on && !is_too_long).then_some(to);
        if self.here.is_none() {
            self.finished += 1;
            self.priorities.clear();
            self.visited.clear();
        }
        Ok(true)
    }
}
