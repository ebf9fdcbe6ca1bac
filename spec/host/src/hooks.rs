//! The algorithms that the kernel runs and an API may define. It is how the kernel calls up without knowing whom.

use loopcheck_script::{Departure, DynamicImport, JsResult, Ref, Site, Slow, Value, Vm};

use crate::ports::{Letter, PortId};
use crate::work::{Rejection, Task};
use crate::{Host, Line};

pub type Hook<Given> = fn(&mut Vm, Given) -> JsResult<()>;

#[derive(Clone)]
pub struct Hooks {
    /// The main agent's first task, given the entry's source.
    pub run_entry: Hook<u32>,
    /// As a turn of HTML's loop begins, before its task's steps.
    pub begin_turn: Vec<fn(&mut Vm) -> JsResult<()>>,
    /// Whether the main agent has begun the program. Until then no claim looks at it.
    pub has_begun: fn(&mut Vm) -> bool,
    /// A task of HTML's loop has come to this point. It may put off steps, which are then taken first.
    pub at_point: Hook<Point>,
    /// Whether scripts have yet to run that declare what a claim may name.
    pub has_scripts_to_run: fn(&mut Vm) -> bool,

    /// Sets going a [`Task::Import`], which ends in `finish_import`.
    pub load_module: fn(&mut Host, Task),
    pub finish_import: Hook<DynamicImport>,
    /// Whether the JavaScript machine is to depart from ECMA-262 here.
    pub departs: fn(&mut Host, Departure) -> bool,
    /// The interface of a record's structured clone, given its class and its slots.
    pub interface_of_copy: fn(&'static str, &[Value]) -> &'static str,
    /// Whether this takes time the first time.
    pub starts_cold: fn(Slow) -> bool,

    /// "Report an exception" that was thrown at a place.
    pub report_exception: fn(&mut Vm, Value, Site, Reporting) -> JsResult<()>,
    /// HTML's "notify about rejected promises", for one promise.
    pub notify_rejected: Hook<Rejection>,
    /// A script has returned that gave a rejected promise its first handler.
    pub rejection_handled: fn(&mut Vm, Rejection),

    /// A letter that was posted at a place waits in a port to which this agent listens.
    pub letter_arrived: fn(&mut Vm, PortId, Site),
    /// A letter was posted to a port that is closed.
    pub letter_lost: Hook<Letter>,
    /// Under Node: whether this thread has the port, and that another thread has closed a port's other end.
    pub holds_port: fn(&mut Vm, PortId) -> bool,
    pub port_closed: Hook<PortId>,
    /// Takes the lines of an agent that does not print them itself.
    pub print: Option<Hook<Line>>,
    /// What an explanation calls an object that only a package has a name for.
    pub name_of_part: fn(&Vm, Ref) -> Option<String>,
}

/// Where "update the rendering" has steps of its own, and where any other task may leave it something to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    BeforeFrameCallbacks,
    AfterFrameCallbacks,
    EndOfTask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reporting {
    /// Where no checkpoint can fall: under a script, or in a microtask.
    AtOnce,
    /// As the running task's next step.
    InTask,
}
