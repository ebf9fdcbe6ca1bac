//! The small interfaces that only show a list: of files, sheets, rules, or a transfer's items.

use loopcheck_host::work::object;
use loopcheck_script::intrinsics::{ARRAY_PROTOTYPE, OBJECT_PROTOTYPE};
use loopcheck_script::{Attributes, Key, Legacy, Ref, Value, Vm, names};

use super::binding::Member::*;
use super::binding::*;
use super::node::{items, new_list};
use crate::idl::prototype_of;

const CLASSES: [&str; 4] = ["FileList", "StyleSheetList", "CSSRuleList", "DataTransferItemList"];

pub(super) const TABLES: &[Table] = &[
    (
        "FileList StyleSheetList CSSRuleList DataTransferItemList",
        &[Getter("length", |vm, this, _| Ok(listed(vm, this).len().into()))],
    ),
    (
        "FileList StyleSheetList CSSRuleList",
        &[Method("item", 1, |vm, this, call| {
            let index = vm.to_uint32(call.argument(0))? as usize;
            Ok(listed(vm, this).get(index).copied().unwrap_or(Value::Null))
        })],
    ),
];

const HOOKS: Legacy = Legacy {
    get: |vm, this, key| {
        let Key::Index(index) = key else { return Ok(None) };
        Ok(listed(vm, this).get(index as usize).copied())
    },
    keys: |vm, this| Ok((0..listed(vm, this).len() as u32).map(Key::Index).collect()),
    set: |_, _, key, _| Ok(matches!(key, Key::Index(_)).then_some(false)),
    overrides: false,
    enumerates_names: false,
};

pub(super) fn install(vm: &mut Vm) {
    let iterate = vm.peek_property(ARRAY_PROTOTYPE, names::SYMBOL_ITERATOR).unwrap_or_default();
    for class in CLASSES {
        vm.define_legacy(class, &HOOKS);
        vm.put(prototype_of(vm, class), names::SYMBOL_ITERATOR, iterate, Attributes::HIDDEN);
    }
}

/// It shows whatever list is in the first slot of `holder`.
pub(super) fn live(vm: &mut Vm, class: &'static str, holder: Ref) -> Ref {
    new_legacy(vm, class, class, &[holder.into()])
}

/// `more` are further slots for its holder.
pub(super) fn fixed(vm: &mut Vm, class: &'static str, list: Vec<Value>, more: &[Value]) -> Ref {
    let slots = [&[new_list(vm, list)], more].concat();
    let holder = vm.new_record(OBJECT_PROTOTYPE, "List", &slots);
    live(vm, class, holder)
}

pub(super) fn holder(vm: &Vm, list: Ref) -> Ref {
    object(vm.slot(list, 0))
}

fn listed(vm: &Vm, list: Ref) -> &[Value] {
    items(vm, vm.slot(holder(vm, list), 0))
}

/// Changes the list in the first slot of `holder`.
pub(super) fn edit<T>(vm: &mut Vm, holder: Ref, edit: impl FnOnce(&Vm, &mut Vec<Value>) -> T) -> T {
    let mut list = items(vm, vm.slot(holder, 0)).to_vec();
    let result = edit(vm, &mut list);
    let list = new_list(vm, list);
    vm.set_slot(holder, 0, list);
    result
}
