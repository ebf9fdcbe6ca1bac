//! Values as Node's `console` shows them.
//!
//! An object is shown in three steps: [`outline`] decides what stands around its contents, [`contents`] shows each
//! element and property, and [`layout`] puts those on one line or on several.
//!
//! <https://nodejs.org/api/util.html#utilinspectobject-options>

mod contents;
mod format;
mod layout;
mod outline;
mod primitive;
mod slots;
mod table;

use layout::Block;
use outline::{Body, Class};
pub(crate) use slots::ShownSlot;

use crate::object::{Kind, Proxy};
use crate::realm::names;
use crate::{Attributes, JsResult, Key, Ref, Value, Vm};

/// The options of `util.inspect` that the console itself uses.
#[derive(Clone, Copy)]
struct Options {
    /// How many levels of objects show their contents.
    levels: usize,
    /// `showHidden` and `showProxy`.
    shows_hidden: bool,
    max_array_length: usize,
    break_length: usize,
}

impl Options {
    const DEFAULT: Self = Options { levels: 3, shows_hidden: false, max_array_length: 100, break_length: 80 };
}

impl Vm {
    /// Node's `util.inspect`.
    pub fn inspect(&mut self, value: Value) -> JsResult<String> {
        self.inspect_with(value, Options::DEFAULT)
    }

    /// The same with the `depth` option, where `None` sets no limit.
    pub fn inspect_to_depth(&mut self, value: Value, depth: Option<usize>) -> JsResult<String> {
        let levels = depth.unwrap_or(usize::MAX).saturating_add(1);
        self.inspect_with(value, Options { levels, ..Options::DEFAULT })
    }

    /// The same with `showHidden`, and the limits of `depth + 1`, `maxArrayLength` and `breakLength`.
    pub fn inspect_within(&mut self, value: Value, shows_hidden: bool, limits: [usize; 3]) -> JsResult<String> {
        let [levels, max_array_length, break_length] = limits;
        self.inspect_with(value, Options { levels, shows_hidden, max_array_length, break_length })
    }

    fn inspect_with(&mut self, value: Value, options: Options) -> JsResult<String> {
        Inspector { options, open: Vec::new(), circular: Vec::new(), indentation: 0, latest_level: 0 }.show(self, value)
    }
}

struct Inspector {
    options: Options,
    /// The objects whose contents are being shown, outermost first.
    open: Vec<Ref>,
    /// The objects that turned out to contain themselves. Each is numbered by its place here.
    circular: Vec<Ref>,
    indentation: usize,
    /// How deep the object lies that was opened last.
    latest_level: usize,
}

impl Inspector {
    fn show(&mut self, vm: &mut Vm, value: Value) -> JsResult<String> {
        let text = match value {
            Value::Object(object) => vm.nested(|vm| self.show_object(vm, object))?,
            Value::String(text) => self.show_string(vm.text(text)),
            _ => primitive::show(vm, value),
        };
        vm.reserve(text.len() as u64)?;
        vm.spend(1 + text.len() as u64 / 16).map(|()| text)
    }

    /// Shows a value that is part of another.
    fn show_inner(&mut self, vm: &mut Vm, value: Value) -> JsResult<String> {
        self.indentation += 2;
        let text = self.show(vm, value);
        self.indentation -= 2;
        text
    }

    fn is_too_deep(&self) -> bool {
        self.open.len() >= self.options.levels
    }

    fn show_object(&mut self, vm: &mut Vm, given: Ref) -> JsResult<String> {
        // A proxy is shown as its target, so that printing springs no trap.
        let mut object = given;
        while let Kind::Proxy(proxy @ Proxy { target, handler, .. }) = vm.object(object).kind {
            match handler {
                _ if proxy.is_stand_in() => return Err(vm.refuse_stand_in(proxy)),
                None => return Ok("<Revoked Proxy>".into()),
                Some(handler) if self.options.shows_hidden => return self.show_proxy(vm, object, [target, handler]),
                Some(_) => object = target,
            }
        }
        if let Some(text) = self.show_custom(vm, object, given)? {
            return Ok(text);
        }
        if self.open.contains(&object) {
            if !self.circular.contains(&object) {
                self.circular.push(object);
            }
            return Ok(format!("[Circular *{}]", self.reference(object).unwrap_or_default()));
        }

        let class = Class::of(vm, object)?;
        let outline = self.outline(vm, object, &class)?;
        if outline.keys.is_empty() && outline.body == Body::None {
            return Ok(outline.empty());
        }
        if self.is_too_deep() {
            return Ok(class.abbreviation());
        }
        self.latest_level = self.open.len();
        self.open.push(object);
        let mut items = self.show_body(vm, object, outline.body)?;
        for &key in &outline.keys {
            items.push(self.show_property(vm, object, key)?);
        }
        self.open.pop();

        let reference = self.reference(object).map(|number| format!("<ref *{number}>"));
        let words: Vec<String> = reference.into_iter().chain(outline.summary).collect();
        let is_list = outline.body.is_list();
        let is_numeric = is_list && contents::starts_with_numbers(vm, object, items.len())?;
        let block = Block { summary: words.join(" "), opening: outline.opening, items, is_list, is_numeric };
        Ok(self.lay_out(block))
    }

    fn reference(&self, object: Ref) -> Option<usize> {
        self.circular.iter().position(|&other| other == object).map(|index| index + 1)
    }

    fn show_proxy(&mut self, vm: &mut Vm, proxy: Ref, parts: [Ref; 2]) -> JsResult<String> {
        if self.is_too_deep() {
            return Ok("Proxy [Array]".into());
        }
        self.open.push(proxy);
        let items = parts.into_iter().map(|part| self.show_inner(vm, part.into())).collect::<JsResult<_>>()?;
        self.open.pop();
        Ok(self.lay_out(Block { opening: "Proxy [".into(), items, ..Block::default() }))
    }

    /// What the object's `util.inspect.custom` method makes of it, if it has one.
    fn show_custom(&mut self, vm: &mut Vm, object: Ref, this: Ref) -> JsResult<Option<String>> {
        let Some(key) = custom_key(vm, object) else { return Ok(None) };
        let method = vm.get(object, key)?;
        let constructor = vm.peek_property(object, names::CONSTRUCTOR).and_then(Value::as_object);
        let is_prototype =
            constructor.and_then(|class| vm.peek_property(class, names::PROTOTYPE)) == Some(object.into());
        if !vm.is_callable(method) || is_prototype {
            return Ok(None);
        }
        let levels = self.options.levels.saturating_sub(self.open.len());
        let (depth, options) = (Value::from(levels as f64 - 1.0), vm.new_object());
        let stylize = vm.new_function("stylize", 2, |_, call| Ok(call.argument(0)), &[]);
        vm.put(options, "depth", depth, Attributes::PLAIN);
        vm.put(options, "stylize", stylize, Attributes::PLAIN);
        let inspect =
            vm.new_function("inspect", 2, |vm, call| vm.inspect(call.argument(0)).map(|text| vm.string(text)), &[]);
        match vm.call(method, this.into(), &[depth, options.into(), inspect.into()])? {
            result if result == this.into() => Ok(None),
            Value::String(text) => Ok(Some(self.indent(&vm.text(text).to_string()))),
            result => self.show(vm, result).map(Some),
        }
    }

    /// Moves all but the first line to the present indentation.
    fn indent(&self, text: &str) -> String {
        text.replace('\n', &format!("\n{}", " ".repeat(self.indentation)))
    }
}

fn prototype_chain(vm: &Vm, object: Ref) -> impl Iterator<Item = Ref> {
    std::iter::successors(Some(object), |&link| vm.object(link).prototype)
}

/// Finds the symbol by its description, so that printing neither reads nor changes the registry of symbols.
fn custom_key(vm: &Vm, object: Ref) -> Option<Key> {
    let is_custom = |symbol| vm.description(symbol).is_some_and(|text| *text == "nodejs.util.inspect.custom");
    let mut keys = prototype_chain(vm, object).flat_map(|link| vm.object(link).properties.iter().map(|(key, _)| key));
    keys.find(|&key| matches!(key, Key::Symbol(symbol) if is_custom(symbol)))
}

/// "1 item", "2 items".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
