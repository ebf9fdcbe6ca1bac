//! Representatives: whole states that stand for packed ones, and on which the machine takes a step that the cache
//! lacks.
//!
//! A packed state cannot be made whole again, so one is reached anew along the steps that first led to it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lock::SpinRwLock;
use super::machine::{Choice, Effect, LOOP, Location, Machine, Start};
use super::packed::Unpacked;
use super::packer::{Additions, Packer};
use super::reader::Reader;
use super::transitions::TransitionCache;
use crate::topology::NodeId;

/// Representatives are forgotten when they have about this many components between them, or are this many.
const MOST_COMPONENTS: usize = 120_000;
const MOST_REPRESENTATIVES: usize = 4000;

/// Why an attempt at the search has ended without a graph.
pub(super) enum Failure<Error> {
    Machine(Error),
    /// The cache cannot serve this system, or does not pay.
    Unfit,
    /// Steps of this class do not commute with the rest after all.
    Conflict(u32),
    /// An edge was inferred from commutativity before the reduction chose its ample set, so the attempt must be
    /// repeated.
    InferredTooEarly,
}

pub(super) struct Representative<M: Machine> {
    whole: M::Whole,
    pub packed: Vec<u8>,
    /// The machine's name for each component.
    names: Vec<Location>,
}

type Next<M> = Option<Arc<Representative<M>>>;
type First<M> = (Effect<<M as Machine>::Label>, Next<M>);

pub(super) struct Representatives<M: Machine> {
    pub initial: Arc<Representative<M>>,
    /// The steps out of the initial state, which the machine takes only once.
    first: FxHashMap<Choice, First<M>>,
    /// By the step that leads to each.
    recent: FxHashMap<(NodeId, Choice), Arc<Representative<M>>>,
    components: usize,
    /// How many steps the machine has taken.
    pub runs: usize,
}

impl<M: Machine> Representatives<M> {
    /// Also returns the fingerprint of the initial state.
    pub fn new(machine: &mut M, cache: &mut TransitionCache<M::Label>) -> (Self, u128) {
        let ((whole, shape), mut packed) = (machine.initial(), Vec::new());
        let state = Unpacked::initial(cache.shapes.intern(&shape, 0, None));
        let nothing = Additions { fixed: [].into_iter(), started: [].into_iter(), abandons: 0, tags: &[] };
        let fingerprint = Packer::default().pack(&state, nothing, &cache.shapes, &mut packed);
        let initial = Arc::new(Representative { whole, packed, names: vec![Location::Component(LOOP)] });
        let (first, recent) = Default::default();
        (Representatives { initial, first, recent, components: 0, runs: 0 }, fingerprint)
    }

    /// Nodes are numbered anew in each search.
    pub fn forget(&mut self) {
        (self.recent, self.components) = Default::default();
    }

    /// Makes sure that the cache has a rewrite for `choice` at `node`, which is `state`.
    pub fn learn(
        &mut self,
        (machine, cache): (&mut M, &SpinRwLock<TransitionCache<M::Label>>),
        (node, state): (NodeId, &Unpacked),
        choice: Choice,
        parent: impl Fn(NodeId) -> Option<(NodeId, Choice)>,
    ) -> Result<(), Failure<M::Error>> {
        let mut way = vec![(node, choice)];
        let mut representative = loop {
            let Some(step) = parent(way[way.len() - 1].0) else { break Arc::clone(&self.initial) };
            match self.recent.get(&step) {
                Some(known) => break Arc::clone(known),
                None => way.push(step),
            }
        };
        while let Some(step) = way.pop() {
            let next = self.advance((machine, cache), &representative, &step.1, way.is_empty().then_some(state))?;
            if self.components > MOST_COMPONENTS || self.recent.len() > MOST_REPRESENTATIVES {
                self.forget();
                self.recent.extend(parent(step.0).map(|into| (into, Arc::clone(&representative))));
            }
            if let Some(next) = next {
                self.components += next.names.len();
                self.recent.insert(step, Arc::clone(&next));
                representative = next;
            }
        }
        Ok(())
    }

    /// Takes a step on a representative, whose components must be those `expected`, and adds its rewrite to the cache.
    pub fn advance(
        &mut self,
        (machine, cache): (&mut M, &SpinRwLock<TransitionCache<M::Label>>),
        from: &Arc<Representative<M>>,
        choice: &Choice,
        expected: Option<&Unpacked>,
    ) -> Result<Next<M>, Failure<M::Error>> {
        let (Choice { position, picks }, mut state) = (choice, Unpacked::default());
        let task = {
            let cache = cache.read();
            state.read(&from.packed, &cache.shapes);
            cache.task_at(&state, *position)
        };
        if expected.is_some_and(|expected| !expected.has_same_components(&state)) {
            return Err(Failure::Unfit);
        }
        let learn = |effect: &Effect<M::Label>, state: &Unpacked| {
            let mut cache = cache.write();
            cache.learn(effect, (state, &from.names), *position, picks).map(|()| cache).ok_or(Failure::Unfit)
        };
        let is_first = Arc::ptr_eq(from, &self.initial);
        if let Some((effect, next)) = self.first.get(choice).filter(|_| is_first) {
            return learn(effect, &state).map(|_| next.clone());
        }

        let id = |location: &Location| if let Location::Component(id) = *location { Some(id) } else { None };
        let start = task.and_then(|task| id(&from.names[task as usize])).map_or(Start::Loop(*position), Start::Task);
        let live: Vec<_> = from.names.iter().filter_map(id).collect();
        self.runs += 1;
        let taken = machine.take(&from.whole, &live, start, picks).map_err(Failure::Machine)?;
        let (effect, whole) = taken.ok_or(Failure::Unfit)?;

        let (cache, mut reader) = (learn(&effect, &state)?, Reader::default());
        let (_, rewrite) = cache.find(&state, *position, picks, &mut reader).ok_or(Failure::Unfit)?;
        // The rewrite may come from another run, which had other names for what it made.
        let old: rustc_hash::FxHashSet<&Location> = from.names.iter().collect();
        let made: Vec<_> = effect
            .components
            .iter()
            .map(|component| component.location)
            .filter(|location| !old.contains(location))
            .collect();
        if made.len() != rewrite.made.len() || whole.is_some() == rewrite.stuck.is_some() {
            return Err(Failure::Unfit);
        }
        let next = whole.map(|whole| {
            let (mut packer, mut packed) = (Packer::default(), Vec::new());
            rewrite.apply(&mut state, &mut reader);
            rewrite.pack((&state, &reader, &[]), &mut packer, &cache.shapes, &mut packed);
            let names = [&from.names[..], &made].concat();
            Arc::new(Representative {
                whole,
                packed,
                names: packer.kept().iter().map(|&index| names[index as usize]).collect(),
            })
        });
        if is_first {
            self.first.insert(choice.clone(), (effect, next.clone()));
        }
        Ok(next)
    }
}
