//! `Node`: reading the tree, copying it and comparing it.
//!
//! <https://dom.spec.whatwg.org/#interface-node>

use loopcheck_script::{Call, JsResult, JsString, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::node::*;
use super::queries::Query;
use super::tree::{self, By};
use super::{attributes, boundaries, collections, reflect, shadow};

pub(super) const TABLES: &[Table] = &[
    (
        "Node",
        &[
            Getter("nodeType", |vm, node, _| Ok((kind(vm, node) as u32).into())),
            Getter("nodeName", |vm, node, _| give(vm, |vm| node_name(vm, node))),
            Getter("baseURI", |vm, _, _| reflect::base_url(vm).map(|url| vm.string(url.as_str()))),
            Getter("isConnected", |vm, node, _| Ok(is_connected(vm, node).into())),
            Getter("ownerDocument", |vm, node, _| Ok(vm.slot(node, DOCUMENT))),
            Getter("parentNode", |vm, node, _| Ok(vm.slot(node, PARENT))),
            Getter("parentElement", |vm, node, _| Ok(nullable(parent(vm, node).filter(|&it| is_element(vm, it))))),
            Getter("firstChild", |vm, node, _| Ok(vm.slot(node, FIRST_CHILD))),
            Getter("lastChild", |vm, node, _| Ok(vm.slot(node, LAST_CHILD))),
            Getter("previousSibling", |vm, node, _| Ok(vm.slot(node, PREVIOUS))),
            Getter("nextSibling", |vm, node, _| Ok(vm.slot(node, NEXT))),
            Getter("childNodes", |vm, node, _| {
                same_object(vm, node, Rare::ChildNodes, |vm| collections::live(vm, Query::ChildNodes, node, ""))
            }),
            Property("nodeValue", |vm, node, _| Ok(node_value(vm, node)), set_node_value),
            Property("textContent", text_content, |vm, node, call| match kind(vm, node) {
                Kind::Element | Kind::Fragment if call.argument(0).is_nullish() => tree::replace_all(vm, None, node),
                Kind::Element | Kind::Fragment => tree::replace_with_value(vm, call.argument(0), node),
                _ => set_node_value(vm, node, call),
            }),
            Method("getRootNode", 0, |vm, node, call| {
                let is_composed = crate::idl::flag(vm, call.argument(0), "composed")?;
                Ok(if is_composed { outermost_root(vm, node) } else { root(vm, node) }.into())
            }),
            Method("hasChildNodes", 0, |vm, node, _| Ok(vm.slot(node, FIRST_CHILD).is_object().into())),
            Method("contains", 1, |vm, node, call| {
                Ok(optional_node(vm, call, 0)?.is_some_and(|other| contains(vm, node, other)).into())
            }),
            Method("isSameNode", 1, |vm, node, call| Ok((optional_node(vm, call, 0)? == Some(node)).into())),
            Method("isEqualNode", 1, |vm, node, call| {
                optional_node(vm, call, 0)?.map_or(Ok(false), |other| equals(vm, node, other)).map(Value::Bool)
            }),
            Method("compareDocumentPosition", 1, |vm, node, call| {
                node_argument(vm, call, 0).and_then(|other| position(vm, node, other)).map(Value::from)
            }),
            Method("cloneNode", 0, |vm, node, call| {
                if shadow_host(vm, node).is_some() {
                    return Err(fail(vm, call, "NotSupportedError", "ShadowRoot nodes are not clonable."));
                }
                clone(vm, node, node_document(vm, node), is_true(vm, call, 0)).map(Value::from)
            }),
            Action("normalize", 0, |vm, node, _| normalize(vm, node)),
        ],
    ),
    (
        "Document DocumentFragment Element",
        &[
            Getter("children", |vm, node, _| {
                same_object(vm, node, Rare::Children, |vm| collections::live(vm, Query::Children, node, ""))
            }),
            Getter("firstElementChild", |vm, node, _| Ok(nullable(document_element(vm, node)))),
            Getter("lastElementChild", |vm, node, _| {
                let last = link(vm, node, LAST_CHILD);
                Ok(nullable(last.and_then(|it| if is_element(vm, it) { last } else { next_element(vm, it, PREVIOUS) })))
            }),
            Getter("childElementCount", |vm, node, _| {
                collections::look_up(vm, Query::Children, node, None).map(|(count, _)| count.into())
            }),
        ],
    ),
    (
        "Element CharacterData",
        &[
            Getter("previousElementSibling", |vm, node, _| Ok(nullable(next_element(vm, node, PREVIOUS)))),
            Getter("nextElementSibling", |vm, node, _| Ok(nullable(next_element(vm, node, NEXT)))),
        ],
    ),
    (
        "CharacterData",
        &[
            Property(
                "data",
                |vm, node, _| Ok(vm.slot(node, DATA)),
                |vm, node, call| tree::set_data_to_value(vm, node, call.argument(0)),
            ),
            Getter("length", |vm, node, _| Ok(data(vm, node).length().into())),
            Method("substringData", 2, |vm, node, call| {
                let range = data_range(vm, node, call, call.argument(1))?;
                Ok(vm.string(&data(vm, node)[range]))
            }),
            Action("appendData", 1, |vm, node, call| {
                let added = vm.to_string(call.argument(0))?;
                tree::append_data(vm, node, &added)
            }),
            Action("insertData", 2, |vm, node, call| replace_data(vm, node, call, 0.into(), Some(1))),
            Action("deleteData", 2, |vm, node, call| replace_data(vm, node, call, call.argument(1), None)),
            Action("replaceData", 3, |vm, node, call| replace_data(vm, node, call, call.argument(1), Some(2))),
        ],
    ),
    (
        "Text",
        &[
            Method("splitText", 1, |vm, node, call| {
                let offset = data_range(vm, node, call, 0.into())?.start;
                tree::split_text(vm, node, offset).map(Value::from)
            }),
            Getter("wholeText", |vm, node, _| {
                let first = texts_along(vm, node, PREVIOUS).last().unwrap_or(node);
                let whole = texts_along(vm, first, NEXT).fold(data(vm, first), |whole, it| whole.concat(&data(vm, it)));
                Ok(vm.string(whole))
            }),
        ],
    ),
    ("ProcessingInstruction", &[Getter("target", |vm, node, _| Ok(vm.slot(node, NAME)))]),
    (
        "DocumentType",
        &[
            Getter("name", |vm, node, _| Ok(vm.slot(node, NAME))),
            Getter("publicId", |vm, node, _| Ok(rare(vm, node, Rare::PublicId))),
            Getter("systemId", |vm, node, _| Ok(rare(vm, node, Rare::SystemId))),
        ],
    ),
];

pub(super) fn next_element(vm: &Vm, node: Ref, direction: usize) -> Option<Ref> {
    along(vm, node, direction).find(|&it| is_element(vm, it))
}

/// Whether its names are matched without regard to case.
pub(super) fn is_html_in_html(vm: &Vm, element: Ref) -> bool {
    is_html(vm, element) && !has_flag(vm, node_document(vm, element), Rare::IsXml)
}

pub(super) fn node_name(vm: &Vm, node: Ref) -> String {
    match kind(vm, node) {
        Kind::Element if is_html_in_html(vm, node) => qualified_name(vm, node).to_ascii_uppercase(),
        Kind::Element | Kind::Attribute | Kind::Doctype | Kind::Instruction => qualified_name(vm, node),
        Kind::Text => "#text".into(),
        Kind::Comment => "#comment".into(),
        Kind::Document => "#document".into(),
        Kind::Fragment => "#document-fragment".into(),
    }
}

fn node_value(vm: &Vm, node: Ref) -> Value {
    Some(vm.slot(node, DATA)).filter(|data| matches!(data, Value::String(_))).unwrap_or(Value::Null)
}

fn set_node_value(vm: &mut Vm, node: Ref, call: &Call) -> JsResult<()> {
    let value = if call.argument(0).is_nullish() { vm.string("") } else { vm.to_stored_string(call.argument(0))? };
    match kind(vm, node) {
        Kind::Attribute => attributes::change(vm, node, value),
        _ if is_character_data(vm, node) => tree::set_data_to_value(vm, node, value),
        _ => Ok(()),
    }
}

fn text_content(vm: &mut Vm, node: Ref, _: &Call) -> JsResult {
    if !matches!(kind(vm, node), Kind::Element | Kind::Fragment) {
        return Ok(node_value(vm, node));
    } else if let Some(only) = link(vm, node, FIRST_CHILD).filter(|&it| link(vm, it, NEXT).is_none())
        && kind(vm, only) == Kind::Text
    {
        // It is passed on unread, and so stays vague.
        return Ok(vm.slot(only, DATA));
    }
    let text = descendant_text(vm, node);
    vm.spend(text.length() as u64 / 16).map(|()| vm.string(text))
}

/// The part of the data that starts at the first argument.
fn data_range(vm: &mut Vm, node: Ref, call: &Call, count: Value) -> JsResult<std::ops::Range<usize>> {
    let (offset, count) = (vm.to_uint32(call.argument(0))? as usize, vm.to_uint32(count)? as usize);
    let length = data(vm, node).length();
    if offset > length {
        let reason = format!("The offset {offset} is greater than the node's length ({length}).");
        return Err(fail(vm, call, "IndexSizeError", &reason));
    }
    vm.spend(length as u64 / 16).map(|()| offset..length.min(offset + count))
}

fn replace_data(vm: &mut Vm, node: Ref, call: &Call, count: Value, added: Option<usize>) -> JsResult<()> {
    let added: JsString = added.map_or(Ok("".into()), |index| vm.to_string(call.argument(index)))?;
    data_range(vm, node, call, count).and_then(|range| tree::replace_data(vm, node, range, &added))
}

fn texts_along(vm: &Vm, node: Ref, direction: usize) -> impl Iterator<Item = Ref> {
    along(vm, node, direction).take_while(|&it| kind(vm, it) == Kind::Text)
}

/// Like the engines, it joins one neighbour at a time, which observers can tell.
fn normalize(vm: &mut Vm, root: Ref) -> JsResult<()> {
    for text in select(vm, root, |vm, node| node != root && kind(vm, node) == Kind::Text)? {
        if data(vm, text).length() == 0 {
            tree::remove(vm, text)?;
        }
        for next in texts_along(vm, text, NEXT).collect::<Vec<_>>() {
            let length = data(vm, text).length();
            if data(vm, next).length() > 0 {
                tree::append_data(vm, text, &data(vm, next))?;
            }
            boundaries::before_merging(vm, next, text, length)?;
            tree::remove(vm, next)?;
        }
    }
    Ok(())
}

/// "Clone a single node".
fn copy(vm: &mut Vm, node: Ref, owner: Ref) -> JsResult<Ref> {
    let (kind, interface) = (kind(vm, node), super::interfaces::of_node(vm, node));
    let copy = match kind {
        Kind::Element => create_element(vm, owner, &namespace(vm, node), &local_name(vm, node)),
        _ => new_node(vm, interface, kind, Some(owner).filter(|_| kind != Kind::Document)),
    };
    if kind != Kind::Element {
        [NAME, NAMESPACE, DATA].into_iter().for_each(|slot| vm.set_slot(copy, slot, vm.slot(node, slot)));
    }
    for attribute in attributes::list(vm, node) {
        let attribute = self::copy(vm, attribute, owner)?;
        attributes::exchange(vm, copy, None, Some(attribute))?;
    }
    let general = [Rare::Prefix, Rare::AlreadyStarted, Rare::IsXml, Rare::IsQuirky, Rare::PublicId, Rare::SystemId];
    let of_fields = [Rare::Value, Rare::Checked, Rare::IsDirty, Rare::Indeterminate];
    let is_field = is_any(vm, node, "input textarea");
    for key in general.into_iter().chain(of_fields.into_iter().filter(|_| is_field)) {
        set_rare(vm, copy, key, rare(vm, node, key));
    }
    vm.spend(2).map(|()| copy)
}

pub(super) fn clone(vm: &mut Vm, root: Ref, owner: Ref, is_deep: bool) -> JsResult<Ref> {
    let result = copy(vm, root, owner)?;
    let mut pending = Vec::from_iter(shadow::copy(vm, root, result));
    pending.extend(is_deep.then_some((root, result)));
    while let Some((original, parent)) = pending.pop() {
        if is(vm, original, "template") {
            pending.push((content_holder(vm, original), content_holder(vm, parent)));
        }
        for child in children(vm, original).collect::<Vec<_>>() {
            let made = copy(vm, child, node_document(vm, parent))?;
            tree::insert(vm, made, parent, None, By::Parser)?;
            pending.extend(shadow::copy(vm, child, made).into_iter().chain([(child, made)]));
        }
    }
    super::custom::try_to_upgrade(vm, result).map(|()| result)
}

/// Where an element's markup goes: a template's is in its fragment.
pub(super) fn content_holder(vm: &Vm, node: Ref) -> Ref {
    rare(vm, node, Rare::Content).as_object().filter(|_| is_element(vm, node)).unwrap_or(node)
}

fn equals(vm: &mut Vm, one: Ref, other: Ref) -> JsResult<bool> {
    fn alike(vm: &Vm, one: Ref, other: Ref) -> bool {
        let same = |part: &dyn Fn(Ref) -> Value| vm.strict_equals(part(one), part(other));
        let (ours, theirs) = (attributes::list(vm, one), attributes::list(vm, other));
        kind(vm, one) == kind(vm, other)
            && [NAME, NAMESPACE].into_iter().all(|slot| same(&|it| vm.slot(it, slot)))
            && [Rare::Prefix, Rare::PublicId, Rare::SystemId].into_iter().all(|key| same(&|it| rare(vm, it, key)))
            && same(&|it| node_value(vm, it))
            && same(&|it| children(vm, it).count().into())
            && ours.len() == theirs.len()
            && ours.iter().all(|&it| theirs.iter().any(|&their| alike(vm, it, their)))
    }
    let (ours, theirs) = (select(vm, one, |_, _| true)?, select(vm, other, |_, _| true)?);
    Ok(ours.into_iter().zip(theirs).all(|(one, other)| alike(vm, one, other)))
}

fn position(vm: &mut Vm, node: Ref, other: Ref) -> JsResult<u32> {
    let top = root(vm, node);
    Ok(match () {
        _ if node == other => 0,
        _ if [node, other].iter().any(|&it| kind(vm, it) == Kind::Attribute) => {
            return Err(vm.unsupported("`compareDocumentPosition` with an attribute"));
        }
        _ if top != root(vm, other) => {
            vm.assume("Of two nodes in different trees, each is said to follow the other. Engines pick an order.");
            32 | 4 | 1
        }
        _ if contains(vm, other, node) => 8 | 2,
        _ if contains(vm, node, other) => 16 | 4,
        _ if find(vm, top, |_, it| it == node || it == other)? == Some(other) => 2,
        _ => 4,
    })
}
