//! The comments of an entry file, read in its own language.

use std::ops::Range;

use loopcheck_script::{File, Language};

use super::resolve::{self, entry_goal};
use super::{html, tsconfig};
use crate::problem::Problem;
use crate::source::Source;

pub fn comments(source @ Source { text, path, .. }: &Source) -> Result<Vec<Range<usize>>, Problem> {
    if html::is_page(path) {
        return html::comments(source);
    }
    let language = resolve::language(path).unwrap_or(Language::JavaScript);
    let transpiler = &tsconfig::transpiler(path, None, None, &Default::default());
    Ok(loopcheck_script::comments(&File { transpiler, ..File::new(text, language, entry_goal(path)) }))
}
