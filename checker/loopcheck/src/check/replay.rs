//! One run without a search: along a schedule, and from its end in the most ordinary fair way.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use loopcheck_host::{Cause, Executable, Quirks, Recording, Speculations, State, Stop, Transcript, Turn};
use loopcheck_script::{Allowance, Site};

use super::budget::Budget;
use super::schedule::{self, Schedule, Token};
pub use super::system::split_lines;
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

pub struct Replay {
    pub turns: Vec<Replayed>,
    pub end: End,
    pub speculations: Speculations,
}

pub struct Replayed {
    pub token: Token,
    pub cause: Cause,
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

pub fn replay(
    program: &mut Program,
    schedule: &Schedule,
    detail: Detail,
    time: Duration,
    max_work: u64,
) -> Result<Replay, Problem> {
    let budget = Budget::start(time, MOST_BYTES);
    let mut speculations = schedule.speculations;
    // Without a schedule, the directives have their say.
    let model = if schedule.model.quirks == Quirks::All { program.model } else { schedule.model };
    loop {
        let (page, initial) = program.open(model, speculations)?;
        let mut player = Player {
            page,
            state: Some(Arc::new(initial)),
            allowance: Allowance { work: max_work, interrupt: Arc::clone(&budget.interrupt), ..Allowance::default() },
            detail,
            scheduled: schedule.stem.len() + schedule.cycle.len(),
            turns: Vec::new(),
            waiting_since: HashMap::new(),
        };
        match player.run(schedule, &budget) {
            Ok(end) => return Ok(Replay { turns: player.turns, end, speculations }),
            Err(Failure::Stop(Stop::Drifted(_) | Stop::Used(_))) => unreachable!("a replay compares states in full"),
            Err(Failure::Stop(Stop::Misspeculated(left))) => speculations = left,
            Err(Failure::Stop(Stop::NeedsModule { referrer, specifier, at })) => {
                program.resolve(referrer, &specifier, at)?;
            }
            Err(Failure::Stop(Stop::Unsupported { feature, at })) => {
                return Err(Problem::at(program.place(at), format!("{feature} is not supported")));
            }
            Err(Failure::Misfit(index, why)) => {
                return Err(Problem::new(format!(
                    "the schedule does not fit this program at turn {}: {why}. \
                     If the program has changed, `loopcheck check` gives new schedules",
                    index + 1
                )));
            }
        }
    }
}

struct Player {
    page: Executable,
    /// `None` after a turn that does not end.
    state: Option<Arc<State>>,
    allowance: Allowance,
    detail: Detail,
    scheduled: usize,
    turns: Vec<Replayed>,
    /// For all that is pending, the first turn that passed it over since it was last served.
    waiting_since: HashMap<Turn, usize>,
}

fn describe(state: &State, turn: Turn) -> Cause {
    state.cause(turn).expect("the turn is pending")
}

impl Player {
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
                let neglected = self.neglected(state, from).map(|turn| describe(state, turn)).collect();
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
        let (mut first_seen, mut overdue) = (HashMap::new(), Vec::new());
        loop {
            let Some(state) = self.state.clone() else {
                return Ok(if budget.spent().is_some() { End::OutOfTime } else { End::Stuck });
            };
            let turns = state.turns();
            let Some(&ordinary) = turns.first() else {
                let idle = End::Idle { left_waiting: state.left_waiting.clone(), has_exited: state.has_exited() };
                return Ok(if state.stuck().is_some() { End::Stuck } else { idle });
            };
            let from = *first_seen.entry(state.identity).or_insert(self.turns.len());
            if from < self.turns.len() {
                overdue = self.neglected(&state, from).collect();
                if overdue.is_empty() {
                    return Ok(End::Cycle { from, neglected: Vec::new() });
                }
            }
            if self.turns.len() >= self.scheduled + MOST_FREE_TURNS {
                return Ok(End::OutOfTurns);
            } else if budget.spent().is_some() {
                return Ok(End::OutOfTime);
            }
            let turn = turns.into_iter().find(|turn| overdue.contains(turn)).unwrap_or(ordinary);
            overdue.retain(|&other| other != turn);
            self.take(&state, &Token::plain(turn))?;
        }
    }

    /// What has waited through every turn from this one on.
    fn neglected(&self, state: &State, from: usize) -> impl Iterator<Item = Turn> {
        state.pending().filter(move |turn| self.waiting_since.get(turn).is_some_and(|&since| since <= from))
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

    fn take(&mut self, state: &State, Token { turn, picks, numbers }: &Token) -> Result<(), Failure> {
        self.page.supply(numbers);
        let (index, turn, Detail { first_turns, last_turns, acts_per_turn, acts }) =
            (self.turns.len(), *turn, self.detail);
        let is_wanted =
            index < first_turns || (self.scheduled.saturating_sub(last_turns)..self.scheduled).contains(&index);
        let (taken, recording) = if is_wanted && acts > 0 {
            let (taken, recording) =
                (self.page.take_recorded(state, turn, picks, &self.allowance, acts_per_turn.min(acts)))
                    .map_err(Failure::Stop)?;
            self.detail.acts -= recording.acts.len();
            let mut others = state.turns().into_iter().filter(|&other| other != turn);
            let alternatives = others.by_ref().take(MOST_ALTERNATIVES).map(|it| (it, describe(state, it))).collect();
            (taken, Some(Box::new(Recorded { recording, alternatives, more_alternatives: others.count() })))
        } else {
            (self.page.take(state, turn, picks, &self.allowance).map_err(Failure::Stop)?, None)
        };

        let was_cut_short = taken.next.is_none() && self.allowance.interrupt.load(std::sync::atomic::Ordering::Relaxed);
        for (position, &pick) in picks.iter().enumerate().filter(|_| !was_cut_short) {
            let why = match taken.transcript.picks.get(position) {
                Some(&(_, count)) if pick < count => continue,
                Some((_, count)) => format!("it picks `/{pick}`, but that choice goes from 0 to {}", count - 1),
                None => format!("it picks `/{pick}`, but the turn has no such choice to make"),
            };
            return Err(Failure::Misfit(index, why));
        }

        let passed_over = state.pending().filter(|&other| other != turn && !state.is_dormant(other));
        self.waiting_since = passed_over.map(|it| (it, *self.waiting_since.get(&it).unwrap_or(&index))).collect();
        self.state = taken.next;
        let (token, cause) = (Token::new(turn, &taken.transcript, numbers), describe(state, turn));
        self.turns.push(Replayed { token, cause, transcript: taken.transcript, recording });
        Ok(())
    }
}
