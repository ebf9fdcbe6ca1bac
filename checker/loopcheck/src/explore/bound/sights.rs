//! All that a verdict can depend on, so that two graphs can be compared.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;

use indexmap::IndexSet;
use loopcheck_host::{Engine, Engines, FindingKind};
use loopcheck_script::Site;
use loopcheck_search::{Count, Graph, Move, Outcome};

use crate::explore::system::Observed;

/// So many outcomes are compared one by one. Of more, the number is: one graph has all that the other has.
const MOST_COMPARED: usize = 300;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    /// Its lines, those that repeat, and how it ends.
    Outcome(Vec<String>, Vec<String>, u8),
    Finding(FindingKind, Site, Option<String>, bool),
    /// To the claim on state that has this place.
    Objection(usize),
    /// With whether the run has ended.
    LeftWaiting(Site, bool),
}

/// Of the runs of one engine.
#[derive(PartialEq)]
pub struct Sights {
    pub outcomes: Count,
    pub all: BTreeSet<Sight>,
}

impl Sights {
    /// For each of the engines. `None` if the outcomes are not finitely many, or those of a whole graph were not all counted.
    /// Without `lines`, an outcome is only how a run ends.
    pub fn of(
        graph: &Graph<Move, Observed>,
        lines: Option<&IndexSet<String>>,
        engines: Engines,
        interrupt: &AtomicBool,
    ) -> Option<Vec<Self>> {
        let of_engine = |engine: Option<Engine>| {
            let is_apart = graph.first_uses().any(|(observed, _)| !observed.engines.has(engine));
            let part = is_apart.then(|| graph.restricted(|observed| observed.engines.has(engine)));
            Sights::of_all(part.as_ref().unwrap_or(graph), lines, interrupt)
        };
        engines.iter().map(of_engine).collect()
    }

    fn of_all(graph: &Graph<Move, Observed>, lines: Option<&IndexSet<String>>, interrupt: &AtomicBool) -> Option<Self> {
        let outcomes = |list| graph.outcomes(|it| if lines.is_some() { &it.lines } else { &[] }, list, interrupt);
        let counted =
            Some(outcomes(0)).filter(|it| it.count != Count::Infinite && it.is_exact == graph.is_complete())?;
        let listed = if counted.count <= Count::Finite(MOST_COMPARED.into()) {
            outcomes(MOST_COMPARED).listed
        } else {
            Vec::new()
        };
        let texts =
            |letters: Vec<u32>| letters.into_iter().filter_map(|line| Some(lines?[line as usize].clone())).collect();
        let outcome = |Outcome { letters, repeats, kind, .. }| Sight::Outcome(texts(letters), texts(repeats), kind);
        let mut all: BTreeSet<_> = listed.into_iter().map(outcome).collect();
        for (Observed { findings, objections, left_waiting, is_idle, .. }, _) in graph.first_uses() {
            all.extend(findings.iter().map(|it| Sight::Finding(it.kind, it.at, it.subject.clone(), it.is_proven)));
            all.extend(objections.iter().map(|&(claim, _)| Sight::Objection(claim)));
            all.extend(left_waiting.iter().flat_map(|&site| [false, *is_idle].map(|it| Sight::LeftWaiting(site, it))));
        }
        Some(Sights { outcomes: counted.count, all })
    }
}
