//! What [the fast path](super::fast_path) does out of line: the rarer instructions, and the slower cases of the others.

use super::creation;
use super::fast_frames::{Context, Head};
use super::fast_path::Window;
use super::quickened::{Branch, Quickened, Three};
use super::shortcuts::{self, Found, copy, strictly_equal, variable};
use crate::builtins::{new_array_iterator, step_dense_array};
use crate::bytecode::{Code, CodeId, Comparison, Label, Variable};
use crate::heap::{Cell, Cells};
use crate::jobs::Promise;
use crate::object::{Captures, CursorYields, InlineCache, Kind, Property};
use crate::operations::{Arithmetic, LONG_STRING, as_uint32};
use crate::realm::intrinsics::{
    ARRAY_ITERATOR_NEXT, ARRAY_ITERATOR_PROTOTYPE, ARRAY_VALUES, GLOBAL, PROMISE_PROTOTYPE,
};
use crate::{Attributes, JsString, Key, Ref, Value, names};

/// Where the path goes on after a detour.
pub(super) enum Next {
    /// So many instructions further.
    After(u8),
    At(Label),
    /// In a [call](super::fast_calls), if that can be made.
    Call,
    Getter(Ref),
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
        Quickened::NewTarget { dst } => r!(dst) = head[1].as_object()?.into(),
        Quickened::HomeObject { dst } => r!(dst) = shortcuts::closure(heap, &head[0])?.home?.into(),
        Quickened::LoadStatic { dst, cell } | Quickened::StaticMember { object: dst, cell, .. } => {
            copy(&mut r!(dst), variable(heap, cell)?);
            // The instruction after it has another cache.
            if let Quickened::StaticMember { dst, object, name, ref cache, .. } = *op
                && let Some(value) = shortcuts::data(heap, &r!(object), Key::Name(name), cache)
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
        Quickened::BindThis { variable, src } => {
            let place = heap.variable_mut(locate(heap, head, window, variable)?)?;
            matches!(place, Value::Empty).then(|| copy(place, &r!(src)))?
        }
        Quickened::DerivedResult { dst, src, this } => {
            r!(dst) = match r!(src) {
                Value::Undefined => variable(heap, locate(heap, head, window, this)?)?.as_object()?,
                returned => returned.as_object()?,
            }
            .into()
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
        Quickened::ToKey { dst, src } | Quickened::ToString { dst, src } if let Value::String(text) = r!(src) => {
            r!(dst) = Value::String(text)
        }
        Quickened::ToString { dst, src } => r!(dst) = string(heap, shortcuts::text(heap, &r!(src))?),
        Quickened::Add(Three { dst, left, right }) => r!(dst) = concatenation(heap, &r!(left), &r!(right))?,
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
        Quickened::In(Three { dst, left, right }) => {
            let (object, name) = (r!(right).as_object()?, shortcuts::name(heap, &r!(left))?);
            let found = shortcuts::find(heap, &object.into(), Key::Name(name), &InlineCache::default())?;
            r!(dst) = Value::Bool(!matches!(found, Found::Nothing));
        }
        Quickened::InstanceOf(Three { dst, left, right }, ref cache) => {
            let (answer, work) = shortcuts::is_instance(heap, &r!(left), r!(right).as_object()?, cache)?;
            r!(dst) = Value::Bool(context.watchdog.spend_unseen(work).then_some(answer)?);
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
        Quickened::GetIterator { iterator, next, src, ref cache } => {
            let is = |base: Ref, key, cache, function: Ref| {
                (shortcuts::data(heap, &base.into(), key, cache)?.as_object()? == function).then_some(())
            };
            let iterable = r!(src).as_object()?;
            is(iterable, names::SYMBOL_ITERATOR, cache, ARRAY_VALUES)?;
            is(ARRAY_ITERATOR_PROTOTYPE, names::NEXT, &InlineCache::default(), ARRAY_ITERATOR_NEXT)?;
            context.watchdog.spend_unseen(1).then_some(())?;
            r!(iterator) = new_array_iterator(heap.whole(), iterable, CursorYields::Values).into();
            r!(next) = ARRAY_ITERATOR_NEXT.into();
        }
        Quickened::IteratorStep { dst, iterator, next } => {
            (matches!(r!(next), Value::Object(ARRAY_ITERATOR_NEXT)) && context.watchdog.can_spend_unseen(2))
                .then_some(())?;
            let value = step_dense_array(heap, r!(iterator).as_object()?)?;
            context.watchdog.spend_unseen(1 + u64::from(value.is_some()));
            match value {
                Some(value) => copy(&mut r!(dst), value),
                None => (r!(dst), r!(iterator)) = Default::default(),
            }
        }
        Quickened::IteratorClose { iterator } => {
            shortcuts::data(heap, &r!(iterator), names::RETURN, &InlineCache::default())
                .filter(|it| it.is_nullish())?;
        }

        Quickened::GetLength { dst, object } => r!(dst) = shortcuts::length(heap, &r!(object))?.into(),
        Quickened::GetNamed { dst, object, name, ref cache }
        | Quickened::GetMethod { dst, object, name, ref cache, .. } => {
            match shortcuts::find(heap, &r!(object), Key::Name(name), cache)? {
                Found::Data(value) => copy(&mut r!(dst), value),
                Found::Accessor(getter) => return getter.map(Next::Getter),
                Found::Nothing => r!(dst) = Value::Undefined,
            }
        }
        Quickened::GetKeyed { dst, object, key, name, ref cache } => {
            let value = shortcuts::data(heap, &r!(object), Key::Name(name), cache)?;
            (r!(key), count) = (Value::String(name), 2);
            copy(&mut r!(dst), value);
        }
        Quickened::SetNamed { object, name, src, ref cache } => {
            shortcuts::assign_or_add(heap, r!(object).as_object()?, name, cache, &r!(src))?
        }
        Quickened::GetComputed { dst, object, key } if let Value::Number(index) = r!(key) => {
            let value = shortcuts::element(heap, &r!(object), index.get())?;
            copy(&mut r!(dst), value);
        }
        Quickened::GetComputed { dst, object, key } | Quickened::GetSuper { dst, base: object, key, .. } => {
            let (name, no_cache) = (shortcuts::name(heap, &r!(key))?, InlineCache::default());
            let cache = if let Quickened::GetSuper { cache, .. } = op { cache } else { &no_cache };
            let value = shortcuts::data(heap, &r!(object), Key::Name(name), cache)?;
            copy(&mut r!(dst), value);
        }
        Quickened::SetComputed { object, key, src } if let Value::Number(index) = r!(key) => {
            shortcuts::set_element(heap, r!(object).as_object()?, as_uint32(index.get())? as usize, &r!(src))?;
        }
        Quickened::SetComputed { object, key, src } => {
            let (holder, name) = (r!(object).as_object()?, shortcuts::name(heap, &r!(key))?);
            shortcuts::assign_or_add(heap, holder, name, &InlineCache::default(), &r!(src))?
        }
        Quickened::PrototypeOf { dst, object } => {
            r!(dst) = heap.object(r!(object).as_object()?).filter(|it| shortcuts::is_plain(it))?.prototype?.into()
        }
        Quickened::GetPrivate { dst, object, name, ref cache } => {
            let (Value::Object(holder), Value::Symbol(name)) = (r!(object), r!(name)) else { return None };
            copy(&mut r!(dst), heap.object(holder)?.properties.find(cache, Key::Private(name))??);
        }
        Quickened::SetPrivate { object, name, src, ref cache } => {
            let (Value::Object(holder), Value::Symbol(name)) = (r!(object), r!(name)) else { return None };
            shortcuts::assign(heap, holder, Key::Private(name), cache, &r!(src))?;
        }
        Quickened::DefinePrivateField { object, name, src } => {
            let (Value::Object(holder), Value::Symbol(name)) = (r!(object), r!(name)) else { return None };
            let properties = Some(&mut heap.object_mut(holder)?.properties).filter(|it| !it.has(Key::Private(name)))?;
            copy(
                properties.push(Key::Private(name), Property::data(Value::Undefined, Attributes::PERMANENT)),
                &r!(src),
            );
        }
        Quickened::InitializeFields { constructor, .. } => {
            if shortcuts::closure(heap, &r!(constructor))?.fields.is_some() {
                return Some(Next::Call);
            }
        }
        Quickened::InitializeOwnFields { this } => r!(this) = head[1].as_object()?.into(),
        Quickened::DefineField { object, key, src } => {
            shortcuts::define(heap, r!(object).as_object()?, shortcuts::interned(heap, &r!(key))?, &r!(src))?
        }
        Quickened::DefineNamed { object, name, src } => {
            shortcuts::define(heap, r!(object).as_object()?, name, &r!(src))?
        }
        Quickened::Push { array, src } => shortcuts::append(heap, r!(array).as_object()?, &r!(src))?,
        Quickened::Tail { dst, array, start } => {
            let tail = shortcuts::dense(heap, &r!(array))?.iter().skip(start.into()).copied().collect();
            r!(dst) = creation::array_of(heap, tail).into();
        }
        Quickened::NewPromise { dst } => r!(dst) = Promise::PENDING.allocate(heap.whole(), PROMISE_PROTOTYPE).into(),
        Quickened::Call { dst, first, arguments } => {
            let ([function, this], rest) = window[first.into()..].split_first_chunk()?;
            let Kind::Native(native) = &heap.object(function.as_object()?)?.kind else { return Some(Next::Call) };
            let leaf = native.leaf.filter(|_| context.watchdog.can_spend_unseen(1))?;
            let Some(result) = &leaf(heap.whole(), this, rest.get(..arguments.into())?) else { return None };
            copy(&mut r!(dst), result);
            context.watchdog.spend_unseen(1);
        }
        Quickened::Construct { .. } | Quickened::CallWithList { .. } => return Some(Next::Call),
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
    shortcuts::closure(heap, closure)?.captures.get(index)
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

fn string(heap: &mut impl Cells, text: JsString) -> Value {
    Value::String(heap.whole().allocate(Cell::String(text)))
}

#[inline(never)]
fn concatenation(heap: &mut impl Cells, left: &Value, right: &Value) -> Option<Value> {
    (matches!(left, Value::String(_)) || matches!(right, Value::String(_))).then_some(())?;
    let (left, right) = (shortcuts::text(heap, left)?, shortcuts::text(heap, right)?);
    (left.length() + right.length() < LONG_STRING).then(|| string(heap, left.concat(&right)))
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
        _ => return None,
    })
}
