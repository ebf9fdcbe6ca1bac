//! Objects, functions, errors, symbols, arrays, iterators, keyed collections and proxies.

mod support;

/// Each program shows one value as a template would, or throws.
#[track_caller]
fn check(table: &[(&str, &str)]) {
    for (program, expected) in table {
        support::prints(&[(&format!("const show = value => console.log(`${{value}}`); {program}"), expected)]);
    }
}

#[test]
fn objects() {
    check(&[
        ("show(Object.keys({ b: 1, 2: 1, a: 1, 1: 1, [Symbol()]: 1 }))", "1,2,b,a"),
        ("show(Object.entries({ get a() { delete this.b; return 1 }, b: 2, c: 3 }).join(';'))", "a,1;c,3"),
        ("show(Object.values(Object.assign({ a: 1 }, null, 'x', { a: 2 })))", "x,2"),
        ("show(Object.fromEntries(new Map([['a', 1]])).a)", "1"),
        ("show(Object.entries(Object.groupBy([1, 2, 3], n => n % 2 ? 'odd' : 0)).join(';'))", "0,2;odd,1,3"),
        ("show(Object.values(Object.getOwnPropertyDescriptor(Object.freeze([7]), 0)))", "7,false,true,false"),
        ("const o = Object.seal({ a: 1 }); show([Object.isSealed(o), Object.isFrozen(o)])", "true,false"),
        ("show(Object.create({ a: 1 }, { b: { value: 2 } }).b)", "2"),
        ("show(Object.defineProperty({}, 'a', { get: 1 }))", "Uncaught TypeError: Getter must be a function: 1"),
        ("const a = {}; show(a.__proto__ = { __proto__: a })", "Uncaught TypeError: Cyclic __proto__ value"),
        ("const o = {}; o.__defineGetter__('a', () => 1); show([o.a, o.__lookupSetter__('a')])", "1,"),
        (
            "show([null, [], new Error, new Map].map(v => ({}).toString.call(v)).join(''))",
            "[object Null][object Array][object Error][object Map]",
        ),
        ("show([Object.is(0, -0), Object.is(NaN, NaN), Object.hasOwn([], 'length')])", "false,true,true"),
        (
            "const o = {}; for (let n = 0; n < 30; n++) o['k' + n] = n; for (const k in o) if (o[k] % 10) delete o[k]; o.k1 = 1; show(Object.values(o))",
            "0,10,20,1",
        ),
    ]);
}

#[test]
fn functions() {
    check(&[
        (
            "function f(a, b, c) { return [this.x, a, b] } const g = f.bind({ x: 1 }, 2); show([g(3), g.name, g.length])",
            "1,2,3,bound f,2",
        ),
        (
            "class A { constructor(x) { this.x = x } } const a = new (A.bind(null, 1)); show([a.x, a instanceof A.bind()])",
            "1,true",
        ),
        ("show(((...all) => all).apply(null, { length: 2, 1: 'b' }))", ",b"),
        ("show([typeof Function.prototype, Function.prototype()])", "function,"),
        ("try { (() => {}).caller } catch (error) { show(error.name) }", "TypeError"),
        ("function sloppy() {} show([sloppy.caller === null, sloppy.arguments === null])", "true,true"),
        ("show((a  =>  a).toString())", "a  =>  a"),
    ]);
}

#[test]
fn booleans_and_symbols() {
    check(&[
        ("show([Boolean(''), !!new Boolean(false), new Boolean(false).valueOf()])", "false,true,false"),
        (
            "show([Symbol.for('1') === Symbol.for(1), Symbol.keyFor(Symbol.for('a')), Symbol.keyFor(Symbol('a'))])",
            "true,a,",
        ),
        (
            "show([Symbol('a').toString(), Symbol().description, Symbol.iterator.description])",
            "Symbol(a),,Symbol.iterator",
        ),
        ("show(new Symbol)", "Uncaught TypeError: Symbol is not a constructor"),
    ]);
}

#[test]
fn errors() {
    check(&[
        ("show([RangeError('a'), new Error, new Error('a', { cause: 1 }).cause])", "RangeError: a,Error,1"),
        (
            "const e = new AggregateError(new Set([1, 2]), 'm'); show([e.errors, e.message, e instanceof Error])",
            "1,2,m,true",
        ),
        ("class Late extends TypeError {} show([new Late('a') instanceof Late, new Late('a')])", "true,TypeError: a"),
        ("show(new TypeError('a').stack)", "TypeError: a\n    at test.js:1:53"),
        ("const e = new Error; e.stack = 's'; show([e.stack, Object.keys(e).length])", "s,0"),
        ("const o = { name: 'N', message: 'm' }; Error.captureStackTrace(o); show(o.stack.split('\\n')[0])", "N: m"),
    ]);
}

#[test]
fn arrays_are_made_and_read() {
    check(&[
        (
            "show([Array(2).length, Array('2').length, Array.of(2), Array.from({ length: 2 }, (_, i) => i)])",
            "2,1,2,0,1",
        ),
        ("show(Array(1.5))", "Uncaught RangeError: Invalid array length"),
        ("show([[NaN].includes(NaN), [NaN].indexOf(NaN), [,].includes(), [,].indexOf()])", "true,-1,true,-1"),
        ("show([[1, 2, 1].lastIndexOf(1, -2), [1].lastIndexOf(1, -2), [1, 2].at(-1), [1].at(1)])", "0,-1,2,"),
        ("const a = [1]; a.push(a, 2); show(a.join('-'))", "1--2"),
        ("show(Object.keys([1, , 3].concat([, 5], 6).slice(1).map(n => n)))", "1,3,4"),
        ("show([[1, [2, [3]]].flat().length, [1, 2].flatMap(n => [n, [n]]).length])", "3,4"),
        ("const a = []; a[0] = a; show(a.flat(Infinity))", "Uncaught RangeError: Maximum call stack size exceeded"),
        (
            "show([[1, 2, 3].with(-1, 0), [1, 2, 3].toSpliced(1, 1, 8, 9), [1, 2].toReversed()].join(';'))",
            "1,2,0;1,8,9,3;2,1",
        ),
        ("show([['a', 'b'].reduceRight((x, y) => x + y), [1, 2, 3].findLastIndex(n => n < 3)])", "ba,1"),
        ("show([].reduce(() => {}))", "Uncaught TypeError: Reduce of empty array with no initial value"),
        ("class List extends Array {} show(List.of(1).filter(n => n) instanceof List)", "true"),
        (
            "const a = [], i = a.entries(); a.push(7); show([i.next().value, i.next().done, a.push(8), i.next().done])",
            "0,7,true,2,true",
        ),
    ]);
}

#[test]
fn arrays_change_in_place() {
    check(&[
        (
            "const a = [1, 2, 3, 4]; show([a.splice(1, 2, 'x'), a.unshift(0), a.pop(), a.shift(), a].join(';'))",
            "2,3;4;4;0;1,x",
        ),
        (
            "const a = [1, 2, 3, 4, 5]; a.shift(); a.shift(); a.unshift(7); a.unshift(8, 9); a.length = 4; show(a)",
            "8,9,7,3",
        ),
        (
            "show([[1, 2, 3, 4].copyWithin(1, 0), Array(3).fill(0, 1), [1, , 3, 4].reverse()].join(';'))",
            "1,1,2,3;,0,0;4,3,,1",
        ),
        (
            "const o = { length: 2, 1: 'b' }; [].unshift.call(o, 'a'); show(Object.entries(o).join(';'))",
            "0,a;2,b;length,3",
        ),
        ("const a = [0, ,]; Array.prototype[1] = 'p'; a.shift(); Array.prototype.length = 0; show(a)", "p"),
        ("show(Object.freeze([]).push(1))", "Uncaught TypeError: Cannot add property 0, object is not extensible"),
        ("const q = Array(1e5).fill(1); let sum = 0; while (q.length) sum += q.shift(); show(sum)", "100000"),
        (
            "const a = []; for (let n = 0; n < 1e5; n++) a.unshift(n); show([a.shift(), a[0], a.pop(), a.length])",
            "99999,99998,0,99998",
        ),
        (
            "const a = Array(3e4); for (let n = 3e4; n--; ) a[n] = n; while (a.length > 2) a.pop(); show(Object.keys(a))",
            "0,1",
        ),
        ("const a = [1, 2, 3]; Object.defineProperty(a, 1, { configurable: false }); a.length = 0; show(a)", "1,2"),
    ]);
}

#[test]
fn sorting() {
    check(&[
        ("show(Object.entries([10, undefined, , 9, 1].sort()).join(';'))", "0,1;1,10;2,9;3,"),
        (
            "const a = [...Array(200).keys()].sort((x, y) => x % 2 - y % 2); show([a[1], a[99], a[100], a[199]])",
            "2,198,1,199",
        ),
        ("let n = 0; show(new Set([...Array(200).keys()].sort(() => n++ % 3 - 1)).size)", "200"),
        ("const seen = []; [3, 1, 2].toSorted((x, y) => (seen.push(`${x}${y}`), x - y)); show(seen)", "13,21,23,21"),
        ("const a = [2, 1]; try { a.sort(() => { throw 0 }) } catch {} show(a)", "2,1"),
    ]);
}

#[test]
fn iterator_helpers() {
    check(&[
        (
            "function* all() { for (let n = 0; ; n++) yield n } show(all().filter(n => n % 2).drop(1).map((n, i) => n * i).take(3).toArray())",
            "0,5,14",
        ),
        ("show([1, 2].values().flatMap(n => [n, -n]).reduce((text, n) => text + n, ''))", "1-12-2"),
        (
            "let closed = 0; const it = { next: () => ({}), return: () => (closed++, {}) }; show([Iterator.from(it).some(() => 1), closed])",
            "true,1",
        ),
        (
            "let closed = 0; try { Iterator.prototype.take.call({ return() { closed++ } }, -1) } catch {} show(closed)",
            "1",
        ),
        (
            "const it = [1].values().map(() => it.next()); show(it.next())",
            "Uncaught TypeError: Generator is already running",
        ),
        ("const it = [1, 2].values().map(n => n); it.next(); it.return(); show(it.next().done)", "true"),
    ]);
}

#[test]
fn keyed_collections() {
    check(&[
        (
            "const m = new Map([[NaN, 1], [-0, 2], ['a', 3]]); show([m.get(NaN), m.get(0), m.delete('a'), m.size])",
            "1,2,true,2",
        ),
        (
            "const s = new Set([1, 2]), seen = []; for (const n of s) { seen.push(n); if (s.delete(2)) s.add(3) } show(seen)",
            "1,3",
        ),
        ("show(1 / [...new Set([-0]).values()][0])", "Infinity"),
        ("show([...Map.groupBy([1, 2, 3], n => n > 1)].join(';'))", "false,1;true,2,3"),
        (
            "const a = new Set([1, 2]), b = new Set([2, 3]); show([a.union(b), a.intersection(b), a.difference(b), a.symmetricDifference(b)].map(s => [...s]).join(';'))",
            "1,2,3;2;1;1,3",
        ),
        (
            "const a = new Set([1, 2]), b = new Map([[1, 0]]); show([a.isSupersetOf(b), a.isSubsetOf(b), a.isDisjointFrom(b)])",
            "true,false,false",
        ),
        (
            "const k = Symbol(); show([new WeakMap([[k, 1]]).get(k), new WeakSet().has(1), new WeakRef(k).deref() === k])",
            "1,false,true",
        ),
        ("show(new WeakMap().set(Symbol.for('a'), 1))", "Uncaught TypeError: Invalid value used as weak map key"),
        (
            "show(Map.prototype.get.call(new Set))",
            "Uncaught TypeError: Method Map.prototype.get called on incompatible receiver #<Set>",
        ),
    ]);
}

#[test]
fn proxies_and_reflection() {
    check(&[
        (
            "const log = []; const spy = new Proxy({}, { get: (_, trap) => (log.push(trap), Reflect[trap]) }); new Proxy([], spy).push(1); show(log)",
            "get,get,set,getOwnPropertyDescriptor,defineProperty,set,getOwnPropertyDescriptor,defineProperty",
        ),
        (
            "const P = new Proxy(class {}, { construct: (_, all) => all, apply: () => 1 }); show([new P(2, 3), P()])",
            "2,3,1",
        ),
        (
            "try { new Proxy(Object.freeze({ a: 1 }), { get: () => 2 }).a } catch (error) { show(error.name) }",
            "TypeError",
        ),
        (
            "show(Reflect.ownKeys(new Proxy([], { ownKeys: () => [] })))",
            "Uncaught TypeError: 'ownKeys' on proxy: trap result did not include 'length'",
        ),
        (
            "const { proxy, revoke } = Proxy.revocable({}, {}); revoke(); show(proxy.a)",
            "Uncaught TypeError: Cannot perform 'get' on a proxy that has been revoked",
        ),
        (
            "let p = {}; for (let n = 0; n < 5e4; n++) p = new Proxy(p, {}); show(p.a)",
            "Uncaught RangeError: Maximum call stack size exceeded",
        ),
        (
            "show([Reflect.get({ get a() { return this } }, 'a', 'r').length, Reflect.set(Object.freeze({}), 'a', 1)])",
            "1,false",
        ),
        (
            "const { proxy, revoke } = Proxy.revocable(function () {}, { get: () => revoke() }); try { new proxy } catch (error) { show(error.name) }",
            "TypeError",
        ),
        ("show(Reflect.construct(Array, [], Map) instanceof Map)", "true"),
    ]);
}

#[test]
fn what_is_missing_is_refused_by_name() {
    check(&[
        ("new FinalizationRegistry(() => {})", "Unsupported `FinalizationRegistry`"),
        ("new Map().getOrInsert(1, 2)", "Unsupported `Map.prototype.getOrInsert`"),
        ("show(typeof Temporal)", "undefined"),
    ]);
}

#[test]
fn finished_iterators_and_drained_queues_leave_no_trace_in_the_state() {
    check(&[
        ("const queue = [1, 2, 3]; for (;;) queue.push(queue.shift())", "Repeats"),
        ("const set = new Set([1]); for (const n of set) { set.delete(n); set.add(n) }", "Repeats"),
        (
            "const o = Object.fromEntries([...'abcdefghijkl'].map(k => [k, 0])); for (;;) { o.z = 1; delete o.z }",
            "Repeats",
        ),
    ]);
}
