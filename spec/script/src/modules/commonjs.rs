//! `require`, and the `module` object. A JSON file is a CommonJS module that exports its value.
//!
//! <https://nodejs.org/api/modules.html>

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::{Format, Module, Specifier, Via};
use crate::realm::Source;
use crate::{Abrupt, Attributes, Call, ErrorKind, JsResult, OnWrite, Ref, Value, Vm, caught};

#[derive(Clone, Debug)]
pub(crate) struct CommonJs {
    path: Arc<str>,
    require: Ref,
    /// The variable that holds its `module` once it has been required.
    pub instance: Ref,
    /// What each `module` inherits from, which knows the members that the model lacks.
    prototype: Ref,
    pub(super) is_json: bool,
    /// The names that Node's `import` finds in it. Linking works them out for the JavaScript that is imported.
    pub(super) lexed: Option<Arc<BTreeSet<String>>>,
}

fn require(vm: &mut Vm, call: &Call) -> JsResult {
    let referrer = vm.to_uint32(vm.captured::<1>(call)[0])?;
    let Value::String(text) = call.argument(0) else {
        return Err(vm.coded_error(
            ErrorKind::Type,
            "ERR_INVALID_ARG_TYPE",
            "The \"id\" argument must be of type string",
        ));
    };
    vm.require(referrer, vm.text(text).to_string())
}

/// `require.main`: the entry's `module`, if it has one.
fn main_module(vm: &mut Vm, _: &Call) -> JsResult {
    Ok(vm.commonjs(vm.main_source()).map(|entry| vm.variable(entry.instance)).unwrap_or_default())
}

impl Vm {
    /// `require(text)`, as the source `referrer` would call it.
    pub fn require(&mut self, referrer: u32, text: String) -> JsResult {
        self.ask_guard(referrer, &text)?;
        match self.resolution(referrer, Specifier { text: text.clone(), via: Via::Require })? {
            None => {
                self.assumed.insert(format!("`require({text:?})` throws, since no such module is installed."));
                let error = self.new_error(ErrorKind::Error, format!("Cannot find module '{text}'"));
                let code = self.string("MODULE_NOT_FOUND");
                self.put(error, "code", code, Attributes::PLAIN);
                Err(Abrupt::Throw(error.into()))
            }
            Some(source) if let Some(fault) = self.first_fault(source) => Err(Abrupt::Throw(self.load_error(&fault))),
            Some(source) if self.is_module(source) => self.require_module(source),
            Some(source) => {
                if self.commonjs(source).is_some_and(|module| module.path.starts_with("node:")) {
                    self.host.get_mut().warm_up(crate::Slow::BuiltIn(source));
                }
                self.nested(|vm| vm.load_commonjs(source))
            }
        }
    }

    /// Call it while the host's own sources start. The function keeps the modules, and runs each by its
    /// [body](Vm::commonjs_body).
    pub fn set_commonjs_loader(&mut self, loader: Ref) {
        Arc::make_mut(&mut self.realm).commonjs_loader = Some(loader);
    }

    /// Call it while the host's own sources start. The function is given the referrer's URL and the specifier of each path that
    /// the program requires or imports as it runs, and may refuse it.
    pub fn set_module_guard(&mut self, guard: Ref) {
        Arc::make_mut(&mut self.realm).module_guard = Some(guard);
    }

    pub(super) fn ask_guard(&mut self, referrer: u32, specifier: &str) -> JsResult<()> {
        let is_installed = self.realm.sources[referrer as usize].is_installed || self.is_built_in(referrer);
        let is_path =
            ["/", "file:"].iter().any(|it| specifier.starts_with(it)) || specifier.starts_with('.') && !is_installed;
        let Some(guard) = self.realm.module_guard.filter(|_| is_path) else { return Ok(()) };
        let values = [self.url_of(referrer).to_owned(), specifier.to_owned()].map(|text| self.string(text));
        self.call(guard.into(), Value::Undefined, &values).map(drop)
    }

    /// The function that takes `exports`, `require` and the rest, unless the source is an ES module.
    pub fn commonjs_body(&self, source: u32) -> Option<Ref> {
        self.commonjs(source).map(|_| self.realm.sources[source as usize].body)
    }

    pub(crate) fn commonjs_path(&self, source: u32) -> Option<&str> {
        self.commonjs(source)
            .map(|it| &*it.path)
            .filter(|_| self.realm.sources[source as usize].url.starts_with("file:"))
    }

    pub(crate) fn new_require(&mut self, referrer: u32) -> Ref {
        let function = self.new_function("require", 1, require, &[referrer.into()]);
        self.define_accessor(function, "main", main_module, None, &[]);
        self.lacks(function, "require.", "resolve cache extensions context ensure", OnWrite::Refuse);
        function
    }

    /// The record of the source that is being compiled.
    pub(crate) fn new_commonjs(&mut self, path: &str, is_json: bool) -> Module {
        let (require, prototype) = (self.new_require(self.realm.sources.len() as u32), self.new_object());
        self.lacks(prototype, "module.", "parent children paths isPreloading load _compile", OnWrite::Define);
        let instance = self.new_variable(Value::Undefined);
        self.new_module(Format::CommonJs(CommonJs {
            path: path.into(),
            require,
            instance,
            prototype,
            is_json,
            lexed: None,
        }))
    }

    /// `module.require`, which Node has and bundlers have not. Libraries use it to tell the two apart.
    pub(crate) fn define_module_require(&mut self, module: &Module) {
        if let Format::CommonJs(CommonJs { prototype, require, .. }) = module.format {
            self.put(prototype, "require", require, Attributes::HIDDEN);
        }
    }

    pub(crate) fn json_source(&mut self, text: &str, path: &str) -> Source {
        let parse = |vm: &mut Vm, call: &Call| {
            let (text, module) = (vm.to_string(vm.captured::<1>(call)[0])?, vm.to_object(call.argument(2))?);
            let value = vm.parse_json(&text)?;
            vm.set(module, "exports", value).map(|()| Value::Undefined)
        };
        let captured = [self.string(text)];
        let body = self.new_function("", 0, parse, &captured);
        Source { module: Some(self.new_commonjs(path, true)), ..Source::new(text, "", body) }
    }

    pub(super) fn commonjs(&self, source: u32) -> Option<&CommonJs> {
        match &self.realm.sources[source as usize].module.as_ref()?.format {
            Format::CommonJs(commonjs) => Some(commonjs),
            Format::Standard { .. } => None,
        }
    }

    pub(super) fn coded_error(&mut self, kind: ErrorKind, code: &str, message: &str) -> Abrupt {
        let error = self.new_error(kind, message);
        self.give_code(error, code);
        Abrupt::Throw(error.into())
    }

    /// Its `module.exports`. It runs unless it has begun to, so in a cycle this is what it has exported so far.
    pub(super) fn load_commonjs(&mut self, source: u32) -> JsResult {
        let Some(CommonJs { path, require, instance, prototype, .. }) = self.commonjs(source).cloned() else {
            return Ok(Value::Undefined);
        };
        if let Some(loader) = self.realm.commonjs_loader.filter(|_| source != 0 && !self.is_built_in(source)) {
            let path = self.string(&*path);
            return self.call(loader.into(), Value::Undefined, &[path]);
        }
        match self.variable(instance) {
            Value::Object(module) => return self.get(module, "exports"),
            Value::Null => return Err(self.unsupported("requiring the entry file after it has thrown")),
            _ => {}
        }
        let folder = Path::new(&*path).parent().unwrap_or(Path::new("")).to_string_lossy();
        let (module, exports) = (self.object_create(Some(prototype)), self.new_object().into());
        let is_main = source == self.main_source();
        let [id, filename, folder] = [if is_main { "." } else { &path }, &path, &folder].map(|it| self.string(it));
        for (name, value) in
            [("id", id), ("path", folder), ("exports", exports), ("filename", filename), ("loaded", false.into())]
        {
            self.put(module, name, value, Attributes::PLAIN);
        }
        self.set_variable(instance, module.into());
        if source != 0 {
            self.host.get_mut().warm_up(crate::Slow::Module);
        }

        let body = self.realm.sources[source as usize].body.into();
        if let Err(error) =
            caught(self.call(body, exports, &[exports, require.into(), module.into(), filename, folder]))?
        {
            self.set_variable(instance, if source == 0 { Value::Null } else { Value::Undefined });
            return Err(Abrupt::Throw(error));
        }
        self.set(module, "loaded", true)?;
        self.get(module, "exports")
    }
}
