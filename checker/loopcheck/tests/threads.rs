//! Node's worker threads. Each program is its own worker. What Node 20 and Node 26 print is among the outcomes.

mod support;

use support::{Ran, strings, with_files};

const START: &str = "const threads = require('node:worker_threads'), { Worker, isMainThread, parentPort, workerData } = threads;
    const { log } = console, post = (value) => parentPort.postMessage(value), start = (options) => new Worker(__filename, options);
    const watch = (worker) => ['online', 'message', 'error', 'exit'].reduce((it, name) => it.on(name, (value) => log(value?.message ?? value ?? name)), worker);";

fn with_flags(main: &str, worker: &str, flags: &[&str]) -> Ran {
    let program = format!("{START}\nif (isMainThread) {{ {main} }} else {{ {worker} }}");
    with_files(&[("a.cjs", &program)], &[&["check", "--json", "--host", "node", "a.cjs"], flags].concat())
}

fn node(main: &str, worker: &str) -> Ran {
    with_flags(main, worker, &[])
}

#[test]
fn a_worker_is_told_what_it_was_started_with() {
    node(
        "threads.setEnvironmentData('key', 'e'); start({ workerData: { a: 'd' }, argv: [7], env: { X: 8 }, name: ' n ' }).on('message', log)",
        "const { env, argv } = process;
        post([workerData.a, threads.threadId, threads.threadName, threads.getEnvironmentData('key'), argv[2], env.X, require.main === module].join())",
    )
    .has_exactly(&["d,1,n,e,7,8,true"]);
}

#[test]
fn a_script_is_a_file_a_url_or_code() {
    let main = "import { Worker } from 'node:worker_threads'; import { once } from 'node:events';
        const code = `var a = 'code'; require('worker_threads').parentPort.postMessage(globalThis.a + __filename)`;
        for (const given of [['./b'], [new URL('c.mjs', import.meta.url)], [code, { eval: true }]]) console.log(...await once(new Worker(...given), 'message'))";
    let script = "require('worker_threads').parentPort.postMessage(module.id)";
    let module = "import { parentPort, isMainThread } from 'worker_threads'; await 0; parentPort.postMessage(`${import.meta.main},${isMainThread}`)";
    with_files(
        &[("a.mjs", main), ("b.js", script), ("c.mjs", module)],
        &["check", "--json", "--host", "node", "a.mjs"],
    )
    .has_exactly(&[". true,false code[worker eval]"]);
    node("try { new Worker('a.cjs') } catch (error) { log(error.code) }", "").has_exactly(&["ERR_WORKER_PATH"]);
    node("new Worker('./missing.js')", "").is_refused_with(&["cannot find the script of a worker thread"]);
}

#[test]
fn only_the_exit_lets_a_message_overtake_online() {
    node("watch(start())", "post('m'); process.exitCode = 300").has_exactly(&["online m 300", "m online 300"]);
    node("watch(start())", "post('m'); parentPort.on('message', log)").has_exactly(&["online m"]);
}

#[test]
fn events_that_come_with_the_exit_have_no_microtasks_between_them() {
    let waits = "const worker = start(), next = (name) => require('events').once(worker, name);
        next('message').then(() => next('exit')).then(() => log('seen'))";
    node(waits, "post(1)").has_exactly(&["seen", ""]);
}

#[test]
fn an_error_is_the_parents_to_handle() {
    let throws = "class Own extends RangeError { name = 'Own' }; throw Object.assign(new Own('m', { cause: new Error('c') }), { code: 'C', f() {} })";
    node(
        "start().on('error', (e) => log(e.name, e.code, e instanceof RangeError, e.cause.message)).on('exit', log)",
        throws,
    )
    .has_exactly(&["Own C true c 1"])
    .has_findings(&[]);
    node("start()", "throw new Error('x')").has_findings(&["uncaught-error"]);
    node("watch(start())", "Promise.reject(new Error('r'))").has_exactly(&["online r 1"]).has_findings(&[]);
    node("watch(start())", "process.on('exit', () => { throw new Error('e') })").has_exactly(&["online e 0"]);
    node(
        "start().on('message', log).on('error', () => {})",
        "process.nextTick(post, 't'); queueMicrotask(() => post('m')); throw 1",
    )
    .has_exactly(&["t"]);
}

#[test]
fn terminate_strikes_between_any_two_effects() {
    let listens = "parentPort.on('message', () => { post('a'); post('b') })";
    node("watch(start()).terminate()", listens).has_exactly(&["0", "1", "online 1"]);
    let ask_and_end = "const worker = start().on('message', log); worker.on('online', () => { worker.postMessage(0); worker.terminate() })";
    node(ask_and_end, listens).has_exactly(&["", "a", "a b"]);
    let end_and_ask = "const worker = start().on('message', log); worker.on('online', () => { worker.terminate(); worker.postMessage(0) })";
    node(end_and_ask, listens).has_exactly(&[""]);
}

#[test]
fn an_endless_turn_is_a_finding_unless_it_is_terminated() {
    let spins = "post(0); for (;;);";
    node("const worker = start().on('message', () => worker.terminate().then(log))", spins)
        .has_exactly(&["1"])
        .has_findings(&[]);
    node("start()", spins).has_findings(&["blocking-loop"]);
}

#[test]
fn output_travels_through_the_parent() {
    node("start().on('exit', () => log('exit'))", "log('a'); log('b'); console.error('c')").has_exactly(&[
        "a b c exit",
        "a c b exit",
        "c a b exit",
    ]);
    node(
        "const worker = start().on('message', () => worker.terminate())",
        "log('a'); log('b'); post(0); setInterval(() => {}, 1e3)",
    )
    .has_exactly(&["a b", "a"]);
    node(
        "require('stream/consumers').text(start({ stdout: true }).stdout).then((text) => log(JSON.stringify(text)))",
        "log('a'); log('b')",
    )
    .has_exactly(&[r#""a\nb\n""#]);
}

#[test]
fn an_unreferenced_worker_ends_with_the_process() {
    let main = "process.on('exit', () => log('end')); const worker = start(); worker.unref();";
    node(main, "log('a')").has_exactly(&["end"]);
    node(&format!("{main} setTimeout(() => {{}}, 50)"), "log('a')").has_exactly(&["end", "a end"]);
    node(&format!("{main} worker.on('message', log)"), "post('a')").has_exactly(&["a end"]);
}

#[test]
fn a_workers_ports_and_workers_end_with_it() {
    let main = "const { port1, port2 } = new MessageChannel(); start().postMessage(port2, [port2]);
        port1.on('message', log).on('close', () => log('close')).postMessage(1)";
    node(main, "parentPort.once('message', (port) => port.once('message', (n) => port.postMessage(n + 1)))")
        .has_exactly(&["2 close"]);
    node(main, "").has_exactly(&["close"]);
    node(
        "start({ workerData: 'outer' }).on('exit', log)",
        "if (workerData) start().on('message', () => process.exit(4)); else { post(0); setInterval(() => {}, 1e3) }",
    )
    .has_exactly(&["4"]);
}

#[test]
fn a_port_that_stops_listening_keeps_its_messages_ahead_of_its_closing() {
    node(
        "const { port1, port2 } = new MessageChannel(); start({ workerData: port2, transferList: [port2] });
        port1.once('message', (first) => queueMicrotask(() => port1.on('message', (second) => log(first, second))))",
        "workerData.postMessage(1); workerData.postMessage(2)",
    )
    .has_exactly(&["1 2"]);
}

#[test]
fn a_broadcast_misses_a_channel_that_is_not_open_yet() {
    let main = "const channel = new BroadcastChannel('c'); channel.unref();
        start().on('message', (data) => data ? log(data) : channel.postMessage('heard'))";
    let opens =
        "const channel = new BroadcastChannel('c'); channel.onmessage = ({ data }) => { post(data); channel.close() };";
    node(main, &format!("{opens} post(0)")).has_exactly(&["heard"]);
    node(main, &format!("post(0); {opens}")).has_exactly(&["heard", ""]);
}

#[test]
fn messages_can_be_taken_out_of_turn_but_not_waited_for() {
    let main = "const { port1, port2 } = new MessageChannel(); port1.postMessage(1);
        start({ workerData: port2, transferList: [port2] }).on('message', log); port1.postMessage(2)";
    node(main, "const all = []; for (let it; (it = threads.receiveMessageOnPort(workerData)); ) all.push(it.message); post(`${all}`)")
        .has_exactly(&["1,2", "1"]);
    node("start()", "while (!threads.receiveMessageOnPort(parentPort));").is_refused_with(&["receiveMessageOnPort"]);
}

#[test]
fn threads_keep_one_time() {
    let (races, replies) =
        ("start().on('message', log); setTimeout(log, 1000, 'timer')", "setTimeout(post, 200, 'reply')");
    node(races, replies).has_exactly(&["reply timer", "timer reply"]);
    with_flags(races, replies, &["--latency", "100"]).has_exactly(&["reply timer"]);
    node(races, "setTimeout(post, 2000, 'reply')").has_exactly(&["timer reply"]);
    node(
        "start().on('message', (data) => data ? log(data) : setTimeout(log, 30, 'timer'))",
        "post(0); for (const since = Date.now(); Date.now() - since < 200; ); post('done')",
    )
    .exits(0);
}

#[test]
fn the_clock_shows_how_long_another_thread_took() {
    let main = "const since = Date.now(); start().on('message', () => { const took = Date.now() - since; log(took > 150, took < 1000) })";
    with_flags(main, "setTimeout(post, 200, 0)", &["--latency", "100"]).has_exactly(&["true true"]);
    node(main, "setTimeout(post, 200, 0)").has_exactly(&["true true", "true false"]);
}

#[test]
fn what_threads_would_share_is_refused() {
    let (reads, writes) = ("require('fs').existsSync('/tmp/a');", "require('fs').writeFileSync('/tmp/a', '');");
    node(&format!("{writes} start()"), reads).is_refused_with(&["sharing `/tmp/a` between threads"]);
    node(&format!("{reads} start()"), writes).is_refused_with(&["sharing `/tmp/a` between threads"]);
    node("start().on('message', log)", &format!("{writes} post(require('fs').existsSync(__filename))"))
        .has_exactly(&["true"]);
    node("start({ workerData: require('fs').openSync(__filename) })", "require('fs').fstatSync(workerData)")
        .is_refused_with(&["a file descriptor"]);
    node("start({ workerData: new SharedArrayBuffer(4) })", "").is_refused_with(&["SharedArrayBuffer"]);
    node("start({ env: threads.SHARE_ENV })", "").is_refused_with(&["SHARE_ENV"]);
}

#[test]
fn tests_that_use_workers_get_their_verdicts() {
    let worker = "const { parentPort } = require('worker_threads');
        parentPort.on('message', (wait) => require('worker_threads').receiveMessageOnPort(parentPort) ?? setTimeout(() => parentPort.postMessage(wait), wait))";
    let tests = "const { Worker } = require('worker_threads'), { once } = require('events'), assert = require('assert');
        const sleep = require('timers/promises').setTimeout, start = () => new Worker(`${__dirname}/../worker.js`);
        const race = async (worker, wait, limit) => { worker.postMessage(wait); return Promise.race([once(worker, 'message'), sleep(limit)]) };
        const alone = (wait, limit, judge) => async () => { const worker = start(), reply = await race(worker, wait, limit); await worker.terminate(); judge(reply) };
        it('passes with a long limit', alone(10, 1000, assert.ok));
        it('passes with a long job', alone(500, 10, assert.ifError));
        it('flaky with a short limit', alone(1, 50, assert.ok));
        describe('passes with one for all', () => {
            let worker; before(() => { worker = start() }); after(() => worker.terminate());
            for (const wait of [1, 2]) it(`${wait}`, async () => { worker.postMessage(wait); assert.deepEqual(await once(worker, 'message'), [wait]) });
        });
        describe('refused if it may time out', () => it('waits', async () => { const worker = start(); worker.postMessage(5000); await once(worker, 'message') }));";
    let files =
        [("package.json", r#"{ "scripts": { "test": "mocha" } }"#), ("worker.js", worker), ("test/a.js", tests)];
    let report = with_files(&files, &["test", "--json", "--max-time", "60"]).json();
    let tests = report["tests"].as_array().unwrap();
    assert_eq!(tests.len(), 6, "{report}");
    for test in tests {
        assert!(strings(&test["name"])[0].starts_with(test["verdict"].as_str().unwrap()), "{test}");
        if test["verdict"] == "flaky" {
            let replay =
                with_files(&files, &["explain", "--schedule", test["schedule"].as_str().unwrap(), "test/a.js"]);
            assert!(replay.stdout.contains("the 50 ms timer"), "{}", replay.stdout);
        }
    }
}
