//! Scripts, modules, workers and images that fail to load, or that a cache has.

mod support;

use support::{Ran, check, check_with, states, with_files};

const FILES: [(&str, &str); 3] = [
    ("a.js", "console.log('a')"),
    ("outer.mjs", "import './inner.mjs'; console.log('outer')"),
    ("inner.mjs", "console.log('inner')"),
];

fn site(name: &str, entry: &str, flags: &[&str]) -> Ran {
    with_files(&[&FILES[..], &[(name, entry)]].concat(), &[&["check", "--json", name], flags].concat())
}

#[test]
fn an_import_fails_with_any_module_of_its_graph() {
    let import = "import('./outer.mjs').catch((e) => console.log(e.name))";
    for failure in ["/outer.mjs error", "/outer.mjs 404", "/inner.mjs 500"] {
        site("main.mjs", &format!("// @respond {failure}\n{import}"), &[]).has_exactly(&["TypeError"]);
    }
    site("main.mjs", &format!("// @respond /inner.mjs error\n// @respond /inner.mjs 200\n{import}"), &[])
        .has_exactly(&["TypeError", "inner outer"]);
    site("main.mjs", "// @respond /inner.mjs 404\nimport './outer.mjs'; console.log('main')", &[]).has_exactly(&[""]);
}

#[test]
fn firefox_does_not_ask_again_for_a_module_that_failed() {
    let retry = "// @respond /inner.mjs error\n// @respond /inner.mjs 200
        import('./inner.mjs').catch(() => (console.log('again'), import('./inner.mjs'))).catch(() => console.log('failed'))";
    site("main.mjs", retry, &["--quirks", "chromium"]).has_exactly(&["inner", "again inner", "again failed"]);
    site("main.mjs", retry, &["--quirks", "firefox"]).has_exactly(&["inner", "again failed"]);
}

#[test]
fn a_script_element_that_fails_fires_error() {
    let page = |failure: &str, attributes: &str| {
        let tag = format!("<script {attributes} onerror=\"console.log('error')\"></script>");
        site("index.html", &format!("<!-- @respond {failure} -->{tag}"), &[])
    };
    page("/a.js 404", "src=a.js").has_exactly(&["error"]);
    page("/a.js error", "async src=/a.js").has_exactly(&["error"]);
    page("/inner.mjs error", "type=module src=outer.mjs").has_exactly(&["error"]);
    page("/a.js 200", "defer src=a.js").has_exactly(&["a"]);
    page("/b.js 200 code()", "src=b.js").is_refused_with(&["only `@respond` gives"]);
}

#[test]
fn a_file_may_be_both_a_script_and_a_module() {
    site("index.html", "<script type=module>import './a.js'</script><script src=a.js></script>", &[])
        .has_exactly(&["a a"]);
}

#[test]
fn a_worker_whose_script_fails_fires_a_plain_error() {
    let start = |failure: &str, arguments: &str, more: &str| {
        let program = format!(
            "// @respond {failure}
            const blob = (type) => URL.createObjectURL(new Blob(['console.log(1)'], {{ type }}));
            const worker = new Worker({arguments}); worker.postMessage(1);
            worker.onerror = (e) => console.log(e.constructor.name); {more}"
        );
        site("main.js", &program, &[])
    };
    start("/none.js 404", "'none.js'", "").has_exactly(&["Event"]).exits(0);
    start("/a.js error", "'a.js'", "worker.terminate()").has_exactly(&[""]);
    start("/inner.mjs error", "'outer.mjs', { type: 'module' }", "").has_exactly(&["Event"]);
    start("/x 200", "blob(''), { type: 'module' }", "").has_exactly(&["Event"]);
    start("/x 200", "'data:,console.log(1)', { type: 'module' }", "").has_exactly(&["Event"]);
    start("/x 200", "blob('text/javascript; charset=utf-8'), { type: 'module' }", "").has_exactly(&["1"]);
    start("/x 200", "blob('')", "").has_exactly(&["1"]);
}

#[test]
fn import_scripts_throws_if_its_script_fails() {
    let worker = |url: &str, engine| {
        let code = format!("try {{ importScripts('{url}') }} catch (e) {{ console.log(e.name) }}");
        let program = format!("// @respond /a.js 404\nnew Worker(URL.createObjectURL(new Blob([{code:?}])))");
        check_with(&program, &["--quirks", engine])
    };
    worker("http://localhost/a.js", "chromium").has_exactly(&["NetworkError"]);
    worker("data:,console.log(1)", "chromium").has_exactly(&["1"]);
    worker("data:,console.log(1)", "firefox").has_exactly(&["NetworkError"]);
}

#[test]
fn an_image_may_be_complete_at_once_and_still_fires_load() {
    let second = "const image = new Image(); image.onload = image.onerror = (e) => log(e.type); image.src = '/a.png'; log(image.complete)";
    check(&format!("const first = new Image(); first.src = 'a.png'; first.onload = () => {{ {second} }}"))
        .has_exactly(&["", "true load", "false load"]);
    check(second).has_exactly(&["true load", "false load", "false error"]);
    check(&second.replace("/a.png", "data:image/png,text")).has_exactly(&["false error"]);
}

#[test]
fn a_capturing_listener_hears_the_images_below_it() {
    let heard = |listen: &str| {
        check(&format!(
            "// @respond /a.png 404
            const listen = (target, capture) => target.addEventListener('error', (e) => log(e.target.localName), capture);
            const add = () => document.body.innerHTML = '<p><img src=/a.png></p>'; {listen}"
        ))
    };
    heard("listen(window, true); add()").has_exactly(&["img"]);
    heard("add(); listen(document.body, true)").has_exactly(&["img"]);
    heard("add(); setTimeout(listen, 50, document, true)").has_exactly(&["img", ""]);
    heard("listen(document, false); add()").has_exactly(&[""]);
    heard("listen(window, true); document.head.innerHTML = '<link rel=stylesheet href=/a.png>'")
        .is_refused_with(&["`error` event of `<link>`"]);
}

#[test]
fn a_source_that_is_set_twice_in_a_turn_is_loaded_once() {
    let program = |sets| {
        let sets = "image.src = '/a.png';".repeat(sets);
        check(&format!("const image = new Image(); image.onload = image.onerror = (e) => log(e.type); {sets}"))
    };
    assert_eq!(states(program(2).has_exactly(&["load", "error"])), states(&program(1)));
}
