//! `break`, `continue` and `return`, and the `finally` code that they must pass on their way.

use super::{Compiler, Emitted};
use crate::Value;
use crate::bytecode::{Label, Op, Reg, Test};

/// How a protected block was left, as its `completion` register holds it. Higher numbers index `exits`.
const NORMAL: u8 = 0;
pub(super) const THROW: u8 = 1;
const FIRST_EXIT: u8 = 2;

pub(super) enum Control<'a> {
    /// Where `break` or `continue` goes, with one of these labels or, if `is_default`, with none.
    Target {
        is_continue: bool,
        is_default: bool,
        labels: Vec<&'a str>,
        to: Label,
    },
    Finally {
        completion: Reg,
        value: Reg,
        entry: Label,
        exits: Vec<Exit>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    /// To the target at this depth.
    Jump(usize),
    Return,
}

impl<'a> Compiler<'a, '_> {
    /// Emits `body`, whose end is where `break` or `continue` goes.
    pub(super) fn with_target(
        &mut self,
        is_continue: bool,
        is_default: bool,
        labels: &[&'a str],
        body: impl FnOnce(&mut Self) -> Emitted,
    ) -> Emitted {
        let to = self.label();
        self.unit.controls.push(Control::Target { is_continue, is_default, labels: labels.to_vec(), to });
        body(self)?;
        self.unit.controls.pop();
        self.place(to);
        Ok(())
    }

    pub(super) fn break_or_continue(&mut self, continues: bool, label: Option<&str>) {
        let depth = self.unit.controls.iter().rposition(|control| {
            matches!(control, Control::Target { is_continue, is_default, labels, .. }
                if *is_continue == continues && label.map_or(*is_default, |label| labels.contains(&label)))
        });
        self.exit(Exit::Jump(depth.expect("a missing target is an early error")), 0);
    }

    /// Returns `result`.
    pub(super) fn leave(&mut self, result: Reg) {
        self.exit(Exit::Return, result);
    }

    /// Goes as far as the nearest `finally`, whose end will go on from there.
    fn exit(&mut self, exit: Exit, result: Reg) {
        let depth = if let Exit::Jump(depth) = exit { depth } else { 0 };
        let mut crossed = self.unit.controls[depth..].iter_mut().rev();
        if let Some(Control::Finally { completion, value, entry, exits }) =
            crossed.find(|control| matches!(control, Control::Finally { .. }))
        {
            let index = exits.iter().position(|&known| known == exit).unwrap_or(exits.len());
            exits.extend((index == exits.len()).then_some(exit));
            let (completion, value, entry) = (*completion, *value, *entry);
            self.copy(value, if exit == Exit::Return { result } else { value });
            self.load_constant(completion, index + usize::from(FIRST_EXIT));
            return self.jump(entry);
        }
        match (exit, self.unit.controls.get(depth)) {
            (Exit::Jump(_), Some(&Control::Target { to, .. })) => self.jump(to),
            _ => self.emit_return(result),
        }
    }

    /// Emits `body`, and `cleanup` for however it is left. `cleanup` gets the register that says how.
    pub(super) fn try_finally(
        &mut self,
        body: impl FnOnce(&mut Self) -> Emitted,
        cleanup: impl FnOnce(&mut Self, Reg) -> Emitted,
    ) -> Emitted {
        self.try_finally_with(body, |this, completion, _| cleanup(this, completion))
    }

    /// The same, where `cleanup` also gets the register of what is thrown or returned. It may change both.
    pub(super) fn try_finally_with(
        &mut self,
        body: impl FnOnce(&mut Self) -> Emitted,
        cleanup: impl FnOnce(&mut Self, Reg, Reg) -> Emitted,
    ) -> Emitted {
        let (completion, value, entry) =
            (self.constant(u32::from(NORMAL)), self.constant(Value::Undefined), self.label());
        self.unit.controls.push(Control::Finally { completion, value, entry, exits: Vec::new() });
        self.try_catch(value, body, |this| {
            this.load_constant(completion, u32::from(THROW));
            Ok(())
        })?;
        let Some(Control::Finally { exits, .. }) = self.unit.controls.pop() else { unreachable!("controls nest") };
        if exits.len() > usize::from(u8::MAX - FIRST_EXIT) {
            return self
                .unsupported("a `finally` with more than 250 ways out", oxc_span::Span::empty(self.unit.origin.at));
        }
        self.place(entry);
        cleanup(self, completion, value)?;
        self.unless(Test::IsNot(THROW), completion, |this| {
            this.emit(Op::Rethrow { src: value });
            Ok(())
        })?;
        (FIRST_EXIT..=u8::MAX).zip(exits).try_for_each(|(number, exit)| {
            self.unless(Test::IsNot(number), completion, |this| {
                this.exit(exit, value);
                Ok(())
            })
        })
    }

    /// Emits `body`, and closes `iterator` when it is left, unless that register is undefined by then.
    pub(super) fn closing(
        &mut self,
        iterator: Reg,
        is_async: bool,
        body: impl FnOnce(&mut Self) -> Emitted,
    ) -> Emitted {
        self.try_finally(body, |this, completion| {
            let src = this.register();
            this.unless(Test::Undefined, iterator, |this| {
                // An exception from the body wins over one from closing.
                let rethrow = |this: &mut Self| {
                    this.unless(Test::Is(THROW), completion, |this| {
                        this.emit(Op::Rethrow { src });
                        Ok(())
                    })
                };
                this.try_catch(src, |this| this.close_iterator(iterator, is_async), rethrow)
            })
        })
    }
}
