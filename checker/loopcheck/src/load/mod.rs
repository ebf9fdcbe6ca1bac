//! From a file to a page that is ready to run: its directives, and the modules that it imports.

mod claim;
mod directives;
mod input;
mod markdown;

use std::path::{Path, PathBuf};

pub use claim::{Claim, Expression, Label, Property};
pub use directives::{Directives, finding_name};
pub use input::{programs, read};
use loopcheck_host::{Options, Page, State};
use loopcheck_script::{Goal, Site, SourceError};

use crate::problem::Problem;
use crate::source::{Place, Source};

/// An entry file, and the modules that it is known to need. The first source is the entry.
pub struct Program {
    sources: Vec<Source>,
    /// The expressions of claims. They are numbered after the sources.
    observers: Vec<Source>,
    /// What each specifier names in each source. `None` is a file that `import()` will not find.
    resolutions: Vec<(u32, String, Option<u32>)>,
    /// The real path of each source, by which two specifiers are known to name one module.
    identities: Vec<Option<PathBuf>>,
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Refuses a kind of file that is not modelled.
fn require_javascript(path: &Path) -> Result<(), String> {
    let kind = match extension(path).as_str() {
        "ts" | "mts" | "cts" | "tsx" => "TypeScript",
        "jsx" => "JSX",
        "html" | "htm" => "an HTML page",
        "cjs" => "CommonJS",
        "json" => "JSON",
        "md" | "markdown" => "Markdown",
        _ => return Ok(()),
    };
    Err(format!("{}: {kind} is not supported", path.display()))
}

impl Program {
    pub fn new(entry: Source) -> Result<Self, Problem> {
        require_javascript(&entry.path).map_err(Problem::new)?;
        let identities = vec![entry.path.canonicalize().ok()];
        Ok(Program { sources: vec![entry], observers: Vec::new(), resolutions: Vec::new(), identities })
    }

    pub fn entry(&self) -> &Source {
        &self.sources[0]
    }

    pub fn place(&self, site: Site) -> Place {
        let source = self.sources.iter().chain(&self.observers).nth(site.source as usize);
        source.expect("a site is in a source").place(site.offset as usize)
    }

    /// Adds an expression to evaluate in the entry's scope. White space in front gives it the place where it was written.
    pub fn observe(&mut self, Expression { text, at }: &Expression) {
        let (name, line, column) = at.as_ref().map_or(("--claim", 1, 1), |at| (&at.file, at.line, at.column));
        self.observers.push(Source::new(
            name,
            name,
            &format!("{}{}{text}", "\n".repeat(line - 1), " ".repeat(column - 1)),
        ));
    }

    pub fn observer_sources(&self) -> std::ops::Range<u32> {
        self.sources.len() as u32..(self.sources.len() + self.observers.len()) as u32
    }

    /// Compiles and links everything, reading the static imports that it has not met before.
    pub fn open(&mut self, options: Options) -> Result<(Page, State), Problem> {
        let mut page = Page::new(options);
        let mut next = 0;
        while let Some(source) = self.sources.get(next) {
            let goal = if next == 0 && extension(&source.path) != "mjs" { Goal::Either } else { Goal::Module };
            let url = format!("http://localhost/{}", source.path.file_name().unwrap_or_default().to_string_lossy());
            let compiled = page.vm().compile(&source.text, &url, goal).map_err(|error| self.source_error(error))?;
            // A script that is imported is loaded again, as a module.
            if !page.vm().is_module(compiled) {
                self.identities[next] = None;
            }
            for request in page.vm().requests(compiled).to_vec() {
                if self.resolve(compiled, &request.specifier, request.at)?.is_none() {
                    return Err(Problem::at(
                        self.place(request.at),
                        format!("cannot find the module `{}`", request.specifier),
                    ));
                }
            }
            next += 1;
        }
        for (referrer, specifier, module) in &self.resolutions {
            page.vm().resolve_module(*referrer, specifier, *module);
        }
        page.vm().link().map_err(|error| self.source_error(error))?;
        for observer in &self.observers {
            page.vm().compile_observer(&observer.text, 0).map_err(|error| self.source_error(error))?;
        }
        let initial = page.load(0);
        Ok((page, initial))
    }

    fn source_error(&self, SourceError { message, at }: SourceError) -> Problem {
        Problem::at(self.place(at), message)
    }

    /// Finds the module that a specifier names, and adds it to the program.
    pub fn resolve(&mut self, referrer: u32, specifier: &str, at: Site) -> Result<Option<u32>, Problem> {
        if let Some((.., known)) = self.resolutions.iter().find(|known| (known.0, &*known.1) == (referrer, specifier)) {
            return Ok(*known);
        }
        let place = self.place(at);
        let refuse = |message: String| Problem::at(place.clone(), message);
        if !(specifier.starts_with("./") || specifier.starts_with("../")) || specifier.contains(['?', '#']) {
            return Err(refuse(format!(
                "importing `{specifier}` is not supported: only a plain relative path, such as `./lock.mjs`, is"
            )));
        }
        let path = self.sources[referrer as usize]
            .path
            .with_file_name("")
            .join(specifier.strip_prefix("./").unwrap_or(specifier));
        require_javascript(&path).map_err(refuse)?;
        let module = match path.canonicalize().ok().filter(|real| real.is_file()) {
            None => None,
            identity => Some(match self.identities.iter().position(|known| *known == identity) {
                Some(known) => known as u32,
                None => {
                    self.sources.push(read(&path).map_err(|problem| refuse(problem.message))?);
                    self.identities.push(identity);
                    self.sources.len() as u32 - 1
                }
            }),
        };
        self.resolutions.push((referrer, specifier.to_owned(), module));
        Ok(module)
    }
}
