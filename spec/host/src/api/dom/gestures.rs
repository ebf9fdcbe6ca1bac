//! The events of a real click, edit and key press, in Chromium's order.
//!
//! <https://w3c.github.io/uievents/#events-mouseevent-event-order>

use loopcheck_script::{JsResult, Ref, Value, Vm};

use super::activation::{self, ignores_clicks};
use super::fire::in_order;
use super::fire::{self, BUBBLES, CANCELABLE, COMPOSED, Detail, VIEW};
use super::node::*;
use super::reflect::{control_type, integer};
use super::user::{self, finish, stroke, user};
use super::{attributes, disclosure, fields, focus, forms, options, tree};
use crate::UserAction;
use crate::work::{Steps, object};

/// The interface and the details of a pointer's or a mouse's event.
fn pointing<'a>(vm: &mut Vm, name: &'a str, related: Option<Ref>) -> ((&'static str, &'a str), Vec<Detail>) {
    let is_pointer = name.starts_with("pointer") || name == "click";
    let is_of_button = name == "click" || name.ends_with("down") || name.ends_with("up");
    let mut details = vec![
        VIEW,
        ("relatedTarget", nullable(related)),
        ("detail", i32::from(is_of_button && !name.starts_with("pointer")).into()),
        ("button", (-i32::from(is_pointer && !is_of_button)).into()),
        ("buttons", i32::from(name.ends_with("down")).into()),
        ("which", i32::from(is_of_button).into()),
    ];
    if !name.ends_with("enter") && !name.ends_with("leave") {
        details.extend([BUBBLES, CANCELABLE, COMPOSED]);
    }
    if is_pointer {
        details.extend([
            ("pointerId", 1.into()),
            ("pointerType", vm.string("mouse")),
            ("isPrimary", (name != "click").into()),
        ]);
    }
    ((if is_pointer { "PointerEvent" } else { "MouseEvent" }, name), details)
}

fn point(vm: &mut Vm, target: Ref, name: &str, related: Option<Ref>) -> Steps {
    let (kind, details) = pointing(vm, name, related);
    fire::step(vm, target, kind, &details)
}

/// The pointer comes onto the element.
fn hover(vm: &mut Vm, element: Ref) -> Vec<Steps> {
    let old = user(vm).hovered.replace(element).filter(|&it| is_in_page(vm, it));
    if old == Some(element) {
        return Vec::new();
    }
    let only_around = |one: Option<Ref>, other: Option<Ref>| -> Vec<Ref> {
        let is_own = |&it: &Ref| other.is_none_or(|other| !contains(vm, it, other));
        one.into_iter().flat_map(|one| inclusive_ancestors(vm, one)).take_while(is_own).collect()
    };
    let (left, entered) = (only_around(old, Some(element)), only_around(Some(element), old));
    let mut steps = Vec::new();
    for device in ["pointer", "mouse"] {
        steps.extend(old.map(|old| point(vm, old, &format!("{device}out"), Some(element))));
        steps.extend(left.iter().map(|&it| point(vm, it, &format!("{device}leave"), Some(element))));
        steps.push(point(vm, element, &format!("{device}over"), old));
        steps.extend(entered.iter().rev().map(|&it| point(vm, it, &format!("{device}enter"), old)));
    }
    steps
}

fn is_deaf(vm: &Vm, element: Ref) -> bool {
    inclusive_ancestors(vm, element).any(|it| ignores_clicks(vm, it))
}

/// The first stroke of a click.
pub(super) fn press(vm: &mut Vm, element: Ref) -> JsResult<()> {
    let mut steps = hover(vm, element);
    steps.push(Steps::new(&[element.into()], |vm, values| {
        let (kind, details) = pointing(vm, "pointerdown", None);
        fire::and_then(vm, object(values[0]), kind, &details, Steps::new(values, mouse_down))
    }));
    stroke(vm, steps, Steps::new(&[element.into()], release))
}

/// Cancelling `pointerdown` suppresses the mouse's events, and cancelling `mousedown` keeps the focus where it is.
fn mouse_down(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let element = object(values[0]);
    user(vm).is_mouse_silent = fire::is_canceled(vm, values[1]);
    let take_focus = Steps::new(&values[..1], |vm, values| {
        let focusable = inclusive_ancestors(vm, object(values[0])).find(|&it| focus::is_focusable(vm, it));
        focus::move_to(vm, focusable)
    });
    let (kind, details) = pointing(vm, "mousedown", None);
    match () {
        _ if user(vm).is_mouse_silent => Ok(()),
        _ if is_deaf(vm, element) => take_focus.take(vm),
        _ => fire::unless_canceled(vm, element, kind, &details, take_focus),
    }
}

/// The second. If the pressed element has been replaced, its successor gets the release, and nothing is clicked.
fn release(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let (pressed, is_silent) = (object(values[0]), std::mem::take(&mut user(vm).is_mouse_silent));
    let mut steps = Vec::new();
    if let Some(element) = if is_in_page(vm, pressed) { Some(pressed) } else { user::target(vm)? } {
        steps.push(point(vm, element, "pointerup", None));
        if is_deaf(vm, element) || element != pressed {
            user::note_loss(vm, if element == pressed { "is disabled" } else { "is replaced" });
        }
        if !is_deaf(vm, element) {
            steps.extend((!is_silent).then(|| point(vm, element, "mouseup", None)));
            steps.extend((element == pressed).then(|| point(vm, element, "click", None)));
        }
    }
    steps.push(finish());
    in_order(vm, steps)
}

/// The first stroke at the keyboard: the element gets the focus.
pub(super) fn approach(vm: &mut Vm, element: Ref) -> JsResult<()> {
    let focus = Steps::new(&[element.into()], |vm, values| focus::focus(vm, object(values[0])));
    stroke(
        vm,
        vec![focus],
        Steps::new(&[], |vm, _| {
            let (action, element) = (user::current(vm), user::target(vm)?);
            let is_locked = |it| matches!(action, UserAction::Input { .. }) && attributes::has(vm, it, "readonly");
            match (element, &action) {
                (None, _) => finish().take(vm),
                (Some(it), _) if forms::is_disabled(vm, it) || is_locked(it) => {
                    user::note_loss(vm, "is disabled or read-only");
                    finish().take(vm)
                }
                (Some(it), UserAction::Input { text, .. }) => edit(vm, it, text),
                (Some(it), _) => stroke(vm, vec![Steps::new(&[it.into()], key_down)], Steps::new(&[it.into()], key_up)),
            }
        }),
    )
}

/// The details of an edit, which ends in typing the last character of the text.
fn typing(vm: &mut Vm, text: &str) -> [Detail; 4] {
    let last = text.chars().last().map_or(Value::Null, |it| vm.string(it.to_string()));
    let kind = vm.string(if text.is_empty() { "deleteContentBackward" } else { "insertText" });
    [BUBBLES, COMPOSED, ("data", last), ("inputType", kind)]
}

fn edit(vm: &mut Vm, element: Ref, text: &str) -> JsResult<()> {
    let values = [element.into(), vm.string(text)];
    let announce = Steps::new(&values, |vm, values| activation::announce_change(vm, object(values[0])));
    let steps = match control_type(vm, element) {
        _ if is(vm, element, "select") => {
            let all = options::list(vm, element);
            let by = |name| all.iter().copied().find(|&it| options::or_text(vm, it, name) == text);
            let Some(option) = by("value").or(by("label")) else {
                return Err(vm.unsupported(format!("`@user input` of `{text}`, which is no option of the `select`,")));
            };
            options::pick(vm, element, Some(option));
            announce
        }
        "range" | "color" | "date" | "datetime-local" | "month" | "time" | "week" => {
            fields::set_value(vm, element, text);
            announce
        }
        _ if fields::is_field(vm, element) || focus::is_editing_host(vm, element) => {
            Steps::new(&values, |vm, values| {
                let text = vm.to_text(values[1])?;
                let details = [&typing(vm, &text)[..], &[CANCELABLE]].concat();
                fire::unless_canceled(
                    vm,
                    object(values[0]),
                    ("InputEvent", "beforeinput"),
                    &details,
                    Steps::new(values, type_in),
                )
            })
        }
        _ => {
            return Err(
                vm.unsupported(format!("`@user input` on a `<{}>` that takes no text", local_name(vm, element)))
            );
        }
    };
    in_order(vm, vec![steps, finish()])
}

fn type_in(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let (element, text) = (object(values[0]), vm.to_text(values[1])?);
    if fields::is_field(vm, element) {
        if rare(vm, element, Rare::ValueBeforeEdit).is_undefined() {
            let before = vm.string(fields::value(vm, element));
            set_rare(vm, element, Rare::ValueBeforeEdit, before);
        }
        let most = integer(vm, element, "maxlength").and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX);
        fields::set_value(vm, element, &text.chars().take(most).collect::<String>());
        set_flag(vm, element, Rare::IsEdited, true);
    } else {
        tree::replace_with_text(vm, text.as_str().into(), element)?;
    }
    let details = typing(vm, &text);
    fire::now(vm, element, ("InputEvent", "input"), &details)
}

/// The keys that are no letter or digit, with the `code` and the `keyCode` that a US keyboard gives them.
const KEYS: [(&str, &str, u32); 21] = [
    ("Backspace", "Backspace", 8),
    ("Tab", "Tab", 9),
    ("Enter", "Enter", 13),
    ("Shift", "ShiftLeft", 16),
    ("Control", "ControlLeft", 17),
    ("Alt", "AltLeft", 18),
    ("Escape", "Escape", 27),
    (" ", "Space", 32),
    ("PageUp", "PageUp", 33),
    ("PageDown", "PageDown", 34),
    ("End", "End", 35),
    ("Home", "Home", 36),
    ("ArrowLeft", "ArrowLeft", 37),
    ("ArrowUp", "ArrowUp", 38),
    ("ArrowRight", "ArrowRight", 39),
    ("ArrowDown", "ArrowDown", 40),
    ("Delete", "Delete", 46),
    (",", "Comma", 188),
    ("-", "Minus", 189),
    (".", "Period", 190),
    ("/", "Slash", 191),
];

fn key(vm: &mut Vm) -> String {
    match user::current(vm) {
        UserAction::Keydown { key, .. } if key != "Space" => key,
        _ => " ".into(),
    }
}

/// What `keypress` says of a key, if it has that event.
fn char_code(key: &str) -> Option<u32> {
    if key == "Enter" { Some(13) } else { key.parse::<char>().ok().map(u32::from) }
}

fn key_event(vm: &mut Vm, target: Ref, name: &str, action: Steps) -> JsResult<()> {
    let key = key(vm);
    let (code, key_code) = match key.parse::<char>().map(|it| it.to_ascii_uppercase()) {
        Ok(it @ 'A'..='Z') => (format!("Key{it}"), it.into()),
        Ok(it @ '0'..='9') => (format!("Digit{it}"), it.into()),
        _ => KEYS.iter().find(|it| it.0 == key).map(|it| (it.1.into(), it.2)).unwrap_or_default(),
    };
    let typed = char_code(&key).filter(|_| name == "keypress");
    let number = typed.unwrap_or(key_code).into();
    let texts = [("key", vm.string(key)), ("code", vm.string(code))];
    let numbers = [("keyCode", number), ("which", number), ("charCode", typed.unwrap_or(0).into())];
    let details = [&[BUBBLES, CANCELABLE, COMPOSED, VIEW][..], &texts, &numbers].concat();
    fire::unless_canceled(vm, target, ("KeyboardEvent", name), &details, action)
}

fn is_button(vm: &Vm, element: Ref) -> bool {
    matches!(control_type(vm, element), "button" | "submit" | "reset" | "image") || focus::is_summary(vm, element)
}

fn key_down(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    vm.assume("`@user keydown` types no text, and moves neither the focus nor the caret.");
    key_event(
        vm,
        object(values[0]),
        "keydown",
        Steps::new(values, |vm, values| match key(vm).as_str() {
            "Escape" => {
                let dialog = select(vm, document(vm), |vm, it| has_flag(vm, it, Rare::IsModal))?.pop();
                dialog.map_or(Ok(()), |dialog| disclosure::request_close(vm, dialog, Value::Undefined))
            }
            key if char_code(key).is_some() => {
                key_event(vm, object(values[0]), "keypress", Steps::new(values, key_pressed))
            }
            _ => Ok(()),
        }),
    )
}

fn key_pressed(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let element = object(values[0]);
    match key(vm).as_str() {
        " " => user(vm).is_space_held = is_button(vm, element) || fields::is_checkable(vm, element),
        "Enter" if is_button(vm, element) || is(vm, element, "a") => activation::click(vm, element, true)?,
        "Enter" if is(vm, element, "input") => {
            let commit = Steps::new(values, |vm, values| focus::commit(vm, object(values[0])));
            in_order(
                vm,
                vec![commit, Steps::new(values, |vm, values| forms::submit_implicitly(vm, object(values[0])))],
            )?
        }
        _ => {}
    }
    Ok(())
}

/// It goes to whatever has the focus by now.
fn key_up(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let (pressed, document) = (object(values[0]), document(vm));
    let is_unfocusable = is_in_page(vm, pressed) && focus::focused(vm).is_none() && !focus::is_focusable(vm, pressed);
    let target = if is_unfocusable { pressed } else { focus::active_element(vm, document).unwrap_or(document) };
    let clicks = std::mem::take(&mut user(vm).is_space_held) && target == pressed;
    let release = Steps::new(&[target.into(), clicks.into()], |vm, values| {
        key_event(
            vm,
            object(values[0]),
            "keyup",
            Steps::new(values, |vm, values| {
                if values[1] == true.into() { activation::click(vm, object(values[0]), true) } else { Ok(()) }
            }),
        )
    });
    in_order(vm, vec![release, finish()])
}
