//! Checks programs side by side, each on a thread of its own, and hands over the results in order.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::progress::ProgressLine;
use crate::explore::{Settings, Speed};
use crate::limits::{Backstop, Control, Lost, Spent};
use crate::problem::Problem;
use crate::report::Report;
use crate::source::Source;

const POLL: Duration = Duration::from_millis(20);
/// Each program may need this much before any limit is looked at, most of it for its stack.
const BYTES_PER_PROGRAM: usize = 512 << 20;
/// So many results may wait for an earlier one.
const MOST_WAITING: usize = 500;

type Checked = Result<Report, Problem>;
pub type Work = dyn Fn(Source, &Settings) -> Checked + Send + Sync;

struct Running {
    started: Instant,
    control: Control,
    had_company: bool,
}

struct Batch<'a> {
    programs: &'a [(String, Result<Source, Problem>)],
    settings: &'a Settings,
    work: Arc<Work>,
    sender: mpsc::Sender<(usize, Result<Checked, Lost>)>,
    /// The first program that has not been started.
    next: usize,
    running: BTreeMap<usize, Running>,
    /// Those that ran out of memory in company, and get it all for a second try.
    to_run_alone: BTreeSet<usize>,
    done: BTreeMap<usize, Checked>,
    /// Those that run together share one.
    backstop: Backstop,
    /// A thread that was given up holds all the memory, so nothing more can start.
    is_out_of_memory: bool,
}

impl Batch<'_> {
    fn is_cancelled(&self) -> bool {
        self.settings.control.is_cancelled.load(Ordering::Relaxed)
    }

    fn start_more(&mut self) {
        let jobs = self.settings.speed.jobs;
        let width = jobs.min(self.programs.len()).min(self.settings.max_memory / BYTES_PER_PROGRAM).max(1);
        if self.is_out_of_memory {
            return;
        } else if let Some(&index) = self.to_run_alone.first() {
            if self.running.is_empty() {
                self.start(index, jobs);
            }
            return;
        }
        while self.running.len() < width && self.next < self.programs.len() && self.done.len() < MOST_WAITING {
            if self.is_cancelled() && self.next > 0 {
                return;
            }
            self.next += 1;
            self.start(self.next - 1, jobs / width);
        }
    }

    fn start(&mut self, index: usize, jobs: usize) {
        let source = self.programs[index].1.clone();
        let control = Control { is_cancelled: Arc::clone(&self.settings.control.is_cancelled), ..Control::default() };
        let settings = Settings {
            control: control.clone(),
            speed: Speed { jobs, ..self.settings.speed },
            ..self.settings.clone()
        };
        let (work, sender, had_company) = (Arc::clone(&self.work), self.sender.clone(), !self.running.is_empty());
        if !had_company {
            self.backstop = Backstop::behind(settings.max_time, settings.max_memory);
        }
        let backstop = self.backstop;
        let thread = thread::Builder::new()
            .spawn(move || _ = sender.send((index, backstop.run(move || work(source?, &settings)))));
        self.running.values_mut().for_each(|other| other.had_company = true);
        self.running.insert(index, Running { started: Instant::now(), control, had_company });
        if let Err(error) = thread {
            self.finish(index, Err(Lost::NoThread(error)));
        }
    }

    fn finish(&mut self, index: usize, result: Result<Checked, Lost>) {
        let Running { control, had_company, .. } = self.running.remove(&index).expect("each has one result");
        let lacked_memory = had_company && control.lacked_memory.load(Ordering::Relaxed);
        if lacked_memory && result.is_ok() && !self.is_cancelled() {
            self.to_run_alone.insert(index);
            return;
        }
        self.is_out_of_memory |= matches!(result, Err(Lost::Overran(Spent::Memory)));
        let file = &self.programs[index].0;
        let result = result.unwrap_or_else(|lost| match lost {
            Lost::Overran(Spent::Memory) => Ok(Report::abandoned(file, "--max-memory")),
            Lost::Overran(_) => Ok(Report::abandoned(file, "--max-time")),
            Lost::Panicked => Err(Problem::new(format!("loopcheck has a bug that {file} brings out"))),
            Lost::NoThread(error) => Err(Problem::new(format!("cannot start a thread: {error}"))),
        });
        self.to_run_alone.remove(&index);
        self.done.insert(index, result);
    }
}

/// Returns how many programs were left unchecked, after Ctrl-C or for lack of memory.
pub fn check_each(
    programs: &[(String, Result<Source, Problem>)],
    settings: &Settings,
    work: Arc<Work>,
    mut hand_over: impl FnMut(&str, Checked),
) -> usize {
    let ((sender, results), (running, to_run_alone, done)) = (mpsc::channel(), Default::default());
    let backstop = Backstop::behind(settings.max_time, settings.max_memory);
    let mut batch = Batch {
        programs,
        settings,
        work,
        sender,
        next: 0,
        running,
        to_run_alone,
        done,
        backstop,
        is_out_of_memory: false,
    };
    let (mut line, mut handed_over) = (ProgressLine::default(), 0);
    loop {
        batch.start_more();
        while let Some(result) = batch.done.remove(&handed_over) {
            line.clear();
            hand_over(&programs[handed_over].0, result);
            handed_over += 1;
            batch.start_more();
        }
        let Some((&oldest, running)) = batch.running.first_key_value() else { break };
        line.show(&programs[oldest].0, &running.control.progress, running.started.elapsed());
        if let Ok((index, result)) = results.recv_timeout(POLL) {
            batch.finish(index, result);
        }
    }
    line.clear();
    let unchecked = programs.len() - handed_over - batch.done.len();
    batch.done.into_iter().for_each(|(index, result)| hand_over(&programs[index].0, result));
    unchecked
}
