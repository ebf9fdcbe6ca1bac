//! What ten times the work on one schedule costs, beside `node --jitless`. Run it with `cargo bench`.

use std::process::Command;
use std::time::Instant;

const RUNS: usize = 3;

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

/// The median wall time of a command, in seconds, or `None` if it is missing or does not print `answer`.
fn seconds(command: &mut Command, answer: &str) -> Option<f64> {
    let run = |_| {
        let start = Instant::now();
        let output = command.output().ok()?;
        let is_right = output.status.success() && String::from_utf8_lossy(&output.stdout).contains(answer);
        is_right.then(|| start.elapsed().as_secs_f64())
    };
    let mut times = (0..RUNS).map(run).collect::<Option<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Some(times[RUNS / 2])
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

fn main() {
    println!("| Work | N | loopcheck at N and 10 N | `node --jitless` |\n| --- | --- | --- | --- |");
    for (name, size, body) in WORKLOADS {
        let ours = cell(env!("CARGO_BIN_EXE_loopcheck"), &["check"], size, body);
        println!("| {name} | {size} | {ours} | {} |", cell("node", &["--jitless"], size, body));
    }
}
