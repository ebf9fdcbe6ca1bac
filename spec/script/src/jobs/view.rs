//! Jobs, and who awaits whom, for a reader. Nothing here runs the program's code or changes its state.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Job, Reaction, Work};
use crate::heap::Cell;
use crate::object::Kind;
use crate::{Author, Named, Ref, Site, Value, Vm};

/// How many cells to visit in search of one function's waiters.
const MOST_LINKS: usize = 200;

/// A part of ECMA-262 that decides an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clause {
    Reaction,
    Await,
    ForAwait,
    PromiseResolve,
    Thenable,
    Finally,
    Combinator,
    Try,
    AsyncGenerator,
    ModuleOrder,
    ModuleAwait,
}

/// An async function at an `await`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Waiting {
    pub function: Named,
    /// The nearest one before it that has less depth is waiting for it.
    pub depth: usize,
    pub is_users: bool,
}

impl Vm {
    /// What kind of job this is, and the program's code that it will run.
    pub fn job_view(&self, Job(work): &Job) -> (Clause, Option<Named>) {
        match work {
            Work::Reaction(Reaction::Resume(coroutine), _) => {
                (Clause::Await, self.awaiting(*coroutine).map(|(function, _)| function))
            }
            Work::Reaction(Reaction::Then { on_fulfilled: handler, .. }, Ok(_))
            | Work::Reaction(Reaction::Then { on_rejected: handler, .. }, Err(_)) => {
                (Clause::Reaction, handler.and_then(|handler| self.named_function(handler.into())))
            }
            Work::Reaction(Reaction::InContext(reaction, _) | Reaction::OnBehalf(reaction, _), outcome) => {
                self.job_view(&Job(Work::Reaction((**reaction).clone(), *outcome)))
            }
            Work::Reaction(Reaction::Earlier(_), _) => (Clause::Reaction, None),
            Work::ResolveThenable { then, .. } => (Clause::Thenable, self.named_function((*then).into())),
        }
    }

    /// Whose code a job will run, and the user's place that it works for if it is a package's.
    pub fn job_author(&self, Job(work): &Job) -> (Option<Author>, Option<Site>) {
        let inner = |reaction: &Reaction, outcome| self.job_author(&Job(Work::Reaction(reaction.clone(), outcome)));
        match *work {
            Work::Reaction(Reaction::Resume(coroutine), _) => (self.author_of_coroutine(coroutine), None),
            Work::Reaction(Reaction::Then { on_fulfilled: handler, .. }, Ok(_))
            | Work::Reaction(Reaction::Then { on_rejected: handler, .. }, Err(_)) => {
                (handler.and_then(|handler| self.author_of(handler.into())), None)
            }
            Work::Reaction(Reaction::InContext(ref reaction, _), outcome) => inner(reaction, outcome),
            Work::Reaction(Reaction::OnBehalf(ref reaction, site), outcome) => (inner(reaction, outcome).0, Some(site)),
            Work::Reaction(Reaction::Earlier(_), _) => (None, None),
            Work::ResolveThenable { then, client, .. } => (self.author_of(then.into()), client),
        }
    }

    /// Tells the log of accesses where the user's code waits for the async function that this resumes.
    #[cold]
    pub(super) fn note_awaiter(&mut self, work: &Work) {
        if !self.logs_accesses() {
            return;
        }
        let promise = match *work {
            Work::Reaction(Reaction::Resume(coroutine), _) => self.awaiting(coroutine).and_then(|it| it.1),
            _ => None,
        };
        let mut waiters = self.waiters(promise).into_iter();
        let waiter = waiters.find(|&it| self.author_of_coroutine(it) == Some(Author::User));
        let awaiter = waiter.and_then(|it| self.coroutine(it).awaiting);
        self.log.iter_mut().for_each(|log| log.awaiter = awaiter);
    }

    /// The suspended async functions as a forest, in preorder. One that several wait for appears under each, and
    /// with its own children only the first time.
    pub fn await_tree(&self) -> Vec<Waiting> {
        let suspended: Vec<_> = self.heap.coroutines().filter_map(|cell| Some((cell, self.awaiting(cell)?))).collect();
        let index_of: FxHashMap<Ref, usize> = suspended.iter().map(|(cell, _)| *cell).zip(0..).collect();
        let (mut children, mut is_awaited) = (vec![Vec::new(); suspended.len()], vec![false; suspended.len()]);
        for (child, (_, (_, promise))) in suspended.iter().enumerate() {
            for &parent in self.waiters(*promise).iter().filter_map(|waiter| index_of.get(waiter)) {
                children[parent].push(child);
                is_awaited[child] = true;
            }
        }

        // Functions that await each other have no root, so whatever is left over starts a tree too.
        let roots = (0..suspended.len()).filter(|&index| !is_awaited[index]).chain(0..suspended.len());
        let (mut tree, mut is_shown) = (Vec::new(), vec![false; suspended.len()]);
        for root in roots {
            let mut open = Vec::from_iter((!is_shown[root]).then_some((root, 0)));
            while let Some((index, depth)) = open.pop() {
                let (cell, (function, _)) = &suspended[index];
                let is_users = self.author_of_coroutine(*cell) == Some(Author::User);
                tree.push(Waiting { function: function.clone(), depth, is_users });
                if !std::mem::replace(&mut is_shown[index], true) {
                    open.extend(children[index].iter().rev().map(|&child| (child, depth + 1)));
                }
            }
        }
        tree
    }

    /// The coroutines that a promise leads to: through chains of `then`, and through the built-in handlers by which
    /// one promise adopts or combines others. What the program's own handlers will do cannot be known.
    fn waiters(&self, promise: Option<Ref>) -> Vec<Ref> {
        let (mut open, mut seen, mut waiters) = (Vec::from_iter(promise), FxHashSet::default(), Vec::new());
        let objects = |values: &[Value]| values.iter().filter_map(|value| value.as_object()).collect::<Vec<_>>();
        while let Some(cell) = open.pop().filter(|_| seen.len() < MOST_LINKS) {
            if !seen.insert(cell) {
                continue;
            }
            match self.heap.read(cell) {
                Cell::Coroutine(_) => waiters.push(cell),
                Cell::Variable(value) => open.extend(value.as_object()),
                Cell::Object(object) => match &object.kind {
                    Kind::Native(native) => open.extend(objects(&native.captured)),
                    Kind::Record("Tally", slots) => open.extend(objects(slots)),
                    Kind::Promise(promise) => open.extend(promise.reactions().iter().flat_map(links).flatten()),
                    _ => {}
                },
                _ => {}
            }
        }
        waiters
    }
}

fn links(reaction: &Reaction) -> [Option<Ref>; 3] {
    match *reaction {
        Reaction::InContext(ref reaction, _) | Reaction::OnBehalf(ref reaction, _) => links(reaction),
        Reaction::Resume(next) | Reaction::Earlier(next) => [Some(next), None, None],
        Reaction::Then { on_fulfilled, on_rejected, derived } => {
            [on_fulfilled, on_rejected, derived.map(|derived| derived.promise)]
        }
    }
}
