//! A step as a rule that rewrites any state in which it would read the same.
//!
//! A rewrite names pieces by *locals*: the order in which reading meets them, and after those the pieces that it makes.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::diamond::Contacts;
use super::machine::{Effect, PieceId, Place, Role, Stuck};
use super::packed::{Index, Unpacked};
use super::packer::{Additions, Packer};
use super::reader::{Links, Read, Reader};
use super::reduce::{Plan, Tag};
use super::shapes::{ENDED, ShapeId, Shapes};
use crate::topology::narrow;

pub(super) type Local = u32;

/// The local of the loop. That of the running task, if there is one, follows it.
pub(super) const THE_LOOP: Local = 0;
pub(super) const THE_TASK: Local = 1;

/// One read, and what it found.
pub(super) struct Sight {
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

pub(super) struct Rewrite<Label> {
    writes: Vec<Write>,
    /// The names that the machine gave to the pieces that it made.
    pub made: Vec<Place>,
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
    /// The addresses at which it found nothing, but only if it is `quiet`.
    pub absent: Vec<(u32, Role)>,
    pub sees_tasks: bool,
    pub quiet: Option<u32>,
    pub tally: Option<Tally>,
    pub plan: Option<Plan>,
}

impl<Label: Clone> Rewrite<Label> {
    /// From an effect on `state`, whose pieces have these `names`. `addresses` are all at which any state has a piece.
    /// `None` if the step got at a piece by some way that pieces do not show.
    pub fn of(
        effect: &Effect<Label>,
        (state, names, task): (&Unpacked, &[Place], Option<Index>),
        addresses: &FxHashSet<u32>,
        shapes: &mut Shapes,
    ) -> Option<(Self, Vec<Sight>)> {
        let indices: FxHashMap<Place, Index> = names.iter().copied().zip(0..).collect();
        let (mut reader, mut sights, mut seen) = (Reader::default(), Vec::new(), FxHashSet::default());
        let mut reader = reader.begin(state, task);
        for &(place, _) in &effect.reads {
            let read = match place {
                Place::Piece(_) => Read::Local(reader.local(*indices.get(&place)?)?),
                Place::Fixed(address) if addresses.contains(&address) => Read::Fixed(address),
                Place::Fixed(_) => continue,
                Place::Tasks => Read::Tasks,
            };
            if seen.insert(place) {
                let (shape, links) = reader.read(read);
                sights.push(Sight { read, shape, links });
            }
        }

        let first_made = narrow(reader.count);
        let places = effect.pieces.iter().map(|piece| piece.place);
        let made: Vec<Place> = places.filter(|place| !indices.contains_key(place)).collect();
        let made_locals: FxHashMap<Place, Local> = made.iter().copied().zip(first_made..).collect();
        let local = |place: Place| match indices.get(&place) {
            Some(&index) => reader.local(index),
            None => made_locals.get(&place).copied(),
        };
        let locals = |ids: &[PieceId]| ids.iter().map(|&id| local(Place::Piece(id))).collect::<Option<Vec<_>>>();

        let ended = locals(&effect.ended)?.into_iter();
        let mut writes: Vec<_> =
            ended.map(|local| Write { local, has_waiter: false, shape: ENDED, ports: Box::default() }).collect();
        for piece in &effect.pieces {
            let address = if let Place::Fixed(address) = piece.place { Some(address) } else { None };
            let (shape, ports) = (shapes.intern(&piece.shape, piece.ports.len(), address), locals(&piece.ports)?);
            let is_as_before = |&index: &Index| {
                let links = state.ports(index).iter().map(|&port| reader.local(port));
                state.shape(index) == shape && links.eq(ports.iter().copied().map(Some))
            };
            if !indices.get(&piece.place).is_some_and(is_as_before) {
                (seen.contains(&piece.place) || made_locals.contains_key(&piece.place)).then_some(())?;
                writes.push(Write {
                    local: local(piece.place)?,
                    has_waiter: piece.shape.waiting != 0,
                    shape,
                    ports: ports.into(),
                });
            }
        }

        let written: FxHashSet<Local> = writes.iter().map(|write| write.local).collect();
        let (mut accesses, mut absent) = (Vec::new(), Vec::new());
        for &(place, role) in &effect.reads {
            match (local(place), place) {
                (Some(local), _) => {
                    let shape = indices.get(&place).map_or(ENDED, |&index| state.shape(index));
                    accesses.push(Access { local, role, shape, writes: written.contains(&local) });
                }
                (None, Place::Fixed(address)) if effect.quiet.is_some() => absent.push((address, role)),
                (None, _) => {}
            }
        }
        let fixed = made.iter().filter(|place| matches!(place, Place::Fixed(_))).map(|place| made_locals[place]);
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
            sees_tasks: seen.contains(&Place::Tasks),
            quiet: effect.quiet.filter(|_| task.is_some()),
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
        Some((rewrite, sights))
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
