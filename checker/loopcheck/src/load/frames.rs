//! The pages of frames. Each has a realm, as a worker's script has.

use std::path::PathBuf;

use loopcheck_script::{Goal, Language, Site};

use super::html::is_page;
use super::sources::{Sources, Unit};
use crate::problem::Problem;
use crate::source::Source;

impl Sources {
    /// The source that a frame starts with. The `request` is what follows [`loopcheck_web::PAGE_OF_FRAME`].
    pub(super) fn find_frame(&mut self, request: &str, at: Site) -> Result<u32, Problem> {
        if let Some((&realm, _)) = self.pages.iter().find(|(_, page)| page.request == request) {
            return Ok(self.realms[realm].1);
        }
        let (source, real, text) = match request.split_once('\n') {
            None => self.frame_from_file(request, at)?,
            Some((base, text)) => self.frame_from_text(base, text, at),
        };
        let (realm, entry) = (self.realms.len(), self.units.len());
        self.units.push(Unit::new(realm, source, real, Language::JavaScript, Goal::Script));
        self.realms.push((&loopcheck_web::profiles::WINDOW, entry as u32));
        let read = self.read_page(realm, text, request);
        if read.is_err() {
            self.forget_from(entry);
            self.realms.pop();
            self.pages.remove(&realm);
        }
        read.map(|()| entry as u32)
    }

    fn frame_from_file(&self, path: &str, at: Site) -> Result<Found, Problem> {
        let refuse = |why: String| Problem::at(self.place(at), format!("cannot read the frame's page `{path}`: {why}"));
        let file = self.path_at(path, self.folder()).map_err(refuse)?;
        let file = if path.ends_with('/') { file.join("index.html") } else { file };
        let real = self.locate_in_site(path, &file).map_err(|why| refuse(why.to_string()))?;
        if !is_page(&real) {
            return Err(refuse("it is no `.html` file".into()));
        }
        let mut source = self.files.read(&real)?;
        source.name = self.shown(&real).display().to_string();
        let whole = 0..source.text.len();
        Ok((source, real, whole))
    }

    /// Text that stands as it is in one of the program's files keeps its places there.
    fn frame_from_text(&self, base: &str, text: &str, at: Site) -> Found {
        let folder = self.path_at(&base[..base.rfind('/').map_or(0, |slash| slash + 1)], self.folder());
        let real = folder.unwrap_or_else(|_| self.folder().to_owned()).join("(frame).html");
        let holders = [at.source].into_iter().chain(self.pages.keys().map(|&realm| self.realms[realm].1));
        let mut holders = holders.map(|number| &self.units[number as usize].source);
        if let Some((holder, start)) = holders.find_map(|it| Some((it, it.text.find(text)?))) {
            return (holder.clone(), real, start..start + text.len());
        }
        let source = Source::new(format!("the page made at {}", self.place(at)), &self.entry().path, text);
        let whole = 0..source.text.len();
        (source, real, whole)
    }
}

/// A source, the path that its URLs count from, and the part of it that is the page.
type Found = (Source, PathBuf, std::ops::Range<usize>);
