//! Node's `PerformanceObserver`: <https://nodejs.org/api/perf_hooks.html#class-performanceobserver>

use loopcheck_event_loop::Source;
use loopcheck_host::work::Task;
use loopcheck_host::{Api, host_of};
use loopcheck_script::{Abrupt, Call, ErrorKind, JsResult, Ref, Value, Vm};
use loopcheck_web::performance::timeline::{self, Implementation, this_observer};

use crate::internal::{coded_error, required_function, wrong_type};

const MISSING: &str = "dns function gc http http2 net quic resource";

pub(crate) const API: Api = Api::new(install);

fn install(vm: &mut Vm) {
    // Node's loop makes an immediate of it.
    let queue = |vm: &mut Vm, task: Task| {
        let task = task.inheriting(vm);
        host_of(vm).queue_task(Source::DomManipulation, task);
    };
    let prototype = timeline::install(vm, Implementation { missing: MISSING, queue, deliver }, |vm, call| {
        required_function(vm, "callback", call.argument(0)).and_then(|_| timeline::new_observer(vm, call))
    });
    vm.define_method(prototype, "observe", 0, |vm, call| observe(vm, call).map(|()| Value::Undefined));
    vm.define_method(prototype, "disconnect", 0, |vm, call| {
        this_observer(vm, call).map(|observer| disconnect(vm, observer)).map(|()| Value::Undefined)
    });
}

fn disconnect(vm: &mut Vm, observer: Ref) {
    timeline::disconnect(vm, observer);
    timeline::reset(vm, observer);
}

/// Only a string names a type.
fn names(vm: &Vm, given: &[Value]) -> Vec<String> {
    given.iter().filter(|it| matches!(it, Value::String(_))).map(|&it| vm.describe(it)).collect()
}

fn observe(vm: &mut Vm, call: &Call) -> JsResult<()> {
    let (observer, options) = (this_observer(vm, call)?, call.argument(0));
    if !options.is_object() && !options.is_undefined() {
        return Err(wrong_type(vm, "options", "of type object", options));
    }
    let mut option = |name| loopcheck_web::idl::member(vm, options, name);
    let (several, single, buffered) = (option("entryTypes")?, option("type")?, option("buffered")?);
    let error = |vm: &mut Vm, code, message: &str| Err(Abrupt::Throw(coded_error(vm, ErrorKind::Type, code, message)));
    if several.is_undefined() && single.is_undefined() {
        let message = r#"The "options.entryTypes" and "options.type" arguments must be specified"#;
        error(vm, "ERR_MISSING_ARGS", message)
    } else if !several.is_nullish() && !single.is_nullish() {
        let fault = "options.entryTypes can not set with options.type together";
        let message = format!("The property 'options.entryTypes' {fault}. Received {}", vm.inspect(several)?);
        error(vm, "ERR_INVALID_ARG_VALUE", &message)
    } else if single.is_undefined() {
        timeline::keep_to(vm, observer, false, "PerformanceObserver can not change to multiple observations")?;
        if !vm.is_array(several)? {
            return Err(wrong_type(vm, "options.entryTypes", "string[]", several));
        }
        let types = vm.list_from_array_like(several).map(|types| names(vm, &types))?;
        if !timeline::observe(vm, observer, &types, true)? {
            disconnect(vm, observer);
        }
        Ok(())
    } else {
        timeline::keep_to(vm, observer, true, "PerformanceObserver can not change to single observation")?;
        let types = names(vm, &[single]);
        let is_known = timeline::observe(vm, observer, &types, false)?;
        if is_known && vm.to_boolean(buffered) { timeline::catch_up(vm, observer, &types[0]) } else { Ok(()) }
    }
}

/// Each observer that was woken is called, even if its entries have been taken. An exception leaves out the rest.
fn deliver(vm: &mut Vm, _: &[Value]) -> JsResult<()> {
    for observer in timeline::begin_delivery(vm) {
        let entries = timeline::take_records(vm, observer);
        let list = timeline::new_list(vm, entries);
        vm.call(timeline::callback_of(vm, observer), observer.into(), &[list, observer.into()])?;
    }
    Ok(())
}
