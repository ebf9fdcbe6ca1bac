//! The turns of a run that the search found. The graph keeps only moves, so they are taken again.

use std::collections::HashMap;
use std::sync::Arc;

use loopcheck_host::{Cause, LoopId, Reach, State, Taken, Turn};
use loopcheck_script::Allowance;
use loopcheck_search::Leg;

use super::pieces::turn_on_route;
use super::system::{Move, PageSystem};
use super::why::MOST_TURNS;

/// One turn of a replayed run.
#[derive(Clone)]
pub struct Played {
    choice: Move,
    pub turn: Turn,
    pub cause: Cause,
    /// Inside a stride, it has a next state only if the run is short and light enough to be explained.
    pub taken: Taken,
}

/// A state of the task cache, a move, and the serials of the whole state that a replay has for it.
type Meeting = (u128, Move, Vec<Turn>, Vec<(LoopId, (u32, u32))>);
/// Each holds a whole state.
const MOST_MET: usize = 2000;

/// What the states inside a stride may weigh together, if they are to be kept for an explanation.
const MOST_WEIGHT: usize = 16 << 20;

pub(super) struct Playback {
    allowance: Allowance,
    /// The turns that are dear or impossible to run again: the first, and those that did not end.
    pub remembered: HashMap<(u128, Move), Taken>,
    run: Vec<Played>,
    met: HashMap<Meeting, Played>,
}

impl Playback {
    pub fn new(work: u64) -> Self {
        let (remembered, run, met, interrupt) = Default::default();
        Playback { allowance: Allowance { work, bytes: usize::MAX, interrupt }, remembered, run, met }
    }
}

impl PageSystem {
    /// Runs the moves again from the start, sharing what it can with the last replay.
    pub fn replay<'a>(&mut self, moves: impl Iterator<Item = &'a Move>) -> &[Played] {
        let (moves, mut length): (Vec<_>, _) = (moves.collect(), 0);
        let route = self.cache.take().map(|mut cache| (cache.route(self, &moves), self.cache = Some(cache)).0);
        let is_short = moves.iter().map(|choice| choice.turns()).sum::<usize>() <= MOST_TURNS;
        for choice in moves {
            if *choice == Move::Round {
                break;
            } else if self.playback.run.get(length).is_none_or(|played| played.choice != *choice) {
                self.playback.run.truncate(length);
                self.play(choice, route.as_ref().map(|route| &route[length]), is_short);
            }
            length += choice.turns();
        }
        &self.playback.run[..length]
    }

    fn reached(&self) -> Arc<State> {
        let next = self.playback.run.last().map(|played| played.taken.next.clone());
        next.unwrap_or_else(|| Some(Arc::clone(&self.initial))).expect("a turn follows only one that ended")
    }

    fn play(&mut self, choice: &Move, leg: Option<&Leg>, is_short: bool) {
        let mut state = self.reached();
        let known = self.playback.remembered.get(&(state.identity, choice.clone())).cloned();
        let (turn, picks) = match (choice, leg) {
            (Move::Turn { picks, .. }, Some(leg)) => (turn_on_route(&state, leg.start), picks),
            (Move::Turn { position, picks }, None) => (state.pending().nth(*position), picks),
            (Move::Stride { turns, picks }, _) => {
                let saves_each = is_short && turns * state.weight() <= MOST_WEIGHT;
                let (strides, each) = if saves_each { (turns - 1, 1) } else { (usize::from(*turns > 1), turns - 1) };
                (0..strides).for_each(|_| self.play_forced(choice, each));
                state = self.reached();
                (state.turns().pop(), picks)
            }
            (Move::Round, _) => return,
        };
        let turn = turn.expect("states of one identity have the same turns");

        // The runs of a wide graph keep meeting in states that are the same down to their serials.
        let meeting =
            leg.map(|leg| (leg.from, choice.clone(), state.pending().collect(), state.last_serials().collect()));
        let Playback { allowance, run, met, .. } = &mut self.playback;
        if let Some(played) = meeting.as_ref().and_then(|meeting| met.get(meeting)) {
            return run.push(played.clone());
        }
        let taken =
            known.unwrap_or_else(|| self.page.take(&state, turn, picks, allowance).expect("the search took it"));
        let played = Played { choice: choice.clone(), turn, cause: state.cause(turn).expect("it is pending"), taken };
        met.extend(meeting.filter(|_| met.len() < MOST_MET).map(|meeting| (meeting, played.clone())));
        run.push(played);
    }

    fn play_forced(&mut self, choice: &Move, turns: usize) {
        let (state, Playback { allowance, run, .. }) = (self.reached(), &mut self.playback);
        let reach = Reach { turns, work: u64::MAX, picks: &[] };
        let stride = self.page.merge_steps(&state, reach, allowance).expect("the search took these turns");
        for (index, (turn, cause, transcript)) in stride.turns.into_iter().enumerate() {
            let next = stride.taken.next.clone().filter(|_| index + 1 == turns);
            run.push(Played { choice: choice.clone(), turn, cause, taken: Taken { transcript, next } });
        }
    }
}
