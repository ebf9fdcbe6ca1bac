//! What a turn depends on, in every agent and outside the heaps. Two turns commute if none of their touches conflict.
//!
//! It is exact only for [unordered](crate::Options::is_unordered) loops, in which no turn depends on time or on a phase.

use loopcheck_event_loop::{Item, Rule, Source, Turn as InBrowser, node};
use loopcheck_script::{Countdown, Mode, Site, Vm};

use crate::event_loop::Loop;
use crate::loop_id::{OUTBOX, TERMINATION};
use crate::touches::{ALL, Before, Footprint, Resource, Rest, Thing, Touch};
use crate::work::{Handle, JavaScript};
use crate::world::Counters;
use crate::{Host, InNode, Start, State, Turn, host_of};

/// The two ends of a queue, which do not conflict.
const BACK: Option<u64> = Some(0);
const FRONT: Option<u64> = Some(1);
const IMMEDIATES: Thing = Thing::Named(u64::MAX);

/// Resources that are no API's.
enum Life {}
enum Numbers {}

fn queue(source: Source) -> Thing {
    Thing::Named(source.number().into())
}

/// Whether its tasks are first in, first out, and wait for nothing else.
fn is_plain(source: Source) -> bool {
    matches!(source, Source::DomManipulation | Source::PostedMessage | Source::Port | Source::Channel(_))
        && ![OUTBOX, TERMINATION].contains(&source)
}

impl Turn {
    /// Whether it stands for one task, or for a queue whose additions a footprint tells.
    pub fn is_tracked(self) -> bool {
        match self.start {
            Start::Browser(InBrowser::Queued(source)) => is_plain(source),
            Start::Browser(turn) => turn != InBrowser::Frame,
            Start::Node(turn) => {
                matches!(turn, InNode::Timer(_) | InNode::Io(_) | InNode::Message(_) | InNode::Immediate)
            }
        }
    }
}

impl State {
    /// Whether every fair run that does not end early takes this turn, unless it is cancelled.
    pub fn awaits(&self, turn: Turn) -> bool {
        let event_loop = self.parts.loops[&turn.on].world.event_loop.node();
        turn.is_tracked() && event_loop.is_none_or(|it| matches!(turn.start, Start::Node(own) if it.is_held_by(own)))
    }
}

impl Host {
    fn touch_handle(&self, handle: Handle, key: Option<u64>) {
        let thing = match handle {
            Handle::Id(id) => Thing::Timer(id),
            Handle::Plain(number) => Thing::Named(number.into()),
            Handle::Internal(cell) => Thing::Young(cell),
        };
        self.touch_thing(self.id, thing, key, Mode::Write);
    }

    pub(crate) fn touch_queue(&self, source: Source) {
        self.touch_thing(self.id, queue(source), None, Mode::Write);
    }

    fn append(&self, thing: Thing, start: Start) {
        self.touch_thing(self.id, thing, BACK, Mode::Write);
        self.with_footprint(|footprint| footprint.appended.push(Turn { on: self.id, start }));
    }

    fn keep_in_place(&self) {
        self.with_footprint(|footprint| footprint.is_pinned = true);
    }

    #[cold]
    pub(crate) fn touch_by_html(&self, rule: &Rule<JavaScript>) {
        match *rule {
            Rule::QueueMicrotask(_) | Rule::CallBack | Rule::Return | Rule::Reject(_) | Rule::Handle(_) => {}
            // Whoever cancels work in parallel has touched what it looks for it by.
            Rule::SetTimer { .. } | Rule::StartParallel(_) | Rule::CancelParallel(_) => {}
            Rule::AfterTimeout { handle, .. } | Rule::ClearTimer(handle) => self.touch_handle(handle, None),
            Rule::QueueTask(source, _) if is_plain(source) => {
                self.append(queue(source), Start::Browser(InBrowser::Queued(source)))
            }
            _ => self.keep_in_place(),
        }
    }

    #[cold]
    pub(crate) fn touch_by_node(&self, rule: &node::Rule<JavaScript>) {
        use node::Rule;
        match *rule {
            Rule::NextTick(_) | Rule::QueueMicrotask(_) | Rule::Reject(_) | Rule::Handle(_) => {}
            Rule::SetTimer(_) | Rule::StartIo(_) | Rule::Cancel(_) => {}
            Rule::RefreshTimer(node::Timeout { handle, .. })
            | Rule::ClearTimer(handle)
            | Rule::ClearImmediate(handle)
            | Rule::Reference(handle, _)
            | Rule::Listen(handle, _) => self.touch_handle(handle, None),
            Rule::SetImmediate { .. } => self.append(IMMEDIATES, Start::Node(InNode::Immediate)),
            Rule::PostMessage { port, .. } | Rule::Send { socket: port, .. } => self.touch_handle(port, BACK),
            _ => self.keep_in_place(),
        }
    }

    /// The turn takes its task from where it waits.
    pub(crate) fn touch_start(&mut self, turn: Turn) {
        let Some(watch) = &mut self.watch else { return };
        watch.may_join = turn.is_tracked();
        match (&self.world.event_loop, turn.start) {
            (_, Start::Browser(InBrowser::Queued(source))) => {
                self.touch_thing(self.id, queue(source), FRONT, Mode::Write)
            }
            (Loop::Html(event_loop), Start::Browser(start @ InBrowser::Timer(_))) => {
                if let Some(Item::Timer { handle, .. }) = event_loop.item(start) {
                    self.touch_handle(*handle, None);
                }
            }
            (Loop::Node(event_loop), Start::Node(start)) => match event_loop.item(start) {
                Some(node::Item::Timer(timeout)) => self.touch_handle(timeout.handle, None),
                Some(node::Item::Immediate(handle, _)) => self.touch_handle(*handle, None),
                _ => event_loop.port_of(start).into_iter().for_each(|&port| self.touch_handle(port, FRONT)),
            },
            _ => {}
        }
    }

    fn rest(&self) -> Rest {
        let (options, world) = (&self.options, &self.world);
        let has_ids = options.uses.as_ref().is_some_and(|uses| uses.has_ids);
        Rest {
            counters: if options.speculations.ids_are_opaque { Counters::default() } else { self.counters },
            draws: if has_ids { world.draws.0 } else { 0 },
            visible: (world.open_line.clone(), self.commons.loops),
            is_over: world.life.is_over,
        }
    }

    /// What has changed is found by comparing, since an API gets its state by one call whether it reads or writes.
    fn touch_changes(&self, Before { apis: [own, shared], rest }: &Before, has_collected: bool) {
        self.with_footprint(|Footprint { touches, .. }| {
            for (on, before, now) in [(self.id, own, &self.world.apis), (ALL, shared, &self.commons.apis)] {
                // After a collection, an address may stand for another object.
                for tag in now.tags_that_differ(before, has_collected) {
                    let read =
                        Touch { resource: Resource { on, thing: Thing::Named(tag) }, key: None, mode: Mode::Read };
                    touches.extend(touches.contains(&read).then_some(Touch { mode: Mode::Write, ..read }));
                }
            }
        });
        let now = self.rest();
        self.touch::<Life>(None, if now.is_over == rest.is_over { Mode::Read } else { Mode::Write });
        if (now.counters, now.draws) != (rest.counters, rest.draws) {
            self.touch::<Numbers>(None, Mode::Write);
        }
        if now.visible != rest.visible || now.is_over || !self.world.life.outbox.is_empty() {
            self.keep_in_place();
        }
        // The loop itself queues this one.
        let source = Source::DomManipulation;
        let last = self.world.event_loop.html().and_then(|event_loop| event_loop.queued(source).last());
        if let Some(Item::NotifyRejected(_)) = last {
            self.append(queue(source), Start::Browser(InBrowser::Queued(source)));
        }
    }
}

/// Call it when an agent has been restored.
pub(crate) fn open(vm: &mut Vm) {
    let host = host_of(vm);
    let Some(watch) = &host.watch else { return };
    let joins = watch.joins.iter().filter(|it| it.on == host.id).filter_map(|it| it.cell()).collect();
    let before = Before { apis: [host.world.apis.clone(), host.commons.apis.clone()], rest: host.rest() };
    host.watch.iter_mut().zip([before]).for_each(|(watch, before)| watch.before = Some(before));
    vm.begin_touches(joins);
}

/// Call it before that agent is saved or replaced.
pub(crate) fn close(vm: &mut Vm) {
    if host_of(vm).watch.as_ref().is_none_or(|watch| watch.before.is_none()) {
        return;
    }
    let mut heap = vm.take_touches();
    let host = host_of(vm);
    host.watch.iter().flat_map(|watch| &watch.before).for_each(|it| host.touch_changes(it, heap.has_collected));
    let (on, mut watch) = (host.id, host.watch.take().expect("it has been looked at"));

    let footprint = watch.footprint.get_mut();
    let of_cell =
        |cell| Resource { on, thing: if vm.is_lasting(cell) { Thing::Lasting(cell) } else { Thing::Young(cell) } };
    // The host knows a handle only by its address.
    for Touch { resource, .. } in footprint.touches.iter_mut().filter(|touch| touch.resource.on == on) {
        *resource = resource.cell().map_or(*resource, of_cell);
    }
    let cells = heap.detail.take().into_iter().flat_map(|detail| detail.all);
    footprint.touches.extend(cells.map(|it| Touch { resource: of_cell(it.cell), key: it.key, mode: it.mode }));
    if let Some(Countdown { tally, reaches_zero, is_last_act: true }) = heap.countdown {
        footprint.countdown = Some((of_cell(tally), reaches_zero && watch.joins.contains(&of_cell(tally))));
    }
    footprint.is_wide |= heap.is_unbounded;
    footprint.heaps.push((on, heap));
    watch.before = None;
    host_of(vm).watch = Some(watch);
}

/// Call it before Node's loop takes a step that moves control.
#[cold]
pub(crate) fn advance_in_node(vm: &mut Vm, rule: &node::Rule<JavaScript>) {
    match rule {
        node::Rule::Start(InNode::BeforeExit | InNode::Exit) => {
            host_of(vm).with_footprint(|it| (it.has_run_out, it.is_pinned) = (true, true));
            close(vm);
        }
        // It leaves its drain to whichever turn is next.
        node::Rule::Throw => host_of(vm).touch_all(),
        // All that waits is left waiting.
        node::Rule::Exit => {
            host_of(vm).touch::<Life>(None, Mode::Write);
            host_of(vm).keep_in_place();
        }
        _ => {}
    }
}

impl Host {
    pub(crate) fn note_sites(&self, sites: &[Site]) {
        self.watch.iter().for_each(|watch| watch.footprint.borrow_mut().sites.extend(sites));
    }
}
