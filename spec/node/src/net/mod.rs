//! `node-socket`, `node-pending`: what the sockets ask of the loop. `net-loop.ts` describes each function.

use loopcheck_event_loop::Pace;
use loopcheck_event_loop::node::Rule;
use loopcheck_host::work::{Handle, JavaScript, Task};
use loopcheck_host::{Assumption, host_of};
use loopcheck_script::{Call, JsResult, NativeFn, Value, Vm};
use loopcheck_web::network::{cuts, transport};
use loopcheck_web::surroundings::surroundings;

use crate::internal::apply;
use crate::internal::primitives::io_task;
use crate::manual::{NODE_PENDING, NODE_PHASES, NODE_SOCKET};

pub(crate) const FUNCTIONS: &[(&str, u32, NativeFn)] = &[
    ("send", 4, |vm, call| {
        let pace = if vm.to_boolean(call.argument(3)) { Pace::Unbounded } else { Pace::Outside };
        let (socket, steps) = (socket(vm, call)?, io_task(vm, call.rest(1), &NODE_SOCKET)?.at_pace(pace));
        Ok(done(vm, Rule::Send { socket, steps }))
    }),
    ("recall", 2, recall),
    ("leaveRest", 2, |vm, call| io_task(vm, call.rest(0), &NODE_SOCKET).map(|it| done(vm, Rule::LeaveRest(it)))),
    ("readOn", 2, |vm, call| {
        let task = io_task(vm, call.rest(0), &NODE_SOCKET)?;
        host_of(vm).state::<RestOfRead>().0.insert(0, task);
        Ok(Value::Undefined)
    }),
    ("queuePending", 2, |vm, call| io_task(vm, call.rest(0), &NODE_PENDING).map(|it| done(vm, Rule::QueuePending(it)))),
    ("queueClose", 2, |vm, call| io_task(vm, call.rest(0), &NODE_PHASES).map(|it| done(vm, Rule::QueueClose(it)))),
    ("keepAlive", 2, |vm, call| {
        let rule = Rule::Listen(socket(vm, call)?, vm.to_boolean(call.argument(1)));
        Ok(done(vm, rule))
    }),
    ("landmarks", 1, |vm, call| {
        let bytes = vm.bytes_of(call.argument(0)).filter(|bytes| !bytes.is_empty());
        let cuts = bytes.iter().flat_map(|bytes| cuts::landmarks(bytes)).map(Value::from).collect();
        Ok(vm.new_array(cuts).into())
    }),
    ("boundsLatency", 0, |vm, _| Ok(host_of(vm).bounds_latency().into())),
    ("assumeNobodyListens", 0, |vm, _| {
        host_of(vm).rely_on(Assumption::NobodyListens);
        Ok(Value::Undefined)
    }),
    ("hasResponds", 0, |vm, _| Ok((!surroundings(vm).responses.is_empty()).into())),
    ("setTransport", 1, transport::set),
    ("fetchedResponse", 6, transport::response),
    ("scriptedAnswer", 2, transport::scripted_answer),
];

/// The callbacks that the running read has still to make, the last first.
#[derive(Clone, Debug, Default, Hash)]
struct RestOfRead(Vec<Task>);

/// Call it when a turn would end. An exception that cuts the drain short ends the read too.
pub(crate) fn rest_of_read(vm: &mut Vm) -> Option<Rule<JavaScript>> {
    let host = host_of(vm);
    host.glance::<RestOfRead>().filter(|rest| !rest.0.is_empty())?;
    if !host.node_loop().may_read_on() {
        host.state::<RestOfRead>().0.clear();
    }
    host.state::<RestOfRead>().0.pop().map(Rule::ReadOn)
}

fn done(vm: &mut Vm, rule: Rule<JavaScript>) -> Value {
    apply(vm, rule);
    Value::Undefined
}

fn socket(vm: &mut Vm, call: &Call) -> JsResult<Handle> {
    vm.to_object(call.argument(0)).map(Handle::Internal)
}

fn recall(vm: &mut Vm, call: &Call) -> JsResult {
    let (socket, count) = (socket(vm, call)?, vm.to_length(call.argument(1))? as usize);
    let serials: Vec<_> = host_of(vm).node_loop().arrivals(&socket).take(count).collect();
    serials.into_iter().for_each(|serial| apply(vm, Rule::Cancel(serial)));
    Ok(Value::Undefined)
}
