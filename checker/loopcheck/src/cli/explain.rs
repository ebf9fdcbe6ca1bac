//! The arguments of `loopcheck explain`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::check::{LIST, MAX_STATES, MAX_WORK};
use super::model::ModelArguments;
use super::{parse_seconds, print, print_json};
use crate::check::Settings;
use crate::check::schedule::Schedule;
use crate::explain::{explain, schedule_of};
use crate::load;
use crate::problem::Problem;
use crate::report::Status;
use crate::source::Source;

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
    #[arg(long, value_name = "S", conflicts_with_all = ["outcome", "jitter", "strict", "quirks", "latency"])]
    schedule: Option<String>,
    #[command(flatten)]
    model: ModelArguments,
    /// Show routine steps too, and fold nothing in the first 50,000
    #[arg(long)]
    all: bool,
    /// Print one JSON object, with the whole state at each step that moves control or prints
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

pub fn explain_one(arguments: &ExplainArguments) -> Result<Status, Problem> {
    let (source, model, max_time) = (only_program(arguments)?, arguments.model.model(), arguments.max_time);
    let schedule = match (&arguments.schedule, arguments.outcome) {
        (Some(text), _) => text.parse().map_err(Problem::new)?,
        (None, Some(number)) => {
            let settings = Settings {
                speed: crate::check::Speed::default(),
                control: Default::default(),
                model,
                claims: Vec::new(),
                first: false,
                list: LIST,
                explained: None,
                max_states: MAX_STATES,
                max_work: arguments.max_work,
                max_time,
                max_memory: super::backstop::within_system_caps(2 << 30),
            };
            schedule_of(source.clone(), number.get(), &settings)?
        }
        (None, None) => Schedule { model, speculations: Default::default(), stem: Vec::new(), cycle: Vec::new() },
    };
    let explanation = explain(source, &schedule, arguments.all, max_time, arguments.max_work)?;
    if arguments.json {
        print_json(&explanation)
    } else {
        print(&explanation)
    }
    Ok(if explanation.is_decided() { Status::Passes } else { Status::Undecided })
}
