//! What Node's built-in modules cannot do in JavaScript.

use loopcheck_event_loop::manual::Entry;
use loopcheck_event_loop::node::{Item, Rule};
use loopcheck_host::host_of;
use loopcheck_host::work::{Steps, Task};
use loopcheck_script::{Call, JsResult, Mode, Ref, Value, Vm};

use crate::internal::{apply, place_of_site, required_function, site_of_place};
use crate::manual;

/// From `(what, function)`: a task that calls the function. What that throws is uncaught. `what` names it for a reader, as in
/// "the end of fs.readFile".
pub(crate) fn io_task(vm: &mut Vm, given: &[Value], rule: &'static Entry) -> JsResult<Task> {
    /// Each is copied and hashed with every state.
    const IO_WORK: u64 = 200;
    let [what, function] = [0, 1].map(|index| given.get(index).copied().unwrap_or_default());
    let (what, function) = (vm.to_text(what)?, required_function(vm, "callback", function)?);
    let at = vm.site();
    let steps = Steps::new(&[function, place_of_site(at)], |vm, values| {
        let at = site_of_place(vm, values[1])?;
        vm.call_for(at, values[0], Value::Undefined, &[]).map(drop)
    });
    vm.spend_on_state(IO_WORK)?;
    Ok(Task::new(what, Some(at), rule, steps).inheriting(vm))
}

/// `(what, function)`, `node-io`: calls it in the poll phase of any later iteration, and keeps the loop alive until then.
pub(crate) fn io(vm: &mut Vm, call: &Call) -> JsResult {
    let task = io_task(vm, call.rest(0), &manual::NODE_IO)?;
    apply(vm, Rule::StartIo(task));
    Ok(Value::Undefined)
}

/// `()`: the shortest delay among the pending timers, referenced or not, if there are any.
pub(crate) fn shortest_delay(vm: &mut Vm, _: &Call) -> JsResult {
    host_of(vm).touch_all();
    let delays = host_of(vm).node_loop().pending().filter_map(|(_, item)| match item {
        Item::Timer(timeout) => Some(timeout.exact_delay().unwrap_or(1)),
        Item::Immediate(..) => Some(0),
        _ => None,
    });
    Ok(delays.min().map(Value::from).unwrap_or_default())
}

/// `(whole, mode, parts, work)`: does the work, and tells the search only that it has used these parts.
pub(crate) fn use_parts(vm: &mut Vm, call: &Call) -> JsResult {
    if let Some(whole) = call.argument(0).as_object().filter(|_| vm.notes_touches()) {
        let mode = match &*vm.to_text(call.argument(1))? {
            "read" => Mode::Read,
            "add" => Mode::Add,
            _ => Mode::Write,
        };
        match vm.call(call.argument(2), Value::Undefined, &[])? {
            Value::Undefined => vm.touch_part(whole, None, mode),
            parts => vm.to_text(parts)?.split('\0').for_each(|part| vm.touch_part(whole, Some(part), mode)),
        }
    }
    vm.hiding_touches(|vm| vm.call(call.argument(3), Value::Undefined, &[]))
}

/// The function by which `fs` looks at the buffers that it has been lent.
#[derive(Clone, Debug, Default, Hash)]
struct Watcher(Option<Ref>);

/// `(function)`: has it called after each callback, tick and microtask, until it is replaced or taken away.
pub(crate) fn watch(vm: &mut Vm, call: &Call) -> JsResult {
    host_of(vm).state::<Watcher>().0 = call.argument(0).as_object();
    Ok(Value::Undefined)
}

pub(crate) fn call_watcher(vm: &mut Vm) -> JsResult<()> {
    let watcher = host_of(vm).peek::<Watcher>().and_then(|watcher| watcher.0);
    watcher.map_or(Ok(()), |watcher| vm.call(watcher.into(), Value::Undefined, &[]).map(drop))
}
