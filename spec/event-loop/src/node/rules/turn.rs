//! The turn: one callback and its drain.

use std::mem;

use super::{Observer, Work};
use crate::node::event::{Event, Item};
use crate::node::mutant::Mutant;
use crate::node::position::{Phase, Position};
use crate::node::state::{Control, NodeLoop, OwedDrain, Running, Stopwatch};
use crate::node::turns::Turn;
use crate::program::{End, Program, Queue};
use crate::rules::{Disabled, require};

type AsItem<P> = fn(&<P as Program>::Task) -> Item<'_, P>;

impl<P: Program> NodeLoop<P> {
    pub(super) fn load(
        &mut self,
        steps: P::Task,
        is_module: bool,
        observe: &mut impl Observer<P>,
    ) -> Result<(), Disabled> {
        require(self.is_loading() && self.main.is_none())?;

        self.main = Some((steps, is_module));
        observe(Event::Loaded { is_module });
        Ok(())
    }

    pub(in crate::node) fn is_loading(&self) -> bool {
        self.positions.first().is_some_and(|position| position.phase == Phase::Loading)
    }

    /// `node-phases`: a callback starts if the loop can have come to it. From then on, it has.
    pub(super) fn start(&mut self, turn: Turn, observe: &mut impl Observer<P>) -> Result<Option<Work<P>>, Disabled> {
        if self.is_paused() && turn == Turn::Main {
            return Ok(self.go_on());
        }
        require(self.is_between_turns())?;
        let leads_there = |position: &&Position| self.can_start_at(position, turn);
        let positions: Vec<_> = self.positions.iter().filter(leads_there).cloned().collect();
        let earliest = positions.iter().map(|position| position.clock.earliest()).min().ok_or(Disabled)?;

        self.positions = positions;
        self.stopwatch.elapsed = earliest;
        self.history.usual_now = self.usual(turn);
        (self.control, self.running, self.owed_drain) = (Control::InCallback, Some(Running::Other), None);
        let work = self.take_the_callback(turn, observe);
        assert!(work.is_some() || turn == Turn::Drain, "a position offers only what waits");
        Ok(work)
    }

    fn take_the_callback(&mut self, turn: Turn, observe: &mut impl Observer<P>) -> Option<Work<P>> {
        let (job, item): (_, AsItem<P>) = match turn {
            Turn::Rest => return None,
            Turn::Main => return self.start_main(observe),
            Turn::Timer(serial) => return self.start_timer(serial, observe),
            Turn::Immediate => return self.start_immediate(observe),
            Turn::Io(serial) => (self.take_io(serial)?, |steps| Item::Io(steps)),
            Turn::Message(serial) => {
                self.running = Some(Running::Io(0));
                (self.messages.take_where(|(_, job)| job.serial == serial)?.1, |steps| Item::Message(steps))
            }
            // libuv keeps the closing handles on a stack.
            Turn::Close => {
                if self.closing_batch.is_empty() {
                    self.closing_batch = mem::take(&mut self.closing);
                }
                self.move_to(Phase::Close);
                (self.closing_batch.take_next(End::Newest)?, |steps| Item::Close(steps))
            }
            Turn::Drain => {
                observe(Event::CallbackStarted(Item::Drain));
                self.control = Control::AmongTicks;
                observe(Event::Returned);
                return None;
            }
            Turn::BeforeExit => {
                self.move_to(Phase::AfterBeforeExit);
                observe(Event::CallbackStarted(Item::BeforeExit));
                return Some(Work::BeforeExit);
            }
            Turn::Exit => {
                self.running = Some(Running::Exit);
                observe(Event::CallbackStarted(Item::Exit));
                return Some(Work::Exit);
            }
        };
        observe(Event::CallbackStarted(item(&job.steps)));
        Some(Work::Task(job.steps))
    }

    /// `node-esm-phase`: a module may also be running in a poll phase.
    fn start_main(&mut self, observe: &mut impl Observer<P>) -> Option<Work<P>> {
        let (steps, is_module) = self.main.take()?;
        // `node-thread-start`: a worker's entry is run by the listener of a port.
        self.move_to(if self.is_open() { Phase::Poll { first_young: 0 } } else { Phase::Starting });
        if is_module && !self.is_open() {
            self.positions.push(self.positions[0].clone().at(Phase::Poll { first_young: 0 }));
        }
        self.running = Some(if is_module { Running::Module } else { Running::Script });
        observe(Event::CallbackStarted(Item::Main(&steps)));
        Some(Work::Task(steps))
    }

    pub(super) fn move_to(&mut self, phase: Phase) {
        self.positions.iter_mut().for_each(|position| position.phase = phase);
    }

    /// `node-drain`: it follows every callback, and begins with the ticks. `node-start`: a module is a microtask.
    pub(super) fn finish(&mut self, observe: &mut impl Observer<P>) {
        self.leave_timer(observe);
        self.control = match (self.control, &self.running) {
            (Control::InMicrotask, _) | (Control::InCallback, Some(Running::Module)) => Control::AmongMicrotasks,
            (Control::InCallback, _) if self.is_mutant(Mutant::MicrotasksFirst) => Control::AmongMicrotasks,
            (Control::InCallback, _) if self.is_mutant(Mutant::DrainPerPhase) && !self.immediate_batch.is_empty() => {
                Control::Interrupted
            }
            _ => Control::AmongTicks,
        };
        observe(Event::Returned);
    }

    /// `node-uncaught`: the exception unwinds Node's own code too, and with it the drain. That of the entry or of a
    /// microtask does not.
    pub(super) fn throw(&mut self, observe: &mut impl Observer<P>) {
        let owed = match (self.control, &self.running) {
            (Control::InMicrotask, _)
            | (_, Some(Running::Exit))
            | (Control::InCallback, Some(Running::Script | Running::Module)) => return self.finish(observe),
            (Control::InCallback, Some(Running::Timer(_))) => OwedDrain::AfterThePass,
            (Control::InCallback, Some(Running::Immediate)) if self.has_immediate(|_| true) => {
                OwedDrain::AfterAnImmediate
            }
            _ => OwedDrain::AnyTime,
        };
        self.leave_timer(observe);
        (self.control, self.owed_drain) = (Control::Interrupted, Some(owed));
        observe(Event::Threw);
    }

    /// `node-exit`: all queues are dropped.
    pub(in crate::node) fn exit(&mut self, observe: &mut impl Observer<P>) {
        let stopwatch = Stopwatch { elapsed: self.stopwatch.elapsed, ..Stopwatch::default() };
        let (positions, last_positions) = (Vec::new(), mem::take(&mut self.positions));
        *self = Self { control: Control::Exited, positions, last_positions, stopwatch, ..Self::new(self.settings) };
        observe(Event::Exited);
    }

    /// Follows [`Quirk::SyncEntry`](crate::Quirk), before the entry returns.
    pub fn end_entry_as_script(&mut self) {
        if matches!(self.running, Some(Running::Module)) {
            self.running = Some(Running::Script);
        }
    }

    /// Whether the order of the two queues of a drain makes a difference.
    pub fn has_ticks_and_microtasks(&self) -> bool {
        !self.ticks.is_empty() && !self.microtasks.is_empty()
    }

    /// Whether [`Quirk::SecondPass`](crate::Quirk) makes a difference to the turn that is about to end.
    pub fn may_pass_again(&self) -> bool {
        !self.second_passes().is_empty()
    }

    /// Follows that quirk.
    pub fn pass_again(&mut self) {
        let mut starts = self.second_passes();
        self.positions.append(&mut starts);
    }

    /// A loop that has nothing to do but `steps`, and knows what this one knows of the time. It is for work that is thrown
    /// away.
    pub fn start_over(&mut self, steps: P::Task) {
        let (mut positions, elapsed) = (mem::take(&mut self.positions), self.stopwatch.elapsed);
        positions.append(&mut self.last_positions);
        let history = mem::take(&mut self.history);
        *self = Self { main: Some((steps, false)), history, ..Self::new(self.settings) };
        if !positions.is_empty() {
            let first = self.positions.remove(0);
            self.positions = positions.into_iter().map(|it| Position { clock: it.clock, ..first.clone() }).collect();
        }
        self.start(Turn::Main, &mut |_| {}).expect("the entry is loaded");
        self.stopwatch.elapsed = elapsed;
    }

    /// The loop goes on through its phases, and time passes, until it comes to a callback.
    pub(super) fn end_turn(&mut self, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.control == Control::Interrupted || self.queues_are_drained() && !self.has_rejections())?;

        observe(Event::TurnEnded);
        if matches!(self.running, Some(Running::Exit)) {
            self.exit(observe);
            return Ok(());
        }
        let positions = mem::take(&mut self.positions);
        let last = positions.first().filter(|first| !first.clock.stamps().is_empty()).map(|_| positions.clone());
        match self.glide(positions) {
            Some(positions) => self.positions = positions,
            None => self.is_too_wide = true,
        }
        self.last_positions = last.filter(|_| self.positions.is_empty()).unwrap_or_default();
        (self.control, self.running) = (Control::BetweenTurns, None);
        self.stopwatch = Stopwatch { elapsed: self.stopwatch.elapsed, ..Stopwatch::default() };
        Ok(())
    }
}
