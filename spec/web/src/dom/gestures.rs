//! The events of a real click, in Chromium's order.
//!
//! <https://w3c.github.io/uievents/#events-mouseevent-event-order>

use loopcheck_host::work::{Steps, object};
use loopcheck_script::{JsResult, Ref, Value, Vm};

use super::activation::ignores_clicks;
use super::fire::{self, BUBBLES, CANCELABLE, COMPOSED, Detail, VIEW, in_order};
use super::node::*;
use super::slots::{flat_ancestors, flat_contains};
use super::user::{self, finish, stroke, user};
use super::{focus, rendering, selection};
use crate::UserAction;

/// The interface and the details of a pointer's or a mouse's event.
fn pointing<'a>(vm: &mut Vm, name: &'a str, related: Option<Ref>) -> ((&'static str, &'a str), Vec<Detail>) {
    let is_pointer = name.starts_with("pointer") || name == "click";
    let is_of_button = name.ends_with("click") || name.ends_with("down") || name.ends_with("up");
    let count = if name == "dblclick" { 2 } else { 1 + user(vm).done };
    let mut details = vec![
        VIEW,
        ("relatedTarget", nullable(related)),
        ("detail", if is_of_button && !name.starts_with("pointer") { count } else { 0 }.into()),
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
        let is_own = |&it: &Ref| other.is_none_or(|other| !flat_contains(vm, it, other));
        one.into_iter()
            .flat_map(|one| flat_ancestors(vm, one))
            .take_while(is_own)
            .filter(|&it| shadow_host(vm, it).is_none())
            .collect()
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
    flat_ancestors(vm, element).any(|it| ignores_clicks(vm, it))
}

/// The first stroke of a click.
pub(super) fn press(vm: &mut Vm, element: Ref) -> JsResult<()> {
    rendering::point_at(vm, element, true)?;
    let is_new = user(vm).hovered != Some(element);
    let is_single = matches!(user::current(vm), UserAction::Click { .. });
    user(vm).is_second_click = !is_new && is_single && user::follows_a_click(vm);
    let mut steps = hover(vm, element);
    let moves = ["pointermove", "mousemove"];
    let is_heard = is_new && (fire::is_heard(vm, element, moves[0])? || fire::is_heard(vm, element, moves[1])?);
    // A tap has none.
    if is_heard && fire::happens_too(vm, "a move of the pointer") {
        steps.extend(moves.map(|name| point(vm, element, name, None)));
    }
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
        selection::leave_to_browser(vm)?;
        let takes_it = |&it: &Ref| focus::delegate(vm, it).is_some() || focus::is_focusable(vm, it);
        let taker = flat_ancestors(vm, object(values[0])).find(takes_it);
        match taker {
            Some(host) if focus::delegate(vm, host).is_some() => focus::focus(vm, host),
            _ => focus::move_to(vm, taker),
        }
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
    let (mut steps, is_second) = (Vec::new(), std::mem::take(&mut user(vm).is_second_click));
    rendering::point_at(vm, pressed, false)?;
    let found =
        if is_in_page(vm, pressed) { (!user::is_hidden(vm, pressed)).then_some(pressed) } else { user::target(vm)? };
    if let Some(element) = found {
        steps.push(point(vm, element, "pointerup", None));
        if is_deaf(vm, element) || element != pressed {
            user::note_loss(vm, if element == pressed { "is disabled" } else { "is replaced" });
        }
        if !is_deaf(vm, element) {
            steps.extend((!is_silent).then(|| point(vm, element, "mouseup", None)));
            steps.extend((element == pressed).then(|| point(vm, element, "click", None)));
            let may_be_double = is_second && element == pressed && fire::is_heard(vm, element, "dblclick")?;
            if (user(vm).done == 1 && element == pressed) || (may_be_double && fire::happens_too(vm, "a double click"))
            {
                steps.push(point(vm, element, "dblclick", None));
            }
        }
    }
    if user(vm).done > 0 || !matches!(user::current(vm), UserAction::DoubleClick { .. }) {
        steps.push(finish());
        return in_order(vm, steps);
    }
    let again = Steps::new(&[], |vm, _| {
        user(vm).done = 1;
        user::target(vm).and_then(|element| match element {
            Some(element) => press(vm, element),
            None => finish().take(vm),
        })
    });
    stroke(vm, steps, again)
}
