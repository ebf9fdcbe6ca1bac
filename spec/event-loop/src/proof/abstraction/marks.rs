//! What is kept of an abstract queue from one step to the next: its marked items, in order. Before, between and after
//! them there may then be any number of unmarked ones, of any kind.

use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::oracle::Oracle;
use super::queue::{AbstractQueue, Alphabet, Kinds, Operation, Segment, each_of};
use crate::proof::Id;

/// The names of the marked items.
pub(crate) const MARKS: [Id; 2] = [Id(1), Id(2)];
/// In each step, the one unmarked item that the rule is told of, if any, has this name.
pub(crate) const TARGET: Id = Id(3);
/// And all the rest have this one.
pub(crate) const OTHER: Id = Id(4);
pub(crate) const NAMES: [Id; 4] = [TARGET, OTHER, MARKS[0], MARKS[1]];

pub(crate) fn is_marked(name: Id) -> bool {
    MARKS.contains(&name)
}

/// What a state keeps of an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Summary {
    pub name: Id,
    /// Its variant, and whatever else the theorems at hand depend on.
    pub class: u32,
}

/// Only the marks may be renamed.
impl Hash for Summary {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (is_marked(self.name).then_some(self.name), self.class).hash(state);
    }
}

/// An item of a queue. `Context` says what is kept of it.
pub(crate) trait Stored<Context>: Clone + Debug {
    fn summary(&self, context: &Context) -> Summary;
}

impl<Context> Stored<Context> for Id {
    fn summary(&self, _: &Context) -> Summary {
        Summary { name: *self, class: 0 }
    }
}

impl<Context> Stored<Context> for () {
    fn summary(&self, _: &Context) -> Summary {
        Summary { name: OTHER, class: 0 }
    }
}

/// A marked item, and the number of its queue.
pub(crate) type Mark = (u8, Summary);

/// Numbers the queues of one machine.
pub(crate) struct Alphabets {
    oracle: Rc<Oracle>,
    count: u8,
}

impl Alphabets {
    pub(crate) fn new(oracle: &Rc<Oracle>) -> Self {
        Self { oracle: oracle.clone(), count: 0 }
    }

    /// `kinds` gives each kind of item that has a name.
    pub(crate) fn add<T, I: IntoIterator<Item = T>>(&mut self, kinds: impl Fn(Id) -> I) -> Rc<Alphabet<T>> {
        let named = NAMES.into_iter().flat_map(|name| kinds(name).into_iter().map(move |kind| (name, kind)));
        let (names, kinds): (Vec<_>, Vec<_>) = named.unzip();
        let unmarked = (0..).zip(names).filter(|&(_, name)| !is_marked(name)).map(|(index, _)| 1 << index).sum();
        self.count += 1;
        Rc::new(Alphabet { kinds, unmarked, number: self.count - 1, oracle: self.oracle.clone() })
    }
}

impl<T> Alphabet<T> {
    pub(crate) fn number(&self) -> u8 {
        self.number
    }
}

/// The way from a state to a machine, or back.
pub(crate) enum Transfer<'a> {
    Fill(&'a [Mark]),
    Read(&'a mut Vec<Mark>),
}

impl Transfer<'_> {
    /// Call it for each of the machine's queues, in one order.
    pub(crate) fn queue<C, T: Stored<C>>(
        &mut self,
        alphabet: &Rc<Alphabet<T>>,
        queue: &mut AbstractQueue<T>,
        context: &C,
    ) {
        match self {
            Self::Fill(marks) => {
                let mut segments = vec![Segment::gap(alphabet.unmarked)];
                for &(_, summary) in marks.iter().filter(|mark| mark.0 == alphabet.number) {
                    segments.extend([Segment::one(like(alphabet, summary, context)), Segment::gap(alphabet.unmarked)]);
                }
                *queue = AbstractQueue::new(alphabet, segments);
            }
            Self::Read(marks) => read(alphabet, queue, context, marks),
        }
    }
}

fn like<C, T: Stored<C>>(alphabet: &Alphabet<T>, summary: Summary, context: &C) -> Kinds {
    (0..).zip(&alphabet.kinds).filter(|(_, kind)| kind.summary(context) == summary).map(|(index, _)| 1 << index).sum()
}

fn read<C, T: Stored<C>>(alphabet: &Rc<Alphabet<T>>, queue: &AbstractQueue<T>, context: &C, marks: &mut Vec<Mark>) {
    let (oracle, is_in_place) = (&alphabet.oracle, queue.growth(alphabet).is_some());
    if !is_in_place {
        oracle.footprint.update(|queues| queues | 1 << alphabet.number);
    }
    let (known, mut marked) = (if is_in_place { alphabet.unmarked } else { 0 }, 0);
    for &Segment { kinds, is_gap } in queue.segments.borrow().iter().filter(|it| it.kinds & !known != 0) {
        let first = queue.item(kinds.trailing_zeros() as usize).summary(context);
        let is_mark = is_marked(first.name);
        let fits = |index: usize| {
            let own = queue.item(index).summary(context);
            // Unmarked items are named anew in each step.
            let is_like = |kind: &T| {
                if is_mark { kind.summary(context) == own } else { kind.summary(context).class == own.class }
            };
            let is_of_alphabet = is_in_place && index < alphabet.kinds.len() || alphabet.kinds.iter().any(is_like);
            is_of_alphabet && if is_mark { own == first && !is_gap } else { !is_marked(own.name) }
        };
        if !each_of(kinds).all(fits) {
            oracle.give_up("a rule puts an item in a queue that has no kind like it");
        } else if is_mark {
            marks.push((alphabet.number, first));
            marked |= kinds;
        }
    }
    if oracle.footprint.get() >> alphabet.number & 1 == 1 {
        queue.record(Operation::Widen, marked);
    }
}
