//! `iframe`.

use crate::support::{Ran, with_files};

/// The `outer` script runs once `frame` has been inserted. `in.html` has the `inner` one. Both have `log`.
fn framed(attributes: &str, outer: &str, inner: &str, flags: &[&str]) -> Ran {
    let page = format!(
        "<body><script>const log = console.log;
        document.body.insertAdjacentHTML('beforeend', `<iframe {attributes}></iframe>`);
        const frame = document.querySelector('iframe'); {outer}</script>"
    );
    let inner = format!("<link rel=stylesheet href=in.css><body><script>const log = console.log; {inner}</script>");
    let files = [("page.html", &*page), ("in.html", &inner), ("in.css", "body { display: none }")];
    with_files(&files, &[&["check", "--json", "page.html"], flags].concat())
}

fn own(outer: &str, inner: &str) -> Ran {
    framed("src=in.html", outer, inner, &[])
}

fn foreign(outer: &str, inner: &str) -> Ran {
    framed("src=https://widget.example/in.html", outer, inner, &[])
}

#[test]
fn a_frame_has_globals_and_style_sheets_of_its_own() {
    own("var mine = 1", "log(typeof mine, top === parent, top === self, location.pathname, document.referrer)")
        .has_exactly(&["undefined true false /in.html http://localhost/"]);
    own("", "onload = () => log(getComputedStyle(document.body).display)").has_exactly(&["none"]);
}

#[test]
fn a_message_is_lost_before_its_listener_is_there() {
    let inner = "onmessage = ({ data }) => log(data)";
    own("setTimeout(() => frame.contentWindow.postMessage('hi'), 100)", inner).has_exactly(&["", "hi"]);
    own("frame.onload = () => frame.contentWindow.postMessage('hi')", inner).has_exactly(&["hi"]);
}

#[test]
fn firefox_may_hold_messages_for_the_page_that_is_on_its_way() {
    let (post, inner) =
        ("[1, 2].forEach((it) => frame.contentWindow.postMessage(it))", "onmessage = ({ data }) => log(data)");
    own(post, inner).has_exactly(&["", "1 2", "2"]);
    framed("src=in.html", post, inner, &["--quirks", "chromium"]).has_exactly(&[""]);
    let later = format!("onload = () => setTimeout(() => {{ frame.src = 'in.html'; {post} }})");
    framed("", &later, inner, &[]).has_exactly(&[""]);
}

#[test]
fn an_engine_may_forget_where_a_message_of_a_replaced_page_came_from() {
    let outer = "onmessage = (it) => log(it.source === frame.contentWindow);
        frame.onload = () => { frame.onload = null; frame.srcdoc = 'next' }";
    let inner = "onload = () => setTimeout(() => parent.postMessage(0))";
    own(outer, inner).has_exactly(&["", "false", "true"]);
    framed("src=in.html", outer, inner, &["--quirks", "none"]).has_exactly(&["", "true"]);
}

#[test]
fn a_message_goes_only_to_the_origin_that_it_names() {
    foreign(
        "onmessage = (it) => {
           log(it.origin, it.source === frame.contentWindow, frame.contentDocument);
           it.source.postMessage('own'); it.source.postMessage('named', it.origin);
         }",
        "onmessage = (it) => log(it.data, it.origin);
         parent.postMessage(0, 'https://other.example'); parent.postMessage(0, document.referrer)",
    )
    .has_exactly(&["https://widget.example true null named http://localhost"]);
    framed(
        "sandbox=allow-scripts src=in.html",
        "onmessage = (it) => log(it.origin)",
        "parent.postMessage(0, '*')",
        &[],
    )
    .has_exactly(&["null"]);
    framed("sandbox src=in.html", "frame.onload = () => log('load')", "log('script')", &[]).has_exactly(&["load"]);
}

#[test]
fn only_a_frame_of_another_origin_runs_beside_its_parent() {
    let (outer, inner) = ("onload = () => { frames[0].postMessage(0, '*'); log('a') }", "onmessage = () => log('b')");
    own(outer, inner).has_exactly(&["a b"]);
    foreign(outer, inner).has_exactly(&["a b", "b a"]);
}

#[test]
fn a_frame_of_another_origin_fetches_from_there() {
    foreign("", "fetch('/a').then((it) => log(it.url, it.type))").has_exactly(&["https://widget.example/a basic"]);
    foreign("", "try { parent.document } catch ({ name }) { log(name) }").has_exactly(&["SecurityError"]);
}

#[test]
fn a_port_goes_into_a_frame() {
    own(
        "const { port1, port2 } = new MessageChannel(); port1.onmessage = ({ data }) => log(data);
         frame.onload = () => frame.contentWindow.postMessage(0, '*', [port2])",
        "onmessage = ({ ports }) => ports[0].postMessage('hi')",
    )
    .has_exactly(&["hi"]);
}

#[test]
fn removing_a_frame_ends_its_timers_and_frees_its_locks() {
    own(
        "onmessage = () => { navigator.locks.request('a', () => log('free', frame.contentWindow)); frame.remove() }",
        "navigator.locks.request('a', () => new Promise(() => { setInterval(() => {}, 100); parent.postMessage(0) }))",
    )
    .has_exactly(&["free null"]);
}

#[test]
fn engines_tell_of_a_write_to_local_storage_later_than_the_text_does() {
    let outer = "onstorage = () => log('storage'); frame.onload = () => log('load')";
    own(outer, "sessionStorage.a = 1").has_marked(&["storage load"]);
    own(outer, "localStorage.a = 1").has_marked(&["storage load", "load storage [chromium, firefox]"]);
    own("localStorage.a = 1", "log(localStorage.a); onstorage = () => log('storage')")
        .has_marked(&["1", "1 storage [chromium, firefox]"]);
}

#[test]
fn the_news_of_a_write_may_reach_a_frame_that_is_made_just_after_it() {
    let inner = "<script>onstorage = (it) => console.log(it.key, it.oldValue, it.newValue)</script>";
    let check = |page| with_files(&[("a.html", page), ("in.html", inner)], &["check", "--json", "a.html"]);
    check("<script>localStorage.a = 1</script><iframe src=in.html></iframe>")
        .has_marked(&["", "a null 1 [chromium, firefox]"]);
    let later = "<body><script>localStorage.a = 1;
        setTimeout(() => (document.body.innerHTML = '<iframe src=in.html></iframe>'), 500)</script>";
    check(later).has_exactly(&[""]);
    let embed = "document.body.innerHTML = '<iframe src=in.html></iframe>'";
    let files =
        [("a.js", "localStorage.a = 1; import('embed')"), ("node_modules/embed/index.js", embed), ("in.html", inner)];
    with_files(&files, &["check", "a.js"]).is_refused_with(&["a frame that a package has made"]);
}

#[test]
fn a_frame_gets_animation_frames_only_while_it_is_shown() {
    let inner = "onmessage = () => requestAnimationFrame(() => log('drawn'))";
    let ask = "frame.contentWindow.postMessage(0)";
    own(&format!("frame.onload = async () => {{ {ask}; await 0; frame.hidden = true }}"), inner)
        .is_refused_with(&["hidden frame"]);
    framed("hidden src=in.html", &format!("frame.onload = () => {{ frame.hidden = false; {ask} }}"), inner, &[])
        .has_exactly(&["drawn"]);
}

#[test]
fn every_search_finds_the_same() {
    let outer = "onmessage = () => log('heard'); setTimeout(() => frame.remove(), 5); onload = () => log('load')";
    for source in ["src=in.html", "src=https://widget.example/in.html"] {
        super::is_the_same_in_each_search(|flags| {
            framed(source, outer, "parent.postMessage(0, '*'); log('sent')", flags)
        });
    }
}

#[test]
fn what_frames_lack_is_refused() {
    own("frame.onload = () => frame.contentDocument", "").is_refused_with(&["`contentDocument`"]);
    own("", "onresize = () => {}").is_refused_with(&["`resize` event in a frame"]);
    foreign("", "requestAnimationFrame(log)").is_refused_with(&["`requestAnimationFrame` in a frame of another"]);
    let writes = "const it = indexedDB.open('d'); it.onupgradeneeded = () => it.result.createObjectStore('s');
        it.onsuccess = () => it.result.transaction('s', 'readwrite').objectStore('s').put(1, 1).onsuccess =
            () => parent.postMessage(0)";
    own("onmessage = () => frame.remove()", writes).is_refused_with(&["a transaction is committing"]);
    own("", "parent.start()").is_refused_with(&["reaching into another window", "`start`"]);
    own("frame.src = 'missing.html'", "").is_refused_with(&["`/missing.html`"]);
    own("onload = () => frame.remove()", "onpagehide = () => {}").is_refused_with(&["`pagehide`"]);
    foreign("", "localStorage.a").is_refused_with(&["`localStorage` in a frame of another origin"]);
    framed("hidden src=in.html", "", "requestAnimationFrame(log)", &[]).is_refused_with(&["hidden frame"]);
    framed("sandbox=allow-scripts src=in.html", "", "fetch('/a')", &[]).is_refused_with(&["opaque origin"]);
}
