//! A CSS module, whose classes get names of their own. <https://github.com/css-modules/css-modules>

use std::collections::HashSet;

use cssparser::{ParseError, Parser, Token, serialize_identifier};
use indexmap::IndexMap;

const DEEPEST: usize = 64;

#[derive(Default)]
struct Scoper<'a> {
    suffix: &'a str,
    sheet: String,
    /// What each of the file's classes stands for in markup.
    classes: IndexMap<String, String>,
    /// The names of its own `@keyframes`, and whether the declaration that is being copied may name one.
    keyframes: HashSet<String>,
    is_in_animation: bool,
    refusal: Option<&'static str>,
}

/// The sheet with its classes renamed, and what the module exports.
pub(super) fn scope(text: &str, suffix: &str) -> Result<(String, IndexMap<String, String>), String> {
    let pass = |keyframes| {
        let mut scoper = Scoper { suffix, keyframes, ..Scoper::default() };
        scoper.block(&mut Parser::new(text), false, &[], 0);
        scoper
    };
    // Keyframes may be named before they are defined.
    let scoper = pass(pass(HashSet::new()).keyframes);
    scoper.refusal.map_or(Ok((scoper.sheet, scoper.classes)), |it| Err(format!("{it} is not supported")))
}

impl Scoper<'_> {
    fn local(&mut self, name: &str) -> String {
        let own = format!("_{name}_{}", self.suffix);
        self.classes.entry(name.into()).or_insert_with(|| own.clone());
        own
    }

    /// Copies what is left of a block. `owners` are the classes in the selector of the rule that it is the body of.
    fn block(&mut self, parser: &mut Parser, starts_global: bool, owners: &[String], depth: usize) {
        let (mut is_global, mut selected) = (starts_global, Vec::new());
        // Where each `#name` is in the sheet, and how long. It is an id if a block follows, and else a colour.
        let (mut hashes, mut at_rule) = (Vec::<(usize, usize, String)>::new(), String::new());
        loop {
            let start = parser.position();
            let Ok(token) = parser.next_including_whitespace().cloned() else { return };
            let after = parser.state();
            let next =
                matches!(token, Token::Delim('.') | Token::Colon).then(|| parser.next_including_whitespace().cloned());
            let is_scope = |name: &str| name == "global" || name == "local";
            match (&token, next.and_then(Result::ok)) {
                (Token::Delim('.'), Some(Token::Ident(name))) if !is_global && at_rule != "layer" => {
                    let own = self.local(&name);
                    self.sheet.push('.');
                    serialize_identifier(&own, &mut self.sheet).expect("a string takes any text");
                    selected.push(name.to_string());
                }
                (Token::Colon, Some(Token::Ident(name))) if is_scope(&name) => is_global = name == "global",
                (Token::Colon, Some(Token::Function(name))) if is_scope(&name) => {
                    self.inner(parser, name == "global", &[], depth)
                }
                (Token::Ident(name), _) if *name == "composes" && parser.try_parse(Parser::expect_colon).is_ok() => {
                    self.compose(parser, owners)
                }
                (Token::AtKeyword(name), _) if *name == "value" => self.refusal = Some("`@value` in a CSS module"),
                (Token::Colon, Some(Token::Ident(name))) if name == "export" => {
                    self.refusal = Some("`:export` in a CSS module")
                }
                (Token::Ident(name), _)
                    if !is_global
                        && (at_rule.ends_with("keyframes")
                            || self.is_in_animation && self.keyframes.contains(&**name)) =>
                {
                    self.keyframes.insert(name.to_string());
                    let own = self.local(name);
                    serialize_identifier(&own, &mut self.sheet).expect("a string takes any text");
                }
                _ => {
                    match &token {
                        Token::AtKeyword(name) => at_rule = name.to_string(),
                        Token::Ident(name) if name.ends_with("animation") || name.ends_with("animation-name") => {
                            self.is_in_animation = true
                        }
                        Token::IDHash(name) if !is_global && at_rule.is_empty() => {
                            hashes.push((self.sheet.len() + 1, parser.slice_from(start).len() - 1, name.to_string()))
                        }
                        Token::CurlyBracketBlock => self.rename(&hashes),
                        _ => {}
                    }
                    if matches!(token, Token::Delim('.') | Token::Colon) {
                        parser.reset(&after);
                    }
                    self.sheet.push_str(parser.slice_from(start));
                    let end = match token {
                        Token::CurlyBracketBlock => Some('}'),
                        Token::SquareBracketBlock => Some(']'),
                        Token::ParenthesisBlock | Token::Function(_) => Some(')'),
                        _ => None,
                    };
                    if let Some(end) = end {
                        self.inner(parser, is_global, &selected, depth);
                        self.sheet.push(end);
                    }
                    if matches!(token, Token::CurlyBracketBlock | Token::Semicolon) {
                        (selected, hashes, at_rule, self.is_in_animation) = Default::default();
                    }
                    if matches!(token, Token::CurlyBracketBlock | Token::Comma) {
                        is_global = starts_global;
                    }
                }
            }
        }
    }

    fn rename(&mut self, ids: &[(usize, usize, String)]) {
        for (start, length, name) in ids.iter().rev() {
            let mut own = String::new();
            serialize_identifier(&self.local(name), &mut own).expect("a string takes any text");
            self.sheet.replace_range(*start..start + length, &own);
        }
    }

    fn inner(&mut self, parser: &mut Parser, is_global: bool, owners: &[String], depth: usize) {
        if depth == DEEPEST {
            return self.refusal = Some("a style sheet that nests so deep");
        }
        _ = parser.parse_nested_block(|parser| {
            self.block(parser, is_global, owners, depth + 1);
            Ok::<_, ParseError<()>>(())
        });
    }

    fn compose(&mut self, parser: &mut Parser, owners: &[String]) {
        let mut names = Vec::new();
        while let Ok(name) = parser.try_parse(Parser::expect_ident_cloned) {
            names.push(name.to_string());
        }
        let added = match &names[..] {
            [names @ .., from, global] if from == "from" && global == "global" => names.join(" "),
            [.., from] if from == "from" => return self.refusal = Some("`composes` from another file"),
            _ => {
                names.iter().for_each(|name| _ = self.local(name));
                names.iter().map(|name| &*self.classes[name]).collect::<Vec<_>>().join(" ")
            }
        };
        owners.iter().for_each(|owner| self.classes[owner] += &format!(" {added}"));
    }
}
