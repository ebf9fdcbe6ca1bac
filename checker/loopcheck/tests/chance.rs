//! Random numbers, from JavaScript.

mod support;

use support::{check, check_with, states};

const DIE: &str = "const below = (count) => Math.floor(Math.random() * count);";

#[test]
fn a_draw_splits_at_the_thresholds_that_the_program_uses() {
    for (program, expected) in [
        ("log('abc'[below(3)])", &["a", "b", "c"][..]),
        ("log(Math.ceil(Math.random() * 3))", &["1", "2", "3"]),
        ("log(Math.round(Math.random() * 2))", &["0", "1", "2"]),
        ("log(Math.round(Math.random() * 2 - 1))", &["-1", "-0", "0", "1"]),
        ("log((Math.random() * 2) | 0)", &["0", "1"]),
        ("const r = Math.random(); log(r < 0.3, r < 0.3001)", &["true true", "false true", "false false"]),
        ("const r = Math.random(); log(r >= 0 && r < 1)", &["true"]),
        ("log(below(6) + below(6) === 10, below(1e9) % 3 > 2)", &["false false", "true false"]),
        ("log(Math.random() + Math.random() > 1.9)", &["false", "true"]),
        ("log(crypto.getRandomValues(new Uint8Array(1))[0] === 77)", &["false", "true"]),
        ("log(crypto.getRandomValues(new Uint32Array(1))[0] % 2)", &["0", "1"]),
    ] {
        check(&format!("{DIE} {program}")).has_exactly(expected);
    }
    let in_node = "const { randomBytes, randomInt } = require('node:crypto'); log(randomBytes(1)[0] < 9, randomInt(2))";
    check_with(in_node, &["--host", "node"]).has_exactly(&["false 0", "false 1", "true 0", "true 1"]);
}

#[test]
fn there_is_no_limit_on_the_draws_of_a_run() {
    check("for (let i = 0; i < 300; i++) Math.random(); log(Math.random() < 0.01)").has_exactly(&["false", "true"]);
}

#[test]
fn a_shuffle_gives_each_order() {
    for shuffle in [
        "for (let i = 3; i > 0; i--) { const j = below(i + 1); [list[i], list[j]] = [list[j], list[i]] }",
        "list = list.map((item) => [Math.random(), item]).sort((a, b) => a[0] - b[0]).map((pair) => pair[1])",
    ] {
        assert_eq!(check(&format!("{DIE} let list = [1, 2, 3, 4]; {shuffle}; log(list.join())")).outcomes().len(), 24);
    }
}

#[test]
fn a_random_delay_is_a_range() {
    for host in ["browser", "node"] {
        let check = |program| check_with(program, &["--host", host, "--quirks", "none"]);
        let race = check("for (const name of 'abc') setTimeout(log, Math.random() * 1000, name)");
        assert!(race.outcomes().len() == 6 && states(&race) < 20);
        check("setTimeout(log, 50 + Math.random() * 20, 'a'); setTimeout(log, 60, 'b')").has_exactly(&["a b", "b a"]);
        check("setTimeout(log, 50 + Math.random() * 20, 'a'); setTimeout(log, 80, 'b')").has_exactly(&["a b"]);
        check("const d = Math.random() * 50; setTimeout(log, d + 10, 'b'); setTimeout(log, d, 'a')")
            .has_exactly(&["a b"]);
    }
}

#[test]
fn ids_are_distinct_and_cost_no_states() {
    for id in [
        "Math.random().toString(36).slice(2)",
        "'id-' + Math.random()",
        "crypto.randomUUID()",
        "Math.random().toString(36).substring(7).split('').join('.')",
        "Array.from({ length: 8 }, () => 'abcdefghijklmnopqrstuvwxyz'[below(26)]).join('')",
        "Array.from(crypto.getRandomValues(new Uint8Array(8)), (it) => it.toString(16).padStart(2, '0')).join('')",
    ] {
        let ran =
            check(&format!("{DIE} const all = new Set(); for (let i = 0; i < 40; i++) all.add({id}); log(all.size)"));
        assert_eq!(states(ran.has_exactly(&["40"])), 2, "{id}");
    }
}

#[test]
fn two_ids_are_ordered_both_ways() {
    check("log(crypto.randomUUID() < crypto.randomUUID())").has_exactly(&["false", "true"]);
}

#[test]
fn a_program_that_depends_on_a_spelling_gets_no_verdict() {
    for program in [
        "log(/^[0-7]/.test(crypto.randomUUID()))",
        "log(parseInt(crypto.randomUUID().slice(0, 8), 16) % 2 === 0)",
        "log(('#' + below(16777215).toString(16)).length === 7)",
        "localStorage.b = Math.random(); log(parseFloat(localStorage.b) < 0.5)",
        "const [a, b] = JSON.parse(JSON.stringify([crypto.randomUUID(), crypto.randomUUID()])); log(a < b)",
        "log(crypto.getRandomValues(new Uint8Array(8)).slice(0, 4)[0] < 128)",
        "const day = () => new Date().toISOString().split('T')[0], first = day(); setTimeout(() => log(day() === first), 20)",
        "log(new Date().toISOString() > '2026-06-01')",
    ] {
        let report = check(&format!("{DIE} {program}")).json();
        assert!(report["complete"] == false || report["outcomes"]["count"] == "2", "{program}\n{report}");
    }
}

#[test]
fn fractions_of_a_die_are_those_of_an_engine() {
    check(&format!("{DIE} const n = below(4); log(n * 0.1 > 0.3, n * 0.1 === 0.3)"))
        .has_exactly(&["false false", "true false"]);
}

#[test]
fn few_values_are_no_id() {
    check(&format!("{DIE} log(new Set([below(10), below(10)].map(String)).size)")).has_exactly(&["1", "2"]);
}

#[test]
fn another_use_is_sampled_and_so_is_a_real_fault_or_undecided() {
    let square = "const x = Math.random();\nconsole.assert(x * x < LIMIT)";
    check(&square.replace("LIMIT", "0.9")).exits(1).has_findings(&["assertion"]);
    let report = check(&square.replace("LIMIT", "0.999999")).exits(3).json();
    assert!(report["undecided"][0].as_str().unwrap().starts_with("At <eval>:2, "), "{report}");
}

#[test]
fn a_run_that_no_numbers_make_is_no_fault() {
    let program = "const a = Math.random(), b = Math.random(); console.assert(!(a + b > 1.5 && a + b < 0.5))";
    let report = check(program).exits(3).json();
    assert_eq!(report["findings"][0]["proven"], false);
}

#[test]
fn a_loop_that_draws_until_it_succeeds_is_decided() {
    check(&format!("{DIE} let n; do n = below(10); while (n > 1); log(n)")).has_exactly(&["0", "1"]);
}

#[test]
fn endless_bad_luck_is_no_counterexample() {
    let retry = "(async () => { while (Math.random() < 0.5) await new Promise((done) => setTimeout(done, 10)) })()";
    assert_eq!(check_with(retry, &["--claim", "terminates"]).json()["claims"][0]["verdict"], "unknown");
    check_with("setInterval(() => Math.random() < 0.5 && log('a'), 10)", &["--claim", "terminates"]).exits(1);
}

#[test]
fn a_draw_gets_its_schedule_where_no_time_is_kept() {
    support::check_with("log(Math.random() > 0.5)", &["--strict"]).has_exactly(&["false", "true"]);
    let idle = "requestIdleCallback((deadline) => log(deadline.timeRemaining() >= 3))";
    support::check_with(idle, &["--strict"]).has_exactly(&["false", "true"]);
}
