//! A choice inside a turn, in words. A pick is only a number, so the turn is taken both ways and the two are compared.

use loopcheck_host::{Recording, Topic};
use loopcheck_web::Surroundings;
use url::Url;

use super::trial::{Sandbox, Transition};

const MOST_ACTS: usize = 200;
const MOST_BODY: usize = 40;

/// What happens in the step's turn with each of two lists of picks, where they first make a difference.
pub fn contrast(sandbox: &mut Sandbox, step: &Transition, picks: [&[u8]; 2]) -> Option<[String; 2]> {
    let [one, other] = [sandbox.record(step, picks[0], MOST_ACTS)?, sandbox.record(step, picks[1], MOST_ACTS)?];
    let (task, surroundings) = (&step.cause.what, Surroundings::of(sandbox.replayer.executable.options()));
    if let Some((one, other)) = one.given.forks.iter().zip(&other.given.forks).find(|(one, other)| one != other) {
        return Some([one, other].map(|fork| format!("in {task}, {fork}")));
    }
    let worded = given(&one).zip(given(&other)).find(|(one, other)| one != other).and_then(|(one, other)| {
        (one.0 == other.0).then_some([words(one, task, surroundings)?, words(other, task, surroundings)?])
    });
    Some(worded.unwrap_or_else(|| {
        let acts = |it: &Recording| it.acts.iter().filter(|act| !act.is_routine).map(|act| act.what.clone()).collect();
        let [one, other]: [Vec<_>; 2] = [acts(&one), acts(&other)];
        match one.into_iter().zip(other).find(|(one, other)| one != other) {
            Some(acts) => <[_; 2]>::from(acts).map(|act| format!("in {task}, the host goes on with \"{act}\"")),
            None => picks.map(|picks| {
                let numbers: String = picks.iter().map(|pick| format!("/{pick}")).collect();
                format!("in {task}, the host makes the choice {}", if picks.is_empty() { "/0" } else { &numbers })
            }),
        }
    }))
}

fn given(recording: &Recording) -> impl Iterator<Item = (Topic, f64)> {
    recording.given.values.iter().flat_map(|&(topic, value, count)| std::iter::repeat_n((topic, value), count))
}

fn words((topic, value): (Topic, f64), task: &str, surroundings: &Surroundings) -> Option<String> {
    let one_of = |texts: &[&str]| texts.get(value as usize).map(|text| format!("in {task}, {text}"));
    match topic {
        Topic::Answer => Some(answer(task, value as usize, surroundings).unwrap_or_else(|| {
            format!("in {task}, a request gets the answer of its @respond number {}", value as usize + 1)
        })),
        Topic::BodyTakesTask => one_of(&["a body is read without a task", "reading a body takes a task"]),
        Topic::BodyOutrunsAbort => one_of(&["an abort stops a body", "an abort is too late for a body"]),
        Topic::RequestIsLost => one_of(&["an aborted request reaches the server", "an aborted request is lost"]),
        Topic::AbortIsLate => one_of(&["the server knows of an abort", "the server learns of an abort only later"]),
        Topic::Dialog => {
            one_of(&["the user accepts a dialog", "the user cancels a dialog", "the user types an answer"])
        }
        Topic::ElementsAtCut => Some(format!("the parser pauses when the page has {value} elements")),
        Topic::ClockIsQuick => {
            one_of(&["reading the clock takes time", "very many readings of the clock take no time"])
        }
        Topic::Spins => one_of(&["loading goes on at once", "loading goes on in a later task"]),
        Topic::BodyFails => one_of(&["a body arrives whole", "the connection is lost after the headers"]),
        Topic::ChunkLength => Some(format!("in {task}, a chunk has {value} bytes")),
        Topic::CutOff => {
            one_of(&["a transfer gets through though the user is offline", "being offline cuts off a transfer"])
        }
        Topic::LoadFails => one_of(&["a script loads", "a script fails to load"]),
        Topic::OutOfReach
        | Topic::Clock
        | Topic::Date
        | Topic::TimeOrigin
        | Topic::FrameTime
        | Topic::Random
        | Topic::IdleTime
        | Topic::Rejection => None,
    }
}

/// The `@respond` that applies, if the task is a response and so names its address.
fn answer(task: &str, index: usize, surroundings: &Surroundings) -> Option<String> {
    let base = Url::parse("https://localhost/").ok()?;
    let path = |address: &str| base.join(address).ok().map(|url| url.path().to_owned());
    let asked = path(task.strip_prefix("the response to ")?)?;
    let respond = surroundings.responses.iter().filter(|it| path(&it.path).as_ref() == Some(&asked)).nth(index)?;
    Some(match &respond.answer {
        None => format!("{task} is a network error"),
        Some((status, body)) => {
            let (shown, rest) = body.split_at(body.floor_char_boundary(MOST_BODY));
            format!("{task} is `{}{}`", format!("{status} {shown}").trim_end(), if rest.is_empty() { "" } else { "…" })
        }
    })
}
