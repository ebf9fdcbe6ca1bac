//! Dates as text, where the program looks at that text.
//!
//! ASSUMPTION: it depends only on whether two such texts are equal, on their order, and on what it parses back. So a
//! made-up date stands for each, and those are ordered as the true ones are.

use std::cmp::Ordering;

use loopcheck_script::{Form, Oracle, Site};

use crate::variables::moments::stamp_of;
use crate::variables::spelt::Spelt;
use crate::{Assumption, Host};

/// The first made-up date, and the gap to the next. Two that differ do so in each field from the month down, so no part of
/// their texts seems equal by chance.
const FIRST: i64 = 1_802_603_471_137;
const GAP: i64 = 32 * 86_400_000 + 3_661_001;
/// All dates between these have as many digits.
const DATES: std::ops::Range<f64> = 1e12..9e12;

impl Host {
    /// `None` unless the form is a date.
    pub(super) fn spell_date(&mut self, form: &Form, at: Site) -> Option<f64> {
        let stamp =
            form.terms.iter().find(|&&(atom, factor)| !atom.is_draw && factor == 1.0).map(|term| stamp_of(term.0))?;
        let own = Spelt { stamp, later: form.constant as i64, number: 0 };
        let is_date = form.clone().plus(-1.0, &own.form()).as_constant() == Some(0.0) && DATES.contains(&form.constant);
        if !is_date || !self.is_whole(form) {
            return None;
        }
        self.turn.transcript.assumptions.insert(Assumption::SpeltDate);
        // They are kept in order, and a new one is most often the latest.
        let mut place = self.commons.unknowns.spelt.len();
        while let Some(other) = place.checked_sub(1).map(|before| self.commons.unknowns.spelt[before].clone()) {
            let lead = form.clone().plus(-1.0, &other.form());
            match lead.as_constant().map_or_else(|| self.sign(&lead, at), |lead| (lead + 0.0).total_cmp(&0.0)) {
                Ordering::Equal => return Some(other.number as f64),
                Ordering::Greater => break,
                Ordering::Less => place -= 1,
            }
        }
        let spelt = &mut self.commons.unknowns.spelt;
        let (before, after) =
            (place.checked_sub(1).map(|before| spelt[before].number), spelt.get(place).map(|it| it.number));
        let number = match (before, after) {
            (Some(before), Some(after)) => before.midpoint(after),
            (Some(before), None) => before + GAP,
            (None, after) => after.map_or(FIRST, |after| after - GAP),
        };
        if Some(number) == before || !DATES.contains(&(number as f64)) {
            return None;
        }
        spelt.insert(place, Spelt { number, ..own });
        Some(number as f64)
    }
}
