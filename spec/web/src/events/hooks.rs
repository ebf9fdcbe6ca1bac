//! What the APIs above add to events, and where an implementation may depart from the DOM's text.

use std::collections::VecDeque;

use loopcheck_script::{JsResult, Ref, Value, Vm, intrinsics};

/// How targets form a tree. By default they do not.
#[derive(Clone, Copy)]
pub(crate) struct Tree {
    pub is_node: fn(&Vm, Ref) -> bool,
    /// "Get the parent" of a target, for an event and the target at which that was dispatched.
    pub parent: fn(&Vm, Ref, Ref, Ref) -> Option<Ref>,
    pub is_in_shadow: fn(&Vm, Ref) -> bool,
    /// "Retarget" the first against the second.
    pub retarget: fn(&Vm, Ref, Ref) -> Ref,
    /// Whether a closed shadow root keeps the first from the second.
    pub is_hidden_from: fn(&Vm, Ref, Ref) -> bool,
    /// Whether its listeners for scrolling are passive by default.
    pub is_at_top: fn(&Vm, Ref) -> bool,
    /// Whether its handlers may stand for the window's.
    pub is_body: fn(&Vm, Ref) -> bool,
    /// For an element: itself, its form and its document, whose members its inline handlers see.
    pub scopes: fn(&mut Vm, Ref) -> Option<Scopes>,
    pub has_activation: fn(&Vm, Ref) -> bool,
    /// Returns what `activate` is given after the element, the event and the target at which that was dispatched.
    pub before_activation: fn(&mut Vm, Ref) -> JsResult,
    pub activate: fn(&mut Vm, [Ref; 3], Value) -> JsResult<()>,
}

pub(crate) type Scopes = [Option<Ref>; 3];

impl Default for Tree {
    fn default() -> Self {
        Tree {
            is_node: |_, _| false,
            parent: |_, _, _, _| None,
            is_in_shadow: |_, _| false,
            retarget: |_, target, _| target,
            is_hidden_from: |_, _, _| false,
            is_at_top: |_, target| target == intrinsics::GLOBAL,
            is_body: |_, _| false,
            scopes: |_, _| None,
            has_activation: |_, _| false,
            before_activation: |_, _| Ok(Value::Undefined),
            activate: |_, _, _| Ok(()),
        }
    }
}

/// What an implementation does its own way. It must be set before events are installed.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// Whether a target is one of the implementation's own. It calls its listeners in the order of adding, whether or
    /// not they capture.
    pub is_own_target: fn(&Vm, Ref) -> bool,
    /// In such a pass, given the event and the listener that is about to be called: may change those that wait.
    pub look_ahead: Option<LookAhead>,
    /// Leaves the listeners that are still called once the event is stopped, and says whether there are any.
    pub keep_unstoppable: fn(&mut Vm, &mut VecDeque<Ref>) -> bool,
    /// Is given what a listener of such a target has returned.
    pub watch_result: fn(&mut Vm, Value) -> JsResult<()>,
    /// `isTrusted` is on the prototype, and not on each event.
    pub inherits_is_trusted: bool,
    /// Is given the argument of `AbortSignal.timeout`, before it is rounded.
    pub check_delay: fn(&mut Vm, Value) -> JsResult<()>,
    /// The messages of a signal's default reasons.
    pub aborted: &'static str,
    pub timed_out: &'static str,
}

pub type LookAhead = fn(&mut Vm, Ref, Ref, &mut VecDeque<Ref>) -> JsResult<()>;

impl Default for Dialect {
    /// The words are Chromium's.
    fn default() -> Self {
        Dialect {
            is_own_target: |_, _| false,
            look_ahead: None,
            keep_unstoppable: |_, _| false,
            watch_result: |_, _| Ok(()),
            inherits_is_trusted: false,
            check_delay: |_, _| Ok(()),
            aborted: "signal is aborted without reason",
            timed_out: "signal timed out",
        }
    }
}

/// Is given a target and a type of event, and whether the listener captures.
pub type BeforeListener = fn(&mut Vm, Ref, &str, bool) -> JsResult<()>;
/// Is given a target and the type of event whose `on…` attribute has been set.
pub(crate) type AfterHandler = fn(&mut Vm, Ref, Value) -> JsResult<()>;

/// What the APIs say of their targets.
#[derive(Clone, Default)]
pub struct Targets {
    /// The classes whose records are event targets.
    pub(super) classes: Vec<&'static str>,
    pub before_listener: Vec<BeforeListener>,
    pub(crate) after_handler: Vec<AfterHandler>,
}
