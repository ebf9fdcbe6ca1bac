//! Calls, classes, iteration and built-ins on the fast path, and the cases just beside those that it takes.

mod support;

use support::prints_on_every_path as prints;

#[test]
fn a_derived_constructor_takes_the_same_steps_on_the_fast_path() {
    prints(&[
        (
            "class A { constructor(x) { this.x = x; this.by = new.target.name } } class B extends A { y = this.x + 1; #z = 3; z() { return this.#z } }
             class C extends B { constructor(...all) { super(...all); this.all = all } } const c = new C(1, 2);
             console.log(c.x, c.by, c.y, c.z(), c.all.length, Reflect.construct(C, [5], Map) instanceof Map)",
            "1 C 2 3 2 true",
        ),
        (
            "class A {} const made = (make) => { try { return typeof make() } catch (error) { return error.name } };
             console.log(made(() => new (class extends A { constructor() {} })()), made(() => new (class extends A { constructor() { super(); super() } })()),
             made(() => new (class extends A { constructor() { super(); return 1 } })()), made(() => new (class extends A { constructor() { return made } })()),
             made(() => (class extends A {})()), made(() => new (class extends null {})()), made(() => new ((...all) => {})()))",
            "ReferenceError ReferenceError TypeError function TypeError TypeError TypeError",
        ),
        (
            "class A { constructor() { this.a = String(1) } } class B extends A { b = String(2); constructor() { String(); super(); String(); this.c = new.target.name } }
             class C extends B { d = [String(4)] } console.log(JSON.stringify((() => new C())()))",
            r#"{"a":"1","b":"2","c":"C","d":["4"]}"#,
        ),
        (
            "const one = {}; class A { constructor() { return one } } class B extends A { #p = 1 } new B();
             try { new B() } catch (error) { console.log(error.name) }",
            "TypeError",
        ),
        (
            "function F(...all) { this.n = all.length; return all[0] } console.log(new F(7, 8).n, new F([]).length, new F(...[1, , 3]).n)",
            "2 0 3",
        ),
        (
            "class A { f() { return 1 } get g() { return this.v } } class B extends A { v = 2; h(k) { return [super.f(), super.g, super[k]] } }
             const b = new B(); console.log(b.h('v').join()); Object.setPrototypeOf(B.prototype, { f: () => 3, g: 4, v: 5 }); console.log(b.h('v').join())",
            "1,2,|3,4,5",
        ),
    ]);
}

#[test]
fn a_getter_runs_once_whether_or_not_the_path_stops_inside_it() {
    prints(&[
        (
            "let n = 0; const o = { v: 1, get twice() { return this.v * 2 }, get more() { return this.twice + 1 }, get counts() { return ++n }, set only(_) {} };
             const all = () => [o.twice, o.more, o.counts, o.only].join(); console.log(all()); o.v = { valueOf: () => ++n }; console.log(all(), n)",
            "2,3,1,|4,7,4, 4",
        ),
        (
            "const o = { get broken() { return this.none.x }, get self() { return this.self }, get f() { return Math.abs } };
             for (const read of [() => o.broken, () => o.self]) try { read() } catch (error) { console.log(error.name) } console.log(o.f(-1))",
            "TypeError|RangeError|1",
        ),
        (
            "Object.defineProperty(String.prototype, 'me', { get() { return typeof this } }); console.log('a'.me)",
            "object",
        ),
    ]);
}

#[test]
fn instanceof_and_in_ask_whoever_has_a_say() {
    prints(&[
        (
            "class A {} class B extends A {} function F() {} const is = (value, of) => value instanceof of, b = new B();
             console.log(is(b, A), is(b, F), is(1, A), is(b, A.bind()), is(new Proxy({}, { getPrototypeOf: () => b }), A), is([], Array), is(Object.create(null), Object));
             Object.defineProperty(A, Symbol.hasInstance, { value: () => 0 }); F.prototype = 1; console.log(is(b, B), is(1, F)); try { is(b, F) } catch (error) { console.log(error.name) }",
            "true false false true true true false|false false|TypeError",
        ),
        (
            "const has = (key, object) => key in object;
             console.log(has('a', { a: undefined }), has('b', {}), has('toString', {}), has('length', []), has('0', [1]), has('1' + '', [1]), has('x', { set x(_) {} }), has('x', new Proxy({}, { has: () => true })))",
            "true false true true true false true true",
        ),
    ]);
}

#[test]
fn an_array_is_iterated_by_the_methods_that_it_has_now() {
    prints(&[
        (
            "const two = (list) => { const [a, b] = list; return `${a} ${b}` }, prototype = Object.getPrototypeOf([].values()); Array.prototype[1] = 'lent';
             console.log(two([1, 2, 3]), two([1]), two([1, , 3]), two(new Array(2)));
             prototype.return = () => (console.log('closed'), {}); two([1, 2, 3]); two([1]); delete prototype.return;
             const own = Object.assign([1, 2], { *[Symbol.iterator]() { yield 9 } }); console.log(two(own));
             const next = prototype.next; prototype.next = () => ({ value: 7 }); const seen = two([1, 2]); prototype.next = next; console.log(seen)",
            "1 2 1 undefined 1 lent undefined lent|closed|9 undefined|7 7",
        ),
        (
            "const list = [1], values = list.values(); for (const it of values) if (it < 3) list.push(it + 1); list.push(4); console.log(list.length, values.next().done)",
            "4 true",
        ),
    ]);
}

#[test]
fn a_leaf_gives_what_its_built_in_gives() {
    prints(&[
        (
            "const numbers = [0, -0, 0.5, -0.5, 2.5, -2.5, NaN, Infinity, 2 ** 31, 0.49999999999999994]; let same = 0;
             for (const name of 'abs ceil floor max min round sqrt trunc'.split(' ')) for (const a of numbers) for (const b of numbers)
             same += Object.is(Math[name](a, b), Reflect.apply(Math[name], Math, [a, b]));
             console.log(same, Math.max(1, 2, 3), Math.min(), Math.floor('1.5'), Math.abs())",
            "800 3 Infinity 1 NaN",
        ),
        (
            "const map = new Map(), key = {}; map.set(-0, 'zero').set(NaN, 'nan').set('a' + 1, 'text').set(key, 'object').set(undefined, 'none').set(1n, 'big');
             console.log(map.get(0), map.get(0 / 0), map.get('a1'), map.get(key), map.get(), map.get(1n), map.has(1), Object.is([...map.keys()][0], 0));
             const set = Object.assign(new Set([1]), { get: map.get }); try { set.get(1) } catch (error) { console.log(error.name, set.has(1), new WeakMap().has(1)) }",
            "zero nan text object none big false true|TypeError true false",
        ),
        (
            "const holed = [1, , ], frozen = Object.freeze([1]), sealed = Object.seal([1]); Array.prototype[1] = 'lent'; console.log(holed.pop()); delete Array.prototype[1];
             Array.prototype.length = 0; const list = [1, 2]; console.log(list.pop(), list.push(3, 4), list.push(5), list.join(), [].pop(), [1, , ].pop());
             for (const change of [() => frozen.pop(), () => sealed.pop(), () => sealed.push(1)]) try { change() } catch (error) { console.log(error.name) }",
            "lent|2 3 4 1,3,4,5 undefined undefined|TypeError|TypeError|TypeError",
        ),
        (
            "class Sub extends Promise {} const promise = Promise.resolve(1);
             console.log(Sub.resolve(1) instanceof Sub, Promise.resolve(promise) === promise); Promise.resolve().then(console.log); promise.then(console.log)",
            "true true|undefined|1",
        ),
    ]);
}

#[test]
fn strings_are_joined_and_used_as_keys() {
    prints(&[
        (
            "const add = (a, b) => a + b; console.log(add('a', 1.5), add(-0, 'b'), add('', null), add(1, true), add('c', {}), `${1e21}${'d'}${1n}`)",
            "a1.5 0b null 2 c[object Object] 1e+21d1",
        ),
        (
            "const o = { set s1(value) { console.log('set', value) } }, list = [1, 2, 3], put = (to, key, value) => (to[key] = value, to[key]);
             console.log(put(o, 'k' + 1, 1), put(o, 's' + 1, 2), put(o, '1' + 0, 3), put(list, 'len' + 'gth', 1), put(list, '' + 2, 4), Object.keys(o).join(), list.length)",
            "set 2|1 undefined 3 1 4 10,s1,k1 3",
        ),
    ]);
}

#[test]
fn a_spread_copies_just_the_enumerable_properties_in_their_order() {
    prints(&[
        (
            "const symbol = Symbol(), plain = { b: 1, a: 2 }, { b, ...rest } = plain; class P { #p = 1; q = 2 }
             const odd = Object.defineProperty({ z: 1, 0: 2, [symbol]: 3, get g() { return 4 } }, 'hidden', { value: 5 });
             console.log(JSON.stringify([{ get a() { return 0 }, ...Object.freeze(plain) }, rest, { ...odd }, { ...new P() }]), Object.isFrozen({ ...plain }))",
            r#"[{"a":2,"b":1},{"a":2},{"0":2,"z":1,"g":4},{"q":2}] false"#,
        ),
    ]);
}
