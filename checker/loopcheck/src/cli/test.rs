//! The arguments of `loopcheck test`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use clap::Args;
use loopcheck_host::Model;
use loopcheck_script::{Pattern, Rejection};

use super::check::cancelled_by_ctrl_c;
use super::github;
use super::model::TimingArguments;
use super::print::{annotate, print, print_json, refuse};
use super::progress::ProgressLine;
use super::units::{parse_seconds, parse_size};
use crate::explore::{MAX_STATES, MAX_WORK, Settings, Speed};
use crate::limits::within_system_caps;
use crate::load::Program;
use crate::output::{Output, SCHEMA};
use crate::problem::Problem;
use crate::report::Status;
use crate::suite::{
    Bench, FileLine, Leg, Runner, Selection, Summary, TestFile, TestSchedule, Tested, find_tests, junit,
};
use crate::viewer::{TIME_TO_EXPLAIN, page, survey_tests};

/// In milliseconds.
const LATENCY: u32 = 100;
const POLL: Duration = Duration::from_millis(50);

#[derive(Args)]
pub struct TestArguments {
    /// Test files, or folders in which the project's runner finds them [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Search only the tests whose full name this regular expression matches
    #[arg(short = 't', long = "test-name-pattern", value_name = "PATTERN", value_parser = parse_pattern)]
    pattern: Option<Arc<Pattern>>,
    /// Whose tests they are [default: told from the imports, the configuration and package.json]
    #[arg(long, value_enum, value_name = "R")]
    runner: Option<Runner>,
    #[command(flatten)]
    timing: TimingArguments,
    /// Print one JSON object for each file
    #[arg(long)]
    json: bool,
    /// Also write a JUnit report to this file
    #[arg(long, value_name = "OUT")]
    junit: Option<PathBuf>,
    /// Also write a page that lists the tests, and steps through those that can fail
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
    /// Exit with status 0, and not 3, if the worst verdict is `unknown`
    #[arg(long)]
    allow_undecided: bool,
    /// Test at most this many files at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
    /// Give up on a test after this many states
    #[arg(long, value_name = "N", default_value_t = MAX_STATES)]
    max_states: usize,
    /// Give up on a turn that neither ends nor is proved endless after this many calls and rounds of loops
    #[arg(long, value_name = "N", default_value_t = MAX_WORK, value_parser = clap::value_parser!(u64).range(1..))]
    max_work: u64,
    /// Give up on a test after this long
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = parse_seconds)]
    max_time: Duration,
    /// Give up on a test that needs more than this, such as 512M
    #[arg(long, value_name = "SIZE", default_value = "1G", value_parser = parse_size)]
    max_memory: usize,
}

fn parse_pattern(text: &str) -> Result<Arc<Pattern>, String> {
    Pattern::new(text.into(), &"".into()).map(Arc::new).map_err(|rejection| match rejection {
        Rejection::Invalid(why) => format!("bad pattern: {why}"),
        Rejection::TooComplex => "bad pattern: it is too large".into(),
    })
}

pub fn test_all(arguments: &TestArguments) -> Result<Status, Problem> {
    let model = arguments.timing.model(loopcheck_host::Platform::Node);
    let settings = Settings {
        model: Model { latency: model.latency.or(Some(LATENCY)), ..model },
        max_states: arguments.max_states,
        max_work: arguments.max_work,
        max_time: arguments.max_time,
        // A file's ordinary run and the search of one of its tests each get that much.
        max_memory: within_system_caps(arguments.max_memory.saturating_mul(2)) / 2,
        control: cancelled_by_ctrl_c(),
        time_to_explain: if arguments.html.is_some() { TIME_TO_EXPLAIN } else { Settings::default().time_to_explain },
        ..Settings::default()
    };
    let paths = if arguments.paths.is_empty() { vec![".".into()] } else { arguments.paths.clone() };
    let files = find_tests(&paths, arguments.runner, &settings);
    let [output, page] =
        [&arguments.junit, &arguments.html].map(|it| it.as_ref().map(|out| Output::new(out, Path::new(""))));
    let (output, page) = (output.transpose()?, page.transpose()?);

    let (jobs, mut all) =
        (arguments.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from), Vec::new());
    // With fewer files than cores, each search gets the spare ones.
    let settings = Settings { speed: Speed { jobs: (jobs / files.len().max(1)).max(1), ..settings.speed }, ..settings };
    test_each(&files, (&Selection(arguments.pattern.clone()), &settings), jobs, |tested| {
        match (&tested.report, arguments.json) {
            (Ok(report), true) => print_json(report),
            (Err(problem), true) => {
                print_json(&serde_json::json!({ "schema": SCHEMA, "file": tested.file, "error": problem }))
            }
            (_, false) => print(FileLine(&tested)),
        }
        all.push(tested);
    })?;

    let mut problems: Vec<_> = all.iter().filter_map(|file| file.report.as_ref().err()).collect();
    problems.dedup_by_key(|problem| problem.render());
    problems.into_iter().for_each(|problem| _ = refuse(problem));
    if !arguments.json {
        print(Summary(&all));
    }
    annotate(arguments.json, || all.iter().flat_map(github::of_tests).collect());
    if let Some(output) = output {
        let inputs: Vec<_> = files.iter().map(|file| PathBuf::from(&file.name)).collect();
        output.write(&junit(&all, arguments.allow_undecided)?, &inputs)?;
    }
    if let Some(page) = page {
        let (data, inputs) = survey_tests(&files, &all, &settings)?;
        page.write(&page::report(&data), &inputs)?;
    }
    let worst = all.iter().map(Tested::status).max().unwrap_or(Status::Passes);
    if all.len() < files.len() {
        _ = writeln!(
            anstream::stderr(),
            "note: stopped early, with {} of {} files untested",
            files.len() - all.len(),
            files.len()
        );
        return Ok(worst.max(Status::Undecided));
    }
    let is_allowed = arguments.allow_undecided && !settings.control.is_cancelled.load(Ordering::Relaxed);
    Ok(if worst == Status::Undecided && is_allowed { Status::Passes } else { worst })
}

/// Tests files side by side, and hands over the results in order.
fn test_each(
    files: &[TestFile],
    (selection, settings): (&Selection, &Settings),
    jobs: usize,
    mut hand_over: impl FnMut(Tested),
) -> Result<(), Problem> {
    let (next, (sender, results)) = (&AtomicUsize::new(0), mpsc::channel());
    thread::scope(|scope| {
        for sender in vec![sender; jobs.min(files.len())] {
            let work = move || {
                let mut bench = Bench::default();
                while !settings.control.is_cancelled.load(Ordering::Relaxed) {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(file) = files.get(index) else { break };
                    _ = sender.send((index, bench.test(file, selection, settings)));
                }
            };
            let thread = thread::Builder::new().stack_size(loopcheck_script::STACK_BYTES).spawn_scoped(scope, work);
            thread.map_err(|error| Problem::new(format!("cannot start a thread: {error}")))?;
        }
        let (mut done, mut count, mut line, mut since) = (BTreeMap::new(), 0, ProgressLine::default(), Instant::now());
        loop {
            match results.recv_timeout(POLL) {
                Ok((index, tested)) => _ = done.insert(index, tested),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
            }
            while let Some(tested) = done.remove(&count) {
                line.clear();
                hand_over(tested);
                (count, since) = (count + 1, Instant::now());
            }
            files.get(count).iter().for_each(|file| line.show(&file.name, &settings.control.progress, since.elapsed()));
        }
        line.clear();
        Ok(())
    })
}

/// For `explain` and `repro`: the file, a program that starts where a test's schedule does, and the legs up to there.
pub fn open_test(
    path: &Path,
    runner: Option<Runner>,
    schedule: &TestSchedule,
    max_work: u64,
) -> Result<(TestFile, Program, Vec<Leg>), Problem> {
    let settings =
        Settings { model: schedule.schedule.model, max_work, max_time: Duration::from_secs(5), ..Settings::default() };
    if schedule.schedule.model.platform != loopcheck_host::Platform::Node || path.is_dir() {
        return Err(Problem::new("a test's schedule needs the test's file, and is one of Node's"));
    }
    let file = find_tests(&[path.into()], runner, &settings).swap_remove(0);
    schedule.open(&file, &settings).map(|(program, legs)| (file, program, legs))
}
