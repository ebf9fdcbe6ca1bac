//! `loopcheck refute`: looks for the smallest program that breaks a general belief about two APIs.
//!
//! It tries every small program, then random larger ones, and shrinks the first that `check` finds to fail.

mod candidate;
mod report;
pub mod table;
mod word;

use candidate::Candidate;
use loopcheck_host::Model;
use quickcheck::Gen;
pub use report::{Refutation, Searched};
pub use word::Belief;

use crate::check::check;
use crate::explore::Settings;
use crate::judge::Verdict;
use crate::problem::Problem;
use crate::report::Report;
use crate::source::Source;

const SEED: u64 = 1;

#[derive(Clone, Copy)]
pub struct Effort {
    /// How many contexts are nested in the programs that are all tried.
    pub depth: usize,
    pub random: usize,
}

impl Effort {
    pub const FULL: Effort = Effort { depth: 2, random: 100 };
}

struct Search {
    belief: Belief,
    model: Model,
    undecided: usize,
}

pub struct Counterexample {
    candidate: Candidate,
    program: String,
    report: Report,
}

impl Search {
    fn check(&self, candidate: &Candidate, claim: &str) -> Result<(String, Report), Problem> {
        let program = candidate.write(self.belief, claim, self.model.platform);
        let name = if candidate.is_module { "refuted.mjs" } else { "refuted.js" };
        // The limit that matters is on states, so that the answer does not depend on the machine's speed.
        let settings = Settings {
            model: self.model,
            list: 0,
            explained: None,
            max_states: 20_000,
            max_work: loopcheck_script::Allowance::default().work,
            ..Settings::default()
        };
        check(Source::new(name, name, &program), &settings).map(|report| (program, report))
    }

    fn attempt(&mut self, candidate: Candidate) -> Result<Option<Counterexample>, Problem> {
        // Most programs obey the belief. Asking for the opposite spares each a second search, for `guaranteed`.
        let [first, second] = self.belief.labels();
        let (_, opposite) = self.check(&candidate, &format!(r#"possible "{second}" before "{first}""#))?;
        if opposite.claims[0].verdict == Verdict::Fails {
            return Ok(None);
        }
        let (program, report) = self.check(&candidate, &self.belief.claim())?;
        let verdict = report.claims[0].verdict;
        self.undecided += usize::from(!matches!(verdict, Verdict::Holds | Verdict::Fails));
        Ok((verdict == Verdict::Fails).then_some(Counterexample { candidate, program, report }))
    }

    /// The first that fails, and how many were tried.
    fn first_of(
        &mut self,
        candidates: impl IntoIterator<Item = Candidate>,
    ) -> Result<(Option<Counterexample>, usize), Problem> {
        let mut tried = 0;
        for candidate in candidates {
            tried += 1;
            if let found @ Some(_) = self.attempt(candidate)? {
                return Ok((found, tried));
            }
        }
        Ok((None, tried))
    }

    fn shrink(&mut self, mut found: Counterexample) -> Result<Counterexample, Problem> {
        while let (Some(smaller), _) = self.first_of(found.candidate.smaller())? {
            found = smaller;
        }
        Ok(found)
    }
}

pub fn refute(belief: Belief, model: Model, effort: Effort) -> Result<Refutation, Problem> {
    let mut search = Search { belief, model, undecided: 0 };
    let (mut found, enumerated) = search.first_of(candidate::enumerate(belief, model.platform, effort.depth))?;
    let mut random = 0;
    if found.is_none() {
        let mut source = Gen::from_size_and_seed(u8::MAX.into(), SEED);
        let drawn = (0..effort.random).map(|_| Candidate::arbitrary(&mut source, belief, model.platform));
        (found, random) = search.first_of(drawn)?;
    }
    let searched = Searched { enumerated, depth: effort.depth, random, seed: SEED, undecided: search.undecided };
    let counterexample = found.map(|found| search.shrink(found)).transpose()?;
    Ok(Refutation { belief, model, counterexample, searched })
}
