//! What stands around an object's contents: its class, its brackets, and for some kinds a summary.

use super::{Inspector, layout, primitive, prototype_chain, slots};
use crate::object::{Content, CursorYields, Kind};
use crate::realm::{intrinsics, names};
use crate::{JsResult, Key, Ref, Value, Vm, caught};

/// What an object holds besides its properties.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Body {
    None,
    Elements {
        length: usize,
    },
    Bytes,
    Entries,
    /// What a Map or Set iterator has yet to yield.
    Remaining,
    Unknown,
    Settlement,
    /// The attributes of a host's object.
    Slots,
}

impl Body {
    pub fn is_list(self) -> bool {
        matches!(self, Body::Elements { .. })
    }
}

pub(super) struct Outline {
    /// All there is to show, unless the object has properties too: `[Function: f]`, `/a/g`.
    pub summary: Option<String>,
    pub opening: String,
    pub body: Body,
    pub keys: Vec<Key>,
}

impl Outline {
    pub fn empty(self) -> String {
        self.summary.unwrap_or_else(|| format!("{}{}", self.opening, layout::closing(&self.opening)))
    }
}

/// The three names of an object.
pub(super) struct Class {
    /// `None` if it has no prototype.
    constructor: Option<String>,
    /// `Symbol.toStringTag`, if that says something new.
    tag: Option<String>,
    /// What it is by its internal slots.
    kind: &'static str,
}

impl Class {
    pub fn of(vm: &mut Vm, object: Ref) -> JsResult<Self> {
        let constructor = constructor_name(vm, object)?;
        let kind = match &vm.object(object).kind {
            Kind::Array(_) => "Array",
            Kind::Collection(collection) => collection.class,
            Kind::Error(_) => "Error",
            Kind::Namespace => "Module",
            Kind::Promise(_) => "Promise",
            Kind::RegExp(_) => "RegExp",
            Kind::Record(class, _) if constructor.is_none() => class,
            Kind::Closure(_) | Kind::Native(_) | Kind::Bound(_) => "Function",
            _ => "Object",
        };
        let tag = match vm.get(object, names::SYMBOL_TO_STRING_TAG)? {
            Value::String(tag) if !vm.is_enumerable(object, names::SYMBOL_TO_STRING_TAG)? => {
                Some(vm.text(tag).to_string())
            }
            _ => None,
        };
        let tag = tag.filter(|tag| !tag.is_empty() && tag != constructor.as_deref().unwrap_or(kind));
        Ok(Class { constructor, tag, kind })
    }

    /// `Map(2)`, `Object [Generator]`, `[Array(0): null prototype]`.
    fn label(&self, size: Option<usize>) -> String {
        let size = size.map(|size| format!("({size})")).unwrap_or_default();
        self.tagged(match &self.constructor {
            Some(constructor) => format!("{constructor}{size}"),
            None => format!("[{}{size}: null prototype]", self.kind),
        })
    }

    fn tagged(&self, text: String) -> String {
        if let Some(tag) = &self.tag { format!("{text} [{tag}]") } else { text }
    }

    /// `text`, after the label unless that is the one that `text` implies.
    fn before(&self, text: &str, implied: &str, size: Option<usize>) -> String {
        if self.label(None) == implied { text.into() } else { format!("{} {text}", self.label(size)) }
    }

    /// What stands for an object that lies too deep.
    pub fn abbreviation(&self) -> String {
        if self.constructor.is_some() { format!("[{}]", self.label(None)) } else { self.label(None) }
    }
}

fn own_value(vm: &Vm, object: Ref, key: Key) -> Option<Value> {
    match vm.object(object).properties.get(key)?.content {
        Content::Data(value) if !matches!(vm.object(object).kind, Kind::Namespace) => Some(value),
        _ => None,
    }
}

fn function_name(vm: &mut Vm, function: Ref) -> JsResult<Option<String>> {
    let name = vm.get(function, names::NAME)?;
    Ok(Some(vm.describe(name)).filter(|name| !name.is_empty()))
}

/// The name of the nearest constructor of which `object` is an instance.
fn constructor_name(vm: &mut Vm, object: Ref) -> JsResult<Option<String>> {
    let chain: Vec<Ref> = prototype_chain(vm, object).collect();
    vm.spend(chain.len() as u64)?;
    for &link in &chain {
        if let Some(Value::Object(constructor)) = own_value(vm, link, names::CONSTRUCTOR)
            && let Some(Value::Object(prototype)) = own_value(vm, constructor, names::PROTOTYPE)
            && chain[1..].contains(&prototype)
            && let Some(name) = function_name(vm, constructor)?
        {
            return Ok(Some(name));
        }
    }
    let Some(&prototype) = chain.get(1) else { return Ok(None) };
    let inherited = vm.nested(|vm| constructor_name(vm, prototype))?;
    let has_keys = !vm.enumerable_string_keys(prototype)?.is_empty();
    let bare = if has_keys { "[Object: null prototype]" } else { "[Object: null prototype] {}" };
    Ok(Some(format!("Object <{}>", inherited.as_deref().unwrap_or(bare))))
}

impl Inspector {
    pub(super) fn outline(&self, vm: &mut Vm, object: Ref, class: &Class) -> JsResult<Outline> {
        let mut keys = self.visible_keys(vm, object)?;
        let braced = |size| format!("{} {{", class.label(size));
        let summarised =
            |summary, keys| Outline { summary: Some(summary), opening: "{".into(), body: Body::None, keys };
        let (opening, body) = match &vm.object(object).kind {
            Kind::Array(array) => {
                let length = array.length as usize;
                (
                    class.before("[", "Array", Some(length)),
                    if length > 0 { Body::Elements { length } } else { Body::None },
                )
            }
            &Kind::View(view) => {
                let length = vm.element_count(view);
                (
                    format!("{} [", class.label(Some(length))),
                    if length > 0 { Body::Elements { length } } else { Body::None },
                )
            }
            Kind::Buffer(_) => (braced(None), Body::Bytes),
            Kind::Arguments(_) => ("[Arguments] {".into(), Body::None),
            Kind::Collection(weak) if weak.class.starts_with("Weak") => (braced(None), Body::Unknown),
            Kind::Collection(entries) if entries.len() == 0 => (braced(Some(0)), Body::None),
            Kind::Collection(entries) => (braced(Some(entries.len())), Body::Entries),
            Kind::Cursor(cursor) if cursor.yields == CursorYields::Entries => {
                (format!("[{}] {{", cursor.class.replace("Iterator", "Entries")), Body::Remaining)
            }
            Kind::Cursor(cursor) => (format!("[{}] {{", cursor.class), Body::Remaining),
            Kind::Promise(_) => (braced(None), Body::Settlement),
            Kind::RegExp(pattern) => {
                keys.retain(|_| !self.is_too_deep());
                return Ok(summarised(class.before(&pattern.literal(), "RegExp", None), keys));
            }
            &Kind::Primitive(value) => return Ok(summarised(wrapper_summary(vm, value, class), keys)),
            _ if vm.is_callable(object.into()) => return Ok(summarised(function_summary(vm, object, class)?, keys)),
            _ if let Some(time) = vm.time_value(object.into()) => {
                return Ok(summarised(class.before(&Vm::date_text(time), "Date", None), keys));
            }
            _ if is_error(vm, object) => {
                return Ok(summarised(self.error_summary(vm, object, class, &mut keys)?, keys));
            }
            Kind::Record(..) if !slots::shown(vm, object).is_empty() => (braced(None), Body::Slots),
            _ => (class.before("{", "Object", None), Body::None),
        };
        Ok(Outline { summary: None, opening, body, keys })
    }

    /// The keys to show as properties. Those of elements and characters are not among them.
    fn visible_keys(&self, vm: &mut Vm, object: Ref) -> JsResult<Vec<Key>> {
        let content = vm.object(object);
        let is_array = matches!(content.kind, Kind::Array(_));
        let is_wanted = |key| !(matches!(key, Key::Private(_)) || is_array && matches!(key, Key::Index(_)));
        let visible = content
            .properties
            .iter()
            .filter(|(_, property)| self.options.shows_hidden || property.attributes.enumerable);
        let length = (is_array && self.options.shows_hidden).then_some(names::LENGTH);
        let mut keys: Vec<Key> =
            length.into_iter().chain(visible.map(|(key, _)| key).filter(|&key| is_wanted(key))).collect();
        keys.sort_by_key(|&key| (!key.is_string(), if let Key::Index(index) = key { index } else { u32::MAX }));
        vm.spend(keys.len() as u64).map(|()| keys)
    }

    /// An error has no stack frames here, so it is shown by the first line of its stack, in brackets unless it stands
    /// alone. This takes from `keys` what that line says already, and adds the error's causes.
    fn error_summary(&self, vm: &mut Vm, error: Ref, class: &Class, keys: &mut Vec<Key>) -> JsResult<String> {
        let mut part = |key, default: &str| -> JsResult<String> {
            let value = caught(vm.get(error, key))?.ok().filter(|value| !value.is_undefined());
            Ok(value.map_or(default.into(), |value| vm.describe(value)))
        };
        let (name, message) = (part(names::NAME, "Error")?, part(names::MESSAGE, "")?);
        let name = match class.label(None) {
            label if label.contains(&name) && name.ends_with("Error") => label,
            label if name.ends_with("Error") => format!("{label} [{name}]"),
            _ => name,
        };
        let line = [name, message].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");

        if !self.options.shows_hidden {
            keys.retain(|key| ![names::NAME, names::MESSAGE, names::STACK].contains(key));
        }
        let is_suppression = vm.object(error).prototype == Some(crate::intrinsics::SUPPRESSED_ERROR_PROTOTYPE);
        let of_suppression = is_suppression.then(|| ["error", "suppressed"].map(|name| vm.key(name)));
        for key in [names::CAUSE, names::ERRORS].into_iter().chain(of_suppression.into_iter().flatten()) {
            if !keys.contains(&key) && vm.object(error).properties.get(key).is_some() {
                keys.push(key);
            }
        }
        Ok(if self.open.is_empty() { line } else { self.indent(&format!("[{line}]")) })
    }
}

fn is_error(vm: &Vm, object: Ref) -> bool {
    matches!(vm.object(object).kind, Kind::Error(_))
        || prototype_chain(vm, object).skip(1).any(|link| link == intrinsics::ERROR_PROTOTYPE)
}

fn wrapper_summary(vm: &Vm, value: Value, class: &Class) -> String {
    let kind = match value {
        Value::Bool(_) => "Boolean",
        Value::String(_) => "String",
        Value::Symbol(_) => "Symbol",
        Value::BigInt(_) => "BigInt",
        _ => "Number",
    };
    let constructor = class.constructor.as_deref().unwrap_or("null prototype");
    let remark = if constructor == kind { String::new() } else { format!(" ({constructor})") };
    class.tagged(format!("[{kind}{remark}: {}]", primitive::show(vm, value)))
}

fn function_summary(vm: &mut Vm, function: Ref, class: &Class) -> JsResult<String> {
    let name = function_name(vm, function)?;
    let (is_class, is_async, is_generator) = match &vm.object(function).kind {
        Kind::Closure(closure) => {
            let kind = vm.code(closure.code).kind;
            (kind.is_class(), kind.is_async(), kind.is_generator())
        }
        _ => Default::default(),
    };
    if is_class {
        let parent = vm
            .object(function)
            .prototype
            .map_or(Ok(Some("[null prototype]".into())), |parent| function_name(vm, parent))?;
        let heritage = parent.map(|parent| format!(" extends {parent}")).unwrap_or_default();
        return Ok(format!("[class {}{heritage}]", class.tagged(name.unwrap_or("(anonymous)".into()))));
    }
    let kind =
        format!("{}{}Function", if is_async { "Async" } else { "" }, if is_generator { "Generator" } else { "" });
    let name = name.map_or(" (anonymous)".into(), |name| format!(": {name}"));
    Ok(class.tagged(match &class.constructor {
        None => format!("[{kind} (null prototype){name}]"),
        Some(constructor) if *constructor == kind => format!("[{kind}{name}]"),
        Some(constructor) => format!("[{kind}{name}] {constructor}"),
    }))
}
