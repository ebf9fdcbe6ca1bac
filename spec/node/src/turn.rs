//! One turn of Node's loop: a callback, its drain, and the JavaScript that they hand over.

use loopcheck_event_loop::Quirk;
use loopcheck_event_loop::node::{Rule, Turn, Work};
use loopcheck_host::scheduling::advance_in_node as advance;
use loopcheck_host::work::{Callback, JavaScript, Microtask, Steps, Task, object};
use loopcheck_host::{errors, host_of, output, turn};
use loopcheck_script::{Abrupt, Halt, JsResult, PromiseState, Ref, Value, Vm, caught};

use crate::buffer::pool;
use crate::internal::{apply, primitives};
use crate::process::state::process;
use crate::process::{emitter, ending};
use crate::suite::{self, alarms};
use crate::worker_threads::{self, inside, ports};
use crate::{manual, module, timers};

/// Runs the turn to its end. It returns no exception, only a halt.
pub(crate) fn run(vm: &mut Vm, turn: Turn) -> JsResult<()> {
    let mut next = Some(turn);
    while let Some(turn) = next {
        match run_one(vm, turn) {
            Err(Abrupt::Halt(halt)) if *halt == Halt::Exited => {
                turn::drop_steps(vm);
                inside::describe_error(vm)?;
                advance(vm, Rule::Exit);
                has_exited(vm)?;
            }
            Ok(()) if turn == Turn::Exit => has_exited(vm)?,
            result => result?,
        }
        next = unheard_turn(vm);
    }
    pool::end_turn(vm);
    let host = host_of(vm);
    let is_over = host.node_loop().has_exited() || host.node_loop().is_idle() && !host.is_company_busy();
    if is_over { output::end_line(vm) } else { Ok(()) }
}

fn has_exited(vm: &mut Vm) -> JsResult<()> {
    if host_of(vm).is_worker() {
        return inside::finish(vm);
    }
    ending::judge_status(vm);
    Ok(())
}

/// A `beforeExit` or an `exit` that is sure to be next, and that nothing listens for, is not worth a state.
fn unheard_turn(vm: &mut Vm) -> Option<Turn> {
    let event_loop = host_of(vm).node_loop();
    let (turn, event) = match (!event_loop.is_alive()).then(|| event_loop.turns())?[..] {
        // Another thread may still get in before it.
        [Turn::BeforeExit] if !event_loop.is_open() => (Turn::BeforeExit, "beforeExit"),
        [Turn::Exit] => (Turn::Exit, "exit"),
        _ => return None,
    };
    (!emitter::is_heard(vm, event)).then_some(turn)
}

fn run_one(vm: &mut Vm, turn: Turn) -> JsResult<()> {
    // An interval reads its next start as its turn begins.
    if matches!(turn, Turn::Timer(_)) {
        host_of(vm).let_date_lead_again();
    }
    alarms::note_turn(vm, turn)?;
    worker_threads::cite(host_of(vm), turn);
    let mut work = advance(vm, Rule::Start(turn));
    host_of(vm).start_dials();
    loop {
        if let Some(work) = work {
            let answer = vm.with_job_context(context_of(&work), |vm| answer(vm, work))?;
            advance(vm, answer);
            if suite::pauses(host_of(vm)) {
                return Ok(());
            }
        }
        let Some(rule) = host_of(vm).node_loop().forced() else { return Ok(()) };
        if matches!(rule, Rule::EndTurn) {
            if suite::stops(host_of(vm)) {
                return Ok(());
            }
            before_the_end(vm)
        } else {
            vm.safe_point()?
        }
        work = advance(vm, rule);
    }
}

fn before_the_end(vm: &mut Vm) {
    alarms::advance(vm);
    let work = vm.time_of_turn();
    host_of(vm).linger(work);
    host_of(vm).stamp_ends_of_waits();
    if host_of(vm).node_loop().may_pass_again() && host_of(vm).has_quirk(Quirk::SecondPass) {
        host_of(vm).node_loop().pass_again();
    }
}

/// What `AsyncLocalStorage` and `node:test` see in a callback, and in the listeners for its exception.
fn context_of(work: &Work<JavaScript>) -> Option<Ref> {
    match work {
        Work::Timer(_, callback) | Work::Immediate(_, callback) | Work::Tick(callback) => match callback {
            Callback::Function { context, .. } => *context,
            Callback::Task(Task::Other(task)) => task.context,
            Callback::Task(_) => None,
        },
        Work::Task(Task::Other(task)) => task.context,
        Work::Microtask(Microtask::InContext(_, context, _)) => *context,
        _ => None,
    }
}

/// Does the work, and gives the rule that says how it ended.
fn answer(vm: &mut Vm, work: Work<JavaScript>) -> JsResult<Rule<JavaScript>> {
    let result = caught(perform(vm, work).and_then(|()| turn::take_all_steps(vm)))?;

    if let Err(exception) = result {
        ending::uncaught(vm, exception, errors::thrown_at(vm, exception), "uncaughtException")?;
    }
    primitives::call_watcher(vm)?;
    ports::settle(vm).map(|()| if result.is_ok() { Rule::Return } else { Rule::Throw })
}

fn perform(vm: &mut Vm, work: Work<JavaScript>) -> JsResult<()> {
    match work {
        Work::Task(Task::Script(source)) => run_entry(vm, source),
        Work::Task(task) | Work::Timer(_, Callback::Task(task)) | Work::Immediate(_, Callback::Task(task)) => {
            turn::perform_task(vm, task)
        }
        Work::Timer(handle, callback) | Work::Immediate(handle, callback) => {
            timers::note_call(vm, object(handle.into()));
            let result = call(vm, callback, handle.into());
            timers::note_return(vm, object(handle.into()));
            result
        }
        Work::Tick(callback) => {
            turn::begin_tick(vm, &callback)?;
            call(vm, callback, Value::Undefined)
        }
        Work::Microtask(microtask) => {
            turn::begin_microtask(vm, &microtask)?;
            turn::call_microtask(vm, microtask)
        }
        Work::Report { handled_late, unhandled } => ending::report_rejections(vm, &handled_late, &unhandled),
        Work::BeforeExit => ending::before_exit(vm),
        Work::Exit => ending::announce_exit(vm),
    }
}

fn call(vm: &mut Vm, callback: Callback, this: Value) -> JsResult<()> {
    match callback {
        Callback::Function { function, arguments, at, .. } => vm.call_for(at, function, this, &arguments).map(drop),
        Callback::Task(task) => turn::perform_task(vm, task),
    }
}

/// `node-uncaught`: a module's exception reaches the process as a rejection, through the loader's own promises.
fn run_entry(vm: &mut Vm, source: u32) -> JsResult<()> {
    let is_worker = host_of(vm).is_worker();
    if is_worker {
        inside::set_up(vm)?;
    }
    if !vm.is_module(source) {
        // A worker's script is run by the listener of a port.
        return match vm.run_script(source) {
            Err(Abrupt::Throw(exception)) if is_worker => {
                ending::throw_from_a_tick(vm, exception, errors::thrown_at(vm, exception));
                Ok(())
            }
            result => result.map(drop),
        };
    }
    let evaluation = vm.evaluate_module(source)?;
    let exception =
        if let Some(PromiseState::Rejected(it)) = vm.promise_state(evaluation.into()) { Some(it) } else { None };
    let is_telling = exception.is_some() || host_of(vm).node_loop().has_ticks_and_microtasks();
    if is_telling && !vm.graph_awaits(source) && host_of(vm).has_quirk(Quirk::SyncEntry) {
        host_of(vm).node_loop().end_entry_as_script();
        if let Some(exception) = exception {
            // The rejection is no concern of the program's, which gets the exception itself.
            vm.upon(evaluation, |_, _| Ok(Value::Undefined), |_, _| Ok(Value::Undefined), &[]);
            return Err(Abrupt::Throw(exception));
        }
    }
    if let Some(PromiseState::Fulfilled(_)) = vm.promise_state(evaluation.into()) {
        return Ok(());
    }
    process(vm).evaluation = Some(evaluation);
    vm.upon(
        evaluation,
        |vm, _| {
            process(vm).evaluation = None;
            Ok(Value::Undefined)
        },
        |vm, call| {
            process(vm).evaluation = None;
            let at = errors::thrown_at(vm, call.argument(0));
            let steps = Steps::new(&[call.argument(0), at.source.into(), at.offset.into()], |vm, values| {
                let at = loopcheck_script::Site { source: vm.to_uint32(values[1])?, offset: vm.to_uint32(values[2])? };
                ending::uncaught(vm, values[0], at, "unhandledRejection")
            });
            let has_rivals = host_of(vm).node_loop().microtasks().next().is_some();
            let rounds = if has_rivals && !module::is_recent(host_of(vm)) { 2 } else { 3 };
            let task = Task::new("the module's exception", Some(at), &manual::NODE_UNCAUGHT, steps);
            apply(vm, Rule::QueueMicrotask(Microtask::Later(rounds, Box::new(task))));
            Ok(Value::Undefined)
        },
        &[],
    );
    Ok(())
}
