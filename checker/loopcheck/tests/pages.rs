//! HTML files: their scripts, the parser, and the end of loading.

mod support;

use support::{Ran, check, with_files};

fn page_with(markup: &str, others: &[(&str, &str)]) -> Ran {
    let markup = format!("<!doctype html><script>const log = console.log</script>{markup}");
    with_files(&[&[("page.HTM", markup.as_str())], others].concat(), &["check", "--json", "page.HTM"])
}

fn page(markup: &str) -> Ran {
    page_with(markup, &[("a.js", "log('a')"), ("b.js", "log('b')")])
}

#[test]
fn a_task_can_see_each_part_of_the_page() {
    page("<script>setTimeout(() => log(document.querySelectorAll('p').length), 50)</script><p><p><p>")
        .has_exactly(&["0", "1", "2", "3"]);
}

#[test]
fn an_observer_can_get_the_elements_in_any_groups() {
    page("<body><script>new MutationObserver((all) => log(all.length)).observe(document.body, { childList: true })</script><p><p><p>")
        .has_exactly(&["3", "1 2", "2 1", "1 1 1"]);
}

#[test]
fn a_script_declares_its_names_only_when_it_runs() {
    page(
        "<script>log(typeof late); onerror = (...all) => !log(all[4].name)</script>
        <script>let late = 1</script>
        <script>log('never'); let other, late</script>
        <script>var late</script>
        <script>log(late, typeof other)</script>",
    )
    .has_exactly(&["undefined SyntaxError SyntaxError 1 undefined"]);
}

#[test]
fn inserted_scripts_keep_their_order_only_if_asked() {
    let insert = |members| {
        page(&format!(
            "<script>onload = () => log('load');
            for (const src of ['a.js', '/b.js']) document.head.append(Object.assign(document.createElement('script'), {members}))</script>"
        ))
    };
    insert("{ src }").has_exactly(&["a b load", "b a load"]);
    insert("{ src, async: false }").has_exactly(&["a b load"]);
}

#[test]
fn some_scripts_never_run() {
    let ran = page(
        "<script nomodule>log(1)</script><script type=text/plain>(</script><template><script>log(2)</script></template>
        <script src=gone.js onerror='log(event.type)'></script><script>log(document.currentScript.async)</script>",
    );
    ran.has_exactly(&["error false"]);
    assert!(ran.stdout.contains("`gone.js` fails to load"));
}

#[test]
fn a_page_whose_code_would_not_run_is_refused_and_not_passed() {
    let bare = |text| with_files(&[("a.html", text)], &["check", "a.html"]);
    for (text, why, place) in [
        ("console.log(1 +", "for text", "1:1"),
        ("<!-- @claim never 'a' -->\nawait go", "for text", "2:1"),
        ("for (let i = 0; i<n; i++) box.innerHTML = '<b>'", "for text", "1:1"),
        ("let a = 1\nbox.innerHTML = `<b onclick='go()'><script>go()</script>`", "for text", "1:1"),
        ("<script>console.log(0)</script>\n// @claim never '0'", "for text", "2:1"),
        ("<!doctype html><script>let a</script></html>\n  setTimeout(() => a.b)", "for text", "2:3"),
        ("<p>\n<script>console.log(1)", "no `</script>`", "2:1"),
        ("<script type=text/babel>console.log(1)</script>", "nothing to run", "1:1"),
        ("<script src=mian.js></script>", "cannot find the script `mian.js`", "1:13"),
    ] {
        bare(text).is_refused_with(&[why, &format!("a.html:{place}")]);
    }
    for text in [
        "",
        "<!doctype html><title>About</title>One item(s), where a = b. <script type=application/ld+json>{}</script>",
        "Count (so far): <b></b><script>console.log(1)</script>",
        "<pre>// @claim never '1'\nconsole.log(1);</pre><script>console.log(1)</script>",
        "<iframe srcdoc='<script>console.log(1)</script>'></iframe>",
    ] {
        bare(text).exits(0);
    }
}

#[test]
fn modules_follow_an_import_map_and_run_once() {
    page_with(
        r#"<script type=importmap>{ "imports": { "lib/": "./vendor/" } }</script>
        <script type=module>import "lib/m.js"; await new Promise((go) => onload = go); log("resumed")</script>
        <script type=module src=/vendor/m.js></script><script type=module>log("last")</script>"#,
        &[("vendor/m.js", "log('m')")],
    )
    .has_exactly(&["m last resumed"]);
}

#[test]
fn handler_attributes_are_compiled_wherever_they_come_from() {
    page(
        r#"<!-- @user click #a --><body onload="log(this === window)">
        <button id=a onclick="this.innerHTML = '<i onclick=&quot;log(7); event.stopPropagation()&quot;>'; this.firstChild.click()">"#,
    )
    .has_exactly(&["true 7"]);
}

#[test]
fn places_and_directives_are_the_pages_own() {
    let ran = page("\n<p>é</p><script>\n// @expect uncaught-error\n  null.x</script>");
    assert!(ran.exits(0).json()["findings"][0]["at"].as_str().unwrap().starts_with("page.HTM:4:"));
    page("\n\n<p onclick='1 +* 2'>").is_refused_with(&["syntax error", "page.HTM:3:16"]);
    page("\n<!-- @claims never 'a' -->").is_refused_with(&["did you mean", "page.HTM:2:6"]);
    page("<p>@claim never 'a'</p><script src=a.js></script>").exits(0);
}

#[test]
fn an_invariant_waits_for_its_names() {
    let claim = |limit| {
        page(&format!(
            "<!-- @claim invariant n < {limit} --><script>let n = 0</script><script>n = 1</script><script>n = 0</script>"
        ))
    };
    claim(2).exits(0);
    claim(1).exits(1);
    page("<!-- @claim finally missing -->").is_refused_with(&["missing"]);
}

#[test]
fn what_is_not_modelled_is_refused() {
    for (markup, name) in [
        ("<script>document.write('a')</script>", "document.write"),
        ("<script src=https://example.com/a.js></script>", "https://example.com/a.js"),
        ("<frameset><frame src=other.html></frameset>", "a `<frame>`"),
        ("<img srcset=a.png onload='log(1)'>", "several sources"),
        (&"<div>".repeat(600), "nested this deep"),
    ] {
        page(markup).is_refused_with(&[name]);
    }
}

#[test]
fn a_plain_script_gets_the_end_of_its_page_if_it_asks() {
    check("log(document.readyState); document.addEventListener('DOMContentLoaded', () => log('ready')); onload = () => log('load')")
        .has_exactly(&["loading ready load"]);
    check("setTimeout(() => log(document.readyState))").has_exactly(&["loading", "interactive", "complete"]);
    assert_eq!(check("log(1)").json()["stats"]["transitions"], 1);
}

#[test]
fn a_handler_attribute_sees_the_members_of_its_element_its_form_and_its_document() {
    let code =
        "log(value, JSON.stringify({ id }), other.value, compatMode); disabled = true; remove(); log(this.disabled)";
    page(&format!(
        "<!-- @user click #a --><script>var value = 'global', remove = () => log('unscopable')</script>
        <form><input name=other value=2><button type=button id=a value=1 onclick='{code}'>"
    ))
    .has_exactly(&[r#"1 {"id":"a"} 2 CSS1Compat unscopable true"#]);
    page("<!-- @user click #a --><button id=a onclick='clear()'>").is_refused_with(&["`document.clear`"]);
}

#[test]
fn the_load_event_of_an_async_module_may_precede_its_microtasks() {
    page_with(
        "<script async type=module src=m.js onload=log('load')></script>",
        &[("m.js", "queueMicrotask(() => log('job'))")],
    )
    .has_exactly(&["job load", "load job"]);
}

#[test]
fn a_long_page_is_cut_only_before_a_new_kind_of_element() {
    let count = "<script>setTimeout(() => log(document.querySelectorAll('p').length, !!window.end))</script>";
    let ran = page(&format!("{count}{}<hr id=end>", "<p>".repeat(300)));
    ran.has_exactly(&["0 false", "300 false", "300 true"]);
    assert!(ran.stdout.contains("The page is long"));
}

#[test]
fn an_image_loads_or_fails_before_the_page_has_loaded() {
    page("<body onload=log('page')><img src=a.png onload=log('load') onerror=log('error')>")
        .has_exactly(&["load page", "error page"]);
    let late = "// @respond /a.png 404\nconst image = new Image(); image.src = '/a.png';";
    check(&format!("{late} image.onerror = () => log(image.complete); log(image.complete)"))
        .has_exactly(&["false true"]);
    check(&format!("{late} setTimeout(() => image.onerror = () => log('heard'))")).has_exactly(&["", "heard"]);
    check(&format!("{late} image.onerror = () => log(image.src); image.src = ''")).has_exactly(&["http://localhost/"]);
}

#[test]
fn a_file_is_a_module_if_it_awaits_at_its_top_level_in_any_way() {
    check("for await (const x of [1]) log(x)").has_exactly(&["1"]);
    check("await (async () => log(1))()").has_exactly(&["1"]);
    check("function await(x) { log(x) } await (2)").has_exactly(&["2"]);
}
