//! What a report rests on, and what it has not decided, in words.

use loopcheck_host::{Engine, FRAME_TIMES, Leaning, Quirk};
use loopcheck_search::Incomplete;

use super::budget::Spent;
use super::judge::Judgement;
use super::starvation::places;
use super::{Explored, Settings};
use crate::load::{Claim, Program};
use crate::report::Verdict;

/// The first assumptions are those on lateness and on fairness.
pub const ALWAYS_ASSUMED: usize = 2;

pub fn assumptions(explored: &Explored, settings: &Settings) -> Vec<String> {
    let timing = match settings.model.jitter {
        Some(jitter) => format!(
            "Scripts take no time, and a due timer or a queued task runs at most {jitter} ms late (--jitter; --strict drops the bound)."
        ),
        None => {
            "Anything may run any time late: only what the standard promises is assumed of the order (--strict).".into()
        }
    };
    let fairness = "Runs are fair: every timer, request, wanted frame and queued task is served at last, unless a turn never ends.";
    let leanings = explored.system.leanings.iter().filter_map(|leaning| Some(match leaning {
        Leaning::Quirk(_) | Leaning::UserFinds(_) => return None,
        Leaning::UserWaits(_) => "The user waits for an element that is not in the page yet. If it never comes, no later @user action happens.",
        Leaning::IdleDeadline => "`timeRemaining()` first gives 49.9 ms, and 0.1 ms less each time. Its next three readings are also tried at 0.",
        Leaning::SeparateClocks => "A loop waits busily while others run, so each loop keeps its own time: only messages order them.",
        Leaning::Clock => "The clock reads the earliest time that fits the schedule, plus 16 ms for each frame, which brings no timer nearer. Later readings were not tried.",
        Leaning::BusyWait => "Reading the clock makes time pass: 1 ms for every 100 readings in a turn, and 1 ms a turn once 50 turns have read the same.",
        Leaning::Pause => "A dialog or a synchronous request blocks its loop for any time. Lateness then counts from its end.",
        Leaning::ImportRounds => "Where Node 26 finishes an `import()` within the drain, it may take a few more microtasks than the model does.",
        Leaning::TooManyTimers => "More than 64 of Node's timer lists could be next at once, so the run was given up there.",
        Leaning::Random => "Math.random() is sampled: each draw is tried near 0 and near 1, and at no value between.",
        Leaning::UnsampledRandom => "After a run's first 10 draws, Math.random() gives one fixed sequence.",
        Leaning::IntervalLevel => "An interval under 4 ms is clamped from its seventh run even if it queues microtasks, as in every browser.",
Leaning::DefaultResponse => r#"A request without @respond succeeds, with status 200 and the body {"url":"/its/path"}."#,
    }));
    let mut assumptions: Vec<String> =
        [timing].into_iter().chain([fairness].into_iter().chain(leanings).map(String::from)).collect();
    assumptions.dedup();
    assumptions.extend(explored.system.leanings.iter().filter_map(|leaning| match leaning {
        Leaning::Quirk(quirk) => Some(departure(*quirk, settings.model.quirks)),
        _ => None,
    }));
    assumptions.extend(explored.system.page.assumptions().into_iter().cloned());
    if explored.exact.is_some() {
        assumptions.push("Values that keep changing and are never tested were left out of the states. Memory is unlimited, so they can grow for ever.".into());
    }
    if explored.system.has_holes() {
        assumptions.push("‹number› and ‹text› stand for what changes from round to round. Outcomes that differ only there count as one.".into());
    }
    let probed = explored.system.page.probed_features().into_iter();
    assumptions.extend(probed.map(|name| {
        format!(
            "The program tests for `{name}` and finds it absent, since it is not modelled. A real host may have it."
        )
    }));
    assumptions
}

/// A claim that is proved from the text can be false in every browser.
fn departure(quirk: Quirk, followed: Option<Engine>) -> String {
    let (rule, engines, what) = quirk.description();
    let names = engines.iter().map(|engine| engine.name()).collect::<Vec<_>>().join(" and ");
    if quirk.is_of(followed) {
        return format!("Some runs may depend on the rule `{rule}`, and depart from its text as in {names}: {what}.");
    }
    let flag = engines[0].name().to_lowercase();
    format!("Some runs may depend on the rule `{rule}`, and follow its text. In {names}, {what}: try --quirks {flag}.")
}

pub fn limit_reached(spent: Spent) -> &'static str {
    match spent {
        Spent::Time => "reached its time limit (--max-time)",
        Spent::Memory => "reached its memory limit (--max-memory)",
        Spent::Patience => "was interrupted (Ctrl-C)",
    }
}

/// What leaving out the values that drift has left open.
pub fn blurred(explored: &Explored, outcomes_are_whole: bool, judgements: &[Judgement]) -> Vec<String> {
    let is_blurred = explored.is_whole() && explored.system.has_holes();
    let is_open = judgements.iter().any(|judgement| judgement.verdict == Verdict::Unknown);
    let sentences = [
        (!outcomes_are_whole, "The outcomes differ in a value that keeps changing, and were not all counted."),
        (is_open, "A claim may depend on a printed value that keeps changing, and of which only the first were seen."),
    ];
    sentences.into_iter().filter(|&(applies, _)| is_blurred && applies).map(|(_, sentence)| sentence.into()).collect()
}

pub fn slow_patterns(claims: &[Claim], judgements: &[Judgement]) -> Option<String> {
    let is_open = |(claim, judgement): (&Claim, &Judgement)| {
        judgement.verdict == Verdict::Unknown && claim.property.has_given_up()
    };
    let sentence = "A pattern in a claim backtracked for too long on a printed line, and was given up.";
    claims.iter().zip(judgements).any(is_open).then(|| sentence.into())
}

/// Why the search does not cover every run.
pub fn gaps(explored: &Explored, program: &Program) -> Vec<String> {
    let states = explored.graph.states();
    let extent = || {
        let places = places(&explored.steering, program).into_iter().map(|it| format!("{}:{}", it.file, it.line));
        let cause = match places.collect::<Vec<_>>().join(", ") {
            none if none.is_empty() && explored.steering.contains(&FRAME_TIMES) => {
                " The states may have no end, since the time of each frame is tested.".into()
            }
            none if none.is_empty() => none,
            places => format!(
                " The states may have no end, since a value that keeps changing is tested; it is made at {places}."
            ),
        };
        if explored.is_reduced() {
            return format!("What the other runs do is not known.{cause}");
        }
        format!(
            "Every run was followed for {} turns, and what may come later is not known.{cause}",
            explored.graph.depth()
        )
    };
    let stopped = explored.graph.why_incomplete().map(|why| match (why, explored.spent) {
        (Incomplete::MaxStates, _) => format!("The search stopped at {states} states (--max-states). {}", extent()),
        (Incomplete::StoppedAtLabel, _) => "The search stopped at the first finding (--first).".into(),
        (_, Some(spent)) => format!("The search {} after {states} states. {}", limit_reached(spent), extent()),
        _ => "A turn neither ended nor was proved endless, and was given up (--max-work). What follows it was not explored.".into(),
    });
    let standstill = "On some schedule an endless chain of tasks takes no time at all, so a later timer never falls due. Raise --jitter above 0.";
    stopped.into_iter().chain(explored.time_stands_still.then(|| standstill.into())).collect()
}
