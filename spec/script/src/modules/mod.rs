//! Scripts and modules: what each source requests and exports, and `import()`.
//!
//! What a program is known to need is compiled and linked before the heap is frozen. The [`Loader`] adds the rest when a
//! run asks for it.

mod built_in;
mod commonjs;
mod evaluate;
mod fault;
mod interop;
mod lexer;
mod link;
mod loader;
mod pace;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use evaluate::ModuleState;
pub use fault::LoadFault;
pub(crate) use interop::Interop;
pub(crate) use loader::Editions;
pub use loader::Loader;

use crate::heap::Cell;
use crate::realm::intrinsics;
use crate::{ErrorKind, JsResult, NativeFn, Ref, Site, Value, Vm, caught};

/// How a module is asked for. A package may answer `import` and `require` with different files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Via {
    Import,
    /// With the attribute `type: "json"`.
    ImportJson,
    Require,
    /// As the first script of another loop: a classic worker or one of Node's threads, a module worker, or the server.
    Worker,
    ModuleWorker,
    Server,
    /// As a classic script, by a worker.
    ImportScripts,
    /// By the `src` of a `script` element.
    Script,
    ModuleScript,
    /// The specifier holds the code itself.
    InlineScript,
    InlineModule,
    Handler,
    /// The same, for `eval` or a constructor of functions.
    Dynamic(crate::Dynamic),
    /// By its real path, for a test runner that loads modules itself.
    Lowered(crate::Lowering),
    /// Not as code: `fs` needs the file or the folder at this path.
    Disk,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Specifier {
    pub text: String,
    pub via: Via,
}

#[derive(Clone, Debug)]
pub struct ModuleRequest {
    pub specifier: Specifier,
    pub at: Site,
    /// It is a `require` inside `try`.
    pub may_be_missing: bool,
}

/// A name in the module of one of `requests`, or that module's namespace.
#[derive(Clone, Debug)]
pub(crate) struct Import {
    pub request: usize,
    pub name: Option<String>,
    pub at: Site,
    /// TypeScript only passes it on, so it need not name a value.
    pub may_be_type: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Export {
    Local(Ref),
    Indirect(Import),
}

#[derive(Clone, Debug)]
pub(crate) enum Format {
    Standard { has_top_level_await: bool, interop: Interop },
    CommonJs(commonjs::CommonJs),
}

#[derive(Clone, Debug)]
pub(crate) struct Module {
    pub requests: Vec<ModuleRequest>,
    /// Each with the cell that linking fills.
    pub imports: Vec<(Ref, Import)>,
    pub exports: BTreeMap<String, Export>,
    pub star_exports: Vec<usize>,
    format: Format,
    state: Ref,
    /// The variables that hold its namespace object for each [`Interop`]. An ES module has one for all, and keeps in
    /// the second what `require` gives.
    namespaces: [Ref; 3],
    /// Why Node cannot load it.
    fault: Option<LoadFault>,
    /// The names that are asked of it and come from CommonJS. `None` is the namespace.
    late: BTreeMap<(Option<String>, Interop), Ref>,
}

impl Module {
    fn has_top_level_await(&self) -> bool {
        matches!(self.format, Format::Standard { has_top_level_await: true, .. })
    }
}

/// A fetch that `import()` is waiting for.
#[derive(Clone, Debug, Hash)]
pub struct DynamicImport(Fetch);

impl DynamicImport {
    /// The module that it asks the network for, if it does.
    pub fn source(&self) -> Option<u32> {
        if let Fetch::Module(source) = self.0 { Some(source) } else { None }
    }
}

/// A call of `import()`.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Importer {
    promise: Ref,
    referrer: u32,
    at: Site,
    /// The job context in which the module runs.
    context: Option<Ref>,
    /// How many microtasks it takes is not known.
    is_unpaced: bool,
}

#[derive(Clone, Debug, Hash)]
enum Fetch {
    Module(u32),
    /// The module has arrived for an earlier importer. Each later one goes on in a task of its own.
    Shared(u32, Importer),
    /// The module, or one that it imports, has a fault.
    Failing(u32, Ref),
    Missing {
        promise: Ref,
        specifier: String,
    },
}

impl Vm {
    pub(crate) fn new_module(&mut self, format: Format) -> Module {
        let (requests, imports, exports, star_exports, late) = Default::default();
        let state = self.heap.allocate(Cell::Module(Box::default()));
        let namespaces = [(); 3].map(|()| self.new_variable(Value::Undefined));
        Module { requests, imports, exports, star_exports, format, state, namespaces, fault: None, late }
    }

    /// Whether it is an ES module.
    pub fn is_module(&self, source: u32) -> bool {
        !self.is_script(source) && self.commonjs(source).is_none()
    }

    /// Whether it is a classic script, which cannot be imported.
    pub fn is_script(&self, source: u32) -> bool {
        self.realm.sources[source as usize].module.is_none()
    }

    /// The literal `require`s of a source. Resolving them early lets an importer see the names that they pass on, but they may never run.
    pub fn requires(&self, source: u32) -> &[ModuleRequest] {
        &self.realm.sources[source as usize].requires
    }

    /// The static imports of a source, each of which must be resolved before linking.
    pub fn requests(&self, source: u32) -> &[ModuleRequest] {
        self.realm.sources[source as usize].module.as_ref().map_or(&[], |module| &module.requests)
    }

    /// Says which source a specifier names. With `None`, `require` throws and `import()` fails as a fetch does.
    pub fn resolve_module(&mut self, referrer: u32, specifier: Specifier, module: Option<u32>) {
        self.source_mut(referrer).resolutions.insert(specifier, module);
    }

    /// Runs a script or a CommonJS file.
    pub fn run_script(&mut self, source: u32) -> JsResult {
        if self.commonjs(source).is_some() { self.load_commonjs(source) } else { self.run_body(source) }
    }

    /// The globals that an expression names.
    pub fn free_names(&self, source: u32) -> &[crate::FreeName] {
        &self.realm.sources[source as usize].top_level.free_names
    }

    fn run_body(&mut self, source: u32) -> JsResult {
        self.declare_lexicals(source)?;
        self.call(self.realm.sources[source as usize].body.into(), Value::Undefined, &[])
    }

    fn module(&self, source: u32) -> &Module {
        self.realm.sources[source as usize].module.as_ref().expect("only modules are imported")
    }

    fn requested(&self, referrer: u32, request: usize) -> u32 {
        let specifier = &self.module(referrer).requests[request].specifier;
        self.realm.resolution(referrer, specifier).flatten().expect("static imports are resolved before linking")
    }

    fn dependencies(&self, source: u32) -> Vec<u32> {
        (0..self.module(source).requests.len()).map(|request| self.requested(source, request)).collect()
    }

    /// A module, and all that its static imports lead to.
    fn graph(&self, source: u32) -> BTreeSet<u32> {
        let (mut seen, mut pending) = (BTreeSet::from([source]), vec![source]);
        while let Some(next) = pending.pop() {
            pending.extend(self.dependencies(next).into_iter().filter(|&dependency| seen.insert(dependency)));
        }
        seen
    }

    /// Whether one of those has a top-level `await`.
    pub fn graph_awaits(&self, source: u32) -> bool {
        self.graph(source).into_iter().any(|module| self.module(module).has_top_level_await())
    }

    /// `import-dynamic`: <https://tc39.es/ecma262/#sec-evaluate-import-call>
    pub(crate) fn import(&mut self, referrer: u32, specifier: Value, wants_json: bool) -> JsResult<Ref> {
        let specifier = match caught(self.to_text(specifier))? {
            Ok(text) => Specifier { text, via: if wants_json { Via::ImportJson } else { Via::Import } },
            Err(reason) => return self.settled(intrinsics::PROMISE.into(), Err(reason)),
        };
        self.ask_guard(referrer, &specifier.text)?;
        let (promise, at) = (self.new_promise(), self.site());
        let context = self.job_context().filter(|_| self.host.get_mut().departs(crate::Departure::NodeLoader));
        let found = self.resolution(referrer, specifier.clone())?;
        let is_unpaced = found.map_or(Ok(false), |source| self.check_pace(source, at))?;
        let importer = Importer { promise, referrer, at, context, is_unpaced };
        match found {
            None => {
                self.assume(&format!("`import({:?})` fails, since there is no such module.", specifier.text));
                self.host
                    .get_mut()
                    .load_module(DynamicImport(Fetch::Missing { promise, specifier: specifier.text }), at)
            }
            Some(source) if let Some(rounds) = self.rounds_to_load(source) => {
                self.continue_import(source, importer, rounds)?
            }
            Some(source) if self.first_fault(source).is_some() => {
                self.host.get_mut().load_module(DynamicImport(Fetch::Failing(source, promise)), at)
            }
            Some(source) if self.module_state(source).is_fetched => {
                if self.host.get_mut().departs(crate::Departure::ImportTask) {
                    self.host.get_mut().load_module(DynamicImport(Fetch::Shared(source, importer)), at)
                } else {
                    self.continue_import(source, importer, 0)?
                }
            }
            Some(source) => {
                let importers = &mut self.module_state_mut(source).importers;
                importers.push(importer);
                if importers.len() == 1 {
                    self.host.get_mut().load_module(DynamicImport(Fetch::Module(source)), at);
                }
            }
        }
        Ok(promise)
    }

    /// Goes on with `import()` when its fetch has ended.
    pub fn finish_import(&mut self, DynamicImport(fetch): DynamicImport) -> JsResult<()> {
        match fetch {
            Fetch::Module(source) => {
                self.mark_fetched(source);
                let importers = std::mem::take(&mut self.module_state_mut(source).importers);
                for &importer in &importers[1..] {
                    self.host.get_mut().load_module(DynamicImport(Fetch::Shared(source, importer)), importer.at);
                }
                self.continue_import(source, importers[0], 0)
            }
            Fetch::Shared(source, importer) => self.continue_import(source, importer, 0),
            Fetch::Failing(source, promise) => {
                self.module_state_mut(source).has_failed = true;
                let error = self.load_error(&self.first_fault(source).expect("that is why it fails"));
                self.reject_promise(promise, error);
                Ok(())
            }
            Fetch::Missing { promise, specifier } => {
                let error = self
                    .new_error(ErrorKind::Type, format!("Failed to fetch dynamically imported module: {specifier}"));
                self.reject_promise(promise, error.into());
                Ok(())
            }
        }
    }

    /// The modules that must be fetched before this one can run, itself first.
    pub fn unfetched(&self, source: u32) -> Vec<u32> {
        let (mut found, mut pending) = (Vec::new(), vec![source]);
        while let Some(next) = pending.pop() {
            if !self.is_script(next) && !self.module_state(next).is_fetched && !found.contains(&next) {
                found.push(next);
                pending.extend(self.dependencies(next));
            }
        }
        found
    }

    /// Rejects each `import()` that waits for this module, which could not be fetched.
    pub fn fail_import(&mut self, source: u32) {
        let message =
            format!("Failed to fetch dynamically imported module: {}", self.realm.sources[source as usize].url);
        for Importer { promise, at, .. } in std::mem::take(&mut self.module_state_mut(source).importers) {
            let error = self.new_error(ErrorKind::Type, &message).into();
            self.place_error(error, at);
            self.reject_promise(promise, error);
        }
    }

    fn mark_fetched(&mut self, source: u32) {
        if !self.module_state(source).is_fetched {
            self.module_state_mut(source).is_fetched = true;
            self.dependencies(source).into_iter().for_each(|dependency| self.mark_fetched(dependency));
        }
    }

    /// ContinueDynamicImport, after so many `rounds` of microtasks.
    fn continue_import(&mut self, source: u32, importer: Importer, rounds: u8) -> JsResult<()> {
        let Importer { promise, referrer, at, context, is_unpaced } = importer;
        const REJECT: NativeFn = |vm, call| vm.call(vm.captured::<3>(call)[2], Value::Undefined, call.arguments);
        const RESOLVE: NativeFn = |vm, call| {
            let [source, resolve, reject, referrer] = vm.captured(call);
            let (source, referrer) = (vm.to_uint32(source)?, vm.to_uint32(referrer)?);
            match caught(vm.namespace(source, vm.interop(referrer)))? {
                Ok(namespace) => vm.call(resolve, Value::Undefined, &[namespace]),
                Err(reason) => vm.call(reject, Value::Undefined, &[reason]),
            }
        };
        let evaluate: NativeFn = |vm, call| {
            let [captured @ .., unpaced_at] = vm.captured::<5>(call);
            let (source, referrer) = (vm.to_uint32(captured[0])?, vm.to_uint32(captured[3])?);
            vm.end_loading(source);
            if let Some(fault) = vm.first_fault(source) {
                let error = vm.load_error(&fault);
                return vm.call(captured[2], Value::Undefined, &[error]);
            }
            let evaluated = vm.evaluate_module(source)?;
            if !unpaced_at.is_undefined() {
                let offset = vm.to_uint32(unpaced_at)?;
                vm.doubt_if_beside(0, Site { source: referrer, offset });
            }
            let rounds = vm.rounds_to_answer(evaluated);
            let evaluated = vm.delayed(evaluated, rounds);
            vm.upon(evaluated, RESOLVE, REJECT, &captured);
            Ok(Value::Undefined)
        };
        let (loaded, [resolve, reject]) =
            (self.promise_resolve(intrinsics::PROMISE, Value::Undefined)?, self.resolving_functions(promise));
        let unpaced_at = if is_unpaced && at.source == referrer { at.offset.into() } else { Value::Undefined };
        let (loaded, captured) =
            (self.delayed(loaded, rounds), [source.into(), resolve, reject, referrer.into(), unpaced_at]);
        self.with_job_context(context.or(self.job_context()), |vm| vm.upon(loaded, evaluate, REJECT, &captured));
        Ok(())
    }
}
