//! A worker from inside: its start, its output and its end.

use loopcheck_host::agents::{self, LoopId, Recipient};
use loopcheck_host::work::Steps;
use loopcheck_host::{Api, Host, host_of, threads};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Abrupt, Attributes, Call, Halt, JsResult, Ref, Value, Vm};
use loopcheck_web::messaging::message;

use super::children::{self, End};
use super::ports;
use crate::process::output::{Piece, Relay};
use crate::process::state::process;

#[derive(Clone, Debug, Default, Hash)]
struct Thread {
    parent: LoopId,
    /// Until it starts: the message with what it was given.
    settings: Option<Value>,
    parent_port: Option<Ref>,
    /// For the standard output and error.
    has_written: [bool; 2],
}

/// The functions of `worker.ts` that set a thread up, and that make of its error what can be sent.
#[derive(Clone, Copy, Default)]
struct Hooks(Option<[Ref; 2]>);

/// Whether the console is writing to the standard error.
#[derive(Clone, Default)]
struct IsError(bool);

/// What only a worker has.
pub(crate) const API: Api = Api::new(install);

fn install(vm: &mut Vm) {
    *host_of(vm).settings_mut() = Relay(Some(relay));
    host_of(vm).hooks.print = Some(|vm, line| {
        let is_error = host_of(vm).turn_state::<IsError>().0;
        relay(vm, Piece { line, is_line: true, is_error })
    });
    let console = vm.get(GLOBAL, "console").and_then(|it| vm.to_object(it)).expect("the profile has a console");
    for name in ["warn", "error", "trace"] {
        let to_stderr = |vm: &mut Vm, call: &Call| {
            let before = std::mem::replace(&mut host_of(vm).turn_state::<IsError>().0, true);
            let result = vm.call(vm.captured::<1>(call)[0], call.this, call.arguments);
            host_of(vm).turn_state::<IsError>().0 = before;
            result
        };
        let plain = vm.get(console, name).expect("it is an ordinary object");
        let method = vm.new_function(name, 0, to_stderr, &[plain]);
        vm.put(console, name, method, Attributes::PLAIN);
    }
}

/// `(start, describeError)`. Only for use at start-up.
pub(super) fn set_hooks(vm: &mut Vm, call: &Call) -> JsResult {
    let hooks = [vm.to_object(call.argument(0))?, vm.to_object(call.argument(1))?];
    *host_of(vm).settings_mut() = Hooks(Some(hooks));
    Ok(Value::Undefined)
}

fn hooks(vm: &Vm) -> [Value; 2] {
    let hooks = loopcheck_host::settings_of::<Hooks>(vm).0;
    hooks.expect("a worker has `worker_threads` from its start").map(Value::Object)
}

pub(super) fn is_parent_port(vm: &Vm, port: Ref) -> bool {
    vm.host::<Host>().glance::<Thread>().is_some_and(|thread| thread.parent_port == Some(port))
}

fn parent(vm: &mut Vm) -> Recipient {
    Recipient::Loop(host_of(vm).state::<Thread>().parent)
}

/// `node-thread-start`.
pub(super) fn begin(vm: &mut Vm, parent: LoopId, settings: Value) -> JsResult<()> {
    let parent_port = message::take_in(vm, settings)?.first().copied();
    *host_of(vm).state() = Thread { parent, settings: Some(settings), parent_port, has_written: [false; 2] };
    threads::start(vm, parent, children::hear_of_start)
}

/// Call it just before the entry.
pub(crate) fn set_up(vm: &mut Vm) -> JsResult<()> {
    let settings = host_of(vm).state::<Thread>().settings.take().expect("the entry runs once");
    let (id, entry) = (u32::from(host_of(vm).id), vm.main_source());
    let script = if vm.is_script(entry) { entry.into() } else { Value::Undefined };
    let arguments = [vm.get(settings, 0)?, id.into(), script];
    vm.call(hooks(vm)[0], Value::Undefined, &arguments).map(drop)
}

/// `node-thread-output`.
fn relay(vm: &mut Vm, piece: Piece) -> JsResult<()> {
    let has_written = &mut host_of(vm).state::<Thread>().has_written[usize::from(piece.is_error)];
    // The parent may take any later piece late, or not at all. So when that was sent is worth no state.
    let send = if std::mem::replace(has_written, true) { threads::send_along } else { agents::send };
    let (to, value) = (parent(vm), piece.to_value(vm));
    vm.spend_on_state(100 + piece.line.text.len() as u64 / 2)?;
    send(vm, to, value, children::hear_of_output)
}

/// Makes of the error that is ending the thread what its parent will get. That may run the program's getters.
pub(crate) fn describe_error(vm: &mut Vm) -> JsResult<()> {
    let Some(error) = process(vm).fatal_error.take() else { return Ok(()) };
    match vm.call(hooks(vm)[1], Value::Undefined, &[error]) {
        Ok(description) => process(vm).fatal_error = Some(description),
        Err(Abrupt::Halt(halt)) if *halt != Halt::Exited => return Err(Abrupt::Halt(halt)),
        Err(_) => {}
    }
    Ok(())
}

/// Call it when the loop has exited.
pub(crate) fn finish(vm: &mut Vm) -> JsResult<()> {
    let end = if host_of(vm).has_ended_early() { End::Exited } else { End::Finished };
    let (code, error) = (process(vm).exit_code().unwrap_or(0), process(vm).fatal_error.take());
    let note: Vec<_> = [(end as u32).into(), code.into()].into_iter().chain(error).collect();
    threads::in_order(vm, Steps::new(&note, leave))
}

/// `node-thread-terminate`.
pub(super) fn terminate(vm: &mut Vm, _: LoopId, _: Value) -> JsResult<()> {
    threads::cut_short(vm).into_iter().try_for_each(|letter| ports::abandon(vm, letter))?;
    leave(vm, &[(End::Terminated as u32).into(), 1.into()])
}

/// Its workers and its ports go with it.
fn leave(vm: &mut Vm, note: &[Value]) -> JsResult<()> {
    children::terminate_all(vm)?;
    ports::close_all(vm)?;
    host_of(vm).end_agent();
    let (to, note) = (parent(vm), vm.new_array(note.to_vec()));
    agents::send(vm, to, note.into(), children::hear_of_end)
}
