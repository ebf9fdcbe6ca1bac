//! A program on loops whose pending work has no order, as a transition system.

use loopcheck_search::{Fork, Move, Node, Step, System};

use super::reduction::{History, Reduction};
use super::setback::Setback;
use crate::explore::system::{IDLE, Observed, Point, ProgramSystem};

pub struct Unordered {
    pub system: ProgramSystem,
    pub reduction: Option<Reduction>,
    pub has_fault: bool,
}

fn with_history(
    Node { state, fingerprint, pending, kind, is_abandoned }: Node<Point>,
    history: History,
) -> Node<(Point, History)> {
    Node { state: (state, history), fingerprint, pending, kind, is_abandoned }
}

impl Unordered {
    pub fn initial(&self) -> Node<(Point, History)> {
        with_history(self.system.initial(), History::default())
    }
}

impl System for Unordered {
    type State = (Point, History);
    type Move = Move;
    type Label = Observed;
    type Error = Setback;

    fn successors(&mut self, (point, history): &(Point, History)) -> Result<Vec<Step<Self>>, Setback> {
        let steps = match (point, &mut self.reduction) {
            // An idle period depends on time, and on all that is queued.
            (Point::Between(state), _) if state.pending().any(|turn| turn.start == IDLE.start) => {
                return Err(Setback::Unfit);
            }
            (Point::Between(state), Some(reduction))
                if let turns = state.turns()
                    && (turns.len() > 1 || history.reservations.has_reduced) =>
            {
                reduction.successors(&mut self.system, (state, history), turns)?
            }
            _ => self.system.successors(point)?.into_iter().map(|step| (step, History::default())).collect(),
        };
        if steps.iter().any(|(step, _)| step.target.is_abandoned) {
            return Err(Setback::Unfit);
        }
        self.has_fault |= steps.iter().any(|(step, _)| step.label.has_fault());
        let lift = |(Step { choice, label, served, target }, history): (Step<ProgramSystem>, _)| Step {
            choice,
            label,
            served,
            target: with_history(target, history),
        };
        Ok(steps.into_iter().map(lift).collect())
    }
}

/// The reduction learns as it goes, and so has one thread.
impl Fork for Unordered {
    fn fork(&mut self) -> Self {
        assert!(self.reduction.is_none());
        Unordered { system: self.system.fork(), reduction: None, has_fault: false }
    }

    fn join(&mut self, copy: Self) {
        self.system.join(copy.system);
        self.has_fault |= copy.has_fault;
    }
}
