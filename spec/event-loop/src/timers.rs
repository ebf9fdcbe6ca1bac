//! The timers that are set and not yet queued, in the order of setting.
//!
//! A few are a plain queue, which the rules scan and the proofs cover. Many are the leaves of a binary tree whose nodes
//! keep minima, as in a priority search tree (McCreight, *Priority Search Trees*, 1985). `timer-order` asks for the
//! least delay before a timer, and no timer under a node can be due if its shortest delay has not gone by on its oldest
//! clock. So a turn looks at a few paths of the tree and not at each timer.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::TimerGroup;
use crate::program::{End, Program, Queue};
use crate::state::{Serial, Timer};
use crate::time::Deadline;

/// A queue that grows past this becomes a tree, and a tree that shrinks to half of it a queue.
const FEW: usize = 32;

#[derive(Clone, Debug)]
pub(crate) struct Timers<P: Program> {
    /// Empty if there is a tree.
    pub few: P::Queue<Timer<P>>,
    many: Option<Box<Tree<P>>>,
}

/// For each [`TimerGroup`], a delay.
type Delays = [u64; TimerGroup::COUNT];
const NO_DELAYS: Delays = [u64::MAX; TimerGroup::COUNT];

fn least(one: Delays, other: Delays) -> Delays {
    std::array::from_fn(|group| one[group].min(other[group]))
}

/// `timer-order`, for a timer after those whose least delays are `before`.
fn is_unblocked<P: Program>(timer: &Timer<P>, before: Delays, keeps_beats: bool) -> bool {
    u64::from(timer.deadline.delay) < before[timer.group as usize] || keeps_beats && timer.may_keep_its_beat()
}

impl<P: Program> Timers<P> {
    pub fn of(few: P::Queue<Timer<P>>) -> Self {
        Self { few, many: None }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Timer<P>> {
        self.few.iter().chain(self.many.iter().flat_map(|tree| tree.slots.iter().flatten()))
    }

    pub fn get(&self, serial: Serial) -> Option<&Timer<P>> {
        match &self.many {
            None => self.few.find(End::Oldest, |timer| timer.serial == serial),
            Some(tree) => tree.slots[*tree.by_serial.get(&serial)?].as_ref(),
        }
    }

    pub fn push(&mut self, timer: Timer<P>) {
        match &mut self.many {
            Some(tree) if tree.slots.len() < tree.capacity() => tree.push(timer),
            None if !self.few.outgrows(FEW - 1) => self.few.push(timer),
            _ => self.many = Some(Box::new(Tree::of(self.drain().chain([timer]).collect()))),
        }
    }

    pub fn take(&mut self, serial: Serial) -> Option<Timer<P>> {
        match &self.many {
            None => self.few.take_where(|timer| timer.serial == serial),
            Some(tree) => self.take_slot(*tree.by_serial.get(&serial)?),
        }
    }

    pub fn take_by_handle(&mut self, handle: &P::Handle) -> Option<Timer<P>> {
        let Some(tree) = &self.many else { return self.few.take_where(|timer| timer.handle == *handle) };
        let mut slots = tree.by_handle.range((digest(handle), 0)..=(digest(handle), usize::MAX)).map(|&(_, slot)| slot);
        self.take_slot(slots.find(|&slot| tree.slots[slot].as_ref().is_some_and(|timer| timer.handle == *handle))?)
    }

    fn take_slot(&mut self, slot: usize) -> Option<Timer<P>> {
        let tree = self.many.as_mut()?;
        let (taken, left) = (tree.take(slot), tree.by_serial.len());
        if left <= FEW / 2 {
            self.drain().for_each(|timer| self.few.push(timer));
        } else if left < tree.capacity() / 8 {
            self.many = Some(Box::new(Tree::of(self.drain().collect())));
        }
        taken
    }

    /// Only for timers that wait for no other.
    pub fn sort_by_key(&mut self, key: impl FnMut(&Timer<P>) -> u128) {
        let mut sorted: Vec<_> = self.drain().collect();
        sorted.sort_by_cached_key(key);
        sorted.into_iter().for_each(|timer| self.push(timer));
    }

    fn drain(&mut self) -> impl Iterator<Item = Timer<P>> + use<P> {
        let (few, many) = (std::mem::take(&mut self.few), self.many.take());
        few.into_list().into_iter().chain(many.into_iter().flat_map(|tree| tree.slots).flatten())
    }

    /// Whether this one of them waits for no other. Its deadline must pass `may_be_due`.
    pub fn is_unblocked(&self, timer: &Timer<P>, keeps_beats: bool, may_be_due: impl Fn(Deadline) -> bool) -> bool {
        let is_it = |other: &Timer<P>| other.serial == timer.serial;
        let is_ahead = |other: &Timer<P>| other.group == timer.group && other.longest <= timer.deadline.delay;
        match &self.many {
            Some(tree) => tree.unblocked(keeps_beats, may_be_due).any(is_it),
            None if keeps_beats && timer.may_keep_its_beat() => true,
            None => self.few.ask(|other| is_it(other) || is_ahead(other), is_it) == Some(true),
        }
    }

    /// Those that wait for no other, in the order of setting. It may leave out any whose deadline fails `may_be_due`,
    /// which must fail for a longer delay and a newer clock too.
    pub fn unblocked(
        &self,
        keeps_beats: bool,
        may_be_due: impl Fn(Deadline) -> bool,
    ) -> impl Iterator<Item = &Timer<P>> {
        let mut before = NO_DELAYS;
        let of_few = self.few.iter().filter(move |timer| {
            let is_unblocked = is_unblocked(timer, before, keeps_beats);
            before[timer.group as usize] = before[timer.group as usize].min(timer.longest.into());
            is_unblocked
        });
        of_few.chain(self.many.as_ref().map(|tree| tree.unblocked(keeps_beats, may_be_due)).into_iter().flatten())
    }
}

pub(crate) fn digest(handle: &impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(handle)
}

#[derive(Clone, Debug)]
struct Tree<P: Program> {
    /// A timer that leaves leaves a gap.
    slots: Vec<Option<Timer<P>>>,
    /// The root is at 1, and the children of a node at twice its index and the next. A leaf's is worked out from its
    /// slot.
    nodes: Vec<Summary>,
    by_serial: BTreeMap<Serial, usize>,
    by_handle: BTreeSet<(u64, usize)>,
}

/// Of the timers under a node.
#[derive(Clone, Copy, Debug)]
struct Summary {
    least_delay: Delays,
    least_longest: Delays,
    first: Option<Deadline>,
    /// One may be unblocked or due, whatever the rest says.
    has_exception: bool,
}

impl Summary {
    const EMPTY: Self = Summary { least_delay: NO_DELAYS, least_longest: NO_DELAYS, first: None, has_exception: false };

    fn of<P: Program>(timer: &Timer<P>) -> Self {
        let has_exception = timer.may_keep_its_beat() || timer.deadline.is_backdated;
        let mut summary = Summary { first: Some(timer.deadline), has_exception, ..Self::EMPTY };
        summary.least_delay[timer.group as usize] = timer.deadline.delay.into();
        summary.least_longest[timer.group as usize] = timer.longest.into();
        summary
    }

    fn followed_by(self, later: Self) -> Self {
        Summary {
            least_delay: least(self.least_delay, later.least_delay),
            least_longest: least(self.least_longest, later.least_longest),
            first: self.first.or(later.first),
            has_exception: self.has_exception || later.has_exception,
        }
    }

    /// No timer here that is unblocked can be due before this.
    fn earliest(&self, before: Delays) -> Option<Deadline> {
        let unblocked = self.least_delay.into_iter().zip(before).filter(|(delay, before)| delay < before);
        Some(self.first?.with_delay(unblocked.min()?.0 as u32))
    }
}

impl<P: Program> Tree<P> {
    /// With room for at least half as many again.
    fn of(timers: Vec<Timer<P>>) -> Self {
        let capacity = (timers.len() + timers.len() / 2).next_power_of_two();
        let mut tree = Tree {
            by_serial: timers.iter().map(|timer| timer.serial).zip(0..).collect(),
            by_handle: timers.iter().map(|timer| digest(&timer.handle)).zip(0..).collect(),
            slots: timers.into_iter().map(Some).collect(),
            nodes: vec![Summary::EMPTY; capacity],
        };
        (1..capacity).rev().for_each(|node| tree.sum_up(node));
        tree
    }

    fn capacity(&self) -> usize {
        self.nodes.len()
    }

    fn leaf(&self, node: usize) -> Option<&Timer<P>> {
        self.slots.get(node - self.capacity())?.as_ref()
    }

    fn summary(&self, node: usize) -> Summary {
        self.nodes.get(node).copied().unwrap_or_else(|| self.leaf(node).map_or(Summary::EMPTY, Summary::of))
    }

    fn sum_up(&mut self, node: usize) {
        self.nodes[node] = self.summary(2 * node).followed_by(self.summary(2 * node + 1));
    }

    fn sum_up_above(&mut self, slot: usize) {
        let leaf = self.capacity() + slot;
        (1..=leaf.ilog2()).for_each(|height| self.sum_up(leaf >> height));
    }

    fn push(&mut self, timer: Timer<P>) {
        let slot = self.slots.len();
        self.by_serial.insert(timer.serial, slot);
        self.by_handle.insert((digest(&timer.handle), slot));
        self.slots.push(Some(timer));
        self.sum_up_above(slot);
    }

    fn take(&mut self, slot: usize) -> Option<Timer<P>> {
        let timer = self.slots[slot].take()?;
        self.by_serial.remove(&timer.serial);
        self.by_handle.remove(&(digest(&timer.handle), slot));
        self.sum_up_above(slot);
        Some(timer)
    }

    fn unblocked(&self, keeps_beats: bool, may_be_due: impl Fn(Deadline) -> bool) -> impl Iterator<Item = &Timer<P>> {
        // The nodes that are left to visit, the next one last, and the least delays of all that has been passed.
        let (mut open, mut before) = (vec![1], NO_DELAYS);
        std::iter::from_fn(move || {
            while let Some(node) = open.pop() {
                let summary = self.summary(node);
                let is_wanted = summary.has_exception || summary.earliest(before).is_some_and(&may_be_due);
                if is_wanted && node < self.capacity() {
                    open.extend([2 * node + 1, 2 * node]);
                    continue;
                }
                let timer =
                    is_wanted.then(|| self.leaf(node)).flatten().filter(|it| is_unblocked(it, before, keeps_beats));
                before = least(before, summary.least_longest);
                if timer.is_some() {
                    return timer;
                }
            }
            None
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use quickcheck::{Gen, QuickCheck};

    use super::*;
    use crate::proof::{General, Id};
    use crate::rules::timers::TimerGroup;
    use crate::state::{Settings, TimerCall, Usual};
    use crate::time::Time;

    /// The timers grow to a few hundred and shrink again. Time only decides which may be left out.
    fn answers_as_a_scan_does(steps: Vec<[u8; 3]>) -> bool {
        let mut time = Time::new(&Settings { jitter: None, tracks_elapsed: true, ..Settings::default() });
        let (mut timers, mut plain) = (Timers::<General>::of(VecDeque::new()), Timers::<General>::of(VecDeque::new()));
        let half = steps.len() as u32 / 2;
        (0..).zip(steps).all(|(serial, [action, number, more])| {
            time.spend(u32::from(more % 3));
            let known = plain.iter().nth(usize::from(number) % plain.few.len().max(1)).map(|it| (it.serial, it.handle));
            let taken = match known.filter(|_| action % 8 < if serial < half { 2 } else { 7 }) {
                Some((serial, _)) if more < 128 => [&mut timers, &mut plain].map(|it| it.take(serial)),
                Some((_, handle)) => [&mut timers, &mut plain].map(|it| it.take_by_handle(&handle)),
                None => {
                    let (id, delay) = (Id(number.into()), 900_u32.saturating_sub(2 * serial) + u32::from(number % 16));
                    let group = if more % 5 == 0 { TimerGroup::Abort } else { TimerGroup::Timeouts };
                    let call = TimerCall { serial, handle: id, callback: id, delay };
                    let mut timer = Timer::new(call, group, time.add_timer(delay), Usual::default());
                    (timer.repeats, timer.nesting, timer.longest) = (action > 250, 2, delay + u32::from(more / 200));
                    plain.few.push(timer.clone());
                    timers.push(timer);
                    [None, None]
                }
            };
            let is_due = |deadline| time.identity_of(deadline) < 8 * u64::from(more / 2);
            let answers = |timers: &Timers<General>| {
                let due = timers.unblocked(action > 127, is_due).filter(|timer| is_due(timer.deadline));
                let all = timers.iter().chain(timers.unblocked(action > 127, |_| true)).chain(due);
                let one = timers.get(serial / 2).filter(|it| timers.is_unblocked(it, action > 127, |_| true));
                all.chain(timers.get(serial / 2)).chain(one).map(|timer| timer.serial).collect::<Vec<_>>()
            };
            let [own, other] = taken.map(|timer| timer.map(|timer| timer.serial));
            own == other && answers(&timers) == answers(&plain)
        })
    }

    #[test]
    fn a_tree_answers_as_a_scan_does() {
        QuickCheck::new().rng(Gen::from_size_and_seed(700, 7)).quickcheck(answers_as_a_scan_does as fn(_) -> _);
    }
}
