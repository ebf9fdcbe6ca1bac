//! `Document`: making nodes, and finding its parts.
//!
//! <https://html.spec.whatwg.org/multipage/dom.html#documents>

use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::element::{valid_name, validate_and_extract};
use super::node::*;
use super::queries::Query;
use super::tree::{self, By};
use super::{attributes, collections, custom, edits, focus, node_members, parse, reflect};
use crate::idl::{prototype_for_new, prototype_of};
use crate::surroundings::conditions::attention;
use crate::surroundings::simulator::{Simulator, simulator};

const VISIBLE: &str = "The page is visible and has the focus throughout.";

pub(super) const TABLES: &[Table] = &[
    (
        "Document DocumentFragment",
        &[Method("getElementById", 1, |vm, root, call| {
            text(vm, call, 0).and_then(|id| by_id(vm, root, &id)).map(nullable)
        })],
    ),
    (
        "Document",
        &[
            Getter("documentElement", |vm, this, _| Ok(nullable(document_element(vm, this)))),
            Getter("doctype", |vm, this, _| Ok(nullable(children(vm, this).find(|&it| kind(vm, it) == Kind::Doctype)))),
            Getter("head", |vm, this, _| Ok(nullable(section(vm, this, "head")))),
            Property("body", |vm, this, _| Ok(nullable(section(vm, this, "body frameset"))), set_body),
            Property("title", title, set_title),
            Getter("defaultView", |vm, this, _| Ok(nullable((this == document(vm)).then_some(GLOBAL)))),
            Getter("hidden", |vm, this, _| Ok((!is_shown(vm, this)).into())),
            Getter("visibilityState", |vm, this, _| {
                let state = if is_shown(vm, this) { "visible" } else { "hidden" };
                Ok(vm.string(state))
            }),
            Method("hasFocus", 0, |vm, this, _| {
                Ok(match simulator(vm) {
                    Some(Simulator::Jsdom(..30)) => this == document(vm) && focus::focused(vm).is_some(),
                    _ => is_shown(vm, this) && attention(vm).is_none_or(|it| !it.is_blurred),
                }
                .into())
            }),
            Getter("referrer", |vm, _, _| {
                vm.assume("No link has led to the page, so `document.referrer` is empty.");
                Ok(vm.string(""))
            }),
            Getter("scrollingElement", |vm, this, _| {
                let is_quirky = has_flag(vm, this, Rare::IsQuirky);
                Ok(nullable(if is_quirky { section(vm, this, "body") } else { document_element(vm, this) }))
            }),
            Property(
                "dir",
                |vm, this, _| {
                    let root = document_element(vm, this);
                    Ok(vm.string(root.map_or("", |root| reflect::keyword(vm, root, "dir", " ltr rtl auto"))))
                },
                |vm, this, call| {
                    let root = document_element(vm, this);
                    root.map_or(Ok(()), |root| attributes::set_value(vm, root, "dir", call.argument(0)))
                },
            ),
            Property(
                "location",
                |vm, this, _| if this == document(vm) { vm.get(GLOBAL, "location") } else { Ok(Value::Null) },
                |vm, _, call| vm.set(GLOBAL, "location", call.argument(0)),
            ),
            Getter("URL", url),
            Getter("documentURI", url),
            Getter("characterSet", |vm, _, _| Ok(vm.string("UTF-8"))),
            Getter("compatMode", |vm, this, _| {
                Ok(vm.string(if has_flag(vm, this, Rare::IsQuirky) { "BackCompat" } else { "CSS1Compat" }))
            }),
            Getter("contentType", |vm, this, _| {
                Ok(vm.string(if has_flag(vm, this, Rare::IsXml) { "application/xml" } else { "text/html" }))
            }),
            Getter("forms", |vm, this, _| Ok(collections::live(vm, Query::Tag, this, "form").into())),
            Getter("images", |vm, this, _| Ok(collections::live(vm, Query::Tag, this, "img").into())),
            Getter("scripts", |vm, this, _| Ok(collections::live(vm, Query::Tag, this, "script").into())),
            Getter("links", |vm, this, _| Ok(collections::live(vm, Query::Selector, this, ":link").into())),
            Getter("implementation", |vm, this, _| {
                same_object(vm, this, Rare::Implementation, |vm| {
                    vm.new_record(prototype_of(vm, "DOMImplementation"), "DOMImplementation", &[this.into()])
                })
            }),
            Method("createElement", 1, |vm, this, call| {
                let name = valid_name(vm, call, Kind::Element)?;
                let (space, name) =
                    if has_flag(vm, this, Rare::IsXml) { ("", name) } else { (HTML, name.to_ascii_lowercase()) };
                create_for_script(vm, this, space, &name).map(Value::from)
            }),
            Method("createElementNS", 2, |vm, this, call| {
                let (space, prefix, name) = validate_and_extract(vm, call, Kind::Element)?;
                let element = create_for_script(vm, this, &space, &name)?;
                attributes::set_prefix(vm, element, prefix.as_deref());
                Ok(element.into())
            }),
            Method("createAttribute", 1, |vm, this, call| {
                let name = valid_name(vm, call, Kind::Attribute)?;
                let name = if has_flag(vm, this, Rare::IsXml) { name } else { name.to_ascii_lowercase() };
                let value = vm.string("");
                Ok(attributes::create(vm, this, "", None, &name, value).into())
            }),
            Method("createAttributeNS", 2, |vm, this, call| {
                let (space, prefix, name) = validate_and_extract(vm, call, Kind::Attribute)?;
                let value = vm.string("");
                Ok(attributes::create(vm, this, &space, prefix.as_deref(), &name, value).into())
            }),
            Method("createTextNode", 1, |vm, this, call| {
                new_data(vm, this, Kind::Text, call.argument(0)).map(Value::from)
            }),
            Method("createComment", 1, |vm, this, call| {
                new_data(vm, this, Kind::Comment, call.argument(0)).map(Value::from)
            }),
            Method("createProcessingInstruction", 2, |vm, this, call| {
                let target = valid_name(vm, call, Kind::Element)?;
                let node = new_data(vm, this, Kind::Instruction, call.argument(1))?;
                set_text(vm, node, NAME, target);
                Ok(node.into())
            }),
            Method("createDocumentFragment", 0, |vm, this, _| Ok(create_fragment(vm, this).into())),
            Method("importNode", 1, |vm, this, call| {
                let node = movable(vm, call)?;
                let is_deep = is_true(vm, call, 1) && !crate::idl::flag(vm, call.argument(1), "selfOnly")?;
                node_members::clone(vm, node, this, is_deep).map(Value::from)
            }),
            Method("adoptNode", 1, |vm, this, call| {
                let node = movable(vm, call)?;
                match (kind(vm, node), rare(vm, node, Rare::Owner).as_object()) {
                    (Kind::Fragment, Some(_)) => return Ok(node.into()),
                    (_, Some(element)) => attributes::exchange(vm, element, Some(node), None)?,
                    _ => {}
                }
                tree::adopt(vm, node, this).map(|()| node.into())
            }),
        ],
    ),
    (
        "DOMImplementation",
        &[
            Method("hasFeature", 0, |_, _, _| Ok(true.into())),
            Method("createHTMLDocument", 0, |vm, _, call| {
                let document = new_html_document(vm);
                if call.argument(0).is_undefined() { Ok(()) } else { set_title(vm, document, call) }
                    .map(|()| document.into())
            }),
            Method("createDocumentType", 3, |vm, this, call| {
                let [name, public, system] = [text(vm, call, 0)?, text(vm, call, 1)?, text(vm, call, 2)?];
                Ok(create_doctype(vm, loopcheck_host::work::object(vm.slot(this, 0)), [&name, &public, &system]).into())
            }),
        ],
    ),
    (
        "DOMParser",
        &[Method("parseFromString", 2, |vm, _, call| match (text(vm, call, 0)?, text(vm, call, 1)?) {
            (markup, kind) if kind == "text/html" => parse::inert_document_from(vm, &markup).map(Value::from),
            (_, kind) => Err(vm.unsupported(format!("`DOMParser` for the type `{kind}`"))),
        })],
    ),
];

/// One that has a doctype, `html`, `head` and `body`.
pub(super) fn new_html_document(vm: &mut Vm) -> Ref {
    let document = new_node(vm, "HTMLDocument", Kind::Document, None);
    let doctype = create_doctype(vm, document, ["html", "", ""]);
    let [html, head, body] = ["html", "head", "body"].map(|name| create_element(vm, document, HTML, name));
    for (child, parent) in [(doctype, document), (html, document), (head, html), (body, html)] {
        tree::attach(vm, child, parent, None);
    }
    document
}

/// `new Text()` and the like.
pub(super) fn construct(vm: &mut Vm, call: &Call, kind: Kind) -> JsResult {
    let (prototype, owner) = (prototype_for_new(vm, call)?, document(vm));
    let node = match kind {
        Kind::Document => new_node(vm, "Document", kind, None),
        Kind::Fragment => create_fragment(vm, owner),
        _ if call.argument(0).is_undefined() => create_data(vm, owner, kind, ""),
        _ => new_data(vm, owner, kind, call.argument(0))?,
    };
    set_flag(vm, node, Rare::IsXml, kind == Kind::Document);
    vm.inherit(node, prototype);
    Ok(node.into())
}

fn create_for_script(vm: &mut Vm, owner: Ref, space: &str, name: &str) -> JsResult<Ref> {
    match custom::look_up(vm, owner, space, name) {
        Some(definition) => custom::create(vm, definition),
        None => Ok(create_element(vm, owner, space, name)),
    }
}

fn new_data(vm: &mut Vm, owner: Ref, kind: Kind, data: Value) -> JsResult<Ref> {
    vm.to_string(data).map(|data| create_data(vm, owner, kind, data))
}

pub(super) fn by_id(vm: &mut Vm, root: Ref, id: &str) -> JsResult<Option<Ref>> {
    let has_id = |vm: &Vm, it| !id.is_empty() && attributes::equals(vm, it, "id", id);
    super::ids::search(vm, root, (id, 1), has_id).map(|mut found| found.pop())
}

fn is_shown(vm: &mut Vm, this: Ref) -> bool {
    let is_hidden = attention(vm).map(|it| it.is_hidden);
    if is_hidden.is_none() {
        vm.assume(VISIBLE);
    }
    this == document(vm) && is_hidden != Some(true)
}

fn url(vm: &mut Vm, this: Ref, _: &Call) -> JsResult {
    let url = if this == document(vm) { reflect::page_url(vm).into() } else { String::from("about:blank") };
    Ok(vm.string(url))
}

fn movable(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    let node = node_argument(vm, call, 0)?;
    if kind(vm, node) == Kind::Document {
        return Err(fail(vm, call, "NotSupportedError", "The node provided is a document, which may not be imported."));
    } else if shadow_host(vm, node).is_some() {
        return Err(fail(
            vm,
            call,
            "NotSupportedError",
            "The node provided is a shadow root, which may not be imported.",
        ));
    }
    Ok(node)
}

/// "Strip and collapse ASCII whitespace".
pub(super) fn collapse(text: impl ToString) -> String {
    text.to_string().split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

fn title(vm: &mut Vm, this: Ref, _: &Call) -> JsResult {
    let element = find(vm, this, |vm, it| is(vm, it, "title"))?;
    give(vm, |vm| element.map(|it| collapse(child_text(vm, it))).unwrap_or_default())
}

fn set_title(vm: &mut Vm, this: Ref, call: &Call) -> JsResult<()> {
    let title = vm.to_stored_string(call.argument(0))?;
    let element = match (find(vm, this, |vm, it| is(vm, it, "title"))?, section(vm, this, "head")) {
        (Some(element), _) => element,
        (None, None) => return Ok(()),
        (None, Some(head)) => {
            let element = create_element(vm, this, HTML, "title");
            tree::insert(vm, element, head, None, By::Script).map(|()| element)?
        }
    };
    tree::replace_with_value(vm, title, element)
}

fn set_body(vm: &mut Vm, this: Ref, call: &Call) -> JsResult<()> {
    let body = argument_of(vm, call, 0, "HTMLElement")?;
    match (document_element(vm, this).filter(|_| is_any(vm, body, "body frameset")), section(vm, this, "body frameset"))
    {
        (None, _) => {
            Err(fail(vm, call, "HierarchyRequestError", "The new body element must be a 'BODY' in a document element."))
        }
        (_, Some(old)) if old == body => Ok(()),
        (Some(root), Some(old)) => edits::replace(vm, call, old, body, root),
        (Some(root), None) => edits::pre_insert(vm, call, body, root, None),
    }
}
