//! What the console shows of a host's objects, and how deep it looks.

mod support;

use support::check;

#[test]
fn a_host_object_shows_its_attributes() {
    for (code, printed) in [
        ("new TextDecoder()", "TextDecoder { encoding: 'utf-8', fatal: false, ignoreBOM: false }"),
        (
            "new Response(null, { status: 404 })",
            "Response {\n  status: 404,\n  statusText: '',\n  headers: Headers {},\n  body: null,\n  bodyUsed: false,\n  ok: false,\n  redirected: false,\n  type: 'default',\n  url: ''\n}",
        ),
        ("new (class Mine extends TextEncoder { own = 1 })", "Mine [TextEncoder] { encoding: 'utf-8', own: 1 }"),
        ("[[[new Response()]]]", "[ [ [ [Response] ] ] ]"),
        ("Object.setPrototypeOf(new TextEncoder(), Response.prototype)", "Response {}"),
        ("new DOMException('stopped', 'AbortError')", "DOMException [AbortError]: stopped"),
    ] {
        check(&format!("log({code})")).has_exactly(&[printed]);
    }
    let event = check("log(new CustomEvent('ping', { detail: [1] }))").outcomes().pop_first().unwrap();
    assert!(event.starts_with("CustomEvent {\n  detail: [ 1 ],\n  type: 'ping',\n"), "{event}");
}

#[test]
fn dir_obeys_its_depth() {
    for (options, printed) in [
        ("undefined", "{ a: { b: { c: [Object] } } }"),
        ("{ depth: 0 }", "{ a: [Object] }"),
        ("{ depth: null }", "{\n  a: { b: { c: { d: 1 } } }\n}"),
        ("{ depth: Infinity }", "{\n  a: { b: { c: { d: 1 } } }\n}"),
    ] {
        check(&format!("console.dir({{ a: {{ b: {{ c: {{ d: 1 }} }} }} }}, {options})")).has_exactly(&[printed]);
    }
}
