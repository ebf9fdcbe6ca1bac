//! Claims on state: an expression is evaluated between two turns, and whatever it does is thrown away.

use loopcheck_script::{Abrupt, Allowance, Halt, Site, Vm, caught};

use crate::turn_state::TurnState;
use crate::{Assumption, Stop, errors, host_of};

/// It runs in every state, so it gets far less than a turn.
const WORK: u64 = 2_000_000;

/// Why the expression is not true, if it is not. The machine must have just been restored to the state.
pub(crate) fn objection(vm: &mut Vm, observer: u32, picks: Vec<u8>) -> Result<Option<String>, Stop> {
    vm.begin_turn(&Allowance { work: WORK, ..Allowance::default() });
    if !(host_of(vm).hooks.has_begun)(vm) {
        return Ok(None);
    }
    // The expression may call any API, which the loop allows only inside a task.
    let host = host_of(vm);
    host.turn = TurnState { picks, ..TurnState::default() };
    host.intrude(observer);

    let result = caught(vm.run_script(observer)).and_then(|result| match result {
        Ok(value) if vm.promise_state(value).is_some() => {
            Ok(Some("it is a promise, which says nothing by being truthy".into()))
        }
        Ok(value) if vm.is_callable(value) => Ok(Some("it is a function, which says nothing by being truthy".into())),
        Ok(value) if vm.to_boolean(value) => Ok(None),
        Ok(value) => vm.hushed(|vm| vm.inspect(value)).0.map(|shown| Some(format!("it is {shown}"))),
        // What it names may be further down the page.
        Err(_) if (host_of(vm).hooks.has_scripts_to_run)(vm) => Ok(None),
        Err(exception) => match (errors::summary(vm, exception)?, vm.error_site(exception)) {
            // A misspelt name would otherwise satisfy `@refuted`.
            (shown, Some(at)) if at.source == observer && shown.ends_with(" is not defined") => {
                Err(Halt::Unsupported { feature: format!("a claim on a name that the top level lacks ({shown})"), at }
                    .into())
            }
            (shown, _) => Ok(Some(format!("it throws {shown}"))),
        },
    });
    if host_of(vm).turn.transcript.assumptions.contains(&Assumption::Random) {
        return Err(Stop::Unsupported {
            feature: "`Math.random()` in a claim".into(),
            at: Site { source: observer, offset: u32::MAX },
        });
    }
    result.map_err(|abrupt| {
        let Abrupt::Halt(halt) = abrupt else { unreachable!("exceptions were caught") };
        match *halt {
            Halt::Unsupported { feature, at } => Stop::Unsupported { feature, at },
            Halt::Exited => Stop::Unsupported {
                feature: "ending the process in a claim".into(),
                at: Site { source: observer, offset: u32::MAX },
            },
            Halt::NeedsModule { at, .. } => Stop::Unsupported { feature: "an import in a claim".into(), at },
            Halt::Repeats { at, .. } | Halt::Exhausted { at } => {
                Stop::Unsupported { feature: "a claim that takes this long to evaluate".into(), at }
            }
        }
    })
}
