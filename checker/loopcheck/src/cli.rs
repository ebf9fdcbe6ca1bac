//! The command line. Internal: it is public only so that the binary can call it.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use serde::Serialize;

use crate::check::{Settings, check};
use crate::load::{self, Claim};
use crate::problem::Problem;
use crate::prove;
use crate::report::{SCHEMA, Status};
use crate::source::Source;

/// A model checker for JavaScript's event loop.
#[derive(Parser)]
#[command(name = "loopcheck", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List every order that a program can print, judge its claims, and find its faults
    #[command(
        after_help = "Exit status: 0 all is well, 1 a claim fails or there is a finding, 2 bad or unsupported input, 3 undecided."
    )]
    Check(CheckArguments),
    /// Prove the event loop's own theorems, for all programs
    Prove(ProveArguments),
}

#[derive(Args)]
struct ProveArguments {
    /// How many items may be pending at once, for the theorems that have a bound
    #[arg(long, value_name = "N", default_value_t = prove::Options::default().bound)]
    bound: usize,
    /// Break one rule of the machine, to see which theorems depend on it
    #[arg(long, value_name = "NAME")]
    mutant: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
struct CheckArguments {
    /// Files or folders; `-` is standard input
    #[arg(value_name = "PATH", required_unless_present = "eval")]
    paths: Vec<PathBuf>,
    /// Check this code
    #[arg(short, long, value_name = "CODE", allow_hyphen_values = true)]
    eval: Option<String>,
    /// A claim that must hold, such as 'always "a" before "b"'; may be repeated
    #[arg(long, value_parser = parse_claim)]
    claim: Vec<Claim>,
    /// Whose event loop to use
    #[arg(long, value_enum, default_value_t = Host::Browser)]
    host: Host,
    /// How many milliseconds late a due timer or a queued task may run
    #[arg(long, value_name = "MS", default_value_t = 4, value_parser = clap::value_parser!(u32).range(..=i64::from(i32::MAX)))]
    jitter: u32,
    /// Let anything run any time late, which leaves only what the standard promises
    #[arg(long, conflicts_with = "jitter")]
    strict: bool,
    /// Stop at the first finding
    #[arg(long)]
    first: bool,
    /// How many outcomes to list [default: 20, or 1000 with --json]
    #[arg(long, value_name = "N")]
    list: Option<usize>,
    /// Print one JSON object for each program
    #[arg(long)]
    json: bool,
    /// Use at most this many threads; the search uses one
    #[arg(long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
    /// Use no reduction; the search uses none
    #[arg(long)]
    no_reduce: bool,
    /// Give up after this many states
    #[arg(long, value_name = "N", default_value_t = 5_000_000)]
    max_states: usize,
    /// Give up on a program after this long
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    max_time: Duration,
    /// Give up on a program that needs more than this, such as 512M
    #[arg(long, value_name = "SIZE", default_value = "2G", value_parser = parse_size)]
    max_memory: usize,
    #[arg(long, hide = true)]
    quirks: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Host {
    /// The HTML standard's
    Browser,
    #[value(hide = true)]
    Node,
}

fn parse_claim(text: &str) -> Result<Claim, String> {
    Claim::parse(text, false).map_err(|(message, _)| message)
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .filter(|&seconds| seconds > 0.0)
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("expected a positive number of seconds")
}

fn parse_size(text: &str) -> Result<usize, &'static str> {
    let text = text.to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power =
        ["", "K", "M", "G", "T"].iter().position(|&prefix| prefix == unit.trim_end_matches('B').trim_end_matches('I'));
    let bytes = number.trim().parse::<f64>().ok().zip(power).map(|(number, power)| number * 1024f64.powi(power as i32));
    bytes.filter(|&bytes| bytes >= 1.0).map(|bytes| bytes as usize).ok_or("expected a size such as 512M or 2G")
}

pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    // Parsing, compiling and running all recurse as deep as the program nests.
    let worker = std::thread::Builder::new().stack_size(loopcheck_script::STACK_BYTES).spawn(|| match command {
        Command::Check(arguments) => check_all(&arguments).code(),
        Command::Prove(arguments) => prove_all(arguments),
    });
    match worker.map(|worker| worker.join()) {
        Ok(Ok(code)) => code.into(),
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(error) => refuse(&Problem::new(format!("cannot start a thread: {error}"))).code().into(),
    }
}

/// A reader that has closed the pipe wants no more, and the exit status still says what was found.
fn print(text: impl std::fmt::Display) {
    _ = anstream::stdout().write_all(text.to_string().as_bytes());
}

fn print_json(value: &impl Serialize) {
    print(serde_json::to_string(value).expect("a report is plain data") + "\n");
}

fn refuse(problem: &Problem) -> Status {
    _ = writeln!(anstream::stderr(), "{}", problem.render());
    Status::BadInput
}

fn prove_all(ProveArguments { bound, mutant, json }: ProveArguments) -> u8 {
    let proofs = match prove::prove(&prove::Options { bound, mutant }) {
        Ok(proofs) => proofs,
        Err(message) => return refuse(&Problem::new(message)).code(),
    };
    if json {
        print_json(&proofs.to_json())
    } else {
        print(proofs.render())
    }
    proofs.exit_status()
}

fn check_all(arguments: &CheckArguments) -> Status {
    if arguments.host == Host::Node {
        return refuse(&Problem::new("Node's event loop (`--host node`) is not supported"));
    }
    if arguments.quirks.is_some() {
        return refuse(&Problem::new("`--quirks` is not supported"));
    }
    let settings = Settings {
        jitter: (!arguments.strict).then_some(arguments.jitter),
        claims: arguments.claim.clone(),
        first: arguments.first,
        list: arguments.list.unwrap_or(if arguments.json { 1000 } else { 20 }),
        max_states: arguments.max_states,
        max_time: arguments.max_time,
        max_memory: arguments.max_memory,
    };
    let inline = arguments.eval.iter().map(|code| ("<eval>".to_owned(), Ok(Source::new("<eval>", "<eval>", code))));
    let files = arguments.paths.iter().flat_map(|path| load::programs(path));

    let mut worst = Status::Passes;
    for (index, (file, source)) in inline.chain(files).enumerate() {
        let result = source.and_then(|source| check(source, &settings));
        match (&result, arguments.json) {
            (Ok(report), true) => print_json(report),
            (Ok(report), false) => print(format_args!("{}{report}", if index > 0 { "\n\n" } else { "" })),
            (Err(problem), true) => {
                print_json(&serde_json::json!({ "schema": SCHEMA, "file": file, "error": problem }))
            }
            (Err(_), false) => {}
        }
        worst = worst.max(result.map_or_else(|problem| refuse(&problem), |report| report.status()));
    }
    worst
}
