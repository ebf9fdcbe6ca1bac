//! The arguments of `loopcheck repro`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::print::print;
use super::test::open_test;
use super::units::parse_seconds;
use crate::explore::MAX_WORK;
use crate::load;
use crate::output::Output;
use crate::problem::Problem;
use crate::report::Status;
use crate::repro::{Target, repro, repro_of_test};
use crate::suite::{Runner, TestSchedule};
use crate::terminal::printable;

#[derive(Args)]
pub struct ReproArguments {
    /// The program; `-` is standard input
    file: PathBuf,
    /// A schedule from a report, such as 1j4:d.t2.t1; it carries its own host, jitter and quirks
    #[arg(long, value_name = "S")]
    schedule: String,
    /// The file to write: a page if it ends in .html, and otherwise a script for Node or for a test's runner
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,
    /// For a test's schedule: the runner, if `test` was given one
    #[arg(long, value_enum, value_name = "R")]
    runner: Option<Runner>,
    /// Give up on the run after this long
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    max_time: Duration,
    /// Give up on a turn after this many calls and rounds of loops
    #[arg(long, value_name = "N", default_value_t = MAX_WORK)]
    max_work: u64,
}

fn of_test(ReproArguments { file, schedule, out, runner, max_work, .. }: &ReproArguments) -> Result<Status, Problem> {
    let (output, schedule) = (Output::new(out, file)?, schedule.parse().map_err(Problem::new)?);
    let (file, program, legs) = open_test(file, *runner, &schedule, *max_work)?;
    let made = repro_of_test(program, &schedule, (file.plan?.runner(), &legs), out, *max_work)?;
    output.write(&made.text, &made.inputs)?;
    print(format!("Wrote {}. {}\n", printable(&out.to_string_lossy()), made.note.unwrap_or_default()));
    Ok(Status::Passes)
}

pub fn repro_one(arguments: &ReproArguments) -> Result<Status, Problem> {
    let ReproArguments { file, schedule, out, max_time, max_work, .. } = arguments;
    if TestSchedule::is_meant(schedule) {
        return of_test(arguments);
    }
    let source = match <[_; 1]>::try_from(load::programs(file)) {
        Ok([(_, source)]) => source?,
        Err(all) => {
            return Err(Problem::new(format!("`repro` takes one program, and {} holds {}", file.display(), all.len())));
        }
    };
    let is_page = out.extension().is_some_and(|it| it.eq_ignore_ascii_case("html") || it.eq_ignore_ascii_case("htm"));
    let target = if is_page { Target::Browser } else { Target::Node };
    let output = Output::new(out, file)?;
    let made = repro(source, &schedule.parse().map_err(Problem::new)?, target, *max_time, *max_work)?;

    output.write(&made.text, &made.inputs)?;
    let name = printable(&out.to_string_lossy()).to_string();
    let how = if is_page {
        "Open it in a browser, and watch the console.".into()
    } else {
        format!("Run it with `node {name}`.")
    };
    print(format!("Wrote {name}. {how}\n{}", made.note.map(|note| note + "\n").unwrap_or_default()));
    Ok(Status::Passes)
}
