//! Linking: each import is bound to the variable that it names, and each module gets its namespace object.
//!
//! <https://tc39.es/ecma262/#sec-resolveexport>

use std::collections::BTreeSet;
use std::sync::Arc;

use super::interop::is_whole;
use super::{Export, Import, Interop, LoadFault};
use crate::{Departure, Ref, SourceError, Value, Vm};

/// The exports that one resolution has asked for, which ends a cycle.
type Visited = BTreeSet<(u32, String)>;

impl Vm {
    /// Links the modules that are not linked yet. Call it when every static import has been resolved.
    pub fn link(&mut self) -> Result<(), SourceError> {
        let is_node = self.host.get_mut().departs(Departure::NodeLoader);
        if is_node {
            self.lex_imported_commonjs();
        }
        let new = self.realm.linked as u32..self.realm.sources.len() as u32;
        let modules: Vec<u32> = new.filter(|&source| self.is_module(source)).collect();
        for source in modules {
            let module = self.module(source).clone();
            let passed_on = module.exports.values().filter_map(|export| match export {
                Export::Indirect(import) => Some((None, import)),
                Export::Local(_) => None,
            });
            for (cell, import) in module.imports.iter().map(|(cell, import)| (Some(*cell), import)).chain(passed_on) {
                match self.require_import(source, import) {
                    Ok(variable) => cell.into_iter().for_each(|cell| self.set_variable(cell, variable.into())),
                    Err(message) if is_node => self.fail_module(source, LoadFault::syntax(message, import.at)),
                    Err(message) => return Err(LoadFault::syntax(message, import.at).refusal),
                }
            }
            let namespace = self.static_namespace(source);
            self.set_variable(module.namespaces[0], namespace.into());
        }
        let realm = Arc::make_mut(&mut self.realm);
        let is_first = std::mem::replace(&mut realm.linked, realm.sources.len()) == 0;
        (is_node && is_first).then(|| self.first_fault(0)).flatten().map_or(Ok(()), |fault| Err(fault.refusal))
    }

    /// `Err` is the message of a `SyntaxError`.
    fn require_import(&mut self, source: u32, import: &Import) -> Result<Ref, String> {
        let fault = match Vec::from_iter(self.resolve_import(source, import, &mut Visited::new()))[..] {
            [variable] => return Ok(variable),
            [] if import.may_be_type => return Ok(self.new_variable(Value::Empty)),
            [] => "does not provide an export named",
            _ => "has conflicting star exports for",
        };
        let specifier = &self.module(source).requests[import.request].specifier.text;
        let name = import.name.as_deref().unwrap_or("*");
        if self.commonjs(self.requested(source, import.request)).is_some_and(|it| !it.is_json) {
            return Err(format!(
                "Named export '{name}' not found. The requested module '{specifier}' is a CommonJS module, which may not \
                 support all module.exports as named exports."
            ));
        }
        Err(format!("The requested module '{specifier}' {fault} '{name}'"))
    }

    /// The variables that an import could mean. More than one makes it ambiguous.
    fn resolve_import(&mut self, source: u32, import: &Import, visited: &mut Visited) -> BTreeSet<Ref> {
        let target = self.requested(source, import.request);
        let is_hidden = |vm: &Vm, holder| {
            let names = vm.visible_names(holder, vm.interop(source));
            names.zip(import.name.as_ref()).is_some_and(|(names, name)| !names.contains(name) && !is_whole(name))
        };
        if is_hidden(self, target) {
            return BTreeSet::new();
        } else if !self.is_module(target) {
            return [self.late_variable(target, import.name.as_deref(), self.interop(source))].into();
        }
        let Some(name) = &import.name else { return [self.module(target).namespaces[0]].into() };
        let found = self.resolve_export(target, name, visited);
        if found.is_empty()
            && name != "default"
            && self.commonjs_stars(target).iter().any(|&star| !is_hidden(self, star))
        {
            return [self.late_variable(target, Some(name), Interop::Node)].into();
        }
        found
    }

    fn late_variable(&mut self, source: u32, name: Option<&str>, interop: Interop) -> Ref {
        let key = (name.map(str::to_owned), interop);
        self.module(source).late.get(&key).copied().unwrap_or_else(|| {
            let variable = self.new_variable(Value::Undefined);
            // A run that has evaluated the module would have filled this too. Under a test runner, its importer does.
            let realm = Arc::make_mut(&mut self.realm);
            realm.amendments += usize::from((source as usize) < realm.linked && realm.commonjs_loader.is_none());
            if let Some(module) = &mut self.source_mut(source).module {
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
