//! A loop that other threads can post to.
//!
//! Such a loop keeps every poll phase that it may reach among its positions, whether or not anything waits there. So a
//! message can arrive between two turns, and changes nothing else. Like I/O, it may wait for any later poll phase: the
//! sender may have been slower than the order of the turns shows.

use super::state::{Job, NodeLoop};
use super::turns::Turn;
use crate::program::{End, Program, Queue};
use crate::time::timeline::Stamp;

/// When the loop's last turn began. The host keeps it there to tie the loop's time to that of the others.
pub const LAST_TURN: Stamp = Stamp(super::stamps::OWN - 1);

impl<P: Program> NodeLoop<P> {
    /// Call it inside a turn, or before the first. A loop that is open from the start is a worker's.
    pub fn set_open(&mut self, is_open: bool) {
        self.senders = Default::default();
        if is_open {
            self.senders.push(());
        }
    }

    pub fn is_open(&self) -> bool {
        !self.senders.is_empty()
    }

    /// `node-thread-message`. It may come at any time, and a loop that has exited takes none.
    pub fn receive(&mut self, port: P::Handle, steps: P::Task) {
        if !self.has_exited() {
            let job = Job { is_remote: true, ..self.job(steps, None) };
            self.messages.push((port, job));
        }
    }

    pub fn is_from_another_thread(&self, turn: Turn) -> bool {
        self.messages.iter().any(|(_, job)| job.is_remote && turn == Turn::Message(job.serial))
    }

    /// The oldest message that the next poll phase must deliver.
    pub(super) fn oldest_own_message(&self) -> Option<&Job<P>> {
        self.messages.find(End::Oldest, |(_, job)| !job.is_remote).map(|(_, job)| job)
    }

    /// Whether another thread may wake a poll phase that waits.
    pub(super) fn may_be_woken(&self) -> bool {
        self.is_open() || self.messages.any(|(_, job)| job.is_remote)
    }
}
