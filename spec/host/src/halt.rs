//! Why a turn did not end.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};
use loopcheck_script::{Halt, Site, Vm};

use crate::api::browser;
use crate::browser::Browser;
use crate::work::cause;
use crate::{Ending, Finding, FindingKind, Stop};

/// A turn that is given up is suspected of starving by microtasks if it has run this many.
const SUSPICIOUS_MICROTASKS: usize = 10_000;

/// Writes into the transcript why the turn did not end.
pub(crate) fn explain(vm: &mut Vm, halt: Halt) -> Result<(), Stop> {
    let was_cut_short = vm.was_cut_short();
    let Browser { world, turn, .. } = browser(vm);
    let event_loop = &world.event_loop;
    let starved = event_loop.pending().map(|(_, item)| cause(&item)).collect();
    let sites_since = |mark: usize| {
        turn.recent_sites.iter().filter(|(_, last)| *last >= mark).map(|(site, _)| *site).collect::<Vec<Site>>()
    };
    let (kind, cycle, since) = match halt {
        Halt::Unsupported { feature, at } => return Err(Stop::Unsupported { feature, at }),
        Halt::NeedsModule { referrer, specifier, at } => return Err(Stop::NeedsModule { referrer, specifier, at }),
        // The loop has a step of its own to take only while no script is running.
        Halt::Repeats { since, .. } if event_loop.forced().is_some() => {
            (FindingKind::MicrotaskStarvation, sites_since(since), Some(since))
        }
        Halt::Repeats { at, since } => (FindingKind::BlockingLoop, vec![at], Some(since)),
        Halt::Exhausted { .. } if event_loop.is_in_checkpoint() && turn.microtasks > SUSPICIOUS_MICROTASKS => {
            (FindingKind::MicrotaskStarvation, sites_since(turn.marks - SUSPICIOUS_MICROTASKS), None)
        }
        Halt::Exhausted { at } => (FindingKind::BlockingLoop, vec![at], None),
    };
    let message = match (kind, since) {
        (FindingKind::MicrotaskStarvation, Some(_)) => "the microtask queue never empties".into(),
        (FindingKind::MicrotaskStarvation, None) => {
            format!("the microtask queue had not emptied after {} microtasks", turn.microtasks)
        }
        (_, Some(_)) => "this loop never ends".into(),
        (_, None) => "this code had not returned within the work and memory allowed for one turn".into(),
    };
    let at = cycle.iter().min().copied().unwrap_or_default();
    if since.is_some() || !was_cut_short {
        turn.transcript.findings.push(Finding { kind, at, message, is_proven: since.is_some() });
    }
    turn.transcript.ending = match since {
        Some(since) => Ending::Endless {
            kind,
            repeats_from: turn.line_marks.partition_point(|&mark| mark < since),
            cycle,
            starved,
        },
        None => Ending::GivenUp { cycle, starved },
    };
    Ok(())
}

pub const STARVE_MICROTASK: Entry = Entry {
    id: "starve-microtask",
    title: "Endless microtasks starve the loop",
    mark: Mark::Guaranteed,
    guard: "Each microtask leaves another in the queue.",
    effect: "The checkpoint never ends, so no task or frame ever runs again. `await` yields to other microtasks only, \
        never to the loop.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#perform-a-microtask-checkpoint",
    case: case!("starve-microtask.js"),
};

pub const STARVE_SYNC: Entry = Entry {
    id: "starve-sync",
    title: "An endless loop blocks everything",
    mark: Mark::Guaranteed,
    guard: "A script or a callback never returns.",
    effect: "The stack never empties, so not even a microtask runs. A browser may offer to kill the script; the \
        machine does not.",
    link: "https://tc39.es/ecma262/#sec-jobs",
    case: case!("starve-sync.js"),
};
