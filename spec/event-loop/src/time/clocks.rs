//! Symbolic time under a jitter bound, as in timed automata (Alur and Dill, *A Theory of Timed Automata*, 1994).
//!
//! A clock measures the time since one turn, and lives while something from that turn waits with a deadline. Inside a
//! turn the zones hold every reading that the clocks may have now; between turns, every reading at which the next turn
//! may start. No clock outlives its deadlines by more than the jitter, so without busy turns and stamps the zones are
//! finite in number.
//!
//! A busy turn can make things later than the jitter allows. Lateness then counts from that turn's end, and the loop is
//! *catching up*: a turn may start within the jitter of that end, or while every deadline is still met. That is a
//! union, and the only reason why there may be several zones.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};

use super::Deadline;
use super::bound::Bound;
use super::chains::{FEW_CLOCKS, Link};
use super::timeline::{Stamp, When};
use super::zone::{ZERO, Zone};

/// The variable of the clock that started with the run, if there is one. It has no upper bound.
const ORIGIN: usize = 1;

/// The variables are the origin, the ages of the stamps, and the clocks that are not [chained](super::chains).
#[derive(Clone, Debug)]
pub(crate) struct Clocks {
    pub(super) jitter: Option<i64>,
    has_origin: bool,
    pub(super) stamps: Vec<Stamp>,
    /// In the order of their making, which is also that of their names.
    pub(super) clocks: VecDeque<Clock>,
    /// The names of those that have variables, in order. The oldest and the newest always have.
    pub(super) in_zones: Vec<u64>,
    /// Never empty; sorted, and none inside another.
    pub(super) zones: Vec<Zone>,
    /// Whether no time has passed since the newest clock started, so that new deadlines can share it.
    newest_reads_zero: bool,
    /// While catching up, the clock that started when the last busy turn ended.
    pub(super) busy_end: Option<u64>,
    /// That turn only worked, and did not wait. No timer that was set before its end then gains on the others.
    keeps_order: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Clock {
    pub name: u64,
    /// The delays of its timers, sorted.
    pub timers: VecDeque<u32>,
    /// How long each piece of its work in parallel may take, if that has a bound.
    work: Vec<u32>,
    /// How many of its tasks are queued. They are due at once.
    tasks: usize,
    pub link: Link,
}

impl Clock {
    pub fn first_of_only_timers(&self) -> Option<u32> {
        self.timers.front().copied().filter(|_| self.tasks == 0 && self.work.is_empty())
    }

    fn first_due(&self) -> Option<i64> {
        let first = self.timers.front().into_iter().chain(&self.work).min();
        if self.tasks > 0 { Some(0) } else { first.map(|&delay| delay.into()) }
    }
}

/// Names and deadlines are left out: the state hashes each deadline with its clock's rank.
impl Hash for Clocks {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let busy_end = self.busy_end.map(|name| (self.rank(name), self.keeps_order));
        (self.clocks.len(), self.newest_reads_zero, busy_end).hash(state);
        if self.clocks.len() <= FEW_CLOCKS {
            return self.zones.hash(state);
        }
        let mut forms: Vec<_> = self.zones.iter().map(|zone| self.canonical(zone)).collect();
        forms.sort_unstable();
        forms.hash(state);
    }
}

fn at_least(milliseconds: impl Into<i64>) -> Bound {
    Bound::milliseconds(-milliseconds.into())
}

impl Clocks {
    pub fn new(jitter: Option<u32>, has_origin: bool) -> Self {
        let mut zone = Zone::unconstrained(1 + usize::from(has_origin));
        assert!(!has_origin || zone.constrain(ZERO, ORIGIN, Bound::ZERO));
        Self {
            jitter: jitter.map(i64::from),
            has_origin,
            stamps: Vec::new(),
            clocks: VecDeque::new(),
            in_zones: Vec::new(),
            zones: vec![zone],
            newest_reads_zero: false,
            busy_end: None,
            keeps_order: false,
        }
    }

    pub fn elapsed(&self) -> Option<u64> {
        self.has_origin.then(|| self.zones.iter().map(|zone| zone.least_reading(ORIGIN)).min())?
    }

    /// Whether anything could tell that time has passed.
    pub fn is_watched(&self) -> bool {
        self.jitter.is_some() && !(self.stamps.is_empty() && self.clocks.iter().all(|clock| clock.timers.is_empty()))
    }

    pub fn has_any(&self) -> bool {
        !self.clocks.is_empty()
    }

    pub fn rank(&self, name: u64) -> usize {
        self.clocks.partition_point(|clock| clock.name < name)
    }

    pub fn add_task(&mut self) -> u64 {
        let clock = self.clock_at_zero();
        clock.tasks += 1;
        clock.name
    }

    pub fn add_timer(&mut self, delay: u32) -> u64 {
        let clock = self.clock_at_zero();
        clock.timers.insert(clock.timers.partition_point(|&other| other <= delay), delay);
        clock.name
    }

    /// A timer with a clock of its own, which `start` sets in each zone.
    fn add_lone_timer(&mut self, delay: u32, start: impl Fn(&mut Zone, usize)) -> u64 {
        self.newest_reads_zero = false;
        let name = self.add_timer(delay);
        let own = self.variable(name);
        self.zones.iter_mut().for_each(|zone| start(zone, own));
        self.newest_reads_zero = false;
        self.normalise();
        name
    }

    pub fn add_timer_due_at(&mut self, due: Stamp, delay: u32) -> u64 {
        let due = self.age(Some(due));
        self.add_lone_timer(delay, |zone, own| zone.assign(own, due, delay.into()))
    }

    pub fn add_round(&mut self, last: Deadline, delay: u32) -> u64 {
        self.unchain(self.rank(last.since));
        let since = self.variable(last.since);
        self.add_lone_timer(delay, |zone, own| {
            zone.free(own);
            let is_in_range = zone.constrain(ZERO, own, Bound::ZERO)
                && zone.constrain(own, since, at_least(last.delay))
                && zone.constrain(own, ZERO, Bound::milliseconds(delay.into()));
            assert!(is_in_range, "the last round is due");
        })
    }

    pub fn add_work(&mut self, most: u32) -> Option<u64> {
        self.jitter?;
        let clock = self.clock_at_zero();
        clock.work.push(most);
        Some(clock.name)
    }

    pub fn remove_work(&mut self, deadline: Deadline) {
        let rank = self.rank(deadline.since);
        let work = &mut self.clocks[rank].work;
        work.swap_remove(work.iter().position(|&most| most == deadline.delay).expect("it was added"));
        self.drop_if_dead(rank);
    }

    pub fn move_task(&mut self, from: Deadline, to: Deadline) {
        let rank = self.rank(to.since);
        self.clocks[rank].tasks += 1;
        self.remove_task(from);
    }

    pub fn remove_task(&mut self, deadline: Deadline) {
        let rank = self.rank(deadline.since);
        self.clocks[rank].tasks -= 1;
        self.drop_if_dead(rank);
    }

    pub fn remove_timer(&mut self, deadline: Deadline) {
        let rank = self.rank(deadline.since);
        let timers = &mut self.clocks[rank].timers;
        timers.remove(timers.partition_point(|&other| other < deadline.delay));
        if timers.front().is_none_or(|&first| first > deadline.delay) {
            self.uncover(rank);
        }
        self.drop_if_dead(rank);
    }

    pub fn can_be_due(&self, deadline: Deadline) -> bool {
        self.greatest_reading(deadline.since) + at_least(deadline.delay) >= Bound::ZERO
    }

    pub fn assume_due(&mut self, deadline: Deadline) {
        self.unchain(self.rank(deadline.since));
        let clock = self.variable(deadline.since);
        self.zones.retain_mut(|zone| zone.constrain(ZERO, clock, at_least(deadline.delay)));
        self.normalise();
    }

    pub fn timer_can_start(&self, deadline: Deadline) -> bool {
        self.can_be_due(deadline) && self.busy_end.is_none_or(|end| !self.starts_catching_up(deadline, end).is_empty())
    }

    pub fn reach_timer(&mut self, deadline: Deadline) {
        self.unchain(self.rank(deadline.since));
        if let Some(end) = self.busy_end {
            self.zones = self.starts_catching_up(deadline, end);
        }
        self.assume_due(deadline);
    }

    /// The readings at which a timer may start after a busy turn. One that fell due before that turn's end keeps its
    /// order by due time, give or take the jitter; one that fell due later competes freely.
    fn starts_catching_up(&self, deadline: Deadline, busy_end: u64) -> Vec<Zone> {
        let ((zones, own), delay) = (self.zones_with(deadline.since), i64::from(deadline.delay));
        let (jitter, may_be_fresh) = (self.jitter.unwrap_or_default(), !self.keeps_order || deadline.since >= busy_end);
        let mut starts = Vec::new();
        for mut in_order in zones {
            if !in_order.constrain(ZERO, own, at_least(delay)) {
                continue;
            }
            let mut fresh = in_order.clone();
            if may_be_fresh && fresh.constrain(own, self.variable(busy_end), Bound::milliseconds(delay)) {
                starts.push(fresh);
            }
            let mut rivals = self.variables().filter_map(|(other, clock)| Some((other, *clock.timers.front()?)));
            let lead = |shortest| Bound::milliseconds(i64::from(shortest) + jitter - delay);
            if rivals.all(|(other, shortest)| in_order.constrain(other, own, lead(shortest))) {
                starts.push(in_order);
            }
        }
        starts
    }

    pub fn pass(&mut self) {
        self.newest_reads_zero = false;
        if self.busy_end.is_some_and(|end| !self.may_be_overdue_at(end)) {
            self.stop_catching_up();
        }
        let in_time: Vec<_> = self
            .variables()
            .filter_map(|(variable, clock)| Some((variable, clock.first_due()? + self.jitter?)))
            .collect();
        let mut catching_up = Vec::new();
        if let Some((end, jitter)) = self.busy_end.zip(self.jitter) {
            let soon_after = [(self.variable(end), jitter)];
            catching_up.clone_from(&self.zones);
            catching_up.retain_mut(|zone| zone.wait_within(&soon_after));
        }
        self.zones.retain_mut(|zone| zone.wait_within(&in_time));
        self.zones.append(&mut catching_up);
        self.normalise();
        self.chain();
    }

    pub fn spend(&mut self, milliseconds: u32) {
        if milliseconds > 0 {
            self.be_busy(false, |zone| zone.advance(milliseconds.into(), milliseconds.into()));
        }
    }

    pub fn spend_up_to(&mut self, milliseconds: u32) {
        let keeps_order = self.busy_end.is_none() || self.keeps_order;
        self.be_busy(keeps_order, |zone| zone.advance(0, milliseconds.into()));
    }

    pub fn spend_any(&mut self) {
        self.be_busy(false, |zone| assert!(zone.wait_within(&[])));
    }

    fn be_busy(&mut self, keeps_order: bool, advance: impl FnMut(&mut Zone)) {
        self.stop_catching_up();
        self.zones.iter_mut().for_each(advance);
        self.normalise();
        (self.newest_reads_zero, self.keeps_order) = (false, keeps_order);
        if !self.clocks.is_empty() && self.jitter.is_some() {
            self.busy_end = Some(self.clock_at_zero().name);
        }
    }

    /// Whether something that still waits may have fallen due before that clock started.
    fn may_be_overdue_at(&self, name: u64) -> bool {
        let end = self.variable(name);
        self.variables().any(|(variable, clock)| {
            let is_past = |due| self.zones.iter().any(|zone| zone.greatest(variable, end) > Bound::milliseconds(due));
            clock.first_due().is_some_and(is_past)
        })
    }

    fn stop_catching_up(&mut self) {
        if let Some(end) = self.busy_end.take() {
            self.drop_if_dead(self.rank(end));
        }
    }

    fn clock_at_zero(&mut self) -> &mut Clock {
        if !self.newest_reads_zero {
            let name = self.clocks.back().map_or(0, |newest| newest.name + 1);
            let (timers, work, link) = Default::default();
            self.clocks.push_back(Clock { name, timers, work, tasks: 0, link });
            self.in_zones.push(name);
            self.zones.iter_mut().for_each(Zone::start_clock);
            self.normalise();
            self.newest_reads_zero = true;
        }
        let newest = self.clocks.len() - 1;
        &mut self.clocks[newest]
    }

    fn drop_if_dead(&mut self, rank: usize) {
        let clock = &self.clocks[rank];
        if clock.first_due().is_some() || self.busy_end == Some(clock.name) {
            return;
        }
        let name = clock.name;
        self.around(rank, 1).for_each(|neighbour| self.unchain(neighbour));
        let variable = self.variable(name);
        self.in_zones.remove(variable - self.first_variable());
        self.zones.iter_mut().for_each(|zone| zone.forget(variable));
        self.normalise();
        self.clocks.remove(rank);
        self.newest_reads_zero &= rank < self.clocks.len();
        if self.clocks.len() > FEW_CLOCKS { self.chain() } else { self.unchain_all() }
    }

    pub(super) fn normalise(&mut self) {
        if self.zones.len() > 1 {
            self.zones.sort_unstable();
            self.zones.dedup();
            let all = self.zones.clone();
            self.zones.retain(|zone| !all.iter().any(|other| other != zone && other.includes(zone)));
        }
    }

    pub(super) fn first_variable(&self) -> usize {
        self.first_stamp() + self.stamps.len()
    }

    fn variable(&self, name: u64) -> usize {
        self.first_variable() + self.in_zones.binary_search(&name).expect("the clock is not chained")
    }

    /// A chained clock has a cover, so nothing of its own can be the first to fall due.
    fn variables(&self) -> impl Iterator<Item = (usize, &Clock)> {
        (self.first_variable()..).zip(self.in_zones.iter().map(|&name| &self.clocks[self.rank(name)]))
    }
}

/// See [`Timeline`](super::timeline::Timeline). A later moment has the lesser age.
impl Clocks {
    fn first_stamp(&self) -> usize {
        1 + usize::from(self.has_origin)
    }

    fn age(&self, when: When) -> usize {
        let place = |stamp| self.stamps.iter().rposition(|&known| known == stamp).expect("the stamp was added");
        when.map_or(ZERO, |stamp| self.first_stamp() + place(stamp))
    }

    pub fn has_stamp(&self, stamp: Stamp) -> bool {
        self.stamps.contains(&stamp)
    }

    pub fn add_stamp(&mut self, stamp: Stamp) {
        let variable = self.first_variable();
        self.zones.iter_mut().for_each(|zone| zone.insert(variable));
        self.stamps.push(stamp);
    }

    pub fn forget_stamp(&mut self, stamp: Stamp) {
        let variable = self.age(Some(stamp));
        self.zones.iter_mut().for_each(|zone| zone.forget(variable));
        self.stamps.remove(variable - self.first_stamp());
        self.normalise();
    }

    pub fn lead(&self, a: When, b: When) -> Bound {
        let (a, b) = (self.age(a), self.age(b));
        self.zones.iter().map(|zone| zone.greatest(b, a)).max().expect("there is a zone")
    }

    pub fn assume(&mut self, a: When, b: When, bound: Bound) -> bool {
        let (a, b) = (self.age(a), self.age(b));
        let is_possible = self.zones.iter().any(|zone| zone.allows(b, a, bound));
        if is_possible {
            self.zones.retain_mut(|zone| zone.constrain(b, a, bound));
            self.normalise();
        }
        is_possible
    }

    /// Without a bound on lateness, clocks too can grow for ever.
    pub fn extrapolate(&mut self, milliseconds: i64) {
        if self.stamps.is_empty() && self.jitter.is_some() {
            return;
        }
        self.unchain_all();
        let longest = self.clocks.iter().filter_map(|clock| clock.timers.iter().chain(&clock.work).max()).max();
        let limit = milliseconds + i64::from(longest.copied().unwrap_or(0)) + self.jitter.unwrap_or(0);
        let (stamps, is_strict) = (self.first_stamp()..self.first_variable(), self.jitter.is_none());
        let applies = |a, b| is_strict || stamps.contains(&a) || stamps.contains(&b);
        self.zones.iter_mut().for_each(|zone| zone.extrapolate(limit, applies));
        self.normalise();
    }
}
