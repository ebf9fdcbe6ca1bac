//! `test --html`: the page of one test that can fail.

use serde_json::{Value, json};

use super::atlas::{self, Subject};
use super::{decisive, tables};
use crate::explore::Settings;
use crate::load::Program;
use crate::problem::Problem;
use crate::suite::{FileReport, Test};

/// `program` begins where the test's schedule does, which `subject` names.
pub fn survey_test(
    program: &mut Program,
    subject: &Subject,
    (report, test): (&FileReport, &Test),
    settings: &Settings,
) -> Result<Value, Problem> {
    let nearest = test.decisive.as_ref().and_then(|it| Some(&it.decision()?.passing));
    let passing = nearest.or(test.passing.as_ref()).map(|it| &*it.schedule);
    let failing = test.witness.as_ref().map(|it| &*it.schedule);
    let atlas = atlas::draw(program, subject, failing.into_iter().chain(passing).collect(), settings)?;
    let finding = json!({
        "kind": test.verdict, "proven": true, "expected": false, "message": test.message.as_deref().map(tables::cut),
        "at": test.at.as_ref().map_or_else(|| report.file.clone(), ToString::to_string), "schedule": failing,
        "only": test.only, "latency": null, "decisive": test.decisive.as_ref().map(decisive),
    });
    let claims = passing.filter(|_| nearest.is_none()).map(|schedule| {
        json!({
            "claim": "it can pass", "refuted": false, "verdict": "holds", "guaranteed": null, "reason": null,
            "schedule": schedule, "other": null, "only": [], "decisive": null, "margin": null, "basis": null,
        })
    });
    Ok(json!({
        "report": {
            "file": report.file, "status": test.verdict.status().code(), "summary": tables::cut(&test.name.join(" › ")),
            "complete": false, "count": "0", "outcomes": [], "claims": Vec::from_iter(claims), "findings": [finding],
            "near_findings": [], "stated_output": null, "expectations": [], "left_waiting": [],
            "assumptions": report.assumptions, "undecided": [], "stats": { "states": test.states }, "pattern": null,
        },
        "atlas": atlas,
    }))
}
