//! Symbolic time under a jitter bound, as in timed automata (Alur and Dill, 1994).
//!
//! A clock measures the time since one turn, and lives while something from that turn waits with a deadline. Inside a
//! turn the zones hold every reading that the clocks may have now; between turns, every reading at which the next turn
//! may start. No clock outlives its deadlines by more than the jitter, so without busy turns the zones are finite in
//! number and need no extrapolation.
//!
//! A busy turn can make things later than the jitter allows. Lateness then counts from that turn's end, and the loop is
//! *catching up*: a turn may start within the jitter of that end, or while every deadline is still met. That is a
//! union, and the only reason why there may be several zones.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};

use super::Deadline;
use super::zone::{ZERO, Zone};

/// The variable of the clock that started with the run, if there is one.
const ORIGIN: usize = 1;

#[derive(Clone, Debug)]
pub(crate) struct Clocks {
    jitter: i64,
    has_origin: bool,
    /// Oldest first, which is also the order of their names and of their variables.
    clocks: Vec<Clock>,
    /// Never empty; sorted, and none inside another.
    zones: Vec<Zone>,
    /// Whether no time has passed since the newest clock started, so that new deadlines can share it.
    newest_reads_zero: bool,
    /// While catching up, the clock that started when the last busy turn ended.
    busy_end: Option<u64>,
}

#[derive(Clone, Debug)]
struct Clock {
    name: u64,
    /// The delays of its timers, sorted.
    timers: VecDeque<u32>,
    /// How many of its tasks are queued. They are due at once.
    tasks: usize,
}

impl Clock {
    fn first_due(&self) -> Option<i64> {
        if self.tasks > 0 { Some(0) } else { self.timers.front().map(|&delay| delay.into()) }
    }
}

/// Names and deadlines are left out: the state hashes each deadline with its clock's rank.
impl Hash for Clocks {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.zones, self.newest_reads_zero, self.busy_end.map(|name| self.rank(name))).hash(state);
    }
}

impl Clocks {
    pub fn new(jitter: u32, has_origin: bool) -> Self {
        let zone = if has_origin { Zone::with_lower_bounded_clock() } else { Zone::without_clocks() };
        let (clocks, zones) = (Vec::new(), vec![zone]);
        Self { jitter: jitter.into(), has_origin, clocks, zones, newest_reads_zero: false, busy_end: None }
    }

    pub fn elapsed(&self) -> Option<u64> {
        self.has_origin.then(|| self.zones.iter().map(|zone| zone.least(ORIGIN).unsigned_abs()).min())?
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
        self.drop_if_dead(rank);
    }

    pub fn can_be_due(&self, deadline: Deadline) -> bool {
        let clock = self.variable(deadline.since);
        self.zones.iter().any(|zone| zone.greatest(clock, ZERO) >= deadline.delay.into())
    }

    pub fn assume_due(&mut self, deadline: Deadline) {
        let clock = self.variable(deadline.since);
        self.zones.retain_mut(|zone| zone.constrain(ZERO, clock, -i64::from(deadline.delay)));
        self.normalise();
    }

    pub fn timer_can_start(&self, deadline: Deadline) -> bool {
        self.can_be_due(deadline) && self.busy_end.is_none_or(|end| !self.starts_catching_up(deadline, end).is_empty())
    }

    pub fn start_timer(&mut self, deadline: Deadline) {
        if let Some(end) = self.busy_end {
            self.zones = self.starts_catching_up(deadline, end);
        }
        self.assume_due(deadline);
        self.remove_timer(deadline);
    }

    /// The readings at which a timer may start after a busy turn. One that fell due before that turn's end keeps its
    /// order by due time, give or take the jitter; one that fell due later competes freely.
    fn starts_catching_up(&self, deadline: Deadline, busy_end: u64) -> Vec<Zone> {
        let (own, delay) = (self.variable(deadline.since), i64::from(deadline.delay));
        let mut starts = Vec::new();
        for zone in &self.zones {
            let mut in_order = zone.clone();
            if !in_order.constrain(ZERO, own, -delay) {
                continue;
            }
            let mut fresh = in_order.clone();
            if fresh.constrain(own, self.variable(busy_end), delay) {
                starts.push(fresh);
            }
            let mut rivals = self.variables().filter_map(|(other, clock)| Some((other, *clock.timers.front()?)));
            if rivals.all(|(other, shortest)| in_order.constrain(other, own, i64::from(shortest) + self.jitter - delay))
            {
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
            .filter_map(|(variable, clock)| Some((variable, clock.first_due()? + self.jitter)))
            .collect();
        let mut catching_up = Vec::new();
        if let Some(end) = self.busy_end {
            let soon_after = [(self.variable(end), self.jitter)];
            catching_up.clone_from(&self.zones);
            catching_up.retain_mut(|zone| zone.wait_within(&soon_after));
        }
        self.zones.retain_mut(|zone| zone.wait_within(&in_time));
        self.zones.append(&mut catching_up);
        self.normalise();
    }

    pub fn spend(&mut self, milliseconds: u32) {
        if milliseconds == 0 {
            return;
        }
        self.stop_catching_up();
        self.zones.iter_mut().for_each(|zone| zone.advance(milliseconds.into()));
        self.start_catching_up();
    }

    pub fn spend_any(&mut self) {
        self.stop_catching_up();
        self.zones.retain_mut(|zone| zone.wait_within(&[]));
        self.normalise();
        self.start_catching_up();
    }

    fn start_catching_up(&mut self) {
        self.newest_reads_zero = false;
        if !self.clocks.is_empty() {
            self.busy_end = Some(self.clock_at_zero().name);
        }
    }

    /// Whether something that still waits may have fallen due before that clock started.
    fn may_be_overdue_at(&self, name: u64) -> bool {
        let end = self.variable(name);
        self.variables().any(|(variable, clock)| {
            clock.first_due().is_some_and(|due| self.zones.iter().any(|zone| zone.greatest(variable, end) > due))
        })
    }

    fn stop_catching_up(&mut self) {
        if let Some(end) = self.busy_end.take() {
            self.drop_if_dead(self.rank(end));
        }
    }

    fn clock_at_zero(&mut self) -> &mut Clock {
        if !self.newest_reads_zero {
            let name = self.clocks.last().map_or(0, |newest| newest.name + 1);
            self.clocks.push(Clock { name, timers: VecDeque::new(), tasks: 0 });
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
        let variable = self.first_variable() + rank;
        self.zones.iter_mut().for_each(|zone| zone.forget(variable));
        self.normalise();
        self.clocks.remove(rank);
        self.newest_reads_zero &= rank < self.clocks.len();
    }

    fn normalise(&mut self) {
        if self.zones.len() > 1 {
            self.zones.sort_unstable();
            self.zones.dedup();
            let all = self.zones.clone();
            self.zones.retain(|zone| !all.iter().any(|other| other != zone && other.includes(zone)));
        }
    }

    fn first_variable(&self) -> usize {
        1 + usize::from(self.has_origin)
    }

    fn variable(&self, name: u64) -> usize {
        self.first_variable() + self.rank(name)
    }

    fn variables(&self) -> impl Iterator<Item = (usize, &Clock)> {
        (self.first_variable()..).zip(&self.clocks)
    }
}
