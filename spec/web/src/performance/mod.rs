//! `performance`: the clock, and the program's own marks and measures.
//!
//! <https://w3c.github.io/user-timing/>

mod manual;
pub mod observer;
pub mod timeline;

use loopcheck_host::{Api, clock, host_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, Call, JsResult, OnWrite, Ref, Value, Vm};

use crate::events::exception::dom_exception;
use crate::idl::{define_interface, define_slots, illegal_constructor, member, prototype_of, require_arguments};

const MISSING: &str = "clearResourceTimings getEntries setResourceTimingBufferSize timing navigation memory eventCounts \
    toJSON addEventListener removeEventListener dispatchEvent eventLoopUtilization nodeTiming timerify";

const ENTRY: &str = "PerformanceEntry";
const NAME: usize = 0;
const TYPE: usize = 1;
const START: usize = 2;
const DURATION: usize = 3;
const DETAIL: usize = 4;

/// The marks and measures, oldest first.
#[derive(Clone, Debug, Default, Hash)]
struct Buffer(Vec<Ref>);

pub const API: Api = Api::new(install);

fn install(vm: &mut Vm) {
    let performance = define_interface(vm, "Performance", None, illegal_constructor);
    let instance = vm.object_create(Some(performance));
    vm.put(GLOBAL, "performance", instance, Attributes::PLAIN);
    vm.define_accessor(performance, "timeOrigin", time_origin, None, &[]);
    vm.define_methods(
        performance,
        &[
            ("now", 0, |vm, _| Ok(clock::now(vm))),
            ("mark", 1, mark),
            ("measure", 1, measure),
            ("clearMarks", 0, |vm, call| clear(vm, "mark", call.argument(0))),
            ("clearMeasures", 0, |vm, call| clear(vm, "measure", call.argument(0))),
            ("getEntriesByName", 1, |vm, call| list(vm, call.argument(1), call.argument(0))),
            ("getEntriesByType", 1, |vm, call| list(vm, call.argument(0), Value::Undefined)),
        ],
    );
    vm.lacks(performance, "performance.", MISSING, OnWrite::Define);

    let entry = define_interface(vm, ENTRY, None, illegal_constructor);
    let slots = [("name", NAME), ("entryType", TYPE), ("startTime", START), ("duration", DURATION), ("detail", DETAIL)];
    define_slots(vm, entry, ENTRY, &slots);
    vm.lacks(entry, "PerformanceEntry.", "toJSON", OnWrite::Define);
}

fn add(vm: &mut Vm, call: &Call, kind: &str, start: Value, duration: Value) -> JsResult {
    require_arguments(vm, call, "Performance", 1)?;
    let (name, kind, detail) =
        (vm.to_stored_string(call.argument(0))?, vm.string(kind), member(vm, call.argument(1), "detail")?);
    let detail = vm.structured_clone(if detail.is_undefined() { Value::Null } else { detail })?;
    let detail = detail.map_err(|message| dom_exception(vm, "DataCloneError", &message))?;
    let entry = vm.new_record(prototype_of(vm, ENTRY), ENTRY, &[name, kind, start, duration, detail]);
    host_of(vm).state::<Buffer>().0.push(entry);
    timeline::queue_entry(vm, entry)?;
    Ok(entry.into())
}

/// Oldest first. An undefined name stands for any.
fn matching(vm: &mut Vm, kinds: &[&str], name: Value) -> JsResult<Vec<Ref>> {
    let name = (!name.is_undefined()).then(|| vm.to_text(name)).transpose()?;
    let entries = host_of(vm).state::<Buffer>().0.clone();
    filtered(vm, entries, kinds, name)
}

fn filtered(vm: &mut Vm, mut entries: Vec<Ref>, kinds: &[&str], name: Option<String>) -> JsResult<Vec<Ref>> {
    vm.spend(entries.len() as u64)?;
    entries.retain(|&entry| {
        let [own_name, kind] = [NAME, TYPE].map(|slot| vm.describe(vm.slot(entry, slot)));
        kinds.contains(&kind.as_str()) && name.as_ref().is_none_or(|name| *name == own_name)
    });
    Ok(entries)
}

/// The time that a number or the name of a mark stands for.
fn time_of(vm: &mut Vm, given: Value) -> JsResult<Option<Value>> {
    if given.is_undefined() || matches!(given, Value::Number(_) | Value::Abstract(..) | Value::Symbolic(_)) {
        return Ok(Some(given).filter(|given| !given.is_undefined()));
    }
    let Some(mark) = matching(vm, &["mark"], given)?.pop() else {
        let name = vm.to_text(given)?;
        if name == "navigationStart" {
            return Ok(Some(0.into()));
        }
        return Err(dom_exception(vm, "SyntaxError", &format!("The mark '{name}' does not exist.")));
    };
    Ok(Some(vm.slot(mark, START)))
}

/// All agents count from one moment here, and real windows do not.
fn time_origin(vm: &mut Vm, _: &Call) -> JsResult {
    if host_of(vm).has_tabs || host_of(vm).seat().is_frame {
        return Err(vm.unsupported("`performance.timeOrigin` in a frame or under `@tabs`"));
    }
    Ok(clock::time_origin(vm))
}

fn mark(vm: &mut Vm, call: &Call) -> JsResult {
    let start = match member(vm, call.argument(1), "startTime")? {
        Value::Undefined => clock::now(vm),
        given => vm.to_stored_number(given)?,
    };
    add(vm, call, "mark", start, 0.into())
}

fn measure(vm: &mut Vm, call: &Call) -> JsResult {
    let given = match call.argument(1) {
        options @ Value::Object(_) => {
            [member(vm, options, "start")?, member(vm, options, "end")?, member(vm, options, "duration")?]
        }
        start => [start, call.argument(2), Value::Undefined],
    };
    let (start, end, duration) = (time_of(vm, given[0])?, time_of(vm, given[1])?, time_of(vm, given[2])?);
    let end = match (end, start.zip(duration)) {
        (None, Some((start, duration))) => vm.combine(start, 1.0, duration)?,
        _ => end.unwrap_or_else(|| clock::now(vm)),
    };
    let start = match (start, duration) {
        (None, Some(duration)) => vm.combine(end, -1.0, duration)?,
        _ => start.unwrap_or(0.into()),
    };
    vm.combine(end, -1.0, start).and_then(|duration| add(vm, call, "measure", start, duration))
}

fn clear(vm: &mut Vm, kind: &str, name: Value) -> JsResult {
    let mut cleared = matching(vm, &[kind], name)?.into_iter().peekable();
    host_of(vm).state::<Buffer>().0.retain(|entry| cleared.next_if_eq(entry).is_none());
    Ok(Value::Undefined)
}

fn list(vm: &mut Vm, kind: Value, name: Value) -> JsResult {
    let entries = match (!kind.is_undefined()).then(|| vm.to_text(kind)).transpose()?.as_deref() {
        None => matching(vm, &["mark", "measure"], name)?,
        Some(kind @ ("mark" | "measure")) => matching(vm, &[kind], name)?,
        Some(kind) => return Err(vm.unsupported(format!("the `{kind}` entries of `performance`"))),
    };
    sorted(vm, entries)
}

/// An array of these entries, by their start.
fn sorted(vm: &mut Vm, mut entries: Vec<Ref>) -> JsResult {
    // By insertion, since to compare two times may fork the run.
    for next in 1..entries.len() {
        for place in (0..next).rev() {
            if !vm.is_less(vm.slot(entries[place + 1], START), vm.slot(entries[place], START))? {
                break;
            }
            entries.swap(place, place + 1);
        }
    }
    Ok(vm.new_array(entries.into_iter().map(Value::Object).collect()).into())
}
