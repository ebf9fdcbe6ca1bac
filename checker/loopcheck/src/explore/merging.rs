//! Step merging: one edge stands for several turns, and the states between them are never saved. A long run through
//! heavy states would otherwise take quadratic time. SPIN's statement merging does the same to sequential code.
//!
//! The states on the way have one successor each, so no finite run is lost. An edge does not say which obligations its
//! later turns serve, though, so a fair cycle may look unfair. A whole graph with a cycle is therefore made again
//! without merging.

use loopcheck_host::{MergeLimit, State};

/// A younger or lighter state is cheap enough to save, and an explanation wants every one.
const LEAST_AGE: usize = 16;
const LEAST_WEIGHT: usize = 8 << 10;
/// One as heavy as this is not, however young.
const HEAVY: usize = 256 << 10;
/// A merged step may work for about as long as it then takes to save its state.
const WEIGHT_PER_WORK: usize = 2;

/// How far to go from a state that has one turn. Unless that is heavy, a counterexample at most doubles in length.
pub fn limit(state: &State) -> Option<MergeLimit<'static>> {
    let turns = match state.weight() {
        HEAVY.. if state.age > 0 => usize::MAX,
        LEAST_WEIGHT.. if state.age >= LEAST_AGE => state.age,
        _ => return None,
    };
    Some(MergeLimit { turns, work: (state.weight() / WEIGHT_PER_WORK) as u64, picks: &[] })
}
