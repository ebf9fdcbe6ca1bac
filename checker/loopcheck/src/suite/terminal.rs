//! The report for a terminal: a line for each file, then what is wrong, the likeliest first, and the counts.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use indexmap::IndexMap;

use super::schema::{Test, Tested, Verdict, failing};
use crate::report::{Beside, Quoted, Trace, colour};
use crate::terminal::{BOLD, DIM, counted, printable};

/// So many tests are named for one reason.
const MOST_NAMED: usize = 5;
const WORST_FIRST: [Verdict; 6] =
    [Verdict::Fails, Verdict::Flaky, Verdict::Refused, Verdict::Unknown, Verdict::Passes, Verdict::Skipped];

pub struct FileLine<'a>(pub &'a Tested);

pub struct Summary<'a>(pub &'a [Tested]);

fn counts<'a>(tests: impl Iterator<Item = &'a Test> + Clone) -> String {
    let count = |verdict: Verdict| (tests.clone().filter(|test| test.verdict == verdict).count(), verdict);
    let words =
        WORST_FIRST.map(count).into_iter().filter(|&(count, _)| count > 0).map(|(count, verdict)| match verdict {
            Verdict::Passes if count > 1 => format!("{count} pass"),
            Verdict::Fails if count > 1 => format!("{count} fail"),
            _ => format!("{count} {}", verdict.name()),
        });
    Some(words.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty()).unwrap_or_else(|| "no tests".into())
}

fn full_name(file: &Tested, test: &Test) -> String {
    printable(&format!("{} › {}", file.file, test.name.join(" › ")))
}

impl Display for FileLine<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (file, tests) = (self.0, self.0.tests());
        let worst = WORST_FIRST.into_iter().find(|&verdict| tests.iter().any(|test| test.verdict == verdict));
        let (word, style) = match (&file.report, worst) {
            (Err(_), _) => ("error", colour(file.status())),
            (_, Some(worst)) => (worst.name(), colour(worst.status())),
            (_, None) => ("empty", DIM),
        };
        let counts = if file.report.is_ok() { counts(tests.iter()) + ", " } else { String::new() };
        let (name, seconds) = (printable(&file.file), file.time.as_secs_f64());
        writeln!(f, "{style}{word:8}{style:#} {name}  {DIM}{counts}{seconds:.1} s{DIM:#}")
    }
}

/// A test that fails on some schedule, with that schedule.
pub(super) struct Failure<'a>(pub &'a Test);

impl Display for Failure<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Test { message, at, witness, drawn_in, passing, decisive, lateness, only, .. } = self.0;
        message.iter().flat_map(|it| it.lines()).try_for_each(|line| writeln!(f, "  {}", printable(line)))?;
        at.iter().try_for_each(|at| writeln!(f, "  at {}  {}", printable(&at.to_string()), Quoted(at)))?;
        match lateness {
            Some(0) => writeln!(f, "  It {BOLD}needs nothing to be late{BOLD:#}.")?,
            Some(lateness) => writeln!(f, "  It {BOLD}needs a timer or a task to be {lateness} ms late{BOLD:#}.")?,
            None => {}
        }
        only.iter().try_for_each(|engine| writeln!(f, "  It fails only in {engine}."))?;
        let Some(witness) = witness else { return Ok(()) };
        write!(f, "  {DIM}on this schedule:{DIM:#}\n{}", Trace(&witness.trace, &witness.schedule, decisive.as_ref()))?;
        for (index, place) in drawn_in.iter().enumerate() {
            writeln!(
                f,
                "    {DIM}{}{DIM:#} {}",
                if index == 0 { "it draws in" } else { "called from" },
                Quoted(place)
            )?;
        }
        match (decisive, passing) {
            (Some(decisive), _) => write!(f, "{}", Beside(decisive, Some(&witness.trace))),
            (_, Some(passing)) => {
                write!(f, "  {DIM}It passes on this one:{DIM:#}\n{}", Trace(&passing.trace, &passing.schedule, None))
            }
            _ => Ok(()),
        }
    }
}

impl Summary<'_> {
    fn tests(&self) -> impl Iterator<Item = (&Tested, &Test)> + Clone {
        self.0.iter().flat_map(|file| file.tests().iter().map(move |test| (file, test)))
    }

    /// Each reason once, with the tests that have it.
    fn write_reasons(&self, f: &mut Formatter<'_>, verdict: Verdict) -> fmt::Result {
        let mut reasons = IndexMap::<_, Vec<_>>::new();
        for (file, test) in self.tests().filter(|(_, test)| test.verdict == verdict) {
            reasons.entry(test.message.as_deref().unwrap_or_default()).or_default().push((file, test));
        }
        let style = colour(verdict.status());
        for (reason, tests) in reasons {
            writeln!(f, "\n{style}{}{style:#}  {}", verdict.name(), printable(reason))?;
            for (file, test) in tests.iter().take(MOST_NAMED) {
                writeln!(f, "  {}", full_name(file, test))?;
                test.at
                    .iter()
                    .filter(|_| verdict == Verdict::Refused)
                    .try_for_each(|at| writeln!(f, "    {}", Quoted(at)))?;
            }
            if tests.len() > MOST_NAMED {
                writeln!(f, "  {DIM}and {} more (--json has them all){DIM:#}", tests.len() - MOST_NAMED)?;
            }
        }
        Ok(())
    }
}

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (file, test) in failing(self.0) {
            let style = colour(test.verdict.status());
            write!(
                f,
                "\n{style}{}{style:#}  {BOLD}{}{BOLD:#}\n{}",
                test.verdict.name(),
                full_name(file, test),
                Failure(test)
            )?;
        }
        self.write_reasons(f, Verdict::Refused)?;
        self.write_reasons(f, Verdict::Unknown)?;
        let assumptions: BTreeSet<_> =
            self.0.iter().flat_map(|file| &file.report).flat_map(|it| &it.assumptions).collect();
        if !assumptions.is_empty() {
            writeln!(f, "\n{DIM}Assumptions:{DIM:#}")?;
        }
        assumptions.iter().try_for_each(|it| writeln!(f, "  {DIM}{}{DIM:#}", printable(it)))?;
        writeln!(f, "\n{BOLD}{}.{BOLD:#}", tally(self.0))
    }
}

/// As in "2 tests in 1 file: 1 flaky, 1 passes".
pub fn tally(files: &[Tested]) -> String {
    let errors = files.iter().filter(|file| file.report.is_err()).count();
    let errors = if errors == 0 { String::new() } else { format!("; {} could not be loaded", counted(errors, "file")) };
    let tests = files.iter().flat_map(Tested::tests);
    format!("{} in {}: {}{errors}", counted(tests.clone().count(), "test"), counted(files.len(), "file"), counts(tests))
}
