//! The points at which a search lets another have a turn. They are the same with any number of threads.

use std::collections::VecDeque;

use loopcheck_search::{Extent, Next};

/// One comes whenever the search has grown by a quarter.
#[derive(Clone, Default)]
pub struct Milestones {
    next_edges: usize,
    /// With several threads, more than one may be passed before the search has paused.
    pub passed: VecDeque<Extent>,
    /// How many states it had on reaching each depth.
    levels: Vec<usize>,
    peak: usize,
}

impl Milestones {
    /// The first comes when the search `is_large`.
    pub fn note(&mut self, extent: Extent, is_large: bool) -> Next {
        self.levels.resize(extent.depth + 1, extent.states);
        self.peak = self.peak.max(extent.frontier);
        if extent.edges < self.next_edges || !(is_large || self.has_begun()) {
            return Next::GoOn;
        }
        self.next_edges = extent.edges + extent.edges / 4 + 32;
        self.passed.push_back(extent);
        Next::Pause
    }

    pub fn has_begun(&self) -> bool {
        self.next_edges > 0
    }

    /// How many states the search had on reaching this depth, or has at `extent` if it is not that deep yet.
    pub fn states_at(&self, depth: usize, extent: Extent) -> usize {
        self.levels.get(depth).copied().filter(|_| depth <= extent.depth).unwrap_or(extent.states)
    }

    /// The widest frontier so far.
    pub fn peak(&self) -> usize {
        self.peak
    }
}

/// Where tasks only look alike, symmetry may store a state many times. So it must soon show that they can be exchanged:
/// two of them then lead to one state. `None` if it is too early to tell.
pub fn symmetry_pays(Extent { edges, parallel_edges, .. }: Extent) -> Option<bool> {
    const LEAST_EDGES: usize = 2000;
    const EDGES_PER_PARALLEL: usize = 64;
    (edges >= LEAST_EDGES).then_some(parallel_edges * EDGES_PER_PARALLEL >= edges)
}
