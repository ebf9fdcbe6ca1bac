//! The verdicts on one file: its ordinary run, and a search of each segment that could have gone another way.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use indexmap::IndexMap;
use loopcheck_node::suite::{GateKind, Notice};
use loopcheck_script::{Pattern, WEAK_REF_TO_FROZEN};

use super::ordinary::{Mishap, Ordinary, Segment};
use super::project::{Plan, TestFile, shown};
use super::schedule::Start;
use super::schema::{FileReport, Test, Tested, Verdict, titles};
use super::search::{Searched, Subject, lateness, search};
use super::whole::Whole;
use crate::explain::{Decisive, Places, Witness};
use crate::explore::Settings;
use crate::limits::Instant;
use crate::load::Program;
use crate::output::SCHEMA;
use crate::problem::Problem;
use crate::replay::template;
use crate::source::Place;

/// The name of what fails, and is no test's.
pub(super) const OUTSIDE: &str = r#"[["(outside the tests)"],0]"#;
const ALONE: &str = "Some tests that run side by side could not be searched together to the end, and were searched one by one. \
    Those are taken to share nothing.";
const MOST_STARTS: usize = 50;
/// Each search copies the list of all that was compiled, so a program with more sources is not kept for the next file.
const MOST_SOURCES_KEPT: usize = 1500;
const STEPS_FOR_A_NAME: u64 = 1_000_000;

/// A segment, the run that it is of, and its name.
pub(super) type At<'a> = (&'a Ordinary, &'a Segment, Start);

/// Which tests are searched, by their full names. The others run all the same, once.
#[derive(Clone, Default)]
pub struct Selection(pub Option<Arc<Pattern>>);

/// What one thread keeps from file to file: the code that it has compiled.
#[derive(Default)]
pub struct Bench(Option<((PathBuf, bool), Program)>);

pub(super) struct FileRun<'a> {
    plan: &'a Plan,
    pub settings: &'a Settings,
    selection: &'a Selection,
    pub tests: IndexMap<String, Test>,
    pub assumptions: BTreeSet<String>,
    /// Something was left out, so what follows starts from a state that the real run does not have.
    pub has_skipped: bool,
    /// What some test so far has looked for outside the program.
    missed_service: Option<&'static str>,
    /// A `WeakRef` was refused, which a run that freezes less would have made.
    has_hoped_in_vain: bool,
}

struct Judged {
    /// It has several tests, whose search together was refused or not finished.
    is_too_wide: bool,
    /// It was asked about its draws, and more may be left of them than ids.
    leaves_chance: bool,
}

impl Selection {
    fn has(&self, id: &str) -> bool {
        let name = titles(id).join(" ");
        self.0.as_ref().is_none_or(|pattern| pattern.test_within(&name, STEPS_FOR_A_NAME) != Some(false))
    }
}

impl Bench {
    pub fn test(&mut self, file: &TestFile, selection: &Selection, settings: &Settings) -> Tested {
        let started = Instant::now();
        let work = AssertUnwindSafe(|| {
            let plan = file.plan.as_ref().map_err(Problem::clone)?;
            let (key, kept) = ((plan.root(), plan.has_dom), self.0.take());
            let mut program = match kept.filter(|it| it.0 == key && it.1.source_count() < MOST_SOURCES_KEPT) {
                Some((_, program)) => program,
                None => Program::for_tests(&shown(&plan.root()), settings.model, plan.has_dom)?,
            };
            let mut run = |is_hopeful| {
                until_current(&mut program, |program| {
                    let (tests, assumptions, has_skipped, missed_service, has_hoped_in_vain) = Default::default();
                    FileRun {
                        plan,
                        settings,
                        selection,
                        tests,
                        assumptions,
                        has_skipped,
                        missed_service,
                        has_hoped_in_vain,
                    }
                    .run(program, is_hopeful)
                })
            };
            let (tests, assumptions) = match run(true) {
                Err(problem) if problem.message.contains(WEAK_REF_TO_FROZEN) => run(false),
                result => result,
            }?;
            // Threads change how all of a program's runs are searched.
            self.0 = (!program.has_threads()).then_some((key, program));
            let runner = plan.runner().into();
            Ok(FileReport { schema: SCHEMA, file: file.name.clone(), runner, tests, assumptions })
        });
        let report = catch_unwind(work)
            .unwrap_or_else(|_| Err(Problem::new(format!("loopcheck has a bug that {} brings out", file.name))));
        Tested { file: file.name.clone(), report, time: started.elapsed() }
    }
}

/// Does the work again while a module that it has asked for makes the program start in another way.
pub(super) fn until_current<T>(
    program: &mut Program,
    mut work: impl FnMut(&mut Program) -> Result<T, Problem>,
) -> Result<T, Problem> {
    for _ in 0..MOST_STARTS {
        program.beginning = None;
        let loaded = program.loaded()?;
        let result = work(program);
        if loaded.is_current() {
            return result;
        }
    }
    Err(Problem::new(format!("what the file loads has started it again {MOST_STARTS} times")))
}

fn is_users(place: &Place) -> bool {
    !place.file.split('/').any(|folder| folder == "node_modules")
}

/// Makes each schedule of a verdict that of a test.
fn name_runs(test: &mut Test, start: Start) {
    let other = test.decisive.as_mut().and_then(|decisive| match decisive {
        Decisive::Order(decision) | Decisive::Pick(decision) => Some(&mut decision.passing),
        Decisive::EveryRunFails { .. } => None,
    });
    for witness in test.witness.iter_mut().chain(&mut test.passing).chain(other) {
        witness.schedule.insert_str(0, &start.to_string());
    }
}

impl FileRun<'_> {
    /// `Err` also if it `is_hopeful` in vain.
    fn run(mut self, program: &mut Program, is_hopeful: bool) -> Result<(Vec<Test>, BTreeSet<String>), Problem> {
        let mut run = Ordinary::start(program, &self.plan.job, 0, self.settings)?;
        run.is_hopeful = is_hopeful;
        let mut whole = Whole::default();
        while run.is_current() {
            let since = Instant::now();
            let segment = match run.next_segment(program) {
                Ok(Some(segment)) => segment,
                Ok(None) => break,
                Err(problem) if self.tests.is_empty() || problem.message.contains(WEAK_REF_TO_FROZEN) => {
                    return Err(problem);
                }
                Err(problem) => {
                    self.give(r#"[["(the rest of the file)"],0]"#, Test::refused(problem));
                    break;
                }
            };
            let start = Start { segment: segment.number, ..Start::default() };
            let judged = self.judge(program, (&run, &segment, start), segment.draws_for_others && !whole.has_chance);
            if judged.is_too_wide {
                self.judge_apart(program, (&run, &segment, start));
            }
            whole.extend(&segment, judged.leaves_chance);
            if is_hopeful && self.has_hoped_in_vain {
                return Err(Problem::new(WEAK_REF_TO_FROZEN));
            }
            let (time, members) = (since.elapsed(), segment.started().collect::<Vec<_>>());
            members.iter().for_each(|&id| self.tests[id].time += time / members.len() as u32);
            if self.settings.control.is_cancelled.load(Ordering::Relaxed) {
                self.give(
                    r#"[["(the rest of the file)"],0]"#,
                    Test::because(Verdict::Unknown, "It was interrupted (Ctrl-C)."),
                );
                break;
            }
        }
        if run.is_current() {
            whole.judge(&mut self, program, &run);
        }
        self.assumptions.extend(run.executable().assumptions().into_iter().map(String::from));
        let finish = |(id, test): (String, Test)| match self.selection.has(&id) {
            true => Test { name: titles(&id), ..test },
            false => Test { name: titles(&id), verdict: Verdict::Skipped, ..Test::default() },
        };
        Ok((self.tests.into_iter().map(finish).collect(), self.assumptions))
    }

    /// The worse verdict stands. It is placed where the test is declared, unless it has a place in the user's code.
    pub fn give(&mut self, id: &str, test: Test) {
        let known = self.tests.entry(id.into()).or_default();
        if test.verdict > known.verdict {
            let at = test.at.clone().filter(|at| is_users(at) || known.at.is_none()).or(known.at.take());
            *known = Test { at, states: known.states, time: known.time, ..test };
        }
    }

    /// Tests that run side by side multiply their schedules, and so do subtests. Where those could not all be tried, each test
    /// is searched by itself.
    fn judge_apart(&mut self, program: &mut Program, (run, segment, start): At) {
        let Some(mut apart) = run.apart(program, segment) else { return };
        let (tests, has_skipped) = (std::mem::take(&mut self.tests), std::mem::replace(&mut self.has_skipped, true));
        let members: BTreeSet<_> = segment.started().collect();
        for alone in 0.. {
            let Ok(Some(segment)) = apart.next_segment(program) else { break };
            let is_of_it = segment.notices().any(
                |notice| matches!(notice, Notice::Started(id, _) | Notice::Abandoned(id, _) if members.contains(id)),
            );
            if !is_of_it || self.settings.control.is_cancelled.load(Ordering::Relaxed) {
                break;
            }
            self.judge(program, (&apart, &segment, Start { alone: Some(alone), ..start }), false);
        }
        self.has_skipped = has_skipped;
        for (id, alone) in std::mem::replace(&mut self.tests, tests) {
            let is_told = matches!(alone.verdict, Verdict::Passes | Verdict::Flaky);
            let is_open = |known: &&mut Test| matches!(known.verdict, Verdict::Unknown | Verdict::Refused);
            if let Some(known) = self.tests.get_mut(&id).filter(|known| is_open(known) && is_told) {
                *known = Test { states: known.states + alone.states, ..alone };
            }
        }
    }

    /// With `asks_of_draws` it is searched even if no verdict is wanted of it.
    fn judge(&mut self, program: &mut Program, at @ (run, segment, start): At, asks_of_draws: bool) -> Judged {
        let members = self.enter(program, segment);
        let roots: Vec<_> = members.iter().filter(|id| !members.iter().any(|other| is_inside(id, other))).collect();
        let whole = if let [only] = roots[..] { only.as_str() } else { OUTSIDE };

        let is_wanted = members.iter().any(|id| self.selection.has(id));
        let is_searched = is_wanted && segment.has_choices && !matches!(segment.mishap, Some(Mishap::Refused(_)));
        let wanted = if is_searched { members.len() } else { 0 };
        let searched = (is_searched || asks_of_draws).then(|| guarded(|| self.search(program, at, wanted)));
        let leaves_chance = asks_of_draws && !matches!(&searched, Some(Ok(it)) if it.leaves_no_chance);
        let found = searched.filter(|_| is_searched).unwrap_or_else(|| {
            Ok(Searched { states: segment.run(self.settings.model).turns.len(), ..Searched::default() })
        });
        let (mut found, refusal) = found.map_or_else(|problem| (Searched::default(), Some(problem)), |it| (it, None));
        self.assumptions.append(&mut found.assumptions);
        for finding in segment.findings().filter(|it| it.is_proven && (!is_searched || refusal.is_some())) {
            let ordinary = segment.run(self.settings.model);
            let at = (finding.at.source != 0).then(|| Places::of(&ordinary, program).at(finding.at));
            let witness = Some(Witness::of(&ordinary, program));
            let mut test = Test { at, witness, ..Test::because(Verdict::Fails, template::shown(&finding.message)) };
            name_runs(&mut test, start);
            found.faults.push((finding.subject.clone(), test));
        }

        let is_too_wide =
            segment.can_be_split() && segment.mishap.is_none() && (!found.gaps.is_empty() || refusal.is_some());
        let mut gaps = found.gaps;
        // A stray error is the more telling, if it has ended the process.
        found.faults.sort_by_key(|(subject, _)| subject.is_some());
        for (subject, test) in found.faults {
            let is_of_ordinary = segment.mishap.is_none() && segment.findings().any(|it| it.subject.is_none());
            let id = subject.as_deref().unwrap_or(if is_of_ordinary { OUTSIDE } else { whole });
            if subject.is_none() && !is_of_ordinary && members.len() > 1 {
                gaps.push(
                    "On some schedule it does not come to its end, since a test beside or around it does not.".into(),
                );
            }
            let doubt = self.doubt(run).filter(|_| test.verdict == Verdict::Fails);
            self.give(id, if let Some(doubt) = doubt { doubted(test, &doubt) } else { test });
        }
        self.conclude(segment, &members, gaps, refusal);
        members.iter().for_each(|id| self.tests[id].states += found.states);
        Judged { is_too_wide, leaves_chance }
    }

    /// What a test that fails on every schedule may need, and the real runner gives it.
    fn doubt(&self, run: &Ordinary) -> Option<String> {
        let absent = run.missed_feature().map(|name| format!("`{name}`, which was tested for and is not supported"));
        let skipped = self.has_skipped.then(|| "an earlier test that could not be run".into());
        absent
            .or(skipped)
            .or(self.missed_service.map(String::from))
            .or(self.plan.has_dom.then(|| "the environment's own document and window".into()))
    }

    /// Lists the tests that the segment tells of, and returns those that it ran or was to run.
    fn enter(&mut self, program: &Program, segment: &Segment) -> Vec<String> {
        self.missed_service = self.missed_service.or(segment.missed_service());
        let mut members = indexmap::IndexSet::new();
        for notice in segment.notices() {
            match notice {
                Notice::Started(id, at) | Notice::Abandoned(id, at) | Notice::Skipped(id, at) => {
                    let at = (at.source != 0).then(|| program.place(*at));
                    self.tests.entry(id.clone()).or_insert_with(|| Test { at, ..Test::default() });
                    if let Notice::Skipped(..) = notice {
                        self.give(id, Test { verdict: Verdict::Skipped, ..Test::default() });
                    } else {
                        members.insert(id.clone());
                    }
                }
                Notice::RanAlone(_) => {
                    self.assumptions.insert(ALONE.into());
                    self.has_skipped = true;
                }
                _ => {}
            }
        }
        members.into_iter().collect()
    }

    /// Says of the members that have no fault why they are not known to pass.
    fn conclude(&mut self, segment: &Segment, members: &[String], gaps: Vec<String>, refusal: Option<Problem>) {
        let mishap = segment.mishap.clone().or(refusal.map(Mishap::Refused));
        self.has_hoped_in_vain |=
            matches!(&mishap, Some(Mishap::Refused(it)) if it.message.contains(WEAK_REF_TO_FROZEN));
        let has_ended = |id: &String| segment.notices().any(|it| matches!(it, Notice::Ended(other) if other == id));
        self.has_skipped |= segment.mishap.is_some() && !members.is_empty();
        // More tests might have been declared there.
        match mishap.clone().filter(|_| segment.gate.kind == GateKind::Rest) {
            Some(Mishap::Refused(problem)) => self.give(OUTSIDE, Test::refused(problem)),
            Some(Mishap::Undecided(why)) => self.give(OUTSIDE, Test::because(Verdict::Unknown, why)),
            _ => {}
        }
        for id in members {
            let test = match mishap.clone() {
                Some(Mishap::Refused(problem)) => Test::refused(problem),
                Some(Mishap::Undecided(why)) => Test::because(Verdict::Unknown, why),
                Some(Mishap::Died) => {
                    Test::because(Verdict::Unknown, "The process ends before the tests around it have.")
                }
                None if !has_ended(id) => Test::because(
                    Verdict::Unknown,
                    "It does not end before the next search starts, as when its subtests are searched one by one.",
                ),
                None if gaps.is_empty() => continue,
                None => Test::because(Verdict::Unknown, gaps.join(" ")),
            };
            if self.tests[id].verdict != Verdict::Skipped {
                self.give(id, test);
            }
        }
    }

    /// Earlier tests have read the time as plain numbers, so the search starts at the time that they have come to. If the
    /// date matters, another search tries all later ones, and the file is run again from the date at which that finds a fault.
    fn search(&mut self, program: &mut Program, (run, segment, start): At, tests: usize) -> Result<Searched, Problem> {
        let settings = self.settings;
        let mut found = search_from(program, (run, segment, start), tests, settings)?;
        if !(tests > 0
            && found.faults.is_empty()
            && found.gaps.is_empty()
            && found.reads_date
            && segment.checkpoint().knows_the_time())
        {
            return Ok(found);
        }
        program.beginning = Some(run.beginning(segment, true));
        let any_day = search(program, segment, tests == 1, &Settings { explained: None, ..settings.clone() })?;
        if let Some(later) = any_day.later_date {
            let start = Start { later_date: (later - segment.checkpoint().later_date()).max(0), ..start };
            let (run, segment, _) = start.reach(program, self.plan, self.settings)?;
            let mut again = search_from(program, (&run, &segment, start), tests, settings)?;
            // It passes on the usual day.
            again.faults.iter_mut().for_each(|(_, test)| test.verdict = Verdict::Flaky);
            found.faults = again.faults;
        }
        if found.faults.is_empty() && !(any_day.faults.is_empty() && any_day.gaps.is_empty()) {
            found
                .assumptions
                .insert("A test that depends on the date was searched from noon of 1 January 2026, UTC.".into());
        }
        Ok(found)
    }
}

/// A search has a machine of its own, so after a panic the ordinary run can go on to the other tests.
pub(super) fn guarded(search: impl FnOnce() -> Result<Searched, Problem>) -> Result<Searched, Problem> {
    catch_unwind(AssertUnwindSafe(search))
        .unwrap_or_else(|_| Err(Problem::new("loopcheck has a bug that this test brings out")))
}

/// It is for the verdicts on so many `tests`. With none, nothing is explained.
pub(super) fn search_from(
    program: &mut Program,
    (run, segment, start): At,
    tests: usize,
    settings: &Settings,
) -> Result<Searched, Problem> {
    // What one test does with a reading says nothing of the next.
    (program.beginning, program.uses) = (Some(run.beginning(segment, false)), program.uses.of_packages());
    let settings = &Settings { explained: settings.explained.filter(|_| tests > 0), ..settings.clone() };
    let mut found = search(program, segment, tests == 1, settings)?;
    let may_measure = tests > 0 && segment.findings().next().is_none() && !found.was_dear;
    let mut measured = None::<(Subject, Option<u32>)>;
    for (subject, test) in &mut found.faults {
        if test.verdict == Verdict::Flaky && may_measure && measured.is_none() {
            test.lateness = measured.insert((subject.clone(), lateness(program, segment, subject, settings))).1;
        }
        name_runs(test, start);
    }
    Ok(found)
}

/// Whether the first is a subtest of the second.
fn is_inside(id: &str, other: &str) -> bool {
    let (inner, outer) = (titles(id), titles(other));
    inner.len() > outer.len() && inner.starts_with(&outer)
}

fn doubted(test: Test, doubt: &str) -> Test {
    let message = format!("it fails, but may need {doubt}: {}", test.message.unwrap_or_default());
    Test { at: test.at, ..Test::because(Verdict::Refused, message) }
}
