//! Graphs that are wide, deep or wordy. A recursive or quadratic step would not get through.

use std::convert::Infallible;

use loopcheck_search::{Count, Graph, Limits, Monitor, Node, Step, System, explore};
use num_bigint::BigUint;

use crate::table::{CALM, INTERRUPTED, Table, Word};

/// So many tasks that print their numbers in any order. A state is the set that has run.
struct Race(u32);

fn after(done: u32) -> Node<u32> {
    Node { state: done, fingerprint: done.into(), pending: Vec::new(), kind: 0, is_abandoned: false }
}

impl System for Race {
    type State = u32;
    type Move = u32;
    type Label = u32;
    type Error = Infallible;

    fn successors(&mut self, &done: &u32) -> Result<Vec<Step<Self>>, Infallible> {
        let step = |task: u32| Step { choice: task, label: task, served: None, target: after(done | 1 << task) };
        Ok((0..self.0).filter(|task| done & 1 << task == 0).map(step).collect())
    }
}

fn race(tasks: u32) -> Graph<u32, u32> {
    let Ok(graph) = explore(&mut Race(tasks), after(0), &Limits::default());
    graph
}

fn factorial(number: u32) -> Count {
    Count::Finite((1..=number).map(BigUint::from).product())
}

#[test]
fn fourteen_tasks_have_fourteen_factorial_orders() {
    let graph = race(14);
    let outcomes = graph.outcomes(std::slice::from_ref, 1000, &CALM);
    assert_eq!((graph.states(), outcomes.count), (1 << 14, factorial(14)));
    assert_eq!(outcomes.listed.len(), 1000);
    assert_eq!(outcomes.listed[0].letters, (0..14).collect::<Word>());
    assert!(outcomes.listed.is_sorted_by(|left, right| left.letters < right.letters));
}

#[test]
fn two_million_edges() {
    let graph = race(18);
    assert_eq!(graph.transitions(), 18 << 17);
    assert_eq!(graph.outcomes(std::slice::from_ref, 20, &CALM).count, factorial(18));
}

#[test]
fn an_interrupted_count_is_a_lower_bound() {
    let outcomes = race(15).outcomes(std::slice::from_ref, 20, &INTERRUPTED);
    assert!(!outcomes.is_exact);
    assert_eq!(outcomes.listed.len(), 20);
    assert!(Count::Finite(20_u32.into()) <= outcomes.count && outcomes.count < factorial(15));
}

const DEEP: usize = 100_000;

#[test]
fn a_deep_path() {
    let arrows: Vec<_> = (0..DEEP).flat_map(|row| [(row, "a", row + 1), (row, "b", row + 1)]).collect();
    let outcomes = Table::new(&arrows).outcomes(3);
    assert_eq!(outcomes.count, Count::Finite(BigUint::from(1_u32) << DEEP));
    assert_eq!(outcomes.listed.len(), 3);
}

#[test]
fn a_long_cycle() {
    let mut arrows: Vec<_> = (0..DEEP).map(|row| (row, "a", row + 1)).collect();
    arrows.push((DEEP, "b0", 0));
    let table = Table::new(&arrows).owing(&vec![1; DEEP + 1]);
    assert_eq!(table.outcomes(9).listed[0].repeats.len(), DEEP + 1);

    let counter = Monitor::new(0, |count: u32, _: &Word| Some((count + 1).min(DEEP as u32)));
    let run = table.explore().fair_run(counter, |_, _| true, &CALM).unwrap().unwrap();
    assert_eq!((run.stem.len(), run.cycle.len()), (DEEP, DEEP + 1));
}

#[test]
fn long_edges() {
    let long = "a".repeat(DEEP);
    let (other, shorter) = (format!("{long}b"), &long[1..]);
    let arrows = [(0, &*long, 1), (0, &other, 1), (0, shorter, 2), (2, "a", 1), (1, &other, 1)];
    let outcomes = Table::new(&arrows).outcomes(9);
    assert_eq!(outcomes.count.to_string(), "2");
    let shapes = outcomes.listed.iter().map(|it| (it.letters.len(), it.repeats.len()));
    assert_eq!(shapes.collect::<Vec<_>>(), [(DEEP, DEEP + 1), (0, DEEP + 1)]);
}
