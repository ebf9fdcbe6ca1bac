//! What a search that was cut short has covered, where it gets its width, and what would make it smaller.

use loopcheck_host::{Assumption, FRAME_TIMES, Model, Quirks};

use crate::explain::starvation::places;
use crate::explain::{Branching, branching};
use crate::explore::{Coverage, Explored};
use crate::load::Program;
use crate::terminal::counted;

/// A narrow search that has got so deep has a run that goes on.
const DEEP: usize = 100;

/// The first goes on from the sentence that says why the search has stopped.
pub fn sentences(explored: &mut Explored, program: &Program, has_fault: bool) -> Vec<String> {
    let depth = match explored.is_reduced() {
        true => "What the other runs do is not known.".into(),
        false => format!(
            "Every run was followed for {}, and what may come later is not known.",
            counted(explored.graph.depth(), "turn")
        ),
    };
    let (hunted, cause) = (explored.hunted.and_then(|it| tried(it, has_fault)), endlessness(explored, program));
    let branching = branching(explored);
    let first = [depth].into_iter().chain(cause).collect::<Vec<_>>().join(" ");
    [Some(first), hunted, width(&branching, program), advice(&branching, explored, program.model)]
        .into_iter()
        .flatten()
        .collect()
}

fn tried(Coverage { departures, random_runs, cut_after, .. }: Coverage, has_fault: bool) -> Option<String> {
    let systematic = match departures? {
        0 => "the ordinary run".into(),
        most if has_fault => format!("every run with up to {} from the ordinary one", counted(most, "departure")),
        most => format!("any run with up to {} from the ordinary one", counted(most, "departure")),
    };
    let random = counted(random_runs, "random run");
    let cut = cut_after
        .map(|turns| format!(" Some of those had not ended after {turns} turns, and were left."))
        .unwrap_or_default();
    Some(match (has_fault, random_runs) {
        (true, 0) => format!("It also tried {systematic}.{cut}"),
        (true, _) => format!("It also tried {systematic}, and {random}.{cut}"),
        (false, 0) => format!("It found no fault in {systematic}.{cut}"),
        (false, _) => format!("It found no fault in {systematic}, nor in {random}.{cut}"),
    })
}

/// A counter that is tested is no evidence by itself, since it may count up to a bound. A run that goes on is.
fn endlessness(explored: &Explored, program: &Program) -> Option<String> {
    let goes_on = match explored.hunted {
        Some(hunted) => hunted.cut_after.is_some() || hunted.departures.is_none() && hunted.turns >= DEEP,
        None => explored.graph.depth() >= DEEP,
    };
    let places = places(&explored.steering, program).into_iter().map(|it| format!("{}:{}", it.file, it.line));
    let why = match places.collect::<Vec<_>>().join(", ") {
        _ if !goes_on => return None,
        none if none.is_empty() && explored.steering.contains(&FRAME_TIMES) => {
            "the time of each frame is tested".into()
        }
        none if none.is_empty() => return None,
        places => format!("a value that keeps changing is tested; it is made at {places}"),
    };
    Some(format!("The states may have no end, since {why}."))
}

fn width(Branching { places, .. }: &Branching, program: &Program) -> Option<String> {
    let each = places.iter().map(|&(at, most)| {
        let place = program.place(at);
        let at_once = if most > 1 { format!(" (up to {most} at once)") } else { String::new() };
        format!("{}:{}:{}{at_once}", place.file, place.line, place.column)
    });
    (!places.is_empty()).then(|| format!("It branches most on the tasks from {}.", each.collect::<Vec<_>>().join(", ")))
}

fn advice(branching: &Branching, explored: &Explored, model: Model) -> Option<String> {
    let has_quirks = explored.system.assumptions.iter().any(|it| matches!(it, Assumption::Quirk(_)));
    let has_both = branching.has_timers && branching.has_responses && model.jitter.is_some();
    let ways = [
        (
            branching.places.iter().any(|&(_, most)| most > 2),
            "start fewer of those tasks at once, since most races need only two or three",
        ),
        (
            has_both && model.latency.is_none(),
            "bound the time of a response with --latency, so that long timers need not race it",
        ),
        (
            branching.has_timers && model.jitter.is_none_or(|jitter| jitter > 1),
            "let timers be less late with --jitter 1",
        ),
        (branching.has_picks, "keep only the @respond lines and random draws that the question needs"),
        (has_quirks && model.quirks == Quirks::All, "follow one engine with --quirks"),
    ];
    let ways: Vec<_> = ways.into_iter().filter(|way| way.0).map(|way| way.1).collect();
    (!ways.is_empty()).then(|| format!("To make the search smaller: {}.", ways.join("; ")))
}
