//! Where a body is cut, how it fails after its headers, and those that need no network.

mod support;

use support::{check, check_with, states, with_files, with_log};

const READ_ALL: &str = "const reader = (await fetch('/a')).body.getReader(), parts = [];
    try { for (let part; !(part = await reader.read()).done; ) parts.push(part.value) } catch (e) { parts.failure = e.name }
    const texts = parts.map((it) => new TextDecoder().decode(it));";

/// The server answers with the value of the expression `body`.
fn served(body: &str, program: &str) -> support::Ran {
    let server = format!("export default {{ fetch: () => new Response({body}) }}");
    let program = with_log(&format!("// @server ./server.mjs\n{program}"));
    with_files(&[("server.mjs", &server), ("main.mjs", &program)], &["check", "--json", "main.mjs"])
}

#[test]
fn a_short_body_is_cut_everywhere() {
    check(&format!("// @respond /a 200 abcd\n{READ_ALL} log(texts.join('|'))"))
        .has_exactly(&["abcd", "a|bcd", "ab|cd", "abc|d", "a|b|cd", "ab|c|d"]);
}

#[test]
fn either_of_two_bodies_is_cut_at_any_byte() {
    let lengths = check(
        "// @respond /a 200 abcdef
        const first = async () => (await (await fetch('/a')).body.getReader().read()).value.length;
        log(await first(), await first())",
    );
    let outcomes = lengths.outcomes();
    assert!(
        (1..=6).all(|it| outcomes.contains(&format!("{it} 6")) && outcomes.contains(&format!("6 {it}"))),
        "{outcomes:?}"
    );
}

#[test]
fn a_chunk_may_lie_inside_one_line() {
    let split = "let rest = ''; const lines = [];
        for (const text of texts) { const more = text.split('\\n'); if (more.length > 1) lines.push(rest + more[0]); rest = more.pop() }
        log(lines[0] === 'abc')";
    served("'abc\\n'", &format!("{READ_ALL} {split}")).has_exactly(&["true", "false"]);
}

#[test]
fn a_long_body_is_cut_in_a_line_at_its_end_and_in_a_character() {
    let place = "const [first] = texts;
        log(texts.length === 1 ? 'whole' : first.endsWith('\\ufffd') ? 'character' : first.endsWith('\\n\\n') ? 'record'
            : first.endsWith('\\n') ? 'line' : first.endsWith('\\r') ? 'return' : 'inside')";
    let body = "'data: a\\n'.repeat(3000) + 'é\\r\\n\\n' + 'data: b\\n'.repeat(1000)";
    served(body, &format!("{READ_ALL} {place}")).has_exactly(&[
        "whole",
        "character",
        "record",
        "line",
        "return",
        "inside",
    ]);
}

#[test]
fn a_request_is_cut_only_for_a_program_that_looks() {
    let start = "// @respond /a 200 abcd\nconst x = new XMLHttpRequest(); x.open('GET', '/a'); x.send();";
    check(&format!("{start} x.onreadystatechange = () => x.readyState === 3 && (log(x.responseText), x.abort())"))
        .has_exactly(&["a", "ab", "abc", "abcd"]);
    check(&format!("{start} setTimeout(() => log(`[${{x.responseText}}]`), 50)"))
        .has_exactly(&["[]", "[a]", "[ab]", "[abc]", "[abcd]"]);
    let counting =
        |body: &str| states(&check(&format!("{} x.onreadystatechange = () => {{}}", start.replace("abcd", body))));
    assert_eq!(counting("abcd"), counting(&"a".repeat(200)));
}

#[test]
fn a_large_upload_or_file_may_be_reported_in_parts() {
    let upload = |size| {
        check(&format!(
            "const x = new XMLHttpRequest(); x.open('POST', '/a'); x.upload.onprogress = (e) => log(e.loaded); x.send('a'.repeat({size}))"
        ))
    };
    upload(10).has_exactly(&["10"]);
    upload(5000).has_exactly(&["5000", "2500 5000"]);
    check(
        "const r = new FileReader(); r.onprogress = (e) => log(e.loaded); r.readAsText(new Blob(['a'.repeat(80000)]))",
    )
    .has_exactly(&["80000", "40000 80000"]);
}

const FLAKY: &str = "// @respond /a 200 ab\n// @respond /a error\n";

#[test]
fn a_request_that_may_fail_may_do_so_after_its_headers() {
    let both = "fetch('/a').then((r) => Promise.allSettled([r.clone().text(), r.text()]), () => [])
        .then((all) => log(all.map((it) => it.value ?? it.reason.message).join()))";
    check(&format!("{FLAKY}{both}")).has_exactly(&["", "ab,ab", "Failed to fetch,Failed to fetch"]);
    check_with(&format!("{FLAKY}{}", both.replace("'/a'", "'http://host/a'")), &["--host", "node"]).has_exactly(&[
        "",
        "ab,ab",
        "terminated,terminated",
    ]);
    check(&format!("{FLAKY}try {{ {READ_ALL} log(texts.join('') + (parts.failure ?? '')) }} catch {{}}"))
        .has_exactly(&["", "ab", "TypeError", "aTypeError", "abTypeError"]);
    check(&format!(
        "{FLAKY}const x = new XMLHttpRequest(); x.open('GET', '/a'); x.send();
         x.onreadystatechange = () => x.readyState === 2 && log(x.status); x.onload = x.onerror = (e) => log(e.type, x.status)"
    ))
    .has_exactly(&["error 0", "200 load 200", "200 error 0"]);
}

#[test]
fn a_data_url_gives_its_contents() {
    let show = "for (const url of ['data:,a%20b', 'data:text/HTML; Charset=x;base64,aGk#f', 'data:;base64,a', 'data:none', 'ftp://a/'])
        await fetch(url).then(async (r) => log(r.headers.get('content-type'), await r.text()), (e) => log(e.name))";
    let shown = "text/plain;charset=US-ASCII a b text/html;charset=x hi TypeError TypeError TypeError";
    check(show).has_exactly(&[shown]);
    check_with(show, &["--host", "node"]).has_exactly(&[shown]);
    check("const x = new XMLHttpRequest(); x.open('GET', 'data:,hi'); x.onload = () => log(x.response); x.send()")
        .has_exactly(&["hi"]);
}

#[test]
fn node_needs_no_task_for_a_data_url() {
    let node = |program| check_with(program, &["--host", "node"]);
    node("setImmediate(log, 'task'); fetch('data:,a').then((r) => r.text()).then(log)").has_exactly(&["a task"]);
    node("const c = new AbortController(); fetch('data:,a', c).then(log, (e) => log(e.name)); c.abort()")
        .has_exactly(&["AbortError"]);
}

#[test]
fn engines_differ_on_a_file_reader_that_is_aborted_or_reused() {
    let each_prints = |program: &str, [chromium, firefox]: [&str; 2]| {
        let start = "const r = new FileReader(), read = () => r.readAsText(new Blob(['a'])); read();";
        for (engine, printed) in [("chromium", chromium), ("firefox", firefox)] {
            check_with(&format!("{start} {program}"), &["--quirks", engine]).has_exactly(&[printed]);
        }
    };
    each_prints("r.abort(); log(r.error.name); read(); log(r.error)", ["AbortError null"; 2]);
    each_prints("r.onload = () => { r.abort(); log(r.result) }", ["a"; 2]);
    each_prints("r.onprogress = () => r.abort(); r.onload = r.onabort = (e) => log(e.type)", ["load", "abort"]);
    each_prints("r.onload = () => { r.onload = null; read() }; r.onloadend = () => log(r.readyState)", ["2", "1 2"]);
}

#[test]
fn a_request_of_another_kind_may_take_a_connection_first() {
    let program =
        |init| format!("// @connections 1\nfetch('/a').then(() => log('a')); fetch('/b', {init}).then(() => log('b'))");
    check_with(&program("{ method: 'POST' }"), &["--quirks", "chromium"]).has_exactly(&["a b", "b a"]);
    check_with(&program("{}"), &["--quirks", "chromium"]).has_exactly(&["a b"]);
}

#[test]
fn a_body_can_be_piped_and_teed() {
    let text = "async function text(stream) { let all = ''; for await (const it of stream) all += it; return all }";
    served("'aé'", &format!("{text} log(await text((await fetch('/')).body.pipeThrough(new TextDecoderStream())))"))
        .has_exactly(&["aé"]);
    served("'ab'", "log(...await Promise.all((await fetch('/')).body.tee().map((it) => new Response(it).text())))")
        .has_exactly(&["ab ab"]);
    check("const r = new Response(new Blob(['a', 'b']).stream()); log(await r.clone().text(), await r.text(), r.bodyUsed)")
        .has_exactly(&["ab ab true"]);
}

#[test]
fn a_streamed_body_keeps_its_bytes_and_not_its_chunks() {
    served("ReadableStream.from(['ab', 'c'])", &format!("{READ_ALL} log(texts.join('|'))"))
        .has_exactly(&["abc", "ab|c", "a|bc", "a|b|c"]);
    served("ReadableStream.from(['ab', 'c'])", "log(await (await fetch('/')).text())").has_exactly(&["abc"]);
}

#[test]
fn a_stream_that_fails_on_the_server_may_lose_what_it_had_sent() {
    let body = "new ReadableStream({ start: (c) => c.enqueue('a'), pull: (c) => c.error() }, { highWaterMark: 0 })";
    served(body, &format!("{READ_ALL} log(texts.join('') + parts.failure)")).has_exactly(&["TypeError", "aTypeError"]);
}

#[test]
fn an_abort_fails_the_read_that_waits() {
    let program = "const c = new AbortController(), reader = (await fetch('/', c)).body.getReader();
        reader.read().catch((error) => log(error)); reader.closed.catch((error) => log(error)); c.abort('why')";
    served("new ReadableStream()", program).has_exactly(&["why why"]);
}

#[test]
fn node_20_fails_a_read_after_an_abort_even_without_a_body() {
    let program = "// @respond /a 204
        const c = new AbortController(), r = await fetch('http://host/a', c), copy = r.clone();
        c.abort('why'); log(await r.text().then((it) => it.length, (error) => error.message), (await copy.text()).length)";
    check_with(program, &["--host", "node"]).has_marked(&["0 0", "The operation was aborted. 0 [node-20]"]);
    let program =
        "const server = (await import('node:http')).createServer((_, to) => to.writeHead(204).end()).listen(80);
        const c = new AbortController(), r = await fetch('http://localhost/', c);
        c.abort(); log(await r.text().then((it) => it.length, (error) => error.name)); server.close()";
    check_with(program, &["--host", "node"]).has_marked(&["0", "AbortError [node-20]"]);
}

#[test]
fn chromium_starts_a_stream_sooner() {
    check(
        "let round = 0; (async () => { while (++round < 9) await 0 })();
         new ReadableStream({ async start() {}, pull: () => log(round) })",
    )
    .has_marked(&["4", "2 [chromium]"]);
}
