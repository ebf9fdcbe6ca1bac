//! Running and suspended frames, for a reader. Nothing here runs the program's code or changes its state.

use super::coroutine::SavedFrame;
use crate::bytecode::{Code, Op, Role};
use crate::object::Kind;
use crate::{Ref, Site, Value, Vm};

/// A function, and a place in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named {
    pub name: String,
    pub at: Site,
}

impl Vm {
    fn code_name(&self, code: &Code) -> String {
        match code.name {
            _ if matches!(code.kind.role, Role::TopLevel) => "(top level)".into(),
            Value::String(name) if !self.text(name).is_empty() => self.text(name).to_string(),
            _ => "(anonymous)".into(),
        }
    }

    /// The frames that are running, outermost first.
    pub fn backtrace(&self) -> impl Iterator<Item = Named> {
        (0..self.stack.depth()).filter_map(|index| self.own_origin(index)).map(|(code, origin)| Named {
            name: self.code_name(code),
            at: Site { source: code.source, offset: origin.at },
        })
    }

    /// `None` unless the function is the program's own.
    pub fn named_function(&self, mut function: Value) -> Option<Named> {
        loop {
            match self.kind_of(function)? {
                Kind::Closure(closure) => {
                    let code = self.code(closure.code);
                    return (!self.is_built_in(code.source))
                        .then(|| Named { name: self.code_name(code), at: code.site() });
                }
                Kind::Bound(bound) => function = bound.target.into(),
                _ => return None,
            }
        }
    }

    /// A coroutine that is at an `await`, and the promise by which its caller will hear from it.
    pub(crate) fn awaiting(&self, coroutine: Ref) -> Option<(Named, Option<Ref>)> {
        let coroutine = self.coroutine(coroutine);
        let (at, &SavedFrame { closure, pc, ref registers }) = (coroutine.awaiting?, coroutine.frame.as_ref()?);
        let code = self.code(self.closure(closure).code);
        let promise = match code.ops[pc as usize - 1] {
            _ if code.kind.is_generator => coroutine.queue.front().map(|request| request.promise),
            Op::Await { result, .. } => {
                registers.iter().find(|(register, _)| *register == result).and_then(|(_, value)| value.as_object())
            }
            _ => None,
        };
        Some((Named { name: self.code_name(code), at }, promise))
    }
}
