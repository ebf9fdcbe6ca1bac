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
}

pub struct Budget {
    pub interrupt: Arc<AtomicBool>,
    pub progress: Arc<Progress>,
    spent: Arc<OnceLock<Spent>>,
    /// Dropping it ends the thread.
    _alive: Sender<()>,
}

fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem)
}

impl Budget {
    /// `bytes` counts from what the process holds at the first poll, since an allocator keeps what earlier work freed.
    pub fn start(time: Duration, bytes: usize) -> Self {
        let (alive, ended) = mpsc::channel();
        let budget =
            Budget { interrupt: Arc::default(), progress: Arc::default(), spent: Arc::default(), _alive: alive };
        let (interrupt, spent, started) = (Arc::clone(&budget.interrupt), Arc::clone(&budget.spent), Instant::now());
        thread::spawn(move || {
            let mut baseline = None;
            while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                let resident = resident_bytes();
                let is_full = resident.saturating_sub(*baseline.get_or_insert(resident)) > bytes;
                if is_full || started.elapsed() > time {
                    spent.get_or_init(|| if is_full { Spent::Memory } else { Spent::Time });
                    return interrupt.store(true, Ordering::Release);
                }
            }
        });
        budget
    }

    pub fn spent(&self) -> Option<Spent> {
        self.spent.get().copied()
    }
}
