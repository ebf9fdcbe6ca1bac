//! Why an attempt at the bound ends without a graph.

use loopcheck_host::{Stop, Symmetry};

use super::reservations::Class;
use crate::explore::system::Abort;

pub enum Setback {
    /// A turn that went first does not commute with the rest after all. With a class, its reservation is broken.
    Refuted(Option<Class>),
    /// Like tasks can be exchanged only with these exceptions.
    Asymmetric(Symmetry),
    /// The reduction cannot serve this program.
    Hopeless,
    /// Nor can the bound. Whatever has stopped it may lie on a run that is not real, so it is not reported.
    Unfit,
}

impl From<Stop> for Setback {
    fn from(stop: Stop) -> Self {
        if let Stop::Asymmetric(left) = stop { Setback::Asymmetric(*left) } else { Setback::Unfit }
    }
}

impl From<Abort> for Setback {
    fn from(abort: Abort) -> Self {
        if let Abort::Stop(stop) = abort { stop.into() } else { Setback::Unfit }
    }
}
