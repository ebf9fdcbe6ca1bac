//! An infinite set of outcomes as one regular expression: the automaton is minimised (Moore), and its states are
//! eliminated one by one (Brzozowski and McCluskey).

use std::collections::BTreeMap;

use super::automaton::Automaton;
use super::language::Language;
use crate::topology::{Interner, components, narrow};

/// Beyond these a pattern would tell a reader nothing.
const MOST_LETTERS: usize = 3000;
const MOST_STATES: usize = 80;
const LARGEST: usize = 120;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    Letter(u32),
    /// An empty one is the empty word.
    Sequence(Vec<Pattern>),
    Either(Vec<Pattern>),
    /// Any number of times, or none.
    Star(Box<Pattern>),
    /// Again and again without end. Fairness may rule out some ways of doing so.
    Forever(Box<Pattern>),
    /// The run ends, or falls silent, and is of this kind.
    End(u8),
}

use Pattern::{Either, End, Forever, Letter, Sequence, Star};

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    next: BTreeMap<u32, usize>,
    ends: Vec<u8>,
    loops: bool,
}

/// The automaton with one letter on each transition.
fn spelt_out(language: &Language, automaton: &Automaton) -> Option<Vec<State>> {
    let letters: usize = automaton.transitions().map(|(_, transition)| transition.length as usize).sum();
    let mut states = vec![State::default(); (letters <= MOST_LETTERS).then(|| automaton.size())?];
    for id in 0..automaton.size() {
        let own = automaton.state(narrow(id));
        (states[id].ends, states[id].loops) = (own.ends.iter().map(|end| end.kind).collect(), !own.loops.is_empty());
        states[id].ends.sort_unstable();
        for transition in own.transitions {
            let (last, rest) = transition.letters(language).split_last()?;
            let mut here = id;
            for &letter in rest {
                let fresh = states.len();
                states.push(State::default());
                states[std::mem::replace(&mut here, fresh)].next.insert(letter, fresh);
            }
            states[here].next.insert(*last, transition.target as usize);
        }
    }
    Some(states)
}

/// The start stays the first state. A state loops if any in its component does, since a run can go round through it.
fn minimised(states: &[State]) -> Vec<State> {
    let (mut class, mut classes) = (vec![0; states.len()], 0);
    let mut merged: Vec<State> = loop {
        let mut kinds = Interner::default();
        let kind_of = |state: &State| {
            let next = state.next.iter().map(|(&letter, &target)| (letter, class[target])).collect();
            kinds.insert_full(State { next, ends: state.ends.clone(), loops: false }).0
        };
        class = states.iter().map(kind_of).collect();
        if std::mem::replace(&mut classes, kinds.len()) == kinds.len() {
            break kinds.into_iter().collect();
        }
    };
    states.iter().zip(class).for_each(|(state, class)| merged[class].loops |= state.loops);
    let edges =
        merged.iter().enumerate().flat_map(|(id, state)| state.next.values().map(move |&to| (narrow(id), narrow(to))));
    for members in components(merged.len(), edges).collect::<Vec<_>>() {
        let loops = members.iter().any(|&member| merged[member as usize].loops);
        members.into_iter().for_each(|member| merged[member as usize].loops = loops);
    }
    merged
}

impl Pattern {
    pub(super) fn of(language: &Language, automaton: &Automaton) -> Option<Self> {
        let states = Some(minimised(&spelt_out(language, automaton)?)).filter(|states| states.len() <= MOST_STATES)?;
        // For each state, the words that lead to each other one, and under `None` those that finish.
        let mut rows: Vec<BTreeMap<Option<usize>, Pattern>> = vec![BTreeMap::new(); states.len()];
        for (state, row) in states.iter().zip(&mut rows) {
            state.next.iter().for_each(|(&letter, &target)| add(row, Some(target), Letter(letter)));
            state.ends.iter().for_each(|&kind| add(row, None, End(kind)));
        }
        loop {
            let (mut row, id) = (rows.pop()?, rows.len());
            if let Some(round) = row.remove(&Some(id)) {
                row = row.into_iter().map(|(to, rest)| (to, Star(Box::new(round.clone())).then(rest))).collect();
                if states[id].loops {
                    add(&mut row, None, Forever(Box::new(round)));
                }
            }
            if row.values().any(|pattern| pattern.size() > LARGEST) {
                return None;
            } else if id == 0 {
                return row.remove(&None);
            }
            for earlier in &mut rows {
                if let Some(way) = earlier.remove(&Some(id)) {
                    row.iter().for_each(|(&to, rest)| add(earlier, to, way.clone().then(rest.clone())));
                }
            }
        }
    }

    fn then(self, rest: Pattern) -> Pattern {
        let parts = |pattern| if let Sequence(parts) = pattern { parts } else { vec![pattern] };
        Sequence([parts(self), parts(rest)].concat())
    }

    fn size(&self) -> usize {
        match self {
            Letter(_) | End(_) => 1,
            Sequence(parts) | Either(parts) => parts.iter().map(Pattern::size).sum(),
            Star(round) | Forever(round) => round.size(),
        }
    }
}

fn add(row: &mut BTreeMap<Option<usize>, Pattern>, to: Option<usize>, pattern: Pattern) {
    let options = |pattern| if let Either(options) = pattern { options } else { vec![pattern] };
    let joined = match row.remove(&to) {
        Some(known) => Either([options(known), options(pattern)].concat()),
        None => pattern,
    };
    row.insert(to, joined);
}
