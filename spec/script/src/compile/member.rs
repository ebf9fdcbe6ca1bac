//! References, property accesses, calls and optional chains.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::usage::{ACTIVE_FUNCTION, HOME_OBJECT, NEW_TARGET, THIS, is_direct_eval};
use super::{Compiler, Emitted};
use crate::bytecode::{Op, Origin, Reg, Run, Test};
use crate::{ErrorKind, Key, Value};

/// A Reference Record whose parts have been evaluated.
pub(super) struct Reference<'a> {
    pub target: Target<'a>,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    /// With its [holder](Compiler::holder), inside a `with` statement.
    Name(&'a str, Option<Reg>),
    Named {
        object: Reg,
        key: Key,
    },
    Computed {
        object: Reg,
        key: Reg,
    },
    Private {
        object: Reg,
        name: Reg,
    },
    Super {
        base: Reg,
        key: Reg,
        this: Reg,
    },
}

/// A call in a chain is pointed at by its method's name, since the chain may start lines earlier.
fn callee_origin(callee: &Expression) -> Origin {
    match callee {
        Expression::StaticMemberExpression(it) if !it.object.is_identifier_reference() => {
            Origin { at: it.property.span.start, ..it.span.into() }
        }
        _ => callee.span().into(),
    }
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn private_name(&mut self, name: &PrivateIdentifier<'a>) -> Reg {
        self.loaded(&format!("#{}", name.name))
    }

    pub(super) fn name_reference(&mut self, it: &IdentifierReference<'a>) -> Reference<'a> {
        Reference { target: Target::Name(it.name.as_str(), self.holder(&it.name)), origin: it.span.into() }
    }

    fn cut_chain_if_nullish(&mut self, is_optional: bool, value: Reg) {
        if let Some(end) = self.unit.chain_end.filter(|_| is_optional) {
            self.jump_if(Test::Nullish, value, end);
        }
    }

    /// Bundlers provide `process.env`, while every other use of `process` finds none.
    fn base(&mut self, member: &MemberExpression<'a>, borrows: bool) -> Emitted<Reg> {
        if member.is_specific_member_access("process", "env")
            && self.resolve("process").is_none()
            && !self.may_be_hidden("process")
        {
            let stand_in = self.vm.process_stand_in();
            return Ok(self.produce(|dst| Op::Process { dst, stand_in }));
        }
        let key = if let MemberExpression::ComputedMemberExpression(it) = member { Some(&it.expression) } else { None };
        if borrows { self.operand(member.object(), key) } else { self.value(member.object()) }
    }

    /// If it `borrows`, the reference may name variables' own registers. It must then be used before one can change.
    pub(super) fn member(&mut self, member: &MemberExpression<'a>, borrows: bool) -> Emitted<Reference<'a>> {
        let is_super = member.object().is_super();
        self.at(member.object().span());
        let object = if is_super { self.loaded(THIS) } else { self.base(member, borrows)? };
        self.cut_chain_if_nullish(member.optional(), object);
        let mut origin = Origin::from(member.span());
        let mut target = match member {
            MemberExpression::StaticMemberExpression(it) => {
                origin.at = it.property.span.start;
                Target::Named { object, key: self.key(&it.property.name) }
            }
            MemberExpression::ComputedMemberExpression(it) => {
                let key = if borrows { self.operand(&it.expression, None) } else { self.value(&it.expression) };
                Target::Computed { object, key: key? }
            }
            MemberExpression::PrivateFieldExpression(it) => {
                Target::Private { object, name: self.private_name(&it.field) }
            }
        };
        if let Some((this, key)) = is_super.then(|| self.object_and_key(target)).flatten() {
            let home = self.loaded(HOME_OBJECT);
            target = Target::Super { base: self.produce(|dst| Op::PrototypeOf { dst, object: home }), key, this };
        }
        self.at(origin);
        Ok(Reference { target, origin })
    }

    fn object_and_key(&mut self, target: Target) -> Option<(Reg, Reg)> {
        match target {
            Target::Computed { object, key } => Some((object, key)),
            Target::Named { object, key } => {
                let key = self.vm.key_value(key);
                Some((object, self.constant(key)))
            }
            _ => None,
        }
    }

    pub(super) fn get_value(&mut self, reference: &Reference<'a>, dst: Reg) {
        self.at(reference.origin);
        match reference.target {
            Target::Name(name, holder) => self.load_from(holder, name, dst),
            Target::Named { object, key } => self.emit(Op::GetNamed { dst, object, key }),
            Target::Computed { object, key } => self.emit(Op::GetComputed { dst, object, key }),
            Target::Private { object, name } => self.emit(Op::GetPrivate { dst, object, name }),
            Target::Super { base, key, this } => self.emit(Op::GetSuper { dst, base, key, this }),
        }
    }

    pub(super) fn put_value(&mut self, reference: &Reference<'a>, src: Reg) {
        self.at(reference.origin);
        match reference.target {
            Target::Name(name, holder) => self.store_in(holder, name, src),
            Target::Named { object, key } => self.emit(Op::SetNamed { object, key, src }),
            Target::Computed { object, key } => self.emit(Op::SetComputed { object, key, src }),
            Target::Private { object, name } => self.emit(Op::SetPrivate { object, name, src }),
            Target::Super { base, key, this } => self.emit(Op::SetSuper { base, key, this, src }),
        }
    }

    /// The operand of `typeof`.
    pub(super) fn probe(&mut self, operand: &Expression<'a>, dst: Reg) -> Emitted {
        match operand.without_parentheses() {
            Expression::Identifier(it) if self.resolve(&it.name).is_none() => {
                self.at(it.span);
                let (key, holder) = (self.key(&it.name), self.holder(&it.name));
                let member = |this: &mut Self, object| this.emit(Op::GetNamed { dst, object, key });
                self.by_holder(holder, member, |this| this.emit(Op::ProbeGlobal { dst, key }));
                Ok(())
            }
            Expression::ChainExpression(it) if it.expression.is_member_expression() => {
                self.in_chain(dst, Value::Undefined, |this| {
                    this.probe_member(it.expression.to_member_expression(), dst)
                })
            }
            operand => match operand.as_member_expression() {
                Some(member) => self.probe_member(member, dst),
                None => self.expression(operand, dst),
            },
        }
    }

    fn probe_member(&mut self, member: &MemberExpression<'a>, dst: Reg) -> Emitted {
        let reference = self.member(member, true)?;
        match self.object_and_key(reference.target) {
            Some((object, key)) => self.emit(Op::Probe { dst, object, key }),
            None => self.get_value(&reference, dst),
        }
        Ok(())
    }

    pub(super) fn delete(&mut self, operand: &Expression<'a>, dst: Reg) -> Emitted {
        let delete_member = |this: &mut Self, member| {
            let reference = this.member(member, true)?;
            match this.object_and_key(reference.target) {
                Some((object, key)) => this.emit(Op::Delete { dst, object, key }),
                None => this.fail(ErrorKind::Reference, "Unsupported reference to 'super'"),
            }
            Ok(())
        };
        match operand.without_parentheses() {
            Expression::Identifier(it) => {
                let (name, holder) = (self.text(it.name.as_str()), self.holder(&it.name));
                let remove = |this: &mut Self, object| {
                    let key = this.constant(name);
                    this.emit(Op::Delete { dst, object, key })
                };
                self.by_holder(holder, remove, |this| match this.resolve(&it.name) {
                    Some(_) => this.load_constant(dst, false),
                    None => {
                        let global = this.constant(crate::intrinsics::GLOBAL);
                        remove(this, global)
                    }
                })
            }
            Expression::ChainExpression(it) if it.expression.is_member_expression() => {
                self.in_chain(dst, true.into(), |this| delete_member(this, it.expression.to_member_expression()))?;
            }
            operand => match operand.as_member_expression() {
                Some(member) => delete_member(self, member)?,
                None => self.value(operand).map(|_| self.load_constant(dst, true))?,
            },
        }
        Ok(())
    }

    fn in_chain(&mut self, dst: Reg, if_cut: Value, body: impl FnOnce(&mut Self) -> Emitted) -> Emitted {
        let (cut, end) = (self.label(), self.label());
        let outer = self.unit.chain_end.replace(cut);
        body(self)?;
        self.unit.chain_end = outer;
        self.jump(end);
        self.place(cut);
        self.load_constant(dst, if_cut);
        self.place(end);
        Ok(())
    }

    /// `receiver` takes the object that the value was read from.
    pub(super) fn chain(&mut self, it: &ChainExpression<'a>, dst: Reg, receiver: Option<Reg>) -> Emitted {
        self.in_chain(dst, Value::Undefined, |this| match &it.expression {
            ChainElement::CallExpression(call) => this.call(call, dst),
            ChainElement::TSNonNullExpression(inner) => this.expression(&inner.expression, dst),
            member => this.method(member.to_member_expression(), dst, receiver),
        })
    }

    fn method(&mut self, member: &MemberExpression<'a>, dst: Reg, receiver: Option<Reg>) -> Emitted {
        let reference = self.member(member, true)?;
        self.get_value(&reference, dst);
        if let (
            Target::Named { object, .. }
            | Target::Computed { object, .. }
            | Target::Private { object, .. }
            | Target::Super { this: object, .. },
            Some(receiver),
        ) = (reference.target, receiver)
        {
            self.copy(receiver, object);
        }
        Ok(())
    }

    /// Two new registers, with the function and its `this`. The arguments must follow them.
    fn callee(&mut self, callee: &Expression<'a>) -> Emitted<Reg> {
        let function = self.registers(2).first;
        self.with_temporaries(|this| {
            let callee = callee.without_parentheses();
            if let Some(member) = callee.as_member_expression() {
                return this.method(member, function, Some(function + 1));
            }
            this.load_constant(function + 1, Value::Undefined);
            match callee {
                Expression::ChainExpression(chain) => this.chain(chain, function, Some(function + 1)),
                Expression::Identifier(it) if this.may_be_hidden(&it.name) => {
                    this.at(it.span);
                    let holder = this.holder(&it.name);
                    holder.into_iter().for_each(|holder| this.copy(function + 1, holder));
                    this.load_from(holder, &it.name, function);
                    Ok(())
                }
                _ => this.expression(callee, function),
            }
        })?;
        Ok(function)
    }

    /// Evaluates the arguments behind the two registers at `first`, and emits the call.
    fn apply(&mut self, first: Reg, arguments: &[Argument<'a>], is_new: bool, origin: Origin, dst: Reg) -> Emitted {
        const MOST_IN_REGISTERS: usize = 255;
        let op = if arguments.len() > MOST_IN_REGISTERS || arguments.iter().any(Argument::is_spread) {
            let list = self.produce(|dst| Op::NewArray { dst, room: super::expression::room_for(arguments) });
            arguments.iter().try_for_each(|argument| match argument {
                Argument::SpreadElement(spread) => self.push(list, &spread.argument, true),
                _ => self.push(list, argument.to_expression(), false),
            })?;
            let operands = Run { first, count: 3 };
            if is_new { Op::ConstructWithList { dst, operands } } else { Op::CallWithList { dst, operands } }
        } else {
            arguments.iter().try_for_each(|argument| self.value(argument.to_expression()).map(drop))?;
            let operands = Run { first, count: 2 + arguments.len() as u16 };
            if is_new { Op::Construct { dst, operands } } else { Op::Call { dst, operands } }
        };
        self.at(origin);
        self.emit(op);
        Ok(())
    }

    pub(super) fn call(&mut self, it: &CallExpression<'a>, dst: Reg) -> Emitted {
        if it.callee.is_super() {
            self.require_plain_super(it.span)?;
            let (constructor, first) = (self.loaded(ACTIVE_FUNCTION), self.registers(2).first);
            self.emit(Op::PrototypeOf { dst: first, object: constructor });
            self.load(NEW_TARGET, first + 1);
            return self
                .apply(first, &it.arguments, true, it.callee.span().into(), dst)
                .map(|()| self.bind_instance(dst, constructor));
        }
        let function = self.callee(&it.callee)?;
        if is_direct_eval(it) {
            self.prepare_direct_eval(function, it.span)?;
        }
        self.cut_chain_if_nullish(it.optional, function);
        self.apply(function, &it.arguments, false, callee_origin(&it.callee), dst)
    }

    /// What follows the parent constructor's call in `super()`.
    pub(super) fn bind_instance(&mut self, this: Reg, constructor: Reg) {
        let variable = self.cell_of(THIS);
        self.emit(Op::BindThis { variable, src: this });
        if self.assigns_fields() {
            self.assign_parameter_properties(this);
            self.produce(|dst| Op::InitializeFields { dst, this, constructor });
        } else {
            self.produce(|dst| Op::InitializeFields { dst, this, constructor });
            self.assign_parameter_properties(this);
        }
    }

    pub(super) fn new_expression(&mut self, it: &NewExpression<'a>, dst: Reg) -> Emitted {
        let first = self.registers(2).first;
        self.expression(&it.callee, first)?;
        self.copy(first + 1, first);
        self.apply(first, &it.arguments, true, Origin { at: it.span.start, ..it.callee.span().into() }, dst)
    }

    pub(super) fn tagged_template(&mut self, it: &TaggedTemplateExpression<'a>, dst: Reg) -> Emitted {
        // Each evaluation of a string makes new template objects, and here a string is compiled only once.
        if matches!(self.file.goal, super::Goal::Dynamic(_)) {
            self.at(it.span);
            self.refuse("a tagged template in code that is made of a string");
        }
        let (first, template) = (self.callee(&it.tag)?, self.template_object(&it.quasi));
        self.constant(template);
        it.quasi.expressions.iter().try_for_each(|part| self.value(part).map(drop))?;
        self.at(callee_origin(&it.tag));
        self.emit(Op::Call { dst, operands: Run { first, count: (3 + it.quasi.expressions.len()) as u16 } });
        Ok(())
    }

    /// Calls what is already in registers, and returns the register of the result.
    pub(super) fn call_registers(&mut self, function: Reg, this: Reg, arguments: &[Reg]) -> Reg {
        let operands = self.registers(2 + arguments.len());
        for (dst, &src) in (operands.first..).zip([function, this].iter().chain(arguments)) {
            self.copy(dst, src);
        }
        self.produce(|dst| Op::Call { dst, operands })
    }
}
