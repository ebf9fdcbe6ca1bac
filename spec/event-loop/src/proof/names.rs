//! The values of the most general program. The loop never looks inside them, so names can stand for all.

use std::collections::VecDeque;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use crate::event::Item;
use crate::program::Program;

/// All that the most general program leaves with the loop is a name, a new one each time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id(pub u32);

impl Id {
    /// Stands for every rendering task. They carry nothing, so nothing tells them apart.
    pub const FRAME: Self = Self(0);

    pub fn of<P: Naming>(item: &Item<'_, P>) -> Self {
        match item {
            Item::Task(id) | Item::Timer { callback: id, .. } | Item::FrameCallback(id) | Item::IdleCallback(id) => {
                **id
            }
            Item::NotifyRejected(promises) => promises[0],
            Item::Frame => Self::FRAME,
        }
    }
}

/// As 128 bits, which the machine never writes, so that a hasher can pick names out and renumber them.
impl Hash for Id {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if *self == Self::FRAME { state.write_u8(0) } else { state.write_u128(self.0.into()) }
    }
}

/// A program whose values are all names.
pub trait Naming: Program<Callback = Id, Microtask = Id, Task = Id, Handle = Id, Promise = Id> {}

impl<P: Program<Callback = Id, Microtask = Id, Task = Id, Handle = Id, Promise = Id>> Naming for P {}

/// The most general program, on real queues.
#[derive(Clone, Debug)]
pub struct General;

impl Program for General {
    type Callback = Id;
    type Microtask = Id;
    type Task = Id;
    type Handle = Id;
    type Promise = Id;
    type Queue<T: Clone + Debug> = VecDeque<T>;
}

/// Bytes that are equal only for states that are the same but for their names.
pub(crate) fn spell(state: impl Hash) -> Vec<u8> {
    Spelling::of(state).bytes
}

pub(crate) fn names_in(state: impl Hash) -> Vec<Id> {
    Spelling::of(state).names.into_iter().map(|name| Id(name as u32)).collect()
}

/// Records what is hashed, with each name replaced by its rank in the order of first mention.
struct Spelling {
    bytes: Vec<u8>,
    names: Vec<u128>,
}

impl Spelling {
    fn of(state: impl Hash) -> Self {
        let mut spelling = Spelling { bytes: Vec::with_capacity(256), names: Vec::new() };
        state.hash(&mut spelling);
        spelling
    }
}

impl Hasher for Spelling {
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn write_u8(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    fn write_u128(&mut self, name: u128) {
        let rank = self.names.iter().position(|&known| known == name).unwrap_or_else(|| {
            self.names.push(name);
            self.names.len() - 1
        });
        self.bytes.push(1);
        self.write_u32(rank as u32);
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes themselves are the result")
    }
}
