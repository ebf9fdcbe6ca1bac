//! Counting and listing, on systems small enough to read.

use crate::table::{Table, spelled};

#[track_caller]
fn check(table: Table, count: &str, listed: &[&str]) {
    let outcomes = table.outcomes(if count == "infinite" { listed.len() } else { 99 });
    assert_eq!(outcomes.count.to_string(), count);
    assert_eq!(spelled(&outcomes), listed);
    assert!(outcomes.is_exact);
}

#[test]
fn doing_nothing_is_an_outcome() {
    check(Table::new(&[]), "1", &[""]);
}

#[test]
fn a_word_counts_once_however_it_is_split() {
    let arrows = [(0, "abc", 1), (0, "a", 2), (2, "", 3), (3, "bc", 4), (0, "abd", 1), (0, "ab", 1)];
    check(Table::new(&arrows), "3", &["abc", "ab", "abd"]);
}

#[test]
fn kinds_tell_equal_words_apart() {
    check(Table::new(&[(0, "a", 1), (0, "a", 2)]).with_kind(2, 1), "2", &["a", "a:1"]);
    let endless = Table::new(&[(0, "", 1), (0, "", 2), (1, "a", 1), (2, "aa", 2)]);
    check(endless.with_kind(2, 1), "2", &["(a)", "(a):1"]);
}

#[test]
fn the_list_follows_the_priority_of_moves() {
    let arrows = [(0, "", 1), (0, "a", 2), (1, "z", 2), (2, "y", 3), (2, "b", 3)];
    check(Table::new(&arrows), "4", &["zy", "zb", "ay", "ab"]);
}

#[test]
fn a_silent_fair_cycle_ends_the_word() {
    check(Table::new(&[(0, "a", 1), (1, "", 2), (2, "", 1)]), "1", &["a"]);
}

#[test]
fn a_printing_component_may_fall_silent() {
    check(Table::new(&[(0, "", 0), (0, "a", 0)]), "infinite", &["", "(a)", "a", "aa"]);
}

#[test]
fn an_unfair_silence_ends_nothing() {
    check(Table::new(&[(0, "", 0), (0, "a0", 0)]).owing(&[1]), "1", &["(a)"]);
}

#[test]
fn an_endless_word_has_one_spelling() {
    let arrows = [(0, "xab", 1), (1, "abab", 1), (0, "xa", 2), (2, "bababa", 2)];
    check(Table::new(&arrows), "1", &["x(ab)"]);
}

#[test]
fn a_cycle_with_a_way_out_lists_its_shortest_words() {
    let table = Table::new(&[(0, "t", 0), (0, "s0", 1)]).owing(&[1, 0]);
    check(table, "infinite", &["s", "ts", "tts", "ttts"]);
}

#[test]
fn a_way_out_that_prints_the_same_adds_nothing() {
    check(Table::new(&[(0, "a", 0), (0, "a", 1), (1, "a", 1)]), "1", &["(a)"]);
}

#[test]
fn a_cycle_with_a_choice_is_shown_by_a_lasso() {
    check(Table::new(&[(0, "a0", 0), (0, "b1", 0)]).owing(&[2]), "infinite", &["(ab)"]);
}

#[test]
fn the_length_of_the_list_does_not_change_the_count() {
    let table = Table::new(&[(0, "a", 1), (0, "b", 1), (0, "c", 1)]);
    for list in 0..5 {
        let outcomes = table.outcomes(list);
        assert_eq!(outcomes.count.to_string(), "3");
        assert_eq!(outcomes.listed.len(), list.min(3));
    }
}
