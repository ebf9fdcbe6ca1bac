//! An interrupt that takes effect only once some work has been done.

use std::sync::atomic::{AtomicBool, Ordering};

pub(super) struct Budget<'a> {
    interrupt: &'a AtomicBool,
    /// In edges or letters handled.
    grace: usize,
}

impl<'a> Budget<'a> {
    pub fn new(interrupt: &'a AtomicBool) -> Self {
        Self { interrupt, grace: 100_000 }
    }

    pub fn spend(&mut self, work: usize) {
        self.grace = self.grace.saturating_sub(work);
    }

    pub fn is_spent(&self) -> bool {
        self.grace == 0 && self.interrupt.load(Ordering::Relaxed)
    }
}
