//! Statements, other than loops.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::declarations::{DEFAULT_EXPORT, bound_names, name_or_default};
use super::scope::Mutability;
use super::using::using_declaration;
use super::{Compiler, Emitted};
use crate::Value;
use crate::bytecode::{Comparison, Op, Test};

impl<'a> Compiler<'a, '_> {
    pub(super) fn statements(&mut self, body: &[Statement<'a>]) -> Emitted {
        self.disposing(body.iter().filter_map(using_declaration), |this| {
            body.iter().try_for_each(|statement| this.statement(statement, &[]))
        })
    }

    fn block(&mut self, body: &[Statement<'a>]) -> Emitted {
        self.scoped(|this| this.instantiate_block(body.iter(), false).and_then(|()| this.statements(body)))
    }

    pub(super) fn statement(&mut self, statement: &Statement<'a>, labels: &[&'a str]) -> Emitted {
        self.at(statement.span());
        let is_compound = matches!(
            statement,
            Statement::IfStatement(_)
                | Statement::SwitchStatement(_)
                | Statement::TryStatement(_)
                | Statement::WithStatement(_)
        );
        if is_compound || statement.is_iteration_statement() {
            self.forget_completion();
        }
        self.with_temporaries(|this| {
            match statement {
                Statement::ExpressionStatement(it) if let Some(completion) = this.unit.completion => {
                    this.value(&it.expression).map(|value| this.copy(completion, value))?
                }
                Statement::ExpressionStatement(it) => this.effect(&it.expression)?,
                Statement::BlockStatement(it) => this.block(&it.body)?,
                Statement::IfStatement(it) => this.if_statement(it)?,
                Statement::SwitchStatement(it) => this.switch_statement(it)?,
                Statement::TryStatement(it) => match &it.finalizer {
                    Some(finalizer) => {
                        this.try_finally(|this| this.try_statement(it), |this, _| this.finalizer(&finalizer.body))?
                    }
                    None => this.try_statement(it)?,
                },
                Statement::LabeledStatement(it) => {
                    let labels = [labels, &[it.label.name.as_str()]].concat();
                    this.with_target(false, false, &labels, |this| this.statement(&it.body, &labels))?;
                }
                Statement::BreakStatement(it) => {
                    this.break_or_continue(false, it.label.as_ref().map(|label| label.name.as_str()))
                }
                Statement::ContinueStatement(it) => {
                    this.break_or_continue(true, it.label.as_ref().map(|label| label.name.as_str()))
                }
                Statement::ReturnStatement(it) => {
                    let result = match &it.argument {
                        Some(argument) if this.unit.code.kind.is_generator => this.value(argument)?,
                        Some(argument) => this.operand(argument, None)?,
                        None => this.constant(Value::Undefined),
                    };
                    if it.argument.is_some() && this.unit.code.kind.is_generator {
                        this.await_if_async(result);
                    }
                    this.leave(result);
                }
                Statement::ThrowStatement(it) => {
                    let src = this.value(&it.argument)?;
                    this.at(it.span);
                    this.emit(Op::Throw { src });
                }
                Statement::WhileStatement(_)
                | Statement::DoWhileStatement(_)
                | Statement::ForStatement(_)
                | Statement::ForInStatement(_)
                | Statement::ForOfStatement(_) => {
                    this.with_target(false, true, &[], |this| this.iteration(statement, labels))?
                }
                Statement::WithStatement(it) => this.with_statement(it)?,
                Statement::TSExportAssignment(it) => this.export_assignment(it)?,
                Statement::ImportDeclaration(_)
                | Statement::ExportFromDeclaration(_)
                | Statement::ExportAllDeclaration(_)
                    if this.lowering().is_some() =>
                {
                    this.lowered_request(statement)?
                }
                Statement::ExportDeclaration(it) => this.declaration(&it.declaration)?,
                Statement::ExportDefaultDeclaration(it) => match &it.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(_)
                    | ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => {}
                    ExportDefaultDeclarationKind::ClassDeclaration(class) => this.class_declaration(class)?,
                    other => this
                        .named_value(other.to_expression(), Some("default"))
                        .map(|value| this.initialize(DEFAULT_EXPORT, value))?,
                },
                _ => statement.as_declaration().map_or(Ok(()), |declaration| this.declaration(declaration))?,
            }
            Ok(())
        })
    }

    fn forget_completion(&mut self) {
        self.unit.completion.into_iter().for_each(|completion| self.load_constant(completion, Value::Undefined));
    }

    /// Its value counts only if it jumps out.
    fn finalizer(&mut self, body: &[Statement<'a>]) -> Emitted {
        let Some(completion) = self.unit.completion else { return self.block(body) };
        let kept = self.produce(|dst| Op::Move { dst, src: completion });
        self.forget_completion();
        self.block(body).map(|()| self.copy(completion, kept))
    }

    fn declaration(&mut self, declaration: &Declaration<'a>) -> Emitted {
        match declaration {
            Declaration::VariableDeclaration(it) => self.variable_declaration(it),
            Declaration::ClassDeclaration(it) => self.class_declaration(it),
            Declaration::FunctionDeclaration(it) => {
                if !it.r#async && !it.generator {
                    self.lift_function(name_or_default(&it.id));
                }
                Ok(())
            }
            Declaration::TSEnumDeclaration(it) => self.enumeration(it),
            Declaration::TSNamespaceDeclaration(it) => self.namespace(it),
            Declaration::TSImportEqualsDeclaration(it) => self.import_equals(it),
            _ => self.unsupported("a declaration of a type in this place", declaration.span()),
        }
    }

    fn class_declaration(&mut self, class: &Class<'a>) -> Emitted {
        let dst = self.register();
        self.class(class, "default", dst).map(|()| self.initialize(name_or_default(&class.id), dst))
    }

    fn if_statement(&mut self, it: &IfStatement<'a>) -> Emitted {
        // As a block, since sloppy code may have a function declaration as a branch.
        let branch = |this: &mut Self, body| this.block(std::slice::from_ref(body));
        let (test, end) = (self.operand(&it.test, None)?, self.label());
        self.unless(Test::Falsy, test, |this| {
            branch(this, &it.consequent).map(|()| it.alternate.iter().for_each(|_| this.jump(end)))
        })?;
        it.alternate.as_ref().map_or(Ok(()), |alternate| branch(self, alternate)).map(|()| self.place(end))
    }

    fn switch_statement(&mut self, it: &SwitchStatement<'a>) -> Emitted {
        if let Some(using) = it.cases.iter().flat_map(|case| &case.consequent).find_map(using_declaration) {
            return self.unsupported("a `using` declaration directly in a `case`", using.span);
        }
        let left = self.value(&it.discriminant)?;
        self.scoped(|this| {
            this.instantiate_block(it.cases.iter().flat_map(|case| &case.consequent), true)?;
            let (entries, end): (Vec<_>, _) =
                (it.cases.iter().map(|case| (case, this.label())).collect(), this.label());
            for (test, entry) in entries.iter().filter_map(|&(case, entry)| Some((case.test.as_ref()?, entry))) {
                this.with_temporaries(|this| {
                    let right = this.value(test)?;
                    this.emit(Op::Compare { operator: Comparison::StrictEqual, dst: right, left, right });
                    this.jump_if(Test::Truthy, right, entry);
                    Ok(())
                })?;
            }
            this.jump(entries.iter().find(|(case, _)| case.test.is_none()).map_or(end, |&(_, entry)| entry));
            this.with_target(false, true, &[], |this| {
                entries.iter().try_for_each(|&(case, entry)| {
                    this.place(entry);
                    this.statements(&case.consequent)
                })
            })
            .map(|()| this.place(end))
        })
    }

    fn try_statement(&mut self, it: &TryStatement<'a>) -> Emitted {
        let Some(handler) = &it.handler else { return self.block(&it.block.body) };
        let exception = self.register();
        let catch = |this: &mut Self| {
            this.forget_completion();
            if let Some(parameter) = &handler.param {
                bound_names(&parameter.pattern).into_iter().for_each(|name| this.declare(name, Mutability::Let, false));
                this.at_unnamed(parameter.span);
                this.bind(&parameter.pattern, exception, false)?;
            }
            this.block(&handler.body.body)
        };
        self.try_catch(exception, |this| this.block(&it.block.body), |this| this.scoped(catch))
    }
}
