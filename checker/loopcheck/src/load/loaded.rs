//! The compiled program, which grows as its runs ask for modules.
//!
//! A new module is compiled onto what is there, inside the turn that asks for it. Only what shapes the start of every run
//! has the program compiled anew: a worker's script, one of Node's built-in modules, a classic script
//! with a top-level `let`, or a new name from a CommonJS module that a run may have imported already.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use loopcheck_host::{Checkpoint, Executable, Host, Options, State};
use loopcheck_script::{Loader, Site, Specifier};

use super::locate::Locator;
use super::sources::Sources;
use crate::problem::Problem;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Contents {
    sources: Sources,
    locator: Locator,
    /// All of them, unless they are still to be compiled. It takes no turn itself.
    compiled: Option<Arc<Mutex<Executable>>>,
}

/// A program's sources, shared with the machines that run it.
#[derive(Clone)]
pub(super) struct Library(Arc<Mutex<Contents>>);

/// A program that is compiled and linked, and of which each search and each run takes a copy.
#[derive(Clone)]
pub struct Loaded {
    compiled: Arc<Mutex<Executable>>,
    library: Library,
    pub(super) beginning: Option<Beginning>,
}

/// Where the runs of a program start, if that is not at its entry.
#[derive(Clone)]
pub struct Beginning {
    pub checkpoint: Checkpoint,
    /// What the host is told there.
    pub amend: Arc<dyn Fn(&mut Host) + Send + Sync>,
    /// The checkpoint's states fit no other.
    pub compiled: Box<Loaded>,
}

impl Library {
    pub fn new(sources: Sources) -> Self {
        Library(Arc::new(Mutex::new(Contents { sources, locator: Locator::default(), compiled: None })))
    }

    pub fn read<T>(&self, look: impl FnOnce(&Sources) -> T) -> T {
        look(&lock(&self.0).sources)
    }

    pub fn change(&self, change: impl FnOnce(&mut Sources)) {
        let Contents { sources, compiled, .. } = &mut *lock(&self.0);
        change(sources);
        *compiled = None;
    }

    pub fn loaded(&self) -> Result<Loaded, Problem> {
        let Contents { sources, compiled, .. } = &mut *lock(&self.0);
        let whole = compiled.take().map_or_else(|| sources.compile().map(|it| Arc::new(it.into())), Ok)?;
        Ok(Loaded { compiled: Arc::clone(compiled.insert(whole)), library: self.clone(), beginning: None })
    }

    pub fn resolve(&self, referrer: u32, specifier: &Specifier, at: Site) -> Result<(), Problem> {
        let Contents { sources, compiled, .. } = &mut *lock(&self.0);
        let first = sources.units.len();
        sources.resolve(referrer, specifier, at)?;
        let extended = compiled.as_ref().map(|it| sources.extend(&mut lock(it), first, (referrer, specifier)));
        if extended.transpose()? != Some(true) {
            *compiled = None;
        }
        Ok(())
    }
}

impl Loaded {
    pub fn start(&self, options: Options) -> (Executable, State) {
        let (mut executable, initial) = match &self.beginning {
            None => lock(&self.compiled).start(options),
            Some(Beginning { checkpoint, amend, .. }) => {
                let mut executable = lock(&self.compiled).fork_with(options);
                let initial = executable.state_at(checkpoint, |host| amend(host));
                (executable, initial)
            }
        };
        executable.set_loader(Some(Arc::new(self.clone())));
        (executable, initial)
    }

    pub fn starts_at_a_test(&self) -> bool {
        self.beginning.is_some()
    }

    /// Whether it has all the sources so far. If not, its copies and their states cannot go on with the new ones.
    pub fn is_current(&self) -> bool {
        lock(&self.library.0).compiled.as_ref().is_some_and(|it| Arc::ptr_eq(it, &self.compiled))
    }
}

impl Loader for Loaded {
    fn load(&self, referrer: u32, specifier: &Specifier, at: Site) {
        // After a failure the run halts, and whoever runs it asks again and reports the problem.
        if self.is_current() {
            _ = self.library.resolve(referrer, specifier, at);
        }
    }

    fn locate(&self, question: &str) -> String {
        lock(&self.library.0).locator.answer(question)
    }
}
