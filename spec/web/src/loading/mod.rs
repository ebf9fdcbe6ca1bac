//! Loading a page: the parser, its scripts, and the events at the end.

mod end;
mod images;
pub(crate) mod manual;
pub(crate) mod markup;

mod parser;
mod scripts;
mod unrun;

use loopcheck_event_loop::manual::Entry;
use loopcheck_host::turn::{run_entry, then};
use loopcheck_host::work::{Steps, Task};
use loopcheck_host::{Api, host_of, settings_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Call, JsResult, NativeFn, Ref, Value, Vm};

use self::end::Stage;
pub use self::parser::set_markup;
use crate::dom::hooks::{Frames, Loader};
use crate::dom::node::{self, Rare};
use crate::dom::{self, attributes};
use crate::events::hooks::Targets;
use crate::events::{handlers, target};
use crate::history::Session;
use crate::idl::{illegal_invocation, is_set, prototype_of};
use crate::network::{self, Prospect, modules};
use crate::surroundings::Surroundings;

/// What the future depends on, outside the heap.
#[derive(Clone, Debug, Default, Hash)]
struct State {
    stage: Stage,
    /// If the program is no page: whether it is a module.
    plain_script: Option<bool>,
    parser: parser::Parser,
    scripts: scripts::Scripts,

    images: images::Loaded,
}

fn state(vm: &mut Vm) -> &mut State {
    host_of(vm).state()
}

pub const API: Api = Api::new(install).with_manual(&[
    &manual::PARSER_CHUNKS,
    &manual::SPIN,
    &manual::SCRIPT_INLINE,
    &manual::SCRIPT_BLOCKING,
    &manual::SCRIPT_DEFER,
    &manual::SCRIPT_ASYNC,
    &manual::SCRIPT_INSERTED,
    &manual::PAGE_END,
]);

fn install(vm: &mut Vm) {
    let host = host_of(vm);
    (host.hooks.run_entry, host.hooks.has_scripts_to_run) = (begin, has_scripts_to_run);
    *host.settings_mut() = Loader { node_connected, resource_inserted, attribute_changed, linked_sheet };
    host.settings_mut::<Session>().has_loaded = has_loaded;
    host.settings_mut::<Targets>().before_listener.push(note_listener);
    images::install(vm);
    let ready_state: NativeFn = |vm, call| {
        let text = if is_the_page(vm, call)? { end::ready_state(vm) } else { "complete" };
        Ok(vm.string(text))
    };
    let current_script: NativeFn = |vm, call| {
        if state(vm).plain_script == Some(false) {
            vm.assume("A script that is checked without a page has no element, so `document.currentScript` is null.");
        }
        let is_the_page = is_the_page(vm, call)?;
        Ok(state(vm).scripts.current.filter(|_| is_the_page).map_or(Value::Null, Value::from))
    };
    for (name, get) in [("readyState", ready_state), ("currentScript", current_script)] {
        vm.define_accessor(prototype_of(vm, "Document"), name, get, None, &[]);
    }
    let get: NativeFn = |vm, call| this_script(vm, call).map(|script| scripts::is_async(vm, script).into());
    let set: NativeFn = |vm, call| {
        let script = this_script(vm, call)?;
        node::set_flag(vm, script, Rare::IsOrdered, true);
        attributes::switch(vm, script, "async", vm.to_boolean(call.argument(0))).map(|()| Value::Undefined)
    };
    vm.define_accessor(prototype_of(vm, "HTMLScriptElement"), "async", get, Some(set), &[]);
}

fn is_the_page(vm: &mut Vm, call: &Call) -> JsResult<bool> {
    node::as_node(vm, call.this).map(|it| it == node::document(vm)).ok_or_else(|| illegal_invocation(vm))
}

fn this_script(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    node::as_node(vm, call.this).filter(|&it| node::is(vm, it, "script")).ok_or_else(|| illegal_invocation(vm))
}

#[derive(Clone, Default)]
struct IsStarting(bool);

/// Whether this is the window's first turn.
fn is_starting(vm: &mut Vm) -> bool {
    host_of(vm).turn_state::<IsStarting>().0
}

/// Has the `load` event wait for a call of [`release_load`]. It says whether that is still to come.
pub(crate) fn delay_load(vm: &mut Vm) -> bool {
    let is_to_come = state(vm).stage != Stage::Complete;
    state(vm).scripts.awaited += u32::from(is_to_come);
    is_to_come
}

pub(crate) fn release_load(vm: &mut Vm) {
    state(vm).scripts.awaited -= 1;
    end::wait_for_resources(vm);
}

/// The first task of a window.
pub(crate) fn begin(vm: &mut Vm, entry: u32) -> JsResult<()> {
    host_of(vm).turn_state::<IsStarting>().0 = true;
    if parser::markup(vm).is_some() {
        state(vm).stage = Stage::Parsing;
        return parser::begin(vm);
    }
    state(vm).plain_script = Some(vm.is_module(entry));
    then(vm, Steps::new(&[], |vm, _| dom::release_user(vm)));
    if modules::imports_fail(vm, entry) { Ok(()) } else { run_entry(vm, entry) }
}

/// Whether a page's own scripts have yet to declare things.
fn has_scripts_to_run(vm: &mut Vm) -> bool {
    parser::markup(vm).is_some() && state(vm).stage < Stage::Complete
}

/// A plain script that has shown no interest in its page is taken to have loaded by its second turn.
fn has_loaded(vm: &mut Vm) -> bool {
    match state(vm).stage {
        Stage::Unasked => !is_starting(vm),
        stage => stage == Stage::Complete,
    }
}

/// Whether anything could run, or look, between this task and the parser's next.
fn has_company(vm: &mut Vm) -> bool {
    vm.widen_footprint();
    let may_be_drawn = dom::rendering::heeds_frames(vm);
    let host = host_of(vm);
    may_be_drawn || host.has_pending_work() || host.has_other_agents() || Surroundings::of(&host.options).has_invariant
}

/// `spin`: takes the steps in a networking task, after any delay. If that could make no difference they stay in this
/// task, so that libraries are loaded in the first turn and can be frozen.
fn spin(vm: &mut Vm, what: &str, rule: &'static Entry, steps: Steps) -> JsResult<()> {
    // A microtask that waits could give it company.
    if has_company(vm) || host_of(vm).has_microtasks() {
        host_of(vm).cite(&manual::SPIN);
        host_of(vm).give(loopcheck_host::Topic::Spins, 1.0);
        host_of(vm).run_in_parallel(Task::new(what, None, rule, steps));
    } else {
        host_of(vm).cite(rule);
        host_of(vm).give(loopcheck_host::Topic::Spins, 0.0);
        then(vm, steps);
    }
    Ok(())
}

/// The page stands still until a script has come. Meanwhile the user can act on what there is of it.
fn wait_for_script(vm: &mut Vm, script: scripts::Script, rule: &'static Entry, steps: Steps) -> JsResult<()> {
    if script.is_remote(vm) {
        dom::admit_user(vm)?;
    }
    spin(vm, &script.describe(vm), rule, steps)
}

/// The text of the style sheet that the page's markup links to by this `href`.
fn linked_sheet(vm: &Vm, href: &str) -> Option<String> {
    parser::markup(vm)?.sheets.get(href)?.clone()
}

/// A listener is being added.
fn note_listener(vm: &mut Vm, target: Ref, name: &str, captures: bool) -> JsResult<()> {
    if target == GLOBAL || target == node::document(vm) {
        match name {
            "load" | "DOMContentLoaded" | "pageshow" | "readystatechange" => end::take_interest(vm),
            "pagereveal" => return Err(vm.unsupported("the `pagereveal` event")),
            _ => {}
        }
    }
    if !matches!(name, "load" | "error") {
        return Ok(());
    }
    match node::as_node(vm, target.into()) {
        Some(image) if node::is(vm, image, "img") => images::take_interest(vm, image),
        Some(root) if captures => capture_below(vm, root, name),
        // A `load` event goes no further up than the document.
        None if captures && target == GLOBAL && name == "error" => capture_below(vm, node::document(vm), name),
        _ => Ok(()),
    }
}

fn capture_below(vm: &mut Vm, root: Ref, name: &str) -> JsResult<()> {
    let resources = node::select_deep(vm, root, |vm, it| node::is(vm, it, "img") || node::is(vm, it, "link"))?;
    resources.into_iter().try_for_each(|resource| overhear(vm, resource, name))
}

/// An image or a link has got new ancestors.
fn resource_inserted(vm: &mut Vm, resource: Ref) -> JsResult<()> {
    for name in ["load", "error"] {
        if is_captured(vm, resource, name)? {
            overhear(vm, resource, name)?;
        }
    }
    Ok(())
}

/// Whether an ancestor would hear this event, which does not bubble.
pub(crate) fn is_captured(vm: &mut Vm, resource: Ref, name: &str) -> JsResult<bool> {
    let mut path: Vec<Ref> = node::inclusive_ancestors(vm, resource).skip(1).collect();
    path.extend((name == "error" && node::is_in_page(vm, resource)).then_some(GLOBAL));
    let name = vm.string(name);
    for ancestor in path {
        if target::listeners_for(vm, ancestor, name)?.into_iter().any(|it| is_set(vm, it, target::CAPTURE)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn overhear(vm: &mut Vm, resource: Ref, name: &str) -> JsResult<()> {
    if node::is(vm, resource, "img") {
        return if host_of(vm).is_version_2() { images::take_interest(vm, resource) } else { Ok(()) };
    }
    let href = attributes::get(vm, resource, "href").filter(|_| attributes::equals(vm, resource, "rel", "stylesheet"));
    let may_fail = |vm: &mut Vm, href| matches!(network::prospect(vm, href), Prospect::MayFail | Prospect::Fails);
    if href.as_deref().is_some_and(|href| name == "load" || may_fail(vm, href)) {
        return Err(vm.unsupported(format!("the `{name}` event of `<link>`, which a capturing listener would hear,")));
    }
    Ok(())
}

/// The post-connection steps, for each element that a script has put into the window's document. They are also taken
/// for a `script` there that gets a child, or a `src`.
fn node_connected(vm: &mut Vm, element: Ref) -> JsResult<()> {
    if node::is(vm, element, "script") {
        return scripts::prepare_inserted(vm, element);
    }
    if node::is(vm, element, "iframe") { (settings_of::<Frames>(vm).connected)(vm, element) } else { Ok(()) }
}

/// An attribute without a namespace, such as `onclick`, was set by anybody, or was removed if `value` is null.
fn attribute_changed(vm: &mut Vm, element: Ref, name: &str, value: Value) -> JsResult<()> {
    match name {
        "async" if node::is(vm, element, "script") => node::set_flag(vm, element, Rare::IsOrdered, true),
        "src" if node::is(vm, element, "img") => images::source_changed(vm, element)?,
        _ => handlers::attribute_changed(vm, element, &node::local_name(vm, element), name, value)?,
    }
    Ok(())
}
