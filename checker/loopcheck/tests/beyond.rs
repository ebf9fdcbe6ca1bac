//! What the default covers beyond the text: engines and long turns. And how near a fault is.

mod support;

use serde_json::{Value, json};
use support::{Ran, check, check_with, strings};

/// Each outcome with its `only`.
fn marked(ran: &Ran) -> Value {
    let report = ran.json();
    let listed = report["outcomes"]["listed"].as_array().unwrap().iter();
    listed.map(|outcome| (strings(&outcome["lines"]).join(" "), outcome["only"].clone())).collect()
}

const ERROR: &str =
    "onerror = () => (log('error'), true); setTimeout(() => { queueMicrotask(() => log('micro')); throw 1 })";
const WORK: &str = "setTimeout(log, 10, 'a'); for (let i = 0; i < 50_000; i++); setTimeout(log, 0, 'b')";

#[test]
fn an_outcome_says_which_engines_give_it() {
    assert_eq!(marked(&check(ERROR)), json!({ "micro error": null, "error micro": ["chromium", "firefox"] }));
    let wraps = "Promise.try(() => Promise.resolve()).then(() => log('try')); queueMicrotask(() => log('micro'))";
    assert_eq!(marked(&check(wraps)), json!({ "try micro": null, "micro try": ["firefox"] }));
}

#[test]
fn a_run_follows_one_engine_throughout() {
    check(&format!("{ERROR}; {ERROR}")).has_exactly(&["micro error micro error", "error micro error micro"]);
}

#[test]
fn the_search_can_be_narrowed_by_a_flag_or_a_directive() {
    check_with(ERROR, &["--quirks", "none"]).has_exactly(&["micro error"]);
    check(&format!("// @quirks none\n{ERROR}")).has_exactly(&["micro error"]);
    check_with(&format!("// @quirks none\n{ERROR}"), &["--quirks", "firefox"]).has_exactly(&["error micro"]);
    check("// @quirks safari").is_refused_with(&["`@quirks` takes one of: none, chromium"]);
}

#[test]
fn a_counterexample_and_a_finding_say_the_same() {
    let claim = &check_with(ERROR, &["--claim", "always 'micro' before 'error'"]).exits(1).json()["claims"][0];
    assert_eq!(claim["only"], json!(["chromium", "firefox"]));
    let program = "let isDone; setTimeout(() => console.assert(isDone), 10); for (let i = 0; i < 50_000; i++);
        setTimeout(() => { isDone = true })";
    assert_eq!(check(program).json()["findings"][0]["only"], json!(["long-turn"]));
}

#[test]
fn what_the_text_gives_too_is_not_marked() {
    let report = check(&format!("{WORK}; {ERROR}; setTimeout(() => console.assert(false), 50)")).json();
    assert!(report["findings"][0]["only"].is_null(), "{report}");
}

#[test]
fn much_work_takes_time_and_little_takes_none() {
    assert_eq!(marked(&check(WORK)), json!({ "b a": null, "a b": ["long-turn"] }));
    check(&WORK.replace("50_000", "500")).has_exactly(&["b a"]);
    check_with(WORK, &["--quirks", "none"]).has_exactly(&["b a"]);
}

#[test]
fn nodes_first_calls_are_slow_once() {
    for call in [
        "process.stdout.write('\\n')",
        "require('node:crypto')",
        "crypto.randomUUID()",
        "new Response('')",
        "(1).toLocaleString()",
    ] {
        let race = format!("setTimeout(log, 8, 't'); setImmediate(log, 'i'); {call}");
        let orders = |program: &str| check_with(program, &["--host", "node"]).outcomes().len();
        assert_eq!((orders(&race), orders(&format!("{call}; {race}"))), (2, 1), "{call}");
    }
}

const TIMEOUT: &str = "fetch('/a', { signal: AbortSignal.timeout(1000) }).catch(() => console.assert(false))";

#[test]
fn latency_bounds_the_network_and_a_finding_says_how_much_it_needs() {
    assert_eq!(check(TIMEOUT).exits(1).json()["findings"][0]["latency"], 996);
    check_with(TIMEOUT, &["--latency", "995"]).exits(0);
    check_with(TIMEOUT, &["--latency", "996"]).exits(1);
    check(&format!("// @latency 200\n{TIMEOUT}")).exits(0);
    check("// @latency soon").is_refused_with(&["`@latency` takes a whole number"]);
}

#[test]
fn latency_bounds_each_way_to_a_server() {
    let page =
        "// @server ./server.mjs\nconst t = Date.now(); fetch('/').then(() => console.assert(Date.now() - t < 200))";
    let files = [("page.js", page), ("server.mjs", "export default { fetch: () => new Response('') }")];
    support::with_files(&files, &["check", "--latency", "50", "page.js"]).exits(0);
    support::with_files(&files, &["check", "page.js"]).exits(1);
}

#[test]
fn a_slow_response_hides_no_other_fault_at_its_place() {
    let program = "let shown; const verify = (why) => console.assert(shown === '/b', why);
        const load = async (path) => { shown = (await (await fetch(path)).json()).url };
        const timer = setTimeout(verify, 5000, 'timed out');
        Promise.all([load('/a'), load('/b')]).then(() => { clearTimeout(timer); verify('stale') })";
    let report = check(program).json();
    let findings =
        report["findings"].as_array().unwrap().iter().map(|it| json!([it["message"], it["latency"].is_null()]));
    assert_eq!(Value::from_iter(findings), json!([["stale", true], ["timed out", false]]));
}

#[test]
fn a_finding_that_more_lateness_would_bring_has_a_margin() {
    let program = "let isReady; setTimeout(() => console.assert(isReady), 5); setTimeout(() => { isReady = true })";
    let near = &check(program).exits(0).json()["near_findings"][0];
    assert_eq!((&near["kind"], &near["margin"]["jitter"]), (&"assertion".into(), &5.into()));
    check_with(program, &["--jitter", "5"]).exits(1);
}

#[test]
fn a_finally_that_no_run_reaches_is_vacuous() {
    let ran = check_with("let n = 0; setInterval(() => {}, 1000)", &["--claim", "finally n === 1"]);
    assert_eq!(ran.exits(1).json()["claims"][0]["verdict"], "vacuous");
}

#[test]
fn nothing_is_guaranteed_beside_an_assumption_on_the_environment() {
    let arguments = ["check", "-e", "fetch('/').then(() => console.log('a'))", "--claim", "output 'a'"];
    assert!(!support::loopcheck(&arguments).exits(0).stdout.contains("guaranteed"));
    assert!(support::loopcheck(&[&arguments[..], &["--json"]].concat()).json()["claims"][0]["guaranteed"].is_null());
}
