//! `iframe-message`: `postMessage` on another window.
//!
//! <https://html.spec.whatwg.org/multipage/web-messaging.html#window-post-message-steps>

use std::collections::VecDeque;

use loopcheck_event_loop::{Quirk, Source};
use loopcheck_host::agents::{self, LoopId, Recipient};
use loopcheck_host::host_of;
use loopcheck_host::work::{Steps, Task};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Call, JsResult, Site, Value, Vm};

use super::manual::{IFRAME_MESSAGE, IFRAME_NAVIGATE};
use super::navigables::{self, Id};
use super::proxy;
use crate::idl::require_arguments;
use crate::messaging::{message, window};
use crate::surroundings::origin::{Origin, origin};

// The places in a note.
const MESSAGE: usize = 0;
const SENDER: usize = 1;
const SENDERS_ORIGIN: usize = 2;
const SENDERS_AGENT: usize = 3;
const SITE: usize = 4;

#[derive(Clone, Debug, Hash)]
struct Posted {
    to: Id,
    wanted: window::Target,
    message: Value,
    at: Site,
}

/// What Firefox holds back while the tab loads, the oldest first.
#[derive(Clone, Debug, Default, Hash)]
struct Held(VecDeque<Posted>);

pub(super) fn post(vm: &mut Vm, call: &Call) -> JsResult {
    let to = proxy::this(vm, call)?;
    require_arguments(vm, call, "Window", 1)?;
    let (wanted, message) = window::prepare(vm, call)?;
    host_of(vm).cite(&IFRAME_MESSAGE);
    let posted = Posted { to, wanted, message, at: vm.site() };
    if is_held(vm, to) {
        hold(vm, posted)
    } else {
        send(vm, posted)?
    }
    Ok(Value::Undefined)
}

/// To be late makes a difference only if another page may come meanwhile. No message overtakes one that is held.
fn is_held(vm: &mut Vm, to: Id) -> bool {
    let ways = ["a message goes to the page that the frame has now", "a message to a frame is held back"];
    host_of(vm).peek::<Held>().is_some_and(|held| held.0.iter().any(|it| it.to == to))
        || navigables::get(vm, to).is_some_and(|it| it.awaits_page_early)
            && host_of(vm).has_quirk(Quirk::MessageHeld)
            && host_of(vm).choose_among(&ways) == 1
}

fn hold(vm: &mut Vm, posted: Posted) {
    let steps = Steps::new(&[], |vm, _| {
        let oldest = host_of(vm).state::<Held>().0.pop_front().expect("a task is started for each");
        send(vm, oldest)
    });
    host_of(vm).run_in_parallel(Task::new("a message that was held back", Some(posted.at), &IFRAME_NAVIGATE, steps));
    host_of(vm).state::<Held>().0.push_back(posted);
}

fn send(vm: &mut Vm, Posted { to, wanted, message, at }: Posted) -> JsResult<()> {
    let addressee = navigables::get(vm, to).filter(|it| wanted.admits(&it.origin)).and_then(|it| it.window);
    if let Some((window, event_loop)) = addressee {
        let (sender, own, agent) = (navigables::own(vm), origin(vm).to_value(vm), u32::from(host_of(vm).id));
        let note = vm.new_array(vec![message, sender.into(), own, agent.into(), at.source.into(), at.offset.into()]);
        if event_loop == host_of(vm).event_loop_id() {
            agents::send_at_once(vm, Recipient::Loop(window), note.into(), receive)?;
        } else {
            host_of(vm).take_turns_apart();
            agents::send(vm, Recipient::Loop(window), note.into(), receive)?;
        }
    }
    message::let_go(vm, message)
}

fn receive(vm: &mut Vm, _: LoopId, note: Value) -> JsResult<()> {
    let note = vm.list_from_array_like(note)?;
    let at = Site { source: vm.to_uint32(note[SITE])?, offset: vm.to_uint32(note[SITE + 1])? };
    let steps = Steps::new(&note[..SITE], |vm, note| {
        message::take_in(vm, note[MESSAGE])?;
        let (sender, from) = (Id::of(vm, note[SENDER])?, Origin::of_value(vm, note[SENDERS_ORIGIN])?);
        let agent = vm.to_uint32(note[SENDERS_AGENT])? as LoopId;
        let source = if is_forgotten(vm, sender, agent) { Value::Null } else { proxy::of(vm, sender) };
        message::deliver(vm, GLOBAL, note[MESSAGE], source, from.serialized())
    });
    let task = Task::new("a message from another window", Some(at), &IFRAME_MESSAGE, steps);
    host_of(vm).queue_task(Source::PostedMessage, task);
    Ok(())
}

/// Whether the engine has lost track of a sender whose page is gone.
fn is_forgotten(vm: &mut Vm, sender: Id, agent: LoopId) -> bool {
    let ways = ["a message from a replaced page has no `source`", "a message from a replaced page has its `source`"];
    match navigables::get(vm, sender) {
        None => host_of(vm).has_quirk(Quirk::RemovedSource),
        Some(navigable) if navigable.window.is_some_and(|(shown, _)| shown == agent) => false,
        Some(_) => host_of(vm).has_quirk(Quirk::ReplacedSource) && host_of(vm).choose_among(&ways) == 0,
    }
}
