//! The texts of a program, and places in them as a reader counts them.

use std::fmt;
use std::path::PathBuf;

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
    line_starts: Vec<usize>,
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
            line_starts,
        }
    }

    pub fn place(&self, offset: usize) -> Place {
        /// A minified file is one line, and each step of a trace would copy it.
        const MOST_CODE: usize = 400;
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let start = self.line_starts[line - 1];
        let code = self.text[start..].chars().take_while(|&character| character != '\n').take(MOST_CODE).collect();
        let column = self.text[start..offset].chars().count() + 1;
        Place { file: self.name.clone(), line, column, code, package: None }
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
