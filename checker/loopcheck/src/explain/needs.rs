//! What an outcome needs: each way in which a run that has it departs from an unremarkable day.

use std::collections::HashMap;
use std::sync::Arc;

use loopcheck_host::{Assumption, Cause, Platform, Turn};

use super::names::names;
use super::picks::contrast;
use super::test::Test;
use super::trial::{Guide, Kind, Sandbox, Transition, Trial, kind};
use crate::load::Program;

/// For one turn that is tried, in calls and rounds of loops.
pub const WORK_FOR_NEEDS: u64 = 100_000;
/// Each costs two turns.
const MOST_PICKS: usize = 30;
/// A frame that comes within this time is not missing.
const USUAL_FRAME: u64 = 16;

/// A task that would usually have run earlier.
struct Overtaken {
    turn: Turn,
    /// The last step that went ahead of it, and the one that served it, if any did.
    by: usize,
    served: Option<usize>,
}

/// Puts runs into words, and remembers the words for picks.
#[derive(Default)]
pub struct Needs {
    picks: HashMap<(Arc<Cause>, Vec<u8>), Option<String>>,
}

fn overtaken(steps: &[Transition]) -> Vec<Overtaken> {
    let (mut all, mut open) = (Vec::<Overtaken>::new(), HashMap::new());
    for (index, step) in steps.iter().enumerate() {
        for turn in step.before.turns().into_iter().take_while(|&turn| turn != step.turn) {
            let place = *open.entry(turn).or_insert(all.len());
            all.extend((place == all.len()).then_some(Overtaken { turn, by: index, served: None }));
            all[place].by = index;
        }
        open.remove(&step.turn).into_iter().for_each(|place| all[place].served = Some(index));
    }
    all.sort_by_key(|it| it.by);
    all
}

/// The step since which a turn has been pending, without being served, at the step `now`.
pub fn since(steps: &[Transition], turn: Turn, now: usize) -> usize {
    let waits = |step: &Transition| step.turn != turn && step.before.pending().any(|other| other == turn);
    steps[..now].iter().rposition(|step| !waits(step)).unwrap_or_default()
}

/// How long the task has been kept waiting at least, past its own delay. No timer is early, so that is the longest
/// chain of delays from the turn that asked for it to the one that overtook it.
///
/// If `counts_all`, so do the timers that merely ran in between. They say how late it is in this run, and not what the
/// order needs.
fn least_wait(steps: &[Transition], late: &Overtaken, counts_all: bool) -> u64 {
    let is_timer = |step: &Transition| kind(step.turn) == Kind::Timer && step.turn.on == late.turn.on;
    if !steps[..=late.by].iter().any(is_timer) {
        return 0;
    }
    let (asked, mut times) = (since(steps, late.turn, late.by), vec![0]);
    for (index, step) in steps.iter().enumerate().take(late.by + 1).skip(asked + 1) {
        let delay = step.before.timer(step.turn).filter(|_| is_timer(step)).map_or(0, |timer| timer.delay);
        let due = since(steps, step.turn, index).checked_sub(asked).map_or(0, |asker| times[asker] + u64::from(delay));
        times.push(if counts_all { due.max(times[times.len() - 1]) } else { due });
    }
    let own = steps[late.by].before.timer(late.turn).map_or(0, |timer| timer.delay);
    times[times.len() - 1].saturating_sub(own.into())
}

/// Roughly the least jitter that allows the run.
pub fn lateness(steps: &[Transition]) -> u64 {
    let is_bound = |late: &&Overtaken| matches!(kind(late.turn), Kind::Timer | Kind::Queued);
    overtaken(steps).iter().filter(is_bound).map(|late| least_wait(steps, late, true)).max().unwrap_or_default()
}

/// Roughly how long the slowest response of the run takes, if it has any.
pub fn slowness(steps: &[Transition]) -> Option<u64> {
    let has_response = steps.iter().flat_map(|step| step.before.pending()).any(|turn| kind(turn) == Kind::Response);
    let slow = overtaken(steps).into_iter().filter(|late| kind(late.turn) == Kind::Response);
    has_response.then(|| slow.map(|late| least_wait(steps, &late, true)).max().unwrap_or_default())
}

impl Needs {
    /// `None` if some departure could not be put into words.
    pub fn of(&mut self, steps: &[Transition], sandbox: &mut Sandbox, program: &Program) -> Option<Vec<String>> {
        Some([self.of_picks(steps, sandbox)?, orders(steps, program)?].concat())
    }

    /// The choices inside turns that did not go the first way.
    pub fn of_picks(&mut self, steps: &[Transition], sandbox: &mut Sandbox) -> Option<Vec<String>> {
        let mut needs = Vec::new();
        for step in steps.iter().filter(|step| step.taken.transcript.picks.iter().any(|&(pick, _)| pick > 0)) {
            let picks = step.picks();
            for place in (0..picks.len()).filter(|&place| picks[place] > 0) {
                let turns = if self.picks.len() < MOST_PICKS { 2 } else { 0 };
                let known = self.picks.entry((Arc::clone(&step.cause), picks[..=place].to_vec()));
                let words = known.or_insert_with(|| {
                    let words =
                        sandbox.within(turns, |sandbox| contrast(sandbox, step, [&picks[..=place], &picks[..place]]));
                    words.map(|[unusual, _]| unusual)
                });
                needs.push(words.clone()?);
            }
        }

        Some(needs)
    }
}

/// Whether each departure shows in what is printed, so that there is no need to try the run without it.
pub fn is_plain(steps: &[Transition]) -> bool {
    let prints = |step: &Transition| !step.taken.transcript.lines.is_empty();
    let is_seen =
        |late: &Overtaken| prints(&steps[late.by]) && late.served.is_some_and(|served| prints(&steps[served]));
    steps.iter().all(|step| step.taken.transcript.picks.iter().all(|it| it.0 == 0))
        && overtaken(steps).iter().all(is_seen)
}

pub fn orders(steps: &[Transition], program: &Program) -> Option<Vec<String>> {
    // The sums of delays count from the start of a turn, and so hold only if time stands still inside one.
    let takes_time = |step: &Transition| {
        [Assumption::BusyWait, Assumption::Pause].iter().any(|it| step.taken.transcript.assumptions.contains(it))
    };
    let has_figures = program.model.platform == Platform::Browser && !steps.iter().any(takes_time);

    let (mut sentences, mut chain_end) = (Vec::<String>::new(), None);
    for late in overtaken(steps) {
        let (ahead, cause) = (&steps[late.by], steps[late.by].before.cause(late.turn)?);
        let [first, second] = names([(ahead.turn, &ahead.cause), (late.turn, &cause)], program);
        let figure = match (kind(late.turn), if has_figures { least_wait(steps, &late, false) } else { 0 }) {
            (Kind::Frame, wait) if wait > USUAL_FRAME => {
                sentences.push(format!("no frame comes for {wait} ms, until after {first}"));
                chain_end = None;
                continue;
            }
            (Kind::Frame, _) | (_, 0) => String::new(),
            (Kind::Timer, wait) => format!(", which is at least {wait} ms late"),
            (Kind::Response, wait) => format!(", which takes at least {wait} ms"),
            (Kind::Queued, wait) => format!(", which is at least {wait} ms in coming"),
        };
        match sentences.last_mut().filter(|_| chain_end == Some(late.by)) {
            Some(chain) => *chain += &format!(", and that before {second}{figure}"),
            None => sentences.push(format!("{first} comes before {second}{figure}")),
        }
        chain_end = late.served;
    }
    Some(sentences)
}

/// The same outcome without each departure that it can do without, as far as the sandbox's budget goes.
pub fn plainer(sandbox: &mut Sandbox, mut steps: Vec<Transition>, test: &Test) -> Vec<Transition> {
    let Some(mut prefix) = steps.first().map(|first| Trial::at(&first.before)) else { return steps };
    while let Some(step) = steps.get(prefix.steps.len()).cloned() {
        let index = prefix.steps.len();
        let attempt = |sandbox: &mut Sandbox, turn, picks: &[u8], guide| {
            sandbox.dead_ends.clear();
            let trial = sandbox.go(prefix.clone(), turn, picks, test)?;
            sandbox.finish(trial, guide, test).map(|whole| whole.steps)
        };
        let by_order = step.before.turns().into_iter().take_while(|&turn| turn != step.turn).find_map(|ordinary| {
            if sandbox.turns_left == 0 {
                return None;
            }
            let mut guide = Guide(steps[index..].iter().collect());
            let (_, wish) = guide.rank(&step.before).into_iter().find(|&(turn, _)| turn == ordinary)?;
            attempt(sandbox, ordinary, &guide.meet(wish), guide)
        });
        let picks = step.picks();
        let by_pick = || {
            (0..picks.len()).filter(|&place| picks[place] > 0).find_map(|place| {
                let picks = [&picks[..place], &[0], &picks[place + 1..]].concat();
                attempt(sandbox, step.turn, &picks, Guide(steps[index + 1..].iter().collect()))
            })
        };
        match by_order.or_else(by_pick) {
            Some(plainer) => steps = plainer,
            None => match sandbox.extend(prefix, step, test).filter(|_| sandbox.turns_left > 0) {
                Some(longer) => prefix = longer,
                None => break,
            },
        }
    }
    steps
}
