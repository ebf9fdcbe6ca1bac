//! What is known of CSS properties without a layout: their initial values, and the defaults that HTML gives its elements.
//!
//! <https://html.spec.whatwg.org/multipage/rendering.html>

use loopcheck_script::{Ref, Vm};

use self::Values::*;
use super::node::*;
use super::reflect::control_type;
use super::{attributes, focus, style};
use crate::surroundings::simulator::Simulator::{self, HappyDom, Jsdom};

/// The declared values whose computed value is known.
#[derive(Clone, Copy)]
pub(super) enum Values {
    /// These, and the initial one.
    Keywords(&'static str),
    Fraction,
    Integer,
    Colour,
    Times,
    Weight,
}

pub(super) struct Longhand {
    names: &'static str,
    pub initial: &'static str,
    values: Values,
    pub is_inherited: bool,
    /// The elements to which a browser's own sheet gives it. With any, it gives it to the [`CONTROLS`] too.
    pub styled: &'static str,
}

const CONTROLS: &str = "button dialog fieldset hr input meter optgroup option progress select textarea";
/// A browser's own sheet gives these no more than their `display`.
const PLAIN: &str = "article aside div footer header main nav section slot span";

const fn own(names: &'static str, initial: &'static str, values: Values, styled: &'static str) -> Longhand {
    Longhand { names, initial, values, is_inherited: false, styled }
}

const fn inherited(names: &'static str, initial: &'static str, values: Values, styled: &'static str) -> Longhand {
    Longhand { is_inherited: true, ..own(names, initial, values, styled) }
}

const DISPLAYS: &str = "none contents block inline-block flow-root list-item flex inline-flex grid inline-grid table \
    inline-table table-caption table-cell table-column table-column-group table-footer-group table-header-group \
    table-row table-row-group";

const LONGHANDS: &[Longhand] = &[
    own("display", "inline", Keywords(DISPLAYS), ""),
    inherited("visibility", "visible", Keywords("hidden collapse"), ""),
    inherited("pointer-events", "auto", Keywords("none all"), ""),
    own("content-visibility", "visible", Keywords("hidden auto"), ""),
    own("opacity", "1", Fraction, ""),
    own("position", "static", Keywords("relative absolute fixed sticky"), "dialog"),
    own("float", "none", Keywords("left right"), "img table"),
    own("z-index", "auto", Integer, ""),
    own(
        "overflow overflow-x overflow-y",
        "visible",
        Keywords("hidden scroll auto clip"),
        "canvas embed iframe img marquee object video",
    ),
    own("box-sizing", "content-box", Keywords("border-box"), "table"),
    own("flex-direction", "row", Keywords("row-reverse column column-reverse"), "textarea"),
    inherited("color", "rgb(0, 0, 0)", Colour, "a mark"),
    own("background-color", "rgba(0, 0, 0, 0)", Colour, "mark"),
    inherited("direction", "ltr", Keywords("rtl"), "bdi"),
    inherited("font-weight", "400", Weight, "b strong h1 h2 h3 h4 h5 h6 th"),
    inherited("font-style", "normal", Keywords("italic"), "address cite dfn em i var"),
    own("content container-type", "normal", Keywords(""), ""),
    own("will-change", "auto", Keywords("transform opacity"), ""),
    own(
        "transform translate rotate scale perspective filter backdrop-filter contain animation-name",
        "none",
        Keywords(""),
        "",
    ),
    own("transition-duration transition-delay animation-duration animation-delay", "0s", Times, ""),
    own("transition-property", "all", Keywords("none"), ""),
];

pub(super) fn named(name: &str) -> Option<&'static Longhand> {
    LONGHANDS.iter().find(|it| it.names.split(' ').any(|it| it == name))
}

/// Whether a browser's own sheet, or an attribute, may give the element this property.
pub(super) fn has_default(vm: &Vm, element: Ref, name: &str) -> bool {
    match named(name) {
        _ if name.starts_with("--") => false,
        _ if !is_html(vm, element) => attributes::has(vm, element, name) || name.starts_with("overflow"),
        Some(Longhand { styled: "", .. }) => false,
        Some(longhand) => {
            is_any(vm, element, longhand.styled)
                || is_any(vm, element, CONTROLS)
                || attributes::has(vm, element, "popover")
        }
        None => !is_any(vm, element, PLAIN) && !local_name(vm, element).contains('-'),
    }
}

pub(super) fn colour(value: &str) -> Option<String> {
    match cssparser::color::parse_named_color(value) {
        Ok((red, green, blue)) => Some(format!("rgb({red}, {green}, {blue})")),
        Err(()) if value == "transparent" => Some("rgba(0, 0, 0, 0)".into()),
        Err(()) => style::as_rgb(value),
    }
}

fn time(value: &str) -> Option<String> {
    let seconds = match value.trim().strip_suffix('s')? {
        count if count.ends_with('m') => count.trim_end_matches('m').parse::<f64>().ok()? / 1000.0,
        count => count.parse().ok()?,
    };
    Some(format!("{seconds}s"))
}

impl Longhand {
    /// The computed value for a declared one, which is in lower case.
    pub fn compute(&self, value: &str) -> Option<String> {
        match self.values {
            _ if value == self.initial => Some(value.into()),
            Keywords(keywords) => keywords.split(' ').find(|it| *it == value).map(String::from),
            Fraction => value.parse::<f64>().ok().filter(|it| it.is_finite()).map(|it| it.clamp(0.0, 1.0).to_string()),
            Integer => value.parse::<i32>().ok().map(|it| it.to_string()),
            Colour => colour(value),
            Times => value.split(',').map(time).collect::<Option<Vec<_>>>().map(|times| times.join(", ")),
            Weight if value == "normal" => Some("400".into()),
            Weight if value == "bold" => Some("700".into()),
            Weight => value.parse::<u16>().ok().filter(|it| (1..=1000).contains(it)).map(|it| it.to_string()),
        }
    }
}

/// Each `display`, with the elements that have it in Chromium.
const DEFAULT_DISPLAYS: [(&str, &str); 15] = [
    (
        "block",
        "address article aside blockquote body center dd details dialog dir div dl dt fieldset figcaption figure footer \
        form h1 h2 h3 h4 h5 h6 header hgroup hr html legend listing main menu nav ol optgroup option p pre search section \
        summary ul",
    ),
    ("none", "area audio base datalist head link meta param rp script style template title"),
    ("inline-block", "button input marquee meter progress select textarea"),
    ("list-item", "li"),
    ("contents", "slot"),
    ("ruby", "ruby"),
    ("table", "table"),
    ("table-caption", "caption"),
    ("table-cell", "td th"),
    ("table-column", "col"),
    ("table-column-group", "colgroup"),
    ("table-footer-group", "tfoot"),
    ("table-header-group", "thead"),
    ("table-row", "tr"),
    ("table-row-group", "tbody"),
];

/// The `display` of an element that the page gives none. An older simulator has no value for most inline ones.
pub(super) fn default_display(vm: &Vm, element: Ref, simulator: Option<Simulator>) -> &'static str {
    let (has, is_among) = (|name| attributes::has(vm, element, name), |names| is_any(vm, element, names));
    let is_shut = is(vm, element, "dialog") && !has("open");
    let is_hidden = (has("hidden") && is_html(vm, element)) || control_type(vm, element) == "hidden";
    let listed = DEFAULT_DISPLAYS.iter().find(|(_, names)| is_among(names)).map(|&(display, _)| display);
    match simulator {
        _ if is_shut => "none",
        Some(HappyDom(_))
            if is_among("area caption center col colgroup dir listing marquee ruby search tbody td tfoot th thead") =>
        {
            ""
        }
        Some(HappyDom(_)) => listed.unwrap_or(""),
        _ if is_hidden => "none",
        Some(Jsdom(..27)) if is_among("audio base dialog html rp ruby search slot") => "",
        Some(Jsdom(..27)) if is_among("area map output q") => "inline",
        Some(Jsdom(..27)) => listed.unwrap_or(""),
        _ if has("popover") && !is(vm, element, "dialog") => "none",
        _ if focus::is_summary(vm, element) => "list-item",
        Some(Jsdom(..31)) if is_among("optgroup option select") => "inline",
        Some(Jsdom(_)) if is_among("audio meter progress textarea") => "inline",
        None if is(vm, element, "audio") && has("controls") => "inline",
        _ => listed.unwrap_or("inline"),
    }
}
