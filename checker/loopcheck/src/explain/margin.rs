//! How near a program is to a fault: the least lateness that breaks a claim or brings a finding, and the least latency
//! that a finding needs.
//!
//! A greater bound only adds runs, so two searches decide it: one without the fault, and one with a millisecond more
//! that has it. The delays along a counterexample say where to look, and bisection does the rest.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use loopcheck_host::{Assumption, Finding, Model};
use loopcheck_search::Run;

use super::needs::{Needs, WORK_FOR_NEEDS, lateness, slowness};
use super::reasons::Margin;
use super::trial::{Sandbox, steps};
use super::witness::Witness;
use crate::explore::{Explored, Goal, Settings, explore};
use crate::judge::Judge;
use crate::judge::findings::alike;
use crate::limits::Instant;
use crate::load::{Directives, Program};

/// For all the margins of one program together.
const MOST_STATES: usize = 10_000;
const MOST_SEARCHES: usize = 80;
const LAST_RESORT: Duration = Duration::from_secs(1);
const GREATEST_BOUND: u32 = i32::MAX.cast_unsigned();
/// In milliseconds. A response that takes no longer is not slow.
const PROMPT: u32 = 100;

/// What a search says of a fault: a run that has it, and whether that is of the exact search. `None` if it cannot tell.
pub type Seen = Option<Option<(Run, bool)>>;

/// Whether a finding comes when no response is slow.
pub enum Promptly<'a> {
    Also(&'a mut Explored, (Finding, Run)),
    Never,
}

pub struct Margins<'a> {
    directives: &'a Directives,
    settings: &'a Settings,
    states_left: usize,
    searches_left: usize,
    /// Counted from the first search.
    deadline: Option<Instant>,
    /// The search in which all responses are prompt, once it has been tried.
    prompt: Option<Option<Explored>>,
}

fn judge<T>(explored: &Explored, work: impl FnOnce(&Judge) -> T) -> T {
    work(&Judge::new(explored, &AtomicBool::new(false)))
}

/// For a finding.
pub fn seen(explored: &Explored, finding: &Finding) -> Seen {
    let found = judge(explored, |judge| alike(judge, finding));
    (found.is_some() || explored.is_whole()).then_some(found.map(|(_, run)| (run, false)))
}

impl<'a> Margins<'a> {
    pub fn new(directives: &'a Directives, settings: &'a Settings, explored: &Explored) -> Self {
        let states_left = MOST_STATES.min(settings.max_states);
        // It takes two searches, and neither is smaller than this one.
        let can_finish = 2 * explored.graph.states() <= states_left && settings.explained.is_some();
        let searches_left = if can_finish { MOST_SEARCHES } else { 0 };
        Margins { directives, settings, states_left, searches_left, deadline: None, prompt: None }
    }

    /// `run` has the fault in the search `strict`. It stands in if the least jitter is not found.
    pub fn jitter(
        &mut self,
        program: &mut Program,
        (strict, run): (&mut Explored, &Run),
        seen: impl Fn(&Explored) -> Seen,
    ) -> Option<Margin> {
        self.settings.explained?;
        let (model, (unbounded, guess)) = (self.settings.model, shown(strict, run, None, program)?);
        let least = self.least(model.jitter?, guess, |this, jitter| {
            let mut explored = this.search(program, Model { jitter: Some(jitter), ..model })?;
            let Some((run, is_exact)) = seen(&explored)? else { return Some(None) };
            shown(explored.of_search(is_exact), &run, Some(jitter), program).map(Some)
        });
        Some(least.map_or(unbounded, |(_, margin)| margin))
    }

    /// `None` unless the run seems to need a slow response.
    pub fn with_prompt_responses(
        &mut self,
        program: &mut Program,
        explored: &mut Explored,
        (finding, run): (&Finding, &Run),
    ) -> Option<Promptly<'_>> {
        let (model, steps) = (self.settings.model, steps(explored, run)?);
        let is_timed = steps.iter().any(|step| {
            step.taken.transcript.assumptions.contains(&Assumption::FairTime) || step.taken.transcript.is_unusual
        });
        let may_be_slow = slowness(&steps).is_some_and(|wait| is_timed || wait > u64::from(PROMPT));
        if !may_be_slow || model.jitter.is_none() || model.latency.is_some_and(|latency| latency <= PROMPT) {
            return None;
        }
        let settings = Settings {
            model: Model { latency: Some(PROMPT), ..model },
            max_states: self.settings.max_states.min(MOST_STATES.max(explored.graph.states())),
            max_time: self.settings.max_time.min(3 * LAST_RESORT),
            goal: Goal::All,
            ..self.settings.clone()
        };
        let prompt = self.prompt.get_or_insert_with(|| explore(program, self.directives, &settings).ok()).as_mut()?;
        match judge(prompt, |judge| alike(judge, finding)) {
            Some(found) => Some(Promptly::Also(prompt, found)),
            None => prompt.is_whole().then_some(Promptly::Never),
        }
    }

    /// The least bound on latency that allows a finding which prompt responses do not. `by_message` tells it from
    /// others at its place.
    pub fn latency(&mut self, program: &mut Program, finding: &Finding, by_message: bool) -> Option<u32> {
        let model = self.settings.model;
        let has_it = |explored: &Explored| {
            let is_it = |it: &Finding| it.is_same(finding) && (!by_message || it.message == finding.message);
            explored.first_run(|observed| observed.findings.iter().any(is_it))
        };
        has_it(self.prompt.as_ref()?.as_ref()?).is_none().then_some(())?;
        let least = self.least(PROMPT, 0, |this, latency| {
            let mut explored = this.search(program, Model { latency: Some(latency), ..model })?;
            let Some(run) = has_it(&explored) else { return explored.is_whole().then_some(None) };
            let guess = steps(&mut explored, &run).and_then(|steps| slowness(&steps));
            Some(Some(((), guess.unwrap_or(0).saturating_sub(model.jitter.unwrap_or(0).into()))))
        });
        Some(least.map_or(PROMPT + 1, |(latency, ())| latency))
    }

    /// The least bound above `holds` that has the fault. `search` gives `Some(None)` for one that has not, and
    /// otherwise a new guess.
    fn least<T>(
        &mut self,
        mut holds: u32,
        guess: u64,
        mut search: impl FnMut(&mut Self, u32) -> Option<Option<(T, u64)>>,
    ) -> Option<(u32, T)> {
        let (mut guess, mut leap, mut least) = (u32::try_from(guess).unwrap_or_default(), 1u32, None::<(u32, T)>);
        loop {
            let bound = match least.as_ref().map(|it| it.0) {
                Some(fails) if fails == holds + 1 => return least,
                None if holds == GREATEST_BOUND => return None,
                fails if holds < guess && guess < fails.unwrap_or(GREATEST_BOUND) => guess,
                // A guess is most often right, or off by little.
                Some(fails) => fails.saturating_sub(leap).max(holds + (fails - holds) / 2),
                None => holds.saturating_add(leap).min(GREATEST_BOUND),
            };
            leap = if bound == guess { 1 } else { leap.saturating_mul(if least.is_some() { 4 } else { 32 }) };
            match search(self, bound)? {
                None => holds = bound,
                Some((found, next)) => (least, guess) = (Some((bound, found)), next.try_into().unwrap_or_default()),
            }
        }
    }

    fn search(&mut self, program: &mut Program, model: Model) -> Option<Explored> {
        self.searches_left = self.searches_left.checked_sub(1).filter(|_| self.states_left > 0)?;
        let deadline = *self.deadline.get_or_insert_with(|| Instant::now() + LAST_RESORT);
        let max_time = deadline.checked_duration_since(Instant::now())?;
        let settings =
            Settings { model, goal: Goal::All, max_states: self.states_left, max_time, ..self.settings.clone() };
        let explored = explore(program, self.directives, &settings).ok()?;
        self.states_left = self.states_left.saturating_sub(explored.graph.states());
        Some(explored)
    }
}

/// A run that has a fault, and roughly the least jitter that allows it.
fn shown(explored: &mut Explored, run: &Run, jitter: Option<u32>, program: &Program) -> Option<(Margin, u64)> {
    let ((witness, concrete), steps) = (Witness::from_graph(explored, run, None, program), steps(explored, run));
    let mut sandbox = Sandbox::new(explored, 0, WORK_FOR_NEEDS, Instant::now() + LAST_RESORT);
    let needs = steps.as_ref().and_then(|steps| Needs::default().of(steps, &mut sandbox, program));
    concrete.is_real.then(|| (Margin { jitter, needs, witness }, steps.as_deref().map_or(0, lateness)))
}
