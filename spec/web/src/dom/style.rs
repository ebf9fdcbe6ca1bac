//! An element's inline style, which is kept in its `style` attribute. Values are text: nothing is laid out.
//!
//! <https://drafts.csswg.org/cssom/#the-cssstyledeclaration-interface>

use std::collections::HashSet;
use std::sync::LazyLock;

use cssparser::{Delimiter, ParseError, Parser};
use loopcheck_script::{Call, JsResult, Key, Legacy, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::node::{self, Rare};
use super::tokens::{element_of, hyphenate};
use super::{attributes, mutation};
use crate::events::exception::dom_exception;

const CLASS: &str = "CSSStyleDeclaration";
const ASSUMPTION: &str = "Inline styles are kept as written, but for colours as `#rrggbb` or `rgb()`. A browser would \
    also drop an invalid value, and respell others.";

/// The properties that Chromium 156 knows.
static PROPERTIES: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("properties.txt").split_ascii_whitespace().collect());
/// The everyday properties that take a length, and so no bare number but 0.
const LENGTHS: &str =
    "width height top left right bottom min-width max-width min-height max-height font-size margin padding";

pub(super) const TABLES: &[Table] = &[
    (
        "HTMLElement SVGElement",
        &[Property(
            "style",
            |vm, this, _| same_object(vm, this, Rare::Style, |vm| new_legacy(vm, CLASS, CLASS, &[this.into()])),
            |vm, this, call| forward(vm, this, call, "style", "cssText"),
        )],
    ),
    (
        CLASS,
        &[
            Property(
                "cssText",
                |vm, style, _| {
                    let text = if is_computed(vm, style) { String::new() } else { join(&read(vm, style)?) };
                    Ok(vm.string(text))
                },
                |vm, style, call| {
                    let text = null_to_empty(vm, call.argument(0))?.to_string();
                    vm.assume(ASSUMPTION);
                    require_writable(vm, style)?;
                    attributes::set(vm, element_of(vm, style), "style", join(&parse(&text)))
                },
            ),
            Getter("length", |vm, style, _| Ok(read(vm, style)?.len().into())),
            Method("item", 1, |vm, style, call| {
                let index = vm.to_uint32(call.argument(0))? as usize;
                let name = read(vm, style)?.into_iter().nth(index).map(|it| it.name);
                Ok(vm.string(name.unwrap_or_default()))
            }),
            Method("getPropertyValue", 1, |vm, style, call| find(vm, style, call).map(|it| vm.string(it.value))),
            Method("getPropertyPriority", 1, |vm, style, call| {
                find(vm, style, call).map(|it| vm.string(if it.is_important { "important" } else { "" }))
            }),
            Action("setProperty", 2, |vm, style, call| {
                let (name, value) = (text(vm, call, 0)?, null_to_empty(vm, call.argument(1))?.to_string());
                match nullable_text(vm, call, 2)?.to_string().to_ascii_lowercase().as_str() {
                    priority @ ("" | "important") => set(vm, style, &name, &value, !priority.is_empty()),
                    _ => Ok(()),
                }
            }),
            Method("removeProperty", 1, |vm, style, call| {
                let name = fold_case(&text(vm, call, 0)?);
                let old = read(vm, style)?.into_iter().find(|it| it.name == name).unwrap_or_default();
                set(vm, style, &old.name, "", false).map(|()| vm.string(old.value))
            }),
        ],
    ),
];

const HOOKS: Legacy = Legacy {
    get: |vm, style, key| {
        let text = match (key, property(vm, key)) {
            (Key::Index(index), _) => read(vm, style)?.into_iter().nth(index as usize).map(|it| it.name),
            (_, name) => name.map(|name| named(vm, style, &name)).transpose()?.map(|it| it.value),
        };
        Ok(text.map(|text| vm.string(text)))
    },
    keys: |vm, style| Ok((0..read(vm, style)?.len() as u32).map(Key::Index).collect()),
    set: |vm, style, key, value| {
        let Some((name, value)) = property(vm, key).zip(value) else { return Ok(None) };
        assign(vm, style, &name, value).map(|()| Some(true))
    },
    overrides: false,
    enumerates_names: true,
};

pub(super) fn install(vm: &mut Vm) {
    vm.define_legacy(CLASS, &HOOKS);
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Declaration {
    pub name: String,
    pub value: String,
    pub is_important: bool,
}

/// The CSS property that a key such as `fontSize` stands for.
fn property(vm: &Vm, key: Key) -> Option<String> {
    let name = match hyphenate(&vm.key_text(key)) {
        name if name == "css-float" => "float".into(),
        name if name.starts_with("webkit-") => format!("-{name}"),
        name => name,
    };
    PROPERTIES.contains(name.as_str()).then_some(name)
}

fn fold_case(name: &str) -> String {
    if name.starts_with("--") { name.into() } else { name.to_ascii_lowercase() }
}

/// `None` if a browser would certainly ignore it.
fn declaration(name: &str, value: &str, is_important: bool) -> Option<Declaration> {
    let (name, mut value) = (fold_case(name), value.trim());
    let is_length =
        LENGTHS.split(' ').any(|it| it == name) || name.starts_with("margin-") || name.starts_with("padding-");
    match value.parse::<f64>() {
        Ok(0.0) if is_length => value = "0px",
        Ok(_) if is_length => return None,
        _ => {}
    }
    let sides = matches!(name.as_str(), "margin" | "padding").then_some(value).filter(|it| !it.contains('('));
    let sides =
        sides.map(|it| it.split(' ').map(|it| if it == "0" { "0px" } else { it }).collect::<Vec<_>>().join(" "));
    let value = sides.as_deref().unwrap_or(value);
    let colour = as_rgb(value).filter(|_| name.ends_with("color") || name == "background");
    let value = colour.as_deref().filter(|_| !name.starts_with("--")).unwrap_or(value);
    let is_known = name.starts_with("--") || (PROPERTIES.contains(name.as_str()) && value != "undefined");
    (is_known && !value.is_empty()).then(|| Declaration { name, value: value.into(), is_important })
}

/// An opaque colour in numbers, as a browser spells it.
pub(super) fn as_rgb(value: &str) -> Option<String> {
    let channels: Vec<u8> = match value.strip_prefix('#').filter(|it| it.bytes().all(|it| it.is_ascii_hexdigit())) {
        Some(hex) if hex.len() == 3 => {
            hex.chars().map(|it| Some(17 * it.to_digit(16)? as u8)).collect::<Option<_>>()?
        }
        Some(hex) if hex.len() == 6 => u32::from_str_radix(hex, 16).ok()?.to_be_bytes()[1..].into(),
        _ => {
            let numbers = value.strip_prefix("rgb(")?.strip_suffix(')')?.split([',', ' ']).filter(|it| !it.is_empty());
            numbers.map(|it| it.parse().ok()).collect::<Option<_>>()?
        }
    };
    let [red, green, blue] = channels[..] else { return None };
    Some(format!("rgb({red}, {green}, {blue})"))
}

/// The pieces of the text between its semicolons, except those in strings and brackets.
fn statements(text: &str) -> Vec<&str> {
    let (mut parser, mut pieces) = (Parser::new(text), Vec::new());
    while !parser.is_exhausted() {
        let piece = parser.parse_until_after(Delimiter::Semicolon, |parser| {
            let start = parser.position();
            while parser.next().is_ok() {}
            Ok::<_, ParseError<()>>(parser.slice_from(start))
        });
        pieces.extend(piece);
    }
    pieces
}

pub(super) fn parse(text: &str) -> Vec<Declaration> {
    let mut list: Vec<Declaration> = Vec::new();
    for (name, value) in statements(text).into_iter().filter_map(|piece| piece.split_once(':')) {
        let marked = value.rsplit_once('!').filter(|(_, mark)| mark.trim().eq_ignore_ascii_case("important"));
        if let Some(new) = declaration(name.trim(), marked.map_or(value, |(value, _)| value), marked.is_some()) {
            list.retain(|old| old.name != new.name);
            list.push(new);
        }
    }
    list
}

fn join(list: &[Declaration]) -> String {
    let show =
        |it: &Declaration| format!("{}: {}{};", it.name, it.value, if it.is_important { " !important" } else { "" });
    list.iter().map(show).collect::<Vec<_>>().join(" ")
}

pub(super) fn declarations(vm: &Vm, element: Ref) -> Vec<Declaration> {
    attributes::get(vm, element, "style").map(|text| parse(&text)).unwrap_or_default()
}

/// A computed style is a record of the same class, with a second slot.
pub(super) fn new_computed(vm: &mut Vm, element: Ref) -> Ref {
    new_legacy(vm, CLASS, CLASS, &[element.into(), true.into()])
}

fn is_computed(vm: &Vm, style: Ref) -> bool {
    vm.slots(style).len() > 1
}

fn require_writable(vm: &mut Vm, style: Ref) -> JsResult<()> {
    if is_computed(vm, style) {
        return Err(dom_exception(
            vm,
            "NoModificationAllowedError",
            "These styles are computed, and therefore read-only.",
        ));
    }
    Ok(())
}

fn read(vm: &mut Vm, style: Ref) -> JsResult<Vec<Declaration>> {
    if is_computed(vm, style) {
        return Err(vm.unsupported("listing the properties of a computed style"));
    }
    vm.assume(ASSUMPTION);
    Ok(declarations(vm, element_of(vm, style)))
}

pub(super) fn is_property(name: &str) -> bool {
    name.starts_with("--") || PROPERTIES.contains(name)
}

/// Whether `whole` is a shorthand that sets the property.
pub(super) fn is_part_of(name: &str, whole: &str) -> bool {
    const SHORTHANDS: &str = "animation background border container flex font grid list margin mask outline overflow padding \
        transition";
    const NO_PARTS: &str = "radius collapse spacing direction wrap flow offset anchor mode";
    /// The shorthands that the names of their parts do not start with.
    const OTHERS: [(&str, &str); 7] = [
        ("inset", "top right bottom left"),
        ("gap", "row-gap column-gap"),
        ("flex-flow", "flex-direction flex-wrap"),
        ("font", "line-height"),
        ("place-items", "align-items justify-items"),
        ("place-content", "align-content justify-content"),
        ("text-decoration", "text-decoration-line text-decoration-color text-decoration-style"),
    ];
    let is_among = |list: &str, word| list.split(' ').any(|it| it == word);
    match name.strip_prefix(whole) {
        Some(rest) if rest.starts_with('-') && is_among(SHORTHANDS, whole.split('-').next().unwrap_or(whole)) => {
            !NO_PARTS.split(' ').any(|it| name.ends_with(it))
        }
        Some("") => false,
        // Such as `border-color`, which has one for each side.
        _ if let Some(aspect @ ("-color" | "-style" | "-width" | "-radius")) = whole.strip_prefix("border") => {
            name.starts_with("border-") && name.ends_with(aspect)
        }
        _ => {
            (whole == "all" && !name.starts_with("--")) || OTHERS.iter().any(|it| it.0 == whole && is_among(it.1, name))
        }
    }
}

/// A shorthand is not split, so few of its parts can be read.
fn named(vm: &mut Vm, style: Ref, name: &str) -> JsResult<Declaration> {
    if is_computed(vm, style) {
        let value = super::computed::value(vm, element_of(vm, style), name)?;
        return Ok(Declaration { value, ..Declaration::default() });
    }
    match read(vm, style)?.into_iter().rfind(|it| it.name == name || is_part_of(name, &it.name)) {
        Some(whole) if whole.name != name => match super::boxes::side_of(&whole.name, &whole.value, name) {
            Some(value) => Ok(Declaration { name: name.into(), value, ..whole }),
            None => {
                Err(vm.unsupported(format!("reading `{name}` from a style that has the shorthand `{}`", whole.name)))
            }
        },
        found => Ok(found.unwrap_or_default()),
    }
}

fn find(vm: &mut Vm, style: Ref, call: &Call) -> JsResult<Declaration> {
    text(vm, call, 0).and_then(|name| named(vm, style, &fold_case(&name)))
}

/// `style[name] = value`. What an animation writes and never reads leaves the attribute vague.
fn assign(vm: &mut Vm, style: Ref, name: &str, value: Value) -> JsResult<()> {
    let element = element_of(vm, style);
    let value = if value == Value::Null { vm.string("") } else { vm.to_stored_string(value)? };
    let write = |vm: &mut Vm| vm.to_text(value).and_then(|text| set(vm, style, name, &text, false).map(|()| text));
    // Whether the attribute changes depends on the value, and an observer can tell.
    if mutation::may_observe(vm, element) {
        return write(vm).map(drop);
    }
    let (written, origin) = vm.hushed(write);
    let attribute =
        attributes::find_in(vm, element, "", "style").filter(|_| written.as_ref().is_ok_and(|it| !it.is_empty()));
    match (attribute, origin) {
        (Some(attribute), Some(origin)) => {
            let (text, _) = vm.hushed(|vm| node::data(vm, attribute));
            let text = vm.vague_string(text, origin);
            vm.set_slot(attribute, node::DATA, text);
        }
        (None, Some(origin)) => vm.drift().notice(origin),
        (_, None) => {}
    }
    written.map(drop)
}

/// The attribute is written only if the style changes, which an observer can tell.
fn set(vm: &mut Vm, style: Ref, name: &str, value: &str, is_important: bool) -> JsResult<()> {
    let element = element_of(vm, style);
    require_writable(vm, style)?;
    let old = read(vm, style)?;
    let mut list = old.clone();
    vm.spend(4 * list.len() as u64)?;
    let is_one_value = statements(value) == [value] && !value.trim_end().ends_with("!important");
    let new = declaration(name, value, is_important).filter(|_| is_one_value);
    if new.is_some() || value.is_empty() {
        list.retain(|it| !is_part_of(&it.name, name));
    }
    match (new, list.iter().position(|it| it.name == fold_case(name))) {
        (Some(new), Some(place)) => list[place] = new,
        (Some(new), None) => list.push(new),
        (None, Some(place)) if value.is_empty() => drop(list.remove(place)),
        (None, _) => {}
    }
    if list == old { Ok(()) } else { attributes::set(vm, element, "style", join(&list)) }
}
