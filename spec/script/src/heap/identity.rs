//! A state's identity: a hash of its heap that ignores addresses and garbage, at the cost of what has changed.
//!
//! A depth-first walk numbers the cells as it first meets them (Iosif, *Exploiting Heap Symmetries in Explicit-State Model
//! Checking of Software*, 2001). It gives a list of *tokens*: the digest of a cell's content where it is first met, and its
//! number wherever it is met again. The identity is the polynomial with those coefficients, at a fixed point (Karp and
//! Rabin, *Efficient Randomized Pattern-Matching Algorithms*, 1987).
//!
//! One new cell shifts the numbers of all later ones, which is why Musuvathi and Dill (*An Incremental Heap
//! Canonicalization Algorithm*, 2005) name cells by their paths, and still traverse them all. But the polynomial is linear
//! in those numbers. So a stretch of the walk is kept as a [`Segment`], and later walks take it in one step, wherever its
//! numbers start. The result is exactly that of the plain walk, so it does not depend on where segments were cut.

use std::hash::Hash;

use xxhash_rust::xxh3::xxh3_128;

use super::residue::Residue;
use super::segment::{Log, Segment, Step, UNNUMBERED};
use super::tracer::{Mode, Scratch, Tracer};
use super::{Heap, Slot};
use crate::Ref;

/// What a step costs besides the bytes that it hashes, in bytes.
const STEP_COST: usize = 8;

/// The walk's own buffers, kept between walks to spare their allocation.
#[derive(Default)]
pub(super) struct Buffers {
    /// The references still to be followed, the next one last. A base cell among them is a patch.
    stack: Vec<Ref>,
    /// For each installed segment, the last walk that met it, and its first number then if it was taken in one step.
    visits: Vec<(u64, Option<u32>)>,
    pub log: Log,
}

struct Walk<'tracer, 'heap> {
    tracer: &'tracer mut Tracer<'heap>,
    buffers: &'tracer mut Buffers,
    hash: Residue,
    numbered: u32,
    cost: usize,
    /// Whether it keeps a log, from which segments can be cut.
    logs: bool,
}

impl Heap {
    /// A digest of all that `roots` and the patches reach, and what it cost, in bytes hashed.
    pub fn digest(&mut self, roots: impl FnOnce(&mut Tracer)) -> (u128, usize) {
        self.walk_depth_first(false, roots)
    }

    /// The same, but it frees all that is not reached, and cuts segments of the rest. The cost is that of the plain walk, and
    /// so the same for all states of one identity.
    pub fn identity(&mut self, roots: impl FnOnce(&mut Tracer)) -> (u128, usize) {
        let (digest, cost) = self.walk_depth_first(true, roots);
        for index in 0..self.buffers.visits.len() {
            if !matches!(self.buffers.visits[index], (walk, Some(_)) if walk == self.scratch.walk) {
                self.dissolve(index);
            }
        }
        self.sweep();
        self.cut_segments();
        self.dissolve_fragments();
        // A vague array may be all that holds a suspended function.
        let waiting = if self.drift.is_permanent { self.suspended() } else { self.abandoned.clone() };
        if waiting.is_empty() {
            return (digest, cost);
        }
        // The ids of the walk stay known, for `variables`.
        let ids = std::mem::take(&mut self.scratch.ids);
        let digest = self.digest_part((digest.to_le_bytes(), waiting));
        self.scratch.ids = ids;
        (digest, cost)
    }

    /// Call it just after [`Heap::digest`].
    pub(super) fn number_in_last_walk(&self, cell: Ref) -> Option<u32> {
        number_of(cell, self, &self.scratch, &self.buffers)
    }

    /// Only a walk that `is_complete` enters vague arrays: they can be huge, and add nothing to the digest.
    fn walk_depth_first(&mut self, is_complete: bool, roots: impl FnOnce(&mut Tracer)) -> (u128, usize) {
        self.patched.sort_unstable();
        let mut buffers = std::mem::take(&mut self.buffers);
        buffers.visits.resize(self.segments.capacity(), (0, None));
        buffers.log.clear();
        let result = self.trace(Mode::Shallow, |tracer| {
            let mut walk =
                Walk { tracer, buffers: &mut buffers, hash: Residue::ONE, numbered: 0, cost: 0, logs: is_complete };
            walk.tracer.heap().base.digest.hash(walk.tracer);
            roots(walk.tracer);
            walk.take_content();
            walk.tracer.scratch.met_ids.clear();
            // The newest patches go first. They tend to be the program's own data, and older ones a library's variables,
            // which lead into that data by another way in each turn.
            walk.buffers.stack.extend(&walk.tracer.heap().patched);
            walk.finish();
            let result = (xxh3_128(&walk.hash.to_le_bytes()), walk.cost);
            if is_complete {
                walk.enter_vague_arrays();
            }
            result
        });
        self.buffers = buffers;
        result
    }
}

#[inline]
fn number_of(cell: Ref, heap: &Heap, scratch: &Scratch, buffers: &Buffers) -> Option<u32> {
    let &(walk, number) = scratch.marks.get(heap.young_index(cell)?)?;
    if walk == scratch.walk {
        return Some(number);
    }
    let note = heap.note(cell);
    let (walk, first) = buffers.visits[note.segment()?];
    first.filter(|_| walk == scratch.walk).map(|first| first.saturating_add(note.number))
}

/// For slices of one length. With no early exit, the processor compares many at once.
fn are_equal(one: &[Ref], other: &[Ref]) -> bool {
    one.iter().zip(other).fold(0, |difference, (one, other)| difference | (one.0 ^ other.0)) == 0
}

impl Walk<'_, '_> {
    fn finish(&mut self) {
        let heap = self.tracer.heap();
        while let Some(&cell) = self.buffers.stack.last() {
            if let Some(number) = self.number_of(cell) {
                self.buffers.stack.pop();
                self.meet_again(cell, number);
                continue;
            }
            if let Some(index) = heap.note(cell).segment() {
                let walk = self.tracer.scratch.walk;
                let is_untouched = self.buffers.visits[index].0 != walk;
                let segment = heap.segments.unchanged(index).filter(|_| is_untouched);
                let first = segment.and_then(|it| self.replay(it));
                self.buffers.visits[index] = (walk, first);
                if first.is_some() {
                    self.buffers.log.note_replay(index, segment.map_or(0, |it| it.cost));
                    continue;
                }
            }
            self.buffers.stack.pop();
            self.enter(cell);
        }
    }

    /// `None` if the walk has not met it yet.
    #[inline]
    fn number_of(&self, cell: Ref) -> Option<u32> {
        number_of(cell, self.tracer.heap(), &self.tracer.scratch, self.buffers)
    }

    #[inline]
    fn add_token(&mut self, token: Residue) {
        self.hash = self.hash * Residue::POINT + token;
    }

    fn meet_again(&mut self, cell: Ref, number: u32) {
        if number != UNNUMBERED {
            self.add_token(number.into());
        }
        self.cost += STEP_COST;
        if self.logs {
            self.buffers.log.push(Step::again(cell, number, STEP_COST));
        }
    }

    fn enter(&mut self, cell: Ref) {
        let heap = self.tracer.heap();
        let young = heap.young_index(cell);
        // Whatever refers to a primitive has hashed its content. The walk only keeps it alive.
        let is_primitive = young.is_some() && heap.peek(cell).is_primitive();
        let number = if is_primitive { UNNUMBERED } else { self.numbered };
        if let Some(index) = young {
            self.tracer.scratch.marks[index] = (self.tracer.scratch.walk, number);
        }
        let (cost, height) = (self.cost, self.buffers.stack.len());
        let mut digest = Residue::default();
        self.cost += STEP_COST;
        (self.tracer.is_volatile, self.tracer.may_drift) = (false, false);
        if !is_primitive {
            self.numbered += 1;
            self.tracer.content_or_patch(cell);
            digest = self.take_content();
        }
        let may_drift = self.tracer.may_drift;
        if self.logs && (self.tracer.is_volatile || may_drift && heap.drift.is_on) {
            self.buffers.log.interrupt();
        } else if self.logs {
            let Buffers { log, stack, .. } = self.buffers;
            let is_fresh = matches!(heap.slot(cell), Slot::Own(_));
            log.push_entry(
                (cell, number, digest),
                (&stack[height..], &self.tracer.scratch.met_ids),
                self.cost - cost,
                (is_fresh, may_drift),
            );
        }
        self.tracer.scratch.met_ids.clear();
    }

    /// Adds the tokens of what the tracer has just been given, and stacks its references. Returns its digest.
    fn take_content(&mut self) -> Residue {
        let (digest, bytes) = self.tracer.take_digest();
        let digest = Residue::of(digest);
        self.add_token(digest);
        self.cost += bytes;
        for place in 0..self.tracer.scratch.met_ids.len() {
            let number = self.tracer.number_id(self.tracer.scratch.met_ids[place]);
            self.add_token(number.into());
        }
        self.buffers.stack.extend(self.tracer.scratch.reached.drain(..).rev());
        digest
    }

    /// Takes all of its steps at once, if the plain walk would take the same. Returns the first number that it gave.
    fn replay(&mut self, segment: &Segment) -> Option<u32> {
        if segment.may_drift && self.tracer.heap().drift.is_on {
            return None;
        }
        let (first, stack) = (self.numbered, &self.buffers.stack);
        let rest =
            stack.len().checked_sub(segment.taken.len()).filter(|&rest| are_equal(&stack[rest..], &segment.taken))?;
        let mut sum = segment.constant + segment.per_first_number * first.into();
        for &(port, coefficient) in &segment.ports {
            sum = sum + coefficient * self.number_of(port)?.into();
        }
        for &(id, coefficient) in &segment.ids {
            sum = sum + coefficient * self.tracer.number_id(id).into();
        }
        self.hash = self.hash * segment.shift + sum;
        self.numbered += segment.numbered;
        self.cost += if self.logs { segment.cost } else { STEP_COST };
        self.buffers.stack.truncate(rest);
        self.buffers.stack.extend_from_slice(&segment.left);
        self.buffers.log.interrupt();
        Some(first)
    }

    /// Their elements are kept alive, but the ids among them are no part of the state.
    fn enter_vague_arrays(&mut self) {
        if self.tracer.scratch.unhashed.is_empty() {
            return;
        }
        let ids = self.tracer.scratch.ids.clone();
        while let Some(cell) = self.tracer.scratch.unhashed.pop() {
            self.buffers.log.interrupt();
            self.tracer.elements_of_vague(cell);
            self.take_content();
            self.tracer.scratch.met_ids.clear();
            self.finish();
        }
        self.tracer.scratch.ids = ids;
    }
}
