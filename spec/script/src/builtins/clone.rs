//! HTML's structured clone, within one heap. A [`Parcel`](super::Parcel) takes the copy to another.
//!
//! <https://html.spec.whatwg.org/#structuredserializeinternal>

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::object::{Collection, Content, Kind, Object, View};
use crate::realm::{intrinsics, names};
use crate::{Abrupt, Attributes, ErrorKind, JsResult, Ref, Value, Vm};

impl Vm {
    /// A deep copy of `value`, or else the message for the host's DataCloneError.
    pub fn structured_clone(&mut self, value: Value) -> JsResult<Result<Value, String>> {
        self.structured_clone_with(value, &[])
    }

    /// The same, where each transferred object gives way to the one that it is paired with.
    pub fn structured_clone_with(
        &mut self,
        value: Value,
        transferred: &[(Ref, Ref)],
    ) -> JsResult<Result<Value, String>> {
        match (Cloner { memory: transferred.iter().copied().collect() }).copy(self, value) {
            Ok(copy) => Ok(Ok(copy)),
            Err(Failure::NotSerializable(culprit)) => {
                Ok(Err(format!("{} could not be cloned.", self.describe(culprit))))
            }
            Err(Failure::Abrupt(abrupt)) => Err(abrupt),
        }
    }
}

/// What the host calls the private names under which a `DOMException` keeps its name and its message.
pub const EXCEPTION_PARTS: [&str; 2] = ["DOMException's name", "DOMException's message"];

impl Vm {
    pub(super) fn exception_parts(&self, error: Ref) -> Option<[Value; 2]> {
        let part = |name| self.peek_property(error, crate::Key::Private(self.host.borrow().prototype(name)?));
        Some([part(EXCEPTION_PARTS[0])?, part(EXCEPTION_PARTS[1])?])
    }

    /// A `DOMException` with this name and message. Only a host that has the class may ask.
    pub fn new_dom_exception(&mut self, parts: [Value; 2], site: crate::Site) -> Ref {
        let prototype = self.host.get_mut().prototype("DOMException");
        let exception = self.allocate(Object::new(prototype, Kind::Error(site)));
        for (name, part) in EXCEPTION_PARTS.into_iter().zip(parts) {
            let key = crate::Key::Private(self.host.borrow().prototype(name).expect("the host has DOMException"));
            self.put(exception, key, part, crate::Attributes::CONSTANT);
        }
        exception
    }
}

enum Failure {
    NotSerializable(Value),
    Abrupt(Abrupt),
}

impl From<Abrupt> for Failure {
    fn from(abrupt: Abrupt) -> Self {
        Failure::Abrupt(abrupt)
    }
}

struct Cloner {
    /// The copy of each object met so far, which keeps cycles and sharing.
    memory: FxHashMap<Ref, Ref>,
}

impl Cloner {
    fn copy(&mut self, vm: &mut Vm, value: Value) -> Result<Value, Failure> {
        vm.spend(1)?;
        match value {
            Value::Symbol(_) => Err(Failure::NotSerializable(value)),
            Value::Object(original) if let Some(&copy) = self.memory.get(&original) => Ok(copy.into()),
            Value::Object(original) => {
                let copy = self.shell(vm, original)?;
                self.memory.insert(original, copy);
                vm.nested(|vm| Ok(self.fill(vm, original, copy)))??;
                Ok(copy.into())
            }
            primitive => Ok(primitive),
        }
    }

    /// A new object of the same type, as yet without the other values that `original` refers to.
    fn shell(&mut self, vm: &mut Vm, original: Ref) -> Result<Ref, Failure> {
        let collection =
            |prototype, class| Object::new(Some(prototype), Kind::Collection(Box::new(Collection::new(class))));
        Ok(match &vm.object(original).kind {
            Kind::Ordinary => vm.new_object(),
            Kind::Array(array) => {
                let (length, copy) = (array.length, vm.new_array(Vec::new()));
                vm.set(copy, names::LENGTH, length).map(|()| copy)?
            }
            &Kind::Primitive(value) if !matches!(value, Value::Symbol(_)) => vm.to_object(value)?,
            Kind::RegExp(pattern) => vm.new_regexp(intrinsics::REG_EXP_PROTOTYPE, Arc::clone(pattern)),
            Kind::Collection(map) if map.class == "Map" => vm.allocate(collection(intrinsics::MAP_PROTOTYPE, "Map")),
            Kind::Collection(set) if set.class == "Set" => vm.allocate(collection(intrinsics::SET_PROTOTYPE, "Set")),
            Kind::Buffer(Some(bytes)) => {
                let bytes = bytes.to_vec();
                vm.spend(bytes.len() as u64 / 32)?;
                vm.new_array_buffer(bytes)
            }
            &Kind::View(view) => {
                // A host may put off moving a view's bytes until its `buffer` is read, and a clone copies all of that.
                if vm.object(view.buffer).prototype != Some(intrinsics::ARRAY_BUFFER_PROTOTYPE) {
                    vm.get(original, "buffer")?;
                }
                let view = vm.located(view);
                let buffer = self.copy(vm, view.buffer.into())?;
                let buffer = vm.to_object(buffer)?;
                vm.new_view(View { buffer, ..view })
            }
            &Kind::Error(site) if let Some(parts) = vm.exception_parts(original) => vm.new_dom_exception(parts, site),
            &Kind::Error(site) => {
                let prototype = error_kind(vm, original)?.prototype();
                vm.allocate(Object::new(Some(prototype), Kind::Error(site)))
            }
            Kind::Record(class @ "Date", slots) => {
                vm.allocate(Object::new(Some(crate::intrinsics::DATE_PROTOTYPE), Kind::Record(class, slots.clone())))
            }
            Kind::Record(class, slots) if vm.host.borrow().is_serializable(class) => {
                let interface = vm.host.borrow().interface_of_copy(class, slots);
                let copy = Object::new(vm.host.borrow().prototype(interface), Kind::Record(class, slots.clone()));
                vm.allocate(copy)
            }
            Kind::Record(class @ "DataView", _) => {
                return Err(vm.unsupported(format!("a structured clone of `{class}`")).into());
            }
            _ => return Err(Failure::NotSerializable(original.into())),
        })
    }

    fn fill(&mut self, vm: &mut Vm, original: Ref, copy: Ref) -> Result<(), Failure> {
        match &vm.object(original).kind {
            Kind::Ordinary | Kind::Array(_) => {
                for key in vm.enumerable_string_keys(original)? {
                    // A getter may have deleted it meanwhile.
                    if vm.get_own_property(original, key)?.is_some() {
                        let value = vm.get(original, key)?;
                        let value = self.copy(vm, value)?;
                        vm.create_data_property(copy, key, value)?;
                    }
                }
            }
            Kind::Collection(collection) => {
                for (key, value) in collection.entries().collect::<Vec<_>>() {
                    let (key, value) = (self.copy(vm, key)?, self.copy(vm, value)?);
                    vm.collection_set(copy, key, value);
                }
            }
            Kind::Record(_, slots) => {
                for (index, slot) in slots.clone().into_iter().enumerate() {
                    let value = self.copy(vm, slot)?;
                    vm.set_slot(copy, index, value);
                }
            }
            // The standard asks only for the message. Engines keep the stack and the cause too.
            Kind::Error(_) => {
                for key in [names::STACK, names::MESSAGE, names::CAUSE] {
                    let value = match vm.get_own_property(original, key)?.map(|property| property.content) {
                        Some(Content::Data(value)) if key == names::MESSAGE => {
                            vm.to_string(value).map(|text| vm.string(text))?
                        }
                        Some(Content::Data(value)) => self.copy(vm, value)?,
                        _ => continue,
                    };
                    vm.put(copy, key, value, Attributes::HIDDEN);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// An error keeps its class only if its name is that of a standard one.
fn error_kind(vm: &mut Vm, error: Ref) -> JsResult<ErrorKind> {
    let name = vm.get(error, names::NAME)?;
    Ok(match vm.describe(name).as_str() {
        "EvalError" => ErrorKind::Eval,
        "RangeError" => ErrorKind::Range,
        "ReferenceError" => ErrorKind::Reference,
        "SyntaxError" => ErrorKind::Syntax,
        "TypeError" => ErrorKind::Type,
        "URIError" => ErrorKind::Uri,
        _ => ErrorKind::Error,
    })
}
