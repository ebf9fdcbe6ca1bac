//! The ordinary run of a test file: one schedule, with plain numbers, taken from each of the runner's gates to the next.
//!
//! What cannot be run is left out. The run goes back to the gate before it, and has the runner skip what lies behind that.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use loopcheck_host::{
    Assumption, Cause, Checkpoint, Ending, Executable, Finding, Host, Model, Quirks, Speculations, State, Stop,
    Transcript, Turn,
};
use loopcheck_node::suite::{Gate, GateKind, Notice, Orders};
use loopcheck_script::Allowance;
use serde_json::Value;

use crate::explore::Settings;
use crate::limits::{Budget, Spent};
use crate::load::{Beginning, Loaded, Program};
use crate::problem::Problem;
use crate::replay::SOME_LATENCY;
use crate::replay::{ConcreteRun, Played, Replayer, Schedule, Token, unsupported};
use crate::report::caveats::limit_reached;

/// To load a file takes as long as its libraries do, whatever its tests may take.
const TIME_TO_LOAD: Duration = Duration::from_secs(120);
/// After its last test a process may go on for ever.
const TURNS_TO_END: usize = 2000;
/// A task that could have been next so many times in a row is next.
const MOST_OVERTAKINGS: usize = 50;
/// Tests side by side get the time of at most so many for their one run.
const MOST_SHARES_OF_COMPANY: u32 = 3;
/// With more tasks pending than these, even one run of tests side by side takes minutes, so they run one by one.
const MOST_PENDING_IN_COMPANY: usize = 48;

/// Why the runner did not get from one gate to the next.
#[derive(Clone)]
pub enum Mishap {
    Refused(Problem),
    Undecided(String),
    /// The process ended, or a turn never does.
    Died,
}

/// The run from a gate at which a search starts to the next such.
#[derive(Clone)]
pub struct Segment {
    /// From 0.
    pub number: usize,
    pub gate: Gate,
    checkpoint: Checkpoint,
    /// Loading the file belongs to the first segment if it had choices.
    gates_to_pass: u32,
    tokens: Vec<Token>,
    turns: Vec<(Arc<Cause>, Arc<Transcript>)>,
    /// Whether it could have gone any other way.
    pub has_choices: bool,
    /// The user's code has drawn a random number before any of its tests, as the file loaded or in a hook. Later tests may
    /// depend on that.
    pub draws_for_others: bool,
    /// There it has drawn or read the clock itself, and not through a package.
    pub asks_for_others: bool,
    /// The gate of the tests in it that run side by side, or of its test that has subtests.
    company: Option<(Gate, Checkpoint)>,
    pub mishap: Option<Mishap>,
}

struct Stretch {
    turns: Vec<Played>,
    has_choices: bool,
    /// `None` if the run is over.
    end: Result<Option<(Gate, Checkpoint)>, Mishap>,
}

pub struct Ordinary {
    loaded: Loaded,
    replayer: Replayer,
    settings: Settings,
    /// The gate at which it waits.
    next: Option<(Gate, Checkpoint)>,
    count: usize,
    /// What was tested for in vain while the file loaded. Libraries test for much, and do without.
    absent_at_first: Option<Vec<String>>,
    /// Whether it hopes that no `WeakRef` will be made to what an earlier segment has left.
    pub is_hopeful: bool,
}

fn notices(transcript: &Transcript) -> &[Notice] {
    transcript.notices.get::<Vec<Notice>>().map_or(&[], Vec::as_slice)
}

fn notices_of(turns: &[Played]) -> impl Iterator<Item = &Notice> {
    turns.iter().flat_map(|played| notices(&played.taken.transcript))
}

fn must_end(turns: &[Played]) -> bool {
    notices_of(turns).any(|it| matches!(it, Notice::MustEnd))
}

fn has_subtests(gate: Gate, stretch: &Stretch) -> bool {
    let mut open = notices_of(&stretch.turns).scan(0, |open, notice| {
        *open += i32::from(matches!(notice, Notice::Started(..))) - i32::from(matches!(notice, Notice::Ended(_)));
        Some(*open)
    });
    gate.tests == 1 && open.any(|open| open > 1)
}

/// Has the runner take the tests behind a gate one by one. For tests side by side, that is what to skip them means.
fn split(gate: Gate) -> impl Fn(&mut Host) {
    move |host| {
        let orders = host.state::<Orders>();
        (orders.skips, orders.splits) = (gate.tests > 1, gate.tests == 1);
    }
}

/// Whether a search might take this turn in another way, or has to say what it takes for granted.
fn is_open(transcript: &Transcript) -> bool {
    let assumes =
        transcript.assumptions.iter().any(|it| matches!(it, Assumption::Quirk(_) | Assumption::DefaultResponse));
    !transcript.picks.is_empty() || transcript.has_numbers || assumes
}

impl Segment {
    pub fn notices(&self) -> impl Iterator<Item = &Notice> {
        self.turns.iter().flat_map(|(_, transcript)| notices(transcript))
    }

    /// What its requests have met outside the program, if the real world may have had another answer.
    pub fn missed_service(&self) -> Option<&'static str> {
        self.turns.iter().flat_map(|(_, transcript)| &transcript.assumptions).find_map(|assumption| match assumption {
            Assumption::NobodyListens => Some("a server that runs outside the tests"),
            Assumption::DefaultResponse => Some("another host's real response"),
            _ => None,
        })
    }

    /// The tests that start in it.
    pub fn started(&self) -> impl Iterator<Item = &String> {
        self.notices().filter_map(|notice| if let Notice::Started(id, _) = notice { Some(id) } else { None })
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.turns.iter().flat_map(|(_, transcript)| &transcript.findings)
    }

    /// How many turns it has, if it has come to its end.
    pub fn length(&self) -> Option<usize> {
        self.mishap.is_none().then_some(self.turns.len())
    }

    /// Whether it has several tests, which can also run [apart](Ordinary::apart).
    pub fn can_be_split(&self) -> bool {
        self.company.is_some()
    }

    pub fn checkpoint(&self) -> &Checkpoint {
        &self.checkpoint
    }

    /// As a run that starts at its gate.
    pub fn run(&self, model: Model) -> ConcreteRun {
        let quirks = model.engines().iter().next().flatten().map_or(Quirks::None, Quirks::Of);
        let latency = self.turns.iter().any(|(_, transcript)| transcript.needs_latency).then_some(SOME_LATENCY);
        let model = Model { platform: model.platform, jitter: model.jitter, latency, quirks, ..Model::default() };
        let (speculations, stem) = (Speculations::default(), self.tokens.clone());
        let schedule = Schedule { model, speculations, stem, cycle: Vec::new() };
        ConcreteRun { schedule, turns: self.turns.clone(), is_real: true, objection: None, origins: Vec::new() }
    }

    /// Makes it go on to the end of the next one, unless that comes after the tests. Says whether it has.
    pub fn join(&mut self, next: &Segment) -> bool {
        if next.gate.kind == GateKind::Rest {
            return false;
        }
        self.gates_to_pass += 1 + next.gates_to_pass;
        self.tokens.extend_from_slice(&next.tokens);
        self.turns.extend_from_slice(&next.turns);
        self.mishap = self.mishap.take().or_else(|| next.mishap.clone());
        true
    }

    fn extend(&mut self, stretch: &mut Stretch) {
        self.has_choices |= stretch.has_choices;
        for Played { turn, cause, taken } in stretch.turns.drain(..) {
            self.tokens.push(Token::new(turn, &taken.transcript, &[]));
            self.turns.push((cause, taken.transcript));
        }
    }
}

impl Ordinary {
    fn new(loaded: Loaded, replayer: Replayer, settings: &Settings) -> Self {
        let (next, count, absent_at_first, is_hopeful) = Default::default();
        Ordinary { loaded, replayer, settings: settings.clone(), next, count, absent_at_first, is_hopeful }
    }

    /// Runs up to the gate before the test file is loaded. The run starts so many milliseconds later than usual.
    pub fn start(program: &mut Program, job: &Value, later_date: i64, settings: &Settings) -> Result<Self, Problem> {
        let (mut run, stretch) = Self::first_stretch(program, job, later_date, settings)?;
        run.next = fault_of(stretch, program)?.1;
        Ok(run)
    }

    fn first_stretch(
        program: &mut Program,
        job: &Value,
        later_date: i64,
        settings: &Settings,
    ) -> Result<(Self, Stretch), Problem> {
        program.beginning = None;
        let loaded = program.loaded()?;
        let (mut executable, initial) = loaded.start(program.options(settings.model, Speculations::of_a_runner()));
        let initial = executable.amend_start(&initial, |host| {
            host.state::<Orders>().job = Some(job.to_string());
            host.set_later_date(later_date);
        });
        let replayer = Replayer { executable, allowance: Allowance::default() };
        let mut run = Ordinary::new(loaded, replayer, settings);
        let stretch = run.stretch(program, initial, Gate { kind: GateKind::Load, tests: 0 });
        Ok((run, stretch))
    }

    /// Whether its states are still those of the program. If not, it must start again.
    pub fn is_current(&self) -> bool {
        self.loaded.is_current()
    }

    pub fn executable(&self) -> &Executable {
        &self.replayer.executable
    }

    /// A member that a test has looked for, and has not found since it is not modelled. A look for a global only asks which
    /// host this is.
    pub fn missed_feature(&self) -> Option<&String> {
        let at_first = self.absent_at_first.as_ref()?;
        self.executable()
            .probed_features()
            .into_iter()
            .find(|name| name.contains(['.', ' ']) && !at_first.contains(name))
    }

    /// Where a search of the segment starts. With `is_any_day`, it may start on a later one than the run has come to.
    pub fn beginning(&self, segment: &Segment, is_any_day: bool) -> Beginning {
        let gates_to_pass = Some(segment.gates_to_pass);
        let amend = move |host: &mut Host| {
            host.state::<Orders>().gates_to_pass = gates_to_pass;
            if is_any_day {
                host.free_date();
            }
        };
        Beginning {
            checkpoint: segment.checkpoint.clone(),
            amend: Arc::new(amend),
            compiled: self.loaded.clone().into(),
        }
    }

    /// Another run, in which the segment's tests that ran side by side, or its subtests, each have a segment of their own.
    pub fn apart(&self, program: &mut Program, segment: &Segment) -> Option<Ordinary> {
        let (gate, checkpoint) = segment.company.as_ref()?;
        let (executable, _) = self.loaded.start(self.executable().options().clone());
        let replayer = Replayer { executable, allowance: Allowance::default() };
        let mut run =
            Ordinary { is_hopeful: self.is_hopeful, ..Ordinary::new(self.loaded.clone(), replayer, &self.settings) };
        let state = run.replayer.executable.state_at(checkpoint, split(*gate));
        run.next = run.stretch(program, state, *gate).end.ok()?;
        Some(run)
    }

    /// `Err` if the file cannot be loaded.
    pub fn next_segment(&mut self, program: &mut Program) -> Result<Option<Segment>, Problem> {
        let Some((gate, checkpoint)) = self.next.take() else { return Ok(None) };
        let (tokens, turns, has_choices, company, mishap) = Default::default();
        let mut segment = Segment {
            number: self.count,
            gate,
            checkpoint: checkpoint.clone(),
            gates_to_pass: 0,
            tokens,
            turns,
            has_choices,
            draws_for_others: false,
            asks_for_others: false,
            company,
            mishap,
        };
        self.count += 1;
        let mut at = Some((gate, checkpoint));
        while let Some((gate, checkpoint)) = at.take() {
            if gate.kind == GateKind::Start && self.absent_at_first.is_none() {
                self.absent_at_first = Some(self.executable().probed_features().into_iter().cloned().collect());
            }
            let end = self.behind(program, &mut segment, (gate, &checkpoint))?;
            let is_before_tests = gate.kind != GateKind::Rest && segment.started().next().is_none();
            for numbers in segment.turns.iter().map(|(_, it)| it.own_numbers).filter(|_| is_before_tests) {
                segment.draws_for_others |= numbers.has_drawn;
                segment.asks_for_others |= numbers.has_asked;
            }
            // Readings and draws alone do not join loading to the first test, since libraries make them all the time.
            let has_rivals = |(_, it): &(_, Arc<Transcript>)| !it.picks.is_empty();
            let is_racy_load = gate.kind == GateKind::Load
                && (segment.turns.len() > 1 && segment.has_choices || segment.turns.iter().any(has_rivals));
            match end {
                Some((next, _)) if next.kind == GateKind::Step => at = end,
                Some((next, _)) if is_racy_load && next.kind == GateKind::Start => {
                    (segment.gate, segment.gates_to_pass, at) = (next, 1, end);
                }
                _ => self.next = end,
            }
        }
        Ok(Some(segment))
    }

    /// Takes what lies behind a gate, or else skips it.
    fn behind(
        &mut self,
        program: &mut Program,
        segment: &mut Segment,
        (gate, checkpoint): (Gate, &Checkpoint),
    ) -> Result<Option<(Gate, Checkpoint)>, Problem> {
        for skips in [false, true] {
            let state = self.replayer.executable.state_at(checkpoint, |host| host.state::<Orders>().skips = skips);
            let mut stretch = self.stretch(program, state, gate);
            if gate.kind == GateKind::Load {
                let (turns, end) = fault_of(stretch, program)?;
                stretch = Stretch { end: Ok(end), ..turns };
            }
            // A turn that is refused tells of no subtest.
            let is_refused = matches!(stretch.end, Err(Mishap::Refused(_))) && gate.kind != GateKind::Rest;
            if !skips && (gate.tests > 1 || is_refused || has_subtests(gate, &stretch)) {
                // Which of the tests is in the way shows when each runs alone.
                if matches!(stretch.end, Err(Mishap::Refused(_) | Mishap::Undecided(_))) {
                    let state = self.replayer.executable.state_at(checkpoint, split(gate));
                    stretch = self.stretch(program, state, gate);
                } else {
                    segment.company = Some((gate, checkpoint.clone()));
                }
            }
            segment.extend(&mut stretch);
            match stretch.end {
                Ok(end) => return Ok(end),
                Err(mishap) if gate.kind == GateKind::Rest => {
                    segment.mishap = Some(mishap);
                    return Ok(None);
                }
                Err(mishap) => _ = segment.mishap.get_or_insert(mishap),
            }
        }
        Err(match segment.mishap.take() {
            Some(Mishap::Refused(problem)) => problem,
            Some(Mishap::Undecided(why)) => {
                Problem::new(format!("what an earlier test has left behind cannot be run. {why}"))
            }
            _ => Problem::new(format!("the process ends between two tests{}", reason(segment.findings()))),
        })
    }

    fn stretch(&mut self, program: &mut Program, start: State, gate: Gate) -> Stretch {
        let Settings { max_time, max_memory, max_work, ref control, .. } = self.settings;
        let time = match gate.kind {
            GateKind::Load => TIME_TO_LOAD.max(max_time),
            _ => max_time.saturating_mul(gate.tests.clamp(1, MOST_SHARES_OF_COMPANY)),
        };
        let budget = Budget::under(control, Duration::ZERO, time, max_memory);
        let interrupt = Arc::clone(&budget.interrupt);
        // The heap's tables double as they grow, and the state before the turn is kept.
        self.replayer.allowance = Allowance { work: max_work, bytes: max_memory / 4, interrupt };
        let stopped = |budget: &Budget| {
            let why = budget.spent().map_or("gave up on a turn that did not end (--max-work)", limit_reached);
            let hint = if budget.spent() == Some(Spent::Time) { " The test may never finish." } else { "" };
            Mishap::Undecided(format!("The ordinary run {why}.{hint}"))
        };

        let (mut state, mut overtaken) = (Arc::new(start), HashMap::new());
        let (mut turns, mut has_choices) = (Vec::<Played>::new(), false);
        let end = loop {
            let offered = state.turns();
            let Some(turn) = choose(&offered, &mut overtaken) else {
                break if gate.kind == GateKind::Rest { Ok(None) } else { Err(Mishap::Died) };
            };
            if budget.interrupt.load(Ordering::Acquire) {
                break Err(stopped(&budget));
            } else if gate.kind == GateKind::Rest && turns.len() == TURNS_TO_END && !must_end(&turns) {
                break Ok(None);
            } else if gate.tests > 1 && state.pending().count() > MOST_PENDING_IN_COMPANY {
                break Err(Mishap::Undecided("Too many tasks are pending.".into()));
            }
            let mut played = match self.replayer.play(&state, &Token::plain(turn)) {
                Ok(played) => played,
                Err(stop) => break Err(Mishap::Refused(refusal(stop, program))),
            };
            let (next, transcript) = (played.taken.next.take(), Arc::clone(&played.taken.transcript));
            has_choices |= offered.len() > 1 || is_open(&transcript);
            turns.push(played);
            match (next, notices(&transcript).last(), &transcript.ending) {
                (None, _, Ending::Endless { .. }) => break Err(Mishap::Died),
                (None, ..) => break Err(stopped(&budget)),
                (Some(next), Some(&Notice::Paused(gate)), _) => {
                    break Ok(Some((gate, self.replayer.executable.checkpoint(&next, self.is_hopeful))));
                }
                (Some(next), ..) => state = next,
            }
        };
        Stretch { turns, has_choices, end }
    }
}

/// The most ordinary turn. Time does not pass by itself here, so one that waits for a timer by immediates needs a push.
fn choose(offered: &[Turn], overtaken: &mut HashMap<Turn, usize>) -> Option<Turn> {
    let is_overdue = |turn: &&Turn| overtaken.get(turn).is_some_and(|&times| times >= MOST_OVERTAKINGS);
    let chosen = *offered.iter().find(is_overdue).or(offered.first())?;
    let others = offered.iter().filter(|&&turn| turn != chosen);
    *overtaken = others.map(|&turn| (turn, overtaken.get(&turn).map_or(1, |times| times + 1))).collect();
    Some(chosen)
}

fn refusal(stop: Stop, program: &mut Program) -> Problem {
    match stop {
        Stop::Unsupported { feature, at } if at.source == 0 => {
            Problem { at: None, ..unsupported(program, &feature, at) }
        }
        Stop::Unsupported { feature, at } => unsupported(program, &feature, at),
        Stop::NeedsModule { referrer, specifier, at } => {
            program.resolve(referrer, &specifier, at).err().unwrap_or_else(|| {
                Problem::at(
                    program.place(at),
                    format!("loading `{}` has changed how the program starts", specifier.text),
                )
            })
        }
        Stop::Misspeculated(_) | Stop::Drifted(_) | Stop::Used(_) | Stop::Asymmetric(_) => {
            Problem::new("a single run cannot take this turn")
        }
    }
}

fn reason<'a>(mut findings: impl Iterator<Item = &'a Finding>) -> String {
    findings.next().map(|finding| format!(": {}", finding.message)).unwrap_or_default()
}

/// What has kept a file or a configuration from loading, if anything has.
fn fault_of(mut stretch: Stretch, program: &Program) -> Result<(Stretch, Option<(Gate, Checkpoint)>), Problem> {
    let transcripts = || stretch.turns.iter().map(|played| &*played.taken.transcript);
    let problem = |message: String, at: loopcheck_script::Site| match at.source {
        0 => Problem::new(message),
        _ => Problem::at(program.place(at), message),
    };
    for notice in notices_of(&stretch.turns) {
        if let Notice::Fault(message, at) = notice {
            return Err(problem(message.clone(), *at));
        }
    }
    let finding = transcripts().flat_map(|transcript| &transcript.findings).next().cloned();
    match std::mem::replace(&mut stretch.end, Ok(None)) {
        Ok(end) => Ok((stretch, end)),
        Err(Mishap::Refused(problem)) => Err(problem),
        Err(Mishap::Undecided(why)) => Err(Problem::new(format!("loading does not come to an end. {why}"))),
        Err(Mishap::Died) => Err(problem(
            format!("the process ends before any test has run{}", reason(finding.iter())),
            finding.map(|it| it.at).unwrap_or_default(),
        )),
    }
}

/// What the runner answers to a job that has no tests.
pub fn answer(program: &mut Program, job: &Value, settings: &Settings) -> Result<String, Problem> {
    let (_, stretch) = Ordinary::first_stretch(program, job, 0, settings)?;
    let answer = notices_of(&stretch.turns).find_map(|it| match it {
        Notice::Answer(answer) => Some(answer.clone()),
        _ => None,
    });
    answer.map_or_else(|| fault_of(stretch, program).and(Err(Problem::new("the configuration gives no answer"))), Ok)
}
