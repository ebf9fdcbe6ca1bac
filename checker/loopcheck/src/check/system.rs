//! A page as a transition system for the search, and the replay of a run that the search found.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use indexmap::IndexSet;
use loopcheck_host::{
    Cause, Ending, Finding, FindingKind, InBrowser, InNode, Leaning, Line, MAIN, Page, Source, Start, State, Stop,
    Taken, Transcript, Turn,
};
use loopcheck_script::{Allowance, Site};
use loopcheck_search::{Node, Step, System};

use super::template;
use crate::report::Ends;

/// After one turn has been given up the search is undecided anyway, so later ones get less.
const LEAST_WORK: u64 = 200_000;

const IDLE: Turn = Turn { on: MAIN, start: Start::Browser(InBrowser::Queued(Source::Idle)) };

pub enum Point {
    Between(Arc<State>),
    /// Inside a turn that never ends, and prints these lines again and again.
    Endless(Vec<u32>, Ends),
    GivenUp,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    /// The turn is named by its place among what is pending, which is the same for all states of one identity.
    Turn { position: usize, picks: Vec<u8> },
    /// One round of an endless turn.
    Round,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Observed {
    /// Indices into [`PageSystem::lines`].
    pub lines: Vec<u32>,
    pub findings: Vec<Finding>,
    pub left_waiting: Vec<Site>,
    pub is_idle: bool,
    /// The claims on state that are not true after the turn, by their place among such claims, each with why.
    pub objections: Vec<(usize, String)>,
}

/// One turn of a replayed run.
#[derive(Clone)]
pub struct Played {
    choice: Move,
    pub turn: Turn,
    pub cause: Cause,
    pub taken: Taken,
}

pub struct PageSystem {
    pub page: Page,
    pub lines: IndexSet<String>,
    pub leanings: BTreeSet<Leaning>,
    pub jitter_mattered: bool,
    /// The source of each claim on state, and whether it applies only when a run has ended.
    pub observers: Vec<(u32, bool)>,
    initial: Arc<State>,
    allowance: Allowance,
    work: u64,
    /// The turns that are dear or impossible to run again: the first, and those that did not end.
    remembered: HashMap<(u128, Move), Taken>,
    last_replay: Vec<Played>,
}

fn obligation(Turn { on, start }: Turn) -> u64 {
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

fn ends_by(kind: FindingKind) -> Ends {
    if kind == FindingKind::BlockingLoop { Ends::Blocked } else { Ends::Starved }
}

/// The next choices to try inside a turn, counting as an odometer does.
fn next_picks(taken: &[(u8, u8)]) -> Option<Vec<u8>> {
    let last = taken.iter().rposition(|&(pick, count)| pick + 1 < count)?;
    Some(taken[..last].iter().map(|&(pick, _)| pick).chain([taken[last].0 + 1]).collect())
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

fn between(state: Arc<State>) -> Node<Point> {
    let pending: Vec<u64> = state.pending().filter(|&turn| !state.is_dormant(turn)).map(obligation).collect();
    let at_rest = if state.has_exited() { Ends::Exit } else { Ends::Idle };
    let ends = state.stuck().map_or(if pending.is_empty() { at_rest } else { Ends::Never }, ends_by);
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
    pub fn new(page: Page, initial: State, allowance: Allowance) -> Self {
        let (lines, leanings, remembered, last_replay) = Default::default();
        PageSystem {
            page,
            lines,
            leanings,
            jitter_mattered: false,
            observers: Vec::new(),
            initial: Arc::new(initial),
            work: allowance.work,
            allowance,
            remembered,
            last_replay,
        }
    }

    pub fn initial(&self) -> Node<Point> {
        between(Arc::clone(&self.initial))
    }

    fn objections(&mut self, state: &State, is_idle: bool) -> Result<Vec<(usize, String)>, Stop> {
        let mut objections = Vec::new();
        for (index, &(observer, only_at_end)) in self.observers.iter().enumerate() {
            if state.stuck().is_none() && !state.has_exited() && (is_idle || !only_at_end) {
                let (objection, transcript) = self.page.observe(state, observer)?;
                self.leanings.extend(transcript.leanings);
                objections.extend(objection.map(|why| (index, why)));
            }
        }
        Ok(objections)
    }

    /// Whether some line stands for many, which differ in a value that drifts.
    pub fn has_holes(&self) -> bool {
        self.lines.iter().any(|line| template::has_holes(line))
    }

    /// A line that is printed in many rounds, or in a state that stands for many, is kept as its template.
    fn intern(&mut self, lines: &[Line], repeat: bool) -> Vec<u32> {
        let is_general = repeat || self.page.options().drift.is_some();
        let texts = lines.iter().map(|line| if is_general { line.general() } else { &line.text });
        texts
            .map(|text| self.lines.get_index_of(text).unwrap_or_else(|| self.lines.insert_full(text.into()).0) as u32)
            .collect()
    }

    fn step(&mut self, state: &State, turn: Turn, position: usize, taken: Taken) -> Step<Self> {
        if matches!(taken.transcript.ending, Ending::GivenUp { .. }) {
            self.allowance.work = (self.allowance.work / 20).max(LEAST_WORK);
        }
        let transcript = &taken.transcript;
        let choice = Move::Turn { position, picks: transcript.picks.iter().map(|&(pick, _)| pick).collect() };
        if taken.next.is_none() || state.identity == self.initial.identity {
            self.remembered.insert((state.identity, choice.clone()), taken.clone());
        }
        self.leanings.extend(&transcript.leanings);

        let (lines, repeats) = split_lines(transcript);
        let left_waiting = taken.next.as_ref().map(|next| next.left_waiting.clone()).unwrap_or_default();
        let label = Observed {
            lines: self.intern(lines, false),
            findings: transcript.findings.clone(),
            left_waiting,
            is_idle: taken.next.as_ref().is_some_and(|next| next.stuck().is_none() && next.pending().next().is_none()),
            objections: Vec::new(),
        };
        let target = match (&taken.next, &transcript.ending) {
            (Some(next), _) => between(Arc::clone(next)),
            (_, Ending::Endless { kind, .. }) => stuck(Point::Endless(self.intern(repeats, true), ends_by(*kind))),
            _ => stuck(Point::GivenUp),
        };
        Step { choice, label, served: Some(obligation(turn)), target }
    }

    /// Runs the moves again from the start, sharing what it can with the last replay.
    pub fn replay<'a>(&mut self, moves: impl Iterator<Item = &'a Move>) -> &[Played] {
        let allowance = Allowance { work: self.work, bytes: usize::MAX, interrupt: Arc::default() };
        let mut length = 0;
        for choice in moves {
            let Move::Turn { position, picks } = choice else { break };
            if self.last_replay.get(length).is_none_or(|played| played.choice != *choice) {
                self.last_replay.truncate(length);
                let previous = self
                    .last_replay
                    .last()
                    .map(|played| played.taken.next.as_ref().expect("a turn follows only one that ended"));
                let state = previous.unwrap_or(&self.initial);
                let turn = state.pending().nth(*position).expect("states of one identity have the same turns");
                let taken = match self.remembered.get(&(state.identity, choice.clone())) {
                    Some(taken) => taken.clone(),
                    None => self.page.take(state, turn, picks, &allowance).expect("the search took this turn"),
                };
                self.last_replay.push(Played {
                    choice: choice.clone(),
                    turn,
                    cause: state.cause(turn).expect("it is pending"),
                    taken,
                });
            }
            length += 1;
        }
        &self.last_replay[..length]
    }
}

impl System for PageSystem {
    type State = Point;
    type Move = Move;
    type Label = Observed;
    type Error = Stop;

    /// `fair-world`: an idle period that is possible again and again comes.
    fn offers(&self, point: &Point) -> bool {
        matches!(point, Point::Between(state) if state.pending().any(|turn| turn == IDLE && !state.is_dormant(turn)))
    }

    fn meets(&self, from: &Point, step: &Step<Self>) -> bool {
        let waits = |point: &Point| matches!(point, Point::Between(state) if state.pending().any(|turn| turn == IDLE));
        step.served == Some(obligation(IDLE)) || waits(from) && !waits(&step.target.state)
    }

    fn successors(&mut self, point: &Point) -> Result<Vec<Step<Self>>, Stop> {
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
        let mut steps = Vec::new();
        for turn in state.turns() {
            let position = state.pending().position(|pending| pending == turn).expect("a turn is pending");
            let mut picks = Some(Vec::new());
            while let Some(given) = picks {
                let taken = self.page.take(state, turn, &given, &self.allowance)?;
                picks = next_picks(&taken.transcript.picks);
                let mut step = self.step(state, turn, position, taken);
                if let Point::Between(next) = &step.target.state {
                    step.label.objections = self.objections(next, step.label.is_idle)?;
                }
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
