//! Chromium binds a tab to its `localStorage` when that is first used. A read waits for that, but a listener for `storage`
//! does not, and so misses what other tabs write in the next moment.

use loopcheck_event_loop::{Quirk, TimerGroup};
use loopcheck_host::host_of;
use loopcheck_host::scheduling::after_timeout;
use loopcheck_host::work::{Steps, Task};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{JsResult, Ref, Vm};

use super::manual::STORAGE_EVENT;

#[derive(Clone, Copy, Debug, Default, Hash)]
enum Binding {
    #[default]
    Unused,
    /// With what names its timer.
    UnderWay(Ref),
    Made,
}

fn binding(vm: &mut Vm) -> Option<Binding> {
    let host = host_of(vm);
    host.has_tabs.then(|| host.peek().copied().unwrap_or_default())
}

pub(crate) fn before_listener(vm: &mut Vm, listened: Ref, name: &str, _: bool) -> JsResult<()> {
    let is_first_use = listened == GLOBAL && name == "storage" && matches!(binding(vm), Some(Binding::Unused));
    if !is_first_use || !host_of(vm).has_quirk(Quirk::StorageUnbound) {
        return Ok(());
    }
    let steps = Steps::new(&[], |vm, _| {
        *host_of(vm).state() = Binding::Made;
        Ok(())
    });
    let owner = vm.new_object();
    *host_of(vm).state() = Binding::UnderWay(owner);
    after_timeout(
        vm,
        TimerGroup::Storage,
        owner,
        0,
        Task::new("the way to `localStorage`", None, &STORAGE_EVENT, steps),
    )
}

pub(super) fn note_read(vm: &mut Vm) {
    match binding(vm) {
        None | Some(Binding::Made) => return,
        Some(Binding::UnderWay(owner)) => host_of(vm).clear_timeout(owner),
        Some(Binding::Unused) => {}
    }
    *host_of(vm).state() = Binding::Made;
}

pub(super) fn is_under_way(vm: &mut Vm) -> bool {
    matches!(binding(vm), Some(Binding::UnderWay(_)))
}

/// For a write that came while the binding was under way.
pub(super) fn is_missed(vm: &mut Vm) -> bool {
    let ways = ["a write comes too early for this tab's new listener", "a write reaches this tab's new listener"];
    host_of(vm).choose_among(&ways) == 0
}
