//! Another window, as this one sees it. It offers what a window of any origin does, and all else is refused.
//!
//! <https://html.spec.whatwg.org/multipage/nav-history-apis.html#the-windowproxy-exotic-object>

use std::collections::BTreeMap;

use loopcheck_host::host_of;
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Abrupt, Call, JsResult, Key, Legacy, NativeFn, Ref, Value, Vm};

use super::navigables::{self, Id};
use crate::events::{exception, target};
use crate::idl::{illegal_invocation, keep, prototype_of};
use crate::surroundings::origin::origin;

const CLASS: &str = "WindowProxy";
/// After the slot of any event target.
const NAVIGABLE: usize = 1;
/// A window of any origin has these too.
const NOT_MODELLED: [&str; 4] = ["location", "focus", "blur", "close"];

/// Those that this window has been given.
#[derive(Clone, Debug, Default, Hash)]
struct Proxies(BTreeMap<Id, Ref>);

const HOOKS: Legacy = Legacy {
    get,
    keys: |vm, _| Err(vm.unsupported("listing the members of another window")),
    set: |vm, proxy, key, _| Err(out_of_reach(vm, proxy, key)?),
    overrides: false,
    enumerates_names: false,
};

pub(super) fn install(vm: &mut Vm, post: NativeFn) {
    let prototype = vm.new_object();
    keep(vm, CLASS, prototype);
    vm.define_tag(prototype, "Window");
    vm.define_legacy(CLASS, &HOOKS);
    target::admit(vm, CLASS);
    vm.define_method(prototype, "postMessage", 1, post);
    let itself: NativeFn = |_, call| Ok(call.this);
    let getters: [(&str, NativeFn); 8] = [
        ("window", itself),
        ("self", itself),
        ("frames", itself),
        ("opener", |_, _| Ok(Value::Null)),
        ("closed", |vm, call| this(vm, call).map(|id| navigables::get(vm, id).is_none().into())),
        ("length", |vm, call| this(vm, call).map(|id| navigables::children(vm, id).len().into())),
        ("parent", |vm, call| {
            let id = this(vm, call)?;
            Ok(navigables::get(vm, id).map_or(Value::Null, |it| of(vm, it.parent.unwrap_or(id))))
        }),
        ("top", |vm, call| {
            let top = this(vm, call).map(|id| navigables::ancestors(vm, id).pop())?;
            Ok(top.filter(|&top| navigables::get(vm, top).is_some()).map_or(Value::Null, |top| of(vm, top)))
        }),
    ];
    getters.into_iter().for_each(|(name, get)| vm.define_accessor(prototype, name, get, None, &[]));
}

/// The same object each time.
pub(super) fn of(vm: &mut Vm, id: Id) -> Value {
    if id == navigables::own(vm) {
        return GLOBAL.into();
    } else if let Some(&known) = host_of(vm).state::<Proxies>().0.get(&id) {
        return known.into();
    }
    let proxy = vm.new_record(prototype_of(vm, CLASS), CLASS, &[Value::Undefined, id.into()]);
    vm.make_legacy(proxy);
    host_of(vm).state::<Proxies>().0.insert(id, proxy);
    proxy.into()
}

pub(super) fn this(vm: &mut Vm, call: &Call) -> JsResult<Id> {
    let proxy = vm.as_record(call.this, CLASS).ok_or_else(|| illegal_invocation(vm))?;
    Id::of(vm, vm.slot(proxy, NAVIGABLE))
}

/// The window of a frame in this navigable, by its index or its name.
pub(super) fn child(vm: &mut Vm, parent: Id, key: Key) -> Option<Value> {
    let (children, wanted) = (navigables::children(vm, parent), vm.key_text(key));
    let found = match key {
        Key::Index(index) => children.get(index as usize),
        _ => children.iter().find(|(_, name)| !name.is_empty() && *name == wanted),
    };
    found.map(|&(id, _)| of(vm, id))
}

fn get(vm: &mut Vm, proxy: Ref, key: Key) -> JsResult<Option<Value>> {
    let id = Id::of(vm, vm.slot(proxy, NAVIGABLE))?;
    match child(vm, id, key) {
        // So that a promise can be resolved with a window.
        None if vm.key_text(key) == "then" => Ok(None),
        None if matches!(key, Key::Index(_)) && !is_foreign(vm, id) => Ok(None),
        None => Err(out_of_reach(vm, proxy, key)?),
        found => Ok(found),
    }
}

pub(super) fn is_foreign(vm: &mut Vm, id: Id) -> bool {
    navigables::get(vm, id).is_some_and(|it| it.origin != origin(vm))
}

fn out_of_reach(vm: &mut Vm, proxy: Ref, key: Key) -> JsResult<Abrupt> {
    let (id, name, own) = (Id::of(vm, vm.slot(proxy, NAVIGABLE))?, vm.key_text(key), origin(vm));
    if !is_foreign(vm, id) || NOT_MODELLED.contains(&name.as_str()) {
        return Ok(vm.unsupported(format!("reaching into another window, as for its `{name}`,")));
    }
    let message = format!(
        "Failed to read a named property '{name}' from 'Window': Blocked a frame with origin \"{}\" from accessing a \
        cross-origin frame.",
        own.serialized()
    );
    Ok(exception::dom_exception(vm, "SecurityError", &message))
}
