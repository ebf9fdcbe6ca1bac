//! Modules that Node cannot load. No module of such a graph runs: `import()` is rejected, and `require` throws.

use std::collections::BTreeSet;

use crate::{Departure, ErrorKind, Site, SourceError, Value, Vm};

/// Codes, each with what Node 20 calls it.
const RENAMED: [(&str, &str); 2] = [
    ("ERR_IMPORT_ATTRIBUTE_MISSING", "ERR_IMPORT_ASSERTION_TYPE_MISSING"),
    ("ERR_IMPORT_ATTRIBUTE_TYPE_INCOMPATIBLE", "ERR_IMPORT_ASSERTION_TYPE_FAILED"),
];

#[derive(Clone, Debug)]
pub struct LoadFault {
    pub kind: ErrorKind,
    pub code: Option<&'static str>,
    /// That of Node's error.
    pub message: String,
    /// What refuses the program if its entry needs the module, since then nothing would run.
    pub refusal: SourceError,
}

impl LoadFault {
    pub fn syntax(message: String, at: Site) -> Self {
        let refusal = SourceError { message: format!("syntax error: {message}"), at };
        LoadFault { kind: ErrorKind::Syntax, code: None, message, refusal }
    }
}

impl Vm {
    /// Only its first fault counts.
    pub fn fail_module(&mut self, source: u32, fault: LoadFault) {
        if let Some(module) = &mut self.source_mut(source).module {
            module.fault.get_or_insert(fault);
        }
    }

    /// Of a source and all that it imports statically. Files are found before any is linked, so those faults come first.
    pub fn first_fault(&self, source: u32) -> Option<LoadFault> {
        // One that has been fetched or has run is sound, which spares each later import the walk through it.
        let is_sound = |it| {
            self.is_script(it)
                || self.is_module(it) && (self.module_state(it).is_fetched || self.module_state(it).has_started())
        };
        let (mut seen, mut pending, mut faults) = (BTreeSet::new(), vec![source], Vec::new());
        while let Some(next) = pending.pop() {
            if !is_sound(next) && seen.insert(next) {
                faults.extend(&self.module(next).fault);
                pending.extend(self.dependencies(next).into_iter().rev());
            }
        }
        faults.into_iter().min_by_key(|fault| fault.code.is_none()).cloned()
    }

    pub(super) fn load_error(&mut self, LoadFault { kind, code, message, .. }: &LoadFault) -> Value {
        self.assume(&format!("Node fails to load a module: {}", message.lines().next().unwrap_or_default()));
        let error = self.new_error(*kind, message.as_str());
        let code = code.map(|code| match RENAMED.iter().find(|(new, _)| *new == code) {
            Some(&(_, old)) if self.host.get_mut().departs(Departure::OldImportNames) => old,
            _ => code,
        });
        code.iter().for_each(|code| self.give_code(error, code));
        error.into()
    }
}
