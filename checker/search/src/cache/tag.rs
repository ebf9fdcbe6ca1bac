//! What a state remembers of the tasks that the [reduction](super::reduction) has put first: who owns each component.

use rustc_hash::FxHashMap;

use crate::topology::narrow;

/// On a task it names the thread. On any other component it says whose that is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Tag {
    /// From 1. The threads that end in a countdown become one, which is the tally's.
    pub thread: u32,
    /// The kind of step that is to blame if the speculation is refuted.
    pub class: u32,
    /// A component that any countdown may touch, or a task that is in reserve.
    pub counts: bool,
}

impl Tag {
    pub fn is_set(self) -> bool {
        self.thread != 0
    }

    /// Numbers the threads in the order of their first tags.
    pub fn pack(tags: impl Iterator<Item = Tag>, list: &mut Vec<u32>) {
        let mut numbers = FxHashMap::from_iter([(0, 0)]);
        for tag in tags {
            let next = narrow(numbers.len());
            list.push(*numbers.entry(tag.thread).or_insert(next));
            list.extend(tag.is_set().then_some(tag.class << 1 | u32::from(tag.counts)));
        }
    }

    pub fn unpack(list: &[u32]) -> impl Iterator<Item = Tag> {
        let mut list = list.iter().copied();
        std::iter::from_fn(move || {
            let thread = list.next()?;
            let rest = if thread == 0 { 0 } else { list.next()? };
            Some(Tag { thread, class: rest >> 1, counts: rest & 1 == 1 })
        })
    }
}
