//! Modules that `@respond` or `@user offline` makes fail. One that fails takes with it all that import it.
//!
//! <https://html.spec.whatwg.org/multipage/webappapis.html#fetch-a-single-module-script>

use std::collections::BTreeSet;

use loopcheck_event_loop::Quirk;
use loopcheck_host::host_of;
use loopcheck_script::{DynamicImport, JsResult, Site, Vm};

use crate::surroundings::conditions::may_go_offline;
use crate::surroundings::surroundings;

/// The modules whose latest fetch has failed.
#[derive(Clone, Debug, Default, Hash)]
struct Failed(BTreeSet<u32>);

/// Whether this module or one that it imports fails to load this time.
pub(crate) fn graph_fails(vm: &mut Vm, source: u32) -> bool {
    any_fails(vm, source, 0)
}

/// The same for a module that has arrived itself.
pub(crate) fn imports_fail(vm: &mut Vm, source: u32) -> bool {
    any_fails(vm, source, 1)
}

fn any_fails(vm: &mut Vm, source: u32, arrived: usize) -> bool {
    (!surroundings(vm).responses.is_empty() || may_go_offline(vm))
        && vm.unfetched(source).into_iter().skip(arrived).any(|module| fails(vm, module))
}

fn fails(vm: &mut Vm, source: u32) -> bool {
    let (url, ..) = vm.position(Site { source, offset: 0 });
    let is_retry = host_of(vm).state::<Failed>().0.contains(&source)
        && (super::prospect(vm, &url) == super::Prospect::MayFail || may_go_offline(vm));
    let fails = (is_retry && host_of(vm).has_quirk(Quirk::ImportFailureSticks)) || super::fails_to_load(vm, &url);
    if fails {
        host_of(vm).state::<Failed>().0.insert(source);
    } else {
        host_of(vm).state::<Failed>().0.remove(&source);
    }
    fails
}

pub(super) fn finish_import(vm: &mut Vm, import: DynamicImport) -> JsResult<()> {
    match import.source().filter(|&source| graph_fails(vm, source)) {
        Some(source) => {
            vm.fail_import(source);
            Ok(())
        }
        None => vm.finish_import(import),
    }
}
