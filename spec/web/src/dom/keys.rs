//! The events of a real edit and key press, in Chromium's order.
//!
//! <https://w3c.github.io/uievents/#events-keyboard-event-order>

use loopcheck_host::host_of;
use loopcheck_host::work::{Steps, object};
use loopcheck_script::{JsResult, Ref, Value, Vm};

use super::caret::{self, Caret};
use super::fire::{self, BUBBLES, CANCELABLE, COMPOSED, Detail, VIEW, in_order};
use super::node::*;
use super::reflect::{control_type, integer};
use super::user::{self, finish, stroke, user};
use super::{activation, attributes, disclosure, fields, focus, forms, options, slots, tree};
use crate::UserAction;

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
                (Some(it), UserAction::Blur { .. }) if !focus::has_focus(vm, it) => finish().take(vm),
                (Some(_), UserAction::Blur { .. }) => user::then_finish(vm, |vm, _| focus::move_to(vm, None)),
                (Some(it), _) => press(vm, it),
            }
        }),
    )
}

fn press(vm: &mut Vm, element: Ref) -> JsResult<()> {
    stroke(vm, vec![Steps::new(&[element.into()], key_down)], Steps::new(&[element.into()], key_up))
}

/// The details of an edit that ends in typing this character, or else in a deletion.
fn typing(vm: &mut Vm, typed: Value) -> [Detail; 4] {
    let (data, kind) = match typed {
        Value::Null => (typed, "deleteContentBackward"),
        _ if spells(vm, typed, "\n") => (Value::Null, "insertLineBreak"),
        _ => (typed, "insertText"),
    };
    [BUBBLES, COMPOSED, ("data", data), ("inputType", vm.string(kind))]
}

/// The steps by which the element's text becomes this one, with so many code units after the caret.
fn retype(vm: &mut Vm, element: Ref, text: &str, typed: Option<char>, after: usize) -> Steps {
    let values =
        [element.into(), vm.string(text), typed.map_or(Value::Null, |it| vm.string(it.to_string())), after.into()];
    Steps::new(&values, |vm, values| {
        let details = [&typing(vm, values[2])[..], &[CANCELABLE]].concat();
        let kind = ("InputEvent", "beforeinput");
        fire::unless_canceled(vm, object(values[0]), kind, &details, Steps::new(values, type_in))
    })
}

/// What a key does to a field for text: its character takes the place of the selection, or else it deletes that or the
/// character before the caret.
fn type_key(vm: &mut Vm, element: Ref, typed: Option<char>) -> JsResult<()> {
    let takes_text = match control_type(vm, element) {
        "number" => typed.is_none_or(|it| it.is_ascii_digit()),
        kind => is(vm, element, "textarea") || matches!(kind, "text" | "search" | "email" | "url" | "tel" | "password"),
    };
    let is_editor = focus::is_editing_host(vm, element);
    let is_locked = attributes::has(vm, element, "readonly") || forms::is_disabled(vm, element);
    if !(takes_text || is_editor) || is_locked || !host_of(vm).is_version_2() {
        return Ok(());
    } else if is_editor {
        return Err(vm.unsupported("a `@user keydown` that edits a `contenteditable` element"));
    }
    let units = caret::units(vm, element);
    let Caret { start, end, .. } = caret::moved(vm, element).unwrap_or(Caret::at(units.len()));
    let [mut text, rest] = [&units[..start], &units[end..]].map(String::from_utf16_lossy);
    let length = text.chars().count() + rest.chars().count();
    let is_full = integer(vm, element, "maxlength").is_some_and(|most| most.try_into() == Ok(length));
    match typed {
        Some(character) if !is_full => text.push(character),
        None if start < end || text.pop().is_some() => {}
        _ => return Ok(()),
    }
    retype(vm, element, &(text + &rest), typed, units.len() - end).take(vm)
}

/// `Tab` gives the focus to the next element that takes it, or to none after the last.
///
/// <https://html.spec.whatwg.org/multipage/interaction.html#sequential-focus-navigation>
fn tab(vm: &mut Vm, from: Ref) -> JsResult<()> {
    if !host_of(vm).is_version_2() {
        return Ok(());
    }
    host_of(vm).cannot_be_forced("the `Tab` key");
    let index = |vm: &Vm, it| integer(vm, it, "tabindex").unwrap_or(0);
    let is_stop = |vm: &Vm, it| index(vm, it) >= 0 && !is(vm, it, "dialog") && focus::is_focusable(vm, it);
    let mut stops = slots::flat_descendants(vm, document(vm))?;
    let has_own_order = |it| index(vm, it) != 0 && (shadow_of(vm, it).is_some() || is(vm, it, "slot"));
    if stops.iter().any(|&it| has_own_order(it) || (index(vm, it) > 0 && root(vm, it) != document(vm))) {
        return Err(vm.unsupported("the `Tab` key, where a `tabindex` reorders a shadow tree,"));
    }
    stops.retain(|&it| it == from || is_stop(vm, it));
    stops.sort_by_key(|&it| (index(vm, it) <= 0, index(vm, it).max(0)));
    let next = stops.into_iter().skip_while(|&it| it != from).nth(1);
    focus::move_to(vm, next)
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
            retype(vm, element, text, text.chars().last(), 0)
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
        let after = vm.to_length(values[3])? as usize;
        caret::put(vm, element, Caret::at(caret::units(vm, element).len().saturating_sub(after)));
    } else {
        tree::replace_with_text(vm, text.as_str().into(), element)?;
    }
    let details = typing(vm, values[2]);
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
        UserAction::Type { text, .. } => text.chars().skip(user(vm).done).take(1).collect(),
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

/// Whether an arrow key gives it another value.
fn has_steps(vm: &Vm, element: Ref) -> bool {
    is(vm, element, "select") || matches!(control_type(vm, element), "radio" | "range" | "number" | "date" | "time")
}

fn key_down(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    vm.assume("The caret is at the end of a field's text, unless a script has moved it.");
    key_event(
        vm,
        object(values[0]),
        "keydown",
        Steps::new(values, |vm, values| match key(vm).as_str() {
            "Escape" => {
                let dialog = select_deep(vm, document(vm), |vm, it| has_flag(vm, it, Rare::IsModal))?.pop();
                dialog.map_or(Ok(()), |dialog| disclosure::request_close(vm, dialog, Value::Undefined))
            }
            "ArrowUp" | "ArrowDown" | "ArrowLeft" | "ArrowRight" if has_steps(vm, object(values[0])) => {
                Err(vm.unsupported("an arrow key that changes a control, unless `keydown` is cancelled,"))
            }
            "Tab" => tab(vm, object(values[0])),
            "Backspace" => type_key(vm, object(values[0]), None),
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
        " " if is_button(vm, element) || fields::is_checkable(vm, element) => user(vm).is_space_held = true,
        "Enter" if is_button(vm, element) || is(vm, element, "a") => activation::click(vm, element, true)?,
        "Enter" if is(vm, element, "input") => {
            let commit = Steps::new(values, |vm, values| focus::commit(vm, object(values[0])));
            in_order(
                vm,
                vec![commit, Steps::new(values, |vm, values| forms::submit_implicitly(vm, object(values[0])))],
            )?
        }
        "Enter" if is(vm, element, "textarea") => type_key(vm, element, Some('\n'))?,
        "Enter" => {}
        key => type_key(vm, element, key.chars().next())?,
    }
    Ok(())
}

/// It goes to whatever has the focus by now.
fn key_up(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let pressed = object(values[0]);
    let is_unfocusable = is_in_page(vm, pressed) && focus::focused(vm).is_none() && !focus::is_focusable(vm, pressed);
    let target = if is_unfocusable { pressed } else { focus::keyboard_target(vm) };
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
    let has_more =
        matches!(user::current(vm), UserAction::Type { text, .. } if user(vm).done + 1 < text.chars().count());
    // The next key is a task of its own, as the next action would be. It goes to whatever has the focus by then.
    let next = Steps::new(&[], |vm, _| {
        user(vm).done += 1;
        user::queue(vm, Steps::new(&[], |vm, _| press(vm, focus::keyboard_target(vm))));
        Ok(())
    });
    in_order(vm, vec![release, if has_more { next } else { finish() }])
}
