//! From source text to bytecode. oxc parses and finds the early errors; scopes are resolved here, by name.

mod assignment;
mod class;
mod commonjs;
mod control;
mod declarations;
mod effect;
mod emit;
mod erase;
mod expression;
mod feature_tests;
mod free_names;
mod function;
mod liveness;
mod loops;
mod member;
mod nesting;
mod observer;
mod parse;
mod program;
mod scope;
mod statement;
mod suspension;
mod typescript;
mod usage;
mod using;

use std::sync::Arc;

pub use self::free_names::FreeName;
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
}

impl Compiler<'_, '_> {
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
        self.compile_file(File { text, url, path: url, language: Language::JavaScript, goal, observers: "" })
    }

    /// Compiles a source and returns its number, which counts from 0. This must happen before the heap is frozen.
    pub fn compile_file(&mut self, file: File) -> Result<u32, SourceError> {
        let source = self.realm.sources.len() as u32;
        let compiled = if file.language == Language::Json {
            self.json_source(file.text, file.path)
        } else {
            let allocator = Allocator::default();
            let mut parsed = parse::parse(&allocator, &file).map_err(placed_in(source))?;
            if file.language == Language::TypeScript {
                erase::erase(&allocator, &mut parsed.program, &parsed.scoping, file.observers)
                    .map_err(placed_in(source))?;
            }
            if !file.url.starts_with("node:") {
                let questions = Arc::new(Questions::of(&parsed.program, &parsed.scoping));
                Arc::make_mut(&mut self.realm).questions.insert(source, questions);
            }
            let usage = usage::Usages::of(&parsed.program);
            Compiler { vm: self, source, file, usage, unit: emit::Unit::default(), outer: Vec::new() }
                .program(&parsed)?
        };
        Arc::make_mut(&mut self.realm).sources.push(compiled);
        Ok(source)
    }

    /// Leaves the numbers below `count` to the sources of other machines, so that a place means the same in all.
    pub fn skip_sources(&mut self, count: usize) {
        let (text, body) = (Arc::default(), crate::intrinsics::FUNCTION_PROTOTYPE);
        let blank = crate::realm::Source {
            text,
            url: Arc::default(),
            body,
            module: None,
            requires: Vec::new(),
            top_level: TopLevel::default(),
        };
        if self.realm.sources.len() < count {
            Arc::make_mut(&mut self.realm).sources.resize(count, blank);
        }
    }

    /// Takes back all but the first `count` sources. Nothing may have been linked.
    pub fn forget_sources(&mut self, count: usize) {
        let realm = Arc::make_mut(&mut self.realm);
        realm.sources.truncate(count);
        realm.questions.retain(|&source, _| (source as usize) < count);
    }
}

fn placed_in(source: u32) -> impl Fn(parse::Fault) -> SourceError {
    move |(message, offset)| SourceError { message, at: Site { source, offset } }
}
