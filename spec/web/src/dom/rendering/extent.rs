//! What can be said of an element's size without a layout: what is declared, and whether anything has changed that bears on
//! the rest.

use loopcheck_script::{Ref, Vm};

use super::inputs::{self, is_of};
use super::layout::{Layout, REPLACED, SIZING, own_text};
use super::shorthands::covers;
use super::styles::{Owner, Style};
use super::syntax::{digest, dimension, is_among, pixels};
use super::timing::may_be_in_transition;
use crate::dom::longhands;
use crate::dom::node::*;
use crate::dom::slots::{flat_ancestors, flat_contains};

/// These move a box or clip it, and change no size.
const TRANSFORMING: &str = "transform translate scale rotate clip offset";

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

#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Moving {
    /// Those of the element, of what it is in, and of what is in it.
    own: u64,
    /// The boxes that may push it, each with its sizes and whether those have transitions.
    others: Vec<(Owner, u64, bool)>,
    pub is_animated: bool,
}

impl Moving {
    /// Whether a transition may have begun since then. A box that is new has none.
    pub fn has_begun_since(&self, old: &Moving) -> bool {
        let has_changed = |owner, sizes| old.others.iter().any(|it| it.0 == owner && it.1 != sizes);
        self.own != old.own || self.others.iter().any(|&(owner, sizes, slides)| slides && has_changed(owner, sizes))
    }
}

fn is_collapsed(style: &Style, size: &str) -> bool {
    [size, &format!("max-{size}")].iter().any(|name| style.may_have(name, |it| pixels(it) == Some(0.0)))
}

impl Layout {
    /// Its width and its height.
    pub fn extents(&self, vm: &mut Vm, element: Ref) -> [Extent; 2] {
        let zero = Extent { content: Some(0), padding: Some(0), edges: Some(0), ..Extent::default() };
        let Some(style) = self.style(element).filter(|_| self.has_box(vm, element)) else { return [zero; 2] };
        // A scroll bar comes and goes with the length of the page.
        let may_scroll = document_element(vm, document(vm)).and_then(|root| self.ends_in_view(vm, root)) != Some(true);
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
        let scope = self.scope(vm, &path);
        // A scroll bar may come or go with anything in the box that it would belong to.
        let has_bars = |&it: &Ref| {
            self.style(it)
                .is_some_and(|it| ["overflow-x", "overflow-y"].iter().any(|name| it.may_have(name, |it| it == "auto")))
        };
        let scroller = path.iter().rev().copied().find(|it| may_scroll || has_bars(it));
        let floats = |it| self.style(it).is_some_and(|it| it.may_have("float", |it| it != "none"));
        let counts = |it| inputs::may_bear_on(vm, it, element);
        let contents_of = |outer| self.contents(vm, |it| counts(it) && flat_contains(vm, outer, it), true);
        let in_scope = scope.map(contents_of);
        let around = digest((
            self.contents(vm, |it| counts(it) && flat_ancestors(vm, it).any(floats), true),
            self.contents(vm, |it| path.contains(&it), false),
            [in_scope, if scroller == scope { in_scope } else { scroller.map(contents_of) }],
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
            let has_columns = || {
                self.styles.iter().any(|(it, style)| {
                    is_inside(it.element)
                        && style.values.keys().any(|it| is_among("columns column-count column-width", it))
                })
            };
            let filling = (size == "height" && is_auto && !has_columns()).then(|| {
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
                None => digest((
                    around,
                    (size == "height").then(|| self.contents(vm, |it| counts(it) && is_inside(it), true)),
                )),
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

    /// The box within which anything may change the size of the element at the start of `path`.
    fn scope(&self, vm: &Vm, path: &[Ref]) -> Option<Ref> {
        // Anything inside the outermost box that fits itself to its content may push the rest.
        // And anything at all may change the box by whose height an absolute one is sized.
        let is_stretched = |style: &Style| {
            let is_relative =
                |(name, all): (&String, &Vec<String>)| name == "bottom" || all.iter().any(|it| it.contains('%'));
            style.may_have("position", |it| it == "absolute") && style.values.iter().any(is_relative)
        };
        match path.iter().any(|&it| self.style(it).is_some_and(is_stretched)) {
            true => path.last().copied(),
            false => path.iter().rev().copied().find(|&it| !self.is_plain_block(vm, it)),
        }
    }

    /// The sizes around, inside and beside an element that a transition or an animation may change from frame to frame.
    pub fn moving_sizes(&self, vm: &Vm, element: Ref) -> Moving {
        let path = Vec::from_iter(flat_ancestors(vm, element).filter(|&it| self.style(it).is_some()));
        let (scope, mut moving, mut own) = (self.scope(vm, &path), Moving::default(), Vec::new());
        for (owner, style) in &self.styles {
            let sizes = || style.values.iter().filter(|(name, _)| is_of(SIZING, name));
            let sliding = Vec::from_iter(sizes().filter(|(name, _)| may_be_in_transition(style, name)));
            if flat_contains(vm, owner.element, element) || flat_contains(vm, element, owner.element) {
                own.extend(sliding);
            } else if scope.is_some_and(|it| flat_contains(vm, it, owner.element)) || style.values.contains_key("float")
            {
                let is_sibling = parent(vm, owner.element).is_some_and(|it| path.contains(&it));
                if is_sibling || !sliding.is_empty() {
                    moving.others.push((*owner, digest(Vec::from_iter(sizes())), !sliding.is_empty()));
                }
            } else {
                continue;
            }
            moving.is_animated |= style.keyframes.values().flatten().any(|it| is_of(SIZING, it) || covers(it, "width"));
        }
        Moving { own: digest(own), ..moving }
    }

    /// All of these boxes that their sizes may depend on.
    fn contents(&self, vm: &Vm, is_wanted: impl Fn(Ref) -> bool, with_text: bool) -> u64 {
        let boxes = self.styles.iter().filter(|(owner, _)| is_wanted(owner.element)).map(|(owner, style)| {
            let is_lifted = style.may_have("position", |it| is_among("absolute fixed", it));
            let sizes =
                |name: &str| !is_of(TRANSFORMING, name) && (is_lifted || !is_among("top right bottom left", name));
            let text = with_text.then(|| self.text(vm, owner.element));
            (inputs::of_box(vm, *owner, style, sizes), self.arrival(vm, owner.element, style), text)
        });
        digest(Vec::from_iter(boxes))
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
}
