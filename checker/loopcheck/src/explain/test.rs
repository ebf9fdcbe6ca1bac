//! What it takes for one run to pass. The judge looks for the opposite: a run that settles a claim.

use std::mem::discriminant;
use std::sync::atomic::AtomicBool;

use loopcheck_host::{Executable, Finding, Line, Taken};
use loopcheck_search::{Monitor, Run};

use crate::explore::{Explored, Observed};
use crate::judge::{Sight, is_endless};
use crate::load::{Label, Property};
use crate::replay::Ends;

/// A larger graph is not searched again.
const MOST_STATES: usize = 50_000;

pub enum Test {
    /// A claim on what is printed, or on how the run ends.
    Meets(Property, Sight),
    /// A claim on state: its place among those, and its source.
    Keeps {
        index: usize,
        observer: u32,
        only_at_end: bool,
    },
    Avoids(Finding),
    /// It prints just these lines, and ends so.
    Prints(Vec<String>, Ends),
}

impl Test {
    pub fn of(property: &Property, explored: &Explored) -> Option<Self> {
        if property.expression().is_none() {
            return (!property.is_existential()).then(|| Test::Meets(property.clone(), Sight::of(property, explored)));
        }
        let is_this =
            |it: &Property| discriminant(it) == discriminant(property) && it.expression() == property.expression();
        let index = explored.on_state.iter().position(is_this)?;
        let (observer, only_at_end) = explored.system.observers[index];
        Some(Test::Keeps { index, observer, only_at_end })
    }

    /// Progress starts at 0, and never goes back. `None` is failure.
    pub fn after_line(&self, progress: u32, line: &str) -> Option<u32> {
        let is = |label: &Label| label.matches(line) == Some(true);
        let seen = |label: &Label| progress == 1 || is(label);
        match self {
            Test::Meets(_, sight) if !sight.sees(line) => Some(progress),
            Test::Meets(Property::AlwaysBefore(first, second), _) => {
                (progress == 1 || !is(second)).then(|| seen(first).into())
            }
            Test::Meets(Property::Never(label), _) => (!is(label)).then_some(progress),
            Test::Meets(Property::Eventually(label), _) => Some(seen(label).into()),
            Test::Meets(Property::Output(labels), _) => is(labels.get(progress as usize)?).then(|| progress + 1),
            Test::Prints(lines, _) => (lines.get(progress as usize)? == line).then(|| progress + 1),
            _ => Some(progress),
        }
    }

    /// Of these lines, the first that it is about. Where it is about all of them, that is just the first.
    pub(super) fn telling_line<'a>(&self, lines: &'a [Line]) -> Option<&'a Line> {
        let is = |label: &Label, line: &Line| label.matches(&line.text) == Some(true);
        match self {
            Test::Meets(Property::AlwaysBefore(one, other), _) => lines.iter().find(|it| is(one, it) || is(other, it)),
            Test::Meets(Property::Output(_), _) | Test::Prints(..) => lines.first(),
            _ => None,
        }
    }

    fn allows(&self, findings: &[Finding], is_idle_and_waiting: bool) -> bool {
        match self {
            Test::Meets(Property::Settles, _) => !is_idle_and_waiting,
            Test::Meets(Property::NeverStarves, _) => !findings.iter().any(|finding| is_endless(finding.kind)),
            Test::Avoids(fault) => !findings.iter().any(|finding| finding.is_same(fault)),
            _ => true,
        }
    }

    /// Whether a whole run passes, if none of its turns has failed.
    pub fn accepts(&self, progress: u32, ends: Ends) -> bool {
        match self {
            Test::Meets(Property::Eventually(_), _) => progress == 1,
            Test::Meets(Property::Output(labels), _) => progress as usize == labels.len(),
            Test::Meets(Property::Terminates, _) => ends.is_finite(),
            Test::Prints(lines, wanted) => progress as usize == lines.len() && ends == *wanted,
            _ => true,
        }
    }

    pub fn after_turn(
        &self,
        progress: u32,
        Taken { transcript, next }: &Taken,
        executable: &mut Executable,
    ) -> Option<u32> {
        let progress =
            transcript.lines.iter().try_fold(progress, |so_far, line| self.after_line(so_far, &line.text))?;
        let Some(state) = next.as_deref().filter(|state| state.stuck().is_none()) else {
            return self.allows(&transcript.findings, false).then_some(progress);
        };
        let is_idle = state.pending().next().is_none();
        if let Test::Keeps { observer, only_at_end, .. } = *self
            && !state.has_exited()
            && (is_idle || !only_at_end)
        {
            return executable.observe(state, observer, only_at_end).ok()?.0.is_none().then_some(progress);
        }
        self.allows(&transcript.findings, is_idle && !state.left_waiting.is_empty()).then_some(progress)
    }

    /// Asks the graph for a fair run that passes: `Some(None)` says that the program has none.
    pub fn in_graph(&self, explored: &Explored) -> Option<Option<Run>> {
        if explored.graph.states() > MOST_STATES || explored.system.has_holes() {
            return None;
        }
        let monitor = Monitor::new(0, |progress, observed: &Observed| {
            let mut objections = observed.objections.iter();
            let is_broken = objections.any(|(claim, _)| matches!(self, Test::Keeps { index, .. } if index == claim));
            let is_allowed = self.allows(&observed.findings, observed.is_idle && !observed.left_waiting.is_empty());
            let mut lines = observed.lines.iter().map(|&line| &explored.system.lines[line as usize]);
            lines.try_fold(progress, |so_far, line| self.after_line(so_far, line)).filter(|_| is_allowed && !is_broken)
        });
        let goal = |progress, ends| self.accepts(progress, Ends::ALL[usize::from(ends)]);
        let run = explored.graph.fair_run(monitor, goal, &AtomicBool::new(false)).ok()?;
        // A bound does not tell which faults come in the same runs.
        let has_all = explored.is_whole() && explored.bound.is_none();
        (run.is_some() || has_all && !matches!(self, Test::Prints(..))).then_some(run)
    }
}
