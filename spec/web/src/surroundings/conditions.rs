//! What `@user` changes outside the document: whether the page is seen, has the focus, and reaches the network.
//!
//! A program without such an action never looks at this state, so none of its turns depends on it.

use loopcheck_host::{Topic, host_of};
use loopcheck_script::{Value, Vm};

use super::{UserAction, surroundings};

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Attention {
    pub is_hidden: bool,
    pub is_blurred: bool,
    /// The id and the function of each animation callback whose frame did not come, since the page is hidden.
    pub held_frames: Vec<[Value; 2]>,
}

#[derive(Clone, Debug, Default, Hash)]
struct Offline(bool);

pub(crate) fn may_hide(vm: &mut Vm) -> bool {
    surroundings(vm).user.contains(&UserAction::Hide)
}

/// `None` if the page has the user's attention throughout.
pub(crate) fn attention(vm: &mut Vm) -> Option<&mut Attention> {
    let may_leave = may_hide(vm) || surroundings(vm).user.contains(&UserAction::Blur { element: None });
    may_leave.then(|| host_of(vm).state())
}

pub(crate) fn may_go_offline(vm: &mut Vm) -> bool {
    surroundings(vm).user.contains(&UserAction::Offline)
}

pub(crate) fn is_offline(vm: &mut Vm) -> bool {
    may_go_offline(vm) && host_of(vm).shared_state::<Offline>().0
}

/// Whether what is to arrive now does not. It may have got through before the network went, or be in a cache.
pub(crate) fn is_cut_off(vm: &mut Vm) -> bool {
    let is_cut_off = is_offline(vm) && host_of(vm).choose_on(Topic::CutOff, 2) == 1;
    if is_cut_off {
        host_of(vm).cannot_be_forced("a transfer that going offline cuts off");
    }
    is_cut_off
}

pub(crate) fn set_offline(vm: &mut Vm, is_offline: bool) {
    host_of(vm).shared_state::<Offline>().0 = is_offline;
}
