//! `iframe`. The page of each is an agent, so no object passes between two windows, and to reach into another is refused.
//! The kernel keeps those of one origin to the orders of one event loop.
//!
//! <https://html.spec.whatwg.org/multipage/iframe-embed-object.html#the-iframe-element>

mod destination;
mod inside;
pub(crate) mod manual;
mod messages;
mod navigables;
mod proxy;

use loopcheck_event_loop::manual::Entry;
use loopcheck_event_loop::{Pace, Source};
use loopcheck_host::agents::{self, LoopId, Recipient};
use loopcheck_host::work::{Algorithm, Describe, Steps, Task};
use loopcheck_host::{Api, Cause, host_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, Call, JsResult, NativeFn, OnWrite, Ref, Site, Value, Vm};

pub use self::destination::PAGE_OF_FRAME;
use self::destination::{BLANK, Destination};
use self::navigables::{Id, Navigable};
use crate::dom::hooks::Frames;
use crate::dom::{self, attributes, node, visibility};
use crate::events::dispatch::{self, in_order};
use crate::events::target;
use crate::idl::{illegal_invocation, intrinsic, keep, prototype_of};
use crate::surroundings::Closing;
use crate::surroundings::origin::{Origin, origin};
use crate::{history, loading};

const DEEPEST: usize = 8;
/// What a test for the members of an `iframe` without a page finds: nothing.
const WITHOUT_PAGE: &str = "iframe without a page";

/// An `iframe` in this window's document.
#[derive(Clone, Debug, Hash)]
struct Container {
    element: Ref,
    id: Id,
    has_navigated: bool,
    /// It stands for the navigation that is under way.
    ongoing: Option<Ref>,
    delays_load: bool,
    /// What its navigable has been told.
    is_hidden: bool,
}

#[derive(Clone, Debug, Default, Hash)]
struct State {
    containers: Vec<Container>,
    made: u32,
}

/// The task in which a new page replaces the old.
#[derive(Clone, Debug, Hash)]
struct Navigation {
    token: Ref,
    to: Destination,
    at: Site,
}

pub const API: Api = Api::new(install).with_manual(manual::IFRAMES);

fn install(vm: &mut Vm) {
    *host_of(vm).settings_mut() = Frames {
        connected,
        attribute_changed,
        after_removal: |vm| discard(vm, |vm, it| !node::is_in_page(vm, it.element)),
        exist: has_containers,
        after_task: note_hidden,
        window_for: |vm, key| has_containers(vm).then(|| proxy::child(vm, navigables::own(vm), key)).flatten(),
        page_loaded,
    };
    host_of(vm).settings_mut::<Closing>().0.push(|vm| discard(vm, |_, _| true));
    proxy::install(vm, messages::post);

    let (prototype, absent) = (prototype_of(vm, "HTMLIFrameElement"), vm.new_object());
    vm.lacks(absent, "HTMLIFrameElement.", "contentWindow contentDocument", OnWrite::Refuse);
    keep(vm, WITHOUT_PAGE, absent);
    let window: NativeFn = |vm, call| content(vm, call, "contentWindow", |vm, id| Ok(proxy::of(vm, id)));
    let document: NativeFn = |vm, call| {
        content(vm, call, "contentDocument", |vm, id| match proxy::is_foreign(vm, id) {
            true => Ok(Value::Null),
            false => Err(vm.unsupported("reaching into another window, as by `contentDocument`,")),
        })
    };
    vm.define_accessor(prototype, "contentWindow", window, None, &[]);
    vm.define_accessor(prototype, "contentDocument", document, None, &[]);

    let length: NativeFn = |vm, _| Ok(navigables::children(vm, navigables::own(vm)).len().into());
    let replace: NativeFn = |vm, call| {
        vm.put(GLOBAL, "length", call.argument(0), Attributes::PLAIN);
        Ok(Value::Undefined)
    };
    vm.define_accessor(GLOBAL, "length", length, Some(replace), &[]);
    vm.put(GLOBAL, "frames", GLOBAL, Attributes::PLAIN);
}

fn state(vm: &mut Vm) -> &mut State {
    host_of(vm).state()
}

fn has_containers(vm: &mut Vm) -> bool {
    host_of(vm).peek::<State>().is_some_and(|it| !it.containers.is_empty())
}

fn container(vm: &mut Vm, is_it: impl Fn(&Container) -> bool) -> Option<&mut Container> {
    state(vm).containers.iter_mut().find(|it| is_it(it))
}

fn content(vm: &mut Vm, call: &Call, member: &str, give: fn(&mut Vm, Id) -> JsResult) -> JsResult {
    let element = node::as_node(vm, call.this).filter(|&it| node::is(vm, it, "iframe"));
    let element = element.ok_or_else(|| illegal_invocation(vm))?;
    let Some(&mut Container { id, has_navigated, .. }) = container(vm, |it| it.element == element) else {
        return Ok(Value::Null);
    };
    // Libraries make a blank frame to borrow its built-ins, and do without if a test finds no window.
    if !has_navigated && vm.get(intrinsic(vm, WITHOUT_PAGE), member).is_ok() {
        return Ok(Value::Undefined);
    }
    give(vm, id)
}

/// The post-connection steps. They may end in firing an event.
fn connected(vm: &mut Vm, element: Ref) -> JsResult<()> {
    if container(vm, |it| it.element == element).is_some() {
        return Ok(());
    }
    let (own, host) = (navigables::own(vm), host_of(vm));
    let (window, origin) = (Some((host.id, host.event_loop_id())), origin(vm));
    let blank = Navigable { origin, window, ..Navigable::default() };
    if !host_of(vm).seat().is_frame {
        navigables::all(vm).entry(own).or_insert_with(|| blank.clone());
    }
    state(vm).made += 1;
    let id = Id(host_of(vm).id, state(vm).made);
    let name = attributes::get(vm, element, "name").unwrap_or_default();
    let is_listed = node::root(vm, element) == node::document(vm);
    navigables::all(vm).insert(id, Navigable { parent: Some(own), name, is_listed, window: None, ..blank });
    let container =
        Container { element, id, has_navigated: false, ongoing: None, delays_load: false, is_hidden: false };
    state(vm).containers.push(container);

    let to = destination(vm, element)?;
    if to.url != BLANK {
        return navigate(vm, element, to);
    }
    fire_load(vm, element)
}

fn attribute_changed(vm: &mut Vm, element: Ref, name: &str) -> JsResult<()> {
    if container(vm, |it| it.element == element).is_none() || name == "src" && attributes::has(vm, element, "srcdoc") {
        return Ok(());
    }
    destination(vm, element).and_then(|to| navigate(vm, element, to))
}

fn destination(vm: &mut Vm, element: Ref) -> JsResult<Destination> {
    let own = navigables::own(vm);
    let is_in_sandbox = navigables::get(vm, own).is_some_and(|it| it.is_sandboxed);
    Destination::of(vm, element, is_in_sandbox)
}

/// `iframe-navigate`. It replaces any navigation that is under way.
fn navigate(vm: &mut Vm, element: Ref, to: Destination) -> JsResult<()> {
    let Some(&mut Container { id, delays_load, .. }) = container(vm, |it| it.element == element) else { return Ok(()) };
    let old = navigables::get(vm, id).map(|it| it.url).unwrap_or_default();
    if to.url.split_once('#').is_some_and(|(page, _)| old.split('#').next() == Some(page)) {
        return Err(vm.unsupported("navigating a frame to a fragment of its page"));
    } else if navigables::ancestors(vm, id).len() > DEEPEST {
        return Err(vm.unsupported(format!("a frame that is nested more than {DEEPEST} deep")));
    } else if to.entry.is_some() {
        inside::refuse_surroundings(vm)?;
        if to.origin.as_ref().is_some_and(Origin::is_the_pages) {
            dom::share_stores(vm)?;
        }
    }
    host_of(vm).cannot_be_forced("a frame");
    let (token, delays_load) = (vm.new_object(), delays_load || loading::delay_load(vm));
    if let Some(container) = container(vm, |it| it.id == id) {
        (container.has_navigated, container.ongoing, container.delays_load) = (true, Some(token), delays_load);
    }
    let is_early = delays_load || host_of(vm).seat().is_frame;
    navigables::all(vm).entry(id).and_modify(|it| it.awaits_page_early = is_early);
    let task = Task::typed(Navigation { token, to, at: vm.site() });
    host_of(vm).run_in_parallel(task);
    Ok(())
}

impl Describe for Navigation {
    fn cause(&self) -> Cause {
        let url = crate::network::url::short_url(&self.to.url);
        Cause {
            what: format!("the page {url:.60} for an iframe"),
            at: Some(self.at).filter(|&at| at != Site::default()),
        }
    }

    fn rule(&self) -> &'static Entry {
        &manual::IFRAME_NAVIGATE
    }

    fn pace(&self) -> Pace {
        if self.to.url.starts_with("http") { Pace::Outside } else { Pace::Local }
    }
}

impl Algorithm for Navigation {
    fn perform(self, vm: &mut Vm) -> JsResult<()> {
        let Navigation { token, to: Destination { url, origin, is_sandboxed, entry, referrer }, at } = self;
        let Some(container) = container(vm, |it| it.ongoing == Some(token)) else { return Ok(()) };
        container.ongoing = None;
        let id = container.id;
        let old = navigables::all(vm).get_mut(&id).and_then(|it| it.window.take());
        old.map_or(Ok(()), |old| vm.at_site(at, |vm| inside::end(vm, old)))?;

        let agent = entry.map(|_| agents::new_loop(vm)).transpose()?;
        let origin = origin.unwrap_or(Origin::Opaque(agent.unwrap_or(LoopId::MAX)));
        let window = agent.map(|agent| (agent, navigables::loop_for(vm, &origin).unwrap_or(agent)));
        if let Some(it) = navigables::all(vm).get_mut(&id) {
            (it.url, it.origin, it.is_sandboxed, it.window) = (url.clone(), origin, is_sandboxed, window);
            it.awaits_page_early = false;
        }
        let Some((agent, entry)) = agent.zip(entry) else {
            queue_load(vm, id, None);
            return Ok(());
        };
        let (base, referrer) = (history::base(vm), referrer.map_or(Value::Null, |it| vm.string(it)));
        let note =
            vec![id.into(), vm.string(url), vm.string(base.as_str()), at.source.into(), at.offset.into(), referrer];
        let note = vm.new_array(note);
        agents::send_at_once(vm, Recipient::New(agent, entry), note.into(), inside::begin)
    }
}

/// Tells each navigable whether its element is hidden, if that has changed.
fn note_hidden(vm: &mut Vm) {
    let containers = host_of(vm).peek::<State>().map(|it| it.containers.clone()).unwrap_or_default();
    for Container { element, id, is_hidden: was_hidden, .. } in containers.into_iter().filter(|it| it.has_navigated) {
        let (is_hidden, _) = vm.hushed(|vm| !visibility::has_box(vm, element, true));
        if is_hidden != was_hidden {
            container(vm, |it| it.id == id).into_iter().for_each(|it| it.is_hidden = is_hidden);
            navigables::all(vm).entry(id).and_modify(|it| it.is_hidden = is_hidden);
        }
    }
}

/// In a frame, the last step of the `load` event.
fn page_loaded(vm: &mut Vm) -> JsResult<()> {
    if !host_of(vm).seat().is_frame {
        return Ok(());
    }
    let id @ Id(parent, _) = navigables::own(vm);
    agents::send(vm, Recipient::Loop(parent), id.into(), |vm, window, id| {
        Id::of(vm, id).map(|id| queue_load(vm, id, Some(window)))
    })
}

/// `iframe-load`, for the page that this agent runs.
fn queue_load(vm: &mut Vm, id: Id, window: Option<LoopId>) {
    let values = [id.into(), window.map_or(Value::Null, |window| u32::from(window).into())];
    let steps = Steps::new(&values, |vm, values| {
        let (id, agent) = (Id::of(vm, values[0])?, vm.as_number(values[1]).map(|agent| agent as LoopId));
        let is_shown = navigables::get(vm, id).is_some_and(|it| it.window.map(|(shown, _)| shown) == agent);
        let Some(&mut Container { element, .. }) = container(vm, |it| it.id == id && is_shown) else { return Ok(()) };
        let fire = Steps::new(&[element.into()], |vm, it| it[0].as_object().map_or(Ok(()), |it| fire_load(vm, it)));
        let release = Steps::new(&values[..1], |vm, values| {
            let id = Id::of(vm, values[0])?;
            let done = container(vm, |it| it.id == id && it.ongoing.is_none());
            if done.is_some_and(|it| std::mem::take(&mut it.delays_load)) {
                loading::release_load(vm);
            }
            Ok(())
        });
        in_order(vm, vec![fire, release])
    });
    host_of(vm)
        .queue_task(Source::DomManipulation, Task::new("an iframe's load event", None, &manual::IFRAME_LOAD, steps));
}

fn fire_load(vm: &mut Vm, element: Ref) -> JsResult<()> {
    if !target::listens_for(vm, element, "load")? && !loading::is_captured(vm, element, "load")? {
        return Ok(());
    }
    host_of(vm).cite(&manual::IFRAME_LOAD);
    dispatch::fire(vm, element, "load")
}

/// "Destroy a child navigable", for each container that passes the test.
fn discard(vm: &mut Vm, is_gone: fn(&Vm, &Container) -> bool) -> JsResult<()> {
    if !has_containers(vm) {
        return Ok(());
    }
    let (gone, kept): (Vec<_>, _) =
        std::mem::take(&mut state(vm).containers).into_iter().partition(|it| is_gone(vm, it));
    state(vm).containers = kept;
    for Container { id, delays_load, .. } in gone {
        let window = navigables::all(vm).remove(&id).and_then(|it| it.window);
        window.map_or(Ok(()), |window| inside::end(vm, window))?;
        if delays_load {
            loading::release_load(vm);
        }
    }
    Ok(())
}
