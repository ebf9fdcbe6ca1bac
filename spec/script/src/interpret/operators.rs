//! The unary and relational operators.

use std::cmp::Ordering;

use crate::bytecode::{Comparison, Unary};
use crate::operations::{Arithmetic, Hint, to_int32};
use crate::realm::names;
use crate::{JsResult, Key, Value, Vm};

/// What `typeof` gives is interned, so that it costs no allocation to make and no reading to compare.
fn type_name(name: &str) -> Key {
    match name {
        "undefined" => names::UNDEFINED,
        "boolean" => names::BOOLEAN,
        "number" => names::NUMBER,
        "string" => names::STRING,
        "symbol" => names::SYMBOL,
        "bigint" => names::BIG_INT,
        "function" => names::FUNCTION,
        _ => names::OBJECT,
    }
}

impl Vm {
    #[inline]
    pub(super) fn unary(&mut self, operator: Unary, value: Value) -> JsResult {
        Ok(match (operator, value) {
            (Unary::Not, _) => Value::Bool(!self.to_boolean(value)),
            _ if self.heap.drift.is_on
                && let Some(result) = self.unary_with_drift(operator, value) =>
            {
                result?
            }
            (Unary::Increment, Value::Number(number)) => Arithmetic::Add.apply(number, 1.into()).into(),
            (Unary::Decrement, Value::Number(number)) => Arithmetic::Subtract.apply(number, 1.into()).into(),
            (Unary::Negate, Value::Number(number)) => (-number.get()).into(),
            (Unary::BitwiseNot, Value::Number(number)) => (!to_int32(number.get())).into(),
            (Unary::ToNumber | Unary::ToNumeric, Value::Number(_)) => value,
            _ => self.unary_with_conversion(operator, value)?,
        })
    }

    #[cold]
    fn unary_with_drift(&mut self, operator: Unary, value: Value) -> Option<JsResult> {
        match operator {
            Unary::Increment | Unary::Decrement if matches!(value, Value::Number(_) | Value::Abstract(..)) => {
                let step = if operator == Unary::Increment { Arithmetic::Add } else { Arithmetic::Subtract };
                Some(self.drifting_arithmetic(step, value, 1.into()))
            }
            Unary::Negate => self.drifting_unary(value, |number| -number).map(Ok),
            Unary::BitwiseNot => self.drifting_unary(value, |number| (!to_int32(number)).into()).map(Ok),
            Unary::ToNumber | Unary::ToNumeric => matches!(value, Value::Abstract(..)).then_some(Ok(value)),
            _ => None,
        }
    }

    #[inline(never)]
    fn unary_with_conversion(&mut self, operator: Unary, value: Value) -> JsResult {
        match operator {
            Unary::TypeOf => Ok(self.key_value(type_name(self.type_of(value)))),
            Unary::ToNumber => self.to_stored_number(value),
            Unary::ToString => self.to_primitive(value, Hint::String).and_then(|it| self.to_stored_string(it)),
            // Only an object's conversion can be observed, so only that must not be repeated.
            Unary::ToKey if value.is_object() => self.to_key(value).map(|key| self.key_value(key)),
            Unary::ToKey => Ok(value),
            Unary::ToObject => self.to_object(value).map(Value::from),
            _ => match self.to_stored_numeric(value)? {
                Value::BigInt(cell) => {
                    let number = &**self.big_int(cell);
                    let result = match operator {
                        Unary::Increment => number + 1,
                        Unary::Decrement => number - 1,
                        Unary::Negate => -number,
                        Unary::BitwiseNot => !number,
                        _ => return Ok(Value::BigInt(cell)),
                    };
                    Ok(self.new_big_int(result))
                }
                number @ Value::Number(_) => self.unary(operator, number),
                number => match operator {
                    Unary::Increment => self.arithmetic(Arithmetic::Add, number, 1.into()),
                    Unary::Decrement => self.arithmetic(Arithmetic::Subtract, number, 1.into()),
                    Unary::Negate => self.arithmetic(Arithmetic::Multiply, number, (-1).into()),
                    Unary::BitwiseNot => self
                        .arithmetic(Arithmetic::Or, number, 0.into())
                        .and_then(|it| self.combine((-1).into(), -1.0, it)),
                    _ => Ok(number),
                },
            },
        }
    }

    #[inline]
    pub(crate) fn comparison(&mut self, operator: Comparison, left: Value, right: Value) -> JsResult<bool> {
        let mut is_ordered = |accepts: fn(Ordering) -> bool| match (left, right) {
            (Value::Number(left), Value::Number(right)) => Ok(left.partial_cmp(&right).is_some_and(accepts)),
            _ => self.is_ordered(left, right, accepts),
        };
        match operator {
            Comparison::Less => is_ordered(Ordering::is_lt),
            Comparison::LessOrEqual => is_ordered(Ordering::is_le),
            Comparison::Greater => is_ordered(Ordering::is_gt),
            Comparison::GreaterOrEqual => is_ordered(Ordering::is_ge),
            Comparison::StrictEqual => Ok(self.strict_equals(left, right)),
            Comparison::StrictNotEqual => Ok(!self.strict_equals(left, right)),
            Comparison::Equal => self.loose_equals(left, right),
            Comparison::NotEqual => self.loose_equals(left, right).map(|equal| !equal),
            Comparison::InstanceOf => self.instance_of(left, right),
            Comparison::In => {
                let object = self.searched_object(left, right)?;
                self.to_key(left).and_then(|key| self.has_property(object, key))
            }
        }
    }

    /// A symbolic number is split only where the operator's answer changes.
    fn is_ordered(&mut self, left: Value, right: Value, accepts: fn(Ordering) -> bool) -> JsResult<bool> {
        let (left, right) = (self.to_primitive(left, Hint::Number)?, self.to_primitive(right, Hint::Number)?);
        let or_zero = accepts(Ordering::Less) == accepts(Ordering::Equal);
        let side = |vm: &Vm, lead: &_| if vm.is_negative(lead, or_zero) { Ordering::Less } else { Ordering::Greater };
        let is_symbolic = self.is_symbolic(left) || self.is_symbolic(right);
        let order = if is_symbolic { self.symbolic_order([left, right], side)? } else { self.compare(left, right)? };
        Ok(order.is_some_and(accepts))
    }

    /// The right-hand side of `in`.
    pub(super) fn searched_object(&mut self, key: Value, object: Value) -> JsResult<crate::Ref> {
        object.as_object().ok_or_else(|| {
            self.type_error(format!(
                "Cannot use 'in' operator to search for '{}' in {}",
                self.describe(key),
                self.describe(object)
            ))
        })
    }
}
