//! What is not modelled: a test for it gets an answer, it can be kept, and using it is refused by name.

mod support;

use support::{Ran, check, check_with, strings};

fn in_node(program: &str) -> Ran {
    check_with(program, &["--host", "node"])
}

#[track_caller]
fn finds_absent(program: &str, name: &str) {
    let ran = check(program);
    let report = ran.exits(0).has_exactly(&["absent"]).json();
    let listed = format!("tests for `{name}`");
    assert!(strings(&report["assumptions"]).iter().any(|it| it.contains(&listed)), "{program}");
}

#[test]
fn a_feature_test_of_any_spelling_is_answered_and_listed() {
    let tests = [
        "typeof Notification === 'undefined'",
        "!('Notification' in window)",
        "!Object.hasOwn(window, 'Notification')",
        "!window.Notification",
        "!Boolean(self['Notification'])",
        "window.Notification === undefined",
        "null == window.Notification",
        "!window.Notification?.permission",
        "(window.Notification ?? 1) === 1",
        "(window.Notification ||= 1) === 1",
        "(() => { const N = window.Notification, M = N; return M ? false : true })()",
        "(() => { const { Notification } = window; return typeof Notification !== 'function' })()",
        "(({ Notification = 1 }) => Notification === 1)(window)",
        "(() => { const N = window.Notification || window.webkitNotification; return !N })()",
        "(() => { try { new Notification('a') } catch { return true } })()",
    ];
    tests.iter().for_each(|test| finds_absent(&format!("if ({test}) log('absent')"), "Notification"));
    finds_absent("log(navigator.connection?.type ?? 'absent')", "navigator.connection");
    finds_absent("try { module.exports } catch (error) { if (typeof module && error) log('absent') }", "module");
}

#[test]
fn a_test_of_missing_data_is_no_feature_test() {
    check("if (document.body.scrollTop) log('scrolled')").is_refused_with(&["scrollTop"]);
    check("log(window.innerWidth || 800)").is_refused_with(&["innerWidth"]);
    in_node("require('os'); if (!module.parent) log('main')").is_refused_with(&["module.parent"]);
}

#[test]
fn a_program_that_cannot_do_without_a_feature_is_not_told_that_it_is_absent() {
    check("if (typeof Notification === 'undefined') throw new Error('no'); log('on')").exits(0).has_exactly(&["on"]);
    check("const has = 'Notification' in window; if (!has) throw new Error('no'); log('on')").has_exactly(&["on"]);
    check("console.log(typeof Notification, typeof screen)").has_exactly(&["function object"]);
    check("new (window.AudioContext || window.webkitAudioContext)").is_refused_with(&["`AudioContext`"]);
    check("try { new Notification('a') } catch (error) { log(error) }").is_refused_with(&["`Notification`"]);
    in_node("try { require('child_process').execSync('ls') } catch {}").is_refused_with(&["child_process.execSync"]);
}

#[test]
fn a_missing_function_can_be_kept_and_is_refused_when_used() {
    let kept = "const kept = { N: Notification }; class Mine extends kept.N {} log(kept.N === window.Notification);";
    check(kept).exits(0).has_exactly(&["true"]);
    for used in ["new Mine", "kept.N.permission", "log(kept)", "({}) instanceof kept.N", "kept.N.bind(null)()"] {
        check(&format!("{kept} {used}")).is_refused_with(&["`Notification`"]);
    }
}

#[test]
fn reflection_sees_missing_members() {
    let copy = "const copy = {}; for (const k of Object.getOwnPropertyNames(Intl)) copy[k] = Intl[k];";
    in_node(&format!("{copy} log(typeof copy.Collator.prototype, Object.keys(Intl))")).has_exactly(&["object []"]);
    check("log(Object.keys(window).includes('print'), typeof { ...window }.print)").has_exactly(&["true function"]);
    check("log(Object.assign({}, window).innerWidth)").is_refused_with(&["innerWidth"]);
    in_node(
        "const v8 = require('v8'); for (const k in v8) if (k === 'serialize') log(typeof v8[k], Object.hasOwn(v8, k))",
    )
    .has_exactly(&["function true"]);
}

#[test]
fn a_program_may_assign_and_delete_its_own() {
    let program =
        "'use strict'; Notification = 1; log(Notification); delete window.Notification; log(self.Notification)";
    check(program).has_exactly(&["1 undefined"]);
    check("var print; log(print.length)").is_refused_with(&["`print`"]);
}

#[test]
fn a_missing_module_loads_and_is_refused_when_used() {
    let loads = "const { exec } = require('child_process'), run = require('util').promisify(exec); log('loaded');";
    in_node(loads).exits(0).has_exactly(&["loaded"]);
    in_node(&format!("{loads} run('ls')")).is_refused_with(&["child_process.exec"]);
    let extends = "const { ChildProcess } = require('child_process'); class Own extends ChildProcess {}";
    in_node(&format!("{extends} log({{}} instanceof ChildProcess, new Own().killed)")).has_exactly(&["false false"]);
    in_node(&format!("{extends} new Own().spawn({{}})")).is_refused_with(&["ChildProcess.prototype.spawn"]);
    in_node("import { fork } from 'node:child_process'; log('loaded')").has_exactly(&["loaded"]);
    in_node("import cluster from 'cluster'; if (cluster.isPrimary) log(1)").is_refused_with(&["cluster.isPrimary"]);
}
