//! What a check is asked for, and within which limits.

use std::time::Duration;

use loopcheck_host::Model;

use super::goal::Goal;
use crate::limits::Control;
use crate::load::Claim;

pub const LIST: usize = 20;
pub const MAX_WORK: u64 = 80_000_000;
pub const MAX_STATES: usize = 5_000_000;

#[derive(Clone)]
pub struct Settings {
    pub model: Model,
    /// Claims besides the program's own.
    pub claims: Vec<Claim>,
    /// Whether a check stops at its first fault. It gives its searches their `goal` by this.
    pub first: bool,
    pub goal: Goal,
    /// How many turns the ordinary run is known to end in.
    pub ordinary_turns: Option<usize>,
    /// Of the random runs.
    pub seed: u64,
    pub list: usize,
    /// How many of the listed outcomes say what they need. With `None`, nothing at all is explained.
    pub explained: Option<usize>,
    /// For all the explanations of a report. The limits that count are on turns and work, and this is the last resort.
    pub time_to_explain: Duration,
    pub max_states: usize,
    /// For one turn, in calls and rounds of loops.
    pub max_work: u64,
    pub max_time: Duration,
    pub max_memory: usize,
    pub speed: Speed,
    pub control: Control,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            model: Model::default(),
            claims: Vec::new(),
            first: false,
            goal: Goal::All,
            ordinary_turns: None,
            seed: 0,
            list: LIST,
            explained: Some(LIST),
            time_to_explain: Duration::from_secs(1),
            max_states: MAX_STATES,
            max_work: MAX_WORK,
            max_time: Duration::from_secs(30),
            max_memory: 2 << 30,
            speed: Speed::default(),
            control: Control::default(),
        }
    }
}

/// How the search goes about it. None of this changes an outcome, a verdict or a finding.
#[derive(Clone, Copy)]
pub struct Speed {
    pub jobs: usize,
    pub reduces: bool,
    pub caching: Caching,
}

impl Default for Speed {
    fn default() -> Self {
        Speed { jobs: 1, reduces: true, caching: Caching::Auto }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Caching {
    /// Once several requests are in flight, and the search is not small
    Auto,
    /// From the start
    Always,
    Never,
}
