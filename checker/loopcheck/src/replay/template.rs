//! Lines with holes, where a value was abstracted, or comes from the clock or a draw.

use loopcheck_script::{ANY_NUMBER, ANY_TEXT};

use crate::load::Label;

/// All that JavaScript spells a number with.
const OF_NUMBERS: &str = "0123456789.-+eNaInfity";

pub fn has_holes(line: &str) -> bool {
    line.contains([ANY_NUMBER, ANY_TEXT])
}

pub fn shown(line: &str) -> String {
    line.replace(ANY_NUMBER, "‹number›").replace(ANY_TEXT, "‹text›")
}

/// Whether the holes can be filled so that the line is `text`.
pub fn fills(line: &str, text: &str) -> bool {
    line == text || has_holes(line) && could_be(line, text, true, true)
}

/// Whether the label matches, unless that may depend on what fills the holes.
pub fn matches(label: &Label, line: &str) -> Option<bool> {
    if !has_holes(line) {
        return label.matches(line);
    }
    match label {
        Label::Line(text) => (!could_be(line, text, true, true)).then_some(false),
        Label::Pattern(_, source) => {
            let source = source.as_deref()?;
            let (rest, at_start) = source.strip_prefix('^').map_or((source, false), |rest| (rest, true));
            let (text, at_end) = rest.strip_suffix('$').map_or((rest, false), |text| (text, true));
            let is_certain = match (at_start, at_end) {
                (true, true) => false,
                (true, false) => line.starts_with(text),
                (false, true) => line.ends_with(text),
                (false, false) => line.contains(text),
            };
            let is_plain = !text.contains(|character| r"\^$.|?*+()[]{}".contains(character));
            (is_plain && (is_certain || !could_be(line, text, at_start, at_end))).then_some(is_certain)
        }
    }
}

/// Whether the holes can be filled so that `text` is in the line, and at its start or its end if that is asked for.
fn could_be(line: &str, text: &str, at_start: bool, at_end: bool) -> bool {
    let line: Vec<char> = line.chars().collect();
    let is_hole = |index: usize| matches!(line[index], ANY_NUMBER | ANY_TEXT);
    // For each place in the line, whether the text so far can end there.
    let mut can_end: Vec<bool> = (0..=line.len()).map(|index| index == 0 || !at_start).collect();
    let leave_holes =
        |can_end: &mut [bool]| (0..line.len()).for_each(|index| can_end[index + 1] |= can_end[index] && is_hole(index));
    for character in text.chars() {
        leave_holes(&mut can_end);
        let mut next = vec![false; can_end.len()];
        for index in (0..line.len()).filter(|&index| can_end[index]) {
            match line[index] {
                ANY_NUMBER => next[index] |= OF_NUMBERS.contains(character),
                ANY_TEXT => next[index] = true,
                known => next[index + 1] |= known == character,
            }
        }
        can_end = next;
    }
    leave_holes(&mut can_end);
    if at_end { can_end[line.len()] } else { can_end.contains(&true) }
}
