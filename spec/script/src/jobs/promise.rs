//! The promise abstract operations.
//!
//! <https://tc39.es/ecma262/#sec-promise-abstract-operations>

use super::{Job, Outcome, Work};
use crate::heap::Heap;
use crate::object::Kind;
use crate::realm::{intrinsics, names};
use crate::{Call, ErrorKind, JsResult, NativeFn, Ref, RejectionOperation, Site, Value, Vm, caught};

#[derive(Clone, Copy, Debug, Hash)]
pub enum PromiseState {
    Pending,
    Fulfilled(Value),
    Rejected(Value),
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Promise {
    fate: Fate,
    is_handled: bool,
}

#[derive(Clone, Debug, Hash)]
enum Fate {
    Pending(Vec<Reaction>),
    Fulfilled(Value),
    /// With the job context in which that happened, if it had no handler then.
    Rejected(Value, Option<Ref>),
}

impl Promise {
    pub const PENDING: Self = Promise { fate: Fate::Pending(Vec::new()), is_handled: false };

    #[inline(always)]
    pub fn fulfilled(value: Value) -> Self {
        Promise { fate: Fate::Fulfilled(value), is_handled: false }
    }

    #[inline(always)]
    pub fn allocate(self, heap: &mut Heap, prototype: Ref) -> Ref {
        heap.allocate_object(prototype, Kind::Promise(self))
    }

    #[inline(always)]
    pub fn reactions(&self) -> &[Reaction] {
        if let Fate::Pending(reactions) = &self.fate { reactions } else { &[] }
    }

    #[inline(always)]
    pub fn is_settled(&self) -> bool {
        !matches!(self.fate, Fate::Pending(_))
    }

    #[inline(always)]
    fn state(&self) -> PromiseState {
        match self.fate {
            Fate::Pending(_) => PromiseState::Pending,
            Fate::Fulfilled(value) => PromiseState::Fulfilled(value),
            Fate::Rejected(reason, _) => PromiseState::Rejected(reason),
        }
    }
}

/// A fulfil reaction and its reject reaction, as one.
#[derive(Clone, Debug, Hash)]
pub(crate) enum Reaction {
    Then {
        on_fulfilled: Option<Ref>,
        on_rejected: Option<Ref>,
        derived: Option<Capability>,
    },
    /// Goes on after an `await`.
    Resume(Ref),
    /// Either of those, with the job context in which it was registered.
    InContext(Box<Reaction>, Ref),
    /// Any of those, which a package has registered for this place in the user's code.
    OnBehalf(Box<Reaction>, Site),
    /// Stands first, for the reactions that a hidden promise holds. No job has one.
    Earlier(Ref),
}

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Capability {
    pub promise: Ref,
    /// `resolve` and `reject`. An intrinsic promise that is settled only once needs neither.
    functions: Option<[Ref; 2]>,
}

impl Vm {
    pub fn new_promise(&mut self) -> Ref {
        self.new_promise_from(intrinsics::PROMISE_PROTOTYPE)
    }

    pub(crate) fn new_promise_from(&mut self, prototype: Ref) -> Ref {
        Promise::PENDING.allocate(&mut self.heap, prototype)
    }

    #[inline]
    pub fn promise_state(&self, value: Value) -> Option<PromiseState> {
        match self.kind_of(value)? {
            Kind::Promise(promise) => Some(promise.state()),
            _ => None,
        }
    }

    #[inline]
    pub fn promise_is_handled(&self, promise: Ref) -> bool {
        matches!(&self.object(promise).kind, Kind::Promise(promise) if promise.is_handled)
    }

    /// It must be pending.
    #[inline(always)]
    fn reactions_mut(&mut self, promise: Ref) -> &mut Vec<Reaction> {
        let Fate::Pending(reactions) = &mut self.promise_mut(promise).fate else { unreachable!("it is pending") };
        reactions
    }

    #[inline(always)]
    fn promise_mut(&mut self, promise: Ref) -> &mut Promise {
        match &mut self.object_mut(promise).kind {
            Kind::Promise(promise) => promise,
            _ => unreachable!("not a promise"),
        }
    }

    /// What a resolve function does, the first time that it or its twin is called.
    pub fn resolve_promise(&mut self, promise: Ref, resolution: Value) -> JsResult<()> {
        let then = match resolution {
            Value::Object(object) if object == promise => {
                Err(self.new_error(ErrorKind::Type, "Chaining cycle detected for promise #<Promise>").into())
            }
            Value::Object(object) => caught(self.get(object, names::THEN))?,
            _ => Ok(Value::Undefined),
        };
        match then {
            Err(reason) => self.reject_promise(promise, reason),
            Ok(function @ Value::Object(then))
                if self.is_callable(function)
                    && let Value::Object(thenable) = resolution =>
            {
                let is_packages = matches!(self.author_of(function), Some(crate::Author::Package(_)));
                let (context, client) = (self.stack.job_context, is_packages.then(|| self.users_site()).flatten());
                self.enqueue(Work::ResolveThenable { promise, thenable, then, context, client })
            }
            Ok(_) => self.trigger_reactions(promise, Ok(resolution), None),
        }
        Ok(())
    }

    pub fn rejection_context(&self, promise: Ref) -> Option<Ref> {
        match &self.object(promise).kind {
            &Kind::Promise(Promise { fate: Fate::Rejected(_, context), .. }) => context,
            _ => None,
        }
    }

    pub fn reject_promise(&mut self, promise: Ref, reason: Value) {
        let is_handled = self.promise_is_handled(promise);
        if !is_handled {
            let at = self.error_site(reason).unwrap_or_else(|| self.site());
            self.host.get_mut().track_rejection(promise, RejectionOperation::Reject(at));
        }
        self.trigger_reactions(promise, Err(reason), self.job_context().filter(|_| !is_handled));
    }

    #[inline(always)]
    fn enqueue(&mut self, work: Work) {
        self.host.get_mut().enqueue_job(Job(work));
        self.show_onlooker();
    }

    /// A rejected promise gets its first handler, or else is found to have none.
    pub fn note_rejection(&mut self, promise: Ref, is_handled: bool, at: Site) {
        self.note_use(|_| crate::Usage {
            holder: Some(promise),
            noun: "a rejected promise",
            name: String::new(),
            writes: is_handled,
            deed: if is_handled { "gives it a handler" } else { "finds that it has no handler" }.into(),
            at,
        });
    }

    #[inline(always)]
    fn trigger_reactions(&mut self, promise: Ref, outcome: Outcome, rejected_in: Option<Ref>) {
        let fate = outcome.map_or_else(|reason| Fate::Rejected(reason, rejected_in), Fate::Fulfilled);
        match std::mem::replace(&mut self.promise_mut(promise).fate, fate) {
            Fate::Pending(reactions) if !reactions.is_empty() => self.enqueue_all(reactions, outcome),
            _ => {}
        }
    }

    fn enqueue_all(&mut self, mut reactions: Vec<Reaction>, outcome: Outcome) {
        if let Some(Reaction::Earlier(_)) = reactions.first() {
            reactions = self.gather(reactions);
        }
        for reaction in reactions {
            self.enqueue(Work::Reaction(reaction, outcome));
        }
    }

    /// A spin on `Promise.race` leaves a reaction on the pending promise in each round. While a proof is tried they
    /// form a chain, so that a round touches only its newest link and can be seen to repeat.
    #[cold]
    fn set_reactions_aside(&mut self, promise: Ref) {
        const MANY: usize = 16;
        let reactions = self.reactions_mut(promise);
        if reactions.len() >= MANY || matches!(reactions.first(), Some(Reaction::Earlier(_))) {
            let (reactions, holder) = (std::mem::take(reactions), self.new_promise());
            *self.reactions_mut(holder) = reactions;
            self.reactions_mut(promise).push(Reaction::Earlier(holder));
        }
    }

    /// All the reactions of such a chain, the oldest first.
    #[cold]
    fn gather(&mut self, mut link: Vec<Reaction>) -> Vec<Reaction> {
        let mut newest_first = Vec::new();
        while let Some(reaction) = link.pop() {
            match reaction {
                Reaction::Earlier(holder) => link = std::mem::take(self.reactions_mut(holder)),
                reaction => newest_first.push(reaction),
            }
        }
        newest_first.reverse();
        newest_first
    }

    #[inline(always)]
    fn in_job_context(&self, reaction: Reaction) -> Reaction {
        let reaction = match self.client() {
            Some(site) => Reaction::OnBehalf(Box::new(reaction), site),
            None => reaction,
        };
        match self.job_context() {
            Some(context) => Reaction::InContext(Box::new(reaction), context),
            None => reaction,
        }
    }

    /// PerformPromiseThen, on a promise that is fulfilled with `value` and that nothing else holds.
    #[inline(always)]
    pub(crate) fn react_to_value(&mut self, value: Value, reaction: Reaction) {
        let reaction = self.in_job_context(reaction);
        self.enqueue(Work::Reaction(reaction, Ok(value)));
    }

    /// PerformPromiseThen.
    pub(crate) fn react(&mut self, promise: Ref, reaction: Reaction) {
        let reaction = self.in_job_context(reaction);
        let was_handled = self.promise_is_handled(promise);
        if !was_handled {
            self.promise_mut(promise).is_handled = true;
        }
        match self.promise_state(promise.into()) {
            Some(PromiseState::Fulfilled(value)) => self.enqueue(Work::Reaction(reaction, Ok(value))),
            Some(PromiseState::Rejected(reason)) => {
                if !was_handled {
                    self.host.get_mut().track_rejection(promise, RejectionOperation::Handle);
                    if self.logs_accesses() {
                        self.note_rejection(promise, true, self.site());
                    }
                }
                self.enqueue(Work::Reaction(reaction, Err(reason)));
            }
            _ => {
                if self.heap.drift.is_on && !self.heap.drift.is_permanent {
                    self.set_reactions_aside(promise);
                }
                self.heap.charge(size_of::<Reaction>());
                self.reactions_mut(promise).push(reaction);
            }
        }
    }

    /// PerformPromiseThen with two native handlers that capture the same values, and no derived promise.
    pub fn upon(&mut self, promise: Ref, on_fulfilled: NativeFn, on_rejected: NativeFn, captured: &[Value]) {
        let [on_fulfilled, on_rejected] =
            [on_fulfilled, on_rejected].map(|handler| Some(self.new_function("", 1, handler, captured)));
        self.react(promise, Reaction::Then { on_fulfilled, on_rejected, derived: None });
    }

    /// A promise that settles as this one does, so many microtasks later.
    pub(crate) fn delayed(&mut self, promise: Ref, rounds: u8) -> Ref {
        (0..rounds).fold(promise, |earlier, _| {
            let later = self.new_promise();
            self.react(earlier, Reaction::Then { on_fulfilled: None, on_rejected: None, derived: Some(later.into()) });
            later
        })
    }

    /// CreateResolvingFunctions.
    pub(crate) fn resolving_functions(&mut self, promise: Ref) -> [Value; 2] {
        // The two share a cell that holds the promise until either is called: `[[AlreadyResolved]]`, inverted.
        fn claim(vm: &mut Vm, call: &Call) -> Option<Ref> {
            let [shared] = vm.captured(call).map(Value::as_object);
            let promise = vm.variable(shared?).as_object()?;
            vm.set_variable(shared?, Value::Undefined);
            Some(promise)
        }
        let resolve: NativeFn = |vm, call| {
            claim(vm, call)
                .map_or(Ok(()), |promise| vm.resolve_promise(promise, call.argument(0)))
                .map(|()| Value::Undefined)
        };
        let reject: NativeFn = |vm, call| {
            if let Some(promise) = claim(vm, call) {
                vm.reject_promise(promise, call.argument(0));
            }
            Ok(Value::Undefined)
        };
        let shared = self.new_variable(promise.into());
        [resolve, reject].map(|behaviour| self.new_function("", 1, behaviour, &[shared.into()]).into())
    }

    /// NewPromiseCapability.
    pub(crate) fn new_capability(&mut self, constructor: Value) -> JsResult<Capability> {
        let constructor = match constructor {
            Value::Object(intrinsics::PROMISE) => return Ok(self.new_promise().into()),
            Value::Object(object) if self.is_constructor(constructor) => object,
            _ => return Err(self.type_error(format!("{} is not a constructor", self.describe(constructor)))),
        };
        let executor: NativeFn = |vm, call| {
            let [record] = vm.captured(call).map(|record| record.as_object().expect("a record"));
            if (0..2).any(|index| !vm.slot(record, index).is_undefined()) {
                return Err(vm.type_error("Promise executor has already been invoked with non-undefined arguments"));
            }
            (0..2).for_each(|index| vm.set_slot(record, index, call.argument(index)));
            Ok(Value::Undefined)
        };
        let record = self.new_record(intrinsics::OBJECT_PROTOTYPE, "PromiseCapability", &[Value::Undefined; 2]);
        let executor = self.new_function("", 2, executor, &[record.into()]);
        let promise = self.construct(constructor, &[executor.into()], constructor)?;
        match [0, 1]
            .map(|index| self.slot(record, index))
            .map(|function| function.as_object().filter(|_| self.is_callable(function)))
        {
            [Some(resolve), Some(reject)] => Ok(Capability { promise, functions: Some([resolve, reject]) }),
            _ => Err(self.type_error("Promise resolve or reject function is not callable")),
        }
    }

    /// A new capability's promise, `resolve` and `reject`, for callers that hand the functions out.
    pub(crate) fn new_resolvers(&mut self, constructor: Value) -> JsResult<[Value; 3]> {
        let Capability { promise, functions } = self.new_capability(constructor)?;
        let [resolve, reject] =
            functions.map_or_else(|| self.resolving_functions(promise), |functions| functions.map(Value::Object));
        Ok([promise.into(), resolve, reject])
    }

    pub(crate) fn settle(&mut self, capability: &Capability, outcome: Outcome) -> JsResult<()> {
        match (capability.functions, outcome) {
            (Some([function, _]), Ok(value)) | (Some([_, function]), Err(value)) => {
                _ = self.call(function.into(), Value::Undefined, &[value])?
            }
            (None, Ok(value)) => self.resolve_promise(capability.promise, value)?,
            (None, Err(reason)) => self.reject_promise(capability.promise, reason),
        }
        Ok(())
    }

    /// A new promise of `constructor`, settled with `outcome`.
    pub(crate) fn settled(&mut self, constructor: Value, outcome: Outcome) -> JsResult<Ref> {
        let capability = self.new_capability(constructor)?;
        self.settle(&capability, outcome).map(|()| capability.promise)
    }

    /// PromiseResolve.
    #[inline]
    pub(crate) fn promise_resolve(&mut self, constructor: Ref, value: Value) -> JsResult<Ref> {
        match value {
            Value::Object(promise)
                if self.promise_state(value).is_some()
                    && self.get(promise, names::CONSTRUCTOR)? == constructor.into() =>
            {
                Ok(promise)
            }
            // Nothing can see that it was ever pending.
            _ if constructor == intrinsics::PROMISE && !value.is_object() => {
                Ok(Promise::fulfilled(value).allocate(&mut self.heap, intrinsics::PROMISE_PROTOTYPE))
            }
            _ => self.settled(constructor.into(), Ok(value)),
        }
    }
}

/// For a pending intrinsic promise that nothing else will settle.
impl From<Ref> for Capability {
    fn from(promise: Ref) -> Self {
        Capability { promise, functions: None }
    }
}
