//! Animation frames: <https://html.spec.whatwg.org/#run-the-animation-frame-callbacks>

use std::mem;

use super::{Disabled, Observer, require};
use crate::case;
use crate::event::Event;
use crate::manual::{Entry, Mark};
use crate::mutant::Mutant;
use crate::program::{End, Program, Queue, Work};
use crate::state::{Checkpoint, EventLoop, History, Parallel, Phase, Request, Running, Source, Task};

impl<P: Program> EventLoop<P> {
    pub(super) fn request_frame(
        &mut self,
        handle: P::Handle,
        callback: P::Callback,
        observe: &mut impl Observer<P>,
    ) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        observe(Event::FrameRequested(&handle, &callback));
        let request = Request { handle, callback, usual: self.history.usually_after(History::USUAL_FRAME) };
        if self.is_mutant(Mutant::LiveFrameList) && matches!(self.phase, Phase::Running(Running::FrameCallbacks)) {
            self.frame_snapshot.push(request);
        } else {
            self.frame_requests.push(request);
        }
        Ok(())
    }

    /// `render-steps`: `resize` and `scroll` wait for a frame, and come before its callbacks.
    pub(super) fn want_frame(&mut self, steps: P::Task) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        let usual = self.history.usually_after(History::USUAL_FRAME);
        self.frame_steps.push(Parallel { serial: 0, steps, deadline: None, usual });
        Ok(())
    }

    /// `raf-cancel`: it works within the frame too.
    pub(super) fn cancel_frame(&mut self, handle: &P::Handle, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        let is_it = |request: &Request<P>| request.handle == *handle;
        if self.frame_requests.take_where(is_it).or_else(|| self.frame_snapshot.take_where(is_it)).is_some() {
            observe(Event::FrameCancelled(handle));
        }
        Ok(())
    }

    /// `render-opportunity`, `render-is-task`: at any rate, or never. A frame that the browser skips is left out, since
    /// nothing can tell it from one that never came.
    ///
    /// <https://html.spec.whatwg.org/#rendering-opportunity>
    pub(super) fn rendering_opportunity(&mut self, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(!self.is_mutant(Mutant::NoFrames))?;

        self.enqueue(Source::Rendering, Task::Frame, observe);
        Ok(())
    }

    /// `raf-snapshot`. It is a step of its own because `resize` and `scroll` listeners come before it (`render-steps`).
    pub(super) fn snapshot_frame_callbacks(&mut self, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.is_in_task_steps() && matches!(self.phase, Phase::Running(Running::FrameBeforeCallbacks)))?;

        self.frame_snapshot = mem::take(&mut self.frame_requests);
        self.phase = Phase::Running(Running::FrameCallbacks);
        observe(Event::FrameCallbacksReached);
        Ok(())
    }

    /// `raf-snapshot`: in the order of request.
    pub(super) fn run_frame_callback(&mut self, observe: &mut impl Observer<P>) -> Result<Work<P>, Disabled> {
        let cuts_in = self.is_mutant(Mutant::FrameInCheckpoint) && self.checkpoint == Checkpoint::BetweenMicrotasks;
        require(self.is_in_task_steps() || cuts_in)?;
        let request = self.frame_snapshot.take_next(End::Oldest).ok_or(Disabled)?;

        observe(Event::FrameCallbackStarted(&request.handle, &request.callback));
        Ok(Work::FrameCallback(request.callback))
    }
}

pub const RENDER_OPPORTUNITY: Entry = Entry {
    id: "render-opportunity",
    title: "Frames come when the browser likes",
    mark: Mark::Choice,
    guard: "At any moment.",
    effect: "The browser may decide to draw. Many tasks can pass between two frames, or none; no rate is fixed, and a \
        hidden page may get no frames at all.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#rendering-opportunity",
    case: case!("render-opportunity.js"),
};

pub const RENDER_IS_TASK: Entry = Entry {
    id: "render-is-task",
    title: "A frame is one task",
    mark: Mark::Guaranteed,
    guard: "The browser has decided to draw.",
    effect: "It queues a task on the rendering source, which waits its turn like any other. Microtasks run between \
        the callbacks of that frame; other tasks do not.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#update-the-rendering",
    case: case!("render-is-task.js"),
};

pub const RENDER_STEPS: Entry = Entry {
    id: "render-steps",
    title: "`resize` and `scroll` are part of a frame",
    mark: Mark::Guaranteed,
    guard: "The window has been resized or scrolled since the last frame.",
    effect: "The next frame fires `resize` and then `scroll`, each once, ahead of its animation callbacks. A callback \
        that their listeners request still runs in this frame.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#update-the-rendering",
    case: case!("render-steps.js"),
};

pub const RAF_SNAPSHOT: Entry = Entry {
    id: "raf-snapshot",
    title: "A frame runs the callbacks it began with",
    mark: Mark::Guaranteed,
    guard: "A frame reaches its animation callbacks.",
    effect: "It fixes the list, and calls them in the order of request with one timestamp. A request made from then \
        on belongs to a later frame.",
    link: "https://html.spec.whatwg.org/multipage/imagebitmap-and-animations.html#run-the-animation-frame-callbacks",
    case: case!("raf-snapshot.js"),
};

pub const RAF_CANCEL: Entry = Entry {
    id: "raf-cancel",
    title: "Cancelling works inside the frame",
    mark: Mark::Guaranteed,
    guard: "`cancelAnimationFrame` names a callback that has not started.",
    effect: "It is dropped, even from the list of the frame that is running.",
    link: "https://html.spec.whatwg.org/multipage/imagebitmap-and-animations.html#run-the-animation-frame-callbacks",
    case: case!("raf-cancel.js"),
};
