//! The faults that the graph's edges show, and whether the program expected them.

use std::collections::BTreeSet;

use loopcheck_host::FindingKind;

use super::Replayer;
use super::judge::is_endless;
use super::why::Explainer;
use crate::load::{Directives, Property, finding_name};
use crate::report::{self, Verdict};

/// Each finding and each abandoned `await` once, with a shortest run to it.
pub fn findings(
    replayer: &mut Replayer,
    directives: &Directives,
    explainer: &mut Explainer,
) -> (Vec<report::Finding>, Vec<report::LeftWaiting>) {
    let expects_starvation = directives.claims.iter().any(|claim| {
        matches!((&claim.property, claim.is_refuted), (Property::Starves, false) | (Property::NeverStarves, true))
    });
    let (graph, program) = (&replayer.explored.graph, replayer.program);
    let (mut seen, mut seen_waiting) = (BTreeSet::new(), BTreeSet::new());
    let (mut found, mut waiting) = (Vec::new(), Vec::new());
    for (observed, edge) in graph.first_uses() {
        let new = observed.findings.iter().filter(|finding| seen.insert((finding.kind, finding.at, finding.is_proven)));
        found.extend(new.map(|finding| (finding.clone(), graph.run_ending_with(edge))));
        waiting.extend(
            observed
                .left_waiting
                .iter()
                .filter(|&&site| seen_waiting.insert(site))
                .map(|&site| (site, graph.run_ending_with(edge))),
        );
    }
    let findings = found.into_iter().map(|(finding, run)| {
        let (shrunk, decisive) = explainer.finding(replayer.explored, (&finding, &run), program);
        report::Finding {
            kind: finding_name(finding.kind),
            proven: finding.is_proven,
            expected: directives.expected.contains(&finding.kind) || (expects_starvation && is_endless(finding.kind)),
            at: program.place(finding.at),
            witness: shrunk.unwrap_or_else(|| replayer.witness(&run)),
            decisive,
            message: finding.message,
        }
    });
    let findings = findings.collect();
    (
        findings,
        waiting
            .into_iter()
            .map(|(site, run)| report::LeftWaiting { at: program.place(site), schedule: replayer.schedule(&run) })
            .collect(),
    )
}

pub fn expectation(kind: FindingKind, findings: &[report::Finding], is_whole: bool) -> report::Expectation {
    let kind = finding_name(kind);
    let is_found = findings.iter().any(|finding| finding.kind == kind && finding.proven);
    let verdict = match (is_found, is_whole) {
        (true, _) => Verdict::Holds,
        (false, true) => Verdict::Fails,
        (false, false) => Verdict::Unknown,
    };
    report::Expectation { kind, verdict }
}
