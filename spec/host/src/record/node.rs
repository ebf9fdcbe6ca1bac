//! The steps of Node's loop, in a reader's words.

use loopcheck_event_loop::node::{Item, NodeLoop, Rule, Timeout, Turn, Work};
use loopcheck_script::Vm;

use crate::record::with_recorder;
use crate::recorder::Recorder;
use crate::recording::{Act, act, routine};
use crate::work::{JavaScript, cause_in_node, cause_of_tick};
use crate::{Cause, Host, manual, view};

/// Call it just before `rule` is applied.
#[cold]
pub(crate) fn note(recorder: &mut Recorder, event_loop: &NodeLoop<JavaScript>, rule: &Rule<JavaScript>) {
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
    let pending =
        |turn| event_loop.pending().find(|(pending, _)| *pending == turn).map(|(_, item)| cause_in_node(&item));
    let unnamed = || Cause { what: "a callback".into(), at: None };
    match rule {
        Rule::Load { .. } => routine("load the entry"),
        Rule::Start(turn) => {
            let phase = match turn {
                Turn::Main | Turn::Drain | Turn::Rest => "start",
                Turn::Timer(_) => "timers phase: call",
                Turn::Io(_) if event_loop.is_pending_callback(*turn) => "pending phase: call back for",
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
        Rule::NextTick(callback) => about(cause_of_tick(callback), "queue"),
        Rule::QueueMicrotask(_) => act("queue a microtask", None),
        Rule::Reject(rejection) => act("a promise is rejected, and has no handler", Some(rejection.at)),
        Rule::Handle(_) => act("a rejected promise gets its first handler", None),
        Rule::SetTimer(Timeout { delay, repeats, callback, .. }) => act(
            format!("set {} for {} ms", if *repeats { "an interval" } else { "a timer" }, delay.max(&1)),
            callback.at(),
        ),
        Rule::RefreshTimer(timeout) => act("start a timer's wait anew", timeout.callback.at()),
        Rule::ClearTimer(_) => act("clear a timer", None),
        Rule::SetImmediate { handle, callback } => about(cause_in_node(&Item::Immediate(handle, callback)), "queue"),
        Rule::ClearImmediate(_) => act("clear an immediate", None),
        Rule::Reference(_, true) => act("let a timer or an immediate keep the loop alive", None),
        Rule::Reference(_, false) => act("a timer or an immediate no longer keeps the loop alive", None),
        Rule::StartIo(task) | Rule::Send { steps: task, .. } | Rule::LeaveRest(task) => {
            about(task.cause(), "start to wait for")
        }
        Rule::ReadOn(task) => about(task.cause(), "go on with"),
        Rule::PostMessage { steps: task, .. } | Rule::QueueClose(task) | Rule::QueuePending(task) => {
            about(task.cause(), "queue")
        }
        Rule::Cancel(serial) => {
            about(pending(Turn::Io(*serial)).or(pending(Turn::Message(*serial))).unwrap_or_else(unnamed), "cancel")
        }
        Rule::Listen(_, true) => act("a port or a socket listens, and keeps the loop alive", None),
        Rule::Listen(_, false) => act("a port or a socket no longer keeps the loop alive", None),
        Rule::Linger(milliseconds) => act(format!("this work may take up to {milliseconds} ms"), None),
        Rule::Busy(milliseconds) => act(format!("{milliseconds} ms pass"), None),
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
        let event_loop = host.world.event_loop.node().expect("the rule is of Node's loop");
        recorder.is_in_task = matches!(rule, Rule::Start(_) | Rule::ReadOn(_));
        recorder.microtask = match rule {
            Rule::RunTick => event_loop.ticks().next().map(cause_of_tick),
            Rule::RunMicrotask => event_loop.microtasks().next().map(|it| view::microtask(vm, it)),
            _ => None,
        };
        if let Rule::Start(turn) = rule {
            recorder.task =
                event_loop.pending().find(|(pending, _)| *pending == turn).map(|(_, item)| cause_in_node(&item));
        }
        note(recorder, event_loop, &rule);
        match rule {
            Rule::RunTick => recorder.attribute(event_loop.ticks().next().and_then(|it| vm.author_of(it.function()?))),
            Rule::RunMicrotask => {
                recorder.attribute(event_loop.microtasks().next().and_then(|it| view::author(vm, it).0))
            }
            _ => {}
        }
    });
    let work = apply(vm, rule);
    with_recorder(vm, |recorder, vm| recorder.look(vm));
    work
}
