//! Reading a state as a step would: which components it meets, in which order, and how they are linked.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_128;

use super::packed::{Index, Unpacked};

/// A component as one step names it: by the order in which its reads meet them.
pub(super) type Local = u32;

/// What reading an address finds if no step has left a component there.
const ABSENT: u32 = u32::MAX;
const UNMET: Local = Local::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Read {
    Local(Local),
    Fixed(u32),
    Tasks,
}

/// The locals that a read leads to. A few small ones are written out, a byte each after a 1. Any others get a digest
/// with the top bit set, which is as safe as a state's fingerprint.
pub(super) type Links = u128;

/// The buffers of a [`Reading`]. They only grow.
#[derive(Default)]
pub(super) struct Reader {
    /// The component of each local, up to `count`.
    pub locals: Vec<Index>,
    pub count: usize,
    local_of: Vec<Local>,
}

/// The components that a step has met so far in one state. It has slices, which stay in the processor's registers.
pub(super) struct Reading<'a> {
    state: &'a Unpacked,
    locals: &'a mut [Index],
    pub count: usize,
    local_of: &'a mut [Local],
}

impl Reader {
    pub fn met(&self) -> &[Index] {
        &self.locals[..self.count]
    }

    #[inline(always)]
    pub fn begin<'a>(&'a mut self, state: &'a Unpacked, task: Option<Index>) -> Reading<'a> {
        let components = state.slots.len();
        if self.local_of.len() < components {
            self.local_of.resize(components, UNMET);
            self.locals.resize(components.max(self.locals.len()), 0);
        }
        let (locals, local_of) = (&mut self.locals[..components], &mut self.local_of[..components]);
        local_of.fill(UNMET);
        let mut reading = Reading { state, locals, count: 0, local_of };
        reading.meet(0);
        if let Some(task) = task {
            reading.meet(task);
        }
        reading
    }
}

impl Reading<'_> {
    #[inline(always)]
    fn meet(&mut self, index: Index) -> Local {
        let local = &mut self.local_of[index as usize];
        if *local == UNMET {
            (*local, self.locals[self.count]) = (self.count as Local, index);
            self.count += 1;
        }
        *local
    }

    pub fn local(&self, index: Index) -> Option<Local> {
        Some(self.local_of[index as usize]).filter(|&local| local != UNMET)
    }

    #[inline(always)]
    fn meet_all(&mut self, components: impl ExactSizeIterator<Item = Index> + Clone) -> Links {
        let short = components.clone().fold(1_u64, |links, index| links << 8 | u64::from(self.meet(index)));
        if components.len() < size_of::<u64>() && self.count <= 1 << 8 {
            short.into()
        } else {
            digest(components, self.local_of)
        }
    }

    /// The shape that it finds, and where that leads.
    #[inline(always)]
    pub fn read(&mut self, read: Read) -> (u32, Links) {
        let state = self.state;
        let index = match read {
            Read::Local(local) => self.locals[local as usize],
            Read::Fixed(address) => {
                let Some(index) = state.at_address(address) else { return (ABSENT, 0) };
                self.meet(index);
                index
            }
            Read::Tasks => return (ABSENT, self.meet_all(state.tasks.clone())),
        };
        (state.shape(index), self.meet_all(state.ports(index).iter().copied()))
    }
}

#[inline(never)]
fn digest(components: impl Iterator<Item = Index>, local_of: &[Local]) -> Links {
    let bytes: SmallVec<[[u8; 4]; 32]> = components.map(|index| local_of[index as usize].to_le_bytes()).collect();
    xxh3_128(bytes.as_flattened()) | 1 << 127
}
