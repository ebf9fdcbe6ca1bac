//! The library's public API. All of it is a promise, so every type is opaque or `#[non_exhaustive]`, and none is an
//! inner crate's.

use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};
use std::time::Duration;

use loopcheck_host::{Model, Platform};

use crate::check::check;
use crate::explore::{MAX_STATES, Settings};
use crate::problem::Problem;
use crate::replay::Ends;
use crate::report::{self, Status};
use crate::source::Source;
use crate::{judge, load};

/// One program, and how to check it. The defaults are those of `loopcheck check --json`.
///
/// ```
/// use loopcheck::{Check, Verdict};
///
/// let program = "setTimeout(() => console.log('slow'), 100); setTimeout(() => console.log('fast'), 4);";
/// let check = Check::source("timers.js", program).claim("always 'fast' before 'slow'");
///
/// assert_eq!(check.run()?.claims()[0].verdict, Verdict::Holds);
/// assert_eq!(check.jitter(96).run()?.claims()[0].verdict, Verdict::Fails);
/// # Ok::<(), loopcheck::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Check {
    path: PathBuf,
    /// `None` if it is to be read from `path`.
    text: Option<String>,
    claims: Vec<String>,
    model: Model,
    seed: u64,
    list: usize,
    max_states: usize,
    max_time: Duration,
}

impl Check {
    /// A script, a module or a page, which [`run`](Self::run) reads. Folders and Markdown are for the command line.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Check {
            path: path.as_ref().to_owned(),
            text: None,
            claims: Vec::new(),
            model: Model { jitter: Some(4), ..Model::default() },
            seed: 0,
            list: 1000,
            max_states: MAX_STATES,
            max_time: Duration::from_secs(30),
        }
    }

    /// A program that is checked as if it were in the file `name`. The extension gives its language, and relative
    /// imports are read from the disk, starting beside it.
    pub fn source(name: impl AsRef<Path>, text: impl Into<String>) -> Self {
        Check { text: Some(text.into()), ..Check::file(name) }
    }

    /// Adds a claim that must hold, after those in the program's comments.
    pub fn claim(mut self, claim: impl Into<String>) -> Self {
        self.claims.push(claim.into());
        self
    }

    /// Uses the loop of Node.js, unless the program has a `@host` directive.
    ///
    /// ```
    /// let program = "Promise.resolve().then(() => console.log('then')); process.nextTick(() => console.log('tick'));";
    /// let report = loopcheck::Check::source("main.js", program).node().run()?;
    /// assert_eq!(report.outcomes()[0].lines, ["tick", "then"]);
    /// # Ok::<(), loopcheck::Error>(())
    /// ```
    pub fn node(mut self) -> Self {
        self.model.platform = Platform::Node;
        self
    }

    /// How many milliseconds late a due timer or a queued task may run. The default is 4, and more than
    /// [`i32::MAX`] counts as that.
    pub fn jitter(mut self, milliseconds: u32) -> Self {
        self.model.jitter = Some(milliseconds.min(i32::MAX.cast_unsigned()));
        self
    }

    /// Lets anything run any time late, which leaves only what the standard promises.
    pub fn strict(mut self) -> Self {
        self.model.jitter = None;
        self
    }

    /// How many milliseconds a response, a socket's data or a file operation may take. By default there is no bound.
    ///
    /// ```
    /// let program = "fetch('/a', { signal: AbortSignal.timeout(10_000) }).catch(() => console.assert(false));";
    /// assert!(loopcheck::Check::source("load.js", program).latency(200).run()?.passes());
    /// # Ok::<(), loopcheck::Error>(())
    /// ```
    pub fn latency(mut self, milliseconds: u32) -> Self {
        self.model.latency = Some(milliseconds.min(i32::MAX.cast_unsigned()));
        self
    }

    /// How many requests, connections and file operations of a run may fail. The default is 0.
    ///
    /// ```
    /// let check = loopcheck::Check::source("load.js", "fetch('/a').then(() => console.log('loaded'));");
    /// assert!(check.run()?.passes());
    /// assert!(!check.faults(1).run()?.passes());
    /// # Ok::<(), loopcheck::Error>(())
    /// ```
    pub fn faults(mut self, count: u8) -> Self {
        self.model.faults = count;
        self
    }

    /// How many outcomes to list. The default is 1000. All are counted.
    pub fn list(self, outcomes: usize) -> Self {
        Check { list: outcomes, ..self }
    }

    /// Seeds the random runs, which are made of a program that has very many states. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Check { seed, ..self }
    }

    /// Gives up after this many states, with a report that is not complete.
    ///
    /// ```
    /// let program = "for (const path of 'abcdef') fetch(path).then(() => console.log(path));";
    /// let report = loopcheck::Check::source("race.js", program).max_states(10).run()?;
    /// assert!(!report.is_complete() && !report.passes());
    /// # Ok::<(), loopcheck::Error>(())
    /// ```
    pub fn max_states(self, states: usize) -> Self {
        Check { max_states: states, ..self }
    }

    /// Gives up the search after this long, with a report that is not complete. The default is 30 seconds.
    pub fn max_time(self, time: Duration) -> Self {
        Check { max_time: time, ..self }
    }

    /// Explores every schedule. The work is done on a thread of its own, so the caller's stack may be small.
    ///
    /// # Errors
    ///
    /// If the program or a claim cannot be read, or uses something that is not modelled. A claim that fails is no error.
    ///
    /// ```
    /// let error = loopcheck::Check::source("broken.js", "let = ;").run().unwrap_err();
    /// assert!(error.to_string().starts_with("broken.js:1:"));
    /// ```
    pub fn run(&self) -> Result<Report, Error> {
        std::thread::scope(|scope| {
            let builder = std::thread::Builder::new().stack_size(loopcheck_script::STACK_BYTES);
            let worker = builder.spawn_scoped(scope, || self.run_here());
            let worker = worker.map_err(|error| Problem::new(format!("cannot start a thread: {error}")))?;
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
        .map_err(Error)
    }

    fn run_here(&self) -> Result<Report, Problem> {
        let claims = self.claims.iter().map(|text| {
            load::Claim::parse(text, false).map_err(|(why, _)| Problem::new(format!("in the claim `{text}`: {why}")))
        });
        let settings = Settings {
            model: self.model,
            claims: claims.collect::<Result<_, _>>()?,
            seed: self.seed,
            list: self.list,
            max_states: self.max_states,
            max_time: self.max_time,
            ..Settings::default()
        };
        let source = match &self.text {
            Some(text) => Source::new(self.path.display().to_string(), &self.path, text),
            None => load::read(&self.path)?,
        };
        check(source, &settings).map(Report::new)
    }
}

/// What a check found. It displays as the command's report, without colours.
#[derive(Debug)]
pub struct Report {
    whole: report::Report,
    outcomes: Vec<Outcome>,
    claims: Vec<Claim>,
    findings: Vec<Finding>,
}

/// What a fair run prints, and how it ends.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// The lines, up to those that repeat.
    pub lines: Vec<String>,
    /// The lines that follow again and again, if the run has no end.
    pub repeats: Vec<String>,
    /// `"idle"`, `"exit"`, `"never"`, `"starved"` or `"blocked"`. Later releases may add more.
    pub ends: &'static str,
    /// A run that has this outcome, for `loopcheck explain` and `loopcheck repro`.
    pub schedule: String,
}

/// A claim, and the verdict on it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Claim {
    /// As it was written.
    pub text: String,
    /// It comes from `@refuted`, and so is meant to fail.
    pub refuted: bool,
    /// The claim's own, so a `@refuted` one that is met has [`Verdict::Fails`].
    pub verdict: Verdict,
    /// Whether it also holds with no bound on lateness. `None` if that was not decided, or if it also rests on what is
    /// assumed of the environment.
    pub guaranteed: Option<bool>,
    /// A counterexample, or the run that shows a `possible`.
    pub schedule: Option<String>,
}

/// Whether a claim is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It is true, under the report's assumptions.
    Holds,
    /// It is false.
    Fails,
    /// A limit was reached first.
    Unknown,
    /// It tests nothing: an `always` whose second line no run prints, or a `finally` where no run ends idle.
    Vacuous,
}

/// A fault on at least one schedule.
///
/// ```
/// let report = loopcheck::Check::source("spin.js", "(function spin() { queueMicrotask(spin) })();").run()?;
/// let finding = &report.findings()[0];
/// assert_eq!((finding.kind, finding.proven), ("microtask-starvation", true));
/// assert_eq!(report.outcomes()[0].ends, "starved");
/// # Ok::<(), loopcheck::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// As `@expect` spells it, such as `"uncaught-error"`.
    pub kind: &'static str,
    /// If not, it is a suspicion: a limit was reached first.
    pub proven: bool,
    /// The program says that it is the point of the file.
    pub expected: bool,
    /// For a reader. Its wording may change.
    pub message: String,
    /// `file:line:column`.
    pub at: String,
    /// A run that has it.
    pub schedule: String,
}

impl Report {
    fn new(whole: report::Report) -> Self {
        let outcomes = whole.outcomes.listed.iter().map(|it| Outcome {
            lines: it.lines.clone(),
            repeats: it.repeats.clone().unwrap_or_default(),
            ends: match it.ends {
                Ends::Idle => "idle",
                Ends::Exit => "exit",
                Ends::Never => "never",
                Ends::Starved => "starved",
                Ends::Blocked => "blocked",
            },
            schedule: it.schedule.clone(),
        });
        let claims = whole.claims.iter().map(|it| Claim {
            text: it.claim.clone(),
            refuted: it.refuted,
            verdict: match it.verdict {
                judge::Verdict::Holds => Verdict::Holds,
                judge::Verdict::Fails => Verdict::Fails,
                judge::Verdict::Unknown => Verdict::Unknown,
                judge::Verdict::Vacuous => Verdict::Vacuous,
            },
            guaranteed: it.guaranteed,
            schedule: it.witness.schedule.clone(),
        });
        let findings = whole.findings.iter().map(|it| Finding {
            kind: it.kind,
            proven: it.proven,
            expected: it.expected,
            message: it.message.clone(),
            at: it.at.to_string(),
            schedule: it.witness.schedule.clone(),
        });
        Report { outcomes: outcomes.collect(), claims: claims.collect(), findings: findings.collect(), whole }
    }

    /// Whether the command would exit with 0: all is decided, every claim is met, and no finding is unexpected.
    pub fn passes(&self) -> bool {
        self.whole.status() == Status::Passes
    }

    /// Whether every schedule was explored, and every outcome counted.
    pub fn is_complete(&self) -> bool {
        self.whole.complete
    }

    /// The most ordinary first, and no more than [`Check::list`] allows. The JSON has their full count.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    /// The program's own, and then those from [`Check::claim`].
    pub fn claims(&self) -> &[Claim] {
        &self.claims
    }

    /// One for each kind and place.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The sentences that the verdicts rest on.
    pub fn assumptions(&self) -> &[String] {
        &self.whole.assumptions
    }

    /// All of it, as `loopcheck check --json` prints it: also the traces, the decisive choices and the margins.
    ///
    /// ```
    /// let report = loopcheck::Check::source("hello.js", "console.log('hello')").run()?;
    /// let json: serde_json::Value = serde_json::from_str(&report.to_json()).unwrap();
    /// assert_eq!(json["outcomes"]["count"], "1");
    /// assert!(report.to_string().starts_with("ok hello.js: 1 outcome"));
    /// # Ok::<(), loopcheck::Error>(())
    /// ```
    pub fn to_json(&self) -> String {
        serde_json::to_string(&self.whole).expect("a report is plain data")
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        anstream::adapter::strip_str(&self.whole.to_string()).fmt(f)
    }
}

/// Input that is bad or not supported. It displays as its place, if it has one, and a message.
#[derive(Clone, Debug)]
pub struct Error(Problem);

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.at.iter().try_for_each(|at| write!(f, "{at}: "))?;
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}
