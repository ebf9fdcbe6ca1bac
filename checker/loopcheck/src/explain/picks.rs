//! A choice inside a turn, in words. A pick is only a number, so the turn is taken both ways and the two are compared.

use loopcheck_host::{Given, Topic};
use loopcheck_web::Surroundings;
use url::Url;

use super::trial::{Sandbox, Transition};

const MOST_BODY: usize = 40;

/// What happens in the step's turn with each of two lists of picks, where they first make a difference.
pub fn contrast(sandbox: &mut Sandbox, step: &Transition, picks: [&[u8]; 2]) -> Option<[String; 2]> {
    let [one, other] = [sandbox.record(step, picks[0], 0)?.given, sandbox.record(step, picks[1], 0)?.given];
    let (task, surroundings) = (&step.cause.what, Surroundings::of(sandbox.replayer.executable.options()));
    let differing = |one: &[String], other: &[String]| {
        let (one, other) = one.iter().zip(other).find(|(one, other)| one != other)?;
        Some([one, other].map(|words| format!("in {task}, {words}")))
    };
    let answers = || match given(&one).zip(given(&other)).find(|(one, other)| one != other)? {
        ((Topic::Answer, one), (Topic::Answer, other)) => {
            Some([answer(task, one as usize, surroundings)?, answer(task, other as usize, surroundings)?])
        }
        _ => None,
    };
    let words = differing(&one.forks, &other.forks).or_else(answers).or_else(|| differing(&one.labels, &other.labels));
    let numbers = if step.taken.transcript.gambles { "the random numbers" } else { "the times" };
    Some(words.unwrap_or_else(|| ["one way", "another way"].map(|way| format!("in {task}, {numbers} fall {way}"))))
}

fn given(given: &Given) -> impl Iterator<Item = (Topic, f64)> {
    given.values.iter().flat_map(|&(topic, value, count)| std::iter::repeat_n((topic, value), count))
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
