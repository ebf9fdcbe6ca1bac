//! Margins, paddings, borders and sizes, as far as they are known without a layout. A simulator gives what is declared.
//!
//! <https://drafts.csswg.org/css-box-4/>

use loopcheck_script::{Ref, Vm};

use super::node::{is, is_any};
use crate::surroundings::simulator::Simulator::{self, Jsdom};

pub(super) const SIDES: [&str; 4] = ["top", "right", "bottom", "left"];

/// What a shorthand for the four sides, or for a border, gives to one side.
pub(super) fn side_of(shorthand: &str, value: &str, name: &str) -> Option<String> {
    let words: Vec<&str> = value.split_ascii_whitespace().collect();
    let side =
        SIDES.iter().position(|side| name.split('-').nth(1) == Some(side)).filter(|_| !value.contains("var("))?;
    let is_width = name.ends_with("-width");
    let word = match (shorthand, &words[..]) {
        _ if is_width && shorthand.starts_with("border") && shorthand != "border-width" => {
            *words.iter().find(|&&it| it == "0" || is_in_pixels(it))?
        }
        ("margin" | "padding" | "border-width", [_] | [_, _] | [_, _, _] | [_, _, _, _]) if !value.contains('(') => {
            words.get(side).or(words.get(side % 2)).unwrap_or(&words[0])
        }
        _ => return None,
    };
    Some(if word == "0" { "0px" } else { word }.into())
}

pub(super) fn is_in_pixels(value: &str) -> bool {
    value.strip_suffix("px").is_some_and(|number| number.parse::<f64>().is_ok_and(|it| it.to_string() == number))
}

/// A simulator's value for an element to which the page gives none, where that is known and is not empty.
pub(super) fn undeclared(vm: &Vm, element: Ref, name: &str, simulator: Simulator) -> Option<&'static str> {
    let (family, side) = name.split_once('-').unwrap_or((name, "top"));
    let is_gap = matches!(family, "margin" | "padding") && SIDES.contains(&side);
    match simulator {
        Jsdom(..27) if is_gap && family == "margin" && is(vm, element, "body") => Some("8px"),
        Jsdom(27..29) if is_gap && is(vm, element, "body") => Some(""),
        Jsdom(29..) if may_be_styled(vm, element, name) && !is(vm, element, "body") => None,
        Jsdom(29..31) if is_gap => Some("0"),
        Jsdom(31..) if is_gap => Some("0px"),
        Jsdom(29..) if matches!(name, "width" | "height") || SIDES.contains(&name) => Some("auto"),
        _ => None,
    }
}

/// The first words of properties' names, and the elements to which some version of jsdom gives such a property. It gives
/// these elements no other, but for `display` and `unicode-bidi`.
const STYLED: [(&str, &str); 9] = [
    (
        "",
        "a abbr article aside br canvas div dt figcaption footer form header html img main nav section slot span time",
    ),
    ("font", "address b cite code em h1 h2 h3 h4 h5 h6 i kbd pre small strong sub sup th"),
    ("margin", "blockquote body dd dl figure h1 h2 h3 h4 h5 h6 menu ol p pre ul"),
    ("padding", "legend menu ol td th ul"),
    ("text", "a abbr caption li s table th u"),
    ("cursor", "a label"),
    ("list counter", "menu ol summary ul"),
    ("border box white", "iframe pre table"),
    ("line vertical", "sub sup tbody td tfoot th thead tr"),
];

/// Whether jsdom's own style sheet may give the element this property.
pub(super) fn may_be_styled(vm: &Vm, element: Ref, name: &str) -> bool {
    let family = name.split('-').next().unwrap_or(name);
    let rows = || STYLED.iter().filter(|(_, elements)| is_any(vm, element, elements));
    family == "unicode"
        || rows().next().is_none()
        || rows().any(|(families, _)| families.split(' ').any(|it| it == family))
}
