//! The programs of `cases/benchmarks` beside SPIN, which gets the Promela models in this folder. Run it with
//! `cargo bench --bench spin`. It needs `spin` and `gcc`.
//!
//! Where there was a choice, a model favours SPIN: a task is one `d_step`, a state is a few bytes, and printed lines
//! are no part of it.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde_json::Value;

const RUNS: usize = 5;
const LOOPCHECK: &str = env!("CARGO_BIN_EXE_loopcheck");
const HERE: &str = env!("CARGO_MANIFEST_DIR");

struct Family {
    name: &'static str,
    size: u32,
    /// `None` if an assertion fails.
    outcomes: Option<u128>,
    /// Of `pan`'s hash table, which has at least twice as many slots as states. `None` if there is no model.
    table_bits: Option<u32>,
}

fn families() -> [Family; 6] {
    let factorial = |size: u128| Some((1..=size).product());
    [
        Family { name: "orders", size: 19, outcomes: factorial(19), table_bits: Some(20) },
        Family { name: "needle", size: 19, outcomes: None, table_bits: Some(21) },
        Family { name: "counter", size: 8, outcomes: Some(8), table_bits: Some(21) },
        Family { name: "mutex", size: 7, outcomes: Some(1), table_bits: Some(23) },
        Family { name: "independent", size: 18, outcomes: Some(1), table_bits: Some(19) },
        Family { name: "read-write-lock", size: 8, outcomes: factorial(8), table_bits: None },
    ]
}

/// The median wall time in seconds, and what it printed.
fn measure(folder: &Path, program: &str, arguments: &[&str]) -> (f64, String) {
    let run = |_| {
        let start = Instant::now();
        let output = Command::new(program).args(arguments).current_dir(folder).output();
        let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
        (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stdout).into_owned())
    };
    let mut runs: Vec<_> = (0..RUNS).map(run).collect();
    runs.sort_by(|one, other| one.0.total_cmp(&other.0));
    runs.swap_remove(RUNS / 2)
}

fn read(path: String) -> String {
    std::fs::read_to_string(Path::new(HERE).join(path)).expect("it is part of the project")
}

/// Its time, and its states.
fn loopcheck(folder: &Path, family: &Family, flags: &[&str]) -> (f64, u64) {
    // A claim would add a second search, which SPIN does not make.
    let case = read(format!("../../cases/benchmarks/{}.js", family.name));
    let lines = case.lines().filter(|line| !line.starts_with("// @"));
    let program = Vec::from_iter(lines).join("\n").replace("const N = 3;", &format!("const N = {};", family.size));
    let (seconds, printed) = measure(folder, LOOPCHECK, &[&["check", "--json", "-e", &program], flags].concat());

    let report: Value = serde_json::from_str(&printed).expect("a report");
    assert_eq!(report["complete"], true, "{}", family.name);
    assert_eq!(report["findings"][0]["kind"] == "assertion", family.outcomes.is_none(), "{}", family.name);
    assert!(family.outcomes.is_none_or(|count| report["outcomes"]["count"] == count.to_string()), "{}", family.name);
    (seconds, report["stats"]["states"].as_u64().expect("a number"))
}

/// Its time end to end, and that of `pan` alone.
fn spin(folder: &Path, family: &Family, table_bits: u32) -> [f64; 2] {
    let model = read(format!("benches/spin/{}.pml", family.name));
    let choices: String = (0..family.size).map(|id| format!(" :: d_step {{ task({id}) }}")).collect();
    let sizes = format!("#define N {}\n#define ANY(task){choices}\n", family.size);
    for (name, text) in [("model.pml", &model), ("size.h", &sizes)] {
        std::fs::write(folder.join(name), text).expect("the folder is new");
    }
    // SPIN's own reduction needs several processes, and only costs time with one.
    let reduction: &[_] = if model.contains("active [N]") { &["-DVECTORSZ=2048"] } else { &["-DNOREDUCE", "-DNOCOMP"] };
    let flags = ["-O2", "-w", "-DSAFETY", "-DNOBOUNDCHECK", "-DNOFAIR", "-DMEMLIM=8192", "-o", "pan", "pan.c"];
    let build =
        measure(folder, "spin", &["-a", "model.pml"]).0 + measure(folder, "gcc", &[&flags, reduction].concat()).0;

    let pan = folder.join("pan");
    let (search, printed) = measure(folder, &pan.to_string_lossy(), &["-n", &format!("-w{table_bits}")]);
    let verdict = if family.outcomes.is_some() { "errors: 0" } else { "assertion violated" };
    assert!(printed.contains(verdict), "{printed}");
    [build + search, search]
}

fn main() {
    println!("| Program | States | loopcheck | `--no-reduce` | and `--jobs 1` | SPIN end to end | `pan` alone |");
    println!("|{}", " --- |".repeat(7));
    for family in families() {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let (seconds, states) = loopcheck(folder.path(), &family, &[]);
        // Without the reduction, independent workers have too many states.
        let has_end = family.name != "independent";
        let unreduced = [&["--no-reduce"][..], &["--no-reduce", "--jobs", "1"]]
            .map(|flags| has_end.then(|| loopcheck(folder.path(), &family, flags).0));
        let peer = family.table_bits.map_or([None; 2], |bits| spin(folder.path(), &family, bits).map(Some));
        let times = [Some(seconds)].into_iter().chain(unreduced).chain(peer);
        let cells: String = times.map(|time| time.map_or(" |".into(), |it| format!(" {it:.2} s |"))).collect();
        println!("| {} {} | {states} |{cells}", family.name, family.size);
    }
}
