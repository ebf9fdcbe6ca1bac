//! `node-port`: what a `MessagePort` does only in Node. Each has a queue of its own, as a transferred port has in a
//! browser. It receives, and keeps the loop alive, while it has `message` listeners, and it tells of being closed.

use loopcheck_event_loop::node::Rule;
use loopcheck_host::channels::{self, Letter, PortId};
use loopcheck_host::work::{Handle, Steps, Task, object};
use loopcheck_host::{host_of, threads};
use loopcheck_script::{Call, JsResult, OnWrite, Ref, Value, Vm};
use loopcheck_web::events::dispatch::Dispatch;
use loopcheck_web::events::{event, target};
use loopcheck_web::idl::{intrinsic, keep, prototype_of};
use loopcheck_web::messaging::ports::{self, PORT};
use loopcheck_web::messaging::{Dialect, message, shipped};

use crate::internal::{apply, required_function};
use crate::manual;

/// The Web API's own `close`.
const DISENTANGLE: &str = "MessagePort.prototype.close";

#[derive(Clone, Debug, Default, Hash)]
struct Ports(Vec<Port>);

/// A port that has not been transferred away, and has yet to fire `close`.
#[derive(Clone, Debug, Hash)]
struct Port {
    object: Ref,
    has_listeners: bool,
    is_referenced: bool,
    state: State,
    /// It is a `Worker`'s, whose exit will tell all that its closing could.
    expects_closing: bool,
    /// The job context in which it was made, which its listeners see.
    context: Option<Ref>,
    /// For each listener that was added by `on`: its type, its function, and the wrapper that the target holds.
    wrappers: Vec<[Value; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum State {
    Open,
    /// The other end has closed, and the news is on its way.
    Notified,
    Closing,
}

pub(super) fn install(vm: &mut Vm) {
    let hooks = &mut host_of(vm).hooks;
    (hooks.holds_port, hooks.port_closed, hooks.letter_lost) = (is_tracked, hear_of_closing, abandon);
    let dialect = host_of(vm).settings_mut::<Dialect>();
    (dialect.has_local_queue, dialect.track, dialect.delivery) = (false, track, in_context_of);
    let prototype = prototype_of(vm, PORT);
    let disentangle = vm.get(prototype, "close").map(object).expect("it has just been defined");
    keep(vm, DISENTANGLE, disentangle);
    vm.define_methods(
        prototype,
        &[
            ("on", 2, |vm, call| on(vm, call, false)),
            ("addListener", 2, |vm, call| on(vm, call, false)),
            ("once", 2, |vm, call| on(vm, call, true)),
            ("off", 2, off),
            ("removeListener", 2, off),
            ("ref", 0, |vm, call| reference(vm, call, true)),
            ("unref", 0, |vm, call| reference(vm, call, false)),
            ("hasRef", 0, |vm, call| {
                let port = vm.this_record(call, PORT).and_then(|port| settle(vm).map(|()| port))?;
                Ok(find(vm, port).is_some_and(|port| port.is_referenced).into())
            }),
            ("close", 0, |vm, call| {
                if vm.is_callable(call.argument(0)) {
                    let arguments = [vm.string("close"), call.argument(0)];
                    on(vm, &Call { arguments: &arguments, ..*call }, true)?;
                }
                vm.this_record(call, PORT).and_then(|port| close(vm, port)).map(|()| Value::Undefined)
            }),
        ],
    );
    let missing = "emit eventNames listenerCount removeAllListeners getMaxListeners setMaxListeners";
    vm.lacks(prototype, "MessagePort's ", missing, OnWrite::Define);
}

fn track(vm: &mut Vm, object: Ref) {
    let context = vm.job_context();

    let (has_listeners, is_referenced, wrappers) = Default::default();
    host_of(vm).state::<Ports>().0.push(Port {
        object,
        has_listeners,
        is_referenced,
        state: State::Open,
        expects_closing: false,
        context,
        wrappers,
    });
}

/// A task that calls the listeners of `port`, in the job context that Node gives them.
fn in_context_of(vm: &mut Vm, port: Ref, task: Task) -> Task {
    let context = find(vm, port).and_then(|port| port.context);
    vm.with_job_context(context, |vm| task.inheriting(vm))
}

fn find(vm: &mut Vm, object: Ref) -> Option<&mut Port> {
    host_of(vm).state::<Ports>().0.iter_mut().find(|port| port.object == object)
}

fn set_reference(vm: &mut Vm, object: Ref, is_referenced: bool) {
    if let Some(port) = find(vm, object).filter(|port| port.is_referenced != is_referenced) {
        port.is_referenced = is_referenced;
        apply(vm, Rule::Listen(Handle::Internal(object), is_referenced));
    }
}

fn forget(vm: &mut Vm, object: Ref) {
    set_reference(vm, object, false);
    host_of(vm).state::<Ports>().0.retain(|port| port.object != object);
}

fn reference(vm: &mut Vm, call: &Call, is_referenced: bool) -> JsResult {
    let port = vm.this_record(call, PORT)?;
    settle(vm)?;
    set_reference(vm, port, is_referenced);
    Ok(Value::Undefined)
}

/// Draws the consequences of what has happened to the ports. No message arrives before the turn ends, so it is enough
/// to do this whenever the program has returned.
pub(crate) fn settle(vm: &mut Vm) -> JsResult<()> {
    let Some(ports) = host_of(vm).peek::<Ports>().map(|it| it.0.clone()) else { return Ok(()) };
    for Port { object, has_listeners: had_listeners, state, .. } in ports {
        vm.spend(1)?;
        if state == State::Closing {
            continue;
        }
        let Some(id) = ports::shipped_id(vm, object).filter(|_| !ports::is_detached(vm, object)) else {
            forget(vm, object);
            continue;
        };
        let message = vm.string("message");
        let has_listeners = !target::listeners_for(vm, object, message)?.is_empty();
        if has_listeners != had_listeners {
            find(vm, object).into_iter().for_each(|port| port.has_listeners = has_listeners);
            set_reference(vm, object, has_listeners);
            if has_listeners { ports::start(vm, object)? } else { ports::stop(vm, object) }
        }
        notify(vm, object, id);
    }
    Ok(())
}

/// This thread's ports that have a channel.
fn tracked(vm: &mut Vm) -> Vec<(Ref, PortId)> {
    let objects: Vec<_> = host_of(vm).state::<Ports>().0.iter().map(|port| port.object).collect();
    objects.into_iter().filter_map(|object| Some((object, ports::shipped_id(vm, object)?))).collect()
}

fn is_tracked(vm: &mut Vm, id: PortId) -> bool {
    tracked(vm).iter().any(|&(_, own)| own == id)
}

fn hear_of_closing(vm: &mut Vm, id: PortId) -> JsResult<()> {
    tracked(vm).into_iter().filter(|&(_, own)| own == id).for_each(|(object, _)| notify(vm, object, id));
    Ok(())
}

pub(super) fn expect_closing(vm: &mut Vm, port: Ref, expects: bool) {
    find(vm, port).into_iter().for_each(|port| port.expects_closing = expects);
}

/// The closing of the other end arrives as a last message, if it is time for that.
fn notify(vm: &mut Vm, port: Ref, id: PortId) {
    let Some(&mut Port { state: State::Open, expects_closing: false, has_listeners, .. }) = find(vm, port) else {
        return;
    };
    let channels = host_of(vm).channel(id);
    if !channels.is_closed(id) || channels.has_letters(id) && !has_listeners || is_tracked(vm, id.other_end()) {
        return;
    }
    find(vm, port).into_iter().for_each(|port| port.state = State::Notified);
    let steps = Steps::new(&[port.into()], |vm, values| {
        let port = object(values[0]);
        // The port has been stopped meanwhile, and so its messages have lost their place.
        let is_early = ports::shipped_id(vm, port).is_some_and(|id| host_of(vm).channel(id).has_letters(id));
        match find(vm, port).filter(|port| is_early && port.state == State::Notified) {
            Some(port) => port.state = State::Open,
            None => close(vm, port)?,
        }
        Ok(())
    });
    let task = Task::new("the closing of the other port", None, &manual::NODE_PORT, steps);
    host_of(vm).queue_task(id.source(), task);
}

/// What has not been delivered is dropped, unless this port's messages are being delivered: that batch goes on.
fn close(vm: &mut Vm, port: Ref) -> JsResult<()> {
    let Some(id) = ports::shipped_id(vm, port).filter(|_| !ports::is_detached(vm, port)) else { return Ok(()) };
    find(vm, port).into_iter().for_each(|port| port.state = State::Closing);
    if host_of(vm).turn_state::<shipped::Receiving>().0 != Some(id) {
        shipped::drop_letters(vm, id);
    }
    vm.call(intrinsic(vm, DISENTANGLE).into(), port.into(), &[])?;
    let steps = Steps::new(&[port.into(), id.into()], |vm, values| {
        PortId::of(values[1]).into_iter().for_each(|id| shipped::drop_letters(vm, id));
        forget(vm, object(values[0]));
        let fired = event::trusted(vm, "Event", "close", &[]);
        Dispatch::new(vm, object(values[0]), fired).run_now(vm).map(drop)
    });
    let task = Task::new("a port's close event", Some(vm.site()), &manual::NODE_PHASES, steps);
    let task = in_context_of(vm, port, task);
    apply(vm, Rule::QueueClose(task));
    Ok(())
}

/// Closes a port that the program has no hold of.
pub(super) fn close_quietly(vm: &mut Vm, port: Ref) -> JsResult<()> {
    let id = ports::shipped_id(vm, port).expect("it is never transferred");
    forget(vm, port);
    shipped::drop_letters(vm, id);
    ports::detach(vm, port);
    channels::close(vm, id)
}

/// Closes a port that nobody will have again, and those that were on their way to it.
fn give_up(vm: &mut Vm, id: PortId) -> JsResult<()> {
    let mut lost = vec![id];
    while let Some(id) = lost.pop() {
        while let Some(letter) = host_of(vm).channel(id).take_letter(id) {
            lost.extend(ports_in(vm, &letter)?);
        }
        host_of(vm).channel(id).discard(id);
        channels::close(vm, id)?;
    }
    Ok(())
}

fn ports_in(vm: &mut Vm, letter: &Letter) -> JsResult<Vec<PortId>> {
    let inside = vm.unpack(&letter.parcel).and_then(|message| message::ports_of(vm, message))?;
    Ok(inside.into_iter().filter_map(|port| ports::shipped_id(vm, port)).collect())
}

/// The letter will not arrive.
pub(super) fn abandon(vm: &mut Vm, letter: Letter) -> JsResult<()> {
    ports_in(vm, &letter)?.into_iter().try_for_each(|id| give_up(vm, id))
}

/// The thread has ended.
pub(super) fn close_all(vm: &mut Vm) -> JsResult<()> {
    tracked(vm).into_iter().try_for_each(|(_, id)| give_up(vm, id))
}

/// `(port)`: `receiveMessageOnPort`.
pub(super) fn receive(vm: &mut Vm, call: &Call) -> JsResult {
    let port = object(call.argument(0));
    let Some(id) = ports::shipped_id(vm, port) else { return Ok(Value::Undefined) };
    let Some(data) = shipped::take_now(vm, id)? else {
        let host = host_of(vm);
        if host.is_among_threads() && !host.channel(id).is_closed(id) && !is_tracked(vm, id.other_end()) {
            threads::note_miss(vm, "`receiveMessageOnPort`")?;
        }
        return Ok(Value::Undefined);
    };
    let result = vm.new_object();
    vm.create_data_property(result, "message", data).map(|_| result.into())
}

/// Such a listener gets a message's data, and not the event.
fn on(vm: &mut Vm, call: &Call, is_once: bool) -> JsResult {
    let (port, kind) = (vm.this_record(call, PORT)?, call.argument(0));
    let function = required_function(vm, "listener", call.argument(1))?;
    let wrapper = wrapper_of(vm, port, kind, function).unwrap_or_else(|| {
        let unwrap = |vm: &mut Vm, call: &Call| {
            let [function, kind] = vm.captured(call);
            let is_message = vm.describe(kind).starts_with("message");
            let argument = if is_message { vm.get(call.argument(0), "data")? } else { call.argument(0) };
            vm.call(function, call.this, &[argument])
        };
        let wrapper = vm.new_function("", 1, unwrap, &[function, kind]).into();
        find(vm, port).into_iter().for_each(|port| port.wrappers.push([kind, function, wrapper]));
        wrapper
    });
    let options = vm.new_object();
    vm.create_data_property(options, "once", is_once)?;
    vm.invoke(port, "addEventListener", &[kind, wrapper, options.into()]).map(|_| call.this)
}

fn off(vm: &mut Vm, call: &Call) -> JsResult {
    let (port, kind) = (vm.this_record(call, PORT)?, call.argument(0));
    let listener = wrapper_of(vm, port, kind, call.argument(1)).unwrap_or(call.argument(1));
    vm.invoke(port, "removeEventListener", &[kind, listener]).map(|_| call.this)
}

fn wrapper_of(vm: &mut Vm, port: Ref, kind: Value, function: Value) -> Option<Value> {
    let wrappers = find(vm, port)?.wrappers.clone();
    wrappers.into_iter().find(|known| known[1] == function && vm.strict_equals(known[0], kind)).map(|known| known[2])
}
