//! Programs that never end, and programs that only look as if they did not.

mod support;

use serde_json::{Value, json};
use support::{check, check_with};

/// The one outcome of a complete search, less its schedule.
#[track_caller]
fn outcome(program: &str) -> Value {
    let ran = check(program);
    assert_eq!(ran.outcomes().len(), 1, "{program}");
    let outcome = &ran.json()["outcomes"]["listed"][0];
    json!([outcome["lines"], outcome["repeats"], outcome["ends"]])
}

#[test]
fn endless_tasks_make_a_finite_graph_and_no_finding() {
    for program in [
        "function f() { setTimeout(f, 0) } f()",
        "let id; function f() { clearTimeout(id); id = setTimeout(f, 5) } f()",
        "const live = new Set(); function f() { const id = setTimeout(() => { live.delete(id); f() }); live.add(id) } f()",
        "requestAnimationFrame(function f(time) { requestAnimationFrame(f) })",
        "(async () => { for (;;) await (await fetch('/poll')).json() })()",
    ] {
        assert_eq!(outcome(program), json!([[], [], "never"]));
        check(program).exits(0).has_findings(&[]);
    }
    assert_eq!(
        outcome("log('go'); setInterval(() => { log('a'); log('b') }, 9)"),
        json!([["go"], ["a", "b"], "never"])
    );
}

#[test]
fn an_endless_checkpoint_is_proved_and_shown_with_what_starves() {
    let program = "setTimeout(log, 7, 't'); log('go');\nfunction f() { log('spin'); Promise.resolve().then(f) } f()";
    assert_eq!(outcome(program), json!([["go"], ["spin"], "starved"]));
    let finding = &check(program).exits(1).has_findings(&["microtask-starvation"]).json()["findings"][0];
    assert_eq!((&finding["proven"], &finding["at"]), (&true.into(), &"<eval>:2:1".into()));
    assert_eq!(finding["trace"][0]["stuck"]["starved"], json!([{ "task": "the 7 ms timer", "at": "<eval>:1:1" }]));
}

#[test]
fn a_loop_that_repeats_a_state_is_proved_wherever_it_runs() {
    for program in [
        "while (true);",
        "queueMicrotask(() => { for (let i = 0; ; i = (i + 1) % 500); })",
        "[1].forEach(() => { do { [1, 2].forEach((n) => { for (let i = 0; i < n; i++); }) } while (true) })",
        "function* g() { for (;;) yield {} } for (const x of g());",
    ] {
        assert_eq!(outcome(program), json!([[], [], "blocked"]));
        check(program).has_findings(&["blocking-loop"]);
    }
}

#[test]
fn a_loop_that_ends_is_never_accused() {
    for program in [
        "let n = 0; function f() { if (++n < 100000) Promise.resolve().then(f) } f()",
        // Only the native `forEach` knows how far it has come.
        "Array(5000).fill(0).forEach(() => { for (let i = 0; i < 3; i++); })",
        "Array(5000).fill(0).forEach(() => queueMicrotask(() => {}))",
        "const map = new Map(Array.from({ length: 3000 }, (_, i) => [i, 0])); for (const [] of map);",
        "for (const _ of 'x'.repeat(5000));",
        "const end = Date.now() + 200; while (Date.now() < end);",
        "while (setTimeout(() => {}) < 300);",
        "try { for (let s = 'x'; ; ) s += s } catch {}",
        "try { (function f() { f() })() } catch {}",
    ] {
        assert_eq!(outcome(program), json!([[], null, "idle"]), "{program}");
    }
}

#[test]
fn a_turn_that_is_given_up_is_only_a_suspicion() {
    let program = "let n = 0; queueMicrotask(function f() {\n n -= 2;\n if (n * n !== 1) queueMicrotask(f) })";
    let ran = check_with(program, &["--max-work", "200000", "--claim", "starves", "--claim", "never starves"]);
    let report = ran.exits(3).has_findings(&["microtask-starvation"]).json();
    assert_eq!((&report["findings"][0]["proven"], &report["complete"]), (&false.into(), &false.into()));
    let stuck = &report["findings"][0]["trace"][0]["stuck"];
    assert_eq!(stuck["steering"], json!(["<eval>:2:7"]));
    assert!(stuck["remedy"].as_str().unwrap().contains("--max-work"));
    assert_eq!(
        (&report["claims"][0]["verdict"], &report["claims"][1]["verdict"]),
        (&"unknown".into(), &"unknown".into())
    );
}

fn verdicts(program: &str, claims: &[&str]) -> Vec<String> {
    let flags: Vec<&str> = claims.iter().flat_map(|claim| ["--claim", claim]).collect();
    let report = check_with(program, &flags).json();
    report["claims"].as_array().unwrap().iter().map(|claim| claim["verdict"].as_str().unwrap().into()).collect()
}

#[test]
fn a_long_loop_that_only_looks_like_a_proof_is_run_to_its_end() {
    for program in [
        "let n = 0; while (n < 300000) n++",
        "let list = null; for (let i = 0; i < 20000; i++) list = { next: list }; while (list) list = list.next",
        "const work = Array(20000).fill(0); while (work.length) work.pop()",
        "const seen = []; while (seen.length < 20000) seen.push(0)",
        "const seen = []; while (seen.push(0) < 20000);",
        "let s = ''; while (s.length < 20000) s += 'x'",
        "try { for (let s = '', block = 'x'.repeat(1e5); ; ) s += block } catch {}",
        "try { for (let s = 'x', n = 0; ; n++) s = n < 20000 ? 'x' + n : s + s } catch {}",
        "Math.floor({ valueOf() { for (let i = 0; i < 50000; i++); } })",
        "let n = 0; const stop = { 20000: true }; while (!stop[n++]);",
        "try { for (let n = 0; ; n++) Array(20000 - n) } catch {}",
        "try { for (let n = 0; ; n++) (1).toFixed(n / 200) } catch {}",
        "let go = true; function f() { if (go) queueMicrotask(f) }
         for (let i = 0; i < 20000; i++) queueMicrotask(f); queueMicrotask(() => { go = false })",
        "const f = (depth) => { if (depth < 14) for (const _ of 'ab') queueMicrotask(() => f(depth + 1)) }; f(0)",
        "const left = { n: 30000 }; const f = () => { if (left.n-- > 0) queueMicrotask(f), queueMicrotask(f) }; f()",
        "function twins() { let seen = 0; const f = () => { if (seen++) on = ++n < 9000; if (on) twins() }; queueMicrotask(f); queueMicrotask(f) }
         let on = true, n = 0; twins()",
        "let n = 0; while (++n % 30000 !== 0);",
        "let open, n = 0, next = 0; const gate = new Promise((resolve) => (open = resolve));
         (async () => { while (n < 6000) { const mine = n++; gate.then(() => next++ === mine || log('out of order')); await 0 }
            open(); await gate; if (next !== n) log('lost') })()",
        "let n = 0, laps = 0; while (laps < 40) if (++n % 1000 === 0) laps++",
        "let n = -30000; while (n++ % 7 !== 1);",
        "for (let n = 0; !(n > 5 && 30000 - n < 3); n++);",
        "for (let n = 0; !(n > 5 && Math.floor(-n) < -30000); n++);",
        "for (let n = 0, step = 1; n >= 0; n += step) if (n === 20000) step = -1",
        "const set = new Set(); for (let i = 0; i < 20000; i++) set.add({}); for (const {} of set);",
        "const map = new Map(); for (let n = 0; !map.has(20000); n++) map.set(n, 0)",
        "for (let list = []; list.length < 400; ) list = [...list, 0]",
        "for (let list = []; list[400] !== 0; ) list = list.concat(0)",
        "for (let n = 0; JSON.stringify([n]).padEnd(9) !== '[20000]  '; n++);",
        "for (let n = 0; !document.querySelector('h5'); n++) document.body.innerHTML = `<h${n >> 8}>`",
        "const { dataset } = document.body; for (dataset.n = 0; dataset.n < 5000; ) dataset.n = +dataset.n + 1",
        "const start = Date.now(); while (Date.now() - start < 1000);",
    ] {
        assert_eq!(outcome(program), json!([[], null, "idle"]), "{program}");
    }
}

#[test]
fn a_wait_for_the_next_second_is_undecided_and_never_proved_endless() {
    let program = "const second = new Date().getSeconds(); while (new Date().getSeconds() === second);";
    let report = check_with(program, &["--max-time", "2"]).exits(3).json();
    assert!(report["findings"].as_array().unwrap().iter().all(|finding| finding["proven"] == false), "{report}");
}

#[test]
fn what_is_only_stored_shown_or_known_in_advance_does_not_spoil_a_proof() {
    for round in [
        "log(`try ${n++} at ${new Date().toISOString()}`)",
        "list.unshift({ at: performance.now() })",
        "list = [...list, n++]",
        "list = list.concat(n++)",
        "map.set(n++, new Error(`try ${n}`))",
        "map.set('key', (map.get('key') || 0) + 1)",
        "log(JSON.stringify({ n: n++ }), String(n).padStart(5))",
        "console.count()",
        "Promise.race([(list.pending ??= fetch('/')), 0])",
        "if (n++ < 3 || n === Infinity) log(n)",
        "if (++n === 2000) log('late')",
        "if ((n -= 2) === 1) return",
        "body.title = '|/-'[n++ % 3]",
        "body.dataset.n = Number(body.dataset.n) + 1",
        "body.setAttribute('lang', n++); document.title = localStorage.n = n",
        "body.textContent += 'x'",
        "body.innerHTML = `<b>${n++}</b>`",
    ] {
        let start = "let n = 0, list = []; const map = new Map(), { body } = document; body.dataset.n = 0;";
        let report = check(&format!("{start} (function f() {{ {round}; queueMicrotask(f) }})()")).json();
        assert_eq!((&report["findings"][0]["proven"], &report["complete"]), (&true.into(), &true.into()), "{round}");
    }
    for (program, host) in [
        ("(function f(n) { process.stdout.write(`${n}\\n`); process.nextTick(f, n + 1) })(0)", "node"),
        ("(function f(n) { for (const _ of 'ab') queueMicrotask(() => f(n + 1)) })(0)", "browser"),
    ] {
        assert_eq!(check_with(program, &["--host", host]).json()["findings"][0]["proven"], true, "{program}");
    }
}

#[test]
fn a_counter_of_which_only_a_remainder_or_a_start_steers_is_decided() {
    let every = |body: &str| outcome(&format!("let n = 0; setInterval(() => {{ {body} }}, 10)"));
    assert_eq!(every("log(n++ % 2 ? 'tock' : 'tick')"), json!([[], ["tick", "tock"], "never"]));
    assert_eq!(every("if (++n === 100) log('once')"), json!([["once"], [], "never"]));
    assert_eq!(every("if (++n % 3 === 0 && n % 20 === 0) log('both')"), json!([[], ["both"], "never"]));
}

#[test]
fn a_line_that_changes_is_shown_with_a_hole_and_decides_only_what_it_can() {
    let program = "let n = 0; (function f() { console.log('try', n++); queueMicrotask(f) })()";
    assert_eq!(outcome(program)[1], json!(["try ‹number›"]));
    assert_eq!(
        verdicts(
            program,
            &["never 'done'", "never /error/", "never 'try 7'", "never 'try 99999999'", r"never /\d{9}/"]
        ),
        ["holds", "holds", "fails", "unknown", "unknown"]
    );
}

#[test]
fn a_counter_that_steers_nothing_is_left_out_of_the_search() {
    for program in [
        "let n = 0; setInterval(() => n++, 10)",
        "const times = []; setInterval(() => times.push(Date.now()), 10)",
        "let x = 0; requestAnimationFrame(function f(t) { x += Math.sin(t) * Math.random(); requestAnimationFrame(f) })",
        "let a = 0, b = 0, text = ''; setInterval(() => a++, 3); setInterval(() => { b += a; text += b }, 5)",
        "(async () => { for (let polls = 0; ; polls++) await fetch('/poll') })()",
    ] {
        // The limit only cuts the exact search short.
        let report = check_with(program, &["--max-states", "4000"]).json();
        let outcomes = &report["outcomes"];
        let found = json!([report["complete"], outcomes["count"], outcomes["listed"][0]["ends"]]);
        assert_eq!(found, json!([true, "1", "never"]), "{program}");
    }
    let beat = "let n = 0; setInterval(() => console.log(`beat ${++n}`), 10)";
    assert_eq!(outcome(beat), json!([[], ["beat ‹number›"], "never"]));
    assert_eq!(
        verdicts(beat, &["eventually /beat/", "never 'beat 100'", "never 'beat 99999'", "terminates"]),
        ["holds", "fails", "unknown", "fails"]
    );
    assert_eq!(verdicts(&format!("// @quirks none\n{beat}"), &["deterministic"]), ["holds"]);
    assert_ne!(verdicts(beat, &["deterministic"]), ["fails"]);
}

#[test]
fn a_counter_that_steers_is_followed() {
    let late = "let n = 0; const id = setInterval(() => { if (++n === 3500) log('late'), clearInterval(id) }, 10)";
    assert_eq!(outcome(late), json!([["late"], null, "idle"]));

    let unbounded =
        "let n = 0; setInterval(() => {\n n++;\n if (-n > 0) log('never') }, 10); fetch('/a').then(() => log('a'))";
    let ran = check_with(unbounded, &["--max-states", "500", "--claim", "never 'never'", "--claim", "possible 'a'"]);
    let report = ran.exits(3).json();
    assert_eq!(
        (&report["claims"][0]["verdict"], &report["claims"][1]["verdict"]),
        (&"unknown".into(), &"holds".into())
    );
    assert!(report["undecided"][0].as_str().unwrap().contains("it is made at <eval>:2"), "{report}");
}

#[test]
fn outcomes_that_differ_in_a_count_are_not_taken_for_one() {
    let program =
        "let n = 0; const id = setInterval(() => n++, 10); fetch('/a').then(() => { clearInterval(id); log(n) })";
    let report =
        check_with(program, &["--max-states", "400", "--claim", "deterministic", "--claim", "terminates"]).json();
    assert_eq!((&report["claims"][0]["verdict"], &report["claims"][1]["verdict"]), (&"fails".into(), &"holds".into()));
    assert_eq!((&report["complete"], &report["outcomes"]["listed"][0]["lines"]), (&false.into(), &json!(["2"])));
}

#[test]
fn an_infinite_set_is_given_as_a_pattern() {
    let pattern = |program| check(program).json()["outcomes"]["pattern"].clone();
    assert_eq!(
        pattern(
            "const id = setInterval(() => log('tick')); fetch('/a').then(() => { clearInterval(id); log('stop') })"
        ),
        "`tick`* `stop`"
    );
    assert_eq!(pattern("setInterval(() => log('a'), 9); fetch('/a').then(() => log('b'))"), "`a`* `b` `a`∞");
    assert_eq!(pattern("setTimeout(() => log('a')); fetch('/a').then(() => log('b'))"), Value::Null);
}

#[test]
fn the_lasso_of_a_program_that_counts_can_be_explained() {
    let program = "let n = 0; setInterval(() => console.log(++n), 10)";
    let report = support::loopcheck(&["check", "--json", "--claim", "terminates", "-e", program]).json();
    let schedule = report["claims"][0]["schedule"].as_str().unwrap();
    let run = support::loopcheck(&["explain", "--json", "--schedule", schedule, "-e", program]).exits(0).json();
    assert_eq!(run["ends"], "never");
}

#[test]
fn an_idle_period_that_is_possible_again_and_again_comes() {
    let program = "onmessage = () => {}; setInterval(() => postMessage(0), 9); requestIdleCallback(() => log('idle'))";
    assert_eq!(verdicts(program, &["eventually 'idle'"]), ["holds"]);
}

#[test]
fn an_observer_that_feeds_itself_is_shown_its_write() {
    let program = |after: &str| {
        format!(
            "const observer = new MutationObserver(() => {{
                document.body.textContent = 'same';{after}
            }});
            observer.observe(document.body, {{ childList: true }});
            document.body.append('x')"
        )
    };
    let report = check(&program("")).json();
    let stuck = &report["findings"][0]["trace"][0]["stuck"];
    let line = |place: &serde_json::Value| place.as_str().unwrap().rsplit(':').nth(1).unwrap().parse::<u32>().unwrap();
    let lines: Vec<_> = stuck["cycle"].as_array().unwrap().iter().map(line).collect();
    assert_eq!(lines.iter().max().unwrap() - lines.iter().min().unwrap(), 1, "{stuck}");
    assert!(stuck["remedy"].as_str().unwrap().contains("takeRecords"));
    check(&program(" observer.takeRecords()")).has_findings(&[]);
}

fn heartbeat(round: &str) -> String {
    format!("let n = 0; async function beat() {{ {round}; setTimeout(beat, 1000) }} beat()")
}

#[test]
fn a_heartbeat_may_send_what_drifts() {
    for round in [
        "await fetch('/ping?seq=' + n++)",
        "const response = await fetch(`/ping?t=${Date.now()}&a=b`); log(response.headers.get('content-type'))",
        "await fetch('/ping', { method: 'POST', body: JSON.stringify({ t: Date.now(), n: n++ }) })",
    ] {
        assert_eq!(check(&heartbeat(round)).exits(0).json()["complete"], true, "{round}");
    }
}

#[test]
fn what_a_heartbeat_sends_steers_once_it_is_read() {
    for round in [
        "const { url } = await fetch('/ping?seq=' + n++); console.assert(!url.endsWith('=700'))",
        "const { url } = await (await fetch('/ping/' + n++)).json(); console.assert(url !== '/ping/700')",
        "console.assert(await new Request('/a', { method: 'POST', body: 'n' + n++ }).text() !== 'n700')",
    ] {
        check_with(&heartbeat(round), &["--max-states", "4000"]).has_findings(&["assertion"]);
    }
}

#[test]
fn an_animation_that_tests_its_time_is_decided_or_says_why_not() {
    let program =
        "let last = 0; function draw(t) { if (t - last >= 1000) last = t; requestAnimationFrame(draw) } draw(0)";
    assert_eq!(outcome(program), json!([[], [], "never"]));
    let wave = "function draw(t) { if (Math.sin(t) > 2) log('never'); requestAnimationFrame(draw) } draw(0)";
    let report = check_with(wave, &["--max-states", "500"]).exits(3).json();
    assert!(report["undecided"][0].as_str().unwrap().contains("Only some values were tried"), "{report}");
}

#[test]
fn fractions_that_drift_are_no_addresses_to_the_collector() {
    check("const a = []; for (let i = 0, sum = 0; i < 300000; i++) a[i % 1000] = [sum += 1.37, {}]; log(a.length)")
        .has_exactly(&["1000"]);
}
