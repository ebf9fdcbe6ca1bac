//! What a JavaScript program leaves with the event loop.

use std::any::Any;
use std::collections::VecDeque;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use loopcheck_event_loop::manual::Entry;
use loopcheck_event_loop::{Item, Pace, Program, node};
use loopcheck_script::{DynamicImport, Id, Job, JsResult, Ref, Site, Value, Vm, code_offset};

use crate::by_type::tag;
use crate::{Cause, jobs};

#[derive(Clone, Debug)]
pub struct JavaScript;

impl Program for JavaScript {
    type Callback = Callback;
    type Microtask = Microtask;
    type Task = Task;
    type Handle = Handle;
    type Promise = Rejection;
    type Queue<T: Clone + Debug> = VecDeque<T>;

    fn pace(task: &Task) -> Pace {
        match task {
            Task::Typed(task) => task.0.pace(),
            Task::Other(task) => task.pace,
            _ => Pace::Outside,
        }
    }
}

#[derive(Clone, Debug, Hash)]
pub enum Callback {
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
pub enum Microtask {
    Job(Job),
    Callback(Value),
    /// A callback, with the job context in which it was queued, and the user's place for which a package did that.
    InContext(Value, Option<Ref>, Option<Site>),
    /// Steps of Node's module loader, which are taken when this has gone through the queue so many times.
    Later(u8, Box<Task>),
}

impl Microtask {
    /// For `queueMicrotask`.
    pub fn of_callback(vm: &Vm, function: Value) -> Self {
        match (vm.job_context(), vm.client()) {
            (None, None) => Microtask::Callback(function),
            (context, client) => Microtask::InContext(function, context, client),
        }
    }
}

#[derive(Clone, Debug, Hash)]
pub enum Task {
    Script(u32),
    Typed(Typed<dyn AnyTask>),
    Import(DynamicImport, Site),
    /// Plain [`Steps`].
    Other(Box<Described>),
}

#[derive(Clone, Debug)]
pub struct Described {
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
#[derive(Clone, Debug)]
pub struct Steps {
    run: fn(&mut Vm, &[Value]) -> JsResult<()>,
    pub values: Box<[Value]>,
}

impl Hash for Steps {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Steps { run, values } = self;
        (code_offset(*run as *const ()), values).hash(state);
    }
}

impl Steps {
    pub fn new(values: &[Value], run: fn(&mut Vm, &[Value]) -> JsResult<()>) -> Self {
        Steps { run, values: values.into() }
    }

    pub fn take(&self, vm: &mut Vm) -> JsResult<()> {
        (self.run)(vm, &self.values)
    }
}

/// Steps that are a record of an API's own type, for what is more than a few values.
pub trait Algorithm: Any + Clone + Debug + Hash + Send + Sync {
    fn perform(self, vm: &mut Vm) -> JsResult<()>;
}

/// What a task says of itself, if its steps are an [`Algorithm`].
pub trait Describe {
    fn cause(&self) -> Cause;
    /// The entry that explains why there is such a task.
    fn rule(&self) -> &'static Entry;
    fn pace(&self) -> Pace;
}

/// An [`Algorithm`] of any type.
pub trait AnyAlgorithm: Any + Debug + Send + Sync {
    fn resume(self: Arc<Self>, vm: &mut Vm) -> JsResult<()>;
    fn write(&self, hasher: &mut dyn Hasher);
}

impl<T: Algorithm> AnyAlgorithm for T {
    fn resume(self: Arc<Self>, vm: &mut Vm) -> JsResult<()> {
        Arc::unwrap_or_clone(self).perform(vm)
    }

    fn write(&self, mut hasher: &mut dyn Hasher) {
        (tag::<T>(), self).hash(&mut hasher);
    }
}

pub trait AnyTask: AnyAlgorithm + Describe {}

impl<T: Algorithm + Describe> AnyTask for T {}

/// It never changes, so the states that wait for it share it.
#[derive(Debug)]
pub struct Typed<T: ?Sized>(pub(crate) Arc<T>);

impl<T: ?Sized> Clone for Typed<T> {
    fn clone(&self) -> Self {
        Typed(Arc::clone(&self.0))
    }
}

impl<T: AnyAlgorithm + ?Sized> Hash for Typed<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.write(state);
    }
}

/// What a task does between its callbacks. They are data, since a checkpoint may fall between any two.
#[derive(Clone, Debug, Hash)]
pub(crate) enum Step {
    Report { exception: Value, at: Site },
    NotifyRejected(Rejection),
    Task(Task),
    Typed(Typed<dyn AnyAlgorithm>),
    Other(Steps),
}

/// A value that the host itself put aside, and knows to be an object.
pub fn object(value: Value) -> Ref {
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

    pub fn typed(task: impl Algorithm + Describe) -> Self {
        Task::Typed(Typed(Arc::new(task)))
    }

    /// The record that it was made of, if that has this type.
    pub fn downcast<T: Algorithm>(&self) -> Option<&T> {
        let Task::Typed(Typed(task)) = self else { return None };
        (&**task as &dyn Any).downcast_ref()
    }

    /// The same task, for steps in parallel that may need nothing but memory.
    pub fn paced(self, is_remote: bool) -> Self {
        self.at_pace(if is_remote { Pace::Outside } else { Pace::Local })
    }

    pub fn at_pace(mut self, pace: Pace) -> Self {
        if let Task::Other(task) = &mut self {
            task.pace = pace;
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
            Task::Typed(task) => Some(task.0.rule()),
            Task::Import(..) => Some(&jobs::IMPORT_DYNAMIC),
            Task::Other(task) => Some(task.rule),
        }
    }
}

/// A timer's id or a frame request's handle. A state's identity ignores the number of an `Id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    Id(Id),
    Plain(u32),
    /// For what the program has no id of.
    Internal(Ref),
}

#[derive(Clone, Copy, Debug, Eq)]
pub struct Rejection {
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
        Item::Task(Task::Typed(task)) => return task.0.cause(),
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

/// The same in Node's loop.
pub(crate) fn cause_in_node(item: &node::Item<'_, JavaScript>) -> Cause {
    let (what, at) = match item {
        node::Item::Main(task) | node::Item::Io(task) | node::Item::Message(task) | node::Item::Close(task) => {
            return task.cause();
        }
        node::Item::Timer(node::Timeout { callback: Callback::Task(task), .. })
        | node::Item::Immediate(_, Callback::Task(task)) => {
            return task.cause();
        }
        node::Item::Timer(timeout) => (timer_name(timeout.exact_delay(), timeout.repeats), timeout.callback.at()),
        node::Item::Immediate(_, callback) => ("an immediate".into(), callback.at()),
        node::Item::Drain => ("the drain that an exception put off".into(), None),
        node::Item::BeforeExit => ("the beforeExit event".into(), None),
        node::Item::Exit => ("the exit event".into(), None),
    };
    Cause { what, at }
}

pub(crate) fn cause_of_tick(callback: &Callback) -> Cause {
    match callback {
        Callback::Task(task) => task.cause(),
        Callback::Function { at, .. } => Cause { what: "a tick".into(), at: Some(*at) },
    }
}

impl From<Handle> for Value {
    fn from(handle: Handle) -> Self {
        match handle {
            Handle::Id(id) => Value::Id(id),
            Handle::Plain(number) => number.into(),
            Handle::Internal(object) => object.into(),
        }
    }
}
