//! The origin of a window. It is the page's, except in some frames.
//!
//! <https://html.spec.whatwg.org/multipage/browsers.html#origin>

use loopcheck_host::{Host, LoopId, host_of};
use loopcheck_script::{JsResult, Value, Vm};
use url::Url;

use super::ORIGIN;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    Tuple(String),
    /// It is the same only as itself, and is known by the agent that got it first.
    Opaque(LoopId),
}

impl Default for Origin {
    fn default() -> Self {
        Origin::Tuple(ORIGIN.into())
    }
}

impl Origin {
    /// `None` if it is opaque.
    pub fn of_url(url: &Url) -> Option<Self> {
        Some(url.origin()).filter(url::Origin::is_tuple).map(|it| Origin::Tuple(it.ascii_serialization()))
    }

    pub fn serialized(&self) -> &str {
        if let Origin::Tuple(text) = self { text } else { "null" }
    }

    pub fn is_the_pages(&self) -> bool {
        self.serialized() == ORIGIN
    }

    /// For the way to another agent.
    pub fn to_value(&self, vm: &mut Vm) -> Value {
        match self {
            Origin::Tuple(text) => vm.string(text.as_str()),
            &Origin::Opaque(id) => u32::from(id).into(),
        }
    }

    pub fn of_value(vm: &mut Vm, value: Value) -> JsResult<Self> {
        if let Some(id) = value.as_plain_number() {
            Ok(Origin::Opaque(id as LoopId))
        } else {
            vm.to_text(value).map(Origin::Tuple)
        }
    }
}

/// It never changes, so no turn depends on another through it.
pub(crate) fn origin(vm: &Vm) -> Origin {
    vm.host::<Host>().glance().cloned().unwrap_or_default()
}

/// Call it before any of the window's code has run.
pub(crate) fn set_origin(vm: &mut Vm, origin: Origin) {
    *host_of(vm).state() = origin;
}
