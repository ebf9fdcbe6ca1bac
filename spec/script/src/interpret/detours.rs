//! What [the fast path](super::fast_path) does out of line: the rarer instructions, and the slower cases of the others.

use super::creation;
use super::fast_frames::{Context, Head};
use super::fast_path::Window;
use super::quickened::{Branch, Quickened, Three};
use super::shortcuts::{self, copy, strictly_equal, variable};
use crate::builtins::step_dense_array;
use crate::bytecode::{Code, CodeId, Comparison, Label, Variable};
use crate::heap::Cells;
use crate::object::{Captures, InlineCache, Kind};
use crate::operations::{Arithmetic, as_uint32};
use crate::realm::intrinsics::{ARRAY_ITERATOR_NEXT, GLOBAL};
use crate::{Key, Ref, Value};

/// Where the path goes on after a detour.
pub(super) enum Next {
    /// So many instructions further.
    After(u8),
    At(Label),
}

/// `None` if the path must stop in front of `op`. Of one that does the work of several, it may do only the first.
#[inline(never)]
pub(super) fn detour(
    heap: &mut impl Cells,
    context: &mut Context,
    window: &mut Window,
    head: &Head,
    op: &Quickened,
) -> Option<Next> {
    macro_rules! r {
        ($register:expr) => {
            window[usize::from($register)]
        };
    }
    let mut count = 1;
    match *op {
        Quickened::Callee { dst } => r!(dst) = head[0],
        Quickened::LoadStatic { dst, cell } | Quickened::StaticMember { object: dst, cell, .. } => {
            copy(&mut r!(dst), variable(heap, cell)?);
            // The instruction after it has another cache.
            if let Quickened::StaticMember { dst, object, name, ref cache, .. } = *op
                && let Some(value) = shortcuts::named(heap, &r!(object), name, cache)
            {
                copy(&mut r!(dst), value);
                count = 2;
            }
        }
        Quickened::LoadCaptured { dst, index } => copy(&mut r!(dst), variable(heap, captured(heap, head, index)?)?),
        Quickened::Load { dst, variable: it } => {
            let cell = locate(heap, head, window, it)?;
            copy(&mut r!(dst), variable(heap, cell)?);
        }
        Quickened::StoreStatic { cell, src } => shortcuts::store(heap, cell, &r!(src))?,
        Quickened::StoreCaptured { index, src } => shortcuts::store(heap, captured(heap, head, index)?, &r!(src))?,
        Quickened::Store { variable, src } => shortcuts::store(heap, locate(heap, head, window, variable)?, &r!(src))?,
        Quickened::Initialize { variable, src } => {
            copy(heap.variable_mut(locate(heap, head, window, variable)?)?, &r!(src))
        }
        Quickened::GetGlobal { dst, name, ref cache } => copy(&mut r!(dst), global(heap, context, name, cache)?),
        Quickened::GlobalCallee { dst, this, name, ref cache } => {
            (r!(dst), r!(this), count) = (*global(heap, context, name, cache)?, Value::Undefined, 2)
        }
        Quickened::SetGlobal { name, src, ref cache } if !context.may_be_lexical(name) => {
            shortcuts::assign(heap, GLOBAL, Key::Name(name), cache, &r!(src))?
        }

        Quickened::Not { dst, src } => r!(dst) = Value::Bool(shortcuts::length(heap, &r!(src))? == 0),
        Quickened::TypeOf { dst, src } => r!(dst) = Value::String(shortcuts::type_of(heap, &r!(src))?),
        Quickened::Remainder(Three { dst, left, right }) => {
            let (Value::Number(left), Value::Number(right)) = (r!(left), r!(right)) else { return None };
            r!(dst) = Arithmetic::Remainder.apply(left, right).into();
        }
        Quickened::RemainderNumber(Three { dst, left, .. }, divisor) => {
            let Value::Number(left) = r!(left) else { return None };
            (r!(dst), count) = (Arithmetic::Remainder.apply(left, divisor.get().into()).into(), 2);
        }
        Quickened::Compare(Three { dst, left, right }, operator) => {
            r!(dst) = Value::Bool(compare(heap, operator, &r!(left), &r!(right))?)
        }
        Quickened::JumpIfEqual(Three { dst, left, right }, if_equal, _) => {
            r!(dst) = Value::Bool(strictly_equal(heap, &r!(left), &r!(right))? == if_equal)
        }
        // What is neither true nor false by its kind, and has a length, is a string.
        Quickened::JumpIfTrue(src, Branch { when, to }) => {
            if (shortcuts::length(heap, &r!(src))? > 0) == when {
                return Some(Next::At(to));
            }
        }
        Quickened::IteratorStep { dst, iterator, next } => {
            (matches!(r!(next), Value::Object(ARRAY_ITERATOR_NEXT)) && context.watchdog.can_spend_unseen(2))
                .then_some(())?;
            let value = step_dense_array(heap, r!(iterator).as_object()?)?;
            copy(&mut r!(dst), value);
            context.watchdog.spend_unseen(2);
        }

        Quickened::GetLength { dst, object } => r!(dst) = shortcuts::length(heap, &r!(object))?.into(),
        Quickened::GetNamed { dst, object, name, ref cache }
        | Quickened::GetMethod { dst, object, name, ref cache, .. } => {
            let value = shortcuts::named(heap, &r!(object), name, cache)?;
            copy(&mut r!(dst), value);
        }
        Quickened::GetKeyed { dst, object, key, name, ref cache } => {
            let value = shortcuts::named(heap, &r!(object), name, cache)?;
            (r!(key), count) = (Value::String(name), 2);
            copy(&mut r!(dst), value);
        }
        Quickened::SetNamed { object, name, src, ref cache } => {
            shortcuts::assign_or_add(heap, r!(object).as_object()?, name, cache, &r!(src))?
        }
        Quickened::GetComputed { dst, object, key } => {
            let value = shortcuts::computed(heap, &r!(object), &r!(key))?;
            copy(&mut r!(dst), value);
        }
        Quickened::SetComputed { object, key, src } => {
            let (Value::Object(array), Value::Number(index)) = (r!(object), r!(key)) else { return None };
            shortcuts::set_element(heap, array, as_uint32(index.get())? as usize, &r!(src))?;
        }
        Quickened::GetPrivate { dst, object, name, ref cache } => {
            let (Value::Object(holder), Value::Symbol(name)) = (r!(object), r!(name)) else { return None };
            copy(&mut r!(dst), heap.object(holder)?.properties.find(cache, Key::Private(name))??);
        }
        Quickened::SetPrivate { object, name, src, ref cache } => {
            let (Value::Object(holder), Value::Symbol(name)) = (r!(object), r!(name)) else { return None };
            shortcuts::assign(heap, holder, Key::Private(name), cache, &r!(src))?;
        }
        Quickened::InitializeFields { constructor } => without_fields(heap, &r!(constructor))?,
        Quickened::InitializeOwnFields => count = without_fields(heap, &head[0]).map(|()| 3)?,
        Quickened::DefineField { object, key, src } => {
            shortcuts::define(heap, r!(object).as_object()?, shortcuts::interned(heap, &r!(key))?, &r!(src))?
        }
        Quickened::DefineNamed { object, name, src } => {
            shortcuts::define(heap, r!(object).as_object()?, name, &r!(src))?
        }
        Quickened::Push { array, src } => _ = shortcuts::append(heap, r!(array).as_object()?, &r!(src))?,
        // Only `Array.prototype.push` comes here.
        Quickened::Call { dst, first, arguments: 1 } if context.watchdog.can_spend_unseen(1) => {
            r!(dst) = shortcuts::push(heap, r!(first + 1).as_object()?, &r!(first + 2))?.into();
            context.watchdog.spend_unseen(1);
        }
        _ => return None,
    }
    Some(Next::After(count))
}

#[inline(never)]
pub(super) fn closure(heap: &mut impl Cells, head: &Head, window: &Window, (id, code): (CodeId, &Code)) -> Option<Ref> {
    let captures = Captures::try_of(
        &code.captures,
        #[inline(always)]
        |variable| locate(heap, head, window, variable),
    )?;
    Some(creation::closure(heap, (id, code), captures))
}

#[inline(always)]
fn captured(heap: &impl Cells, [closure, _]: &Head, index: u16) -> Option<Ref> {
    if let Kind::Closure(closure) = &heap.object(closure.as_object()?)?.kind {
        closure.captures.get(index)
    } else {
        None
    }
}

#[inline(always)]
fn locate(heap: &impl Cells, head: &Head, window: &Window, it: Variable) -> Option<Ref> {
    if let Variable::Local(register) = it {
        window.get(usize::from(register))?.as_object()
    } else {
        locate_outside(heap, head, it)
    }
}

#[inline(never)]
fn locate_outside(heap: &impl Cells, head: &Head, it: Variable) -> Option<Ref> {
    match it {
        Variable::Local(_) => None,
        Variable::Captured(index) => captured(heap, head, index),
        Variable::Static(cell) => Some(cell),
        Variable::Imported(cell) => variable(heap, cell)?.as_object(),
    }
}

fn without_fields(heap: &impl Cells, constructor: &Value) -> Option<()> {
    matches!(&heap.object(constructor.as_object()?)?.kind, Kind::Closure(it) if it.fields.is_none()).then_some(())
}

fn global<'heap>(heap: &'heap impl Cells, context: &Context, name: Ref, cache: &InlineCache) -> Option<&'heap Value> {
    if context.may_be_lexical(name) { None } else { heap.object(GLOBAL)?.properties.find(cache, Key::Name(name))? }
}

#[inline(always)]
fn compare(heap: &impl Cells, operator: Comparison, left: &Value, right: &Value) -> Option<bool> {
    Some(match (operator, left, right) {
        (Comparison::StrictEqual, ..) => strictly_equal(heap, left, right)?,
        (Comparison::StrictNotEqual, ..) => !strictly_equal(heap, left, right)?,
        (Comparison::Equal | Comparison::NotEqual, ..) if left.is_nullish() || right.is_nullish() => {
            (left.is_nullish() && right.is_nullish()) == (operator == Comparison::Equal)
        }
        (Comparison::Equal, Value::Number(left), Value::Number(right)) => left == right,
        (Comparison::NotEqual, Value::Number(left), Value::Number(right)) => left != right,
        (Comparison::Less, Value::Number(left), Value::Number(right)) => left < right,
        (Comparison::LessOrEqual, Value::Number(left), Value::Number(right)) => left <= right,
        (Comparison::Greater, Value::Number(left), Value::Number(right)) => left > right,
        (Comparison::GreaterOrEqual, Value::Number(left), Value::Number(right)) => left >= right,
        _ => return None,
    })
}
