//! A node as a heap record, and the ways to read the tree.
//!
//! Whatever is absent has one representation, so that a change and its undoing lead back to the same state.
//!
//! <https://dom.spec.whatwg.org/#trees>

use std::iter::successors;

use loopcheck_script::{JsResult, JsString, Ref, Value, Vm};

pub(crate) use super::rare::*;
use crate::idl::{intrinsic, prototype_of};

pub(crate) const CLASS: &str = "Node";
pub(crate) const HTML: &str = "http://www.w3.org/1999/xhtml";

/// The names of the values of `nodeType`, from 1 on.
pub(super) const NODE_TYPES: &str = "ELEMENT ATTRIBUTE TEXT CDATA_SECTION ENTITY_REFERENCE ENTITY PROCESSING_INSTRUCTION \
    COMMENT DOCUMENT DOCUMENT_TYPE DOCUMENT_FRAGMENT NOTATION";

const KIND: usize = 1;
pub(super) const PARENT: usize = 2;
pub(super) const FIRST_CHILD: usize = 3;
pub(super) const LAST_CHILD: usize = 4;
pub(super) const PREVIOUS: usize = 5;
pub(super) const NEXT: usize = 6;
pub(super) const DOCUMENT: usize = 7;
/// An element's or an attribute's local name, a doctype's name, or a processing instruction's target.
pub(super) const NAME: usize = 8;
pub(super) const NAMESPACE: usize = 9;
/// Character data, an attribute's value, or an element's list of attributes.
pub(super) const DATA: usize = 10;
/// A list of each [`Rare`] that the node has, followed by its value, in the order of the keys.
pub(super) const RARE: usize = 11;

/// The numbers are those of `nodeType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Element = 1,
    Attribute = 2,
    Text = 3,
    Instruction = 7,
    Comment = 8,
    Document = 9,
    Doctype = 10,
    Fragment = 11,
}

pub(super) fn nullable(node: Option<Ref>) -> Value {
    node.map_or(Value::Null, Value::Object)
}

/// The window's document.
pub(crate) fn document(vm: &Vm) -> Ref {
    intrinsic(vm, "document")
}

/// A node of `owner`, or a document if there is none.
pub(super) fn new_node(vm: &mut Vm, interface: &str, kind: Kind, owner: Option<Ref>) -> Ref {
    let mut slots = [Value::Null; RARE + 1];
    (slots[0], slots[DATA], slots[RARE]) = Default::default();
    (slots[KIND], slots[DOCUMENT]) = ((kind as u32).into(), nullable(owner));
    vm.new_record(prototype_of(vm, interface), CLASS, &slots)
}

pub(super) fn set_text(vm: &mut Vm, record: Ref, slot: usize, text: impl Into<JsString>) {
    let text = vm.string(text);
    vm.set_slot(record, slot, text);
}

/// A text, a comment or a processing instruction.
pub(crate) fn create_data(vm: &mut Vm, owner: Ref, kind: Kind, data: impl Into<JsString>) -> Ref {
    let interface = match kind {
        Kind::Text => "Text",
        Kind::Comment => "Comment",
        _ => "ProcessingInstruction",
    };
    let node = new_node(vm, interface, kind, Some(owner));
    set_text(vm, node, DATA, data);
    node
}

pub(crate) fn create_fragment(vm: &mut Vm, owner: Ref) -> Ref {
    new_node(vm, "DocumentFragment", Kind::Fragment, Some(owner))
}

pub(crate) fn create_doctype(vm: &mut Vm, owner: Ref, [name, public, system]: [&str; 3]) -> Ref {
    let node = new_node(vm, "DocumentType", Kind::Doctype, Some(owner));
    set_text(vm, node, NAME, name);
    for (key, id) in [(Rare::PublicId, public), (Rare::SystemId, system)] {
        let id = vm.string(id);
        set_rare(vm, node, key, id);
    }
    node
}

/// The empty string stands for no namespace.
pub(crate) fn create_element(vm: &mut Vm, owner: Ref, namespace: &str, name: &str) -> Ref {
    let element = new_node(vm, super::interfaces::of_element(namespace, name), Kind::Element, Some(owner));
    name_node(vm, element, namespace, name);
    if is_any(vm, element, "form select") {
        vm.make_legacy(element);
    }
    if is(vm, element, "template") {
        let inert = inert_document(vm, owner);
        let content = create_fragment(vm, inert);
        set_rare(vm, content, Rare::Owner, element);
        set_rare(vm, element, Rare::Content, content);
    }
    element
}

pub(super) fn name_node(vm: &mut Vm, node: Ref, namespace: &str, name: &str) {
    let namespace = match namespace {
        "" => vm.slot(node, NAMESPACE),
        HTML => vm.slot(intrinsic(vm, "HTML namespace"), 0),
        _ => vm.shared_string(namespace),
    };
    let name = vm.shared_string(name);
    vm.set_slot(node, NAME, name);
    vm.set_slot(node, NAMESPACE, namespace);
}

/// The document that owns the contents of `owner`'s templates.
pub(super) fn inert_document(vm: &mut Vm, owner: Ref) -> Ref {
    rare(vm, owner, Rare::Content).as_object().unwrap_or_else(|| {
        let inert = new_node(vm, "HTMLDocument", Kind::Document, None);
        [owner, inert].into_iter().for_each(|holder| set_rare(vm, holder, Rare::Content, inert));
        inert
    })
}

pub(crate) fn as_node(vm: &Vm, value: Value) -> Option<Ref> {
    vm.as_record(value, CLASS)
}

pub(crate) fn kind(vm: &Vm, node: Ref) -> Kind {
    match vm.as_number(vm.slot(node, KIND)).unwrap_or_default() as u8 {
        1 => Kind::Element,
        2 => Kind::Attribute,
        3 => Kind::Text,
        7 => Kind::Instruction,
        8 => Kind::Comment,
        9 => Kind::Document,
        10 => Kind::Doctype,
        _ => Kind::Fragment,
    }
}

pub(crate) fn is_element(vm: &Vm, node: Ref) -> bool {
    kind(vm, node) == Kind::Element
}

pub(super) fn is_character_data(vm: &Vm, node: Ref) -> bool {
    matches!(kind(vm, node), Kind::Text | Kind::Comment | Kind::Instruction)
}

/// Whether the value is this string.
pub(super) fn spells(vm: &Vm, value: Value, text: &str) -> bool {
    matches!(value, Value::String(string) if *vm.text(string) == text)
}

/// A string that the host put aside. Anything else counts as empty.
pub(super) fn string(vm: &Vm, value: Value) -> JsString {
    if let Value::String(text) = value { vm.text(text).clone() } else { "".into() }
}

pub(crate) fn is_html(vm: &Vm, node: Ref) -> bool {
    let namespace = vm.slot(node, NAMESPACE);
    is_element(vm, node) && namespace == vm.slot(intrinsic(vm, "HTML namespace"), 0)
}

/// Whether it is the HTML element of this name.
pub(crate) fn is(vm: &Vm, node: Ref, name: &str) -> bool {
    spells(vm, vm.slot(node, NAME), name) && is_html(vm, node)
}

/// The same for any of the names, which are separated by spaces.
pub(super) fn is_any(vm: &Vm, node: Ref, names: &str) -> bool {
    let Value::String(own) = vm.slot(node, NAME) else { return false };
    let own = vm.text(own);
    names.split(' ').any(|name| name.len() == own.length() && *own == name) && is_html(vm, node)
}

pub(crate) fn local_name(vm: &Vm, node: Ref) -> String {
    string(vm, vm.slot(node, NAME)).to_string()
}

pub(super) fn namespace(vm: &Vm, node: Ref) -> String {
    string(vm, vm.slot(node, NAMESPACE)).to_string()
}

pub(super) fn qualified_name(vm: &Vm, node: Ref) -> String {
    match rare(vm, node, Rare::Prefix) {
        Value::String(prefix) => format!("{}:{}", vm.text(prefix), local_name(vm, node)),
        _ => local_name(vm, node),
    }
}

/// Whether this is its qualified name.
pub(super) fn has_name(vm: &Vm, node: Ref, name: &str) -> bool {
    if name.contains(':') {
        return qualified_name(vm, node) == name;
    }
    spells(vm, vm.slot(node, NAME), name) && rare(vm, node, Rare::Prefix).is_undefined()
}

pub(crate) fn data(vm: &Vm, node: Ref) -> JsString {
    string(vm, vm.slot(node, DATA))
}

pub(crate) fn node_document(vm: &Vm, node: Ref) -> Ref {
    vm.slot(node, DOCUMENT).as_object().unwrap_or(node)
}

pub(super) fn link(vm: &Vm, node: Ref, slot: usize) -> Option<Ref> {
    vm.slot(node, slot).as_object()
}

pub(crate) fn parent(vm: &Vm, node: Ref) -> Option<Ref> {
    link(vm, node, PARENT)
}

/// The nodes that following one link again and again leads to, without `node`.
pub(super) fn along(vm: &Vm, node: Ref, slot: usize) -> impl Iterator<Item = Ref> {
    successors(link(vm, node, slot), move |&node| link(vm, node, slot))
}

pub(crate) fn children(vm: &Vm, node: Ref) -> impl Iterator<Item = Ref> {
    successors(link(vm, node, FIRST_CHILD), move |&child| link(vm, child, NEXT))
}

pub(crate) fn inclusive_ancestors(vm: &Vm, node: Ref) -> impl Iterator<Item = Ref> {
    successors(Some(node), move |&node| parent(vm, node))
}

pub(crate) fn root(vm: &Vm, node: Ref) -> Ref {
    inclusive_ancestors(vm, node).last().unwrap_or(node)
}

pub(super) fn contains(vm: &Vm, ancestor: Ref, node: Ref) -> bool {
    inclusive_ancestors(vm, node).any(|it| it == ancestor)
}

pub(super) fn shadow_of(vm: &Vm, element: Ref) -> Option<Ref> {
    rare(vm, element, Rare::Shadow).as_object()
}

/// It is `None` for any node but a shadow root.
pub(super) fn shadow_host(vm: &Vm, node: Ref) -> Option<Ref> {
    (kind(vm, node) == Kind::Fragment).then(|| rare(vm, node, Rare::Host).as_object()).flatten()
}

/// The "shadow-including inclusive ancestors".
pub(super) fn outwards(vm: &Vm, node: Ref) -> impl Iterator<Item = Ref> {
    successors(Some(node), move |&node| parent(vm, node).or_else(|| shadow_host(vm, node)))
}

pub(super) fn outermost_root(vm: &Vm, node: Ref) -> Ref {
    outwards(vm, node).last().unwrap_or(node)
}

/// As [`contains`], through shadow roots too.
pub(super) fn encloses(vm: &Vm, ancestor: Ref, node: Ref) -> bool {
    outwards(vm, node).any(|it| it == ancestor)
}

pub(super) fn is_connected(vm: &Vm, node: Ref) -> bool {
    kind(vm, outermost_root(vm, node)) == Kind::Document
}

/// Whether it is connected to the window's document, and not just to any.
pub(crate) fn is_in_page(vm: &Vm, node: Ref) -> bool {
    outermost_root(vm, node) == document(vm)
}

/// How many siblings precede it.
pub(super) fn index(vm: &Vm, node: Ref) -> usize {
    along(vm, node, PREVIOUS).count()
}

/// The node after `node` in tree order, inside `root`.
pub(super) fn following(vm: &Vm, node: Ref, root: Ref) -> Option<Ref> {
    link(vm, node, FIRST_CHILD)
        .or_else(|| inclusive_ancestors(vm, node).take_while(|&it| it != root).find_map(|it| link(vm, it, NEXT)))
}

/// In tree order. The caller answers for the work: see [`select`].
pub(super) fn inclusive_descendants(vm: &Vm, root: Ref) -> impl Iterator<Item = Ref> {
    successors(Some(root), move |&node| following(vm, node, root))
}

/// The inclusive descendants that pass a test, in tree order.
pub(crate) fn select(vm: &mut Vm, root: Ref, test: impl Fn(&Vm, Ref) -> bool) -> JsResult<Vec<Ref>> {
    let mut visited = 0;
    let found = inclusive_descendants(vm, root).inspect(|_| visited += 1).filter(|&node| test(vm, node)).collect();
    vm.spend(visited / 2).map(|()| found)
}

/// In "shadow-including tree order": an element's shadow tree comes before its children.
pub(super) fn deep_descendants(vm: &Vm, root: Ref) -> impl Iterator<Item = Ref> {
    successors(Some(root), move |&node| {
        let after = |it| link(vm, it, NEXT).or_else(|| link(vm, shadow_host(vm, it)?, FIRST_CHILD));
        let inside = shadow_of(vm, node).or(link(vm, node, FIRST_CHILD));
        inside.or_else(|| outwards(vm, node).take_while(|&it| it != root).find_map(after))
    })
}

/// As [`select`], in shadow trees too.
pub(crate) fn select_deep(vm: &mut Vm, root: Ref, test: impl Fn(&Vm, Ref) -> bool) -> JsResult<Vec<Ref>> {
    let mut visited = 0;
    let found = deep_descendants(vm, root).inspect(|_| visited += 1).filter(|&node| test(vm, node)).collect();
    vm.spend(visited / 2).map(|()| found)
}

/// The first of those that [`select`] gives.
pub(crate) fn find(vm: &mut Vm, root: Ref, test: impl Fn(&Vm, Ref) -> bool) -> JsResult<Option<Ref>> {
    let mut visited = 0;
    let found = inclusive_descendants(vm, root).inspect(|_| visited += 1).find(|&node| test(vm, node));
    vm.spend(visited / 2).map(|()| found)
}

fn join_texts(vm: &Vm, nodes: impl Iterator<Item = Ref>) -> JsString {
    let mut units = Vec::new();
    nodes.filter(|&node| kind(vm, node) == Kind::Text).for_each(|text| units.extend_from_slice(&data(vm, text)));
    units.into()
}

/// "Child text content".
pub(crate) fn child_text(vm: &Vm, node: Ref) -> JsString {
    join_texts(vm, children(vm, node))
}

/// "Descendant text content".
pub(super) fn descendant_text(vm: &Vm, node: Ref) -> JsString {
    join_texts(vm, inclusive_descendants(vm, node))
}

pub(crate) fn document_element(vm: &Vm, document: Ref) -> Option<Ref> {
    children(vm, document).find(|&child| is_element(vm, child))
}

/// The `head` or the `body`.
pub(crate) fn section(vm: &Vm, document: Ref, names: &str) -> Option<Ref> {
    let html = document_element(vm, document).filter(|&root| is(vm, root, "html"))?;
    children(vm, html).find(|&child| is_any(vm, child, names))
}
