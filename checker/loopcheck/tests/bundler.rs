//! What a project leaves to Vite: aliases, constants, and imports of what is no code. And source maps, for other compilers.

mod support;

use support::{Ran, strings, with_files};

fn run(files: &[(&str, &str)]) -> Ran {
    with_files(&[files, &[("package.json", "{}")]].concat(), &["check", "--json", files[0].0])
}

fn configuration(members: &str) -> String {
    format!(
        "import {{ defineConfig }} from 'vite'; import {{ fileURLToPath }} from 'node:url'; import odd from 'vite-plugin-odd';
        const src = fileURLToPath(new URL('./src', import.meta.url));
        export default defineConfig(({{ mode }}) => ({{ {members} }}))"
    )
}

const VALUE: (&str, &str) = ("src/lib/value.ts", "export default 7");

#[test]
fn aliases_and_paths_from_the_root_are_followed() {
    let aliases = configuration(
        r"resolve: { alias: [{ find: '@', replacement: src }, { find: /^#(\w+)/, replacement: '/src/lib/$1' }] }",
    );
    let paths = r#"{ "compilerOptions": { "paths": { "~/*": ["./src/*"] } } }"#;
    for specifier in ["@/lib/value", "#value", "~/lib/value", "/src/lib/value"] {
        let main = format!("import value from '{specifier}'; console.log(value)");
        run(&[("src/a.ts", &main), VALUE, ("vite.config.ts", &aliases), ("tsconfig.json", paths)]).has_exactly(&["7"]);
    }
    run(&[("a.js", "import value from '~/lib/value'; console.log(value)"), VALUE, ("jsconfig.json", paths)])
        .has_exactly(&["7"]);
    run(&[("a.ts", "import '@/lib/none'"), ("vite.config.ts", &aliases)])
        .is_refused_with(&["cannot find", "@/lib/none"]);
}

#[test]
fn constants_are_those_of_the_development_server() {
    let main =
        "const { MODE, DEV, VITE_A, VITE_B, SECRET } = import.meta.env; console.log(MODE, DEV, VITE_A, VITE_B, SECRET)";
    run(&[("a.js", main)]).has_exactly(&["development true undefined undefined undefined"]);
    let files = [
        ("a.js", main),
        (".env", "\u{FEFF}VITE_A=1\r\nVITE_B=\"b\" # why\r\nSECRET=2"),
        (".env.development", "VITE_A=${VITE_B}2"),
    ];
    run(&files).has_exactly(&["development true b2 b undefined"]);
    let choices = [("a.js", main), (".env", "C: c\nVITE_A=${C:+set}\nVITE_B=${NONE:-${C}}")];
    run(&choices).has_exactly(&["development true set c undefined"]);
    let define =
        configuration("define: { __MODE__: JSON.stringify(mode), 'app.flags': { on: 1 }, 'process.env.X': '2' }");
    let main = "export {}; console.log(__MODE__, app.flags.on, process.env.X, process.env.NODE_ENV)";
    run(&[("a.js", main), ("vite.config.js", &define)]).has_exactly(&["development 1 2 development"]);
    run(&[("a.js", "import.meta.glob('./*')")]).is_refused_with(&["import.meta.glob"]);
}

#[test]
fn what_the_configuration_does_beyond_that_is_named() {
    let plugin = configuration("plugins: [odd()]");
    let report = run(&[("a.js", "export {}"), ("vite.config.js", &plugin)]).exits(0).json();
    assert!(strings(&report["assumptions"]).iter().any(|it| it.contains("vite-plugin-odd")));
    run(&[("a.jsx", "<a />"), ("vite.config.js", &plugin)]).is_refused_with(&["vite-plugin-odd", "source maps"]);
    run(&[("a.js", "import './App.vue'"), ("App.vue", "")]).is_refused_with(&["App.vue", "vite build --sourcemap"]);

    let broken = ("vite.config.js", "throw new Error('no luck')");
    run(&[("a.js", "import value from './src/lib/value'; console.log(value)"), VALUE, broken]).has_exactly(&["7"]);
    run(&[("a.js", "import '@/lib/value'"), VALUE, broken]).is_refused_with(&["Vite's configuration", "no luck"]);
}

#[test]
fn an_imported_sheet_hides_what_it_hides_in_the_page() {
    let page = "<!-- @user click #a --><!-- @user click #b --><!-- @user click #c -->
        <button id=a></button><button id=b class=gone></button><button id=c class=off></button>
        <script type=module src=/src/main.js></script>";
    let main = "import './plain.css'; import styles, { off } from './a.module.css';
        a.className = styles['is-hidden']; onclick = event => console.log(event.target.id, a.classList.length, off === styles.off)";
    let module = ".off { display: none; width: .5em } /* .x */ .is-hidden { composes: off } :global(.other) > .off { color: red }";
    let files = [
        ("index.html", page),
        ("src/main.js", main),
        ("src/plain.css", ".gone { display: none }"),
        ("src/a.module.css", module),
    ];
    let outcomes = run(&files).outcomes();
    assert!(outcomes.contains("c 2 true") && outcomes.iter().all(|it| !it.contains(['a', 'b'])), "{outcomes:?}");
}

#[test]
fn an_asset_is_its_url_or_its_text() {
    let main =
        "import a from './a.svg'; import b from '/b.png'; import c from './a.svg?raw'; import d from './d.module.scss';
        console.log(a, b, c, d.big === d.big && d.big !== d.small)";
    let files = [("src/a.js", main), ("src/a.svg", "`${\"</script>"), ("public/b.png", ""), ("src/d.module.scss", "")];
    run(&files).has_exactly(&["/src/a.svg /b.png `${\"</script> true"]);
    run(&[("a.js", "import './b.scss'; console.log(getComputedStyle(document.body).display)"), ("b.scss", "")])
        .is_refused_with(&["a style sheet that was not read"]);
    run(&[("a.js", "import W from './b.js?worker'"), ("b.js", "")]).is_refused_with(&["?worker"]);
}

#[test]
fn a_built_file_is_reported_at_its_sources() {
    let built =
        "function later(f){setTimeout(f);throw 1}\n/*é😀*/later(()=>{null.x})\n//# sourceMappingURL=out.js.map\n";
    let map = r#"{ "version": 3, "names": [], "sources": ["../node_modules/kit/a.js", "../src/App.svelte"],
        "sourcesContent": ["kit", null], "mappings": "AAAA;OCCE,eACE" }"#;
    let places = |map| {
        let original = ("src/App.svelte", "<script>\n  later(() => {\n    null.x })");
        let report = run(&[("dist/out.js", built), ("dist/out.js.map", map), original]).exits(1).json();
        Vec::from_iter(report["findings"].as_array().unwrap().iter().map(|it| it["at"].as_str().unwrap().to_owned()))
    };
    assert_eq!(places(map), ["src/App.svelte:2:3", "src/App.svelte:3:5"]);
    assert!(places("{").iter().all(|it| it.starts_with("dist/out.js:")));
}

#[test]
fn a_css_module_exports_its_ids_and_animations() {
    let main = "import styles from './a.module.css'; document.body.id = styles.page;
        console.log(Object.keys(styles).join(), getComputedStyle(document.body).display)";
    let module = "#page { color: #abc; display: flex } @keyframes spin { to { color: #fed } } @layer x.y;";
    run(&[("a.js", main), ("a.module.css", &module.replace(" @layer x.y;", ""))]).has_exactly(&["page,spin flex"]);
    let keys = "import styles from './a.module.css'; console.log(Object.keys(styles).join())";
    run(&[("a.js", keys), ("a.module.css", module)]).has_exactly(&["page,spin"]);
    run(&[("a.js", keys), ("a.module.css", ":export { a: b }")]).is_refused_with(&[":export"]);
}
