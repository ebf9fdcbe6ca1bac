//! The outcomes, as a report has them.

use std::sync::atomic::AtomicBool;

use loopcheck_host::Assumption;
use loopcheck_search::{Count, Outcome, Pattern};

use super::beyond::{Beyond, Plainest};
use super::why::Explainer;
use super::witness::with_found;
use super::{Explored, template};
use crate::load::Program;
use crate::report::{self, Ends};

pub struct Listing {
    pub outcomes: report::Outcomes,
    /// Whether the count is exact.
    pub is_exact: bool,
    /// No numbers were found for some outcome that is listed.
    pub has_doubt: bool,
}

pub fn outcomes(
    explored: &mut Explored,
    (list, interrupt): (usize, &AtomicBool),
    (explainer, beyond, program): (&mut Explainer, &mut Beyond, &mut Program),
) -> Listing {
    let outcomes = explored.outcomes(list, interrupt);
    // One outcome with a hole may stand for many that end. Those that are known are more use than the hole.
    if let Count::Finite(_) = outcomes.count
        && explored.system.has_holes()
        && let Some(exact) = &mut explored.exact
        && exact.outcomes(0, interrupt).count > outcomes.count
    {
        return self::outcomes(exact, (list, interrupt), (explainer, beyond, program));
    }
    let pattern = outcomes.pattern.map(|pattern| spell(&pattern, explored));
    let is_only = outcomes.is_exact && outcomes.count == Count::Finite(1u8.into()) && explored.is_whole();
    let mut has_doubt = explored.has_doubtful_cycles();
    let listed = outcomes.listed.into_iter().map(|Outcome { letters, repeats, kind, run }| {
        let texts =
            |lines: Vec<u32>| lines.into_iter().map(|line| explored.system.lines[line as usize].clone()).collect();
        let (lines, repeats): (Vec<_>, Vec<_>) = (texts(letters), texts(repeats));
        let Plainest { explored, shown: run, only } =
            beyond
                .plainest((program, explored), (&run, None, run.clone()), |judge| judge.run_of(&lines, &repeats, kind));
        let (ends, singles, has_drift) =
            (Ends::ALL[usize::from(kind)], explored.system.singles.clone(), explored.exact.is_some());
        let (schedule, lines) = with_found(explored, &run, None, |found| {
            let printed =
                found.turns.iter().flat_map(|(.., transcript)| &transcript.lines).map(|line| line.text.clone());
            let lines = if ends.is_finite() && has_drift { printed.collect() } else { lines };
            if has_doubt || !found.leans_on(Assumption::Loose) {
                return (singles.schedule(found), lines);
            }
            let single = singles.single(found);
            has_doubt |= !single.is_real;
            (single.schedule, lines)
        });
        let shown = |lines: Vec<String>| lines.iter().map(|line| template::shown(line)).collect();
        report::Outcome {
            lines: shown(lines),
            ends,
            repeats: (!ends.is_finite()).then(|| shown(repeats)),
            schedule: schedule.to_string(),
            needs: explainer.needs(explored, &run, is_only, program),
            only,
        }
    });
    let listed = listed.collect();
    Listing {
        outcomes: report::Outcomes { count: outcomes.count.to_string(), pattern, listed },
        is_exact: outcomes.is_exact,
        has_doubt,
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
