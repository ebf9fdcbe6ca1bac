//! Numbers for all that an edge says besides its target. Millions of edges say a few thousand things.

use std::hash::Hash;

use crate::topology::{Interner, StepKind, narrow};

pub type LabelTest<Label> = std::sync::Arc<dyn Fn(&Label) -> bool + Send + Sync>;

#[derive(Clone, Copy, Default)]
pub(crate) struct StepId {
    pub index: u32,
    /// The search is to stop once it has stored such a step.
    pub stops: bool,
}

pub(crate) struct Vocabulary<Move, Label> {
    pub moves: Interner<Move>,
    pub labels: Interner<Label>,
    pub carries: Interner<Box<[u32]>>,
    pub steps: Interner<StepKind>,
    stop_at: Option<LabelTest<Label>>,
}

impl<Move: Eq + Hash, Label: Eq + Hash> Vocabulary<Move, Label> {
    pub fn new(stop_at: Option<LabelTest<Label>>) -> Self {
        let (moves, labels, carries, steps) = Default::default();
        Vocabulary { moves, labels, carries, steps, stop_at }
    }

    pub fn name(&mut self, choice: Move, label: Label, carry: Box<[u32]>, meets: bool) -> StepId {
        let stops = self.stop_at.as_ref().is_some_and(|stops| stops(&label));
        let kind = StepKind {
            choice: narrow(self.moves.insert_full(choice).0),
            label: narrow(self.labels.insert_full(label).0),
            carry: narrow(self.carries.insert_full(carry).0),
            meets,
        };
        StepId { index: narrow(self.steps.insert_full(kind).0), stops }
    }
}
