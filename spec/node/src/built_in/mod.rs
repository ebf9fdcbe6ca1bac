//! Node's built-in modules. They are written in TypeScript, a folder each, and compiled only for a program that names them.

mod natives;

use loopcheck_host::Api;
use loopcheck_script::{Goal, Language, Vm};
use loopcheck_web::libraries;

macro_rules! parts {
    ($($folder:literal: [$($name:literal)*])*) => {
        &[$($((concat!($name, ".ts"), include_str!(concat!("../", $folder, "/", $name, ".ts"))),)*)*]
    };
}

/// By folder. No two have the same name, so an import is known by that alone.
const PARTS: &[(&str, &str)] = parts!(
    "assert": ["assert" "assertion-error" "deep-equal"]
    "async_hooks": ["async-hooks" "context"]
    "buffer": ["buffer" "buffer-memory" "buffer-numbers" "encodings"]
    "child_process": ["child-process"]
    "crypto": ["crypto"]
    "diagnostics_channel": ["diagnostics"]
    "dns": ["dns"]
    "events": ["emitter" "events"]
    "fs": ["fs" "fs-arguments" "fs-contents" "fs-dir" "fs-folder" "fs-modules" "fs-operations" "fs-pending" "fs-pool" "fs-promises" "fs-stats"
        "fs-streams" "fs-times" "fs-tree"]
    "http": ["http" "http-agent" "http-client" "http-connection" "http-exchange" "http-fetch" "http-fetch-body"
        "http-fetch-request" "http-head" "http-incoming" "http-names" "http-outgoing" "http-outside" "http-parser" "http-reader"
        "http-response" "http-server" "http2" "https"]
    "internal": ["abort" "errors" "natives" "platform" "realm"]
    "module": ["module"]
    "net": ["net" "net-addresses" "net-connect" "net-cuts" "net-ends" "net-errors" "net-idle" "net-loop" "net-ports"
        "net-server" "net-socket" "tls"]
    "os": ["constants" "os"]
    "path": ["path"]
    "perf_hooks": ["perf-hooks"]
    "querystring": ["querystring"]
    "readline": ["readline"]
    "simulator": ["simulator" "simulator-layout" "simulator-media" "simulator-window"]
    "stream": ["stream" "stream-adapt" "stream-compose" "stream-consumers" "stream-duplex" "stream-finished" "stream-iterate"
        "stream-kinds" "stream-life" "stream-operators" "stream-pipe" "stream-pipeline" "stream-readable" "stream-web" "stream-web-adapt"
        "stream-writable"]
    "string_decoder": ["string-decoder"]
    "suite": ["attempt" "ava" "ava-assertions" "ava-config" "ava-snapshots" "cases" "commonjs" "config-file" "decorators" "gates"
        "globs" "jest" "jest-config" "jest-modules" "jest-object" "jest-packages" "job" "jsx" "linker" "main" "mocha" "mocha-config"
        "mocha-interface" "native" "node-test" "plain-config" "plan" "probes" "resolve" "scripts" "tape" "tree" "vite-config" "vitest"
        "vitest-config" "vitest-modules" "vitest-worker" "working-folder"]
    "test": ["mock" "mock-timers" "test" "test-context" "test-runnable" "test-tree"]
    "timers": ["timers"]
    "tty": ["tty"]
    "url": ["url" "url-legacy"]
    "util": ["types" "util"]
    "vm": ["vm"]
    "worker_threads": ["threads" "worker" "worker-errors" "worker-threads"]
    "zlib": ["zlib"]
);

/// Each module's name, the part that has it, and its name among that part's exports.
const MODULES: &[(&str, &str, &str)] = &[
    ("assert", "assert", "assert"),
    ("assert/strict", "assert", "strict"),
    ("async_hooks", "async-hooks", "asyncHooks"),
    ("buffer", "buffer", "buffer"),
    ("child_process", "child-process", "childProcess"),
    ("console", "platform", "consoleModule"),
    ("constants", "constants", "constants"),
    ("crypto", "crypto", "cryptoModule"),
    ("diagnostics_channel", "diagnostics", "diagnostics"),
    ("dns", "dns", "dns"),
    ("dns/promises", "dns", "promises"),
    ("events", "events", "events"),
    ("fs", "fs", "fs"),
    ("fs/promises", "fs-promises", "promises"),
    ("http", "http", "http"),
    ("http2", "http2", "http2"),
    ("https", "https", "https"),
    ("module", "module", "moduleModule"),
    ("net", "net", "net"),
    ("os", "os", "os"),
    ("path", "path", "path"),
    ("path/posix", "path", "path"),
    ("perf_hooks", "perf-hooks", "perfHooks"),
    ("process", "platform", "processModule"),
    ("querystring", "querystring", "querystring"),
    ("readline", "readline", "readline"),
    ("stream", "stream", "stream"),
    ("stream/consumers", "stream-consumers", "consumers"),
    ("stream/promises", "stream", "promises"),
    ("stream/web", "stream-web", "web"),
    ("string_decoder", "string-decoder", "stringDecoder"),
    ("test", "test", "test"),
    ("timers", "timers", "timers"),
    ("timers/promises", "timers", "promises"),
    ("tls", "tls", "tls"),
    ("tty", "tty", "tty"),
    ("url", "url", "url"),
    ("util", "util", "util"),
    ("util/types", "types", "types"),
    ("vm", "vm", "vm"),
    ("worker_threads", "worker-threads", "workerThreads"),
    ("zlib", "zlib", "zlib"),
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
            let members = members_of_module(name)?;
            format!("module.exports = require('./natives.ts').lacks({{}}, '{name}.', `{members}`);")
        }
    };
    Some(Embedded { name: format!("node:{name}"), text, language: Language::JavaScript, goal: Goal::CommonJs })
}

/// What starts one of the Web APIs that are written in TypeScript, on any host.
pub fn library(specifier: &str) -> Option<Embedded> {
    let (name, text) = (format!("node:internal/{specifier}"), libraries::entry(specifier)?);
    Some(Embedded { name, text, language: Language::JavaScript, goal: Goal::CommonJs })
}

/// What one built-in source imports from another, which may be a Web API's. No program can name it.
pub fn part(specifier: &str) -> Option<Embedded> {
    let (_, file) = specifier.rsplit_once('/')?;
    let text = PARTS.iter().find(|(name, _)| *name == file).map(|(_, text)| *text).or_else(|| libraries::part(file))?;
    let name = format!("node:internal/{file}");
    Some(Embedded { name, text: text.into(), language: Language::TypeScript, goal: Goal::Module })
}

/// What a program that runs tests calls the module of the test runners.
pub const RUNNERS: &str = "loopcheck:runners";

/// The entry of a program that runs tests. It names every built-in module, since one that came later would change how all
/// runs start.
pub fn entry_for_tests() -> String {
    let missing = MISSING.split("\n\n").filter_map(|paragraph| Some(paragraph.split_once(' ')?.0));
    let names = MODULES.iter().map(|(name, ..)| *name).chain(missing);
    let requires: String = names.map(|name| format!("'{name}': () => require('node:{name}'),\n")).collect();
    format!("require('{RUNNERS}').main({{\n{requires}}}, path => import(path));")
}

/// In a program that runs tests: the runners, or what stands for one of their packages in an `import`.
pub fn of_runners(name: &str) -> Option<Embedded> {
    let names = match name {
        RUNNERS => {
            let text = "module.exports = require('./main.ts');".into();
            return Some(Embedded {
                name: format!("node:{name}"),
                text,
                language: Language::JavaScript,
                goal: Goal::CommonJs,
            });
        }
        "ava" => "",
        "tape" => "test, only, skip, onFinish, onFailure, Test",
        "mocha" => {
            "describe, context, it, specify, xit, xdescribe, before, after, beforeEach, afterEach, suite, test, setup, \
            teardown, suiteSetup, suiteTeardown"
        }
        _ => return None,
    };
    let text = format!(
        "import runners from '{RUNNERS}'; const it_ = runners.provide('{name}');\n\
        export default it_; export const {{ {names} }} = it_;"
    );
    Some(Embedded { name: format!("loopcheck:{name}"), text, language: Language::JavaScript, goal: Goal::Module })
}

/// Runs the built-in `sources`. The file system starts with the program's own `files`, by number, path and text.
pub fn start(vm: &mut Vm, sources: &[u32], files: &[(u32, String, &str)]) -> Result<(), String> {
    let natives = natives::new(vm, files);
    loopcheck_web::scripted::start(vm, sources, &[("natives", natives)])
}

/// A paragraph for each of Node 26's modules, with its name and its exports. One that is modelled is not looked up.
const MISSING: &str = include_str!("missing.txt");

/// The exports of a module that Node has, separated by white space.
fn members_of_module(name: &str) -> Option<&'static str> {
    let mut modules = MISSING.split("\n\n").filter_map(|paragraph| paragraph.split_once(' '));
    modules.find(|(known, _)| *known == name).map(|(_, members)| members)
}

/// What the members are that the modules lack.
pub(crate) const NATURES: Api = Api::new(|vm| loopcheck_web::missing::declare_natures(vm, include_str!("natures.txt")));
