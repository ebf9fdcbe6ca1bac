//! The tree of a tab's frames, which all its windows see. A *navigable* outlasts the pages that it shows.
//!
//! <https://html.spec.whatwg.org/multipage/document-sequences.html#navigables>

use std::collections::BTreeMap;

use loopcheck_host::{Host, LoopId, host_of};
use loopcheck_script::{JsResult, Value, Vm};

use crate::surroundings::origin::Origin;

/// The window that holds its element, and how many elements that had made by then. A tab's own has the count 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id(pub LoopId, pub u32);

#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Navigable {
    pub parent: Option<Id>,
    pub name: String,
    /// Its element is in no shadow tree.
    pub is_listed: bool,
    /// That with which its page has started.
    pub url: String,
    pub origin: Origin,
    /// The frames inside it have opaque origins too.
    pub is_sandboxed: bool,
    /// Its element has no box.
    pub is_hidden: bool,
    /// A new page is on its way, and the tab's own may still be loading.
    pub awaits_page_early: bool,
    /// The agent that runs its page, with the event loop of that. A blank page has none.
    pub window: Option<(LoopId, LoopId)>,
}

#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Navigables(pub BTreeMap<Id, Navigable>);

/// In a frame: which it is. That never changes.
#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Own(pub Option<Id>);

impl From<Id> for Value {
    fn from(Id(window, count): Id) -> Self {
        (u64::from(window) << 32 | u64::from(count)).into()
    }
}

impl Id {
    pub fn of(vm: &mut Vm, value: Value) -> JsResult<Self> {
        vm.to_length(value).map(|both| Id((both >> 32) as LoopId, both as u32))
    }
}

pub(super) fn all(vm: &mut Vm) -> &mut BTreeMap<Id, Navigable> {
    &mut host_of(vm).shared_state::<Navigables>().0
}

/// `None` once its element has been removed.
pub(super) fn get(vm: &mut Vm, id: Id) -> Option<Navigable> {
    all(vm).get(&id).cloned()
}

pub(super) fn own(vm: &Vm) -> Id {
    let host = vm.host::<Host>();
    host.glance::<Own>().and_then(|own| own.0).unwrap_or(Id(host.id, 0))
}

/// The navigable itself comes first.
pub(super) fn ancestors(vm: &mut Vm, id: Id) -> Vec<Id> {
    let all = all(vm);
    std::iter::successors(Some(id), |id| all.get(id)?.parent).collect()
}

/// Whether this window's element is hidden, or that of a frame around it.
pub(super) fn is_hidden(vm: &mut Vm) -> bool {
    ancestors(vm, own(vm)).into_iter().any(|id| get(vm, id).is_some_and(|it| it.is_hidden))
}

/// In the order of insertion, each with its name.
pub(super) fn children(vm: &mut Vm, id: Id) -> Vec<(Id, String)> {
    let own = all(vm).iter().filter(|(_, it)| it.parent == Some(id) && it.is_listed);
    own.map(|(&id, it)| (id, it.name.clone())).collect()
}

/// The event loop of the windows of this tab that have an origin, if there are any.
pub(super) fn loop_for(vm: &mut Vm, origin: &Origin) -> Option<LoopId> {
    let top = ancestors(vm, own(vm)).pop();
    let alike: Vec<_> =
        all(vm).iter().filter(|(_, it)| it.origin == *origin).map(|(&id, it)| (id, it.window)).collect();
    alike.into_iter().find_map(|(id, window)| window.filter(|_| ancestors(vm, id).pop() == top)).map(|(_, on)| on)
}
