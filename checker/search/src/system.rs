//! What the search needs to know about the thing that it explores.

use std::hash::Hash;

/// A transition system with labelled steps and fairness obligations.
pub trait System {
    /// Everything needed to go on from a point of a run.
    type State;
    /// Names one step out of a state, so that a run can be replayed.
    type Move: Clone + Eq + Hash;
    /// What can be observed of a step.
    type Label: Clone + Eq + Hash;
    /// A failure that ends the whole search.
    type Error;

    /// Every step out of `state`, the most ordinary first. A run ends where there is none.
    fn successors(&mut self, state: &Self::State) -> Result<Vec<Step<Self>>, Self::Error>;

    /// A system may have one *strong* obligation: a fair run that comes again and again to states that offer it takes,
    /// again and again, a step that meets it.
    fn offers(&self, _: &Self::State) -> bool {
        false
    }

    fn meets(&self, _from: &Self::State, _: &Step<Self>) -> bool {
        false
    }

    /// What its steps have cost so far, in a unit of its own. The cost of a step must not depend on those before it.
    fn effort(&self) -> u64 {
        0
    }
}

/// One way to go on from a state.
pub struct Step<S: System + ?Sized> {
    pub choice: S::Move,
    pub label: S::Label,
    /// The obligation that this step discharges, even if the target lists it again.
    pub served: Option<u64>,
    pub target: Node<S::State>,
}

/// A state, with what the search remembers of it.
#[derive(Clone, Debug)]
pub struct Node<State> {
    pub state: State,
    /// Equal fingerprints mean the same future, the same `kind` and corresponding `pending`.
    pub fingerprint: u128,
    /// What a fair run may not put off for ever. An obligation is discharged by a step that
    /// serves it, or after which it is gone.
    ///
    /// The ids are distinct and stable along a run. They need not agree between states with equal
    /// fingerprints, but the positions must correspond.
    pub pending: Vec<u64>,
    /// How a run ends that stops here, or that takes a fair cycle through here. A cycle through
    /// states of several kinds counts as each of them.
    pub kind: u8,
    /// The system gave up on this state. It is never expanded, and the graph is incomplete.
    pub is_abandoned: bool,
}
