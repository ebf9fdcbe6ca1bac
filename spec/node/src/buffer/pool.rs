//! The memory that small buffers share: <https://nodejs.org/api/buffer.html#static-method-bufferallocunsafesize>
//!
//! A real pool remembers every buffer that was ever made, and in what order, so no two states would be equal. Here a
//! buffer has memory of its own until the program asks where it lies. Only then does it move to a pool, which it shares
//! with the others that move in that turn. Node too may start a new pool at any time.

use loopcheck_event_loop::Quirk;
use loopcheck_host::{Api, host_of};
use loopcheck_script::{Attributes, Call, JsResult, Key, NativeFn, Ref, Value, Vm};
use loopcheck_web::events::exception;
use loopcheck_web::idl::{intrinsic, keep};
use loopcheck_web::messaging::Dialect;

/// The private name that marks a pool.
const IS_POOL: &str = "pool";
const ALIGNMENT: usize = 8;

#[derive(Clone, Copy, Debug, Hash)]
struct Pool {
    memory: Ref,
    used: usize,
}

/// Where the next small `Buffer` of this turn will lie.
#[derive(Clone, Debug, Default, Hash)]
struct Current(Option<Pool>);

pub(crate) const API: Api = Api::new(install);

fn install(vm: &mut Vm) {
    let name = vm.new_symbol(None);
    keep(vm, IS_POOL, name);
    host_of(vm).settings_mut::<Dialect>().transferable = without_pools;
}

/// `(memory, size, start)`: moves an ArrayBuffer's views into the pool. A new one has `size` bytes, of which `start`
/// are taken.
pub(crate) fn move_in(vm: &mut Vm, call: &Call) -> JsResult {
    let (own, length) = (vm.to_object(call.argument(0))?, vm.bytes_of(call.argument(0)).unwrap_or_default().len());
    let (size, start) = (vm.to_length(call.argument(1))? as usize, vm.to_length(call.argument(2))? as usize);
    let Pool { memory, used } = match host_of(vm).state::<Current>().0 {
        Some(pool) if pool.used + length <= size => pool,
        _ => Pool { memory: new_pool(vm, size)?, used: start },
    };
    vm.move_buffer(own, memory, used);
    host_of(vm).state::<Current>().0 = Some(Pool { memory, used: (used + length).next_multiple_of(ALIGNMENT) });
    Ok(Value::Undefined)
}

pub(crate) fn end_turn(vm: &mut Vm) {
    if host_of(vm).peek::<Current>().is_some_and(|current| current.0.is_some()) {
        host_of(vm).state::<Current>().0 = None;
    }
}

fn new_pool(vm: &mut Vm, size: usize) -> JsResult<Ref> {
    let refuse: NativeFn = |vm, _| Err(vm.type_error("ArrayBuffer is not detachable and could not be cloned."));
    let memory = vm.new_array_buffer(vec![0; size]);
    vm.put(memory, Key::Private(intrinsic(vm, IS_POOL)), true, Attributes::HIDDEN);
    vm.define_methods(memory, &[("transfer", 0, refuse), ("transferToFixedLength", 0, refuse)]);
    vm.spend(size as u64 / 32).map(|()| memory)
}

/// A pool cannot be transferred, since other buffers lie in it. Node 20 copies it instead.
fn without_pools(vm: &mut Vm, mut transfer: Vec<Ref>) -> JsResult<Vec<Ref>> {
    let count = transfer.len();
    transfer.retain(|&object| vm.peek_property(object, Key::Private(intrinsic(vm, IS_POOL))).is_none());
    if transfer.len() < count && !host_of(vm).has_quirk(Quirk::SmallPool) {
        return Err(exception::dom_exception(vm, "DataCloneError", "Cannot transfer object of unsupported type."));
    }
    Ok(transfer)
}
