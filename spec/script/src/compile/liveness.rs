//! Which registers a suspended frame will read again. Only those are saved, and so only those tell states apart.

use num_bigint::BigUint;

use crate::bytecode::{Code, CodeId, Label, Op, Reg, Use};

/// A backward data-flow analysis, with a big integer as the set of registers.
pub(super) fn at_suspensions(code: &Code, captured: impl Fn(CodeId) -> Vec<Reg>) -> Vec<(Label, Box<[Reg]>)> {
    let mut before = vec![BigUint::ZERO; code.ops.len() + 1];
    // What is live through an instruction, and what it reads itself.
    let flow = |before: &[BigUint], at: usize| {
        let mut op = code.ops[at];
        let falls_through = !matches!(op, Op::Jump { .. } | Op::Return { .. } | Op::Throw { .. } | Op::Rethrow { .. });
        let mut through = if falls_through { before[at + 1].clone() } else { BigUint::ZERO };
        let mut reads = if let Op::Closure { code, .. } = op { captured(code) } else { Vec::new() };
        op.uses(|used| match used {
            Use::Read(register) => reads.push(register),
            Use::Write(register) => through.set_bit(register.into(), false),
            Use::Jump(target) => through |= &before[*target as usize],
        });
        if let Some(handler) = code.handler(at as Label) {
            let mut on_throw = before[handler.target as usize].clone();
            on_throw.set_bit(handler.exception.into(), false);
            through |= on_throw;
        }
        (through, reads)
    };

    let mut changed = true;
    while std::mem::take(&mut changed) {
        for at in (0..code.ops.len()).rev() {
            let (mut live, reads) = flow(&before, at);
            reads.into_iter().for_each(|register| live.set_bit(register.into(), true));
            changed |= live != before[at];
            before[at] = live;
        }
    }

    let suspensions = (0..code.ops.len())
        .filter(|&at| matches!(code.ops[at], Op::Await { .. } | Op::Yield { .. } | Op::StartGenerator {}));
    let members = |set: BigUint| (0..code.registers).filter(|&register| set.bit(register.into())).collect();
    suspensions.map(|at| (at as Label, members(flow(&before, at).0))).collect()
}
