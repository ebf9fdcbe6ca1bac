//! Node.js as a host: its globals, and the driver of its loop.
//!
//! | File | Holds |
//! | --- | --- |
//! | `turn.rs` | the driver: the loop's forced steps, and the JavaScript that they hand over |
//! | `shared.rs` | the rules that the Web APIs apply, as rules of Node's loop |
//! | `ending.rs` | uncaught errors, unhandled rejections and the exit |
//! | `globals.rs`, `timers.rs`, `process.rs`, `emitter.rs`, `output.rs`, `ports.rs` | what a program finds |
//! | `events.rs` | where Node's `EventTarget` departs from the DOM's |
//! | `pool.rs` | the memory that small buffers share |
//! | `primitives.rs` | what the built-in modules cannot do in JavaScript |
//! | `record.rs` | the loop's steps in words |

mod emitter;
pub(crate) mod ending;
pub(crate) mod events;
mod globals;
pub(crate) mod manual;
pub(crate) mod output;
pub(crate) mod pool;
pub(crate) mod ports;
pub(crate) mod primitives;
pub(crate) mod process;
pub(crate) mod record;
mod shared;
mod timers;
pub(crate) mod turn;

pub(crate) use globals::install;
use loopcheck_event_loop::node::{NodeLoop, Rule, Settings};
use loopcheck_script::{Abrupt, ErrorKind, JsResult, Ref, Site, Value, Vm};

use crate::api::host_of;
use crate::host::Host;
use crate::work::{Callback, Handle, JavaScript, Task};

/// Everything outside the heap that the future of a Node process depends on.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Process {
    pub event_loop: NodeLoop<JavaScript>,
    /// The promise of the entry module's evaluation, until that settles.
    evaluation: Option<Ref>,
    /// Promises that a listener for rejections gave a handler before their own turn in that report.
    handled_unreported: Vec<Ref>,
    /// The timers that have been made into numbers, and can be cleared by those.
    numbered_timers: Vec<(Handle, Ref)>,
    ports: Vec<ports::Port>,
    /// What has been written since the last line break.
    open_line: String,
    /// The warnings that come only once, and have come.
    warned: Vec<&'static str>,
    /// With the place that set it.
    exit_code: Option<(i32, Site)>,
    /// A finding of this run has already said why the process fails.
    pub has_failed: bool,
    /// Where the next small `Buffer` of this turn will lie.
    pool: Option<pool::Pool>,
    /// The function by which `fs` looks at the buffers that it has been lent.
    watcher: Option<Ref>,
    /// The `exit` event has begun.
    is_exiting: bool,
    /// The process was ended before its loop ran out of work.
    pub ended_early: bool,
}

impl Process {
    fn exit_code(&self) -> Option<i32> {
        self.exit_code.map(|(code, _)| code)
    }

    pub fn new(settings: Settings) -> Self {
        Process {
            event_loop: NodeLoop::new(settings),
            evaluation: None,
            handled_unreported: Vec::new(),
            numbered_timers: Vec::new(),
            ports: Vec::new(),
            open_line: String::new(),
            warned: Vec::new(),
            exit_code: None,
            has_failed: false,
            pool: None,
            watcher: None,
            is_exiting: false,
            ended_early: false,
        }
    }
}

impl Host {
    fn process(&mut self) -> &mut Process {
        self.world.node.as_mut().expect("only a Node process gets here")
    }

    /// [`Host::apply`], for Node's loop.
    pub fn apply_in_node(&mut self, rule: Rule<JavaScript>) {
        if matches!(rule, Rule::SetTimer(_) | Rule::RefreshTimer(_)) {
            self.let_date_lead_again();
        }
        let process = self.world.node.as_mut().expect("only a Node process gets here");
        if let Some(recorder) = &mut self.recorder {
            record::note(recorder, &process.event_loop, &rule);
        }
        process.event_loop.apply(rule, &mut |_| {}).expect("the host takes only steps that the loop allows");
    }

    /// Gives the program control, on a loop of its own that reads the same time. It is for work that is thrown away.
    pub fn start_over_with(&mut self, steps: Task) {
        self.process().event_loop.start_over(steps);
    }

    /// `node-esm-phase`.
    pub(crate) fn is_recent_node(&mut self) -> bool {
        self.cite(&manual::NODE_ESM_PHASE);
        !self.has_quirk(loopcheck_event_loop::Quirk::SlowLoader)
    }
}

fn process(vm: &mut Vm) -> &mut Process {
    host_of(vm).process()
}

fn apply(vm: &mut Vm, rule: Rule<JavaScript>) {
    host_of(vm).apply_in_node(rule);
}

fn callback(vm: &Vm, function: Value, arguments: &[Value]) -> Callback {
    Callback::Function { function, arguments: arguments.into(), at: vm.site(), context: vm.job_context() }
}

/// One of Node's errors, which have a `code`.
pub(crate) fn coded_error(vm: &mut Vm, kind: ErrorKind, code: &str, message: &str) -> Value {
    let error = vm.new_error(kind, message);
    vm.give_code(error, code);
    error.into()
}

/// `ERR_INVALID_ARG_TYPE`. `expected` completes "must be".
fn wrong_type(vm: &mut Vm, name: &str, expected: &str, given: Value) -> Abrupt {
    let mut received = || -> JsResult<String> {
        Ok(match given {
            Value::Undefined | Value::Null => vm.describe(given),
            Value::Object(_) => {
                let class = vm.get(given, "constructor")?;
                let class = if class.is_object() { vm.get(class, "name")? } else { vm.string("Object") };
                format!("an instance of {}", vm.to_text(class)?)
            }
            Value::String(text) => format!("type string ('{}')", vm.text(text)),
            Value::Bool(_) => format!("type boolean ({})", vm.describe(given)),
            Value::Number(_) | Value::Id(_) | Value::Vague(..) | Value::Symbolic(_) => {
                format!("type number ({})", vm.describe(given))
            }
            _ => vm.inspect(given)?,
        })
    };
    match received() {
        Ok(received) => {
            let message = format!("The \"{name}\" argument must be {expected}. Received {received}");
            Abrupt::Throw(coded_error(vm, ErrorKind::Type, "ERR_INVALID_ARG_TYPE", &message))
        }
        Err(abrupt) => abrupt,
    }
}

fn required_function(vm: &mut Vm, name: &str, given: Value) -> JsResult {
    if vm.is_callable(given) { Ok(given) } else { Err(wrong_type(vm, name, "of type function", given)) }
}
