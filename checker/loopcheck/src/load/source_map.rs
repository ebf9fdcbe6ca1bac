//! The sources that another compiler has made a file of. <https://tc39.es/ecma426/>
//!
//! As in a browser, a map that is missing or broken leaves the places those of the file itself.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use oxc_sourcemap::SourceMap;
use percent_encoding::percent_decode_str;

use super::boundary::package_of;
use super::files::{Files, normalised};
use crate::source::{Mapping, Source};

/// Only the project's own files are read.
fn text_beside(path: &Path, real: &Path, files: &Files) -> Option<String> {
    let found = files.locate(path).ok().filter(|it| it.starts_with(package_of(real)))?;
    files.read(&found).ok().map(|source| source.text)
}

/// `shown` gives what reports call a file.
pub fn mapping(built: &Source, real: &Path, files: &Files, shown: impl Fn(&Path) -> PathBuf) -> Option<Mapping> {
    let url = built.text.trim_end().rsplit('\n').next()?.strip_prefix("//# sourceMappingURL=")?;
    let (json, folder) = match url.strip_prefix("data:") {
        Some(data) => {
            let bytes = BASE64_STANDARD.decode(data.split_once(";base64,")?.1).ok()?;
            (String::from_utf8(bytes).ok()?, real.parent()?.to_owned())
        }
        None => {
            let path = real.parent()?.join(&*percent_decode_str(url).decode_utf8_lossy());
            (text_beside(&path, real, files)?, path.parent()?.to_owned())
        }
    };
    let map = SourceMap::from_json_string(&json).ok()?;
    let original = |(id, name): (u32, Option<&str>)| {
        // webpack puts a scheme and the project's name in front of a path from its root.
        let (base, name) = match name?.split_once("://") {
            Some(("file", path)) => (folder.clone(), path),
            Some((_, rest)) => (package_of(real).to_owned(), rest.split_once('/')?.1),
            None => (folder.join(map.get_source_root().unwrap_or_default()), name?),
        };
        let path = normalised(&base.join(name.split('?').next()?));
        let text = map.get_source_content(id).map(String::from).or_else(|| text_beside(&path, real, files))?;
        Some(Source::new(shown(&path).display().to_string(), path, &text))
    };
    let originals: Vec<_> = (0..).zip(map.get_sources()).map(original).collect();
    let mut stretches = Vec::new();
    let mut cursor = built.cursor();
    for token in map.get_tokens() {
        let Some(offset) = cursor.offset_of(token.get_dst_line(), token.get_dst_col()) else { continue };
        let known = token.get_source_id().filter(|&id| originals.get(id as usize).is_some_and(Option::is_some));
        stretches.push((offset as u32, known.map(|id| [id, token.get_src_line(), token.get_src_col()])));
    }
    stretches.sort_by_key(|&(offset, _)| offset);
    Some(Mapping { originals, stretches })
}
