//! What a JavaScript program leaves with the event loop.

use std::collections::VecDeque;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use loopcheck_event_loop::manual::Entry;
use loopcheck_event_loop::{Item, Pace, Program};
use loopcheck_script::{DynamicImport, Id, Job, JsResult, Ref, Site, Value, Vm};

use crate::api::network;
use crate::{Cause, manual};

#[derive(Clone, Debug)]
pub(crate) struct JavaScript;

impl Program for JavaScript {
    type Callback = Callback;
    type Microtask = Microtask;
    type Task = Task;
    type Handle = Handle;
    type Promise = Rejection;
    type Queue<T: Clone + Debug> = VecDeque<T>;

    fn pace(task: &Task) -> Pace {
        match task {
            Task::Network(network::Task::Body(read)) => read.pace,
            Task::Other(task) => task.pace,
            _ => Pace::Outside,
        }
    }
}

#[derive(Clone, Debug, Hash)]
pub(crate) enum Callback {
    Function {
        function: Value,
        arguments: Box<[Value]>,
        /// Where it was asked for.
        at: Site,
        /// The job context that it inherits, which only Node's callbacks do.
        context: Option<Ref>,
    },
    /// The host's own steps.
    Task(Task),
}

impl Callback {
    pub fn function(&self) -> Option<Value> {
        if let Callback::Function { function, .. } = self { Some(*function) } else { None }
    }

    pub fn at(&self) -> Option<Site> {
        match self {
            Callback::Function { at, .. } => Some(*at),
            Callback::Task(task) => cause(&Item::Task(task)).at,
        }
    }
}

#[derive(Clone, Debug, Hash)]
pub(crate) enum Microtask {
    Job(Job),
    Callback(Value),
    /// A callback, with the job context in which it was queued.
    InContext(Value, Ref),
    /// Steps of Node's module loader, which are taken when this has gone through the queue so many times.
    Later(u8, Box<Task>),
}

#[derive(Clone, Debug, Hash)]
pub(crate) enum Task {
    Script(u32),

    Network(network::Task),
    Import(DynamicImport, Site),
    /// Any other API's.
    Other(Box<Described>),
}

#[derive(Clone, Debug)]
pub(crate) struct Described {
    cause: Cause,
    rule: &'static Entry,
    pub steps: Steps,
    /// The job context in which Node takes the steps.
    pub context: Option<Ref>,
    pace: Pace,
}

/// The rule only explains the task.
impl Hash for Described {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.cause, &self.steps, self.context, self.pace).hash(state);
    }
}

/// Steps of a standard, to be taken later with no script on the stack. They are a plain pointer and the values that it
/// is given, so that they can be copied and compared. They may call back once, as their last act: see [`then`].
///
/// [`then`]: crate::turn::then
#[derive(Clone, Debug, Hash)]
pub(crate) struct Steps {
    run: fn(&mut Vm, &[Value]) -> JsResult<()>,
    pub values: Box<[Value]>,
}

impl Steps {
    pub fn new(values: &[Value], run: fn(&mut Vm, &[Value]) -> JsResult<()>) -> Self {
        Steps { run, values: values.into() }
    }

    pub fn take(&self, vm: &mut Vm) -> JsResult<()> {
        (self.run)(vm, &self.values)
    }
}

/// A value that the host itself put aside, and knows to be an object.
pub(crate) fn object(value: Value) -> Ref {
    value.as_object().expect("the host kept an object here")
}

impl Task {
    /// `what` names it for a reader, as in "a window message". `at` is where the program asked for it.
    pub fn new(what: impl Into<String>, at: Option<Site>, rule: &'static Entry, steps: Steps) -> Self {
        Task::Other(Box::new(Described {
            cause: Cause { what: what.into(), at },
            rule,
            steps,
            context: None,
            pace: Pace::Outside,
        }))
    }

    /// The same task, for steps in parallel that may need nothing but memory.
    pub fn paced(mut self, is_remote: bool) -> Self {
        if let Task::Other(task) = &mut self {
            task.pace = if is_remote { Pace::Outside } else { Pace::Local };
        }
        self
    }

    /// The same task, inheriting the job context of the code that is running.
    pub fn inheriting(mut self, vm: &Vm) -> Self {
        if let Task::Other(task) = &mut self {
            task.context = vm.job_context();
        }
        self
    }

    pub fn cause(&self) -> Cause {
        cause(&Item::Task(self))
    }

    /// The entry that explains why there is such a task.
    pub fn rule(&self) -> Option<&'static Entry> {
        match self {
            Task::Script(_) => None,

            Task::Network(task) => Some(task.rule()),
            Task::Import(..) => Some(&manual::IMPORT_DYNAMIC),
            Task::Other(task) => Some(task.rule),
        }
    }
}

/// A timer's id or a frame request's handle. A state's identity ignores the number of an `Id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Handle {
    Id(Id),
    Plain(u32),
    /// For what the program has no id of.
    Internal(Ref),
}

#[derive(Clone, Copy, Debug, Eq)]
pub(crate) struct Rejection {
    pub promise: Ref,
    pub at: Site,
}

/// A promise is rejected once, so it is enough to find its rejection by.
impl PartialEq for Rejection {
    fn eq(&self, other: &Self) -> bool {
        self.promise == other.promise
    }
}

/// The place becomes that of a finding, so states that differ in it have different futures.
impl Hash for Rejection {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.promise, self.at).hash(state);
    }
}

/// The delay is `None` if it is a range.
pub(crate) fn timer_name(delay: Option<u32>, repeats: bool) -> String {
    let kind = if repeats { "interval" } else { "timer" };
    delay.map_or_else(|| format!("the {kind} of unknown delay"), |delay| format!("the {delay} ms {kind}"))
}

/// What a reader would call a task, and where the program asked for it.
pub(crate) fn cause(item: &Item<'_, JavaScript>) -> Cause {
    let (what, at) = match item {
        Item::Task(Task::Script(_)) => ("the script".into(), None),

        Item::Task(Task::Network(task)) => return task.cause(),
        Item::Task(Task::Other(task)) => return task.cause.clone(),
        Item::Task(Task::Import(_, at)) => ("an imported module".into(), Some(*at)),
        Item::Timer { callback: Callback::Task(task), .. } => return cause(&Item::Task(task)),
        Item::IdleCallback(callback) => ("an idle callback".into(), callback.at()),
        Item::Timer { callback, delay, repeats, is_exact, .. } => {
            (timer_name(is_exact.then_some(*delay), *repeats), callback.at())
        }
        Item::FrameCallback(callback) => ("a frame".into(), callback.at()),
        Item::Frame => ("a frame".into(), None),
        Item::NotifyRejected(rejections) => {
            ("the check for unhandled rejections".into(), rejections.first().map(|first| first.at))
        }
    };
    Cause { what, at }
}
