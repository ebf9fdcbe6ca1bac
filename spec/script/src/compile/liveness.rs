//! Which registers a frame will read again. A suspended one saves only those, and so only those tell states apart.

use num_bigint::BigUint;

use crate::Vm;
use crate::bytecode::{Code, Label, Op, Reg, Use, Variable};

/// The registers of a set, which is a big integer.
fn members<'a>(code: &Code, set: &'a BigUint) -> impl Iterator<Item = Reg> + use<'a> {
    (0..code.registers).filter(|&register| set.bit(register.into()))
}

impl Vm {
    /// What is live through an instruction, and what it reads itself.
    fn flow(&self, code: &Code, before: &[BigUint], at: usize) -> (BigUint, Vec<Reg>) {
        let mut op = code.ops[at];
        let falls_through = !matches!(op, Op::Jump { .. } | Op::Return { .. } | Op::Throw { .. } | Op::Rethrow { .. });
        let mut through = if falls_through { before[at + 1].clone() } else { BigUint::ZERO };
        let captures = if let Op::Closure { code, .. } = op { &self.code(code).captures[..] } else { &[] };
        let local = |variable: &Variable| if let Variable::Local(register) = variable { Some(*register) } else { None };
        let mut reads: Vec<_> = captures.iter().filter_map(local).collect();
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
    }

    /// A backward data-flow analysis. It gives what is live before each instruction.
    fn liveness(&self, code: &Code) -> Vec<BigUint> {
        let (mut before, mut changed) = (vec![BigUint::ZERO; code.ops.len() + 1], true);
        while std::mem::take(&mut changed) {
            for at in (0..code.ops.len()).rev() {
                let (mut live, reads) = self.flow(code, &before, at);
                reads.into_iter().for_each(|register| live.set_bit(register.into(), true));
                changed |= live != before[at];
                before[at] = live;
            }
        }
        before
    }

    pub(super) fn live_at_suspensions(&self, code: &Code) -> Vec<(Label, Box<[Reg]>)> {
        let before = self.liveness(code);
        let suspensions = (0..code.ops.len())
            .filter(|&at| matches!(code.ops[at], Op::Await { .. } | Op::Yield { .. } | Op::StartGenerator {}));
        suspensions.map(|at| (at as Label, members(code, &self.flow(code, &before, at).0).collect())).collect()
    }

    pub(crate) fn live_before<'a>(&self, code: &'a Code, at: Label) -> impl Iterator<Item = Reg> + use<'a> {
        members(code, &code.live_before.get_or_init(|| self.liveness(code))[at as usize])
    }
}
