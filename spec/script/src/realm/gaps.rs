//! Members that real hosts have and the model lacks.
//!
//! To answer `undefined` for one would give an outcome that no engine prints. So using one refuses the program, and
//! testing for one finds it absent and is noted as an assumption.

use std::borrow::Cow;
use std::sync::Arc;

use super::intrinsics::GLOBAL;
use crate::{JsResult, Key, Ref, Vm};

/// What assigning to a missing member does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnWrite {
    /// It is a method or a class: the program supplies its own, as a polyfill does.
    Define,
    /// It is an attribute, whose setter would have an effect.
    Refuse,
}

type Text = Cow<'static, str>;

#[derive(Clone)]
pub(super) struct Gaps {
    prefix: Text,
    members: Text,
    on_write: OnWrite,
    /// If only other hosts have them, what a message says after the name.
    origin: Option<&'static str>,
}

impl Vm {
    /// Declares that `holder` lacks these members, separated by white space. Messages name each after `prefix`.
    pub fn lacks(&mut self, holder: Ref, prefix: impl Into<Text>, members: impl Into<Text>, on_write: OnWrite) {
        self.add_gaps(holder, Gaps { prefix: prefix.into(), members: members.into(), on_write, origin: None });
    }

    /// Declares globals of another host. As properties they are truly `undefined`, but code that uses one as a
    /// variable was written for that host, not to get a `ReferenceError`.
    pub fn lacks_foreign_globals(&mut self, members: &'static str) {
        self.lacks_globals_of(
            members,
            ", a name of Node or CommonJS, in a file that is read as a browser's \
            (add `// @host node`, or pass `--host node`),",
        );
    }

    /// The same for any host, which `origin` tells of.
    pub fn lacks_globals_of(&mut self, members: &'static str, origin: &'static str) {
        self.add_gaps(
            GLOBAL,
            Gaps { prefix: "".into(), members: members.into(), on_write: OnWrite::Define, origin: Some(origin) },
        );
    }

    fn add_gaps(&mut self, holder: Ref, gaps: Gaps) {
        self.object_mut(holder).has_gaps = true;
        Arc::make_mut(&mut self.realm).gaps.entry(holder).or_default().push(gaps);
    }

    /// The full name of the missing member that `key` would find from `object`.
    fn gap(&self, object: Ref, key: Key) -> Option<(String, &Gaps)> {
        let Key::Name(name) = key else { return None };
        let object = self.default_of_namespace(object).unwrap_or(object);
        let chain = std::iter::successors(Some(object), |&link| self.object(link).prototype);
        let mut lists =
            chain.filter(|&link| self.object(link).has_gaps).flat_map(|link| &self.realm.gaps[&link]).peekable();
        lists.peek()?;
        let name = self.text(name).to_string();
        let gaps = lists.find(|gaps| gaps.members.split_ascii_whitespace().any(|member| member == name))?;
        Some((format!("{}{name}", gaps.prefix), gaps))
    }

    /// Whether a real `object` has this member, which the model lacks.
    pub fn is_lacking(&self, object: Ref, key: Key) -> bool {
        self.gap(object, key).is_some_and(|(_, gaps)| gaps.origin.is_none())
    }

    /// Notes a test for a member that turned out absent. Returns whether real hosts have it.
    pub(crate) fn probe_gap(&mut self, object: Ref, key: Key) -> bool {
        let Some((name, _)) = self.gap(object, key) else { return false };
        self.probed.insert(name);
        true
    }

    pub(crate) fn refuse_gap_read(&self, object: Ref, key: Key) -> JsResult<()> {
        match self.gap(object, key) {
            Some((name, Gaps { origin: None, .. })) => Err(self.unsupported(format!("`{name}`"))),
            _ => Ok(()),
        }
    }

    pub(crate) fn refuse_gap_variable(&self, key: Key) -> JsResult<()> {
        let Some((name, gaps)) = self.gap(GLOBAL, key) else { return Ok(()) };
        let origin = gaps.origin.unwrap_or_default();
        Err(self.unsupported(format!("`{name}`{origin}")))
    }

    pub(crate) fn refuse_gap_write(&self, object: Ref, key: Key) -> JsResult<()> {
        match self.gap(object, key) {
            Some((name, Gaps { on_write: OnWrite::Refuse, .. })) => Err(self.unsupported(format!("`{name}`"))),
            _ => Ok(()),
        }
    }
}
