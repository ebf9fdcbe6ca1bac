//! Time and the clock, from JavaScript.

mod support;

use support::{check, check_with, loopcheck, states};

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
    let program = "let n = 0, last; (function f() {
        const now = performance.now();
        if (n++) log(now - last >= 4);
        last = now;
        if (n < 9) setTimeout(f) })()";
    let lines = "false false false false false false true true";
    check_with(program, &["--jitter", "0", "--quirks", "none"]).has_exactly(&[lines]);
}

#[test]
fn a_reading_is_any_time_that_fits_the_schedule_and_no_other() {
    let race = "const start = Date.now(); setTimeout(log, 50, 't'); fetch('/').then(() => log(TEST))";
    for (test, expected) in [
        ("Date.now() - start < 50", &["false t", "t false", "true t"][..]),
        ("Date.now() - start > 54", &["false t", "t false", "t true"]),
        ("Date.now() - start > 86_400_000", &["false t", "t false", "t true"]),
        ("Date.now() < start", &["false t", "t false"]),
    ] {
        check(&race.replace("TEST", test)).has_exactly(expected);
    }
}

#[test]
fn what_a_reading_has_shown_holds_for_later_turns() {
    check(
        "const start = Date.now(); let isLate;
         fetch('/').then(() => { isLate = Date.now() - start > 80; setTimeout(log, 30, 'b') });
         setTimeout(() => isLate && log('a'), 100);
         setTimeout(() => isLate && log('c'), 20)",
    )
    .has_exactly(&["b", "a b"]);
}

#[test]
fn it_can_matter_how_long_the_run_has_lasted() {
    let throttle = "let last = 0;
        const run = () => performance.now() - last >= 100 ? (last = performance.now(), log('run')) : log('skip');
        run(); setTimeout(run, 50)";
    check(throttle).has_exactly(&["skip skip", "skip run", "run skip"]);
    check("log(performance.now() > 0, Date.now() > Date.parse('2025-01-01'))").has_exactly(&["true true"]);
}

#[test]
fn a_millisecond_can_end_between_two_readings() {
    check("const a = Date.now(), b = Date.now(); log(b - a > 1, a === b)").has_exactly(&["false true", "false false"]);
    let increase = "log(performance.now() < performance.now())";
    check(increase).has_exactly(&["false", "true"]);
    check_with(increase, &["--host", "node"]).has_exactly(&["true"]);
}

#[test]
fn a_timer_is_a_millisecond_early_only_in_node() {
    for clock in ["Date.now()", "performance.now()"] {
        let program =
            format!("const t = {clock}; setTimeout(() => {{ const d = {clock} - t; log(d < 9, d < 10) }}, 10)");
        check(&program).has_exactly(&["false false"]);
        check_with(&program, &["--host", "node"]).has_exactly(&["false false", "false true"]);
    }
    for elapsed in ["Number(process.hrtime.bigint() - big) / 1e6", "process.hrtime(pair)[1] / 1e6"] {
        let program = format!(
            "const big = process.hrtime.bigint(), pair = process.hrtime();
             setTimeout(() => {{ const d = {elapsed}; log(d < 9, d < 10) }}, 10)"
        );
        check_with(&program, &["--host", "node"]).has_exactly(&["false false", "false true"]);
    }
}

#[test]
fn the_calendar_is_any_day_and_hour() {
    check("log(new Date().getHours() < 12, new Date().getFullYear() >= 2026)")
        .has_exactly(&["false true", "true true"]);
    check("const day = new Date().getDay(); log(day === 0, day > 6)").has_exactly(&["false false", "true false"]);
}

#[test]
fn fields_of_dates_agree_with_each_other() {
    check("const d = new Date(); log(new Date(+d + 864e5).getDay() === (d.getDay() + 1) % 7)").has_exactly(&["true"]);
    check("const t = Date.now(); log(t % 2 === 0 && t % 4 === 1)").has_exactly(&["false"]);
    check("const d = new Date(), two = (n) => String(n).padStart(2, '0'); log(two(d.getHours()) + ':' + two(d.getMinutes()))")
        .has_exactly(&["‹number›:‹number›"]);
}

#[test]
fn a_reading_keeps_its_meaning_through_text_and_other_loops() {
    for copy in [
        "JSON.parse(JSON.stringify({ t })).t",
        "Date.parse(new Date(t).toISOString())",
        "+structuredClone(new Date(t))",
    ] {
        check(&format!(
            "const t = Date.now(), copy = {copy};
             setTimeout(() => log(Date.now() - copy >= 10, Date.now() - copy > 12), 10)"
        ))
        .has_exactly(&["true false", "true true"]);
    }
}

#[test]
fn a_part_of_the_text_of_a_date_may_be_printed_but_is_undecided_if_it_steers() {
    check("log(new Date().toISOString().split('T')[0])").has_exactly(&["‹text›"]);
    check("log(new Date().toISOString().slice(11, 13) < '12')").exits(3);
}

#[test]
fn readings_that_steer_nothing_cost_no_states() {
    let load = "const times = {}; for (const path of 'abcd') fetch(path).then(() => { times[path] = STAMP })";
    assert!(
        states(&check(&load.replace("STAMP", "new Date()"))) <= states(&check(&load.replace("STAMP", "new Date(0)")))
    );
    check("const t = Date.now(); fetch('/').then(() => log(`took ${Date.now() - t} ms`))")
        .has_exactly(&["took ‹number› ms"]);
    check("const t = Date.now(); setTimeout(() => log(Math.round((Date.now() - t) / 1000)), 2000)").has_exactly(&["2"]);
}

#[test]
fn a_claim_on_a_printed_reading_is_decided_by_its_values() {
    let program = "const t = Date.now(); setTimeout(() => log('took', Date.now() - t), 20)";
    for (claim, verdict) in [("never 'took 19'", "holds"), ("never 'took 22'", "fails"), ("deterministic", "fails")] {
        assert_eq!(check_with(program, &["--claim", claim]).json()["claims"][0]["verdict"], verdict, "{claim}");
    }
}

#[test]
fn a_counterexample_shows_its_times_and_replays() {
    let program = "const t = Date.now(); fetch('/').then(() => console.assert(Date.now() - t <= 1000, Date.now() - t))";
    let finding = &check(program).exits(1).json()["findings"][0];
    assert_eq!((&finding["trace"][1]["time"], &finding["message"]), (&1001.0.into(), &"1001".into()));
    let schedule = finding["schedule"].as_str().unwrap();
    let run = loopcheck(&["explain", "--json", "-e", program, "--schedule", schedule]).json();
    assert_eq!(run["turns"][1]["findings"][0]["kind"], "assertion");
}

#[test]
fn a_claim_on_state_is_true_of_all_times() {
    let program = "const t = Date.now(); let took = 0; setTimeout(() => { took = Date.now() - t }, 20)";
    let claim = |claim| check_with(program, &["--claim", claim]).json()["claims"][0].clone();
    assert_eq!(claim("finally took >= 20")["verdict"], "holds");
    let failed = claim("finally took < 23");
    assert_eq!((&failed["verdict"], &failed["trace"][1]["time"]), (&"fails".into(), &23.0.into()));
}

#[test]
fn an_endless_program_that_compares_readings_is_decided() {
    let limiter = "let count = 0, start = Date.now();
        setInterval(() => { if (Date.now() - start >= 100) { start = Date.now(); count = 0 } count++ }, 40)";
    check_with(limiter, &["--claim", "invariant count <= 3"]).exits(0);
    check_with(limiter, &["--claim", "invariant count <= 2"]).exits(1);
}

#[test]
fn an_animation_ends_however_its_frames_fall() {
    let program = "let start; requestAnimationFrame(function f(time) {
        if (time - (start ??= time) < 300) requestAnimationFrame(f); else log('done') })";
    check_with(program, &["--claim", "terminates"]).exits(0).has_exactly(&["done"]);
    check("const t = performance.now(); requestAnimationFrame((time) => log(time < t))")
        .has_exactly(&["false", "true"]);
}

#[test]
fn a_short_loop_that_checks_a_deadline_can_finish_before_it() {
    check("const end = Date.now() + 5; let left = 1000; while (left > 0 && Date.now() < end) left--; log(left)")
        .has_exactly(&["0"]);
    check("const t = Date.now(); let n = 0; while (Date.now() - t < 50 && n < 20_000) n++; log(n < 20_000)")
        .has_exactly(&["false", "true"]);
}

#[test]
fn a_cookie_expires_by_the_clock() {
    check(
        "document.cookie = 'a=1; max-age=1'; document.cookie = 'b=1; max-age=86400';
         document.cookie = 'c=1; expires=Thu, 01 Jan 1970 00:00:00 GMT';
         setTimeout(() => log(document.cookie), 500); setTimeout(() => log(document.cookie), 1300)",
    )
    .has_exactly(&["a=1; b=1 b=1"]);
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
fn a_clock_that_stands_still_is_undecided() {
    let program = "let done; setTimeout(() => { done = true; log('t') }, 10); (async () => { while (!done) await new Promise((r) => setTimeout(r)) })()";
    let ran = check_with(program, &["--jitter", "0", "--quirks", "none", "--claim", "never 't'"]);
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
