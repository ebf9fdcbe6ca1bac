//! The test runners, for `loopcheck test`. They are the TypeScript in this folder, and this is their side of the host.
//!
//! A runner pauses at a [`Gate`] before each test. Whoever runs the file may then search from there, or have the runner
//! skip what follows. `gates.ts` describes the functions.

use loopcheck_event_loop::node::{Item, Rule};
use loopcheck_host::work::{Callback, Handle, Microtask, Steps, Task};
use loopcheck_host::{Host, host_of};
use loopcheck_script::{Call, JsResult, Lowering, NativeFn, Site, Slow, Specifier, Value, Via, Vm};

use crate::internal::{apply, place_of_site, site_of_place};
use crate::manual;

/// What the runner tells of a run. A test is named by the JSON of its titles and of how many namesakes precede it, which is
/// also the subject of a finding that it fails.
#[derive(Clone, Debug)]
pub enum Notice {
    Started(String, Site),
    Ended(String),
    Skipped(String, Site),
    /// It was not run, since the runner was told to skip what it needs.
    Abandoned(String, Site),
    /// It ran without the tests that would have run beside it.
    RanAlone(String),
    Paused(Gate),
    /// The runner waits only so long for the process to end.
    MustEnd,
    /// The JSON that a job without tests has asked for.
    Answer(String),
    /// The file or the configuration cannot be loaded.
    Fault(String, Site),
}

#[derive(Clone, Copy, Debug)]
pub struct Gate {
    pub kind: GateKind,
    /// How many tests run side by side behind it.
    pub tests: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GateKind {
    /// The test file is about to be loaded.
    Load,
    /// The tests before it have their results, so one search ends here and the next starts.
    Start,
    /// It is only a place from which to skip.
    Step,
    /// No test is left that the runner knows of.
    Rest,
}

/// What the runner is told.
#[derive(Clone, Debug, Default, Hash)]
pub struct Orders {
    /// JSON, which `main.ts` describes.
    pub job: Option<String>,
    /// To leave out what lies behind the gate at which it has paused.
    pub skips: bool,
    /// To pause before each subtest there.
    pub splits: bool,
    /// In a search: how many more gates that end one the run is to pass.
    pub gates_to_pass: Option<u32>,
}

#[derive(Clone, Debug, Default, Hash)]
struct Break {
    /// The turn is to pause, and this goes on with it.
    pause: Option<Task>,
    /// The run ends with this turn.
    is_last_turn: bool,
}

pub(crate) const FUNCTIONS: &[(&str, u32, NativeFn)] = &[
    ("takeJob", 0, |vm, _| Ok(host_of(vm).state::<Orders>().job.take().map(|it| vm.string(it)).unwrap_or_default())),
    ("tell", 3, tell),
    ("pause", 4, pause),
    ("stop", 0, |vm, _| {
        host_of(vm).state::<Break>().is_last_turn = true;
        Ok(Value::Undefined)
    }),
    ("nextStep", 1, |vm, call| {
        let steps = Steps::new(&[call.argument(0)], |vm, values| vm.call(values[0], Value::Undefined, &[]).map(drop));
        let task = Task::new("the test runner's next step", None, &manual::NODE_LIBRARY, steps);
        let handle = Handle::Internal(vm.new_object());
        apply(vm, Rule::SetImmediate { handle, callback: Callback::Task(task) });
        Ok(Value::Undefined)
    }),
    ("locate", 1, |vm, call| vm.locate_module(&vm.describe(call.argument(0))).map(|answer| vm.string(answer))),
    ("bodyOnDisk", 2, body_of),
    ("setCommonJsLoader", 1, |vm, call| {
        vm.to_object(call.argument(0)).map(|loader| vm.set_commonjs_loader(loader)).map(|()| Value::Undefined)
    }),
    ("urlOf", 1, |vm, call| {
        let url = site_of_place(vm, call.argument(0)).map(|at| vm.url_of(at.source).to_owned())?;
        Ok(vm.string(url))
    }),
    ("codeHere", 0, |vm, _| Ok(place_of_site(vm.code_site()))),
];

/// Every run of a test, and each part of its report, has a copy.
const MOST_BYTES_OF_TITLES: usize = 100_000;

fn tell(vm: &mut Vm, call: &Call) -> JsResult {
    let (text, at) = (vm.to_text(call.argument(1))?, site_of_place(vm, call.argument(2))?);
    let notice = match vm.describe(call.argument(0)).as_str() {
        "started" | "skipped" | "abandoned" if text.len() > MOST_BYTES_OF_TITLES => {
            let feature = format!("a test whose titles together have over {MOST_BYTES_OF_TITLES} bytes");
            return Err(vm.at_site(at, |vm| vm.unsupported(feature)));
        }
        "started" => Notice::Started(text, at),
        "ended" => Notice::Ended(text),
        "skipped" => Notice::Skipped(text, at),
        "abandoned" => Notice::Abandoned(text, at),
        "alone" => Notice::RanAlone(text),
        "must-end" => Notice::MustEnd,
        "answer" => Notice::Answer(text),
        _ => Notice::Fault(text, at),
    };
    host_of(vm).notices::<Vec<Notice>>().push(notice);
    Ok(Value::Undefined)
}

/// `(kind, tests, what, callback)`. The loop can pause only after a microtask, so this takes one.
fn pause(vm: &mut Vm, call: &Call) -> JsResult {
    let values = [call.rest(0), &[place_of_site(vm.site())]].concat();
    let task = Task::new("the test runner", None, &manual::NODE_DRAIN, Steps::new(&values, come_to_gate));
    apply(vm, Rule::QueueMicrotask(Microtask::Later(1, Box::new(task))));
    Ok(Value::Undefined)
}

fn come_to_gate(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let &[kind, tests, what, callback, at] = values else { return Err(vm.type_error("a gate has four parts")) };
    let kind = match vm.describe(kind).as_str() {
        "load" => GateKind::Load,
        "start" => GateKind::Start,
        "step" => GateKind::Step,
        _ => GateKind::Rest,
    };
    match &mut host_of(vm).state::<Orders>().gates_to_pass {
        _ if kind == GateKind::Step => {}
        Some(0) => {
            host_of(vm).state::<Break>().is_last_turn = true;
            return Ok(());
        }
        left => left.iter_mut().for_each(|left| *left -= 1),
    }
    let (gate, at) = (Gate { kind, tests: vm.to_uint32(tests)? }, site_of_place(vm, at)?);
    let steps = Steps::new(&[callback], |vm, values| {
        // No schedule of version 1 starts at a gate.
        host_of(vm).is_version_2();
        take_time(vm);
        let Orders { skips, splits, .. } = host_of(vm).state::<Orders>();
        let answers = [skips, splits].map(|it| std::mem::take(it).into());
        vm.call(values[0], Value::Undefined, &answers).map(drop)
    });
    let task = Task::new(vm.describe(what), Some(at).filter(|at| at.source != 0), &manual::NODE_DRAIN, steps);
    host_of(vm).state::<Break>().pause = Some(task);
    host_of(vm).notices::<Vec<Notice>>().push(Notice::Paused(gate));
    Ok(())
}

/// A real runner takes a few milliseconds before each test, as loading a module does. Only the timers that earlier tests
/// and hooks have left can tell.
fn take_time(vm: &mut Vm) {
    if host_of(vm).node_loop().pending().any(|(_, item)| matches!(item, Item::Timer(_))) {
        let work = vm.time_of_turn();
        host_of(vm).warm_up(Slow::Module);
        host_of(vm).linger(work);
    }
}

/// `(path, form)`. The path of a lowered file may be followed by a NUL and the settings for its JSX.
fn body_of(vm: &mut Vm, call: &Call) -> JsResult {
    let via = match vm.describe(call.argument(1)).as_str() {
        "babel" => Via::Lowered(Lowering::Babel),
        "strict-babel" => Via::Lowered(Lowering::StrictBabel),
        "typescript" => Via::Lowered(Lowering::TypeScript),
        "esbuild" => Via::Lowered(Lowering::Esbuild),
        "vite" => Via::Lowered(Lowering::Vite),
        "plain" => Via::Lowered(Lowering::Plain),
        _ => Via::Require,
    };
    let source = vm.resolution(0, Specifier { text: vm.describe(call.argument(0)), via })?;
    host_of(vm).warm_up(Slow::Module);
    let source = source.filter(|&source| vm.first_fault(source).is_none());
    Ok(source.and_then(|source| vm.commonjs_body(source)).map(Value::Object).unwrap_or_default())
}

/// Call it after each callback, tick and microtask. Says whether the turn has paused.
#[inline]
pub(crate) fn pauses(host: &mut Host) -> bool {
    let is_due = host.peek::<Break>().is_some_and(|it| it.pause.is_some());
    if is_due && let Some(steps) = host.state::<Break>().pause.take() {
        host.node_loop().pause(steps);
    }
    is_due
}

/// Call it when the drain is over. Says whether the run has ended there.
pub(crate) fn stops(host: &mut Host) -> bool {
    let is_due = host.peek::<Break>().is_some_and(|it| it.is_last_turn);
    if is_due {
        host.end_early();
        host.node_loop().stop();
    }
    is_due
}
