//! `loopcheck test`: the tests that a project has, each on every schedule.
//!
//! The runners are in `spec/node/src/suite`, and so is all that knows their configuration. Here a file is run once, in the
//! ordinary way, and searched from each place where the runner pauses before a test.
//!
//! | File | Holds |
//! | --- | --- |
//! | `project.rs` | which files there are, and how each is to be run |
//! | `ordinary.rs` | the ordinary run, in segments |
//! | `search.rs` | what the other schedules of one segment do |
//! | `file.rs` | the verdicts on one file |
//! | `whole.rs` | what the numbers that were drawn before its tests do to those |
//! | `schedule.rs` | the name of a test's run, and the way back to it |
//! | `schema.rs`, `terminal.rs`, `junit.rs` | the reports |

mod file;
mod junit;
mod ordinary;
mod project;
mod schedule;
mod schema;
mod search;
mod terminal;
mod whole;

pub use file::{Bench, Selection};
pub use junit::junit;
pub use project::{Runner, TestFile, find_tests};
pub use schedule::{Leg, TestSchedule};
pub use schema::{FileReport, Test, Tested, Verdict, failing};
pub use terminal::{FileLine, Summary, tally};
