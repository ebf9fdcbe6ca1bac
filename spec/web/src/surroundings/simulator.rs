//! The packages that stand in for a browser in tests. Where one departs from a browser, the API concerned follows it.

use loopcheck_event_loop::TimerGroup;
use loopcheck_host::scheduling::after_timeout;
use loopcheck_host::work::Task;
use loopcheck_host::{Host, host_of};
use loopcheck_script::{JsResult, Vm};

/// With its major version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Simulator {
    Jsdom(u32),
    HappyDom(u32),
}

#[derive(Clone, Debug, Default, Hash)]
struct Simulation(Option<Simulator>);

/// Call it before any of the program's code has run.
pub fn simulate(vm: &mut Vm, simulator: Simulator) {
    host_of(vm).state::<Simulation>().0 = Some(simulator);
}

/// `None` in a browser. It never changes, so no turn depends on another through it.
pub(crate) fn simulator(vm: &Vm) -> Option<Simulator> {
    vm.host::<Host>().glance::<Simulation>().and_then(|it| it.0)
}

/// A simulator has no task sources. It queues a task by `setTimeout`, without a delay.
pub(crate) fn in_a_timer(vm: &mut Vm, task: Task) -> JsResult<()> {
    let owner = vm.new_object();
    after_timeout(vm, TimerGroup::Timeouts, owner, 0, task)
}
