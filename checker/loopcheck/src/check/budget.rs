//! Limits on time and memory. A thread watches both, and raises a flag that the search and the VM poll.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use loopcheck_search::Progress;

const POLL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spent {
    Time,
    Memory,
    /// The user pressed Ctrl-C.
    Patience,
}

/// How another thread follows one check, and stops it.
#[derive(Clone, Default)]
pub struct Control {
    pub is_cancelled: Arc<AtomicBool>,
    pub progress: Arc<Progress>,
    /// Memory is measured for the whole process, so another check may be to blame.
    pub lacked_memory: Arc<AtomicBool>,
}

pub struct Budget {
    pub interrupt: Arc<AtomicBool>,
    spent: Arc<OnceLock<Spent>>,
    /// Dropping it ends the thread.
    _alive: Sender<()>,
}

pub fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem)
}

impl Budget {
    /// `bytes` counts from what the process holds at the first poll, since an allocator keeps what earlier work freed.
    pub fn start(time: Duration, bytes: usize) -> Self {
        Self::under(&Control::default(), Duration::ZERO, time, bytes)
    }

    /// It is also spent once `control` is cancelled and `grace` has passed since its start.
    pub fn under(control: &Control, grace: Duration, time: Duration, bytes: usize) -> Self {
        let (alive, ended) = mpsc::channel();
        let budget = Budget { interrupt: Arc::default(), spent: Arc::default(), _alive: alive };
        let (interrupt, spent, control) = (Arc::clone(&budget.interrupt), Arc::clone(&budget.spent), control.clone());
        let started = Instant::now();
        thread::spawn(move || {
            let mut baseline = None;
            while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                let resident = resident_bytes();
                let why = if resident.saturating_sub(*baseline.get_or_insert(resident)) > bytes {
                    control.lacked_memory.store(true, Ordering::Relaxed);
                    Spent::Memory
                } else if started.elapsed() > time {
                    Spent::Time
                } else if started.elapsed() > grace && control.is_cancelled.load(Ordering::Relaxed) {
                    Spent::Patience
                } else {
                    continue;
                };
                spent.get_or_init(|| why);
                return interrupt.store(true, Ordering::Release);
            }
        });
        budget
    }

    pub fn spent(&self) -> Option<Spent> {
        self.spent.get().copied()
    }
}
