//! The faults that the graph's edges show, and whether the program expected them.

use std::collections::BTreeSet;

use loopcheck_host::{Finding, FindingKind};
use loopcheck_search::Run;

use super::monitors::{Judge, is_endless};
use crate::explore::Explored;
use crate::load::{Directives, Property};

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
