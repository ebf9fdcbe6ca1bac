//! Node's loop with a clock of whole milliseconds, written from the rules and sharing no code with the machine. It
//! keeps every concrete state that fits the callbacks so far. Times are relative to the present, so the past is negative.

use std::collections::{BTreeMap, BTreeSet};

use super::{Act, Callback, Name};

/// With no bound on lateness, gaps that are longer than every delay are all alike, which keeps the states few.
pub const LONGEST_STRICT_DELAY: usize = 3;
const LONG_GAP: i64 = LONGEST_STRICT_DELAY as i64 + 1;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum At {
    Main,
    Run,
    Lists,
    List(i64),
    Asleep,
    Poll,
    BeforeCheck,
    Check,
    Dead,
    Revive,
    Exit,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Timer {
    name: Name,
    start: i64,
    delay: i64,
    repeats: bool,
    has_ref: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct State {
    at: At,
    is_first_pass: bool,
    now: Option<i64>,
    busy_end: Option<i64>,
    /// When the last turn or the last wait in poll ended, unless the loop is waiting there now.
    resumed: Option<i64>,
    /// The clock has not moved since a timer's turn ended.
    may_skip_timers: bool,
    timers: Vec<Timer>,
    /// Delay and start of the expiry, by serial.
    lists: Vec<(i64, i64)>,
    /// Name, time of queuing, whether referenced, and whether in the running batch.
    immediates: Vec<(Name, i64, bool, bool)>,
    /// Each with whether it is older than this poll.
    io: Vec<(Name, bool)>,
    messages: Vec<(Name, i64, bool)>,
}

impl State {
    fn times(&mut self) -> impl Iterator<Item = &mut i64> {
        (self.now.iter_mut().chain(&mut self.busy_end).chain(&mut self.resumed))
            .chain(self.timers.iter_mut().map(|timer| &mut timer.start))
            .chain(self.lists.iter_mut().map(|list| &mut list.1))
            .chain(self.immediates.iter_mut().map(|immediate| &mut immediate.1))
            .chain(self.messages.iter_mut().map(|message| &mut message.1))
    }

    fn later(&self, milliseconds: i64) -> Self {
        let mut later = Self { may_skip_timers: self.may_skip_timers && milliseconds == 0, ..self.clone() };
        later.times().for_each(|time| *time -= milliseconds);
        later
    }

    fn go(&self, at: At) -> Self {
        Self { at, ..self.clone() }
    }

    fn head(&self, delay: i64) -> Option<Timer> {
        self.timers.iter().copied().find(|timer| timer.delay == delay)
    }

    fn is_alive(&self) -> bool {
        self.timers.iter().any(|timer| timer.has_ref) || self.immediates.iter().any(|it| it.2) || !self.io.is_empty()
    }

    fn is_in_time(&self, jitter: i64) -> bool {
        let lists = self.lists.iter().filter_map(|&(delay, start)| {
            if self.at == At::List(delay) { Some(self.head(delay)?.start + delay) } else { Some(start + delay) }
        });
        let queued = self.immediates.iter().filter(|it| it.2).map(|it| it.1).chain(self.messages.iter().map(|it| it.1));
        lists.chain(queued).chain(self.resumed).all(|due| due.max(self.busy_end.unwrap_or(due)) + jitter >= 0)
    }

    fn insert(&mut self, timer: Timer) {
        self.timers.retain(|other| other.name != timer.name);
        self.timers.push(timer);
        if !self.lists.iter().any(|list| list.0 == timer.delay) {
            self.lists.push((timer.delay, timer.start));
        }
    }

    /// Leaves the running list, unless its head is due.
    fn leave_list(&mut self) -> bool {
        let At::List(delay) = self.at else { return false };
        let head = self.head(delay);
        let leaves = head.is_none_or(|head| Some(head.start + delay) > self.now);
        if leaves {
            self.lists.retain(|list| list.0 != delay);
            self.lists.extend(head.map(|head| (delay, head.start)));
            self.at = At::Lists;
        }
        leaves
    }

    fn after_timers(&self) -> Self {
        let at = if self.is_first_pass || self.is_alive() { At::Asleep } else { At::Dead };
        let waits = self.is_alive() && !self.immediates.iter().any(|it| it.2) && self.messages.is_empty();
        Self { at, resumed: self.resumed.filter(|_| !waits), now: None, is_first_pass: false, ..self.clone() }
    }

    fn timers_phase(mut self) -> Vec<Self> {
        let skipped = self.may_skip_timers.then(|| self.after_timers());
        (self.at, self.now) = (At::Lists, Some(0));
        skipped.into_iter().chain([self]).collect()
    }

    fn silent_steps(&self) -> Vec<Self> {
        let mut next = self.clone();
        match self.at {
            At::Run if self.is_alive() => Self { is_first_pass: true, ..next }.timers_phase(),
            At::Run => vec![self.go(At::Dead)],
            At::Lists => match self.lists.iter().min_by_key(|(delay, start)| start + delay) {
                Some(&(delay, start)) if Some(start + delay) <= self.now => vec![self.go(At::List(delay))],
                _ => vec![self.after_timers()],
            },
            At::List(_) => Vec::from_iter(next.leave_list().then_some(next)),
            At::Asleep => {
                next.io.iter_mut().for_each(|io| io.1 = true);
                next.messages.iter_mut().for_each(|message| message.2 = true);
                let has_work = self.immediates.iter().any(|it| it.2) || self.io.len() + self.messages.len() > 0;
                next.resumed.get_or_insert(0);
                // Nothing wakes poll for a timer that it is then going to skip.
                next.may_skip_timers &= has_work || !self.is_alive();
                let wakes = has_work || !self.is_alive() || self.lists.iter().any(|(delay, start)| start + delay <= 0);
                Vec::from_iter(wakes.then(|| next.go(At::Poll)))
            }
            At::Poll if !self.messages.iter().any(|message| message.2) => vec![self.go(At::BeforeCheck)],
            At::BeforeCheck => {
                next.immediates.iter_mut().for_each(|immediate| immediate.3 = true);
                vec![next.go(At::Check)]
            }
            At::Check if !self.immediates.iter().any(|immediate| immediate.3) => next.timers_phase(),
            At::Revive => vec![self.go(if self.is_alive() { At::Run } else { At::Exit })],
            _ => Vec::new(),
        }
    }

    fn offers(&self) -> Vec<Callback> {
        let names: Vec<Name> = match self.at {
            At::Main => return vec![Callback::Main],
            At::Dead => return vec![Callback::BeforeExit],
            At::Exit => return vec![Callback::Exit],
            At::List(delay) if !self.clone().leave_list() => self.head(delay).iter().map(|head| head.name).collect(),
            At::Check => self.immediates.iter().filter(|it| it.3).map(|it| it.0).take(1).collect(),
            At::Poll => (self.io.iter().filter(|io| io.1).map(|io| io.0))
                .chain((0..2).filter_map(|port| self.messages.iter().map(|it| it.0).find(|name| name % 2 == port)))
                .collect(),
            _ => Vec::new(),
        };
        names.into_iter().map(Callback::Named).collect()
    }
}

/// A callback that is part of the way through.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Running {
    state: State,
    /// A running interval. Its start is counted back from the present, as the state's times are.
    interval: Option<Timer>,
    has_read: bool,
    has_ticked: bool,
}

impl Running {
    fn later(&self, milliseconds: i64) -> Self {
        let interval = self.interval.map(|timer| Timer { start: timer.start - milliseconds, ..timer });
        Self { state: self.state.later(milliseconds), interval, ..*self }
    }

    fn act(mut self, act: Act) -> Self {
        let state = &mut self.state;
        let timer = |name, delay: u32, repeats| Timer { name, start: 0, delay: delay.into(), repeats, has_ref: true };
        match act {
            Act::Timer { name, delay, repeats } => state.insert(timer(name, delay, repeats)),
            Act::Refresh { name, delay } => state.insert(timer(name, delay, false)),
            Act::Immediate(name) => state.immediates.push((name, 0, true, false)),
            Act::Io(name) => state.io.push((name, false)),
            Act::Message(name) => state.messages.push((name, 0, false)),
            Act::Clear(name) => {
                let found = state.timers.iter().copied().find(|timer| timer.name == name);
                let found = found.or(self.interval.take_if(|timer| timer.name == name));
                state.timers.retain(|timer| timer.name != name);
                state.immediates.retain(|immediate| immediate.0 != name);
                if let Some(Timer { delay, .. }) = found.filter(|it| it.has_ref && state.head(it.delay).is_none()) {
                    state.lists.retain(|list| list.0 != delay);
                    state.at = if state.at == At::List(delay) { At::Lists } else { state.at };
                }
            }
            Act::Unref(name) => {
                state.timers.iter_mut().chain(&mut self.interval).for_each(|it| it.has_ref &= it.name != name);
                state.immediates.iter_mut().for_each(|immediate| immediate.2 &= immediate.0 != name);
            }
            Act::Busy(length) => return Self { has_ticked: false, ..self.later(length.into()) },
        }
        self
    }
}

pub struct Ticking {
    jitter: Option<i64>,
    is_module: bool,
    /// Each with the earliest time at which it can be reached.
    states: BTreeMap<State, i64>,
}

impl Ticking {
    pub fn new(jitter: Option<u32>, is_module: bool) -> Self {
        let (now, busy_end, resumed, timers, lists, immediates, io, messages) = Default::default();
        let (at, is_first_pass, may_skip_timers) = (At::Main, false, false);
        let first = State {
            at,
            is_first_pass,
            now,
            busy_end,
            resumed,
            may_skip_timers,
            timers,
            lists,
            immediates,
            io,
            messages,
        };
        Self { jitter: jitter.map(i64::from), is_module, states: [(first, 0)].into() }
    }

    pub fn offers(&self) -> BTreeSet<Callback> {
        self.states.keys().flat_map(State::offers).collect()
    }

    /// Gives the earliest time at which the callback can have started.
    pub fn take(&mut self, callback: Callback, acts: &[Act]) -> u64 {
        let mut states = std::mem::take(&mut self.states);
        states.retain(|state, _| state.offers().contains(&callback));
        let earliest = states.values().min().unwrap().unsigned_abs();
        if callback != Callback::Exit {
            let ends = states.into_iter().flat_map(|(state, time)| self.run(state, time, callback, acts)).collect();
            self.close(ends);
        }
        earliest
    }

    fn run(&self, mut state: State, time: i64, callback: Callback, acts: &[Act]) -> Vec<(State, i64)> {
        let is_it = |name| Callback::Named(name) == callback;
        let timer = state.timers.iter().copied().find(|timer| is_it(timer.name));
        let interval = timer.filter(|timer| timer.repeats).map(|timer| Timer { start: 0, ..timer });
        state.timers.retain(|timer| !is_it(timer.name));
        state.immediates.retain(|immediate| !is_it(immediate.0));
        state.io.retain(|io| !is_it(io.0));
        state.messages.retain(|message| !is_it(message.0));
        let starts = match state.at {
            At::Main if self.is_module => vec![At::Run, At::Poll],
            At::Main => vec![At::Run],
            At::Dead => vec![At::Revive],
            at => vec![at],
        };
        let begin =
            |at| (Running { state: state.go(at), interval, has_read: interval.is_some(), has_ticked: false }, time);
        let mut runs: Vec<_> = starts.into_iter().map(begin).collect();
        for &act in acts {
            let reads = matches!(act, Act::Timer { .. } | Act::Refresh { .. });
            let step = |(run, time): (Running, i64)| {
                let longest = match self.jitter {
                    _ if !(reads && run.has_read) => 0,
                    Some(jitter) => i64::from(jitter > 0 && !run.has_ticked),
                    None => LONG_GAP,
                };
                (0..=longest).map(move |tick| {
                    let (has_read, has_ticked) = (run.has_read || reads, run.has_ticked || tick > 0);
                    let spent = if let Act::Busy(length) = act { length.into() } else { 0 };
                    (Running { has_read, has_ticked, ..run.later(tick) }.act(act), time + tick + spent)
                })
            };
            runs = runs.into_iter().flat_map(step).collect();
        }
        let was_busy = acts.iter().any(|act| matches!(act, Act::Busy(_)));
        let end = |(Running { mut state, interval, has_ticked, .. }, time): (Running, i64)| {
            interval.into_iter().for_each(|interval| state.insert(interval));
            state.leave_list();
            state.resumed = Some(0);
            state.may_skip_timers |= timer.is_some();
            state.busy_end = if was_busy { Some(0) } else { state.busy_end };
            (!has_ticked || self.jitter.is_none_or(|jitter| state.is_in_time(jitter))).then_some((state, time))
        };
        runs.into_iter().filter_map(end).collect()
    }

    /// Adds all that silent steps and ticks of the clock lead to.
    fn close(&mut self, ends: Vec<(State, i64)>) {
        let mut waiting: BTreeSet<_> = ends.into_iter().map(|(state, time)| (time, state)).collect();
        while let Some((time, mut state)) = waiting.pop_first() {
            self.forget_the_distant_past(&mut state);
            if self.states.contains_key(&state) {
                continue;
            }
            let later = state.later(1);
            waiting.extend(self.jitter.is_none_or(|jitter| later.is_in_time(jitter)).then_some((time + 1, later)));
            waiting.extend(state.silent_steps().into_iter().map(|next| (time, next)));
            self.states.insert(state, time);
        }
    }

    fn forget_the_distant_past(&self, state: &mut State) {
        if self.jitter.is_some() {
            state.times().for_each(|time| *time = (*time).max(-40));
            return;
        }
        (state.busy_end, state.resumed) = (None, None);
        state.immediates.iter_mut().for_each(|immediate| immediate.1 = 0);
        state.messages.iter_mut().for_each(|message| message.1 = 0);
        let mut times: Vec<_> = state.times().collect();
        times.sort_by_key(|time| -**time);
        let (mut real, mut kept) = (0, 0);
        for time in times {
            (kept, real) = (kept - (real - *time).min(LONG_GAP), *time);
            *time = kept;
        }
    }
}
