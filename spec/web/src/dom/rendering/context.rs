//! What an element's values depend on besides their text. A change of it starts a transition as a new value does.

use std::rc::Rc;

use loopcheck_script::{Ref, Vm};

use super::syntax::{digest, is_among};
use super::values::{self, BROWSERS_OWN, Change, Table, Values};
use crate::dom::matching::{Pointer, is_editable};
use crate::dom::node::*;
use crate::dom::slots::flat_contains;
use crate::dom::{attributes, focus, forms};

const CONTROLS: &str = "button input select textarea optgroup option";
const BORDERS: [&str; 4] = ["border-top-color", "border-right-color", "border-bottom-color", "border-left-color"];
const OF_THE_WINDOW: &str = "vw vh vi vb vmin vmax";

/// The part that children inherit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Inherited {
    /// `None` above the root element.
    root_font: Option<Rc<[String]>>,
    /// Digests of the declarations that decide the size of its font, and of its parent's.
    font: u64,
    parents_font: u64,
    scheme: u64,
    /// Its text may not run from left to right.
    has_other_writing_mode: bool,
    /// The states of the links and controls around it.
    colour: u64,
}

/// A part is blank if no value depends on it, so that its changes make no new states.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Context {
    root_font: Values,
    scheme: u64,
    resizes: u32,
    attributes: u64,
    /// It has logical properties, and they may not be those of the sides that they usually are.
    pub has_other_writing_mode: bool,
    /// Properties that the browser works out from something else, each with a digest of that.
    derived: Vec<(&'static str, u64)>,
}

/// An element or a pseudo-element of it, with the values that it has come to.
pub(super) struct Styled<'a> {
    pub element: Ref,
    pub is_pseudo: bool,
    pub values: &'a Table,
    pub has_logical: bool,
}

fn units(value: &str) -> impl Iterator<Item = &str> {
    let words = value.split([' ', '(', ')', ',', '/', '*']);
    words.filter_map(|word| Some(word.rsplit_once(|it: char| it.is_ascii_digit())?.1))
}

pub(super) fn follows_font(value: &str) -> bool {
    units(value).any(|unit| is_among("em ex ch cap ic lh", unit))
}

fn follows_root_font(value: &str) -> bool {
    units(value).any(|unit| is_among("rem rex rch rcap ric rlh", unit))
}

fn follows_parents_font(values: &Table) -> bool {
    let is_relative =
        |it: &str| follows_font(it) || it.contains('%') || it == BROWSERS_OWN || is_among("smaller larger", it);
    values.get("font-size").is_none_or(|all| all.iter().any(|it| is_relative(it)))
}

fn follows_window(value: &str) -> bool {
    let is_relative =
        |unit: &str| unit.starts_with("cq") || is_among(OF_THE_WINDOW, unit.trim_start_matches(['s', 'l', 'd']));
    value.contains("env(") || units(value).any(is_relative)
}

fn follows_scheme(value: &str) -> bool {
    let is_of_system =
        |word: &str| ["canvas", "button", "field", "link", "graytext"].iter().any(|it| word.starts_with(it));
    value.contains("light-dark(") || value.to_ascii_lowercase().split(' ').any(is_of_system)
}

impl Inherited {
    pub fn to(&self, vm: &Vm, styled: &Styled, pointer: Pointer) -> Self {
        let (element, values) = (styled.element, styled.values);
        let differs = |name, usual: &str| values.get(name).is_some_and(|all: &Values| all.iter().any(|it| it != usual));
        let has_other_writing_mode = attributes::get(vm, element, "dir")
            .is_some_and(|it| !it.eq_ignore_ascii_case("ltr"))
            || differs("direction", "ltr")
            || differs("writing-mode", "horizontal-tb");
        let size = || values.get("font-size").cloned().unwrap_or_else(|| vec![values::initial("font-size").into()]);
        let is_link = is_any(vm, element, "a area") && attributes::has(vm, element, "href");
        let link = is_link.then(|| pointer.is_down && is_under(vm, element, pointer));
        let state = (link, is_any(vm, element, CONTROLS).then(|| look_of_control(vm, element, pointer)));
        let root_font = self.root_font.clone().unwrap_or_else(|| size().into());
        let font = match values.get("font-size") {
            None => self.font,
            Some(all) => {
                let root = all.iter().any(|it| follows_root_font(it)).then_some(&root_font);
                digest((all, root, follows_parents_font(values).then_some(self.font)))
            }
        };
        Inherited {
            root_font: Some(root_font),
            font,
            parents_font: self.font,
            scheme: values.get("color-scheme").map_or(self.scheme, digest),
            has_other_writing_mode: self.has_other_writing_mode || has_other_writing_mode,
            colour: if state == (None, None) { self.colour } else { digest((state, self.colour)) },
        }
    }
}

fn is_under(vm: &Vm, element: Ref, pointer: Pointer) -> bool {
    pointer.over.is_some_and(|it| flat_contains(vm, element, it))
}

/// A click gives no ring, except to what takes typing.
fn may_show_focus(vm: &Vm, element: Ref, pointer: Pointer) -> bool {
    let takes_typing = || is(vm, element, "select") || is_editable(vm, element);
    focus::has_focus(vm, element) && (!is_under(vm, element, pointer) || takes_typing())
}

/// Firefox colours a button that is under the pointer.
fn look_of_control(vm: &Vm, element: Ref, pointer: Pointer) -> u64 {
    let kind = attributes::get(vm, element, "type").filter(|it| is_among("button submit reset", it));
    let is_button = is_any(vm, element, "button select") || kind.is_some();
    let touch = (is_button && is_under(vm, element, pointer)).then_some(pointer.is_down);
    digest((forms::is_disabled(vm, element), is_button, touch))
}

impl Context {
    pub fn of(vm: &Vm, styled: &Styled, inherited: &Inherited, (pointer, resizes): (Pointer, u32)) -> Self {
        let (element, values) = (styled.element, styled.values);
        let uses = |test: fn(&str) -> bool| values.values().flatten().any(|it| test(it));
        let has_attr = values.iter().any(|(name, all)| name != "content" && all.iter().any(|it| it.contains("attr(")));

        let mut own = Vec::from_iter(
            (inherited.colour | inherited.scheme != 0).then(|| ("color", digest((inherited.colour, inherited.scheme)))),
        );
        if !styled.is_pseudo {
            if is_any(vm, element, CONTROLS) {
                let look = digest((look_of_control(vm, element, pointer), inherited.scheme));
                own.extend(BORDERS.into_iter().chain(["background-color"]).map(|name| (name, look)));
                own.extend((is(vm, element, "select") && forms::is_disabled(vm, element)).then_some(("opacity", 1)));
            }
            if may_show_focus(vm, element, pointer) {
                own.extend([("outline-width", 1), ("outline-color", 1)]);
                own.extend(is_any(vm, element, "a input").then_some(("outline-offset", 1)));
            }
            if inherited.scheme != 0 && (is(vm, element, "dialog") || attributes::has(vm, element, "popover")) {
                own.push(("background-color", inherited.scheme));
            }
            let sizes = ["width", "height"].into_iter().filter(|_| is_html(vm, element) && !is(vm, element, "canvas"));
            own.extend(sizes.filter_map(|name| Some((name, digest(attributes::get(vm, element, name)?)))));
        }
        own.retain(|(name, _)| is_left_to_browser(values, name));
        if inherited.parents_font != 0 && follows_parents_font(values) {
            own.push(("font-size", inherited.parents_font));
        }
        Context {
            root_font: inherited.root_font.as_deref().filter(|_| uses(follows_root_font)).unwrap_or_default().to_vec(),
            scheme: if uses(follows_scheme) { inherited.scheme } else { 0 },
            resizes: if uses(follows_window) { resizes } else { 0 },
            attributes: if has_attr { digest(attributes::names_and_values(vm, element)) } else { 0 },
            has_other_writing_mode: inherited.has_other_writing_mode && styled.has_logical,
            derived: own,
        }
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.derived.iter().map(|&(name, _)| name.into())
    }

    /// How a property changes that has the same text in this context and in a later one.
    pub fn change(&self, later: &Context, name: &str, text: &Values) -> Change {
        let uses = |test: fn(&str) -> bool| text.iter().any(|it| test(it));
        let state = |context: &Context| context.derived.iter().find(|it| it.0 == name).map(|it| it.1);
        let is_unknown = state(self) != state(later)
            || self.scheme != later.scheme && uses(follows_scheme)
            || self.resizes != later.resizes && uses(follows_window)
            || self.attributes != later.attributes && uses(|it| it.contains("attr("));
        match (&self.root_font[..], &later.root_font[..], &text[..]) {
            _ if is_unknown => Change::Unknown,
            (old, new, _) if old == new || !uses(follows_root_font) => Change::None,
            ([old], [new], [only]) if !only.contains('(') => values::change("font-size", old, new),
            _ => Change::Unknown,
        }
    }
}

fn is_left_to_browser(values: &Table, name: &str) -> bool {
    values.get(name).is_none_or(|all| all.iter().any(|it| it == BROWSERS_OWN))
}
