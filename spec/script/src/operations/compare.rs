//! Testing and comparison.
//!
//! <https://tc39.es/ecma262/#sec-testing-and-comparison-operations>

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::FromPrimitive;

use super::Hint;
use crate::object::Kind;
use crate::realm::names;
use crate::{JsResult, Value, Vm};

impl Vm {
    #[inline]
    pub fn is_callable(&self, value: Value) -> bool {
        match self.kind_of(value) {
            Some(Kind::Closure(_) | Kind::Native(_) | Kind::Bound(_)) => true,
            Some(Kind::Proxy(proxy)) => proxy.is_callable,
            _ => false,
        }
    }

    pub fn is_constructor(&self, value: Value) -> bool {
        match self.kind_of(value) {
            Some(Kind::Closure(closure)) => self.code(closure.code).kind.is_constructor(),
            Some(Kind::Native(native)) => native.is_constructor,
            Some(Kind::Bound(bound)) => bound.is_constructor,
            Some(Kind::Proxy(proxy)) => proxy.is_constructor,
            _ => false,
        }
    }

    pub fn is_array(&mut self, mut value: Value) -> JsResult<bool> {
        while let Some(&Kind::Proxy(proxy)) = self.kind_of(value) {
            if proxy.handler.is_none() {
                return Err(self.type_error("Cannot perform 'IsArray' on a proxy that has been revoked"));
            }
            value = proxy.target.into();
        }
        Ok(matches!(self.kind_of(value), Some(Kind::Array(_))))
    }

    /// IsStrictlyEqual.
    #[inline]
    pub fn strict_equals(&self, left: Value, right: Value) -> bool {
        match (left, right) {
            (Value::String(left), Value::String(right)) => {
                left == right || self.text_as_key(left) == self.text_as_key(right)
            }
            (Value::BigInt(_), Value::BigInt(_)) if self.is_symbolic(left) || self.is_symbolic(right) => {
                self.symbolic_equals(left, right)
            }
            (Value::Symbolic(_), Value::Number(_) | Value::Id(_) | Value::Abstract(..) | Value::Symbolic(_))
            | (Value::Number(_) | Value::Id(_) | Value::Abstract(..), Value::Symbolic(_)) => {
                self.symbolic_equals(left, right)
            }
            (Value::BigInt(left), Value::BigInt(right)) => self.big_int(left) == self.big_int(right),
            (Value::Abstract(..), Value::Number(_) | Value::Id(_) | Value::Abstract(..))
            | (Value::Number(_) | Value::Id(_), Value::Abstract(..)) => {
                self.settled_order(left, right).is_none() && self.as_number(left) == self.as_number(right)
            }
            (Value::Id(left), Value::Id(right)) if left.counter == right.counter => left == right,
            // No id is 0 or -1, whatever the numbering.
            (Value::Id(_), Value::Number(number)) | (Value::Number(number), Value::Id(_)) if number < 1.into() => false,
            (Value::Id(_), Value::Id(_) | Value::Number(_)) | (Value::Number(_), Value::Id(_)) => {
                self.as_number(left) == self.as_number(right)
            }
            _ => left == right,
        }
    }

    /// A vague number is looked at, and a symbolic one left as it is.
    pub(crate) fn unless_vague(&self, value: Value) -> Value {
        if let Value::Abstract(..) = value { self.exact(value) } else { value }
    }

    pub fn same_value_zero(&self, left: Value, right: Value) -> bool {
        let (left, right) = (self.unless_vague(left), self.unless_vague(right));
        [left, right].iter().all(|it| it.as_plain_number().is_some_and(f64::is_nan)) || self.strict_equals(left, right)
    }

    pub fn same_value(&self, left: Value, right: Value) -> bool {
        match (self.unless_vague(left), self.unless_vague(right)) {
            (Value::Number(left), Value::Number(right)) if left == right => left.is_same(right),
            _ => self.same_value_zero(left, right),
        }
    }

    /// IsLooselyEqual.
    pub(crate) fn loose_equals(&mut self, left: Value, right: Value) -> JsResult<bool> {
        match (left, right) {
            _ if left.is_nullish() || right.is_nullish() => Ok(left.is_nullish() && right.is_nullish()),
            (Value::Object(_), Value::Object(_)) => Ok(left == right),
            (object @ Value::Object(_), other) | (other, object @ Value::Object(_)) => {
                let primitive = self.to_primitive(object, Hint::Default)?;
                self.loose_equals(primitive, other)
            }
            (Value::Symbol(_), _) | (_, Value::Symbol(_)) => Ok(left == right),
            _ if self.type_of(left) == self.type_of(right) => Ok(self.strict_equals(left, right)),
            _ => Ok(self.compare(left, right)? == Some(Ordering::Equal)),
        }
    }

    /// What IsLessThan decides, in both directions. `None` is its `undefined`.
    pub(crate) fn compare(&mut self, left: Value, right: Value) -> JsResult<Option<Ordering>> {
        let left = self.to_primitive(left, Hint::Number)?;
        let right = self.to_primitive(right, Hint::Number)?;
        Ok(match (left, right) {
            _ if self.is_symbolic(left) || self.is_symbolic(right) => {
                self.symbolic_order([left, right], Vm::sign_of)?
            }
            (Value::String(_), Value::String(_)) if let order @ Some(_) = self.order_of_ids(left, right) => order,
            (Value::String(left), Value::String(right)) => Some(self.text(left)[..].cmp(self.text(right))),
            (Value::BigInt(left), Value::BigInt(right)) => Some(self.big_int(left).cmp(self.big_int(right))),
            (Value::BigInt(left), Value::String(right)) => {
                self.parse_big_int(right)?.map(|right| (**self.big_int(left)).cmp(&right))
            }
            (Value::BigInt(left), _) => self.to_number(right).map(|right| compare_mixed(self.big_int(left), right))?,
            (_, Value::BigInt(_)) => self.compare(right, left)?.map(Ordering::reverse),
            (Value::Abstract(..), _) | (_, Value::Abstract(..))
                if let order @ Some(_) = self.settled_order(left, right) =>
            {
                order
            }
            _ => match (self.to_exact_or_symbolic(left)?, self.to_exact_or_symbolic(right)?) {
                (Value::Number(left), Value::Number(right)) => left.partial_cmp(&right),
                (left, right) => self.symbolic_order([left, right], Vm::sign_of)?,
            },
        })
    }

    /// InstanceofOperator.
    pub fn instance_of(&mut self, value: Value, target: Value) -> JsResult<bool> {
        if !target.is_object() {
            return Err(self.type_error("Right-hand side of 'instanceof' is not an object"));
        }
        match self.get_method(target, names::SYMBOL_HAS_INSTANCE)? {
            Some(handler) => self.call(handler, target, &[value]).map(|result| self.to_boolean(result)),
            None if self.is_callable(target) => self.ordinary_has_instance(target, value),
            None => Err(self.type_error("Right-hand side of 'instanceof' is not callable")),
        }
    }

    pub(crate) fn ordinary_has_instance(&mut self, constructor: Value, value: Value) -> JsResult<bool> {
        if let Some(Kind::Bound(bound)) = self.kind_of(constructor) {
            return self.instance_of(value, bound.target.into());
        }
        let Some(mut link) = value.as_object().filter(|_| self.is_callable(constructor)) else { return Ok(false) };
        let prototype = self.get(constructor, names::PROTOTYPE)?;
        if !prototype.is_object() {
            let shown = self.describe(prototype);
            return Err(self.type_error(format!("Function has non-object prototype '{shown}' in instanceof check")));
        }
        while let Some(next) = self.get_prototype_of(link)? {
            if Value::Object(next) == prototype {
                return Ok(true);
            }
            self.spend(1)?;
            link = next;
        }
        Ok(false)
    }
}

fn compare_mixed(integer: &BigInt, number: f64) -> Option<Ordering> {
    match BigInt::from_f64(number.floor()) {
        Some(floor) => Some(integer.cmp(&floor).then(number.floor().total_cmp(&number))),
        None => 0.0.partial_cmp(&number),
    }
}
