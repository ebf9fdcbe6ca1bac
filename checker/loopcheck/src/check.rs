//! One program through all the layers: loaded, explored, judged, explained and reported.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use loopcheck_search::Incomplete;

use crate::explain::{Explainer, Margins, Strict};
use crate::explore::{Explored, Goal, Observed, Settings, explore};
use crate::judge::findings::is_expected;
use crate::judge::{Attribution, Judge, Verdict, assumptions, spelling};
use crate::limits::{Budget, Instant};
use crate::load::{Claim, Directives, Program};
use crate::output::SCHEMA;
use crate::problem::Problem;
use crate::report::listing::{self, Listing};
use crate::report::{self, Report, Reporter, Status, caveats, expectation};
use crate::source::Source;

/// Judging may take this long even after the search has used all of its time.
const LEAST_TIME_TO_JUDGE: Duration = Duration::from_secs(2);

/// With `--first`, the first search has so many states, and each next one so many times more.
const FIRST_STATES: usize = 256;
const GROWTH: usize = 4;

fn goal(directives: &Directives, settings: &Settings) -> Goal {
    let on_state = directives.claims.iter().filter(|claim| claim.property.expression().is_some());
    let must_hold: Vec<_> = on_state.map(|claim| !claim.is_refuted).collect();
    let breaks_claim = move |observed: &Observed| observed.objections.iter().any(|&(claim, _)| must_hold[claim]);
    if settings.first {
        return Goal::First { label: Arc::new(move |it| !it.findings.is_empty() || breaks_claim(it)), runs: None };
    }
    let directives = directives.clone();
    Goal::AllInReach(Arc::new(move |it| {
        breaks_claim(it) || it.findings.iter().any(|it| it.is_proven && !is_expected(it.kind, &directives))
    }))
}

/// A search stops by itself at a finding or a claim on state. Any other claim is judged on a finished graph,
/// so `--first` makes ever larger ones.
fn explore_as_far_as_asked(
    program: &mut Program,
    directives: &Directives,
    settings: &Settings,
) -> Result<Explored, Problem> {
    let (started, mut max_states) = (Instant::now(), FIRST_STATES);
    let may_fail = |claim: &&Claim| settings.first && !claim.is_refuted && !claim.property.is_existential();
    let claims: Vec<_> =
        directives.claims.iter().filter(may_fail).filter(|claim| claim.property.expression().is_none()).collect();
    loop {
        let max_time = settings.max_time.saturating_sub(started.elapsed());
        if claims.is_empty() || max_states >= settings.max_states {
            return explore(program, directives, &Settings { max_time, ..settings.clone() });
        }
        let explored = explore(program, directives, &Settings { max_states, max_time, ..settings.clone() })?;
        if explored.graph.why_incomplete() != Some(Incomplete::MaxStates) {
            return Ok(explored);
        }
        let never = AtomicBool::new(false);
        if claims.iter().any(|claim| Judge::new(&explored, &never).decide(&claim.property).verdict == Verdict::Fails) {
            return Ok(explored.stopped_at_claim());
        }
        max_states = max_states.saturating_mul(GROWTH);
    }
}

pub fn check(entry: Source, settings: &Settings) -> Result<Report, Problem> {
    let started = Instant::now();
    let mut program = Program::new(entry, settings.model)?;
    let mut directives = program.directives.clone();
    directives.claims.extend_from_slice(&settings.claims);
    directives
        .claims
        .iter()
        .filter_map(|claim| claim.property.expression())
        .for_each(|expression| program.observe(expression));
    let settings = Settings { model: program.model, goal: goal(&directives, settings), ..settings.clone() };
    let explored = explore_as_far_as_asked(&mut program, &directives, &settings)?;
    let was_left = explored.graph.why_incomplete() == Some(Incomplete::Left);
    let report = report_on(explored, &mut program, (&directives, &settings), started);
    if !was_left || report.status() == Status::Fails {
        return Ok(report);
    }
    // No numbers make the fault for which the search was left.
    let max_time = settings.max_time.saturating_sub(started.elapsed());
    let settings = Settings { goal: Goal::All, ..settings };
    let explored = explore(&mut program, &directives, &Settings { max_time, ..settings.clone() })?;
    Ok(report_on(explored, &mut program, (&directives, &settings), started))
}

fn report_on(
    mut explored: Explored,
    program: &mut Program,
    (directives, settings): (&Directives, &Settings),
    started: Instant,
) -> Report {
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
    let (mut explainer, mut attribution) =
        (Explainer::new(settings), Attribution::new(directives, settings, &budget.interrupt));
    let Listing { outcomes, is_exact: are_whole, has_doubt } = listing::outcomes(
        &mut explored,
        (settings.list, &budget.interrupt),
        (&mut explainer, &mut attribution, program),
    );
    let spent = budget.spent();
    let (mut strict, mut margins) =
        (Strict::new(directives, settings, &explored), Margins::new(directives, settings, &explored));
    let mut reporter = Reporter {
        program,
        directives,
        settings,
        explainer: &mut explainer,
        attribution: &mut attribution,
        margins: &mut margins,
        has_doubt,
    };
    let claims = directives.claims.iter().zip(judgements);
    let claims: Vec<_> =
        claims.map(|(claim, judgement)| reporter.claim(&mut explored, (claim, judgement), &mut strict)).collect();
    let findings = reporter.findings(&mut explored);
    let (has_no_numbers, verdicts) = (reporter.has_doubt, Vec::from_iter(claims.iter().map(|claim| claim.verdict)));
    let has_fault = !findings.is_empty() || verdicts.contains(&Verdict::Fails);
    let mut undecided = caveats::gaps(&mut explored, program, has_fault);
    undecided.extend(caveats::blurred(&explored, are_whole, &verdicts));
    undecided.extend(caveats::slow_patterns(&directives.claims, &verdicts));
    undecided.extend(has_no_numbers.then(|| caveats::NO_NUMBERS.into()));
    undecided.extend(caveats::bad_luck(&explored, &verdicts).filter(|_| undecided.is_empty()));
    let is_cut_short = !are_whole || verdicts.contains(&Verdict::Unknown);
    let spent = spent.filter(|_| undecided.is_empty() && is_cut_short);
    undecided.extend(
        spent.map(|spent| format!("Counting the outcomes or judging the claims {}.", caveats::limit_reached(spent))),
    );
    let near_findings = strict.near_findings(program, &explored, &mut margins);
    let left_waiting = report::left_waiting(&mut explored, program);
    Report {
        schema: SCHEMA,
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
        assumptions: [assumptions(&explored, settings), program.assumptions()].concat(),
        undecided,
        stats: report::Stats { states: explored.size().0, transitions: explored.size().1 },
    }
}
