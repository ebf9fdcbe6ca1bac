//! The flags that say which rules apply.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use loopcheck_host::{Model, Platform, Quirks};

use crate::load::QUIRKS;

#[derive(Args)]
pub struct ModelArguments {
    /// Whose event loop to use, for a file without a `@host` directive
    #[arg(long, value_enum, default_value_t = Host::Browser)]
    host: Host,
    #[command(flatten)]
    timing: TimingArguments,
}

#[derive(Args)]
pub struct TimingArguments {
    /// How many milliseconds late a due timer or a queued task may run
    #[arg(long, value_name = "MS", default_value_t = 4, value_parser = clap::value_parser!(u32).range(..=i64::from(i32::MAX)))]
    jitter: u32,
    /// Let anything run any time late, which leaves only what the standard promises
    #[arg(long, conflicts_with = "jitter")]
    strict: bool,
    /// How many milliseconds a response, a socket's data or a file operation may take [default: any, or 100 for `test`]
    #[arg(long, value_name = "MS", value_parser = clap::value_parser!(u32).range(..=i64::from(i32::MAX)))]
    latency: Option<u32>,
    /// How many requests, connections and file operations of a run may fail
    #[arg(long, value_name = "N", default_value_t = 0)]
    faults: u8,
    /// Cover only this engine, or with `none` only the standard's text and short turns [default: all of them]
    #[arg(long, value_name = "ENGINE", value_parser = PossibleValuesParser::new(QUIRKS.map(|it| it.0)).map(quirks))]
    quirks: Option<Quirks>,
}

fn quirks(name: String) -> Quirks {
    QUIRKS.into_iter().find(|(known, _)| *known == name).map_or(Quirks::All, |(_, quirks)| quirks)
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Host {
    /// The HTML standard's
    Browser,
    /// That of Node.js
    Node,
}

impl From<Host> for Platform {
    fn from(host: Host) -> Self {
        match host {
            Host::Browser => Platform::Browser,
            Host::Node => Platform::Node,
        }
    }
}

impl ModelArguments {
    pub fn model(&self) -> Model {
        self.timing.model(self.host.into())
    }
}

impl TimingArguments {
    pub fn model(&self, platform: Platform) -> Model {
        let (jitter, latency, faults) = ((!self.strict).then_some(self.jitter), self.latency, self.faults);
        Model { platform, jitter, latency, faults, ..Model::default() }.with_quirks(self.quirks.unwrap_or_default())
    }
}
