//! Two HTML loops on one time as a subject of proofs, and their steps in words.

use loopcheck_event_loop::proof::{Id, PAIR_DELAYS, Pair, PairMove, Properties};
use loopcheck_event_loop::{Engine, Mutant, Settings};

use super::browser::clause;
use super::subject::{Effect, Repertoire, Subject};

impl Subject for Pair {
    type Move = PairMove;
    type Mutant = Mutant;

    const DELAYS: &[u32] = &PAIR_DELAYS;
    const QUEUES: u32 = 0;

    fn start(mutant: Option<Mutant>, quirks: Option<Engine>, _: Properties) -> Self {
        Pair::new(Settings { mutant, quirks, ..Settings::default() })
    }

    fn spelling(&self) -> Vec<u8> {
        self.identity()
    }

    fn is_between_turns(&self) -> bool {
        Pair::is_between_turns(self)
    }

    fn each_step(&self, bound: usize, _: Repertoire, mut visit: impl FnMut(PairMove, Effect, Self)) {
        self.successors(bound, |choice, broken, next| visit(choice, Effect { broken, ..Effect::default() }, next));
    }

    fn obligations(&self) -> Vec<u64> {
        Vec::new()
    }

    fn oldest(&self, _: u32) -> Option<Id> {
        None
    }

    fn tell(&mut self, choice: PairMove) -> Option<(Vec<String>, Properties)> {
        let mut clauses = Vec::from_iter(match choice {
            PairMove::Discard(on) => Some(format!("loop {} is discarded", on + 1)),
            PairMove::Inspect => Some("the next turn is to be chosen".into()),
            _ => None,
        });
        let broken = self.step(choice, &mut |on, event| clauses.push(format!("in loop {}, {}", on + 1, clause(event))));
        Some((clauses, broken.ok()?))
    }
}
