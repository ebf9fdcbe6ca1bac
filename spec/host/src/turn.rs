//! One turn: the loop's forced steps, and the JavaScript that they hand over.

use std::sync::Arc;

use loopcheck_event_loop::{Rule, Source, Turn, Work};
use loopcheck_script::{Abrupt, JsResult, Site, Value, Vm, caught, intrinsics};

use crate::event_loop::Loop;
use crate::turn_state::TurnState;
use crate::work::{Algorithm, Callback, JavaScript, Microtask, Step, Steps, Task, Typed};
use crate::world::World;
use crate::{Host, Point, Reporting, errors, host_of, manual, record};

/// A microtask costs about as much time as this many rounds of a loop.
const MICROTASK_WORK: u64 = 5;
const RECENT_SITES: usize = 16;

/// Makes these the running task's next steps: they follow the callback that is about to be made, its checkpoint and
/// the report of its exception, and precede all steps that were put off earlier.
pub fn then(vm: &mut Vm, steps: Steps) {
    host_of(vm).world.agenda.push_front(Step::Other(steps));
}

/// The same for a record of an API's own type.
pub fn then_perform(vm: &mut Vm, algorithm: impl Algorithm) {
    host_of(vm).world.agenda.push_front(Step::Typed(Typed(Arc::new(algorithm))));
}

/// Runs a turn of HTML's loop to its end. It returns no exception, only a halt.
pub(crate) fn run(vm: &mut Vm, turn: Turn) -> JsResult<()> {
    host_of(vm).turn.transcript.heard = (turn.source() == Source::UserInteraction).then(Vec::new);
    if let Some(rule) = turn.arrival() {
        advance_by_any(vm, rule);
    }
    host_of(vm).settle_departures(&Rule::StartTask(turn.source()));
    let mut work = advance(vm, Rule::StartTask(turn.source()));
    host_of(vm).start_dials();
    for index in 0..host_of(vm).hooks.begin_turn.len() {
        (host_of(vm).hooks.begin_turn[index])(vm)?;
    }
    let mut points: &[Point] = match turn.source() {
        Source::Rendering => &[Point::BeforeFrameCallbacks, Point::AfterFrameCallbacks],
        _ => &[Point::EndOfTask],
    };
    loop {
        if let Some(work) = work.take() {
            perform(vm, work)?;
        }
        let host = host_of(vm);
        let (agenda, event_loop) = (&mut host.world.agenda, host.world.event_loop.expect_html());
        if let Some(step) = event_loop.is_in_task_steps().then(|| agenda.pop_front()).flatten() {
            take_step(vm, step)?;
            continue;
        }
        let Some(rule) = event_loop.forced() else { return Ok(()) };
        if let (Rule::SnapshotFrameCallbacks, &[point @ Point::BeforeFrameCallbacks, _])
        | (Rule::FinishTask, &[point]) = (&rule, points)
        {
            points = &points[1..];
            (host_of(vm).hooks.at_point)(vm, point)?;
            continue;
        }
        match rule {
            Rule::RunMicrotask => run_microtasks(vm)?,
            Rule::EndTurn => {
                let done = vm.time_of_turn();
                host_of(vm).linger(done);
                work = advance_by_any(vm, rule);
            }
            Rule::FinishTask => {
                cite_level_gap(host_of(vm), &rule);
                work = advance_by_any(vm, rule);
            }
            rule => work = advance_by_any(vm, rule),
        }
    }
}

/// For as long as the loop forces them. With their rules spelled out, each compiles to its guard and its effect alone.
#[inline(never)]
fn run_microtasks(vm: &mut Vm) -> JsResult<()> {
    loop {
        vm.safe_point()?;
        if let Some(Work::Microtask(microtask)) = advance(vm, Rule::RunMicrotask) {
            run_microtask(vm, microtask)?;
        }
        let host = host_of(vm);
        if host.recorder.is_some() || !matches!(host.html_loop().forced(), Some(Rule::FinishMicrotask)) {
            return Ok(());
        }
        host.step_in_html(Rule::FinishMicrotask);
        if !matches!(host.html_loop().forced(), Some(Rule::RunMicrotask)) {
            return Ok(());
        }
    }
}

#[inline(never)]
fn advance_by_any(vm: &mut Vm, rule: Rule<JavaScript>) -> Option<Work<JavaScript>> {
    advance(vm, rule)
}

fn cite_level_gap(host: &mut Host, rule: &Rule<JavaScript>) {
    let may_apply = host.recorder.is_some() && host.turn.microtasks > 0;
    if may_apply && host.html_loop().grounds(rule).contains(&&manual::TIMER_CLAMP) {
        host.cite(&manual::INTERVAL_LEVEL_GAP);
    }
}

/// Takes a step that moves control. These are the steps after which a recorder looks at the state.
#[inline(always)]
fn advance(vm: &mut Vm, rule: Rule<JavaScript>) -> Option<Work<JavaScript>> {
    let host = host_of(vm);
    if host.recorder.is_some() { advance_recorded(vm, rule) } else { host.step_in_html(rule) }
}

#[cold]
fn advance_recorded(vm: &mut Vm, rule: Rule<JavaScript>) -> Option<Work<JavaScript>> {
    record::around(vm, rule, |vm, rule| host_of(vm).step_in_html(rule))
}

/// Whether the loop is HTML's. By `node-no-listener-checkpoint`, only Node's own callbacks are followed by a drain.
#[inline(never)]
fn enter_script(vm: &mut Vm) -> bool {
    match host_of(vm) {
        Host { world: World { event_loop: Loop::Node(_), .. }, .. } => {
            vm.show_onlooker();
            return false;
        }
        host @ Host { recorder: None, .. } => _ = host.step_in_html(Rule::CallBack),
        _ => _ = advance_recorded(vm, Rule::CallBack),
    }
    true
}

#[inline(never)]
fn leave_script(vm: &mut Vm) {
    let host = host_of(vm);
    if host.recorder.is_none() && host.world.newly_handled.is_empty() {
        host.step_in_html(Rule::Return);
    } else {
        leave_script_with_notes(vm);
    }
}

#[cold]
fn leave_script_with_notes(vm: &mut Vm) {
    // Waiting until the script returns changes no order: only a checkpoint's end queues a task of the same source.
    for rejection in std::mem::take(&mut host_of(vm).world.newly_handled) {
        (host_of(vm).hooks.rejection_handled)(vm, rejection);
    }
    advance_by_any(vm, Rule::Return);
}

/// "Prepare to run script", `script`, and "clean up after running script". Returns what it threw, and where.
#[inline(always)]
pub fn run_script<T>(vm: &mut Vm, script: impl FnOnce(&mut Vm) -> JsResult<T>) -> JsResult<Option<(Value, Site)>> {
    let has_entered = enter_script(vm);
    let thrown = caught(script(vm))?.err().map(|exception| (exception, errors::thrown_at(vm, exception)));
    if has_entered {
        leave_script(vm);
    }
    Ok(thrown)
}

/// A callback made by a task. By `error-order`, its exception is reported after its checkpoint.
pub fn call_back<T>(vm: &mut Vm, callback: impl FnOnce(&mut Vm) -> JsResult<T>) -> JsResult<()> {
    let thrown = run_script(vm, |vm| match caught(callback(vm))? {
        Ok(_) => Ok(()),
        Err(exception) if host_of(vm).reports_error_first() => {
            errors::report_exception(vm, exception, errors::thrown_at(vm, exception))
        }
        Err(exception) => Err(Abrupt::Throw(exception)),
    })?;
    if let Some((exception, at)) = thrown {
        host_of(vm).cite(&manual::ERROR_ORDER);
        host_of(vm).world.agenda.push_front(Step::Report { exception, at });
    }
    Ok(())
}

fn perform(vm: &mut Vm, work: Work<JavaScript>) -> JsResult<()> {
    match work {
        Work::Timer(Callback::Function { function, arguments, at, .. }) => {
            call_back(vm, |vm| vm.call_for(at, function, intrinsics::GLOBAL.into(), &arguments))?
        }
        Work::FrameCallback(Callback::Function { function, .. }) => {
            let time = crate::clock::frame_time(vm);
            call_back(vm, |vm| vm.call(function, Value::Undefined, &[time]))?;
        }
        Work::Timer(Callback::Task(task)) | Work::IdleCallback(Callback::Task(task)) => perform(vm, Work::Task(task))?,
        Work::FrameCallback(_) | Work::IdleCallback(_) => unreachable!("neither API asks for such a callback"),
        Work::FrameSteps(tasks) => host_of(vm).world.agenda.extend(tasks.into_iter().map(Step::Task)),
        Work::Microtask(microtask) => run_microtask(vm, microtask)?,
        Work::NotifyRejected(rejections) => {
            host_of(vm).world.agenda.extend(rejections.into_iter().map(Step::NotifyRejected))
        }
        Work::Deactivate(transactions) => {
            // They wait in the agenda, which keeps them alive, and ahead of the task's own steps.
            let (count, agenda) = (transactions.len(), &mut host_of(vm).world.agenda);
            transactions.into_iter().rev().for_each(|steps| agenda.push_front(Step::Task(steps)));
            for _ in 0..count {
                let step = host_of(vm).world.agenda.pop_front().expect("they put off no steps");
                take_step(vm, step)?;
            }
        }
        Work::Task(Task::Script(source)) => (host_of(vm).hooks.run_entry)(vm, source)?,
        Work::Task(Task::Typed(task)) => task.0.resume(vm)?,
        Work::Task(Task::Other(task)) => task.steps.take(vm)?,
        Work::Task(Task::Import(import, _)) => call_back(vm, |vm| (host_of(vm).hooks.finish_import)(vm, import))?,
    }
    Ok(())
}

pub fn perform_task(vm: &mut Vm, task: Task) -> JsResult<()> {
    perform(vm, Work::Task(task))
}

/// Under Node no checkpoint falls between a task's steps.
pub fn take_all_steps(vm: &mut Vm) -> JsResult<()> {
    while let Some(step) = host_of(vm).world.agenda.pop_front() {
        take_step(vm, step)?;
    }
    Ok(())
}

/// The running task leaves out its next step.
pub fn skip_step(vm: &mut Vm) {
    host_of(vm).world.agenda.pop_front();
}

/// The running task takes no more steps.
pub fn drop_steps(vm: &mut Vm) {
    host_of(vm).world.agenda.clear();
}

fn take_step(vm: &mut Vm, step: Step) -> JsResult<()> {
    match step {
        Step::Typed(algorithm) => algorithm.0.resume(vm),
        Step::Report { exception, at } => (host_of(vm).hooks.report_exception)(vm, exception, at, Reporting::InTask),
        Step::Task(task) => perform(vm, Work::Task(task)),
        Step::Other(steps) => steps.take(vm),
        Step::NotifyRejected(rejection) => {
            vm.note_rejection(rejection.promise, false, rejection.at);
            (host_of(vm).hooks.notify_rejected)(vm, rejection)
        }
    }
}

#[inline(always)]
fn run_microtask(vm: &mut Vm, microtask: Microtask) -> JsResult<()> {
    begin_microtask(vm, &microtask)?;
    let thrown = run_script(vm, |vm| call_microtask(vm, microtask))?;
    thrown.map_or(Ok(()), |(exception, at)| errors::report_exception(vm, exception, at))
}

#[inline(always)]
pub fn begin_microtask(vm: &mut Vm, microtask: &Microtask) -> JsResult<()> {
    vm.spend(MICROTASK_WORK)?;
    let site = match microtask {
        Microtask::Job(job) => vm.job_site(job),
        Microtask::Callback(function) | Microtask::InContext(function, ..) => vm.function_site(*function),
        Microtask::Later(..) => None,
    };
    let turn = &mut host_of(vm).turn;
    turn.note_microtask(site);
    turn.last_microtask = Some(turn.marks);
    Ok(())
}

#[inline(always)]
pub fn call_microtask(vm: &mut Vm, microtask: Microtask) -> JsResult<()> {
    match microtask {
        Microtask::Job(job) => vm.run_job(job),
        Microtask::Callback(function) => vm.call(function, Value::Undefined, &[]).map(drop),
        Microtask::InContext(function, context, client) => {
            let call = |vm: &mut Vm| match client {
                Some(site) => vm.call_for(site, function, Value::Undefined, &[]),
                None => vm.call(function, Value::Undefined, &[]),
            };
            vm.with_job_context(context, call).map(drop)
        }
        Microtask::Later(..=1, task) => perform_task(vm, *task),
        Microtask::Later(rounds, task) => {
            host_of(vm).queue_microtask(Microtask::Later(rounds - 1, task));
            Ok(())
        }
    }
}

/// Remembers code that a microtask is about to call, in case the checkpoint never ends.
pub fn note_site(vm: &mut Vm, site: Option<Site>) {
    host_of(vm).turn.note_site(site);
}

/// The running code has woken an observer, whose microtask may keep the checkpoint from ending.
pub fn note_observed(vm: &mut Vm) {
    let (site, turn) = (vm.site(), &mut host_of(vm).turn);
    turn.last_mutation = Some(turn.marks);
    if turn.microtasks > 0 {
        turn.note_site(Some(site));
    }
}

/// Node's ticks count as microtasks.
pub fn begin_tick(vm: &mut Vm, callback: &Callback) -> JsResult<()> {
    vm.spend(MICROTASK_WORK)?;
    let site = callback.function().and_then(|function| vm.function_site(function));
    let turn = &mut host_of(vm).turn;
    turn.note_microtask(site);
    turn.last_tick = Some(turn.marks);
    Ok(())
}

impl TurnState {
    #[inline]
    fn note_site(&mut self, site: Option<Site>) {
        let Some(site) = site else { return };
        match self.recent_sites.last_mut() {
            Some((latest, mark)) if *latest == site => *mark = self.marks,
            _ => {
                self.recent_sites.retain(|(known, _)| *known != site);
                self.recent_sites.drain(..self.recent_sites.len().saturating_sub(RECENT_SITES));
                self.recent_sites.push((site, self.marks));
            }
        }
    }

    #[inline(always)]
    fn note_microtask(&mut self, site: Option<Site>) {
        self.note_site(site);
        self.microtasks += 1;
        self.marks += 1;
    }
}

/// By `error-order`, a script's exception is reported before its microtasks, and a module's among them.
pub fn run_entry(vm: &mut Vm, source: u32) -> JsResult<()> {
    fn report(vm: &mut Vm, exception: Value) -> JsResult {
        errors::report_exception(vm, exception, errors::thrown_at(vm, exception)).map(|()| Value::Undefined)
    }
    call_back(vm, |vm| {
        if !vm.is_module(source) {
            return caught(vm.run_script(source))?.or_else(|exception| report(vm, exception));
        }
        let evaluated = vm.evaluate_module(source)?;
        vm.upon(evaluated, |_, _| Ok(Value::Undefined), |vm, call| report(vm, call.argument(0)), &[]);
        Ok(Value::Undefined)
    })
}
