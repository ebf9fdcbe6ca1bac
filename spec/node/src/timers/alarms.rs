//! Timeouts that only timers can set off: a test runner's, and Node's own limits on an idle connection.
//!
//! A timer would not do: slow I/O and lateness would set it off, and its deadline would tell apart all states that differ in
//! how long it has run. So an alarm goes by a clock of its own. As a fake clock does, that moves only when nothing but
//! timers is pending, and then to the first of them, or while the program waits for it in a loop.
//!
//! In a search that only bounds what can happen, each timer that fires counts in full. That is at least what any
//! order of them counts. An alarm that runs out by this might ring or not, and so the bound is given up.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use loopcheck_event_loop::Serial;
use loopcheck_event_loop::node::{Item, Rule, Turn};
use loopcheck_host::work::{Callback, Handle, Steps, Task};
use loopcheck_host::{Assumption, host_of};
use loopcheck_script::{Call, JsResult, Ref, Site, Value, Vm};

use crate::internal::apply;
use crate::{manual, timers};

/// Stands among the ports that keep the loop alive, as the runner's timer would.
const KEEPER: Handle = Handle::Plain(u32::MAX);

/// The least and the most milliseconds that are left. They differ once a delay is a range.
type Left = [u64; 2];

#[derive(Clone, Debug, Hash)]
struct Alarm {
    callback: Ref,
    /// What a reader would call it, unless it is a runner's.
    what: Value,
    at: Site,
    /// With `None`, it rings only when the process would end.
    left: Option<Left>,
    /// It does not keep the process alive, and never rings once that would end.
    is_unreferenced: bool,
}

#[derive(Clone, Debug, Default)]
struct Alarms {
    set: Vec<Alarm>,
    /// In the loop's order, from the first alarm with a deadline on.
    timers: Option<Vec<(Serial, Left)>>,
}

/// An alarm's clock stands still while another thread has work. So the timers that run meanwhile are added up, in all threads,
/// and a test is refused if they might have set it off.
#[derive(Clone, Debug, Default, Hash)]
struct Unseen {
    /// The least that a runner's alarm has left.
    left: Option<u64>,
    waited: u64,
}

/// Serials are no part of a state's identity.
impl Hash for Alarms {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.set, self.timers.as_ref().map(Vec::len)).hash(state);
        self.timers.iter().flatten().for_each(|(_, left)| left.hash(state));
    }
}

/// `(callback, milliseconds, isUnreferenced, what)`.
pub(crate) fn set(vm: &mut Vm, call: &Call) -> JsResult {
    let (callback, at, delay) = (vm.to_object(call.argument(0))?, vm.site(), vm.to_number(call.argument(1))?);
    // Where I/O has a bound, a limit of HTTP's is a real timer. This leaves room for what that I/O may take.
    let delay =
        if host_of(vm).options.is_upper_bound && !call.argument(3).is_undefined() { delay / 2.0 } else { delay };
    // All that this turn has waited is taken off at its end.
    let left = delay.is_finite().then_some([(delay as u64).saturating_add(host_of(vm).busy_wait_of_turn()); 2]);
    let (is_unreferenced, alarms) = (vm.to_boolean(call.argument(2)), host_of(vm).state::<Alarms>());
    alarms.set.retain(|alarm| alarm.callback != callback);
    alarms.set.push(Alarm { callback, what: call.argument(3), at, left, is_unreferenced });
    if left.is_some() {
        alarms.timers.get_or_insert_default();
    }
    if host_of(vm).has_threads() && call.argument(3).is_undefined() {
        host_of(vm).shared_state::<Unseen>().waited = 0;
    }
    keep_alive(vm)
}

/// `(callback)`. Gives the most milliseconds that it had left. They are below 0 if a busy-wait has kept it from ringing.
pub(crate) fn clear(vm: &mut Vm, call: &Call) -> JsResult {
    let (waited, alarms) = (host_of(vm).busy_wait_of_turn(), host_of(vm).state::<Alarms>());
    let cleared = alarms.set.extract_if(.., |alarm| call.argument(0) == alarm.callback.into()).last();
    let left = cleared.and_then(|alarm| alarm.left).map_or(f64::INFINITY, |[_, most]| most as f64 - waited as f64);
    keep_alive(vm).map(|_| left.into())
}

fn keep_alive(vm: &mut Vm) -> JsResult {
    let has_deadline =
        host_of(vm).state::<Alarms>().set.iter().any(|alarm| alarm.left.is_some() && !alarm.is_unreferenced);
    apply(vm, Rule::Listen(KEEPER, has_deadline));
    Ok(Value::Undefined)
}

/// An interval keeps its serial, and waits anew.
pub(crate) fn note_turn(vm: &mut Vm, turn: Turn) -> JsResult<()> {
    if host_of(vm).options.is_upper_bound {
        count_in_full(vm, turn);
        return Ok(());
    } else if host_of(vm).has_threads() {
        note_unseen(vm, turn)?;
    }
    if let (Turn::Timer(serial), Some(Alarms { timers: Some(_), .. })) = (turn, host_of(vm).peek::<Alarms>()) {
        host_of(vm).state::<Alarms>().timers.iter_mut().for_each(|all| all.retain(|&(other, _)| other != serial));
    }
    Ok(())
}

fn note_unseen(vm: &mut Vm, turn: Turn) -> JsResult<()> {
    let host = host_of(vm);
    let waited = match (turn, host.peek::<Alarms>().and_then(|it| it.timers.as_ref())) {
        (Turn::Timer(serial), Some(known)) => known.iter().find(|it| it.0 == serial).map_or(0, |it| it.1[1]),
        _ => match host.node_loop().item(turn) {
            Some(Item::Timer(timeout)) => {
                let (delay, handle) = (timeout.exact_delay(), timeout.handle);
                delay.map_or_else(
                    || timers::range_of_delay(vm, handle).map_or(i32::MAX as u64, |[_, most]| most),
                    u64::from,
                )
            }
            _ => 0,
        },
    };
    let Unseen { left: Some(left), waited: sum } = host_of(vm).shared_state::<Unseen>() else { return Ok(()) };
    *sum += waited;
    if *sum > 0 && *sum >= *left {
        return Err(vm.unsupported("a test whose worker threads may wait for as long as its timeout"));
    }
    Ok(())
}

fn count_in_full(vm: &mut Vm, turn: Turn) {
    let Some(Item::Timer(timeout)) = host_of(vm).node_loop().item(turn) else { return };
    let (handle, least) = (timeout.handle, timeout.delay);
    if host_of(vm).peek::<Alarms>().is_none_or(|alarms| alarms.set.iter().all(|alarm| alarm.left.is_none())) {
        return;
    }
    let most = timers::range_of_delay(vm, handle).map_or(least.into(), |[_, most]| most);
    let alarms = &mut host_of(vm).state::<Alarms>().set;
    take_off(alarms, &mut [], [most; 2]);
    let doubt = alarms.iter().find(|alarm| alarm.left == Some([0; 2])).map(|alarm| alarm.at);
    doubt.into_iter().for_each(|at| host_of(vm).rely_on(Assumption::Sampled(at)));
}

/// Call it before a turn ends.
pub(crate) fn advance(vm: &mut Vm) {
    let host = host_of(vm);
    let (waited, is_company_busy) = (host.busy_wait_of_turn(), host.is_company_busy());
    if host.is_worker() && host.shared_state::<Unseen>().left.is_some() {
        host.shared_state::<Unseen>().waited += waited;
    }
    let Some(mut alarms) = host_of(vm).glance::<Alarms>().cloned() else { return };
    let (is_bound, event_loop) = (host_of(vm).options.is_upper_bound, host_of(vm).node_loop());
    let is_alive = event_loop.is_alive();
    let is_busy = event_loop.pending().any(|(_, item)| is_bound || !matches!(item, Item::Timer(_)));
    if is_bound && is_busy && is_alive {
        return;
    }
    host_of(vm).touch_all();
    alarms.timers = alarms.timers.map(|known| if is_bound { Vec::new() } else { pending_timers(vm, &known) });
    let (waited, is_busy) = ([waited; 2], is_busy || is_company_busy);
    take_off(&mut alarms.set, alarms.timers.as_deref_mut().unwrap_or_default(), waited);
    let overdue = alarms.set.iter().position(|alarm| waited[0] > 0 && alarm.left == Some([0; 2]));
    let rung = match alarms.timers.as_mut().filter(|_| is_alive && !is_busy) {
        _ if overdue.is_some() => overdue,
        Some(timers) => pass_time(&mut alarms.set, timers),
        None => alarms.set.iter().rposition(|alarm| !alarm.is_unreferenced).filter(|_| !is_alive),
    };
    if let Some(Alarm { callback, what, at, .. }) = rung.map(|index| alarms.set.remove(index)) {
        let steps = Steps::new(&[callback.into()], |vm, values| {
            keep_alive(vm).and_then(|_| vm.call(values[0], Value::Undefined, &[])).map(drop)
        });
        let at = Some(at).filter(|at| at.source != 0);
        let what = if what.is_undefined() { "the test runner's timeout".into() } else { vm.describe(what) };
        let task = Task::new(what, at, &manual::NODE_LIBRARY, steps);
        host_of(vm).node_loop().add_immediate(Handle::Internal(callback), Callback::Task(task));
    }
    // Whether it rings depends on what a delay was drawn as.
    for alarm in alarms.set.iter().filter(|alarm| alarm.left.is_some_and(|[least, most]| least > 0 && most == 0)) {
        host_of(vm).rely_on(Assumption::Sampled(alarm.at));
    }
    if host_of(vm).has_threads() {
        let of_runner = alarms.set.iter().filter(|alarm| alarm.what.is_undefined());
        host_of(vm).shared_state::<Unseen>().left = of_runner.filter_map(|alarm| Some(alarm.left?[0])).min();
    }
    *host_of(vm).state() = alarms;
}

fn pending_timers(vm: &mut Vm, known: &[(Serial, Left)]) -> Vec<(Serial, Left)> {
    let timers = host_of(vm).node_loop().pending().filter_map(|pending| match pending {
        (Turn::Timer(serial), Item::Timer(timeout)) => Some((serial, timeout.exact_delay(), timeout.handle)),
        _ => None,
    });
    let (timers, known): (Vec<_>, HashMap<_, _>) = (timers.collect(), known.iter().copied().collect());
    let left = |(serial, delay, handle): (Serial, Option<u32>, Handle)| {
        let left = known.get(&serial).copied().or(delay.map(|delay| [delay.into(); 2]));
        (serial, left.or_else(|| timers::range_of_delay(vm, handle)).unwrap_or([1, i32::MAX as u64]))
    };
    timers.into_iter().map(left).collect()
}

/// Moves the clock to the first timer, or to an alarm that is due by then, whose index it gives.
fn pass_time(alarms: &mut [Alarm], timers: &mut [(Serial, Left)]) -> Option<usize> {
    let to_timer = [0, 1].map(|side| timers.iter().map(|(_, left)| left[side]).min().unwrap_or(u64::MAX));
    let first = (0..).zip(&*alarms).filter_map(|(index, alarm)| Some((alarm.left?[0], index))).min();
    let due = first.filter(|&(left, _)| left <= to_timer[0]);
    take_off(alarms, timers, due.map_or(to_timer, |(left, _)| [left; 2]));
    due.map(|(_, index)| index)
}

fn take_off(alarms: &mut [Alarm], timers: &mut [(Serial, Left)], passed: Left) {
    for left in alarms.iter_mut().flat_map(|alarm| &mut alarm.left).chain(timers.iter_mut().map(|(_, left)| left)) {
        *left = [0, 1].map(|side| left[side].saturating_sub(passed[side]));
    }
}
