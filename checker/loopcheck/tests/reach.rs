//! What the user can reach, and from when.

mod support;

use support::{Ran, check, with_files};

/// Whether a click arrives at `#a`, in this markup.
fn is_clicked(markup: &str) -> bool {
    let program = format!("// @user click #a\ndocument.body.innerHTML = `{markup}`; a.onclick = () => log('click')");
    check(&program).exits(0).outcomes() == ["click".to_owned()].into()
}

#[test]
fn a_hidden_element_gets_no_click() {
    for markup in [
        "<p id=a hidden>",
        "<p id=a popover>",
        "<div style='display: none'><p id=a></div>",
        "<div style='visibility: hidden'><p id=a></div>",
        "<div style='pointer-events: none'><p id=a></div>",
        "<p id=a></p><div style='position: fixed; inset: 0'></div>",
        "<style>p { position: relative } i { position: fixed; top: 0; left: 0; width: 100%; height: 100vh; z-index: 9 }</style><i></i><p id=a>",
        "<div inert><p id=a></div>",
        "<dialog><p id=a></dialog>",
        "<details><p id=a></details>",
        "<fieldset disabled><button id=a></button></fieldset>",
        "<style>/* a */ p { display: block } .off { color: red; display: none }</style><p id=a class=off>",
        "<style>p { display: none !important }</style><p id=a style='display: block'>",
        "<style>@layer a, b; @layer b { p { display: none } } @layer a { #a { display: block } }</style><p id=a>",
        "<style>div { & > p { visibility: hidden } }</style><div><p id=a></div>",
        "<style>p:not(.on, .up) { display: none } @media print { p { display: block } }</style><p id=a>",
    ] {
        assert!(!is_clicked(markup), "{markup}");
    }
}

#[test]
fn one_that_may_be_shown_does() {
    for markup in [
        "<p id=a hidden style='display: block'>",
        "<p id=a style='opacity: 0'>",
        "<div style='position: fixed; inset: 0'><p id=a></div>",
        "<div style='position: fixed; inset: 0'></div><p id=a style='position: fixed'>",
        "<p id=a></p><div style='position: fixed; inset: 0; z-index: -1'></div>",
        "<p id=a></p><div style='position: fixed; inset: 0; height: 40px'></div>",
        "<p id=a></p><div hidden style='position: fixed; inset: 0'></div>",
        "<div style='visibility: hidden'><p id=a style='visibility: visible'></div>",
        "<details><summary id=a></summary></details>",
        "<style>#a { display: flex } .off { display: none }</style><p id=a class=off>",
        "<style>@media (max-width: 600px) { p { display: none } }</style><p id=a>",
        "<style>p { display: none } div:hover p { display: block }</style><div><p id=a></div>",
        "<style>p { visibility: hidden; transition: all 1s }</style><p id=a>",
        "<style>p::before { display: none } @keyframes p { to { display: none } }</style><p id=a>",
    ] {
        assert!(is_clicked(markup), "{markup}");
    }
}

#[test]
fn a_press_that_hides_its_element_is_no_click() {
    check("// @user click #a\ndocument.body.innerHTML = '<p id=a>'; a.onmousedown = () => a.hidden = true; a.onclick = log")
        .has_exactly(&[""]);
}

#[test]
fn a_sheet_hides_from_the_focus_and_from_inner_text() {
    check(
        "document.body.innerHTML = '<style>.off { display: none } i { visibility: hidden }</style><input id=a class=off>x<b class=off>y</b><i>z</i>';
         a.focus(); log(document.activeElement.localName, document.body.innerText)",
    )
    .has_exactly(&["body x"]);
}

fn page(markup: &str) -> Ran {
    let files = [
        ("index.html", &format!("<!doctype html><!-- @user click #a -->{}", markup.replace("LISTEN", LISTEN))[..]),
        ("listen.js", LISTEN),
        ("library.js", ""),
        ("site.css", ".off { display: none }"),
    ];
    with_files(&files, &["check", "--json", "index.html"])
}

const LISTEN: &str = "a.onclick = (e) => { e.preventDefault(); console.log('click') }";

#[test]
fn a_linked_sheet_counts() {
    page("<link rel=stylesheet href=site.css><p id=a class=off><script>LISTEN</script>").has_exactly(&[""]);
}

#[test]
fn the_user_acts_while_the_page_waits_for_the_network() {
    for rest in [
        "<script src=listen.js></script>",
        "<script defer src=listen.js></script>",
        "<script async src=listen.js></script>",
        "<script type=module>import './library.js'; LISTEN</script>",
        "<img src=a.png><script>onload = () => { LISTEN }</script>",
    ] {
        page(&format!("<p id=a></p>{rest}")).has_exactly(&["click", ""]);
    }
}

#[test]
fn the_user_is_not_quicker_than_the_parser() {
    for markup in [
        "<p id=a></p><script>LISTEN</script>",
        "<p id=a></p><script type=module>LISTEN</script>",
        "<script src=library.js></script><p id=a></p><script>LISTEN</script>",
        "<body><script src=library.js></script><p id=a></p><script>LISTEN</script><script src=library.js></script>",
        "<p id=a></p><img src=a.png><script>addEventListener('DOMContentLoaded', () => { LISTEN })</script>",
        "<style></style><p id=a></p><script>onload = () => { LISTEN }</script>",
    ] {
        page(markup).has_exactly(&["click"]);
    }
}

#[test]
fn an_early_click_that_would_leave_the_page_is_lost() {
    page("<form><button id=a></button></form><script src=listen.js></script>").has_exactly(&["click", ""]);
    page("<a id=a href=/next></a><script src=library.js></script>").is_refused_with(&["the navigation to `/next`"]);
}

#[test]
fn a_key_edits_its_field_and_tab_moves_on() {
    check(
        "// @user keydown #a c\n// @user keydown #a Backspace\n// @user keydown #a Space\n// @user keydown #a Tab
         document.body.innerHTML = '<input id=a value=ab><input disabled><input id=b>';
         a.oninput = (e) => log(`[${a.value}]`, e.inputType); a.onchange = b.onfocus = (e) => log(e.type)",
    )
    .has_exactly(&["[abc] insertText [ab] deleteContentBackward [ab ] insertText change focus"]);
    check("// @user keydown #a ArrowUp\ndocument.body.innerHTML = '<input id=a type=range>'")
        .is_refused_with(&["an arrow key"]);
}

#[test]
fn some_events_may_come_or_not() {
    let clicks = "// @user click #a\n// @user click #a\ndocument.body.innerHTML = '<p id=a>';";
    check(&format!("{clicks} a.ondblclick = (e) => log(e.detail)")).has_exactly(&["", "2"]);
    check(&format!("{clicks} a.onmousemove = (e) => log(e.type)")).has_exactly(&["", "mousemove"]);
    check("onscroll = () => log('scroll'); scrollTo(0, 9); scrollBy(0, 9); log('script')")
        .has_exactly(&["script", "script scroll"]);
}

#[test]
fn fields_and_styles_keep_what_a_browser_keeps() {
    check(
        "const keep = (type, value) => log(Object.assign(document.createElement('input'), { type, value }).value || '-');
         keep('date', '2024-02-29'); keep('date', '2023-02-29'); keep('date', '2024-01-01T00:00:00.000Z'); keep('time', '9:00');
         keep('datetime-local', '2024-01-01 10:00:00'); keep('week', '2020-W53'); keep('week', '2021-W53'); keep('color', '#AABBCC');
         document.body.style.color = '#f00'; log(document.body.style.color)",
    )
    .has_exactly(&["2024-02-29 - - - 2024-01-01T10:00 2020-W53 - #aabbcc rgb(255, 0, 0)"]);
    check("document.body.style.font = '1px serif'; document.body.style.fontSize")
        .is_refused_with(&["the shorthand `font`"]);
}
