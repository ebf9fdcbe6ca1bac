//! `details` and `dialog`, which announce their opening and closing in a later task.
//!
//! <https://html.spec.whatwg.org/multipage/interactive-elements.html>

use loopcheck_event_loop::Source;
use loopcheck_host::host_of;
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::fire::{self, CANCELABLE, Detail};
use super::node::*;
use super::{attributes, focus, manual, slots};
use crate::surroundings::simulator::{Simulator, in_a_timer, simulator};

pub(super) const TABLES: &[Table] = &[(
    "HTMLDialogElement",
    &[
        Action("show", 0, |vm, this, call| show(vm, this, call, false)),
        Action("showModal", 0, |vm, this, call| show(vm, this, call, true)),
        Action("close", 0, |vm, this, call| result(vm, call).and_then(|result| close(vm, this, result))),
        Action("requestClose", 0, |vm, this, call| result(vm, call).and_then(|result| request_close(vm, this, result))),
        Property(
            "returnValue",
            |vm, this, _| Ok(vm.string(string(vm, rare(vm, this, Rare::ReturnValue)))),
            |vm, this, call| {
                let value = vm.to_string(call.argument(0)).map(|text| vm.string(text))?;
                set_rare(vm, this, Rare::ReturnValue, value);
                Ok(())
            },
        ),
    ],
)];

fn result(vm: &mut Vm, call: &Call) -> JsResult {
    if call.argument(0).is_undefined() { Ok(Value::Undefined) } else { text(vm, call, 0).map(|it| vm.string(it)) }
}

fn is_open(vm: &Vm, element: Ref) -> bool {
    attributes::has(vm, element, "open")
}

fn states(vm: &mut Vm, was_open: bool, is_open: bool) -> [Detail; 2] {
    [("oldState", was_open), ("newState", is_open)]
        .map(|(name, it)| (name, vm.string(if it { "open" } else { "closed" })))
}

fn queue(vm: &mut Vm, what: &str, steps: Steps) -> JsResult<()> {
    let task = |vm: &Vm, steps| Task::new(what, Some(vm.site()), &manual::TOGGLE_TASK, steps);
    match simulator(vm) {
        Some(Simulator::HappyDom(_)) => steps.take(vm),
        Some(Simulator::Jsdom(_)) => in_a_timer(vm, task(vm, steps)),
        None => {
            let task = task(vm, steps);
            host_of(vm).queue_task(Source::DomManipulation, task);
            Ok(())
        }
    }
}

/// A task that was queued earlier finds that its tracker has been replaced, and does nothing.
fn queue_toggle(vm: &mut Vm, element: Ref, opens: bool) -> JsResult<()> {
    let was_open = items(vm, rare(vm, element, Rare::Toggle)).first().copied().unwrap_or((!opens).into());
    let tracker = new_list(vm, [was_open, opens.into()]);
    set_rare(vm, element, Rare::Toggle, tracker);
    queue(
        vm,
        "a `toggle` event",
        Steps::new(&[element.into(), tracker], |vm, values| {
            let (element, tracker) = (object(values[0]), values[1]);
            if rare(vm, element, Rare::Toggle) != tracker {
                return Ok(());
            }
            set_rare(vm, element, Rare::Toggle, Value::Undefined);
            let [was_open, is_open] = [0, 1].map(|index| items(vm, tracker)[index] == true.into());
            let details = states(vm, was_open, is_open);
            fire::now(vm, element, ("ToggleEvent", "toggle"), &details)
        }),
    )
}

/// The other open `details` elements of its `name`.
fn rivals(vm: &mut Vm, details: Ref) -> JsResult<Vec<Ref>> {
    let name = attributes::get(vm, details, "name").filter(|name| !name.is_empty() && is_open(vm, details));
    let Some(name) = name else { return Ok(Vec::new()) };
    select(vm, root(vm, details), |vm, it| {
        it != details && is(vm, it, "details") && is_open(vm, it) && attributes::equals(vm, it, "name", &name)
    })
}

/// Its `open` attribute has come or gone.
pub(super) fn details_toggled(vm: &mut Vm, details: Ref) -> JsResult<()> {
    queue_toggle(vm, details, is_open(vm, details))?;
    rivals(vm, details)?.into_iter().try_for_each(|rival| attributes::remove(vm, rival, "open"))
}

/// It has joined a group, in which another may be open.
pub(super) fn details_regrouped(vm: &mut Vm, details: Ref) -> JsResult<()> {
    if rivals(vm, details)?.is_empty() { Ok(()) } else { attributes::remove(vm, details, "open") }
}

fn show(vm: &mut Vm, dialog: Ref, call: &Call, is_modal: bool) -> JsResult<()> {
    let reason = match (is_open(vm, dialog), is_modal) {
        (true, _) if simulator(vm).is_some() => return Ok(()),
        (true, _) if has_flag(vm, dialog, Rare::IsModal) == is_modal => return Ok(()),
        (true, true) => {
            "The dialog is already open as a non-modal dialog, and therefore cannot be opened as a modal dialog."
        }
        (true, false) => {
            "The dialog is already open as a modal dialog, and therefore cannot be opened as a non-modal dialog."
        }
        // happy-dom's dialog has its attribute and `close`, and neither takes the focus nor makes anything inert.
        (false, _) if simulator(vm).is_some() => return attributes::set(vm, dialog, "open", ""),
        (false, true) if !is_in_page(vm, dialog) => "The element is not in a Document.",
        (false, _) => {
            let [old, new] = states(vm, false, true);
            let open = Steps::new(&[dialog.into(), is_modal.into()], open);
            return fire::unless_canceled(vm, dialog, ("ToggleEvent", "beforetoggle"), &[CANCELABLE, old, new], open);
        }
    };
    Err(fail(vm, call, "InvalidStateError", reason))
}

fn open(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let dialog = object(values[0]);
    if is_open(vm, dialog) {
        return Ok(());
    }
    queue_toggle(vm, dialog, true)?;
    attributes::set(vm, dialog, "open", "")?;
    set_flag(vm, dialog, Rare::IsModal, values[1] == true.into());
    set_rare(vm, dialog, Rare::FocusedBefore, focus::focused(vm).map(Value::Object).unwrap_or_default());
    let first = slots::flat_descendants(vm, dialog)?.into_iter().skip(1).find(|&it| focus::is_focusable(vm, it));
    let control = focus::autofocus_candidate(vm, dialog)?.or(first);
    focus::reveal_and_focus(vm, control.unwrap_or(dialog))
}

pub(super) fn request_close(vm: &mut Vm, dialog: Ref, result: Value) -> JsResult<()> {
    let close = Steps::new(&[dialog.into(), result], |vm, values| close(vm, object(values[0]), values[1]));
    if is_open(vm, dialog) {
        fire::unless_canceled(vm, dialog, ("Event", "cancel"), &[CANCELABLE], close)
    } else {
        Ok(())
    }
}

/// `result` is a string, or undefined.
pub(super) fn close(vm: &mut Vm, dialog: Ref, result: Value) -> JsResult<()> {
    let (details, shut) = (states(vm, true, false), Steps::new(&[dialog.into(), result], shut));
    if is_open(vm, dialog) && simulator(vm).is_some() {
        attributes::remove(vm, dialog, "open")?;
        set_rare(vm, dialog, Rare::ReturnValue, result);
        fire::now(vm, dialog, ("Event", "close"), &[])
    } else if is_open(vm, dialog) {
        fire::and_then(vm, dialog, ("ToggleEvent", "beforetoggle"), &details, shut)
    } else {
        Ok(())
    }
}

fn shut(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let dialog = object(values[0]);
    if !is_open(vm, dialog) {
        return Ok(());
    }
    queue_toggle(vm, dialog, false)?;
    attributes::remove(vm, dialog, "open")?;
    let previous = rare(vm, dialog, Rare::FocusedBefore).as_object();
    [Rare::IsModal, Rare::FocusedBefore].into_iter().for_each(|key| set_rare(vm, dialog, key, Value::Undefined));
    if !values[1].is_undefined() {
        set_rare(vm, dialog, Rare::ReturnValue, values[1]);
    }
    let announce = Steps::new(&values[..1], |vm, values| fire::now(vm, object(values[0]), ("Event", "close"), &[]));
    vm.assume("A dialog's `close` event comes in a task, as the standard says, or in the next frame, as in Chromium. Both are tried.");
    match host_of(vm).choose_among(&["`close` comes in a task", "`close` comes in the next frame"]) {
        0 => queue(vm, "a `close` event", announce)?,
        _ => focus::in_next_frame(vm, "a `close` event", announce),
    }
    previous.map_or(Ok(()), |previous| focus::reveal_and_focus(vm, previous))
}
