//! `WebSocket` and `EventSource`. They are [scripted](crate::scripted) over [wires](super::wires), and `push-host.ts` describes
//! the primitives.

use loopcheck_event_loop::{Quirk, TimerGroup};
use loopcheck_host::agents::SERVER;
use loopcheck_host::host_of;
use loopcheck_host::scheduling::after_timeout;
use loopcheck_host::turn::call_back;
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_script::{Call, JsResult, Ref, Site, Value, Vm};

use super::binding::text;
use super::bodies::done;
use super::exchange::{self, Client, Exchange, Reply};
use super::manual::EVENTSOURCE;
use super::url::short_url;
use super::wires::{self, Use};
use super::{headers, server, url};
use crate::events::dispatch::Dispatch;
use crate::events::{event, handlers};
use crate::scripted::primitives::{place_of_site, site_of_place};
use crate::scripted::{Functions, Library, parts};
use crate::surroundings::conditions::is_offline;

pub(crate) static LIBRARY: Library = Library {
    name: "push",
    parts: parts!("push" "push-event-source" "push-host" "push-server" "push-websocket"),
    globals: "EventSource WebSocket",
    primitives: PRIMITIVES,
};

/// The server has only its own end of a socket.
pub(super) static WITHOUT_GLOBALS: Library = Library { name: "push", parts: &[], globals: "", primitives: PRIMITIVES };

const PRIMITIVES: Functions = &[
    ("resolveUrl", 1, |vm, call| {
        let url = text(vm, call.argument(0)).map(|input| url::resolve(vm, &input))?;
        Ok(url.map(|url| vm.string(url.as_str())).unwrap_or_default())
    }),
    ("definePushHandler", 2, |vm, call| {
        handlers::define_handler(vm, object(call.argument(0)), &vm.describe(call.argument(1)));
        Ok(Value::Undefined)
    }),
    ("firePushEvents", 2, fire),
    ("pushesAsFirefox", 0, |vm, _| Ok(host_of(vm).has_quirk(Quirk::EventSourceOfFirefox).into())),
    ("mindsCrossing", 0, |vm, _| Ok(host_of(vm).has_quirk(Quirk::UncleanCrossing).into())),
    ("wantsCloseCode", 0, |vm, _| Ok(host_of(vm).has_quirk(Quirk::ReasonNeedsCode).into())),
    ("hasServer", 0, |vm, _| Ok(server::is_reachable(vm).into())),
    ("connectSocket", 2, connect),
    ("requestEvents", 3, request),
    ("abandonEvents", 1, |vm, call| {
        let callback = object(call.argument(0));
        host_of(vm).clear_timeout(callback);
        done(exchange::abandon(vm, Client::Events(callback)))
    }),
    ("reconnectAfter", 3, reconnect_after),
];

/// `(target, events)`. They become the task's next steps, so a checkpoint follows each listener.
fn fire(vm: &mut Vm, call: &Call) -> JsResult {
    for parts in vm.list_from_array_like(call.argument(1))?.into_iter().rev() {
        let parts = vm.list_from_array_like(parts)?;
        let (interface, name) = (vm.to_text(parts[0])?, vm.to_text(parts[1])?);
        let members: &[&str] = if interface == "CloseEvent" {
            &["code", "reason", "wasClean"]
        } else {
            &["data", "origin", "lastEventId"]
        };
        let details: Vec<_> = members.iter().copied().zip(parts[2..].iter().copied()).collect();
        let fired = event::trusted(vm, &interface, &name, &details);
        Dispatch::new(vm, object(call.argument(0)), fired).begin_in_task(vm);
    }
    Ok(Value::Undefined)
}

/// `(name, opening)`.
fn connect(vm: &mut Vm, call: &Call) -> JsResult {
    let (what, at) = (format!("the socket {}", vm.describe(call.argument(0))), vm.site());
    if is_offline(vm) {
        let wire = wires::alone(vm, Use::Socket, &what, at);
        return wires::sever(vm, wire).map(|()| wire.into());
    }
    host_of(vm).cannot_be_forced("a WebSocket");
    let wire = wires::open(vm, SERVER, Use::Socket, &what, at)?;
    server::offer_socket(vm, wire)?;
    wires::send(vm, wire, call.argument(1))?;
    wires::imperil(vm, wire).map(|()| wire.into())
}

/// `(url, lastEventId, callback)`.
fn request(vm: &mut Vm, call: &Call) -> JsResult {
    let (url, last_id) = (vm.to_text(call.argument(0))?, vm.to_text(call.argument(1))?);
    let mut exchange = Exchange::new(vm, Client::Events(object(call.argument(2))), "GET", &url);
    let scripted = exchange.scripted(vm);
    if exchange.uses_http() && !server::is_reachable(vm) && scripted.is_empty() {
        return Err(vm.unsupported("`EventSource` without a `@server`"));
    } else if scripted.iter().flatten().any(|(status, _)| *status == 200) {
        // Such a response is JSON, so the connection would fail where the user has meant it to open.
        return Err(vm.unsupported("an event stream that `@respond` gives in place of a `@server`"));
    }
    host_of(vm).cannot_be_forced("an EventSource");
    let wanted = [("accept", "text/event-stream"), ("cache-control", "no-cache"), ("last-event-id", &last_id)];
    for (name, value) in wanted.into_iter().filter(|(_, value)| !value.is_empty()) {
        exchange.headers = headers::with_default(vm, exchange.headers, name, value)?;
    }
    done(exchange.start(vm))
}

/// The task in which the headers of an event stream arrive, or its request fails.
pub(super) fn receive(vm: &mut Vm, callback: Ref, reply: Option<Reply>, at: Site) -> JsResult<()> {
    let mut arguments = Vec::new();
    if let Some(Reply { status, url, headers, body, may_fail, .. }) = reply {
        let wire = match body {
            Value::Object(wire) => wire,
            bytes => {
                let wire = wires::alone(vm, Use::Events, &format!("the body of {}", short_url(&url)), at);
                wires::fill(vm, wire, bytes, may_fail).map(|()| wire)?
            }
        };
        wires::set_use(vm, wire, Use::Events);
        let mime = headers::get(vm, headers, headers::CONTENT_TYPE)?.unwrap_or_default();
        arguments.extend([wire.into(), u32::from(status).into(), vm.string(mime), vm.string(url)]);
    }
    call_back(vm, |vm| vm.at_site(at, |vm| vm.call(callback.into(), Value::Undefined, &arguments)))
}

/// `(delay, callback, steps)`. To abandon the callback cancels it.
fn reconnect_after(vm: &mut Vm, call: &Call) -> JsResult {
    let (delay, at) = (vm.to_uint32(call.argument(0))?, vm.site());
    let steps = Steps::new(&[call.argument(2), place_of_site(at)], |vm, values| {
        let at = site_of_place(vm, values[1])?;
        call_back(vm, |vm| vm.at_site(at, |vm| vm.call(values[0], Value::Undefined, &[])))
    });
    let task = Task::new(format!("the reconnection after {delay} ms"), Some(at), &EVENTSOURCE, steps);
    done(after_timeout(vm, TimerGroup::Request, object(call.argument(1)), delay, task))
}
