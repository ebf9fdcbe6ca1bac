//! `process.stdout` and `process.stderr`. What is written to either joins the console's lines.

use loopcheck_event_loop::node::Rule;
use loopcheck_host::{Line, output};
use loopcheck_script::{Attributes, Call, JsResult, OnWrite, Ref, Value, Vm};

use crate::internal::{apply, callback, wrong_type};

const MISSING: &str = "on once off addListener removeListener emit end destroy pipe cork uncork writableLength \
    writableEnded writableNeedDrain setDefaultEncoding _handle setMaxListeners getMaxListeners prependListener \
    prependOnceListener removeAllListeners listeners listenerCount eventNames destroyed closed _write _writableState \
    _isStdio _type destroySoon bytesWritten ref unref readable writableHighWaterMark writableCorked writableFinished \
    writableObjectMode errored rawListeners _events _readableState";

pub(super) fn install(vm: &mut Vm, holder: Ref) {
    for (name, descriptor, prefix) in [("stdout", 1, "process.stdout."), ("stderr", 2, "process.stderr.")] {
        let stream = vm.new_object();
        vm.put(holder, name, stream, Attributes::PLAIN);
        vm.put(stream, "fd", descriptor, Attributes::PLAIN);
        vm.put(stream, "writable", true, Attributes::HIDDEN);
        vm.define_method(stream, "write", 3, write);
        let is_terminal = |vm: &mut Vm, _: &Call| {
            vm.assume("The standard output and error are not terminals.");
            Ok(Value::Undefined)
        };
        ["isTTY", "columns", "rows"]
            .into_iter()
            .for_each(|name| vm.define_accessor(stream, name, is_terminal, None, &[]));
        vm.lacks(stream, prefix, MISSING, OnWrite::Define);
    }
}

fn write(vm: &mut Vm, call: &Call) -> JsResult {
    // Whole lines may hold vague numbers, since those hold no line break.
    let is_text = matches!(call.argument(0), Value::String(_));
    let vague = vm.text_with_numbers(call.argument(0)).filter(|(_, template, _)| is_text && template.ends_with('\n'));
    let text = match call.argument(0) {
        _ if let Some((text, ..)) = &vague => text.clone(),
        Value::String(text) => vm.text(text).to_string(),
        other => match vm.bytes_of(other) {
            Some(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
            None => {
                return Err(wrong_type(
                    vm,
                    "chunk",
                    "of type string or an instance of Buffer, TypedArray, or DataView",
                    other,
                ));
            }
        },
    };
    vm.spend(text.len() as u64)?;
    let mut templates = vague.iter().flat_map(|(_, template, _)| template.split('\n')).map(String::from);
    for piece in text.split_inclusive('\n') {
        match piece.strip_suffix('\n') {
            Some(rest) => {
                output::print_line(vm, Line { text: rest.into(), template: templates.next(), at: vm.site() })?
            }
            None => output::write(vm, piece),
        }
    }
    if let Some(&done) = call.rest(1).iter().find(|&&argument| vm.is_callable(argument)) {
        let tick = callback(vm, done, &[Value::Null]);
        apply(vm, Rule::NextTick(tick));
    }
    Ok(true.into())
}
