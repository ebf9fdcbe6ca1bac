//! A turn told in components: those that it read, and those that it left. A search can then reuse it in any state where it
//! would read the same.
//!
//! The roots are the event loop less its requests, each request, and the rest of the host's state.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use loopcheck_event_loop::{EventLoop, Item, Serial, Turn as InBrowser};
use loopcheck_script::{Allowance, Countdown, Division, Flat, HeapComponent, Holder, Role, Site};

use crate::realm::Realm;
use crate::realm::WORTH_FREEZING;
use crate::state::Parts;
use crate::{Executable, Host, MAIN, Start, State, Stop, Taken, Turn};

const LOOP: Holder = Holder::Numbered(0);
const REST: Holder = Holder::Fixed(u32::MAX);

/// What waits for a request is soon garbage, and is better left young: so many cells for each do not count.
const CELLS_PER_REQUEST: usize = 40;

/// A state, and its components. The state has no identity, unless it is the first or follows that.
pub struct Divided {
    pub state: Arc<State>,
    division: Division,
    /// Each request's component, the oldest first.
    requests: Vec<(Serial, u32)>,
}

impl Divided {
    pub fn initial(state: Arc<State>) -> Self {
        Divided { state, division: Division::default(), requests: Vec::new() }
    }

    pub fn request(&self, component: u32) -> Option<Turn> {
        let &(serial, _) = self.requests.iter().find(|&&(_, number)| number == component)?;
        Some(Turn { on: MAIN, start: Start::Browser(InBrowser::Parallel(serial)) })
    }
}

/// What a turn depended on, and what it did.
#[derive(Default)]
pub struct Change {
    /// In order. `None` stands for the list of requests.
    pub reads: Vec<(Option<Holder>, Role)>,
    pub components: Vec<HeapComponent>,
    /// The components of requests.
    pub ended: Vec<u32>,
    pub started: Vec<u32>,
    pub abandoned: BTreeSet<Site>,
    pub countdown: Option<(Holder, Countdown)>,
    /// It read a cell that only a timer or a queued task holds.
    pub reads_loop: bool,
    /// The code that its last microtasks ran.
    pub sites: Vec<Site>,
}

pub struct TakenInComponents<Seen> {
    pub taken: Taken,
    pub change: Change,
    pub next: Option<(Divided, Seen)>,
}

impl Executable {
    /// Whether the program runs on one loop, in which requests are a set.
    pub fn has_components(&self) -> bool {
        self.can_merge_steps() && !self.realms[0].vm.host::<Host>().has_node_loop() && self.options().drift.is_none()
    }

    /// As [`Executable::take`], for a state whose components are those `live`. What `look` reads of the next state counts as read
    /// by the turn. `None` if components cannot tell what the turn depends on.
    pub fn take_in_components<Seen>(
        &mut self,
        (from, live): (&Divided, &[u32]),
        (turn, picks): (Turn, &[u8]),
        allowance: &Allowance,
        look: impl FnOnce(&mut Executable, &State) -> Result<Seen, Stop>,
    ) -> Result<Option<TakenInComponents<Seen>>, Stop> {
        let (state, mut division, is_first) = (&from.state, from.division.clone(), from.state.is_initial);
        let mut parts = self.enter(state, turn);
        if !is_first {
            self.realms[0].vm.begin_footprint(&mut division, live);
        }
        let ran = self.run(state, (turn, picks), allowance, &mut parts);
        let realm = &mut self.realms[0];
        let mut footprint = realm.vm.take_footprint();
        let ran = ran?;
        let host = realm.host();
        // Both tie a request to the loop's time.
        if !host.commons.unknowns.is_empty() || host.html_loop().has_bounded_work() {
            return Ok(None);
        }
        let holder = |realm: &Realm, cell| realm.vm.holder(&from.division, cell);

        let own = from.requests.iter().find(|&&(serial, _)| turn.start == Start::Browser(InBrowser::Parallel(serial)));
        // In an order that does not depend on the run.
        let numbered = |&number: &u32| from.requests.iter().find(|request| request.1 == number).copied();
        let others: Vec<_> = live.iter().filter(|_| footprint.is_wide).filter_map(numbered).collect();
        let roots = own.iter().map(|&&(_, number)| Some(Holder::Numbered(number))).chain([Some(LOOP), Some(REST)]);
        let roots =
            roots.chain(footprint.is_wide.then_some(None)).chain(others.iter().map(|it| Some(Holder::Numbered(it.1))));
        let mut change = Change { reads: roots.map(|root| (root, Role::Plain)).collect(), ..Change::default() };
        change.sites.clone_from(&ran.sites);

        let mut next = None;
        if ran.goes_on {
            change.abandoned = realm.vm.release_roots();
            let now = requests(realm);
            let mut touched: Vec<_> = footprint.touches.iter().filter_map(|&(cell, _)| holder(realm, cell)).collect();
            if is_first {
                let worth_freezing = WORTH_FREEZING + CELLS_PER_REQUEST * now.len();
                if ran.transcript.picks.is_empty() && realm.vm.unfrozen_cells() > worth_freezing {
                    realm.vm.freeze_start();
                }
                realm.vm.thaw_waiting();
                touched = realm.vm.patched_components().into_iter().map(Holder::Fixed).collect();
            }
            let (mut requests, gone): (Vec<_>, Vec<_>) =
                from.requests.iter().partition(|(serial, _)| now.binary_search(serial).is_ok());
            let kept = requests.len();
            requests.extend(now[kept..].iter().map(|&serial| (serial, division.next_number())));
            change.ended = gone.into_iter().map(|(_, number)| number).collect();
            change.started = requests[kept..].iter().map(|&(_, number)| number).collect();

            let roots = flatten_roots(realm, &[&others, &requests[kept..]].concat());
            let Some(components) = realm.vm.divide(&mut division, roots, touched.into_iter()) else { return Ok(None) };
            change.components = components;
            let state = self.leave_divided(parts, is_first);

            let was_wide = footprint.is_wide;
            self.realms[0].vm.resume_footprint(footprint);
            let seen = look(self, &state);
            footprint = self.realms[0].vm.take_footprint();
            if footprint.is_wide != was_wide || state.stuck().is_some() {
                return Ok(None);
            }
            next = Some((Divided { state, division, requests }, seen?));
        }

        if footprint.is_unbounded {
            return Ok(None);
        }
        let realm = &self.realms[0];
        for &(cell, role) in footprint.touches.iter().filter(|_| !is_first) {
            let Some(holder) = holder(realm, cell) else { return Ok(None) };
            change.reads_loop |= holder == LOOP;
            change.reads.extend((change.reads.last() != Some(&(Some(holder), role))).then_some((Some(holder), role)));
        }
        let was_there = |countdown: &Countdown| footprint.touches.iter().any(|&(cell, _)| cell == countdown.tally);
        change.countdown = footprint.countdown.filter(was_there).and_then(|it| Some((holder(realm, it.tally)?, it)));
        let state = next.as_ref().map(|(divided, _)| Arc::clone(&divided.state));
        Ok(Some(TakenInComponents { taken: Taken { transcript: ran.transcript, next: state }, change, next }))
    }

    fn leave_divided(&mut self, mut parts: Parts, is_named: bool) -> Arc<State> {
        self.realms[0].leave_as(&mut parts, is_named);
        Arc::new(self.assemble(parts))
    }
}

/// The oldest first.
fn requests(realm: &mut Realm) -> Vec<Serial> {
    let mut serials: Vec<_> = realm.host().in_parallel().map(|(serial, _)| serial).collect();
    serials.sort_unstable();
    serials
}

fn flatten_roots(realm: &mut Realm, requests: &[(Serial, u32)]) -> Vec<(Holder, Flat)> {
    let host = realm.host();
    let blank = EventLoop::new(host.html_loop().settings());
    let event_loop = mem::replace(host.world.event_loop.expect_html(), blank);
    let mut roots = vec![(LOOP, realm.vm.flatten(event_loop.without_parallel())), (REST, realm.vm.flatten_host())];
    let oldest = requests.iter().map(|request| request.0).min().unwrap_or(Serial::MAX);
    let tasks: BTreeMap<_, _> = (event_loop.pending())
        .filter_map(|pending| match pending {
            (InBrowser::Parallel(serial), Item::Task(task)) if serial >= oldest => Some((serial, task)),
            _ => None,
        })
        .collect();
    let flatten =
        |(serial, number): &(Serial, u32)| Some((Holder::Numbered(*number), realm.vm.flatten(tasks.get(serial)?)));
    roots.extend(requests.iter().filter_map(flatten));
    *realm.host().world.event_loop.expect_html() = event_loop;
    roots
}
