//! Explicit resource management. The expected lines are Node 26's.

mod support;

use support::prints;

/// `n` counts microtasks. `R` and `A` make a synchronous and an asynchronous resource, which say when they go.
fn with_resources(program: &str) -> String {
    format!(
        "let n = 0; (async () => {{ for (; n < 30; n++) await 0 }})(); const {{ log }} = console;
        const R = (x) => ({{ [Symbol.dispose]() {{ log(x, n) }} }});
        const A = (x) => ({{ async [Symbol.asyncDispose]() {{ log(x, n) }} }});
        const F = (x) => ({{ [Symbol.dispose]() {{ throw x }} }});
        (async () => {{ {program} }})().catch((error) => log(String(error)))"
    )
}

#[track_caller]
fn each_prints(table: &[(&str, &str)]) {
    table.iter().for_each(|&(program, expected)| prints(&[(&with_resources(program), expected)]));
}

#[test]
fn resources_go_in_reverse_however_their_block_is_left() {
    each_prints(&[
        ("{ using a = R('a'), none = null, b = R('b'); log('in') } log('out')", "in|b 0|a 0|out"),
        ("log((() => { using a = R('a'); return 'result' })())", "a 0|result"),
        ("for (using x of [R(1), R(2), R(3)]) { if (n++) break; continue }", "1 1|2 2"),
        ("let i = 0; for (using a = R('a'); i < 2; i++) log(i); log('out')", "0|1|a 0|out"),
        ("function* g() { using a = R('a'); yield } const it = g(); it.next(); { using b = it } log('out')", "a 0|out"),
        ("using a = R('a'), b = 1", "a 0|TypeError: An object is expected with `using` declarations"),
        ("using a = A('a')", "TypeError: Symbol(Symbol.dispose) is not a function"),
    ]);
}

#[test]
fn an_error_in_disposal_keeps_the_one_that_it_replaces() {
    each_prints(&[
        (
            "try { using a = F(1), b = F(2); throw 3 } catch (e) { log(e.error, e.suppressed.error, e.suppressed.suppressed) }",
            "1 2 3",
        ),
        ("try { (() => { using a = F(1); return 2 })() } catch (e) { log(e) }", "1"),
        ("using a = F(1), b = F(2)", "SuppressedError: An error was suppressed during disposal"),
    ]);
}

#[test]
fn await_using_takes_the_microtasks_that_the_standard_gives_it() {
    each_prints(&[
        ("{ await using a = null, b = undefined } log(n)", "1"),
        ("{ using a = R('a'); await using b = null } log(n)", "a 1|1"),
        ("{ await using a = R('a'), b = A('b'), c = null; using d = R('d') } log(n)", "d 0|b 0|a 1|2"),
        ("block: { break block; await using a = A('a') } log(n)", "0"),
    ]);
}

#[test]
fn a_stack_disposes_of_what_it_was_given() {
    each_prints(&[
        (
            "const s = new DisposableStack; s.use(R('a')); s.adopt('b', log); s.defer(() => log('c'));
            { using moved = s.move(); log(s.disposed) } s.use(null)",
            "true|c|b|a 0|ReferenceError: Cannot call DisposableStack.prototype.use on an already-disposed DisposableStack",
        ),
        ("const s = new AsyncDisposableStack; s.use(null); await s.disposeAsync(); log(n)", "2"),
        (
            "const s = new AsyncDisposableStack; s.use(F(1)); s.use(A('a')); s.defer(() => Promise.reject(2));
            await s.disposeAsync().catch((e) => log(e.error, e.suppressed, n))",
            "a 1|1 2 4",
        ),
    ]);
}
