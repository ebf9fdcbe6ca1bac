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

    /// Roughly how many states a search at `extent` has still to find, if most runs are so many steps long.
    ///
    /// Each level has some times more states than the last. That factor is taken to fall steadily to 1, half of the way on, and
    /// then to its inverse, as it roughly does in a row of Pascal's triangle.
    pub fn prospect(&self, extent: Extent, length: usize) -> usize {
        let depth = extent.depth;
        let width = |depth: usize| (self.levels[depth] - self.levels[depth.saturating_sub(1)]).max(1) as f64;
        let growth = (width(depth) / width(depth.saturating_sub(2))).sqrt().max(1.0);
        // Runs that depart from the ordinary one are often longer.
        let left = length.saturating_sub(depth).max(depth / 4);
        let widths = (1..=left).scan(width(depth), |width, level| {
            let factor = 1.0 + (growth - 1.0) * (1.0 - 2.0 * level as f64 / left as f64).abs();
            *width = if 2 * level <= left { *width * factor } else { *width / factor };
            Some(*width)
        });
        widths.sum::<f64>() as usize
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

#[cfg(test)]
mod tests {
    use super::*;

    /// After `depth` of so many independent tasks.
    fn prospect(tasks: usize, depth: usize) -> usize {
        let (mut milestones, mut extent, mut width) = (Milestones::default(), Extent::default(), 1);
        extent.states = 1;
        for level in 1..=depth {
            width = width * (tasks + 1 - level) / level;
            extent = Extent { depth: level, states: extent.states + width, ..extent };
            milestones.note(extent, false);
        }
        milestones.prospect(extent, tasks)
    }

    #[test]
    fn the_prospect_of_independent_tasks_is_right_within_an_order_of_magnitude() {
        for (tasks, depth) in [(10, 5), (12, 6), (16, 8), (20, 10)] {
            let (truth, guess) = (1 << (tasks - 1), prospect(tasks, depth));
            assert!(truth / 10 < guess && guess < truth * 10, "{guess} for {tasks} tasks");
        }
        assert!(prospect(20, 5) > 1 << 19);
    }
}
