//! The turns of a run that the search found. The graph keeps only moves, so they are taken again.

use std::collections::HashMap;
use std::sync::Arc;

use loopcheck_host::{Executable, LoopId, State, Taken, Turn};
use loopcheck_script::Allowance;
use loopcheck_search::{CachedSearch, Leg, Move};

use super::components::turn_on_route;
use super::system::{Memo, ProgramSystem, memo, position_of};
use crate::replay::{Played, Replayer, Token, picks_of};

/// A longer run is not explained, and so need not keep the states inside its merged steps.
pub const MOST_EXPLAINED_TURNS: usize = 250;
/// What the states inside a merged step may weigh together, if they are to be kept.
const MOST_WEIGHT: usize = 16 << 20;
/// Later in a run, of the states that weigh more than this, only one in so many is kept.
const LIGHT: usize = 8 << 10;
const CHECKPOINT_EVERY: usize = 64;

/// A state of the transition cache, a move, and the serials of the whole state that a replay has for it.
type Meeting = (u128, Move, Vec<Turn>, Vec<(LoopId, (u32, u32))>);
/// Each holds a whole state.
const MOST_MET: usize = 2000;

/// The machine of a symmetric search. Only it knows what the moves stand for, but its states lack what tells like tasks
/// apart, so its turns are taken once more on a plain one.
struct Quotient {
    executable: Executable,
    initial: Arc<State>,
    remembered: HashMap<Memo, Taken>,
    plain_run: Vec<Played>,
}

impl Quotient {
    fn swap_with(&mut self, system: &mut ProgramSystem) {
        std::mem::swap(&mut self.executable, &mut system.executable);
        std::mem::swap(&mut self.initial, &mut system.initial);
        std::mem::swap(&mut self.remembered, &mut system.remembered);
    }
}

pub(super) struct Playback {
    /// If the graph came from it. Only it knows what the moves stand for.
    pub cache: Option<Box<CachedSearch<ProgramSystem>>>,
    allowance: Allowance,
    /// The last run, and for each of its turns the move that it is part of.
    run: Vec<Played>,
    moves: Vec<Move>,
    is_routed: bool,
    met: HashMap<Meeting, Played>,
    quotient: Option<Box<Quotient>>,
}

impl Playback {
    pub fn new(cache: Option<Box<CachedSearch<ProgramSystem>>>, work: u64) -> Self {
        let (run, moves, met, interrupt) = Default::default();
        Playback {
            cache,
            allowance: Allowance { work, bytes: usize::MAX, interrupt },
            run,
            moves,
            is_routed: false,
            met,
            quotient: None,
        }
    }

    /// Gives the system of a symmetric search this plain machine.
    pub fn leave_quotient(&mut self, system: &mut ProgramSystem, (executable, initial): (Executable, State)) {
        let (initial, (remembered, plain_run)) = (Arc::new(initial), Default::default());
        self.quotient.insert(Box::new(Quotient { executable, initial, remembered, plain_run })).swap_with(system);
    }

    pub fn has_quotient(&self) -> bool {
        self.quotient.is_some()
    }

    /// Runs the moves again from the start, sharing what it can with the last run. A hunt's moves are on whole states.
    pub fn replay(&mut self, system: &mut ProgramSystem, moves: &[&Move], is_sampled: bool) -> &[Played] {
        self.quotient.iter_mut().for_each(|quotient| quotient.swap_with(system));
        let length = self.follow(system, moves, is_sampled);
        let Some(quotient) = &mut self.quotient else { return &self.run[..length] };
        quotient.swap_with(system);

        let way = |played: &Played| (played.turn, picks_of(&played.taken.transcript));
        let (run, plain_run) = (&self.run[..length], &mut quotient.plain_run);
        plain_run.truncate(run.iter().zip(&*plain_run).take_while(|(one, other)| way(one) == way(other)).count());
        let mut replayer = Replayer { executable: &mut system.executable, allowance: self.allowance.clone() };
        for (turn, picks) in run[plain_run.len()..].iter().map(way) {
            let state = reached(plain_run, &system.initial);
            plain_run.push(replayer.play(&state, &Token::picking(turn, &picks)).expect("the search took its like"));
        }
        plain_run
    }

    /// Returns how many turns they are.
    fn follow(&mut self, system: &mut ProgramSystem, moves: &[&Move], is_sampled: bool) -> usize {
        let route = self.cache.as_mut().filter(|_| !is_sampled).map(|cache| cache.route(system, moves));
        if std::mem::replace(&mut self.is_routed, route.is_some()) != route.is_some() {
            self.moves.clear();
        }
        let is_short = moves.iter().map(|choice| choice.turns()).sum::<usize>() <= MOST_EXPLAINED_TURNS;
        let moves = moves.split(|choice| **choice == Move::Round).next().unwrap_or_default();
        let (shared, mut length) = self.shared_with(moves);
        for (index, &choice) in moves.iter().enumerate().skip(shared) {
            self.run.truncate(length);
            self.moves.truncate(length);
            self.play(system, choice, route.as_ref().map(|route| &route[length]), is_short, index + 1 == moves.len());
            self.moves.resize(self.run.len(), choice.clone());
            if length > MOST_EXPLAINED_TURNS && length % CHECKPOINT_EVERY != 0 {
                self.run[length - 1].taken.next.take_if(|state| state.weight() > LIGHT);
            }
            length += choice.turns();
        }
        length
    }

    /// How many of these moves the last run began with, up to a state that it has kept, and how many turns they are.
    fn shared_with(&self, moves: &[&Move]) -> (usize, usize) {
        let (mut shared, mut end) = ((0, 0), 0);
        for (count, &choice) in (1..).zip(moves) {
            if self.moves.get(end) != Some(choice) {
                break;
            }
            end += choice.turns();
            if end == self.run.len() && count == moves.len() || self.run[end - 1].taken.next.is_some() {
                shared = (count, end);
            }
        }
        shared
    }

    fn play(&mut self, system: &mut ProgramSystem, choice: &Move, leg: Option<&Leg>, is_short: bool, is_last: bool) {
        // A turn that the time limit has cut may have been taken to its end afterwards, by a hunt.
        let fits = |taken: &Taken| is_last || taken.next.is_some();
        let mut state = reached(&self.run, &system.initial);
        let mut key = memo(&state, choice, leg.is_some());
        let recalled = leg.is_none().then(|| recalled(system, &state, choice)).flatten();
        let mut replayer = Replayer { executable: &mut system.executable, allowance: self.allowance.clone() };
        let (turn, picks) = match (choice, leg) {
            (Move::Turn { picks, .. }, Some(leg)) => (turn_on_route(&state, leg.start), picks),
            (Move::Turn { position, picks }, None) => (state.pending().nth(*position), picks),
            (Move::Merged { turns, picks }, _) => {
                let saves_each = is_short && turns * state.weight() <= MOST_WEIGHT;
                let (parts, each) = if saves_each { (turns - 1, 1) } else { (usize::from(*turns > 1), turns - 1) };
                for _ in 0..parts {
                    self.run.extend(replayer.play_merged(&state, each).expect("the search took these turns"));
                    state = reached(&self.run, &system.initial);
                }
                (state.turns().pop(), picks)
            }
            (Move::Round, _) => return,
        };
        let turn = turn.expect("states of one identity have the same turns");
        // The cache has positions of its own.
        if let Move::Turn { position, .. } = &mut key.1 {
            *position = position_of(&state, turn);
        }

        // The runs of a wide graph keep meeting in states that are the same down to their serials.
        let meeting =
            leg.map(|leg| (leg.from, choice.clone(), state.pending().collect(), state.last_serials().collect()));
        if let Some(played) = meeting.as_ref().and_then(|meeting| self.met.get(meeting)).filter(|it| fits(&it.taken)) {
            return self.run.push(played.clone());
        }
        let played = match recalled.as_ref().or(system.remembered.get(&key)).filter(|taken| fits(taken)) {
            Some(taken) => Played::new(&state, turn, taken.clone()),
            None => replayer.play(&state, &Token::picking(turn, picks)).expect("the search took it"),
        };
        if let Some(meeting) = meeting.filter(|_| self.met.len() < MOST_MET) {
            self.met.insert(meeting, played.clone());
        }
        self.run.push(played);
    }
}

/// The last turn of a move on whole states, if the search has kept it.
fn recalled(system: &ProgramSystem, from: &Arc<State>, choice: &Move) -> Option<Taken> {
    let (turn, picks) = match choice {
        Move::Turn { position, picks } => (from.pending().nth(*position)?, picks),
        Move::Merged { picks, .. } => (from.turns().pop()?, picks),
        Move::Round => return None,
    };
    system.recall.get(from, (turn, picks)).filter(|it| it.choice == *choice).map(|it| it.taken.clone())
}

fn reached(run: &[Played], initial: &Arc<State>) -> Arc<State> {
    let next = run.last().map(|played| played.taken.next.clone());
    next.unwrap_or_else(|| Some(Arc::clone(initial))).expect("a turn follows only one that ended")
}
