//! Imports that a transpiler adds to a file, such as that of the JSX runtime.

use oxc_allocator::Allocator;
use oxc_ast_visit::VisitMut;
use oxc_parser::Parser;
use oxc_span::{SourceType, Span};

use super::parse::{Fault, Parsed};

/// Starts the local name of what is imported so.
macro_rules! implicit {
    ($name:literal) => {
        concat!("$loopcheck$", $name)
    };
}
pub(super) use implicit;

struct Placer(Span);

impl VisitMut<'_> for Placer {
    fn visit_span(&mut self, span: &mut Span) {
        *span = self.0;
    }
}

/// Puts the statements of `text` in front of the program's own. They are all placed `at` what needs them.
pub(super) fn prepend<'a>(allocator: &'a Allocator, parsed: &mut Parsed<'a>, text: &str, at: u32) -> Result<(), Fault> {
    let mut added = Parser::new(allocator, allocator.alloc_str(text), SourceType::mjs()).parse();
    if let Some(first) = added.diagnostics.iter().next() {
        return Err((format!("syntax error in `{text}`, which the project's build adds: {}", first.message), at));
    }
    Placer(Span::empty(at)).visit_program(&mut added.program);
    parsed.program.body.splice(..0, added.program.body);
    if !parsed.is_commonjs {
        parsed.program.source_type = parsed.program.source_type.with_module(true);
    }
    Ok(())
}

/// Binds each of these exports to its [`implicit`] name. A classic script becomes a module by that.
pub(super) fn import<'a>(
    allocator: &'a Allocator,
    parsed: &mut Parsed<'a>,
    (names, specifier): (&[&str], &str),
    at: u32,
) -> Result<(), Fault> {
    let list = |joint: &str| names.iter().map(|it| format!("{it} {joint} {}{it},", implicit!(""))).collect::<String>();
    let specifier: String = specifier.chars().map(|it| format!("\\u{{{:x}}}", u32::from(it))).collect();
    let text = match parsed.is_commonjs {
        _ if names.is_empty() => return Ok(()),
        true => format!("const {{ {} }} = require('{specifier}');", list(":")),
        false => format!("import {{ {} }} from '{specifier}';", list("as")),
    };
    prepend(allocator, parsed, &text, at)
}
