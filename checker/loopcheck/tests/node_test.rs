//! `node:test` and `node:assert`. Orders and counts of microtasks are those of Node 26.

mod support;

use support::{Ran, check_with};

/// The program starts on line 2.
fn tests(program: &str) -> Ran {
    let imports = "const { test, describe, it, before, after, beforeEach, afterEach } = require('node:test'), \
        assert = require('node:assert/strict'), { setTimeout: sleep } = require('timers/promises');";
    check_with(&format!("{imports}\n{program}"), &["--host", "node"])
}

/// The one finding must be an assertion on this line, with these words.
#[track_caller]
fn fails(program: &str, line: usize, words: &str) -> Ran {
    let ran = tests(program);
    let finding = &ran.has_findings(&["assertion"]).exits(1).json()["findings"][0];
    assert!(finding["at"].as_str().unwrap().contains(&format!(":{line}:")), "{finding}");
    assert!(finding["message"].as_str().unwrap().contains(words), "{finding}");
    ran
}

#[test]
fn hooks_nest_around_each_test() {
    tests(
        "const say = word => () => log(word);
        beforeEach(say('(')); afterEach(say(')')); after(say('end'));
        describe('suite', () => {
            before(say('open')); after(say('shut')); beforeEach(say('[')); afterEach(say(']'));
            it('a', say('a')); it.skip('b', say('b'));
        });
        test('c', (t, done) => setTimeout(() => done(log('c')), 5)); log('top')",
    )
    .has_exactly(&["top open ( [ a ] ) shut ( c ) end"])
    .exits(0);
}

#[test]
fn tests_start_after_as_many_microtasks_as_in_node() {
    tests(
        "let ticks = 0; (async () => { for (; ticks < 99; ticks++) await 0 })();
        const show = () => log(ticks);
        test(show); test(t => t.test(show)); describe(() => { beforeEach(show); it(show) })",
    )
    .has_exactly(&["9 15 33 41"]);
}

#[test]
fn only_concurrent_tests_overlap() {
    let suite = |options| {
        tests(&format!(
            "describe('s', {options}, () => {{ it('a', () => sleep(50, 'a').then(log)); it('b', () => log('b')) }})"
        ))
    };
    suite("{}").has_exactly(&["a b"]);
    suite("{ concurrency: true }").has_exactly(&["b a"]);
}

#[test]
fn only_leaves_the_others_out() {
    tests("test(() => log('a')); describe(() => { it(() => log('b')); it.only(() => log('c')) })").has_exactly(&["c"]);
}

#[test]
fn a_failure_has_the_tests_name_and_the_failing_line() {
    let program = "describe('sums', () => it('adds', () => {\nassert.equal(1 + 1, 3) })); test(() => log('next'))";
    fails(program, 3, r#""sums > adds" fails: AssertionError: Expected values to be strictly equal: 2 !== 3"#)
        .has_exactly(&["next"]);
}

#[test]
fn a_test_that_fails_on_one_schedule_is_found() {
    let program = "test('race', async () => {
        assert.equal(await Promise.race([sleep(0, 'timer'), new Promise(setImmediate)]), 'timer'); log('passed') })";
    fails(program, 3, "race").has_exactly(&["passed", ""]);
}

#[test]
fn a_stray_error_fails_the_test_that_caused_it() {
    let thrown = "test('a', () => { setTimeout(() => { throw new Error('x') }); return sleep(99) });";
    fails(thrown, 2, r#""a" fails: Error: x"#);
    fails("test('a', () => { Promise.reject(new Error('x')); return sleep(99) })", 2, r#""a" fails: Error: x"#);
    let late = "test('a', () => void setTimeout(assert.fail, 9)); test('b', () => sleep(99, 'b').then(log))";
    assert!(tests(late).has_exactly(&["b"]).stdout.contains(r#"\"a\" fails after it has ended"#));
}

#[test]
fn a_test_must_finish() {
    fails("test('a', () => new Promise(() => {}))", 2, "never finishes");
    fails("describe('a', () => new Promise(() => {}))", 2, "never finishes");
    fails("test('a', { timeout: 50 }, () => sleep(500)); test(() => log('b'))", 2, "timed out after 50ms")
        .has_exactly(&["b"]);
}

#[test]
fn node_20_waits_for_less_and_forgives_less() {
    for (program, words) in [
        ("test(() => sleep(5000, 'late', { ref: false }))", "never finishes"),
        ("test(t => void t.test(() => sleep(5)))", "did not finish before its parent"),
        ("test(t => { t.skip(); throw new Error('x') })", "Error: x"),
    ] {
        assert_eq!(fails(program, 2, words).json()["findings"][0]["only"], serde_json::json!(["node-20"]));
    }
}

#[test]
fn tests_that_fail_at_one_place_are_a_finding_each() {
    let ran = tests(
        "const fail = () => assert.fail(), late = () => void setImmediate(fail);
        for (const name of 'ab') test(name, fail); test('c', fail); test('c', fail); test('d', late); test('e', late)",
    );
    let report = ran.json();
    let findings = report["findings"].as_array().unwrap().iter();
    let names: String = findings.map(|it| it["message"].as_str().unwrap().split('"').nth(1).unwrap()).collect();
    assert_eq!(names, "abccde");
}

#[test]
fn hooks_and_plans_fail_their_test() {
    fails("beforeEach(() => { throw new Error('x') }); test('a', () => log('a'))", 2, "beforeEach hook")
        .has_exactly(&[""]);
    fails("test('a', t => { t.plan(2); t.assert.ok(1) })", 2, "plan expected 2 assertions but received 1");
    fails("test.expectFailure('a', () => {})", 2, "expected to fail");
    tests("test.todo(assert.fail); test.expectFailure(() => assert.fail())").exits(0);
}

#[test]
fn mocks_record_calls_and_end_with_their_test() {
    tests(
        "const object = { twice: x => 2 * x };
        test(t => {
            const { mock } = t.mock.method(object, 'twice', () => 0);
            t.mock.timers.enable();
            setTimeout(() => log(object.twice(4), mock.calls[0].arguments, Date.now()), 1000);
            t.mock.timers.tick(1000);
        });
        test(() => void setTimeout(() => log(object.twice(4))))",
    )
    .has_exactly(&["0 [ 4 ] 1000 8"]);
}

#[test]
fn deep_comparisons_differ_by_mode() {
    tests(
        "const loose = require('assert'), cycle = () => { const it = {}; return it.self = it };
        const holds = (check, pair) => { try { return check(...pair) ?? 'y' } catch { return 'n' } };
        for (const pair of [
            [[1], ['1']], [0, -0], [cycle(), cycle()], [new Set([{}, 1]), new Set([1, {}])], [{ a: 1, b: 2 }, { a: 1 }],
            [new Error('a'), new Error('b')], [Object.create(null), {}], [new Map([[1, 2]]), new Map([[1, 3]])],
        ]) log([loose.deepEqual, assert.deepEqual, assert.partialDeepStrictEqual].map(it => holds(it, pair)).join(''))",
    )
    .has_exactly(&["ynn ynn yyy yyy nny nnn yny nnn"]);
}

#[test]
fn an_assertion_outside_any_test_is_an_uncaught_error() {
    tests("assert.throws(() => {}, TypeError)")
        .has_exactly(&["Uncaught AssertionError: Missing expected exception (TypeError)."])
        .has_findings(&["uncaught-error"]);
}
