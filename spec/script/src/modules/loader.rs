//! Sources that are compiled while the program runs.
//!
//! One machine, which runs nothing, compiles them onto the end of the base and publishes the result as a new *edition*.
//! Its forks take that over when they need it. An edition only adds, so every saved state stays valid.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Specifier;
use crate::heap::Cell;
use crate::realm::Realm;
use crate::{Halt, JsResult, Site, Vm};

/// Finds what a run asks for, so that this crate reads no file.
pub trait Loader: Send + Sync {
    /// Tries to resolve the specifier, by way of [`Vm::begin_edition`]. If it does not, the run halts.
    fn load(&self, referrer: u32, specifier: &Specifier, at: Site);
    /// Answers a question about where modules are. That adds no source, and the answer never changes.
    fn locate(&self, question: &str) -> String;
}

#[derive(Default)]
struct Edition {
    number: usize,
    realm: Arc<Realm>,
    /// All that this and the earlier ones have added to the base.
    cells: Vec<Option<Arc<Cell>>>,
}

#[derive(Clone, Default)]
pub(crate) struct Editions {
    latest: Arc<Mutex<Edition>>,
    /// The one that this machine has. The first is 0.
    pub number: usize,
    /// While the next is being made, the realm as it was.
    before: Option<Arc<Realm>>,
    loader: Option<Arc<dyn Loader>>,
}

impl Editions {
    fn latest(&self) -> MutexGuard<'_, Edition> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Vm {
    /// Forks take it over.
    pub fn set_loader(&mut self, loader: Option<Arc<dyn Loader>>) {
        self.editions.loader = loader;
    }

    /// Lets a frozen machine compile and link more sources. It must be the only one of its forks that ever does.
    pub fn begin_edition(&mut self) {
        self.editions.before = Some(Arc::clone(&self.realm));
        self.heap.begin_extension();
    }

    /// Publishes what has been compiled since, if it `is_wanted` and no run so far could have gone differently with it.
    /// Returns whether it did; if not, the machine is as it was.
    pub fn end_edition(&mut self, is_wanted: bool) -> bool {
        let before = self.editions.before.take().expect("an edition was begun");
        let Some(cells) = self.heap.end_extension(is_wanted && self.realm.only_adds_to(&before)) else {
            self.realm = before;
            return false;
        };
        self.editions.number += 1;
        let mut latest = self.editions.latest();
        (latest.number, latest.realm) = (self.editions.number, Arc::clone(&self.realm));
        latest.cells.extend_from_slice(cells);
        true
    }

    pub(crate) fn catch_up(&mut self) {
        let latest = self.editions.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if latest.number > self.editions.number {
            self.heap.catch_up(&latest.cells);
            (self.editions.number, self.realm) = (latest.number, Arc::clone(&latest.realm));
        }
    }

    /// See [`Loader::locate`].
    pub fn locate_module(&self, question: &str) -> JsResult<String> {
        let answer = self.editions.loader.as_ref().map(|loader| loader.locate(question));
        answer.ok_or_else(|| self.unsupported("looking for a module in a search on several threads"))
    }

    /// The source that a specifier names, or `None` if there is no such module.
    pub fn resolution(&mut self, referrer: u32, specifier: Specifier) -> JsResult<Option<u32>> {
        let known = |vm: &Vm| vm.realm.resolution(referrer, &specifier);
        if known(self).is_none() {
            self.catch_up();
        }
        if let Some(loader) = self.editions.loader.as_ref().filter(|_| known(self).is_none()) {
            loader.load(referrer, &specifier, self.site());
            self.catch_up();
        }
        known(self).ok_or_else(|| Halt::NeedsModule { referrer, specifier, at: self.site() }.into())
    }
}
