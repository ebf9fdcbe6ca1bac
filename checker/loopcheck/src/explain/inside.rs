//! A fault that every schedule has comes from the order inside a turn, so that order is what a report shows of it.

use loopcheck_host::{Act, Cause};

use super::reasons::{Callback, Caller};
use super::trial::{Sandbox, Transition};
use super::witness::task;
use crate::load::Program;

const MOST_TURNS: usize = 3;
const MOST_ACTS: usize = 200;
/// A longer list is better read with `explain`.
const MOST_CALLBACKS: usize = 16;

fn started_by(act: &Act) -> Option<(Caller, Cause)> {
    let caller = match act.step? {
        "RunMicrotask" | "node::RunMicrotask" => Caller::Microtask,
        "node::RunTick" => Caller::Tick,
        _ => return None,
    };
    Some((caller, Cause { what: act.what.strip_prefix("run ")?.into(), at: act.at }))
}

fn of_turn(sandbox: &mut Sandbox, (index, step): (usize, &Transition), program: &Program) -> Option<Vec<Callback>> {
    let recording = sandbox.record_whole(step, MOST_ACTS)?;
    let callback =
        |(by, cause): (Caller, Cause)| Callback { turn: index + 1, by, task: task(program, &cause), lines: Vec::new() };
    let mut callbacks = vec![callback((Caller::Task, Cause::clone(&step.cause)))];
    for act in &recording.acts {
        callbacks.extend(started_by(act).map(callback));
        callbacks.last_mut()?.lines.extend(act.printed.clone());
        let listener = act.listener.as_ref().map(|it| Cause { what: it.name.clone(), at: Some(it.at) });
        callbacks.extend(listener.map(|cause| callback((Caller::Listener, cause))));
    }
    if step.taken.transcript.findings.is_empty() {
        callbacks.truncate(callbacks.iter().rposition(|it| !it.lines.is_empty())? + 1);
    }
    (callbacks.len() > 1).then_some(callbacks)
}

/// The callbacks of the last few turns that print or have a finding.
pub fn callbacks(sandbox: &mut Sandbox, steps: &[Transition], program: &Program) -> Vec<Callback> {
    let is_seen = |(_, step): &(usize, &Transition)| {
        let transcript = &step.taken.transcript;
        step.taken.next.is_some() && !(transcript.lines.is_empty() && transcript.findings.is_empty())
    };
    let mut all = Vec::new();
    for turn in steps.iter().enumerate().rev().filter(is_seen).take(MOST_TURNS) {
        let own = of_turn(sandbox, turn, program).filter(|own| all.len() + own.len() <= MOST_CALLBACKS);
        all.splice(..0, own.into_iter().flatten());
    }
    all
}
