//! `confirm` and `prompt`, and loops that ask until they like the answer.

mod support;

use support::check;

#[test]
fn a_loop_that_waits_for_an_answer_ends() {
    check("let name; do name = prompt(); while (!name); log(name)").has_exactly(&["text"]).exits(0);
    check("while (!confirm()) alert('No'); log('yes')").has_exactly(&["yes"]).exits(0);
    check("while (confirm()); log('no')").has_exactly(&["no"]).exits(0);
    check("let a, b; do { a = confirm(); b = confirm() } while (a || !b); log(a, b)")
        .has_exactly(&["false true"])
        .exits(0);
}

#[test]
fn a_counted_loop_gets_every_combination() {
    check("log([1, 2].filter(() => confirm()).length); for (let i = 0; i < 1; i++) confirm()")
        .has_exactly(&["0", "1", "2"]);
    check("let n = 0; while (n < 3 && !confirm()) n++; log(n)").has_exactly(&["0", "1", "2", "3"]);
}

#[test]
fn a_loop_that_no_answer_leaves_is_endless() {
    check("for (;;) confirm()").has_findings(&["blocking-loop"]).exits(1);
    check("for (;;) alert()").has_findings(&["blocking-loop"]).exits(1);
    check("confirm(); for (;;);").has_findings(&["blocking-loop"]).exits(1);
}

#[test]
fn rounds_that_were_not_all_tried_leave_it_undecided() {
    for program in [
        "while (!/^x+$/.test(prompt()));",
        "let tries = 0; while (!confirm()) tries++; log(tries)",
        "while (!confirm()) log('again')",
    ] {
        check(program).has_findings(&[]).exits(3);
    }
}

#[test]
fn the_user_types_what_the_code_compares_with() {
    check("log(prompt('Type DELETE') === 'DELETE')").has_exactly(&["true", "false"]);
    check("log(Number(prompt('Age?')) > 17)").has_exactly(&["true", "false"]);
    check("log(prompt('Name?', 'Ann') === '')").has_exactly(&["true", "false"]);
    check("while (prompt() !== 'sesame'); log('open')").has_exactly(&["open"]).exits(0);
}
