//! Classes. Private names, computed keys and private methods are hidden bindings of the class's scope, which the
//! functions that define its fields capture.
//!
//! <https://tc39.es/ecma262/#sec-runtime-semantics-classdefinitionevaluation>

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};
use oxc_syntax::line_terminator::is_line_terminator;

use super::decorators::storage_of;
use super::erase::is_only_type;
use super::function::Header;
use super::scope::Mutability;
use super::usage::Usage;
use super::{Compiler, Emitted};
use crate::Value;
use crate::bytecode::{CodeId, FunctionKind, Implicit, Member, Op, Reg, Role, Run};
use crate::operations::is_white_space;

/// The binding that holds what was evaluated for an element when the class was defined.
fn hidden(element: Span) -> String {
    format!("%{}", element.start)
}

/// `text` without its leading white space and comments.
fn skip_trivia(text: &str) -> &str {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|character| u16::try_from(character).is_ok_and(is_white_space));
        let after_comment = match rest.split_at_checked(2) {
            Some(("//", comment)) => comment.split_once(is_line_terminator),
            Some(("/*", comment)) => comment.split_once("*/"),
            _ => None,
        };
        let Some((_, after)) = after_comment else { return rest };
        rest = after;
    }
}

fn member(method: &MethodDefinition) -> Member {
    match method.kind {
        MethodDefinitionKind::Get => Member::Getter,
        MethodDefinitionKind::Set => Member::Setter,
        _ => Member::Method,
    }
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn class(&mut self, class: &Class<'a>, name: &str, constructor: Reg) -> Emitted {
        let elements = &class.body.body;
        let was_strict = std::mem::replace(&mut self.unit.code.is_strict, true);
        let own_name = class.id.as_ref().map(|id| id.name.as_str());
        self.scoped(|this| {
            let record = this.begin_decorating(class, own_name.unwrap_or(name))?;
            let record = record.as_deref();
            own_name.inspect(|name| this.declare(name, Mutability::Const, false));
            let heritage = match &class.heritage {
                Some(heritage) => this.value(&heritage.expression)?,
                None => this.constant(Value::Empty),
            };
            for element in elements {
                if let Some(PropertyKey::PrivateIdentifier(private)) = element.property_key() {
                    let name = format!("#{}", private.name);
                    let description = this.vm.heap.intern(&name.as_str().into());
                    this.define(&name, Mutability::Const, true, |dst| Op::NewPrivateName { dst, description });
                }
            }
            let code = this.constructor(class, own_name.unwrap_or(name))?;
            this.emit(Op::Closure { dst: constructor, code });
            let prototype = this.produce(|prototype| Op::NewClass { prototype, constructor, heritage });
            for element in elements {
                record.map(|record| this.note_member(record, element)).transpose()?;
                this.class_element(element, if element.r#static() { constructor } else { prototype })?;
            }

            let (of_class, of_instances): (Vec<_>, Vec<_>) = elements
                .iter()
                .partition(|element| element.r#static() || matches!(element, ClassElement::StaticBlock(_)));
            let declared = this.parameter_fields(class)?;
            if let Some(initializer) = this.initializer(&declared, &of_instances, prototype, record)? {
                this.emit(Op::SetFields { constructor, initializer });
            }
            if let Some(record) = record {
                this.at(class.span);
                let decorated = this.tell_record(record, "apply", &[constructor]);
                this.copy(constructor, decorated);
            }
            own_name.inspect(|name| this.initialize(name, constructor));
            if let Some(initializer) = this.initializer(&[], &of_class, constructor, record)? {
                this.call_registers(initializer, constructor, &[]);
            }
            match record {
                Some(record) => _ = this.tell_record(record, "finish", &[constructor]),
                None => this.decorate_as_legacy(class, constructor, prototype)?,
            }
            Ok(())
        })?;
        self.unit.code.is_strict = was_strict;
        Ok(())
    }

    fn constructor(&mut self, class: &Class<'a>, name: &str) -> Emitted<CodeId> {
        let role = if class.heritage.is_some() { Role::DerivedConstructor } else { Role::BaseConstructor };
        for element in &class.body.body {
            if let ClassElement::MethodDefinition(method) = element
                && method.kind == MethodDefinitionKind::Constructor
            {
                return self.function(&method.value, role, name, class.span);
            }
        }
        self.unit(
            Header { kind: FunctionKind::plain(role), name, span: class.span, is_strict: true },
            Usage::default(),
            None,
            |this| {
                if role == Role::DerivedConstructor {
                    this.unit.code.wants_list = true;
                    let constructor = this.produce(|dst| Op::Implicit { dst, which: Implicit::Callee });
                    let first = this.produce(|dst| Op::PrototypeOf { dst, object: constructor });
                    this.produce(|dst| Op::Implicit { dst, which: Implicit::NewTarget });
                    this.produce(|dst| Op::Move { dst, src: 0 });
                    let instance = this.produce(|dst| Op::ConstructWithList { dst, operands: Run { first, count: 3 } });
                    this.bind_instance(instance, constructor);
                }
                Ok(())
            },
        )
    }

    /// ClassElementEvaluation.
    fn class_element(&mut self, element: &ClassElement<'a>, home: Reg) -> Emitted {
        let (kept, src) = match element {
            ClassElement::PropertyDefinition(field) if field.computed => (field.span, self.property_key(&field.key)?),
            ClassElement::AccessorProperty(field) => return self.auto_accessor(field, home),
            ClassElement::MethodDefinition(method) if method.kind != MethodDefinitionKind::Constructor => {
                let PropertyKey::PrivateIdentifier(private) = &method.key else {
                    return self.with_temporaries(|this| {
                        let (key, src) = (this.property_key(&method.key)?, this.class_method(method, "")?);
                        this.emit(Op::Define { member: member(method), enumerable: false, object: home, key, src });
                        Ok(())
                    });
                };
                let function = self.class_method(method, &format!("#{}", private.name))?;
                self.emit(Op::SetHome { function, home });
                (method.span, function)
            }
            _ => return Ok(()),
        };
        self.define(&hidden(kept), Mutability::Const, true, |dst| Op::Move { dst, src });
        Ok(())
    }

    fn class_method(&mut self, method: &MethodDefinition<'a>, name: &str) -> Emitted<Reg> {
        let mut span = method.span;
        if method.r#static {
            let (_, rest) = span.source_text(self.file.text).split_once("static").unwrap_or_default();
            span.start = span.end - skip_trivia(rest).len() as u32;
        }
        let code = self.function(&method.value, Role::Method, name, span)?;
        Ok(self.produce(|dst| Op::Closure { dst, code }))
    }

    /// A method of `home` that nobody can name.
    fn hidden_method(
        &mut self,
        span: Span,
        usage: Usage<'a>,
        home: Reg,
        body: impl FnOnce(&mut Self) -> Emitted,
    ) -> Emitted<Reg> {
        let code = self.unit(
            Header { kind: FunctionKind::plain(Role::Method), name: "", span, is_strict: true },
            usage,
            None,
            body,
        )?;
        let function = self.produce(|dst| Op::Closure { dst, code });
        self.emit(Op::SetHome { function, home });
        Ok(function)
    }

    /// The function that gives an object its private methods, and then its fields and static blocks in order.
    /// The fields that are `declared` by the constructor's parameters come first.
    fn initializer(
        &mut self,
        declared: &[&str],
        elements: &[&ClassElement<'a>],
        home: Reg,
        record: Option<&str>,
    ) -> Emitted<Option<Reg>> {
        let is_method = |element: &&ClassElement| matches!(element, ClassElement::MethodDefinition(_));
        let (methods, fields): (Vec<_>, Vec<_>) = elements.iter().copied().partition(is_method);
        let private =
            methods.into_iter().filter(|method| method.property_key().is_some_and(PropertyKey::is_private_identifier));
        let elements: Vec<_> = private.chain(fields).collect();
        if elements.is_empty() && declared.is_empty() && record.is_none() {
            return Ok(None);
        }
        let span = elements.first().map_or(Span::empty(self.unit.origin.start), |first| first.span());

        let mut usage = Usage::default();
        elements.iter().for_each(|element| usage.merge(self.usage.at(element.span())));
        self.hidden_method(span, usage, home, |this| {
            let object = this.produce(|dst| Op::Implicit { dst, which: Implicit::This });
            record.inspect(|record| _ = this.tell_record(record, "start", &[object]));
            for name in declared {
                let key = this.text(*name);
                let (key, src) = (this.constant(key), this.constant(Value::Undefined));
                this.emit(Op::Define { member: Member::Field, enumerable: true, object, key, src });
            }
            elements
                .iter()
                .try_for_each(|element| this.with_temporaries(|this| this.initialize_element(element, object, record)))
        })
        .map(Some)
    }

    fn initialize_element(&mut self, element: &ClassElement<'a>, object: Reg, record: Option<&str>) -> Emitted {
        self.at(element.span());
        let decorated = record.filter(|_| element.has_decorator()).map(|it| (it, self.constant(element.span().start)));
        let initial = |this: &mut Self, value| match decorated {
            Some((record, id)) => this.tell_record(record, "initial", &[id, object, value]),
            None => value,
        };
        match element {
            ClassElement::MethodDefinition(method) => {
                let (name, src) = (self.property_key(&method.key)?, self.loaded(&hidden(method.span)));
                self.emit(Op::DefinePrivate { member: member(method), object, name, src });
            }
            // It was kept for its decorators.
            ClassElement::PropertyDefinition(field)
                if decorated.is_none() && is_only_type(field, self.file.transpiler.fields) => {}
            ClassElement::PropertyDefinition(field) => {
                let key =
                    if field.computed { self.loaded(&hidden(field.span)) } else { self.property_key(&field.key)? };
                let src = match &field.value {
                    Some(value) => self.keyed_value(value, &field.key, key)?,
                    None => self.constant(Value::Undefined),
                };
                let src = initial(self, src);
                self.emit(if field.key.is_private_identifier() {
                    Op::DefinePrivate { member: Member::Field, object, name: key, src }
                } else if self.assigns_fields() {
                    Op::SetComputed { object, key, src }
                } else {
                    Op::Define { member: Member::Field, enumerable: true, object, key, src }
                });
            }
            ClassElement::AccessorProperty(field) => {
                let value = field.value.as_ref().map(|value| self.value(value)).transpose()?;
                let value = value.unwrap_or_else(|| self.constant(Value::Undefined));
                let (src, name) = (initial(self, value), self.loaded(&storage_of(field.span)));
                self.emit(Op::DefinePrivate { member: Member::Field, object, name, src });
            }
            ClassElement::StaticBlock(block) => {
                let function =
                    self.hidden_method(block.span, self.usage.at(block.span), object, |this| this.body(&block.body))?;
                self.call_registers(function, object, &[]);
            }
            _ => {}
        }
        decorated.inspect(|&(record, id)| _ = self.tell_record(record, "defined", &[id, object]));
        Ok(())
    }
}
