//! What a strategy is, and what each hands on to the next.

use std::time::Duration;

use crate::explore::explored::Explored;
use crate::explore::search::Abstraction;
use crate::explore::settings::Settings;
use crate::limits::Budget;
use crate::load::{Directives, Program};
use crate::problem::Problem;

pub trait Strategy {
    /// Gives the search that is to be judged. With `None` the next strategy runs, and finds in `job` what this one has
    /// learnt.
    fn run(&self, job: &mut Job) -> Result<Option<Explored>, Problem>;
}

pub struct Job<'a> {
    pub program: &'a mut Program,
    pub directives: &'a Directives,
    pub settings: &'a Settings,
    pub budget: Budget,
    /// An exact search that was cut short. It is judged if no strategy does better.
    pub partial: Option<Explored>,
    pub abstraction: Abstraction,
    /// A complete search under that abstraction.
    pub abstracted: Option<Explored>,
}

impl<'a> Job<'a> {
    pub fn new(program: &'a mut Program, directives: &'a Directives, settings: &'a Settings) -> Self {
        // The rest of the memory is for judging the graph.
        let budget = Budget::under(&settings.control, Duration::ZERO, settings.max_time, settings.max_memory / 2);
        let (partial, abstraction, abstracted) = Default::default();
        Job { program, directives, settings, budget, partial, abstraction, abstracted }
    }
}
