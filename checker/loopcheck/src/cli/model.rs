//! The flags that say which rules apply.

use clap::{Args, ValueEnum};
use loopcheck_host::{Engine, Model, Platform};

#[derive(Args)]
pub struct ModelArguments {
    /// Whose event loop to use, for a file without a `@host` directive
    #[arg(long, value_enum, default_value_t = Host::Browser)]
    host: Host,
    /// How many milliseconds late a due timer or a queued task may run
    #[arg(long, value_name = "MS", default_value_t = 4, value_parser = clap::value_parser!(u32).range(..=i64::from(i32::MAX)))]
    jitter: u32,
    /// Let anything run any time late, which leaves only what the standard promises
    #[arg(long, conflicts_with = "jitter")]
    strict: bool,
    /// Follow this browser where it departs from the standards
    #[arg(long, value_enum, value_name = "BROWSER")]
    quirks: Option<Browser>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Host {
    /// The HTML standard's
    Browser,
    /// That of Node.js
    Node,
}

#[derive(Clone, Copy, ValueEnum)]
enum Browser {
    Chromium,
    Firefox,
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
        let quirks = self.quirks.map(|browser| match browser {
            Browser::Chromium => Engine::Chromium,
            Browser::Firefox => Engine::Firefox,
        });
        Model { platform: self.host.into(), jitter: (!self.strict).then_some(self.jitter), quirks, ..Model::default() }
    }
}
