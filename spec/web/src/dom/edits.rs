//! The methods that insert and remove nodes, and their checks.
//!
//! <https://dom.spec.whatwg.org/#concept-node-ensure-pre-insertion-validity>

use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::node::*;
use super::node_members::{content_holder, node_name};
use super::tree::{self, By};
use super::{parse, serialize};

pub(super) const TABLES: &[Table] = &[
    (
        "Node",
        &[
            Method("appendChild", 1, |vm, parent, call| {
                let node = node_argument(vm, call, 0)?;
                pre_insert(vm, call, node, parent, None).map(|()| node.into())
            }),
            Method("insertBefore", 2, |vm, parent, call| {
                let (node, child) = (node_argument(vm, call, 0)?, optional_node(vm, call, 1)?);
                pre_insert(vm, call, node, parent, child).map(|()| node.into())
            }),
            Method("replaceChild", 2, |vm, parent, call| {
                let (node, child) = (node_argument(vm, call, 0)?, node_argument(vm, call, 1)?);
                replace(vm, call, child, node, parent).map(|()| child.into())
            }),
            Method("removeChild", 1, |vm, this, call| {
                let child = node_argument(vm, call, 0)?;
                if parent(vm, child) != Some(this) {
                    return Err(fail(vm, call, "NotFoundError", "The node to be removed is not a child of this node."));
                }
                remove(vm, child, call).map(|()| child.into())
            }),
        ],
    ),
    (
        "Document DocumentFragment Element",
        &[
            Action("append", 0, |vm, parent, call| {
                gather(vm, parent, call).and_then(|node| pre_insert(vm, call, node, parent, None))
            }),
            Action("prepend", 0, |vm, parent, call| {
                gather(vm, parent, call)
                    .and_then(|node| pre_insert(vm, call, node, parent, link(vm, parent, FIRST_CHILD)))
            }),
            Action("replaceChildren", 0, |vm, parent, call| {
                let node = gather(vm, parent, call)?;
                let replaced: Vec<Ref> = children(vm, parent).collect();
                ensure_valid(vm, call, node, parent, None, &replaced)?;
                tree::replace_all(vm, Some(node), parent)
            }),
        ],
    ),
    (
        "Element CharacterData DocumentType",
        &[
            Action("remove", 0, remove),
            Action("before", 0, |vm, this, call| {
                let Some(parent) = parent(vm, this) else { return Ok(()) };
                let (previous, node) = (viable_sibling(vm, this, call, PREVIOUS), gather(vm, this, call)?);
                let child = previous.map_or(link(vm, parent, FIRST_CHILD), |previous| link(vm, previous, NEXT));
                pre_insert(vm, call, node, parent, child)
            }),
            Action("after", 0, |vm, this, call| {
                let Some(parent) = parent(vm, this) else { return Ok(()) };
                let (next, node) = (viable_sibling(vm, this, call, NEXT), gather(vm, this, call)?);
                pre_insert(vm, call, node, parent, next)
            }),
            Action("replaceWith", 0, |vm, this, call| {
                let Some(holder) = parent(vm, this) else { return Ok(()) };
                let (next, node) = (viable_sibling(vm, this, call, NEXT), gather(vm, this, call)?);
                if parent(vm, this) == Some(holder) {
                    replace(vm, call, this, node, holder)
                } else {
                    pre_insert(vm, call, node, holder, next)
                }
            }),
        ],
    ),
    (
        "Element",
        &[
            Method("insertAdjacentElement", 2, |vm, this, call| {
                let node = argument_of(vm, call, 1, "Element")?;
                let Some((parent, child)) = adjacent(vm, this, call)? else { return Ok(Value::Null) };
                pre_insert(vm, call, node, parent, child).map(|()| node.into())
            }),
            Action("insertAdjacentText", 2, |vm, this, call| {
                let data = vm.to_string(call.argument(1))?;
                let node = create_data(vm, node_document(vm, this), Kind::Text, data);
                adjacent(vm, this, call)?.map_or(Ok(()), |(parent, child)| pre_insert(vm, call, node, parent, child))
            }),
            Action("insertAdjacentHTML", 2, |vm, this, call| {
                let markup = text(vm, call, 1)?;
                let Some((parent, child)) = adjacent(vm, this, call)?.filter(|&(it, _)| kind(vm, it) != Kind::Document)
                else {
                    return Err(fail(vm, call, "NoModificationAllowedError", "The element has no parent."));
                };
                parse_for(vm, parent, &markup).and_then(|node| tree::insert(vm, node, parent, child, By::Script))
            }),
            Property(
                "innerHTML",
                |vm, this, _| serialize::markup(vm, this, false).map(|it| vm.string(it)),
                |vm, this, call| {
                    let fragment = parse::fragment_of_value(vm, this, call.argument(0))?;
                    tree::replace_all(vm, Some(fragment), content_holder(vm, this))
                },
            ),
            Property(
                "outerHTML",
                |vm, this, _| serialize::markup(vm, this, true).map(|it| vm.string(it)),
                |vm, this, call| {
                    let markup = null_to_empty(vm, call.argument(0))?.to_string();
                    let Some(parent) = parent(vm, this) else { return Ok(()) };
                    if kind(vm, parent) == Kind::Document {
                        let reason = "This element's parent is of type '#document', which is not an element node.";
                        return Err(fail(vm, call, "NoModificationAllowedError", reason));
                    }
                    parse_for(vm, parent, &markup).and_then(|node| tree::replace(vm, this, node, parent))
                },
            ),
        ],
    ),
];

/// `replaced` are the children that the node is to take the place of.
pub(super) fn ensure_valid(
    vm: &mut Vm,
    call: &Call,
    node: Ref,
    parent: Ref,
    child: Option<Ref>,
    replaced: &[Ref],
) -> JsResult<()> {
    let is_document = kind(vm, parent) == Kind::Document;
    let is_container = tree::holds_nodes(vm, node) || shadow_host(vm, node).is_some() || is(vm, node, "template");
    let host = |it| rare(vm, it, Rare::Owner).as_object().or_else(|| shadow_host(vm, it));
    let mut holders = std::iter::successors(Some(parent), |&it| super::node::parent(vm, it).or_else(|| host(it)));
    let misfit = |it| {
        format!(
            "Nodes of type '{}' may not be inserted inside nodes of type '{}'.",
            node_name(vm, it),
            node_name(vm, parent)
        )
    };
    let reason = match kind(vm, node) {
        _ if !matches!(kind(vm, parent), Kind::Document | Kind::Fragment | Kind::Element) => {
            "This node type does not support this method.".into()
        }
        _ if node == parent || (is_container && holders.any(|it| it == node)) => {
            "The new child element contains the parent.".into()
        }
        _ if child.is_some_and(|child| super::node::parent(vm, child) != Some(parent)) => {
            let role =
                if replaced.is_empty() { "before which the new node is to be inserted" } else { "to be replaced" };
            return Err(fail(vm, call, "NotFoundError", &format!("The node {role} is not a child of this node.")));
        }
        Kind::Document | Kind::Attribute => misfit(node),
        Kind::Doctype if !is_document => misfit(node),
        _ if !is_document => return Ok(()),
        own => {
            let added = if own == Kind::Fragment { children(vm, node).collect() } else { vec![node] };
            let mut result: Vec<Ref> = children(vm, parent).collect();
            let place = result.iter().position(|&it| Some(it) == child).unwrap_or(result.len());
            let after = result.split_off(place);
            let kept = |list: Vec<Ref>| list.into_iter().filter(|it| !replaced.contains(it));
            let result = kept(result).chain(added.iter().copied()).chain(kept(after)).map(|it| kind(vm, it));
            let shape: Vec<Kind> = result.filter(|it| matches!(it, Kind::Doctype | Kind::Element)).collect();
            match added.iter().find(|&&it| kind(vm, it) == Kind::Text) {
                Some(&text) => misfit(text),
                None if matches!(shape[..], [] | [_] | [Kind::Doctype, Kind::Element]) => return Ok(()),
                None if own == Kind::Doctype => "Only one doctype on document allowed.".into(),
                None => "Only one element on document allowed.".into(),
            }
        }
    };
    Err(fail(vm, call, "HierarchyRequestError", &reason))
}

pub(super) fn pre_insert(vm: &mut Vm, call: &Call, node: Ref, parent: Ref, child: Option<Ref>) -> JsResult<()> {
    ensure_valid(vm, call, node, parent, child, &[])?;
    tree::insert(vm, node, parent, child, By::Script)
}

pub(super) fn replace(vm: &mut Vm, call: &Call, child: Ref, node: Ref, parent: Ref) -> JsResult<()> {
    ensure_valid(vm, call, node, parent, Some(child), &[child])?;
    tree::replace(vm, child, node, parent)
}

pub(super) fn remove(vm: &mut Vm, node: Ref, call: &Call) -> JsResult<()> {
    let holder = parent(vm, node);
    super::reactions::before_removal(vm, node)?;
    if parent(vm, node) != holder {
        let reason = "The node to be removed is no longer a child of this node. Perhaps it was moved in a 'blur' event \
            handler?";
        return Err(fail(vm, call, "NotFoundError", reason));
    }
    tree::remove(vm, node)
}

/// "Convert nodes into a node".
fn gather(vm: &mut Vm, this: Ref, call: &Call) -> JsResult<Ref> {
    let owner = node_document(vm, this);
    let convert = |&value: &Value| match as_node(vm, value) {
        Some(node) => Ok(node),
        None => vm.to_string(value).map(|text| create_data(vm, owner, Kind::Text, text)),
    };
    let nodes = call.arguments.iter().map(convert).collect::<JsResult<Vec<Ref>>>()?;
    if let [node] = nodes[..] {
        return Ok(node);
    }
    let fragment = create_fragment(vm, owner);
    nodes.into_iter().try_for_each(|node| pre_insert(vm, call, node, fragment, None)).map(|()| fragment)
}

fn viable_sibling(vm: &Vm, node: Ref, call: &Call, direction: usize) -> Option<Ref> {
    along(vm, node, direction).find(|&it| !call.arguments.contains(&it.into()))
}

/// The parent and the next sibling that the first argument names.
fn adjacent(vm: &mut Vm, element: Ref, call: &Call) -> JsResult<Option<(Ref, Option<Ref>)>> {
    let place = text(vm, call, 0)?;
    Ok(match place.to_ascii_lowercase().as_str() {
        "beforebegin" => parent(vm, element).map(|parent| (parent, Some(element))),
        "afterbegin" => Some((element, link(vm, element, FIRST_CHILD))),
        "beforeend" => Some((element, None)),
        "afterend" => parent(vm, element).map(|parent| (parent, link(vm, element, NEXT))),
        _ => {
            let reason = format!(
                "The value provided ('{place}') is not one of 'beforeBegin', 'afterBegin', 'beforeEnd', or 'afterEnd'."
            );
            return Err(fail(vm, call, "SyntaxError", &reason));
        }
    })
}

/// Parses markup that is to go among the children of `parent`.
pub(super) fn parse_for(vm: &mut Vm, parent: Ref, markup: &str) -> JsResult<Ref> {
    let is_fit = is_element(vm, parent) && !is(vm, parent, "html");
    let context = if is_fit { parent } else { create_element(vm, node_document(vm, parent), HTML, "body") };
    parse::fragment(vm, context, markup)
}
