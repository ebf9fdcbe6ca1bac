//! `net-server`: the way of a request to the `@server`'s loop, and of its answer back.
//!
//! Mail between loops arrives at once, and starts the steps in parallel that stand for the network's delay. Both sides
//! know a request by its *ticket*: its sender, method and URL, and the least number that tells it from others like it.
//! So a state does not show in what order different requests were made, nor how many came before.

use std::collections::{BTreeMap, BTreeSet};

use loopcheck_event_loop::Source;
use loopcheck_host::agents::{self, LoopId, Recipient, SERVER};
use loopcheck_host::turn::{call_back, run_entry, then};
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_host::{errors, host_of};
use loopcheck_script::{Call, JsResult, Mode, NativeFn, Ref, Site, Value, Vm, caught};

use super::binding::{number_slot, packed_length, text_slot};
use super::exchange::{self, Answer, Client, Exchange};
use super::manual::NET_SERVER;
use super::url::short_url;
use super::{bodies, body, headers, location, push, request, response, wires};
use crate::events::abort;
use crate::idl::is_set;
use crate::network::environment::environment;
use crate::scripted::primitives::{place_of_site, site_of_place};
use crate::surroundings::origin::origin;
use crate::surroundings::surroundings;

/// Without a bound, a loop that gives up on each request in time would have endless states.
const MOST_ABORTED_ALIKE: usize = 2;

/// A client's requests that the server has yet to answer, by ticket.
#[derive(Clone, Debug, Default, Hash)]
struct Sent(BTreeMap<String, Exchange>);

/// The server's requests for which a client waits, by ticket.
#[derive(Clone, Debug, Default, Hash)]
struct Open(BTreeMap<String, (LoopId, Ref)>);

#[derive(Clone, Debug, Default, Hash)]
struct Listener {
    /// The default export, once the module has run. It is null if that failed.
    handler: Option<Value>,
    /// What came before then.
    backlog: Vec<Arrival>,
    sockets: Vec<Ref>,
}

/// Stands for which aborted requests are still on their way.
enum Aborted {}

/// A request on its way to the handler.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Arrival {
    request: Ref,
    pub what: String,
    pub at: Site,
}

/// The requests that a client or the server may still speak of.
#[derive(Clone, Debug, Default, Hash)]
struct Tickets(BTreeSet<String>);

fn listener(vm: &mut Vm) -> &mut Listener {
    host_of(vm).state()
}

pub(super) fn exchanges(vm: &mut Vm) -> impl Iterator<Item = &Exchange> {
    host_of(vm).peek::<Sent>().into_iter().flat_map(|sent| sent.0.values())
}

fn mail(vm: &mut Vm, to: LoopId, note: Vec<Value>, arrive: agents::Arrive) -> JsResult<()> {
    let note = vm.new_array(note);
    agents::send(vm, Recipient::Loop(to), note.into(), arrive)
}

/// A body that is a wire goes as a list of its key.
fn for_mail(vm: &mut Vm, body: Value) -> Value {
    body.as_object().map_or(body, |wire| vm.new_array(vec![wires::key(vm, wire)]).into())
}

fn from_mail(vm: &mut Vm, body: Value) -> JsResult {
    if !body.is_object() {
        return Ok(body);
    }
    let wire = vm.get(body, 0).and_then(|key| wires::find(vm, key))?;
    Ok(wire.expect("only who has an end can hang up").into())
}

// The client's side.

/// The server's own requests go elsewhere.
pub(super) fn is_reachable(vm: &mut Vm) -> bool {
    surroundings(vm).server.is_some() && !environment(vm).serves
}

pub(super) fn send(vm: &mut Vm, exchange: Exchange) -> JsResult<()> {
    host_of(vm).cite(&NET_SERVER);
    vm.assume("Requests reach the @server after any delay and in any order, each at most once. It never goes down.");
    let (host, Exchange { method, url, at, .. }) = (host_of(vm), &exchange);
    let id = host.id;
    let mut tickets = (0..).map(|number| format!("{id} {method} {url} {number}"));
    let ticket = tickets.find(|it| host.shared_state_at::<Tickets>(it).0.insert(it.clone()));
    let ticket = ticket.expect("there is no last number");
    let list = wire_headers(vm, &exchange)?;
    let [name, method, url] = [&ticket, method, url].map(|text| vm.string(text.as_str()));
    let note = vec![name, at.source.into(), at.offset.into(), method, url, list, for_mail(vm, exchange.body)];
    host_of(vm).state_at::<Sent>(&ticket).0.insert(ticket, exchange);
    mail(vm, SERVER, note, accept)
}

/// The program's headers, and the chief ones that a browser adds.
fn wire_headers(vm: &mut Vm, exchange: &Exchange) -> JsResult {
    let url = exchange::parsed(&exchange.url);
    let length = packed_length(vm, exchange.body).to_string();
    let own = origin(vm);
    let mut added = vec![("accept", "*/*"), ("host", url::quirks::host(&url)), ("user-agent", location::USER_AGENT)];
    if !["GET", "HEAD"].contains(&exchange.method.as_str()) {
        added.extend((!exchange.body.is_object()).then_some(("content-length", length.as_str())));
        added.push(("origin", own.serialized()));
    }
    added.into_iter().try_fold(exchange.headers, |list, (name, value)| headers::with_default(vm, list, name, value))
}

pub(super) fn abandon(vm: &mut Vm, client: Client) -> JsResult<()> {
    // Whatever adds or takes out its request touches the client too.
    let sent = host_of(vm).glance::<Sent>().into_iter().flat_map(|sent| &sent.0);
    let gone: Vec<_> = sent.filter(|(_, exchange)| exchange.client == client).map(|it| it.0.clone()).collect();
    gone.into_iter().try_for_each(|ticket| {
        host_of(vm).state_at::<Sent>(&ticket).0.remove(&ticket);
        let ticket = vm.string(ticket);
        agents::send(vm, Recipient::Loop(SERVER), ticket, hang_up)
    })
}

/// A note with nothing but its ticket is a network error.
fn take_answer(vm: &mut Vm, _: LoopId, note: Value) -> JsResult<()> {
    let note = vm.list_from_array_like(note)?;
    let ticket = vm.to_text(note[0])?;
    host_of(vm).shared_state_at::<Tickets>(&ticket).0.remove(&ticket);
    let answer = match note[..] {
        [_, status, headers, body] => {
            Some(Answer { status: vm.to_uint32(status)? as u16, headers, body: from_mail(vm, body)? })
        }
        _ => None,
    };
    if let Some(exchange) = host_of(vm).state_at::<Sent>(&ticket).0.remove(&ticket) {
        exchange.client.touch(vm);
        host_of(vm).run_in_parallel(Task::typed(super::Task::Answer(exchange, answer)));
    } else if let Some(wire @ Value::Object(_)) = answer.map(|answer| answer.body) {
        let steps = Steps::new(&[wire], |vm, values| wires::hang_up(vm, object(values[0]), false));
        host_of(vm).run_in_parallel(Task::new("the response to an aborted request", None, &NET_SERVER, steps));
    }
    Ok(())
}

/// Has the server's handler take the other end of this wire for a socket.
pub(super) fn offer_socket(vm: &mut Vm, wire: Ref) -> JsResult<()> {
    vm.assume("A socket's messages keep their order, and take any time. It drops only if an end closes it, or under --faults.");
    agents::send(vm, Recipient::Loop(SERVER), wires::key(vm, wire), |vm, _, key| {
        wires::find(vm, key)?.map_or(Ok(()), |wire| accept_socket(vm, wire))
    })
}

// The server's side.

fn accept_socket(vm: &mut Vm, wire: Ref) -> JsResult<()> {
    let serve: NativeFn = |vm, call| {
        let ([wire, handler], library) = (vm.captured(call), crate::scripted::exports(vm, &push::LIBRARY)?);
        vm.invoke(Value::Object(library), "serve", &[wire, handler])
    };
    let Some(handler) = listener(vm).handler else {
        listener(vm).sockets.push(wire);
        return Ok(());
    };
    let serve = vm.new_function("", 0, serve, &[wire.into(), handler]);
    wires::listen(vm, wire, serve.into())
}

/// Makes the module `source` the server's first task. It listens once that has been evaluated.
pub(crate) fn begin(vm: &mut Vm, _: LoopId, source: Value) -> JsResult<()> {
    let steps = Steps::new(&[source], |vm, values| {
        let wait = Steps::new(values, |vm, values| {
            let source = vm.to_uint32(values[0])?;
            call_back(vm, |vm| {
                let evaluated = vm.evaluate_module(source)?;
                vm.upon(evaluated, find_handler, |vm, _| listen(vm, Value::Null), values);
                Ok(())
            })
        });
        then(vm, wait);
        vm.to_uint32(values[0]).and_then(|source| run_entry(vm, source))
    });
    host_of(vm).queue_task(Source::DomManipulation, Task::new("the module", None, &NET_SERVER, steps));
    Ok(())
}

fn find_handler(vm: &mut Vm, call: &Call) -> JsResult {
    let [source] = vm.captured(call);
    let exports = vm.to_uint32(source).and_then(|source| vm.module_exports(source))?;
    let handler = vm.get(exports, "default")?;
    let fetch = crate::idl::member(vm, handler, "fetch")?;
    if !vm.is_callable(fetch) && !crate::idl::member(vm, handler, "websocket")?.is_object() {
        return Err(vm.unsupported("a `@server` without `export default { fetch(request) {…} }`"));
    }
    listen(vm, handler)
}

fn listen(vm: &mut Vm, handler: Value) -> JsResult {
    listener(vm).handler = Some(handler);
    std::mem::take(&mut listener(vm).backlog).into_iter().for_each(|arrival| arrival.start(vm));
    bodies::done(std::mem::take(&mut listener(vm).sockets).into_iter().try_for_each(|wire| accept_socket(vm, wire)))
}

fn accept(vm: &mut Vm, from: LoopId, note: Value) -> JsResult<()> {
    let note = vm.list_from_array_like(note)?;
    let (ticket, at) = (vm.to_text(note[0])?, Site { source: vm.to_uint32(note[1])?, offset: vm.to_uint32(note[2])? });
    let sent = from_mail(vm, note[6])?;
    let request = request::incoming(vm, [note[3], note[4], note[5], sent]);
    vm.set_slot(request, request::PLACE, place_of_site(at));
    host_of(vm).touch::<Aborted>(None, Mode::Read);
    let twin = vm.hiding_touches(|vm| surplus_twin(vm, request));
    host_of(vm).state_at::<Open>(&ticket).0.insert(ticket, (from, twin.unwrap_or(request)));
    if let Some(twin) = twin {
        vm.assume(&format!(
            "When a request is made, at most {MOST_ABORTED_ALIKE} aborted ones just like it are still on their way."
        ));
        host_of(vm).touch::<Aborted>(None, Mode::Write);
        vm.set_slot(twin, request::IS_ABANDONED, Value::Undefined);
        return Ok(());
    }
    let what = format!("the request for {}", short_url(&text_slot(vm, request, body::URL)));
    Arrival { request, what, at }.start(vm);
    Ok(())
}

/// The client has aborted a request. If its answer is on the way already, that frees the ticket.
fn hang_up(vm: &mut Vm, _: LoopId, ticket: Value) -> JsResult<()> {
    let ticket = vm.to_text(ticket)?;
    let Some((_, request)) = host_of(vm).state_at::<Open>(&ticket).0.remove(&ticket) else { return Ok(()) };
    host_of(vm).shared_state_at::<Tickets>(&ticket).0.remove(&ticket);
    forsake(vm, request);
    Ok(())
}

fn forsake(vm: &mut Vm, request: Ref) {
    host_of(vm).touch::<Aborted>(None, Mode::Write);
    vm.set_slot(request, request::IS_ABANDONED, true);
    if let Value::Object(signal) = vm.slot(request, request::SIGNAL) {
        abort_later(vm, signal);
    }
}

/// An aborted request that is just like `request` and one too many. The machine cancels nothing between turns, so it
/// is dropped by having it stand for the new one.
fn surplus_twin(vm: &mut Vm, request: Ref) -> Option<Ref> {
    let mut twins: Vec<Ref> = listener(vm).backlog.iter().map(|arrival| arrival.request).collect();
    twins.extend(exchange::touched_in_parallel(vm).filter_map(|(_, task)| match task {
        super::Task::Arrival(arrival) => Some(arrival.request),
        _ => None,
    }));
    let contents = |vm: &mut Vm, request| {
        vm.digest([request::METHOD, body::URL, body::HEADERS, body::BODY].map(|slot| vm.slot(request, slot)))
    };
    twins.retain(|&other| is_set(vm, other, request::IS_ABANDONED) && contents(vm, other) == contents(vm, request));
    twins.get(MOST_ABORTED_ALIKE).copied()
}

fn abort_later(vm: &mut Vm, signal: Ref) {
    let steps = Steps::new(&[signal.into()], |vm, values| abort::signal_abort(vm, object(values[0]), Value::Undefined));
    host_of(vm).run_in_parallel(Task::new("a client's abort", None, &NET_SERVER, steps));
}

/// Until a handler asks for the signal, nothing can tell when the abort came, and so it takes no turn.
pub(super) fn reveal_abort(vm: &mut Vm, signal: Ref) -> JsResult<()> {
    if host_of(vm).choose_on(loopcheck_host::Topic::AbortIsLate, 2) == 0 {
        return abort::signal_abort(vm, signal, Value::Undefined);
    }
    abort_later(vm, signal);
    Ok(())
}

impl Arrival {
    fn start(self, vm: &mut Vm) {
        match listener(vm).handler {
            Some(_) => host_of(vm).run_in_parallel(Task::typed(super::Task::Arrival(self))),
            None => listener(vm).backlog.push(self),
        }
    }

    pub fn perform(self, vm: &mut Vm) -> JsResult<()> {
        let (request, handler) = (Value::Object(self.request), listener(vm).handler.unwrap_or_default());
        // The abort may have come before anything was sent.
        if is_set(vm, self.request, request::IS_ABANDONED) {
            host_of(vm).touch::<Aborted>(None, Mode::Write);
            if host_of(vm).choose_on(loopcheck_host::Topic::RequestIsLost, 2) == 1 {
                return Ok(());
            }
        }
        if handler == Value::Null {
            return reply(vm, request, &[]).map(drop);
        }
        call_back(vm, |vm| {
            let promise = match caught(vm.invoke(handler, "fetch", &[request]))? {
                Ok(Value::Object(promise)) if vm.promise_state(promise.into()).is_some() => promise,
                result => crate::idl::promised(vm, |vm, promise| {
                    result.map_err(loopcheck_script::Abrupt::Throw).and_then(|value| vm.resolve_promise(promise, value))
                })
                .map(object)?,
            };
            vm.upon(promise, answer, fail, &[request]);
            Ok(())
        })
    }
}

fn answer(vm: &mut Vm, call: &Call) -> JsResult {
    let ([request], response) = (vm.captured(call), vm.as_record(call.argument(0), response::CLASS));
    let is_usable = response.map_or(Ok(false), |it| body::is_unusable(vm, it).map(|is_unusable| !is_unusable))?;
    let Some(response) = response.filter(|&it| is_usable && number_slot(vm, it, response::STATUS) > 0) else {
        vm.assume("The server's handler returns no `Response` that can be sent. The client gets a network error.");
        return reply(vm, request, &[]);
    };
    let parts = [vm.slot(response, response::STATUS), body::header_list(vm, response), body::take(vm, response)?];
    reply(vm, request, &parts)
}

fn fail(vm: &mut Vm, call: &Call) -> JsResult {
    let summary = errors::summary(vm, call.argument(0))?;
    vm.assume(&format!("The server's handler throws \"{summary:.100}\". The client gets a network error."));
    reply(vm, vm.captured::<1>(call)[0], &[])
}

fn reply(vm: &mut Vm, request: Value, parts: &[Value]) -> JsResult {
    // Whatever takes a request out of those changes the request too.
    vm.touch(object(request));
    let mut open = host_of(vm).glance::<Open>().into_iter().flat_map(|open| &open.0);
    let waiting = open.find(|(_, (_, open))| request == (*open).into()).map(|(ticket, it)| (ticket.clone(), it.0));
    let (stream, mut wire) = (parts.last().copied().filter(|body| body.is_object()), Value::Undefined);
    if let Some((ticket, client)) = waiting {
        host_of(vm).state_at::<Open>(&ticket).0.remove(&ticket);
        let mut note = [&[vm.string(ticket)], parts].concat();
        if stream.is_some() {
            host_of(vm).cannot_be_forced("a response that is a stream");
            let what = format!("the body of {}", short_url(&text_slot(vm, object(request), body::URL)));
            let at = site_of_place(vm, vm.slot(object(request), request::PLACE))?;
            wire = wires::open(vm, client, wires::Use::Body, &what, at)?.into();
            note[3] = for_mail(vm, wire);
        }
        mail(vm, client, note, take_answer)?;
    }
    let Some(stream) = stream else { return Ok(Value::Undefined) };
    let left: NativeFn = |vm, call| {
        forsake(vm, object(vm.captured::<1>(call)[0]));
        Ok(Value::Undefined)
    };
    let left = vm.new_function("", 0, left, &[request]);
    bodies::ask(vm, "serve", &[stream, wire, left.into()])
}
