//! What the search needs of a machine under its most general program.

use std::hash::Hash;

use loopcheck_event_loop::proof::{Id, Properties, Property};

/// A state of one of the two machines, with its monitors.
pub(super) trait Subject: Clone + Send {
    type Move: Copy + Eq + Hash + Send;
    type Mutant: Copy + Send + Sync + 'static;

    const THEOREMS: &[Property];
    const NON_THEOREMS: &[Property];
    const MUTANTS: &[Self::Mutant];
    /// The timers that the program may set, in milliseconds.
    const DELAYS: &[u32];
    /// The least bound, the default and the greatest. One item cannot be out of order, and above the greatest no
    /// search would end within its limit of states.
    const BOUNDS: [usize; 3];
    /// How many queues the theorem of progress speaks of. They are numbered from 0.
    const QUEUES: u32;

    /// Its name, and what it changes.
    fn describe(mutant: Self::Mutant) -> (&'static str, &'static str);

    fn start(mutant: Option<Self::Mutant>, watched: Properties) -> Self;

    /// Bytes that are equal only for states that are the same but for their names.
    fn spelling(&self) -> Vec<u8>;

    fn is_between_turns(&self) -> bool;

    /// Every step that leaves at most `bound` items pending.
    fn each_step(&self, bound: usize, visit: impl FnMut(Self::Move, Effect, Self));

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

pub(super) struct Effect {
    pub broken: Properties,
    /// A bit for each queue whose oldest item has left it.
    pub oldest_left: u32,
    /// It ends a checkpoint, or a drain.
    pub ends_jobs: bool,
    pub served: Option<u64>,
}

/// Letters, so that names do not look like the numbers of turns.
pub(super) fn letter(Id(number): Id) -> String {
    match u8::try_from(number) {
        Ok(number @ 1..=26) => char::from(b'A' + number - 1).into(),
        _ => format!("#{number}"),
    }
}
