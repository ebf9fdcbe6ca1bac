//! The things that turns touch, and when two touches conflict. [`dependence`](crate::dependence) says which a turn makes.

use std::cell::RefCell;

use loopcheck_script::{Id, Mode, Ref, Site};

use crate::by_type::States;
use crate::world::Counters;
use crate::{LoopId, Turn};

/// Stands for an agent in what belongs to none.
pub(crate) const ALL: LoopId = LoopId::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resource {
    pub on: LoopId,
    pub thing: Thing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Thing {
    /// A cell of the base, and something outside the heap. Each has that name in all states.
    Lasting(Ref),
    Named(u64),
    /// These have their names only along one run.
    Young(Ref),
    Timer(Id),
}

impl Resource {
    pub fn is_lasting(self) -> bool {
        matches!(self.thing, Thing::Lasting(_) | Thing::Named(_))
    }

    pub(crate) fn cell(self) -> Option<Ref> {
        if let Thing::Lasting(cell) | Thing::Young(cell) = self.thing { Some(cell) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Touch {
    pub resource: Resource,
    /// `None` is all of it.
    pub key: Option<u64>,
    pub mode: Mode,
}

impl Touch {
    pub fn conflicts_with(&self, other: &Touch) -> bool {
        let overlap = self.key.zip(other.key).is_none_or(|(one, other)| one == other);
        self.resource == other.resource && overlap && (self.mode != other.mode || self.mode == Mode::Write)
    }
}

/// Of one turn, with the delivery of its mail.
#[derive(Default)]
pub struct Footprint {
    /// Sorted.
    pub touches: Vec<Touch>,
    /// The tally that it counted down as its last act, and whether that started the task which follows them all.
    pub countdown: Option<(Resource, bool)>,
    /// The queues that it has added to.
    pub appended: Vec<Turn>,
    /// The code that its last microtasks ran.
    pub sites: Vec<Site>,
    /// It has done something whose order the touches do not keep, and so it must not be moved.
    pub is_pinned: bool,
    /// It depends on all that is pending.
    pub is_wide: bool,
    /// Node has run out of work. Nothing can be moved across that, and so later touches are left out.
    pub has_run_out: bool,
    pub(crate) heaps: Vec<(LoopId, loopcheck_script::Footprint)>,
}

impl Footprint {
    /// Whether that name now belongs to a new cell.
    pub fn has_replaced(&self, resource: Resource) -> bool {
        resource.cell().is_some_and(|cell| self.heaps.iter().any(|(on, it)| *on == resource.on && it.has_made(cell)))
    }

    /// Those of its touches that may conflict with one of this resource.
    pub fn of(&self, resource: Resource) -> impl Iterator<Item = &Touch> {
        let start = self.touches.partition_point(|touch| touch.resource < resource);
        self.touches[start..].iter().take_while(move |touch| touch.resource == resource)
    }
}

/// A realm's part of the footprint that is being taken.
#[derive(Default)]
pub(crate) struct Watch {
    pub footprint: RefCell<Footprint>,
    pub joins: Vec<Resource>,
    /// Whether the turn ends with its checkpoint. A frame goes on with its other callbacks.
    pub may_join: bool,
    /// What the agent that is running began with.
    pub before: Option<Before>,
}

pub(crate) struct Before {
    pub apis: [States; 2],
    pub rest: Rest,
}

#[derive(PartialEq)]
pub(crate) struct Rest {
    pub counters: Counters,
    pub draws: u64,
    pub visible: (String, LoopId),
    pub is_over: bool,
}

impl Watch {
    pub fn new(joins: &[Resource]) -> Self {
        Watch { joins: joins.to_vec(), ..Watch::default() }
    }

    pub fn into_footprint(self) -> Footprint {
        self.footprint.into_inner()
    }
}
