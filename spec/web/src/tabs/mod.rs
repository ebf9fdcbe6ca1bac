//! `tab-start`: under `@tabs`, each tab is an agent that runs the same page.

pub(crate) mod manual;

use loopcheck_event_loop::Pace;
use loopcheck_host::agents::{self, Recipient};
use loopcheck_host::work::{Steps, Task};
use loopcheck_host::{Api, Seat, host_of};
use loopcheck_script::{JsResult, Vm};

use crate::events::hooks::Targets;
use crate::surroundings::surroundings;
use crate::{loading, stores};

#[derive(Clone, Debug, Default, Hash)]
struct HasBegun(bool);

pub const API: Api = Api::new(install).with_manual(manual::TABS);

fn install(vm: &mut Vm) {
    if surroundings(vm).tabs > 1 {
        let host = host_of(vm);
        (host.has_tabs, host.hooks.run_entry) = (true, open_all);
        host.hooks.has_begun = |vm| host_of(vm).peek::<HasBegun>().is_some_and(|it| it.0);
        host_of(vm).settings_mut::<Targets>().before_listener.push(stores::subscription::before_listener);
    }
}

/// The first turn runs none of the program, so that the first tab need not be the first to start.
fn open_all(vm: &mut Vm, entry: u32) -> JsResult<()> {
    vm.assume("Every tab is in view, so that none has its timers slowed, and none is closed.");
    open(vm, 1);
    for tab in 2..=surroundings(vm).tabs {
        let id = agents::new_loop(vm)?;
        agents::send_at_once(vm, Recipient::New(id, entry), u32::from(tab).into(), |vm, _, tab| {
            vm.to_uint32(tab).map(|tab| open(vm, tab as u8))
        })?;
    }
    Ok(())
}

fn open(vm: &mut Vm, tab: u8) {
    host_of(vm).take_seat(Seat { tab, ..Seat::default() });
    stores::join(vm);
    let steps = Steps::new(&[], |vm, _| {
        host_of(vm).state::<HasBegun>().0 = true;
        loading::begin(vm, vm.main_source())
    });
    host_of(vm).run_in_parallel(Task::new("the script", None, &manual::TAB_START, steps).at_pace(Pace::Unbounded));
}
