//! A turn that does not end, in words: why it cannot, or what is not known, and what to do.

use loopcheck_host::{Ending, FRAME_TIMES, FindingKind, Platform};
use loopcheck_script::{Proof, Site};

use crate::load::Program;
use crate::source::Place;

const MOST_PLACES: usize = 3;

/// The first few, one for each line.
pub fn places(sites: &[Site], program: &Program) -> Vec<Place> {
    let mut places: Vec<Place> = Vec::new();
    for place in sites.iter().filter(|&&site| site != FRAME_TIMES).map(|&site| program.place(site)) {
        if places.len() < MOST_PLACES
            && places.iter().all(|known| (&known.file, known.line) != (&place.file, place.line))
        {
            places.push(place);
        }
    }
    places
}

pub fn why(ending: &Ending, program: &Program) -> String {
    match ending {
        Ending::Finished => String::new(),
        Ending::Endless { proof: Proof::SameState, .. } => {
            "Each round comes back to the same state, and nothing else can run to change it.".into()
        }
        Ending::Endless { proof: Proof::SameRound, .. } => {
            "Each round leaves all that the next one looks at as it was. What counts up or grows is never tested.".into()
        }
        Ending::Endless { proof: Proof::Brood, .. } => {
            "Each job in the queue changes nothing that is tested, and they queue more of the same kinds, in no fixed order.".into()
        }
        Ending::GivenUp { steering, .. } if places(steering, program).is_empty() => {
            "It may yet end: each round looks at something new.".into()
        }
        Ending::GivenUp { .. } => "It may yet end, since it is steered by a value that keeps changing:".into(),
    }
}

pub fn remedy(ending: &Ending, platform: Platform) -> String {
    let pause = match platform {
        Platform::Browser => "`await new Promise((resolve) => setTimeout(resolve))`",
        Platform::Node => "`await new Promise(setImmediate)`",
    };
    match ending {
        Ending::Finished => String::new(),
        Ending::Endless { kind: FindingKind::BlockingLoop, .. } => {
            format!("Return to the event loop: await the promise of what it waits for, or put {pause} in each round.")
        }
        Ending::Endless { is_observed: true, .. } => {
            "A mutation observer is woken by a change in each round, even to an equal value. Write only what differs, \
             or call its `takeRecords()` after the write."
                .into()
        }
        Ending::Endless { .. } => {
            format!("Awaiting a settled promise does not yield. Let a task run in each round: {pause}.")
        }
        Ending::GivenUp { .. } => "Raise --max-work, with --max-time and --max-memory, to run it for longer.".into(),
    }
}
