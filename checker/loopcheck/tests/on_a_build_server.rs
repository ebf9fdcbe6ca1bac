//! `loopcheck test` on another machine and on other people's code: annotations, replays, and what a suite can reach.

mod support;

use std::fs;

use support::{Ran, folder_of, loopcheck_in, loopcheck_under, with_files};

const MANIFEST: (&str, &str) = ("app/package.json", r#"{ "scripts": { "test": "node --test" } }"#);
const RACE: (&str, &str) = (
    "app/test/a,b.test.js",
    "const { test } = require('node:test'), assert = require('node:assert'), fs = require('node:fs/promises');
    test('loads: 100%', async () => {
        let isLoaded = false;
        fs.stat(__filename).then(() => (isLoaded = true));
        await new Promise((resolve) => setTimeout(resolve, 10));
        assert.ok(isLoaded, 'too late\\n::add-mask::a ##[group]');
    });",
);

fn in_actions(files: &[(&str, &str)], arguments: &[&str]) -> Ran {
    let folder = folder_of(files);
    let environment = [("GITHUB_ACTIONS", "true"), ("GITHUB_WORKSPACE", folder.path().to_str().unwrap())];
    loopcheck_under(&environment, &folder.path().join("app"), arguments)
}

fn commands(text: &str) -> Vec<&str> {
    text.lines().filter(|line| line.trim_start().starts_with("::") || line.contains("##[")).collect()
}

#[test]
fn a_flaky_test_is_annotated_at_its_assertion_and_at_both_sides_of_its_race() {
    let ran = in_actions(&[MANIFEST, RACE], &["test"]);
    let commands = commands(&ran.exits(1).stdout);
    let starts = Vec::from_iter(commands.iter().map(|it| it.split(",col=").next().unwrap()));
    let file = "file=app/test/a%2Cb.test.js";
    assert_eq!(
        starts,
        [("error", 6), ("notice", 5), ("notice", 4)].map(|(it, line)| format!("::{it} {file},line={line}"))
    );
    assert!(commands[0].contains("title=flaky%3A loads%3A 100%25::") && commands[0].contains("too late%0A::add-mask"));
}

#[test]
fn annotations_leave_json_alone_and_are_only_for_github() {
    let ran = in_actions(&[MANIFEST, RACE], &["test", "--json"]);
    assert!(ran.json()["tests"][0]["message"].as_str().unwrap().contains("##[group]"));
    assert_eq!((commands(&ran.stdout).len(), commands(&ran.stderr).len()), (0, 3));
    assert!(!with_files(&[MANIFEST, RACE], &["test", "app"]).stdout.contains("::error"));
}

#[test]
fn claims_findings_and_errors_are_annotated_at_their_lines() {
    let files = [
        ("app/a.js", "console.log('a');\n// @claim never \"a\"\n// @claim possible \"a\""),
        ("app/b.js", "\n\nnull.a"),
        ("app/c.js", "\n\n\nlet let"),
        ("app/d.js", "// @expect uncaught-error\nnull.a"),
    ];
    let ran = in_actions(&files, &["check", "."]);
    let starts = Vec::from_iter(commands(&ran.stdout).into_iter().map(|it| it.split(",col=").next().unwrap()));
    assert_eq!(starts, ["a.js,line=2", "b.js,line=3", "c.js,line=4"].map(|it| format!("::error file=app/{it}")));
}

#[test]
fn a_schedule_replays_in_another_folder() {
    let (here, there) = (folder_of(&[MANIFEST, RACE]), folder_of(&[MANIFEST, RACE]));
    let test = &loopcheck_in(&here.path().join("app"), &["test", "--json"]).json()["tests"][0];
    let moved = there.path().join("a b/é/c");
    fs::create_dir_all(moved.parent().unwrap()).unwrap();
    fs::rename(there.path().join("app"), &moved).unwrap();
    let explain = |folder| {
        loopcheck_in(folder, &["explain", "test/a,b.test.js", "--schedule", test["schedule"].as_str().unwrap()])
    };
    let original = here.path().join("app");
    assert!(explain(&original).stdout.contains("too late"));
    assert_eq!(explain(&moved).exits(0).stdout, explain(&original).stdout);
}

#[test]
fn the_same_search_gives_the_same_schedules_each_time() {
    let program = "const http = require('http'), got = [];
        const server = http.createServer((request, response) => response.end(request.url)).listen(0, () => {
            const get = (path) => fetch(`http://localhost:${server.address().port}/${path}`).then((it) => it.text());
            Promise.all([...'ab'].map((it) => get(it).then(console.log))).then(() => server.close());
        });";
    let folder = folder_of(&[("a.cjs", program)]);
    let report =
        || loopcheck_in(folder.path(), &["check", "--host", "node", "--json", "a.cjs"]).exits(0).stdout.clone();
    let first = report();
    (0..3).for_each(|_| assert_eq!(report(), first));
}

#[cfg(unix)]
#[test]
fn a_suite_loads_its_repository_and_its_packages_and_nothing_else() {
    let attempts = [
        ("passes", "require('../../shared.json')"),
        ("passes", "require('linked')"),
        ("passes", "fs.readFileSync(__dirname + '/../../shared.json')"),
        ("passes", "fs.readFileSync(require.resolve('linked'))"),
        ("passes", "fs.writeFileSync(__dirname + '/new', ''); fs.rmSync(__filename)"),
        ("refused", "require('../../../secret.json')"),
        ("refused", "fs.readFileSync(require.resolve('linked').replace('index.js', '.env'))"),
        ("refused", "import('../../../secret.mjs')"),
        ("refused", "require('../out/secret.json')"),
        ("refused", "fs.readFileSync(__dirname + '/../out/secret.json')"),
    ];
    for (verdict, attempt) in attempts {
        let test = format!("const fs = require('fs'); require('node:test')('a', async () => {{ await {attempt} }})");
        let folder = folder_of(&[
            ("secret.json", "hidden text"),
            ("secret.mjs", "hidden text"),
            ("library/package.json", r#"{ "name": "linked" }"#),
            ("library/index.js", ""),
            ("library/.env", "hidden text"),
            ("work/.git/HEAD", ""),
            ("work/shared.json", "1"),
            ("work/app/node_modules/.keep", ""),
            ("work/app/package.json", MANIFEST.1),
            ("work/app/test/a.js", &test),
        ]);
        let app = folder.path().join("work/app");
        std::os::unix::fs::symlink(folder.path(), app.join("out")).unwrap();
        std::os::unix::fs::symlink(folder.path().join("library"), app.join("node_modules/linked")).unwrap();
        loopcheck_in(&app, &["test", "--runner", "node", "out/secret.mjs"]).is_refused_with(&["it is a link"]);
        let ran = loopcheck_in(&app, &["test"]);
        let output = format!("{}{}", ran.stdout, ran.stderr);
        assert_eq!(
            (ran.status, output.contains("outside the project")),
            if verdict == "passes" { (0, false) } else { (2, true) },
            "{output}"
        );
        assert!(!output.contains("hidden text") && app.join("test/a.js").exists() && !app.join("test/new").exists());
    }
}

#[test]
fn a_broken_configuration_is_named_in_plain_words() {
    let sources = [
        ("a.mjs", "import './b.js'"),
        ("b.js", ""),
        ("test/a.ts", "it('a', () => {})"),
        ("package.json", r#"{ "scripts": { "test": "mocha -r tsx test/a.ts" } }"#),
    ];
    for (broken, arguments) in
        [("package.json", ["check", "a.mjs"]), ("package.json", ["test", "."]), ("tsconfig.json", ["test", "."])]
    {
        let ran = with_files(&[&sources[..], &[(broken, "{ \"a\": }")]].concat(), &arguments);
        ran.is_refused_with(&[broken, "JSON"]);
        assert!(!ran.stderr.contains("JSONError"), "{}", ran.stderr);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_suite_that_wants_all_memory_gets_a_report_under_a_cap() {
    for (suite, status) in [
        (
            "test('a', () => new Promise(() => new ReadableStream({ pull: (it) => it.enqueue(new Uint8Array(2 ** 24)) }, { highWaterMark: Infinity })))",
            3,
        ),
        (
            "test('a', async () => { for (let i = 0; ; i++) await require('fs/promises').writeFile('f' + i, Buffer.alloc(2 ** 24)) })",
            3,
        ),
        ("test('\\x1b'.repeat(1e6), () => {})", 2),
    ] {
        let folder = folder_of(&[MANIFEST, ("app/test/a.js", &format!("const test = require('node:test'); {suite}"))]);
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", "ulimit -v 2097152; exec \"$0\" test app", env!("CARGO_BIN_EXE_loopcheck")]);
        assert_eq!(shell.current_dir(folder.path()).output().unwrap().status.code(), Some(status), "{suite}");
    }
}

#[test]
fn a_suite_opens_no_real_socket() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let suite = format!(
        "const test = require('node:test');
        test('a', () => new Promise((done) => require('http').get('http://{address}').on('error', done)));
        test('b', () => fetch('http://{address}'))"
    );
    let ran = with_files(&[MANIFEST, ("app/test/a.js", &suite)], &["test", "app"]);
    assert!(ran.exits(0).stdout.contains("A request without @respond succeeds"), "{}", ran.stdout);
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}
