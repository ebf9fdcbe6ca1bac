//! Between ES modules and CommonJS, whose names are known only once it has run.
//!
//! Linking gives each name that is asked of such a module a *late* variable, which its evaluation fills. So an import
//! sees the value that the export had then, as in Node.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Format;
use crate::object::{Content, Kind, Object};
use crate::{Attributes, ErrorKind, JsResult, JsString, Key, Ref, Value, Vm, caught};

/// What the default import of a CommonJS module is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Interop {
    /// Its `module.exports`. Bundlers do the same for a file that Node takes for a module by its name or package.
    Node,
    /// Its `exports.default` if it sets `__esModule`.
    Bundler,
    /// Its `module.exports`, and of its other names only those that Node's lexer sees.
    Lexed,
}

/// Node's second name for all that a CommonJS module exports.
const WHOLE: &str = "module.exports";

pub(super) fn is_whole(name: &str) -> bool {
    name == "default" || name == WHOLE
}

impl Vm {
    /// The namespace object of a module that has been evaluated.
    pub fn module_exports(&mut self, source: u32) -> JsResult {
        self.namespace(source, Interop::Node)
    }

    pub(super) fn interop(&self, importer: u32) -> Interop {
        match self.realm.sources[importer as usize].module.as_ref().map(|module| &module.format) {
            _ if self.is_run_by_node(importer) => Interop::Lexed,
            Some(Format::Standard { interop, .. }) => *interop,
            Some(Format::CommonJs(_)) => Interop::Node,
            None => Interop::Bundler,
        }
    }

    /// Whether Node would run this source as it is. TypeScript may be compiled first, by a tool with looser rules.
    pub(super) fn is_run_by_node(&self, source: u32) -> bool {
        let url = &self.realm.sources[source as usize].url;
        url.starts_with("file:") && ![".ts", ".mts", ".cts"].iter().any(|ending| url.ends_with(ending))
    }

    /// The names that an importer finds in CommonJS, unless it finds all that the module has.
    pub(super) fn visible_names(&self, source: u32, interop: Interop) -> Option<Arc<BTreeSet<String>>> {
        self.commonjs(source)?.lexed.clone().filter(|_| interop == Interop::Lexed)
    }

    /// What Node's `import` makes of a name that its lexer has seen.
    fn lexed_export(&mut self, exports: Value, name: &str) -> JsResult {
        let Value::Object(object) = exports else { return Ok(Value::Undefined) };
        let key = self.key(name);
        let is_own = self.get_own_property(object, key)?.is_some();
        Ok(if is_own { caught(self.get(object, key))?.unwrap_or_default() } else { Value::Undefined })
    }

    /// The CommonJS modules that `export *` leads to.
    pub(super) fn commonjs_stars(&self, source: u32) -> Vec<u32> {
        self.star_closure(source).into_iter().filter(|&star| !self.is_module(star)).collect()
    }

    /// Runs a CommonJS module for its importers.
    pub(super) fn import_commonjs(&mut self, source: u32) -> JsResult<()> {
        let exports = self.load_commonjs(source)?;
        for ((name, interop), variable) in self.module(source).late.clone() {
            if !self.variable(variable).is_undefined() {
                continue;
            }
            let value = match name.as_deref() {
                None => self.namespace(source, interop)?,
                Some("default") => self.default_export(source, exports, interop)?,
                Some(WHOLE) if interop == Interop::Lexed => exports,
                Some(name) if self.visible_names(source, interop).is_some() => self.lexed_export(exports, name)?,
                Some(_) if exports.is_nullish() => Value::Undefined,
                Some(name) => {
                    if let Some(exports) = exports.as_object().filter(|_| self.is_built_in(source)) {
                        self.require_built_in_export(exports, name, variable)?;
                    }
                    self.get(exports, name)?
                }
            };
            self.set_variable(variable, value);
        }
        Ok(())
    }

    fn default_export(&mut self, source: u32, exports: Value, interop: Interop) -> JsResult {
        let is_json = self.commonjs(source).is_some_and(|commonjs| commonjs.is_json);
        let may_be_compiled = interop == Interop::Bundler && exports.is_object() && !is_json;
        let mark = if may_be_compiled { self.get(exports, "__esModule")? } else { Value::Undefined };
        if self.to_boolean(mark) { self.get(exports, "default") } else { Ok(exports) }
    }

    /// The namespace object of a module that has run. That of CommonJS is made on demand, since it calls getters.
    pub(super) fn namespace(&mut self, source: u32, interop: Interop) -> JsResult {
        let variable = self.module(source).namespaces[if self.is_module(source) { 0 } else { interop as usize }];
        if self.variable(variable).is_undefined() {
            let exports = self.load_commonjs(source)?;
            let default = self.default_export(source, exports, interop)?;
            let mut members = vec![(JsString::from("default"), self.new_variable(default))];
            let is_json = self.commonjs(source).is_some_and(|commonjs| commonjs.is_json);
            if let Some(names) = self.visible_names(source, interop).filter(|_| !is_json) {
                if !self.host.get_mut().departs(crate::Departure::OldImportNames) {
                    members.push((WHOLE.into(), self.new_variable(exports)));
                }
                for name in names.iter().filter(|name| !is_whole(name)) {
                    let value = self.lexed_export(exports, name)?;
                    members.push((name.as_str().into(), self.new_variable(value)));
                }
            } else if let Some(object) = exports.as_object().filter(|_| !is_json) {
                for key in self.enumerable_string_keys(object)? {
                    let value = self.get(object, key)?;
                    members.push((self.key_text(key).as_str().into(), self.new_variable(value)));
                }
            }
            let namespace = self.new_namespace(members);
            self.object_mut(namespace).has_gaps = default.as_object().is_some_and(|it| self.object(it).has_gaps);
            self.set_variable(variable, namespace.into());
        }
        Ok(self.variable(variable))
    }

    /// The namespace of a built-in module lacks what its default export lacks.
    pub(crate) fn default_of_namespace(&self, object: Ref) -> Option<Ref> {
        let Object { kind: Kind::Namespace, has_gaps: true, .. } = self.object(object) else { return None };
        let (_, variable) = self.members(object).into_iter().find(|(name, _)| *name == "default")?;
        self.variable(variable).as_object()
    }

    /// Each name of a namespace object, with its variable.
    fn members(&self, namespace: Ref) -> Vec<(JsString, Ref)> {
        let member = |(key, content): (Key, Content)| match content {
            Content::Data(Value::Object(variable)) if key.is_string() => {
                Some((self.key_text(key).as_str().into(), variable))
            }
            _ => None,
        };
        self.object(namespace).properties.iter().map(|(key, it)| (key, it.content)).filter_map(member).collect()
    }

    /// Gives an ES module the names that its `export *` takes from CommonJS, just before it runs.
    pub(super) fn adopt_commonjs_exports(&mut self, source: u32) -> JsResult<()> {
        let stars = self.commonjs_stars(source);
        if stars.is_empty() {
            return Ok(());
        }
        let namespace = self.namespace(source, Interop::Node).and_then(|it| self.to_object(it))?;
        let mut members = self.members(namespace);
        let default = JsString::from("default");
        for star in stars {
            let interop = if self.is_run_by_node(source) { Interop::Lexed } else { Interop::Node };
            let theirs = self.namespace(star, interop).and_then(|it| self.to_object(it))?;
            members.extend(self.members(theirs).into_iter().filter(|(name, _)| *name != default));
        }
        let whole = self.new_namespace(members);
        self.object_mut(namespace).properties = self.object(whole).properties.copy();
        for ((name, _), variable) in self.module(source).late.clone() {
            let value = self.get(namespace, name.as_deref().unwrap_or_default())?;
            self.set_variable(variable, value);
        }
        Ok(())
    }

    /// `require` of an ES module: <https://nodejs.org/api/modules.html#loading-ecmascript-modules-using-require>
    pub(super) fn require_module(&mut self, source: u32) -> JsResult {
        let graph = self.graph(source);
        if graph.iter().any(|&module| self.module(module).has_top_level_await()) {
            let message = "require() cannot be used on an ESM graph with top-level await. Use import() instead.";
            return Err(self.coded_error(ErrorKind::Error, "ERR_REQUIRE_ASYNC_MODULE", message));
        }
        if graph.into_iter().any(|module| self.module_state(module).is_evaluating()) {
            return Err(self.unsupported("a cycle between `require` and `import`"));
        }
        self.evaluate_graph(source)?;

        let [own, marked, _] = self.module(source).namespaces;
        let namespace = self.to_object(self.variable(own))?;
        let [replacement, default] = [WHOLE, "default"].map(|name| self.key(name));
        if self.has_property(namespace, replacement)? {
            return self.get(namespace, replacement);
        }
        if !self.has_property(namespace, default)? {
            return Ok(namespace.into());
        }
        // Code that was compiled from `import` finds the default export by this mark.
        if self.variable(marked).is_undefined() {
            let mut members = self.members(namespace);
            members.push(("__esModule".into(), self.new_variable(true.into())));
            let facade = self.new_namespace(members);
            self.set_variable(marked, facade.into());
        }
        Ok(self.variable(marked))
    }

    /// Of two members with one name, the first counts.
    pub(super) fn new_namespace(&mut self, mut members: Vec<(JsString, Ref)>) -> Ref {
        members.sort_by(|(left, _), (right, _)| left[..].cmp(&right[..]));
        members.dedup_by(|(later, _), (earlier, _)| later == earlier);
        let namespace = self.allocate(Object { extensible: false, ..Object::new(None, Kind::Namespace) });
        for (name, variable) in members {
            self.put(namespace, &name, variable, Attributes { configurable: false, ..Attributes::PLAIN });
        }
        let tag = self.string("Module");
        self.put(namespace, crate::names::SYMBOL_TO_STRING_TAG, tag, Attributes::CONSTANT);
        namespace
    }
}
