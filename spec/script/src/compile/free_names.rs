//! The globals that an expression names.

use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_semantic::Scoping;

/// One use of a name that nothing declares.
#[derive(Clone, Debug)]
pub struct FreeName {
    pub name: String,
    pub offset: u32,
    /// It is also a property's key, as in `{ name }`.
    pub is_shorthand: bool,
}

struct Finder<'s> {
    scoping: &'s Scoping,
    found: Vec<FreeName>,
    shorthand: Option<u32>,
}

impl<'a> VisitJs<'a> for Finder<'_> {
    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        if it.reference_id.get().and_then(|id| self.scoping.get_reference(id).symbol_id()).is_none() {
            let (name, offset) = (it.name.to_string(), it.span.start);
            self.found.push(FreeName { name, offset, is_shorthand: self.shorthand == Some(offset) });
        }
    }

    fn visit_object_property(&mut self, it: &ObjectProperty<'a>) {
        self.shorthand = it.shorthand.then_some(it.span.start);
        walk_js::walk_object_property(self, it);
    }

    fn visit_assignment_target_property_identifier(&mut self, it: &AssignmentTargetPropertyIdentifier<'a>) {
        self.shorthand = Some(it.span.start);
        walk_js::walk_assignment_target_property_identifier(self, it);
    }
}

/// In the order of the text.
pub(super) fn of(expression: &Expression, scoping: &Scoping) -> Vec<FreeName> {
    let mut finder = Finder { scoping, found: Vec::new(), shorthand: None };
    finder.visit_expression(expression);
    finder.found.sort_by_key(|it| it.offset);
    finder.found
}
