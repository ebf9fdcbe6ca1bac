//! The program's files, renamed so that they can lie side by side. Only their specifiers are changed.

use std::collections::{BTreeMap, BTreeSet};

use loopcheck_host::{Executable, Platform};
use loopcheck_script::{Language, Via};
use loopcheck_web::inline_code;
use serde::Serialize;
use serde_json::Value;

use super::survey::{Survey, survey};
use super::{Target, cannot};
use crate::load::{Part, Program};
use crate::problem::Problem;

/// Node's modules that schedule nothing, or whose scheduling the runtime takes over.
const BUILT_INS: &str = "assert async_hooks buffer console constants crypto diagnostics_channel events fs module os path \
    perf_hooks process querystring stream string_decoder timers tty url util";
const NODE_GLOBALS: &str = "process Buffer global setImmediate clearImmediate";
const DOCUMENT_GLOBALS: &str = "document MutationObserver DOMParser localStorage sessionStorage Node Element Text \
    HTMLElement customElements getComputedStyle matchMedia MouseEvent KeyboardEvent";
/// What the engine would schedule by itself.
const UNHELD_GLOBALS: &str = "indexedDB XMLHttpRequest WebSocket EventSource ResizeObserver IntersectionObserver";

#[derive(Default, Serialize)]
pub struct Bundle {
    files: Vec<File>,
    entry: Option<String>,
    server: Option<String>,
    markup: Option<Vec<String>>,
    pub scripts: Vec<Script>,
    hidden: BTreeSet<&'static str>,
}

#[derive(Serialize)]
struct File {
    name: String,
    kind: Kind,
    lines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Script,
    Module,
    CommonJs,
    Json,
}

#[derive(Serialize)]
pub struct Script {
    pub src: Option<String>,
    text: Option<String>,
    file: Option<String>,
}

fn lines(text: &str) -> Vec<String> {
    text.split('\n').map(String::from).collect()
}

fn kind_of(part: &Part, page: &mut Executable) -> Kind {
    match page.vm(part.realm) {
        _ if part.language == Language::Json => Kind::Json,
        vm if vm.is_script(part.number) => Kind::Script,
        vm if vm.is_module(part.number) => Kind::Module,
        _ => Kind::CommonJs,
    }
}

/// Its own name, if that is free and needs no escaping, with an ending that tells Node what it is.
fn name_for(part: &Part, kind: Kind, taken: &BTreeMap<u32, String>) -> String {
    let own = part.source.path.file_name().unwrap_or_default().to_string_lossy();
    let own: String = own
        .chars()
        .take(100)
        .map(|it| if it.is_ascii_alphanumeric() || "._".contains(it) { it } else { '-' })
        .collect();
    let ending = match kind {
        Kind::Module if !own.ends_with(".mjs") => ".mjs",
        Kind::CommonJs if !own.ends_with("js") || own.ends_with(".mjs") => ".cjs",
        _ => "",
    };
    let mut name = format!("{own}{ending}");
    while name == "package.json" || taken.values().any(|other| other.eq_ignore_ascii_case(&name)) {
        name = format!("{}-{name}", part.number);
    }
    name
}

/// Refuses what the runtime cannot hold back, or the target lacks.
fn admit(part: &Part, kind: Kind, found: &Survey, target: Target, is_for_browser: bool) -> Result<(), Problem> {
    let name = &part.source.name;
    let used = |list: &'static str| list.split(' ').find(|&name| found.globals.contains_key(name));
    // A library names much that it does not use here. If it does use it, the run strays.
    let is_own = !part.source.path.components().any(|it| it.as_os_str() == "node_modules");
    let was_imported = |text: &String| part.resolutions.iter().any(|(it, _)| it.via == Via::Import && it.text == *text);
    let why = if part.language == Language::TypeScript {
        format!("{name} is TypeScript, which an engine cannot run as it is")
    } else if part
        .resolutions
        .iter()
        .any(|(it, _)| it.text.ends_with("/jsx-runtime") && !part.source.text.contains(&it.text))
        || name.ends_with(".jsx")
        || is_own && part.source.text.contains("import.meta.env")
    {
        format!("{name} needs the project's build, without which an engine cannot run it")
    } else if kind == Kind::CommonJs && target == Target::Browser {
        format!("{name} is CommonJS, which a browser cannot load")
    } else if found.dynamic.iter().any(was_imported) {
        format!("{name} calls `import()`, and the engine decides when that ends")
    } else if let Some(global) = used(UNHELD_GLOBALS).filter(|_| is_own) {
        format!("{name} uses `{global}`, which a repro does not hold back")
    } else if is_own && part.source.text.contains("navigator.locks") {
        format!("{name} uses `navigator.locks`, which a repro does not hold back")
    } else if let Some(global) = used(DOCUMENT_GLOBALS).filter(|_| is_own && is_for_browser && target == Target::Node) {
        format!("{name} uses `{global}`, which Node lacks: name an .html file after `-o`, to get a page")
    } else {
        return Ok(());
    };
    Err(cannot(why))
}

pub fn bundle(program: &Program, page: &mut Executable, target: Target) -> Result<Bundle, Problem> {
    let (markup, entry) = (&program.directives.surroundings.markup, program.parts().next().expect("there is an entry"));
    let resolved = |wanted| entry.resolutions.iter().find(|(specifier, _)| specifier == wanted).and_then(|it| it.1);
    // A handler stays in its attribute, and a script that another inserts is run by the browser.
    let elements: Vec<_> = markup.iter().flat_map(|it| &it.code).filter(|(it, _)| it.via != Via::Handler).collect();
    let inline: BTreeMap<_, _> =
        entry.resolutions.iter().filter_map(|(it, to)| Some(((*to)?, inline_code(it)?.1))).collect();
    let is_wanted = |part: &Part| match part.number {
        0 => markup.is_none(),
        number => !inline.contains_key(&number) || elements.iter().any(|(it, _)| resolved(it) == Some(number)),
    };
    let parts: Vec<_> = program.parts().filter(is_wanted).map(|part| (kind_of(&part, page), part)).collect();
    let mut names = BTreeMap::new();
    for (kind, part) in &parts {
        names.insert(part.number, name_for(part, *kind, &names));
    }

    let mut bundle = Bundle {
        entry: names.get(&0).cloned(),
        server: program.server().map(|number| names[&number].clone()),
        markup: markup.as_ref().map(|_| lines(&entry.source.text)),
        ..Bundle::default()
    };
    bundle.scripts.extend(elements.iter().map(|(specifier, _)| {
        let text = inline_code(specifier).map(|(_, text)| text.to_owned());
        let file = resolved(specifier).map(|number| names[&number].clone());
        Script { src: text.is_none().then(|| specifier.text.clone()), text, file }
    }));
    for (kind, part) in &parts {
        let mut text = inline.get(&part.number).copied().unwrap_or(&part.source.text).to_owned();
        let found = if *kind == Kind::Json { Survey::default() } else { survey(&text, *kind == Kind::Module) };
        let is_for_browser = program.model.platform == Platform::Browser && part.realm == 0;
        admit(part, *kind, &found, target, is_for_browser)?;
        bundle.hidden.extend(NODE_GLOBALS.split(' ').filter(|&it| is_for_browser && found.globals.contains_key(it)));
        for (span, specifier) in found.specifiers.into_iter().rev() {
            let Some(&(_, Some(to))) = part.resolutions.iter().find(|(it, _)| it.text == specifier) else { continue };
            let folder = if target == Target::Node { "." } else { "loopcheck" };
            let family = specifier.trim_start_matches("node:").split('/').next();
            match names.get(&to) {
                Some(name) => text.replace_range(span, &Value::from(format!("{folder}/{name}")).to_string()),
                None if BUILT_INS.split(' ').any(|known| Some(known) == family) => {}
                None => return Err(cannot(format!("`{specifier}` schedules work that a repro does not hold back"))),
            }
        }
        bundle.files.push(File { name: names[&part.number].clone(), kind: *kind, lines: lines(&text) });
    }
    Ok(bundle)
}
