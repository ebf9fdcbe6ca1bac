//! Reading the text of a style sheet.
//!
//! <https://drafts.csswg.org/css-syntax-3/#parse-stylesheet>

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use cssparser::{ParseError, Parser, Token};

use super::selector::{MOST_BYTES, Selector, Unreadable};
use super::style::{self, Declaration};
use crate::media::queries::Query;

const DEEPEST: usize = 16;
/// Rules outside any `@layer` beat those in one.
pub(super) const NO_LAYER: usize = usize::MAX;

/// Those of the at-rules around a rule. `None` depends on the element, as `@container` does, or on which selectors
/// the browser knows.
pub(super) type Conditions = Vec<Option<Rc<Query>>>;

pub(super) struct Rule {
    pub selector: Selector,
    pub layer: usize,
    /// It depends on the screen or the browser.
    pub is_conditional: bool,
    pub conditions: Conditions,
    /// It lies in `@starting-style`.
    pub is_starting: bool,
}

/// A rule's declarations, with the place of the first.
pub(super) struct Block {
    pub rule: Rc<Rule>,
    pub place: usize,
    pub declarations: Vec<Declaration>,
}

#[derive(Default)]
pub(super) struct Sheet {
    /// By property, each with its place in the sheet.
    pub declarations: HashMap<String, Vec<(usize, Rc<Rule>, Declaration)>>,
    /// By their selectors' [keys](Selector::keys).
    pub blocks: HashMap<String, Vec<Rc<Block>>>,
    /// The properties of each `@keyframes`.
    pub keyframes: HashMap<String, Vec<(Conditions, Vec<String>)>>,
    /// The custom properties to which `@property` gives a type.
    pub typed: Vec<String>,
    /// It imports rules, or has some that are too long or too deep to be read.
    pub has_gaps: bool,
    /// A build step would add rules to it.
    pub has_macros: bool,
    count: usize,
    /// The names of those that have been declared, the weakest first.
    layers: Vec<String>,
}

/// What a block is nested in.
#[derive(Clone, Copy)]
struct Context<'a> {
    selector: Option<&'a str>,
    layer: usize,
    conditions: &'a [Option<Rc<Query>>],
    is_starting: bool,
    depth: usize,
}

/// A block's statements, and its inner blocks, each with what precedes its bracket.
pub(super) fn items(text: &str) -> Vec<(&str, Option<&str>)> {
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
pub(super) fn applies(media: &str) -> Option<bool> {
    match media.trim().to_ascii_lowercase().as_str() {
        "" | "all" | "screen" | "only screen" => Some(true),
        "print" => Some(false),
        _ => None,
    }
}

fn read_block(text: &str, outer: Context, sheet: &mut Sheet) {
    let items = items(text);
    let statements = items.iter().filter(|(_, block)| block.is_none());
    let declarations: Vec<_> = statements.flat_map(|(statement, _)| style::parse(statement)).collect();
    let selector = outer.selector.filter(|_| !declarations.is_empty()).map(Selector::of_rule);
    sheet.has_gaps |= matches!(selector, Some(Err(Unreadable::Unsupported(_))));
    if let Some(Ok((selector, is_read_by_all))) = selector {
        let conditions: Conditions =
            outer.conditions.iter().cloned().chain((!is_read_by_all).then_some(None)).collect();
        let rule = Rc::new(Rule {
            selector,
            layer: outer.layer,
            is_conditional: !conditions.is_empty(),
            conditions,
            is_starting: outer.is_starting,
        });
        let block = Rc::new(Block { rule: Rc::clone(&rule), place: sheet.count, declarations: declarations.clone() });
        rule.selector.keys().for_each(|key| sheet.blocks.entry(key).or_default().push(Rc::clone(&block)));
        for declaration in declarations {
            sheet.count += 1;
            let known = sheet.declarations.entry(declaration.name.clone()).or_default();
            known.push((sheet.count, Rc::clone(&rule), declaration));
        }
    }
    sheet.has_gaps |= outer.depth == DEEPEST && items.iter().any(|(_, block)| block.is_some());
    for (head, block) in items.into_iter().filter(|_| outer.depth < DEEPEST) {
        let conditions: Conditions;
        let (mut inner, selector) = (Context { depth: outer.depth + 1, ..outer }, nest(outer.selector, head));
        match head.split_at(head.find([' ', '(', '\n']).unwrap_or(head.len())) {
            ("@layer", names) => {
                for name in names.split(',').map(str::trim) {
                    let layers = &mut sheet.layers;
                    inner.layer = layers.iter().position(|it| it == name).unwrap_or(layers.len());
                    layers.extend((inner.layer == layers.len()).then(|| name.to_owned()));
                }
            }
            _ if head.starts_with("@import") => sheet.has_gaps = true,
            ("@media", query) if applies(query) == Some(true) => {}
            ("@media", query) if applies(query) == Some(false) => continue,
            (rule @ ("@media" | "@supports" | "@container" | "@scope"), text) => {
                let own = match rule {
                    "@media" => Some(Query::of_media(text)),
                    _ => (rule == "@supports").then(|| Query::of_support(text)),
                };
                conditions = outer.conditions.iter().cloned().chain([own.map(Rc::new)]).collect();
                inner.conditions = &conditions;
            }
            ("@tailwind" | "@apply", _) => sheet.has_macros = true,
            ("@starting-style", _) => inner.is_starting = true,
            ("@keyframes" | "@-webkit-keyframes", name) => {
                let frames = self::items(block.unwrap_or_default()).into_iter().filter_map(|(_, frame)| frame);
                let properties = frames.flat_map(style::parse).map(|it| it.name).collect();
                let known = sheet.keyframes.entry(name.trim().trim_matches(['"', '\'']).into()).or_default();
                known.push((outer.conditions.into(), properties));
                continue;
            }
            ("@property", name) => {
                sheet.typed.extend(block.filter(|it| it.contains('<')).map(|_| name.trim().into()));
                continue;
            }
            _ if head.starts_with('@') => continue,
            _ => inner.selector = Some(&selector),
        }
        block.into_iter().for_each(|block| read_block(block, inner, sheet));
    }
}

/// The selector of a rule inside another.
fn nest(outer: Option<&str>, inner: &str) -> String {
    match outer {
        None => inner.into(),
        // Each `&` repeats the outer selector. One that is this long is not read anyway.
        Some(outer) if outer.len() > MOST_BYTES => outer.into(),
        Some(_) if inner.len() > MOST_BYTES => inner.into(),
        Some(outer) if inner.contains('&') => inner.replace('&', &format!(":is({outer})")),
        Some(outer) if inner.starts_with(['>', '+', '~']) => format!(":is({outer}) {inner}"),
        Some(outer) => format!(":is({outer}) :is({inner})"),
    }
}

/// A sheet is consulted on every schedule, and parsed once.
pub(super) fn parse(text: &str) -> Rc<Sheet> {
    const MOST_KEPT: usize = 1024;
    thread_local!(static PARSED: RefCell<HashMap<String, Rc<Sheet>>> = RefCell::default());
    PARSED.with_borrow_mut(|parsed| {
        if let Some(sheet) = parsed.get(text) {
            return Rc::clone(sheet);
        } else if parsed.len() == MOST_KEPT {
            parsed.clear();
        }
        let mut sheet = Sheet::default();
        read_block(
            text,
            Context { selector: None, layer: NO_LAYER, conditions: &[], is_starting: false, depth: 0 },
            &mut sheet,
        );
        Rc::clone(parsed.entry(text.into()).or_insert(sheet.into()))
    })
}
