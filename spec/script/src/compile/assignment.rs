//! Assignments, and destructuring in both its forms: of bindings, and of assignment targets.

use std::borrow::Cow;

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::expression::{binary, short_circuit};
use super::member::{Reference, Target};
use super::{Compiler, Emitted};
use crate::bytecode::{Op, Reg, Run, Test, Unary};

/// Where one element of a pattern comes from. Its target is evaluated before it is fetched.
#[derive(Clone, Copy)]
enum Source {
    Property { object: Reg, key: Reg },
    OtherProperties { object: Reg, excluded: Run },
    Next { iterator: Reg, next: Reg },
    Remaining { iterator: Reg, next: Reg },
}

impl<'a> Compiler<'a, '_> {
    fn reference(&mut self, target: &SimpleAssignmentTarget<'a>) -> Emitted<Reference<'a>> {
        match (target, target.as_member_expression()) {
            (SimpleAssignmentTarget::AssignmentTargetIdentifier(it), _) => Ok(self.name_reference(it)),
            (_, Some(member)) => self.member(member, false),
            // It is wrapped in a TypeScript assertion.
            _ => match target.get_expression().map(Expression::get_inner_expression) {
                Some(Expression::Identifier(it)) => Ok(self.name_reference(it)),
                inner => match inner.and_then(Expression::as_member_expression) {
                    Some(member) => self.member(member, false),
                    None => self.unsupported("assigning to this expression", target.span()),
                },
            },
        }
    }

    /// A reference that is read into `dst` and later written, and so converts its key only once.
    pub(super) fn read_for_update(&mut self, target: &SimpleAssignmentTarget<'a>, dst: Reg) -> Emitted<Reference<'a>> {
        let reference = self.reference(target)?;
        if let Target::Computed { object, key } | Target::Super { base: object, key, .. } = reference.target {
            self.unless(Test::Nullish, object, |this| {
                this.emit(Op::Unary { operator: Unary::ToKey, dst: key, src: key });
                Ok(())
            })?;
        }
        self.get_value(&reference, dst);
        Ok(reference)
    }

    pub(super) fn assignment(&mut self, it: &AssignmentExpression<'a>, dst: Reg) -> Emitted {
        let name = function_name(it);
        let right = |this: &mut Self| this.named_value(&it.right, name).inspect(|&value| this.copy(dst, value));
        let Some(target) = it.left.as_simple_assignment_target().filter(|_| it.operator != AssignmentOperator::Assign)
        else {
            return self.assign_to(&it.left, |this| right(this).inspect(|_| this.at(it.right.span())));
        };
        let reference = self.read_for_update(target, dst)?;
        if let Some(operator) = it.operator.to_logical_operator() {
            return self
                .unless(short_circuit(operator), dst, |this| right(this).map(|_| this.put_value(&reference, dst)));
        }
        let right = self.operand(&it.right, None)?;
        self.emit(binary(it.operator.to_binary_operator().expect("neither plain nor logical"), dst, dst, right));
        self.put_value(&reference, dst);
        Ok(())
    }

    pub(super) fn update(&mut self, it: &UpdateExpression<'a>, dst: Reg) -> Emitted {
        let reference = self.read_for_update(&it.argument, dst)?;
        let operator = step_of(it);
        let updated = if it.prefix { dst } else { self.register() };
        if !it.prefix {
            self.emit(Op::Unary { operator: Unary::ToNumeric, dst, src: dst });
        }
        self.emit(Op::Unary { operator, dst: updated, src: dst });
        self.put_value(&reference, updated);
        Ok(())
    }

    pub(super) fn apply_default(
        &mut self,
        value: Reg,
        default: Option<&Expression<'a>>,
        name: Option<&str>,
    ) -> Emitted {
        let Some(default) = default else { return Ok(()) };
        self.unless(Test::NotUndefined, value, |this| {
            this.named_value(default, name).map(|default| this.copy(value, default))
        })
    }

    fn fetch(&mut self, source: Source) -> Reg {
        match source {
            Source::Property { object, key } => self.produce(|dst| Op::GetComputed { dst, object, key }),
            Source::Next { iterator, next } => self.produce(|dst| Op::IteratorStep { dst, iterator, next }),
            Source::OtherProperties { object: src, excluded } => {
                let object = self.produce(|dst| Op::NewObject { dst, room: 0 });
                self.emit(Op::CopyProperties { object, src, excluded });
                object
            }
            Source::Remaining { iterator, next } => {
                let array = self.produce(|dst| Op::NewArray { dst, room: 0 });
                let (head, end) = (self.loop_head(), self.label());
                let src = self.fetch(Source::Next { iterator, next });
                self.jump_if(Test::Undefined, iterator, end);
                self.emit(Op::Push { array, src });
                self.jump(head);
                self.place(end);
                array
            }
        }
    }

    /// Takes an iterable apart. A hole is `None`.
    fn unpack_array<E, R>(
        &mut self,
        src: Reg,
        (elements, rest): (&[Option<E>], Option<R>),
        mut element: impl FnMut(&mut Self, &E, Source) -> Emitted,
        last: impl FnOnce(&mut Self, R, Source) -> Emitted,
    ) -> Emitted {
        let (iterator, next) = (self.register(), self.register());
        self.emit(Op::GetIterator { iterator, next, src, is_async: false });
        self.closing(iterator, false, |this| {
            for item in elements {
                this.with_temporaries(|this| match item {
                    Some(item) => element(this, item, Source::Next { iterator, next }),
                    None => {
                        this.fetch(Source::Next { iterator, next });
                        Ok(())
                    }
                })?;
            }
            rest.map_or(Ok(()), |rest| last(this, rest, Source::Remaining { iterator, next }))
        })
    }

    /// Takes an object apart. `property` puts its key in the given register. Returns the source of a rest element.
    fn unpack_object<P>(
        &mut self,
        object: Reg,
        properties: &[P],
        first_name: Option<Cow<str>>,
        mut property: impl FnMut(&mut Self, &P, Reg) -> Emitted,
    ) -> Emitted<Source> {
        let first = first_name.map(|name| self.key(&name));
        self.emit(Op::RequireObjectCoercible { src: object, property: first });
        let excluded = self.registers(properties.len());
        (excluded.first..)
            .zip(properties)
            .try_for_each(|(key, item)| self.with_temporaries(|this| property(this, item, key)))?;
        Ok(Source::OtherProperties { object, excluded })
    }

    fn keyed(&mut self, object: Reg, written: &PropertyKey<'a>, key: Reg) -> Emitted<Source> {
        if let PropertyKey::StaticIdentifier(it) = written {
            let name = self.text(it.name.as_str());
            self.load_constant(key, name);
        } else {
            self.property_key(written).map(|evaluated| self.copy(key, evaluated))?;
        }
        Ok(Source::Property { object, key })
    }

    /// BindingInitialization. A `var` is assigned, as it exists already. It may overwrite `value`.
    pub(super) fn bind(&mut self, pattern: &BindingPattern<'a>, value: Reg, is_var: bool) -> Emitted {
        let bind_from = move |this: &mut Self, pattern: &BindingPattern<'a>, source| {
            this.at_unnamed(pattern.span());
            let value = this.fetch(source);
            this.bind(pattern, value, is_var)
        };
        match pattern {
            BindingPattern::BindingIdentifier(it) => {
                if is_var {
                    let holder = self.holder(&it.name);
                    self.store_in(holder, &it.name, value)
                } else {
                    self.initialize(&it.name, value)
                }
                self.release(value);
            }
            BindingPattern::AssignmentPattern(it) => {
                self.apply_default(value, Some(&it.right), it.left.get_identifier_name().map(|name| name.as_str()))?;
                self.bind(&it.left, value, is_var)?;
            }
            BindingPattern::ArrayPattern(it) => {
                self.unpack_array(
                    value,
                    (&it.elements, it.rest.as_ref().map(|rest| &rest.argument)),
                    bind_from,
                    bind_from,
                )?;
            }
            BindingPattern::ObjectPattern(it) => {
                let first_name = it.properties.first().and_then(|first| first.key.static_name());
                let others = self.unpack_object(value, &it.properties, first_name, |this, property, key| {
                    this.keyed(value, &property.key, key).and_then(|source| bind_from(this, &property.value, source))
                })?;
                it.rest.iter().try_for_each(|rest| bind_from(self, &rest.argument, others))?;
            }
        }
        Ok(())
    }

    /// Evaluates a target, then its value, and assigns.
    pub(super) fn assign_to(
        &mut self,
        target: &AssignmentTarget<'a>,
        value: impl FnOnce(&mut Self) -> Emitted<Reg>,
    ) -> Emitted {
        match target {
            AssignmentTarget::ArrayAssignmentTarget(it) => {
                let value = value(self)?;
                self.unpack_array(value, (&it.elements, it.rest.as_deref()), Self::assign_element, Self::assign_rest)
            }
            AssignmentTarget::ObjectAssignmentTarget(it) => {
                let object = value(self)?;
                let first_name = it.properties.first().and_then(|first| match first {
                    AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => {
                        Some(it.binding.name.as_str().into())
                    }
                    AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => it.name.static_name(),
                });
                let others = self.unpack_object(object, &it.properties, first_name, |this, property, key| {
                    this.assign_property(property, object, key)
                })?;
                it.rest.iter().try_for_each(|rest| self.assign_rest(rest, others))
            }
            _ => {
                let reference = self.reference(target.to_simple_assignment_target())?;
                value(self).map(|value| self.put_value(&reference, value))
            }
        }
    }

    fn assign_rest(&mut self, rest: &AssignmentTargetRest<'a>, source: Source) -> Emitted {
        self.assign_from(&rest.target, None, source)
    }

    fn assign_element(&mut self, element: &AssignmentTargetMaybeDefault<'a>, source: Source) -> Emitted {
        match element {
            AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(it) => {
                self.assign_from(&it.binding, Some(&it.init), source)
            }
            _ => self.assign_from(element.to_assignment_target(), None, source),
        }
    }

    fn assign_from(
        &mut self,
        target: &AssignmentTarget<'a>,
        default: Option<&Expression<'a>>,
        source: Source,
    ) -> Emitted {
        self.assign_to(target, |this| {
            this.at_unnamed(target.span());
            let value = this.fetch(source);
            this.apply_default(value, default, target_name(target)).map(|()| value)
        })
    }

    fn assign_property(&mut self, property: &AssignmentTargetProperty<'a>, object: Reg, key: Reg) -> Emitted {
        match property {
            AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                self.keyed(object, &it.name, key).and_then(|source| self.assign_element(&it.binding, source))
            }
            AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => {
                let name = self.text(it.binding.name.as_str());
                self.load_constant(key, name);
                let value = self.fetch(Source::Property { object, key });
                self.apply_default(value, it.init.as_ref(), Some(&it.binding.name))?;
                let reference = Reference { origin: it.span.into(), ..self.name_reference(&it.binding) };
                self.put_value(&reference, value);
                Ok(())
            }
        }
    }
}

pub(super) fn step_of(update: &UpdateExpression) -> Unary {
    if update.operator == UpdateOperator::Increment { Unary::Increment } else { Unary::Decrement }
}

/// A name in parentheses does not name a function.
pub(super) fn function_name<'a>(it: &AssignmentExpression<'a>) -> Option<&'a str> {
    target_name(&it.left).filter(|_| it.left.span().start == it.span.start)
}

pub(super) fn target_name<'a>(target: &AssignmentTarget<'a>) -> Option<&'a str> {
    if let AssignmentTarget::AssignmentTargetIdentifier(it) = target { Some(it.name.as_str()) } else { None }
}
