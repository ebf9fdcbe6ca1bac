//! `process.stdout` and `process.stderr`. What is written to either joins the console's lines.

use loopcheck_event_loop::node::Rule;
use loopcheck_host::{Line, host_of, output, settings_of};
use loopcheck_script::{Attributes, Call, JsResult, NativeFn, OnWrite, Ref, Value, Vm};

use crate::internal::{apply, callback, place_of_site, site_of_place, wrong_type};

const MISSING: &str = "on once off addListener removeListener emit end destroy pipe cork uncork writableLength \
    writableEnded writableNeedDrain setDefaultEncoding _handle setMaxListeners getMaxListeners prependListener \
    prependOnceListener removeAllListeners listeners listenerCount eventNames destroyed closed _write _writableState \
    _isStdio _type destroySoon bytesWritten ref unref readable writableHighWaterMark writableCorked writableFinished \
    writableObjectMode errored rawListeners _events _readableState";

/// What one call has written.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Piece {
    pub line: Line,
    /// It is one line of the console's, without its line break. Otherwise it is any text.
    pub is_line: bool,
    pub is_error: bool,
}

/// In a worker: what hands its output to its parent.
#[derive(Clone, Copy, Default)]
pub(crate) struct Relay(pub Option<loopcheck_host::Hook<Piece>>);

impl Piece {
    pub fn text(&self) -> String {
        format!("{}{}", self.line.text, if self.is_line { "\n" } else { "" })
    }

    pub fn to_value(&self, vm: &mut Vm) -> Value {
        let Line { text, template, at } = &self.line;
        let (text, template) = (vm.string(&**text), template.as_deref().map(|it| vm.string(it)).unwrap_or_default());
        vm.new_array(vec![text, template, place_of_site(*at), self.is_line.into(), self.is_error.into()]).into()
    }

    pub fn from_value(vm: &mut Vm, value: Value) -> JsResult<Self> {
        let parts = vm.list_from_array_like(value)?;
        let template = Some(parts[1]).filter(|it| !it.is_undefined()).map(|it| vm.to_text(it)).transpose()?;
        let line = Line { text: vm.to_text(parts[0])?, template, at: site_of_place(vm, parts[2])? };
        Ok(Piece { line, is_line: vm.to_boolean(parts[3]), is_error: vm.to_boolean(parts[4]) })
    }
}

pub(super) fn install(vm: &mut Vm, holder: Ref) {
    for (name, descriptor, prefix) in [("stdout", 1, "process.stdout."), ("stderr", 2, "process.stderr.")] {
        let stream = vm.new_object();
        vm.put(holder, name, stream, Attributes::PLAIN);
        vm.put(stream, "fd", descriptor, Attributes::PLAIN);
        vm.put(stream, "writable", true, Attributes::HIDDEN);
        let write: NativeFn =
            if descriptor == 1 { |vm, call| write(vm, call, false) } else { |vm, call| write(vm, call, true) };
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

fn write(vm: &mut Vm, call: &Call, is_error: bool) -> JsResult {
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
    let line = Line { text, template: vague.map(|(_, template, _)| template), at: vm.site() };
    put(vm, Piece { line, is_line: false, is_error })?;
    if let Some(&done) = call.rest(1).iter().find(|&&argument| vm.is_callable(argument)) {
        if host_of(vm).is_worker() {
            return Err(vm.unsupported("a callback for what a worker thread writes to its standard output or error"));
        }
        let tick = callback(vm, done, &[Value::Null]);
        apply(vm, Rule::NextTick(tick));
    }
    Ok(true.into())
}

pub(crate) fn put(vm: &mut Vm, piece: Piece) -> JsResult<()> {
    if let Some(relay) = settings_of::<Relay>(vm).0 {
        return relay(vm, piece);
    } else if piece.is_line {
        return output::print_line(vm, piece.line);
    }
    let Line { text, template, at } = piece.line;
    let mut templates = template.iter().flat_map(|template| template.split('\n')).map(String::from);
    for part in text.split_inclusive('\n') {
        match part.strip_suffix('\n') {
            Some(rest) => output::print_line(vm, Line { text: rest.into(), template: templates.next(), at })?,
            None => output::write(vm, part),
        }
    }
    Ok(())
}
