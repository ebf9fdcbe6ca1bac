//! Node's `BroadcastChannel`. Each is a port of its own, which receives, and keeps the loop alive, until it is closed.
//!
//! <https://nodejs.org/api/worker_threads.html#class-broadcastchannel-extends-eventtarget>

use loopcheck_event_loop::node::Rule;
use loopcheck_host::agents::{self, LoopId, Recipient};
use loopcheck_host::work::{Handle, Steps, Task, object};
use loopcheck_host::{Api, host_of, threads};
use loopcheck_script::{Abrupt, Call, ErrorKind, JsResult, Ref, Value, Vm};
use loopcheck_web::events::dispatch::Dispatch;
use loopcheck_web::events::exception::dom_exception;
use loopcheck_web::events::handlers::define_handler;
use loopcheck_web::events::{event, target};

use crate::internal::{apply, coded_error, place_of_site, site_of_place};
use crate::manual;

const CLASS: &str = "BroadcastChannel";
/// The slots after its listeners. Other threads may act before it has been opened for them.
const NAME: usize = 1;
const HEARS_OTHERS: usize = 2;

/// The open channels, oldest first.
#[derive(Clone, Debug, Default, Hash)]
struct Open(Vec<Ref>);

pub(crate) const API: Api = Api::new(install);

fn install(vm: &mut Vm) {
    let prototype = target::define_target(vm, CLASS, |vm, call| {
        let prototype = vm.prototype_for_new(call, CLASS, loopcheck_web::idl::prototype_of(vm, CLASS))?;
        let name = required(vm, call, "name").and_then(|name| vm.to_string(name)).map(|name| vm.string(name))?;
        let channel = vm.new_record(prototype, CLASS, &[Value::Undefined, name, false.into()]);
        host_of(vm).state::<Open>().0.push(channel);
        apply(vm, Rule::Listen(Handle::Internal(channel), true));
        let open = Steps::new(&[channel.into()], |vm, values| {
            vm.set_slot(object(values[0]), HEARS_OTHERS, true);
            Ok(())
        });
        threads::in_order(vm, open).map(|()| channel.into())
    });
    vm.define_accessor(
        prototype,
        "name",
        |vm, call| vm.this_record(call, CLASS).map(|it| vm.slot(it, NAME)),
        None,
        &[],
    );
    ["message", "messageerror"].into_iter().for_each(|name| define_handler(vm, prototype, name));
    vm.define_methods(
        prototype,
        &[
            ("postMessage", 1, post),
            ("ref", 0, |vm, call| reference(vm, call, true)),
            ("unref", 0, |vm, call| reference(vm, call, false)),
            ("close", 0, |vm, call| {
                let closed = reference(vm, call, false)?;
                host_of(vm).state::<Open>().0.retain(|&it| closed != it.into());
                Ok(Value::Undefined)
            }),
        ],
    );
}

fn required(vm: &mut Vm, call: &Call, name: &str) -> JsResult {
    call.arguments.first().copied().ok_or_else(|| {
        let message = format!("The \"{name}\" argument must be specified");
        Abrupt::Throw(coded_error(vm, ErrorKind::Type, "ERR_MISSING_ARGS", &message))
    })
}

fn is_open(vm: &mut Vm, channel: Ref) -> bool {
    host_of(vm).state::<Open>().0.contains(&channel)
}

fn reference(vm: &mut Vm, call: &Call, is_referenced: bool) -> JsResult {
    let channel = vm.this_record(call, CLASS)?;
    if is_open(vm, channel) {
        apply(vm, Rule::Listen(Handle::Internal(channel), is_referenced));
    }
    Ok(call.this)
}

fn copy(vm: &mut Vm, message: Value) -> JsResult {
    vm.structured_clone(message)?.map_err(|reason| dom_exception(vm, "DataCloneError", &reason))
}

fn post(vm: &mut Vm, call: &Call) -> JsResult {
    let (sender, given) = (vm.this_record(call, CLASS)?, required(vm, call, "message")?);
    if !is_open(vm, sender) {
        return Err(dom_exception(vm, "InvalidStateError", "BroadcastChannel is closed."));
    }
    let message = copy(vm, given)?;
    for channel in host_of(vm).state::<Open>().0.clone() {
        vm.spend(1)?;
        if channel != sender && vm.strict_equals(vm.slot(channel, NAME), vm.slot(sender, NAME)) {
            let steps = Steps::new(&[channel.into(), copy(vm, message)?], deliver);
            let steps = Task::new("a broadcast", Some(vm.site()), &manual::NODE_PORT, steps);
            apply(vm, Rule::PostMessage { port: Handle::Internal(channel), steps });
        }
    }
    if host_of(vm).is_among_threads() {
        let note = vm.new_array(vec![vm.slot(sender, NAME), message, place_of_site(vm.site())]);
        agents::send(vm, Recipient::AllOthers, note.into(), hear_of_broadcast)?;
    }
    Ok(Value::Undefined)
}

fn hear_of_broadcast(vm: &mut Vm, _: LoopId, note: Value) -> JsResult<()> {
    let parts = vm.list_from_array_like(note)?;
    for channel in host_of(vm).state::<Open>().0.clone() {
        if vm.to_boolean(vm.slot(channel, HEARS_OTHERS)) && vm.strict_equals(vm.slot(channel, NAME), parts[0]) {
            let (steps, at) =
                (Steps::new(&[channel.into(), copy(vm, parts[1])?], deliver), site_of_place(vm, parts[2])?);
            let task = Task::new("a broadcast", Some(at), &super::manual::NODE_THREAD_MESSAGE, steps);
            host_of(vm).receive(Handle::Internal(channel), task);
        }
    }
    Ok(())
}

fn deliver(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    if !is_open(vm, object(values[0])) {
        return Ok(());
    }
    let fired = event::trusted(vm, "MessageEvent", "message", &[("data", values[1])]);
    Dispatch::new(vm, object(values[0]), fired).run_now(vm).map(drop)
}
