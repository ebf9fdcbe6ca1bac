//! `PerformanceObserver`: <https://w3c.github.io/performance-timeline/#the-performanceobserver-interface>

use loopcheck_event_loop::Engine;
use loopcheck_host::turn::{call_back, then};
use loopcheck_host::work::{Steps, object};
use loopcheck_host::{Api, host_of};
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::manual::PERFORMANCE_OBSERVER;
use super::timeline::{self, Implementation, this_observer};
use crate::idl::{flag, member};

const MISSING: &str = "element event first-input interaction-contentful-paint largest-contentful-paint layout-shift \
    long-animation-frame longtask navigation paint resource soft-navigation visibility-state";

/// The words are Chromium's.
const FAILED: &str = "Failed to execute 'observe' on 'PerformanceObserver'";

pub const API: Api = Api::new(install).with_manual(&[&PERFORMANCE_OBSERVER]);

fn install(vm: &mut Vm) {
    // The task has a source of its own, and there is never a second. So nothing orders it but its own lateness.
    let queue = |vm: &mut Vm, task: loopcheck_host::work::Task| host_of(vm).run_in_parallel(task.paced(false));
    let prototype = timeline::install(vm, Implementation { missing: MISSING, queue, deliver }, |vm, call| {
        if !vm.is_callable(call.argument(0)) {
            return Err(
                vm.type_error("Failed to construct 'PerformanceObserver': parameter 1 is not of type 'Function'.")
            );
        }
        timeline::new_observer(vm, call)
    });
    vm.define_method(prototype, "observe", 0, |vm, call| observe(vm, call).map(|()| Value::Undefined));
    vm.define_method(prototype, "disconnect", 0, |vm, call| {
        this_observer(vm, call).map(|observer| timeline::disconnect(vm, observer)).map(|()| Value::Undefined)
    });
}

/// ASSUMPTION: `buffered` beside `entryTypes` is ignored, as engines do. The text throws.
fn observe(vm: &mut Vm, call: &Call) -> JsResult<()> {
    let (observer, options) = (this_observer(vm, call)?, call.argument(0));
    let is_buffered = flag(vm, options, "buffered")?;
    let several = match member(vm, options, "entryTypes")? {
        Value::Undefined => None,
        list @ Value::Object(_) => {
            Some(vm.iterable_to_list(list)?.into_iter().map(|it| vm.to_text(it)).collect::<JsResult<Vec<_>>>()?)
        }
        _ => {
            let member = "Failed to read the 'entryTypes' property from 'PerformanceObserverInit'";
            return Err(
                vm.type_error(format!("{FAILED}: {member}: The provided value cannot be converted to a sequence."))
            );
        }
    };
    let single = member(vm, options, "type")?;
    match (several, (!single.is_undefined()).then(|| vm.to_text(single)).transpose()?) {
        (Some(types), None) => {
            let fault = "This PerformanceObserver has performed observe({type:...}, therefore it cannot perform observe({entryTypes:...})";
            timeline::keep_to(vm, observer, false, &format!("{FAILED}: {fault}"))?;
            timeline::observe(vm, observer, &types, true).map(drop)
        }
        (None, Some(kind)) => {
            let fault =
                "This observer has performed observe({entryTypes:...}, therefore it cannot perform observe({type:...})";
            timeline::keep_to(vm, observer, true, &format!("{FAILED}: {fault}"))?;
            let is_known = timeline::observe(vm, observer, std::slice::from_ref(&kind), false)?;
            if is_known && is_buffered { timeline::catch_up(vm, observer, &kind) } else { Ok(()) }
        }
        (None, None) => {
            Err(vm.type_error(format!("{FAILED}: An observe() call must include either entryTypes or type arguments.")))
        }
        _ => Err(
            vm.type_error(format!("{FAILED}: An observe() call must not include both entryTypes and type arguments."))
        ),
    }
}

/// The text goes through all observers in the order of registering, and Chromium through those that were woken, in
/// that order.
fn deliver(vm: &mut Vm, _: &[Value]) -> JsResult<()> {
    let woken = timeline::begin_delivery(vm);
    let registered: Vec<Ref> = timeline::registered(vm).iter().map(|it| it.observer).collect();
    let order = if woken != registered && host_of(vm).follows(Engine::Chromium) { woken } else { registered };
    order.into_iter().rev().for_each(|observer| then(vm, Steps::new(&[observer.into()], notify)));
    Ok(())
}

fn notify(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let observer = object(values[0]);
    let entries = timeline::take_records(vm, observer);
    if entries.is_empty() {
        return Ok(());
    }
    let (list, options) = (timeline::new_list(vm, entries), vm.new_object());
    // No buffer of marks or measures is ever full.
    if timeline::registration(vm, observer).is_some_and(|it| std::mem::take(&mut it.is_new)) {
        vm.create_data_property(options, "droppedEntriesCount", 0)?;
    }
    let callback = timeline::callback_of(vm, observer);
    call_back(vm, |vm| vm.call(callback, observer.into(), &[list, observer.into(), options.into()]))
}
