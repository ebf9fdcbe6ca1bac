//! `MutationObserver`: `mutation-microtask` and `mutation-notify`.

use loopcheck_script::{JsResult, Ref, Vm};

pub(super) fn add_transients(_: &mut Vm, _: Ref, _: Ref) -> JsResult<()> {
    Ok(())
}
pub(super) fn queue_tree_record(_: &mut Vm, _: Ref, _: &[Ref], _: &[Ref], _: [Option<Ref>; 2]) -> JsResult<()> {
    Ok(())
}
pub(super) fn queue_data_record(_: &mut Vm, _: Ref) -> JsResult<()> {
    Ok(())
}
pub(super) fn queue_attribute_record(_: &mut Vm, _: Ref, _: Ref, _: loopcheck_script::Value) -> JsResult<()> {
    Ok(())
}
