//! Claims, decided by monitors over the state graph.
//!
//! Each claim becomes a small automaton for the runs that would settle it, and the product of that with the graph is
//! searched for one (Vardi and Wolper, *An Automata-Theoretic Approach to Automatic Program Verification*, 1986).
//!
//! A run that is found is real, however incomplete the graph. That none is found proves something only if it is whole.

use std::mem::discriminant;
use std::sync::atomic::AtomicBool;

use loopcheck_host::{Assumption, Engine, FindingKind};
use loopcheck_search::{Count, Interrupted, Monitor, Run};
use serde::Serialize;

use super::Sight;
use crate::explore::{Explored, Observed};
use crate::load::{Label, Property};
use crate::replay::{Ends, Spelling, template};

/// A monitor's states, where it needs no more than these.
const WAITING: u32 = 0;
const SEEN: u32 = 1;
const GOAL: u32 = u32::MAX;

type Found = Result<Option<Run>, Interrupted>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Holds,
    Fails,
    Unknown,
    Vacuous,
}

/// How the output that an article states stands among the outcomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Only,
    OneOfSeveral,
    Impossible,
    Unknown,
}

pub struct Judgement {
    pub verdict: Verdict,
    /// A counterexample, or the run that shows a `possible`.
    pub run: Option<Run>,
    /// What `run` differs from, for `deterministic`.
    pub other_run: Option<Run>,
    /// Why a claim on state is not true at the end of `run`.
    pub reason: Option<String>,
    /// The runs are those of [`Explored::exact`].
    pub is_of_exact_search: bool,
}

impl Judgement {
    pub const UNKNOWN: Self =
        Judgement { verdict: Verdict::Unknown, run: None, other_run: None, reason: None, is_of_exact_search: false };
}

pub struct Judge<'a> {
    pub explored: &'a Explored,
    pub interrupt: &'a AtomicBool,
    /// With this, only the runs of one engine, or of the text, are looked for.
    pub engine: Option<Option<Engine>>,
    pub sight: Sight,
}

pub fn is_endless(kind: FindingKind) -> bool {
    matches!(kind, FindingKind::MicrotaskStarvation | FindingKind::BlockingLoop)
}

impl<'a> Judge<'a> {
    pub fn new(explored: &'a Explored, interrupt: &'a AtomicBool) -> Self {
        Judge { explored, interrupt, engine: None, sight: Sight::All }
    }

    fn admits(&self, observed: &Observed) -> bool {
        self.engine.is_none_or(|engine| observed.engines.has(engine))
    }

    /// A shortest run whose last turn shows this.
    pub fn first_run(&self, shows: impl Fn(&Observed) -> bool) -> Option<Run> {
        self.explored.first_run(|observed| self.admits(observed) && shows(observed))
    }

    /// Some fair run.
    pub fn any_run(&self) -> Option<Run> {
        self.whole_run(|state, _| Some(state), |_, _| true).ok()?
    }

    /// A fair run that prints these lines, and then the others again and again.
    pub fn run_of(&self, lines: &[String], repeats: &[String], ends: u8) -> Option<Run> {
        let step = |state: u32, line: &str| {
            let next = if state as usize + 1 == lines.len() + repeats.len() && !repeats.is_empty() {
                lines.len() as u32
            } else {
                state + 1
            };
            (lines.iter().chain(repeats).nth(state as usize)? == line).then_some(next)
        };
        self.whole_run(step, |state, kind| kind == ends && state as usize >= lines.len()).ok()?
    }

    /// The source of a claim on state, and whether it applies only when a run has ended.
    pub fn observer(&self, property: &Property) -> Option<(u32, bool)> {
        self.explored.system.observers.get(self.place_on_state(property)?).copied()
    }

    fn place_on_state(&self, property: &Property) -> Option<usize> {
        let is_this = |other: &Property| {
            discriminant(other) == discriminant(property) && other.expression() == property.expression()
        };
        self.explored.on_state.iter().position(is_this)
    }

    pub fn decide(&self, property: &Property) -> Judgement {
        let judge = Judge { sight: Sight::of(property, self.explored), ..*self };
        let surely = judge.decide_with(property, false);
        if surely.run.is_some() || !(self.explored.system.has_holes() || property.has_given_up()) {
            return surely;
        }
        let exact = self.explored.exact.as_deref().map(|explored| Judge { explored, ..*self }.decide(property));
        match (exact.filter(|exact| exact.run.is_some()), judge.decide_with(property, true)) {
            (Some(exact), _) => Judgement { is_of_exact_search: true, ..exact },
            (None, Judgement { run: Some(_), .. }) => Judgement::UNKNOWN,
            (None, none) => none,
        }
    }

    /// Looks for the run that settles the claim. Where a line has holes and a label may match it or not, the answer is
    /// the one that leads to such a run if `is_eager`, and otherwise the other.
    fn decide_with(&self, property: &Property, is_eager: bool) -> Judgement {
        let (mut other_run, mut reason) = (None, None);
        let is = |label: &Label, line: &str| template::matches(label, line).unwrap_or(is_eager);
        let is_not = |label: &Label, line: &str| template::matches(label, line).map_or(is_eager, |matches| !matches);
        let follow = |labels: &[Label], matched: u32, fits: &dyn Fn(&Label) -> bool| {
            labels.get(matched as usize).is_some_and(fits).then_some(matched + 1)
        };
        let found = match property {
            Property::AlwaysBefore(first, second) => self
                .prefix(|_, line| if is(second, line) { Some(GOAL) } else { is_not(first, line).then_some(WAITING) }),
            Property::PossibleBefore(first, second) => self.prefix(|state, line| match state {
                SEEN => Some(if is(second, line) { GOAL } else { SEEN }),
                _ => is_not(second, line).then(|| if is(first, line) { SEEN } else { WAITING }),
            }),
            Property::Never(label) | Property::Possible(label) => {
                self.prefix(|state, line| Some(if is(label, line) { GOAL } else { state }))
            }
            Property::Eventually(label) => {
                self.whole_run(|state, line| is_not(label, line).then_some(state), |_, _| true)
            }
            Property::Output(labels) => {
                let step = |state, line: &str| follow(labels, state, &|label| !is_not(label, line));
                match self.prefix(|state, line| Some(step(state, line).unwrap_or(GOAL))) {
                    Ok(None) => self.whole_run(step, |state, _| state as usize != labels.len()),
                    found => found,
                }
            }
            Property::PossibleOutput(labels) => self.whole_run(
                |state, line| follow(labels, state, &|label| is(label, line)),
                |state, _| state as usize == labels.len(),
            ),
            Property::Terminates => {
                self.whole_run(|state, _| Some(state), |_, ends| !Ends::ALL[usize::from(ends)].is_finite())
            }
            Property::Settles => Ok(self.first_run(|observed| observed.is_idle && !observed.left_waiting.is_empty())),
            Property::NeverStarves | Property::Starves => Ok(self.first_run(|observed| {
                observed.findings.iter().any(|finding| finding.is_proven && is_endless(finding.kind))
            })),
            Property::Invariant(_) | Property::Finally(_) => {
                let index = self.place_on_state(property);
                let objection = |observed: &Observed| {
                    observed.objections.iter().find(|(claim, _)| Some(*claim) == index).map(|(_, why)| why.clone())
                };
                let run = self.first_run(|observed| objection(observed).is_some());
                reason = run.as_ref().and_then(|run| objection(self.explored.graph.label(*run.stem.last()?)));
                Ok(run)
            }
            Property::Deterministic if self.sight == Sight::FirstTab => self.two_outputs().map(|runs| {
                let run;
                (other_run, run) = runs.unzip();
                run
            }),
            Property::Deterministic => {
                let outcomes = self.explored.outcomes(2, self.interrupt);
                let mut runs = outcomes.listed.into_iter().map(|outcome| outcome.run);
                other_run = runs.next();
                // Outcomes with holes may be one or many, whatever their number.
                let assumptions = &self.explored.system.assumptions;
                let is_drifting = self.explored.exact.is_some()
                    && !assumptions.contains(&Assumption::Random)
                    && !assumptions.contains(&Assumption::Stamps);
                let is_blurred = self.explored.system.has_holes()
                    && (!is_drifting || self.explored.graph.has_choice() || self.explored.bound.is_some())
                    || self.explored.spelling == Spelling::IsPrinted;
                match outcomes.count {
                    Count::Finite(ref count) if self.explored.exact.is_none() && *count > 1u8.into() => Ok(runs.next()),
                    Count::Finite(_) if is_blurred => Err(Interrupted),
                    Count::Finite(count) if count <= 1u8.into() => outcomes.is_exact.then_some(None).ok_or(Interrupted),
                    _ => Ok(runs.next().or_else(|| other_run.take())),
                }
            }
        };

        let found = found.and_then(|run| {
            if run.as_ref().is_some_and(|run| self.is_bad_luck(run, property)) { Err(Interrupted) } else { Ok(run) }
        });
        let verdict = match (&found, property) {
            (Ok(Some(_)), _) if property.is_existential() => Verdict::Holds,
            (Ok(Some(_)), _) => Verdict::Fails,
            (Err(Interrupted), _) => Verdict::Unknown,
            _ if !self.explored.is_whole() => Verdict::Unknown,
            _ if property.is_existential() => Verdict::Fails,
            (_, Property::AlwaysBefore(_, second))
                if !self.explored.system.lines.iter().any(|line| self.sight.sees(line) && is(second, line)) =>
            {
                Verdict::Vacuous
            }
            (_, Property::Finally(_)) => {
                match self.whole_run(|state, _| Some(state), |_, ends| ends == Ends::Idle as u8) {
                    Ok(Some(_)) => Verdict::Holds,
                    Ok(None) => Verdict::Vacuous,
                    Err(Interrupted) => Verdict::Unknown,
                }
            }
            _ => Verdict::Holds,
        };
        let run = found.ok().flatten();
        Judgement { verdict, reason, other_run: other_run.filter(|_| run.is_some()), run, is_of_exact_search: false }
    }

    /// A run that ends idle, and one that ends otherwise or shows other lines. Outcomes do not tell, if some lines are unseen.
    fn two_outputs(&self) -> Result<Option<(Run, Run)>, Interrupted> {
        let (system, is_idle) = (&self.explored.system, |ends| ends == Ends::Idle as u8);
        if system.has_holes() || self.explored.spelling == Spelling::IsPrinted {
            return Err(Interrupted);
        }
        let first = self.whole_run(|state, _| Some(state), |_, ends| is_idle(ends))?.ok_or(Interrupted)?;
        let printed = first.stem.iter().flat_map(|&edge| &self.explored.graph.label(edge).lines);
        let lines: Vec<_> =
            printed.map(|&line| &system.lines[line as usize]).filter(|it| self.sight.sees(it)).collect();
        let step = |state: u32, line: &str| {
            Some(if lines.get(state as usize).is_some_and(|next| *next == line) { state + 1 } else { GOAL })
        };
        let second = self.whole_run(step, |state, ends| state as usize != lines.len() || !is_idle(ends))?;
        Ok(second.map(|second| (first, second)))
    }

    /// Whether the run may break the claim only if its draws fall the same way for ever, which has no chance.
    fn is_bad_luck(&self, run: &Run, property: &Property) -> bool {
        let gambles = run.cycle.iter().any(|&edge| self.explored.graph.label(edge).gambles);
        let can_end = || self.whole_run(|state, _| Some(state), |_, ends| Ends::ALL[usize::from(ends)].is_finite());
        gambles
            && match property {
                Property::Eventually(label) => {
                    self.explored.system.lines.iter().any(|line| template::matches(label, line) != Some(false))
                }
                Property::Terminates | Property::Output(_) | Property::Deterministic => !matches!(can_end(), Ok(None)),
                _ => false,
            }
    }

    /// Compares an article's output with the outcomes. A printed line with line breaks in it is several lines there.
    pub fn stated_output(&self, stated: &[String]) -> Standing {
        let step = |state: u32, line: &str| {
            line.split('\n').try_fold(state, |matched, part| match stated.get(matched as usize) {
                Some(line) => (line == part.trim_end()).then_some(matched + 1),
                None => part.trim_end().is_empty().then_some(matched),
            })
        };
        let is_all = |state| state as usize == stated.len();
        let other = || match self.prefix(|state, line| Some(step(state, line).unwrap_or(GOAL)))? {
            None => self.whole_run(step, |state, _| !is_all(state)),
            found => Ok(found),
        };
        if self.explored.system.has_holes() {
            return Standing::Unknown;
        }
        match (self.whole_run(step, |state, _| is_all(state)), other(), self.explored.is_whole()) {
            (Ok(Some(_)), Ok(Some(_)), _) => Standing::OneOfSeveral,
            (Ok(Some(_)), Ok(None), true) => Standing::Only,
            (Ok(None), _, true) => Standing::Impossible,
            _ => Standing::Unknown,
        }
    }

    /// Lifts a step on one line to a step on a turn's lines.
    fn monitor(&self, step: impl Fn(u32, &str) -> Option<u32>) -> Monitor<impl FnMut(u32, &Observed) -> Option<u32>> {
        let lines = &self.explored.system.lines;
        Monitor::new(WAITING, move |state, observed: &Observed| {
            self.admits(observed).then_some(())?;
            observed.lines.iter().try_fold(state, |state, &line| {
                let line = &lines[line as usize];
                if state == GOAL || !self.sight.sees(line) { Some(state) } else { step(state, line) }
            })
        })
    }

    fn prefix(&self, step: impl Fn(u32, &str) -> Option<u32>) -> Found {
        self.explored.graph.shortest_prefix(self.monitor(step), |state| state == GOAL, self.interrupt)
    }

    fn whole_run(&self, step: impl Fn(u32, &str) -> Option<u32>, goal: impl Fn(u32, u8) -> bool) -> Found {
        match self.explored.graph.fair_run(self.monitor(step), goal, self.interrupt)? {
            Some(run) if !run.cycle.is_empty() && self.explored.has_doubtful_cycles() => Err(Interrupted),
            found => Ok(found),
        }
    }
}
