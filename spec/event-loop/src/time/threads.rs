//! `node-thread-time`: how the loops of Node's threads keep one time.
//!
//! Each keeps its own, exactly. Beside those there is this coarse one for them all, a timed automaton in which all that
//! waits on any loop has a [`Window`]. A turn is taken only if both allow it. So a timer in one thread cannot overtake a
//! much shorter one in another, nor a message by more than a little.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use super::bound::{Bound, MILLISECOND};
use super::zone::{ZERO, Zone};

/// What is asked for beyond these has no clock, and may come at any time.
const MOST_CLOCKS: usize = 24;
/// A timer whose end was put off so often is taken to be due, or the windows could grow for ever.
const MOST_DELAYS: u8 = 8;
/// While no timer runs, windows are rounded up to this, so that fewer states differ.
const COARSE: u32 = 100;

/// A stopwatch that may read more milliseconds than these is dropped, or it could tell states apart for ever.
const LONGEST_WATCH: u32 = 10_000;

/// How many milliseconds after it was asked for something runs.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Window {
    pub least: u32,
    pub most: Option<u32>,
}

/// Something that waits after a turn.
#[derive(Clone, Copy, Debug)]
pub struct Waiting<K> {
    pub key: K,
    /// These count only if it is new.
    pub window: Window,
    pub usual: u32,
    /// Its loop is in the middle of something else, for however long that takes.
    pub is_held: bool,
    /// Its loop has just been busy. If it falls due within the first of these, it may wait for both.
    pub delay: Option<(u32, u32)>,
}

#[derive(Clone, Debug)]
struct Entry<K> {
    key: K,
    /// Without one, the window is open, and its end counts from when it gets one.
    clock: Option<usize>,
    window: Window,
    delays: u8,
    usual: u64,
}

#[derive(Clone, Debug)]
pub struct ThreadTime<K> {
    /// All the times that may have passed since the last turn.
    zone: Zone,
    entries: Vec<Entry<K>>,
    /// For some loops, by number: the clock that started with their last turn.
    stopwatches: Vec<(u16, usize)>,
    /// What the clock would say on an unremarkable day.
    usual_now: u64,
}

impl<K> Default for ThreadTime<K> {
    fn default() -> Self {
        ThreadTime { zone: Zone::unconstrained(1), entries: Vec::new(), stopwatches: Vec::new(), usual_now: 0 }
    }
}

/// The keys are left out, so the entries must be given in an order that is the same for all states of one identity.
impl<K> Hash for ThreadTime<K> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.zone, &self.stopwatches, self.entries.len()).hash(state);
        self.entries.iter().for_each(|entry| (entry.clock, entry.window, entry.delays).hash(state));
    }
}

impl<K: Copy + Eq + Hash> ThreadTime<K> {
    pub fn is_blank(&self) -> bool {
        self.entries.is_empty() && self.stopwatches.is_empty()
    }

    fn entry(&self, key: K) -> Option<&Entry<K>> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    fn can_be_due(&self, entry: &Entry<K>) -> bool {
        entry.clock.is_none_or(|clock| self.zone.allows(ZERO, clock, opening(entry.window)))
    }

    pub fn allows(&self, key: K) -> bool {
        self.entry(key).is_none_or(|entry| self.can_be_due(entry))
    }

    pub fn excludes_any(&self) -> bool {
        !self.entries.iter().all(|entry| self.can_be_due(entry))
    }

    /// When it would come on an unremarkable day.
    pub fn usual(&self, key: K) -> u64 {
        self.entry(key).map_or(0, |entry| entry.usual).max(self.usual_now)
    }

    /// How long ago a loop's last turn began, if `next` is taken now and that is being kept.
    pub fn since_last_turn(&self, on: u16, next: K) -> Option<Window> {
        let (&(_, stopwatch), mut zone) = (self.stopwatches.iter().find(|it| it.0 == on)?, self.zone.clone());
        if let Some(&Entry { clock: Some(clock), window, .. }) = self.entry(next) {
            _ = zone.constrain(ZERO, clock, opening(window));
        }
        Some(readings(&zone, stopwatch))
    }

    /// A turn has been `taken`, and has left these waiting. Then time passes. The loops that are `timed` have a stopwatch,
    /// which for some starts anew.
    pub fn step(&mut self, taken: K, waiting: &[Waiting<K>], timed: &[(u16, bool)]) {
        self.usual_now = self.usual(taken);
        let mut known: HashMap<K, Entry<K>> = self.entries.drain(..).map(|entry| (entry.key, entry)).collect();
        if let Some(Entry { clock: Some(clock), window, .. }) = known.remove(&taken) {
            // A loop's own time has the last word where the two disagree.
            _ = self.zone.constrain(ZERO, clock, opening(window));
        }
        let now = self.zone.size();
        self.zone.start_clock();
        for &Waiting { key, window, usual, delay, .. } in waiting {
            let usual = self.usual_now + u64::from(usual);
            let entry = match (known.remove(&key), delay) {
                (Some(entry), Some(delay)) => self.delayed(entry, delay),
                (Some(entry), None) => entry,
                (None, _) => Entry { key, clock: None, window, delays: 0, usual },
            };
            self.entries.push(entry);
        }
        let stopwatch = |&(on, restarts): &(u16, bool)| {
            let running = self.stopwatches.iter().find(|it| it.0 == on).map(|it| it.1);
            let clock = if restarts { Some(now) } else { running }.filter(|&clock| clock <= MOST_CLOCKS)?;
            let Window { least, most } = readings(&self.zone, clock);
            (most.unwrap_or(least) <= LONGEST_WATCH).then_some((on, clock))
        };
        self.stopwatches = timed.iter().filter_map(stopwatch).collect();
        self.wind_clocks(now);
        let free = self.entries.iter().zip(waiting).filter(|(_, waiting)| !waiting.is_held);
        let limits: Vec<_> = free.filter_map(|(it, _)| Some((it.clock?, it.window.most?.into()))).collect();
        if !self.zone.wait_within(&limits) {
            self.stop_clocks();
        }
    }

    fn delayed(&self, entry: Entry<K>, (busy, slack): (u32, u32)) -> Entry<K> {
        let (Window { least, most: Some(most) }, wait) = (entry.window, busy.saturating_add(slack)) else {
            return entry;
        };
        let Window { least: youngest, most: oldest } = readings(&self.zone, entry.clock.unwrap_or(ZERO));
        match oldest.and_then(|oldest| oldest.checked_add(wait)) {
            Some(needed) if needed <= most => entry,
            Some(needed) if youngest < least && entry.delays < MOST_DELAYS => {
                Entry { window: Window { least, most: Some(needed) }, delays: entry.delays + 1, ..entry }
            }
            _ => {
                let window = Window { least: 0, most: Some(most.saturating_sub(youngest).max(wait)) };
                Entry { clock: None, window, delays: 0, ..entry }
            }
        }
    }

    /// Gives the clock `now` to what has none, and drops the clocks that are of no use. All are, unless a timer or a stopwatch runs.
    fn wind_clocks(&mut self, now: usize) {
        if self.stopwatches.is_empty() && self.entries.iter().all(|entry| entry.window.least == 0) {
            return self.stop_clocks();
        }
        for entry in self.entries.iter_mut().filter(|entry| entry.clock.is_none() && entry.window.most.is_some()) {
            if now <= MOST_CLOCKS { entry.clock = Some(now) } else { entry.window.least = 0 }
        }
        for clock in (1..=now).rev() {
            if self.clocks().all(|other| *other != clock) {
                self.zone.forget(clock);
                self.clocks().for_each(|other| *other -= usize::from(*other > clock));
            }
        }
    }

    fn clocks(&mut self) -> impl Iterator<Item = &mut usize> {
        self.entries
            .iter_mut()
            .flat_map(|entry| &mut entry.clock)
            .chain(self.stopwatches.iter_mut().map(|it| &mut it.1))
    }

    fn stop_clocks(&mut self) {
        (self.zone, self.stopwatches) = (Zone::unconstrained(1), Vec::new());
        for entry in &mut self.entries {
            let most = entry.window.most.and_then(|most| most.checked_next_multiple_of(COARSE));
            (entry.clock, entry.window, entry.delays) = (None, Window { least: 0, most }, 0);
        }
    }
}

fn readings(zone: &Zone, clock: usize) -> Window {
    let most = zone.greatest(clock, ZERO).value().and_then(|most| (most / MILLISECOND).try_into().ok());
    Window { least: zone.least_reading(clock).try_into().unwrap_or(u32::MAX), most }
}

/// The bound on zero less a clock, from when its window is open.
fn opening(window: Window) -> Bound {
    Bound::milliseconds(-i64::from(window.least))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waits(key: char, least: u32, most: Option<u32>) -> Waiting<char> {
        Waiting { key, window: Window { least, most }, usual: least, is_held: false, delay: None }
    }

    #[test]
    fn a_timer_overtakes_a_chain_of_messages_only_once_that_may_have_taken_as_long() {
        let (mut time, timer, message) = (ThreadTime::default(), waits('t', 50, Some(70)), waits('m', 0, Some(20)));
        let allowed = [(); 3].map(|()| {
            time.step('m', &[timer, message], &[]);
            time.allows('t')
        });
        assert_eq!(allowed, [false, false, true]);
    }

    #[test]
    fn work_without_a_bound_holds_no_timer_back_but_timers_keep_their_order() {
        let mut time = ThreadTime::default();
        time.step('s', &[waits('a', 50, Some(70)), waits('b', 500, Some(520)), waits('w', 0, None)], &[]);
        assert_eq!(['a', 'b', 'w'].map(|key| time.allows(key)), [true, false, true]);
    }

    #[test]
    fn a_busy_loop_makes_its_own_timers_late() {
        let (mut time, short, long) = (ThreadTime::default(), waits('a', 50, Some(70)), waits('b', 500, Some(520)));
        time.step('s', &[short, long], &[]);
        time.step('s', &[Waiting { delay: Some((300, 20)), ..short }, long], &[]);
        assert!(!time.allows('b'));
        time.step('s', &[Waiting { delay: Some((300, 20)), ..short }, long], &[]);
        assert!(time.allows('b'));
    }

    #[test]
    fn a_stopwatch_adds_up_what_other_loops_have_waited_for() {
        let mut time = ThreadTime::default();
        time.step('s', &[waits('t', 100, Some(120))], &[(0, true)]);
        time.step('t', &[waits('m', 0, Some(20))], &[(0, false)]);
        assert_eq!(time.since_last_turn(0, 'm').map(|it| (it.least, it.most)), Some((100, Some(140))));
    }
}
