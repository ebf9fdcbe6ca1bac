//! One line on a terminal that says how far a long search has come.

use std::io::{IsTerminal, Write};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use loopcheck_search::Progress;

use crate::terminal::printable;

const PATIENCE: Duration = Duration::from_secs(1);
const BETWEEN_DRAWINGS: Duration = Duration::from_millis(200);
/// A line that wraps cannot be drawn over.
const NAME_LENGTH: usize = 16;

#[derive(Default)]
pub struct ProgressLine {
    /// When it was last drawn, and in at most how many columns.
    shown: Option<(Instant, usize)>,
}

impl ProgressLine {
    pub fn show(&mut self, file: &str, progress: &Progress, elapsed: Duration) {
        let is_fresh = self.shown.is_some_and(|(drawn, _)| drawn.elapsed() < BETWEEN_DRAWINGS);
        if elapsed < PATIENCE || is_fresh || !std::io::stderr().is_terminal() {
            return;
        }
        let name: Vec<char> = printable(file).chars().collect();
        let name = String::from_iter(&name[name.len().saturating_sub(NAME_LENGTH)..]);
        let [states, depth] = [&progress.states, &progress.depth].map(|count| count.load(Ordering::Relaxed));
        let line = format!("{name}: {states} states, {depth} turns deep, {} s (Ctrl-C stops)", elapsed.as_secs());
        self.clear();
        _ = write!(std::io::stderr(), "{line}");
        self.shown = Some((Instant::now(), line.chars().map(|it| it.len_utf8().min(2)).sum()));
    }

    pub fn clear(&mut self) {
        if let Some((_, width)) = self.shown.take() {
            // The terminal may have added `^C`.
            _ = write!(std::io::stderr(), "\r{:1$}\r", "", width + 2);
        }
    }
}
