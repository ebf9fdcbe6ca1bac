//! The name of a test's run: which segment of the file's ordinary run it starts at, and its schedule from there.

use std::collections::VecDeque;
use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use loopcheck_host::Model;

use super::ordinary::{Ordinary, Segment};
use super::project::{Plan, TestFile, shown};
use crate::explore::Settings;
use crate::load::{Beginning, Program};
use crate::problem::Problem;
use crate::replay::Schedule;

const NO_SUCH: &str = "bad schedule: the file has no test where it starts";
/// In milliseconds.
const YEAR: i64 = 366 * 86_400_000;
/// How many segments are kept from before the one that is reached.
const MOST_EARLIER: usize = 16;

/// A run of one segment.
pub struct Leg {
    pub beginning: Beginning,
    pub schedule: Schedule,
    /// Of the first test that starts in it.
    pub titles: Vec<String>,
}

#[derive(Clone, Copy, Default)]
pub struct Start {
    pub segment: usize,
    /// Which of its tests or subtests, if those are searched one by one.
    pub alone: Option<usize>,
    /// It goes on to the end of the last test.
    pub is_whole: bool,
    /// How many milliseconds later than usual the file's run starts.
    pub later_date: i64,
}

/// Such as `3/2j4n:d.t2.t1`, or `3a2u999/2j4n:d.t1`.
pub struct TestSchedule {
    start: Start,
    pub schedule: Schedule,
}

impl Display for Start {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let later = if self.later_date == 0 { String::new() } else { format!("u{}", self.later_date) };
        let alone = self.alone.map(|alone| format!("a{alone}")).unwrap_or_default();
        write!(f, "{}{}{alone}{later}/", self.segment, if self.is_whole { "w" } else { "" })
    }
}

impl TestSchedule {
    /// Whether the text is meant to be one.
    pub fn is_meant(text: &str) -> bool {
        text.split(':').next().is_some_and(|timing| timing.contains('/'))
    }

    /// Whether it needs another date than the usual one.
    pub fn is_dated(&self) -> bool {
        self.start.later_date != 0
    }

    pub fn is_of_whole_file(&self) -> bool {
        self.start.is_whole
    }

    /// What stands before the schedule itself.
    pub fn prefix(&self) -> String {
        self.start.to_string()
    }

    /// A program whose runs start where this one does. Its own leg is the last, after the ordinary ones that lead to it.
    pub fn open(&self, file: &TestFile, settings: &Settings) -> Result<(Program, Vec<Leg>), Problem> {
        let plan = file.plan.as_ref().map_err(Problem::clone)?;
        // Tests always have a bound on latency, and the ones before this may have asked for it.
        let model = Model { latency: self.schedule.model.latency.or(Some(0)), ..self.schedule.model };
        let settings = Settings { model, ..settings.clone() };
        let mut program = Program::for_tests(&shown(&plan.root()), settings.model, plan.has_dom)?;
        let (run, segment, earlier) = self.start.reach(&mut program, plan, &settings)?;
        program.beginning = Some(run.beginning(&segment, false));
        let leg = |segment: &Segment, schedule| {
            let titles = segment.started().next().map(|id| super::schema::titles(id));
            Leg { beginning: run.beginning(segment, false), schedule, titles: titles.unwrap_or_default() }
        };
        let earlier = earlier.iter().map(|segment| leg(segment, segment.run(settings.model).schedule));
        let legs = earlier.chain([leg(&segment, self.schedule.clone())]).collect();
        Ok((program, legs))
    }
}

impl FromStr for TestSchedule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bad = || "bad schedule: that of a test starts with a number and `/`".to_owned();
        let (start, schedule) = text.split_once('/').ok_or_else(bad)?;
        let (segment, later) = start.split_once('u').unwrap_or((start, "0"));
        let later_date = later.parse().ok().filter(|later| (0..=YEAR).contains(later)).ok_or_else(bad)?;
        let (segment, alone) =
            segment.split_once('a').map_or((segment, None), |(segment, alone)| (segment, Some(alone)));
        let (segment, is_whole) = segment.strip_suffix('w').map_or((segment, false), |segment| (segment, true));
        let (segment, alone) =
            (segment.parse().map_err(|_| bad())?, alone.map(str::parse).transpose().map_err(|_| bad())?);
        Ok(TestSchedule { start: Start { segment, alone, is_whole, later_date }, schedule: schedule.parse()? })
    }
}

impl Start {
    /// Makes the ordinary run of the file up to the end of this segment. It also gives the last few before it.
    pub fn reach(
        self,
        program: &mut Program,
        plan: &Plan,
        settings: &Settings,
    ) -> Result<(Ordinary, Segment, VecDeque<Segment>), Problem> {
        super::file::until_current(program, |program| {
            let mut run = Ordinary::start(program, &plan.job, self.later_date, settings)?;
            let (mut segment, mut earlier) = nth(&mut run, program, self.segment)?;
            while self.is_whole && run.next_segment(program)?.is_some_and(|next| segment.join(&next)) {}
            if let Some(alone) = self.alone {
                run = run.apart(program, &segment).ok_or_else(|| Problem::new(NO_SUCH))?;
                (segment, earlier) = nth(&mut run, program, alone)?;
            }
            Ok((run, segment, earlier))
        })
    }
}

fn nth(run: &mut Ordinary, program: &mut Program, number: usize) -> Result<(Segment, VecDeque<Segment>), Problem> {
    let mut earlier = VecDeque::new();
    loop {
        let segment = run.next_segment(program)?.ok_or_else(|| Problem::new(NO_SUCH))?;
        if segment.number == number {
            return Ok((segment, earlier));
        } else if segment.mishap.is_some() || segment.started().next().is_none() {
            earlier.clear();
        } else {
            earlier.push_back(segment);
            earlier.drain(..earlier.len().saturating_sub(MOST_EARLIER));
        }
    }
}
