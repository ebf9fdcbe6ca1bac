//! The two things that a program can read and no standard fixes: the time, and random numbers.
//!
//! In a search they are [unknown](crate::unknown). In a single run they are numbers, which its schedule may supply.
//!
//! | File | Holds |
//! | --- | --- |
//! | `symbolic.rs` | what a reading tells of the loop's time |
//! | `exact.rs` | the readings and draws of a single run |
//! | `version_1.rs` | the same for a stored schedule of version 1 |
//! | `past.rs` | times that lie between readings |
//! | `delay.rs` | timers whose delay is unknown |
//! | `linger.rs` | the time that work takes |

pub mod delay;
mod exact;
mod linger;
pub mod past;
mod symbolic;
pub mod version_1;

use loopcheck_event_loop::node::manual::NODE_DATE;
use loopcheck_script::{Atom, Quantity, Site, Value, Vm};

use crate::clock_state::Dials;
use crate::readings::{Dial, Note, Supplied, SuppliedKind};
use crate::variables::draws;
use crate::{Assumption, Host, host_of, manual};

/// In a single run that is given no other: what `performance.now()` reads at the start.
const STARTUP: f64 = 30.0;
/// ASSUMPTION: the program starts at 2026-01-01 12:00 UTC, or within a year of that.
const FIRST_DATE: f64 = 1_767_268_800_000.0;
/// ASSUMPTION: a turn that has read the clock so often may be waiting for it, and after the second number it is. From then
/// on, reading it takes time.
const READS_OF_A_WAIT: [u32; 2] = [10_000, 200_000];
const READS_PER_MILLISECOND: u32 = 100;
/// These stand for the places that make the timestamps of frames and of events.
pub const FRAME_TIMES: Site = Site { source: 0, offset: u32::MAX };
const EVENT_TIMES: Site = Site { source: 0, offset: u32::MAX - 1 };

fn reading(vm: &mut Vm, dial: Dial, at: Site) -> Value {
    let work = vm.time_of_turn();
    vm.reading(at, |vm, steers| host_of(vm).read(dial, steers, work))
}

/// `performance.now()`.
pub fn now(vm: &mut Vm) -> Value {
    let work = vm.time_of_turn();
    vm.fine_reading(|vm, steers| host_of(vm).read(Dial::Fine, steers, work))
}

/// The same in nanoseconds, as a BigInt. That cannot be vague, so it counts as steering.
pub fn nanoseconds(vm: &mut Vm) -> Value {
    let time = now(vm);
    let form = vm.form(time).cloned().unwrap_or_else(|| vm.as_number(time).unwrap_or_default().into());
    vm.big_int_of(form.times(1e6))
}

/// `performance.timeOrigin`.
pub fn time_origin(vm: &mut Vm) -> Value {
    vm.reading(vm.code_site(), |vm, steers| match host_of(vm) {
        host if !host.is_symbolic() => Quantity::Exact(host.exact_time_origin()),
        _ if steers => Quantity::Symbolic(symbolic::time_origin()),
        _ => Quantity::Hidden(FIRST_DATE - STARTUP),
    })
}

/// The timestamp that this frame's callbacks share.
pub fn frame_time(vm: &mut Vm) -> Value {
    if let Some(time) = host_of(vm).turn.dials.frame_time {
        return time;
    }
    let time = host_of(vm).opaque_frame_time().unwrap_or_else(|| reading(vm, Dial::Frame, FRAME_TIMES));
    *host_of(vm).turn.dials.frame_time.insert(time)
}

/// The timestamp of a new event. It is undefined in a single run that does not keep the time yet.
pub fn event_time(vm: &mut Vm) -> Value {
    if host_of(vm).is_symbolic() { reading(vm, Dial::Event, EVENT_TIMES) } else { host_of(vm).exact_event_time() }
}

impl Host {
    /// Whether this is a search, and not a single run.
    pub(crate) fn is_symbolic(&self) -> bool {
        self.options.uses.is_some()
    }

    /// The turn has done so much `work`.
    pub(crate) fn read(&mut self, dial: Dial, steers: bool, work: u64) -> Quantity {
        let is_call = matches!(dial, Dial::Date | Dial::Fine);
        if !self.is_symbolic() || steers {
            self.world.clock.looks += 1;
            self.turn.exact_readings += 1;
            self.turn.transcript.assumptions.insert(Assumption::Clock);
        }
        self.turn.transcript.has_numbers |= is_call || steers || !self.is_symbolic();
        if (is_call || steers || !self.is_symbolic()) && !self.is_version_2() {
            return Quantity::Exact(self.read_in_version_1(dial));
        } else if is_call {
            self.turn.transcript.assumptions.insert(Assumption::Stamps);
            self.cite(if self.has_node_loop() { &NODE_DATE } else { &manual::TIME_READING });
            self.linger_at_reading(work);
            self.turn.dials.calls += 1;
            let calls = self.turn.dials.calls;
            if calls == READS_OF_A_WAIT[0] + 1 {
                self.turn.dials.patience = self.choose_on(crate::Topic::ClockIsQuick, 2);
            }
            if calls > READS_OF_A_WAIT[self.turn.dials.patience] && calls.is_multiple_of(READS_PER_MILLISECOND) {
                self.turn.transcript.assumptions.insert(Assumption::BusyWait);
                self.turn.dials.waited += 1;
                self.be_busy(1);
            }
        }
        let quantity = match (self.is_symbolic(), steers) {
            (false, _) => Quantity::Exact(self.read_exactly(dial)),
            (true, true) => Quantity::Symbolic(self.read_symbolically(dial)),
            (true, false) => self.read_in_passing(dial),
        };
        self.turn.dials.readings += 1;
        quantity
    }

    /// The readings since the last such guess are the same, or else all differ.
    pub(crate) fn note_guess(&mut self, is_zero: bool) {
        let Dials { readings, last_guess, .. } = &mut self.turn.dials;
        let (index, moved) = std::mem::replace(last_guess, (*readings, !is_zero));
        if moved == is_zero {
            self.note(|| Note::Given(Supplied { kind: SuppliedKind::Fineness, index, value: (!is_zero).into() }));
        }
    }

    /// How many milliseconds this turn has spent on waiting for the clock.
    pub(crate) fn waited(&self) -> u32 {
        self.turn.dials.calls.saturating_sub(READS_OF_A_WAIT[self.turn.dials.patience]) / READS_PER_MILLISECOND
    }

    pub fn draw(&mut self) -> Quantity {
        self.draw_as(draws::Kind::Plain)
    }

    pub fn draw_as(&mut self, kind: draws::Kind) -> Quantity {
        let (variable, index) = (draws::name(kind, self.id, self.world.draws.0), self.turn.dials.draws);
        self.world.draws.0 += 1;
        self.turn.dials.draws += 1;
        self.turn.transcript.has_numbers = true;
        if kind == draws::Kind::Plain {
            self.turn.transcript.assumptions.insert(Assumption::Random);
            self.cite(&manual::RANDOM_DRAW);
        }
        if !self.is_version_2() {
            Quantity::Exact(self.draw_in_version_1())
        } else if self.is_symbolic() {
            self.note(|| Note::Draw { index, variable });
            Quantity::Symbolic(Atom { variable, is_draw: true, floor: None }.into())
        } else {
            Quantity::Exact(self.draw_exactly(variable, index))
        }
    }

    /// Call it when a turn's first step has been taken. Only the first call of a turn counts.
    pub fn start_dials(&mut self) {
        if std::mem::replace(&mut self.turn.has_begun, true) {
            return;
        }
        if self.has_threads {
            self.align_with_threads();
        }
        if self.is_symbolic() { self.mark_start_of_turn() } else { self.take_supplied_start() }
    }
}
