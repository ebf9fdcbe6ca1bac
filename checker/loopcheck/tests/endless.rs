//! Programs that never end, and programs that only look as if they did not.

mod support;

use serde_json::{Value, json};
use support::{check, check_with};

/// The one outcome of a complete search, less its schedule.
#[track_caller]
fn outcome(program: &str) -> Value {
    let ran = check(program);
    assert_eq!(ran.outcomes().len(), 1, "{program}");
    let outcome = &ran.json()["outcomes"]["listed"][0];
    json!([outcome["lines"], outcome["repeats"], outcome["ends"]])
}

#[test]
fn endless_tasks_make_a_finite_graph_and_no_finding() {
    for program in [
        "function f() { setTimeout(f, 0) } f()",
        "let id; function f() { clearTimeout(id); id = setTimeout(f, 5) } f()",
        "const live = new Set(); function f() { const id = setTimeout(() => { live.delete(id); f() }); live.add(id) } f()",
        "requestAnimationFrame(function f(time) { requestAnimationFrame(f) })",
        "(async () => { for (;;) await (await fetch('/poll')).json() })()",
    ] {
        assert_eq!(outcome(program), json!([[], [], "never"]));
        check(program).exits(0).has_findings(&[]);
    }
    assert_eq!(
        outcome("log('go'); setInterval(() => { log('a'); log('b') }, 9)"),
        json!([["go"], ["a", "b"], "never"])
    );
}

#[test]
fn an_endless_checkpoint_is_proved_and_shown_with_what_starves() {
    let program = "setTimeout(log, 7, 't'); log('go');\nfunction f() { log('spin'); Promise.resolve().then(f) } f()";
    assert_eq!(outcome(program), json!([["go"], ["spin"], "starved"]));
    let finding = &check(program).exits(1).has_findings(&["microtask-starvation"]).json()["findings"][0];
    assert_eq!((&finding["proven"], &finding["at"]), (&true.into(), &"<eval>:2:1".into()));
    assert_eq!(finding["trace"][0]["stuck"]["starved"], json!([{ "task": "the 7 ms timer", "at": "<eval>:1:1" }]));
}

#[test]
fn a_loop_that_repeats_a_state_is_proved_wherever_it_runs() {
    for program in [
        "while (true);",
        "queueMicrotask(() => { for (let i = 0; ; i = (i + 1) % 500); })",
        "[1].forEach(() => { do { [1, 2].forEach((n) => { for (let i = 0; i < n; i++); }) } while (true) })",
        "function* g() { for (;;) yield {} } for (const x of g());",
    ] {
        assert_eq!(outcome(program), json!([[], [], "blocked"]));
        check(program).has_findings(&["blocking-loop"]);
    }
}

#[test]
fn a_loop_that_ends_is_never_accused() {
    for program in [
        "let n = 0; function f() { if (++n < 100000) Promise.resolve().then(f) } f()",
        // Only the native `forEach` knows how far it has come.
        "Array(5000).fill(0).forEach(() => { for (let i = 0; i < 3; i++); })",
        "Array(5000).fill(0).forEach(() => queueMicrotask(() => {}))",
        "const map = new Map(Array.from({ length: 3000 }, (_, i) => [i, 0])); for (const [] of map);",
        "for (const _ of 'x'.repeat(5000));",
        "const end = Date.now() + 200; while (Date.now() < end);",
        "while (setTimeout(() => {}) < 300);",
        "try { for (let s = 'x'; ; ) s += s } catch {}",
        "try { (function f() { f() })() } catch {}",
    ] {
        assert_eq!(outcome(program), json!([[], null, "idle"]), "{program}");
    }
}

#[test]
fn a_turn_that_is_given_up_is_only_a_suspicion() {
    let program = "let n = 0; queueMicrotask(function f() { n++; queueMicrotask(f) })";
    let ran = check_with(program, &["--claim", "starves", "--claim", "never starves"]);
    let report = ran.exits(3).has_findings(&["microtask-starvation"]).json();
    assert_eq!((&report["findings"][0]["proven"], &report["complete"]), (&false.into(), &false.into()));
    assert_eq!(
        (&report["claims"][0]["verdict"], &report["claims"][1]["verdict"]),
        (&"unknown".into(), &"unknown".into())
    );
}
