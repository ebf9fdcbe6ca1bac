//! Tries to prove a long turn endless although no state comes again.
//!
//! Now and then it opens a *window*, in which drifting values are vague and the heap keeps a trail. Windows come at
//! ever longer intervals, and each takes a small share of the work so far, so a turn that ends pays little.

use super::watchdog::Position;
use crate::heap::{Brood, Flat};
use crate::{Halt, JsResult, Proof, Ref, Vm};

pub(super) const FIRST_WINDOW: u64 = 10_000;
const LEAST_WORK: u64 = 12_000;
const LEAST_BYTES: usize = 400_000;
/// A window gets one part in this many of the watchdog's stake.
const SHARE: u64 = 24;
const FIRST_ROUND: u64 = 32;
/// A queue that doubles makes a new value only once for each time that it is gone through. So if this many jobs wait
/// when the first window opens, that window is so many times larger, and waits for no more than two values.
const LONG_QUEUE: usize = 200;
const THOROUGH: u64 = 8;

const ASSUMPTION: &str = "Memory is unlimited, so what only grows a little in each round of a loop never ends it.";

pub(super) struct Window {
    ends: u64,
    /// How much more each of the two proofs may look at.
    round_bytes: usize,
    brood_bytes: usize,
    generation: u64,
    round: Option<Round>,
    /// A round is started anew, as in Brent's cycle detection, when it has taken this much work.
    longest_round: u64,
    /// With the host's mark at its start.
    brood: (Brood, usize),
}

struct Round {
    position: Position,
    roots: Flat,
    mark: usize,
    started: u64,
}

impl Window {
    pub fn held_cells(&self) -> Vec<Ref> {
        self.brood.0.held_cells()
    }
}

impl Vm {
    pub(super) fn open_window(&mut self, spent: u64, stake: u64) -> Box<Window> {
        self.heap.drift.is_on = true;
        self.heap.drift.is_eager =
            !self.heap.drift.is_permanent && spent < 4 * FIRST_WINDOW && self.host.borrow().parts().len() > LONG_QUEUE;
        let factor = if self.heap.drift.is_eager { THOROUGH } else { 1 };
        let work = factor * LEAST_WORK.max(stake / SHARE);
        let bytes = LEAST_BYTES.max(8 * work as usize);
        Box::new(Window {
            ends: spent + work,
            round_bytes: bytes,
            brood_bytes: 4 * factor as usize * bytes,
            generation: self.heap.drift.generation(),
            round: None,
            longest_round: FIRST_ROUND,
            brood: (Brood::default(), self.host.borrow().mark()),
        })
    }

    pub(super) fn close_window(&mut self) {
        self.heap.drift.is_on = self.heap.drift.is_permanent;
        (self.heap.drift.is_eager, self.heap.drift.followed) = (false, None);
        self.heap.drop_trail();
    }

    /// Call it at each safe point. Returns whether the window stays open.
    pub(super) fn try_proofs(&mut self, window: &mut Window, spent: u64) -> JsResult<bool> {
        if spent > window.ends {
            return Ok(false);
        }
        let generation = self.heap.drift.generation();
        if std::mem::replace(&mut window.generation, generation) != generation {
            (window.round, window.brood) = (None, (Brood::default(), self.host.borrow().mark()));
        }
        let position = self.point_of_control();
        let proved = match self.round_repeats(window, position, spent) {
            Some(since) => Some((since, Proof::SameRound)),
            None => (self.stack.activations.is_empty() && self.brood_lives_on(window))
                .then_some((window.brood.1, Proof::Brood)),
        };
        let Some((since, proof)) = proved else { return Ok(true) };
        self.assume(ASSUMPTION);
        Err(Halt::Repeats { at: self.code_site(), since, proof }.into())
    }

    /// The mark at the start of a round that repeats for ever, if one has just ended.
    fn round_repeats(&mut self, window: &mut Window, position: Position, spent: u64) -> Option<usize> {
        if window.round.as_ref().is_some_and(|round| spent - round.started > window.longest_round) {
            (window.round, window.longest_round) = (None, 2 * window.longest_round);
        }
        let is_alive = |round: &Round| self.heap.has_trail() && self.is_open(round.position, position);
        let round = window.round.take().filter(is_alive);
        if window.round_bytes == 0 {
            self.heap.drop_trail();
            return None;
        } else if round.as_ref().is_some_and(|round| round.position != position) {
            window.round = round;
            return None;
        }
        let roots = self.heap.flatten(|tracer| {
            self.stack.hash_at_safe_point(tracer);
            self.host.get_mut().trace_within_turn(tracer);
        });
        let mut cost = roots.size();
        let round = match round {
            Some(round) if self.heap.round_repeats(&round.roots, &roots, &mut cost) => return Some(round.mark),
            Some(round) => round,
            None => {
                self.heap.start_trail();
                self.heap.drift.epoch += 1;
                Round { position, roots, mark: self.host.borrow().mark(), started: spent }
            }
        };
        (window.round, window.round_bytes) = (Some(round), window.round_bytes.saturating_sub(cost));
        None
    }

    fn brood_lives_on(&mut self, window: &mut Window) -> bool {
        let (brood, _) = &mut window.brood;
        // To push on an array that an iterator is reading would change the kind of another job.
        if self.heap.drift.followed.is_some() || window.brood_bytes == 0 || !brood.wants_census() {
            return false;
        }
        // A job is observed from here on, and may find any string where a vague one is now.
        self.heap.drift.epoch += 1;
        let mut cost = 0;
        let lives_on = brood.never_empties(&mut self.heap, &self.host.borrow().parts(), &mut cost);
        window.brood_bytes = window.brood_bytes.saturating_sub(cost.max(1));
        lives_on
    }
}
