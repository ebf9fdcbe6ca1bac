//! The primitives by which an agent uses the [backend](super::backend), and what each of them depends on.
//!
//! Only the order of asking is a conflict: for a lock, or in a database's line. To give a lock up can only let others go on
//! sooner, and the contents are used under a lock, so those touch nothing.

use std::collections::BTreeMap;

use loopcheck_host::agents::{self, Recipient};
use loopcheck_host::host_of;
use loopcheck_host::work::Steps;
use loopcheck_script::{Call, JsResult, Mode, Parcel, Value, Vm};
use xxhash_rust::xxh3::xxh3_64;

use super::backend::{Claim, Database, Notice, Notices, Stage, StoreId, Wish};
use super::{LIBRARY, run};
use crate::scripted;

const ASSUMPTION: &str = "IndexedDB starts empty and never fails for want of space. A connection stays open until it is \
    closed, even if nothing refers to it.";
const WRITING_AT_CLOSE: &str = "a worker that closes itself while it changes a database";
/// The backend may then finish the requests by itself, and here only their agent can.
const ENDING_AFTER_COMMIT: &str =
    "ending a worker or a frame while a transaction is committing, by `commit()` or by itself,";

type Name = Vec<u16>;

#[derive(Clone, Debug, Default, Hash)]
struct Databases(BTreeMap<Name, Database>);

/// The backend has let go of this agent, whose last turn may still be running.
#[derive(Clone, Debug, Default, Hash)]
struct HasLeft(bool);

/// The locks of one store, or else the database's line.
fn touch(vm: &mut Vm, name: &Name, store: Option<StoreId>, mode: Mode) {
    let number = store.map_or(u64::MAX, u64::from);
    let bytes = Vec::from_iter(name.iter().flat_map(|unit| unit.to_le_bytes()).chain(number.to_le_bytes()));
    host_of(vm).touch_shared::<Databases>(Some(xxh3_64(&bytes)), mode);
}

fn databases(vm: &mut Vm) -> &mut BTreeMap<Name, Database> {
    &mut host_of(vm).shared_state_untouched::<Databases>().0
}

fn has_left(vm: &mut Vm) -> bool {
    host_of(vm).peek::<HasLeft>().is_some_and(|it| it.0)
}

/// Each primitive takes the database's name first.
fn name_of(vm: &mut Vm, call: &Call) -> JsResult<Name> {
    match call.argument(0) {
        Value::String(name) => Ok(vm.text_as_key(name).to_vec()),
        other => vm.to_string(other).map(|name| name.to_vec()),
    }
}

fn with<T>(vm: &mut Vm, name: &Name, work: impl FnOnce(&mut Database) -> T) -> T {
    let all = databases(vm);
    let result = work(all.entry(name.clone()).or_default());
    if all[name].is_blank() {
        all.remove(name);
    }
    result
}

fn change(vm: &mut Vm, name: &Name, work: impl FnOnce(&mut Database) -> Notices) -> JsResult {
    let notices = if has_left(vm) { Vec::new() } else { with(vm, name, work) };
    for (agent, notice) in notices {
        let note = spell(vm, name, notice)?;
        if agent == host_of(vm).id {
            notify(vm, note)?;
        } else {
            agents::send(vm, Recipient::Loop(agent), note, |vm, _, note| notify(vm, note))?;
        }
    }
    Ok(Value::Undefined)
}

fn change_line(vm: &mut Vm, call: &Call, work: impl FnOnce(&mut Database, agents::LoopId) -> Notices) -> JsResult {
    let (name, agent) = (name_of(vm, call)?, host_of(vm).id);
    touch(vm, &name, None, Mode::Write);
    change(vm, &name, |database| work(database, agent))
}

fn unpack(vm: &mut Vm, parcel: Option<Parcel>) -> JsResult {
    parcel.map_or(Ok(Value::Undefined), |parcel| vm.unpack(&parcel))
}

/// As `idb-natives.ts` has it.
fn spell(vm: &mut Vm, name: &Name, notice: Notice) -> JsResult {
    let (kind, (first, second), schema) = match notice {
        Notice::Opened((version, schema)) => ("opened", (version, None), schema),
        Notice::TooOld(change) => ("too old", change, None),
        Notice::Blocked(change) => ("blocked", change, None),
        Notice::Upgrade(change, schema) => ("upgrade", change, schema),
        Notice::MayDelete => ("may delete", (0, None), None),
        Notice::Deleted(change) => ("deleted", change, None),
        Notice::VersionChange(change) => ("version change", change, None),
        Notice::Start(place) => ("start", (place as u64, None), None),
        Notice::Share => ("share", (0, None), None),
    };
    let second = second.map_or(Value::Null, Value::from);
    let parts = vec![vm.string(&name[..]), vm.string(kind), first.into(), second, unpack(vm, schema)?];
    Ok(vm.new_array(parts).into())
}

fn notify(vm: &mut Vm, note: Value) -> JsResult<()> {
    let exports = scripted::exports(vm, &LIBRARY)?;
    let (function, parts) = (vm.get(exports, "notify")?, vm.list_from_array_like(note)?);
    run(vm, function, &parts)
}

fn version_of(vm: &mut Vm, value: Value) -> JsResult<Option<u64>> {
    (!value.is_nullish()).then(|| vm.to_length(value)).transpose()
}

pub fn ask(vm: &mut Vm, call: &Call) -> JsResult {
    let wish = match call.argument(1) {
        Value::Null if has_left(vm) => return Err(vm.unsupported(WRITING_AT_CLOSE)),
        Value::Null => Wish::Delete,
        version => Wish::Open(version_of(vm, version)?),
    };
    vm.assume(ASSUMPTION);
    host_of(vm).break_silence();
    change_line(vm, call, |database, agent| database.ask(agent, wish))
}

pub fn hear(vm: &mut Vm, call: &Call) -> JsResult {
    let ignores = vm.to_boolean(call.argument(1));
    change_line(vm, call, |database, agent| database.hear(agent, ignores))
}

pub fn has_any_closed(vm: &mut Vm, call: &Call) -> JsResult {
    let name = name_of(vm, call)?;
    touch(vm, &name, None, Mode::Read);
    Ok(databases(vm).get(&name).is_some_and(Database::has_any_closed).into())
}

pub fn close(vm: &mut Vm, call: &Call) -> JsResult {
    change_line(vm, call, Database::close)
}

pub fn end_upgrade(vm: &mut Vm, call: &Call) -> JsResult {
    let (version, schema) = (version_of(vm, call.argument(1))?, vm.pack(call.argument(2))?);
    change_line(vm, call, |database, agent| database.end_upgrade(agent, version.map(|it| (it, Some(schema)))))
}

pub fn delete(vm: &mut Vm, call: &Call) -> JsResult {
    change_line(vm, call, |database, _| database.delete())
}

pub fn versions(vm: &mut Vm, _: &Call) -> JsResult {
    vm.assume(ASSUMPTION);
    host_of(vm).break_silence();
    host_of(vm).touch_shared::<Databases>(None, Mode::Read);
    let known = databases(vm).iter().filter(|(_, database)| database.version > 0);
    let known = Vec::from_iter(known.map(|(name, database)| (name.clone(), database.version)));
    let pairs = known.into_iter().map(|(name, version)| {
        let name = vm.string(name);
        vm.new_array(vec![name, version.into()]).into()
    });
    let pairs = pairs.collect();
    Ok(vm.new_array(pairs).into())
}

fn claim_of(vm: &mut Vm, call: &Call) -> JsResult<(Name, Claim)> {
    let scope = vm.list_from_array_like(call.argument(1))?.into_iter().map(|store| vm.to_uint32(store));
    let (scope, writes) = (scope.collect::<JsResult<_>>()?, vm.to_boolean(call.argument(2)));
    Ok((name_of(vm, call)?, Claim { agent: host_of(vm).id, scope, writes }))
}

pub fn lock(vm: &mut Vm, call: &Call) -> JsResult {
    let (name, claim) = claim_of(vm, call)?;
    if has_left(vm) {
        return if claim.writes { Err(vm.unsupported(WRITING_AT_CLOSE)) } else { Ok(false.into()) };
    }
    for &store in &claim.scope {
        touch(vm, &name, Some(store), if claim.writes { Mode::Write } else { Mode::Read });
    }
    Ok(with(vm, &name, |database| database.lock(claim)).into())
}

pub fn release(vm: &mut Vm, call: &Call) -> JsResult {
    let (name, claim) = claim_of(vm, call)?;
    change(vm, &name, |database| database.release(&claim))
}

pub fn withdraw(vm: &mut Vm, call: &Call) -> JsResult {
    let (name, agent, place) = (name_of(vm, call)?, host_of(vm).id, vm.to_length(call.argument(1))?);
    change(vm, &name, |database| database.withdraw(agent, place as usize))
}

pub fn forget(vm: &mut Vm, call: &Call) -> JsResult {
    let (name, claim) = claim_of(vm, call)?;
    let stage = if vm.to_boolean(call.argument(3)) { Stage::Released } else { Stage::Withdrawn };
    change(vm, &name, |database| database.forget(&claim, stage))
}

pub fn is_shared(vm: &mut Vm, call: &Call) -> JsResult {
    let name = name_of(vm, call)?;
    Ok(databases(vm).get(&name).is_some_and(|database| database.is_shared).into())
}

pub fn load(vm: &mut Vm, call: &Call) -> JsResult {
    let (name, store) = (name_of(vm, call)?, vm.to_uint32(call.argument(1))?);
    let parcel = with(vm, &name, |database| database.contents.get(&store).cloned());
    unpack(vm, parcel)
}

pub fn save(vm: &mut Vm, call: &Call) -> JsResult {
    let (name, store) = (name_of(vm, call)?, vm.to_uint32(call.argument(1))?);
    let parcel = call.argument(2).as_object().map(|contents| vm.pack(contents.into())).transpose()?;
    with(vm, &name, |database| match parcel {
        Some(parcel) => database.contents.insert(store, parcel),
        None => database.contents.remove(&store),
    });
    Ok(Value::Undefined)
}

fn if_started(vm: &mut Vm, steps: fn(&mut Vm, &[Value]) -> JsResult<()>) -> JsResult<()> {
    scripted::exports_if_started(vm, &LIBRARY).map_or(Ok(()), |_| agents::act(vm, Steps::new(&[], steps)))
}

/// A worker calls `close()`. What becomes of the changes that it has under way is left open by the text.
pub fn close_agent(vm: &mut Vm) -> JsResult<()> {
    if_started(vm, |vm, _| {
        let agent = host_of(vm).id;
        let is_writing = databases(vm).values().any(|database| database.is_written_by(agent));
        if is_writing { Err(vm.unsupported(WRITING_AT_CLOSE)) } else { Ok(()) }
    })
}

/// Aborts the transactions of an agent that takes no more turns, and closes its connections.
pub fn end_agent(vm: &mut Vm) -> JsResult<()> {
    if_started(vm, |vm, _| {
        let exports = scripted::exports(vm, &LIBRARY)?;
        let is_frame = host_of(vm).seat().is_frame;
        if vm.invoke(exports, "mayCommitAlone", &[is_frame.into()]).map(|it| vm.to_boolean(it))? {
            return Err(vm.unsupported(ENDING_AFTER_COMMIT));
        }
        let (agent, names) = (host_of(vm).id, Vec::from_iter(databases(vm).keys().cloned()));
        host_of(vm).touch_shared::<Databases>(None, Mode::Write);
        names.iter().try_for_each(|name| change(vm, name, |database| database.leave(agent)).map(drop))?;
        host_of(vm).state::<HasLeft>().0 = true;
        Ok(())
    })
}
