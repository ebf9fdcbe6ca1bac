//! Node's loop and globals: JavaScript in, the exact set of outcomes out.

mod support;

use support::{Ran, check, check_with, loopcheck, with_files};

fn node_with(program: &str, flags: &[&str]) -> Ran {
    check_with(program, &[&["--host", "node"], flags].concat())
}

fn node(program: &str) -> Ran {
    node_with(program, &[])
}

fn endings(ran: &Ran) -> Vec<String> {
    let report = ran.json();
    report["outcomes"]["listed"].as_array().unwrap().iter().map(|it| it["ends"].as_str().unwrap().into()).collect()
}

#[test]
fn time_decides_only_what_the_bound_leaves_open() {
    let table: [(&str, [&[&str]; 3]); 6] = [
        ("setTimeout(log, 0, 't'); setImmediate(log, 'i')", [&["i t"], &["i t", "t i"], &["i t", "t i"]]),
        ("setTimeout(log, 5, 't'); setImmediate(log, 'i')", [&["i t"], &["i t"], &["i t", "t i"]]),
        ("setTimeout(log, 2, 'a'); setTimeout(log, 1, 'b')", [&["b a"], &["a b", "b a"], &["a b", "b a"]]),
        ("setTimeout(log, 3, 'a'); setTimeout(log, 1, 'b')", [&["b a"], &["b a"], &["a b", "b a"]]),
        ("setTimeout(log, 1, 'a'); setTimeout(log, 2, 'b')", [&["a b"], &["a b"], &["a b"]]),
        (
            "setTimeout(() => setImmediate(log, 'i')); setTimeout(log, 0, 't')",
            [&["t i"], &["i t", "t i"], &["i t", "t i"]],
        ),
    ];
    for (program, expected) in table {
        for (flags, outcomes) in [&["--jitter", "0"][..], &[], &["--strict"]].into_iter().zip(expected) {
            node_with(program, flags).has_exactly(outcomes);
        }
    }
}

#[test]
fn a_busy_wait_is_exact_only_without_jitter() {
    let waits = "const on = (clock, ms) => { const end = clock.now() + ms; while (clock.now() < end); };";
    let (both, timer_first): (&[&str], &[&str]) = (&["i t", "t i"], &["t i"]);
    let table: [(&str, [&[&str]; 3]); 7] = [
        // Waits in several turns lose one millisecond in all.
        (
            "setTimeout(log, 8, 't'); let n = 3; (function f() { on(Date, 3); --n ? setImmediate(f) : setImmediate(log, 'i') })()",
            [timer_first; 3],
        ),
        ("setTimeout(log, 3, 't'); on(Date, 3); setImmediate(log, 'i')", [timer_first, both, both]),
        ("setTimeout(log, 3, 't'); on(Date, 4); setImmediate(log, 'i')", [timer_first; 3]),
        ("setTimeout(log, 3, 't'); on(performance, 3); setImmediate(log, 'i')", [timer_first; 3]),
        (
            "setImmediate(() => { setTimeout(log, 9, 't'); setImmediate(() => { on(Date, 9); setImmediate(log, 'i') }) })",
            [timer_first, both, both],
        ),
        ("setTimeout(log, 12, 't'); on(performance, 10); setTimeout(log, 1, 'i')", [&["i t"], both, both]),
        ("setTimeout(log, 20, 't'); on(performance, 10); setTimeout(log, 1, 'i')", [&["i t"], &["i t"], both]),
    ];
    for (program, expected) in table {
        for (flags, outcomes) in [&["--jitter", "0"][..], &[], &["--strict"]].into_iter().zip(expected) {
            let ran = node_with(&format!("{waits} {program}"), flags);
            if flags == ["--strict"] && program.contains("performance") {
                // With no bound, such a wait may end at too many readings. What is listed must still be right.
                let report = ran.exits(3).json();
                let listed = report["outcomes"]["listed"].as_array().unwrap().iter();
                let mut listed: Vec<_> = listed.map(|it| support::strings(&it["lines"]).join(" ")).collect();
                listed.sort();
                assert_eq!(listed, outcomes, "{program}");
            } else {
                ran.has_exactly(outcomes);
            }
        }
    }
}

#[test]
fn the_clock_ticks_once_in_a_turn() {
    node("setTimeout(log, 3, 'a'); setTimeout(log, 2, 'b'); setTimeout(log, 1, 'c')")
        .has_exactly(&["c b a", "c a b", "b c a"]);
}

#[test]
fn a_claim_that_rests_on_the_bound_is_not_guaranteed() {
    for (delays, is_guaranteed) in [([9, 1], false), ([1, 9], true)] {
        let program = format!("for (const ms of {delays:?}) setTimeout(log, ms, ms)");
        let report = node_with(&program, &["--claim", r#"always "1" before "9""#]).exits(0).json();
        assert_eq!(report["claims"][0]["guaranteed"], is_guaranteed);
    }
}

#[test]
fn a_thousand_timers_make_a_state_each() {
    let program = "let n = 0; for (let i = 0; i < 1000; i++) setTimeout(() => ++n == 1000 && log(i), 10 * (i % 7))";
    assert_eq!(node_with(program, &["--no-reduce"]).has_exactly(&["993"]).json()["stats"]["states"], 1002);
    node(program).has_exactly(&["993"]);
}

#[test]
fn endless_chains_starve_nothing() {
    let chain =
        "let go = true; setTimeout(() => { go = false; log('stop') }, 30); (function f() { go && setImmediate(f) })()";
    node_with(chain, &["--claim", "terminates"]).exits(0).has_exactly(&["stop"]);
    let beat = node_with("setInterval(() => {}, 10); setTimeout(log, 25, 't')", &["--claim", r#"eventually "t""#]);
    assert_eq!(endings(beat.exits(0)), ["never"]);
    let watchdog = "const dog = setTimeout(log, 50, 'bark'); setInterval(() => dog.refresh(), 10)";
    assert_eq!(endings(node(watchdog).has_exactly(&[""])), ["never"]);
}

#[test]
fn endless_ticks_are_a_finding() {
    let ran = node("queueMicrotask(() => log('never')); (function f() { process.nextTick(f) })()");
    assert_eq!(endings(ran.exits(1).has_findings(&["microtask-starvation"]).has_exactly(&[""])), ["starved"]);
}

#[test]
fn the_clock_reads_any_time_that_fits_and_ordinarily_the_earliest() {
    let after = |call| format!("const t = Date.now(); setTimeout(() => setTimeout(() => {call}, 1500), 20)");
    let printed = after("log(Date.now() - t, process.hrtime())");
    assert_eq!(support::ordinary_lines(&printed, &["--host", "node"]), ["1520 [ 1, 550000001 ]"]);
    node(&after("log(Date.now() - t >= 1518, Date.now() - t <= 1530)")).has_exactly(&["true true"]);
    node(&after("log(Date.now() - t < 1520)")).has_exactly(&["false", "true"]);
}

#[test]
fn timers_are_objects() {
    node(
        "const t = setTimeout(function () { log(this === t, t.hasRef()); if (again--) t.refresh() }, 5);
        let again = 1;
        clearTimeout(+setTimeout(log, 1, 'by number'));
        clearTimeout(`${setTimeout(log, 1, 'by text')}`);
        setTimeout(log, 1, 'closed').close().refresh();
        try { setTimeout('code') } catch (error) { log(error.code) }",
    )
    .has_exactly(&["ERR_INVALID_ARG_TYPE true true true true"]);
}

#[test]
fn unreferenced_work_runs_only_if_its_phase_comes() {
    node("setImmediate(log, 'i').unref(); setTimeout(log, 1, 't').unref()").has_exactly(&[""]);
    node("setImmediate(log, 'i').unref(); setTimeout(log, 50, 't')").has_exactly(&["i t"]);
    node("setTimeout(log, 50, 't').unref(); setImmediate(log, 'i')").has_exactly(&["i"]);
    node("AbortSignal.timeout(10).onabort = () => log('abort')").has_exactly(&[""]);
    node("AbortSignal.timeout(10).onabort = () => log('abort'); setTimeout(log, 50, 't')").has_exactly(&["abort t"]);
}

#[test]
fn an_early_exit_unwinds_everything_and_still_terminates() {
    let program = "process.on('exit', (code) => { log(code); queueMicrotask(() => log('dropped')) });
        (async () => { try { await 0; [1].forEach(() => process.exit(3)) } finally { log('skipped') } })()";
    let ran = node_with(program, &["--claim", "terminates", "--claim", "finally false"]);
    assert_eq!(endings(ran.exits(1).has_findings(&["exit-status"]).has_exactly(&["3"])), ["exit"]);
}

#[test]
fn a_natural_exit_runs_microtasks_only() {
    let program = "let done = false; process.exitCode = 4;
        process.on('exit', (code) => {
            process.nextTick(log, 'tick'); setImmediate(log, 'i'); queueMicrotask(() => log(code, done = true));
        })";
    let ran = node_with(&format!("// @expect exit-status\n{program}"), &["--claim", "finally done"]);
    assert_eq!(endings(ran.exits(0).has_exactly(&["4 true"])), ["idle"]);
    node("process.on('exit', log); await new Promise(() => {})").has_exactly(&["13", "0"]);
}

#[test]
fn errors_end_the_process_unless_a_listener_takes_them() {
    let exit = "process.on('exit', log); setTimeout(log, 50, 'timer');";
    node(&format!("{exit} process.nextTick(log, 'tick'); throw new TypeError('x')"))
        .has_exactly(&["Uncaught TypeError: x 1"])
        .has_findings(&["uncaught-error"]);
    node(&format!("{exit} Promise.reject(7)")).has_exactly(&["1"]).has_findings(&["unhandled-rejection"]);
    node(&format!("{exit} process.on('uncaughtException', (e, origin) => log(e.code, origin)); Promise.reject(7)"))
        .has_exactly(&["ERR_UNHANDLED_REJECTION unhandledRejection timer 0"])
        .has_findings(&[]);
    node(&format!("{exit} process.on('uncaughtException', () => {{ throw new Error('again') }}); throw 1"))
        .has_exactly(&["Uncaught Error: again"]);
    node("queueMicrotask(() => log('job')); process.nextTick(log, 'tick'); throw new Error('x'); export {}")
        .has_exactly(&["job Uncaught Error: x", "Uncaught Error: x"]);
}

#[test]
fn the_next_timer_of_a_batch_precedes_the_drain_of_one_that_threw() {
    node(
        "process.on('uncaughtException', () => log('caught'));
        setTimeout(() => { process.nextTick(log, 'tick'); throw 1 }, 9); setTimeout(log, 9, 'next')",
    )
    .has_exactly(&["caught next tick", "caught tick next"]);
}

#[test]
fn a_handler_from_within_the_report_is_not_late() {
    node(
        "process.on('unhandledRejection', (n) => { log(n); b.catch(() => {}) }).on('rejectionHandled', () => log('late'));
        Promise.reject(1); const b = Promise.reject(2)",
    )
    .has_exactly(&["1 2"]);
}

#[test]
fn a_listener_of_a_target_throws_from_a_tick() {
    node(
        "const target = new EventTarget();
        target.addEventListener('a', () => { throw new Error('x') });
        target.addEventListener('a', () => log('second'));
        target.dispatchEvent(new Event('a')); log('after')",
    )
    .has_exactly(&["second after Uncaught Error: x"]);
}

#[test]
fn a_port_lives_while_it_listens() {
    let channel = "const { port1: a, port2: b } = new MessageChannel(); process.on('exit', () => log('exit'));";
    node(&format!("{channel} a.on('message', log); b.postMessage(1)")).has_exactly(&["1"]);
    node(&format!("{channel} a.on('message', log).unref(); b.postMessage(1)")).has_exactly(&["exit"]);
    node(&format!("{channel} a.once('message', log); b.postMessage(1); b.postMessage(2)")).has_exactly(&["1 exit"]);
    node(&format!("{channel} a.on('message', log).on('close', () => log('close')); b.postMessage(1); b.close()"))
        .has_exactly(&["1 close exit"]);
}

#[test]
fn writes_are_joined_into_lines() {
    let ran = node(r"process.stdout.write('a'); process.stdout.write('b\nc'); log('d'); process.stderr.write('e')");
    assert_eq!(ran.json()["outcomes"]["listed"][0]["lines"], serde_json::json!(["ab", "cd", "e"]));
}

#[test]
fn the_entry_is_read_as_node_reads_it() {
    let program = "process.nextTick(() => console.log('tick')); queueMicrotask(() => console.log('job'))";
    for (kind, orders) in [("commonjs", &["tick job"][..]), ("module", &["job tick", "tick job"])] {
        let manifest = format!(r#"{{ "type": "{kind}" }}"#);
        with_files(&[("a.js", program), ("package.json", &manifest)], &["check", "--json", "--host", "node", "a.js"])
            .has_exactly(orders);
    }
    node("import('./missing.mjs').catch((error) => log(error.code))").has_exactly(&["ERR_MODULE_NOT_FOUND"]);
}

#[test]
fn the_wrong_host_and_what_is_missing_are_refused_by_name() {
    check("process.nextTick(log)").is_refused_with(&["`process`", "`// @host node`"]);
    check("setImmediate(log)").is_refused_with(&["`setImmediate`", "`--host node`"]);
    node("document.title").is_refused_with(&["`document`", "host is Node"]);
    node("process.kill(1)").is_refused_with(&["`process.kill`"]);
    node("new WebSocket('ws://a')").is_refused_with(&["`WebSocket`"]);
    node("log(typeof window, typeof requestAnimationFrame, global === globalThis)")
        .has_exactly(&["undefined undefined true"]);
}

#[test]
fn too_many_racing_timers_are_undecided() {
    let ran = node_with("for (let ms = 100; ms > 0; ms--) setTimeout(log, ms)", &["--strict"]);
    assert_eq!(ran.exits(3).json()["complete"], false);
}

#[test]
fn a_schedule_replays() {
    let program = "setTimeout(console.log, 0, 't'); setImmediate(console.log, 'i'); process.on('exit', console.log)";
    let explain = |schedule| loopcheck(&["explain", "--json", "--schedule", schedule, "-e", program]);
    assert_eq!(explain("1j4n:d.t1.i.e").exits(0).json()["lines"], serde_json::json!(["t", "i", "0"]));
    explain("1j0n:d.t1").is_refused_with(&["the 1 ms timer cannot be next", "`i`"]);
}

#[test]
fn a_port_that_closes_in_its_listener_finishes_its_batch() {
    let program = |rest| {
        format!(
            "const {{ port1, port2 }} = new MessageChannel();
            port1.on('message', (data) => {{ log(data); port1.close() }}).on('close', () => log('closed'));
            port2.postMessage(1); port2.postMessage(2); {rest}"
        )
    };
    node(&program("")).has_exactly(&["1 2 closed"]);
    node(&program("port1.close()")).has_exactly(&["closed"]);
}

#[test]
fn abort_reasons_have_the_messages_of_node() {
    node("log(AbortSignal.abort().reason.message)").has_exactly(&["This operation was aborted"]);
    node("const signal = AbortSignal.timeout(1); setTimeout(() => log(signal.reason.message), 50)")
        .has_exactly(&["The operation was aborted due to timeout"]);
}

#[test]
fn a_negative_delay_and_one_that_is_no_number_are_warned_of_once() {
    node(
        "process.on('warning', ({ name }) => log(name)); for (const it of [-1, NaN, -2, 'a']) setTimeout(() => {}, it)",
    )
    .has_exactly(&["TimeoutNegativeWarning TimeoutNaNWarning"]);
}

#[test]
fn a_status_other_than_0_is_a_finding_where_it_was_set() {
    for (program, line, words) in [
        ("process.exitCode = 2;\nprocess.exitCode = 1", 2, "status 1"),
        ("process.on('exit', () =>\nqueueMicrotask(() => { process.exitCode = 2 }))", 2, "status 2"),
        ("process.on('uncaughtException', () =>\nprocess.exit(-1));\nthrow 1", 2, "status 255"),
        ("setImmediate(() => process.exit());\nsetTimeout(() => process.exit(3))", 2, "status 3"),
        ("await new Promise(() => {})", 1, "status 13, since a top-level `await` never settles"),
    ] {
        let finding = &node(program).has_findings(&["exit-status"]).exits(1).json()["findings"][0];
        assert!(finding["at"].as_str().unwrap().contains(&format!(":{line}:")), "{finding}");
        assert!(finding["message"].as_str().unwrap().contains(words), "{finding}");
    }
}

#[test]
fn a_status_that_is_taken_back_or_explained_is_no_finding() {
    node("process.exitCode = 2; process.on('exit', () => { process.exitCode = 0 })").has_findings(&[]);
    node("process.exit(256)").has_findings(&[]);
    node("process.exitCode = 2; process.on('exit', () => process.exit(5)); throw 1").has_findings(&["uncaught-error"]);
}

#[test]
fn a_listener_that_is_added_in_a_dispatch_runs_unless_the_last_one_added_it() {
    node(
        "const target = new EventTarget(), on = listener => target.addEventListener('x', listener);
        on(() => { log(1); on(() => { log(3); on(() => log(4)) }) }); on(() => log(2));
        target.dispatchEvent(new Event('x'))",
    )
    .has_exactly(&["1 2 3"]);
}

#[test]
fn a_listeners_rejection_is_an_uncaught_exception() {
    for listen in ["signal.addEventListener('abort', fail)", "signal.onabort = fail"] {
        node(&format!(
            "const controller = new AbortController(), {{ signal }} = controller, fail = async () => {{ throw 1 }};
            process.on('unhandledRejection', () => {{}}); {listen}; controller.abort()"
        ))
        .has_findings(&["uncaught-error"]);
    }
}

#[test]
fn an_abort_timeout_takes_only_a_whole_delay() {
    node("for (const delay of [1.5, -1, '1']) try { AbortSignal.timeout(delay) } catch (error) { log(error.code) }")
        .has_exactly(&["ERR_OUT_OF_RANGE ERR_OUT_OF_RANGE ERR_INVALID_ARG_TYPE"]);
}

#[test]
fn the_clock_may_tick_between_a_timer_call_and_a_reading() {
    let program = "setTimeout(log, 3, 3); const start = performance.now();
        setTimeout(() => log(performance.now() - start < 2), 2)";
    node(program).has_exactly(&["true 3", "false 3", "3 false", "3 true"]);
}

/// The counts are those of Node 26 and of Node 20. 60 stands for a task.
#[test]
fn a_body_in_memory_takes_as_many_microtasks_as_in_each_node() {
    for (before, read, counts) in [
        ("", "new Response('1').text()", &["4", "8"][..]),
        ("const old = new Response('1'); await 0", "old.json()", &["3", "7"]),
        ("", "new Response('1').clone().text()", &["5", "9"]),
        ("", "new Response(null).text()", &["1", "3"]),
        ("", "new Response(new FormData()).text()", &["8", "15"]),
        ("", "new Response(new Blob(['1'])).text()", &["60", "8"]),
        ("", "new Blob(['1']).text()", &["3"]),
        ("", "fetch('data:,1')", &["4", "5"]),
        ("const data = await fetch('data:,1')", "data.text()", &["3", "7"]),
    ] {
        node(&format!(
            "(async () => {{ {before}; let count = 0, isDone = false; {read}.then(() => isDone = true);
            while (!isDone && count < 60) {{ await 0; count++ }} log(count) }})()"
        ))
        .has_exactly(counts);
    }
}

#[test]
fn no_clock_goes_back_behind_a_busy_wait() {
    for clock in ["Date", "performance"] {
        node(&format!(
            "const start = {clock}.now(); while ({clock}.now() < start + 3);
            setImmediate(() => log({clock}.now() - start >= 3))"
        ))
        .has_exactly(&["true"]);
    }
}

#[test]
fn a_broadcast_reaches_the_other_channels_of_its_name() {
    let program = "const [a, b, other] = ['x', 'x', 'y'].map(name => new BroadcastChannel(name));
        a.onmessage = other.onmessage = () => log('wrong');
        b.onmessage = ({ data }) => { log(data.n); [a, b, other].forEach(it => it.close()) };
        const sent = { n: 1 };
        a.postMessage(sent);
        sent.n = 2;";
    node(program).has_exactly(&["1"]);
}
