//! Where the fast path or the compiler takes a shortcut, the cases just beside it.

mod support;

use support::prints;

#[test]
fn one_instruction_follows_a_property_wherever_it_goes() {
    prints(&[
        (
            "const x = (o) => o.x, a = { x: 1, y: 2 }; x(a); delete a.x; a.x = 3;
             console.log(x(a), x({ y: 4 }), x(Object.create(a)), x({ get x() { return 5 } }), x(new Proxy(a, { get: () => 6 })))",
            "3 undefined 3 5 6",
        ),
        (
            "const o = {}; for (let i = 0; i < 30; i++) o['k' + i] = i; const k = () => o.k20; k();
             for (let i = 0; i < 19; i++) delete o['k' + i]; console.log(k()); delete o.k20; console.log(k())",
            "20|undefined",
        ),
        (
            "const set = (o) => { o.x = 2; return o.x }, a = { x: 1 }; set(a); a.x = 1; Object.freeze(a);
             console.log(set(a), set(Object.create(a)), set(Object.preventExtensions({})), set({ set x(_) {} }), set({}))",
            "1 1 undefined undefined 2",
        ),
        (
            "Array.prototype[1] = 'inherited'; Uint8Array.prototype.NaN = 1; const a = [0, , 2];
             console.log(a[1], a[-0], a[1.5], a[2 ** 32], a['length'], Object.create(a).length, new Uint8Array(1).NaN)",
            "inherited 0 undefined undefined 3 3 undefined",
        ),
    ]);
}

#[test]
fn numbers_keep_their_corners() {
    prints(&[
        (
            "const r = (x) => x % 5, s = (x, y) => x % y;
             console.log(r(-0), r(-5), r(5.5), r(2 ** 32), r(2 ** 53), r('7'), s(1, 0), s(2 ** 63, 10), s(3, 2 ** 32))",
            "-0 -0 0.5 1 2 2 NaN 8 3",
        ),
        (
            "const i = (x) => x | 0; console.log(i(2 ** 31), i(-1.5), i(2.5), i(2 ** 52 + 3), i(NaN), i(-0), +-0)",
            "-2147483648 -1 2 3 0 0 -0",
        ),
        (
            "const c = (a, b) => [a < b ? 1 : 0, a >= b ? 1 : 0, a !== b ? 1 : 0].join(''); console.log(c(NaN, NaN), c(0, -0), c('a', 'b'))",
            "001 010 101",
        ),
    ]);
}

#[test]
fn a_variable_is_read_when_the_text_says() {
    prints(&[
        ("(function (a, b) { const old = a; a.x = (a = b, 1); console.log(old.x, b.x) })({}, {})", "1 undefined"),
        ("(function (a, i) { a[i] = i++; console.log(a[(a = [], 0)], i) })([], 0)", "0 1"),
        ("(function (n) { n += (n = 5); n += n++; console.log(n) })(1)", "12"),
        ("(function (a, a) { console.log(a) })(1, 2); (function (a) { a = 2; console.log(arguments[0]) })(1)", "2|2"),
        ("(function (s, b) { s++; b--; console.log(s, b) })('1', 1n)", "2 0n"),
        ("console.log((function (a) { try { return a } finally { a = 2 } })(1))", "1"),
    ]);
}

#[test]
fn a_frame_may_have_more_registers_than_the_fast_loop_sees() {
    let variables: String = (0..300).map(|index| format!("let v{index} = id({index});")).collect();
    let program = format!(
        "const id = (x) => x; function wide(n) {{ {variables} return n ? wide(n - 1) + v1 + v299 : v256 }} console.log(wide(3))"
    );
    prints(&[(&program, "1156")]);
}
