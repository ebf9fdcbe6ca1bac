//! How built-in and host functions are defined, and how they keep internal slots.

use crate::heap::{Cells, Heap};
use crate::object::{Content, Kind, Native, Properties, Property};
use crate::operations::IntoKey;
use crate::realm::{intrinsics, names};
use crate::{Attributes, JsResult, Key, Ref, Value, Vm};

/// A function's behaviour. It is a plain pointer: whatever it captures is in the heap, where states can be compared.
pub type NativeFn = fn(&mut Vm, &Call) -> JsResult;

/// The common case of a built-in, given `this` and the arguments, which the interpreter's fast path can call. It runs no
/// code, cannot throw, meets nothing vague, and takes no work but the call's. It gives `None` for any other case, and has
/// then changed nothing.
pub(crate) type Leaf = fn(&mut Heap, &Value, &[Value]) -> Option<Value>;

/// What stands for the function at this address in a hash. The system loads the code at another place each time, and hashes
/// put pending tasks in order, which would make one search differ from the next.
#[inline]
pub fn code_offset(address: *const ()) -> usize {
    address.addr().wrapping_sub((Vm::collect as *const ()).addr())
}

/// One call of a native function.
pub struct Call<'arguments> {
    pub callee: Ref,
    pub this: Value,
    pub arguments: &'arguments [Value],
    /// `None` unless it was called with `new`.
    pub new_target: Option<Ref>,
}

impl Call<'_> {
    pub fn argument(&self, index: usize) -> Value {
        self.arguments.get(index).copied().unwrap_or_default()
    }

    /// The arguments from `index` on.
    pub fn rest(&self, index: usize) -> &[Value] {
        self.arguments.get(index..).unwrap_or_default()
    }
}

impl Vm {
    /// CreateBuiltinFunction. `captured` comes back through [`Vm::captured`].
    pub fn new_function(&mut self, name: &str, length: u32, behaviour: NativeFn, captured: &[Value]) -> Ref {
        let name = if name.is_empty() { self.key_value(names::EMPTY) } else { self.string(name) };
        self.new_named_function(name, length, Native::new(behaviour, captured))
    }

    fn new_named_function(&mut self, name: Value, length: u32, native: Native) -> Ref {
        let mut heap = &mut self.heap;
        let (cell, function) = heap.new_object(intrinsics::FUNCTION_PROTOTYPE, Kind::Native(native), 2);
        function.properties.begin_function(length, name);
        self.heap.charge(2 * Properties::ENTRY_BYTES);
        cell
    }

    /// Turns a reserved intrinsic into a copy of `function`, so that the function has a constant address.
    pub(crate) fn make_intrinsic(&mut self, intrinsic: Ref, function: Ref) {
        *self.object_mut(intrinsic) = self.object(function).clone();
    }

    /// What the called function captured.
    pub fn captured<const N: usize>(&self, call: &Call) -> [Value; N] {
        match &self.object(call.callee).kind {
            Kind::Native(native) => std::array::from_fn(|index| native.captured[index]),
            _ => unreachable!("only a native function is called this way"),
        }
    }

    pub fn define_method(&mut self, holder: Ref, key: impl IntoKey, length: u32, behaviour: NativeFn) -> Ref {
        let key = self.key(key);
        let name = self.function_name(key, "");
        let method = self.new_named_function(name, length, Native::new(behaviour, &[]));
        self.put(holder, key, method, Attributes::HIDDEN);
        method
    }

    /// Defines each `(name, length, behaviour)`.
    pub fn define_methods(&mut self, holder: Ref, methods: &[(&str, u32, NativeFn)]) {
        for &(name, length, behaviour) in methods {
            self.define_method(holder, name, length, behaviour);
        }
    }

    /// Gives each of these methods its leaf.
    pub(crate) fn define_leaves(&mut self, holder: Ref, leaves: &[(&str, Leaf)]) {
        for &(name, leaf) in leaves {
            let key = self.key(name);
            let method = self.peek_property(holder, key).and_then(Value::as_object).expect("it has been defined");
            let Kind::Native(native) = &mut self.object_mut(method).kind else { unreachable!("it is built in") };
            native.leaf = Some(leaf);
        }
    }

    /// Defines a configurable accessor. Both functions capture `captured`.
    pub fn define_accessor(
        &mut self,
        holder: Ref,
        key: impl IntoKey,
        get: NativeFn,
        set: Option<NativeFn>,
        captured: &[Value],
    ) {
        let key = self.key(key);
        let mut function = |prefix, length, behaviour| {
            let name = self.function_name(key, prefix);
            self.new_named_function(name, length, Native::new(behaviour, captured))
        };
        let content =
            Content::Accessor { get: Some(function("get ", 0, get)), set: set.map(|set| function("set ", 1, set)) };
        self.object_mut(holder).properties.insert(key, Property { content, attributes: Attributes::READ_ONLY });
    }

    /// Gives `holder` the very property that `model` has, if it has one.
    pub fn share_property(&mut self, holder: Ref, model: Ref, key: Key) -> bool {
        let property = self.object(model).properties.get(key);
        property.map(|property| self.object_mut(holder).properties.insert(key, property)).is_some()
    }

    /// A constructor for `prototype`, as a property of the global object.
    pub fn define_class(&mut self, name: &str, length: u32, behaviour: NativeFn, prototype: Ref) -> Ref {
        let constructor = self.new_class_of_host(name, length, behaviour, prototype);
        self.put(intrinsics::GLOBAL, name, constructor, Attributes::HIDDEN);
        constructor
    }

    /// The same, for a class that is no global.
    pub fn new_class_of_host(&mut self, name: &str, length: u32, behaviour: NativeFn, prototype: Ref) -> Ref {
        let constructor = self.new_constructor(name, length, behaviour);
        self.link_class(constructor, prototype);
        constructor
    }

    /// [`Vm::define_class`], for a constructor that is itself an intrinsic.
    pub(crate) fn define_intrinsic_class(
        &mut self,
        intrinsic: Ref,
        name: &str,
        length: u32,
        behaviour: NativeFn,
        prototype: Ref,
    ) {
        let constructor = self.new_constructor(name, length, behaviour);
        self.make_intrinsic(intrinsic, constructor);
        self.link_class(intrinsic, prototype);
        self.put(intrinsics::GLOBAL, name, intrinsic, Attributes::HIDDEN);
    }

    pub(crate) fn new_constructor(&mut self, name: &str, length: u32, behaviour: NativeFn) -> Ref {
        let name = self.string(name);
        self.new_named_function(name, length, Native { is_constructor: true, ..Native::new(behaviour, &[]) })
    }

    fn link_class(&mut self, constructor: Ref, prototype: Ref) {
        self.put(constructor, names::PROTOTYPE, prototype, Attributes::CONSTANT);
        self.put(prototype, names::CONSTRUCTOR, constructor, Attributes::HIDDEN);
    }

    /// Sets the prototype of an object that is still being made.
    pub fn inherit(&mut self, object: Ref, prototype: Ref) {
        self.object_mut(object).prototype = Some(prototype);
    }

    pub fn define_tag(&mut self, holder: Ref, tag: &str) {
        let tag = self.string(tag);
        self.put(holder, names::SYMBOL_TO_STRING_TAG, tag, Attributes::READ_ONLY);
    }

    pub(crate) fn define_species(&mut self, constructor: Ref) {
        self.define_accessor(constructor, names::SYMBOL_SPECIES, |_, call| Ok(call.this), None, &[]);
    }

    /// The name that SetFunctionName gives.
    pub(crate) fn function_name(&mut self, key: Key, prefix: &str) -> Value {
        let name = match key {
            Key::Name(name) if prefix.is_empty() => return Value::String(name),
            // A window has a thousand accessors, so this case is worth sparing the formatter.
            Key::Name(name) => {
                let mut units = Vec::with_capacity(prefix.len() + self.text(name).length());
                units.extend(prefix.encode_utf16());
                units.extend_from_slice(self.text(name));
                return self.string(units);
            }
            Key::Symbol(symbol) => self.description(symbol).map(|text| format!("[{text}]")).unwrap_or_default(),
            _ => self.key_text(key),
        };
        self.string(format!("{prefix}{name}"))
    }

    /// The prototype for the object that a constructor makes, or a TypeError if it was called without `new`.
    pub fn prototype_for_new(&mut self, call: &Call, class: &str, default: Ref) -> JsResult<Ref> {
        if call.new_target.is_none() {
            return Err(self.type_error(format!("Constructor {class} requires 'new'")));
        }
        self.prototype_from_constructor(call.new_target, default)
    }

    /// An instance of a built-in or host class, with its internal slots.
    pub fn new_record(&mut self, prototype: Ref, class: &'static str, slots: &[Value]) -> Ref {
        self.heap.allocate_object(prototype, Kind::Record(class, slots.into()))
    }

    /// `value`, if it is a record of this class.
    pub fn as_record(&self, value: Value, class: &str) -> Option<Ref> {
        value.as_object().filter(|&object| self.record_class(object) == Some(class))
    }

    pub fn record_class(&self, object: Ref) -> Option<&'static str> {
        match self.object(object).kind {
            Kind::Record(class, _) => Some(class),
            _ => None,
        }
    }

    /// RequireInternalSlot on the receiver.
    pub fn this_record(&mut self, call: &Call, class: &str) -> JsResult<Ref> {
        self.as_record(call.this, class).ok_or_else(|| self.incompatible_receiver(call, class))
    }

    pub fn incompatible_receiver(&mut self, call: &Call, class: &str) -> crate::Abrupt {
        let method = self.describe(self.peek_property(call.callee, names::NAME).unwrap_or_default());
        self.type_error(format!(
            "Method {class}.prototype.{method} called on incompatible receiver {}",
            self.describe(call.this)
        ))
    }

    pub fn slot(&self, record: Ref, index: usize) -> Value {
        self.slots(record)[index]
    }

    pub fn slots(&self, record: Ref) -> &[Value] {
        match &self.object(record).kind {
            Kind::Record(_, slots) => slots,
            _ => unreachable!("not a record"),
        }
    }

    pub fn set_slot(&mut self, record: Ref, index: usize, value: impl Into<Value>) {
        match &mut self.object_mut(record).kind {
            Kind::Record(_, slots) => slots[index] = value.into(),
            _ => unreachable!("not a record"),
        }
    }
}
