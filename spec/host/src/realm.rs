//! The JavaScript machine of one program: the entry file, a worker's script or the server. Every loop that runs that
//! program is restored into it for a turn, and saved again.

use std::collections::HashMap;
use std::mem;

use loopcheck_script::{Snapshot, Vm};

use crate::agents::{LoopId, wind_up};
use crate::event_loop::Loop;
use crate::state::{Agent, Parts};
use crate::turn_state::TurnState;
use crate::world::{Counters, World};
use crate::{Host, Options, Profile, dependence, host_of};

/// A start-up with more cells becomes part of the base. The functions of a library refer to each other so densely that one
/// changed variable reorders the walk of them all, and each would be in a component of the transition cache. A smaller
/// start-up stays young: its garbage is then recognised, and more states are equal.
pub(crate) const WORTH_FREEZING: usize = 1000;

/// After the first turn from a checkpoint. A new base costs as much as the old one has cells, and that has all the libraries.
pub(crate) const WORTH_FREEZING_AGAIN: usize = 30 * WORTH_FREEZING;

pub(crate) struct Realm {
    pub vm: Vm,
    /// Its place among the executable's realms.
    number: usize,
    /// The source that its loops start with.
    pub entry: u32,
    /// What each of them starts from.
    blank: World,
}

impl Realm {
    pub fn new(options: Options, profile: &'static Profile, number: usize, entry: u32) -> Self {
        let mut vm = Vm::new(Host::new(options, profile, crate::Hooks::default()));
        vm.set_main_source(entry);
        profile.apis.iter().for_each(|api| (api.install)(&mut vm));
        Realm { blank: host_of(&mut vm).world.clone(), vm, number, entry }
    }

    pub fn fork(&mut self) -> Self {
        let host = self.host().with_same_apis();
        Realm { vm: self.vm.fork(host), blank: self.blank.clone(), ..*self }
    }

    /// A copy that runs under these options. No turn may have been taken.
    pub fn start(&mut self, options: &Options, spare: Option<Realm>) -> Self {
        let mut realm = match spare {
            None => self.fork(),
            Some(spare) => {
                let host = self.host().with_same_apis();
                Realm { vm: self.vm.fork_reusing(host, spare.vm), blank: self.blank.clone(), ..*self }
            }
        };
        options.uses.iter().for_each(|uses| realm.vm.be_symbolic(uses.clone()));
        options.drift.iter().for_each(|known| realm.vm.abstract_drift(known.clone()));
        options.symmetry.iter().flat_map(|it| &it.revealed).for_each(|known| realm.vm.be_anonymous(known.clone()));
        let host = host_of(&mut realm.vm);
        host.options = options.clone();
        realm.blank.event_loop = Loop::new(host.profile.event_loop, options);
        realm
    }

    pub fn host(&mut self) -> &mut Host {
        host_of(&mut self.vm)
    }

    /// Call it when all sources are compiled and linked.
    pub fn finish_loading(&mut self) {
        self.vm.freeze();
        self.blank = self.host().world.clone();
    }

    /// Makes the heap of the loop that has just left the base of its later states.
    pub fn freeze(&mut self, parts: &mut Parts, id: LoopId, freeze: fn(&mut Vm)) {
        self.enter(parts, id);
        freeze(&mut self.vm);
        self.leave(parts);
    }

    /// Makes `id` the running loop, and lends it what the loops share. One that `parts` lacks is new.
    pub fn enter(&mut self, parts: &mut Parts, id: LoopId) {
        dependence::close(&mut self.vm);
        let saved = parts.loops.remove(&id);
        self.vm.restore(saved.as_ref().map_or(&Snapshot::default(), |saved| &saved.heap));
        let host = host_of(&mut self.vm);
        (host.world, host.counters) = match saved {
            Some(saved) => (saved.world.clone(), saved.counters),
            None => (self.blank.clone(), Counters::default()),
        };
        (host.id, host.commons, host.turn) = (id, mem::take(&mut parts.commons), TurnState::default());
        host.was_company_busy = host.has_threads && !parts.loops.values().all(|other| other.is_idle());
        host.shares_loop = parts.shared_loop(id).is_some();
        if let Some(time) = parts.time.take() {
            host.world.event_loop.expect_html().borrow_time(time);
        }
        host.follow_engine();
        dependence::open(&mut self.vm);
    }

    /// Readies the running loop for its next turn, as to leave and enter it would.
    pub fn stay(&mut self) {
        self.host().world.clock.looks = 0;
        self.vm.tidy();
    }

    /// Saves the running loop, unless it is another than the main one and has nothing left to do, ever.
    pub fn leave(&mut self, parts: &mut Parts) {
        self.leave_as(parts, true);
    }

    /// The same, but without an identity unless it `is_named`.
    pub fn leave_as(&mut self, parts: &mut Parts, is_named: bool) {
        let host = host_of(&mut self.vm);
        host.world.clock.looks = 0;
        if host.world.life.is_over && !host.has_node_loop() {
            wind_up(host);
        }
        dependence::close(&mut self.vm);
        if !self.host().commons.unknowns.is_empty() {
            let has_ended = self.host().world.life.is_over && self.host().has_node_loop();
            let own = if has_ended { Vec::new() } else { self.variables_before_naming(is_named) };
            let others = parts.loops.values().flat_map(|other| &other.variables);
            self.host().keep_unknowns(own.into_iter().chain(others.copied()));
        }
        let host = host_of(&mut self.vm);
        parts.commons = mem::take(&mut host.commons);
        if parts.commons.loops > 0 && host.options.speculations.loops_share_time && !host.has_node_loop() {
            parts.time = Some(host.world.event_loop.expect_html().give_back_time());
        }
        let (id, kind, life) = (host.id, host.profile.kind, &host.world.life);
        if life.is_over && life.outbox.is_empty() && id != crate::MAIN {
            return;
        }
        let (mut identity, mut weight) = (0, 0);
        if is_named {
            self.order_requests();
            (identity, weight) = self.vm.identity();
        }
        let variables = match parts.commons.unknowns.is_empty() {
            true => Vec::new(),
            false if is_named => self.vm.variables_of_identity(),
            false => self.vm.variables(),
        };
        let host = host_of(&mut self.vm);
        let (world, counters) = (mem::replace(&mut host.world, self.blank.clone()), host.counters);
        let suspended = if world.event_loop.is_idle() { self.vm.suspended_functions() } else { Default::default() };
        let [abandoned, suspended] = [self.vm.abandoned_functions(), suspended].map(Vec::from_iter);
        let heap = self.vm.snapshot();
        let saved = Agent {
            identity,
            weight,
            realm: self.number,
            kind,
            heap,
            world,
            counters,
            abandoned,
            suspended,
            variables,
        };
        parts.loops.insert(id, saved.into());
    }

    /// They must be known before the identity, which then takes a second walk. In a large heap it pays to make the first one
    /// an identity's too: it cuts segments around what has changed, and the second takes those in few steps.
    fn variables_before_naming(&mut self, is_named: bool) -> Vec<u64> {
        if !is_named || self.vm.unfrozen_cells() <= WORTH_FREEZING {
            return self.vm.variables();
        }
        self.vm.identity();
        self.vm.variables_of_identity()
    }

    /// Requests have no order, so two states that differ only in the order of making them are one. Their descriptions
    /// mostly tell them apart; only where those do not is it worth hashing what waits for each.
    fn order_requests(&mut self) {
        let mut world = mem::replace(&mut host_of(&mut self.vm).world, self.blank.clone());

        let mut alike = HashMap::<u128, u32>::new();
        world.event_loop.sort_parallel(|task| {
            let key = self.vm.digest(task.cause()) >> 64;
            *alike.entry(key).or_default() += 1;
            key
        });
        if alike.values().any(|&count| count > 1) {
            world.event_loop.sort_parallel(|task| self.vm.sort_key(task));
        }
        world.event_loop.sort_timers(|callback| self.vm.sort_key(callback));
        self.host().world = world;
    }
}
