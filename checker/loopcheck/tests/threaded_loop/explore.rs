//! Every run of the threaded loop. loom tries the threads' interleavings, but has no way to offer a free choice, so it
//! is run again for each sequence of choices.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use crate::browser::{self, Fault};
use crate::program::Program;

/// Makes the given choices, and then always takes the first option.
pub struct Chooser {
    given: Vec<usize>,
    made: Vec<usize>,
    /// Each way to leave this run after the given choices.
    untried: Vec<Vec<usize>>,
}

impl Chooser {
    pub fn below(&mut self, options: usize) -> usize {
        if options == 1 {
            return 0;
        }
        let choice = self.given.get(self.made.len()).copied().unwrap_or_else(|| {
            self.untried.extend((1..options).map(|other| [&self.made[..], &[other]].concat()));
            0
        });
        self.made.push(choice);
        // The choice may come from another interleaving, which had more options at this point.
        choice.min(options - 1)
    }
}

#[derive(Default)]
struct Found {
    orders: BTreeSet<String>,
    known_choices: BTreeSet<Vec<usize>>,
    waiting_choices: Vec<Vec<usize>>,
}

pub fn orders(program: &Program, fault: Option<Fault>) -> BTreeSet<String> {
    // loom reads its bounds from the environment, and any bound would hide orders.
    let mut model = loom::model::Builder::new();
    (model.preemption_bound, model.max_permutations, model.max_duration) = (None, None, None);

    let found = Arc::new(Mutex::new(Found::default()));
    let mut next = Some(Vec::new());
    while let Some(given) = next {
        let (program, results) = (program.clone(), found.clone());
        model.check(move || {
            let mut chooser = Chooser { given: given.clone(), made: Vec::new(), untried: Vec::new() };
            let order = browser::run(&program, fault, &mut chooser);
            let Found { orders, known_choices, waiting_choices } = &mut *results.lock().unwrap();
            orders.insert(order);
            waiting_choices.extend(chooser.untried.into_iter().filter(|choices| known_choices.insert(choices.clone())));
        });
        next = found.lock().unwrap().waiting_choices.pop();
    }
    std::mem::take(&mut found.lock().unwrap().orders)
}
