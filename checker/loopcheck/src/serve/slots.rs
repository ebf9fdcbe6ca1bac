//! A limit on how many of something there are at once.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

const UNPOISONED: &str = "counting cannot panic";

pub struct Slots {
    free: Mutex<usize>,
    freed: Condvar,
}

/// Dropping it frees it.
pub struct Slot<'a>(&'a Slots);

impl Slots {
    pub fn new(count: usize) -> Self {
        Slots { free: Mutex::new(count), freed: Condvar::new() }
    }

    pub fn take(&self, patience: Duration) -> Option<Slot<'_>> {
        let free = self.free.lock().expect(UNPOISONED);
        let (mut free, _) = self.freed.wait_timeout_while(free, patience, |free| *free == 0).expect(UNPOISONED);
        *free = free.checked_sub(1)?;
        Some(Slot(self))
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        *self.0.free.lock().expect(UNPOISONED) += 1;
        self.0.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_taken_until_it_is_dropped() {
        let slots = Slots::new(1);
        let taken = slots.take(Duration::ZERO);
        assert!(taken.is_some() && slots.take(Duration::ZERO).is_none());
        drop(taken);
        assert!(slots.take(Duration::ZERO).is_some());
    }
}
