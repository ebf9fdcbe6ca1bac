//! Choosing which outcomes to show.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::automaton::{Automaton, START, StateId};
use super::budget::Budget;
use super::count::{Census, Count};
use super::language::{Language, Outcome};
use super::witness::{Leg, Witnesses};
use crate::graph::Run;
use crate::topology::narrow;

pub(super) fn list(
    language: &Language,
    automaton: &Automaton,
    census: &Census,
    limit: usize,
    budget: Budget,
) -> Vec<Outcome> {
    if limit == 0 {
        return Vec::new();
    }
    let mut listing = Listing { language, budget, limit, outcomes: Vec::new(), by_hash: FxHashMap::default() };
    listing.add(language.ordinary_run());
    if let Count::Finite(count) = &census.count {
        // The ordinary run may be all there is, and spares the search for another.
        if automaton.is_complete() {
            listing.limit = limit.min(count.try_into().unwrap_or(usize::MAX));
        }
        listing.add_paths(automaton, census);
        return listing.outcomes;
    }

    // No path of the automaton stands for a run that keeps choosing what to print. Such runs get
    // a share of the list first, as finite words could fill any list.
    let mut lassos = language.printing_lassos();
    listing.add_all(lassos.by_ref().take(limit.div_ceil(4)));
    listing.add_paths(automaton, census);
    listing.add_all(lassos);
    listing.outcomes[1..].sort_by_key(|outcome| outcome.letters.len() + outcome.repeats.len());
    listing.outcomes
}

struct Listing<'a> {
    language: &'a Language<'a>,
    budget: Budget<'a>,
    limit: usize,
    outcomes: Vec<Outcome>,
    /// Indices into `outcomes`, to find a duplicate without a second copy of each word.
    by_hash: FxHashMap<u64, Vec<usize>>,
}

/// A path from the start of the automaton, which shares its beginning with others.
#[derive(Clone, Copy)]
struct Path {
    /// The index of the path without its last leg, and that leg.
    last: Option<(usize, Leg)>,
    state: StateId,
    letters: u64,
}

impl Listing<'_> {
    fn is_done(&self) -> bool {
        self.outcomes.len() >= self.limit || self.budget.is_spent()
    }

    fn add(&mut self, run: Run) {
        fn identity(outcome: &Outcome) -> (&[u32], &[u32], u8) {
            (&outcome.letters, &outcome.repeats, outcome.kind)
        }
        let outcome = self.language.outcome(run);
        self.budget.spend(outcome.run.stem.len() + outcome.run.cycle.len() + outcome.letters.len());
        let alike = self.by_hash.entry(FxBuildHasher.hash_one(identity(&outcome))).or_default();
        if self.outcomes.len() < self.limit
            && alike.iter().all(|&index| identity(&self.outcomes[index]) != identity(&outcome))
        {
            alike.push(self.outcomes.len());
            self.outcomes.push(outcome);
        }
    }

    fn add_all(&mut self, mut runs: impl Iterator<Item = Run>) {
        while !self.is_done()
            && let Some(run) = runs.next()
        {
            self.add(run);
        }
    }

    /// Walks the automaton depth first or, if that would never come back, shortest word first.
    /// Either way the distances keep every step on the way to the next outcome.
    fn add_paths(&mut self, automaton: &Automaton, census: &Census) {
        let is_infinite = census.count == Count::Infinite;
        let distances = (is_infinite || !automaton.is_complete()).then(|| distances(automaton, census));
        let mut witnesses = Witnesses::new(self.language, automaton);
        let mut paths = vec![Path { last: None, state: START, letters: 0 }];
        // Among equals the newest path comes first, which is what makes the walk depth first.
        let mut queue = BinaryHeap::from([(Reverse(0), 0)]);

        while !self.is_done()
            && let Some((_, index)) = queue.pop()
        {
            self.budget.spend(1);
            let Path { state, letters, last } = paths[index];
            let legs = std::iter::successors(last, |&(before, _)| paths[before].last);
            let backwards = legs.map(|(_, leg)| leg);

            if let Some(ring) = census.ring(state) {
                for &(settled, finish) in ring {
                    let round = along_ring(automaton, state, settled).into_iter().rev();
                    self.add(witnesses.run(round.chain(backwards.clone()), settled, finish.node));
                }
                continue;
            }
            for finish in automaton.state(state).ends {
                self.add(witnesses.run(backwards.clone(), state, finish.node));
            }
            for &next in automaton.state(state).transitions.iter().rev() {
                let Some(distance) = distances.as_ref().map_or(Some(0), |all| all[next.target as usize]) else {
                    continue;
                };
                let letters = letters + u64::from(next.length);
                let rank = if is_infinite { letters + distance } else { 0 };
                queue.push((Reverse(rank), paths.len()));
                let last = Some((index, (state, next)));
                paths.push(Path { last, state: next.target, letters });
            }
        }
    }
}

fn along_ring(automaton: &Automaton, mut here: StateId, goal: StateId) -> Vec<Leg> {
    let mut legs = Vec::new();
    while here != goal {
        let next = automaton.state(here).transitions[0];
        legs.push((here, next));
        here = next.target;
    }
    legs
}

/// For each state, the fewest letters to the end of a word or to a ring (Dijkstra, backwards).
fn distances(automaton: &Automaton, census: &Census) -> Vec<Option<u64>> {
    let mut incoming = vec![Vec::new(); automaton.size()];
    for (source, transition) in automaton.transitions() {
        incoming[transition.target as usize].push((source, transition.length));
    }
    let mut queue: BinaryHeap<Reverse<(u64, StateId)>> = (0..narrow(automaton.size()))
        .filter(|&id| census.ring(id).is_some() || !automaton.state(id).ends.is_empty())
        .map(|id| Reverse((0, id)))
        .collect();

    let mut distances = vec![None; automaton.size()];
    while let Some(Reverse((distance, id))) = queue.pop() {
        if distances[id as usize].is_some() {
            continue;
        }
        distances[id as usize] = Some(distance);
        for &(source, length) in &incoming[id as usize] {
            if distances[source as usize].is_none() {
                queue.push(Reverse((distance + u64::from(length), source)));
            }
        }
    }
    distances
}
