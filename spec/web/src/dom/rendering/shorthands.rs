//! The longhands that a declaration sets, as far as they can be in transition or say how.

use super::syntax::{dimension, is_among, list, milliseconds, words};
use super::values::{UNKNOWN, is_colour};
use crate::dom::boxes::SIDES;
use crate::dom::style;

pub(super) type Longhands = Vec<(String, String)>;

const CORNERS: [&str; 4] = ["top-left", "top-right", "bottom-right", "bottom-left"];
const LINE_STYLES: &str = "none hidden dotted dashed solid double groove ridge inset outset auto";
const EASINGS: &str = "linear ease ease-in ease-out ease-in-out step-start step-end cubic-bezier steps";
pub(super) const WIDE_KEYWORDS: &str = "initial inherit unset revert revert-layer";

/// The logical names, in a text that runs from left to right.
const LOGICAL: [(&str, &str); 7] = [
    ("inline-start", "left"),
    ("inline-end", "right"),
    ("block-start", "top"),
    ("block-end", "bottom"),
    ("inline-size", "width"),
    ("block-size", "height"),
    ("inset-", ""),
];

/// Each part with its initial value.
const TRANSITION: [(&str, &str); 4] =
    [("property", "all"), ("duration", "0s"), ("delay", "0s"), ("behavior", "normal")];
const ANIMATION: [(&str, &str); 5] =
    [("name", "none"), ("duration", "0s"), ("delay", "0s"), ("iteration-count", "1"), ("play-state", "running")];

pub(super) fn initial_timing(name: &str) -> Option<&'static str> {
    let parts: &[_] = match name.split_once('-')? {
        ("transition", _) => &TRANSITION,
        ("animation", _) => &ANIMATION,
        _ => return None,
    };
    parts.iter().find(|(part, _)| name.split_once('-').is_some_and(|it| it.1 == *part)).map(|it| it.1)
}

/// Whether a name in `transition-property` or in a keyframe stands for this longhand.
pub(super) fn covers(name: &str, longhand: &str) -> bool {
    name == "all" || name == longhand || expand(name, "initial").iter().any(|(part, _)| part == longhand)
}

/// It is empty for a value that is known to be invalid.
pub(super) fn expand(name: &str, value: &str) -> Longhands {
    let name = name.strip_prefix("-webkit-").filter(|it| style::is_property(it)).unwrap_or(name);
    let is_wide = is_among(WIDE_KEYWORDS, value);
    let parts = split(name, if is_wide { "0" } else { value }, is_wide);
    parts.into_iter().map(|(name, part)| (name, if is_wide { value.into() } else { part })).collect()
}

fn named<const N: usize>(names: [&str; N], values: [&str; N], name: impl Fn(&str) -> String) -> Longhands {
    names.into_iter().zip(values).map(|(part, value)| (name(part), value.into())).collect()
}

fn split(name: &str, value: &str, is_wide: bool) -> Longhands {
    let all = words(value);
    let Some(&first) = all.first() else { return Vec::new() };
    let two = [first, all.get(1).unwrap_or(&first)];
    let four = [0, 1, 2, 3].map(|side| *all.get(side).or(all.get(side % 2)).unwrap_or(&first));
    let unknown = format!("{UNKNOWN}{value}");
    match name {
        "transition" | "animation" => timing(name, if is_wide { "none" } else { value }).unwrap_or_default(),
        "transition-duration" | "transition-delay" | "animation-duration" | "animation-delay" => {
            let is_valid = is_wide || list(value).into_iter().all(is_time);
            Vec::from_iter(is_valid.then(|| (name.into(), value.into())))
        }
        "margin" | "padding" => named(SIDES, four, |side| format!("{name}-{side}")),
        "inset" => named(SIDES, four, str::to_owned),
        "border-width" | "border-color" | "border-style" => {
            named(SIDES, four, |side| name.replacen('-', &format!("-{side}-"), 1))
        }
        "border-radius" if value.contains('/') => named(CORNERS, [&unknown; 4], |it| format!("border-{it}-radius")),
        "border-radius" => named(CORNERS, four, |corner| format!("border-{corner}-radius")),
        "border" => SIDES.into_iter().flat_map(|side| line(&format!("border-{side}"), &all)).collect(),
        "border-top" | "border-right" | "border-bottom" | "border-left" | "outline" => line(name, &all),
        "gap" => named(["row-gap", "column-gap"], two, str::to_owned),
        "overflow" => named(["overflow-x", "overflow-y"], two, str::to_owned),
        "flex" => flex(&all),
        "background" => background(value),
        "background-position" => position(value),
        "font" => named(["font-size", "font-weight", "line-height"], [&unknown; 3], str::to_owned),
        "text-decoration" => {
            vec![(
                "text-decoration-color".into(),
                all.iter().find(|it| is_colour(it)).unwrap_or(&"initial").to_string(),
            )]
        }
        _ if name.starts_with("--") => vec![(name.into(), value.into())],
        _ if name.ends_with("-inline") || name.ends_with("-block") => {
            let ends = ["start", "end"].into_iter().zip(if name.starts_with("border") { [value; 2] } else { two });
            ends.flat_map(|(end, value)| split(&format!("{name}-{end}"), value, is_wide)).collect()
        }
        _ => match LOGICAL.iter().fold(name.to_owned(), |name, (logical, physical)| name.replace(logical, physical)) {
            physical if physical != name => split(&physical, value, is_wide),
            _ => vec![(name.into(), value.into())],
        },
    }
}

fn line(name: &str, words: &[&str]) -> Longhands {
    let style = words.iter().copied().find(|it| is_among(LINE_STYLES, it));
    let colour = words.iter().copied().find(|it| is_colour(it));
    let width = words.iter().copied().find(|&it| ![style, colour].contains(&Some(it)));
    let parts = [width.unwrap_or("medium"), style.unwrap_or("none"), colour.unwrap_or("currentcolor")];
    named(["width", "style", "color"], parts, |part| format!("{name}-{part}"))
}

fn flex(words: &[&str]) -> Longhands {
    let (numbers, basis): (Vec<&str>, Vec<&str>) = words.iter().partition(|it| matches!(dimension(it), Some((_, ""))));
    let factor = |index| numbers.get(index).copied().unwrap_or("1");
    let parts = match words {
        ["none"] => ["0", "0", "auto"],
        _ => [factor(0), factor(1), basis.first().or(numbers.get(2)).copied().unwrap_or("0%")],
    };
    named(["grow", "shrink", "basis"], parts, |part| format!("flex-{part}"))
}

fn is_position(word: &str) -> bool {
    dimension(word).is_some() || word.starts_with("calc(") || is_among("left right top bottom center", word)
}

fn background(value: &str) -> Longhands {
    let all: Vec<&str> = list(value).into_iter().flat_map(words).collect();
    let joined = |test: fn(&str) -> bool| all.iter().copied().filter(|it| test(it)).collect::<Vec<_>>().join(" ");
    let or_initial = |text: String| if text.is_empty() { "initial".into() } else { text };
    let (place, has_size) = (joined(is_position), words(value) != words(&value.replace('/', "x")));
    let mut parts = match place.as_str() {
        "" => position("0% 0%"),
        _ if has_size => position(&format!("{UNKNOWN}{place}")),
        _ => position(&place),
    };
    parts.push(("background-color".into(), or_initial(joined(is_colour))));
    parts
        .push(("background-image".into(), or_initial(joined(|it| it.starts_with("url(") || it.contains("gradient(")))));
    parts.push(("background-size".into(), if has_size { format!("{UNKNOWN}{place}") } else { "initial".into() }));
    parts
}

fn position(value: &str) -> Longhands {
    let unknown = format!("{UNKNOWN}{value}");
    let axes = match words(value)[..] {
        _ if value.starts_with(UNKNOWN) || value.contains(',') => [unknown.as_str(); 2],
        [down @ ("top" | "bottom")] => ["center", down],
        [across] => [across, "center"],
        [down @ ("top" | "bottom"), across] | [down, across @ ("left" | "right")] | [across, down] => [across, down],
        _ => [unknown.as_str(); 2],
    };
    let axes = axes.map(|word| match word {
        "left" | "top" => "0%",
        "center" => "50%",
        "right" | "bottom" => "100%",
        _ => word,
    });
    named(["x", "y"], axes, |axis| format!("background-position-{axis}"))
}

/// Whether it may be one. A function that is not worked out is refused where its value is needed.
fn is_time(word: &str) -> bool {
    milliseconds(word).is_some() || word == "auto" || word.split_once('(').is_some_and(|it| !is_among(EASINGS, it.0))
}

/// `transition` and `animation`. A time without its unit makes the whole of it invalid.
fn timing(shorthand: &str, value: &str) -> Option<Longhands> {
    let parts: &[(&str, &str)] = if shorthand == "transition" { &TRANSITION } else { &ANIMATION };
    let mut columns = vec![Vec::new(); parts.len()];
    for item in list(value) {
        let mut given: Vec<Option<&str>> = vec![None; parts.len()];
        for word in words(item) {
            let lower = word.to_ascii_lowercase();
            let index = match (shorthand, lower.as_str()) {
                (_, lower) if is_among(EASINGS, lower.split('(').next().unwrap_or(lower)) => continue,
                (_, lower) if is_time(lower) => 1 + usize::from(given[1].is_some()),
                ("transition", "normal" | "allow-discrete") | ("animation", "infinite") => 3,
                ("animation", "running" | "paused") => 4,
                ("animation", lower) if matches!(dimension(lower), Some((0.0.., ""))) => 3,
                ("animation", lower)
                    if is_among("normal reverse alternate alternate-reverse none forwards backwards both", lower) =>
                {
                    continue;
                }
                (_, lower) if dimension(lower).is_some() => return None,
                _ => 0,
            };
            if given[index].replace(word).is_some() {
                return None;
            }
        }
        for ((column, given), (_, initial)) in columns.iter_mut().zip(given).zip(parts) {
            column.push(given.unwrap_or(initial));
        }
    }
    Some(
        parts
            .iter()
            .zip(columns)
            .map(|((part, _), column)| (format!("{shorthand}-{part}"), column.join(", ")))
            .collect(),
    )
}
