//! A state's identity, its snapshots, and the footprint of a piece of work.

mod support;

use loopcheck_script::{Allowance, Division, Goal, Value, Vm, intrinsics};

/// A frozen machine that has run `setup`, and in which each of `steps` can be run by its number, from 1. They are
/// functions, since a state remembers which scripts have started.
fn prepared(setup: &str, steps: &[&str]) -> Vm {
    let mut vm = support::machine();
    let steps = (1..).zip(steps).map(|(number, step)| format!("\nfunction step{number}() {{ {step} }}"));
    vm.compile(&format!("{setup}{}", steps.collect::<String>()), "test.js", Goal::Either).unwrap();
    vm.run_script(0).unwrap();
    vm.freeze();
    vm
}

fn run(vm: &mut Vm, step: u32) {
    let function = vm.get(intrinsics::GLOBAL, format!("step{step}").as_str()).unwrap();
    vm.call(function, Value::Undefined, &[]).unwrap();
}

fn are_one_state(setup: &str, first: &str, second: &str) -> bool {
    let mut vm = prepared(setup, &[first, second]);
    let start = vm.snapshot();
    let [first, second] = [1, 2].map(|step| {
        vm.restore(&start);
        run(&mut vm, step);
        vm.identity().0
    });
    first == second
}

#[test]
fn identity_ignores_addresses_garbage_and_dead_registers() {
    let setup = "let x; function* g(dead, live) { String(dead); yield; return live }";
    for (first, second) in [
        ("x = [{}, 'ab']", "[{}, {}, []]; { const o = {}; x = [o, 'a' + 'b'] }"),
        ("x = new Map([[1, 2]])", "x = new Map([[0, 0], [1, 2]]); x.delete(0)"),
        ("x = g(1, 0); x.next()", "x = g(2, 0); x.next()"),
    ] {
        assert!(are_one_state(setup, first, second), "{second}");
    }
}

#[test]
fn identity_tells_apart_whatever_a_program_can() {
    let setup = "let x; function* g(live) { try { yield } finally { x = live } } const set = new Set([1, 2]), cursor = set.values(); cursor.next()";
    for (first, second) in [
        ("x = [{}, {}]", "x = Array(2).fill({})"),
        ("x = 0", "x = -0"),
        ("x = { a: 1, b: 1 }", "x = { b: 1, a: 1 }"),
        ("x = [undefined]", "x = [,]"),
        ("x = [Symbol(), Symbol()]", "x = Array(2).fill(Symbol())"),
        ("x = g(1); x.next()", "x = g(2); x.next()"),
        ("x = set.values()", "x = set.values(); x.next()"),
        // The set is the same, but the frozen cursor is past its first entry in only one.
        ("set.delete(2); set.add(2)", "set.clear(); set.add(1).add(2)"),
    ] {
        assert!(!are_one_state(setup, first, second), "{second}");
    }
}

#[test]
fn a_footprint_has_what_was_touched_and_not_what_was_made() {
    let mut vm = prepared("const a = { n: 0 }, b = { n: 0 }", &["a.n++", "b.n++", "({ m: a.n }).m", "0"]);
    let [writes_a, writes_b, reads_a, idles] = [1, 2, 3, 4].map(|step| {
        vm.begin_footprint(&mut Division::default(), &[]);
        run(&mut vm, step);
        vm.take_footprint().touches
    });
    let shared =
        |left: &Vec<_>, right: &Vec<_>| left.iter().filter(|&it| right.contains(it) && !idles.contains(it)).count();
    // The variable, and the object.
    assert_eq!((shared(&writes_a, &writes_b), shared(&writes_a, &reads_a)), (0, 2));
    assert_eq!(reads_a.len(), writes_a.len());
}

#[test]
fn a_collection_inside_a_callback_spares_what_its_native_caller_holds() {
    support::prints(&[(
        "console.log([1, 2].map((n) => { for (let i = 0; i < 50000; i++) [{}]; return { n } }).map(({ n }) => n).join())",
        "1,2",
    )]);
}

/// Each step is a turn, after which the state is named and saved. `freezes` says after how many it becomes the base.
fn identity_after(steps: &[&str], freezes: Option<usize>) -> u128 {
    const SETUP: &str = "let a = [], m = new Map(); const item = (n) => [n, 'text' + n, { n }][n % 3];
        function add(from, to) { for (let n = from; n < to; n++) { a.push(item(n)); m.set(n, item(n)) } }
        function drop(from, to) { for (let n = from; n < to; n++) { a.shift(); m.delete(n) } }
        function step(number) { steps[number]() }";
    // The same text for all, so that names have the same addresses.
    let mut vm =
        prepared(&format!("{SETUP} const steps = [{}]", STEPS.map(|it| format!("() => {{ {it} }}")).join(",")), &[]);
    let mut identity = 0;
    for (count, step) in (1..).zip(steps) {
        let number = STEPS.iter().position(|it| it == step).unwrap();
        vm.begin_turn(&Allowance::default());
        vm.invoke(intrinsics::GLOBAL, "step", &[number.into()]).unwrap();
        identity = vm.identity().0;
        if freezes == Some(count) {
            vm.freeze_start();
        }
        let saved = vm.snapshot();
        vm.restore(&saved);
    }
    identity
}

const STEPS: [&str; 11] = [
    "add(0, 500)",
    "add(0, 499)",
    "add(499, 500)",
    "add(500, 501)",
    "add(70, 500)",
    "drop(0, 70)",
    "a[80].n = 0",
    "a[80] = a[83]",
    "m.get(80).n = 0",
    "m.set(81, 0)",
    "a.length = a.length; m.set(0, m.get(0))",
];

#[test]
fn a_long_container_has_one_identity_however_it_came_about() {
    let [all, most, last, more, later, shorten, changes @ .., rewrite] = STEPS;
    let identity = |steps: &[&str]| identity_after(steps, None);
    assert_eq!(identity(&[all]), identity(&[most, rewrite, last, rewrite]));
    assert_eq!(identity(&[later, more]), identity(&[most, last, shorten, more]));
    for change in changes {
        assert_ne!(identity(&[most, last, rewrite, change, more]), identity(&[all, more]), "{change}");
        assert_eq!(identity(&[most, last, rewrite, change, more]), identity(&[all, change, more]), "{change}");
    }
    // What was hashed before a start-up is frozen is hashed otherwise after it.
    assert_eq!(identity_after(&[all, rewrite, more], Some(2)), identity_after(&[all, more], Some(1)));
}

#[test]
fn a_state_that_comes_again_is_seen_in_a_large_heap() {
    let with =
        |rest: &str| format!("const all = Array.from({{ length: 100000 }}, () => ({{}})); (() => {{ {rest} }})()");
    support::prints(&[
        (&with("for (let side = 0; ; side = 1 - side) all.length"), "Repeats"),
        (&with("let n = 0; for (; n < 2000000; n++); console.log(n)"), "2000000"),
    ]);
}
