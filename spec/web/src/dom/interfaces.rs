//! The interfaces of nodes, and which of them an element has.

use std::collections::HashMap;
use std::sync::LazyLock;

use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, NativeFn, OnWrite, Ref, Vm};

use super::node::*;
use super::{collections, cssom, custom, document, mutation, options, range, svg, transfer};
use crate::idl::{define_interface, illegal_constructor, interface_object, prototype_for_new, prototype_of};

/// The members that Chromium 156 has and the model lacks. Each paragraph has an interface's name and a full stop, its
/// attributes, a bar, and its methods.
const MISSING: &str = include_str!("missing.txt");

const POSITIONS: &str = "DISCONNECTED PRECEDING FOLLOWING CONTAINS CONTAINED_BY IMPLEMENTATION_SPECIFIC";

/// Each interface of HTML elements, with the names of its elements.
pub(super) const ELEMENTS: &[(&str, &str)] = &[
    ("HTMLDivElement", "div"),
    ("HTMLSpanElement", "span"),
    ("HTMLAnchorElement", "a"),
    ("HTMLAreaElement", "area"),
    ("HTMLAudioElement", "audio"),
    ("HTMLBRElement", "br"),
    ("HTMLBaseElement", "base"),
    ("HTMLBodyElement", "body"),
    ("HTMLButtonElement", "button"),
    ("HTMLCanvasElement", "canvas"),
    ("HTMLDListElement", "dl"),
    ("HTMLDataElement", "data"),
    ("HTMLDataListElement", "datalist"),
    ("HTMLDetailsElement", "details"),
    ("HTMLDialogElement", "dialog"),
    ("HTMLEmbedElement", "embed"),
    ("HTMLFieldSetElement", "fieldset"),
    ("HTMLFormElement", "form"),
    ("HTMLFrameSetElement", "frameset"),
    ("HTMLHRElement", "hr"),
    ("HTMLHeadElement", "head"),
    ("HTMLHeadingElement", "h1 h2 h3 h4 h5 h6"),
    ("HTMLHtmlElement", "html"),
    ("HTMLIFrameElement", "iframe"),
    ("HTMLImageElement", "img"),
    ("HTMLInputElement", "input"),
    ("HTMLLIElement", "li"),
    ("HTMLLabelElement", "label"),
    ("HTMLLegendElement", "legend"),
    ("HTMLLinkElement", "link"),
    ("HTMLMapElement", "map"),
    ("HTMLMenuElement", "menu"),
    ("HTMLMetaElement", "meta"),
    ("HTMLMeterElement", "meter"),
    ("HTMLModElement", "ins del"),
    ("HTMLOListElement", "ol"),
    ("HTMLObjectElement", "object"),
    ("HTMLOptGroupElement", "optgroup"),
    ("HTMLOptionElement", "option"),
    ("HTMLOutputElement", "output"),
    ("HTMLParagraphElement", "p"),
    ("HTMLPictureElement", "picture"),
    ("HTMLPreElement", "pre listing xmp"),
    ("HTMLProgressElement", "progress"),
    ("HTMLQuoteElement", "blockquote q"),
    ("HTMLScriptElement", "script"),
    ("HTMLSelectElement", "select"),
    ("HTMLSlotElement", "slot"),
    ("HTMLSourceElement", "source"),
    ("HTMLStyleElement", "style"),
    ("HTMLTableCaptionElement", "caption"),
    ("HTMLTableCellElement", "td th"),
    ("HTMLTableColElement", "col colgroup"),
    ("HTMLTableElement", "table"),
    ("HTMLTableRowElement", "tr"),
    ("HTMLTableSectionElement", "thead tbody tfoot"),
    ("HTMLTemplateElement", "template"),
    ("HTMLTextAreaElement", "textarea"),
    ("HTMLTimeElement", "time"),
    ("HTMLTitleElement", "title"),
    ("HTMLTrackElement", "track"),
    ("HTMLUListElement", "ul"),
    ("HTMLVideoElement", "video"),
];

/// The elements that have `HTMLElement` itself.
const PLAIN: &str = "abbr acronym address article aside b bdi bdo big center cite code dd dfn dt em figcaption figure \
    footer header hgroup i kbd main mark nav nobr noembed noframes noscript plaintext rb rp rt rtc ruby s samp search \
    section small strike strong sub summary sup tt u var wbr";

pub(super) fn of_element(namespace: &str, name: &str) -> &'static str {
    static OF_HTML: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let rows = ELEMENTS.iter().chain(&[("HTMLElement", PLAIN)]);
        rows.flat_map(|&(interface, names)| names.split(' ').map(move |name| (name, interface))).collect()
    });
    match namespace {
        HTML => OF_HTML.get(name).unwrap_or(if name.contains('-') { &"HTMLElement" } else { &"HTMLUnknownElement" }),
        svg::SVG => svg::interface(name),
        _ => "Element",
    }
}

pub(super) fn of_node(vm: &Vm, node: Ref) -> &'static str {
    match kind(vm, node) {
        Kind::Element => of_element(&namespace(vm, node), &local_name(vm, node)),
        Kind::Attribute => "Attr",
        Kind::Text => "Text",
        Kind::Instruction => "ProcessingInstruction",
        Kind::Comment => "Comment",
        Kind::Document if has_flag(vm, node, Rare::IsXml) => "Document",
        Kind::Document => "HTMLDocument",
        Kind::Doctype => "DocumentType",
        Kind::Fragment if shadow_host(vm, node).is_some() => "ShadowRoot",
        Kind::Fragment => "DocumentFragment",
    }
}

/// It goes by what the object is, whatever the program has done to its prototype.
pub(super) fn implements(vm: &Vm, object: Ref, interface: &str) -> bool {
    match (vm.record_class(object), interface) {
        (_, "Window") => object == GLOBAL,
        (Some(CLASS), "Node") => true,
        (Some(CLASS), "Element") => is_element(vm, object),
        (Some(CLASS), "HTMLElement") => is_html(vm, object),
        (Some(CLASS), "HTMLMediaElement") => is_any(vm, object, "audio video"),
        (Some(CLASS), "CharacterData") => is_character_data(vm, object),
        (Some(CLASS), "Document") => kind(vm, object) == Kind::Document,
        (Some(CLASS), "DocumentFragment") => kind(vm, object) == Kind::Fragment,
        (Some(CLASS), "SVGElement") => svg::is_svg(vm, object),
        (Some("Range" | "StaticRange"), "AbstractRange") | (Some("CSSStyleSheet"), "StyleSheet") => true,
        (Some(CLASS), _) => of_node(vm, object) == interface,
        (Some(collections::CLASS), _) => {
            let own = collections::interface(vm, object);
            own == interface || DERIVED.contains(&(own, interface))
        }
        (class, _) => class == Some(interface),
    }
}

/// Those that have a parent and no constructor, apart from `ELEMENTS`.
const DERIVED: [(&str, &str); 13] = [
    ("ShadowRoot", "DocumentFragment"),
    ("HTMLDocument", "Document"),
    ("DocumentType", "Node"),
    ("Attr", "Node"),
    ("ProcessingInstruction", "CharacterData"),
    ("Element", "Node"),
    ("SVGElement", "Element"),
    ("HTMLElement", "Element"),
    ("HTMLUnknownElement", "HTMLElement"),
    ("HTMLMediaElement", "HTMLElement"),
    ("RadioNodeList", "NodeList"),
    ("HTMLFormControlsCollection", "HTMLCollection"),
    ("HTMLOptionsCollection", "HTMLCollection"),
];
/// Those that have neither.
const BASIC: &str = "NodeList HTMLCollection NamedNodeMap DOMTokenList DOMStringMap CSSStyleDeclaration Storage \
    DOMImplementation MutationRecord ValidityState CustomElementRegistry TreeWalker NodeIterator AbstractRange \
    Selection StyleSheet StyleSheetList CSSRule CSSRuleList FileList DataTransferItem DataTransferItemList \
    SVGAnimatedString";

pub(super) fn install(vm: &mut Vm) {
    let mut define = |name, parent: &str, construct: NativeFn| {
        define_interface(vm, name, (!parent.is_empty()).then(|| prototype_of(vm, parent)), construct);
    };
    define("Node", "EventTarget", illegal_constructor);
    define("Document", "Node", |vm, call| document::construct(vm, call, Kind::Document));
    define("DocumentFragment", "Node", |vm, call| document::construct(vm, call, Kind::Fragment));
    define("CharacterData", "Node", illegal_constructor);
    define("Text", "CharacterData", |vm, call| document::construct(vm, call, Kind::Text));
    define("Comment", "CharacterData", |vm, call| document::construct(vm, call, Kind::Comment));
    define("MutationObserver", "", mutation::construct);
    define("DOMParser", "", |vm, call| {
        prototype_for_new(vm, call).map(|it| vm.new_record(it, "DOMParser", &[]).into())
    });
    BASIC.split(' ').for_each(|name| define(name, "", illegal_constructor));
    define("Range", "AbstractRange", range::construct);
    define("StaticRange", "AbstractRange", range::construct_static);
    define("CSSStyleSheet", "StyleSheet", cssom::construct);
    define("DataTransfer", "", transfer::construct);
    for (name, parent) in DERIVED {
        define(name, parent, if name == "HTMLElement" { custom::construct } else { illegal_constructor });
    }
    for &(name, tags) in ELEMENTS {
        let parent = if matches!(tags, "audio" | "video") { "HTMLMediaElement" } else { "HTMLElement" };
        define(name, parent, illegal_constructor);
    }
    svg::install(vm);
    // `Option` is a second constructor for this prototype, and must not displace the first.
    let option = prototype_of(vm, "HTMLOptionElement");
    let first = interface_object(vm, option);
    vm.define_class("Option", 0, options::construct, option);
    vm.put(option, "constructor", first, Attributes::HIDDEN);

    let types = NODE_TYPES.split(' ').zip(1..).map(|(name, number)| (format!("{name}_NODE"), number));
    let positions = POSITIONS.split(' ').zip(0..).map(|(name, bit)| (format!("DOCUMENT_POSITION_{name}"), 1 << bit));
    define_constants(vm, "Node", types.chain(positions));
    define_constants(vm, "Range", range::CONSTANTS.split(' ').map(String::from).zip(0..));
    for paragraph in MISSING.split("\n\n") {
        let (prefix, members) = paragraph.split_once(' ').expect("a paragraph starts with its interface");
        let (attributes, methods) = members.split_once('|').unwrap_or((members, ""));
        let prototype = prototype_of(vm, prefix.trim_end_matches('.'));
        let prefix = if prefix == "Document." { "document." } else { prefix };
        vm.lacks(prototype, prefix, attributes, OnWrite::Refuse);
        vm.lacks(prototype, prefix, methods, OnWrite::Define);
    }
}

fn define_constants(vm: &mut Vm, interface: &str, constants: impl Iterator<Item = (String, u32)>) {
    let prototype = prototype_of(vm, interface);
    for (name, number) in constants {
        for holder in [prototype, interface_object(vm, prototype)] {
            vm.put(holder, name.as_str(), number, Attributes::CONSTANT);
        }
    }
}
