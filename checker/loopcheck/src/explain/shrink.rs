//! A shorter and plainer run to a fault. A reduction puts independent tasks first, and a hunt takes whatever comes, so
//! their runs have much that does not matter.
//!
//! Turns are dropped in ever smaller chunks (delta debugging: Zeller and Hildebrandt, *Simplifying and Isolating
//! Failure-Inducing Input*, 2002), each with all that it asked for. Then each departure from the ordinary is taken back, if
//! the fault can do without it.

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use loopcheck_host::{InBrowser, InNode, LoopId, Start, Turn};

use super::test::Test;
use super::trial::{Sandbox, Transition};

/// Tasks of one series are numbered in the order of their making.
type Series = (LoopId, Result<Discriminant<InBrowser>, Discriminant<InNode>>);

fn serial(Turn { on, start }: Turn) -> Option<(Series, u32)> {
    match start {
        Start::Browser(it @ (InBrowser::Timer(serial) | InBrowser::Parallel(serial))) => {
            Some(((on, Ok(discriminant(&it))), serial))
        }
        Start::Node(it @ (InNode::Timer(serial) | InNode::Io(serial) | InNode::Message(serial))) => {
            Some(((on, Err(discriminant(&it))), serial))
        }
        _ => None,
    }
}

/// The numbered tasks that a step has left behind, each with its series and its place among those of that series.
fn made(step: &Transition) -> Vec<((Series, usize), Turn)> {
    let mut newest = HashMap::new();
    for (series, serial) in step.before.pending().filter_map(serial) {
        newest.entry(series).and_modify(|it: &mut u32| *it = serial.max(*it)).or_insert(serial);
    }
    let after = step.taken.next.iter().flat_map(|next| next.pending()).filter_map(|turn| Some((serial(turn)?, turn)));
    let mut new: Vec<_> =
        after.filter(|((series, serial), _)| newest.get(series).is_none_or(|it| serial > it)).collect();
    new.sort_by_key(|&((_, serial), _)| serial);
    let mut counts = HashMap::<Series, usize>::new();
    new.into_iter()
        .map(|((series, _), turn)| ((series, *counts.entry(series).and_modify(|it| *it += 1).or_default()), turn))
        .collect()
}

struct Shrinker<'a> {
    sandbox: &'a mut Sandbox,
    test: &'a Test,
    run: Vec<Transition>,
}

impl Shrinker<'_> {
    /// Keeps the steps before `from`, and then takes these as far as it can. A step without picks is dropped. If that
    /// fails as the run does, it becomes the run.
    fn attempt(&mut self, from: usize, rest: impl Iterator<Item = (usize, Option<Vec<u8>>)>) -> Option<()> {
        let Shrinker { sandbox, test, run } = self;
        let after = |progress, step: &Transition, sandbox: &mut Sandbox| {
            let progress = test.after_turn(progress, &step.taken, &mut sandbox.replayer.executable)?;
            step.ends().is_none_or(|ends| test.accepts(progress, ends)).then_some(progress)
        };
        let mut progress = run[..from].iter().try_fold(0, |progress, step| after(progress, step, sandbox))?;
        // A serial depends on all the turns before it. `None` stands for a task that is no longer made.
        let (mut renamed, mut other) = (HashMap::<Turn, Option<Turn>>::new(), run[..from].to_vec());
        for (index, picks) in rest {
            let (step, state) = (&run[index], Arc::clone(other.last()?.taken.next.as_ref()?));
            let turn = renamed.get(&step.turn).copied().unwrap_or(Some(step.turn));
            let mut new = HashMap::new();
            if let Some((picks, turn)) = picks.zip(turn).filter(|(_, turn)| state.turns().contains(turn)) {
                let taken = other.push_mut(sandbox.take(&state, turn, &picks)?);
                let Some(next) = after(progress, taken, sandbox) else {
                    return is_alike(taken, run.last()?, test).then(|| *run = other);
                };
                (progress, new) = (next, made(taken).into_iter().collect());
            }
            renamed.extend(made(step).into_iter().map(|(place, old)| (old, new.get(&place).copied())));
        }
        None
    }

    fn as_they_are(&self, indices: impl Iterator<Item = usize>) -> Vec<(usize, Option<Vec<u8>>)> {
        indices.map(|index| (index, Some(self.run[index].picks()))).collect()
    }

    /// The steps that lead to the last one, each by asking for the next.
    fn lineage(&self) -> Vec<bool> {
        let (mut is_in, mut wanted) = (vec![false; self.run.len()], None);
        for (index, step) in self.run.iter().enumerate().rev() {
            if wanted.is_none_or(|wanted| made(step).iter().any(|&(_, turn)| turn == wanted)) {
                (is_in[index], wanted) = (true, Some(step.turn));
            }
        }
        is_in
    }

    fn drop_turns(&mut self) {
        let mut chunk = self.run.len();
        while chunk > 0 && self.sandbox.turns_left > 0 {
            let (mut start, mut is_needed) = (1, self.lineage());
            while start + 1 < self.run.len() && self.sandbox.turns_left > 0 {
                let mut rest = self.as_they_are(start..self.run.len());
                let dropped = rest.iter_mut().take(chunk).filter(|(index, _)| !is_needed[*index]);
                match (dropped.map(|(_, picks)| picks.take()).count() > 0)
                    .then(|| self.attempt(start, rest.into_iter()))
                {
                    Some(Some(())) => is_needed = self.lineage(),
                    _ => start += chunk,
                }
            }
            chunk = chunk.min(self.run.len()) / 2;
        }
    }

    fn take_back_departures(&mut self) {
        let mut index = 1;
        while let Some(step) = self.run.get(index).filter(|_| self.sandbox.turns_left > 0) {
            let (end, turn) = (self.run.len(), step.turn);
            let overtaken = step.before.turns().into_iter().take_while(|&other| other != turn);
            let places = overtaken.filter_map(|other| (index..end).find(|&later| self.run[later].turn == other));
            _ = Vec::from_iter(places.take(MOST_OVERTAKEN)).into_iter().any(|later| {
                let order = [later].into_iter().chain((index..end).filter(|&other| other != later));
                self.attempt(index, self.as_they_are(order).into_iter()).is_some()
            });
            if let Some(picks) = self.run.get(index).map(Transition::picks).filter(|it| it.iter().any(|&pick| pick > 0))
            {
                let rest = self.as_they_are(index + 1..self.run.len());
                self.attempt(index, [(index, Some(vec![0; picks.len()]))].into_iter().chain(rest));
            }
            index += 1;
        }
    }
}

/// So many of the tasks that a step has overtaken are tried in its place.
const MOST_OVERTAKEN: usize = 3;

/// Whether a report may show the one failure for the other.
fn is_alike(one: &Transition, other: &Transition, test: &Test) -> bool {
    let [one, other] = [one, other].map(|step| &step.taken.transcript);
    let has = |fault: &loopcheck_host::Finding| one.findings.iter().any(|it| it == fault);
    other.engines.iter().all(|engine| one.engines.has(engine)) && !matches!(test, Test::Avoids(fault) if !has(fault))
}

/// `run` fails the test with its last step, and so does the result.
pub fn shrink(sandbox: &mut Sandbox, run: Vec<Transition>, test: &Test) -> Vec<Transition> {
    let share = sandbox.turns_left / 2;
    let run = sandbox.within(share, |sandbox| {
        let mut shrinker = Shrinker { sandbox, test, run };
        shrinker.drop_turns();
        shrinker.run
    });
    sandbox.turns_left = share;
    let mut shrinker = Shrinker { sandbox, test, run };
    shrinker.take_back_departures();
    shrinker.run
}
