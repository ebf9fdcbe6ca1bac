//! An element, as the `selectors` crate sees it.

use std::cell::Cell;
use std::fmt;

use loopcheck_script::{Ref, Vm};
use selectors::OpaqueElement;
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::matching::{ElementSelectorFlags, MatchingContext};

use super::node::*;
use super::node_members::{is_html_in_html, next_element};
use super::reflect::control_type;
use super::selector::{UNTRACKED_STATES, Word};
use super::{attributes, fields, focus, forms, properties, queries, shadow, slots};
use crate::surroundings::simulator::simulator;

/// Descendant combinators can take exponential time, so a search gives up here.
pub(super) const MOST_STEPS: u64 = 50_000_000;

/// What one search has come to.
#[derive(Default)]
pub(super) struct Inquiry {
    pub steps: Cell<u64>,
    /// A state that was asked of an element, and is not known. `guess` was the answer.
    pub untracked: Cell<Option<&'static str>>,
    pub guess: bool,
    /// With this, `:hover` and `:active` are known.
    pub pointer: Option<Pointer>,
}

/// Where the user has left the mouse.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(super) struct Pointer {
    pub over: Option<Ref>,
    pub is_down: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub vm: &'a Vm,
    pub node: Ref,
    pub inquiry: &'a Inquiry,
}

impl fmt::Debug for Subject<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.node.fmt(out)
    }
}

impl Subject<'_> {
    pub fn to(&self, node: Option<Ref>) -> Option<Self> {
        self.inquiry.steps.set(self.inquiry.steps.get() + 1);
        node.filter(|&it| is_element(self.vm, it) && self.inquiry.steps.get() <= MOST_STEPS)
            .map(|node| Subject { node, ..*self })
    }
}

impl selectors::Element for Subject<'_> {
    type Impl = Word;

    /// The address of a record's slots tells it from all others while the heap is borrowed.
    fn opaque(&self) -> OpaqueElement {
        OpaqueElement::new(&self.vm.slots(self.node)[0])
    }

    fn parent_element(&self) -> Option<Self> {
        self.to(parent(self.vm, self.node))
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.to(next_element(self.vm, self.node, PREVIOUS))
    }

    fn next_sibling_element(&self) -> Option<Self> {
        self.to(next_element(self.vm, self.node, NEXT))
    }

    fn first_element_child(&self) -> Option<Self> {
        self.to(document_element(self.vm, self.node))
    }

    fn is_html_element_in_html_document(&self) -> bool {
        is_html_in_html(self.vm, self.node)
    }

    fn has_local_name(&self, name: &Word) -> bool {
        spells(self.vm, self.vm.slot(self.node, NAME), &name.0)
    }

    fn has_namespace(&self, space: &Word) -> bool {
        let own = self.vm.slot(self.node, NAMESPACE);
        if own.is_nullish() { space.0.is_empty() } else { spells(self.vm, own, &space.0) }
    }

    fn is_same_type(&self, other: &Self) -> bool {
        let slot = |of: &Self, slot| self.vm.slot(of.node, slot);
        [NAME, NAMESPACE].into_iter().all(|it| self.vm.strict_equals(slot(self, it), slot(other, it)))
    }

    fn attr_matches(
        &self,
        space: &NamespaceConstraint<&Word>,
        name: &Word,
        test: &AttrSelectorOperation<&Word>,
    ) -> bool {
        attributes::each(self.vm, self.node).any(|node| {
            let attribute = Subject { node, ..*self };
            attribute.has_local_name(name)
                && !matches!(space, NamespaceConstraint::Specific(space) if !attribute.has_namespace(space))
                && (matches!(test, AttrSelectorOperation::Exists) || test.eval_str(&data(self.vm, node).to_string()))
        })
    }

    fn match_non_ts_pseudo_class(&self, state: &Word, _: &mut MatchingContext<Word>) -> bool {
        let (vm, node) = (self.vm, self.node);
        let has = |name| attributes::has(vm, node, name);
        match state.0.as_str() {
            "checked" => {
                (is(vm, node, "option") || fields::is_checkable(vm, node)) && has_flag(vm, node, Rare::Checked)
            }
            "disabled" => forms::is_disabled(vm, node),
            "enabled" => is_any(vm, node, forms::DISABLEABLE) && !forms::is_disabled(vm, node),
            "focus" => focus::has_focus(vm, node),
            "focus-within" => focus::focused(vm).is_some_and(|it| slots::flat_contains(vm, node, it)),
            "focus-visible" if focus::focused(vm) != Some(node) => false,
            // For any other element, a browser goes by how the user last acted.
            "focus-visible" if simulator(vm).is_some() || is_editable(vm, node) => true,
            "hover" | "active" if simulator(vm).is_some() => false,
            "hover" | "active" if let Some(Pointer { over, is_down }) = self.inquiry.pointer => {
                (is_down || state.0 == "hover") && over.is_some_and(|it| slots::flat_contains(vm, node, it))
            }
            "valid" | "invalid" | "user-valid" | "user-invalid" | "in-range" | "out-of-range" | "default"
            | "indeterminate"
                if !is_any(vm, node, "button fieldset form input option progress select textarea") =>
            {
                false
            }
            "read-write" => is_editable(vm, node),
            "read-only" => is_html(vm, node) && !is_editable(vm, node),
            "link" | "any-link" => self.is_link(),
            "required" => is_any(vm, node, "input select textarea") && has("required"),
            "optional" => is_any(vm, node, "input select textarea button") && !has("required"),
            "defined" => {
                !(is_html(vm, node) && local_name(vm, node).contains('-'))
                    || super::custom::definition_of(vm, node).is_some()
            }
            "open" => is_any(vm, node, "details dialog") && has("open"),
            "modal" => has_flag(vm, node, Rare::IsModal),
            "placeholder-shown" => {
                is_any(vm, node, "input textarea") && has("placeholder") && fields::value(vm, node).is_empty()
            }
            other => {
                let untracked = UNTRACKED_STATES.split(' ').find(|it| *it == other);
                self.inquiry.untracked.set(self.inquiry.untracked.get().or(untracked));
                untracked.is_some() && self.inquiry.guess
            }
        }
    }

    fn is_link(&self) -> bool {
        is_any(self.vm, self.node, "a area") && attributes::has(self.vm, self.node, "href")
    }

    fn has_id(&self, id: &Word, case: CaseSensitivity) -> bool {
        attributes::get(self.vm, self.node, "id").is_some_and(|own| case.eq(own.as_bytes(), id.0.as_bytes()))
    }

    fn has_class(&self, name: &Word, _: CaseSensitivity) -> bool {
        queries::has_class(self.vm, self.node, &name.0)
    }

    fn is_empty(&self) -> bool {
        let is_content =
            |it| is_element(self.vm, it) || (kind(self.vm, it) == Kind::Text && data(self.vm, it).length() > 0);
        !children(self.vm, self.node).any(is_content)
    }

    fn is_root(&self) -> bool {
        parent(self.vm, self.node).is_some_and(|it| kind(self.vm, it) == Kind::Document)
    }

    fn parent_node_is_shadow_root(&self) -> bool {
        parent(self.vm, self.node).and_then(|it| shadow_host(self.vm, it)).is_some()
    }

    fn containing_shadow_host(&self) -> Option<Self> {
        shadow::containing_host(self.vm, self.node).map(|node| Subject { node, ..*self })
    }

    fn is_html_slot_element(&self) -> bool {
        is(self.vm, self.node, "slot")
    }

    fn assigned_slot(&self) -> Option<Self> {
        slots::slot_of(self.vm, self.node).map(|node| Subject { node, ..*self })
    }

    fn is_part(&self, name: &Word) -> bool {
        attributes::get(self.vm, self.node, "part")
            .is_some_and(|all| all.split_ascii_whitespace().any(|it| it == name.0))
    }

    /// The name inside its shadow tree of a part that it exports under this one.
    fn imported_part(&self, name: &Word) -> Option<Word> {
        let exports = attributes::get(self.vm, self.node, "exportparts")?;
        let mut pairs = exports.split(',').map(|it| it.split_once(':').unwrap_or((it, it)));
        pairs.find(|(_, outer)| outer.trim() == name.0).map(|(inner, _)| inner.trim().into())
    }

    // There are no other pseudo-elements, no custom states and no style caches.

    fn is_pseudo_element(&self) -> bool {
        false
    }
    fn match_pseudo_element(&self, _: &Word, _: &mut MatchingContext<Word>) -> bool {
        false
    }
    fn apply_selector_flags(&self, _: ElementSelectorFlags) {}
    fn has_custom_state(&self, _: &Word) -> bool {
        false
    }
    fn add_element_unique_hashes(&self, _: &mut selectors::bloom::BloomFilter) -> bool {
        false
    }
}

pub(super) fn is_editable(vm: &Vm, element: Ref) -> bool {
    let takes_text = fields::is_field(vm, element) && !matches!(control_type(vm, element), "range" | "color");
    (takes_text && !attributes::has(vm, element, "readonly") && !forms::is_disabled(vm, element))
        || properties::is_content_editable(vm, element)
}
