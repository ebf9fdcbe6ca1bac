//! Where a race is. The two tasks whose order decides need not meet themselves: it may be what follows from them that
//! does, or what has led to them. So the failing run is laid beside the passing one, and each task is known in both by
//! its line of descent. Two turns that have changed places, and whose accesses conflict, are a race.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use loopcheck_host::{Cause, State};
use loopcheck_script::{Access, Reach};

use super::reasons::{Shared, Use, User};
use super::shared::{Actor, Meetings, Telling, used};
use super::test::Test;
use super::trial::{Sandbox, Transition};
use crate::load::Program;
use crate::replay::lineage::{Origin, origins};
use crate::source::Place;

/// So far back is the write looked for whose value a task reads.
const MOST_EARLIER: usize = 12;
/// So many pairs of later turns are compared, and so many of the turns that have led to each task.
const MOST_PAIRS: usize = 60;
const MOST_ANCESTORS: usize = 3;
/// In calls and rounds of loops. To log a turn's accesses takes far longer than to run it.
const WORK_FOR_OTHER_TURNS: u64 = 120_000;

const FAILING: usize = 0;
const PASSING: usize = 1;

/// One of the runs, and an index into it.
type Step = (usize, usize);

pub struct Race<'a> {
    runs: [&'a [Transition]; 2],
    origins: [Vec<Option<Origin>>; 2],
    /// Equal for the same task in both runs.
    names: [Vec<usize>; 2],
    /// Where the runs part. The failing one has the first task there.
    parting: usize,
    /// The passing run's step for the task that overtakes it. After a pick that is the same task.
    pub second: usize,
    program: &'a Program,
    accesses: HashMap<Step, Rc<[Access]>>,
    work_left: u64,
}

/// A task of the user's was asked for by a directive.
fn place_of(cause: &Cause, program: &Program) -> Option<Place> {
    let mut actions = program.directives.surroundings.user.iter().zip(&program.directives.user_places);
    let directive = actions.find(|(action, _)| cause.what.contains(&format!("the user's `{action}`")));
    cause.at.map(|at| program.place(at)).or(directive.map(|(_, place)| place.clone()))
}

impl<'a> Race<'a> {
    pub fn new(runs: [&'a [Transition]; 2], (parting, second): (usize, usize), program: &'a Program) -> Self {
        let origins = runs.map(|run| origins(run.iter().map(|step| (step.turn, step.taken.next.as_deref()))));
        let (mut known, mut names) = (HashMap::new(), [Vec::new(), Vec::new()]);
        for ((run, origins), names) in runs.iter().zip(&origins).zip(&mut names) {
            for (step, origin) in run.iter().zip(origins) {
                let descent = origin.map(|Origin { parent, nth }| (names[parent], nth)).ok_or(step.turn);
                let fresh = known.len();
                names.push(*known.entry((descent, &step.cause)).or_insert(fresh));
            }
        }
        Race {
            runs,
            origins,
            names,
            parting,
            second,
            program,
            accesses: HashMap::new(),
            work_left: WORK_FOR_OTHER_TURNS,
        }
    }

    fn step(&self, (run, index): Step) -> &'a Transition {
        &self.runs[run][index]
    }

    /// Where a run has the same task.
    fn index_in(&self, run: usize, (own, index): Step) -> Option<usize> {
        if own == run || index < self.parting {
            return Some(index);
        }
        (self.parting..self.runs[run].len()).find(|&other| self.names[run][other] == self.names[own][index])
    }

    fn first(&self) -> Step {
        (FAILING, self.parting)
    }

    /// The numbers of the two tasks' turns, in the failing run and in the passing one.
    pub fn turns(&self) -> [[Option<usize>; 2]; 2] {
        let tasks = [self.first(), (PASSING, self.second)];
        [FAILING, PASSING].map(|run| tasks.map(|task| self.index_in(run, task).map(|index| index + 1)))
    }

    /// Those of the first task, and of the second.
    pub fn origins(&self) -> [Option<Origin>; 2] {
        let second = self.origins[PASSING][self.second]
            .and_then(|it| Some(Origin { parent: self.index_in(FAILING, (PASSING, it.parent))?, ..it }));
        [self.origins[FAILING][self.parting], second]
    }

    /// The step itself, then the one that asked for it, and so on.
    fn ancestors(&self, (run, index): Step) -> impl Iterator<Item = Step> {
        std::iter::successors(Some(index), move |&index| Some(self.origins[run][index]?.parent))
            .map(move |it| (run, it))
    }

    fn actor(&self, step: Step) -> Actor {
        let (index, is_second) = (self.index_in(FAILING, step), self.index_in(PASSING, step) == Some(self.second));
        let by = match index {
            Some(index) if index == self.parting => User::First,
            Some(index) if !is_second => User::Turn(index + 1),
            _ => User::Second,
        };
        let place = place_of(&self.step(step).cause, self.program);
        Actor { by, turn: index.map(|index| index + 1), is_later: index.is_none() && !is_second, place }
    }

    /// As the failing run has it, if it does.
    fn preferred(&self, step: Step) -> Step {
        self.index_in(FAILING, step).map_or(step, |index| (FAILING, index))
    }

    fn accesses(&mut self, sandbox: &mut Sandbox, own: Step) -> Rc<[Access]> {
        let (step, work_left) = (self.step(own), &mut self.work_left);
        let mut log = || {
            *work_left = work_left.checked_sub(step.taken.transcript.work)?;
            sandbox.accesses(&step.before, step)
        };
        Rc::clone(self.accesses.entry(own).or_insert_with(|| log().unwrap_or_default().into()))
    }

    /// The write that left what the step `reader` reads. Cells are used again once they are garbage, so the values must agree.
    fn source(&mut self, sandbox: &mut Sandbox, read: &Access, reader: usize) -> Option<Use> {
        read.value.as_ref()?;
        let (run, on) = (self.runs[FAILING], self.runs[FAILING][reader].turn.on);
        for index in (1..reader).rev().take(MOST_EARLIER).filter(|&index| run[index].turn.on == on) {
            let accesses = self.accesses(sandbox, (FAILING, index));
            if let Some(write) =
                accesses.iter().rfind(|it| it.writes && (it.cell, &it.reach) == (read.cell, &read.reach))
            {
                return used(&self.actor((FAILING, index)), write, self.program).filter(|_| write.value == read.value);
            }
        }
        None
    }

    /// What the two tasks themselves share, if they are taken one straight after the other.
    pub fn of_the_two(&mut self, sandbox: &mut Sandbox) -> Meetings {
        let (tasks, mut meetings) = ([self.first(), (PASSING, self.second)], Meetings::default());
        let [first, second] = tasks.map(|task| self.step(task));
        if !first.can_follow(&second.before) {
            return meetings;
        }
        let lacks_values = first.before.identity != second.before.identity;
        for (in_passing_order, tasks) in [(false, tasks), (true, [tasks[1], tasks[0]])] {
            let steps = tasks.map(|task| self.step(task));
            let Some(accesses) = meetings.is_empty().then(|| in_a_row(sandbox, &second.before, steps)).flatten() else {
                continue;
            };
            let (order, program, parting) =
                ([0, 1].map(|it| (self.actor(tasks[it]), &accesses[it][..])), self.program, self.parting);
            meetings.add(
                (&order, Telling { in_passing_order, lacks_values, is_indirect: false }),
                |access| first.turn.on == second.turn.on || access.is_common(),
                |read| self.source(sandbox, read, parting),
                program,
            );
        }
        meetings
    }

    /// The pairs that have changed places, the earliest first. The first of each is the earlier in the failing run.
    fn exchanged(&self) -> Vec<[Step; 2]> {
        let follows = |step: Step, task: Step| self.ancestors(step).any(|it| it == task);
        let later = |run: usize| (self.parting..self.runs[run].len()).map(move |index| (run, index));
        let others: Vec<_> = later(PASSING).map(|other| (other, self.index_in(FAILING, other))).collect();
        let mut pairs = Vec::new();
        for one in later(FAILING) {
            let moved = self.index_in(PASSING, one);
            for &(other, index) in &others {
                let is_exchanged = index.is_none_or(|it| one.1 < it) && moved.is_none_or(|it| other.1 < it);
                // A task that one run lacks may be anybody's.
                let is_of_the_two = || follows(one, self.first()) && follows(other, (PASSING, self.second));
                if is_exchanged && (index.and(moved).is_some() || is_of_the_two()) {
                    // Behind a lock, a task is asked for by whichever turn lets go of that.
                    let is_twin = |&it: &Step| {
                        it.1 > one.1
                            && self.step(it).cause == self.step(other).cause
                            && self.index_in(PASSING, it).is_none()
                    };
                    let twin = index.is_none().then(|| later(FAILING).find(is_twin)).flatten();
                    pairs.push([one, twin.unwrap_or(self.preferred(other))]);
                }
            }
        }
        pairs.sort_by_key(|[one, other]| one.1 + other.1);
        pairs.truncate(MOST_PAIRS);
        pairs
    }

    /// Whether a cell is in use all the way from one step to the other, so that it is the same thing in both.
    fn lasts(&self, [one, other]: [Step; 2], access: &Access) -> bool {
        let on = self.step(one).turn.on;
        let from = if one.0 == other.0 { one.1.min(other.1) } else { self.parting.min(one.1).min(other.1) };
        let mut between = [one, other].into_iter().flat_map(|(run, index)| &self.runs[run][from..=index]);
        on == self.step(other).turn.on && (access.is_lasting || between.all(|it| it.before.has_cell(on, access.cell)))
    }

    /// Adds what a pair shares, of what passes a test.
    fn compare(
        &mut self,
        sandbox: &mut Sandbox,
        pair: [Step; 2],
        meetings: &mut Meetings,
        passes: fn(&Access) -> bool,
    ) {
        let accesses =
            pair.map(|step| Vec::from_iter(self.accesses(sandbox, step).iter().filter(|it| passes(it)).cloned()));
        let order = [0, 1].map(|it| (self.actor(pair[it]), &accesses[it][..]));
        let is_indirect = order.iter().any(|(actor, _)| matches!(actor.by, User::Turn(_)) || actor.is_later);
        let is_one_thing = |access: &Access| access.is_common() || self.lasts(pair, access);
        meetings.add((&order, Telling { is_indirect, ..Telling::default() }), is_one_thing, |_| None, self.program);
    }

    /// An effect on another agent, or a write to a socket, is made by an earlier turn than the one in which it arrives.
    fn of_ancestors(&mut self, sandbox: &mut Sandbox, meetings: &mut Meetings) {
        let [ones, others] = [self.first(), (PASSING, self.second)]
            .map(|task| Vec::from_iter(self.ancestors(task).take(1 + MOST_ANCESTORS).map(|step| self.preferred(step))));
        let own = |line: &[Step], other: &[Step]| Vec::from_iter(line.iter().copied().filter(|it| !other.contains(it)));
        for (one, other) in
            own(&ones, &others).into_iter().flat_map(|one| own(&others, &ones).into_iter().map(move |it| (one, it)))
        {
            let pair = if other.0 == FAILING && other.1 < one.1 { [other, one] } else { [one, other] };
            if meetings.is_empty() {
                self.compare(sandbox, pair, meetings, Access::is_common);
            }
        }
    }

    /// A pick may say how much of a write has arrived, or which of two file operations takes effect first.
    fn of_pick(&mut self, sandbox: &mut Sandbox, meetings: &mut Meetings) {
        let (first, run) = (self.first(), self.runs[FAILING]);
        let is_socket = |it: &Access| matches!(&it.reach, Reach::Kept { noun, .. } if noun.ends_with("socket"));
        let parent = self.ancestors(first).nth(1);
        if let Some(parent) = parent {
            self.compare(sandbox, [parent, first], meetings, is_socket);
        }
        let is_under_way = |&index: &usize| self.origins[FAILING][index].is_some_and(|it| it.parent <= first.1);
        let rivals = (first.1 + 1..run.len()).filter(is_under_way).filter(|&it| run[it].cause.what.contains(" fs."));
        for rival in Vec::from_iter(rivals.take(MOST_EARLIER)) {
            self.compare(sandbox, [first, (FAILING, rival)], meetings, Access::is_common);
        }
    }

    /// Where only the order of two lines is wrong.
    fn of_console(&self, pairs: &[[Step; 2]], test: &Test) -> Option<Shared> {
        let print = |step: Step| {
            let (line, Actor { by, turn, is_later, .. }) =
                (test.telling_line(&self.step(step).taken.transcript.lines)?, self.actor(step));
            let (at, deed) =
                (self.program.place(line.at), Some(format!("prints {:?}", crate::replay::template::shown(&line.text))));
            Some(Use { by, turn, is_later, at, caller: None, deed, writes: true, value: None, calls: false })
        };
        let uses = pairs.iter().find_map(|&[one, other]| Some(vec![print(one)?, print(other)?]))?;
        let (name, is_indirect) =
            ("the console".to_owned(), uses.iter().any(|it| matches!(it.by, User::Turn(_)) || it.is_later));
        Some(Shared { kind: Some(name.clone()), name, is_indirect, in_passing_order: false, uses })
    }

    /// Goes on from what the two tasks share, unless that says enough.
    pub fn shared(&mut self, sandbox: &mut Sandbox, mut meetings: Meetings, test: &Test) -> Vec<Shared> {
        let pairs = if meetings.is_telling() { Vec::new() } else { self.exchanged() };
        for &pair in &pairs {
            if !meetings.is_telling() {
                self.compare(sandbox, pair, &mut meetings, |_| true);
            }
        }
        match meetings.is_empty() {
            true if self.index_in(PASSING, self.first()) == Some(self.second) => self.of_pick(sandbox, &mut meetings),
            true => self.of_ancestors(sandbox, &mut meetings),
            false => {}
        }
        let console = (!meetings.is_telling()).then(|| self.of_console(&pairs, test)).flatten();
        console.into_iter().chain(meetings.into_shared()).collect()
    }
}

/// What two steps would use if they ran in this order. If the one cancels the other, that is asked on its own.
fn in_a_row(sandbox: &mut Sandbox, state: &Arc<State>, [one, other]: [&Transition; 2]) -> Option<[Vec<Access>; 2]> {
    let early = sandbox.accesses(state, one)?;
    let between = sandbox.take(state, one.turn, &one.picks())?.taken.next;
    let late = between.and_then(|between| sandbox.accesses(&between, other)).or_else(|| {
        let alone = sandbox.accesses(state, other)?.into_iter();
        Some(alone.map(|access| Access { value: access.value.filter(|_| access.writes), ..access }).collect())
    });
    Some([early, late?])
}
