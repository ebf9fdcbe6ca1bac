//! Data abstraction (Clarke, Grumberg and Long, *Model Checking and Abstraction*, 1994), for values such as a counter.
//!
//! The manual's words are used here too: a *vague* value is an abstract one, and one that *steers* is control-relevant.
//!
//! A place in the code that keeps making new numbers or strings is *drifting*. What it makes from then on is *vague*:
//! it keeps its true value, so the run is the real one, but comparisons of states take it for an unknown of its type.
//! Arithmetic, concatenation, storing and printing pass it on. Any other look at it goes through [`DataAbstraction::notice`],
//! which marks its place as *steering*: its values count in full again, and what was concluded without them is void.
//!
//! What is made of a reading of the clock or of a draw can be vague too. Its places are judged by
//! [`Uses`](crate::Uses), and are vague whether or not drift is on.
//!
//! So between two moments with the same [`DataAbstraction::generation`], the run would have done the same whatever the vague
//! values were. `docs/contributing/proofs.md` builds the proofs on that.

mod anonymous;
mod containers;
mod indexes;
mod strings;
mod trend;
mod values;

use std::cell::{Cell, RefCell};

pub(crate) use indexes::unread;
use rustc_hash::FxHashMap;
pub(crate) use strings::AbstractString;
pub use strings::{ANY_NUMBER, ANY_TEXT};

use self::anonymous::Anonymity;
use self::trend::Trend;
use crate::Site;
use crate::symbolic::{Sign, Tag, Unknowns, Use};

/// A place is drifting once it has made more values than this. Fewer are worth knowing exactly.
const FEW_VALUES: usize = 16;

/// Stands for a place that makes values. Two places with one origin are merely judged together. The lowest
/// bit marks a number that is on its place's [trend](trend), and the next ones are its [`Tag`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin(pub(crate) u32);

/// The last three hold a [`Sign`].
const TAG_BITS: u32 = 13;
const SIGN_SHIFT: u32 = TAG_BITS - 3;

impl Origin {
    /// Operators can share a site, as in `n++ % 2`.
    fn of_step(Site { source, offset }: Site, step: u32) -> Self {
        let bytes = [source, offset, step].map(u32::to_le_bytes);
        Origin((xxhash_rust::xxh3::xxh3_64(bytes.as_flattened()) as u32) << TAG_BITS)
    }

    pub(crate) fn of_unknown(at: Site, step: u32) -> Self {
        Self::of_step(at, step).with(Tag::Unknown)
    }

    pub(crate) fn with(self, tag: Tag) -> Self {
        Origin(self.0 | tag as u32)
    }

    pub(crate) fn has(self, tag: Tag) -> bool {
        self.0 & tag as u32 != 0
    }

    pub(crate) fn tags(self) -> u32 {
        (self.0 & !1) % (1 << TAG_BITS)
    }

    pub(crate) fn sign(self) -> Sign {
        Sign::ALL[(self.0 >> SIGN_SHIFT & 7) as usize]
    }

    pub(crate) fn signed(self, sign: Sign) -> Self {
        Origin(self.0 & !(7 << SIGN_SHIFT) | (sign as u32) << SIGN_SHIFT)
    }

    /// The bare place of an unknown.
    pub(crate) fn untagged(self) -> Self {
        Origin(self.0 >> TAG_BITS << TAG_BITS).with(Tag::Unknown)
    }

    /// For a number that is made of its value. To test that is to steer, even if the value is an id.
    pub(crate) fn of_number(self) -> Self {
        Origin(self.0 & !(Tag::Id as u32 | Tag::Letters as u32))
    }

    /// For what is left of its value by rounding.
    pub(crate) fn rounded(self) -> Self {
        if self.has(Tag::Scaled) { self.with(Tag::Few) } else { self }.signed(Sign::Any)
    }

    /// Without what is known of the value itself, and so for whatever is made of that.
    fn place(self) -> Self {
        Origin(self.0 & !1).signed(Sign::Any)
    }

    fn is_on_trend(self) -> bool {
        self.0 & 1 == 1
    }
}

#[derive(Clone, Debug)]
enum Status {
    /// With the values so far.
    Watched(Vec<f64>),
    Drifting(Option<Trend>),
    /// Since this generation. A counter may have steered only by a comparison with a number that it has yet to pass.
    Steering(u64, Option<(Trend, f64)>),
}

/// What is known of the places that make values.
#[derive(Clone, Debug, Default)]
pub struct DataAbstraction {
    /// If not, nothing is vague.
    pub(crate) is_on: bool,
    /// It is on for a whole search, and not only while a proof is tried.
    pub(crate) is_permanent: bool,
    /// A place drifts from its second value on.
    pub(crate) is_eager: bool,
    /// The place whose vague arrays an iterator is reading, in this attempt at a proof.
    pub(crate) followed: Option<Origin>,
    places: RefCell<FxHashMap<Origin, (Site, Status)>>,
    generation: Cell<u64>,
    /// While a built-in only passes values on: the first vague one that it has read.
    pub(crate) hushed: Cell<Option<Option<Origin>>>,
    /// Even then, a string that can grow for ever is noticed.
    minds_growth: bool,
    /// Counts the moments at which states were compared. See [`AbstractString`].
    pub(crate) epoch: u64,
    pub(crate) unknowns: Unknowns,
    anonymity: Anonymity,
}

impl DataAbstraction {
    /// Changes whenever a place starts to drift or to steer.
    pub fn generation(&self) -> u64 {
        self.generation.get()
    }

    /// Whether it leaves anything out of a state.
    pub fn hides_anything(&self) -> bool {
        self.places.borrow().values().any(|(_, status)| matches!(status, Status::Drifting(_)))
    }

    /// The places whose values keep changing and steer, the one that was found last first.
    pub fn steering(&self) -> Vec<Site> {
        let places = self.places.borrow();
        let steering = places.values().filter_map(|(site, status)| match status {
            Status::Steering(since, _) => Some((*since, *site)),
            _ => None,
        });
        let mut steering: Vec<_> = steering.collect();
        steering.sort_unstable();
        steering.into_iter().rev().map(|(_, site)| site).collect()
    }

    pub(crate) fn forget(&mut self) {
        self.places.get_mut().clear();
        (self.is_on, self.followed) = (false, None);
    }

    /// An [anonymous] value is not, and so the operations that pass a vague one on look at it.
    pub(crate) fn is_vague(&self, origin: Origin) -> bool {
        origin.has(Tag::Unknown)
            || self.is_on && matches!(self.places.borrow().get(&origin.place()), Some((_, Status::Drifting(_))))
    }

    /// Whether a state's identity leaves its values out.
    pub(crate) fn hides(&self, origin: Origin) -> bool {
        origin.is_anonymous()
            || self.is_vague(origin) && !(origin.has(Tag::Unknown) && self.unknowns.has(origin, Use::Spelt))
    }

    pub(crate) fn is_hushed(&self) -> bool {
        self.hushed.get().is_some()
    }

    /// The origin of a value that two went into.
    pub(crate) fn either(&self, one: Option<Origin>, other: Option<Origin>) -> Option<Origin> {
        match one.zip(other) {
            // To look at the result would not void the run.
            Some((anonymous, other) | (other, anonymous)) if anonymous.is_anonymous() && !other.is_anonymous() => {
                self.reveal(anonymous);
                Some(other)
            }
            Some((one, _)) if one.is_anonymous() => Some(one),
            // What drifts in a window is exact again afterwards, and an unknown never is.
            Some((one, other)) if one.has(Tag::Unknown) != other.has(Tag::Unknown) => {
                let (unknown, drifting) = if one.has(Tag::Unknown) { (one, other) } else { (other, one) };
                if unknown.has(Tag::Id) || unknown.has(Tag::Letters) {
                    self.steer(drifting, None);
                }
                Some(unknown)
            }
            Some((one, other)) => Some(self.unknowns.first_to_learn(one, other)),
            None => one.or(other),
        }
    }

    /// Call it whenever the true content of a value with this origin is read.
    #[cold]
    pub fn notice(&self, origin: Origin) {
        match self.hushed.get() {
            Some(first) if self.is_vague(origin) => {
                // An endless program is decided only if what it prints is left out.
                if self.unknowns.is_printing.get() && origin.has(Tag::Unknown) && !self.is_permanent {
                    self.unknowns.show(origin);
                }
                self.hushed.set(Some(self.either(first, Some(origin.place()))))
            }
            _ => self.notice_aloud(origin),
        }
    }

    #[cold]
    pub(crate) fn notice_text(&self, vague: &AbstractString) {
        if self.minds_growth && vague.additions == strings::GROWING {
            self.notice_aloud(vague.origin)
        } else {
            self.notice(vague.origin)
        }
        if let Some(chance) = vague.chance.filter(|_| !self.is_hushed() && vague.origin.has(Tag::Id)) {
            self.unknowns.last_id.replace(Some((vague.text.clone(), vague.origin, chance)));
        }
    }

    /// The same for an array, whose elements may do anything when a built-in converts them.
    #[cold]
    pub(crate) fn notice_aloud(&self, origin: Origin) {
        if origin.is_anonymous() {
            self.reveal(origin)
        } else if origin.has(Tag::Unknown) {
            self.unknowns.notice(origin)
        } else {
            self.steer(origin, None)
        }
    }

    fn steer(&self, origin: Origin, until: Option<(Trend, f64)>) {
        if self.is_vague(origin) {
            self.generation.set(self.generation() + 1);
            let steering = Status::Steering(self.generation(), until);
            self.places.borrow_mut().entry(origin.place()).and_modify(|(_, status)| *status = steering);
        }
    }

    /// Notes that `at` has made a string or a container of this size. Returns the origin to give it, if it is to be vague.
    fn made_of_size(&mut self, at: Site, size: usize) -> Option<Origin> {
        // No trend is made of fractions.
        self.made(at, 0, size as f64 + 0.5).map(Origin::place)
    }

    /// The same for a number that `at` has made from exact ones.
    fn made(&mut self, at: Site, step: u32, value: f64) -> Option<Origin> {
        if !self.is_on {
            return None;
        }
        let (origin, few) = (Origin::of_step(at, step), if self.is_eager { 1 } else { FEW_VALUES });
        let (_, status) = self.places.get_mut().entry(origin).or_insert((at, Status::Watched(Vec::new())));
        let next = match status {
            Status::Watched(values) if values.iter().any(|it| it.to_bits() == value.to_bits()) => None,
            Status::Watched(values) => {
                values.push(value);
                (values.len() > few).then(|| Status::Drifting(Trend::of(values)))
            }
            Status::Drifting(Some(trend)) if trend.starts_at(value) => None,
            Status::Drifting(Some(trend)) if trend.is_late() => return None,
            Status::Drifting(Some(_)) => Some(Status::Drifting(None)),
            Status::Steering(_, Some((trend, limit))) => trend.after(*limit, value).map(Some).map(Status::Drifting),
            Status::Drifting(None) | Status::Steering(_, None) => None,
        };
        if let Some(next) = next {
            *status = next;
            *self.generation.get_mut() += 1;
        }
        let Status::Drifting(trend) = status else { return None };
        Some(Origin(origin.0 | u32::from(trend.is_some())))
    }

    /// The same for a reading or a draw of a single run, while an endless turn is being proved.
    pub(crate) fn made_in_proof(&mut self, at: Site) -> Option<Origin> {
        self.is_on.then(|| self.made_anew(at))?
    }

    /// The same for a place whose values are not worth watching.
    fn made_anew(&mut self, at: Site) -> Option<Origin> {
        let origin = Origin::of_step(at, u32::MAX);
        let (_, status) = self.places.get_mut().entry(origin).or_insert((at, Status::Drifting(None)));
        matches!(status, Status::Drifting(_)).then_some(origin)
    }
}
