//! Time, clocks and random numbers, from JavaScript.

mod support;

use support::{check, check_with};

const NAMES: &str = "const [a, b, f, m, r, s, t, u] = [...'abfmrstu'].map((name) => () => log(name));";
const PORT: &str = "const { port1, port2 } = new MessageChannel(); port1.onmessage = m; port2.postMessage(0);";

#[test]
fn each_timing_allows_exactly_the_orders_in_the_manual() {
    let port = format!("{PORT} setTimeout(t, 0); setTimeout(u, 50)");
    for (program, expected) in [
        ("setTimeout(a, 0); setTimeout(b, 0)", ["ab", "ab", "ab"]),
        ("setTimeout(a, 4); setTimeout(b, 0)", ["ba", "ab ba", "ab ba"]),
        ("setTimeout(a, 5); setTimeout(b, 0)", ["ba", "ba", "ab ba"]),
        ("setTimeout(a, 100); setTimeout(() => setTimeout(b, 50), 50)", ["ab ba"; 3]),
        ("setTimeout(a, 100); fetch('/').then(() => { f(); setTimeout(b, 50) })", ["afb fab fba"; 3]),
        ("setTimeout(a, 100); fetch('/').then(() => { f(); setTimeout(b, 200) })", ["afb fab"; 3]),
        ("setTimeout(t, 0); requestAnimationFrame(r)", ["rt tr"; 3]),
        (&port, ["mtu tmu", "mtu tmu", "mtu tmu tum"]),
    ] {
        for (flags, expected) in [&["--jitter", "0"][..], &[], &["--strict"]].into_iter().zip(expected) {
            let outcomes = check_with(&format!("{NAMES} {program}"), flags).outcomes();
            let orders: Vec<_> = outcomes.iter().map(|outcome| outcome.replace(' ', "")).collect();
            assert_eq!(orders.join(" "), expected, "{program} {flags:?}");
        }
    }
}

#[test]
fn an_interval_ticks_any_number_of_times_only_without_a_bound_on_lateness() {
    let program = "const id = setInterval(log, 100, 't'); setTimeout(() => { clearInterval(id); log('s') }, 350)";
    check(program).has_exactly(&["t t t s"]);
    let strict = check_with(program, &["--strict"]).json();
    assert_eq!((&strict["outcomes"]["count"], &strict["complete"]), (&"infinite".into(), &true.into()));
}

#[test]
fn the_seventh_nested_timer_is_the_first_to_be_clamped() {
    let program = "let n = 0; (function f() { log(performance.now()); if (++n < 9) setTimeout(f) })()";
    check(program).has_exactly(&["30 30 30 30 30 30 30 34 38"]);
}

#[test]
fn a_reading_is_the_earliest_time_that_fits_the_schedule() {
    check("const start = Date.now(); setTimeout(log, 50, 't'); fetch('/').then(() => log(Date.now() - start))")
        .has_exactly(&["0 t", "t 50"]);
}

#[test]
fn runs_that_differ_only_in_the_time_are_kept_apart_once_the_clock_is_read() {
    check(
        "const id = setTimeout(() => {}, 50);
         fetch('/a').then(() => clearTimeout(id)).then(() => fetch('/b')).then(() => log(performance.now()))",
    )
    .has_exactly(&["30", "80"]);
}

#[test]
fn frames_advance_the_clock_so_that_an_animation_ends() {
    check("requestAnimationFrame(function f(time) { log(time); if (time < 70) requestAnimationFrame(f) })")
        .has_exactly(&["46 62 78"]);
}

#[test]
fn a_busy_wait_ends_and_overdue_timers_keep_their_order() {
    check("setTimeout(log, 30, 'late'); setTimeout(log, 10, 'early'); const end = Date.now() + 60; while (Date.now() < end);")
        .has_exactly(&["early late"]);
}

#[test]
fn timer_ids_are_numbers_to_a_program_that_looks() {
    check("const id = setTimeout(log, 0, 'a'); log(id, typeof id, id + 1); setTimeout(log, 0, 'b'); clearTimeout(2)")
        .has_exactly(&["1 number 2 a"]);
    // The two runs reach states that differ only in the next id.
    check(
        "let armed = true;
         Promise.all([fetch('/a').then(() => { armed = false }), fetch('/b').then(() => { if (armed) clearTimeout(setTimeout(log)) })])
           .then(() => fetch('/c')).then(() => log(setTimeout(() => {})))",
    )
    .has_exactly(&["1", "2"]);
}

#[test]
fn random_sleeps_end_in_both_orders_and_random_ids_differ() {
    let ran = check("for (const name of 'ab') setTimeout(log, Math.random() * 100, name)");
    assert!(ran.has_exactly(&["a b", "b a"]).json()["assumptions"].to_string().contains("Math.random"));
    check("log(new Set(Array.from({ length: 20 }, Math.random)).size)").has_exactly(&["20"]);
}

#[test]
fn a_clock_that_stands_still_is_undecided() {
    let program = "let done; setTimeout(() => { done = true; log('t') }, 10); (async () => { while (!done) await new Promise((r) => setTimeout(r)) })()";
    let ran = check_with(program, &["--jitter", "0", "--claim", "never 't'"]);
    assert_eq!(ran.exits(3).json()["claims"][0]["verdict"], "unknown");
    check(program).has_exactly(&["t"]);
}

#[test]
fn a_loop_that_yields_until_a_deadline_reaches_it() {
    for pause in ["new Promise((resolve) => setTimeout(resolve))", "fetch('/')"] {
        let program = format!(
            "const end = Date.now() + 20; (async () => {{ while (Date.now() < end) await {pause}; log('done') }})()"
        );
        for flags in [&[][..], &["--strict"]] {
            check_with(&program, flags).has_exactly(&["done"]);
        }
    }
}

#[test]
fn an_id_that_start_up_stored_is_not_confused_with_a_later_one() {
    // A big start-up is frozen, and the variable `id` with it.
    for rows in [1, 5000] {
        check(&format!(
            "const rows = Array.from({{ length: {rows} }}, () => ({{}}));
             let ready = false, stopped = false;
             const draw = () => stopped && log('stale'), arm = () => requestAnimationFrame(draw), id = arm();
             setTimeout(() => {{ ready = true }});
             fetch('/').then(() => {{ if (!ready) {{ cancelAnimationFrame(id); arm() }} }});
             setTimeout(() => {{ cancelAnimationFrame(id); stopped = true }}, 100)"
        ))
        .has_exactly(&["", "stale"]);
    }
}
