//! What takes an engine linear time stays within one turn's allowance here.

mod support;

use loopcheck_script::{Allowance, Goal, Vm};
use support::{prints, run_after};

#[test]
fn a_pattern_is_not_charged_for_the_whole_text_at_each_match() {
    let text = "const text = 'word '.repeat(20000);";
    prints(&[
        (&format!("{text} console.log(text.split(/\\s/).length, [...text.matchAll(/\\w+/g)].length)"), "20001 20000"),
        (
            &format!("{text} console.log(text.replace(/o/g, () => '').length, text.replaceAll('o', () => '').length)"),
            "80000 80000",
        ),
    ]);
}

#[test]
fn a_scanner_does_not_copy_what_is_left() {
    let scan = |step: &str| format!("let s = 'word '.repeat(40000), n = 0; for (; s; n++) {step}; console.log(n)");
    prints(&[
        (&scan("s = s.slice(/^\\d+|^(\\w+ )/.exec(s)[0].length)"), "40000"),
        (&scan("s = s.replace(/^\\w+/, '').trim()"), "40000"),
        (&scan("s = s.substring(/^x|^y/.test(s) ? 0 : s.indexOf(' ') + 1)"), "40000"),
    ]);
}

#[test]
fn a_string_that_grows_is_read_in_place() {
    let grow = |test: &str| {
        format!(
            "let s = '', n = 0; for (let i = 0; i < 20000; i++) {{ s += 'line ' + i + ';'; n += {test} }} console.log(n)"
        )
    };
    prints(&[
        (&grow("s.endsWith(i + ';') && s.startsWith('line 0') && s.at(-1) === s[s.length - 1]"), "20000"),
        (&grow("s.slice(s.lastIndexOf(' ') + 1, -1) == i && s.indexOf(';', s.length - 2) === s.length - 1"), "20000"),
        (&grow("s.charCodeAt(i) === s.codePointAt(i) && (s = s.slice(0, -1)).charAt(s.length - 1) == i % 10"), "20000"),
        (
            "const s = 'a' + 'b'.repeat(5000); console.log(s.lastIndexOf('ab'), s.lastIndexOf('b', 0), s.lastIndexOf(''))",
            "0 -1 5001",
        ),
    ]);
}

#[test]
fn a_stretch_of_a_string_is_a_string_like_any_other() {
    prints(&[(
        "const whole = 'ab'.repeat(100), part = whole.slice(1).slice(1, -2), copy = 'ab'.repeat(98);
        console.log(part === copy, new Set([part, copy]).size, { [copy]: 1 }[part], (part + '!').slice(-3))",
        "true 1 1 ab!",
    )]);
}

#[test]
fn arrays_are_moved_and_copied_in_bulk() {
    prints(&[
        ("const a = new Array(50000); let n = 0; for (; a.length; n++) a.shift(); console.log(n)", "50000"),
        ("console.log(new Array(9000).fill(1).reduce((all, x) => [...all, x], []).length)", "9000"),
        ("console.log(new Array(9000).fill(1).reduce((all, x) => all.concat([x]), []).length)", "9000"),
    ]);
}

#[test]
fn garbage_does_not_pile_up_behind_a_generator_that_does_most_of_the_work() {
    let program = "function* work() { for (let i = 0; i < 300; i++) [{}]; yield 1 }
        let sum = 0; for (let i = 0; i < 3000; i++) for (const one of work()) sum += one; console.log(sum)";
    let in_little_memory = |vm: &mut Vm| vm.begin_turn(&Allowance { bytes: 4 << 20, ..Allowance::default() });
    assert_eq!(run_after(program, Goal::Script, in_little_memory).0, ["3000"]);
}

#[test]
fn collecting_between_callbacks_keeps_what_the_method_holds() {
    prints(&[(
        "const waste = (x) => 'x'.repeat(5000) && x, list = Array.from({ length: 2000 }, (_, i) => ({ i }));
        const kept = list.map((it) => waste({ i: it.i })).filter((it) => waste(it.i % 2));
        console.log(kept.reduce((sum, it) => waste({ n: sum.n + it.i }), { n: 0 }).n)",
        "1000000",
    )]);
}
