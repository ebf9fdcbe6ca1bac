//! What a host has worked out from the heap and keeps beside it, such as an index of the document's ids.
//!
//! A memo is no part of a state. To answer from one skips reads, and three things depend on seeing every read: a
//! footprint, the trail of a loop's round, and the places whose vague values steer. A read that each of them has
//! already seen tells them nothing new. So memos last only as long as all three stay the same, and as every address
//! keeps its meaning. Within that span the host must keep a memo true as it writes, or clear it.

use std::any::Any;

use crate::{Role, Vm};

#[derive(Default)]
pub(crate) struct Memos {
    span: Option<Span>,
    /// At most one of each type.
    kept: Vec<Box<dyn Any + Send>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Span {
    era: u64,
    role: Option<Role>,
    /// The epoch and the generation, while values may be vague.
    drift: Option<(u64, u64)>,
}

impl Vm {
    /// `None` while each single read counts.
    fn span(&mut self) -> Option<Span> {
        let footprint = self.heap.footprint().map(|it| (it.role, it.journal.is_some()));
        let drift = &self.heap.drift;
        let counts_reads = drift.is_hushed() || footprint.is_some_and(|(_, has_journal)| has_journal);
        (!counts_reads).then(|| Span {
            era: self.heap.era,
            role: footprint.map(|(role, _)| role),
            drift: drift.is_on.then(|| (drift.epoch, drift.generation())),
        })
    }

    fn take_memo<T: Any>(&mut self) -> Option<Box<T>> {
        let span = self.span();
        if std::mem::replace(&mut self.memos.span, span) != span || span.is_none() {
            self.memos.kept.clear();
        }
        let place = self.memos.kept.iter().position(|memo| memo.is::<T>())?;
        self.memos.kept.swap_remove(place).downcast().ok()
    }

    fn lend_memo<T: Any + Send, R>(&mut self, mut memo: Box<T>, work: impl FnOnce(&mut T, &mut Vm) -> R) -> R {
        let span = self.memos.span;
        let result = work(&mut memo, self);
        // If `work` has used another memo of this type, neither knows all that happened.
        if self.take_memo::<T>().is_none() && self.memos.span == span {
            self.memos.kept.push(memo);
        }
        result
    }

    /// Lends out the memo of this type, which may be a new one at any call. `work` must run none of the program.
    pub fn with_memo<T: Any + Send + Default, R>(&mut self, work: impl FnOnce(&mut T, &mut Vm) -> R) -> R {
        let memo = self.take_memo().unwrap_or_default();
        self.lend_memo(memo, work)
    }

    /// The same, only if there is one.
    pub fn update_memo<T: Any + Send>(&mut self, work: impl FnOnce(&mut T, &mut Vm)) {
        if !self.memos.kept.is_empty()
            && let Some(memo) = self.take_memo()
        {
            self.lend_memo(memo, work);
        }
    }
}
