//! What the playground's page asks, and its answer. `serve` and the static playground (`checker/site`) both give this.

use std::time::Duration;

use loopcheck_host::{Model, Platform};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cases::CASES;
use crate::explore::Settings;
use crate::load::{Directives, QUIRKS};
use crate::source::Source;
use crate::viewer;

pub const MAX_MEMORY: usize = 512 << 20;
const MOST_NAME_BYTES: usize = 200;

/// Each case's path and text. A file whose name starts with `_` only serves another.
pub fn gallery() -> Value {
    let is_helper = |path: &str| path.rsplit('/').next().is_some_and(|name| name.starts_with('_'));
    json!(CASES.iter().filter(|(path, _)| !is_helper(path)).collect::<Vec<_>>())
}

#[derive(Deserialize)]
pub struct Order {
    /// Its extension gives the language, and its folder which files of the gallery are beside it.
    name: String,
    text: String,
    #[serde(default)]
    host: Host,
    /// `None` is `--strict`.
    jitter: Option<u32>,
    /// As `--quirks` takes it.
    quirks: Option<String>,
    latency: Option<u32>,
    #[serde(default)]
    faults: u8,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Host {
    #[default]
    Browser,
    Node,
}

impl Order {
    pub fn parse(json: &[u8]) -> Result<Self, &'static str> {
        let order: Order = serde_json::from_slice(json).map_err(|_| "the settings are not valid")?;
        if order.name.is_empty() || order.name.len() > MOST_NAME_BYTES {
            Err("the file's name is empty or too long")
        } else if order.jitter.into_iter().chain(order.latency).any(|time| i32::try_from(time).is_err()) {
            Err("the jitter or the latency is too large")
        } else if order.quirks.as_ref().is_some_and(|name| QUIRKS.iter().all(|(known, _)| known != name)) {
            Err("the settings are not valid")
        } else {
            Ok(order)
        }
    }

    fn model(&self) -> Model {
        let platform = match self.host {
            Host::Browser => Platform::Browser,
            Host::Node => Platform::Node,
        };
        let quirks = QUIRKS.into_iter().find(|(name, _)| Some(*name) == self.quirks.as_deref()).map(|it| it.1);
        let Order { jitter, latency, faults, .. } = *self;
        Model { platform, jitter, latency, faults, ..Model::default() }.with_quirks(quirks.unwrap_or_default())
    }
}

/// The settings that a program makes itself, so that the page's controls can show them.
fn directed(entry: &Source) -> Value {
    let Directives { platform, quirks, latency, .. } = Directives::of(entry).unwrap_or_default();
    let host = platform.map(|it| if it == Platform::Node { "node" } else { "browser" });
    let quirks = QUIRKS.into_iter().find(|it| Some(it.1) == quirks).map(|it| it.0);
    json!({ "host": host, "quirks": quirks, "latency": latency.map(|it| it.to_string()) })
}

/// What the page shows for an order, which is in JSON.
pub fn answer(order: &[u8], max_time: Duration) -> Value {
    let order = match Order::parse(order) {
        Ok(order) => order,
        Err(why) => return json!({ "error": { "message": why, "at": null } }),
    };
    let mut entry = Source::new(&order.name, &order.name, &order.text);
    entry.shelf = Some(CASES);
    let directed = directed(&entry);
    let mut answer = match viewer::survey(
        entry,
        &Settings { model: order.model(), max_time, max_memory: MAX_MEMORY, ..Settings::default() },
        usize::MAX,
    ) {
        Ok((_, _, data)) => data,
        Err(problem) => {
            let at =
                problem.at.map(|at| json!({ "file": at.file, "line": at.line, "column": at.column, "code": at.code }));
            json!({ "error": { "message": problem.message, "at": at } })
        }
    };
    answer["directed"] = directed;
    answer
}
