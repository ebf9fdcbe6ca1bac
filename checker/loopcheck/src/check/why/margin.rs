//! The least lateness that breaks a claim which holds only thanks to the bound on it.
//!
//! More jitter only adds runs, so two searches decide it: one that holds, and one with a millisecond more that fails.
//! The delays along a counterexample say where to look, and bisection does the rest.

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use loopcheck_host::Model;
use loopcheck_search::Run;

use super::needs::{Needs, lateness};
use super::trial::{Lab, steps};
use crate::check::{Explored, Judge, Replayer, Settings};
use crate::load::{Directives, Program, Property};
use crate::report::Verdict;
use crate::report::why::Margin;

/// For all the claims of one program together.
const MOST_STATES: usize = 10_000;
const MOST_SEARCHES: usize = 40;
const LAST_RESORT: Duration = Duration::from_secs(1);
const GREATEST_JITTER: u32 = i32::MAX.cast_unsigned();

pub struct Margins<'a> {
    directives: &'a Directives,
    settings: &'a Settings,
    states_left: usize,
    searches_left: usize,
    /// Counted from the first search.
    deadline: Option<Instant>,
}

impl<'a> Margins<'a> {
    pub fn new(directives: &'a Directives, settings: &'a Settings, explored: &Explored) -> Self {
        let states_left = MOST_STATES.min(settings.max_states);
        // It takes two searches, and neither is smaller than this one.
        let can_finish = 2 * explored.graph.states() <= states_left;
        Margins {
            directives,
            settings,
            states_left,
            searches_left: if can_finish { MOST_SEARCHES } else { 0 },
            deadline: None,
        }
    }

    /// `run` breaks the claim in the search `strict`. It stands in if the least jitter is not found.
    pub fn find(
        &mut self,
        program: &mut Program,
        property: &Property,
        strict: &mut Explored,
        run: &Run,
    ) -> Option<Margin> {
        self.settings.explained?;
        let (unbounded, lateness) = shown(strict, run, None, program);
        self.least(program, property, lateness).or(Some(unbounded))
    }

    /// `guess` is the lateness of some run that breaks it.
    fn least(&mut self, program: &mut Program, property: &Property, guess: u64) -> Option<Margin> {
        let (mut holds, mut least) = (self.settings.model.jitter?, None::<(u32, Margin)>);
        let (mut guess, mut stride) = (u32::try_from(guess).unwrap_or_default(), 1u32);
        loop {
            let jitter = match least.as_ref().map(|it| it.0) {
                Some(fails) if fails == holds + 1 => return least.map(|it| it.1),
                None if holds == GREATEST_JITTER => return None,
                fails if holds < guess && guess < fails.unwrap_or(GREATEST_JITTER) => guess,
                // A guess is most often right, or off by little.
                Some(fails) => fails.saturating_sub(stride).max(holds + (fails - holds) / 2),
                None => holds.saturating_add(stride).min(GREATEST_JITTER),
            };
            stride = if jitter == guess { 1 } else { stride.saturating_mul(if least.is_some() { 4 } else { 32 }) };
            match self.search(program, property, jitter)? {
                None => holds = jitter,
                Some((margin, lateness)) => {
                    (least, guess) = (Some((jitter, margin)), lateness.try_into().unwrap_or_default())
                }
            }
        }
    }

    /// `Some(None)` says that it holds with this jitter. A run that breaks it comes with its lateness.
    fn search(&mut self, program: &mut Program, property: &Property, jitter: u32) -> Option<Option<(Margin, u64)>> {
        self.searches_left = self.searches_left.checked_sub(1).filter(|_| self.states_left > 0)?;
        let deadline = *self.deadline.get_or_insert_with(|| Instant::now() + LAST_RESORT);
        let settings = Settings {
            model: Model { jitter: Some(jitter), ..self.settings.model },
            first: false,
            max_states: self.states_left,
            max_time: deadline.checked_duration_since(Instant::now())?,
            ..self.settings.clone()
        };
        let mut explored = Explored::new(program, self.directives, &settings).ok()?;
        self.states_left = self.states_left.saturating_sub(explored.graph.states());
        let judgement = Judge { explored: &explored, interrupt: &AtomicBool::new(false) }.decide(property);
        let Some(run) = judgement.run else { return (judgement.verdict == Verdict::Holds).then_some(None) };

        Some(Some(shown(explored.of_search(judgement.is_of_exact_search), &run, Some(jitter), program)))
    }
}

/// A run that breaks a claim, and roughly the least jitter that allows it.
fn shown(explored: &mut Explored, run: &Run, jitter: Option<u32>, program: &Program) -> (Margin, u64) {
    let (witness, steps) = (Replayer { explored, program }.witness(run), steps(explored, run));
    let mut lab = Lab::new(explored, 0, super::WORK_FOR_NEEDS, Instant::now() + LAST_RESORT);
    let needs = steps.as_ref().and_then(|steps| Needs::default().of(steps, &mut lab, program));
    (Margin { jitter, needs, witness }, steps.as_deref().map_or(0, lateness))
}
