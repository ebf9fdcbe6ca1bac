//! The inputs of layout: all of one box that it may go by. Whatever is not known to leave every box as it is counts.

use loopcheck_script::{Ref, Vm};

use super::styles::{Owner, Style};
use super::syntax::{digest, is_among, pixels};
use crate::dom::node::*;
use crate::dom::slots::flat_ancestors;
use crate::dom::{attributes, fields};

/// The first words of the properties that leave every box as it is.
const PAINTING: &str = "background opacity visibility cursor outline pointer user transition animation z filter \
    backdrop mix isolation will fill stroke caret accent touch interpolate";
/// These matter only through selectors.
const INERT_ATTRIBUTES: &str = "class id style title role tabindex name for href rel target disabled checked selected \
    readonly required value placeholder draggable inert loading decoding autofocus autocomplete";

fn is_paint(name: &str) -> bool {
    name.ends_with("color") || name.ends_with("radius") || name.ends_with("shadow")
}

pub(super) fn is_of(families: &str, name: &str) -> bool {
    !is_paint(name) && (is_among(families, name) || is_among(families, name.split('-').next().unwrap_or(name)))
}

pub(super) fn is_painting(name: &str) -> bool {
    name.starts_with("--") || is_paint(name) || is_of(PAINTING, name)
}

/// Its place in the tree, its attributes, and those of its properties that `count`.
pub(super) fn of_box(vm: &Vm, Owner { element, pseudo }: Owner, style: &Style, count: impl Fn(&str) -> bool) -> u64 {
    let values = Vec::from_iter(style.values.iter().filter(|(name, _)| !is_painting(name) && count(name)));
    let fits_value = style.values.contains_key("field-sizing");
    let shows_any = fits_value || values.iter().flat_map(|(_, all)| *all).any(|it| it.contains("attr("));
    let has_size = is(vm, element, "img") && has_own_size(vm, element, style);
    let is_inert = |name: &str| {
        is_among(INERT_ATTRIBUTES, name)
            || is_painting(name)
            || has_size && is_among("src srcset sizes", name)
            || ["aria-", "data-"].iter().any(|it| name.starts_with(it))
    };
    let given = attributes::each(vm, element).map(|it| (local_name(vm, it), it));
    let given =
        given.filter(|(name, _)| shows_any || !is_inert(name)).map(|(name, it)| (name, data(vm, it).to_string()));
    let is_label = || {
        attributes::get(vm, element, "type").is_some_and(|it| is_among("button submit reset", &it.to_ascii_lowercase()))
    };
    let value = (is_any(vm, element, "input select textarea") && (fits_value || is_label()))
        .then(|| fields::value(vm, element));
    let depth = flat_ancestors(vm, element).count();
    digest((local_name(vm, element), pseudo, depth, values, Vec::from_iter(given), value))
}

/// Whether an image takes the same room whatever it shows. Firefox puts the text of one without a source in its place.
fn has_own_size(vm: &Vm, image: Ref, style: &Style) -> bool {
    let is_fixed = |size| match style.values.get(size) {
        Some(all) => all.iter().all(|it| pixels(it).is_some()),
        None => attributes::has(vm, image, size),
    };
    is_fixed("width") && is_fixed("height") && (attributes::has(vm, image, "src") || !attributes::has(vm, image, "alt"))
}

/// Nothing inside an `svg` changes a box outside.
pub(super) fn may_bear_on(vm: &Vm, other: Ref, element: Ref) -> bool {
    is_inside_svg(vm, element) || !is_inside_svg(vm, other)
}

fn is_inside_svg(vm: &Vm, element: Ref) -> bool {
    flat_ancestors(vm, element).skip(1).any(|it| is_element(vm, it) && !is_html(vm, it) && local_name(vm, it) == "svg")
}

/// Its own text, in the pieces between its children. `is_inline` gives `None` for an element that is not rendered. Unless white
/// space `is_kept`, a run of it counts as one space, and as none beside the edge of a block.
pub(super) fn of_text(vm: &Vm, element: Ref, is_kept: bool, is_inline: impl Fn(Ref) -> Option<bool>) -> u64 {
    let own = is_inline(element) == Some(true);
    let (mut pieces, mut edges) = (vec![String::new()], vec![own]);
    for child in children(vm, element) {
        match (kind(vm, child), pieces.last_mut()) {
            (Kind::Text, Some(last)) => *last += &data(vm, child).to_string(),
            (Kind::Element, _) if let Some(edge) = is_inline(child) => {
                pieces.push(String::new());
                edges.push(edge);
            }
            _ => {}
        }
    }
    edges.push(own);
    let collapsed = |(text, edges): (&String, &[bool])| {
        let text = if edges[0] { text } else { text.trim_ascii_start() };
        let text = if edges[1] { text } else { text.trim_ascii_end() };
        let mut letters = Vec::from_iter(text.chars().map(|it| if it.is_ascii_whitespace() { ' ' } else { it }));
        letters.dedup_by(|one, other| [*one, *other] == [' '; 2]);
        String::from_iter(letters)
    };
    let pieces = pieces.iter().zip(edges.windows(2)).map(|it| if is_kept { it.0.clone() } else { collapsed(it) });
    digest(Vec::from_iter(pieces.enumerate().filter(|(_, text)| !text.is_empty())))
}
