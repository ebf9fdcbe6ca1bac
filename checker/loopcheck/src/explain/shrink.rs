//! A shorter run to a finding. The reduction puts independent tasks first, so its runs have many that do not matter.
//!
//! Turns are dropped in ever smaller chunks (delta debugging: Zeller and Hildebrandt, *Simplifying and Isolating
//! Failure-Inducing Input*, 2002), each with all that it asked for.

use std::collections::HashMap;
use std::sync::Arc;

use loopcheck_host::{Finding, InBrowser, Start, State, Turn};

use super::trial::{Sandbox, Transition};

/// The timers and the requests that a step made.
fn made(step: &Transition) -> [Vec<Start>; 2] {
    let last = |state: &State| state.last_serials().next().map(|(_, serials)| serials).unwrap_or_default();
    let (before, after) = (last(&step.before), last(step.taken.next.as_ref().unwrap_or(&step.before)));
    [
        (before.0 + 1..=after.0).map(|serial| Start::Browser(InBrowser::Timer(serial))).collect(),
        (before.1 + 1..=after.1).map(|serial| Start::Browser(InBrowser::Parallel(serial))).collect(),
    ]
}

/// The run without the steps that are `dropped`, up to the finding, if it still has that.
fn without(
    sandbox: &mut Sandbox,
    run: &[Transition],
    dropped: impl Fn(usize) -> bool,
    finding: &Finding,
) -> Option<Vec<Transition>> {
    // A serial depends on all the turns before it. `None` stands for a task that is no longer made.
    let mut renamed: HashMap<Start, Option<Start>> = HashMap::new();
    let mut shorter = vec![run[0].clone()];
    for (index, step) in run.iter().enumerate().skip(1) {
        let state = Arc::clone(shorter.last()?.taken.next.as_ref()?);
        let start = renamed.get(&step.turn.start).copied().unwrap_or(Some(step.turn.start));
        let turn = start.filter(|_| !dropped(index)).map(|start| Turn { start, ..step.turn });
        let mut new = <[Vec<Start>; 2]>::default();
        if let Some(turn) = turn.filter(|turn| state.turns().contains(turn)) {
            let taken = shorter.push_mut(sandbox.take(&state, turn, &step.picks())?);
            if taken
                .taken
                .transcript
                .findings
                .iter()
                .any(|it| (it.kind, it.at, &it.message) == (finding.kind, finding.at, &finding.message) && it.is_proven)
            {
                return Some(shorter);
            }
            new = made(taken);
        }
        for (old, new) in made(step).into_iter().zip(new) {
            renamed.extend(old.into_iter().enumerate().map(|(place, old)| (old, new.get(place).copied())));
        }
    }
    None
}

/// The steps that lead to the last one, each by asking for the next.
fn lineage(run: &[Transition]) -> Vec<bool> {
    let (mut is_in, mut wanted) = (vec![false; run.len()], None);
    for (index, step) in run.iter().enumerate().rev() {
        if wanted.is_none_or(|wanted| made(step).iter().any(|starts| starts.contains(&wanted))) {
            (is_in[index], wanted) = (true, Some(step.turn.start));
        }
    }
    is_in
}

pub fn shrink(sandbox: &mut Sandbox, mut run: Vec<Transition>, finding: &Finding) -> Vec<Transition> {
    let mut chunk = run.len();
    while chunk > 0 && sandbox.turns_left > 0 {
        let mut start = 1;
        while start + 1 < run.len() && sandbox.turns_left > 0 {
            let is_needed = lineage(&run);
            let dropped = |index: usize| (start..start + chunk).contains(&index) && !is_needed[index];
            let tried = (start..run.len()).any(dropped).then(|| without(sandbox, &run, dropped, finding)).flatten();
            match tried {
                Some(shorter) => run = shorter,
                None => start += chunk,
            }
        }
        chunk = chunk.min(run.len()) / 2;
    }
    run
}
