//! One thread's expansion of packed states.

use std::sync::atomic::Ordering;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::attempt::Attempt;
use super::diamond::{Diamonds, Footprint};
use super::machine::{Choice, Machine, Move};
use super::numbers::put;
use super::packed::{Index, Unpacked};
use super::packer::{Packer, pack_stuck};
use super::reader::Reader;
use super::reduction::Tags;
use super::representatives::Failure;
use super::rewrite::Rewrite;
use super::tag::Tag;
use super::transitions::{RewriteId, TransitionCache};
use crate::batch::{Batch, Corner, Found, Successors, Summary};
use crate::pool::{Expander, Shared};
use crate::topology::{DISCHARGED, NodeId, Topology, narrow};
use crate::vocabulary::{StepId, Vocabulary};

/// Why a state could not be expanded yet.
enum Obstacle {
    /// The cache lacks this step.
    Miss(Choice),
    /// With the class of steps to blame.
    Conflict(u32),
}

type Search<M> = Shared<Move, <M as Machine>::Label>;

pub(super) struct Rewriter<'a, 'm, M: Machine> {
    attempt: &'a Attempt<'a, 'm, M>,
    state: Unpacked,
    reader: Reader,
    packer: Packer,
    tags: Vec<Tag>,
    /// The positions of the steps that a state has, the most ordinary first.
    positions: Vec<u32>,
    /// The names of the steps so far, by a digest of all that decides one.
    names: FxHashMap<u128, StepId>,
    key: Vec<u8>,
    diamonds: Diamonds,
    /// Those of the state's tasks, if it can be the top of a diamond.
    ranks: Vec<u64>,
    /// The tasks so far that can be a side of one: each with its edge among the successors.
    sides: Vec<(Index, usize, Footprint)>,
    corners: Vec<u32>,
}

impl<'a, 'm, M: Machine> Rewriter<'a, 'm, M> {
    pub fn new(attempt: &'a Attempt<'a, 'm, M>) -> Self {
        let (state, reader, packer, tags, positions, key, names) = Default::default();
        let (diamonds, ranks, sides, corners) = Default::default();
        Rewriter { attempt, state, reader, packer, tags, positions, key, names, diamonds, ranks, sides, corners }
    }

    /// Returns how many steps the state has before reduction.
    fn expand_state(
        &mut self,
        (node, bytes): (NodeId, &[u8]),
        cache: &TransitionCache<M::Label>,
        out: &mut Successors<u8>,
        search: &Search<M>,
    ) -> Result<usize, Obstacle> {
        if let Some(number) = self.state.read(bytes, &cache.shapes) {
            let round = cache.stuck[number as usize].round.clone().expect("an abandoned state is not expanded");
            add_stuck(search.name(Move::Round, round, Box::default(), false), number, cache, out);
            out.close(node, false);
            return Ok(1);
        }
        let (agenda, ages) = (cache.shapes.agenda(self.state.shape(0)), &self.state.ages);
        let mut positions = std::mem::take(&mut self.positions);
        positions.clone_from(&agenda.early);
        positions.extend((agenda.obligations..).take(if agenda.tasks_can_start { ages.len() } else { 0 }));
        let tasks = agenda.early.len()..positions.len();
        positions[tasks.clone()].sort_unstable_by_key(|&position| ages[(position - agenda.obligations) as usize]);
        positions.extend(&agenda.late);

        self.sides.clear();
        self.ranks.clear();
        if !cache.reduction.has_plans && ages.len() > 1 {
            self.ranks.extend(self.state.tasks.clone().map(|task| cache.shapes[self.state.shape(task)].rank));
            self.ranks.truncate(if self.ranks.is_sorted_by(|a, b| a < b) { ages.len() } else { 0 });
        }

        // With no new state to mark the sides for, no step need be looked up.
        if let Some((&other_position, back)) = self.state.corners.split_last()
            && !cache.reduction.has_plans
            && tasks.len() == positions.len()
            && !back.contains(&0)
        {
            out.found.extend(positions.iter().map(|&position| {
                Found::Corner(Corner {
                    position,
                    edges_back: back[(position - agenda.obligations) as usize],
                    other_position,
                })
            }));
            out.close(node, agenda.offers);
            self.positions = positions;
            return Ok(self.positions.len());
        }

        let may_reduce = cache.reduction.has_plans && positions.len() > 1;
        if let Some((position, reserve)) = self.first(if may_reduce { &positions[tasks] } else { &[] }, cache)? {
            self.attempt.has_reduced.store(true, Ordering::Relaxed);
            self.tags.clone_from(&self.state.tags);
            self.tags.resize(self.state.slots.len(), Tag::default());
            if let Some(reserve) = reserve {
                let (_, rewrite) = self.find(reserve, &[], cache)?;
                let mut tags = Tags { tags: &mut self.tags, locals: self.reader.met(), is_task: true };
                tags.check(rewrite).map_err(Obstacle::Conflict)?;
                tags.claim(rewrite, true);
            }
            let found = self.find(position, &[], cache)?;
            self.step(position, found, true, cache, out, search)?;
        } else {
            for &position in &positions {
                let mut picks = Some(&[][..]);
                while let Some(given) = picks {
                    let found = self.find(position, given, cache)?;
                    picks = found.1.next_picks.as_deref();
                    self.tags.clone_from(&self.state.tags);
                    self.step(position, found, false, cache, out, search)?;
                }
            }
        }
        out.close(node, agenda.offers);
        self.positions = positions;
        Ok(self.positions.len())
    }

    #[inline]
    fn find<'b>(
        &mut self,
        position: u32,
        picks: &[u8],
        cache: &'b TransitionCache<M::Label>,
    ) -> Result<(RewriteId, &'b Rewrite<M::Label>), Obstacle> {
        let found = cache.find(&self.state, position, picks, &mut self.reader);
        found.ok_or_else(|| Obstacle::Miss(Choice { position, picks: picks.to_vec() }))
    }

    /// The oldest task that can go first, and the one in reserve if it needs one.
    fn first(
        &mut self,
        tasks: &[u32],
        cache: &TransitionCache<M::Label>,
    ) -> Result<Option<(u32, Option<u32>)>, Obstacle> {
        let mut countdowns: Vec<(Result<Index, _>, u32)> = Vec::new();
        for &position in tasks {
            let (_, rewrite) = self.find(position, &[], cache)?;
            let Some(plan) = &rewrite.plan else { continue };
            let Some(local) = rewrite.tally.and_then(|tally| tally.local).filter(|_| plan.needs_reserve()) else {
                return Ok(Some((position, None)));
            };
            let made = || rewrite.made[(local - rewrite.first_made) as usize];
            let tally = self.reader.met().get(local as usize).copied().ok_or_else(made);
            match countdowns.iter().find(|(other, _)| *other == tally) {
                Some(&(_, older)) => return Ok(Some((older, Some(position)))),
                None => countdowns.push((tally, position)),
            }
        }
        Ok(None)
    }

    #[inline]
    fn step(
        &mut self,
        position: u32,
        (id, rewrite): (RewriteId, &Rewrite<M::Label>),
        goes_first: bool,
        cache: &TransitionCache<M::Label>,
        out: &mut Successors<u8>,
        search: &Search<M>,
    ) -> Result<(), Obstacle> {
        let before = cache.shapes.agenda(self.state.shape(0)).obligations;
        let task = position.checked_sub(before);
        let contacts = rewrite.contacts.as_ref().filter(|_| !self.ranks.is_empty());
        let footprint = contacts.and_then(|contacts| contacts.footprint(self.reader.met(), &self.ranks));
        if let Some((task, footprint)) = task.zip(footprint) {
            self.sides.push((self.state.tasks.start + task, out.found.len(), footprint));
        }
        if let Some((&other_position, tasks)) = self.state.corners.split_last().filter(|_| !cache.reduction.has_plans)
            && let Some(edges_back @ 1..) = task.map(|task| tasks[task as usize])
        {
            out.found.push(Found::Corner(Corner { position, edges_back, other_position }));
            return Ok(());
        }

        rewrite.apply(&mut self.state, &mut self.reader);
        if !self.tags.is_empty() {
            self.tags.resize(self.state.slots.len(), Tag::default());
            let mut tags = Tags { tags: &mut self.tags, locals: self.reader.met(), is_task: position >= before };
            if let Err(class) = tags.check(rewrite) {
                self.state.undo();
                return Err(Obstacle::Conflict(class));
            } else if goes_first {
                tags.claim(rewrite, false);
            }
            tags.pass_on(rewrite, before == 0 && self.state.tasks.len() == 1);
        }
        let choice = || Move::Turn { position: position as usize, picks: rewrite.picks.clone() };
        if let Some(stuck) = &rewrite.stuck {
            self.state.undo();
            let carry = vec![DISCHARGED; before as usize + self.state.tasks.len()].into();
            let number = cache.stuck.get_index_of(stuck).expect("the cache has each that a rewrite has");
            add_stuck(search.name(choice(), rewrite.label.clone(), carry, rewrite.meets), narrow(number), cache, out);
            return Ok(());
        }

        let changed = (&self.state, &self.reader, &self.tags[..]);
        let fingerprint = rewrite.pack(changed, &mut self.packer, &cache.shapes, &mut out.elements);
        let after = cache.shapes.agenda(self.state.shape(0)).obligations;
        let (Packer { tasks, abandoned, .. }, kept) = (&self.packer, self.packer.kept());
        let obligations = after + tasks.len() as u32;
        let stranded = kept.iter().take(if obligations == 0 { kept.len() } else { 0 });
        let waiting = stranded.fold(*abandoned, |set, &index| set | cache.shapes[self.state.shape(index)].waiting);
        self.state.undo();

        if let Some((footprint, [earlier @ .., _])) = footprint.zip(Some(&self.sides[..])) {
            self.corners.clear();
            for &(index, edge, _) in earlier.iter().filter(|side| side.2.commutes_with(footprint)) {
                self.corners.resize(tasks.len(), 0);
                self.corners[self.packer.place_of_task(index)] = (out.found.len() - edge) as u32;
            }
            if !self.corners.is_empty() {
                self.corners.push(position);
                put(&mut out.elements, &self.corners);
            }
        }

        // Tasks mostly keep their order, so only the breaks in it are noted.
        let old = self.state.tasks.clone();
        self.key.clear();
        let mut note = |pair: [u32; 2]| self.key.extend_from_slice(pair.map(u32::to_le_bytes).as_flattened());
        note([id, position]);
        note([old.len() as u32, tasks.len() as u32]);
        note([waiting as u32, (waiting >> 32) as u32]);
        let mut expected = old.start;
        for (place, task) in (0..).zip(tasks) {
            if !old.contains(&task.index) {
                note([place, DISCHARGED]);
            } else if std::mem::replace(&mut expected, task.index + 1) != task.index {
                note([place, task.index - old.start]);
            }
        }
        let key = xxh3_128(&self.key);
        let name = self.names.get(&key).copied().unwrap_or_else(|| {
            let mut carry = [&rewrite.carry[..], &vec![DISCHARGED; old.len()]].concat();
            for (place, task) in (after..).zip(tasks).filter(|(_, task)| old.contains(&task.index)) {
                carry[(before + task.index - old.start) as usize] = place;
            }
            let label = self.attempt.label(&rewrite.label, waiting);
            let name = search.name(choice(), label, carry.into(), rewrite.meets);
            self.names.insert(key, name);
            name
        });
        let kind = M::KINDS[usize::from(obligations > 0)];
        out.add(name, Summary { fingerprint, obligations, kind, is_abandoned: false });
        Ok(())
    }
}

fn add_stuck<Label>(step: StepId, number: u32, cache: &TransitionCache<Label>, out: &mut Successors<u8>) {
    let (fingerprint, stuck) = (pack_stuck(number, &mut out.elements), &cache.stuck[number as usize]);
    out.add(step, Summary { fingerprint, obligations: 0, kind: stuck.kind, is_abandoned: stuck.round.is_none() });
}

impl<M: Machine> Expander for Rewriter<'_, '_, M> {
    type Element = u8;
    type Move = Move;
    type Label = M::Label;
    type Error = Failure<M::Error>;
    const BATCH_SIZE: usize = 256;
    const MOST_AHEAD: u64 = 256;

    fn expand(&mut self, batch: &Batch<u8>, out: &mut Successors<u8>, search: &Search<M>) -> Result<(), Self::Error> {
        let attempt = self.attempt;
        let (mut cache, mut offered) = (attempt.cache.read(), 0);
        for state in batch.states() {
            if attempt.cache.is_wanted() {
                drop(cache);
                cache = attempt.cache.read();
            }
            loop {
                if (search.is_interrupted)() {
                    return Ok(());
                }
                match self.expand_state(state, &cache, out, search) {
                    Ok(steps) => break offered += steps,
                    Err(Obstacle::Conflict(class)) => return Err(Failure::Conflict(class)),
                    Err(Obstacle::Miss(choice)) => {
                        out.undo();
                        drop(cache);
                        attempt.offered.fetch_add(std::mem::take(&mut offered), Ordering::Relaxed);
                        match attempt.learn((state.0, &self.state), choice, search) {
                            // The interrupt has cut the machine's step short. What is known so far still stands.
                            Err(Failure::Unfit) if (search.is_interrupted)() => return Ok(()),
                            learnt => learnt?,
                        }
                        cache = attempt.cache.read();
                    }
                }
            }
        }
        attempt.offered.fetch_add(offered, Ordering::Relaxed);
        Ok(())
    }

    #[inline]
    fn close(
        &mut self,
        corner: (NodeId, Corner),
        topology: &Topology,
        words: &mut Vocabulary<Move, M::Label>,
    ) -> Option<(NodeId, StepId)> {
        let edge = self.diamonds.close(corner, topology, words);
        if edge.is_none() {
            self.attempt.inferred_too_early.store(true, Ordering::Relaxed);
        }
        edge
    }
}
