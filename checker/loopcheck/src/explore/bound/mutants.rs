//! Planted faults in what the reduction takes for dependent. The tests must catch each.

use loopcheck_host::{Footprint, Thing};
use loopcheck_script::Mode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mutant {
    YoungCellsAreUnseen,
    LastingCellsAreUnseen,
    HostStateIsUnseen,
    TimerIdsAreUnseen,
    WritesCommute,
    SumsAreReads,
    PartsMissTheWhole,
    NothingIsPinned,
    ConstantsAreUnchecked,
    InvariantsAreUnseen,
}

impl Mutant {
    pub const ALL: [Mutant; 10] = [
        Mutant::YoungCellsAreUnseen,
        Mutant::LastingCellsAreUnseen,
        Mutant::HostStateIsUnseen,
        Mutant::TimerIdsAreUnseen,
        Mutant::WritesCommute,
        Mutant::SumsAreReads,
        Mutant::PartsMissTheWhole,
        Mutant::NothingIsPinned,
        Mutant::ConstantsAreUnchecked,
        Mutant::InvariantsAreUnseen,
    ];

    pub fn spoil(self, footprint: &mut Footprint) {
        footprint.is_pinned &= self != Mutant::NothingIsPinned;
        footprint.touches.retain_mut(|touch| {
            match (self, touch.resource.thing, touch.mode) {
                (Mutant::YoungCellsAreUnseen, Thing::Young(_), _)
                | (Mutant::LastingCellsAreUnseen, Thing::Lasting(_), _)
                | (Mutant::HostStateIsUnseen, Thing::Named(_), _)
                | (Mutant::TimerIdsAreUnseen, Thing::Timer(_), _) => return false,
                (Mutant::WritesCommute, _, Mode::Write) => touch.mode = Mode::Add,
                (Mutant::SumsAreReads, _, Mode::Add) => touch.mode = Mode::Read,
                (Mutant::PartsMissTheWhole, ..) => touch.key = touch.key.or(Some(u64::MAX)),
                _ => {}
            }
            true
        });
    }
}
