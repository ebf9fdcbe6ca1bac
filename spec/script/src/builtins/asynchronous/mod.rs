//! The control abstraction objects: promises, generators, async iteration and disposal.

mod combinators;
mod disposal;
mod from_async;
mod from_sync;
mod generator;
mod promise;

use crate::{Ref, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    promise::install(vm);
    generator::install(vm);
    from_sync::install(vm);
    from_async::install(vm);
    disposal::install(vm);
}

/// A captured value that is known to be an object.
fn object(value: Value) -> Ref {
    value.as_object().expect("an object was captured")
}
