//! Where the fast path or the compiler takes a shortcut, the cases just beside it.

mod support;

use support::prints_on_every_path as prints;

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

/// `half` gives a whole number as a double, and a literal gives it as a small integer.
#[test]
fn a_number_behaves_the_same_in_either_form() {
    let operators = "+ - * / % ** << >> >>> & | ^ < <= > >= == === !==";
    let cases = operators.split(' ').flat_map(|operator| {
        let constants = ["0", "1", "3", "2147483647", "0.5"].map(|it| format!("(a) => a {operator} {it}"));
        constants.into_iter().chain([format!("(a, b) => a {operator} b"), format!("(a, b) => a {operator} b ? 1 : 0")])
    });
    let others =
        "(a) => -a, (a) => ~a, (a) => +a, (a) => !a, (a) => ++a, (a) => --a, (a) => a * 3 + 1, (a) => a * 0 + 0,
        (a, b) => (a + b) % 3, (a) => [5, 6][a], (a) => { const list = [5, 6]; list[a] = 7; return list[1] }, Object.is,
        (a, b) => new Set([a, b]).size, (a, b) => [a].includes(b), (a) => (255).toString(a & 31 | 2), (a) => `${a}`";
    let program = format!(
        "const numbers = [0, -0, 1, -1, 2, 3, -3, 31, 32, 65536, 2147483647, -2147483648, 2147483648, 0.5, NaN];
         const half = (it) => it * 0.5 + it * 0.5; let tried = 0;
         for (const f of [{}, {others}]) for (const a of numbers) for (const b of numbers) {{
           const [first, ...rest] = [f(half(a), half(b)), f(a, b), f(half(a), b), f(a, half(b))]; tried++;
           if (!rest.every((it) => Object.is(it, first))) console.log(String(f), a, b);
         }}
         console.log(tried)",
        cases.collect::<Vec<_>>().join(",")
    );
    prints(&[(&program, "33525")]);
}

#[test]
fn an_integer_becomes_a_double_where_it_must() {
    prints(&[
        (
            "const most = 2147483647, least = -2147483648, zero = 0; let up = most, down = least; up++; down--;
             console.log(most + 1, least - 1, up, down, most * most, -least, -zero, zero * -1, least % -1, -1 >>> zero)",
            "2147483648 -2147483649 2147483648 -2147483649 4611686014132420600 2147483648 -0 -0 -0 4294967295",
        ),
        (
            "const [nan] = new Float64Array(new Uint32Array([7, 0xffffffff]).buffer), [single] = new Float32Array(new Int32Array([-1]).buffer);
             console.log(nan, nan + 1, -nan, single, single * 1)",
            "NaN NaN NaN NaN NaN",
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
        (
            "const o = { n: 1 }; let p = o; o.n = o.n + (p = { n: 5 }).n; p.m = (p = o).n + p.n; console.log(o, 2 * o.n)",
            "{ n: 6 } 12",
        ),
        ("const o = { n: 1 }; o.n = ((o) => o.n)({ n: 2 }) + class { static k = o.n }.k; console.log(o.n)", "3"),
        (
            "const o = { n: 1 }; with ({ get o() { return { n: 7 } } }) globalThis.k = o.n; o.n = o.n + k; console.log(o.n)",
            "8",
        ),
        ("const o = { n: 1 }; (async () => { o.n = o.n + await 1 + o.n; console.log(o.n) })(); o.n = 10", "12"),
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

#[test]
fn calls_get_their_frames_when_the_path_stops_inside_them() {
    prints(&[
        (
            "function P(x) { this.x = inner(x) + String(new.target === P) } function inner(x) { return String(x) }
             const o = { k: 1, m(x) { const p = new P(x); return p.x + this.k } }; console.log([1, 2].map((x) => o.m(x)).join())",
            "1true1,2true1",
        ),
        (
            "function a(n) { try { return b(n) } catch (e) { return n + e } } function b(n) { return c(n + 1) }
             function c(n) { if (n > 1) throw 10; return n } console.log(a(0), a(1), [1].map(a))",
            "1 11 [ 11 ]",
        ),
        (
            "function A() { this.a = 1; return 5 } function B() { return { b: String(1) } } function C() { String(); return 5 }
             console.log((() => [new A(), new B(), new C()])())",
            "[ A { a: 1 }, { b: '1' }, C {} ]",
        ),
        ("const sum = (n) => n ? n + sum(n - 1) : 0; console.log(sum(3000), sum(3000))", "4501500 4501500"),
        ("const f = () => f(); try { f() } catch (e) { console.log(e.name) }", "RangeError"),
        (
            "function f(a, b, c) { var d; return [a, b, c, d].join() } (() => { f(1, 2, 3); console.log(f(4), f(5, 6, 7, 8)) })()",
            "4,,, 5,6,7,",
        ),
        (
            "const make = (n) => { const kept = { n }; for (let i = 0; i < 9000; i++) [{}]; return kept };
             const outer = (n) => { const mine = { n }; return make(n).n + mine.n }; console.log([1, 2].map(outer))",
            "[ 2, 4 ]",
        ),
    ]);
}

#[test]
fn instructions_that_are_joined_do_what_each_would() {
    prints(&[
        (
            "const l = (x) => x * 3 + 1, m = (x) => x * 0.1 + 0.2, s = (a, b) => (a + b) % 7;
             console.log(l(2), l('2'), l(-1 / 3), m(1), s(5, 4), s(-5, -2), s(0.5, 8), s('1', 0))",
            "7 7 0 0.30000000000000004 2 -0 1.5 3",
        ),
        (
            "(function (x) { let y = x * 2; let z = y + 1; let s = y + z; let r = s % 4; console.log(y, z, s, r) })(3)",
            "6 7 13 1",
        ),
        (
            "const c = (x) => [x < 1 && 'a', x > 1 || 'b', x === 1 ? 'c' : 'd'].join(); console.log(c(0), c(1), c(NaN), c('1'), c(null))",
            "a,b,d false,b,c false,b,d false,b,d a,b,d",
        ),
        (
            "(function () { const k = 5; let n = 0; for (let i = '0'; i < k; i++) n += i * k; console.log(k, n) })()",
            "5 50",
        ),
        (
            "(function (o) { const { a, 0: b, length: c, ...d } = o; console.log(a, b, c, d, o['0']) })({ 0: 1, a: 2, e: 3 })",
            "2 1 undefined { e: 3 } 1",
        ),
        (
            "(function (x) { let y = 1; try { y = x.a.b } catch { console.log(y) } y = x.c ?? y + 1; console.log(y) })({})",
            "1|2",
        ),
        (
            "const t = (x) => typeof x + !x + (x ? 1 : 0); console.log(t(''), t('a'), t(0n), t(Symbol()), t(t), t(new Proxy(t, {})), t(null))",
            "stringtrue0 stringfalse1 biginttrue0 symbolfalse1 functionfalse1 functionfalse1 objecttrue0",
        ),
        (
            "const o = { m() { return 1 } }, p = Object.create(o), call = (x) => x.m(); call(p); p.m = () => 2; console.log(call(p), call(o))",
            "2 1",
        ),
    ]);
}

#[test]
fn a_new_property_or_element_asks_the_prototypes_first() {
    prints(&[
        (
            "function P() { this.x = 1 } for (let i = 0; i < 200; i++) P.prototype['k' + i] = i; const make = () => Object.keys(new P());
             P.prototype.x = 0; console.log(make()); Object.defineProperty(P.prototype, 'x', { writable: false }); console.log(make());
             delete P.prototype.x; console.log(make()); Object.defineProperty(P.prototype, 'x', { set() {} }); console.log(make())",
            "[ 'x' ]|[]|[ 'x' ]|[]",
        ),
        ("console.log((() => ({ a: 1, b: 2, a: 3 }))())", "{ a: 3, b: 2 }"),
        (
            "const put = (a, i) => { a[i] = 1; return a.length + ':' + Object.keys(a) }; console.log(put([], 0), put(Array(3), 0), put(Object.freeze([]), 0));
             Object.defineProperty(Array.prototype, 1, { set() {} }); console.log(put([0], 1))",
            "1:0 3:0 0:|1:0",
        ),
        (
            "const all = (a) => { let s = ''; for (const x of a) { s += x; if (x === 1) a.push?.(4) } return s };
             console.log(all([1, , 3]), all([5, 6].keys()), all([7].entries()))",
            "1undefined34 01 0,7",
        ),
    ]);
}

#[test]
fn a_literal_has_each_value_as_it_was_when_its_turn_came() {
    prints(&[
        (
            "(function (n) { const o = { a: n, b: n++, n, f: () => {} }, list = [n, n++, n, () => {}];
               console.log(o.a, o.b, o.n, o.f.name, list.slice(0, 3).join(), list[3].name === '') })(1)",
            "1 1 2 f 2,2,3 true",
        ),
        (
            "const __proto__ = 1, twice = { a: 1, b: 2, a: 3 }, own = { __proto__ }, bare = { __proto__: null };
             console.log(JSON.stringify([twice, own]), Object.getPrototypeOf(bare), 1 in [1, , 3])",
            r#"[{"a":3,"b":2},{"__proto__":1}] null false"#,
        ),
        (
            "const ten = { a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7, h: 8, i: 9, j: 10 }; ten.k = 11; delete ten.a; ten.j++;
             console.log(Object.values(ten).join())",
            "2,3,4,5,6,7,8,9,11,11",
        ),
        (
            "function* make() { return { first: {}, rest: [{ n: 1 }, yield], last: yield } }
             const steps = make(); steps.next(); for (let i = 0; i < 20000; i++) ({ i }); steps.next(2);
             console.log(JSON.stringify(steps.next(3).value))",
            r#"{"first":{},"rest":[{"n":1},2],"last":3}"#,
        ),
    ]);
}
