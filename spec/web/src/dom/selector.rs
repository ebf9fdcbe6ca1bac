//! Selectors, by the `selectors` crate.
//!
//! <https://dom.spec.whatwg.org/#selectors>

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt;

use cssparser::{ParseError, ToCss};
use loopcheck_script::{Call, JsResult, Ref, Vm};
use selectors::context::{MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode, SelectorCaches};
use selectors::matching::{MatchingContext, matches_selector, matches_selector_list};
use selectors::parser::{
    Combinator, Component, NonTSPseudoClass, ParseRelative, PseudoElement, SelectorParseErrorKind,
};
use selectors::{Element, SelectorImpl, SelectorList};

use super::binding::Member::*;
use super::binding::*;
use super::matching::{Inquiry, MOST_STEPS, Pointer, Subject};
use super::node::*;
use super::{collections, ids, shadow, slots};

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
    modal placeholder-shown read-only read-write autofill -webkit-autofill fullscreen popover-open picture-in-picture";
/// Chromium knows these, so they are no syntax errors. It is refused to ask one of an element that may have it.
pub(super) const UNTRACKED_STATES: &str = "active hover focus-visible target valid invalid user-valid user-invalid \
    in-range out-of-range default indeterminate lang dir state";
/// Some browser knows these, or may. So do all names with a vendor's prefix.
const NEWER_STATES: &str = "playing paused seeking buffering stalled muted volume-locked has-slotted host-context heading \
    active-view-transition active-view-transition-type target-current target-before target-after interest-source \
    interest-target xr-overlay past future";
/// Every browser reads these, and any with the prefix `-webkit-`.
const PSEUDO_ELEMENTS: &str =
    "before after backdrop marker placeholder selection first-line first-letter file-selector-button cue";
/// The crate recurses into brackets and along combinators.
const MOST_BRACKETS: usize = 64;
pub(super) const MOST_BYTES: usize = 4096;
const MOST_KEPT: usize = 1024;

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
    untracked: Cell<Option<&'static str>>,
    /// Whether it takes the [`NEWER_STATES`] for untracked ones.
    is_lenient: bool,
    /// It has met a name that not every browser knows.
    has_doubts: Cell<bool>,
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

    fn parse_host(&self) -> bool {
        true
    }

    fn parse_slotted(&self) -> bool {
        true
    }

    fn parse_part(&self) -> bool {
        true
    }

    fn parse_non_ts_pseudo_class(&self, name: &str) -> Parsed {
        let among = |list: &'static str| list.split(' ').find(|it| it.eq_ignore_ascii_case(name));
        self.untracked.set(self.untracked.get().or(among(UNTRACKED_STATES)));
        let is_newer = self.is_lenient && (name.starts_with('-') || among(NEWER_STATES).is_some());
        self.has_doubts.set(self.has_doubts.get() || is_newer);
        let known = among(STATES).or(among(UNTRACKED_STATES)).or(is_newer.then_some("state"));
        known.map(Word::from).ok_or(ParseError::custom(SelectorParseErrorKind::UnsupportedPseudoClassOrElement))
    }

    fn parse_non_ts_functional_pseudo_class(&self, name: &str, inside: &mut cssparser::Parser<'i>, _: bool) -> Parsed {
        while inside.next().is_ok() {}
        self.parse_non_ts_pseudo_class(name)
    }

    fn parse_pseudo_element(&self, name: &str) -> Parsed {
        let lower = name.to_ascii_lowercase();
        let is_known = lower.starts_with("-webkit-") || PSEUDO_ELEMENTS.split(' ').any(|it| it == lower);
        self.has_doubts.set(self.has_doubts.get() || !is_known);
        Ok(name.into())
    }
}

#[derive(Clone)]
pub(super) struct Selector {
    list: SelectorList<Word>,
    /// The first of the [`UNTRACKED_STATES`] that it names.
    pub untracked: Option<&'static str>,
}

/// Where an element is, as seen from the tree of a style sheet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Inside,
    Host,
    Slotted,
    Part,
}

/// What a style is wanted for.
#[derive(Clone, Copy)]
pub(super) struct Asked {
    pub element: Ref,
    /// Such as `before`. It is empty for the element itself.
    pub pseudo: &'static str,
    pub pointer: Option<Pointer>,
}

pub(super) enum Unreadable {
    Invalid,
    /// The feature that is not modelled.
    Unsupported(String),
}

impl Selector {
    pub fn parse(text: &str) -> Result<Self, Unreadable> {
        Selector::parse_by(text, &Grammar::default())
    }

    fn parse_by(text: &str, grammar: &Grammar) -> Result<Self, Unreadable> {
        if text.len() > MOST_BYTES || text.matches('(').count() > MOST_BRACKETS {
            return Err(Unreadable::Unsupported(format!(
                "a selector of over {MOST_BYTES} bytes or {MOST_BRACKETS} brackets"
            )));
        }
        let list = SelectorList::parse(grammar, &mut cssparser::Parser::new(text), ParseRelative::No);
        list.map(|list| Selector { list, untracked: grammar.untracked.get() }).map_err(|_| Unreadable::Invalid)
    }

    /// A rule's selector, and whether every browser reads it. One drops the whole rule if it does not know some part, so of
    /// such a list each part that may be known is kept.
    pub fn of_rule(text: &str) -> Result<(Self, bool), Unreadable> {
        let grammar = Grammar { is_lenient: true, ..Grammar::default() };
        match Selector::parse_by(text, &grammar) {
            Err(Unreadable::Invalid) => {
                let list =
                    SelectorList::parse_forgiving(&grammar, &mut cssparser::Parser::new(text), ParseRelative::No);
                Ok((Selector { list: list.map_err(|_| Unreadable::Invalid)?, untracked: None }, false))
            }
            parsed => parsed.map(|it| (it, !grammar.has_doubts.get())),
        }
    }

    /// A program asks for the same few again and again.
    pub fn cached(text: &str) -> Result<Self, Unreadable> {
        thread_local!(static PARSED: RefCell<HashMap<String, Selector>> = RefCell::default());
        PARSED.with_borrow_mut(|parsed| {
            if let Some(known) = parsed.get(text) {
                return Ok(known.clone());
            } else if parsed.len() == MOST_KEPT {
                parsed.clear();
            }
            Selector::parse(text).inspect(|it| _ = parsed.insert(text.into(), it.clone()))
        })
    }

    pub fn first(&self, vm: &mut Vm, root: Ref) -> JsResult<Option<Ref>> {
        self.below(vm, root, 1).map(|mut it| it.pop())
    }

    /// For a rule in the tree of `host`, or in a document: the specificity of the most specific selector in the list that
    /// may match the element, and whether that depends on a state that is not tracked.
    pub fn weigh(&self, vm: &Vm, asked: Asked, host: Option<Ref>, relation: Relation) -> Option<(u32, bool)> {
        let Asked { element, pseudo, pointer } = asked;
        // Where the part begins that the element itself has to match.
        let offset = |it: &selectors::parser::Selector<Word>| match it.pseudo_element() {
            _ if pseudo.is_empty() => Some(0),
            Some(own) if own.0.eq_ignore_ascii_case(pseudo) => it
                .iter_raw_match_order()
                .position(|part| matches!(part, Component::Combinator(Combinator::PseudoElement)))
                .map(|index| index + 1),
            _ => None,
        };
        let reaches = |it: &&selectors::parser::Selector<Word>| match relation {
            Relation::Inside => !it.is_slotted(),
            Relation::Host => it.matches_featureless_host(false).may_match(),
            Relation::Slotted => it.is_slotted(),
            Relation::Part => it.is_part(),
        };
        let attempt = |guess| {
            let (inquiry, mut caches) = (Inquiry { guess, pointer, ..Inquiry::default() }, SelectorCaches::default());
            let (mut context, subject) =
                (context(vm, element, &mut caches), Subject { vm, node: element, inquiry: &inquiry });
            context.current_host = host.map(|node| Subject { node, ..subject }.opaque());
            let matching = self.list.slice().iter().filter(reaches);
            let matching = matching
                .filter(|it| offset(it).is_some_and(|from| matches_selector(it, from, None, subject, &mut context)));
            (matching.map(|it| it.specificity()).max(), inquiry.untracked.get().is_some())
        };
        let (weight, has_guessed) = attempt(true);
        let other = if has_guessed { attempt(false).0 } else { weight };
        weight.max(other).map(|most| (most, weight != other))
    }

    fn all(&self, vm: &mut Vm, root: Ref) -> JsResult<Vec<Ref>> {
        self.below(vm, root, usize::MAX)
    }

    /// For each selector of the list: an id, a class or a name that its matches have, in lower case, or else nothing.
    pub fn keys(&self) -> impl Iterator<Item = String> {
        self.list.slice().iter().map(|selector| {
            let ends =
                |part: &&Component<Word>| matches!(part, Component::Combinator(it) if *it != Combinator::PseudoElement);
            let keys = selector.iter_raw_match_order().take_while(|part| !ends(part)).filter_map(|part| match part {
                Component::ID(word) | Component::Class(word) => Some(word),
                Component::LocalName(name) => Some(&name.lower_name),
                _ => None,
            });
            keys.last().map(|word| word.0.to_ascii_lowercase()).unwrap_or_default()
        })
    }

    /// The id that every match has.
    fn required_id(&self) -> Option<&str> {
        let [only] = self.list.slice() else { return None };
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
        let (inquiry, mut caches) = (Inquiry::default(), SelectorCaches::default());
        let mut context = context(vm, scope, &mut caches);
        let origin = Subject { vm, node: scope, inquiry: &inquiry };
        context.scope_element = is_element(vm, scope).then(|| origin.opaque());
        let host = slots::are_in_use(vm).then(|| shadow::containing_host(vm, scope)).flatten();
        context.current_host = host.map(|node| Subject { node, ..origin }.opaque());
        let candidates = std::iter::successors(start, |&it| next(vm, it)).filter(|&it| is_element(vm, it));
        let matches =
            |&it: &Ref| origin.to(Some(it)).is_some_and(|it| matches_selector_list(&self.list, it, &mut context));
        let found = candidates.filter(matches).take(most).collect();
        if let Some(state) = inquiry.untracked.get() {
            return Err(vm.unsupported(format!("the selector `:{state}`")));
        } else if inquiry.steps.get() > MOST_STEPS {
            return Err(vm.unsupported(format!("a selector that takes over {MOST_STEPS} steps to match")));
        }
        vm.spend(inquiry.steps.get()).map(|()| found)
    }
}

fn context<'a>(vm: &Vm, scope: Ref, caches: &'a mut SelectorCaches) -> MatchingContext<'a, Word> {
    let is_quirky = has_flag(vm, node_document(vm, scope), Rare::IsQuirky);
    let mode = if is_quirky { QuirksMode::Quirks } else { QuirksMode::NoQuirks };
    MatchingContext::new(MatchingMode::Normal, None, caches, mode, NeedsSelectorFlags::No, MatchingForInvalidation::No)
}

fn argument(vm: &mut Vm, call: &Call) -> JsResult<Selector> {
    let text = text(vm, call, 0)?;
    Selector::cached(&text).map_err(|error| match error {
        Unreadable::Unsupported(feature) => vm.unsupported(feature),
        _ if text.is_empty() => fail(vm, call, "SyntaxError", "The provided selector is empty."),
        _ => fail(vm, call, "SyntaxError", &format!("'{text}' is not a valid selector.")),
    })
}

/// The matches of one of the host's own selectors.
pub(super) fn known(vm: &mut Vm, root: Ref, text: &str) -> JsResult<Vec<Ref>> {
    Selector::cached(text).ok().expect("the host's selectors are valid").all(vm, root)
}
