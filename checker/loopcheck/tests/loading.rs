//! CommonJS, JSON and packages, and how they meet ES modules.

mod support;

use support::{Ran, check, strings, with_files};

/// The first file is the entry.
fn run(files: &[(&str, &str)]) -> Ran {
    with_files(files, &["check", "--json", files[0].0])
}

fn assumes(ran: &Ran, text: &str) -> bool {
    strings(&ran.json()["assumptions"]).iter().any(|assumption| assumption.contains(text))
}

const COMPILED: &str = "Object.defineProperty(exports, '__esModule', { value: true });
    exports.default = 'inner'; exports.named = 'named';";

#[test]
fn a_file_is_required_once_and_keeps_its_variables() {
    run(&[
        (
            "main.js",
            "const a = require('./lib/a');
            var own = 1;
            console.log(a === require('./lib/a.js'), a.next(), a.next(), typeof count, window.own);
            console.log(require.main === module, this === exports, a.file);",
        ),
        (
            "lib/a.js",
            "var count = 0, exports = module.exports = exports;
            this.next = next;
            exports.file = [__filename.slice(__dirname.length), require.main === module, arguments.length].join();
            return;
            function next() { return ++count }",
        ),
    ])
    .has_exactly(&["true 1 2 undefined undefined true true /a.js,false,5"]);
}

#[test]
fn a_cycle_sees_what_has_been_exported_so_far() {
    run(&[
        ("main.cjs", "exports.early = 1; require('./b'); exports.late = 2"),
        ("b.js", "console.log(require('./main.cjs'), module.loaded)"),
    ])
    .has_exactly(&["{ early: 1 } false"]);
}

#[test]
fn a_file_that_throws_runs_again_with_new_variables() {
    run(&[
        ("main.js", "for (const _ of 'ab') try { require('./bad') } catch (next) { console.log(next()) }"),
        ("bad.js", "var n; throw () => n = (n ?? 0) + 1"),
    ])
    .has_exactly(&["1 1"]);
}

#[test]
fn each_schedule_loads_a_lazy_require_for_itself() {
    run(&[
        ("main.js", "for (const name of 'ab') fetch(name).then(() => console.log(name + require('./' + 'count')()))"),
        ("count.js", "let n = 0; module.exports = () => ++n"),
    ])
    .has_exactly(&["a1 b2", "b1 a2"]);
}

#[test]
fn an_entry_that_tests_for_commonjs_stays_a_script() {
    check("var lib = 1; if (typeof module === 'object') module.exports = lib; log(window.lib)").has_exactly(&["1"]);
}

#[test]
fn claims_see_the_variables_of_a_commonjs_entry() {
    let main = "// @claim finally n === limit\n// @refuted invariant n === 0
        const limit = require('./limit.json'); let n = 0; setTimeout(() => n++)";
    run(&[("main.js", main), ("limit.json", "1")]).exits(0);
}

#[test]
fn a_missing_module_throws_only_where_that_is_expected() {
    let ran = run(&[("main.js", "try { require('optional') } catch (error) { console.log(error.code) }")]);
    assert!(assumes(ran.has_exactly(&["MODULE_NOT_FOUND"]), "optional"));
    run(&[("main.js", "require('forgotten')")]).is_refused_with(&["cannot find the module `forgotten`", "main.js:1:1"]);
    run(&[("main.js", "import 'forgotten'")]).is_refused_with(&["cannot find the module `forgotten`", "main.js:1:8"]);
}

#[test]
fn what_cannot_be_loaded_is_refused_only_when_a_run_needs_it() {
    for (name, message) in [
        ("fs", "Node's built-in module `fs`"),
        ("node:events", "Node's built-in module `node:events`"),
        ("./broken", "broken.js:1:6"),
        ("./outer.mjs", "broken.js:1:6"),
        ("./addon.node", "a native addon"),
    ] {
        let run = |is_needed: bool| {
            let main = format!("if ({is_needed}) try {{ require('{name}') }} catch {{}}; console.log(require('./ok'))");
            run(&[
                ("main.js", &main),
                ("broken.js", "let ="),
                ("outer.mjs", "import './ok.js'; import './broken.js'"),
                ("addon.node", ""),
                ("ok.js", "module.exports = 'ok'"),
            ])
        };
        run(false).has_exactly(&["ok"]);
        run(true).is_refused_with(&[message]);
    }
}

#[test]
fn the_default_of_commonjs_follows_node_or_bundlers_by_the_importer() {
    let main = "import whole, { named } from './lib.cjs'; import * as all from './lib.cjs';
        const loaded = await import('./lib.cjs');
        console.log(typeof whole, named, Object.keys(all).join(), all.default === whole, loaded === all)";
    run(&[("main.mjs", main), ("lib.cjs", COMPILED)]).has_exactly(&["object named default,named true true"]);
    run(&[("main.js", main), ("lib.cjs", COMPILED)]).has_exactly(&["string named default,named true true"]);
}

#[test]
fn commonjs_runs_in_the_order_of_imports_and_passes_through_stars() {
    run(&[
        (
            "main.mjs",
            "import { a, b, own, renamed } from './index.mjs'; import * as all from './index.mjs';
            console.log(a, b, own, renamed, Object.keys(all).join())",
        ),
        (
            "index.mjs",
            "export * from './a.js'; export * from './middle.mjs'; export { a as renamed } from './a.js';
            export const own = 'own'",
        ),
        ("middle.mjs", "export * from './b.js'; console.log('middle')"),
        ("a.js", "console.log('a'); exports.a = 1; exports.own = 'hidden'"),
        ("b.js", "console.log('b'); module.exports = { b: 2 }"),
    ])
    .has_exactly(&["a b middle 1 2 own 1 a,b,own,renamed"]);
}

#[test]
fn a_module_can_be_required_unless_it_waits() {
    run(&[
        (
            "main.js",
            "const lib = require('./lib.mjs'); lib.bump(); console.log(lib.default, lib.n, lib.__esModule);
            try { require('./waits.mjs') } catch (error) { console.log(error.code) }
            try { require('./throws.mjs') } catch (error) { console.log(error) }",
        ),
        ("lib.mjs", "export default 'd'; export let n = 0; export const bump = () => n++"),
        ("waits.mjs", "await 0"),
        ("throws.mjs", "throw 'thrown'"),
    ])
    .has_exactly(&["d 1 true ERR_REQUIRE_ASYNC_MODULE thrown"])
    .has_findings(&[]);
    run(&[("main.mjs", "import './a.cjs'"), ("a.cjs", "require('./main.mjs')")]).is_refused_with(&["a cycle"]);
}

#[test]
fn json_is_one_value_however_it_is_asked_for() {
    run(&[
        (
            "main.mjs",
            "import a from './data.json' with { type: 'json' }; import b, { n } from './data.json';
            import c from './via.cjs';
            const d = await import('./data.json', { with: { type: 'json' } });
            console.log(a === b, a === c, a === d.default, n, Object.keys(a).join())",
        ),
        ("via.cjs", "module.exports = require('./data')"),
        ("data.json", r#"{ "n": 1, "__proto__": 2 }"#),
    ])
    .has_exactly(&["true true true 1 n,__proto__"]);
    run(&[("main.mjs", "import './a.json'"), ("a.json", "{\n  a: 1 }")]).is_refused_with(&["JSON", "a.json:2:3"]);
    run(&[("main.mjs", "import './main.mjs' with { type: 'json' }")]).is_refused_with(&["imported as JSON"]);
    run(&[("main.mjs", "import './a.css' with { type: 'css' }")]).is_refused_with(&["import attribute"]);
}

#[test]
fn packages_resolve_as_for_a_browser() {
    run(&[
        (
            "src/main.mjs",
            "import dual from 'dual'; import old from 'old'; import events from 'events';
            console.log(dual, old, events, (await import('@scope/typed/part')).default)",
        ),
        (
            "node_modules/dual/package.json",
            r#"{ "exports": { "node": "./no.js", "browser": { "import": "./i.mjs", "require": "./r.js" } } }"#,
        ),
        ("node_modules/dual/i.mjs", "export default 'import'"),
        ("node_modules/dual/r.js", "module.exports = 'require'"),
        ("node_modules/old/package.json", r#"{ "main": "m.js", "browser": { "./n.js": "./b.js", "fs": false } }"#),
        ("node_modules/old/m.js", "module.exports = [require('dual'), require('./n'), require('fs')]"),
        ("node_modules/old/n.js", "module.exports = 'node'"),
        ("node_modules/old/b.js", "module.exports = 'browser'"),
        ("node_modules/events/index.js", "module.exports = 'installed'"),
        ("node_modules/@scope/typed/package.json", r#"{ "type": "module", "exports": { "./part": "./p.js" } }"#),
        ("node_modules/@scope/typed/p.js", "import './plain.js'; export default globalThis.seen"),
        ("node_modules/@scope/typed/plain.js", "globalThis.seen = typeof this + typeof module"),
    ])
    .has_exactly(&["import [ 'require', 'browser', {} ] installed undefinedundefined"]);
}

#[test]
fn a_fault_in_a_package_has_its_place_there_unless_the_user_has_called_it() {
    let place = |main: &str| {
        let ran = run(&[
            ("app/main.js", main),
            ("app/node_modules/p/index.js", "module.exports = () => {\nthrow new Error('x') }"),
        ]);
        ran.json()["findings"][0]["at"].clone()
    };
    assert_eq!(place("queueMicrotask(require('p'))"), "app/node_modules/p/index.js:2:7");
    assert_eq!(place("\nsetTimeout(require('p'))"), "app/main.js:2:1");
    assert_eq!(place("const p = require('p');\np()"), "app/main.js:2:1");
}

#[test]
fn only_the_entry_has_directives() {
    run(&[("main.js", "require('./a')"), ("a.js", "// @claim never 'a'\n// @claims\nconsole.log('a')")]).exits(0);
}

#[test]
fn there_is_an_environment_but_no_process() {
    let ran = check("process.env.A ??= 'a'; log(process.env.NODE_ENV, process.env, typeof process, self.process)");
    assert!(assumes(ran.has_exactly(&["undefined { A: 'a' } undefined undefined"]), "process.env"));
    let ran = check("self.process = { env: { A: 'own' } }; log(process.env.A)");
    assert!(!assumes(ran.has_exactly(&["own"]), "process.env"));
    check("process.nextTick(log)").is_refused_with(&["`process`"]);
}

#[test]
fn libraries_find_the_global_object() {
    check("'use strict'; log(Function('return this')() === window, new Function('return this;')() === window)")
        .has_exactly(&["true true"]);
}

#[test]
fn lodash_finds_a_data_view() {
    check(
        "const bytes = new Uint8Array(10), view = new DataView(bytes.buffer, 1);
        view.setInt16(0, -2); view.setFloat32(2, 1.5, true);
        log(`${view}`, bytes.join(), view.getUint16(0, true), view.getInt8(1), view.getFloat32(2, true));
        try { view.getFloat64(2) } catch (error) { log(error.name, view.byteLength, ArrayBuffer.isView(view)) }",
    )
    .has_exactly(&["[object DataView] 0,255,254,0,0,192,63,0,0,0 65279 -2 1.5 RangeError 9 true"]);
}
