//! Iteration statements.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::declarations::declared_names;
use super::scope::Mutability;
use super::{Compiler, Emitted};
use crate::Value;
use crate::bytecode::{Label, Op, Reg, Test};
use crate::realm::names;

impl<'a> Compiler<'a, '_> {
    pub(super) fn iteration(&mut self, statement: &Statement<'a>, labels: &[&'a str]) -> Emitted {
        let end = self.label();
        match statement {
            Statement::WhileStatement(it) => {
                let head = self.loop_head();
                self.leave_unless(&it.test, end)?;
                self.loop_body(&it.body, labels).map(|()| self.jump(head))
            }
            Statement::DoWhileStatement(it) => {
                let head = self.loop_head();
                self.loop_body(&it.body, labels)?;
                self.leave_unless(&it.test, end).map(|()| self.jump(head))
            }
            Statement::ForStatement(it) => {
                let head =
                    if let Some(ForStatementInit::VariableDeclaration(head)) = &it.init { Some(&**head) } else { None };
                self.scoped(|this| this.disposing(head, |this| this.for_statement(it, labels)))
            }
            Statement::ForInStatement(it) => {
                // Annex B.3.5: in sloppy code, a `var` here may have an initialiser.
                if let ForStatementLeft::VariableDeclaration(head) = &it.left
                    && head.kind == VariableDeclarationKind::Var
                {
                    self.variable_declaration(head)?;
                }
                let src = self.subject(&it.left, &it.right)?;
                let enumerator = self.produce(|dst| Op::Enumerate { dst, src });
                let head = self.loop_head();
                let key = self.produce(|dst| Op::NextKey { dst, enumerator });
                self.jump_if(Test::Undefined, key, end);
                self.each(&it.left, key, &it.body, labels).map(|()| self.jump(head))
            }
            Statement::ForOfStatement(it) => self.for_of(it, labels),
            _ => unreachable!("not a loop"),
        }
        .map(|()| self.place(end))
    }

    fn leave_unless(&mut self, test: &Expression<'a>, end: Label) -> Emitted {
        self.with_temporaries(|this| this.operand(test, None).map(|test| this.jump_if(Test::Falsy, test, end)))
    }

    fn loop_body(&mut self, body: &Statement<'a>, labels: &[&'a str]) -> Emitted {
        self.with_target(true, true, labels, |this| this.statement(body, &[]))
    }

    fn declare_head(&mut self, head: &VariableDeclaration<'a>) {
        for (name, mutability) in
            declared_names(head).into_iter().filter(|(_, mutability)| *mutability != Mutability::Var)
        {
            self.declare(name, mutability, false);
        }
    }

    fn for_statement(&mut self, it: &ForStatement<'a>, labels: &[&'a str]) -> Emitted {
        let end = self.label();
        match &it.init {
            Some(ForStatementInit::VariableDeclaration(head)) => {
                self.declare_head(head);
                self.variable_declaration(head)?;
            }
            Some(init) => _ = self.value(init.to_expression())?,
            None => {}
        }
        self.renew_cells();
        self.at(it.span);
        let head = self.loop_head();
        it.test.iter().try_for_each(|test| self.leave_unless(test, end))?;
        self.loop_body(&it.body, labels)?;
        self.renew_cells();
        it.update.iter().try_for_each(|update| self.effect(update))?;
        self.jump(head);
        self.place(end);
        Ok(())
    }

    /// What is iterated. The loop's own bindings are in their dead zone meanwhile.
    fn subject(&mut self, left: &ForStatementLeft<'a>, right: &Expression<'a>) -> Emitted<Reg> {
        let dst = self.register();
        self.scoped(|this| {
            if let ForStatementLeft::VariableDeclaration(head) = left {
                this.declare_head(head);
            }
            this.expression(right, dst)
        })?;
        self.at(right.span());
        Ok(dst)
    }

    fn each(&mut self, left: &ForStatementLeft<'a>, value: Reg, body: &Statement<'a>, labels: &[&'a str]) -> Emitted {
        self.scoped(|this| {
            this.at_unnamed(left.span());
            match left {
                ForStatementLeft::VariableDeclaration(head) if head.kind.is_using() => {
                    this.declare_head(head);
                    return this.disposing([&**head], |this| {
                        this.add_resource(head.declarations[0].span, value);
                        this.bind(&head.declarations[0].id, value, false)?;
                        this.loop_body(body, labels)
                    });
                }
                ForStatementLeft::VariableDeclaration(head) => {
                    this.declare_head(head);
                    this.bind(&head.declarations[0].id, value, head.kind == VariableDeclarationKind::Var)?;
                }
                target => this.assign_to(target.to_assignment_target(), |_| Ok(value))?,
            }
            this.loop_body(body, labels)
        })
    }

    fn for_of(&mut self, it: &ForOfStatement<'a>, labels: &[&'a str]) -> Emitted {
        let src = self.subject(&it.left, &it.right)?;
        let [iterator, next, value] = [(); 3].map(|()| self.register());
        self.emit(Op::GetIterator { iterator, next, src, is_async: it.r#await });
        // `open` holds the iterator only while leaving the loop must close it.
        let open = if it.r#await { self.constant(Value::Undefined) } else { iterator };
        self.closing(open, it.r#await, |this| {
            let (head, end) = (this.loop_head(), this.label());
            if it.r#await {
                this.load_constant(open, Value::Undefined);
                let result = this.call_registers(next, iterator, &[]);
                this.await_value(result, result);
                this.emit(Op::RequireIteratorResult { src: result });
                this.emit(Op::GetNamed { dst: value, object: result, key: names::DONE });
                this.jump_if(Test::Truthy, value, end);
                this.emit(Op::GetNamed { dst: value, object: result, key: names::VALUE });
                this.copy(open, iterator);
            } else {
                this.emit(Op::IteratorStep { dst: value, iterator, next });
                this.jump_if(Test::Undefined, iterator, end);
            }
            this.each(&it.left, value, &it.body, labels)?;
            this.jump(head);
            this.place(end);
            Ok(())
        })
    }
}
