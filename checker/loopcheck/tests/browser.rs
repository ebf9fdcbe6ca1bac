//! The browser's APIs: events, errors, messages, requests and the console.

mod support;

use support::{check, with_files};

#[test]
fn a_response_races_a_timer_but_never_splits_it_from_its_microtask() {
    check("fetch('/').then(() => log('response')); setTimeout(() => { log('timer'); queueMicrotask(() => log('micro')) })")
        .has_exactly(&["response timer micro", "timer micro response"]);
}

#[test]
fn microtasks_run_between_listeners_only_if_the_browser_fired_the_event() {
    let listen =
        "for (const n of [1, 2]) addEventListener('message', () => { log(n); queueMicrotask(() => log('m')) });";
    check(&format!("{listen} postMessage(0, '*')")).has_exactly(&["1 m 2 m"]);
    check(&format!("{listen} dispatchEvent(new Event('message'))")).has_exactly(&["1 2 m m"]);
}

#[test]
fn listeners_follow_the_rules_of_dispatch() {
    check(
        "const on = (name, options, then) => addEventListener('message', (event) => { log(name); then?.(event) }, options);
         const removed = () => log('removed');
         onmessage = () => log('replaced');
         on('once', { once: true }, () => { removeEventListener('message', removed); on('added') });
         addEventListener('message', removed);
         on('capture', true, (event) => event.data && event.stopPropagation());
         onmessage = () => log('handler');
         for (const stops of [false, false, true]) postMessage(stops, '*')",
    )
    .has_marked(&["capture handler once capture handler added capture", "handler once capture handler capture added handler capture added [chromium]"]);
}

#[test]
fn an_exception_is_reported_where_the_standard_puts_it() {
    let body = "queueMicrotask(() => log('m')); throw new TypeError('x')";
    check(body).has_exactly(&["Uncaught TypeError: x m"]);
    check(&format!("setTimeout(() => {{ {body} }})"))
        .has_marked(&["m Uncaught TypeError: x", "Uncaught TypeError: x m [chromium, firefox]"]);
    check(&format!("queueMicrotask(() => {{ {body} }})")).has_exactly(&["Uncaught TypeError: x m"]);
    check(&format!("export {{}}; {body}")).has_exactly(&["m Uncaught TypeError: x"]);
    check("onerror = (message) => { log(message); return true }; throw 'x'").has_exactly(&["Uncaught x"]).exits(0);
    check("addEventListener('error', () => { throw 2 }); setTimeout(() => { throw 1 })")
        .has_exactly(&["Uncaught 2 Uncaught 1"]);
}

#[test]
fn a_rejection_is_judged_in_a_later_task() {
    check(
        "onunhandledrejection = (event) => { log('unhandled'); event.preventDefault() };
         onrejectionhandled = (event) => log('handled', event.reason);
         const p = Promise.reject(1); setTimeout(() => p.catch(() => log('caught')))",
    )
    .has_exactly(&["caught", "unhandled caught handled 1"])
    .exits(0);
}

#[test]
fn a_port_holds_its_messages_until_it_starts_and_clones_them() {
    check(
        "const [a, b] = [new MessageChannel(), new MessageChannel()], data = ['a'];
         a.port1.addEventListener('message', (event) => log(...event.data));
         b.port1.onmessage = (event) => log(event.data);
         a.port2.postMessage(data); data.pop(); b.port2.postMessage('b');
         a.port1.start(); b.port2.close(); b.port2.postMessage('dropped');
         try { a.port2.postMessage(() => {}) } catch (error) { log(error.name) }",
    )
    .has_marked(&["DataCloneError a b", "DataCloneError b a [chromium, firefox]"]);
}

#[test]
fn each_request_may_get_any_of_its_answers() {
    check(
        "// @respond /x 200 {\"n\": 1}\n// @respond /x 204\n// @respond /x error
         fetch('x?query').then((r) => r.json()).then(({ n }) => log(n), (error) => log(error.name))",
    )
    .has_exactly(&["1", "SyntaxError", "TypeError"]);
    check(
        "fetch('/a?b').then(async (r) => log(r.status, await r.text(), await r.text().catch((error) => error.name)))",
    )
    .has_exactly(&[r#"200 {"url":"/a"} TypeError"#]);
}

#[test]
fn modules_run_once_in_order_and_a_dynamic_one_takes_a_task() {
    let files = [
        (
            "main.mjs",
            "import { n } from './a.mjs'; console.log(n); for (const name of ['b', 'b', 'gone']) await import(`./${name}.mjs`).then(({ x }) => console.log(x), (error) => console.log(error.name))",
        ),
        ("a.mjs", "export let n = 1; await 0; n++"),
        ("b.mjs", "export { n as x } from './a.mjs'; console.log('b')"),
    ];
    with_files(&files, &["check", "--json", "main.mjs"]).has_exactly(&["2 b 2 2 TypeError"]);
}

#[test]
fn a_task_can_come_between_two_imports_of_one_module() {
    let main = "for (const n of [1, 2]) import('./a.mjs').then(() => console.log(n)); setTimeout(console.log, 0, 't')";
    with_files(&[("main.js", main), ("a.mjs", "")], &["check", "--json", "main.js"])
        .has_exactly(&["t 1 2", "1 t 2", "1 2 t"]);
}

#[test]
fn what_a_program_is_told_of_its_environment_is_an_assumption() {
    let assumes = |program, topic| check(program).json()["assumptions"].to_string().contains(topic);
    assert!(assumes("new Date(0).getHours()", "time zone") && !assumes("new Date(0).getUTCHours()", "time zone"));
    assert!(assumes("new WeakRef({}).deref()", "WeakRef"));
    assert!(assumes("new Error().stack", "its callers") && !assumes("log(new Error())", "its callers"));
    assert!(assumes("try { (function f() { f() })() } catch {}", "stack overflows"));
    assert!(assumes("setInterval(async () => await 0)", "interval") && !assumes("setInterval(() => {})", "interval"));
    assert!(assumes("import('./wroker.js').catch(log)", "wroker.js"));
}

#[test]
fn the_console_groups_counts_and_times() {
    let program = "console.group('g'); console.count(); console.count(); console.groupEnd();
        console.time('t'); setTimeout(console.timeEnd, 25, 't')";
    check(program).has_exactly(&["g   default: 1   default: 2 t: ‹number›ms"]);
    assert_eq!(support::ordinary_lines(program, &[]), ["g", "  default: 1", "  default: 2", "t: 25ms"]);
}

#[test]
fn what_is_not_modelled_is_refused_by_name_and_cannot_be_caught() {
    for (program, name) in [
        ("try { new WebSocket('/chat') } catch (error) { log(error) }", "`WebSocket`"),
        ("setTimeout(() => document.execCommand())", "`document.execCommand`"),
        ("addEventListener('pagereveal', log)", "the `pagereveal` event"),
        ("fetch('/').then(() => new DecompressionStream('gzip'))", "`DecompressionStream`"),
        ("Promise.resolve().then(() => caches.open('a'))", "`caches`"),
        ("setTimeout('log(1)')", "a string of code"),
    ] {
        check(program).is_refused_with(&[name, "not supported", "<eval>:1:"]);
    }
    check("nonsense").has_exactly(&["Uncaught ReferenceError: nonsense is not defined"]);
}

#[test]
fn a_test_for_a_missing_api_finds_it_absent_and_is_an_assumption() {
    let ran = check("log(typeof SharedWorker, 'caches' in window, typeof window.ReportingObserver)");
    let assumptions = ran.has_exactly(&["undefined false undefined"]).json()["assumptions"].to_string();
    assert!(["`SharedWorker`", "`caches`", "`ReportingObserver`"].iter().all(|name| assumptions.contains(name)));
}

#[test]
fn a_var_that_names_an_attribute_of_the_window_is_that_attribute() {
    check("var name = 5, status = false; log(typeof name, status ? 'truthy' : 'falsy')")
        .has_exactly(&["string truthy"]);
    check("var caches = []").is_refused_with(&["`caches`"]);
    check("const history = [1], name = 5; log(history, typeof name)").has_exactly(&["[ 1 ] number"]);
}

#[test]
fn a_call_that_a_browser_rejects_is_a_type_error() {
    for call in [
        "({ fetch }).fetch('/')",
        "({ setTimeout }).setTimeout(log)",
        "({ queueMicrotask }).queueMicrotask(log)",
        "setTimeout()",
        "addEventListener('message')",
        "new MessageChannel().port1.postMessage()",
        "fetch()",
        "fetch('/', { method: 'connect' })",
        "fetch('/', { mode: 'nope' })",
        "fetch('/', { headers: { 'bad name': 1 } })",
    ] {
        check(&format!("(async () => {call})().catch((error) => log(error.name))")).has_exactly(&["TypeError"]);
    }
    check("window.fetch('/', { mode: 'cors', headers: [['X-A', 1]] }).then(() => log('ok'))").has_exactly(&["ok"]);
}

#[test]
fn an_abort_races_the_response_and_then_the_body() {
    check(
        "const controller = new AbortController();
         setTimeout(() => { controller.abort('stop'); log('abort') });
         fetch('/', controller).then((response) => { log('headers'); return response.text() }).then(() => log('body'), log)",
    )
    .has_exactly(&["abort stop", "headers abort stop", "headers abort body", "headers body abort"]);
    check("const c = new AbortController(); const r = await fetch('/', c); c.abort(); await r.text().catch((error) => log(error.name))")
        .has_exactly(&["AbortError"]);
}

#[test]
fn an_abort_rejects_requests_in_the_order_of_making_them() {
    check(
        "const controller = new AbortController(), made = {};
         const start = (name) => fetch('/go/' + name).then(() => { made[name] = true; fetch('/' + name, controller).catch(() => log(name)) });
         Promise.all([start('a'), start('b')]).then(() => setTimeout(() => controller.abort()))",
    )
    .has_exactly(&["", "a", "b", "a b", "b a"]);
}

#[test]
fn a_signal_that_outlives_endless_requests_and_listeners_does_not_grow() {
    check("const c = new AbortController(); for (;;) { addEventListener('x', log, c); await fetch('/', c); removeEventListener('x', log) }")
        .has_exactly(&[""]);
}

#[test]
fn a_signals_listeners_are_called_before_its_requests_are_rejected() {
    let start = "const c = new AbortController(), any = AbortSignal.any([c.signal]); c.signal.onabort = () => queueMicrotask(() => log('listener'));";
    for signal in ["c.signal", "any"] {
        check(&format!("{start} fetch('/', {{ signal: {signal} }}).catch(() => log('rejected')); c.abort()"))
            .has_exactly(&["listener rejected"]);
    }
}
