//! The ordinary run, and then all runs with 1, 2, 3, … departures from it (Emmi, Qadeer and Rakamarić, *Delay-Bounded
//! Scheduling*, 2011). Most races need only one or two things to be late.
//!
//! A **departure** puts off the most ordinary actor until nothing else can run, or takes another option at a choice
//! inside a step. Those that were put off then run in every order. Each bound is searched depth first, and runs that
//! come to one state with the same actors put off are followed once.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::sample::{Hunt, Sample, Visit};
use super::scheduled::{Scheduled, changed};

/// A run that departs is followed for so many steps, and for a multiple of the ordinary one's if that ends.
const LEAST_STEPS: usize = 200;
const TIMES_THE_ORDINARY: usize = 4;

/// What became of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OrdinaryRun {
    /// After so many steps.
    Ends(usize),
    ComesRound,
    GoesOn,
}

impl OrdinaryRun {
    /// Or some stand-in for it, if it has no end.
    pub fn length(self) -> usize {
        if let OrdinaryRun::Ends(steps) = self { steps } else { LEAST_STEPS }
    }

    /// How far it is worth following another run.
    pub fn most_steps(self) -> usize {
        LEAST_STEPS + if let OrdinaryRun::Ends(steps) = self { TIMES_THE_ORDINARY * steps } else { 0 }
    }
}

enum Way {
    /// With the departures that these picks are.
    Take {
        actor: u64,
        picks: Vec<u8>,
        departures: u32,
    },
    PutOff(u64),
}

/// A point of the run that is being followed.
struct Frame<State> {
    visit: Arc<Visit<State>>,
    /// Each with the depth at which it was.
    put_off: Vec<(u64, usize)>,
    departures_left: u32,
    depth: usize,
    key: u64,
    /// The next to try is the last.
    ways: Vec<Way>,
}

pub struct Departures<State> {
    longest_run: usize,
    /// The bound that is being searched, once one is.
    bound: Option<u32>,
    /// Whether it has kept any run out.
    has_bitten: bool,
    path: Vec<Frame<State>>,
    on_path: FxHashSet<u64>,
    /// For each point, the most departures that were left there.
    visited: FxHashMap<u64, u32>,
    ordinary: Option<OrdinaryRun>,
    has_cut: bool,
}

impl<State> Departures<State> {
    /// The ordinary run is given up after so many steps.
    pub fn new(longest_run: usize) -> Self {
        let (path, on_path, visited) = Default::default();
        Departures {
            longest_run,
            bound: None,
            has_bitten: true,
            path,
            on_path,
            visited,
            ordinary: None,
            has_cut: false,
        }
    }

    /// `None` while it is being followed.
    pub fn ordinary_run(&self) -> Option<OrdinaryRun> {
        self.ordinary
    }

    /// Every run with up to so many departures has been followed.
    pub fn covered(&self) -> Option<u32> {
        self.ordinary.and(self.bound).map(|bound| bound.saturating_sub((!self.path.is_empty()).into()))
    }

    /// Whether some run was left before its end.
    pub fn has_cut(&self) -> bool {
        self.has_cut
    }

    fn arrive(&mut self, visit: Arc<Visit<State>>, mut put_off: Vec<(u64, usize)>, departures_left: u32, depth: usize) {
        let most_steps = self.ordinary.map_or(self.longest_run, OrdinaryRun::most_steps);
        // Beside an endless actor, one that is put off would never have its turn.
        put_off.retain(|(actor, since)| visit.node.pending.contains(actor) && depth - since < most_steps / 2);
        let is_put_off = |actor: &u64| put_off.iter().any(|it| it.0 == *actor);
        let position = |actor: &u64| (visit.node.pending.iter().position(|it| it == actor), is_put_off(actor));
        let key = FxBuildHasher.hash_one((visit.id, Vec::from_iter(visit.actors.iter().map(position))));

        let comes_round = self.on_path.contains(&key);
        if comes_round && visit.actors.iter().any(is_put_off) {
            return self.arrive(visit, Vec::new(), departures_left, depth);
        }
        let end = match visit.actors[..] {
            [] => Some(OrdinaryRun::Ends(depth)),
            _ if comes_round => Some(OrdinaryRun::ComesRound),
            _ => (depth >= most_steps).then_some(OrdinaryRun::GoesOn),
        };
        self.ordinary = self.ordinary.or(end);
        self.has_cut |= end == Some(OrdinaryRun::GoesOn);
        if end.is_some() || self.visited.get(&key).is_some_and(|&left| left >= departures_left) {
            return;
        }

        let take = |&actor: &u64| Way::Take { actor, picks: Vec::new(), departures: 0 };
        let ways = match visit.actors.iter().find(|actor| !is_put_off(actor)) {
            None => visit.actors.iter().rev().map(take).collect(),
            Some(next) if visit.actors.len() > 1 => vec![Way::PutOff(*next), take(next)],
            Some(next) => vec![take(next)],
        };
        self.visited.insert(key, departures_left);
        self.on_path.insert(key);
        self.path.push(Frame { visit, put_off, departures_left, depth, key, ways });
    }

    /// Takes the next way out of the last frame.
    fn step<S: Scheduled<State = State>>(&mut self, system: &mut S, sample: &mut Sample<S>) -> Result<(), S::Error> {
        let Some(frame) = self.path.last_mut() else { return Ok(()) };
        let (mut put_off, depth) = (frame.put_off.clone(), frame.depth);
        let Some(way) = frame.ways.last() else {
            self.on_path.remove(&frame.key);
            self.path.pop();
            return Ok(());
        };
        let departures = if let Way::Take { departures, .. } = way { *departures } else { 1 };
        let Some(left) = frame.departures_left.checked_sub(departures) else {
            frame.ways.pop();
            self.has_bitten = true;
            return Ok(());
        };
        match *way {
            Way::PutOff(actor) => {
                frame.ways.pop();
                put_off.push((actor, depth));
                let visit = Arc::clone(&frame.visit);
                self.arrive(visit, put_off, left, depth);
            }
            Way::Take { actor, ref picks, .. } => {
                let (given, (visit, made)) = (picks.len(), sample.take(system, &frame.visit, (actor, picks))?);
                frame.ways.pop();
                let others = (given..made.len()).flat_map(|place| (1..made[place].1).map(move |it| (place, it)));
                frame.ways.extend(others.map(|(place, other)| Way::Take {
                    actor,
                    picks: changed(&made, place, other),
                    departures: departures + 1,
                }));
                put_off.retain(|it| it.0 != actor);
                self.arrive(visit, put_off, left, depth + 1);
            }
        }
        Ok(())
    }
}

impl<S: Scheduled> Hunt<S> for Departures<S::State> {
    fn advance(&mut self, system: &mut S, sample: &mut Sample<S>) -> Result<bool, S::Error> {
        if self.path.is_empty() {
            if !std::mem::take(&mut self.has_bitten) {
                return Ok(false);
            }
            let bound = *self.bound.insert(self.bound.map_or(0, |last| last + 1));
            self.arrive(Arc::clone(&sample.initial), Vec::new(), bound, 0);
        }
        self.step(system, sample).map(|()| true)
    }
}
