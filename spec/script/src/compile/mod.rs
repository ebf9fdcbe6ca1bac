//! From source text to bytecode. oxc parses and finds the early errors; scopes are resolved here, by name.

mod assignment;
mod class;
mod commonjs;
mod control;
mod declarations;
mod decorators;
mod dynamic;
mod effect;
mod emit;
mod erase;
mod expression;
mod feature_tests;
mod free_names;
mod function;
mod hoist;
mod implicit;
mod jsx;
mod legacy_decorators;
mod liveness;
mod loops;
mod lower;
mod member;
mod nesting;
mod observer;
mod parse;
mod program;
mod scope;
mod statement;
mod suspension;
mod transpiler;
mod typescript;
mod usage;
mod using;
mod with;

use std::sync::Arc;

pub use self::decorators::DECORATING_MODULE;
pub use self::dynamic::Dynamic;
pub use self::free_names::FreeName;
pub use self::lower::Lowering;
pub use self::transpiler::{Fields, Jsx, JsxRuntime, Transpiler};
pub(crate) use feature_tests::{Question, Questions};
pub(crate) use observer::TopLevel;
use oxc_allocator::Allocator;
use oxc_span::Span;
pub use parse::{File, Goal, Language, comments};

use crate::{Ref, Site, Vm};

/// Why a source cannot be run: a syntax error, or syntax that is not supported.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceError {
    pub message: String,
    pub at: Site,
}

/// A top-level binding.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Static {
    pub cell: Ref,
    pub is_constant: bool,
    /// See [`observer::Globals`].
    pub has_started: Ref,
}

type Emitted<T = ()> = Result<T, SourceError>;

struct Compiler<'a, 'vm> {
    vm: &'vm mut Vm,
    source: u32,
    file: File<'a>,
    usage: usage::Usages<'a>,
    /// The function being compiled, and those around it, outermost first.
    unit: emit::Unit<'a>,
    outer: Vec<emit::Unit<'a>>,
    /// Whether a `var` at the top level is a property of the global object.
    is_global: bool,
    evals: Evals,
    /// In a [lowered](lower) module: each local name that is exported, and by which name.
    exported: Vec<(&'a str, &'a str)>,
    type_names: legacy_decorators::TypeNames<'a>,
    factories: jsx::Factories<'a>,
    /// How many `with` statements are open.
    with_depth: u32,
}

type Evals = rustc_hash::FxHashMap<u32, Arc<dynamic::Surroundings>>;

impl<'a, 'vm> Compiler<'a, 'vm> {
    fn new(vm: &'vm mut Vm, source: u32, file: File<'a>) -> Self {
        let (usage, unit, outer, is_global, evals, exported, type_names, factories) = Default::default();
        Compiler {
            vm,
            source,
            file,
            usage,
            unit,
            outer,
            is_global,
            evals,
            exported,
            type_names,
            factories,
            with_depth: 0,
        }
    }

    /// Notes what must be known of the whole text before any of it is compiled.
    fn survey(&mut self, program: &oxc_ast::ast::Program<'a>, scoping: &oxc_semantic::Scoping) {
        if !self.file.url.starts_with("node:") {
            let questions = Arc::new(Questions::of(program, scoping));
            Arc::make_mut(&mut self.vm.realm).questions.insert(self.source, questions);
        }
        self.usage = usage::Usages::of(program, self.factories);
    }

    fn unsupported<T>(&self, feature: &str, span: Span) -> Emitted<T> {
        Err(SourceError {
            message: format!("{feature} is not supported"),
            at: Site { source: self.source, offset: span.start },
        })
    }
}

impl Vm {
    /// Compiles JavaScript that comes from no file.
    pub fn compile(&mut self, text: &str, url: &str, goal: Goal) -> Result<u32, SourceError> {
        self.compile_file(File { url, path: url, ..File::new(text, Language::JavaScript, goal) })
    }

    /// Compiles a source and returns its number, which counts from 0. Once the heap is frozen, that takes an
    /// [edition](Vm::begin_edition).
    pub fn compile_file(&mut self, file: File) -> Result<u32, SourceError> {
        let (source, allocator) = (self.realm.sources.len() as u32, Allocator::default());
        let compiled = if file.language == Language::Json {
            self.json_source(file.text, file.path)
        } else if let Goal::Dynamic(how) = file.goal {
            Compiler::new(self, source, file).dynamic(&allocator, how)?
        } else {
            let mut parsed = parse::parse(&allocator, &file).map_err(placed_in(source))?;
            let (type_names, factories) = transpile(&allocator, &mut parsed, &file).map_err(placed_in(source))?;
            let mut compiler = Compiler { type_names, factories, ..Compiler::new(self, source, file) };
            compiler.survey(&parsed.program, &parsed.scoping);
            compiler.program(&parsed)?
        };
        Arc::make_mut(&mut self.realm).sources.push(Arc::new(compiled));
        Ok(source)
    }

    /// Says which stretches of a source come from packages, as in a bundle. They are in order.
    pub fn mark_bundled(&mut self, source: u32, stretches: Vec<std::ops::Range<u32>>) {
        self.source_mut(source).bundled = stretches.into();
    }

    /// Leaves the numbers below `count` to the sources of other machines, so that a place means the same in all.
    pub fn skip_sources(&mut self, count: usize) {
        if self.realm.sources.len() < count {
            let blank = Arc::new(crate::realm::Source::new("", "", crate::intrinsics::FUNCTION_PROTOTYPE));
            Arc::make_mut(&mut self.realm).sources.resize(count, blank);
        }
    }

    /// Takes back all but the first `count` sources. None of the rest may be linked.
    pub fn forget_sources(&mut self, count: usize) {
        let realm = Arc::make_mut(&mut self.realm);
        realm.sources.truncate(count);
        realm.questions.retain(|&source, _| (source as usize) < count);
    }
}

/// Changes the tree as the project's build would, but for what is compiled as it stands.
fn transpile<'a>(
    allocator: &'a Allocator,
    parsed: &mut parse::Parsed<'a>,
    file: &File<'a>,
) -> Result<(legacy_decorators::TypeNames<'a>, jsx::Factories<'a>), parse::Fault> {
    let find_names = || legacy_decorators::TypeNames::of(&parsed.program, &parsed.scoping);
    let type_names = file.transpiler.emits_metadata.then(find_names).unwrap_or_default();
    let settings = file.transpiler.jsx.as_ref().filter(|_| parsed.program.source_type.is_jsx());
    let factories = settings.map(|it| jsx::prepare(allocator, parsed, it)).transpose()?.flatten();
    if file.language == Language::TypeScript {
        let needed = type_names.0.values().copied().chain(factories.iter().flat_map(|it| it.variables()));
        erase::erase(allocator, parsed, &needed.collect::<Vec<_>>(), file)?;
    }
    match file.goal {
        Goal::Lowered(lowering) => hoist::hoist(allocator, &mut parsed.program, lowering),
        _ if file.language == Language::TypeScript => decorators::prepare(allocator, parsed)?,
        _ => {}
    }
    let is_module = parsed.program.source_type.is_module() && !parsed.is_commonjs;
    if let Some(prelude) = file.transpiler.prelude.filter(|_| is_module) {
        implicit::prepend(allocator, parsed, &format!("import '{prelude}';"), 0)?;
    }
    Ok((type_names, factories.unwrap_or_default()))
}

fn placed_in(source: u32) -> impl Fn(parse::Fault) -> SourceError {
    move |(message, offset)| SourceError { message, at: Site { source, offset } }
}
