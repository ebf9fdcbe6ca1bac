//! The last line of defence around a program.
//!
//! The limits work by a flag that the search and the VM poll, and a library that parses polls nothing. If a program
//! runs far past a limit all the same, it is reported as undecided, and its thread is left to the end of the process.

use std::fs;
use std::time::Duration;

use crate::check::Settings;
use crate::check::budget::resident_bytes;
use crate::report::{Outcomes, Report, SCHEMA, Stats};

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

pub fn most_time(settings: &Settings) -> Duration {
    settings.max_time.saturating_mul(TIMES_THE_LIMIT).saturating_add(SPARE_TIME)
}

/// For the whole process, from now on.
pub fn most_bytes(settings: &Settings) -> usize {
    settings.max_memory.saturating_add(resident_bytes() + SPARE_BYTES.min(settings.max_memory)).max(SPARE_BYTES)
}

pub fn given_up(file: &str, flag: &str) -> Report {
    Report {
        schema: SCHEMA,
        file: file.into(),
        line: None,
        stated_output: None,
        complete: false,
        outcomes: Outcomes { count: "0".into(), pattern: None, listed: Vec::new() },
        claims: Vec::new(),
        findings: Vec::new(),
        expectations: Vec::new(),
        near_findings: Vec::new(),
        left_waiting: Vec::new(),
        assumptions: Vec::new(),
        undecided: vec![format!("One step went far past {flag} and could not be interrupted, so nothing was judged.")],
        stats: Stats { states: 0, transitions: 0 },
    }
}
