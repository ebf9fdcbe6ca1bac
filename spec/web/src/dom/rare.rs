//! The state that only some nodes have, and the small lists that it is kept in.

use loopcheck_host::work::object;
use loopcheck_script::{Ref, Value, Vm, intrinsics};

use super::answers;
use super::node::RARE;

/// What few nodes have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rare {
    Prefix,
    /// An attribute's element, or the template of a fragment.
    Owner,
    /// A template's fragment, or the document that owns those of a document's templates.
    Content,
    /// A script's "already started".
    AlreadyStarted,
    /// A script that is `async` only if it has the attribute.
    IsOrdered,
    /// An image that has yet to arrive: true, or its request once it has a task.
    Loading,
    /// Whether such an image was in the browser's cache, once the program has asked.
    IsAvailable,
    Registrations,
    /// A custom element's definition, or false while it is being upgraded and if that has failed.
    Definition,
    // The objects that a getter must give again.
    ChildNodes,
    Children,
    Attributes,
    ClassList,
    PartList,
    /// For an `iframe`, its `sandbox`.
    RelList,
    Dataset,
    Style,
    Members,
    Implementation,
    /// A control's value, once it no longer follows the markup.
    Value,
    /// Checkedness or selectedness.
    Checked,
    /// That no longer follows the markup.
    IsDirty,
    /// The user gave the field its value, and no script has since.
    IsEdited,
    Indeterminate,
    /// The value that a field had before the user began to edit it.
    ValueBeforeEdit,
    CustomValidity,
    /// The element is being clicked, or the form submitted.
    IsBusy,
    IsResetting,
    /// The states before and after the toggles that a queued task has yet to announce.
    Toggle,
    ReturnValue,
    /// The element that had the focus before a dialog opened.
    FocusedBefore,
    IsModal,
    /// A document's focused element.
    Focused,
    IsXml,
    IsQuirky,
    PublicId,
    SystemId,
    /// An element's shadow root, and the element of a shadow root.
    Shadow,
    Host,
    // What a shadow root was attached with.
    IsClosed,
    DelegatesFocus,
    IsManual,
    IsClonable,
    IsSerializable,
    /// A slot's assigned nodes, and those that a script has given it.
    Assigned,
    Given,
    /// The array `adoptedStyleSheets`.
    Adopted,
    /// The sheet of a `style` element, once a script has asked for it.
    Sheet,
    /// A field's selection, unless that is where its value has left it.
    Caret,
    /// A task is queued that fires `selectionchange` at it.
    AwaitsSelectionChange,
    Files,
    IsMuted,
}

/// The items of a list that [`new_list`] made.
pub(super) fn items(vm: &Vm, list: Value) -> &[Value] {
    list.as_object().map_or(&[], |list| vm.slots(list))
}

pub(super) fn objects(vm: &Vm, list: Value) -> Vec<Ref> {
    items(vm, list).iter().copied().map(object).collect()
}

/// A list that is replaced and never changed. The empty one is `undefined`.
pub(super) fn new_list<T: Into<Value>>(vm: &mut Vm, items: impl IntoIterator<Item = T>) -> Value {
    let items: Vec<Value> = items.into_iter().map(Into::into).collect();
    if items.is_empty() { Value::Undefined } else { vm.new_record(intrinsics::OBJECT_PROTOTYPE, "List", &items).into() }
}

pub(crate) fn rare(vm: &Vm, node: Ref, key: Rare) -> Value {
    let mut pairs = items(vm, vm.slot(node, RARE)).chunks(2);
    pairs.find(|pair| pair[0] == (key as u32).into()).map_or(Value::Undefined, |pair| pair[1])
}

/// `undefined` takes it away.
pub(crate) fn set_rare(vm: &mut Vm, node: Ref, key: Rare, value: impl Into<Value>) {
    let (value, old) = (value.into(), rare(vm, node, key));
    if value == old {
        return;
    }
    answers::rare_changed(vm, key);
    let mut list = items(vm, vm.slot(node, RARE)).to_vec();
    let place = 2 * list.chunks(2).take_while(|pair| vm.as_number(pair[0]) < Some((key as u32).into())).count();
    let pair = [(key as u32).into(), value].into_iter().filter(|_| !value.is_undefined());
    list.splice(place..place + if old.is_undefined() { 0 } else { 2 }, pair);
    let list = new_list(vm, list);
    vm.set_slot(node, RARE, list);
}

pub(crate) fn has_flag(vm: &Vm, node: Ref, key: Rare) -> bool {
    rare(vm, node, key) == true.into()
}

pub(crate) fn set_flag(vm: &mut Vm, node: Ref, key: Rare, flag: bool) {
    set_rare(vm, node, key, if flag { true.into() } else { Value::Undefined });
}
