//! Corners of the language where a compiler easily goes wrong.

mod support;

use support::prints;

#[test]
fn a_derived_constructor_cannot_catch_the_check_of_its_result() {
    prints(&[
        (
            "new class extends Object { constructor() { super(); try { return 0 } catch {} } }",
            "Uncaught TypeError: Derived constructors may only return object or undefined",
        ),
        (
            "new class extends Object { constructor() { try { return } finally { super() } } }; console.log('made')",
            "made",
        ),
    ]);
}

#[test]
fn a_lexical_declaration_may_be_named_arguments() {
    prints(&[
        (
            "(function () { const arguments = 1; arguments = 2 })()",
            "Uncaught TypeError: Assignment to constant variable.",
        ),
        (
            "(function () { arguments; let arguments })()",
            "Uncaught ReferenceError: Cannot access 'arguments' before initialization",
        ),
    ]);
}

#[test]
fn sloppy_code_keeps_its_legacy_rules() {
    prints(&[
        ("(function (a) { { function a() {} } console.log(a) })(1)", "1"),
        ("(function () { for (let g of [1]) { function g() {} } g })()", "Uncaught ReferenceError: g is not defined"),
        ("for (var i = 7 in {}); console.log(i)", "7"),
    ]);
}

#[test]
fn functions_know_their_names_and_texts() {
    prints(&[
        ("({ 'k': class { static { console.log(this.name) } } })", "k"),
        (
            "class A { static /* a */ // b\n async m() {} static static() {} } console.log(`${A.m}, ${A.static}`)",
            "async m() {}, static() {}",
        ),
    ]);
}

#[test]
fn a_replaced_iterator_method_is_called() {
    prints(&[("[].values().__proto__.next = () => ({ done: true }); console.log([...[1, 2]].length)", "0")]);
}

#[test]
fn messages_quote_the_expression_at_fault() {
    prints(&[
        (
            "const o = {}; const { a } = o.b",
            "Uncaught TypeError: Cannot destructure property 'a' of 'o.b' as it is undefined.",
        ),
        ("let a, o = null; ({ a } = o)", "Uncaught TypeError: Cannot destructure property 'a' of 'o' as it is null."),
        ("(({ a }) => {})()", "Uncaught TypeError: Cannot destructure property 'a' of 'undefined' as it is undefined."),
        (
            "(([a]) => {})()",
            "Uncaught TypeError: undefined is not iterable (cannot read property Symbol(Symbol.iterator))",
        ),
        ("(function () {})()()", "Uncaught TypeError: (intermediate value)(...) is not a function"),
    ]);
}

#[test]
fn a_call_or_a_quoted_key_is_named_in_a_message_as_v8_names_it() {
    support::prints(&[
        (
            "const f = () => 1; for (const a of f());",
            "Uncaught TypeError: f is not a function or its return value is not iterable",
        ),
        (
            "const [a] = 'a'.match(/b/)",
            "Uncaught TypeError: object null is not iterable (cannot read property Symbol(Symbol.iterator))",
        ),
        (r#"const o = {}; o["q"]()"#, "Uncaught TypeError: o.q is not a function"),
    ]);
}

#[test]
fn asking_for_the_descriptor_of_a_missing_member_is_noted() {
    let mut vm = support::machine();
    let program = "Object.getOwnPropertyDescriptor(Math, 'sumPrecise'); Reflect.getOwnPropertyDescriptor(Math, 'none')";
    let source = vm.compile(program, "probe.js", loopcheck_script::Goal::Either).unwrap();
    vm.link().unwrap();
    vm.run_script(source).unwrap();
    assert_eq!(Vec::from_iter(vm.probed_features()), ["Math.sumPrecise"]);
}
