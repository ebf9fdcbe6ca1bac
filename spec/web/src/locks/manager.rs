//! Which requests hold a lock and which wait, for all windows together.
//!
//! <https://w3c.github.io/web-locks/#lock-manager>

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use loopcheck_host::LoopId;

/// A window, and the number by which that knows one of its requests.
pub(super) type Ticket = (LoopId, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Request {
    pub ticket: Ticket,
    pub is_shared: bool,
}

#[derive(Clone, Debug, Default, Hash)]
struct Lock {
    held: BTreeSet<Request>,
    waiting: VecDeque<Request>,
}

#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Manager(BTreeMap<String, Lock>);

impl Lock {
    fn is_free_for(&self, request: &Request) -> bool {
        self.held.is_empty() || self.held.iter().chain([request]).all(|it| it.is_shared)
    }
}

impl Manager {
    pub fn is_grantable(&self, name: &str, request: &Request) -> bool {
        self.0.get(name).is_none_or(|lock| lock.waiting.is_empty() && lock.is_free_for(request))
    }

    pub fn enqueue(&mut self, name: String, request: Request) {
        self.0.entry(name).or_default().waiting.push_back(request);
    }

    /// Puts the request first, and gives those that lose the lock.
    pub fn steal(&mut self, name: String, request: Request) -> Vec<Ticket> {
        let lock = self.0.entry(name).or_default();
        lock.waiting.push_front(request);
        std::mem::take(&mut lock.held).into_iter().map(|it| it.ticket).collect()
    }

    /// Releases or withdraws each request that passes the test.
    pub fn remove(&mut self, is_over: impl Fn(Ticket) -> bool) {
        for lock in self.0.values_mut() {
            lock.held.retain(|it| !is_over(it.ticket));
            lock.waiting.retain(|it| !is_over(it.ticket));
        }
    }

    /// Grants all that can be granted, and says to whom.
    pub fn process(&mut self) -> Vec<Ticket> {
        let mut granted = Vec::new();
        for lock in self.0.values_mut() {
            while let Some(&next) = lock.waiting.front().filter(|next| lock.is_free_for(next)) {
                lock.waiting.pop_front();
                lock.held.insert(next);
                granted.push(next.ticket);
            }
        }
        self.0.retain(|_, lock| !lock.held.is_empty());
        granted
    }
}
