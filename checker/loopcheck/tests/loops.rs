//! Workers, transferred ports, broadcasts, tabs and frames.

mod support;
mod windows;

use support::{Ran, check, check_with, with_files};

/// `w.js` is the worker's script. Both have `log`.
fn with_worker(page: &str, worker: &str, flags: &[&str]) -> Ran {
    let [page, worker] = [page, worker].map(|text| format!("const log = console.log;\n{text}"));
    with_files(&[("page.js", &page), ("w.js", &worker)], &[&["check", "--json", "page.js"], flags].concat())
}

#[test]
fn a_worker_has_its_own_globals_and_gets_copies() {
    with_worker(
        "const shared = { list: [1, , 3], map: new Map([[1n, /x/g]]), when: new Date(5), bytes: new Uint8Array([7]) };
         shared.self = shared; globalThis.mine = 1; Array.prototype.extra = 1;
         const worker = new Worker('w.js', { name: 'helper' });
         worker.onmessage = ({ data }) => log(data);
         worker.postMessage(shared); shared.list = 'changed';",
        "onmessage = ({ data }) => postMessage([name, typeof mine, typeof window, [].extra, data.self === data,
           data.list.length, 1 in data.list, data.map.get(1n).flags, data.when.getTime(), data.bytes[0]].join())",
        &[],
    )
    .has_exactly(&["helper,undefined,undefined,,true,3,false,g,5,7"]);
}

#[test]
fn lines_of_two_loops_interleave_one_by_one() {
    with_worker("new Worker('w.js'); log('a'); log('b')", "log('x'); log('y')", &[])
        .has_exactly(&["a b x y", "a x b y", "a x y b", "x a b y", "x a y b", "x y a b"]);
    with_worker("log('a'); new Worker('w.js'); log('b')", "log('x')", &[]).has_exactly(&["a b x", "a x b"]);
}

#[test]
fn loops_share_the_time() {
    let page = "const worker = new Worker('w.js');
        worker.onmessage = ({ data }) => {
          if (data !== 'ready') return log(data);
          worker.postMessage(0); setTimeout(() => log('10'), 10); setTimeout(() => log('100'), 100);
        };";
    let worker = "onmessage = () => setTimeout(() => postMessage('50'), 50); postMessage('ready')";
    with_worker(page, worker, &[]).has_exactly(&["10 50 100"]);
    with_worker(page, worker, &["--strict"]).has_exactly(&["50 10 100", "10 50 100", "10 100 50"]);
}

#[test]
fn the_page_goes_on_while_a_worker_is_busy() {
    let page = "const worker = new Worker('w.js'); let ticks = 0;
        worker.onmessage = ({ data }) => {
          if (data === 'done') return log(ticks);
          const id = setInterval(() => ++ticks === 3 && clearInterval(id), 10);
        };";
    let worker = "postMessage('begins'); for (const end = Date.now() + 50; Date.now() < end; ); postMessage('done')";
    assert!(with_worker(page, worker, &[]).outcomes().contains("3"));
}

#[test]
fn terminating_cuts_a_script_anywhere() {
    with_worker(
        "const w = new Worker('w.js'); w.onmessage = () => w.terminate()",
        "postMessage(0); log(1); log(2)",
        &[],
    )
    .has_exactly(&["", "1", "1 2"]);
}

#[test]
fn closing_lets_the_task_and_its_microtasks_finish() {
    with_worker(
        "const w = new Worker('w.js'); w.onmessage = ({ data }) => log(data); w.postMessage(1); w.postMessage(2)",
        "onmessage = ({ data }) => {
           close(); setTimeout(() => postMessage('timer')); queueMicrotask(() => postMessage('micro')); postMessage(data);
         }",
        &[],
    )
    .has_exactly(&["1 micro"]);
}

#[test]
fn a_worker_outlives_a_page_that_freezes() {
    let ran = with_worker("new Worker('w.js'); while (true);", "log('alive')", &["--claim", "never 'alive'"]);
    ran.has_exactly(&["alive"]).has_findings(&["blocking-loop"]);
    assert_eq!(ran.json()["claims"][0]["verdict"], "fails");
    assert_eq!(ran.json()["outcomes"]["listed"][0]["ends"], "blocked");
}

#[test]
fn an_error_that_nobody_cancels_reaches_the_console_once() {
    with_worker("new Worker('w.js'); onerror = (message) => log('page:', message)", "throw new Error('x')", &[])
        .has_exactly(&["page: Uncaught Error: x Uncaught Error: x"])
        .has_findings(&["uncaught-error"]);
    with_worker("new Worker('w.js').onerror = () => log('no')", "onerror = () => true; throw 1", &[])
        .has_exactly(&[""]);
}

#[test]
fn a_port_joins_two_workers() {
    with_worker(
        "const [a, b] = [new Worker('w.js'), new Worker('w.js')], { port1, port2 } = new MessageChannel();
         port1.postMessage('early'); a.postMessage('speak', [port1]); b.postMessage('listen', [port2]);
         b.onmessage = ({ data }) => log(data);",
        "onmessage = ({ data, ports: [port] }) =>
           data === 'speak' ? port.postMessage('late') : (port.onmessage = ({ data }) => postMessage(data))",
        &[],
    )
    .has_exactly(&["early late"]);
}

#[test]
fn two_workers_that_open_a_channel_and_post_at_once_may_both_hear() {
    with_worker(
        "for (const name of 'ab') new Worker('w.js', { name }).onmessage = ({ data }) => log(data)",
        "const channel = new BroadcastChannel('c'); channel.onmessage = () => postMessage(name); channel.postMessage(0)",
        &[],
    )
    .has_exactly(&["a", "b", "a b", "b a"]);
}

#[test]
fn a_broadcast_reaches_a_worker_only_once_it_listens() {
    with_worker(
        "new Worker('w.js').onmessage = ({ data }) => log(data);
         setTimeout(() => new BroadcastChannel('c').postMessage('heard'))",
        "new BroadcastChannel('c').onmessage = ({ data }) => postMessage(data)",
        &[],
    )
    .has_exactly(&["", "heard"]);
}

#[test]
fn an_endless_exchange_with_a_worker_is_decided() {
    let ran = with_worker(
        "const w = new Worker('w.js'); w.onmessage = () => w.postMessage(0); setTimeout(() => log('timer'), 10)",
        "onmessage = () => postMessage(0); postMessage(0)",
        &["--claim", "eventually 'timer'"],
    );
    assert_eq!(ran.exits(0).json()["outcomes"]["listed"][0]["ends"], "never");
}

#[test]
fn a_schedule_with_a_worker_replays() {
    let files = [("page.js", "new Worker('w.js'); console.log('page')"), ("w.js", "console.log('worker')")];
    for outcome in with_files(&files, &["check", "--json", "page.js"]).json()["outcomes"]["listed"].as_array().unwrap()
    {
        let schedule = outcome["schedule"].as_str().unwrap();
        let run = with_files(&files, &["explain", "--json", "--schedule", schedule, "page.js"]).exits(0).json();
        assert_eq!(run["lines"], outcome["lines"], "{schedule}");
    }
}

#[test]
fn a_worker_script_must_be_a_local_file() {
    check("new Worker('https://example.com/w.js')").is_refused_with(&["https://example.com/w.js", "not supported"]);
    check("new Worker('absent.js')").is_refused_with(&["absent.js", "<eval>:1"]);
}

#[test]
fn transferring_detaches() {
    check(
        "const buffer = new ArrayBuffer(4), { port1 } = new MessageChannel();
         const attempt = (...args) => { try { structuredClone(...args) } catch (error) { log(error.name) } };
         log(structuredClone(buffer, { transfer: [buffer] }).byteLength, buffer.byteLength);
         attempt(0, { transfer: [buffer] }); attempt(port1); attempt(0, { transfer: [port1, port1] });
         attempt(port1, { transfer: [port1] }); attempt(0, { transfer: [port1] })",
    )
    .has_exactly(&["4 0 DataCloneError DataCloneError DataCloneError DataCloneError"]);
}

#[test]
fn engines_order_and_close_ports_in_their_own_way() {
    let late = "const [a, b] = [new MessageChannel(), new MessageChannel()];
        a.port1.postMessage('a'); b.port1.postMessage('b');
        b.port2.onmessage = a.port2.onmessage = ({ data }) => log(data); ";
    check(late).has_marked(&["a b", "b a [chromium, firefox]"]);
    check_with(late, &["--quirks", "firefox"]).has_exactly(&["a b", "b a"]);
    let reversed = late.replace("b.port2.onmessage = a.port2", "a.port2.onmessage = b.port2");
    check(&reversed).has_marked(&["a b", "b a [chromium, firefox]"]);
    check_with(&reversed, &["--quirks", "firefox"]).has_exactly(&["a b", "b a"]);

    let closed = format!("{late} a.port2.close()");
    check_with(&closed, &["--quirks", "firefox"]).has_exactly(&["a b", "b a"]);
    check_with(&closed, &["--quirks", "chromium"]).has_exactly(&["b"]);
}

#[test]
fn in_engines_only_each_port_keeps_its_order() {
    let program = "const [a, b] = [0, 1].map(() => new MessageChannel());
        a.port1.onmessage = b.port1.onmessage = ({ data }) => log(data);
        a.port2.postMessage('a1'); a.port2.postMessage('a2'); b.port2.postMessage('b')";
    assert!(support::check_text(program).has_exactly(&["a1 a2 b"]).stdout.contains("may overtake"));
    check(program).has_marked(&["a1 a2 b", "a1 b a2 [chromium, firefox]", "b a1 a2 [chromium, firefox]"]);
    check_with(program, &["--quirks", "firefox"]).has_exactly(&["a1 a2 b", "a1 b a2", "b a1 a2"]);
    check_with(program, &["--quirks", "chromium"]).has_exactly(&["a1 a2 b", "a1 b a2", "b a1 a2"]);
}

#[test]
fn in_firefox_a_broadcast_may_be_late_three_times() {
    let race = |delay| {
        let program = format!(
            "const [a, b] = [0, 1].map(() => new BroadcastChannel('x')); b.onmessage = ({{ data }}) => log(data);
            a.postMessage(1); a.postMessage(2); setTimeout(log, {delay}, 'timer')"
        );
        check_with(&program, &["--quirks", "firefox"])
    };
    race(10).has_exactly(&["1 2 timer", "1 timer 2", "timer 1 2"]);
    race(20).has_exactly(&["1 2 timer"]);
}
