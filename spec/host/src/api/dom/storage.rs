//! `localStorage` and `sessionStorage`. They start empty, and no other page shares them.
//!
//! <https://html.spec.whatwg.org/multipage/webstorage.html>

use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{JsResult, JsString, Legacy, Ref, Value, Vm};

use super::binding::{Member::*, *};
use super::node::{items, new_list, string};
use crate::api::errors;

const CLASS: &str = "Storage";
/// A list of keys, each followed by its value. It is sorted, so that the order of writing is no part of a state.
const ENTRIES: usize = 0;
/// Chromium's, in code units.
const QUOTA: usize = 5 << 20;

pub(super) const TABLES: &[Table] = &[(
    CLASS,
    &[
        Getter("length", |vm, this, _| Ok((entries(vm, this).len() / 2).into())),
        Method("key", 1, |vm, this, call| {
            let index = vm.to_uint32(call.argument(0))? as usize;
            Ok(keys(vm, this).get(index).copied().unwrap_or(Value::Null))
        }),
        Method("getItem", 1, |vm, this, call| {
            vm.to_string(call.argument(0)).map(|key| get(vm, this, &key).unwrap_or(Value::Null))
        }),
        Action("setItem", 2, |vm, this, call| {
            vm.to_string(call.argument(0)).and_then(|key| set(vm, this, key, Some(call.argument(1))))
        }),
        Action("removeItem", 1, |vm, this, call| {
            vm.to_string(call.argument(0)).and_then(|key| set(vm, this, key, None))
        }),
        Action("clear", 0, |vm, this, _| {
            vm.set_slot(this, ENTRIES, Value::Undefined);
            Ok(())
        }),
    ],
)];

const HOOKS: Legacy = Legacy {
    get: |vm, this, key| Ok(get(vm, this, &vm.key_text(key).into())),
    keys: |vm, this| keys(vm, this).into_iter().map(|key| vm.to_key(key)).collect(),
    set: |vm, this, key, value| set(vm, this, vm.key_text(key).into(), value).map(|()| Some(true)),
    overrides: false,
    enumerates_names: true,
};

pub(super) fn install(vm: &mut Vm) {
    vm.define_legacy(CLASS, &HOOKS);
    for name in ["localStorage", "sessionStorage"] {
        let storage = new_legacy(vm, CLASS, CLASS, &[Value::Undefined]);
        let get = |vm: &mut Vm, call: &loopcheck_script::Call| {
            vm.assume("Storage starts empty, and no other page writes to it.");
            Ok(vm.captured::<1>(call)[0])
        };
        vm.define_accessor(GLOBAL, name, get, None, &[storage.into()]);
    }
}

fn entries(vm: &Vm, storage: Ref) -> &[Value] {
    items(vm, vm.slot(storage, ENTRIES))
}

fn keys(vm: &mut Vm, storage: Ref) -> Vec<Value> {
    if entries(vm, storage).len() > 2 {
        vm.assume("Storage lists its keys in sorted order. Each browser has an order of its own.");
    }
    entries(vm, storage).iter().step_by(2).copied().collect()
}

/// The place of the key in the list, or where it would go.
fn search(vm: &Vm, storage: Ref, key: &JsString) -> Result<usize, usize> {
    let (pairs, _) = entries(vm, storage).as_chunks::<2>();
    pairs.binary_search_by(|pair| string(vm, pair[0])[..].cmp(&key[..])).map(|it| 2 * it).map_err(|it| 2 * it)
}

fn get(vm: &Vm, storage: Ref, key: &JsString) -> Option<Value> {
    search(vm, storage, key).ok().map(|place| entries(vm, storage)[place + 1])
}

fn set(vm: &mut Vm, storage: Ref, key: JsString, value: Option<Value>) -> JsResult<()> {
    let value = value.map(|value| vm.to_stored_string(value)).transpose()?;
    let pair = value.map(|value| [vm.string(key.clone()), value]);
    let mut list = entries(vm, storage).to_vec();
    vm.spend(list.len() as u64 / 4)?;
    list.splice(
        search(vm, storage, &key).map_or_else(|place| place..place, |place| place..place + 2),
        pair.into_iter().flatten(),
    );
    // A text whose only vague parts are numbers cannot grow towards the quota.
    let length = |&text: &Value| vm.text_with_numbers(text).map_or_else(|| string(vm, text).length(), |it| it.0.len());
    if list.iter().map(length).sum::<usize>() > QUOTA {
        let message =
            format!("Failed to execute 'setItem' on 'Storage': Setting the value of '{key}' exceeded the quota.");
        return Err(errors::dom_exception(vm, "QuotaExceededError", &message));
    }
    let list = new_list(vm, list);
    vm.set_slot(storage, ENTRIES, list);
    Ok(())
}
