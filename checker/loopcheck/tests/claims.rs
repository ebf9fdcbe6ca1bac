//! Verdicts, findings and exit statuses.

mod support;

use serde_json::json;
use support::{check, check_with};

const RACE: &str = "log('start'); fetch('/a').then(() => log('a')); fetch('/b').then(() => log('b'))";
/// Its counter is a key, so no search can leave it out.
const COUNTS_FOR_EVER: &str = "let n = 0; setInterval(() => log(Math.sin(++n) < 2 ? n : 0), 10)";

#[track_caller]
fn verdicts(program: &str, flags: &[&str], table: &[(&str, &str)]) {
    let claims = table.iter().flat_map(|(claim, _)| ["--claim", claim]);
    let report = check_with(program, &claims.chain(flags.iter().copied()).collect::<Vec<_>>()).json();
    for (index, (claim, verdict)) in table.iter().enumerate() {
        assert_eq!(report["claims"][index]["verdict"], *verdict, "{claim}");
    }
}

#[test]
fn each_claim_on_lines_can_hold_and_can_fail() {
    verdicts(
        RACE,
        &[],
        &[
            ("always 'start' before /^[ab]$/", "holds"),
            ("always 'a' before 'b'", "fails"),
            ("always /a/ before /a/", "fails"),
            ("always 'a' before 'c'", "vacuous"),
            ("possible 'b' before 'a'", "holds"),
            ("possible 'a' before 'start'", "fails"),
            ("possible 'a' before /start|b/", "fails"),
            ("never 'star'", "holds"),
            ("never /STAR/i", "fails"),
            (r"possible '\x61'", "holds"),
            ("possible 'c'", "fails"),
            ("eventually 'b'", "holds"),
            ("eventually 'c'", "fails"),
            ("output 'start', /./, /./", "holds"),
            ("output 'start', /./", "fails"),
            ("output 'start', /./, /./, /./", "fails"),
            ("possible output 'start', 'b', 'a'", "holds"),
            ("possible output 'start', 'b'", "fails"),
            ("deterministic", "fails"),
            ("terminates", "holds"),
            ("never starves", "holds"),
            ("starves", "fails"),
        ],
    );
}

#[test]
fn only_fair_runs_count_against_eventually() {
    let chatter = "onmessage = () => postMessage(0, '*'); postMessage(0, '*');";
    let all = "setTimeout(log, 20, 't'); fetch('/').then(() => log('r')); requestAnimationFrame(() => log('f'))";
    for flags in [&[][..], &["--strict"]] {
        let table = [
            ("eventually 't'", "holds"),
            ("eventually 'r'", "holds"),
            ("eventually 'f'", "holds"),
            ("terminates", "fails"),
        ];
        verdicts(&format!("{chatter} {all}"), flags, &table);
    }
    let retry =
        "// @respond /x 200\n// @respond /x 503\n(async () => { while (!(await fetch('/x')).ok); log('ok') })()";
    verdicts(retry, &[], &[("eventually 'ok'", "fails"), ("possible 'ok'", "holds"), ("terminates", "fails")]);
}

#[test]
fn an_unfinished_search_never_says_that_a_claim_on_all_runs_holds() {
    let unknown =
        ["never '1000'", "always '1' before '2'", "eventually '1000'", "terminates", "deterministic", "settles"];
    let unknown =
        unknown.into_iter().chain(["never starves", "possible '1000'", "invariant n < 1000", "finally false"]);
    let found = [("possible '3'", "holds"), ("never '3'", "fails"), ("invariant n < 3", "fails")];
    let table: Vec<_> = unknown.map(|claim| (claim, "unknown")).chain(found).collect();
    verdicts(COUNTS_FOR_EVER, &["--max-states", "50"], &table);
    assert_eq!(check_with(COUNTS_FOR_EVER, &["--max-states", "50"]).exits(3).json()["complete"], false);
    assert!(check_with(COUNTS_FOR_EVER, &["--max-time", "0.2"]).exits(3).stdout.contains("--max-time"));
}

#[test]
fn guaranteed_says_whether_a_claim_survives_any_lateness() {
    let guaranteed =
        |program, claim| check_with(program, &["--claim", claim]).exits(0).json()["claims"][0]["guaranteed"].clone();
    let timers = "setTimeout(log, 50, 'b'); setTimeout(log, 0, 'a'); setTimeout(log, 90, 'c')";
    assert_eq!(guaranteed(timers, "always 'a' before 'b'"), false);
    assert_eq!(guaranteed(timers, "always 'b' before 'c'"), true);
    // The date of the start is an assumption.
    assert!(guaranteed("log(Date.now() > 0)", "output 'true'").is_null());
    assert_eq!(guaranteed("log(Math.random() < 1)", "output 'true'"), true);
    let punctual = "const start = Date.now(); setTimeout(() => log(Date.now() - start < 100), 10)";
    assert_eq!(guaranteed(punctual, "output 'true'"), false);
}

#[test]
fn claims_on_state_see_the_top_level_between_tasks_and_change_nothing() {
    let program = "let open = 0; var seen = []; async function f() { open += 2; await null; open--; await fetch('/'); open-- } f(); f(); setTimeout(() => log(seen.length))";
    let table = [
        ("invariant open <= 2", "holds"),
        ("invariant open === 0", "fails"),
        ("finally open === 0", "holds"),
        ("finally open === 1", "fails"),
        ("invariant seen.push(setTimeout(f), Promise.resolve().then(f)) === 2", "holds"),
        ("invariant seen.no.such", "fails"),
        ("invariant () => false", "fails"),
        ("invariant (async () => false)()", "fails"),
        ("output '0'", "holds"),
    ];
    verdicts(program, &[], &table);
    verdicts(&format!("export {{}}; {program}"), &[], &table);
    check("// @refuted invariant opne\nlet open").is_refused_with(&["opne is not defined", "<eval>:1:23"]);
    check("// @claim invariant Math.random() < 0.5").is_refused_with(&["`Math.random()` in a claim"]);
    let typescript = [
        ("a.ts", "// @claim invariant busy === 5\nimport { busy, go } from './b'; go()"),
        ("b.ts", "export let busy = 0; export const go = () => (busy = 5)"),
    ];
    support::with_files(&typescript, &["check", "a.ts"]).exits(0);
    check("\n// @claim invariant 1 +* 2").is_refused_with(&["syntax error", "<eval>:2:24"]);
}

#[test]
fn an_async_function_left_waiting_is_shown_with_its_line_even_without_a_claim() {
    let program = "fetch('/').then(async () => {\n  await new Promise(() => {}) })";
    assert_eq!(check(program).exits(0).json()["left_waiting"][0]["at"], "<eval>:2:3");
    verdicts(program, &[], &[("settles", "fails")]);
    let endless = format!("{program}; setInterval(() => {{}}, 10)");
    assert_eq!(check(&endless).json()["left_waiting"][0]["at"], "<eval>:2:3");
    verdicts(&endless, &[], &[("settles", "holds")]);
    verdicts("globalThis.kept = new Promise(() => {}); await kept", &[], &[("settles", "fails")]);
    verdicts("(async function* () { yield 1; yield 2 })().next()", &[], &[("settles", "holds")]);
}

#[test]
fn a_counterexample_names_each_turn_with_its_place() {
    let report = check_with(RACE, &["--claim", "always 'a' before 'b'"]).exits(1).json();
    assert_eq!(report["claims"][0]["schedule"], "1j4:d.n2");
    let turn = json!({
        "turn": 2, "task": "the response to /b", "at": "<eval>:1:49",
        "lines": [{ "text": "b", "at": "<eval>:2:27" }], "more_lines": 0, "in_cycle": false,
    });
    assert_eq!(report["claims"][0]["trace"][1], turn);
}

#[test]
fn the_exit_status_weighs_refutations_and_expectations() {
    for (program, status) in [
        ("// @refuted never 'a'\nlog('a')", 0),
        ("// @refuted never 'b'\nlog('a')", 1),
        ("// @claim always 'a' before 'b'\nlog('a')", 1),
        ("// @refuted always 'a' before 'b'\nlog('a')", 1),
        ("console.assert(false)", 1),
        ("// @expect assertion\nconsole.assert(false)", 0),
        ("// @expect assertion\nconsole.assert(true)", 1),
        ("// @expect assertion\nconsole.assert(false); throw 1", 1),
        ("// @claim starves\nwhile (true);", 0),
        ("// @refuted terminates\nwhile (true);", 1),
    ] {
        assert_eq!(check(program).status, status, "{program}");
    }
}

#[test]
fn the_search_goes_on_after_a_finding_unless_told_to_stop() {
    let program = "setTimeout(() => console.assert(false)); setTimeout(() => { throw new Error('x') }); setTimeout(() => Promise.reject(1))";
    check(program)
        .has_findings(&["assertion", "uncaught-error", "unhandled-rejection"])
        .has_exactly(&["Uncaught Error: x"]);
    assert_eq!(check_with(program, &["--first"]).exits(1).has_findings(&["assertion"]).json()["complete"], false);
}

#[test]
fn outcomes_are_counted_without_being_listed_and_the_ordinary_one_comes_first() {
    let report = check_with("for (let i = 0; i < 10; i++) fetch('/' + i).then(() => log(i))", &["--list", "2"]).json();
    assert_eq!((&report["outcomes"]["count"], &report["stats"]["states"]), (&"3628800".into(), &1025.into()));
    assert_eq!(support::strings(&report["outcomes"]["listed"][0]["lines"]).concat(), "0123456789");
}
