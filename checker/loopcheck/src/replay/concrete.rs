//! From a symbolic run of the search, which stands for many, to a concrete one: with an engine, and with numbers for
//! the clock and for each draw. That is what a schedule names.
//!
//! As in symbolic execution (King, *Symbolic Execution and Program Testing*, 1976), the run's path condition is solved.
//! The program is then run with the solution, and the run counts as real only if it does the same again.

use std::sync::{Arc, Mutex, PoisonError};

use loopcheck_host::{
    Assumption, Cause, Ending, Line, Model, Options, Quirks, Rerun, Speculations, Stop, Supplied, SuppliedKind,
    Transcript, Turn,
};
use loopcheck_script::Allowance;

use super::lineage::{Origin, origins, serial};
use super::replayer::{Played, Replayer, picks_of};
use super::schedule::{SOME_LATENCY, Schedule, Token};
use super::template;
use crate::load::Loaded;

/// To take a run again costs time that is quadratic in its length, if its states are heavy.
const MOST_TURNS_FOR_A_LOOK: usize = 400;

/// In milliseconds.
const YEAR: u64 = 365 * 86_400_000;

/// The turns of a run of the search.
pub struct SymbolicRun {
    pub turns: Vec<Played>,
    /// How many come before the cycle.
    pub stem: usize,
    /// The claim on state that is not true at its end, as `Executable::observe` takes it.
    pub claim: Option<(u32, bool)>,
}

pub struct ConcreteRun {
    pub schedule: Schedule,
    pub turns: Vec<(Arc<Cause>, Arc<Transcript>)>,
    /// Whether the schedule does what the search saw. If not, no numbers were found for it, and there may be none.
    pub is_real: bool,
    /// Why its claim is not true.
    pub objection: Option<Objection>,
    /// For each turn that could be taken for another which waited beside it.
    pub origins: Vec<Option<Origin>>,
}

pub struct Objection {
    /// Such as "it is false".
    pub reason: String,
    /// What the claim reads, each with its value.
    pub operands: Vec<(String, String)>,
}

/// What a run does if its ids and dates are spelt in other ways.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spelling {
    #[default]
    Unseen,
    /// Some line has it, and no hole says so.
    IsPrinted,
    Steers,
}

/// Copies share their machines, which are started when they are first needed.
#[derive(Clone)]
pub struct Concretiser {
    loaded: Loaded,
    options: Options,
    work: u64,
    solver: Arc<Mutex<Option<Rerun>>>,
    with_short_turns: Arc<Mutex<Option<Rerun>>>,
}

impl SymbolicRun {
    pub fn transcripts(&self) -> impl Iterator<Item = &Arc<Transcript>> {
        self.turns.iter().map(|played| &played.taken.transcript)
    }

    fn any(&self, test: impl Fn(&Transcript) -> bool) -> bool {
        self.transcripts().any(|transcript| test(transcript))
    }

    pub fn assumes(&self, assumption: Assumption) -> bool {
        self.any(|transcript| transcript.assumptions.contains(&assumption))
    }

    fn origins_of_like_turns(&self) -> Vec<Option<Origin>> {
        let turns = if self.turns.len() <= MOST_TURNS_FOR_A_LOOK { &self.turns[..] } else { &[] };
        let all = origins(turns.iter().map(|it| (it.turn, it.taken.next.as_deref())));
        let has_twin = |index: usize, Origin { parent, .. }| {
            let (own, before) = (&turns[index], turns[index - 1].taken.next.as_deref());
            let mut others = before.into_iter().flat_map(|state| state.causes(|turn| turn != own.turn));
            turns[parent + 1..index].iter().any(|it| it.cause == own.cause) || others.any(|(_, it)| it == *own.cause)
        };
        // The tasks of a queue keep their order.
        let told = |(index, origin): (usize, Option<Origin>)| {
            origin.filter(|&origin| serial(turns[index].turn).is_some() && has_twin(index, origin))
        };
        all.into_iter().enumerate().map(told).collect()
    }

    fn moves(&self) -> Vec<(Turn, Vec<u8>)> {
        self.turns.iter().map(|played| (played.turn, picks_of(&played.taken.transcript))).collect()
    }

    pub fn engines(&self) -> loopcheck_host::Engines {
        self.turns.last().map(|last| last.taken.transcript.engines).unwrap_or_default()
    }
}

/// Whether two lines differ only in words that may be ids or dates.
fn is_respelt(one: &str, other: &str) -> bool {
    let words = |line| str::split(line, |it: char| !it.is_alphanumeric() && !"-_.:+/=".contains(it));
    let is_id = |word: &str| word.len() >= 4 && word.contains(|it: char| it.is_ascii_digit());
    let may_differ = |(a, b): (&str, &str)| {
        a == b || a.len().min(b.len()) >= 4 && (is_id(a) || is_id(b)) || a.len() == b.len() && a.len() >= 8
    };
    words(one).count() == words(other).count() && words(one).zip(words(other)).all(may_differ)
}

/// Whether the second turn does what the first did. Ids and made-up dates may be spelt in another way.
fn is_like(found: &Transcript, again: &Transcript, may_respell: bool) -> bool {
    let faults = |it: &Transcript| it.findings.iter().map(|it| (it.kind, it.at)).collect::<Vec<_>>();
    let is_same = |(found, again): (&Line, &Line)| {
        found.at == again.at
            && (found.text == again.text
                || template::fills(found.general(), &again.text)
                || may_respell && (template::has_holes(&found.text) || is_respelt(&found.text, &again.text)))
    };
    match (&found.ending, &again.ending) {
        (Ending::Finished, Ending::Finished) => {
            (faults(found), found.lines.len(), &found.named_picks)
                == (faults(again), again.lines.len(), &again.named_picks)
                && found.lines.iter().zip(&again.lines).all(is_same)
        }
        (found, again) => !matches!(found, Ending::Finished) && !matches!(again, Ending::Finished),
    }
}

impl Concretiser {
    pub fn new(loaded: Loaded, options: Options, work: u64) -> Self {
        Concretiser { loaded, options, work, solver: Arc::default(), with_short_turns: Arc::default() }
    }

    /// The transition cache takes more states for one than a replay does.
    pub fn note_cache(&mut self) {
        self.options.speculations.nothing_drifts = false;
    }

    /// Whether the run needs some turn to take time. `None` if it is too long to tell.
    pub fn needs_long_turns(&self, run: &SymbolicRun) -> Option<bool> {
        if !run.assumes(Assumption::LongTurn) {
            return Some(false);
        } else if run.turns.len() > MOST_TURNS_FOR_A_LOOK {
            return None;
        }
        let options = Options { model: Model { has_short_turns: true, ..self.options.model }, ..self.options.clone() };
        let mut rerun = self.with_short_turns.lock().unwrap_or_else(PoisonError::into_inner);
        let rerun = rerun.get_or_insert_with(|| Rerun::new(self.loaded.start(options), self.work));
        let again = rerun.follow(&run.moves());
        let is_same = |(found, again): (&Arc<Transcript>, &Transcript)| {
            found.picks == again.picks && is_like(found, again, false)
        };
        let fits = again.is_some_and(|again| run.transcripts().zip(again).all(is_same));
        Some(!fits || run.claim.is_some_and(|claim| !rerun.objects(claim)))
    }

    pub fn schedule(&self, run: &SymbolicRun) -> Schedule {
        self.schedule_with(run, false)
    }

    /// With `all_draws` it supplies each draw that the run depends on.
    fn schedule_with(&self, run: &SymbolicRun, all_draws: bool) -> Schedule {
        let mut numbers = Vec::new();
        if run.any(|transcript| transcript.has_unknowns) || run.claim.is_some() && run.any(|it| it.has_numbers) {
            let mut solver = self.solver.lock().unwrap_or_else(PoisonError::into_inner);
            let solver =
                solver.get_or_insert_with(|| Rerun::solving(self.loaded.start(self.options.clone()), self.work));
            numbers = solver.solve(&run.moves(), run.claim, all_draws).unwrap_or_default();
        }
        numbers.resize(run.turns.len(), Vec::new());
        let tokens =
            run.turns.iter().zip(numbers).map(|(it, numbers)| Token::new(it.turn, &it.taken.transcript, &numbers));
        let mut stem: Vec<_> = tokens.collect();
        let cycle = stem.split_off(run.stem);

        let Options { model, speculations, .. } = self.options;
        let engine = model.engines().iter().find(|&engine| run.engines().has(engine)).flatten();
        // The lowest version that can name the run, so that earlier releases replay what they can.
        let is_version_1 = speculations.file_times_are_unread
            && speculations.styles_are_unheard
            && !run.any(|transcript| transcript.needs_version_2)
            && self.needs_long_turns(run) == Some(false);
        let nothing_drifts =
            cycle.is_empty() || speculations.nothing_drifts && !run.any(|transcript| transcript.has_numbers);
        let (quirks, Speculations { others_are_silent, loops_share_time, file_times_are_unread, .. }) =
            (engine.map_or(Quirks::None, Quirks::Of), speculations);
        let (Model { platform, jitter, faults, .. }, is_bounded) = (model, run.any(|it| it.needs_latency));
        let (latency, faults) = (is_bounded.then_some(SOME_LATENCY), if is_version_1 { 0 } else { faults });
        Schedule {
            model: Model { platform, jitter, latency, faults, quirks, is_version_1, ..Model::default() },
            speculations: Speculations {
                others_are_silent,
                loops_share_time,
                nothing_drifts,
                file_times_are_unread,
                styles_are_unheard: speculations.styles_are_unheard,
                ..Speculations::default()
            },
            stem,
            cycle,
        }
    }

    /// The schedule, and its turns as they are with its numbers.
    pub fn concretise(&self, run: &SymbolicRun) -> ConcreteRun {
        let schedule = self.schedule(run);
        let is_open = run.any(|transcript| transcript.has_unknowns) || run.claim.is_some();
        let has_numbers = run.any(|it| it.has_numbers) && (is_open || run.turns.len() <= MOST_TURNS_FOR_A_LOOK);
        let replayed = has_numbers.then(|| self.replay(run, &schedule, 0));
        let is_real = replayed.as_ref().is_none_or(Option::is_some);
        let (turns, objection) = replayed.flatten().unwrap_or_else(|| {
            let is_asked = run.claim.is_some() && !has_numbers && run.turns.len() <= MOST_TURNS_FOR_A_LOOK;
            let objection = is_asked.then(|| self.replay(run, &schedule, 0)?.1).flatten();
            (run.turns.iter().map(|it| (Arc::clone(&it.cause), Arc::clone(&it.taken.transcript))).collect(), objection)
        });
        ConcreteRun { schedule, turns, is_real, objection, origins: run.origins_of_like_turns() }
    }

    /// What the run does if its ids and dates are spelt in so many other ways.
    pub fn respell(&self, run: &SymbolicRun, tries: u64) -> Spelling {
        let mut schedule = self.schedule_with(run, true);
        let is_any_day = self.options.speculations.clock_is_unread
            && !run.assumes(Assumption::Loose)
            && !schedule.model.is_version_1;
        let (usual, mut spelling) =
            (schedule.stem.first().map(|first| first.numbers.clone()).unwrap_or_default(), Spelling::Unseen);
        for salt in 1..=tries {
            // Steps of the golden ratio spread over the year, and over each shorter period too.
            let value = (salt * 19_490_343_451 % YEAR) as i64 * 1000;
            let later = is_any_day.then_some(Supplied { kind: SuppliedKind::LaterDate, index: 0, value });
            schedule
                .stem
                .iter_mut()
                .take(1)
                .for_each(|first| first.numbers = later.into_iter().chain(usual.iter().copied()).collect());
            let Some((turns, _)) = self.replay(run, &schedule, salt) else { return Spelling::Steers };
            if !run.transcripts().zip(turns).all(|(found, (_, again))| is_like(found, &again, false)) {
                spelling = Spelling::IsPrinted;
            }
        }
        spelling
    }

    fn replay(&self, run: &SymbolicRun, schedule: &Schedule, salt: u64) -> Option<Replayed> {
        let mut speculations = schedule.speculations;
        loop {
            match self.replay_under(run, schedule, (speculations, salt)) {
                Err(Stop::Misspeculated(left)) => speculations = left,
                result => return result.ok().flatten(),
            }
        }
    }

    fn replay_under(
        &self,
        run: &SymbolicRun,
        schedule: &Schedule,
        (speculations, salt): (Speculations, u64),
    ) -> Result<Option<Replayed>, Stop> {
        let options =
            Options { model: schedule.model, speculations, salt, drift: None, uses: None, ..self.options.clone() };
        let (executable, initial) = self.loaded.start(options);
        let mut replayer = Replayer { executable, allowance: Allowance { work: self.work, ..Allowance::default() } };
        let (mut state, mut turns) = (Some(Arc::new(initial)), Vec::new());
        let may_respell = run.assumes(Assumption::SpeltDate) || self.options.uses.as_ref().is_some_and(|it| it.has_ids);
        for (token, found) in schedule.stem.iter().chain(&schedule.cycle).zip(run.transcripts()) {
            let Some(from) = state.filter(|state| state.turns().contains(&token.turn)) else { return Ok(None) };
            let Played { cause, taken, .. } = replayer.play(&from, token)?;
            if !is_like(found, &taken.transcript, may_respell) {
                return Ok(None);
            }
            // A turn that never ends is told as it was proved.
            let transcript = if taken.next.is_some() { taken.transcript } else { Arc::clone(found) };
            turns.push((cause, transcript));
            state = taken.next;
        }
        let Some((end, (observer, is_final))) = state.zip(run.claim) else { return Ok(Some((turns, None))) };
        let (objection, transcript) = replayer.executable.observe(&end, observer, is_final)?;
        let objection = objection
            .map(|reason| Objection { reason, operands: replayer.executable.operands(&end, observer, is_final) });
        // A claim that reads the clock itself is false at some moment that no schedule names.
        Ok((objection.is_some() || transcript.has_numbers).then_some((turns, objection)))
    }
}

type Replayed = (Vec<(Arc<Cause>, Arc<Transcript>)>, Option<Objection>);
