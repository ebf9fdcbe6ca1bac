//! The explanations in a report. Each is there only if it was established.

use serde::Serialize;

use super::witness::{Task, Witness};
use crate::source::Place;

/// What separates a failing run from the nearest one that passes.
#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Decisive {
    /// Which of two tasks comes first.
    Order(Decision),
    /// A choice inside one turn.
    Pick(Decision),
    EveryRunFails {
        callbacks: Vec<Callback>,
    },
}

/// A stretch of a turn.
#[derive(Debug, Serialize)]
pub struct Callback {
    pub turn: usize,
    pub by: Caller,
    #[serde(flatten)]
    pub task: Task,
    pub lines: Vec<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Caller {
    Task,
    Listener,
    Microtask,
    Tick,
}

#[derive(Debug, Serialize)]
pub struct Decision {
    /// How it went in the failing run.
    pub text: String,
    /// The first turn in which the two runs differ.
    pub turn: usize,
    /// That turn's task in the failing run, and the one that goes ahead of it in the passing run.
    pub first: Task,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second: Option<Task>,
    /// Where the failing run has that second task, if it gets so far.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second_turn: Option<usize>,
    /// Where the passing run has the two.
    #[serde(skip)]
    pub passing_turns: [Option<usize>; 2],
    /// No other choice had to be changed.
    pub only_change: bool,
    /// The failing run's other choices inside turns, where they are not the first.
    pub given: Vec<String>,
    pub shared: Vec<Shared>,
    pub passing: Witness,
}

/// A variable, an object or something that the host keeps, which both tasks use and at least one changes.
#[derive(Debug, Serialize)]
pub struct Shared {
    pub name: String,
    /// What sort of thing the host keeps under that name, as in "the file".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// It is other turns that meet there, whose order follows from that of the two.
    #[serde(rename = "indirect", skip_serializing_if = "std::ops::Not::not")]
    pub is_indirect: bool,
    /// They meet there only if the second goes first.
    pub in_passing_order: bool,
    pub uses: Vec<Use>,
}

#[derive(Debug, Serialize)]
pub struct Use {
    pub by: User,
    /// Its number in the failing run, if that gets so far.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<usize>,
    /// It is by a task that follows from the second, and that only the passing run has.
    #[serde(rename = "later", skip_serializing_if = "std::ops::Not::not")]
    pub is_later: bool,
    pub at: Place,
    /// Where the user's code in another file calls or awaits that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<Place>,
    /// What it does with something that the host keeps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deed: Option<String>,
    pub writes: bool,
    /// What it reads or writes, if that is a short primitive.
    pub value: Option<String>,
    /// The thing is what a package keeps behind a function, and this calls that, with the `value` as its argument.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub calls: bool,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum User {
    First,
    Second,
    /// Another turn of the failing run.
    #[serde(untagged)]
    Turn(usize),
}

/// The least jitter with which a claim fails, and a run that shows it.
#[derive(Debug, Serialize)]
pub struct Margin {
    /// `None` if no least was found: the run is then one of `--strict`.
    pub jitter: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<Vec<String>>,
    #[serde(flatten)]
    pub witness: Witness,
}

/// A finding that only the bound on lateness keeps away.
#[derive(Debug, Serialize)]
pub struct NearFinding {
    pub kind: &'static str,
    pub message: String,
    pub at: Place,
    pub margin: Margin,
}

/// Why a claim holds however late anything runs.
#[derive(Debug, Serialize)]
pub struct Basis {
    pub by: Promise,
    /// It also needs all that waits to be served at last.
    pub if_fair: bool,
    /// How many there are with no bound on lateness, if they were counted.
    pub schedules: Option<String>,
    /// The rules that force the order on `schedule`. Empty if the only reason found is the search itself.
    pub chain: Vec<Link>,
    pub schedule: Option<String>,
}

/// Who promises it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Promise {
    Standard,
    Node,
    /// It also rests on what the report or the directives say of the environment.
    Assumptions,
}

#[derive(Debug, Serialize)]
pub struct Link {
    pub rule: &'static str,
    pub text: String,
}

impl Decisive {
    pub fn decision(&self) -> Option<&Decision> {
        match self {
            Decisive::Order(decision) | Decisive::Pick(decision) => Some(decision),
            Decisive::EveryRunFails { .. } => None,
        }
    }
}
