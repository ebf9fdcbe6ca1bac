//! `loopcheck check`: explores one program, judges its claims, and gathers the report.

mod beyond;
pub mod budget;
mod caveats;
mod claims;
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
mod single;
mod spelling;
pub mod starvation;
mod stride;
mod system;
mod template;
mod why;
mod witness;

use std::time::Duration;

use beyond::Beyond;
use budget::{Budget, Control};
use explore::Explored;
use findings::{Reporter, expectation};
use guarantee::Strict;
use judge::Judge;
use listing::Listing;
use loopcheck_host::Model;
use why::{Explainer, Margins};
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
    let settings = &Settings { model: program.model, ..settings.clone() };
    let mut directives = program.directives.clone();
    directives.claims.extend_from_slice(&settings.claims);
    directives
        .claims
        .iter()
        .filter_map(|claim| claim.property.expression())
        .for_each(|expression| program.observe(expression));
    let mut explored = Explored::new(&mut program, &directives, settings)?;
    explored.spelling = spelling::test(&mut explored);

    let budget = Budget::under(
        &settings.control,
        LEAST_TIME_TO_JUDGE,
        settings.max_time.saturating_sub(started.elapsed()).max(LEAST_TIME_TO_JUDGE),
        settings.max_memory / 2,
    );
    let judge = Judge::new(&explored, &budget.interrupt);
    let judgements: Vec<_> = directives.claims.iter().map(|claim| judge.decide(&claim.property)).collect();
    let stated = program.entry().stated_output.as_ref();
    let stated_output = stated
        .map(|stated| report::StatedOutput { at: stated.at.clone(), verdict: judge.stated_output(&stated.lines) });
    let (mut explainer, mut beyond) =
        (Explainer::new(settings.explained), Beyond::new(&directives, settings, &budget.interrupt));
    let Listing { outcomes, is_exact: are_whole, has_doubt } = listing::outcomes(
        &mut explored,
        (settings.list, &budget.interrupt),
        (&mut explainer, &mut beyond, &mut program),
    );
    let spent = budget.spent();
    let (mut strict, mut margins) =
        (Strict::new(&directives, settings, &explored), Margins::new(&directives, settings, &explored));
    let mut reporter = Reporter {
        program: &mut program,
        directives: &directives,
        settings,
        explainer: &mut explainer,
        beyond: &mut beyond,
        margins: &mut margins,
        has_doubt,
    };
    let claims = directives.claims.iter().zip(judgements);
    let claims: Vec<_> =
        claims.map(|(claim, judgement)| reporter.claim(&mut explored, (claim, judgement), &mut strict)).collect();
    let findings = reporter.findings(&mut explored);
    let (has_no_numbers, verdicts) = (reporter.has_doubt, Vec::from_iter(claims.iter().map(|claim| claim.verdict)));
    let mut undecided = caveats::gaps(&explored, &program);
    undecided.extend(caveats::blurred(&explored, are_whole, &verdicts));
    undecided.extend(caveats::slow_patterns(&directives.claims, &verdicts));
    undecided.extend(has_no_numbers.then(|| caveats::NO_NUMBERS.into()));
    undecided.extend(caveats::bad_luck(&explored, &verdicts).filter(|_| undecided.is_empty()));
    let is_cut_short = !are_whole || verdicts.contains(&Verdict::Unknown);
    let spent = spent.filter(|_| undecided.is_empty() && is_cut_short);
    undecided.extend(
        spent.map(|spent| format!("Counting the outcomes or judging the claims {}.", caveats::limit_reached(spent))),
    );
    let near_findings = strict.near_findings(&mut program, &explored, &mut margins);
    let left_waiting = findings::left_waiting(&mut Replayer { explored: &mut explored, program: &program });
    Ok(Report {
        schema: report::SCHEMA,
        file: program.entry().name.clone(),
        line: program.entry().block_line,
        stated_output,
        complete: explored.is_whole() && are_whole && !has_doubt,
        outcomes,
        claims,
        expectations: directives
            .expected
            .iter()
            .map(|&kind| expectation(kind, &findings, explored.is_whole()))
            .collect(),
        findings,
        near_findings,
        left_waiting,
        assumptions: caveats::assumptions(&explored, settings),
        undecided,
        stats: report::Stats { states: explored.graph.states(), transitions: explored.graph.transitions() },
    })
}
