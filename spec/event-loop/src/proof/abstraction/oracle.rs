//! What abstract queues share while a rule runs on them: the answers that they give where a real queue could give
//! several. Running the rule once for each sequence of answers gives all that it can do.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::queue::{QueueMutant, Shape};

#[derive(Debug, Default)]
pub struct Oracle {
    pub(super) mutant: Option<QueueMutant>,
    /// Each answer of this run, with how many there are.
    answers: RefCell<Vec<(usize, usize)>>,
    asked: Cell<usize>,
    /// A bit for each queue that has been used or moved.
    pub(super) footprint: Cell<u32>,
    /// This run has listed a queue, less its gaps.
    pub(super) has_listed: Cell<bool>,
    /// Each operation that was ever used, with the shape of its queue.
    pub(super) shapes: RefCell<BTreeSet<Shape>>,
    /// Why what was found with these queues need not be true of real ones.
    pub(super) escape: Cell<Option<&'static str>>,
}

impl Oracle {
    pub(super) fn new(mutant: Option<QueueMutant>) -> Self {
        Self { mutant, ..Self::default() }
    }

    /// Calls `run` once for each sequence of answers, depth first.
    pub(super) fn for_each_run(&self, mut run: impl FnMut()) {
        loop {
            self.asked.set(0);
            self.has_listed.set(false);
            run();
            let mut answers = self.answers.borrow_mut();
            while answers.pop_if(|(answer, count)| *answer + 1 == *count).is_some() {}
            let Some((answer, _)) = answers.last_mut() else { return };
            *answer += 1;
        }
    }

    /// A number below `count`.
    pub(crate) fn choose(&self, count: usize) -> usize {
        if count == 1 {
            return 0;
        }
        let (mut answers, index) = (self.answers.borrow_mut(), self.asked.replace(self.asked.get() + 1));
        if index == answers.len() {
            answers.push((0, count));
        }
        answers[index].0
    }

    pub(crate) fn pick<T: Copy>(&self, options: &[T]) -> T {
        options[self.choose(options.len())]
    }

    pub(crate) fn flag(&self) -> bool {
        self.choose(2) == 1
    }

    /// The rule is over. What is asked from here on is asked by the proof.
    pub(crate) fn end_rule(&self) {
        self.has_listed.set(false);
    }

    pub(crate) fn give_up(&self, reason: &'static str) {
        self.escape.set(self.escape.get().or(Some(reason)));
    }
}
