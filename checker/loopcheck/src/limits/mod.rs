//! Limits on time and memory. One [`Watchdog`] measures both, and is used in two ways:
//!
//! - A [`Budget`] raises a flag, which the search and the VM poll. The work then ends by itself, with what it has.
//! - A [`Backstop`] lies well beyond that, for a parser, which polls nothing. It stops waiting for the work, and leaves
//!   its thread to the end of the process.
//!
//! `native` and `browser` each give a clock, a measure of memory, and a way to poll beside the work.

#[cfg(target_family = "wasm")]
pub mod browser;
#[cfg(not(target_family = "wasm"))]
mod native;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{fs, io, thread};

use loopcheck_search::Progress;

#[cfg(target_family = "wasm")]
use self::browser as system;
#[cfg(not(target_family = "wasm"))]
use self::native as system;
pub use self::system::Instant;
use self::system::{Watch, resident_bytes};

const POLL: Duration = Duration::from_millis(10);

/// Where Linux tells of a cap, each with the start of its line: `ulimit -v`, `ulimit -d`, and control groups.
const CAPS: [(&str, &str); 4] = [
    ("/proc/self/limits", "Max address space"),
    ("/proc/self/limits", "Max data size"),
    ("/sys/fs/cgroup/memory.max", ""),
    ("/sys/fs/cgroup/memory/memory.limit_in_bytes", ""),
];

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

/// To reach a cap of the system's is to be killed without a report. Half of it is left for stacks, and for tables that
/// double.
pub fn within_system_caps(bytes: usize) -> usize {
    let cap = |(path, label): (&str, &str)| {
        let text = fs::read_to_string(path).ok()?;
        text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse::<usize>().ok()
    };
    CAPS.into_iter().filter_map(cap).map(|cap| cap / 2).fold(bytes, usize::min)
}

struct Watchdog {
    started: Instant,
    time: Duration,
    bytes: usize,
    /// What `bytes` counts from. `None` is what the process holds at the first poll, since an allocator keeps what
    /// earlier work freed.
    baseline: Option<usize>,
    /// A flag that also ends the wait, but not before so long.
    cancel: Option<(Arc<AtomicBool>, Duration)>,
}

impl Watchdog {
    fn poll(&mut self) -> Result<(), Spent> {
        let (resident, elapsed) = (resident_bytes(), self.started.elapsed());
        if resident.saturating_sub(*self.baseline.get_or_insert(resident)) > self.bytes {
            Err(Spent::Memory)
        } else if elapsed > self.time {
            Err(Spent::Time)
        } else if self.cancel.as_ref().is_some_and(|(flag, grace)| elapsed > *grace && flag.load(Ordering::Relaxed)) {
            Err(Spent::Patience)
        } else {
            Ok(())
        }
    }

    /// Waits for a result, or with `None` for its sender to be dropped, unless a limit is reached first.
    fn wait<T>(mut self, result: &Receiver<T>) -> Result<Option<T>, Spent> {
        loop {
            match result.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => self.poll()?,
                result => return Ok(result.ok()),
            }
        }
    }
}

pub struct Budget {
    pub interrupt: Arc<AtomicBool>,
    spent: Arc<OnceLock<Spent>>,
    started: Instant,
    time: Duration,
    _watch: Watch,
}

impl Budget {
    /// `bytes` counts from what the process holds now.
    pub fn start(time: Duration, bytes: usize) -> Self {
        Self::under(&Control::default(), Duration::ZERO, time, bytes)
    }

    /// It is also spent once `control` is cancelled and `grace` has passed since its start.
    pub fn under(control: &Control, grace: Duration, time: Duration, bytes: usize) -> Self {
        let (interrupt, spent, started) = (Arc::<AtomicBool>::default(), Arc::new(OnceLock::new()), Instant::now());
        let cancel = Some((Arc::clone(&control.is_cancelled), grace));
        let (flag, reason, lacked_memory) = (interrupt.clone(), spent.clone(), control.lacked_memory.clone());
        let watch = Watch::start(Watchdog { started, time, bytes, baseline: None, cancel }, move |why| {
            lacked_memory.fetch_or(why == Spent::Memory, Ordering::Relaxed);
            reason.get_or_init(|| why);
            flag.store(true, Ordering::Release);
        });
        Budget { interrupt, spent, started, time, _watch: watch }
    }

    /// The time that has passed, and all that it has.
    pub fn clock(&self) -> (Duration, Duration) {
        (self.started.elapsed(), self.time)
    }

    pub fn spent(&self) -> Option<Spent> {
        self.spent.get().copied()
    }
}

/// Copies share one ceiling on the memory of the process.
#[derive(Clone, Copy)]
pub struct Backstop {
    pub time: Duration,
    pub resident_bytes: usize,
}

/// Why work under a [`Backstop`] has no result.
#[derive(Debug)]
pub enum Lost {
    Overran(Spent),
    Panicked,
    NoThread(io::Error),
}

impl Backstop {
    /// For checks with these limits, from now on. Besides the search there are its replays, a drawing, and a few short
    /// searches with budgets of their own.
    pub fn behind(max_time: Duration, max_memory: usize) -> Self {
        const SPARE_BYTES: usize = 256 << 20;
        Backstop {
            time: max_time.saturating_mul(3).saturating_add(Duration::from_secs(12)),
            resident_bytes: max_memory.saturating_add(resident_bytes() + SPARE_BYTES.min(max_memory)).max(SPARE_BYTES),
        }
    }

    /// Does the work on a thread whose stack is large enough for any program.
    pub fn run<T: Send + 'static>(self, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Lost> {
        let (started, (sender, result)) = (Instant::now(), mpsc::channel());
        let thread = thread::Builder::new().stack_size(loopcheck_script::STACK_BYTES);
        thread.spawn(move || _ = sender.send(work())).map_err(Lost::NoThread)?;
        let watchdog =
            Watchdog { started, time: self.time, bytes: self.resident_bytes, baseline: Some(0), cancel: None };
        watchdog.wait(&result).map_err(Lost::Overran)?.ok_or(Lost::Panicked)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AMPLE: Backstop = Backstop { time: Duration::MAX, resident_bytes: usize::MAX };

    #[test]
    fn a_backstop_gives_up_on_work_that_polls_nothing() {
        for (backstop, limit) in [
            (Backstop { time: Duration::ZERO, ..AMPLE }, Spent::Time),
            (Backstop { resident_bytes: 0, ..AMPLE }, Spent::Memory),
        ] {
            let (_held, never) = mpsc::channel::<()>();
            assert!(matches!(backstop.run(move || never.recv()), Err(Lost::Overran(spent)) if spent == limit));
        }
    }

    #[test]
    fn a_backstop_tells_a_result_from_a_panic() {
        assert!(matches!(AMPLE.run(|| 7), Ok(7)));
        assert!(matches!(AMPLE.run(|| panic!("a bug")), Err::<(), _>(Lost::Panicked)));
    }
}
