//! Which files are tests, and how each is to be run. A project's configuration is a program, so the runners' own code
//! evaluates it, in the model, and answers.

use std::io;
use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use walkdir::{DirEntry, WalkDir};

use super::ordinary;
use crate::explore::Settings;
use crate::load::{Boundary, Program};
use crate::paths::{self, for_program, from_program, working_folder};
use crate::problem::Problem;

const CODE: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];
/// The starts of the names of the runners' own files.
const CONFIGURATIONS: [&str; 6] =
    ["vitest.config.", "vitest.workspace.", "jest.config.", ".mocharc.", "ava.config.", "vite.config."];

#[derive(Clone, Copy, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Runner {
    Vitest,
    Jest,
    Mocha,
    /// node:test
    Node,
    Tape,
    Ava,
}

pub struct TestFile {
    /// As it was given, or found.
    pub name: String,
    pub plan: Result<Plan, Problem>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    root: String,
    pub has_dom: bool,
    /// What the runner is given. Only it knows what is in there, but for its name.
    pub job: Value,
}

impl Plan {
    /// The folder in which the runner would be started.
    pub fn root(&self) -> PathBuf {
        from_program(&self.root)
    }

    pub fn runner(&self) -> &str {
        self.job["runner"].as_str().unwrap_or_default()
    }
}

/// One file of the answer of `spec/node/src/suite/plan.ts`.
#[derive(Deserialize)]
struct Planned {
    /// `None` if it is the files of a folder that cannot be found.
    path: Option<String>,
    plan: Option<Plan>,
    error: Option<String>,
}

fn is_root(folder: &Path) -> bool {
    let is_configuration = |name: &str| CONFIGURATIONS.iter().any(|start| name.starts_with(start));
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    let manifest = || serde_json::from_slice::<Value>(&std::fs::read(folder.join("package.json")).ok()?).ok();
    let keys = ["/scripts/test", "/jest", "/mocha", "/ava"];
    entries.any(|entry| is_configuration(&entry.file_name().to_string_lossy()))
        || manifest().is_some_and(|manifest| keys.iter().any(|key| manifest.pointer(key).is_some()))
}

/// The nearest folder that says how tests are run, or else the nearest package. None lies above the package in which the
/// command was given, if the path is in there.
fn root_of(real: &Path, working: &Path) -> PathBuf {
    let is_package = |folder: &&Path| folder.join("package.json").is_file();
    let start = if real.is_dir() { real } else { real.parent().unwrap_or(real) };
    let is_inside = start.starts_with(working);
    let top = if is_inside { working } else { start }.ancestors().find(is_package);
    let top = top.unwrap_or(if is_inside { working } else { start });
    let mut folders = start.ancestors().take_while(|folder| folder.starts_with(top));
    folders.find(|folder| is_root(folder)).unwrap_or(top).to_owned()
}

/// All code below a folder, but for that of packages and of hidden folders.
fn candidates(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name == "node_modules" || name.starts_with('.') && entry.file_type().is_dir())
    };
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_wanted).flatten();
    let is_code = |path: &PathBuf| path.extension().is_some_and(|it| CODE.iter().any(|known| it == *known));
    entries.map(DirEntry::into_path).filter(move |path| is_code(path) && path.is_file())
}

/// What reports call a path.
pub(super) fn shown(real: &Path) -> PathBuf {
    real.strip_prefix(working_folder()).unwrap_or(real).to_owned()
}

/// A link among the tests must not make another folder the project.
fn unless_led_out(path: &Path, real: PathBuf, working: &Path) -> io::Result<PathBuf> {
    let seems_inside = path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let boundary = Boundary::of_suite(working);
    if seems_inside && !boundary.contains(&real) {
        return Err(io::Error::other(format!("it is a link to `{}`, and {}", real.display(), boundary.refusal())));
    }
    Ok(real)
}

/// Each file that is named, and the tests that the project's runner would find below each folder.
pub fn find_tests(paths: &[PathBuf], runner: Option<Runner>, settings: &Settings) -> Vec<TestFile> {
    let (working, mut files) = (working_folder(), Vec::new());
    let mut projects = IndexMap::<PathBuf, Vec<(&Path, PathBuf)>>::new();
    for path in paths {
        match paths::real(path).and_then(|real| unless_led_out(path, real, &working)) {
            Ok(real) => projects.entry(root_of(&real, &working)).or_default().push((path, real)),
            Err(error) => {
                let name = path.display().to_string();
                files.push(TestFile { plan: Err(Problem::new(format!("cannot read {name}: {error}"))), name });
            }
        }
    }
    for (root, given) in projects {
        let (folders, named): (Vec<_>, Vec<_>) = given.iter().map(|(_, real)| real).partition(|real| real.is_dir());
        let found: Vec<_> = folders.iter().flat_map(|folder| candidates(folder)).collect();
        let text = |path: &PathBuf| for_program(path);
        let (named, found): (Vec<_>, Vec<_>) =
            (named.into_iter().map(text).collect(), found.iter().map(text).collect());
        // Jest finds the mock of a package in any such folder.
        let is_mock = |path: &PathBuf| path.components().any(|part| part.as_os_str() == "__mocks__");
        let mocks: Vec<_> = candidates(&root).filter(is_mock).map(|path| text(&path)).collect();
        let plan = json!({ "root": text(&root), "runner": runner, "named": named, "found": found, "mocks": mocks });
        let question = json!({ "plan": plan });
        match ask(&root, &question, settings) {
            Ok(planned) => files.extend(in_order(&given, planned)),
            Err(problem) => files.extend(
                given.iter().map(|(path, _)| TestFile { name: path.display().to_string(), plan: Err(problem.clone()) }),
            ),
        }
    }
    files
}

fn ask(root: &Path, question: &Value, settings: &Settings) -> Result<Vec<Planned>, Problem> {
    let mut program = Program::for_tests(&shown(root), settings.model, false)?;
    let answer = ordinary::answer(&mut program, question, settings)?;
    serde_json::from_str(&answer).map_err(|error| Problem::new(format!("the configuration is not understood: {error}")))
}

fn in_order(given: &[(&Path, PathBuf)], mut planned: Vec<Planned>) -> Vec<TestFile> {
    let mut files = Vec::new();
    for (index, (path, real)) in given.iter().enumerate() {
        let count = files.len();
        let is_here = |it: &mut Planned| it.path.as_ref().is_none_or(|found| from_program(found).starts_with(real));
        for Planned { path: found, plan, error } in planned.extract_if(.., is_here) {
            let found = found.as_deref().map(from_program);
            let rest = found.as_ref().and_then(|found| found.strip_prefix(real).ok()).unwrap_or(Path::new(""));
            let name = if rest == "" { path.to_path_buf() } else { path.strip_prefix(".").unwrap_or(path).join(rest) };
            let plan = plan.ok_or_else(|| Problem::new(error.unwrap_or_default()));
            files.push(TestFile { name: name.display().to_string(), plan });
        }
        let is_repeated = given[..index].iter().any(|(_, other)| real.starts_with(other) || other.starts_with(real));
        if files.len() == count && !is_repeated {
            let name = path.display().to_string();
            files.push(TestFile {
                plan: Err(Problem::new(format!("the test runner finds no test file in `{name}`"))),
                name,
            });
        }
    }
    files
}
