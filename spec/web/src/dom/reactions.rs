//! What HTML's elements do when the tree or an attribute changes.

use loopcheck_host::{host_of, settings_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{JsResult, Ref, Value, Vm};

use super::hooks::{Frames, Loader};
use super::node::*;
use super::{attributes, disclosure, fields, focus, options, rendering, slots, user};
use crate::surroundings::simulator::simulator;
use crate::surroundings::surroundings;

/// Call it once all the nodes that enter `parent` together are there.
pub(super) fn inserted(vm: &mut Vm, nodes: &[Ref], parent: Ref) -> JsResult<()> {
    let mut is_settled = false;
    for &node in nodes {
        if connect_stateful(vm, node)? && !std::mem::replace(&mut is_settled, true) {
            options::inserted(vm, parent, nodes, node)?;
        }
        user::look_again(vm)?;
        rendering::may_declare(vm, if is(vm, parent, "style") { parent } else { node })?;
    }
    Ok(())
}

/// Says whether there is an `option` among the inclusive descendants.
fn connect_stateful(vm: &mut Vm, node: Ref) -> JsResult<bool> {
    let is_stateful = |vm: &Vm, it| has_flag(vm, it, Rare::Checked) || is_any(vm, it, "option details img link style");
    let mut has_options = false;
    for element in select_deep(vm, node, is_stateful)? {
        match local_name(vm, element).as_str() {
            "option" => has_options = true,
            "details" => disclosure::details_regrouped(vm, element)?,
            "img" => (settings_of::<Loader>(vm).resource_inserted)(vm, element)?,
            name @ ("link" | "style") => {
                host_of(vm).state::<super::State>().has_had_sheets = host_of(vm).is_version_2();
                set_rare(vm, element, Rare::Sheet, Value::Undefined);
                if name == "link" {
                    (settings_of::<Loader>(vm).resource_inserted)(vm, element)?;
                }
            }
            _ => fields::enforce_group(vm, element)?,
        }
    }
    Ok(has_options)
}

/// Call it once all the nodes that leave `parent` together have left.
pub(super) fn removed(vm: &mut Vm, nodes: &[Ref], parent: Ref) -> JsResult<()> {
    focus::after_removal(vm);
    (settings_of::<Frames>(vm).after_removal)(vm)?;
    rendering::after_removal(vm);
    if nodes.iter().any(|&it| is_any(vm, it, "option optgroup"))
        && let Some(select) = options::select_of(vm, parent)
        && !options::keeps_selection(vm, select, nodes)
    {
        options::settle(vm, select, None)?;
    }
    for &node in nodes {
        let dialogs = select_deep(vm, node, |vm, it| has_flag(vm, it, Rare::IsModal))?;
        dialogs.into_iter().for_each(|dialog| set_flag(vm, dialog, Rare::IsModal, false));
    }
    user::look_again(vm)
}

pub(super) fn before_removal(vm: &mut Vm, node: Ref) -> JsResult<()> {
    focus::before_removal(vm, |vm, it| encloses(vm, node, it))
}

pub(super) fn before_emptying(vm: &mut Vm, parent: Ref) -> JsResult<()> {
    focus::before_removal(vm, |vm, it| outwards(vm, it).any(|it| super::node::parent(vm, it) == Some(parent)))
}

/// The attribute has no namespace, and an absent value is null.
pub(super) fn attribute_changed(vm: &mut Vm, element: Ref, name: &str, old: Value, new: Value) -> JsResult<()> {
    if matches!(name, "class" | "disabled" | "hidden" | "inert" | "open" | "style" | "tabindex") {
        focus::after_restyling(vm, element);
    }
    if name == "style" || (matches!(name, "href" | "rel" | "media" | "disabled") && is_any(vm, element, "link style")) {
        rendering::may_declare_itself(vm, element)?;
    }
    if matches!(name, "slot" | "name") {
        slots::renamed(vm, element, name)?;
    }
    let tag = if is_html(vm, element) { local_name(vm, element) } else { String::new() };
    match (tag.as_str(), name) {
        ("script", "src") if old.is_nullish() && is_in_page(vm, element) => {
            (settings_of::<Loader>(vm).node_connected)(vm, element)?
        }
        ("iframe", "src" | "srcdoc") => (settings_of::<Frames>(vm).attribute_changed)(vm, element, name)?,
        ("input", "checked") => fields::follow_default(vm, element)?,
        ("input", "type") => fields::type_changed(vm, element)?,
        ("input", "name" | "form") => fields::enforce_group(vm, element)?,
        ("option", "selected") if !has_flag(vm, element, Rare::IsDirty) => {
            options::set_selectedness(vm, element, attributes::has(vm, element, name))?
        }
        ("select", "multiple" | "size") => options::settle(vm, element, None)?,
        ("details", "open") if old.is_nullish() != new.is_nullish() => disclosure::details_toggled(vm, element)?,
        ("details", "name") => disclosure::details_regrouped(vm, element)?,
        ("template", "shadowrootmode") => return Err(vm.unsupported("a declarative shadow root")),
        _ => (settings_of::<Loader>(vm).attribute_changed)(vm, element, name, new)?,
    }
    user::look_again(vm)
}

/// Real engines fire some events that the model does not, so a listener that was never called would give a wrong
/// outcome. It is refused where the event would surely come, and noted where it might.
pub(crate) fn refuse_listener(vm: &mut Vm, target: Ref, name: &str) -> JsResult<()> {
    let node = as_node(vm, target.into());
    let (senders, assumption) = match name {
        // A simulator loads nothing, and runs no transition.
        "select" if simulator(vm).is_some() => {
            ("", Some("A `select` event that has no listener when it is queued gets none before it is fired."))
        }
        _ if simulator(vm).is_some() => return Ok(()),
        "load" | "error" => ("link style object embed source track audio video", None),
        "loadstart" | "loadedmetadata" | "loadeddata" | "canplay" | "canplaythrough" => ("audio video", None),
        "formdata" => ("form", None),
        "select" | "selectstart" | "selectionchange" => {
            ("", Some("Only a script that sets a selection causes `select` and `selectionchange`."))
        }
        "mousemove" | "pointermove" if !surroundings(vm).user.is_empty() => {
            ("", Some("The user's pointer moves once on an element before it clicks, or not at all."))
        }
        _ => return Ok(()),
    };
    if let Some(sender) = node.filter(|&it| is_any(vm, it, senders)) {
        return Err(vm.unsupported(format!("the `{name}` event of `<{}>`", local_name(vm, sender))));
    }
    assumption.filter(|_| node.is_some() || target == GLOBAL).into_iter().for_each(|it| vm.assume(it));
    Ok(())
}
