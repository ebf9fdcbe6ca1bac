//! JSX, as calls of a framework's runtime: the *automatic* one, which is imported, or a *classic* factory that is in scope.
//!
//! <https://facebook.github.io/jsx/> has the syntax, and
//! <https://github.com/reactjs/rfcs/blob/createlement-rfc/text/0000-create-element-changes.md> the calls.

use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::{GetSpan, Span};
use oxc_syntax::xml_entities::decode_entities;

use super::expression::room_for;
use super::implicit::{self, implicit};
use super::parse::{Fault, Parsed};
use super::transpiler::{Jsx, JsxRuntime};
use super::usage::THIS;
use super::{Compiler, Emitted};
use crate::Value;
use crate::bytecode::{Op, Reg, Run};

/// What the JSX of one file calls. Each is a name, or names with dots between them.
#[derive(Clone, Copy, Default)]
pub(super) struct Factories<'a> {
    is_classic: bool,
    element: &'a str,
    fragment: &'a str,
}

impl<'a> Factories<'a> {
    /// The variables that an element may read.
    pub fn variables(self) -> impl Iterator<Item = &'a str> {
        let own = [self.element, self.fragment].map(|path| path.split('.').next().unwrap_or(path));
        own.into_iter().chain([implicit!("jsx"), implicit!("jsxs")])
    }
}

/// Which of the runtime's exports a file needs.
#[derive(Default)]
struct Needs {
    first: Option<u32>,
    has_fragment: bool,
    has_late_key: bool,
}

impl<'a> VisitJs<'a> for Needs {
    fn visit_jsx_element(&mut self, it: &JSXElement<'a>) {
        self.first.get_or_insert(it.span.start);
        self.has_late_key |= has_late_key(&it.opening_element.attributes);
        walk_js::walk_jsx_element(self, it);
    }

    fn visit_jsx_fragment(&mut self, it: &JSXFragment<'a>) {
        self.first.get_or_insert(it.span.start);
        self.has_fragment = true;
        walk_js::walk_jsx_fragment(self, it);
    }
}

/// Where the first element is.
pub(super) fn find(program: &Program) -> Option<u32> {
    let mut needs = Needs::default();
    needs.visit_program(program);
    needs.first
}

fn is_key(attribute: &JSXAttributeItem) -> bool {
    attribute.as_attribute().is_some_and(|it| it.is_key())
}

/// A `key` after a spread must beat one in that, which only the classic factory can see to.
fn has_late_key(attributes: &[JSXAttributeItem]) -> bool {
    attributes.iter().skip_while(|it| it.as_spread().is_none()).any(is_key)
}

/// The value of a comment such as `/** @jsx h */`.
fn pragma<'a>(program: &Program<'a>, name: &str) -> Option<&'a str> {
    program.comments.iter().find_map(|comment| {
        let words = comment.content_span().source_text(program.source_text).split_whitespace();
        words.map(|word| word.trim_matches('*')).skip_while(|&word| word != name).nth(1)
    })
}

/// Adds the imports that the file's JSX needs, if it has any.
pub(super) fn prepare<'a>(
    allocator: &'a Allocator,
    parsed: &mut Parsed<'a>,
    settings: &'a Jsx,
) -> Result<Option<Factories<'a>>, Fault> {
    let (program, mut needs) = (&parsed.program, Needs::default());
    needs.visit_program(program);
    let Some(at) = needs.first else { return Ok(None) };
    if let Some(refusal) = &settings.refusal {
        return Err((refusal.clone(), at));
    }
    let (own_factory, own_source) = (pragma(program, "@jsx"), pragma(program, "@jsxImportSource"));
    let element = own_factory.or(settings.factory.as_deref()).unwrap_or("React.createElement");
    let fragment = pragma(program, "@jsxFrag").or(settings.fragment.as_deref()).unwrap_or("React.Fragment");
    let (classic, scoping) = (Factories { is_classic: true, element, fragment }, &parsed.scoping);
    let is_in_scope = |name: &str| scoping.symbol_names().any(|it| it == name);
    let is_classic = match (pragma(program, "@jsxRuntime"), settings.runtime) {
        (Some(own), _) => own == "classic",
        _ if own_source.is_some() => false,
        (_, Some(runtime)) => runtime == JsxRuntime::Classic,
        _ if own_factory.is_some() || settings.factory.is_some() => true,
        _ => settings.import_source.is_none() && classic.variables().next().is_some_and(is_in_scope),
    };
    settings.inject.iter().try_for_each(|text| implicit::prepend(allocator, parsed, text, at))?;
    if is_classic {
        return Ok(Some(classic));
    }
    let source = own_source.or(settings.import_source.as_deref()).unwrap_or("react");
    let names = &["jsx", "jsxs", "Fragment"][..2 + usize::from(needs.has_fragment)];
    implicit::import(allocator, parsed, (&["createElement"][..needs.has_late_key.into()], source), at)?;
    implicit::import(allocator, parsed, (names, &format!("{source}/jsx-runtime")), at)?;
    Ok(Some(Factories { is_classic, element: implicit!("createElement"), fragment: implicit!("Fragment") }))
}

fn decoded(text: &str) -> String {
    let (allocator, mut decoded) = (Allocator::default(), None);
    decode_entities(text, &mut decoded, text.len(), &allocator);
    decoded.as_ref().map_or(text, |it| it.as_str()).to_owned()
}

/// White space that has a line break in it counts as one space between words, and as nothing elsewhere.
fn cleaned(text: &str) -> String {
    let (lines, blanks) = (Vec::from_iter(text.split(['\n', '\u{2028}', '\u{2029}'])), char::is_whitespace);
    let trimmed = lines.iter().enumerate().map(|(index, line)| {
        let line = if index == 0 { line } else { line.trim_start_matches(blanks) };
        if index + 1 == lines.len() { line } else { line.trim_end_matches(blanks) }
    });
    decoded(&trimmed.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" "))
}

fn is_something(child: &&JSXChild) -> bool {
    match child {
        JSXChild::Text(it) => !cleaned(&it.value).is_empty(),
        JSXChild::ExpressionContainer(it) => it.expression.is_expression(),
        _ => true,
    }
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn jsx_element(&mut self, it: &JSXElement<'a>) -> Emitted<Reg> {
        let opening = &it.opening_element;
        self.at(opening.name.span());
        let kind = match &opening.name {
            JSXElementName::Identifier(name) => self.name_register(&name.name),
            JSXElementName::NamespacedName(name) => self.name_register(&name.to_string()),
            JSXElementName::IdentifierReference(name) => self.loaded(&name.name),
            JSXElementName::MemberExpression(member) => self.path(&member.to_string())[0],
            JSXElementName::ThisExpression(_) => self.loaded(THIS),
        };
        self.jsx_call(kind, &opening.attributes, &it.children, opening.span)
    }

    pub(super) fn jsx_fragment(&mut self, it: &JSXFragment<'a>) -> Emitted<Reg> {
        let kind = self.path(self.factories.fragment)[0];
        self.jsx_call(kind, &[], &it.children, it.opening_fragment.span)
    }

    /// The value of a dotted name, and the object that it was read from.
    fn path(&mut self, path: &str) -> [Reg; 2] {
        let mut names = path.split('.');
        let first = match names.next().unwrap_or(path) {
            "null" => self.constant(Value::Null),
            name => self.loaded(name),
        };
        names.fold([first, self.constant(Value::Undefined)], |[object, _], name| {
            let key = self.key(name);
            [self.produce(|dst| Op::GetNamed { dst, object, key }), object]
        })
    }

    fn jsx_call(
        &mut self,
        kind: Reg,
        attributes: &[JSXAttributeItem<'a>],
        children: &[JSXChild<'a>],
        span: Span,
    ) -> Emitted<Reg> {
        let children: Vec<_> = children.iter().filter(is_something).collect();
        if self.factories.is_classic || has_late_key(attributes) {
            let array = self.produce(|dst| Op::NewArray { dst, room: room_for(&children).saturating_add(2) });
            let props = if attributes.is_empty() { self.constant(Value::Null) } else { self.props(attributes.iter())? };
            [kind, props].into_iter().for_each(|src| self.emit(Op::Push { array, src }));
            self.push_children(array, &children)?;
            self.at(span);
            let ([function, this], operands) = (self.path(self.factories.element), self.registers(3));
            (operands.first..).zip([function, this, array]).for_each(|(dst, src)| self.copy(dst, src));
            return Ok(self.produce(|dst| Op::CallWithList { dst, operands }));
        }
        let object = self.props(attributes.iter().filter(|it| !is_key(it)))?;
        let are_static = !matches!(
            children[..],
            [] | [JSXChild::Text(_) | JSXChild::Element(_) | JSXChild::Fragment(_) | JSXChild::ExpressionContainer(_)]
        );
        if let Some(first) = children.first() {
            let src = match are_static {
                true => self.produce(|dst| Op::NewArray { dst, room: room_for(&children) }),
                false => self.child(first)?,
            };
            self.push_children(src, if are_static { &children } else { &[] })?;
            let key = self.key("children");
            self.emit(Op::DefineNamed { object, key, src });
        }
        let mut arguments = vec![kind, object];
        if let Some(key) = attributes.iter().rfind(|it| is_key(it)).and_then(JSXAttributeItem::as_attribute) {
            arguments.push(self.attribute_value(key)?);
        }
        self.at(span);
        let [function, this] = self.path(if are_static { implicit!("jsxs") } else { implicit!("jsx") });
        Ok(self.call_registers(function, this, &arguments))
    }

    fn props<'s>(&mut self, mut attributes: impl Iterator<Item = &'s JSXAttributeItem<'a>>) -> Emitted<Reg>
    where
        'a: 's,
    {
        let room = attributes.size_hint().1.unwrap_or(0).saturating_add(1).try_into().unwrap_or(u8::MAX);
        let object = self.produce(|dst| Op::NewObject { dst, room });
        attributes.try_for_each(|attribute| {
            self.with_temporaries(|this| {
                let op = match attribute {
                    JSXAttributeItem::SpreadAttribute(it) => {
                        let (src, excluded) = (this.value(&it.argument)?, Run { first: 0, count: 0 });
                        Op::CopyProperties { object, src, excluded }
                    }
                    JSXAttributeItem::Attribute(it) => {
                        let key = this.key(&attribute_name(it));
                        Op::DefineNamed { object, key, src: this.attribute_value(it)? }
                    }
                };
                this.emit(op);
                Ok(())
            })
        })?;
        Ok(object)
    }

    fn attribute_value(&mut self, attribute: &JSXAttribute<'a>) -> Emitted<Reg> {
        match &attribute.value {
            None => Ok(self.constant(true)),
            Some(JSXAttributeValue::StringLiteral(it)) => Ok(self.name_register(&decoded(&it.value))),
            Some(JSXAttributeValue::Element(it)) => self.jsx_element(it),
            Some(JSXAttributeValue::Fragment(it)) => self.jsx_fragment(it),
            Some(JSXAttributeValue::ExpressionContainer(it)) => match it.expression.as_expression() {
                Some(value) => self.named_value(value, Some(&attribute_name(attribute))),
                None => self.unsupported("an attribute with empty braces", it.span),
            },
        }
    }

    fn child(&mut self, child: &JSXChild<'a>) -> Emitted<Reg> {
        match child {
            JSXChild::Text(it) => Ok(self.name_register(&cleaned(&it.value))),
            JSXChild::Element(it) => self.jsx_element(it),
            JSXChild::Fragment(it) => self.jsx_fragment(it),
            JSXChild::ExpressionContainer(it) => self.value(it.expression.to_expression()),
            JSXChild::Spread(it) => self.value(&it.expression),
        }
    }

    fn push_children(&mut self, array: Reg, children: &[&JSXChild<'a>]) -> Emitted {
        children.iter().try_for_each(|child| {
            self.with_temporaries(|this| {
                let src = this.child(child)?;
                this.emit(if let JSXChild::Spread(_) = child {
                    Op::Spread { array, src }
                } else {
                    Op::Push { array, src }
                });
                Ok(())
            })
        })
    }
}

fn attribute_name(attribute: &JSXAttribute) -> String {
    match &attribute.name {
        JSXAttributeName::Identifier(it) => it.name.to_string(),
        JSXAttributeName::NamespacedName(it) => it.to_string(),
    }
}
