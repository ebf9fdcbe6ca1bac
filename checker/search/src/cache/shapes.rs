//! A small number for each distinct shape.

use rustc_hash::FxHashMap;

use super::machine::{Agenda, Shape};
use crate::topology::narrow;

pub(super) type ShapeId = u32;

/// What a task becomes when it ends.
pub(super) const ENDED: ShapeId = 0;

#[derive(Clone, Copy, Default)]
pub(super) struct Known {
    /// Orders shapes by their content, since their numbers depend on which thread met them first.
    pub rank: u64,
    pub waiting: u64,
    pub ports: u32,
    /// If it is a fixed component's.
    pub address: u32,
    agenda: u32,
}

pub(super) struct Shapes {
    known: Vec<Known>,
    numbers: FxHashMap<(u128, Option<u32>), ShapeId>,
    agendas: Vec<Agenda>,
}

impl Default for Shapes {
    fn default() -> Self {
        Shapes { known: vec![Known::default()], numbers: FxHashMap::default(), agendas: Vec::new() }
    }
}

impl Shapes {
    pub fn intern(&mut self, shape: &Shape, ports: usize, address: Option<u32>) -> ShapeId {
        *self.numbers.entry((shape.digest, address)).or_insert_with(|| {
            self.known.push(Known {
                rank: shape.digest as u64,
                waiting: shape.waiting,
                ports: narrow(ports),
                address: address.unwrap_or_default(),
                agenda: narrow(self.agendas.len()),
            });
            self.agendas.extend(shape.agenda.clone());
            narrow(self.known.len() - 1)
        })
    }

    /// `shape` must be a loop's.
    pub fn agenda(&self, shape: ShapeId) -> &Agenda {
        &self.agendas[self[shape].agenda as usize]
    }
}

impl std::ops::Index<ShapeId> for Shapes {
    type Output = Known;

    #[inline]
    fn index(&self, shape: ShapeId) -> &Known {
        &self.known[shape as usize]
    }
}
