//! JSX and decorators. What these programs print is what they print after `tsc`, in Node.

mod support;

use support::{Ran, with_files};

const RUNTIME: &str = "const show = it => JSON.stringify(it, (_, value) => typeof value === 'function' ? value.name : value);
    const make = how => (...values) => `${how}(${values.map(show).join(' ').replace(/[\"\\\\]/g, '')})`;
    exports.jsx = make('jsx'); exports.jsxs = make('jsxs'); exports.createElement = make('create'); exports.Fragment = 'F';";

fn run(files: &[(&str, &str)]) -> Ran {
    let other = RUNTIME.replace("${how}", "other-${how}");
    let packages = [
        ("node_modules/react/index.js", RUNTIME),
        ("node_modules/react/jsx-runtime.js", RUNTIME),
        ("node_modules/other/jsx-runtime.js", &other),
    ];
    with_files(&[files, &packages].concat(), &["check", "--json", files[0].0])
}

fn tsconfig(options: &str) -> String {
    format!(r#"{{ "compilerOptions": {{ "target": "ES2022", {options} }} }}"#)
}

const ELEMENTS: &[(&str, &str, &str)] = &[
    ("<a />", "jsx(a {})", "create(a null)"),
    (
        "<a b c='&lt;&#x41;' data-d={1} x:y='z' />",
        "jsx(a {b:true,c:<A,data-d:1,x:y:z})",
        "create(a {b:true,c:<A,data-d:1,x:y:z})",
    ),
    ("<Box key='k' {...more} n={2}>x</Box>", "jsx(Box {n:2,children:x} k)", "create(Box {key:k,n:2} x)"),
    ("<parts.Box {...more} key='k' />", "create(Box {n:1,key:k})", "create(Box {n:1,key:k})"),
    ("<>{/* none */}<b /> {1}</>", "jsxs(F {children:[jsx(b {}), ,1]})", "create(F null create(b null)   1)"),
    ("<p>\n  one\n  two &amp;  \n\n</p>", "jsx(p {children:one two &})", "create(p null one two &)"),
    ("<p>{...[1, 2]}</p>", "jsxs(p {children:[1,2]})", "create(p null 1 2)"),
    ("<p a=<b /> />", "jsx(p {a:jsx(b {})})", "create(p {a:create(b null)})"),
];

#[test]
fn elements_are_calls_of_either_runtime() {
    for &(element, automatic, classic) in ELEMENTS {
        let program = format!(
            "import * as React from 'react'; function Box() {{}} const parts = {{ Box }}, more = {{ n: 1 }};
            console.log((() => {element})())"
        );
        for (mode, expected) in [("react-jsx", automatic), ("react", classic)] {
            run(&[("a.tsx", &program), ("tsconfig.json", &tsconfig(&format!(r#""jsx": "{mode}""#)))])
                .has_exactly(&[expected]);
        }
    }
}

#[test]
fn the_runtime_is_the_one_that_the_file_or_the_project_names() {
    let (element, factory) = ("console.log(<a />)", "function h(name) { return 'h-' + name }");
    run(&[("a.jsx", element)]).has_exactly(&["jsx(a {})"]);
    run(&[("a.jsx", &format!("import React from 'react'; {element}"))]).has_exactly(&["create(a null)"]);
    run(&[("a.js", &format!("export {{}}; {element}"))]).has_exactly(&["jsx(a {})"]);
    run(&[("a.jsx", &format!("module.exports = 1; {element}"))]).has_exactly(&["jsx(a {})"]);
    run(&[("a.tsx", &format!("/** @jsx h */ {factory} {element}"))]).has_exactly(&["h-a"]);
    run(&[("a.tsx", &format!("/** @jsxImportSource other */ {element}"))]).has_exactly(&["other-jsx(a {})"]);
    let with = |options| run(&[("a.tsx", &format!("{factory} {element}")), ("tsconfig.json", &tsconfig(options))]);
    with(r#""jsx": "react", "jsxFactory": "h""#).has_exactly(&["h-a"]);
    with(r#""jsx": "react-jsx", "jsxImportSource": "other""#).has_exactly(&["other-jsx(a {})"]);
    with(r#""jsx": "preserve", "jsxImportSource": "other""#).is_refused_with(&["`other`", "vite build", "a.tsx:1:53"]);
}

#[test]
fn jsx_keeps_its_places_and_its_directives() {
    let program = "// @claim never \"x\"\nconst view = <p>don't // stop\n  {null.x}</p>;";
    let report = run(&[("a.tsx", program)]).exits(1).json();
    assert_eq!(report["findings"][0]["at"], "a.tsx:3:9");
    assert_eq!(report["claims"].as_array().unwrap().len(), 1);
    run(&[("a.jsx", "const view = <p>\n<b></p>")]).is_refused_with(&["syntax error", "a.jsx:2"]);
    run(&[("a.jsx", &"<a b>".repeat(200_000))]).is_refused_with(&["levels deep"]);
}

const DECORATED: &str = "const lines: string[] = [];
    const tag = (label: string) => (lines.push('make ' + label), (value: any, context: any): any => {
        lines.push([label, context.kind, context.name, context.static].join(':'));
        context.addInitializer(function (this: any) { lines.push('init ' + label + ' ' + typeof this) });
        context.metadata[label] = 1;
        if (context.kind === 'field') return (first: string) => first + label;
        if (context.kind === 'accessor')
            return { get(this: any) { return value.get.call(this) + '!' }, init: (first: string) => first + label };
        if (context.kind === 'class') return class Sub extends value {};
        return function (this: any) { return label + value.call(this) };
    });
    (Symbol as any).metadata ??= Symbol();
    @tag('C') class A {
        @tag('f1') @tag('f2') field = 'f';
        @tag('a') accessor held = 'h';
        @tag('m1') @tag('m2') method() { return 'm' }
        @tag('g') get got() { return 'g' }
        @tag('s') static shared = 's';
        accessor plain = 1;
    }
    const a = new A(); a.held += '?'; a.plain++;
    console.log(lines.join(), A.name, A.shared, a.field, a.held, a.method(), a.got, a.plain, Object.keys(a).join(),
        Object.keys((A as any)[(Symbol as any).metadata]).join());";

#[test]
fn standard_decorators_are_applied_in_their_order() {
    run(&[("a.ts", DECORATED)]).has_exactly(&[
        "make C,make f1,make f2,make a,make m1,make m2,make g,make s,a:accessor:held:false,m2:method:method:false,\
        m1:method:method:false,g:getter:got:false,s:field:shared:true,f2:field:field:false,f1:field:field:false,\
        C:class:A:,init s function,init C function,init m2 object,init m1 object,init g object,init f2 object,\
        init f1 object,init a object Sub ss ff1f2 ha!?! m1m2m gg 2 field a,m2,m1,g,s,f2,f1,C",
    ]);
}

#[test]
fn experimental_decorators_and_fields_follow_tsconfig() {
    let program = "const watched = (home: any, name: string) =>
            Object.defineProperty(home, name, { set: value => console.log('set', value) }) && undefined;
        const twice = (_: any, __: string, { get, set }: any) => ({ get() { return 2 * get.call(this) }, set });
        class A { @watched a = 1; @twice accessor b = 2 }
        console.log(new A().b)";
    let with = |options: &str| {
        let tsconfig = tsconfig(&format!(r#""experimentalDecorators": true {options}"#));
        run(&[("a.ts", program), ("tsconfig.json", &tsconfig)])
    };
    with("").has_exactly(&["4"]);
    with(r#", "useDefineForClassFields": false"#).has_exactly(&["set 1 4"]);
}

#[test]
fn verbatim_module_syntax_keeps_an_import_for_its_effects() {
    let files =
        [("a.ts", "import { type T } from './b'; console.log('a')"), ("b.ts", "console.log('b'); export type T = 1")];
    run(&files).has_exactly(&["a"]);
    run(&[files[0], files[1], ("tsconfig.json", &tsconfig(r#""verbatimModuleSyntax": true"#))]).has_exactly(&["b a"]);
}
