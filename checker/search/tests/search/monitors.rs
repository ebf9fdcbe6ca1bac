//! Runs that an automaton over the labels picks out.

use std::collections::HashSet;

use loopcheck_search::{Interrupted, Monitor};

use crate::table::{CALM, INTERRUPTED, Table, Word, word};

fn seen(letter: char) -> Monitor<impl FnMut(u32, &Word) -> Option<u32>> {
    Monitor::new(0, move |state, it: &Word| Some(state | u32::from(it.contains(&letter.into()))))
}

fn without(letter: char) -> Monitor<impl FnMut(u32, &Word) -> Option<u32>> {
    Monitor::new(0, move |state, it: &Word| (!it.contains(&letter.into())).then_some(state))
}

#[test]
fn a_prefix_is_shortest_and_need_not_be_whole() {
    let graph = Table::new(&[(0, "a", 1), (1, "x", 2), (0, "x", 3), (3, "b", 2)]).explore();
    let find = |letter| graph.shortest_prefix(seen(letter), |state| state == 1, &CALM).unwrap();
    assert_eq!(find('x').unwrap().stem.len(), 1);
    assert_eq!(find('y'), None);
}

#[test]
fn cutting_the_only_edge_makes_no_end() {
    let graph = Table::new(&[(0, "a", 1)]).explore();
    assert_eq!(graph.fair_run(without('a'), |_, _| true, &CALM), Ok(None));
}

#[test]
fn fairness_is_judged_on_the_edges_that_the_monitor_allows() {
    let table = Table::new(&[(0, "a", 0), (0, "t0", 0)]).owing(&[1]);
    let graph = table.explore();
    assert_eq!(graph.fair_run(without('t'), |_, _| true, &CALM), Ok(None));
    assert_eq!(graph.fair_run(seen('t'), |state, _| state == 0, &CALM), Ok(None));
    let run = graph.fair_run(seen('a'), |state, _| state == 0, &CALM).unwrap().unwrap();
    assert_eq!(table.replay_fair(&graph, &run), (word(""), word("t"), 0));
}

#[test]
fn a_run_is_picked_by_its_kind() {
    let table = Table::new(&[(0, "a", 1), (0, "b", 2), (2, "c", 2)]).with_kind(2, 7);
    let graph = table.explore();
    let run = graph.fair_run(seen('x'), |_, kind| kind == 7, &CALM).unwrap().unwrap();
    assert_eq!(table.replay_fair(&graph, &run), (word("b"), word("c"), 7));
}

#[test]
fn an_interrupt_is_not_a_no() {
    let graph = Table::new(&[(0, "a", 1)]).explore();
    assert_eq!(graph.shortest_prefix(seen('a'), |_| false, &INTERRUPTED), Err(Interrupted));
    assert_eq!(graph.fair_run(seen('a'), |_, _| false, &INTERRUPTED), Err(Interrupted));
}

#[test]
fn a_monitor_is_asked_once_about_each_state_and_label() {
    let table = Table::new(&[(0, "a", 1), (1, "a", 2), (2, "a", 0), (2, "b0", 0)]);
    let mut asked = HashSet::new();
    let monitor = Monitor::new(0, |state, label: &Word| {
        assert!(asked.insert((state, label.clone())));
        (*label == word("a")).then_some(state)
    });
    let graph = table.owing(&[1, 1, 1]).explore();
    assert_eq!(graph.fair_run(monitor, |_, _| true, &CALM), Ok(None));
    assert_eq!(asked.len(), 2);
}
