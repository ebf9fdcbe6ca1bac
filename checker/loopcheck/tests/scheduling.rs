//! Idle callbacks, priorities, and where engines depart from the text.

mod support;

use support::{Ran, check, check_text, check_with, strings};

fn verdict(program: &str, claim: &str) -> String {
    check_with(program, &["--claim", claim]).json()["claims"][0]["verdict"].as_str().unwrap().into()
}

fn mentions(ran: &Ran, words: &str) -> bool {
    strings(&ran.json()["assumptions"]).iter().any(|assumption| assumption.contains(words))
}

#[test]
fn an_idle_period_that_has_begun_may_overtake_a_later_message() {
    check("onmessage = () => log('m'); requestIdleCallback(() => log('i')); setTimeout(() => postMessage(0))")
        .has_exactly(&["i m", "m i"]);
}

#[test]
fn an_endless_chain_of_messages_starves_an_idle_callback_without_a_timeout() {
    let chain = "onmessage = () => postMessage(0); postMessage(0);";
    assert_eq!(verdict(&format!("{chain} requestIdleCallback(() => log('i'))"), "eventually 'i'"), "fails");
    assert_eq!(
        verdict(&format!("{chain} requestIdleCallback(() => log('i'), {{ timeout: 9 }})"), "eventually 'i'"),
        "holds"
    );
    assert_eq!(verdict("setInterval(() => {}, 9); requestIdleCallback(() => log('i'))", "eventually 'i'"), "holds");
}

#[test]
fn an_idle_period_may_end_between_two_pieces_of_work() {
    let report = check(
        "const jobs = [1, 2];
         requestIdleCallback(function work(deadline) {
           while (jobs.length && deadline.timeRemaining() > 0) log(jobs.shift());
           if (jobs.length) log('pause'), requestIdleCallback(work);
         })",
    )
    .exits(0)
    .json();
    // A period may also be over before its callback first asks.
    assert_eq!(strings(&report["outcomes"]["listed"][0]["lines"]), ["1", "2"]);
    assert_eq!(report["outcomes"]["pattern"], "`pause`* `1` `pause`* `2`");
}

#[test]
fn an_endless_urgent_chain_starves_a_background_task_and_no_timer() {
    let program = "const again = () => { scheduler.postTask(again, { priority: 'user-blocking' }) }; again();
        scheduler.postTask(() => log('background'), { priority: 'background' }); setTimeout(() => log('timer'), 20)";
    assert_eq!(verdict(program, "eventually 'background'"), "fails");
    assert_eq!(verdict(program, "eventually 'timer'"), "holds");
}

#[test]
fn posted_tasks_are_no_later_than_the_jitter() {
    check("for (const name of 'abc') scheduler.postTask(() => log(name)); setTimeout(() => log('t'), 5)")
        .has_exactly(&["a b c t"]);
}

#[test]
fn a_yield_outranks_posted_tasks_but_a_timer_forgets_the_priority() {
    check("scheduler.postTask(() => log('posted')); scheduler.yield().then(() => log('yielded'))")
        .has_exactly(&["yielded posted"]);
    check(
        "scheduler.postTask(() => { setTimeout(() => {
           scheduler.postTask(() => log('posted')); scheduler.yield().then(() => log('yielded'));
         }) }, { priority: 'background' })",
    )
    .has_exactly(&["yielded posted"]);
}

#[test]
fn other_timers_take_no_ids() {
    check(
        "AbortSignal.timeout(1).onabort = () => log('signal'); requestIdleCallback(() => {}, { timeout: 1 });
         log(setTimeout(() => log('timer'))); clearTimeout(1); clearTimeout(2)",
    )
    .has_exactly(&["1 signal"]);
}

#[test]
fn each_quirk_changes_its_rule_and_is_marked_or_named() {
    let clamp = "let n = 0; (function next() { if (++n < 5) return setTimeout(next);
        const start = Date.now(); setTimeout(() => log(Date.now() - start >= 4)) })()";
    let cases = [
        (
            "interval-rearm",
            "let n = 0; const id = setInterval(() => { log('i');
            ++n < 2 ? setTimeout(() => log('t'), 9) : clearInterval(id) }, 9)",
            "chromium",
            "i t i",
            "i i t",
        ),
        (
            "error-order",
            "setTimeout(() => { queueMicrotask(() => log('m')); throw 1 })",
            "firefox",
            "m Uncaught 1",
            "Uncaught 1 m",
        ),
        (
            "job-try",
            "const p = Promise.resolve(); Promise.try(() => p).then(() => log('try')); p.then(() => log('then'))",
            "firefox",
            "try then",
            "then try",
        ),
        (
            "timer-nesting",
            "(async () => { for (let n = 0; n < 7; n++) await new Promise((done) => setTimeout(done));
            const start = Date.now(); setTimeout(() => log(Date.now() - start >= 4)) })()",
            "chromium",
            "false",
            "true",
        ),
        ("timer-clamp", clamp, "firefox", "false", "true"),
    ];
    for (rule, program, engine, by_the_text, in_the_engine) in cases {
        // Lateness would hide a clamp of 4 ms.
        let under = |flags: &[&str]| check_with(program, &[&["--jitter", "0"], flags].concat());
        let is_named = mentions(under(&["--quirks", "none"]).has_exactly(&[by_the_text]), rule);
        // A search of the text alone does not count the levels of nesting across microtasks.
        assert!(is_named || rule == "timer-nesting", "{rule}");
        under(&["--quirks", engine]).has_exactly(&[in_the_engine]);
        let listed = under(&[]).has_exactly(&[by_the_text, in_the_engine]).json()["outcomes"]["listed"].take();
        assert!(listed[0]["only"].is_null() && strings(&listed[1]["only"]).contains(&engine), "{rule}: {listed}");
    }
    assert!(!mentions(&check_text("setTimeout(() => setTimeout(log)); setTimeout(() => { throw 1 })"), "--quirks"));
}
