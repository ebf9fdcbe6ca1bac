//! The manual's entries for what ECMA-262 decides: promise jobs and the order of modules.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};
use loopcheck_script::Clause;

pub(crate) fn entry(clause: Clause) -> &'static Entry {
    match clause {
        Clause::Reaction => &JOB_REACTION,
        Clause::Await => &JOB_AWAIT,
        Clause::ForAwait => &JOB_FOR_AWAIT,
        Clause::PromiseResolve => &JOB_PROMISE_RESOLVE,
        Clause::Thenable => &JOB_THENABLE,
        Clause::Finally => &JOB_FINALLY,
        Clause::Combinator => &JOB_COMBINATORS,
        Clause::Try => &JOB_TRY,
        Clause::AsyncGenerator => &JOB_ASYNC_GENERATOR,
        Clause::ModuleOrder => &MODULE_ORDER,
        Clause::ModuleAwait => &MODULE_AWAIT,
    }
}

pub const JOB_REACTION: Entry = Entry {
    id: "job-reaction",
    title: "Each `then` costs one microtask",
    mark: Mark::Guaranteed,
    guard: "A promise with handlers settles, or a settled one is given a handler.",
    effect: "One microtask is queued for each handler, in the order of adding. The next link of a chain is queued \
        only when this one has run, so two chains take turns.",
    link: "https://tc39.es/ecma262/#sec-performpromisethen",
    case: case!("job-reaction.js"),
};

pub const JOB_AWAIT: Entry = Entry {
    id: "job-await",
    title: "`await` costs one microtask",
    mark: Mark::Guaranteed,
    guard: "An async function, which runs at once when called, reaches an `await`.",
    effect: "It leaves the stack and its caller goes on. One microtask resumes it, queued when the promise settles, \
        or straight away for a settled promise or a plain value. Any other thenable must be adopted first.",
    link: "https://tc39.es/ecma262/#await",
    case: case!("job-await.js"),
};

pub const JOB_THENABLE: Entry = Entry {
    id: "job-thenable",
    title: "Resolving with a promise costs two more",
    mark: Mark::Guaranteed,
    guard: "A promise is resolved with something that has a `then` method, as by `return promise` in an async \
        function.",
    effect: "One microtask calls that `then`, and for a native promise a second carries the result back. If the \
        promise has settled already, `return await promise` is one microtask quicker.",
    link: "https://tc39.es/ecma262/#sec-newpromiseresolvethenablejob",
    case: case!("job-thenable.js"),
};

pub const JOB_FINALLY: Entry = Entry {
    id: "job-finally",
    title: "`finally` costs three",
    mark: Mark::Guaranteed,
    guard: "The callback of a `finally` returns.",
    effect: "Its result is waited for through a promise of its own, which the chain must then adopt. Unless that \
        result is still pending, the next link runs three microtasks later, where `then` would take one.",
    link: "https://tc39.es/ecma262/#sec-promise.prototype.finally",
    case: case!("job-finally.js"),
};

pub const JOB_COMBINATORS: Entry = Entry {
    id: "job-combinators",
    title: "`Promise.all` and its kin add one",
    mark: Mark::Guaranteed,
    guard: "`all`, `allSettled`, `any` or `race` is called.",
    effect: "It calls `then` on every input straight away. The microtask of the input that decides the matter settles \
        the result, and the other inputs are not cancelled. With no inputs it settles at once, or never for `race`.",
    link: "https://tc39.es/ecma262/#sec-performpromiseall",
    case: case!("job-combinators.js"),
};

pub const JOB_ASYNC_GENERATOR: Entry = Entry {
    id: "job-async-generator",
    title: "An async generator queues its callers",
    mark: Mark::Guaranteed,
    guard: "`next`, `return` or `throw` is called on an async generator.",
    effect: "The request waits behind earlier ones. If there are none, `next` starts the body at once. Each `yield` \
        awaits its value before it answers, and so does `return`.",
    link: "https://tc39.es/ecma262/#sec-asyncgenerator-objects",
    case: case!("job-async-generator.js"),
};

pub const MODULE_ORDER: Entry = Entry {
    id: "module-order",
    title: "Imports run first, with no checkpoint between",
    mark: Mark::Guaranteed,
    guard: "A module and all that it imports have loaded.",
    effect: "Each runs once, in the order written, and after its imports unless they form a cycle. Their microtasks \
        wait until the whole graph has been gone through.",
    link: "https://tc39.es/ecma262/#sec-innermoduleevaluation",
    case: case!("module-order.mjs"),
};

pub const MODULE_AWAIT: Entry = Entry {
    id: "module-await",
    title: "Top-level `await` holds up importers only",
    mark: Mark::Guaranteed,
    guard: "A module awaits at its top level.",
    effect: "The modules that import it wait until it has finished, cycles aside. Its siblings do not.",
    link: "https://tc39.es/ecma262/#sec-async-module-execution-fulfilled",
    case: case!("module-await.mjs"),
};

pub const IMPORT_DYNAMIC: Entry = Entry {
    id: "import-dynamic",
    title: "`import()` of a new module takes a task",
    mark: Mark::Guaranteed,
    guard: "`import()` names a module that has not been loaded.",
    effect: "It is fetched in parallel, so it races every other task, and runs only after a networking task.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#hostloadimportedmodule",
    case: case!("import-dynamic.js"),
};

pub const JOB_TRY: Entry = Entry {
    id: "job-try",
    title: "`Promise.try` adds none",
    mark: Mark::Guaranteed,
    guard: "`Promise.try` is given a function.",
    effect: "It calls the function at once, and hands back a returned promise as it is. This is recent: some engines \
        still wrap it, which costs two microtasks.",
    link: "https://tc39.es/ecma262/#sec-promise.try",
    case: case!("job-try.js"),
};

pub const JOB_PROMISE_RESOLVE: Entry = Entry {
    id: "job-promise-resolve",
    title: "`Promise.resolve` does not wrap a promise",
    mark: Mark::Guaranteed,
    guard: "`Promise.resolve` is given a promise of the same class.",
    effect: "It returns that very promise, at no cost. Passing it to the `resolve` of `new Promise` costs two microtasks.",
    link: "https://tc39.es/ecma262/#sec-promise-resolve",
    case: case!("job-promise-resolve.js"),
};

pub const JOB_FOR_AWAIT: Entry = Entry {
    id: "job-for-await",
    title: "`for await` awaits every step",
    mark: Mark::Guaranteed,
    guard: "A `for await` loop asks for its next value.",
    effect: "It awaits the answer, even the one that ends the loop. Over a plain iterable the value is awaited first, \
        so each step costs two microtasks. Leaving early awaits the iterator's `return`.",
    link: "https://tc39.es/ecma262/#sec-asyncfromsynciteratorcontinuation",
    case: case!("job-for-await.js"),
};
