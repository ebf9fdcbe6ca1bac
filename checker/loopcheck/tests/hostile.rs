//! Input that is made to crash, hang or flood the checker. Work and memory are counted here, so nothing is timed.

mod support;

use std::process::{Command, Stdio};

use support::{check, check_with, loopcheck, loopcheck_in, strings, with_files};

/// What opens a level, what is innermost, and what closes a level.
const NESTS: [(&str, &str, &str); 16] = [
    ("(", "1", ")"),
    ("[", "1", "]"),
    ("{", "", "}"),
    ("x=>", "1", ""),
    ("", "Promise.resolve()", ".then(x => x)"),
    ("", "1", "+1"),
    ("!", "1", ""),
    ("0 ? 1 : ", "1", ""),
    ("if (1)\n", ";", ""),
    ("if (0) 1, 2; else ", ";", ""),
    ("if (0) do; while (0); else ", ";", ""),
    ("`${", "1", "}`"),
    ("function f() {", "", "}"),
    ("/[/(]/ && (/* ) */ ')', ", "1", ")"),
    ("try {", "", "} finally {}"),
    ("[", "1", "+1+1].at(0)"),
];

fn nested((open, middle, close): (&str, &str, &str), depth: usize) -> String {
    format!("{}{middle}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn code_that_nests_too_deep_is_refused_with_its_place() {
    let types = [("A<B, ", "C", ">"), ("", "A", "[]"), ("keyof ", "A", "")];
    let others = [
        ("a.js", format!("/{}/", nested(("(", "a", ")"), 100_000))),
        ("a.js", format!("// @claim invariant {}", nested(NESTS[0], 100_000))),
        ("a.html", format!("<script>{}</script>", "[".repeat(100_000))),
    ];
    let scripts = NESTS.map(|nest| ("a.js", nested(nest, 100_000))).into_iter();
    for (name, text) in scripts.chain(types.map(|it| ("a.ts", format!("let a: {}", nested(it, 100_000))))).chain(others)
    {
        with_files(&[(name, &text)], &["check", name]).is_refused_with(&["25000 levels", &format!("{name}:")]);
    }
}

#[test]
fn deep_code_within_the_limit_runs_and_long_code_is_not_deep() {
    let long = ["x = 1\n", "x++\n", "function f(){}", "if (x) x = /[(]/; else x = '(';", "x = x / 2, "];
    let long = long.map(|statement| format!("var x = 1;{}0", statement.repeat(30_000)));
    // An arrow function takes the most stack for a level.
    let deepest = [nested(NESTS[3], 24_990), nested(NESTS[4], 12_000)];
    for text in NESTS.map(|nest| nested(nest, 2000)).iter().chain(&long).chain(&deepest) {
        with_files(&[("a.js", text)], &["check", "--max-time", "600", "a.js"]).exits(0);
    }
}

#[test]
fn recursion_through_built_ins_overflows_as_in_an_engine() {
    for program in [
        "function f() { [2, 1].sort(f) } f()",
        "const o = { toJSON: () => JSON.stringify([o]) }; JSON.stringify(o)",
        "const o = { get a() { return structuredClone(o) } }; o.a",
        "function f() { const b = document.createElement('button'); b.onclick = f; b.click() } f()",
    ] {
        check(program).has_exactly(&["Uncaught RangeError: Maximum call stack size exceeded"]);
    }
}

#[test]
fn a_file_that_is_no_text_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    write("latin.js", b"\n// caf\xE9");
    write("huge.js", &vec![b' '; (16 << 20) + 1]);
    write("main.mjs", b"import './latin.js'");
    for (name, parts) in [
        ("latin.js", ["not UTF-8", "latin.js:2:7"]),
        ("main.mjs", ["not UTF-8", "latin.js:2:7"]),
        ("huge.js", ["huge.js", "larger than 16 MiB"]),
    ] {
        loopcheck_in(folder.path(), &["check", name]).is_refused_with(&parts);
    }
}

#[test]
fn null_characters_in_a_page_are_refused_wherever_they_are() {
    for page in [
        "<script>// @claim never 'HERE'\n</script>",
        "<script>'HERE' // é</script>é",
        "<!-- @claim never 'HERE' -->",
        "<p onclick='HERE'>",
    ] {
        with_files(&[("a.html", &page.replace("HERE", &"\0".repeat(100)))], &["check", "a.html"])
            .is_refused_with(&["null character", "a.html:1:"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_short_schedule_cannot_fill_the_memory_with_choices() {
    let schedule = format!("1j4:dx1000000{}", "/0".repeat(5000));
    let capped = ["-c", "ulimit -v 2097152 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_loopcheck")];
    let ran = Command::new("sh").args(capped).args(["explain", "-e", "1", "--schedule", &schedule]).output().unwrap();
    let message = String::from_utf8(ran.stderr).unwrap();
    assert!(ran.status.code() == Some(2) && message.contains("at turn 1"), "{message}");
}

/// With time to spare, only the count of work or of bytes can stop these.
#[test]
fn one_call_of_a_built_in_is_stopped_by_the_limits() {
    for program in [
        "/(a+)+$/.test('a'.repeat(50) + 'b')",
        "/(?:a?){2000000000}/.test('')",
        "'a'.repeat(1e5).replace(/a*a*b/, '')",
        "'x'.repeat(5e8)",
        "''.padEnd(5e8, 'ab')",
        "for (let s = 'x'; ; ) s += s",
        "for (let a = [1]; ; ) a = a.concat(a)",
        "Array(4e8).join('x')",
        "Array(1e9).fill(0)",
        "Array(4e9).toSorted()",
        "Object.keys(new Uint8Array(1e7))",
        "7n ** (10n ** 8n)",
        "for (let b = 3n; ; ) b *= b",
        "(1n << 4000000n) / ((1n << 2000000n) - 1n)",
        "1n == '9'.repeat(1e6)",
        "JSON.parse('['.repeat(3e6))",
        "let o = []; for (let i = 0; i < 60; i++) o = [o, o]; JSON.stringify(o)",
        "'x'.repeat(1e6).replaceAll('x', '$`')",
        "console.log(...Array(1000).fill('x'.repeat(1e6)))",
    ] {
        let ran = check_with(program, &["--max-work", "1000000", "--max-memory", "512M", "--max-time", "600"]);
        let report = ran.exits(3).json();
        assert_eq!(report["findings"][0]["proven"], false, "{program}");
    }
}

#[test]
fn a_pattern_in_a_claim_that_backtracks_for_ever_leaves_it_open() {
    let ran = check("// @claim never /(a+)+$/\n// @claim possible /b$/\nlog('a'.repeat(50) + 'b')");
    let report = ran.exits(3).json();
    assert_eq!([&report["claims"][0]["verdict"], &report["claims"][1]["verdict"]], ["unknown", "holds"]);
    assert!(strings(&report["undecided"])[0].contains("backtracked"));
}

const CONTROLS: &str = "\x07\x1b[2J\x7f\u{9b}\r\u{202e}\u{2066}";

/// Colour is forced, since otherwise escape sequences are stripped on their way out.
#[test]
#[cfg(unix)]
fn nothing_that_is_given_can_drive_the_terminal() {
    let folder = tempfile::tempdir().unwrap();
    let (name, raw) = (format!("{CONTROLS}.js"), CONTROLS.replace('\r', ""));
    let program = format!(
        "// @claim never '{raw}'\nconst it = {{ ['{raw}']() {{ console.log('{raw}'); throw new Error('{raw}') }} }};
         fetch('/{raw}').then(it['{raw}']); setTimeout(it['{raw}']); dispatchEvent(new Event('{raw}'))"
    );
    std::fs::write(folder.path().join(&name), program).unwrap();
    let broken = format!("'{raw}' )");
    for arguments in [
        &["check", &name][..],
        &["check", "--json", &name],
        &["explain", "--all", &name],
        &["explain", "--json", &name],
        &["check", "-e", &broken],
        &["check", &name, "--claim", CONTROLS],
        &["check", &name, "--jitter", CONTROLS],
        &["check", CONTROLS],
        &["rules", CONTROLS],
        &["refute", "then before \u{202e}"],
        &["prove", "--mutant", CONTROLS],
    ] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_loopcheck"));
        command.args(arguments).current_dir(&folder).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1");
        let output = command.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let is_obeyed =
            text.contains("\x1b[2J") || text.contains(['\x07', '\x7f', '\u{9b}', '\r', '\u{202e}', '\u{2066}']);
        assert!(!is_obeyed && (text.contains("[2J") || text.contains("202e")), "{arguments:?}: {text:?}");
    }
}

#[test]
fn json_keeps_a_line_whole_where_the_terminal_gets_its_start() {
    check(r"log('\x07\x1b[2J\x7f\x9b\r\u202e\u2066')").has_exactly(&[CONTROLS]);
    let flood = "console.log('x'.repeat(50000))";
    check(flood).has_exactly(&[&"x".repeat(50_000)]);
    assert!(loopcheck(&["check", "-e", flood]).stdout.contains("x… 40000 more characters"));
}

#[test]
fn a_closed_pipe_leaves_the_exit_status_and_a_full_disk_is_an_error() {
    let run = |stdout: Stdio| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_loopcheck"));
        let output = command.args(["check", "-e", "throw 1"]).stdout(stdout).output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    let (_, writer) = std::io::pipe().unwrap();
    assert_eq!(run(writer.into()), (Some(1), String::new()));
    if let Ok(full) = std::fs::File::options().write(true).open("/dev/full") {
        let (status, message) = run(full.into());
        assert!(status == Some(2) && message.contains("cannot write the report"), "{message}");
    }
}

/// `ulimit -f 0` makes every write to a file fail, as on a full disk.
#[test]
#[cfg(unix)]
fn a_failed_write_leaves_the_old_file_whole() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.js"), "console.log(1)").unwrap();
    std::fs::write(folder.path().join("out"), "old").unwrap();
    for command in ["check a.js --html", "check a.js --dot", "repro a.js --schedule 1j4:d -o"] {
        let script = format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {command} out");
        let mut shell = Command::new("sh");
        let ran = shell.args(["-c", &script, env!("CARGO_BIN_EXE_loopcheck")]).current_dir(&folder).output().unwrap();
        assert!(ran.status.code() == Some(2) && String::from_utf8_lossy(&ran.stderr).contains("cannot write out"));
        assert_eq!(std::fs::read_to_string(folder.path().join("out")).unwrap(), "old");
        assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 2, "{command} left its draft");
    }
}
