//! The page's style sheets, as far as they hide an element or animate it. Nothing is laid out.
//!
//! <https://drafts.csswg.org/css-cascade-5/#cascade-sort>

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use cssparser::{ParseError, Parser, Token};
use loopcheck_host::{Host, settings_of};
use loopcheck_script::{Ref, Vm};

use super::attributes;
use super::hooks::Loader;
use super::node::*;
use super::selector::Selector;
use super::style::{self, Declaration};

const PROPERTIES: &str = "display visibility pointer-events transition transition-property transition-duration \
    animation animation-name position z-index inset top right bottom left width height transform translate scale";
/// The user can bring these about on the way to an element.
const PASSING_STATES: [&str; 3] = [":hover", ":active", ":focus-visible"];
const DEEPEST: usize = 16;
/// Rules outside any `@layer` beat those in one.
const NO_LAYER: usize = usize::MAX;

struct Rule {
    selector: Selector,
    declarations: Vec<Declaration>,
    layer: usize,
    /// It depends on the screen, the browser or the pointer.
    is_conditional: bool,
}

/// What a block is nested in.
#[derive(Clone, Copy)]
struct Context<'a> {
    selector: Option<&'a str>,
    layer: usize,
    is_conditional: bool,
    depth: usize,
}

/// A block's statements, and its inner blocks, each with what precedes its bracket.
fn items(text: &str) -> Vec<(&str, Option<&str>)> {
    let (mut parser, mut items) = (Parser::new(text), Vec::new());
    while !parser.is_exhausted() {
        parser.skip_whitespace();
        let start = parser.position();
        items.push(loop {
            parser.skip_whitespace();
            let head = parser.slice_from(start);
            match parser.next() {
                Ok(Token::CurlyBracketBlock) => {
                    let block = parser.parse_nested_block(|parser| {
                        let start = parser.position();
                        while parser.next().is_ok() {}
                        Ok::<_, ParseError<()>>(parser.slice_from(start))
                    });
                    break (head.trim_end(), block.ok());
                }
                Ok(Token::Semicolon) | Err(_) => break (head, None),
                Ok(_) => {}
            }
        });
    }
    items
}

/// Whether a list of media queries applies, if that is the same on every screen.
fn applies(media: &str) -> Option<bool> {
    match media.trim().to_ascii_lowercase().as_str() {
        "" | "all" | "screen" | "only screen" => Some(true),
        "print" => Some(false),
        _ => None,
    }
}

/// `layers` has the names of those that have been declared, the weakest first.
fn read_block(text: &str, outer: Context, layers: &mut Vec<String>, rules: &mut Vec<Rule>) {
    let items = items(text);
    let statements = items.iter().filter(|(_, block)| block.is_none());
    let mut declarations: Vec<_> = statements.flat_map(|(statement, _)| style::parse(statement)).collect();
    declarations.retain(|it| PROPERTIES.split(' ').any(|name| name == it.name));
    if let Some(written) = outer.selector.filter(|_| !declarations.is_empty()) {
        let lasting = PASSING_STATES.iter().fold(written.to_owned(), |it, state| it.replace(state, ":not(:visited)"));
        let is_conditional = outer.is_conditional || lasting != written;
        let selector = Selector::parse(&lasting).ok();
        rules.extend(selector.map(|selector| Rule { selector, declarations, layer: outer.layer, is_conditional }));
    }
    for (head, block) in items.into_iter().filter(|_| outer.depth < DEEPEST) {
        let (mut inner, selector) = (Context { depth: outer.depth + 1, ..outer }, nest(outer.selector, head));
        match head.split_at(head.find([' ', '(', '\n']).unwrap_or(head.len())) {
            ("@layer", names) => {
                for name in names.split(',').map(str::trim) {
                    inner.layer = layers.iter().position(|it| it == name).unwrap_or(layers.len());
                    layers.extend((inner.layer == layers.len()).then(|| name.to_owned()));
                }
            }
            ("@media", query) if applies(query) == Some(true) => {}
            ("@media", query) if applies(query) == Some(false) => continue,
            ("@media" | "@supports" | "@container" | "@scope", _) => inner.is_conditional = true,
            _ if head.starts_with('@') => continue,
            _ => inner.selector = Some(&selector),
        }
        block.into_iter().for_each(|block| read_block(block, inner, layers, rules));
    }
}

/// The selector of a rule inside another.
fn nest(outer: Option<&str>, inner: &str) -> String {
    /// Each `&` repeats the outer selector. One that is this long is not read anyway.
    const LONGEST: usize = 4096;
    match outer {
        None => inner.into(),
        Some(outer) if outer.len() > LONGEST || inner.len() > LONGEST => String::new(),
        Some(outer) if inner.contains('&') => inner.replace('&', &format!(":is({outer})")),
        Some(outer) if inner.starts_with(['>', '+', '~']) => format!(":is({outer}) {inner}"),
        Some(outer) => format!(":is({outer}) :is({inner})"),
    }
}

/// A sheet is consulted on every schedule, and parsed once.
fn parse(text: &str) -> Rc<[Rule]> {
    const MOST_KEPT: usize = 256;
    thread_local!(static PARSED: RefCell<HashMap<String, Rc<[Rule]>>> = RefCell::default());
    PARSED.with_borrow_mut(|parsed| {
        if let Some(rules) = parsed.get(text) {
            return Rc::clone(rules);
        } else if parsed.len() == MOST_KEPT {
            parsed.clear();
        }
        let (mut rules, top) =
            (Vec::new(), Context { selector: None, layer: NO_LAYER, is_conditional: false, depth: 0 });
        read_block(text, top, &mut Vec::new(), &mut rules);
        Rc::clone(parsed.entry(text.into()).or_insert(rules.into()))
    })
}

/// The sheets that are in the page now, each with whether it applies only on some screens.
pub(super) struct Sheets(Vec<(Rc<[Rule]>, bool)>);

impl Sheets {
    pub fn of_page(vm: &Vm) -> Self {
        let has_any = vm.host::<Host>().peek::<super::State>().is_some_and(|state| state.has_had_sheets);
        let elements = inclusive_descendants(vm, document(vm)).take_while(|_| has_any);
        let sheet = |element| {
            let rules = if is(vm, element, "style") {
                parse(&child_text(vm, element).to_string())
            } else if is(vm, element, "link") && !attributes::has(vm, element, "disabled") {
                parse(&(settings_of::<Loader>(vm).linked_sheet)(vm, &attributes::get(vm, element, "href")?)?)
            } else {
                return None;
            };
            let applies = applies(&attributes::get(vm, element, "media").unwrap_or_default());
            (applies != Some(false)).then_some((rules, applies.is_none()))
        };
        Sheets(elements.filter_map(sheet).collect())
    }

    /// Each value that the page may give the element for this property, in lower case. `None` is none at all.
    pub fn values(&self, vm: &Vm, element: Ref, property: &str) -> Vec<Option<String>> {
        if !is_element(vm, element) {
            return vec![None];
        }
        let (mut declared, inline) = (Vec::new(), style::declarations(vm, element));
        for (rule, is_conditional) in self.0.iter().flat_map(|(rules, it)| rules.iter().map(move |rule| (rule, *it))) {
            for it in rule.declarations.iter().filter(|it| it.name == property) {
                let layer = if it.is_important { !rule.layer } else { rule.layer };
                let rank = rule.selector.specificity(vm, element).map(|weight| (it.is_important, false, layer, weight));
                declared.extend(rank.map(|rank| (rank, &it.value, is_conditional || rule.is_conditional)));
            }
        }
        let own = inline.iter().filter(|it| it.name == property);
        declared.extend(own.map(|it| ((it.is_important, true, 0, 0), &it.value, false)));
        declared.sort_by_key(|&(rank, ..)| rank);
        let surest = declared.iter().rposition(|&(.., is_conditional)| !is_conditional);
        let values = declared[surest.unwrap_or(0)..].iter().map(|(_, value, _)| Some(value.to_ascii_lowercase()));
        values.chain(surest.is_none().then_some(None)).collect()
    }
}
