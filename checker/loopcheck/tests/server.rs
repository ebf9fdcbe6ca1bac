//! `@server`: a second loop, which the page reaches only through requests.

mod support;

use support::{Ran, strings, with_files};

/// `handler` is the body of the server's `fetch`, and `state` is what its module declares.
fn serve(state: &str, handler: &str, page: &str) -> Ran {
    let server = format!(
        "{state}\nexport default {{ async fetch(request) {{ const path = new URL(request.url).pathname; {handler} }} }}"
    );
    let page = format!(
        "// @server ./server.mjs\n{page}
         function log(...values) {{ console.log(...values) }}
         async function text(...request) {{ return (await fetch(...request)).text() }}"
    );
    let worker = "fetch('/worker').then((response) => response.text()).then((text) => postMessage(text))";
    with_files(&[("server.mjs", &server), ("page.mjs", &page), ("worker.js", worker)], &["check", "--json", "page.mjs"])
}

#[test]
fn requests_and_responses_each_travel_in_any_order() {
    serve("let n = 0", "return new Response(path + ++n)", "text('/a').then(log); text('/b').then(log)")
        .has_exactly(&["/a1 /b2", "/b2 /a1", "/a2 /b1", "/b1 /a2"]);
}

#[test]
fn a_request_and_its_response_arrive_whole() {
    serve(
        "",
        "const form = await request.formData();
         return new Response([request.method, request.url, request.headers.get('x-a'), form.get('b')], { status: 418, headers: { 'X-B': 2 } })",
        "const body = new FormData(); body.set('b', 'é');
         const r = await fetch('/p?q#f', { method: 'put', headers: { 'X-A': 1 }, body }); log(r.status, r.headers.get('x-b'), await r.text())",
    )
    .has_exactly(&["418 2 PUT,http://localhost/p?q,1,é"]);
}

#[test]
fn another_request_may_be_handled_while_a_body_is_read() {
    serve(
        "let total = 0",
        "if (request.body) total += Number(await request.text()); return new Response(total)",
        "await Promise.all([1, 2].map((body) => fetch('/add', { method: 'POST', body }))); log(await text('/total'))",
    )
    .has_exactly(&["1", "2", "3"]);
}

#[test]
fn a_handler_that_fails_gives_a_network_error() {
    for handler in ["throw new Error('oops')", "return 'no response'", "return Response.error()"] {
        let ran = serve("", handler, "await fetch('/').catch((error) => log(error.name))");
        let report = ran.has_exactly(&["TypeError"]).has_findings(&[]).json();
        assert!(strings(&report["assumptions"]).iter().any(|line| line.contains("The server's handler")), "{report}");
    }
}

#[test]
fn respond_comes_before_the_server() {
    serve("", "return new Response('server')", "// @respond /a 200 scripted\nlog(await text('/a'), await text('/b'))")
        .has_exactly(&["scripted server"]);
}

#[test]
fn a_held_request_leaves_its_caller_waiting() {
    let ran = serve(
        "",
        "await new Promise(() => {})",
        "// @refuted settles\nlog('asking'); await fetch('/'); log('answered')",
    );
    assert_eq!(ran.has_exactly(&["asking"]).exits(0).json()["outcomes"]["listed"][0]["ends"], "idle");
}

#[test]
fn an_aborted_request_may_still_arrive() {
    serve(
        "let seen = 'nothing'",
        "if (path === '/ask') return new Response(seen);
         seen = 'arrived'; request.signal.onabort = () => { seen = 'aborted' }; await new Promise(() => {})",
        "const c = new AbortController(); fetch('/', c).catch(() => {}); c.abort(); log(await text('/ask'))",
    )
    .has_exactly(&["nothing", "arrived", "aborted"]);
}

#[test]
fn endless_polling_comes_back_to_the_same_state() {
    serve("", "return new Response('')", "(async () => { for (;;) await text('/a') })(); for (;;) await text('/a')")
        .has_exactly(&[""]);
}

#[test]
fn giving_up_on_every_request_comes_back_to_the_same_state() {
    serve(
        "",
        "await new Promise(() => {})",
        "for (;;) await fetch('/', { signal: AbortSignal.timeout(9) }).catch(() => {})",
    )
    .has_exactly(&[""]);
    serve(
        "let n = 0",
        "return new Response(path === '/count' ? n : ++n)",
        "for (let i = 0; i < 3; i++) { const c = new AbortController(); fetch('/', c).catch(() => {}); c.abort() }
         log(await text('/count'))",
    )
    .has_exactly(&["0", "1", "2", "3"]);
}

#[test]
fn a_server_listens_once_its_module_has_run() {
    let echo = |state| {
        serve(
            state,
            "return new Response(request.body)",
            "log(await text('/', { method: 'PUT', body: 'a' }).catch((e) => e.name))",
        )
    };
    echo("await new Promise((resolve) => setTimeout(resolve, 50))").has_exactly(&["a"]);
    echo("throw new Error('oops')").has_exactly(&["Uncaught Error: oops TypeError"]);
}

#[test]
fn redirects_are_followed_or_not() {
    serve(
        "",
        "return path === '/new' ? new Response(request.method) : Response.redirect(new URL(path === '/old' ? '/new' : path, request.url), 303)",
        "const r = await fetch('/old', { method: 'POST', body: 'a' }); log(r.redirected, r.url, await r.text());
         log((await fetch('/old', { redirect: 'manual' })).type); await fetch('/loop').catch((error) => log(error.name))",
    )
    .has_exactly(&["true http://localhost/new GET opaqueredirect TypeError"]);
}

#[test]
fn workers_beacons_and_xhr_reach_it_too() {
    let count = |page: &str| serve("let n = 0", "return new Response(++n)", page);
    count("new Worker('worker.js').onmessage = (e) => log('w' + e.data); await fetch('/')").has_exactly(&["w1", "w2"]);
    count("navigator.sendBeacon('/', 'a'); log(await text('/'))").has_exactly(&["1", "2"]);
    let xhr = "const x = new XMLHttpRequest(); x.onload = () => log(x.response);";
    count(&format!("{xhr} x.open('GET', '/'); x.send()")).has_exactly(&["1"]);
    count(&format!("{xhr} x.open('GET', '/', false); x.send()")).is_refused_with(&["synchronous XMLHttpRequest"]);
}

#[test]
fn cookies_are_refused() {
    serve("", "return new Response('', { headers: { 'set-cookie': 'a=1' } })", "await fetch('/')")
        .is_refused_with(&["sets a cookie"]);
}

/// `server` is the text of its module.
fn push(server: &str, page: &str, flags: &[&str]) -> Ran {
    let page = support::with_log(&format!("// @server ./server.mjs\n{page}"));
    let worker =
        "const ws = new WebSocket('/'); ws.onopen = () => ws.send('a'); ws.onmessage = (it) => postMessage(it.data)";
    let files = [("server.mjs", server), ("page.mjs", &page), ("worker.js", worker)];
    with_files(&files, &[&["check", "--json", "page.mjs"], flags].concat())
}

const ECHO: &str =
    "export default { websocket: { message: (ws, it) => it === 'bye' ? ws.close(4000, it) : ws.send(it) } }";
const LOGGED: &str = "const ws = new WebSocket('/');
    ws.onmessage = (it) => log(it.data); ws.onerror = () => log('error'); ws.onclose = (it) => log(it.code, it.wasClean);";

#[test]
fn a_socket_keeps_its_own_order_and_no_other() {
    push(ECHO, &format!("{LOGGED} ws.onopen = () => ['a', 'b', 'bye', 'c'].forEach((it) => ws.send(it))"), &[])
        .has_exactly(&["a b 4000 true"]);
    push(ECHO, "for (const name of 'ab') new WebSocket('/').onopen = () => log(name)", &[])
        .has_exactly(&["a b", "b a"]);
    push(ECHO, "new Worker('worker.js').onmessage = (it) => log(it.data)", &[]).has_exactly(&["a"]);
}

#[test]
fn no_message_follows_close_and_an_early_close_fails() {
    push(ECHO, &format!("{LOGGED} ws.onopen = () => {{ ws.send('a'); setTimeout(() => ws.close(1000)) }}"), &[])
        .has_exactly(&["1000 true", "a 1000 true"]);
    push(ECHO, &format!("{LOGGED} try {{ ws.send('a') }} catch (error) {{ log(error.name) }} ws.close()"), &[])
        .has_exactly(&["InvalidStateError error 1006 false"]);
    push("export default { fetch() {} }", LOGGED, &[]).has_exactly(&["error 1006 false"]);
}

#[test]
fn chromium_takes_no_reason_for_closing_without_a_code() {
    let page = "try { new WebSocket('/').close(undefined, 'why'); log('closing') } catch (error) { log(error.name) }";
    push(ECHO, page, &[]).has_marked(&["InvalidAccessError [chromium]", "closing"]);
}

#[test]
fn a_message_that_crosses_the_servers_closing_may_make_it_unclean() {
    let page =
        format!("{LOGGED} ws.onopen = () => {{ ws.send('a'); ws.send('bye') }}; ws.onmessage = () => ws.send('b')");
    push(ECHO, &page, &[]).has_marked(&["4000 true", "4000 false [chromium]"]);
}

#[test]
fn a_socket_goes_away_with_its_frame_or_worker() {
    let server = "let left; const gone = new Promise((resolve) => (left = resolve));
        export default { websocket: { message: (ws) => ws.send(''), close: (_, code) => left(code) }, fetch: async () => new Response(await gone) }";
    let ask = "log(await (await fetch('/')).text())";
    let frame = "const it = document.createElement('iframe');
        it.srcdoc = `<script>new WebSocket('/').onopen = () => parent.postMessage(0)</script>`;
        onmessage = () => it.remove(); document.body.append(it);";
    for page in [frame, "const it = new Worker('worker.js'); it.onmessage = () => it.terminate();"] {
        push(server, &format!("{page} {ask}"), &[]).has_exactly(&["1001"]);
    }
}

#[test]
fn a_socket_drops_only_under_faults() {
    let page = format!("{LOGGED} ws.onopen = () => ws.send('a')");
    push(ECHO, &page, &[]).has_exactly(&["a"]);
    push(ECHO, &page, &["--faults", "1"]).has_exactly(&[
        "a",
        "1006 false",
        "error 1006 false",
        "a 1006 false",
        "a error 1006 false",
    ]);
}

#[test]
fn an_event_stream_is_parsed_across_chunks_and_resumed() {
    let server = r"const headers = { 'content-type': 'text/event-stream' };
        export default { fetch(request) {
            const last = request.headers.get('last-event-id');
            const chunks = last ? [`data: after ${last}\n\n`] : ['id: 7\r\nda', 'ta: a\r', '\ndata:b\r\n\r\n: no\n', 'id: 8\ndata: cut'];
            return new Response(ReadableStream.from(chunks), { headers });
        } }";
    let page = "const source = new EventSource('/'); source.onerror = () => log('error', source.readyState);
        source.onmessage = ({ data, lastEventId }) => { log(data.split('\\n').join('+'), lastEventId); if (/after/.test(data)) source.close() }";
    push(server, page, &[]).has_exactly(&["a+b 7 error 0 after 7 7"]);
    push("export default { fetch: () => new Response('data: a') }", page, &[]).has_exactly(&["error 2"]);
}

#[test]
fn a_server_hears_that_its_reader_has_left() {
    let server = "let left; const gone = new Promise((resolve) => (left = resolve));
        export default { fetch: async ({ url }) => new Response(url.endsWith('/gone') ? await gone : new ReadableStream({ cancel: () => left('gone') })) }";
    for leave in ["r.body.cancel()", "c.abort()"] {
        let page = format!(
            "const c = new AbortController(), r = await fetch('/', c); {leave}; log(await (await fetch('/gone')).text())"
        );
        push(server, &page, &[]).has_exactly(&["gone"]);
    }
}

#[test]
fn a_stream_can_be_uploaded_except_in_firefox() {
    let page = "const body = ReadableStream.from(['a', 'b']).pipeThrough(new TextEncoderStream());
        log(await (await fetch('/', { method: 'POST', body, duplex: 'half' })).text())";
    push("export default { fetch: async (request) => new Response(await request.text()) }", page, &[])
        .has_marked(&["ab", "[object ReadableStream] [firefox]"]);
}

#[test]
fn reductions_keep_the_outcomes_of_sockets_and_streams() {
    let server = "const all = new Set();
        export default {
            websocket: { open: (ws) => all.add(ws), close: (ws) => all.delete(ws), message: (_, it) => all.forEach((ws) => ws.send(it)) },
            fetch: () => new Response(ReadableStream.from([`${all.size}`, '.'])),
        }";
    let page = "for (const name of 'ab') {
            const ws = new WebSocket('/');
            ws.onopen = () => ws.send(name);
            ws.onmessage = ({ data }) => { log(name + data); ws.close() };
        }
        log(await (await fetch('/')).text())";
    let plain = push(server, page, &["--no-reduce", "--list", "200"]).outcomes();
    assert!(plain.contains("ab bb 2.") && plain.contains("0. aa bb"), "{plain:?}");
    for flags in [&["--list", "200"][..], &["--list", "200", "--cache", "always"]] {
        assert_eq!(push(server, page, flags).outcomes(), plain);
    }
}
