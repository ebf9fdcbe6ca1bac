//! Code that a program makes from a string, by `eval` or by the constructors of functions.
//!
//! A direct `eval` sees the variables around it. So the functions around one keep all of theirs in cells, and its call
//! makes a closure that captures them all. The code of the string then runs with that closure's captures.
//!
//! <https://tc39.es/ecma262/#sec-performeval>, <https://tc39.es/ecma262/#sec-createdynamicfunction>

use std::collections::BTreeSet;
use std::sync::Arc;

use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_span::{SourceType, Span};

use super::declarations::{declared_function, lexical_names, name_or_default, var_names};
use super::function::{Header, is_strict};
use super::parse::{Fault, Parsed, parse_as};
use super::scope::{Mutability, Scope};
use super::usage::{ARGUMENTS, Usage};
use super::{Compiler, Emitted, TopLevel};
use crate::bytecode::{CodeId, FunctionKind, Op, Reg, Role};
use crate::realm::Source;
use crate::{ErrorKind, Site, Value};

const SYNTAX_ERROR: &str = "syntax error: ";

/// How a string becomes code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dynamic {
    IndirectEval,
    DirectEval(Site),
    /// It is the declaration of a function whose body starts at this offset.
    Function(u32),
}

/// What the code of an `eval` finds around it.
#[derive(Default)]
pub(crate) struct Surroundings {
    scope: Scope,
    is_strict: bool,
    /// It is in a class's field or static block, where `arguments` is an early error.
    is_in_initializer: bool,
    /// The `var`s of the function that it is called in. `None` is for the global scope.
    variables: Option<BTreeSet<String>>,
}

/// What the parser takes for an error outside a function or a class, though it need not be one in a direct `eval`.
fn may_need_context(text: &str) -> bool {
    ["super", "target", "#"].iter().any(|word| text.contains(word))
}

fn parse<'a>(allocator: &'a Allocator, text: &'a str, how: Dynamic, is_strict: bool) -> Result<Parsed<'a>, Fault> {
    super::nesting::check(text)?;
    let parsed = parse_as(allocator, text, SourceType::script())?;
    if is_strict {
        let strict = format!("'use strict';\n{text}");
        parse_as(&Allocator::default(), &strict, SourceType::script()).map_err(|(message, _)| (message, 0))?;
    }
    // Neither the parameters nor the body may reach into the other, or out of the function.
    match (how, &parsed.program.body[..]) {
        (Dynamic::Function(start), [Statement::FunctionDeclaration(function)])
            if function.body.as_ref().is_some_and(|body| body.span == Span::new(start, text.len() as u32)) => {}
        (Dynamic::Function(_), _) => return Err((format!("{SYNTAX_ERROR}Arg string terminates parameters early"), 0)),
        _ => {}
    }
    Ok(parsed)
}

impl<'a> Compiler<'a, '_> {
    /// A source whose top level gives the value of the code, or throws its syntax error.
    pub(super) fn dynamic(mut self, allocator: &'a Allocator, how: Dynamic) -> Emitted<Source> {
        let (text, span) = (self.file.text, Span::new(0, self.file.text.len() as u32));
        let around = match how {
            Dynamic::DirectEval(Site { source, offset }) => {
                Arc::clone(&self.vm.realm.sources[source as usize].top_level.evals[&offset])
            }
            _ => Arc::default(),
        };
        let mut header =
            Header { kind: FunctionKind::plain(Role::TopLevel), name: "", span, is_strict: around.is_strict };
        if around.is_in_initializer && text.contains(ARGUMENTS) {
            return self.unsupported("`arguments` in a direct `eval` in a class's field or static block", span);
        }
        let code = match parse(allocator, text, how, around.is_strict) {
            Ok(Parsed { program, scoping, .. }) => {
                self.survey(&program, &scoping);
                header.is_strict |= is_strict(&program.directives);
                self.is_global = !header.is_strict && around.variables.is_none();
                let usage = std::mem::take(&mut self.usage.top_level);
                self.unit(header, usage, None, |this| match (how, program.body.first().and_then(declared_function)) {
                    (Dynamic::Function(_), Some(function)) => {
                        let code = this.declared_function(function)?;
                        let closure = this.produce(|dst| Op::Closure { dst, code });
                        this.leave(closure);
                        Ok(())
                    }
                    _ => this.evaluated(&program, &around),
                })?
            }
            Err(_) if matches!(how, Dynamic::DirectEval(_)) && may_need_context(text) => {
                return self.unsupported("`super`, `new.target`, a private name or an error in a direct `eval`", span);
            }
            Err((ref message, _)) if let Some(message) = message.strip_prefix(SYNTAX_ERROR) => {
                self.failing(header, message)?
            }
            Err(fault) => return Err(super::placed_in(self.source)(fault)),
        };
        let (top_level, body) =
            (TopLevel { evals: self.evals, ..TopLevel::default() }, self.vm.new_closure(code, Box::default()));
        Ok(Source { top_level, ..Source::new(text, self.file.url, body) })
    }

    fn failing(&mut self, header: Header, message: &str) -> Emitted<CodeId> {
        self.unit(header, Usage::default(), None, |this| {
            this.fail(ErrorKind::Syntax, message);
            Ok(())
        })
    }

    fn evaluated(&mut self, program: &Program<'a>, around: &Surroundings) -> Emitted {
        self.unit.scopes = vec![around.scope.clone(), Scope::default()];
        let completion = match program.directives.last() {
            Some(Directive { expression, .. }) => {
                let text = self.text(super::emit::decode(&expression.value, expression.lone_surrogates));
                self.constant(text)
            }
            None => self.constant(Value::Undefined),
        };
        self.unit.completion = Some(completion);
        if self.unit.code.is_strict {
            self.body(&program.body)?;
        } else {
            self.declare_outside(&program.body, around)?;
            self.statements(&program.body)?;
        }
        self.leave(completion);
        Ok(())
    }

    /// EvalDeclarationInstantiation for sloppy code, whose `var`s and functions belong to the scope around it.
    fn declare_outside(&mut self, body: &[Statement<'a>], around: &Surroundings) -> Emitted {
        for name in var_names(body, false) {
            match &around.variables {
                None if !around.scope.contains_key(name) => {
                    let key = self.key(name);
                    self.emit(Op::DeclareGlobal { key, is_deletable: true });
                }
                Some(variables) if variables.contains(name) => {}
                _ => self.refuse(&format!("declaring `{name}` for the function or block around a direct `eval`")),
            }
        }
        body.iter().flat_map(lexical_names).for_each(|(name, mutability)| self.declare(name, mutability, false));
        body.iter().filter_map(declared_function).try_for_each(|function| {
            self.with_temporaries(|this| {
                let (name, code) = (name_or_default(&function.id), this.declared_function(function)?);
                let src = this.produce(|dst| Op::Closure { dst, code });
                if around.variables.is_some() {
                    this.store(name, src);
                } else {
                    let key = this.key(name);
                    this.emit(Op::DeclareGlobalFunction { key, src, is_deletable: true });
                }
                Ok(())
            })
        })
    }

    /// Lets the call at `span` see the variables around it, should the register `function` hold the real `eval`.
    pub(super) fn prepare_direct_eval(&mut self, function: Reg, span: Span) -> Emitted {
        if self.with_depth > 0 {
            self.refuse("a direct `eval` inside a `with` statement");
        }
        let scopes = self.outer.iter().chain([&self.unit]).flat_map(|unit| &unit.scopes);
        let names: BTreeSet<String> = scopes.flat_map(Scope::keys).cloned().collect();
        // The first scope of an `eval` is borrowed from outside.
        let own = self.unit.scopes.iter().skip(usize::from(self.unit.completion.is_some())).flatten();
        let mut variables: BTreeSet<String> = own.map(|(name, _)| name.clone()).collect();
        variables.retain(|name| self.resolve(name).is_some_and(|it| it.mutability == Mutability::Var));
        // Unless the parameters are simple, they have a scope apart from the body's variables.
        if self.unit.code.kind.role != Role::TopLevel && !self.unit.has_simple_parameters {
            variables.retain(|name| self.unit.scopes.get(1).is_none_or(|parameters| !parameters.contains_key(name)));
        }
        let function_around = self.outer.iter().chain([&self.unit]).rfind(|unit| unit.code.kind.role != Role::Arrow);
        let is_in_initializer = function_around.is_some_and(|unit| {
            unit.code.kind.role == Role::Method && !unit.scopes.iter().any(|scope| scope.contains_key(ARGUMENTS))
        });
        let variables = (!(self.is_global && self.outer.is_empty())).then_some(variables);

        let (is_strict, mut scope) = (self.unit.code.is_strict, Scope::default());
        let header = Header { kind: FunctionKind::plain(Role::Arrow), name: "", span, is_strict };
        let code = self.unit(header, Usage::default(), None, |this| {
            scope.extend(names.into_iter().filter_map(|name| Some((name.clone(), this.resolve(&name)?))));
            Ok(())
        })?;
        self.evals.insert(span.start, Arc::new(Surroundings { scope, is_strict, is_in_initializer, variables }));
        self.with_temporaries(|this| {
            let scope = this.produce(|dst| Op::Closure { dst, code });
            this.emit(Op::DirectEval { dst: function, function, scope });
            Ok(())
        })
    }
}
