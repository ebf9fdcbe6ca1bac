//! What a report says besides its verdicts: the decisive choice, needs, margins, chains of rules, and the summary.

mod support;

use serde_json::Value;
use support::{check, check_with, loopcheck, passes, strings, with_files};

/// The decisive choice of the first finding, or else of the first claim. It is the same with and without the cache.
#[track_caller]
fn decisive(program: &str) -> Value {
    let [plain, cached] = ["never", "always"].map(|when| {
        let report = check_with(program, &["--cache", when]).json();
        let fault = report["findings"].get(0).unwrap_or(&report["claims"][0]);
        if fault["decisive"]["kind"] != "every-run-fails" {
            passes(program, fault);
        }
        fault["decisive"].clone()
    });
    assert_eq!((&plain["kind"], &plain["text"]), (&cached["kind"], &cached["text"]));
    plain
}

/// Each use of each shared thing, as in `x: first writes 1 at line 2`.
#[track_caller]
fn stories(program: &str) -> Vec<String> {
    let mut stories = Vec::new();
    for shared in decisive(program)["shared"].as_array().unwrap() {
        stories.extend(shared["uses"].as_array().unwrap().iter().map(|it| {
            let by = it["by"].as_str().map_or_else(|| format!("turn {}", it["by"]), String::from);
            let (verb, value) = (if it["writes"] == true { "writes" } else { "reads" }, it["value"].as_str());
            let line = it["at"].as_str().unwrap().split(':').nth(1).unwrap();
            format!("{}: {by} {verb} {} at line {line}", shared["name"].as_str().unwrap(), value.unwrap_or("it"))
        }));
    }
    stories
}

#[test]
fn the_decisive_choice_names_both_tasks_their_lines_and_what_they_share() {
    let program = "// @claim finally shown === 'new'
        let shown, count = 0;
        fetch('/old').then(() => { shown = 'old' });
        fetch('/new').then(() => { shown = 'new' });
        for (const other of 'abc') fetch(other).then(() => count++);";
    let choice = decisive(program);
    assert_eq!(choice["text"], "the response to /old arrived after the response to /new");
    assert_eq!([&choice["first"]["at"], &choice["second"]["at"]], ["<eval>:4:9", "<eval>:3:9"]);
    assert_eq!(choice["only_change"], true);
    assert_eq!(stories(program), [r#"shown: first writes "new" at line 4"#, r#"shown: second writes "old" at line 3"#]);
}

#[test]
fn what_is_shared_is_a_property_and_not_its_object() {
    let program = "const state = { ready: false, a: 0, b: 0 };
        fetch('/init').then(() => { state.a++; state.ready = true });
        fetch('/use').then(() => { state.b++; console.assert(state.ready) });";
    assert_eq!(
        stories(program),
        ["state.ready: first reads false at line 3", "state.ready: second writes true at line 2"]
    );
}

#[test]
fn collections_private_fields_and_elements_are_shared_too() {
    for (name, start, write, read) in [
        ("list", "const list = []", "list.push(1)", "list.length"),
        ("seen", "const seen = new Map()", "seen.set(1, 1)", "seen.has(1)"),
        ("flag", "var flag", "flag = 1", "flag"),
        ("box.open", "const box = {}", "Object.assign(box, { open: 1 })", "box.open"),
        (
            "this.#n",
            "const it = new class { #n; set() { this.#n = 1 } get() { return this.#n } }",
            "it.set()",
            "it.get()",
        ),
        ("document.body.dataset.x", "", "document.body.dataset.x = 1", "document.body.dataset.x"),
    ] {
        let program =
            format!("{start}; fetch('/w').then(() => {write}); fetch('/r').then(() => console.assert({read}))");
        let shared = &decisive(&program)["shared"];
        assert_eq!((&shared[0]["name"], shared.get(1)), (&name.into(), None), "{shared}");
    }
}

#[test]
fn a_value_that_is_read_is_traced_to_the_turn_that_left_it() {
    let program = "let owner = 'nobody', isOver = false;
        setTimeout(() => {
            owner = null;
            fetch('/end').then(() => { owner = 'end' });
            fetch('/look').then(() => console.assert(owner));
        });";
    let expected = ["turn 2 writes null at line 3", "first reads null at line 5", r#"second writes "end" at line 4"#];
    assert_eq!(stories(program), expected.map(|story| format!("owner: {story}")));
}

#[test]
fn tasks_that_only_print_share_the_console() {
    let choice = decisive(
        "// @claim always 'a' before 'b'\nfetch('/a').then(() => console.log('a'));\nsetTimeout(() => console.log('b'), 50)",
    );
    assert_eq!(choice["text"], "the 50 ms timer ran before the response to /a");
    assert_eq!(deeds(&choice), [r#"the console: prints "b" at line 3"#, r#"the console: prints "a" at line 2"#]);
}

/// Each use of the first thing that the host keeps, as in `the lock x: asks for it at line 2`.
fn deeds(choice: &Value) -> Vec<String> {
    let shared = choice["shared"].as_array().unwrap().iter().find(|it| it["kind"].is_string());
    let shared = shared.unwrap_or_else(|| panic!("{}", choice["shared"]));
    let [kind, name] = ["kind", "name"].map(|field| shared[field].as_str().unwrap());
    let thing = if kind == name { kind.to_owned() } else { format!("{kind} {name}") };
    let told = |it: &Value| {
        let line = it["at"].as_str().unwrap().split(':').nth(1).unwrap();
        format!("{thing}: {} at line {line}", it["deed"].as_str().unwrap())
    };
    shared["uses"].as_array().unwrap().iter().map(told).collect()
}

#[test]
fn what_the_host_keeps_is_shared_too() {
    for (program, thing, uses) in [
        (
            "// @host node
            const fs = require('fs'); fs.writeFile('/tmp/a', '', () => {});
            setTimeout(() => console.assert(fs.existsSync('/tmp/a')), 50);",
            "the file /tmp/a",
            ["reads it at line 3", "changes it by fs.writeFile at line 2"],
        ),
        (
            "// @host node
            const net = require('net'), server = net.createServer(it => { it.end(); server.close() });
            require('fs').stat('/tmp', () => server.listen(3000));
            setTimeout(() => net.connect(3000).on('error', () => { console.assert(false); process.exit() }), 50);",
            "the port 3000",
            ["connects to it at line 4", "listens on it at line 3"],
        ),
        (
            "fetch('/w').then(() => localStorage.setItem('k', 'v'));
            fetch('/r').then(() => console.assert(localStorage.getItem('k')));",
            "the localStorage key k",
            ["finds nothing there at line 2", r#"sets it to "v" at line 1"#],
        ),
        (
            "const late = Promise.reject(1);
            setTimeout(() => late.catch(() => {}));",
            "a rejected promise",
            ["finds that it has no handler at line 1", "gives it a handler at line 2"],
        ),
        (
            "// @claim eventually 'heard'
            fetch('/a').then(() => addEventListener('x', () => log('heard')));
            fetch('/b').then(() => dispatchEvent(new Event('x')));",
            "the listeners for x",
            ["fires the event, and finds none at line 3", "adds one at line 2"],
        ),
    ] {
        let report = check(program).json();
        let choice = &report["findings"].get(0).unwrap_or(&report["claims"][0])["decisive"];
        assert_eq!(deeds(choice), uses.map(|it| format!("{thing}: {it}")));
    }
}

#[test]
fn a_race_is_found_among_the_turns_that_follow_from_the_two() {
    let program = "let seat;
        const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));
        const book = url => fetch(url).then(() => sleep(20)).then(() => {
            seat = url;
        });
        Promise.all([book('/old'), book('/new')]).then(() => console.assert(seat === '/new'));";
    assert_eq!(decisive(program)["shared"][0]["indirect"], true);
    assert_eq!(
        stories(program)[..2],
        [r#"seat: turn 4 writes "/new" at line 4"#, r#"seat: turn 5 writes "/old" at line 4"#]
    );
}

#[test]
fn a_claim_on_state_gives_the_values_that_it_read() {
    let program = "// @claim finally list.includes(3) || state.count + limit > Math.max(size(), 9)
        const list = [1, 2], state = { count: 4 }, limit = 1, size = () => 7;";
    let values = &check(program).json()["claims"][0]["values"];
    let told = values.as_array().unwrap().iter().map(|it| format!("{} = {}", it["name"], it["value"]).replace('"', ""));
    let expected = ["list = [ 1, 2 ]", "state.count = 4", "limit = 1", "size(…) = 7", "Math.max(…) = 9"];
    assert_eq!(Vec::from_iter(told), expected);
}

#[test]
fn a_choice_inside_a_turn_can_be_decisive() {
    let choice = decisive("// @respond /a 200 yes\n// @respond /a error\nfetch('/a')");
    assert_eq!(choice["kind"], "pick");
    assert_eq!(choice["text"], "the response to /a is a network error; it passes if the response to /a is `200 yes`");
}

#[test]
fn an_endless_run_has_a_decisive_choice() {
    let program = "// @claim terminates
        let armed = false; const beat = setInterval(() => {}, 100);
        fetch('/arm').then(() => armed = true); fetch('/stop').then(() => armed && clearInterval(beat));";
    assert_eq!(decisive(program)["text"], "the response to /arm arrived after the response to /stop");
}

#[test]
fn a_fault_that_every_schedule_has_is_no_race() {
    for program in [
        "Promise.resolve().then(() => console.assert(false))",
        "Promise.all([fetch('/a'), fetch('/b')]).then(() => console.assert(false))",
        "// @claim eventually 'x'\nfetch('/a'); fetch('/b')",
    ] {
        assert_eq!(decisive(program)["kind"], "every-run-fails", "{program}");
    }
}

#[test]
fn what_is_no_race_shows_the_order_inside_the_turn() {
    let program = "// @user scroll
// @claim always 'second' before 'job'
addEventListener('scroll', function one() { queueMicrotask(function job() { log('job') }) });
addEventListener('scroll', function two() { log('second') });";
    let callbacks = decisive(program)["callbacks"].as_array().unwrap().clone();
    let rows: Vec<_> = callbacks[1..]
        .iter()
        .map(|it| format!("{} {} {}", it["by"], it["task"], it["lines"]).replace('"', ""))
        .collect();
    assert_eq!(rows, ["listener one []", "microtask the callback job [job]", "listener two [second]"]);
}

#[test]
fn a_fault_that_one_order_of_many_avoids_is_a_race() {
    let program = "let order = '';
        Promise.all([0, 1, 2, 3].map((id) => fetch('/' + id).then(() => order += id))).then(() => console.assert(order === '2031'))";
    let finding = &check(program).json()["findings"][0];
    assert_eq!((&finding["decisive"]["kind"], &finding["decisive"]["only_change"]), (&"order".into(), &false.into()));
    passes(program, finding);
}

#[test]
fn a_run_that_is_only_tried_for_an_explanation_cannot_refuse_the_program() {
    // The search stops at the finding, and so never meets the API that the passing order would.
    let program = "let late; fetch('/a').then(() => { late = true; console.assert(false) });
        fetch('/b').then(() => fetch('/c')).then(() => late || new WebSocket('/'))";
    check_with(program, &["--first"]).exits(1).has_findings(&["assertion"]);
}

/// Each outcome's lines, and then what it needs.
#[track_caller]
fn needs(program: &str, flags: &[&str]) -> Vec<String> {
    let report = check_with(program, flags).json();
    let listed = report["outcomes"]["listed"].as_array().unwrap().iter();
    listed.map(|it| format!("{}: {}", strings(&it["lines"]).join(" "), strings(&it["needs"]).join("; "))).collect()
}

#[test]
fn each_outcome_says_what_it_needs() {
    assert_eq!(
        needs("setTimeout(log, 100, 'a'); setTimeout(log, 4, 'b')", &["--strict"]),
        ["b a: ", "a b: the 100 ms timer comes before the 4 ms timer, which is at least 96 ms late"]
    );
    assert_eq!(
        needs("setTimeout(log, 1000, 't'); requestAnimationFrame(() => log('f'))", &[]),
        ["f t: ", "t f: no frame comes for 1000 ms, until after the 1000 ms timer"]
    );
    assert_eq!(
        needs("// @respond /a 200 x\n// @respond /a 500 y\nfetch('/a').then((it) => log(it.status))", &[]),
        ["200: ", "500: the response to /a is `500 y`"]
    );
}

#[test]
fn an_outcome_needs_nothing_of_tasks_that_have_no_part_in_it() {
    let program = "fetch('/p').then(() => log('p')); fetch('/q').then(() => log('q'));
        for (const path of 'xy') fetch(path).then(() => fetch('again'))";
    for when in ["never", "always"] {
        let expected = ["p q: ", "q p: the response to /q comes before the response to /p"];
        assert_eq!(needs(program, &["--cache", when]), expected, "{when}");
    }
}

#[test]
fn a_long_list_has_needs_only_as_far_as_it_was_asked_for() {
    let count = |flags: &[&str]| {
        let report = check_with("for (const path of 'abcd') fetch(path).then(() => log(path))", flags).json();
        report["outcomes"]["listed"].as_array().unwrap().iter().filter(|it| it["needs"].is_array()).count()
    };
    assert_eq!((count(&[]), count(&["--list", "24"])), (20, 24));
}

#[test]
fn the_margin_is_the_least_jitter_that_breaks_a_claim() {
    for (program, claim, least) in [
        ("setTimeout(log, 100, 'a'); setTimeout(log, 4, 'b')", "always 'b' before 'a'", 96),
        ("setTimeout(log, 100, 'a'); setTimeout(() => setTimeout(log, 10, 'b'), 10)", "output 'b', 'a'", 40),
        ("const beat = setInterval(log, 100, 't'); setTimeout(() => clearInterval(beat), 350)", "deterministic", 17),
        (
            "let done; onmessage = () => done = 1; postMessage(0); setTimeout(() => log(done), 60000)",
            "output '1'",
            60000,
        ),
    ] {
        let judged = |jitter: u32| {
            check_with(program, &["--claim", claim, "--jitter", &jitter.to_string()]).json()["claims"][0].clone()
        };
        assert_eq!(judged(4)["margin"]["jitter"], least, "{program}");
        assert_eq!([judged(least - 1), judged(least)].map(|it| it["verdict"].clone()), ["holds", "fails"], "{program}");
    }
}

#[test]
fn a_claim_that_no_bound_breaks_still_shows_its_run_under_strict() {
    let flags = ["--host", "node", "--claim", "always 'b' before 'a'"];
    let margin =
        &check_with("setTimeout(log, 100, 'a'); setTimeout(log, 4, 'b')", &flags).json()["claims"][0]["margin"];
    assert!(margin["jitter"].is_null() && margin["schedule"].as_str().unwrap().starts_with("1sn:"), "{margin}");
}

#[track_caller]
fn basis(program: &str, claim: &str) -> Value {
    check_with(program, &["--claim", claim]).exits(0).json()["claims"][0]["basis"].clone()
}

#[test]
fn a_guaranteed_order_has_its_chain_of_rules() {
    for (program, rules) in [
        ("log('a'); log('b')", &["run-to-completion"][..]),
        ("queueMicrotask(() => log('b')); log('a')", &["checkpoint-after-callback"]),
        ("queueMicrotask(() => log('a')); queueMicrotask(() => log('b'))", &["microtask-fifo"]),
        ("setTimeout(log, 0, 'b'); queueMicrotask(() => log('a'))", &["checkpoint-drain", "loop-turn"]),
        ("setTimeout(log, 1, 'a'); setTimeout(log, 9, 'b'); fetch('/noise')", &["timer-order"]),
        ("setTimeout(log, 0, 'a'); setTimeout(() => setTimeout(log, 0, 'b'))", &["timer-order", "loop-turn"]),
        ("onmessage = (event) => log(event.data); postMessage('a'); postMessage('b')", &["source-fifo"]),
        (
            "scheduler.postTask(() => log('b')); scheduler.postTask(() => log('a'), { priority: 'user-blocking' })",
            &["sched-priority"],
        ),
        ("// @host node\nqueueMicrotask(() => log('b')); process.nextTick(log, 'a')", &["node-drain"]),
        ("// @host node\nsetImmediate(log, 'a'); setImmediate(log, 'b')", &["node-immediate"]),
        ("// @host node\nsetTimeout(log, 5, 'a'); setTimeout(log, 5, 'b')", &["node-timer-lists"]),
        (
            "// @host node\nrequire('fs').stat('.', () => { setTimeout(log, 0, 'b'); setImmediate(log, 'a') })",
            &["node-phases"],
        ),
        (
            "const names = ['a', 'b'], it = setInterval(() => { log(names.shift()); names[0] || clearInterval(it) }, 9)",
            &["interval-rearm"],
        ),
        (
            "// @user scroll\n// @user resize\nonresize = () => log('b'); setTimeout(() => {}); log('a')",
            &["user-event", "loop-turn", "user-event", "loop-turn"],
        ),
        ("// @host node\nprocess.on('beforeExit', () => log('b')); setImmediate(log, 'a')", &["node-exit"]),
        // No rule orders the two responses: only the program's own logic does.
        ("Promise.all([fetch('/a').then(() => log('a')), fetch('/b')]).then(() => setTimeout(log, 0, 'b'))", &[]),
    ] {
        let basis = basis(program, "always 'a' before 'b'");
        let chain: Vec<_> =
            basis["chain"].as_array().unwrap().iter().map(|link| link["rule"].as_str().unwrap()).collect();
        assert_eq!(chain, rules, "{program}");
        chain.iter().for_each(|rule| _ = loopcheck(&["rules", rule]).exits(0));
    }
}

#[test]
fn only_what_rests_on_nothing_else_is_guaranteed_by_the_standard() {
    let order = "log('a'); setTimeout(log, 0, 'b');";
    for (rest, by) in [
        ("", "standard"),
        ("\n// @host node", "node"),
        ("fetch('/a')", "assumptions"),
        ("fetch('/a')\n// @respond /a 200 x", "assumptions"),
        ("typeof WebTransport", "assumptions"),
    ] {
        assert_eq!(basis(&format!("{order}{rest}"), "always 'a' before 'b'")["by"], by, "{rest}");
    }
    assert_eq!(
        [basis(order, "always 'a' before 'b'"), basis(order, "eventually 'b'")].map(|it| it["if_fair"].clone()),
        [false, true]
    );
    assert!(basis(order, "possible 'b'").is_null());
}

#[test]
fn several_programs_end_in_a_summary() {
    let files = [("a.js", "console.log(1)"), ("b.js", "console.assert(false)"), ("c.js", "let let"), ("d.js", "")];
    let ran = with_files(&files, &["check", "a.js", "b.js", "c.js", "d.js"]);
    let summary: Vec<_> = ran.exits(2).stdout.split_once("\nSummary\n").unwrap().1.lines().collect();
    assert!(summary[0].starts_with("  refused    c.js: "), "{summary:?}");
    assert_eq!(summary[1..], ["  failed     b.js: 1 finding, 1 outcome", "4 programs: 1 refused, 1 failed, 2 ok"]);
    for arguments in [&["check", "a.js"][..], &["check", "--json", "."]] {
        assert!(!with_files(&files, arguments).stdout.contains("Summary"));
    }
}

#[test]
fn what_decides_is_told_before_what_both_merely_count() {
    let told = stories(
        "let a = 0, b = 0, c = 0, ready = false; const frozen = Object.freeze({ v: 0 });
        fetch('/a').then(() => { a++; b++; c++; frozen.v = 1; ready = true });
        fetch('/b').then(() => { a++; b++; c++; frozen.v; console.assert(ready) });",
    );
    assert!(told[0].starts_with("ready") && !told.iter().any(|it| it.contains("frozen")), "{told:?}");
    let looks = stories(
        "const map = new Map(); fetch('/a').then(() => map.set('x', 1)); fetch('/b').then(() => {
            map.get('y');
            console.assert(map.has('x')) })",
    );
    assert!(looks.iter().any(|it| it.ends_with("line 3")), "{looks:?}");
}
