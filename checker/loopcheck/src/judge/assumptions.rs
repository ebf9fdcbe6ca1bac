//! What the verdicts rest on, in words.

use loopcheck_host::{Assumption, Model, Quirk};

use crate::explore::{Explored, Settings};

/// Whether it rests on more than time and fairness.
pub fn assumes_more(explored: &Explored, model: Model) -> bool {
    let is_left_out = |it: &Assumption| matches!(it, Assumption::Quirk(quirk) if departure(*quirk, model).is_some());
    !of_environment(explored).is_empty() || explored.system.assumptions.iter().any(is_left_out)
}

pub fn assumptions(explored: &Explored, settings: &Settings) -> Vec<String> {
    let (model, assumptions) = (settings.model, &explored.system.assumptions);
    let scripts = if model.has_short_turns { "Scripts take no time" } else { "A small turn takes no time" };
    let timing = match model.jitter {
        Some(jitter) => format!(
            "{scripts}, and a due timer or a queued task runs at most {jitter} ms late (--jitter; --strict drops the bound)."
        ),
        None => {
            "Anything may run any time late: only what the standard promises is assumed of the order (--strict).".into()
        }
    };
    let fairness = "Runs are fair: every timer, request, wanted frame and queued task is served at last, unless a turn never ends.";
    let mut sentences = vec![timing, fairness.into()];
    let latency = model.latency.filter(|_| model.jitter.is_some());
    let slow = "A response, a body, a socket's data or a file operation";
    sentences.extend(latency.map(|it| format!("{slow} takes at most {it} ms (--latency).")));
    let faults = (model.faults > 0).then_some(model.faults);
    sentences.extend(
        faults.map(|it| format!("Of a run's requests, connections and file operations, at most {it} fail (--faults).")),
    );
    let long_turns = "A turn may take 1 ms for each thousand calls and rounds of loops. So may what is slow the first time: a locale, and in Node printing, `require`, `crypto` and fetch's classes, by 10 to 80 ms.";
    sentences.extend(assumptions.contains(&Assumption::LongTurn).then(|| long_turns.into()));
    sentences.extend(assumptions.iter().filter_map(|assumption| match assumption {
        Assumption::Quirk(quirk) => departure(*quirk, model),
        _ => None,
    }));
    [sentences, of_environment(explored)].concat()
}

fn of_environment(explored: &Explored) -> Vec<String> {
    let assumptions = explored.system.assumptions.iter().filter_map(|assumption| Some(match assumption {
        Assumption::Quirk(_) | Assumption::UserFinds(_) | Assumption::LongTurn | Assumption::Stamps => return None,
        Assumption::Random | Assumption::Sampled(_) | Assumption::UnknownRounds(_) | Assumption::HiddenTimer | Assumption::Loose => return None,
        Assumption::UserWaits(_) => "The user waits for an element that is not in the page yet. If it never comes, no later @user action happens.",
        Assumption::IdleDeadline => "An idle period has any length up to 50 ms, and each `timeRemaining()` takes 0.1 ms of it. A long one comes at last.",
        Assumption::SeparateClocks => "A loop waits busily while others run, so each loop keeps its own time: only messages order them.",
        Assumption::Clock => "The clock never goes back, and nobody sets it. The run starts in 2026 and lasts at most a year.",
        Assumption::FairTime | Assumption::Restless(_) => return None,
        Assumption::SpeltDate => "Where the text of a date is looked at, it matters only whether two are equal, which is first, and what is parsed back.",
        Assumption::BusyWait => "A turn that reads the clock more than 10,000 times may be waiting for it, and after 200,000 times it is: each 100 further readings take 1 ms.",
        Assumption::Pause => "A dialog or a synchronous request blocks its loop for any time. Lateness then counts from its end.",
        Assumption::ImportRounds => "Where Node 26 finishes an `import()` within the drain, it may take a few more microtasks than the model does.",
        Assumption::TooManyTimers => "More than 64 of Node's timer lists could be next at once, so the run was given up there.",
        Assumption::IntervalLevel => "An interval under 4 ms is clamped from its seventh run even if it queues microtasks, as in every browser.",
        Assumption::LockHandsOver => "A tab that is granted a lock sees all earlier writes to cookies and, except in Chromium, to `localStorage` (--strict drops this).",
        Assumption::NobodyListens => "Nothing listens on this machine but the program.",
        Assumption::DefaultResponse => r#"A request without @respond succeeds, with status 200 and the body {"url":"/its/path"}."#,
    }));
    let mut sentences: Vec<String> =
        assumptions.chain(explored.system.executable.assumptions()).map(String::from).collect();
    sentences.dedup();
    if explored.exact.is_some() {
        sentences.push("Values that keep changing and are never tested were left out of the states. Memory is unlimited, so they can grow for ever.".into());
    }
    if explored.system.has_holes() {
        sentences.push("‹number› and ‹text› stand for what changes from round to round, or comes from the clock or a draw. Outcomes that differ only there count as one.".into());
    }
    let probed = explored.system.executable.probed_features().into_iter();
    sentences.extend(probed.map(|name| {
        format!(
            "The program tests for `{name}` and finds it absent, since it is not modelled. A real host may have it."
        )
    }));
    sentences
}

/// What a search that does not cover all engines leaves out.
fn departure(quirk: Quirk, model: Model) -> Option<String> {
    let ((rule, engines, what), covered) = (quirk.description(), model.engines());
    let names = engines.iter().map(|engine| engine.name()).collect::<Vec<_>>().join(" and ");
    match (covered.iter().any(|engine| quirk.is_of(engine)), covered.has(None)) {
        (true, true) => None,
        (true, false) => {
            Some(format!("Some runs may depend on the rule `{rule}`, and depart from its text as in {names}: {what}."))
        }
        (false, _) => {
            Some(format!("Some runs may depend on the rule `{rule}`, and follow its text. In {names}, {what}."))
        }
    }
}
