//! Members that real hosts have and the model lacks.
//!
//! To answer `undefined` for one would give an outcome that no engine prints. So a test for one finds it absent and is
//! listed in the report; any other read gives a [stand-in](super::stand_in) if the member is a function or an object;
//! and all else refuses the program.

use std::borrow::Cow;
use std::sync::Arc;

use super::intrinsics::{GLOBAL, STAND_INS};
use super::names;
use crate::bytecode::{Comparison, Op};
use crate::compile::Question;
use crate::object::Kind;
use crate::{Attributes, JsResult, Key, Ref, Value, Vm};

/// What assigning to a missing member does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnWrite {
    /// The program supplies its own, as a polyfill does. Its [`Nature`] is `Function`, unless another is declared.
    Define,
    /// It is an attribute, whose setter would have an effect. Its [`Nature`] is `Data`, unless another is declared.
    Refuse,
}

/// What a missing member is in a real host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    Function,
    /// An object that is always there, and is no array.
    Object,
    /// A function or an object that only some engines have.
    Optional,
    /// Anything else. Its truthiness tells of the host's state, so a test of that is no feature test.
    Data,
}

type Text = Cow<'static, str>;

#[derive(Clone)]
pub(super) struct Gaps {
    prefix: Text,
    pub members: Text,
    on_write: OnWrite,
    /// If only other hosts have them, what a message says after the name.
    origin: Option<&'static str>,
    pub is_enumerable: bool,
    /// They belong to one of the host's modules, whose functions fail for reasons of their own. A `try` around a call
    /// is meant for those.
    is_of_module: bool,
}

/// One missing member.
pub(super) struct Gap {
    pub holder: Ref,
    pub name: String,
    pub member: String,
    pub nature: Nature,
    pub is_enumerable: bool,
    on_write: OnWrite,
    origin: Option<&'static str>,
    is_of_module: bool,
}

impl Gap {
    pub fn has_stand_in(&self) -> bool {
        self.origin.is_none() && matches!(self.nature, Nature::Function | Nature::Object)
    }

    /// Whether every real host of this kind has it.
    pub fn is_certain(&self) -> bool {
        self.origin.is_none() && self.nature != Nature::Optional
    }
}

fn is_among(list: &str, name: &str) -> bool {
    list.contains(name) && list.split_ascii_whitespace().any(|member| member == name)
}

impl Vm {
    /// Declares that `holder` lacks these members, separated by white space. Messages name each after `prefix`.
    pub fn lacks(&mut self, holder: Ref, prefix: impl Into<Text>, members: impl Into<Text>, on_write: OnWrite) {
        self.add_gaps(holder, prefix.into(), members.into(), on_write, None);
    }

    /// Says what these missing members are, by the names that messages give them. `Data` may also be said of a name
    /// without its prefix, and then holds on any object. The first declaration of a full name counts.
    pub fn declare_nature(&mut self, nature: Nature, names: &'static str) {
        Arc::make_mut(&mut self.realm).natures.push((nature, names));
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
        self.add_gaps(GLOBAL, "".into(), members.into(), OnWrite::Define, Some(origin));
    }

    fn add_gaps(&mut self, holder: Ref, prefix: Text, members: Text, on_write: OnWrite, origin: Option<&'static str>) {
        // The members of a class are not enumerable here, and an instance's are really its class's.
        let content = self.object(holder);
        let is_of_class =
            content.properties.get(names::CONSTRUCTOR).is_some() || matches!(content.kind, Kind::Record(..));
        let is_enumerable = holder == GLOBAL || !is_of_class;
        let gaps = Gaps { prefix, members, on_write, origin, is_enumerable, is_of_module: self.stack.depth() > 0 };
        self.object_mut(holder).has_gaps = true;
        Arc::make_mut(Arc::make_mut(&mut self.realm).gaps.entry(holder).or_default()).push(gaps);
    }

    /// Call it once the standard's built-ins are there, none of which is enumerable.
    pub(crate) fn hide_gaps(&mut self) {
        Arc::make_mut(&mut self.realm)
            .gaps
            .values_mut()
            .flat_map(Arc::make_mut)
            .for_each(|gaps| gaps.is_enumerable = false);
    }

    /// The missing member that `key` would find from `object`, unless the program has deleted it.
    pub(super) fn gap(&self, object: Ref, key: Key) -> Option<Gap> {
        let Key::Name(member) = key else { return None };
        let object = self.default_of_namespace(object).unwrap_or(object);
        let chain = std::iter::successors(Some(object), |&link| self.object(link).prototype);
        let holders = chain.filter(|&link| self.object(link).has_gaps);
        let mut lists = holders.flat_map(|link| self.realm.gaps[&link].iter().map(move |it| (link, it))).peekable();
        lists.peek()?;
        let member = self.text(member).to_string();
        let (holder, gaps) = lists.find(|(_, gaps)| is_among(&gaps.members, &member))?;
        let name = format!("{}{member}", gaps.prefix);
        let record = self.heap.interned(&name).and_then(|name| self.peek_property(STAND_INS, Key::Name(name)));
        if record == Some(Value::Null) {
            return None;
        }
        let &Gaps { on_write, origin, is_enumerable, is_of_module, .. } = gaps;
        let is_enumerable = is_enumerable && !(holder == GLOBAL && member.starts_with(char::is_uppercase));
        let nature = self.nature(&name, &member, on_write);
        Some(Gap { holder, name, member, nature, is_enumerable, on_write, origin, is_of_module })
    }

    /// The same, if it would be an own property.
    pub(super) fn own_gap(&self, object: Ref, key: Key) -> Option<Gap> {
        let gap = self.object(object).has_gaps.then(|| self.gap(object, key))??;
        (gap.holder == self.default_of_namespace(object).unwrap_or(object)).then_some(gap)
    }

    fn nature(&self, name: &str, member: &str, on_write: OnWrite) -> Nature {
        let mut natures = self.realm.natures.iter();
        if let Some(&(nature, _)) = natures.clone().find(|(_, names)| is_among(names, name)) {
            return nature;
        }
        let is_data = on_write == OnWrite::Refuse
            || !member.contains(char::is_lowercase)
            || natures.any(|&(nature, names)| nature == Nature::Data && is_among(names, member));
        if is_data { Nature::Data } else { Nature::Function }
    }

    /// Whether a real `object` has this member, which the model lacks.
    pub fn is_lacking(&self, object: Ref, key: Key) -> bool {
        self.gap(object, key).is_some_and(|gap| gap.origin.is_none())
    }

    /// Whether it surely has it, so that declaring a `var` of that name changes nothing.
    pub(crate) fn is_surely_lacking(&self, object: Ref, key: Key) -> bool {
        self.gap(object, key).is_some_and(|gap| gap.is_certain())
    }

    /// Whether reading this missing member gives a stand-in.
    pub(crate) fn has_stand_in(&self, object: Ref, key: Key) -> bool {
        self.gap(object, key).is_some_and(|gap| gap.has_stand_in())
    }

    /// What the running instruction wants to know, in the light of what the program has been told.
    fn question(&self, gap: &Gap) -> (Option<Op>, Question) {
        let Some((op, question)) = self.running_question() else { return Default::default() };
        let is_read = matches!(op, Op::GetNamed { .. } | Op::GetComputed { .. } | Op::GetGlobal { .. });
        let is_probe =
            matches!(op, Op::Probe { .. } | Op::ProbeGlobal { .. } | Op::Compare { operator: Comparison::In, .. });
        let mut question = question.filter(|_| is_read || is_probe).unwrap_or_default();
        question.of_presence |= is_probe;
        question.is_named |= matches!(op, Op::ProbeGlobal { .. });
        question.is_attempt &= !gap.is_of_module;
        // A loop over an object's keys must find the members that they name.
        question.insists |= !question.is_named && self.was_listed(gap.holder);
        question.insists &= gap.is_certain();
        (Some(op), question)
    }

    /// Whether a real `object` counts as having a member that this one has not. If not, the test is noted.
    pub(crate) fn test_gap(&mut self, object: Ref, key: Key) -> bool {
        let Some(gap) = self.gap(object, key) else { return false };
        match self.question(&gap) {
            (Some(Op::GetGlobal { .. }), _) => false,
            (Some(Op::SetGlobal { .. }), _) => gap.origin.is_none(),
            (_, Question { insists: true, .. }) => true,
            _ => {
                self.probed.insert(gap.name);
                false
            }
        }
    }

    /// What reading a property gives that is nowhere on the prototype chain.
    #[cold]
    pub(crate) fn read_gap(&mut self, object: Ref, key: Key) -> JsResult {
        let Some(gap) = self.gap(object, key).filter(|gap| gap.origin.is_none()) else { return Ok(Value::Undefined) };
        let Question { of_presence, of_truth, is_attempt, insists, .. } = self.question(&gap).1;
        if !insists && (of_presence || ((of_truth || is_attempt) && gap.nature != Nature::Data)) {
            self.probed.insert(gap.name);
            return Ok(Value::Undefined);
        }
        self.stand_in_for(&gap)
    }

    /// The same for a variable that nothing declares. `None` is for a `ReferenceError`.
    pub(crate) fn read_gap_variable(&mut self, key: Key) -> JsResult<Option<Value>> {
        let Some(gap) = self.gap(GLOBAL, key) else { return Ok(None) };
        let Question { is_caught, is_attempt, .. } = self.question(&gap).1;
        if (is_attempt && gap.nature != Nature::Data) || (is_caught && gap.origin.is_some()) {
            self.probed.insert(gap.name);
            return Ok(None);
        }
        match gap.origin {
            Some(origin) => Err(self.unsupported(format!("`{}`{origin}", gap.name))),
            None => self.stand_in_for(&gap).map(Some),
        }
    }

    pub(crate) fn refuse_gap_write(&self, object: Ref, key: Key) -> JsResult<()> {
        match self.gap(object, key) {
            Some(Gap { name, on_write: OnWrite::Refuse, .. }) => Err(self.unsupported(format!("`{name}`"))),
            _ => Ok(()),
        }
    }

    /// A member that the program has deleted is truly absent.
    pub(crate) fn delete_gap(&mut self, object: Ref, key: Key) {
        if let Some(gap) = self.own_gap(object, key).filter(|gap| gap.origin.is_none() && self.stack.depth() > 0) {
            self.put(STAND_INS, gap.name.as_str(), Value::Null, Attributes::PLAIN);
        }
    }
}
