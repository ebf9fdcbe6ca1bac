//! The first steps of a search, kept with their states. A hunt starts each run as some earlier one did, and every run that is
//! reported is taken again. Where turns are dear, that is much of a small search.
//!
//! A step is kept for the very state that it was taken from. Another of the same identity may number its tasks in another way.

use std::collections::HashMap;
use std::sync::Arc;

use loopcheck_host::{State, Taken, Turn};
use loopcheck_search::Move;

const MOST_STEPS: usize = 1024;

/// A step that has been taken.
#[derive(Clone)]
pub(super) struct Stepped {
    pub choice: Move,
    /// What a merged step has printed before its last turn.
    pub earlier_lines: Vec<u32>,
    /// Its last turn.
    pub taken: Taken,
    pub effort: u64,
}

/// A state's address, the first turn, and the picks of the last without their last zeros.
type Key = (usize, Turn, Vec<u8>);

#[derive(Default)]
pub(super) struct Recall {
    /// Each holds its first state, so that no other gets that address.
    steps: HashMap<Key, (Arc<State>, Stepped)>,
    /// What the states that are still to be kept may weigh together.
    room: usize,
}

pub(super) fn without_last_zeros(picks: &[u8]) -> &[u8] {
    &picks[..picks.iter().rposition(|&pick| pick != 0).map_or(0, |last| last + 1)]
}

fn key(from: &Arc<State>, (turn, picks): (Turn, &[u8])) -> Key {
    (Arc::as_ptr(from).addr(), turn, without_last_zeros(picks).into())
}

impl Recall {
    pub fn new(room: usize) -> Self {
        Recall { steps: HashMap::new(), room }
    }

    pub fn get(&self, from: &Arc<State>, way: (Turn, &[u8])) -> Option<&Stepped> {
        self.steps.get(&key(from, way)).map(|(_, stepped)| stepped)
    }

    /// It keeps no turn that has not ended, which may have lacked only time.
    pub fn offer(&mut self, from: &Arc<State>, way: (Turn, &[u8]), stepped: &Stepped) {
        let next = stepped.taken.next.as_ref().filter(|_| self.steps.len() < MOST_STEPS);
        if let Some(room) = next.and_then(|next| self.room.checked_sub(next.weight())) {
            self.room = room;
            self.steps.insert(key(from, way), (Arc::clone(from), stepped.clone()));
        }
    }
}
