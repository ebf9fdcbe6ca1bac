//! Property names, each of which has one address for good.
//!
//! Code holds names by their addresses, and may be compiled after states have been saved. So a name belongs to no state:
//! those that come after the first base are in a table that all forks of a heap share, and that only grows.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::{Cell, Heap};
use crate::string::Digest;
use crate::{JsString, Ref};

/// The address of the first name in that table.
pub(super) const LATE_NAMES: u32 = 3 << 30;

#[derive(Default)]
struct Table {
    cells: Vec<Arc<Cell>>,
    addresses: FxHashMap<JsString, Ref>,
}

#[derive(Clone, Default)]
pub(super) struct Names {
    /// Those in the first base.
    early: Arc<FxHashMap<JsString, Ref>>,
    shared: Arc<Mutex<Table>>,
    /// The start of that table, which has all that this heap can refer to.
    pub known: Vec<Arc<Cell>>,
}

impl Names {
    fn table(&self) -> MutexGuard<'_, Table> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn catch_up(&mut self) {
        let more = self.table().cells[self.known.len()..].to_vec();
        self.known.extend(more);
    }
}

impl Ref {
    /// Which fork meets such a name first decides its address, so that must not go into a digest.
    #[inline]
    pub(crate) fn is_late_name(self) -> bool {
        self.0 >= LATE_NAMES
    }
}

impl Heap {
    /// The name with this text, if the heap may refer to one.
    pub fn interned(&self, text: &str) -> Option<Ref> {
        let (digest, names) = (Digest::of(text), &self.names);
        let is_known = |name: &Ref| ((name.0 - LATE_NAMES) as usize) < names.known.len();
        names.early.get(&digest).copied().or_else(|| names.table().addresses.get(&digest).copied().filter(is_known))
    }

    pub fn intern(&mut self, name: &JsString) -> Ref {
        if let Some(&cell) = self.names.early.get(name) {
            return cell;
        } else if self.main.base.is_empty() {
            let cell = self.allocate(Cell::Name(name.clone()));
            Arc::make_mut(&mut self.names.early).insert(name.clone(), cell);
            return cell;
        }
        let mut table = self.names.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = table.addresses.get(name).copied().unwrap_or_else(|| {
            let (cell, content) = (Ref(LATE_NAMES + table.cells.len() as u32), Cell::Name(name.clone()));
            self.name_bytes += content.weight();
            table.cells.push(Arc::new(content));
            table.addresses.insert(name.clone(), cell);
            cell
        });
        self.names.known.extend_from_slice(&table.cells[self.names.known.len()..]);
        cell
    }
}
