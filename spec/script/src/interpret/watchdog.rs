//! Watches a long turn: collects its garbage, limits its work, and proves it endless if a state comes again.
//!
//! To hash the state at every step would cost more than the step. So, in the manner of Brent's cycle detection, the
//! watchdog takes an *anchor* at ever longer intervals, and compares with it only for a window whose cost is a small
//! share of the work done so far. A cycle of any length fits into some window, given enough work.

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::prover::{FIRST_WINDOW, Window};
use super::stack::Activation;
use crate::bytecode::Label;
use crate::{Halt, JsResult, Proof, Value, Vm};

/// A built-in takes so many rounds by itself before it has its loop [watched](Vm::repeat).
pub(crate) const UNWATCHED_ROUNDS: usize = 64;

const FIRST_ANCHOR: u64 = 256;
/// An anchor takes a few digests of the whole state, so in a large heap the first waits for about as much work.
const WORK_PER_CELL: u64 = 2;
const WORK_BETWEEN_CHECKS: u64 = 4096;
/// One unit of work may pass over the whole heap, so in a big heap the checks come closer together.
const BYTES_BETWEEN_CHECKS: usize = 1 << 29;
const HASHED_BYTES_PER_UNIT: u64 = 3;
/// About the least that a digest hashes of a cell.
const BYTES_PER_CELL: u64 = 16;
const SUSPICIOUS_WORK: u64 = 1_000_000;
const LEAST_COMPARISONS: u32 = 3;
const FULL_STAKE_UP_TO: u64 = 400_000;
/// After that, one part in this many.
const LATER_STAKE: u64 = 32;

/// What one turn may use. A unit of work is a call or a round of a loop.
#[derive(Clone, Debug)]
pub struct Allowance {
    pub work: u64,
    pub bytes: usize,
    /// Set from outside to give up at once.
    pub interrupt: Arc<AtomicBool>,
}

impl Default for Allowance {
    fn default() -> Self {
        Allowance { work: 80_000_000, bytes: 512 << 20, interrupt: Arc::default() }
    }
}

/// A point of control. States are compared only within one activation, since what native callers hold is invisible.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Position {
    activations: usize,
    serial: u64,
    frames: usize,
    pc: Label,
}

struct Anchor {
    position: Position,
    digest: u128,
    /// The digest is only of the top frame's numbers.
    is_shallow: bool,
    mark: usize,
    comparisons: u32,
}

#[derive(Default)]
pub(crate) struct Watchdog {
    allowance: Allowance,
    spent: u64,
    /// The part of that which is the model's own, and takes an engine no time.
    overhead: u64,
    next_check: u64,
    next_anchor: u64,
    anchor: Option<Anchor>,
    window_bytes: u64,
    next_proof: u64,
    is_near_limit: bool,
    /// While it is open, no anchor is taken.
    proof: Option<Box<Window>>,
}

impl Watchdog {
    /// Whether so many units can be spent before the allowance must be checked.
    #[inline(always)]
    pub(super) fn can_spend_unseen(&self, units: u64) -> bool {
        self.spent.wrapping_add(units) < self.next_check
    }

    /// Spends them, if they can.
    #[inline(always)]
    pub(super) fn spend_unseen(&mut self, units: u64) -> bool {
        self.can_spend_unseen(units).then(|| self.spent += units).is_some()
    }

    #[inline(always)]
    pub(super) fn spent(&self) -> u64 {
        self.spent
    }

    /// For work that was spent unseen, and is to be done again.
    pub(super) fn take_back_to(&mut self, spent: u64) {
        self.spent = spent;
    }

    /// Passes a safe point, if there is nothing to do there but count it.
    #[inline(always)]
    pub(super) fn pass_unseen(&mut self) -> bool {
        self.anchor.is_none() && self.spent.wrapping_add(1) < self.next_anchor && self.spend_unseen(1)
    }

    /// The work that the attempts at a proof are a share of. In a long turn it is less than all, so that a turn which
    /// ends pays little; but the last attempts before a limit get the whole.
    fn stake(&self) -> u64 {
        if self.is_near_limit { self.spent } else { self.spent.min(FULL_STAKE_UP_TO).max(self.spent / LATER_STAKE) }
    }
}

impl Vm {
    /// Call it before the state is looked at, whether the turn has ended or halted.
    pub fn end_turn(&mut self) {
        self.watchdog.proof = None;
        self.close_window();
        self.heap.drift.unknowns.end_turn();
    }

    /// Starts counting anew.
    pub fn begin_turn(&mut self, allowance: &Allowance) {
        let allowance = allowance.clone();
        let next_anchor = (WORK_PER_CELL * self.unfrozen_cells() as u64).clamp(FIRST_ANCHOR, FIRST_WINDOW / 2);
        self.watchdog = Watchdog { allowance, next_anchor, next_proof: FIRST_WINDOW, ..Watchdog::default() };
        (self.stack.thrown_at, self.weak_refs, self.heap.pins) = Default::default();
        self.take_packages();
        self.take_own_numbers();
        self.heap.drift.epoch += 1;
        if !self.heap.drift.is_permanent {
            self.heap.drift.forget();
        }
    }

    #[inline]
    pub fn spend(&mut self, units: u64) -> JsResult<()> {
        self.watchdog.spent = self.watchdog.spent.saturating_add(units);
        if self.watchdog.spent >= self.watchdog.next_check { self.check_allowance(0) } else { Ok(()) }
    }

    pub fn work_of_turn(&self) -> u64 {
        self.watchdog.spent
    }

    /// For what costs the search more than it costs an engine.
    pub fn spend_on_state(&mut self, units: u64) -> JsResult<()> {
        self.watchdog.overhead += units;
        self.spend(units)
    }

    /// The work of this turn that an engine would take time for.
    pub fn time_of_turn(&self) -> u64 {
        self.watchdog.spent.saturating_sub(self.watchdog.overhead)
    }

    /// Whether the turn was interrupted from outside before it had done enough to look endless.
    pub fn was_cut_short(&self) -> bool {
        let Watchdog { allowance, spent, .. } = &self.watchdog;
        *spent < SUSPICIOUS_WORK.min(allowance.work) && allowance.interrupt.load(Ordering::Relaxed)
    }

    /// Call it before a big allocation.
    pub fn reserve(&mut self, bytes: u64) -> JsResult<()> {
        self.check_allowance(usize::try_from(bytes).unwrap_or(usize::MAX))?;
        self.spend(bytes / 256)
    }

    #[cold]
    pub(crate) fn check_allowance(&mut self, more_bytes: usize) -> JsResult<()> {
        // WebAssembly has no other thread, so there the allocator raises the interrupt. A loop may allocate nothing.
        #[cfg(target_family = "wasm")]
        drop(std::hint::black_box(Box::new(0_u8)));
        let Watchdog { allowance, spent, next_check, next_anchor, next_proof, is_near_limit, .. } = &mut self.watchdog;
        let bytes = self.heap.bytes().saturating_add(more_bytes);
        *next_check = spent.saturating_add(WORK_BETWEEN_CHECKS.min((BYTES_BETWEEN_CHECKS / bytes.max(1)) as u64));
        if *spent > allowance.work || bytes > allowance.bytes || allowance.interrupt.load(Ordering::Relaxed) {
            return Err(Halt::Exhausted { at: self.code_site() }.into());
        }
        if !*is_near_limit && (*spent > allowance.work / 4 * 3 || bytes > allowance.bytes / 2) {
            (*is_near_limit, *next_anchor, *next_proof) = (true, *spent, *spent);
        }
        Ok(())
    }

    /// A point where an endless turn must pass again and again: a loop's head, or, called by the host while it holds
    /// no untraced value, the gap between two jobs.
    #[inline]
    pub fn safe_point(&mut self) -> JsResult<()> {
        self.spend(1)?;
        self.collect_and_watch()
    }

    /// A built-in's loop that calls the program, and so may never end. It goes on while `round` says so. All that it
    /// keeps from round to round must be in the heap, and reachable from `held`.
    pub(crate) fn repeat(&mut self, held: &[Value], mut round: impl FnMut(&mut Vm) -> JsResult<bool>) -> JsResult<()> {
        // As an activation, it is told from every other loop, and keeps alive what its own callers hold.
        self.stack.count_activation();
        let (serial, pinned) = (self.stack.activations_so_far(), self.heap.young_count());
        let (floor, outer) = (self.stack.activations.last().map_or(0, |caller| caller.floor), self.stack.held.len());
        self.stack.activations.push(Activation { serial, pinned, floor });
        self.stack.held.extend(held);
        let mut result = Ok(true);
        while let Ok(true) = result {
            result = self.collect_and_watch().and_then(|()| round(self));
        }
        self.stack.held.truncate(outer);
        self.stack.activations.pop();
        self.heap.pins.note(self.stack.activations.last().map_or(0, |outer| outer.pinned));
        result.map(drop)
    }

    #[inline]
    fn collect_and_watch(&mut self) -> JsResult<()> {
        if self.heap.collection_is_due() {
            self.collect();
        }
        if self.watchdog.anchor.is_some() || self.watchdog.spent >= self.watchdog.next_anchor {
            self.watch()
        } else {
            Ok(())
        }
    }

    /// Frees the garbage, as far as it can be told from what native callers may hold.
    #[cold]
    pub fn collect(&mut self) {
        let pinned = self.stack.activations.last().map_or(0, |activation| activation.pinned);
        self.collect_above(pinned, &[]);
    }

    /// For a built-in that calls back many times, and holds only `held` and the `pinned` oldest young cells. Nothing
    /// else could free what earlier callbacks have left.
    #[inline]
    pub(crate) fn collect_between_callbacks(&mut self, pinned: usize, held: &[Value]) {
        if self.heap.collection_is_due() && self.heap.is_worth_collecting_above(pinned) {
            self.collect_above(pinned, held);
        }
    }

    #[cold]
    fn collect_above(&mut self, pinned: usize, held: &[Value]) {
        self.heap.drop_trail();
        self.heap.collect(pinned, |tracer| {
            held.hash(tracer);
            self.watchdog.proof.iter().for_each(|window| window.held_cells().hash(tracer));
            self.stack.roots().hash(tracer);
            self.host.borrow().trace(tracer);
        });
    }

    fn serial_at(&self, depth: usize) -> Option<u64> {
        depth.checked_sub(1).map_or(Some(0), |top| Some(self.stack.activations.get(top)?.serial))
    }

    pub(super) fn point_of_control(&self) -> Position {
        let (activations, frames) = (self.stack.activations.len(), self.stack.frames.len());
        Position { activations, serial: self.serial_at(activations).unwrap_or(0), frames, pc: self.stack.pc }
    }

    /// The identity of the whole state, as a built-in that has been called finds it.
    pub fn state_in_call(&mut self) -> u128 {
        let Position { activations, serial, frames, pc } = self.point_of_control();
        let (digest, _) = self.heap.digest(|tracer| {
            (activations, serial, frames, pc).hash(tracer);
            self.stack.hash_at_safe_point(tracer);
            self.host.borrow().trace(tracer);
        });
        digest
    }

    /// Whether control can come back to `earlier`. One in a frame that has returned gives way to the loop around it.
    pub(super) fn is_open(&self, earlier: Position, now: Position) -> bool {
        self.serial_at(earlier.activations) == Some(earlier.serial) && earlier.frames <= now.frames
    }

    #[cold]
    fn watch(&mut self) -> JsResult<()> {
        let spent = self.watchdog.spent;
        if spent >= self.watchdog.next_proof && spent >= self.watchdog.next_anchor && self.watchdog.proof.is_none() {
            self.watchdog.anchor = None;
            // A turn that has passed many windows will most likely end.
            self.watchdog.next_proof = spent * if spent < FULL_STAKE_UP_TO { 2 } else { 4 };
            self.watchdog.proof = Some(self.open_window(spent, self.watchdog.stake()));
        }
        let Some(mut window) = self.watchdog.proof.take() else { return self.compare_with_anchor() };
        if self.try_proofs(&mut window, spent)? {
            (self.watchdog.proof, self.watchdog.next_anchor) = (Some(window), spent);
        } else {
            self.close_window();
        }
        Ok(())
    }

    fn compare_with_anchor(&mut self) -> JsResult<()> {
        let position = self.point_of_control();
        let watchdog = &mut self.watchdog;
        if watchdog.spent >= watchdog.next_anchor {
            watchdog.next_anchor = 3 * watchdog.spent;
            watchdog.window_bytes = HASHED_BYTES_PER_UNIT * watchdog.stake();
            watchdog.anchor = None;
        }
        let anchor = self.watchdog.anchor.take().filter(|anchor| self.is_open(anchor.position, position));
        if anchor.as_ref().is_some_and(|anchor| anchor.position != position) {
            self.watchdog.anchor = anchor;
            return Ok(());
        }
        // A large heap affords only a few comparisons, and mostly a counter in a register tells those rounds apart.
        let is_large = BYTES_PER_CELL * self.heap.young_count() as u64 > self.watchdog.window_bytes;
        let anchor = match anchor {
            None if self.watchdog.window_bytes == 0 && position.activations > 0 => return Ok(()),
            None if is_large => {
                let digest = self.stack.digest_of_numbers();
                self.watchdog.anchor = Some(Anchor { position, digest, is_shallow: true, mark: 0, comparisons: 0 });
                return Ok(());
            }
            Some(anchor) if anchor.is_shallow && anchor.digest != self.stack.digest_of_numbers() => {
                let anchor = Anchor { comparisons: anchor.comparisons + 1, ..anchor };
                self.watchdog.anchor = (anchor.comparisons < LEAST_COMPARISONS).then_some(anchor);
                return Ok(());
            }
            anchor => anchor.filter(|anchor| !anchor.is_shallow),
        };

        let (digest, bytes) = self.heap.digest(|tracer| {
            self.stack.hash_at_safe_point(tracer);
            self.host.borrow().trace(tracer);
        });
        let anchor = match anchor {
            Some(anchor) if anchor.digest == digest => {
                return Err(Halt::Repeats { at: self.code_site(), since: anchor.mark, proof: Proof::SameState }.into());
            }
            Some(anchor) => Anchor { comparisons: anchor.comparisons + 1, ..anchor },
            None => {
                self.heap.drift.epoch += 1;
                Anchor { position, digest, is_shallow: false, mark: self.host.borrow().mark(), comparisons: 0 }
            }
        };
        self.watchdog.window_bytes = self.watchdog.window_bytes.saturating_sub(bytes as u64);
        self.watchdog.anchor =
            (self.watchdog.window_bytes > 0 || anchor.comparisons < LEAST_COMPARISONS).then_some(anchor);
        Ok(())
    }
}
