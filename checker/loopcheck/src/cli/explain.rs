//! The arguments of `loopcheck explain`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::model::ModelArguments;
use super::print::{print, print_json};
use super::test::open_test;
use super::units::parse_seconds;
use crate::check::check;
use crate::explain::walkthrough::{Explanation, explain};
use crate::explore::{MAX_WORK, Settings};
use crate::limits::within_system_caps;
use crate::load::{self, Program};
use crate::problem::Problem;
use crate::replay::Schedule;
use crate::report::Status;
use crate::source::Source;
use crate::suite::{Runner, TestSchedule};

#[derive(Args)]
pub struct ExplainArguments {
    /// The program; `-` is standard input
    #[arg(required_unless_present = "eval", conflicts_with = "eval")]
    file: Option<PathBuf>,
    /// Explain this code
    #[arg(short, long, value_name = "CODE", allow_hyphen_values = true)]
    eval: Option<String>,
    /// The outcome that `check` lists with this number [default: the most ordinary]
    #[arg(long, value_name = "K")]
    outcome: Option<NonZeroUsize>,
    /// A schedule from a report, such as 1j4:d.t2.t1; it carries its own host, jitter and quirks
    #[arg(long, value_name = "S", conflicts_with_all = ["outcome", "jitter", "strict", "quirks", "latency", "faults"])]
    schedule: Option<String>,
    /// For a test's schedule: the runner, if `test` was given one
    #[arg(long, value_enum, value_name = "R", requires = "schedule")]
    runner: Option<Runner>,
    #[command(flatten)]
    model: ModelArguments,
    /// Show routine steps and those of packages too, and fold nothing in the first 50,000
    #[arg(long)]
    all: bool,
    /// Print one JSON object, with the whole state at each step
    #[arg(long)]
    json: bool,
    /// Give up on the search for an outcome, or on the run, after this long
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    max_time: Duration,
    /// Give up on a turn after this many calls and rounds of loops
    #[arg(long, value_name = "N", default_value_t = MAX_WORK)]
    max_work: u64,
}

fn only_program(arguments: &ExplainArguments) -> Result<Source, Problem> {
    let Some(path) = &arguments.file else {
        return Ok(Source::new("<eval>", "<eval>", arguments.eval.as_deref().unwrap_or_default()));
    };
    match <[_; 1]>::try_from(load::programs(path)) {
        Ok([(_, source)]) => source,
        Err(several) => {
            Err(Problem::new(format!("`explain` takes one program, and {} holds {}", path.display(), several.len())))
        }
    }
}

/// The schedule of the outcome that `check` lists with this number, from 1.
fn schedule_of(entry: Source, number: usize, settings: &Settings) -> Result<Schedule, Problem> {
    let report = check(entry, &Settings { list: settings.list.max(number), ..settings.clone() })?;
    let listed = &report.outcomes.listed;
    let Some(outcome) = listed.get(number - 1) else {
        let found = if report.complete { "the program has" } else { "the search stopped when it had found" };
        return Err(Problem::new(format!("there is no outcome {number}: {found} {}", listed.len())));
    };
    outcome.schedule.parse().map_err(Problem::new)
}

fn of_test(arguments: &ExplainArguments, schedule: &str) -> Result<Explanation, Problem> {
    let (schedule, path): (TestSchedule, _) =
        (schedule.parse().map_err(Problem::new)?, arguments.file.clone().unwrap_or_default());
    let (file, program, _) = open_test(&path, arguments.runner, &schedule, arguments.max_work)?;
    let mut explanation = explain(program, &schedule.schedule, arguments.all, arguments.max_time, arguments.max_work)?;
    explanation.name_for_test(file.name, &schedule.prefix());
    Ok(explanation)
}

fn of_program(arguments: &ExplainArguments) -> Result<Explanation, Problem> {
    let (source, model, max_time) = (only_program(arguments)?, arguments.model.model(), arguments.max_time);
    let schedule = match (&arguments.schedule, arguments.outcome) {
        (Some(text), _) => text.parse().map_err(Problem::new)?,
        (None, Some(number)) => {
            let usual = Settings::default();
            let (max_work, max_memory) = (arguments.max_work, within_system_caps(usual.max_memory));
            let settings = Settings { model, explained: None, max_work, max_time, max_memory, ..usual };
            schedule_of(source.clone(), number.get(), &settings)?
        }
        (None, None) => Schedule { model, speculations: Default::default(), stem: Vec::new(), cycle: Vec::new() },
    };
    explain(Program::new(source, schedule.model)?, &schedule, arguments.all, max_time, arguments.max_work)
}

pub fn explain_one(arguments: &ExplainArguments) -> Result<Status, Problem> {
    let explanation = match arguments.schedule.as_deref().filter(|text| TestSchedule::is_meant(text)) {
        Some(schedule) => of_test(arguments, schedule)?,
        None => of_program(arguments)?,
    };
    if arguments.json {
        print_json(&explanation)
    } else {
        print(&explanation)
    }
    Ok(if explanation.is_decided() { Status::Passes } else { Status::Undecided })
}
