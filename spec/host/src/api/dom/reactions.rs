//! What HTML's elements do when the tree or an attribute changes.

use loopcheck_script::{JsResult, Ref, Value, Vm};

use super::node::*;
use crate::api::loading;

pub(super) fn inserted(_: &mut Vm, _: Ref) -> JsResult<()> {
    Ok(())
}
pub(super) fn removed(_: &mut Vm, _: Ref, _: Ref) -> JsResult<()> {
    Ok(())
}
pub(super) fn before_removal(_: &mut Vm, _: Ref) -> JsResult<()> {
    Ok(())
}
pub(super) fn before_emptying(_: &mut Vm, _: Ref) -> JsResult<()> {
    Ok(())
}

/// The attribute has no namespace, and an absent value is null.
pub(super) fn attribute_changed(vm: &mut Vm, element: Ref, name: &str, old: Value, new: Value) -> JsResult<()> {
    match name {
        "src" if old.is_nullish() && is(vm, element, "script") && is_in_page(vm, element) => {
            loading::node_connected(vm, element)
        }
        _ => loading::attribute_changed(vm, element, name, new),
    }
}
