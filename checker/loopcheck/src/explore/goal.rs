//! What a search is for, and so when it has seen enough.

use std::sync::Arc;

use loopcheck_search::{Graph, LabelTest, Move};

use super::system::Observed;

pub type RunsTest = Arc<dyn Fn(&Graph<Move, Observed>) -> bool + Send + Sync>;

#[derive(Clone, Default)]
pub enum Goal {
    /// Every run, as far as the limits allow.
    #[default]
    All,
    /// The same. But once the hunts have such a fault, a search of dear states is left if it has no prospect of ending.
    AllInReach(LabelTest<Observed>),
    /// One step with such a label, or else runs of the hunts that have a fault and pass the other test.
    First { label: LabelTest<Observed>, runs: Option<RunsTest> },
}

impl Goal {
    pub(super) fn label(&self) -> Option<LabelTest<Observed>> {
        if let Goal::First { label, .. } = self { Some(Arc::clone(label)) } else { None }
    }

    pub(super) fn runs(&self) -> Option<RunsTest> {
        if let Goal::First { runs, .. } = self { runs.clone() } else { None }
    }
}
