//! The search under data abstraction, for a program whose states have no end only because something counts up or grows.
//!
//! A value on which control never depends cannot change which runs there are, so states that differ only in such values
//! are taken for one (Wolper's data independence: *Expressing Interesting Properties of Programs in Propositional
//! Temporal Logic*, 1986). Where one is printed, the line has a hole.

use std::time::Duration;

use super::job::{Job, Strategy};
use crate::explore::explored::Explored;
use crate::explore::search::Search;
use crate::limits::Budget;
use crate::load::Program;
use crate::problem::Problem;

/// How many states such a search gets, for those that the exact one has.
#[derive(Clone, Copy)]
pub struct Share {
    pub one_in: usize,
    pub at_least: usize,
}

impl Share {
    pub fn of(self, exact_states: usize) -> usize {
        self.at_least.max(exact_states / self.one_in)
    }
}

/// It is of use only if it is complete. Whatever stops it is left for the exact search to report.
pub fn complete(search: Search, program: &mut Program) -> Option<Explored> {
    search.run(program, &mut |_, _| true).ok().filter(|explored| explored.graph.is_complete())
}

pub struct Abstracted {
    pub share: Share,
    /// The job's budget may be spent, so it has one of its own.
    pub time: Duration,
}

impl Strategy for Abstracted {
    fn run(&self, job: &mut Job) -> Result<Option<Explored>, Problem> {
        let Job { directives, settings, .. } = *job;
        let Some(exact) = &job.partial else { return Ok(None) };
        let found = job.abstracted.take().or_else(|| {
            let time = settings.max_time.min(self.time);
            let budget = &Budget::under(&settings.control, Duration::ZERO, time, settings.max_memory / 4);
            let max_states = settings.max_states.min(self.share.of(exact.graph.states()));
            let abstraction = Some(&mut job.abstraction);
            complete(Search { directives, settings, budget, max_states, abstraction }, job.program)
        });
        Ok(found.map(|found| Explored { exact: job.partial.take().map(Box::new), ..found }))
    }
}
