//! The read-write lock on the transition cache. A reader holds it for a whole batch, and steps aside between two states
//! if it is wanted.
//!
//! Both sides wait by yielding. A write takes microseconds, and to be put to sleep and woken would take longer.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError, TryLockResult};

#[derive(Default)]
pub(super) struct SpinRwLock<T> {
    lock: RwLock<T>,
    /// Only a hint: the lock alone keeps readers and writers apart.
    is_wanted: AtomicBool,
}

fn wait_for<Guard>(attempt: impl Fn() -> TryLockResult<Guard>) -> Guard {
    loop {
        match attempt() {
            Ok(guard) => return guard,
            Err(TryLockError::Poisoned(poisoned)) => return poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => std::thread::yield_now(),
        }
    }
}

impl<T> SpinRwLock<T> {
    pub fn get_mut(&mut self) -> &mut T {
        self.lock.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn is_wanted(&self) -> bool {
        self.is_wanted.load(Ordering::Relaxed)
    }

    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        wait_for(|| if self.is_wanted() { Err(TryLockError::WouldBlock) } else { self.lock.try_read() })
    }

    /// There is one writer at a time: the thread that has the machine.
    pub fn write(&self) -> RwLockWriteGuard<'_, T> {
        self.is_wanted.store(true, Ordering::Relaxed);
        let guard = wait_for(|| self.lock.try_write());
        self.is_wanted.store(false, Ordering::Relaxed);
        guard
    }
}
