//! The pieces of a CSS value.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::Xxh3;

use cssparser::{ParseError, Parser, Token};

/// The pieces between the separators that lie in no bracket and no string.
fn split(value: &str, separates: impl Fn(char) -> bool) -> Vec<&str> {
    let (mut pieces, mut start, mut depth, mut quote) = (Vec::new(), 0, 0usize, None);
    for (at, letter) in value.char_indices() {
        match letter {
            _ if quote.is_some() => quote = quote.filter(|&it| it != letter),
            '"' | '\'' => quote = Some(letter),
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ if depth == 0 && separates(letter) => {
                pieces.push(value[start..at].trim());
                start = at + letter.len_utf8();
            }
            _ => {}
        }
    }
    pieces.push(value[start..].trim());
    pieces
}

pub(super) fn list(value: &str) -> Vec<&str> {
    split(value, |it| it == ',')
}

pub(super) fn words(value: &str) -> Vec<&str> {
    split(value, |it| it.is_ascii_whitespace() || it == '/').into_iter().filter(|it| !it.is_empty()).collect()
}

pub(super) fn is_among(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|it| it == name)
}

pub(super) fn without_comments(value: &str) -> String {
    let mut pieces = value.split("/*");
    let first = pieces.next().unwrap_or_default();
    pieces.fold(first.to_owned(), |text, piece| text + " " + piece.split_once("*/").map_or("", |it| it.1)).trim().into()
}

/// A number and its unit, which may be empty.
pub(super) fn dimension(word: &str) -> Option<(f64, &str)> {
    let number = word.trim_end_matches(|it: char| it.is_ascii_alphabetic() || it == '%');
    number.parse::<f64>().ok().filter(|it| it.is_finite()).map(|it| (it, &word[number.len()..]))
}

pub(super) fn pixels(word: &str) -> Option<f64> {
    match dimension(word)? {
        (0.0, _) => Some(0.0),
        (number, "px") => Some(number),
        (number, "pt") => Some(number * 4.0 / 3.0),
        (number, "pc") => Some(number * 16.0),
        (number, "in") => Some(number * 96.0),
        (number, "cm") => Some(number * 96.0 / 2.54),
        (number, "mm") => Some(number * 9.6 / 2.54),
        _ => None,
    }
}

/// A time, or a `calc()` of times and numbers.
pub(super) fn milliseconds(word: &str) -> Option<f64> {
    const MOST_BRACKETS: usize = 16;
    let word = word.to_ascii_lowercase();
    match dimension(&word) {
        Some((number, "ms")) => Some(number),
        Some((number, "s")) => Some(number * 1000.0),
        _ if word.starts_with("calc(") && word.contains('s') && word.matches('(').count() <= MOST_BRACKETS => {
            sum(&mut Parser::new(&word)).filter(|it| it.is_finite())
        }
        _ => None,
    }
}

fn sum(parser: &mut Parser) -> Option<f64> {
    let (mut total, mut term) = (0.0, operand(parser)?);
    while let Ok(token) = parser.next().cloned() {
        match (token, operand(parser)?) {
            (Token::Delim('*'), next) => term *= next,
            (Token::Delim('/'), next) => term /= next,
            (Token::Delim('+'), next) => (total, term) = (total + term, next),
            (Token::Delim('-'), next) => (total, term) = (total + term, -next),
            _ => return None,
        }
    }
    Some(total + term)
}

fn operand(parser: &mut Parser) -> Option<f64> {
    match parser.next().ok()?.clone() {
        Token::Number { value, .. } => Some(value.into()),
        Token::Dimension { value, unit, .. } if unit == "ms" => Some(value.into()),
        Token::Dimension { value, unit, .. } if unit == "s" => Some(f64::from(value) * 1000.0),
        Token::Function(name) if name != "calc" => None,
        Token::Function(_) | Token::ParenthesisBlock => {
            parser.parse_nested_block(|inner| Ok::<_, ParseError<()>>(sum(inner))).ok()?
        }
        _ => None,
    }
}

/// One spelling for all that differ only in case, spaces and the way of writing a number.
pub(super) fn respelt(value: &str) -> String {
    let value = value.to_ascii_lowercase();
    let mut text = String::new();
    for piece in value.split_inclusive(|it: char| it.is_ascii_whitespace() || "(),/".contains(it)) {
        let word = piece.trim_end_matches(|it: char| it.is_ascii_whitespace() || "(),/".contains(it));
        match dimension(word) {
            Some((0.0, unit)) if unit != "%" => text.push('0'),
            Some((number, unit)) => text += &format!("{number}{unit}"),
            None => text += word,
        }
        text += piece[word.len()..].trim().trim_matches(',');
        text.extend((!text.ends_with([' ', '('])).then_some(' '));
    }
    text.replace(" )", ")").trim().into()
}

pub(super) fn digest(value: impl Hash) -> u64 {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.finish()
}
