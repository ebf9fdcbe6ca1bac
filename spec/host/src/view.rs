//! The whole state at one moment, in a reader's words.

use loopcheck_event_loop::{EventLoop, Item, Turn, node};
use loopcheck_script::{Author, Clause, Named, Vm, Waiting};

use crate::Cause;
use crate::event_loop::Loop;
use crate::recording::{Shown, View};
use crate::work::{JavaScript, Microtask, cause, cause_in_node, cause_of_tick};

/// A view is taken at every step, so it must not grow with the queues.
const MOST_ITEMS: usize = 12;

pub(crate) fn shown<T, U>(mut all: impl Iterator<Item = T>, describe: impl FnMut(T) -> U) -> Shown<U> {
    Shown { items: all.by_ref().take(MOST_ITEMS).map(describe).collect(), more: all.count() }
}

/// Whose code it will run, and the user's place for which a package has queued it.
pub(crate) fn author(vm: &Vm, microtask: &Microtask) -> (Option<Author>, Option<loopcheck_script::Site>) {
    match *microtask {
        Microtask::Job(ref job) => vm.job_author(job),
        Microtask::Callback(function) => (vm.author_of(function), None),
        Microtask::InContext(function, _, client) => (vm.author_of(function), client),
        Microtask::Later(..) => (None, None),
    }
}

pub(crate) fn microtask(vm: &Vm, microtask: &Microtask) -> Cause {
    let (clause, function) = match microtask {
        Microtask::Job(job) => {
            let (clause, function) = vm.job_view(job);
            (Some(clause), function)
        }
        Microtask::Later(_, task) => {
            return Cause { what: format!("a step towards {}", task.cause().what), ..task.cause() };
        }
        Microtask::Callback(function) | Microtask::InContext(function, ..) => (None, vm.named_function(*function)),
    };
    let what = match (clause, function.as_ref().map(|function| &function.name)) {
        (Some(Clause::Await), Some(name)) => format!("the rest of {name}"),
        (Some(Clause::Thenable), _) => "the call of a thenable's then".into(),
        (Some(_), Some(name)) => format!("the promise handler {name}"),
        (Some(_), None) => "a built-in promise reaction".into(),
        (None, Some(name)) => format!("the callback {name}"),
        (None, None) => "a built-in callback".into(),
    };
    let at = function.map(|function| function.at);
    match author(vm, microtask) {
        (Some(Author::Package(_)), client) => Cause { what: format!("{what} of a package"), at: client.or(at) },
        _ => Cause { what, at },
    }
}

/// The user's own. One that waits for another by way of a package's stands just above it.
fn suspended(vm: &Vm) -> impl Iterator<Item = Waiting> {
    let mut above = Vec::new();
    vm.await_tree().into_iter().filter_map(move |waiting| {
        above.retain(|&depth| depth < waiting.depth);
        let depth = above.len();
        above.extend(waiting.is_users.then_some(waiting.depth));
        waiting.is_users.then_some(Waiting { depth, ..waiting })
    })
}

/// `running` is what lies beneath JavaScript's frames.
pub(crate) fn view(vm: &Vm, event_loop: &Loop, running: impl Iterator<Item = Cause>) -> View {
    // One frame stands for all those of packages that follow it.
    let mut was_users = true;
    let frames = vm.backtrace().filter(|it| std::mem::replace(&mut was_users, vm.is_users(it.at)) || was_users);
    let frames = frames.map(|Named { name, at }| Cause { what: name, at: Some(at) });
    let stack = shown(running.chain(frames), |frame| frame);
    let suspended = shown(suspended(vm), |waiting| waiting);
    match event_loop {
        Loop::Html(event_loop) => show_html(vm, event_loop, stack, suspended),
        Loop::Node(event_loop) => show_node(vm, event_loop, stack, suspended),
    }
}

fn show_html(vm: &Vm, event_loop: &EventLoop<JavaScript>, stack: Shown<Cause>, suspended: Shown<Waiting>) -> View {
    let pending = |is_wanted: fn(&Turn) -> bool| {
        shown(event_loop.pending().filter(|(turn, _)| is_wanted(turn)), |(_, item)| cause(&item))
    };
    let queues =
        event_loop.sources().map(|source| (source.name(), shown(event_loop.queued(source), |item| cause(&item))));
    View {
        stack,
        suspended,
        microtasks: shown(event_loop.microtasks(), |each| microtask(vm, each)),
        queues: queues.filter(|(_, queue)| !queue.items.is_empty()).collect(),
        timers: pending(|turn| matches!(turn, Turn::Timer(_))),
        requests: pending(|turn| matches!(turn, Turn::Parallel(_))),
        frame_callbacks: shown(event_loop.frame_callbacks(), |callback| Cause {
            what: callback
                .function()
                .and_then(|function| vm.named_function(function))
                .map_or("a built-in".into(), |function| function.name),
            ..cause(&Item::FrameCallback(callback))
        }),
    }
}

fn show_node(vm: &Vm, event_loop: &node::NodeLoop<JavaScript>, stack: Shown<Cause>, suspended: Shown<Waiting>) -> View {
    let pending = |is_wanted: fn(&node::Turn) -> bool| {
        shown(event_loop.pending().filter(|(turn, _)| is_wanted(turn)), |(_, item)| cause_in_node(&item))
    };
    let queues = [
        ("nextTick", shown(event_loop.ticks(), cause_of_tick)),
        ("port", pending(|turn| matches!(turn, node::Turn::Message(_)))),
        ("immediate", shown(event_loop.immediates(), |item| cause_in_node(&item))),
        ("close", pending(|turn| *turn == node::Turn::Close)),
    ];
    View {
        microtasks: shown(event_loop.microtasks(), |each| microtask(vm, each)),
        queues: queues.into_iter().filter(|(_, queue)| !queue.items.is_empty()).collect(),
        timers: pending(|turn| matches!(turn, node::Turn::Timer(_))),
        requests: pending(|turn| matches!(turn, node::Turn::Io(_))),
        frame_callbacks: Shown { items: Vec::new(), more: 0 },
        stack,
        suspended,
    }
}
