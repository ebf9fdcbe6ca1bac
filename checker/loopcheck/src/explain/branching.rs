//! Where a search that did not end gets its width: the places whose tasks most often have a rival.

use std::collections::BTreeMap;

use loopcheck_script::Site;

use super::trial::{Kind, kind};
use crate::explore::{Explored, MOST_EXPLAINED_TURNS};

const MOST_PLACES: usize = 3;
/// It takes a scan to describe each.
const MOST_TASKS: usize = 200;

#[derive(Default)]
pub struct Branching {
    /// Each with the most of its tasks that could be next at once, the worst place first.
    pub places: Vec<(Site, usize)>,
    pub has_timers: bool,
    pub has_responses: bool,
    /// Some turn can go in several ways.
    pub has_picks: bool,
}

/// As one long run of the graph has it.
pub fn branching(explored: &mut Explored) -> Branching {
    let mut run = explored.graph.run_to_last();
    run.stem.truncate(MOST_EXPLAINED_TURNS);
    let (mut found, mut places) = (Branching::default(), BTreeMap::<Site, (usize, usize)>::new());
    if explored.turns(&run) > MOST_EXPLAINED_TURNS {
        return found;
    }
    for played in explored.replay(&run) {
        found.has_picks |= !played.taken.transcript.named_picks.is_empty();
        let Some((state, turns)) = played.taken.next.as_ref().map(|it| (it, it.turns())) else { continue };
        let mut here = BTreeMap::<Site, usize>::new();
        for &turn in turns.iter().filter(|_| turns.len() > 1).take(MOST_TASKS) {
            found.has_timers |= kind(turn) == Kind::Timer;
            found.has_responses |= kind(turn) == Kind::Response;
            state.cause(turn).and_then(|cause| cause.at).into_iter().for_each(|at| *here.entry(at).or_default() += 1);
        }
        for (at, count) in here {
            let (total, most) = places.entry(at).or_default();
            (*total, *most) = (*total + count, count.max(*most));
        }
    }
    let mut places = Vec::from_iter(places);
    places.sort_by_key(|&(_, (total, _))| std::cmp::Reverse(total));
    found.places = places.into_iter().take(MOST_PLACES).map(|(at, (_, most))| (at, most)).collect();
    found
}
