//! Random small systems against brute force. The seed is fixed, so a failure comes again.

use std::collections::BTreeSet;

use loopcheck_search::{Count, Limits, Monitor, Outcome};
use quickcheck::{Arbitrary, Gen, QuickCheck, Testable};

use crate::table::{Arrow, CALM, Row, Table, Word, unroll};

fn below(source: &mut Gen, bound: usize) -> usize {
    *source.choose(&(0..bound).collect::<Vec<_>>()).unwrap()
}

impl Arbitrary for Table {
    fn arbitrary(source: &mut Gen) -> Self {
        let size = 1 + below(source, 6);
        // Unbiased, nearly every table would have infinitely many outcomes.
        let goes_forward = bool::arbitrary(source);
        let (alphabet, most_owed) = (1 + below(source, 2), below(source, 4));
        let counts: Vec<usize> = (0..size).map(|_| below(source, most_owed + 1)).collect();

        let arrow = |source: &mut Gen, row: usize| {
            let lowest = if goes_forward && below(source, 8) > 0 { (row + 1).min(size - 1) } else { 0 };
            let target = lowest + below(source, size - lowest);
            let mut left: Vec<usize> = (0..counts[row]).collect();
            let inherit = |_| {
                let inherits = !left.is_empty() && below(source, 6) > 0;
                inherits.then(|| left.remove(below(source, left.len())))
            };
            Arrow {
                target,
                inherits: (0..counts[target]).map(inherit).collect(),
                word: (0..below(source, 3)).map(|_| below(source, alphabet) as u32).collect(),
                serves: Some(below(source, 6)).filter(|&position| position < counts[row]),
            }
        };
        let row = |row| Row {
            arrows: (0..below(source, 3) + usize::from(row < size / 2)).map(|_| arrow(source, row)).collect(),
            obligations: counts[row],
            kind: below(source, 2) as u8,
            is_abandoned: below(source, 30) == 0,
        };
        Self { rows: (0..size).map(row).collect() }
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let mut smaller = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            for arrow in 0..row.arrows.len() {
                let mut table = self.clone();
                table.rows[index].arrows.remove(arrow);
                smaller.push(table);
            }
        }
        Box::new(smaller.into_iter())
    }
}

fn check(tests: u64, property: impl Testable) {
    let source = Gen::from_size_and_seed(16, 1);
    QuickCheck::new().rng(source).tests(tests).max_tests(tests).quickcheck(property);
}

fn assert_distinct_and_normal(listed: &[Outcome]) {
    let distinct: BTreeSet<_> = listed.iter().map(|it| (&it.letters, &it.repeats, it.kind)).collect();
    assert_eq!(distinct.len(), listed.len());
    for Outcome { letters, repeats, .. } in listed.iter().filter(|it| !it.repeats.is_empty()) {
        assert_ne!(letters.last(), repeats.last());
        let rotated = |by| [&repeats[by..], &repeats[..by]].concat();
        assert!((1..repeats.len()).all(|by| rotated(by) != *repeats));
    }
}

/// Cut short, a finite set of words stops growing once the cut is past all their differences,
/// which in these tables come early. An infinite one never does.
#[test]
fn counts_and_lists_agree_with_enumeration() {
    fn property(table: Table) {
        let cuts = table.cut_outcomes(24).and_then(|short| Some((short, table.cut_outcomes(48)?)));
        match cuts.filter(|(short, long)| short.len() == long.len()) {
            Some((_, expected)) => {
                let outcomes = table.outcomes(expected.len() + 1);
                assert_eq!(outcomes.count, Count::Finite(expected.len().into()));
                let cut = |it: &Outcome| (unroll(&it.letters, &it.repeats, 48), it.kind);
                assert_eq!(outcomes.listed.iter().map(cut).collect::<BTreeSet<_>>(), expected);
                assert_distinct_and_normal(&outcomes.listed);
            }
            None => {
                let outcomes = table.outcomes(12);
                assert_eq!(outcomes.count, Count::Infinite);
                assert!(!outcomes.listed.is_empty());
                assert_distinct_and_normal(&outcomes.listed);
                assert_skips_no_shorter_word(&table, &outcomes.listed);
            }
        }
    }
    check(5000, property as fn(_));
}

fn assert_skips_no_shorter_word(table: &Table, listed: &[Outcome]) {
    let finite = listed[1..].iter().filter(|it| it.repeats.is_empty());
    let longest = finite.map(|it| it.letters.len()).max().unwrap_or(0).min(7);
    for (word, kind) in table.cut_outcomes(longest).unwrap() {
        let is_it = |it: &Outcome| it.letters == word && it.repeats.is_empty() && it.kind == kind;
        assert!(word.len() == longest || listed.iter().any(is_it));
    }
}

#[test]
fn a_partial_graph_shows_only_real_outcomes() {
    fn property(table: Table, limit: u8) {
        let limits = Limits { max_states: usize::from(limit % 6), ..Limits::default() };
        let graph = table.explore_within(&limits);
        let partial = graph.outcomes(Vec::as_slice, 12, &CALM);
        for outcome in &partial.listed {
            table.assert_witnessed(&graph, outcome);
        }
        let whole = table.outcomes(0).count;
        assert!(if partial.is_exact { partial.count == whole } else { partial.count <= whole });
        assert!(graph.standstill().is_none() || table.explore().standstill().is_some());
    }
    check(5000, property as fn(_, _));
}

#[test]
fn standstills_agree_with_the_definition() {
    fn property(table: Table) -> bool {
        let is_unknown = |row| table.rows_from(row).iter().any(|&it| table.rows[it].is_abandoned);
        let is_stuck = |row, _| !table.is_live(row) && !is_unknown(row);
        let found = table.explore().standstill().map(|run| run.stem.len());
        found == table.distance(|_, _| Some(0), is_stuck)
    }
    check(5000, property as fn(_) -> _);
}

/// Three states that only rise. Two bits of `rules` say what each does with each letter.
fn monitor_step(rules: u16, state: u32, word: &Word) -> Option<u32> {
    word.iter().try_fold(state, |state, letter| match rules >> (4 * state + 2 * letter) & 3 {
        0 => None,
        1 => Some((state + 1).min(2)),
        _ => Some(state),
    })
}

#[test]
fn monitors_agree_with_the_definitions() {
    fn property(table: Table, rules: u16, goals: u8) {
        let graph = table.explore();
        let step = |state, word: &Word| monitor_step(rules, state, word);
        let goal = |state: u32, kind: u8| goals >> (2 * state + u32::from(kind)) & 1 == 1;

        let prefix = graph.shortest_prefix(Monitor::new(0, step), |it| goal(it, 0), &CALM).unwrap();
        let expected = table.distance(step, |_, state| goal(state, 0));
        assert_eq!(prefix.as_ref().map(|run| run.stem.len()), expected);
        if let Some(run) = prefix {
            let state = run.edges().try_fold(0, |state, edge| step(state, graph.label(edge)));
            assert!(goal(state.unwrap(), 0));
        }

        let run = graph.fair_run(Monitor::new(0, step), goal, &CALM).unwrap();
        let expected = table.distance(step, |row, state| {
            let is_steady = |arrow: &Arrow| step(state, &arrow.word) == Some(state);
            goal(state, table.rows[row].kind) && (table.is_end(row) || table.has_fair_cycle(row, is_steady))
        });
        assert_eq!(run.as_ref().map(|run| run.stem.len()), expected);
        if let Some(run) = run {
            let (stem, cycle, kind) = table.replay_fair(&graph, &run);
            let state = step(0, &stem).unwrap();
            assert!(goal(state, kind));
            assert_eq!(step(state, &cycle), Some(state));
        }
    }
    check(20_000, property as fn(_, _, _));
}
