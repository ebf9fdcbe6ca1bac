//! The session history of one document: `history`, and navigating to a fragment. Leaving the page is refused.
//!
//! <https://html.spec.whatwg.org/multipage/nav-history-apis.html#the-history-interface>

pub(crate) mod manual;

use loopcheck_event_loop::Source;
use loopcheck_host::work::{Steps, Task};
use loopcheck_host::{Api, host_of, settings_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, Call, JsResult, NativeFn, Value, Vm};
use url::{Position, Url};

use crate::events::dispatch::{Dispatch, in_order};
use crate::events::exception::dom_exception;
use crate::events::{event, target};
use crate::idl::{define_interface, illegal_constructor, require_arguments};
use crate::surroundings::page;
use crate::surroundings::simulator::{Simulator, in_a_timer, simulator};

const CLASS: &str = "History";
const FIRST_PAGE: &str = "The page is the first of its tab, and only the program goes back or forward.";

#[derive(Clone, Debug, Default, Hash)]
struct History {
    /// Each with its URL and its state. There are none until the first change.
    entries: Vec<(String, Value)>,
    current: usize,
    /// The program's copy of the current state.
    state: Option<Value>,
    is_traversing: bool,
    /// That of the parent, in a `srcdoc` page.
    base: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) struct Session {
    /// Without `history` there is an address, but it never changes.
    pub can_navigate: bool,
    /// Until then, a navigation replaces its entry.
    pub has_loaded: fn(&mut Vm) -> bool,
}

impl Default for Session {
    fn default() -> Self {
        Session { can_navigate: false, has_loaded: |_| true }
    }
}

fn history(vm: &mut Vm) -> &mut History {
    host_of(vm).state()
}

/// The URL of this loop's document or worker.
pub(crate) fn address(vm: &mut Vm) -> Url {
    let History { entries, current, .. } = history(vm);
    entries.get(*current).and_then(|(url, _)| Url::parse(url).ok()).unwrap_or_else(page)
}

/// What relative URLs count from.
pub(crate) fn base(vm: &mut Vm) -> Url {
    history(vm).base.as_deref().and_then(|url| Url::parse(url).ok()).unwrap_or_else(|| address(vm))
}

pub(crate) fn inherit_base(vm: &mut Vm, url: String) {
    history(vm).base = Some(url);
}

/// The current URL, for whatever shows it to the program.
pub(crate) fn shown_address(vm: &mut Vm) -> Url {
    if simulator(vm).is_none() {
        vm.assume("`location` starts as http://localhost/, with no query and no fragment.");
    }
    address(vm)
}

/// For a simulator, a frame, and a worker that was not made from a file.
pub fn start_at(vm: &mut Vm, url: String) {
    history(vm).entries = vec![(url, Value::Null)];
}

pub const API: Api = Api::new(install).with_manual(&[&manual::TASK_RUNNABLE, &manual::HASH_CHANGE]);

fn install(vm: &mut Vm) {
    host_of(vm).settings_mut::<Session>().can_navigate = true;
    let prototype = define_interface(vm, CLASS, None, illegal_constructor);
    vm.define_methods(
        prototype,
        &[
            ("pushState", 2, |vm, call| set_state(vm, call, true)),
            ("replaceState", 2, |vm, call| set_state(vm, call, false)),
            ("back", 0, |vm, _| traverse(vm, -1)),
            ("forward", 0, |vm, _| traverse(vm, 1)),
            ("go", 0, |vm, call| vm.to_int32(call.argument(0)).and_then(|delta| traverse(vm, delta))),
        ],
    );
    let length: NativeFn = |vm, _| {
        vm.assume(FIRST_PAGE);
        Ok(history(vm).entries.len().max(1).into())
    };
    vm.define_accessor(prototype, "length", length, None, &[]);
    vm.define_accessor(prototype, "state", |vm, _| Ok(history(vm).state.unwrap_or(Value::Null)), None, &[]);
    let (object, auto) = (vm.new_record(prototype, CLASS, &[]), vm.string("auto"));
    vm.put(prototype, "scrollRestoration", auto, Attributes::PLAIN);
    vm.put(GLOBAL, "history", object, Attributes { enumerable: true, ..Attributes::READ_ONLY });
}

fn copy(vm: &mut Vm, state: Value) -> JsResult {
    vm.structured_clone(state)?.map_err(|message| dom_exception(vm, "DataCloneError", &message))
}

/// Engines differ in which of the two wins.
fn refuse_while_traversing(vm: &mut Vm) -> JsResult<()> {
    if history(vm).is_traversing {
        return Err(vm.unsupported("changing the history while going back or forward has not finished"));
    }
    Ok(())
}

fn add_entry(vm: &mut Vm, url: &Url, state: Value, is_push: bool) -> JsResult<()> {
    refuse_while_traversing(vm)?;
    host_of(vm).cite(&manual::TASK_RUNNABLE);
    let own = copy(vm, state)?;
    let History { entries, current, state: shown, .. } = history(vm);
    entries.extend(entries.is_empty().then(|| (page().into(), Value::Null)));
    if is_push {
        *current += 1;
        entries.splice(*current.., [(url.as_str().into(), state)]);
    } else {
        entries[*current] = (url.as_str().into(), state);
    }
    *shown = Some(own).filter(|&own| own != Value::Null);
    vm.spend(url.as_str().len() as u64)
}

fn set_state(vm: &mut Vm, call: &Call, is_push: bool) -> JsResult {
    require_arguments(vm, call, CLASS, 2)?;
    let (state, old) = (copy(vm, call.argument(0))?, address(vm));
    let given = if call.argument(2).is_nullish() { String::new() } else { vm.to_text(call.argument(2))? };
    let url = if given.is_empty() { Some(old.clone()) } else { old.join(&given).ok() };
    let Some(url) = url.filter(|url| url[..Position::BeforePath] == old[..Position::BeforePath]) else {
        let message = format!("A history state object with URL '{given}' cannot be created in this document.");
        return Err(dom_exception(vm, "SecurityError", &message));
    };
    if url.path().rfind('/') != Some(0) {
        vm.assume("Scripts are looked for from the page's own folder, whatever `history` has made its URL.");
    }
    add_entry(vm, &url, state, is_push).map(|()| Value::Undefined)
}

pub(crate) fn is_in_this_document(vm: &mut Vm, url: &Url) -> bool {
    url.fragment().is_some() && url[..Position::AfterQuery] == address(vm)[..Position::AfterQuery]
}

/// "Navigate to a fragment". It ends in firing an event.
pub(crate) fn navigate(vm: &mut Vm, url: &Url, is_push: bool) -> JsResult<()> {
    let old = address(vm);
    crate::dom::rendering::scroll_to_fragment(vm, url.fragment().unwrap_or_default())?;
    if *url != old {
        return add_entry(vm, url, Value::Null, is_push).and_then(|()| announce(vm, &old, true));
    } else if simulator(vm).is_some() {
        return Ok(());
    }
    // To where it is already: Chromium keeps the state and fires `popstate`, and Firefox does neither.
    let can_tell = history(vm).state.is_some() || target::listens_for(vm, GLOBAL, "popstate")?;
    if can_tell
        && host_of(vm)
            .choose_among(&["going to the same fragment fires nothing", "going to the same fragment fires `popstate`"])
            == 1
    {
        announce(vm, &old, true)
    } else {
        add_entry(vm, url, Value::Null, false)
    }
}

/// For `location`, which adds no entry before the page has loaded.
pub(crate) fn assign(vm: &mut Vm, url: &Url) -> JsResult<()> {
    let is_push = (settings_of::<Session>(vm).has_loaded)(vm);
    navigate(vm, url, is_push)
}

/// Chromium follows a link at once, and Firefox in a later task. Both are tried.
pub(crate) fn follow_link(vm: &mut Vm, url: &Url) -> JsResult<()> {
    let steps = Steps::new(&[vm.string(url.as_str())], |vm, values| {
        let url = vm.to_text(values[0]).map(|url| Url::parse(&url).unwrap_or_else(|_| page()))?;
        navigate(vm, &url, true)
    });
    match simulator(vm) {
        Some(Simulator::HappyDom(_)) => steps.take(vm),
        None if host_of(vm).choose_among(&["a link is followed at once", "a link is followed in a task"]) == 0 => {
            in_order(vm, vec![steps])
        }
        _ => queue(vm, "following a link", steps),
    }
}

fn queue(vm: &mut Vm, what: &str, steps: Steps) -> JsResult<()> {
    let task = Task::new(what, None, &manual::HASH_CHANGE, steps);
    if simulator(vm).is_some() {
        return in_a_timer(vm, task);
    }
    host_of(vm).queue_task(Source::DomManipulation, task);
    Ok(())
}

/// `popstate` now, and `hashchange` in a task if the fragment is no longer that of `old`.
fn announce(vm: &mut Vm, old: &Url, is_new_entry: bool) -> JsResult<()> {
    let (new, state) = (address(vm), history(vm).state.unwrap_or(Value::Null));
    let pop = Steps::new(&[state], |vm, values| {
        let fired = event::trusted(vm, "PopStateEvent", "popstate", &[("state", values[0])]);
        Dispatch::new(vm, GLOBAL, fired).run(vm)
    });
    let urls = (old.fragment() != new.fragment()).then(|| [old, &new].map(|url| vm.string(url.as_str())));
    // jsdom fires the two together: in a timer for a new entry, and otherwise at once.
    match simulator(vm) {
        Some(Simulator::Jsdom(_)) if is_new_entry => queue(vm, "the popstate event", pop)?,
        Some(Simulator::Jsdom(_)) => {
            return pop.take(vm).and_then(|()| urls.map_or(Ok(()), |it| fire_hash_change(vm, &it)));
        }
        _ => {
            let later = urls.map(|urls| Steps::new(&urls, queue_hash_change));
            return in_order(vm, [pop].into_iter().chain(later).collect());
        }
    }
    urls.map_or(Ok(()), |urls| queue_hash_change(vm, &urls))
}

fn queue_hash_change(vm: &mut Vm, urls: &[Value]) -> JsResult<()> {
    queue(vm, "the hashchange event", Steps::new(urls, fire_hash_change))
}

fn fire_hash_change(vm: &mut Vm, urls: &[Value]) -> JsResult<()> {
    let fired = event::trusted(vm, "HashChangeEvent", "hashchange", &[("oldURL", urls[0]), ("newURL", urls[1])]);
    Dispatch::new(vm, GLOBAL, fired).run(vm)
}

fn traverse(vm: &mut Vm, delta: i32) -> JsResult {
    if delta == 0 {
        return Err(vm.unsupported("reloading the page"));
    }
    refuse_while_traversing(vm)?;
    vm.assume(FIRST_PAGE);
    let History { entries, current, is_traversing, .. } = history(vm);
    let Some(place) = current.checked_add_signed(delta as isize).filter(|&place| place < entries.len()) else {
        return Ok(Value::Undefined);
    };
    *is_traversing = true;
    const WHAT: &str = "going back or forward";
    let steps = Steps::new(&[place.into()], arrive);
    match simulator(vm) {
        Some(Simulator::HappyDom(_)) => steps.take(vm)?,
        Some(Simulator::Jsdom(_)) => {
            queue(vm, WHAT, Steps::new(&steps.values, |vm, it| queue(vm, WHAT, Steps::new(it, arrive))))?
        }
        None => {
            let task = Task::new(WHAT, Some(vm.site()), &manual::HASH_CHANGE, steps);
            host_of(vm).run_in_parallel(task);
        }
    }
    Ok(Value::Undefined)
}

/// The value is the place of the entry.
fn arrive(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let (old, place) = (address(vm), vm.to_length(values[0])? as usize);
    let state = history(vm).entries[place].1;
    let state = copy(vm, state).map(|own| Some(own).filter(|&own| own != Value::Null))?;
    let history = history(vm);
    (history.current, history.state, history.is_traversing) = (place, state, false);
    announce(vm, &old, false)
}
