//! Dedicated workers, from outside and from inside; and the start of the server, which is a loop like theirs.
//!
//! <https://html.spec.whatwg.org/#workers>

pub(crate) mod manual;

use loopcheck_event_loop::{Quirk, Source};
use loopcheck_host::agents::{self, LoopId, Recipient, TERMINATION};
use loopcheck_host::channels::{self, PortId};
use loopcheck_host::turn::{run_entry, then};
use loopcheck_host::work::{Steps, Task};
use loopcheck_host::{Api, host_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, Call, JsResult, Ref, Site, Specifier, Value, Via, Vm};

use crate::events::dispatch::{self, Dispatch};
use crate::events::handlers::define_handler;
use crate::events::reporting::{self, Unhandled};
use crate::events::{event, exception, target};
use crate::history;
use crate::idl::{check_call, illegal_invocation, member, prototype_for_new, require_arguments};
use crate::indexed_db;
use crate::messaging::{self, message, shipped};
use crate::network::{self, modules, object_url};
use crate::surroundings::{Closing, surroundings};

pub const CODE_IN_MEMORY: &str = "blob:";

const CLASS: &str = "Worker";
/// A worker's slots, after its listeners.
const LOOP: usize = 1;
const PORT: usize = 2;

#[derive(Clone, Debug, Default, Hash)]
struct Family {
    /// In a worker: its parent, and its own end of the channel between them.
    parent: Option<(LoopId, PortId)>,
    /// The workers that this loop has made and not terminated.
    children: Vec<Ref>,
}

/// `Worker`.
pub const API: Api = Api::new(install).with_manual(&[
    &manual::WORKER_LOOP,
    &manual::WORKER_START,
    &manual::WORKER_END,
    &manual::WORKER_ERROR,
]);
/// What a worker's own global object has.
pub const INSIDE: Api = Api::new(install_inside);
/// Starts the `@server`, if there is one.
pub const SERVER_START: Api = Api::new(|vm| host_of(vm).hooks.begin_turn.push(start_server));

fn install(vm: &mut Vm) {
    host_of(vm).settings_mut::<messaging::Dialect>().describe = describe_message;
    host_of(vm).settings_mut::<Closing>().0.push(terminate_children);
    let prototype = target::define_target(vm, CLASS, construct);
    vm.define_methods(
        prototype,
        &[
            ("postMessage", 1, |vm, call| {
                let worker = this_worker(vm, call)?;
                require_arguments(vm, call, CLASS, 1)?;
                post(vm, call, port_of(vm, worker))
            }),
            ("terminate", 0, |vm, call| {
                this_worker(vm, call).and_then(|worker| terminate(vm, worker)).map(|()| Value::Undefined)
            }),
        ],
    );
    ["message", "messageerror", "error"].into_iter().for_each(|name| define_handler(vm, prototype, name));
}

fn install_inside(vm: &mut Vm) {
    *host_of(vm).settings_mut() = Unhandled(report_to_parent);
    host_of(vm).hooks.begin_turn.push(|vm| {
        host_of(vm).cite(&manual::WORKER_LOOP);
        Ok(())
    });
    vm.define_methods(
        GLOBAL,
        &[
            ("postMessage", 1, |vm, call| {
                check_call(vm, call, 1)?;
                let (_, port) = parent(vm);
                post(vm, call, port)
            }),
            ("close", 0, |vm, _| indexed_db::close_agent(vm).and_then(|()| end(vm)).map(|()| Value::Undefined)),
            ("importScripts", 0, import_scripts),
        ],
    );
}

fn this_worker(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    vm.as_record(call.this, CLASS).ok_or_else(|| illegal_invocation(vm))
}

fn port_of(vm: &Vm, worker: Ref) -> PortId {
    PortId::of(vm.slot(worker, PORT)).expect("a worker has a port")
}

fn parent(vm: &mut Vm) -> (LoopId, PortId) {
    host_of(vm).state::<Family>().parent.expect("a worker is told of its parent first")
}

fn describe_message(vm: &Vm, target: Ref) -> String {
    match vm.record_class(target) {
        Some(CLASS) => format!("a message from worker {}", vm.describe(vm.slot(target, LOOP))),
        _ if target == GLOBAL => "a message from its parent".into(),
        _ => "a port message".into(),
    }
}

fn post(vm: &mut Vm, call: &Call, own_end: PortId) -> JsResult {
    let transfer = message::transfer_of(vm, call)?;
    let message = message::new(vm, call.argument(0), transfer)?;
    channels::post(vm, own_end.other_end(), message).map(|()| Value::Undefined)
}

/// The loader is given the code at a `blob:` or `data:` URL after [`CODE_IN_MEMORY`]. `None` if it fails to load.
fn source_of(vm: &mut Vm, url: String, via: Via) -> JsResult<Option<u32>> {
    let fault = format!("a script that cannot be found, as `{url:.80}`,");
    if history::base(vm).join(&url).is_err() {
        return Err(exception::dom_exception(vm, "SyntaxError", &format!("The URL '{url}' is invalid.")));
    }
    let text = if object_url::is_in_memory(&url) {
        match object_url::script_at(vm, &url)? {
            Some((code, is_javascript)) if is_javascript || takes_any_type(vm, via) => {
                format!("{CODE_IN_MEMORY}{code}")
            }
            _ => return Ok(None),
        }
    } else if via != Via::Server && network::fails_to_load(vm, &url) {
        return Ok(None);
    } else {
        url
    };
    vm.resolution(vm.site().source, Specifier { text, via })?.map(Some).ok_or_else(|| vm.unsupported(fault))
}

/// Whether code in memory runs even if its type is not JavaScript's.
fn takes_any_type(vm: &mut Vm, via: Via) -> bool {
    via == Via::Worker
        || !host_of(vm).is_version_2()
        || (via == Via::ImportScripts && host_of(vm).has_quirk(Quirk::ImportScriptsAnyType))
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = prototype_for_new(vm, call)?;
    require_arguments(vm, call, CLASS, 1)?;
    let url = vm.to_text(call.argument(0))?;
    let mut option = |name, default: &str| match member(vm, call.argument(1), name)? {
        Value::Undefined => Ok(default.to_owned()),
        value => vm.to_text(value),
    };
    let (name, kind) = (option("name", "")?, option("type", "classic")?);
    let address = if object_url::is_in_memory(&url) { vm.string(&*url) } else { Value::Undefined };
    let source = match kind.as_str() {
        "classic" => source_of(vm, url, Via::Worker)?,
        "module" => source_of(vm, url, Via::ModuleWorker)?,
        _ => return Err(vm.type_error(format!("Failed to construct 'Worker': '{kind}' is not a valid 'type'."))),
    };
    let Some(source) = source else { return Ok(without_script(vm, prototype)) };
    let (id, port, at) = (agents::new_loop(vm)?, host_of(vm).new_channel(), vm.site());
    let worker = vm.new_record(prototype, CLASS, &[Value::Undefined, u32::from(id).into(), port.into()]);
    host_of(vm).state::<Family>().children.push(worker);
    shipped::listen(vm, port, worker);

    let note = vec![source.into(), port.other_end().into(), vm.string(name), at.source.into(), at.offset.into()];
    let note = vm.new_array([note, vec![address]].concat());
    agents::send(vm, Recipient::New(id, source), note.into(), begin).map(|()| worker.into())
}

/// A worker whose script fails to load. It has no loop, and what is posted to it is lost.
fn without_script(vm: &mut Vm, prototype: Ref) -> Value {
    let port = host_of(vm).new_channel();
    host_of(vm).channel(port).disentangle(port);
    let worker = vm.new_record(prototype, CLASS, &[Value::Undefined, Value::Undefined, port.into()]);
    shipped::listen(vm, port, worker);
    announce_failure(vm, port);
    worker.into()
}

/// Fires a plain `error` event at the worker that listens at this port, unless it is terminated first.
fn announce_failure(vm: &mut Vm, port: PortId) {
    let steps = Steps::new(&[port.into()], |vm, values| {
        let worker = PortId::of(values[0]).and_then(|port| shipped::take_target(vm, port));
        worker.map_or(Ok(()), |worker| dispatch::fire(vm, worker, "error"))
    });
    host_of(vm).run_in_parallel(Task::new("a worker's failure to load", None, &manual::WORKER_START, steps));
}

/// `worker-start`.
fn begin(vm: &mut Vm, parent_id: LoopId, note: Value) -> JsResult<()> {
    let parts = vm.list_from_array_like(note)?;
    host_of(vm).state::<Family>().parent = PortId::of(parts[1]).map(|port| (parent_id, port));
    if vm.to_boolean(parts[2]) {
        vm.put(GLOBAL, "name", parts[2], Attributes::PLAIN);
    }
    if !parts[5].is_undefined() {
        vm.to_text(parts[5]).map(|url| history::start_at(vm, url))?;
    }
    let steps = Steps::new(&parts[..1], |vm, values| {
        host_of(vm).cite(&manual::WORKER_START);
        if vm.to_uint32(values[0]).map(|source| modules::imports_fail(vm, source))? {
            let (parent, port) = parent(vm);
            agents::send(vm, Recipient::Loop(parent), port.other_end().into(), |vm, _, port| {
                PortId::of(port).into_iter().for_each(|port| announce_failure(vm, port));
                Ok(())
            })?;
            return end(vm);
        }
        let open_inbox = Steps::new(&[], |vm, _| {
            let (_, port) = parent(vm);
            shipped::listen(vm, port, GLOBAL);
            Ok(())
        });
        then(vm, open_inbox);
        vm.to_uint32(values[0]).and_then(|source| run_entry(vm, source))
    });
    let at = Site { source: vm.to_uint32(parts[3])?, offset: vm.to_uint32(parts[4])? };
    host_of(vm).run_in_parallel(Task::new("the script", Some(at), &manual::WORKER_START, steps));
    Ok(())
}

/// The `@server` is made as the main loop's first turn begins, and its module is its first task.
fn start_server(vm: &mut Vm) -> JsResult<()> {
    if !host_of(vm).is_first_turn() {
        return Ok(());
    }
    let Some(path) = surroundings(vm).server.clone() else { return Ok(()) };
    let source = source_of(vm, path, Via::Server)?.ok_or_else(|| vm.unsupported("a `@server` that is not a file"))?;
    let id = agents::new_loop(vm)?;
    agents::send(vm, Recipient::New(id, source), source.into(), crate::network::server::begin)
}

/// `pause`: the scripts run inside the caller's task.
fn import_scripts(vm: &mut Vm, call: &Call) -> JsResult {
    for &url in call.arguments {
        let url = vm.to_text(url)?;
        let Some(source) = source_of(vm, url.clone(), Via::ImportScripts)? else {
            let start = "Failed to execute 'importScripts' on 'WorkerGlobalScope'";
            let url = history::address(vm).join(&url).map_or(url, String::from);
            return Err(exception::dom_exception(
                vm,
                "NetworkError",
                &format!("{start}: The script at '{url}' failed to load."),
            ));
        };
        vm.nested(|vm| vm.run_script(source))?;
    }
    Ok(Value::Undefined)
}

/// `worker-end`, from inside: this turn is the last.
fn end(vm: &mut Vm) -> JsResult<()> {
    host_of(vm).cite(&manual::WORKER_END);
    host_of(vm).end_agent();
    crate::network::wires::hang_up_all(vm)?;
    indexed_db::end_agent(vm)?;
    terminate_children(vm)
}

fn terminate_children(vm: &mut Vm) -> JsResult<()> {
    host_of(vm).state::<Family>().children.clone().into_iter().try_for_each(|child| terminate(vm, child))
}

/// `worker-end`, from outside. The worker hears of it in a task that may come between any two of its effects.
fn terminate(vm: &mut Vm, worker: Ref) -> JsResult<()> {
    shipped::drop_letters(vm, port_of(vm, worker));
    let Some(index) = host_of(vm).state::<Family>().children.iter().position(|&child| child == worker) else {
        return Ok(());
    };
    host_of(vm).state::<Family>().children.remove(index);
    let id = vm.to_uint32(vm.slot(worker, LOOP))? as LoopId;
    agents::send(vm, Recipient::Loop(id), Value::Undefined, |vm, _, _| {
        let steps = Steps::new(&[], |vm, _| {
            host_of(vm).drop_outbox();
            let (_, port) = parent(vm);
            shipped::drop_letters(vm, port);
            end(vm)
        });
        host_of(vm).queue_task(TERMINATION, Task::new("the termination", None, &manual::WORKER_END, steps));
        Ok(())
    })
}

/// `worker-error`: what a worker does with an error that it has not handled.
fn report_to_parent(vm: &mut Vm, message: String, at: Site) -> JsResult<()> {
    let (parent, port) = parent(vm);
    let mut note = reporting::place_details(vm, at).map(|(_, value)| value).to_vec();
    note.extend([vm.string(message), port.other_end().into(), at.source.into(), at.offset.into()]);
    let note = vm.new_array(note);
    agents::send(vm, Recipient::Loop(parent), note.into(), |vm, _, note| {
        let parts = vm.list_from_array_like(note)?;
        let at = Site { source: vm.to_uint32(parts[5])?, offset: vm.to_uint32(parts[6])? };
        let task = Task::new("a worker's error", Some(at), &manual::WORKER_ERROR, Steps::new(&parts, fire_error));
        host_of(vm).queue_task(Source::DomManipulation, task);
        Ok(())
    })
}

fn fire_error(vm: &mut Vm, parts: &[Value]) -> JsResult<()> {
    fn error_event(vm: &mut Vm, parts: &[Value]) -> Ref {
        let details = ["filename", "lineno", "colno", "message"].into_iter().zip(parts.iter().copied());
        let details: Vec<_> = details.chain([("cancelable", true.into()), ("error", Value::Null)]).collect();
        event::trusted(vm, "ErrorEvent", "error", &details)
    }
    let Some(worker) = PortId::of(parts[4]).and_then(|port| shipped::target_of(vm, port)) else {
        return Ok(());
    };
    host_of(vm).cite(&manual::WORKER_ERROR);
    let report = Steps::new(parts, |vm, parts| {
        if vm.to_boolean(parts[7]) {
            let (message, fired) = (vm.to_text(parts[3])?, error_event(vm, parts));
            let at = Site { source: vm.to_uint32(parts[5])?, offset: vm.to_uint32(parts[6])? };
            reporting::global_dispatch(vm, fired, message, at).begin_in_task(vm);
        }
        Ok(())
    });
    let fired = error_event(vm, parts);
    Dispatch::new(vm, worker, fired).afterwards(report).begin_in_task(vm);
    Ok(())
}
