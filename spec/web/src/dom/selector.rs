//! Selectors, by the `selectors` crate.
//!
//! <https://dom.spec.whatwg.org/#selectors>

use std::cell::Cell;
use std::fmt;

use cssparser::{ParseError, ToCss};
use loopcheck_script::{Call, JsResult, Ref, Vm};
use selectors::context::{MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode, SelectorCaches};
use selectors::matching::{MatchingContext, matches_selector, matches_selector_list};
use selectors::parser::{Component, NonTSPseudoClass, ParseRelative, PseudoElement, SelectorParseErrorKind};
use selectors::{SelectorImpl, SelectorList};

use super::binding::Member::*;
use super::binding::*;
use super::matching::{MOST_STEPS, Subject};
use super::node::*;
use super::{collections, ids};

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

/// Any name or value in a selector.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Word(pub String);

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
        self.below(vm, root, 1).map(|mut it| it.pop())
    }

    /// That of the most specific selector in the list that matches the element, if any does.
    pub fn specificity(&self, vm: &Vm, element: Ref) -> Option<u32> {
        let (steps, mut caches) = (Cell::new(0), SelectorCaches::default());
        let (mut context, subject) = (context(vm, element, &mut caches), Subject { vm, node: element, steps: &steps });
        let matching = self.0.slice().iter().filter(|it| matches_selector(it, 0, None, subject, &mut context));
        matching.map(|it| it.specificity()).max()
    }

    fn all(&self, vm: &mut Vm, root: Ref) -> JsResult<Vec<Ref>> {
        self.below(vm, root, usize::MAX)
    }

    /// The id that every match has.
    fn required_id(&self) -> Option<&str> {
        let [only] = self.0.slice() else { return None };
        only.iter().find_map(|part| if let Component::ID(id) = part { Some(id.0.as_str()) } else { None })
    }

    /// The first `most` descendants of `root` that match.
    fn below(&self, vm: &mut Vm, root: Ref, most: usize) -> JsResult<Vec<Ref>> {
        let id = self.required_id();
        if let Some(candidate) = id.and_then(|id| ids::candidate(vm, root, id)) {
            return self.search(vm, root, most, |_, _| None, candidate.filter(|&it| it != root));
        }
        let visited = Cell::new(0);
        let next = |vm: &Vm, it| {
            visited.set(visited.get() + 1);
            following(vm, it, root)
        };
        let found = self.search(vm, root, most, next, link(vm, root, FIRST_CHILD))?;
        id.map_or(Ok(()), |_| ids::count_walk(vm, visited.get())).map(|()| found)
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
        let mut context = context(vm, scope, &mut caches);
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

fn context<'a>(vm: &Vm, scope: Ref, caches: &'a mut SelectorCaches) -> MatchingContext<'a, Word> {
    let is_quirky = has_flag(vm, node_document(vm, scope), Rare::IsQuirky);
    let mode = if is_quirky { QuirksMode::Quirks } else { QuirksMode::NoQuirks };
    MatchingContext::new(MatchingMode::Normal, None, caches, mode, NeedsSelectorFlags::No, MatchingForInvalidation::No)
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
