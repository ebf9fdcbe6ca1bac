//! When each kind of `script` element runs.
//!
//! <https://html.spec.whatwg.org/multipage/scripting.html#prepare-the-script-element>

use std::collections::VecDeque;
use std::fmt::Display;

use loopcheck_event_loop::Source;
use loopcheck_event_loop::manual::Entry;
use loopcheck_host::host_of;
use loopcheck_host::turn::{call_back, run_entry, then};
use loopcheck_host::work::{Microtask, Steps, Task, object};
use loopcheck_script::{JsResult, Ref, Specifier, Value, Via, Vm};

use super::{end, manual, modules, parser, state, wait_for_script};
use crate::dom::node::{self, Rare};
use crate::dom::{self, attributes};
use crate::events::dispatch::{self, in_order};
use crate::events::target;
use crate::mime::is_javascript;
use crate::network::{self, Prospect};
use crate::surroundings::origin::origin;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ScriptType {
    Classic,
    Module,
    ImportMap,
}

impl ScriptType {
    /// By an element's attributes. `None` is a block of data, or a script for older browsers.
    pub fn of(attribute: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let language = || attribute("language").filter(|it| !it.is_empty()).map(|it| format!("text/{it}"));
        let named = attribute("type").or_else(language).unwrap_or_default().to_ascii_lowercase();
        match named.trim_ascii() {
            "module" => Some(Self::Module),
            "importmap" => Some(Self::ImportMap),
            name if named.is_empty() || is_javascript(name) => attribute("nomodule").is_none().then_some(Self::Classic),
            _ => None,
        }
    }

    pub fn external(self, src: &str) -> Specifier {
        let via = if self == Self::Module { Via::ModuleScript } else { Via::Script };
        Specifier { text: src.trim_ascii().into(), via }
    }

    pub fn inline(self, identity: impl Display, text: &str) -> Specifier {
        let via = if self == Self::Module { Via::InlineModule } else { Via::InlineScript };
        Specifier { text: format!("{identity}:{text}"), via }
    }
}

/// An element that has been prepared.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct Script {
    element: Ref,
    /// `None` if its file is missing.
    source: Option<u32>,
    is_external: bool,
}

#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Scripts {
    pub current: Option<Ref>,
    pub deferred: VecDeque<Script>,
    /// Inserted scripts that keep their order, and whether each has arrived.
    ordered: VecDeque<(Script, bool)>,
    /// How many `async` and inserted scripts, images and frames are on their way.
    pub awaited: u32,
    /// Each inline module runs once, so two with one text must be told apart.
    inserted_modules: u32,
}

impl Script {
    fn steps(self, run: fn(&mut Vm, &[Value]) -> JsResult<()>) -> Steps {
        Steps::new(&[self.element.into(), self.source.map_or(Value::Null, Value::from), self.is_external.into()], run)
    }

    fn of(vm: &Vm, values: &[Value]) -> Self {
        let source = vm.as_number(values[1]).map(|source| source as u32);
        Script { element: object(values[0]), source, is_external: values[2] == true.into() }
    }

    /// "Execute the script element".
    pub fn execution(self) -> Steps {
        self.steps(|vm, values| {
            let Script { element, source, is_external } = Script::of(vm, values);
            if node::node_document(vm, element) != node::document(vm) {
                return Ok(());
            }
            let Some(source) = source.filter(|&source| !Script::of(vm, values).fails(vm, source)) else {
                return dispatch::fire(vm, element, "error");
            };
            let current = vm.is_script(source).then_some(element);
            let outer = std::mem::replace(&mut state(vm).scripts.current, current).map_or(Value::Null, Value::from);
            let run = Steps::new(&values[1..2], |vm, values| vm.to_uint32(values[0]).and_then(|it| run_entry(vm, it)));
            let finish = Steps::new(&[element.into(), outer, is_external.into()], |vm, values| {
                state(vm).scripts.current = values[1].as_object();
                if values[2] == true.into() { dispatch::fire(vm, object(values[0]), "load") } else { Ok(()) }
            });
            in_order(vm, vec![run, finish])
        })
    }

    /// Whether `@respond` keeps it, or a module that it imports, from loading.
    fn fails(self, vm: &mut Vm, source: u32) -> bool {
        match (vm.is_module(source), self.is_external) {
            (true, true) => modules::graph_fails(vm, source),
            (true, false) => modules::imports_fail(vm, source),
            (false, true) => {
                attributes::get(vm, self.element, "src").is_some_and(|src| network::fails_to_load(vm, &src))
            }
            (false, false) => false,
        }
    }

    /// Whether it has to come over the network, or what it imports has.
    pub fn is_remote(self, vm: &Vm) -> bool {
        self.is_external || self.source.is_some_and(|source| vm.unfetched(source).len() > 1)
    }

    /// What a reader would call it.
    pub fn describe(self, vm: &Vm) -> String {
        let src = attributes::get(vm, self.element, "src").filter(|_| self.is_external);
        src.map_or_else(|| "an inline module".into(), |src| format!("the script {src}"))
    }

    /// By `script-async` an external module does, and so its `load` event precedes its own microtasks. Chromium and Firefox
    /// run it in the task. Both are tried, if anything listens.
    fn runs_in_a_microtask(self, vm: &mut Vm) -> JsResult<bool> {
        let is_module = self.is_external && self.source.is_some_and(|source| vm.is_module(source));
        Ok(is_module
            && target::listens_for(vm, self.element, "load")?
            && host_of(vm).choose_among(&["a module runs before its `load` event", "a module runs in a microtask"])
                == 1)
    }

    /// It arrives at any time, and `load` waits for it.
    fn fetch(self, vm: &mut Vm, rule: &'static Entry, keeps_order: bool) {
        let scripts = &mut state(vm).scripts;
        scripts.awaited += 1;
        scripts.ordered.extend(keeps_order.then_some((self, false)));
        let arrive = self.steps(|vm, values| {
            let (script, mut steps) = (Script::of(vm, values), Vec::new());
            match state(vm).scripts.ordered.iter().position(|(other, _)| other.element == script.element) {
                Some(place) => state(vm).scripts.ordered[place].1 = true,
                None if script.runs_in_a_microtask(vm)? => steps.push(script.steps(queue_execution)),
                None => steps.push(script.execution()),
            }
            while let Some((next, _)) = state(vm).scripts.ordered.pop_front_if(|&mut (_, has_arrived)| has_arrived) {
                steps.push(next.execution());
            }
            steps.push(Steps::new(&[], |vm, _| {
                state(vm).scripts.awaited -= 1;
                end::wait_for_resources(vm);
                Ok(())
            }));
            in_order(vm, steps)
        });
        let task = Task::new(self.describe(vm), None, rule, arrive);
        host_of(vm).run_in_parallel(task);
    }
}

fn queue_execution(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let script = Script::of(vm, values);
    let task = Task::new(script.describe(vm), None, &manual::SCRIPT_ASYNC, script.execution());
    call_back(vm, |vm| {
        host_of(vm).queue_microtask(Microtask::Later(1, Box::new(task)));
        Ok(())
    })
}

/// The steps that are the same whoever inserted it. `number` is the parser's, for a script of the markup.
fn prepare(vm: &mut Vm, element: Ref, number: Option<usize>) -> JsResult<Option<(Script, ScriptType)>> {
    let (src, text) = (attributes::get(vm, element, "src"), node::child_text(vm, element).to_string());
    let is_idle = node::has_flag(vm, element, Rare::AlreadyStarted) || !node::is_in_page(vm, element);
    let kind = ScriptType::of(|name| attributes::get(vm, element, name));
    let Some(kind) = kind.filter(|_| !is_idle && (src.is_some() || !text.is_empty())) else { return Ok(None) };
    node::set_flag(vm, element, Rare::AlreadyStarted, true);
    let specifier = match (&src, kind, number) {
        // The loader has read it.
        (_, ScriptType::ImportMap, Some(_)) => return Ok(None),
        (_, ScriptType::ImportMap, None) => return Err(vm.unsupported("an import map that a script inserts")),
        (Some(src), ..) if src.is_empty() => {
            let steps = Script { element, source: None, is_external: true }.execution();
            let task = Task::new("a script's error event", None, &manual::SCRIPT_INSERTED, steps);
            host_of(vm).queue_task(Source::DomManipulation, task);
            return Ok(None);
        }
        (Some(src), ..) => kind.external(src),
        (None, _, Some(number)) => kind.inline(number, &text),
        (None, ScriptType::Classic, None) => kind.inline("", &text),
        (None, ScriptType::Module, None) => {
            state(vm).scripts.inserted_modules += 1;
            kind.inline(format!("inserted {}", state(vm).scripts.inserted_modules), &text)
        }
    };
    let source = vm.resolution(vm.main_source(), specifier)?;
    if let (None, Some(src)) = (source, &src) {
        match network::prospect(vm, src) {
            Prospect::Unscripted => {
                vm.assume(&format!("The script `{src}` fails to load, since there is no such file."))
            }
            Prospect::Fails => {}
            _ => {
                return Err(
                    vm.unsupported(format!("a script such as `{src}`, that only `@respond` gives and no file,"))
                );
            }
        }
    }
    let script = Script { element, source, is_external: src.is_some() };
    if kind == ScriptType::Module && origin(vm).serialized() == "null" && script.is_remote(vm) {
        return Err(vm.unsupported("fetching a module for a frame with an opaque origin, which CORS decides,"));
    }
    Ok(Some((script, kind)))
}

/// At `</script>`. The parser goes on afterwards.
pub(super) fn prepare_parsed(vm: &mut Vm, element: Ref, number: usize) -> JsResult<()> {
    let Some((script, kind)) = prepare(vm, element, Some(number))? else { return parser::resume(vm) };
    let is_module = kind == ScriptType::Module;
    let run_and_resume = script.steps(|vm, values| {
        dom::hold_user(vm);
        then(vm, Steps::new(&[], |vm, _| parser::resume(vm)));
        Script::of(vm, values).execution().take(vm)
    });
    if !is_module && !script.is_external {
        host_of(vm).cite(&manual::SCRIPT_INLINE);
        return run_and_resume.take(vm);
    }
    if attributes::has(vm, element, "async") {
        script.fetch(vm, &manual::SCRIPT_ASYNC, false);
    } else if is_module || attributes::has(vm, element, "defer") {
        state(vm).scripts.deferred.push_back(script);
    } else {
        return wait_for_script(vm, script, &manual::SCRIPT_BLOCKING, run_and_resume);
    }
    parser::resume(vm)
}

/// `script-inserted`.
pub(super) fn prepare_inserted(vm: &mut Vm, element: Ref) -> JsResult<()> {
    let Some((script, kind)) = prepare(vm, element, None)? else { return Ok(()) };
    if kind == ScriptType::Classic && !script.is_external {
        host_of(vm).cite(&manual::SCRIPT_INSERTED);
        return script.execution().take(vm);
    }
    script.fetch(vm, &manual::SCRIPT_INSERTED, !is_async(vm, element));
    Ok(())
}

pub(super) fn is_async(vm: &Vm, element: Ref) -> bool {
    attributes::has(vm, element, "async") || !node::has_flag(vm, element, Rare::IsOrdered)
}
