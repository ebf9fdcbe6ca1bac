//! TypeScript runs as what is left without its types, at the places where it was written.

mod support;

use support::{Ran, with_files};

fn run(files: &[(&str, &str)]) -> Ran {
    with_files(files, &["check", "--json", files[0].0])
}

#[track_caller]
fn prints(program: &str, line: &str) {
    run(&[("main.ts", program)]).has_exactly(&[line]).has_findings(&[]);
}

#[test]
fn types_leave_nothing_behind() {
    prints(
        "interface Job<T> { run(): T }
        type Id = string | number;
        declare const injected: number;
        declare function ambient(): void;
        declare class Ambient {}
        declare enum Flags { A }
        namespace Shapes { export type Round = 1; export interface Square {} }
        function twice(x: string): string;
        function twice(x: number): number;
        function twice(this: void, x: any, unused?: Id) { return x + x }
        const first = <T,>(items: T[]): T => items[0]!;
        const named = (() => {}) satisfies Function as unknown as Function;
        console.log(twice(2), twice.length, first<number>([<number>7]), (first<string>)(['s']), named.name);
        console.log(typeof injected, typeof ambient, typeof Ambient, typeof Flags, typeof Shapes);",
        "4 2 7 s named undefined undefined undefined undefined undefined",
    );
}

#[test]
fn an_assertion_keeps_a_reference_a_reference() {
    prints(
        "const box: any = { n: 1, gone: 1, get() { return this.n } }, none: any = null;
        let x: unknown = 1;
        (x as number)++; (box.n as number) += 1; box.n!++; [(x as any)] = [x + 1];
        delete box?.gone!;
        console.log(x, (box.get as any)(), box.get!(), (box?.get!)(), none?.a!.b, 'gone' in box, typeof (nothing as any));",
        "3 3 3 3 undefined false undefined",
    );
}

#[test]
fn classes_lose_their_abstract_and_declared_members() {
    prints(
        "abstract class Base<T> implements Iterable<T> {
            [key: string]: unknown;
            abstract size: number;
            abstract take(): T;
            declare tag: string;
            optional?: number;
            private static readonly count = 1;
            protected static make(): void;
            protected static make(x?: number) { return Base.count }
            hook?(): void;
        }
        console.log(Object.keys(new Base()), Object.getOwnPropertyNames(Base.prototype), Base.make());",
        "[ 'optional' ] [ 'constructor' ] 1",
    );
}

#[test]
fn parameter_properties_come_first_and_are_set_after_super() {
    prints(
        "class A { own = 0; late = () => this.a; constructor(public a: number, plain: number, readonly b = a + 1) {} }
        class B extends A {
            constructor(c: string);
            constructor(private c: any) { const one = 1; super(one, 0); console.log(this.c) }
        }
        const b = new B('c');
        console.log(Object.keys(b).join(), b.b, b.late());",
        "c a,b,own,late,c 2 1",
    );
}

#[test]
fn enums_count_and_map_back() {
    prints(
        "enum E { A, B = 5, C, D = B | C, 'e-f' = E.A - 1, S = 's' }
        const enum K { X = 1 << 2 }
        function local() { enum L { P, Q = (() => P + 3)() } return () => L.Q }
        console.log(JSON.stringify(E), K.X, local()());",
        r#"{"0":"A","5":"B","6":"C","7":"D","A":0,"B":5,"C":6,"D":7,"e-f":-1,"-1":"e-f","S":"s"} 4 3"#,
    );
}

#[test]
fn imports_and_exports_of_types_are_dropped() {
    run(&[
        (
            "main.ts",
            "import type { Gone } from './absent';
            import { OnlyType, Queried } from './absent-too';
            import { Shape, type Other, area, Kind, Both } from './index.js';
            import * as all from './index';
            import './effect.mjs';
            const shape: Shape & OnlyType & typeof Queried = { side: 2 };
            const shadow = (OnlyType: number) => OnlyType;
            console.log(area(shape), Kind.Square, Both, Object.keys(all).join());",
        ),
        (
            "index.ts",
            "import { Other, area } from './shapes.js';
            type Local = Other;
            declare const ambient: number;
            export { Other, area, Local, ambient };
            export { Shape, Kind, Both } from './shapes.js';
            export type * from './absent';
            export default Local;",
        ),
        (
            "shapes.ts",
            "export interface Shape { side: number }
            export type Other = 1;
            export enum Kind { Square }
            type Both = 1; const Both = 'both'; export { Both };
            export function area(shape: Shape): number;
            export function area(shape: any) { return shape.side ** 2 }",
        ),
        ("effect.mts", "console.log('effect' as string)"),
    ])
    .has_exactly(&["effect 4 0 both Both,Kind,area"]);
}

#[test]
fn a_missing_value_is_still_an_error() {
    run(&[("main.ts", "import { T } from './t'; console.log(T)"), ("t.ts", "export type T = 1")])
        .is_refused_with(&["does not provide an export named 'T'", "main.ts:1:10"]);
}

#[test]
fn commonjs_has_its_own_import_and_export() {
    run(&[
        ("main.cts", "import add = require('./add.cjs'); import T = require('./absent'); console.log(add(1, 2) as T)"),
        ("add.cts", "import type { N } from './absent'; export = (a: N, b: N) => a + b"),
    ])
    .has_exactly(&["3"]);
}

#[test]
fn places_are_those_of_the_file_as_written() {
    let ran = run(&[("main.ts", "interface A {\n  b: 1\n}\nconst a: A | null = null as A; throw new Error('x');")]);
    assert_eq!(ran.json()["findings"][0]["at"], "main.ts:4:38");
}

#[test]
fn no_claim_is_lost_in_any_kind_of_file() {
    for (name, code) in [
        ("a.ts", "const f = <T,>(x: T): T => x, y = <number>1; enum E {}"),
        ("a.ts", "const a = 1, b = a ? (a) : /[/*]/; const c = a < (/[/*]/ as any);"),
        ("a.mts", "await /'/; let x: number;"),
        ("a.cts", "let x: number = 1; if (!x) return;"),
        ("a.cjs", "if (!module) return;"),
        ("a.js", "if (!require.main) return;"),
        ("a.js", "await /[/*]/; export {};"),
        ("a.mjs", "await /[/*]/;"),
    ] {
        let text = format!("// @claim never 'a'\n{code} // @claim never 'b'\nconsole.log('c') /* @claim never 'c' */");
        let ran = run(&[(name, &text)]);
        assert_eq!(ran.exits(1).json()["claims"].as_array().unwrap().len(), 3, "{name}: {code}");
    }
}

#[test]
fn a_namespace_is_an_object_of_its_exports() {
    let program = "namespace A.B { const hidden = 1; export let x = hidden; export function up() { x++ } }
        A.B.up(); console.log(A.B.x, Object.keys(A.B).sort().join())";
    run(&[("main.ts", program)]).has_exactly(&["2 up,x"]);
}

#[test]
fn what_is_not_done_is_refused_by_name_and_place() {
    for (program, name, place) in [
        ("namespace N { export const x = 1 }\nnamespace N { export const y = 1 }", "several parts", "main.ts:2:1"),
        ("class A { @bound #m() {} }", "a decorator on a private member", "main.ts:1:11"),
        ("class A { constructor(@inject x: number) {} }", "a decorator on a parameter", "main.ts:1:11"),
        ("enum E { A }\nenum E { B = 1 }", "an enum that is declared in several parts", "main.ts:2:1"),
        ("class A { b = this.a; constructor(private a: 1) {} }", "a parameter property", "main.ts:1:15"),
        ("class A extends B { constructor(public a) { () => super() } }", "`super()` in an arrow", "main.ts:1:51"),
        ("const x: unknown = <a href='b' />;", "JSX", "main.ts:1:20"),
    ] {
        run(&[("main.ts", program)]).is_refused_with(&[name, place]);
    }
}
