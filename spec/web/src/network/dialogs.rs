//! `pause`: calls that block their task until the user or the network answers.
//!
//! A loop may ask until it likes the answer, all inside one turn. Each answer is tried where a question is first asked in
//! some state. A run that comes back to that state has nothing new ahead of it, so from there the user goes through the
//! answers in rotation, which leaves the loop if anything does.
//!
//! <https://html.spec.whatwg.org/#simple-dialogs>

use loopcheck_host::{Topic, host_of};
use loopcheck_script::{Call, Halt, JsResult, Site, Value, Vm, intrinsics};

use super::binding::optional_text;
use crate::idl::check_call;

/// A loop whose state keeps changing is left open once the user could have answered in this many ways.
const MOST_WAYS: usize = 20_000;
const MOST_QUESTIONS: usize = 500;

/// The questions of one turn.
#[derive(Clone, Default)]
struct Dialogs {
    asked: Vec<Question>,
    /// The run has come back to a question, and makes no more choices.
    is_rotating: bool,
    /// No answer leaves the loop, so it may be proved endless.
    is_trapped: bool,
}

#[derive(Clone)]
struct Question {
    state: u128,
    at: Site,
    /// How many lines the turn had printed.
    lines: usize,
    answer: usize,
    answers: usize,
    is_prompt: bool,
}

impl Dialogs {
    /// Whether every question from this one on has had all its answers, none of which led anywhere else.
    fn is_closed_from(&self, first: usize) -> bool {
        let round = &self.asked[first..];
        let has_had = |state, answer| round.iter().any(|it| (it.state, it.answer) == (state, answer));
        round.iter().all(|it| (0..it.answers).all(|answer| has_had(it.state, answer)))
    }
}

pub(super) fn install(vm: &mut Vm) {
    vm.define_methods(
        intrinsics::GLOBAL,
        &[
            ("alert", 0, |vm, call| show(vm, call).map(|()| Value::Undefined)),
            ("confirm", 0, confirm),
            ("prompt", 0, prompt),
        ],
    );
}

/// Any time passes, in which nothing else of this loop runs.
pub(super) fn pause(vm: &mut Vm) {
    let work = vm.time_of_turn();
    host_of(vm).pause(work);
}

fn show(vm: &mut Vm, call: &Call) -> JsResult<()> {
    check_call(vm, call, 0)?;
    optional_text(vm, call.argument(0)).map(|_| pause(vm))
}

fn confirm(vm: &mut Vm, call: &Call) -> JsResult {
    show(vm, call)?;
    vm.assume("The user may answer each `confirm` either way.");
    Ok((ask(vm, 2, false)? == 0).into())
}

fn prompt(vm: &mut Vm, call: &Call) -> JsResult {
    show(vm, call)?;
    let default = optional_text(vm, call.argument(1))?.unwrap_or_default();
    vm.assume(
        "The user accepts a `prompt`'s default, clears it, cancels it, or types \"text\" or something that the code \
        nearby compares with. No other answer was tried.",
    );
    let mut answers = vec![Some(default), None, Some("text".into())];
    for text in [String::new()].into_iter().chain(compared_nearby(vm)).map(Some) {
        answers.extend((!answers.contains(&text)).then_some(text));
    }
    let pick = ask(vm, answers.len(), true)?;
    if pick > 2 {
        host_of(vm).cannot_be_forced("an answer to a `prompt` other than its default, none or \"text\"");
    }
    Ok(answers.swap_remove(pick).map_or(Value::Null, |text| vm.string(text)))
}

/// The literals that follow a comparison or `case` around the call, and the neighbours of a bound.
fn compared_nearby(vm: &Vm) -> Vec<String> {
    const BEFORE: usize = 200;
    const AFTER: usize = 800;
    const MOST: usize = 6;
    let (at, mut found) = (vm.site(), Vec::new());
    let (text, offset) = (vm.text_from(Site { offset: 0, ..at }), at.offset as usize);
    let [start, middle, end] =
        [offset.saturating_sub(BEFORE), offset, offset + AFTER].map(|it| text.floor_char_boundary(it));
    for index in (middle..end).chain(start..middle).filter(|&it| text.is_char_boundary(it)) {
        let Some(operator) =
            ["==", "!=", "<=", ">=", "<", ">", "case "].into_iter().find(|it| text[index..].starts_with(it))
        else {
            continue;
        };
        let operand = text[index + operator.len()..].trim_start_matches(['=', ' ']);
        let digits = &operand[..operand.find(|it: char| !it.is_ascii_digit()).unwrap_or(operand.len())];
        let is_bound = operator.starts_with(['<', '>']);
        let literals = match (operand.chars().next(), digits.parse::<i32>().map(i64::from)) {
            // That is an arrow, or a tag's end.
            _ if operator == ">" && !text[..index].ends_with(|it: char| it.is_alphanumeric() || " )]".contains(it)) => {
                vec![]
            }
            (_, Ok(number)) if is_bound => [number, number + 1, number - 1].map(|it| it.to_string()).into(),
            (_, Ok(_)) => vec![digits.to_owned()],
            (Some(quote @ ('"' | '\'' | '`')), _) if !is_bound => {
                Vec::from_iter(operand[1..].split_once(quote).map(|(literal, _)| literal.to_owned()))
            }
            _ => vec![],
        };
        literals.into_iter().for_each(|literal| found.extend((!found.contains(&literal)).then_some(literal)));
    }
    found.truncate(MOST);
    found
}

/// Which of so many answers the user gives.
fn ask(vm: &mut Vm, answers: usize, is_prompt: bool) -> JsResult<usize> {
    let mut dialogs: Dialogs = std::mem::take(host_of(vm).turn_state());
    // To tell whether a question has come back, the state is taken without their count.
    host_of(vm).note_questions(0, false);
    let answer = decide(vm, &mut dialogs, answers, is_prompt);
    host_of(vm).note_questions(dialogs.asked.len(), answer.is_none());
    *host_of(vm).turn_state() = dialogs;
    let Some(answer) = answer else {
        host_of(vm).label(|| "the user answers alike for ever".into());
        vm.assume("A loop that asks the user again and again was followed for some rounds only.");
        return Err(Halt::Exhausted { at: vm.site() }.into());
    };
    host_of(vm).give(Topic::Dialog, answer as f64);
    Ok(answer)
}

/// `None` if the search cannot cover what lies ahead.
fn decide(vm: &mut Vm, dialogs: &mut Dialogs, answers: usize, is_prompt: bool) -> Option<usize> {
    let at = vm.site();
    let is_again = dialogs.asked.iter().any(|it| it.at == at);
    if dialogs.is_trapped {
        return Some(0);
    } else if is_again && !host_of(vm).is_version_2() {
        return Some(host_of(vm).choose_openly(answers as u8));
    }
    let (state, lines) = (vm.state_in_call(), host_of(vm).lines_of_turn());
    if let Some(first) = dialogs.asked.iter().position(|it| it.state == state) {
        // Each further round would print more, which makes outcomes without end.
        if !dialogs.is_rotating && dialogs.asked[first].lines < lines && host_of(vm).choose_openly(2) == 1 {
            return None;
        }
        dialogs.is_rotating = true;
        if dialogs.is_closed_from(first) {
            // The user might type what was not tried.
            dialogs.is_trapped = dialogs.asked[first..].iter().all(|it| !it.is_prompt);
            return dialogs.is_trapped.then_some(0);
        }
    }
    let ways = dialogs.asked.iter().fold(1, |ways: usize, it| ways.saturating_mul(it.answers));
    let answer = match dialogs.asked.iter().rfind(|it| it.state == state) {
        _ if dialogs.asked.len() == MOST_QUESTIONS => return None,
        Some(last) => (last.answer + 1) % answers,
        None if dialogs.is_rotating => 0,
        None if is_again && ways > MOST_WAYS => return None,
        None => host_of(vm).choose_openly(answers as u8),
    };
    dialogs.asked.push(Question { state, at, lines, answer, answers, is_prompt });
    Some(answer)
}
