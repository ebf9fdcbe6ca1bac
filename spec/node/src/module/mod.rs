//! Where Node's module loader departs from a browser's.

use loopcheck_event_loop::Quirk;
use loopcheck_host::work::{Microtask, Task};
use loopcheck_host::{Api, Assumption, Host, host_of};
use loopcheck_script::Departure;

use crate::manual;

/// How many times Node 26 goes through the microtask queue before an imported file is ready to run.
const IMPORT_ROUNDS: u8 = 4;

pub(crate) const API: Api = Api::new(|vm| {
    let hooks = &mut host_of(vm).hooks;
    (hooks.load_module, hooks.departs) = (load_module, departs);
    // Node loads most of itself on first use.
    hooks.starts_cold = |_| true;
});

/// `node-esm-phase`.
pub(crate) fn is_recent(host: &mut Host) -> bool {
    host.cite(&manual::NODE_ESM_PHASE);
    !host.has_quirk(Quirk::SlowLoader)
}

fn load_module(host: &mut Host, import: Task) {
    if is_recent(host) {
        host.rely_on(Assumption::ImportRounds);
        host.queue_microtask(Microtask::Later(IMPORT_ROUNDS, Box::new(import)));
    } else {
        host.run_in_parallel(import);
    }
}

fn departs(host: &mut Host, departure: Departure) -> bool {
    match departure {
        // Node 26 wraps it too.
        Departure::TryWraps | Departure::NodeLoader => true,
        Departure::LoaderRounds => host.is_version_2(),
        Departure::SlowLoader => !is_recent(host),
        Departure::SyncLoader => host.has_quirk(Quirk::SyncLoader),
        Departure::OldImportNames => host.has_quirk(Quirk::OldImportNames),
        Departure::ImportTask => false,
    }
}
