//! What libuv does for a stream handle: `uv__stream_io`, `uv__read` and `uv__run_pending`.

use super::{Observer, Work};
use crate::node::event::{Event, Item};
use crate::node::state::{Control, Job, Lane, NodeLoop, Running};
use crate::program::{Program, Queue};
use crate::rules::{Disabled, require};
use crate::state::Serial;

/// `uv_run` runs its pending queue at most so often after poll, so that it cannot starve the loop.
const MOST_PENDING_ROUNDS: u8 = 8;

impl<P: Program> NodeLoop<P> {
    /// `node-socket`: it takes any time within the latency, and overtakes nothing that was sent before.
    pub(super) fn send(&mut self, socket: P::Handle, steps: P::Task, observe: &mut impl Observer<P>) {
        observe(Event::MessagePosted(&socket, &steps));
        let job = Job { lane: Some(Lane::Socket(socket)), ..self.within_latency(steps) };
        self.io.push(job);
    }

    /// `node-socket`: poll tells of a socket once, so what its callback does not read waits for a later iteration.
    pub(super) fn take_io(&mut self, serial: Serial) -> Option<Job<P>> {
        let job = self.io.take_where(|io| io.serial == serial)?;
        self.running = Some(match &job.lane {
            Some(Lane::Socket(socket)) => {
                Running::Read { socket: socket.clone(), since: job.since, within: job.within }
            }
            Some(Lane::AfterPoll(round)) => Running::Io(*round),
            Some(Lane::BeforePoll) | None => Running::Io(0),
        });
        if job.socket().is_some() {
            let renew = |later: &mut Job<P>| {
                self.history.jobs += 1;
                later.birth = self.history.jobs;
            };
            self.io.update(|io| io.lane == job.lane, renew);
        }
        Some(job)
    }

    /// `node-socket`: only a part has arrived. The rest keeps its place and its deadline.
    pub(super) fn leave_rest(&mut self, steps: P::Task, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        let Some(Running::Read { socket, since, within }) = self.running.clone() else { return Err(Disabled) };
        require(self.control == Control::InCallback)?;

        observe(Event::MessagePosted(&socket, &steps));
        let rest = Job { lane: Some(Lane::Socket(socket)), within, ..self.job(steps, since) };
        self.io.push_front(rest);
        Ok(())
    }

    /// `node-socket`: one read may make several callbacks, with a drain and nothing else between them.
    pub(super) fn read_on(&mut self, steps: P::Task, observe: &mut impl Observer<P>) -> Result<Work<P>, Disabled> {
        require(self.may_read_on())?;

        self.control = Control::InCallback;
        observe(Event::CallbackStarted(Item::Io(&steps)));
        Ok(Work::Task(steps))
    }

    /// Whether [`Rule::ReadOn`](super::Rule::ReadOn) is enabled.
    pub fn may_read_on(&self) -> bool {
        matches!(self.running, Some(Running::Read { .. })) && self.queues_are_drained() && !self.has_rejections()
    }

    /// `node-pending`.
    pub(super) fn queue_pending(&mut self, steps: P::Task, observe: &mut impl Observer<P>) {
        observe(Event::IoStarted(&steps));
        let lane = match self.running {
            Some(Running::Read { .. }) => Lane::AfterPoll(1),
            Some(Running::Io(rounds)) if rounds < MOST_PENDING_ROUNDS => Lane::AfterPoll(rounds + 1),
            _ => Lane::BeforePoll,
        };
        let since = self.ready_since();
        let job = Job { lane: Some(lane), birth: 0, usual: self.history.usual_now, ..self.job(steps, since) };
        self.io.push(job);
    }
}
