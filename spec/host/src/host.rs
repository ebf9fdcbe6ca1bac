//! The host's state, and what the JavaScript machine asks of it.

use std::any::Any;
use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use loopcheck_event_loop::manual::Entry;
use loopcheck_event_loop::{EventLoop, Settings, Stamp, node};
use loopcheck_script::{
    Clause, Departure, DynamicImport, Id, Job, Mode, Oracle, Part, Quantity, Ref, RejectionOperation, Site, Slow,
    Tracer, Value, Vm,
};

use crate::agents::{Commons, Life, LoopId, MAIN, Mail};
use crate::by_type::{States, digest};
use crate::channels::{PortId, Ports};
use crate::clock::{Clock, Dial, Dials};
use crate::dependence::Watch;
use crate::event_loop::Loop;
use crate::record::{Recorder, Recording};
use crate::work::{Handle, Microtask, Rejection, Step, Steps, Task};
use crate::{ApiState, Assumption, ByType, Finding, FindingKind, Hooks, Line, Options, Profile, Transcript};

#[inline]
pub fn host_of(vm: &mut Vm) -> &mut Host {
    vm.host_mut()
}

/// [`Host::settings`], or their default if nobody has set any.
pub fn settings_of<T: Any + Copy + Default>(vm: &Vm) -> T {
    vm.host::<Host>().settings().copied().unwrap_or_default()
}

/// Everything outside the heap that the future depends on.
#[derive(Clone, Debug, Hash)]
pub(crate) struct World {
    pub event_loop: Loop,
    /// The steps that the running task has still to take.
    pub agenda: VecDeque<Step>,
    pub life: Life,

    /// Rejected promises that have just got their first handler.
    pub newly_handled: Vec<Rejection>,
    /// What has been written since the last line break.
    pub open_line: String,
    pub clock: Clock,
    pub draws: crate::unknown::draws::Count,
    pub apis: States,
}

impl World {
    /// That of an agent which has done nothing yet.
    pub fn new(profile: &Profile, options: &Options) -> Self {
        World {
            event_loop: Loop::new(profile.event_loop, options),
            agenda: VecDeque::new(),
            life: Life::default(),
            newly_handled: Vec::new(),
            open_line: String::new(),
            clock: Clock::default(),
            draws: Default::default(),
            apis: States::default(),
        }
    }
}

impl Options {
    /// Whether a search needs moments of its own on the loop's timeline.
    pub(crate) fn has_stamps(&self) -> bool {
        self.uses.as_ref().is_some_and(|uses| uses.has_time || !self.speculations.delays_are_exact)
    }
}

/// The host's counters, which each hand out 1, 2, 3, ….
#[derive(Clone, Copy, Debug)]
pub enum Counter {
    Timer,
    FrameRequest,
    Frame,
    MutationObserver,
    Idle,
    /// For the tasks that Node's loop runs as immediates.
    Immediate,
}

pub(crate) type Counters = [u32; 6];

/// What an agent's JavaScript runs in. An API reaches it by [`host_of`].
pub struct Host {
    pub options: Options,
    pub(crate) profile: &'static Profile,
    /// The host's own objects, by name. An interface's is its prototype.
    pub intrinsics: HashMap<&'static str, Ref>,
    /// The classes whose records a structured clone copies, slot by slot.
    pub serializable: Vec<&'static str>,
    pub hooks: Hooks,
    settings: ByType,
    /// The agent that is running.
    pub id: LoopId,
    /// Some run of the program starts one of Node's threads.
    pub(crate) has_threads: bool,
    /// Another of those had something to do when this turn began.
    pub(crate) was_company_busy: bool,
    /// Several agents run the entry file. It is set as the APIs are installed.
    pub has_tabs: bool,
    /// Another agent has the same event loop.
    pub(crate) shares_loop: bool,
    pub(crate) commons: Commons,
    pub(crate) world: World,
    /// No part of a state's identity, unless the speculation on ids fails.
    pub(crate) counters: Counters,
    pub(crate) turn: TurnState,
    /// The run is being [solved](crate::Rerun::solve).
    pub(crate) keeps_moments: bool,
    /// Only while a footprint is being taken.
    pub(crate) watch: Option<Box<Watch>>,
    /// Only for a turn that is being explained.
    pub(crate) recorder: Option<Box<Recorder>>,
    /// What it leaves when that turn is over.
    pub(crate) recording: Option<Recording>,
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
    pub has_read_file_time: bool,
    pub hears_styles: bool,
    pub has_range: bool,
    pub has_tested_delay: bool,
    pub needs_order: Option<Site>,
    pub longest_span: i64,
    /// Those of the clock and of random numbers that were not vague.
    pub exact_readings: u64,
    pub broke_silence: bool,
    pub has_started_parallel: bool,
    /// Whether the next effect on other loops must wait in the outbox.
    pub has_had_effect: bool,
    pub mail: Vec<Mail>,
    /// On a shared loop: places in that list, each with what the agent itself had queued by then.
    pub queued_before_mail: Vec<(usize, crate::shared_loops::Lengths)>,
    pub threads: crate::threads::InTurn,
    /// How often the world has had a say in this turn without a value to show for it. A round in which it had one proves
    /// nothing.
    pub questions: usize,
    /// The turn was given up at such a question. That is no sign of a fault.
    pub is_left_open: bool,
    pub apis: ByType,
    /// Node's ticks count too.
    pub microtasks: usize,
    /// The marks that followed the latest tick, and the latest microtask.
    pub last_tick: Option<usize>,
    pub last_microtask: Option<usize>,
    /// The same for the latest change that woke a mutation observer.
    pub last_mutation: Option<usize>,

    /// Counts lines and microtasks, so that a proved loop can say which of them belong to one round.
    pub marks: usize,
    pub line_marks: Vec<usize>,
    /// The code that microtasks ran last, each with its latest mark.
    pub recent_sites: Vec<(Site, usize)>,
}

impl Host {
    /// It has none of the profile's APIs yet.
    pub(crate) fn new(options: Options, profile: &'static Profile) -> Self {
        Host {
            world: World::new(profile, &options),
            options,
            profile,
            intrinsics: HashMap::new(),
            serializable: Vec::new(),
            hooks: Hooks::default(),
            settings: ByType::default(),
            id: MAIN,
            has_threads: false,
            was_company_busy: false,
            has_tabs: false,
            shares_loop: false,
            commons: Commons::default(),
            counters: Counters::default(),
            turn: TurnState::default(),
            keeps_moments: false,
            watch: None,
            recorder: None,
            recording: None,
        }
    }

    /// One that has done nothing, with the APIs that this one has.
    pub(crate) fn with_same_apis(&self) -> Self {
        Host {
            intrinsics: self.intrinsics.clone(),
            serializable: self.serializable.clone(),
            hooks: self.hooks.clone(),
            settings: self.settings.clone(),
            has_threads: self.has_threads,
            has_tabs: self.has_tabs,
            ..Host::new(self.options.clone(), self.profile)
        }
    }

    /// An API's state in this agent. It may hold values of the heap, and keeps them alive.
    pub fn state<T: ApiState>(&mut self) -> &mut T {
        self.touch::<T>(None, Mode::Read);
        self.world.apis.get_mut()
    }

    /// The same, for a caller that looks at and changes only what belongs to this key. Turns with other keys commute.
    pub fn state_at<T: ApiState>(&mut self, key: impl Hash) -> &mut T {
        self.touch::<T>(self.watch.as_ref().map(|_| digest(key)), Mode::Write);
        self.world.apis.get_mut()
    }

    /// The same without copying it. `None` stands for the default.
    pub fn peek<T: ApiState>(&self) -> Option<&T> {
        self.touch::<T>(None, Mode::Read);
        self.world.apis.get()
    }

    /// The same, for a caller that has touched all that the answer depends on.
    pub fn glance<T: ApiState>(&self) -> Option<&T> {
        self.world.apis.get()
    }

    /// An API's state that all agents share. It may hold no address.
    pub fn shared_state<T: ApiState>(&mut self) -> &mut T {
        self.touch_shared::<T>(None, Mode::Read);
        self.commons.apis.get_mut()
    }

    /// As [`Host::state_at`].
    pub fn shared_state_at<T: ApiState>(&mut self, key: impl Hash) -> &mut T {
        self.touch_shared::<T>(self.watch.as_ref().map(|_| digest(key)), Mode::Write);
        self.commons.apis.get_mut()
    }

    /// The same, for a caller that says what it depends on by [`Host::touch_shared`].
    pub fn shared_state_untouched<T: ApiState>(&mut self) -> &mut T {
        self.commons.apis.get_mut()
    }

    /// What an API remembers until the turn ends. It is not hashed, and keeps nothing alive.
    pub fn turn_state<T: Any + Clone + Default + Send + Sync>(&mut self) -> &mut T {
        self.turn.apis.get_mut()
    }

    /// See [`Transcript::notices`].
    pub fn notices<T: Any + Clone + Default + Send + Sync>(&mut self) -> &mut T {
        self.turn.transcript.notices.get_mut()
    }

    /// How the profile has set an API up, and what the APIs above it have added to its algorithms.
    pub fn settings<T: Any>(&self) -> Option<&T> {
        self.settings.get()
    }

    /// It is for use before any program has run.
    pub fn settings_mut<T: Any + Clone + Default + Send + Sync>(&mut self) -> &mut T {
        self.settings.get_mut()
    }

    /// For a caller that uses only the channel of this port.
    pub fn channel(&mut self, port: PortId) -> &mut Ports {
        self.touch_shared::<Ports>(Some(port.channel().into()), Mode::Write);
        &mut self.commons.ports
    }

    /// One end of it.
    pub fn new_channel(&mut self) -> PortId {
        self.touch_shared::<Ports>(None, Mode::Write);
        self.commons.ports.new_channel()
    }

    /// Whether this is the first turn of the whole program.
    pub fn is_first_turn(&self) -> bool {
        self.turn.is_first
    }

    /// See [`Transcript::heard`].
    pub fn heard_events(&mut self) -> Option<&mut Vec<String>> {
        self.turn.transcript.heard.as_mut()
    }

    pub fn lines_of_turn(&self) -> usize {
        self.turn.transcript.lines.len()
    }

    /// Says how many questions the user has answered in this turn, and whether the turn is given up at the next.
    pub fn note_questions(&mut self, questions: usize, is_left_open: bool) {
        (self.turn.questions, self.turn.is_left_open) = (questions, is_left_open);
    }

    /// The report is to say that this turn relied on it.
    pub fn rely_on(&mut self, assumption: Assumption) {
        self.turn.transcript.assumptions.insert(assumption);
    }

    pub fn note_hidden_timer(&mut self) {
        if self.options.model.jitter.is_some() {
            self.rely_on(Assumption::HiddenTimer);
        }
    }

    /// The program asks when a file was changed.
    pub fn read_file_time(&mut self) {
        self.turn.has_read_file_time = true;
        self.is_version_2();
    }

    /// A listener may hear a CSS transition or animation.
    pub fn hear_styles(&mut self) {
        self.turn.hears_styles = self.is_version_2();
    }

    /// The milliseconds that this turn has spent in a loop that waits for the clock.
    pub fn busy_wait_of_turn(&self) -> u64 {
        self.turn.dials.waited
    }

    /// libuv's clock ticks at other moments than the program's do.
    pub(crate) fn has_node_loop(&self) -> bool {
        self.world.event_loop.node().is_some()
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
        if let Some(recorder) = self.recorder.as_mut().filter(|_| count > 1) {
            recorder.given().labels.push(String::new());
        }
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

    /// Whether I/O has a bound on its time. A schedule does not say which, but must say this.
    pub fn bounds_latency(&mut self) -> bool {
        let has_bound = self.options.model.jitter.and(self.options.model.latency).is_some() && self.is_version_2();
        self.turn.transcript.needs_latency |= has_bound;
        has_bound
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

    pub(crate) fn print(&mut self, line: Line) {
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
        self.queue_microtask(Microtask::Job(job));
    }

    fn track_rejection(&mut self, promise: Ref, operation: RejectionOperation) {
        match operation {
            RejectionOperation::Reject(at) => self.note_rejected(Rejection { promise, at }),
            RejectionOperation::Handle => self.note_handled(Rejection { promise, at: Site::default() }),
        }
    }

    fn load_module(&mut self, import: DynamicImport, at: Site) {
        (self.hooks.load_module)(self, Task::Import(import, at));
    }

    fn now(&mut self, steers: bool, work: u64) -> Quantity {
        self.read(Dial::Date, steers, work)
    }

    fn random(&mut self) -> Quantity {
        self.draw()
    }

    fn callers_of_draw(&mut self) -> Option<&mut Vec<Site>> {
        let Transcript { draws, drawn_in, .. } = &mut self.turn.transcript;
        (!draws.is_empty() && drawn_in.is_empty()).then_some(drawn_in)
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
        (&self.world, &self.commons, self.counts(), self.turn.questions).hash(tracer);
        self.turn.dials.frame_time.hash(tracer);
    }

    fn trace_within_turn(&mut self, tracer: &mut Tracer) {
        let blank = || EventLoop::new(Settings { jitter: None, ..Settings::default() });
        let html = self.world.event_loop.html_mut().map(|event_loop| std::mem::replace(event_loop, blank()));
        // A round that makes no exact reading does not depend on what would be read.
        let readings = (std::mem::take(&mut self.world.clock), std::mem::take(&mut self.world.draws));
        self.trace(tracer);
        self.turn.exact_readings.hash(tracer);
        (self.world.clock, self.world.draws) = readings;
        if let Some(event_loop) = html {
            event_loop.hash_within_turn(tracer);
            self.world.event_loop = Loop::Html(event_loop);
        }
    }

    fn parts(&self) -> Vec<Part<'_>> {
        fn part<'a>(value: impl Hash + 'a) -> Part<'a> {
            Box::new(move |tracer| value.hash(tracer))
        }
        // A job that asks the user need not do the same as another of its kind.
        if self.turn.questions > 0 {
            return Vec::new();
        }
        let mut rest = self.world.clone();
        let (ticks, microtasks) = match &mut rest.event_loop {
            Loop::Node(event_loop) => event_loop.take_jobs(),
            Loop::Html(event_loop) => (VecDeque::new(), event_loop.take_microtasks()),
        };
        let (ticks, microtasks) =
            (ticks.into_iter().map(|it| part((true, it))), microtasks.into_iter().map(|it| part((false, it))));
        let common = [part((rest, &self.commons, self.counts()))].into_iter();
        match self.world.event_loop.node().and_then(|event_loop| event_loop.forced()) {
            Some(node::Rule::RunTick) => common.chain(ticks).chain(microtasks).collect(),
            _ => common.chain(microtasks).chain(ticks).collect(),
        }
    }

    fn cite(&mut self, clause: Clause) {
        self.cite(crate::jobs::entry(clause));
    }

    fn departs(&mut self, departure: Departure) -> bool {
        (self.hooks.departs)(self, departure)
    }

    fn collects(&mut self) -> bool {
        self.is_version_2()
            && self.choose_among(&["an unreachable object is kept", "an unreachable object is collected"]) == 1
    }

    fn is_serializable(&self, class: &str) -> bool {
        self.serializable.contains(&class)
    }

    fn interface_of_copy(&self, class: &'static str, slots: &[Value]) -> &'static str {
        (self.hooks.interface_of_copy)(class, slots)
    }

    fn name_of_part(&self) -> fn(&Vm, Ref) -> Option<String> {
        self.hooks.name_of_part
    }

    fn prototype(&self, class: &str) -> Option<Ref> {
        self.intrinsics.get(class).copied()
    }

    fn is_in_last_job(&self) -> bool {
        let World { event_loop, agenda, newly_handled, life, .. } = &self.world;
        agenda.is_empty()
            && match (&self.watch, event_loop) {
                (None, Loop::Html(it)) => {
                    it.is_in_checkpoint() && !event_loop.has_microtasks() && !self.turn.has_started_parallel
                }
                (None, Loop::Node(_)) => false,
                (Some(watch), _) if !watch.may_join || !newly_handled.is_empty() || !life.outbox.is_empty() => false,
                (Some(_), Loop::Html(it)) => it.is_at_end_of_checkpoint(),
                (Some(_), Loop::Node(it)) => it.is_at_end_of_drain(),
            }
    }

    fn postpone(&mut self, function: Ref) {
        let steps = Steps::new(&[function.into()], |vm, values| {
            crate::turn::call_back(vm, |vm| vm.call(values[0], Value::Undefined, &[]))
        });
        let rule = crate::jobs::entry(Clause::Combinator);
        self.run_in_parallel(Task::new("what follows the last of several promises", None, rule, steps));
    }

    fn forgets_order(&mut self, at: Site) -> bool {
        self.options.symmetry.as_ref().is_some_and(|it| !it.ordered_lists.contains(&at))
    }

    fn needs_order(&mut self, at: Site) {
        self.turn.needs_order = Some(at);
    }

    fn waiting_jobs(&self) -> usize {
        self.world.event_loop.count_microtasks()
    }

    fn doubt_order(&mut self, at: Site) {
        self.rely_on(Assumption::UnknownRounds(at));
    }

    fn mark(&self) -> usize {
        self.turn.marks
    }
}
