//! What the search needs of a machine under its most general program.

use std::hash::Hash;

use loopcheck_event_loop::Engine;
use loopcheck_event_loop::proof::{AbstractSystem, Id, Properties, Property, Setup};

/// One of the two machines, by a state of its bounded system.
pub(super) trait Machine: Subject {
    const THEOREMS: &[Property];
    const NON_THEOREMS: &[Property];
    /// What its bounded system checks besides.
    const CHECKS: &[Property];
    const MUTANTS: &[Self::Mutant];
    /// The theorems that are proved for queues of any length, by the searches that prove them.
    const GROUPS: &[&[Property]];
    /// Those of them whose monitors add many states to the bounded search. The usual run leaves them to the abstract one.
    const COSTLY: &[Property];
    /// Those for which a counterexample in each engine is sought first. One that is found saves two searches.
    const AT_RISK: &[Property];
    /// Those that depart from its text.
    const ENGINES: &[Engine];
    /// One of them that only adds a few steps to the text's, so that one bounded search can serve both.
    const NEAR_THE_TEXT: Option<Engine>;
    /// The greatest bound. Above it no search would end within its limit of states.
    const MOST_ITEMS: usize;
    /// How many items its engines' departures take.
    const ITEMS_TO_DEPART: usize;

    /// Its name, and what it changes.
    fn describe(mutant: Self::Mutant) -> (&'static str, &'static str);

    /// What [`Effect::fired`] has a bit for.
    fn duties() -> Vec<String>;

    fn abstract_system(group: usize, setup: Setup<Self::Mutant>) -> Box<dyn AbstractSystem>;
}

/// Which moves the program makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Repertoire {
    Everything,
    /// Only timers and what they race with. That proves nothing, but soon finds where an engine departs.
    Timers,
}

/// A state of a system with real queues, and its monitors.
pub(super) trait Subject: Clone + Send {
    type Move: Copy + Eq + Hash + Send;
    type Mutant: Copy + Send + Sync + 'static;

    /// The timers that the program may set, in milliseconds.
    const DELAYS: &[u32];
    /// How many queues the theorem of progress speaks of. They are numbered from 0.
    const QUEUES: u32;

    fn start(mutant: Option<Self::Mutant>, engine: Option<Engine>, watched: Properties) -> Self;

    /// Bytes that are equal only for states that are the same but for their names.
    fn spelling(&self) -> Vec<u8>;

    fn is_between_turns(&self) -> bool;

    /// Every step that leaves at most `bound` items pending.
    fn each_step(&self, bound: usize, repertoire: Repertoire, visit: impl FnMut(Self::Move, Effect, Self));

    /// States that together can do all that this one can, and that are fewer over a whole search.
    fn coarsened(self) -> Vec<Self> {
        vec![self]
    }

    /// What a fair run must serve, besides ending the turn.
    fn obligations(&self) -> Vec<u64>;

    /// By the account of the events.
    fn oldest(&self, queue: u32) -> Option<Id>;

    /// Takes one step of the real machine. It gives the step in clauses, and the properties that it breaks.
    fn tell(&mut self, choice: Self::Move) -> Option<(Vec<String>, Properties)>;
}

/// The obligations that all machines have. A subject's own have lower numbers.
pub(super) const END_THE_TURN: u64 = 100;
pub(super) const RUN_A_JOB: u64 = 101;

#[derive(Default)]
pub(super) struct Effect {
    pub broken: Properties,
    /// A bit for each queue whose oldest item has left it.
    pub oldest_left: u32,
    /// It ends a checkpoint, or a drain.
    pub ends_jobs: bool,
    pub served: Option<u64>,
    /// A bit for each of [`Machine::duties`] that it meets.
    pub fired: u64,
}

/// Letters, so that names do not look like the numbers of turns.
pub(super) fn letter(Id(number): Id) -> String {
    match u8::try_from(number) {
        Ok(number @ 1..=26) => char::from(b'A' + number - 1).into(),
        _ => format!("#{number}"),
    }
}
