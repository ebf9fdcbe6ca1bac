//! Time and memory under an operating system, where a watchdog has a thread.

use std::sync::mpsc::{self, Sender};
use std::thread;
pub use std::time::Instant;

use super::{Spent, Watchdog};

pub(super) fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem)
}

/// Dropping it ends the watchdog's thread.
pub(super) struct Watch {
    _alive: Sender<()>,
}

impl Watch {
    pub fn start(watchdog: Watchdog, on_limit: impl FnOnce(Spent) + Send + 'static) -> Self {
        let (alive, ended) = mpsc::channel();
        thread::spawn(move || watchdog.wait(&ended).map_err(on_limit));
        Watch { _alive: alive }
    }
}
