//! Parsing a file, and telling from its syntax whether it is a script, a module or CommonJS.

use std::ops::Range;

use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::{Scoping, SemanticBuilder};
use oxc_span::{SourceType, Span};

use super::Transpiler;

/// What CommonJS passes to each file, in order.
pub(super) const COMMONJS_NAMES: [&str; 5] = ["exports", "require", "module", "__filename", "__dirname"];

const MISPLACED_JSX: &str = "JSX is not supported in this file: end its name with `.jsx` or `.tsx`";

/// How to read a file. One that has `import`, `export` or a top-level `await` is always a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// A classic script, whatever it holds.
    Script,
    /// A script that is one expression, and gives its value.
    Expression,
    Module,
    CommonJs,
    /// A script, unless it relies on the names of CommonJS.
    Either,
    /// A module, unless it mentions the names of CommonJS.
    Imported,
    /// The body of a function that a test runner calls, whether it is CommonJS or has module syntax.
    Lowered(super::Lowering),
    /// What the program has made of a string.
    Dynamic(super::Dynamic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    JavaScript,
    TypeScript,
    Json,
}

#[derive(Clone, Copy, Debug)]
pub struct File<'a> {
    pub text: &'a str,
    /// Its `import.meta.url`.
    pub url: &'a str,
    /// Its `__filename`.
    pub path: &'a str,
    pub language: Language,
    pub goal: Goal,
    /// The expressions that will observe it. TypeScript keeps the imports that only they use.
    pub observers: &'a str,
    pub transpiler: &'a Transpiler,
}

impl<'a> File<'a> {
    /// One that has no name, and that no build touches.
    pub fn new(text: &'a str, language: Language, goal: Goal) -> Self {
        File { text, url: "", path: "", language, goal, observers: "", transpiler: Transpiler::NONE }
    }
}

/// Why a file cannot be run, and the offset to point at.
pub(super) type Fault = (String, u32);

pub(super) struct Parsed<'a> {
    pub program: Program<'a>,
    pub scoping: Scoping,
    pub is_commonjs: bool,
    pub survey: Survey<'a>,
}

/// A `require` of a literal.
pub(super) struct Required<'a> {
    pub specifier: &'a str,
    pub span: Span,
    pub is_in_try: bool,
}

/// What a file does with the names of CommonJS, where it has not declared them itself.
#[derive(Default)]
pub(super) struct Survey<'a> {
    pub required: Vec<Required<'a>>,
    mentions: bool,
    /// It asks `typeof` about one, and so is written to run without them too.
    tests: bool,
}

struct Surveyor<'a, 's> {
    scoping: &'s Scoping,
    survey: Survey<'a>,
    is_in_try: bool,
}

impl<'a> Surveyor<'a, '_> {
    fn is_provided(&self, it: &IdentifierReference) -> bool {
        COMMONJS_NAMES.contains(&it.name.as_str())
            && (it.reference_id.get().and_then(|id| self.scoping.get_reference(id).symbol_id()))
                .is_none_or(|symbol| self.scoping.symbol_flags(symbol).is_ambient())
    }

    fn note(&mut self, specifier: &StringLiteral<'a>) {
        let (span, is_in_try) = (specifier.span, self.is_in_try);
        self.survey.required.push(Required { specifier: specifier.value.as_str(), span, is_in_try });
    }
}

impl<'a> VisitJs<'a> for Surveyor<'a, '_> {
    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.survey.mentions |= self.is_provided(it);
    }

    fn visit_unary_expression(&mut self, it: &UnaryExpression<'a>) {
        self.survey.tests |= it.operator == UnaryOperator::Typeof
            && it.argument.get_identifier_reference().is_some_and(|name| self.is_provided(name));
        walk_js::walk_unary_expression(self, it);
    }

    /// Browserified bundles have a `require` of their own, whose arguments name no file.
    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        if let (Expression::Identifier(callee), [Argument::StringLiteral(specifier)]) = (&it.callee, &it.arguments[..])
            && callee.name == "require"
            && self.is_provided(callee)
        {
            self.note(specifier);
        }
        walk_js::walk_call_expression(self, it);
    }

    fn visit_try_statement(&mut self, it: &TryStatement<'a>) {
        let outer = self.is_in_try;
        self.is_in_try |= it.handler.is_some();
        self.visit_block_statement(&it.block);
        self.is_in_try = outer;
        it.handler.iter().for_each(|handler| self.visit_catch_clause(handler));
        it.finalizer.iter().for_each(|finalizer| self.visit_block_statement(finalizer));
    }

    fn visit_statement(&mut self, it: &Statement<'a>) {
        match it {
            Statement::TSExportAssignment(_) => self.survey.mentions = true,
            Statement::TSImportEqualsDeclaration(import) if import.import_kind.is_value() => {
                if let TSModuleReference::ExternalModuleReference(external) = &import.module_reference {
                    self.survey.mentions = true;
                    self.note(&external.expression);
                }
            }
            _ => {}
        }
        walk_js::walk_statement(self, it);
    }
}

pub(super) fn parse_as<'a>(
    allocator: &'a Allocator,
    text: &'a str,
    source_type: SourceType,
) -> Result<Parsed<'a>, Fault> {
    let options = ParseOptions { parse_regular_expression: true, ..ParseOptions::default() };
    let parsed = Parser::new(allocator, text, source_type).with_options(options).parse();
    let (program, mut diagnostics, mut scoping) = (parsed.program, parsed.diagnostics, Scoping::default());
    if diagnostics.is_empty() {
        let built = SemanticBuilder::new().with_check_syntax_error(true).build(&program);
        (diagnostics, scoping) = (built.diagnostics, built.semantic.into_scoping());
    }
    if let Some(first) = diagnostics.iter().next() {
        let offset = first.labels.iter().map(|label| label.offset()).max().unwrap_or(0);
        let is_curly = text.get(offset as usize..).is_some_and(|rest| rest.starts_with(['“', '”', '‘', '’', '„']));
        let hint = if is_curly { ": type straight quotes, not curly quotes" } else { "" };
        return Err((format!("syntax error: {}{hint}", first.message), offset));
    }
    let mut surveyor = Surveyor { scoping: &scoping, survey: Survey::default(), is_in_try: false };
    surveyor.visit_program(&program);
    let survey = surveyor.survey;
    Ok(Parsed { program, scoping, is_commonjs: false, survey })
}

/// TypeScript's CommonJS may have `export =`, and may import and export types.
fn needs_module(statement: &Statement) -> bool {
    match statement {
        Statement::TSExportAssignment(_) => false,
        Statement::ImportDeclaration(it) => it.import_kind.is_value(),
        Statement::ExportDeclaration(it) => !super::erase::is_type(&it.declaration),
        _ => statement.is_module_declaration(),
    }
}

/// In a script, `await (x)` would call a global of that name, and `for await` would be a syntax error.
fn awaits_at_top_level(program: &Program) -> bool {
    struct Finder(bool);
    impl<'a> VisitJs<'a> for Finder {
        fn visit_function(&mut self, _: &Function<'a>, _: oxc_semantic::ScopeFlags) {}
        fn visit_arrow_function_expression(&mut self, _: &ArrowFunctionExpression<'a>) {}
        fn visit_await_expression(&mut self, _: &AwaitExpression<'a>) {
            self.0 = true;
        }
        fn visit_for_of_statement(&mut self, it: &ForOfStatement<'a>) {
            self.0 |= it.r#await;
            walk_js::walk_for_of_statement(self, it);
        }
        fn visit_variable_declaration(&mut self, it: &VariableDeclaration<'a>) {
            self.0 |= it.kind == VariableDeclarationKind::AwaitUsing;
            walk_js::walk_variable_declaration(self, it);
        }
    }
    let mut finder = Finder(false);
    finder.visit_program(program);
    finder.0
}

pub(super) fn parse<'a>(allocator: &'a Allocator, file: &File<'a>) -> Result<Parsed<'a>, Fault> {
    super::nesting::check(file.text)?;
    let (is_typescript, may_have_jsx) = (file.language == Language::TypeScript, file.transpiler.jsx.is_some());
    let with_jsx = |has_jsx: bool| {
        has_jsx.then(|| super::nesting::check_elements(file.text)).transpose()?;
        parse_either(allocator, file, SourceType::unambiguous().with_typescript(is_typescript).with_jsx(has_jsx))
    };
    // In TypeScript the same text can be an element or an assertion. In JavaScript an element is a syntax error.
    if is_typescript && may_have_jsx {
        return with_jsx(true);
    }
    with_jsx(false).or_else(|fault| match with_jsx(true) {
        Ok(parsed) if may_have_jsx => Ok(parsed),
        Ok(parsed) => Err(super::jsx::find(&parsed.program).map_or(fault, |offset| (MISPLACED_JSX.into(), offset))),
        Err(later) if may_have_jsx && later.1 > fault.1 => Err(later),
        Err(_) => Err(fault),
    })
}

fn parse_either<'a>(allocator: &'a Allocator, file: &File<'a>, either: SourceType) -> Result<Parsed<'a>, Fault> {
    let attempt = |source_type| parse_as(allocator, file.text, source_type);
    if matches!(file.goal, Goal::Script | Goal::Expression) {
        return attempt(either.with_script(true));
    }
    let is_commonjs = |Parsed { survey, .. }: &Parsed| match file.goal {
        Goal::Module | Goal::Script | Goal::Expression | Goal::Dynamic(_) => false,
        Goal::CommonJs | Goal::Lowered(_) => true,
        Goal::Either => survey.mentions && !survey.tests,
        Goal::Imported => survey.mentions,
    };
    // Until it meets an `import`, the parser takes `await /` for a division, and may find comments that are none.
    let surely_module = (file.goal != Goal::Module && file.text.contains("await"))
        .then(|| attempt(either.with_module(true)).ok())
        .flatten()
        .filter(|parsed| parsed.program.body.iter().any(needs_module) || awaits_at_top_level(&parsed.program));
    match surely_module.map_or_else(|| attempt(either.with_module(file.goal == Goal::Module)), Ok) {
        Ok(parsed) if parsed.program.source_type.is_module() => {
            let is_commonjs = file.language == Language::TypeScript
                && is_commonjs(&parsed)
                && !parsed.program.body.iter().any(needs_module)
                && attempt(either.with_commonjs(true)).is_ok();
            Ok(Parsed { is_commonjs, ..parsed })
        }
        Ok(parsed) if is_commonjs(&parsed) => Ok(Parsed { is_commonjs: true, ..parsed }),
        Ok(_) if file.goal == Goal::Imported => attempt(either.with_module(true)),
        Ok(parsed) => Ok(parsed),
        // Only CommonJS may `return` at its top level.
        Err(fault) => match attempt(either.with_commonjs(true)) {
            Ok(parsed) if is_commonjs(&parsed) && !parsed.program.body.iter().any(needs_module) => {
                Ok(Parsed { is_commonjs: true, ..parsed })
            }
            _ => Err(fault),
        },
    }
}

/// The byte range of each comment's content. It is the compiler's own parse, so a file that runs has lost none.
pub fn comments(file: &File) -> Vec<Range<usize>> {
    let allocator = Allocator::default();
    let Ok(Parsed { program, .. }) = parse(&allocator, file) else { return Vec::new() };
    let spans = program.comments.iter().map(|comment| comment.content_span());
    spans.map(|span| span.start as usize..span.end as usize).collect()
}
