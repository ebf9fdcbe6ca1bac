//! A target's "event listener list": a ring of records in the heap, and an index of it if it is long and much used.
//!
//! A listener whose signal has aborted stays in the ring until the list is next changed. If the signal knew its
//! listeners it would keep their targets alive, and so tell equal states apart.

use std::collections::{BTreeMap, HashMap};

use loopcheck_host::work::object;
use loopcheck_script::{JsResult, JsString, Ref, Value, Vm, intrinsics};

use crate::events::abort;
use crate::idl::is_set;

/// The first slot of every target: its oldest listener.
const OLDEST: usize = 0;

/// A listener's slots.
pub const TYPE: usize = 0;
pub const CALLBACK: usize = 1;
pub const CAPTURE: usize = 2;
pub const IS_HANDLER: usize = 3;
pub const ONCE: usize = 4;
pub const PASSIVE: usize = 5;
const SIGNAL: usize = 6;
/// Both are undefined once it is out of the ring.
const OLDER: usize = 7;
const NEWER: usize = 8;

/// A list is indexed once it is this long, and has been walked this often.
const LONG: usize = 16;
const OFTEN: usize = 4;

/// What tells a listener from the others of its target.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    pub name: JsString,
    /// With whether it captures. An event handler has neither.
    pub callback: Option<(Ref, bool)>,
}

impl Identity {
    fn of(vm: &Vm, listener: Ref) -> Self {
        let callback = || (object(vm.slot(listener, CALLBACK)), is_set(vm, listener, CAPTURE));
        Identity { name: type_of(vm, listener).clone(), callback: (!is_set(vm, listener, IS_HANDLER)).then(callback) }
    }
}

fn type_of(vm: &Vm, listener: Ref) -> &JsString {
    let Value::String(name) = vm.slot(listener, TYPE) else { unreachable!("a listener's type is a string") };
    vm.text(name)
}

pub fn is_removed(vm: &Vm, listener: Ref) -> bool {
    vm.slot(listener, NEWER).is_undefined() || abort::has_run_its_steps(vm, vm.slot(listener, SIGNAL))
}

/// A memo.
#[derive(Default)]
struct Indexes {
    walks: HashMap<Ref, usize>,
    by_holder: HashMap<Ref, Index>,
    /// Each listener with its holder.
    by_signal: HashMap<Ref, Vec<(Ref, Ref)>>,
}

#[derive(Default)]
struct Index {
    /// Numbers that grow in the order of adding.
    serials: HashMap<Ref, u64>,
    last_serial: u64,
    by_type: HashMap<JsString, BTreeMap<u64, Ref>>,
    by_identity: HashMap<Identity, Ref>,
    /// These are still in the ring, and in nothing above.
    aborted: Vec<Ref>,
}

impl Indexes {
    fn add(&mut self, vm: &Vm, holder: Ref, listener: Ref) {
        let Some(index) = self.by_holder.get_mut(&holder) else { return };
        if is_removed(vm, listener) {
            return index.aborted.push(listener);
        }
        let identity = Identity::of(vm, listener);
        index.last_serial += 1;
        index.serials.insert(listener, index.last_serial);
        index.by_type.entry(identity.name.clone()).or_default().insert(index.last_serial, listener);
        index.by_identity.insert(identity, listener);
        if let Value::Object(signal) = vm.slot(listener, SIGNAL) {
            self.by_signal.entry(signal).or_default().push((holder, listener));
        }
    }
}

impl Index {
    /// Says whether it was there.
    fn remove(&mut self, vm: &Vm, listener: Ref) -> bool {
        let Some(serial) = self.serials.remove(&listener) else { return false };
        let identity = Identity::of(vm, listener);
        self.by_identity.remove(&identity);
        self.by_type.entry(identity.name).or_default().remove(&serial);
        true
    }
}

/// Call it as soon as the listeners that were added with this signal are gone.
pub(super) fn signal_aborted(vm: &mut Vm, signal: Ref) {
    vm.update_memo(|indexes: &mut Indexes, vm| {
        for (holder, listener) in indexes.by_signal.remove(&signal).unwrap_or_default() {
            if let Some(index) = indexes.by_holder.get_mut(&holder)
                && index.remove(vm, listener)
            {
                index.aborted.push(listener);
            }
        }
    });
}

/// The record that holds the ring.
#[derive(Clone, Copy)]
pub(super) struct List(pub Ref);

impl List {
    fn ring(self, vm: &Vm) -> Vec<Ref> {
        let oldest = vm.slot(self.0, OLDEST).as_object();
        std::iter::successors(oldest, |&it| vm.slot(it, NEWER).as_object().filter(|&it| Some(it) != oldest)).collect()
    }

    /// Answers from the index if there is one, and else from the whole ring.
    fn ask<T>(
        self,
        vm: &mut Vm,
        of_index: impl FnOnce(&mut Index) -> T,
        of_ring: impl FnOnce(&Vm, Vec<Ref>) -> T,
    ) -> JsResult<T> {
        let mut answer = None;
        vm.update_memo(|indexes: &mut Indexes, _| answer = indexes.by_holder.get_mut(&self.0).map(of_index));
        if let Some(answer) = answer {
            return Ok(answer);
        }
        let ring = self.ring(vm);
        if ring.len() >= LONG {
            vm.with_memo(|indexes: &mut Indexes, vm| {
                let walks = indexes.walks.entry(self.0).or_default();
                *walks += 1;
                if *walks >= OFTEN {
                    indexes.by_holder.insert(self.0, Index::default());
                    ring.iter().for_each(|&listener| indexes.add(vm, self.0, listener));
                }
            });
        }
        vm.spend_on_state(ring.len() as u64 / 4).map(|()| of_ring(vm, ring))
    }

    /// The oldest first.
    pub fn all(self, vm: &Vm) -> Vec<Ref> {
        self.ring(vm).into_iter().filter(|&listener| !is_removed(vm, listener)).collect()
    }

    /// Those of one type that are newer than `known`, which must be among them. The newest is first.
    pub fn newer_than(self, vm: &mut Vm, name: &JsString, known: Option<Ref>) -> JsResult<Vec<Ref>> {
        let is_new = |listener: &Ref| Some(*listener) != known;
        self.ask(
            vm,
            |index| {
                let of_type = index.by_type.get(name).into_iter().flat_map(|it| it.values().rev());
                of_type.copied().take_while(is_new).collect()
            },
            |vm, ring| {
                let newer = ring.into_iter().rev().take_while(is_new);
                newer.filter(|&it| !is_removed(vm, it) && type_of(vm, it) == name).collect()
            },
        )
    }

    pub fn find(self, vm: &mut Vm, identity: &Identity) -> JsResult<Option<Ref>> {
        self.ask(
            vm,
            |index| index.by_identity.get(identity).copied(),
            |vm, ring| ring.into_iter().find(|&it| !is_removed(vm, it) && Identity::of(vm, it) == *identity),
        )
    }

    pub fn append(self, vm: &mut Vm, slots: [Value; OLDER]) -> JsResult<()> {
        self.drop_aborted(vm)?;
        let slots = [&slots[..], &[Value::Undefined; 2]].concat();
        let listener = vm.new_record(intrinsics::OBJECT_PROTOTYPE, "EventListener", &slots);
        let oldest = vm.slot(self.0, OLDEST).as_object().unwrap_or(listener);
        join(vm, vm.slot(oldest, OLDER).as_object().unwrap_or(listener), listener);
        join(vm, listener, oldest);
        vm.set_slot(self.0, OLDEST, oldest);
        vm.update_memo(|indexes: &mut Indexes, vm| indexes.add(vm, self.0, listener));
        Ok(())
    }

    pub fn remove(self, vm: &mut Vm, listener: Ref) -> JsResult<()> {
        self.unlink(vm, listener);
        vm.update_memo(|indexes: &mut Indexes, vm| {
            indexes.by_holder.entry(self.0).and_modify(|index| _ = index.remove(vm, listener));
        });
        self.drop_aborted(vm)
    }

    fn drop_aborted(self, vm: &mut Vm) -> JsResult<()> {
        let in_ring = |vm: &Vm, ring: Vec<Ref>| ring.into_iter().filter(|&it| is_removed(vm, it)).collect();
        let aborted = self.ask(vm, |index| std::mem::take(&mut index.aborted), in_ring)?;
        aborted.into_iter().for_each(|listener| self.unlink(vm, listener));
        Ok(())
    }

    fn unlink(self, vm: &mut Vm, listener: Ref) {
        let [Value::Object(older), Value::Object(newer)] = [OLDER, NEWER].map(|it| vm.slot(listener, it)) else {
            return;
        };
        join(vm, older, newer);
        [OLDER, NEWER].into_iter().for_each(|slot| vm.set_slot(listener, slot, Value::Undefined));
        if vm.slot(self.0, OLDEST) == listener.into() {
            vm.set_slot(self.0, OLDEST, if newer == listener { Value::Undefined } else { newer.into() });
        }
    }
}

fn join(vm: &mut Vm, older: Ref, newer: Ref) {
    vm.set_slot(older, NEWER, newer);
    vm.set_slot(newer, OLDER, older);
}
