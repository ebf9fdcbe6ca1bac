//! `--faults N`: so many requests, connections and file operations of a run may fail.

use crate::Host;

#[derive(Clone, Debug, Default, Hash)]
struct Spent(u8);

impl Host {
    /// Whether the run may still have a fault.
    pub fn may_fail(&mut self) -> bool {
        let allowed = self.options.model.faults;
        allowed > 0 && self.is_version_2() && self.shared_state::<Spent>().0 < allowed
    }

    /// Whether something fails here. `words` tells a reader what happens, given that.
    pub fn fails(&mut self, words: impl FnOnce(bool) -> String) -> bool {
        if !self.may_fail() {
            return false;
        }
        let fails = self.choose(2) == 1;
        self.tell(|| words(fails));
        if fails {
            self.shared_state::<Spent>().0 += 1;
            self.cannot_be_forced("a failure that `--faults` allows");
        }
        fails
    }
}
