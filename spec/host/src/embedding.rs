//! What the JavaScript machine asks of its host.

use std::collections::VecDeque;
use std::hash::Hash;

use loopcheck_event_loop::{EventLoop, Settings, node};
use loopcheck_script::{
    Clause, Departure, DynamicImport, Job, Oracle, Part, Quantity, Ref, RejectionOperation, Site, Slow, Tracer, Value,
    Vm,
};

use crate::event_loop::Loop;
use crate::readings::Dial;
use crate::work::{Microtask, Rejection, Steps, Task};
use crate::world::World;
use crate::{Assumption, Host, Transcript};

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
