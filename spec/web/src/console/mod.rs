//! `console`. Each call that prints gives one line of an outcome.
//!
//! <https://console.spec.whatwg.org/>

use std::collections::BTreeMap;

use loopcheck_host::output::print_line;
use loopcheck_host::{Api, FindingKind, Line, host_of};
use loopcheck_script::{Attributes, Call, JsResult, OnWrite, Value, Vm, intrinsics};

#[derive(Clone, Debug, Default, Hash)]
struct ConsoleState {
    group_depth: usize,
    counts: BTreeMap<String, Value>,
    timers: BTreeMap<String, Value>,
}

pub const API: Api = Api::new(install);

fn install(vm: &mut Vm) {
    let console = vm.new_object();
    vm.put(intrinsics::GLOBAL, "console", console, Attributes::HIDDEN);
    vm.define_tag(console, "console");
    for name in ["log", "info", "debug", "warn", "error", "dirxml"] {
        vm.define_method(console, name, 0, log);
    }
    vm.define_methods(
        console,
        &[
            ("assert", 0, assert),
            ("dir", 0, dir),
            ("table", 0, |vm, call| {
                vm.format_table(call.argument(0), call.argument(1)).and_then(|text| print(vm, text))
            }),
            ("group", 0, group),
            ("groupCollapsed", 0, group),
            ("groupEnd", 0, |vm, _| change(vm, |state| state.group_depth = state.group_depth.saturating_sub(1))),
            ("clear", 0, |vm, _| change(vm, |state| state.group_depth = 0)),
            ("count", 0, count),
            ("countReset", 0, |vm, call| {
                label(vm, call).and_then(|label| change(vm, |state| _ = state.counts.remove(&label)))
            }),
            ("time", 0, time),
            ("timeLog", 0, |vm, call| log_time(vm, call, false)),
            ("timeEnd", 0, |vm, call| log_time(vm, call, true)),
        ],
    );
    // The frames that follow differ from engine to engine.
    vm.define_method(console, "trace", 0, |vm, call| {
        let text = vm.format(call.arguments)?;
        print(vm, if text.is_empty() { "Trace".into() } else { format!("Trace: {text}") })
    });
    vm.lacks(console, "console.", "profile profileEnd timeStamp createTask context Console", OnWrite::Define);
}

fn print(vm: &mut Vm, text: String) -> JsResult {
    print_in_group(vm, Line { text, template: None, at: vm.site() })
}

fn print_in_group(vm: &mut Vm, mut line: Line) -> JsResult {
    let indent = "  ".repeat(host_of(vm).state::<ConsoleState>().group_depth);
    if !indent.is_empty() {
        line = line.edited(|text| format!("{indent}{}", text.replace('\n', &format!("\n{indent}"))));
    }
    print_line(vm, line).map(|()| Value::Undefined)
}

fn change(vm: &mut Vm, effect: impl FnOnce(&mut ConsoleState)) -> JsResult {
    effect(host_of(vm).state::<ConsoleState>());
    Ok(Value::Undefined)
}

fn log(vm: &mut Vm, call: &Call) -> JsResult {
    let (text, template) = vm.format_with_template(call.arguments)?;
    print_in_group(vm, Line { text, template, at: vm.site() })
}

fn dir(vm: &mut Vm, call: &Call) -> JsResult {
    let text = match crate::idl::member(vm, call.argument(1), "depth")? {
        Value::Undefined => vm.inspect(call.argument(0))?,
        Value::Null => vm.inspect_to_depth(call.argument(0), None)?,
        depth => vm.to_number(depth).and_then(|depth| vm.inspect_to_depth(call.argument(0), Some(depth as usize)))?,
    };
    print(vm, text)
}

fn assert(vm: &mut Vm, call: &Call) -> JsResult {
    if !vm.to_boolean(call.argument(0)) {
        let (at, message) = (vm.site(), vm.format_with_template(call.rest(1))?.0);
        host_of(vm).find(
            FindingKind::Assertion,
            at,
            if message.is_empty() { "the assertion fails".into() } else { message },
        );
    }
    Ok(Value::Undefined)
}

fn group(vm: &mut Vm, call: &Call) -> JsResult {
    if !call.arguments.is_empty() {
        log(vm, call)?;
    }
    change(vm, |state| state.group_depth += 1)
}

fn label(vm: &mut Vm, call: &Call) -> JsResult<String> {
    if call.argument(0).is_undefined() { Ok("default".into()) } else { vm.to_text(call.argument(0)) }
}

fn count(vm: &mut Vm, call: &Call) -> JsResult {
    let label = label(vm, call)?;
    let count = host_of(vm).state::<ConsoleState>().counts.get(&label).copied();
    let (count, start) =
        (vm.incremented(count.unwrap_or(0.into()))?, vm.string(format!("{}:", label.replace('%', "%%"))));
    host_of(vm).state::<ConsoleState>().counts.insert(label, count);
    let (text, template) = vm.format_with_template(&[start, count])?;
    print_in_group(vm, Line { text, template, at: vm.site() })
}

fn time(vm: &mut Vm, call: &Call) -> JsResult {
    let (label, now) = (label(vm, call)?, loopcheck_host::clock::now(vm));
    change(vm, |state| _ = state.timers.entry(label).or_insert(now))
}

fn log_time(vm: &mut Vm, call: &Call, ends: bool) -> JsResult {
    let label = label(vm, call)?;
    let timers = &mut host_of(vm).state::<ConsoleState>().timers;
    let Some(start) = (if ends { timers.remove(&label) } else { timers.get(&label).copied() }) else {
        return Ok(Value::Undefined);
    };
    let (now, label, unit) =
        (loopcheck_host::clock::now(vm), vm.string(format!("{}: ", label.replace('%', "%%"))), vm.string("ms"));
    let span = vm.combine(now, -1.0, start).and_then(|span| vm.quotient(span, 1.0))?;
    let text = vm.joined(label, span).and_then(|text| vm.joined(text, unit))?;
    let (text, template) = vm.format_with_template(&[&[text][..], if ends { &[] } else { call.rest(1) }].concat())?;
    print_in_group(vm, Line { text, template, at: vm.site() })
}
