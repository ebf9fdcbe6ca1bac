//! A request on its way, whichever API made it: who answers it, and what becomes of the answer.
//!
//! It is in one of three places: waiting for a connection, with the `@server`, or among the loop's parallel steps,
//! where `@respond` or the default will answer it.
//!
//! <https://fetch.spec.whatwg.org/#fetching>

use std::cell::LazyCell;

use loopcheck_event_loop::Serial;
use loopcheck_host::{Assumption, host_of, work};
use loopcheck_script::{JsResult, Ref, Site, Value, Vm};
use url::Url;

use super::binding::pack;
use super::headers::{self, CONTENT_TYPE, SET_COOKIE};
use super::{Task, connections, data_url, fetch, pairs, push, server, status, wires, xhr};
use crate::network::environment::environment;
use crate::surroundings::conditions::{is_cut_off, is_offline};
use crate::surroundings::origin::{Origin, origin};
use crate::surroundings::{page, surroundings};

const MOST_REDIRECTS: u8 = 20;

/// Who waits for the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Client {
    Fetch {
        promise: Ref,
        /// The signal that it was given, and its own, which follows that one until the response.
        signal: Option<(Ref, Ref)>,
    },
    Xhr(Ref),
    /// The function that an `EventSource` has for its responses.
    Events(Ref),
    Nobody,
}

impl Client {
    /// Each task of a request does this, and so does whatever cancels one. Their order matters, even if the heap does not
    /// show it.
    pub fn touch(self, vm: &mut Vm) {
        if let Client::Fetch { promise: object, .. } | Client::Xhr(object) | Client::Events(object) = self {
            vm.touch(object);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Mode {
    Cors,
    NoCors,
    SameOrigin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Redirect {
    Follow,
    Error,
    Manual,
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Exchange {
    pub(super) client: Client,
    pub(super) method: String,
    pub(super) url: String,
    /// If `url` only [stands in](super::unread_url) for the real one: that, as a vague or anonymous string.
    pub(super) vague_url: Option<Value>,
    pub(super) headers: Value,
    /// Bytes, a wire, or null. Once a request for a `blob:` URL is sent, that blob.
    pub(super) body: Value,
    pub(super) mode: Mode,
    pub(super) redirect: Redirect,
    redirects: u8,
    pub(super) at: Site,
}

/// A response as it comes off the wire.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Answer {
    pub status: u16,
    pub headers: Value,
    pub body: Value,
}

/// A response as the program may see it.
pub(super) struct Reply {
    pub kind: &'static str,
    pub status: u16,
    pub url: String,
    pub is_redirected: bool,
    pub headers: Value,
    /// Bytes, a wire, or null.
    pub body: Value,
    /// A request that may fail can do so after its headers too.
    pub may_fail: bool,
}

pub(super) fn assume_headers(vm: &mut Vm) {
    vm.assume(
        "A response has only the headers that a @server gives it, and `content-type: application/json` unless it gives another.",
    );
}

pub(super) fn parsed(url: &str) -> Url {
    page().join(url).unwrap_or_else(|_| page())
}

impl Exchange {
    pub(super) fn new(vm: &Vm, client: Client, method: &str, url: &str) -> Self {
        Exchange {
            client,
            method: method.into(),
            url: url.split('#').next().unwrap_or(url).into(),
            vague_url: None,
            headers: Value::Undefined,
            body: Value::Null,
            mode: Mode::Cors,
            redirect: Redirect::Follow,
            redirects: 0,
            at: vm.site(),
        }
    }

    pub(super) fn start(self, vm: &mut Vm) -> JsResult<()> {
        /// A request is copied and hashed with every state.
        const REQUEST_WORK: u64 = 200;
        vm.spend_on_state(REQUEST_WORK)?;
        if self.uses_http() && is_offline(vm) {
            host_of(vm).cannot_be_forced("a request that is made while offline");
            host_of(vm).run_in_parallel(work::Task::typed(Task::Answer(self, None)));
            return Ok(());
        }
        connections::admit(vm, self)
    }

    /// Whether this request or its response is lost here, under `--faults`.
    pub(super) fn fails(&self, vm: &mut Vm, what: &str) -> bool {
        let url = || super::url::short_url(&self.url);
        host_of(vm).fails(|fails| format!("{what} {} {}", url(), if fails { "is lost" } else { "gets through" }))
    }

    /// It has a connection.
    pub(super) fn send(mut self, vm: &mut Vm) -> JsResult<()> {
        if self.is_for_server(vm) && self.fails(vm, "the request for") {
            host_of(vm).run_in_parallel(work::Task::typed(Task::Answer(self, None)));
            return Ok(());
        } else if self.is_for_server(vm) {
            return server::send(vm, self);
        }
        // Nobody will read these, and they would tell equal states apart.
        (self.headers, self.body) = (Value::Undefined, Value::Null);
        self.find_blob(vm)?;
        host_of(vm).run_in_parallel(work::Task::typed(Task::Response(self)));
        Ok(())
    }

    /// From now on, to revoke its URL changes nothing.
    pub(super) fn find_blob(&mut self, vm: &mut Vm) -> JsResult<()> {
        if self.url.starts_with("blob:") {
            self.body = super::object_url::find(vm, &self.url)?.map_or(Value::Null, Value::Object);
        }
        Ok(())
    }

    pub(super) fn uses_http(&self) -> bool {
        self.url.starts_with("http")
    }

    /// `@respond` comes first.
    pub(super) fn is_for_server(&self, vm: &mut Vm) -> bool {
        server::is_reachable(vm) && self.uses_http() && !self.is_barred(vm) && self.scripted(vm).is_empty()
    }

    fn is_cross_origin(&self, vm: &mut Vm) -> bool {
        // Nearly every request is the page's own, and parsing would be most of its cost.
        let own = origin(vm);
        let is_own = self.url.strip_prefix(own.serialized()).is_some_and(|rest| rest.starts_with('/'));
        !is_own && environment(vm).has_origin && self.uses_http() && Origin::of_url(&parsed(&self.url)) != Some(own)
    }

    fn is_barred(&self, vm: &mut Vm) -> bool {
        self.mode == Mode::SameOrigin && self.is_cross_origin(vm)
    }

    pub(super) fn scripted(&self, vm: &mut Vm) -> Vec<Option<(u16, String)>> {
        let (url, responses) = (LazyCell::new(|| parsed(&self.url)), &surroundings(vm).responses);
        let matching = responses.iter().filter(|respond| parsed(&respond.path).path() == url.path());
        matching.map(|respond| respond.answer.clone()).collect()
    }

    /// What `@respond` or the default says, or `None` for a network error.
    pub(super) fn choose_answer(&self, vm: &mut Vm) -> JsResult<Option<Answer>> {
        if self.url.starts_with("blob:") {
            host_of(vm).cannot_be_forced("a request that is not for `http:` or `https:`");
            let blob = self.body.as_object().filter(|_| self.method == "GET");
            return blob.map(|blob| super::object_url::answer(vm, blob)).transpose();
        }
        if !self.uses_http() && host_of(vm).is_version_2() {
            host_of(vm).cannot_be_forced("a request that is not for `http:` or `https:`");
            let Some((mime, bytes)) = data_url::read(&self.url) else { return Ok(None) };
            let headers = headers::with_default(vm, Value::Undefined, CONTENT_TYPE, &mime)?;
            return Ok(Some(Answer { status: 200, headers, body: pack(vm, &bytes)? }));
        }
        let mut answers = self.scripted(vm);
        let anonymous = self.vague_url.filter(|_| answers.is_empty()).and_then(|url| vm.anonymous_text(url));
        if answers.is_empty() {
            host_of(vm).rely_on(Assumption::DefaultResponse);
            let url = anonymous.as_ref().map_or_else(|| self.url.clone(), |(url, _)| url.to_string());
            let path = parsed(&url).path().replace('\\', r"\\").replace('"', "\\\"");
            answers.push(Some((200, format!(r#"{{"url":"{path}"}}"#))));
        }
        let answer = answers.swap_remove(host_of(vm).choose_on(loopcheck_host::Topic::Answer, answers.len() as u8));
        host_of(vm).label(|| match &answer {
            None => "a network error".into(),
            Some((status, body)) if answers.iter().flatten().any(|(other, _)| other == status) => {
                format!("status {status} with `{body}`")
            }
            Some((status, _)) => format!("status {status}"),
        });
        let Some((status, body)) = answer.filter(|_| !self.is_barred(vm)) else { return Ok(None) };
        let body = match (pack(vm, body.as_bytes())?, anonymous) {
            (Value::String(bytes), Some((_, origin))) => vm.vague_string(vm.text(bytes).clone(), origin),
            (bytes, _) => bytes,
        };
        Ok(Some(Answer { status, headers: Value::Undefined, body }))
    }

    /// The steps of the task in which the response's headers arrive, or the request fails.
    pub(super) fn conclude(self, vm: &mut Vm, answer: Option<Answer>) -> JsResult<()> {
        self.client.touch(vm);
        let wire = answer.as_ref().and_then(|answer| answer.body.as_object());
        if let Some(wire) = wire.filter(|_| connections::is_limited(vm)) {
            wires::hold_connection(vm, wire);
        }
        connections::release(vm)?;
        let let_go = |vm: &mut Vm| wire.map_or(Ok(()), |wire| wires::hang_up(vm, wire, false));
        let reply =
            match answer.filter(|_| !(self.uses_http() && (is_cut_off(vm) || self.fails(vm, "the response to")))) {
                Some(answer) if status::is_redirect(answer.status) => {
                    match (self.redirect, headers::get(vm, answer.headers, "location")?) {
                        (Redirect::Follow, Some(location)) => match self.redirected(vm, answer.status, &location)? {
                            Some(next) => return let_go(vm).and_then(|()| next.start(vm)),
                            None => None,
                        },
                        (Redirect::Manual, _) if environment(vm).has_origin => {
                            Some(opaque("opaqueredirect", self.url.clone()))
                        }
                        (Redirect::Error, _) => None,
                        _ => Some(self.filter(vm, answer)?),
                    }
                }
                answer => answer.map(|answer| self.filter(vm, answer)).transpose()?,
            };
        match (reply.as_ref().and_then(|reply| reply.body.as_object()), self.client) {
            (None, _) | (_, Client::Nobody) => let_go(vm)?,
            (_, Client::Xhr(_)) => return Err(vm.unsupported("an XMLHttpRequest whose response is a stream")),
            (Some(wire), _) => wires::imperil(vm, wire)?,
        }
        match self.client {
            Client::Fetch { promise, signal } => {
                signal.map_or(Ok(()), |(_, own)| crate::events::abort::detach(vm, own))?;
                fetch::conclude(vm, promise, signal.map(|it| it.0), reply.map(|it| (it, self.vague_url)), self.at)
            }
            Client::Xhr(request) => xhr::receive(vm, request, reply, self.at),
            Client::Events(callback) => push::receive(vm, callback, reply, self.at),
            Client::Nobody => Ok(()),
        }
    }

    /// <https://fetch.spec.whatwg.org/#http-redirect-fetch>
    fn redirected(&self, vm: &mut Vm, status: u16, location: &str) -> JsResult<Option<Exchange>> {
        let url = parsed(&self.url).join(location).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let Some(mut url) = url.filter(|_| self.redirects < MOST_REDIRECTS) else { return Ok(None) };
        url.set_fragment(None);
        let mut dropped = Vec::from_iter((url.origin() != parsed(&self.url).origin()).then_some("authorization"));
        let mut next = Exchange { url: url.into(), redirects: self.redirects + 1, ..self.clone() };
        if (status <= 302 && self.method == "POST") || (status == 303 && self.method != "HEAD") {
            (next.method, next.body) = ("GET".into(), Value::Null);
            dropped.extend(["content-encoding", "content-language", "content-location", CONTENT_TYPE]);
        }
        // A stream cannot be sent again.
        if self.body.is_object() && status != 303 {
            return Ok(None);
        }
        let mut kept = pairs::from_list(vm, self.headers)?;
        kept.retain(|(name, _)| !dropped.contains(&name.to_ascii_lowercase().as_str()));
        next.headers = pairs::to_list(vm, kept);
        Ok(Some(next))
    }

    pub(super) fn filter(&self, vm: &mut Vm, Answer { status, headers, body }: Answer) -> JsResult<Reply> {
        if environment(vm).has_origin && headers::get(vm, headers, SET_COOKIE)?.is_some() {
            return Err(vm.unsupported("a response that sets a cookie"));
        }
        let kind = match self.is_cross_origin(vm) {
            true if self.mode == Mode::NoCors => return Ok(opaque("opaque", String::new())),
            true => {
                vm.assume("A request to another origin passes every CORS check.");
                "cors"
            }
            false => "basic",
        };
        let headers = headers::with_default(vm, headers, CONTENT_TYPE, "application/json")?;
        let body = match body {
            _ if self.method == "HEAD" || status::has_null_body(status) => Value::Null,
            Value::Null => vm.string(""),
            bytes => bytes,
        };
        // Under `--faults` this spends one, and whether it shows is chosen when the body is read.
        let may_fail = self.uses_http()
            && !body.is_object()
            && (self.scripted(vm).contains(&None) && host_of(vm).is_version_2()
                || body != Value::Null && self.fails(vm, "the body of"));
        Ok(Reply { kind, status, url: self.url.clone(), is_redirected: self.redirects > 0, headers, body, may_fail })
    }
}

fn opaque(kind: &'static str, url: String) -> Reply {
    Reply { kind, status: 0, url, is_redirected: false, headers: Value::Undefined, body: Value::Null, may_fail: false }
}

/// This folder's tasks among the loop's parallel steps.
pub(super) fn in_parallel(vm: &mut Vm) -> impl Iterator<Item = (Serial, &Task)> {
    host_of(vm).touch_all();
    touched_in_parallel(vm)
}

/// The same, for a caller that has touched whatever the tasks that it looks for touch too.
pub(super) fn touched_in_parallel(vm: &mut Vm) -> impl Iterator<Item = (Serial, &Task)> {
    vm.widen_footprint();
    host_of(vm).parallel_work().filter_map(|(serial, task)| Some((serial, task.downcast()?)))
}

/// All that it may cancel must be for this `client`.
pub(super) fn cancel_tasks(vm: &mut Vm, client: Client, is_unwanted: impl Fn(&Task) -> bool) {
    client.touch(vm);
    let unwanted = touched_in_parallel(vm).filter(|(_, task)| is_unwanted(task));
    let serials: Vec<_> = unwanted.map(|(serial, _)| serial).collect();
    serials.into_iter().for_each(|serial| host_of(vm).cancel_parallel(serial));
}

/// Everyone who waits for an answer.
pub(super) fn clients(vm: &mut Vm) -> Vec<Client> {
    let mut clients = Vec::from_iter(in_parallel(vm).filter_map(|(_, task)| Some(task.exchange()?.client)));
    let network = &host_of(vm).state::<super::State>();
    clients.extend(network.waiting.iter().chain(&network.unranked).map(|exchange| exchange.client));
    clients.extend(server::exchanges(vm).map(|exchange| exchange.client));
    clients
}

/// Ends the request of this client, which then hears no more.
pub(super) fn abandon(vm: &mut Vm, client: Client) -> JsResult<()> {
    if host_of(vm).state::<super::State>().unranked.iter().any(|exchange| exchange.client == client) {
        // It may have left already.
        connections::rank(vm)?;
    }
    host_of(vm).state::<super::State>().waiting.retain(|exchange| exchange.client != client);
    client.touch(vm);
    let unread = touched_in_parallel(vm).find_map(|(_, task)| match task {
        Task::Answer(exchange, Some(answer)) if exchange.client == client => answer.body.as_object(),
        _ => None,
    });
    unread.map_or(Ok(()), |wire| wires::hang_up(vm, wire, false))?;
    cancel_tasks(vm, client, |task| task.exchange().is_some_and(|exchange| exchange.client == client));
    server::abandon(vm, client)?;
    connections::release(vm)
}
