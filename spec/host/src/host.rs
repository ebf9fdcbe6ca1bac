//! What an API finds of the kernel while its agent runs: its state, its choices and its findings.

use std::any::Any;
use std::collections::HashMap;
use std::hash::Hash;

use loopcheck_event_loop::manual::Entry;
use loopcheck_script::{Id, Mode, Ref, Site, Vm};

use crate::by_type::{digest, tag};
use crate::loop_id::{LoopId, MAIN};
use crate::ports::{PortId, Ports};
use crate::recorder::Recorder;
use crate::recording::Recording;
use crate::touches::{ALL, Footprint, Resource, Thing, Touch, Watch};
use crate::turn_state::TurnState;
use crate::work::Handle;
use crate::world::{Commons, Counter, Counters, World};
use crate::{ApiState, Assumption, ByType, Finding, FindingKind, Hooks, Line, Options, Profile};

#[inline]
pub fn host_of(vm: &mut Vm) -> &mut Host {
    vm.host_mut()
}

/// [`Host::settings`], or their default if nobody has set any.
pub fn settings_of<T: Any + Copy + Default>(vm: &Vm) -> T {
    vm.host::<Host>().settings().copied().unwrap_or_default()
}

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

impl Host {
    /// It has none of the profile's APIs yet.
    pub(crate) fn new(options: Options, profile: &'static Profile, hooks: Hooks) -> Self {
        Host {
            world: World::new(profile, &options),
            options,
            profile,
            intrinsics: HashMap::new(),
            serializable: Vec::new(),
            hooks,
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
            settings: self.settings.clone(),
            has_threads: self.has_threads,
            has_tabs: self.has_tabs,
            ..Host::new(self.options.clone(), self.profile, self.hooks.clone())
        }
    }

    pub(crate) fn with_footprint(&self, note: impl FnOnce(&mut Footprint)) {
        if let Some(watch) = self.watch.as_ref().filter(|watch| watch.before.is_some()) {
            note(&mut watch.footprint.borrow_mut());
        }
    }

    pub(crate) fn touch_thing(&self, on: LoopId, thing: Thing, key: Option<u64>, mode: Mode) {
        self.with_footprint(|it| it.touches.push(Touch { resource: Resource { on, thing }, key, mode }));
    }

    /// Says that the turn uses something of this agent's that lies in no cell. The type names it.
    #[inline]
    pub fn touch<T>(&self, key: Option<u64>, mode: Mode) {
        if self.watch.is_some() {
            self.touch_thing(self.id, Thing::Named(tag::<T>()), key, mode);
        }
    }

    /// The same for something that all agents share.
    #[inline]
    pub fn touch_shared<T>(&self, key: Option<u64>, mode: Mode) {
        if self.watch.is_some() {
            self.touch_thing(ALL, Thing::Named(tag::<T>()), key, mode);
        }
    }

    /// The turn looks at what else is pending.
    pub fn touch_all(&self) {
        self.with_footprint(|footprint| footprint.is_wide = true);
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
    pub(crate) fn counts(&self) -> impl Hash + use<> {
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
