//! A step as a rule that rewrites any state in which it would read the same.
//!
//! A rewrite names components by *locals*: the order in which reading meets them, and after those the components that
//! it makes.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::diamond::Contacts;
use super::machine::{ComponentId, Effect, Location, Role, Stuck};
use super::packed::{Index, Unpacked};
use super::packer::{Additions, Packer};
use super::reader::{Links, Local, Read, Reader};
use super::shapes::{ENDED, ShapeId, Shapes};
use super::tag::Tag;
use crate::topology::narrow;

/// The local of the loop. That of the running task, if there is one, follows it.
pub(super) const THE_LOOP: Local = 0;
pub(super) const THE_TASK: Local = 1;

/// One read, and what it found.
pub(super) struct Observation {
    pub read: Read,
    pub shape: u32,
    pub links: Links,
}

struct Write {
    local: Local,
    has_waiter: bool,
    shape: ShapeId,
    ports: Box<[Local]>,
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub local: Local,
    pub role: Role,
    pub shape: ShapeId,
    pub writes: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Tally {
    /// `None` if the step is the first to leave it.
    pub local: Option<Local>,
    pub reaches_zero: bool,
    pub is_last_act: bool,
}

/// How the [reduction](super::reduction) may put a step first.
pub(super) struct Plan {
    pub class: u32,
    /// The components that become its thread's, and those that it changes only by counting down.
    pub owns: Vec<Local>,
    pub counts: Vec<Local>,
}

impl Plan {
    pub fn needs_reserve(&self) -> bool {
        !self.counts.is_empty()
    }
}

pub(super) struct Rewrite<Label> {
    writes: Vec<Write>,
    /// The names that the machine gave to the components that it made.
    pub made: Vec<Location>,
    /// The first local of those.
    pub first_made: Local,
    pub fixed: Vec<Local>,
    pub started: Vec<Local>,
    abandons: u64,

    pub label: Label,
    pub picks: Vec<u8>,
    pub next_picks: Option<Vec<u8>>,
    pub carry: Box<[u32]>,
    pub meets: bool,
    pub stuck: Option<Stuck<Label>>,
    pub contacts: Option<Contacts>,

    /// The rest is for the reduction.
    pub accesses: Vec<Access>,
    /// The addresses at which it found nothing, but only if it is `invisible`.
    pub absent: Vec<(u32, Role)>,
    pub sees_tasks: bool,
    pub invisible: Option<u32>,
    pub tally: Option<Tally>,
    pub plan: Option<Plan>,
}

impl<Label: Clone> Rewrite<Label> {
    /// From an effect on `state`, whose components have these `names`. `addresses` are all at which any state has a
    /// component. `None` if the step got at a component by some way that components do not show.
    pub fn of(
        effect: &Effect<Label>,
        (state, names, task): (&Unpacked, &[Location], Option<Index>),
        addresses: &FxHashSet<u32>,
        shapes: &mut Shapes,
    ) -> Option<(Self, Vec<Observation>)> {
        let indices: FxHashMap<Location, Index> = names.iter().copied().zip(0..).collect();
        let (mut reader, mut observations, mut seen) = (Reader::default(), Vec::new(), FxHashSet::default());
        let mut reader = reader.begin(state, task);
        for &(location, _) in &effect.reads {
            let read = match location {
                Location::Component(_) => Read::Local(reader.local(*indices.get(&location)?)?),
                Location::Fixed(address) if addresses.contains(&address) => Read::Fixed(address),
                Location::Fixed(_) => continue,
                Location::Tasks => Read::Tasks,
            };
            if seen.insert(location) {
                let (shape, links) = reader.read(read);
                observations.push(Observation { read, shape, links });
            }
        }

        let first_made = narrow(reader.count);
        let locations = effect.components.iter().map(|component| component.location);
        let made: Vec<Location> = locations.filter(|location| !indices.contains_key(location)).collect();
        let made_locals: FxHashMap<Location, Local> = made.iter().copied().zip(first_made..).collect();
        let local = |location: Location| match indices.get(&location) {
            Some(&index) => reader.local(index),
            None => made_locals.get(&location).copied(),
        };
        let locals =
            |ids: &[ComponentId]| ids.iter().map(|&id| local(Location::Component(id))).collect::<Option<Vec<_>>>();

        let ended = locals(&effect.ended)?.into_iter();
        let mut writes: Vec<_> =
            ended.map(|local| Write { local, has_waiter: false, shape: ENDED, ports: Box::default() }).collect();
        for component in &effect.components {
            let address = if let Location::Fixed(address) = component.location { Some(address) } else { None };
            let (shape, ports) =
                (shapes.intern(&component.shape, component.ports.len(), address), locals(&component.ports)?);
            let is_as_before = |&index: &Index| {
                let links = state.ports(index).iter().map(|&port| reader.local(port));
                state.shape(index) == shape && links.eq(ports.iter().copied().map(Some))
            };
            if !indices.get(&component.location).is_some_and(is_as_before) {
                (seen.contains(&component.location) || made_locals.contains_key(&component.location)).then_some(())?;
                writes.push(Write {
                    local: local(component.location)?,
                    has_waiter: component.shape.waiting != 0,
                    shape,
                    ports: ports.into(),
                });
            }
        }

        let written: FxHashSet<Local> = writes.iter().map(|write| write.local).collect();
        let (mut accesses, mut absent) = (Vec::new(), Vec::new());
        for &(location, role) in &effect.reads {
            match (local(location), location) {
                (Some(local), _) => {
                    let shape = indices.get(&location).map_or(ENDED, |&index| state.shape(index));
                    accesses.push(Access { local, role, shape, writes: written.contains(&local) });
                }
                (None, Location::Fixed(address)) if effect.invisible.is_some() => absent.push((address, role)),
                (None, _) => {}
            }
        }
        let fixed =
            made.iter().filter(|location| matches!(location, Location::Fixed(_))).map(|location| made_locals[location]);
        let mut rewrite = Rewrite {
            writes,
            first_made,
            fixed: fixed.collect(),
            started: locals(&effect.started)?,
            abandons: effect.abandons,
            label: effect.label.clone(),
            picks: effect.picks.clone(),
            next_picks: effect.next_picks.clone(),
            carry: effect.carry.clone(),
            meets: effect.meets,
            stuck: effect.stuck.clone(),
            accesses,
            absent,
            sees_tasks: seen.contains(&Location::Tasks),
            invisible: effect.invisible.filter(|_| task.is_some()),
            tally: effect.countdown.map(|countdown| Tally {
                local: local(countdown.tally),
                reaches_zero: countdown.reaches_zero,
                is_last_act: countdown.is_last_act,
            }),
            plan: None,
            contacts: None,
            made,
        };
        rewrite.contacts = task.and_then(|_| rewrite.contacts(shapes));
        Some((rewrite, observations))
    }

    /// Of a task that ends, makes no choice, leaves the loop and the addresses alone, and starts no two alike.
    fn contacts(&self, shapes: &Shapes) -> Option<Contacts> {
        let written = |local| self.writes.iter().rfind(|write| write.local == local).map(|write| write.shape);
        let is_plain = self.picks.is_empty() && self.next_picks.is_none() && self.stuck.is_none() && !self.sees_tasks;
        let keeps_loop = written(THE_LOOP).is_none() && self.carry.iter().copied().eq(0..narrow(self.carry.len()));
        // The first turn may start thousands, and `written` takes a scan.
        let is_small = self.writes.len() <= u64::BITS as usize;
        (is_plain && is_small && keeps_loop && self.fixed.is_empty() && written(THE_TASK) == Some(ENDED))
            .then_some(())?;
        let starts: BTreeSet<_> = self.started.iter().filter_map(|&task| Some(shapes[written(task)?].rank)).collect();
        (starts.len() == self.started.len()).then_some(())?;
        let old = |locals: BTreeSet<Local>| locals.range(..self.first_made).copied().collect();
        let writes = self.writes.iter().map(|write| write.local);
        let reads = self.accesses.iter().map(|access| access.local).chain(writes.clone());
        Some(Contacts {
            reads: old(reads.collect()),
            writes: old(writes.collect()),
            starts: starts.into_iter().collect(),
        })
    }
}

impl<Label> Rewrite<Label> {
    /// Overwrites the state that `reader` has just matched, until its `undo`.
    #[inline]
    pub fn apply(&self, state: &mut Unpacked, reader: &mut Reader) {
        let first_made = self.first_made as usize;
        if reader.locals.len() < first_made + self.made.len() {
            reader.locals.resize(first_made + self.made.len(), 0);
        }
        reader.count = first_made + self.made.len();
        let locals = &mut reader.locals[..reader.count];
        locals[first_made..].iter_mut().for_each(|local| *local = state.add());
        for Write { local, has_waiter, shape, ports } in &self.writes {
            if *has_waiter {
                state.waiters.push(locals[*local as usize]);
            }
            state.overwrite(locals[*local as usize], *shape, ports.iter().map(|&port| locals[port as usize]));
        }
    }

    /// Packs the state that [`Rewrite::apply`] has left.
    #[inline]
    pub fn pack(
        &self,
        (state, reader, tags): (&Unpacked, &Reader, &[Tag]),
        packer: &mut Packer,
        shapes: &Shapes,
        bytes: &mut Vec<u8>,
    ) -> u128 {
        let index = |&local: &Local| reader.locals[local as usize];
        let (fixed, started) = (self.fixed.iter().map(index), self.started.iter().map(index));
        packer.pack(state, Additions { fixed, started, abandons: self.abandons, tags }, shapes, bytes)
    }
}
