//! An image without a declared size gets one when its first bytes come, which may move or resize what is observed.
//!
//! One task stands for all such images. It comes at most once for each, so a gallery adds few schedules.

use loopcheck_event_loop::Pace;
use loopcheck_event_loop::manual::NET_ANY_ORDER;
use loopcheck_host::work::{Steps, Task};
use loopcheck_host::{Host, host_of};
use loopcheck_script::{Ref, Vm};

use super::choices::choose;
use super::styles::Style;
use crate::dom::attributes;
use crate::dom::node::{Rare, is, rare};

/// Only a change of the count matters. If it wraps between two frames, another run has a frame in between.
const COUNTS: u8 = 3;

#[derive(Clone, Debug, Default, Hash)]
struct Images {
    /// Each with its address.
    awaited: Vec<(Ref, Option<String>)>,
    /// How often the task may still come, and how often it has.
    left: usize,
    arrivals: u8,
}

pub(super) fn is_unsized(vm: &Vm, element: Ref, style: &Style) -> bool {
    let is_declared = |size: &&str| attributes::has(vm, element, size) || style.may_have(size, |it| it != "auto");
    is(vm, element, "img")
        && !rare(vm, element, Rare::Loading).is_undefined()
        && ["width", "height", "aspect-ratio"].into_iter().filter(is_declared).count() < 2
}

pub(super) fn arrivals(vm: &Vm) -> u8 {
    vm.host::<Host>().peek::<Images>().map_or(0, |it| it.arrivals)
}

/// These are all the page's images that [have no size yet](is_unsized).
pub(super) fn wait_for(vm: &mut Vm, images: Vec<Ref>) {
    let awaited = Vec::from_iter(images.into_iter().map(|it| (it, attributes::get(vm, it, "src"))));
    if host_of(vm).peek::<Images>().map_or(awaited.is_empty(), |it| it.awaited == awaited) {
        return;
    }
    let state = host_of(vm).state::<Images>();
    let (new, is_under_way) = (awaited.iter().filter(|it| !state.awaited.contains(it)).count(), state.left > 0);
    state.left = (state.left + new).min(awaited.len().max(is_under_way.into()));
    state.awaited = awaited;
    if new > 0 && !is_under_way {
        start(vm);
    }
}

fn start(vm: &mut Vm) {
    let steps = Steps::new(&[], |vm, _| {
        let left = host_of(vm).state::<Images>().left - 1;
        let words = |_: &Vm, pick: usize| ["all images have their sizes", "more images are to come"][pick].to_owned();
        let goes_on = left > 0 && choose(vm, 2, words) == 1;
        let state = host_of(vm).state::<Images>();
        (state.left, state.arrivals) = (if goes_on { left } else { 0 }, (state.arrivals + 1) % COUNTS);
        if goes_on {
            start(vm);
        }
        Ok(())
    });
    host_of(vm)
        .run_in_parallel(Task::new("the size of an image", None, &NET_ANY_ORDER, steps).at_pace(Pace::Unbounded));
}
