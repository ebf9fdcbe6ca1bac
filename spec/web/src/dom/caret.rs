//! The selection inside an `input` or a `textarea`.
//!
//! <https://html.spec.whatwg.org/multipage/form-control-infrastructure.html#textFieldSelection>

use loopcheck_event_loop::Source;
use loopcheck_host::host_of;
use loopcheck_host::work::{Steps, object};
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::fire::{self, BUBBLES};
use super::node::*;
use super::reflect::control_type;
use super::{fields, focus, selection};
use crate::surroundings::simulator::{Simulator, in_a_timer, simulator};

const DIRECTIONS: [&str; 3] = ["none", "forward", "backward"];

/// The offsets count code units.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Caret {
    pub start: usize,
    pub end: usize,
    /// Its place among [`DIRECTIONS`].
    direction: usize,
}

pub(super) const TABLES: &[Table] = &[(
    "HTMLInputElement HTMLTextAreaElement",
    &[
        Property(
            "selectionStart",
            |vm, this, _| Ok(shown(vm, this).map_or(Value::Null, |it| it.start.into())),
            |vm, this, call| {
                let (start, old) = (offset(vm, call, 0)?, required(vm, this, call)?);
                set(vm, this, Caret { start, end: old.end.max(start), ..old })
            },
        ),
        Property(
            "selectionEnd",
            |vm, this, _| Ok(shown(vm, this).map_or(Value::Null, |it| it.end.into())),
            |vm, this, call| {
                let (end, old) = (offset(vm, call, 0)?, required(vm, this, call)?);
                set(vm, this, Caret { end, ..old })
            },
        ),
        Property(
            "selectionDirection",
            |vm, this, _| {
                // On Linux a browser's selection always has a direction.
                let least = usize::from(simulator(vm).is_none());
                Ok(string_or_null(vm, shown(vm, this).map(|it| DIRECTIONS[it.direction.max(least)])))
            },
            |vm, this, call| {
                let (direction, old) = (direction(vm, call, 0)?, required(vm, this, call)?);
                set(vm, this, Caret { direction, ..old })
            },
        ),
        Action("setSelectionRange", 2, |vm, this, call| {
            let new =
                Caret { start: offset(vm, call, 0)?, end: offset(vm, call, 1)?, direction: direction(vm, call, 2)? };
            required(vm, this, call).and_then(|_| set(vm, this, new))
        }),
        Action("select", 0, |vm, this, _| match fields::is_field(vm, this) {
            true => super::rendering::need_style(vm, this)
                .and_then(|()| set(vm, this, Caret { start: 0, end: usize::MAX, direction: 0 })),
            false => Ok(()),
        }),
        Action("setRangeText", 1, replace_text),
    ],
)];

impl Caret {
    pub fn at(offset: usize) -> Self {
        Caret { start: offset, end: offset, direction: 0 }
    }

    fn within(self, length: usize) -> Self {
        Caret { start: self.start.min(self.end).min(length), end: self.end.min(length), ..self }
    }
}

pub(super) fn units(vm: &Vm, field: Ref) -> Vec<u16> {
    fields::value(vm, field).encode_utf16().collect()
}

/// Where it is if nothing has moved it: at the end of a value that was set, and at the start of one from the markup.
fn resting(vm: &Vm, field: Ref) -> Caret {
    let is_at_end =
        !rare(vm, field, Rare::Value).is_undefined() || matches!(simulator(vm), Some(Simulator::HappyDom(_)));
    Caret::at(if is_at_end { units(vm, field).len() } else { 0 })
}

/// `None` if it is [`resting`].
pub(super) fn moved(vm: &Vm, field: Ref) -> Option<Caret> {
    let [start, end, direction] = *items(vm, rare(vm, field, Rare::Caret)) else { return None };
    let [start, end, direction] = [start, end, direction].map(|it| vm.as_number(it).unwrap_or_default() as usize);
    Some(Caret { start, end, direction }.within(units(vm, field).len()))
}

pub(super) fn of(vm: &Vm, field: Ref) -> Caret {
    moved(vm, field).unwrap_or_else(|| resting(vm, field))
}

pub(super) fn has_selected_text(vm: &Vm, element: Ref) -> bool {
    moved(vm, element).is_some_and(|it| it.start < it.end)
}

/// Moves it, and tells nobody.
pub(super) fn put(vm: &mut Vm, field: Ref, caret: Caret) {
    let caret = caret.within(units(vm, field).len());
    let numbers = (caret != resting(vm, field)).then_some([caret.start, caret.end, caret.direction]);
    let list = new_list(vm, numbers.into_iter().flatten());
    set_rare(vm, field, Rare::Caret, list);
}

/// `None` for a kind of field whose selection a script cannot see.
fn shown(vm: &Vm, field: Ref) -> Option<Caret> {
    matches!(control_type(vm, field), "" | "text" | "search" | "url" | "tel" | "password").then(|| of(vm, field))
}

fn required(vm: &mut Vm, field: Ref, call: &Call) -> JsResult<Caret> {
    shown(vm, field).ok_or_else(|| {
        let reason = format!("The input element's type ('{}') does not support selection.", control_type(vm, field));
        fail(vm, call, "InvalidStateError", &reason)
    })
}

fn offset(vm: &mut Vm, call: &Call, index: usize) -> JsResult<usize> {
    vm.to_uint32(call.argument(index)).map(|it| it as usize)
}

fn direction(vm: &mut Vm, call: &Call, index: usize) -> JsResult<usize> {
    text(vm, call, index).map(|given| DIRECTIONS.iter().position(|it| *it == given).unwrap_or(0))
}

/// "Set the selection range".
fn set(vm: &mut Vm, field: Ref, caret: Caret) -> JsResult<()> {
    // Before version 2, to select text did nothing.
    if !host_of(vm).is_version_2() {
        return Ok(());
    }
    let old = of(vm, field);
    put(vm, field, caret);
    let is_heard = fire::is_heard(vm, field, "select")?;
    let steps =
        Steps::new(&[field.into()], |vm, values| fire::now(vm, object(values[0]), ("Event", "select"), &[BUBBLES]));
    match simulator(vm) {
        Some(_) if !is_heard => Ok(()),
        Some(Simulator::Jsdom(21..)) => in_a_timer(vm, selection::task(vm, "select", steps)),
        Some(_) => steps.take(vm),
        None if old == of(vm, field) => Ok(()),
        None => {
            // The standard has a task, and Chromium waits for a frame.
            if is_heard
                && host_of(vm).choose_among(&["`select` comes in a task", "`select` comes in the next frame"]) == 1
            {
                focus::in_next_frame(vm, "a `select` event", steps);
            } else if is_heard {
                let task = selection::task(vm, "select", steps);
                host_of(vm).queue_task(Source::DomManipulation, task);
            }
            selection::schedule_change(vm, field)
        }
    }
}

fn replace_text(vm: &mut Vm, field: Ref, call: &Call) -> JsResult<()> {
    let (added, old) = (vm.to_string(call.argument(0))?, required(vm, field, call)?);
    let (start, end) =
        if call.arguments.len() > 2 { (offset(vm, call, 1)?, offset(vm, call, 2)?) } else { (old.start, old.end) };
    let mode = if call.argument(3).is_undefined() { "preserve".into() } else { text(vm, call, 3)? };
    if start > end {
        let reason = format!("The provided start value ({start}) is larger than the provided end value ({end}).");
        return Err(fail(vm, call, "IndexSizeError", &reason));
    }
    let mut value = units(vm, field);
    let (start, end) = (start.min(value.len()), end.min(value.len()));
    let new_end = start + added.length();
    let shifted = |offset: usize, inside| match offset {
        _ if offset > end => offset - end + new_end,
        _ if offset > start => inside,
        _ => offset,
    };
    let (first, last) = match mode.as_str() {
        "select" => (start, new_end),
        "start" => (start, start),
        "end" => (new_end, new_end),
        "preserve" => (shifted(old.start, start), shifted(old.end, new_end)),
        _ => return Err(fail(vm, call, "TypeError", &format!("The provided value '{mode}' is not a valid mode."))),
    };
    value.splice(start..end, added.iter().copied());
    fields::set_value(vm, field, &String::from_utf16_lossy(&value));
    put(vm, field, old);
    set(vm, field, Caret { start: first, end: last, direction: 0 })
}
