//! The two finite forms of the machine, as systems for the search.

use std::collections::HashMap;
use std::convert::Infallible;

use loopcheck_event_loop::proof::{Move, Properties, Property, Seen, Sketch, Watched};
use loopcheck_event_loop::{Mutant, Settings, Source};
use loopcheck_search::{Graph, Limits, Node, Step, System, explore};
use xxhash_rust::xxh3::xxh3_128;

pub(super) type BoundedGraph = Graph<Option<Move>, Label>;
pub(super) type SketchGraph = Graph<(), Properties>;

/// The machine with at most `bound` items pending.
#[derive(Clone, Copy)]
pub(super) struct Bounded {
    pub bound: usize,
    pub mutant: Option<Mutant>,
    pub watched: Properties,
    pub fairness: Fairness,
}

/// Which endless runs count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fairness {
    None,
    /// `fair-queues`: a source that always has a task is picked again and again. And every turn ends.
    QueuesAndTurns,
    /// Microtasks run again and again, so no one callback runs for ever.
    Microtasks,
}

/// An obligation's number is that of its source, or one of these.
const END_THE_TURN: u64 = Source::ALL.len() as u64;
const RUN_A_MICROTASK: u64 = END_THE_TURN + 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Label {
    Step {
        seen: Seen,
        ends_checkpoint: bool,
    },
    /// No step of the machine, but a guess that the oldest task of this source will wait for ever.
    Suspect(Source),
}

impl Label {
    pub fn breaks(&self, property: Property) -> bool {
        matches!(self, Self::Step { seen, .. } if seen.broken.contains(property))
    }
}

impl Bounded {
    pub fn start(self) -> Watched {
        Watched::new(Settings { jitter: None, mutant: self.mutant, quirks: None, tracks_elapsed: false }, self.watched)
    }

    pub fn explore(mut self, max_states: usize, until_broken: Option<Property>) -> BoundedGraph {
        let mut limits = Limits { max_states, ..Limits::default() };
        if let Some(property) = until_broken {
            limits.stop_at = Some(Box::new(move |label: &Label| label.breaks(property)));
        }
        let initial = self.node(self.start());
        let Ok(graph) = explore(&mut self, initial, &limits);
        graph
    }

    fn node(self, state: Watched) -> Node<Box<Watched>> {
        let machine = state.machine();
        let pending = match self.fairness {
            Fairness::None => Vec::new(),
            Fairness::QueuesAndTurns => (Source::ALL.into_iter())
                .filter(|&source| machine.queued(source).next().is_some())
                .map(|source| u64::from(source.number()))
                .chain((!machine.is_between_turns()).then_some(END_THE_TURN))
                .collect(),
            Fairness::Microtasks => vec![RUN_A_MICROTASK],
        };
        Node { fingerprint: xxh3_128(&state.identity()), state: Box::new(state), pending, kind: 0, is_abandoned: false }
    }
}

impl System for Bounded {
    type State = Box<Watched>;
    type Move = Option<Move>;
    type Label = Label;
    type Error = Infallible;

    fn successors(&mut self, state: &Self::State) -> Result<Vec<Step<Self>>, Infallible> {
        let mut steps = Vec::new();
        state.successors(self.bound, |choice, seen, next| {
            let served = match choice {
                Move::StartTask(source) => Some(u64::from(source.number())),
                Move::RunMicrotask => Some(RUN_A_MICROTASK),
                _ => None,
            };
            let label = Label::Step { seen, ends_checkpoint: choice == Move::EndCheckpoint };
            steps.push(Step { choice: Some(choice), label, served, target: self.node(next) });
        });
        if self.watched.contains(Property::Progress) && state.machine().is_between_turns() {
            for source in Source::ALL.into_iter().filter(|&source| state.longest_waiting(source).is_some()) {
                let target = self.node(Watched::clone(state));
                steps.push(Step { choice: None, label: Label::Suspect(source), served: None, target });
            }
        }
        Ok(steps)
    }
}

/// The machine with queues that are only empty or not.
struct Sketches {
    mutant: Option<Mutant>,
    /// Sketches are small enough to keep, so their fingerprints are serial numbers and cannot collide.
    numbers: HashMap<Sketch, u32>,
}

impl Sketches {
    fn node(&mut self, state: Sketch) -> Node<Sketch> {
        let next = self.numbers.len() as u32;
        let fingerprint = (*self.numbers.entry(state).or_insert(next)).into();
        Node { state, fingerprint, pending: Vec::new(), kind: 0, is_abandoned: false }
    }
}

impl System for Sketches {
    type State = Sketch;
    type Move = ();
    type Label = Properties;
    type Error = Infallible;

    fn successors(&mut self, sketch: &Sketch) -> Result<Vec<Step<Self>>, Infallible> {
        let successors = sketch.successors(self.mutant);
        let step = |(label, next)| Step { choice: (), label, served: None, target: self.node(next) };
        Ok(successors.into_iter().map(step).collect())
    }
}

pub(super) fn explore_sketches(mutant: Option<Mutant>, max_states: usize) -> SketchGraph {
    let mut system = Sketches { mutant, numbers: HashMap::new() };
    let initial = system.node(Sketch::initial());
    let Ok(graph) = explore(&mut system, initial, &Limits { max_states, ..Limits::default() });
    graph
}
