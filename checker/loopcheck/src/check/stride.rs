//! Edges that stand for several turns. A long run through heavy states would otherwise take quadratic time.
//!
//! The states on the way have one successor each, so no finite run is lost. An edge does not say which obligations its
//! later turns serve, though, so a fair cycle may look unfair. A whole graph with a cycle is therefore made again without
//! strides.

use loopcheck_host::{Reach, State, Stop, Taken};
use loopcheck_search::Step;

use super::system::{Move, PageSystem, picks_of};

/// A younger or lighter state is cheap enough to save, and an explanation wants every one.
const LEAST_AGE: usize = 16;
const LEAST_WEIGHT: usize = 8 << 10;
/// One as heavy as this is not, however young.
const HEAVY: usize = 256 << 10;
/// A stride may work for about as long as it then takes to save its state.
const WEIGHT_PER_WORK: usize = 2;

impl PageSystem {
    /// How far to go from a state that has one turn. Unless that is heavy, a counterexample at most doubles in length.
    pub(super) fn reach(&self, state: &State) -> Option<Reach<'static>> {
        let turns = match state.weight() {
            HEAVY.. if state.age > 0 => usize::MAX,
            LEAST_WEIGHT.. if state.age >= LEAST_AGE => state.age,
            _ => return None,
        };
        self.may_stride.then(|| Reach { turns, work: (state.weight() / WEIGHT_PER_WORK) as u64, picks: &[] })
    }

    /// The move, the lines before its last turn, and that turn. A `sibling` differs only in that turn's choices.
    pub(super) fn stride(
        &mut self,
        state: &State,
        reach: Reach,
        sibling: Option<&Step<Self>>,
    ) -> Result<(Move, Vec<u32>, Taken), Stop> {
        let turns = sibling.map_or(reach.turns, |step| step.choice.turns());
        let stride = self.page.merge_steps(state, Reach { turns, ..reach }, &self.allowance)?;
        self.has_strided = true;
        self.jitter_mattered |= stride.jitter_excluded_a_turn;
        let mut lines = Vec::new();
        for (_, _, transcript) in &stride.turns[..stride.turns.len() - 1] {
            self.assumptions.extend(&transcript.assumptions);
            lines.extend(self.intern(&transcript.lines, false));
        }
        Ok((Move::Stride { turns: stride.turns.len(), picks: picks_of(&stride.taken.transcript) }, lines, stride.taken))
    }
}
