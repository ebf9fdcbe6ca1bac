//! Whole states, on which the machine can take a step that the book lacks.
//!
//! A packed state cannot be made whole again, so one is reached anew along the steps that first led to it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::book::Book;
use super::lectern::Lectern;
use super::machine::{Effect, LOOP, Machine, Place, Start};
use super::packed::Unpacked;
use super::packer::{Additions, Packer};
use super::reader::Reader;
use super::{Failure, Turn};
use crate::topology::NodeId;

/// Witnesses are forgotten when they have about this many pieces between them, or are this many.
const MOST_PIECES: usize = 120_000;
const MOST_WITNESSES: usize = 4000;

pub(super) struct Witness<M: Machine> {
    whole: M::Whole,
    pub packed: Vec<u8>,
    /// The machine's name for each piece.
    names: Vec<Place>,
}

type Next<M> = Option<Arc<Witness<M>>>;
type First<M> = (Effect<<M as Machine>::Label>, Next<M>);

pub(super) struct Witnesses<M: Machine> {
    pub initial: Arc<Witness<M>>,
    /// The steps out of the initial state, which the machine takes only once.
    first: FxHashMap<Turn, First<M>>,
    /// By the step that leads to each.
    recent: FxHashMap<(NodeId, Turn), Arc<Witness<M>>>,
    pieces: usize,
    /// How many steps the machine has taken.
    pub runs: usize,
}

impl<M: Machine> Witnesses<M> {
    /// Also returns the fingerprint of the initial state.
    pub fn new(machine: &mut M, book: &mut Book<M::Label>) -> (Self, u128) {
        let ((whole, shape), mut packed) = (machine.initial(), Vec::new());
        let state = Unpacked::initial(book.shapes.intern(&shape, 0, None));
        let nothing = Additions { fixed: [].into_iter(), started: [].into_iter(), abandons: 0, tags: &[] };
        let fingerprint = Packer::default().pack(&state, nothing, &book.shapes, &mut packed);
        let initial = Arc::new(Witness { whole, packed, names: vec![Place::Piece(LOOP)] });
        let (first, recent) = Default::default();
        (Witnesses { initial, first, recent, pieces: 0, runs: 0 }, fingerprint)
    }

    /// Nodes are numbered anew in each search.
    pub fn forget(&mut self) {
        (self.recent, self.pieces) = Default::default();
    }

    /// Makes sure that the book has a rewrite for `turn` at `node`, which is `state`.
    pub fn teach(
        &mut self,
        (machine, book): (&mut M, &Lectern<Book<M::Label>>),
        (node, state): (NodeId, &Unpacked),
        turn: Turn,
        parent: impl Fn(NodeId) -> Option<(NodeId, Turn)>,
    ) -> Result<(), Failure<M::Error>> {
        let mut way = vec![(node, turn)];
        let mut witness = loop {
            let Some(step) = parent(way[way.len() - 1].0) else { break Arc::clone(&self.initial) };
            match self.recent.get(&step) {
                Some(known) => break Arc::clone(known),
                None => way.push(step),
            }
        };
        while let Some(step) = way.pop() {
            let next = self.advance((machine, book), &witness, &step.1, way.is_empty().then_some(state))?;
            if self.pieces > MOST_PIECES || self.recent.len() > MOST_WITNESSES {
                self.forget();
                self.recent.extend(parent(step.0).map(|into| (into, Arc::clone(&witness))));
            }
            if let Some(next) = next {
                self.pieces += next.names.len();
                self.recent.insert(step, Arc::clone(&next));
                witness = next;
            }
        }
        Ok(())
    }

    /// Takes a step on a witness, whose pieces must be those `expected`, and adds its rewrite to the book.
    pub fn advance(
        &mut self,
        (machine, book): (&mut M, &Lectern<Book<M::Label>>),
        from: &Arc<Witness<M>>,
        turn: &Turn,
        expected: Option<&Unpacked>,
    ) -> Result<Next<M>, Failure<M::Error>> {
        let (Turn { position, picks }, mut state) = (turn, Unpacked::default());
        let task = {
            let book = book.read();
            state.read(&from.packed, &book.shapes);
            book.task_at(&state, *position)
        };
        if expected.is_some_and(|expected| !expected.has_same_pieces(&state)) {
            return Err(Failure::Unfit);
        }
        let learn = |effect: &Effect<M::Label>, state: &Unpacked| {
            let mut book = book.write();
            book.learn(effect, (state, &from.names), *position, picks).map(|()| book).ok_or(Failure::Unfit)
        };
        let is_first = Arc::ptr_eq(from, &self.initial);
        if let Some((effect, next)) = self.first.get(turn).filter(|_| is_first) {
            return learn(effect, &state).map(|_| next.clone());
        }

        let id = |place: &Place| if let Place::Piece(id) = *place { Some(id) } else { None };
        let start = task.and_then(|task| id(&from.names[task as usize])).map_or(Start::Loop(*position), Start::Task);
        let live: Vec<_> = from.names.iter().filter_map(id).collect();
        self.runs += 1;
        let taken = machine.take(&from.whole, &live, start, picks).map_err(Failure::Machine)?;
        let (effect, whole) = taken.ok_or(Failure::Unfit)?;

        let (book, mut reader) = (learn(&effect, &state)?, Reader::default());
        let (_, rewrite) = book.find(&state, *position, picks, &mut reader).ok_or(Failure::Unfit)?;
        // The rewrite may come from another run, which had other names for what it made.
        let old: rustc_hash::FxHashSet<&Place> = from.names.iter().collect();
        let made: Vec<_> = effect.pieces.iter().map(|piece| piece.place).filter(|place| !old.contains(place)).collect();
        if made.len() != rewrite.made.len() || whole.is_some() == rewrite.stuck.is_some() {
            return Err(Failure::Unfit);
        }
        let next = whole.map(|whole| {
            let (mut packer, mut packed) = (Packer::default(), Vec::new());
            rewrite.apply(&mut state, &mut reader);
            rewrite.pack((&state, &reader, &[]), &mut packer, &book.shapes, &mut packed);
            let names = [&from.names[..], &made].concat();
            Arc::new(Witness {
                whole,
                packed,
                names: packer.kept().iter().map(|&index| names[index as usize]).collect(),
            })
        });
        if is_first {
            self.first.insert(turn.clone(), (effect, next.clone()));
        }
        Ok(next)
    }
}
