//! One message: a structured clone with the objects that it transfers, and the event that delivers it.
//!
//! <https://html.spec.whatwg.org/#structuredserializewithtransfer>

use loopcheck_host::settings_of;
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Abrupt, Call, JsResult, Ref, Value, Vm, names};

use super::ports::{self, PORT};
use crate::events::dispatch::Dispatch;
use crate::events::{event, exception};
use crate::idl::{check_call, member};

const STREAMS: [&str; 3] = ["ReadableStream", "WritableStream", "TransformStream"];

pub(super) fn install(vm: &mut Vm) {
    vm.define_method(GLOBAL, "structuredClone", 1, |vm, call| {
        check_call(vm, call, 1)?;
        let transfer = member(vm, call.argument(1), "transfer")?;
        let message = new(vm, call.argument(0), transfer)?;
        vm.get(message, 0)
    });
}

pub(super) fn data_clone_error(vm: &mut Vm, message: &str) -> Abrupt {
    exception::dom_exception(vm, "DataCloneError", message)
}

/// What `postMessage` is to transfer: its second argument is the list, or a dictionary that may have one.
pub(crate) fn transfer_of(vm: &mut Vm, call: &Call) -> JsResult {
    match call.argument(1) {
        Value::Object(list) if vm.get_method(list, names::SYMBOL_ITERATOR)?.is_some() => Ok(list.into()),
        options if options.is_object() || options.is_nullish() => member(vm, options, "transfer"),
        _ => Err(vm.type_error("Failed to execute 'postMessage': parameter 2 is not of type 'object'.")),
    }
}

pub(super) fn transfer_list(vm: &mut Vm, transfer: Value) -> JsResult<Vec<Ref>> {
    let list = match transfer {
        Value::Undefined => Some(Vec::new()),
        Value::Object(_) => vm.iterable_to_list(transfer)?.into_iter().map(Value::as_object).collect(),
        _ => None,
    };
    let list = list.ok_or_else(|| vm.type_error("The transfer list is not a sequence of objects."))?;
    (settings_of::<super::Dialect>(vm).transferable)(vm, list)
}

/// A message is an array of the data and then the transferred ports. It holds only what can be packed.
pub fn new(vm: &mut Vm, data: Value, transfer: Value) -> JsResult {
    let list = transfer_list(vm, transfer)?;
    with_list(vm, data, &list)
}

pub(super) fn with_list(vm: &mut Vm, data: Value, transfer: &[Ref]) -> JsResult {
    let mut successors = Vec::new();
    for (index, &object) in transfer.iter().enumerate() {
        vm.spend(index as u64)?;
        if transfer[..index].contains(&object) {
            return Err(data_clone_error(vm, "An object is in the transfer list twice."));
        } else if vm.record_class(object) == Some(PORT) {
            successors.push((object, ports::new_port(vm)));
        } else if vm.record_class(object).is_some_and(|class| STREAMS.contains(&class)) {
            return Err(vm.unsupported("transferring a stream"));
        } else if !vm.is_array_buffer(object) {
            return Err(data_clone_error(vm, &format!("Value at index {index} does not have a transferable type.")));
        }
    }
    let data = vm.structured_clone_with(data, &successors)?.map_err(|message| data_clone_error(vm, &message))?;
    if successors.iter().any(|&(port, _)| ports::is_detached(vm, port)) {
        return Err(data_clone_error(vm, "A port that is closed or transferred cannot be transferred."));
    }
    for &object in transfer {
        match successors.iter().find(|(port, _)| *port == object) {
            Some(&(port, successor)) => ports::transfer(vm, port, successor)?,
            None if vm.detach_buffer(object) => {}
            None => return Err(data_clone_error(vm, "An ArrayBuffer is detached and could not be cloned.")),
        }
    }
    let parts = [data].into_iter().chain(successors.into_iter().map(|(_, port)| port.into()));
    Ok(vm.new_array(parts.collect()).into())
}

/// Those that it transfers.
pub fn ports_of(vm: &mut Vm, message: Value) -> JsResult<Vec<Ref>> {
    Ok(vm.list_from_array_like(message)?.into_iter().skip(1).filter_map(Value::as_object).collect())
}

/// A message has been packed, and so its ports are this heap's no more.
pub fn let_go(vm: &mut Vm, message: Value) -> JsResult<()> {
    ports_of(vm, message).map(|all| all.into_iter().for_each(|port| ports::detach(vm, port)))
}

/// One has been unpacked. Gives its ports.
pub fn take_in(vm: &mut Vm, message: Value) -> JsResult<Vec<Ref>> {
    let all = ports_of(vm, message)?;
    all.iter().for_each(|&port| (settings_of::<super::Dialect>(vm).track)(vm, port));
    Ok(all)
}

/// The last step of a message's task.
pub(crate) fn deliver(vm: &mut Vm, target: Ref, message: Value, source: Value, origin: &str) -> JsResult<()> {
    let mut ports = vm.list_from_array_like(message)?;
    let data = ports.remove(0);
    let ports = if ports.is_empty() { Value::Undefined } else { vm.new_array(ports).into() };
    let details = [("data", data), ("source", source), ("origin", vm.string(origin)), ("ports", ports)];
    let fired = event::trusted(vm, "MessageEvent", "message", &details);
    Dispatch::new(vm, target, fired).begin_in_task(vm);
    Ok(())
}
