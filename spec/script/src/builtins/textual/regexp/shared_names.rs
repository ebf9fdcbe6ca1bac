//! Back-references to a name that several groups share.
//!
//! `regress` tries each of the groups in turn, and a reference to one that took no part matches the empty text, so
//! `\k<x>` could always be skipped. At most one of them takes part, so the right reading is all of them in a row.
//!
//! <https://tc39.es/ecma262/#sec-backreference-matcher>

use std::ops::Range;

use regress::{Flags, Regex};

/// A valid pattern with each such reference spelled by numbers, as `(?:\1\2)`. It is `None` if there are none.
pub(super) fn spell_by_number(pattern: &[u32], flags: Flags) -> Option<Vec<u32>> {
    let (groups, references) = survey(pattern, flags.unicode_sets);
    if references.is_empty() {
        return None;
    }
    let names: Vec<_> = groups.into_iter().map(|name| decode(name?, flags)).collect();
    let mut spelled = None;
    for place in references.into_iter().rev() {
        let Some(name) = decode(&pattern[place.start + 2..place.end], flags) else { continue };
        let numbers = (1..).zip(&names).filter(|(_, other)| other.as_ref() == Some(&name));
        let escapes: Vec<_> = numbers.map(|(number, _)| format!("\\{number}")).collect();
        if escapes.len() > 1 {
            let row = format!("(?:{})", escapes.concat());
            spelled.get_or_insert_with(|| pattern.to_vec()).splice(place, row.chars().map(u32::from));
        }
    }
    spelled
}

/// The `<name>` of each capturing group in order, and where each `\k<name>` stands.
fn survey(pattern: &[u32], classes_nest: bool) -> (Vec<Option<&[u32]>>, Vec<Range<usize>>) {
    let ascii = |index: usize| pattern.get(index).and_then(|&character| u8::try_from(character).ok()).unwrap_or(0);
    let name_end = |start: usize| (start..pattern.len()).find(|&index| ascii(index) == b'>').map(|index| index + 1);
    let (mut groups, mut references, mut index, mut depth) = (Vec::new(), Vec::new(), 0, 0);
    while index < pattern.len() {
        match [0, 1, 2, 3].map(|ahead| ascii(index + ahead)) {
            [b'\\', b'k', b'<', _] if depth == 0 => references.extend(name_end(index).map(|end| index..end)),
            [b'\\', ..] => index += 1,
            [b'[', ..] if depth == 0 || classes_nest => depth += 1,
            [b']', ..] if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            [b'(', b'?', b'<', next] if !matches!(next, b'=' | b'!') => {
                groups.push(name_end(index).map(|end| &pattern[index + 2..end]));
            }
            [b'(', next, ..] if next != b'?' => groups.push(None),
            _ => {}
        }
        index += 1;
    }
    (groups, references)
}

/// What a `<name>` says. Escapes give one name many spellings, and `regress` shows its reading only in a match.
fn decode(name: &[u32], flags: Flags) -> Option<String> {
    let group = "(?".chars().map(u32::from).chain(name.iter().copied()).chain([u32::from(')')]);
    let found = Regex::from_unicode(group, flags).ok()?.find_from_ucs2(&[], 0).next()?;
    found.named_groups().next().map(|(name, _)| name.to_owned())
}
