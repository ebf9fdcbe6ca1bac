//! The top level of a script or a module. Its bindings are cells that exist from the start.

use std::sync::Arc;

use oxc_ast::ast::*;
use oxc_span::Span;

use super::declarations::{declared_function, lexical_names, name_or_default, names_of, var_names};
use super::function::{Header, is_strict};
use super::scope::{Binding, Mutability, Place};
use super::usage::THIS;
use super::{Compiler, Emitted, SourceError, Static};
use crate::bytecode::{FunctionKind, Op, Role, Variable};
use crate::heap::Cell;
use crate::modules::{Export, Import, Module, ModuleRequest};
use crate::realm::{Source, intrinsics};
use crate::{Attributes, OnWrite, Ref, Site, Value};

pub(super) const IMPORT_META: &str = "import.meta";

impl<'a> Compiler<'a, '_> {
    pub(super) fn program(mut self, program: &Program<'a>) -> Emitted<Source> {
        let usage = std::mem::take(&mut self.usage.top_level);
        let is_module = program.source_type.is_module();
        let kind = FunctionKind { role: Role::TopLevel, is_async: usage.awaits, is_generator: false };
        let span = Span::new(0, program.span.end);
        let header = Header { kind, name: "", span, is_strict: is_module || is_strict(&program.directives) };
        let (mut module, mut top_level) = (None, super::TopLevel::default());
        let code = self.unit(header, usage, None, |this| {
            if is_module {
                module = Some(this.module(&program.body)?);
            } else {
                this.script(&program.body)?;
            }
            top_level.0 = this.innermost().clone();
            this.statements(&program.body)
        })?;
        Ok(Source {
            text: program.source_text.into(),
            body: self.vm.new_closure(code, Box::default()),
            module,
            top_level,
        })
    }

    fn declare_static(&mut self, name: &str, mutability: Mutability, value: Value, kind: fn(Ref) -> Variable) -> Ref {
        let cell = self.vm.new_variable(value);
        self.innermost().insert(name.to_owned(), Binding { place: Place::Cell(kind(cell)), mutability });
        cell
    }

    fn site(&self, span: Span) -> Site {
        Site { source: self.source, offset: span.start }
    }

    /// GlobalDeclarationInstantiation.
    fn script(&mut self, body: &[Statement<'a>]) -> Emitted {
        for statement in body {
            for (name, mutability) in lexical_names(statement) {
                let (key, cell) =
                    (self.key(name), self.declare_static(name, mutability, Value::Empty, Variable::Static));
                let is_restricted = self
                    .vm
                    .object(intrinsics::GLOBAL)
                    .properties
                    .get(key)
                    .is_some_and(|taken| !taken.attributes.configurable);
                let lexical = Static { cell, is_constant: mutability == Mutability::Const };
                if Arc::make_mut(&mut self.vm.realm).lexicals.insert(key, lexical).is_some() || is_restricted {
                    self.fail(crate::ErrorKind::Syntax, &format!("Identifier '{name}' has already been declared"));
                }
            }
        }
        for function in body.iter().filter_map(declared_function) {
            self.with_temporaries(|this| {
                let (key, code) = (this.key(name_or_default(&function.id)), this.declared_function(function)?);
                let src = this.produce(|dst| Op::Closure { dst, code });
                this.emit(Op::DeclareGlobalFunction { key, src });
                Ok(())
            })?;
        }
        for name in var_names(body, self.unit.code.is_strict) {
            let key = self.key(name);
            self.emit(Op::DeclareGlobal { key });
        }
        Ok(())
    }

    /// InitializeEnvironment, except for what linking does.
    fn module(&mut self, body: &[Statement<'a>]) -> Emitted<Module> {
        let (meta, url) = (self.vm.object_create(None), self.text(self.url));
        self.vm.put(meta, "url", url, Attributes::PLAIN);
        self.vm.lacks(meta, "import.meta.", "resolve", OnWrite::Define);
        self.declare_static(IMPORT_META, Mutability::Const, meta.into(), Variable::Static);
        self.declare_static(THIS, Mutability::Const, Value::Undefined, Variable::Static);
        for name in var_names(body, true) {
            self.declare_static(name, Mutability::Var, Value::Undefined, Variable::Static);
        }
        for (name, mutability) in body.iter().flat_map(lexical_names) {
            self.declare_static(name, mutability, Value::Empty, Variable::Static);
        }

        let mut module = Module::new(self.vm.heap.allocate(Cell::Module(Box::default())), self.unit.code.kind.is_async);
        body.iter().try_for_each(|statement| self.link_requests(statement, &mut module))?;
        body.iter().try_for_each(|statement| self.local_exports(statement, &mut module))?;
        // They capture nothing, and a module in a cycle may call them before this one has run.
        for function in body.iter().filter_map(declared_function) {
            let code = self.declared_function(function)?;
            let closure = self.vm.new_closure(code, Box::default());
            if let Variable::Static(cell) = self.cell_of(name_or_default(&function.id)) {
                self.vm.set_variable(cell, closure.into());
            }
        }
        Ok(module)
    }

    /// The imports and exports of a statement that names another module.
    fn link_requests(&mut self, statement: &Statement<'a>, module: &mut Module) -> Emitted {
        let (specifier, has_options) = match statement {
            Statement::ImportDeclaration(it) => (&it.source, it.with_clause.is_some() || it.phase.is_some()),
            Statement::ExportFromDeclaration(it) => (&it.source, it.with_clause.is_some()),
            Statement::ExportAllDeclaration(it) => (&it.source, it.with_clause.is_some()),
            _ => return Ok(()),
        };
        if has_options {
            return self.unsupported("an import with attributes or a phase", specifier.span);
        }
        let request = module.requests.len();
        module.requests.push(ModuleRequest { specifier: specifier.value.to_string(), at: self.site(specifier.span) });
        let source = self.source;
        let import = |name: Option<&str>, span: Span| Import {
            request,
            name: name.map(str::to_owned),
            at: Site { source, offset: span.start },
        };
        match statement {
            Statement::ImportDeclaration(it) => {
                for specifier in it.specifiers.iter().flatten() {
                    let import = match specifier {
                        ImportDeclarationSpecifier::ImportSpecifier(it) => import(Some(&it.imported.name()), it.span),
                        ImportDeclarationSpecifier::ImportDefaultSpecifier(it) => import(Some("default"), it.span),
                        ImportDeclarationSpecifier::ImportNamespaceSpecifier(it) => import(None, it.span),
                    };
                    let cell = self.declare_static(
                        &specifier.local().name,
                        Mutability::Const,
                        Value::Empty,
                        Variable::Imported,
                    );
                    module.imports.push((cell, import));
                }
            }
            Statement::ExportFromDeclaration(it) => {
                module.exports.extend(it.specifiers.iter().map(|it| {
                    (it.exported.name().to_string(), Export::Indirect(import(Some(&it.local.name()), it.span)))
                }))
            }
            Statement::ExportAllDeclaration(it) => match &it.exported {
                Some(name) => {
                    _ = module.exports.insert(name.name().to_string(), Export::Indirect(import(None, it.span)))
                }
                None => module.star_exports.push(request),
            },
            _ => {}
        }
        Ok(())
    }

    fn local_exports(&mut self, statement: &Statement<'a>, module: &mut Module) -> Emitted {
        let declared = || names_of(statement).into_iter().map(|(name, _)| name);
        let pairs: Vec<(&str, &str)> = match statement {
            Statement::ExportDeclaration(_) => declared().map(|name| (name, name)).collect(),
            Statement::ExportDefaultDeclaration(_) => declared().map(|name| (name, "default")).collect(),
            Statement::ExportNamedDeclaration(it) => {
                it.specifiers.iter().map(|it| (it.local.name().as_str(), it.exported.name().as_str())).collect()
            }
            _ => return Ok(()),
        };
        for (local, exported) in pairs {
            let export = match self.resolve(local).map(|binding| binding.place) {
                Some(Place::Cell(Variable::Static(cell))) => Some(Export::Local(cell)),
                Some(Place::Cell(Variable::Imported(cell))) => module
                    .imports
                    .iter()
                    .find(|(imported, _)| *imported == cell)
                    .map(|(_, import)| Export::Indirect(import.clone())),
                _ => None,
            };
            let at = self.site(oxc_span::GetSpan::span(statement));
            let export = export
                .ok_or_else(|| SourceError { message: format!("syntax error: Export '{local}' is not defined"), at })?;
            module.exports.insert(exported.to_owned(), export);
        }
        Ok(())
    }
}
