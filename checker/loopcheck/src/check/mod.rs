//! `loopcheck check`: explores one program, judges its claims, and gathers the report.

mod budget;
mod caveats;
pub mod dot;
mod explore;
mod judge;
pub mod replay;
pub mod schedule;
mod system;
mod witness;

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use budget::Budget;
use explore::Explored;
use judge::{Judge, is_endless};
use loopcheck_host::{FindingKind, Leaning};
use witness::Replayer;

use crate::load::{Claim, Directives, Program, Property, finding_name};
use crate::problem::Problem;
use crate::report::{self, Ends, Report, Verdict};
use crate::source::Source;

/// Judging may take this long even after the search has used all of its time.
const LEAST_TIME_TO_JUDGE: Duration = Duration::from_secs(2);
/// `guaranteed` is extra, so the second search that decides it is kept short.
const STRICT_STATES: usize = 20_000;
const STRICT_TIME: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Settings {
    pub jitter: Option<u32>,
    /// Claims besides the program's own.
    pub claims: Vec<Claim>,
    pub first: bool,
    pub list: usize,
    pub max_states: usize,
    pub max_time: Duration,
    pub max_memory: usize,
}

pub fn check(entry: Source, settings: &Settings) -> Result<Report, Problem> {
    let started = std::time::Instant::now();
    let mut program = Program::new(entry)?;
    let mut directives = Directives::of(program.entry())?;
    directives.claims.extend_from_slice(&settings.claims);
    directives
        .claims
        .iter()
        .filter_map(|claim| claim.property.expression())
        .for_each(|expression| program.observe(expression));
    let mut explored = Explored::new(&mut program, &directives, settings)?;

    let budget = Budget::start(
        settings.max_time.saturating_sub(started.elapsed()).max(LEAST_TIME_TO_JUDGE),
        settings.max_memory / 2,
    );
    let judge = Judge { explored: &explored, interrupt: &budget.interrupt };
    let judgements: Vec<_> = directives.claims.iter().map(|claim| judge.decide(&claim.property)).collect();
    let stated = program.entry().stated_output.as_ref();
    let stated_output = stated
        .map(|stated| report::StatedOutput { at: stated.at.clone(), verdict: judge.stated_output(&stated.lines) });
    let outcomes = explored.outcomes(settings.list, &budget.interrupt);
    let mut undecided = caveats::gaps(&explored);
    let is_cut_short = !outcomes.is_exact || judgements.iter().any(|judgement| judgement.verdict == Verdict::Unknown);
    let spent = budget.spent().filter(|_| undecided.is_empty() && is_cut_short);
    undecided.extend(spent.map(|spent| {
        format!("Counting the outcomes or judging the claims reached {}.", caveats::limit_reached(spent))
    }));
    let verdicts: Vec<_> = judgements.iter().map(|judgement| judgement.verdict).collect();
    let guarantees = guarantees(&mut program, &directives, &verdicts, &explored, settings);

    let mut replayer = Replayer { explored: &mut explored, program: &program, jitter: settings.jitter };
    let claims = (directives.claims.iter().zip(judgements).zip(guarantees))
        .map(|((claim, judgement), guaranteed)| report::Claim {
            claim: claim.text.clone(),
            refuted: claim.is_refuted,
            verdict: judgement.verdict,
            guaranteed,
            reason: judgement.reason,
            witness: judgement.run.map(|run| replayer.witness(&run)).into(),
            other: judgement.other_run.map(|run| replayer.witness(&run)),
        })
        .collect();
    let (findings, left_waiting) = findings(&mut replayer, &directives);
    let listed = outcomes.listed.iter().map(|outcome| {
        let texts =
            |lines: &[u32]| lines.iter().map(|&line| replayer.explored.system.lines[line as usize].clone()).collect();
        let (lines, repeats) = (texts(&outcome.letters), texts(&outcome.repeats));
        let ends = Ends::ALL[usize::from(outcome.kind)];
        report::Outcome {
            lines,
            ends,
            repeats: (ends != Ends::Idle).then_some(repeats),
            schedule: replayer.schedule(&outcome.run),
        }
    });
    let listed = listed.collect();

    Ok(Report {
        schema: report::SCHEMA,
        file: program.entry().name.clone(),
        line: program.entry().block_line,
        stated_output,
        complete: explored.is_whole() && outcomes.is_exact,
        outcomes: report::Outcomes { count: outcomes.count.to_string(), listed },
        claims,
        expectations: directives
            .expected
            .iter()
            .map(|&kind| expectation(kind, &findings, explored.is_whole()))
            .collect(),
        findings,
        left_waiting,
        assumptions: caveats::assumptions(&mut explored, settings),
        undecided,
        stats: report::Stats { states: explored.graph.states(), transitions: explored.graph.transitions() },
    })
}

/// Whether each claim also holds under `--strict`.
fn guarantees(
    program: &mut Program,
    directives: &Directives,
    verdicts: &[Verdict],
    explored: &Explored,
    settings: &Settings,
) -> Vec<Option<bool>> {
    let is_sampled = |explored: &Explored| {
        [Leaning::Clock, Leaning::Random, Leaning::IntervalLevel]
            .iter()
            .any(|leaning| explored.system.leanings.contains(leaning))
    };
    let mut strict = None;
    let mut guarantee = |claim: &Claim, verdict| match verdict {
        Verdict::Fails | Verdict::Vacuous => Some(false),
        Verdict::Unknown => None,
        _ if is_sampled(explored) => None,
        // Dropping the bound only adds runs, and adds none if the bound never excluded a turn.
        _ if claim.property.is_existential() || !explored.system.jitter_mattered => Some(true),
        _ => {
            let max_states = settings.max_states.min(STRICT_STATES.max(10 * explored.graph.states()));
            let settings = Settings {
                jitter: None,
                first: false,
                max_states,
                max_time: settings.max_time.min(STRICT_TIME),
                ..settings.clone()
            };
            let explored = strict.get_or_insert_with(|| Explored::new(program, directives, &settings).ok()).as_ref()?;
            match (Judge { explored, interrupt: &AtomicBool::new(false) }).decide(&claim.property).verdict {
                Verdict::Unknown => None,
                verdict => (!is_sampled(explored)).then_some(verdict == Verdict::Holds),
            }
        }
    };
    directives.claims.iter().zip(verdicts).map(|(claim, &verdict)| guarantee(claim, verdict)).collect()
}

/// Each finding and each abandoned `await` once, with a shortest run to it.
fn findings(replayer: &mut Replayer, directives: &Directives) -> (Vec<report::Finding>, Vec<report::LeftWaiting>) {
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
    let findings = found.into_iter().map(|(finding, run)| report::Finding {
        kind: finding_name(finding.kind),
        proven: finding.is_proven,
        expected: directives.expected.contains(&finding.kind) || (expects_starvation && is_endless(finding.kind)),
        message: finding.message,
        at: program.place(finding.at),
        witness: replayer.witness(&run),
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

fn expectation(kind: FindingKind, findings: &[report::Finding], is_whole: bool) -> report::Expectation {
    let kind = finding_name(kind);
    let is_found = findings.iter().any(|finding| finding.kind == kind && finding.proven);
    let verdict = match (is_found, is_whole) {
        (true, _) => Verdict::Holds,
        (false, true) => Verdict::Fails,
        (false, false) => Verdict::Unknown,
    };
    report::Expectation { kind, verdict }
}
