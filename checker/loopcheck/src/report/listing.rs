//! The outcomes, as a report has them.

use std::sync::atomic::AtomicBool;

use loopcheck_host::Assumption;
use loopcheck_search::{Count, Outcome, Pattern};

use super::schema;
use crate::explain::Explainer;
use crate::explore::Explored;
use crate::judge::{Attribution, Plainest};
use crate::load::Program;
use crate::replay::{Ends, template};

pub struct Listing {
    pub outcomes: schema::Outcomes,
    /// Whether the count is exact.
    pub is_exact: bool,
    /// No numbers were found for some outcome that is listed.
    pub has_doubt: bool,
}

pub fn outcomes(
    explored: &mut Explored,
    (list, interrupt): (usize, &AtomicBool),
    (explainer, attribution, program): (&mut Explainer, &mut Attribution, &mut Program),
) -> Listing {
    let outcomes = explored.outcomes(list, interrupt);
    // One outcome with a hole may stand for many that end. Those that are known are more use than the hole.
    if let Count::Finite(_) = outcomes.count
        && explored.system.has_holes()
        && let Some(exact) = &mut explored.exact
        && exact.outcomes(0, interrupt).count > outcomes.count
    {
        return self::outcomes(exact, (list, interrupt), (explainer, attribution, program));
    }
    let pattern = outcomes.pattern.map(|pattern| spell(&pattern, explored));
    let is_only = outcomes.is_exact && outcomes.count == Count::Finite(1u8.into()) && explored.is_whole();
    let mut has_doubt = explored.has_doubtful_cycles();
    let listed = outcomes.listed.into_iter().map(|Outcome { letters, repeats, kind, run }| {
        let texts =
            |lines: Vec<u32>| lines.into_iter().map(|line| explored.system.lines[line as usize].clone()).collect();
        let (lines, repeats): (Vec<_>, Vec<_>) = (texts(letters), texts(repeats));
        let Plainest { explored, shown: run, only } =
            attribution
                .plainest((program, explored), (&run, None, run.clone()), |judge| judge.run_of(&lines, &repeats, kind));
        let (ends, symbolic) = (Ends::ALL[usize::from(kind)], explored.symbolic_run(&run, None));
        let printed = symbolic.transcripts().flat_map(|transcript| &transcript.lines).map(|line| line.text.clone());
        let lines = if ends.is_finite() && explored.exact.is_some() { printed.collect() } else { lines };
        let schedule = if has_doubt || !symbolic.assumes(Assumption::Loose) {
            explored.concretiser.schedule(&symbolic)
        } else {
            let concrete = explored.concretiser.concretise(&symbolic);
            has_doubt |= !concrete.is_real;
            concrete.schedule
        };
        let shown = |lines: Vec<String>| lines.iter().map(|line| template::shown(line)).collect();
        schema::Outcome {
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
        outcomes: schema::Outcomes { count: outcomes.count.to_string(), pattern, listed },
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
