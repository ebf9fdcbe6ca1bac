//! The variables that are draws. Only those have an entry that the program has learnt something of.
//!
//! ASSUMPTION: a draw never is exactly one given number, nor another draw.

use std::collections::BTreeMap;
use std::hash::Hash;

use loopcheck_event_loop::{Bound, ZERO, Zone};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::LoopId;

/// Bounds count in these parts of 1.
pub(crate) const CELLS: i64 = 1 << 40;
const DRAW: u64 = 1 << 62;
const IDLE: u64 = 1 << 61;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plain,
    /// How long an idle period is.
    Idle,
}

/// How many draws a loop has made. A state's identity has that only if it has their text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Count(pub u64);

impl Hash for Count {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

pub(crate) fn name(kind: Kind, on: LoopId, count: u64) -> u64 {
    DRAW | if kind == Kind::Idle { IDLE } else { 0 } | u64::from(on) << 44 | count
}

pub(crate) fn is_of_idle(variable: u64) -> bool {
    variable & IDLE != 0
}

/// What it is in a single run that is given no other.
pub(crate) fn usual(variable: u64) -> f64 {
    salted(variable, 0)
}

pub(crate) fn salted(variable: u64, salt: u64) -> f64 {
    if is_of_idle(variable) {
        0.998
    } else {
        (xxh3_64_with_seed(&variable.to_le_bytes(), salt) >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// What else is known of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tie {
    /// A timer's deadline stands for it.
    Delay,
    /// The atom with these bits leaves this remainder.
    Remainder { floor: (u64, u64), period: u32, remainder: u32 },
}

#[derive(Clone, Copy, Debug, Hash)]
struct Draw {
    /// It lies between these, unless it is in the zone.
    range: (i64, i64),
    tie: Option<Tie>,
}

const FRESH: Draw = Draw { range: (0, CELLS), tie: None };

#[derive(Clone, Debug, Default)]
pub(crate) struct Draws {
    known: BTreeMap<u64, Draw>,
    /// Those that have been compared with each other. A zone of all would be too dear.
    related: Vec<u64>,
    zone: Option<Zone>,
}

impl Draws {
    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    pub fn has_related(&self) -> bool {
        !self.related.is_empty()
    }

    pub fn variables(&self) -> impl Iterator<Item = u64> {
        self.known.keys().copied()
    }

    pub fn rank(&self, variable: u64) -> Option<usize> {
        self.known.contains_key(&variable).then(|| self.known.range(..variable).count())
    }

    pub fn identity(&self) -> impl Hash {
        let related: Vec<_> = self.related.iter().map(|&variable| self.rank(variable)).collect();
        (self.known.iter().map(|(&name, draw)| (is_of_idle(name), draw)).collect::<Vec<_>>(), related, &self.zone)
    }

    /// Gives it an entry, so that loops which share it can be told from those that do not.
    pub fn share(&mut self, variable: u64) {
        self.known.entry(variable).or_insert(FRESH);
    }

    pub fn tie(&self, variable: u64) -> Option<Tie> {
        self.known.get(&variable)?.tie
    }

    pub fn set_tie(&mut self, variable: u64, tie: Tie) {
        self.known.entry(variable).or_insert(FRESH).tie = Some(tie);
    }

    fn place(&self, variable: Option<u64>) -> Option<usize> {
        variable.map_or(Some(ZERO), |variable| self.related.iter().position(|&it| it == variable).map(|at| at + 1))
    }

    pub fn range(&self, variable: u64) -> (i64, i64) {
        match self.zone.as_ref().zip(self.place(Some(variable))) {
            Some((zone, at)) => {
                let value = |a, b| zone.greatest(a, b).value().expect("a draw is bounded");
                (-value(ZERO, at), value(at, ZERO))
            }
            None => self.known.get(&variable).unwrap_or(&FRESH).range,
        }
    }

    /// `a - b` is below this. `None` stands for 0.
    pub fn lead(&self, a: Option<u64>, b: Option<u64>) -> i64 {
        match (&self.zone, self.place(a), self.place(b)) {
            (Some(zone), Some(a), Some(b)) => zone.greatest(a, b).value().expect("a draw is bounded"),
            _ => a.map_or(0, |a| self.range(a).1) - b.map_or(0, |b| self.range(b).0),
        }
    }

    pub fn assume_below(&mut self, a: Option<u64>, b: Option<u64>, limit: i64) {
        if let (Some(a), Some(b)) = (a, b) {
            [a, b].into_iter().for_each(|variable| self.relate(variable));
        }
        match (self.place(a).zip(self.place(b)).zip(self.zone.as_mut()), a, b) {
            (Some(((a, b), zone)), ..) => _ = zone.constrain(a, b, Bound::below(limit)),
            (None, Some(a), _) => {
                let (_, most) = &mut self.known.entry(a).or_insert(FRESH).range;
                *most = limit.min(*most);
            }
            (None, None, b) => b.into_iter().for_each(|b| {
                let (least, _) = &mut self.known.entry(b).or_insert(FRESH).range;
                *least = (-limit).max(*least);
            }),
        }
    }

    fn relate(&mut self, variable: u64) {
        if self.related.contains(&variable) {
            return;
        }
        let (least, most) = std::mem::replace(&mut self.known.entry(variable).or_insert(FRESH).range, FRESH.range);
        self.related.push(variable);
        let (zone, at) = (self.zone.get_or_insert_with(|| Zone::unconstrained(1)), self.related.len());
        zone.insert(at);
        assert!(zone.constrain(at, ZERO, Bound::below(most)) && zone.constrain(ZERO, at, Bound::below(-least)));
    }

    pub fn retain(&mut self, is_live: impl Fn(u64) -> bool) {
        self.known.retain(|&variable, _| is_live(variable));
        for at in (0..self.related.len()).rev() {
            if !is_live(self.related[at]) {
                self.related.remove(at);
                self.zone.iter_mut().for_each(|zone| zone.forget(at + 1));
            }
        }
        self.zone.take_if(|_| self.related.is_empty());
    }
}

/// Two numbers that lie within the range, and outside which next to nothing does. If it is as narrow as can be, they are
/// the one number that a schedule gives for it.
pub(crate) fn inside((least, most): (i64, i64)) -> (f64, f64) {
    let (least, most, cells) = (least as f64, most as f64, CELLS as f64);
    if most - least > 2.0 {
        return ((least + 0.75) / cells, (most - 0.75) / cells);
    }
    let middle = ((least + most) / 2.0 / cells * 1e15).round() / 1e15;
    (middle, middle)
}
