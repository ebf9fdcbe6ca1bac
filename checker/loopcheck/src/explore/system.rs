//! A program as a transition system for the search.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use loopcheck_host::{
    Assumption, Ending, Engines, Executable, Finding, InBrowser, InNode, Line, MAIN, MergeLimit, Source, Start, State,
    Stop, Taken, Transcript, Turn,
};
use loopcheck_script::{Allowance, Site};
use loopcheck_search::{Fork, Move, Node, Step, System};

use super::merging;
use super::recall::{Recall, Stepped, without_last_zeros};
use crate::problem::Problem;
use crate::replay::{Ends, picks_of, split_lines, template};

/// After one turn has been given up the search is undecided anyway, so later ones get less.
const LEAST_WORK: u64 = 200_000;

/// The cache is taken up at once with so many requests in flight, and with fewer after so many steps.
const MANY_REQUESTS: usize = 6;
const MANY_STEPS: [usize; MANY_REQUESTS] = [usize::MAX, usize::MAX, 300, 200, 100, 100];
const CELLS_OF_A_SMALL_HEAP: usize = 2000;

/// Effort is counted in calls and rounds of loops, each about a microsecond. A turn that does nothing costs so many.
const EFFORT_OF_A_TURN: u64 = 32;
/// To save a state costs one for so many bytes of its weight. Most of a heavier one than this is in segments, and costs nothing.
const WEIGHT_PER_EFFORT: usize = 64;
const DEAREST_WEIGHT: usize = 128 << 10;
/// The [`Recall`] gets one part in so many of a turn's memory.
const BYTES_PER_RECALLED: usize = 8;

pub(super) const IDLE: Turn = Turn { on: MAIN, start: Start::Browser(InBrowser::Queued(Source::Idle)) };

pub enum Point {
    Between(Arc<State>),
    /// Inside a turn that never ends, and prints these lines again and again.
    Endless(Vec<u32>, Ends),
    GivenUp,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Observed {
    /// Indices into [`ProgramSystem::lines`].
    pub lines: Vec<u32>,
    pub findings: Vec<Finding>,
    pub left_waiting: Vec<Site>,
    pub is_idle: bool,
    /// Those that the run may follow after the turn.
    pub engines: Engines,
    /// Which way it went depended on a draw.
    pub gambles: bool,
    /// The claims on state that are not true after the turn, by their place among such claims, each with why.
    pub objections: Vec<(usize, String)>,
}

impl Observed {
    pub(super) fn has_fault(&self) -> bool {
        !self.findings.is_empty() || !self.objections.is_empty()
    }
}

/// Why an attempt at a search ends without a graph.
pub enum Abort {
    Stop(Stop),
    /// The transition cache would be faster.
    Wide,
    /// The search is large, and has cost so little that it is worth trying symmetry.
    MayBeSymmetric,
    /// It has been tried, and does not pay.
    NotSymmetric,
    /// The program must be compiled anew, so its states so far are no longer its own.
    Reloaded,
    Refused(Problem),
}

impl From<Stop> for Abort {
    fn from(stop: Stop) -> Self {
        Abort::Stop(stop)
    }
}

/// The places where async functions wait. A set of them is a bit for each.
#[derive(Clone, Default)]
pub struct Awaits(Arc<Mutex<IndexSet<Site>>>);

impl Awaits {
    pub fn sites(&self) -> MutexGuard<'_, IndexSet<Site>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if there are too many.
    pub fn set_of<'a>(&self, sites: impl IntoIterator<Item = &'a Site>) -> Option<u64> {
        sites
            .into_iter()
            .try_fold(0, |set, &site| Some(set | 1_u64.checked_shl(self.sites().insert_full(site).0 as u32)?))
    }
}

pub fn is_request(turn: Turn) -> bool {
    matches!(turn.start, Start::Browser(InBrowser::Parallel(_)))
}

pub struct ProgramSystem {
    pub executable: Executable,
    pub lines: IndexSet<String>,
    pub assumptions: BTreeSet<Assumption>,
    pub jitter_mattered: bool,
    /// Of all the turns that were taken, in calls and rounds of loops.
    pub work: u64,
    /// That of all turns but the first, and of saving their states. A recalled one counts too.
    effort: u64,
    /// The source of each claim on state, and whether it applies only when a run has ended.
    pub observers: Vec<(u32, bool)>,
    /// Whether a search of whole states may end with [`Abort::Wide`].
    pub may_widen: bool,
    /// Whether an edge may stand for [several turns](super::merging), and whether one does.
    pub may_merge: bool,
    pub has_merged: bool,
    pub(super) awaits: Awaits,
    /// The kinds of invisible turns: where each was asked for, and the code that it runs.
    pub(super) classes: IndexSet<(Option<Site>, Vec<Site>)>,
    pub initial: Arc<State>,
    pub(super) allowance: Allowance,
    steps: usize,
    /// Stands for `lines` while there are several threads.
    shared_lines: Option<Arc<Mutex<IndexSet<String>>>>,
    /// The turns that are dear or impossible to run again: the first, and those that did not end.
    pub(super) remembered: HashMap<Memo, Taken>,
    pub(super) recall: Recall,
    /// How many turns the transition cache has had to run.
    pub(super) misses: usize,
}

/// A state's identity, a move without its last picks of 0, and whether the turn was taken in components.
pub(super) type Memo = (u128, Move, bool);

pub(super) fn memo(state: &State, choice: &Move, is_divided: bool) -> Memo {
    let mut choice = choice.clone();
    if let Move::Turn { picks, .. } = &mut choice {
        picks.truncate(without_last_zeros(picks).len());
    }
    (state.identity, choice, is_divided)
}

pub(super) fn obligation(Turn { on, start }: Turn) -> u64 {
    let (kind, number) = match start {
        Start::Browser(InBrowser::Queued(source)) => (0, source.number()),
        Start::Browser(InBrowser::Timer(serial)) | Start::Node(InNode::Timer(serial)) => (1, serial),
        Start::Browser(InBrowser::Parallel(serial)) | Start::Node(InNode::Io(serial) | InNode::Message(serial)) => {
            (2, serial)
        }
        Start::Browser(InBrowser::Frame) | Start::Node(InNode::Main) => (3, 0),
        Start::Node(InNode::Drain) => (3, 1),
        Start::Node(InNode::Immediate) => (3, 2),
        Start::Node(InNode::Close) => (3, 3),
        Start::Node(InNode::BeforeExit) => (3, 4),
        Start::Node(InNode::Exit) => (3, 5),
        Start::Node(InNode::Rest) => (3, 6),
    };
    u64::from(on) << 48 | kind << 32 | u64::from(number)
}

/// `fair-world`: whether a turn serves an idle callback with all the time that it asks for, or leaves none.
pub(super) fn meets_idle(from: &State, (turn, picks): (Turn, &[u8]), next: Option<&State>) -> bool {
    let waits = |state: &State| state.pending().any(|turn| turn == IDLE);
    turn == IDLE && picks.iter().all(|&pick| pick == 0) || waits(from) && !next.is_some_and(waits)
}

fn is_idle(state: &State) -> bool {
    state.stuck().is_none() && state.pending().next().is_none()
}

/// The claims on state that are not true there: see [`Observed::objections`].
pub(super) fn objections(
    executable: &mut Executable,
    observers: &[(u32, bool)],
    state: &State,
    assumptions: &mut BTreeSet<Assumption>,
) -> Result<Vec<(usize, String)>, Stop> {
    let mut objections = Vec::new();
    for (index, &(observer, only_at_end)) in observers.iter().enumerate() {
        if state.stuck().is_none() && !state.has_exited() && (!only_at_end || is_idle(state)) {
            let (objection, transcript) = executable.observe(state, observer, only_at_end)?;
            assumptions.extend(transcript.assumptions);
            objections.extend(objection.map(|why| (index, why)));
        }
    }
    Ok(objections)
}

pub(super) fn position_of(state: &State, turn: Turn) -> usize {
    state.pending().position(|pending| pending == turn).expect("a turn is pending")
}

pub(super) fn move_of(position: usize, transcript: &Transcript) -> Move {
    Move::Turn { position, picks: picks_of(transcript) }
}

/// Of one step from this state.
fn effort_of<'a>(state: &State, turns: impl IntoIterator<Item = &'a Arc<Transcript>>) -> u64 {
    let work: u64 = turns.into_iter().map(|turn| EFFORT_OF_A_TURN + turn.work).sum();
    work + (state.weight().min(DEAREST_WEIGHT) / WEIGHT_PER_EFFORT) as u64
}

fn between(state: Arc<State>) -> Node<Point> {
    let mut pending: Vec<u64> = state.pending().filter(|&turn| !state.is_dormant(turn)).map(obligation).collect();
    let at_rest = if state.has_exited() { Ends::Exit } else { Ends::Idle };
    let ends = state.stuck().map_or(if pending.is_empty() { at_rest } else { Ends::Never }, Ends::stuck_by);
    pending.extend(state.awaited().filter(|_| ends == Ends::Never).map(|moment| 4 << 32 | u64::from(moment)));
    Node { fingerprint: state.identity, pending, kind: ends as u8, is_abandoned: false, state: Point::Between(state) }
}

fn stuck(point: Point) -> Node<Point> {
    let (is_abandoned, lines, ends) = match &point {
        Point::Endless(lines, ends) => (false, &lines[..], *ends),
        _ => (true, &[][..], Ends::Never),
    };
    let bytes: Vec<u8> = lines.iter().flat_map(|line| line.to_le_bytes()).chain([ends as u8]).collect();
    Node {
        fingerprint: xxhash_rust::xxh3::xxh3_128(&bytes),
        pending: Vec::new(),
        kind: ends as u8,
        is_abandoned,
        state: point,
    }
}

impl ProgramSystem {
    pub fn new((executable, initial): (Executable, Arc<State>), allowance: Allowance) -> Self {
        let (lines, assumptions, awaits, classes) = Default::default();
        ProgramSystem {
            executable,
            lines,
            assumptions,
            jitter_mattered: false,
            work: 0,
            effort: 0,
            observers: Vec::new(),
            may_widen: false,
            may_merge: false,
            has_merged: false,
            awaits,
            classes,
            initial,
            steps: 0,
            shared_lines: None,
            remembered: HashMap::new(),
            recall: Recall::new(allowance.bytes / BYTES_PER_RECALLED),
            misses: 0,
            allowance,
        }
    }

    pub fn initial(&self) -> Node<Point> {
        between(Arc::clone(&self.initial))
    }

    /// Whether some line stands for many, which differ in an abstracted value, a reading or a draw.
    pub fn has_holes(&self) -> bool {
        self.lines.iter().any(|line| template::has_holes(line))
    }

    /// A line that is printed in many rounds, or in a state that stands for many, is kept as its template.
    pub(super) fn intern(&mut self, lines: &[Line], repeat: bool) -> Vec<u32> {
        let is_general = repeat || self.executable.options().drift.is_some();
        let texts = lines.iter().map(|line| if is_general { line.general() } else { &line.text });
        let shared = self.shared_lines.as_ref().filter(|_| !lines.is_empty());
        let mut shared = shared.map(|known| known.lock().unwrap_or_else(PoisonError::into_inner));
        let known = shared.as_deref_mut().unwrap_or(&mut self.lines);
        texts.map(|text| known.get_index_of(text).unwrap_or_else(|| known.insert_full(text.into()).0) as u32).collect()
    }

    /// What can be seen of a turn, and where it leads.
    pub(super) fn observe_turn(
        &mut self,
        state: &State,
        memo: impl FnOnce() -> Memo,
        taken: Taken,
    ) -> (Observed, Node<Point>) {
        if matches!(taken.transcript.ending, Ending::GivenUp { .. }) {
            self.allowance.work = (self.allowance.work / 20).max(LEAST_WORK);
        }
        let transcript = &taken.transcript;
        if taken.next.is_none() && state.identity != 0 || state.identity == self.initial.identity {
            self.remembered.insert(memo(), taken.clone());
        }
        self.assumptions.extend(&transcript.assumptions);
        self.work += transcript.work;

        let (lines, repeats) = split_lines(transcript);
        let left_waiting = taken.next.as_ref().map(|next| next.left_waiting.clone()).unwrap_or_default();
        let label = Observed {
            lines: self.intern(lines, false),
            findings: transcript.findings.clone(),
            left_waiting,
            is_idle: taken.next.as_ref().is_some_and(|next| is_idle(next)),
            engines: transcript.engines,
            gambles: transcript.gambles,
            objections: Vec::new(),
        };
        let target = match (&taken.next, &transcript.ending) {
            (Some(next), _) => between(Arc::clone(next)),
            (_, Ending::Endless { kind, .. }) => {
                stuck(Point::Endless(self.intern(repeats, true), Ends::stuck_by(*kind)))
            }
            _ => stuck(Point::GivenUp),
        };
        (label, target)
    }

    /// The step of a turn that has been taken.
    pub(super) fn step_of(
        &mut self,
        state: &State,
        turn: Turn,
        choice: Move,
        taken: Taken,
    ) -> Result<Step<Self>, Stop> {
        let (mut label, target) = self.observe_turn(state, || memo(state, &choice, false), taken);
        if let Point::Between(next) = &target.state {
            label.objections = objections(&mut self.executable, &self.observers, next, &mut self.assumptions)?;
        }
        Ok(Step { choice, label, served: Some(obligation(turn)), target })
    }

    /// With all the picks that it made. If it has a `limit`, it may stand for several turns.
    pub(super) fn take_step(
        &mut self,
        state: &Arc<State>,
        way @ (turn, picks): (Turn, &[u8]),
        limit: Option<MergeLimit>,
    ) -> Result<(Step<Self>, Arc<Transcript>), Stop> {
        let Stepped { choice, earlier_lines, taken, effort } = match self.recall.get(state, way) {
            Some(stepped) => stepped.clone(),
            None => {
                let stepped = match limit {
                    Some(limit) => self.merge(state, MergeLimit { picks, ..limit })?,
                    None => self.take_turn(state, way)?,
                };
                self.recall.offer(state, way, &stepped);
                stepped
            }
        };
        self.effort += effort;
        let transcript = Arc::clone(&taken.transcript);
        let mut step = self.step_of(state, turn, choice, taken)?;
        step.label.lines.splice(..0, earlier_lines);
        Ok((step, transcript))
    }

    fn take_turn(&mut self, state: &State, (turn, picks): (Turn, &[u8])) -> Result<Stepped, Stop> {
        let (position, is_first) = (position_of(state, turn), state.identity == self.initial.identity);
        let known =
            is_first.then(|| self.remembered.get(&memo(state, &Move::Turn { position, picks: picks.into() }, false)));
        let taken = match known.flatten() {
            Some(taken) => taken.clone(),
            None => self.executable.take(state, turn, picks, &self.allowance)?,
        };
        let effort = if is_first { 0 } else { effort_of(state, [&taken.transcript]) };
        Ok(Stepped { choice: move_of(position, &taken.transcript), earlier_lines: Vec::new(), taken, effort })
    }

    /// How far a step out of a state that has so many turns may go.
    pub(super) fn merge_limit(&self, state: &State, turns: usize) -> Option<MergeLimit<'static>> {
        if self.may_merge && turns == 1 { merging::limit(state) } else { None }
    }

    fn merge(&mut self, state: &State, limit: MergeLimit) -> Result<Stepped, Stop> {
        let merged = self.executable.merge_steps(state, limit, &self.allowance)?;
        self.has_merged = true;
        self.jitter_mattered |= merged.jitter_excluded_a_turn;
        let mut lines = Vec::new();
        for (_, _, transcript) in &merged.turns[..merged.turns.len() - 1] {
            self.assumptions.extend(&transcript.assumptions);
            lines.extend(self.intern(&transcript.lines, false));
        }
        Ok(Stepped {
            choice: Move::Merged { turns: merged.turns.len(), picks: picks_of(&merged.taken.transcript) },
            earlier_lines: lines,
            effort: effort_of(state, merged.turns.iter().map(|(.., transcript)| transcript)),
            taken: merged.taken,
        })
    }
}

impl System for ProgramSystem {
    type State = Point;
    type Move = Move;
    type Label = Observed;
    type Error = Abort;

    /// `fair-world`: an idle period that is possible again and again comes.
    fn offers(&self, point: &Point) -> bool {
        matches!(point, Point::Between(state) if state.pending().any(|turn| turn == IDLE && !state.is_dormant(turn)))
    }

    fn meets(&self, from: &Point, step: &Step<Self>) -> bool {
        let (Point::Between(from), Move::Turn { position, picks }) = (from, &step.choice) else { return false };
        let next = if let Point::Between(next) = &step.target.state { Some(&**next) } else { None };
        from.pending().nth(*position).is_some_and(|turn| meets_idle(from, (turn, picks), next))
    }

    fn effort(&self) -> u64 {
        self.effort
    }

    fn successors(&mut self, point: &Point) -> Result<Vec<Step<Self>>, Abort> {
        let state = match point {
            Point::Between(state) => state,
            Point::GivenUp => return Ok(Vec::new()),
            Point::Endless(lines, ends) => {
                let label = Observed { lines: lines.clone(), ..Observed::default() };
                return Ok(vec![Step {
                    choice: Move::Round,
                    label,
                    served: None,
                    target: stuck(Point::Endless(lines.clone(), *ends)),
                }]);
            }
        };
        self.jitter_mattered |= state.jitter_excludes_a_turn();
        let (mut steps, turns) = (Vec::new(), state.turns());
        let requests = turns.iter().filter(|&&turn| is_request(turn)).count();
        self.steps += turns.len();
        self.may_widen &= !state.has_unknowns();
        // To learn a step, the cache looks at every cell of what the step touches. A whole state costs only what changed.
        let is_worth_caching = || self.steps + CELLS_OF_A_SMALL_HEAP >= state.cells();
        if self.may_widen && MANY_STEPS.get(requests).is_none_or(|&many| self.steps >= many) && is_worth_caching() {
            return Err(Abort::Wide);
        }
        let mut limit = self.merge_limit(state, turns.len());
        for turn in turns {
            let mut picks = Some(Vec::new());
            while let Some(given) = picks {
                let (step, transcript) = self.take_step(state, (turn, &given), limit)?;
                // The others differ only in the choices of its last turn.
                limit = limit.map(|limit| MergeLimit { turns: step.choice.turns(), ..limit });
                picks = transcript.next_picks();
                steps.push(step);
                // The step that was cut short leads to an abandoned state, so the graph knows that it is incomplete.
                if self.allowance.interrupt.load(Ordering::Relaxed)
                    && steps.last().is_some_and(|step| step.target.is_abandoned)
                {
                    return Ok(steps);
                }
            }
        }
        Ok(steps)
    }
}

impl Fork for ProgramSystem {
    fn fork(&mut self) -> Self {
        // Sources are numbered as they come, and that must not depend on which thread is first.
        self.executable.set_loader(None);
        let shared = self.shared_lines.get_or_insert_with(|| Arc::new(std::mem::take(&mut self.lines).into()));
        ProgramSystem {
            observers: self.observers.clone(),
            shared_lines: Some(Arc::clone(shared)),
            may_widen: self.may_widen,
            may_merge: self.may_merge,
            recall: Recall::default(),
            ..ProgramSystem::new((self.executable.fork(), Arc::clone(&self.initial)), self.allowance.clone())
        }
    }

    fn join(&mut self, copy: Self) {
        if let Some(shared) = self.shared_lines.take() {
            self.lines = std::mem::take(&mut shared.lock().unwrap_or_else(PoisonError::into_inner));
        }
        self.executable.join(copy.executable);
        self.assumptions.extend(copy.assumptions);
        self.jitter_mattered |= copy.jitter_mattered;
        self.work += copy.work;
        self.has_merged |= copy.has_merged;
        self.remembered.extend(copy.remembered);
    }
}
