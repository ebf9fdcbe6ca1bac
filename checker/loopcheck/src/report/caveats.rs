//! What a report has not decided, in words.

use loopcheck_search::Incomplete;

use super::coverage;
use crate::explain::starvation::places;
use crate::explore::Explored;
use crate::judge::Verdict;
use crate::limits::Spent;
use crate::load::{Claim, Program};
use crate::replay::Spelling;

pub const NO_NUMBERS: &str = "A run was found that may need readings of the clock or random numbers which cannot come together. No numbers were found that make it.";

pub fn limit_reached(spent: Spent) -> &'static str {
    match spent {
        Spent::Time => "reached its time limit (--max-time)",
        Spent::Memory => "reached its memory limit (--max-memory)",
        Spent::Patience => "was interrupted (Ctrl-C)",
    }
}

/// What data abstraction has left open.
pub fn blurred(explored: &Explored, outcomes_are_whole: bool, verdicts: &[Verdict]) -> Vec<String> {
    let is_blurred = explored.is_whole() && (explored.system.has_holes() || explored.spelling == Spelling::IsPrinted);
    let is_open = verdicts.contains(&Verdict::Unknown);
    let sentences = [
        (!outcomes_are_whole, "The outcomes differ in a value that keeps changing, and were not all counted."),
        (is_open, "A claim may depend on a printed value that keeps changing, or that comes from the clock or a draw."),
    ];
    sentences.into_iter().filter(|&(applies, _)| is_blurred && applies).map(|(_, sentence)| sentence.into()).collect()
}

pub fn slow_patterns(claims: &[Claim], verdicts: &[Verdict]) -> Option<String> {
    let is_open = |(claim, &verdict): (&Claim, &Verdict)| verdict == Verdict::Unknown && claim.property.has_given_up();
    let sentence = "A pattern in a claim backtracked for too long on a printed line, and was given up.";
    claims.iter().zip(verdicts).any(is_open).then(|| sentence.into())
}

pub fn bad_luck(explored: &Explored, verdicts: &[Verdict]) -> Option<String> {
    let sentence = "A claim fails if random numbers fall the same way for ever, which has no chance. Whether it can fail in another way is not known.";
    (verdicts.contains(&Verdict::Unknown) && explored.first_run(|observed| observed.gambles).is_some())
        .then(|| sentence.into())
}

/// Why the search does not cover every run.
pub fn gaps(explored: &mut Explored, program: &Program, has_fault: bool) -> Vec<String> {
    let states = explored.graph.states();
    let cut_short = |explored: &mut Explored, why: String| {
        let mut sentences = coverage::sentences(explored, program, has_fault);
        sentences[0].insert_str(0, &why);
        sentences
    };
    let at_claim = || vec!["The search stopped at the first failed claim (--first).".into()];
    let stopped = match (explored.graph.why_incomplete(), explored.spent) {
        (None, _) => Vec::new(),
        _ if explored.has_stopped_at_claim => at_claim(),
        (Some(Incomplete::StoppedAtLabel), _) if explored.first_run(|it| !it.findings.is_empty()).is_none() => at_claim(),
        (Some(Incomplete::StoppedAtLabel), _) => vec!["The search stopped at the first finding (--first).".into()],
        (Some(Incomplete::MaxStates), _) => cut_short(explored, format!("The search stopped at {states} states (--max-states). ")),
        (Some(Incomplete::Left), _) => cut_short(explored, format!("The search stopped after {states} states, since it had found a fault and was not likely to end within a quarter of --max-time. ")),
        (_, Some(spent)) => cut_short(explored, format!("The search {} after {states} states. ", limit_reached(spent))),
        _ => vec!["A turn neither ended nor was proved endless, and was given up (--max-work). What follows it was not explored.".into()],
    };
    let standstill = "On some schedule an endless chain of tasks takes no time at all, so a later timer never falls due. Raise --jitter above 0.";
    let spelling = "What the program does depends on how a random id or a date is spelt, or on their order. Only one spelling was searched.";
    let spelling = (explored.spelling == Spelling::Steers).then(|| spelling.into());
    let sampled = places(&explored.sampled().collect::<Vec<_>>(), program).into_iter().map(|it| {
        format!("At {}:{}, a reading of the clock or a random number steers in a way that has too many cases. Only some values were tried.", it.file, it.line)
    });
    let imports = places(&explored.unknown_imports().collect::<Vec<_>>(), program).into_iter().map(|it| {
        format!("At {}:{}, an `import()` races other microtasks or imports, and how many Node's loader takes for it is not known. Only one count was tried.", it.file, it.line)
    });
    let restless = explored
        .system
        .assumptions
        .iter()
        .filter_map(|it| if let loopcheck_host::Assumption::Restless(at) = it { Some(*at) } else { None });
    let restless = places(&restless.collect::<Vec<_>>(), program).into_iter().map(|it| {
        format!("An element that is observed at {}:{} may go out of view and back without end. Only the first few times were tried.", it.file, it.line)
    });
    let hidden = "A timer runs while the page is hidden, when a browser may delay it by a second or more. --strict tries every delay.";
    stopped
        .into_iter()
        .chain(explored.system.assumptions.contains(&loopcheck_host::Assumption::HiddenTimer).then(|| hidden.into()))
        .chain(explored.time_stands_still.then(|| standstill.into()))
        .chain(sampled)
        .chain(imports)
        .chain(restless)
        .chain(spelling)
        .collect()
}
