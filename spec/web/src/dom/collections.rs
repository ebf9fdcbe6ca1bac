//! `NodeList`, `HTMLCollection` and their kin. A live one keeps only its question.
//!
//! <https://dom.spec.whatwg.org/#old-style-collections>

use loopcheck_host::work::object;
use loopcheck_script::{Attributes, Call, JsResult, Key, Legacy, Ref, Value, Vm, intrinsics, names};

use super::binding::Member::*;
use super::binding::*;
use super::node::*;
use super::queries::{Query, Question, is_named};
use super::{answers, forms};
use crate::idl::prototype_of;

pub(super) const CLASS: &str = "Collection";

const QUERY: usize = 0;
/// The node that it is about, or the list of a static one.
const ROOT: usize = 1;
const ARGUMENT: usize = 2;

/// Each query in its order, with the interface of its collections.
const QUERIES: [(Query, &str); 16] = [
    (Query::Static, "NodeList"),
    (Query::ChildNodes, "NodeList"),
    (Query::Children, "HTMLCollection"),
    (Query::ChildrenNamed, "HTMLCollection"),
    (Query::Attributes, "NamedNodeMap"),
    (Query::Tag, "HTMLCollection"),
    (Query::TagInNamespace, "HTMLCollection"),
    (Query::Classes, "HTMLCollection"),
    (Query::Name, "NodeList"),
    (Query::Selector, "HTMLCollection"),
    (Query::Controls, "HTMLFormControlsCollection"),
    (Query::NamedControls, "RadioNodeList"),
    (Query::Labels, "NodeList"),
    (Query::Options, "HTMLOptionsCollection"),
    (Query::SelectedOptions, "HTMLCollection"),
    (Query::TableRows, "HTMLCollection"),
];

pub(super) const TABLES: &[Table] = &[
    (
        "NodeList HTMLCollection NamedNodeMap",
        &[
            Getter("length", |vm, list, _| length(vm, list)),
            Method("item", 1, |vm, list, call| {
                vm.to_uint32(call.argument(0)).and_then(|index| item(vm, list, index)).map(nullable)
            }),
        ],
    ),
    ("HTMLCollection", &[Method("namedItem", 1, named_item)]),
    ("NamedNodeMap", &[Method("getNamedItem", 1, named_item)]),
    (
        "Document Element",
        &[
            Method("getElementsByTagName", 1, |vm, root, call| by_argument(vm, Query::Tag, root, call)),
            Method("getElementsByClassName", 1, |vm, root, call| by_argument(vm, Query::Classes, root, call)),
            Method("getElementsByTagNameNS", 2, |vm, root, call| {
                let (space, name) = (nullable_text(vm, call, 0)?, text(vm, call, 1)?);
                Ok(live(vm, Query::TagInNamespace, root, &format!("{name} {space}")).into())
            }),
        ],
    ),
    ("Document", &[Method("getElementsByName", 1, |vm, root, call| by_argument(vm, Query::Name, root, call))]),
];

const HOOKS: Legacy = Legacy {
    get: |vm, list, key| match key {
        Key::Index(index) => Ok(item(vm, list, index)?.map(Value::Object)),
        _ => named(vm, list, &vm.key_text(key)),
    },
    keys: |vm, list| Ok((0..nodes(vm, list)?.len() as u32).map(Key::Index).collect()),
    set: |vm, list, key, _| match key {
        Key::Index(_) if query(vm, list) == Query::Options => Err(vm.unsupported("assigning to an index of `options`")),
        Key::Index(_) => Ok(Some(false)),
        _ => Ok(None),
    },
    overrides: false,
    enumerates_names: false,
};

pub(super) fn install(vm: &mut Vm) {
    vm.define_legacy(CLASS, &HOOKS);
    let iterable = [names::SYMBOL_ITERATOR];
    let listed = ["forEach", "entries", "keys", "values"].map(|name| vm.key(name));
    let all = [&iterable[..], &listed].concat();
    let indexed = ["HTMLCollection", "NamedNodeMap", "HTMLFormElement", "HTMLSelectElement", "CSSStyleDeclaration"];
    let lists = ["NodeList", "DOMTokenList"].map(|it| (it, &all[..]));
    for (interface, keys) in lists.into_iter().chain(indexed.map(|it| (it, &iterable[..]))) {
        for &key in keys {
            let method = vm.peek_property(intrinsics::ARRAY_PROTOTYPE, key).unwrap_or_default();
            vm.put(prototype_of(vm, interface), key, method, Attributes::HIDDEN);
        }
    }
}

pub(super) fn live(vm: &mut Vm, query: Query, root: Ref, argument: &str) -> Ref {
    let slots = [(query as u32).into(), root.into(), vm.string(argument)];
    new_legacy(vm, QUERIES[query as usize].1, CLASS, &slots)
}

pub(super) fn fixed(vm: &mut Vm, nodes: &[Ref]) -> Ref {
    let slots = [(Query::Static as u32).into(), new_list(vm, nodes.iter().copied()), Value::Undefined];
    new_legacy(vm, "NodeList", CLASS, &slots)
}

fn by_argument(vm: &mut Vm, query: Query, root: Ref, call: &Call) -> JsResult {
    text(vm, call, 0).map(|argument| live(vm, query, root, &argument).into())
}

fn entry(vm: &Vm, list: Ref) -> (Query, &'static str) {
    QUERIES[vm.as_number(vm.slot(list, QUERY)).unwrap_or_default() as usize]
}

fn query(vm: &Vm, list: Ref) -> Query {
    entry(vm, list).0
}

pub(super) fn interface(vm: &Vm, list: Ref) -> &'static str {
    entry(vm, list).1
}

/// The node that a live collection is about.
pub(super) fn subject(vm: &Vm, list: Ref) -> Ref {
    object(vm.slot(list, ROOT))
}

fn question(vm: &Vm, list: Ref) -> Question {
    let argument = string(vm, vm.slot(list, ARGUMENT)).to_string();
    Question { query: query(vm, list), root: subject(vm, list), argument }
}

fn length(vm: &mut Vm, list: Ref) -> JsResult {
    if query(vm, list) == Query::Static {
        return Ok(items(vm, vm.slot(list, ROOT)).len().into());
    }
    answers::look_up(vm, question(vm, list), None).map(|(length, _)| length.into())
}

fn item(vm: &mut Vm, list: Ref, index: u32) -> JsResult<Option<Ref>> {
    if query(vm, list) == Query::Static {
        return Ok(items(vm, vm.slot(list, ROOT)).get(index as usize).copied().map(object));
    }
    answers::look_up(vm, question(vm, list), Some(index as usize)).map(|(_, node)| node)
}

/// The length of the collection that [`live`] would give for no argument, and its node at `index`.
pub(super) fn look_up(vm: &mut Vm, query: Query, root: Ref, index: Option<usize>) -> JsResult<(usize, Option<Ref>)> {
    answers::look_up(vm, Question { query, root, argument: String::new() }, index)
}

pub(super) fn nodes(vm: &mut Vm, list: Ref) -> JsResult<Vec<Ref>> {
    if query(vm, list) == Query::Static {
        return Ok(objects(vm, vm.slot(list, ROOT)));
    }
    question(vm, list).walk(vm).map(|(nodes, _)| nodes)
}

/// A form's control of this name, or the list of them.
pub(super) fn named_control(vm: &mut Vm, form: Ref, name: &str) -> JsResult<Option<Value>> {
    let found: Vec<Ref> = forms::controls(vm, form)?.into_iter().filter(|&it| is_named(vm, it, name)).collect();
    Ok(if found.len() > 1 { Some(live(vm, Query::NamedControls, form, name)) } else { found.first().copied() }
        .map(Value::Object))
}

fn named(vm: &mut Vm, list: Ref, name: &str) -> JsResult<Option<Value>> {
    let found = match entry(vm, list) {
        (Query::Controls, _) => return named_control(vm, subject(vm, list), name),
        (Query::Attributes, _) => super::element::attribute_named(vm, subject(vm, list), name),
        (_, "NodeList" | "RadioNodeList") => None,
        _ => nodes(vm, list)?.into_iter().find(|&it| is_named(vm, it, name)),
    };
    Ok(found.map(Value::Object))
}

fn named_item(vm: &mut Vm, list: Ref, call: &Call) -> JsResult {
    text(vm, call, 0).and_then(|name| named(vm, list, &name)).map(|found| found.unwrap_or(Value::Null))
}
