//! Whether a property can go smoothly from one value to another, as far as that is known without a layout.
//!
//! <https://drafts.csswg.org/web-animations-1/#animating-properties>

use std::collections::BTreeMap;

use self::Kind::*;
use super::syntax::{dimension, is_among, list, pixels, respelt, words};
use crate::dom::longhands;

/// Each value that a property may have. There are several where the screen or an untracked state decides.
pub(super) type Values = Vec<String>;

pub(super) type Table = BTreeMap<String, Values>;

/// What starts a value that is not worked out. The rest only tells whether it has changed.
pub(super) const UNKNOWN: char = '?';
/// The value that a browser's own sheet gives.
pub(super) const BROWSERS_OWN: &str = "?browser";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Length,
    Colour,
    Transform,
    Shadow,
    Filter,
    Shape,
    Visibility,
    Discrete,
}

/// Names, their initial value, and how they change. A number counts as a length without a unit.
const PROPERTIES: &[(&str, &str, Kind)] = &[
    ("opacity fill-opacity stroke-opacity flex-shrink", "1", Length),
    ("stroke-width", "1px", Length),
    ("font-weight", "400", Length),
    ("font-size", "16px", Length),
    ("width height min-width min-height top right bottom left flex-basis z-index background-size", "auto", Length),
    ("max-width max-height perspective", "none", Length),
    ("row-gap column-gap line-height", "normal", Length),
    (
        "margin-top margin-right margin-bottom margin-left padding-top padding-right padding-bottom padding-left \
        border-top-left-radius border-top-right-radius border-bottom-right-radius border-bottom-left-radius \
        outline-offset flex-grow order letter-spacing word-spacing text-indent stroke-dashoffset",
        "0",
        Length,
    ),
    ("border-top-width border-right-width border-bottom-width border-left-width outline-width", "medium", Length),
    ("background-position-x background-position-y", "0%", Length),
    ("color fill", "black", Colour),
    ("stroke", "none", Colour),
    ("background-color", "transparent", Colour),
    (
        "border-top-color border-right-color border-bottom-color border-left-color outline-color text-decoration-color",
        "currentcolor",
        Colour,
    ),
    ("transform translate rotate scale", "none", Transform),
    ("box-shadow text-shadow", "none", Shadow),
    ("filter backdrop-filter", "none", Filter),
    ("clip-path", "none", Shape),
    ("visibility", "visible", Visibility),
    (
        "content font-family cursor grid-area grid-row grid-column will-change quotes list-style counter-reset",
        "",
        Discrete,
    ),
];

pub(super) const INHERITED: &str = "color visibility font-size font-weight line-height letter-spacing word-spacing \
    text-indent text-shadow fill fill-opacity stroke stroke-opacity stroke-width stroke-dashoffset stroke-dasharray \
    caret-color accent-color interpolate-size";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    None,
    Smooth,
    /// It jumps, and so is in transition only under `allow-discrete`.
    Discrete,
    /// Any of those.
    Unknown,
}

fn entry(name: &str) -> Option<&'static (&'static str, &'static str, Kind)> {
    PROPERTIES.iter().find(|(names, ..)| names.contains(name) && is_among(names, name))
}

/// It is empty if that is not known.
pub(super) fn initial(name: &str) -> &'static str {
    entry(name).map_or("", |it| it.1)
}

pub(super) fn is_colour(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let is_function =
        |(name, _)| is_among("rgb rgba hsl hsla hwb lab lch oklab oklch color color-mix light-dark", name);
    word.starts_with('#')
        || word == "currentcolor"
        || word.split_once('(').is_some_and(is_function)
        || rgba(&word).is_some()
}

/// Each from 0 to 255. The value has been [`respelt`].
fn rgba(value: &str) -> Option<[u8; 4]> {
    if let Some(hex) = value.strip_prefix('#') {
        let (red, green, blue, alpha) = cssparser::color::parse_hash_color(hex.as_bytes()).ok()?;
        return Some([red, green, blue, (alpha * 255.0).round() as u8]);
    }
    let spelt = if value.contains('(') { value.into() } else { respelt(&longhands::colour(value)?) };
    let inside = spelt.strip_prefix("rgb(").or(spelt.strip_prefix("rgba("))?.strip_suffix(')')?;
    let mut channels = [255; 4];
    for (index, word) in words(inside).into_iter().enumerate() {
        let (number, unit) = dimension(word)?;
        let scale = if unit == "%" { 2.55 } else { [1.0, 255.0][usize::from(index == 3)] };
        *channels.get_mut(index)? = (number * scale).round() as u8;
    }
    Some(channels)
}

fn is_keyword(value: &str) -> bool {
    value.chars().all(|it| it.is_ascii_alphabetic() || it == '-' || it == ' ')
}

fn smooth_if(differs: bool) -> Change {
    if differs { Change::Smooth } else { Change::None }
}

pub(super) fn change(name: &str, from: &str, to: &str) -> Change {
    let (from, to, kind) = (&respelt(from), &respelt(to), entry(name).map(|it| it.2));
    let other_than = |value| [(from, to), (to, from)].into_iter().find(|it| it.0 == value).map(|it| it.1.as_str());
    match kind {
        _ if from == to => Change::None,
        Some(Discrete) => Change::Discrete,
        Some(Colour | Length) if other_than(BROWSERS_OWN).is_some_and(|it| is_no_default(name, it)) => Change::Smooth,
        _ if from.starts_with(UNKNOWN) || to.starts_with(UNKNOWN) => Change::Unknown,
        Some(Length) => of_lengths(name, from, to),
        Some(Colour) => of_colours(from, to),
        Some(Transform) => smooth_if(plain_transform(name, from) != plain_transform(name, to)),
        Some(Shape) => match (from.split_once('('), to.split_once('(')) {
            (Some((one, _)), Some((other, _))) if one == other && is_among("inset circle ellipse", one) => {
                Change::Smooth
            }
            (Some(_), Some(_)) if !have_one_shape(from, to) => Change::Unknown,
            (Some(_), Some(_)) => Change::Smooth,
            _ => Change::Discrete,
        },
        Some(Visibility) if other_than("visible").is_some() => Change::Smooth,
        Some(Shadow | Filter) if other_than("none").is_some_and(|it| !it.contains("url(")) => Change::Smooth,
        Some(Shadow) if !from.contains("inset") && !to.contains("inset") => Change::Smooth,
        Some(Filter) => {
            let functions = |value| words(value).into_iter().map(|it| it.split('(').next());
            let are_alike = functions(from).zip(functions(to)).all(|(one, other)| one == other && one != Some("url"));
            if are_alike { Change::Smooth } else { Change::Discrete }
        }
        Some(Visibility) => Change::Discrete,
        None if is_colour(from) && is_colour(to) => of_colours(from, to),
        None if [from, to].iter().all(|it| is_keyword(it) && !is_colour(it)) => Change::Discrete,
        None if name == "background-image" && !(from.contains("url(") && to.contains("url(")) => Change::Discrete,
        None if !name.starts_with("--") && have_one_shape(from, to) => Change::Smooth,
        _ => Change::Unknown,
    }
}

/// One spelling for the units of an angle or a factor, and for a second argument that says nothing new.
fn plain_transform(name: &str, value: &str) -> Vec<(String, Vec<String>)> {
    let whole = format!("{name}({value})");
    let calls = words(if name == "transform" { value } else { &whole }).into_iter();
    let plain = |call: &str| {
        let (function, inside) = call.split_once('(').unwrap_or((call, ""));
        let arguments = words(inside.strip_suffix(')').unwrap_or(inside)).into_iter().map(|it| match dimension(it) {
            Some((number, "turn")) => format!("{}deg", number * 360.0),
            Some((number, "%")) if function.starts_with("scale") => (number / 100.0).to_string(),
            _ => it.to_owned(),
        });
        let mut arguments: Vec<String> = arguments.collect();
        if matches!((function, &arguments[..]), ("scale", [x, y]) if x == y)
            || matches!((function, &arguments[..]), ("translate", [_, y]) if y == "0")
        {
            arguments.pop();
        }
        (function.to_owned(), arguments)
    };
    calls.map(plain).collect()
}

/// Whether a browser's own sheet surely gives no element this value.
fn is_no_default(name: &str, value: &str) -> bool {
    let family = name.split('-').next().unwrap_or(name);
    match (rgba(value), family) {
        (Some([0, 0, 238, _] | [255, 255, 0, _]), _) => false,
        (Some([red, green, blue, _]), _) if red.abs_diff(green).max(green.abs_diff(blue)) > 16 => true,
        (Some([red, _, _, alpha]), "color") => alpha == 255 && red > 0,
        (Some([red, _, _, alpha]), "background") => alpha == 255 && ![233, 239, 240, 255].contains(&red),
        (None, "padding" | "border") => pixels(value).is_some_and(|it| it > 6.0 && ![12.0, 16.0, 40.0].contains(&it)),
        _ => false,
    }
}

/// Whether only their numbers differ.
fn have_one_shape(one: &str, other: &str) -> bool {
    let shape = |value: &str| {
        let pieces = value.split([' ', '(', ')']).map(|piece| if dimension(piece).is_some() { "0" } else { piece });
        pieces.collect::<Vec<_>>().join(" ")
    };
    !one.contains("url(") && list(one).len() == 1 && shape(one) == shape(other)
}

fn of_colours(from: &str, to: &str) -> Change {
    let function = |value: &str| value.split_once('(').map(|it| it.0.to_owned());
    // Such a colour keeps its notation, and so equals none in `rgb()`.
    let is_wide_gamut = |value| function(value).is_some_and(|it| is_among("lab lch oklab oklch color color-mix", &it));
    match (rgba(from), rgba(to)) {
        (Some(from), Some(to)) => smooth_if(from != to),
        _ if from == "none" || to == "none" => Change::Discrete,
        _ if function(from).is_some() && function(from) == function(to) => Change::Smooth,
        _ if is_wide_gamut(from) != is_wide_gamut(to) => Change::Smooth,
        _ if from == "transparent" || to == "transparent" => Change::Smooth,
        _ => Change::Unknown,
    }
}

fn of_lengths(name: &str, from: &str, to: &str) -> Change {
    let [from, to] = [from, to].map(|value| match (name, value) {
        ("font-weight", "normal") => "400",
        ("font-weight", "bold") => "700",
        ("letter-spacing" | "word-spacing", "normal") => "0",
        _ => value,
    });
    let is_size = |value: &str| name.starts_with("font") && is_keyword(value);
    let (Some(one), Some(other)) = (dimension(from), dimension(to)) else {
        return match () {
            _ if is_size(from) || is_size(to) => Change::Unknown,
            _ if is_keyword(from) || is_keyword(to) => Change::Discrete,
            // Only a layout resolves a percentage, so no other value can equal one.
            _ if from.contains('%') || to.contains('%') => Change::Smooth,
            _ if have_one_shape(from, to) || from == "0" || to == "0" => Change::Smooth,
            _ => Change::Unknown,
        };
    };
    let is_size = name.ends_with("width") || name.ends_with("height") || name.starts_with("padding");
    if is_size && one.0.min(other.0) < 0.0 {
        // It is invalid, and what it would have overruled counts.
        return Change::Unknown;
    } else if name.ends_with("opacity") {
        let [from, to] = [one, other].map(|(it, unit)| if unit == "%" { it / 100.0 } else { it }.clamp(0.0, 1.0));
        return smooth_if(from != to);
    }
    // The least and the most pixels that it may come to.
    let span = |value, (number, unit): (f64, &str)| match (pixels(value), unit) {
        (Some(it), _) => (it, it),
        (_, "em" | "rem") => (number * 6.0, number * 64.0),
        (_, "%") if name == "font-size" => (number * 0.06, number * 0.64),
        _ => (number, number * 50.0),
    };
    match (span(from, one), span(to, other)) {
        _ if one.1 == other.1 => smooth_if(one.0 != other.0),
        _ if name == "line-height" && (one.1.is_empty() || other.1.is_empty()) => Change::Discrete,
        _ if name != "font-size" && (one.1 == "%" || other.1 == "%") => Change::Smooth,
        (from, to) if from.0 == from.1 && to.0 == to.1 => smooth_if(from != to),
        (from, to) if from.0.max(from.1) < to.0.min(to.1) || to.0.max(to.1) < from.0.min(from.1) => Change::Smooth,
        _ => Change::Unknown,
    }
}
