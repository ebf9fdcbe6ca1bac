//! The host's state, and what the JavaScript machine asks of it.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::hash::Hash;

use loopcheck_event_loop::manual::Entry;
use loopcheck_event_loop::{EventLoop, Latency, Quirk, Rule, Settings, Stamp, Work, node};
use loopcheck_script::{
    Clause, Departure, DynamicImport, Id, Job, Oracle, Part, Quantity, Ref, RejectionOperation, Site, Slow, Tracer,
    Value,
};

use crate::api::console::ConsoleState;
use crate::api::history::History;
use crate::api::{dom, loading, messaging, network};
use crate::clock::{Clock, Dial, Dials};
use crate::loops::{Commons, Life, LoopId, MAIN, Mail};
use crate::node::Process;
use crate::record::{Recorder, Recording};
use crate::turn::Step;
use crate::work::{Handle, JavaScript, Microtask, Rejection, Task, cause};
use crate::{Cause, Finding, FindingKind, Line, Options, Start, Transcript};

/// Everything outside the heap that the future depends on.
#[derive(Clone, Debug, Hash)]
pub(crate) struct World {
    pub event_loop: EventLoop<JavaScript>,
    /// Under Node this has the loop that runs, and the other stays idle.
    pub node: Option<Box<Process>>,
    /// The steps that the running task has still to take.
    pub agenda: VecDeque<Step>,
    pub life: Life,
    /// The idle callbacks that have a timeout, each with the owner of its timer.
    pub idle_timeouts: Vec<(Handle, Ref)>,
    pub messaging: messaging::State,
    /// Rejected promises that have just got their first handler.
    pub newly_handled: Vec<Rejection>,
    pub is_reporting_error: bool,
    /// `window.event`.
    pub current_event: Value,
    pub console: ConsoleState,
    pub clock: Clock,
    pub draws: crate::unknown::draws::Count,
    /// The marks and measures of `performance`, oldest first.
    pub timings: Vec<Ref>,
    pub history: History,
    pub dom: dom::State,
    pub loading: loading::State,
    pub network: network::State,
}

impl Options {
    /// Whether a search needs moments of its own on the loop's timeline.
    pub(crate) fn has_stamps(&self) -> bool {
        self.uses.as_ref().is_some_and(|uses| uses.has_time || !self.speculations.delays_are_exact)
    }
}

impl World {
    /// Gives it loops that have done nothing yet.
    pub fn start_loops(&mut self, options @ Options { model, speculations, uses, .. }: &Options, scope: Scope) {
        // A bound only rules runs out, and so a single run needs none.
        let latency = Latency { outside: model.latency, bounds_local_work: true };
        let (jitter, latency) = (model.jitter, if uses.is_some() { latency } else { Latency::default() });
        let tracks_elapsed = uses.is_none() && !speculations.clock_is_unread;
        let has_stamps = options.has_stamps();
        self.event_loop =
            EventLoop::new(Settings { jitter, latency, tracks_elapsed, has_stamps, ..Settings::default() });
        let settings = node::Settings { jitter, latency, tracks_elapsed, mutant: None };
        match &mut self.node {
            Some(process) => process.event_loop = node::NodeLoop::new(settings),
            None => self.node = (scope == Scope::Node).then(|| Box::new(Process::new(settings))),
        }
    }

    /// The earliest time that fits the run so far, if the time is being kept.
    pub fn elapsed(&self) -> Option<u64> {
        self.node.as_ref().map_or_else(|| self.event_loop.elapsed(), |node| node.event_loop.elapsed())
    }

    pub fn is_idle(&self) -> bool {
        self.node.as_ref().map_or_else(|| self.event_loop.is_idle(), |node| node.event_loop.is_idle())
    }

    /// All that waits for a turn, in an order that is the same for all states of one identity.
    pub fn pending(&self) -> impl Iterator<Item = (Start, impl FnOnce() -> Cause)> {
        let in_browser = self.event_loop.pending().map(|(turn, item)| (Start::Browser(turn), Ok(item)));
        let in_node = self.node.iter().flat_map(|node| node.event_loop.pending());
        let all = in_browser.chain(in_node.map(|(turn, item)| (Start::Node(turn), Err(item))));
        all.map(|(start, item)| {
            (start, move || item.map_or_else(|it| crate::node::record::cause(&it), |it| cause(&it)))
        })
    }

    pub fn cause(&self, start: Start) -> Option<Cause> {
        match start {
            Start::Browser(turn) => self.event_loop.item(turn).map(|item| cause(&item)),
            Start::Node(turn) => self.node.as_ref()?.event_loop.item(turn).map(|it| crate::node::record::cause(&it)),
        }
    }

    /// The next turn, if no other could start. The loop must keep its own time.
    pub fn only_turn(&self) -> Option<Start> {
        let in_node = self.node.iter().flat_map(|node| node.event_loop.turns()).map(Start::Node);
        let mut turns = self.event_loop.turns().into_iter().map(Start::Browser).chain(in_node);
        turns.next().filter(|_| turns.next().is_none())
    }

    pub fn jitter_excludes_a_turn(&self) -> bool {
        match &self.node {
            Some(node) => node.event_loop.jitter_may_exclude_a_turn(),
            None => self.event_loop.jitter_excludes_a_turn(),
        }
    }
}

/// The host's counters, which each hand out 1, 2, 3, ….
#[derive(Clone, Copy, Debug)]
pub(crate) enum Counter {
    Timer,
    FrameRequest,
    Frame,
    MutationObserver,
    Idle,
}

pub(crate) type Counters = [u32; 5];

/// What kind of global object a loop has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Window,
    Worker,
    /// The `@server`.
    Server,
    Node,
}

pub(crate) struct Host {
    pub options: Options,
    pub scope: Scope,
    /// The host's own objects, by name. An interface's is its prototype.
    pub intrinsics: HashMap<&'static str, Ref>,
    /// The classes whose records are event targets.
    pub target_classes: Vec<&'static str>,
    /// The loop that is running.
    pub id: LoopId,
    pub commons: Commons,
    pub world: World,
    /// No part of a state's identity, unless the speculation on ids fails.
    pub counters: Counters,
    pub turn: TurnState,
    /// The run is being [solved](crate::Rerun::solve).
    pub keeps_moments: bool,
    /// Only for a turn that is being explained.
    pub recorder: Option<Box<Recorder>>,
    /// What it leaves when that turn is over.
    pub recording: Option<Recording>,
}

/// What lasts for one turn.
#[derive(Default)]
pub(crate) struct TurnState {
    pub transcript: Transcript,
    /// The choices to make, before taking the first of each.
    pub picks: Vec<u8>,
    pub is_first: bool,
    /// A turn of Node's may be several of its loop's.
    pub has_begun: bool,
    pub has_read_run_length: bool,
    pub dials: Dials,
    pub forks: crate::unknown::Forks,
    /// The first that this turn has made.
    pub first_moment: Option<Stamp>,
    /// These may refute [speculations](crate::Speculations).
    pub has_range: bool,
    pub has_tested_delay: bool,
    pub longest_span: i64,
    /// Those of the clock and of random numbers that were not vague.
    pub exact_readings: u64,
    pub broke_silence: bool,
    pub has_started_parallel: bool,
    /// Whether the next effect on other loops must wait in the outbox.
    pub has_had_effect: bool,
    pub mail: Vec<Mail>,
    /// Those that were given a source in this turn, and so cannot have arrived.
    pub new_images: BTreeSet<Ref>,
    pub dialogs: network::Dialogs,
    /// Node's ticks count too.
    pub microtasks: usize,
    /// The mark that followed the latest of those.
    pub last_tick: Option<usize>,
    /// The same for the latest change that woke a mutation observer.
    pub last_mutation: Option<usize>,
    /// The shipped port whose message this turn delivers.
    pub receiving: Option<crate::api::messaging::shipped::PortId>,
    /// Counts lines and microtasks, so that a proved loop can say which of them belong to one round.
    pub marks: usize,
    pub line_marks: Vec<usize>,
    /// The code that microtasks ran last, each with its latest mark.
    pub recent_sites: Vec<(Site, usize)>,
}

impl Host {
    pub fn new(options: Options, scope: Scope) -> Self {
        let mut world = World {
            event_loop: EventLoop::new(Settings::default()),
            node: None,
            agenda: VecDeque::new(),
            life: Life::default(),
            idle_timeouts: Vec::new(),
            messaging: messaging::State::default(),
            newly_handled: Vec::new(),
            is_reporting_error: false,
            current_event: Value::Undefined,
            console: ConsoleState::default(),
            clock: Clock::default(),
            draws: Default::default(),
            timings: Vec::new(),
            history: History::default(),
            dom: dom::State::default(),
            loading: loading::State::default(),
            network: network::State::default(),
        };
        world.start_loops(&options, scope);
        Host {
            options,
            scope,
            intrinsics: HashMap::new(),
            target_classes: Vec::new(),
            id: MAIN,
            commons: Commons::default(),
            recording: None,
            world,
            counters: Counters::default(),
            turn: TurnState::default(),
            keeps_moments: false,
            recorder: None,
        }
    }

    /// Applies a rule that the program is known to have the right to.
    pub fn apply(&mut self, rule: Rule<JavaScript>) {
        if self.scope == Scope::Node {
            return self.apply_shared(rule);
        }
        self.settle_departures(&rule);
        if let Some(recorder) = &mut self.recorder {
            recorder.note(&self.world.event_loop, &rule);
        }
        self.turn.has_started_parallel |= matches!(rule, Rule::StartParallel(_));
        self.step(rule);
    }

    /// The same, unseen by the recorder.
    #[inline(always)]
    pub fn step(&mut self, rule: Rule<JavaScript>) -> Option<Work<JavaScript>> {
        self.world.event_loop.apply(rule, &mut |_| {}).expect("the host takes only steps that the loop allows")
    }

    /// Decides whose rules the loop follows, as far as that matters to this step.
    pub fn settle_departures(&mut self, rule: &Rule<JavaScript>) {
        self.world.event_loop.departures(rule).into_iter().for_each(|quirk| _ = self.has_quirk(quirk));
    }

    /// Whether an exception is reported before the checkpoint that follows its callback, against `error-order`.
    pub fn reports_error_first(&mut self) -> bool {
        self.world.event_loop.microtasks().next().is_some() && self.has_quirk(Quirk::ErrorFirst)
    }

    /// Tells the recorder of a rule that is no step of the machine.
    pub fn cite(&mut self, entry: &'static Entry) {
        if let Some(recorder) = &mut self.recorder {
            recorder.cite(entry);
        }
    }

    /// One of `count` alternatives. The search runs the turn again for each.
    pub fn choose(&mut self, count: u8) -> usize {
        let pick = self.fork(count);
        self.turn.transcript.named_picks.extend((count > 1).then_some(pick as u8));
        pick
    }

    /// The same, where a single run has no choice to make.
    pub fn fork(&mut self, count: u8) -> usize {
        if count < 2 {
            return 0;
        }
        let taken = &mut self.turn.transcript.picks;
        let pick = self.turn.picks.get(taken.len()).map_or(0, |&pick| pick.min(count - 1));
        taken.push((pick, count));
        pick.into()
    }

    /// What is no part of a state's identity unless the program depends on it.
    fn counts(&self) -> impl Hash + use<> {
        let has_draws = self.options.uses.as_ref().is_none_or(|uses| uses.has_ids);
        ((!self.options.speculations.ids_are_opaque).then_some(self.counters), has_draws.then_some(self.world.draws.0))
    }

    /// Whether to make a choice, or take a turn, that schedules of version 1 do not know. They name choices and turns by
    /// position, so their runs go the way that they went when they were stored.
    pub fn is_version_2(&mut self) -> bool {
        self.turn.transcript.needs_version_2 |= !self.options.model.is_version_1;
        !self.options.model.is_version_1
    }

    pub fn next_handle(&mut self, counter: Counter) -> Handle {
        self.counters[counter as usize] += 1;
        let number = self.counters[counter as usize];
        if self.options.speculations.ids_are_opaque {
            Handle::Id(Id { counter: counter as u8, number })
        } else {
            Handle::Plain(number)
        }
    }

    pub fn print(&mut self, line: Line) {
        self.turn.line_marks.push(self.turn.marks);
        self.turn.marks += 1;
        self.turn.transcript.lines.push(line);
    }

    /// One finding stands for all of its kind and place in a turn.
    pub fn find(&mut self, kind: FindingKind, at: Site, message: String) {
        self.add_finding(Finding { kind, at, subject: None, message, is_proven: true });
    }

    pub fn add_finding(&mut self, finding: Finding) {
        let findings = &mut self.turn.transcript.findings;
        if !findings.iter().any(|known| known.is_same(&finding)) {
            findings.push(finding);
        }
    }
}

impl From<Handle> for Value {
    fn from(handle: Handle) -> Self {
        match handle {
            Handle::Id(id) => Value::Id(id),
            Handle::Plain(number) => number.into(),
            Handle::Internal(object) => object.into(),
        }
    }
}

impl loopcheck_script::Host for Host {
    fn enqueue_job(&mut self, job: Job) {
        // The commonest rule of all is worth a copy of `step` that knows it.
        if self.scope == Scope::Node || self.recorder.is_some() {
            self.apply(Rule::QueueMicrotask(Microtask::Job(job)));
        } else {
            self.step(Rule::QueueMicrotask(Microtask::Job(job)));
        }
    }

    fn track_rejection(&mut self, promise: Ref, operation: RejectionOperation) {
        match operation {
            RejectionOperation::Reject(at) => self.apply(Rule::Reject(Rejection { promise, at })),
            RejectionOperation::Handle => {
                let rejection = Rejection { promise, at: Site::default() };
                self.apply(Rule::Handle(rejection));
                self.world.newly_handled.push(rejection);
            }
        }
    }

    fn load_module(&mut self, import: DynamicImport, at: Site) {
        self.apply(Rule::StartParallel(Task::Import(import, at)));
    }

    fn now(&mut self, steers: bool, work: u64) -> Quantity {
        self.read(Dial::Date, steers, work)
    }

    fn random(&mut self) -> Quantity {
        self.draw()
    }

    fn oracle(&mut self) -> Option<&mut dyn Oracle> {
        Some(self)
    }

    fn warm_up(&mut self, slow: Slow) {
        self.warm_up(slow);
    }

    fn discount_reading(&mut self) {
        self.turn.exact_readings -= 1;
    }

    fn trace(&self, tracer: &mut Tracer) {
        (&self.world, &self.commons, self.counts(), self.turn.dialogs.progress()).hash(tracer);
        self.turn.dials.frame_time.hash(tracer);
    }

    fn trace_within_turn(&mut self, tracer: &mut Tracer) {
        let blank = EventLoop::new(Settings { jitter: None, ..Settings::default() });
        let event_loop = std::mem::replace(&mut self.world.event_loop, blank);
        // A round that makes no exact reading does not depend on what would be read.
        let readings = (std::mem::take(&mut self.world.clock), std::mem::take(&mut self.world.draws));
        self.trace(tracer);
        self.turn.exact_readings.hash(tracer);
        event_loop.hash_within_turn(tracer);
        (self.world.event_loop, (self.world.clock, self.world.draws)) = (event_loop, readings);
    }

    fn parts(&self) -> Vec<Part<'_>> {
        fn part<'a>(value: impl Hash + 'a) -> Part<'a> {
            Box::new(move |tracer| value.hash(tracer))
        }
        // A job that asks the user need not do the same as another of its kind.
        if self.turn.dialogs.progress() > 0 {
            return Vec::new();
        }
        let mut rest = self.world.clone();
        let (ticks, microtasks) = match &mut rest.node {
            Some(process) => process.event_loop.take_jobs(),
            None => (VecDeque::new(), rest.event_loop.take_microtasks()),
        };
        let (ticks, microtasks) =
            (ticks.into_iter().map(|it| part((true, it))), microtasks.into_iter().map(|it| part((false, it))));
        let common = [part((rest, &self.commons, self.counts()))].into_iter();
        match self.world.node.as_ref().and_then(|process| process.event_loop.forced()) {
            Some(node::Rule::RunTick) => common.chain(ticks).chain(microtasks).collect(),
            _ => common.chain(microtasks).chain(ticks).collect(),
        }
    }

    fn cite(&mut self, clause: Clause) {
        self.cite(crate::jobs::entry(clause));
    }

    fn departs(&mut self, departure: Departure) -> bool {
        match departure {
            // Node 26 wraps it too.
            Departure::TryWraps => self.scope == Scope::Node || self.has_quirk(Quirk::TryWraps),
            Departure::NodeLoader => self.scope == Scope::Node,
            Departure::LoaderRounds => self.scope == Scope::Node && self.is_version_2(),
            Departure::SlowLoader => !self.is_recent_node(),
            Departure::SyncLoader => self.has_quirk(Quirk::SyncLoader),
            Departure::OldImportNames => self.has_quirk(Quirk::OldImportNames),
            Departure::ImportTask => self.scope != Scope::Node && self.has_quirk(Quirk::ImportTask),
        }
    }

    fn collects(&mut self) -> bool {
        self.is_version_2() && self.choose(2) == 1
    }

    fn is_serializable(&self, class: &str) -> bool {
        matches!(class, "Blob" | "File")
    }

    fn prototype(&self, class: &str) -> Option<Ref> {
        self.intrinsics.get(class).copied()
    }

    fn is_in_last_job(&self) -> bool {
        let World { event_loop, agenda, .. } = &self.world;
        let is_last = event_loop.is_in_checkpoint() && event_loop.microtasks().next().is_none();
        is_last && agenda.is_empty() && !self.turn.has_started_parallel
    }

    fn mark(&self) -> usize {
        self.turn.marks
    }
}
