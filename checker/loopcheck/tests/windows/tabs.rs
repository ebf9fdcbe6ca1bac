//! `@tabs`.

use std::collections::BTreeSet;

use crate::support::{Ran, check, check_with, with_files};

fn twice(program: &str, flags: &[&str]) -> Ran {
    check_with(&format!("// @tabs 2\n{program}"), flags)
}

/// For each run, what the one tab prints and what the other does, the lesser first.
#[track_caller]
fn prints(ran: &Ran, expected: &[&str]) {
    let report = ran.json();
    assert_eq!(report["complete"], true);
    let pair = |outcome: &serde_json::Value| {
        let mut tabs = [Vec::new(), Vec::new()];
        for line in crate::support::strings(&outcome["lines"]) {
            let second = line.strip_prefix("tab 2: ");
            tabs[usize::from(second.is_some())].push(second.unwrap_or(line));
        }
        tabs.sort();
        tabs.map(|lines| lines.join(" ")).join("|")
    };
    let found: BTreeSet<_> = report["outcomes"]["listed"].as_array().unwrap().iter().map(pair).collect();
    assert_eq!(found, expected.iter().map(|&it| it.to_owned()).collect());
}

const COUNT: &str = "const n = Number(localStorage.n ?? 0); localStorage.n = n + 1; log(n)";

#[test]
fn storage_and_cookies_have_no_lock_and_a_session_is_not_shared() {
    prints(&twice(COUNT, &[]), &["0|0", "0|1"]);
    prints(&twice(&COUNT.replace("local", "session"), &[]), &["0|0"]);
    prints(&twice("log(document.cookie || 'none'); document.cookie = 'a=1'", &[]), &["a=1|none", "none|none"]);
}

#[test]
fn a_lock_hands_storage_over_except_in_chromium_or_with_no_bound_on_lateness() {
    let program = format!("navigator.locks.request('n', () => {{ {COUNT} }})");
    prints(&twice(&program, &[]), &["0|0", "0|1"]);
    prints(&twice(&program, &["--quirks", "chromium"]), &["0|0", "0|1"]);
    prints(&twice(&program, &["--quirks", "firefox"]), &["0|1"]);
    prints(&twice(&program, &["--quirks", "firefox", "--strict"]), &["0|0", "0|1"]);
    assert!(twice(&program, &["--claim", "never '2'"]).json()["claims"][0]["basis"].is_null());
    prints(&twice(&program, &["--strict"]), &["0|0", "0|1"]);
}

#[test]
fn tabs_share_locks() {
    let hold = |options| {
        let callback = "(lock) => { log(lock ? 'held' : 'busy'); return new Promise(() => {}) }";
        twice(&format!("navigator.locks.request('a', {options}, {callback}).catch(({{ name }}) => log(name))"), &[])
    };
    prints(&hold("{}"), &["|held"]);
    prints(&hold("{ mode: 'shared' }"), &["held|held"]);
    prints(&hold("{ ifAvailable: true }"), &["busy|held"]);
    assert!(hold("{ steal: true }").outcomes().iter().all(|lines| lines.matches("AbortError").count() == 1));
}

#[test]
fn in_an_engine_a_later_request_for_a_lock_may_come_first() {
    let program = "const ask = (who) => navigator.locks.request('a', () => new Promise(() => log(who)));
        onstorage = () => ask('later');
        navigator.locks.request('role', () => new Promise(() => { ask('earlier'); localStorage.a = 1 }))";
    prints(&twice(program, &["--quirks", "none"]), &["|earlier"]);
    prints(&twice(program, &[]), &["|earlier", "|later"]);
}

#[test]
fn two_tabs_that_greet_as_they_start_may_both_hear() {
    let program = "const it = new BroadcastChannel('a'); it.onmessage = () => log('heard'); it.postMessage(0)";
    prints(&twice(program, &[]), &["|heard", "heard|heard"]);
    let in_workers = format!("new Worker(URL.createObjectURL(new Blob([`const log = console.log; {program}`])))");
    prints(&twice(&in_workers, &[]), &["|heard", "heard|heard"]);
}

#[test]
fn only_another_tab_hears_of_a_write() {
    let program = "onstorage = (it) => log(it.key, it.oldValue, it.newValue, it.storageArea === localStorage);
        navigator.locks.request('writer', () => { localStorage.a = 1; localStorage.a = 1; return new Promise(() => {}) })";
    prints(&twice(program, &[]), &["|", "|a null 1 true"]);
}

#[test]
fn tabs_draw_different_ids_and_one_write_wins() {
    let program = "const id = crypto.randomUUID(); localStorage.leader ??= id;
        setTimeout(() => log(localStorage.leader === id), 50)";
    prints(&twice(program, &[]), &["false|true"]);
}

#[test]
fn tabs_share_a_database() {
    let program = "const open = indexedDB.open('d');
        open.onupgradeneeded = () => open.result.createObjectStore('s', { autoIncrement: true });
        open.onsuccess = () => open.result.transaction('s', 'readwrite').objectStore('s').add(0).onsuccess = (it) => log(it.target.result)";
    prints(&twice(program, &[]), &["1|2"]);
}

#[test]
fn a_claim_sees_the_first_tab_unless_it_names_another() {
    let verdict = |program, claim| twice(program, &["--claim", claim]).json()["claims"][0]["verdict"].clone();
    for (claim, expected) in [
        ("output 'a', 'b'", "holds"),
        ("output /a/, /b/", "holds"),
        ("output 'a'", "fails"),
        ("deterministic", "holds"),
        ("never 'tab 2: a'", "fails"),
        ("never /TAB \\d: a/i", "fails"),
        ("possible 'tab 2: b' before 'a'", "holds"),
    ] {
        assert_eq!(verdict("log('a'); log('b')", claim), expected, "{claim}");
    }
    assert_eq!(verdict(COUNT, "deterministic"), "fails");
    check_with("log('tab 2: a')", &["--claim", "never /a$/"]).exits(1);
}

#[test]
fn every_search_finds_the_same() {
    for program in [
        "onstorage = (it) => log(it.newValue); setTimeout(() => localStorage.a = Number(localStorage.a ?? 0) + 1)",
        "const it = new BroadcastChannel('a'); it.onmessage = () => log(localStorage.a);
         navigator.locks.request('a', () => { localStorage.a ??= 1; it.postMessage(0) })",
    ] {
        super::is_the_same_in_each_search(|flags| twice(program, flags));
    }
}

#[test]
fn what_tabs_lack_is_refused() {
    check("// @tabs 0").is_refused_with(&["`@tabs` takes a whole number"]);
    for (program, name) in [
        ("// @host node", "`@tabs` under Node"),
        ("// @connections 1", "`@connections`"),
        ("document.cookie = 'a=1; max-age=5'", "expires within the hour"),
        ("performance.timeOrigin", "`performance.timeOrigin`"),
        ("log('tab 2: mine')", "a line that starts with"),
    ] {
        twice(program, &[]).is_refused_with(&[name]);
    }
    with_files(
        &[("a.js", "// @tabs 2\nconsole.assert(false)")],
        &["repro", "a.js", "--schedule", "2j4l:d", "-o", "out.html"],
    )
    .is_refused_with(&["`@tabs`"]);
}

#[test]
fn chromium_ignores_an_abort_just_after_the_first_request_for_a_lock() {
    let ask = "const controller = new AbortController();
        navigator.locks.request('a', { signal: controller.signal }, () => log('got')).catch((it) => log(it.name));";
    let outcomes = |program: String| check(&program).outcomes();
    let (aborted, either) = (["AbortError".to_owned()].into(), ["AbortError".to_owned(), "got".into()].into());
    assert_eq!(outcomes(format!("{ask} controller.abort()")), either);
    assert_eq!(outcomes(format!("await navigator.locks.request('b', () => {{}}); {ask} controller.abort()")), aborted);
    let held = "navigator.locks.request('a', () => new Promise(() => {}));";
    assert_eq!(outcomes(format!("{held} {ask} setTimeout(() => controller.abort(), 100)")), aborted);
}

#[test]
fn in_chromium_a_new_listener_may_miss_a_write_unless_storage_has_been_read() {
    let may_miss = |first: &str, flags: &[&str]| {
        let program = format!(
            "const channel = new BroadcastChannel('a'); onstorage = () => log('storage'); {first}
            channel.onmessage = ({{ data }}) => {{ if (data) localStorage.a = 1, log('set') }};
            channel.postMessage(true)"
        );
        twice(&program, flags).outcomes().iter().any(|it| it.contains("set") && !it.contains("storage"))
    };
    assert!(may_miss("", &[]));
    assert!(!may_miss("localStorage.a;", &[]) && !may_miss("", &["--quirks", "firefox"]));
}
