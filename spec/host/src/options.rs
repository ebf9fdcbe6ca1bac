//! What is fixed for a whole search: whose loop it is, and what the world around the program may do.

use loopcheck_event_loop::Engine;
use loopcheck_script::Drift;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub model: Model,
    pub surroundings: Surroundings,
    pub bets: Bets,
    /// With this, states are compared without the values that drift and steer nothing.
    pub drift: Option<Drift>,
}

/// Which rules apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Model {
    pub platform: Platform,
    pub jitter: Option<u32>,
    /// The engine to follow where it departs from the text.
    pub quirks: Option<Engine>,
    /// The run is that of a stored schedule of version 1, which knows fewer choices.
    pub is_version_1: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Platform {
    #[default]
    Browser,
    Node,
}

/// What a program's directives say of the network and the user.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// Where the entry file is, which only a Node process can ask.
    pub entry_path: String,
    pub responses: Vec<Respond>,
    /// The module that answers the other requests, as `@server` names it.
    pub server: Option<String>,
    /// How many requests may be in flight at once.
    pub connections: Option<u32>,
    /// In the order in which they happen.
    pub user: Vec<UserAction>,
    /// If the program is a page.
    pub markup: Option<std::sync::Arc<crate::Markup>>,
    /// A claim looks at the state between any two tasks.
    pub has_invariant: bool,
}

/// Elements are named by selectors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UserAction {
    Click { element: String },
    Input { element: String, text: String },
    Keydown { element: String, key: String },
    Scroll,
    Resize,
}

/// One way that the network may answer requests for a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Respond {
    pub path: String,
    /// A status and a body, or `None` for a network error.
    pub answer: Option<(u16, String)>,
}

/// What a state's identity leaves out, in the hope that the program does not depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bets {
    pub ids_are_opaque: bool,
    pub clock_is_unread: bool,
    /// Only the main loop prints and broadcasts, so its turns need not be taken apart.
    pub others_are_silent: bool,
    /// No loop is busy while there are others. One time for all could not let those go on meanwhile.
    pub loops_share_time: bool,
    /// States are compared in full, and so a cycle comes back to the very same one.
    pub nothing_drifts: bool,
}

impl Default for Bets {
    fn default() -> Self {
        Bets {
            ids_are_opaque: true,
            clock_is_unread: true,
            others_are_silent: true,
            loops_share_time: true,
            nothing_drifts: true,
        }
    }
}
