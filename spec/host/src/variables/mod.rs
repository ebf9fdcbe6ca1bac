//! What a state knows of the readings and draws that steer. A turn asks and learns through [`unknown`](crate::unknown).

pub(crate) mod draws;
pub(crate) mod moments;
pub(crate) mod spelt;

use std::hash::Hash;

use loopcheck_event_loop::Stamp;

#[derive(Clone, Debug, Default)]
pub(crate) struct Unknowns {
    /// In the order of their making, as on the timeline.
    pub moments: Vec<moments::Moment>,
    pub draws: draws::Draws,
    pub spelt: Vec<spelt::Spelt>,
    /// The variables that this turn has sent to other loops, which have yet to get them.
    pub sent: Vec<u64>,
    pub last_name: u32,
}

/// It holds no address. A state's identity has [`Unknowns::identity`].
impl Hash for Unknowns {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

impl Unknowns {
    pub fn is_empty(&self) -> bool {
        self.moments.is_empty() && self.draws.is_empty()
    }

    /// What stands for a variable in a state's identity.
    fn rank(&self, variable: u64) -> Option<usize> {
        match u32::try_from(variable) {
            Ok(name) => self.moments.binary_search_by_key(&Stamp(name), |moment| moment.stamp).ok(),
            Err(_) => self.draws.rank(variable).map(|rank| self.moments.len() + rank),
        }
    }

    /// All of it but the names, and which variables each of the `holders` has.
    pub fn identity<'a>(&'a self, holders: impl Iterator<Item = &'a [u64]>) -> impl Hash + 'a {
        let rank = |stamp: Stamp| (self.rank(stamp.0.into()), stamp.min(moments::START));
        let holders: Vec<Vec<_>> =
            holders.map(|variables| variables.iter().map(|&it| self.rank(it)).collect()).collect();
        let moments: Vec<_> = self.moments.iter().map(|moment| moment.identity(rank)).collect();
        let spelt: Vec<_> = self.spelt.iter().map(|it| (rank(it.stamp), it.later, it.number)).collect();
        (holders, moments, self.draws.identity(), spelt)
    }

    pub fn begin_turn(&mut self) {
        self.sent.clear();
    }
}
