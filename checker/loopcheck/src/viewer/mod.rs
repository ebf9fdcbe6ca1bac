//! `check --html`: a report, and a part of the program's schedules, as one page.
//!
//! `atlas` walks the schedules, `tables` holds what they say, and `page` puts that into the HTML. The page's own code
//! is in the crate's `viewer` folder, where `types.d.ts` describes the data.

mod atlas;
pub mod page;
mod race;
mod standing;
mod tables;
mod test;
mod turn;

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use self::atlas::Subject;
use self::race::decisive;
pub use self::test::survey_tests;
use crate::check::check;
use crate::explore::Settings;
use crate::load::Program;
use crate::output::Output;
use crate::problem::Problem;
use crate::report::Report;
use crate::source::Source;

const MOST_LINES_OF_AN_OUTCOME: usize = 40;
/// A page is made to be read, so its race is worth waiting for on a busy machine.
pub const TIME_TO_EXPLAIN: Duration = Duration::from_secs(6);

/// Checks a program, and gives its report with all that the page shows. The page lists at most `listed` outcomes.
pub fn survey(entry: Source, settings: &Settings, listed: usize) -> Result<(Report, Program, Value), Problem> {
    let report = check(entry.clone(), settings)?;
    let outcomes = &report.outcomes.listed[..listed.min(report.outcomes.listed.len())];

    let claims = report
        .claims
        .iter()
        .flat_map(|claim| claim.witness.schedule.iter().chain(claim.other.iter().map(|other| &other.schedule)));
    let choices = (report.claims.iter().map(|it| &it.decisive)).chain(report.findings.iter().map(|it| &it.decisive));
    let schedules = (outcomes.iter().take(1).map(|outcome| &outcome.schedule))
        .chain(claims)
        .chain(report.findings.iter().map(|finding| &finding.witness.schedule))
        .chain(choices.flatten().filter_map(|it| Some(&it.decision()?.passing.schedule)))
        .chain(report.left_waiting.iter().map(|waiting| &waiting.schedule))
        .chain(outcomes.iter().map(|outcome| &outcome.schedule));
    let mut program = Program::new(entry, settings.model)?;
    let claims = [&program.directives.claims[..], &settings.claims].concat();
    claims.iter().filter_map(|claim| claim.property.expression()).for_each(|expression| program.observe(expression));
    let subject = Subject { source: 0, claims, atlases: 1, prefix: String::new() };
    let mut atlas = atlas::draw(&mut program, &subject, schedules.map(String::as_str).collect(), settings)?;
    let cited = &mut atlas.tables;

    let folded = |lines: &[String]| tables::Lines::of(lines.iter().map(String::as_str), MOST_LINES_OF_AN_OUTCOME);
    let outcomes = outcomes.iter().map(|it| {
        let repeats = folded(it.repeats.as_deref().unwrap_or_default());
        let needs = it.needs.as_ref().map(|needs| needs.iter().map(|need| tables::cut(need)).collect::<Vec<_>>());
        json!({
            "lines": folded(&it.lines), "repeats": repeats, "ends": it.ends, "schedule": it.schedule, "needs": needs,
            "only": it.only,
        })
    });
    let claims = report.claims.iter().map(|it| {
        json!({
            "claim": it.claim, "refuted": it.refuted, "verdict": it.verdict, "guaranteed": it.guaranteed,
            "reason": it.objection().as_deref().map(tables::cut), "schedule": it.witness.schedule, "other": it.other.as_ref().map(|it| &it.schedule),
            "only": it.only, "decisive": it.decisive.as_ref().map(|it| decisive(it, cited)),
            "margin": it.margin.as_ref().map(|it| json!({ "jitter": it.jitter, "needs": it.needs })),
            "basis": it.basis.as_ref().map(|it| json!({ "remark": it.remark(), "chain": it.chain })),
        })
    });
    let claims: Vec<_> = claims.collect();
    let findings = report.findings.iter().map(|it| {
        json!({
            "kind": it.kind, "proven": it.proven, "expected": it.expected, "message": tables::cut(&it.message),
            "at": cited.cite(&it.at), "place": it.at, "schedule": it.witness.schedule, "only": it.only,
            "latency": it.latency, "decisive": it.decisive.as_ref().map(|it| decisive(it, cited)),
        })
    });
    let findings: Vec<_> = findings.collect();
    // Their runs have another jitter, so the atlas cannot hold them.
    let near_findings = report.near_findings.iter().map(|it| {
        json!({
            "kind": it.kind, "message": tables::cut(&it.message), "at": cited.cite(&it.at), "jitter": it.margin.jitter,
            "schedule": it.margin.witness.schedule,
        })
    });
    let near_findings: Vec<_> = near_findings.collect();
    let left_waiting =
        report.left_waiting.iter().map(|it| json!({ "at": cited.cite(&it.at), "schedule": it.schedule }));
    let left_waiting: Vec<_> = left_waiting.collect();
    let data = json!({
        "report": {
            "file": report.file, "status": report.status().code(), "summary": report.summary(),
            "complete": report.complete, "count": report.outcomes.count, "outcomes": outcomes.collect::<Vec<_>>(),
            "claims": claims, "findings": findings, "near_findings": near_findings,
            "stated_output": report.stated_output, "expectations": report.expectations,
            "left_waiting": left_waiting, "assumptions": report.assumptions, "undecided": report.undecided,
            "stats": report.stats, "pattern": report.outcomes.pattern.as_deref().map(tables::cut),
        },
        "atlas": atlas.finish(&program),
    });
    Ok((report, program, data))
}

/// Checks a program and writes its page. Whatever goes wrong, a file that was at `out` is left whole.
pub fn write_report(out: &Path, entry: Source, settings: &Settings, listed: usize) -> Result<Report, Problem> {
    let output = Output::new(out, &entry.path)?;
    let (report, program, data) =
        survey(entry, &Settings { time_to_explain: TIME_TO_EXPLAIN, ..settings.clone() }, listed)?;
    output.write(&page::report(&data), &program.paths())?;
    Ok(report)
}
