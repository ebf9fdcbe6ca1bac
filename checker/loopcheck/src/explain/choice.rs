//! The decisive choice: the least change to a failing run that makes it pass. Choi and Zeller look for the same among
//! threads (*Isolating Failure-Inducing Thread Schedules*, 2002).
//!
//! One task is moved, by one place and then by more, and all others keep their order as far as they can. Where that
//! first passes, the task has just changed places with the one that it races. A state that a failed trial has been in
//! ends a trial at once, so moving a task past one that it has nothing to do with costs two turns.

use loopcheck_host::Turn;

use super::names::names;
use super::needs::Needs;
use super::picks::contrast;
use super::race::Race;
use super::reasons::{Decision, Decisive};
use super::shared::Meetings;
use super::test::Test;
use super::trial::{Guide, Kind, Sandbox, Transition, Trial, kind};
use super::witness::{Task, heard, task, which};
use crate::load::Program;

const MOST_RIVALS: usize = 6;

/// A failing run, and the test that it fails.
pub struct Fault {
    pub failing: Vec<Transition>,
    pub test: Test,
}

struct Near {
    passing: Trial,
    /// The step of the passing run that has overtaken the failing run's, or that has other picks.
    decisive: usize,
    is_only_change: bool,
}

/// A task of the failing run that is being put off.
struct Delay<'a> {
    late: &'a Transition,
    so_far: Trial,
    rest: Guide<'a>,
}

impl Fault {
    /// Whether it has failed before there was anything to choose.
    pub fn is_forced(&self, sandbox: &mut Sandbox) -> bool {
        let is_forced = |step: &Transition| step.taken.transcript.picks.is_empty() && step.before.turns().len() == 1;
        let after =
            |progress, step: &Transition| self.test.after_turn(progress, &step.taken, &mut sandbox.replayer.executable);
        self.failing.iter().all(is_forced) && self.failing.iter().try_fold(0, after).is_none()
    }

    /// The trial at each index has the steps before that one.
    fn prefixes(&self, sandbox: &mut Sandbox) -> Option<Vec<Trial>> {
        let mut prefixes = vec![Trial::at(&self.failing.first()?.before)];
        for step in &self.failing[..self.failing.len() - 1] {
            let Some(longer) = sandbox.extend(prefixes.last()?.clone(), step.clone(), &self.test) else { break };
            prefixes.push(longer);
        }
        Some(prefixes)
    }

    pub fn by_one_change(&self, sandbox: &mut Sandbox, program: &Program) -> Option<Decisive> {
        let (prefixes, share) = (self.prefixes(sandbox)?, sandbox.turns_left / 4);
        // A package's own timers are many and dear, and seldom what races.
        let (own, foreign): (Vec<_>, Vec<_>) =
            (0..prefixes.len()).rev().partition(|&it| !self.is_packages(it, program));
        let near = ([own, foreign].iter())
            .find_map(|places| sandbox.within(2 * share, |sandbox| self.by_order(sandbox, &prefixes, places)))
            .or_else(|| sandbox.within(share, |sandbox| self.by_pick(sandbox, &prefixes)))?;
        self.describe(sandbox, &near, program)
    }

    /// Whether a package has asked for this step's task.
    fn is_packages(&self, index: usize, program: &Program) -> bool {
        self.failing[index].cause.at.is_some_and(|at| {
            let mut earlier = self.failing[..index].iter().map(|step| &step.taken.transcript.packages);
            program.package(at.source).is_some() || earlier.any(|packages| packages.contains_key(&at))
        })
    }

    fn guide(&self, from: usize) -> Guide<'_> {
        Guide(self.failing[from..].iter().collect())
    }

    fn by_order(&self, sandbox: &mut Sandbox, prefixes: &[Trial], places: &[usize]) -> Option<Near> {
        sandbox.dead_ends.extend(prefixes.iter().map(|prefix| (prefix.state.identity, prefix.progress)));
        let delay = |index: usize| Delay {
            late: &self.failing[index],
            so_far: prefixes[index].clone(),
            rest: self.guide(index + 1),
        };
        let rivals = |index: usize| {
            let ranked = self.guide(index).rank(&prefixes[index].state).into_iter();
            ranked.filter(|&(turn, _)| turn != self.failing[index].turn).collect::<Vec<_>>()
        };
        let mut places: Vec<_> = places.iter().map(|&it| (it, Some(delay(it)), None::<Vec<_>>)).collect();
        let mut distance = 0;
        while !places.is_empty() && sandbox.turns_left > 0 {
            for (index, delay, known) in &mut places {
                let rival = (distance > 0 && sandbox.turns_left > 0)
                    .then(|| known.get_or_insert_with(|| rivals(*index)).get(distance))
                    .flatten();
                let near =
                    self.put_off(sandbox, delay).or_else(|| self.bring_forward(sandbox, &prefixes[*index], *rival?));
                if near.is_some() {
                    return near;
                }
            }
            distance += 1;
            places
                .retain(|(_, delay, rivals)| delay.is_some() || rivals.as_ref().is_none_or(|all| distance < all.len()));
        }
        None
    }

    /// Lets one more task go ahead of the late one. Leaves `None` once there is no point in going on.
    fn put_off(&self, sandbox: &mut Sandbox, delay: &mut Option<Delay>) -> Option<Near> {
        let Delay { late, so_far, mut rest } = delay.take()?;
        let (turn, wish) = rest.rank(&so_far.state).into_iter().find(|&(turn, _)| turn != late.turn)?;
        let so_far = sandbox.go(so_far, turn, &rest.meet(wish), &self.test)?;
        let guide = Guide([late].into_iter().chain(rest.0.iter().copied()).collect());
        let (passing, decisive) = (sandbox.finish(so_far.clone(), guide, &self.test), so_far.steps.len() - 1);
        let comes_back = so_far.steps.iter().any(|step| step.before.identity == so_far.state.identity);
        let still_waits = so_far.state.pending().any(|turn| turn == late.turn);
        *delay = (still_waits && !comes_back).then_some(Delay { late, so_far, rest });
        Some(Near { passing: passing?, decisive, is_only_change: true })
    }

    fn bring_forward(
        &self,
        sandbox: &mut Sandbox,
        prefix: &Trial,
        (turn, wish): (Turn, Option<usize>),
    ) -> Option<Near> {
        let mut guide = self.guide(prefix.steps.len());
        let trial = sandbox.go(prefix.clone(), turn, &guide.meet(wish), &self.test)?;
        Some(Near {
            passing: sandbox.finish(trial, guide, &self.test)?,
            decisive: prefix.steps.len(),
            is_only_change: true,
        })
    }

    fn by_pick(&self, sandbox: &mut Sandbox, prefixes: &[Trial]) -> Option<Near> {
        prefixes.iter().zip(&self.failing).enumerate().rev().find_map(|(index, (prefix, step))| {
            let made = step.taken.transcript.picks.iter().enumerate().rev();
            let mut others = made.flat_map(|(place, &(pick, count))| {
                (0..count).filter(move |&other| other != pick).map(move |other| (place, other))
            });
            others.find_map(|(place, other)| {
                let mut picks = step.picks();
                picks[place] = other;
                let trial = sandbox.go(prefix.clone(), step.turn, &picks, &self.test)?;
                let passing = sandbox.finish(trial, self.guide(index + 1), &self.test)?;
                Some(Near { passing, decisive: index, is_only_change: true })
            })
        })
    }

    /// Keeps as much of the failing run as it can, and goes on as some passing run does.
    pub fn by_more(&self, sandbox: &mut Sandbox, far: &[Transition], program: &Program) -> Option<Decisive> {
        let (prefixes, share) = (self.prefixes(sandbox)?, sandbox.turns_left / 4);
        let from = |sandbox: &mut Sandbox, prefix: &Trial| {
            let mut guide = Guide(far.iter().collect());
            for step in &prefix.steps {
                guide.meet(guide.0.iter().position(|wish| wish.is_like(step.turn, &step.cause)));
            }
            sandbox.dead_ends.clear();
            sandbox.finish(prefix.clone(), guide, &self.test)
        };
        let whole = |sandbox: &mut Sandbox| {
            let steps =
                far.iter().try_fold(prefixes[0].clone(), |trial, step| sandbox.extend(trial, step.clone(), &self.test));
            sandbox.finish(steps?, Guide(Vec::new()), &self.test)
        };
        let passing = sandbox
            .within(share, |sandbox| prefixes[1..].iter().rev().find_map(|prefix| from(sandbox, prefix)))
            .or_else(|| sandbox.within(share, whole))?;
        self.describe(sandbox, &Near { decisive: self.parting(&passing)?, passing, is_only_change: false }, program)
    }

    /// The first index at which the two runs differ.
    fn parting(&self, passing: &Trial) -> Option<usize> {
        let mut pairs = self.failing.iter().zip(&passing.steps);
        pairs.position(|(one, other)| one.turn != other.turn || one.picks() != other.picks())
    }

    fn describe(&self, sandbox: &mut Sandbox, near: &Near, program: &Program) -> Option<Decisive> {
        let index = self.parting(&near.passing)?;
        let mut race = Race::new([&self.failing, &near.passing.steps], (index, near.decisive), program);
        let (first, overtaking) = (&self.failing[index], &near.passing.steps[near.decisive]);
        let (is_pick, mut meetings) = (near.decisive == index && first.turn == overtaking.turn, Meetings::default());
        // A task of another loop is overtaken only for what follows from it, so one that it meets says more.
        let rivals = if first.turn.on == overtaking.turn.on { usize::from(!is_pick) } else { MOST_RIVALS };
        for rival in (index..=near.decisive).rev().take(rivals) {
            race.second = rival;
            meetings = race.of_the_two(sandbox);
            if !meetings.is_empty() {
                break;
            }
            race.second = near.decisive;
        }
        let (second, only_change) =
            (&near.passing.steps[race.second], near.is_only_change && race.second == near.decisive);
        let ([[_, second_turn], passing_turns], origins) = (race.turns(), race.origins());
        let named = |step: &Transition, origin: Option<_>| {
            let origin = origin.filter(|_| first.cause == second.cause && !is_pick).map(which);
            Task { which: heard(&step.cause, &step.taken.transcript).or(origin), ..task(program, &step.cause) }
        };
        let text = if is_pick {
            let [failing, passing] = contrast(sandbox, first, [&first.picks(), &second.picks()])?;
            format!("{failing}; it passes if {passing}")
        } else {
            let has_run = self.failing[index + 1..].iter().any(|step| step.is_like(second.turn, &second.cause));
            in_words(first, second, has_run, program)
        };
        let others: Vec<_> =
            self.failing.iter().enumerate().filter(|&(at, _)| !is_pick || at != index).map(|it| it.1.clone()).collect();
        let decision = Decision {
            text,
            turn: index + 1,
            first: named(first, origins[0]),
            second: (!is_pick).then(|| named(second, origins[1])),
            second_turn: second_turn.filter(|_| !is_pick),
            passing_turns,
            only_change,
            given: Needs::default().of_picks(&others, sandbox).unwrap_or_default(),
            shared: race.shared(sandbox, meetings, &self.test),
            passing: sandbox.witness(&near.passing, program)?,
        };
        Some(if is_pick { Decisive::Pick(decision) } else { Decisive::Order(decision) })
    }
}

/// In the failing run `first` comes before `second`, which may not have run by the end of it.
fn in_words(first: &Transition, second: &Transition, has_run: bool, program: &Program) -> String {
    let [early, late] = names([(first.turn, &first.cause), (second.turn, &second.cause)], program);
    let verb = |step: &Transition| match kind(step.turn) {
        Kind::Response => "arrived",
        Kind::Frame => "came",
        Kind::Timer | Kind::Queued => "ran",
    };
    if has_run {
        format!("{late} {} after {early}", verb(second))
    } else {
        format!("{early} {} before {late}", verb(first))
    }
}
