//! The finite forms of a machine, as systems for the search.

use std::collections::HashMap;
use std::convert::Infallible;

use loopcheck_event_loop::Mutant;
use loopcheck_event_loop::proof::{AbstractState, Properties, Property};
use loopcheck_search::{Fork, Graph, Limits, Node, Step, System, explore, explore_with};
use xxhash_rust::xxh3::xxh3_128;

use super::subject::{END_THE_TURN, Effect, RUN_A_JOB, Subject};

pub(super) type BoundedGraph<S> = Graph<Option<<S as Subject>::Move>, Label>;
pub(super) type AbstractGraph = Graph<(), Properties>;

/// A machine with at most `bound` items pending.
pub(super) struct Bounded<S: Subject> {
    pub bound: usize,
    pub mutant: Option<S::Mutant>,
    pub watched: Properties,
    pub fairness: Fairness,
}

/// Which endless runs count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fairness {
    None,
    /// The subject's own obligations are met, and every turn ends.
    QueuesAndTurns,
    /// Microtasks or ticks run again and again, so no one callback runs for ever.
    Jobs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Label {
    /// As in [`Effect`].
    Step { broken: Properties, oldest_left: u32, ends_jobs: bool },
    /// No step of the machine, but a guess that the oldest item of this queue will wait for ever.
    Suspect(u32),
}

impl Label {
    pub fn breaks(&self, property: Property) -> bool {
        matches!(self, Self::Step { broken, .. } if broken.contains(property))
    }
}

impl<S: Subject> Bounded<S> {
    pub fn start(&self) -> S {
        S::start(self.mutant, self.watched)
    }

    pub fn explore(&mut self, max_states: usize, until_broken: Option<Property>) -> BoundedGraph<S> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let mut limits = Limits { max_states, threads, ..Limits::default() };
        if let Some(property) = until_broken {
            limits.stop_at = Some(std::sync::Arc::new(move |label: &Label| label.breaks(property)));
        }
        let initial = self.node(self.start());
        let Ok(graph) = explore_with(self, initial, &limits, &mut ());
        graph
    }

    fn node(&self, state: S) -> Node<Box<S>> {
        let pending = match self.fairness {
            Fairness::None => Vec::new(),
            Fairness::QueuesAndTurns => {
                state.obligations().into_iter().chain((!state.is_between_turns()).then_some(END_THE_TURN)).collect()
            }
            Fairness::Jobs => vec![RUN_A_JOB],
        };
        Node { fingerprint: xxh3_128(&state.spelling()), state: Box::new(state), pending, kind: 0, is_abandoned: false }
    }
}

impl<S: Subject> System for Bounded<S> {
    type State = Box<S>;
    type Move = Option<S::Move>;
    type Label = Label;
    type Error = Infallible;

    fn successors(&mut self, state: &Self::State) -> Result<Vec<Step<Self>>, Infallible> {
        let mut steps = Vec::new();
        state.each_step(self.bound, |choice, Effect { broken, oldest_left, ends_jobs, served }, next| {
            let label = Label::Step { broken, oldest_left, ends_jobs };
            // A search for one counterexample stops early, and had better find a real one.
            for next in if self.fairness == Fairness::None { vec![next] } else { next.coarsened() } {
                steps.push(Step { choice: Some(choice), label, served, target: self.node(next) });
            }
        });
        // A guess is no step, so it may not be the only way on.
        if self.fairness == Fairness::QueuesAndTurns && state.is_between_turns() && !steps.is_empty() {
            for queue in (0..S::QUEUES).filter(|&queue| state.oldest(queue).is_some()) {
                let target = self.node(S::clone(state));
                steps.push(Step { choice: None, label: Label::Suspect(queue), served: None, target });
            }
        }
        Ok(steps)
    }
}

impl<S: Subject> Fork for Bounded<S> {
    fn fork(&mut self) -> Self {
        Self { ..*self }
    }

    /// It learns nothing on the way.
    fn join(&mut self, _: Self) {}
}

/// The HTML machine with queues that are only empty or not.
struct AbstractSystem {
    mutant: Option<Mutant>,
    /// Abstract states are small enough to keep, so their fingerprints are serial numbers and cannot collide.
    numbers: HashMap<AbstractState, u32>,
}

impl AbstractSystem {
    fn node(&mut self, state: AbstractState) -> Node<AbstractState> {
        let next = self.numbers.len() as u32;
        let fingerprint = (*self.numbers.entry(state).or_insert(next)).into();
        Node { state, fingerprint, pending: Vec::new(), kind: 0, is_abandoned: false }
    }
}

impl System for AbstractSystem {
    type State = AbstractState;
    type Move = ();
    type Label = Properties;
    type Error = Infallible;

    fn successors(&mut self, state: &AbstractState) -> Result<Vec<Step<Self>>, Infallible> {
        let successors = state.successors(self.mutant);
        let step = |(label, next)| Step { choice: (), label, served: None, target: self.node(next) };
        Ok(successors.into_iter().map(step).collect())
    }
}

pub(super) fn explore_abstraction(mutant: Option<Mutant>, max_states: usize) -> AbstractGraph {
    let mut system = AbstractSystem { mutant, numbers: HashMap::new() };
    let initial = system.node(AbstractState::initial());
    let Ok(graph) = explore(&mut system, initial, &Limits { max_states, ..Limits::default() });
    graph
}
