//! Node's properties, made exact. A [`Ledger`] keeps its own account of what the events have said, and each property
//! is a question to it about the next event.

use super::general::SOCKET;
use super::watched::Waiting;
use crate::node::{Event, Item};
use crate::proof::{Id, Naming, Properties, Property};

/// What waits, oldest first, and what runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Ledger {
    /// A callback, a tick, a microtask or a report has begun and not ended.
    is_running: bool,
    is_cut_short: bool,
    is_module: bool,
    /// The last code to start was a microtask, or an entry that runs as one.
    is_among_microtasks: bool,
    ticks: Vec<Id>,
    microtasks: Vec<Id>,
    /// Each with whether it is referenced.
    immediates: Vec<(Id, bool)>,
    /// The immediates that this check phase has still to run.
    owed: Vec<Id>,
    /// Each with whether it is referenced, and its delay.
    timers: Vec<(Id, bool, u32)>,
    io: Vec<Id>,
    /// Each with its port.
    messages: Vec<(Id, Id)>,
}

/// The name of what an event starts, or takes away.
pub(super) fn leaver<P: Naming>(event: &Event<'_, P>) -> Option<Id> {
    match event {
        Event::CallbackStarted(Item::Timer(timeout)) => Some(timeout.handle),
        Event::CallbackStarted(Item::Immediate(id, _) | Item::Io(id) | Item::Message(id)) => Some(**id),
        Event::TickStarted(id) | Event::MicrotaskStarted(id) | Event::Cleared(id) | Event::Cancelled(id) => Some(**id),
        _ => None,
    }
}

impl Ledger {
    fn breaks<P: Naming>(&self, property: Property, event: &Event<'_, P>) -> bool {
        use Event::*;
        use Property::*;
        let earlier_delays = |id: Id| self.timers.iter().take_while(move |timer| timer.0 != id).map(|timer| timer.2);
        match (property, event) {
            (OneCallbackAtATime, CallbackStarted(_) | TickStarted(_) | MicrotaskStarted(_) | ReportStarted) => {
                self.is_running
            }
            (QueuesDrain, TurnEnded) => !(self.is_cut_short || self.ticks.is_empty() && self.microtasks.is_empty()),
            (TicksFirst, MicrotaskStarted(_)) => !self.ticks.is_empty() && !self.is_among_microtasks,
            (TickFifo, TickStarted(id)) => self.ticks.first() != Some(id),
            (MicrotaskFifo, MicrotaskStarted(id)) => self.microtasks.first() != Some(id),
            (ImmediateFifo, CallbackStarted(Item::Immediate(id, _))) => {
                self.immediates.first().is_none_or(|oldest| oldest.0 != **id)
            }
            (ImmediateBatch, CallbackStarted(Item::Immediate(id, _))) => !self.owed.contains(id),
            (ImmediateBatch, CallbackStarted(_) | CheckBegan) => !self.owed.is_empty(),
            (EqualDelays, CallbackStarted(Item::Timer(timer))) => {
                earlier_delays(timer.handle).any(|delay| delay == timer.delay)
            }
            (ExitWaits, CallbackStarted(Item::BeforeExit | Item::Exit)) => {
                self.timers.iter().any(|it| it.1) || self.immediates.iter().any(|it| it.1) || !self.io.is_empty()
            }
            (MessageOrder, CallbackStarted(Item::Message(id))) => {
                let port = self.messages.iter().find(|message| message.0 == **id).map(|message| message.1);
                self.messages.iter().find(|message| Some(message.1) == port).is_none_or(|oldest| oldest.0 != **id)
            }

            (TickBeforePromise, MicrotaskStarted(_)) => !self.ticks.is_empty(),
            // An earlier timer that is shorter is certain to fall due sooner, unless this one is an interval, whose
            // start is older than its place in the list.
            (DeadlineOrder, CallbackStarted(Item::Timer(timer))) => {
                !timer.repeats && earlier_delays(timer.handle).any(|delay| delay < timer.delay)
            }
            _ => false,
        }
    }

    fn enter<P: Naming>(&mut self, event: &Event<'_, P>) {
        if let Some(id) = leaver(event) {
            self.strike(id);
        }
        match *event {
            Event::CallbackStarted(ref item) => self.begin(matches!(item, Item::Main(_)) && self.is_module),
            Event::TickStarted(_) | Event::ReportStarted => self.begin(false),
            Event::MicrotaskStarted(_) => self.begin(true),
            Event::Returned => self.is_running = false,
            Event::Threw => (self.is_running, self.is_cut_short) = (false, true),
            Event::TurnEnded => (self.is_cut_short, self.is_module, self.is_among_microtasks) = (false, false, false),
            Event::Exited => *self = Self::default(),
            Event::CheckBegan => self.owed = self.immediates.iter().map(|immediate| immediate.0).collect(),
            Event::Loaded { is_module } => self.is_module = is_module,
            Event::TickQueued(id) => self.ticks.push(*id),
            Event::MicrotaskQueued(id) => self.microtasks.push(*id),
            Event::TimerSet(timeout) => {
                self.strike(timeout.handle);
                self.timers.push((timeout.handle, timeout.is_referenced, timeout.delay));
            }
            Event::ImmediateQueued(id) => self.immediates.push((*id, true)),
            Event::IoStarted(id) => self.io.push(*id),
            Event::MessagePosted(port, id) if *port != SOCKET => self.messages.push((*id, *port)),
            Event::ReferenceChanged(id, is_referenced) => {
                self.immediates.iter_mut().filter(|it| it.0 == *id).for_each(|it| it.1 = is_referenced);
                self.timers.iter_mut().filter(|it| it.0 == *id).for_each(|it| it.1 = is_referenced);
            }
            _ => {}
        }
    }

    fn begin(&mut self, is_microtask: bool) {
        self.is_running = true;
        self.is_among_microtasks = is_microtask;
    }

    fn strike(&mut self, id: Id) {
        for list in [&mut self.ticks, &mut self.microtasks, &mut self.owed, &mut self.io] {
            list.retain(|other| *other != id);
        }
        self.immediates.retain(|immediate| immediate.0 != id);
        self.timers.retain(|timer| timer.0 != id);
        self.messages.retain(|message| message.0 != id);
    }
}

/// Which of an immediate and a timer runs first, when one turn has set both.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Race {
    /// What the running turn has set, each with whether it should win. `None` unless the property speaks of this turn.
    entrants: Option<Vec<(Id, bool)>>,
    /// Each favourite, with one that should wait for it.
    pairs: Vec<(Id, Id)>,
}

impl Race {
    fn is_broken_by<P: Naming>(&mut self, property: Property, event: &Event<'_, P>) -> bool {
        let timer_wins = property == Property::TimeoutBeforeImmediate;
        let started = leaver(event).filter(|_| matches!(event, Event::CallbackStarted(_)));
        let is_broken = self.pairs.iter().any(|&(_, second)| Some(second) == started);
        let (leaver, entrant) = match *event {
            Event::TimerSet(timer) => (Some(timer.handle), Some((timer.handle, timer_wins))),
            Event::ImmediateQueued(id) => (None, Some((*id, !timer_wins))),
            Event::ReferenceChanged(id, false) if self.is_favourite(*id) => (Some(*id), None),
            _ => (leaver(event), None),
        };
        self.pairs.retain(|&(first, second)| Some(first) != leaver && Some(second) != leaver);
        if let Some(entrants) = &mut self.entrants {
            entrants.retain(|&(id, _)| Some(id) != leaver);
            if let Some((id, wins)) = entrant {
                let rivals = entrants.iter().filter(|rival| rival.1 != wins);
                self.pairs.extend(rivals.map(|&(rival, _)| if wins { (id, rival) } else { (rival, id) }));
                entrants.push((id, wins));
            }
        }
        match event {
            Event::CallbackStarted(item) => {
                let is_meant = match item {
                    Item::Timer(_) | Item::Io(_) => property == Property::ImmediateBeforeTimer,
                    Item::Main(_) => property != Property::ImmediateBeforeTimer,
                    _ => false,
                };
                self.entrants = is_meant.then(Vec::new);
            }
            Event::TurnEnded => self.entrants = None,
            Event::Exited => *self = Self::default(),
            _ => {}
        }
        is_broken
    }

    fn is_favourite(&self, id: Id) -> bool {
        self.pairs.iter().any(|&(first, _)| first == id) || self.entrants.iter().flatten().any(|&it| it == (id, true))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Monitors {
    ledger: Ledger,
    /// One for each of [`RACES`]. One that is not watched stays as it began, and so adds no states.
    races: [Race; 3],
}

const RACES: [Property; 3] =
    [Property::ImmediateBeforeTimer, Property::TimeoutBeforeImmediate, Property::ImmediateBeforeTimeout];

impl Monitors {
    /// Which of the `watched` properties this event breaks. Of those that the ledger answers, only the `asked` count.
    pub fn see<P: Naming>(&mut self, watched: Properties, asked: Properties, event: &Event<'_, P>) -> Properties {
        let all = Property::NODE_THEOREMS.into_iter().chain(Property::NODE_NON_THEOREMS);
        let mut broken: Properties =
            all.filter(|&property| asked.contains(property) && self.ledger.breaks(property, event)).collect();
        for (race, property) in self.races.iter_mut().zip(RACES) {
            broken |= Properties::when(watched.contains(property) && race.is_broken_by(property, event), property);
        }
        self.ledger.enter(event);
        broken
    }

    /// For the theorems that do not depend on what is referenced.
    pub fn forget_references(&mut self) {
        self.ledger.immediates.iter_mut().for_each(|immediate| immediate.1 = true);
        self.ledger.timers.iter_mut().for_each(|timer| timer.1 = true);
    }

    pub fn longest_waiting(&self, queue: Waiting) -> Option<Id> {
        match queue {
            Waiting::ReferencedImmediates => self.ledger.immediates.iter().find(|it| it.1).map(|it| it.0),
            Waiting::List(delay) => self.ledger.timers.iter().find(|timer| timer.2 == delay).map(|timer| timer.0),
        }
    }
}
