//! Which variables, properties and objects a piece of work used, named as its source names them.
//!
//! A footprint knows only cells. Here the general loop shows each instruction before it runs, so a variable or a
//! property is known exactly, and what a built-in then touches is put down to the call that led to it.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::bytecode::Op;
use crate::heap::Cell;
use crate::object::{Content, Kind};
use crate::realm::intrinsics::GLOBAL;
use crate::{Footprint, Key, Ref, Site, Value, Vm};

/// A framework makes thousands in one turn, before it gets to the document.
const MOST_ACCESSES: [usize; 2] = [3000, 20_000];
/// For one call of a built-in.
const MOST_CELLS: usize = 40;
/// A longer name or string says little, and is left out.
const MOST_TEXT: usize = 60;

/// How much of a cell was used.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    Variable,
    Property(String),
    /// Any of it: the elements of an array, the entries of a map, a part of a document.
    Inside,
    /// Something that the host keeps, such as a file. It is the cell's, or else all agents have it.
    Kept {
        noun: String,
        name: String,
        is_common: bool,
    },
}

/// A use of something that the host keeps.
pub struct Usage<'a> {
    /// The object that it belongs to, unless all agents have it.
    pub holder: Option<Ref>,
    /// As in "the file".
    pub noun: &'a str,
    pub name: String,
    pub writes: bool,
    /// As in "asks for it".
    pub deed: String,
    /// The default stands for wherever the user's code next runs.
    pub at: Site,
}

/// A read or a write of something that was there before the work began.
#[derive(Clone, Debug)]
pub struct Access {
    pub cell: Ref,
    pub reach: Reach,
    pub writes: bool,
    /// Empty if the source has no name for it there.
    pub name: String,
    pub at: Site,
    /// A source of the package that made it, if the place is the user's call of that.
    pub package: Option<u32>,
    /// What was read or written, if that is a short primitive.
    pub value: Option<String>,
    /// If a package has made it: what the user's code is doing meanwhile, and the host's name for the thing.
    pub errand: Option<Arc<Errand>>,
    pub part: Option<String>,
    /// The words of a [`Usage`].
    pub deed: Option<String>,
    /// Where the user's code has called, or awaits, the function that made it.
    pub caller: Option<Site>,
    /// Its cell is never collected, and so never stands for something else.
    pub is_lasting: bool,
}

impl Access {
    /// Whether it is of something that all agents have.
    pub fn is_common(&self) -> bool {
        matches!(self.reach, Reach::Kept { is_common: true, .. })
    }
}

/// A call, a read or an assignment in the user's code, for which a package works.
#[derive(Debug, PartialEq, Eq)]
pub struct Errand {
    /// Such as `setResult(…)` or `result.value`.
    pub name: String,
    pub is_call: bool,
    /// The only argument, or what is assigned, if that is a short primitive.
    pub value: Option<String>,
}

#[derive(Default)]
pub(crate) struct Log {
    accesses: Vec<Access>,
    /// Those of packages, each of which is listed once for each of the user's places.
    of_packages: FxHashSet<(Ref, Reach, bool, Site)>,
    /// For each frame of the user's, by its depth: what it did last.
    errands: Vec<(usize, Option<Arc<Errand>>)>,
    /// What the heap's journal is put down to. Its cell is filled in for each, and only if it `writes` may it write.
    open: Option<Access>,
    /// The accesses that are still without a place.
    unplaced: Vec<usize>,
    /// Where the user's code awaits the async function that the running job has resumed.
    pub(crate) awaiter: Option<Site>,
    /// Only while a claim's [operands](super::operands) are noted, and then the rest is not kept.
    pub(super) operands: Option<super::operands::Operands>,
    /// Only while touches are [narrowed](super::narrowing), and then the rest is not kept.
    pub(super) sum: Option<super::narrowing::Sum>,
}

impl Log {
    fn is_full(&self) -> bool {
        let of_packages = self.of_packages.len();
        self.accesses.len() - of_packages >= MOST_ACCESSES[0] || of_packages >= MOST_ACCESSES[1]
    }

    fn add(&mut self, access: Access) {
        let key = || (access.cell, access.reach.clone(), access.writes, access.at);
        if !self.is_full() && (access.package.is_none() || self.of_packages.insert(key())) {
            self.accesses.push(access);
        }
    }
}

/// `a.b` of `a.b.c` or `a.b[c]`.
fn receiver(member: &str) -> &str {
    let end = if member.ends_with(']') { member.rfind('[') } else { member.rfind('.') };
    member[..end.unwrap_or(0)].trim_end_matches(['?', '.'])
}

impl Vm {
    /// From now on only the general loop runs, until [`Vm::take_accesses`].
    pub fn begin_accesses(&mut self) {
        self.resume_footprint(Footprint::with_journal());
        self.log = Some(Box::default());
    }

    pub fn take_accesses(&mut self) -> Vec<Access> {
        let mut log = self.log.take().unwrap_or_default();
        self.close_access(&mut log);
        self.take_footprint();
        let name_of_part = self.host.get_mut().name_of_part();
        for access in log.accesses.iter_mut().filter(|it| it.package.is_some()) {
            access.part = self
                .heap
                .holds(access.cell, |it| matches!(it, Cell::Object(_)))
                .then(|| name_of_part(self, access.cell))
                .flatten();
        }
        log.accesses.iter_mut().for_each(|it| it.is_lasting = self.is_lasting(it.cell));
        log.accesses
    }

    /// Whether anybody takes note of accesses.
    #[inline]
    pub fn logs_accesses(&mut self) -> bool {
        self.log.is_some() && self.heap.touches().is_none()
    }

    #[inline]
    pub fn note_use<'a>(&mut self, usage: impl FnOnce(&mut Vm) -> Usage<'a>) {
        if self.logs_accesses() {
            let (usage, _) = self.hushed(usage);
            self.log_use(usage);
        }
    }

    #[cold]
    fn log_use(&mut self, Usage { holder, noun, name, writes, deed, at }: Usage) {
        let Some(mut log) = self.log.take() else { return };
        let (cell, is_common) = (holder.unwrap_or(GLOBAL), holder.is_none());
        let reach = Reach::Kept { noun: noun.into(), name: name.clone(), is_common };
        let index = log.accesses.len();
        if is_common || !self.heap.has_made(cell) {
            log.add(Access { cell, reach, at, deed: Some(deed), errand: None, ..self.inside(&log, &name, writes) });
        }
        log.unplaced.extend((at == Site::default() && log.accesses.len() > index).then_some(index));
        self.log = Some(log);
    }

    /// As a reader is to be shown a value that something is set to.
    pub fn shown_value(&self, value: Value) -> String {
        self.short_value(value).unwrap_or_else(|| "another value".into())
    }

    fn journal(&mut self) -> Vec<(Ref, bool)> {
        self.heap.footprint().and_then(|it| it.journal.as_mut()).map(std::mem::take).unwrap_or_default()
    }

    fn close_access(&mut self, log: &mut Log) {
        let (journal, Some(open)) = (self.journal(), log.open.take()) else { return };
        let mut cells = IndexMap::<Ref, bool>::new();
        // A getter may fill a cache, which is no change that anybody could see.
        journal.into_iter().for_each(|(cell, writes)| *cells.entry(cell).or_default() |= writes && open.writes);
        // Promises are how tasks are meant to meet.
        let is_data = |it: &Cell| matches!(it, Cell::Object(it) if !matches!(it.kind, Kind::Promise(_) | Kind::Native(_) | Kind::Closure(_)));
        cells.retain(|&cell, _| self.heap.holds(cell, is_data));
        // The writes come first.
        cells.sort_by(|_, one, _, other| other.cmp(one));
        for (cell, writes) in cells.into_iter().take(MOST_CELLS) {
            log.add(Access { cell, writes, ..open.clone() });
        }
    }

    /// What a built-in touches from now on is put down to this name.
    fn inside(&self, log: &Log, name: &str, may_write: bool) -> Access {
        Access {
            cell: GLOBAL,
            reach: Reach::Inside,
            writes: may_write,
            name: name.into(),
            at: self.site(),
            package: self.running_package(),
            value: None,
            errand: self.errand(log),
            part: None,
            deed: None,
            caller: self.callers().nth(1).or(log.awaiter),
            is_lasting: false,
        }
    }

    /// Call it just before the top frame runs `op`. A module of the host's counts as one built-in.
    #[cold]
    pub(super) fn log_access(&mut self, op: Op, base: usize) {
        if self.heap.touches().is_some() {
            return self.narrow_touch(op, base);
        } else if self.is_built_in(self.code(self.stack.top().code).source) {
            return;
        }
        let Some(mut log) = self.log.take() else { return };
        self.close_access(&mut log);
        if let Some(operands) = &mut log.operands {
            self.note_operand(operands, op, base);
        }
        if log.operands.is_some() || log.is_full() {
            self.log = Some(log);
            return;
        }
        let r = |register: u16| self.stack.registers[base + usize::from(register)];
        if !self.is_in_package() {
            let depth = self.stack.depth();
            std::mem::take(&mut log.unplaced).into_iter().for_each(|index| log.accesses[index].at = self.site());
            log.errands.truncate(log.errands.partition_point(|it| it.0 < depth));
            log.errands.push((depth, self.errand_of(op, r).map(Arc::new)));
        }
        let name = |key| Some(self.key_text(key));
        let global = |key, written, log: &mut Log| match self.lexical(key) {
            Some(lexical) => self.log_variable(lexical.cell, written, log),
            None => self.log_member(GLOBAL.into(), (name(key), Some(key)), written, log),
        };
        let computed = |key: Value| match key {
            Value::String(_) | Value::Number(_) => (Some(self.describe(key)), None),
            _ => (None, None),
        };
        let private = |key: Value| match key {
            Value::Symbol(key) => (name(Key::Private(key)), Some(Key::Private(key))),
            _ => (None, None),
        };
        match op {
            Op::Load { variable, .. } => self.log_variable(self.locate(variable, base), None, &mut log),
            Op::Store { variable, src } | Op::Initialize { variable, src } => {
                self.log_variable(self.locate(variable, base), Some(r(src)), &mut log)
            }
            Op::GetGlobal { key, .. } | Op::ProbeGlobal { key, .. } => global(key, None, &mut log),
            Op::SetGlobal { key, src } => global(key, Some(r(src)), &mut log),
            Op::GetNamed { object, key, .. } => self.log_member(r(object), (name(key), Some(key)), None, &mut log),
            // Outside strict mode it does nothing.
            Op::SetNamed { object, key, .. } if self.is_read_only(r(object), key) => {}
            Op::SetNamed { object, key, src } => self.log_member(r(object), (name(key), None), Some(r(src)), &mut log),
            Op::GetComputed { object, key, .. } | Op::Probe { object, key, .. } => {
                self.log_member(r(object), computed(r(key)), None, &mut log)
            }
            Op::SetComputed { object, key, src } => {
                self.log_member(r(object), computed(r(key)), Some(r(src)), &mut log)
            }
            Op::Delete { object, key, .. } => {
                self.log_member(r(object), computed(r(key)), Some(Value::Undefined), &mut log)
            }
            Op::GetPrivate { object, name, .. } => self.log_member(r(object), private(r(name)), None, &mut log),
            Op::SetPrivate { object, name, src } => {
                self.log_member(r(object), private(r(name)), Some(r(src)), &mut log)
            }
            Op::Call { .. } | Op::CallWithList { .. } => {
                let callee = self.short_name();
                // `Object.assign` and the like work on their arguments.
                let is_namespace = callee.starts_with(char::is_uppercase) || callee.starts_with("console.");
                log.open = Some(self.inside(&log, if is_namespace { "" } else { receiver(&callee) }, true));
            }
            Op::Construct { .. }
            | Op::Spread { .. }
            | Op::CopyProperties { .. }
            | Op::GetIterator { .. }
            | Op::IteratorStep { .. } => log.open = Some(self.inside(&log, "", false)),
            _ => {}
        }
        self.journal();
        self.log = Some(log);
    }

    pub(super) fn short_name(&self) -> String {
        let is_short =
            self.own_origin(self.stack.depth() - 1).is_some_and(|it| it.1.end - it.1.start <= MOST_TEXT as u32);
        if is_short { self.quoted() } else { String::new() }
    }

    fn errand_of(&self, op: Op, r: impl Fn(u16) -> Value) -> Option<Errand> {
        let (is_call, value) = match op {
            Op::Call { operands, .. } => (true, (operands.count == 3).then(|| r(operands.first + 2))),
            Op::CallWithList { .. } => (true, None),
            Op::SetNamed { src, .. } | Op::SetComputed { src, .. } => (false, Some(r(src))),
            Op::GetNamed { .. } | Op::GetComputed { .. } => (false, None),
            _ => return None,
        };
        let name = Some(self.short_name()).filter(|name| !name.is_empty())?;
        Some(Errand {
            name: if is_call { format!("{name}(…)") } else { name },
            is_call,
            value: value.and_then(|it| self.short_value(it)),
        })
    }

    /// That of the innermost of the user's frames, if a package is working for it.
    fn errand(&self, log: &Log) -> Option<Arc<Errand>> {
        let depth = self.depth_of_caller().filter(|_| self.is_in_package())?;
        log.errands.iter().rfind(|it| it.0 == depth)?.1.clone()
    }

    pub(super) fn short_value(&self, value: Value) -> Option<String> {
        match value {
            Value::Undefined | Value::Null | Value::Bool(_) | Value::Number(_) => Some(self.describe(value)),
            Value::String(text) => match self.heap.read(text) {
                Cell::String(text) | Cell::Name(text) if text.length() <= MOST_TEXT => Some(format!("\"{text}\"")),
                _ => None,
            },
            _ => None,
        }
    }

    fn exactly(&self, log: &Log, (cell, reach): (Ref, Reach), (writes, value): (bool, Option<Value>)) -> Access {
        let value = value.and_then(|it| self.short_value(it));
        Access { cell, reach, value, ..self.inside(log, &self.short_name(), writes) }
    }

    fn log_variable(&self, cell: Ref, written: Option<Value>, log: &mut Log) {
        if !self.heap.has_made(cell) {
            log.add(self.exactly(
                log,
                (cell, Reach::Variable),
                (written.is_some(), written.or(Some(self.variable(cell)))),
            ));
        }
    }

    /// `key` is its text, and the key itself if that is at hand.
    fn is_read_only(&self, base: Value, key: Key) -> bool {
        let Some(Cell::Object(object)) = base.as_object().map(|it| self.heap.read(it)) else { return false };
        let own = object.properties.get(key);
        own.is_some_and(|it| matches!(it.content, Content::Data(_)) && !it.attributes.writable)
    }

    fn log_member(&self, base: Value, key: (Option<String>, Option<Key>), written: Option<Value>, log: &mut Log) {
        let Value::Object(cell) = base else { return };
        let Cell::Object(object) = self.heap.read(cell) else { return };
        if matches!(object.kind, Kind::Array(_) | Kind::Collection(_) | Kind::View(_)) {
            log.open = Some(self.inside(log, receiver(&self.short_name()), written.is_some()));
            return;
        }
        let found = key.1.and_then(|key| match object.properties.get(key)?.content {
            Content::Data(value) => Some(value),
            _ => None,
        });
        let Some(text) = key.0 else { return };
        let access = self.exactly(log, (cell, Reach::Property(text)), (written.is_some(), written.or(found)));
        if matches!(object.kind, Kind::Record(..)) && found.is_none() {
            // `element.dataset.x` is kept in the element.
            log.open = Some(access);
        } else if !self.heap.has_made(cell) {
            log.add(access);
        }
    }
}
