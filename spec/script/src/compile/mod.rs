//! From source text to bytecode. oxc parses and finds the early errors; scopes are resolved here, by name.

mod assignment;
mod class;
mod control;
mod declarations;
mod emit;
mod expression;
mod function;
mod liveness;
mod loops;
mod member;
mod observer;
mod program;
mod scope;
mod statement;
mod suspension;
mod usage;

use std::sync::Arc;

pub(crate) use observer::TopLevel;
use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::SemanticBuilder;
use oxc_span::{SourceType, Span};

use crate::{Ref, Site, Vm};

/// Why a source cannot be run: a syntax error, or syntax that is not supported.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceError {
    pub message: String,
    pub at: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Module,
    /// A script, unless it has `import`, `export` or a top-level `await`.
    Either,
}

/// A top-level binding.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Static {
    pub cell: Ref,
    pub is_constant: bool,
}

type Emitted<T = ()> = Result<T, SourceError>;

struct Compiler<'a, 'vm> {
    vm: &'vm mut Vm,
    source: u32,
    url: &'a str,
    source_text: &'a str,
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

/// The byte range of each comment's content, even in a text that has errors.
pub fn comments(text: &str) -> Vec<std::ops::Range<usize>> {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, text, SourceType::unambiguous()).parse();
    parsed
        .program
        .comments
        .iter()
        .map(|comment| comment.content_span())
        .map(|span| span.start as usize..span.end as usize)
        .collect()
}

/// Parses, and finds the early errors.
fn parse<'a>(allocator: &'a Allocator, text: &'a str, source_type: SourceType, source: u32) -> Emitted<Program<'a>> {
    let options = ParseOptions { parse_regular_expression: true, ..ParseOptions::default() };
    let parsed = Parser::new(allocator, text, source_type).with_options(options).parse();
    let mut diagnostics = parsed.diagnostics;
    if diagnostics.is_empty() {
        diagnostics = SemanticBuilder::new().with_check_syntax_error(true).build(&parsed.program).diagnostics;
    }
    let Some(first) = diagnostics.iter().next() else { return Ok(parsed.program) };
    let offset = first.labels.iter().map(|label| label.offset()).max().unwrap_or(0);
    Err(SourceError { message: format!("syntax error: {}", first.message), at: Site { source, offset } })
}

impl Vm {
    /// Compiles a source and returns its number, which counts from 0. This must happen before the heap is frozen.
    pub fn compile(&mut self, text: &str, url: &str, goal: Goal) -> Result<u32, SourceError> {
        let source = self.realm.sources.len() as u32;
        let allocator = Allocator::default();
        let source_type = if goal == Goal::Module { SourceType::mjs() } else { SourceType::unambiguous() };
        let program = parse(&allocator, text, source_type, source)?;
        let usage = usage::Usages::of(&program);
        let compiler = Compiler {
            vm: self,
            source,
            url,
            source_text: text,
            usage,
            unit: emit::Unit::default(),
            outer: Vec::new(),
        };
        let compiled = compiler.program(&program)?;
        Arc::make_mut(&mut self.realm).sources.push(compiled);
        Ok(source)
    }
}
