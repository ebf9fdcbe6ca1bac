//! The subset construction (Rabin and Scott, *Finite Automata and Their Decision Problems*, 1959), for edges that print
//! any number of letters.
//!
//! A transition reads as many letters as all its runs agree on, up to the first end of an edge, so
//! a long edge costs one state and not one for each letter.

use rustc_hash::FxHashMap;

use super::budget::Budget;
use super::language::Language;
use crate::topology::{Edge, Interner, NodeId, ROOT, narrow};

pub(super) type StateId = u32;

pub(super) const START: StateId = 0;

/// Where a run stands after some word: on its way to `target`, with the letters of `label` from
/// `printed` on still to come.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Cursor {
    pub target: NodeId,
    label: u32,
    printed: u32,
}

impl Cursor {
    const ARRIVED: u32 = u32::MAX;

    pub fn at(target: NodeId) -> Self {
        Self { target, label: Self::ARRIVED, printed: 0 }
    }

    /// The beginning of an edge, or the end of a silent one.
    pub fn entering(edge: Edge, language: &Language) -> Self {
        Self { target: edge.target, label: edge.label, printed: 0 }.after(0, language)
    }

    pub fn has_arrived(self) -> bool {
        self.label == Self::ARRIVED
    }

    /// The letters that are left of an edge.
    pub fn rest<'a>(self, language: &Language<'a>) -> &'a [u32] {
        &language.word(self.label)[self.printed as usize..]
    }

    pub fn after(self, letters: u32, language: &Language) -> Self {
        if self.rest(language).len() == letters as usize {
            Self::at(self.target)
        } else {
            Self { printed: self.printed + letters, ..self }
        }
    }
}

/// It reads `length` letters of a label's word. No other transition of its state begins with the same one.
#[derive(Clone, Copy)]
pub(super) struct Transition {
    label: u32,
    printed: u32,
    pub length: u32,
    pub target: StateId,
}

impl Transition {
    pub fn letters<'a>(self, language: &Language<'a>) -> &'a [u32] {
        &language.word(self.label)[self.printed as usize..][..self.length as usize]
    }
}

/// A node at which a run of some kind can finish.
#[derive(Clone, Copy)]
pub(super) struct Finish {
    pub kind: u8,
    pub node: NodeId,
}

pub(super) struct State<'a> {
    /// False if an interrupt came first, and the rest is unknown.
    pub is_expanded: bool,
    /// The most ordinary first.
    pub transitions: &'a [Transition],
    /// For each kind, a node where the word can end.
    pub ends: &'a [Finish],
    /// For each kind, a node on a fair cycle that has to print.
    pub loops: &'a [Finish],
}

#[derive(Default)]
struct Finishes {
    ends: Vec<Finish>,
    loops: Vec<Finish>,
}

/// A deterministic automaton, every state of which leads to some outcome.
#[derive(Default)]
pub(super) struct Automaton {
    /// A state's cursors before any silent edge is taken, so that following those is paid for once a state and not once
    /// a transition. They are in their order of priority.
    cursors: Vec<Cursor>,
    cursor_ends: Vec<u32>,
    transitions: Vec<Transition>,
    /// `None` until the state is expanded.
    ranges: Vec<Option<(u32, u32)>>,
    finishes: FxHashMap<StateId, Finishes>,
}

/// What the construction needs only while it runs.
struct Subsets<'a> {
    language: &'a Language<'a>,
    automaton: Automaton,
    /// The states by their sorted cursors. Where outcomes are many, nearly all are a single node.
    of_node: Vec<StateId>,
    of_cursors: FxHashMap<Box<[Cursor]>, StateId>,
    /// Depth first, so that an interrupt leaves whole words behind.
    waiting: Vec<StateId>,
    visited_by: Vec<StateId>,
    /// For each letter, the last state that could print it, and the how-manyth letter it was there.
    ranks: Vec<(StateId, u32)>,
    /// The cursors that print next, each with the rank of its letter.
    printing: Vec<(u32, Cursor)>,
    cursors: Vec<Cursor>,
}

impl Automaton {
    pub fn determinise(language: &Language, budget: &mut Budget) -> Self {
        let unknown = vec![StateId::MAX; language.topology.nodes.len()];
        let (automaton, of_cursors, waiting, ranks, printing) = Default::default();
        let (of_node, visited_by, cursors) = (unknown.clone(), unknown, vec![Cursor::at(ROOT)]);
        let mut subsets =
            Subsets { language, automaton, of_node, of_cursors, waiting, visited_by, ranks, printing, cursors };
        subsets.intern();
        while !budget.is_spent()
            && let Some(id) = subsets.waiting.pop()
        {
            subsets.follow_silence(id, budget);
            subsets.branch(id);
        }
        subsets.automaton
    }

    pub fn is_complete(&self) -> bool {
        self.ranges.iter().all(Option::is_some)
    }

    pub fn size(&self) -> usize {
        self.ranges.len()
    }

    pub fn transitions_from(&self, id: StateId) -> &[Transition] {
        let (start, end) = self.ranges[id as usize].unwrap_or_default();
        &self.transitions[start as usize..end as usize]
    }

    pub fn state(&self, id: StateId) -> State<'_> {
        let (ends, loops) = self.finishes.get(&id).map(|it| (&it.ends[..], &it.loops[..])).unwrap_or_default();
        State { is_expanded: self.ranges[id as usize].is_some(), transitions: self.transitions_from(id), ends, loops }
    }

    pub fn cursors(&self, id: StateId) -> &[Cursor] {
        let start = id.checked_sub(1).map_or(0, |before| self.cursor_ends[before as usize]);
        &self.cursors[start as usize..self.cursor_ends[id as usize] as usize]
    }

    /// Every transition, with its source.
    pub fn transitions(&self) -> impl Iterator<Item = (StateId, Transition)> {
        (0..narrow(self.size()))
            .flat_map(|source| self.transitions_from(source).iter().map(move |&next| (source, next)))
    }
}

impl Subsets<'_> {
    /// The state of `cursors`, which it empties.
    fn intern(&mut self) -> StateId {
        let new = narrow(self.automaton.size());
        if self.cursors.len() > 1 {
            self.cursors = self.cursors.drain(..).collect::<Interner<_>>().into_iter().collect();
        }
        let known = match self.cursors[..] {
            [cursor] if cursor.has_arrived() => &mut self.of_node[cursor.target as usize],
            _ => {
                let mut key: Box<[Cursor]> = self.cursors.as_slice().into();
                key.sort_unstable();
                self.of_cursors.entry(key).or_insert(StateId::MAX)
            }
        };
        if *known == StateId::MAX {
            *known = new;
            self.automaton.cursors.extend(&self.cursors);
            self.automaton.cursor_ends.push(narrow(self.automaton.cursors.len()));
            self.automaton.ranges.push(None);
            self.waiting.push(new);
        }
        self.cursors.clear();
        *known
    }

    /// Takes all silent edges from a state's cursors, depth first by priority, and notes where runs can finish or
    /// print.
    fn follow_silence(&mut self, id: StateId, budget: &mut Budget) {
        let (language, mut letters) = (self.language, 0);
        self.cursors.extend(self.automaton.cursors(id).iter().rev());
        while let Some(cursor) = self.cursors.pop() {
            budget.spend(1);
            if !cursor.has_arrived() {
                let letter = cursor.rest(language)[0] as usize;
                if letter >= self.ranks.len() {
                    self.ranks.resize(letter + 1, (StateId::MAX, 0));
                }
                if self.ranks[letter].0 != id {
                    (self.ranks[letter], letters) = ((id, letters), letters + 1);
                }
                self.printing.push((self.ranks[letter].1, cursor));
            } else if std::mem::replace(&mut self.visited_by[cursor.target as usize], id) != id {
                self.note_finish(id, cursor.target);
                for (_, edge) in language.edges_from(cursor.target).rev() {
                    let next = Cursor::entering(edge, language);
                    if !next.has_arrived() || self.visited_by[next.target as usize] != id {
                        self.cursors.push(next);
                    }
                }
            }
        }
    }

    fn note_finish(&mut self, id: StateId, node: NodeId) {
        let is_end = self.language.ends_word(node);
        if is_end || self.language.prospects.is_on_fair_cycle(node) {
            let (kind, all) = (self.language.topology.node(node).kind, self.automaton.finishes.entry(id).or_default());
            let finishes = if is_end { &mut all.ends } else { &mut all.loops };
            finishes.extend(finishes.iter().all(|finish| finish.kind != kind).then_some(Finish { kind, node }));
        }
    }

    /// Makes a transition of the cursors that print each letter.
    fn branch(&mut self, id: StateId) {
        let (start, already_waiting) = (narrow(self.automaton.transitions.len()), self.waiting.len());
        let (language, mut printing) = (self.language, std::mem::take(&mut self.printing));
        printing.sort_by_key(|&(rank, _)| rank);
        for alike in printing.chunk_by(|left, right| left.0 == right.0) {
            let cursors = alike.iter().map(|&(_, cursor)| cursor);
            let (length, Cursor { label, printed, .. }) =
                (narrow(common_length(language, cursors.clone())), alike[0].1);
            cursors.for_each(|cursor| self.cursors.push(cursor.after(length, language)));
            let target = self.intern();
            self.automaton.transitions.push(Transition { label, printed, length, target });
        }
        self.waiting[already_waiting..].reverse();
        self.automaton.ranges[id as usize] = Some((start, narrow(self.automaton.transitions.len())));
        printing.clear();
        self.printing = printing;
    }
}

/// How many letters all of `cursors` print alike before the first of them arrives.
fn common_length(language: &Language, cursors: impl Iterator<Item = Cursor> + Clone) -> usize {
    let rests = cursors.map(|cursor| cursor.rest(language));
    let shortest = rests.clone().min_by_key(|rest| rest.len()).unwrap_or_default();
    rests.fold(shortest.len(), |length, rest| {
        if std::ptr::eq(rest, shortest) {
            return length;
        }
        shortest[..length].iter().zip(rest).take_while(|(left, right)| left == right).count()
    })
}
