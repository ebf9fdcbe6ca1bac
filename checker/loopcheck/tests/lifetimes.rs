//! Disposal of the hosts' objects, weak references, and the call stack.

mod support;

use support::{check, check_with};

#[test]
fn using_clears_nodes_timers_and_closes_its_files() {
    let program = "import { open } from 'node:fs/promises';
        { using a = setTimeout(log, 1, 'timer'), b = setImmediate(log, 'immediate') }
        let kept; { await using file = await open('a.txt', 'w'); kept = file } log(kept.fd)";
    check_with(program, &["--host", "node"]).exits(0).has_exactly(&["-1"]);
}

#[test]
fn what_only_a_weak_ref_holds_may_be_gone_in_a_later_turn() {
    let later = "log(typeof a.deref()); setTimeout(() => log(typeof a.deref(), typeof b.deref()))";
    check(&format!("const a = new WeakRef({{}}), b = new WeakRef(a.deref()); {later}"))
        .has_exactly(&["object object object", "object undefined undefined"]);
    check(&format!("const held = {{}}, a = new WeakRef(held), b = a; {later}")).has_exactly(&["object object object"]);
}

#[test]
fn the_cache_does_not_hide_that_a_target_was_let_go() {
    let program = "let held = {}; const ref = new WeakRef(held); fetch('/a').then(() => (held = null));
        fetch('/b').then(() => log(typeof ref.deref()))";
    check_with(program, &["--cache", "always"]).has_exactly(&["object", "undefined"]);
}

#[test]
fn a_new_errors_stack_names_its_callers() {
    let program = "function where() { return new Error().stack.split('\\n')[2].trim().split(' ')[1] }
        function save() { log(where()) } save()";
    check(program).exits(0).has_exactly(&["save"]);
    check("function f() { log(f.caller.name) } function g() { f() } g()").has_exactly(&["g"]);
}

/// Node 26 returns from 2,000 levels of this, and overflows before 3,000.
#[test]
fn recursion_that_may_overflow_an_engines_stack_is_not_taken_to_return() {
    let walk = "function walk(n) { if (n) [1].forEach(() => walk(n - 1)) }";
    check(&format!("{walk} walk(1500); log('back')")).exits(0).has_exactly(&["back"]);
    check(&format!("{walk} walk(3500); log('back')")).is_refused_with(&["recursion so deep"]);
    check(&format!("{walk} try {{ walk(-1) }} catch (error) {{ log(error.name) }}")).has_exactly(&["RangeError"]);
}

/// With a depth at which Node 20 and Node 26 both overflow, and at which plain calls do not.
#[test]
fn constructors_fields_and_getters_take_more_of_the_stack_than_calls() {
    for (program, too_deep) in [
        ("class A { constructor() { if (left--) new A() } } new A()", 4900),
        ("class A {} class B extends A { constructor() { super(); if (left--) new B() } } new B()", 3900),
        ("class A { constructor() { if (left--) new B() } } class B extends A {} new B()", 2200),
        ("class A { next = left-- && new A() } new A()", 3400),
        ("({ get next() { return left-- && this.next } }).next", 3300),
    ] {
        check(&format!("let left = 1500; {program}")).exits(0);
        check(&format!("let left = {too_deep}; {program}")).is_refused_with(&["recursion so deep"]);
    }
    check("let left = 7000; function call() { if (left--) call() } call()").exits(0);
}
