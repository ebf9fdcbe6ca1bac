//! What Node's loader finds, and what it does not. The values are those of Node 26, and then of Node 20.

mod support;

use support::{Ran, with_files};

const FILES: [(&str, &str); 10] = [
    ("plain.mjs", "console.log('ran')"),
    ("data.json", r#"{ "a": 1 }"#),
    ("notes.txt", ""),
    ("folder/index.js", "exports.a = 1"),
    ("literal.cjs", "module.exports = { a: 1 }"),
    ("misnamed.cjs", "export const a = 1"),
    ("needs-a-name.mjs", "import './plain.mjs'; import { a } from './literal.cjs'"),
    ("needs-a-file.mjs", "import './plain.mjs'; import './plain'"),
    ("node_modules/shy/package.json", r#"{ "exports": "./a.js" }"#),
    ("node_modules/shy/a.js", ""),
];

fn run(entry: (&str, &str), more: &[(&str, &str)]) -> Ran {
    with_files(&[&FILES[..], &[entry], more].concat(), &["check", "--json", "--host", "node", entry.0])
}

#[test]
fn an_import_that_node_cannot_load_is_rejected_and_runs_nothing() {
    for (arguments, codes) in [
        ("'./plain'", &["ERR_MODULE_NOT_FOUND"][..]),
        ("'./folder'", &["ERR_UNSUPPORTED_DIR_IMPORT"]),
        ("'./notes.txt'", &["ERR_UNKNOWN_FILE_EXTENSION"]),
        ("'shy/a.js'", &["ERR_PACKAGE_PATH_NOT_EXPORTED"]),
        ("'./needs-a-file.mjs'", &["ERR_MODULE_NOT_FOUND"]),
        ("'./needs-a-name.mjs'", &["SyntaxError"]),
        ("'./misnamed.cjs'", &["SyntaxError"]),
        ("'./data.json'", &["ERR_IMPORT_ATTRIBUTE_MISSING", "ERR_IMPORT_ASSERTION_TYPE_MISSING"]),
        (
            "'./plain.mjs', { with: { type: 'json' } }",
            &["ERR_IMPORT_ATTRIBUTE_TYPE_INCOMPATIBLE", "ERR_IMPORT_ASSERTION_TYPE_FAILED"],
        ),
    ] {
        run(("main.mjs", &format!("import({arguments}).catch(error => console.log(error.code ?? error.name))")), &[])
            .has_exactly(codes);
    }
}

#[test]
fn an_entry_that_node_cannot_load_is_refused() {
    for (program, words) in [
        ("import './plain'", "the whole path of `plain.mjs`"),
        ("import data from './data.json'", "import attribute"),
        ("import { a } from './data.json' with { type: 'json' }", "does not provide an export named 'a'"),
        ("import { a } from './literal.cjs'", "Named export 'a' not found"),
    ] {
        run(("main.mjs", program), &[]).is_refused_with(&["main.mjs:1:", words]);
    }
}

#[test]
fn require_adds_only_nodes_extensions() {
    let main = "for (const name of ['./literal', './data', './folder', 'shy/a.js'])
        try { console.log(require(name).a) } catch (error) { console.log(error.code) }";
    run(("main.cjs", main), &[]).has_exactly(&["MODULE_NOT_FOUND 1 1 ERR_PACKAGE_PATH_NOT_EXPORTED"]);
}

#[test]
fn typescript_keeps_the_rules_of_its_compilers() {
    let main =
        "import './plain'; import data from './data.json'; import { a } from './literal.cjs'; console.log(data.a, a)";
    run(("main.ts", main), &[]).has_exactly(&["ran 1 1"]);
}

#[test]
fn commonjs_has_only_the_names_that_its_text_shows() {
    let main = "import * as all from './lexed.cjs';
        console.log(Object.keys(all).filter(name => !['default', 'module.exports'].includes(name)).join(''))";
    for (text, names) in [
        (
            "exports.a = 1; module.exports.b = 1; exports['c'] = 1; if (0) exports.d = 1; const it = exports; it.e = 1",
            "abcd",
        ),
        ("const a = 1, d = 1; module.exports = { a, 'b': a, c: function () {}, d }", "abc"),
        ("const b = 1; module.exports = { a() {}, b }", "a"),
        ("Object.assign(exports, { a: 1 })", ""),
        (
            "const it = {}; Object.defineProperty(exports, 'a', { value: 1 });
            Object.defineProperty(exports, 'b', { enumerable: true, get: function () { return it.b } });
            Object.defineProperty(exports, 'c', { enumerable: true, get: () => it.c })",
            "ab",
        ),
        ("module.exports = require('./folder')", "a"),
        ("const b = 1; module.exports = { ...require('./folder'), b }", "ab"),
        ("const __exportStar = (from, to) => Object.assign(to, from); __exportStar(require('./folder'), exports)", "a"),
        (
            "var all = require('./folder'); Object.keys(all).forEach(function (key) {
                if (key === 'default' || key === '__esModule') return; exports[key] = all[key]; })",
            "a",
        ),
    ] {
        run(("main.mjs", main), &[("lexed.cjs", text)]).has_exactly(&[names]);
    }
}

#[test]
fn a_test_that_an_imported_module_declares_is_a_subtest() {
    let main = "import { test } from 'node:test'; test('outer', () => import('./inner.mjs'))";
    let inner = "import { test } from 'node:test'; await test('inner', t => console.log(t.fullName))";
    run(("main.mjs", main), &[("inner.mjs", inner)]).has_exactly(&["outer > inner"]).has_findings(&[]);
}

#[test]
fn an_import_takes_the_microtasks_of_nodes_loader() {
    let count = "let ticks; globalThis.count = async () => { for (ticks = 0; ticks < 99; ticks++) await 0 };
        const show = () => console.log(ticks), time = name => (count(), import(name).then(show, show));";
    let more = [("counts.mjs", "count()"), ("awaits.mjs", "await 0; count()"), ("above.mjs", "import './plain.mjs'")];
    for (program, outcomes) in [
        ("time('./plain.mjs').then(() => setImmediate(time, './plain.mjs'))", &["ran 6 6", "ran 11 8", "ran 99 8"][..]),
        ("import('./plain.mjs').then(() => setImmediate(time, './above.mjs'))", &["ran 6", "ran 13", "ran 99"]),
        ("time('node:path')", &["6", "11", "16"]),
        ("time('./missing.mjs')", &["5", "4"]),
        ("import('./counts.mjs').then(show)", &["5", "6"]),
        ("import('./awaits.mjs').then(show)", &["7", "6"]),
    ] {
        run(("main.cjs", &format!("{count} {program}")), &more).has_exactly(outcomes);
    }
}

#[test]
fn node_26_15_runs_an_entry_that_awaits_nothing_as_a_script() {
    let start = "process.nextTick(() => console.log('tick')); Promise.resolve().then(() => console.log('promise'));";
    let throws = "process.on('uncaughtException', (_, origin) => console.log(origin)); throw 1";
    for (rest, outcomes) in [
        ("", &["promise tick", "tick promise"][..]),
        ("if (false) await 0", &["promise tick"]),
        ("import './awaits.mjs'", &["promise tick"]),
        (throws, &["promise unhandledRejection tick", "uncaughtException tick promise"]),
    ] {
        run(("main.mjs", &format!("{start} {rest}")), &[("awaits.mjs", "await 0")]).has_exactly(outcomes);
    }
}

#[test]
fn an_order_that_depends_on_an_unknown_count_of_the_loaders_is_undecided() {
    let modules = [
        ("above.mjs", "import './plain.mjs'"),
        ("other.mjs", ""),
        ("awaits.mjs", "await null"),
        ("after.mjs", "import './awaits.mjs'"),
    ];
    let rival = "Promise.resolve().then().then().then().then().then(() => console.log('rival'))";
    for (before, import) in [
        ("", "import('./needs-a-name.mjs').catch(() => {})"),
        ("import './awaits.mjs'", "import('./after.mjs')"),
        (
            "import { createRequire } from 'node:module'; createRequire(import.meta.url)('./literal.cjs')",
            "import('./literal.cjs')",
        ),
    ] {
        run(("main.mjs", &format!("{before}; await {import}")), &modules).exits(0);
        let ran = run(("main.mjs", &format!("{before}; {import}; {rival}")), &modules);
        assert!(
            ran.exits(3).json()["undecided"][0].as_str().unwrap().contains("main.mjs:1, an `import()` races"),
            "{import}"
        );
    }
    run(("main.mjs", "import('./above.mjs'); import('./plain.mjs')"), &modules).exits(3);
    run(("main.mjs", "import('./above.mjs'); import('./above.mjs'); import('./other.mjs')"), &modules).exits(0);
}
