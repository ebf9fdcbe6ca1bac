//! Why a turn did not end.

use loopcheck_script::{Halt, Proof, Site, Vm};

use crate::work::cause_of_tick;
use crate::world::World;
use crate::{Cause, Ending, Finding, FindingKind, Host, Stop, host_of, view};

/// A turn that is given up is suspected of starving by microtasks if it has run this many.
const SUSPICIOUS_MICROTASKS: usize = 10_000;
/// A loop that never ends may have queued a million.
const MOST_JOBS: usize = 100;

/// All that waits, but for the ticks or the microtasks that keep running.
fn starved(vm: &Vm, halt: &Halt) -> Vec<Cause> {
    let host = vm.host::<Host>();
    let Host { world: World { event_loop, .. }, turn, .. } = &*host;
    let since = match *halt {
        Halt::Repeats { since, .. } if event_loop.has_control() => since,
        Halt::Exhausted { .. } if event_loop.is_among_jobs() && turn.microtasks > SUSPICIOUS_MICROTASKS => {
            turn.marks - SUSPICIOUS_MICROTASKS
        }
        _ => turn.marks,
    };
    let waits = |last: Option<usize>| last.is_none_or(|last| last <= since);
    let ticks = event_loop.node().filter(|_| waits(turn.last_tick)).into_iter().flat_map(|it| it.ticks());
    let microtasks = waits(turn.last_microtask).then(|| event_loop.microtasks()).into_iter().flatten();
    let jobs = ticks.map(cause_of_tick).chain(microtasks.map(|it| view::microtask(vm, it)));
    jobs.take(MOST_JOBS).chain(event_loop.pending().map(|(_, cause)| cause())).collect()
}

/// Writes into the transcript why the turn did not end.
pub(crate) fn explain(vm: &mut Vm, halt: Halt) -> Result<(), Stop> {
    let was_cut_short = vm.was_cut_short() || host_of(vm).turn.is_left_open;
    let steering = vm.drift().steering();
    let proof = if let Halt::Repeats { proof, .. } = halt { proof } else { Proof::SameState };
    let starved = starved(vm, &halt);
    let Host { world, turn, .. } = host_of(vm);
    let (is_between_jobs, is_among_jobs) = (world.event_loop.has_control(), world.event_loop.is_among_jobs());
    let sites_since = |mark: usize| {
        turn.recent_sites.iter().filter(|(_, last)| *last >= mark).map(|(site, _)| *site).collect::<Vec<Site>>()
    };
    let (kind, cycle, since) = match halt {
        Halt::Unsupported { feature, at } => return Err(Stop::Unsupported { feature, at }),
        Halt::NeedsModule { referrer, specifier, at } => return Err(Stop::NeedsModule { referrer, specifier, at }),
        Halt::Exited => unreachable!("the driver of Node's loop takes it"),

        Halt::Repeats { since, .. } if is_between_jobs => {
            (FindingKind::MicrotaskStarvation, sites_since(since), Some(since))
        }
        Halt::Repeats { at, since, .. } => (FindingKind::BlockingLoop, vec![at], Some(since)),
        Halt::Exhausted { .. } if is_among_jobs && turn.microtasks > SUSPICIOUS_MICROTASKS => {
            (FindingKind::MicrotaskStarvation, sites_since(turn.marks - SUSPICIOUS_MICROTASKS), None)
        }
        Halt::Exhausted { at } => (FindingKind::BlockingLoop, vec![at], None),
    };
    let has_ticks_since = |mark: usize| turn.last_tick.is_some_and(|last| last > mark);
    let message = match (kind, since) {
        (FindingKind::MicrotaskStarvation, Some(since)) if has_ticks_since(since) => {
            "the `process.nextTick` queue is refilled for ever, so the drain never ends".into()
        }
        (FindingKind::MicrotaskStarvation, None) if has_ticks_since(turn.marks - SUSPICIOUS_MICROTASKS) => {
            format!("the drain had not ended after {} ticks and microtasks", turn.microtasks)
        }
        (FindingKind::MicrotaskStarvation, Some(_)) => "the microtask queue never empties".into(),
        (FindingKind::MicrotaskStarvation, None) => {
            format!("the microtask queue had not emptied after {} microtasks", turn.microtasks)
        }
        (_, Some(_)) => "this loop never ends".into(),
        (_, None) => "this code had not returned within the work and memory allowed for one turn".into(),
    };
    let at = cycle.iter().min().copied().unwrap_or_default();
    if since.is_some() || !was_cut_short {
        turn.transcript.findings.push(Finding { kind, at, subject: None, message, is_proven: since.is_some() });
    }
    turn.transcript.ending = match since {
        Some(since) => Ending::Endless {
            kind,
            proof,
            repeats_from: turn.line_marks.partition_point(|&mark| mark < since),
            is_observed: turn.last_mutation.is_some_and(|last| last > since),
            cycle,
            starved,
        },
        None => Ending::GivenUp { cycle, starved, steering },
    };
    Ok(())
}

/// After a turn that has ended. If Node's machine has given up on what can be next, the transcript says so.
pub(crate) fn knows_what_follows(host: &mut Host) -> bool {
    let is_too_wide = host.world.event_loop.node().is_some_and(|event_loop| event_loop.is_too_wide());
    if is_too_wide {
        host.turn.transcript.assumptions.insert(crate::Assumption::TooManyTimers);
        host.turn.transcript.ending = Ending::GivenUp { cycle: Vec::new(), starved: Vec::new(), steering: Vec::new() };
    }
    !is_too_wide
}
