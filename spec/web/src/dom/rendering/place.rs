//! What can be said of an element's place without a layout: a bound, and whether anything has changed that may move it.

use loopcheck_script::{Ref, Vm};

use super::inputs::{self, is_of, is_painting};
use super::layout::{Layout, REPLACED, SIZING, own_text};
use super::styles::Style;
use super::syntax::{digest, dimension, is_among, pixels};
use super::text::{WINDOW, font_sizes, most_height};
use super::timing::may_be_in_transition;
use super::values::BROWSERS_OWN;
use crate::dom::attributes;
use crate::dom::node::*;
use crate::dom::slots::{flat_ancestors, flat_contains};

/// The most that the browser gives a control, the body, or an image without a source, beside their text.
const FRAME: f64 = 24.0;

/// A vague text counts as changed when it gains or loses about so many letters, which no number's spelling does.
const LINE_OF_TEXT: usize = 32;

/// The first words of the properties that only move a box, or clip it.
const PLACING: &str = "top right bottom left transform translate scale rotate clip offset content-visibility \
    vertical-align text-indent";

/// Old markup sizes a box by these.
const SIZING_ATTRIBUTES: [&str; 7] = ["size", "multiple", "cellpadding", "cellspacing", "border", "vspace", "hspace"];

const FLOWING: &str =
    "display position float overflow box white word text letter content contain writing align justify";

/// Whether the bounds here allow for a property. Any other may make a box as large as it likes.
fn is_allowed_for(name: &str) -> bool {
    let is_listed = [SIZING, PLACING, FLOWING].iter().any(|families| is_of(families, name));
    is_painting(name) || is_listed && !is_of("contain writing", name)
}

fn is_some_length(value: &str) -> bool {
    !is_among("auto none", value) && dimension(value).is_none_or(|(number, _)| number != 0.0)
}

/// Whether a box that fills its line may reach past the end of that.
fn may_stick_out(style: &Style) -> bool {
    let has = |name: &str| style.may_have(name, is_some_length);
    let is_inside = style.values.get("box-sizing").is_some_and(|all| all == &["border-box"]);
    let has_edge = |side| {
        has(&format!("margin-{side}"))
            || !is_inside && (has(&format!("padding-{side}")) || has(&format!("border-{side}-width")))
    };
    let is_share = ["width", "min-width"].iter().any(|name| style.may_have(name, |it| it.contains('%')));
    ["left", "transform", "translate", "scale", "rotate"].into_iter().any(has)
        || is_share && ["left", "right"].into_iter().any(has_edge)
}

/// Where an element that has a box lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    /// Too little comes before it to push it out of the window, and nothing moves or clips it.
    pub begins_in_view: bool,
    pub ends_in_view: bool,
    /// A transition or an animation may carry it further.
    pub may_drift: bool,
    pub causes: u64,
}

/// A [`Place`] without its causes.
struct Bounds {
    begins_in_view: bool,
    ends_in_view: bool,
    may_drift: bool,
    /// So many of the page's boxes, from the first, may move the element.
    boxes: usize,
}

impl Layout {
    /// `None` if it has no box. A counter that the page only shows moves nothing, but a text that keeps growing does.
    pub fn place(&self, vm: &mut Vm, element: Ref, is_scrolled: bool) -> Option<Place> {
        let Bounds { begins_in_view, ends_in_view, may_drift, boxes } = self.bounds(vm, element, is_scrolled)?;
        Some(Place { begins_in_view, ends_in_view, may_drift, causes: self.causes_of_place(vm, element, boxes) })
    }

    /// [`Place::ends_in_view`] in a page that is at its top, without the cost of the causes.
    pub fn ends_in_view(&self, vm: &mut Vm, element: Ref) -> Option<bool> {
        self.bounds(vm, element, false).map(|it| it.ends_in_view)
    }

    fn bounds(&self, vm: &mut Vm, element: Ref, is_scrolled: bool) -> Option<Bounds> {
        let own = *self.places.get(&element).filter(|_| self.has_box(vm, element))?;
        let path = self.path(vm, element);
        let aligner = self.aligner(vm, &path);
        let [end, end_of_root] = [aligner.unwrap_or(element), self.layout_root(vm, &path, is_scrolled)].map(|scope| {
            own + self.styles[own..].iter().take_while(|(owner, _)| flat_contains(vm, scope, owner.element)).count()
        });
        let rooms = vm.hushed_unless_growing(|vm| Vec::from_iter((0..end).map(|place| self.room(vm, place))));
        let clips = |name: &str| name.starts_with("overflow") || is_among("contain order", name);
        let is_free = path
            .iter()
            .all(|&(it, style)| !style.may_be_removed && (it == element || !style.values.keys().any(|it| clips(it))));
        let moves = |name: &str| is_of(PLACING, name) || name.starts_with("margin") || name == "position";
        let own_style = &self.styles[own].1;
        let before: f64 = rooms[..if aligner.is_some() { rooms.len() } else { own }].iter().sum();
        let offset = if own_style.values.keys().any(|it| moves(it)) { rooms[own] } else { 0.0 };
        let is_geometric = |name: &str| is_of(SIZING, name) || is_of(PLACING, name);
        let boxes = end.max(end_of_root);
        let may_drift = self.styles[..boxes].iter().any(|(_, style)| {
            style.keyframes.values().flatten().any(|it| is_geometric(it))
                || style.values.keys().any(|it| is_geometric(it) && may_be_in_transition(style, it))
        });
        let is_leftmost = path.windows(2).all(|pair| self.starts_its_line(vm, pair[0].0, pair[1].0));
        // These count from the far side of a box, which may lie anywhere but for the window's.
        let is_from_afar = |style: &Style, test: fn(&str) -> bool| {
            style.values.get("position").is_none_or(|all| all != &["fixed"])
                && ["bottom", "right"].iter().any(|it| style.may_have(it, test))
        };
        let is_pulled_back = path.iter().any(|it| is_from_afar(it.1, is_some_length));
        let sticks_out = path.iter().any(|it| may_stick_out(it.1) || is_from_afar(it.1, |it| it != "auto"));
        let is_sure = is_free && !is_pulled_back && is_leftmost && !self.has_unread && !may_drift;
        // Nothing bounds the width of a line of text.
        let is_narrow = is_any(vm, element, REPLACED) || path.iter().all(|&(it, _)| self.is_plain_block(vm, it));
        Some(Bounds {
            begins_in_view: is_sure && before + offset <= WINDOW,
            ends_in_view: is_sure && is_narrow && !sticks_out && rooms.iter().sum::<f64>() <= WINDOW,
            may_drift,
            boxes,
        })
    }

    /// A digest of all that may move the element among the first so many `boxes`.
    fn causes_of_place(&self, vm: &mut Vm, element: Ref, boxes: usize) -> u64 {
        let counts = |&place: &usize| inputs::may_bear_on(vm, self.styles[place].0.element, element);
        let places = Vec::from_iter((0..boxes).filter(counts));
        let geometry = Vec::from_iter(places.into_iter().map(|place| {
            let (owner, style) = &self.styles[place];
            let (frame, vague) = vm.hushed(|vm| inputs::of_box(vm, *owner, style, |_| true));
            let (text, vague_text) = vm.hushed(|vm| self.text(vm, owner.element));
            // The room may be infinite, whatever the text.
            let sizes =
                |vm: &mut Vm| (self.room(vm, place).to_bits(), own_text(vm, owner.element).len() / LINE_OF_TEXT);
            let room = vague.or(vague_text).map(|_| vm.hushed(sizes).0);
            (
                vague.is_none().then_some(frame),
                vague_text.is_none().then_some(text),
                room,
                self.arrival(vm, owner.element, style),
            )
        }));
        digest((geometry, self.markup(vm), self.resizes))
    }

    /// The most room that one box takes without its children. It is infinite if that is not known.
    fn room(&self, vm: &Vm, place: usize) -> f64 {
        let (owner, style) = &self.styles[place];
        let (element, mut room) = (owner.element, 0.0);
        let mut path = self.path(vm, element);
        path.splice(..0, (!owner.pseudo.is_empty()).then_some((element, &**style)));
        let [em, rem] = font_sizes(vm, &path);
        // Side by side, the widths add up.
        let is_stacked = || {
            let above = flat_ancestors(vm, element).skip(1).find(|&it| self.style(it).is_some());
            let is_row = |it| self.display(vm, it).iter().any(|it| it.ends_with("flex") || it.ends_with("grid"));
            self.is_plain_block(vm, element) && !above.is_some_and(is_row)
        };
        for (name, all) in style.values.iter().filter(|(name, _)| is_of(SIZING, name) || is_of(PLACING, name)) {
            let most = |value: &String| match (pixels(value), dimension(value)) {
                _ if name.starts_with("max") || name.ends_with("weight") || name.ends_with("family") => 0.0,
                _ if style.inherited.contains(name) && own_text(vm, element).is_empty() => 0.0,
                _ if is_of("aspect zoom", name) && value != "auto" => f64::INFINITY,
                (Some(size @ 0.0..), _) if name.ends_with("width") && size <= WINDOW && is_stacked() => size / 8.0,
                (Some(size @ 0.0..), _) => size,
                (_, Some((count @ 0.0.., "em" | ""))) if !is_of(PLACING, name) => count * em,
                (_, Some((count @ 0.0.., "rem"))) if !is_of(PLACING, name) => count * rem,
                (_, Some((0.0..=100.0, "%"))) if name == "width" && is_stacked() => 0.0,
                _ if value == BROWSERS_OWN
                    || value.chars().all(|it| it.is_ascii_alphabetic()) && !is_of("content-visibility", name) =>
                {
                    0.0
                }
                _ => f64::INFINITY,
            };
            room += all.iter().map(most).fold(0.0, f64::max);
        }
        let is_replaced = owner.pseudo.is_empty() && (is_any(vm, element, REPLACED) || !is_html(vm, element));
        let [width, height] = ["width", "height"]
            .map(|it| attributes::get(vm, element, it).map(|it| it.parse().unwrap_or(f64::INFINITY)));
        if width.is_some_and(|it| it > WINDOW - FRAME)
            || !style.values.keys().all(|it| is_allowed_for(it))
            || SIZING_ATTRIBUTES.iter().any(|it| attributes::has(vm, element, it))
        {
            return f64::INFINITY;
        }
        let text = if owner.pseudo.is_empty() {
            own_text(vm, element) + &attributes::get(vm, element, "alt").unwrap_or_default()
        } else if style.may_have("content", |it| it.contains('(')) {
            return f64::INFINITY;
        } else {
            style.values.get("content").map(|all| all.join(" ")).unwrap_or_default()
        };
        room + most_height(vm, &path, &text, self.line_breaks(vm, element))
            + match height {
                _ if is_any(vm, element, "body table fieldset input select button") => FRAME + height.unwrap_or(0.0),
                Some(height) => height,
                None if is(vm, element, "img") && !attributes::has(vm, element, "src") => FRAME,
                None if is_replaced && !style.values.contains_key("height") => f64::INFINITY,
                None => 0.0,
            }
    }

    /// The line ends in its own text that are shown as such.
    fn line_breaks(&self, vm: &Vm, element: Ref) -> usize {
        if self.keeps_white_space(vm, element) { child_text(vm, element).to_string().matches('\n').count() } else { 0 }
    }

    /// The outermost box on the `path` to an element in which later content may push it, as by centring.
    fn aligner(&self, vm: &Vm, path: &[(Ref, &Style)]) -> Option<Ref> {
        let aligns = |style: &Style| {
            style.values.iter().any(|(name, all)| {
                is_of("align justify place", name)
                    || name.starts_with("flex") && all.iter().any(|it| it.contains("reverse"))
                    || name == "margin-top" && all.iter().any(|it| it == "auto")
            })
        };
        let is_reordered = |parent| {
            let places = |name: &String| {
                name == "order" || ["grid-row", "grid-column", "grid-area"].iter().any(|it| name.starts_with(it))
            };
            let inside = self.styles.iter().filter(|(owner, _)| flat_contains(vm, parent, owner.element));
            inside.flat_map(|(_, style)| style.values.keys()).any(places)
        };
        // What hangs from the bottom of a box moves as anything makes that grow.
        let hangs = |style: &Style| {
            style.may_have("position", |it| it == "absolute") && style.may_have("bottom", |it| it != "auto")
        };
        if path.iter().any(|it| hangs(it.1)) {
            return path.last().map(|root| root.0);
        }
        let mut pairs = path.windows(2).rev();
        let outermost = pairs.find(|pair| {
            self.display(vm, pair[1].0).iter().any(|it| {
                it.contains("table")
                    || (it.ends_with("flex") || it.ends_with("grid"))
                        && (pair.iter().any(|it| aligns(it.1)) || is_reordered(pair[1].0))
            })
        });
        outermost.map(|pair| pair[1].0)
    }

    /// The box whose later content may move the element at all. Only in the plain flow of a page that is at its top is that
    /// the element itself.
    fn layout_root(&self, vm: &Vm, path: &[(Ref, &Style)], is_scrolled: bool) -> Ref {
        let is_placed = |style: &Style| {
            style.values.keys().any(|it| is_of(PLACING, it))
                || style.may_have("position", |it| !is_among("static relative", it))
        };
        let is_block =
            |it| self.display(vm, it).iter().all(|it| is_among("block list-item flow-root flex grid table", it));
        let is_odd = |&(it, style): &(Ref, &Style)| {
            !self.is_plain_block(vm, it) || style.values.keys().any(|it| is_of("column columns align", it))
        };
        let place = match path.iter().rposition(is_odd) {
            _ if is_scrolled || path.iter().any(|&(it, style)| is_placed(style) || is(vm, it, "dialog")) => path.len(),
            Some(odd) if is_block(path[odd].0) && !path[odd].1.values.contains_key("float") => odd,
            // It shares a line with what follows it.
            Some(odd) => odd + 1,
            None => 0,
        };
        path[place.min(path.len() - 1)].0
    }

    /// Whether nothing lies beside it that could push it sideways.
    fn starts_its_line(&self, vm: &Vm, element: Ref, parent: Ref) -> bool {
        let is_column =
            self.style(parent).and_then(|it| it.values.get("flex-direction")).is_some_and(|all| all == &["column"]);
        let is_row = self
            .display(vm, parent)
            .iter()
            .any(|it| it.ends_with("flex") && !is_column || it.ends_with("grid") || it.contains("table"));
        let breaks = |it| {
            let is_block = |display: &String| is_among("block list-item flow-root flex grid", display);
            !is_row && (is_column || self.style(it).is_some() && self.display(vm, it).iter().all(is_block))
        };
        let takes_room = |&it: &Ref| match kind(vm, it) {
            Kind::Text => !data(vm, it).to_string().trim_ascii().is_empty(),
            _ => self.style(it).is_some(),
        };
        let mut others = children(vm, parent).filter(takes_room);
        if is_row {
            return others.all(|it| it == element);
        }
        breaks(element)
            || others.take_while(|&it| it != element).last().is_none_or(|it| breaks(it) && self.is_plain_block(vm, it))
    }

    /// From an element that is rendered to the root.
    fn path(&self, vm: &Vm, element: Ref) -> Vec<(Ref, &Style)> {
        flat_ancestors(vm, element).filter_map(|it| Some((it, self.style(it)?))).collect()
    }
}
