//! What a click does to the element that it reaches.
//!
//! <https://dom.spec.whatwg.org/#eventtarget-activation-behavior>

use loopcheck_host::work::{Steps, object};
use loopcheck_script::{JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::fire::{self, BUBBLES, CANCELABLE, COMPOSED, VIEW, in_order};
use super::node::*;
use super::reflect::{self, control_type};
use super::{attributes, fields, focus, forms, slots, user};
use crate::events::event;
use crate::history;
use crate::idl::is_set;
use crate::surroundings::simulator::{Simulator, simulator};

pub(super) const TABLES: &[Table] = &[("HTMLElement", &[Action("click", 0, |vm, this, _| click(vm, this, false))])];

const INTERACTIVE: &str = "a button details embed iframe input label select textarea";

/// A disabled `fieldset` still gets clicks.
pub(super) fn ignores_clicks(vm: &Vm, element: Ref) -> bool {
    !is(vm, element, "fieldset") && forms::is_disabled(vm, element)
}

/// A click that no pointer made.
pub(super) fn click(vm: &mut Vm, element: Ref, is_trusted: bool) -> JsResult<()> {
    if ignores_clicks(vm, element) {
        return Ok(());
    }
    let details = [BUBBLES, CANCELABLE, COMPOSED, VIEW, ("pointerId", (-1).into()), ("which", 1.into())];
    let steps = match simulator(vm) {
        Some(Simulator::Jsdom(..27)) => fire::step(vm, element, ("MouseEvent", "click"), &details[..4]),
        _ => fire::step(vm, element, ("PointerEvent", "click"), &details),
    };
    vm.set_slot(object(steps.values[1]), event::IS_TRUSTED, is_trusted);
    forms::exclusively(vm, element, Rare::IsBusy, steps)
}

/// Whether a `click` that is a `MouseEvent` makes this target do something.
pub(crate) fn has_activation(vm: &Vm, target: Ref) -> bool {
    as_node(vm, target.into()).is_some_and(|it| {
        is_any(vm, it, "button input label summary") || (is_any(vm, it, "a area") && attributes::has(vm, it, "href"))
    })
}

/// The legacy-pre-activation behaviour. What it returns is for [`activate`]: whether the box was checked, whether it
/// was indeterminate, and the radio button that was checked.
pub(crate) fn before_activation(vm: &mut Vm, target: Ref) -> JsResult {
    if !fields::is_checkable(vm, target) {
        return Ok(Value::Undefined);
    }
    let [was_checked, was_mixed] = [Rare::Checked, Rare::Indeterminate].map(|key| has_flag(vm, target, key));
    let previous = fields::group(vm, target)?.into_iter().find(|&it| has_flag(vm, it, Rare::Checked));
    let is_radio = control_type(vm, target) == "radio";
    fields::check(vm, target, is_radio || !was_checked)?;
    set_flag(vm, target, Rare::Indeterminate, is_radio && was_mixed);
    Ok(new_list(vm, [was_checked.into(), was_mixed.into(), nullable(previous)]))
}

/// The activation behaviour, or the undoing of [`before_activation`] if the event was cancelled. With no script on
/// the stack, it puts the events that it fires on the task's agenda.
pub(crate) fn activate(vm: &mut Vm, [target, fired, origin]: [Ref; 3], before: Value) -> JsResult<()> {
    let is_canceled = is_set(vm, fired, event::CANCELED);
    if let [was_checked, was_mixed, previous] = *items(vm, before) {
        let is_changed = was_checked != has_flag(vm, target, Rare::Checked).into();
        if !is_canceled {
            return if is_changed && is_in_page(vm, target) { announce_change(vm, target) } else { Ok(()) };
        }
        set_flag(vm, target, Rare::Indeterminate, was_mixed == true.into());
        fields::check(vm, target, false)?;
        return previous.as_object().map_or(Ok(()), |previous| fields::check(vm, previous, true));
    }
    let is_commanding = ["popovertarget", "commandfor"].iter().any(|name| attributes::has(vm, target, name));
    match (control_type(vm, target), forms::owner(vm, target)) {
        _ if is_canceled || forms::is_disabled(vm, target) => Ok(()),
        _ if is_commanding => Err(vm.unsupported("a click on a button with `popovertarget` or `commandfor`")),
        ("submit" | "image", Some(form)) => forms::submit(vm, form, Some(target)),
        ("reset", Some(form)) => forms::reset(vm, form),
        _ if is(vm, target, "label") => forward_click(vm, target, origin, is_set(vm, fired, event::IS_TRUSTED)),
        _ if is_any(vm, target, "a area") => follow_link(vm, target),
        _ => match parent(vm, target).filter(|_| focus::is_summary(vm, target)) {
            Some(details) => attributes::switch(vm, details, "open", !attributes::has(vm, details, "open")),
            None => Ok(()),
        },
    }
}

/// `input` and then `change`.
pub(super) fn announce_change(vm: &mut Vm, control: Ref) -> JsResult<()> {
    let input = fire::step(vm, control, ("Event", "input"), &[BUBBLES, COMPOSED]);
    let change = fire::step(vm, control, ("Event", "change"), &[BUBBLES]);
    in_order(vm, vec![input, change])
}

fn forward_click(vm: &mut Vm, label: Ref, origin: Ref, is_trusted: bool) -> JsResult<()> {
    let Some(control) = forms::labeled(vm, label) else { return Ok(()) };
    if std::iter::successors(Some(origin), |&it| slots::next_on_path(vm, it))
        .take_while(|&it| it != label)
        .any(|it| it == control || is_any(vm, it, INTERACTIVE))
    {
        return Ok(());
    }
    let values = [control.into(), is_trusted.into()];
    let focus = Steps::new(&values, |vm, values| focus::focus(vm, object(values[0])));
    let click = Steps::new(&values, |vm, values| click(vm, object(values[0]), values[1] == true.into()));
    in_order(vm, if simulator(vm).is_some() { vec![click] } else { vec![focus, click] })
}

fn follow_link(vm: &mut Vm, link: Ref) -> JsResult<()> {
    let Some(address) = attributes::get(vm, link, "href") else { return Ok(()) };
    let script = address.trim().strip_prefix("javascript:").map(|code| code.replace([' ', ';', '(', ')'], ""));
    if attributes::has(vm, link, "download")
        || matches!(script.as_deref(), Some("" | "void0"))
        || node_document(vm, link) != document(vm)
    {
        return Ok(());
    }
    let stays = attributes::get(vm, link, "target").is_none_or(|target| ["", "_self"].contains(&target.as_str()));
    if let Some(url) = reflect::resolve(vm, link, "href")?.filter(|url| stays && history::is_in_this_document(vm, url))
    {
        return history::follow_link(vm, &url);
    }
    if user::stays_on_the_page(vm) {
        return Ok(());
    }
    Err(vm.unsupported(format!("the navigation to `{address}` that a click on a link starts, unless it is cancelled,")))
}
