//! A machine with a bound on what is pending, as a system for the search.

use std::convert::Infallible;

use loopcheck_event_loop::Engine;
use loopcheck_event_loop::proof::{Properties, Property};
use loopcheck_search::{Fork, Graph, Limits, Node, Step, System, explore_with};
use xxhash_rust::xxh3::xxh3_128;

use super::subject::{END_THE_TURN, Effect, RUN_A_JOB, Repertoire, Subject};

pub(super) type BoundedGraph<S> = Graph<Option<<S as Subject>::Move>, Label>;

/// A machine with at most `bound` items pending.
pub(super) struct Bounded<S: Subject> {
    pub bound: usize,
    pub mutant: Option<S::Mutant>,
    pub watched: Properties,
    pub fairness: Fairness,
    pub engine: Option<Engine>,
    pub repertoire: Repertoire,
    /// What its steps so far have, as in [`Effect::fired`].
    pub fired: u64,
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
    pub fn new(bound: usize, mutant: Option<S::Mutant>, watched: Properties, fairness: Fairness) -> Self {
        Self { bound, mutant, watched, fairness, engine: None, repertoire: Repertoire::Everything, fired: 0 }
    }

    pub fn start(&self) -> S {
        S::start(self.mutant, self.engine, self.watched)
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
        // A search for one counterexample stops early, and had better find a real one.
        let is_exact = self.fairness == Fairness::None || self.repertoire == Repertoire::Timers;
        let (mut steps, mut all_fired) = (Vec::new(), self.fired);
        state.each_step(self.bound, self.repertoire, |choice, effect, next| {
            let Effect { broken, oldest_left, ends_jobs, served, fired } = effect;
            let label = Label::Step { broken, oldest_left, ends_jobs };
            all_fired |= fired;
            for next in if is_exact { vec![next] } else { next.coarsened() } {
                steps.push(Step { choice: Some(choice), label, served, target: self.node(next) });
            }
        });
        self.fired = all_fired;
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

    fn join(&mut self, copy: Self) {
        self.fired |= copy.fired;
    }
}
