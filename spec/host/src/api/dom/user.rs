//! `user-event`: the `@user` actions, one after the other.
//!
//! An action is a few *strokes*, such as pressing a button and releasing it. A browser gives each a task. Here a
//! stroke that nobody listens to shares the task of the next, since nothing could tell what came between.

use loopcheck_event_loop::{Rule, Source};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{JsResult, Ref, Value, Vm};

use super::fire::in_order;
use super::fire::{self, BUBBLES};
use super::node::*;
use super::selector::{Selector, Unreadable};
use super::{focus, gestures, manual};
use crate::api::browser;
use crate::browser::Scope;
use crate::turn::then;
use crate::work::{Steps, Task};
use crate::{Leaning, UserAction};

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct User {
    /// The action that is under way, or next.
    current: usize,
    /// No task is queued for it, since its element has yet to appear.
    is_waiting: bool,
    /// For each action from the current one on, whether its element has been in the page.
    has_seen: Vec<bool>,
    /// A stroke is under way, and no listener has been called for it so far.
    pub is_unheard: bool,
    next_stroke: Option<Steps>,
    /// `pointerdown` was cancelled.
    pub is_mouse_silent: bool,
    /// The space bar is down on a control that its release will click.
    pub is_space_held: bool,
    /// The element under the pointer.
    pub hovered: Option<Ref>,
}

impl UserAction {
    fn selector(&self) -> Option<&str> {
        match self {
            Self::Keydown { element, .. } if matches!(element.as_str(), "document" | "window") => None,
            Self::Click { element } | Self::Input { element, .. } | Self::Keydown { element, .. } => Some(element),
            Self::Scroll | Self::Resize => None,
        }
    }

    /// Why it could never be carried out, if that is plain without a page.
    pub fn objection(&self) -> Option<String> {
        let selector = self.selector()?;
        Some(match Selector::parse(selector).err()? {
            Unreadable::Invalid => format!("`{selector}` is not a valid selector"),
            Unreadable::Unsupported(feature) => format!("{feature} is not supported"),
        })
    }
}

/// As its directive writes it.
impl std::fmt::Display for UserAction {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Click { element } => write!(out, "click {element}"),
            Self::Input { element, text } => write!(out, "{}", format!("input {element} {text}").trim_end()),
            Self::Keydown { element, key } => write!(out, "keydown {element} {key}"),
            Self::Scroll => write!(out, "scroll"),
            Self::Resize => write!(out, "resize"),
        }
    }
}

pub(super) fn user(vm: &mut Vm) -> &mut User {
    &mut browser(vm).world.dom.user
}

fn action(vm: &mut Vm, index: usize) -> Option<UserAction> {
    browser(vm).options.surroundings.user.get(index).cloned()
}

pub(super) fn current(vm: &mut Vm) -> UserAction {
    let index = user(vm).current;
    action(vm, index).expect("an action is under way")
}

/// The page's scripts have run: the user may begin.
pub(crate) fn release_user(vm: &mut Vm) -> JsResult<()> {
    if browser(vm).scope != Scope::Window {
        return Ok(());
    }
    focus::autofocus(vm)?;
    user(vm).has_seen = vec![false; browser(vm).options.surroundings.user.len()];
    look(vm).map(|()| queue_action(vm))
}

fn locate(vm: &mut Vm, action: &UserAction) -> JsResult<Option<Ref>> {
    let document = document(vm);
    match action.selector().and_then(|text| Selector::parse(text).ok()) {
        Some(selector) => selector.first(vm, document),
        None => Ok(focus::active_element(vm, document).or(Some(document))),
    }
}

/// Notes which of the elements that are still to be acted on are in the page now.
fn look(vm: &mut Vm) -> JsResult<()> {
    let first = user(vm).current;
    for offset in 0..user(vm).has_seen.len() {
        if let Some(action) = action(vm, first + offset).filter(|_| !user(vm).has_seen[offset])
            && locate(vm, &action)?.is_some()
        {
            user(vm).has_seen[offset] = true;
            browser(vm).turn.transcript.leanings.insert(Leaning::UserFinds(first + offset));
        }
    }
    Ok(())
}

/// Call it when the tree has changed.
pub(super) fn look_again(vm: &mut Vm) -> JsResult<()> {
    look(vm)?;
    if user(vm).is_waiting && user(vm).has_seen[0] {
        user(vm).is_waiting = false;
        queue_action(vm);
    }
    Ok(())
}

fn queue(vm: &mut Vm, steps: Steps) {
    let task = Task::new(format!("the user's `{}`", current(vm)), None, &manual::USER_EVENT, steps);
    browser(vm).apply(Rule::QueueTask(Source::UserInteraction, task));
}

fn queue_action(vm: &mut Vm) {
    match user(vm).has_seen.first() {
        None => *user(vm) = User::default(),
        Some(true) => queue(vm, Steps::new(&[], |vm, _| act(vm))),
        Some(false) => {
            user(vm).is_waiting = true;
            let index = user(vm).current;
            browser(vm).turn.transcript.leanings.insert(Leaning::UserWaits(index));
        }
    }
}

/// The step that ends an action.
pub(super) fn finish() -> Steps {
    Steps::new(&[], |vm, _| {
        let user = user(vm);
        user.has_seen.remove(0);
        (user.current, user.is_unheard) = (user.current + 1, false);
        look(vm).map(|()| queue_action(vm))
    })
}

/// Takes a stroke's steps, and then has `next` taken.
pub(super) fn stroke(vm: &mut Vm, mut steps: Vec<Steps>, next: Steps) -> JsResult<()> {
    user(vm).is_unheard = true;
    user(vm).next_stroke = Some(next);
    steps.push(Steps::new(&[], |vm, _| {
        let next = user(vm).next_stroke.take().expect("the stroke named the next");
        if std::mem::take(&mut user(vm).is_unheard) {
            then(vm, next)
        } else {
            queue(vm, next)
        }
        Ok(())
    }));
    in_order(vm, steps)
}

/// The element of the current action, unless it is gone or out of reach. Then the action is lost, as a real one is.
pub(super) fn target(vm: &mut Vm) -> JsResult<Option<Ref>> {
    let action = current(vm);
    let found = locate(vm, &action)?.filter(|&it| action.selector().is_none() || !focus::is_inert(vm, it));
    if found.is_none() {
        note_loss(vm, "is gone or inert");
    }
    Ok(found)
}

pub(super) fn note_loss(vm: &mut Vm, state: &str) {
    let action = current(vm);
    vm.assume(&format!(
        "On some schedule the element of `@user {action}` {state} when the user acts, and the action is lost."
    ));
}

fn act(vm: &mut Vm) -> JsResult<()> {
    let action = current(vm);
    let Some(element) = target(vm)? else { return finish().take(vm) };
    if action.selector().is_some() && !focus::is_rendered(vm, element) {
        vm.assume(&format!(
            "On some schedule the element of `@user {action}` is hidden. The user reaches it all the same."
        ));
    }
    match action {
        UserAction::Click { .. } => gestures::press(vm, element),
        UserAction::Input { .. } | UserAction::Keydown { .. } => gestures::approach(vm, element),
        UserAction::Scroll | UserAction::Resize => {
            if user(vm).has_seen.len() > 1 {
                vm.assume("After a scroll or a resize, the user waits for the frame that fires its event.");
            }
            let steps = Steps::new(&[(action == UserAction::Scroll).into()], |vm, values: &[Value]| {
                let event = if values[0] == true.into() {
                    fire::step(vm, document(vm), ("Event", "scroll"), &[BUBBLES])
                } else {
                    fire::step(vm, GLOBAL, ("Event", "resize"), &[])
                };
                in_order(vm, vec![event, finish()])
            });
            focus::in_next_frame(vm, &format!("the `{action}` event"), steps);
            Ok(())
        }
    }
}
