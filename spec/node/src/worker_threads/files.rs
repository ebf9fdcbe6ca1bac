//! Each thread has a file system of its own, in its heap. That is right for as long as none uses what another changes, and
//! so the first use that does is refused.

use std::collections::BTreeSet;
use std::path::Path;

use loopcheck_host::{LoopId, host_of};
use loopcheck_script::{Call, JsResult, Value, Vm};

/// Each path, who has used it, and whether to change it.
#[derive(Clone, Debug, Default, Hash)]
struct Used(BTreeSet<(String, LoopId, bool)>);

/// `(paths, writes)`: what an operation has to do with, and all that is below that. A descriptor is `fd` and its number.
pub(super) fn note(vm: &mut Vm, call: &Call) -> JsResult {
    if !host_of(vm).has_threads() {
        return Ok(Value::Undefined);
    }
    let (id, writes, paths) =
        (host_of(vm).id, vm.to_boolean(call.argument(1)), vm.list_from_array_like(call.argument(0))?);
    let paths = paths.into_iter().map(|path| vm.to_text(path)).collect::<JsResult<Vec<_>>>()?;
    if host_of(vm).is_among_threads() && matches!(&paths[..], [only] if !only.starts_with('/')) {
        return Err(vm.unsupported("a file descriptor that is not open in its own thread, while there are others,"));
    }
    paths.into_iter().try_for_each(|path| note_use(vm, id, path, writes)).map(|()| Value::Undefined)
}

pub(super) fn note_use(vm: &mut Vm, id: LoopId, path: String, writes: bool) -> JsResult<()> {
    let used = &mut host_of(vm).shared_state::<Used>().0;
    let overlaps = |other: &str| Path::new(other).starts_with(&path) || Path::new(&path).starts_with(other);
    if used.iter().any(|(other, user, wrote)| *user != id && (writes || *wrote) && overlaps(other)) {
        return Err(vm.unsupported(format!("sharing `{path}` between threads, of which one may change it,")));
    }
    used.insert((path, id, writes));
    Ok(())
}
