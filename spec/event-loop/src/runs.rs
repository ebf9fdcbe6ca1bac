//! A queue that knows where it ascends, so that a rule need not look at each of ten thousand timers to find the next.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::ops::Range;

use crate::program::Queue;

pub(crate) trait Ascending {
    /// Whether it may come after `earlier` in a run. It must be transitive.
    fn follows(&self, earlier: &Self) -> bool;
}

/// A queue cut into *runs*, in which each item follows all before it. Where the cuts are means nothing.
#[derive(Clone, Debug)]
pub(crate) struct Runs<T, Q> {
    queue: Q,
    /// Where each run but the first starts, in order.
    cuts: Vec<usize>,
    item: PhantomData<T>,
}

impl<T, Q: Default> Default for Runs<T, Q> {
    fn default() -> Self {
        Self { queue: Q::default(), cuts: Vec::new(), item: PhantomData }
    }
}

impl<T, Q: Queue<T>> Runs<T, Q> {
    /// The queue must be a single run.
    pub fn of(queue: Q) -> Self {
        Self { queue, cuts: Vec::new(), item: PhantomData }
    }

    pub fn len(&self) -> usize {
        self.queue.iter().count()
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        self.queue.iter().nth(index)
    }

    fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let cuts = self.cuts.iter().copied();
        [0].into_iter().chain(cuts.clone()).zip(cuts.chain([self.len()])).map(|(start, end)| start..end)
    }

    /// The first of each run, with its index.
    pub fn heads(&self) -> impl Iterator<Item = (usize, &T)> {
        [0].iter().chain(&self.cuts).filter_map(|&index| Some((index, self.get(index)?)))
    }

    /// Of each run, the last item that `is_before` and the first that is not. What follows one that is not, is not.
    pub fn around(&self, is_before: impl Fn(&T) -> bool + Copy) -> impl Iterator<Item = &T> {
        self.runs().flat_map(move |run| around(&self.queue, run, is_before))
    }

    /// The oldest item with this key, and its index. Keys must not fall along a run.
    pub fn find<K: Ord>(&self, wanted: K, key: impl Fn(&T) -> K) -> Option<(usize, &T)> {
        let mut firsts = self.runs().filter_map(|run| {
            let index = boundary(&self.queue, run.clone(), |item| key(item) < wanted);
            self.get(index).filter(|_| index < run.end).map(|item| (index, item))
        });
        firsts.find(|(_, item)| key(item) == wanted)
    }
}

fn boundary<T>(
    queue: &impl Queue<T>,
    Range { mut start, mut end }: Range<usize>,
    is_before: impl Fn(&T) -> bool,
) -> usize {
    while start < end {
        let middle = start.midpoint(end);
        if queue.iter().nth(middle).is_some_and(&is_before) { start = middle + 1 } else { end = middle }
    }
    start
}

/// [`Runs::around`], for one run of any queue.
pub(crate) fn around<'queue, T: 'queue>(
    queue: &'queue impl Queue<T>,
    run: Range<usize>,
    is_before: impl Fn(&T) -> bool,
) -> impl Iterator<Item = &'queue T> {
    let index = boundary(queue, run.clone(), is_before);
    (index.saturating_sub(1).max(run.start)..run.end.min(index + 1)).filter_map(|index| queue.iter().nth(index))
}

impl<T: Ascending + Clone + Debug, Q: Queue<T>> Queue<T> for Runs<T, Q> {
    fn push(&mut self, item: T) {
        if self.queue.iter().last().is_some_and(|last| !item.follows(last)) {
            self.cuts.push(self.len());
        }
        self.queue.push(item);
    }

    fn take(&mut self, index: usize) -> Option<T> {
        let item = self.queue.take(index)?;
        if !self.cuts.is_empty() {
            let length = self.len();
            self.cuts.iter_mut().filter(|cut| **cut > index).for_each(|cut| *cut -= 1);
            self.cuts.retain(|cut| (1..length).contains(cut));
            self.cuts.dedup();
        }
        Some(item)
    }

    fn iter<'a>(&'a self) -> impl Iterator<Item = &'a T>
    where
        T: 'a,
    {
        self.queue.iter()
    }

    /// A change must leave each item following those that it followed.
    fn iter_mut<'a>(&'a mut self) -> impl Iterator<Item = &'a mut T>
    where
        T: 'a,
    {
        self.queue.iter_mut()
    }
}

impl<T: Ascending + Clone + Debug, Q: Queue<T>> FromIterator<T> for Runs<T, Q> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut runs = Self::default();
        items.into_iter().for_each(|item| runs.push(item));
        runs
    }
}

impl<T, Q: PartialEq> PartialEq for Runs<T, Q> {
    fn eq(&self, other: &Self) -> bool {
        self.queue == other.queue
    }
}

impl<T, Q: Eq> Eq for Runs<T, Q> {}

impl<T, Q: Ord> PartialOrd for Runs<T, Q> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<T, Q: Ord> Ord for Runs<T, Q> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.queue.cmp(&other.queue)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use quickcheck::{Gen, QuickCheck};

    use super::*;

    impl Ascending for u8 {
        fn follows(&self, earlier: &u8) -> bool {
            self >= earlier
        }
    }

    /// A step pushes its number, or takes the item that it points at.
    fn answers_as_a_scan_does(steps: Vec<(bool, bool, u8)>) -> bool {
        let mut runs = Runs::<u8, VecDeque<u8>>::default();
        steps.into_iter().all(|(first, second, number)| {
            if first && second {
                _ = runs.take(usize::from(number) % runs.len().max(1))
            } else {
                runs.push(number % 8)
            }
            let all: Vec<u8> = runs.iter().copied().collect();
            let mut least_so_far = (0..all.len()).filter(|&index| all[..index].iter().all(|&other| all[index] < other));
            least_so_far.all(|index| runs.heads().any(|(head, _)| head == index))
                && (0..8).all(|key| {
                    let near: Vec<u8> = runs.around(|&item| item < key).copied().collect();
                    let sides = |items: &[u8]| {
                        let items = items.iter().copied();
                        (items.clone().filter(|&item| item < key).max(), items.filter(|&item| item >= key).min())
                    };
                    sides(&near) == sides(&all)
                        && runs.find(key, |&item| item).map(|(index, _)| index) == all.iter().position(|&it| it == key)
                })
        })
    }

    #[test]
    fn runs_answer_as_a_scan_does() {
        QuickCheck::new().rng(Gen::from_size_and_seed(40, 7)).quickcheck(answers_as_a_scan_does as fn(_) -> _);
    }
}
