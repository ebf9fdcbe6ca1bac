//! What can be said of an element's place and size without a layout: bounds, and whether anything has changed that bears on
//! them.

use std::collections::HashMap;

use loopcheck_script::{JsResult, Ref, Vm};

use super::shorthands::covers;
use super::styles::{Style, Styles, digest};
use super::syntax::{dimension, is_among, pixels};
use super::text::{WINDOW, font_sizes, most_height};
use super::timing::may_be_in_transition;
use super::values::BROWSERS_OWN;
use super::{changes, images};
use crate::dom::cascade::Sheets;
use crate::dom::node::*;
use crate::dom::slots::{flat_ancestors, flat_contains};
use crate::dom::{attributes, longhands};

/// The most that the browser gives a control, the body, or an image without a source, beside their text.
const FRAME: f64 = 24.0;

/// Their size comes from outside the page, or from the browser.
const REPLACED: &str = "img video audio canvas iframe object embed input select textarea button meter progress";
/// The first words of the properties that take room.
const SIZING: &str = "width height min max margin padding border font line gap row column flex grid aspect zoom";
/// And of those that only move a box, or clip it.
const PLACING: &str = "top right bottom left transform translate scale rotate clip offset content-visibility \
    vertical-align text-indent";
/// Old markup sizes a box by these.
const SIZING_ATTRIBUTES: [&str; 7] = ["size", "multiple", "cellpadding", "cellspacing", "border", "vspace", "hspace"];
const FLOWING: &str =
    "display position float overflow box white word text letter content contain writing align justify";

/// These leave every box as it is.
const PAINTING: &str = "background opacity visibility cursor outline pointer user transition animation z filter backdrop \
    mix isolation will fill stroke caret accent touch interpolate";

fn is_paint(name: &str) -> bool {
    name.ends_with("color") || name.ends_with("radius") || name.ends_with("shadow")
}

fn is_of(families: &str, name: &str) -> bool {
    !is_paint(name) && (is_among(families, name) || is_among(families, name.split('-').next().unwrap_or(name)))
}

/// Whether the bounds here allow for a property. Any other may make a box as large as it likes.
fn is_allowed_for(name: &str) -> bool {
    let is_listed = [SIZING, PLACING, FLOWING, PAINTING].iter().any(|families| is_of(families, name));
    name.starts_with("--") || is_paint(name) || is_listed && !is_of("contain writing", name)
}

pub(super) struct Layout {
    styles: Styles,
    places: HashMap<Ref, usize>,
    has_unread: bool,
    resizes: u32,
    arrivals: u8,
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

/// A box along one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Extent {
    /// In 64ths of a pixel: the content, the padding before it, and all that lies around it. `None` is unknown.
    pub content: Option<i64>,
    pub padding: Option<i64>,
    pub edges: Option<i64>,
    pub is_positive: bool,
    pub causes: u64,
    /// The blocks that surely take room in it, and the letters in them, if it grows with those.
    pub filling: Option<(usize, usize)>,
}

fn own_text(vm: &Vm, element: Ref) -> String {
    child_text(vm, element).to_string().split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_collapsed(style: &Style, size: &str) -> bool {
    [size, &format!("max-{size}")].iter().any(|name| style.may_have(name, |it| pixels(it) == Some(0.0)))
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
    fn arrival(&self, vm: &Vm, element: Ref, style: &Style) -> Option<u8> {
        images::is_unsized(vm, element, style).then_some(self.arrivals)
    }

    /// The line ends in its own text that are shown as such.
    fn line_breaks(&self, vm: &Vm, element: Ref) -> usize {
        let keeps = |style: &Style| {
            ["white-space", "white-space-collapse"]
                .iter()
                .any(|name| style.may_have(name, |it| it.starts_with("pre") || it == "break-spaces"))
        };
        let is_kept = flat_ancestors(vm, element).any(|it| is(vm, it, "pre") || self.style(it).is_some_and(keeps));
        if is_kept { child_text(vm, element).to_string().matches('\n').count() } else { 0 }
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
        let mut pairs = path.windows(2).rev();
        let outermost = pairs.find(|pair| {
            self.display(vm, pair[1].0).iter().any(|it| {
                it.contains("table")
                    || (it.ends_with("flex") || it.ends_with("grid")) && pair.iter().any(|it| aligns(it.1))
            })
        });
        outermost.map(|pair| pair[1].0)
    }

    fn style(&self, element: Ref) -> Option<&Style> {
        self.places.get(&element).map(|&place| &*self.styles[place].1)
    }

    fn display(&self, vm: &Vm, element: Ref) -> Vec<String> {
        self.style(element).map_or_else(Vec::new, |style| style.get(vm, element.into(), "display"))
    }

    fn has_box(&self, vm: &Vm, element: Ref) -> bool {
        self.style(element).is_some() && self.display(vm, element) != ["contents"]
    }

    /// What a sheet that was not read may go by.
    fn markup(&self, vm: &Vm) -> Option<u64> {
        let spell = |attribute| (local_name(vm, attribute), data(vm, attribute).to_string());
        let elements =
            self.styles.iter().map(|(owner, _)| Vec::from_iter(attributes::each(vm, owner.element).map(spell)));
        self.has_unread.then(|| digest(Vec::from_iter(elements)))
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

    /// From an element that is rendered to the root.
    fn path(&self, vm: &Vm, element: Ref) -> Vec<(Ref, &Style)> {
        flat_ancestors(vm, element).filter_map(|it| Some((it, self.style(it)?))).collect()
    }

    /// `None` if it has no box. A counter that the page only shows moves nothing.
    pub fn place(&self, vm: &mut Vm, element: Ref) -> Option<Place> {
        let own = *self.places.get(&element).filter(|_| self.has_box(vm, element))?;
        let path = self.path(vm, element);
        let aligner = self.aligner(vm, &path);
        let scope = aligner.unwrap_or(element);
        let inside = self.styles[own..].iter().take_while(|(owner, _)| flat_contains(vm, scope, owner.element)).count();
        let (rooms, _) = vm.hushed(|vm| Vec::from_iter((0..own + inside).map(|place| self.room(vm, place))));
        let clips = |name: &str| name.starts_with("overflow") || is_among("contain order", name);
        let is_free = path
            .iter()
            .all(|&(it, style)| !style.may_be_removed && (it == element || !style.values.keys().any(|it| clips(it))));
        let moves = |name: &str| is_of(PLACING, name) || name.starts_with("margin") || name == "position";
        let own_style = &self.styles[own].1;
        let before: f64 = rooms[..if aligner.is_some() { rooms.len() } else { own }].iter().sum();
        let offset = if own_style.values.keys().any(|it| moves(it)) { rooms[own] } else { 0.0 };
        let is_geometric = |name: &str| is_of(SIZING, name) || is_of(PLACING, name);
        let may_drift = self.styles[..=own].iter().any(|(_, style)| {
            style.keyframes.values().flatten().any(|it| is_geometric(it))
                || style.values.keys().any(|it| is_geometric(it) && may_be_in_transition(style, it))
        });
        let is_leftmost = path.windows(2).all(|pair| self.starts_its_line(vm, pair[0].0, pair[1].0));
        let is_sure = is_free && is_leftmost && !self.has_unread && !may_drift;
        // Nothing bounds the width of a line of text.
        let is_narrow = is_any(vm, element, REPLACED) || path.iter().all(|&(it, _)| self.is_plain_block(vm, it));
        let geometry = self.styles[..own + inside].iter().zip(&rooms).map(|((owner, style), room)| {
            (
                (room.to_bits(), self.arrival(vm, owner.element, style)),
                Vec::from_iter(style.values.iter().filter(|(name, _)| is_geometric(name) || is_of(FLOWING, name))),
            )
        });
        Some(Place {
            begins_in_view: is_sure && before + offset <= WINDOW,
            ends_in_view: is_sure && is_narrow && rooms.iter().sum::<f64>() <= WINDOW,
            may_drift,
            causes: digest((Vec::from_iter(geometry), self.markup(vm), self.resizes)),
        })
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

    fn is_plain_block(&self, vm: &Vm, element: Ref) -> bool {
        let is_out_of_flow = |style: &Style| {
            style.may_have("position", |it| is_among("absolute fixed", it))
                || style.may_have("float", |it| it != "none")
        };
        self.display(vm, element).iter().all(|it| is_among("block list-item flow-root", it))
            && !is_any(vm, element, REPLACED)
            && !is(vm, element, "dialog")
            && !self.style(element).is_some_and(is_out_of_flow)
    }

    /// Whether it has a width or a height of its own, or something in it that gives it one.
    fn takes_room(&self, vm: &Vm, element: Ref, size: &str) -> bool {
        let is_length = |value: &String| dimension(value).is_some_and(|(number, unit)| number > 0.0 && unit != "%");
        let has = |style: &Style, name: &str| style.values.get(name).is_some_and(|all| all.iter().all(is_length));
        let is_flat = |it| self.style(it).is_some_and(|it| is_collapsed(it, size));
        let is_lifted = |it| {
            self.style(it).is_some_and(|it| {
                it.may_have("position", |it| is_among("absolute fixed", it)) || it.may_have("float", |it| it != "none")
            })
        };
        let own = self.styles.iter().filter(|(it, _)| it.pseudo.is_empty() && flat_contains(vm, element, it.element));
        let mut filled = own.filter(|(it, style)| {
            has(style, size)
                || has(style, &format!("min-{size}"))
                || is_any(vm, it.element, "button canvas iframe input select textarea video")
                || !own_text(vm, it.element).is_empty()
        });
        !is_flat(element)
            && filled.any(|(it, _)| {
                flat_ancestors(vm, it.element).take_while(|&it| it != element).all(|it| !is_flat(it) && !is_lifted(it))
            })
    }

    /// Whether it has some width if its parent has.
    fn is_wide(&self, vm: &Vm, element: Ref) -> bool {
        let Some(style) = self.style(element).filter(|it| !is_collapsed(it, "width")) else { return false };
        let above = flat_ancestors(vm, element).skip(1).find_map(|it| self.style(it));
        let is_in_row = above.is_some_and(|it| {
            it.may_have("display", |it| it.ends_with("flex"))
                && !it.may_have("flex-direction", |it| it.starts_with("column"))
        });
        let fills =
            self.display(vm, element).iter().all(|it| is_among("block list-item flow-root flex grid contents", it))
                && !style.may_have("position", |it| is_among("absolute fixed", it))
                && (!is_in_row || style.may_have("flex-grow", |it| it != "0"));
        fills || style.may_have("width", |it| it.ends_with('%')) || self.takes_room(vm, element, "width")
    }

    /// All of these boxes that their sizes may depend on.
    fn contents(&self, vm: &Vm, is_wanted: impl Fn(Ref) -> bool, with_text: bool) -> u64 {
        let boxes = self.styles.iter().filter(|(owner, _)| is_wanted(owner.element)).map(|(owner, style)| {
            let values = style.values.iter().filter(|(name, _)| is_of(SIZING, name) || is_of(FLOWING, name));
            let given =
                ["src", "width", "height", "rows", "cols", "size"].map(|it| attributes::get(vm, owner.element, it));
            (
                local_name(vm, owner.element),
                Vec::from_iter(values),
                (given, self.arrival(vm, owner.element, style)),
                with_text.then(|| own_text(vm, owner.element)),
            )
        });
        digest(Vec::from_iter(boxes))
    }

    /// The sizes around and inside an element that a transition or an animation may change from frame to frame.
    pub fn moving_sizes(&self, vm: &Vm, element: Ref) -> (u64, bool) {
        let is_related = |it| flat_contains(vm, it, element) || flat_contains(vm, element, it);
        let related = || self.styles.iter().filter(|(owner, _)| is_related(owner.element)).map(|(_, style)| style);
        let moving = related().flat_map(|style| {
            style.values.iter().filter(|(name, _)| is_of(SIZING, name) && may_be_in_transition(style, name))
        });
        let is_animated =
            related().flat_map(|it| it.keyframes.values().flatten()).any(|it| is_of(SIZING, it) || covers(it, "width"));
        (digest(Vec::from_iter(moving)), is_animated)
    }

    /// Its width and its height.
    pub fn extents(&self, vm: &mut Vm, element: Ref) -> [Extent; 2] {
        let zero = Extent { content: Some(0), padding: Some(0), edges: Some(0), ..Extent::default() };
        let Some(style) = self.style(element).filter(|_| self.has_box(vm, element)) else { return [zero; 2] };
        // A scroll bar comes and goes with the length of the page.
        let may_scroll =
            document_element(vm, document(vm)).and_then(|root| self.place(vm, root)).is_none_or(|it| !it.ends_in_view);
        let vm = &*vm;
        let path: Vec<Ref> = flat_ancestors(vm, element).filter(|&it| self.style(it).is_some()).collect();
        let is_item = path
            .get(1)
            .is_some_and(|&it| self.display(vm, it).iter().any(|it| it.ends_with("flex") || it.ends_with("grid")));
        let is_sure = !self.has_unread && !style.may_be_removed;
        let is_inline =
            self.display(vm, element) == ["inline"] && is_html(vm, element) && !is_any(vm, element, REPLACED);
        if is_sure
            && is_inline
            && !is_item
            && !style.values.contains_key("position")
            && !style.values.contains_key("float")
        {
            return [zero; 2];
        }
        // Anything inside the outermost box that fits itself to its content may push the rest.
        let scope = path.iter().rev().copied().find(|&it| !self.is_plain_block(vm, it));
        let floats = |it| self.style(it).is_some_and(|it| it.may_have("float", |it| it != "none"));
        let around = digest((
            self.contents(vm, |it| flat_ancestors(vm, it).any(floats), true),
            self.contents(vm, |it| path.contains(&it), false),
            scope.map(|scope| self.contents(vm, |it| flat_contains(vm, scope, it), true)),
            (self.markup(vm), self.resizes, may_scroll),
        ));
        let is_inside = |it| flat_contains(vm, element, it);
        let only = |style: &Style, name: &str| match style.values.get(name).map(|all| &all[..]) {
            Some([only]) => pixels(only).map(|it| (it * 64.0) as i64),
            _ => None,
        };
        let is_block =
            self.display(vm, element).iter().all(|it| is_among("block list-item flow-root inline-block flex grid", it));
        let is_rigid = is_sure
            && is_block
            && !is_item
            && !is_any(vm, element, REPLACED)
            && !style.values.contains_key("zoom")
            && !["overflow-x", "overflow-y"].iter().any(|it| style.may_have(it, |it| is_among("auto scroll", it)));

        [("width", ["left", "right"]), ("height", ["top", "bottom"])].map(|(size, sides)| {
            let edge = |name: String, is_drawn: bool| match style.values.get(&name) {
                _ if !is_sure => None,
                Some(_) if is_drawn => only(style, &name),
                None if longhands::has_default(vm, element, "padding")
                    && !is_any(vm, element, "html body p h1 h2 h3 h4 h5 h6 li form") =>
                {
                    None
                }
                _ => Some(0),
            };
            let paddings = sides.map(|side| edge(format!("padding-{side}"), true));
            let borders = sides.map(|side| {
                edge(format!("border-{side}-width"), style.may_have(&format!("border-{side}-style"), |it| it != "none"))
            });
            let edges: Option<i64> = paddings.into_iter().chain(borders).sum();
            let is_bounded = ["min", "max"].iter().any(|it| style.values.contains_key(&format!("{it}-{size}")));
            let is_free = !is_bounded && !style.values.contains_key(size);
            let is_auto = is_sure && scope.is_none() && is_free;
            let is_empty = self.styles.iter().filter(|(owner, _)| is_inside(owner.element)).count() == 1
                && own_text(vm, element).is_empty()
                && !is_any(vm, element, "html body li")
                && !style.values.contains_key("aspect-ratio");
            let content = match only(style, size).filter(|_| is_rigid && !is_bounded) {
                Some(whole) if style.may_have("box-sizing", |it| it == "border-box") => {
                    edges.map(|it| (whole - it).max(0))
                }
                None if size == "height"
                    && is_empty
                    && (is_auto || (is_rigid && is_free && !style.values.contains_key("position"))) =>
                {
                    Some(0)
                }
                content => content,
            };
            let filling = (size == "height" && is_auto).then(|| {
                let is_in_flow =
                    |it| flat_ancestors(vm, it).take_while(|&it| it != element).all(|it| self.is_plain_block(vm, it));
                let blocks = self
                    .styles
                    .iter()
                    .filter(|(it, _)| it.pseudo.is_empty() && is_inside(it.element) && is_in_flow(it.element));
                let sizes = blocks.map(|(it, style)| {
                    match style.values.contains_key("height") || style.values.contains_key("max-height") {
                        true => only(style, "height").unwrap_or(0).max(0) as usize,
                        false => own_text(vm, it.element).len(),
                    }
                });
                sizes.fold((0, 0), |(count, total), size| (count + usize::from(size > 0), total + size))
            });
            let causes = match content.and(edges) {
                Some(_) => 0,
                None => digest((around, (size == "height").then(|| self.contents(vm, is_inside, true)))),
            };
            let is_positive = content.map_or_else(
                || {
                    is_sure
                        && if size == "width" {
                            path.iter().all(|&it| self.is_wide(vm, it))
                        } else {
                            self.takes_room(vm, element, size)
                        }
                },
                |it| it > 0,
            );
            Extent { content, padding: paddings[0], edges, is_positive, causes, filling }
        })
    }
}
