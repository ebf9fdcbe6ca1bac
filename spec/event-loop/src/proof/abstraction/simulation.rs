//! The check that an abstract queue simulates every real queue that it stands for, of whatever length.
//!
//! For one operation on one [`Shape`], it takes all the outcomes of the abstract queue. The real queue's result must be
//! that of one of them, and what is left of it a queue that this outcome stands for.
//!
//! Real queues are built an item at a time, in the direction in which the operation scans them. What a further item
//! does to the check depends only on the result so far and on where each regular expression has got to. Those have
//! finitely many values, so a queue is extended only if its values are new, and the search ends having covered all
//! lengths. It is the subset construction, run on the product of the expressions.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use super::marks::{MARKS, OTHER, Stored, Summary, Transfer};
use super::oracle::Oracle;
use super::queue::{AbstractQueue, Alphabet, Operation, QueueMutant, Segment, Shape, each_of};
use crate::queue::{End, Queue};

/// An operation sees of an item only whether it passes the test, and then which it is. So it takes one letter that
/// fails and two that pass. A change or a push brings in the capitals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Letter(u8);

const LETTERS: [Letter; 3] = [Letter(b'x'), Letter(b'a'), Letter(b'b')];
const ALL_LETTERS: &[u8] = b"xabXAB";
const FAILING: u64 = 0b001;
const PASSING: u64 = 0b110;

impl Letter {
    fn passes(&self) -> bool {
        *self != LETTERS[0]
    }

    fn number(self) -> usize {
        ALL_LETTERS.iter().position(|&it| it == self.0).expect("there are no other letters")
    }
}

/// To the widening, those that pass are the marked ones.
impl Stored<()> for Letter {
    fn summary(&self, (): &()) -> Summary {
        Summary { name: if self.passes() { MARKS[0] } else { OTHER }, class: 0 }
    }
}

/// The methods of [`Queue`], and the widening that follows each step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    Push,
    PushFront,
    Ask,
    Any,
    IsEmpty,
    Find(End),
    TakeFrom(End),
    TakeNext(End),
    RemoveWhere,
    Update,
    IntoList,
    Widen,
}

impl Method {
    /// A method that takes no test is one for which all items pass.
    fn all_for(operation: Operation, all_pass: bool) -> Vec<Self> {
        let (methods, without_test): (&[Self], _) = match operation {
            Operation::Push => (&[Self::Push], None),
            Operation::PushFront => (&[Self::PushFront], None),
            Operation::Ask => (&[Self::Ask, Self::Any], Some(Self::IsEmpty)),
            Operation::FindOldest => (&[Self::Find(End::Oldest)], None),
            Operation::FindNewest => (&[Self::Find(End::Newest)], None),
            Operation::TakeOldest => (&[Self::TakeFrom(End::Oldest)], Some(Self::TakeNext(End::Oldest))),
            Operation::TakeNewest => (&[Self::TakeFrom(End::Newest)], Some(Self::TakeNext(End::Newest))),
            Operation::Remove => (&[Self::RemoveWhere], None),
            Operation::Update => (&[Self::Update], None),
            Operation::List => (&[Self::IntoList], None),
            Operation::Widen => (&[Self::Widen], None),
        };
        methods.iter().copied().chain(without_test.filter(|_| all_pass)).collect()
    }

    fn begins_at_newest(self) -> bool {
        matches!(self, Self::Push | Self::Find(End::Newest) | Self::TakeFrom(End::Newest) | Self::TakeNext(End::Newest))
    }

    /// The same code runs on both kinds of queue.
    fn run(self, queue: &mut impl Queue<Letter>) -> Vec<Letter> {
        let yes_or_no = |answer: bool| Vec::from_iter(answer.then_some(LETTERS[0]));
        match self {
            Self::Push => queue.push(Letter(b'X')),
            Self::PushFront => queue.push_front(Letter(b'X')),
            Self::Update => queue.update(Letter::passes, |letter| letter.0.make_ascii_uppercase()),
            Self::RemoveWhere => queue.remove_where(Letter::passes),
            Self::Widen => {}
            Self::Ask => return Vec::from_iter(queue.ask(Letter::passes, |letter| *letter)),
            Self::Any => return yes_or_no(queue.any(Letter::passes)),
            Self::IsEmpty => return yes_or_no(queue.is_empty()),
            Self::Find(end) => return Vec::from_iter(queue.find(end, Letter::passes).copied()),
            Self::TakeFrom(end) => return Vec::from_iter(queue.take_from(end, Letter::passes)),
            Self::TakeNext(end) => return Vec::from_iter(queue.take_next(end)),
            // A list need only have the marked items, which no gap holds.
            Self::IntoList => return std::mem::take(queue).into_list().into_iter().filter(Letter::passes).collect(),
        }
        Vec::new()
    }
}

/// The automaton of an abstract queue. Its states are the places between the segments, and a set of them is a number.
#[derive(PartialEq)]
struct Expression {
    /// For each letter, the segments that may be it.
    letters: [u64; ALL_LETTERS.len()],
    gaps: u64,
    length: usize,
}

impl Expression {
    fn of(queue: &AbstractQueue<Letter>, is_reversed: bool) -> Self {
        let mut segments = Vec::clone(&queue.segments.borrow());
        if is_reversed {
            segments.reverse();
        }
        let mut expression = Self { letters: Default::default(), gaps: 0, length: segments.len() };
        for (place, Segment { kinds, is_gap }) in segments.into_iter().enumerate() {
            each_of(kinds).for_each(|index| expression.letters[queue.item(index).number()] |= 1 << place);
            expression.gaps |= u64::from(is_gap) << place;
        }
        expression
    }

    fn places_after(&self, letters: &[usize]) -> u64 {
        let past_gaps = |mut places: u64| {
            while (places & self.gaps) << 1 & !places != 0 {
                places |= (places & self.gaps) << 1;
            }
            places
        };
        letters.iter().fold(past_gaps(1), |places, &letter| {
            let fitting = places & self.letters[letter];
            past_gaps(fitting & self.gaps | (fitting & !self.gaps) << 1)
        })
    }

    fn accepts(&self, places: u64) -> bool {
        places >> self.length & 1 == 1
    }
}

/// A real queue that the abstract one fails to simulate, in words.
pub type Mismatch = String;

/// Checks each of these, and gives how many real queues that took.
///
/// # Errors
///
/// If the abstract queue misses something that a real one does.
pub fn check_simulation(shapes: &BTreeSet<Shape>, mutant: Option<QueueMutant>) -> Result<usize, Mismatch> {
    let oracle = Rc::new(Oracle::new(mutant));
    let alphabet = Rc::new(Alphabet { kinds: LETTERS.to_vec(), unmarked: FAILING, number: 0, oracle });
    let mut count = 0;
    for shape in shapes {
        let segments = shape.segments(PASSING, FAILING);
        for method in Method::all_for(shape.operation, segments.iter().all(|it| it.kinds == PASSING)) {
            count += check(method, &alphabet, &AbstractQueue::new(&alphabet, segments.clone()))?;
        }
    }
    Ok(count)
}

fn check(method: Method, alphabet: &Rc<Alphabet<Letter>>, before: &AbstractQueue<Letter>) -> Result<usize, Mismatch> {
    let is_reversed = method.begins_at_newest();
    let mut outcomes = Vec::new();
    alphabet.oracle.for_each_run(|| {
        let mut queue = before.clone();
        let result = method.run(&mut queue);
        if method == Method::Widen {
            let mut marks = Vec::new();
            Transfer::Read(&mut marks).queue(alphabet, &mut queue, &());
            Transfer::Fill(&marks).queue(alphabet, &mut queue, &());
        }
        outcomes.push((result, Expression::of(&queue, is_reversed)));
    });

    let numbers = |queue: &VecDeque<Letter>| {
        let numbers = queue.iter().map(|letter| letter.number());
        if is_reversed { numbers.rev().collect() } else { numbers.collect::<Vec<_>>() }
    };
    let before = Expression::of(before, is_reversed);
    let (mut seen, mut open) = (BTreeSet::new(), VecDeque::from([VecDeque::new()]));
    while let Some(real) = open.pop_front() {
        let places = before.places_after(&numbers(&real));
        if places == 0 {
            continue;
        }
        let mut rest = real.clone();
        let result = method.run(&mut rest);
        let rest = numbers(&rest);
        let reached: Vec<_> = outcomes.iter().map(|(_, after)| after.places_after(&rest)).collect();
        let fits = |((own, after), &places): (&(Vec<_>, Expression), _)| *own == result && after.accepts(places);
        if before.accepts(places) && !outcomes.iter().zip(&reached).any(fits) {
            let letters: String = real.iter().map(|letter| char::from(letter.0)).collect();
            return Err(format!(
                "The abstract queue misses what {method:?} does to the real queue \"{letters}\", \
                 in which all but x pass the test."
            ));
        }
        if seen.insert((places, result, reached)) {
            open.extend(LETTERS.map(|letter| {
                let mut longer = real.clone();
                longer.insert(if is_reversed { 0 } else { real.len() }, letter);
                longer
            }));
        }
    }
    Ok(seen.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every shape of up to three segments, whether or not a proof meets it.
    fn small_shapes() -> BTreeSet<Shape> {
        use Operation::*;
        let all =
            [FAILING, PASSING, FAILING | PASSING].map(|kinds| [Segment::one(kinds), Segment::gap(kinds)]).concat();
        let mut queues = vec![Vec::new()];
        for index in 0..1 + all.len() + all.len().pow(2) {
            let shorter = queues[index].clone();
            queues.extend(all.iter().map(|&segment| [&shorter[..], &[segment]].concat()));
        }
        let is_marked_or_not = |it: &Segment| it.kinds == FAILING || it.kinds == PASSING && !it.is_gap;
        let shapes = queues.iter().flat_map(|queue| {
            let on_marks = queue.iter().all(is_marked_or_not).then_some([List, Widen]).into_iter().flatten();
            let operations = [Push, PushFront, Ask, FindOldest, FindNewest, TakeOldest, TakeNewest, Remove, Update];
            operations.into_iter().chain(on_marks).filter_map(|operation| Shape::new(operation, queue, PASSING))
        });
        shapes.collect()
    }

    #[test]
    fn small_abstract_queues_simulate_real_ones_and_no_mutant_does() {
        let shapes = small_shapes();
        assert!(check_simulation(&shapes, None).unwrap() > shapes.len());
        for &mutant in QueueMutant::ALL {
            assert!(check_simulation(&shapes, Some(mutant)).is_err(), "{mutant:?}");
        }
    }

    /// The search for real queues must go as far as the expression does.
    #[test]
    fn a_fault_is_found_in_a_long_queue() {
        let segments = [vec![Segment::one(FAILING); 30], vec![Segment::gap(PASSING)]].concat();
        let shapes = BTreeSet::from_iter(Shape::new(Operation::TakeOldest, &segments, PASSING));
        let mismatch = check_simulation(&shapes, Some(QueueMutant::GapsEndEarly)).unwrap_err();
        assert!(mismatch.contains(&format!("\"{}aa\"", "x".repeat(30))), "{mismatch}");
    }

    #[test]
    fn what_the_check_does_not_cover_voids_the_proof() {
        let escape = |rule: fn(AbstractQueue<Letter>)| {
            let alphabet =
                Rc::new(Alphabet { kinds: LETTERS.to_vec(), unmarked: FAILING, number: 0, oracle: Rc::default() });
            alphabet.oracle.for_each_run(|| rule(AbstractQueue::new(&alphabet, vec![Segment::gap(FAILING)])));
            alphabet.oracle.escape.get()
        };
        assert_eq!(escape(|queue| _ = queue.is_empty()), None);
        assert_eq!(escape(|queue| _ = queue.iter().count()), Some("a rule scans a queue"));
        let asks_afterwards = |queue: AbstractQueue<_>| _ = (queue.clone().into_list(), queue.is_empty());
        assert_eq!(escape(asks_afterwards), Some("a rule uses a queue after it has listed one"));
    }
}
