//! The last line of defence around one program.
//!
//! The limits work by a flag that the search and the VM poll, and a library that parses polls nothing. If a program
//! runs far past a limit all the same, it is reported as undecided and the process ends, since nothing else stops a
//! thread.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fs, process, thread};

use super::{print, print_json};
use crate::check::Settings;
use crate::problem::Problem;
use crate::report::{Outcomes, Report, SCHEMA, Stats, Status};

const POLL: Duration = Duration::from_millis(20);
/// Besides the search there are its replays, a drawing, and a few short searches with limits of their own.
const TIMES_THE_LIMIT: u32 = 3;
const SPARE_TIME: Duration = Duration::from_secs(12);
const SPARE_BYTES: usize = 256 << 20;

/// Where Linux tells of a cap, each with the start of its line: `ulimit -v`, `ulimit -d`, and control groups.
const CAPS: [(&str, &str); 4] = [
    ("/proc/self/limits", "Max address space"),
    ("/proc/self/limits", "Max data size"),
    ("/sys/fs/cgroup/memory.max", ""),
    ("/sys/fs/cgroup/memory/memory.limit_in_bytes", ""),
];

/// To reach a cap of the system's is to be killed without a report. Half of it is left for stacks, and for tables that
/// double.
pub fn within_system_caps(bytes: usize) -> usize {
    let cap = |(path, label): (&str, &str)| {
        let text = fs::read_to_string(path).ok()?;
        text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse::<usize>().ok()
    };
    CAPS.into_iter().filter_map(cap).map(|cap| cap / 2).fold(bytes, usize::min)
}

fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem)
}

/// Runs `work`, and makes a panic this file's problem alone. `worst` is the status of the files before it.
pub fn guarded<T>(
    file: &str,
    settings: &Settings,
    (as_json, worst): (bool, Status),
    work: impl FnOnce() -> Result<T, Problem>,
) -> Result<T, Problem> {
    let (started, time) =
        (Instant::now(), settings.max_time.saturating_mul(TIMES_THE_LIMIT).saturating_add(SPARE_TIME));
    let bytes = settings.max_memory.saturating_add(resident_bytes() + SPARE_BYTES.min(settings.max_memory));
    thread::scope(|scope| {
        let (_alive, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                if started.elapsed() > time {
                    give_up(file, "--max-time", as_json, worst);
                } else if resident_bytes() > bytes.max(SPARE_BYTES) {
                    give_up(file, "--max-memory", as_json, worst);
                }
            }
        });
        catch_unwind(AssertUnwindSafe(work))
            .unwrap_or_else(|_| Err(Problem::new(format!("loopcheck has a bug that {file} brings out"))))
    })
}

fn give_up(file: &str, flag: &str, as_json: bool, worst: Status) -> ! {
    let report = Report {
        schema: SCHEMA,
        file: file.into(),
        line: None,
        stated_output: None,
        complete: false,
        outcomes: Outcomes { count: "0".into(), pattern: None, listed: Vec::new() },
        claims: Vec::new(),
        findings: Vec::new(),
        expectations: Vec::new(),
        left_waiting: Vec::new(),
        assumptions: Vec::new(),
        undecided: vec![format!(
            "One step went far past {flag} and could not be interrupted, so nothing was judged, here or in any later file."
        )],
        stats: Stats { states: 0, transitions: 0 },
    };
    if as_json {
        print_json(&report)
    } else {
        print(&report)
    }
    _ = std::io::stdout().flush();
    process::exit(worst.max(Status::Undecided).code().into())
}
