//! An ES module as the body of a function, which is what a test runner's transpiler makes of it. It can then run more than
//! once, its imports can be replaced, and its exports can be spied on.
//!
//! The function takes what CommonJS takes, and then a *linker*, which `spec/node/src/suite/linker.ts` describes. No text is
//! generated, so each place is that of the file as it was written.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::declarations::{lexical_names, local_exports, var_names};
use super::parse::COMMONJS_NAMES;
use super::program::IMPORT_META;
use super::scope::{Link, Mutability, Scope};
use super::usage::THIS;
use super::{Compiler, Emitted, Goal};
use crate::bytecode::{Op, Reg};
use crate::{Key, Value};

/// No identifier is spelled like these.
pub(super) const EXPORTS: &str = "*exports*";
const LINKER: &str = "*linker*";

/// Whose transpiler is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lowering {
    /// Imports come first. An export is a copy of its variable.
    Babel,
    /// Babel with its transform of modules, which makes every file strict.
    StrictBabel,
    /// Imports stay in their places. An exported variable is its property.
    TypeScript,
    /// As Babel, but it follows `tsconfig.json`.
    Esbuild,
    /// As esbuild, but each import is awaited.
    Vite,
    /// As Babel, but an ES module has none of the names of CommonJS. It is for what no transpiler would have touched.
    Plain,
}

impl Lowering {
    pub fn is_babel(self) -> bool {
        matches!(self, Lowering::Babel | Lowering::StrictBabel)
    }
}

fn specifiers<'s, 'a>(statement: &'s Statement<'a>) -> impl Iterator<Item = &'s ImportDeclarationSpecifier<'a>> {
    let import = if let Statement::ImportDeclaration(it) = statement { it.specifiers.as_ref() } else { None };
    import.into_iter().flatten()
}

/// `None` is the namespace.
fn imported_name<'a>(specifier: &ImportDeclarationSpecifier<'a>) -> Option<&'a str> {
    match specifier {
        ImportDeclarationSpecifier::ImportSpecifier(it) => Some(it.imported.name().as_str()),
        ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Some("default"),
        ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
    }
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn lowering(&self) -> Option<Lowering> {
        if let Goal::Lowered(lowering) = self.file.goal { Some(lowering) } else { None }
    }

    fn receive(&mut self, name: &str, index: usize) {
        let (list, key) = (self.unit.code.parameters, Key::Index(index as u32));
        self.define(name, Mutability::Var, true, |dst| Op::GetNamed { dst, object: list, key });
    }

    /// A file without module syntax needs the linker only for `import()`.
    pub(super) fn lowered_commonjs(&mut self, body: &[Statement<'a>]) -> Emitted {
        self.receive(LINKER, COMMONJS_NAMES.len());
        self.commonjs(body)
    }

    pub(super) fn lowered_module(&mut self, body: &[Statement<'a>]) -> Emitted {
        self.unit.code.wants_list = true;
        self.receive(EXPORTS, 0);
        self.receive(LINKER, COMMONJS_NAMES.len());
        if self.lowering() != Some(Lowering::Plain) {
            COMMONJS_NAMES.into_iter().enumerate().for_each(|(index, name)| self.receive(name, index));
        }
        let (meta, undefined) = (self.ask_linker("begin", &[]), self.constant(Value::Undefined));
        for (name, value) in [(IMPORT_META, meta), (THIS, undefined)] {
            self.declare(name, Mutability::Const, true);
            self.initialize(name, value);
        }

        self.unit.scopes.push(Scope::default());
        for specifier in body.iter().flat_map(specifiers) {
            let link = imported_name(specifier).map(|name| Link::Member(self.key(name)));
            self.declare_linked(&specifier.local().name, Mutability::Const, link);
        }
        self.exported = body.iter().flat_map(local_exports).collect();
        self.declare_exports(body)?;
        let variables = var_names(body, true).into_iter().map(|name| (name, Mutability::Var));
        for (name, mutability) in variables.chain(body.iter().flat_map(lexical_names)) {
            self.declare(name, mutability, false);
            if mutability == Mutability::Var {
                self.initialize(name, undefined);
            }
        }
        self.instantiate_block(body.iter(), false)?;
        self.statements(body)
    }

    /// Every export is there from the start, for the modules of a cycle.
    fn declare_exports(&mut self, body: &[Statement<'a>]) -> Emitted {
        let lexical: rustc_hash::FxHashMap<_, _> = body.iter().flat_map(lexical_names).collect();
        let is_variable = |statement: &&Statement| matches!(statement, Statement::ExportDeclaration(it) if matches!(it.declaration, Declaration::VariableDeclaration(_)));
        let are_members = self.lowering() == Some(Lowering::TypeScript);
        let members: Vec<_> = body.iter().filter(is_variable).filter(|_| are_members).flat_map(local_exports).collect();
        let imports: Vec<_> = body.iter().flat_map(specifiers).map(|it| it.local().name.as_str()).collect();
        for (local, name) in self.exported.clone().into_iter().filter(|(local, _)| !imports.contains(local)) {
            self.with_temporaries(|this| {
                let (object, key, src) = (this.loaded(EXPORTS), this.key(name), this.constant(Value::Undefined));
                this.emit(Op::SetNamed { object, key, src });
                Ok(())
            })?;
            let (key, mutability) = (self.key(name), lexical.get(local).copied().unwrap_or(Mutability::Var));
            if self.innermost().contains_key(local) {
                let first = self.exported.iter().find(|(other, _)| *other == local).map_or(name, |it| it.1);
                let exports = self.loaded(EXPORTS);
                self.forward(exports, Some(first), name);
            } else if members.contains(&(local, name)) {
                self.declare_linked(local, mutability, Some(Link::Member(key)));
                let exports = self.loaded(EXPORTS);
                self.set_holder(local, exports);
            } else {
                self.declare_linked(local, mutability, Some(Link::Exported(key)));
            }
        }
        Ok(())
    }

    pub(super) fn ask_linker(&mut self, method: &str, arguments: &[Reg]) -> Reg {
        let linker = self.loaded(LINKER);
        self.call_method(linker, method, arguments)
    }

    pub(super) fn call_method(&mut self, object: Reg, method: &str, arguments: &[Reg]) -> Reg {
        let key = self.key(method);
        let function = self.produce(|dst| Op::GetNamed { dst, object, key });
        self.call_registers(function, object, arguments)
    }

    pub(super) fn name_register(&mut self, name: &str) -> Reg {
        let text = self.text(name);
        self.constant(text)
    }

    /// Exports a member of `holder`, or else itself.
    fn forward(&mut self, holder: Reg, member: Option<&str>, name: &str) {
        let mut arguments = vec![self.name_register(name), holder];
        arguments.extend(member.map(|member| self.name_register(member)));
        self.ask_linker("forward", &arguments);
    }

    /// The object of which an imported name is a member, or the namespace.
    fn holder_of(&mut self, module: Reg, name: Option<&str>) -> Reg {
        match name {
            None => self.ask_linker("namespace", &[module]),
            Some("default") => self.ask_linker("withDefault", &[module]),
            Some(_) => module,
        }
    }

    /// A statement that names another module.
    pub(super) fn lowered_request(&mut self, statement: &Statement<'a>) -> Emitted {
        let source = match statement {
            Statement::ImportDeclaration(it) if it.phase.is_some() => {
                return self.unsupported("an import with a phase", statement.span());
            }
            Statement::ImportDeclaration(it) => &it.source,
            Statement::ExportFromDeclaration(it) => &it.source,
            Statement::ExportAllDeclaration(it) => &it.source,
            _ => return Ok(()),
        };
        self.at(source.span);
        let arguments = [self.name_register(&source.value), self.constant(self.unit.code.kind.is_async)];
        let module = self.ask_linker("load", &arguments);
        self.await_if_async(module);
        // It comes in a box, since a module may export a `then`.
        self.emit(Op::GetNamed { dst: module, object: module, key: Key::Index(0) });
        for specifier in specifiers(statement) {
            let (local, member) = (specifier.local().name.as_str(), imported_name(specifier));
            let holder = self.holder_of(module, member);
            self.set_holder(local, holder);
            for (_, name) in self.exported.clone().into_iter().filter(|(other, _)| *other == local) {
                self.forward(holder, member, name);
            }
        }
        match statement {
            Statement::ExportFromDeclaration(it) => it.specifiers.iter().for_each(|it| {
                let holder = self.holder_of(module, Some(&it.local.name()));
                self.forward(holder, Some(&it.local.name()), &it.exported.name());
            }),
            Statement::ExportAllDeclaration(it) => match &it.exported {
                Some(name) => {
                    let namespace = self.holder_of(module, None);
                    self.forward(namespace, None, &name.name());
                }
                None => _ = self.ask_linker("forwardAll", &[module]),
            },
            _ => {}
        }
        Ok(())
    }

    pub(super) fn lowered_import_call(&mut self, specifier: Reg, dst: Reg) {
        let promise = self.ask_linker("import", &[specifier]);
        self.copy(dst, promise);
    }
}
