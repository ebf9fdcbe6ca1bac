//! What a program has only under Node: `file:` URLs, and the built-in modules.

use std::path::Path;

use loopcheck_host::{Page, Platform, built_in};
use url::Url;

use super::{Program, resolve};
use crate::problem::Problem;

impl Program {
    /// Workers and the server are never Node's.
    pub(super) fn is_node(&self, realm: usize) -> bool {
        realm == 0 && self.model.platform == Platform::Node
    }

    pub(super) fn file_url(&self, realm: usize, real: &Path) -> Option<String> {
        Url::from_file_path(real).ok().filter(|_| self.is_node(realm)).map(String::from)
    }

    /// Runs the built-in sources that the program has named, and counts them.
    pub(super) fn start_built_ins(&self, page: &mut Page) -> Result<usize, Problem> {
        let main = (0..).zip(&self.units).filter(|(_, unit)| unit.realm == 0);
        let (built_ins, own): (Vec<_>, Vec<_>) = main.partition(|(_, unit)| resolve::is_built_in(&unit.real));
        let sources: Vec<u32> = built_ins.iter().map(|&(number, _)| number).collect();
        let files: Vec<_> = own.iter().map(|&(number, unit)| (number, &*unit.real, &*unit.source.text)).collect();
        built_in::start(page.vm(0), &sources, &files).map(|()| sources.len()).map_err(Problem::new)
    }
}
