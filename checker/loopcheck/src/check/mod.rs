//! `loopcheck check`: explores one program, judges its claims, and gathers the report.

pub mod budget;
mod caveats;
pub mod dot;
mod explore;
mod findings;
mod guarantee;
mod judge;
mod listing;
mod pieces;
mod playback;
pub mod replay;
pub mod schedule;
pub mod starvation;
mod stride;
mod system;
mod template;
mod why;
mod witness;

use std::time::Duration;

use budget::{Budget, Control};
use explore::Explored;
use findings::{expectation, findings};
use guarantee::guarantees;
use judge::Judge;
use loopcheck_host::Model;
use why::Explainer;
use witness::Replayer;

use crate::load::{Claim, Program};
use crate::problem::Problem;
use crate::report::{self, Report, Verdict};
use crate::source::Source;

/// Judging may take this long even after the search has used all of its time.
const LEAST_TIME_TO_JUDGE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Settings {
    pub model: Model,
    /// Claims besides the program's own.
    pub claims: Vec<Claim>,
    pub first: bool,
    pub list: usize,
    /// How many of the listed outcomes say what they need. With `None`, nothing at all is explained.
    pub explained: Option<usize>,
    pub max_states: usize,
    /// For one turn, in calls and rounds of loops.
    pub max_work: u64,
    pub max_time: Duration,
    pub max_memory: usize,
    pub speed: Speed,
    pub control: Control,
}

/// How the search goes about it. None of this changes an outcome, a verdict or a finding.
#[derive(Clone, Copy)]
pub struct Speed {
    pub jobs: usize,
    pub reduces: bool,
    pub caching: Caching,
}

impl Default for Speed {
    fn default() -> Self {
        Speed { jobs: 1, reduces: true, caching: Caching::Auto }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Caching {
    /// Once several requests are in flight, and the search is not small
    Auto,
    /// From the start
    Always,
    Never,
}

pub fn check(entry: Source, settings: &Settings) -> Result<Report, Problem> {
    let started = std::time::Instant::now();
    let mut program = Program::new(entry, settings.model)?;
    let mut directives = program.directives.clone();
    directives.claims.extend_from_slice(&settings.claims);
    directives
        .claims
        .iter()
        .filter_map(|claim| claim.property.expression())
        .for_each(|expression| program.observe(expression));
    let mut explored = Explored::new(&mut program, &directives, settings)?;

    let budget = Budget::under(
        &settings.control,
        LEAST_TIME_TO_JUDGE,
        settings.max_time.saturating_sub(started.elapsed()).max(LEAST_TIME_TO_JUDGE),
        settings.max_memory / 2,
    );
    let judge = Judge { explored: &explored, interrupt: &budget.interrupt };
    let judgements: Vec<_> = directives.claims.iter().map(|claim| judge.decide(&claim.property)).collect();
    let stated = program.entry().stated_output.as_ref();
    let stated_output = stated
        .map(|stated| report::StatedOutput { at: stated.at.clone(), verdict: judge.stated_output(&stated.lines) });
    let mut explainer = Explainer::new(settings.explained);
    let (outcomes, are_whole) =
        listing::outcomes(&mut explored, settings.list, &budget.interrupt, (&mut explainer, &program));
    let mut undecided = caveats::gaps(&explored, &program);
    undecided.extend(caveats::blurred(&explored, are_whole, &judgements));
    undecided.extend(caveats::slow_patterns(&directives.claims, &judgements));
    let is_cut_short = !are_whole || judgements.iter().any(|judgement| judgement.verdict == Verdict::Unknown);
    let spent = budget.spent().filter(|_| undecided.is_empty() && is_cut_short);
    undecided.extend(
        spent.map(|spent| format!("Counting the outcomes or judging the claims {}.", caveats::limit_reached(spent))),
    );
    let verdicts: Vec<_> = judgements.iter().map(|judgement| judgement.verdict).collect();
    let guarantees = guarantees(&mut program, &directives, &verdicts, &explored, settings);

    let mut replayer = Replayer { explored: &mut explored, program: &program };
    let claims = (directives.claims.iter().zip(judgements).zip(guarantees))
        .map(|((claim, judgement), mut guarantee)| {
            let mut replayer = replayer.in_search(judgement.is_of_exact_search);
            let [other, witness] =
                [&judgement.other_run, &judgement.run].map(|run| Some(replayer.witness(run.as_ref()?)));
            if let Some(basis) = &mut guarantee.basis {
                explainer.chain(replayer.explored, &claim.property, basis, &program);
            }
            report::Claim {
                claim: claim.text.clone(),
                refuted: claim.is_refuted,
                verdict: judgement.verdict,
                guaranteed: guarantee.holds,
                decisive: explainer.claim(replayer.explored, (&claim.property, &judgement), &program),
                margin: guarantee.margin,
                basis: guarantee.basis,
                reason: judgement.reason,
                witness: witness.into(),
                other,
            }
        })
        .collect();
    let (findings, left_waiting) = findings(&mut replayer, &directives, &mut explainer);
    Ok(Report {
        schema: report::SCHEMA,
        file: program.entry().name.clone(),
        line: program.entry().block_line,
        stated_output,
        complete: explored.is_whole() && are_whole,
        outcomes,
        claims,
        expectations: directives
            .expected
            .iter()
            .map(|&kind| expectation(kind, &findings, explored.is_whole()))
            .collect(),
        findings,
        left_waiting,
        assumptions: caveats::assumptions(&explored, settings),
        undecided,
        stats: report::Stats { states: explored.graph.states(), transitions: explored.graph.transitions() },
    })
}
