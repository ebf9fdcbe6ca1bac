//! What the moves of a run stand for, so that the machine can take it on whole states.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

use super::machine::{Machine, Move, Start};
use super::packed::Unpacked;
use super::packer::Packer;
use super::reader::Reader;
use super::{Cache, Turn};
use crate::topology::narrow;

#[derive(Clone, Copy)]
pub struct Leg {
    pub start: Start,
    /// A digest of the state that it starts from, and of the ages of its tasks.
    pub from: u128,
}

pub(super) struct Waypoint {
    turn: Turn,
    leg: Leg,
    /// The state after it, packed.
    reached: Vec<u8>,
}

impl<M: Machine> Cache<M> {
    /// How each move of a run in the last graph starts, as far as the run has turns.
    pub fn route(&mut self, machine: &mut M, moves: &[&Move]) -> Vec<Leg> {
        let turns: Vec<Turn> = moves.iter().map_while(|choice| Turn::of(choice)).collect();
        self.follow(&turns).unwrap_or_else(|| {
            // The book has forgotten one, and may forget another while it learns that.
            let mut witness = Some(Arc::clone(&self.witnesses.initial));
            let mut legs = Vec::new();
            for turn in &turns {
                let from = witness.expect("a turn follows only one that ended");
                legs.push(self.leg(&from.packed, turn, &mut Unpacked::default()));
                let next = self.witnesses.advance((machine, &self.book), &from, turn, None);
                witness = next.ok().expect("the search took this turn");
            }
            legs
        })
    }

    fn leg(&mut self, packed: &[u8], turn: &Turn, state: &mut Unpacked) -> Leg {
        let book = self.book.get_mut();
        state.read(packed, &book.shapes);
        let start = book.task_at(state, turn.position).map_or(Start::Loop(turn.position), |task| {
            let age = state.ages[(task - state.tasks.start) as usize];
            Start::Task(narrow(state.ages.iter().filter(|&&other| other < age).count()))
        });
        Leg { start, from: xxh3_128(packed) }
    }

    fn follow(&mut self, turns: &[Turn]) -> Option<Vec<Leg>> {
        let mut route = std::mem::take(&mut self.last_route);
        route.truncate(route.iter().zip(turns).take_while(|(known, turn)| known.turn == **turn).count());
        let (initial, mut state) = (Arc::clone(&self.witnesses.initial), Unpacked::default());
        let (mut reader, mut packer) = (Reader::default(), Packer::default());
        for turn in &turns[route.len()..] {
            let leg = self.leg(route.last().map_or(&initial.packed, |last| &last.reached), turn, &mut state);
            let (book, mut reached) = (self.book.get_mut(), Vec::new());
            let (_, rewrite) = book.find(&state, turn.position, &turn.picks, &mut reader)?;
            rewrite.apply(&mut state, &mut reader);
            rewrite.pack((&state, &reader, &[]), &mut packer, &book.shapes, &mut reached);
            state.undo();
            route.push(Waypoint { turn: turn.clone(), leg, reached });
        }
        self.last_route = route;
        Some(self.last_route.iter().map(|waypoint| waypoint.leg).collect())
    }
}
