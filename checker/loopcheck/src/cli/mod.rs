//! The command line. Internal: it is public only so that the binary can call it.

mod batch;
mod check;
mod explain;
mod github;
mod model;
mod print;
mod progress;
mod refute;
mod repro;
mod serve;
mod test;
mod units;

use std::io::Write;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use self::check::{CheckArguments, check_all};
use self::explain::{ExplainArguments, explain_one};
use self::print::{print, print_json, refuse};
use self::refute::{RefuteArguments, refute_one};
use self::repro::{ReproArguments, repro_one};
use crate::problem::Problem;
use crate::report::Status;
use crate::terminal::{is_hidden, printable};
use crate::{manual, prove};

/// A model checker for JavaScript's event loop.
#[derive(Parser)]
#[command(name = "loopcheck", version, args_override_self = true)]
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
    /// Run a project's own tests on every schedule, and find the flaky ones
    #[command(
        after_help = "Exit status: 0 all pass, 1 a test is flaky or fails, 2 a file cannot be loaded or a test is refused, 3 undecided."
    )]
    Test(test::TestArguments),
    /// Prove the event loop's own theorems, for all programs
    Prove(ProveArguments),
    /// Show one run step by step: each rule, the stack, the queues, and what is printed
    #[command(after_help = "Exit status: 0 the run is shown to its end or its cycle, 2 bad input, 3 it was cut short.")]
    Explain(ExplainArguments),
    /// Find the smallest program that breaks a belief such as 'then before timeout'
    #[command(after_help = "Exit status: 1 a program breaks it, 2 bad input, 3 none was found.")]
    Refute(RefuteArguments),
    /// Write a file that forces one run in a real engine
    #[command(after_help = "Exit status: 0 it is written, 2 bad input, or a schedule that cannot be forced.")]
    Repro(ReproArguments),
    /// List the rules of the machine, or give one in full
    Rules(RulesArguments),
    /// Serve the playground on this machine: an editor, a gallery of cases, and every schedule to step through
    Serve(serve::ServeArguments),
    #[command(name = crate::serve::job::SUBCOMMAND, hide = true)]
    Job(serve::JobArguments),
}

#[derive(Args)]
struct RulesArguments {
    /// A rule, such as timer-order
    id: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Print the whole manual, as Markdown
    #[arg(long, conflicts_with_all = ["id", "json"])]
    markdown: bool,
}

#[derive(Args)]
struct ProveArguments {
    /// Whose event loop to explore
    #[arg(long, value_enum, default_value_t = model::Host::Browser)]
    host: model::Host,
    /// How many items may be pending at once, in the searches that have a bound [default: 2]
    #[arg(long, value_name = "N")]
    bound: Option<usize>,
    /// Break one rule of the machine, to see which theorems depend on it
    #[arg(long, value_name = "NAME")]
    mutant: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn main() -> ExitCode {
    let command = Cli::try_parse().unwrap_or_else(|error| refuse_arguments(&error)).command;
    // It starts a thread for each program.
    if let Command::Check(arguments) = &command {
        return check_all(arguments).code().into();
    }
    // Parsing, compiling and running all recurse as deep as the program nests.
    let worker = std::thread::Builder::new().stack_size(loopcheck_script::STACK_BYTES).spawn(|| match command {
        Command::Check(_) => unreachable!("it has returned"),
        Command::Test(arguments) => test::test_all(&arguments).unwrap_or_else(|problem| refuse(&problem)).code(),
        Command::Prove(arguments) => prove_all(arguments),
        Command::Explain(arguments) => explain_one(&arguments).unwrap_or_else(|problem| refuse(&problem)).code(),
        Command::Refute(arguments) => refute_one(&arguments).unwrap_or_else(|problem| refuse(&problem)).code(),
        Command::Repro(arguments) => repro_one(&arguments).unwrap_or_else(|problem| refuse(&problem)).code(),
        Command::Rules(arguments) => rules(&arguments).code(),
        Command::Serve(arguments) => serve::serve(&arguments).code(),
        Command::Job(arguments) => serve::run_job(&arguments).code(),
    });
    match worker.map(|worker| worker.join()) {
        Ok(Ok(code)) => code.into(),
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(error) => refuse(&Problem::new(format!("cannot start a thread: {error}"))).code().into(),
    }
}

/// clap quotes what it was given, which may be a file's name or a generated claim.
fn refuse_arguments(error: &clap::Error) -> ! {
    if !error.use_stderr() || !std::env::args_os().any(|argument| argument.to_string_lossy().contains(is_hidden)) {
        error.exit()
    }
    _ = error.to_string().lines().try_for_each(|line| writeln!(anstream::stderr(), "{}", printable(line)));
    std::process::exit(Status::BadInput.code().into())
}

fn prove_all(ProveArguments { host, bound, mutant, json }: ProveArguments) -> u8 {
    let proofs = match prove::prove(&prove::Options { platform: host.into(), bound, mutant }) {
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

fn rules(arguments: &RulesArguments) -> Status {
    match (arguments.id.as_deref().map(manual::find), arguments.json) {
        (Some(Err(problem)), _) => return refuse(&problem),
        (Some(Ok(entry)), true) => print_json(&manual::to_json([entry].into_iter())),
        (Some(Ok(entry)), false) => print(manual::article(entry)),
        (None, true) => print_json(&manual::to_json(manual::entries())),
        (None, false) => print(if arguments.markdown { manual::page() } else { manual::index() }),
    }
    Status::Passes
}
