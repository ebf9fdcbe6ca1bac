//! The times that have been [made text](crate::unknown), each with the made-up date that stands for it.

use loopcheck_event_loop::Stamp;
use loopcheck_script::Form;

use super::Unknowns;
use super::moments::{EPOCH, span};

#[derive(Clone, Debug)]
pub(crate) struct Spelt {
    pub stamp: Stamp,
    /// The form's constant.
    pub later: i64,
    pub number: i64,
}

impl Spelt {
    pub fn form(&self) -> Form {
        span(self.stamp, EPOCH).shifted(self.later as f64)
    }
}

impl Unknowns {
    pub fn unspell(&self, number: f64) -> Option<Form> {
        self.spelt.iter().find(|spelt| spelt.number as f64 == number).map(Spelt::form)
    }
}
