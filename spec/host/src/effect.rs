//! What a turn does that another agent can notice.

use loopcheck_script::{JsResult, Parcel, Value, Vm};

use crate::ports::{Letter, PortId};
use crate::work::Steps;
use crate::{Line, LoopId};

#[derive(Clone, Debug, Hash)]
pub(crate) enum Effect {
    Print(Line),
    Post(PortId, Letter),
    Disentangle(PortId),
    Send(Mail),
    /// A change to the agent itself or to what all share, with the effects that are one step with it.
    Own(Steps),
    // Only Node's threads have the others.
    /// It is released with the effect before it.
    Along(Mail),
    /// The turn has waited so many milliseconds for the clock.
    Wait(u32),
}

/// What the receiving loop does with a value and its sender, between two of its turns. It may change the heap, queue a
/// task or start steps in parallel, but it must run none of the program's code, and make no choice. What it
/// sends arrives in the same step.
pub type Arrive = fn(&mut Vm, LoopId, Value) -> JsResult<()>;

#[derive(Clone, Debug, Hash)]
pub(crate) struct Mail {
    pub to: Recipient,
    pub parcel: Parcel,
    pub arrive: Arrive,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum Recipient {
    /// One that has ended gets nothing.
    Loop(LoopId),
    AllOthers,
    /// A new loop, for the program that starts at this source.
    New(LoopId, u32),
}
