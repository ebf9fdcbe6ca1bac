//! Which cycles count.

use crate::table::{Table, spelled};

#[test]
fn a_cycle_that_ignores_an_obligation_is_no_outcome() {
    let table = Table::new(&[(0, "", 0), (0, "t0", 1)]).owing(&[1, 0]);
    assert_eq!(spelled(&table.outcomes(9)), ["t"]);
    assert_eq!(table.explore().standstill(), None);
}

#[test]
fn a_served_obligation_may_come_back() {
    assert_eq!(spelled(&Table::new(&[(0, "t0", 0)]).owing(&[1]).outcomes(9)), ["(t)"]);
}

#[test]
fn an_obligation_that_goes_away_is_discharged() {
    let table = Table::new(&[(0, "a", 1), (1, "b", 0)]).owing(&[1, 0]);
    assert_eq!(spelled(&table.outcomes(9)), ["(ab)"]);
}

#[test]
fn a_fair_lasso_serves_every_obligation() {
    let table = Table::new(&[(0, "a0", 0), (0, "b1", 0), (0, "c2", 0)]).owing(&[3]);
    assert_eq!(spelled(&table.outcomes(9)), ["(abc)"]);
}

#[test]
fn obligations_are_followed_as_they_change_places() {
    let mut table = Table::new(&[(0, "a0", 0)]).owing(&[2]);
    assert!(table.outcomes(9).listed.is_empty());
    table.rows[0].arrows[0].inherits = vec![Some(1), None];
    assert_eq!(spelled(&table.outcomes(9)), ["(a)"]);
}

#[test]
fn time_stands_still_where_only_unfair_cycles_remain() {
    let table = Table::new(&[(0, "a", 1), (0, "b", 2), (2, "", 3), (3, "", 3)]);
    let table = table.owing(&[0, 0, 1, 1]);
    assert_eq!(table.explore().standstill().unwrap().stem.len(), 1);
    assert_eq!(spelled(&table.outcomes(9)), ["a"]);
}
