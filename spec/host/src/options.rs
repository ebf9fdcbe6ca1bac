//! What is fixed for a whole search: whose loop it is, and what the world around the program may do.

use loopcheck_event_loop::Engine;
use loopcheck_script::{DataAbstraction, Origin, Site, Uses};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub model: Model,
    /// What the APIs are told of the world around the program.
    pub surroundings: crate::ByType,
    pub speculations: Speculations,
    /// With this, states are compared without the values that drift and steer nothing.
    pub drift: Option<DataAbstraction>,
    /// With this, readings and draws are symbolic, and a run goes both ways where engines differ. A search has it, and a
    /// single run does not.
    pub uses: Option<Uses>,
    /// In a single run: which sequence gives the draws that are not supplied. A schedule means the sequence 0.
    pub salt: u64,
    /// Whatever waits may be next, in any phase and whatever its delay: see [`Options::unordered`].
    pub is_unordered: bool,
    /// The search only bounds what another can do, and none of its runs is shown.
    pub is_upper_bound: bool,
    pub symmetry: Option<Symmetry>,
}

/// A speculation that like tasks can be exchanged, with the exceptions that earlier attempts have found.
#[derive(Clone, Debug)]
pub struct Symmetry {
    /// The calls of `Promise.all` that have results, and so must keep their order.
    pub ordered_lists: Vec<Site>,
    /// The origins of values that cannot be [anonymous](loopcheck_script::Vm::be_anonymous). With `None`, none is.
    pub revealed: Option<Vec<Origin>>,
}

impl Symmetry {
    /// With no exception yet.
    pub fn full() -> Self {
        Symmetry { ordered_lists: Vec::new(), revealed: Some(Vec::new()) }
    }
}

impl Options {
    /// Those of a search that has all of this one's runs and more, since nothing in it has a deadline. `None` if the program
    /// looks at the clock, or if time may stand still.
    pub fn without_deadlines(&self) -> Option<Options> {
        let is_fit = !self.uses.as_ref()?.has_time && self.speculations.clock_is_unread && self.model.jitter != Some(0);
        let model = Model { jitter: None, latency: None, ..self.model };
        is_fit.then(|| Options { model, is_upper_bound: true, ..self.clone() })
    }

    /// The same, with no time in its states at all, and no phases.
    pub fn unordered(&self) -> Option<Options> {
        Some(Options {
            speculations: Speculations { delays_are_exact: true, ..self.speculations },
            is_unordered: true,
            symmetry: self.symmetry.clone().or_else(|| Some(Symmetry::full())),
            ..self.without_deadlines()?
        })
    }
}

/// Which rules apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Model {
    pub platform: Platform,
    pub jitter: Option<u32>,
    /// How many milliseconds a response, a socket's data or a file operation may take.
    pub latency: Option<u32>,
    /// How many requests, connections and file operations of a run may fail.
    pub faults: u8,
    pub quirks: Quirks,
    /// Work takes no time, however much it is.
    pub has_short_turns: bool,
    /// The run is that of a stored schedule of version 1, which knows fewer choices.
    pub is_version_1: bool,
}

/// Whose departures from the text are covered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quirks {
    /// Each engine's, beside the text itself.
    #[default]
    All,
    None,
    Of(Engine),
}

impl Model {
    /// `--quirks`. Without any, the text is all there is, and so turns are short.
    pub fn with_quirks(self, quirks: Quirks) -> Self {
        Model { quirks, has_short_turns: quirks == Quirks::None, ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Platform {
    #[default]
    Browser,
    Node,
}

/// What a state's identity leaves out, in the hope that the program does not depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Speculations {
    pub ids_are_opaque: bool,
    /// It does not matter how long the run has lasted.
    pub clock_is_unread: bool,
    /// No timer's delay is a range, and no draw that made one is tested afterwards.
    pub delays_are_exact: bool,
    pub delays_are_untested: bool,
    /// Each way through each turn can be tried.
    pub forks_are_few: bool,
    /// No cycle of states goes on only because time does not pass.
    pub no_cycle_waits: bool,
    /// No two readings are tested for being more milliseconds apart. It counts only where values drift.
    pub longest_span: i64,
    /// Only the main loop prints and broadcasts, so its turns need not be taken apart.
    pub others_are_silent: bool,
    /// No loop is busy while there are others. One time for all could not let those go on meanwhile.
    pub loops_share_time: bool,
    /// States are compared in full, and so a cycle comes back to the very same one.
    pub nothing_drifts: bool,
    /// The program never asks when a file was changed, so a change need not read the clock.
    pub file_times_are_unread: bool,
    /// No listener can hear a CSS transition or animation, so it does not matter when styles take effect.
    pub styles_are_unheard: bool,
}

impl Speculations {
    /// For the single run of a test runner, which cannot start again.
    pub fn of_a_runner() -> Self {
        Speculations { clock_is_unread: false, ids_are_opaque: false, file_times_are_unread: false, ..Self::default() }
    }
}

impl Default for Speculations {
    fn default() -> Self {
        Speculations {
            ids_are_opaque: true,
            clock_is_unread: true,
            delays_are_exact: true,
            delays_are_untested: true,
            forks_are_few: true,
            no_cycle_waits: true,
            longest_span: 0,
            others_are_silent: true,
            loops_share_time: true,
            nothing_drifts: true,
            file_times_are_unread: true,
            styles_are_unheard: true,
        }
    }
}

impl Options {
    /// Whether a search needs moments of its own on the loop's timeline.
    pub(crate) fn has_stamps(&self) -> bool {
        self.uses.as_ref().is_some_and(|uses| uses.has_time || !self.speculations.delays_are_exact)
    }
}
