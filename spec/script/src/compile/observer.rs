//! An expression that looks at a program from outside, in the top-level scope of one of its sources.

use std::sync::Arc;

use oxc_allocator::Allocator;
use oxc_ast::ast::Statement;
use oxc_span::SourceType;

use super::function::Header;
use super::scope::Scope;
use super::{Compiler, Evals, File, Goal, Language, SourceError, parse, placed_in, usage};
use crate::bytecode::{FunctionKind, Role};
use crate::realm::Source;
use crate::{Key, Ref, Site, Vm};

/// A source's top-level bindings, all of which are cells with fixed addresses.
#[derive(Clone, Default)]
pub(crate) struct TopLevel {
    pub(super) scope: Scope,
    pub globals: Option<Globals>,
    pub free_names: Vec<crate::FreeName>,
    /// What each direct `eval` in the source sees, by its offset.
    pub(super) evals: Evals,
}

/// What a classic script declares.
#[derive(Clone)]
pub(crate) struct Globals {
    /// A variable that becomes true when it starts, which is when other scripts begin to see its `lexicals`.
    pub has_started: Ref,
    pub lexicals: Vec<Key>,
    pub variables: Vec<Key>,
}

impl Vm {
    /// Compiles `text` as a new source. [`Vm::run_script`] then gives its value.
    pub fn compile_observer(&mut self, text: &str, observed: u32) -> Result<u32, SourceError> {
        let (source, allocator) = (self.realm.sources.len() as u32, Allocator::default());
        super::nesting::check(text).map_err(placed_in(source))?;
        let program = parse::parse_as(&allocator, text, SourceType::script()).map_err(placed_in(source))?.program;
        let [Statement::ExpressionStatement(statement)] = &program.body[..] else {
            let offset = (text.len() - text.trim_start().len()) as u32;
            return Err(SourceError { message: "expected one expression".into(), at: Site { source, offset } });
        };
        let TopLevel { scope, .. } = self.realm.sources[observed as usize].top_level.clone();
        let file = File::new(text, Language::JavaScript, Goal::Either);
        let mut compiler =
            Compiler { usage: usage::Usages::of(&program, Default::default()), ..Compiler::new(self, source, file) };
        let header =
            Header { kind: FunctionKind::plain(Role::TopLevel), name: "", span: statement.span, is_strict: true };
        let code = compiler.unit(header, usage::Usage::default(), None, |this| {
            *this.innermost() = scope;
            this.value(&statement.expression).map(|result| this.leave(result))
        })?;
        let body = self.new_closure(code, Box::default());
        Arc::make_mut(&mut self.realm).sources.push(Arc::new(Source::new(text, "", body)));
        Ok(source)
    }
}
