//! Text that is fit for a terminal.

use std::fmt::Display;

use anstyle::Style;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

const MOST_CHARACTERS: usize = 10_000;

/// Whether a terminal may obey it: C0, C1, and what reorders a line.
pub fn is_hidden(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// The text with its control characters spelt out, so that a program cannot drive the terminal, nor flood it.
pub fn printable(text: &str) -> String {
    let (mut shown, mut characters) = (String::new(), text.chars());
    for character in characters.by_ref().take(MOST_CHARACTERS) {
        if is_hidden(character) { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    match characters.count() {
        0 => shown,
        more => format!("{shown}… {}", counted(more, "more character")),
    }
}

pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}
