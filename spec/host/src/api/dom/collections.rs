//! `NodeList`, `HTMLCollection` and their kin. A live one keeps only its question.
//!
//! <https://dom.spec.whatwg.org/#old-style-collections>

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use loopcheck_script::{Attributes, Call, JsResult, JsString, Key, Legacy, Ref, Value, Vm, intrinsics, names};

use super::binding::{Member::*, *};
use super::node::*;
use super::node_members::is_html_in_html;
use super::{attributes, forms, options, selector};
use crate::api::{host_of, prototype_of};
use crate::work::object;

pub(super) const CLASS: &str = "Collection";

const QUERY: usize = 0;
/// The node that it is about, or the list of a static one.
const ROOT: usize = 1;
const ARGUMENT: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Query {
    Static,
    ChildNodes,
    Children,
    Attributes,
    Tag,
    /// The argument is a local name, a space and a namespace.
    TagInNamespace,
    Classes,
    Name,
    Selector,
    Controls,
    NamedControls,
    Labels,
    Options,
    SelectedOptions,
    TableRows,
}

/// Each query in its order, with the interface of its collections.
const QUERIES: [(Query, &str); 15] = [
    (Query::Static, "NodeList"),
    (Query::ChildNodes, "NodeList"),
    (Query::Children, "HTMLCollection"),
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

fn length(vm: &mut Vm, list: Ref) -> JsResult {
    Ok(if query(vm, list) == Query::Static { items(vm, vm.slot(list, ROOT)).len() } else { answer(vm, list)?.len() }
        .into())
}

fn item(vm: &mut Vm, list: Ref, index: u32) -> JsResult<Option<Ref>> {
    if query(vm, list) == Query::Static {
        return Ok(items(vm, vm.slot(list, ROOT)).get(index as usize).copied().map(object));
    }
    Ok(answer(vm, list)?.get(index as usize).copied())
}

/// The latest answers to live collections, without which a loop over one is quadratic. They follow from the heap, and
/// so are no part of a state: a copy is empty.
#[derive(Debug, Default)]
pub(super) struct Answers(Vec<(Question, Arc<[Ref]>)>);

type Question = (Query, Ref, JsString);

impl Answers {
    const MOST: usize = 8;
}

impl Clone for Answers {
    fn clone(&self) -> Self {
        Answers::default()
    }
}

impl Hash for Answers {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// Call it when a node changes, and when one is made, since it may have the address of an old one.
pub(super) fn forget_answers(vm: &mut Vm) {
    host_of(vm).world.dom.answers.0.clear();
}

fn answer(vm: &mut Vm, list: Ref) -> JsResult<Arc<[Ref]>> {
    let question = (query(vm, list), subject(vm, list), string(vm, vm.slot(list, ARGUMENT)));
    if let Some((_, nodes)) = host_of(vm).world.dom.answers.0.iter().find(|(known, _)| *known == question) {
        return Ok(Arc::clone(nodes));
    }
    let nodes: Arc<[Ref]> = nodes(vm, list)?.into();
    let answers = &mut host_of(vm).world.dom.answers.0;
    answers.truncate(Answers::MOST - 1);
    answers.insert(0, (question, Arc::clone(&nodes)));
    Ok(nodes)
}

pub(super) fn has_class(vm: &Vm, element: Ref, class: &str) -> bool {
    let is_quirky = has_flag(vm, node_document(vm, element), Rare::IsQuirky);
    let is_it = |it: &str| if is_quirky { it.eq_ignore_ascii_case(class) } else { it == class };
    attributes::get(vm, element, "class").is_some_and(|all| all.split_ascii_whitespace().any(is_it))
}

pub(super) fn nodes(vm: &mut Vm, list: Ref) -> JsResult<Vec<Ref>> {
    if query(vm, list) == Query::Static {
        return Ok(objects(vm, vm.slot(list, ROOT)));
    }
    let (root, argument) = (subject(vm, list), string(vm, vm.slot(list, ARGUMENT)).to_string());
    let elements = |vm: &mut Vm, test: &dyn Fn(&Vm, Ref) -> bool| {
        select(vm, root, |vm, it| it != root && is_element(vm, it) && test(vm, it))
    };
    let found: Vec<Ref> = match query(vm, list) {
        Query::Static | Query::ChildNodes => children(vm, root).collect(),
        Query::Children => children(vm, root).filter(|&it| is_element(vm, it)).collect(),
        Query::Attributes => attributes::list(vm, root),
        Query::Tag => {
            let lower = argument.to_ascii_lowercase();
            let wanted = |vm: &Vm, it| if is_html_in_html(vm, it) { &lower } else { &argument };
            elements(vm, &|vm, it| argument == "*" || has_name(vm, it, wanted(vm, it)))?
        }
        Query::TagInNamespace => {
            let (name, space) = argument.split_once(' ').unwrap_or_default();
            let fits = |wanted: &str, own: String| wanted == "*" || wanted == own;
            elements(vm, &|vm, it| fits(name, local_name(vm, it)) && fits(space, namespace(vm, it)))?
        }
        Query::Classes => {
            let classes: Vec<&str> = argument.split_ascii_whitespace().collect();
            elements(vm, &|vm, it| !classes.is_empty() && classes.iter().all(|class| has_class(vm, it, class)))?
        }
        Query::Name => elements(vm, &|vm, it| attributes::equals(vm, it, "name", &argument))?,
        Query::Selector => selector::known(vm, root, &argument)?,
        Query::Controls => forms::controls(vm, root)?,
        Query::NamedControls => {
            forms::controls(vm, root)?.into_iter().filter(|&it| is_named(vm, it, &argument)).collect()
        }
        Query::Labels => forms::labels(vm, root)?,
        Query::Options => options::list(vm, root),
        Query::SelectedOptions => options::selected(vm, root),
        Query::TableRows => {
            let groups = [":scope > thead > tr", ":scope > tr, :scope > tbody > tr", ":scope > tfoot > tr"];
            groups.iter().map(|group| selector::known(vm, root, group)).collect::<JsResult<Vec<_>>>()?.concat()
        }
    };
    vm.spend(found.len() as u64 / 4).map(|()| found)
}

pub(super) fn is_named(vm: &Vm, element: Ref, name: &str) -> bool {
    !name.is_empty() && ["id", "name"].iter().any(|key| attributes::equals(vm, element, key, name))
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
