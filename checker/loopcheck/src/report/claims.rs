//! A judgement as a report has it: with its plainest run, and with what it rests on.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use loopcheck_host::Assumption;

use super::findings::Reporter;
use super::schema;
use crate::explain::{Strict, Witness};
use crate::explore::{Explored, Settings, explore};
use crate::judge::{Judge, Judgement, Plainest, Verdict};
use crate::load::{Claim, Property};
use crate::replay::template;

/// The search that tries the values of printed readings and draws is kept short.
const MOST_STATES: usize = 20_000;
const MOST_TIME: Duration = Duration::from_secs(3);

impl Reporter<'_, '_> {
    /// A claim may depend on what fills a hole. A second search may decide it, in which a printed value counts as
    /// control-relevant.
    fn spelt_out(&mut self, explored: &Explored, property: &Property) -> Option<(Explored, Judgement)> {
        let has_numbers =
            [Assumption::Stamps, Assumption::Random].iter().any(|it| explored.system.assumptions.contains(it));
        (explored.is_whole() && explored.exact.is_none() && has_numbers && explored.system.has_holes()).then_some(())?;
        let (max_states, max_time) = (self.settings.max_states.min(MOST_STATES), self.settings.max_time.min(MOST_TIME));
        let uses = self.program.uses.clone();
        self.program.uses.shows_all = true;
        let again = explore(self.program, self.directives, &Settings { max_states, max_time, ..self.settings.clone() });
        self.program.uses = uses;
        let again = again.ok()?;
        let judgement = Judge::new(&again, &AtomicBool::new(false)).decide(property);
        (judgement.verdict != Verdict::Unknown).then_some((again, judgement))
    }

    pub fn claim(
        &mut self,
        explored: &mut Explored,
        (claim, judgement): (&Claim, Judgement),
        strict: &mut Strict,
    ) -> schema::Claim {
        let property = &claim.property;
        let mut spelt_out =
            (judgement.verdict == Verdict::Unknown).then(|| self.spelt_out(explored, property)).flatten();
        let (explored, judgement) = match &mut spelt_out {
            Some((explored, judgement)) => (explored, std::mem::replace(judgement, Judgement::UNKNOWN)),
            None => (explored, judgement),
        };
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
                self.attribution.plainest((self.program, explored), (&run, observer, judgement), find)
            }
            _ => Plainest { explored, shown: judgement, only: Vec::new() },
        };

        let (shrunk, decisive) = self.explainer.claim(explored, (property, &judgement), observer, self.program);
        let mut told = |run: &Option<_>| Some(Witness::from_graph(explored, run.as_ref()?, observer, self.program));
        let other = told(&judgement.other_run);
        let shown =
            shrunk.map(|concrete| (Witness::of(&concrete, self.program), concrete)).or_else(|| told(&judgement.run));
        let is_real = other.iter().chain(&shown).all(|(_, concrete)| concrete.is_real);
        self.has_doubt |= !is_real;
        let judgement = if is_real { judgement } else { Judgement::UNKNOWN };
        let ((witness, concrete), other) = (shown.filter(|_| is_real).unzip(), other.filter(|_| is_real));
        if let Some(basis) = &mut guarantee.basis {
            self.explainer.chain(explored, property, basis, self.program);
        }
        let objection = concrete.and_then(|concrete| concrete.objection);
        let (reason, operands) = objection.map(|it| (it.reason, it.operands)).unzip();
        schema::Claim {
            claim: claim.text.clone(),
            at: claim.at.clone(),
            refuted: claim.is_refuted,
            verdict: judgement.verdict,
            guaranteed: guarantee.holds.filter(|_| is_real),
            decisive: decisive.filter(|_| is_real),
            margin: guarantee.margin,
            basis: guarantee.basis,
            reason: reason.or(judgement.reason).map(|reason| template::shown(&reason)),
            values: operands.into_iter().flatten().map(|(name, value)| schema::Operand { name, value }).collect(),
            only: if is_real { only } else { Vec::new() },
            witness: witness.into(),
            other: other.map(|(witness, _)| witness),
        }
    }
}
