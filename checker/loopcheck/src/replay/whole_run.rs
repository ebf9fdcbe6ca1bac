//! One run without a search: along a schedule, and from its end in the most ordinary fair way.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use loopcheck_host::{Cause, Quirks, Recording, Speculations, State, Stop, Transcript, Turn};
use loopcheck_script::{Allowance, Site};

use super::replayer::{Played, Replayer, with_restarts};
use super::schedule::{self, Schedule, Token};
use super::scheduler::FairScheduler;
use crate::limits::Budget;
use crate::load::Program;
use crate::problem::Problem;

/// A run whose states never repeat has to stop somewhere.
pub const MOST_FREE_TURNS: usize = 10_000;
const MOST_BYTES: usize = 1 << 30;
const MOST_ALTERNATIVES: usize = 8;

/// How much of a run to record.
#[derive(Clone, Copy)]
pub struct Detail {
    pub first_turns: usize,
    /// The last turns of the schedule, which is where a counterexample has its fault.
    pub last_turns: usize,
    pub acts_per_turn: usize,
    pub acts: usize,
}

pub struct WholeRun {
    pub turns: Vec<RunTurn>,
    pub end: End,
    pub speculations: Speculations,
}

/// It holds no state, since a run may have millions.
pub struct RunTurn {
    pub token: Token,
    pub cause: Arc<Cause>,
    pub transcript: Arc<Transcript>,
    pub recording: Option<Box<Recorded>>,
}

pub struct Recorded {
    pub recording: Recording,
    /// What else the turn could have been.
    pub alternatives: Vec<(Turn, Cause)>,
    pub more_alternatives: usize,
}

pub enum End {
    Idle {
        left_waiting: Vec<Site>,
        /// Node ended the process early.
        has_exited: bool,
    },
    /// The state after the last turn is the one before the turn with this index. If the cycle never serves something,
    /// it is not fair.
    Cycle {
        from: usize,
        neglected: Vec<Cause>,
    },
    /// The last turn does not end; its transcript says why.
    Stuck,
    OutOfTurns,
    OutOfTime,
}

enum Failure {
    Stop(Stop),
    /// With the turn's index.
    Misfit(usize, String),
}

impl WholeRun {
    pub fn along(
        schedule: &Schedule,
        program: &mut Program,
        detail: Detail,
        time: Duration,
        max_work: u64,
    ) -> Result<Self, Problem> {
        let budget = Budget::start(time, MOST_BYTES);
        let allowance = Allowance { work: max_work, interrupt: Arc::clone(&budget.interrupt), ..Allowance::default() };
        // Without a schedule, the directives have their say.
        let model = if schedule.model.quirks == Quirks::All { program.model } else { schedule.model };
        with_restarts(program, model, schedule.speculations, &allowance, |_, replayer, initial| {
            let (speculations, scheduled) =
                (replayer.executable.options().speculations, schedule.stem.len() + schedule.cycle.len());
            let (turns, scheduler) = Default::default();
            let mut progress = Progress { replayer, state: Some(initial), detail, scheduled, turns, scheduler };
            match progress.run(schedule, &budget) {
                Ok(end) => Ok(Ok(WholeRun { turns: progress.turns, end, speculations })),
                Err(Failure::Stop(stop)) => Err(stop),
                Err(Failure::Misfit(index, why)) => Ok(Err(Problem::new(format!(
                    "the schedule does not fit this program at turn {}: {why}. \
                     If the program has changed, `loopcheck check` gives new schedules",
                    index + 1
                )))),
            }
        })?
    }
}

struct Progress {
    replayer: Replayer,
    /// `None` after a turn that does not end.
    state: Option<Arc<State>>,
    detail: Detail,
    scheduled: usize,
    turns: Vec<RunTurn>,
    scheduler: FairScheduler<u128>,
}

fn describe(state: &State, turn: Turn) -> Cause {
    state.cause(turn).expect("the turn is pending")
}

impl Progress {
    fn run(&mut self, schedule: &Schedule, budget: &Budget) -> Result<End, Failure> {
        let mut cycle_start = None;
        for (index, token) in schedule.stem.iter().chain(&schedule.cycle).enumerate() {
            if budget.spent().is_some() {
                return Ok(End::OutOfTime);
            }
            let state = self.state_that_allows(token.turn).map_err(|why| Failure::Misfit(index, why))?;
            if index == schedule.stem.len() {
                cycle_start = Some(state.identity);
            }
            self.take(&state, token)?;
        }
        match (cycle_start, &self.state) {
            (None, _) => self.go_on(budget),
            (Some(_), None) if budget.spent().is_some() => Ok(End::OutOfTime),
            (Some(start), Some(state)) if start == state.identity || !schedule.speculations.nothing_drifts => {
                let from = schedule.stem.len();
                let neglected = self.scheduler.neglected(state, from).map(|turn| describe(state, turn)).collect();
                Ok(End::Cycle { from, neglected })
            }
            _ => Err(Failure::Misfit(
                self.scheduled - 1,
                format!(
                    "its cycle should end here, in the state before turn {}, and does not",
                    schedule.stem.len() + 1
                ),
            )),
        }
    }

    /// Takes the most ordinary turn each time, except that a cycle must serve all that waits.
    fn go_on(&mut self, budget: &Budget) -> Result<End, Failure> {
        loop {
            let Some(state) = self.state.clone() else {
                return Ok(if budget.spent().is_some() { End::OutOfTime } else { End::Stuck });
            };
            let turns = state.turns();
            if turns.is_empty() {
                let idle = End::Idle { left_waiting: state.left_waiting.clone(), has_exited: state.has_exited() };
                return Ok(if state.stuck().is_some() { End::Stuck } else { idle });
            }
            if let Some(from) = self.scheduler.arrive(state.identity, &state) {
                return Ok(End::Cycle { from, neglected: Vec::new() });
            }
            if self.turns.len() >= self.scheduled + MOST_FREE_TURNS {
                return Ok(End::OutOfTurns);
            } else if budget.spent().is_some() {
                return Ok(End::OutOfTime);
            }
            let turn = turns[self.scheduler.choose(turns.iter().copied())];
            self.take(&state, &Token::plain(turn))?;
        }
    }

    fn state_that_allows(&self, turn: Turn) -> Result<Arc<State>, String> {
        let named = |turn| format!("`{}`", schedule::name(turn));
        let Some(state) = &self.state else {
            return Err(format!("it names {}, but the turn before does not end", named(turn)));
        };
        let turns = state.turns();
        if turns.contains(&turn) {
            return Ok(Arc::clone(state));
        } else if turns.is_empty() {
            return Err(format!("it names {}, but the program has finished", named(turn)));
        }
        let why =
            state.cause(turn).map_or("no such task is waiting".into(), |it| format!("{} cannot be next", it.what));
        let mut others: Vec<_> = (turns.iter().take(MOST_ALTERNATIVES))
            .map(|&turn| format!("{} ({})", named(turn), describe(state, turn).what))
            .collect();
        others.extend((turns.len() > MOST_ALTERNATIVES).then(|| "…".into()));
        Err(format!("it names {}, but {why}. What can run is {}", named(turn), others.join(", ")))
    }

    fn take(&mut self, state: &State, token @ Token { turn, picks, numbers }: &Token) -> Result<(), Failure> {
        let (index, turn, Detail { first_turns, last_turns, acts_per_turn, acts }) =
            (self.turns.len(), *turn, self.detail);
        let is_wanted =
            index < first_turns || (self.scheduled.saturating_sub(last_turns)..self.scheduled).contains(&index);
        let (Played { cause, taken, .. }, recording) = if is_wanted && acts > 0 {
            let (played, recording) =
                self.replayer.record(state, token, acts_per_turn.min(acts)).map_err(Failure::Stop)?;
            self.detail.acts -= recording.acts.len();
            let mut others = state.turns().into_iter().filter(|&other| other != turn);
            let alternatives = others.by_ref().take(MOST_ALTERNATIVES).map(|it| (it, describe(state, it))).collect();
            (played, Some(Box::new(Recorded { recording, alternatives, more_alternatives: others.count() })))
        } else {
            (self.replayer.play(state, token).map_err(Failure::Stop)?, None)
        };

        let was_cut_short = taken.next.is_none() && self.replayer.allowance.interrupt.load(Ordering::Relaxed);
        for (position, &pick) in picks.iter().enumerate().filter(|_| !was_cut_short) {
            let why = match taken.transcript.picks.get(position) {
                Some(&(_, count)) if pick < count => continue,
                Some((_, count)) => format!("it picks `/{pick}`, but that choice goes from 0 to {}", count - 1),
                None => format!("it picks `/{pick}`, but the turn has no such choice to make"),
            };
            return Err(Failure::Misfit(index, why));
        }

        self.scheduler.leave(state, turn);
        self.state = taken.next;
        let token = Token::new(turn, &taken.transcript, numbers);
        self.turns.push(RunTurn { token, cause, transcript: taken.transcript, recording });
        Ok(())
    }
}
