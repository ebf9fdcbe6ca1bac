//! Which turn of a run has asked for which. That tells like tasks apart, and finds one run's task in another.

use loopcheck_host::{State, Turn};
use serde::Serialize;

use super::schedule::serial_of;

/// Of a wider state it is not worked out: that takes time which is quadratic in what waits.
const MOST_WAITING: usize = 64;

/// Where a waiting task comes from.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
pub enum Descent {
    /// It had this place among those that waited before the turn.
    Kept(usize),
    /// The turn has asked for it. If it has asked for others like it, this is its place among those, from 1.
    New { nth: Option<usize> },
}

/// The turn that asked for a task, by its index, and which of its like tasks that is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub parent: usize,
    pub nth: Option<usize>,
}

/// Timers and work in parallel are numbered in the order of their making.
pub fn serial(mut turn: Turn) -> Option<u32> {
    serial_of(&mut turn.start).copied()
}

/// All that waits, unless that is too much.
pub fn waiting(state: &State) -> Option<Vec<Turn>> {
    Some(Vec::from_iter(state.waiting().take(MOST_WAITING + 1))).filter(|all| all.len() <= MOST_WAITING)
}

/// For each task that waits `after` a turn.
pub fn descents(before: &[Turn], taken: Turn, after: &State) -> Option<Vec<Descent>> {
    let (now, mut left) = (waiting(after)?, Vec::from_iter(before.iter().copied().map(Some)));
    let mut claim = |turn| left.iter().position(|&it| it == Some(turn)).inspect(|&place| left[place] = None);
    claim(taken);
    let kept: Vec<_> = now.iter().map(|&turn| claim(turn)).collect();
    // Only the first task of a queue has a known cause.
    let new: Vec<_> = (now.iter().zip(&kept).enumerate().filter(|(_, (_, kept))| kept.is_none()))
        .map(|(place, (&turn, _))| (place, serial(turn).and_then(|_| after.cause(turn)).ok_or(turn)))
        .collect();
    let nth = |own: usize| {
        let likeness = &new.iter().find(|(place, _)| *place == own)?.1;
        let like = new.iter().filter(|(_, other)| other == likeness).map(|&(place, _)| (serial(now[place]), place));
        (like.clone().count() > 1).then(|| like.filter(|&other| other <= (serial(now[own]), own)).count())
    };
    let descent =
        |(place, kept): (usize, &Option<usize>)| kept.map_or_else(|| Descent::New { nth: nth(place) }, Descent::Kept);
    Some(kept.iter().enumerate().map(descent).collect())
}

/// For each turn of a run, which comes with the state after it if that is known.
pub fn origins<'a>(run: impl Iterator<Item = (Turn, Option<&'a State>)>) -> Vec<Option<Origin>> {
    let mut known = Some(Vec::<(Turn, Option<Origin>)>::new());
    let origin = |(index, (turn, after)): (usize, (Turn, Option<&State>))| {
        let before = known.take();
        let own = before.iter().flatten().find(|(other, _)| *other == turn).and_then(|(_, origin)| *origin);
        let turns: Vec<_> = before.iter().flatten().map(|&(turn, _)| turn).collect();
        let origin_of = |descent| match (descent, &before) {
            (_, None) => None,
            (Descent::Kept(place), Some(before)) => before[place].1,
            (Descent::New { nth }, _) => Some(Origin { parent: index, nth }),
        };
        known = after.and_then(|after| {
            Some(after.waiting().zip(descents(&turns, turn, after)?.into_iter().map(origin_of)).collect())
        });
        own
    };
    run.enumerate().map(origin).collect()
}
