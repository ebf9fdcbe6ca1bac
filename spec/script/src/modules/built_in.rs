//! Sources that belong to the host, not to the program.
//!
//! They run before the heap is frozen, so what they build weighs on no state. To a reader they are like native code:
//! no place, frame or suspended function is ever one of theirs.

use std::sync::Arc;

use crate::object::Kind;
use crate::{Halt, JsResult, Ref, Site, Value, Vm};

impl Vm {
    #[inline]
    pub fn is_built_in(&self, source: u32) -> bool {
        self.realm.built_ins.contains(&source)
    }

    /// Runs these sources, which must be linked and may queue nothing.
    pub fn start_built_ins(&mut self, sources: &[u32]) -> JsResult<()> {
        Arc::make_mut(&mut self.realm).built_ins.extend(sources);
        for &source in sources {
            self.load_commonjs(source)?;
        }
        Ok(())
    }

    /// Runs `work` as if the program had called it from `site`. It is for what a built-in does later, on its behalf.
    pub fn at_site<T>(&mut self, site: Site, work: impl FnOnce(&mut Vm) -> T) -> T {
        let depth = self.stack.depth();
        let outer = self.stack.stand_in.replace((depth, site));
        let result = work(self);
        self.stack.stand_in = outer;
        result
    }

    pub fn url_of(&self, source: u32) -> &str {
        self.realm.sources.get(source as usize).map_or("", |it| &it.url)
    }

    /// A source's text, from a byte offset on.
    pub fn text_from(&self, Site { source, offset }: Site) -> &str {
        self.realm.sources.get(source as usize).and_then(|it| it.text.get(offset as usize..)).unwrap_or_default()
    }

    /// The name of the internal slots that an object has, which the program cannot forge.
    pub fn brand(&self, object: Ref) -> &'static str {
        match &self.object(object).kind {
            Kind::Ordinary => "Object",
            Kind::Array(_) => "Array",
            Kind::Arguments(_) => "Arguments",
            Kind::Primitive(Value::Bool(_)) => "Boolean",
            Kind::Primitive(Value::String(_)) => "String",
            Kind::Primitive(Value::Symbol(_)) => "Symbol",
            Kind::Primitive(Value::BigInt(_)) => "BigInt",
            Kind::Primitive(_) => "Number",
            Kind::Error(_) => "Error",
            Kind::Closure(closure) => match self.code(closure.code).kind {
                kind if kind.is_async && kind.is_generator => "AsyncGeneratorFunction",
                kind if kind.is_async => "AsyncFunction",
                kind if kind.is_generator => "GeneratorFunction",
                _ => "Function",
            },
            Kind::Native(_) | Kind::Bound(_) => "Function",
            Kind::Proxy(_) => "Proxy",
            Kind::Promise(_) => "Promise",
            Kind::Generator(_) | Kind::AsyncGenerator(_) => "Generator",
            Kind::Namespace => "Module",
            Kind::Collection(collection) => collection.class,
            Kind::Cursor(_) => "Cursor",
            Kind::RegExp(_) => "RegExp",
            Kind::Buffer(_) => "ArrayBuffer",
            Kind::View(view) => view.element.class().0,
            Kind::Record(class, _) => class,
        }
    }

    /// Refuses the import that fills `variable`, unless the built-in module has that name.
    pub(super) fn require_built_in_export(&mut self, exports: Ref, name: &str, variable: Ref) -> JsResult<()> {
        let key = self.key(name);
        let is_there = self.object(exports).properties.get(key).is_some() || self.peek_property(exports, key).is_some();
        if is_there || self.has_stand_in(exports, key) {
            return Ok(());
        }
        let modules = self.realm.sources.iter().filter_map(|source| source.module.as_ref());
        let mut imports = modules.flat_map(|module| module.imports.iter().map(move |import| (module, import)));
        match imports.find(|(_, (cell, _))| self.variable(*cell) == variable.into()) {
            Some((_, (_, import))) if import.may_be_type => Ok(()),
            Some((module, (_, import))) => {
                let feature = format!("`{name}` of `{}`", module.requests[import.request].specifier.text);
                Err(Halt::Unsupported { feature, at: import.at }.into())
            }
            None => Err(self.unsupported(format!("`{name}` of a built-in module"))),
        }
    }
}
