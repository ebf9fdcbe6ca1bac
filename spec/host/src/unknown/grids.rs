//! What follows from some differences being multiples of a step, as those of two midnights are. A zone does not know that,
//! so its bounds are rounded, and their consequences drawn, until nothing changes. That finds most contradictions, not all.

use loopcheck_event_loop::{Bound, Stamp, Zone};

use crate::Host;
use crate::variables::moments::on_grid;

/// Each round is of the fourth power in the moments.
const MOST_MOMENTS: usize = 32;
const MOST_ROUNDS: usize = 6;

/// Two moments by their places, and the step and the offset of their difference.
type Pair = (usize, usize, (i64, i64));

/// Says whether any times are left.
fn tighten(zone: &mut Zone, pairs: &[Pair]) -> bool {
    for _ in 0..MOST_ROUNDS {
        let mut has_changed = false;
        for &(a, b, grid) in pairs {
            let rounded = on_grid(zone.greatest(a, b), Some(grid));
            has_changed |= rounded < zone.greatest(a, b);
            if !zone.constrain(a, b, rounded) {
                return false;
            }
        }
        if !has_changed {
            break;
        }
    }
    true
}

impl Host {
    /// The rounded moments, these, and what is known of them all. `None` if there are too few to contradict each other.
    fn rounded_zone(&mut self, others: &[Stamp]) -> Option<(Vec<Stamp>, Zone, Vec<Pair>)> {
        let unknowns = &self.commons.unknowns;
        let mut stamps: Vec<_> =
            unknowns.moments.iter().map(|it| it.stamp).filter(|&it| unknowns.rounding(it) > 0).collect();
        (2..MOST_MOMENTS).contains(&stamps.len()).then_some(())?;
        stamps.extend(others.iter().filter(|&&other| unknowns.rounding(other) == 0));
        stamps.iter().all(|&stamp| self.is_tracked(stamp)).then_some(())?;
        let (mut zone, mut pairs) = (Zone::unconstrained(stamps.len()), Vec::new());
        for (a, b) in (0..stamps.len()).flat_map(|a| (0..stamps.len()).map(move |b| (a, b))).filter(|(a, b)| a != b) {
            zone.constrain(a, b, self.timeline().lead(Some(stamps[a]), Some(stamps[b]))).then_some(())?;
            pairs.extend(self.commons.unknowns.grid(stamps[a], stamps[b]).map(|grid| (a, b, grid)));
        }
        Some((stamps, zone, pairs))
    }

    /// Whether `a - b` can be within the bound while each moment stays on its grid.
    pub(super) fn fits_grids(&mut self, a: Stamp, b: Stamp, bound: Bound) -> bool {
        let Some((stamps, mut zone, pairs)) = self.rounded_zone(&[a, b]) else { return true };
        let place = |stamp| stamps.iter().position(|&other| other == stamp).expect("it was added");
        zone.constrain(place(a), place(b), bound) && tighten(&mut zone, &pairs)
    }

    pub(super) fn tighten_to_grids(&mut self) {
        let Some((stamps, mut zone, pairs)) = self.rounded_zone(&[]) else { return };
        if tighten(&mut zone, &pairs) {
            for (a, b, _) in pairs.into_iter().filter(|&(a, b, _)| zone.greatest(a, b) != Bound::NONE) {
                self.timeline().assume(Some(stamps[a]), Some(stamps[b]), zone.greatest(a, b));
            }
        }
    }
}
