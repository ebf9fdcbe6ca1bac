//! Going each way where only a layout or an engine could tell, in words that name the element.

use loopcheck_host::host_of;
use loopcheck_script::Vm;

use super::styles::Owner;
use crate::dom::attributes;
use crate::dom::node::local_name;

/// More than this many things are not tried in every order.
const MOST_PERMUTED: usize = 4;

impl Owner {
    pub fn describe(self, vm: &Vm) -> String {
        let attribute = |name| attributes::get(vm, self.element, name).filter(|it| !it.trim().is_empty());
        let class = || attribute("class").and_then(|it| Some(format!(".{}", it.split_ascii_whitespace().next()?)));
        let mark = attribute("id").map(|id| format!("#{id}")).or_else(class).unwrap_or_default();
        let colons = if self.pseudo.is_empty() { "" } else { "::" };
        format!("`{}{mark:.40}{colons}{}`", local_name(vm, self.element), self.pseudo)
    }
}

/// One of up to 255 options. The first is the most ordinary.
pub(super) fn choose(vm: &mut Vm, count: usize, words: impl FnOnce(&Vm, usize) -> String) -> usize {
    if count < 2 {
        return 0;
    }
    let pick = host_of(vm).choose(count.min(u8::MAX.into()) as u8);
    if host_of(vm).is_recording() {
        let (words, _) = vm.hushed(|vm| words(vm, pick));
        host_of(vm).tell(|| words);
    }
    pick
}

/// Whether it is the first of two ways, which the two texts name.
pub(super) fn either(vm: &mut Vm, owner: Owner, ways: [&str; 2]) -> bool {
    choose(vm, 2, |vm, pick| format!("{} {}", owner.describe(vm), ways[pick])) == 0
}

/// Puts `what` in each order that an engine may keep.
pub(super) fn any_order<T>(vm: &mut Vm, items: &mut [T], what: &str) {
    let count = items.len();
    if count > MOST_PERMUTED {
        vm.assume("Where more than four observers, elements or properties come in no fixed order, each two are tried in both orders.");
        let pick = choose(vm, 2 * count, |_, pick| format!("{what} come in order {} of {}", pick + 1, 2 * count));
        items.rotate_left(pick / 2);
        return items[..count * (pick % 2)].reverse();
    }
    for next in 0..count {
        let pick = choose(vm, count - next, |_, pick| format!("of {what} that are left, number {} is next", pick + 1));
        items[next..=next + pick].rotate_right(1);
    }
}
