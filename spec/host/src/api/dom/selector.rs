//! Selectors, by the `selectors` crate.
//!
//! <https://dom.spec.whatwg.org/#selectors>

use std::cell::Cell;
use std::fmt;

use cssparser::{ParseError, ToCss};
use loopcheck_script::{Call, JsResult, Ref, Vm};
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::context::{MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode, SelectorCaches};
use selectors::matching::{ElementSelectorFlags, MatchingContext, matches_selector_list};
use selectors::parser::{NonTSPseudoClass, ParseRelative, PseudoElement, SelectorParseErrorKind};
use selectors::{OpaqueElement, SelectorImpl, SelectorList};

use super::binding::{Member::*, *};
use super::node::*;
use super::node_members::{is_html_in_html, next_element};
use super::{attributes, collections, fields, focus, forms};

pub(super) const TABLES: &[Table] = &[
    (
        "Document DocumentFragment Element",
        &[
            Method("querySelector", 1, |vm, root, call| argument(vm, call)?.first(vm, root).map(nullable)),
            Method("querySelectorAll", 1, |vm, root, call| {
                argument(vm, call)?.all(vm, root).map(|found| collections::fixed(vm, &found).into())
            }),
        ],
    ),
    (
        "Element",
        &[
            Method("matches", 1, |vm, this, call| {
                Ok((argument(vm, call)?.search(vm, this, 1, |_, _| None, Some(this))?.len() == 1).into())
            }),
            Method("closest", 1, |vm, this, call| {
                Ok(nullable(argument(vm, call)?.search(vm, this, 1, parent, Some(this))?.pop()))
            }),
        ],
    ),
];

const STATES: &str = "checked disabled enabled focus focus-within link any-link visited required optional defined open \
    modal placeholder-shown";
/// Chromium knows these, so they are no syntax errors.
const MISSING_STATES: &str = "active hover focus-visible target valid invalid user-valid user-invalid in-range \
    out-of-range read-only read-write default indeterminate autofill fullscreen popover-open picture-in-picture host \
    lang dir state";
/// The crate recurses into brackets and along combinators.
const MOST_BRACKETS: usize = 64;
const MOST_BYTES: usize = 4096;
/// Descendant combinators can take exponential time, so a search gives up here.
const MOST_STEPS: u64 = 50_000_000;

/// Any name or value in a selector.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Word(String);

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Word(text.into())
    }
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl ToCss for Word {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// It is only for Bloom filters, and there are none.
impl precomputed_hash::PrecomputedHash for Word {
    fn precomputed_hash(&self) -> u32 {
        0
    }
}

impl PseudoElement for Word {}

impl NonTSPseudoClass for Word {
    fn is_active_or_hover(&self) -> bool {
        false
    }

    fn is_user_action_state(&self) -> bool {
        false
    }
}

impl SelectorImpl for Word {
    type ExtraMatchingData<'a> = ();
    type AttrValue = Word;
    type Identifier = Word;
    type LocalName = Word;
    type NamespaceUrl = Word;
    type NamespacePrefix = Word;
    type BorrowedNamespaceUrl = Word;
    type BorrowedLocalName = Word;
    type NonTSPseudoClass = Word;
    type PseudoElement = Word;
}

#[derive(Default)]
struct Grammar {
    missing: Cell<Option<&'static str>>,
}

type Parsed = Result<Word, ParseError<SelectorParseErrorKind>>;

impl<'i> selectors::Parser<'i> for Grammar {
    type Impl = Word;
    type Error = SelectorParseErrorKind;

    fn parse_nth_child_of(&self) -> bool {
        true
    }

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }

    fn parse_non_ts_pseudo_class(&self, name: &str) -> Parsed {
        let among = |list: &'static str| list.split(' ').find(|it| it.eq_ignore_ascii_case(name));
        self.missing.set(self.missing.get().or(among(MISSING_STATES)));
        among(STATES).map(Word::from).ok_or(ParseError::custom(SelectorParseErrorKind::UnsupportedPseudoClassOrElement))
    }

    fn parse_non_ts_functional_pseudo_class(&self, name: &str, _: &mut cssparser::Parser<'i>, _: bool) -> Parsed {
        self.parse_non_ts_pseudo_class(name)
    }

    fn parse_pseudo_element(&self, name: &str) -> Parsed {
        Ok(name.into())
    }
}

pub(super) struct Selector(SelectorList<Word>);

pub(super) enum Unreadable {
    Invalid,
    /// The feature that is not modelled.
    Unsupported(String),
}

impl Selector {
    pub fn parse(text: &str) -> Result<Self, Unreadable> {
        if text.len() > MOST_BYTES || text.matches('(').count() > MOST_BRACKETS {
            return Err(Unreadable::Unsupported(format!(
                "a selector of over {MOST_BYTES} bytes or {MOST_BRACKETS} brackets"
            )));
        }
        let grammar = Grammar::default();
        let list = SelectorList::parse(&grammar, &mut cssparser::Parser::new(text), ParseRelative::No);
        match grammar.missing.get() {
            Some(name) => Err(Unreadable::Unsupported(format!("the selector `:{name}`"))),
            None => list.map(Selector).map_err(|_| Unreadable::Invalid),
        }
    }

    pub fn first(&self, vm: &mut Vm, root: Ref) -> JsResult<Option<Ref>> {
        self.search(vm, root, 1, |vm, it| following(vm, it, root), link(vm, root, FIRST_CHILD)).map(|mut it| it.pop())
    }

    fn all(&self, vm: &mut Vm, root: Ref) -> JsResult<Vec<Ref>> {
        self.search(vm, root, usize::MAX, |vm, it| following(vm, it, root), link(vm, root, FIRST_CHILD))
    }

    /// The first `most` elements that match, of those that `next` leads to from `start`.
    fn search(
        &self,
        vm: &mut Vm,
        scope: Ref,
        most: usize,
        next: impl Fn(&Vm, Ref) -> Option<Ref>,
        start: Option<Ref>,
    ) -> JsResult<Vec<Ref>> {
        let (steps, mut caches) = (Cell::new(0), SelectorCaches::default());
        let is_quirky = has_flag(vm, node_document(vm, scope), Rare::IsQuirky);
        let mut context = MatchingContext::new(
            MatchingMode::Normal,
            None,
            &mut caches,
            if is_quirky { QuirksMode::Quirks } else { QuirksMode::NoQuirks },
            NeedsSelectorFlags::No,
            MatchingForInvalidation::No,
        );
        let origin = Subject { vm, node: scope, steps: &steps };
        context.scope_element = is_element(vm, scope).then(|| selectors::Element::opaque(&origin));
        let candidates = std::iter::successors(start, |&it| next(vm, it)).filter(|&it| is_element(vm, it));
        let matches =
            |&it: &Ref| origin.to(Some(it)).is_some_and(|it| matches_selector_list(&self.0, it, &mut context));
        let found = candidates.filter(matches).take(most).collect();
        if steps.get() > MOST_STEPS {
            return Err(vm.unsupported(format!("a selector that takes over {MOST_STEPS} steps to match")));
        }
        vm.spend(steps.get()).map(|()| found)
    }
}

fn argument(vm: &mut Vm, call: &Call) -> JsResult<Selector> {
    let text = text(vm, call, 0)?;
    Selector::parse(&text).map_err(|error| match error {
        Unreadable::Unsupported(feature) => vm.unsupported(feature),
        _ if text.is_empty() => fail(vm, call, "SyntaxError", "The provided selector is empty."),
        _ => fail(vm, call, "SyntaxError", &format!("'{text}' is not a valid selector.")),
    })
}

/// The matches of one of the host's own selectors.
pub(super) fn known(vm: &mut Vm, root: Ref, text: &str) -> JsResult<Vec<Ref>> {
    Selector::parse(text).ok().expect("the host's selectors are valid").all(vm, root)
}

#[derive(Clone, Copy)]
struct Subject<'a> {
    vm: &'a Vm,
    node: Ref,
    steps: &'a Cell<u64>,
}

impl fmt::Debug for Subject<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.node.fmt(out)
    }
}

impl Subject<'_> {
    fn to(&self, node: Option<Ref>) -> Option<Self> {
        self.steps.set(self.steps.get() + 1);
        node.filter(|&it| is_element(self.vm, it) && self.steps.get() <= MOST_STEPS)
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
        namespace(self.vm, self.node) == space.0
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
        attributes::list(self.vm, self.node).into_iter().any(|node| {
            let attribute = Subject { node, ..*self };
            attribute.has_local_name(name)
                && !matches!(space, NamespaceConstraint::Specific(space) if !attribute.has_namespace(space))
                && test.eval_str(&data(self.vm, node).to_string())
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
            "focus" => focus::focused(vm) == Some(node),
            "focus-within" => focus::focused(vm).is_some_and(|it| contains(vm, node, it)),
            "link" | "any-link" => self.is_link(),
            "required" => is_any(vm, node, "input select textarea") && has("required"),
            "optional" => is_any(vm, node, "input select textarea button") && !has("required"),
            "defined" => !(is_html(vm, node) && local_name(vm, node).contains('-')),
            "open" => is_any(vm, node, "details dialog") && has("open"),
            "modal" => has_flag(vm, node, Rare::IsModal),
            "placeholder-shown" => {
                is_any(vm, node, "input textarea") && has("placeholder") && fields::value(vm, node).is_empty()
            }
            _ => false,
        }
    }

    fn is_link(&self) -> bool {
        is_any(self.vm, self.node, "a area") && attributes::has(self.vm, self.node, "href")
    }

    fn has_id(&self, id: &Word, case: CaseSensitivity) -> bool {
        attributes::get(self.vm, self.node, "id").is_some_and(|own| case.eq(own.as_bytes(), id.0.as_bytes()))
    }

    fn has_class(&self, name: &Word, _: CaseSensitivity) -> bool {
        collections::has_class(self.vm, self.node, &name.0)
    }

    fn is_empty(&self) -> bool {
        let is_content =
            |it| is_element(self.vm, it) || (kind(self.vm, it) == Kind::Text && data(self.vm, it).length() > 0);
        !children(self.vm, self.node).any(is_content)
    }

    fn is_root(&self) -> bool {
        parent(self.vm, self.node).is_some_and(|it| kind(self.vm, it) == Kind::Document)
    }

    // There are no shadow trees, pseudo-elements or style caches.

    fn parent_node_is_shadow_root(&self) -> bool {
        false
    }
    fn containing_shadow_host(&self) -> Option<Self> {
        None
    }
    fn is_pseudo_element(&self) -> bool {
        false
    }
    fn match_pseudo_element(&self, _: &Word, _: &mut MatchingContext<Word>) -> bool {
        false
    }
    fn apply_selector_flags(&self, _: ElementSelectorFlags) {}
    fn is_html_slot_element(&self) -> bool {
        false
    }
    fn has_custom_state(&self, _: &Word) -> bool {
        false
    }
    fn imported_part(&self, _: &Word) -> Option<Word> {
        None
    }
    fn is_part(&self, _: &Word) -> bool {
        false
    }
    fn add_element_unique_hashes(&self, _: &mut selectors::bloom::BloomFilter) -> bool {
        false
    }
}
