//! The boxes of a page, as far as its styles tell. Nothing is laid out.

use std::collections::HashMap;

use loopcheck_script::{JsResult, Ref, Vm};

use super::inputs;
use super::styles::{Style, Styles};
use super::syntax::{digest, is_among};
use super::{changes, images};
use crate::dom::attributes;
use crate::dom::cascade::Sheets;
use crate::dom::node::*;
use crate::dom::slots::flat_ancestors;

/// Their size comes from outside the page, or from the browser.
pub(super) const REPLACED: &str =
    "img video audio canvas iframe object embed input select textarea button meter progress";
/// The first words of the properties that take room.
pub(super) const SIZING: &str =
    "width height min max margin padding border font line gap row column flex grid aspect zoom";

pub(super) struct Layout {
    pub styles: Styles,
    pub places: HashMap<Ref, usize>,
    pub has_unread: bool,
    pub resizes: u32,
    arrivals: u8,
}

pub(super) fn own_text(vm: &Vm, element: Ref) -> String {
    child_text(vm, element).to_string().split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

impl Layout {
    pub fn of_page(vm: &mut Vm) -> JsResult<Self> {
        let (styles, sheets) = (changes::current(vm)?, Sheets::of_page(vm));
        let own = styles.iter().enumerate().filter(|(_, (owner, _))| owner.pseudo.is_empty());
        let places: HashMap<Ref, usize> = own.map(|(place, (owner, _))| (owner.element, place)).collect();
        let has_unread = places.keys().any(|&it| sheets.lack_rules(vm, it));
        Ok(Layout { styles, places, has_unread, resizes: changes::screen(vm).resizes, arrivals: images::arrivals(vm) })
    }

    pub fn unsized_images(&self, vm: &Vm) -> Vec<Ref> {
        let own = self.styles.iter().filter(|(owner, _)| owner.pseudo.is_empty());
        own.filter(|(owner, style)| images::is_unsized(vm, owner.element, style)).map(|(it, _)| it.element).collect()
    }

    /// It changes when the element is an image that may have got its size.
    pub fn arrival(&self, vm: &Vm, element: Ref, style: &Style) -> Option<u8> {
        images::is_unsized(vm, element, style).then_some(self.arrivals)
    }

    pub fn keeps_white_space(&self, vm: &Vm, element: Ref) -> bool {
        let keeps = |style: &Style| {
            ["white-space", "white-space-collapse"]
                .iter()
                .any(|name| style.may_have(name, |it| it.starts_with("pre") || it == "break-spaces"))
        };
        flat_ancestors(vm, element).any(|it| is_any(vm, it, "pre textarea") || self.style(it).is_some_and(keeps))
    }

    pub fn style(&self, element: Ref) -> Option<&Style> {
        self.places.get(&element).map(|&place| &*self.styles[place].1)
    }

    pub fn display(&self, vm: &Vm, element: Ref) -> Vec<String> {
        self.style(element).map_or_else(Vec::new, |style| style.get(vm, element.into(), "display"))
    }

    pub fn has_box(&self, vm: &Vm, element: Ref) -> bool {
        self.style(element).is_some() && self.display(vm, element) != ["contents"]
    }

    /// What a sheet that was not read may go by.
    pub fn markup(&self, vm: &Vm) -> Option<u64> {
        let elements = self.styles.iter().map(|(owner, _)| attributes::names_and_values(vm, owner.element));
        self.has_unread.then(|| digest(Vec::from_iter(elements)))
    }

    pub fn is_plain_block(&self, vm: &Vm, element: Ref) -> bool {
        let is_out_of_flow = |style: &Style| {
            style.may_have("position", |it| is_among("absolute fixed", it))
                || style.may_have("float", |it| it != "none")
        };
        let fits_content = |style: &Style| {
            style.values.contains_key("writing-mode")
                || ["width", "min-width", "max-width"]
                    .iter()
                    .any(|name| style.may_have(name, |it| it.contains("content")))
        };
        self.display(vm, element).iter().all(|it| is_among("block list-item flow-root", it))
            && !is_any(vm, element, REPLACED)
            && !is(vm, element, "dialog")
            && !self.style(element).is_some_and(|it| is_out_of_flow(it) || fits_content(it))
    }

    pub fn text(&self, vm: &Vm, element: Ref) -> u64 {
        let is_inline = |it| {
            self.style(it).map(|_| self.display(vm, it).iter().any(|it| it.starts_with("inline") || it == "contents"))
        };
        inputs::of_text(vm, element, self.keeps_white_space(vm, element), is_inline)
    }
}
