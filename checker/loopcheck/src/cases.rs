//! The programs of `cases/`, compiled in, so that an installed binary needs no file beside it.

/// Each path, from the root of the repository, with its text. `build.rs` writes the list.
pub const CASES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/cases.rs"));

/// Takes a path that is written in this program, such as `cases/rules/loop-turn.js`.
pub fn text(path: &str) -> &'static str {
    CASES.iter().find(|(name, _)| *name == path).unwrap_or_else(|| panic!("{path} is no case")).1
}
