//! Shadow roots: attaching one, and what its boundary hides from the outside.
//!
//! <https://dom.spec.whatwg.org/#shadow-trees>

use loopcheck_host::host_of;
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::node::*;
use super::{parse, serialize, tree};
use crate::idl::{flag, member};

const HOSTS: &str = "article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span";
const OPTIONS: [Rare; 5] =
    [Rare::IsClosed, Rare::DelegatesFocus, Rare::IsManual, Rare::IsClonable, Rare::IsSerializable];

pub(super) const TABLES: &[Table] = &[
    (
        "Element",
        &[Method("attachShadow", 1, attach), Getter("shadowRoot", |vm, this, _| Ok(nullable(open_root(vm, this))))],
    ),
    (
        "ShadowRoot",
        &[
            Getter("host", |vm, this, _| Ok(rare(vm, this, Rare::Host))),
            Getter("mode", |vm, this, _| {
                Ok(vm.string(if has_flag(vm, this, Rare::IsClosed) { "closed" } else { "open" }))
            }),
            Getter("slotAssignment", |vm, this, _| {
                Ok(vm.string(if has_flag(vm, this, Rare::IsManual) { "manual" } else { "named" }))
            }),
            Getter("delegatesFocus", |vm, this, _| Ok(has_flag(vm, this, Rare::DelegatesFocus).into())),
            Getter("clonable", |vm, this, _| Ok(has_flag(vm, this, Rare::IsClonable).into())),
            Getter("serializable", |vm, this, _| Ok(has_flag(vm, this, Rare::IsSerializable).into())),
            Property(
                "innerHTML",
                |vm, this, _| serialize::markup(vm, this, false).map(|it| vm.string(it)),
                |vm, this, call| {
                    let context = shadow_host(vm, this).unwrap_or(this);
                    let fragment = parse::fragment_of_value(vm, context, call.argument(0))?;
                    tree::replace_all(vm, Some(fragment), this)
                },
            ),
        ],
    ),
];

pub(super) fn open_root(vm: &Vm, element: Ref) -> Option<Ref> {
    shadow_of(vm, element).filter(|&root| !has_flag(vm, root, Rare::IsClosed))
}

/// Whether a member of the options is the second of its two keywords.
fn is_second(vm: &mut Vm, call: &Call, name: &str, [first, second]: [&str; 2]) -> JsResult<Option<bool>> {
    match member(vm, call.argument(0), name)? {
        Value::Undefined => Ok(None),
        given => match vm.to_text(given)? {
            word if word == first || word == second => Ok(Some(word == second)),
            word => Err(fail(vm, call, "TypeError", &format!("The provided value '{word}' is not a valid {name}."))),
        },
    }
}

fn attach(vm: &mut Vm, host: Ref, call: &Call) -> JsResult {
    let init = call.argument(0);
    let (is_clonable, delegates) = (flag(vm, init, "clonable")?, flag(vm, init, "delegatesFocus")?);
    let Some(is_closed) = is_second(vm, call, "mode", ["open", "closed"])? else {
        let reason = "Failed to read the 'mode' property from 'ShadowRootInit': Required member is undefined.";
        return Err(fail(vm, call, "TypeError", reason));
    };
    let is_serializable = flag(vm, init, "serializable")?;
    let is_manual = is_second(vm, call, "slotAssignment", ["named", "manual"])? == Some(true);
    if !member(vm, init, "customElementRegistry")?.is_undefined() {
        return Err(vm.unsupported("a shadow root with a `customElementRegistry` of its own"));
    } else if !(is_any(vm, host, HOSTS) || is_html(vm, host) && local_name(vm, host).contains('-')) {
        return Err(fail(vm, call, "NotSupportedError", "This element does not support attachShadow"));
    } else if shadow_of(vm, host).is_some() {
        let reason = "Shadow root cannot be created on a host which already hosts a shadow tree.";
        return Err(fail(vm, call, "NotSupportedError", reason));
    }
    Ok(create(vm, host, [is_closed, delegates, is_manual, is_clonable, is_serializable]).into())
}

fn create(vm: &mut Vm, host: Ref, options: [bool; OPTIONS.len()]) -> Ref {
    let root = new_node(vm, "ShadowRoot", Kind::Fragment, Some(node_document(vm, host)));
    OPTIONS.into_iter().zip(options).for_each(|(key, is_on)| set_flag(vm, root, key, is_on));
    set_rare(vm, root, Rare::Host, host);
    set_rare(vm, host, Rare::Shadow, root);
    host_of(vm).state::<super::State>().has_had_shadows = true;
    root
}

/// If the original has a clonable shadow root, gives its copy an empty one, and returns the two.
pub(super) fn copy(vm: &mut Vm, original: Ref, copy: Ref) -> Option<(Ref, Ref)> {
    let root = shadow_of(vm, original).filter(|&root| has_flag(vm, root, Rare::IsClonable))?;
    let options = OPTIONS.map(|key| has_flag(vm, root, key));
    Some((root, create(vm, copy, options)))
}

/// The host of the tree that the node is in, if that is a shadow tree.
pub(super) fn containing_host(vm: &Vm, node: Ref) -> Option<Ref> {
    shadow_host(vm, root(vm, node))
}

/// "Retarget": what stands for `node` where `viewer` is. That need not be a node.
pub(super) fn retarget(vm: &Vm, mut node: Ref, viewer: Ref) -> Ref {
    let viewer = as_node(vm, viewer.into());
    while let Some(host) = containing_host(vm, node)
        && viewer.is_none_or(|viewer| !encloses(vm, root(vm, node), viewer))
    {
        node = host;
    }
    node
}

/// "Closed-shadow-hidden".
pub(super) fn is_hidden_from(vm: &Vm, node: Ref, viewer: Ref) -> bool {
    let is_inside = |root| as_node(vm, viewer.into()).is_some_and(|viewer| encloses(vm, root, viewer));
    outwards(vm, node).any(|it| has_flag(vm, it, Rare::IsClosed) && !is_inside(it))
}
