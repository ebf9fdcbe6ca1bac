//! Time and memory in WebAssembly, which has no clock and no second thread.
//!
//! The embedder gives the clock, and calls [`poll`] often from within the work.

use std::cell::{Cell, RefCell};
use std::ops::{Add, Sub};
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::{POLL, Spent, Watchdog};

const PAGE_BYTES: usize = 64 << 10;

thread_local! {
    static CLOCK: Cell<Option<fn() -> Duration>> = const { Cell::new(None) };
    static WATCHED: RefCell<Vec<Watched>> = const { RefCell::new(Vec::new()) };
}

/// It must never go back.
pub fn set_clock(clock: fn() -> Duration) {
    CLOCK.set(Some(clock));
}

/// As `std::time::Instant`, which panics here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(Duration);

impl Instant {
    pub fn now() -> Self {
        Instant(CLOCK.get().expect("the embedder has set the clock")())
    }

    pub fn elapsed(&self) -> Duration {
        Self::now().saturating_duration_since(*self)
    }

    pub fn checked_duration_since(&self, earlier: Self) -> Option<Duration> {
        self.0.checked_sub(earlier.0)
    }

    pub fn saturating_duration_since(&self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

impl Add<Duration> for Instant {
    type Output = Self;

    fn add(self, time: Duration) -> Self {
        Instant(self.0 + time)
    }
}

impl Sub<Duration> for Instant {
    type Output = Self;

    fn sub(self, time: Duration) -> Self {
        Instant(self.0.saturating_sub(time))
    }
}

pub(super) fn resident_bytes() -> usize {
    std::arch::wasm32::memory_size::<0>() * PAGE_BYTES
}

struct Watched {
    alive: Weak<()>,
    due: Instant,
    watchdog: Watchdog,
    on_limit: Box<dyn Fn(Spent)>,
}

/// Dropping it ends the polling.
pub(super) struct Watch {
    _alive: Arc<()>,
}

impl Watch {
    pub fn start(watchdog: Watchdog, on_limit: impl Fn(Spent) + 'static) -> Self {
        let (alive, due) = (Arc::new(()), Instant::now() + POLL);
        let watched = Watched { alive: Arc::downgrade(&alive), due, watchdog, on_limit: Box::new(on_limit) };
        WATCHED.with_borrow_mut(|all| all.push(watched));
        Watch { _alive: alive }
    }
}

/// Does what the watchdogs' threads would have done by now. It allocates nothing, so an allocator may call it.
pub fn poll() {
    WATCHED.with(|all| {
        // The list itself may be what is growing.
        let Some(mut all) = all.try_borrow_mut().ok().filter(|all| !all.is_empty()) else { return };
        let now = Instant::now();
        all.retain(|it| it.alive.strong_count() > 0);
        all.retain_mut(|it| {
            now < it.due || {
                it.due = now + POLL;
                it.watchdog.poll().map_err(&it.on_limit).is_ok()
            }
        });
    });
}
