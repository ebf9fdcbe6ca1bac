//! The arguments of `loopcheck check`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use super::batch::check_each;
use super::github;
use super::model::ModelArguments;
use super::print::{annotate, print, print_json, refuse};
use super::units::{parse_seconds, parse_size};
use crate::check::check;
use crate::explore::{Caching, LIST, MAX_STATES, MAX_WORK, Settings, Speed};
use crate::limits::{Control, within_system_caps};
use crate::load::{self, Claim};
use crate::output::{Output, SCHEMA};
use crate::problem::Problem;
use crate::report::{Status, Summary, dot};
use crate::source::Source;
use crate::viewer;

#[derive(Args)]
pub struct CheckArguments {
    /// Files or folders; `-` is standard input
    #[arg(value_name = "PATH", required_unless_present = "eval")]
    paths: Vec<PathBuf>,
    /// Check this code
    #[arg(short, long, value_name = "CODE", allow_hyphen_values = true)]
    eval: Option<String>,
    /// A claim that must hold, such as 'always "a" before "b"'; may be repeated
    #[arg(long, value_parser = parse_claim)]
    claim: Vec<Claim>,
    #[command(flatten)]
    model: ModelArguments,
    /// Stop at the first finding or failed claim
    #[arg(long)]
    first: bool,
    /// Seed the random runs; the same seed gives the same report
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many outcomes to list [default: 20, or 1000 with --json]
    #[arg(long, value_name = "N")]
    list: Option<usize>,
    /// Print one JSON object for each program
    #[arg(long)]
    json: bool,
    /// Also write the state graph of one program to this file, for Graphviz
    #[arg(long, value_name = "OUT")]
    dot: Option<PathBuf>,
    /// Also write a page that shows every schedule of one program, and works offline
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
    /// Use at most this many threads [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
    /// Try every order, even of tasks that are independent
    #[arg(long)]
    no_reduce: bool,
    /// When to reuse a task's effect in other states where it reads the same
    #[arg(long, value_name = "WHEN", value_enum, default_value_t = Caching::Auto)]
    cache: Caching,
    /// Give up after this many states
    #[arg(long, value_name = "N", default_value_t = MAX_STATES)]
    max_states: usize,
    /// Give up on a turn that neither ends nor is proved endless after this many calls and rounds of loops
    #[arg(long, value_name = "N", default_value_t = MAX_WORK, value_parser = clap::value_parser!(u64).range(1..))]
    max_work: u64,
    /// Give up on a program after this long
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    max_time: Duration,
    /// Give up on a program that needs more than this, such as 512M
    #[arg(long, value_name = "SIZE", default_value = "2G", value_parser = parse_size)]
    max_memory: usize,
}

fn parse_claim(text: &str) -> Result<Claim, String> {
    Claim::parse(text, false).map_err(|(message, _)| message)
}

/// The first Ctrl-C asks for what is known so far, and the second ends the process as a shell expects.
pub(super) fn cancelled_by_ctrl_c() -> Control {
    let control = Control::default();
    // Without a handler, the first does that.
    _ = flag::register_conditional_default(SIGINT, Arc::clone(&control.is_cancelled));
    _ = flag::register(SIGINT, Arc::clone(&control.is_cancelled));
    control
}

pub fn check_all(arguments: &CheckArguments) -> Status {
    // Before Ctrl-C is caught, since standard input may never end.
    let inline = arguments.eval.iter().map(|code| ("<eval>".to_owned(), Ok(Source::new("<eval>", "<eval>", code))));
    let files = arguments.paths.iter().flat_map(|path| load::programs(path));
    let programs: Vec<_> = inline.chain(files).collect();
    let settings = Settings {
        model: arguments.model.model(),
        claims: arguments.claim.clone(),
        first: arguments.first,
        seed: arguments.seed,
        list: arguments.list.unwrap_or(if arguments.json { 1000 } else { LIST }),
        explained: Some(arguments.list.unwrap_or(LIST)),
        max_states: arguments.max_states,
        max_work: arguments.max_work,
        max_time: arguments.max_time,
        max_memory: within_system_caps(arguments.max_memory),
        speed: Speed {
            jobs: arguments.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from),
            reduces: !arguments.no_reduce,
            caching: arguments.cache,
        },
        control: cancelled_by_ctrl_c(),
        ..Settings::default()
    };

    let drawing = [("--dot", &arguments.dot), ("--html", &arguments.html)].into_iter().find(|(_, out)| out.is_some());
    if let Some((flag, _)) = drawing.filter(|_| programs.len() > 1) {
        return refuse(&Problem::new(format!("`{flag}` draws one program, and {} were given", programs.len())));
    }

    let (dot, html, list) = (arguments.dot.clone(), arguments.html.clone(), arguments.list.unwrap_or(LIST));
    let work = move |source: Source, settings: &Settings| {
        dot.iter().try_for_each(|out| write_dot(out, source.clone(), settings))?;
        match &html {
            Some(out) => viewer::write_report(out, source, settings, list),
            None => check(source, settings),
        }
    };
    let (mut worst, mut gap, mut summary) = (Status::Passes, "", Summary::default());
    let unchecked = check_each(&programs, &settings, Arc::new(work), |file, result| {
        match (&result, arguments.json) {
            (Ok(report), true) => print_json(report),
            (Ok(report), false) => print(format_args!("{gap}{report}")),
            (Err(problem), true) => {
                print_json(&serde_json::json!({ "schema": SCHEMA, "file": file, "error": problem }))
            }
            (Err(_), false) => {}
        }
        annotate(arguments.json, || {
            result.as_ref().map_or_else(|it| vec![github::Annotation::of_problem(file, it)], github::of_check)
        });
        gap = "\n\n";
        summary.add(file, &result);
        worst = worst.max(result.map_or_else(|problem| refuse(&problem), |report| report.status()));
    });
    if !arguments.json {
        print(format_args!("{summary}"));
    }
    if unchecked > 0 {
        _ = writeln!(
            anstream::stderr(),
            "note: stopped early, with {unchecked} of {} programs unchecked",
            programs.len()
        );
        worst = worst.max(Status::Undecided);
    }
    worst
}

fn write_dot(out: &Path, source: Source, settings: &Settings) -> Result<(), Problem> {
    let output = Output::new(out, &source.path)?;
    let drawing = dot::draw(source, settings)?;
    output.write(&drawing.dot, &drawing.inputs)?;
    if let Some(note) = drawing.note {
        _ = writeln!(anstream::stderr(), "note: {note}");
    }
    Ok(())
}
