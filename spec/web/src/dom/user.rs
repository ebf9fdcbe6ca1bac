//! `user-event`: the `@user` actions, one after the other.
//!
//! An action is a few *strokes*, such as pressing a button and releasing it. A browser gives each a task. Here a
//! stroke that nobody listens to shares the task of the next, since nothing could tell what came between.

use std::collections::VecDeque;

use loopcheck_event_loop::Source;
use loopcheck_host::turn::then;
use loopcheck_host::work::{Steps, Task};
use loopcheck_host::{Assumption, Topic, host_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{JsResult, Ref, Value, Vm};

use super::fire::{self, BUBBLES, in_order};
use super::node::*;
use super::selector::{Selector, Unreadable};
use super::{away, focus, gestures, keys, manual, rendering, shadow, slots, visibility};
use crate::UserAction;
use crate::surroundings::simulator::{Simulator, simulator};
use crate::surroundings::surroundings;

/// Before `load`, the user acts only while the page waits for the network. The gap between a button and an inline
/// script that follows it is too short for a click.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Phase {
    #[default]
    Unstarted,
    /// The page waits.
    Early,
    /// It is loading again. An action that has begun goes on.
    Held,
    Loaded,
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct User {
    phase: Phase,
    /// The first stroke of the current action has been made.
    is_acting: bool,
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
    /// The click that is under way follows another on the same element.
    pub is_second_click: bool,
    /// How many clicks or keys of the current action are over.
    pub done: usize,
}

/// Between the selector of a host and one for its shadow tree.
const INTO_SHADOW: &str = ">>>";

impl UserAction {
    fn selector(&self) -> Option<&str> {
        match self {
            Self::Keydown { element, .. } | Self::Type { element, .. }
                if matches!(element.as_str(), "document" | "window") =>
            {
                None
            }
            Self::Click { element } | Self::DoubleClick { element } => Some(element),
            Self::Input { element, .. } | Self::Keydown { element, .. } | Self::Type { element, .. } => Some(element),
            Self::Blur { element } => element.as_deref(),
            Self::Scroll | Self::Resize | Self::Offline | Self::Online | Self::Hide | Self::Show => None,
        }
    }

    /// Why it could never be carried out, if that is plain without a page.
    pub fn objection(&self) -> Option<String> {
        self.selector()?.split(INTO_SHADOW).find_map(|part| match Selector::parse(part) {
            Ok(selector) => selector.untracked.map(|state| format!("the selector `:{state}` is not supported")),
            Err(Unreadable::Invalid) => Some(format!("`{}` is not a valid selector", part.trim())),
            Err(Unreadable::Unsupported(feature)) => Some(format!("{feature} is not supported")),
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
            Self::DoubleClick { element } => write!(out, "dblclick {element}"),
            Self::Type { element, text } => write!(out, "type {element} {text}"),
            Self::Blur { element: Some(element) } => write!(out, "blur {element}"),
            Self::Blur { element: None } => write!(out, "blur"),
            Self::Offline => write!(out, "offline"),
            Self::Online => write!(out, "online"),
            Self::Hide => write!(out, "hide"),
            Self::Show => write!(out, "show"),
            Self::Scroll => write!(out, "scroll"),
            Self::Resize => write!(out, "resize"),
        }
    }
}

pub(super) fn user(vm: &mut Vm) -> &mut User {
    &mut host_of(vm).state::<super::State>().user
}

fn action(vm: &mut Vm, index: usize) -> Option<UserAction> {
    surroundings(vm).user.get(index).cloned()
}

pub(super) fn current(vm: &mut Vm) -> UserAction {
    let index = user(vm).current;
    action(vm, index).expect("an action is under way")
}

/// Whether the action before the current one was a click.
pub(super) fn follows_a_click(vm: &mut Vm) -> bool {
    let previous = user(vm).current.checked_sub(1);
    matches!(previous.and_then(|index| action(vm, index)), Some(UserAction::Click { .. }))
}

/// Whether the user may select text, which a double click does.
pub(super) fn may_select(vm: &mut Vm) -> bool {
    surroundings(vm).user.iter().any(|it| matches!(it, UserAction::DoubleClick { .. }))
}

/// The page has loaded.
pub(crate) fn release_user(vm: &mut Vm) -> JsResult<()> {
    focus::autofocus(vm)?;
    enter(vm, Phase::Loaded)
}

/// The page waits for the network before its `load` event.
pub(crate) fn admit_user(vm: &mut Vm) -> JsResult<()> {
    let has_actions = !surroundings(vm).user.is_empty();
    let is_shown = has_actions && section(vm, document(vm), "body").is_some();
    if is_shown && host_of(vm).is_version_2() { enter(vm, Phase::Early) } else { Ok(()) }
}

/// What it waited for has come.
pub(crate) fn hold_user(vm: &mut Vm) {
    if user(vm).phase != Phase::Early {
        return;
    }
    if is_queued(user(vm)) {
        host_of(vm).cancel_task(Source::UserInteraction);
    }
    let user = user(vm);
    (user.phase, user.is_waiting) = (Phase::Held, false);
    if user.current == 0 && !user.is_acting && !user.has_seen.is_empty() {
        *user = User::default();
    }
}

/// Whether a task is queued for the start of an action.
fn is_queued(user: &User) -> bool {
    user.phase == Phase::Early && !user.is_acting && !user.is_waiting && !user.has_seen.is_empty()
}

fn enter(vm: &mut Vm, phase: Phase) -> JsResult<()> {
    if host_of(vm).seat().is_frame {
        return Ok(());
    } else if user(vm).phase == Phase::Unstarted {
        user(vm).has_seen = vec![false; surroundings(vm).user.len()];
    }
    let has_task = is_queued(user(vm)) || user(vm).is_acting;
    (user(vm).phase, user(vm).is_waiting) = (phase, false);
    if has_task { Ok(()) } else { look(vm).map(|()| queue_action(vm)) }
}

/// Whether a navigation comes to nothing. jsdom makes none. Before the page has loaded, the script that would cancel the
/// user's may be yet to come, so it is no reason to refuse the program.
pub(super) fn stays_on_the_page(vm: &mut Vm) -> bool {
    let is_early = user(vm).is_acting && user(vm).phase != Phase::Loaded;
    if is_early {
        let action = current(vm);
        vm.assume(&format!(
            "On some schedule `@user {action}` would leave the page before it has loaded. The action is lost instead."
        ));
    }
    is_early || matches!(simulator(vm), Some(Simulator::Jsdom(_)))
}

fn locate(vm: &mut Vm, action: &UserAction) -> JsResult<Option<Ref>> {
    let Some(text) = action.selector() else { return Ok(Some(focus::keyboard_target(vm))) };
    let (mut tree, mut found) = (Some(document(vm)), None);
    for selector in text.split(INTO_SHADOW).filter_map(|part| Selector::cached(part).ok()) {
        found = tree.map(|tree| first_in_open_trees(vm, &selector, tree)).transpose()?.flatten();
        tree = found.and_then(|host| shadow::open_root(vm, host));
    }
    Ok(found)
}

/// The first match in a tree, or else in the open shadow trees inside it, the outer ones first.
fn first_in_open_trees(vm: &mut Vm, selector: &Selector, tree: Ref) -> JsResult<Option<Ref>> {
    let mut trees = VecDeque::from([tree]);
    while let Some(tree) = trees.pop_front() {
        let found = selector.first(vm, tree)?;
        if found.is_some() || !slots::are_in_use(vm) {
            return Ok(found);
        }
        let hosts = select(vm, tree, |vm, it| shadow_of(vm, it).is_some())?;
        trees.extend(hosts.into_iter().filter_map(|host| shadow::open_root(vm, host)));
    }
    Ok(None)
}

/// Notes which of the elements that are still to be acted on are in the page now.
fn look(vm: &mut Vm) -> JsResult<()> {
    let first = user(vm).current;
    for offset in 0..user(vm).has_seen.len() {
        if let Some(action) = action(vm, first + offset).filter(|_| !user(vm).has_seen[offset])
            && locate(vm, &action)?.is_some()
        {
            user(vm).has_seen[offset] = true;
            host_of(vm).rely_on(Assumption::UserFinds(first + offset));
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

pub(super) fn queue(vm: &mut Vm, steps: Steps) {
    let part = if user(vm).is_acting { "more of " } else { "" };
    let task = Task::new(format!("{part}the user's `{}`", current(vm)), None, &manual::USER_EVENT, steps);
    host_of(vm).queue_task(Source::UserInteraction, task);
}

fn queue_action(vm: &mut Vm) {
    match user(vm).has_seen.first().copied() {
        None => *user(vm) = User { phase: user(vm).phase, ..User::default() },
        Some(_) if user(vm).phase == Phase::Held => {}
        Some(true) => queue(vm, Steps::new(&[], |vm, _| act(vm))),
        Some(false) => {
            user(vm).is_waiting = true;
            let (index, has_loaded) = (user(vm).current, user(vm).phase == Phase::Loaded);
            if has_loaded {
                host_of(vm).rely_on(Assumption::UserWaits(index));
            }
        }
    }
}

/// The step that ends an action.
pub(super) fn finish() -> Steps {
    Steps::new(&[], |vm, _| {
        let user = user(vm);
        user.has_seen.remove(0);
        (user.current, user.is_unheard, user.is_acting, user.done) = (user.current + 1, false, false, 0);
        look(vm).map(|()| queue_action(vm))
    })
}

/// Takes a stroke's steps, and then has `next` taken.
pub(super) fn stroke(vm: &mut Vm, mut steps: Vec<Steps>, next: Steps) -> JsResult<()> {
    // A style sheet may answer to it, and a frame show that.
    user(vm).is_unheard = !rendering::follows_styles(vm);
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
    Ok(found.filter(|&it| action.selector().is_none() || !is_hidden(vm, it)))
}

/// Whether the current action is lost since the user cannot see the element, or point at it.
pub(super) fn is_hidden(vm: &mut Vm, element: Ref) -> bool {
    if host_of(vm).state::<super::State>().has_had_sheets {
        visibility::assume(vm);
    }
    let is_click = matches!(current(vm), UserAction::Click { .. } | UserAction::DoubleClick { .. });
    let is_hidden = !visibility::is_visible(vm, element) || (is_click && visibility::eludes_the_pointer(vm, element));
    if !is_hidden || !host_of(vm).is_version_2() {
        return false;
    }
    note_loss(vm, "is hidden or out of the pointer's reach");
    let stroke = 1 + u8::from(user(vm).is_acting);
    host_of(vm).give(Topic::OutOfReach, stroke.into());
    true
}

pub(super) fn note_loss(vm: &mut Vm, state: &str) {
    let action = current(vm);
    vm.assume(&format!(
        "On some schedule the element of `@user {action}` {state} when the user acts, and the action is lost."
    ));
}

pub(super) fn then_finish(vm: &mut Vm, steps: fn(&mut Vm, &[Value]) -> JsResult<()>) -> JsResult<()> {
    in_order(vm, vec![Steps::new(&[], steps), finish()])
}

fn act(vm: &mut Vm) -> JsResult<()> {
    let action = current(vm);
    let is_at_the_page = !matches!(
        action,
        UserAction::Offline
            | UserAction::Online
            | UserAction::Hide
            | UserAction::Show
            | UserAction::Blur { element: None }
    );
    if is_at_the_page && away::is_away(vm) {
        // To come back is a stroke of its own.
        user(vm).is_acting = true;
        return stroke(vm, vec![Steps::new(&[], |vm, _| away::come_back(vm))], Steps::new(&[], |vm, _| act(vm)));
    }
    let Some(element) = target(vm)? else { return finish().take(vm) };
    user(vm).is_acting = true;
    match action {
        UserAction::Click { .. } | UserAction::DoubleClick { .. } => gestures::press(vm, element),
        UserAction::Input { .. }
        | UserAction::Keydown { .. }
        | UserAction::Type { .. }
        | UserAction::Blur { element: Some(_) } => keys::approach(vm, element),
        UserAction::Blur { element: None } => then_finish(vm, |vm, _| away::blur(vm)),
        UserAction::Hide => stroke(
            vm,
            vec![Steps::new(&[], |vm, _| away::blur(vm))],
            Steps::new(&[], |vm, _| then_finish(vm, |vm, _| away::hide(vm))),
        ),
        UserAction::Show => then_finish(vm, |vm, _| away::come_back(vm)),
        UserAction::Offline => then_finish(vm, |vm, _| away::connect(vm, false)),
        UserAction::Online => then_finish(vm, |vm, _| away::connect(vm, true)),
        UserAction::Scroll | UserAction::Resize => {
            if user(vm).has_seen.len() > 1 {
                vm.assume("After a scroll or a resize, the user waits for the frame that fires its event.");
            }
            let steps = Steps::new(&[(action == UserAction::Scroll).into()], |vm, values: &[Value]| {
                rendering::view_changed(vm, values[0] == false.into());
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
