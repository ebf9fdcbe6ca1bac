//! A counterexample, replayed on the real machine and put into words.

use loopcheck_event_loop::proof::{Properties, Property};

use super::subject::{Subject, letter};

/// A lasso must close within so many rounds. Nesting levels saturate sooner.
const MAX_ROUNDS: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct Trace {
    pub steps: Vec<TraceLine>,
    /// What is wrong with this run.
    pub conclusion: String,
}

#[derive(Clone, Debug)]
pub(super) struct TraceLine {
    /// `None` between turns.
    pub turn: Option<u32>,
    pub text: String,
    /// Whether it is part of the cycle that goes on for ever.
    pub repeats: bool,
}

impl Trace {
    /// For a fault that no run shows.
    pub fn without_steps(conclusion: String) -> Self {
        Self { steps: Vec::new(), conclusion }
    }

    /// `None` unless the real machine can take these moves, and then go round `cycle` for ever, and unless that breaks
    /// the property. A run against `progress` names the queue whose oldest task is left waiting.
    pub fn replay<S: Subject>(
        mut state: S,
        property: Property,
        stem: &[S::Move],
        cycle: &[S::Move],
        suspect: Option<u32>,
    ) -> Option<Self> {
        let mut narrator = Narrator::default();
        let mut is_broken = false;
        for &choice in stem {
            is_broken = narrator.tell(&mut state, choice, false)?.contains(property);
        }
        let victim = suspect.and_then(|queue| Some((queue, state.oldest(queue)?)));
        for &choice in cycle {
            narrator.tell(&mut state, choice, true)?;
        }

        let conclusion = match (property, victim) {
            (_, Some((queue, id))) => {
                let waits = go_round(&mut state, cycle) && state.oldest(queue) == Some(id);
                waits.then(|| format!("Task {} never runs, though the run is fair.", letter(id)))?
            }
            (Property::NoStarvation, _) => go_round(&mut state, cycle).then(|| fault(property).to_owned())?,
            _ => is_broken.then(|| fault(property).to_owned())?,
        };
        Some(Self { steps: narrator.steps, conclusion })
    }
}

/// Whether the cycle can be taken until a state comes again.
fn go_round<S: Subject>(state: &mut S, cycle: &[S::Move]) -> bool {
    let mut seen = Vec::new();
    while !seen.contains(&state.spelling()) {
        seen.push(state.spelling());
        if seen.len() > MAX_ROUNDS || cycle.iter().any(|&choice| state.tell(choice).is_none()) {
            return false;
        }
    }
    true
}

fn fault(property: Property) -> &'static str {
    match property {
        Property::OneTaskPerTurn => "That turn is not one whole task.",
        Property::MicrotasksDrain => "A microtask is still waiting.",
        Property::RunToCompletion => "It starts while other code is still running.",
        Property::SourceFifo => "An older task of the same source is still waiting.",
        Property::MicrotaskFifo => "An older microtask is still waiting.",
        Property::TimerOrder | Property::TimeoutOrder => "An earlier timer with no longer a delay is still waiting.",
        Property::FrameSnapshot => "The frame strays from the callbacks that were requested when it came to them.",
        Property::NoFrameInCheckpoint => "The checkpoint has not ended.",
        Property::SchedulerPriority => "A scheduler task that is higher, or as high and older, is still waiting.",
        Property::Progress => "A task never runs.",
        Property::MessageOrder => "An older message to the same port is still waiting.",
        Property::TransactionLifetime => "A transaction is still active.",
        Property::AbstractQueues | Property::EveryRuleFires => unreachable!("no monitor judges it"),
        Property::OfferedTurns => "The turns that are offered here are not those that the rules allow.",
        Property::SharedTime => "Something is out of order, or time is held back by what no longer waits.",
        Property::NoStarvation => "Every job returns, but the turn never ends.",
        Property::GlobalFifo => "An older task of another source is still waiting.",
        Property::DeadlineOrder => "A timer that fell due sooner is still waiting.",
        Property::FrameEveryTurn => "The frame has not come.",
        Property::OneCallbackAtATime => "It starts while other code is still running.",
        Property::QueuesDrain => "A tick or a microtask is still waiting.",
        Property::TicksFirst => "A tick is waiting, and it was its time.",
        Property::TickFifo => "An older tick is still waiting.",
        Property::ImmediateFifo => "An older immediate is still waiting.",
        Property::ImmediateBatch => "The check phase strays from the immediates that were queued when it began.",
        Property::ImmediateBeforeTimer => "An immediate that was set with it is still waiting.",
        Property::EqualDelays => "An earlier timer of the same delay is still waiting.",
        Property::ExitWaits => "Something referenced is still waiting.",
        Property::NodeProgress => "A callback never runs.",
        Property::TickBeforePromise => "A tick is still waiting.",
        Property::TimeoutBeforeImmediate => "The timer is still waiting.",
        Property::ImmediateBeforeTimeout => "The immediate is still waiting.",
    }
}

#[derive(Default)]
struct Narrator {
    steps: Vec<TraceLine>,
    turns: u32,
}

impl Narrator {
    fn tell<S: Subject>(&mut self, state: &mut S, choice: S::Move, repeats: bool) -> Option<Properties> {
        let was_between_turns = state.is_between_turns();
        let (clauses, broken) = state.tell(choice)?;

        let is_between_turns = state.is_between_turns();
        self.turns += u32::from(was_between_turns && !is_between_turns);
        let turn = (!was_between_turns || !is_between_turns).then_some(self.turns);
        self.steps.push(TraceLine { turn, text: clauses.join("; "), repeats });
        Some(broken)
    }
}
