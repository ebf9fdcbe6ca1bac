//! A program as a hunt sees it: one turn at a time.

use loopcheck_host::MergeLimit;
use loopcheck_search::hunt::{Picks, Scheduled};
use loopcheck_search::{Step, System};

use super::system::{Abort, Point, ProgramSystem, obligation};

impl Scheduled for ProgramSystem {
    fn actors(&self, point: &Point) -> Vec<u64> {
        match point {
            Point::Between(state) => state.turns().into_iter().map(obligation).collect(),
            Point::Endless(..) => vec![0],
            Point::GivenUp => Vec::new(),
        }
    }

    fn step(&mut self, point: &Point, actor: u64, picks: &[u8]) -> Result<(Step<Self>, Picks), Abort> {
        let Point::Between(state) = point else { return Ok((self.successors(point)?.remove(0), Vec::new())) };
        let turn = state.pending().find(|&turn| obligation(turn) == actor).expect("an actor is pending");
        let mut limit = self.merge_limit(state, 1).filter(|_| state.turns().len() == 1);
        // Picks are for the last of the merged turns, which is the first that has a choice.
        if let Some(far) = limit.filter(|_| !picks.is_empty()) {
            limit = Some(MergeLimit { turns: self.take_step(state, (turn, &[]), limit)?.0.choice.turns(), ..far });
        }
        let (step, transcript) = self.take_step(state, (turn, picks), limit)?;
        Ok((step, transcript.picks.clone()))
    }
}
