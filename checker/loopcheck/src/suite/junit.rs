//! The report for a CI server. What makes the exit status other than 0 is a failure or an error there too.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::schema::{Test, Tested, Verdict};
use super::terminal::Failure;
use crate::problem::Problem;

fn case(test: &Test, allows_undecided: bool) -> TestCase {
    let mut status = match test.verdict {
        Verdict::Passes => TestCaseStatus::success(),
        Verdict::Skipped => TestCaseStatus::skipped(),
        Verdict::Unknown if allows_undecided => TestCaseStatus::skipped(),
        Verdict::Unknown | Verdict::Refused => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Flaky | Verdict::Fails => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    if let Some(message) = &test.message {
        status.set_type(test.verdict.name()).set_message(message).set_description(Failure(test).to_string());
    }
    TestCase::new(test.name.join(" › "), status)
}

pub fn junit(files: &[Tested], allows_undecided: bool) -> Result<String, Problem> {
    let mut report = Report::new("loopcheck");
    for file in files {
        let unloaded = file
            .report
            .as_ref()
            .err()
            .map(|problem| Test { name: vec!["(the file)".into()], ..Test::refused(problem.clone()) });
        let mut suite = TestSuite::new(&file.file);
        suite.set_time(file.time);
        for test in file.tests().iter().chain(&unloaded) {
            let mut case = case(test, allows_undecided);
            case.set_classname(&file.file).set_time(test.time);
            suite.add_test_case(case);
        }
        report.add_test_suite(suite);
    }
    report.to_string().map_err(|error| Problem::new(format!("cannot write the JUnit report: {error}")))
}
