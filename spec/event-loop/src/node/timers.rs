//! Node's timers, in the order of appending. Those of one delay are that delay's list.
//!
//! A few are a plain queue, which the rules scan. Many have an index for each thing that a rule looks them up by.

use std::collections::{BTreeMap, BTreeSet};

use super::clock::Reading;
use super::state::Timer;
use crate::program::{End, Program, Queue};
use crate::state::Serial;
use crate::timers::digest;

/// A queue that grows past this is indexed, until it shrinks to half of it.
const FEW: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct Timers<P: Program> {
    /// Empty if there is an index.
    pub few: P::Queue<Timer<P>>,
    many: Option<Box<Indexed<P>>>,
}

#[derive(Clone, Debug)]
struct Indexed<P: Program> {
    /// By numbers that grow in the order of appending.
    timers: BTreeMap<u64, Timer<P>>,
    places: BTreeSet<(Key, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Serial(Serial),
    /// Its digest.
    Handle(u64),
    Delay(u32),
    Start(Reading),
}

fn keys<P: Program>(Timer { serial, timeout, start, .. }: &Timer<P>) -> [Key; 4] {
    [Key::Serial(*serial), Key::Handle(digest(&timeout.handle)), Key::Delay(timeout.delay), Key::Start(*start)]
}

impl<P: Program> Indexed<P> {
    fn push(&mut self, timer: Timer<P>) {
        let place = self.timers.last_key_value().map_or(0, |(last, _)| last + 1);
        self.places.extend(keys(&timer).map(|key| (key, place)));
        self.timers.insert(place, timer);
    }

    /// The oldest first.
    fn places(&self, key: Key) -> impl Iterator<Item = u64> {
        self.places.range((key, 0)..=(key, u64::MAX)).map(|&(_, place)| place)
    }
}

impl<P: Program> Default for Timers<P> {
    fn default() -> Self {
        Self { few: Default::default(), many: None }
    }
}

impl<P: Program> Timers<P> {
    pub fn iter(&self) -> impl Iterator<Item = &Timer<P>> {
        self.few.iter().chain(self.many.iter().flat_map(|many| many.timers.values()))
    }

    pub fn len(&self) -> usize {
        self.many.as_ref().map_or_else(|| self.few.iter().count(), |many| many.timers.len())
    }

    pub fn is_empty(&self) -> bool {
        self.few.is_empty() && self.many.is_none()
    }

    pub fn has_referenced(&self) -> bool {
        let is_referenced = |timer: &Timer<P>| timer.timeout.is_referenced;
        self.few.any(is_referenced) || self.many.as_ref().is_some_and(|many| many.timers.values().any(is_referenced))
    }

    pub fn push(&mut self, timer: Timer<P>) {
        if self.many.is_none() && !self.few.outgrows(FEW - 1) {
            return self.few.push(timer);
        }
        let many =
            self.many.get_or_insert_with(|| Box::new(Indexed { timers: BTreeMap::new(), places: BTreeSet::new() }));
        std::mem::take(&mut self.few).into_list().into_iter().chain([timer]).for_each(|timer| many.push(timer));
    }

    /// The oldest that passes a test, which only those with the key can.
    fn find(&self, key: Key, is_it: impl Fn(&Timer<P>) -> bool) -> Option<&Timer<P>> {
        match &self.many {
            None => self.few.find(End::Oldest, is_it),
            Some(many) => many.places(key).map(|place| &many.timers[&place]).find(|timer| is_it(timer)),
        }
    }

    fn take_where(&mut self, key: impl Fn() -> Key, is_it: impl Fn(&Timer<P>) -> bool) -> Option<Timer<P>> {
        let Some(many) = &mut self.many else { return self.few.take_where(is_it) };
        let place = many.places(key()).find(|place| is_it(&many.timers[place]))?;
        let timer = many.timers.remove(&place)?;
        keys(&timer).into_iter().for_each(|key| _ = many.places.remove(&(key, place)));
        if let Some(many) = self.many.take_if(|many| many.timers.len() <= FEW / 2) {
            many.timers.into_values().for_each(|timer| self.few.push(timer));
        }
        Some(timer)
    }

    pub fn get(&self, serial: Serial) -> Option<&Timer<P>> {
        self.find(Key::Serial(serial), |timer| timer.serial == serial)
    }

    /// The head of this delay's list.
    pub fn head(&self, delay: u32) -> Option<&Timer<P>> {
        self.find(Key::Delay(delay), |timer| timer.timeout.delay == delay)
    }

    pub fn take(&mut self, serial: Serial) -> Option<Timer<P>> {
        self.take_where(|| Key::Serial(serial), |timer| timer.serial == serial)
    }

    pub fn take_by_handle(&mut self, handle: &P::Handle) -> Option<Timer<P>> {
        self.take_where(|| Key::Handle(digest(handle)), |timer| timer.timeout.handle == *handle)
    }

    pub fn remove_by_handle(&mut self, handle: &P::Handle) {
        match self.many {
            None => self.few.remove_where(|timer| timer.timeout.handle == *handle),
            Some(_) => _ = self.take_by_handle(handle),
        }
    }

    pub fn set_reference(&mut self, handle: &P::Handle, is_referenced: bool) {
        let is_it = |timer: &Timer<P>| timer.timeout.handle == *handle;
        let set = |timer: &mut Timer<P>| timer.timeout.is_referenced = is_referenced;
        let Some(many) = &mut self.many else { return self.few.update(is_it, set) };
        for place in many.places(Key::Handle(digest(handle))).collect::<Vec<_>>() {
            many.timers.get_mut(&place).filter(|timer| is_it(timer)).into_iter().for_each(set);
        }
    }

    /// Some of their starts, with the last that is before this reading and the first that is not.
    pub fn starts_around(&self, reading: Reading) -> impl Iterator<Item = Reading> {
        let middle = (Key::Start(reading), 0);
        let near = (self.many.iter())
            .flat_map(move |many| [many.places.range(..middle).next_back(), many.places.range(middle..).next()]);
        let of_many =
            near.flatten().filter_map(|(key, _)| if let Key::Start(start) = key { Some(*start) } else { None });
        self.few.iter().map(|timer| timer.start).chain(of_many)
    }
}

#[cfg(test)]
mod tests {
    use quickcheck::{Gen, QuickCheck};

    use super::*;
    use crate::node::Timeout;
    use crate::proof::{General, Id};

    /// The timers grow to a hundred or so, and shrink again.
    fn answer_as_a_scan_does(steps: Vec<[u8; 2]>) -> bool {
        let (mut timers, mut plain) = (Timers::<General>::default(), Timers::<General>::default());
        let half = steps.len() as u32 / 2;
        (0..).zip(steps).all(|(serial, [action, number])| {
            let (handle, delay, start) = (Id(u32::from(number % 64)), u32::from(action % 9), Reading(number.into()));
            let taken = match action % 8 {
                0 => [&mut timers, &mut plain].map(|it| it.take(serial / 2)),
                1 => [&mut timers, &mut plain].map(|it| it.set_reference(&handle, false)).map(|()| None),
                _ if serial > half => [&mut timers, &mut plain].map(|it| it.take_by_handle(&handle)),
                _ => {
                    let timeout = Timeout { handle, callback: handle, delay, repeats: false, is_referenced: true };
                    plain.few.push(Timer { serial, timeout: timeout.clone(), start, usual: 0 });
                    timers.push(Timer { serial, timeout, start, usual: 0 });
                    [None, None]
                }
            };
            let answers = |timers: &Timers<General>| {
                let all = timers.iter().chain(timers.head(delay)).chain(timers.get(serial / 3));
                let (before, after): (Vec<_>, Vec<_>) = timers.starts_around(start).partition(|&it| it < start);
                let all: Vec<_> = all.map(|timer| (timer.serial, timer.timeout.is_referenced)).collect();
                (all, timers.len(), before.into_iter().max(), after.into_iter().min())
            };
            let [own, other] = taken.map(|timer| timer.map(|timer| timer.serial));
            own == other && answers(&timers) == answers(&plain)
        })
    }

    #[test]
    fn indexed_timers_answer_as_a_scan_does() {
        QuickCheck::new().rng(Gen::from_size_and_seed(400, 7)).quickcheck(answer_as_a_scan_does as fn(_) -> _);
    }
}
