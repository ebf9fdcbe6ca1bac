//! Steps that run in parallel and end in a networking task: <https://html.spec.whatwg.org/#in-parallel>

use super::{Disabled, Observer, require};
use crate::case;
use crate::event::Event;
use crate::manual::{Entry, Mark};
use crate::program::{Program, Queue};
use crate::state::{EventLoop, History, Parallel, Serial, Source, Task};

impl<P: Program> EventLoop<P> {
    pub(super) fn start_parallel(&mut self, steps: P::Task, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control() || self.is_between_turns())?;

        self.history.parallel += 1;
        let (serial, usual) = (self.history.parallel, self.history.usually_after(History::USUAL_RESPONSE));
        observe(Event::ParallelStarted(serial, &steps));
        let deadline = self.settings.latency.of(P::pace(&steps)).and_then(|most| self.time.add_work(most));
        self.parallel.push(Parallel { serial, steps, deadline, usual });
        Ok(())
    }

    /// Whether the time that some steps in parallel take has a bound.
    pub fn has_bounded_work(&self) -> bool {
        self.parallel.iter().any(|parallel| parallel.deadline.is_some())
    }

    /// `fetch-abort`: it works even if the task is already queued.
    pub(super) fn cancel_parallel(&mut self, serial: Serial, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        let is_its_task = |task: &Task<P>| matches!(task, Task::Parallel(parallel) if parallel.serial == serial);
        if let Some(parallel) = self.parallel.take_where(|parallel| parallel.serial == serial) {
            self.time.remove_work(parallel.deadline);
            observe(Event::ParallelCancelled(serial));
        } else if let Some(task) = self.queue_mut(Source::Networking).take_where(is_its_task) {
            if let Task::Parallel(parallel) = &task {
                self.time.remove_work(parallel.deadline);
            }
            observe(Event::TaskCancelled(Source::Networking, task.item()));
            observe(Event::ParallelCancelled(serial));
        }
        Ok(())
    }

    /// `net-any-order`: <https://fetch.spec.whatwg.org/#queue-a-fetch-task>
    pub(super) fn complete_parallel(&mut self, serial: Serial, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        let parallel = self.parallel.take_where(|parallel| parallel.serial == serial).ok_or(Disabled)?;

        self.enqueue(Source::Networking, Task::Parallel(parallel), observe);
        Ok(())
    }
}

pub const PARALLEL_ENQUEUE: Entry = Entry {
    id: "parallel-enqueue",
    title: "Work outside the loop takes any time",
    mark: Mark::Choice,
    guard: "The program starts something that the browser does in parallel, such as a request.",
    effect: "Nothing is queued yet. The task is queued when that work ends, so the moment of your call says nothing \
        about its place in line. `--latency` bounds that time. What is in memory already takes at most 50 ms.",
    link: "https://html.spec.whatwg.org/multipage/infrastructure.html#in-parallel",
    case: case!("parallel-enqueue.js"),
};

pub const NET_ANY_ORDER: Entry = Entry {
    id: "net-any-order",
    title: "Responses come in any order",
    mark: Mark::Choice,
    guard: "Requests are in flight.",
    effect: "Any one of them may be the next to queue its networking task, whichever was sent first.",
    link: "https://fetch.spec.whatwg.org/#queue-a-fetch-task",
    case: case!("net-any-order.js"),
};

pub const FETCH_ABORT: Entry = Entry {
    id: "fetch-abort",
    title: "Aborted work delivers nothing",
    mark: Mark::Guaranteed,
    guard: "A request's signal is aborted before the task of its response starts.",
    effect: "Its promise is rejected before `abort()` returns, and the response never reaches the program, even if \
        that task was queued already. After the response, an abort fails a read of the body unless its result is \
        queued by then.",
    link: "https://fetch.spec.whatwg.org/#abort-fetch",
    case: case!("fetch-abort.js"),
};
