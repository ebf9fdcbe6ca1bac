//! Segments: stretches of [the identity's walk](super::identity) that are kept, with their cells.
//!
//! A segment is also the unit in which states share cells. To save, restore or name a state takes one step for each of its
//! segments, and one for each *loose* cell, which is in none. A write spoils the one segment that has the cell, and the
//! next walk cuts that again around what changed.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::residue::Residue;
use super::{Cell, Heap};
use crate::Ref;

/// The number of a primitive, which has no identity.
pub(super) const UNNUMBERED: u32 = u32::MAX;

/// In bytes hashed. A shorter stretch is as quick to walk as to keep, and a longer one too costly to spoil.
const SHORTEST: usize = if cfg!(test) { 64 } else { 1 << 10 };
const LONGEST: usize = 8 * SHORTEST;
/// A heap that grows a little in each turn is cut into short segments. So many in a row are cut anew.
const FRAGMENTS: usize = LONGEST / SHORTEST;

#[derive(Debug)]
pub(super) struct Member {
    pub cell: Ref,
    /// Counted from the segment's first number.
    pub number: u32,
    pub content: Arc<Cell>,
}

#[derive(Debug)]
pub(super) struct Segment {
    /// The first member, by which a heap can tell whether it has the segment.
    pub head: Ref,
    /// The cells that it meets first, in order.
    pub members: Vec<Member>,
    /// How many of them get a number, and how many are young.
    pub numbered: u32,
    pub young: usize,
    pub coroutines: Vec<Ref>,
    /// Roughly the memory that they take.
    pub bytes: usize,
    /// The bytes that were hashed for them.
    pub cost: usize,
    /// It holds values whose hashes are different while the data abstraction is on.
    pub may_drift: bool,
    /// What it takes from the top of the walk's stack, and what it leaves there.
    pub taken: Vec<Ref>,
    pub left: Vec<Ref>,
    /// It multiplies the hash so far by this, and then adds a linear form of the numbers below.
    pub shift: Residue,
    pub constant: Residue,
    pub per_first_number: Residue,
    /// The cells that it meets again and that are not its own, and its ids in the order of meeting.
    pub ports: Vec<(Ref, Residue)>,
    pub ids: Vec<(i128, Residue)>,
}

impl Segment {
    fn new(head: Ref) -> Self {
        let (members, numbered, young, coroutines, bytes, cost, may_drift, taken, left, ports, ids) =
            Default::default();
        let [shift, constant, per_first_number] = Default::default();
        Segment {
            head,
            members,
            numbered,
            young,
            coroutines,
            bytes,
            cost,
            may_drift,
            taken,
            left,
            shift,
            constant,
            per_first_number,
            ports,
            ids,
        }
    }
}

/// What the walk did with one reference.
#[derive(Clone, Copy)]
pub(super) struct Step {
    cell: Ref,
    number: u32,
    cost: usize,
    /// If that was the first to its cell.
    entry: Option<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    digest: Residue,
    /// The cell was made or written in the last turn, and so is likely to change again.
    is_fresh: bool,
    may_drift: bool,
    /// Where its references and its ids are in the log.
    references: (u32, u32),
    ids: (u32, u32),
}

impl Step {
    pub fn again(cell: Ref, number: u32, cost: usize) -> Self {
        Step { cell, number, cost, entry: None }
    }
}

/// The steps that a walk took one by one.
#[derive(Default)]
pub(super) struct Log {
    steps: Vec<Step>,
    references: Vec<Ref>,
    ids: Vec<i128>,
    /// The places at which it did something else in between, which no segment may span.
    interruptions: Vec<usize>,
    /// The short segments that it has just taken one after another, and how many steps came before them.
    row: (Vec<usize>, usize),
    /// Those that were in a long row.
    fragments: Vec<usize>,
}

impl Log {
    pub fn clear(&mut self) {
        self.steps.clear();
        self.references.clear();
        self.ids.clear();
        self.interruptions.clear();
        self.row.0.clear();
        self.fragments.clear();
    }

    #[inline]
    pub fn push(&mut self, step: Step) {
        self.steps.push(step);
    }

    /// `references` are in the order of the stack.
    #[inline]
    pub fn push_entry(
        &mut self,
        (cell, number, digest): (Ref, u32, Residue),
        (references, ids): (&[Ref], &[i128]),
        cost: usize,
        (is_fresh, may_drift): (bool, bool),
    ) {
        fn append<T: Copy>(list: &mut Vec<T>, items: &[T]) -> (u32, u32) {
            list.extend_from_slice(items);
            ((list.len() - items.len()) as u32, list.len() as u32)
        }
        let (references, ids) = (append(&mut self.references, references), append(&mut self.ids, ids));
        self.steps.push(Step {
            cell,
            number,
            cost,
            entry: Some(Entry { digest, is_fresh, may_drift, references, ids }),
        });
    }

    #[inline]
    pub fn interrupt(&mut self) {
        if self.interruptions.last() != Some(&self.steps.len()) {
            self.interruptions.push(self.steps.len());
        }
    }

    /// It has taken the segment at this index in one step.
    #[inline]
    pub fn note_replay(&mut self, index: usize, cost: usize) {
        let (row, steps) = &mut self.row;
        let is_short = cost < LONGEST / 2;
        if std::mem::replace(steps, self.steps.len()) != self.steps.len() || !is_short {
            row.clear();
        }
        row.extend(is_short.then_some(index));
        if row.len() == FRAGMENTS {
            self.fragments.append(row);
        }
    }

    /// The stretches to keep. Fresh cells are left loose, and so are short runs between them, unless together they are many.
    fn cuts(&self) -> Vec<Range<usize>> {
        let (mut cuts, mut start) = (Vec::new(), 0);
        for &end in &self.interruptions {
            start += self.steps[start..end].iter().take_while(|step| step.entry.is_none()).count();
            let (mut mixed, mut mixed_cost) = (start, 0);
            while start < end {
                let is_fresh = self.steps[start].entry.is_some_and(|entry| entry.is_fresh);
                let run =
                    self.steps[start..end].iter().take_while(|it| it.entry.is_none_or(|it| it.is_fresh == is_fresh));
                let (length, cost) = run.fold((0, 0), |(length, cost), step| (length + 1, cost + step.cost));
                if !is_fresh && cost >= SHORTEST {
                    self.divide(if mixed_cost >= LONGEST { mixed..start } else { 0..0 }, &mut cuts);
                    self.divide(start..start + length, &mut cuts);
                    (mixed, mixed_cost) = (start + length, 0);
                } else {
                    mixed_cost += cost;
                }
                start += length;
            }
            self.divide(if mixed_cost >= LONGEST { mixed..end } else { 0..0 }, &mut cuts);
        }
        cuts
    }

    /// Each part begins where a cell is entered.
    fn divide(&self, stretch: Range<usize>, cuts: &mut Vec<Range<usize>>) {
        let (mut start, mut cost) = (stretch.start, 0);
        for place in stretch.clone() {
            let step = &self.steps[place];
            if step.entry.is_some() && cost >= LONGEST {
                cuts.push(start..place);
                (start, cost) = (place, 0);
            }
            cost += step.cost;
        }
        cuts.extend((cost >= SHORTEST).then_some(start..stretch.end));
    }
}

/// The segments whose cells are in a heap. Each keeps its index while it is there.
#[derive(Default)]
pub(super) struct Installed {
    /// With whether one of its cells has been written.
    places: Vec<Option<(Arc<Segment>, bool)>>,
    vacant: Vec<usize>,
    /// The sums of those fields over all of them.
    pub young: usize,
    pub bytes: usize,
}

impl Installed {
    /// Every index is below this.
    pub fn capacity(&self) -> usize {
        self.places.len()
    }

    pub fn is_empty(&self) -> bool {
        self.vacant.len() == self.places.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Segment>> {
        self.places.iter().flatten().map(|(segment, _)| segment)
    }

    #[inline]
    pub fn unchanged(&self, index: usize) -> Option<&Arc<Segment>> {
        self.places[index].as_ref().filter(|(_, is_written)| !is_written).map(|(segment, _)| segment)
    }

    pub fn spoil(&mut self, index: usize) {
        self.places[index].iter_mut().for_each(|(_, is_written)| *is_written = true);
    }

    pub fn next_index(&self) -> usize {
        self.vacant.last().copied().unwrap_or(self.places.len())
    }

    /// At [`Installed::next_index`].
    pub fn insert(&mut self, segment: Arc<Segment>) {
        (self.young, self.bytes) = (self.young + segment.young, self.bytes + segment.bytes);
        match self.vacant.pop() {
            Some(index) => self.places[index] = Some((segment, false)),
            None => self.places.push(Some((segment, false))),
        }
    }

    pub fn remove(&mut self, index: usize) -> Option<Arc<Segment>> {
        let (segment, _) = self.places[index].take()?;
        (self.young, self.bytes) = (self.young - segment.young, self.bytes - segment.bytes);
        self.vacant.push(index);
        Some(segment)
    }
}

impl Heap {
    /// Makes segments of what the last walk has logged. All of that must be loose.
    pub(super) fn cut_segments(&mut self) {
        self.buffers.log.interrupt();
        let cuts = self.buffers.log.cuts();
        if cuts.is_empty() {
            return;
        }
        let log = std::mem::take(&mut self.buffers.log);
        for cut in cuts {
            let mut segment = self.gather_members(&log, &log.steps[cut.clone()]);
            self.derive_form(&mut segment, &log, &log.steps[cut]);
            self.surviving_bytes = self.surviving_bytes.saturating_sub(segment.bytes);
            self.segments.insert(Arc::new(segment));
        }
        self.buffers.log = log;
        let [mut young, mut patches] = [&mut self.young, &mut self.loose_patches].map(std::mem::take);
        [&mut young, &mut patches].into_iter().for_each(|it| it.retain(|&cell| self.note(cell).segment().is_none()));
        (self.young, self.loose_patches) = (young, patches);
    }

    /// A segment with these steps' cells, and their effect on the stack.
    fn gather_members(&mut self, log: &Log, steps: &[Step]) -> Segment {
        let (mut segment, index) = (Segment::new(steps[0].cell), self.segments.next_index());
        for &Step { cell, number, entry, cost } in steps {
            segment.cost += cost;
            if segment.left.pop().is_none() {
                segment.taken.push(cell);
            }
            let Some(Entry { references: (start, end), may_drift, .. }) = entry else { continue };
            segment.may_drift |= may_drift;
            segment.left.extend(&log.references[start as usize..end as usize]);
            let number = if number == UNNUMBERED { UNNUMBERED } else { segment.numbered };
            let content = self.slot_mut(cell).share().expect("the walk has reached it");
            segment.numbered += u32::from(number != UNNUMBERED);
            segment.bytes += content.weight();
            if !self.is_base(cell) {
                segment.young += 1;
                segment.coroutines.extend(matches!(*content, Cell::Coroutine(_)).then_some(cell));
            }
            self.note_mut(cell).join(index, number);
            segment.members.push(Member { cell, number, content });
        }
        segment.taken.reverse();
        segment.left.shrink_to_fit();
        segment
    }

    /// The last token has the coefficient 1, and each earlier one [`Residue::POINT`] times that of the next.
    fn derive_form(&self, segment: &mut Segment, log: &Log, steps: &[Step]) {
        type Form<T> = IndexMap<T, Residue, FxBuildHasher>;
        let (mut ports, mut ids, mut power) = (Form::<u32>::default(), Form::default(), Residue::ONE);
        let ids_of = |Entry { ids: (start, end), .. }| &log.ids[start as usize..end as usize];
        ids.extend(steps.iter().filter_map(|step| step.entry).flat_map(ids_of).map(|&id| (id, Residue::default())));
        let mut add = |sum: &mut Residue| {
            let coefficient = power;
            (*sum, power) = (*sum + power, power * Residue::POINT);
            coefficient
        };
        for step in steps.iter().rev() {
            let note = self.note(step.cell);
            let is_own = note.segment() == Some(self.segments.next_index());
            let (coefficient, token) = match step.entry {
                _ if step.number == UNNUMBERED => {
                    ports.extend((!is_own).then_some((step.cell.0, Residue::default())));
                    continue;
                }
                Some(entry) => {
                    ids_of(entry).iter().rev().for_each(|id| _ = add(&mut ids[id]));
                    (add(&mut Residue::default()), entry.digest)
                }
                None if is_own => (add(&mut segment.per_first_number), note.number.into()),
                None => (add(ports.entry(step.cell.0).or_default()), Residue::default()),
            };
            segment.constant = segment.constant + coefficient * token;
        }
        segment.shift = power;
        segment.ports = ports.into_iter().map(|(address, coefficient)| (Ref(address), coefficient)).collect();
        segment.ids = ids.into_iter().collect();
    }

    /// Makes the cells of the segment at this index loose, if there is one. They become the newest.
    pub(super) fn dissolve(&mut self, index: usize) {
        let Some(segment) = self.segments.remove(index) else { return };
        for &Member { cell, .. } in &segment.members {
            self.note_mut(cell).leave();
            if self.is_base(cell) { self.loose_patches.push(cell) } else { self.young.push(cell) }
        }
        self.surviving_bytes += segment.bytes;
    }

    /// Leaves it to the next walk to make fewer segments of those that the last one found too short.
    pub(super) fn dissolve_fragments(&mut self) {
        while let Some(index) = self.buffers.log.fragments.pop() {
            self.dissolve(index);
        }
    }

    /// Makes all cells loose. Those of segments are older than the running turn, and so come first.
    pub(super) fn dissolve_all(&mut self) {
        if !self.segments.is_empty() {
            let newer = std::mem::take(&mut self.young);
            (0..self.segments.capacity()).for_each(|index| self.dissolve(index));
            self.young.extend(newer);
        }
    }
}
