//! The smaller APIs that everyday pages lean on: the history, blobs behind URLs, file readers, ids and marks.

mod support;

use support::{check, check_with};

#[test]
fn going_back_takes_a_task_and_restores_a_copy_of_the_state() {
    check(
        "const state = { n: 1 }; history.replaceState(state, ''); state.n = 2; history.pushState(null, '', '/b/c?q#h');
        onpopstate = (event) => log(event.state.n, event.state === history.state, location.href);
        onhashchange = (event) => log(event.oldURL);
        log(history.length, new Request('d').url); history.back(); log(location.search)",
    )
    .has_exactly(&["2 http://localhost/b/d ?q 1 true http://localhost/ http://localhost/b/c?q#h"]);
    check("try { history.pushState(0, '', '//example.com') } catch (error) { log(error.name) }")
        .has_exactly(&["SecurityError"]);
    check("history.pushState(0, ''); history.back(); history.back()").is_refused_with(&["has not finished"]);
    check("location.search = 'q'").is_refused_with(&["navigating by `location`"]);
}

#[test]
fn a_link_to_a_fragment_is_followed_at_once_or_in_a_task() {
    check(
        "document.body.innerHTML = '<a id=a href=#x></a>'; onhashchange = () => log('changed');
        a.click(); log(location.hash || 'none')",
    )
    .has_exactly(&["#x changed", "none changed"]);
    check("onhashchange = () => log(location.hash); location.hash = 'a'; location.hash = '#a'").has_exactly(&["#a"]);
}

#[test]
fn a_worker_can_be_made_from_text() {
    let code = "onmessage = ({ data }) => fetch('/a').catch((error) => postMessage(data + error.name))";
    for url in [
        format!("URL.createObjectURL(new Blob([`{code}`]))"),
        format!("'data:text/javascript,' + encodeURIComponent(`{code}`)"),
        format!("'data:text/javascript;base64,' + btoa(`{code}`)"),
    ] {
        // Nothing is relative to such a URL.
        check(&format!(
            "const worker = new Worker({url}); worker.onmessage = ({{ data }}) => log(data); worker.postMessage(1)"
        ))
        .has_exactly(&["1TypeError"]);
    }
    check("new Worker('data:,1 +* 2')").is_refused_with(&["syntax error", "code made at <eval>:1"]);
    check("new Worker('blob:nothing')").is_refused_with(&["`blob:` URL"]);
}

#[test]
fn an_object_url_gives_its_blob_until_it_is_revoked() {
    check(
        "const url = URL.createObjectURL(new Blob(['hi'], { type: 'text/x' })), early = fetch(url);
        URL.revokeObjectURL(url);
        const response = await early;
        log(response.headers.get('content-type'), await response.text(), await fetch(url).catch((error) => error.name))",
    )
    .has_exactly(&["text/x hi TypeError"]);
}

#[test]
fn a_file_reader_fires_its_events_in_tasks_until_it_is_aborted() {
    let start = "const reader = new FileReader();
        for (const type of ['loadstart', 'progress', 'load', 'abort', 'loadend'])
            reader.addEventListener(type, () => log(type + reader.readyState));";
    check(&format!("{start} reader.onloadend = () => log(reader.result); reader.readAsDataURL(new Blob(['hi']))"))
        .has_exactly(&["loadstart1 progress1 load2 loadend2 data:application/octet-stream;base64,aGk="]);
    check(&format!("{start} reader.readAsText(new Blob([])); setTimeout(() => reader.abort())")).has_exactly(&[
        "abort2 loadend2",
        "loadstart1 abort2 loadend2",
        "loadstart1 load2 loadend2",
    ]);
}

#[test]
fn random_ids_differ() {
    let program = "const [a, b] = [crypto.randomUUID(), crypto.randomUUID()];
        log(a !== b, /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/.test(a))";
    let bytes = "log(new Set(crypto.getRandomValues(new Uint8Array(20))).size > 10)";
    for host in ["browser", "node"] {
        check_with(program, &["--host", host]).has_exactly(&["true true"]);
        assert_eq!(support::ordinary_lines(bytes, &["--host", host]), ["true"]);
    }
}

#[test]
fn a_measure_is_the_time_between_two_marks() {
    let program = "performance.mark('a');
        setTimeout(() => {
            performance.mark('b');
            log(performance.measure('m', 'a', 'b').duration, performance.measure('n', { start: 'a', duration: 2 }).duration);
            performance.clearMarks('a');
            log(performance.getEntriesByType('mark').map((mark) => mark.name).join(), performance.getEntriesByName('m').length);
        }, 20)";
    check(program).has_exactly(&["‹number› ‹number› b 1"]);
    assert_eq!(support::ordinary_lines(program, &[]), ["20 2", "b 1"]);
}

#[test]
fn the_clock_has_moved_before_the_first_script() {
    let program = "log(performance.now() > 0, new Event('a').timeStamp > 0, new Date().toLocaleString())";
    check(program).has_exactly(&["true true ‹text›"]);
    assert_eq!(support::ordinary_lines(program, &[]), ["true true 1/1/2026, 12:00:00 PM"]);
}

#[test]
fn the_environment_holds_only_strings() {
    check_with("process.env.PORT = 80; log(process.env)", &["--host", "node"]).has_exactly(&["{ PORT: '80' }"]);
}

#[test]
fn a_lock_is_shared_by_readers_and_goes_to_the_oldest_request() {
    let ask = "const ask = (name, options = {}) => navigator.locks.request('a', options, async (lock) => {
        log(lock ? name : 'busy'); if (lock) await fetch('/'), log('-') }).catch((error) => log(error.name));";
    check(&format!(
        "{ask} const mode = 'shared'; ask('r', {{ mode }}); ask('s', {{ mode }}); ask('w'); ask('t', {{ mode }})"
    ))
    .has_exactly(&["r s - - w - t -", "r - s - w - t -"]);
    check(&format!("{ask} ask('a'); ask('b', {{ ifAvailable: true }})")).has_exactly(&["a busy -", "a - busy"]);
    check(&format!("{ask} const c = new AbortController(); ask('a', {{ signal: c.signal }}); ask('b'); c.abort()"))
        .has_marked(&["AbortError b -", "a - b - [chromium]"]);
    check(
        "navigator.locks.request('a', () => new Promise(() => {})).catch((error) => log(error.name));
        setTimeout(() => navigator.locks.request('a', { steal: true }, () => log('stolen')))",
    )
    .has_exactly(&["AbortError stolen", "stolen AbortError"]);
    let deadlock = "navigator.locks.request('a', async () => { await navigator.locks.request('a', log) })";
    check_with(deadlock, &["--claim", "settles"]).exits(1);
}

#[test]
fn cookies_are_replaced_and_removed_by_name() {
    check(
        "for (const line of ['a=1', 'b=2', 'c=3', 'a=4; max-age=9', 'b=; expires=Thu, 01 Jan 1970 00:00:00 UTC', 'd=5; HttpOnly'])
            document.cookie = line;
        log(document.cookie)",
    )
    .has_exactly(&["c=3; a=4"]);
    check("document.cookie = 'a=1; path=/b'").is_refused_with(&["a path other than"]);
}

#[test]
fn a_preference_is_assumed_and_a_size_is_refused() {
    let ran = check("const { media, matches } = matchMedia('(prefers-color-scheme:dark)'); log(media, matches)");
    let report = ran.has_exactly(&["(prefers-color-scheme: dark) false"]).json();
    assert!(report["assumptions"].to_string().contains("prefers a light scheme"));
    check("matchMedia('(min-width: 40em)')").is_refused_with(&["media query"]);
}

#[test]
fn a_loader_can_set_how_its_script_is_fetched() {
    check(
        "const script = document.createElement('script'); log(script.crossOrigin, script.fetchPriority);
        Object.assign(script, { crossOrigin: '', referrerPolicy: 'ORIGIN' }); log(script.crossOrigin, script.referrerPolicy)",
    )
    .has_exactly(&["null auto anonymous origin"]);
}

#[test]
fn a_library_can_test_for_streams_and_ask_the_cookie_store() {
    let request = "const request = new Request('/', { method: 'POST', body: new ReadableStream(), duplex: 'half' });";
    check(&format!(
        "{request} log(request.headers.has('content-type'), new Response('').body instanceof ReadableStream)"
    ))
    .has_marked(&["false true", "true true [firefox]"]);
    check("cookieStore.get('a').then((cookie) => log(cookie?.value)); document.cookie = 'a=1'")
        .has_exactly(&["undefined", "1"]);
}

#[test]
fn a_size_that_is_thrown_away_is_not_needed() {
    check("let a = 1; a = void ({ get b() { log(a) } }).b; log(a, void document.body.offsetHeight)")
        .has_exactly(&["1 undefined undefined"]);
    check("void null.a").has_findings(&["uncaught-error"]);
}

#[test]
fn a_page_can_tell_itself_of_a_change_to_storage() {
    check(
        "addEventListener('storage', (event) => log(`${event.key}:${event.oldValue}:${event.newValue}`));
        dispatchEvent(new StorageEvent('storage', { key: 'theme', newValue: 'dark' }))",
    )
    .has_exactly(&["theme:null:dark"]);
}
