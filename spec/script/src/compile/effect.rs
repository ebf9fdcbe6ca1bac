//! Expressions whose value is not wanted. Most are assignments, which then need fewer copies.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::assignment::{function_name, step_of, target_name};
use super::expression::{binary, is_inert};
use super::member::Target;
use super::scope::{Binding, Mutability, Place};
use super::{Compiler, Emitted};
use crate::bytecode::{Op, Reg};

impl<'a> Compiler<'a, '_> {
    pub(super) fn effect(&mut self, expression: &Expression<'a>) -> Emitted {
        self.with_temporaries(|this| match expression {
            Expression::UpdateExpression(it) => {
                let operator = step_of(it);
                if let Some(dst) = this.assignable_register(&it.argument) {
                    this.at(it.argument.span());
                    this.emit(Op::Unary { operator, dst, src: dst });
                    return Ok(());
                }
                let dst = this.register();
                let reference = this.read_for_update(&it.argument, dst)?;
                this.emit(Op::Unary { operator, dst, src: dst });
                this.put_value(&reference, dst);
                Ok(())
            }
            Expression::AssignmentExpression(it) => this.assignment_statement(it),
            _ => this.value(expression).map(drop),
        })
    }

    /// The register of a variable that may be assigned to without any check.
    fn assignable_register(&mut self, target: &SimpleAssignmentTarget<'a>) -> Option<Reg> {
        let SimpleAssignmentTarget::AssignmentTargetIdentifier(it) = target else { return None };
        match self.resolve(&it.name).filter(|_| !self.may_be_hidden(&it.name))? {
            Binding {
                place: Place::Register { register, is_initialized: true },
                mutability: Mutability::Var | Mutability::Let,
                ..
            } => Some(register),
            _ => None,
        }
    }

    fn assignment_statement(&mut self, it: &AssignmentExpression<'a>) -> Emitted {
        let own = it.left.as_simple_assignment_target().and_then(|target| self.assignable_register(target));
        match (own, it.operator.to_binary_operator(), it.left.as_member_expression()) {
            (Some(dst), Some(operator), _) if is_inert(&it.right) => {
                self.at(it.left.span());
                let right = self.operand(&it.right, None)?;
                self.emit(binary(operator, dst, dst, right));
            }
            (_, _, Some(member)) if it.operator == AssignmentOperator::Assign => {
                let reference = self.member(member, is_inert(&it.right))?;
                let loaded = match (member.object(), reference.target) {
                    (Expression::Identifier(name), Target::Named { object, .. }) => {
                        self.constant_cell(&name.name).map(|cell| (cell, object))
                    }
                    _ => None,
                };
                let outer = std::mem::replace(&mut self.unit.loaded_constant, loaded);
                let src = self.operand(&it.right, None);
                self.unit.loaded_constant = outer;
                self.put_value(&reference, src?);
            }
            _ if it.operator == AssignmentOperator::Assign && target_name(&it.left).is_some() => {
                let mut value = 0;
                self.assign_to(&it.left, |this| {
                    this.named_value(&it.right, function_name(it)).inspect(|&it| value = it)
                })?;
                self.release(value);
            }
            _ => {
                let dst = self.register();
                self.assignment(it, dst)?
            }
        }
        Ok(())
    }
}
