//! The texts of a program, and places in them as a reader counts them.

use std::fmt;
use std::ops::Range;
use std::path::{PathBuf, is_separator};
use std::sync::Arc;

use serde::{Serialize, Serializer};

/// Files that are in the binary: each one's path, and its text.
pub type Shelf = &'static [(&'static str, &'static str)];

#[derive(Clone, Debug)]
pub struct Source {
    /// What reports call it.
    pub name: String,
    /// Relative imports start beside this.
    pub path: PathBuf,
    pub text: String,
    /// For a code block of an article: the line of its fence, and what the article says that it prints.
    pub block_line: Option<usize>,
    pub stated_output: Option<StatedOutput>,
    /// For an entry that may not read the disk: all that it can load.
    pub shelf: Option<Shelf>,
    /// If another compiler has built it.
    pub mapping: Option<Arc<Mapping>>,
    line_starts: Vec<usize>,
}

/// A source map.
#[derive(Debug)]
pub struct Mapping {
    /// `None` is one whose text is not to be had.
    pub originals: Vec<Option<Source>>,
    /// In order: where each stretch of the built text starts, and the original, line and column that it comes from.
    pub stretches: Vec<(u32, Option<[u32; 3]>)>,
}

/// Finds places as a source map counts them: from 0, and in UTF-16. It is quick if they come in order.
pub struct Cursor<'a> {
    source: &'a Source,
    line: u32,
    column: u32,
    offset: usize,
}

impl Cursor<'_> {
    pub fn offset_of(&mut self, line: u32, column: u32) -> Option<usize> {
        if line != self.line || column < self.column {
            (self.offset, self.line, self.column) = (*self.source.line_starts.get(line as usize)?, line, 0);
        }
        while self.column < column {
            let character = self.source.text[self.offset..].chars().next().filter(|&it| it != '\n')?;
            (self.offset, self.column) =
                (self.offset + character.len_utf8(), self.column + character.len_utf16() as u32);
        }
        Some(self.offset)
    }
}

#[derive(Clone, Debug)]
pub struct StatedOutput {
    pub lines: Vec<String>,
    pub at: Place,
}

/// A line and a column, both from 1, with the text of that line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    /// The end of that name, which no other file of the program has. A package's starts with the package.
    pub label: String,
    pub line: usize,
    pub column: usize,
    pub code: String,
    /// The package whose code is meant, if this is the user's call of it.
    pub package: Option<String>,
}

impl Source {
    pub fn new(name: impl Into<String>, path: impl Into<PathBuf>, text: &str) -> Self {
        // JavaScript and Markdown both take the three line endings for one.
        let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(index, _)| index + 1)).collect();
        Source {
            name: name.into(),
            path: path.into(),
            text,
            block_line: None,
            stated_output: None,
            shelf: None,
            mapping: None,
            line_starts,
        }
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { source: self, line: 0, column: 0, offset: 0 }
    }

    /// The text and the offset that a reader is to be shown.
    pub fn original(&self, offset: usize) -> (&Source, usize) {
        let mapped = || {
            let Mapping { originals, stretches } = &**self.mapping.as_ref()?;
            let next = stretches.partition_point(|&(start, _)| start as usize <= offset);
            let is_on_line = |&&(start, _): &&(u32, _)| self.line_of(start as usize) == self.line_of(offset);
            let near = next.checked_sub(1).map(|it| &stretches[it]).into_iter().chain(stretches.get(next));
            let [id, line, column] = near.filter(is_on_line).find_map(|it| it.1)?;
            let original = originals[id as usize].as_ref()?;
            Some((original, original.cursor().offset_of(line, column)?))
        };
        mapped().unwrap_or((self, offset))
    }

    /// The stretches that a bundler has taken from packages.
    pub fn bundled(&self) -> Vec<Range<u32>> {
        let Some(Mapping { originals, stretches }) = self.mapping.as_deref() else { return Vec::new() };
        let are_packages: Vec<_> = originals.iter().map(|it| it.as_ref().and_then(Source::package).is_some()).collect();
        let mut starts: Vec<_> =
            stretches.iter().filter_map(|&(at, from)| Some((at, are_packages[from?[0] as usize]))).collect();
        starts.dedup_by_key(|(_, is_package)| *is_package);
        let ends = starts.iter().skip(1).map(|it| it.0).chain([u32::MAX]);
        starts.iter().zip(ends).filter(|(start, _)| start.1).map(|(start, end)| start.0..end).collect()
    }

    fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    pub fn place(&self, offset: usize) -> Place {
        let (source, offset) = self.original(offset);
        source.own_place(offset)
    }

    fn own_place(&self, offset: usize) -> Place {
        /// A minified file is one line, and each step of a trace would copy it.
        const MOST_CODE: usize = 400;
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_of(offset);
        let start = self.line_starts[line - 1];
        let code = self.text[start..].chars().take_while(|&character| character != '\n').take(MOST_CODE).collect();
        let column = self.text[start..offset].chars().count() + 1;
        Place { file: self.name.clone(), label: self.label(), line, column, code, package: None }
    }

    fn label(&self) -> String {
        let inside = self.name.rsplit_once("node_modules").and_then(|(_, rest)| rest.strip_prefix(is_separator));
        inside.or(self.name.rsplit(is_separator).next()).unwrap_or_default().into()
    }

    /// Itself, and the files that it was built from.
    pub fn with_originals(&self) -> impl Iterator<Item = &Source> {
        [self].into_iter().chain(self.mapping.iter().flat_map(|it| it.originals.iter().flatten()))
    }

    /// The name of the installed package that it is of.
    pub fn package(&self) -> Option<String> {
        let folders: Vec<_> = self.path.iter().map(|name| name.to_string_lossy()).collect();
        let inside = &folders[folders.iter().rposition(|name| name == "node_modules")? + 1..];
        Some(inside.get(..if inside.first()?.starts_with('@') { 2 } else { 1 })?.join("/"))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Serialize for Place {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
