//! The arguments of `loopcheck refute`.

use clap::Args;

use super::model::ModelArguments;
use super::print::{print, print_json};
use crate::problem::Problem;
use crate::refute::{Belief, Effort, refute};
use crate::report::Status;

#[derive(Args)]
pub struct RefuteArguments {
    /// 'A before B', of then, microtask, timeout, timeout(MS), message and response; in a browser also mutation,
    /// frame and idle; under Node also nextTick, immediate and io
    #[arg(required = true)]
    belief: Vec<String>,
    #[command(flatten)]
    model: ModelArguments,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn refute_one(arguments: &RefuteArguments) -> Result<Status, Problem> {
    let model = arguments.model.model();
    let refutation = refute(Belief::parse(&arguments.belief.join(" "), model.platform)?, model, Effort::FULL)?;
    if arguments.json {
        print_json(&refutation.to_json())
    } else {
        print(&refutation)
    }
    Ok(refutation.status())
}
