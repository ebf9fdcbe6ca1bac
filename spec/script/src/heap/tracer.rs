//! What finds the references in a state, for the collector, the identity and the proofs alike.
//!
//! The tracer is a [`Hasher`], and every part of a state derives `Hash`. So no field can be forgotten, which would merge
//! two different states. Where it follows references itself, it goes breadth first, and numbers young cells and ids in the
//! order of their first visit.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::chunk::LONG;
use super::{Cell, Flat, Heap};
use crate::drift::AbstractString;
use crate::object::{Array, Kind, Object};
use crate::symbolic::{Sign, Tag, VARIABLE, hash_variable};
use crate::value::{NO_PRIMITIVE, VAGUE};
use crate::{Origin, Ref, Value};

/// The walk's buffers, kept between walks to spare their allocation.
#[derive(Default)]
pub(super) struct Scratch {
    /// For each young slot, the last walk that reached it and the number that it got then.
    pub marks: Vec<(u64, u32)>,
    pub walk: u64,
    pub reached: Vec<Ref>,
    bytes: Vec<u8>,
    pub ids: FxHashMap<i128, u32>,
    /// In [`Mode::Shallow`], the ids met, in order.
    pub met_ids: Vec<i128>,
    /// Vague arrays, whose elements are kept alive but not hashed.
    pub unhashed: Vec<Ref>,
}

/// Takes the roots of a state: pass it to each root's `Hash::hash`.
pub struct Tracer<'heap> {
    heap: &'heap Heap,
    pub(super) scratch: Scratch,
    mode: Mode,
    followed: usize,
    /// The bytes that were hashed apart from the buffer: of texts, and of long lists.
    pub(super) bytes_aside: usize,
    /// It has hashed something that can change without a write to the cell.
    pub(super) is_volatile: bool,
    /// The same, but only while the data abstraction is on. A long turn leaves many such values behind.
    pub(super) may_drift: bool,
    /// It has met a vague value that comes from draws, and is no id.
    has_met_chance: bool,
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
    /// The same, but a base cell is hashed by its address, and the young cells are listed as reached.
    Shallow,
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
/// Among the names of ids and variables, no other has this bit.
const HIDDEN_STRING: i128 = 1 << 62;
/// Where only the nearest cells count, so do only those that take no more bytes than this.
const HEAVIEST_NEAR_CELL: usize = 4 << 10;
/// No [`Cell`] has this discriminant.
const PATCHED: u8 = 0xFE;
/// And no [`Kind`] has these.
const LONG_ARRAY: u8 = 0xFD;
const LONG_COLLECTION: u8 = 0xFC;

impl Heap {
    /// A digest of what `root` reaches among the young cells alone.
    pub fn digest_part(&mut self, root: impl Hash) -> u128 {
        self.trace(Mode::Hash, |tracer| {
            root.hash(tracer);
            tracer.finish_part().0
        })
    }

    /// The same for only so many of the nearest cells.
    pub fn digest_nearest(&mut self, cells: usize, root: impl Hash) -> u128 {
        self.trace(Mode::Hash, |tracer| {
            root.hash(tracer);
            while let Some(&cell) = tracer.scratch.reached.get(tracer.followed).filter(|_| tracer.followed < cells) {
                tracer.followed += 1;
                if tracer.heap.peek(cell).weight() <= HEAVIEST_NEAR_CELL {
                    tracer.content(cell);
                }
            }
            tracer.take_digest().0
        })
    }

    /// Whether `roots` and the patches reach anything that draws have decided, but for ids. `has_draws` says so of an object.
    pub(crate) fn reaches_chance(
        &mut self,
        roots: impl FnOnce(&mut Tracer),
        has_draws: impl Fn(&Object) -> bool,
    ) -> bool {
        let has_met_chance = self.trace(Mode::Hash, |tracer| {
            roots(tracer);
            tracer.patches();
            tracer.follow();
            tracer.has_met_chance
        });
        let mut objects = self.scratch.reached.iter().filter_map(|&cell| self.peek(cell).as_object());
        has_met_chance || objects.any(has_draws)
    }

    pub(super) fn trace<T>(&mut self, mode: Mode, work: impl FnOnce(&mut Tracer) -> T) -> T {
        let mut scratch = std::mem::take(&mut self.scratch);
        scratch.marks.resize(self.young_capacity(), (0, 0));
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
            bytes_aside: 0,
            is_volatile: false,
            may_drift: false,
            has_met_chance: false,
            names,
            foreign: 0..0,
            shared,
            copies_environments: None,
        };
        let result = work(&mut tracer);
        self.scratch = tracer.scratch;
        result
    }

    /// The variables of the base, and then those that the last walk has met.
    pub fn variables(&self) -> Vec<u64> {
        let frozen = self.base.ids.iter().filter(|&&id| id & VARIABLE != 0);
        let mut variables: Vec<_> = frozen.map(|&id| (id ^ VARIABLE) as u64).collect();
        variables.sort_unstable();
        variables.extend(self.variables_met());
        variables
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
        self.young_index(cell).is_some_and(|index| self.scratch.marks[index].0 == self.scratch.walk)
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
            self.content_or_patch(cell);
        }
    }

    /// A patch is known by its address.
    pub(super) fn content_or_patch(&mut self, cell: Ref) {
        self.heap.is_base(cell).then_some(cell.0).hash(self);
        self.content(cell);
    }

    pub(super) fn follow(&mut self) {
        while let Some(&cell) = self.scratch.reached.get(self.followed) {
            self.followed += 1;
            self.content(cell);
        }
    }

    /// The same for the collector, which needs no order. Depth first, it meets cells much as they were allocated.
    pub(super) fn mark_all(&mut self) {
        while let Some(cell) = self.scratch.reached.pop() {
            self.content(cell);
        }
    }

    /// The digest of all that was reached since the last part, and its size in bytes.
    pub(super) fn finish_part(&mut self) -> (u128, usize) {
        self.follow();
        self.take_digest()
    }

    /// The same for just what it has been given.
    #[inline]
    pub(super) fn take_digest(&mut self) -> (u128, usize) {
        let digest = (xxh3_128(&self.scratch.bytes), self.scratch.bytes.len() + std::mem::take(&mut self.bytes_aside));
        self.scratch.bytes.clear();
        digest
    }

    /// The digest of one item, which is left out of the buffer.
    #[inline]
    pub(super) fn digest_aside(&mut self, item: impl Hash) -> u128 {
        let start = self.scratch.bytes.len();
        item.hash(self);
        let digest = xxh3_128(&self.scratch.bytes[start..]);
        self.bytes_aside += self.scratch.bytes.len() - start;
        self.scratch.bytes.truncate(start);
        digest
    }

    /// The young cells so far, in the order of their numbers.
    pub(super) fn reached(&self) -> &[Ref] {
        &self.scratch.reached
    }

    pub(super) fn take_flat(&mut self) -> Flat {
        Flat { bytes: self.scratch.bytes.clone(), names: std::mem::take(&mut self.names) }
    }

    pub(super) fn elements_of_vague(&mut self, cell: Ref) {
        if let Cell::AbstractArray(vague) = self.heap.peek(cell) {
            vague.array.hash(self);
        }
    }

    /// The number that stands for an id or a variable.
    pub(super) fn number_id(&mut self, id: i128) -> u32 {
        let next = self.scratch.ids.len() as u32;
        *self.scratch.ids.entry(id).or_insert(next)
    }

    /// What is known of readings and draws stays the same for a whole search. What drifts does not.
    fn hides(&mut self, origin: Origin) -> bool {
        self.may_drift |= !origin.has(Tag::Unknown);
        self.has_met_chance |= origin.has(Tag::Unknown) && !origin.has(Tag::Reading) && !origin.has(Tag::Id);
        self.heap.drift.hides(origin)
    }

    /// Its text is left out. But it equals itself without a look at that, so it is numbered as an id is.
    fn hidden_string(&mut self, cell: Ref, string: &AbstractString) {
        (UNKNOWN, string.origin.tags()).hash(self);
        // No layout is made in a turn that never ends.
        if !matches!(self.mode, Mode::Flat | Mode::Parts) {
            self.write_u8(string.additions);
        }
        if self.mode != Mode::Parts {
            self.write_i128(HIDDEN_STRING | i128::from(cell.0));
        }
    }

    pub(super) fn content(&mut self, cell: Ref) {
        let heap = self.heap;
        match heap.peek(cell) {
            Cell::Object(object) if self.mode == Mode::Mark && !heap.is_base(cell) => object.hash(&mut Marker(self)),
            _ => self.version(cell, &|cell| heap.peek(cell)),
        }
    }

    /// Hashes a cell as `cells` has it.
    pub(super) fn version<'cells>(&mut self, cell: Ref, cells: &impl Fn(Ref) -> &'cells Cell) {
        match cells(cell) {
            Cell::AbstractArray(vague) if self.mode != Mode::Mark && self.heap.drift.is_vague(vague.origin) => {
                (usize::from(u8::MAX), vague.array.prototype, &vague.array.properties).hash(self);
                self.scratch.unhashed.push(cell);
                self.is_volatile = true;
            }
            Cell::AbstractArray(it) if it.origin.is_anonymous() => {
                (UNKNOWN, it.origin.tags(), it.array.prototype).hash(self)
            }
            Cell::AbstractArray(vague) => {
                self.object(&vague.array);
                self.may_drift = true;
            }
            // One declared function patches the global object, which would then outweigh the rest of most states.
            Cell::Object(Object { prototype, extensible, has_gaps, is_legacy, properties, kind })
                if let Some(base) = self.heap.original(cell)
                    && let Cell::Object(base) = &**base =>
            {
                (PATCHED, prototype, extensible, has_gaps, is_legacy).hash(self);
                self.kind(kind);
                properties.hash_changes(&base.properties, self);
            }
            Cell::Object(object) => self.object(object),
            content => content.hash(self),
        }
        if let Cell::Object(object) = cells(cell)
            && let Kind::Cursor(cursor) = &object.kind
            && self.mode != Mode::Mark
        {
            cursor.rank(cells).hash(self);
            self.is_volatile = true;
        }
        // An array iterator whose index is vague counts by what it has yet to read.
        if let Cell::Object(Object { kind: Kind::Record(class, slots), .. }) = cells(cell)
            && let [Value::Object(array), Value::Abstract(origin, index), _] = **slots
            && *class == crate::builtins::ARRAY_ITERATOR
            && self.mode != Mode::Mark
            && self.heap.drift.is_vague(origin)
        {
            crate::drift::unread(cells(array), index).map(Vec::from_iter).hash(self);
            self.is_volatile = true;
        }
    }

    /// As an object's cell, whose discriminant is 0.
    #[inline]
    fn object(&mut self, Object { prototype, extensible, has_gaps, is_legacy, properties, kind }: &Object) {
        (0_u8, prototype, extensible, has_gaps, is_legacy, properties).hash(self);
        self.kind(kind);
    }

    #[inline]
    fn kind(&mut self, kind: &Kind) {
        match kind {
            Kind::Array(Array { elements, length, length_is_writable })
                if self.mode == Mode::Shallow && elements.len() >= LONG =>
            {
                (LONG_ARRAY, elements.len(), length, length_is_writable).hash(self);
                self.long_list(elements.pieces());
            }
            Kind::Collection(collection) if self.mode == Mode::Shallow && collection.len() >= LONG => {
                (LONG_COLLECTION, collection.class, collection.len()).hash(self);
                self.long_list(collection.entries.pieces());
            }
            _ => kind.hash(self),
        }
    }

    #[inline]
    fn mark(&mut self, address: u128) {
        let cell = Ref(address as u32);
        let Scratch { marks, walk, reached, .. } = &mut self.scratch;
        if let Some(index) = self.heap.young_index(cell)
            && std::mem::replace(&mut marks[index].0, *walk) != *walk
            && (address & NO_PRIMITIVE != 0 || !self.heap.peek(cell).is_primitive())
        {
            reached.push(cell);
        }
    }

    /// Visits a cell, and returns what stands for its address.
    fn name(&mut self, cell: Ref, is_primitive: bool) -> (u8, u32) {
        if self.mode == Mode::Flat {
            self.names.extend((!is_primitive).then_some(Name::Cell(cell.0)));
            return (YOUNG, 0);
        }
        let Some(index) = self.heap.young_index(cell) else { return (BASE, cell.0) };
        if self.mode == Mode::Shallow {
            self.scratch.reached.push(cell);
            return (YOUNG, 0);
        }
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

/// A tracer in [`Mode::Mark`], as a type, so that the hashing of all but addresses compiles to nothing.
struct Marker<'tracer, 'heap>(&'tracer mut Tracer<'heap>);

impl Hasher for Marker<'_, '_> {
    #[inline(always)]
    fn write(&mut self, _: &[u8]) {}

    #[inline]
    fn write_u128(&mut self, address: u128) {
        self.0.mark(address);
    }

    /// An id or a vague number. By default it would go to `write_u128`.
    #[inline(always)]
    fn write_i128(&mut self, _: i128) {}

    fn finish(&self) -> u64 {
        0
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
        if self.mode == Mode::Mark {
            return self.mark(address);
        } else if address & NO_PRIMITIVE != 0 {
            return self.name(cell, false).hash(self);
        }
        let content = self.heap.peek(cell);
        let name = self.name(cell, content.is_primitive());
        let text = match content {
            Cell::AbstractString(it) if it.origin.is_anonymous() => {
                self.hidden_string(cell, it);
                &it.template
            }
            Cell::AbstractString(vague) if self.hides(vague.origin) => return self.hidden_string(cell, vague),
            Cell::AbstractString(vague) => {
                if vague.origin.tags() != 0 {
                    let start = vague.chance.and_then(|chance| chance.start);
                    (UNKNOWN, vague.origin.tags(), start.is_some()).hash(self);
                    start.into_iter().for_each(|(_, draw)| hash_variable(draw, self));
                }
                &vague.text
            }
            Cell::Symbolic(symbolic) if self.heap.drift.unknowns.has_dropped(symbolic) => return SYMBOLIC.hash(self),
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
        self.bytes_aside += text.undigested_bytes();
        (TEXT, text).hash(self);
    }

    /// An id, a variable or a vague number: see `Hash for Id` and `Hash for Value`.
    fn write_i128(&mut self, id: i128) {
        let mode = self.mode;
        match mode {
            Mode::Mark => {}
            _ if id & VAGUE != 0
                && let origin = Origin((id >> 64) as u32)
                && self.hides(origin) =>
            {
                let remainder = self.heap.drift.remainder(origin, f64::from_bits(id as u64));
                (usize::MAX, origin.tags(), remainder.map(|remainder| (origin, remainder))).hash(self);
                (origin.sign() == Sign::Capped).then_some(id as u64).inspect(|cap| cap.hash(self));
            }
            _ if id & VAGUE != 0 => Value::from(f64::from_bits(id as u64)).hash(self),
            _ if self.mode == Mode::Parts || self.heap.base.ids.contains(&id) => (u32::MAX, id as u64).hash(self),
            Mode::Shallow => {
                self.scratch.met_ids.push(id);
                self.write_u32(0);
            }
            Mode::Flat => self.names.push(Name::Id(id as u64)),
            _ => {
                let number = self.number_id(id);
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
