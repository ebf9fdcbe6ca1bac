//! The sources of the APIs that are [scripted](crate::scripted), for whoever compiles a program.

use crate::scripted::{Library, PREFIX, SHARED_PARTS};

const ALL: &[&Library] = &[
    &crate::indexed_db::LIBRARY,
    &crate::streams::LIBRARY,
    &crate::network::bodies::LIBRARY,
    &crate::network::push::LIBRARY,
];

/// The CommonJS source that starts the library which a run asks for by this specifier.
pub fn entry(specifier: &str) -> Option<String> {
    let library = ALL.iter().find(|library| Some(library.name) == specifier.strip_prefix(PREFIX))?;
    Some(format!("require('./{}.ts');", library.name))
}

/// The TypeScript of the part with this file name.
pub fn part(file: &str) -> Option<&'static str> {
    let mut parts = ALL.iter().flat_map(|library| library.parts).chain(SHARED_PARTS);
    parts.find(|(name, _)| *name == file).map(|(_, text)| *text)
}
