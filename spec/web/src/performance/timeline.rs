//! Who observes the timeline, and what each has yet to be given. A browser's `PerformanceObserver` and Node's are both
//! written over this.
//!
//! <https://w3c.github.io/performance-timeline/#queue-a-performanceentry>

use loopcheck_host::work::{Steps, Task};
use loopcheck_host::{host_of, settings_of};
use loopcheck_script::{Attributes, Call, JsResult, NativeFn, Ref, Value, Vm};

use super::manual::PERFORMANCE_OBSERVER;
use super::{TYPE, filtered, matching, sorted};
use crate::events::exception::dom_exception;
use crate::idl::{
    define_interface, illegal_constructor, illegal_invocation, interface_object, prototype_for_new, prototype_of,
    require_arguments,
};

pub const OBSERVER: &str = "PerformanceObserver";
const CALLBACK: usize = 0;
/// Whether it is told one type at a time. It is undefined until its first `observe`.
const IS_SINGLE: usize = 1;

/// Its one slot is an array of its entries.
const LIST: &str = "PerformanceObserverEntryList";

const MODELLED: [&str; 2] = ["mark", "measure"];

/// What an implementation does its own way.
#[derive(Clone, Copy)]
pub struct Implementation {
    /// The other types of entry that it has, separated by white space. To observe one is refused.
    pub missing: &'static str,
    /// Sets going the task that is to [begin a delivery](begin_delivery).
    pub queue: fn(&mut Vm, Task),
    pub deliver: fn(&mut Vm, &[Value]) -> JsResult<()>,
}

#[derive(Clone, Copy, Default)]
struct Installed(Option<Implementation>);

#[derive(Clone, Debug, Default, Hash)]
struct Timeline {
    /// In the order of registering.
    registered: Vec<Registration>,
    /// Those that have been given something since the last delivery, in that order.
    woken: Vec<Ref>,
    is_task_queued: bool,
}

#[derive(Clone, Debug, Hash)]
pub(super) struct Registration {
    pub observer: Ref,
    /// For each of [`MODELLED`].
    observes: [bool; 2],
    buffer: Vec<Ref>,
    /// Its next call is the first since `observe`.
    pub is_new: bool,
}

fn timeline(vm: &mut Vm) -> &mut Timeline {
    host_of(vm).state()
}

fn implementation(vm: &Vm) -> Implementation {
    settings_of::<Installed>(vm).0.expect("there is no observer without one")
}

pub(super) fn registered(vm: &mut Vm) -> &mut Vec<Registration> {
    &mut timeline(vm).registered
}

pub(super) fn registration(vm: &mut Vm, observer: Ref) -> Option<&mut Registration> {
    registered(vm).iter_mut().find(|it| it.observer == observer)
}

/// Defines both interfaces, and returns the observer's prototype, which lacks `observe` and `disconnect`.
pub fn install(vm: &mut Vm, implementation: Implementation, construct: NativeFn) -> Ref {
    *host_of(vm).settings_mut() = Installed(Some(implementation));
    let observer = define_interface(vm, OBSERVER, None, construct);
    vm.define_method(observer, "takeRecords", 0, |vm, call| {
        let entries = this_observer(vm, call).map(|observer| take_records(vm, observer))?;
        Ok(vm.new_array(entries.into_iter().map(Value::Object).collect()).into())
    });
    let (class, types) = (interface_object(vm, observer), MODELLED.map(|name| vm.string(name)));
    vm.put(class, "length", 1, Attributes::READ_ONLY);
    let supported: NativeFn = |vm, call| {
        vm.assume("`PerformanceObserver.supportedEntryTypes` names only marks and measures.");
        Ok(vm.captured::<1>(call)[0])
    };
    let types = vm.new_array(types.into());
    vm.define_accessor(class, "supportedEntryTypes", supported, None, &[types.into()]);

    let list = define_interface(vm, LIST, None, illegal_constructor);
    vm.define_methods(
        list,
        &[
            ("getEntries", 0, |vm, call| select(vm, call, None, None)),
            ("getEntriesByType", 1, |vm, call| {
                require_arguments(vm, call, LIST, 1)?;
                select(vm, call, None, Some(call.argument(0)))
            }),
            ("getEntriesByName", 1, |vm, call| {
                require_arguments(vm, call, LIST, 1)?;
                select(vm, call, Some(call.argument(0)), Some(call.argument(1)).filter(|kind| !kind.is_nullish()))
            }),
        ],
    );
    observer
}

/// The first argument must be a function.
pub fn new_observer(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = prototype_for_new(vm, call)?;
    Ok(vm.new_record(prototype, OBSERVER, &[call.argument(0), Value::Undefined]).into())
}

pub fn this_observer(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    vm.as_record(call.this, OBSERVER).ok_or_else(|| illegal_invocation(vm))
}

pub fn callback_of(vm: &Vm, observer: Ref) -> Value {
    vm.slot(observer, CALLBACK)
}

/// An observer is told either one `type` at a time or all its `entryTypes` at once, and must keep to that.
pub fn keep_to(vm: &mut Vm, observer: Ref, is_single: bool, fault: &str) -> JsResult<()> {
    if vm.slot(observer, IS_SINGLE) == (!is_single).into() {
        return Err(dom_exception(vm, "InvalidModificationError", fault));
    }
    vm.set_slot(observer, IS_SINGLE, is_single);
    Ok(())
}

/// It may choose again how it is told its types.
pub fn reset(vm: &mut Vm, observer: Ref) {
    vm.set_slot(observer, IS_SINGLE, Value::Undefined);
}

/// Has it observe these types too, or only these, and says whether it could. Names that nobody knows are ignored, and
/// if that leaves none, nothing changes.
pub fn observe(vm: &mut Vm, observer: Ref, types: &[String], replaces: bool) -> JsResult<bool> {
    let missing = implementation(vm).missing;
    if let Some(kind) = types.iter().find(|kind| missing.split_ascii_whitespace().any(|known| known == *kind)) {
        return Err(vm.unsupported(format!("observing the `{kind}` entries of `performance`")));
    }
    let wanted = MODELLED.map(|kind| types.iter().any(|it| it == kind));
    if !wanted.contains(&true) {
        return Ok(false);
    }
    match registration(vm, observer) {
        Some(known) => {
            known.observes = std::array::from_fn(|index| wanted[index] || known.observes[index] && !replaces);
            known.is_new = true;
        }
        None => registered(vm).push(Registration { observer, observes: wanted, buffer: Vec::new(), is_new: true }),
    }
    let count = registered(vm).len();
    vm.spend(count as u64).map(|()| true)
}

/// `buffered`: gives an observer the entries of one of its types that were made before.
pub fn catch_up(vm: &mut Vm, observer: Ref, kind: &str) -> JsResult<()> {
    matching(vm, &[kind], Value::Undefined).map(|entries| give(vm, observer, &entries))
}

pub fn disconnect(vm: &mut Vm, observer: Ref) {
    let timeline = timeline(vm);
    timeline.registered.retain(|it| it.observer != observer);
    timeline.woken.retain(|&it| it != observer);
}

pub(super) fn queue_entry(vm: &mut Vm, entry: Ref) -> JsResult<()> {
    let kind = vm.describe(vm.slot(entry, TYPE));
    let is_interested =
        |it: &&Registration| MODELLED.iter().zip(it.observes).any(|(name, is_on)| is_on && *name == kind);
    let observers: Vec<Ref> = registered(vm).iter().filter(is_interested).map(|it| it.observer).collect();
    observers.iter().for_each(|&observer| give(vm, observer, &[entry]));
    vm.spend(observers.len().pow(2) as u64)
}

fn give(vm: &mut Vm, observer: Ref, entries: &[Ref]) {
    registration(vm, observer).into_iter().for_each(|it| it.buffer.extend(entries));
    let timeline = timeline(vm);
    if !timeline.woken.contains(&observer) {
        timeline.woken.push(observer);
    }
    if !std::mem::replace(&mut timeline.is_task_queued, true) {
        let Implementation { queue, deliver, .. } = implementation(vm);
        host_of(vm).cite(&PERFORMANCE_OBSERVER);
        queue(
            vm,
            Task::new("the performance observers", Some(vm.site()), &PERFORMANCE_OBSERVER, Steps::new(&[], deliver)),
        );
    }
}

/// Returns the observers that have been woken, in that order. An entry that is made from now on queues another task.
pub fn begin_delivery(vm: &mut Vm) -> Vec<Ref> {
    host_of(vm).cannot_be_forced("the task of a `PerformanceObserver`");
    timeline(vm).is_task_queued = false;
    std::mem::take(&mut timeline(vm).woken)
}

pub fn take_records(vm: &mut Vm, observer: Ref) -> Vec<Ref> {
    registration(vm, observer).map(|it| std::mem::take(&mut it.buffer)).unwrap_or_default()
}

pub fn new_list(vm: &mut Vm, entries: Vec<Ref>) -> Value {
    let entries = vm.new_array(entries.into_iter().map(Value::Object).collect());
    vm.new_record(prototype_of(vm, LIST), LIST, &[entries.into()]).into()
}

fn select(vm: &mut Vm, call: &Call, name: Option<Value>, kind: Option<Value>) -> JsResult {
    let list = vm.as_record(call.this, LIST).ok_or_else(|| illegal_invocation(vm))?;
    let (name, kind) = (name.map(|it| vm.to_text(it)).transpose()?, kind.map(|it| vm.to_text(it)).transpose()?);
    let entries = vm.list_from_array_like(vm.slot(list, 0))?.into_iter().filter_map(Value::as_object).collect();
    let kinds = kind.as_deref().map_or(MODELLED.to_vec(), |kind| vec![kind]);
    filtered(vm, entries, &kinds, name).and_then(|entries| sorted(vm, entries))
}
