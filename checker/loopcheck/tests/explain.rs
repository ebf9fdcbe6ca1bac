//! `explain`, the replay of schedules, and `check --dot`.

mod support;

use serde_json::{Value, json};
use support::{Ran, loopcheck, loopcheck_in, strings, with_files};

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn explain(program: &str, flags: &[&str]) -> Ran {
    loopcheck(&[&["explain", "-e", program], flags].concat())
}

/// The state in which the run printed this line.
fn state_at(program: &str, line: &str) -> Value {
    let run = explain(program, &["--json"]).json();
    let mut steps = list(&run["turns"]).iter().flat_map(|turn| list(&turn["steps"]));
    steps.find(|step| step["prints"] == line).unwrap()["state"].clone()
}

fn whats(shown: &Value) -> Vec<&str> {
    list(&shown["items"]).iter().map(|item| item["what"].as_str().unwrap()).collect()
}

/// An endless output can be divided in many ways, so compare a long start of it.
fn unrolled(run: &Value) -> Vec<&str> {
    let repeats = if run["repeats"].is_null() { Vec::new() } else { strings(&run["repeats"]) };
    strings(&run["lines"]).into_iter().chain(repeats.into_iter().cycle()).take(200).collect()
}

const RACE: &str = "setTimeout(() => console.log('a'), 2); setTimeout(() => console.log('b'))";

#[test]
fn every_schedule_in_a_report_replays_to_what_was_reported() {
    let programs = [
        "for (const path of ['/a', '/b', '/c']) fetch(path).then(r => r.text()).then(() => console.log(path))",
        "// @respond /a 200 x\n// @respond /a error\nfetch('/a').then(r => console.log(r.status))",
        "for (const name of 'ab') setTimeout(() => console.log(name), Math.random() * 100)",
        // Each refutes a speculation, the first on one branch only.
        "let late; fetch('/').then(() => late && console.log(Date.now())); setTimeout(() => late = true, 9)",
        "setTimeout(() => console.log(setTimeout(() => {}) + 1)); requestAnimationFrame(t => console.log(t))",
        "setTimeout(() => import('./lazy.mjs')); fetch('/').then(() => console.log('response'))",
        "(function f() { console.log('tick'); setTimeout(f, 10) })(); fetch('/').then(() => console.log('r'))",
        "setTimeout(async () => { for (;;) console.log(await 'spin') }); fetch('/').then(() => console.log('r'))",
        "// @refuted never 'b'\nfetch('/').then(() => { console.log('b'); throw 1 }); setTimeout(() => { for (;;); })",
        "let n = 0; onmessage = () => ++n < 40 ? postMessage(0) : console.assert(false); postMessage(0)",
    ];
    for (program, timing) in programs.iter().flat_map(|it| [(it, "--jitter=4"), (it, "--strict")]) {
        let files = [("main.js", *program), ("lazy.mjs", "console.log('lazy')")];
        let replay = |of: &Value| {
            with_files(&files, &["explain", "--json", "--schedule", of["schedule"].as_str().unwrap(), "main.js"]).json()
        };
        let report = with_files(&files, &["check", "--json", "--list", "12", timing, "main.js"]).json();
        assert!(!list(&report["outcomes"]["listed"]).is_empty(), "{program}");
        for outcome in list(&report["outcomes"]["listed"]) {
            let run = replay(outcome);
            let (printed, listed) = (unrolled(&run), unrolled(outcome));
            let fits =
                |(line, listed): (&&str, &&str)| line == listed || *listed == "‹number›" && line.parse::<f64>().is_ok();
            assert!(printed.iter().zip(&listed).all(fits), "{printed:?} is not {listed:?}: {program}");
            assert_eq!((printed.len(), &run["ends"]), (listed.len(), &outcome["ends"]), "{program}");
            assert_eq!(run["schedule"], outcome["schedule"], "{program}");
        }
        for finding in list(&report["findings"]) {
            let run = replay(finding);
            let mut found = list(&run["turns"]).iter().flat_map(|turn| list(&turn["findings"]));
            assert!(found.any(|it| (&it["kind"], &it["at"]) == (&finding["kind"], &finding["at"])), "{program}");
        }
        for claim in list(&report["claims"]) {
            assert!(strings(&replay(claim)["lines"]).contains(&"b"), "{program}");
        }
    }
}

#[test]
fn outcomes_are_numbered_as_check_lists_them() {
    let lines = |flags: &[&str]| explain(RACE, &[&["--json"], flags].concat()).json()["lines"].clone();
    assert_eq!(lines(&[]), json!(["b", "a"]));
    assert_eq!(lines(&["--outcome", "1"]), json!(["b", "a"]));
    assert_eq!(lines(&["--outcome", "2"]), json!(["a", "b"]));
    explain(RACE, &["--outcome", "2", "--jitter", "0"]).is_refused_with(&["no outcome 2", "has 1"]);
}

#[test]
fn a_run_goes_on_after_its_schedule() {
    let run = explain(RACE, &["--json", "--schedule", "1j4:d.t1"]).json();
    assert_eq!((&run["lines"], &run["schedule"]), (&json!(["a", "b"]), &json!("1j4:d.t1-2")));
}

#[test]
fn a_bad_schedule_is_refused_at_its_turn() {
    for (schedule, parts) in [
        ("", ["malformed", "version"]),
        ("3j4:d", ["version 3", "versions up to 2"]),
        ("1j4:d@r0=0,5", ["malformed", "version 1 has neither"]),
        ("2j4:d@r0=1", ["malformed at turn 1", "after `@`"]),
        ("1j:d", ["malformed", "jitter"]),
        ("1j4:d.t1-2.q", ["malformed at turn 4", "`q`"]),
        ("1j4:d.t3-1", ["malformed at turn 2", "range"]),
        ("1j4:d.px99999999999", ["malformed at turn 2", "at most"]),
        ("1j4:d.n1", ["at turn 2", "`t2` (the 0 ms timer)"]),
        ("1j0:d.t1", ["at turn 2", "the 2 ms timer cannot be next"]),
        ("1j4:d.t1-3", ["at turn 4", "has finished"]),
        ("1j4:d.t1/0", ["at turn 2", "no such choice"]),
        ("1j4:d:t1", ["at turn 2", "its cycle"]),
    ] {
        explain(RACE, &["--schedule", schedule]).is_refused_with(&parts);
    }
    explain("Math.random()", &["--schedule", "1s:d/2"]).is_refused_with(&["at turn 1", "from 0 to 1"]);
    explain("for (;;);", &["--schedule", "1s:d.t1"]).is_refused_with(&["at turn 2", "does not end"]);
}

#[test]
fn a_state_has_the_stack_and_all_that_waits() {
    let program = "function outer() { inner() } function inner() { console.log('here') }
        setTimeout(outer, 50); fetch('/a'); postMessage(1); requestAnimationFrame(inner);
        queueMicrotask(outer); queueMicrotask(function later() {})";
    let state = state_at(program, "here");
    assert_eq!(whats(&state["stack"]), ["the script", "the callback outer", "outer", "inner"]);
    assert_eq!(whats(&state["microtasks"]), ["the callback later"]);
    assert_eq!(state["queues"][0]["source"], "posted message");
    assert_eq!(whats(&state["timers"]), ["the 50 ms timer"]);
    assert_eq!(whats(&state["requests"]), ["the response to /a"]);
    assert_eq!(whats(&state["frame_callbacks"]), ["inner"]);
}

#[test]
fn the_tree_says_who_awaits_whom() {
    let tree = |program: &str| -> Vec<String> {
        let state = state_at(&format!("{program}; setTimeout(() => console.log('now'))"), "now");
        let row = |it: &Value| format!("{} {}", it["depth"], it["function"].as_str().unwrap());
        list(&state["suspended"]["items"]).iter().map(row).collect()
    };
    let program = "async function leaf() { await fetch('/') }
        async function* pages() { yield await leaf() }
        async function walk() { for await (const page of pages()); }
        async function adopt() { return leaf() }
        async function main() { await Promise.all([walk(), adopt().then(x => x)]) }
        main()";
    assert_eq!(tree(program), ["0 main", "1 walk", "2 pages", "3 leaf", "1 leaf"]);
    let deadlock = "async function a() { await 0; await q } async function b() { await p } var p = a(), q = b()";
    assert_eq!(tree(deadlock), ["0 a", "1 b", "2 a"]);
}

#[test]
fn long_runs_are_folded_and_endless_ones_stop() {
    let long = explain("let n = 0; (function f() { if (++n < 3000) setTimeout(f); else console.log('end') })()", &[]);
    assert!(long.exits(0).stdout.contains("turns folded") && long.stdout.lines().count() < 500, "{}", long.stdout);
    let deep = explain("(async () => { for (let n = 0; n < 9999; n++) await n; console.log('end') })()", &[]).stdout;
    assert!(deep.contains("more steps, printing \"end\"") && deep.lines().count() < 500, "{deep}");

    let ends = |program| explain(program, &["--json"]).json()["ends"].clone();
    assert_eq!(ends("setInterval(() => {}, 5); onmessage = () => postMessage(0); postMessage(0)"), "never");
    assert_eq!(ends("onmessage = () => postMessage(0); postMessage(0); setTimeout(() => onmessage = null, 9)"), "idle");
    assert_eq!(ends("(function f() { queueMicrotask(f) })()"), "starved");
    assert!(explain("let n = 0; setInterval(() => n++)", &[]).exits(3).stdout.contains("was stopped"));
}

#[test]
fn a_program_cannot_drive_the_terminal() {
    let shown = explain(r"queueMicrotask({ '\x07'() { console.log('\x07'); throw '\x07' } }['\x07'])", &[]).stdout;
    assert!(shown.contains(r"\u{7}") && !shown.contains('\x07'), "{shown}");
}

fn draw(program: &str) -> (String, Ran) {
    let folder = tempfile::tempdir().unwrap();
    let ran = loopcheck_in(folder.path(), &["check", "--max-states", "2000", "--dot", "out.dot", "-e", program]);
    (std::fs::read_to_string(folder.path().join("out.dot")).unwrap(), ran)
}

#[test]
fn the_graph_has_each_task_and_its_lines() {
    let (dot, ran) = draw(RACE);
    assert_eq!(dot.matches(" -> ").count(), 5, "{dot}");
    assert!(dot.contains(r#"label="the 2 ms timer (line 1)\l> a\l""#) && dot.contains("doublecircle"), "{dot}");
    assert!(!dot.contains("color") && ran.exits(0).stderr.is_empty(), "{dot}");
}

#[test]
fn the_graph_has_every_order_of_independent_tasks() {
    let (dot, _) = draw("for (const path of 'abcdef') fetch(path)");
    assert_eq!(dot.matches(" -> ").count(), 1 + 6 * 32, "{dot}");
}

#[test]
fn text_in_a_label_stays_text() {
    let (dot, _) = draw(r#"console.log('"] \\N &lt;\x07\\')"#);
    assert!(dot.contains(r#"> \"] \\N &amp;lt;\\u{7}\\\l""#), "{dot}");
}

#[test]
fn lassos_are_marked() {
    for program in ["setTimeout(() => setInterval(() => {}, 9))", "setTimeout(function f() { queueMicrotask(f) })"] {
        let (dot, _) = draw(program);
        assert!(dot.contains(r#"script\l", color="red" "#) && dot.contains("penwidth"), "{dot}");
    }
}

#[test]
fn a_huge_graph_is_cut_and_says_so() {
    let (dot, ran) = draw("for (let n = 0; n < 10; n++) fetch('/' + n).then(() => console.log(n))");
    assert!(dot.contains("partial") && ran.exits(0).stderr.contains("partial"), "{}", ran.stderr);
    assert!(dot.matches(" -> ").count() <= 1500);
}

#[test]
fn a_drawing_needs_one_program_and_a_place_to_go() {
    let files = [("a.js", ""), ("b.js", "")];
    with_files(&files, &["check", "--dot", "out.dot", "."]).is_refused_with(&["one program"]);
    with_files(&files, &["check", "--dot", "no/out.dot", "a.js"]).is_refused_with(&["cannot write"]);
    with_files(&files, &["check", "--dot", "a.js", "a.js"]).is_refused_with(&["the program itself"]);
}
