//! An async generator's queue of requests.
//!
//! <https://tc39.es/ecma262/#sec-asyncgenerator-abstract-operations>

use super::Outcome;
use crate::bytecode::Resumption;
use crate::interpret::CoroutineState;
use crate::realm::intrinsics;
use crate::{Call, JsResult, Ref, Value, Vm, caught};

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Request {
    pub resumption: Resumption,
    pub value: Value,
    pub promise: Ref,
}

impl Vm {
    /// What `next`, `return` and `throw` share.
    pub(crate) fn request(&mut self, generator: Ref, request: Request) -> JsResult<()> {
        self.host.get_mut().cite(crate::Clause::AsyncGenerator);
        let coroutine = self.coroutine_mut(generator);
        coroutine.queue.push_back(request);
        match (coroutine.state, request.resumption) {
            (CoroutineState::Executing | CoroutineState::DrainingQueue, _) => Ok(()),
            (CoroutineState::SuspendedYield, how) | (CoroutineState::SuspendedStart, how @ Resumption::Next) => {
                self.resume(generator, how, request.value).map(drop)
            }
            _ => {
                coroutine.close(CoroutineState::DrainingQueue);
                self.drain_requests(generator)
            }
        }
    }

    /// AsyncGeneratorCompleteStep.
    pub(crate) fn complete_request(&mut self, generator: Ref, outcome: Outcome, done: bool) -> JsResult<()> {
        let request = self.coroutine_mut(generator).queue.pop_front().expect("a running generator serves a request");
        let outcome = outcome.map(|value| self.new_iterator_result(value, done));
        self.settle(&request.promise.into(), outcome)
    }

    pub(crate) fn finish_async_generator(&mut self, generator: Ref, outcome: Outcome) -> JsResult<()> {
        self.coroutine_mut(generator).close(CoroutineState::DrainingQueue);
        self.complete_request(generator, outcome, true)?;
        self.drain_requests(generator)
    }

    /// AsyncGeneratorDrainQueue, with AsyncGeneratorAwaitReturn.
    fn drain_requests(&mut self, generator: Ref) -> JsResult<()> {
        fn returned(vm: &mut Vm, call: &Call, outcome: Outcome) -> JsResult {
            let [generator] = vm.captured(call).map(|generator| generator.as_object().expect("a coroutine"));
            vm.finish_async_generator(generator, outcome).map(|()| Value::Undefined)
        }
        while let Some(&Request { resumption, value, .. }) = self.coroutine(generator).queue.front() {
            let outcome = match resumption {
                Resumption::Next => Ok(Value::Undefined),
                Resumption::Throw => Err(value),
                Resumption::Return => match caught(self.promise_resolve(intrinsics::PROMISE, value))? {
                    Err(reason) => Err(reason),
                    Ok(promise) => {
                        self.upon(
                            promise,
                            |vm, call| returned(vm, call, Ok(call.argument(0))),
                            |vm, call| returned(vm, call, Err(call.argument(0))),
                            &[generator.into()],
                        );
                        return Ok(());
                    }
                },
            };
            self.complete_request(generator, outcome, true)?;
        }
        self.coroutine_mut(generator).state = CoroutineState::Completed;
        Ok(())
    }
}
