//! IndexedDB. The API and the work on records are TypeScript, in each agent. The [`backend`] orders the agents.
//!
//! The text queues each event from steps in parallel. So here each transaction, and each database's line of requests, has one
//! piece of work in parallel at a time, whose task fires its next event. That gives the orders of the database task source.
//!
//! <https://w3c.github.io/IndexedDB/>

mod backend;
pub(crate) mod manual;
mod storage;

use loopcheck_event_loop::Quirk;
use loopcheck_host::manual::CHECKPOINT_DRAIN;
use loopcheck_host::work::{Steps, Task};
use loopcheck_host::{Api, agents, errors, host_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Call, JsResult, NativeFn, Value, Vm, caught};

pub(crate) use self::storage::{close_agent, end_agent};
use crate::events::dispatch::Dispatch;
use crate::events::handlers::define_handler;
use crate::events::{event, target};
use crate::idl::{define_interface, illegal_constructor, illegal_invocation};
use crate::scripted::primitives::site_of_place;
use crate::scripted::{self, Library, parts};
use crate::surroundings::Closing;

pub const API: Api = Api::new(install).with_manual(manual::DATABASES);

/// `idb-natives.ts` describes the primitives.
pub const LIBRARY: Library = Library {
    name: "indexed-db",
    parts: parts!(
        "indexed-db" "idb-binding" "idb-contents" "idb-cursors" "idb-database" "idb-events" "idb-keys" "idb-lateness"
        "idb-natives" "idb-opening" "idb-queries" "idb-ranges" "idb-schema" "idb-stores" "idb-tables" "idb-transactions"
    ),
    globals: "DOMStringList IDBCursor IDBCursorWithValue IDBDatabase IDBIndex IDBKeyRange IDBObjectStore IDBOpenDBRequest \
        IDBRecord IDBRequest IDBTransaction IDBVersionChangeEvent",
    primitives: &[
        ("idbWrap", 3, wrap),
        ("idbUnwrap", 1, unwrap),
        ("idbHandler", 2, |vm, call| {
            let (prototype, name) = (vm.to_object(call.argument(0))?, vm.to_text(call.argument(1))?);
            define_handler(vm, prototype, &name);
            Ok(Value::Undefined)
        }),
        ("idbFire", 3, fire),
        ("idbLater", 4, later),
        ("idbAffect", 1, |vm, call| agents::act(vm, steps_of(call.argument(0))).map(|()| Value::Undefined)),
        ("idbAfterCheckpoint", 1, |vm, call| {
            let steps = Task::new("the cleanup of a transaction", None, &CHECKPOINT_DRAIN, steps_of(call.argument(0)));
            host_of(vm).begin_transaction(steps);
            Ok(Value::Undefined)
        }),
        ("idbHasQuirk", 1, has_quirk),
        ("idbHasCompany", 0, |vm, _| Ok(host_of(vm).has_other_agents().into())),
        ("idbBoundsLateness", 0, |vm, _| Ok(host_of(vm).options.model.jitter.is_some().into())),
        ("idbIsExact", 1, is_exact),
        ("idbAsk", 2, storage::ask),
        ("idbHear", 2, storage::hear),
        ("idbHasAnyClosed", 1, storage::has_any_closed),
        ("idbClose", 1, storage::close),
        ("idbEndUpgrade", 3, storage::end_upgrade),
        ("idbDelete", 1, storage::delete),
        ("idbVersions", 0, storage::versions),
        ("idbLock", 3, storage::lock),
        ("idbRelease", 3, storage::release),
        ("idbWithdraw", 2, storage::withdraw),
        ("idbForget", 4, storage::forget),
        ("idbIsShared", 1, storage::is_shared),
        ("idbLoad", 2, storage::load),
        ("idbSave", 3, storage::save),
    ],
};

const FACTORY: &str = "IDBFactory";
/// The class of the objects that are no event targets. Like those that are, each has its state in its last slot.
const OBJECT: &str = "IndexedDB object";

/// The factory is there from the start, so that a program which only tests for it does not start the library.
fn install(vm: &mut Vm) {
    let forward: NativeFn = |vm, call| {
        vm.as_record(call.this, FACTORY).ok_or_else(|| illegal_invocation(vm))?;
        let (exports, [name]) = (scripted::exports(vm, &LIBRARY)?, vm.captured(call));
        vm.to_key(name).and_then(|name| vm.invoke(exports, name, call.arguments))
    };
    scripted::declare(vm, &LIBRARY);
    host_of(vm).settings_mut::<Closing>().0.push(end_agent);
    let prototype = define_interface(vm, FACTORY, None, illegal_constructor);
    for (name, length) in [("open", 1), ("deleteDatabase", 1), ("databases", 0), ("cmp", 2)] {
        let captured = vm.string(name);
        let method = vm.new_function(name, length, forward, &[captured]);
        vm.put(prototype, name, method, loopcheck_script::Attributes::PLAIN);
    }
    let factory = vm.new_record(prototype, FACTORY, &[]);
    vm.define_accessor(GLOBAL, "indexedDB", |vm, call| Ok(vm.captured::<1>(call)[0]), None, &[factory.into()]);
}

/// Calls the library where no script could catch what it throws, as it may if the program has replaced a built-in.
fn run(vm: &mut Vm, function: Value, arguments: &[Value]) -> JsResult<()> {
    let Err(exception) = caught(vm.call(function, Value::Undefined, arguments))? else { return Ok(()) };
    let reason = errors::summary(vm, exception)?;
    Err(vm.unsupported(format!("an exception inside IndexedDB's own steps ({reason})")))
}

fn steps_of(function: Value) -> Steps {
    Steps::new(&[function], |vm, values| run(vm, values[0], &[]))
}

fn wrap(vm: &mut Vm, call: &Call) -> JsResult {
    let (prototype, state) = (vm.to_object(call.argument(0))?, call.argument(1));
    Ok(Value::Object(match call.argument(2) {
        Value::Undefined => vm.new_record(prototype, OBJECT, &[state]),
        parent => vm.new_record(prototype, target::WITH_PARENT, &[Value::Undefined, parent, state]),
    }))
}

fn unwrap(vm: &mut Vm, call: &Call) -> JsResult {
    let state = |(class, slot)| vm.as_record(call.argument(0), class).map(|record| vm.slot(record, slot));
    Ok([(OBJECT, 0), (target::WITH_PARENT, 2)].into_iter().find_map(state).unwrap_or_default())
}

fn fire(vm: &mut Vm, call: &Call) -> JsResult {
    let (target, fired) = (vm.to_object(call.argument(0))?, vm.to_object(call.argument(1))?);
    vm.set_slot(fired, event::IS_TRUSTED, true);
    let afterwards = Steps::new(&[call.argument(2), fired.into()], |vm, values| {
        let has_thrown = vm.to_object(values[1]).map(|fired| vm.slot(fired, event::HAS_THROWN))?;
        if values[0].is_undefined() { Ok(()) } else { run(vm, values[0], &[has_thrown, values[2]]) }
    });
    Dispatch::new(vm, target, fired).afterwards(afterwards).begin_in_task(vm);
    Ok(Value::Undefined)
}

fn later(vm: &mut Vm, call: &Call) -> JsResult {
    // Only a report shows it, so a random name in it steers nothing.
    let (what, _) = vm.hushed(|vm| vm.describe(call.argument(1)));
    let id = vm.to_text(call.argument(0))?;
    let rule = manual::DATABASES.iter().find(|entry| entry.id == id).expect("the library names a rule of its own");
    let at = site_of_place(vm, call.argument(2))?;
    host_of(vm).run_in_parallel(Task::new(what, Some(at), rule, steps_of(call.argument(3))));
    Ok(Value::Undefined)
}

fn has_quirk(vm: &mut Vm, call: &Call) -> JsResult {
    let quirk = match vm.to_text(call.argument(0))?.as_str() {
        "CommitFailsLate" => Quirk::CommitFailsLate,
        "CommitIgnoresFailure" => Quirk::CommitIgnoresFailure,
        "StoreOfCommitting" => Quirk::StoreOfCommitting,
        "CursorKeepsLast" => Quirk::CursorKeepsLast,
        "CursorPreloads" => Quirk::CursorPreloads,
        "CursorAbortError" => Quirk::CursorAbortError,
        "AdvanceCountsDuplicates" => Quirk::AdvanceCountsDuplicates,
        "BlockedLost" => Quirk::BlockedLost,
        other => unreachable!("the library has no quirk `{other}`"),
    };
    Ok(host_of(vm).has_quirk(quirk).into())
}

fn is_exact(vm: &mut Vm, call: &Call) -> JsResult {
    Ok(Value::Bool(match call.argument(0) {
        Value::Abstract(_, number) => number.is_nan(),
        Value::Symbolic(_) => false,
        Value::String(text) => vm.hushed(|vm| vm.text(text).length()).1.is_none(),
        _ => true,
    }))
}
