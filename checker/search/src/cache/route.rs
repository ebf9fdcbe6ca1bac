//! What the moves of a run stand for, so that the machine can take it on whole states.

use std::hash::Hash;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

use super::lock::SpinRwLock;
use super::machine::{Choice, Machine, Move, Start};
use super::packed::Unpacked;
use super::packer::Packer;
use super::reader::Reader;
use super::representatives::Representatives;
use super::transitions::TransitionCache;
use crate::topology::narrow;

#[derive(Clone, Copy)]
pub struct Leg {
    pub start: Start,
    /// A digest of the state that it starts from, and of the ages of its tasks.
    pub from: u128,
}

struct Waypoint {
    choice: Choice,
    leg: Leg,
    /// The state after it, packed.
    reached: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Router {
    /// Routes are asked for depth first, so the next mostly starts as this one does.
    last: Vec<Waypoint>,
}

impl Router {
    pub fn route<M: Machine>(
        &mut self,
        machine: &mut M,
        cache: &mut SpinRwLock<TransitionCache<M::Label>>,
        representatives: &mut Representatives<M>,
        moves: &[&Move],
    ) -> Vec<Leg> {
        let choices: Vec<Choice> = moves.iter().map_while(|choice| Choice::of(choice)).collect();
        self.follow(cache.get_mut(), &representatives.initial.packed, &choices).unwrap_or_else(|| {
            // The cache has forgotten a step, and may forget another while it learns that.
            let (mut reached, mut legs) = (Some(Arc::clone(&representatives.initial)), Vec::new());
            for choice in &choices {
                let from = reached.expect("a turn follows only one that ended");
                legs.push(leg(cache.get_mut(), &from.packed, choice, &mut Unpacked::default()));
                let next = representatives.advance((machine, cache), &from, choice, None);
                reached = next.ok().expect("the search took this turn");
            }
            legs
        })
    }

    fn follow<Label: Clone + Eq + Hash>(
        &mut self,
        cache: &TransitionCache<Label>,
        initial: &[u8],
        choices: &[Choice],
    ) -> Option<Vec<Leg>> {
        let mut route = std::mem::take(&mut self.last);
        route.truncate(route.iter().zip(choices).take_while(|(known, choice)| known.choice == **choice).count());
        let (mut state, mut reader, mut packer) = (Unpacked::default(), Reader::default(), Packer::default());
        for choice in &choices[route.len()..] {
            let leg = leg(cache, route.last().map_or(initial, |last| &last.reached), choice, &mut state);
            let (_, rewrite) = cache.find(&state, choice.position, &choice.picks, &mut reader)?;
            let mut reached = Vec::new();
            rewrite.apply(&mut state, &mut reader);
            rewrite.pack((&state, &reader, &[]), &mut packer, &cache.shapes, &mut reached);
            state.undo();
            route.push(Waypoint { choice: choice.clone(), leg, reached });
        }
        self.last = route;
        Some(self.last.iter().map(|waypoint| waypoint.leg).collect())
    }
}

/// Leaves `packed` unpacked in `state`.
fn leg<Label: Clone + Eq + Hash>(
    cache: &TransitionCache<Label>,
    packed: &[u8],
    choice: &Choice,
    state: &mut Unpacked,
) -> Leg {
    state.read(packed, &cache.shapes);
    let start = cache.task_at(state, choice.position).map_or(Start::Loop(choice.position), |task| {
        let age = state.ages[(task - state.tasks.start) as usize];
        Start::Task(narrow(state.ages.iter().filter(|&&other| other < age).count()))
    });
    Leg { start, from: xxh3_128(packed) }
}
