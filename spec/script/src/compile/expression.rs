//! Expressions: literals and operators.

use num_bigint::BigInt;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::emit::decode;
use super::scope::{Binding, Mutability, Place};
use super::usage::{NEW_TARGET, THIS};
use super::{Compiler, Emitted};
use crate::bytecode::{Comparison, Member, Op, Reg, Role, Run, Test, Unary};
use crate::object::{Properties, Shape};
use crate::operations::Arithmetic;
use crate::realm::{intrinsics, names};
use crate::{Attributes, Descriptor, Key, Value};

/// Whether evaluating it surely leaves every register-bound variable as it is.
pub(super) fn is_inert(expression: &Expression) -> bool {
    match expression.without_parentheses() {
        Expression::Identifier(_) | Expression::ThisExpression(_) => true,
        Expression::StaticMemberExpression(it) => is_inert(&it.object),
        Expression::ComputedMemberExpression(it) => is_inert(&it.object) && it.expression.is_identifier_reference(),
        Expression::BinaryExpression(it) => {
            is_inert(&it.right) && (it.left.is_identifier_reference() || it.left.is_literal())
        }
        other => other.is_literal(),
    }
}

pub(super) fn binary(operator: BinaryOperator, dst: Reg, left: Reg, right: Reg) -> Op {
    let arithmetic = |operator| Op::Arithmetic { operator, dst, left, right };
    let compare = |operator| Op::Compare { operator, dst, left, right };
    match operator {
        BinaryOperator::Addition => arithmetic(Arithmetic::Add),
        BinaryOperator::Subtraction => arithmetic(Arithmetic::Subtract),
        BinaryOperator::Multiplication => arithmetic(Arithmetic::Multiply),
        BinaryOperator::Division => arithmetic(Arithmetic::Divide),
        BinaryOperator::Remainder => arithmetic(Arithmetic::Remainder),
        BinaryOperator::Exponential => arithmetic(Arithmetic::Power),
        BinaryOperator::ShiftLeft => arithmetic(Arithmetic::ShiftLeft),
        BinaryOperator::ShiftRight => arithmetic(Arithmetic::ShiftRight),
        BinaryOperator::ShiftRightZeroFill => arithmetic(Arithmetic::ShiftRightUnsigned),
        BinaryOperator::BitwiseAnd => arithmetic(Arithmetic::And),
        BinaryOperator::BitwiseOR => arithmetic(Arithmetic::Or),
        BinaryOperator::BitwiseXOR => arithmetic(Arithmetic::Xor),
        BinaryOperator::StrictEquality => compare(Comparison::StrictEqual),
        BinaryOperator::StrictInequality => compare(Comparison::StrictNotEqual),
        BinaryOperator::Equality => compare(Comparison::Equal),
        BinaryOperator::Inequality => compare(Comparison::NotEqual),
        BinaryOperator::LessThan => compare(Comparison::Less),
        BinaryOperator::LessEqualThan => compare(Comparison::LessOrEqual),
        BinaryOperator::GreaterThan => compare(Comparison::Greater),
        BinaryOperator::GreaterEqualThan => compare(Comparison::GreaterOrEqual),
        BinaryOperator::In => compare(Comparison::In),
        BinaryOperator::Instanceof => compare(Comparison::InstanceOf),
    }
}

/// When the left operand is the result.
pub(super) fn short_circuit(operator: LogicalOperator) -> Test {
    match operator {
        LogicalOperator::And => Test::Falsy,
        LogicalOperator::Or => Test::Truthy,
        LogicalOperator::Coalesce => Test::NotNullish,
    }
}

pub(super) fn room_for<T>(members: &[T]) -> u8 {
    members.len().try_into().unwrap_or(u8::MAX)
}

/// Whether a literal's members are few enough to wait in registers. Nothing can see it until it has them all.
fn is_short<T>(members: &[T]) -> bool {
    (1..=Properties::FEW).contains(&members.len())
}

/// The names and values of a short literal that has only fields, with names that differ.
fn plain_fields<'e, 'a>(it: &'e ObjectExpression<'a>) -> Option<Vec<(&'e str, &'e Expression<'a>)>> {
    let mut fields = Vec::new();
    for property in is_short(&it.properties).then_some(&it.properties)? {
        let ObjectPropertyKind::ObjectProperty(property) = property else { return None };
        let PropertyKey::StaticIdentifier(name) = &property.key else { return None };
        let (name, is_field) = (name.name.as_str(), property.kind == PropertyKind::Init && !property.method);
        (is_field && name != "__proto__" && fields.iter().all(|&(other, _)| other != name)).then_some(())?;
        fields.push((name, &property.value));
    }
    Some(fields)
}

impl<'a> Compiler<'a, '_> {
    /// Evaluates into a new register.
    pub(super) fn value(&mut self, expression: &Expression<'a>) -> Emitted<Reg> {
        self.named_value(expression, None)
    }

    /// NamedEvaluation.
    pub(super) fn named_value(&mut self, expression: &Expression<'a>, name: Option<&str>) -> Emitted<Reg> {
        let dst = self.register();
        self.with_temporaries(|this| this.evaluate(expression, name.unwrap_or_default(), dst)).map(|()| dst)
    }

    /// A register to be read only, after `next` has been evaluated. It may be a variable's own.
    pub(super) fn operand(&mut self, expression: &Expression<'a>, next: Option<&Expression<'a>>) -> Emitted<Reg> {
        let name = match expression {
            Expression::Identifier(it) if !self.may_be_hidden(&it.name) => it.name.as_str(),
            Expression::ThisExpression(_) => THIS,
            _ => return self.value(expression),
        };
        match self.resolve(name) {
            Some(Binding { place: Place::Register { register, is_initialized: true }, mutability, .. })
                if mutability == Mutability::Const || next.is_none_or(is_inert) =>
            {
                Ok(register)
            }
            _ if let Some((cell, register)) = self.unit.loaded_constant
                && self.constant_cell(name) == Some(cell) =>
            {
                Ok(register)
            }
            _ => self.value(expression),
        }
    }

    /// `dst` may be written early, so it must not be a variable's register.
    pub(super) fn expression(&mut self, expression: &Expression<'a>, dst: Reg) -> Emitted {
        self.with_temporaries(|this| this.evaluate(expression, "", dst))
    }

    fn evaluate(&mut self, expression: &Expression<'a>, name: &str, dst: Reg) -> Emitted {
        let span = expression.span();
        self.at(span);
        match expression {
            Expression::BooleanLiteral(it) => self.load_constant(dst, it.value),
            Expression::NullLiteral(_) => self.load_constant(dst, Value::Null),
            Expression::NumericLiteral(it) => self.load_constant(dst, it.value),
            Expression::StringLiteral(it) => {
                let text = self.text(decode(&it.value, it.lone_surrogates));
                self.load_constant(dst, text);
            }
            Expression::BigIntLiteral(it) => {
                let number = self.vm.new_big_int(it.value.parse::<BigInt>().unwrap_or_default());
                self.load_constant(dst, number);
            }
            Expression::RegExpLiteral(it) => {
                let texts = [self.text(it.regex.pattern.text.as_str()), self.text(it.regex.flags.to_string())];
                let [source, flags] = texts.map(|text| self.constant(text));
                self.emit(Op::NewRegExp { dst, source, flags });
            }
            Expression::TemplateLiteral(it) => self.template(it, dst)?,
            Expression::ArrayExpression(it) => self.array(it, dst)?,
            Expression::ObjectExpression(it) => self.object(it, dst)?,
            Expression::FunctionExpression(it) => {
                let code =
                    self.function(it, Role::Function, it.id.as_ref().map_or(name, |id| id.name.as_str()), span)?;
                self.emit(Op::Closure { dst, code });
            }
            Expression::ArrowFunctionExpression(it) => {
                self.arrow(it, name).map(|code| self.emit(Op::Closure { dst, code }))?
            }
            Expression::ClassExpression(it) => self.class(it, name, dst)?,
            Expression::ParenthesizedExpression(it) => self.evaluate(&it.expression, name, dst)?,

            Expression::Identifier(it) => {
                let holder = self.holder(&it.name);
                self.load_from(holder, &it.name, dst)
            }
            Expression::ThisExpression(_) if self.resolve(THIS).is_none() => {
                self.load_constant(dst, intrinsics::GLOBAL)
            }
            Expression::ThisExpression(_) => self.load(THIS, dst),
            Expression::NewTarget(_) => self.load(NEW_TARGET, dst),
            Expression::ImportMeta(_) => self.load(super::program::IMPORT_META, dst),
            Expression::ImportExpression(it) => self.import_call(it, dst)?,

            Expression::UnaryExpression(it) => self.unary(it, dst)?,
            Expression::BinaryExpression(it) => {
                // The fast path takes a constant only on the right.
                let is_swapped = it.operator == BinaryOperator::Multiplication && it.left.is_number_literal();
                let (left, right) = if is_swapped { (&it.right, &it.left) } else { (&it.left, &it.right) };
                let (left, right) = (self.operand(left, Some(right))?, self.operand(right, None)?);
                self.at(span);
                self.emit(binary(it.operator, dst, left, right));
            }
            Expression::PrivateInExpression(it) => {
                let (object, name) = (self.value(&it.right)?, self.private_name(&it.left));
                self.emit(Op::HasPrivate { dst, object, name });
            }
            Expression::LogicalExpression(it) => {
                self.expression(&it.left, dst)?;
                self.unless(short_circuit(it.operator), dst, |this| this.expression(&it.right, dst))?;
            }
            Expression::ConditionalExpression(it) => {
                let (test, end) = (self.operand(&it.test, None)?, self.label());
                self.unless(Test::Falsy, test, |this| this.expression(&it.consequent, dst).map(|()| this.jump(end)))?;
                self.expression(&it.alternate, dst)?;
                self.place(end);
            }
            Expression::SequenceExpression(it) => {
                it.expressions.iter().try_for_each(|part| self.expression(part, dst))?
            }
            Expression::AssignmentExpression(it) => self.assignment(it, dst)?,
            Expression::UpdateExpression(it) => self.update(it, dst)?,
            Expression::AwaitExpression(it) => {
                self.expression(&it.argument, dst)?;
                self.at(span);
                self.await_value(dst, dst);
            }
            Expression::YieldExpression(it) => self.yield_expression(it, dst)?,

            Expression::CallExpression(it) => self.call(it, dst)?,
            Expression::NewExpression(it) => self.new_expression(it, dst)?,
            Expression::TaggedTemplateExpression(it) => self.tagged_template(it, dst)?,
            Expression::ChainExpression(it) => self.chain(it, dst, None)?,
            Expression::JSXElement(it) => self.jsx_element(it).map(|element| self.copy(dst, element))?,
            Expression::JSXFragment(it) => self.jsx_fragment(it).map(|element| self.copy(dst, element))?,
            _ => match expression.as_member_expression() {
                Some(member) => self.member(member, true).map(|reference| self.get_value(&reference, dst))?,
                None => return self.unsupported("this syntax", span),
            },
        }
        Ok(())
    }

    fn unary(&mut self, it: &UnaryExpression<'a>, dst: Reg) -> Emitted {
        let operator = match it.operator {
            UnaryOperator::Delete => return self.delete(&it.argument, dst),
            // `void element.offsetHeight` only forces a layout, so a member that the model lacks does no harm.
            UnaryOperator::Void if it.argument.is_member_expression() => {
                return self.probe(&it.argument, dst).map(|()| self.load_constant(dst, Value::Undefined));
            }
            UnaryOperator::Void => return self.value(&it.argument).map(|_| self.load_constant(dst, Value::Undefined)),
            UnaryOperator::Typeof => {
                return self
                    .probe(&it.argument, dst)
                    .map(|()| self.emit(Op::Unary { operator: Unary::TypeOf, dst, src: dst }));
            }
            UnaryOperator::UnaryPlus => Unary::ToNumber,
            UnaryOperator::UnaryNegation => Unary::Negate,
            UnaryOperator::LogicalNot => Unary::Not,
            UnaryOperator::BitwiseNot => Unary::BitwiseNot,
        };
        self.operand(&it.argument, None).map(|src| self.emit(Op::Unary { operator, dst, src }))
    }

    fn cooked(&mut self, part: &TemplateElement<'a>) -> Value {
        part.value.cooked.as_ref().map(|text| self.text(decode(text, part.lone_surrogates))).unwrap_or_default()
    }

    fn template(&mut self, it: &TemplateLiteral<'a>, dst: Reg) -> Emitted {
        let (head, right) = (self.cooked(&it.quasis[0]), self.register());
        let append = Op::Arithmetic { operator: Arithmetic::Add, dst, left: dst, right };
        self.load_constant(dst, head);
        for (expression, part) in it.expressions.iter().zip(&it.quasis[1..]) {
            self.expression(expression, right)?;
            self.emit(Op::Unary { operator: Unary::ToString, dst: right, src: right });
            self.emit(append);
            if !part.value.raw.is_empty() {
                let text = self.cooked(part);
                self.load_constant(right, text);
                self.emit(append);
            }
        }
        Ok(())
    }

    /// GetTemplateObject. There is one for each place in the source, so it can be made at once.
    pub(super) fn template_object(&mut self, it: &TemplateLiteral<'a>) -> Value {
        let cooked = it.quasis.iter().map(|part| self.cooked(part)).collect();
        let raw = it.quasis.iter().map(|part| self.text(part.value.raw.as_str())).collect();
        let [template, raw] = [cooked, raw].map(|parts| self.vm.new_array(parts));
        self.vm.put(template, names::RAW, raw, Attributes::CONSTANT);
        let frozen = Descriptor { writable: Some(false), configurable: Some(false), ..Descriptor::default() };
        for array in [template, raw] {
            for key in (0..it.quasis.len() as u32).map(Key::Index).chain([names::LENGTH]) {
                self.vm.define_own_property(array, key, frozen).expect("a plain array runs no code");
            }
            self.vm.object_mut(array).extensible = false;
        }
        template.into()
    }

    /// Appends a value, or all that it yields, to an array.
    pub(super) fn push(&mut self, array: Reg, element: &Expression<'a>, spreads: bool) -> Emitted {
        self.with_temporaries(|this| {
            let src = this.operand(element, None)?;
            this.at(element.span());
            this.emit(if spreads { Op::Spread { array, src } } else { Op::Push { array, src } });
            Ok(())
        })
    }

    /// Evaluates each into the next register, and gives an anonymous function its name.
    fn consecutive<'e>(
        &mut self,
        values: impl IntoIterator<Item = (Option<&'e str>, &'e Expression<'a>)>,
    ) -> Emitted<Run>
    where
        'a: 'e,
    {
        let values = Vec::from_iter(values);
        let run = self.registers(values.len());
        for (dst, (name, value)) in (run.first..).zip(values) {
            self.with_temporaries(|this| this.evaluate(value, name.unwrap_or_default(), dst))?;
        }
        Ok(run)
    }

    fn array(&mut self, it: &ArrayExpression<'a>, array: Reg) -> Emitted {
        let elements = it.elements.iter().map(|element| Some((None, element.as_expression()?)));
        if let Some(elements) = is_short(&it.elements).then(|| elements.collect::<Option<Vec<_>>>()).flatten() {
            let values = self.consecutive(elements)?;
            self.emit(Op::ArrayLiteral { dst: array, values });
            return Ok(());
        }
        self.emit(Op::NewArray { dst: array, room: room_for(&it.elements) });
        it.elements.iter().try_for_each(|element| match element {
            ArrayExpressionElement::SpreadElement(spread) => self.push(array, &spread.argument, true),
            ArrayExpressionElement::Elision(_) => self.with_temporaries(|this| {
                let src = this.constant(Value::Empty);
                this.emit(Op::Push { array, src });
                Ok(())
            }),
            _ => self.push(array, element.to_expression(), false),
        })
    }

    pub(super) fn property_key(&mut self, key: &PropertyKey<'a>) -> Emitted<Reg> {
        match key {
            PropertyKey::StaticIdentifier(it) => {
                let name = self.text(it.name.as_str());
                Ok(self.constant(name))
            }
            PropertyKey::PrivateIdentifier(it) => Ok(self.private_name(it)),
            _ => self
                .value(key.to_expression())
                .inspect(|&dst| self.emit(Op::Unary { operator: Unary::ToKey, dst, src: dst })),
        }
    }

    /// The value of a property or field. An anonymous function is named after the key.
    pub(super) fn keyed_value(&mut self, value: &Expression<'a>, written: &PropertyKey<'a>, key: Reg) -> Emitted<Reg> {
        let name = match written {
            PropertyKey::PrivateIdentifier(it) => Some(format!("#{}", it.name)),
            PropertyKey::StaticIdentifier(it) => Some(it.name.to_string()),
            PropertyKey::StringLiteral(it) if !it.lone_surrogates => Some(it.value.to_string()),
            _ => None,
        };
        let function = self.named_value(value, name.as_deref())?;
        if name.is_none() && value.without_parentheses().is_anonymous_function_definition() {
            self.emit(Op::NameFunction { function, key });
        }
        Ok(function)
    }

    fn object(&mut self, it: &ObjectExpression<'a>, object: Reg) -> Emitted {
        if let Some(fields) = plain_fields(it) {
            let keys = Vec::from_iter(fields.iter().map(|(name, _)| self.key(name)));
            let values = self.consecutive(fields.iter().map(|&(name, value)| (Some(name), value)))?;
            self.emit(Op::ObjectLiteral { dst: object, shape: self.unit.code.shapes.len() as u32, values });
            self.unit.code.shapes.push(Shape::of(&keys));
            return Ok(());
        }
        self.emit(Op::NewObject { dst: object, room: room_for(&it.properties) });
        it.properties.iter().try_for_each(|property| {
            self.with_temporaries(|this| {
                let op = match property {
                    ObjectPropertyKind::ObjectProperty(property) => this.property(property, object)?,
                    ObjectPropertyKind::SpreadProperty(spread) => Op::CopyProperties {
                        object,
                        src: this.value(&spread.argument)?,
                        excluded: Run { first: 0, count: 0 },
                    },
                };
                this.emit(op);
                Ok(())
            })
        })
    }

    fn property(&mut self, it: &ObjectProperty<'a>, object: Reg) -> Emitted<Op> {
        let member = match it.kind {
            PropertyKind::Get => Member::Getter,
            PropertyKind::Set => Member::Setter,
            PropertyKind::Init if it.method => Member::Method,
            PropertyKind::Init => Member::Field,
        };
        if member == Member::Field && !it.computed && !it.shorthand && it.key.is_specific_static_name("__proto__") {
            return Ok(Op::SetPrototype { object, src: self.value(&it.value)? });
        }
        if let (Member::Field, PropertyKey::StaticIdentifier(name)) = (member, &it.key) {
            let key = self.key(&name.name);
            let src = match &it.value {
                variable @ Expression::Identifier(_) => self.operand(variable, None)?,
                value => self.named_value(value, Some(&name.name))?,
            };
            return Ok(Op::DefineNamed { object, key, src });
        }
        let key = self.property_key(&it.key)?;
        let src = match &it.value {
            Expression::FunctionExpression(method) if member != Member::Field => {
                let code = self.function(method, Role::Method, "", it.span)?;
                self.produce(|dst| Op::Closure { dst, code })
            }
            value => self.keyed_value(value, &it.key, key)?,
        };
        Ok(Op::Define { member, enumerable: true, object, key, src })
    }
}
