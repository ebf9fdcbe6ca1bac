//! Running and suspended frames, for a reader. Nothing here runs the program's code or changes its state.

use super::coroutine::SavedFrame;
use crate::bytecode::{Code, Op, Role};
use crate::object::{Content, Kind};
use crate::realm::names;
use crate::{Ref, Site, Value, Vm};

/// A function, and a place in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named {
    pub name: String,
    pub at: Site,
}

impl Vm {
    fn name_of(&self, closure: Ref, code: &Code) -> String {
        // A method is named only when it is defined.
        let given = || match self.object(closure).properties.get(names::NAME)?.content {
            Content::Data(name) => Some(name),
            Content::Accessor { .. } => None,
        };
        if matches!(code.kind.role, Role::TopLevel) {
            return "(top level)".into();
        }
        match given().unwrap_or(code.name) {
            Value::String(name) if !self.text(name).is_empty() => self.text(name).to_string(),
            _ => "(anonymous)".into(),
        }
    }

    /// The frames that are running, outermost first.
    pub fn backtrace(&self) -> impl Iterator<Item = Named> {
        self.stack.frames.iter().enumerate().filter_map(|(index, frame)| {
            let (code, origin) = self.own_origin(index)?;
            Some(Named { name: self.name_of(frame.closure, code), at: Site { source: code.source, offset: origin.at } })
        })
    }

    /// `None` unless the function is the program's own.
    pub fn named_function(&self, mut function: Value) -> Option<Named> {
        loop {
            match self.kind_of(function)? {
                Kind::Closure(closure) => {
                    let (code, own) = (self.code(closure.code), function.as_object()?);
                    return (!self.is_built_in(code.source))
                        .then(|| Named { name: self.name_of(own, code), at: code.site() });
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
        Some((Named { name: self.name_of(closure, code), at }, promise))
    }
}
