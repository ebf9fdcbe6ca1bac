//! A system written out as a table, and a replay that checks runs against it.

use std::convert::Infallible;
use std::sync::atomic::AtomicBool;

use loopcheck_search::{Graph, Limits, Node, Outcome, Outcomes, Run, Step, System, explore};

pub type Word = Vec<u32>;
pub type TableGraph = Graph<usize, Word>;

pub static CALM: AtomicBool = AtomicBool::new(false);
pub static INTERRUPTED: AtomicBool = AtomicBool::new(true);

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub arrows: Vec<Arrow>,
    pub obligations: usize,
    pub kind: u8,
    pub is_abandoned: bool,
}

#[derive(Clone, Debug)]
pub struct Arrow {
    pub target: usize,
    pub word: Word,
    pub serves: Option<usize>,
    /// For each obligation of the target, its position in the source, unless it is new.
    pub inherits: Vec<Option<usize>>,
}

/// A row, with ids for its obligations that differ from visit to visit.
#[derive(Clone)]
pub struct Visit {
    row: usize,
    ids: Vec<u64>,
    next_id: u64,
}

pub fn word(text: &str) -> Word {
    text.chars().map(u32::from).collect()
}

pub fn text(word: &[u32]) -> String {
    word.iter().filter_map(|&letter| char::from_u32(letter)).collect()
}

impl Table {
    /// From `(source, text, target)`. In the text, a digit serves the obligation at that position.
    pub fn new(arrows: &[(usize, &str, usize)]) -> Self {
        let last = arrows.iter().map(|&(source, _, target)| source.max(target)).max();
        let mut rows = vec![Row::default(); last.unwrap_or(0) + 1];
        for &(source, text, target) in arrows {
            let serves = text.chars().find_map(|c| c.to_digit(10)).map(|digit| digit as usize);
            let word = word(&text.replace(|c: char| c.is_ascii_digit(), ""));
            rows[source].arrows.push(Arrow { target, word, serves, inherits: Vec::new() });
        }
        Self { rows }
    }

    /// Gives each row so many obligations, which keep their positions from row to row.
    pub fn owing(mut self, counts: &[usize]) -> Self {
        for (row, &count) in self.rows.iter_mut().zip(counts) {
            row.obligations = count;
            for arrow in &mut row.arrows {
                let inherit = |position| (position < count).then_some(position);
                arrow.inherits = (0..counts[arrow.target]).map(inherit).collect();
            }
        }
        self
    }

    pub fn with_kind(mut self, row: usize, kind: u8) -> Self {
        self.rows[row].kind = kind;
        self
    }

    pub fn abandoning(mut self, row: usize) -> Self {
        self.rows[row].is_abandoned = true;
        self
    }

    pub fn explore(&self) -> TableGraph {
        self.explore_within(&Limits::default())
    }

    pub fn explore_within(&self, limits: &Limits<Word>) -> TableGraph {
        let Ok(graph) = explore(&mut &*self, self.node(self.start()), limits);
        graph
    }

    /// The outcomes, each of whose runs has been replayed.
    pub fn outcomes(&self, list: usize) -> Outcomes {
        let graph = self.explore();
        let outcomes = graph.outcomes(Vec::as_slice, list, &CALM);
        for outcome in &outcomes.listed {
            self.assert_witnessed(&graph, outcome);
        }
        outcomes
    }

    pub fn assert_witnessed(&self, graph: &TableGraph, outcome: &Outcome) {
        let (stem, cycle, kind) = self.replay_fair(graph, &outcome.run);
        let enough = stem.len() + outcome.letters.len() + cycle.len() + outcome.repeats.len();
        assert_eq!(unroll(&stem, &cycle, enough), unroll(&outcome.letters, &outcome.repeats, enough));
        assert_eq!(cycle.is_empty(), outcome.repeats.is_empty());
        assert_eq!(kind, outcome.kind);
    }

    /// Asserts that `run` is whole and fair. Returns the words of its stem and cycle, and its kind.
    pub fn replay_fair(&self, graph: &TableGraph, run: &Run) -> (Word, Word, u8) {
        let mut visit = self.start();
        let mut stem = Vec::new();
        for &edge in &run.stem {
            let step = self.step(&visit, *graph.choice(edge));
            assert_eq!(&step.label, graph.label(edge));
            stem.extend(step.label);
            visit = step.target.state;
        }
        let home = visit.row;
        assert!(!self.rows[home].is_abandoned);
        assert_eq!(run.cycle.is_empty(), self.rows[home].arrows.is_empty());

        let mut owed = visit.ids.clone();
        let mut cycle = Vec::new();
        for _ in 0..=self.rows[home].obligations {
            cycle.clear();
            for &edge in &run.cycle {
                let step = self.step(&visit, *graph.choice(edge));
                owed.retain(|&id| step.served != Some(id) && step.target.pending.contains(&id));
                cycle.extend(step.label);
                visit = step.target.state;
            }
            assert_eq!(visit.row, home);
        }
        assert!(run.cycle.is_empty() || owed.is_empty(), "the cycle is unfair");
        (stem, cycle, self.rows[home].kind)
    }

    fn start(&self) -> Visit {
        let count = self.rows[0].obligations as u64;
        Visit { row: 0, ids: (0..count).collect(), next_id: count }
    }

    fn node(&self, visit: Visit) -> Node<Visit> {
        let Row { kind, is_abandoned, .. } = self.rows[visit.row];
        let (fingerprint, pending) = (visit.row as u128, visit.ids.clone());
        Node { state: visit, fingerprint, pending, kind, is_abandoned }
    }

    fn step(&self, visit: &Visit, choice: usize) -> Step<&Self> {
        let arrow = &self.rows[visit.row].arrows[choice];
        let ids = arrow.inherits.iter().zip(visit.next_id..);
        let ids: Vec<u64> = ids.map(|(old, new)| old.map_or(new, |old| visit.ids[old])).collect();
        let next_id = visit.next_id + ids.len() as u64;
        Step {
            choice,
            label: arrow.word.clone(),
            served: arrow.serves.map(|position| visit.ids[position]),
            target: self.node(Visit { row: arrow.target, ids, next_id }),
        }
    }
}

impl System for &Table {
    type State = Visit;
    type Move = usize;
    type Label = Word;
    type Error = Infallible;

    fn successors(&mut self, visit: &Visit) -> Result<Vec<Step<Self>>, Infallible> {
        let row = &self.rows[visit.row];
        assert!(!row.is_abandoned);
        Ok((0..row.arrows.len()).map(|choice| self.step(visit, choice)).collect())
    }
}

/// The first `length` letters of `prefix` followed by `period` for ever.
pub fn unroll(prefix: &[u32], period: &[u32], length: usize) -> Word {
    prefix.iter().chain(period.iter().cycle()).take(length).copied().collect()
}

/// Outcomes written as `prefix(period):kind`, without an empty period or a kind of 0.
pub fn spelled(outcomes: &Outcomes) -> Vec<String> {
    let spell = |outcome: &Outcome| {
        let spelling = format!("{}({}):{}", text(&outcome.letters), text(&outcome.repeats), outcome.kind);
        spelling.replace("()", "").replace(":0", "")
    };
    outcomes.listed.iter().map(spell).collect()
}
