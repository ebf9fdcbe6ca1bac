//! What a program cannot see of the loop, and the upkeep of a set of such positions.

use std::collections::BTreeSet;

use super::clock::{Clock, Due, Reading};
use super::lists::Lists;
use super::state::{Job, NodeLoop};
use crate::program::{Program, Queue};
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
    /// The running list is left out, since it gets both anew if it is to go on.
    pub lists: Lists,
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
    /// Poll has not woken yet. The pending callbacks come first.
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
    /// Any of those in which a callback runs: see [`Settings::is_unordered`](super::Settings::is_unordered).
    Anywhere,
}

impl Position {
    pub fn first(tracks_elapsed: bool) -> Self {
        let clock = Clock::new(tracks_elapsed);
        Self { phase: Phase::Loading, is_asleep: false, is_catching_up: false, lists: Lists::default(), clock }
    }

    pub fn at(self, phase: Phase) -> Self {
        Self { phase, ..self }
    }

    /// The delay of the list that a pass is running.
    pub fn running_list(&self) -> Option<u32> {
        if let Phase::List { delay, .. } = self.phase { Some(delay) } else { None }
    }

    /// Some of `lists`, each with its serial. Every other is sure to run after one of these.
    pub fn early_lists(&self) -> impl Iterator<Item = (usize, Due)> {
        self.lists.early(&self.clock)
    }

    /// A pass that is in this list goes on to the next.
    pub fn delete_list(&mut self, deleted: u32) {
        self.lists.remove(deleted);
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

/// The last item that `is_before`, and the first that is not. What follows one that is not, is not.
fn around<'queue, T: 'queue>(
    queue: &'queue impl Queue<T>,
    is_before: impl Fn(&T) -> bool,
) -> impl Iterator<Item = &'queue T> {
    let (mut start, mut end) = (0_usize, queue.iter().count());
    while start < end {
        let middle = start.midpoint(end);
        if queue.iter().nth(middle).is_some_and(&is_before) { start = middle + 1 } else { end = middle }
    }
    (start.saturating_sub(1)..=start).filter_map(|index| queue.iter().nth(index))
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
                early <= late && !self.messages.any(|(_, message)| (early..late).contains(&message.serial))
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
            readings.extend(self.timers.starts_around(reading));
            for queue in immediates {
                let near = around(queue, |immediate| immediate.since < Some(reading));
                readings.extend(near.filter_map(|immediate| immediate.since));
            }
            readings.extend(positions.iter().flat_map(|position| position.lists.around(reading)));
        }
        in_order(readings)
    }

    fn other_readings(&self) -> impl Iterator<Item = Reading> {
        let jobs = self.messages.iter().map(|(_, job)| job).chain(self.closing_batch.iter()).chain(self.closing.iter());
        jobs.chain(self.io.iter()).filter_map(|job| job.since).chain(self.interval().map(|timer| timer.start))
    }

    /// The same possibilities, in a form that depends as little as it can on how they came about.
    pub(super) fn tidy(&self, mut positions: Vec<Position>) -> Vec<Position> {
        if positions.is_empty() {
            return positions;
        }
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
                let young = self.polled().map(|job| job.birth).filter(|birth| birth >= first_young).min();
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

    /// All that the poll phase delivers, and the pending callbacks.
    pub(super) fn polled(&self) -> impl Iterator<Item = &Job<P>> {
        self.io.iter().chain(self.messages.iter().map(|(_, job)| job))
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
