//! The most height that an element's own text and the browser's own margins can take, in the smallest window.

use loopcheck_script::{Ref, Vm};

use super::styles::Style;
use super::syntax::{dimension, is_among, pixels};
use crate::dom::node::*;

/// ASSUMPTION: the window shows at least so many pixels each way, as the smallest phones do.
pub(super) const WINDOW: f64 = 320.0;
/// What the body's margins and a scroll bar leave of that.
const COLUMN: f64 = WINDOW - 40.0;
const USUAL_SIZE: f64 = 16.0;
/// In ems: `line-height: normal`, and the browser's greatest margin above or below a block.
const LINE: f64 = 1.5;
const MARGIN: f64 = 1.0;
const HAS_MARGINS: &str = "p h1 h2 h3 h4 h5 h6 ul ol menu dl blockquote figure pre hr fieldset dialog";
/// The browser makes these narrower than their parent.
const NARROW: &str = "li dd blockquote figure fieldset dialog td th caption button select";
/// The first words of the properties that may make a column narrower, or its letters wider.
const NARROWING: &str = "width max margin padding border column columns flex grid float position zoom letter word text \
    writing container inline overflow hyphens";

/// A length of text, in pixels, for a font of this `size`. It is infinite if it is not known.
fn length(value: &str, size: f64) -> f64 {
    match (pixels(value), dimension(value)) {
        (Some(pixels), _) => pixels,
        (_, Some((count, "em" | ""))) => count * size,
        (_, Some((share, "%"))) => share / 100.0 * size,
        _ if value == "normal" => LINE * size,
        _ => f64::INFINITY,
    }
}

/// The most that an `em` and a `rem` are. `path` leads from the element to the root.
pub(super) fn font_sizes(vm: &Vm, path: &[(Ref, &Style)]) -> [f64; 2] {
    let (mut size, mut root_size) = (USUAL_SIZE, None);
    for &(it, style) in path.iter().rev() {
        let declared = style.values.get("font-size").filter(|_| !style.inherited.iter().any(|it| it == "font-size"));
        let of = |value: &String| match dimension(value) {
            Some((count, "rem")) => count * root_size.unwrap_or(USUAL_SIZE),
            _ if value == super::values::BROWSERS_OWN => 2.0 * size,
            _ => length(value, size),
        };
        let by_default = match is_any(vm, it, "h1 h2 h3 big") {
            _ if is(vm, it, "font") => f64::INFINITY,
            is_large => size * if is_large { 2.0 } else { 1.0 },
        };
        size = declared.map_or(by_default, |all| all.iter().map(of).fold(0.0, f64::max));
        root_size.get_or_insert(size);
    }
    [size, root_size.unwrap_or(USUAL_SIZE)]
}

pub(super) fn most_height(vm: &Vm, path: &[(Ref, &Style)], text: &str, breaks: usize) -> f64 {
    let ((element, style), [size, _]) = (path[0], font_sizes(vm, path));
    let line =
        style.values.get("line-height").into_iter().flatten().map(|it| length(it, size)).fold(LINE * size, f64::max);

    let narrows = |(name, all): (&String, &Vec<String>)| {
        let is_vertical = ["top", "bottom", "height", "color", "radius"].iter().any(|it| name.contains(it));
        name == "display" && all.iter().any(|it| !is_among("block inline", it))
            || !is_vertical && is_among(NARROWING, name.split('-').next().unwrap_or(name))
    };
    let is_narrow = path.iter().any(|&(it, style)| is_any(vm, it, NARROW) || style.values.iter().any(narrows));
    let may_break_words = !text.is_ascii()
        || path
            .iter()
            .any(|(_, style)| style.values.keys().any(|it| is_among("word-break word-wrap overflow-wrap hyphens", it)));
    let letters = text.chars().count();
    let pieces =
        if may_break_words { letters } else { text.split([' ', '-', '/', '?']).filter(|it| !it.is_empty()).count() };
    // No letter is wider than an em, and any two lines in a row fill the column, unless a child comes between them.
    let filled = (2.0 * letters as f64 * size / COLUMN).floor()
        + 1.0
        + children(vm, element).filter(|&it| is_element(vm, it)).count() as f64;
    let lines = if is_narrow { pieces as f64 } else { filled.min(pieces as f64) } + breaks as f64;
    let lines = lines.max(f64::from(is_any(vm, element, "li summary details br hr input select button textarea")));

    let margins = if is_any(vm, element, HAS_MARGINS) { 2.0 * MARGIN * size.max(USUAL_SIZE * LINE) } else { 0.0 };
    margins + if lines > 0.0 { lines * line } else { 0.0 }
}
