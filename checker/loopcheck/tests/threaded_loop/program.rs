//! A small program that the threaded loop can run, and the JavaScript that means the same.

/// A function that prints its name and then takes its steps.
#[derive(Clone, Debug)]
pub struct Callback {
    pub name: &'static str,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub enum Step {
    Microtask(Callback),
    /// A timeout if it runs once, else an interval that clears itself in its last run.
    Timer {
        delay: u32,
        runs: u32,
        callback: Callback,
    },
    /// Clears the timer whose callback has this name.
    Clear(&'static str),
    /// A message to the window, with one or two listeners.
    Message(Vec<Callback>),
    PortMessage(Callback),
    Fetch(Callback),
}

#[derive(Clone, Debug)]
pub struct Program {
    pub script: Vec<Step>,
    /// The listeners of what the user does, in the order of doing it.
    pub input: Vec<Callback>,
}

/// JavaScript has no user here, so `input` stands in for one with a chain of requests. That is scheduled as input is:
/// one source, whose events keep their order and may each arrive at any moment.
const PRELUDE: &str = r#"
const timers = {}, runs = {}, listeners = [], { port1, port2 } = new MessageChannel();
addEventListener("message", event => listeners[event.data][0]());
addEventListener("message", event => listeners[event.data][1]?.());
port2.onmessage = event => listeners[event.data][0]();
const post = (target, ...callbacks) => target.postMessage(listeners.push(callbacks) - 1);
const input = (first, ...rest) => first && fetch("/input").then(() => { first(); input(...rest) });
"#;

impl Program {
    pub fn to_javascript(&self) -> String {
        format!("{PRELUDE}input({});\n{}", functions(&self.input), statements(&self.script))
    }
}

fn functions(callbacks: &[Callback]) -> String {
    callbacks.iter().map(function).collect::<Vec<_>>().join(", ")
}

fn function(Callback { name, steps }: &Callback) -> String {
    format!("() => {{ log('{name}'); {}}}", statements(steps))
}

fn statements(steps: &[Step]) -> String {
    steps.iter().map(|step| statement(step) + "; ").collect()
}

fn statement(step: &Step) -> String {
    match step {
        Step::Microtask(callback) => format!("queueMicrotask({})", function(callback)),
        Step::Timer { delay, runs: 1, callback } => {
            format!("timers.{} = setTimeout({}, {delay})", callback.name, function(callback))
        }
        Step::Timer { delay, runs, callback: callback @ Callback { name, .. } } => {
            let body = format!("({})(); if (--runs.{name} == 0) clearInterval(timers.{name})", function(callback));
            format!("runs.{name} = {runs}; timers.{name} = setInterval(() => {{ {body} }}, {delay})")
        }
        Step::Clear(name) => format!("clearTimeout(timers.{name})"),
        Step::Message(listeners) => format!("post(window, {})", functions(listeners)),
        Step::PortMessage(listener) => format!("post(port1, {})", function(listener)),
        Step::Fetch(callback) => format!("fetch('/{}').then({})", callback.name, function(callback)),
    }
}
