//! The top level of a script or a module. Its bindings are cells that exist from the start.

use std::path::Path;
use std::sync::Arc;

use oxc_ast::ast::*;
use oxc_span::Span;

use super::declarations::{declared_function, lexical_names, local_exports, name_or_default, var_names};
use super::function::{Header, is_strict};
use super::observer::Globals;
use super::parse::Parsed;
use super::scope::{Binding, Mutability, Place};
use super::usage::THIS;
use super::{Compiler, Emitted, Goal, Language, Lowering, SourceError, Static};
use crate::bytecode::{FunctionKind, Op, Reg, Role, Variable};
use crate::modules::{Export, Format, Import, Interop, Module, ModuleRequest, Specifier, Via};
use crate::realm::Source;
use crate::{Attributes, OnWrite, Ref, Site, Value};

pub(super) const IMPORT_META: &str = "import.meta";
const OTHER_ATTRIBUTES: &str = "an import attribute other than a literal `type: \"json\"`";

/// Whether the options of an `import()` are exactly `{ with: { type: "json" } }`.
fn asks_for_json(options: &Expression) -> bool {
    fn only<'s, 'a>(object: &'s Expression<'a>, name: &str) -> Option<&'s Expression<'a>> {
        let Expression::ObjectExpression(object) = object else { return None };
        let [ObjectPropertyKind::ObjectProperty(property)] = &object.properties[..] else { return None };
        property.key.is_specific_static_name(name).then_some(&property.value)
    }
    only(options, "with").and_then(|it| only(it, "type")).is_some_and(|it| it.is_specific_string_literal("json"))
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn program(mut self, Parsed { program, is_commonjs, survey, scoping }: &Parsed<'a>) -> Emitted<Source> {
        let usage = std::mem::take(&mut self.usage.top_level);
        let is_module = program.source_type.is_module() && !is_commonjs;
        let is_strict = program.source_type.is_module()
            || self.lowering() == Some(Lowering::StrictBabel)
            || is_strict(&program.directives);
        let is_async = usage.awaits || is_module && self.lowering() == Some(Lowering::Vite);
        let kind = FunctionKind { role: Role::TopLevel, is_async, is_generator: false };
        let span = Span::new(0, program.span.end);
        let header = Header { kind, name: "", span, is_strict };
        let (mut module, mut top_level) = (None, super::TopLevel::default());
        let code = self.unit(header, usage, None, |this| {
            if this.lowering().is_some() {
                module = Some(this.vm.new_commonjs(this.file.path, false));
                return if is_module {
                    this.lowered_module(&program.body)
                } else {
                    this.lowered_commonjs(&program.body)
                };
            } else if is_module {
                module = Some(this.module(&program.body)?);
            } else if *is_commonjs {
                let module = module.insert(this.vm.new_commonjs(this.file.path, false));
                if this.file.url.starts_with("file:") {
                    this.vm.define_module_require(module);
                }
                if this.source != 0 {
                    return this.commonjs(&program.body);
                }
                this.commonjs_entry(&program.body)?;
            } else if let (Goal::Expression, [Statement::ExpressionStatement(it)]) = (this.file.goal, &program.body[..])
            {
                top_level.free_names = super::free_names::of(&it.expression, scoping);
                return this.value(&it.expression).map(|result| this.leave(result));
            } else {
                this.is_global = true;
                top_level.globals = Some(this.script(&program.body)?);
            }
            top_level.scope = this.innermost().clone();
            this.statements(&program.body)
        })?;
        top_level.evals = std::mem::take(&mut self.evals);
        // A test runner finds the modules of what it has lowered.
        let requires = survey.required.iter().filter(|_| self.lowering().is_none()).map(|required| ModuleRequest {
            specifier: Specifier { text: required.specifier.to_owned(), via: Via::Require },
            at: self.site(required.span),
            may_be_missing: required.is_in_try,
        });
        let (requires, body) = (requires.collect(), self.vm.new_closure(code, Box::default()));
        Ok(Source { requires, module, top_level, ..Source::new(program.source_text, self.file.url, body) })
    }

    pub(super) fn declare_static(
        &mut self,
        name: &str,
        mutability: Mutability,
        value: Value,
        kind: fn(Ref) -> Variable,
    ) -> Ref {
        let cell = self.vm.new_variable(value);
        self.innermost().insert(name.to_owned(), Binding { place: Place::Cell(kind(cell)), mutability, link: None });
        cell
    }

    fn site(&self, span: Span) -> Site {
        Site { source: self.source, offset: span.start }
    }

    /// GlobalDeclarationInstantiation.
    fn script(&mut self, body: &[Statement<'a>]) -> Emitted<Globals> {
        let has_started = self.vm.new_variable(false.into());
        let mut globals = Globals { has_started, lexicals: Vec::new(), variables: Vec::new() };
        for (name, mutability) in body.iter().flat_map(lexical_names) {
            let (key, cell) = (self.key(name), self.declare_static(name, mutability, Value::Empty, Variable::Static));
            let lexical = Static { cell, is_constant: mutability == Mutability::Const, has_started };
            Arc::make_mut(&mut self.vm.realm).add_lexical(key, lexical);
            globals.lexicals.push(key);
        }
        for function in body.iter().filter_map(declared_function) {
            self.with_temporaries(|this| {
                let (key, code) = (this.key(name_or_default(&function.id)), this.declared_function(function)?);
                let src = this.produce(|dst| Op::Closure { dst, code });
                this.emit(Op::DeclareGlobalFunction { key, src, is_deletable: false });
                globals.variables.push(key);
                Ok(())
            })?;
        }
        for name in var_names(body, self.unit.code.is_strict) {
            let key = self.key(name);
            self.emit(Op::DeclareGlobal { key, is_deletable: false });
            globals.variables.push(key);
        }
        Ok(globals)
    }

    /// InitializeEnvironment, except for what linking does.
    fn module(&mut self, body: &[Statement<'a>]) -> Emitted<Module> {
        let (meta, url) = (self.vm.object_create(None), self.text(self.file.url));
        self.vm.put(meta, "url", url, Attributes::PLAIN);
        let is_for_node = self.file.url.starts_with("file:");
        if is_for_node {
            let folder = Path::new(self.file.path).parent().unwrap_or(Path::new("")).to_string_lossy();
            let (folder, path, is_main) =
                (self.text(&*folder), self.text(self.file.path), self.source == self.vm.main_source());
            for (name, value) in [("dirname", folder), ("filename", path), ("main", is_main.into())] {
                self.vm.put(meta, name, value, Attributes::PLAIN);
            }
        }
        let environment = self.file.transpiler.environment.as_ref().filter(|_| self.file.text.contains("meta"));
        if let Some(json) = environment {
            let environment = self.vm.parse_json(&crate::JsString::from(&**json)).expect("the loader gives JSON");
            self.vm.put(meta, "env", environment, Attributes::PLAIN);
            self.vm.lacks(meta, "import.meta.", "glob", OnWrite::Define);
        }
        self.vm.lacks(meta, "import.meta.", "resolve", OnWrite::Define);
        self.declare_static(IMPORT_META, Mutability::Const, meta.into(), Variable::Static);
        self.declare_static(THIS, Mutability::Const, Value::Undefined, Variable::Static);
        for name in var_names(body, true) {
            self.declare_static(name, Mutability::Var, Value::Undefined, Variable::Static);
        }
        for (name, mutability) in body.iter().flat_map(lexical_names) {
            self.declare_static(name, mutability, Value::Empty, Variable::Static);
        }

        let interop = if is_for_node || self.file.goal == Goal::Module { Interop::Node } else { Interop::Bundler };
        let mut module =
            self.vm.new_module(Format::Standard { has_top_level_await: self.unit.code.kind.is_async, interop });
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

    pub(super) fn import_call(&mut self, it: &ImportExpression<'a>, dst: Reg) -> Emitted {
        let (specifier, wants_json) = (self.value(&it.source)?, it.options.as_ref().is_some_and(asks_for_json));
        self.at(it.span);
        if it.phase.is_some() {
            self.refuse("an import with a phase");
        } else if it.options.is_some() && !wants_json {
            self.refuse(OTHER_ATTRIBUTES);
        }
        match self.lowering() {
            Some(_) => self.lowered_import_call(specifier, dst),
            None => self.emit(Op::Import { dst, specifier, wants_json }),
        }
        Ok(())
    }

    /// The imports and exports of a statement that names another module.
    fn link_requests(&mut self, statement: &Statement<'a>, module: &mut Module) -> Emitted {
        let (specifier, attributes) = match statement {
            Statement::ImportDeclaration(it) if it.phase.is_some() => {
                return self.unsupported("an import with a phase", it.source.span);
            }
            Statement::ImportDeclaration(it) => (&it.source, &it.with_clause),
            Statement::ExportFromDeclaration(it) => (&it.source, &it.with_clause),
            Statement::ExportAllDeclaration(it) => (&it.source, &it.with_clause),
            _ => return Ok(()),
        };
        let via = match attributes.as_ref().map_or(&[][..], |clause| &clause.with_entries) {
            [] => Via::Import,
            [only] if only.key.as_arena_str() == "type" && only.value.value == "json" => Via::ImportJson,
            [.., last] => return self.unsupported(OTHER_ATTRIBUTES, last.span),
        };
        let request = module.requests.len();
        module.requests.push(ModuleRequest {
            specifier: Specifier { text: specifier.value.to_string(), via },
            at: self.site(specifier.span),
            may_be_missing: false,
        });
        let (source, is_typescript) = (self.source, self.file.language == Language::TypeScript);
        let import = |name: Option<&str>, span: Span| Import {
            request,
            name: name.map(str::to_owned),
            at: Site { source, offset: span.start },
            may_be_type: is_typescript,
        };
        match statement {
            Statement::ImportDeclaration(it) => {
                for specifier in it.specifiers.iter().flatten() {
                    let mut import = match specifier {
                        ImportDeclarationSpecifier::ImportSpecifier(it) => import(Some(&it.imported.name()), it.span),
                        ImportDeclarationSpecifier::ImportDefaultSpecifier(it) => import(Some("default"), it.span),
                        ImportDeclarationSpecifier::ImportNamespaceSpecifier(it) => import(None, it.span),
                    };
                    import.may_be_type &= !self.unit.usage.mentions(&specifier.local().name);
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
        for (local, exported) in local_exports(statement) {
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
