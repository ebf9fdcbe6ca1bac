//! Node's built-in modules. They are written in TypeScript, in `lib/`, and compiled only for a program that names them.

mod bytes;
mod natives;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use loopcheck_script::{Abrupt, Allowance, Attributes, Goal, Language, NativeFn, Value, Vm, intrinsics};

use crate::api::errors;

macro_rules! parts {
    ($($name:literal)*) => { &[$((concat!("./", $name, ".ts"), include_str!(concat!("lib/", $name, ".ts")))),*] };
}

const PARTS: &[(&str, &str)] = parts!(
    "abort" "assert" "assertion-error" "async-hooks" "buffer" "buffer-memory" "context" "crypto" "deep-equal" "diagnostics" "emitter"
    "encodings" "errors" "events" "fs" "fs-arguments" "fs-contents" "fs-folder" "fs-operations" "fs-pool" "fs-promises" "fs-stats" "fs-streams" "fs-tree" "mock"
    "mock-timers" "module" "natives" "os" "path" "platform" "readline" "stream" "stream-duplex" "stream-finished"
    "stream-iterate" "stream-life" "stream-pipe" "stream-pipeline" "stream-readable" "stream-writable" "string-decoder"
    "test" "test-context" "test-runnable" "test-tree" "timers" "types" "url" "util"
);

/// Each module's name, the part that has it, and its name among that part's exports.
const MODULES: &[(&str, &str, &str)] = &[
    ("assert", "assert", "assert"),
    ("assert/strict", "assert", "strict"),
    ("async_hooks", "async-hooks", "asyncHooks"),
    ("buffer", "buffer", "buffer"),
    ("console", "platform", "consoleModule"),
    ("crypto", "crypto", "cryptoModule"),
    ("diagnostics_channel", "diagnostics", "diagnostics"),
    ("events", "events", "events"),
    ("fs", "fs", "fs"),
    ("fs/promises", "fs-promises", "promises"),
    ("module", "module", "moduleModule"),
    ("os", "os", "os"),
    ("path", "path", "path"),
    ("path/posix", "path", "path"),
    ("perf_hooks", "platform", "perfHooks"),
    ("process", "platform", "processModule"),
    ("readline", "readline", "readline"),
    ("stream", "stream", "stream"),
    ("stream/promises", "stream", "promises"),
    ("string_decoder", "string-decoder", "stringDecoder"),
    ("test", "test", "test"),
    ("timers", "timers", "timers"),
    ("timers/promises", "timers", "promises"),
    ("url", "url", "url"),
    ("util", "util", "util"),
    ("util/types", "types", "types"),
    ("worker_threads", "platform", "workerThreads"),
];

/// A source that is in the binary. Its name starts with `node:`.
pub struct Embedded {
    pub name: String,
    pub text: String,
    pub language: Language,
    pub goal: Goal,
}

/// The module that a program knows by this name, if Node has it. It is CommonJS, as Node's own are.
pub fn module(name: &str) -> Option<Embedded> {
    let text = match MODULES.iter().find(|(known, ..)| *known == name) {
        Some((_, part, export)) => format!("module.exports = require('./{part}.ts').{export};"),
        None => {
            let members = crate::api::missing::members_of_module(name)?;
            format!("module.exports = require('./natives.ts').lacks({{}}, '{name}.', `{members}`);")
        }
    };
    Some(Embedded { name: format!("node:{name}"), text, language: Language::JavaScript, goal: Goal::CommonJs })
}

/// What one built-in source imports from another. No program can name it.
pub fn part(specifier: &str) -> Option<Embedded> {
    let &(name, text) = PARTS.iter().find(|(name, _)| *name == specifier)?;
    let name = format!("node:internal{}", &name[1..]);
    Some(Embedded { name, text: text.into(), language: Language::TypeScript, goal: Goal::Module })
}

/// The global `Buffer`, whose module is loaded only if a run reads it.
pub(crate) fn install(vm: &mut Vm) {
    let get: NativeFn = |vm, _| vm.require(0, "node:buffer".into()).and_then(|module| vm.get(module, "Buffer"));
    let set: NativeFn = |vm, call| {
        vm.put(intrinsics::GLOBAL, "Buffer", call.argument(0), Attributes::HIDDEN);
        Ok(Value::Undefined)
    };
    vm.define_accessor(intrinsics::GLOBAL, "Buffer", get, Some(set), &[]);
}

/// What is known of the real file system. A run that needs more halts, as it does for a module that is not loaded.
pub type Disk = BTreeMap<PathBuf, OnDisk>;

pub enum OnDisk {
    /// If it is listed, all of its entries are known.
    Folder {
        is_listed: bool,
    },
    /// A file, or a link to one. Only a plain file of the project has a size.
    Unread {
        size: Option<u64>,
    },
    File(Vec<u8>),
}

/// Runs the built-in `sources`. The file system starts with the program's own `files`, by number, path and text, and
/// with what is on the `disk`.
pub fn start(vm: &mut Vm, sources: &[u32], files: &[(u32, &Path, &str)], disk: &Disk) -> Result<(), String> {
    if sources.is_empty() {
        return Ok(());
    }
    // This global is gone again before the program starts.
    let (key, natives) = (vm.key("natives"), natives::new(vm, files, disk));
    vm.put(intrinsics::GLOBAL, key, natives, Attributes::PLAIN);
    vm.begin_turn(&Allowance::default());
    let started = vm.start_built_ins(sources).and_then(|()| vm.delete(intrinsics::GLOBAL, key));
    started.map(drop).map_err(|abrupt| {
        let reason = match abrupt {
            Abrupt::Throw(exception) => errors::summary(vm, exception).unwrap_or_default(),
            Abrupt::Halt(halt) => format!("{halt:?}"),
        };
        format!("Node's built-in modules could not start, which is a fault of loopcheck: {reason}")
    })
}
