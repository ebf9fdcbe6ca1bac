//! Single runs that are tried beside the search. They ask the machine and not the graph, which may be huge, or may
//! leave out the very order that is wanted.

use std::collections::HashSet;
use std::sync::Arc;

use loopcheck_host::{Cause, Ending, InBrowser, InNode, Recording, Start, State, Taken, Turn};
use loopcheck_script::{Access, Allowance};
use loopcheck_search::Run;

use super::test::Test;
use super::witness::Witness;
use crate::explore::{Explored, MOST_EXPLAINED_TURNS};
use crate::limits::Instant;
use crate::load::Program;
use crate::replay::{ConcreteRun, Concretiser, Ends, FairScheduler, Played, Replayer, SymbolicRun, Token, picks_of};

/// A wider run is not looked into: to tell which task is which takes time that is quadratic in those that wait.
const MOST_PENDING: usize = 64;

/// One turn of a run, with the state before it.
#[derive(Clone)]
pub struct Transition {
    pub before: Arc<State>,
    pub turn: Turn,
    pub cause: Arc<Cause>,
    pub taken: Taken,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Timer,
    /// The network, or Node's I/O.
    Response,
    Frame,
    Queued,
}

pub fn kind(turn: Turn) -> Kind {
    match turn.start {
        Start::Browser(InBrowser::Timer(_)) | Start::Node(InNode::Timer(_)) => Kind::Timer,
        Start::Browser(InBrowser::Parallel(_)) | Start::Node(InNode::Io(_)) => Kind::Response,
        Start::Browser(InBrowser::Frame) => Kind::Frame,
        _ => Kind::Queued,
    }
}

impl Transition {
    fn new(before: Arc<State>, Played { turn, cause, taken }: Played) -> Self {
        Transition { before, turn, cause, taken }
    }

    pub fn picks(&self) -> Vec<u8> {
        picks_of(&self.taken.transcript)
    }

    /// How the run ends, if it does with this turn.
    pub fn ends(&self) -> Option<Ends> {
        match (&self.taken.next, &self.taken.transcript.ending) {
            (None, Ending::Endless { kind, .. }) => Some(Ends::stuck_by(*kind)),
            (Some(end), _) if end.stuck().is_none() && end.pending().next().is_none() => {
                Some(if end.has_exited() { Ends::Exit } else { Ends::Idle })
            }
            _ => None,
        }
    }

    pub fn can_follow(&self, state: &State) -> bool {
        state.turns().contains(&self.turn) && state.cause(self.turn).as_ref() == Some(&self.cause)
    }

    /// Whether it would be this turn of another run. Serials are no guide, since they depend on the order.
    pub fn is_like(&self, turn: Turn, cause: &Cause) -> bool {
        self.turn.on == turn.on && kind(self.turn) == kind(turn) && *self.cause == *cause
    }
}

fn is_narrow(state: &State) -> bool {
    state.pending().nth(MOST_PENDING).is_none()
}

/// The stem and one round of the cycle, unless that is too long.
pub fn steps(explored: &mut Explored, run: &Run) -> Option<Vec<Transition>> {
    (explored.turns(run) <= MOST_EXPLAINED_TURNS).then(|| all_steps(explored, run))?.filter(|steps| is_small(steps))
}

pub fn is_small(steps: &[Transition]) -> bool {
    steps.len() <= MOST_EXPLAINED_TURNS && steps.iter().all(|step| is_narrow(&step.before))
}

pub fn all_steps(explored: &mut Explored, run: &Run) -> Option<Vec<Transition>> {
    let mut state = Some(Arc::clone(&explored.system.initial));
    let steps = explored
        .replay(run)
        .iter()
        .map(|played| Some(Transition::new(std::mem::replace(&mut state, played.taken.next.clone())?, played.clone())));
    steps.collect()
}

/// A run that has passed its test so far.
#[derive(Clone)]
pub struct Trial {
    pub steps: Vec<Transition>,
    /// Where the turns start that repeat for ever.
    pub cycle: Option<usize>,
    pub state: Arc<State>,
    /// How far the test has got.
    pub progress: u32,
}

impl Trial {
    pub fn at(state: &Arc<State>) -> Self {
        Trial { steps: Vec::new(), cycle: None, state: Arc::clone(state), progress: 0 }
    }
}

/// The turns that a trial takes where it can, in this order.
#[derive(Clone)]
pub struct Guide<'a>(pub Vec<&'a Transition>);

impl Guide<'_> {
    /// The turns that can be next: first those that it wishes for, each with the wish's index, and then the others.
    pub fn rank(&self, state: &State) -> Vec<(Turn, Option<usize>)> {
        let mut open: Vec<_> = state.turns().into_iter().filter_map(|turn| Some((turn, state.cause(turn)?))).collect();
        let mut ranked = Vec::new();
        for (index, wish) in self.0.iter().enumerate() {
            let alike = open.iter().enumerate().filter(|(_, (turn, cause))| wish.is_like(*turn, cause));
            if let Some((place, _)) = alike.min_by_key(|(_, (turn, _))| *turn != wish.turn) {
                ranked.push((open.remove(place).0, Some(index)));
            }
        }
        ranked.extend(open.into_iter().map(|(turn, _)| (turn, None)));
        ranked
    }

    /// Strikes out a wish that is about to be met, and gives its picks.
    pub fn meet(&mut self, wish: Option<usize>) -> Vec<u8> {
        wish.map(|index| self.0.remove(index).picks()).unwrap_or_default()
    }
}

/// A copy of the search's machine, and how much may be tried on it. A turn that the search never took may lose one of
/// its speculations or meet something unsupported. That only ends a trial.
pub struct Sandbox {
    pub replayer: Replayer,
    concretiser: Concretiser,
    pub turns_left: usize,
    pub deadline: Instant,
    /// States from which a trial has failed, each with the progress of its test.
    pub dead_ends: HashSet<(u128, u32)>,
}

impl Sandbox {
    /// It may take so many turns, each of so much work.
    pub fn new(explored: &mut Explored, turns_left: usize, work: u64, deadline: Instant) -> Self {
        let allowance = Allowance { work, bytes: 64 << 20, ..Allowance::default() };
        Sandbox {
            replayer: Replayer { executable: explored.system.executable.fork(), allowance },
            concretiser: explored.concretiser.clone(),
            turns_left,
            deadline,
            dead_ends: HashSet::new(),
        }
    }

    /// Gives some work a budget of its own.
    pub fn within<T>(&mut self, turns: usize, work: impl FnOnce(&mut Sandbox) -> T) -> T {
        let left = std::mem::replace(&mut self.turns_left, turns);
        self.dead_ends.clear();
        let result = work(self);
        self.turns_left = left;
        result
    }

    /// What a step's task would use in this state.
    pub fn accesses(&mut self, state: &State, step: &Transition) -> Option<Vec<Access>> {
        self.spend().filter(|()| step.can_follow(state))?;
        self.replayer.executable.accesses(state, step.turn, &step.picks(), &self.replayer.allowance).ok()
    }

    fn spend(&mut self) -> Option<()> {
        if Instant::now() > self.deadline {
            self.turns_left = 0;
        }
        self.turns_left = self.turns_left.checked_sub(1)?;
        Some(())
    }

    /// Takes a step's turn again with these picks. `None` if that is too dear.
    pub fn record(&mut self, step: &Transition, picks: &[u8], most_acts: usize) -> Option<Recording> {
        self.spend()?;
        let (Played { taken, .. }, recording) =
            self.replayer.record(&step.before, &Token::picking(step.turn, picks), most_acts).ok()?;
        (!matches!(taken.transcript.ending, Ending::GivenUp { .. })).then_some(recording)
    }

    /// The recording of a run's turn, unless it would lack something.
    pub fn record_whole(&mut self, step: &Transition, most_acts: usize) -> Option<Recording> {
        self.record(step, &step.picks(), most_acts).filter(|it| it.omitted == 0)
    }

    pub fn take(&mut self, state: &Arc<State>, turn: Turn, picks: &[u8]) -> Option<Transition> {
        self.spend()?;
        let played = self.replayer.play(state, &Token::picking(turn, picks)).ok()?;
        if matches!(played.taken.transcript.ending, Ending::GivenUp { .. }) {
            // It has cost as much as very many others.
            self.turns_left /= 4;
        }
        Some(Transition::new(Arc::clone(state), played))
    }

    /// `None` if the step fails the test, or does not end and is not meant to.
    pub fn extend(&mut self, mut trial: Trial, step: Transition, test: &Test) -> Option<Trial> {
        trial.progress = test.after_turn(trial.progress, &step.taken, &mut self.replayer.executable)?;
        if step.taken.next.is_some() || !matches!(test, Test::Prints(_, ends) if step.ends() == Some(*ends)) {
            trial.state = step.taken.next.clone().filter(|next| next.stuck().is_none() && is_narrow(next))?;
        }
        trial.steps.push(step);
        Some(trial)
    }

    pub fn go(&mut self, trial: Trial, turn: Turn, picks: &[u8], test: &Test) -> Option<Trial> {
        let step = self.take(&trial.state, turn, picks)?;
        self.extend(trial, step, test)
    }

    /// Follows the guide, and then the most ordinary fair way. Gives the whole run if it passes.
    pub fn finish(&mut self, trial: Trial, guide: Guide, test: &Test) -> Option<Trial> {
        let mut scheduler = FairScheduler::after(trial.steps.len());
        let whole = self.follow(trial, guide, test, &mut scheduler);
        self.dead_ends.extend(scheduler.into_visited().filter(|_| whole.is_none()));
        whole
    }

    fn follow(
        &mut self,
        mut trial: Trial,
        mut guide: Guide,
        test: &Test,
        scheduler: &mut FairScheduler<(u128, u32)>,
    ) -> Option<Trial> {
        while trial.steps.len() < 2 * MOST_EXPLAINED_TURNS {
            if let Some(ends) = trial.steps.last().and_then(Transition::ends) {
                return test.accepts(trial.progress, ends).then_some(trial);
            }
            let (here, ranked) = ((trial.state.identity, trial.progress), guide.rank(&trial.state));
            if self.dead_ends.contains(&here) || ranked.is_empty() {
                return None;
            }
            if let Some(from) = scheduler.arrive(here, &trial.state) {
                // An abstract value is no part of a state, so a later round could print anything in its place.
                let mut lines = trial.steps[from..].iter().flat_map(|step| &step.taken.transcript.lines);
                let repeats = lines.all(|line| line.template.is_none());
                let passes = repeats && test.accepts(trial.progress, Ends::Never);
                return passes.then_some(Trial { cycle: Some(from), ..trial });
            }
            let (turn, wish) = ranked[scheduler.choose(ranked.iter().map(|&(turn, _)| turn))];
            scheduler.leave(&trial.state, turn);
            trial = self.go(trial, turn, &guide.meet(wish), test)?;
        }
        None
    }

    pub fn schedule(&self, steps: &[Transition], cycle: Option<usize>) -> String {
        self.concretiser.schedule(&symbolic_run(steps, cycle)).to_string()
    }

    /// `None` if no numbers were found that make the run. `claim` is the claim on state that is not true at its end.
    pub fn concretise(
        &self,
        steps: &[Transition],
        cycle: Option<usize>,
        claim: Option<(u32, bool)>,
    ) -> Option<ConcreteRun> {
        Some(self.concretiser.concretise(&SymbolicRun { claim, ..symbolic_run(steps, cycle) })).filter(|it| it.is_real)
    }

    pub fn witness(&self, trial: &Trial, program: &Program) -> Option<Witness> {
        self.concretise(&trial.steps, trial.cycle, None).map(|concrete| Witness::of(&concrete, program))
    }
}

fn symbolic_run(steps: &[Transition], cycle: Option<usize>) -> SymbolicRun {
    let turns = steps
        .iter()
        .map(|step| Played { turn: step.turn, cause: Arc::clone(&step.cause), taken: step.taken.clone() })
        .collect();
    SymbolicRun { turns, stem: cycle.unwrap_or(steps.len()), claim: None }
}
