//! `node-timer-lists`: the expiry of each list, which also gives its delay, in the order of the lists' serial numbers.
//!
//! Positions are copied at every step. So many lists are kept in persistent treaps (Aragon and Seidel, *Randomized
//! Search Trees*, 1989), whose copies share all but a path. A key's priority is its hash, so equal sets have equal
//! shapes.

use std::cmp::Ordering;
use std::sync::Arc;

use super::clock::{Clock, Due, Reading};
use crate::timers::digest;

const FEW: usize = 16;

/// No two have one delay. Which form they take depends only on their number.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lists {
    Few(Arc<Vec<Due>>),
    Many(Many),
}

#[derive(Clone, Debug)]
pub(super) struct Many {
    len: usize,
    by_delay: Treap,
    by_reading: Treap,
}

/// A list's serial, and its expiry.
type List = (usize, Due);

impl Default for Lists {
    fn default() -> Self {
        Self::Few(Arc::default())
    }
}

impl FromIterator<Due> for Lists {
    fn from_iter<I: IntoIterator<Item = Due>>(expiries: I) -> Self {
        let mut lists = Self::default();
        expiries.into_iter().for_each(|expiry| lists.push(expiry));
        lists
    }
}

impl Lists {
    pub fn len(&self) -> usize {
        match self {
            Self::Few(few) => few.len(),
            Self::Many(many) => many.len,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn as_few(&self) -> &[Due] {
        if let Self::Few(few) = self { few } else { &[] }
    }

    fn as_many(&self) -> Option<&Many> {
        if let Self::Many(many) = self { Some(many) } else { None }
    }

    pub fn iter(&self) -> impl Iterator<Item = Due> {
        self.as_few().iter().copied().chain(self.as_many().map(Many::in_order).unwrap_or_default())
    }

    pub fn has(&self, delay: u32) -> bool {
        match self {
            Self::Few(few) => few.iter().any(|expiry| expiry.delay == delay),
            Self::Many(many) => many.get(delay).is_some(),
        }
    }

    pub fn push(&mut self, expiry: Due) {
        match self {
            Self::Few(few) if few.len() < FEW => Arc::make_mut(few).push(expiry),
            Self::Few(few) => {
                let mut many = Many { len: 0, by_delay: Treap(None), by_reading: Treap(None) };
                few.iter().chain([&expiry]).for_each(|&expiry| many.push(expiry));
                *self = Self::Many(many);
            }
            Self::Many(many) => many.push(expiry),
        }
    }

    pub fn remove(&mut self, delay: u32) {
        match self {
            Self::Few(few) => {
                let place = few.iter().position(|expiry| expiry.delay == delay);
                place.into_iter().for_each(|place| _ = Arc::make_mut(few).remove(place));
            }
            Self::Many(many) => {
                many.remove(delay);
                if many.len == FEW {
                    *self = Self::Few(Arc::new(many.in_order()));
                }
            }
        }
    }

    /// Some of them, in order and with their serials. Every other is sure to run after one of these.
    pub fn early(&self, clock: &Clock) -> impl Iterator<Item = List> + use<'_> {
        let few = self.as_few();
        let is_head = move |&(serial, expiry): &List| serial == 0 || !expiry.follows(few[serial - 1]);
        let mut of_many = Vec::new();
        self.as_many().into_iter().for_each(|many| many.by_delay.find_early(clock, &mut of_many));
        of_many.sort_unstable();
        few.iter().copied().enumerate().filter(is_head).chain(of_many)
    }

    /// Some of their readings, with the last that is before this one and the first that is not.
    pub fn around(&self, reading: Reading) -> impl Iterator<Item = Reading> {
        let near = self.as_many().into_iter().flat_map(move |many| many.by_reading.neighbours((reading, 0)));
        self.as_few().iter().copied().chain(near.flatten().map(|(_, expiry)| expiry)).map(|expiry| expiry.since)
    }
}

impl Many {
    fn get(&self, delay: u32) -> Option<Due> {
        let [_, next] = self.by_delay.neighbours((Reading(0), delay));
        next.map(|(_, expiry)| expiry).filter(|expiry| expiry.delay == delay)
    }

    fn push(&mut self, expiry: Due) {
        let serial = self.by_delay.0.as_ref().map_or(0, |root| root.last_serial + 1);
        self.set(expiry, Some((serial, expiry)));
        self.len += 1;
    }

    fn remove(&mut self, delay: u32) {
        if let Some(expiry) = self.get(delay) {
            self.set(expiry, None);
            self.len -= 1;
        }
    }

    fn set(&mut self, Due { since, delay }: Due, list: Option<List>) {
        self.by_delay = self.by_delay.with((Reading(0), delay), list);
        self.by_reading = self.by_reading.with((since, delay), list);
    }

    fn in_order(&self) -> Vec<Due> {
        let (mut lists, mut open) = (Vec::with_capacity(self.len), vec![&self.by_delay]);
        while let Some(treap) = open.pop() {
            lists.extend(treap.0.as_ref().map(|node| node.list));
            open.extend(treap.0.iter().flat_map(|node| [&node.lower, &node.higher]));
        }
        lists.sort_unstable();
        lists.into_iter().map(|(_, expiry)| expiry).collect()
    }
}

/// By the set of expiries, and then by their order. The serials themselves do not count.
impl Ord for Many {
    fn cmp(&self, other: &Self) -> Ordering {
        let mut serials_differ = false;
        let of_sets = self.by_delay.compare(&other.by_delay, &mut serials_differ);
        if of_sets.is_eq() && serials_differ { self.in_order().cmp(&other.in_order()) } else { of_sets }
    }
}

impl PartialOrd for Many {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Many {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Many {}

type Key = (Reading, u32);

#[derive(Clone, Debug)]
struct Treap(Option<Arc<Node>>);

#[derive(Debug)]
struct Node {
    key: Key,
    priority: u64,
    list: List,
    lower: Treap,
    higher: Treap,
    /// Of all the lists from here down: the least reading with the least delay, and the greatest reading and serial.
    least: Due,
    last_reading: Reading,
    last_serial: usize,
}

impl Node {
    fn over(&self, lower: Treap, higher: Treap) -> Treap {
        Treap::of(self.key, self.priority, self.list, [lower, higher])
    }
}

impl Treap {
    fn of(key: Key, priority: u64, list: List, [lower, higher]: [Treap; 2]) -> Self {
        let (mut last_serial, mut least, mut last_reading) = (list.0, list.1, list.1.since);
        for child in lower.0.iter().chain(&higher.0) {
            least = Due { since: least.since.min(child.least.since), delay: least.delay.min(child.least.delay) };
            (last_reading, last_serial) = (last_reading.max(child.last_reading), last_serial.max(child.last_serial));
        }
        Treap(Some(Arc::new(Node { key, priority, list, lower, higher, least, last_reading, last_serial })))
    }

    /// With this list at `key`, or with none.
    fn with(&self, key: Key, list: Option<List>) -> Self {
        let (lower, higher) = self.split(key);
        let own =
            list.map_or(Treap(None), |list| Self::of(key, digest(&(key.0.0, key.1)), list, [Treap(None), Treap(None)]));
        lower.join(&own).join(&higher)
    }

    /// What is below `key`, and what is above it.
    fn split(&self, key: Key) -> (Self, Self) {
        let Some(node) = &self.0 else { return (Treap(None), Treap(None)) };
        match key.cmp(&node.key) {
            Ordering::Equal => (node.lower.clone(), node.higher.clone()),
            Ordering::Less => {
                let (lower, between) = node.lower.split(key);
                (lower, node.over(between, node.higher.clone()))
            }
            Ordering::Greater => {
                let (between, higher) = node.higher.split(key);
                (node.over(node.lower.clone(), between), higher)
            }
        }
    }

    fn join(&self, higher: &Self) -> Self {
        match (&self.0, &higher.0) {
            (None, _) => higher.clone(),
            (_, None) => self.clone(),
            (Some(low), Some(high)) if low.priority >= high.priority => {
                low.over(low.lower.clone(), low.higher.join(higher))
            }
            (_, Some(high)) => high.over(self.join(&high.lower), high.higher.clone()),
        }
    }

    /// The last list below `key`, and the first that is not.
    fn neighbours(&self, key: Key) -> [Option<List>; 2] {
        let (mut found, mut treap) = ([None; 2], self);
        while let Some(node) = &treap.0 {
            found[usize::from(node.key >= key)] = Some(node.list);
            treap = if node.key >= key { &node.lower } else { &node.higher };
        }
        found
    }

    /// Passes over what is sure to expire after the first or the latest that it has found.
    fn find_early(&self, clock: &Clock, found: &mut Vec<List>) {
        let is_late = |found: &[List], due: Due| {
            found.first().into_iter().chain(found.last()).any(|&(_, known)| clock.knows(known, -1, due))
        };
        let Some(node) = &self.0 else { return };
        if node.last_reading.stamp().is_none() && is_late(found, node.least) {
            return;
        }
        node.lower.find_early(clock, found);
        if !is_late(found, node.list.1) {
            found.push(node.list);
        }
        node.higher.find_early(clock, found);
    }

    fn compare(&self, other: &Self, serials_differ: &mut bool) -> Ordering {
        match (&self.0, &other.0) {
            (Some(own), Some(other)) if !Arc::ptr_eq(own, other) => {
                *serials_differ |= own.list.0 != other.list.0;
                (own.list.1.cmp(&other.list.1))
                    .then_with(|| own.lower.compare(&other.lower, serials_differ))
                    .then_with(|| own.higher.compare(&other.higher, serials_differ))
            }
            (own, other) => own.is_some().cmp(&other.is_some()),
        }
    }
}

#[cfg(test)]
mod tests {
    use quickcheck::{Gen, QuickCheck};

    use super::*;

    /// A step adds the list of its delay, or takes it away. Now and then the clock is read again.
    fn answer_as_a_scan_does(steps: Vec<[u8; 2]>) -> bool {
        let (mut lists, mut plain) = (Lists::default(), Vec::<Due>::new());
        let (mut clock, mut readings) = (Clock::new(false), 1);
        clock.read(Reading(0));
        steps.into_iter().all(|[delay, action]| {
            if action < 24 {
                clock.spend(u32::from(action % 3), u32::from(action % 3 + action / 8));
                clock.read(Reading(readings));
                readings += 1;
            }
            let (before, plain_before) = (lists.clone(), plain.clone());
            let expiry = Due { since: Reading(u64::from(action) % readings), delay: u32::from(delay % 40) };
            let place = plain.iter().position(|it| it.delay == expiry.delay);
            assert_eq!(lists.has(expiry.delay), place.is_some());
            let again = place.map(|place| plain.remove(place)).filter(|_| action > 200);
            lists.remove(expiry.delay);
            for expiry in again.or(place.is_none().then_some(expiry)).into_iter() {
                lists.push(expiry);
                plain.push(expiry);
            }
            let expiries = |front: Vec<List>| front.into_iter().map(|(_, expiry)| expiry).collect::<Vec<_>>();
            let sides = |all: Vec<Reading>| {
                let (before, after): (Vec<_>, Vec<_>) = all.into_iter().partition(|&it| it < expiry.since);
                (before.into_iter().max(), after.into_iter().min())
            };
            lists.iter().eq(plain.iter().copied())
                && lists == plain.iter().copied().collect()
                && (lists == before) == (plain == plain_before)
                && expiries(clock.front(lists.early(&clock)))
                    == expiries(clock.front(plain.iter().copied().enumerate()))
                && sides(lists.around(expiry.since).collect()) == sides(plain.iter().map(|it| it.since).collect())
        })
    }

    #[test]
    fn lists_answer_as_a_scan_does() {
        QuickCheck::new().rng(Gen::from_size_and_seed(200, 7)).quickcheck(answer_as_a_scan_does as fn(_) -> _);
    }
}
