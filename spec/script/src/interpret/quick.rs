//! The quick form of the bytecode, which [the fast loop](super::sprint) runs.
//!
//! It has one instruction for each of [`Code::ops`], at the same index, so control can pass
//! between the two forms anywhere. One that does the work of two leaves the second in place, for whoever jumps there.

use std::num::NonZeroU32;

use crate::bytecode::{Code, Comparison, Implicit, Label, Member, Op, Reg, Run, Test, Unary, Use, Variable};
use crate::object::Guess;
use crate::operations::{Arithmetic, as_uint32};
use crate::realm::names;
use crate::{Key, Ref, Value};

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

/// Each is named after the [`Op`] whose common case it does.
#[derive(Debug)]
#[rustfmt::skip]
pub(crate) enum Quick {
    /// It has no quick form.
    General,
    Undefined { dst: Near },
    Number { dst: Near, number: f64 },
    Constant { dst: Near, index: u32 },
    Move { dst: Near, src: Near },
    This { dst: Near },
    Callee { dst: Near },
    LoadStatic { dst: Near, cell: Ref },
    Load { dst: Near, variable: Variable },
    Store { variable: Variable, src: Near },
    Initialize { variable: Variable, src: Near },
    GetGlobal { dst: Near, name: Ref, guess: Guess },
    SetGlobal { name: Ref, src: Near, guess: Guess },

    Not { dst: Near, src: Near },
    /// `++`, `--`, or a conversion that a number does not need.
    Offset { dst: Near, src: Near, by: f64 },
    Add(Three),
    Subtract(Three),
    Multiply(Three),
    Remainder(Three),
    Arithmetic(Three, Arithmetic),
    Compare(Three, Comparison),

    Jump(Label),
    JumpIfTrue(Near, Branch),
    JumpIf(Near, Test, Label),
    LoopHead,
    Call { dst: Near, first: Near, arguments: u8 },
    Return { src: Near },

    GetLength { dst: Near, object: Near },
    GetNamed { dst: Near, object: Near, name: Ref, guess: Guess },
    SetNamed { object: Near, name: Ref, src: Near, guess: Guess },
    GetComputed { dst: Near, object: Near, key: Near },
    SetComputed { object: Near, key: Near, src: Near },
    GetPrivate { dst: Near, object: Near, name: Near, guess: Guess },
    SetPrivate { object: Near, name: Near, src: Near, guess: Guess },
    /// Of a class that has none.
    InitializeFields { constructor: Near },
    DefineField { object: Near, key: Near, src: Near },

    // A constant, and the operator that has it on its right.
    AddNumber(Three, f64),
    SubtractNumber(Three, f64),
    MultiplyNumber(Three, f64),
    RemainderNumber(Three, NonZeroU32, f64),
    ArithmeticNumber(Three, Arithmetic, f64),
    // A comparison, and the jump on its result. `>` and `>=` have their operands swapped.
    JumpIfLess(Three, Branch),
    JumpIfLessOrEqual(Three, Branch),
    /// With the result that equal operands give.
    JumpIfEqual(Three, bool, Branch),
    /// A jump, and the loop's head that it goes to.
    Repeat(Label),
    /// The `this` of a plain call, and its global function.
    GlobalCallee { dst: Near, name: Ref, guess: Guess },
    /// A top-level variable, and a property of it.
    StaticMember { dst: Near, object: Near, cell: Ref, name: Ref, guess: Guess },
    ReturnUndefined,
}

/// Derives what the fast loop needs from finished code.
pub(crate) fn quicken(code: &mut Code) {
    let (ops, constants) = (&code.ops, &code.constants);
    let near = |at: usize| ops.get(at).copied().filter(|&op| is_near(op));
    let quick = |at: usize| match (near(at)?, near(at + 1)) {
        (Op::Jump { to }, _) if matches!(near(to as usize), Some(Op::LoopHead {})) => Some(Quick::Repeat(to)),
        (op, next) => next.and_then(|next| pair(op, next, constants)).or_else(|| single(op, constants)),
    };
    code.quick = (0..ops.len()).map(|at| quick(at).unwrap_or(Quick::General)).collect();
    code.reads_this = ops.iter().any(|op| matches!(op, Op::Implicit { which: Implicit::This, .. }));
    code.is_quick_to_enter = !code.kind.is_class() && !code.wants_list && usize::from(code.registers) <= WINDOW;
}

fn is_near(mut op: Op) -> bool {
    let mut is_near = true;
    op.uses(|used| is_near &= !matches!(used, Use::Read(far) | Use::Write(far) if usize::from(far) >= WINDOW));
    is_near
}

fn three(dst: Reg, left: Reg, right: Reg) -> Three {
    Three { dst: dst as Near, left: left as Near, right: right as Near }
}

fn pair(first: Op, second: Op, constants: &[Value]) -> Option<Quick> {
    let guess = Guess::default();
    Some(match (first, second) {
        (Op::Constant { dst: held, index }, _) => match (constants[index as usize], second) {
            (Value::Undefined, Op::Return { src }) if src == held => Quick::ReturnUndefined,
            (Value::Undefined, Op::GetGlobal { dst, key: Key::Name(name) }) if dst + 1 == held => {
                Quick::GlobalCallee { dst: dst as Near, name, guess }
            }
            (Value::Number(number), Op::Arithmetic { operator, dst, left, right }) if right == held && left != held => {
                let operands = three(dst, left, right);
                match operator {
                    Arithmetic::Add => Quick::AddNumber(operands, number),
                    Arithmetic::Subtract => Quick::SubtractNumber(operands, number),
                    Arithmetic::Multiply => Quick::MultiplyNumber(operands, number),
                    Arithmetic::Remainder if let Some(divisor) = as_uint32(number).and_then(NonZeroU32::new) => {
                        Quick::RemainderNumber(operands, divisor, number)
                    }
                    _ => Quick::ArithmeticNumber(operands, operator, number),
                }
            }
            _ => return None,
        },
        (Op::Load { dst: held, variable: Variable::Static(cell) }, Op::GetNamed { dst, object, key })
            if object == held && key != names::LENGTH =>
        {
            let Key::Name(name) = key else { return None };
            Quick::StaticMember { dst: dst as Near, object: object as Near, cell, name, guess }
        }
        (
            Op::Compare { operator, dst, left, right },
            Op::JumpIf { test: test @ (Test::Truthy | Test::Falsy), src, to },
        ) if src == dst => {
            let branch = Branch { when: test == Test::Truthy, to };
            match operator {
                Comparison::Less => Quick::JumpIfLess(three(dst, left, right), branch),
                Comparison::Greater => Quick::JumpIfLess(three(dst, right, left), branch),
                Comparison::LessOrEqual => Quick::JumpIfLessOrEqual(three(dst, left, right), branch),
                Comparison::GreaterOrEqual => Quick::JumpIfLessOrEqual(three(dst, right, left), branch),
                Comparison::StrictEqual => Quick::JumpIfEqual(three(dst, left, right), true, branch),
                Comparison::StrictNotEqual => Quick::JumpIfEqual(three(dst, left, right), false, branch),
                _ => return None,
            }
        }
        _ => return None,
    })
}

fn single(op: Op, constants: &[Value]) -> Option<Quick> {
    let (n, guess) = (|register: Reg| register as Near, Guess::default());
    Some(match op {
        Op::Constant { dst, index } => match constants[index as usize] {
            Value::Undefined => Quick::Undefined { dst: n(dst) },
            Value::Number(number) => Quick::Number { dst: n(dst), number },
            _ => Quick::Constant { dst: n(dst), index },
        },
        Op::Move { dst, src } => Quick::Move { dst: n(dst), src: n(src) },
        Op::Implicit { dst, which: Implicit::This } => Quick::This { dst: n(dst) },
        Op::Implicit { dst, which: Implicit::Callee } => Quick::Callee { dst: n(dst) },
        Op::Load { dst, variable: Variable::Static(cell) } => Quick::LoadStatic { dst: n(dst), cell },
        Op::Load { dst, variable } => Quick::Load { dst: n(dst), variable },
        Op::Store { variable, src } => Quick::Store { variable, src: n(src) },
        Op::Initialize { variable, src } => Quick::Initialize { variable, src: n(src) },
        Op::GetGlobal { dst, key: Key::Name(name) } => Quick::GetGlobal { dst: n(dst), name, guess },
        Op::SetGlobal { key: Key::Name(name), src } => Quick::SetGlobal { name, src: n(src), guess },

        Op::Unary { operator: Unary::Not, dst, src } => Quick::Not { dst: n(dst), src: n(src) },
        Op::Unary { operator, dst, src } => {
            let by = match operator {
                Unary::Increment => 1.0,
                Unary::Decrement => -1.0,
                // Adding +0 would turn −0 into +0.
                Unary::ToNumber | Unary::ToNumeric | Unary::ToKey => -0.0,
                _ => return None,
            };
            Quick::Offset { dst: n(dst), src: n(src), by }
        }
        Op::Arithmetic { operator, dst, left, right } => match (operator, three(dst, left, right)) {
            (Arithmetic::Add, operands) => Quick::Add(operands),
            (Arithmetic::Subtract, operands) => Quick::Subtract(operands),
            (Arithmetic::Multiply, operands) => Quick::Multiply(operands),
            (Arithmetic::Remainder, operands) => Quick::Remainder(operands),
            (_, operands) => Quick::Arithmetic(operands, operator),
        },
        Op::Compare { operator: Comparison::In | Comparison::InstanceOf, .. } => return None,
        Op::Compare { operator, dst, left, right } => Quick::Compare(three(dst, left, right), operator),

        Op::Jump { to } => Quick::Jump(to),
        Op::JumpIf { test: test @ (Test::Truthy | Test::Falsy), src, to } => {
            Quick::JumpIfTrue(n(src), Branch { when: test == Test::Truthy, to })
        }
        Op::JumpIf { test, src, to } => Quick::JumpIf(n(src), test, to),
        Op::LoopHead {} => Quick::LoopHead,
        Op::Call { dst, operands: Run { first, count: count @ 2.. } } => {
            Quick::Call { dst: n(dst), first: n(first), arguments: (count - 2) as u8 }
        }
        Op::Return { src } => Quick::Return { src: n(src) },

        Op::GetNamed { dst, object, key: names::LENGTH } => Quick::GetLength { dst: n(dst), object: n(object) },
        Op::GetNamed { dst, object, key: Key::Name(name) } => {
            Quick::GetNamed { dst: n(dst), object: n(object), name, guess }
        }
        Op::SetNamed { object, key: Key::Name(name), src } => {
            Quick::SetNamed { object: n(object), name, src: n(src), guess }
        }
        Op::GetComputed { dst, object, key } => Quick::GetComputed { dst: n(dst), object: n(object), key: n(key) },
        Op::SetComputed { object, key, src } => Quick::SetComputed { object: n(object), key: n(key), src: n(src) },
        Op::GetPrivate { dst, object, name } => {
            Quick::GetPrivate { dst: n(dst), object: n(object), name: n(name), guess }
        }
        Op::SetPrivate { object, name, src } => {
            Quick::SetPrivate { object: n(object), name: n(name), src: n(src), guess }
        }
        Op::InitializeFields { constructor, .. } => Quick::InitializeFields { constructor: n(constructor) },
        Op::Define { member: Member::Field, enumerable: true, object, key, src } => {
            Quick::DefineField { object: n(object), key: n(key), src: n(src) }
        }
        _ => return None,
    })
}
