//! The page: one HTML file that holds its style, its script and its data, and may load nothing else.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use sha2::{Digest, Sha256};

macro_rules! assets {
    ($($name:literal),+) => { [$(include_str!(concat!("../../viewer/src/", $name))),+] };
}

const STYLES: [&str; 3] = assets!["page.css", "stepper.css", "race.css"];
/// Each after those that it imports.
const VIEWER: [&str; 19] = assets![
    "dom.js",
    "storage.js",
    "theme.js",
    "syntax.js",
    "run.js",
    "places.js",
    "turns.js",
    "judgement.js",
    "stops.js",
    "panels.js",
    "picture.js",
    "ending.js",
    "timeline.js",
    "fault.js",
    "tests.js",
    "rules.js",
    "verdicts.js",
    "stepper.js",
    "viewer.js"
];
const PLAYGROUND: [&str; 15] = assets![
    "link.js",
    "edits.js",
    "address.js",
    "drafts.js",
    "mirror.js",
    "sheet.js",
    "undo.js",
    "settings.js",
    "gallery.js",
    "editor.js",
    "server.js",
    "checker.js",
    "flags.js",
    "standing.js",
    "playground.js"
];

pub fn report(data: &Value) -> String {
    assemble(&assets!["report.js"], &[], data, "'none'")
}

pub fn playground(gallery: &Value) -> String {
    assemble(&PLAYGROUND, &assets!["playground.css"], gallery, "'self'")
}

/// A page from `file:` cannot import, so the modules become one. They keep to what makes that simple: an `import` is
/// one line and renames nothing, and no two have a top-level name in common.
fn join(modules: &[&str]) -> String {
    let lines = modules.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    lines.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"]).collect()
}

fn assemble(scripts: &[&str], styles: &[&str], data: &Value, connects_to: &str) -> String {
    let (script, style) = (join(&[&VIEWER, scripts].concat()), join(&[&STYLES, styles].concat()));
    let hash = |text: &str| format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)));
    let policy = format!(
        "default-src 'none'; script-src {}; style-src {}; connect-src {connects_to}; img-src data:; \
         base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
        hash(&script),
        hash(&style)
    );
    // Without a `<`, nothing in the data can end its element or start a comment.
    let data = data.to_string().replace('<', "\\u003c");
    format!(include_str!("../../viewer/src/page.html"), policy = policy, style = style, data = data, script = script)
}
