//! URLs, bodies, `fetch` and `XMLHttpRequest`, without a server.

mod support;

use support::{check, check_with};

/// Each expression, awaited, gives that text. One that throws gives its error's name.
#[track_caller]
fn each_gives(table: &[(&str, &str)]) {
    let line = |(code, _): &(&str, _)| format!("try {{ log(String(await ({code}))) }} catch (e) {{ log(e.name) }}\n");
    let report = check(&(table.iter().map(line).collect::<String>() + "export {}")).json();
    assert_eq!(report["outcomes"]["count"], "1");
    let printed = support::strings(&report["outcomes"]["listed"][0]["lines"]);
    assert_eq!(table.iter().map(|(code, _)| *code).zip(printed).collect::<Vec<_>>(), table);
}

#[test]
fn a_url_and_its_search_params_follow_each_other() {
    each_gives(&[
        ("new URL('../b?x=1#y', 'https://u:p@Example.com:443/a/c/d')", "https://u:p@example.com/a/b?x=1#y"),
        ("new URL('/relative')", "TypeError"),
        ("[URL.canParse('a', 'http://b'), URL.parse('a'), JSON.stringify(new URL('a:b'))]", "true,,\"a:b\""),
        (
            "Object.assign(new URL('http://a'), { port: 81, pathname: 'b c', hash: 'h', protocol: 'https' })",
            "https://a:81/b%20c#h",
        ),
        (
            "(u => (u.searchParams.append('b', 'c d&'), u.searchParams.delete('a'), u))(new URL('http://h?a=1'))",
            "http://h/?b=c+d%26",
        ),
        ("(u => { const p = u.searchParams; u.search = 'z=%C3%A9'; return p.get('z') })(new URL('http://h?a=1'))", "é"),
        (
            "(p => (p.sort(), p.set('b', 0), [p, p.size, p.has('a', 1)]))(new URLSearchParams('?b=1&a=2&b=3'))",
            "a=2&b=0,2,false",
        ),
        ("[...new URLSearchParams({ a: [1, 2] }).values()].length", "1"),
        ("new URLSearchParams([[1]])", "TypeError"),
        ("[location.origin, new URL('a', location), navigator.onLine]", "http://localhost,http://localhost/a,true"),
    ]);
}

#[test]
fn headers_are_sorted_combined_and_guarded() {
    each_gives(&[
        ("[...new Headers([['B', ' 1 '], ['a', 2], ['b', 3]])].join(';')", "a,2;b,1, 3"),
        ("new Headers([['set-cookie', 'a'], ['Set-Cookie', 'b']]).getSetCookie().length", "2"),
        ("new Headers({ a: '€' })", "TypeError"),
        ("[...new Request('/', { headers: { cookie: 1, 'sec-x': 1, a: 1 } }).headers.keys()]", "a"),
        ("[...new Request('/', { mode: 'no-cors', headers: { accept: 1, a: 1 } }).headers.keys()]", "accept"),
        ("fetch('/').then(r => r.headers.set('a', 1))", "TypeError"),
        (
            "fetch('/a#b').then(r => [r.url, r.type, r.statusText, r.headers.get('Content-Type')])",
            "http://localhost/a,basic,OK,application/json",
        ),
    ]);
}

#[test]
fn a_body_is_read_once_in_any_format() {
    each_gives(&[
        ("new Response(new URLSearchParams({ a: 'é' })).formData().then(f => f.get('a'))", "é"),
        ("new Response(new Uint8Array([0xef, 0xbb, 0xbf, 49])).json()", "1"),
        ("new Response('é').bytes()", "195,169"),
        ("new Response(new Blob(['a', new Blob(['bc'])], { type: 'A/b' }).slice(-2)).text()", "bc"),
        ("Response.json({}, { status: 201 }).blob().then(b => [b.size, b.type])", "2,application/json"),
        (
            "(async f => { f.append('a\"', 'x\\ny'); f.append('b', new Blob(['é']), 'n'); f = await new Response(f).formData();
              return JSON.stringify([f.get('a\"'), f.get('b').name, await f.get('b').text()]) })(new FormData())",
            r#"["x\r\ny","n","é"]"#,
        ),
        ("(r => Promise.all([r.clone().text(), r.text(), r.bodyUsed]))(new Response('a'))", "a,a,true"),
        ("(r => (new Request(r), r.text()))(new Request('/', { method: 'put', body: 'a' }))", "TypeError"),
        ("(async r => (await r.body.cancel(), r.text()))(new Response('a'))", "TypeError"),
        ("[new Response().body === null, Response.error().type, Response.redirect('/a').headers.get('location')]", "true,error,http://localhost/a"),
        ("new Response('a', { status: 204 })", "TypeError"),
        ("Response.redirect('/a', 200)", "RangeError"),
    ]);
}

#[test]
fn the_console_shows_them_as_node_does() {
    check("log(new Headers({ B: 1, 'x-y': 2 }), new URLSearchParams('a=1'), new Blob(['a']), new FormData())")
        .has_exactly(&[
            "Headers { B: '1', 'x-y': '2' } URLSearchParams { 'a' => '1' } Blob { size: 1, type: '' } FormData {}",
        ]);
}

#[test]
fn a_request_passes_on_its_signal() {
    check("const c = new AbortController(), r = new Request('/', c); fetch(r).catch(log); c.abort('stop'); log(r.signal.aborted)")
        .has_exactly(&["true stop"]);
}

#[test]
fn leaving_a_loop_over_a_body_cancels_it() {
    check(
        "const { body } = await fetch('/');
         for await (const chunk of body) { log(body.locked); break }
         log(body.locked, (await body.getReader().read()).done)",
    )
    .has_exactly(&["true false true"]);
}

#[test]
fn engines_differ_on_reads_that_need_no_bytes() {
    let null = "new Response().text().then(() => log('read')); Promise.resolve().then().then(() => log('microtask'))";
    check(null).has_marked(&["read microtask", "microtask read [firefox]"]);
    check_with(null, &["--quirks", "firefox"]).has_exactly(&["microtask read"]);
    let fetched = format!("// @respond / 204\nconst r = await fetch('/'); {}", null.replace("new Response()", "r"));
    check(&fetched).has_marked(&["read microtask", "microtask read [chromium, firefox]"]);
    check_with(&fetched, &["--quirks", "chromium"]).has_exactly(&["microtask read"]);
    let aborted = "const c = new AbortController(), r = await fetch('/', c); c.abort();
        r.text().catch(() => log('read')); queueMicrotask(() => log('microtask'))";
    check(aborted).has_marked(&["microtask read", "read microtask [chromium, firefox]"]);
    check_with(aborted, &["--quirks", "chromium"]).has_exactly(&["read microtask"]);
}

const XHR: &str = "// @respond /a 200 ab
    // @respond /down error
    const x = new XMLHttpRequest();
    const watch = (names) => names.split(' ').forEach((name) => x.addEventListener(name, (e) => log(name + (e.loaded ?? ''))));
    const states = () => x.addEventListener('readystatechange', () => log(x.readyState));";

#[test]
fn a_response_comes_in_one_chunk_or_two() {
    let program = format!("{XHR} states(); watch('progress load'); x.open('GET', '/a'); x.send()");
    check(&program).has_marked(&[
        "1 2 3 progress2 4 load2 [chromium, firefox]",
        "1 2 3 progress1 3 progress2 4 load2 [chromium, firefox]",
        "1 2 3 progress2 progress2 4 load2",
        "1 2 3 progress1 progress2 4 load2",
        "1 2 3 progress1 3 progress2 progress2 4 load2",
    ]);
    check_with(&program, &["--quirks", "chromium"]).has_exactly(&[
        "1 2 3 progress2 4 load2",
        "1 2 3 progress1 progress2 4 load2",
        "1 2 3 progress1 3 progress2 4 load2",
    ]);
}

#[test]
fn a_timeout_races_the_response_and_its_body() {
    check(&format!(
        "{XHR} watch('load timeout'); x.open('GET', '/a'); x.timeout = 50; x.send(); setTimeout(log, 100, 'later')"
    ))
    .has_exactly(&["load2 later", "timeout0 later"]);
}

#[test]
fn an_upload_ends_before_the_response_starts() {
    let upload = "for (const name of ['loadstart', 'load', 'error']) x.upload['on' + name] = (e) => log('up-' + name + e.loaded);";
    check(&format!("{XHR} {upload} watch('load'); x.open('POST', '/a'); x.send('abc')"))
        .has_exactly(&["up-loadstart0 up-load3 load2"]);
    check(&format!("{XHR} {upload} watch('error'); x.open('POST', '/down'); x.send('abc')"))
        .has_exactly(&["up-loadstart0 up-load3 error0", "up-loadstart0 up-error0 error0"]);
}

#[test]
fn a_listener_may_abort_or_reuse_its_request() {
    check(&format!("{XHR} states(); watch('abort load'); x.open('GET', '/a'); x.onreadystatechange = () => x.readyState === 2 && x.abort(); x.send()"))
        .has_exactly(&["1 2 4 abort0"]);
    let reuse = format!(
        "{XHR} watch('load error'); x.open('GET', '/a');
         x.onreadystatechange = () => {{ if (x.readyState === 4 && x.status) {{ x.open('GET', '/down'); x.send() }} }}; x.send()"
    );
    check(&reuse).has_marked(&["load2 error0", "error0 [chromium]"]);
    check_with(&reuse, &["--quirks", "chromium"]).has_exactly(&["error0"]);
    check(&format!("{XHR} x.timeout = 9; (x.onloadend = () => {{ x.open('GET', '/a'); x.send() }})()"))
        .has_exactly(&[""]);
}

#[test]
fn a_response_type_decides_what_can_be_read() {
    check(
        "const x = new XMLHttpRequest(); x.open('GET', '/a'); x.responseType = 'json'; x.send(); log(x.response);
         x.onload = () => { log(x.response.url, x.getResponseHeader('content-type')); try { x.responseText } catch (e) { log(e.name) } }",
    )
    .has_exactly(&["null /a application/json InvalidStateError"]);
}

#[test]
fn a_blocking_call_lets_nothing_else_run() {
    check(&format!(
        "{XHR} states(); watch('loadstart load'); queueMicrotask(() => log('microtask')); x.open('GET', '/a', false); x.send();
         log(x.responseText); x.open('GET', '/down', false); try {{ x.send() }} catch (e) {{ log(e.name) }}"
    ))
    .has_exactly(&["1 4 load2 ab 1 NetworkError microtask"]);
    check("setTimeout(log, 100, 'a'); setTimeout(log, 200, 'b'); alert(); setTimeout(log, 10, 'c')")
        .has_exactly(&["a b c", "a c b", "c a b"]);
    check("log(confirm('Sure?'))").has_exactly(&["true", "false"]);
}

#[test]
fn an_abort_frees_a_connection_or_a_place_in_line() {
    let start = "// @connections 1
        const c = new AbortController(), go = (name, init) => fetch(name, init).then(() => log(name), () => {});";
    check(&format!("{start} go('a', c); go('b', c); go('c'); go('d'); c.abort()")).has_exactly(&["c d", "d c"]);
    check(&format!("{start} go('a'); go('b', c); go('c'); c.abort()")).has_exactly(&["a c"]);
}

#[test]
fn what_is_not_modelled_is_named() {
    for (program, name) in [
        ("new WebSocket('/')", "`WebSocket` without a `@server`"),
        ("new EventSource('/')", "`EventSource` without a `@server`"),
        ("new EventSource('/a')\n// @respond /a 200 data: x", "that `@respond` gives"),
        ("location.href = '/next'", "`location`"),
        ("location.reload()", "`location.reload`"),
        ("navigator.geolocation.watchPosition()", "`navigator.geolocation`"),
        ("new CompressionStream('gzip')", "`CompressionStream`"),
        ("const { body } = new Response('a'); structuredClone(body, { transfer: [body] })", "transferring a stream"),
        ("new XMLHttpRequest().responseXML.title", "`xhr.responseXML`"),
    ] {
        check(program).is_refused_with(&[name]);
    }
}
