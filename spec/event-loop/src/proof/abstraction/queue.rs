//! A queue that stands for real ones of any length.
//!
//! It is a regular expression over a few *kinds* of item: a sequence of [`Segment`]s, each of which is one item or a
//! *gap* of any number. An operation whose result depends on what a gap holds asks the [`Oracle`], and narrows the
//! expression to the queues that give that answer. This is lazy initialisation (Khurshid, Păsăreanu and Visser,
//! *Generalized Symbolic Execution for Model Checking and Testing*, 2003).

use std::cell::RefCell;
use std::fmt::Debug;
use std::rc::Rc;

use super::oracle::Oracle;
use crate::mutant::mutants;
use crate::queue::{End, Queue};

mutants! {
    QueueMutant:
    GapsHideItems "gaps-hide-items" "a search of the abstract queue finds nothing in a gap",
    GapsEndEarly "gaps-end-early" "the abstract queue forgets what follows an item that it finds in a gap",
    UpdatesSkipGaps "updates-skip-gaps" "a change to the abstract queue's items leaves its gaps alone",
}

/// A set of items, by their indexes in [`AbstractQueue::item`].
pub(super) type Kinds = u64;

pub(super) fn each_of(mut kinds: Kinds) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (kinds != 0).then_some(kinds.trailing_zeros() as usize)?;
        kinds &= kinds - 1;
        Some(lowest)
    })
}

/// One item of any of these kinds, or as a gap any number of them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    pub kinds: Kinds,
    pub is_gap: bool,
}

impl Segment {
    pub fn one(kinds: Kinds) -> Self {
        Self { kinds, is_gap: false }
    }

    pub fn gap(kinds: Kinds) -> Self {
        Self { kinds, is_gap: true }
    }
}

/// The kinds of item that one of a machine's queues can hold.
#[derive(Debug)]
pub(crate) struct Alphabet<T> {
    pub(super) kinds: Vec<T>,
    /// Those that a gap may hold.
    pub(super) unmarked: Kinds,
    /// Tells the queue from the machine's others.
    pub(super) number: u8,
    pub(super) oracle: Rc<Oracle>,
}

#[derive(Clone, Debug)]
pub(crate) struct AbstractQueue<T> {
    /// One that a rule has made has none, and so no gaps.
    pub(super) alphabet: Option<Rc<Alphabet<T>>>,
    /// What rules have pushed or changed.
    own: Vec<T>,
    pub(super) segments: RefCell<Rc<Vec<Segment>>>,
    /// The items pushed, less those taken.
    growth: i32,
}

impl<T> Default for AbstractQueue<T> {
    fn default() -> Self {
        Self { alphabet: None, own: Vec::new(), segments: RefCell::default(), growth: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Operation {
    Push,
    PushFront,
    Ask,
    FindOldest,
    FindNewest,
    TakeOldest,
    TakeNewest,
    Remove,
    Update,
    List,
    Widen,
}

/// An operation, and all that it can tell of a queue: for each segment, whether it is a gap, whether some of its kinds
/// pass the test, and whether some fail it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    pub(super) operation: Operation,
    /// Three bits for each, the oldest lowest.
    segments: u128,
}

impl Shape {
    const MOST_SEGMENTS: usize = 42;

    pub(super) fn new(operation: Operation, segments: &[Segment], matching: Kinds) -> Option<Self> {
        let bits = |&Segment { kinds, is_gap }: &Segment| {
            u128::from(is_gap) << 2 | u128::from(kinds & matching != 0) << 1 | u128::from(kinds & !matching != 0)
        };
        let packed = segments.iter().rev().fold(0, |packed, segment| packed << 3 | bits(segment));
        (segments.len() <= Self::MOST_SEGMENTS).then_some(Self { operation, segments: packed })
    }

    /// A queue of this shape, if these kinds pass the test and those fail it.
    pub(super) fn segments(self, matching: Kinds, others: Kinds) -> Vec<Segment> {
        let rests = std::iter::successors(Some(self.segments), |rest| Some(rest >> 3)).take_while(|&rest| rest != 0);
        let kinds = |bit, kinds| if bit != 0 { kinds } else { 0 };
        let segment =
            |bits| Segment { kinds: kinds(bits & 2, matching) | kinds(bits & 1, others), is_gap: bits & 4 != 0 };
        rests.map(segment).collect()
    }
}

impl<T: Clone> AbstractQueue<T> {
    pub(super) fn new(alphabet: &Rc<Alphabet<T>>, segments: Vec<Segment>) -> Self {
        Self { alphabet: Some(alphabet.clone()), own: Vec::new(), segments: Rc::new(segments).into(), growth: 0 }
    }

    /// One with no items, or with any number above none, all unmarked.
    pub(crate) fn empty_or_not(alphabet: &Rc<Alphabet<T>>, has_items: bool) -> Self {
        let segments = [Segment::one(alphabet.unmarked), Segment::gap(alphabet.unmarked)];
        Self::new(alphabet, if has_items { segments.to_vec() } else { Vec::new() })
    }

    /// By how many items it has grown. `None` unless it is the queue that was made from this alphabet.
    pub(crate) fn growth(&self, alphabet: &Rc<Alphabet<T>>) -> Option<i32> {
        self.alphabet.as_ref().filter(|own| Rc::ptr_eq(own, alphabet)).map(|_| self.growth)
    }

    fn kinds(&self) -> &[T] {
        self.alphabet.as_ref().map_or(&[], |alphabet| &alphabet.kinds)
    }

    pub(super) fn item(&self, index: usize) -> &T {
        self.kinds().get(index).unwrap_or_else(|| &self.own[index - self.kinds().len()])
    }

    fn add(&mut self, item: T) -> Kinds {
        let index = self.kinds().len() + self.own.len();
        assert!(index < Kinds::BITS as usize, "an alphabet leaves room for what one rule adds");
        self.own.push(item);
        1 << index
    }

    fn oracle(&self) -> Option<&Oracle> {
        self.alphabet.as_ref().map(|alphabet| &*alphabet.oracle)
    }

    fn is_mutant(&self, mutant: QueueMutant) -> bool {
        self.oracle().is_some_and(|oracle| oracle.mutant == Some(mutant))
    }

    fn choose(&self, count: usize) -> usize {
        self.oracle().map_or(0, |oracle| oracle.choose(count))
    }

    pub(super) fn matching(&self, matches: impl Fn(&T) -> bool) -> Kinds {
        let present = self.segments.borrow().iter().fold(0, |kinds, segment| kinds | segment.kinds);
        each_of(present).filter(|&index| matches(self.item(index))).fold(0, |kinds, index| kinds | 1 << index)
    }

    /// Leaves the operation for the simulation check.
    pub(super) fn record(&self, operation: Operation, matching: Kinds) {
        let Some(oracle) = self.oracle() else { return };
        match Shape::new(operation, &self.segments.borrow(), matching) {
            Some(shape) => _ = oracle.shapes.borrow_mut().insert(shape),
            None => oracle.give_up("a rule splits a queue into too many parts"),
        }
    }

    fn begin(&self, operation: Operation, matching: Kinds) {
        let Some(Alphabet { number, oracle, .. }) = self.alphabet.as_deref() else { return };
        oracle.footprint.update(|queues| queues | 1 << number);
        if oracle.has_listed.get() && !matches!(operation, Operation::Push | Operation::List) {
            oracle.give_up("a rule uses a queue after it has listed one");
        }
        self.record(operation, matching);
    }

    /// The kinds that no gap has, and that a list is therefore sure to have.
    fn outside_gaps(&self) -> Kinds {
        self.segments.borrow().iter().filter(|it| it.is_gap).fold(Kinds::MAX, |kinds, gap| kinds & !gap.kinds)
    }

    fn edit<R>(&self, change: impl FnOnce(&mut Vec<Segment>) -> R) -> R {
        change(Rc::make_mut(&mut self.segments.borrow_mut()))
    }

    /// Settles where the first item of these kinds is, and gives it a segment of its own.
    fn locate(&self, end: End, matching: Kinds) -> Option<usize> {
        if matching == 0 {
            return None;
        }
        let mut ahead = Vec::clone(&self.segments.borrow());
        if end == End::Oldest {
            ahead.reverse();
        }
        let (mut passed, mut found) = (Vec::with_capacity(ahead.len() + 2), None);
        while let Some(segment) = ahead.pop() {
            let (hits, misses) = (segment.kinds & matching, segment.kinds & !matching);
            let may_hit = hits != 0 && !(segment.is_gap && self.is_mutant(QueueMutant::GapsHideItems));
            let is_hit = may_hit && (misses == 0 && !segment.is_gap || self.choose(2) == 1);
            if misses != 0 && (segment.is_gap || !is_hit) {
                passed.push(Segment { kinds: misses, ..segment });
            }
            if is_hit {
                found = Some(passed.len());
                passed.push(Segment::one(hits));
                passed.extend(Some(segment).filter(|it| it.is_gap && !self.is_mutant(QueueMutant::GapsEndEarly)));
                passed.extend(ahead.drain(..).rev());
            }
        }
        if end == End::Newest {
            passed.reverse();
            found = found.map(|index| passed.len() - 1 - index);
        }
        self.segments.replace(Rc::new(passed));
        found
    }

    /// Settles how the one item of this segment answers a question, and gives a kind that answers so.
    fn narrow<R: PartialEq>(&self, place: usize, question: impl Fn(usize) -> R) -> usize {
        let all = self.segments.borrow()[place].kinds;
        let mut classes: Vec<(R, Kinds)> = Vec::new();
        for index in each_of(all) {
            let answer = question(index);
            match classes.iter_mut().find(|(known, _)| *known == answer) {
                Some((_, kinds)) => *kinds |= 1 << index,
                None => classes.push((answer, 1 << index)),
            }
        }
        let kinds = classes[self.choose(classes.len())].1;
        if kinds != all {
            self.edit(|segments| segments[place].kinds = kinds);
        }
        kinds.trailing_zeros() as usize
    }

    fn settle(&self, place: usize) -> &T {
        self.item(self.narrow(place, |index| index))
    }

    fn insert(&mut self, operation: Operation, item: T) {
        self.begin(operation, 0);
        let segment = Segment::one(self.add(item));
        self.edit(|segments| segments.insert(if operation == Operation::Push { segments.len() } else { 0 }, segment));
        self.growth += 1;
    }
}

impl<T: Clone + Debug> Queue<T> for AbstractQueue<T> {
    fn push(&mut self, item: T) {
        self.insert(Operation::Push, item);
    }

    fn push_front(&mut self, item: T) {
        self.insert(Operation::PushFront, item);
    }

    fn find(&self, end: End, matches: impl Fn(&T) -> bool) -> Option<&T> {
        let matching = self.matching(matches);
        self.begin(if end == End::Oldest { Operation::FindOldest } else { Operation::FindNewest }, matching);
        Some(self.settle(self.locate(end, matching)?))
    }

    fn take_from(&mut self, end: End, matches: impl Fn(&T) -> bool) -> Option<T> {
        let matching = self.matching(matches);
        self.begin(if end == End::Oldest { Operation::TakeOldest } else { Operation::TakeNewest }, matching);
        let place = self.locate(end, matching)?;
        let item = self.settle(place).clone();
        self.edit(|segments| segments.remove(place));
        self.growth -= 1;
        Some(item)
    }

    fn remove_where(&mut self, matches: impl Fn(&T) -> bool) {
        let matching = self.matching(matches);
        self.begin(Operation::Remove, matching);
        if let Some(place) = self.locate(End::Oldest, matching) {
            self.edit(|segments| segments.remove(place));
            self.growth -= 1;
        }
    }

    fn ask<R: PartialEq>(&self, matches: impl Fn(&T) -> bool, question: impl Fn(&T) -> R) -> Option<R> {
        let matching = self.matching(matches);
        self.begin(Operation::Ask, matching);
        let place = self.locate(End::Oldest, matching)?;
        Some(question(self.item(self.narrow(place, |index| question(self.item(index))))))
    }

    /// `change` is called once for each kind in the gaps, and not for each of their items.
    fn update(&mut self, matches: impl Fn(&T) -> bool, mut change: impl FnMut(&mut T)) {
        let matching = self.matching(matches);
        self.begin(Operation::Update, matching);
        let (count, mut images) = (self.segments.borrow().len(), [0; Kinds::BITS as usize]);
        for place in 0..count {
            let Segment { kinds, is_gap } = self.segments.borrow()[place];
            if !is_gap {
                self.narrow(place, |index| (matching >> index & 1 == 1).then_some(index));
            } else if self.is_mutant(QueueMutant::UpdatesSkipGaps) {
                continue;
            }
            let kinds = if is_gap { kinds } else { self.segments.borrow()[place].kinds };
            let mut changed = kinds & !matching;
            for index in each_of(kinds & matching) {
                if images[index] == 0 {
                    let mut item = self.item(index).clone();
                    change(&mut item);
                    images[index] = self.add(item);
                }
                changed |= images[index];
            }
            self.edit(|segments| segments[place].kinds = changed);
        }
    }

    /// It leaves out what the gaps hold.
    fn into_list(self) -> Vec<T> {
        self.begin(Operation::List, self.outside_gaps());
        self.oracle().into_iter().for_each(|oracle| oracle.has_listed.set(true));
        let segments = self.segments.borrow().clone();
        (0..segments.len()).filter(|&place| !segments[place].is_gap).map(|place| self.settle(place).clone()).collect()
    }

    fn outgrows(&self, _: usize) -> bool {
        false
    }

    fn iter<'a>(&'a self) -> impl Iterator<Item = &'a T>
    where
        T: 'a,
    {
        self.oracle().into_iter().for_each(|oracle| oracle.give_up("a rule scans a queue"));
        let segments = self.segments.borrow().clone();
        (0..segments.len()).filter(move |&place| !segments[place].is_gap).map(|place| self.settle(place))
    }
}
