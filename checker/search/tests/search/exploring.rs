//! What is stored, and what a limit leaves unknown.

use std::sync::Arc;

use loopcheck_search::{Incomplete, Limits, Node, Step, System, explore};

use crate::table::{CALM, Table, TableGraph, spelled, text, word};

fn diamond() -> Table {
    Table::new(&[(0, "a", 1), (0, "b", 2), (1, "b", 3), (2, "a", 3), (3, "c", 4)])
}

fn assert_has_no_end(graph: &TableGraph, why: Incomplete) {
    assert_eq!(graph.why_incomplete(), Some(why));
    let outcomes = graph.outcomes(Vec::as_slice, 9, &CALM);
    assert_eq!((outcomes.count.to_string().as_str(), outcomes.is_exact), ("0", false));
    assert_eq!(graph.standstill(), None);
}

#[test]
fn equal_fingerprints_are_one_state() {
    let graph = diamond().explore();
    assert_eq!((graph.states(), graph.transitions(), graph.is_complete()), (5, 5, true));
    let ends: Vec<_> = graph.edges().map(|(source, _, target)| (source, target)).collect();
    assert_eq!(ends, [(0, 1), (0, 2), (1, 3), (2, 3), (3, 4)]);
}

#[test]
fn a_state_limit_bites_only_when_it_is_exceeded() {
    let within = |max_states| diamond().explore_within(&Limits { max_states, ..Limits::default() });
    assert!(within(5).is_complete());
    for max_states in 1..5 {
        assert_eq!(within(max_states).states(), max_states);
        assert_has_no_end(&within(max_states), Incomplete::MaxStates);
    }
}

#[test]
fn an_interrupt_leaves_no_false_end() {
    let limits = Limits { interrupt: Arc::new(true.into()), ..Limits::default() };
    assert_has_no_end(&diamond().explore_within(&limits), Incomplete::Interrupted);
}

#[test]
fn the_edge_that_stops_the_search_is_kept() {
    let limits = Limits { stop_at: Some(std::sync::Arc::new(|it| *it == word("c"))), ..Limits::default() };
    let graph = diamond().explore_within(&limits);
    assert_has_no_end(&graph, Incomplete::StoppedAtLabel);
    assert!(graph.first_uses().any(|(label, _)| *label == word("c")));
}

#[test]
fn an_abandoned_state_is_no_end_and_the_search_goes_on() {
    let graph = Table::new(&[(0, "a", 1), (0, "b", 2), (2, "c", 3)]).abandoning(1).explore();
    assert_eq!(graph.why_incomplete(), Some(Incomplete::Abandoned));
    assert_eq!(graph.run_to_abandoned().unwrap().stem.len(), 1);
    let outcomes = graph.outcomes(Vec::as_slice, 9, &CALM);
    assert_eq!(spelled(&outcomes), ["bc"]);
    assert!(!outcomes.is_exact);
}

#[test]
fn each_label_has_a_shortest_run() {
    let graph = diamond().explore();
    let spell =
        |(_, edge)| -> String { graph.run_ending_with(edge).edges().map(|edge| text(graph.label(edge))).collect() };
    assert_eq!(graph.first_uses().map(spell).collect::<Vec<_>>(), ["a", "b", "abc"]);
}

/// Fails, or gives up in a state with the fingerprint of the first.
struct Troubled {
    fails: bool,
}

fn only_state(is_abandoned: bool) -> Node<()> {
    Node { state: (), fingerprint: 0, pending: Vec::new(), kind: 0, is_abandoned }
}

impl System for Troubled {
    type State = ();
    type Move = ();
    type Label = ();
    type Error = &'static str;

    fn successors(&mut self, (): &()) -> Result<Vec<Step<Self>>, Self::Error> {
        let step = Step { choice: (), label: (), served: None, target: only_state(true) };
        if self.fails { Err("broken") } else { Ok(vec![step]) }
    }
}

#[test]
fn an_error_ends_the_search() {
    let result = explore(&mut Troubled { fails: true }, only_state(false), &Limits::default());
    assert_eq!(result.err(), Some("broken"));
}

#[test]
fn giving_up_is_noticed_even_under_a_known_fingerprint() {
    let result = explore(&mut Troubled { fails: false }, only_state(false), &Limits::default());
    assert_eq!(result.unwrap().why_incomplete(), Some(Incomplete::Abandoned));
}
