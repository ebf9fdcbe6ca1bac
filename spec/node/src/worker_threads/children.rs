//! A worker as its parent sees it. What the worker does arrives here at once, and waits in a [`Lane`] for a turn.

use std::collections::{BTreeMap, VecDeque};

use loopcheck_event_loop::node::Rule;
use loopcheck_host::agents::{self, LoopId, Recipient};
use loopcheck_host::work::{Handle, Steps, Task, object};
use loopcheck_host::{Host, host_of, threads};
use loopcheck_script::{Call, JsResult, Ref, Site, Specifier, Value, Via, Vm};
use loopcheck_web::CODE_IN_MEMORY;
use loopcheck_web::messaging::message;

use super::{files, inside, manual, ports};
use crate::internal::apply;
use crate::process::output::{self, Piece};

/// The workers that this thread has started, until it has fired their `exit`.
#[derive(Clone, Debug, Default, Hash)]
struct Children(BTreeMap<LoopId, Child>);

#[derive(Clone, Debug, Hash)]
struct Child {
    /// The function that is told of each event.
    listener: Ref,
    /// This thread's end of the channel to its `parentPort`.
    port: Ref,
    at: Site,
    context: Option<Ref>,
    has_started: bool,
    is_online: bool,
    /// For the standard output and error.
    output: [Output; 2],
    error: Option<Value>,
    end: Option<(End, i32)>,
    /// For each lane, whether a task is queued.
    is_queued: [bool; LANES.len()],
}

#[derive(Clone, Debug, Default, Hash)]
struct Output {
    pieces: VecDeque<Piece>,
    has_begun: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum End {
    /// Its loop has run out of work, which it does only once its output has been taken.
    Finished,
    /// By `process.exit`, or by an error.
    Exited,
    Terminated,
}

pub(super) const ENDS: [End; 3] = [End::Finished, End::Exited, End::Terminated];

/// Each has at most one task queued, and they are in no order but for what [`Child::is_ready`] says.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lane {
    Online,
    Stdout,
    Stderr,
    Error,
    Exit,
}

const LANES: [Lane; 5] = [Lane::Online, Lane::Stdout, Lane::Stderr, Lane::Error, Lane::Exit];

impl Lane {
    /// The port of its tasks. That of the exit also keeps the loop alive. No channel has so high a number.
    fn handle(self, id: LoopId) -> Handle {
        Handle::Plain(u32::MAX - u32::from(id) * LANES.len() as u32 - self as u32)
    }

    fn stream(self) -> usize {
        usize::from(self == Lane::Stderr)
    }
}

impl Child {
    fn is_ready(&self, lane: Lane) -> bool {
        let is_silent = self.output.iter().all(|output| output.pieces.is_empty());
        match lane {
            Lane::Online => self.has_started && !self.is_online,
            Lane::Stdout | Lane::Stderr => self.is_online && !self.output[lane.stream()].pieces.is_empty(),
            Lane::Error => self.is_online && is_silent && self.error.is_some(),
            Lane::Exit => self.end.is_some_and(|(end, _)| end != End::Finished || is_silent),
        }
    }
}

fn child(vm: &mut Vm, id: LoopId) -> &mut Child {
    host_of(vm).state::<Children>().0.get_mut(&id).expect("a worker does nothing after its exit")
}

fn id_of(vm: &mut Vm, value: Value) -> JsResult<LoopId> {
    vm.to_uint32(value).map(|id| id as LoopId)
}

pub(super) fn owner_of(vm: &Vm, port: Ref) -> Option<LoopId> {
    vm.host::<Host>().glance::<Children>()?.0.iter().find(|(_, child)| child.port == port).map(|(&id, _)| id)
}

/// `(script, isCode, settings, transfer, port, listener)`.
pub(super) fn start(vm: &mut Vm, call: &Call) -> JsResult {
    let (script, is_code) = (vm.to_text(call.argument(0))?, vm.to_boolean(call.argument(1)));
    let text = if is_code { format!("{CODE_IN_MEMORY}{script}") } else { script.clone() };
    let entry = vm.resolution(vm.main_source(), Specifier { text, via: Via::Worker })?;
    let entry = entry.expect("a script that is missing is refused");
    let settings = message::new(vm, call.argument(2), call.argument(3))?;
    vm.assume(manual::HOW_THREADS_ARE_TIMED);

    let (id, port) = (agents::new_loop(vm)?, object(call.argument(4)));
    if !is_code {
        files::note_use(vm, id, script, false)?;
    }
    let (has_started, is_online, output, error, end, is_queued) = Default::default();
    let (listener, at, context) = (object(call.argument(5)), vm.site(), vm.job_context());
    let child = Child { listener, port, at, context, has_started, is_online, output, error, end, is_queued };
    let host = host_of(vm);
    host.cite(&manual::NODE_THREAD_START);
    host.state::<Children>().0.insert(id, child);
    host.node_loop().set_open(true);
    agents::send(vm, Recipient::New(id, entry), settings, inside::begin)?;
    message::let_go(vm, settings).map(|()| u32::from(id).into())
}

/// `(id, isReferenced)`.
pub(super) fn hold(vm: &mut Vm, call: &Call) -> JsResult {
    let (id, is_referenced) = (id_of(vm, call.argument(0))?, vm.to_boolean(call.argument(1)));
    let port = child(vm, id).port;
    apply(vm, Rule::Listen(Lane::Exit.handle(id), is_referenced));
    ports::expect_closing(vm, port, is_referenced);
    Ok(Value::Undefined)
}

/// `(id)`. `node-thread-terminate`.
pub(super) fn stop(vm: &mut Vm, call: &Call) -> JsResult {
    host_of(vm).cite(&manual::NODE_THREAD_TERMINATE);
    let steps = Steps::new(&[call.argument(0)], |vm, values| id_of(vm, values[0]).and_then(|id| terminate(vm, id)));
    threads::afterwards(vm, steps).map(|()| Value::Undefined)
}

fn terminate(vm: &mut Vm, id: LoopId) -> JsResult<()> {
    agents::send(vm, Recipient::Loop(id), Value::Undefined, inside::terminate)
}

pub(super) fn terminate_all(vm: &mut Vm) -> JsResult<()> {
    let ids: Vec<_> = host_of(vm).state::<Children>().0.keys().copied().collect();
    ids.into_iter().try_for_each(|id| terminate(vm, id))
}

pub(super) fn hear_of_start(vm: &mut Vm, id: LoopId, _: Value) -> JsResult<()> {
    child(vm, id).has_started = true;
    queue_what_is_ready(vm, id);
    Ok(())
}

pub(super) fn hear_of_output(vm: &mut Vm, id: LoopId, piece: Value) -> JsResult<()> {
    let piece = Piece::from_value(vm, piece)?;
    child(vm, id).output[usize::from(piece.is_error)].pieces.push_back(piece);
    queue_what_is_ready(vm, id);
    Ok(())
}

/// The note has the place of its [`End`], its code, and its error if there is one.
pub(super) fn hear_of_end(vm: &mut Vm, id: LoopId, note: Value) -> JsResult<()> {
    let parts = vm.list_from_array_like(note)?;
    let end = (ENDS[vm.to_uint32(parts[0])? as usize], vm.to_number(parts[1])? as i32);
    let child = child(vm, id);
    (child.end, child.error) = (Some(end), parts.get(2).copied());
    queue_what_is_ready(vm, id);
    Ok(())
}

fn queue_what_is_ready(vm: &mut Vm, id: LoopId) {
    for lane in LANES {
        let child = child(vm, id);
        if !child.is_ready(lane) || std::mem::replace(&mut child.is_queued[lane as usize], true) {
            continue;
        }
        let (what, at, rule) = match lane {
            Lane::Online => ("the online event", child.at, &manual::NODE_THREAD_START),
            Lane::Stdout | Lane::Stderr => {
                ("the output", child.output[lane.stream()].pieces[0].line.at, &manual::NODE_THREAD_OUTPUT)
            }
            Lane::Error => ("the error event", child.at, &manual::NODE_THREAD_END),
            Lane::Exit => ("the exit event", child.at, &manual::NODE_THREAD_END),
        };
        let steps = Steps::new(&[u32::from(id).into(), (lane as u32).into()], take_turn);
        let (task, context) = (Task::new(format!("{what} of worker {id}"), Some(at), rule, steps), child.context);
        let task = vm.with_job_context(context, |vm| task.inheriting(vm));
        host_of(vm).receive(lane.handle(id), task);
    }
}

fn take_turn(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let (id, lane) = (id_of(vm, values[0])?, LANES[vm.to_uint32(values[1])? as usize]);
    child(vm, id).is_queued[lane as usize] = false;
    if lane == Lane::Exit {
        return exit(vm, id);
    }
    deliver(vm, id, lane).map(|()| queue_what_is_ready(vm, id))
}

fn tell(vm: &mut Vm, listener: Ref, event: &str, value: Value) -> JsResult {
    let event = vm.string(event);
    vm.call(listener.into(), Value::Undefined, &[event, value])
}

/// The lane's next item, which is not the exit.
fn deliver(vm: &mut Vm, id: LoopId, lane: Lane) -> JsResult<()> {
    let child = child(vm, id);
    let listener = child.listener;
    if lane == Lane::Online {
        child.is_online = true;
        host_of(vm).cite(&manual::NODE_THREAD_START);
        return tell(vm, listener, "online", Value::Undefined).map(drop);
    } else if let Some(error) = child.error.take_if(|_| lane == Lane::Error) {
        return tell(vm, listener, "error", error).map(drop);
    }
    let output = &mut child.output[lane.stream()];
    let piece = output.pieces.pop_front().expect("the lane is ready");
    output.has_begun = true;
    host_of(vm).cite(&manual::NODE_THREAD_OUTPUT);
    let text = vm.string(piece.text());
    let is_piped = tell(vm, listener, if piece.is_error { "stderr" } else { "stdout" }, text)?;
    if vm.to_boolean(is_piped) { output::put(vm, piece) } else { Ok(()) }
}

/// `node-thread-end`: first all that still waits, with no drain in between.
fn exit(vm: &mut Vm, id: LoopId) -> JsResult<()> {
    host_of(vm).cite(&manual::NODE_THREAD_END);
    for lane in LANES {
        let queued = host_of(vm).node_loop().oldest_message(&lane.handle(id));
        queued.into_iter().for_each(|serial| apply(vm, Rule::Cancel(serial)));
    }
    let Child { listener, port, has_started, end, .. } = *child(vm, id);
    let (end, code) = end.expect("the lane is ready");
    tell(vm, listener, "messages", Value::Undefined)?;
    for lane in [Lane::Online, Lane::Stdout, Lane::Stderr, Lane::Error] {
        while child(vm, id).is_ready(lane) {
            // `node-thread-output`: only a stream's first piece is sure to have been sent.
            let may_be_lost =
                matches!(lane, Lane::Stdout | Lane::Stderr) && child(vm, id).output[lane.stream()].has_begun;
            if end == End::Terminated
                && may_be_lost
                && host_of(vm).choose_among(&["a worker's last output arrives", "a worker's last output is lost"]) == 1
            {
                child(vm, id).output[lane.stream()].pieces.clear();
            } else {
                deliver(vm, id, lane)?;
            }
        }
    }

    // A thread that is stopped before it has an environment keeps the code that it was made with.
    let code = if has_started {
        code
    } else {
        host_of(vm)
            .choose_among(&["a worker that never started exits with 0", "a worker that never started exits with 1"])
            as i32
    };
    apply(vm, Rule::Listen(Lane::Exit.handle(id), false));
    ports::close_quietly(vm, port)?;
    let host = host_of(vm);
    host.state::<Children>().0.remove(&id);
    let is_open = host.is_worker() || !host.state::<Children>().0.is_empty();
    host.node_loop().set_open(is_open);
    tell(vm, listener, "exit", code.into()).map(drop)
}
