//! Slow answers straight from the definitions, with no components and no determinising.

use std::collections::{BTreeSet, HashSet};
use std::hash::Hash;

use crate::table::{Arrow, Table, Word};

/// All that `start` reaches in any number of steps, or `None` if that is more than `most`.
fn reachable<T: Clone + Eq + Hash>(start: Vec<T>, most: usize, next: impl Fn(&T) -> Vec<T>) -> Option<HashSet<T>> {
    let mut seen = HashSet::new();
    let mut stack = start;
    while let Some(item) = stack.pop() {
        if seen.insert(item.clone()) {
            stack.extend(next(&item));
        }
        if seen.len() > most {
            return None;
        }
    }
    Some(seen)
}

impl Table {
    fn arrows(&self, row: usize) -> &[Arrow] {
        if self.rows[row].is_abandoned { &[] } else { &self.rows[row].arrows }
    }

    pub fn is_end(&self, row: usize) -> bool {
        !self.rows[row].is_abandoned && self.rows[row].arrows.is_empty()
    }

    /// Whether `allowed` arrows lead from `home` back to it with all its obligations discharged.
    pub fn has_fair_cycle(&self, home: usize, allowed: impl Fn(&Arrow) -> bool) -> bool {
        let next = |(row, owed): &(usize, Vec<usize>)| {
            let follow = |arrow: &Arrow| {
                let unserved = owed.iter().filter(|&&old| arrow.serves != Some(old));
                let carry = |&old| arrow.inherits.iter().position(|&from| from == Some(old));
                (arrow.target, unserved.filter_map(carry).collect())
            };
            self.arrows(*row).iter().filter(|arrow| allowed(arrow)).map(follow).collect()
        };
        let start = next(&(home, (0..self.rows[home].obligations).collect()));
        reachable(start, usize::MAX, next).unwrap().contains(&(home, Vec::new()))
    }

    pub fn rows_from(&self, row: usize) -> HashSet<usize> {
        let next = |&row: &usize| self.arrows(row).iter().map(|arrow| arrow.target).collect();
        reachable(vec![row], usize::MAX, next).unwrap()
    }

    pub fn is_live(&self, row: usize) -> bool {
        self.rows_from(row).iter().any(|&row| self.is_end(row) || self.has_fair_cycle(row, |_| true))
    }

    /// The outcomes with their words cut off at `length`, unless there are very many.
    pub fn cut_outcomes(&self, length: usize) -> Option<BTreeSet<(Word, u8)>> {
        let each = |test: &dyn Fn(usize) -> bool| (0..self.rows.len()).map(test).collect::<Vec<_>>();
        let live = each(&|row| self.is_live(row));
        let fair = each(&|row| self.has_fair_cycle(row, |_| true));
        let quiet = each(&|row| self.is_end(row) || self.has_fair_cycle(row, |it| it.word.is_empty()));

        let runs = reachable(vec![(0, Word::new())], 4000, |(row, word)| {
            let follow = |arrow: &Arrow| (arrow.target, word.iter().chain(&arrow.word).copied().take(length).collect());
            self.arrows(*row).iter().filter(|arrow| live[arrow.target]).map(follow).collect()
        })?;
        let whole = runs.into_iter().filter(|(row, word)| quiet[*row] || fair[*row] && word.len() == length);
        Some(whole.map(|(row, word)| (word, self.rows[row].kind)).collect())
    }

    /// The fewest steps to a row and a monitor state that `goal` accepts.
    pub fn distance(
        &self,
        step: impl Fn(u32, &Word) -> Option<u32>,
        goal: impl Fn(usize, u32) -> bool,
    ) -> Option<usize> {
        let mut level = BTreeSet::from([(0, 0)]);
        for distance in 0..32 {
            if level.iter().any(|&(row, state)| goal(row, state)) {
                return Some(distance);
            }
            let arrows =
                level.iter().flat_map(|&(row, state)| self.arrows(row).iter().map(move |arrow| (state, arrow)));
            level = arrows.filter_map(|(state, it)| Some((it.target, step(state, &it.word)?))).collect();
        }
        None
    }
}
