//! Which element has the focus, and the events as it moves.
//!
//! <https://html.spec.whatwg.org/multipage/interaction.html#focus>

use loopcheck_host::host_of;
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_script::{JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::fire::{self, BUBBLES, COMPOSED, VIEW, in_order};
use super::node::*;
use super::reflect::{control_type, editability, integer};
use super::slots::{flat_ancestors, flat_contains};
use super::{attributes, fields, forms, rendering, selection, shadow, visibility};
use crate::surroundings::conditions::attention;
use crate::surroundings::simulator::{Simulator, simulator};

pub(super) const TABLES: &[Table] = &[
    (
        "HTMLElement SVGElement",
        &[
            Action("focus", 0, |vm, this, call| {
                visibility::assume(vm);
                let may_scroll = !crate::idl::flag(vm, call.argument(0), "preventScroll")?;
                rendering::before_focus(vm, this, may_scroll)?;
                focus(vm, this)
            }),
            Action("blur", 0, |vm, this, _| blur(vm, this)),
        ],
    ),
    ("Document ShadowRoot", &[Getter("activeElement", |vm, this, _| Ok(nullable(active_element(vm, this))))]),
];

/// The browser first needs the element's style, and scrolls to it.
pub(super) fn reveal_and_focus(vm: &mut Vm, element: Ref) -> JsResult<()> {
    rendering::before_focus(vm, element, true)?;
    focus(vm, element)
}

pub(super) fn focused(vm: &Vm) -> Option<Ref> {
    rare(vm, document(vm), Rare::Focused).as_object()
}

/// Of a document or a shadow root, which sees no deeper than the hosts in its own tree.
fn active_element(vm: &Vm, tree: Ref) -> Option<Ref> {
    let seen = focused(vm).map(|it| shadow::retarget(vm, it, tree)).filter(|&it| root(vm, it) == tree);
    seen.or_else(|| section(vm, tree, "body frameset"))
}

/// Where the keys go.
pub(super) fn keyboard_target(vm: &Vm) -> Ref {
    focused(vm).or_else(|| section(vm, document(vm), "body frameset")).unwrap_or(document(vm))
}

/// Whether it has the focus, or is the host of a tree that has.
pub(super) fn has_focus(vm: &Vm, element: Ref) -> bool {
    focused(vm).is_some_and(|it| it == element || shadow_of(vm, element).is_some_and(|root| encloses(vm, root, it)))
}

/// Whether it is the summary of its `details`.
pub(super) fn is_summary(vm: &Vm, element: Ref) -> bool {
    let details = parent(vm, element).filter(|&it| is(vm, element, "summary") && is(vm, it, "details"));
    details.is_some_and(|details| children(vm, details).find(|&it| is(vm, it, "summary")) == Some(element))
}

pub(super) fn is_editing_host(vm: &Vm, element: Ref) -> bool {
    matches!(editability(vm, element), "true" | "plaintext-only")
}

/// Whether an `inert` attribute or a modal dialog puts it out of the user's reach.
pub(super) fn is_inert(vm: &Vm, element: Ref) -> bool {
    let is_modal = |it| has_flag(vm, it, Rare::IsModal);
    let nearest = flat_ancestors(vm, element).find(|&it| is_modal(it) || attributes::has(vm, it, "inert"));
    nearest.map_or_else(|| deep_descendants(vm, document(vm)).any(is_modal), |it| attributes::has(vm, it, "inert"))
}

/// The shadow root to which it passes on the focus.
pub(super) fn delegate(vm: &Vm, element: Ref) -> Option<Ref> {
    shadow_of(vm, element).filter(|&root| has_flag(vm, root, Rare::DelegatesFocus))
}

pub(super) fn is_focusable(vm: &Vm, element: Ref) -> bool {
    let has_index = || integer(vm, element, "tabindex").is_some();
    let is_of_the_kind = || {
        is_any(vm, element, "button input select textarea iframe")
            || (spells(vm, vm.slot(element, NAME), "a") && attributes::has(vm, element, "href"))
            || has_index()
            || is_summary(vm, element)
            || is_editing_host(vm, element)
    };
    let is_enabled = || !forms::is_disabled(vm, element);
    match simulator(vm) {
        // These do not ask what is rendered.
        Some(Simulator::Jsdom(..30)) => {
            let is_usable = is_of_the_kind() && is_enabled() && control_type(vm, element) != "hidden";
            (is_usable || has_index()) && is_in_page(vm, element)
        }
        Some(Simulator::HappyDom(_)) => {
            let is_inert = inclusive_ancestors(vm, element).any(|it| attributes::has(vm, it, "inert"));
            is_in_page(vm, element) && !attributes::has(vm, element, "disabled") && !is_inert
        }
        Some(Simulator::Jsdom(_)) => is_of_the_kind() && is_enabled() && visibility::is_visible(vm, element),
        None => {
            (is_of_the_kind() || is(vm, element, "dialog"))
                && is_enabled()
                && delegate(vm, element).is_none()
                && visibility::is_visible(vm, element)
                && !is_inert(vm, element)
        }
    }
}

pub(super) fn focus(vm: &mut Vm, mut element: Ref) -> JsResult<()> {
    if simulator(vm).is_none() && is(vm, element, "label") {
        element = forms::labeled(vm, element).unwrap_or(element);
    }
    // The "focus delegate".
    while let Some(root) = delegate(vm, element).filter(|_| simulator(vm).is_none() && !has_focus(vm, element)) {
        let first = find(vm, root, |vm, it| is_focusable(vm, it) || delegate(vm, it).is_some())?;
        let Some(inner) = autofocus_candidate(vm, root)?.or(first) else { break };
        element = inner;
    }
    if is_focusable(vm, element) { move_to(vm, Some(element)) } else { Ok(()) }
}

fn blur(vm: &mut Vm, element: Ref) -> JsResult<()> {
    let is_stuck =
        matches!(simulator(vm), Some(Simulator::Jsdom(..30) | Simulator::HappyDom(_))) && !is_focusable(vm, element);
    if !has_focus(vm, element) || is_stuck {
        return Ok(());
    }
    let leave = Steps::new(&[], |vm, _| move_to(vm, None));
    in_order(vm, vec![leave, Steps::new(&[], |vm, _| selection::focus_moved(vm, None))])
}

fn set_focused(vm: &mut Vm, element: Option<Ref>) {
    set_rare(vm, document(vm), Rare::Focused, element.map(Value::Object).unwrap_or_default());
}

/// The focus update steps. A listener that moves the focus elsewhere has the last word.
pub(super) fn move_to(vm: &mut Vm, new: Option<Ref>) -> JsResult<()> {
    let old = focused(vm);
    if old == new {
        return Ok(());
    }
    set_focused(vm, None);
    // In a window that lacks the focus, the element changes and no event tells of it.
    if attention(vm).is_some_and(|it| it.is_blurred) {
        set_focused(vm, new);
        return Ok(());
    }
    let mut steps = Vec::new();
    if let Some(old) = old {
        steps.extend(departure(vm, old, new));
    }
    steps.extend(new.map(|new| Steps::new(&[new.into(), nullable(old)], arrive)));
    in_order(vm, steps)
}

/// The events of an element that loses the focus.
pub(super) fn departure(vm: &mut Vm, old: Ref, new: Option<Ref>) -> [Steps; 3] {
    let related = ("relatedTarget", nullable(new));
    [
        Steps::new(&[old.into()], |vm, values| commit(vm, object(values[0]))),
        fire::step(vm, old, ("FocusEvent", "blur"), &[COMPOSED, VIEW, related]),
        fire::step(vm, old, ("FocusEvent", "focusout"), &[BUBBLES, COMPOSED, VIEW, related]),
    ]
}

fn arrive(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let new = object(values[0]);
    if focused(vm).is_some() || !is_focusable(vm, new) {
        return Ok(());
    }
    set_focused(vm, Some(new));
    rendering::after_focus(vm)?;
    selection::focus_moved(vm, Some(new))?;
    announce_arrival(vm, values)
}

/// The values are the element that has got the focus, and the one that had it or null.
pub(super) fn announce_arrival(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let new = object(values[0]);
    let bubble = Steps::new(values, |vm, values| match focused(vm).filter(|&it| values[0] == it.into()) {
        Some(it) => {
            fire::now(vm, it, ("FocusEvent", "focusin"), &[BUBBLES, COMPOSED, VIEW, ("relatedTarget", values[1])])
        }
        None => Ok(()),
    });
    fire::and_then(vm, new, ("FocusEvent", "focus"), &[COMPOSED, VIEW, ("relatedTarget", values[1])], bubble)
}

/// Fires `change` if the user has left a field with another value than it had.
pub(super) fn commit(vm: &mut Vm, field: Ref) -> JsResult<()> {
    let before = rare(vm, field, Rare::ValueBeforeEdit);
    set_rare(vm, field, Rare::ValueBeforeEdit, Value::Undefined);
    if before.is_undefined() || !has_flag(vm, field, Rare::IsEdited) || spells(vm, before, &fields::value(vm, field)) {
        return Ok(());
    }
    fire::now(vm, field, ("Event", "change"), &[BUBBLES])
}

/// Takes the focus from an element that cannot keep it. Engines differ on whether it is told.
fn withdraw(vm: &mut Vm, element: Ref) -> JsResult<()> {
    if simulator(vm).is_none() && is_missed(vm, element)? {
        vm.assume("An element that is removed, disabled or hidden while it has the focus may get `blur`, as in Chromium, or not, as the standard says. Both are tried.");
        if host_of(vm)
            .choose_among(&["an element loses the focus without `blur`", "an element loses the focus and gets `blur`"])
            == 1
        {
            return move_to(vm, None);
        }
    }
    set_focused(vm, None);
    set_rare(vm, element, Rare::ValueBeforeEdit, Value::Undefined);
    Ok(())
}

/// Whether a listener would be called if the element lost the focus.
fn is_missed(vm: &mut Vm, element: Ref) -> JsResult<bool> {
    let is_changed = !rare(vm, element, Rare::ValueBeforeEdit).is_undefined();
    Ok(fire::is_heard(vm, element, "blur")?
        || fire::is_heard(vm, element, "focusout")?
        || (is_changed && fire::is_heard(vm, element, "change")?))
}

/// Call it before the nodes that pass the test are taken out of the tree.
pub(super) fn before_removal(vm: &mut Vm, is_removed: impl Fn(&Vm, Ref) -> bool) -> JsResult<()> {
    // The parser's steps cannot be interrupted by a listener, and `after_removal` sees to the focus then.
    let is_scripted = !host_of(vm).is_in_task_steps();
    focused(vm).filter(|&it| is_scripted && is_removed(vm, it)).map_or(Ok(()), |it| withdraw(vm, it))
}

pub(super) fn after_removal(vm: &mut Vm) {
    set_focused(vm, focused(vm).filter(|&it| is_in_page(vm, it)));
}

/// The "focus fixup": an element that has been disabled or hidden loses the focus in the next frame.
pub(super) fn after_restyling(vm: &mut Vm, element: Ref) {
    if simulator(vm).is_some()
        || focused(vm).is_none_or(|it| !flat_contains(vm, element, it) || is_focusable(vm, it))
        || host_of(vm).state::<super::State>().wants_fixup
    {
        return;
    }
    host_of(vm).state::<super::State>().wants_fixup = true;
    in_next_frame(
        vm,
        "the loss of focus",
        Steps::new(&[], |vm, _| {
            host_of(vm).state::<super::State>().wants_fixup = false;
            focused(vm).filter(|&it| !is_focusable(vm, it)).map_or(Ok(()), |it| withdraw(vm, it))
        }),
    );
}

pub(super) fn in_next_frame(vm: &mut Vm, what: &str, steps: Steps) {
    host_of(vm).in_next_frame(Task::new(what, None, &loopcheck_host::manual::RENDER_STEPS, steps));
}

/// The first element in `root` that asks for the focus and can take it.
pub(super) fn autofocus_candidate(vm: &mut Vm, root: Ref) -> JsResult<Option<Ref>> {
    let asking = select_deep(vm, root, |vm, it| attributes::has(vm, it, "autofocus"))?;
    Ok(asking.into_iter().find(|&it| is_focusable(vm, it)))
}

/// Has the next frame act on `autofocus`.
pub(super) fn autofocus(vm: &mut Vm) -> JsResult<()> {
    if autofocus_candidate(vm, document(vm))?.is_some() {
        in_next_frame(
            vm,
            "autofocus",
            Steps::new(&[], |vm, _| {
                let Some(candidate) = autofocus_candidate(vm, document(vm))?.filter(|_| focused(vm).is_none()) else {
                    return Ok(());
                };
                rendering::before_focus(vm, candidate, true)?;
                move_to(vm, Some(candidate))
            }),
        );
    }
    Ok(())
}
