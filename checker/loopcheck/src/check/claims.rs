//! A judgement as a report has it: with its plainest run, and with what it rests on.

use std::sync::atomic::AtomicBool;

use super::beyond::Plainest;
use super::findings::Reporter;
use super::guarantee::Strict;
use super::judge::{Judge, Judgement};
use super::{Explored, Replayer, template};
use crate::load::{Claim, Property};
use crate::report;

impl Reporter<'_, '_> {
    pub fn claim(
        &mut self,
        explored: &mut Explored,
        (claim, judgement): (&Claim, Judgement),
        strict: &mut Strict,
    ) -> report::Claim {
        let property = &claim.property;
        let guarantee = strict.guarantee((self.program, explored), (property, judgement.verdict), self.margins);
        let mut guarantee = guarantee.unwrap_or_default();
        let explored = explored.of_search(judgement.is_of_exact_search);
        let observer = Judge::new(explored, &AtomicBool::new(false)).observer(property);
        let Plainest { explored, shown: judgement, only } = match judgement.run.clone() {
            // Its two runs may follow two engines.
            Some(run) if !matches!(property, Property::Deterministic) => {
                let find = |judge: &Judge| {
                    Some(judge.decide(property)).filter(|it| it.run.is_some() && !it.is_of_exact_search)
                };
                self.beyond.plainest((self.program, explored), (&run, observer, judgement), find)
            }
            _ => Plainest { explored, shown: judgement, only: Vec::new() },
        };

        let mut replayer = Replayer { explored, program: self.program };
        let [other, shown] =
            [&judgement.other_run, &judgement.run].map(|run| Some(replayer.told(run.as_ref()?, observer)));
        let is_real = other.iter().chain(&shown).all(|(_, single)| single.is_real);
        self.has_doubt |= !is_real;
        let judgement = if is_real { judgement } else { Judgement::UNKNOWN };
        let ((witness, single), other) = (shown.filter(|_| is_real).unzip(), other.filter(|_| is_real));
        if let Some(basis) = &mut guarantee.basis {
            self.explainer.chain(explored, property, basis, self.program);
        }
        report::Claim {
            claim: claim.text.clone(),
            refuted: claim.is_refuted,
            verdict: judgement.verdict,
            guaranteed: guarantee.holds.filter(|_| is_real),
            decisive: self.explainer.claim(explored, (property, &judgement), self.program),
            margin: guarantee.margin,
            basis: guarantee.basis,
            reason: single
                .and_then(|single| single.objection)
                .or(judgement.reason)
                .map(|reason| template::shown(&reason)),
            only: if is_real { only } else { Vec::new() },
            witness: witness.into(),
            other: other.map(|(witness, _)| witness),
        }
    }
}
