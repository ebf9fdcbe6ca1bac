//! What each of the [`Hooks`] does until an API sets it.

use loopcheck_event_loop::Quirk;
use loopcheck_script::{Departure, JsResult, Slow, Vm};

use crate::work::Rejection;
use crate::{FindingKind, Hooks, Host, errors, host_of, turn};

impl Default for Hooks {
    fn default() -> Self {
        Hooks {
            run_entry: turn::run_entry,
            begin_turn: Vec::new(),
            has_begun: |_| true,
            at_point: |_, _| Ok(()),
            has_scripts_to_run: |_| false,
            load_module: Host::run_in_parallel,
            finish_import: |vm, import| vm.finish_import(import),
            departs,
            interface_of_copy: |class, _| class,
            // A browser has all but its locales at hand.
            starts_cold: |slow| slow == Slow::Locale,
            report_exception: |vm, exception, at, _| {
                let message = format!("Uncaught {}", errors::summary(vm, exception)?);
                errors::log_uncaught(vm, message, at)
            },
            notify_rejected,
            rejection_handled: |_, _| {},
            letter_arrived: |_, _, _| unreachable!("the API that listens to a port defines this"),
            letter_lost: |_, _| Ok(()),
            holds_port: |_, _| false,
            port_closed: |_, _| Ok(()),
            print: None,
            name_of_part: |_, _| None,
        }
    }
}

fn departs(host: &mut Host, departure: Departure) -> bool {
    match departure {
        Departure::TryWraps => host.has_quirk(Quirk::TryWraps),
        Departure::OldImportNames => host.has_quirk(Quirk::OldImportNames),
        Departure::ImportTask => host.has_quirk(Quirk::ImportTask),
        Departure::NodeLoader | Departure::LoaderRounds | Departure::SlowLoader | Departure::SyncLoader => false,
    }
}

fn notify_rejected(vm: &mut Vm, Rejection { promise, at }: Rejection) -> JsResult<()> {
    if !vm.promise_is_handled(promise) {
        let message = errors::summary(vm, errors::reason_of(vm, promise))?;
        host_of(vm).find(FindingKind::UnhandledRejection, at, message);
    }
    Ok(())
}
