//! Running and suspended frames, for a reader. Nothing here runs the program's code or changes its state.

use super::coroutine::SavedFrame;
use crate::bytecode::{Code, Op, Origin, Role};
use crate::object::{Content, Kind};
use crate::realm::names;
use crate::{Ref, Site, Value, Vm};

/// A function, and a place in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named {
    pub name: String,
    pub at: Site,
}

/// Whose code something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    User,
    /// With one of its sources.
    Package(u32),
    /// A built-in module, such as a test runner.
    Host,
}

impl Vm {
    fn author_at(&self, site: Site) -> Author {
        match () {
            _ if self.is_built_in(site.source) => Author::Host,
            _ if self.is_users(site) => Author::User,
            _ => Author::Package(site.source),
        }
    }

    /// Of the code that is running. A built-in module works for its caller, if it has one.
    pub fn author(&self) -> Option<Author> {
        let innermost = (0..self.stack.depth()).rev().find_map(|index| self.own_origin(index));
        let author = innermost.map(|(code, origin)| self.author_at(Site { source: code.source, offset: origin.at }));
        author.or(self.stack.frames.last().map(|_| Author::Host))
    }

    /// `None` if it is not written in JavaScript.
    pub fn author_of(&self, function: Value) -> Option<Author> {
        match self.kind_of(function)? {
            Kind::Closure(closure) => Some(self.author_at(self.code(closure.code).site())),
            Kind::Bound(_) => self.function_site(function).map(|site| self.author_at(site)),
            _ => None,
        }
    }

    pub(crate) fn author_of_coroutine(&self, coroutine: Ref) -> Option<Author> {
        self.author_of(self.coroutine(coroutine).frame.as_ref()?.closure.into())
    }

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

    /// The frames of an error's `stack`, innermost first. An error keeps only the place where it was made, so its callers
    /// are known only while that function runs, or a package's that it has called. Frames from `hidden` inwards are left
    /// out.
    pub(crate) fn stack_frames(&self, made_at: Option<Site>, hidden: Option<Ref>, limit: usize) -> Vec<Named> {
        let frames = &self.stack.frames;
        let depth = frames.iter().rposition(|frame| Some(frame.closure) == hidden).unwrap_or(frames.len());
        let mut running = (0..depth).rev().filter_map(|index| Some((index, self.own_origin(index)?))).peekable();
        let mut made_at = made_at.filter(|&at| at != self.site());
        if let Some(at) = made_at.filter(|_| limit > 0) {
            let holds =
                |code: &Code| code.source == at.source && (code.origin.start..code.origin.end).contains(&at.offset);
            if !running.peek().is_some_and(|(_, (code, _))| holds(code)) {
                return vec![Named { name: "(anonymous)".into(), at }];
            }
        }
        let describe = |(index, (code, origin)): (usize, (&Code, Origin))| Named {
            at: made_at.take().unwrap_or(Site { source: code.source, offset: origin.at }),
            name: self.name_of(frames[index].closure, code),
        };
        running.take(limit).map(describe).collect()
    }

    /// The function that has called this one's innermost frame, if it has one that is running.
    pub(crate) fn caller_of(&self, function: Ref) -> Option<Value> {
        let index = self.stack.frames.iter().rposition(|frame| frame.closure == function)?;
        let caller = self.stack.frames[..index].last().filter(|frame| {
            let code = self.code(frame.code);
            !code.is_strict && code.kind.role != Role::TopLevel
        });
        Some(caller.map_or(Value::Null, |frame| frame.closure.into()))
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
