//! Whether it matters when styles take effect.
//!
//! A listener is often added after the change that it waits for, so styles have to be followed from the start. A search
//! begins without doing so, and starts again once a page has both a listener and a transition or an animation.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use loopcheck_host::{Host, host_of, settings_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{JsResult, Ref, Vm};

use super::motion_events::OLD_NAMES;
use super::syntax::is_among;
use crate::dom::hooks::Loader;
use crate::dom::node::*;
use crate::dom::{attributes, cascade, cssom};
use crate::events::target;

const EVENTS: &str = "transitionrun transitionstart transitionend transitioncancel animationstart animationiteration \
    animationend animationcancel";
/// A target with so many listeners is where a framework listens for everything, whether or not it has a use for it.
const DELEGATED: usize = 32;

const ASSUMPTION: &str = "Text runs from left to right.";

#[derive(Clone, Copy, Debug, Default, Hash)]
struct Hearing {
    /// A listener has been added for the sake of these events.
    is_meant: bool,
    /// The source that has listened for them among all others.
    delegator: Option<u32>,
    /// A script has made a rule with a transition or an animation. Its sheet may be adopted unseen.
    has_rule: bool,
}

fn hearing(vm: &Vm) -> Hearing {
    vm.host::<Host>().peek().copied().unwrap_or_default()
}

pub(crate) fn follows_styles(vm: &Vm) -> bool {
    !vm.host::<Host>().options.speculations.styles_are_unheard
}

fn has_motion(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    text.contains("transition") || text.contains("animation")
}

/// Whether a text names one of the events, as in `onTransitionEnd`.
fn names_an_event(text: &Arc<str>) -> bool {
    const MOST_KEPT: usize = 4096;
    // The text is kept so that no other gets its address.
    thread_local!(static SEEN: RefCell<HashMap<*const u8, (Arc<str>, bool)>> = RefCell::default());
    SEEN.with_borrow_mut(|seen| {
        if seen.len() == MOST_KEPT {
            seen.clear();
        }
        let look = || {
            let lower = text.to_ascii_lowercase();
            (Arc::clone(text), EVENTS.split_ascii_whitespace().any(|it| lower.contains(it)))
        };
        seen.entry(text.as_ptr()).or_insert_with(look).1
    })
}

/// A package that listens for everything passes an event on only to other code that names it.
fn is_wanted_of(vm: &Vm, delegator: u32) -> bool {
    let package = vm.source_texts().find(|it| it.0 == delegator).and_then(|it| package_of(it.2));
    vm.source_texts().any(|(_, text, url)| names_an_event(text) && (package.is_none() || package_of(url) != package))
}

/// The folder of the package that a file belongs to.
fn package_of(url: &str) -> Option<&str> {
    let (_, inside) = url.rsplit_once("/node_modules/")?;
    let rest = inside.splitn(2 + usize::from(inside.starts_with('@')), '/').last()?;
    url.strip_suffix(rest)
}

pub(super) fn before_listener(vm: &mut Vm, listened: Ref, name: &str, _: bool) -> JsResult<()> {
    let is_ours = is_among(EVENTS, name) || OLD_NAMES.iter().any(|it| it.1 == name);
    if !is_ours || (listened != GLOBAL && as_node(vm, listened.into()).is_none()) || hearing(vm).is_meant {
        return Ok(());
    }
    let source = vm.code_site().source;
    if target::listeners(vm, listened).len() < DELEGATED || is_wanted_of(vm, source) {
        host_of(vm).state::<Hearing>().is_meant = true;
        return look_around(vm);
    }
    host_of(vm).state::<Hearing>().delegator = Some(source);
    Ok(())
}

/// The task may have loaded the first module that names an event.
pub(super) fn after_task(vm: &mut Vm) -> JsResult<()> {
    let Hearing { is_meant, delegator, .. } = hearing(vm);
    if !is_meant && delegator.is_some_and(|it| is_wanted_of(vm, it)) { look_around(vm) } else { Ok(()) }
}

fn look_around(vm: &mut Vm) -> JsResult<()> {
    if hearing(vm).has_rule {
        hear(vm);
    }
    declared_in(vm, document(vm))
}

pub(super) fn hear(vm: &mut Vm) {
    vm.assume(ASSUMPTION);
    host_of(vm).hear_styles();
}

/// Call it when a node has been inserted.
pub(crate) fn may_declare(vm: &mut Vm, root: Ref) -> JsResult<()> {
    if hearing(vm).is_meant { declared_in(vm, root) } else { Ok(()) }
}

fn declared_in(vm: &mut Vm, root: Ref) -> JsResult<()> {
    let elements: Vec<Ref> = deep_descendants(vm, root).filter(|&it| is_element(vm, it)).collect();
    vm.spend_on_state(elements.len() as u64)?;
    elements.into_iter().try_for_each(|it| declared_by(vm, it))
}

/// Call it when an element's own style has changed, or its sheet.
pub(crate) fn may_declare_itself(vm: &mut Vm, element: Ref) -> JsResult<()> {
    if hearing(vm).is_meant { declared_by(vm, element) } else { Ok(()) }
}

fn declared_by(vm: &mut Vm, element: Ref) -> JsResult<()> {
    // A number that keeps changing spells neither word.
    let (declares, _) = vm.hushed(|vm| {
        let linked = || (settings_of::<Loader>(vm).linked_sheet)(vm, &attributes::get(vm, element, "href")?);
        attributes::get(vm, element, "style").is_some_and(|it| has_motion(&it))
            || (is(vm, element, "style") && has_motion(&cssom::text_of_element(vm, element)))
            || (is(vm, element, "link") && linked().is_some_and(|it| has_motion(&it)))
    });
    if declares {
        hear(vm);
    }
    if is_any(vm, element, "link style") && is_in_page(vm, element) && cascade::is_unread(vm, element) {
        return Err(vm.unsupported("listening for CSS transitions or animations, where a style sheet was not read,"));
    }
    Ok(())
}

pub(crate) fn text_changed(vm: &mut Vm, text: Ref) -> JsResult<()> {
    let holder = hearing(vm).is_meant.then(|| parent(vm, text)).flatten();
    holder.filter(|&it| is(vm, it, "style")).map_or(Ok(()), |it| may_declare_itself(vm, it))
}

pub(crate) fn rule_made(vm: &mut Vm, text: &str) {
    if has_motion(text) {
        host_of(vm).state::<Hearing>().has_rule = true;
        if hearing(vm).is_meant {
            hear(vm);
        }
    }
}
