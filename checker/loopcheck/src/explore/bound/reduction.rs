//! Partial-order reduction on whole states, for every host. A few invisible turns that are independent of all the others
//! go first, as an ample set (Peled, *All from One, One for All*, 1993).
//!
//! What a turn touches is known only once it has run, and what the others will touch only later. So that is a
//! speculation. If some turn could have come before the set and conflicts with it, then the first such turn also comes
//! after it, unchanged until it reaches the thing in question. Each thing that the set has touched is one of three kinds:
//!
//! - **Private:** only its task can reach it, and so nothing can conflict (Dwyer, Hatcliff, Robby and Ranganath, *Exploiting
//!   Object Escape and Locking Information in Partial-Order Reductions*, 2004).
//! - [**Constant**](super::constants): no turn of the whole search changes it.
//! - [**Reserved**](super::reservations): the states that follow remember it, and each turn is checked against it.
//!
//! A speculation that is refuted starts the search again, with less [`Trust`] in turns of that class.

use std::sync::Arc;

use indexmap::IndexMap;
use loopcheck_host::{Footprint, InBrowser, InNode, Resource, Start, State, Touch, Turn};
use loopcheck_script::{Mode, Site, Standing};
use loopcheck_search::Step;

use super::constants::Constants;
use super::reservations::{Class, Reservations, Succession};
use super::setback::Setback;
use crate::explore::system::{Point, ProgramSystem, move_of, objections, obligation, position_of};

/// What the reduction keeps beside a state.
#[derive(Default)]
pub struct History {
    pub reservations: Reservations,
    /// The obligations that the last few turns have made, the newest first. They are no part of its identity.
    pub thread: Vec<u64>,
}

/// How a class of turns may go first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Trust {
    #[default]
    Alone,
    /// Together with the pending turns that it conflicts with, as a response does with its timeout.
    WithRivals,
    /// Only if it has nothing to reserve.
    IfPrivate,
}

/// One way for a turn to go.
struct Variant {
    step: Step<ProgramSystem>,
    footprint: Footprint,
    class: Class,
    /// If it goes first.
    reserves: Vec<Touch>,
}

struct Tried {
    turn: Turn,
    variants: Vec<Variant>,
}

pub struct Reduction {
    /// By where the task was asked for, and the code that it runs.
    classes: IndexMap<(Option<Site>, Vec<Site>), Trust>,
    constants: Constants,
    /// A turn that goes first for ever would keep the others from being seen, so no run may have more.
    most_turns: usize,
    /// In this attempt: the turns that were tried, and those that were left out.
    pub tried: usize,
    pub spared: usize,
    #[cfg(test)]
    pub mutant: Option<super::mutants::Mutant>,
}

impl Variant {
    fn next(&self) -> Option<&Arc<State>> {
        if let Point::Between(next) = &self.step.target.state { Some(next) } else { None }
    }

    fn is_invisible(&self, from: &State) -> bool {
        let (label, footprint) = (&self.step.label, &self.footprint);
        let is_quiet = label.lines.is_empty() && !label.has_fault() && label.left_waiting == from.left_waiting;
        is_quiet && !footprint.is_pinned && !footprint.is_wide && self.next().is_some()
    }

    fn cancels(&self, other: Turn) -> bool {
        self.step.served != Some(obligation(other)) && !self.step.target.pending.contains(&obligation(other))
    }

    fn conflicts_with(&self, other: &Variant) -> bool {
        let is_met = |touch: &Touch| other.footprint.of(touch.resource).any(|it| it.conflicts_with(touch));
        self.footprint.touches.iter().any(is_met)
    }
}

impl Tried {
    fn is_rival_of(&self, other: &Tried) -> bool {
        let cancels = |one: &Tried, other: &Tried| one.variants.iter().any(|it| it.cancels(other.turn));
        let conflicts = |variant: &Variant| other.variants.iter().any(|it| it.conflicts_with(variant));
        cancels(self, other) || cancels(other, self) || self.variants.iter().any(conflicts)
    }
}

impl Reduction {
    pub fn new(most_turns: usize) -> Self {
        let (classes, constants) = Default::default();
        Reduction {
            classes,
            constants,
            most_turns,
            tried: 0,
            spared: 0,
            #[cfg(test)]
            mutant: None,
        }
    }

    pub fn start_again(&mut self, to_blame: Option<Class>) {
        if let Some(trust) = to_blame.map(|class| &mut self.classes[class]) {
            *trust = if *trust == Trust::Alone { Trust::WithRivals } else { Trust::IfPrivate };
        }
        self.constants.start_again();
        (self.tried, self.spared) = (0, 0);
    }

    /// Each step with the history of its target, whose fingerprint includes that.
    pub fn successors(
        &mut self,
        system: &mut ProgramSystem,
        (state, history): (&State, &History),
        mut turns: Vec<Turn>,
    ) -> Result<Vec<(Step<ProgramSystem>, History)>, Setback> {
        if state.age > self.most_turns {
            return Err(Setback::Hopeless);
        }
        // One thread is followed to its end, so that all the ways through it meet again before the next one starts.
        turns.sort_by_key(|&turn| history.thread.iter().position(|&it| it == obligation(turn)).unwrap_or(usize::MAX));
        let (mut tried, mut ample) = (Vec::<Tried>::new(), None);
        for &turn in &turns {
            let last = tried.push_mut(self.try_turn(system, (state, &history.reservations), turn)?);
            if turns.len() > 1 && self.may_go_alone(system, state, last) {
                ample = Some(vec![tried.len() - 1]);
                break;
            }
        }
        let ample = ample.or_else(|| self.with_rivals(system, state, &mut tried));
        self.spared += ample.as_ref().map_or(0, |ample| turns.len() - ample.len());

        let insiders = ample.as_ref().map(|ample| Vec::from_iter(ample.iter().map(|&it| obligation(tried[it].turn))));
        let is_taken = |&(place, _): &(usize, Tried)| ample.as_ref().is_none_or(|ample| ample.contains(&place));
        let variants = tried.into_iter().enumerate().filter(is_taken).flat_map(|(_, tried)| tried.variants);
        variants.map(|variant| self.follow(system, (state, history), variant, insiders.clone())).collect()
    }

    fn try_turn(
        &mut self,
        system: &mut ProgramSystem,
        (state, reservations): (&State, &Reservations),
        turn: Turn,
    ) -> Result<Tried, Setback> {
        let (mut variants, mut picks, joins) = (Vec::new(), Some(Vec::new()), reservations.tallies());
        let asked_at = state.cause(turn).and_then(|cause| cause.at);
        while let Some(given) = picks {
            let ProgramSystem { executable, allowance, .. } = system;
            let (taken, mut footprint) = executable.watching(&joins, |it| it.take(state, turn, &given, allowance));
            #[cfg(test)]
            self.mutant.into_iter().for_each(|mutant| mutant.spoil(&mut footprint));
            let taken = taken?;
            picks = taken.transcript.next_picks();
            let step = system.step_of(state, turn, move_of(position_of(state, turn), &taken.transcript), taken)?;
            let entry = self.classes.entry((asked_at, std::mem::take(&mut footprint.sites)));
            variants.push(Variant { step, footprint, class: entry.index(), reserves: Vec::new() });
            entry.or_default();
        }
        self.tried += variants.len();

        let mut writes: Vec<_> =
            variants.iter().flat_map(|it| &it.footprint.touches).filter(|it| it.mode != Mode::Read).collect();
        writes.sort_unstable();
        writes.dedup();
        let signatures = system.executable.signatures(state, &Vec::from_iter(writes.iter().map(|it| it.resource)));
        let broken = writes.into_iter().zip(signatures).filter(|&(write, it)| !self.constants.note_change(write, it));
        let is_broken = broken.count() > 0;
        #[cfg(test)]
        let is_broken = is_broken && self.mutant != Some(super::mutants::Mutant::ConstantsAreUnchecked);
        if is_broken { Err(Setback::Refuted(None)) } else { Ok(Tried { turn, variants }) }
    }

    /// `None` if it must keep its place.
    fn trust(&self, state: &State, Tried { turn, variants }: &Tried) -> Option<Trust> {
        let is_free = state.awaits(*turn) && variants.iter().all(|variant| variant.is_invisible(state));
        variants.iter().map(|variant| self.classes[variant.class]).max().filter(|_| is_free)
    }

    fn may_go_alone(&mut self, system: &mut ProgramSystem, state: &State, tried: &mut Tried) -> bool {
        let cancels = || state.pending().any(|other| tried.variants.iter().any(|variant| variant.cancels(other)));
        let Some(trust) = self.trust(state, tried).filter(|_| !cancels()) else { return false };
        self.reserve(system, state, tried, trust == Trust::Alone)
    }

    /// The smallest set that has all the rivals of its members, unless that is all of them.
    fn with_rivals(&mut self, system: &mut ProgramSystem, state: &State, tried: &mut [Tried]) -> Option<Vec<usize>> {
        let is_fit =
            Vec::from_iter(tried.iter().map(|it| self.trust(state, it).is_some_and(|it| it < Trust::IfPrivate)));
        let mut is_seen = vec![false; tried.len()];
        let set = (0..tried.len()).filter(|&first| is_fit[first]).find_map(|first| {
            let (mut set, mut next) = (vec![first], 0);
            while let Some(&member) = set.get(next) {
                (is_fit[member] && !std::mem::replace(&mut is_seen[member], true)).then_some(())?;
                let is_new = |&other: &usize| !set.contains(&other) && tried[member].is_rival_of(&tried[other]);
                set.extend(Vec::from_iter((0..tried.len()).filter(is_new)));
                next += 1;
            }
            (set.len() < tried.len()).then_some(set)
        })?;
        set.iter().for_each(|&member| _ = self.reserve(system, state, &mut tried[member], true));
        Some(set)
    }

    /// Works out what each variant must reserve. Says whether it may go first.
    fn reserve(&mut self, system: &mut ProgramSystem, state: &State, tried: &mut Tried, may_reserve: bool) -> bool {
        let touches = || tried.variants.iter().flat_map(|variant| &variant.footprint.touches);
        if !may_reserve && touches().any(|touch| touch.resource.is_lasting() && touch.mode != Mode::Read) {
            return false;
        }
        let mut shared: Vec<Resource> = touches().map(|touch| touch.resource).collect();
        shared.sort_unstable();
        shared.dedup();
        let mut standings = system.executable.standings(state, Some(tried.turn), &shared).into_iter();
        shared.retain(|_| standings.next() != Some(Standing::Unreachable));
        let signatures = system.executable.signatures(state, &shared);

        let mut relied_on = Vec::new();
        for Variant { footprint, reserves, .. } in &mut tried.variants {
            reserves.clear();
            for touch in &footprint.touches {
                let Ok(place) = shared.binary_search(&touch.resource) else { continue };
                match touch.mode == Mode::Read && self.constants.is_constant(touch, signatures[place]) {
                    true => relied_on.push((*touch, signatures[place])),
                    false if may_reserve => reserves.push(*touch),
                    false => return false,
                }
            }
        }
        relied_on.iter().for_each(|(read, signature)| self.constants.rely_on(read, *signature));
        true
    }

    /// It goes first if it has `insiders`.
    fn follow(
        &self,
        system: &mut ProgramSystem,
        (state, history): (&State, &History),
        variant: Variant,
        insiders: Option<Vec<u64>>,
    ) -> Result<(Step<ProgramSystem>, History), Setback> {
        let next = variant.next().cloned();
        let Variant { mut step, footprint, class, reserves } = variant;
        let (actor, mut reservations) = (step.served.expect("it is a turn"), history.reservations.clone());
        if footprint.is_wide && reservations.has_reduced {
            return Err(Setback::Hopeless);
        }
        reservations.check(Some(actor), &footprint).map_err(|class| Setback::Refuted(Some(class)))?;
        insiders.into_iter().for_each(|insiders| reservations.reserve(insiders, &reserves, class));
        let Some(next) = next else { return Ok((step, History::default())) };

        let before: Vec<_> = state.pending().collect();
        let started: Vec<_> = next.pending().filter(|turn| turn.is_tracked() && !before.contains(turn)).collect();
        let countdown = footprint.countdown.map(|(tally, is_last)| {
            let is_work = |turn: &&Turn| {
                turn.on == tally.on
                    && matches!(turn.start, Start::Browser(InBrowser::Parallel(_)) | Start::Node(InNode::Io(_)))
            };
            (tally, started.iter().filter(is_work).map(|&turn| obligation(turn)).max().filter(|_| is_last))
        });
        let [started, appended] =
            [&started, &footprint.appended].map(|it| it.iter().copied().map(obligation).collect());
        let succession = Succession { actor, started, appended, countdown };
        reservations.follow(&succession, &footprint);
        self.check_invariants(system, &next, &reservations)?;

        let pending = &step.target.pending;
        let older = history.thread.iter().filter(|it| history.thread.contains(&actor) && pending.contains(it));
        let thread = succession.started.iter().chain(older).copied().collect();
        if footprint.has_run_out || pending.is_empty() {
            reservations = Reservations::default();
        } else if reservations.has_reduced {
            step.target.fingerprint ^= reservations.settle(pending, |it| system.executable.standings(&next, None, it));
        }
        Ok((step, History { reservations, thread }))
    }

    /// An `invariant` sees the states in between, so a write to what it reads is visible.
    fn check_invariants(
        &self,
        system: &mut ProgramSystem,
        state: &State,
        reservations: &Reservations,
    ) -> Result<(), Setback> {
        let invariants: Vec<_> = system.observers.iter().copied().filter(|&(_, only_at_end)| !only_at_end).collect();
        #[cfg(test)]
        if self.mutant == Some(super::mutants::Mutant::InvariantsAreUnseen) {
            return Ok(());
        }
        if invariants.is_empty() || !reservations.has_reduced {
            return Ok(());
        }
        let look = |executable: &mut _| objections(executable, &invariants, state, &mut system.assumptions);
        let (result, footprint) = system.executable.watching(&[], look);
        result?;
        if footprint.is_wide {
            return Err(Setback::Hopeless);
        }
        reservations.check(None, &footprint).map_err(|class| Setback::Refuted(Some(class)))
    }
}
