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
    ResolveThenable { promise: Ref, thenable: Value, then: Value, context: Option<Ref> },
}

impl Vm {
    pub fn run_job(&mut self, Job(work): Job) -> JsResult<()> {
        match work {
            Work::Reaction(Reaction::Resume(coroutine), Ok(value)) => {
                self.resume(coroutine, Resumption::Next, value).map(drop)
            }
            Work::Reaction(Reaction::Resume(coroutine), Err(reason)) => {
                self.resume(coroutine, Resumption::Throw, reason).map(drop)
            }
            Work::Reaction(Reaction::Then { on_fulfilled, on_rejected, derived }, outcome) => {
                let outcome = match (outcome, on_fulfilled, on_rejected) {
                    (Ok(argument), Some(handler), _) | (Err(argument), _, Some(handler)) => {
                        caught(self.call(handler.into(), Value::Undefined, &[argument]))?
                    }
                    _ => outcome,
                };
                derived.map_or(Ok(()), |derived| self.settle(&derived, outcome))
            }
            Work::Reaction(Reaction::InContext(reaction, context), outcome) => {
                self.with_job_context(Some(context), |vm| vm.run_job(Job(Work::Reaction(*reaction, outcome))))
            }
            Work::Reaction(Reaction::OnBehalf(reaction, site), outcome) => {
                self.at_site(site, |vm| vm.run_job(Job(Work::Reaction(*reaction, outcome))))
            }
            Work::Reaction(Reaction::Earlier(_), _) => unreachable!("no job has one"),
            Work::ResolveThenable { promise, thenable, then, context } => {
                let functions @ [_, reject] = self.resolving_functions(promise);
                if let Err(reason) = caught(self.with_job_context(context, |vm| vm.call(then, thenable, &functions)))? {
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
            Work::ResolveThenable { then, .. } => self.function_site(*then),
        }
    }
}
