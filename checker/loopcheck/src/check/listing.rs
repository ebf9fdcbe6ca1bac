//! The outcomes, as a report has them.

use std::sync::atomic::AtomicBool;

use loopcheck_search::{Count, Outcome, Pattern};

use super::why::Explainer;
use super::witness::{replay, schedule_of};
use super::{Explored, template};
use crate::load::Program;
use crate::report::{self, Ends};

/// Also returns whether the count is exact.
pub fn outcomes(
    explored: &mut Explored,
    list: usize,
    interrupt: &AtomicBool,
    (explainer, program): (&mut Explainer, &Program),
) -> (report::Outcomes, bool) {
    let outcomes = explored.outcomes(list, interrupt);
    // One outcome with a hole may stand for many that end. Those that are known are more use than the hole.
    if let Count::Finite(_) = outcomes.count
        && explored.system.has_holes()
        && let Some(exact) = &mut explored.exact
        && exact.outcomes(0, interrupt).count > outcomes.count
    {
        return self::outcomes(exact, list, interrupt, (explainer, program));
    }
    let pattern = outcomes.pattern.map(|pattern| spell(&pattern, explored));
    let is_only = outcomes.is_exact && outcomes.count == Count::Finite(1u8.into()) && explored.is_whole();
    let listed = outcomes.listed.iter().map(|outcome| {
        let listed = listed(explored, outcome);
        report::Outcome { needs: explainer.needs(explored, &outcome.run, is_only, program), ..listed }
    });
    let listed = listed.collect();
    (report::Outcomes { count: outcomes.count.to_string(), pattern, listed }, outcomes.is_exact)
}

fn listed(explored: &mut Explored, outcome: &Outcome) -> report::Outcome {
    let text = |&line: &u32| template::shown(&explored.system.lines[line as usize]);
    let (mut lines, repeats): (Vec<_>, _) =
        (outcome.letters.iter().map(text).collect(), outcome.repeats.iter().map(text).collect());
    let ends = Ends::ALL[usize::from(outcome.kind)];
    let goes_on = !ends.is_finite();
    if !goes_on && explored.exact.is_some() {
        let turns = replay(explored, &outcome.run).0.iter();
        lines = turns.flat_map(|turn| &turn.taken.transcript.lines).map(|line| line.text.clone()).collect();
    }
    report::Outcome {
        lines,
        ends,
        repeats: goes_on.then_some(repeats),
        schedule: schedule_of(explored, &outcome.run),
        needs: None,
    }
}

fn spell(pattern: &Pattern, explored: &Explored) -> String {
    let grouped = |part: &Pattern| match (part, spell(part, explored)) {
        (Pattern::Sequence(_) | Pattern::Either(_), text) => format!("({text})"),
        (_, text) => text,
    };
    match pattern {
        Pattern::Letter(line) => format!("`{}`", template::shown(&explored.system.lines[*line as usize])),
        Pattern::Sequence(parts) => {
            let words = parts.iter().map(grouped).filter(|word| !word.is_empty());
            words.collect::<Vec<_>>().join(" ")
        }
        Pattern::Either(options) => {
            let words = options.iter().map(|option| spell(option, explored));
            words.map(|word| if word.is_empty() { "nothing".into() } else { word }).collect::<Vec<_>>().join(" | ")
        }
        Pattern::Star(round) => grouped(round) + "*",
        Pattern::Forever(round) => grouped(round) + "∞",
        Pattern::End(kind) => match Ends::ALL[usize::from(*kind)] {
            Ends::Idle => String::new(),
            Ends::Exit => "[exit]".into(),
            Ends::Never => "[never ends]".into(),
            Ends::Starved => "[starved]".into(),
            Ends::Blocked => "[blocked]".into(),
        },
    }
}
