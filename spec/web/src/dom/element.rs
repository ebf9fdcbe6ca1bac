//! `Element` and `Attr`: names, and the methods for attributes.
//!
//! <https://dom.spec.whatwg.org/#interface-element>

use loopcheck_host::host_of;
use loopcheck_host::work::{Steps, object};
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::node::*;
use super::node_members::{is_html_in_html, node_name};
use super::queries::Query;
use super::{attributes, collections, fire, focus};

const XML: &str = "http://www.w3.org/XML/1998/namespace";
const XMLNS: &str = "http://www.w3.org/2000/xmlns/";

pub(super) const TABLES: &[Table] = &[
    (
        "Element Attr",
        &[
            Getter("namespaceURI", |vm, node, _| Ok(vm.slot(node, NAMESPACE))),
            Getter("localName", |vm, node, _| Ok(vm.slot(node, NAME))),
            Getter("prefix", |vm, node, _| Ok(or_null(rare(vm, node, Rare::Prefix)))),
        ],
    ),
    (
        "Attr",
        &[
            Getter("name", |vm, node, _| give(vm, |vm| node_name(vm, node))),
            Property(
                "value",
                |vm, node, _| Ok(vm.slot(node, DATA)),
                |vm, node, call| attributes::change(vm, node, call.argument(0)),
            ),
            Getter("ownerElement", |vm, node, _| Ok(or_null(rare(vm, node, Rare::Owner)))),
            Getter("specified", |_, _, _| Ok(true.into())),
        ],
    ),
    (
        "Element",
        &[
            Getter("tagName", |vm, this, _| give(vm, |vm| node_name(vm, this))),
            Getter("attributes", |vm, this, _| {
                same_object(vm, this, Rare::Attributes, |vm| collections::live(vm, Query::Attributes, this, ""))
            }),
            Method("hasAttributes", 0, |vm, this, _| Ok(vm.slot(this, DATA).is_object().into())),
            Method("getAttributeNames", 0, |vm, this, _| {
                let names = attributes::list(vm, this).into_iter().map(|it| qualified_name(vm, it)).collect();
                Ok(string_array(vm, names))
            }),
            Method("getAttribute", 1, |vm, this, call| by_name(vm, this, call).map(|found| value_of(vm, found))),
            Method("getAttributeNS", 2, |vm, this, call| by_namespace(vm, this, call).map(|found| value_of(vm, found))),
            Method("getAttributeNode", 1, |vm, this, call| by_name(vm, this, call).map(nullable)),
            Method("getAttributeNodeNS", 2, |vm, this, call| by_namespace(vm, this, call).map(nullable)),
            Method("hasAttribute", 1, |vm, this, call| Ok(by_name(vm, this, call)?.is_some().into())),
            Method("hasAttributeNS", 2, |vm, this, call| Ok(by_namespace(vm, this, call)?.is_some().into())),
            Action("removeAttribute", 1, |vm, this, call| {
                by_name(vm, this, call).and_then(|old| attributes::exchange(vm, this, old, None))
            }),
            Action("removeAttributeNS", 2, |vm, this, call| {
                by_namespace(vm, this, call).and_then(|old| attributes::exchange(vm, this, old, None))
            }),
            Action("setAttribute", 2, |vm, this, call| {
                let (name, value) = (new_attribute_name(vm, this, call)?, vm.to_stored_string(call.argument(1))?);
                match attribute_named(vm, this, &name) {
                    Some(attribute) => attributes::change(vm, attribute, value),
                    None => attributes::set_value(vm, this, &name, value),
                }
            }),
            Action("setAttributeNS", 3, |vm, this, call| {
                let (space, prefix, name) = validate_and_extract(vm, call, Kind::Attribute)?;
                attributes::set_in(vm, this, (&space, prefix.as_deref(), &name), call.argument(2))
            }),
            Method("toggleAttribute", 1, |vm, this, call| {
                let name = new_attribute_name(vm, this, call)?;
                let old = attribute_named(vm, this, &name);
                let is_wanted = if call.argument(1).is_undefined() { old.is_none() } else { is_true(vm, call, 1) };
                match (old, is_wanted) {
                    (None, true) => attributes::set(vm, this, &name, "")?,
                    (Some(_), false) => attributes::exchange(vm, this, old, None)?,
                    _ => {}
                }
                Ok(is_wanted.into())
            }),
            Method("setAttributeNode", 1, set_node),
            Method("setAttributeNodeNS", 1, set_node),
            Method("removeAttributeNode", 1, |vm, this, call| {
                let attribute = argument_of(vm, call, 0, "Attr")?;
                remove_node(vm, this, call, Some(attribute).filter(|&it| rare(vm, it, Rare::Owner) == this.into()))
            }),
        ],
    ),
    (
        "NamedNodeMap",
        &[
            Method("setNamedItem", 1, |vm, map, call| set_node(vm, collections::subject(vm, map), call)),
            Method("removeNamedItem", 1, |vm, map, call| {
                let element = collections::subject(vm, map);
                by_name(vm, element, call).and_then(|old| remove_node(vm, element, call, old))
            }),
        ],
    ),
    ("Element Window", &[Action("scroll", 0, scroll), Action("scrollTo", 0, scroll), Action("scrollBy", 0, scroll)]),
    ("Element", &[Action("scrollIntoView", 0, |vm, _, call| scroll(vm, document(vm), call))]),
    ("HTMLTemplateElement", &[Getter("content", |vm, this, _| Ok(rare(vm, this, Rare::Content)))]),
];

/// Without layout nothing tells whether it moves, so both are tried if anything listens.
fn scroll(vm: &mut Vm, this: Ref, _: &Call) -> JsResult<()> {
    if crate::surroundings::simulator::simulator(vm).is_some() {
        return Ok(());
    }
    super::rendering::scrolled_by_script(vm)?;
    vm.assume("Scrolling by script may fire one `scroll` event in the next frame, or none.");
    let is_inner = |&it: &Ref| is_element(vm, it) && !is_any(vm, it, "html body");
    let target = as_node(vm, this.into()).filter(is_inner).unwrap_or(document(vm));
    let is_news = is_in_page(vm, target) && !host_of(vm).state::<super::State>().scrolled.contains(&target);
    if is_news
        && fire::is_heard(vm, target, "scroll")?
        && fire::happens_too(vm, "a `scroll` event that a script causes")
    {
        host_of(vm).state::<super::State>().scrolled.push(target);
        let steps = Steps::new(&[target.into()], |vm, values| {
            let target = object(values[0]);
            host_of(vm).state::<super::State>().scrolled.retain(|&it| it != target);
            fire::now(vm, target, ("Event", "scroll"), &[("bubbles", (target == document(vm)).into())])
        });
        focus::in_next_frame(vm, "the `scroll` event", steps);
    }
    Ok(())
}

fn or_null(value: Value) -> Value {
    if value.is_undefined() { Value::Null } else { value }
}

fn value_of(vm: &Vm, attribute: Option<Ref>) -> Value {
    attribute.map_or(Value::Null, |attribute| vm.slot(attribute, DATA))
}

fn fold_case(vm: &Vm, element: Ref, name: &str) -> String {
    if is_html_in_html(vm, element) { name.to_ascii_lowercase() } else { name.into() }
}

/// "Get an attribute by name".
pub(super) fn attribute_named(vm: &Vm, element: Ref, name: &str) -> Option<Ref> {
    let name = fold_case(vm, element, name);
    attributes::each(vm, element).find(|&it| has_name(vm, it, &name))
}

fn by_name(vm: &mut Vm, element: Ref, call: &Call) -> JsResult<Option<Ref>> {
    text(vm, call, 0).map(|name| attribute_named(vm, element, &name))
}

fn by_namespace(vm: &mut Vm, element: Ref, call: &Call) -> JsResult<Option<Ref>> {
    let (space, name) = (nullable_text(vm, call, 0)?.to_string(), text(vm, call, 1)?);
    Ok(attributes::find_in(vm, element, &space, &name))
}

/// <https://dom.spec.whatwg.org/#namespaces>
pub(super) fn is_valid_name(name: &str, kind: Kind) -> bool {
    let breaks_tag = |it: char| it.is_ascii_whitespace() || "\0/>".contains(it);
    match name.chars().next() {
        None => false,
        Some(_) if kind == Kind::Attribute => !name.contains(breaks_tag) && !name.contains('='),
        Some(first) if first.is_ascii_alphabetic() => !name.contains(breaks_tag),
        Some(first) => {
            (!first.is_ascii() || ":_".contains(first))
                && name.chars().all(|it| !it.is_ascii() || it.is_ascii_alphanumeric() || "-.:_".contains(it))
        }
    }
}

/// The first argument, as the name of an element or an attribute.
pub(super) fn valid_name(vm: &mut Vm, call: &Call, kind: Kind) -> JsResult<String> {
    let name = text(vm, call, 0)?;
    let reason = match kind {
        _ if is_valid_name(&name, kind) => return Ok(name),
        Kind::Attribute => format!("'{name}' is not a valid attribute name."),
        _ => format!("The tag name provided ('{name}') is not a valid name."),
    };
    Err(fail(vm, call, "InvalidCharacterError", &reason))
}

fn new_attribute_name(vm: &mut Vm, element: Ref, call: &Call) -> JsResult<String> {
    valid_name(vm, call, Kind::Attribute).map(|name| fold_case(vm, element, &name))
}

/// The namespace, the prefix and the local name that the first two arguments give.
pub(super) fn validate_and_extract(vm: &mut Vm, call: &Call, kind: Kind) -> JsResult<(String, Option<String>, String)> {
    let (space, whole) = (nullable_text(vm, call, 0)?.to_string(), text(vm, call, 1)?);
    let (prefix, name) = whole.split_once(':').map_or((None, whole.as_str()), |(prefix, name)| (Some(prefix), name));
    if !is_valid_name(name, kind) || prefix.is_some_and(|prefix| !is_valid_name(prefix, Kind::Attribute)) {
        return Err(fail(
            vm,
            call,
            "InvalidCharacterError",
            &format!("The qualified name provided ('{whole}') is not valid."),
        ));
    }
    let is_xmlns = prefix.unwrap_or(name) == "xmlns";
    if (prefix.is_some() && space.is_empty()) || (prefix == Some("xml") && space != XML) || is_xmlns != (space == XMLNS)
    {
        let reason =
            format!("The namespace URI provided ('{space}') is not valid for the qualified name provided ('{whole}').");
        return Err(fail(vm, call, "NamespaceError", &reason));
    }
    Ok((space, prefix.map(String::from), name.into()))
}

fn set_node(vm: &mut Vm, element: Ref, call: &Call) -> JsResult {
    let attribute = argument_of(vm, call, 0, "Attr")?;
    let old = attributes::find_in(vm, element, &namespace(vm, attribute), &local_name(vm, attribute));
    match rare(vm, attribute, Rare::Owner).as_object() {
        None => attributes::exchange(vm, element, old, Some(attribute))?,
        Some(owner) if owner == element => {}
        Some(_) => {
            let reason = "The node provided is an attribute node that is already an attribute of another Element; \
                attribute nodes must be explicitly cloned.";
            return Err(fail(vm, call, "InUseAttributeError", reason));
        }
    }
    Ok(nullable(old))
}

fn remove_node(vm: &mut Vm, element: Ref, call: &Call, attribute: Option<Ref>) -> JsResult {
    if attribute.is_none() {
        return Err(fail(vm, call, "NotFoundError", "The attribute was not found on this element."));
    }
    attributes::exchange(vm, element, attribute, None).map(|()| nullable(attribute))
}
