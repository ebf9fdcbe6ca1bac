//! A machine with queues of any length, as a finite system.
//!
//! The rules never look inside an item, and each theorem speaks of at most two items at a time. So if some run breaks
//! it, then so does that run with those two *marked*, under monitors that overlook all the others. This is data
//! independence (Wolper, *Expressing Interesting Properties of Programs in Propositional Temporal Logic*, 1986).
//!
//! A [`State`] keeps where control is, where the marked items are, and the monitors. Its steps are those of the real
//! rules on [abstract queues](queue), which have any number of unmarked items around the marked ones. By induction, what
//! no reachable state breaks, no run breaks. That rests on the [simulation](simulation) of real queues by abstract ones.

mod marks;
mod oracle;
mod queue;
mod simulation;
#[cfg(test)]
pub(crate) mod testing;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::fmt::Debug;
use std::hash::Hash;
use std::rc::Rc;

pub(crate) use marks::{Alphabets, MARKS, Mark, NAMES, OTHER, Stored, Summary, TARGET, Transfer, is_marked};
pub(crate) use oracle::Oracle;
pub(crate) use queue::{AbstractQueue, Alphabet};
pub use queue::{QueueMutant, Shape};
pub use simulation::check_simulation;

use super::names::{Id, names_in, spell};
use super::properties::Properties;
use crate::program::Program;
use crate::quirk::Engine;

/// The most general program, on abstract queues.
#[derive(Clone, Debug)]
pub(crate) struct Marked;

impl Program for Marked {
    type Callback = Id;
    type Microtask = Id;
    type Task = Id;
    type Handle = Id;
    type Promise = Id;
    type Queue<T: Clone + Debug> = AbstractQueue<T>;
}

/// Which machine to explore, and for what.
#[derive(Clone, Debug)]
pub struct Setup<Mutant> {
    /// Some of one group's, of those that can be proved together.
    pub theorems: Properties,
    /// Each step may follow any of these. `None` is the text.
    pub engines: Vec<Option<Engine>>,
    pub mutant: Option<Mutant>,
    pub queue_mutant: Option<QueueMutant>,
}

/// An abstract system. Its states are numbered from 0, the initial one.
pub trait AbstractSystem {
    /// Each state that can come next, with the theorems that the step breaks.
    fn successors(&mut self, state: u32) -> Vec<(Properties, u32)>;

    /// What the steps so far rest on.
    fn evidence(&self) -> Evidence;
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// For [`check_simulation`].
    pub shapes: BTreeSet<Shape>,
    /// As in [`Seen::fired`](super::Seen::fired).
    pub fired: u64,
    /// If there is one, a rule has done what abstract queues cannot follow, and nothing is proved.
    pub escape: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct State<Control, Monitors> {
    pub control: Control,
    /// By queue, and then oldest first.
    pub marks: Vec<Mark>,
    pub monitors: Monitors,
}

pub(crate) type StateOf<A> = State<<A as Abstraction>::Control, <A as Abstraction>::Monitors>;

/// One way in which a step can go.
pub(crate) struct Outcome<'a, A: Abstraction> {
    pub control: A::Control,
    pub marks: Vec<Mark>,
    /// Borrowed unless they have been shown an event.
    pub monitors: Cow<'a, A::Monitors>,
    pub broken: Properties,
    pub fired: u64,
}

/// One of the two machines, with one choice of what may be marked.
pub(crate) trait Abstraction: Sized {
    /// All of a state but its queues.
    type Control: Clone + Eq + Hash;
    type Monitors: Clone + Eq + Hash;
    type Machine: Clone;
    type Step: Copy;

    fn initial(&self) -> StateOf<Self>;

    /// All that any state may try.
    fn steps(&self) -> Vec<Self::Step>;

    /// Whether the program may try it here, where only the marks `in_use` name anything.
    fn allows(&self, state: &StateOf<Self>, in_use: &[Id], step: Self::Step) -> bool;

    /// The machine that stands for all those of a state.
    fn machine(&self, state: &StateOf<Self>) -> Self::Machine;

    /// Runs one rule, with one sequence of the oracle's answers. It gives nothing if the rule is disabled.
    fn take<'a>(&self, state: &'a StateOf<Self>, machine: Self::Machine, step: Self::Step) -> Vec<Outcome<'a, Self>>;
}

/// The marks that a state, or its monitors, still have.
pub(crate) fn marks_in_use(state: impl Hash) -> Vec<Id> {
    let names = names_in(state);
    MARKS.into_iter().filter(|mark| names.contains(mark)).collect()
}

/// Whether a step that gives a new item this name may be taken. Marks are used in order, up to `most` at a time.
pub(crate) fn may_name(name: Id, in_use: &[Id], most: usize) -> bool {
    !is_marked(name) || in_use.len() < most && MARKS.into_iter().find(|mark| !in_use.contains(mark)) == Some(name)
}

pub(crate) struct Explorer<A: Abstraction> {
    abstraction: A,
    oracle: Rc<Oracle>,
    steps: Vec<A::Step>,
    states: Vec<StateOf<A>>,
    /// By their spelling, in full, so that no two can be taken for one.
    numbers: HashMap<Vec<u8>, u32>,
    /// A step is *idle* if it changes nothing, and no monitor sees it. It then does the same wherever control is the same
    /// and so are the queues that it uses, its *footprint*, and need not be run again. These are the footprints of the
    /// steps that are idle where nothing is marked.
    idle_steps: HashMap<A::Control, Rc<[Option<u32>]>>,
    /// And those of the same steps where that footprint has these marks.
    idle_among_marks: HashMap<(A::Control, usize, Vec<Mark>), u32>,
    fired: u64,
}

impl<A: Abstraction> Explorer<A> {
    pub(crate) fn new(mutant: Option<QueueMutant>, abstraction: impl FnOnce(&Rc<Oracle>) -> A) -> Self {
        let oracle = Rc::new(Oracle::new(mutant));
        let abstraction = abstraction(&oracle);
        let (steps, initial) = (abstraction.steps(), abstraction.initial());
        let (states, numbers, idle_steps, idle_among_marks) = Default::default();
        let mut explorer = Self { abstraction, oracle, steps, states, numbers, idle_steps, idle_among_marks, fired: 0 };
        explorer.number(initial);
        explorer
    }

    fn number(&mut self, state: StateOf<A>) -> u32 {
        *self.numbers.entry(spell(&state)).or_insert_with(|| {
            self.states.push(state);
            self.states.len() as u32 - 1
        })
    }

    /// Runs a step in every way, and adds what it leads to. Gives its footprint, if it is idle.
    fn run(
        &mut self,
        from: (&StateOf<A>, &A::Machine),
        step: usize,
        next: &mut Vec<(Properties, StateOf<A>)>,
    ) -> Option<u32> {
        let ((state, machine), mut is_idle) = (from, true);
        self.oracle.footprint.set(0);
        self.oracle.for_each_run(|| {
            for Outcome { control, marks, monitors, broken, fired } in
                self.abstraction.take(state, machine.clone(), self.steps[step])
            {
                let is_it = |it: &StateOf<A>| it.control == control && it.marks == marks && it.monitors == *monitors;
                let is_same = broken == Properties::NONE && is_it(state);
                is_idle &= is_same && matches!(monitors, Cow::Borrowed(_));
                self.fired |= fired;
                if !is_same && !next.iter().any(|(own, known)| *own == broken && is_it(known)) {
                    next.push((broken, State { control, marks, monitors: monitors.into_owned() }));
                }
            }
        });
        is_idle.then(|| self.oracle.footprint.get())
    }

    fn idle_steps(&mut self, state: &StateOf<A>) -> Rc<[Option<u32>]> {
        if let Some(known) = self.idle_steps.get(&state.control) {
            return known.clone();
        }
        let bare = State { marks: Vec::new(), ..state.clone() };
        let machine = self.abstraction.machine(&bare);
        let footprints: Rc<[_]> =
            (0..self.steps.len()).map(|step| self.run((&bare, &machine), step, &mut Vec::new())).collect();
        self.idle_steps.insert(state.control.clone(), footprints.clone());
        footprints
    }

    /// With `uses_footprints`, it leaves out most of the idle steps.
    fn next_states(&mut self, state: &StateOf<A>, uses_footprints: bool) -> Vec<(Properties, StateOf<A>)> {
        let (idle_steps, machine, in_use) =
            (self.idle_steps(state), self.abstraction.machine(state), marks_in_use(state));
        let marks_in = |queues: u32| state.marks.iter().copied().filter(move |mark| queues >> mark.0 & 1 == 1);
        let mut next = Vec::new();
        for (step, usual) in idle_steps.iter().map(|usual| usual.filter(|_| uses_footprints)).enumerate() {
            if usual.is_some_and(|queues| marks_in(queues).next().is_none())
                || !self.abstraction.allows(state, &in_use, self.steps[step])
            {
                continue;
            }
            let Some(usual) = usual else {
                self.run((state, &machine), step, &mut next);
                continue;
            };
            let key = (state.control.clone(), step, marks_in(usual).collect());
            let has_no_more_marks = |queues: &u32| marks_in(queues & !usual).next().is_none();
            if !self.idle_among_marks.get(&key).is_some_and(has_no_more_marks)
                && let Some(footprint) = self.run((state, &machine), step, &mut next).filter(has_no_more_marks)
            {
                self.idle_among_marks.insert(key, footprint);
            }
        }
        next
    }
}

impl<A: Abstraction> AbstractSystem for Explorer<A> {
    fn successors(&mut self, state: u32) -> Vec<(Properties, u32)> {
        let next = self.next_states(&self.states[state as usize].clone(), true);
        next.into_iter().map(|(broken, state)| (broken, self.number(state))).collect()
    }

    fn evidence(&self) -> Evidence {
        Evidence { shapes: self.oracle.shapes.borrow().clone(), fired: self.fired, escape: self.oracle.escape.get() }
    }
}
