//! How the program has used what each place makes of a reading or a draw. A search bets that it only stores it.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Symbolic;
use crate::{JsString, Origin};

/// A text with so many random bits is an id.
pub(super) const ID_BITS: f64 = 19.0;
/// So do so many random bytes that are copied at once.
pub(super) const ID_BYTES: usize = 4;

/// What an [`Origin`] says of its value, besides the place.
#[derive(Clone, Copy)]
pub(crate) enum Tag {
    /// It comes from a reading or a draw, and not from a value that drifts.
    Unknown = 2,
    /// The place reads a clock.
    Reading = 4,
    /// It comes from draws alone.
    Drawn = 8,
    /// A reading has been divided, so that to round it may leave few values.
    Scaled = 16,
    /// It may have so few values that each is worth printing.
    Few = 32,
    Id = 64,
    /// It is a few characters, which are part of an id if their place makes many in one turn.
    Letters = 128,
    /// It only tells like tasks apart. It has no other tag.
    Anonymous = 256,
    /// It stands for the numbers that the two sides of a branch have made. It is no reading, so a hole may not hide it.
    Joined = 512,
}

#[derive(Clone, Copy)]
pub(crate) enum Use {
    /// Its text has served as an id, so a state's identity has that text.
    Spelt = 1,
    /// It has been printed, so each of few values is tried.
    Shown = 2,
    Steers = 4,
    /// A symbolic number of its making has been used in a later turn.
    Lasts = 8,
}

#[derive(Clone, Debug, Default)]
pub struct Uses {
    places: FxHashMap<Origin, u8>,
    /// A state's identity has the text of some draw, and so depends on which draws came before.
    pub has_ids: bool,
    /// Some reading of a clock steers.
    pub has_time: bool,
    /// To print a value counts as steering by it.
    pub shows_all: bool,
}

impl Uses {
    /// What is worth keeping for a search of other code with the same packages. It never makes a reading steer.
    pub fn of_packages(&self) -> Uses {
        let lasting = self.places.iter().filter(|(_, how)| *how & Use::Lasts as u8 != 0);
        Uses { places: lasting.map(|(&place, _)| (place, Use::Lasts as u8)).collect(), ..Uses::default() }
    }

    /// Adds what another search knows.
    pub fn learn_from(&mut self, other: &Uses) {
        other.places.iter().for_each(|(&place, how)| *self.places.entry(place).or_default() |= how);
        (self.has_ids, self.has_time) = (self.has_ids || other.has_ids, self.has_time || other.has_time);
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Unknowns {
    /// It stays the same for a whole search, so that no turn is run partly one way and partly another.
    known: Arc<Uses>,
    news: RefCell<Option<Uses>>,
    /// For the running turn: how many random bits each place has made letters of, and whether one was looked at.
    letters: RefCell<FxHashMap<Origin, (f64, bool)>>,
    /// For the same: where each random byte that a package has stored comes from.
    bytes_of_keys: RefCell<Vec<Origin>>,
    /// For the same: the variable of its first reading that steers, and the names of vague ones.
    first_reading: Option<u64>,
    pub names: super::signs::Names,
    pub is_printing: Cell<bool>,
    /// The id that the running built-in has read last.
    pub last_id: RefCell<Option<(JsString, Origin, super::Chance)>>,
}

fn newest(form: &super::Form) -> Option<u64> {
    form.terms.iter().map(|(atom, _)| atom.variable).max()
}

impl Unknowns {
    pub fn new(known: Uses) -> Self {
        Unknowns { known: Arc::new(known), ..Self::default() }
    }

    pub fn known(&self) -> &Uses {
        &self.known
    }

    pub fn has(&self, origin: Origin, how: Use) -> bool {
        self.known.places.get(&origin.untagged()).is_some_and(|uses| uses & how as u8 != 0)
    }

    pub fn note_reading(&mut self, form: &super::Form) {
        self.first_reading = self.first_reading.or(newest(form));
    }

    /// Whether it is a time of an earlier turn that the states leave out.
    pub fn has_dropped(&self, Symbolic { form, place, .. }: &Symbolic) -> bool {
        let is_old = || self.first_reading.is_none_or(|first| newest(form) < Some(first));
        place.is_some_and(|place| is_old() && !self.has(place, Use::Lasts))
    }

    pub fn end_turn(&mut self) {
        (self.first_reading, self.names) = Default::default();
    }

    fn change(&self, change: impl FnOnce(&mut Uses)) {
        change(self.news.borrow_mut().get_or_insert_with(|| Uses::clone(&self.known)));
    }

    pub fn learn(&self, origin: Origin, how: Use) {
        if !self.has(origin, how) {
            self.change(|uses| {
                *uses.places.entry(origin.untagged()).or_default() |= how as u8;
                uses.has_ids |= matches!(how, Use::Spelt);
                uses.has_time |= matches!(how, Use::Steers) && origin.has(Tag::Reading);
            });
        }
    }

    pub fn learn_of_ids(&self) {
        if !self.known.has_ids {
            self.change(|uses| uses.has_ids = true);
        }
    }

    /// The program has looked at a value of this origin.
    pub fn notice(&self, origin: Origin) {
        if origin.has(Tag::Letters) && !origin.has(Tag::Id) {
            self.letters.borrow_mut().entry(origin.untagged()).or_default().1 = true;
        }
        self.learn(origin, if origin.has(Tag::Id) || origin.has(Tag::Letters) { Use::Spelt } else { Use::Steers });
    }

    /// The same if it has only printed it.
    pub fn show(&self, origin: Origin) {
        if origin.has(Tag::Id) {
        } else if origin.has(Tag::Letters) || origin.has(Tag::Joined) || self.known.shows_all {
            self.notice(origin);
        } else if origin.has(Tag::Few) {
            self.learn(origin, if origin.has(Tag::Reading) { Use::Steers } else { Use::Shown });
        }
    }

    pub fn count_letters(&self, origin: Origin, bits: f64) {
        self.letters.borrow_mut().entry(origin.untagged()).or_default().0 += bits;
    }

    pub fn count_byte_of_key(&self, origin: Origin) {
        self.bytes_of_keys.borrow_mut().push(origin);
    }

    /// Of two origins that go into one value, the one that a look at it must learn of. The other gets its turn after that.
    pub fn first_to_learn(&self, one: Origin, other: Origin) -> Origin {
        let urgency = |origin: Origin| match origin.has(Tag::Id) || origin.has(Tag::Letters) {
            true => u8::from(!self.has(origin, Use::Spelt)),
            false => 2 + u8::from(origin.has(Tag::Few)) + 2 * u8::from(origin.has(Tag::Joined)),
        };
        if urgency(other) > urgency(one) { other } else { one }
    }

    /// Call it at the end of each turn.
    pub fn take_news(&mut self) -> Option<Uses> {
        for (origin, (bits, was_looked_at)) in std::mem::take(self.letters.get_mut()) {
            if was_looked_at && bits < ID_BITS {
                self.learn(origin, Use::Steers);
            }
        }
        match std::mem::take(self.bytes_of_keys.get_mut()) {
            bytes if bytes.len() >= ID_BYTES => self.learn_of_ids(),
            bytes => bytes.into_iter().for_each(|origin| self.learn(origin, Use::Steers)),
        }
        self.news.get_mut().take()
    }
}
