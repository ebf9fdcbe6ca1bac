//! `JSON.stringify`.

use indexmap::IndexSet;

use crate::builtins::textual::units::Builder;
use crate::object::Kind;
use crate::realm::names;
use crate::{Abrupt, Attributes, Call, JsResult, JsString, Key, Origin, Ref, Value, Vm};

const WIDEST_GAP: usize = 10;

pub(super) fn stringify(vm: &mut Vm, call: &Call) -> JsResult {
    let mut serializer = Serializer::default();
    match call.argument(1) {
        replacer if vm.is_callable(replacer) => serializer.replacer = Some(replacer),
        list @ Value::Object(object) if vm.is_array(list)? => {
            serializer.property_list = Some(property_list(vm, object)?)
        }
        _ => {}
    }
    serializer.gap = match unwrap(vm, call.argument(2))? {
        Value::String(text) => vm.text(text).iter().copied().take(WIDEST_GAP).collect(),
        other => vec![b' '.into(); vm.as_number(other).map_or(0, |width| (width as usize).min(WIDEST_GAP))],
    };
    serializer.run(vm, call.argument(0))
}

impl Vm {
    /// `JSON.stringify` with one argument: a string, or `undefined`.
    pub fn stringify_json(&mut self, value: Value) -> JsResult {
        Serializer::default().run(self, value)
    }
}

fn property_list(vm: &mut Vm, array: Ref) -> JsResult<Vec<Key>> {
    let mut keys = IndexSet::new();
    for index in 0..vm.length_of_array_like(array)? {
        vm.spend(1)?;
        let item = vm.get(array, index)?;
        let primitive = if let Some(&Kind::Primitive(wrapped)) = vm.kind_of(item) { wrapped } else { item };
        if matches!(
            primitive,
            Value::String(_) | Value::Number(_) | Value::Id(_) | Value::Abstract(..) | Value::Symbolic(_)
        ) {
            let name = vm.to_string(item)?;
            keys.insert(vm.key(&name));
        }
    }
    Ok(keys.into_iter().collect())
}

/// The primitive for which a wrapper object stands. Any other value stands for itself.
fn unwrap(vm: &mut Vm, value: Value) -> JsResult {
    match vm.kind_of(value) {
        Some(Kind::Primitive(Value::Number(_) | Value::Id(_) | Value::Abstract(..) | Value::Symbolic(_))) => {
            vm.to_number(value).map(Value::from)
        }
        Some(Kind::Primitive(Value::String(_))) => vm.to_string(value).map(|text| vm.string(text)),
        Some(&Kind::Primitive(primitive @ (Value::Bool(_) | Value::BigInt(_)))) => Ok(primitive),
        _ => Ok(value),
    }
}

#[derive(Default)]
struct Serializer {
    replacer: Option<Value>,
    property_list: Option<Vec<Key>>,
    gap: Vec<u16>,
    /// The objects being written, outermost first, each with the key that led to it.
    stack: Vec<(Key, Ref)>,
    output: Builder,
    /// That of a vague value which has been written.
    origin: Option<Origin>,
    /// The most that any such string has had.
    additions: u8,
}

impl Serializer {
    fn run(mut self, vm: &mut Vm, value: Value) -> JsResult {
        let (wrapper, key) = (vm.new_object(), vm.key(""));
        vm.put(wrapper, key, value, Attributes::PLAIN);
        let Some(value) = self.read(vm, wrapper, key)? else { return Ok(Value::Undefined) };
        self.write(vm, key, value)?;
        let text = self.output.finish(vm);
        let text = vm.bounded_string(text, self.origin);
        Ok(vm.with_additions(text, self.additions))
    }

    /// The first half of SerializeJSONProperty: the value to write for a property, unless it has no JSON form.
    fn read(&self, vm: &mut Vm, holder: Ref, key: Key) -> JsResult<Option<Value>> {
        vm.spend(1)?;
        let mut value = vm.get(holder, key)?;
        if matches!(value, Value::Object(_) | Value::BigInt(_)) {
            let to_json = vm.get(value, names::TO_JSON)?;
            if vm.is_callable(to_json) {
                let name = vm.key_value(key);
                value = vm.call(to_json, value, &[name])?;
            }
        }
        if let Some(replacer) = self.replacer {
            let name = vm.key_value(key);
            value = vm.call(replacer, holder.into(), &[name, value])?;
        }
        let value = unwrap(vm, value)?;
        Ok((!matches!(value, Value::Undefined | Value::Symbol(_)) && !vm.is_callable(value)).then_some(value))
    }

    fn write(&mut self, vm: &mut Vm, key: Key, value: Value) -> JsResult<()> {
        let Some(origin) = vm.bounded_origin(value) else { return self.write_exactly(vm, key, value) };
        self.origin = vm.heap.drift.either(self.origin, Some(origin));
        self.additions = self.additions.max(vm.additions_after(value));
        vm.hushed(|vm| self.write_exactly(vm, key, value)).0
    }

    fn write_exactly(&mut self, vm: &mut Vm, key: Key, value: Value) -> JsResult<()> {
        match vm.unless_vague(value) {
            Value::String(text) => self.quote(vm, &vm.text(text).clone()),
            Value::Number(number) if !number.get().is_finite() => self.output.push_str(vm, "null"),
            Value::BigInt(_) => Err(vm.type_error("Do not know how to serialize a BigInt")),
            Value::Object(object) => vm.nested(|vm| self.write_container(vm, key, object)),
            _ => self.output.push_str(vm, &vm.describe(value)),
        }
    }

    fn write_container(&mut self, vm: &mut Vm, key: Key, object: Ref) -> JsResult<()> {
        if let Some(start) = self.stack.iter().position(|&(_, open)| open == object) {
            return Err(circular(vm, &self.stack[start..], key));
        }
        let is_array = vm.is_array(object.into())?;
        self.stack.push((key, object));
        self.output.push_str(vm, if is_array { "[" } else { "{" })?;
        let count = if is_array { self.write_elements(vm, object)? } else { self.write_members(vm, object)? };
        self.stack.pop();
        if count > 0 {
            self.break_line(vm)?;
        }
        self.output.push_str(vm, if is_array { "]" } else { "}" })
    }

    fn write_elements(&mut self, vm: &mut Vm, array: Ref) -> JsResult<u64> {
        let length = vm.length_of_array_like(array)?;
        for index in 0..length {
            self.start_item(vm, index)?;
            let key = vm.key(index);
            let value = self.read(vm, array, key)?;
            self.write(vm, key, value.unwrap_or(Value::Null))?;
        }
        Ok(length)
    }

    fn write_members(&mut self, vm: &mut Vm, object: Ref) -> JsResult<u64> {
        let mut count = 0;
        for key in self.property_list.clone().map_or_else(|| vm.enumerable_string_keys(object), Ok)? {
            let Some(value) = self.read(vm, object, key)? else { continue };
            self.start_item(vm, count)?;
            let name = vm.key_value(key);
            self.write(vm, key, name)?;
            self.output.push_str(vm, if self.gap.is_empty() { ":" } else { ": " })?;
            self.write(vm, key, value)?;
            count += 1;
        }
        Ok(count)
    }

    fn start_item(&mut self, vm: &mut Vm, index: u64) -> JsResult<()> {
        if index > 0 {
            self.output.push_str(vm, ",")?;
        }
        self.break_line(vm)
    }

    fn break_line(&mut self, vm: &mut Vm) -> JsResult<()> {
        if self.gap.is_empty() {
            return Ok(());
        }
        self.output.push_str(vm, "\n")?;
        self.stack.iter().try_for_each(|_| self.output.push(vm, &self.gap))
    }

    /// QuoteJSONString.
    fn quote(&mut self, vm: &mut Vm, text: &JsString) -> JsResult<()> {
        self.output.push_str(vm, "\"")?;
        for decoded in char::decode_utf16(text.iter().copied()) {
            match decoded {
                Ok('"') => self.output.push_str(vm, "\\\""),
                Ok('\\') => self.output.push_str(vm, "\\\\"),
                Ok('\u{8}') => self.output.push_str(vm, "\\b"),
                Ok('\t') => self.output.push_str(vm, "\\t"),
                Ok('\n') => self.output.push_str(vm, "\\n"),
                Ok('\u{C}') => self.output.push_str(vm, "\\f"),
                Ok('\r') => self.output.push_str(vm, "\\r"),
                Ok(control @ ..' ') => self.output.push_str(vm, &format!("\\u{:04x}", u32::from(control))),
                Ok(plain) => self.output.push(vm, plain.encode_utf16(&mut [0; 2])),
                Err(lone) => self.output.push_str(vm, &format!("\\u{:04x}", lone.unpaired_surrogate())),
            }?;
        }
        self.output.push_str(vm, "\"")
    }
}

/// V8's drawing of a cycle: its start, its first two links and its last, and the key that closes it.
fn circular(vm: &mut Vm, cycle: &[(Key, Ref)], closing: Key) -> Abrupt {
    let link = |key| match key {
        Key::Index(index) => format!("index {index}"),
        _ => format!("property '{}'", vm.key_text(key)),
    };
    let mut lines = vec!["Converting circular structure to JSON".to_owned()];
    for (step, &(key, object)) in cycle.iter().enumerate() {
        let constructor = vm.peek_property(object, names::CONSTRUCTOR).and_then(Value::as_object);
        let name = constructor.and_then(|constructor| vm.peek_property(constructor, names::NAME));
        let class = name.map_or("Object".into(), |name| vm.describe(name));
        match step {
            0 => lines.push(format!("--> starting at object with constructor '{class}'")),
            _ if step <= 2 || step + 1 == cycle.len() => {
                lines.push(format!("|     {} -> object with constructor '{class}'", link(key)));
            }
            3 => lines.push("|     ...".into()),
            _ => {}
        }
    }
    lines.push(format!("--- {} closes the circle", link(closing)));
    vm.type_error(lines.join("\n    "))
}
