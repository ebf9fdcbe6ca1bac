//! The promise abstract operations.
//!
//! <https://tc39.es/ecma262/#sec-promise-abstract-operations>

use super::{Job, Outcome, Work};
use crate::object::{Kind, Object};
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
    state: PromiseState,
    pub(super) reactions: Vec<Reaction>,
    is_handled: bool,
    /// The job context in which it was rejected with no handler.
    rejected_in: Option<Ref>,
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
        self.new_promise_in(PromiseState::Pending, prototype)
    }

    #[inline(always)]
    fn new_promise_in(&mut self, state: PromiseState, prototype: Ref) -> Ref {
        let promise = Promise { state, reactions: Vec::new(), is_handled: false, rejected_in: None };
        self.allocate(Object::new(Some(prototype), Kind::Promise(Box::new(promise))))
    }

    pub fn promise_state(&self, value: Value) -> Option<PromiseState> {
        match self.kind_of(value)? {
            Kind::Promise(promise) => Some(promise.state),
            _ => None,
        }
    }

    pub fn promise_is_handled(&self, promise: Ref) -> bool {
        matches!(&self.object(promise).kind, Kind::Promise(promise) if promise.is_handled)
    }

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
            Ok(_) => self.trigger_reactions(promise, Ok(resolution)),
        }
        Ok(())
    }

    pub fn rejection_context(&self, promise: Ref) -> Option<Ref> {
        match &self.object(promise).kind {
            Kind::Promise(promise) => promise.rejected_in,
            _ => None,
        }
    }

    pub fn reject_promise(&mut self, promise: Ref, reason: Value) {
        if !self.promise_is_handled(promise) {
            let at = self.error_site(reason).unwrap_or_else(|| self.site());
            self.promise_mut(promise).rejected_in = self.job_context();
            self.host.get_mut().track_rejection(promise, RejectionOperation::Reject(at));
        }
        self.trigger_reactions(promise, Err(reason));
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

    fn trigger_reactions(&mut self, promise: Ref, outcome: Outcome) {
        let promise = self.promise_mut(promise);
        promise.state = outcome.map_or_else(PromiseState::Rejected, PromiseState::Fulfilled);
        let mut reactions = std::mem::take(&mut promise.reactions);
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
        let reactions = &mut self.promise_mut(promise).reactions;
        if reactions.len() >= MANY || matches!(reactions.first(), Some(Reaction::Earlier(_))) {
            let (reactions, holder) = (std::mem::take(reactions), self.new_promise());
            self.promise_mut(holder).reactions = reactions;
            self.promise_mut(promise).reactions.push(Reaction::Earlier(holder));
        }
    }

    /// All the reactions of such a chain, the oldest first.
    #[cold]
    fn gather(&mut self, mut link: Vec<Reaction>) -> Vec<Reaction> {
        let mut newest_first = Vec::new();
        while let Some(reaction) = link.pop() {
            match reaction {
                Reaction::Earlier(holder) => link = std::mem::take(&mut self.promise_mut(holder).reactions),
                reaction => newest_first.push(reaction),
            }
        }
        newest_first.reverse();
        newest_first
    }

    #[inline]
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
                self.promise_mut(promise).reactions.push(reaction);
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
                Ok(self.new_promise_in(PromiseState::Fulfilled(value), intrinsics::PROMISE_PROTOTYPE))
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
