//! `node:http` and `fetch` against a server of the same program. `engines/sockets.test.js` compares their events with Node's.

mod support;

use serde_json::Value;
use support::{Ran, check_with, loopcheck, ordinary_lines, with_files, with_log};

/// `client` is the body of an async function that has `url`. `get` gives a body, or the code of an error.
fn program(handler: &str, client: &str) -> String {
    format!(
        "// @host node
        const http = require('http'), sleep = require('timers/promises').setTimeout;
        const get = (...values) => new Promise(resolve => http.get(...values, res => {{ let text = '';
            res.on('data', it => text += it).on('end', () => resolve(text)).on('error', it => resolve(it.code));
        }}).on('error', it => resolve(it.code)));
        const server = http.createServer((req, res) => {{ {handler} }});
        server.listen(0, async () => {{ const url = `http://127.0.0.1:${{server.address().port}}`; {client}; server.close() }})"
    )
}

fn serve(handler: &str, client: &str, flags: &[&str]) -> Ran {
    check_with(&program(handler, client), flags)
}

#[test]
fn a_body_may_come_after_its_head_and_in_pieces() {
    let handler =
        "const chunks = []; req.on('data', it => chunks.push(`${it}`)).on('end', () => { log(...chunks); res.end() })";
    serve(handler, "await fetch(url, { method: 'POST', body: 'abcd' })", &[]).has_exactly(&["abcd", "ab cd"]);
    let late = "setImmediate(() => { log(req.complete); res.end() })";
    serve(late, "await fetch(url, { method: 'POST', body: 'a' })", &[]).has_exactly(&["true", "false"]);
}

#[test]
fn slow_io_does_not_set_off_the_limits_of_a_kept_connection() {
    serve("res.end('a')", "log(await get(url), await get(url))", &[]).has_exactly(&["a a"]);
    serve("res.end('a')", "for (const _ of 'ab') log(await (await fetch(url)).text())", &[]).has_exactly(&["a a"]);
}

#[test]
fn a_request_races_the_end_of_a_kept_connection() {
    let client = |wait| {
        format!(
            "const agent = new http.Agent({{ keepAlive: true }}); await get(url, {{ agent }}); await sleep({wait}); log(await get(url, {{ agent }}))"
        )
    };
    let ran = serve("res.end('a')", &client(5990), &["--latency", "50"]);
    ran.has_exactly(&["a", "ECONNRESET"]);
    serve("res.end('a')", &client(5000), &["--latency", "50"]).has_exactly(&["a"]);
    serve("res.end('a')", &client(6500), &[]).has_exactly(&["a", "ECONNRESET"]);

    // The schedule says that the limits were timers.
    let text = with_log(&program("res.end('a')", &client(5990)));
    for outcome in ran.json()["outcomes"]["listed"].as_array().unwrap() {
        let replayed =
            loopcheck(&["explain", "--json", "-e", &text, "--schedule", outcome["schedule"].as_str().unwrap()]);
        assert_eq!(replayed.exits(0).json()["lines"], outcome["lines"]);
    }
}

#[test]
fn an_agent_with_one_socket_keeps_the_order_of_requests() {
    let client = |sockets| {
        format!(
            "const agent = new http.Agent({{ maxSockets: {sockets} }}); await Promise.all(['/a', '/b'].map(it => get(url + it, {{ agent }})))"
        )
    };
    serve("log(req.url); res.end()", &client(1), &[]).has_exactly(&["/a /b"]);
    serve("log(req.url); res.end()", &client(2), &[]).has_exactly(&["/a /b", "/b /a"]);
}

#[test]
fn fetch_streams_follows_and_aborts() {
    let stream = "res.write('a'); server.once('more', () => res.end('b'))";
    let read =
        "for await (const it of (await fetch(url)).body) { log(Buffer.from(it).toString()); server.emit('more') }";
    serve(stream, read, &[]).has_exactly(&["a b"]);
    let redirect = "req.url == '/' ? res.writeHead(303, { location: '/b' }).end() : res.end(req.method)";
    let follow =
        "const it = await fetch(url, { method: 'POST' }); log(it.redirected, await it.clone().text(), await it.text())";
    serve(redirect, follow, &[]).has_exactly(&["true GET GET"]);
    let abort = "const it = new AbortController(); server.on('request', () => it.abort()); await fetch(url, it).catch(error => log(error.name))";
    serve("res.on('close', () => log('gone'))", abort, &[]).has_exactly(&["AbortError gone"]);
    let zipped = "res.setHeader('content-encoding', 'gzip').end(require('zlib').gzipSync('a'))";
    serve(zipped, "log(await (await fetch(url)).text())", &[]).has_exactly(&["a"]);
}

#[test]
fn fetch_connects_again_when_a_request_that_it_has_sent_is_given_up() {
    let client = |act: &str| {
        format!(
            "server.on('connection', () => log('connection'));
            const it = new AbortController(), response = fetch(url, it); {act}; await sleep(50); log('end')"
        )
    };
    let flags = ["--latency", "5"];
    for act in ["await response; it.abort()", "await (await response).body.cancel()"] {
        serve("res.write('a')", &client(act), &flags).has_exactly(&["connection connection end"]);
    }
    serve("log('request')", &client("it.abort(); response.catch(() => {})"), &flags).has_exactly(&["connection end"]);
}

#[test]
fn node_20_joins_the_chunks_of_a_fetched_body() {
    let read = "const it = await fetch(url), chunks = []; await sleep(50);
        for await (const chunk of it.body) chunks.push(Buffer.from(chunk).toString()); log(...chunks)";
    let handler = "res.write('a'); setTimeout(() => res.end('b'), 1)";
    serve(handler, read, &[]).has_exactly(&["a b", "ab"]);
    serve(handler, read, &["--quirks", "none"]).has_exactly(&["a b"]);
}

#[test]
fn an_abort_loses_a_body_that_has_come_and_is_not_read() {
    let client = "const it = new AbortController(), response = await fetch(url, it); await sleep(50);
        it.abort(); await response.text().then(log, error => log(error.name))";
    serve("res.end('a')", client, &[]).has_exactly(&["AbortError"]);
}

#[test]
fn node_26_checks_a_kept_connection_before_it_writes() {
    let client = "await (await fetch(url)).text(); await sleep(50); server.closeAllConnections();
        await fetch(url).then(it => it.text()).then(log, error => log(error.name))";
    serve("res.end('a')", client, &["--quirks", "none"]).has_exactly(&["a", "TypeError"]);
    serve("res.end('a')", client, &["--quirks", "node-20"]).has_exactly(&["TypeError"]);
}

#[test]
fn a_compressed_body_is_read_as_it_comes() {
    for (coding, method) in [("gzip", "gzip"), ("deflate", "deflate"), ("deflate", "deflateRaw")] {
        let handler = format!(
            "res.setHeader('content-encoding', '{coding}').write(require('zlib').{method}Sync('a')); server.once('more', () => res.end())"
        );
        let read =
            "for await (const it of (await fetch(url)).body) { log(Buffer.from(it).toString()); server.emit('more') }";
        serve(&handler, read, &[]).has_exactly(&["a"]);
    }
}

#[test]
fn fetch_adds_and_forbids_the_headers_that_undici_does() {
    let handler = "log(req.headers['cache-control'], 'headers' in { ...req }); res.end()";
    let client = "await fetch(url, { headers: { 'if-none-match': 'a' } });
        await fetch(url, { headers: { upgrade: 'a' } }).catch(error => log(error.cause.code))";
    serve(handler, client, &[]).has_exactly(&["no-cache false UND_ERR_INVALID_ARG"]);
    serve("res.end()", "await fetch(url, { dispatcher: {} })", &[]).is_refused_with(&["`dispatcher`"]);
}

#[test]
fn a_message_is_a_stream_to_pipelines() {
    let handler = "require('stream').pipeline(req, res, error => log('served', error?.code))";
    let client = "const req = http.request(url, { method: 'POST' }), stream = require('stream');
        const answered = require('events').once(req, 'response');
        await stream.promises.pipeline(stream.Readable.from(['a']), req); log(`${await (await answered)[0].toArray()}`)";
    assert_eq!(ordinary_lines(&program(handler, client), &[]), ["served undefined", "a"]);
}

#[test]
fn other_hosts_answer_by_respond() {
    let request = |scheme| {
        format!(
            "// @host node\n// @respond /a 200 yes\n// @respond /a 503 no
            require('{scheme}').get('{scheme}://example.com/a', res => {{ log(res.statusCode); res.resume() }})"
        )
    };
    ["http", "https"].into_iter().for_each(|scheme| _ = check_with(&request(scheme), &[]).has_exactly(&["200", "503"]));
}

#[test]
fn https_is_http_that_says_so() {
    let program = "// @host node
        const https = require('https'), server = https.createServer({}, (req, res) => res.end(`${req.socket.encrypted}`));
        server.listen(443, async () => { log(await (await fetch('https://localhost')).text()); server.close() })";
    assert_eq!(ordinary_lines(program, &[]), ["true"]);
}

fn verdicts(tests: &str) -> Vec<Value> {
    let text = format!(
        "const {{ test }} = require('node:test'), assert = require('assert'), http = require('http');\n{tests}"
    );
    let ran = with_files(&[("package.json", "{}"), ("a.test.js", &text)], &["test", "--json", "--max-time", "120"]);
    ran.json()["tests"].as_array().unwrap().iter().map(|test| test["verdict"].clone()).collect()
}

#[test]
fn a_test_that_needs_a_service_from_outside_is_refused() {
    assert_eq!(
        verdicts("test('a', () => require('events').once(require('net').connect(6379), 'connect'))"),
        ["refused"]
    );
}

#[test]
fn tests_of_a_server_are_proved_or_found_flaky() {
    let test = |check: &str| {
        format!(
            "test('a', async t => {{ const seen = [], server = http.createServer((req, res) => {{ seen.push(req.url); res.end() }}).listen(0);
            t.after(() => server.close());
            await Promise.all(['/a', '/b'].map(path => fetch(`http://127.0.0.1:${{server.address().port}}${{path}}`)));
            assert.deepEqual({check}, ['/a', '/b']) }});"
        )
    };
    assert_eq!(verdicts(&(test("seen.sort()") + &test("seen"))), ["passes", "flaky"]);
}
