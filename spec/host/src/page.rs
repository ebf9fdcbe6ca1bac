//! A program in a window, as a transition system.

use std::collections::HashMap;
use std::sync::Arc;

use loopcheck_event_loop::manual::{Entry, Mark};
use loopcheck_event_loop::{Item, Rule, Source, Turn, case};
use loopcheck_script::{Abrupt, Allowance, Halt, Site, Snapshot, Specifier, Vm};

use crate::browser::{Browser, Counters, Scope, TurnState, World};
use crate::record::{self, Recorder, Recording};
use crate::work::{Task, cause};
use crate::{Bets, Cause, Ending, Finding, FindingKind, Options, Transcript, api, turn};

/// Below this many cells, start-up is left young: its garbage is then recognised, and more states are equal.
const WORTH_FREEZING: usize = 1000;
/// A turn that is given up is suspected of starving by microtasks if it has run this many.
const SUSPICIOUS_MICROTASKS: usize = 10_000;

/// Why the search cannot go on with this page.
#[derive(Clone, Debug)]
pub enum Stop {
    /// It must start again with these bets.
    LostBet(Bets),
    /// It must start again with this module loaded.
    NeedsModule {
        referrer: u32,
        specifier: Specifier,
        at: Site,
    },
    Unsupported {
        feature: String,
        at: Site,
    },
}

/// A page between two turns.
#[derive(Debug)]
pub struct State {
    pub identity: u128,
    /// Where async functions are known to be left waiting for ever.
    pub left_waiting: Vec<Site>,
    heap: Snapshot,
    world: World,
    counters: Counters,
    is_initial: bool,
}

impl State {
    /// Each way that the next turn can start, the most ordinary first.
    pub fn turns(&self) -> Vec<Turn> {
        self.world.event_loop.turns()
    }

    /// All that waits, in an order that is the same for all states of one identity.
    pub fn pending(&self) -> impl Iterator<Item = Turn> {
        self.world.event_loop.pending().map(|(turn, _)| turn)
    }

    pub fn cause(&self, turn: Turn) -> Option<Cause> {
        self.world.event_loop.pending().find(|(pending, _)| *pending == turn).map(|(_, item)| cause(&item))
    }

    pub fn jitter_excludes_a_turn(&self) -> bool {
        self.world.event_loop.jitter_excludes_a_turn()
    }
}

#[derive(Clone, Debug)]
pub struct Taken {
    pub transcript: Arc<Transcript>,
    /// `None` if the turn did not end.
    pub next: Option<Arc<State>>,
}

pub struct Page {
    vm: Vm,
    worth_freezing: usize,
}

impl Page {
    pub fn new(options: Options) -> Self {
        let mut vm = Vm::new(Browser::new(options, Scope::Window));
        api::install(&mut vm);
        Page { vm, worth_freezing: WORTH_FREEZING }
    }

    /// Freezes start-up however small it is. What a library builds is never garbage, and would weigh on every state.
    pub fn expect_libraries(&mut self) {
        self.worth_freezing = 0;
    }

    /// The machine, to compile and link the program's sources before [`Page::load`].
    pub fn vm(&mut self) -> &mut Vm {
        &mut self.vm
    }

    /// The state in which `entry` is about to run.
    pub fn load(&mut self, entry: u32) -> State {
        self.vm.freeze();
        self.browser().apply(Rule::QueueTask(Source::DomManipulation, Task::Script(entry)));
        State { is_initial: true, ..self.save() }
    }

    /// Takes one of `state.turns()`. `picks` decides the first choices inside it; the rest take their first option.
    ///
    /// A first turn without choices may become the new base, and then `state` cannot be used again.
    pub fn take(&mut self, state: &State, turn: Turn, picks: &[u8], allowance: &Allowance) -> Result<Taken, Stop> {
        self.restore(state);
        self.vm.begin_turn(allowance);
        self.browser().turn = TurnState { picks: picks.to_vec(), is_first: state.is_initial, ..TurnState::default() };

        let result = turn::run(&mut self.vm, turn);
        record::finish(&mut self.vm);
        self.check_bets()?;
        self.note_interval_level(state, turn);
        let next = match result {
            Ok(()) => Some(self.save()),
            Err(Abrupt::Halt(halt)) => self.explain_halt(*halt).map(|()| None)?,
            Err(Abrupt::Throw(_)) => unreachable!("the turn reports every exception"),
        };
        let transcript = std::mem::take(&mut self.browser().turn.transcript);
        let next = if state.is_initial
            && next.is_some()
            && transcript.picks.is_empty()
            && self.vm.unfrozen_cells() > self.worth_freezing
        {
            self.vm.freeze();
            Some(self.save())
        } else {
            next
        };
        Ok(Taken { transcript: Arc::new(transcript), next: next.map(Arc::new) })
    }

    /// Why the expression compiled as the source `observer` is not true in `state`, if it is not.
    pub fn observe(&mut self, state: &State, observer: u32) -> Result<(Option<String>, Transcript), Stop> {
        self.restore(state);
        let objection = crate::observe::objection(&mut self.vm, observer);
        self.check_bets()?;
        Ok((objection?, std::mem::take(&mut self.browser().turn.transcript)))
    }

    /// [`Page::take`], with an account of the turn's first `most_acts` steps.
    pub fn take_recorded(
        &mut self,
        state: &State,
        turn: Turn,
        picks: &[u8],
        allowance: &Allowance,
        most_acts: usize,
    ) -> Result<(Taken, Recording), Stop> {
        self.browser().recorder = Some(Box::new(Recorder::new(most_acts, state.cause(turn))));
        let taken = self.take(state, turn, picks, allowance);
        let recorder = self.browser().recorder.take().expect("it was put there for this turn");
        Ok((taken?, recorder.into_recording()))
    }

    fn browser(&mut self) -> &mut Browser {
        self.vm.host_mut()
    }

    /// `interval-level-gap`.
    fn note_interval_level(&mut self, before: &State, taken: Turn) {
        let Browser { world, turn, .. } = self.browser();
        if let Turn::Timer(serial) = taken
            && turn.microtasks > 0
            && world.event_loop.timer_delay(serial) > before.world.event_loop.timer_delay(serial)
        {
            turn.transcript.leanings.insert(crate::Leaning::IntervalLevel);
        }
    }

    fn check_bets(&mut self) -> Result<(), Stop> {
        let ids_leaked = self.vm.ids_leaked();
        let Browser { options: Options { bets, .. }, turn, .. } = self.browser();
        let left = Bets {
            ids_are_opaque: bets.ids_are_opaque && !ids_leaked,
            clock_is_unread: bets.clock_is_unread && !turn.lost_clock_bet,
        };
        if left == *bets { Ok(()) } else { Err(Stop::LostBet(left)) }
    }

    fn restore(&mut self, state: &State) {
        self.vm.restore(&state.heap);
        let browser = self.browser();
        (browser.world, browser.counters) = (state.world.clone(), state.counters);
    }

    fn save(&mut self) -> State {
        self.browser().world.clock.reads_in_turn = 0;
        let mut world = self.browser().world.clone();
        self.order_requests(&mut world);
        self.browser().world.event_loop.clone_from(&world.event_loop);
        let identity = self.vm.identity();
        let left_waiting = Vec::from_iter(if world.event_loop.is_idle() {
            self.vm.suspended_functions()
        } else {
            self.vm.abandoned_functions()
        });
        State {
            identity,
            left_waiting,
            heap: self.vm.snapshot(),
            world,
            counters: self.browser().counters,
            is_initial: false,
        }
    }

    /// Requests have no order, so two states that differ only in the order of making them are one. The URL mostly
    /// tells them apart; only where it does not is it worth hashing what waits for each.
    fn order_requests(&mut self, world: &mut World) {
        let shallow = |vm: &mut Vm, task: &Task| vm.digest(cause(&Item::Task(task))) >> 64;
        let mut alike = HashMap::<u128, u32>::new();
        world.event_loop.sort_parallel(|task| {
            let key = shallow(&mut self.vm, task);
            *alike.entry(key).or_default() += 1;
            key
        });
        if alike.values().any(|&count| count > 1) {
            world.event_loop.sort_parallel(|task| self.vm.digest(task));
        }
    }

    /// Writes into the transcript why the turn did not end.
    fn explain_halt(&mut self, halt: Halt) -> Result<(), Stop> {
        let was_cut_short = self.vm.was_cut_short();
        let Browser { world, turn, .. } = self.browser();
        let event_loop = &world.event_loop;
        let starved = event_loop.pending().map(|(_, item)| cause(&item)).collect();
        let sites_since = |mark: usize| {
            turn.recent_sites.iter().filter(|(_, last)| *last >= mark).map(|(site, _)| *site).collect::<Vec<Site>>()
        };
        let (kind, cycle, since) = match halt {
            Halt::Unsupported { feature, at } => return Err(Stop::Unsupported { feature, at }),
            Halt::NeedsModule { referrer, specifier, at } => return Err(Stop::NeedsModule { referrer, specifier, at }),
            // The loop has a step of its own to take only while no script is running.
            Halt::Repeats { since, .. } if event_loop.forced().is_some() => {
                (FindingKind::MicrotaskStarvation, sites_since(since), Some(since))
            }
            Halt::Repeats { at, since } => (FindingKind::BlockingLoop, vec![at], Some(since)),
            Halt::Exhausted { .. } if event_loop.is_in_checkpoint() && turn.microtasks > SUSPICIOUS_MICROTASKS => {
                (FindingKind::MicrotaskStarvation, sites_since(turn.marks - SUSPICIOUS_MICROTASKS), None)
            }
            Halt::Exhausted { at } => (FindingKind::BlockingLoop, vec![at], None),
        };
        let message = match (kind, since) {
            (FindingKind::MicrotaskStarvation, Some(_)) => "the microtask queue never empties".into(),
            (FindingKind::MicrotaskStarvation, None) => {
                format!("the microtask queue had not emptied after {} microtasks", turn.microtasks)
            }
            (_, Some(_)) => "this loop never ends".into(),
            (_, None) => "this code had not returned within the work and memory allowed for one turn".into(),
        };
        let at = cycle.iter().min().copied().unwrap_or_default();
        if since.is_some() || !was_cut_short {
            turn.transcript.findings.push(Finding { kind, at, message, is_proven: since.is_some() });
        }
        turn.transcript.ending = match since {
            Some(since) => Ending::Endless {
                kind,
                repeats_from: turn.line_marks.partition_point(|&mark| mark < since),
                cycle,
                starved,
            },
            None => Ending::GivenUp { cycle, starved },
        };
        Ok(())
    }
}

pub const STARVE_MICROTASK: Entry = Entry {
    id: "starve-microtask",
    title: "Endless microtasks starve the loop",
    mark: Mark::Guaranteed,
    guard: "Each microtask leaves another in the queue.",
    effect: "The checkpoint never ends, so no task or frame ever runs again. `await` yields to other microtasks only, \
        never to the loop.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#perform-a-microtask-checkpoint",
    case: case!("starve-microtask.js"),
};

pub const STARVE_SYNC: Entry = Entry {
    id: "starve-sync",
    title: "An endless loop blocks everything",
    mark: Mark::Guaranteed,
    guard: "A script or a callback never returns.",
    effect: "The stack never empties, so not even a microtask runs. A browser may offer to kill the script; the \
        machine does not.",
    link: "https://tc39.es/ecma262/#sec-jobs",
    case: case!("starve-sync.js"),
};
