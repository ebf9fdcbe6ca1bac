//! Loading a page: the parser, its scripts, and the events at the end.

pub(crate) mod manual;

use loopcheck_script::{JsResult, Ref, Value, Vm};

/// What the future depends on, outside the heap.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct State {}

pub(crate) fn install(vm: &mut Vm) {
    if crate::api::browser(vm).scope == crate::browser::Scope::Window {
        crate::api::events::handlers::install_on_nodes(vm);
    }
}

/// The post-connection steps, for each element that a script has put into the window's document. They are also taken
/// for a `script` there that gets a child, or a `src`.
pub(crate) fn node_connected(_: &mut Vm, _element: Ref) -> JsResult<()> {
    Ok(())
}

/// An attribute without a namespace, such as `onclick`, was set by anybody, or was removed if `value` is null.
pub(crate) fn attribute_changed(_: &mut Vm, _element: Ref, _name: &str, _value: Value) -> JsResult<()> {
    Ok(())
}
