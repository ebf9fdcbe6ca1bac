//! `@user`: when the user acts, and which events that gives.

mod support;

use support::{check, check_with, with_files};

/// Prints these events as they pass the window, after `markup` has become the body.
fn watching(actions: &[&str], markup: &str, types: &str) -> String {
    let directives: String = actions.iter().map(|action| format!("// @user {action}\n")).collect();
    format!(
        "{directives}document.body.innerHTML = `{markup}`;
        for (const type of '{types}'.split(' ')) addEventListener(type, (event) => log(type + '@' + event.target.id), true);\n"
    )
}

#[test]
fn actions_keep_their_order_and_race_a_late_timer() {
    let page = watching(&["click #a", "click #b"], "<p id=a></p><p id=b></p>", "click");
    check(&(page + "setTimeout(() => log('timer'), 9000);")).has_exactly(&[
        "timer click@a click@b",
        "click@a timer click@b",
        "click@a click@b timer",
    ]);
}

#[test]
fn a_task_can_fall_between_the_press_and_the_release() {
    let page = watching(&["click #a"], "<button id=a></button>", "pointerdown mousedown focus pointerup mouseup click");
    check(&(page + "a.addEventListener('mousedown', () => setTimeout(() => log('timer')));")).has_exactly(&[
        "pointerdown@a mousedown@a focus@a timer pointerup@a mouseup@a click@a",
        "pointerdown@a mousedown@a focus@a pointerup@a mouseup@a click@a timer",
    ]);
}

#[test]
fn a_click_is_one_turn_if_nobody_listens_to_the_press() {
    let report = check(&watching(&["click #a"], "<button id=a></button>", "click")).json();
    assert_eq!(report["stats"]["transitions"], 2);
}

#[test]
fn an_edit_is_committed_when_the_focus_leaves() {
    let page =
        watching(&["input #a hello", "click #b"], "<input id=a><input id=b type=checkbox>", "input change blur click");
    check(&(page + "a.addEventListener('input', () => log(a.value));"))
        .has_exactly(&["input@a hello change@a blur@a click@b input@b change@b"]);
}

#[test]
fn enter_submits_a_form_through_its_button() {
    let types = "keydown keypress click submit keyup";
    let page = watching(&["keydown #a Enter"], "<form id=f><input id=a><button id=b></button></form>", types);
    check(&(page + "f.addEventListener('submit', (event) => event.preventDefault());"))
        .has_exactly(&["keydown@a keypress@a click@b submit@f keyup@a"]);
}

#[test]
fn microtasks_run_between_the_events_of_a_default_action() {
    let page = watching(&["click #l"], "<label id=l for=c></label><input id=c type=checkbox>", "click change");
    check(&(page + "c.addEventListener('input', () => queueMicrotask(() => log(c.checked)));"))
        .has_exactly(&["click@l click@c true change@c"]);
}

#[test]
fn scroll_fires_in_a_frame_before_its_callbacks() {
    check(
        "// @user scroll
        addEventListener('scroll', () => {
            log('scroll');
            setTimeout(() => log('timer'));
            requestAnimationFrame(() => log('frame'));
        });",
    )
    .has_exactly(&["scroll frame timer"]);
}

#[test]
fn a_click_on_a_disabled_button_is_lost() {
    let page = watching(&["click #a", "click #a"], "<button id=a></button>", "click");
    check(
        &(page
            + "a.addEventListener('click', () => { a.disabled = true; setTimeout(() => a.disabled = false, 50); });"),
    )
    .has_exactly(&["click@a", "click@a click@a"]);
}

#[test]
fn the_user_waits_for_an_element_to_appear_but_not_to_return() {
    let page = watching(&["click #late", "click #b"], "<p id=b></p>", "click");
    let script = "setTimeout(() => {
        document.body.insertAdjacentHTML('beforeend', '<p id=late></p>');
        setTimeout(() => late.remove(), 50);
    }, 50);";
    check(&(page + script)).has_exactly(&["click@late click@b", "click@b"]);
}

#[test]
fn an_action_that_can_never_happen_is_an_error() {
    check(&watching(&["click #tpyo"], "<p id=typo></p>", "click")).is_refused_with(&["on no schedule", "click #tpyo"]);
    check("// @user click ##a").is_refused_with(&["`##a` is not a valid selector"]);
    check("// @host node\n// @user scroll").is_refused_with(&["`@user` needs a browser"]);
    check(&watching(&["input #a x"], "<p id=a></p>", "input")).is_refused_with(&["takes no text"]);
}

#[test]
fn a_task_can_fall_between_two_typed_keys() {
    let page = watching(&["type #a xy"], "<input id=a>", "none");
    check(&(page + "a.oninput = () => { log(a.value); if (a.value === 'x') setTimeout(log, 500, 'timer') };"))
        .has_exactly(&["x timer xy", "x xy timer"]);
}

#[test]
fn typed_keys_follow_the_focus_and_the_caret() {
    let page = watching(&["type #a xyz"], "<input id=a><input id=b value=12>", "none");
    let script = "a.oninput = () => { b.focus(); b.setSelectionRange(1, 1) }; b.oninput = () => log(a.value, b.value);";
    check(&(page + script)).has_exactly(&["x 1y2 x 1yz2"]);
}

#[test]
fn a_double_click_is_two_clicks_with_room_between_them() {
    let page = watching(&["dblclick #a"], "<button id=a></button>", "click dblclick");
    check(&(page + "a.onclick = () => setTimeout(() => (a.disabled = true));"))
        .has_exactly(&["click@a", "click@a click@a dblclick@a"]);
}

#[test]
fn the_user_reaches_into_open_shadow_trees_only() {
    let page = |action: &str, mode: &str| {
        watching(&[action], "<p id=a></p><p id=b></p>", "click")
            + &format!("for (const host of [a, b]) host.attachShadow({{ mode: '{mode}' }}).innerHTML = '<i></i>';")
    };
    check(&page("click i", "open")).has_exactly(&["click@a"]);
    check(&page("click #b >>> i", "open")).has_exactly(&["click@b"]);
    check(&page("click i", "closed")).exits(2);
}

#[test]
fn a_field_that_loses_the_focus_commits_its_edit() {
    check(&watching(&["type #a x", "blur #a", "blur #b"], "<input id=a><input id=b>", "change blur"))
        .has_exactly(&["change@a blur@a blur@b"]);
}

#[test]
fn a_hidden_page_has_no_frames_until_the_user_is_back() {
    let script = "document.onvisibilitychange = () => {
        log(document.visibilityState, document.hasFocus());
        if (document.hidden) requestAnimationFrame(() => log('frame'));
    };";
    check(&(watching(&["hide"], "", "none") + script)).has_exactly(&["hidden false"]);
    check(&(watching(&["hide", "show"], "", "none") + script)).has_exactly(&["hidden false visible false frame"]);
}

#[test]
fn a_request_fails_while_the_user_is_offline() {
    let script = "onoffline = () => fetch('/a').then(() => log('answered'), () => log('failed', navigator.onLine));";
    check(&(watching(&["offline"], "", "none") + script)).has_exactly(&["failed false"]);
    let script = "ononline = () => fetch('/a').then(() => log('answered', navigator.onLine));";
    check(&(watching(&["offline", "online"], "", "none") + script)).has_exactly(&["answered true"]);
}

#[test]
fn going_offline_can_cut_off_what_is_on_its_way() {
    let page = |script: &str| {
        format!("// @user offline\nconst {{ log }} = console, failed = () => log(navigator.onLine); {script}")
    };
    for script in [
        "fetch('/a').then(it => it.text().then(() => log('whole'), failed), () => log('none'))",
        "fetch('/a').then(it => it.body.getReader().read().then(() => log('whole'), failed), () => log('none'))",
        "const it = new XMLHttpRequest(); let hasHead; it.onreadystatechange = () => (hasHead ||= it.readyState === 2);
        it.onload = () => log('whole'); it.onerror = () => (hasHead ? failed() : log('none')); it.open('GET', '/a'); it.send()",
    ] {
        with_files(&[("a.js", &page(script))], &["check", "--json", "a.js"]).has_exactly(&["whole", "false", "none"]);
    }
    let files = [("a.js", &*page("import('./b.js').then(() => log('loaded'), failed)")), ("b.js", "export {}")];
    with_files(&files, &["check", "--json", "a.js"]).has_exactly(&["loaded", "false"]);
}

#[test]
fn the_timers_of_a_hidden_page_may_be_very_late() {
    let program = "// @user hide\n// @claim always 'chain' before 'long'
        setTimeout(() => setTimeout(() => log('chain'), 100), 100); setTimeout(() => log('long'), 300)";
    assert_eq!(check(program).exits(3).json()["claims"][0]["verdict"], "unknown");
    assert_eq!(check_with(program, &["--strict"]).json()["claims"][0]["verdict"], "fails");
}
