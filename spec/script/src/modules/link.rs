//! Linking: each import is bound to the variable that it names, and each module gets its namespace object.
//!
//! <https://tc39.es/ecma262/#sec-resolveexport>

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Export, Import};
use crate::object::{Kind, Object};
use crate::realm::names;
use crate::{Attributes, JsString, Ref, SourceError, Value, Vm};

impl Vm {
    /// Links all modules. Call it once, when every static import has been resolved.
    pub fn link(&mut self) -> Result<(), SourceError> {
        let modules: Vec<u32> = (0..self.realm.sources.len() as u32).filter(|&source| self.is_module(source)).collect();
        for &source in &modules {
            let namespace = self.new_variable(Value::Undefined);
            Arc::make_mut(&mut self.realm).sources[source as usize]
                .module
                .iter_mut()
                .for_each(|module| module.namespace = Some(namespace));
        }
        for source in modules {
            let module = self.module(source).clone();
            for (cell, import) in &module.imports {
                let variable = self.require_import(source, import)?;
                self.set_variable(*cell, variable.into());
            }
            for export in module.exports.values() {
                if let Export::Indirect(import) = export {
                    self.require_import(source, import)?;
                }
            }
            let namespace = self.new_namespace(source);
            module.namespace.inspect(|&variable| self.set_variable(variable, namespace.into()));
        }
        Ok(())
    }

    fn require_import(&self, source: u32, import: &Import) -> Result<Ref, SourceError> {
        let found = self.resolve_import(source, import, &mut BTreeSet::new());
        found.first().copied().filter(|_| found.len() == 1).ok_or_else(|| {
            let (specifier, name) =
                (&self.module(source).requests[import.request].specifier, import.name.as_deref().unwrap_or("*"));
            let fault =
                if found.is_empty() { "does not provide an export named" } else { "has conflicting star exports for" };
            SourceError {
                message: format!("syntax error: The requested module '{specifier}' {fault} '{name}'"),
                at: import.at,
            }
        })
    }

    /// The variables that an import could mean. More than one makes it ambiguous.
    fn resolve_import(&self, source: u32, import: &Import, visited: &mut BTreeSet<(u32, String)>) -> BTreeSet<Ref> {
        let target = self.requested(source, import.request);
        match &import.name {
            Some(name) => self.resolve_export(target, name, visited),
            None => self.module(target).namespace.into_iter().collect(),
        }
    }

    fn resolve_export(&self, source: u32, name: &str, visited: &mut BTreeSet<(u32, String)>) -> BTreeSet<Ref> {
        let module = self.module(source);
        match module.exports.get(name) {
            _ if !visited.insert((source, name.to_owned())) => BTreeSet::new(),
            Some(Export::Local(variable)) => [*variable].into(),
            Some(Export::Indirect(import)) => self.resolve_import(source, import, visited),
            None if name == "default" => BTreeSet::new(),
            None => module
                .star_exports
                .iter()
                .flat_map(|&star| self.resolve_export(self.requested(source, star), name, visited))
                .collect(),
        }
    }

    fn new_namespace(&mut self, source: u32) -> Ref {
        let (mut exported, mut visited, mut pending) = (BTreeSet::new(), BTreeSet::from([source]), vec![source]);
        while let Some(next) = pending.pop() {
            let module = self.module(next);
            exported
                .extend(module.exports.keys().map(|name| (name.encode_utf16().collect::<Vec<u16>>(), name.clone())));
            pending.extend(
                module.star_exports.iter().map(|&star| self.requested(next, star)).filter(|&star| visited.insert(star)),
            );
        }
        let namespace = self.allocate(Object { extensible: false, ..Object::new(None, Kind::Namespace) });
        for (units, name) in exported {
            if let [variable] = Vec::from_iter(self.resolve_export(source, &name, &mut BTreeSet::new()))[..] {
                self.put(
                    namespace,
                    &JsString::from(units),
                    variable,
                    Attributes { configurable: false, ..Attributes::PLAIN },
                );
            }
        }
        let tag = self.string("Module");
        self.put(namespace, names::SYMBOL_TO_STRING_TAG, tag, Attributes::CONSTANT);
        namespace
    }
}
