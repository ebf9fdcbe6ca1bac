//! Partial-order reduction: an invisible task that is independent of all others goes first, and alone. It is an ample
//! set of one step (Peled, *All from One, One for All*, 1993).
//!
//! What a task depends on is known only after it has run, and what the others will do only later. So putting it first
//! is a speculation, which the rest of the search checks. If some step could have come before it and conflicts with it,
//! then the first such step also comes after it, unchanged until it reaches the component in question. That is caught
//! in two ways:
//!
//! - A component that the task wrote gets a [`Tag`], which is part of the state. Only its *thread*, the task and those
//!   that follow from it one by one, may touch the component again.
//! - A component that it only read must have a shape that no step ever changes. If one does, the next attempt tags
//!   those too.
//!
//! A speculation that is refuted starts the search again without it. So does a cycle, on which the others might be
//! ignored for ever.
//!
//! Countdowns commute, except that the last one sets off what follows, and so can hold that back until any time. So one
//! goes first only while another, just as independent, stays in reserve to be the last.

use rustc_hash::FxHashSet;

use super::machine::{Location, Role};
use super::packed::Index;
use super::reader::Local;
use super::rewrite::{Plan, Rewrite, THE_LOOP, THE_TASK};
use super::shapes::ShapeId;
use super::tag::Tag;

/// What a step may find, and another change.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    Shape(ShapeId),
    NothingAt(u32),
}

#[derive(Default)]
pub(super) struct Reduction {
    pub is_on: bool,
    /// Whether any rewrite has had a plan in this attempt.
    pub has_plans: bool,
    /// A step changes what a plan took for constant. The attempt may go on, to learn of more.
    pub is_refuted: bool,
    /// A step looks at which tasks there are, and so depends on them all.
    pub is_hopeless: bool,
    pub demoted: FxHashSet<u32>,
    changed: FxHashSet<Fact>,
    relied_on: FxHashSet<Fact>,
}

impl Reduction {
    pub fn admit<Label>(&mut self, rewrite: &mut Rewrite<Label>) {
        let old = rewrite.accesses.iter().filter(|access| access.writes && access.local < rewrite.first_made);
        let new = rewrite.made.iter().filter_map(|location| match location {
            Location::Fixed(address) => Some(Fact::NothingAt(*address)),
            _ => None,
        });
        for fact in old.map(|access| Fact::Shape(access.shape)).chain(new) {
            self.is_refuted |= self.changed.insert(fact) && self.relied_on.contains(&fact);
        }
        self.is_hopeless |= rewrite.sees_tasks;
        rewrite.plan = self.plan(rewrite);
    }

    pub fn start_again<Label>(&mut self, rewrites: &mut [Rewrite<Label>]) {
        (self.has_plans, self.is_refuted) = (false, false);
        self.relied_on.clear();
        rewrites.iter_mut().for_each(|rewrite| rewrite.plan = self.plan(rewrite));
    }

    fn plan<Label>(&mut self, rewrite: &Rewrite<Label>) -> Option<Plan> {
        let class =
            rewrite.invisible.filter(|class| self.is_on && !self.is_hopeless && !self.demoted.contains(class))?;
        let (mut plan, mut relies_on) = (Plan { class, owns: Vec::new(), counts: Vec::new() }, Vec::new());
        for access in rewrite.accesses.iter().filter(|access| access.local != THE_TASK) {
            let fact = Fact::Shape(access.shape);
            match (access.role, access.writes) {
                (_, true) if access.local == THE_LOOP => return None,
                (_, false) if access.local == THE_LOOP => {}
                // It leaves a state that looks just like the one before.
                (Role::Watching | Role::Final, false) => {}
                (Role::Watching | Role::Final, true) => return None,
                (Role::Counting, true) => plan.counts.push(access.local),
                (_, false) if !self.changed.contains(&fact) => relies_on.push(fact),
                _ => plan.owns.push(access.local),
            }
        }
        let absent = rewrite.absent.iter().filter(|(_, role)| !matches!(role, Role::Watching | Role::Final));
        relies_on.extend(absent.map(|&(address, _)| Fact::NothingAt(address)));
        plan.counts.retain(|local| !plan.owns.contains(local));

        let commutes = rewrite.tally.is_some_and(|tally| {
            tally.is_last_act && !tally.reaches_zero && tally.local.is_some_and(|local| plan.counts.contains(&local))
        });
        if !commutes {
            plan.owns.append(&mut plan.counts);
        }
        if relies_on.iter().any(|fact| self.changed.contains(fact)) {
            return None;
        }
        self.relied_on.extend(relies_on);
        self.has_plans = true;
        Some(plan)
    }
}

/// The tags of a state, as one step changes them.
pub(super) struct Tags<'a> {
    pub tags: &'a mut Vec<Tag>,
    /// The step's, with those of the components that it makes unless it stays in reserve.
    pub locals: &'a [Index],
    pub is_task: bool,
}

impl Tags<'_> {
    fn get(&self, local: Local) -> Tag {
        self.locals.get(local as usize).map(|&index| self.tags[index as usize]).unwrap_or_default()
    }

    fn set(&mut self, local: Local, tag: Tag) {
        if let Some(&index) = self.locals.get(local as usize)
            && !self.tags[index as usize].is_set()
        {
            self.tags[index as usize] = tag;
        }
    }

    fn own(&self) -> Tag {
        if self.is_task { self.get(THE_TASK) } else { Tag::default() }
    }

    fn fresh_thread(&self) -> u32 {
        1 + self.tags.iter().map(|tag| tag.thread).max().unwrap_or(0)
    }

    fn rename(&mut self, from: u32, to: u32) {
        let theirs = self.tags.iter_mut().filter(|tag| tag.is_set() && tag.thread == from);
        theirs.for_each(|tag| *tag = if to == 0 { Tag::default() } else { Tag { thread: to, ..*tag } });
    }

    fn tally<Label>(&self, rewrite: &Rewrite<Label>) -> Tag {
        let tag = rewrite.tally.and_then(|tally| tally.local).map(|local| self.get(local));
        tag.filter(|tag| tag.counts).unwrap_or_default()
    }

    /// The class to blame, if the step touches what is another thread's.
    pub fn check<Label>(&self, rewrite: &Rewrite<Label>) -> Result<(), u32> {
        let (own, tally) = (self.own(), self.tally(rewrite));
        rewrite.accesses.iter().try_for_each(|access| {
            let tag = self.get(access.local);
            let is_allowed = match access.role {
                _ if !tag.is_set() || tag.thread == own.thread => true,
                Role::Counting => tag.counts,
                Role::Joined => tag.thread == tally.thread,
                Role::Final => true,
                Role::Plain | Role::Watching => false,
            };
            if is_allowed { Ok(()) } else { Err(tag.class) }
        })
    }

    /// Speculates that the step is independent of all that could come before it.
    pub fn claim<Label>(&mut self, rewrite: &Rewrite<Label>, is_reserve: bool) {
        let Some(Plan { class, owns, counts }) = &rewrite.plan else { return };
        if !owns.is_empty() || is_reserve {
            self.set(THE_TASK, Tag { thread: self.fresh_thread(), class: *class, counts: false });
            let own = Tag { class: *class, counts: false, ..self.own() };
            owns.iter().for_each(|&local| self.set(local, own));
            self.tags[self.locals[THE_TASK as usize] as usize] = Tag { counts: is_reserve, ..own };
        }
        let thread = Some(self.tally(rewrite)).filter(|tag| tag.is_set()).map_or(self.fresh_thread(), |tag| tag.thread);
        counts.iter().for_each(|&local| self.set(local, Tag { thread, class: *class, counts: true }));
    }

    /// Passes the step's thread on. If it `is_only` step of its state, all that is to come follows from it.
    pub fn pass_on<Label>(&mut self, rewrite: &Rewrite<Label>, is_only: bool) {
        let mut own = self.own();
        // What had no component yet could not be tagged when the task was put in reserve.
        if std::mem::take(&mut own.counts) {
            rewrite.fixed.iter().for_each(|&local| self.set(local, own));
        }
        if let Some((tally, Some(local))) = rewrite.tally.map(|tally| (tally, tally.local)) {
            let has_ended = own.is_set() && !tally.reaches_zero && rewrite.started.is_empty();
            if has_ended {
                self.set(local, Tag { thread: self.fresh_thread(), counts: true, ..own });
            }
            let joined = self.tally(rewrite);
            if joined.is_set() && (has_ended || self.is_task && tally.reaches_zero && tally.is_last_act) {
                self.rename(own.thread, joined.thread);
                own = Tag { counts: false, ..joined };
            }
        }
        if is_only {
            self.rename(own.thread, 0);
        } else if let Some(&heir) = rewrite.started.first() {
            self.set(heir, own);
        }
    }
}
