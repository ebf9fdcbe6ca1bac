//! Whether an element is shown, and whether a pointer can reach it.
//!
//! Where that depends on the screen, the pointer or a variable, the element counts as shown.

use loopcheck_script::{Ref, Vm};

use super::cascade::Sheets;
use super::node::*;
use super::reflect::control_type;
use super::slots::{flat_ancestors, flat_contains};
use super::{attributes, focus, rendering};
use crate::surroundings::simulator::simulator;

fn is_shut(vm: &Vm, element: Ref, name: &str) -> bool {
    is(vm, element, name) && !attributes::has(vm, element, "open")
}

/// A page's own `display` overrules this.
pub(super) fn is_removed_by_default(vm: &Vm, node: Ref) -> bool {
    attributes::has(vm, node, "hidden")
        || (attributes::has(vm, node, "popover") && !is(vm, node, "dialog"))
        || is_any(vm, node, "head script style template title datalist")
        || is_shut(vm, node, "dialog")
}

pub(super) fn is_always_removed(vm: &Vm, node: Ref) -> bool {
    is(vm, node, "noscript")
        || control_type(vm, node) == "hidden"
        || parent(vm, node).is_some_and(|it| is_shut(vm, it, "details") && !focus::is_summary(vm, node))
}

impl Sheets {
    /// Whether the node is kept from being rendered, whatever its ancestors are.
    pub fn remove(&self, vm: &Vm, node: Ref) -> bool {
        let by_default = is_removed_by_default(vm, node);
        is_always_removed(vm, node)
            || self.values(vm, node, "display").iter().all(|it| it.as_ref().map_or(by_default, |it| it == "none"))
    }

    pub fn render(&self, vm: &Vm, node: Ref) -> bool {
        flat_contains(vm, document(vm), node) && !flat_ancestors(vm, node).any(|it| self.remove(vm, it))
    }

    /// The node or ancestor from which it surely has one of these values for an inherited property.
    fn giver(&self, vm: &Vm, node: Ref, property: &str, wanted: &[&str]) -> Option<Ref> {
        for each in flat_ancestors(vm, node) {
            let values = self.values(vm, each, property);
            let own: Vec<_> =
                values.iter().flatten().filter(|it| !["inherit", "unset"].contains(&it.as_str())).collect();
            if !own.iter().all(|it| wanted.contains(&it.as_str())) {
                return None;
            } else if own.len() == values.len() {
                return Some(each);
            }
        }
        None
    }

    /// The value that the element has on every screen, which is empty if it has none.
    fn sure(&self, vm: &Vm, element: Ref, property: &str) -> Option<String> {
        let [value] = self.values(vm, element, property).try_into().ok()?;
        Some(value.unwrap_or_default())
    }

    fn lets_through(&self, vm: &Vm, element: Ref) -> bool {
        self.giver(vm, element, "pointer-events", &["none"]).is_some()
    }

    fn fills_the_window(&self, vm: &Vm, element: Ref) -> bool {
        let has = |property, values: &[&str]| self.sure(vm, element, property).is_some_and(|it| values.contains(&&*it));
        let is_at = |edge| has(edge, &["0", "0px"]) || (has(edge, &[""]) && has("inset", &["0", "0px"]));
        let spans = |[near, far]: [&'static str; 2], size, whole| {
            is_at(near) && (has(size, &["100%", whole]) || (is_at(far) && has(size, &[""])))
        };
        has("position", &["fixed"])
            && spans(["left", "right"], "width", "100vw")
            && spans(["top", "bottom"], "height", "100vh")
    }

    /// Whether one that fills the window surely lies above the element, and takes its clicks.
    fn covers(&self, vm: &Vm, backdrop: Ref, element: Ref) -> bool {
        // Those of the positioned ancestors that the two do not share, the outermost last. `auto` counts as 0.
        let levels = |one, other| -> Option<Vec<i64>> {
            let own = flat_ancestors(vm, one).take_while(|&it| !flat_contains(vm, it, other));
            let positioned =
                own.filter(|&it| self.sure(vm, it, "position").is_none_or(|it| !["", "static"].contains(&&*it)));
            let level =
                |it| self.sure(vm, it, "z-index").and_then(|it| if it.is_empty() { Some(0) } else { it.parse().ok() });
            positioned.map(level).collect()
        };
        let (Some(above), Some(below)) = (levels(backdrop, element), levels(element, backdrop)) else { return false };
        let is_higher = above.iter().min().is_some_and(|&lowest| lowest >= 0 && below.iter().all(|&it| it < lowest));
        is_higher
            && !flat_ancestors(vm, element).any(|it| is(vm, it, "dialog"))
            && !flat_contains(vm, element, backdrop)
            && self.render(vm, backdrop)
            && self.giver(vm, backdrop, "visibility", &["hidden", "collapse"]).is_none()
            && !self.lets_through(vm, backdrop)
            && ["transform", "translate", "scale"]
                .iter()
                .all(|name| self.sure(vm, backdrop, name).as_deref() == Some(""))
    }

    /// Whether `visibility` hides it. Under a transition it stays for a while, and counts as shown unless that is known to be over.
    pub fn veil(&self, vm: &Vm, node: Ref) -> bool {
        let lingers = |element| {
            let values = ["transition", "transition-property"].map(|name| self.values(vm, element, name));
            let is_for_all = |part: &str| part.trim().starts_with(|it: char| it.is_ascii_digit() || it == '.');
            let covers = |part: &str| is_for_all(part) || part.split(' ').any(|it| it == "all" || it == "visibility");
            values.iter().flatten().flatten().any(|value| value.split(',').any(covers))
        };
        self.giver(vm, node, "visibility", &["hidden", "collapse"])
            .is_some_and(|giver| !lingers(giver) || rendering::has_faded(vm, node))
    }
}

pub(super) fn assume(vm: &mut Vm) {
    if simulator(vm).is_some() {
        return;
    }
    vm.assume(
        "Only `display`, `visibility`, `pointer-events` and a backdrop over the whole window hide an element or put it out of reach, and only if they do so \
        on every screen. Style sheets count if they are in the page, or are files that its markup links to.",
    );
}

pub(super) fn is_visible(vm: &Vm, node: Ref) -> bool {
    let sheets = Sheets::of_page(vm);
    sheets.render(vm, node) && !sheets.veil(vm, node)
}

/// `checkVisibility()`.
pub(crate) fn has_box(vm: &Vm, element: Ref, heeds_visibility: bool) -> bool {
    let sheets = Sheets::of_page(vm);
    let is_boxless = sheets
        .sure(vm, element, "display")
        .is_some_and(|it| it == "contents" || it.is_empty() && is(vm, element, "slot"));
    sheets.render(vm, element) && !is_boxless && !(heeds_visibility && sheets.veil(vm, element))
}

/// Whether a click at the element would go to another.
pub(super) fn eludes_the_pointer(vm: &mut Vm, element: Ref) -> bool {
    // A number that an animation keeps changing makes no backdrop.
    let (eludes, _) = vm.hushed(|vm| {
        let sheets = Sheets::of_page(vm);
        let mut others = deep_descendants(vm, document(vm)).filter(|&it| sheets.fills_the_window(vm, it));
        sheets.lets_through(vm, element) || others.any(|backdrop| sheets.covers(vm, backdrop, element))
    });
    eludes
}
