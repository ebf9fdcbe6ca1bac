//! The document's `Selection`.
//!
//! Where a click or the focus puts a browser's caret depends on the layout. So that is known only to be collapsed, and to
//! ask for its place is refused.
//!
//! <https://w3c.github.io/selection-api/>

use std::cmp::Ordering::{Greater, Less};

use loopcheck_event_loop::Source;
use loopcheck_host::host_of;
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::boundaries::{self, END, Point, START};
use super::node::*;
use super::{fields, fire, focus, manual, range};
use crate::idl::{intrinsic, is_set, keep, prototype_of};
use crate::surroundings::simulator::{Simulator, in_a_timer, simulator};
use crate::surroundings::surroundings;

const CLASS: &str = "Selection";
const THE_SELECTION: &str = "the selection";
/// A range, or null for none. It is undefined while the selection is as the browser has left it.
const RANGE: usize = 0;
const IS_BACKWARD: usize = 1;
/// A script has had the range, which must so stay live when the selection lets go of it.
const IS_SHARED: usize = 2;

pub(super) const TABLES: &[Table] = &[
    ("Window", &[Method("getSelection", 0, |vm, _, _| Ok(selection(vm).into()))]),
    (
        "Document",
        &[Method("getSelection", 0, |vm, this, _| Ok(nullable((this == document(vm)).then(|| selection(vm)))))],
    ),
    (
        CLASS,
        &[
            Getter("anchorNode", |vm, _, _| node_of(vm, 0)),
            Getter("baseNode", |vm, _, _| node_of(vm, 0)),
            Getter("focusNode", |vm, _, _| node_of(vm, 1)),
            Getter("extentNode", |vm, _, _| node_of(vm, 1)),
            Getter("anchorOffset", |vm, _, _| offset_of(vm, 0)),
            Getter("baseOffset", |vm, _, _| offset_of(vm, 0)),
            Getter("focusOffset", |vm, _, _| offset_of(vm, 1)),
            Getter("extentOffset", |vm, _, _| offset_of(vm, 1)),
            Getter("isCollapsed", |vm, _, _| Ok(selected(vm)?.is_none().into())),
            Getter("rangeCount", |vm, _, _| Ok(u32::from(current(vm)?.is_some()).into())),
            Getter("type", |vm, _, _| {
                let name = current(vm)?.map(|range| if range::is_collapsed(vm, range) { "Caret" } else { "Range" });
                Ok(vm.string(name.unwrap_or("None")))
            }),
            Getter("direction", |vm, this, _| {
                let way = if is_set(vm, this, IS_BACKWARD) { "backward" } else { "forward" };
                selected(vm).map(|range| vm.string(range.map_or("none", |_| way)))
            }),
            Method("getRangeAt", 1, |vm, this, call| {
                let index = vm.to_uint32(call.argument(0))?;
                let range = current(vm)?.filter(|_| index == 0);
                let range =
                    range.ok_or_else(|| fail(vm, call, "IndexSizeError", &format!("{index} is not a valid index.")))?;
                vm.set_slot(this, IS_SHARED, true);
                Ok(range.into())
            }),
            Action("addRange", 1, |vm, _, call| {
                let range = argument_of(vm, call, 0, range::CLASS)?;
                if is_in_page(vm, Point::of(vm, range, START).node) && current(vm)?.is_none() {
                    associate(vm, range.into(), [false, true])?;
                }
                Ok(())
            }),
            Action("removeRange", 1, |vm, this, call| match argument_of(vm, call, 0, range::CLASS)? {
                range if vm.slot(this, RANGE) == range.into() => empty(vm),
                _ => Err(fail(vm, call, "NotFoundError", "Range not found.")),
            }),
            Action("removeAllRanges", 0, |vm, _, _| empty(vm)),
            Action("empty", 0, |vm, _, _| empty(vm)),
            Action("collapse", 1, collapse),
            Action("setPosition", 1, collapse),
            Action("collapseToStart", 0, |vm, _, call| collapse_to(vm, call, START)),
            Action("collapseToEnd", 0, |vm, _, call| collapse_to(vm, call, END)),
            Action("extend", 1, |vm, _, call| {
                let [anchor, _] = required(vm, call).map(|range| anchor_and_focus(vm, range))?;
                range::point(vm, call, 0).and_then(|focus| select_between(vm, anchor, focus))
            }),
            Action("setBaseAndExtent", 4, |vm, _, call| {
                let (anchor, focus) = (range::point(vm, call, 0)?, range::point(vm, call, 2)?);
                select_between(vm, anchor, focus)
            }),
            Action("selectAllChildren", 1, |vm, _, call| {
                let node = range::container(vm, call, 0)?;
                select_between(vm, Point { node, offset: 0 }, Point { node, offset: children(vm, node).count() })
            }),
            Action("deleteFromDocument", 0, |vm, _, _| selected(vm)?.map_or(Ok(()), |range| range::delete(vm, range))),
            Method("containsNode", 1, contains_node),
            Method("toString", 0, |vm, _, _| {
                let Some(range) = selected(vm)? else { return Ok(vm.string("")) };
                let [start, end] = range::ends(vm, range);
                if simulator(vm).is_none() && (start.node != end.node || !is_character_data(vm, start.node)) {
                    vm.assume("A selection's text is that of its nodes. A browser's has what is rendered of them.");
                }
                range::text_of(vm, range)
            }),
        ],
    ),
];

pub(super) fn install(vm: &mut Vm) {
    let selection = vm.new_record(prototype_of(vm, CLASS), CLASS, &[Value::Undefined, false.into(), false.into()]);
    keep(vm, THE_SELECTION, selection);
}

fn selection(vm: &Vm) -> Ref {
    intrinsic(vm, THE_SELECTION)
}

fn is_in_a_field(vm: &Vm) -> bool {
    focus::focused(vm).is_some_and(|it| fields::is_field(vm, it) || focus::is_editing_host(vm, it))
}

fn current(vm: &mut Vm) -> JsResult<Option<Ref>> {
    let range = vm.slot(selection(vm), RANGE);
    if range.is_undefined() && simulator(vm).is_none() && (!surroundings(vm).user.is_empty() || is_in_a_field(vm)) {
        return Err(vm.unsupported("the place of a caret that the user or the focus may have set"));
    }
    Ok(range.as_object())
}

/// The range, unless it is collapsed.
fn selected(vm: &mut Vm) -> JsResult<Option<Ref>> {
    let range = vm.slot(selection(vm), RANGE);
    if range.is_undefined() && simulator(vm).is_none() {
        let has_text = focus::focused(vm).is_some_and(|it| super::caret::has_selected_text(vm, it));
        if has_text || super::user::may_select(vm) {
            return Err(vm.unsupported("the document's selection after a double click, or while a field has one"));
        }
    }
    Ok(range.as_object().filter(|&range| !range::is_collapsed(vm, range)))
}

fn required(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    current(vm)?.ok_or_else(|| fail(vm, call, "InvalidStateError", "there is no selection."))
}

fn anchor_and_focus(vm: &Vm, range: Ref) -> [Point; 2] {
    let [start, end] = range::ends(vm, range);
    if is_set(vm, selection(vm), IS_BACKWARD) { [end, start] } else { [start, end] }
}

fn node_of(vm: &mut Vm, end: usize) -> JsResult {
    Ok(nullable(current(vm)?.map(|range| anchor_and_focus(vm, range)[end].node)))
}

fn offset_of(vm: &mut Vm, end: usize) -> JsResult {
    Ok(current(vm)?.map_or(0, |range| anchor_and_focus(vm, range)[end].offset).into())
}

/// Gives the selection's slots these values, and says whether that moves it.
fn replace(vm: &mut Vm, range: Value, [is_backward, is_shared]: [bool; 2]) -> JsResult<bool> {
    let (this, old) = (selection(vm), vm.slot(selection(vm), RANGE));
    if let Some(old) = old.as_object().filter(|_| !is_set(vm, this, IS_SHARED)) {
        boundaries::set_live(vm, old, false)?;
    }
    vm.set_slot(this, RANGE, range);
    vm.set_slot(this, IS_BACKWARD, is_backward);
    vm.set_slot(this, IS_SHARED, is_shared);
    let [before, after] = [old, range].map(|it| it.as_object().map(|it| range::ends(vm, it)));
    Ok(before != after)
}

fn associate(vm: &mut Vm, range: Value, flags: [bool; 2]) -> JsResult<()> {
    if !replace(vm, range, flags)? || !fire::is_heard(vm, document(vm), "selectionchange")? {
        return Ok(());
    }
    let steps = Steps::new(&[], |vm, _| fire::now(vm, document(vm), ("Event", "selectionchange"), &[]));
    match simulator(vm) {
        None => schedule_change(vm, document(vm)),
        Some(Simulator::Jsdom(..24)) => Ok(()),
        Some(Simulator::Jsdom(_)) => in_a_timer(vm, task(vm, "selectionchange", steps)),
        Some(Simulator::HappyDom(_)) => steps.take(vm),
    }
}

pub(super) fn task(vm: &Vm, event: &str, steps: Steps) -> Task {
    Task::new(format!("a `{event}` event"), Some(vm.site()), &manual::SELECTION_CHANGE, steps)
}

/// `selection-change`, for the document or a field.
pub(super) fn schedule_change(vm: &mut Vm, target: Ref) -> JsResult<()> {
    if has_flag(vm, target, Rare::AwaitsSelectionChange) || !fire::is_heard(vm, target, "selectionchange")? {
        return Ok(());
    }
    set_flag(vm, target, Rare::AwaitsSelectionChange, true);
    let steps = Steps::new(&[target.into()], |vm, values| {
        let target = object(values[0]);
        set_flag(vm, target, Rare::AwaitsSelectionChange, false);
        fire::now(vm, target, ("Event", "selectionchange"), &[("bubbles", is_element(vm, target).into())])
    });
    let task = task(vm, "selectionchange", steps);
    host_of(vm).queue_task(Source::DomManipulation, task);
    Ok(())
}

/// A script has moved an end of this range.
pub(super) fn range_changed(vm: &mut Vm, range: Ref) -> JsResult<()> {
    let is_selected = vm.slot(selection(vm), RANGE) == range.into();
    if is_selected && simulator(vm).is_none() { schedule_change(vm, document(vm)) } else { Ok(()) }
}

/// A click, or a field that gets the focus, takes the selection back from the script.
pub(super) fn leave_to_browser(vm: &mut Vm) -> JsResult<()> {
    if vm.slot(selection(vm), RANGE).is_undefined() {
        Ok(())
    } else {
        replace(vm, Value::Undefined, [false; 2]).map(drop)
    }
}

/// The focus has moved to this element, or by `blur()` to none.
pub(super) fn focus_moved(vm: &mut Vm, element: Option<Ref>) -> JsResult<()> {
    match (simulator(vm), element) {
        (None, _) if is_in_a_field(vm) => leave_to_browser(vm),
        (Some(Simulator::Jsdom(24..)), Some(node)) => {
            select_between(vm, Point { node, offset: 0 }, Point { node, offset: 0 })
        }
        (Some(Simulator::Jsdom(24..30)), None) => empty(vm),
        _ => Ok(()),
    }
}

fn empty(vm: &mut Vm) -> JsResult<()> {
    associate(vm, Value::Null, [false; 2])
}

fn select_between(vm: &mut Vm, anchor: Point, focus: Point) -> JsResult<()> {
    let is_in_reach = |it: Point| match simulator(vm) {
        Some(Simulator::Jsdom(_)) => root(vm, it.node) == document(vm),
        _ => is_in_page(vm, it.node),
    };
    if !is_in_reach(anchor) || !is_in_reach(focus) {
        return Ok(());
    }
    let anchor = if root(vm, anchor.node) == root(vm, focus.node) { anchor } else { focus };
    let is_backward = focus.compare(vm, anchor) == Less;
    let range = range::create(vm, if is_backward { [focus, anchor] } else { [anchor, focus] })?;
    associate(vm, range.into(), [is_backward, false])
}

fn collapse(vm: &mut Vm, _: Ref, call: &Call) -> JsResult<()> {
    if call.argument(0).is_nullish() {
        return empty(vm);
    }
    range::point(vm, call, 0).and_then(|point| select_between(vm, point, point))
}

fn collapse_to(vm: &mut Vm, call: &Call, end: usize) -> JsResult<()> {
    let point = required(vm, call).map(|range| Point::of(vm, range, end))?;
    select_between(vm, point, point)
}

fn contains_node(vm: &mut Vm, _: Ref, call: &Call) -> JsResult {
    let node = node_argument(vm, call, 0)?;
    let ends = current(vm)?.map(|range| range::ends(vm, range)).filter(|it| root(vm, it[0].node) == root(vm, node));
    let Some([start, end]) = ends else { return Ok(false.into()) };
    let [first, last] = Point::at_ends_of(vm, node);
    let [after_start, before_end] = if is_true(vm, call, 1) { [last, first] } else { [first, last] };
    Ok((start.compare(vm, after_start) != Greater && end.compare(vm, before_end) != Less).into())
}
