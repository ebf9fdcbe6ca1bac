//! TypeScript's `experimentalDecorators`, with `emitDecoratorMetadata`. The [helper](super::decorators) applies them.
//!
//! <https://www.typescriptlang.org/docs/handbook/decorators.html>

use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_semantic::Scoping;
use oxc_span::GetSpan;
use oxc_syntax::symbol::SymbolFlags;
use rustc_hash::FxHashMap;

use super::{Compiler, Emitted};
use crate::Value;
use crate::bytecode::{Op, Reg};

type Annotation<'a> = Option<oxc_allocator::Box<'a, TSTypeAnnotation<'a>>>;

/// The names in decorated signatures that may be values, by their offsets.
#[derive(Default)]
pub(super) struct TypeNames<'a>(pub FxHashMap<u32, &'a str>);

/// What stands for a type at run time.
enum Design<'s, 'a> {
    Nothing,
    Global(&'static str),
    Named(&'s TSTypeName<'a>),
}

fn design<'s, 'a>(written: &'s TSType<'a>, has_strict_nulls: bool) -> Design<'s, 'a> {
    Design::Global(match written {
        TSType::TSVoidKeyword(_)
        | TSType::TSUndefinedKeyword(_)
        | TSType::TSNullKeyword(_)
        | TSType::TSNeverKeyword(_) => return Design::Nothing,
        TSType::TSTypeReference(it) => return Design::Named(&it.type_name),
        TSType::TSParenthesizedType(it) => return design(&it.type_annotation, has_strict_nulls),
        TSType::TSTypeOperatorType(it) if it.operator == TSTypeOperatorOperator::Readonly => "Array",
        TSType::TSArrayType(_) | TSType::TSTupleType(_) => "Array",
        TSType::TSFunctionType(_) | TSType::TSConstructorType(_) => "Function",
        TSType::TSStringKeyword(_) | TSType::TSTemplateLiteralType(_) => "String",
        TSType::TSBooleanKeyword(_) | TSType::TSTypePredicate(_) => "Boolean",
        TSType::TSNumberKeyword(_) => "Number",
        TSType::TSBigIntKeyword(_) => "BigInt",
        TSType::TSSymbolKeyword(_) => "Symbol",
        TSType::TSLiteralType(it) => match it.literal {
            TSLiteral::BooleanLiteral(_) => "Boolean",
            TSLiteral::NumericLiteral(_) | TSLiteral::UnaryExpression(_) => "Number",
            TSLiteral::BigIntLiteral(_) => "BigInt",
            TSLiteral::StringLiteral(_) | TSLiteral::TemplateLiteral(_) => "String",
        },
        TSType::TSUnionType(it) => {
            let members = it.types.iter().map(|member| design(member, has_strict_nulls));
            let members = members.filter(|it| has_strict_nulls || !matches!(it, Design::Nothing));
            let common = members.reduce(|one, other| match (one, other) {
                (Design::Global(one), Design::Global(other)) if one == other => Design::Global(one),
                _ => Design::Global("Object"),
            });
            return common.unwrap_or(Design::Nothing);
        }
        _ => "Object",
    })
}

fn root<'s, 'a>(name: &'s TSTypeName<'a>) -> Option<&'s IdentifierReference<'a>> {
    match name {
        TSTypeName::IdentifierReference(it) => Some(it),
        TSTypeName::QualifiedName(it) => root(&it.left),
        TSTypeName::ThisExpression(_) => None,
    }
}

pub(super) fn decorates_parameters(function: &Function) -> bool {
    function.params.items.iter().any(|it| !it.decorators.is_empty())
}

fn constructor_of<'s, 'a>(class: &'s Class<'a>) -> Option<&'s Function<'a>> {
    class.body.body.iter().find_map(|element| match element {
        ClassElement::MethodDefinition(it) if it.kind.is_constructor() && it.value.body.is_some() => Some(&*it.value),
        _ => None,
    })
}

fn is_decorated(element: &ClassElement) -> bool {
    match element {
        ClassElement::MethodDefinition(it) if it.kind.is_constructor() => false,
        ClassElement::MethodDefinition(it) => !it.decorators.is_empty() || decorates_parameters(&it.value),
        _ => element.has_decorator(),
    }
}

fn is_class_decorated(class: &Class) -> bool {
    !class.decorators.is_empty() || constructor_of(class).is_some_and(decorates_parameters)
}

/// The names of the types that metadata on this class may mention.
pub(super) fn mentioned_types<'s, 'a>(class: &'s Class<'a>) -> Vec<&'s IdentifierReference<'a>> {
    let mut annotations = Vec::<&Annotation>::new();
    let mut functions = Vec::from_iter(constructor_of(class).filter(|_| is_class_decorated(class)));
    for element in class.body.body.iter().filter(|it| is_decorated(it)) {
        match element {
            ClassElement::MethodDefinition(it) => functions.push(&it.value),
            ClassElement::PropertyDefinition(it) => annotations.push(&it.type_annotation),
            ClassElement::AccessorProperty(it) => annotations.push(&it.type_annotation),
            _ => {}
        }
    }
    for function in functions {
        annotations.extend(function.params.items.iter().map(|it| &it.type_annotation).chain([&function.return_type]));
    }
    let designs = annotations.into_iter().flatten().map(|it| design(&it.type_annotation, false));
    designs.filter_map(|it| if let Design::Named(name) = it { root(name) } else { None }).collect()
}

impl<'a> TypeNames<'a> {
    pub fn of(program: &Program<'a>, scoping: &Scoping) -> Self {
        struct Finder<'a, 's>(TypeNames<'a>, &'s Scoping);
        impl<'a> VisitJs<'a> for Finder<'a, '_> {
            fn visit_class(&mut self, it: &Class<'a>) {
                for name in mentioned_types(it) {
                    let symbol = name.reference_id.get().and_then(|id| self.1.get_reference(id).symbol_id());
                    let flags = symbol.map(|symbol| self.1.symbol_flags(symbol));
                    if flags.is_none_or(|flags| flags.intersects(SymbolFlags::Value | SymbolFlags::Import)) {
                        self.0.0.insert(name.span.start, name.name.as_str());
                    }
                }
                walk_js::walk_class(self, it);
            }
        }
        let mut finder = Finder(TypeNames::default(), scoping);
        finder.visit_program(program);
        finder.0
    }
}

impl<'a> Compiler<'a, '_> {
    /// Those of the instances' members come first, then those of the static ones, and the class's own last.
    pub(super) fn decorate_as_legacy(&mut self, class: &Class<'a>, constructor: Reg, prototype: Reg) -> Emitted {
        for (is_static, home) in [(false, prototype), (true, constructor)] {
            for element in class.body.body.iter().filter(|it| it.r#static() == is_static && is_decorated(it)) {
                self.with_temporaries(|this| this.decorate_element(element, home))?;
            }
        }
        if is_class_decorated(class) {
            let list = self.decorator_list(&class.decorators, constructor_of(class))?;
            constructor_of(class).inspect(|function| self.describe_parameters(list, function));
            self.at(class.span);
            let decorated = self.ask_decorating("decorateClass", &[list, constructor]);
            self.copy(constructor, decorated);
            class.id.as_ref().inspect(|id| self.initialize(&id.name, constructor));
        }
        Ok(())
    }

    fn decorate_element(&mut self, element: &ClassElement<'a>, home: Reg) -> Emitted {
        let (list, key, how) = match element {
            ClassElement::PropertyDefinition(field) if !field.computed => {
                let list = self.decorator_list(&field.decorators, None)?;
                self.describe(list, "design:type", |this| this.annotated(&field.type_annotation));
                (list, &field.key, "decorateField")
            }
            ClassElement::MethodDefinition(method) if !method.computed => {
                let (function, list) = (&*method.value, self.decorator_list(&method.decorators, Some(&method.value))?);
                self.describe(list, "design:type", |this| match (method.kind, function.params.items.first()) {
                    (MethodDefinitionKind::Get, _) => this.annotated(&function.return_type),
                    (MethodDefinitionKind::Set, Some(only)) => this.annotated(&only.type_annotation),
                    _ => this.name_register("Function"),
                });
                self.describe_parameters(list, function);
                if method.kind == MethodDefinitionKind::Method {
                    self.describe(list, "design:returntype", |this| match function.return_type {
                        None if function.r#async => this.name_register("Promise"),
                        None => this.constant(Value::Null),
                        _ => this.annotated(&function.return_type),
                    });
                }
                (list, &method.key, "decorateMethod")
            }
            ClassElement::AccessorProperty(field) if !field.computed => {
                let list = self.decorator_list(&field.decorators, None)?;
                self.describe(list, "design:type", |this| this.annotated(&field.type_annotation));
                (list, &field.key, "decorateMethod")
            }
            _ => return self.unsupported("a decorator on a member with a computed name", element.span()),
        };
        if key.is_private_identifier() {
            return self.unsupported("a decorator on a private member", element.span());
        }
        let key = self.property_key(key)?;
        self.at(element.span());
        self.ask_decorating(how, &[list, home, key]);
        Ok(())
    }

    pub(super) fn decorator_list(&mut self, own: &[Decorator<'a>], function: Option<&Function<'a>>) -> Emitted<Reg> {
        let array = self.produce(|dst| Op::NewArray { dst, room: 0 });
        let parameters = (0u32..).zip(function.into_iter().flat_map(|it| &it.params.items));
        let of_parameters = parameters.flat_map(|(index, it)| it.decorators.iter().map(move |it| (Some(index), it)));
        for (index, decorator) in own.iter().map(|it| (None, it)).chain(of_parameters) {
            let mut src = self.value(&decorator.expression)?;
            if let Some(index) = index {
                let index = self.constant(index);
                src = self.ask_decorating("ofParameter", &[src, index]);
            }
            self.emit(Op::Push { array, src });
        }
        Ok(array)
    }

    /// Adds a decorator that records a type.
    fn describe(&mut self, array: Reg, name: &str, described: impl FnOnce(&mut Self) -> Reg) {
        if self.file.transpiler.emits_metadata {
            let arguments = [self.name_register(name), described(self)];
            let src = self.ask_decorating("metadata", &arguments);
            self.emit(Op::Push { array, src });
        }
    }

    fn describe_parameters(&mut self, list: Reg, function: &Function<'a>) {
        self.describe(list, "design:paramtypes", |this| {
            let array = this.produce(|dst| Op::NewArray { dst, room: 0 });
            for parameter in &function.params.items {
                let src = this.annotated(&parameter.type_annotation);
                this.emit(Op::Push { array, src });
            }
            array
        });
    }

    /// The name of a global, `null` for no type, or whatever value has the type's name.
    fn annotated(&mut self, annotation: &Annotation<'a>) -> Reg {
        let has_strict_nulls = self.file.transpiler.has_strict_nulls;
        match annotation.as_ref().map(|it| design(&it.type_annotation, has_strict_nulls)) {
            Some(Design::Nothing) => self.constant(Value::Null),
            Some(Design::Global(name)) => self.name_register(name),
            Some(Design::Named(name))
                if root(name).is_some_and(|it| self.type_names.0.contains_key(&it.span.start)) =>
            {
                let (dst, exception) = (self.name_register("Object"), self.register());
                let load = |this: &mut Self| {
                    let value = this.value_of_type(name);
                    this.copy(dst, value);
                    Ok(())
                };
                // Whether a global or an import is only a type shows when it is read.
                _ = self.try_catch(exception, load, |_| Ok(()));
                dst
            }
            _ => self.name_register("Object"),
        }
    }

    fn value_of_type(&mut self, name: &TSTypeName<'a>) -> Reg {
        match name {
            TSTypeName::QualifiedName(it) => {
                let (object, key) = (self.value_of_type(&it.left), self.key(&it.right.name));
                self.produce(|dst| Op::GetNamed { dst, object, key })
            }
            TSTypeName::IdentifierReference(it) => self.loaded(&it.name),
            TSTypeName::ThisExpression(_) => self.constant(Value::Undefined),
        }
    }
}
