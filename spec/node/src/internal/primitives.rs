//! What Node's built-in modules cannot do in JavaScript.

use loopcheck_event_loop::node::{Item, Rule};
use loopcheck_host::host_of;
use loopcheck_host::work::{Steps, Task};
use loopcheck_script::{Call, JsResult, Mode, Ref, Site, Value, Vm};

use crate::internal::{apply, required_function};
use crate::manual;

/// `node-io`: calls `function` in the poll phase of any later iteration, and keeps the loop alive until then. What it
/// throws is uncaught. `what` names it for a reader, as in "the end of fs.readFile".
pub(crate) fn start_io(vm: &mut Vm, what: String, at: Site, function: Value) -> JsResult<()> {
    /// Each is copied and hashed with every state.
    const IO_WORK: u64 = 200;
    let steps = Steps::new(&[function], |vm, values| vm.call(values[0], Value::Undefined, &[]).map(drop));
    apply(vm, Rule::StartIo(Task::new(what, Some(at), &manual::NODE_IO, steps).inheriting(vm)));
    vm.spend_on_state(IO_WORK)
}

/// `(what, function)`: [`start_io`] for JavaScript.
pub(crate) fn io(vm: &mut Vm, call: &Call) -> JsResult {
    let (what, function) = (vm.to_text(call.argument(0))?, required_function(vm, "callback", call.argument(1))?);
    start_io(vm, what, vm.site(), function).map(|()| Value::Undefined)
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
