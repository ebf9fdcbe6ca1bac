//! `localStorage` and `sessionStorage`. They start empty, and no other page shares them.
//!
//! <https://html.spec.whatwg.org/multipage/webstorage.html>

use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{JsResult, JsString, Legacy, Ref, Value, Vm};

use super::binding::{Member::*, *};
use super::node::{items, new_list, string};
use crate::api::{errors, host_of};

const CLASS: &str = "Storage";
/// A list of keys, each followed by its value. It is sorted, so that the order of writing is no part of a state.
const ENTRIES: usize = 0;
/// The keys in the order in which the program was shown them, until it adds one.
const ORDER: usize = 1;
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
            [ENTRIES, ORDER].into_iter().for_each(|slot| vm.set_slot(this, slot, Value::Undefined));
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
        let storage = new_legacy(vm, CLASS, CLASS, &[Value::Undefined; 2]);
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

/// Each browser has an order of its own, which is not that of writing.
fn keys(vm: &mut Vm, storage: Ref) -> Vec<Value> {
    /// Up to so many keys, every order is tried.
    const FEW: usize = 4;
    if !vm.slot(storage, ORDER).is_undefined() {
        return items(vm, vm.slot(storage, ORDER)).to_vec();
    }
    let mut keys: Vec<Value> = entries(vm, storage).iter().step_by(2).copied().collect();
    if keys.len() < 2 || !host_of(vm).is_version_2() {
        return keys;
    } else if keys.len() <= FEW {
        for first in 0..keys.len() {
            let pick = host_of(vm).choose((keys.len() - first) as u8);
            keys[first..=first + pick].rotate_right(1);
        }
    } else {
        vm.assume(
            "Storage lists more than four keys in sorted order or in reverse. Each browser has an order of its own.",
        );
        if host_of(vm).choose(2) == 1 {
            keys.reverse();
        }
    }
    let order = new_list(vm, keys.iter().copied());
    vm.set_slot(storage, ORDER, order);
    keys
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
    if search(vm, storage, &key).is_ok() != pair.is_some() {
        let mut order = items(vm, vm.slot(storage, ORDER)).to_vec();
        order.retain(|&other| pair.is_none() && string(vm, other) != key);
        let order = new_list(vm, order);
        vm.set_slot(storage, ORDER, order);
    }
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
