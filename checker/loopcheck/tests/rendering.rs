//! CSS transitions and animations, and the observers of layout.

mod support;

use support::{Ran, check, check_with, gist, states, with_files};

fn page(sheet: &str, markup: &str, script: &str) -> String {
    format!("document.body.innerHTML = `<style>{sheet}</style>{markup}`;\n{script}")
}

/// `#a` has been laid out, and then gets the class `on`. Each end is printed.
fn switched(sheet: &str, more: &str) -> String {
    let script =
        "onanimationend = ontransitionend = (it) => log((it.propertyName ?? it.animationName) + it.pseudoElement);
        a.offsetHeight; a.className = 'on';";
    page(sheet, "<div><div id=a>a</div></div>", &format!("{script}\n{more}"))
}

const FADE: &str = "#a { transition: opacity 100ms } .on { opacity: 0 }";
const SPIN: &str = "@keyframes spin { to { rotate: 1turn } }";

#[test]
fn a_transition_needs_a_value_that_can_change_smoothly() {
    for (from, to, ends) in [
        ("opacity: 1", "opacity: 0", "opacity"),
        ("opacity: 1", "opacity: 100%", ""),
        ("height: 0", "height: auto", ""),
        ("max-height: 0", "max-height: 9em", "max-height"),
        ("color: red", "color: #f00", ""),
        ("color: white", "color: oklch(.5 .1 20)", "color"),
        ("transform: scale(1)", "transform: scale(1, 1)", ""),
        ("transform: none", "transform: translateX(0)", "transform"),
        ("clip-path: none", "clip-path: inset(0)", ""),
        ("", "visibility: hidden", "visibility"),
        ("", "opacity: 0; display: none", ""),
        ("display: none", "opacity: 0; display: block", ""),
        ("--x: 0; top: var(--x)", "--x: 1px", "top"),
    ] {
        let sheet = format!("#a {{ transition: all 1s; {from} }} #a.on {{ {to} }}");
        assert_eq!(check(&switched(&sheet, "")).outcomes(), [ends.to_owned()].into(), "{sheet}");
    }
}

#[test]
fn what_is_cancelled_never_ends() {
    let later =
        |change| format!("a.ontransitioncancel = () => log('cancel'); a.ontransitionstart = () => {{ {change} }}");
    // A late frame finds it begun and over at once.
    check(&switched(FADE, &later("a.hidden = true"))).has_exactly(&["cancel", "opacity"]);
    check(&switched(FADE, &later("a.style.transition = 'none'"))).has_exactly(&["cancel", "opacity"]);
    check(&switched(FADE, "a.className = ''")).has_exactly(&[""]);
    check(&switched(FADE, "fetch('/').then(() => a.remove())")).has_exactly(&["", "opacity"]);
}

#[test]
fn an_animation_needs_keyframes_and_an_end() {
    for (animation, ends) in [("spin 1s", "spin"), ("spin 0s", "spin"), ("other 1s", ""), ("spin 1s infinite", "")] {
        check(&switched(&format!("{SPIN} .on {{ animation: {animation} }}"), "")).has_exactly(&[ends]);
    }
    check(&switched(&format!("{SPIN} .on::after {{ content: ''; animation: spin 1s }}"), ""))
        .has_exactly(&["spin::after"]);
    let rounds = "onanimationstart = onanimationiteration = (it) => log(it.type.slice(9))";
    assert!(
        check(&switched(&format!("{SPIN} .on {{ animation: spin 1s 2 }}"), rounds))
            .outcomes()
            .contains("start iteration spin")
    );
}

#[test]
fn a_listener_may_come_after_the_change() {
    let script = "a.offsetHeight; a.className = 'on'; fetch('/').then(() => a.ontransitionend = () => log('end'))";
    check(&page(FADE, "<p id=a>", script)).has_exactly(&["", "end"]);
}

#[test]
fn one_animation_callback_may_be_too_few_for_a_new_element() {
    let start = "a.ontransitionend = () => log('end'); const on = () => a.className = 'on';";
    check(&page(FADE, "<p id=a>", &format!("{start} requestAnimationFrame(on)"))).has_exactly(&["", "end"]);
    check(&page(FADE, "<p id=a>", &format!("{start} requestAnimationFrame(() => requestAnimationFrame(on))")))
        .has_exactly(&["end"]);
}

#[test]
fn sheets_and_scripts_see_one_screen() {
    let calm = format!("{FADE} @media print, (prefers-reduced-motion: reduce) {{ #a {{ transition: none }} }}");
    check(&switched(&calm, "")).has_exactly(&["", "opacity"]);
    check(&switched(&calm, "if (matchMedia('(prefers-reduced-motion: reduce)').matches) log('calm')"))
        .has_exactly(&["calm", "opacity"]);
    check(&switched(&calm, "log(getComputedStyle(a).transitionDuration)")).has_exactly(&["0s", "0.1s opacity"]);
    let sizes = ".on { opacity: 0; order: 1 } @media (max-width: 599px) { #a { transition: order 1s } }
        @media screen and (width >= 600px) { #a { transition: opacity 1s } }";
    check(&switched(sizes, "")).has_exactly(&["opacity", "order"]);
}

#[test]
fn what_has_faded_gets_no_click() {
    let sheet = "#a { transition: visibility 1s } .on { visibility: hidden }";
    let program = format!("// @user click #a\n{}", switched(sheet, "a.onclick = () => log('click')"));
    check(&program).has_exactly(&["click visibility", "visibility"]);
}

#[test]
fn what_cannot_be_known_is_refused() {
    for sheet in ["@import 'theme.css';", "@tailwind utilities;", ".on { @apply fade; }"] {
        check(&switched(sheet, "")).is_refused_with(&["a style sheet was not read"]);
    }
    check(&switched(FADE, "log(a.offsetHeight)")).is_refused_with(&["offsetHeight"]);
    check(&switched("#a { transition: all 1s } .on { visibility: hidden }", "log(getComputedStyle(a).visibility)"))
        .is_refused_with(&["during a transition"]);
    check(&page("", "<p id=a>", "new IntersectionObserver(([it]) => log(it.boundingClientRect)).observe(a)"))
        .is_refused_with(&["boundingClientRect"]);
}

fn with_package(sheet: &str, script: &str) -> Ran {
    let package = "import './names.js';
    export function start(root) {
        for (let count = 0; count < 40; count++) root.addEventListener('event' + count, () => {});
        root.addEventListener('transitionend', (it) => it.target.onTransitionEnd?.());
    }";
    let start = "start(document); a.offsetHeight; a.className = 'on'; fetch('/'); fetch('/');";
    let main = format!("import {{ start }} from 'ui';\n{}", page(sheet, "<p id=a>", &format!("{start} {script}")));
    let lazy = "a.onTransitionEnd = () => console.log('end')";
    let files = [
        ("main.mjs", &*main),
        ("lazy.mjs", lazy),
        ("node_modules/ui/index.js", package),
        ("node_modules/ui/names.js", "export default 'animationend'"),
    ];
    with_files(
        &[&files[..], &[("node_modules/ui/package.json", r#"{"type": "module"}"#)]].concat(),
        &["check", "--json", "main.mjs"],
    )
}

#[test]
fn a_package_that_listens_for_everything_costs_nothing_until_other_code_names_an_event() {
    assert_eq!(states(&with_package(FADE, "")), states(&with_package("", "")));
    with_package(FADE, "a.onTransitionEnd = () => console.log('end')").has_exactly(&["end"]);
    with_package(FADE, "import('./la' + 'zy.mjs')").has_exactly(&["", "end"]);
}

#[test]
fn a_css_module_renames_its_keyframes() {
    let main = "import styles from './a.module.css';
        document.body.className = styles.on;
        onanimationend = (it) => console.log(it.animationName === styles.spin);";
    let files = [("main.mjs", main), ("a.module.css", &format!(".on {{ animation: spin 1s }} {SPIN}"))];
    with_files(&files, &["check", "--json", "main.mjs"]).has_exactly(&["true"]);
}

const VIEWS: &str = "new IntersectionObserver((all) => all.forEach((it) => log(it.isIntersecting))).observe(a);";

#[test]
fn an_element_surely_comes_into_view_only_if_little_lies_before_it() {
    let may_stay_out = |markup: &str| check(&page("", markup, VIEWS)).outcomes().contains("false");
    assert!(!may_stay_out("<p>Title<p id=a>a"));
    assert!(!may_stay_out("<p style='color: red; background: none; opacity: 0.5; cursor: pointer'>Title<p id=a>a"));
    assert!(may_stay_out("<div style='height: 100vh'></div><p id=a>a"));
    assert!(may_stay_out("<div style='display: flex'><p style='width: 100%; flex-shrink: 0'><p id=a>a</div>"));
    assert!(may_stay_out("<div style='font-size: 60px'>Some words that wrap around</div><p id=a>a"));
    assert!(may_stay_out("<div style='width: 1px'>a b c d e f g h i j k l m n o p q r s t</div><p id=a>a"));
    assert!(may_stay_out(&format!("{}<p id=a>a", "<h1>Title</h1>".repeat(6))));
    for before in [
        "<div style='font-size: 48px; height: 8em'></div>",
        "<style>html { font-size: 40px }</style><div style='height: 9rem'></div>",
        "<div style='aspect-ratio: 0.75'></div>",
        "<div style='zoom: 3; height: 120px'></div>",
        "<div style='contain: size; contain-intrinsic-height: 900px'></div>",
        "<div style='writing-mode: vertical-rl'>a</div>",
        "<div style='tab-size: 900px'></div>",
        "<select size=25></select>",
        "<table><tr><td height=400></table>",
        "<font size=7>a b c d e f g</font>",
        "<span style='vertical-align: 400px'>a</span>",
    ] {
        assert!(may_stay_out(&format!("{before}<p id=a>a")), "{before}");
    }
    for around in ["<pre>one long line ", "<div style='display: flex'><input>", "<div style='text-indent: -9999px'>"] {
        assert!(may_stay_out(&format!("{around}<span id=a>a")), "{around}");
    }
    check(&page("", "<p id=a hidden>", VIEWS)).has_exactly(&["false"]);
}

#[test]
fn a_rule_that_only_some_browsers_read_is_tried_with_and_without() {
    for list in [
        ".on, a:-moz-focusring",
        ".on, ::view-transition-old(root)",
        ".on, ::-moz-selection",
        ".on:not(:playing)",
        ".on, ::foo",
        ".on:is(:-webkit-any(div))",
    ] {
        let sheet = format!("#a {{ transition: opacity 100ms }} {list} {{ opacity: 0 }}");
        check(&switched(&sheet, "")).has_exactly(&["", "opacity"]);
    }
    check(&switched("#a { transition: opacity 100ms } .on:hovr { opacity: 0 }", "")).has_exactly(&[""]);
    check(&switched(&format!("{FADE} {}b {{ opacity: 1 }}", "a, ".repeat(2000)), "")).is_refused_with(&["sheet"]);
}

#[test]
fn firefox_may_call_the_observers_before_the_first_animation_callback() {
    let script = "new IntersectionObserver(() => log('view')).observe(a); requestAnimationFrame(() => log('frame'))";
    check(&page("", "<p id=a hidden>", script)).has_marked(&["frame view", "view frame [firefox]"]);
}

#[test]
fn it_leaves_by_a_scroll() {
    let leaves = |user| check(&format!("{user}\n{}", page("", "<p id=a>a", VIEWS))).outcomes().contains("true false");
    assert!(leaves("// @user scroll") && !leaves(""));
    let focus = "fetch('/').then(() => b.focus())";
    let markup = "<p id=a>a<div style='height: 100vh'></div><input id=b>";
    assert!(check(&page("", markup, &[VIEWS, focus].concat())).outcomes().contains("true false"));
    assert!(check(&page("", markup, &["scrollTo(0, 900);", VIEWS].concat())).outcomes().contains("false"));
}

#[test]
fn an_observer_may_be_called_before_the_rest_of_the_page_has_come() {
    let html =
        "<p id=a></p><script>new ResizeObserver(() => console.log(!!window.b)).observe(a)</script><p id=b hidden>";
    let outcomes = with_files(&[("a.html", html)], &["check", "--json", "a.html"]).outcomes();
    assert!(outcomes.contains("false") && outcomes.contains("true"), "{outcomes:?}");
}

#[test]
fn a_size_that_its_own_observer_changes_is_an_error() {
    let script = "new ResizeObserver(([it]) => { log(it.contentRect.height); a.style.height = '20px' }).observe(a)";
    check(&page("#a { width: 9px; height: 10px }", "<div id=a></div>", script))
        .has_exactly(&["10 20"])
        .has_findings(&["uncaught-error"]);
}

#[test]
fn an_unknown_size_is_tested_both_ways() {
    check(&page("", "<p id=a>a", "new ResizeObserver(([it]) => log(it.contentRect.width > 600)).observe(a)"))
        .has_exactly(&["false", "true"]);
}

#[test]
fn a_size_may_be_zero_unless_something_fills_it() {
    let script = "new ResizeObserver(([{ contentRect: it }]) => log(it.width > 0, it.height > 0)).observe(a);";
    check(&page("", "<div style='display: flex'><p id=a>a</div>", script)).has_exactly(&["true true"]);
    check(&page("", "<div id=a style='height: 100%'></div>", script)).has_exactly(&["true false", "true true"]);
    let emptied = "requestAnimationFrame(() => requestAnimationFrame(() => a.replaceChildren()))";
    check(&page("", "<div id=a style='display: flex'><p>a</div>", &[script, emptied].concat()))
        .has_exactly(&["true true true false"]);
}

#[test]
fn whatever_moves_the_focus_or_scrolls_may_make_styles_take_effect() {
    let after = |act: &str| {
        let script = format!("a.ontransitionend = () => log('end'); {act}; a.className = 'on'");
        check(&page(FADE, "<p id=a>a</p><input id=field required><dialog id=box>b</dialog>", &script))
    };
    for act in ["box.showModal()", "box.show()", "field.reportValidity()", "field.select()", "location.hash = 'a'"] {
        assert!(after(act).outcomes().contains("end"), "{act}");
    }
    after("scrollTo(0, 0)").has_exactly(&["", "end"]);
    after("location.hash = '/route'").has_exactly(&[""]);
}

#[test]
fn an_image_without_a_size_may_resize_and_push_what_is_observed() {
    let sizes = "new ResizeObserver(() => log('size')).observe(a)";
    check(&page("", "<div id=a><img src=a.png></div>", sizes)).has_exactly(&["size", "size size"]);
    check(&page("", "<div id=a><img src=a.png width=9 height=9></div>", sizes)).has_exactly(&["size"]);
    assert!(check(&page("", "<img src=a.png><p id=a>a", SIGHTS)).outcomes().contains("true false"));
}

const SIGHTS: &str = "new IntersectionObserver((all) => all.forEach((it) => log(it.isIntersecting))).observe(a);";

#[test]
fn line_ends_floats_and_centring_take_part_in_the_layout() {
    let lines = format!("<pre>{}</pre><p id=a>a", "0\n".repeat(100));
    assert!(check(&page("", &lines, SIGHTS)).outcomes().contains("false"));
    let row = "<div style='display: flex; align-items: center'><p id=a>a</p><p id=b>b</div>";
    let grown = format!("{SIGHTS} setTimeout(() => b.style.height = '3000px')");
    assert!(check(&page("", row, &grown)).outcomes().contains("true false"));
    let beside = "<p id=b style='float: left; height: 500px'></p><p id=a style='display: flow-root'>a";
    let widened = "new ResizeObserver(() => log('size')).observe(a); setTimeout(() => b.style.width = '100px')";
    check(&page("", beside, widened)).has_exactly(&["size", "size size"]);
}

/// Each was seen in Chromium and in Firefox.
#[test]
fn any_change_that_a_layout_goes_by_may_push_an_element_out_of_view() {
    let may_leave = |markup: &str, change: &str| {
        let script = format!("{SIGHTS} setTimeout(() => {{ {change} }})");
        check(&page("", markup, &script)).outcomes().contains("true false")
    };
    let column = "<div style='display: flex; flex-direction: column; height: 200px'>";
    for (markup, change) in [
        ("<p id=b style='width: 20vw'>b<p id=a>a", "b.textContent = 'word '.repeat(900)"),
        ("<textarea id=b></textarea><p id=a>a", "b.rows = 300"),
        (
            "<div style='position: relative'><p id=a style='position: absolute; bottom: 0'>a<p id=b>b",
            "b.style.height = '3000px'",
        ),
        (&format!("{column}<div style='flex: 1; overflow: auto'><p id=a>a</div><p id=b>b"), "b.style.height = '180px'"),
        (&format!("{column}<p id=a>a<p id=b style='min-height: 3000px'>b"), "b.style.order = -1"),
        (&format!("{column}<p id=a>a<p id=b style='order: -1'>b"), "b.style.minHeight = '3000px'"),
    ] {
        assert!(may_leave(markup, change), "{markup}");
    }
    assert!(!may_leave("<p style='height: 900px'></p><img id=a width=9 height=9>", "a.src = 'data:,'"));
    let far = "<p id=b style='height: 900px'>b<p id=a>a<p id=c>c";
    assert!(!may_leave(far, "c.textContent = 'later'; b.style.color = 'red'; b.dataset.n = b.title = 1"));
}

#[test]
fn any_change_that_a_layout_goes_by_may_resize_an_element() {
    let may_resize = |sheet: &str, markup: &str, change: &str| {
        let script = format!("new ResizeObserver(() => log('size')).observe(a); setTimeout(() => {{ {change} }})");
        check(&page(sheet, markup, &script)).outcomes().contains("size size")
    };
    let (plain, beside) = ("<p id=a data-n=1>a b", "<div style='position: relative'><p id=a></p><p id=b>b");
    for (sheet, markup, change) in [
        ("#a { position: absolute; inset: 0 }", plain, "a.style.left = '200px'"),
        ("#a { position: absolute; inset: 0 }", beside, "b.style.height = '200px'"),
        ("#a { -webkit-line-clamp: 1 } #a.on { -webkit-line-clamp: unset }", plain, "a.className = 'on'"),
        ("#a { white-space: pre-wrap }", plain, "a.textContent = 'a\\nb'"),
        ("#a { width: fit-content; height: 20px }", plain, "a.textContent = 'longer'"),
        ("#a::after { content: attr(data-n) }", plain, "a.dataset.n = 1000"),
        ("", "<span id=a style='display: inline-block'>a<b>b</b></span>", "a.firstChild.data = 'a '"),
        ("", "<p id=a style='height: 400px'></p><ul id=b>", "b.innerHTML = '<li>row'.repeat(99)"),
        ("", "<div style='height: 99px; overflow: auto'><p id=a>a</p><ul id=b>", "b.innerHTML = '<li>row'"),
        ("", "<input id=a type=submit value=Save>", "a.value = 'Saving, please wait'"),
        ("#a { field-sizing: content }", "<textarea id=a></textarea>", "a.value = 'longer'"),
    ] {
        assert!(may_resize(sheet, markup, change), "{sheet} {change}");
    }
    assert!(!may_resize("", plain, "a.dataset.n = 2; a.style.translate = '9px'; a.textContent = 'a  b'"));
    assert!(!may_resize("", "<div id=a><svg width=99 height=99><path id=b /></svg>", "b.setAttribute('d', 'M0 0')"));
    assert!(!may_resize("", "<input id=a>", "a.value = 'typed'; a.disabled = true"));
}

#[test]
fn a_value_may_change_although_its_text_does_not() {
    let ends = |sheet: &str, markup: &str, change: &str| {
        let script = format!("ontransitionend = (it) => log(it.propertyName); a.offsetHeight; {change}");
        check(&page(sheet, markup, &script))
    };
    let (root, plain) = ("document.documentElement", "<p id=a>a");
    for (name, declared, markup, change) in [
        ("color", "", "<button id=a>a", "a.disabled = true"),
        ("color", "", "<a id=b><span id=a>a", "b.href = '/'"),
        ("color", "color: light-dark(red, blue)", plain, &format!("{root}.style.colorScheme = 'dark'")),
        ("outline-width", "", "<input id=a>", "a.focus()"),
        ("width", "", "<img id=a width=9>", "a.setAttribute('width', 20)"),
        ("font-size", "", "<div id=b><h1 id=a>a", "b.style.fontSize = '9px'"),
        ("font-size", "font-size: 2em", "<div id=b><p id=a>a", "b.style.fontSize = '9px'"),
        ("background-color", "", "<dialog id=a open>a", &format!("{root}.style.colorScheme = 'dark'")),
        ("margin-top", "", "<ul id=a>", "a.style.fontSize = '20px'"),
    ] {
        ends(&format!("#a {{ transition: {name} 50ms; {declared} }}"), markup, change).has_exactly(&["", name]);
    }
    ends("#a { transition: width 50ms; width: 9rem }", plain, &format!("{root}.style.fontSize = '20px'"))
        .has_exactly(&["width"]);
    ends("#a { transition: color 50ms; color: red }", "<button id=a>a", "a.disabled = true").has_exactly(&[""]);
    ends("#a { transition: all 50ms; margin-inline-start: 9px }", plain, &format!("{root}.dir = 'rtl'"))
        .is_refused_with(&["logical properties"]);
}

#[test]
fn what_an_earlier_style_change_has_begun_ends_first() {
    let sheet = "#a { transition: all 50ms; top: 0 } #a.on { top: 9px }";
    check(&switched(sheet, "a.offsetHeight; a.style.opacity = 0")).has_exactly(&["top opacity"]);
    check(&switched(sheet, "a.style.opacity = 0")).has_exactly(&["opacity top"]);
}

#[test]
fn white_space_between_blocks_resizes_nothing() {
    let page = "<p id=a>a</p><script>new ResizeObserver(() => console.log('size')).observe(a)</script>\n";
    with_files(&[("a.html", page)], &["check", "--json", "a.html"]).has_exactly(&["size"]);
}

#[test]
fn a_click_gives_a_button_no_ring() {
    let sheet = "#a { transition: outline-width 50ms, opacity 50ms } .on { opacity: 0.5 }";
    let script = "a.onclick = () => a.className = 'on'; a.ontransitionend = (it) => log(it.propertyName)";
    check(&format!("// @user click #a\n{}", page(sheet, "<button id=a>a", script))).has_exactly(&["opacity"]);
}

#[test]
fn a_size_that_a_neighbours_transition_changes_is_refused() {
    let observed = |change: &str| {
        let script = format!("new ResizeObserver(() => {{}}).observe(a); setTimeout(() => {{ {change} }})");
        let sheet = "div { display: flex } nav { width: 99px; transition: all 1s } #a { flex: 1 }";
        check(&page(sheet, "<div><nav id=b></nav><main id=a>", &script))
    };
    observed("b.style.width = '9px'").is_refused_with(&["a size that a CSS transition"]);
    observed("b.after(document.createElement('nav'))").exits(0);
}

#[test]
fn what_may_lie_outside_the_window_is_not_surely_in_view() {
    let may_stay_out = |markup: &str, options: &str| {
        let script = format!("new IntersectionObserver((all) => log(all.at(-1).isIntersecting), {options}).observe(a)");
        check(&page("", markup, &script)).outcomes().contains("false")
    };
    for style in ["width: 100%; padding: 16px", "position: relative; left: 20px"] {
        let markup = format!("<div id=a style='{style}'>a");
        assert!(may_stay_out(&markup, "{ threshold: 1 }") && !may_stay_out(&markup, "{}"), "{style}");
    }
    assert!(!may_stay_out("<div id=a style='width: 100%; padding: 9px; box-sizing: border-box'>a", "{ threshold: 1 }"));
    assert!(may_stay_out("<div id=a style='position: relative; bottom: 50px'>a", "{}"));
    let page = format!(
        "<p id=a>a<p style='height: 3000px'></p><input autofocus><script>const log = console.log; {VIEWS}</script>"
    );
    assert!(with_files(&[("a.html", &page)], &["check", "--json", "a.html"]).outcomes().contains("false"));
}

#[test]
fn the_reductions_change_no_outcome() {
    let races = "fetch('/a').then(() => a.className = ''); fetch('/b').then(() => { a.hidden = true; log('hidden') });";
    let sizes = "new ResizeObserver(([it]) => log(it.contentRect.height > 0)).observe(a);";
    for program in [
        switched(FADE, races),
        page("", "<p id=a>a", &[VIEWS, races].concat()),
        page("", "<p id=a>a", &[sizes, races].concat()),
    ] {
        let plain = gist(&check_with(&program, &["--no-reduce"]));
        assert_eq!(gist(&check(&program)), plain, "{program}");
        assert_eq!(gist(&check_with(&program, &["--cache", "always"])), plain, "{program}");
    }
}

#[test]
fn a_repro_says_that_it_cannot_force_styles() {
    let files = [("a.js", &*switched(FADE, "function log(line) { console.log(line) }"))];
    let report = with_files(&files, &["check", "--json", "a.js"]).json();
    let schedule = report["outcomes"]["listed"][0]["schedule"].as_str().unwrap();
    assert!(with_files(&files, &["explain", "a.js", "--schedule", schedule]).exits(0).stdout.contains("opacity"));
    assert!(
        with_files(&files, &["repro", "a.js", "--out", "a.html", "--schedule", schedule])
            .exits(2)
            .stderr
            .contains("styles")
    );
}

#[test]
fn a_target_may_cross_its_thresholds_one_frame_at_a_time() {
    let script = "let calls = 0;
        const observer = new IntersectionObserver(() => console.assert(++calls < 4), { threshold: [0, 0.5, 1] });
        observer.observe(a)";
    let markup = "<div style='height: 5000px'></div><div id=a style='height: 200px'></div>";
    check(&page("", markup, script)).has_findings(&["assertion"]);
    check(&page("", markup, &script.replace("< 4", "< 5"))).exits(0);
}

#[test]
fn a_later_box_in_transition_moves_a_target_over_many_frames() {
    let sheet = "#row { display: flex; width: 100px; justify-content: flex-end }
        #a, #b { flex: none; width: 20px; height: 20px } #b { transition: width 1s }";
    let script = "const views = [];
        const observer = new IntersectionObserver((all) => {
            b.style.width = '110px';
            views.push(all.at(-1).isIntersecting);
            if (views.length === 4) observer.disconnect();
            console.assert(views.join() !== 'true,true,true,false');
        }, { threshold: [0, 0.5, 1] });
        observer.observe(a)";
    let program = page(sheet, "<div id=row><div id=a></div><div id=b></div></div>", script);
    check_with(&program, &["--first"]).has_findings(&["assertion"]);
}

#[test]
fn a_text_that_keeps_growing_moves_and_resizes_what_is_observed_and_a_counter_does_not() {
    let markup = "<p id=shown></p><div id=a style='height: 10px'></div>";
    let leaves = "new IntersectionObserver((all) => {
        console.assert(all.at(-1).isIntersecting || !seen); seen = all.at(-1).isIntersecting
    })";
    let resizes = "new ResizeObserver(() => { console.assert(!seen); seen = true })";
    for observer in [leaves, resizes] {
        let checked = |text: &str| {
            let script = format!(
                "let seen = false, text = '', n = 0; {observer}.observe(a);
                setInterval(() => shown.textContent = {text}, 100)"
            );
            check_with(&page("", markup, &script), &["--first"])
        };
        checked("text += ' i'").has_findings(&["assertion"]);
        checked("text += ' ' + Math.random()").has_findings(&["assertion"]);
        checked("text = (text || crypto.randomUUID()) + ' i'").has_findings(&["assertion"]);
        for respelt in ["padEnd(3)", "toUpperCase()", "slice(0)"] {
            checked(&format!("text = ((text || crypto.randomUUID()) + ' i').{respelt}")).has_findings(&["assertion"]);
        }
        checked("'n' + ++n").exits(0);
    }
}

#[test]
fn a_scroll_counts_for_an_observer_whose_code_is_loaded_later() {
    let markup = "<p id=a>a<div style='height: 5000px'></div><input id=b>";
    let after = |script: &str| {
        let main = page("", markup, &format!("{script}; import(['.', 'late.mjs'].join('/'))"));
        let late = "new IntersectionObserver((all) => console.log(all.at(-1).isIntersecting)).observe(a)";
        with_files(&[("main.mjs", &main), ("late.mjs", late)], &["check", "--json", "main.mjs"])
    };
    assert!(after("scrollTo(0, 900)").outcomes().contains("false"));
    assert!(!after("").outcomes().contains("false"));
    assert!(after("location.hash = 'b'").outcomes().contains("false"));
    assert!(!after("b.focus({ preventScroll: true })").outcomes().contains("false"));
    after("b.focus()").is_refused_with(&["IntersectionObserver", "focus"]);
}

#[test]
fn a_long_text_with_an_id_in_it_moves_what_follows_a_box_of_unknown_height() {
    let script = "let seen = false; const id = crypto.randomUUID(); shown.textContent = id;
        new IntersectionObserver((all) => {
            console.assert(all.at(-1).isIntersecting || !seen); seen = all.at(-1).isIntersecting
        }).observe(a);
        setTimeout(() => shown.textContent = id + ' i'.repeat(400), 100)";
    check(&page("", "<p id=shown style='min-height: 10vh'></p><div id=a>a</div>", script)).has_findings(&["assertion"]);
}
