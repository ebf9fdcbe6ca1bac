//! The JavaScript that random programs are made of. Each program ends, and has one outcome.
//!
//! A form is a template: `$name` is a hole for a phrase of that sort, and `#` becomes a number used nowhere else.
//!
//! What Node 20 does not do as the standard now says is left out:
//!
//! - It lacks `Promise.withResolvers`, `Promise.try` and `Array.fromAsync`.
//! - Its wrapper around a synchronous iterator is older than ES2025. It does not close the iterator when a value is a
//!   rejected promise, and passes on a `throw` that the iterator has no method for. So `for await` gets promises only
//!   from arrays, which need no closing, and `yield*` in an async generator gets no array.

/// The kind of function that a phrase is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Context {
    awaits: bool,
    yields: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sort {
    name: &'static str,
    context: Context,
}

/// `clock` prints each round of microtasks, so that a job too many or too few always shows. An error is shown by its
/// class, since no standard words the messages.
pub const PRELUDE: &str = r#"
const show = value =>
    value instanceof AggregateError ? `AggregateError${show(value.errors)}`
    : value instanceof Error ? value.name
    : value instanceof Promise ? value.constructor.name
    : typeof value == "function" ? "function"
    : Object(value) === value ? `{${Object.keys(value).map(key => `${key}:${show(value[key])}`)}}`
    : String(value);
const log = (label, value) => (console.log(`${label} ${show(value)}`), value);
const watch = (label, promise) => { promise.then(x => { log(label, x) }, x => { log(-label, x) }) };
const fail = reason => { throw reason };
const clock = round => round < 24 && queueMicrotask(() => clock(log("round", round) + 1));
class Sub extends Promise {}
class Loud extends Promise { then(...handlers) { log("then"); return super.then(...handlers) } }
class Plain extends Promise { static get [Symbol.species]() { return Promise } }
let x, resolve, reject;
const shared = new Promise((...settlers) => { [resolve, reject] = settlers });
clock(0);
"#;

const PROGRAM: &[&str] = &["var stream = $stream, steps = $iterator;\n$task\n$task\n$task"];

const TASK: &[&str] = &[
    "",
    "try { watch(#, $promise) } catch (x) { log(#, x) }",
    "watch(#, (async x => { $async })());",
    "watch(#, (async x => { const it = $stream; watch(#, it.$request); watch(#, it.$request); $async })());",
    "watch(#, (async x => { const it = $stream; for (const _ of [1, 2, 3]) watch(#, it.$request) })());",
];

const STATEMENT: &[&str] = &[
    "log(#, x);",
    "log(#, $value);",
    "$statement $statement",
    "$statement $statement $statement",
    "watch(#, $promise);",
    "return $value;",
    "if (log(#, x)) return;",
    "throw $value;",
    "resolve($value);",
    "reject($value);",
    "queueMicrotask(() => { try { $plain } catch (x) { log(#, x) } });",
    "try { $statement } catch (x) { $statement }",
    "try { $statement } finally { $statement }",
    "try { $statement $statement } catch (x) { log(#, x); $statement } finally { log(#); $statement }",
    "for (const x of [1, 2]) { try { $statement continue } finally { $statement } }",
    "do { try { $statement } finally { log(#); break } } while (false);",
    "for (const x of $iterator) { log(#, x); $statement $exit }",
    "{ const [x] = $iterator; log(#, x) }",
    "log(#, steps.$request);",
    "{ const it = $iterator; log(#, it.next()); log(#, it.$request); log(#, it.$request) }",
];
const AWAITING_STATEMENT: &[&str] = &[
    "log(#, await $value);",
    "await $promise; $statement",
    "return await $value;",
    "try { log(#, await $promise) } catch (x) { $statement }",
    "for await (const x of $stream) { log(#, x); $statement $exit }",
    "for await (const x of $source) { log(#, x); $statement $exit }",
    "for await (const x of [$value, $value]) { log(#, x); $exit }",
];
const YIELDING_STATEMENT: &[&str] = &[
    "log(#, yield $value);",
    "yield #; $statement",
    "try { yield $value; yield # } finally { log(#); $statement }",
    "try { yield # } catch (x) { $statement }",
];
const DELEGATING_STATEMENT: &[&str] = &["log(#, yield* $iterator);", "yield* [$value, $value];"];
const ASYNC_DELEGATING_STATEMENT: &[&str] =
    &["log(#, yield* $stream);", "log(#, yield* $source);", "try { yield* $stream } finally { $statement }"];
const EXIT: &[&str] = &["", "break;"];

const VALUE: &[&str] = &["#", "x", "undefined", "$promise", "$promise", "$thenable"];

const PROMISE: &[&str] = &[
    "Promise.resolve(#)",
    "shared",
    "$class.resolve($value)",
    "$class.reject($value)",
    "new $class((yes, no) => { $settle })",
    "$promise.then($handler)",
    "$promise.then($handler, $handler)",
    "$promise.catch($handler)",
    "$promise.finally($handler)",
    "$class.$combinator([$value, $value])",
    "$class.$combinator([$promise, $promise, $value])",
    "$class.$combinator([])",
    "$class.$combinator($iterator)",
    "(async () => { $async })()",
    "(async () => { $async $async })()",
    "$stream.$request",
    "stream.$request",
];
const CLASS: &[&str] = &["Promise", "Promise", "Promise", "Sub", "Loud", "Plain"];
const COMBINATOR: &[&str] = &["all", "allSettled", "any", "race"];
const HANDLER: &[&str] = &["x => log(#, x)", "null", "x => { $plain }", "async x => { $async }", "x => $value"];

const THENABLE: &[&str] = &[
    "({ then(yes) { yes(#) } })",
    "({ then(yes, no) { log(#); $settle } })",
    "({ get then() { log(#); return (yes, no) => { $settle } } })",
    "({ get then() { throw # } })",
    "({ then: # })",
];
const SETTLE: &[&str] = &[
    "yes(#);",
    "yes($value);",
    "no($value);",
    "throw #;",
    "$settle $settle",
    "queueMicrotask(() => yes(#));",
    "$promise.then(yes, no);",
];

const REQUEST: &[&str] = &["next()", "next()", "next($value)", "return($value)", "throw($value)"];
const ITERATOR: &[&str] =
    &["(function* () { yield # })()", "(function* () { $generator })()", "(function* () { $generator $generator })()"];
const STREAM: &[&str] = &[
    "(async function* () { yield # })()",
    "(async function* () { $both })()",
    "(async function* () { $both $both })()",
    "(async function* () { try { yield $value; $both } finally { $both } })()",
];
/// What else `for await` and `yield*` can read.
const SOURCE: &[&str] = &[
    "(function* () { try { yield #; yield Promise.resolve(#) } finally { log(#) } })()",
    "({ left: 2, [Symbol.asyncIterator]() { return this }, next(x) { log(#, x); return $step }, $closer })",
];
const STEP: &[&str] = &[
    "({ done: this.left-- <= 0, value: $value })",
    "$class.resolve({ done: this.left-- <= 0, value: $value })",
    "Promise.reject(#)",
    "fail(#)",
    "#",
];
const CLOSER: &[&str] = &[
    "",
    "return(x) { log(#, x); return $step }",
    "throw(x) { log(#, x); return $step }",
    "return(x) { log(#, x); return $step }, throw(x) { log(#, x); return $step }",
];

impl Sort {
    pub const PROGRAM: Sort = Sort { name: "program", context: Context { awaits: false, yields: false } };

    /// The sort of the hole `$name` in a phrase of this sort.
    pub fn of_hole(self, name: &'static str) -> Sort {
        let body = |awaits, yields| Sort { name: "statement", context: Context { awaits, yields } };
        match name {
            "plain" => body(false, false),
            "async" => body(true, false),
            "generator" => body(false, true),
            "both" => body(true, true),
            "statement" => Sort { name, ..self },
            _ => Sort { name, context: Context::default() },
        }
    }

    /// The first form is the simplest, and leads to no other phrase of its own sort.
    pub fn forms(self) -> Vec<&'static str> {
        match (self.name, self.context.awaits, self.context.yields) {
            ("statement", true, true) => {
                [STATEMENT, AWAITING_STATEMENT, YIELDING_STATEMENT, YIELDING_STATEMENT, ASYNC_DELEGATING_STATEMENT]
                    .concat()
            }
            ("statement", true, false) => [STATEMENT, AWAITING_STATEMENT, AWAITING_STATEMENT].concat(),
            ("statement", false, true) => {
                [STATEMENT, YIELDING_STATEMENT, YIELDING_STATEMENT, DELEGATING_STATEMENT].concat()
            }
            (name, ..) => SORTS.iter().find(|(other, _)| *other == name).expect("each hole names a sort").1.to_vec(),
        }
    }
}

const SORTS: [(&str, &[&str]); 17] = [
    ("program", PROGRAM),
    ("task", TASK),
    ("statement", STATEMENT),
    ("exit", EXIT),
    ("value", VALUE),
    ("promise", PROMISE),
    ("class", CLASS),
    ("combinator", COMBINATOR),
    ("handler", HANDLER),
    ("thenable", THENABLE),
    ("settle", SETTLE),
    ("request", REQUEST),
    ("iterator", ITERATOR),
    ("stream", STREAM),
    ("source", SOURCE),
    ("step", STEP),
    ("closer", CLOSER),
];
