//! From one callback to the next: `uv_run` in libuv, and `processTimers` and `listOnTimeout` in Node.
//!
//! These steps run no JavaScript. Each takes a position to all that can follow it, and [`NodeLoop::glide`] takes them
//! until every way has come to a callback.

use super::clock::{Due, Moment};
use super::mutant::Mutant;
use super::position::{Phase, Position};
use super::state::{Job, Lane, NodeLoop, OwedDrain, Running, TimerCalls};
use crate::program::{Program, Queue};

/// One step costs the cube of the number of lists that may be next, and tidying the square of the positions.
const MOST_RACING_LISTS: usize = 64;
const MOST_STEPS: usize = 20_000;

/// The search for the next callback.
#[derive(Default)]
struct Glide {
    moving: Vec<Position>,
    /// Where a callback can start.
    ready: Vec<Position>,
    /// Where an iteration has begun. One that adds nothing to these need not be followed again.
    iterations: Vec<Position>,
}

impl<P: Program> NodeLoop<P> {
    /// Everywhere that the next callback can start, when a turn ends at `positions`. `None` if there are too many.
    pub(super) fn glide(&self, positions: Vec<Position>) -> Option<Vec<Position>> {
        if self.settings.is_unordered {
            return Some(self.unordered_positions(positions[0].phase));
        }
        let mut glide = Glide::default();
        let mut ends = Vec::new();
        positions.into_iter().for_each(|position| self.stop_the_watch(position, &mut ends));
        for mut position in ends {
            self.settings.jitter.inspect(|_| position.clock.mark(Moment::Resumed));
            let is_asleep = position.is_asleep || matches!(self.running, Some(Running::Timer(_)));
            self.wait(Position { is_asleep, ..position }, &mut glide.moving);
        }
        for _ in 0..MOST_STEPS {
            let Some(position) = glide.moving.pop() else { return Some(self.tidy(glide.ready)) };
            self.step(position, &mut glide)?;
        }
        None
    }

    /// Of the phases, only the way out of the process is kept.
    fn unordered_positions(&self, last: Phase) -> Vec<Position> {
        let phases: &[Phase] = match last {
            _ if self.is_alive() => &[Phase::Anywhere],
            Phase::AfterBeforeExit => &[Phase::AfterBeforeExit, Phase::Exiting],
            _ => &[Phase::Anywhere, Phase::Dead],
        };
        let positions = phases.iter().map(|&phase| Position::first(false).at(phase));
        positions.filter(|position| self.turns_at(position).next().is_some()).collect()
    }

    /// One step of a glide, for the proofs: where the loop moves to, and where a timer or a drain can then start.
    pub(super) fn glide_once(&self, position: Position) -> Option<[Vec<Position>; 2]> {
        let mut glide = Glide::default();
        self.move_on(position, &mut glide)?;
        Some([glide.moving, glide.ready])
    }

    fn step(&self, position: Position, glide: &mut Glide) -> Option<()> {
        let is_in_timers = matches!(position.phase, Phase::Pass { .. } | Phase::List { .. });
        let can_start = match position.phase {
            _ if is_in_timers => false,
            _ if self.owed_drain == Some(OwedDrain::AnyTime) && Self::may_drain_at(position.phase) => true,
            Phase::Poll { .. } if self.is_open() => true,
            _ => self.callbacks_at(&position).next().is_some(),
        };
        if can_start {
            self.come_to_a_callback(position.clone(), glide);
        }
        self.move_on(position, glide)
    }

    /// `node-phases`.
    fn move_on(&self, mut position: Position, glide: &mut Glide) -> Option<()> {
        let is_in_batch = || !(self.immediate_batch.is_empty() && self.closing_batch.is_empty());
        position.phase = match position.phase {
            Phase::Starting if self.is_alive() => {
                self.begin_timers(position, true, glide);
                return Some(());
            }
            Phase::Starting => Phase::Dead,
            Phase::Pass { is_first } => return self.take_a_list(position, is_first, glide),
            Phase::List { .. } => {
                self.run_the_list(position, glide);
                return Some(());
            }
            Phase::Waiting if self.first_in(&Lane::BeforePoll).is_none() => {
                self.wake(position, glide);
                return Some(());
            }
            // `node-port`: a message that was there when poll woke does not wait for another.
            Phase::Poll { first_young } if self.oldest_own_message().is_some_and(|job| job.serial < first_young) => {
                return Some(());
            }
            Phase::Poll { .. } if self.is_mutant(Mutant::TimersBeforeCheck) => {
                self.begin_timers(position.clone(), false, glide);
                Phase::BeforeCheck
            }
            Phase::Poll { .. } => Phase::BeforeCheck,
            Phase::BeforeCheck if self.immediates.is_empty() && self.first_after_poll().is_none() => Phase::BeforeClose,
            Phase::Check if !is_in_batch() && self.owed_drain == Some(OwedDrain::AfterAnImmediate) => {
                Phase::BeforeCheck
            }
            Phase::Check if !is_in_batch() => Phase::BeforeClose,
            Phase::BeforeClose if self.closing.is_empty() => Phase::Close,
            Phase::Close if !is_in_batch() => {
                self.begin_timers(position, false, glide);
                return Some(());
            }
            Phase::AfterBeforeExit if self.is_alive() => Phase::Starting,
            Phase::AfterBeforeExit => Phase::Exiting,
            // Only a callback leads on from the others.
            _ => return Some(()),
        };
        glide.moving.push(position);
        Some(())
    }

    fn come_to_a_callback(&self, mut position: Position, glide: &mut Glide) {
        position.clock.unmark(Moment::Resumed);
        self.admit(&mut glide.ready, position);
    }

    /// Poll waits unless there is work, or nothing to wait for.
    fn poll_waits(&self) -> bool {
        let has_immediate = self.immediates.any(|immediate| immediate.is_referenced);
        let has_work = has_immediate || self.io.any(Job::is_pending);
        !has_work && self.closing.is_empty() && self.oldest_own_message().is_none() && self.is_alive()
    }

    /// Where a drain can be made up for that is owed at any time.
    pub(super) fn may_drain_at(phase: Phase) -> bool {
        matches!(phase, Phase::Starting | Phase::Poll { .. } | Phase::BeforeClose | Phase::AfterBeforeExit)
    }

    /// Poll wakes at the next list's expiry. I/O can wake it at any time, and without a callback, since one call may take
    /// several steps.
    fn wake(&self, position: Position, glide: &mut Glide) {
        if !self.admit(&mut glide.iterations, position.clone()) {
            return;
        }
        let (mut position, has_waited) =
            (position.at(Phase::Poll { first_young: self.history.jobs + 1 }), self.poll_waits());
        if has_waited && self.settings.jitter.is_some() {
            position.clock.mark(Moment::Resumed);
        }
        if !has_waited || !self.io.is_empty() || self.may_be_woken() {
            glide.moving.push(position);
        } else if !position.is_asleep {
            for (_, expiry) in position.clock.front(position.early_lists()).into_iter().take(MOST_RACING_LISTS + 1) {
                let mut woken = position.clone();
                if woken.clock.assume(expiry, 0, Moment::Present) {
                    self.admit(&mut glide.moving, woken);
                }
            }
        }
    }

    /// `node-timer-pass`: a pass reads `now` once. `node-timer-wake`: there is none until the wake-up.
    fn begin_timers(&self, mut position: Position, is_first: bool, glide: &mut Glide) {
        if position.is_asleep || position.lists.is_empty() {
            self.end_timers(position, is_first, glide);
        } else {
            position.clock.mark(Moment::Pass);
            self.wait(position.at(Phase::Pass { is_first }), &mut glide.moving);
        }
    }

    /// `node-alive`: this is the only place where a running loop is tested.
    fn end_timers(&self, mut position: Position, is_first: bool, glide: &mut Glide) {
        position.clock.unmark(Moment::Pass);
        let phase = if is_first || self.is_alive() { Phase::Waiting } else { Phase::Dead };
        self.wait(position.at(phase), &mut glide.moving);
    }

    /// `node-timer-pass`: the list with the least expiry and serial, if that expiry has come.
    fn take_a_list(&self, mut position: Position, is_first: bool, glide: &mut Glide) -> Option<()> {
        if self.is_mutant(Mutant::PassRereadsClock) {
            position.clock.mark(Moment::Pass);
        }
        let front = position.clock.front(position.early_lists());
        if front.len() > MOST_RACING_LISTS {
            return None;
        }
        for &(serial, expiry) in &front {
            let mut taken = position.clone().at(Phase::List { is_first, delay: expiry.delay });
            taken.lists.remove(expiry.delay);
            let is_least =
                |&(rival, other): &(usize, Due)| taken.clock.assume(expiry, -i64::from(rival < serial), other);
            if front.iter().all(is_least) && taken.clock.assume(expiry, 0, Moment::Pass) {
                self.wait(taken, &mut glide.moving);
            }
        }
        if front.iter().all(|&(_, expiry)| position.clock.assume(Moment::Pass, -1, expiry)) {
            if self.owed_drain.is_some() {
                self.come_to_a_callback(Position { is_asleep: false, ..position.clone() }, glide);
            }
            if self.owed_drain != Some(OwedDrain::AfterThePass) {
                self.end_timers(position, is_first, glide);
            }
        }
        Some(())
    }

    /// Node 20's libuv runs its timers until none is due, by a clock that a timer call moves on. So if the last drain of a
    /// pass sets a timer when another has fallen due, a second pass follows at once. These are its starts.
    pub(super) fn second_passes(&self) -> Vec<Position> {
        let Some(since) = self.stopwatch.read_in_drain else { return Vec::new() };
        let mut starts = Vec::new();
        for position in self.positions.iter().filter(|position| matches!(position.phase, Phase::Pass { .. })) {
            let (mut ended, front) = (position.clone(), position.clock.front(position.early_lists()));
            if !front.iter().all(|&(_, expiry)| ended.clock.assume(Moment::Pass, -1, expiry)) {
                continue;
            }
            for (_, expiry) in front {
                let mut again = ended.clone();
                if again.clock.assume(expiry, 0, Due { since, delay: 0 }) {
                    // The pass reads the clock afresh, so the timer that was just set may be due in it too.
                    again.clock.spend(0, (self.settings.jitter != Some(0)).into());
                    again.clock.mark(Moment::Pass);
                    self.admit(&mut starts, again);
                }
            }
        }
        starts
    }

    fn run_the_list(&self, position: Position, glide: &mut Glide) {
        for next in self.look_at_the_head(position) {
            match next.phase {
                Phase::List { .. } => self.come_to_a_callback(Position { is_asleep: false, ..next }, glide),
                _ => self.wait(next, &mut glide.moving),
            }
        }
    }

    /// `node-timer-pass`: the pass stays in its list while the head is due. A head that is not gives the list a new
    /// expiry and a new serial, and an empty list goes.
    pub(super) fn look_at_the_head(&self, mut position: Position) -> Vec<Position> {
        let Phase::List { is_first, delay } = position.phase else { return vec![position] };
        let mut left = position.clone().at(Phase::Pass { is_first });
        let Some(deadline) = self.head(delay).map(|head| head.deadline()) else { return vec![left] };

        let left = left.clock.assume(Moment::Pass, -1, deadline).then(|| {
            left.lists.push(deadline);
            left
        });
        let stayed = position.clock.assume(deadline, 0, Moment::Pass).then_some(position);
        left.into_iter().chain(stayed).collect()
    }

    /// `time-jitter`: the moments from which lateness counts, less those that another is sure to precede.
    fn limits(&self, position: &Position) -> Vec<Moment> {
        let head = position.running_list().and_then(|delay| self.head(delay)).map(|head| head.deadline());
        let timers = head.into_iter().chain(position.early_lists().map(|(_, expiry)| expiry));
        let immediate = self.all_immediates().find(|immediate| immediate.is_referenced).map(|oldest| oldest.since);
        let jobs = [self.oldest_own_message(), self.closing_batch.oldest(), self.closing.oldest()];
        let queued = immediate.into_iter().chain(jobs.into_iter().flatten().map(|job| job.since));
        let io = self.io.iter().filter_map(|io| Some(Due { since: io.since?, delay: io.within }));
        let dues = queued.flatten().map(|since| Due { since, delay: 0 }).chain(timers).chain(io);
        position.clock.front(dues.enumerate()).into_iter().map(|(_, due)| due.into()).collect()
    }

    /// Ends a turn's dealings with the clock. After a busy turn, lateness counts from here. In any other, the clock has
    /// ticked only if that made nothing too late.
    fn stop_the_watch(&self, mut position: Position, ends: &mut Vec<Position>) {
        let mut variants = Vec::new();
        match self.settings.jitter {
            Some(_) if self.stopwatch.was_busy => {
                position.clock.mark(Moment::BusyEnd);
                position.is_catching_up = true;
            }
            Some(jitter @ 1..) if self.stopwatch.timer_calls == TimerCalls::Several => {
                let busy_end = position.is_catching_up.then(|| vec![Moment::BusyEnd]);
                for limits in [self.limits(&position)].into_iter().chain(busy_end) {
                    let mut ticked = position.clone();
                    if limits.iter().all(|&limit| ticked.clock.assume(Moment::Present, jitter.into(), limit)) {
                        variants.push(ticked);
                    }
                }
                // What the program has read of the clock may show that it did tick.
                if !position.clock.assume(Moment::Present, 0, Moment::FirstTimerCall) {
                    position = variants.pop().unwrap_or(position);
                }
            }
            _ => {}
        }
        for mut variant in variants.into_iter().chain([position]) {
            variant.clock.unmark(Moment::FirstTimerCall);
            self.admit(ends, variant);
        }
    }

    /// Any time passes that makes nothing too late. The loop's own next step is as bound as a callback, or unreferenced
    /// timers would fall due while it dawdled. A position that is asleep also stays as it is.
    fn wait(&self, mut position: Position, after: &mut Vec<Position>) {
        let mut limits = if self.settings.jitter.is_some() { self.limits(&position) } else { Vec::new() };
        let (jitter, clock) = (self.settings.jitter.unwrap_or_default().into(), &mut position.clock);
        if position.is_catching_up && limits.iter().all(|&limit| clock.knows(Moment::BusyEnd, 0, limit)) {
            clock.unmark(Moment::BusyEnd);
            position.is_catching_up = false;
        }
        let may_be_due = |(_, expiry): (usize, Due)| !position.clock.knows(Moment::Present, -1, expiry);
        if position.is_asleep && (position.running_list().is_some() || position.early_lists().any(may_be_due)) {
            after.push(position.clone());
        }

        position.is_asleep = false;
        if position.phase == Phase::Waiting && self.poll_waits() {
            position.clock.unmark(Moment::Resumed);
        } else if self.settings.jitter.is_some() {
            limits.push(Moment::Resumed);
        }
        let mut later = Vec::new();
        for limits in [&limits[..]].into_iter().chain(position.is_catching_up.then_some(&[Moment::BusyEnd][..])) {
            let mut waited = position.clone();
            if waited.clock.wait(jitter, limits) {
                self.admit(&mut later, waited);
            }
        }
        // What has been held up behind another in its list may be too late already, and then no more time passes.
        self.admit(&mut later, position);
        after.append(&mut later);
    }
}
