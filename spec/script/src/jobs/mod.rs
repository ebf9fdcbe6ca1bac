//! Promises, and the jobs that they hand to the host. All of it is data: nothing here is a Rust closure.
//!
//! <https://tc39.es/ecma262/#sec-promise-jobs>

mod async_generator;
mod promise;
mod view;

pub(crate) use async_generator::Request;
pub use promise::PromiseState;
pub(crate) use promise::{Promise, Reaction};
pub use view::{Clause, Waiting};

use crate::bytecode::Resumption;
use crate::{JsResult, Ref, Site, Value, Vm, caught};

/// A fulfilment's value or a rejection's reason.
pub(crate) type Outcome = Result<Value, Value>;

/// A promise job, for the host to queue and later give to [`Vm::run_job`].
#[derive(Clone, Debug, Hash)]
pub struct Job(Work);

#[derive(Clone, Debug, Hash)]
enum Work {
    Reaction(Reaction, Outcome),
    /// If `then` is a package's, it works for the user's place `client`.
    ResolveThenable {
        promise: Ref,
        thenable: Ref,
        then: Ref,
        context: Option<Ref>,
        client: Option<Site>,
    },
}

impl Vm {
    pub fn run_job(&mut self, Job(work): Job) -> JsResult<()> {
        if self.log.is_some() {
            self.note_awaiter(&work);
        }
        match work {
            Work::Reaction(Reaction::Resume(coroutine), Ok(value)) => {
                self.resume(coroutine, Resumption::Next, value).map(drop)
            }
            Work::Reaction(Reaction::Resume(coroutine), Err(reason)) => {
                self.resume(coroutine, Resumption::Throw, reason).map(drop)
            }
            Work::Reaction(Reaction::Then { on_fulfilled, on_rejected, derived }, outcome) => {
                let handler = if outcome.is_ok() { on_fulfilled } else { on_rejected };
                let outcome = match (outcome, on_fulfilled, on_rejected) {
                    (Ok(argument), Some(handler), _) | (Err(argument), _, Some(handler)) => {
                        caught(self.call(handler.into(), Value::Undefined, &[argument]))?
                    }
                    _ => outcome,
                };
                let Some(derived) = derived else { return Ok(()) };
                // What the user's handler returns may be a package's thenable, which then works for that handler.
                let handler = handler.filter(|_| matches!(outcome, Ok(Value::Object(_))));
                match handler.and_then(|it| self.function_site(it.into())).filter(|&site| self.is_users(site)) {
                    Some(site) => self.at_site(site, |vm| vm.settle(&derived, outcome)),
                    None => self.settle(&derived, outcome),
                }
            }
            Work::Reaction(Reaction::InContext(reaction, context), outcome) => {
                self.with_job_context(Some(context), |vm| vm.run_job(Job(Work::Reaction(*reaction, outcome))))
            }
            Work::Reaction(Reaction::OnBehalf(reaction, site), outcome) => {
                self.at_site(site, |vm| vm.run_job(Job(Work::Reaction(*reaction, outcome))))
            }
            Work::Reaction(Reaction::Earlier(_), _) => unreachable!("no job has one"),
            Work::ResolveThenable { promise, thenable, then, context, client } => {
                let functions @ [_, reject] = self.resolving_functions(promise);
                let call = |vm: &mut Vm| match client {
                    Some(site) => vm.call_for(site, then.into(), thenable.into(), &functions),
                    None => vm.call(then.into(), thenable.into(), &functions),
                };
                if let Err(reason) = caught(self.with_job_context(context, call))? {
                    self.call(reject, Value::Undefined, &[reason])?;
                }
                Ok(())
            }
        }
    }

    /// The program's code that a job will run: a handler, or what follows an `await`.
    pub fn job_site(&self, Job(work): &Job) -> Option<Site> {
        match work {
            Work::Reaction(Reaction::Resume(coroutine), _) => self.coroutine(*coroutine).awaiting,
            Work::Reaction(Reaction::Then { on_fulfilled: handler, .. }, Ok(_))
            | Work::Reaction(Reaction::Then { on_rejected: handler, .. }, Err(_)) => {
                self.function_site((*handler)?.into())
            }
            Work::Reaction(Reaction::InContext(reaction, _) | Reaction::OnBehalf(reaction, _), outcome) => {
                self.job_site(&Job(Work::Reaction((**reaction).clone(), *outcome)))
            }
            Work::Reaction(Reaction::Earlier(_), _) => None,
            Work::ResolveThenable { then, .. } => self.function_site((*then).into()),
        }
    }
}
