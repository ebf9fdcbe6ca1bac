//! All that a rule can do with something that waits.
//!
//! There is no length and no index, and a test sees one item at a time. That is what lets the proofs put an abstract
//! queue of any length in the place of a real one.

use std::collections::VecDeque;
use std::fmt::Debug;

/// Where a search of a queue begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Oldest,
    Newest,
}

impl End {
    pub(crate) fn newest_if(is_newest: bool) -> Self {
        if is_newest { Self::Newest } else { Self::Oldest }
    }
}

/// A sequence, oldest first.
pub trait Queue<T>: Clone + Debug + Default {
    fn push(&mut self, item: T);

    /// Makes it the oldest.
    fn push_front(&mut self, item: T);

    /// The first item from that end that matches.
    fn find(&self, end: End, matches: impl Fn(&T) -> bool) -> Option<&T>;

    /// Takes that item out.
    fn take_from(&mut self, end: End, matches: impl Fn(&T) -> bool) -> Option<T>;

    /// One fact about the oldest item that matches.
    fn ask<R: PartialEq>(&self, matches: impl Fn(&T) -> bool, question: impl Fn(&T) -> R) -> Option<R> {
        self.find(End::Oldest, matches).map(question)
    }

    /// Changes each item that matches, oldest first.
    fn update(&mut self, matches: impl Fn(&T) -> bool, change: impl FnMut(&mut T));

    /// All items, to hand to the program or to push elsewhere. A rule may ask no queue anything afterwards.
    fn into_list(self) -> Vec<T>;

    /// Whether it has more items than are worth scanning. The answer may choose an index, and must change no result.
    fn outgrows(&self, few: usize) -> bool;

    /// Not for rules: `loopcheck prove` lifts no theorem if one calls it.
    fn iter<'a>(&'a self) -> impl Iterator<Item = &'a T>
    where
        T: 'a;

    fn any(&self, matches: impl Fn(&T) -> bool) -> bool {
        self.ask(matches, |_| ()).is_some()
    }

    fn is_empty(&self) -> bool {
        !self.any(|_| true)
    }

    fn oldest(&self) -> Option<&T> {
        self.find(End::Oldest, |_| true)
    }

    fn take_next(&mut self, end: End) -> Option<T> {
        self.take_from(end, |_| true)
    }

    /// [`take_where`](Self::take_where), for a rule that does not look at the item.
    fn remove_where(&mut self, matches: impl Fn(&T) -> bool) {
        self.take_where(matches);
    }

    /// Takes out the oldest item that matches.
    fn take_where(&mut self, matches: impl Fn(&T) -> bool) -> Option<T> {
        self.take_from(End::Oldest, matches)
    }
}

impl<T: Clone + Debug> Queue<T> for VecDeque<T> {
    fn push(&mut self, item: T) {
        self.push_back(item);
    }

    fn push_front(&mut self, item: T) {
        VecDeque::push_front(self, item);
    }

    fn find(&self, end: End, matches: impl Fn(&T) -> bool) -> Option<&T> {
        match end {
            End::Oldest => VecDeque::iter(self).find(|item| matches(item)),
            End::Newest => VecDeque::iter(self).rfind(|item| matches(item)),
        }
    }

    fn take_from(&mut self, end: End, matches: impl Fn(&T) -> bool) -> Option<T> {
        let index = match end {
            End::Oldest => VecDeque::iter(self).position(matches)?,
            End::Newest => VecDeque::iter(self).rposition(matches)?,
        };
        if index == 0 { self.pop_front() } else { self.remove(index) }
    }

    fn update(&mut self, matches: impl Fn(&T) -> bool, change: impl FnMut(&mut T)) {
        self.iter_mut().filter(|item| matches(item)).for_each(change);
    }

    fn into_list(self) -> Vec<T> {
        self.into()
    }

    fn outgrows(&self, few: usize) -> bool {
        self.len() > few
    }

    fn iter<'a>(&'a self) -> impl Iterator<Item = &'a T>
    where
        T: 'a,
    {
        VecDeque::iter(self)
    }

    // Each microtask takes these several times.

    #[inline]
    fn is_empty(&self) -> bool {
        VecDeque::is_empty(self)
    }

    #[inline]
    fn take_next(&mut self, end: End) -> Option<T> {
        match end {
            End::Oldest => self.pop_front(),
            End::Newest => self.pop_back(),
        }
    }
}
