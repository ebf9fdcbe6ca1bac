//! What a program cannot see of the loop, and the upkeep of a set of such positions.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use super::clock::{Clock, Due, Reading};
use super::state::NodeLoop;
use crate::program::{Program, Queue};
use crate::runs::{Runs, around};
use crate::state::Serial;

/// Joining two zones is of the fourth power in their readings, and is worth it only while those are few.
const MOST_READINGS_TO_JOIN: usize = 12;
/// Up to so many, listing all costs less than searching.
const FEW_READINGS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub phase: Phase,
    /// `node-timer-wake`: the clock has not moved since a timers pass ended, and the next will not start until it does.
    pub is_asleep: bool,
    /// Something that waits may have fallen due before the last busy turn ended.
    pub is_catching_up: bool,
    /// `node-timer-lists`: the expiry of each list, which also gives its delay, in the order of their serial numbers.
    /// The running list is left out, since it gets both anew if it is to go on.
    pub lists: Arc<Runs<Due, VecDeque<Due>>>,
    pub clock: Clock,
}

/// `node-phases`. The first pass is followed by an iteration whether or not the loop is still alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Phase {
    Loading,
    /// `uv_run` is about to be called.
    Starting,
    /// A timers pass, between two lists.
    Pass {
        is_first: bool,
    },
    List {
        is_first: bool,
        delay: u32,
    },
    /// Poll has not woken yet.
    Waiting,
    /// I/O and messages from this serial on are younger than this poll phase.
    Poll {
        first_young: Serial,
    },
    BeforeCheck,
    Check,
    BeforeClose,
    Close,
    Dead,
    AfterBeforeExit,
    Exiting,
}

impl Position {
    pub fn first(tracks_elapsed: bool) -> Self {
        let clock = Clock::new(tracks_elapsed);
        Self { phase: Phase::Loading, is_asleep: false, is_catching_up: false, lists: Arc::default(), clock }
    }

    pub fn at(self, phase: Phase) -> Self {
        Self { phase, ..self }
    }

    /// The delay of the list that a pass is running.
    pub fn running_list(&self) -> Option<u32> {
        if let Phase::List { delay, .. } = self.phase { Some(delay) } else { None }
    }

    /// Positions are copied at every step, and share their lists until one changes.
    pub fn lists_mut(&mut self) -> &mut Runs<Due, VecDeque<Due>> {
        Arc::make_mut(&mut self.lists)
    }

    /// The place among `lists` of this delay's.
    pub fn list_of(&self, delay: u32) -> Option<usize> {
        self.lists.find(delay, |list| list.delay).map(|(serial, _)| serial)
    }

    /// Some of `lists`, each with its place. Every other expires no sooner than an earlier one of these.
    pub fn early_lists(&self) -> impl Iterator<Item = (usize, Due)> {
        self.lists.heads().map(|(serial, &expiry)| (serial, expiry))
    }

    /// A pass that is in this list goes on to the next.
    pub fn delete_list(&mut self, deleted: u32) {
        if let Some(serial) = self.list_of(deleted) {
            self.lists_mut().take(serial);
        }
        if let Phase::List { is_first, delay } = self.phase
            && delay == deleted
        {
            self.phase = Phase::Pass { is_first };
        }
    }

    fn differs_only_in_phase_and_time(&self, other: &Self) -> bool {
        (self.is_asleep, self.is_catching_up) == (other.is_asleep, other.is_catching_up) && self.lists == other.lists
    }
}

fn in_order(mut readings: Vec<Reading>) -> Vec<Reading> {
    readings.retain(|reading| reading.stamp().is_none());
    readings.sort();
    readings.dedup();
    readings
}

impl<P: Program> NodeLoop<P> {
    /// Whether all that can follow `narrow` can follow `wide`. A later poll phase may take any I/O that an earlier one
    /// may, but it must also take more messages.
    pub(super) fn covers(&self, wide: &Position, narrow: &Position) -> bool {
        let phase_covers = match (wide.phase, narrow.phase) {
            (Phase::Poll { first_young: late }, Phase::Poll { first_young: early }) => {
                early <= late && !self.messages.iter().any(|(_, message)| (early..late).contains(&message.serial))
            }
            (wide, narrow) => wide == narrow,
        };
        phase_covers && wide.differs_only_in_phase_and_time(narrow) && wide.clock.includes(&narrow.clock)
    }

    /// Adds a position to a set, unless that adds nothing. Says whether it did.
    pub(super) fn admit(&self, set: &mut Vec<Position>, position: Position) -> bool {
        let is_new = !set.iter().any(|known| self.covers(known, &position));
        if is_new {
            set.retain(|known| !self.covers(&position, known));
            set.push(position);
        }
        is_new
    }

    /// The readings that are still of use, in order.
    pub(super) fn readings(&self, positions: &[Position]) -> Vec<Reading> {
        let readings: Vec<_> = (self.timers.iter().map(|timer| timer.start))
            .chain(self.all_immediates().filter_map(|immediate| immediate.since))
            .chain(self.other_readings())
            .chain(positions.iter().flat_map(|position| position.lists.iter()).map(|list| list.since))
            .collect();
        in_order(readings)
    }

    /// Enough of those to have, for each of `named`, the last one before it and the first that is not.
    fn readings_around(&self, named: &[Reading], positions: &[Position]) -> Vec<Reading> {
        let immediates = [&self.immediate_batch, &self.immediates];
        if self.timers.len() + immediates.iter().map(|queue| queue.iter().count()).sum::<usize>() <= FEW_READINGS {
            return self.readings(positions);
        }
        let mut readings: Vec<_> = self.other_readings().collect();
        for reading in BTreeSet::from_iter(named.iter().copied()) {
            readings.extend(self.timers.around(|timer| timer.start < reading).map(|timer| timer.start));
            for queue in immediates {
                let near = around(queue, 0..queue.iter().count(), |immediate| immediate.since < Some(reading));
                readings.extend(near.filter_map(|immediate| immediate.since));
            }
            let lists = positions.iter().flat_map(|position| position.lists.around(|list| list.since < reading));
            readings.extend(lists.map(|list| list.since));
        }
        in_order(readings)
    }

    fn other_readings(&self) -> impl Iterator<Item = Reading> {
        let jobs = self.messages.iter().map(|(_, job)| job).chain(self.closing_batch.iter()).chain(self.closing.iter());
        jobs.chain(self.io.iter()).filter_map(|job| job.since).chain(self.interval().map(|timer| timer.start))
    }

    /// The same possibilities, in a form that depends as little as it can on how they came about.
    pub(super) fn tidy(&self, mut positions: Vec<Position>) -> Vec<Position> {
        self.forget_spent_stamps(&mut positions);
        let mut named: Vec<_> = positions.iter().flat_map(|position| position.clock.named()).copied().collect();
        let live = self.readings_around(&named, &positions);
        // A reading that is of no more use leaves what is known of it to its neighbours.
        for index in 0..named.len() {
            if let Err(rank) = live.binary_search(&named[index]) {
                named.extend(&live[rank.saturating_sub(1)..live.len().min(rank + 1)]);
            }
        }
        named.sort_unstable();
        named.dedup();
        for position in &mut positions {
            named.iter().for_each(|&reading| position.clock.name(reading));
            for rank in (0..named.len()).rev().filter(|&rank| live.binary_search(&named[rank]).is_err()) {
                position.clock.forget(rank);
            }
            if let Phase::Poll { first_young } = &mut position.phase {
                let young = self.polled().filter(|serial| serial >= first_young).min();
                *first_young = young.unwrap_or(self.history.jobs + 1);
            }
        }

        let mut positions = self.joined(positions);
        for rank in (0..positions.first().map_or(0, |first| first.clock.named().len())).rev() {
            if positions.iter().all(|position| position.clock.is_implied(rank)) {
                positions.iter_mut().for_each(|position| position.clock.forget(rank));
            }
        }
        positions.sort_unstable();
        positions
    }

    /// The serials of all that the poll phase delivers.
    pub(super) fn polled(&self) -> impl Iterator<Item = Serial> {
        self.io.iter().chain(self.messages.iter().map(|(_, job)| job)).map(|job| job.serial)
    }

    fn joined(&self, mut waiting: Vec<Position>) -> Vec<Position> {
        let mut set: Vec<Position> = Vec::new();
        while let Some(position) = waiting.pop() {
            let union = |(index, known): (usize, &Position)| {
                let is_alike = known.phase == position.phase && known.differs_only_in_phase_and_time(&position);
                let is_cheap = position.clock.named().len() <= MOST_READINGS_TO_JOIN;
                Some((index, (is_alike && is_cheap).then(|| known.clock.union(&position.clock))??))
            };
            match set.iter().enumerate().find_map(union) {
                Some((index, clock)) => waiting.push(Position { clock, ..set.swap_remove(index) }),
                None => _ = self.admit(&mut set, position),
            }
        }
        set
    }
}
