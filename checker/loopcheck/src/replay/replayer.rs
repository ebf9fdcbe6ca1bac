//! Takes the turns that it is told to take. States are values, so it can go on from any that it has met.

use std::borrow::BorrowMut;
use std::sync::Arc;

use loopcheck_host::{
    Cause, Executable, MergeLimit, Model, Recording, Speculations, State, Stop, Taken, Transcript, Turn,
};
use loopcheck_script::{Allowance, Site};

use super::schedule::Token;
use crate::load::Program;
use crate::problem::Problem;

/// One turn that was taken.
#[derive(Clone)]
pub struct Played {
    pub turn: Turn,
    pub cause: Arc<Cause>,
    pub taken: Taken,
}

impl Played {
    pub fn new(state: &State, turn: Turn, taken: Taken) -> Self {
        Played { turn, cause: Arc::new(state.cause(turn).expect("the turn was pending")), taken }
    }
}

/// Every choice that a turn made. A schedule names only some of them.
pub fn picks_of(transcript: &Transcript) -> Vec<u8> {
    transcript.picks.iter().map(|&(pick, _)| pick).collect()
}

/// It owns its machine, or borrows that of a search.
pub struct Replayer<P = Executable> {
    pub executable: P,
    /// For each turn.
    pub allowance: Allowance,
}

impl<P: BorrowMut<Executable>> Replayer<P> {
    /// The token's turn must be one of [`State::turns`].
    pub fn play(&mut self, state: &State, token: &Token) -> Result<Played, Stop> {
        let executable = self.executable.borrow_mut();
        executable.supply(&token.numbers);
        let taken = executable.take(state, token.turn, &token.picks, &self.allowance)?;
        Ok(Played::new(state, token.turn, taken))
    }

    /// As [`Replayer::play`], with the first `most_acts` things that happen inside the turn.
    pub fn record(&mut self, state: &State, token: &Token, most_acts: usize) -> Result<(Played, Recording), Stop> {
        let executable = self.executable.borrow_mut();
        executable.supply(&token.numbers);
        let (taken, recording) =
            executable.take_recorded(state, token.turn, &token.picks, &self.allowance, most_acts)?;
        Ok((Played::new(state, token.turn, taken), recording))
    }

    /// So many turns that have no alternative. Only the state after the last is saved.
    pub fn play_merged(&mut self, state: &State, turns: usize) -> Result<impl Iterator<Item = Played> + use<P>, Stop> {
        let executable = self.executable.borrow_mut();
        let merged =
            executable.merge_steps(state, MergeLimit { turns, work: u64::MAX, picks: &[] }, &self.allowance)?;
        Ok((1..).zip(merged.turns).map(move |(count, (turn, cause, transcript))| {
            let next = merged.taken.next.clone().filter(|_| count == turns);
            Played { turn, cause: Arc::new(cause), taken: Taken { transcript, next } }
        }))
    }
}

pub fn unsupported(program: &Program, feature: &str, at: Site) -> Problem {
    Problem::at(program.place(at), format!("{feature} is not supported"))
}

/// Gives `run` a replayer and the initial state, and starts it again whenever it has asked for a module or has found
/// one of its `speculations` to be wrong.
pub fn with_restarts<T>(
    program: &mut Program,
    model: Model,
    mut speculations: Speculations,
    allowance: &Allowance,
    mut run: impl FnMut(&Program, Replayer, Arc<State>) -> Result<T, Stop>,
) -> Result<T, Problem> {
    loop {
        let (executable, initial) = program.open(model, speculations)?;
        match run(program, Replayer { executable, allowance: allowance.clone() }, Arc::new(initial)) {
            Ok(result) => return Ok(result),
            Err(Stop::Drifted(_) | Stop::Used(_) | Stop::Asymmetric(_)) => {
                unreachable!("a single run abstracts nothing")
            }
            Err(Stop::Misspeculated(left)) => speculations = left,
            Err(Stop::NeedsModule { referrer, specifier, at }) => program.resolve(referrer, &specifier, at)?,
            Err(Stop::Unsupported { feature, at }) => return Err(unsupported(program, &feature, at)),
        }
    }
}
