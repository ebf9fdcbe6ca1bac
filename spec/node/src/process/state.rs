//! How the process is to end.

use loopcheck_host::host_of;
use loopcheck_script::{Ref, Site, Value, Vm};

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Process {
    /// The promise of the entry module's evaluation, until that settles.
    pub evaluation: Option<Ref>,
    /// Promises that a listener for rejections gave a handler before their own turn in that report.
    pub(super) handled_unreported: Vec<Ref>,
    /// With the place that set it.
    pub(super) exit_code: Option<(i32, Site)>,
    /// A finding of this run has already said why the process fails.
    pub has_failed: bool,
    /// In a worker: the error that is ending it.
    pub fatal_error: Option<Value>,
    /// The `exit` event has begun.
    pub(super) is_exiting: bool,
}

impl Process {
    pub fn exit_code(&self) -> Option<i32> {
        self.exit_code.map(|(code, _)| code)
    }
}

pub(crate) fn process(vm: &mut Vm) -> &mut Process {
    host_of(vm).state()
}
