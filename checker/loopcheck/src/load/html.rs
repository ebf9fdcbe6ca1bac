//! The code of a page: its scripts, its handlers, and the import maps that its modules use.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use loopcheck_script::{File, Goal, Language, Site, SourceError, Specifier, Via};
use loopcheck_web::{Markup, inline_code};

use super::resolve::extension;
use super::sources::{Page, Sources, Unit};
use crate::problem::Problem;
use crate::source::Source;

/// Each script and handler holds a copy of the page, so that its places are the page's.
const MOST_COPIED_BYTES: usize = 128 << 20;

pub(super) fn is_page(path: &Path) -> bool {
    matches!(extension(path).as_str(), "html" | "htm")
}

fn goal(via: Via) -> Goal {
    match via {
        Via::Handler => Goal::Expression,
        Via::ModuleScript | Via::InlineModule => Goal::Module,
        _ => Goal::Script,
    }
}

/// The offsets in the markup count from the start of the `part`.
fn parse(page: &Source, part: Range<usize>) -> Result<Markup, Problem> {
    // Parsing makes U+FFFD of it, which would move every later place.
    if let Some(offset) = page.text[part.clone()].find('\0') {
        return Err(Problem::at(page.place(part.start + offset), "a null character in a page is not supported"));
    }
    Ok(Markup::parse(&page.text[part]))
}

/// The page's own comments and those of its inline scripts, in order.
pub(super) fn comments(page: &Source) -> Result<Vec<Range<usize>>, Problem> {
    let Markup { mut comments, code, .. } = parse(page, 0..page.text.len())?;
    for (specifier, start) in code.iter().filter(|(specifier, _)| specifier.via != Via::Handler) {
        let Some((_, text)) = inline_code(specifier) else { continue };
        let (language, goal) = (Language::JavaScript, goal(specifier.via));
        let inside = loopcheck_script::comments(&File::new(text, language, goal));
        comments.extend(inside.into_iter().map(|comment| start + comment.start..start + comment.end));
    }
    comments.sort_by_key(|comment| comment.start);
    Ok(comments)
}

/// White space of the same length and lines, after which code has the offsets that it has in the page.
fn blank(text: &str) -> String {
    text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect()
}

#[derive(serde::Deserialize)]
struct ImportMap {
    #[serde(default)]
    imports: BTreeMap<String, String>,
    #[serde(default)]
    scopes: BTreeMap<String, serde::de::IgnoredAny>,
}

impl Sources {
    /// What the relative URLs of a realm's page count from.
    fn folder_of(&self, realm: usize) -> &Path {
        self.units[self.realms[realm].1 as usize].real.parent().unwrap_or(Path::new(""))
    }

    /// Finds what the markup names that is this `part` of a realm's entry. The entry itself is then an empty script.
    pub(super) fn read_page(&mut self, realm: usize, part: Range<usize>, request: &str) -> Result<(), Problem> {
        let (entry, start) = (self.realms[realm].1 as usize, part.start);
        let page = &self.units[entry].source;
        let mut markup = parse(page, part)?;
        for (href, text) in &mut markup.sheets {
            let path = self.path_at(href, self.folder_of(realm)).ok();
            let real = path.and_then(|path| self.locate_in_site(href, &path).ok());
            *text = real.and_then(|real| self.files.read(&real).ok()).map(|sheet| sheet.text.to_string());
        }
        let (markup, mut import_map) = (Arc::new(markup), BTreeMap::new());
        let fault = |offset: usize, message: String| Problem::at(page.place(start + offset), message);
        if let Some((feature, offset)) = markup.refusal {
            return Err(fault(offset, format!("{feature} is not supported")));
        }
        for (text, offset) in &markup.import_maps {
            let map: ImportMap = serde_json::from_str(text)
                .map_err(|error| fault(*offset, format!("syntax error in the import map: {error}")))?;
            if !map.scopes.is_empty() {
                return Err(fault(*offset, "an import map with `scopes` is not supported".into()));
            }
            map.imports.into_iter().for_each(|(name, address)| _ = import_map.entry(name).or_insert(address));
        }
        if let Some((_, offset)) = markup.code.get(MOST_COPIED_BYTES / page.text.len().max(1)) {
            return Err(fault(*offset, "so many scripts and handlers in so long a page are not supported".into()));
        }
        self.units[entry].code = Some(String::new());
        self.pages.insert(realm, Page { markup: markup.clone(), import_map, request: request.into() });
        if realm == 0 {
            self.surroundings.markup = Some(markup.clone());
        }
        for (specifier, offset) in &markup.code {
            let at = Site { source: entry as u32, offset: (start + offset) as u32 };
            let found = self.page_code(realm, specifier, at, true)?;
            self.units[entry].resolutions.insert(specifier.clone(), found);
        }
        Ok(())
    }

    /// Reads a page that is the program. A verdict on one whose code does not run would seem to be a verdict on that code.
    pub(super) fn read_entry_page(&mut self) -> Result<(), Problem> {
        self.read_page(0, 0..self.entry().text.len(), "")?;
        let (Unit { source, resolutions, .. }, markup) = (&self.units[0], &self.pages[&0].markup);
        if let Some((why, offset)) = markup.unrun_code(&source.text) {
            return Err(Problem::at(source.place(offset), why));
        }
        match markup.code.first().filter(|_| markup.code.iter().all(|(it, _)| resolutions[it].is_none())) {
            Some((Specifier { text, .. }, offset)) => Err(Problem::at(
                source.place(*offset),
                format!("the page has nothing to run: cannot find the script `{text}`"),
            )),
            None => Ok(()),
        }
    }

    /// The source whose scope claims are read in: a page's last module, behind which are the globals.
    pub(super) fn observed(&self) -> u32 {
        let code = self.surroundings.markup.iter().flat_map(|markup| &markup.code);
        let mut modules = code.filter(|(specifier, _)| goal(specifier.via) == Goal::Module);
        modules.next_back().and_then(|(specifier, _)| self.units[0].resolutions[specifier]).unwrap_or(0)
    }

    /// The source of a script element or a handler, or `None` if its file is missing.
    pub(super) fn page_code(
        &mut self,
        realm: usize,
        specifier: &Specifier,
        at: Site,
        is_in_markup: bool,
    ) -> Result<Option<u32>, Problem> {
        let (goal, page) = (goal(specifier.via), &self.units[self.realms[realm].1 as usize]);
        let Some((parameters, text)) = inline_code(specifier) else {
            let path =
                self.path_at(&specifier.text, self.folder_of(realm)).map_err(|it| Problem::at(self.place(at), it))?;
            return match self.locate_in_site(&specifier.text, &path) {
                Ok(real) => self.load(realm, real, goal, specifier, at).map(Some),
                Err(why) if why.kind() == ErrorKind::PermissionDenied => {
                    Err(Problem::at(self.place(at), format!("cannot load `{}`: {why}", specifier.text)))
                }
                Err(_) => Ok(None),
            };
        };
        let (open, close) =
            if goal == Goal::Expression { (format!("(function({parameters}){{"), "\n})") } else { Default::default() };
        let (source, before) = if is_in_markup {
            (page.source.clone(), blank(&page.source.text[..at.offset as usize]))
        } else {
            let name = format!("code made at {}", self.place(at));
            (Source::new(name, &page.source.path, &format!("{open}{text}{close}")), String::new())
        };
        // A handler's opening takes the place of spaces, so that its code keeps its offsets and its lines.
        let before = before.replacen(' ', "", open.len());
        let code = Some(format!("{before}{open}{text}{close}"));
        self.units.push(Unit { code, ..Unit::new(realm, source, page.real.clone(), Language::JavaScript, goal) });
        Ok(Some(self.units.len() as u32 - 1))
    }

    /// The file at the `path` for a URL. One from the site's root may also be where the project's build has that.
    pub(super) fn locate_in_site(&self, url: &str, path: &Path) -> std::io::Result<PathBuf> {
        self.files.locate(path).or_else(|why| {
            let inside = path.strip_prefix(self.folder()).ok().filter(|_| url.starts_with('/'));
            let others = inside.map(|it| self.under_roots(&it.to_string_lossy())).unwrap_or_default();
            others.iter().find_map(|other| self.files.locate(other).ok()).ok_or(why)
        })
    }

    /// In a page, the module that an import map names, or a path from the root does as it stands.
    pub(super) fn page_import(
        &mut self,
        realm: usize,
        specifier: &Specifier,
        at: Site,
    ) -> Option<Result<Option<u32>, Problem>> {
        let text = &specifier.text;
        let mapped = self.pages[&realm].import_map.iter().rev().find_map(|(name, address)| {
            let rest = text.strip_prefix(name).filter(|rest| rest.is_empty() || name.ends_with('/'))?;
            Some(format!("{address}{rest}"))
        });
        let is_there = || self.path_at(text, self.folder()).is_ok_and(|path| self.files.locate(&path).is_ok());
        let text = mapped.or_else(|| (text.starts_with('/') && is_there()).then(|| text.clone()))?;
        let via = if specifier.via == Via::Import { Via::ModuleScript } else { specifier.via };
        Some(self.page_code(realm, &Specifier { text, via }, at, false))
    }

    /// A page that listens for errors may mean a classic script to have a syntax error, so that script becomes one that
    /// throws it. Anywhere else, it is more useful to refuse.
    pub(super) fn tolerate(&mut self, error: &SourceError) -> bool {
        let page = &self.entry().text;
        let listens = ["onerror", "Listener(\"error\"", "Listener('error'"].iter().any(|it| page.contains(it));
        let is_wanted = listens && self.surroundings.markup.is_some();
        let unit = &mut self.units[error.at.source as usize];
        let Some(message) = error.message.strip_prefix("syntax error: ") else { return false };
        if !is_wanted || unit.realm != 0 || !matches!(unit.goal, Goal::Script | Goal::Expression) {
            return false;
        }
        let before = blank(&unit.source.text[..unit.source.text.floor_char_boundary(error.at.offset as usize)]);
        unit.code = Some(format!("{before}throw new SyntaxError({})", serde_json::Value::from(message)));
        true
    }
}
