//! Values as the console shows them, and as a message carries them.

mod support;

use support::table::check;

#[test]
fn each_kind_of_value_has_its_own_form() {
    check(
        r#"
        [-0, 1n, Symbol("s"), "it's", "\x01\n"]                    ⇒  [ -0, 1n, Symbol(s), "it's", '\x01\n' ]
        ({ 1: 0, "a-b": 0, [Symbol("s")]: 0, get g() {} })         ⇒  { '1': 0, 'a-b': 0, g: [Getter], [Symbol(s)]: 0 }
        Object.assign([1, , , 2], { k: 3 })                        ⇒  [ 1, <2 empty items>, 2, k: 3 ]
        [function f() {}, async () => {}, class B extends Map {}]  ⇒  [ [Function: f], [AsyncFunction (anonymous)], [class B extends Map] ]
        [new (class A { x = 1 })(), Object.create(null)]           ⇒  [ A { x: 1 }, [Object: null prototype] {} ]
        [new Map([[1, {}]]), new Set([1]), new WeakSet()]          ⇒  [ Map(1) { 1 => {} }, Set(1) { 1 }, WeakSet { <items unknown> } ]
        [new Map([[1, 2]]).entries(), (function* () {})()]         ⇒  [ [Map Entries] { [ 1, 2 ] }, Object [Generator] {} ]
        [Promise.resolve(1), new Promise(() => {})]                ⇒  [ Promise { 1 }, Promise { <pending> } ]
        [Object(1), Object("ab"), /a/g]                            ⇒  [ [Number: 1], [String: 'ab'], /a/g ]
        new Proxy({ a: 1 }, { ownKeys() { throw 1 } })             ⇒  { a: 1 }
        ({ a: { b: { c: { d: 1 }, e: [1], f: {} } } })             ⇒  { a: { b: { c: [Object], e: [Array], f: {} } } }
        ((o) => ((o.self = o), o))({})                             ⇒  <ref *1> { self: [Circular *1] }
        ({ [Symbol.for("nodejs.util.inspect.custom")]: () => "x" }) ⇒  x
        "#,
    );
}

#[test]
fn an_error_has_brackets_only_inside_another_value() {
    check(
        r#"
        Object.assign(new TypeError("m"), { code: 1 })     ⇒  TypeError: m { code: 1 }
        [new Error("m", { cause: 1 })]                     ⇒  [ [Error: m] { [cause]: 1 } ]
        new (class HttpError extends Error {})("m")        ⇒  HttpError: m
        "#,
    );
}

#[test]
fn long_values_break_where_node_breaks_them() {
    check(
        r#"
        Array.from({ length: 12 }, (_, i) => i * i)  ⇒  [
            ⇒     0,   1,  4,  9, 16,
            ⇒    25,  36, 49, 64, 81,
            ⇒   100, 121
            ⇒ ]
        ({ a: "x".repeat(60) })                      ⇒  { a: 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx' }
        ({ a: "x".repeat(63) })                      ⇒  {
            ⇒   a: 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx'
            ⇒ }
        table([{ a: 1, b: 2 }, 5], ["b", "z"])       ⇒  ┌─────────┬───┬───┐
            ⇒ │ (index) │ b │ z │
            ⇒ ├─────────┼───┼───┤
            ⇒ │ 0       │ 2 │   │
            ⇒ │ 1       │   │   │
            ⇒ └─────────┴───┴───┘
        table(new Map([["a", { b: 1 }]]))            ⇒  ┌───────────────────┬─────┬──────────┐
            ⇒ │ (iteration index) │ Key │ Values   │
            ⇒ ├───────────────────┼─────┼──────────┤
            ⇒ │ 0                 │ 'a' │ { b: 1 } │
            ⇒ └───────────────────┴─────┴──────────┘
        table([{ a: 1 }, { b: "x" }, 2])             ⇒  ┌─────────┬───┬─────┬────────┐
            ⇒ │ (index) │ a │ b   │ Values │
            ⇒ ├─────────┼───┼─────┼────────┤
            ⇒ │ 0       │ 1 │     │        │
            ⇒ │ 1       │   │ 'x' │        │
            ⇒ │ 2       │   │     │ 2      │
            ⇒ └─────────┴───┴─────┴────────┘
        "#,
    );
}

#[test]
fn a_format_string_takes_the_arguments_that_it_names() {
    check(
        r#"
        format("%s|%d|%i|%f|%c|%%", 1n, "1e1", "2.9px", "2.5px", "color: red") ⇒  1n|10|2|2.5||%
        format("%s %s", { a: { b: 1 } }, { toString: () => "own" })            ⇒  { a: [Object] } own
        format("%j %O %o", { a: 1 }, "s", [1])                                 ⇒  {"a":1} 's' [ 1, [length]: 1 ]
        format("%x %s %s", "a")                                                ⇒  %x a %s
        format(1, "%s", "a")                                                   ⇒  1 %s a
        "#,
    );
}

#[test]
fn a_structured_clone_keeps_shape_and_sharing_but_no_behaviour() {
    check(
        r#"
        clone([new (class A { x = 1 })(), { get g() { return 2 } }, , /a/g]) ⇒  [ { x: 1 }, { g: 2 }, <1 empty item>, /a/g ]
        ((o) => clone(o.set(1, o)))(new Map())                      ⇒  <ref *1> Map(1) { 1 => [Circular *1] }
        ((o) => (([a, b]) => [a === b, a === o])(clone([o, o])))({}) ⇒  [ true, false ]
        clone([new Date(0), Object(1n), new Set([1])])              ⇒  [ 1970-01-01T00:00:00.000Z, [BigInt: 1n], Set(1) { 1 } ]
        clone(Object.assign(new RangeError("m"), { code: 1 }))      ⇒  RangeError: m
        clone(Uint8Array.of(1, 2).subarray(1)).buffer.byteLength    ⇒  2
        clone({ f: () => 1 })                                       ⇒  Error: () => 1 could not be cloned.
        clone(Promise.resolve())                                    ⇒  Error: #<Promise> could not be cloned.
        "#,
    );
}
