//! Going both ways. The search takes a turn again for each way through it, so a turn may fork only so often.

use std::hash::{Hash, Hasher};

use loopcheck_script::Site;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::turn_state::Forks;
use crate::{Assumption, Host, Transcript};

/// A fork is made while the ways that have as many forks, and as many departures from the first side, are no more than
/// these. That allows all 4,096 ways through twelve forks, or a loop of 1,024 rounds that can be left in each.
const MOST_WAYS: f64 = 1024.0;
/// Once a search cannot be whole, it only looks for faults.
const MOST_WAYS_OF_A_SAMPLE: f64 = 32.0;
/// A turn that waits for the clock is dear to take again. The wait may end at each reading that has a stamp, and at a few
/// later ones.
const MOST_WAYS_OF_A_WAIT: f64 = 64.0;
/// After so many the first side is chosen by chance, so that a loop which draws until it succeeds does so.
const ORDERLY_FORKS: u32 = 8;

/// So many states of one turn are compared.
const MOST_STATES: usize = 24;

fn binomial(of: u32, chosen: u32) -> f64 {
    (0..chosen.min(of - chosen).min(16)).map(|index| f64::from(of - index) / f64::from(index + 1)).product()
}

impl Host {
    /// The answer to a question that can have either. `chance` is that of "yes", if it is about draws.
    pub(super) fn either(&mut self, usual: bool, chance: Option<f64>, at: Site) -> bool {
        self.world.clock.looks += 1;
        self.turn.exact_readings += 1;
        self.turn.transcript.has_unknowns = true;
        let Forks { made, departures, is_covered, .. } = self.turn.forks;
        let lot = (xxh3_64(&self.world.clock.looks.to_le_bytes()) >> 11) as f64 / (1u64 << 53) as f64;
        let most = match (self.options.speculations.forks_are_few, self.waited()) {
            (true, 0) => MOST_WAYS,
            (true, _) => MOST_WAYS_OF_A_WAIT,
            (false, _) => MOST_WAYS_OF_A_SAMPLE,
        };
        if is_covered || f64::from(made) >= most || binomial(made + 1, departures + 1) > most {
            self.sample(at);
            return lot < chance.unwrap_or(0.5);
        }
        let usual = chance.filter(|_| made >= ORDERLY_FORKS).map_or(usual, |chance| lot < chance);
        let departs = self.fork(2) == 1;
        (self.turn.forks.made, self.turn.forks.departures) = (made + 1, departures + u32::from(departs));
        self.turn.transcript.gambles |= chance.is_some();
        self.turn.transcript.is_unusual |= departs;
        usual != departs
    }

    /// One of so many alternatives.
    pub(super) fn one_of(&mut self, count: u32, at: Site) -> u32 {
        let mut range = 0..count;
        while range.len() > 1 {
            let middle = range.start + range.len() as u32 / 2;
            range = if self.either(true, Some(0.5), at) { range.start..middle } else { middle..range.end };
        }
        range.start
    }

    /// Not all that could follow here is tried.
    pub(super) fn sample(&mut self, at: Site) {
        self.turn.transcript.assumptions.extend((!self.turn.forks.is_covered).then_some(Assumption::Sampled(at)));
    }

    pub(super) fn is_drawing_again(&mut self, at: Site) -> bool {
        let Forks { made, last_draw, states, is_covered, looks, .. } = &mut self.turn.forks;
        let has_forked = last_draw.replace((at, *made)).is_some_and(|(place, forks)| place == at && forks < *made);
        // What a fork says of a time, or of two draws, is not compared.
        let is_plain = self.turn.first_moment.is_none() && !self.commons.unknowns.draws.has_related();
        let compares = has_forked && is_plain && !*is_covered && states.len() < MOST_STATES;
        if compares {
            *looks = std::mem::take(&mut self.world.clock.looks);
        }
        compares
    }

    pub(super) fn compare_state(&mut self, state: u128, variables: &[u64]) {
        let (draws, Transcript { lines, findings, .. }) = (&self.commons.unknowns.draws, &self.turn.transcript);
        let known: Vec<_> = variables.iter().map(|&it| (draws.range(it), draws.tie(it))).collect();
        let mut hasher = Xxh3::new();
        (state, known, lines.len(), findings.len(), self.turn.mail.len()).hash(&mut hasher);
        let forks = &mut self.turn.forks;
        forks.is_covered = forks.states.contains(&hasher.finish());
        forks.states.push(hasher.finish());
        self.world.clock.looks = forks.looks;
    }
}
