//! The machine a turn at a time, which is how one program is checked.
//!
//! The world may queue a task at any moment. A [`Turn`] has it do so only just before that task starts, and this loses
//! no order of tasks. Each source is fed either only in parallel or only at once, so putting off the world's steps, in
//! their order, cannot move a task past one that the program queued; a program cannot tell whether a task is queued
//! yet, since cancelling works either way; and the world's guards, once true, stay true.

use crate::case;
use crate::event::{Event, Item};
use crate::manual::{Entry, Mark};
use crate::program::{Program, Queue, Work};
use crate::rules::{Disabled, Rule, require};
use crate::state::{EventLoop, Serial, Source, Task, Timer, Usual};

/// One way for a turn to start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Turn {
    /// With the oldest task of this source.
    Queued(Source),
    /// This timer fires. An interval keeps its serial.
    Timer(Serial),
    /// These parallel steps complete.
    Parallel(Serial),
    /// A rendering opportunity comes.
    Frame,
}

impl Turn {
    /// The world's rule that queues this turn's task, unless it is queued already.
    pub fn arrival<P: Program>(self) -> Option<Rule<P>> {
        match self {
            Self::Queued(_) => None,
            Self::Timer(serial) => Some(Rule::FireTimer(serial)),
            Self::Parallel(serial) => Some(Rule::CompleteParallel(serial)),
            Self::Frame => Some(Rule::RenderingOpportunity),
        }
    }

    pub fn source(self) -> Source {
        match self {
            Self::Queued(source) => source,
            Self::Timer(_) => Source::Timer,
            Self::Parallel(_) => Source::Networking,
            Self::Frame => Source::Rendering,
        }
    }
}

impl<P: Program> EventLoop<P> {
    /// Each way that the next turn can start, the most ordinary first. Empty inside a turn, and when idle.
    ///
    /// What is ordinary depends on the run so far, so two states of one identity may list their turns in two orders.
    pub fn turns(&self) -> Vec<Turn> {
        self.ranked_turns().into_iter().map(|(_, turn)| turn).collect()
    }

    /// The same, each with the time at which it would usually be ready, by which the turns of several loops compare.
    pub fn ranked_turns(&self) -> Vec<(u64, Turn)> {
        if !self.is_between_turns() {
            return Vec::new();
        }
        let queued = self.sources().filter_map(|source| {
            let task = self.next_task(source).filter(|task| self.can_start(task))?;
            Some((self.usual(task), Turn::Queued(source)))
        });
        let timers = (self.unblocked_timers(|deadline| self.time.can_be_due(deadline)))
            .filter(|timer| self.time.timer_can_start(timer.deadline))
            .map(|timer| (timer.usual, Turn::Timer(timer.serial)));
        let parallel = self.parallel.iter().map(|parallel| (parallel.usual, Turn::Parallel(parallel.serial)));
        let frame = self.wanted_frame().map(|(usual, _)| (usual, Turn::Frame));
        let from_the_world = timers.chain(parallel).chain(frame).filter(|(_, turn)| !self.has_task(turn.source()));

        let mut turns: Vec<_> = queued.chain(from_the_world).collect();
        turns.sort_unstable_by_key(|&(usual, turn)| {
            (usual.ready, !matches!(turn, Turn::Queued(_)), !matches!(turn, Turn::Timer(_)), usual.age)
        });
        turns.into_iter().map(|(usual, turn)| (usual.ready, turn)).collect()
    }

    /// Starts one of [`turns`](Self::turns): the world's rule, if it needs one, and then [`Rule::StartTask`].
    pub fn start(&mut self, turn: Turn, observe: &mut impl FnMut(Event<'_, P>)) -> Result<Option<Work<P>>, Disabled> {
        require(self.is_between_turns())?;
        match turn {
            Turn::Timer(serial) => {
                let timer = self.timers.get(serial).ok_or(Disabled)?;
                require(self.time.timer_can_start(timer.deadline))?;
            }
            Turn::Frame => require(self.wanted_frame().is_some())?,
            Turn::Queued(_) | Turn::Parallel(_) => {}
        }
        if let Some(rule) = turn.arrival() {
            require(!self.has_task(turn.source()))?;
            self.apply(rule, observe)?;
        }
        self.apply(Rule::StartTask(turn.source()), observe)
    }

    /// All that waits for a turn, whether or not it can be next, in the order in which it is hashed. A queue appears
    /// once, with its next task, and so does a wanted frame, with its oldest callback.
    pub fn pending(&self) -> impl Iterator<Item = (Turn, Item<'_, P>)> {
        let queued = self.sources().filter_map(|source| {
            let requested = || self.idle_requests.oldest().filter(|_| source == Source::Idle);
            let item =
                self.next_task(source).map(Task::item).or_else(|| Some(Item::IdleCallback(&requested()?.callback)))?;
            Some((Turn::Queued(source), item))
        });
        let timers = self.timers.iter().map(|timer| (Turn::Timer(timer.serial), timer.item()));
        let parallel = self.parallel.iter().map(|each| (Turn::Parallel(each.serial), Item::Task(&each.steps)));
        let frame = self.wanted_frame().map(|(_, item)| (Turn::Frame, item));
        queued.chain(timers).chain(parallel).chain(frame)
    }

    /// What [`pending`](Self::pending) lists for this turn.
    pub fn item(&self, turn: Turn) -> Option<Item<'_, P>> {
        match turn {
            Turn::Timer(serial) => self.timers.get(serial).map(Timer::item),
            _ => self.pending().find(|(pending, _)| *pending == turn).map(|(_, item)| item),
        }
    }

    /// Every task in one queue, oldest first.
    pub fn queued(&self, source: Source) -> impl Iterator<Item = Item<'_, P>> {
        self.queue(source).map(Task::item)
    }

    fn next_task(&self, source: Source) -> Option<&Task<P>> {
        let queue = self.tasks_of(source).filter(|queue| !queue.is_empty())?;
        let (end, is_next) = self.next_in(source);
        queue.find(end, is_next)
    }

    pub(crate) fn wanted_frame(&self) -> Option<(Usual, Item<'_, P>)> {
        let steps = self.frame_steps.oldest().map(|first| (first.usual, Item::Task(&first.steps)));
        steps.or_else(|| self.frame_requests.oldest().map(|first| (first.usual, Item::FrameCallback(&first.callback))))
    }

    /// The callbacks that wait for a frame: those of the running one, and then those for the next.
    pub fn frame_callbacks(&self) -> impl Iterator<Item = &P::Callback> {
        self.frame_snapshot.iter().chain(self.frame_requests.iter()).map(|request| &request.callback)
    }

    pub fn is_idle(&self) -> bool {
        self.is_between_turns() && self.pending().next().is_none()
    }

    /// The last serial that a timer got, and the last that work in parallel got.
    pub fn last_serials(&self) -> (Serial, Serial) {
        (self.history.timers, self.history.parallel)
    }

    /// The delay, after the clamp, of a timer that has yet to fire.
    pub fn timer_delay(&self, serial: Serial) -> Option<u32> {
        self.timers.get(serial).map(|timer| timer.deadline.delay)
    }

    /// The same, if it repeats.
    pub fn interval_delay(&self, serial: Serial) -> Option<u32> {
        let timer = self.timers.get(serial)?;
        timer.repeats.then_some(timer.deadline.delay)
    }

    /// Whether the standard alone would allow a turn that [`turns`](Self::turns) leaves out. If that is so in no state,
    /// the jitter made no difference. Only a timer can be left out, since all else may start without waiting.
    pub fn jitter_excludes_a_turn(&self) -> bool {
        self.is_between_turns()
            && self.unblocked_timers(|_| true).any(|timer| !self.time.timer_can_start(timer.deadline))
    }

    /// Puts the parallel steps in the order of `key`, so that states that differ only in that order are one.
    pub fn sort_parallel(&mut self, mut key: impl FnMut(&P::Task) -> u128) {
        if self.parallel.iter().nth(1).is_none() {
            return;
        }
        let mut sorted = std::mem::take(&mut self.parallel).into_list();
        sorted.sort_by_cached_key(|parallel| key(&parallel.steps));
        sorted.into_iter().for_each(|parallel| self.parallel.push(parallel));
    }

    /// The same for timers, if they are [unordered](crate::Settings::is_unordered).
    pub fn sort_timers(&mut self, mut key: impl FnMut(&P::Callback) -> u128) {
        if self.settings.is_unordered && self.timers.iter().nth(1).is_some() {
            self.timers.sort_by_key(|timer| key(&timer.callback));
        }
    }

    /// Whether the running checkpoint has nothing left to do, nor any rejection to report.
    pub fn is_at_end_of_checkpoint(&self) -> bool {
        self.is_in_checkpoint() && self.microtasks.is_empty() && self.rejected.is_empty()
    }

    pub(crate) fn usual(&self, task: &Task<P>) -> Usual {
        match task {
            Task::Program { usual, .. } | Task::NotifyRejected { usual, .. } => *usual,
            Task::Timer(timer) => timer.usual,
            Task::Parallel(parallel) => parallel.usual,
            Task::Frame => self.wanted_frame().map(|(usual, _)| usual).unwrap_or_default(),
            Task::Idle(request) => request.usual,
            Task::Posted(posted) => posted.usual,
        }
    }
}

// Fairness is owed to what `EventLoop::pending` lists.

pub const FAIR_NONE: Entry = Entry {
    id: "fair-none",
    title: "The standard promises no fairness",
    mark: Mark::Choice,
    guard: "Some queue always has a task.",
    effect: "A browser may pick that queue for ever, and need never fire a timer or draw a frame. Claims about order \
        hold in such runs too. `eventually` and `terminates` rest on the three assumptions that follow.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#event-loop-processing-model",
    case: case!("fair-none.js"),
};

pub const FAIR_QUEUES: Entry = Entry {
    id: "fair-queues",
    title: "No queue is ignored for ever",
    mark: Mark::Assumption,
    guard: "A queue has a task at the start of every turn.",
    effect: "It is picked in the end, though after any number of other turns. The standard does not require this. \
        Claims about order do not need it; `eventually` and `terminates` do.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#event-loop-processing-model",
    case: case!("fair-queues.js"),
};

pub const FAIR_WORLD: Entry = Entry {
    id: "fair-world",
    title: "What is awaited arrives",
    mark: Mark::Assumption,
    guard: "A request, a timer or a wanted frame is outstanding.",
    effect: "Sooner or later its task is queued. A request may fail, but it does not hang.",
    link: "https://html.spec.whatwg.org/multipage/infrastructure.html#in-parallel",
    case: case!("fair-world.js"),
};

pub const FAIR_TIME: Entry = Entry {
    id: "fair-time",
    title: "Time does not stand still",
    mark: Mark::Assumption,
    guard: "Turns follow one another without end.",
    effect: "The clock passes every value, though each turn takes no time. An endless supply of messages cannot keep \
        a timer from falling due, nor a loop that watches the clock from its deadline.",
    link: "https://html.spec.whatwg.org/multipage/timers-and-user-prompts.html#run-steps-after-a-timeout",
    case: case!("fair-time.js"),
};
