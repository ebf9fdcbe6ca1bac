//! The machine against an event loop made of real threads, which shares no code with it.
//!
//! The orders that loom finds in the threaded loop must be exactly the outcomes of `loopcheck check --strict` by
//! the text. loom allows five threads, so a program has at most four timers, requests and users in all.

mod browser;
mod explore;
mod program;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;

use browser::Fault;
use program::Step::{Clear, Fetch, Microtask, PortMessage};
use program::{Callback, Program, Step};

fn call<const N: usize>(name: &'static str, steps: [Step; N]) -> Callback {
    Callback { name, steps: steps.into() }
}

fn log(name: &'static str) -> Callback {
    call(name, [])
}

fn timeout(delay: u32, callback: Callback) -> Step {
    Step::Timer { delay, runs: 1, callback }
}

fn twice(delay: u32, callback: Callback) -> Step {
    Step::Timer { delay, runs: 2, callback }
}

fn message(listener: Callback) -> Step {
    Step::Message(vec![listener])
}

fn script<const N: usize>(steps: [Step; N]) -> Program {
    Program { script: steps.into(), input: Vec::new() }
}

fn outcomes(program: &Program) -> BTreeSet<String> {
    support::check_with(&program.to_javascript(), &["--strict", "--quirks", "none"]).outcomes()
}

#[track_caller]
fn agree(program: &Program) {
    assert_eq!(explore::orders(program, None), outcomes(program), "{}", program.to_javascript());
}

/// The two agree on this program, until the fault is planted.
#[track_caller]
fn exposes(fault: Fault, program: &Program) {
    agree(program);
    assert_ne!(explore::orders(program, Some(fault)), outcomes(program), "{fault:?} went unnoticed");
}

const WAYS_TO_DEFER: [fn(Callback) -> Step; 6] =
    [Microtask, |callback| timeout(0, callback), |callback| timeout(10, callback), message, PortMessage, Fetch];

/// Leaves out those with three threads besides the main one, which take loom far longer than all the rest together.
fn agree_on_triples(shape: impl Fn([fn(Callback) -> Step; 3]) -> Program) {
    let needs_thread = |defer: &fn(Callback) -> Step| matches!(defer(log("")), Step::Timer { .. } | Fetch(_));
    for first in WAYS_TO_DEFER {
        for second in WAYS_TO_DEFER {
            let triples = WAYS_TO_DEFER.into_iter().map(|third| [first, second, third]);
            triples.filter(|triple| !triple.iter().all(needs_thread)).for_each(|triple| agree(&shape(triple)));
        }
    }
}

#[test]
fn three_callbacks_side_by_side() {
    agree_on_triples(|[a, b, c]| script([a(log("a")), b(log("b")), c(log("c"))]));
}

#[test]
fn a_callback_inside_another_beside_a_third() {
    agree_on_triples(|[a, b, c]| script([a(call("a", [b(log("b"))])), c(log("c"))]));
}

#[test]
fn three_threads_race() {
    agree(&script([timeout(10, log("a")), timeout(0, log("b")), timeout(10, log("c"))]));
    agree(&script([timeout(0, call("a", [timeout(0, log("b"))])), timeout(10, log("c"))]));
    agree(&script([Fetch(call("a", [Fetch(log("b"))])), Fetch(log("c"))]));
}

#[test]
fn input_keeps_its_order_and_races_any_callback() {
    for defer in WAYS_TO_DEFER {
        agree(&Program { script: vec![defer(log("a"))], input: vec![log("down"), log("up")] });
        agree(&Program { script: Vec::new(), input: vec![call("down", [defer(log("a"))]), log("up")] });
    }
}

#[test]
fn a_timer_a_response_and_a_click_each_keep_their_microtasks() {
    let with_microtask = |name, microtask| call(name, [Microtask(log(microtask))]);
    agree(&Program {
        script: vec![timeout(0, with_microtask("timer", "t")), Fetch(with_microtask("response", "r"))],
        input: vec![with_microtask("click", "c")],
    });
}

#[test]
fn any_callback_races_an_interval_and_may_clear_it() {
    for defer in WAYS_TO_DEFER {
        agree(&script([twice(5, log("tick")), defer(log("a"))]));
        agree(&script([twice(5, log("tick")), defer(call("stop", [Clear("tick")]))]));
    }
}

#[test]
fn a_checkpoint_runs_the_microtasks_queued_meanwhile() {
    exposes(Fault::DrainsOnce, &script([timeout(0, log("timer")), Microtask(call("a", [Microtask(log("b"))]))]));
}

#[test]
fn a_checkpoint_falls_between_listeners() {
    let listeners = vec![call("first", [Microtask(log("microtask"))]), log("second")];
    exposes(Fault::NoCheckpointBetweenListeners, &script([Step::Message(listeners), Fetch(log("response"))]));
}

#[test]
fn timers_of_one_delay_keep_their_order() {
    exposes(Fault::TimersOutOfOrder, &script([timeout(5, log("a")), timeout(5, log("b"))]));
}

#[test]
fn a_shorter_timer_may_overtake_a_longer_one() {
    exposes(Fault::TimersIgnoreDelays, &script([timeout(100, log("long")), timeout(0, log("short"))]));
}

#[test]
fn a_timer_can_be_cleared_until_its_task_starts() {
    exposes(Fault::ClearedTimersRun, &script([timeout(0, log("timer")), Fetch(call("response", [Clear("timer")]))]));
}

#[test]
fn an_interval_is_set_again_after_its_checkpoint() {
    let tick = call("tick", [Microtask(call("microtask", [timeout(5, log("timer"))]))]);
    exposes(Fault::RearmsEarly, &script([twice(5, tick)]));
}

#[test]
fn each_queue_is_first_in_first_out() {
    exposes(Fault::LastInFirstOut, &Program { script: Vec::new(), input: vec![log("down"), log("up")] });
}

#[test]
fn any_queue_may_be_picked() {
    let [a, b, c, d] = ["a", "b", "c", "d"].map(log);
    exposes(Fault::NoFreeChoice, &script([message(a), PortMessage(b), message(c), PortMessage(d)]));
}
