//! When two states are the same. As in the HTML machine, the settings and the history are left out, no 128-bit number
//! is written, and each struct is taken apart in full. Readings are hashed by their order, and serials not at all.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use super::clock::Reading;
use super::position::{Phase, Position};
use super::state::{Immediate, Job, NodeLoop, Running, Stopwatch, Timeout, Timer};
use crate::identity::{hash_each, hash_items};
use crate::program::Program;

impl<P: Program> Hash for NodeLoop<P> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self {
            settings: _,
            control,
            running,
            owed_drain,
            main,
            ticks,
            microtasks,
            rejected,
            handled_late,
            timers,
            immediates,
            immediate_batch,
            io,
            messages,
            closing,
            closing_batch,
            listening,
            senders: _,
            positions,
            last_positions: _,
            stopwatch: Stopwatch { present, timer_calls, was_busy, elapsed, read_in_drain, next_range: _ },
            is_too_wide,
            history: _,
        } = self;

        // Inside a turn a clock may still name a reading that is of no more use. It falls between two ranks.
        let readings = self.readings(positions);
        let stamps = positions.first().map_or(&[][..], |first| first.clock.stamps());
        let rank = |reading: Reading| match reading.stamp() {
            Some(stamp) => usize::MAX - stamps.iter().take_while(|&&other| other != stamp).count(),
            None => readings.binary_search(&reading).map_or_else(|at| 2 * at, |at| 2 * at + 1),
        };
        let hash_timer = |timer: &Timer<P>, state: &mut H| {
            let Timer { serial: _, timeout, start, usual: _ } = timer;
            let Timeout { handle, callback, delay, repeats, is_referenced } = timeout;
            (handle, callback, delay, repeats, is_referenced, rank(*start)).hash(state);
        };
        let hash_immediate = |immediate: &Immediate<P>, state: &mut H| {
            let Immediate { handle, callback, is_referenced, since } = immediate;
            (handle, callback, is_referenced, since.map(rank)).hash(state);
        };
        let hash_job = |job: &Job<P>, state: &mut H| {
            let Job { serial: _, steps, is_remote, since, within, usual: _, lane, birth: _ } = job;
            (steps, is_remote, since.map(|since| (rank(since), within)), lane).hash(state);
        };

        (control, running.as_ref().map(discriminant), owed_drain, main, is_too_wide, self.is_open()).hash(state);
        if self.is_open() {
            stamps.iter().position(|&stamp| stamp == super::LAST_TURN).hash(state);
        }
        if let Some(Running::Timer(interval)) = running {
            interval.is_some().hash(state);
            interval.iter().for_each(|interval| hash_timer(interval, state));
        }
        if let Some(Running::Io(rounds)) = running {
            rounds.hash(state);
        }
        if let Some(Running::Read { socket, since, within }) = running {
            (socket, since.map(rank), within).hash(state);
        }
        hash_each(ticks, state, Hash::hash);
        hash_each(microtasks, state, Hash::hash);
        hash_each(rejected, state, Hash::hash);
        hash_each(handled_late, state, Hash::hash);
        hash_items(timers.iter(), state, hash_timer);
        hash_each(immediate_batch, state, hash_immediate);
        hash_each(immediates, state, hash_immediate);
        hash_each(io, state, hash_job);
        hash_each(messages, state, |(port, job), state| {
            port.hash(state);
            hash_job(job, state);
        });
        hash_each(closing_batch, state, hash_job);
        hash_each(closing, state, hash_job);
        hash_each(listening, state, Hash::hash);
        (present.map(rank), read_in_drain.map(rank), timer_calls, was_busy, elapsed, positions.len()).hash(state);

        for Position { phase, is_asleep, is_catching_up, lists, clock } in positions {
            (discriminant(phase), is_asleep, is_catching_up, lists.len()).hash(state);
            match phase {
                Phase::Poll { first_young } => self.polled().for_each(|job| (job.birth < *first_young).hash(state)),
                phase => phase.hash(state),
            }
            lists.iter().for_each(|list| (rank(list.since), list.delay).hash(state));
            clock.hash_with(rank, state);
        }
    }
}
