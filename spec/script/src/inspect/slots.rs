//! A host's objects keep their attributes in slots, behind getters on the prototype, and so would look empty.

use std::sync::Arc;

use super::{Inspector, prototype_chain};
use crate::object::Kind;
use crate::{JsResult, Ref, Value, Vm};

#[derive(Clone)]
pub(crate) struct ShownSlot {
    class: &'static str,
    name: Arc<str>,
    slot: usize,
}

impl Vm {
    /// Has the console show these named slots of each record of `class` that inherits from `prototype`.
    pub fn show_slots(&mut self, prototype: Ref, class: &'static str, slots: &[(&str, usize)]) {
        let slots = slots.iter().map(|&(name, slot)| ShownSlot { class, name: name.into(), slot });
        Arc::make_mut(&mut self.realm).shown_slots.entry(prototype).or_default().extend(slots);
    }
}

/// A subclass's attributes come first.
pub(super) fn shown(vm: &Vm, record: Ref) -> Vec<(Arc<str>, Value)> {
    let slots = prototype_chain(vm, record).filter_map(|link| vm.realm.shown_slots.get(&link)).flatten();
    let Kind::Record(class, values) = &vm.object(record).kind else { return Vec::new() };
    // The program may have given it the prototype of a subclass, which has more slots.
    let own = slots.filter(|shown| *class == shown.class && shown.slot < values.len());
    own.map(|shown| (shown.name.clone(), vm.slot(record, shown.slot))).collect()
}

impl Inspector {
    pub(super) fn show_slots(&mut self, vm: &mut Vm, record: Ref) -> JsResult<Vec<String>> {
        let slots = shown(vm, record).into_iter();
        slots.map(|(name, value)| Ok(format!("{name}: {}", self.show_inner(vm, value)?))).collect()
    }
}
