//! The Web APIs that Node has too are written once, in the rules of the HTML loop. This is what those mean here.

use loopcheck_event_loop::node::{Item, Rule, Timeout, Turn};
use loopcheck_event_loop::{Rule as Web, Source};

use crate::host::Host;
use crate::work::{Handle, JavaScript, Microtask, Task};

/// How many times Node 26 goes through the microtask queue before an imported file is ready to run.
const IMPORT_ROUNDS: u8 = 4;

fn port(source: Source) -> Handle {
    Handle::Plain(source.number())
}

impl Host {
    pub fn apply_shared(&mut self, rule: Web<JavaScript>) {
        let rule = match rule {
            // `node-no-listener-checkpoint`: only the loop's own callbacks are followed by a drain.
            Web::CallBack | Web::Return => return,
            Web::QueueMicrotask(microtask) => Rule::QueueMicrotask(microtask),
            Web::Reject(promise) => Rule::Reject(promise),
            Web::Handle(promise) => Rule::Handle(promise),
            Web::Busy(milliseconds) => Rule::Busy(milliseconds),
            Web::Linger(milliseconds) => Rule::Linger(milliseconds),
            // `node-esm-phase`.
            Web::StartParallel(import @ Task::Import(..)) if self.is_recent_node() => {
                self.turn.transcript.assumptions.insert(crate::Assumption::ImportRounds);
                Rule::QueueMicrotask(Microtask::Later(IMPORT_ROUNDS, Box::new(import)))
            }
            Web::StartParallel(steps) => Rule::StartIo(steps),
            Web::CancelParallel(serial) => Rule::Cancel(serial),
            // `node-alive`: the timer of `AbortSignal.timeout` is unreferenced.
            Web::AfterTimeout { handle, delay, callback, .. } => {
                Rule::SetTimer(Timeout { handle, callback, delay, repeats: false, is_referenced: false })
            }
            Web::ClearTimer(handle) => Rule::ClearTimer(handle),
            // `node-port`: each source is a port.
            Web::QueueTask(source, steps) => Rule::PostMessage { port: port(source), steps },
            Web::CancelTask(source) => match self.process().event_loop.oldest_message(&port(source)) {
                Some(serial) => Rule::Cancel(serial),
                None => return,
            },
            other => unreachable!("no API that Node has applies {}", other.documented().0),
        };
        self.apply_in_node(rule);
    }

    /// The steps that run in parallel, on either loop.
    pub fn in_parallel(&self) -> impl Iterator<Item = (u32, &Task)> {
        let of_node = self.world.node.iter().flat_map(|node| node.event_loop.pending());
        let of_node = of_node.filter_map(|pending| match pending {
            (Turn::Io(serial), Item::Io(task)) => Some((serial, task)),
            _ => None,
        });
        of_node.chain(self.world.event_loop.pending().filter_map(|pending| match pending {
            (loopcheck_event_loop::Turn::Parallel(serial), loopcheck_event_loop::Item::Task(task)) => {
                Some((serial, task))
            }
            _ => None,
        }))
    }
}
