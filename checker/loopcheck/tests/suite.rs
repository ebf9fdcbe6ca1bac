//! `loopcheck test`. A test's outermost title starts with the verdict that it must get.

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use support::{Ran, has_verdicts_of_titles, loopcheck_in, strings, with_files};

const PRELUDE: &str = "const assert = require('node:assert'), \
    later = (value, ms) => new Promise(resolve => setTimeout(resolve, ms, value));";
/// It fails one time in ten.
const GAMBLE: &str = "assert.ok(Math.random() < 0.9)";

/// `tests` start on line 2 of `test/a.js`.
fn project(runner: &str, tests: &str, others: &[(&str, &str)], flags: &[&str]) -> Ran {
    let manifest = format!(r#"{{ "scripts": {{ "test": "{runner}" }} }}"#);
    let text = format!("{PRELUDE}\n{}", tests.replace("GAMBLE", GAMBLE));
    with_files(&[&[("package.json", &*manifest), ("test/a.js", &text)], others].concat(), &[&["test"], flags].concat())
}

fn mocha(tests: &str) -> Ran {
    project("mocha", tests, &[], &["--json"])
}

#[track_caller]
fn says(test: &Value, words: &str) {
    assert!(test["message"].as_str().unwrap().contains(words), "{test}");
}

#[test]
fn each_test_gets_a_verdict_of_its_own() {
    let ran = mocha(
        "it('fails', () => assert.equal(1, 2));
        it('flaky', () => GAMBLE);
        it('passes by a callback', done => setTimeout(done, 5));
        it('refused', () => require('node:dgram').createSocket('udp4'));
        it.skip('skipped', () => {});
        it('skipped by itself', function () { this.skip() });",
    );
    let tests = has_verdicts_of_titles(ran.exits(2), 6);
    assert_eq!(tests[0]["at"].as_str().unwrap().rsplit_once(':').unwrap().0, "test/a.js:2");
    assert!(tests[1]["schedule"].is_string() && tests[1]["passing"]["schedule"].is_string(), "{}", tests[1]);
    assert!(strings(&tests[1]["drawn_in"])[0].starts_with("test/a.js:3:"));
    says(&tests[3], "dgram.createSocket");
}

#[test]
fn the_exit_status_is_that_of_the_worst_verdict() {
    mocha("it('passes', () => {}); it('skipped')").exits(0);
    mocha("it('flaky', () => GAMBLE)").exits(1);
    let wide = "it('unknown', async () => { const all = [];
        await Promise.all([1, 2, 3, 4, 5, 6].map(n => later(n, Math.random() * 50).then(() => all.push(n)))) })";
    let ran = project("mocha", wide, &[], &["--json", "--max-states", "5"]);
    has_verdicts_of_titles(ran.exits(3), 1);
    project("mocha", wide, &[], &["--max-states", "5", "--allow-undecided"]).exits(0);
}

#[test]
fn one_passing_run_is_enough_where_the_ordinary_one_fails() {
    let ran = mocha(
        "it('flaky', async () => { const all = [], { stat } = require('node:fs/promises');
        await Promise.all(Array.from({ length: 12 }, (_, n) => stat('.').then(() => all.push(n))));
        assert.notEqual(all.at(-1), 11) })",
    );
    let tests = has_verdicts_of_titles(ran.exits(1), 1);
    assert!(tests[0]["states"].as_u64().unwrap() < 1000, "{}", tests[0]["states"]);
}

#[test]
fn a_test_starts_from_what_the_earlier_ones_left() {
    let ran = mocha(
        "let log = '';
        describe('passes', () => {
            before(() => { log += '<' }); beforeEach(async () => { log += await later('(', 1) });
            afterEach(() => { log += ')' }); after(() => { log += '>' });
            it('a', () => { log += 'a' }); it('b', () => assert.equal(log, '<(a)('));
        });
        describe('passes too', () => it('c', () => assert.equal(log, '<(a)()>')));",
    );
    has_verdicts_of_titles(ran.exits(0), 3);
}

#[test]
fn a_timer_that_an_earlier_test_has_left_runs_on_between_the_tests() {
    let tests = "const { test } = require('node:test'); let isLate = false;
        test('passes', () => { setTimeout(() => { isLate = true }, 58) });
        test('flaky', async () => { await later(0, 50); assert.ok(!isLate) })";
    has_verdicts_of_titles(project("node --test", tests, &[], &["--json"]).exits(1), 2);
}

#[test]
fn a_flaky_test_says_how_late_something_must_be() {
    let ran = mocha(
        "it('flaky', async () => { const start = Date.now(); await later(0, 10); assert.ok(Date.now() - start < 13) })",
    );
    let lateness = has_verdicts_of_titles(ran.exits(1), 1)[0]["lateness"].as_u64().unwrap();
    assert!((2..=3).contains(&lateness), "{lateness}");
}

#[test]
fn timeouts_and_tests_that_never_finish() {
    let ran = mocha(
        "it('fails slowly', () => later(0, 3000));
        it('passes with more time', function () { this.timeout(4000); return later(0, 3000) });
        it('flaky', () => later(0, Math.random() < 0.9 ? 10 : 2100));
        it('unknown', () => later(0, Math.random() * 2100));
        it('fails without done', done => {});",
    );
    says(&has_verdicts_of_titles(ran.exits(1), 5)[0], "2000");
}

#[test]
fn a_hook_that_can_fail_makes_its_test_flaky() {
    has_verdicts_of_titles(mocha("beforeEach(() => GAMBLE); it('flaky', () => {})").exits(1), 1);
    has_verdicts_of_titles(mocha("after(() => GAMBLE); it('flaky', () => {})").exits(1), 1);
}

#[test]
fn an_error_in_a_callback_fails_the_running_test() {
    let ran = mocha("it('flaky', done => { setTimeout(() => { GAMBLE; done() }, 1) }); it('passes', () => {})");
    has_verdicts_of_titles(ran.exits(1), 2);
}

#[test]
fn a_failure_that_may_be_the_models_is_refused() {
    let ran = mocha("it('refused', () => assert.ok(require('stream/web').CompressionStream ? 1 : 0))");
    says(&has_verdicts_of_titles(ran.exits(2), 1)[0], "CompressionStream");
}

#[test]
fn a_pattern_selects_what_is_searched() {
    let ran = project("mocha", "it('skipped', () => GAMBLE); it('passes', () => {})", &[], &["--json", "-t", "^pa"]);
    has_verdicts_of_titles(ran.exits(0), 2);
}

#[test]
fn mocha_reads_its_configuration() {
    let others = [(".mocharc.json", r#"{ "timeout": 50, "require": "./setup.js" }"#), ("setup.js", "global.one = 1")];
    let tests = "it('passes', () => assert.equal(one, 1)); it('fails', () => later(0, 100))";
    has_verdicts_of_titles(&project("mocha", tests, &others, &["--json"]), 2);
    project("mocha", tests, &[(".mocharc.json", r#"{ "ui": "other" }"#)], &[]).is_refused_with(&["other"]);
}

#[test]
fn node_test_has_subtests_and_mocks() {
    let tests = "const { test } = require('node:test');
        test('passes', async t => {
            await t.test('inner', () => {});
            t.mock.timers.enable({ apis: ['setTimeout'] });
            const done = t.mock.fn();
            setTimeout(done, 1e6); t.mock.timers.tick(1e6);
            assert.equal(done.mock.callCount(), 1);
        });
        test('flaky', () => GAMBLE);
        test('fails', t => { t.plan(2); t.assert.ok(true) });
        test('skipped', { skip: true }, () => {});";
    has_verdicts_of_titles(project("node --test", tests, &[], &["--json"]).exits(1), 5);
}

#[test]
fn ava_runs_its_tests_at_once() {
    let tests = "const test = require('ava'); let shared;
        test.serial('passes alone', async t => { shared = 0; await later(0, 5); t.is(shared, 0) });
        test('flaky', async t => { await later(0, 10); t.is(shared, 0) });
        test('passes', async t => { await later(0, 5 + Math.random() * 100); shared = 1; t.pass() });
        test('fails without an assertion', () => {});
        test.failing('passes by failing', t => t.deepEqual([1], [2]));";
    has_verdicts_of_titles(project("ava", tests, &[], &["--json"]).exits(1), 5);
}

#[test]
fn ava_forgives_a_rejection_that_is_handled_late() {
    let run = |end: &str| {
        let start = "const rejected = Promise.reject(new Error('x')); await later(0, 5);";
        project("ava", &format!("require('ava')('a', async t => {{ {start} {end} }})"), &[], &[])
    };
    run("await t.throwsAsync(rejected)").exits(0);
    project("ava", "require('ava')('a', t => t.truthy(Promise.reject(new Error('x'))))", &[], &[]).exits(1);
    assert!(run("t.pass()").exits(1).stdout.contains("unhandled rejection"));
}

#[test]
fn an_error_after_the_last_test_counts_where_the_process_goes_on() {
    let late = "setTimeout(() => assert.fail(), 50)";
    let (of_mocha, of_ava) =
        (format!("it('a', () => {{ {late} }})"), format!("require('ava')('a', t => t.truthy({late}))"));
    assert!(project("mocha", &of_mocha, &[], &[]).exits(1).stdout.contains("(outside the tests)"));
    project("ava", &of_ava, &[], &[]).exits(1);
    project("mocha --exit", &of_mocha, &[], &[]).exits(0);
}

#[test]
fn ava_fails_to_exit_while_a_timer_outlasts_its_timeout() {
    let leaving = |timer: &str| project("ava", &format!("require('ava')('a', t => t.truthy({timer}))"), &[], &[]);
    assert!(leaving("setInterval(() => {}, 1000)").exits(1).stdout.contains("Failed to exit"));
    let often = "require('ava')('a', t => t.truthy(setInterval(() => {}, 1)))";
    project("ava --timeout 3s", often, &[], &["--max-time", "60"]).exits(1);
    leaving("setTimeout(() => {}, 9000)").exits(0);
    leaving("setInterval(() => {}, 1000).unref()").exits(0);
}

#[test]
fn a_busy_wait_uses_up_the_timeout() {
    let ran = mocha(
        "const spin = ms => { for (const end = Date.now() + ms; Date.now() < end; ); };
        it('fails', function () { this.timeout(20); spin(50) });
        it('passes', function () { this.timeout(200); spin(50) });
        it('fails later', function (done) { this.timeout(20); spin(50); setImmediate(() => setImmediate(done)) });
        it('fails in all', async function () { await later(0, 60); this.timeout(80); await later(0, 50) });",
    );
    says(&has_verdicts_of_titles(ran.exits(1), 4)[0], "Timeout of 20ms");
}

/// The verdicts of a test and its subtests, by their own titles.
fn of_subtests(subtests: &str) -> Vec<(String, String)> {
    let tests = format!("require('node:test')('outer', async t => {{ {subtests} }})");
    let report = project("node --test", &tests, &[], &["--json", "--max-states", "30"]).json();
    let row = |test: &Value| (strings(&test["name"]).pop().unwrap().into(), test["verdict"].as_str().unwrap().into());
    report["tests"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn a_heavy_or_refused_subtest_hides_no_other() {
    let wide = "const all = []; await Promise.all([1, 2, 3, 4, 5, 6].map(n => later(n, Math.random() * 50).then(() => all.push(n))))";
    for (verdict, work) in [("unknown", wide), ("refused", "require('node:dgram').createSocket('udp4')")] {
        let verdicts = of_subtests(&format!(
            "await t.test('passes', () => {{}}); await t.test('{verdict}', async () => {{ {work} }});
            await t.test('passes', () => later(0, 5)); await t.test('flaky', () => GAMBLE);"
        ));
        assert_eq!(verdicts.len(), 5);
        assert!(verdicts[0].1 != "passes" && verdicts[1..].iter().all(|(title, it)| title == it), "{verdicts:?}");
    }
}

#[test]
fn a_place_names_the_package_that_worked_for_it() {
    let package = "exports.retry = async call => { await new Promise(resolve => setTimeout(resolve, 5)); \
        if (!call()) throw new Error('gave up') }";
    let tests = "it('flaky', () => require('@scope/retry').retry(() => Math.random() < 0.9))";
    let ran = project("mocha", tests, &[("node_modules/@scope/retry/index.js", package)], &[]);
    for words in ["the 5 ms timer, from a.js:2 (in @scope/retry) │", "  a.js:2 (in @scope/retry) │"] {
        assert!(ran.exits(1).stdout.contains(words), "{}", ran.stdout);
    }
    assert!(ran.stdout.contains("the test, from a.js:2 │"), "{}", ran.stdout);
}

#[test]
fn a_test_can_require_what_it_has_written() {
    let tests = "const write = (name, text) => require('fs').writeFileSync(`${__dirname}/${name}`, text);
        it('passes', () => { write('../b.js', 'exports.n = require(`./test/c`)'); write('c.json', '2'); assert.equal(require('../b').n, 2) });
        it('refused', () => { write('d.mjs', 'export default 1'); return import('./d.mjs') });";
    has_verdicts_of_titles(&project("mocha", tests, &[("b.js", "exports.n = 1")], &["--json"]), 2);
}

#[test]
fn borp_names_the_files() {
    let others = [("test/b.test.js", "require('node:test')('passes', () => {})")];
    has_verdicts_of_titles(project("borp --coverage", "throw 1", &others, &["--json"]).exits(0), 1);
}

#[test]
fn avas_timeouts_start_anew() {
    let tests = "const test = require('ava');
        test.serial('passes with assertions', async t => { t.timeout(300); for (const _ of 'abcde') t.pass(await later(42, 100)) });
        test.serial('fails in its teardown', t => { t.pass(); t.teardown(() => t.pass()) });
        test('passes first', async t => t.pass(await later('', 6000)));
        test('passes after that', async t => t.pass(await later('', 11000)));";
    has_verdicts_of_titles(&project("ava", tests, &[], &["--json"]), 4);
    has_verdicts_of_titles(
        &project("ava", "setTimeout(() => require('ava')('fails', t => t.fail()))", &[], &["--json"]),
        1,
    );
    project("ava", "require('ava')", &[], &[]).exits(2);
}

#[test]
fn a_number_that_is_drawn_while_the_file_loads_is_tried_for_each_test() {
    let tests = "const y = Math.random(); it('passes', () => assert.ok(y < 1));
        it('flaky', () => assert.ok(y < 0.99)); it('flaky the other way', () => assert.ok(y > 0.99));";
    let schedule = has_verdicts_of_titles(mocha(tests).exits(1), 3)[1]["schedule"].as_str().unwrap().to_owned();
    let files =
        [("package.json", r#"{ "scripts": { "test": "mocha" } }"#), ("test/a.js", &format!("{PRELUDE}\n{tests}"))];
    assert!(with_files(&files, &["explain", "test/a.js", "--schedule", &schedule]).stdout.contains("AssertionError"));

    // Together these have too many states.
    let races =
        "for (let n = 0; n < 30; n++) it('VERDICT', () => Promise.all([later(y, 1), new Promise(setImmediate)]))";
    for (draw, verdict) in [("Math.random()", "unknown"), ("Math.random().toString(36).slice(2)", "passes")] {
        let tests = format!("const y = {draw}; {}", races.replace("VERDICT", verdict));
        has_verdicts_of_titles(&project("mocha", &tests, &[], &["--json", "--max-states", "25"]), 30);
    }
}

#[test]
fn whatever_is_made_of_such_a_draw_is_tried_too() {
    for (draw, claim) in [
        ("Math.random() ** 2", "y < 0.98"),
        ("Math.random() * Math.random()", "y < 0.9"),
        ("Math.random().toFixed(1)", "y !== '1.0'"),
        ("require('crypto').randomBytes(1)", "y[0] < 250"),
        ("[Math.random()].map(Math.sqrt)", "y[0] < 0.995"),
        ("`${Math.random() * 100}`", "parseFloat(y) < 90"),
        ("(Math.random() * 100).toFixed(4)", "parseFloat(y) < 90"),
        ("String(Math.floor(Math.random() * 1e6))", "y.length === 6"),
        ("require('crypto').randomBytes(8).toString('base64')", "!y.includes('/')"),
        ("[crypto.randomUUID(), crypto.randomUUID()]", "y[0] > y[1]"),
        ("Date.now()", "y % 2 === 0"),
        ("new Date()", "y.getDay() !== 0"),
    ] {
        let report = mocha(&format!("const y = {draw}; it('a', () => {{}}); it('b', () => assert.ok({claim}))")).json();
        assert!(["flaky", "unknown"].map(Value::from).contains(&report["tests"][1]["verdict"]), "{draw}: {report}");
    }
}

#[test]
fn so_is_a_delay() {
    let tests = "let isDue = false; setTimeout(() => { isDue = true }, Math.random() * 1000); it('passes', () => {});
        it('flaky', async () => { await later(0, 900); assert.ok(isDue) })";
    has_verdicts_of_titles(mocha(tests).exits(1), 2);
}

#[test]
fn a_number_that_a_hook_draws_is_tried_for_each_test_after_it() {
    let block =
        "let y; before(() => { y = Math.random() }); it('passes', () => {}); it('flaky', () => assert.ok(y < 0.99))";
    for (runner, head) in [("mocha", ""), ("node --test", "const { describe, it, before } = require('node:test');")] {
        for tests in [block.into(), format!("it('first', () => {{}}); describe('block', () => {{ {block} }})")] {
            let report = project(runner, &format!("{head} {tests}"), &[], &["--json"]).exits(1).json();
            let verdicts: Vec<_> = report["tests"].as_array().unwrap().iter().map(|it| &it["verdict"]).collect();
            assert_eq!(verdicts[verdicts.len() - 2..], ["passes", "flaky"], "{runner}: {tests}");
        }
    }
}

#[test]
fn ava_checks_its_arguments_and_tries_assertions() {
    let tests = "const test = require('ava'), boom = () => { throw new Error('boom') };
        test('fails by a misspelt expectation', t => { t.throws(boom, { mesage: 'x' }) });
        test('fails by no function', t => { t.throws(3) });
        test('passes on its second try', async t => {
            (await t.try(t => t.fail())).discard(); (await t.try((t, one) => t.is(one, 1), 1)).commit() });
        test('fails by what it commits', async t => (await t.try(t => t.fail())).commit());
        test('fails by an open try', async t => { t.pass(); await t.try(t => t.pass()) });";
    has_verdicts_of_titles(project("ava", tests, &[], &["--json"]).exits(1), 5);
}

#[test]
fn a_refused_test_hides_none_beside_it() {
    let tests = "const test = require('ava');
        test('refused', async t => { await later(0, 5); require('node:dgram').createSocket('udp4') });
        test('passes', async t => { await later(0, 10); t.pass() });";
    has_verdicts_of_titles(project("ava", tests, &[], &["--json"]).exits(2), 2);
}

#[test]
fn old_packages_find_what_node_has_and_lack_what_it_lacks() {
    let ran = mocha(
        "it('passes without a window', () => assert.throws(() => location, ReferenceError));
        it('passes with Buffer()', () => assert.equal(new Buffer('>>>?').toString('base64url'), 'Pj4-Pw'));
        it('passes with Performance', () => assert.equal(performance.now, Performance.prototype.now));
        it('passes with the names of what is missing', () => assert.equal(
            Object.prototype.toString.call(WebAssembly) + WebAssembly.constructor.name + require('fs').cp.name,
            '[object WebAssembly]Objectcp'));
        it('passes in another folder', () => {
            process.chdir('/tmp'); require('fs').writeFileSync('a', ''); assert.ok(require('fs').existsSync('/tmp/a'));
        });
        it('passes with a response that ends early', done => {
            const { ServerResponse } = require('node:http'), response = new ServerResponse({ method: 'GET' });
            require('node:stream').finished(response, error => done(error.code !== 'ERR_STREAM_PREMATURE_CLOSE'));
            response.emit('close');
        });
        it('passes with wrap', async () => {
            const { Stream, Readable } = require('node:stream'), old = new Stream(), wrapped = new Readable().wrap(old);
            old.emit('data', 'a'); old.emit('end');
            assert.equal(`${await wrapped.toArray()}`, 'a');
        });",
    );
    has_verdicts_of_titles(ran.exits(0), 7);
}

#[test]
fn a_failure_in_a_package_is_placed_at_the_call_that_led_there() {
    let package = "module.exports = async () => { await 0;
        await Promise.resolve().then(() => new Promise(go => setTimeout(() => setImmediate(go), 1)));
        throw new Error('late') }";
    let tests = "it('fails', async () => {\nawait require('p')() })";
    let ran = project("mocha", tests, &[("node_modules/p/index.js", package)], &["--json"]);
    let test = has_verdicts_of_titles(&ran, 1).remove(0).to_string();
    assert!(test.contains(r#""at":"test/a.js:3:"#) && !test.contains("node_modules"), "{test}");
}

#[test]
fn an_imitation_of_an_error_has_a_place_too() {
    let ran =
        mocha("it('fails', () => { const error = { message: 'no' };\nError.captureStackTrace(error); throw error })");
    assert!(has_verdicts_of_titles(&ran, 1)[0]["at"].as_str().unwrap().starts_with("test/a.js:3:"));
}

#[test]
fn what_an_earlier_test_has_made_can_be_collected() {
    let start = "let held; it('passes', () => { held = Array.from({ length: 2000 }, () => ({})); REF });";
    let rest = "it('flaky', async () => { REF; held = null; await later(0, 1); assert.ok(globalThis.weak.deref()) })";
    for (first, second) in [("", "globalThis.weak = new WeakRef(held)"), ("globalThis.weak = new WeakRef(held)", "")] {
        has_verdicts_of_titles(&mocha(&(start.replace("REF", first) + &rest.replace("REF", second))), 2);
    }
}

#[test]
fn babel_makes_a_file_strict() {
    let tests = "it('passes', () => assert.throws(() => { Object.freeze({}).a = 1 }))";
    has_verdicts_of_titles(&project("mocha -r @babel/register", tests, &[], &["--json"]), 1);
}

#[test]
fn a_test_that_measures_its_work_does_not_fail() {
    let ran = mocha(
        "const time = () => { const start = performance.now(); return performance.now() - start };
        it('unknown', () => assert.ok(Math.hypot(time(), time()) > 1e9))",
    );
    has_verdicts_of_titles(ran.exits(3), 1);
}

#[test]
fn typescript_and_modules_are_loaded() {
    let files = [
        ("package.json", r#"{ "type": "module" }"#),
        ("two.ts", "export namespace Numbers { export const two: number = 2 }"),
        (
            "a.test.ts",
            "import { test } from 'node:test'; import assert from 'node:assert'; import { Numbers } from './two.ts';
            test('passes', async () => assert.equal(Numbers.two, 2))",
        ),
    ];
    has_verdicts_of_titles(with_files(&files, &["test", "--json"]).exits(0), 1);
}

#[test]
fn tsconfig_says_whether_a_field_without_a_value_hides_a_method() {
    for (options, status) in
        [("", 0), (r#""target": "ES2022""#, 1), (r#""target": "esnext", "useDefineForClassFields": false"#, 0)]
    {
        let files = [
            ("package.json", r#"{ "scripts": { "test": "mocha -r ts-node/register a.ts" } }"#),
            ("tsconfig.json", &format!(r#"{{ "compilerOptions": {{ {options} }} }}"#)),
            ("a.ts", "class A { m() {} } class B extends A { m!: () => void } it('a', () => new B().m())"),
        ];
        with_files(&files, &["test"]).exits(status);
    }
}

#[test]
fn decorators_are_applied_as_by_tsc() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suites/decorators");
    has_verdicts_of_titles(loopcheck_in(&folder, &["test", "--json"]).exits(0), 4);
}

#[test]
fn a_file_that_cannot_load_is_an_error() {
    project("mocha", "it('a', () => {}); require('./none')", &[], &[]).is_refused_with(&["./none"]);
    with_files(&[("package.json", "{}")], &["test"]).exits(2);
    project("mocha", "it('a', () => {})", &[], &["--html", "test"]).is_refused_with(&["it is a folder"]);
}

#[test]
fn a_flaky_test_is_reported_and_explained() {
    let folder = tempfile::tempdir().unwrap();
    let text = format!(
        "const {{ test }} = require('node:test'); {PRELUDE}\ntest('a', () => {{}});\ntest('b', () => {GAMBLE})"
    );
    fs::write(folder.path().join("a.test.js"), text).unwrap();
    let run = |arguments: &[&str]| loopcheck_in(folder.path(), arguments);

    let ran = run(&["test", "--junit", "junit.xml", "--html", "b.html"]);
    let parts = ["flaky  a.test.js › b", "a.test.js:3 │", "2 tests in 1 file: 1 flaky, 1 passes."];
    assert!(parts.iter().all(|part| ran.exits(1).stdout.contains(part)), "{}", ran.stdout);
    let junit = fs::read_to_string(folder.path().join("junit.xml")).unwrap();
    assert!(junit.contains(r#"tests="2" failures="1""#) && junit.contains(r#"type="flaky""#), "{junit}");

    let schedule = run(&["test", "--json"]).json()["tests"][1]["schedule"].as_str().unwrap().to_owned();
    let page = fs::read_to_string(folder.path().join("b.html")).unwrap();
    assert!(page.contains(&format!(r#""{schedule}":{{"#)) && !page.contains(r#""is_cut":true"#));
    let explained = run(&["explain", "a.test.js", "--schedule", &schedule]);
    assert!(explained.exits(0).stdout.contains("Turn 1: the test (line 3)"), "{}", explained.stdout);
    run(&["repro", "a.test.js", "--schedule", &schedule, "--out", "repro.cjs"]).exits(0);
}

/// The last of these tests of `node:test` is flaky. Says whether Node fails it under the repro of its failing run, and of its
/// passing one.
fn fails_in_node(tests: &str) -> [bool; 2] {
    let folder = tempfile::tempdir().unwrap();
    let text = format!("const {{ test }} = require('node:test'), fs = require('node:fs'); {PRELUDE}\n{tests}");
    fs::write(folder.path().join("a.test.js"), text).unwrap();
    let report = loopcheck_in(folder.path(), &["test", "--json"]).json();
    let test = report["tests"].as_array().unwrap().last().unwrap();
    [&test["schedule"], &test["passing"]["schedule"]].map(|schedule| {
        let arguments = ["repro", "a.test.js", "--schedule", schedule.as_str().unwrap(), "--out", "repro.cjs"];
        loopcheck_in(folder.path(), &arguments).exits(0);
        let mut node = Command::new("node");
        let ran = node.args(["--require", "./repro.cjs", "a.test.js"]).current_dir(&folder).output().unwrap();
        assert!(!String::from_utf8_lossy(&ran.stderr).contains("left the schedule"));
        !ran.status.success()
    })
}

#[test]
#[ignore = "needs Node.js"]
fn a_repro_orders_system_calls_and_what_an_earlier_test_has_left() {
    let emptied = "test('a', async () => { fs.writeFileSync('f', 'old');
        const [, text] = await Promise.all([fs.promises.writeFile('f', 'new'), fs.promises.readFile('f', 'utf8')]);
        assert.ok(text) })";
    assert_eq!(fails_in_node(emptied), [true, false]);
    let leaked = "let isLate = false; test('a', () => { setTimeout(() => { isLate = true }, 52) });
        test('b', async () => { await later(0, 50); assert.ok(!isLate) })";
    assert_eq!(fails_in_node(leaked), [true, false]);
}

#[test]
fn the_order_of_system_calls_is_put_in_words() {
    let tests = "it('a', async () => { const fs = require('fs').promises; await fs.writeFile('f', 'old');
        const reading = fs.readFile('f', 'utf8');
        fs.unlink('f'); await reading })";
    let ran = project("mocha", tests, &[], &[]);
    assert!(ran.exits(1).stdout.contains("the fs.unlink of line 4 takes effect first"), "{}", ran.stdout);
}

#[test]
fn a_message_loses_its_colours() {
    let report = mocha(r"it('fails', () => { throw new Error('no \x1b[36m<p>\x1b[39m\nhere') })").json();
    assert_eq!(report["tests"][0]["message"], "Error: no <p>\nhere");
}
