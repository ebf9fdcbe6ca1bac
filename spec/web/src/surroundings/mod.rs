//! The world around a program: where its page is, what the network answers, and what the user does.

pub(crate) mod conditions;
pub(crate) mod markup;
pub(crate) mod mentions;
pub(crate) mod origin;
pub mod simulator;

use std::sync::{Arc, LazyLock};

use loopcheck_host::{Options, host_of};
use loopcheck_script::{JsResult, Vm};
use url::Url;

use self::markup::Markup;

/// ASSUMPTION: where the page is.
pub(crate) const ORIGIN: &str = "http://localhost";

pub(crate) fn page() -> Url {
    static PAGE: LazyLock<Url> = LazyLock::new(|| Url::parse(ORIGIN).expect("a valid URL"));
    PAGE.clone()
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
    /// How many times the page is open, if `@tabs` says.
    pub tabs: u8,
    /// In the order in which they happen.
    pub user: Vec<UserAction>,
    /// If the program is a page.
    pub markup: Option<Arc<Markup>>,
    /// A claim looks at the state between any two tasks.
    pub has_invariant: bool,
}

/// What the APIs do when the page of a frame ends, to let go of what it holds outside its own agent. They may send, but must
/// run none of the program's code, and make no choice.
#[derive(Clone, Default)]
pub(crate) struct Closing(pub Vec<fn(&mut Vm) -> JsResult<()>>);

/// Elements are named by selectors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UserAction {
    Click {
        element: String,
    },
    DoubleClick {
        element: String,
    },
    Input {
        element: String,
        text: String,
    },
    Keydown {
        element: String,
        key: String,
    },
    Type {
        element: String,
        text: String,
    },
    /// Without an element, it is the window that loses the focus.
    Blur {
        element: Option<String>,
    },
    Scroll,
    Resize,
    Offline,
    Online,
    Hide,
    Show,
}

/// One way that the network may answer requests for a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Respond {
    pub path: String,
    /// A status and a body, or `None` for a network error.
    pub answer: Option<(u16, String)>,
}

impl Surroundings {
    /// Those among the options. Without any, nothing surrounds the program.
    pub fn of(options: &Options) -> &Self {
        static NONE: LazyLock<Surroundings> = LazyLock::new(Surroundings::default);
        options.surroundings.get::<Self>().unwrap_or_else(|| &NONE)
    }
}

pub fn surroundings(vm: &mut Vm) -> &Surroundings {
    Surroundings::of(&host_of(vm).options)
}
