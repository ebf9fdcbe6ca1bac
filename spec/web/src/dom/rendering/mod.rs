//! The steps of "update the rendering" that follow from styles and layout: CSS transitions and animations,
//! `ResizeObserver` and `IntersectionObserver`. Nothing is laid out.
//!
//! After each task this compares the page with what the last frame saw, and asks for a frame if that could tell anything.
//!
//! | File | Holds |
//! | --- | --- |
//! | `syntax`, `shorthands`, `values`, `context`, `styles`, `timing` | what the page's CSS says |
//! | `hearing` | whether styles have to be followed at all |
//! | `changes`, `reflow` | when they take effect |
//! | `motions`, `motion_events` | the transitions and animations that this starts |
//! | `layout`, `inputs`, `text`, `images`, `place`, `extent` | what is known of boxes |
//! | `resize`, `intersection` | the observers |
//!
//! <https://html.spec.whatwg.org/multipage/webappapis.html#update-the-rendering>

mod changes;
mod choices;
mod context;
mod extent;
mod hearing;
mod images;
mod inputs;
mod intersection;
mod layout;
pub(crate) mod manual;
mod motion_events;
mod motions;
mod observers;
mod place;
mod reflow;
mod resize;
mod shorthands;
mod styles;
mod syntax;
mod text;
mod timing;
mod values;

pub(crate) use hearing::{follows_styles, may_declare, may_declare_itself, rule_made, text_changed};
use loopcheck_event_loop::{Engine, Source};
use loopcheck_host::manual::RENDER_STEPS;
use loopcheck_host::turn::{call_back, then};
use loopcheck_host::work::{Steps, Task};
use loopcheck_host::{Api, Point, host_of, settings_of};
use loopcheck_script::{JsResult, Ref, Vm};

use self::choices::choose;
use self::layout::Layout;
use self::styles::Screen;
use self::syntax::digest;
use super::cascade::Sheets;
use super::hooks;
use super::matching::Pointer;
use super::node::{document, is_in_page};
use crate::events::hooks::Targets;
use crate::media::queries;
use crate::surroundings::conditions::attention;
use crate::surroundings::simulator::simulator;

pub const API: Api = Api::new(install).with_manual(manual::RENDERING);

/// No port gets so high a number.
const FIRST_FRAME: Source = Source::Channel(1_000_004);

#[derive(Clone, Debug, Default, Hash)]
struct Frames {
    is_wanted: bool,
    /// Stands for the styles that were last left to wait for the animation callbacks.
    put_off: Option<u64>,
    /// The observers have had a frame.
    has_painted: bool,
}

fn install(vm: &mut Vm) {
    host_of(vm).hooks.at_point = at_point;
    host_of(vm).settings_mut::<Targets>().before_listener.push(hearing::before_listener);
    reflow::install(vm);
    resize::install(vm);
    intersection::install(vm);
}

fn has_observers(vm: &Vm) -> bool {
    resize::is_in_use(vm) || intersection::is_in_use(vm)
}

/// Whether a frame may have anything to do here.
pub(crate) fn heeds_frames(vm: &Vm) -> bool {
    follows_styles(vm) || has_observers(vm)
}

/// A hidden page has no frames, but Firefox still moves its animations on.
fn is_hidden(vm: &mut Vm) -> bool {
    attention(vm).is_some_and(|it| it.is_hidden)
}

fn moves(vm: &mut Vm) -> bool {
    follows_styles(vm) && (!is_hidden(vm) || host_of(vm).follows(Engine::Firefox))
}

fn at_point(vm: &mut Vm, point: Point) -> JsResult<()> {
    hearing::after_task(vm)?;
    let iframes = settings_of::<hooks::Frames>(vm);
    let has_iframes = matches!(point, Point::EndOfTask) && (iframes.exist)(vm);
    if !heeds_frames(vm) && !has_iframes {
        return Ok(());
    } else if host_of(vm).has_microtasks() {
        // They would run next anyway, and may change the page.
        then(
            vm,
            Steps::new(&[(point as u32).into()], |vm, values| {
                let point = [Point::BeforeFrameCallbacks, Point::AfterFrameCallbacks, Point::EndOfTask]
                    [vm.to_length(values[0])? as usize];
                at_point(vm, point)
            }),
        );
        return call_back(vm, |_| Ok(()));
    }
    if has_iframes {
        (iframes.after_task)(vm);
    }
    match point {
        _ if !heeds_frames(vm) => Ok(()),
        Point::BeforeFrameCallbacks if moves(vm) && motions::want_frame(vm) => motion_events::send(vm),
        Point::BeforeFrameCallbacks => Ok(()),
        Point::AfterFrameCallbacks => lay_out(vm),
        Point::EndOfTask => {
            maybe_apply_styles(vm)?;
            maybe_paint_first(vm);
            ask_for_frame(vm)
        }
    }
}

/// The steps of a frame that follow its animation callbacks.
fn lay_out(vm: &mut Vm) -> JsResult<()> {
    host_of(vm).cannot_be_forced("what a frame makes of styles and layout");
    if has_observers(vm) {
        host_of(vm).state::<Frames>().has_painted = true;
    }
    then(vm, Steps::new(&[], |vm, _| end_frame(vm)));
    if moves(vm) {
        changes::apply_all(vm)?;
    }
    if is_hidden(vm) { Ok(()) } else { resize::broadcast(vm, 0) }
}

/// Firefox may hold the animation callbacks back from a page's first frame, and call the observers all the same.
fn maybe_paint_first(vm: &mut Vm) {
    if !has_observers(vm) || host_of(vm).state::<Frames>().has_painted {
        return;
    }
    host_of(vm).touch_all();
    let words = |_: &Vm, pick| format!("the first frame {} the animation callbacks", ["runs", "leaves out"][pick]);
    let has_callbacks = host_of(vm).html_loop().frame_callbacks().next().is_some();
    if has_callbacks && host_of(vm).follows(Engine::Firefox) && choose(vm, 2, words) == 1 {
        host_of(vm).state::<Frames>().has_painted = true;
        let steps = Steps::new(&[], |vm, _| lay_out(vm));
        let task = Task::new("a frame without animation callbacks", None, &RENDER_STEPS, steps);
        host_of(vm).queue_task(FIRST_FRAME, task);
    }
}

fn end_frame(vm: &mut Vm) -> JsResult<()> {
    if moves(vm) {
        host_of(vm).state::<Frames>().put_off = None;
        motions::start_clocks(vm)?;
    }
    if intersection::is_in_use(vm) && !is_hidden(vm) {
        Layout::of_page(vm).map(|layout| intersection::update(vm, &layout))?;
    }
    ask_for_frame(vm)
}

/// Styles may take effect between any two tasks, as when the mouse moves. A frame stands for that, unless it would first run
/// an animation callback.
fn maybe_apply_styles(vm: &mut Vm) -> JsResult<()> {
    if !follows_styles(vm) {
        return Ok(());
    }
    host_of(vm).touch_all();
    if host_of(vm).html_loop().frame_callbacks().next().is_none() {
        return Ok(());
    }
    let styles = changes::current(vm)?;
    let name = Some(digest(Vec::from_iter(styles.iter().map(|it| &it.1))));
    if changes::are_in_effect(vm, &styles) || host_of(vm).state::<Frames>().put_off == name {
        return Ok(());
    }
    let words =
        |_: &Vm, pick| format!("the new styles take effect {} the animation callbacks", ["after", "before"][pick]);
    let is_early = choose(vm, 2, words) == 1;
    host_of(vm).state::<Frames>().put_off = name.filter(|_| !is_early);
    if is_early { changes::apply(vm, styles) } else { Ok(()) }
}

fn ask_for_frame(vm: &mut Vm) -> JsResult<()> {
    if follows_styles(vm) {
        motions::keep_beats(vm, None)?;
    }
    if host_of(vm).state::<Frames>().is_wanted {
        return Ok(());
    }
    let mut is_wanted =
        moves(vm) && (motions::want_frame(vm) || changes::current(vm).map(|it| !changes::are_in_effect(vm, &it))?);
    if !is_wanted && has_observers(vm) && !is_hidden(vm) {
        let layout = Layout::of_page(vm)?;
        images::wait_for(vm, layout.unsized_images(vm));
        is_wanted = resize::want_frame(vm, &layout) || intersection::want_frame(vm, &layout);
    }
    if is_wanted {
        host_of(vm).state::<Frames>().is_wanted = true;
        let steps = Steps::new(&[], |vm, _| {
            host_of(vm).state::<Frames>().is_wanted = false;
            Ok(())
        });
        host_of(vm).in_next_frame(Task::new("a frame", None, &RENDER_STEPS, steps));
    }
    Ok(())
}

/// Call it before answering a script from an element's style.
pub(super) fn need_style(vm: &mut Vm, element: Ref) -> JsResult<()> {
    if follows_styles(vm) && is_in_page(vm, element) { changes::apply_for(vm, element) } else { Ok(()) }
}

/// Call it before working out a property's computed value, which is refused while a transition keeps the old one.
pub(super) fn need_value(vm: &mut Vm, element: Ref, name: &str) -> JsResult<()> {
    if shorthands::initial_timing(name).is_some() && is_in_page(vm, element) {
        changes::settle_timing(vm, element);
    } else if follows_styles(vm) && ["display", "visibility"].contains(&name) && motions::bears_on(vm, element, name) {
        return Err(vm.unsupported(format!("the computed `{name}` during a transition of it")));
    }
    Ok(())
}

/// Whether an element that `visibility` hides under a transition is known to be gone.
pub(super) fn has_faded(vm: &Vm, element: Ref) -> bool {
    follows_styles(vm) && changes::has_faded(vm, element)
}

/// See [`timing::computed`].
pub(super) fn computed_timing(
    vm: &Vm,
    sheets: &Sheets,
    element: Ref,
    name: &str,
) -> Option<Result<String, &'static str>> {
    timing::computed(vm, sheets, changes::screen(vm), element, name)
}

pub(super) fn after_removal(vm: &mut Vm) {
    if follows_styles(vm) {
        changes::after_removal(vm);
    }
}

/// The browser needs the layout to tell what a press or a release of the mouse has hit.
pub(super) fn point_at(vm: &mut Vm, element: Ref, is_down: bool) -> JsResult<()> {
    if heeds_frames(vm) {
        changes::apply_all(vm)?;
        host_of(vm).state::<Screen>().pointer = Pointer { over: Some(element), is_down };
    }
    Ok(())
}

/// The user has scrolled, or resized the window.
pub(super) fn view_changed(vm: &mut Vm, is_resized: bool) {
    intersection::scrolled(vm);
    if is_resized && heeds_frames(vm) {
        queries::forget_sizes(vm);
        host_of(vm).state::<Screen>().resizes += 1;
    }
}

/// `focus()` scrolls to an element that is out of view, unless it is told not to.
pub(super) fn before_focus(vm: &mut Vm, element: Ref, may_scroll: bool) -> JsResult<()> {
    if may_scroll
        && simulator(vm).is_none()
        && intersection::minds_focus(vm)
        && Layout::of_page(vm)?.ends_in_view(vm, element) == Some(false)
    {
        intersection::scrolled(vm);
    }
    need_style(vm, element)
}

pub(super) fn scrolled_by_script(vm: &mut Vm) -> JsResult<()> {
    intersection::scrolled(vm);
    // An engine needs no layout to stay where it is.
    may_need_styles(vm, "the scrolling")
}

/// An engine may ask whether the element can keep the focus.
pub(super) fn after_focus(vm: &mut Vm) -> JsResult<()> {
    may_need_styles(vm, "the new focus")
}

fn may_need_styles(vm: &mut Vm, what: &str) -> JsResult<()> {
    if !follows_styles(vm) {
        return Ok(());
    }
    let styles = changes::current(vm)?;
    let words = |_: &Vm, pick: usize| format!("{what} {} the new styles", ["needs", "does not need"][pick]);
    if !changes::are_in_effect(vm, &styles) && choose(vm, 2, words) == 0 { changes::apply(vm, styles) } else { Ok(()) }
}

/// The browser scrolls to the element that a URL's fragment names.
pub(crate) fn scroll_to_fragment(vm: &mut Vm, fragment: &str) -> JsResult<()> {
    let page = document(vm);
    super::document::by_id(vm, page, fragment)?.map_or(Ok(()), |_| scrolled_by_script(vm))
}
