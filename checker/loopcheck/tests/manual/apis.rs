//! `docs/apis.md` is made from what a program finds on each host. `UPDATE=1` writes it anew.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use indexmap::IndexMap;
use serde::Deserialize;

use crate::support::{root, with_files};

const SURVEY: (&str, &str) = ("survey.js", include_str!("survey.js"));
const PRINT_GLOBALS: &str = "import { surveyGlobals } from './survey.js'; console.log(surveyGlobals());";
/// A list with more names in capitals than this only counts them.
const MOST_CONSTANTS: usize = 20;

type Names = BTreeSet<String>;

#[derive(Clone, Default, Deserialize, PartialEq)]
struct Members {
    there: Names,
    refused: Names,
}

/// By the path of each object, such as `Element.prototype`.
type Survey = BTreeMap<String, Members>;

fn printed(main: &str, others: &[(&str, &str)]) -> Survey {
    let files = [&[SURVEY, ("main.mjs", main)], others].concat();
    let flags = ["check", "main.mjs", "--json", "--quirks", "none"];
    let report = with_files(&files, &flags).exits(0).json();
    serde_json::from_str(report["outcomes"]["listed"][0]["lines"][0].as_str().unwrap()).unwrap()
}

/// What a test prints is not reported, so the answer is this one's title. That needs none of Jest's own code.
fn under_jest(environment: &str) -> Survey {
    let manifest = format!(r#"{{ "jest": {{ "testEnvironment": "{environment}" }} }}"#);
    let files = [
        SURVEY,
        ("package.json", &manifest),
        ("a.test.js", "import { surveyGlobals } from './survey.js'; test.skip(surveyGlobals(), () => {});"),
        ("node_modules/jest/package.json", "{}"),
        ("node_modules/jest-mock/package.json", r#"{ "version": "30.0.0" }"#),
        ("node_modules/jest-mock/index.js", "exports.ModuleMocker = class {};"),
        ("node_modules/expect/package.json", "{}"),
        ("node_modules/expect/index.js", "exports.expect = { extend() {}, setState() {} };"),
    ];
    let report = with_files(&files, &["test", "--json", "--max-time", "60"]).exits(0).json();
    serde_json::from_str(report["tests"][0]["name"][0].as_str().unwrap()).unwrap()
}

fn hosts() -> IndexMap<&'static str, Survey> {
    let server = format!("{PRINT_GLOBALS} export default {{ fetch: () => new Response() }};");
    IndexMap::from([
        ("window", printed(PRINT_GLOBALS, &[])),
        ("worker", printed("new Worker('./worker.mjs', { type: 'module' });", &[("worker.mjs", PRINT_GLOBALS)])),
        ("server", printed("// @server ./server.mjs\nfetch('/');", &[("server.mjs", &server)])),
        ("Node", printed(&format!("// @host node\n{PRINT_GLOBALS}"), &[])),
        ("jsdom", under_jest("jsdom")),
        ("happy-dom", under_jest("@happy-dom/jest-environment")),
    ])
}

fn modules() -> Survey {
    // The entry of a program that runs tests names each built-in module, on a line of its own.
    let entry = loopcheck_node::built_in::entry_for_tests();
    let requires: String = entry.lines().filter(|line| line.starts_with('\'')).collect();
    let modules = format!("module.exports = {{ {} }};", requires.replace("() => ", ""));
    let main = "// @host node
        import { surveyModules } from './survey.js';
        import modules from './modules.cjs';
        modules.test('survey', async (context) => console.log(await surveyModules(modules, context)));";
    printed(main, &[("modules.cjs", &modules)])
}

fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let is_constant = |name: &str| name.contains('_') && !name.contains(char::is_lowercase);
    let mut names: Vec<_> = names.into_iter().map(String::as_str).collect();
    let constants = names.iter().filter(|name| is_constant(name)).count();
    let mut parts = Vec::new();
    if constants > MOST_CONSTANTS {
        names.retain(|name| !is_constant(name));
        parts.push(format!("{constants} constants"));
    }
    match names.join(" ") {
        text if text.is_empty() => {}
        text if text.contains('`') => parts.insert(0, format!("`` {text} ``")),
        text => parts.insert(0, format!("`{text}`")),
    }
    parts.join(" and ")
}

fn row(name: &str, members: &Members) -> String {
    format!("| {name} | {} | {} |\n", listed(&members.there), listed(&members.refused))
}

/// How `members` differ from those of the first host.
fn row_of_changes(hosts: &[&str], members: &Members, first: &Members) -> String {
    let labelled = |label: &str, text: String| (!text.is_empty()).then(|| format!("{label} {text}"));
    let all = |it: &Members| &it.there | &it.refused;
    let there = [
        labelled("also", listed(&(&members.there - &first.there))),
        labelled("has no", listed(&(&all(first) - &all(members)))),
    ];
    let there = there.into_iter().flatten().collect::<Vec<_>>().join("; ");
    let refused = labelled("also", listed(&(&members.refused - &first.refused))).unwrap_or_default();
    format!("| ↳ {} | {there} | {refused} |\n", hosts.join(", "))
}

/// Each global once, beside the hosts that have it.
fn globals(hosts: &IndexMap<&str, Survey>, side: fn(&Members) -> &Names) -> String {
    let mut places = BTreeMap::<&String, Vec<usize>>::new();
    for (index, survey) in hosts.values().enumerate() {
        side(&survey["globalThis"]).iter().for_each(|name| places.entry(name).or_default().push(index));
    }
    let mut groups = BTreeMap::<_, Vec<&String>>::new();
    for (name, places) in places {
        groups.entry((places[0], std::cmp::Reverse(places.len()), places)).or_default().push(name);
    }
    let rows = groups.into_iter().map(|((.., places), names)| {
        let places: Vec<_> = places.iter().map(|&index| *hosts.get_index(index).unwrap().0).collect();
        format!("| {} | {} |\n", places.join(", "), listed(names))
    });
    rows.collect()
}

fn interfaces(hosts: &IndexMap<&str, Survey>) -> String {
    let paths: BTreeSet<_> = hosts.values().flat_map(Survey::keys).filter(|path| *path != "globalThis").collect();
    let mut rows = String::new();
    for path in paths {
        let mut variants: Vec<(&Members, Vec<&str>)> = Vec::new();
        for (host, members) in hosts.iter().filter_map(|(host, survey)| Some((*host, survey.get(path)?))) {
            match variants.iter_mut().find(|(known, _)| *known == members) {
                Some((_, hosts)) => hosts.push(host),
                None => variants.push((members, vec![host])),
            }
        }
        if variants.iter().any(|(members, _)| **members != Members::default()) {
            let first = variants[0].0;
            rows += &row(&format!("`{path}`"), first);
            rows.extend(variants[1..].iter().map(|(members, hosts)| row_of_changes(hosts, members, first)));
        }
    }
    rows
}

#[test]
fn the_page_is_up_to_date() {
    let (hosts, modules) = (hosts(), modules());
    // The survey must tell the two kinds apart, on the global object and in a module.
    let (window, files) = (&hosts["window"]["globalThis"], &modules["fs"]);
    assert!(window.there.contains("fetch") && window.refused.contains("AudioContext"));
    assert!(files.there.contains("readFile") && files.refused.contains("watch"));

    let modules = modules.iter().filter(|(_, members)| **members != Members::default());
    let parts = [
        ("{globals}\n", globals(&hosts, |members| &members.there)),
        ("{refused globals}\n", globals(&hosts, |members| &members.refused)),
        ("{interfaces}\n", interfaces(&hosts)),
        ("{modules}\n", modules.map(|(path, members)| row(&format!("`{path}`"), members)).collect()),
    ];
    let page = parts.iter().fold(include_str!("apis.md").to_owned(), |page, (slot, text)| page.replace(slot, text));

    let path = root().join("docs/apis.md");
    if std::env::var_os("UPDATE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "run `UPDATE=1 cargo test --test manual apis`");
}
