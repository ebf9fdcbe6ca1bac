//! The heap as a graph of components, so that a search can tell what a turn read and left by a few digests.
//!
//! A component is a *root* and the cells that can be reached only through it. Roots are the host's own, the patched base
//! cells, and whatever two components share. Only a turn that touches a component can change what is in it, so only those are
//! formed again. A root stays one: whether it is still shared depends on components that the turn did not touch.

use std::collections::BTreeSet;
use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_128;

use super::tracer::{Mode, Name};
use super::{Cell, Flat, Footprint, Heap};
use crate::object::Kind;
use crate::{Ref, Site, Vm};

/// Names a component along one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    Numbered(u32),
    /// That of a base cell, or of a root that the host gives such an address.
    Fixed(u32),
}

/// Which component each young cell is in.
#[derive(Clone, Debug, Default)]
pub struct Division {
    /// By slot, from the first above the base.
    holders: Vec<Option<Holder>>,
    roots: FxHashMap<Name, u32>,
    numbers: u32,
}

impl Division {
    /// A number for a new component. It is never 0.
    pub fn next_number(&mut self) -> u32 {
        self.numbers += 1;
        self.numbers
    }
}

pub struct HeapComponent {
    pub holder: Holder,
    /// Of all that is in it, and of which of its ports each link leads to.
    pub digest: u128,
    /// The components that it links to.
    pub ports: Vec<u32>,
    /// Where its async functions wait.
    pub waiting: Vec<Site>,
}

/// A root of the host's, a cell, or an id.
struct Member {
    flat: Flat,
    /// For each of its names, the member, unless it is a base cell or the root of a component that was not touched.
    links: Vec<Option<usize>>,
    holder: Option<Holder>,
    is_root: bool,
}

/// The host's roots have no name.
type Members = IndexMap<Result<Name, Holder>, Member, FxBuildHasher>;

impl Vm {
    /// Starts a footprint on a state just restored, whose components are those `live`. Their roots outlast the turn, since
    /// in another state that it fits, something else may hold them.
    pub fn begin_footprint(&mut self, division: &mut Division, live: &[u32]) {
        let live: FxHashSet<u32> = live.iter().copied().collect();
        division.roots.retain(|_, number| live.contains(number));
        self.collect();
        self.heap.abandoned.clear();
        self.heap.held.extend(division.roots.keys().filter_map(|name| name.cell()));
        self.resume_footprint(Footprint::default());
    }

    pub fn resume_footprint(&mut self, footprint: Footprint) {
        self.heap.era += 1;
        (self.heap.footprint, self.heap.is_watched) = (Some(footprint.into()), true);
    }

    pub fn take_footprint(&mut self) -> Footprint {
        self.heap.is_watched = self.heap.trail.is_some();
        self.heap.footprint.take().unwrap_or_default().into_inner()
    }

    pub fn set_role(&mut self, role: super::Role) {
        self.heap.footprint().into_iter().for_each(|footprint| footprint.role = role);
    }

    /// The host is about to look at what else is pending.
    pub fn widen_footprint(&mut self) {
        self.heap.footprint().into_iter().for_each(|footprint| footprint.is_wide = true);
    }

    /// The turn depends on something that no footprint can name.
    pub fn give_up_footprint(&mut self) {
        self.heap.footprint().into_iter().for_each(|footprint| footprint.is_unbounded = true);
    }

    /// Frees what the turn has left to no root, and returns where the async functions among that were waiting.
    pub fn release_roots(&mut self) -> BTreeSet<Site> {
        self.collect();
        self.heap.held.clear();
        std::mem::take(&mut self.heap.abandoned)
    }

    /// Patches each frozen function that waits, so that it is in some component.
    pub fn thaw_waiting(&mut self) {
        for cell in self.heap.coroutines().collect::<Vec<_>>() {
            if self.heap.awaiting(cell).is_some() {
                self.heap.write(cell);
            }
        }
    }

    pub fn flatten(&mut self, root: impl Hash) -> Flat {
        self.heap.flatten(|tracer| root.hash(tracer))
    }

    pub fn flatten_host(&mut self) -> Flat {
        self.heap.flatten(|tracer| self.host.borrow().trace(tracer))
    }

    /// The component of a cell that was there when `division` was made.
    pub fn holder(&self, division: &Division, cell: Ref) -> Option<Holder> {
        match self.heap.young_index(cell) {
            Some(slot) => division.holders.get(slot).copied().flatten(),
            None => Some(Holder::Fixed(cell.0)),
        }
    }

    pub fn patched_components(&self) -> BTreeSet<u32> {
        self.heap.patched.iter().map(|cell| cell.0).collect()
    }

    /// Forms the components of the host's `roots` and those `touched` again, and the new ones below them, in an order that
    /// depends only on what is in them. `None` if one would depend on another's content.
    pub fn divide(
        &mut self,
        division: &mut Division,
        roots: Vec<(Holder, Flat)>,
        touched: impl Iterator<Item = Holder>,
    ) -> Option<Vec<HeapComponent>> {
        let heap = &mut self.heap;
        let by_number: FxHashMap<u32, Name> = division.roots.iter().map(|(&name, &number)| (number, name)).collect();
        let root = |holder, flat| Member { flat, links: Vec::new(), holder: Some(holder), is_root: true };
        let mut members: Members = roots.into_iter().map(|(holder, flat)| (Err(holder), root(holder, flat))).collect();
        for holder in touched {
            let name = match holder {
                Holder::Numbered(number) => by_number.get(&number).copied(),
                Holder::Fixed(address) => heap.note(Ref(address)).is_patched.then_some(Name::Cell(address)),
            };
            if let Some(name) = name {
                members.entry(Ok(name)).or_insert_with(|| root(holder, heap.flat_cell(name)));
            }
        }
        heap.gather(&mut members, division);
        let owners = heap.choose_roots(&mut members);

        for (name, member) in members.iter_mut().filter(|(_, member)| member.is_root && member.holder.is_none()) {
            let number = division.next_number();
            division.roots.extend(name.ok().map(|name| (name, number)));
            member.holder = Some(Holder::Numbered(number));
        }
        division.holders.resize(heap.young_capacity(), None);
        for (name, &owner) in members.keys().zip(&owners) {
            let Some(cell) = name.ok().and_then(Name::cell) else { continue };
            if let Some(slot) = heap.young_index(cell) {
                division.holders[slot] = members[owner].holder;
            }
            // A cursor's place is told by how many entries lie behind it.
            if let Cell::Object(object) = heap.peek(cell)
                && let Kind::Cursor(cursor) = &object.kind
                && let Some(collection) = cursor.collection
            {
                members.get_index_of(&Ok(Name::Cell(collection.0))).filter(|&index| owners[index] == owner)?;
            }
        }
        let roots = (0..members.len()).filter(|&index| members[index].is_root);
        let mut numbers = vec![None; members.len()];
        roots.map(|root| heap.describe(root, &members, division, &mut numbers)).collect()
    }
}

impl Heap {
    fn awaiting(&self, cell: Ref) -> Option<Site> {
        if let Cell::Coroutine(coroutine) = self.peek(cell) { coroutine.awaiting } else { None }
    }

    fn flat_cell(&mut self, name: Name) -> Flat {
        self.trace(Mode::Flat, |tracer| {
            name.cell().into_iter().for_each(|cell| tracer.content(cell));
            tracer.take_flat()
        })
    }

    fn is_of_base(&self, name: Name) -> bool {
        name.cell().is_some_and(|cell| self.is_base(cell))
    }

    /// Adds all that the members reach without passing another root.
    fn gather(&mut self, members: &mut Members, division: &Division) {
        let mut next = 0;
        while next < members.len() {
            for position in 0..members[next].flat.names.len() {
                let name = members[next].flat.names[position];
                let link = (!self.is_of_base(name) && !division.roots.contains_key(&name)).then(|| {
                    let entry = members.entry(Ok(name));
                    let index = entry.index();
                    entry.or_insert_with(|| Member {
                        flat: self.flat_cell(name),
                        links: Vec::new(),
                        holder: None,
                        is_root: false,
                    });
                    index
                });
                members[next].links.push(link);
            }
            next += 1;
        }
    }

    /// An object that only holds data, or if `may_be_variable` a variable too.
    fn is_data(&self, name: Result<Name, Holder>, may_be_variable: bool) -> bool {
        match name.ok().and_then(Name::cell).map(|cell| self.peek(cell)) {
            Some(Cell::Object(object)) => matches!(object.kind, Kind::Ordinary | Kind::Array(_) | Kind::Collection(_)),
            Some(Cell::Variable(_)) => may_be_variable,
            Some(cell) => matches!(cell, Cell::AbstractArray(_)),
            None => false,
        }
    }

    /// Makes a root of each member that two roots reach by separate ways, and returns the root of each.
    ///
    /// Data that shared data holds becomes a root too. The items of a shared list often change one by one, and as one
    /// component they would have a shape for each combination.
    fn choose_roots(&self, members: &mut Members) -> Vec<usize> {
        loop {
            let mut owners: Vec<Option<usize>> =
                (0..members.len()).map(|index| members[index].is_root.then_some(index)).collect();
            let (mut open, mut promoted): (Vec<usize>, _) = (owners.iter().flatten().copied().collect(), Vec::new());
            let mut next = 0;
            while let Some(&index) = open.get(next) {
                next += 1;
                let (name, member) = (members.keys()[index], &members[index]);
                let is_shared_data = owners[index] == Some(index)
                    && (self.is_data(name, true) || name.is_ok_and(|name| self.is_of_base(name)));
                for &link in member.links.iter().flatten().filter(|&&link| !members[link].is_root) {
                    match owners[link] {
                        None if is_shared_data && self.is_data(members.keys()[link], false) => {
                            promoted.push(link);
                            owners[link] = Some(link);
                            open.push(link);
                        }
                        None => {
                            owners[link] = owners[index];
                            open.push(link);
                        }
                        owner if owner != owners[index] => promoted.push(link),
                        _ => {}
                    }
                }
            }
            if promoted.is_empty() {
                return owners.into_iter().flatten().collect();
            }
            promoted.into_iter().for_each(|index| members[index].is_root = true);
        }
    }

    /// `numbers` has the place of each member in its component, as far as they are known.
    fn describe(
        &self,
        root: usize,
        members: &Members,
        division: &Division,
        numbers: &mut [Option<u32>],
    ) -> Option<HeapComponent> {
        let (mut order, mut bytes, mut waiting) = (vec![root], Vec::new(), Vec::new());
        let mut ports = indexmap::IndexSet::<u32, FxBuildHasher>::default();
        let mut next = 0;
        while let Some((name, member)) = order.get(next).and_then(|&index| members.get_index(index)) {
            next += 1;
            waiting.extend(name.ok().and_then(Name::cell).and_then(|cell| self.awaiting(cell)));
            bytes.extend((member.flat.bytes.len() as u64).to_le_bytes());
            bytes.extend(&member.flat.bytes);
            for (&name, &link) in member.flat.names.iter().zip(&member.links) {
                let (kind, number) = match (name, link.filter(|&link| !members[link].is_root)) {
                    (Name::Cell(address), _) if self.is_of_base(name) => (0, address),
                    (_, Some(link)) => (
                        1,
                        *numbers[link].get_or_insert_with(|| {
                            order.push(link);
                            order.len() as u32
                        }),
                    ),
                    _ => (2, ports.insert_full(*division.roots.get(&name)?).0 as u32),
                };
                bytes.push(kind);
                bytes.extend(number.to_le_bytes());
            }
        }
        Some(HeapComponent {
            holder: members[root].holder?,
            digest: xxh3_128(&bytes),
            ports: ports.into_iter().collect(),
            waiting,
        })
    }
}
