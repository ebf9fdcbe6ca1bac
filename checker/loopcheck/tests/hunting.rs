//! Programs that have too many states for the plain search: their faults are found, and the right ones are proved.

mod support;

use serde_json::Value;
use support::{Ran, check_with, gist, loopcheck, states, strings, with_files, with_log};

const FEW_STATES: [&str; 2] = ["--max-states", "3000"];

fn race(count: u32, each: &str, after: &str) -> String {
    format!(
        "const order = [];
        Promise.all(Array.from({{ length: {count} }}, (_, i) => fetch('http://localhost/' + i).then(() => {{ {each} }})))
            .then(() => {{ {after} }})"
    )
}

fn undecided(ran: &Ran) -> String {
    strings(&ran.json()["undecided"]).join("\n")
}

fn tasks(fault: &Value) -> Vec<&str> {
    fault["trace"].as_array().unwrap().iter().map(|turn| turn["task"].as_str().unwrap()).collect()
}

/// The schedule must lead to that finding.
#[track_caller]
fn replays(program: &str, finding: &Value) {
    let schedule = finding["schedule"].as_str().unwrap();
    let run = loopcheck(&["explain", "--json", "-e", &with_log(program), "--schedule", schedule]).json();
    let mut findings = run["turns"].as_array().unwrap().iter().flat_map(|turn| turn["findings"].as_array().unwrap());
    assert!(findings.any(|it| it["at"] == finding["at"]), "{run}");
}

#[test]
fn a_fault_of_every_run_is_found_however_deep_it_lies() {
    let program = race(30, "order.push(i)", "order[30].toString()");
    for host in ["browser", "node"] {
        let ran = check_with(&program, &[&FEW_STATES[..], &["--host", host]].concat());
        assert_eq!(ran.exits(1).has_findings(&["unhandled-rejection"]).json()["complete"], false);
        replays(&program, &ran.json()["findings"][0]);
    }
}

#[test]
fn a_fault_that_needs_two_late_responses_is_found_and_shown_with_no_other_departure() {
    let program = race(12, "order.push(i)", "console.assert(order.at(-2) !== 7 || order.at(-1) !== 3)");
    let report = check_with(&program, &["--first"]).exits(1).json();
    let paths = tasks(&report["findings"][0])[1..].join("").replace("the response to ", "");
    assert_eq!(paths, "/0/1/2/4/5/6/8/9/10/11/7/3");
    assert_eq!(report["findings"][0]["decisive"]["kind"], "order");
}

#[test]
fn a_fault_that_needs_an_early_response_is_found_by_chance_and_shrunk() {
    let program = format!("// @claim never 'bad'\n{}", race(16, "order.push(i)", "if (order[0] === 13) log('bad')"));
    for seed in ["0", "1"] {
        let report = check_with(&program, &["--max-states", "20000", "--seed", seed]).exits(1).json();
        let paths = tasks(&report["claims"][0])[1..].join("").replace("the response to ", "");
        assert_eq!(paths, "/13/0/1/2/3/4/5/6/7/8/9/10/11/12/14/15");
    }
}

#[test]
fn a_seed_gives_one_report_with_any_number_of_threads() {
    let program = race(12, "order.push(i)", "log(order[0], order[5])");
    let run = |seed, jobs| {
        check_with(&program, &[&FEW_STATES[..], &["--host", "node", "--seed", seed, "--jobs", jobs]].concat()).stdout
    };
    assert_eq!(run("1", "1"), run("1", "3"));
    assert_ne!(run("1", "1"), run("2", "1"));
}

#[test]
fn first_stops_at_a_failed_claim() {
    for claim in [
        "always '0' before '1'",
        "never '19'",
        "eventually 'no'",
        "finally order[0] === 0",
        "invariant order.length < 3",
    ] {
        let ran = check_with(&race(20, "order.push(i); log(i)", ""), &["--first", "--claim", claim]);
        assert!(undecided(ran.exits(1)).contains("at the first failed claim"), "{claim}");
        assert!(states(&ran) < 10_000, "{claim}");
    }
}

/// Each turn costs as much as one of a framework's.
fn dear_race(count: u32, after: &str) -> String {
    race(count, "for (let n = 0; n < 1500; n++); order.push(i)", after)
}

const UNDER_NODE: [&str; 2] = ["--host", "node"];

#[test]
fn dear_states_are_hunted_before_the_search_is_wide() {
    let program = dear_race(5, "console.assert(order[4] !== 1)");
    let ran = check_with(&program, &["--host", "node", "--first"]);
    assert!(states(ran.exits(1)) < 100, "{}", ran.stdout);
    replays(&program, &ran.json()["findings"][0]);
}

#[test]
fn a_dear_search_with_a_fault_is_left_only_if_it_has_no_prospect() {
    let small = check_with(&dear_race(5, "log(order[4]); console.assert(order[4] !== 1)"), &UNDER_NODE);
    assert_eq!(
        (small.exits(1).json()["complete"].clone(), small.json()["outcomes"]["count"].clone()),
        (true.into(), "5".into())
    );

    let program = format!("// @claim finally order.at(-1) !== 3\n{}", dear_race(12, ""));
    let run = |jobs| check_with(&program, &["--host", "node", "--max-time", "600", "--jobs", jobs]);
    let ran = run("1");
    assert_eq!(
        (&ran.exits(1).json()["claims"][0]["verdict"], &ran.json()["complete"]),
        (&"fails".into(), &false.into())
    );
    assert!(undecided(&ran).contains("had found a fault and was not likely to end") && states(&ran) < 3000);
    assert_eq!(ran.json()["stats"], run("3").json()["stats"]);
}

#[test]
fn a_fault_that_is_expected_leaves_no_search() {
    for (directive, after) in
        [("refuted finally order.at(-1) !== 3", ""), ("expect assertion", "console.assert(order.at(-1) !== 3)")]
    {
        let program = format!("// @{directive}\n{}", dear_race(12, after));
        let ran = check_with(&program, &["--host", "node", "--max-states", "1500", "--no-reduce"]);
        assert!(undecided(ran.exits(3)).contains("(--max-states)"), "{}", ran.stdout);
    }
}

#[test]
fn an_undecided_report_says_what_was_covered_and_what_would_help() {
    let ran =
        check_with(&race(14, "if (++order.length === 20) log('no'); order[0] += '' + i", "log('done')"), &FEW_STATES);
    let said = undecided(ran.exits(3));
    for part in [
        "no fault in any run with up to 2 departures from the ordinary one, nor in ",
        "<eval>:2:58 (up to 14 at once)",
        "start fewer",
    ] {
        assert!(said.contains(part), "{said}");
    }
    assert!(!said.contains("no end"), "{said}");
    assert_eq!(strings(&ran.json()["outcomes"]["listed"][0]["lines"]), ["done"]);
}

/// It is decided in far fewer states than it has.
#[track_caller]
fn is_proved(ran: &Ran, outcomes: &[&str]) {
    assert!(states(ran.exits(0).has_exactly(outcomes)) < 3000, "{}", ran.stdout);
}

#[test]
fn independent_tasks_are_proved_on_every_host() {
    let each = |work: &str| {
        format!(
            "// @claim finally count === 20 && rows.length === 20
            const rows = [], sleep = (delay) => new Promise((it) => setTimeout(it, delay)); let count = 0;
            async function load(i) {{ {work}; count++ }}
            Promise.all(Array.from({{ length: 20 }}, (_, i) => load(i))).then(() => log(count))"
        )
    };
    for work in [
        "rows[i] = await (await fetch('http://localhost/' + i)).json()",
        "await fetch('http://localhost/' + i); await sleep(100); rows[i] = Date.now()",
        "await sleep(Math.random() * 100); rows[i] = i",
        "const stop = new AbortController(), timer = setTimeout(() => stop.abort(), 5000);
        await fetch('http://localhost/' + i, { signal: stop.signal }).catch(() => {}); clearTimeout(timer); rows[i] = i",
    ] {
        is_proved(&check_with(&each(work), &[]), &["20"]);
        is_proved(&check_with(&each(work), &["--host", "node"]), &["20"]);
    }

    let on_files =
        "const files = require('node:fs/promises'), name = '/tmp/' + i; await files.writeFile(name + '~', 'a');
        await files.rename(name + '~', name); rows[i] = await files.readFile(name, 'utf8')";
    is_proved(&check_with(&each(on_files), &["--host", "node"]), &["20"]);

    let server = "export default { fetch: (request) => Response.json(request.url) }";
    let client =
        with_log(&format!("// @server ./server.mjs\n{}", each("rows[i] = await (await fetch('/' + i)).json()")));
    is_proved(&with_files(&[("main.js", &client), ("server.mjs", server)], &["check", "--json", "main.js"]), &["20"]);

    let main = "// @claim finally count === 20
        let count = 0;
        for (let i = 0; i < 20; i++) { const worker = new Worker('./worker.js'); worker.postMessage(1); worker.onmessage = () => { count++ } }";
    let files = [("main.js", main), ("worker.js", "onmessage = ({ data }) => postMessage(data)")];
    is_proved(&with_files(&files, &["check", "--json", "main.js"]), &[""]);
}

#[test]
fn endless_pollers_are_proved() {
    let program = "// @claim never 'overlap'
        for (const period of [700, 1100, 1900]) (async () => {
            for (let polls = 0, busy = false; ; polls++) {
                if (busy) log('overlap');
                busy = true; await fetch('/' + period); busy = false;
                await new Promise((it) => setTimeout(it, period));
            }
        })()";
    assert_eq!(check_with(program, &[]).exits(0).json()["claims"][0]["verdict"], "holds");
}

#[test]
fn what_only_unordered_loops_could_do_is_never_reported() {
    let timers =
        "let early; setTimeout(() => early = true, 10); setTimeout(() => { console.assert(early); log('late') }, 50);";
    let program = format!("{timers}\n{}", race(8, "", "log('all')"));
    let ran = check_with(&program, &["--host", "node"]);
    assert_eq!(
        gist(ran.exits(0).has_exactly(&["all late", "late all"])),
        gist(&check_with(&program, &["--host", "node", "--no-reduce"]))
    );
}

#[test]
fn a_race_among_independent_tasks_is_found_where_the_rest_is_proved() {
    let rivals =
        "let x = 0; fetch('http://localhost/p').then(() => x = 1); fetch('http://localhost/q').then(() => x = 2);";
    let ran = check_with(&format!("{rivals}\n{}", race(25, "", "log(x)")), &["--host", "node"]);
    is_proved(&ran, &["0", "1", "2"]);
}
