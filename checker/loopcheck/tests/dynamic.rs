//! Code that is compiled while the program runs: `eval`, the constructors of functions, and modules that are asked for late.

mod support;

use support::{check, check_with, gist, states, with_files};

/// Each script, and what Node prints for it.
const EVALS: &[(&str, &str)] = &[
    (
        "log(eval('1 + 1'), eval(3), eval(), eval(''), eval('\"text\"'), eval('var v = 1'))",
        "2 3 undefined undefined text undefined",
    ),
    (
        "log(Function('data', 'with (data) return `${a} ${typeof b} ${typeof c}`')({ a: 1, b: '' }))",
        "1 string undefined",
    ),
    (
        "function f() { let a = 1, b = 2; const o = { a: 5 }; with (o) { a++; b += a; var c = a; [a] = [a * 2] } return [a, b, c, o.a] } log(f().join())",
        "1,8,6,12",
    ),
    (
        "const o = { a: 1, me() { return this === o } }; with ({ a: 2, b: 3 }) with (o) { const b = 4; log(a, b, me(), delete a, a, { a }.a) }",
        "1 4 true true 2 2",
    ),
    ("let keys = 'own'; with ([7]) log(keys, length, join()); with ('ab') log(length)", "own 1 7 2"),
    (
        "const made = []; for (const n of [1, 2]) with ({ n: n * 10 }) made.push(() => n++); log(made[0](), made[0](), made[1]())",
        "10 11 20",
    ),
    (
        "const o = { a: 1 }; with (o) { ({ a } = { a: 2 }); var a = a + 1; for (a in { k: 0 }); } log(o.a, a)",
        "k undefined",
    ),
    ("try { with (null); } catch (error) { log(error.name, eval('1; with ({});')) }", "TypeError undefined"),
    ("log(eval('1; if (0) 2'), eval('1; {}'), eval('for (const i of [3, 4]) i'), eval('1; var v'))", "undefined 1 4 1"),
    (
        "log(eval('try { 1 } finally { 2 }'), eval('try { 1; throw 0 } catch {}'), eval('do { 5; break } while (1)'))",
        "1 undefined 5",
    ),
    ("function f(a) { let b = 2; { const c = 3; return eval('a + b + c + arguments.length') } } log(f(1))", "7"),
    ("function f() { let n = 1; const add = eval('() => ++n'); add(); eval('n *= 5'); return n } log(f())", "10"),
    (
        "var x = 'global'; function f() { var x = 'local'; return [eval('x'), (0, eval)('x'), eval?.('x')] } log(f().join())",
        "local,global,global",
    ),
    (
        "log(({ n: 4, m() { return (() => eval('eval(\"this.n\")'))() } }).m(), (0, eval)('this') === globalThis)",
        "4 true",
    ),
    ("const made = []; for (let i = 0; i < 2; i++) made.push(eval('() => i')); log(made[0](), made[1]())", "0 1"),
    (
        "eval('var a = 1; function g() {} let b = 2'); log(a, typeof g, typeof b, delete a, typeof a)",
        "1 function undefined true undefined",
    ),
    ("'use strict'; eval('var a = 1'); log(typeof a, eval('(function () { return this })()'))", "undefined undefined"),
    ("function f() { var a = 1; eval('var a = 2'); return a } log(f(), typeof a)", "2 undefined"),
    ("function f(eval) { return eval('1') } log(f(text => text + '!'))", "1!"),
    (
        "let a; for (const text of ['1 +', 'return', 'var a']) try { (0, eval)(text) } catch (e) { log(e.name) }",
        "SyntaxError SyntaxError SyntaxError",
    ),
    (
        "'use strict'; const c = 1; for (const text of ['010', 'c = 2']) try { eval(text) } catch (e) { log(e.name) }",
        "SyntaxError TypeError",
    ),
    (
        "const f = new Function('a, b', 'c', 'return a + b + c // sum'); log(f(1, 2, 3), f.name, f.length, Function()())",
        "6 anonymous 3 undefined",
    ),
    (
        "log(JSON.stringify(`${Function('a', 'b')}`), Function('return typeof anonymous')())",
        r#""function anonymous(a\n) {\nb\n}" undefined"#,
    ),
    (
        "for (const parts of [['}, {'], ['/*', '*/) {'], ['} function g() {']]) try { Function(...parts) } catch (e) { log(e.name) }",
        "SyntaxError SyntaxError SyntaxError",
    ),
    ("class F extends Function {} log(new F('') instanceof F, Function('') === Function(''))", "true false"),
    (
        "log(...(function* () {}).constructor('yield 1')()); (async () => {}).constructor('return await 2')().then(log)",
        "1 2",
    ),
];

#[test]
fn code_from_strings_does_as_in_an_engine() {
    for (program, printed) in EVALS {
        check(program).has_exactly(&[printed]).exits(0);
    }
}

#[test]
fn what_a_direct_eval_cannot_do_here_is_refused() {
    check("(function () { eval('var added = 1') })()").is_refused_with(&["`added`", "direct `eval`"]);
    check("new (class { #a; b = eval('this.#a') })").is_refused_with(&["private name"]);
    check("(function (a, b = () => a) { eval('var a = 2') })(1)").is_refused_with(&["`a`", "direct `eval`"]);
    check("new (class { a = eval('arguments') })").is_refused_with(&["`arguments`"]);
    check("eval('String.raw`a`')").is_refused_with(&["tagged template"]);
    check("eval('with ({}) eval(1)')").is_refused_with(&["`with`", "code made at <eval>:1"]);
    check("// @claim finally eval('1')").is_refused_with(&["in a claim"]);
}

#[test]
fn code_that_makes_itself_again_comes_back_to_a_state() {
    assert_eq!(check("var s = 'setTimeout(() => (0, eval)(s), 10)'; (0, eval)(s)").exits(0).json()["complete"], true);
}

#[test]
fn what_a_large_start_up_made_can_be_collected() {
    let program = |class: &str| {
        format!(
            "const big = Array.from({{ length: 1500 }}, () => ({{}})); let target = {{}};
            setTimeout(() => {{
                const weak = new {class}(target);
                target = null;
                setTimeout(() => log(weak.deref() ? 'kept' : 'gone', big.length), 10);
            }})"
        )
    };
    check(&program("WeakRef")).has_exactly(&["kept 1500", "gone 1500"]);
    check(&program("globalThis['Weak' + 'Ref']")).is_refused_with(&["`WeakRef`"]);
}

#[test]
fn a_race_in_made_code_is_found_at_its_place() {
    let program = r#"const save = Function('n', 'console.assert(!globalThis.last || last < n); last = n');
        fetch('/a').then(() => save(1)); fetch('/b').then(() => save(2))"#;
    let report = check(program).has_findings(&["assertion"]).json();
    assert!(report["findings"][0]["at"].as_str().unwrap().starts_with("code made at <eval>:1"), "{report}");
}

/// A name that one state has used as a key is the same name to code that is compiled after that state was saved.
#[test]
fn code_that_comes_late_fits_the_states_before_it() {
    let program = "const seen = {};
        for (const id of 'abcd') fetch('/' + id).then(() => {
            seen['key_' + id] = Object.keys(seen).length;
            if (Object.keys(seen).length > 2) log(eval(`seen.key_${id} + '${Object.keys(seen).map(key => key[4]).join('')}'`));
        })";
    let plain = check_with(program, &["--jobs", "1", "--cache", "never"]);
    assert_eq!(plain.json()["outcomes"]["count"], "24");
    assert!(plain.outcomes().contains("2abc 3abcd"));
    for flags in [["--jobs", "2", "--cache", "never"], ["--jobs", "2", "--cache", "always"]] {
        assert_eq!(gist(&check_with(program, &flags)), gist(&plain));
    }
    assert_eq!(states(&check_with(program, &["--jobs", "2", "--cache", "never"])), states(&plain));
}

#[test]
fn a_late_module_gives_what_an_early_one_does() {
    let files = [
        ("old.cjs", "exports.a = 1; exports.b = 2"),
        ("slow.mjs", "await fetch('/slow'); console.log('slow'); export let n = 0; export const add = () => ++n"),
        ("late.mjs", "import { b } from './old.cjs'; import { add } from './slow.mjs'; console.log(b, add())"),
    ];
    let main = "import old, { a } from './old.cjs'; old.b = 'changed';
        fetch('/x').then(() => import('./' + 'late.mjs')); import('./slow.mjs').then(it => console.log(it.add()))";
    for cache in ["never", "always"] {
        let ran = with_files(
            &[&files[..], &[("main.mjs", main)]].concat(),
            &["check", "main.mjs", "--json", "--cache", cache],
        );
        ran.has_exactly(&["slow 1 2 2", "slow 2 1 2"]).exits(0);
    }
}
