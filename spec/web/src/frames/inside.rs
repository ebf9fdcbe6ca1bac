//! A frame's own side: how its agent starts, tells of its `load`, and ends.

use loopcheck_event_loop::Source;
use loopcheck_host::agents::{self, LoopId, Recipient};
use loopcheck_host::work::{Steps, Task};
use loopcheck_host::{Seat, host_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, Call, JsResult, NativeFn, Ref, Site, Value, Vm};

use super::destination::SRCDOC;
use super::manual::IFRAME_NAVIGATE;
use super::navigables::{self, Id, Own};
use super::proxy;
use crate::dom::node;
use crate::events::hooks::Targets;
use crate::events::{exception, target};
use crate::idl::prototype_of;
use crate::surroundings::origin::{origin, set_origin};
use crate::surroundings::{Closing, UserAction, surroundings};
use crate::{history, loading, stores};

/// All of these are for one origin, or ask which it is.
const FOR_THE_PAGES_ORIGIN: &str = "localStorage sessionStorage indexedDB cookieStore BroadcastChannel Worker \
    WebSocket EventSource alert confirm prompt";
/// A page that goes gets these inside the call that removes it.
const FAREWELLS: [&str; 4] = ["beforeunload", "pagehide", "unload", "visibilitychange"];

/// `note` has the navigable, the URL, the parent's base URL, the place that asked for the page, and the referrer.
pub(super) fn begin(vm: &mut Vm, _: LoopId, note: Value) -> JsResult<()> {
    let note = vm.list_from_array_like(note)?;
    let (id, url, base) = (Id::of(vm, note[0])?, vm.to_text(note[1])?, vm.to_text(note[2])?);
    let navigable = navigables::get(vm, id).expect("its parent has just given it a window");
    let (own, tab) = (host_of(vm).id, host_of(vm).seat().tab);
    let loop_of = navigable.window.map(|(_, event_loop)| event_loop).filter(|&event_loop| event_loop != own);
    host_of(vm).take_seat(Seat { tab, is_frame: true, loop_of });
    host_of(vm).state::<Own>().0 = Some(id);
    if url == SRCDOC {
        history::inherit_base(vm, base);
    }
    history::start_at(vm, url);
    set_origin(vm, navigable.origin.clone());

    let ancestors = navigables::ancestors(vm, id);
    let [parent, top] = [ancestors[1], ancestors[ancestors.len() - 1]].map(|id| proxy::of(vm, id));
    let [name, shown] = [navigable.name.as_str(), navigable.origin.serialized()].map(|text| vm.string(text));
    vm.put(GLOBAL, "top", top, Attributes { enumerable: true, ..Attributes::CONSTANT });
    [("parent", parent), ("origin", shown)]
        .into_iter()
        .for_each(|(key, it)| vm.put(GLOBAL, key, it, Attributes::PLAIN));
    vm.set(GLOBAL, "name", name)?;
    if proxy::is_foreign(vm, ancestors[1]) {
        vm.put(GLOBAL, "frameElement", Value::Null, Attributes::READ_ONLY);
    }
    // Engines keep apart the storage of a frame that has another site around it.
    let is_first_party = ancestors.iter().all(|&id| navigables::get(vm, id).is_some_and(|it| it.origin.is_the_pages()));
    restrict(vm, loop_of.is_some(), is_first_party);
    if note[5] != Value::Null {
        let (document, get): (_, NativeFn) = (node::document(vm), |vm, call| Ok(vm.captured::<1>(call)[0]));
        vm.define_accessor(document, "referrer", get, None, &[note[5]]);
    }
    if is_first_party {
        let request = vm.get(GLOBAL, "requestAnimationFrame")?;
        let guarded = vm.new_function("requestAnimationFrame", 1, request_frame, &[request]);
        vm.put(GLOBAL, "requestAnimationFrame", guarded, Attributes::PLAIN);
        stores::join(vm);
    }

    let at = Site { source: vm.to_uint32(note[3])?, offset: vm.to_uint32(note[4])? };
    let steps = Steps::new(&[], |vm, _| loading::begin(vm, vm.main_source()));
    host_of(vm).run_in_parallel(Task::new("the start of the page", Some(at), &IFRAME_NAVIGATE, steps).paced(false));
    Ok(())
}

/// Engines render a hidden frame's page seldom or never, and it may be hidden at any time before the callback.
fn request_frame(vm: &mut Vm, call: &Call) -> JsResult {
    let unless_hidden: NativeFn = |vm, call| {
        if navigables::is_hidden(vm) {
            return Err(vm.unsupported("`requestAnimationFrame` in a hidden frame"));
        }
        vm.call(vm.captured::<1>(call)[0], call.this, call.arguments)
    };
    let mut arguments = call.arguments.to_vec();
    if vm.is_callable(call.argument(0)) {
        arguments[0] = vm.new_function("", 1, unless_hidden, &arguments[..1]).into();
    }
    vm.call(vm.captured::<1>(call)[0], call.this, &arguments)
}

/// Takes away what would be wrong in a frame.
fn restrict(vm: &mut Vm, shares_loop: bool, is_first_party: bool) {
    const FOREIGN: &str = "in a frame of another origin, or inside one,";
    let [history, navigator, scheduler] = ["History", "Navigator", "Scheduler"].map(|name| prototype_of(vm, name));
    let document = node::document(vm);
    withhold(vm, history, "history.", "back forward go length", "in a frame");
    withhold(vm, document, "document.", "referrer hasFocus", "in a frame");
    if shares_loop {
        withhold(vm, scheduler, "scheduler.", "postTask yield", "in a frame");
    }
    host_of(vm).settings_mut::<Targets>().before_listener.push(|vm, listened, name, _| {
        // Its size is that of its element, which only a layout could tell.
        if listened == GLOBAL && name == "resize" {
            Err(vm.unsupported("the `resize` event in a frame"))
        } else if listened == GLOBAL && name == "storage" {
            stores::require_all_news(vm)
        } else {
            Ok(())
        }
    });
    if is_first_party {
        return;
    }
    // Engines render it only while it is in view.
    withhold(vm, GLOBAL, "", "requestAnimationFrame", FOREIGN);
    withhold(vm, GLOBAL, "", FOR_THE_PAGES_ORIGIN, FOREIGN);
    withhold(vm, navigator, "navigator.", "locks sendBeacon", FOREIGN);
    withhold(vm, document, "document.", "cookie", FOREIGN);
    if origin(vm).serialized() == "null" {
        withhold(vm, GLOBAL, "", "fetch XMLHttpRequest", "in a frame with an opaque origin, where CORS decides,");
        let deny: NativeFn = |vm, _| {
            Err(exception::dom_exception(vm, "SecurityError", "Access is denied to a document with an opaque origin."))
        };
        for (holder, name) in [(GLOBAL, "localStorage"), (GLOBAL, "sessionStorage"), (document, "cookie")] {
            vm.define_accessor(holder, name, deny, Some(deny), &[]);
        }
    }
}

fn withhold(vm: &mut Vm, holder: Ref, prefix: &str, members: &str, place: &str) {
    let refuse: NativeFn = |vm, call| Err(vm.unsupported(vm.describe(vm.captured::<1>(call)[0])));
    for member in members.split_ascii_whitespace() {
        let feature = vm.string(format!("`{prefix}{member}` {place}"));
        vm.define_accessor(holder, member, refuse, Some(refuse), &[feature]);
    }
}

/// What the user does to the whole tab reaches only its top window.
pub(super) fn refuse_surroundings(vm: &mut Vm) -> JsResult<()> {
    let around = surroundings(vm);
    let action = around.user.iter().find(|it| matches!(it, UserAction::Hide | UserAction::Offline));
    let directive = action.map(|it| format!("@user {it}")).or(around.connections.map(|_| "@connections".into()));
    directive.map_or(Ok(()), |directive| Err(vm.unsupported(format!("a frame under `{directive}`"))))
}

/// Ends the page of a window, given with its event loop. One on another loop hears of that in a task.
pub(super) fn end(vm: &mut Vm, (window, event_loop): (LoopId, LoopId)) -> JsResult<()> {
    let (to, at) = (Recipient::Loop(window), vm.site());
    let note = vm.new_array(vec![at.source.into(), at.offset.into()]).into();
    if event_loop == host_of(vm).event_loop_id() {
        return agents::send_at_once(vm, to, note, |vm, _, note| close(vm, &[note]));
    }
    host_of(vm).take_turns_apart();
    agents::send(vm, to, note, |vm, _, note| {
        let task = Task::new("the end of the page", None, &IFRAME_NAVIGATE, Steps::new(&[note], close));
        host_of(vm).queue_task(Source::DomManipulation, task);
        Ok(())
    })
}

fn close(vm: &mut Vm, note: &[Value]) -> JsResult<()> {
    let place = vm.list_from_array_like(note[0])?;
    let at = Site { source: vm.to_uint32(place[0])?, offset: vm.to_uint32(place[1])? };
    for name in FAREWELLS {
        if target::listens_for(vm, GLOBAL, name)? || target::listens_for(vm, node::document(vm), name)? {
            return Err(vm.at_site(at, |vm| vm.unsupported(format!("ending a frame's page that listens for `{name}`"))));
        }
    }
    stores::leave(vm);
    let Closing(steps) = host_of(vm).settings().cloned().unwrap_or_default();
    vm.at_site(at, |vm| steps.into_iter().try_for_each(|step| step(vm)))?;
    host_of(vm).end_agent();
    Ok(())
}
