//! Idle callbacks, priorities, and where engines depart from the text.

mod support;

use support::{Ran, check, check_with, strings};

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
    check(
        "const jobs = [1, 2];
         requestIdleCallback(function work(deadline) {
           while (jobs.length && deadline.timeRemaining() > 0) log(jobs.shift());
           if (jobs.length) log('pause'), requestIdleCallback(work);
         })",
    )
    .has_exactly(&["1 2", "1 pause 2"]);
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
fn each_quirk_changes_its_rule_and_is_named_without_the_flag() {
    let clamp = "let n = 0; (function next() { if (++n < 5) return setTimeout(next);
        const start = Date.now(); setTimeout(() => log(Date.now() - start)) })()";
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
            const start = Date.now(); setTimeout(() => log(Date.now() - start)) })()",
            "chromium",
            "0",
            "4",
        ),
        ("timer-clamp", clamp, "firefox", "0", "4"),
    ];
    for (rule, program, engine, by_the_text, in_the_engine) in cases {
        assert!(mentions(check(program).has_exactly(&[by_the_text]), rule), "{rule}");
        check_with(program, &["--quirks", engine]).has_exactly(&[in_the_engine]);
    }
    assert!(!mentions(&check("setTimeout(() => setTimeout(log)); setTimeout(() => { throw 1 })"), "--quirks"));
}
