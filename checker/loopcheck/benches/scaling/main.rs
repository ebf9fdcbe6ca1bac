//! What ten times the work costs and how fast the interpreter is, beside `node --jitless`; and what a program pays for a heap
//! that it does not touch, beside its twin without. Run it with `cargo bench`. The twins need `npm`.

mod programs;

use std::path::Path;
use std::process::Command;
use std::time::Instant;

const RUNS: usize = 3;
const LOOPCHECK: &str = env!("CARGO_BIN_EXE_loopcheck");
const PACKAGES: [&str; 3] = ["react@18.3.1", "react-dom@18.3.1", "lodash-es@4.17.21"];

/// A name, the smaller N, and a program that prints N. No timer is long, since Node really waits.
const WORKLOADS: [(&str, u32, &str); 4] = [
    ("timers set at once", 10_000, "for (let i = 0; i < N; i++) setTimeout(() => ++n === N && console.log(n), 0)"),
    ("microtasks in a chain", 100_000, "const next = () => ++n < N ? queueMicrotask(next) : console.log(n); next()"),
    (
        "microtasks queued at once",
        100_000,
        "for (let i = 0; i < N; i++) queueMicrotask(() => ++n === N && console.log(n))",
    ),
    (
        "objects kept over 200 turns",
        50_000,
        "const all = Array.from({ length: N }, (_, id) => ({ id }));
        const next = () => { all[n++].id++; n < 200 ? setTimeout(next, 0) : console.log(all.length) }; next()",
    ),
];

/// A name, a program for the interpreter, and what it prints.
const PROGRAMS: [(&str, &str, &str); 5] = [
    ("chain", programs::CHAIN, "704740"),
    ("objects", programs::OBJECTS, "4214269"),
    ("classes", programs::CLASSES, "375015"),
    ("strings", programs::STRINGS, "39879000"),
    ("trees", programs::TREES, "3341935"),
];

/// The median wall time of a command, in seconds, or `None` if it is missing or does not print `answer`.
fn seconds(command: &mut Command, answer: &str) -> Option<f64> {
    let run = |_| {
        let start = Instant::now();
        let output = command.output().ok()?;
        let is_right = output.status.success() && String::from_utf8_lossy(&output.stdout).contains(answer);
        is_right.then(|| start.elapsed().as_secs_f64())
    };
    (0..RUNS).map(run).collect::<Option<_>>().map(median)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn cell(tool: &str, flags: &[&str], size: u32, body: &str) -> String {
    let time = |size: u32| {
        let program = format!("const N = {size}; let n = 0; {body}");
        seconds(Command::new(tool).args(flags).args(["-e", &program]), &size.to_string())
    };
    match (time(size), time(10 * size)) {
        (Some(small), Some(large)) => format!("{small:.2} s, {large:.2} s ({:.0}×)", large / small),
        _ => "no answer".to_owned(),
    }
}

fn growth() {
    println!("| Work | N | loopcheck at N and 10 N | `node --jitless` |\n| --- | --- | --- | --- |");
    for (name, size, body) in WORKLOADS {
        let ours = cell(LOOPCHECK, &["check"], size, body);
        println!("| {name} | {size} | {ours} | {} |", cell("node", &["--jitless"], size, body));
    }
}

fn row(name: &str, times: [Option<f64>; 2]) {
    match times {
        [Some(one), Some(other)] => println!("| {name} | {one:.2} s | {other:.2} s | {:.2} |", one / other),
        _ => println!("| {name} | no answer | | |"),
    }
}

fn interpreter() {
    println!("\n| Program | loopcheck | `node --jitless` | Ratio |\n| --- | --- | --- | --- |");
    for (name, program, answer) in PROGRAMS {
        let time = |(tool, flag)| seconds(Command::new(tool).args([flag, "-e", program]), answer);
        // The two take turns, since a shared machine has slow spells.
        let rounds = [(); RUNS].map(|()| [(LOOPCHECK, "check"), ("node", "--jitless")].map(time));
        row(name, [0, 1].map(|side| rounds.iter().map(|round| round[side]).collect::<Option<_>>().map(median)));
    }
}

fn twins(folder: &Path) {
    let write = |name: &str, text: &str| std::fs::write(folder.join(name), text).expect("the folder is new");
    write("package.json", "{}");
    if !Command::new("npm")
        .args(["install", "--silent"])
        .args(PACKAGES)
        .current_dir(folder)
        .status()
        .is_ok_and(|it| it.success())
    {
        println!("\n`npm install` failed, so the programs that need packages give no answer.");
    }
    const SUM: &str = "import { sum } from 'lodash-es';";
    (0..100).for_each(|n| write(&format!("{n}.mjs"), &format!("{SUM} export default sum([{n}, 1])")));
    let imports: String = (0..100).map(|n| format!("import m{n} from './{n}.mjs'; all.push(m{n});")).collect();
    let summed = |filling: &str| format!("{SUM} const all = []; {filling} console.log(sum(all))");
    let late = "for (let n = 0; n < 100; n++) all.push((await import(`./${n}.mjs`)).default);";
    let react = |rows: u32| format!("const ROWS = {rows}; {}", programs::REACT);

    println!("\n| Program | It | Its twin | Ratio |\n| --- | --- | --- | --- |");
    for (name, pair) in [
        (
            "a table built late, and early",
            [format!("await fetch('/config'); {}", programs::TABLE), programs::TABLE.into()],
        ),
        ("200 rows in a React page, and none", [react(200), react(0)]),
        ("100 `import()`s, and static imports", [summed(late), summed(&imports)]),
    ] {
        let time = |program: String| {
            write("main.mjs", &program);
            let mut check = Command::new(LOOPCHECK);
            seconds(
                check.args(["check", "main.mjs", "--json", "--jobs", "1"]).current_dir(folder),
                r#""complete":true"#,
            )
        };
        row(name, pair.map(time));
    }
}

fn main() {
    growth();
    interpreter();
    twins(tempfile::tempdir().expect("a temporary folder").path());
}
