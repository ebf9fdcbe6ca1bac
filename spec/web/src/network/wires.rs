//! A *wire* carries items between two loops, in order each way and after any delay: a streamed body, or a socket.
//!
//! Each end has an inbox, which the other's mail fills at once. The delay is a task that calls the end's listener, which takes
//! what it wants. An item is an array that starts with the words by which a report names its task. `wires.ts` describes the
//! primitives.
//!
//! Both ends know a wire by its *key*: the loop that opened it, and the least number which that loop does not use. The opener
//! uses a key until both ends have hung up, so no late mail can reach another wire.

use std::collections::BTreeMap;

use loopcheck_event_loop::Pace;
use loopcheck_event_loop::manual::Entry;
use loopcheck_host::agents::{self, LoopId, Recipient};
use loopcheck_host::turn::call_back;
use loopcheck_host::work::{Algorithm, Describe, Task, object};
use loopcheck_host::{Cause, host_of};
use loopcheck_script::{Call, JsResult, Ref, Site, Value, Vm, intrinsics};

use super::binding::{number_slot, text_slot};
use super::manual::{EVENTSOURCE, NET_STREAM, WEBSOCKET};
use crate::idl::is_set;
use crate::scripted::primitives::{place_of_site, site_of_place};
use crate::surroundings::conditions::{is_cut_off, may_go_offline};

const KEY: usize = 0;
/// The other loop, or undefined if all that will come is in the inbox.
const PEER: usize = 1;
/// What a report calls it, and where the program has asked for it.
const WHAT: usize = 2;
const PLACE: usize = 3;
/// Its [`Use`].
const USE: usize = 4;
const INBOX: usize = 5;
const LISTENER: usize = 6;
/// How many tasks will call that.
const TASKS: usize = 7;
const IS_OPENER: usize = 8;
const HAS_HUNG_UP: usize = 9;
/// The other end has hung up.
const HAS_ENDED: usize = 10;
const HOLDS_CONNECTION: usize = 11;

/// The last item. Its second element says whether the connection broke, so that some of those before it may be lost.
const END: &str = "the end of";
const CHUNK: &str = "a chunk of";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Body,
    Socket,
    Events,
}

/// This loop's ends that may still get mail, by key.
#[derive(Clone, Debug, Default, Hash)]
struct Ends(BTreeMap<String, Ref>);

/// The keys that this loop has made and still uses, sorted.
#[derive(Clone, Debug, Default, Hash)]
struct Opened(Vec<String>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Purpose {
    Deliver,
    /// It may come at any time, so it stands for each moment at which the connection can drop.
    MayDrop,
    FreeConnection,
}

#[derive(Clone, Debug, Hash)]
struct Errand {
    wire: Ref,
    purpose: Purpose,
    used_for: u32,
    what: String,
    at: Site,
}

fn new_end(vm: &mut Vm, [key, peer, what, place, used_for]: [Value; 5], is_opener: bool) -> Ref {
    let (inbox, no) = (vm.new_array(Vec::new()).into(), false.into());
    let slots = [key, peer, what, place, used_for, inbox, Value::Undefined, 0.into(), is_opener.into(), no, no, no];
    vm.new_record(intrinsics::OBJECT_PROTOTYPE, "Wire", &slots)
}

fn mail(vm: &mut Vm, wire: Ref, rest: &[Value], arrive: agents::Arrive) -> JsResult<()> {
    if vm.slot(wire, PEER).is_undefined() {
        return Ok(());
    }
    let (peer, note) = (number_slot(vm, wire, PEER) as LoopId, [&[vm.slot(wire, KEY)], rest].concat());
    let note = vm.new_array(note);
    agents::send(vm, Recipient::Loop(peer), note.into(), arrive)
}

/// The other loop has its end before it hears the [`key`].
pub(super) fn open(vm: &mut Vm, peer: LoopId, used_for: Use, what: &str, at: Site) -> JsResult<Ref> {
    let host = host_of(vm);
    let (id, Opened(used)) = (host.id, host.state());
    let key =
        (0..).map(|number| format!("{id} {number}")).find(|key| !used.contains(key)).expect("there is no last number");
    used.insert(used.partition_point(|other| *other < key), key.clone());
    let about = [vm.string(what), place_of_site(at), (used_for as u32).into()];
    let slots = [vm.string(key.as_str()), u32::from(peer).into(), about[0], about[1], about[2]];
    let wire = new_end(vm, slots, true);
    host_of(vm).state_at::<Ends>(&key).0.insert(key, wire);
    mail(vm, wire, &about, |vm, from, note| {
        let note = vm.list_from_array_like(note)?;
        let (key, wire) =
            (vm.to_text(note[0])?, new_end(vm, [note[0], u32::from(from).into(), note[1], note[2], note[3]], false));
        host_of(vm).state_at::<Ends>(&key).0.insert(key, wire);
        Ok(())
    })?;
    Ok(wire)
}

/// An end that has no other.
pub(super) fn alone(vm: &mut Vm, used_for: Use, what: &str, at: Site) -> Ref {
    let slots = [Value::Undefined, Value::Undefined, vm.string(what), place_of_site(at), (used_for as u32).into()];
    new_end(vm, slots, false)
}

/// Gives such an end all of a body.
pub(super) fn fill(vm: &mut Vm, wire: Ref, bytes: Value, is_broken: bool) -> JsResult<()> {
    let chunk = vec![vm.string(CHUNK), if bytes.is_nullish() { vm.string("") } else { bytes }];
    let chunk = vm.new_array(chunk);
    add(vm, wire, chunk.into()).and_then(|()| add_end(vm, wire, is_broken))
}

pub(super) fn key(vm: &Vm, wire: Ref) -> Value {
    vm.slot(wire, KEY)
}

pub(super) fn find(vm: &mut Vm, key: Value) -> JsResult<Option<Ref>> {
    let key = vm.to_text(key)?;
    Ok(host_of(vm).state_at::<Ends>(&key).0.get(&key).copied())
}

pub(super) fn set_use(vm: &mut Vm, wire: Ref, used_for: Use) {
    vm.set_slot(wire, USE, used_for as u32);
}

pub(super) fn inbox(vm: &Vm, wire: Ref) -> Ref {
    object(vm.slot(wire, INBOX))
}

fn add(vm: &mut Vm, wire: Ref, item: Value) -> JsResult<()> {
    let inbox = inbox(vm, wire);
    let length = vm.length_of_array_like(inbox)?;
    vm.create_data_property(inbox, length, item).and_then(|()| schedule(vm, wire))
}

fn add_end(vm: &mut Vm, wire: Ref, is_broken: bool) -> JsResult<()> {
    let item = vec![vm.string(END), is_broken.into()];
    let item = vm.new_array(item);
    add(vm, wire, item.into())
}

pub(super) fn send(vm: &mut Vm, wire: Ref, item: Value) -> JsResult<()> {
    if is_set(vm, wire, HAS_HUNG_UP) || is_set(vm, wire, HAS_ENDED) {
        return Ok(());
    }
    /// Each item is hashed with every state.
    const ITEM_WORK: u64 = 200;
    vm.spend_on_state(ITEM_WORK)?;
    mail(vm, wire, &[item], |vm, _, note| {
        let note = vm.list_from_array_like(note)?;
        let wire = find(vm, note[0])?.filter(|&wire| !is_set(vm, wire, HAS_HUNG_UP));
        wire.map_or(Ok(()), |wire| add(vm, wire, note[1]))
    })
}

/// This end sends no more, and gets no more mail.
pub(super) fn hang_up(vm: &mut Vm, wire: Ref, is_broken: bool) -> JsResult<()> {
    if is_set(vm, wire, HAS_HUNG_UP) {
        return Ok(());
    }
    vm.set_slot(wire, HAS_HUNG_UP, true);
    cancel(vm, wire, Purpose::MayDrop, usize::MAX);
    if !is_set(vm, wire, IS_OPENER) || is_set(vm, wire, HAS_ENDED) {
        forget(vm, wire);
    }
    free_connection(vm, wire)?;
    mail(vm, wire, &[is_broken.into()], |vm, _, note| {
        let note = vm.list_from_array_like(note)?;
        let Some(wire) = find(vm, note[0])? else { return Ok(()) };
        vm.set_slot(wire, HAS_ENDED, true);
        if is_set(vm, wire, HAS_HUNG_UP) {
            forget(vm, wire);
            return Ok(());
        } else if is_set(vm, wire, HOLDS_CONNECTION) {
            start(vm, wire, Purpose::FreeConnection, "the last byte of")?;
        }
        add_end(vm, wire, vm.to_boolean(note[1]))
    })
}

/// The connection breaks, and both ends will hear of that.
pub(super) fn sever(vm: &mut Vm, wire: Ref) -> JsResult<()> {
    if is_set(vm, wire, HAS_HUNG_UP) {
        return Ok(());
    }
    let inbox = inbox(vm, wire);
    match vm.length_of_array_like(inbox)? {
        length @ 1.. if is_set(vm, wire, HAS_ENDED) => {
            let end = vm.get(inbox, length - 1)?;
            vm.create_data_property(object(end), 1, Value::Bool(true))?;
        }
        _ => add_end(vm, wire, true)?,
    }
    hang_up(vm, wire, true)
}

fn forget(vm: &mut Vm, wire: Ref) {
    let key = text_slot(vm, wire, KEY);
    host_of(vm).state_at::<Ends>(&key).0.remove(&key);
    if is_set(vm, wire, IS_OPENER) {
        host_of(vm).state::<Opened>().0.retain(|other| *other != key);
    }
}

fn all_ends(vm: &mut Vm) -> Vec<Ref> {
    host_of(vm).peek::<Ends>().into_iter().flat_map(|ends| ends.0.values().copied()).collect()
}

/// The agent ends. A socket goes away in good order, and a body is cut short.
pub(crate) fn hang_up_all(vm: &mut Vm) -> JsResult<()> {
    all_ends(vm).into_iter().try_for_each(|wire| hang_up(vm, wire, number_slot(vm, wire, USE) != Use::Socket as u32))
}

/// For a client's end: under `--faults`, or offline, its connection may drop.
pub(super) fn imperil(vm: &mut Vm, wire: Ref) -> JsResult<()> {
    if host_of(vm).may_fail() || may_go_offline(vm) {
        start(vm, wire, Purpose::MayDrop, "a moment of risk for")?;
    }
    Ok(())
}

/// `net-connections`: a response keeps its connection while its body is still coming.
pub(super) fn hold_connection(vm: &mut Vm, wire: Ref) {
    host_of(vm).touch_all();
    vm.set_slot(wire, HOLDS_CONNECTION, !is_set(vm, wire, HAS_ENDED));
}

pub(super) fn held_connections(vm: &mut Vm) -> usize {
    all_ends(vm).into_iter().filter(|&wire| is_set(vm, wire, HOLDS_CONNECTION)).count()
}

fn free_connection(vm: &mut Vm, wire: Ref) -> JsResult<()> {
    if !is_set(vm, wire, HOLDS_CONNECTION) {
        return Ok(());
    }
    vm.set_slot(wire, HOLDS_CONNECTION, false);
    cancel(vm, wire, Purpose::FreeConnection, usize::MAX);
    super::connections::release(vm)
}

/// `listener` is a function, or undefined for none.
pub(super) fn listen(vm: &mut Vm, wire: Ref, listener: Value) -> JsResult<()> {
    vm.set_slot(wire, LISTENER, listener);
    schedule(vm, wire)
}

/// One task at a time will do, unless a bound on latency is to count for each item from when it was sent.
fn schedule(vm: &mut Vm, wire: Ref) -> JsResult<()> {
    let (inbox, pending) = (inbox(vm, wire), number_slot(vm, wire, TASKS) as usize);
    let items = if is_set(vm, wire, LISTENER) { vm.length_of_array_like(inbox)? as usize } else { 0 };
    let is_bounded = items > 0 && host_of(vm).bounds_latency();
    let wanted = if is_bounded { items } else { items.min(1) };
    vm.set_slot(wire, TASKS, wanted);
    if pending > wanted {
        cancel(vm, wire, Purpose::Deliver, pending - wanted);
    }
    for _ in pending..wanted {
        let words = match is_bounded {
            true => "what comes next of".into(),
            false => vm.get(inbox, 0).and_then(|item| vm.get(item, 0)).and_then(|words| vm.to_text(words))?,
        };
        start(vm, wire, Purpose::Deliver, &words)?;
    }
    Ok(())
}

fn start(vm: &mut Vm, wire: Ref, purpose: Purpose, words: &str) -> JsResult<()> {
    let (what, at) = (format!("{words} {}", text_slot(vm, wire, WHAT)), site_of_place(vm, vm.slot(wire, PLACE))?);
    let errand = Errand { wire, purpose, used_for: number_slot(vm, wire, USE), what, at };
    host_of(vm).run_in_parallel(Task::typed(errand));
    Ok(())
}

/// The oldest so many.
fn cancel(vm: &mut Vm, wire: Ref, purpose: Purpose, count: usize) {
    vm.touch(wire);
    vm.widen_footprint();
    let is_unwanted =
        |task: &Task| task.downcast::<Errand>().is_some_and(|it| it.wire == wire && it.purpose == purpose);
    let unwanted = host_of(vm).parallel_work().filter(|(_, task)| is_unwanted(task));
    let serials: Vec<_> = unwanted.map(|(serial, _)| serial).take(count).collect();
    serials.into_iter().for_each(|serial| host_of(vm).cancel_parallel(serial));
}

impl Describe for Errand {
    fn cause(&self) -> Cause {
        Cause { what: self.what.clone(), at: Some(self.at) }
    }

    fn rule(&self) -> &'static Entry {
        [&NET_STREAM, &WEBSOCKET, &EVENTSOURCE][self.used_for as usize]
    }

    fn pace(&self) -> Pace {
        if self.purpose == Purpose::MayDrop { Pace::Unbounded } else { Pace::Outside }
    }
}

impl Algorithm for Errand {
    fn perform(self, vm: &mut Vm) -> JsResult<()> {
        let wire = self.wire;
        vm.touch(wire);
        match self.purpose {
            Purpose::FreeConnection => free_connection(vm, wire),
            Purpose::MayDrop => {
                let what = text_slot(vm, wire, WHAT);
                let words = |drops| format!("the connection of {what} {}", if drops { "drops" } else { "holds" });
                if is_cut_off(vm) || host_of(vm).fails(words) { sever(vm, wire) } else { Ok(()) }
            }
            Purpose::Deliver => call_back(vm, |vm| {
                vm.set_slot(wire, TASKS, number_slot(vm, wire, TASKS) - 1);
                let listener = vm.slot(wire, LISTENER);
                let result = vm.at_site(self.at, |vm| vm.call(listener, Value::Undefined, &[]));
                loopcheck_script::caught(result).and_then(|result| {
                    schedule(vm, wire)?;
                    result.map_err(loopcheck_script::Abrupt::Throw)
                })
            }),
        }
    }
}

/// What each wire has counted in this turn, by key.
#[derive(Clone, Debug, Default)]
struct Counts(BTreeMap<String, f64>);

/// `(wire, more)`.
pub(super) fn count_in_turn(vm: &mut Vm, call: &Call) -> JsResult {
    let (key, more) = (text_slot(vm, object(call.argument(0)), KEY), vm.to_number(call.argument(1))?);
    let count = host_of(vm).turn_state::<Counts>().0.entry(key).or_default();
    *count += more;
    Ok((*count).into())
}
