//! `localStorage` and `sessionStorage`. They start empty, and lie in the heap until they are [shared](crate::stores).
//!
//! <https://html.spec.whatwg.org/multipage/webstorage.html>

use std::collections::HashMap;

use loopcheck_host::host_of;
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Abrupt, JsResult, JsString, Legacy, Ref, Usage, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::node::{items, new_list, string};
use super::sorted::{Entry, SortedMap};
use crate::events::exception;
use crate::idl::{intrinsic, keep};
use crate::stores::{self, Area};

const CLASS: &str = "Storage";
const AREAS: [(&str, Area); 2] = [("localStorage", Area::Local), ("sessionStorage", Area::Session)];
const ENTRIES: usize = 0;
/// The order in which the program was shown the keys, until it adds one: a list of a few, or whether more were reversed.
const ORDER: usize = 1;
/// Up to so many keys, every order is tried.
const FEW: usize = 4;
/// Chromium's, in code units.
const QUOTA: usize = 5 << 20;

pub(super) const TABLES: &[Table] = &[(
    CLASS,
    &[
        Getter("length", |vm, this, _| match shared(vm, this) {
            Some(area) => stores::read(vm, area, Vec::len).map(Value::from),
            None => Ok(entries(vm, this).len(vm).into()),
        }),
        Method("key", 1, |vm, this, call| {
            let index = vm.to_uint32(call.argument(0))? as usize;
            copy_keys(vm, this)?;
            Ok(key_at(vm, this, index).unwrap_or(Value::Null))
        }),
        Method("getItem", 1, |vm, this, call| {
            vm.to_string(call.argument(0)).and_then(|key| get(vm, this, &key)).map(|it| it.unwrap_or(Value::Null))
        }),
        Action("setItem", 2, |vm, this, call| {
            vm.to_string(call.argument(0)).and_then(|key| set(vm, this, key, Some(call.argument(1))))
        }),
        Action("removeItem", 1, |vm, this, call| {
            vm.to_string(call.argument(0)).and_then(|key| set(vm, this, key, None))
        }),
        Action("clear", 0, |vm, this, _| {
            match shared(vm, this) {
                Some(area) => stores::write(vm, area, None, None)?,
                None if entries(vm, this).len(vm) > 0 => {
                    let some_text = vm.string("");
                    note_change(vm, this, [Value::Null, Value::Null, some_text])?
                }
                None => {}
            }
            [ENTRIES, ORDER].into_iter().for_each(|slot| vm.set_slot(this, slot, Value::Undefined));
            vm.update_memo(|sizes: &mut Sizes, _| _ = sizes.0.remove(&this));
            Ok(())
        }),
    ],
)];

const HOOKS: Legacy = Legacy {
    get: |vm, this, key| get(vm, this, &vm.key_text(key).into()),
    keys: |vm, this| copy_keys(vm, this).and_then(|()| keys(vm, this).into_iter().map(|key| vm.to_key(key)).collect()),
    set: |vm, this, key, value| set(vm, this, vm.key_text(key).into(), value).map(|()| Some(true)),
    overrides: false,
    enumerates_names: true,
};

pub(super) fn install(vm: &mut Vm) {
    vm.define_legacy(CLASS, &HOOKS);
    for (name, _) in AREAS {
        let storage = new_legacy(vm, CLASS, CLASS, &[Value::Undefined; 2]);
        keep(vm, name, storage);
        let get = |vm: &mut Vm, call: &loopcheck_script::Call| {
            let others = if host_of(vm).has_tabs { "only the page's tabs write" } else { "no other page writes" };
            vm.assume(&format!("Storage starts empty, and {others} to it."));
            Ok(vm.captured::<1>(call)[0])
        };
        vm.define_accessor(GLOBAL, name, get, None, &[storage.into()]);
    }
}

fn shared(vm: &Vm, storage: Ref) -> Option<Area> {
    AREAS.into_iter().find(|(name, _)| stores::are_shared(vm) && intrinsic(vm, name) == storage).map(|(_, area)| area)
}

/// Hands the entries over to the tab.
pub(super) fn share(vm: &mut Vm) {
    for (name, area) in AREAS {
        let own = entries(vm, intrinsic(vm, name)).entries(vm);
        let own = own.into_iter().map(|[key, value]| (string(vm, key), string(vm, value))).collect();
        stores::fill(vm, area, own);
    }
}

/// Of a shared storage the heap has only the keys, as they were last listed, so as to keep their order.
fn copy_keys(vm: &mut Vm, storage: Ref) -> JsResult<()> {
    let Some(area) = shared(vm, storage) else { return Ok(()) };
    let now = stores::read(vm, area, |entries| Vec::from_iter(entries.iter().map(|(key, _)| key.clone())))?;
    let before = Vec::from_iter(sorted_keys(vm, storage).into_iter().map(|key| string(vm, key)));
    if before == now {
        return Ok(());
    }
    let (empty, gone) = (vm.string(""), before.iter().filter(|key| !now.contains(key)));
    gone.into_iter().try_for_each(|key| set_in_heap(vm, storage, key.clone(), None).map(drop))?;
    now.into_iter().try_for_each(|key| set_in_heap(vm, storage, key, Some(empty)).map(drop))
}

fn entries(vm: &Vm, storage: Ref) -> SortedMap {
    SortedMap(vm.slot(storage, ENTRIES))
}

fn sorted_keys(vm: &Vm, storage: Ref) -> Vec<Value> {
    entries(vm, storage).entries(vm).into_iter().map(|[key, _]| key).collect()
}

/// Each browser has an order of its own, which is not that of writing. It is undefined if the keys are just sorted.
fn order(vm: &mut Vm, storage: Ref) -> Value {
    let (known, count) = (vm.slot(storage, ORDER), entries(vm, storage).len(vm));
    if !known.is_undefined() || count < 2 || !host_of(vm).is_version_2() {
        return known;
    }
    let order = if count <= FEW {
        let mut keys = sorted_keys(vm, storage);
        for first in 0..count {
            let pick = host_of(vm).choose((count - first) as u8);
            keys[first..=first + pick].rotate_right(1);
            host_of(vm).label(|| format!("storage lists its key {} in place {}", first + pick + 1, first + 1));
        }
        new_list(vm, keys)
    } else {
        vm.assume(
            "Storage lists more than four keys in sorted order or in reverse. Each browser has an order of its own.",
        );
        (host_of(vm).choose_among(&["storage lists its keys in sorted order", "storage lists its keys in reverse"])
            == 1)
            .into()
    };
    vm.set_slot(storage, ORDER, order);
    order
}

fn keys(vm: &mut Vm, storage: Ref) -> Vec<Value> {
    match order(vm, storage) {
        list @ Value::Object(_) => items(vm, list).to_vec(),
        Value::Bool(true) => sorted_keys(vm, storage).into_iter().rev().collect(),
        _ => sorted_keys(vm, storage),
    }
}

fn key_at(vm: &mut Vm, storage: Ref, index: usize) -> Option<Value> {
    let entries = entries(vm, storage);
    let place = match order(vm, storage) {
        list @ Value::Object(_) => return items(vm, list).get(index).copied(),
        Value::Bool(true) => entries.len(vm).checked_sub(index)?.checked_sub(1)?,
        _ => index,
    };
    entries.nth(vm, place).map(|[key, _]| key)
}

fn note_use(vm: &mut Vm, storage: Ref, key: &JsString, (writes, value): (bool, Option<Value>)) {
    vm.note_use(|vm| {
        let is_local = storage == intrinsic(vm, "localStorage");
        let deed = match (writes, value.map(|value| vm.shown_value(value))) {
            (true, Some(value)) => format!("sets it to {value}"),
            (true, None) => "removes it".into(),
            (false, Some(value)) => format!("reads {value}"),
            (false, None) => "finds nothing there".into(),
        };
        let noun = if is_local { "the localStorage key" } else { "the sessionStorage key" };
        Usage { holder: (!is_local).then_some(storage), noun, name: key.to_string(), writes, deed, at: vm.site() }
    });
}

fn get(vm: &mut Vm, storage: Ref, key: &JsString) -> JsResult<Option<Value>> {
    let value = match shared(vm, storage) {
        Some(area) => stores::read(vm, area, |entries| stores::look_up(entries, key))?.map(|text| vm.string(text)),
        None => entries(vm, storage).get(vm, key).map(|[_, value]| value),
    };
    note_use(vm, storage, key, (false, value));
    Ok(value)
}

/// A memo of what each storage holds towards its quota. In the heap, the lengths of vague texts would tell states apart.
#[derive(Default)]
struct Sizes(HashMap<Ref, usize>);

fn size_of(vm: &Vm, entries: &[Entry]) -> usize {
    // A text whose only vague parts are numbers cannot grow towards the quota.
    let length = |&text: &Value| vm.text_with_numbers(text).map_or_else(|| string(vm, text).length(), |it| it.0.len());
    entries.as_flattened().iter().map(length).sum()
}

/// Says whether the entries are within the quota once `changed` has taken their place. If so, they must.
fn make_room(vm: &mut Vm, storage: Ref, changed: SortedMap, [old, new]: [Option<Entry>; 2]) -> JsResult<bool> {
    vm.with_memo(|sizes: &mut Sizes, vm| {
        let size = match sizes.0.get(&storage) {
            Some(size) => (size + size_of(vm, new.as_slice())).saturating_sub(size_of(vm, old.as_slice())),
            None => {
                vm.spend_on_state(changed.len(vm) as u64 / 2)?;
                size_of(vm, &changed.entries(vm))
            }
        };
        sizes.0.extend((size <= QUOTA).then_some((storage, size)));
        Ok(size <= QUOTA)
    })
}

fn over_quota(vm: &mut Vm, key: &JsString) -> Abrupt {
    let message = format!("Failed to execute 'setItem' on 'Storage': Setting the value of '{key}' exceeded the quota.");
    exception::dom_exception(vm, "QuotaExceededError", &message)
}

fn set(vm: &mut Vm, storage: Ref, key: JsString, value: Option<Value>) -> JsResult<()> {
    note_use(vm, storage, &key, (true, value));
    let Some(area) = shared(vm, storage) else {
        let [old, new] = set_in_heap(vm, storage, key, value)?;
        let [before, after] = [old, new].map(|entry| entry.map_or(Value::Null, |[_, value]| value));
        return old.or(new).map_or(Ok(()), |[key, _]| note_change(vm, storage, [key, after, before]));
    };
    let value = value.map(|value| vm.to_string(value)).transpose()?;
    let others = stores::known(vm, area).into_iter().filter(|(other, _)| *other != key);
    let size: usize = others.map(|(key, value)| key.length() + value.length()).sum();
    if value.as_ref().is_some_and(|value| size + key.length() + value.length() > QUOTA) {
        return Err(over_quota(vm, &key));
    }
    stores::write(vm, area, Some(key), value)
}

/// `change` is the key, its new value and its old one, in a storage that is not shared.
fn note_change(vm: &mut Vm, storage: Ref, change: [Value; 3]) -> JsResult<()> {
    if storage == intrinsic(vm, "localStorage") { stores::tell_coming_frames(vm, change) } else { Ok(()) }
}

/// Gives the old entry and the new.
fn set_in_heap(vm: &mut Vm, storage: Ref, key: JsString, value: Option<Value>) -> JsResult<[Option<Entry>; 2]> {
    let value = value.map(|value| vm.to_stored_string(value)).transpose()?;
    let (old, new) = (entries(vm, storage).get(vm, &key), value.map(|value| [vm.string(key.clone()), value]));
    let (changed, order) = (entries(vm, storage).with(vm, &key, new), vm.slot(storage, ORDER));
    if old.is_none() && new.is_some() {
        vm.set_slot(storage, ORDER, Value::Undefined);
    } else if old.is_some() && new.is_none() && !order.is_undefined() && changed.len(vm) <= FEW {
        let left: Vec<Value> = keys(vm, storage).into_iter().filter(|&other| string(vm, other) != key).collect();
        let order = new_list(vm, left);
        vm.set_slot(storage, ORDER, order);
    }
    if !make_room(vm, storage, changed, [old, new])? {
        return Err(over_quota(vm, &key));
    }
    vm.set_slot(storage, ENTRIES, changed.0);
    Ok([old, new])
}
