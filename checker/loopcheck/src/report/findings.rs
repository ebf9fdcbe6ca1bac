//! The findings as a report has them: each with its plainest run, and with what it needs.

use std::collections::BTreeSet;

use loopcheck_host::{Finding, FindingKind};
use loopcheck_search::Run;

use super::schema;
use crate::explain::{Explainer, Margins, Places, Promptly, Witness};
use crate::explore::{Explored, Settings};
use crate::judge::findings::{alike, is_expected, of_graph};
use crate::judge::{Attribution, Judge, Plainest, Verdict};
use crate::load::{Directives, Program, finding_name};
use crate::replay::template;

pub struct Reporter<'a, 'b> {
    pub program: &'a mut Program,
    pub directives: &'a Directives,
    pub settings: &'a Settings,
    pub explainer: &'a mut Explainer,
    pub attribution: &'a mut Attribution<'b>,
    pub margins: &'a mut Margins<'b>,
    /// No numbers were found for some run that the report would show.
    pub has_doubt: bool,
}

impl Reporter<'_, '_> {
    pub fn findings(&mut self, explored: &mut Explored) -> Vec<schema::Finding> {
        let mut findings = Vec::new();
        for (finding, run) in of_graph(explored) {
            let find = |judge: &Judge| alike(judge, &finding);
            let plainest =
                self.attribution.plainest((self.program, explored), (&run, None, (finding.clone(), run.clone())), find);
            let Plainest { explored, shown: (finding, run), only } = plainest;
            let mut told = |explored: &mut Explored, found: (&Finding, &Run), program: &Program| {
                let told = told(explored, found, self.explainer, (program, self.directives));
                self.has_doubt |= told.proven != found.0.is_proven;
                schema::Finding { only: only.clone(), ..told }
            };
            // A fault that needs a slow response must not hide one at the same place that does not.
            match self.margins.with_prompt_responses(self.program, explored, (&finding, &run)) {
                Some(Promptly::Also(prompt, (other, run_of_other))) => {
                    findings.push(told(prompt, (&other, &run_of_other), self.program));
                    if other.message != finding.message {
                        let latency = self.margins.latency(self.program, &finding, true);
                        findings.extend(
                            latency
                                .map(|_| schema::Finding { latency, ..told(explored, (&finding, &run), self.program) }),
                        );
                    }
                }
                Some(Promptly::Never) => {
                    let latency = self.margins.latency(self.program, &finding, false);
                    findings.push(schema::Finding { latency, ..told(explored, (&finding, &run), self.program) });
                }
                None => findings.push(told(explored, (&finding, &run), self.program)),
            }
        }
        findings
    }
}

fn told(
    explored: &mut Explored,
    (finding, run): (&Finding, &Run),
    explainer: &mut Explainer,
    (program, directives): (&Program, &Directives),
) -> schema::Finding {
    let (shrunk, decisive) = explainer.finding(explored, (finding, run), program);
    let concrete = shrunk.unwrap_or_else(|| Witness::from_graph(explored, run, None, program).1);
    let with_numbers = concrete.turns.last().and_then(|(_, last)| {
        last.findings.iter().find(|it| it.is_same(finding) && template::fills(&finding.message, &it.message))
    });
    schema::Finding {
        kind: finding_name(finding.kind),
        proven: finding.is_proven && concrete.is_real,
        expected: is_expected(finding.kind, directives),
        at: Places::of(&concrete, program).at(finding.at),
        message: template::shown(&with_numbers.unwrap_or(finding).message),
        witness: Witness::of(&concrete, program),
        decisive: decisive.filter(|_| concrete.is_real),
        only: Vec::new(),
        latency: None,
    }
}

/// Each abandoned `await` once, with a shortest run to it.
pub fn left_waiting(explored: &mut Explored, program: &Program) -> Vec<schema::LeftWaiting> {
    let graph = &explored.graph;
    let (mut seen, mut waiting) = (BTreeSet::new(), Vec::new());
    for (observed, edge) in graph.first_uses() {
        let new = observed.left_waiting.iter().filter(|&&site| seen.insert(site));
        waiting.extend(new.map(|&site| (site, graph.run_ending_with(edge))));
    }
    let told =
        |(site, run)| schema::LeftWaiting { at: program.place(site), schedule: explored.schedule(&run).to_string() };
    waiting.into_iter().map(told).collect()
}

pub fn expectation(kind: FindingKind, findings: &[schema::Finding], is_whole: bool) -> schema::Expectation {
    let kind = finding_name(kind);
    let of_kind = || findings.iter().filter(|finding| finding.kind == kind);
    let verdict = match (of_kind().any(|finding| finding.proven), is_whole && of_kind().next().is_none()) {
        (true, _) => Verdict::Holds,
        (false, true) => Verdict::Fails,
        (false, false) => Verdict::Unknown,
    };
    schema::Expectation { kind, verdict }
}
