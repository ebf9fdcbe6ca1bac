//! Step merging: several turns for the price of one saved state, where nothing else could have happened.
//!
//! To save and name a state takes time in proportion to its size. Done after each of ten thousand timers, that would be
//! quadratic.

use std::sync::Arc;

use loopcheck_script::Allowance;

use crate::MAIN;
use crate::{Cause, Executable, Host, State, Stop, Taken, Transcript, Turn};

/// A turn that does nothing costs about as much as this many units of work.
const WORK_OF_A_TURN: u64 = 32;

/// How many steps may be merged. Merging ends sooner at a choice or a finding.
#[derive(Clone, Copy)]
pub struct MergeLimit<'a> {
    pub turns: usize,
    pub work: u64,
    /// For the last of those turns.
    pub picks: &'a [u8],
}

pub struct MergedSteps {
    /// Each was the only one that could start.
    pub turns: Vec<(Turn, Cause, Arc<Transcript>)>,
    /// What came of the last.
    pub taken: Taken,
    /// [`State::jitter_excludes_a_turn`], of any state on the way.
    pub jitter_excluded_a_turn: bool,
}

impl Executable {
    /// Whether the program runs on one loop.
    pub fn can_merge_steps(&self) -> bool {
        self.realms.len() == 1 && !self.realms[0].vm.host::<Host>().has_tabs
    }

    /// Takes the only turn of `state`, which must not be the first, and goes on while there is only one.
    pub fn merge_steps(
        &mut self,
        state: &State,
        limit: MergeLimit,
        allowance: &Allowance,
    ) -> Result<MergedSteps, Stop> {
        let mut turn = state.turns()[0];
        let mut parts = self.enter(state, turn);
        let (mut turns, mut work, mut jitter_excluded_a_turn) = (Vec::new(), 0, false);
        loop {
            let cause = self.realms[0].host().world.event_loop.cause(turn.start).expect("it is pending");
            let is_last = turns.len() + 1 == limit.turns;
            let ran = self.run(state, (turn, if is_last { limit.picks } else { &[] }), allowance, &mut parts)?;
            turns.push((turn, cause, Arc::clone(&ran.transcript)));

            let realm = &mut self.realms[0];
            work += WORK_OF_A_TURN + realm.vm.work_of_turn();
            let is_plain = ran.is_alone() && ran.transcript.picks.is_empty() && ran.transcript.findings.is_empty();
            let is_plain = is_plain && realm.host().commons.unknowns.is_empty();
            let world = &realm.host().world;
            let goes_on = is_plain && !is_last && work < limit.work && !world.life.is_over;
            let Some(start) = goes_on.then(|| world.event_loop.only_turn()).flatten() else {
                let taken = self.save(state, (turn, turns.len()), ran, parts)?;
                return Ok(MergedSteps { turns, taken, jitter_excluded_a_turn });
            };
            jitter_excluded_a_turn |= world.event_loop.jitter_excludes_a_turn();
            realm.stay();
            turn = Turn { on: MAIN, start };
        }
    }
}
