//! `repro` writes a file that forces one run in a real engine, or says why it cannot.

mod support;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use support::{Ran, loopcheck, strings, with_files, with_log};

const RACE: &str = "setTimeout(() => console.log('a')); fetch('/b').then(() => console.log('b'));";

fn write(file: &str, schedule: &str, out: &Path) -> Ran {
    loopcheck(&["repro", file, "--schedule", schedule, "-o", out.to_str().unwrap()])
}

/// Has `run` judge the repro of each outcome, by its lines. Where those have a hole, `explain` fills it.
fn for_each_outcome(file: &str, name: &str, run: impl Fn(&Path, Vec<&str>)) {
    let (report, folder) = (loopcheck(&["check", "--json", "--list", "6", file]).json(), tempfile::tempdir().unwrap());
    let listed = report["outcomes"]["listed"].as_array().unwrap();
    assert!(!listed.is_empty());
    for outcome in listed {
        let out = folder.path().join(name);
        let schedule = outcome["schedule"].as_str().unwrap();
        write(file, schedule, &out).exits(0);
        let has_hole = strings(&outcome["lines"]).iter().any(|line| line.contains('‹'));
        let filled = has_hole.then(|| loopcheck(&["explain", "--json", "--schedule", schedule, file]).json());
        run(&out, strings(&filled.as_ref().unwrap_or(outcome)["lines"]));
    }
}

fn node(file: &Path) -> Ran {
    let output = Command::new("node").arg(file).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { status: output.status.code().unwrap(), stdout, stderr }
}

fn reproduces_in_node(file: &str) {
    for_each_outcome(file, "repro.js", |out, lines| {
        let ran = node(out);
        assert_eq!(ran.stdout, String::from_iter(lines.iter().map(|line| format!("{line}\n"))), "{file}");
        assert!(ran.stderr.contains("loopcheck: reproduced"), "{file}: {}", ran.stderr);
    });
}

/// The console's messages, up to the repro's verdict or Chromium's own timeout.
fn chromium(page: &Path) -> Vec<String> {
    let mut browser = Command::new("timeout")
        .args(["60", "chromium", "--headless", "--no-sandbox", "--enable-logging=stderr", "--remote-debugging-port=0"])
        .args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"])
        .arg(format!("--user-data-dir={}", page.with_extension("profile").display()))
        .arg(format!("file://{}", page.display()))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut messages: Vec<String> = Vec::new();
    for line in BufReader::new(browser.stderr.take().unwrap()).lines().map_while(Result::ok) {
        let text = line.split_once("] \"").filter(|(head, _)| head.contains("CONSOLE")).map(|(_, rest)| rest);
        messages.extend(text.and_then(|rest| rest.rsplit_once("\", source:")).map(|(text, _)| text.into()));
        if messages.last().is_some_and(|last| last.starts_with("loopcheck:")) {
            break;
        }
    }
    // Unlike `kill`, this signal is passed on to the browser.
    Command::new("sh").args(["-c", &format!("kill {}", browser.id())]).status().unwrap();
    browser.wait().unwrap();
    messages
}

#[test]
fn what_cannot_be_forced_is_refused_with_the_reason() {
    let refused = |name, program, schedule, out, part| {
        let files = [(name, program), ("worker.js", "postMessage(1)")];
        with_files(&files, &["repro", name, "--schedule", schedule, "-o", out]).is_refused_with(&[part]);
    };
    refused("a.js", "new Worker('worker.js').onmessage = () => {}", "1j4:d", "out.js", "a worker has a thread");
    refused("a.js", "scheduler.postTask(() => {})", "1j4:d", "out.js", "turn 2 is");
    refused("a.js", "new XMLHttpRequest()", "1j4:d", "out.html", "`XMLHttpRequest`");
    refused(
        "a.js",
        "fetch('/a', { method: 'PUT', body: new ReadableStream(), duplex: 'half' })",
        "2j4:d",
        "out.js",
        "a stream",
    );
    refused("a.js", "document.title", "1j4:d", "out.js", "name an .html file");
    refused("a.html", "<p>", "1j4:d", "out.js", "name an .html file");
    refused("a.js", "// @host node", "1j4n:d", "out.html", "needs a script");
    refused("a.js", "// @host node", "1j4:d", "out.js", "another host");
    refused("a.ts", "let a: number", "1j4:d", "out.js", "TypeScript");
    refused("a.js", "fetch('data:,a')", "2j4:d", "out.js", "does not imitate a request that is not for `http:`");
    refused(
        "a.html",
        "<!-- @respond /worker.js 404 --><script src=worker.js></script>",
        "2j4:d",
        "out.html",
        "fails to load",
    );
    refused("a.js", RACE, "1j4:d.t7", "out.js", "does not fit");
    refused("a.js", RACE, "soon", "out.js", "malformed");
}

#[test]
fn no_part_of_the_program_is_overwritten() {
    let files = [("a.mjs", "import './b.mjs'"), ("b.mjs", "")];
    for out in ["a.mjs", "./b.mjs"] {
        with_files(&files, &["repro", "a.mjs", "--schedule", "1j4:d", "-o", out])
            .is_refused_with(&["cannot write", "the program"]);
    }
    with_files(&files, &["repro", "a.mjs", "--schedule", "1j4:d", "-o", "no/out.js"])
        .is_refused_with(&["cannot write"]);
}

#[test]
fn a_refusal_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.js");
    std::fs::write(&out, "old").unwrap();
    write("cases/races/lock.js", "1j4:d.t99", &out).exits(2);
    assert_eq!(std::fs::read_to_string(&out).unwrap(), "old");
}

#[test]
fn a_page_has_one_script_whatever_the_program_holds() {
    let folder = tempfile::tempdir().unwrap();
    let (file, out) = (folder.path().join("a.js"), folder.path().join("out.html"));
    std::fs::write(&file, "console.log('</script><!--<script>\u{2028}`${a}`')").unwrap();
    write(file.to_str().unwrap(), "1j4:d", &out).exits(0);
    let page = std::fs::read_to_string(out).unwrap();
    assert_eq!(["<script", "</script", "<!--", "\u{2028}"].map(|part| page.matches(part).count()), [1, 1, 0, 0]);
}

#[test]
#[ignore = "needs Node.js"]
fn node_prints_each_outcome() {
    let rules = "raf-snapshot.js idle-timeout.js port-enable.js rejection-race.js rejection-handled.js error-order.js \
        fetch-abort.js net-server.js module-await.mjs node-timeout-vs-immediate.js node-start.mjs node-exit.js \
        node-port.js node-io.js";
    rules.split(' ').for_each(|case| reproduces_in_node(&format!("cases/rules/{case}")));
    let others = "puzzles/three-sources.js races/stale-response.js races/lost-update.js races/lost-body.js \
        server-push/chat-loses-between-polls.mjs";
    others.split(' ').for_each(|case| reproduces_in_node(&format!("cases/{case}")));
}

#[test]
#[ignore = "needs Node.js"]
fn node_is_given_the_checkers_readings_and_text() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.js");
    let program = "setTimeout(() => console.log(Date.now(), Math.random(), '</script>\u{2028}`${a}`\\\\'), 5000);";
    std::fs::write(&file, program).unwrap();
    reproduces_in_node(file.to_str().unwrap());
}

#[test]
#[ignore = "needs Node.js"]
fn node_runs_the_modules_that_schedule_nothing_of_their_own() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.cjs");
    let program = "// @host node
        const { O_RDONLY } = require('constants'), { Readable } = require('stream');
        setTimeout(() => Readable.from([O_RDONLY]).on('data', console.log));
        setImmediate(() => console.log(require('querystring').escape('a b')));";
    std::fs::write(&file, program).unwrap();
    reproduces_in_node(file.to_str().unwrap());
}

#[test]
#[ignore = "needs Node.js"]
fn node_takes_each_way_that_a_reading_a_draw_or_an_engine_opens() {
    let in_a_browser = [
        "log(['a', 'b', 'c'][Math.floor(Math.random() * 3)])",
        "for (const name of 'abc') setTimeout(log, Math.random() * 100, name)",
        "const t = Date.now(); fetch('/a').then(() => log(Date.now() - t > 1000))",
        "const t = performance.now(); setTimeout(() => log(performance.now() - t > 22), 20)",
        "performance.mark('a'); setTimeout(() => log(performance.measure('m', 'a').duration > 22), 20)",
        "log(crypto.randomUUID() < crypto.randomUUID(), crypto.getRandomValues(new Uint8Array(1))[0] > 100)",
        "requestIdleCallback((it) => log(it.timeRemaining() > 10)); requestAnimationFrame((t) => log(t > 100))",
        "setTimeout(() => { queueMicrotask(() => log('m')); throw 1 })",
    ];
    let in_node = [
        "const t = process.hrtime.bigint(); setTimeout(() => log(process.hrtime.bigint() - t > 11000000n), 10)",
        "const t = process.hrtime(); setTimeout(() => log(process.hrtime(t)[1] > 12e6), 10)",
        "const t = process.uptime(); setTimeout(() => log(process.uptime() - t > 0.012), 10)",
        "const t = Date.now(); setTimeout(() => log(Date.now() - t < 10), 10)",
        "const { randomBytes, randomInt } = require('crypto'); log(randomInt(3), randomBytes(1)[0] > 9)",
        "setTimeout(log, 6, 't'); setImmediate(log, 'i'); log('start')",
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.js");
    let file = path.to_str().unwrap();
    for program in in_node.map(|it| format!("// @host node\n{it}")).into_iter().chain(in_a_browser.map(String::from)) {
        std::fs::write(file, with_log(&program)).unwrap();
        assert!(loopcheck(&["check", "--json", file]).outcomes().len() > 1, "{program}");
        reproduces_in_node(file);
    }
}

#[test]
#[ignore = "needs Node.js"]
fn findings_and_a_stray_run_show_on_standard_error() {
    let folder = tempfile::tempdir().unwrap();
    let (file, out) = (folder.path().join("a.js"), folder.path().join("out.mjs"));
    std::fs::write(&file, format!("{RACE} console.assert(false, 'sure'); Promise.reject(new Error('lost'))")).unwrap();
    write(file.to_str().unwrap(), "1j4:d.n1", &out).exits(0);
    let ran = node(&out);
    assert_eq!(ran.exits(0).stdout, "b\na\n");
    assert!(ran.stderr.starts_with("Assertion failed: sure\nUnhandled rejection: Error: lost\n"), "{}", ran.stderr);

    std::fs::write(&out, std::fs::read_to_string(&out).unwrap().replace("log('b')", "log('c')")).unwrap();
    assert!(node(&out).exits(70).stderr.contains("LEFT ITS SCHEDULE in turn 2"));
}

#[test]
#[ignore = "needs Chromium"]
fn chromium_prints_each_outcome() {
    let cases = "rules/script-async.html rules/script-defer.html rules/user-event.js races/early-click.html \
        everyday/typing-in-a-shadow-tree.js races/refetch-on-return.js";
    for case in cases.split(' ') {
        for_each_outcome(&format!("cases/{case}"), "repro.html", |out, lines| {
            let mut messages = chromium(out);
            let verdict = messages.pop().unwrap_or_default();
            assert!(
                verdict.starts_with("loopcheck: reproduced") && messages == lines,
                "{case}: {messages:?} {verdict}"
            );
        });
    }
}
