//! `test --html`: the list of the tests, and the runs of those that can fail.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::atlas::{self, Subject};
use super::race::decisive;
use super::tables::cut;
use crate::explore::Settings;
use crate::problem::Problem;
use crate::report::Status;
use crate::suite::{FileReport, Test, TestFile, TestSchedule, Tested, failing, tally};

/// Each takes a run of its file.
const MOST_DRAWN: usize = 8;
const MOST_MESSAGE: usize = 4000;

fn message(test: &Test) -> Option<&str> {
    test.message.as_deref().map(|text| &text[..text.floor_char_boundary(MOST_MESSAGE)])
}

/// The page's data, and the files that went into it. The results are in the order of the files.
pub fn survey_tests(files: &[TestFile], all: &[Tested], settings: &Settings) -> Result<(Value, Vec<PathBuf>), Problem> {
    let mut drawn = failing(all);
    drawn.retain(|(_, test)| test.witness.is_some());
    // What always fails, the project's own runner shows too.
    drawn.sort_by_key(|(_, test)| test.passing.is_none());
    drawn.truncate(MOST_DRAWN);

    let (mut listed, mut surveys) = (Vec::new(), vec![Value::Null; drawn.len()]);
    let mut inputs: Vec<_> = files.iter().map(|file| PathBuf::from(&file.name)).collect();
    for (file, tested) in files.iter().zip(all) {
        let mut tests = Vec::new();
        for (report, test) in tested.report.iter().flat_map(|report| report.tests.iter().map(move |it| (report, it))) {
            let survey = drawn.iter().position(|(_, other)| std::ptr::eq(*other, test));
            if let Some((index, witness)) = survey.zip(test.witness.as_ref()) {
                let schedule: TestSchedule = witness.schedule.parse().map_err(Problem::new)?;
                surveys[index] = survey_test((file, report, test), &schedule, (drawn.len(), &mut inputs), settings)?;
            }
            tests.push(json!({
                "name": cut(&test.name.join(" › ")), "verdict": test.verdict, "message": message(test),
                "schedule": test.witness.as_ref().map(|it| &it.schedule), "survey": survey,
            }));
        }
        let error = tested.report.as_ref().err().map(|problem| cut(&problem.message));
        listed.push(json!({ "file": tested.file, "error": error, "tests": tests }));
    }
    let status = all.iter().map(Tested::status).max().unwrap_or(Status::Passes);
    Ok((json!({ "files": listed, "status": status.code(), "summary": tally(all), "surveys": surveys }), inputs))
}

fn survey_test(
    (file, report, test): (&TestFile, &FileReport, &Test),
    schedule: &TestSchedule,
    (atlases, inputs): (usize, &mut Vec<PathBuf>),
    settings: &Settings,
) -> Result<Value, Problem> {
    let (mut program, _) = schedule.open(file, settings)?;
    let source = crate::paths::real(&file.name).ok().and_then(|real| program.source_of(&real));
    let (source, prefix) = (source.unwrap_or_default(), schedule.prefix());
    let subject = Subject { source, claims: Vec::new(), atlases: atlases as u32, prefix };
    let nearest = test.decisive.as_ref().and_then(|it| Some(&it.decision()?.passing));
    let passing = nearest.or(test.passing.as_ref()).map(|it| &*it.schedule);
    let failing = test.witness.as_ref().map(|it| &*it.schedule);
    let mut atlas = atlas::draw(&mut program, &subject, failing.into_iter().chain(passing).collect(), settings)?;
    inputs.extend(program.paths());

    let cited = &mut atlas.tables;
    let finding = json!({
        "kind": test.verdict, "proven": true, "expected": false, "message": message(test).unwrap_or_default(),
        "at": test.at.as_ref().map(|at| cited.cite(at)), "place": test.at, "schedule": failing, "only": test.only,
        "latency": null, "lateness": test.lateness, "passing": passing,
        "decisive": test.decisive.as_ref().map(|it| decisive(it, cited)),
    });
    Ok(json!({
        "report": {
            "file": report.file, "status": test.verdict.status().code(), "summary": cut(&test.name.join(" › ")),
            "complete": false, "count": "0", "outcomes": [], "claims": [], "findings": [finding],
            "near_findings": [], "stated_output": null, "expectations": [], "left_waiting": [],
            "assumptions": report.assumptions, "undecided": [], "stats": { "states": test.states }, "pattern": null,
        },
        "atlas": atlas.finish(&program),
    }))
}
