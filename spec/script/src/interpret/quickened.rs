//! The quick form of the bytecode, which [the fast path](super::fast_path) runs.
//!
//! It has one instruction for each of [`Code::ops`], at the same index, so control can pass
//! between the two forms anywhere. One that does the work of several leaves the others in place, for whoever jumps there.

use std::num::NonZeroU32;

use crate::bytecode::{
    Code, CodeId, Comparison, Implicit, Label, Member, Op, Reg, Role, Run, Test, Unary, Use, Variable,
};
use crate::object::InlineCache;
use crate::operations::Arithmetic;
use crate::realm::names;
use crate::{Key, Number, Ref, Value};

/// One of a frame's first [`WINDOW`] registers, which need no check of bounds.
pub(super) type Near = u8;
pub(super) const WINDOW: usize = 1 << Near::BITS;

/// The operands of an operator.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Three {
    pub dst: Near,
    pub left: Near,
    pub right: Near,
}

/// Where a comparison's jump goes, and on which result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Branch {
    pub when: bool,
    pub to: Label,
}

/// The register that a comparison with a constant reads and the one that it writes, and the result on which it jumps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trial {
    pub dst: Near,
    pub src: Near,
    pub when: bool,
}

/// Each is named after the [`Op`] whose common case it does.
#[derive(Debug)]
#[rustfmt::skip]
pub(crate) enum Quickened {
    /// It has no quick form.
    General,
    Undefined { dst: Near },
    Number { dst: Near, number: Number },
    Constant { dst: Near, index: u32 },
    Move { dst: Near, src: Near },
    This { dst: Near },
    Callee { dst: Near },
    /// In a derived constructor, whose [head](super::fast_frames::Head) has it.
    NewTarget { dst: Near },
    HomeObject { dst: Near },
    LoadStatic { dst: Near, cell: Ref },
    LoadCaptured { dst: Near, index: u16 },
    Load { dst: Near, variable: Variable },
    StoreStatic { cell: Ref, src: Near },
    StoreCaptured { index: u16, src: Near },
    Store { variable: Variable, src: Near },
    Initialize { variable: Variable, src: Near },
    BindThis { variable: Variable, src: Near },
    GetGlobal { dst: Near, name: Ref, cache: InlineCache },
    SetGlobal { name: Ref, src: Near, cache: InlineCache },

    Not { dst: Near, src: Near },
    Negate { dst: Near, src: Near },
    TypeOf { dst: Near, src: Near },
    /// A conversion that a number does not need.
    ToNumber { dst: Near, src: Near },
    ToKey { dst: Near, src: Near },
    ToString { dst: Near, src: Near },
    /// `++` or `--`.
    Offset { dst: Near, src: Near, by: i32 },
    Add(Three),
    Subtract(Three),
    Multiply(Three),
    Divide(Three),
    Remainder(Three),
    Arithmetic(Three, Arithmetic),
    Compare(Three, Comparison),
    In(Three),
    InstanceOf(Three, InlineCache),

    Jump(Label),
    JumpIfTrue(Near, Branch),
    JumpIf(Near, Test, Label),
    LoopHead,
    GetIterator { iterator: Near, next: Near, src: Near, cache: InlineCache },
    IteratorStep { dst: Near, iterator: Near, next: Near },
    IteratorClose { iterator: Near },
    Call { dst: Near, first: Near, arguments: u8 },
    Construct { dst: Near, first: Near, arguments: u8, cache: InlineCache },
    CallWithList { dst: Near, first: Near, is_new: bool },
    DerivedResult { dst: Near, src: Near, this: Variable },
    Return { src: Near },

    NewVariable { dst: Near, value: Near },
    NewObject { dst: Near, room: u8 },
    NewArray { dst: Near, room: u8 },
    ObjectLiteral { dst: Near, shape: u32, first: Near, count: u8 },
    ArrayLiteral { dst: Near, first: Near, count: u8 },
    NewPromise { dst: Near },
    Push { array: Near, src: Near },
    Tail { dst: Near, array: Near, start: u16 },
    Closure { dst: Near, code: CodeId },

    GetLength { dst: Near, object: Near },
    GetNamed { dst: Near, object: Near, name: Ref, cache: InlineCache },
    SetNamed { object: Near, name: Ref, src: Near, cache: InlineCache },
    GetComputed { dst: Near, object: Near, key: Near },
    SetComputed { object: Near, key: Near, src: Near },
    GetPrivate { dst: Near, object: Near, name: Near, cache: InlineCache },
    SetPrivate { object: Near, name: Near, src: Near, cache: InlineCache },
    DefinePrivateField { object: Near, name: Near, src: Near },
    PrototypeOf { dst: Near, object: Near },
    GetSuper { dst: Near, base: Near, key: Near, cache: InlineCache },
    InitializeFields { dst: Near, this: Near, constructor: Near },
    DefineField { object: Near, key: Near, src: Near },
    DefineNamed { object: Near, name: Ref, src: Near },
    RequireObjectCoercible { src: Near },

    // A constant, and the operator that has it on its right.
    AddNumber(Three, Number),
    SubtractNumber(Three, Number),
    MultiplyNumber(Three, Number),
    RemainderNumber(Three, NonZeroU32),
    ArithmeticNumber(Three, Arithmetic, Number),
    /// `src * factor + offset`.
    Linear { dst: Near, product: Near, src: Near, factor: i32, offset: i32 },
    /// A sum, and its remainder by a constant.
    SumRemainder(Three, Near, NonZeroU32),
    // A comparison, and the jump on its result. `>` and `>=` have their operands swapped.
    JumpIfLess(Three, Branch),
    JumpIfLessOrEqual(Three, Branch),
    /// With the result that equal operands give.
    JumpIfEqual(Three, bool, Branch),
    // A constant, `<`, `>` or `===` with that on its right, and the jump.
    JumpIfBelow(Trial, Label, Number),
    JumpIfAbove(Trial, Label, Number),
    JumpIfNumber(Trial, Label, Number),
    /// A jump, and the loop's head that it goes to.
    Repeat(Label),
    /// The same after `++` or `--`.
    CountAndRepeat { counter: Near, to: Label, by: i32 },
    /// The `this` of a plain call, and its global function.
    GlobalCallee { dst: Near, this: Near, name: Ref, cache: InlineCache },
    /// A property, and its object as the `this` of a call.
    GetMethod { dst: Near, this: Near, object: Near, name: Ref, cache: InlineCache },
    /// A name, and the property that has it as its computed key. Patterns are made of these.
    GetKeyed { dst: Near, object: Near, key: Near, name: Ref, cache: InlineCache },
    Moves { dst: Near, src: Near, second_dst: Near, second_src: Near },
    NewEmptyVariable { dst: Near },
    /// The `this` and the callee of a constructor, and the fields of that, if it has none.
    InitializeOwnFields { this: Near },
    /// A top-level variable, and a property of it.
    StaticMember { dst: Near, object: Near, cell: Ref, name: Ref, cache: InlineCache },
    ReturnUndefined,
}

/// Derives what the fast path needs from finished code.
pub(crate) fn quicken(code: &mut Code, is_name: impl Fn(Ref) -> bool) {
    let (ops, constants, role) = (&code.ops, &code.constants, code.kind.role);
    let near = |at: usize| ops.get(at).copied().filter(|&op| is_near(op));
    let quick = |at: usize| match (near(at)?, near(at + 1)) {
        (Op::Jump { to }, _) if matches!(near(to as usize), Some(Op::LoopHead {})) => Some(Quickened::Repeat(to)),
        (op, next) => next
            .and_then(|next| {
                near(at + 2)
                    .and_then(|last| triple([op, next, last], constants))
                    .or_else(|| pair(op, next, constants, &is_name))
            })
            .or_else(|| single(op, constants, role)),
    };
    let mut quickened: Box<[_]> = (0..ops.len()).map(|at| quick(at).unwrap_or(Quickened::General)).collect();
    for at in 0..quickened.len() {
        if let Some(longer) = sequence(&quickened[at..]) {
            quickened[at] = longer;
        }
    }
    code.quickened = quickened;
    let is_simple = !code.wants_list && usize::from(code.registers) <= WINDOW;
    code.is_quick_to_enter = is_simple && !code.kind.is_class();
    code.is_quick_to_construct = is_simple && code.kind.is_constructor() && code.kind.role != Role::DerivedConstructor;
    code.only_reads = code.is_quick_to_enter && code.ops.iter().all(only_reads);
}

fn only_reads(op: &Op) -> bool {
    matches!(
        op,
        Op::Constant { .. }
            | Op::Move { .. }
            | Op::Implicit { .. }
            | Op::Load { .. }
            | Op::GetGlobal { .. }
            | Op::Unary { .. }
            | Op::Arithmetic { .. }
            | Op::Compare { .. }
            | Op::Jump { .. }
            | Op::JumpIf { .. }
            | Op::GetNamed { .. }
            | Op::GetComputed { .. }
            | Op::GetPrivate { .. }
            | Op::Return { .. }
    )
}

fn is_near(mut op: Op) -> bool {
    let mut is_near = true;
    op.uses(|used| is_near &= !matches!(used, Use::Read(far) | Use::Write(far) if usize::from(far) >= WINDOW));
    is_near
}

fn three(dst: Reg, left: Reg, right: Reg) -> Three {
    Three { dst: dst as Near, left: left as Near, right: right as Near }
}

/// Joins two quick instructions, each of which may stand for several.
fn sequence(quickened: &[Quickened]) -> Option<Quickened> {
    Some(match *quickened {
        [Quickened::MultiplyNumber(first, factor), _, Quickened::AddNumber(second, offset), ..]
            if second.left == first.dst =>
        {
            let (factor, offset) = factor.as_integers(offset)?;
            Quickened::Linear { dst: second.dst, product: first.dst, src: first.left, factor, offset }
        }
        [Quickened::Add(sum), Quickened::RemainderNumber(it, divisor), ..] if it.left == sum.dst => {
            Quickened::SumRemainder(sum, it.dst, divisor)
        }
        [Quickened::Offset { dst, src, by }, Quickened::Repeat(to), ..] if dst == src => {
            Quickened::CountAndRepeat { counter: dst, to, by }
        }
        _ => return None,
    })
}

fn triple(ops: [Op; 3], constants: &[Value]) -> Option<Quickened> {
    match ops {
        [
            Op::Constant { dst: held, index },
            Op::Compare { operator, dst, left, right },
            Op::JumpIf { test: test @ (Test::Truthy | Test::Falsy), src, to },
        ] if right == held && left != held && src == dst => {
            let Value::Number(number) = constants[index as usize] else { return None };
            let trial = Trial { dst: dst as Near, src: left as Near, when: test == Test::Truthy };
            match operator {
                Comparison::Less => Some(Quickened::JumpIfBelow(trial, to, number)),
                Comparison::Greater => Some(Quickened::JumpIfAbove(trial, to, number)),
                Comparison::StrictEqual => Some(Quickened::JumpIfNumber(trial, to, number)),
                _ => None,
            }
        }
        [
            Op::Implicit { dst: first, which: Implicit::This },
            Op::Implicit { dst: second, which: Implicit::Callee },
            Op::InitializeFields { this, constructor, .. },
        ] if (first, second) == (this, constructor) => Some(Quickened::InitializeOwnFields { this: this as Near }),
        _ => None,
    }
}

fn pair(first: Op, second: Op, constants: &[Value], is_name: impl Fn(Ref) -> bool) -> Option<Quickened> {
    let cache = InlineCache::default();
    Some(match (first, second) {
        (Op::Constant { dst: held, index }, _) => match (constants[index as usize], second) {
            (Value::Undefined, Op::Return { src }) if src == held => Quickened::ReturnUndefined,
            (Value::Undefined, Op::GetGlobal { dst, key: Key::Name(name) })
                if dst + 1 == held && !name.is_late_name() =>
            {
                Quickened::GlobalCallee { dst: dst as Near, this: held as Near, name, cache }
            }
            (Value::Empty, Op::NewVariable { dst, value }) if dst == held && value == held => {
                Quickened::NewEmptyVariable { dst: dst as Near }
            }
            // A string constant is a name, unless it spells an index.
            (Value::String(name), Op::GetComputed { dst, object, key })
                if key == held && object != held && is_name(name) && Key::Name(name) != names::LENGTH =>
            {
                Quickened::GetKeyed { dst: dst as Near, object: object as Near, key: key as Near, name, cache }
            }
            (Value::Number(number), Op::Arithmetic { operator, dst, left, right }) if right == held && left != held => {
                let operands = three(dst, left, right);
                match operator {
                    Arithmetic::Add => Quickened::AddNumber(operands, number),
                    Arithmetic::Subtract => Quickened::SubtractNumber(operands, number),
                    Arithmetic::Multiply => Quickened::MultiplyNumber(operands, number),
                    Arithmetic::Remainder if let Some(divisor) = number.as_natural().and_then(NonZeroU32::new) => {
                        Quickened::RemainderNumber(operands, divisor)
                    }
                    _ => Quickened::ArithmeticNumber(operands, operator, number),
                }
            }
            _ => return None,
        },
        (Op::Load { dst: held, variable: Variable::Static(cell) }, Op::GetNamed { dst, object, key })
            if object == held && key != names::LENGTH =>
        {
            let Key::Name(name) = key else { return None };
            Quickened::StaticMember { dst: dst as Near, object: object as Near, cell, name, cache }
        }
        (Op::GetNamed { dst, object, key: key @ Key::Name(name) }, Op::Move { dst: this, src })
            if src == object && dst != object && key != names::LENGTH =>
        {
            Quickened::GetMethod { dst: dst as Near, this: this as Near, object: object as Near, name, cache }
        }
        (Op::Move { dst, src }, Op::Move { dst: second_dst, src: second_src }) => {
            let [dst, src, second_dst, second_src] = [dst, src, second_dst, second_src].map(|it| it as Near);
            Quickened::Moves { dst, src, second_dst, second_src }
        }
        (
            Op::Compare { operator, dst, left, right },
            Op::JumpIf { test: test @ (Test::Truthy | Test::Falsy), src, to },
        ) if src == dst => {
            let branch = Branch { when: test == Test::Truthy, to };
            match operator {
                Comparison::Less => Quickened::JumpIfLess(three(dst, left, right), branch),
                Comparison::Greater => Quickened::JumpIfLess(three(dst, right, left), branch),
                Comparison::LessOrEqual => Quickened::JumpIfLessOrEqual(three(dst, left, right), branch),
                Comparison::GreaterOrEqual => Quickened::JumpIfLessOrEqual(three(dst, right, left), branch),
                Comparison::StrictEqual => Quickened::JumpIfEqual(three(dst, left, right), true, branch),
                Comparison::StrictNotEqual => Quickened::JumpIfEqual(three(dst, left, right), false, branch),
                _ => return None,
            }
        }
        _ => return None,
    })
}

fn single(op: Op, constants: &[Value], role: Role) -> Option<Quickened> {
    let (n, cache) = (|register: Reg| register as Near, InlineCache::default());
    Some(match op {
        Op::Constant { dst, index } => match constants[index as usize] {
            Value::Undefined => Quickened::Undefined { dst: n(dst) },
            Value::Number(number) => Quickened::Number { dst: n(dst), number },
            _ => Quickened::Constant { dst: n(dst), index },
        },
        Op::Move { dst, src } => Quickened::Move { dst: n(dst), src: n(src) },
        Op::Implicit { dst, which: Implicit::This } if role != Role::DerivedConstructor => {
            Quickened::This { dst: n(dst) }
        }
        Op::Implicit { dst, which: Implicit::NewTarget } if role == Role::DerivedConstructor => {
            Quickened::NewTarget { dst: n(dst) }
        }
        Op::Implicit { dst, which: Implicit::HomeObject } => Quickened::HomeObject { dst: n(dst) },
        Op::Implicit { dst, which: Implicit::Callee } => Quickened::Callee { dst: n(dst) },
        Op::Load { dst, variable: Variable::Static(cell) } => Quickened::LoadStatic { dst: n(dst), cell },
        Op::Load { dst, variable: Variable::Captured(index) } => Quickened::LoadCaptured { dst: n(dst), index },
        Op::Load { dst, variable } => Quickened::Load { dst: n(dst), variable },
        Op::Store { variable: Variable::Static(cell), src } => Quickened::StoreStatic { cell, src: n(src) },
        Op::Store { variable: Variable::Captured(index), src } => Quickened::StoreCaptured { index, src: n(src) },
        Op::Store { variable, src } => Quickened::Store { variable, src: n(src) },
        Op::Initialize { variable, src } => Quickened::Initialize { variable, src: n(src) },
        Op::BindThis { variable, src } => Quickened::BindThis { variable, src: n(src) },
        Op::GetGlobal { dst, key: Key::Name(name) } if !name.is_late_name() => {
            Quickened::GetGlobal { dst: n(dst), name, cache }
        }
        Op::SetGlobal { key: Key::Name(name), src } if !name.is_late_name() => {
            Quickened::SetGlobal { name, src: n(src), cache }
        }

        Op::Unary { operator: Unary::Not, dst, src } => Quickened::Not { dst: n(dst), src: n(src) },
        Op::Unary { operator: Unary::Negate, dst, src } => Quickened::Negate { dst: n(dst), src: n(src) },
        Op::Unary { operator: Unary::TypeOf, dst, src } => Quickened::TypeOf { dst: n(dst), src: n(src) },
        Op::Unary { operator: Unary::Increment, dst, src } => Quickened::Offset { dst: n(dst), src: n(src), by: 1 },
        Op::Unary { operator: Unary::Decrement, dst, src } => Quickened::Offset { dst: n(dst), src: n(src), by: -1 },
        Op::Unary { operator: Unary::ToKey, dst, src } => Quickened::ToKey { dst: n(dst), src: n(src) },
        Op::Unary { operator: Unary::ToString, dst, src } => Quickened::ToString { dst: n(dst), src: n(src) },
        Op::Unary { operator: Unary::ToNumber | Unary::ToNumeric, dst, src } => {
            Quickened::ToNumber { dst: n(dst), src: n(src) }
        }
        Op::Arithmetic { operator, dst, left, right } => match (operator, three(dst, left, right)) {
            (Arithmetic::Add, operands) => Quickened::Add(operands),
            (Arithmetic::Subtract, operands) => Quickened::Subtract(operands),
            (Arithmetic::Multiply, operands) => Quickened::Multiply(operands),
            (Arithmetic::Divide, operands) => Quickened::Divide(operands),
            (Arithmetic::Remainder, operands) => Quickened::Remainder(operands),
            (_, operands) => Quickened::Arithmetic(operands, operator),
        },
        Op::Compare { operator: Comparison::In, dst, left, right } => Quickened::In(three(dst, left, right)),
        Op::Compare { operator: Comparison::InstanceOf, dst, left, right } => {
            Quickened::InstanceOf(three(dst, left, right), cache)
        }
        Op::Compare { operator, dst, left, right } => Quickened::Compare(three(dst, left, right), operator),

        Op::Jump { to } => Quickened::Jump(to),
        Op::JumpIf { test: test @ (Test::Truthy | Test::Falsy), src, to } => {
            Quickened::JumpIfTrue(n(src), Branch { when: test == Test::Truthy, to })
        }
        Op::JumpIf { test, src, to } => Quickened::JumpIf(n(src), test, to),
        Op::LoopHead {} => Quickened::LoopHead,
        Op::IteratorStep { dst, iterator, next } => {
            Quickened::IteratorStep { dst: n(dst), iterator: n(iterator), next: n(next) }
        }
        Op::GetIterator { iterator, next, src, is_async: false } => {
            Quickened::GetIterator { iterator: n(iterator), next: n(next), src: n(src), cache }
        }
        Op::IteratorClose { iterator } => Quickened::IteratorClose { iterator: n(iterator) },
        Op::Call { dst, operands: Run { first, count: count @ 2.. } } => {
            Quickened::Call { dst: n(dst), first: n(first), arguments: (count - 2) as u8 }
        }
        Op::Construct { dst, operands: Run { first, count: count @ 2.. } } => {
            Quickened::Construct { dst: n(dst), first: n(first), arguments: (count - 2) as u8, cache }
        }
        Op::CallWithList { dst, operands } | Op::ConstructWithList { dst, operands } => Quickened::CallWithList {
            dst: n(dst),
            first: n(operands.first),
            is_new: matches!(op, Op::ConstructWithList { .. }),
        },
        Op::DerivedResult { dst, src, this } => Quickened::DerivedResult { dst: n(dst), src: n(src), this },
        Op::Return { src } => Quickened::Return { src: n(src) },

        Op::NewVariable { dst, value } => Quickened::NewVariable { dst: n(dst), value: n(value) },
        Op::NewObject { dst, room } => Quickened::NewObject { dst: n(dst), room },
        Op::NewArray { dst, room } => Quickened::NewArray { dst: n(dst), room },
        Op::Push { array, src } => Quickened::Push { array: n(array), src: n(src) },
        Op::ObjectLiteral { dst, shape, values: Run { first, count } } => {
            Quickened::ObjectLiteral { dst: n(dst), shape, first: n(first), count: count as u8 }
        }
        Op::ArrayLiteral { dst, values: Run { first, count } } => {
            Quickened::ArrayLiteral { dst: n(dst), first: n(first), count: count as u8 }
        }
        Op::NewPromise { dst } => Quickened::NewPromise { dst: n(dst) },
        Op::Tail { dst, array, start } => Quickened::Tail { dst: n(dst), array: n(array), start },
        Op::Closure { dst, code } => Quickened::Closure { dst: n(dst), code },
        Op::DefineNamed { object, key: Key::Name(name), src } => {
            Quickened::DefineNamed { object: n(object), name, src: n(src) }
        }
        Op::RequireObjectCoercible { src, .. } => Quickened::RequireObjectCoercible { src: n(src) },

        Op::GetNamed { dst, object, key: names::LENGTH } => Quickened::GetLength { dst: n(dst), object: n(object) },
        Op::GetNamed { dst, object, key: Key::Name(name) } => {
            Quickened::GetNamed { dst: n(dst), object: n(object), name, cache }
        }
        Op::SetNamed { object, key: Key::Name(name), src } => {
            Quickened::SetNamed { object: n(object), name, src: n(src), cache }
        }
        Op::GetComputed { dst, object, key } => Quickened::GetComputed { dst: n(dst), object: n(object), key: n(key) },
        Op::SetComputed { object, key, src } => Quickened::SetComputed { object: n(object), key: n(key), src: n(src) },
        Op::GetPrivate { dst, object, name } => {
            Quickened::GetPrivate { dst: n(dst), object: n(object), name: n(name), cache }
        }
        Op::SetPrivate { object, name, src } => {
            Quickened::SetPrivate { object: n(object), name: n(name), src: n(src), cache }
        }
        Op::DefinePrivate { member: Member::Field, object, name, src } => {
            Quickened::DefinePrivateField { object: n(object), name: n(name), src: n(src) }
        }
        Op::PrototypeOf { dst, object } => Quickened::PrototypeOf { dst: n(dst), object: n(object) },
        Op::GetSuper { dst, base, key, .. } => Quickened::GetSuper { dst: n(dst), base: n(base), key: n(key), cache },
        Op::InitializeFields { dst, this, constructor } => {
            Quickened::InitializeFields { dst: n(dst), this: n(this), constructor: n(constructor) }
        }
        Op::Define { member: Member::Field, enumerable: true, object, key, src } => {
            Quickened::DefineField { object: n(object), key: n(key), src: n(src) }
        }
        _ => return None,
    })
}
