//! Linking: each import is bound to the variable that it names, and each module gets its namespace object.
//!
//! <https://tc39.es/ecma262/#sec-resolveexport>

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Export, Import, Interop};
use crate::{Ref, SourceError, Value, Vm};

/// The exports that one resolution has asked for, which ends a cycle.
type Visited = BTreeSet<(u32, String)>;

impl Vm {
    /// Links all modules. Call it once, when every static import has been resolved.
    pub fn link(&mut self) -> Result<(), SourceError> {
        let modules: Vec<u32> = (0..self.realm.sources.len() as u32).filter(|&source| self.is_module(source)).collect();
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
            let namespace = self.static_namespace(source);
            self.set_variable(module.namespaces[0], namespace.into());
        }
        Ok(())
    }

    fn require_import(&mut self, source: u32, import: &Import) -> Result<Ref, SourceError> {
        let fault = match Vec::from_iter(self.resolve_import(source, import, &mut Visited::new()))[..] {
            [variable] => return Ok(variable),
            [] if import.may_be_type => return Ok(self.new_variable(Value::Empty)),
            [] => "does not provide an export named",
            _ => "has conflicting star exports for",
        };
        let specifier = &self.module(source).requests[import.request].specifier.text;
        let name = import.name.as_deref().unwrap_or("*");
        Err(SourceError {
            message: format!("syntax error: The requested module '{specifier}' {fault} '{name}'"),
            at: import.at,
        })
    }

    /// The variables that an import could mean. More than one makes it ambiguous.
    fn resolve_import(&mut self, source: u32, import: &Import, visited: &mut Visited) -> BTreeSet<Ref> {
        let target = self.requested(source, import.request);
        if !self.is_module(target) {
            return [self.late_variable(target, import.name.as_deref(), self.interop(source))].into();
        }
        let Some(name) = &import.name else { return [self.module(target).namespaces[0]].into() };
        let found = self.resolve_export(target, name, visited);
        if found.is_empty() && name != "default" && !self.commonjs_stars(target).is_empty() {
            return [self.late_variable(target, Some(name), Interop::Node)].into();
        }
        found
    }

    fn late_variable(&mut self, source: u32, name: Option<&str>, interop: Interop) -> Ref {
        let differs = name.is_none_or(|name| name == "default");
        let key = (name.map(str::to_owned), if differs { interop } else { Interop::Node });
        self.module(source).late.get(&key).copied().unwrap_or_else(|| {
            let variable = self.new_variable(Value::Undefined);
            if let Some(module) = &mut Arc::make_mut(&mut self.realm).sources[source as usize].module {
                module.late.insert(key, variable);
            }
            variable
        })
    }

    fn resolve_export(&mut self, source: u32, name: &str, visited: &mut Visited) -> BTreeSet<Ref> {
        let module = self.module(source);
        match module.exports.get(name).cloned() {
            Some(Export::Local(variable)) => [variable].into(),
            None if name == "default" || module.star_exports.is_empty() => BTreeSet::new(),
            _ if !visited.insert((source, name.to_owned())) => BTreeSet::new(),
            Some(Export::Indirect(import)) => self.resolve_import(source, &import, visited),
            None => (module.star_exports.clone().into_iter())
                .flat_map(|star| self.resolve_export(self.requested(source, star), name, visited))
                .collect(),
        }
    }

    /// A module, and all that its `export *` leads to.
    pub(super) fn star_closure(&self, source: u32) -> BTreeSet<u32> {
        let (mut visited, mut pending) = (BTreeSet::from([source]), vec![source]);
        while let Some(next) = pending.pop() {
            let stars = self.module(next).star_exports.iter().map(|&star| self.requested(next, star));
            pending.extend(stars.filter(|&star| visited.insert(star)));
        }
        visited
    }

    fn static_namespace(&mut self, source: u32) -> Ref {
        let names: BTreeSet<String> =
            self.star_closure(source).into_iter().flat_map(|star| self.module(star).exports.keys().cloned()).collect();
        let mut members = Vec::new();
        for name in names {
            if let [variable] = Vec::from_iter(self.resolve_export(source, &name, &mut Visited::new()))[..] {
                members.push((name.as_str().into(), variable));
            }
        }
        self.new_namespace(members)
    }
}
