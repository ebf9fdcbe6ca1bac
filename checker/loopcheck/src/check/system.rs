//! A page as a transition system for the search.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexSet;
use loopcheck_host::{
    Assumption, Ending, Engines, Executable, Finding, FindingKind, InBrowser, InNode, Line, MAIN, Reach, Source, Start,
    State, Stop, Taken, Transcript, Turn,
};
use loopcheck_script::{Allowance, Site};
pub use loopcheck_search::Move;
use loopcheck_search::{Cache, Fork, Node, Step, System};

use super::pieces::{Awaits, is_request};
use super::playback::Playback;
use super::single::Singles;
use super::template;
use crate::report::Ends;

/// After one turn has been given up the search is undecided anyway, so later ones get less.
const LEAST_WORK: u64 = 200_000;

/// The cache is taken up at once with so many requests in flight, and with fewer after so many steps.
const MANY_REQUESTS: usize = 6;
const MANY_STEPS: [usize; MANY_REQUESTS] = [usize::MAX, usize::MAX, 300, 200, 100, 100];

pub(super) const IDLE: Turn = Turn { on: MAIN, start: Start::Browser(InBrowser::Queued(Source::Idle)) };

pub enum Point {
    Between(Arc<State>),
    /// Inside a turn that never ends, and prints these lines again and again.
    Endless(Vec<u32>, Ends),
    GivenUp,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Observed {
    /// Indices into [`PageSystem::lines`].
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

/// Why a search of whole states ends early.
pub enum Break {
    Stop(Stop),
    /// The task cache would be faster.
    Wide,
}

impl From<Stop> for Break {
    fn from(stop: Stop) -> Self {
        Break::Stop(stop)
    }
}

pub struct PageSystem {
    pub page: Executable,
    pub singles: Singles,
    pub lines: IndexSet<String>,
    pub assumptions: BTreeSet<Assumption>,
    pub jitter_mattered: bool,
    /// Of all the turns that were taken, in calls and rounds of loops.
    pub work: u64,
    /// The source of each claim on state, and whether it applies only when a run has ended.
    pub observers: Vec<(u32, bool)>,
    /// Whether a search of whole states may end with [`Break::Wide`].
    pub may_widen: bool,
    /// Whether an edge may stand for [several turns](super::stride), and whether one does.
    pub may_stride: bool,
    pub has_strided: bool,
    /// If the graph came from it. Only it knows what the moves stand for.
    pub cache: Option<Box<Cache<Self>>>,
    pub(super) awaits: Awaits,
    /// The kinds of quiet turns: where each was asked for, and the code that it runs.
    pub(super) classes: IndexSet<(Option<Site>, Vec<Site>)>,
    pub(super) initial: Arc<State>,
    pub(super) allowance: Allowance,
    steps: usize,
    /// Stands for `lines` while there are several threads.
    shared_lines: Option<Arc<Mutex<IndexSet<String>>>>,
    pub(super) playback: Playback,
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
    page: &mut Executable,
    observers: &[(u32, bool)],
    state: &State,
    assumptions: &mut BTreeSet<Assumption>,
) -> Result<Vec<(usize, String)>, Stop> {
    let mut objections = Vec::new();
    for (index, &(observer, only_at_end)) in observers.iter().enumerate() {
        if state.stuck().is_none() && !state.has_exited() && (!only_at_end || is_idle(state)) {
            let (objection, transcript) = page.observe(state, observer, only_at_end)?;
            assumptions.extend(transcript.assumptions);
            objections.extend(objection.map(|why| (index, why)));
        }
    }
    Ok(objections)
}

pub(super) fn ends_by(kind: FindingKind) -> Ends {
    if kind == FindingKind::BlockingLoop { Ends::Blocked } else { Ends::Starved }
}

/// A turn's lines before its loop, and the loop's, each as short as it can be.
pub fn split_lines(transcript: &Transcript) -> (&[Line], &[Line]) {
    let lines = &transcript.lines[..];
    let Ending::Endless { repeats_from, .. } = transcript.ending else { return (lines, &[]) };
    let round = lines.len() - repeats_from;
    let repeats_after = |index: usize, period: usize| lines[index].general() == lines[index + period].general();
    let is_period = |&period: &usize| {
        round.is_multiple_of(period) && (repeats_from..lines.len() - period).all(|index| repeats_after(index, period))
    };
    let Some(period) = (1..=round).find(is_period) else { return (lines, &[]) };
    let start = (0..repeats_from).rfind(|&index| !repeats_after(index, period)).map_or(0, |last| last + 1);
    (&lines[..start], &lines[start..start + period])
}

pub(super) fn picks_of(transcript: &Transcript) -> Vec<u8> {
    transcript.picks.iter().map(|&(pick, _)| pick).collect()
}

pub(super) fn move_of(position: usize, transcript: &Transcript) -> Move {
    Move::Turn { position, picks: picks_of(transcript) }
}

fn between(state: Arc<State>) -> Node<Point> {
    let mut pending: Vec<u64> = state.pending().filter(|&turn| !state.is_dormant(turn)).map(obligation).collect();
    let at_rest = if state.has_exited() { Ends::Exit } else { Ends::Idle };
    let ends = state.stuck().map_or(if pending.is_empty() { at_rest } else { Ends::Never }, ends_by);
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

impl PageSystem {
    pub fn new((page, initial): (Executable, Arc<State>), singles: Singles, allowance: Allowance) -> Self {
        let (lines, assumptions, awaits, classes) = Default::default();
        PageSystem {
            page,
            singles,
            lines,
            assumptions,
            jitter_mattered: false,
            work: 0,
            observers: Vec::new(),
            may_widen: false,
            may_stride: false,
            has_strided: false,
            cache: None,
            awaits,
            classes,
            initial,
            steps: 0,
            shared_lines: None,
            playback: Playback::new(allowance.work),
            allowance,
        }
    }

    pub fn initial(&self) -> Node<Point> {
        between(Arc::clone(&self.initial))
    }

    /// Whether some line stands for many, which differ in a value that drifts, a reading or a draw.
    pub fn has_holes(&self) -> bool {
        self.lines.iter().any(|line| template::has_holes(line))
    }

    /// A line that is printed in many rounds, or in a state that stands for many, is kept as its template.
    pub(super) fn intern(&mut self, lines: &[Line], repeat: bool) -> Vec<u32> {
        let is_general = repeat || self.page.options().drift.is_some();
        let texts = lines.iter().map(|line| if is_general { line.general() } else { &line.text });
        let shared = self.shared_lines.as_ref().filter(|_| !lines.is_empty());
        let mut shared = shared.map(|known| known.lock().unwrap_or_else(PoisonError::into_inner));
        let known = shared.as_deref_mut().unwrap_or(&mut self.lines);
        texts.map(|text| known.get_index_of(text).unwrap_or_else(|| known.insert_full(text.into()).0) as u32).collect()
    }

    /// What can be seen of a turn, and where it leads.
    pub(super) fn observe_turn(&mut self, state: &State, choice: &Move, taken: Taken) -> (Observed, Node<Point>) {
        if matches!(taken.transcript.ending, Ending::GivenUp { .. }) {
            self.allowance.work = (self.allowance.work / 20).max(LEAST_WORK);
        }
        let transcript = &taken.transcript;
        if taken.next.is_none() && state.identity != 0 || state.identity == self.initial.identity {
            self.playback.remembered.insert((state.identity, choice.clone()), taken.clone());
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
            (_, Ending::Endless { kind, .. }) => stuck(Point::Endless(self.intern(repeats, true), ends_by(*kind))),
            _ => stuck(Point::GivenUp),
        };
        (label, target)
    }
}

impl System for PageSystem {
    type State = Point;
    type Move = Move;
    type Label = Observed;
    type Error = Break;

    /// `fair-world`: an idle period that is possible again and again comes.
    fn offers(&self, point: &Point) -> bool {
        matches!(point, Point::Between(state) if state.pending().any(|turn| turn == IDLE && !state.is_dormant(turn)))
    }

    fn meets(&self, from: &Point, step: &Step<Self>) -> bool {
        let (Point::Between(from), Move::Turn { position, picks }) = (from, &step.choice) else { return false };
        let next = if let Point::Between(next) = &step.target.state { Some(&**next) } else { None };
        from.pending().nth(*position).is_some_and(|turn| meets_idle(from, (turn, picks), next))
    }

    fn successors(&mut self, point: &Point) -> Result<Vec<Step<Self>>, Break> {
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
        if self.may_widen && MANY_STEPS.get(requests).is_none_or(|&many| self.steps >= many) {
            return Err(Break::Wide);
        }
        let reach = if turns.len() == 1 { self.reach(state) } else { None };
        for turn in turns {
            let position = state.pending().position(|pending| pending == turn).expect("a turn is pending");
            let mut picks = Some(Vec::new());
            while let Some(given) = picks {
                let (choice, earlier_lines, taken) = match reach {
                    Some(reach) => self.stride(state, Reach { picks: &given, ..reach }, steps.first())?,
                    None => {
                        let taken = self.page.take(state, turn, &given, &self.allowance)?;
                        (move_of(position, &taken.transcript), Vec::new(), taken)
                    }
                };
                picks = taken.transcript.next_picks();
                let (mut label, target) = self.observe_turn(state, &choice, taken);
                label.lines.splice(..0, earlier_lines);
                if let Point::Between(next) = &target.state {
                    label.objections = objections(&mut self.page, &self.observers, next, &mut self.assumptions)?;
                }
                steps.push(Step { choice, label, served: Some(obligation(turn)), target });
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

impl Fork for PageSystem {
    fn fork(&mut self) -> Self {
        let shared = self.shared_lines.get_or_insert_with(|| Arc::new(std::mem::take(&mut self.lines).into()));
        PageSystem {
            observers: self.observers.clone(),
            shared_lines: Some(Arc::clone(shared)),
            may_widen: self.may_widen,
            may_stride: self.may_stride,
            ..PageSystem::new(
                (self.page.fork(), Arc::clone(&self.initial)),
                self.singles.clone(),
                self.allowance.clone(),
            )
        }
    }

    fn join(&mut self, copy: Self) {
        if let Some(shared) = self.shared_lines.take() {
            self.lines = std::mem::take(&mut shared.lock().unwrap_or_else(PoisonError::into_inner));
        }
        self.page.join(copy.page);
        self.assumptions.extend(copy.assumptions);
        self.jitter_mattered |= copy.jitter_mattered;
        self.work += copy.work;
        self.has_strided |= copy.has_strided;
        self.playback.remembered.extend(copy.playback.remembered);
    }
}
