//! `process.env`, which bundlers provide to code for browsers although there is no `process`.

use std::sync::Arc;

use super::intrinsics::GLOBAL;
use crate::{Attributes, Ref, Vm};

const ASSUMPTION: &str = "`process.env` starts empty. NODE_ENV is not set, so libraries run their development builds.";

impl Vm {
    /// The object that stands for `process` in `process.env`. All sources share it.
    pub(crate) fn process_stand_in(&mut self) -> Ref {
        self.realm.process.unwrap_or_else(|| {
            let (process, environment) = (self.new_object(), self.new_object());
            self.put(process, "env", environment, Attributes::PLAIN);
            *Arc::make_mut(&mut self.realm).process.insert(process)
        })
    }

    /// Whether the stand-in is needed, which it is unless the program has made a `process` of its own.
    pub(crate) fn assume_environment(&mut self) -> bool {
        let key = self.key("process");
        let is_needed = self.lexical(key).is_none() && self.object(GLOBAL).properties.get(key).is_none();
        if is_needed {
            self.assume(ASSUMPTION);
        }
        is_needed
    }
}
