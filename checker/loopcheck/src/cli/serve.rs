//! The arguments of `loopcheck serve`.

use std::time::Duration;

use clap::Args;

use super::print::{print, print_json, refuse};
use super::units::parse_seconds;
use crate::report::Status;
use crate::serve::{Playground, job};

#[derive(Args)]
pub struct ServeArguments {
    /// The port on 127.0.0.1; 0 takes any that is free
    #[arg(long, value_name = "N", default_value_t = 8642)]
    port: u16,
    #[command(flatten)]
    job: JobArguments,
}

#[derive(Args)]
pub struct JobArguments {
    /// Give up on a program after this long
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = parse_seconds)]
    max_time: Duration,
}

pub fn serve(arguments: &ServeArguments) -> Status {
    let playground = match Playground::bind(arguments.port, arguments.job.max_time) {
        Ok(playground) => playground,
        Err(problem) => return refuse(&problem),
    };
    print(format_args!("The playground is at http://127.0.0.1:{}/ (Ctrl-C stops it).\n", playground.port));
    playground.serve()
}

pub fn run_job(&JobArguments { max_time }: &JobArguments) -> Status {
    print_json(&job::work(max_time));
    Status::Passes
}
