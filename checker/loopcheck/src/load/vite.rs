//! What a project's `vite.config` and `.env` files say. The first is a program, so it is run, in a machine of its own.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::tsconfig::JsxSettings;
use crate::paths;
use crate::problem::Problem;

const CONFIGURATIONS: [&str; 6] = ["js", "mjs", "ts", "cjs", "mts", "cts"];
const ENVIRONMENTS: [&str; 4] = [".env", ".env.local", ".env.development", ".env.development.local"];

/// Gives a job to a test runner in a folder, and returns the JSON of its answer.
pub(super) type Evaluator = fn(&Path, &Value) -> Result<String, Problem>;

/// The answer of `describeVite` in `spec/node/src/suite/vite-config.ts`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Vite {
    /// The folders in which a path from the site's root is looked for.
    #[serde(deserialize_with = "paths::all_from_program")]
    pub roots: Vec<PathBuf>,
    /// There is a `vite.config`, so it is Vite that builds the project.
    pub is_configured: bool,
    aliases: Vec<Alias>,
    pub conditions: Vec<String>,
    pub reads_tsconfig: bool,
    /// What `import.meta.env` has beside the usual.
    env: serde_json::Map<String, Value>,
    /// Code that makes the constants of `define`.
    pub prelude: String,
    pub jsx: JsxSettings,
    /// Those whose effect is not known.
    pub odd_plugins: Vec<String>,
    /// Why none of this is known.
    #[serde(skip)]
    pub problem: Option<Problem>,
}

#[derive(Deserialize)]
struct Alias {
    /// Without one, it has a regular expression.
    name: Option<String>,
    source: Option<String>,
    flags: Option<String>,
    replacement: String,
}

impl Alias {
    fn apply(&self, specifier: &str) -> Option<String> {
        if let Some(name) = &self.name {
            let rest = specifier.strip_prefix(name)?;
            let is_whole = rest.is_empty() || rest.starts_with('/') || name.ends_with('/');
            return is_whole.then(|| format!("{}{rest}", self.replacement));
        }
        let pattern = regress::Regex::with_flags(self.source.as_ref()?, self.flags.as_deref()?).ok()?;
        pattern.find(specifier).map(|_| pattern.replace(specifier, &self.replacement))
    }
}

fn configuration_in(folder: &Path) -> Option<PathBuf> {
    CONFIGURATIONS.iter().map(|ending| folder.join(format!("vite.config.{ending}"))).find(|it| it.is_file())
}

impl Vite {
    /// For an entry in this folder. Nothing is looked for above its package.
    pub fn of(folder: &Path, evaluate: Evaluator) -> Self {
        let package = folder.ancestors().find(|it| it.join("package.json").is_file()).unwrap_or(folder);
        let file = folder.ancestors().take_while(|it| it.starts_with(package)).find_map(configuration_in);
        let root = file.as_deref().and_then(Path::parent).unwrap_or(package);
        let plain = Vite { roots: vec![root.into(), root.join("public")], ..Vite::default() };
        if file.is_none() && !ENVIRONMENTS.iter().any(|name| root.join(name).is_file()) {
            return plain;
        }
        let job =
            json!({ "vite": { "folder": paths::for_program(root), "file": file.as_deref().map(paths::for_program) } });
        let parse = |json: String| serde_json::from_str(&json).map_err(|it| Problem::new(it.to_string()));
        evaluate(root, &job).and_then(parse).unwrap_or_else(|Problem { message, at }| {
            let message = format!("Vite's configuration in `{}` cannot be followed: {message}", root.display());
            Vite { problem: Some(Problem { message, at }), ..plain }
        })
    }

    pub fn aliased(&self, specifier: &str) -> Option<String> {
        self.aliases.iter().find_map(|alias| alias.apply(specifier))
    }

    /// The JSON of `import.meta.env`, as the development server has it.
    pub fn environment(&self) -> String {
        let mut all = json!({ "BASE_URL": "/", "MODE": "development", "DEV": true, "PROD": false, "SSR": false });
        self.env.iter().for_each(|(name, value)| all[name] = value.clone());
        all.to_string()
    }
}
