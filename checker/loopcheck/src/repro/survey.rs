//! What a file names: other files, and globals.

use std::collections::BTreeMap;
use std::ops::Range;

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::{Argument, Expression, StringLiteral};
use oxc_ast_visit::Visit;
use oxc_parser::Parser;
use oxc_semantic::{Scoping, SemanticBuilder};
use oxc_span::SourceType;

#[derive(Default)]
pub struct Survey {
    /// Each literal that names a module, with its quotes.
    pub specifiers: Vec<(Range<usize>, String)>,
    /// The literals of `import()`, or an empty one for a name that is computed.
    pub dynamic: Vec<String>,
    /// Each with the offset of its first use.
    pub globals: BTreeMap<String, usize>,
}

struct Surveyor<'s> {
    scoping: &'s Scoping,
    survey: Survey,
}

impl Surveyor<'_> {
    fn note(&mut self, StringLiteral { span, value, .. }: &StringLiteral) {
        self.survey.specifiers.push((span.start as usize..span.end as usize, value.to_string()));
    }
}

impl<'a> Visit<'a> for Surveyor<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::CallExpression(call) if call.callee.is_specific_id("require") => {
                if let [Argument::StringLiteral(specifier)] = &call.arguments[..] {
                    self.note(specifier);
                }
            }
            AstKind::ImportExpression(import) => self.survey.dynamic.push(match &import.source {
                Expression::StringLiteral(specifier) => specifier.value.to_string(),
                _ => String::new(),
            }),
            AstKind::IdentifierReference(it) if !self.scoping.has_binding(it.reference_id()) => {
                self.survey.globals.entry(it.name.to_string()).or_insert(it.span.start as usize);
            }
            AstKind::StaticMemberExpression(it)
                if ["window", "self", "globalThis"].iter().any(|name| it.object.is_specific_id(name)) =>
            {
                self.survey.globals.entry(it.property.name.to_string()).or_insert(it.span.start as usize);
            }
            _ => {}
        }
    }
}

pub fn survey(text: &str, is_module: bool) -> Survey {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, text, if is_module { SourceType::mjs() } else { SourceType::cjs() }).parse();
    let scoping = SemanticBuilder::new().build(&parsed.program).semantic.into_scoping();
    let mut surveyor = Surveyor { scoping: &scoping, survey: Survey::default() };
    surveyor.visit_program(&parsed.program);
    let mut survey = surveyor.survey;
    for (specifier, uses) in &parsed.module_record.requested_modules {
        let spans = uses.iter().map(|it| it.span.start as usize..it.span.end as usize);
        survey.specifiers.extend(spans.map(|span| (span, specifier.to_string())));
    }
    survey.specifiers.sort_by_key(|(span, _)| span.start);
    survey.specifiers.dedup();
    survey
}
