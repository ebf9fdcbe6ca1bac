//! One walk over the reachable cells, for both garbage collection and a state's identity.
//!
//! The walk is a [`Hasher`], and every part of a state derives `Hash`. So no field can be forgotten, which would
//! merge two different states. Young cells and ids are numbered in the order of their first visit, which makes the
//! identity independent of addresses.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::{Cell, Flat, Heap};
use crate::object::{Kind, Object};
use crate::symbolic::{VARIABLE, hash_variable};
use crate::value::VAGUE;
use crate::{Origin, Ref, Value};

/// The walk's buffers, kept between walks to spare their allocation.
#[derive(Default)]
pub(super) struct Scratch {
    /// For each young slot, the last walk that reached it and the number that it got then.
    marks: Vec<(u64, u32)>,
    walk: u64,
    reached: Vec<Ref>,
    bytes: Vec<u8>,
    ids: FxHashMap<i128, u32>,
    /// Vague arrays, whose elements are kept alive but not hashed.
    unhashed: Vec<Ref>,
}

/// Takes the roots of a state: pass it to each root's `Hash::hash`.
pub struct Tracer<'heap> {
    heap: &'heap Heap,
    scratch: Scratch,
    mode: Mode,
    followed: usize,
    text_bytes: usize,
    /// In [`Mode::Flat`], the cells and ids met, in order.
    names: Vec<Name>,
    /// In [`Mode::Parts`], the numbers of the cells that belong to earlier parts, and those of them that were met again.
    pub(super) foreign: Range<u32>,
    pub(super) shared: Vec<Ref>,
    /// Whether an [environment](Cell::is_environment) that is met again is hashed again instead, and whether one was.
    pub(super) copies_environments: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Only reachability is wanted.
    Mark,
    Hash,
    /// Nothing is followed.
    Flat,
    /// Several parts are hashed in turn, each as if it were the only one after the first.
    Parts,
}

/// What has an identity of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Name {
    Cell(u32),
    Id(u64),
}

impl Name {
    pub fn cell(self) -> Option<Ref> {
        if let Name::Cell(address) = self { Some(Ref(address)) } else { None }
    }
}

const BASE: u8 = 0;
const YOUNG: u8 = 1;
const TEXT: u8 = 2;
const UNKNOWN: u8 = 3;
const SYMBOLIC: u8 = 4;
/// No [`Cell`] has this discriminant.
const PATCHED: u8 = 0xFE;

impl Heap {
    /// Walks from `roots`. Returns a digest of all that was reached, and the size of the walk in bytes.
    /// It enters vague arrays only `for_sweep`: they can be huge, and add nothing to that size.
    pub(super) fn walk(&mut self, mode: Mode, for_sweep: bool, roots: impl FnOnce(&mut Tracer)) -> (u128, usize) {
        self.trace(mode, |tracer| {
            roots(tracer);
            let digest = tracer.finish_part();
            if for_sweep {
                tracer.mark_the_unhashed();
            }
            digest
        })
    }

    pub(super) fn trace<T>(&mut self, mode: Mode, work: impl FnOnce(&mut Tracer) -> T) -> T {
        let mut scratch = std::mem::take(&mut self.scratch);
        scratch.marks.resize(self.slots.len() - self.base.len(), (0, 0));
        scratch.walk += 1;
        scratch.reached.clear();
        scratch.bytes.clear();
        scratch.ids.clear();
        scratch.unhashed.clear();

        let (names, shared) = Default::default();
        let mut tracer = Tracer {
            heap: self,
            scratch,
            mode,
            followed: 0,
            text_bytes: 0,
            names,
            foreign: 0..0,
            shared,
            copies_environments: None,
        };
        let result = work(&mut tracer);
        self.scratch = tracer.scratch;
        result
    }

    /// Notes the ids in the cells that are about to be frozen. The first base is made before any program has run.
    pub(super) fn freeze_ids(&mut self) {
        if !self.base.is_empty() {
            let young = self.young.clone();
            self.digest(|tracer| young.hash(tracer));
            self.frozen_ids.extend(self.scratch.ids.keys());
        }
    }

    /// The variables that `roots` reach, in the order of the walk. `of_heap` adds those of the patches and of the base.
    pub fn variables(&mut self, of_heap: bool, roots: impl FnOnce(&mut Tracer)) -> Vec<u64> {
        let mut frozen = Vec::new();
        if of_heap {
            frozen.extend(self.frozen_ids.iter().filter(|&&id| id & VARIABLE != 0).map(|&id| (id ^ VARIABLE) as u64));
            frozen.sort_unstable();
            self.digest(roots);
        } else {
            self.walk(Mode::Hash, false, roots);
        }
        [frozen, self.variables_met()].concat()
    }

    /// Those that the last walk has met, in its order.
    pub fn variables_met(&self) -> Vec<u64> {
        let met = self.scratch.ids.iter().filter(|&(&id, _)| id & VARIABLE != 0);
        let mut met: Vec<_> = met.map(|(&id, &number)| (number, (id ^ VARIABLE) as u64)).collect();
        met.sort_unstable();
        met.into_iter().map(|(_, variable)| variable).collect()
    }

    /// Whether the last walk reached this young cell.
    pub(super) fn was_reached(&self, cell: Ref) -> bool {
        self.scratch.marks[cell.0 as usize - self.base.len()].0 == self.scratch.walk
    }
}

impl<'heap> Tracer<'heap> {
    pub(super) fn heap(&self) -> &'heap Heap {
        self.heap
    }

    /// Adds the patched base cells: nothing tracks whether one is still reachable, so each is a root.
    pub(super) fn patches(&mut self) {
        self.heap.patched.len().hash(self);
        for &cell in &self.heap.patched {
            cell.hash(self);
            self.content(cell);
        }
    }

    fn follow(&mut self) {
        while let Some(&cell) = self.scratch.reached.get(self.followed) {
            self.followed += 1;
            self.content(cell);
        }
    }

    /// The digest of all that was reached since the last part, and its size in bytes.
    pub(super) fn finish_part(&mut self) -> (u128, usize) {
        self.follow();
        let digest = (xxh3_128(&self.scratch.bytes), self.scratch.bytes.len() + std::mem::take(&mut self.text_bytes));
        self.scratch.bytes.clear();
        digest
    }

    /// The young cells so far, in the order of their numbers.
    pub(super) fn reached(&self) -> &[Ref] {
        &self.scratch.reached
    }

    pub(super) fn take_flat(&mut self) -> Flat {
        Flat { bytes: self.scratch.bytes.clone(), names: std::mem::take(&mut self.names) }
    }

    fn mark_the_unhashed(&mut self) {
        self.mode = Mode::Mark;
        while let Some(cell) = self.scratch.unhashed.pop() {
            self.content(cell);
            self.follow();
        }
    }

    pub(super) fn content(&mut self, cell: Ref) {
        let heap = self.heap;
        self.version(cell, &|cell| heap.peek(cell));
    }

    /// Hashes a cell as `cells` has it.
    pub(super) fn version<'cells>(&mut self, cell: Ref, cells: &impl Fn(Ref) -> &'cells Cell) {
        match cells(cell) {
            Cell::VagueArray(vague) if self.mode != Mode::Mark && self.heap.drift.is_vague(vague.origin) => {
                (usize::from(u8::MAX), vague.array.prototype, &vague.array.properties).hash(self);
                self.scratch.unhashed.push(cell);
            }
            // As an object's cell, whose discriminant is 0.
            Cell::VagueArray(vague) => (0usize, &vague.array).hash(self),
            // One declared function patches the global object, which would then outweigh the rest of most states.
            Cell::Object(Object { prototype, extensible, has_gaps, is_legacy, properties, kind })
                if let Some(Some(base)) = self.heap.base.get(cell.0 as usize)
                    && let Cell::Object(base) = &**base =>
            {
                (PATCHED, prototype, extensible, has_gaps, is_legacy, kind).hash(self);
                properties.hash_changes(&base.properties, self);
            }
            content => content.hash(self),
        }
        if let Cell::Object(object) = cells(cell)
            && let Kind::Cursor(cursor) = &object.kind
            && self.mode != Mode::Mark
        {
            cursor.rank(cells).hash(self);
        }
    }

    /// Visits a cell, and returns what stands for its address.
    fn name(&mut self, cell: Ref, is_primitive: bool) -> (u8, u32) {
        if self.mode == Mode::Flat {
            self.names.extend((!is_primitive).then_some(Name::Cell(cell.0)));
            return (YOUNG, 0);
        }
        let Some(index) = (cell.0 as usize).checked_sub(self.heap.base.len()) else { return (BASE, cell.0) };
        let Scratch { marks, walk, reached, .. } = &mut self.scratch;
        if let Some(has_copied) = &mut self.copies_environments
            && marks[index].0 == *walk
            && self.foreign.contains(&marks[index].1)
            && self.heap.peek(cell).is_environment()
        {
            (*has_copied, marks[index].0) = (true, 0);
        }
        if marks[index].0 != *walk {
            marks[index] = (*walk, reached.len() as u32);
            reached.extend((!is_primitive).then_some(cell));
        }
        let number = marks[index].1;
        if self.foreign.contains(&number) && !is_primitive {
            self.shared.push(cell);
        }
        (YOUNG, if number >= self.foreign.end { number - self.foreign.len() as u32 } else { number })
    }
}

impl Hasher for Tracer<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        if self.mode != Mode::Mark {
            self.scratch.bytes.extend_from_slice(bytes);
        }
    }

    /// An address: see `Hash for Ref`.
    fn write_u128(&mut self, address: u128) {
        let cell = Ref(address as u32);
        let content = self.heap.peek(cell);
        let name = self.name(cell, content.is_primitive());
        let text = match content {
            _ if self.mode == Mode::Mark => return,
            Cell::VagueString(vague) if self.heap.drift.hides(vague.origin) => {
                return (UNKNOWN, vague.origin.tags()).hash(self);
            }
            Cell::VagueString(vague) => {
                if vague.origin.tags() != 0 {
                    let start = vague.chance.and_then(|chance| chance.start);
                    (UNKNOWN, vague.origin.tags(), start.is_some()).hash(self);
                    start.into_iter().for_each(|(_, draw)| hash_variable(draw, self));
                }
                &vague.text
            }
            Cell::Symbolic(symbolic) => {
                // The estimate of a draw goes by its name.
                let has_ids = self.heap.drift.unknowns.known().has_ids;
                let draws = symbolic.form.terms.iter().filter(|(atom, _)| has_ids && atom.is_draw);
                (SYMBOLIC, &symbolic.form).hash(self);
                return draws.for_each(|(atom, _)| atom.variable.hash(self));
            }
            Cell::String(text) | Cell::Name(text) => text,
            Cell::BigInt(number) => return (TEXT, number).hash(self),
            _ => return name.hash(self),
        };
        self.text_bytes += text.undigested_bytes();
        (TEXT, text).hash(self);
    }

    /// An id, a variable or a vague number: see `Hash for Id` and `Hash for Value`.
    fn write_i128(&mut self, id: i128) {
        match self.mode {
            Mode::Mark => {}
            _ if id & VAGUE != 0
                && let origin = Origin((id >> 64) as u32)
                && self.heap.drift.hides(origin) =>
            {
                let remainder = self.heap.drift.remainder(origin, f64::from_bits(id as u64));
                (usize::MAX, origin.tags(), remainder.map(|remainder| (origin, remainder))).hash(self)
            }
            _ if id & VAGUE != 0 => Value::Number(f64::from_bits(id as u64)).hash(self),
            _ if self.mode == Mode::Parts || self.heap.frozen_ids.contains(&id) => (u32::MAX, id as u64).hash(self),
            Mode::Flat => self.names.push(Name::Id(id as u64)),
            _ => {
                let next = self.scratch.ids.len() as u32;
                let number = *self.scratch.ids.entry(id).or_insert(next);
                self.write_u32(number);
            }
        }
    }

    /// Lengths and discriminants come through here, and nearly all are small.
    #[inline]
    fn write_usize(&mut self, number: usize) {
        match u8::try_from(number) {
            Ok(small) if small < u8::MAX => self.write_u8(small),
            _ => (u8::MAX, number as u64).hash(self),
        }
    }

    fn finish(&self) -> u64 {
        xxh3_128(&self.scratch.bytes) as u64
    }
}
