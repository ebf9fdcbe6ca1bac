//! The interfaces of nodes, and which of them an element has.

use loopcheck_script::{NativeFn, Vm};

use super::node::HTML;
use crate::api::{define_interface, illegal_constructor, prototype_of};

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

pub(super) const SVG: &str = "http://www.w3.org/2000/svg";

pub(super) fn of_element(namespace: &str, name: &str) -> &'static str {
    let is_among = |names: &str| names.split(' ').any(|it| it == name);
    match namespace {
        HTML => match ELEMENTS.iter().find(|(_, names)| is_among(names)) {
            Some((interface, _)) => interface,
            None if is_among(PLAIN) || name.contains('-') => "HTMLElement",
            None => "HTMLUnknownElement",
        },
        SVG => "SVGElement",
        _ => "Element",
    }
}

pub(super) fn install(vm: &mut Vm) {
    let mut define = |name, parent, construct: NativeFn| {
        define_interface(vm, name, Some(prototype_of(vm, parent)), construct);
    };
    define("Node", "EventTarget", illegal_constructor);
    define("Document", "Node", illegal_constructor);
    define("DocumentFragment", "Node", illegal_constructor);
    define("CharacterData", "Node", illegal_constructor);
    define("Text", "CharacterData", illegal_constructor);
    define("Comment", "CharacterData", illegal_constructor);
    let others = [
        ("HTMLDocument", "Document"),
        ("DocumentType", "Node"),
        ("Attr", "Node"),
        ("ProcessingInstruction", "CharacterData"),
        ("Element", "Node"),
        ("SVGElement", "Element"),
        ("HTMLElement", "Element"),
        ("HTMLUnknownElement", "HTMLElement"),
        ("HTMLMediaElement", "HTMLElement"),
    ];
    others.into_iter().for_each(|(name, parent)| define(name, parent, illegal_constructor));
    for &(name, tags) in ELEMENTS {
        let parent = if matches!(tags, "audio" | "video") { "HTMLMediaElement" } else { "HTMLElement" };
        define(name, parent, illegal_constructor);
    }
}
