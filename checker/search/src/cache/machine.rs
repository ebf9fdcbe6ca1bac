//! What the cache needs of a system: to take a step on a whole state, and to say which components that read and left.

use std::hash::Hash;

use crate::topology::narrow;

/// Names a component along one run. The machine chooses the names.
pub type ComponentId = u32;

/// The component that every state has, and that says which steps there are besides the tasks.
pub const LOOP: ComponentId = 0;

/// A system whose states are graphs of components.
///
/// The roots are [`LOOP`], the components at fixed addresses, and a set of *tasks*, any of which may run next. A step
/// must depend only on the shapes of the components that it reports reading, on which of their ports lead to the same
/// component, and on whether its task is the only one. No port leads to a task.
pub trait Machine: Send {
    type Whole: Send + Sync;
    type Label: Clone + Eq + Hash + Send + Sync;
    type Error: Send;
    /// What tells the members of a set of [`Shape::waiting`]. It is asked while another thread has the machine.
    type Waiting: Sync;

    /// The kinds of a state that has no obligations, and of one that has.
    const KINDS: [u8; 2];

    /// The initial state, which is one component.
    fn initial(&mut self) -> (Self::Whole, Shape);

    /// `live` names the components of `from` that have no address. `None` if the step cannot be told in components.
    /// It is called only once for each step out of the initial state, unless it fails.
    fn take(
        &mut self,
        from: &Self::Whole,
        live: &[ComponentId],
        start: Start,
        picks: &[u8],
    ) -> Result<Option<Taken<Self>>, Self::Error>;

    fn waiting(&self) -> Self::Waiting;

    /// `label`, with what is left waiting.
    fn with_waiting(members: &Self::Waiting, label: &Self::Label, waiting: u64) -> Self::Label;
}

/// The next state is `None` if the effect is `stuck`.
pub type Taken<M> = (Effect<<M as Machine>::Label>, Option<<M as Machine>::Whole>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// The loop's obligation at this position.
    Loop(u32),
    /// A task: by its [`ComponentId`] for a machine, and by how many are older in a route.
    Task(u32),
}

/// One step out of a state.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    /// The turn is named by its place among the obligations, which is the same for all states of one fingerprint.
    /// `picks` are the choices inside it.
    Turn { position: usize, picks: Vec<u8> },
    /// So many turns, of which each was the only one that could start. `picks` are the choices inside the last.
    Merged { turns: usize, picks: Vec<u8> },
    /// One round of a turn that never ends.
    Round,
}

impl Move {
    /// How many turns it starts.
    pub fn turns(&self) -> usize {
        match self {
            Move::Turn { .. } => 1,
            Move::Merged { turns, .. } => *turns,
            Move::Round => 0,
        }
    }
}

/// A [`Move::Turn`] in its one canonical form.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Choice {
    pub position: u32,
    pub picks: Vec<u8>,
}

impl Choice {
    pub fn of(choice: &Move) -> Option<Choice> {
        let Move::Turn { position, picks } = choice else { return None };
        // A machine takes the first option unless it is told otherwise, and is told no more than that.
        let told = picks.iter().rposition(|&pick| pick != 0).map_or(0, |last| last + 1);
        Some(Choice { position: narrow(*position), picks: picks[..told].to_vec() })
    }
}

/// A component, less where its ports lead.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// It decides the number of ports and the other fields.
    pub digest: u128,
    /// A set of things in it that are left waiting if it becomes garbage, or if the run ends.
    pub waiting: u64,
    /// Only for [`LOOP`].
    pub agenda: Option<Agenda>,
}

#[derive(Clone, Debug, Default)]
pub struct Agenda {
    /// The tasks are obligations too, and follow these.
    pub obligations: u32,
    /// The positions of those that can be served now, and that usually are before the tasks, or after them.
    pub early: Vec<u32>,
    pub late: Vec<u32>,
    pub tasks_can_start: bool,
    /// See [`System::offers`](crate::System::offers).
    pub offers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Component(ComponentId),
    /// No port leads to such a component, and a state has it only once a step has left it.
    Fixed(u32),
    /// Which tasks there are.
    Tasks,
}

/// In what part of a step a component was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Plain,
    /// In a [`Countdown`]. Those on one tally commute, but for which of them is the last.
    Counting,
    /// By what the last countdown set off, and so after all the others.
    Joined,
    /// In looking at the state that the step left.
    Watching,
    /// The same, and only because the run has ended.
    Final,
}

#[derive(Clone, Copy, Debug)]
pub struct Countdown {
    pub tally: Location,
    pub reaches_zero: bool,
    /// The step had started no task, and had nothing else left to do.
    pub is_last_act: bool,
}

#[derive(Clone, Debug)]
pub struct Component {
    pub location: Location,
    pub shape: Shape,
    pub ports: Vec<ComponentId>,
}

#[derive(Clone, Debug)]
pub struct Effect<Label> {
    /// In order, so that each is a root or at a port of an earlier one. What is written is read too.
    pub reads: Vec<(Location, Role)>,
    /// At least those that changed or are new.
    pub components: Vec<Component>,
    pub ended: Vec<ComponentId>,
    /// The new tasks, oldest first.
    pub started: Vec<ComponentId>,
    /// What was waiting in the components that it read or made, and is now in none.
    pub abandons: u64,
    pub label: Label,
    pub picks: Vec<u8>,
    /// The choices that the step is to be taken with next.
    pub next_picks: Option<Vec<u8>>,
    /// Where each of the loop's obligations stands afterwards: see [`carry_map`](crate::carry_map).
    pub carry: Box<[u32]>,
    /// See [`System::meets`](crate::System::meets).
    pub meets: bool,
    /// If it is invisible and it does not depend on the loop: a small number that it shares with steps that
    /// are like it. They are all put first, or none is.
    pub invisible: Option<u32>,
    /// Its last one.
    pub countdown: Option<Countdown>,
    pub stuck: Option<Stuck<Label>>,
}

/// Where a step leads that does not end.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stuck<Label> {
    pub kind: u8,
    /// What each round shows. `None` if the step was given up.
    pub round: Option<Label>,
}
