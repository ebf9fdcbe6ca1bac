//! Values that drift, such as a counter, and whether they steer.
//!
//! A place in the code that keeps making new numbers or strings is *drifting*. What it makes from then on is *vague*:
//! it keeps its true value, so the run is the real one, but comparisons of states take it for an unknown of its type.
//! Arithmetic, concatenation, storing and printing pass it on. Any other look at it goes through [`Drift::notice`],
//! which marks its place as *steering*: its values count in full again, and what was concluded without them is void.
//!
//! So between two moments with the same [`Drift::generation`], the run would have done the same whatever the vague
//! values were. `docs/endless.md` builds the proofs on that.

mod strings;
mod values;

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
pub(crate) use strings::VagueString;
pub use strings::{ANY_NUMBER, ANY_TEXT};

use crate::Site;

/// A place is drifting once it has made more values than this. Fewer are worth knowing exactly.
const FEW_VALUES: usize = 16;

/// Stands for a place that makes values. Two places with one origin are merely judged together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin(pub(crate) u32);

impl From<Site> for Origin {
    fn from(Site { source, offset }: Site) -> Self {
        Origin(source.wrapping_mul(0x9E37_79B9) ^ offset)
    }
}

#[derive(Clone, Debug)]
enum Status {
    /// With the values so far.
    Watched(Vec<u64>),
    Drifting,
    /// Since this generation.
    Steering(u64),
}

/// What is known of the places that make values.
#[derive(Clone, Debug, Default)]
pub struct Drift {
    /// If not, nothing is vague.
    pub(crate) is_on: bool,
    /// It is on for a whole search, and not only while a proof is tried.
    pub(crate) is_permanent: bool,
    places: RefCell<FxHashMap<Origin, (Site, Status)>>,
    generation: Cell<u64>,
    /// While a built-in only passes values on: the first vague one that it has read.
    pub(crate) hushed: Cell<Option<Option<Origin>>>,
    /// Counts the moments at which states were compared. See [`VagueString`].
    pub(crate) epoch: u64,
}

impl Drift {
    /// Changes whenever a place starts to drift or to steer.
    pub fn generation(&self) -> u64 {
        self.generation.get()
    }

    /// Whether it leaves anything out of a state.
    pub fn hides_anything(&self) -> bool {
        self.places.borrow().values().any(|(_, status)| matches!(status, Status::Drifting))
    }

    /// The places whose values keep changing and steer, the one that was found last first.
    pub fn steering(&self) -> Vec<Site> {
        let places = self.places.borrow();
        let steering = places.values().filter_map(|(site, status)| match status {
            Status::Steering(since) => Some((*since, *site)),
            _ => None,
        });
        let mut steering: Vec<_> = steering.collect();
        steering.sort_unstable();
        steering.into_iter().rev().map(|(_, site)| site).collect()
    }

    pub(crate) fn forget(&mut self) {
        self.places.get_mut().clear();
        self.is_on = false;
    }

    pub(crate) fn is_vague(&self, origin: Origin) -> bool {
        self.is_on && matches!(self.places.borrow().get(&origin), Some((_, Status::Drifting)))
    }

    /// Call it whenever the true content of a value with this origin is read.
    #[cold]
    pub fn notice(&self, origin: Origin) {
        match self.hushed.get() {
            Some(first) if self.is_vague(origin) => self.hushed.set(Some(first.or(Some(origin)))),
            _ => self.notice_aloud(origin),
        }
    }

    /// The same for an array, whose elements may do anything when a built-in converts them.
    #[cold]
    pub(crate) fn notice_aloud(&self, origin: Origin) {
        if !self.is_vague(origin) {
            return;
        }
        self.generation.set(self.generation() + 1);
        self.places.borrow_mut().entry(origin).and_modify(|(_, status)| *status = Status::Steering(self.generation()));
    }

    /// Notes that `at` has made this value from exact ones. Returns the origin to give it, if it is to be vague.
    pub(crate) fn made(&mut self, at: Site, value: u64) -> Option<Origin> {
        let origin = Origin::from(at);
        let (_, status) = self.places.get_mut().entry(origin).or_insert((at, Status::Watched(Vec::new())));
        match status {
            Status::Watched(values) if values.contains(&value) => {}
            Status::Watched(values) if values.len() < FEW_VALUES => values.push(value),
            Status::Watched(_) => {
                *status = Status::Drifting;
                *self.generation.get_mut() += 1;
            }
            Status::Drifting | Status::Steering(_) => {}
        }
        matches!(status, Status::Drifting).then_some(origin)
    }

    /// The same for a place that never makes a value twice, such as a reading of the clock.
    fn made_anew(&mut self, at: Site) -> Option<Origin> {
        let origin = Origin::from(at);
        let (_, status) = self.places.get_mut().entry(origin).or_insert((at, Status::Drifting));
        matches!(status, Status::Drifting).then_some(origin)
    }
}
