//! `page-end`: from the last tag to the `load` event.
//!
//! <https://html.spec.whatwg.org/multipage/parsing.html#the-end>

use loopcheck_event_loop::Source;
use loopcheck_host::turn::then;
use loopcheck_host::work::{Steps, Task};
use loopcheck_host::{host_of, settings_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{JsResult, Value, Vm};

use super::{manual, parser, state, wait_for_script};
use crate::dom;
use crate::dom::hooks::Frames;
use crate::events::dispatch::{self, Dispatch, in_order};
use crate::events::event;
use crate::surroundings::surroundings;

const RESOURCES: &str = "Images and media are not read. They and style sheets delay `load` by any time.";
const USER: &str =
    "Before the `load` event, the user acts only while the page waits for a script, an image or the like.";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Stage {
    /// The program is a plain script, and has shown no interest in its page.
    #[default]
    Unasked,
    Parsing,
    Deferred,
    /// `DOMContentLoaded` is queued or over, and `load` waits for scripts.
    Waiting,
    /// A task is on its way that will queue `load`.
    Ready,
    Complete,
}

type Run = fn(&mut Vm, &[Value]) -> JsResult<()>;

fn task(what: &str, run: Run) -> Task {
    Task::new(what, None, &manual::PAGE_END, Steps::new(&[], run))
}

/// The page around a plain script gets tasks only once the program could tell. By then it may be at any stage, unless
/// the script itself is still running.
pub(super) fn take_interest(vm: &mut Vm) {
    let Some(is_module) = state(vm).plain_script.filter(|_| state(vm).stage == Stage::Unasked) else { return };
    let stages: [fn(&mut Vm); 4] = [
        |vm| state(vm).stage = Stage::Complete,
        |vm| {
            state(vm).stage = Stage::Waiting;
            wait_for_resources(vm);
        },
        |vm| {
            state(vm).stage = Stage::Deferred;
            let task = task("the end of the deferred scripts", |vm, _| run_deferred(vm));
            host_of(vm).run_in_parallel(task);
        },
        |vm| {
            state(vm).stage = Stage::Parsing;
            host_of(vm).run_in_parallel(task("the end of the page", |vm, _| stop_parsing(vm)));
        },
    ];
    let count = stages.len() - usize::from(is_module);
    let pick = if super::is_starting(vm) { count - 1 } else { host_of(vm).choose(count as u8) };
    host_of(vm).label(|| {
        format!(
            "the script runs {}",
            ["after `load`", "before `load`", "before `DOMContentLoaded`", "while the page is parsed"][pick]
        )
    });
    vm.assume("The script is the last thing in the body of an empty page.");
    stages[pick](vm);
}

pub(super) fn ready_state(vm: &mut Vm) -> &'static str {
    take_interest(vm);
    match state(vm).stage {
        Stage::Unasked | Stage::Parsing => "loading",
        Stage::Deferred | Stage::Waiting | Stage::Ready => "interactive",
        Stage::Complete => "complete",
    }
}

pub(super) fn stop_parsing(vm: &mut Vm) -> JsResult<()> {
    state(vm).stage = Stage::Deferred;
    then(vm, Steps::new(&[], |vm, _| run_deferred(vm)));
    dispatch::fire(vm, dom::node::document(vm), "readystatechange")
}

/// `script-defer`.
fn run_deferred(vm: &mut Vm) -> JsResult<()> {
    if let Some(&next) = state(vm).scripts.deferred.front() {
        let steps = Steps::new(&[], |vm, _| {
            dom::hold_user(vm);
            then(vm, Steps::new(&[], |vm, _| run_deferred(vm)));
            state(vm).scripts.deferred.pop_front().map_or(Ok(()), |script| script.execution().take(vm))
        });
        return wait_for_script(vm, next, &manual::SCRIPT_DEFER, steps);
    }
    let task = task("the DOMContentLoaded event", |vm, _| {
        let fired = event::trusted(vm, "Event", "DOMContentLoaded", &[("bubbles", true.into())]);
        then(vm, Steps::new(&[], |vm, _| if awaits_network(vm) { dom::admit_user(vm) } else { Ok(()) }));
        Dispatch::new(vm, dom::node::document(vm), fired).run(vm)
    });
    host_of(vm).queue_task(Source::DomManipulation, task);
    state(vm).stage = Stage::Waiting;
    wait_for_resources(vm);
    Ok(())
}

/// Whether a page's `load` event waits for more than the loop.
fn awaits_network(vm: &mut Vm) -> bool {
    parser::markup(vm).is_some_and(|markup| markup.has_remote_resources || state(vm).scripts.awaited > 0)
}

/// Call it whenever `load` may have nothing left to wait for.
pub(super) fn wait_for_resources(vm: &mut Vm) {
    if state(vm).stage != Stage::Waiting || state(vm).scripts.awaited > 0 {
        return;
    }
    state(vm).stage = Stage::Ready;
    let ready = task("the end of loading", |vm, _| {
        host_of(vm).queue_task(Source::DomManipulation, task("the load event", load));
        Ok(())
    });
    if parser::markup(vm).is_some_and(|markup| markup.has_resources) {
        vm.assume(RESOURCES);
    }
    host_of(vm).run_in_parallel(ready);
}

fn load(vm: &mut Vm, _: &[Value]) -> JsResult<()> {
    // A script was inserted after this task was queued. By the text it is too late to delay `load`, but engines wait.
    if state(vm).scripts.awaited > 0
        && host_of(vm).choose_among(&["`load` waits for a late script", "`load` does not wait for a late script"]) == 0
    {
        state(vm).stage = Stage::Waiting;
        return Ok(());
    }
    state(vm).stage = Stage::Complete;
    let steps: [Run; 5] = [
        |vm, _| dispatch::fire(vm, dom::node::document(vm), "readystatechange"),
        |vm, _| fire_at_window(vm, "Event", "load", &[]),
        |vm, _| {
            let details = [("bubbles", true.into()), ("cancelable", true.into())];
            fire_at_window(vm, "PageTransitionEvent", "pageshow", &details)
        },
        |vm, _| (settings_of::<Frames>(vm).page_loaded)(vm),
        |vm, _| {
            if state(vm).plain_script.is_some() {
                return Ok(());
            }
            if !surroundings(vm).user.is_empty() {
                vm.assume(USER);
            }
            dom::release_user(vm)
        },
    ];
    in_order(vm, steps.map(|run| Steps::new(&[], run)).into())
}

fn fire_at_window(vm: &mut Vm, interface: &str, name: &str, details: &[(&str, Value)]) -> JsResult<()> {
    let fired = event::trusted(vm, interface, name, details);
    Dispatch::new(vm, GLOBAL, fired).showing_target(dom::node::document(vm)).run(vm)
}
