//! The steps and the queues of Node's loop, in a reader's words.

use loopcheck_event_loop::node::{Item, NodeLoop, Rule, Timeout, Turn, Work};
use loopcheck_script::Vm;

use crate::host::Host;
use crate::record::{Act, Recorder, act, routine, with_recorder};
use crate::view::{self, View, shown};
use crate::work::{Callback, JavaScript};
use crate::{Cause, manual};

/// What a reader would call a callback, and where the program asked for it.
pub(crate) fn cause(item: &Item<'_, JavaScript>) -> Cause {
    let (what, at) = match item {
        Item::Main(task) | Item::Io(task) | Item::Message(task) | Item::Close(task) => return task.cause(),
        Item::Timer(Timeout { callback: Callback::Task(task), .. }) | Item::Immediate(_, Callback::Task(task)) => {
            return task.cause();
        }
        Item::Timer(timeout) => {
            (crate::work::timer_name(timeout.exact_delay(), timeout.repeats), timeout.callback.at())
        }
        Item::Immediate(_, callback) => ("an immediate".into(), callback.at()),
        Item::Drain => ("the drain that an exception put off".into(), None),
        Item::BeforeExit => ("the beforeExit event".into(), None),
        Item::Exit => ("the exit event".into(), None),
    };
    Cause { what, at }
}

pub(crate) fn tick(callback: &Callback) -> Cause {
    match callback {
        Callback::Task(task) => task.cause(),
        Callback::Function { at, .. } => Cause { what: "a tick".into(), at: Some(*at) },
    }
}

/// Call it just before `rule` is applied.
#[cold]
pub(super) fn note(recorder: &mut Recorder, event_loop: &NodeLoop<JavaScript>, rule: &Rule<JavaScript>) {
    if !recorder.admit() {
        return;
    }
    let mut rules = event_loop.grounds(rule);
    if let Rule::QueueMicrotask(microtask) = rule {
        recorder.name_later(microtask);
    }
    let described = describe(recorder, event_loop, rule);
    if let Rule::StartIo(task) = rule {
        rules.extend(task.rule().filter(|own| !rules.contains(own) && **own != manual::IMPORT_DYNAMIC));
    }
    recorder.push(Act { step: Some(rule.documented().0), rules, ..described });
}

fn describe(recorder: &Recorder, event_loop: &NodeLoop<JavaScript>, rule: &Rule<JavaScript>) -> Act {
    let about = |Cause { what, at }, before: &str| act(format!("{before} {what}"), at);
    let pending = |turn| event_loop.pending().find(|(pending, _)| *pending == turn).map(|(_, item)| cause(&item));
    let unnamed = || Cause { what: "a callback".into(), at: None };
    match rule {
        Rule::Load { .. } => routine("load the entry"),
        Rule::Start(turn) => {
            let phase = match turn {
                Turn::Main | Turn::Drain => "start",
                Turn::Timer(_) => "timers phase: call",
                Turn::Io(_) | Turn::Message(_) => "poll phase: deliver",
                Turn::Immediate => "check phase: call",
                Turn::Close => "close phase: fire",
                Turn::BeforeExit | Turn::Exit => "nothing keeps the loop alive: fire",
            };
            about(pending(*turn).unwrap_or_else(unnamed), phase)
        }
        Rule::RunTick | Rule::RunMicrotask => about(recorder.microtask.clone().unwrap_or_else(unnamed), "run"),
        Rule::ReportRejections => act("both queues are empty: report the rejections", None),
        Rule::EndTurn => act("the turn ends", None),
        Rule::Return if event_loop.is_in_callback() => {
            let has_work = event_loop.ticks().next().is_some() || event_loop.microtasks().next().is_some();
            Act { is_routine: !has_work, ..act("return, and a drain starts", None) }
        }
        Rule::Return => routine("return, inside the drain"),
        Rule::Throw => act("a listener has taken the exception, and the loop goes on", None),
        Rule::Exit => act("the process ends, and all that waits is dropped", None),
        Rule::NextTick(callback) => about(tick(callback), "queue"),
        Rule::QueueMicrotask(_) => act("queue a microtask", None),
        Rule::Reject(rejection) => act("a promise is rejected, and has no handler", Some(rejection.at)),
        Rule::Handle(_) => act("a rejected promise gets its first handler", None),
        Rule::SetTimer(Timeout { delay, repeats, callback, .. }) => act(
            format!("set {} for {} ms", if *repeats { "an interval" } else { "a timer" }, delay.max(&1)),
            callback.at(),
        ),
        Rule::RefreshTimer(timeout) => act("start a timer's wait anew", timeout.callback.at()),
        Rule::ClearTimer(_) => act("clear a timer", None),
        Rule::SetImmediate { handle, callback } => about(cause(&Item::Immediate(handle, callback)), "queue"),
        Rule::ClearImmediate(_) => act("clear an immediate", None),
        Rule::Reference(_, true) => act("let a timer or an immediate keep the loop alive", None),
        Rule::Reference(_, false) => act("a timer or an immediate no longer keeps the loop alive", None),
        Rule::StartIo(task) => about(task.cause(), "start to wait for"),
        Rule::PostMessage { steps: task, .. } | Rule::QueueClose(task) => about(task.cause(), "queue"),
        Rule::Cancel(serial) => {
            about(pending(Turn::Io(*serial)).or(pending(Turn::Message(*serial))).unwrap_or_else(unnamed), "cancel")
        }
        Rule::Listen(_, true) => act("a port listens, and keeps the loop alive", None),
        Rule::Listen(_, false) => act("a port no longer keeps the loop alive", None),
        Rule::Linger(milliseconds) => act(format!("this work may take up to {milliseconds} ms"), None),
        Rule::Busy(milliseconds) => act(format!("{milliseconds} ms pass"), None),
    }
}

/// Has `apply` take a step that moves control, and records it.
#[cold]
pub(super) fn around(
    vm: &mut Vm,
    rule: Rule<JavaScript>,
    apply: impl FnOnce(&mut Vm, Rule<JavaScript>) -> Option<Work<JavaScript>>,
) -> Option<Work<JavaScript>> {
    with_recorder(vm, |recorder, vm| {
        recorder.name_microtasks(vm);
        let host = vm.host::<Host>();
        let event_loop = &host.world.node.as_ref().expect("this is Node's driver").event_loop;
        recorder.is_in_task = matches!(rule, Rule::Start(_));
        recorder.microtask = match rule {
            Rule::RunTick => event_loop.ticks().next().map(tick),
            Rule::RunMicrotask => event_loop.microtasks().next().map(|it| view::microtask(vm, it)),
            _ => None,
        };
        if let Rule::Start(turn) = rule {
            recorder.task = event_loop.pending().find(|(pending, _)| *pending == turn).map(|(_, item)| cause(&item));
        }
        note(recorder, event_loop, &rule);
    });
    let work = apply(vm, rule);
    with_recorder(vm, |recorder, vm| recorder.look(vm));
    work
}

/// Fills in the queues of a view.
pub(crate) fn show(vm: &Vm, event_loop: &NodeLoop<JavaScript>, view: View) -> View {
    let pending = |is_wanted: fn(&Turn) -> bool| {
        shown(event_loop.pending().filter(|(turn, _)| is_wanted(turn)), |(_, item)| cause(&item))
    };
    let queues = [
        ("nextTick", shown(event_loop.ticks(), tick)),
        ("port", pending(|turn| matches!(turn, Turn::Message(_)))),
        ("immediate", shown(event_loop.immediates(), |item| cause(&item))),
        ("close", pending(|turn| *turn == Turn::Close)),
    ];
    View {
        microtasks: shown(event_loop.microtasks(), |each| view::microtask(vm, each)),
        queues: queues.into_iter().filter(|(_, queue)| !queue.items.is_empty()).collect(),
        timers: pending(|turn| matches!(turn, Turn::Timer(_))),
        requests: pending(|turn| matches!(turn, Turn::Io(_))),
        ..view
    }
}
