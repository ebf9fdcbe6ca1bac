//! Standard decorators and auto-accessors, which no engine has yet, as TypeScript compiles them.
//!
//! The code only tells a helper of each member, at the right moments. That is `spec/node/src/suite/decorators.ts`, which a
//! file imports unless it is [lowered](super::lower) and has it as its linker.
//!
//! <https://github.com/tc39/proposal-decorators>

use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_ast_visit::VisitJs;
use oxc_span::{GetSpan, Span};

use super::function::Header;
use super::implicit::{self, implicit};
use super::legacy_decorators::decorates_parameters;
use super::parse::{Fault, Parsed};
use super::scope::Mutability;
use super::usage::Usage;
use super::{Compiler, Emitted};
use crate::Key;
use crate::bytecode::{FunctionKind, Implicit, Member, Op, Reg, Role};

/// What the loader is asked for.
pub const DECORATING_MODULE: &str = "loopcheck:decorators";
pub(super) const DECORATING: &str = implicit!("decorating");

/// Imports the helper, if the file has a decorator.
pub(super) fn prepare<'a>(allocator: &'a Allocator, parsed: &mut Parsed<'a>) -> Result<(), Fault> {
    struct Finder(Option<u32>);
    impl<'a> VisitJs<'a> for Finder {
        fn visit_decorator(&mut self, it: &Decorator<'a>) {
            self.0.get_or_insert(it.span.start);
        }
    }
    let mut finder = Finder(None);
    finder.visit_program(&parsed.program);
    finder.0.map_or(Ok(()), |at| implicit::import(allocator, parsed, (&["decorating"], DECORATING_MODULE), at))
}

/// The binding, in its class's scope, of the helper's record of that class.
fn record_of(class: Span) -> String {
    format!("%@{}", class.start)
}

/// The same for the private name under which an auto-accessor keeps its value.
pub(super) fn storage_of(accessor: Span) -> String {
    format!("%#{}", accessor.start)
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn ask_decorating(&mut self, method: &str, arguments: &[Reg]) -> Reg {
        if self.lowering().is_some() {
            return self.ask_linker(method, arguments);
        }
        let helper = self.loaded(DECORATING);
        self.call_method(helper, method, arguments)
    }

    /// Evaluates the class's own decorators, if it or a member has standard ones. Gives the name of its record.
    pub(super) fn begin_decorating(&mut self, class: &Class<'a>, name: &str) -> Emitted<Option<String>> {
        let elements = &class.body.body;
        let is_decorated = !class.decorators.is_empty() || elements.iter().any(ClassElement::has_decorator);
        let has_accessor = elements.iter().any(|it| matches!(it, ClassElement::AccessorProperty(_)));
        let on_parameter = elements
            .iter()
            .find(|it| matches!(it, ClassElement::MethodDefinition(method) if decorates_parameters(&method.value)));
        if (is_decorated || has_accessor) && self.file.language != super::Language::TypeScript {
            return self.unsupported("a decorator or an auto-accessor outside TypeScript", class.span);
        } else if self.file.transpiler.has_legacy_decorators {
            return Ok(None);
        } else if let Some(method) = on_parameter {
            return self.unsupported("a decorator on a parameter, without `experimentalDecorators`,", method.span());
        } else if !is_decorated {
            return Ok(None);
        }
        let arguments = [self.decorator_list(&class.decorators, None)?, self.name_register(name)];
        let (record, src) = (record_of(class.span), self.ask_decorating("beginClass", &arguments));
        self.define(&record, Mutability::Const, true, |dst| Op::Move { dst, src });
        Ok(Some(record))
    }

    pub(super) fn tell_record(&mut self, record: &str, method: &str, arguments: &[Reg]) -> Reg {
        let record = self.loaded(record);
        self.call_method(record, method, arguments)
    }

    /// Evaluates a member's decorators. It is known to the record by its offset.
    pub(super) fn note_member(&mut self, record: &str, element: &ClassElement<'a>) -> Emitted {
        let (kind, decorators, key) = match element {
            _ if !element.has_decorator() => return Ok(()),
            _ if element.computed() => {
                return self.unsupported("a decorator on a member with a computed name", element.span());
            }
            ClassElement::PropertyDefinition(it) => ("field", &it.decorators, &it.key),
            ClassElement::AccessorProperty(it) => ("accessor", &it.decorators, &it.key),
            ClassElement::MethodDefinition(it) => match it.kind {
                MethodDefinitionKind::Get => ("getter", &it.decorators, &it.key),
                MethodDefinitionKind::Set => ("setter", &it.decorators, &it.key),
                _ => ("method", &it.decorators, &it.key),
            },
            _ => return Ok(()),
        };
        if key.is_private_identifier() {
            return self.unsupported("a decorator on a private member", element.span());
        }
        self.with_temporaries(|this| {
            let (id, list) = (this.constant(element.span().start), this.decorator_list(decorators, None)?);
            let rest = [this.name_register(kind), this.property_key(key)?, this.constant(element.r#static())];
            this.tell_record(record, "add", &[&[id, list], &rest[..]].concat());
            Ok(())
        })
    }

    /// Defines the getter and the setter of an auto-accessor.
    pub(super) fn auto_accessor(&mut self, field: &AccessorProperty<'a>, home: Reg) -> Emitted {
        if field.key.is_private_identifier() {
            return self.unsupported("a private auto-accessor", field.span);
        }
        let (storage, key) = (storage_of(field.span), self.property_key(&field.key)?);
        let description = self.vm.heap.intern(&"#storage".into());
        self.define(&storage, Mutability::Const, true, |dst| Op::NewPrivateName { dst, description });
        for member in [Member::Getter, Member::Setter] {
            let header =
                Header { kind: FunctionKind::plain(Role::Method), name: "", span: field.span, is_strict: true };
            let code = self.unit(header, Usage::default(), None, |this| {
                let (object, name) =
                    (this.produce(|dst| Op::Implicit { dst, which: Implicit::This }), this.loaded(&storage));
                if member == Member::Getter {
                    let value = this.produce(|dst| Op::GetPrivate { dst, object, name });
                    this.leave(value);
                } else {
                    this.unit.code.wants_list = true;
                    let src = this.produce(|dst| Op::GetNamed { dst, object: 0, key: Key::Index(0) });
                    this.emit(Op::SetPrivate { object, name, src });
                }
                Ok(())
            })?;
            let src = self.produce(|dst| Op::Closure { dst, code });
            self.emit(Op::Define { member, enumerable: false, object: home, key, src });
        }
        Ok(())
    }
}
