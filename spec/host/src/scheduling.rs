//! What an API asks of its agent's loop. Each loop answers in its own rules.
//!
//! An API that exists for one loop only, as frames and `process.nextTick` do, applies that loop's rules itself.

use loopcheck_event_loop::node::{self, NodeLoop, Timeout};
use loopcheck_event_loop::{EventLoop, Quirk, Rule, Serial, Source, TimerGroup, Turn, Work};
use loopcheck_script::{JsResult, Ref, Vm};

use crate::event_loop::Loop;
use crate::work::{Callback, Handle, JavaScript, Microtask, Rejection, Steps, Task};
use crate::{Counter, Host, host_of, manual, record};

/// Setting or clearing a timer looks through all of them, and each is copied with every state.
pub const TIMER_WORK: u64 = 200;

/// `node-port`: each channel is a port of Node's loop.
fn port(source: Source) -> Handle {
    Handle::Plain(source.number())
}

impl Host {
    /// Applies the rule of whichever loop this agent has.
    fn ask<T>(
        &mut self,
        given: T,
        of_html: impl FnOnce(T) -> Rule<JavaScript>,
        of_node: impl FnOnce(T) -> node::Rule<JavaScript>,
    ) {
        match self.world.event_loop {
            Loop::Html(_) => self.apply_in_html(of_html(given)),
            Loop::Node(_) => self.apply_in_node(of_node(given)),
        }
    }

    #[inline]
    pub fn queue_microtask(&mut self, microtask: Microtask) {
        match self.world.event_loop {
            // The commonest rule of all is worth a copy of `step_in_html` that knows it.
            Loop::Html(_) if self.recorder.is_none() => _ = self.step_in_html(Rule::QueueMicrotask(microtask)),
            _ => self.ask(microtask, Rule::QueueMicrotask, node::Rule::QueueMicrotask),
        }
    }

    /// "Queue a task". Those of one source keep their order.
    pub fn queue_task(&mut self, source: Source, task: Task) {
        match (&self.world.event_loop, source) {
            (Loop::Html(_), _) => self.apply_in_html(Rule::QueueTask(source, task)),
            (Loop::Node(_), Source::Channel(_)) if self.turn.threads.is_remote => self.receive(port(source), task),
            (Loop::Node(_), Source::Channel(_)) => {
                self.apply_in_node(node::Rule::PostMessage { port: port(source), steps: task })
            }
            // ASSUMPTION: Node's loop has no other sources. Its immediates keep their order, and keep the process alive.
            (Loop::Node(_), _) => {
                let handle = self.next_handle(Counter::Immediate);
                self.apply_in_node(node::Rule::SetImmediate { handle, callback: Callback::Task(task) })
            }
        }
    }

    /// Takes back a task of this source. Node's loop can do so only for a channel.
    pub fn cancel_task(&mut self, source: Source) {
        self.touch_queue(source);
        match &self.world.event_loop {
            Loop::Html(_) => self.apply_in_html(Rule::CancelTask(source)),
            Loop::Node(event_loop) => {
                assert!(matches!(source, Source::Channel(_)), "an immediate does not know its source");
                let oldest = event_loop.oldest_message(&port(source));
                oldest.into_iter().for_each(|serial| self.apply_in_node(node::Rule::Cancel(serial)));
            }
        }
    }

    /// Runs steps "in parallel": they take any time, and end in this task.
    pub fn run_in_parallel(&mut self, task: Task) {
        self.ask(task, Rule::StartParallel, node::Rule::StartIo);
    }

    /// The tasks that steps in parallel will end in.
    pub fn in_parallel(&self) -> impl Iterator<Item = (Serial, &Task)> {
        self.touch_all();
        self.parallel_work()
    }

    /// The same, for a caller that has touched whatever the tasks that it looks for touch too.
    pub fn parallel_work(&self) -> impl Iterator<Item = (Serial, &Task)> {
        self.world.event_loop.in_parallel()
    }

    pub fn cancel_parallel(&mut self, serial: Serial) {
        self.ask(serial, Rule::CancelParallel, node::Rule::Cancel);
    }

    /// Leaves steps for "update the rendering". Node's loop draws nothing, and so never takes them.
    pub fn in_next_frame(&mut self, task: Task) {
        if let Loop::Html(_) = self.world.event_loop {
            self.apply_in_html(Rule::WantFrame(task));
        }
    }

    /// Cancels an [`after_timeout`].
    pub fn clear_timeout(&mut self, owner: Ref) {
        self.ask(Handle::Internal(owner), Rule::ClearTimer, node::Rule::ClearTimer);
    }

    pub fn has_microtasks(&self) -> bool {
        self.world.event_loop.has_microtasks()
    }

    /// Whether anything waits for a turn on this loop.
    pub fn has_pending_work(&self) -> bool {
        self.touch_all();
        self.world.event_loop.pending().next().is_some()
    }

    /// Whether a callback that is made now is followed by a checkpoint, as it is in HTML's loop under no script.
    /// `node-no-listener-checkpoint`: in Node's it never is.
    pub fn is_in_task_steps(&self) -> bool {
        self.world.event_loop.html().is_some_and(EventLoop::is_in_task_steps)
    }

    pub(crate) fn note_rejected(&mut self, rejection: Rejection) {
        self.ask(rejection, Rule::Reject, node::Rule::Reject);
    }

    /// Node's loop keeps its own list of promises that were handled late.
    pub(crate) fn note_handled(&mut self, rejection: Rejection) {
        self.ask(rejection, Rule::Handle, node::Rule::Handle);
        self.world.newly_handled.extend(self.world.event_loop.html().map(|_| rejection));
    }

    pub(crate) fn be_busy(&mut self, milliseconds: u32) {
        self.ask(milliseconds, Rule::Busy, node::Rule::Busy);
    }

    pub(crate) fn may_take(&mut self, milliseconds: u32) {
        self.ask(milliseconds, Rule::Linger, node::Rule::Linger);
    }

    /// Makes the entry the first turn.
    pub(crate) fn queue_entry(&mut self, source: u32, is_module: bool) {
        let of_html = |steps| Rule::QueueTask(Source::DomManipulation, steps);
        let task = if self.has_tabs {
            let steps = Steps::new(&[source.into()], |vm, values| {
                vm.to_uint32(values[0]).and_then(|source| (host_of(vm).hooks.run_entry)(vm, source))
            });
            Task::new("the opening of the tabs", None, &manual::LOOPS_INTERLEAVE, steps)
        } else {
            Task::Script(source)
        };
        self.ask(task, of_html, |steps| node::Rule::Load { steps, is_module });
    }

    /// Gives a script control between two turns, for work that is thrown away.
    pub(crate) fn intrude(&mut self, source: u32) {
        if let Loop::Node(event_loop) = &mut self.world.event_loop {
            return event_loop.start_over(Task::Script(source));
        }
        self.queue_task(Source::DomManipulation, Task::Script(source));
        let event_loop = self.world.event_loop.expect_html();
        event_loop.start(Turn::Queued(Source::DomManipulation), &mut |_| {}).expect("a task was queued");
        self.apply_in_html(Rule::CallBack);
    }

    // HTML's loop.

    pub fn html_loop(&mut self) -> &EventLoop<JavaScript> {
        self.world.event_loop.expect_html()
    }

    /// Applies a rule that the program is known to have the right to.
    pub fn apply_in_html(&mut self, rule: Rule<JavaScript>) {
        self.settle_departures(&rule);
        if let Some(recorder) = &mut self.recorder {
            let event_loop = &self.world.event_loop;
            recorder.asked_for(event_loop, |recorder| event_loop.html().iter().for_each(|it| recorder.note(it, &rule)));
        }
        if self.watch.is_some() {
            self.touch_by_html(&rule);
        }
        self.turn.has_started_parallel |= matches!(rule, Rule::StartParallel(_));
        self.step_in_html(rule);
    }

    /// The same, unseen by the recorder.
    #[inline(always)]
    pub(crate) fn step_in_html(&mut self, rule: Rule<JavaScript>) -> Option<Work<JavaScript>> {
        let event_loop = self.world.event_loop.expect_html();
        event_loop.apply(rule, &mut |_| {}).expect("the host takes only steps that the loop allows")
    }

    /// Leaves the steps that deactivate a new transaction for the end of the next checkpoint.
    pub fn begin_transaction(&mut self, steps: Task) {
        self.step_in_html(Rule::BeginTransaction(steps));
    }

    /// Decides whose rules the loop follows, as far as that matters to this step.
    pub(crate) fn settle_departures(&mut self, rule: &Rule<JavaScript>) {
        self.html_loop().departures(rule).into_iter().for_each(|quirk| _ = self.has_quirk(quirk));
    }

    /// Whether an exception is reported before the checkpoint that follows its callback, against `error-order`.
    pub(crate) fn reports_error_first(&mut self) -> bool {
        self.world.event_loop.html().is_some() && self.has_microtasks() && self.has_quirk(Quirk::ErrorFirst)
    }

    // Node's loop.

    #[inline]
    pub fn node_loop(&mut self) -> &mut NodeLoop<JavaScript> {
        self.world.event_loop.expect_node()
    }

    /// Applies a rule that the program is known to have the right to.
    pub fn apply_in_node(&mut self, rule: node::Rule<JavaScript>) {
        if matches!(rule, node::Rule::SetTimer(_) | node::Rule::RefreshTimer(_)) {
            self.let_date_lead_again();
        }
        if self.watch.is_some() {
            self.touch_by_node(&rule);
        }
        if let Some(recorder) = &mut self.recorder {
            let event_loop = &self.world.event_loop;
            recorder.asked_for(event_loop, |recorder| {
                event_loop.node().iter().for_each(|it| record::node::note(recorder, it, &rule))
            });
        }
        let event_loop = self.world.event_loop.expect_node();
        event_loop.apply(rule, &mut |_| {}).expect("the host takes only steps that the loop allows");
    }
}

/// Takes a step of Node's loop that moves control.
#[inline]
pub fn advance_in_node(vm: &mut Vm, rule: node::Rule<JavaScript>) -> Option<node::Work<JavaScript>> {
    let step = |vm: &mut Vm, rule| {
        host_of(vm).node_loop().apply(rule, &mut |_| {}).expect("the loop offered this step, or forces it")
    };
    if host_of(vm).watch.is_some() {
        crate::dependence::advance_in_node(vm, &rule);
    }
    if host_of(vm).recorder.is_some() { record::node::around(vm, rule, step) } else { step(vm, rule) }
}

/// "Run steps after a timeout". [`Host::clear_timeout`] cancels it by its `owner`.
pub fn after_timeout(vm: &mut Vm, group: TimerGroup, owner: Ref, delay: u32, task: Task) -> JsResult<()> {
    let (work, handle, host) = (vm.time_of_turn(), Handle::Internal(owner), host_of(vm));
    task.rule().into_iter().for_each(|rule| host.cite(rule));
    host.linger_at_timer(work);
    host.ask(
        Callback::Task(task),
        |callback| Rule::AfterTimeout { group, handle, delay, callback },
        // `node-alive`: such a timer is unreferenced.
        |callback| node::Rule::SetTimer(Timeout { handle, callback, delay, repeats: false, is_referenced: false }),
    );
    vm.spend_on_state(TIMER_WORK)
}
