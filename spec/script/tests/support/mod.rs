//! The least host that can run a program: a job queue and `console.log`.

#![allow(dead_code, reason = "each test file uses its own part")]

pub mod table;

use std::collections::VecDeque;
use std::hash::Hash;

use loopcheck_script::*;

#[derive(Default)]
pub struct Bare {
    jobs: VecDeque<Job>,
    completion: Value,
    pub lines: Vec<String>,
}

impl Host for Bare {
    fn enqueue_job(&mut self, job: Job) {
        self.jobs.push_back(job);
    }
    fn track_rejection(&mut self, _: Ref, _: RejectionOperation) {}
    fn load_module(&mut self, _: DynamicImport, _: Site) {}
    fn now(&mut self, _: bool, _: u64) -> loopcheck_script::Quantity {
        loopcheck_script::Quantity::Exact(1_700_000_000_000.0)
    }
    fn random(&mut self) -> loopcheck_script::Quantity {
        loopcheck_script::Quantity::Exact(0.25)
    }
    fn trace(&self, tracer: &mut Tracer) {
        (&self.jobs, self.completion).hash(tracer);
    }
    fn mark(&self) -> usize {
        self.lines.len()
    }
}

pub fn machine() -> Vm {
    let mut vm = Vm::new(Bare::default());
    let console = vm.new_object();
    vm.put(intrinsics::GLOBAL, "console", console, Attributes::HIDDEN);
    vm.define_method(console, "log", 0, |vm, call| {
        let line = vm.format(call.arguments)?;
        vm.host_mut::<Bare>().lines.push(line);
        Ok(Value::Undefined)
    });
    vm
}

fn evaluate(vm: &mut Vm, source: u32) -> JsResult<()> {
    let promise = if vm.is_module(source) { vm.evaluate_module(source)?.into() } else { vm.run_script(source)? };
    vm.host_mut::<Bare>().completion = promise;
    while let Some(job) = vm.host_mut::<Bare>().jobs.pop_front() {
        vm.run_job(job)?;
        vm.safe_point()?;
    }
    match vm.promise_state(promise) {
        Some(PromiseState::Rejected(reason)) => Err(Abrupt::Throw(reason)),
        _ => Ok(()),
    }
}

/// The lines that a program prints. An exception, a halt or a syntax error is the last.
pub fn run_as(text: &str, goal: Goal) -> Vec<String> {
    run_after(text, goal, |_| {}).0
}

/// The same on a machine that has been through `prepare`, and the work that it took.
pub fn run_after(text: &str, goal: Goal, prepare: fn(&mut Vm)) -> (Vec<String>, u64) {
    let run = || {
        let mut vm = machine();
        let source = match vm.compile(text, "test.js", goal).and_then(|source| vm.link().map(|()| source)) {
            Ok(source) => source,
            Err(error) => return (vec![error.message], 0),
        };
        vm.freeze();
        prepare(&mut vm);
        let last = evaluate(&mut vm, source).err().map(|abrupt| match abrupt {
            Abrupt::Throw(exception) => format!("Uncaught {}", vm.to_text(exception).unwrap_or_default()),
            Abrupt::Halt(halt) => match *halt {
                Halt::Unsupported { feature, .. } => format!("Unsupported {feature}"),
                Halt::Repeats { .. } => "Repeats".into(),
                other => format!("{other:?}"),
            },
        });
        (vm.host::<Bare>().lines.iter().cloned().chain(last).collect(), vm.work_of_turn())
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run).unwrap().join().unwrap()
    })
}

/// Each program must print its text, with `|` between lines.
#[track_caller]
pub fn prints(table: &[(&str, &str)]) {
    let wrong = table.iter().filter_map(|(program, expected)| {
        let printed = run_as(program, Goal::Either).join("|");
        (printed != *expected).then(|| format!("{program}\n  printed  {printed}\n  expected {expected}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "\n{wrong}");
}

/// Each program must print its text, and take the same work on the fast path, with a footprint or none, as in the general
/// loop. A log of accesses leaves only that.
#[track_caller]
pub fn prints_on_every_path(table: &[(&str, &str)]) {
    prints(table);
    let ways: [fn(&mut Vm); 3] = [|_| {}, |vm| vm.begin_footprint(&mut Division::default(), &[]), Vm::begin_accesses];
    for (program, _) in table {
        let [fast, watched, general] = ways.map(|prepare| run_after(program, Goal::Either, prepare));
        assert_eq!((&fast, &watched), (&general, &general), "{program}");
    }
}
