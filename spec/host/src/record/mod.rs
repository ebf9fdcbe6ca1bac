//! An account of one turn, taken as the host runs it.
//!
//! The recorder only watches: a turn does the same with it as without. A rule that the program applies reaches the
//! host without the JavaScript machine, so it is noted at once, and its state is put into words as soon as that
//! machine is at hand: when the built-in returns, control moves or a line is printed.

pub(crate) mod node;

use loopcheck_event_loop::manual::Entry;
use loopcheck_event_loop::{EventLoop, Item, Rule, TimerGroup, Turn, Work};
use loopcheck_script::{Value, Vm};

use crate::event_loop::Loop;
use crate::recorder::Recorder;
use crate::recording::{Act, View, act, routine};
use crate::work::{Callback, JavaScript, Microtask, cause};
use crate::{Cause, Host, Line, host_of, manual, view};

impl Recorder {
    /// Call it just before `rule` is applied.
    #[cold]
    pub fn note(&mut self, event_loop: &EventLoop<JavaScript>, rule: &Rule<JavaScript>) {
        if !self.admit() {
            return;
        }
        let mut rules = event_loop.grounds(rule);
        rules.extend(match rule {
            Rule::QueueTask(_, task) | Rule::StartParallel(task) | Rule::PostTask { steps: task, .. } => task.rule(),
            _ => None,
        });
        if let Rule::QueueMicrotask(microtask) = rule {
            self.name_later(microtask);
        }
        let described = self.describe(event_loop, rule, &rules);
        let is_routine = described.is_routine && rules.len() == 1;
        self.recording.acts.push(Act { step: Some(rule.documented().0), rules, is_routine, ..described });
    }

    fn describe(&self, event_loop: &EventLoop<JavaScript>, rule: &Rule<JavaScript>, rules: &[&Entry]) -> Act {
        let about = |cause: Option<Cause>, words: &dyn Fn(&str) -> String| match cause {
            Some(Cause { what, at }) => act(words(&what), at),
            None => act(words("a task"), None),
        };
        let pending = |turn| event_loop.pending().find(|(pending, _)| *pending == turn).map(|(_, item)| cause(&item));
        let task = |task| Some(cause(&Item::Task(task)));
        let microtasks_wait = event_loop.microtasks().next().is_some();
        match rule {
            Rule::FireTimer(serial) => {
                about(pending(Turn::Timer(*serial)), &|it| format!("{it} is due, and is queued"))
            }
            Rule::CompleteParallel(serial) => {
                about(pending(Turn::Parallel(*serial)), &|it| format!("{it} arrives, and is queued"))
            }
            Rule::RenderingOpportunity => act("the browser decides to draw, and queues a frame", None),
            Rule::StartTask(source) => act(format!("take the oldest task of the {} queue", source.name()), None),
            Rule::SnapshotFrameCallbacks => act("fix the list of this frame's callbacks", None),
            Rule::RunFrameCallback => {
                act("run a frame callback", event_loop.frame_callbacks().next().and_then(Callback::at))
            }
            Rule::FinishTask if rules.contains(&&manual::INTERVAL_REARM) => act("set the interval again", None),
            Rule::FinishTask => routine("the task is over, and a checkpoint starts"),
            Rule::RunMicrotask => about(self.microtask.clone(), &|it| format!("run {it}")),
            Rule::FinishMicrotask => routine("the microtask is over"),
            Rule::EndCheckpoint if rules.contains(&&manual::REJECTION_NOTIFY) => {
                act("the checkpoint ends, and queues a task to report rejections", None)
            }
            Rule::EndCheckpoint => {
                Act { is_routine: !self.checkpoint_ran_any, ..act("no microtask is left: the checkpoint ends", None) }
            }
            Rule::EndTurn => act("the turn ends", None),
            Rule::CallBack => routine("enter JavaScript"),
            Rule::Return if event_loop.is_in_checkpoint() => routine("return, inside the checkpoint"),
            Rule::Return if event_loop.stack_depth() > 1 => Act {
                is_routine: !microtasks_wait,
                ..act("return; its caller is on the stack, so no checkpoint", None)
            },
            Rule::Return => Act {
                is_routine: !microtasks_wait,
                ..act("return; no JavaScript is left, so a checkpoint starts", None)
            },
            Rule::QueueMicrotask(_) => act("queue a microtask", None),
            Rule::QueueTask(_, steps) => about(task(steps), &|it| format!("queue {it}")),
            Rule::SetTimer { delay, repeats, callback, .. } => {
                let kind = if *repeats { "an interval" } else { "a timer" };
                let clamp = if rules.contains(&&manual::TIMER_CLAMP) { ", which is clamped" } else { "" };
                act(format!("set {kind} for {delay} ms{clamp}"), callback.at())
            }
            Rule::AfterTimeout { delay, callback, group, .. } => {
                let purpose = match group {
                    TimerGroup::Abort => "a signal",
                    TimerGroup::Request => "a request",
                    TimerGroup::Lock => "a lock",
                    TimerGroup::Animation => "a transition or an animation",
                    TimerGroup::Idle => "an idle callback",
                    _ => "a task",
                };
                act(format!("set a timer of {delay} ms for {purpose}"), callback.at())
            }
            Rule::CancelTask(source) => act(format!("take back a task of the {} queue", source.name()), None),
            Rule::WantFrame(steps) => about(task(steps), &|it| format!("leave {it} for the next frame")),
            Rule::RequestIdle { callback, .. } => act("ask for an idle period", callback.at()),
            Rule::CancelIdle(_) => act("cancel an idle callback", None),
            Rule::PostTask { steps, .. } => about(task(steps), &|it| format!("queue {it}")),
            Rule::SetPriority(..) => act("change the priority of a scheduler task", None),
            Rule::CancelPosted(_) => act("cancel a scheduler task", None),
            Rule::ClearTimer(_) => act("clear a timer", None),
            Rule::RequestFrame { callback, .. } => act("ask for a frame", callback.at()),
            Rule::CancelFrame(_) => act("cancel a frame callback", None),
            Rule::StartParallel(steps) => about(task(steps), &|it| format!("start to wait for {it}")),
            Rule::CancelParallel(serial) => about(pending(Turn::Parallel(*serial)), &|it| format!("cancel {it}")),
            Rule::Reject(rejection) => act("a promise is rejected, and has no handler", Some(rejection.at)),
            Rule::BeginTransaction(_) => routine("begin a transaction"),
            Rule::Handle(_) => act("a rejected promise gets its first handler", None),
            Rule::Pause => act("the call blocks, and any time passes", None),
            Rule::Linger(milliseconds) => act(format!("this work may take up to {milliseconds} ms"), None),
            Rule::Busy(milliseconds) => act(format!("{milliseconds} ms pass"), None),
        }
    }

    /// Says what could not be said of the latest acts without the machine.
    pub fn catch_up(&mut self, vm: &Vm) {
        for (index, kept) in std::mem::take(&mut self.unseen) {
            let view = kept.map_or_else(|| self.view(vm), |kept| self.view_of(vm, &kept));
            let act = &mut self.recording.acts[index];
            (act.view, act.is_asked_for, act.author) = (Some(view), true, vm.author());
            act.at = act.at.or_else(|| vm.callers().next());
        }
        for (index, microtask) in self.unnamed.drain(..) {
            let (act, Cause { what, at }) = (&mut self.recording.acts[index], view::microtask(vm, &microtask));
            (act.what, act.at) = (format!("queue {what}"), at);
            act.author = view::author(vm, &microtask).0.or(act.author);
            if let Microtask::Job(job) = &microtask {
                act.rules.push(crate::jobs::entry(vm.job_view(job).0));
            }
        }
    }

    fn view(&self, vm: &Vm) -> View {
        self.view_of(vm, &vm.host::<Host>().world.event_loop)
    }

    fn view_of(&self, vm: &Vm, event_loop: &Loop) -> View {
        view::view(vm, event_loop, self.task.iter().filter(|_| self.is_in_task).chain(&self.microtask).cloned())
    }

    /// Gives the latest act its view.
    pub fn look(&mut self, vm: &Vm) {
        let view = (self.recording.omitted == 0).then(|| self.view(vm));
        if let Some((act, view)) = self.recording.acts.last_mut().zip(view) {
            act.view = Some(view);
        }
    }
}

/// Lends out the recorder, if there is one, beside the machine that holds it.
pub(crate) fn with_recorder(vm: &mut Vm, work: impl FnOnce(&mut Recorder, &mut Vm)) {
    if let Some(mut recorder) = host_of(vm).recorder.take() {
        work(&mut recorder, vm);
        host_of(vm).recorder = Some(recorder);
    }
}

/// Has `apply` take a step that moves control, and records it.
#[cold]
pub(crate) fn around(
    vm: &mut Vm,
    rule: Rule<JavaScript>,
    apply: impl FnOnce(&mut Vm, Rule<JavaScript>) -> Option<Work<JavaScript>>,
) -> Option<Work<JavaScript>> {
    with_recorder(vm, |recorder, vm| {
        recorder.catch_up(vm);
        let host = vm.host::<Host>();
        let event_loop = host.world.event_loop.html().expect("the rule is of HTML's loop");
        match rule {
            Rule::StartTask(_) => recorder.is_in_task = true,
            Rule::FinishTask => recorder.is_in_task = false,
            Rule::RunMicrotask => recorder.microtask = event_loop.microtasks().next().map(|it| view::microtask(vm, it)),
            Rule::FinishMicrotask => recorder.microtask = None,
            _ => {}
        }
        recorder.note(event_loop, &rule);
        if let Rule::RunMicrotask = rule {
            recorder.attribute(event_loop.microtasks().next().and_then(|it| view::author(vm, it).0));
        }
        recorder.checkpoint_ran_any = matches!(rule, Rule::FinishMicrotask);
    });
    let work = apply(vm, rule);
    with_recorder(vm, |recorder, vm| recorder.look(vm));
    work
}

/// The program's listener that is about to be called.
pub fn name_listener(vm: &mut Vm, callback: Value) {
    with_recorder(vm, |recorder, vm| {
        let latest = recorder.recording.acts.last_mut().filter(|_| recorder.recording.omitted == 0);
        latest.into_iter().for_each(|act| act.listener = vm.named_function(callback));
    });
}

/// Prints a line, and records it with the stack that printed it.
pub(crate) fn print(vm: &mut Vm, line: Line) {
    let line = crate::output::whole_line(vm, line);
    with_recorder(vm, |recorder, vm| {
        recorder.catch_up(vm);
        if recorder.admit() {
            recorder.recording.acts.push(Act { printed: Some(line.text.clone()), ..act("print", Some(line.at)) });
            recorder.look(vm);
        }
    });
    host_of(vm).print(line);
}

/// Call it before the turn's first step.
#[cold]
pub(crate) fn begin(vm: &mut Vm) {
    with_recorder(vm, |recorder, vm| {
        if recorder.most_acts > 0 {
            recorder.recording.first_view = Some(recorder.view(vm));
            vm.onlooker = Some(|vm| with_recorder(vm, |recorder, vm| recorder.catch_up(vm)));
        }
    });
}

/// Call it when the turn has ended or halted, before its garbage is collected.
pub(crate) fn finish(vm: &mut Vm) {
    with_recorder(vm, |recorder, vm| {
        recorder.catch_up(vm);
        let has_ended = host_of(vm).world.event_loop.is_between_turns();
        if recorder.recording.omitted > 0 || !has_ended {
            recorder.recording.last_view = Some(recorder.view(vm));
        }
    });
    vm.onlooker = None;
    let host = host_of(vm);
    host.recording = host.recorder.take().map(|recorder| recorder.recording);
}
