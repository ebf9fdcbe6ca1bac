//! Machines that have served a run from a checkpoint. Each test takes several, and a new one costs more than most tests do.

use std::sync::{Arc, Mutex, PoisonError};

use crate::realm::Realm;

const MOST_SPARES: usize = 4;

#[derive(Default)]
pub(crate) struct Spares {
    kept: Arc<Mutex<Vec<Realm>>>,
    /// Where this executable's own machine goes when it is dropped.
    home: std::sync::Weak<Mutex<Vec<Realm>>>,
}

impl Spares {
    pub fn take(&self) -> Option<Realm> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner).pop()
    }

    pub fn is_lent(&self) -> bool {
        self.home.strong_count() > 0
    }

    pub fn give_back(&self, realm: Option<Realm>) {
        let Some(home) = self.home.upgrade() else { return };
        let mut kept = home.lock().unwrap_or_else(PoisonError::into_inner);
        if kept.len() < MOST_SPARES {
            kept.extend(realm);
        }
    }

    pub fn lend(&self) -> Spares {
        Spares { home: Arc::downgrade(&self.kept), ..Spares::default() }
    }
}
