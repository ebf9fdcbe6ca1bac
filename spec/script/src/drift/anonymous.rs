//! Anonymous values: those by which like tasks differ, such as a worker's number or the URL that is made of it. States that
//! differ only in them are one, which is symmetry reduction by scalarsets (Ip and Dill, *Better Verification Through
//! Symmetry*, 1996).
//!
//! Nobody has declared them, so it is a speculation. An anonymous value can be stored and concatenated. Any other look at
//! it **reveals** its origin: the run is void, and the next attempt leaves the values of that origin as they are.

use std::cell::RefCell;

use super::{DataAbstraction, Origin};
use crate::bytecode::Reg;
use crate::heap::{AbstractArray, Cell};
use crate::symbolic::Tag;
use crate::{JsString, Site, Value, Vm};

/// These tell a text and a list from the registers at its site.
const TEXT: u32 = u32::MAX;
const LIST: u32 = TEXT - 1;

#[derive(Clone, Debug, Default)]
pub(crate) struct Anonymity {
    /// The origins that earlier attempts have revealed. With `None`, nothing is anonymous.
    revealed: Option<Vec<Origin>>,
    just_revealed: RefCell<Vec<Origin>>,
}

impl Origin {
    pub fn is_anonymous(self) -> bool {
        self.has(Tag::Anonymous)
    }
}

impl Anonymity {
    fn origin(&self, at: Site, step: u32) -> Option<Origin> {
        let origin = Origin::of_step(at, step).with(Tag::Anonymous);
        self.revealed.as_ref().filter(|revealed| !revealed.contains(&origin)).map(|_| origin)
    }
}

impl DataAbstraction {
    #[inline]
    pub(crate) fn is_anonymous(&self) -> bool {
        self.anonymity.revealed.is_some()
    }

    pub(super) fn reveal(&self, origin: Origin) {
        let mut origins = self.anonymity.just_revealed.borrow_mut();
        if !origins.contains(&origin) {
            origins.push(origin);
        }
    }
}

impl Vm {
    /// From now on, values are anonymous unless they have one of these origins.
    pub fn be_anonymous(&mut self, revealed: Vec<Origin>) {
        self.heap.drift.anonymity = Anonymity { revealed: Some(revealed), ..Anonymity::default() };
    }

    /// Unless there are none, the run is void.
    pub fn take_revealed(&mut self) -> Vec<Origin> {
        self.heap.drift.anonymity.just_revealed.take()
    }

    /// For the registers with which the async function at this place first suspends.
    pub(crate) fn anonymise_numbers(&self, at: Site, registers: &mut [(Reg, Value)]) {
        for (register, value) in registers {
            if let Some(number) = value.as_plain_number()
                && let Some(origin) = self.heap.drift.anonymity.origin(at, (*register).into())
                && number.is_finite()
            {
                *value = Value::Abstract(origin, number);
            }
        }
    }

    /// For the array that the `Promise.all` at this place has just read. A variable that keeps it would tell which of its
    /// tasks have ended, so it is emptied. Only a `WeakRef` could see that without a look at it.
    pub(crate) fn anonymise_list(&mut self, at: Site, list: Value) {
        let Some((list, origin)) = list.as_object().zip(self.heap.drift.anonymity.origin(at, LIST)) else { return };
        if self.dense_elements(list).is_some() && !self.may_use_weak_refs() {
            let blank = self.new_array(Vec::new());
            let array = self.object(blank).clone();
            *self.heap.write(list) = Cell::AbstractArray(Box::new(AbstractArray { array, origin }));
        }
    }

    /// The origin that a text made by the running call would have, if it may be anonymous.
    pub fn anonymous_origin(&self) -> Option<Origin> {
        self.heap.drift.is_anonymous().then(|| self.heap.drift.anonymity.origin(self.site(), TEXT))?
    }

    /// An anonymous string's text and origin. Nothing is revealed, so the caller may only make another of it.
    pub fn anonymous_text(&self, value: Value) -> Option<(JsString, Origin)> {
        self.vague_text(value).filter(|it| it.origin.is_anonymous()).map(|it| (it.text.clone(), it.origin))
    }
}
