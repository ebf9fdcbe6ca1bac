//! A program, with its workers and its server, as a transition system.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;

use loopcheck_event_loop::Turn as InBrowser;
use loopcheck_script::{Abrupt, Access, Allowance, Halt, Role, Site, Value, Vm};

use crate::Stop;
use crate::agents;
use crate::effect::{Mail, Recipient};
use crate::event_loop::REST;
use crate::loop_id::{LoopId, MAIN};
use crate::realm::{Realm, WORTH_FREEZING, WORTH_FREEZING_AGAIN};
use crate::record;
use crate::recorder::Recorder;
use crate::recording::Recording;
use crate::spares::Spares;
use crate::speculation::check_speculations;
use crate::state::Parts;
use crate::turn_state::TurnState;
use crate::world::Lengths;
use crate::{
    Assumption, Ending, Engines, LoopKind, Options, Profile, Start, State, Supplied, Transcript, Turn, halt, host_of,
    threads, turn,
};

#[derive(Clone, Debug)]
pub struct Taken {
    pub transcript: Arc<Transcript>,
    /// `None` if nothing can follow, since the turn did not end.
    pub next: Option<Arc<State>>,
}

/// A turn whose loop has not been saved yet.
pub(crate) struct Ran {
    pub transcript: Arc<Transcript>,
    mail: Vec<Mail>,
    queued_before_mail: Vec<(usize, Lengths)>,
    /// The code that its last microtasks ran.
    pub sites: Vec<Site>,
    pub goes_on: bool,
    /// Up to so many milliseconds have passed in its work.
    lingered: u32,
}

impl Ran {
    /// Whether it has ended, and has nothing to tell another loop.
    pub fn is_alone(&self) -> bool {
        self.goes_on && self.mail.is_empty()
    }
}

pub struct Executable {
    options: Options,
    /// The first is the entry file's.
    pub(crate) realms: Vec<Realm>,
    /// For the next turn.
    supplied: Vec<Supplied>,
    pub(crate) spares: Spares,
}

impl Executable {
    /// `main` is the profile of the agent that runs the entry file.
    pub fn new(options: Options, main: &'static Profile) -> Self {
        let realms = vec![Realm::new(options.clone(), main, 0, 0)];
        Executable { options, realms, supplied: Vec::new(), spares: Spares::default() }
    }

    /// Adds a machine for the workers, or the server, that start with the source `entry`.
    pub fn add_realm(&mut self, profile: &'static Profile, entry: u32) {
        self.realms.push(Realm::new(self.options.clone(), profile, self.realms.len(), entry));
        let has_threads = matches!(profile.event_loop, LoopKind::Node(_));
        self.realms.iter_mut().for_each(|realm| realm.host().has_threads = has_threads);
    }

    /// Whether some run of the program starts one of Node's threads.
    pub fn has_threads(&self) -> bool {
        self.realms[0].vm.host::<crate::Host>().has_threads
    }

    /// A copy for another thread, which takes the same states.
    pub fn fork(&mut self) -> Self {
        let realms = self.realms.iter_mut().map(Realm::fork).collect();
        Executable { options: self.options.clone(), realms, supplied: Vec::new(), spares: Spares::default() }
    }

    /// Takes over the assumptions that a fork has made.
    pub fn join(&mut self, mut fork: Executable) {
        self.realms.iter_mut().zip(mem::take(&mut fork.realms)).for_each(|(realm, fork)| realm.vm.join(fork.vm));
    }

    /// Without one, a turn that needs a new source ends in [`Stop::NeedsModule`].
    pub fn set_loader(&mut self, loader: Option<Arc<dyn loopcheck_script::Loader>>) {
        self.realms.iter_mut().for_each(|realm| realm.vm.set_loader(loader.clone()));
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// A realm's machine, to compile and link its sources before [`Executable::finish_loading`].
    pub fn vm(&mut self, realm: usize) -> &mut Vm {
        &mut self.realms[realm].vm
    }

    /// What the program has been told about its environment, as sentences.
    pub fn assumptions(&self) -> BTreeSet<&str> {
        self.realms.iter().flat_map(|realm| realm.vm.assumptions()).collect()
    }

    /// The missing APIs that the program tested for, and found absent.
    pub fn probed_features(&self) -> BTreeSet<&String> {
        self.realms.iter().flat_map(|realm| realm.vm.probed_features()).collect()
    }

    pub fn finish_loading(&mut self) {
        self.realms.iter_mut().for_each(Realm::finish_loading);
    }

    /// A copy of an executable that has been loaded and has taken no turn, and the state in which its entry is about to run. The
    /// platform and the surroundings must be those that it was made with.
    pub fn start(&mut self, options: Options) -> (Executable, State) {
        let realms = self.realms.iter_mut().map(|realm| realm.start(&options, None)).collect();
        let mut executable = Executable { options, realms, supplied: Vec::new(), spares: Spares::default() };
        let initial = executable.load();
        (executable, initial)
    }

    /// The same copy without a state, for a run from a [checkpoint](crate::Checkpoint).
    pub fn fork_with(&mut self, options: Options) -> Executable {
        let mut spare = self.spares.take();
        let realms = self.realms.iter_mut().map(|realm| realm.start(&options, spare.take())).collect();
        Executable { options, realms, supplied: Vec::new(), spares: self.spares.lend() }
    }

    /// Gives numbers to the next turn that is taken, in a single run.
    pub fn supply(&mut self, numbers: &[Supplied]) {
        self.supplied = numbers.to_vec();
    }

    fn load(&mut self) -> State {
        let (mut parts, main) = (Parts::default(), &mut self.realms[0]);
        let entry = main.entry;
        main.enter(&mut parts, MAIN);
        let is_module = main.vm.is_module(entry);
        main.host().queue_entry(entry, is_module);
        main.leave(&mut parts);
        State { is_initial: true, ..self.assemble(parts) }
    }

    /// Takes one of `state.turns()`. `picks` decides the first choices inside it; the rest take their first option.
    pub fn take(&mut self, state: &State, turn: Turn, picks: &[u8], allowance: &Allowance) -> Result<Taken, Stop> {
        let mut parts = self.enter(state, turn);
        let ran = self.run(state, (turn, picks), allowance, &mut parts)?;
        self.save(state, (turn, 1), ran, parts)
    }

    /// Saves the loop after so many `turns` from `state`, of which `turn` was the last.
    pub(crate) fn save(
        &mut self,
        state: &State,
        (turn, turns): (Turn, usize),
        ran: Ran,
        mut parts: Parts,
    ) -> Result<Taken, Stop> {
        let Ran { mut transcript, mail, queued_before_mail, goes_on, lingered, .. } = ran;
        if !goes_on {
            return Ok(Taken { transcript, next: None });
        }
        let realm = &mut self.realms[state.parts.loops[&turn.on].realm];
        let sent_at = realm.host().reading_if_kept();
        realm.leave(&mut parts);
        // A stored schedule's cycle must close when it is replayed, and a base tells more states apart. So a single run
        // freezes only a start-up that every search has frozen.
        let is_plain =
            || transcript.picks.is_empty() && !transcript.has_numbers && parts.commons.engines == Engines::default();
        let worth_freezing = if state.is_resumed() { WORTH_FREEZING_AGAIN } else { WORTH_FREEZING };
        if state.is_initial && (self.options.uses.is_some() || is_plain()) && realm.vm.unfrozen_cells() > worth_freezing
        {
            realm.freeze(&mut parts, MAIN, Vm::freeze_start);
        }
        parts.start_on_shared_loop(turn);
        let mut queued_before = queued_before_mail.into_iter().peekable();
        for (index, mail) in mail.iter().enumerate() {
            if let Some((_, lengths)) = queued_before.next_if(|&(place, _)| place == index) {
                parts.line_up_sender(turn.on, lengths);
            }
            self.deliver(&mut parts, turn.on, sent_at, mail)?;
            parts.line_up_recipients(turn.on);
        }
        if !self.options.is_unordered {
            parts.settle_shared_loops(&state.parts, turn);
        }
        parts.time.iter_mut().for_each(|time| time.pass());
        if self.has_threads() {
            parts.settle_threads(turn, lingered, &self.options, &mut transcript);
        }
        let next = State { age: state.age + turns, ..self.assemble(parts) };
        Ok(Taken { transcript, next: Some(Arc::new(next)) })
    }

    /// Restores the loop of a turn, and returns the rest of the state.
    pub(crate) fn enter(&mut self, state: &State, turn: Turn) -> Parts {
        let mut parts = state.parts.clone();
        self.realms[state.parts.loops[&turn.on].realm].enter(&mut parts, turn.on);
        parts
    }

    pub(crate) fn run(
        &mut self,
        state: &State,
        (turn, picks): (Turn, &[u8]),
        allowance: &Allowance,
        parts: &mut Parts,
    ) -> Result<Ran, Stop> {
        let realm = &mut self.realms[state.parts.loops[&turn.on].realm];
        let interval_before = interval_delay(realm, turn.start);
        realm.vm.begin_turn(allowance);
        realm.host().turn = TurnState { picks: picks.to_vec(), is_first: state.is_initial, ..TurnState::default() };
        realm.host().turn.dials.supplied = mem::take(&mut self.supplied);
        realm.host().turn.threads.since_last_turn = state.parts.thread_time.since_last_turn(turn.on, turn);
        realm.host().commons.unknowns.begin_turn();
        realm.host().touch_start(turn);
        if realm.host().recorder.is_some() {
            record::begin(&mut realm.vm);
        }

        let result = match (turn.start, realm.host().profile.event_loop) {
            (Start::Browser(start), _) => turn::run(&mut realm.vm, start),
            (REST, _) => threads::release_next(&mut realm.vm),
            (Start::Node(start), LoopKind::Node(run)) => run(&mut realm.vm, start),
            (Start::Node(_), LoopKind::Html) => unreachable!("the turn is one of the state's"),
        };
        let work = realm.vm.work_of_turn();
        realm.vm.end_turn();
        record::finish(&mut realm.vm);
        check_speculations(realm)?;
        // `interval-level-gap`.
        if interval_before.is_some()
            && realm.host().turn.microtasks > 0
            && interval_delay(realm, turn.start) > interval_before
        {
            realm.host().turn.transcript.assumptions.insert(Assumption::IntervalLevel);
        }
        let goes_on = match result {
            Ok(()) => halt::knows_what_follows(realm.host()),
            Err(Abrupt::Halt(halt)) => halt::explain(&mut realm.vm, *halt).and_then(|()| outlive(realm, parts))?,
            Err(Abrupt::Throw(_)) => unreachable!("the turn reports every exception"),
        };
        if goes_on && realm.host().has_threads {
            realm.host().end_turn_among_threads();
        }
        let TurnState { mut transcript, mail, queued_before_mail, recent_sites, threads, .. } =
            mem::take(&mut realm.host().turn);
        (transcript.engines, transcript.work) = (realm.host().commons.engines, work);
        (transcript.packages, transcript.own_numbers) = (realm.vm.take_packages(), realm.vm.take_own_numbers());
        let sites: Vec<_> = recent_sites.into_iter().map(|(site, _)| site).collect();
        realm.host().note_sites(&sites);
        Ok(Ran {
            transcript: Arc::new(transcript),
            mail,
            queued_before_mail,
            sites,
            goes_on,
            lingered: threads.lingered,
        })
    }

    /// Why the expression compiled as the source `observer` is not true in `state`, if it is not. It must be true
    /// of all the numbers that the state stands for.
    pub fn observe(
        &mut self,
        state: &State,
        observer: u32,
        is_final: bool,
    ) -> Result<(Option<String>, Transcript), Stop> {
        let main = &mut self.realms[0];
        main.vm.set_role(if is_final { Role::Final } else { Role::Watching });
        let (mut picks, mut assumptions) = (Vec::new(), BTreeSet::new());
        loop {
            main.enter(&mut state.parts.clone(), MAIN);
            let objection = crate::observe::objection(&mut main.vm, observer, picks);
            main.vm.end_turn();
            check_speculations(main)?;
            let mut transcript = mem::take(&mut main.host().turn.transcript);
            assumptions.append(&mut transcript.assumptions);
            match (objection?, transcript.next_picks()) {
                (None, Some(next)) => picks = next,
                (objection, _) => return Ok((objection, Transcript { assumptions, ..transcript })),
            }
        }
    }

    /// What that expression reads in `state`: each variable, property or call, with its value.
    pub fn operands(&mut self, state: &State, observer: u32, is_final: bool) -> Vec<(String, String)> {
        let main = &mut self.realms[0];
        main.vm.set_role(if is_final { Role::Final } else { Role::Watching });
        main.enter(&mut state.parts.clone(), MAIN);
        let operands = main.vm.operands(|vm| _ = crate::observe::objection(vm, observer, Vec::new()));
        main.vm.end_turn();
        main.host().turn = TurnState::default();
        operands
    }

    /// Whether the main loop holds anything in this state that draws have decided, but for ids.
    pub fn holds_chance(&mut self, state: &State) -> bool {
        self.realms[0].enter(&mut state.parts.clone(), MAIN);
        self.realms[0].vm.holds_chance()
    }

    /// What a turn uses of the things that `state` has. It is run, and then forgotten.
    pub fn accesses(
        &mut self,
        state: &State,
        turn: Turn,
        picks: &[u8],
        allowance: &Allowance,
    ) -> Result<Vec<Access>, Stop> {
        let (mut parts, realm) = (self.enter(state, turn), state.parts.loops[&turn.on].realm);
        self.realms[realm].vm.begin_accesses();
        let ran = self.run(state, (turn, picks), allowance, &mut parts);
        let accesses = self.realms[realm].vm.take_accesses();
        ran.map(|_| accesses)
    }

    /// [`Executable::take`], with an account of the turn's first `most_acts` steps.
    pub fn take_recorded(
        &mut self,
        state: &State,
        turn: Turn,
        picks: &[u8],
        allowance: &Allowance,
        most_acts: usize,
    ) -> Result<(Taken, Recording), Stop> {
        let realm = state.parts.loops[&turn.on].realm;
        self.realms[realm].host().recorder = Some(Box::new(Recorder::new(most_acts, state.cause(turn))));
        let taken = self.take(state, turn, picks, allowance);
        let recording = self.realms[realm].host().recording.take().expect("each turn ends its recording");
        Ok((taken?, recording))
    }

    fn deliver(&mut self, parts: &mut Parts, from: LoopId, sent_at: Option<i64>, mail: &Mail) -> Result<(), Stop> {
        let known = parts.loops.iter().map(|(&id, each)| (id, each.realm));
        let recipients: Vec<_> = match mail.to {
            Recipient::Loop(to) => known.filter(|&(id, _)| id == to).collect(),
            Recipient::AllOthers => known.filter(|&(id, _)| id != from).collect(),
            Recipient::New(id, entry) => {
                Vec::from_iter(self.realms.iter().position(|it| it.entry == entry).map(|it| (id, it)))
            }
        };
        for (id, realm) in recipients {
            // An earlier recipient may have ended it.
            if !parts.loops.contains_key(&id) && !matches!(mail.to, Recipient::New(..)) {
                continue;
            }
            let realm = &mut self.realms[realm];
            realm.enter(parts, id);
            if let (Recipient::New(..), Some(maker)) = (mail.to, parts.loops.get(&from)) {
                realm.host().world.life.seat.tab = maker.world.life.seat.tab;
            }
            let in_turn = &mut realm.host().turn.threads;
            (in_turn.acts_at_once, in_turn.is_remote) = (true, true);
            realm.vm.begin_turn(&Allowance::default());
            realm.host().catch_up_with(sent_at);
            match realm.vm.unpack(&mail.parcel).and_then(|value| (mail.arrive)(&mut realm.vm, from, value)) {
                Ok(()) => check_speculations(realm).map(|()| realm.leave(parts))?,
                Err(Abrupt::Halt(ref halt)) if let Halt::Unsupported { feature, at } = &**halt => {
                    return Err(Stop::Unsupported { feature: feature.clone(), at: *at });
                }
                Err(_) => {
                    return Err(Stop::Unsupported { feature: "a message of this size".into(), at: Site::default() });
                }
            }
            let answers = mem::take(&mut realm.host().turn.mail);
            answers.iter().try_for_each(|answer| self.deliver(parts, id, sent_at, answer))?;
        }
        Ok(())
    }

    pub(crate) fn assemble(&mut self, parts: Parts) -> State {
        let Parts { loops, commons, time, thread_time, shared_loops, stuck } = &parts;
        let is_plain =
            commons.engines == Engines::default() && commons.unknowns.is_empty() && commons.later_start == [0; 2];
        let is_plain = is_plain && thread_time.is_blank();
        let identity = if commons.loops == 0 && commons.ports.is_unused() && commons.apis.is_blank() && is_plain {
            loops[&MAIN].identity
        } else {
            // As bytes, since the machine takes a 128-bit number for an address.
            let each = loops.iter().map(|(id, each)| {
                let deadlines = time.as_ref().and_then(|time| Some(each.world.event_loop.html()?.deadlines(time)));
                (id, each.realm, each.identity.to_le_bytes(), deadlines)
            });
            let in_ports =
                if commons.unknowns.is_empty() { Vec::new() } else { self.realms[0].vm.variables_of(commons) };
            let holders = loops.values().map(|each| &each.variables[..]).chain([&in_ports[..]]);
            self.realms[0].vm.digest((
                each.collect::<Vec<_>>(),
                commons,
                commons.unknowns.identity(holders),
                time,
                thread_time,
                shared_loops,
                stuck,
            ))
        };
        State { identity, left_waiting: parts.left_waiting(), parts, age: 0, is_initial: false }
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        if self.spares.is_lent() && !std::thread::panicking() {
            // A loader holds the program, which holds the spares.
            self.set_loader(None);
            self.spares.give_back(self.realms.drain(..).next());
        }
    }
}

/// Whether other loops go on although this turn never ends.
fn outlive(realm: &mut Realm, parts: &mut Parts) -> Result<bool, Stop> {
    let host = realm.host();
    let has_company = !parts.loops.is_empty() || !host.turn.mail.is_empty() || !host.world.life.outbox.is_empty();
    let Ending::Endless { kind, repeats_from, ref cycle, .. } = host.turn.transcript.ending else { return Ok(false) };
    if host.has_node_loop() && host.is_worker() {
        host.block();
        return Ok(true);
    } else if !has_company || host.has_node_loop() {
        return Ok(false);
    } else if repeats_from < host.turn.transcript.lines.len() {
        let feature = "printing without end in one turn, while another loop runs,".into();
        return Err(Stop::Unsupported { feature, at: cycle.first().copied().unwrap_or_default() });
    }
    host.world.life.is_over = true;
    let own = host.event_loop_id();
    parts.stuck = parts.stuck.or((own == MAIN).then_some(kind));
    for (&id, _) in parts.loops.iter().filter(|&(&id, it)| it.world.life.seat.loop_of.unwrap_or(id) == own) {
        let sent = agents::send_at_once(&mut realm.vm, Recipient::Loop(id), Value::Undefined, |vm, _, _| {
            host_of(vm).end_agent();
            Ok(())
        });
        assert!(sent.is_ok(), "to pack `undefined` takes no work");
    }
    Ok(true)
}

fn interval_delay(realm: &mut Realm, start: Start) -> Option<u32> {
    let Start::Browser(InBrowser::Timer(serial)) = start else { return None };
    realm.host().html_loop().interval_delay(serial)
}
