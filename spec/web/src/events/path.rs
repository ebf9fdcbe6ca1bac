//! An event's path, and what each target on it is shown of the shadow trees that the event has come from.
//!
//! <https://dom.spec.whatwg.org/#concept-event-dispatch>, step 6

use loopcheck_host::settings_of;
use loopcheck_script::{JsResult, Ref, Vm};

use super::event;
use super::hooks::Tree;

#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct Stop {
    pub current: Ref,
    /// What `target` and `relatedTarget` stand for there.
    pub target: Ref,
    pub related: Option<Ref>,
}

impl Stop {
    /// A shadow host is the target too, for what comes from inside it.
    pub fn is_at_target(self) -> bool {
        self.current == self.target
    }
}

/// From the target up. It ends where the target and the related target could no longer be told apart.
pub(super) fn of(vm: &mut Vm, origin: Ref, fired: Ref) -> JsResult<Vec<Stop>> {
    let (tree, related) = (settings_of::<Tree>(vm), event::related_target(vm, fired));
    let [target_varies, related_varies] =
        [Some(origin), related].map(|it| it.is_some_and(|it| (tree.is_in_shadow)(vm, it)));
    let (mut path, mut next) = (Vec::new(), Some(origin));
    while let Some(current) = next {
        let seen = |it, varies| if varies { (tree.retarget)(vm, it, current) } else { it };
        let (target, seen_related) = (seen(origin, target_varies), related.map(|it| seen(it, related_varies)));
        if current == target && seen_related == Some(target) && (related != Some(origin) || current != origin) {
            break;
        }
        path.push(Stop { current, target, related: seen_related });
        next = super::target::fixed_parent(vm, current).or_else(|| (tree.parent)(vm, current, fired, origin));
    }
    vm.spend(path.len().saturating_sub(1) as u64).map(|()| path)
}

/// `composedPath()`.
pub(super) fn shown(vm: &mut Vm, fired: Ref) -> JsResult<Vec<Ref>> {
    let (mut path, tree) = (super::list(vm, fired, event::PATH)?, settings_of::<Tree>(vm));
    if let Some(current) = vm.slot(fired, event::CURRENT_TARGET).as_object() {
        path.retain(|&it| !(tree.is_hidden_from)(vm, it, current));
    }
    Ok(path)
}
