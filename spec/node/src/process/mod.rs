//! `process`: <https://nodejs.org/api/process.html>

pub(crate) mod emitter;
pub(crate) mod ending;
pub(crate) mod output;
pub(crate) mod state;

use loopcheck_event_loop::node::Rule;
use loopcheck_host::work::{Callback, Steps, Task};
use loopcheck_host::{Api, clock, host_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Abrupt, Attributes, Call, ErrorKind, JsResult, NativeFn, OnWrite, Ref, Value, Vm};
use loopcheck_web::idl::{intrinsic, keep, member};
use loopcheck_web::surroundings::surroundings;

use crate::internal::{apply, callback, coded_error, required_function, wrong_type};
use crate::manual;
use crate::process::state::process;

pub(crate) const PROCESS: &str = "process";
const VERSION: &str = "26.10.0";
const EXECUTABLE: &str = "/usr/bin/node";
const USUAL_UMASK: u32 = 0o022;

const MISSING: &str = "abort allowedNodeEnvironmentFlags availableMemory binding chdir config constrainedMemory cpuUsage \
    debugPort dlopen execve features finalization getActiveResourcesInfo getBuiltinModule \
    getgroups hasUncaughtExceptionCaptureCallback initgroups kill loadEnvFile mainModule \
    memoryUsage moduleLoadList openStdin ppid reallyExit ref report resourceUsage setSourceMapsEnabled \
    setUncaughtExceptionCaptureCallback addUncaughtExceptionCaptureCallback setegid seteuid setgid setgroups setuid \
    sourceMapsEnabled stdin threadCpuUsage unref _exiting _getActiveHandles _getActiveRequests _rawDebug \
    _tickCallback _linkedBinding _kill _fatalException _preload_modules";

pub(crate) const API: Api = Api::new(install).with_manual(crate::manual::NODE);

fn install(vm: &mut Vm) {
    let object = vm.new_object();
    keep(vm, PROCESS, object);
    vm.put(GLOBAL, "process", object, Attributes::HIDDEN);
    vm.define_tag(object, "process");
    vm.define_methods(
        object,
        &[
            ("nextTick", 1, next_tick),
            ("exit", 1, exit),
            ("emitWarning", 4, emit_warning),
            ("uptime", 0, |vm, _| {
                let milliseconds = clock::now(vm);
                vm.combine(0.into(), 1e-3, milliseconds)
            }),
            ("umask", 1, umask),
            ("getuid", 0, user),
            ("getgid", 0, user),
            ("geteuid", 0, user),
            ("getegid", 0, user),
            ("cwd", 0, |vm, _| {
                vm.assume("The working folder is that of the entry file.");
                let entry = std::path::PathBuf::from(&surroundings(vm).entry_path);
                Ok(vm.string(&*entry.parent().unwrap_or(&entry).to_string_lossy()))
            }),
        ],
    );
    let hrtime = vm.define_method(object, "hrtime", 1, hrtime);
    vm.define_method(hrtime, "bigint", 0, |vm, _| Ok(clock::nanoseconds(vm)));
    let exit_code: NativeFn = |vm, _| Ok(process(vm).exit_code().map_or(Value::Undefined, Value::from));
    vm.define_accessor(object, "exitCode", exit_code, Some(|vm, call| set_exit_code(vm, call.argument(0))), &[]);

    describe_the_machine(vm, object);
    emitter::install(vm, object);
    output::install(vm, object);
    vm.lacks(object, "process.", MISSING, OnWrite::Define);
}

/// `process.env`, which makes a string of whatever it is given.
fn environment(vm: &mut Vm) -> JsResult {
    let (variables, handler) = (vm.new_object(), vm.new_object());
    vm.define_method(handler, "set", 3, |vm, call| {
        let (name, text) = (vm.to_key(call.argument(1))?, vm.to_stored_string(call.argument(2))?);
        vm.set(loopcheck_host::work::object(call.argument(0)), name, text).map(|()| true.into())
    });
    let proxy = vm.get(GLOBAL, "Proxy").map(loopcheck_host::work::object)?;
    vm.construct(proxy, &[variables.into(), handler.into()], proxy).map(Value::from)
}

/// What a program can learn of where it runs. Reading any of it shows the assumption.
fn describe_the_machine(vm: &mut Vm, object: Ref) {
    const MACHINE: &str = "The program runs in Node 26.10 on Linux, with no arguments and an empty environment.";
    let record = |vm: &mut Vm, members: &[(&str, &str)]| {
        let record = vm.new_object();
        for &(name, text) in members {
            let text = vm.string(text);
            vm.put(record, name, text, Attributes::PLAIN);
        }
        Value::from(record)
    };
    let entry = surroundings(vm).entry_path.clone();
    let arguments = vec![vm.string(EXECUTABLE), vm.string(entry)];
    let facts = [
        ("env", environment(vm).expect("no program has run")),
        ("argv", vm.new_array(arguments).into()),
        ("execArgv", vm.new_array(Vec::new()).into()),
        ("execPath", vm.string(EXECUTABLE)),
        ("argv0", vm.string("node")),
        ("title", vm.string("node")),
        ("platform", vm.string("linux")),
        ("arch", vm.string("x64")),
        ("pid", 4242.into()),
        ("version", vm.string(format!("v{VERSION}"))),
        ("versions", record(vm, &[("node", VERSION), ("v8", "14.6.202.34-node.34"), ("uv", "1.52.1")])),
        ("release", record(vm, &[("name", "node")])),
    ];
    let get: NativeFn = |vm, call| {
        vm.assume(MACHINE);
        Ok(vm.captured::<2>(call)[0])
    };
    let set: NativeFn = |vm, call| {
        let name = vm.to_text(vm.captured::<2>(call)[1])?;
        vm.put(intrinsic(vm, PROCESS), name.as_str(), call.argument(0), Attributes::PLAIN);
        Ok(Value::Undefined)
    };
    for (name, value) in facts {
        let captured = [value, vm.string(name)];
        vm.define_accessor(object, name, get, Some(set), &captured);
    }
}

fn user(vm: &mut Vm, _: &Call) -> JsResult {
    vm.assume("The user and the group are number 1000.");
    Ok(1000.into())
}

fn next_tick(vm: &mut Vm, call: &Call) -> JsResult {
    let function = required_function(vm, "callback", call.argument(0))?;
    let tick = callback(vm, function, call.rest(1));
    apply(vm, Rule::NextTick(tick));
    Ok(Value::Undefined)
}

fn set_exit_code(vm: &mut Vm, given: Value) -> JsResult {
    let number = match given {
        Value::Undefined | Value::Null => None,
        Value::String(_) => Some(vm.to_number(given)?).filter(|number| !number.is_nan()),
        _ => vm.as_number(given),
    };
    if number.is_none() && !given.is_nullish() {
        return Err(wrong_type(vm, "code", "of type number", given));
    } else if number.is_some_and(|number| number.fract() != 0.0) {
        let message =
            format!("The value of \"code\" is out of range. It must be an integer. Received {}", vm.describe(given));
        return Err(Abrupt::Throw(coded_error(vm, ErrorKind::Range, "ERR_OUT_OF_RANGE", &message)));
    }
    // The place of a status that is no failure would only tell equal states apart.
    let at = if number == Some(0.0) { Default::default() } else { vm.site() };
    process(vm).exit_code = number.map(|number| (number as i32, at));
    Ok(Value::Undefined)
}

fn exit(vm: &mut Vm, call: &Call) -> JsResult {
    if !call.argument(0).is_undefined() {
        set_exit_code(vm, call.argument(0))?;
    }
    Err(ending::exit(vm))
}

fn hrtime(vm: &mut Vm, call: &Call) -> JsResult {
    let mut milliseconds = clock::now(vm);
    for (index, unit) in [(0, 1e3), (1, 1e-6)].into_iter().filter(|_| !call.argument(0).is_undefined()) {
        let part = vm.get(call.argument(0), index)?;
        milliseconds = vm.combine(milliseconds, -unit, part)?;
    }
    let seconds = vm.quotient(milliseconds, 1e3)?;
    let rest = vm.combine(milliseconds, -1e3, seconds).and_then(|rest| vm.combine(0.5.into(), 1e6, rest))?;
    let nanoseconds = vm.quotient(rest, 1.0)?;
    Ok(vm.new_array(vec![seconds, nanoseconds]).into())
}

fn emit_warning(vm: &mut Vm, call: &Call) -> JsResult {
    let (warning, options) = (call.argument(0), call.argument(1));
    if vm.error_site(warning).is_some() {
        announce(vm, warning);
        return Ok(Value::Undefined);
    }
    let Value::String(message) = warning else {
        return Err(wrong_type(vm, "warning", "of type string or an instance of Error", warning));
    };
    let (name, code) = match options {
        Value::Object(_) => (member(vm, options, "type")?, member(vm, options, "code")?),
        _ => (options, call.argument(2)),
    };
    let name = if matches!(name, Value::String(_)) { vm.to_text(name)? } else { "Warning".into() };
    let (message, detail) = (vm.text(message).to_string(), member(vm, options, "detail")?);
    let warning = warn(vm, &name, &message);
    for (key, value) in
        [("code", code), ("detail", detail)].into_iter().filter(|(_, value)| matches!(value, Value::String(_)))
    {
        vm.put(warning, key, value, Attributes::PLAIN);
    }
    Ok(Value::Undefined)
}

pub(crate) fn warn(vm: &mut Vm, name: &str, message: &str) -> Ref {
    let (warning, name) = (vm.new_error(ErrorKind::Error, message), vm.string(name));
    vm.put(warning, "name", name, Attributes::PLAIN);
    announce(vm, warning.into());
    warning
}

/// The `warning` event comes from a tick. What Node itself then writes to the standard error is no line of an outcome.
fn announce(vm: &mut Vm, warning: Value) {
    let steps = Steps::new(&[warning], |vm, values| emitter::emit(vm, "warning", values).map(drop));
    let task = Task::new("the warning event", Some(vm.site()), &manual::NODE_DRAIN, steps);
    apply(vm, Rule::NextTick(Callback::Task(task.inheriting(vm))));
}

#[derive(Clone, Debug, Default, Hash)]
struct Umask(Option<u32>);

fn umask(vm: &mut Vm, call: &Call) -> JsResult {
    let old = host_of(vm).peek::<Umask>().and_then(|umask| umask.0).unwrap_or(USUAL_UMASK);
    let new = match call.argument(0) {
        Value::Undefined => return Ok(old.into()),
        Value::String(text) => u32::from_str_radix(&vm.text(text).to_string(), 8).ok(),
        other => vm.as_number(other).map(|number| number as u32),
    };
    let new = new.ok_or_else(|| wrong_type(vm, "mask", "of type number", call.argument(0)))?;
    host_of(vm).state::<Umask>().0 = Some(new & 0o777);
    Ok(old.into())
}
