//! The faults that the graph's edges show, and whether the program expected them.

use std::collections::BTreeSet;

use loopcheck_host::{Finding, FindingKind};
use loopcheck_search::Run;

use super::beyond::{Beyond, Plainest};
use super::judge::{Judge, is_endless};
use super::why::{Explainer, Margins, Promptly};
use super::{Explored, Replayer, Settings, template};
use crate::load::{Directives, Program, Property, finding_name};
use crate::report::{self, Verdict};

/// Each finding once, with a shortest run to it.
pub fn of_graph(explored: &Explored) -> Vec<(Finding, Run)> {
    let (graph, mut seen, mut found) = (&explored.graph, BTreeSet::new(), Vec::new());
    for (observed, edge) in graph.first_uses() {
        let new = observed
            .findings
            .iter()
            .filter(|finding| seen.insert((finding.kind, finding.at, finding.subject.clone(), finding.is_proven)));
        found.extend(new.map(|finding| (finding.clone(), graph.run_ending_with(edge))));
    }
    found
}

/// One of the same kind and place, among the runs of a judge.
pub fn alike(judge: &Judge, like: &Finding) -> Option<(Finding, Run)> {
    let is_alike = |it: &&Finding| it.is_same(like) && it.is_proven == like.is_proven;
    let run = judge.first_run(|observed| observed.findings.iter().any(|it| is_alike(&it)))?;
    let last = judge.explored.graph.label(*run.stem.last()?);
    Some((last.findings.iter().find(is_alike)?.clone(), run))
}

pub fn is_expected(kind: FindingKind, directives: &Directives) -> bool {
    let expects_starvation = directives.claims.iter().any(|claim| {
        matches!((&claim.property, claim.is_refuted), (Property::Starves, false) | (Property::NeverStarves, true))
    });
    directives.expected.contains(&kind) || (expects_starvation && is_endless(kind))
}

pub struct Reporter<'a, 'b> {
    pub program: &'a mut Program,
    pub directives: &'a Directives,
    pub settings: &'a Settings,
    pub explainer: &'a mut Explainer,
    pub beyond: &'a mut Beyond<'b>,
    pub margins: &'a mut Margins<'b>,
    /// No numbers were found for some run that the report would show.
    pub has_doubt: bool,
}

impl Reporter<'_, '_> {
    pub fn findings(&mut self, explored: &mut Explored) -> Vec<report::Finding> {
        let mut findings = Vec::new();
        for (finding, run) in of_graph(explored) {
            let find = |judge: &Judge| alike(judge, &finding);
            let plainest =
                self.beyond.plainest((self.program, explored), (&run, None, (finding.clone(), run.clone())), find);
            let Plainest { explored, shown: (finding, run), only } = plainest;
            let mut told = |explored: &mut Explored, found: (&Finding, &Run), program: &Program| {
                let told = told(explored, found, self.explainer, (program, self.directives));
                self.has_doubt |= told.proven != found.0.is_proven;
                report::Finding { only: only.clone(), ..told }
            };
            // A fault that needs a slow response must not hide one at the same place that does not.
            match self.margins.with_prompt_responses(self.program, explored, (&finding, &run)) {
                Some(Promptly::Also(prompt, (other, run_of_other))) => {
                    findings.push(told(prompt, (&other, &run_of_other), self.program));
                    if other.message != finding.message {
                        let latency = self.margins.latency(self.program, &finding, true);
                        findings.extend(
                            latency
                                .map(|_| report::Finding { latency, ..told(explored, (&finding, &run), self.program) }),
                        );
                    }
                }
                Some(Promptly::Never) => {
                    let latency = self.margins.latency(self.program, &finding, false);
                    findings.push(report::Finding { latency, ..told(explored, (&finding, &run), self.program) });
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
) -> report::Finding {
    let (shrunk, decisive) = explainer.finding(explored, (finding, run), program);
    let (witness, single) = Replayer { explored, program }.told(run, None);
    let with_numbers = single.turns.last().and_then(|(_, last)| {
        last.findings.iter().find(|it| it.is_same(finding) && template::fills(&finding.message, &it.message))
    });
    report::Finding {
        kind: finding_name(finding.kind),
        proven: finding.is_proven && single.is_real,
        expected: is_expected(finding.kind, directives),
        at: program.place(finding.at),
        message: template::shown(&with_numbers.unwrap_or(finding).message),
        witness: shrunk.unwrap_or(witness),
        decisive: decisive.filter(|_| single.is_real),
        only: Vec::new(),
        latency: None,
    }
}

/// Each abandoned `await` once, with a shortest run to it.
pub fn left_waiting(replayer: &mut Replayer) -> Vec<report::LeftWaiting> {
    let (graph, program) = (&replayer.explored.graph, replayer.program);
    let (mut seen, mut waiting) = (BTreeSet::new(), Vec::new());
    for (observed, edge) in graph.first_uses() {
        let new = observed.left_waiting.iter().filter(|&&site| seen.insert(site));
        waiting.extend(new.map(|&site| (site, graph.run_ending_with(edge))));
    }
    let told = |(site, run)| report::LeftWaiting { at: program.place(site), schedule: replayer.schedule(&run) };
    waiting.into_iter().map(told).collect()
}

pub fn expectation(kind: FindingKind, findings: &[report::Finding], is_whole: bool) -> report::Expectation {
    let kind = finding_name(kind);
    let of_kind = || findings.iter().filter(|finding| finding.kind == kind);
    let verdict = match (of_kind().any(|finding| finding.proven), is_whole && of_kind().next().is_none()) {
        (true, _) => Verdict::Holds,
        (false, true) => Verdict::Fails,
        (false, false) => Verdict::Unknown,
    };
    report::Expectation { kind, verdict }
}
