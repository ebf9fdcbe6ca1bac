//! The members of the DOM's interfaces are tables. This file installs them, and makes the checks that all share.

use loopcheck_script::{Abrupt, Attributes, Call, JsResult, JsString, Ref, Value, Vm, names};

use super::node::{self, Rare};
use super::{TABLES, callbacks, interfaces};
use crate::events::exception;
use crate::idl::{illegal_invocation, prototype_of, require_arguments};

/// It is given a receiver that is known to implement the interface.
type Steps<T> = fn(&mut Vm, Ref, &Call) -> JsResult<T>;

pub(super) enum Member {
    Getter(&'static str, Steps<Value>),
    Property(&'static str, Steps<Value>, Steps<()>),
    /// With the number of arguments that it requires.
    Method(&'static str, u32, Steps<Value>),
    /// A method that returns nothing.
    Action(&'static str, u32, Steps<()>),
}

/// The names of some interfaces, separated by spaces, and members that each of them has.
pub(super) type Table = (&'static str, &'static [Member]);

pub(super) fn install(vm: &mut Vm) {
    for (file, tables) in TABLES.iter().enumerate() {
        for (table, (interfaces, members)) in tables.iter().enumerate() {
            for interface in interfaces.split(' ') {
                let (prototype, interface) = (prototype_of(vm, interface), vm.string(interface));
                for (index, member) in members.iter().enumerate() {
                    define(vm, prototype, member, &[interface, file.into(), table.into(), index.into()]);
                }
            }
        }
    }
}

fn define(vm: &mut Vm, prototype: Ref, member: &Member, captured: &[Value]) {
    match *member {
        Member::Getter(name, _) => vm.define_accessor(prototype, name, enter, None, captured),
        Member::Property(name, ..) => vm.define_accessor(prototype, name, enter, Some(enter_setter), captured),
        Member::Method(name, length, _) | Member::Action(name, length, _) => {
            let method = vm.new_function(name, length, enter, captured);
            vm.put(prototype, name, method, Attributes::PLAIN);
        }
    }
}

fn called(vm: &Vm, call: &Call) -> &'static Member {
    let [_, file, table, index] = vm.captured(call).map(|it| it.as_plain_number().unwrap_or(0.0) as usize);
    &TABLES[file][table].1[index]
}

/// The name of the interface, which each of the DOM's functions captures first.
fn interface(vm: &Vm, call: &Call) -> String {
    node::string(vm, vm.captured::<1>(call)[0]).to_string()
}

pub(super) fn receiver(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    let interface = interface(vm, call);
    let this = if call.this.is_nullish() { Some(loopcheck_script::intrinsics::GLOBAL) } else { call.this.as_object() };
    this.filter(|&this| interfaces::implements(vm, this, &interface)).ok_or_else(|| illegal_invocation(vm))
}

fn enter(vm: &mut Vm, call: &Call) -> JsResult {
    let (this, member) = (receiver(vm, call)?, called(vm, call));
    if let &(Member::Method(_, required, _) | Member::Action(_, required, _)) = member {
        require_arguments(vm, call, &interface(vm, call), required as usize)?;
    }
    match member {
        Member::Getter(_, steps) | Member::Property(_, steps, _) => steps(vm, this, call),
        Member::Method(_, _, steps) => callbacks::around(vm, |vm| steps(vm, this, call)),
        Member::Action(_, _, steps) => callbacks::around(vm, |vm| steps(vm, this, call)).map(|()| Value::Undefined),
    }
}

fn enter_setter(vm: &mut Vm, call: &Call) -> JsResult {
    let Member::Property(_, _, set) = called(vm, call) else { unreachable!("only a property has a setter") };
    receiver(vm, call).and_then(|this| callbacks::around(vm, |vm| set(vm, this, call))).map(|()| Value::Undefined)
}

/// An exception in Chromium's words, which programs print. `name` is `TypeError` or a `DOMException`'s.
pub(super) fn fail(vm: &mut Vm, call: &Call, name: &str, reason: &str) -> Abrupt {
    let member = node::string(vm, vm.peek_property(call.callee, names::NAME).unwrap_or_default()).to_string();
    let message = match member.strip_prefix("set ") {
        Some(property) => format!("Failed to set the '{property}' property on '{}': {reason}", interface(vm, call)),
        None => format!("Failed to execute '{member}' on '{}': {reason}", interface(vm, call)),
    };
    if name == "TypeError" { vm.type_error(message) } else { exception::dom_exception(vm, name, &message) }
}

pub(super) fn argument_of(vm: &mut Vm, call: &Call, index: usize, interface: &str) -> JsResult<Ref> {
    call.argument(index)
        .as_object()
        .filter(|&it| interfaces::implements(vm, it, interface))
        .ok_or_else(|| fail(vm, call, "TypeError", &format!("parameter {} is not of type '{interface}'.", index + 1)))
}

pub(super) fn node_argument(vm: &mut Vm, call: &Call, index: usize) -> JsResult<Ref> {
    argument_of(vm, call, index, "Node")
}

pub(super) fn optional_node(vm: &mut Vm, call: &Call, index: usize) -> JsResult<Option<Ref>> {
    (!call.argument(index).is_nullish()).then(|| node_argument(vm, call, index)).transpose()
}

pub(super) fn text(vm: &mut Vm, call: &Call, index: usize) -> JsResult<String> {
    vm.to_text(call.argument(index))
}

/// A nullable string, where null means the same as the empty string.
pub(super) fn nullable_text(vm: &mut Vm, call: &Call, index: usize) -> JsResult<JsString> {
    if call.argument(index).is_nullish() { Ok("".into()) } else { vm.to_string(call.argument(index)) }
}

/// `[LegacyNullToEmptyString]`.
pub(super) fn null_to_empty(vm: &mut Vm, value: Value) -> JsResult<JsString> {
    if value == Value::Null { Ok("".into()) } else { vm.to_string(value) }
}

pub(super) fn is_true(vm: &Vm, call: &Call, index: usize) -> bool {
    vm.to_boolean(call.argument(index))
}

pub(super) fn give(vm: &mut Vm, text: impl FnOnce(&Vm) -> String) -> JsResult {
    let text = text(vm);
    vm.spend(text.len() as u64 / 16).map(|()| vm.string(text))
}

pub(super) fn string_or_null(vm: &mut Vm, text: Option<impl Into<JsString>>) -> Value {
    text.map_or(Value::Null, |text| vm.string(text))
}

/// `[SameObject]`.
pub(super) fn same_object(vm: &mut Vm, node: Ref, key: Rare, make: impl FnOnce(&mut Vm) -> Ref) -> JsResult {
    if node::rare(vm, node, key).is_undefined() {
        let made = make(vm);
        node::set_rare(vm, node, key, made);
    }
    Ok(node::rare(vm, node, key))
}

/// A record with computed properties.
pub(super) fn new_legacy(vm: &mut Vm, interface: &str, class: &'static str, slots: &[Value]) -> Ref {
    let record = vm.new_record(prototype_of(vm, interface), class, slots);
    vm.make_legacy(record);
    record
}

/// `[PutForwards]`, in the setter of `name`.
pub(super) fn forward(vm: &mut Vm, this: Ref, call: &Call, name: &str, to: &str) -> JsResult<()> {
    let target = vm.get(this, name).and_then(|target| vm.to_object(target))?;
    vm.set(target, to, call.argument(0))
}

pub(super) fn string_array(vm: &mut Vm, texts: Vec<String>) -> Value {
    let strings = texts.into_iter().map(|text| vm.string(text)).collect();
    vm.new_array(strings).into()
}
