//! The parts of TypeScript that stand for code: enums, namespaces, parameter properties, `import =` and `export =`.

use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::{GetSpan, Span};
use oxc_syntax::scope::ScopeFlags;

use super::declarations::{declaration, lexical_names, names_of, var_names};
use super::scope::{Link, Mutability};
use super::{Compiler, Emitted, Fields};
use crate::Value;
use crate::bytecode::{Comparison, Op, Reg, Role, Test, Unary};

/// The parameters that are marked `private`, `readonly` or the like.
pub(super) fn parameter_properties<'a>(parameters: &FormalParameters<'a>) -> Vec<&'a str> {
    let marked = parameters.items.iter().filter(|item| item.has_modifier());
    marked.filter_map(|item| item.pattern.get_identifier_name()).map(|name| name.as_str()).collect()
}

/// Finds `this.name` where it is evaluated at once.
struct EarlyRead<'s> {
    names: &'s [&'s str],
    found: Option<Span>,
}

impl<'a> VisitJs<'a> for EarlyRead<'_> {
    fn visit_static_member_expression(&mut self, it: &StaticMemberExpression<'a>) {
        if matches!(it.object, Expression::ThisExpression(_)) && self.names.contains(&it.property.name.as_str()) {
            self.found.get_or_insert(it.span);
        }
        walk_js::walk_static_member_expression(self, it);
    }

    fn visit_function(&mut self, _: &Function<'a>, _: ScopeFlags) {}
    fn visit_arrow_function_expression(&mut self, _: &ArrowFunctionExpression<'a>) {}
    fn visit_class(&mut self, _: &Class<'a>) {}
}

impl<'a> Compiler<'a, '_> {
    /// Whether fields are assignments in the constructor, which follow those of the parameter properties.
    pub(super) fn assigns_fields(&self) -> bool {
        self.file.transpiler.fields == Fields::Assigned
    }

    /// The fields that a class's constructor declares through its parameters.
    pub(super) fn parameter_fields(&self, class: &Class<'a>) -> Emitted<Vec<&'a str>> {
        let constructor = class.body.body.iter().find_map(|element| match element {
            ClassElement::MethodDefinition(method) if method.kind.is_constructor() => Some(&method.value),
            _ => None,
        });
        let names = constructor
            .filter(|_| !self.assigns_fields())
            .map(|function| parameter_properties(&function.params))
            .unwrap_or_default();
        let mut read = EarlyRead { names: &names, found: None };
        for element in class.body.body.iter().filter(|element| !names.is_empty() && !element.r#static()) {
            if let ClassElement::PropertyDefinition(field) = element {
                field.value.iter().for_each(|value| read.visit_expression(value));
            }
        }
        // It gives the argument or `undefined`, by a setting of the project's compiler.
        match read.found {
            Some(span) => self.unsupported("reading a parameter property in a field's initialiser", span),
            None => Ok(names),
        }
    }

    /// Parameter properties are set after `super()`, which `tsc` too wants in the constructor itself.
    pub(super) fn require_plain_super(&self, call: Span) -> Emitted {
        let constructor = self.outer.iter().rfind(|unit| unit.code.kind.role != Role::Arrow);
        if self.unit.code.kind.role == Role::Arrow && constructor.is_some_and(|it| !it.parameter_properties.is_empty())
        {
            return self.unsupported("`super()` in an arrow function, with parameter properties,", call);
        }
        Ok(())
    }

    pub(super) fn assign_parameter_properties(&mut self, object: Reg) {
        for name in self.unit.parameter_properties.clone() {
            let (key, src) = (self.key(name), self.loaded(name));
            self.emit(Op::SetNamed { object, key, src });
        }
    }

    /// An object from names to values, and back from each value that is not a string.
    pub(super) fn enumeration(&mut self, it: &TSEnumDeclaration<'a>) -> Emitted {
        let object = self.produce(|dst| Op::NewObject { dst, room: 0 });
        self.initialize(&it.id.name, object);
        let (value, string) = (self.constant(-1.0), self.text("string"));
        self.scoped(|this| {
            for member in &it.body.members {
                let name = member.id.static_name();
                this.at(member.span);
                this.with_temporaries(|this| {
                    match &member.initializer {
                        Some(initializer) => this.expression(initializer, value)?,
                        None => this.emit(Op::Unary { operator: Unary::Increment, dst: value, src: value }),
                    }
                    let key = this.text(name.as_str());
                    let (key, right) = (this.constant(key), this.constant(string));
                    this.emit(Op::SetComputed { object, key, src: value });
                    let left = this.produce(|dst| Op::Unary { operator: Unary::TypeOf, dst, src: value });
                    this.emit(Op::Compare { operator: Comparison::StrictEqual, dst: left, left, right });
                    this.unless(Test::Truthy, left, |this| {
                        this.emit(Op::SetComputed { object, key: value, src: key });
                        Ok(())
                    })
                })?;
                // Later members may name it without the enum's name.
                this.declare(&name, Mutability::Const, false);
                this.initialize(&name, value);
            }
            Ok(())
        })
    }

    /// An object with what the body exports. It adds to a function, a class or an enum of the same name.
    pub(super) fn namespace(&mut self, it: &TSNamespaceDeclaration<'a>) -> Emitted {
        let object = self.loaded(&it.id.name);
        let is_new = self.produce(|dst| Op::Unary { operator: Unary::Not, dst, src: object });
        self.unless(Test::Falsy, is_new, |this| {
            this.emit(Op::NewObject { dst: object, room: 0 });
            this.initialize(&it.id.name, object);
            Ok(())
        })?;
        self.scoped(|this| match &it.body {
            TSNamespaceDeclarationBody::TSModuleBlock(block) => this.namespace_body(&block.body, object),
            TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => {
                this.declare_member(&inner.id.name, Mutability::Var, object);
                this.namespace(inner)
            }
        })
    }

    fn declare_member(&mut self, name: &str, mutability: Mutability, object: Reg) {
        let link = Link::Member(self.key(name));
        self.declare_linked(name, mutability, Some(link));
        self.set_holder(name, object);
    }

    fn namespace_body(&mut self, body: &[Statement<'a>], object: Reg) -> Emitted {
        let is_exported = |statement: &Statement| matches!(statement, Statement::ExportDeclaration(_));
        let is_variable = |it: &Statement| matches!(declaration(it), Some(Declaration::VariableDeclaration(_)));
        for (name, mutability) in body.iter().filter(|it| is_exported(it) && is_variable(it)).flat_map(names_of) {
            self.declare_member(name, mutability, object);
        }
        body.iter().flat_map(lexical_names).for_each(|(name, mutability)| self.declare(name, mutability, false));
        for name in var_names(body, true) {
            if !self.innermost().contains_key(name) {
                let undefined = self.constant(Value::Undefined);
                self.declare(name, Mutability::Var, false);
                self.initialize(name, undefined);
            }
        }
        self.instantiate_block(body.iter(), false)?;
        for statement in body {
            self.statements(std::slice::from_ref(statement))?;
            for (name, _) in
                names_of(statement).into_iter().filter(|_| is_exported(statement) && !is_variable(statement))
            {
                let (key, src) = (self.key(name), self.loaded(name));
                self.emit(Op::SetNamed { object, key, src });
            }
        }
        Ok(())
    }

    pub(super) fn import_equals(&mut self, it: &TSImportEqualsDeclaration<'a>) -> Emitted {
        let TSModuleReference::ExternalModuleReference(external) = &it.module_reference else {
            return self.unsupported("an alias of a namespace", it.span);
        };
        let specifier = self.text(external.expression.value.as_str());
        let [this, specifier] = [Value::Undefined, specifier].map(|it| self.constant(it));
        let require = if self.lowering().is_some() {
            self.loaded("require")
        } else {
            let require = self.vm.new_require(self.source);
            self.constant(require)
        };
        let exports = self.call_registers(require, this, &[specifier]);
        self.initialize(&it.id.name, exports);
        Ok(())
    }

    pub(super) fn export_assignment(&mut self, it: &TSExportAssignment<'a>) -> Emitted {
        let src = self.value(&it.expression)?;
        self.at(it.span());
        let (object, key) = (self.loaded("module"), self.key("exports"));
        self.emit(Op::SetNamed { object, key, src });
        Ok(())
    }
}
