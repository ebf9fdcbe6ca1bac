//! `xhr-events` and `xhr-fail`: all that follows an `XMLHttpRequest`'s `send`.
//!
//! Any listener may abort the request or open it anew. So the steps after an event hold the `SENDING` object of their
//! own use, and look whether it is still there.
//!
//! <https://xhr.spec.whatwg.org/#the-send()-method>

use loopcheck_event_loop::{Engine, Quirk, TimerGroup};
use loopcheck_host::host_of;
use loopcheck_host::scheduling::after_timeout;
use loopcheck_host::turn::then;
use loopcheck_host::work::{self, Steps, object};
use loopcheck_script::{Call, JsResult, Ref, Site, Value, Vm};

use super::{
    BODY, CLASS, DONE, HEADERS_RECEIVED, LOADING, MAY_CUT_AGAIN, MAY_FAIL, OPEN_CUT, PROGRESS_EVENTS, RECEIVED,
    RESPONSE_HEADERS, RESPONSE_URL, SENDING, STATE, STATUS, STATUS_TEXT, TIMEOUT, UNSENT, UPLOAD, UPLOADING, URL,
    fault, forget_response, state,
};
use crate::events::dispatch::{self, Dispatch, in_order};
use crate::events::{event, target};
use crate::idl::is_set;
use crate::network::binding::{Blame, number_slot, packed_length, set_text, text_slot, unpack};
use crate::network::exchange::{self, Client, Exchange, Reply};
use crate::network::manual::XHR_FAIL;
use crate::network::object_url::is_in_memory;
use crate::network::{Task, cuts, dialogs, headers, status, url};
use crate::surroundings::conditions::{is_cut_off, is_offline};

/// A networking task of a request, other than the one for its headers.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Progress {
    pub(in crate::network) request: Ref,
    stage: Stage,
    pub what: String,
    pub at: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage {
    PartOfUpload,
    Upload,
    Chunk,
    End,
}

impl Progress {
    fn start(vm: &mut Vm, request: Ref, stage: Stage, at: Site) {
        let what = match stage {
            Stage::PartOfUpload => "a part of the upload to",
            Stage::Upload => "the upload to",
            Stage::Chunk => "a chunk of",
            Stage::End => "the end of",
        };
        let what = format!("{what} {}", url::short_url(&text_slot(vm, request, URL)));
        host_of(vm).run_in_parallel(work::Task::typed(Task::Xhr(Progress { request, stage, what, at })));
    }

    pub fn perform(self, vm: &mut Vm) -> JsResult<()> {
        let may_fail = matches!(self.stage, Stage::Chunk | Stage::End) && is_set(vm, self.request, MAY_FAIL);
        let is_lost = may_fail && host_of(vm).choose_on(loopcheck_host::Topic::BodyFails, 2) == 1;
        let is_remote = |vm: &mut Vm| text_slot(vm, self.request, URL).starts_with("http");
        if is_lost
            || (matches!(self.stage, Stage::Chunk | Stage::End) && is_offline(vm) && is_remote(vm) && is_cut_off(vm))
        {
            return fail(vm, self.request, "error");
        }
        match self.stage {
            Stage::PartOfUpload => report_part_of_upload(vm, self.request, self.at),
            Stage::Upload => end_upload(vm, self.request),
            Stage::Chunk => receive_chunk(vm, self.request, self.at),
            Stage::End => end_body(vm, self.request),
        }
    }
}

/// Steps that fire a `ProgressEvent`. A total of 0 is unknown.
fn progress(vm: &mut Vm, target: Ref, name: &str, [loaded, total]: [u32; 2]) -> Steps {
    let details = [("lengthComputable", (total > 0).into()), ("loaded", loaded.into()), ("total", total.into())];
    let fired = event::trusted(vm, "ProgressEvent", name, &details);
    Steps::new(&[target.into(), fired.into()], |vm, values| {
        Dispatch::new(vm, object(values[0]), object(values[1])).run(vm)
    })
}

fn state_change(request: Ref) -> Steps {
    Steps::new(&[request.into()], |vm, values| dispatch::fire(vm, object(values[0]), "readystatechange"))
}

/// Steps that get the request and its present use, for [`ongoing`].
fn during(vm: &Vm, request: Ref, steps: fn(&mut Vm, &[Value]) -> JsResult<()>) -> Steps {
    Steps::new(&[request.into(), vm.slot(request, SENDING)], steps)
}

fn ongoing(vm: &Vm, values: &[Value]) -> Option<Ref> {
    Some(object(values[0])).filter(|&request| vm.slot(request, SENDING) == values[1])
}

fn upload_of(vm: &Vm, request: Ref) -> Ref {
    object(vm.slot(request, UPLOAD))
}

fn listens(vm: &mut Vm, target: Ref, names: &[&str]) -> JsResult<bool> {
    names.iter().try_fold(false, |any, name| Ok(any || target::listens_for(vm, target, name)?))
}

/// How much has been received, and how much the headers promise.
fn lengths(vm: &mut Vm, request: Ref) -> JsResult<[u32; 2]> {
    let total = headers::get(vm, vm.slot(request, RESPONSE_HEADERS), "content-length")?;
    Ok([number_slot(vm, request, RECEIVED), total.and_then(|total| total.parse().ok()).unwrap_or(0)])
}

pub(super) fn send(vm: &mut Vm, request: Ref, exchange: Exchange) -> JsResult<()> {
    let (sending, upload) = (Value::Object(vm.new_object()), upload_of(vm, request));
    let (is_watched, length) = (listens(vm, upload, &PROGRESS_EVENTS)?, packed_length(vm, exchange.body) as u32);
    let reports_upload = is_watched && exchange.body != Value::Null;
    if is_watched && length == 0 {
        vm.assume("An upload of no bytes fires the events that the standard gives it. Each browser fires others.");
    }
    vm.set_slot(request, SENDING, sending);
    vm.set_slot(request, UPLOADING, if reports_upload { length.into() } else { Value::Undefined });
    progress(vm, request, "loadstart", [0, 0]).take(vm)?;
    if reports_upload && vm.slot(request, SENDING) == sending {
        progress(vm, upload, "loadstart", [0, length]).take(vm)?;
    }
    if vm.slot(request, SENDING) != sending {
        return Ok(());
    }
    if reports_upload {
        /// A body that fits in one packet leaves in one piece.
        const ONE_PACKET: u32 = 1400;
        let is_in_parts = length > ONE_PACKET && listens(vm, upload, &["progress"])? && host_of(vm).is_version_2();
        Progress::start(vm, request, if is_in_parts { Stage::PartOfUpload } else { Stage::Upload }, exchange.at);
    }
    set_timer(vm, request)?;
    exchange.start(vm)
}

/// `pause`.
pub(super) fn send_and_wait(vm: &mut Vm, call: &Call, request: Ref, exchange: &Exchange) -> JsResult<()> {
    if exchange.is_for_server(vm) {
        return Err(vm.unsupported("a synchronous XMLHttpRequest to a `@server`"));
    }
    dialogs::pause(vm);
    let times_out = is_set(vm, request, TIMEOUT)
        && host_of(vm).choose_among(&["a request is answered in time", "a request times out"]) == 1;
    let is_lost = times_out || exchange.uses_http() && exchange.fails(vm, "the response to");
    let Some(answer) = (if is_lost { None } else { exchange.choose_answer(vm)? }) else {
        vm.set_slot(request, STATE, DONE);
        let name = if times_out { "TimeoutError" } else { "NetworkError" };
        return Err(fault(vm, call, name, &format!("Failed to load '{}'.", exchange.url)));
    };
    let reply = exchange.filter(vm, answer)?;
    keep_reply(vm, request, &reply);
    vm.set_slot(request, RECEIVED, packed_length(vm, reply.body));
    finish(vm, request)
}

fn keep_reply(vm: &mut Vm, request: Ref, reply: &Reply) {
    vm.set_slot(request, STATUS, u32::from(reply.status));
    vm.set_slot(request, RESPONSE_HEADERS, reply.headers);
    vm.set_slot(request, BODY, reply.body);
    set_text(vm, request, STATUS_TEXT, status::reason(reply.status));
    set_text(vm, request, RESPONSE_URL, &reply.url);
}

fn set_timer(vm: &mut Vm, request: Ref) -> JsResult<()> {
    let delay = number_slot(vm, request, TIMEOUT);
    if delay == 0 {
        return Ok(());
    }
    let steps = Steps::new(&[request.into()], |vm, values| fail(vm, object(values[0]), "timeout"));
    let task = work::Task::new("a request's timeout", Some(vm.site()), &XHR_FAIL, steps);
    after_timeout(vm, TimerGroup::Request, request, delay, task)
}

fn clear_timer(vm: &mut Vm, request: Ref) {
    host_of(vm).clear_timeout(request);
}

pub(super) fn is_in_flight(vm: &mut Vm, request: Ref) -> bool {
    is_set(vm, request, SENDING)
        && (state(vm, request) >= HEADERS_RECEIVED || exchange::clients(vm).contains(&Client::Xhr(request)))
}

/// A new timeout counts from the request's start, which no clock remembers.
pub(super) fn retime(vm: &mut Vm, request: Ref) -> JsResult<()> {
    if is_set(vm, request, TIMEOUT) {
        return Err(vm.unsupported("setting `xhr.timeout` after `send`"));
    }
    clear_timer(vm, request);
    Ok(())
}

/// Ends the present use, if there is one, and fires nothing.
pub(super) fn stop(vm: &mut Vm, request: Ref) -> JsResult<()> {
    if !is_set(vm, request, SENDING) {
        return Ok(());
    }
    vm.set_slot(request, SENDING, Value::Undefined);
    if is_set(vm, request, TIMEOUT) {
        clear_timer(vm, request);
    }
    exchange::cancel_tasks(
        vm,
        Client::Xhr(request),
        |task| matches!(task, Task::Xhr(progress) if progress.request == request),
    );
    exchange::abandon(vm, Client::Xhr(request))
}

fn report_part_of_upload(vm: &mut Vm, request: Ref, at: Site) -> JsResult<()> {
    if host_of(vm).choose_among(&["an upload ends", "an upload reports more progress"]) == 0 {
        return end_upload(vm, request);
    }
    Progress::start(vm, request, Stage::Upload, at);
    let length = number_slot(vm, request, UPLOADING);
    progress(vm, upload_of(vm, request), "progress", [length / 2, length]).take(vm)
}

fn end_upload(vm: &mut Vm, request: Ref) -> JsResult<()> {
    if vm.slot(request, UPLOADING).is_undefined() {
        return Ok(());
    }
    let (upload, length) = (upload_of(vm, request), number_slot(vm, request, UPLOADING));
    vm.set_slot(request, UPLOADING, Value::Undefined);
    let is_upload = |it: &Progress| it.request == request && matches!(it.stage, Stage::PartOfUpload | Stage::Upload);
    exchange::cancel_tasks(vm, Client::Xhr(request), |task| matches!(task, Task::Xhr(it) if is_upload(it)));
    if listens(vm, upload, &["progress"])? {
        vm.assume("An XMLHttpRequest's upload is reported when it is complete. One of more than 1,400 bytes may be reported at its middle too.");
    }
    let steps = ["progress", "load", "loadend"].map(|name| progress(vm, upload, name, [length; 2]));
    in_order(vm, steps.into())
}

/// The task in which the headers arrive, or the request fails.
pub(crate) fn receive(vm: &mut Vm, request: Ref, reply: Option<Reply>, at: Site) -> JsResult<()> {
    let Some(reply) = reply else { return fail(vm, request, "error") };
    // An abort before these steps cancels this task again, so it can be started first.
    if reply.body != Value::Null {
        let stage = if packed_length(vm, reply.body) > 0 { Stage::Chunk } else { Stage::End };
        Progress::start(vm, request, stage, at);
    }
    vm.set_slot(request, MAY_FAIL, reply.may_fail);
    let url = vm.string(reply.url);
    let values =
        [request.into(), vm.slot(request, SENDING), u32::from(reply.status).into(), url, reply.headers, reply.body];
    then(vm, Steps::new(&values, receive_headers));
    end_upload(vm, request)
}

fn receive_headers(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let Some(request) = ongoing(vm, values) else { return Ok(()) };
    let (status, url) = (vm.to_uint32(values[2])? as u16, vm.to_text(values[3])?);
    let (headers, body) = (values[4], values[5]);
    keep_reply(
        vm,
        request,
        &Reply { kind: "basic", status, url, is_redirected: false, headers, body, may_fail: false },
    );
    vm.set_slot(request, STATE, HEADERS_RECEIVED);
    let end = during(vm, request, |vm, values| ongoing(vm, values).map_or(Ok(()), |request| end_body(vm, request)));
    in_order(vm, [state_change(request)].into_iter().chain((body == Value::Null).then_some(end)).collect())
}

/// How many bytes have come. A program that only counts the changes of state is spared the choice of a cut.
pub(super) fn received(vm: &mut Vm, request: Ref) -> JsResult<u32> {
    if let Value::Bool(may_be_whole) = vm.slot(request, OPEN_CUT) {
        let bytes = unpack(vm, vm.slot(request, BODY))?;
        let (length, may_cut_again) = cuts::first(vm, &bytes, may_be_whole);
        vm.set_slot(request, RECEIVED, length);
        vm.set_slot(request, OPEN_CUT, Value::Undefined);
        vm.set_slot(request, MAY_CUT_AGAIN, may_cut_again);
    }
    Ok(number_slot(vm, request, RECEIVED))
}

/// How many bytes there are with the next chunk, and what follows it. The last chunk fires no events of its own if it
/// comes within 50 ms of the one before.
fn next_chunk(vm: &mut Vm, request: Ref) -> JsResult<(usize, Stage)> {
    let length = packed_length(vm, vm.slot(request, BODY));
    if state(vm, request) == LOADING {
        let (earlier, mut received) = (number_slot(vm, request, RECEIVED) as usize, length);
        if is_set(vm, request, MAY_CUT_AGAIN) {
            let bytes = unpack(vm, vm.slot(request, BODY))?;
            received = earlier + cuts::second(vm, &bytes[earlier..]);
        }
        [OPEN_CUT, MAY_CUT_AGAIN].into_iter().for_each(|slot| vm.set_slot(request, slot, Value::Undefined));
        let is_reported = received < length
            && host_of(vm).choose_among(&["a part of a body is reported", "a part of a body is not reported"]) == 0;
        return Ok((received, if is_reported { Stage::Chunk } else { Stage::End }));
    }
    if length == 1 || (is_in_memory(&text_slot(vm, request, URL)) && host_of(vm).is_version_2()) {
        return Ok((length, Stage::End));
    }
    let is_watched = listens(vm, request, &["readystatechange", "progress"])?;
    let pick = if is_watched {
        host_of(vm).choose_among(&[
            "a body arrives at one go",
            "a body arrives in parts, of which one is reported",
            "a body arrives in parts, of which the last is not reported",
        ])
    } else {
        0
    };
    // One that nobody listens to can still be polled.
    if (pick > 0 || !is_watched) && host_of(vm).is_version_2() {
        vm.set_slot(request, OPEN_CUT, !is_watched);
    }
    Ok([(length, Stage::End), (length / 2, Stage::Chunk), (length / 2, Stage::End)][pick])
}

fn receive_chunk(vm: &mut Vm, request: Ref, at: Site) -> JsResult<()> {
    let (length, next) = next_chunk(vm, request)?;
    vm.set_slot(request, RECEIVED, length);
    vm.set_slot(request, STATE, LOADING);
    Progress::start(vm, request, next, at);
    let report = Steps::new(&[request.into()], |vm, values| {
        if listens(vm, object(values[0]), &["progress"])? {
            received(vm, object(values[0]))?;
        }
        let lengths = lengths(vm, object(values[0]))?;
        progress(vm, object(values[0]), "progress", lengths).take(vm)
    });
    in_order(vm, vec![state_change(request), report])
}

/// "Handle response end-of-body".
fn end_body(vm: &mut Vm, request: Ref) -> JsResult<()> {
    let length = packed_length(vm, vm.slot(request, BODY));
    let is_old_news = number_slot(vm, request, RECEIVED) as usize == length;
    vm.set_slot(request, RECEIVED, length);
    [MAY_FAIL, OPEN_CUT, MAY_CUT_AGAIN].into_iter().for_each(|slot| vm.set_slot(request, slot, Value::Undefined));
    // Firefox does report an empty body.
    let is_left_out = is_old_news
        && listens(vm, request, &["progress"])?
        && host_of(vm).has_quirk(Quirk::XhrOneProgress)
        && (length > 0 || host_of(vm).follows(Engine::Chromium));
    let last =
        lengths(vm, request).map(|lengths| (!is_left_out).then(|| progress(vm, request, "progress", lengths)))?;
    let rest = during(vm, request, |vm, values| ongoing(vm, values).map_or(Ok(()), |request| finish(vm, request)));
    in_order(vm, last.into_iter().chain([rest]).collect())
}

fn finish(vm: &mut Vm, request: Ref) -> JsResult<()> {
    stop(vm, request)?;
    vm.set_slot(request, STATE, DONE);
    let [loaded, total] = lengths(vm, request)?;
    let announce = Steps::new(&[request.into(), loaded.into(), total.into()], |vm, values| {
        let (request, lengths) = (object(values[0]), [vm.to_uint32(values[1])?, vm.to_uint32(values[2])?]);
        let is_dropped = state(vm, request) != DONE
            && listens(vm, request, &["load", "loadend"])?
            && host_of(vm).has_quirk(Quirk::XhrReuseDropsLoad);
        let names = if is_dropped { &[][..] } else { &["load", "loadend"] };
        let steps = names.iter().map(|name| progress(vm, request, name, lengths)).collect();
        in_order(vm, steps)
    });
    in_order(vm, vec![state_change(request), announce])
}

/// The "request error steps".
fn fail(vm: &mut Vm, request: Ref, name: &str) -> JsResult<()> {
    host_of(vm).cite(&XHR_FAIL);
    stop(vm, request)?;
    forget_response(vm, request);
    vm.set_slot(request, STATE, DONE);
    let upload = (!vm.slot(request, UPLOADING).is_undefined()).then(|| upload_of(vm, request));
    vm.set_slot(request, UPLOADING, Value::Undefined);
    let mut steps = vec![state_change(request)];
    for target in upload.into_iter().chain([request]) {
        steps.extend([name, "loadend"].map(|name| progress(vm, target, name, [0, 0])));
    }
    in_order(vm, steps)
}

pub(super) fn abort(vm: &mut Vm, call: &Call) -> JsResult {
    let request = Blame(call, CLASS).this(vm, 0)?;
    if is_set(vm, request, SENDING) {
        fail(vm, request, "abort")?;
    }
    if state(vm, request) == DONE {
        vm.set_slot(request, STATE, UNSENT);
        forget_response(vm, request);
    }
    Ok(Value::Undefined)
}
