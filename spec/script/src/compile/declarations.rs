//! Hoisting: the names that a list of statements declares, and their instantiation.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::scope::Mutability;
use super::{Compiler, Emitted};
use crate::Value;
use crate::bytecode::Op;

/// The binding of `export default` when it has no name.
pub(super) const DEFAULT_EXPORT: &str = "*default*";

pub(super) fn bound_names<'a>(pattern: &BindingPattern<'a>) -> Vec<&'a str> {
    pattern.get_binding_identifiers().into_iter().map(|identifier| identifier.name.as_str()).collect()
}

pub(super) fn declared_names<'a>(declaration: &VariableDeclaration<'a>) -> Vec<(&'a str, Mutability)> {
    let mutability = match declaration.kind {
        VariableDeclarationKind::Var => Mutability::Var,
        VariableDeclarationKind::Let => Mutability::Let,
        _ => Mutability::Const,
    };
    declaration
        .declarations
        .iter()
        .flat_map(|declarator| bound_names(&declarator.id))
        .map(|name| (name, mutability))
        .collect()
}

pub(super) fn declaration<'s, 'a>(statement: &'s Statement<'a>) -> Option<&'s Declaration<'a>> {
    match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        Statement::LabeledStatement(labeled) => declaration(&labeled.body),
        _ => statement.as_declaration(),
    }
}

pub(super) fn name_or_default<'a>(id: &Option<BindingIdentifier<'a>>) -> &'a str {
    id.as_ref().map_or(DEFAULT_EXPORT, |id| id.name.as_str())
}

pub(super) fn declared_function<'s, 'a>(statement: &'s Statement<'a>) -> Option<&'s Function<'a>> {
    match (statement, declaration(statement)) {
        (_, Some(Declaration::FunctionDeclaration(function))) => Some(function),
        (Statement::ExportDefaultDeclaration(export), _) => match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => Some(function),
            _ => None,
        },
        _ => None,
    }
}

/// What one statement declares directly. A function counts as `Var`, wherever it is.
pub(super) fn names_of<'a>(statement: &Statement<'a>) -> Vec<(&'a str, Mutability)> {
    if let Some(function) = declared_function(statement) {
        return vec![(name_or_default(&function.id), Mutability::Var)];
    }
    match (statement, declaration(statement)) {
        (_, Some(Declaration::VariableDeclaration(variables))) => declared_names(variables),
        (_, Some(Declaration::ClassDeclaration(class))) => vec![(name_or_default(&class.id), Mutability::Let)],
        (_, Some(Declaration::TSEnumDeclaration(it))) => vec![(it.id.name.as_str(), Mutability::Let)],
        (_, Some(Declaration::TSNamespaceDeclaration(it))) => vec![(it.id.name.as_str(), Mutability::Var)],
        (_, Some(Declaration::TSImportEqualsDeclaration(it))) => vec![(it.id.name.as_str(), Mutability::Const)],
        (Statement::ExportDefaultDeclaration(export), _) => match &export.declaration {
            ExportDefaultDeclarationKind::ClassDeclaration(class) => {
                vec![(name_or_default(&class.id), Mutability::Let)]
            }
            _ => vec![(DEFAULT_EXPORT, Mutability::Let)],
        },
        _ => Vec::new(),
    }
}

/// Each local name that a statement exports, with the name that it is exported by.
pub(super) fn local_exports<'a>(statement: &Statement<'a>) -> Vec<(&'a str, &'a str)> {
    let declared = || names_of(statement).into_iter().map(|(name, _)| name);
    match statement {
        Statement::ExportDeclaration(_) => declared().map(|name| (name, name)).collect(),
        Statement::ExportDefaultDeclaration(_) => declared().map(|name| (name, "default")).collect(),
        Statement::ExportNamedDeclaration(it) => {
            it.specifiers.iter().map(|it| (it.local.name().as_str(), it.exported.name().as_str())).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn lexical_names<'a>(statement: &Statement<'a>) -> impl Iterator<Item = (&'a str, Mutability)> + use<'a> {
    names_of(statement).into_iter().filter(|(_, mutability)| *mutability != Mutability::Var)
}

/// VarDeclaredNames, with the top-level functions and, in sloppy code, the functions that Annex B lifts out of blocks.
pub(super) fn var_names<'a>(body: &[Statement<'a>], is_strict: bool) -> Vec<&'a str> {
    let mut finder = VarFinder { names: Vec::new(), lexical: Vec::new(), is_strict };
    finder.names.extend(body.iter().filter_map(declared_function).map(|function| name_or_default(&function.id)));
    finder.block(body.iter());
    finder.names
}

struct VarFinder<'a> {
    names: Vec<&'a str>,
    lexical: Vec<&'a str>,
    is_strict: bool,
}

impl<'a> VarFinder<'a> {
    fn block<'s>(&mut self, body: impl Iterator<Item = &'s Statement<'a>> + Clone)
    where
        'a: 's,
    {
        let depth = self.lexical.len();
        self.lexical.extend(body.clone().flat_map(lexical_names).map(|(name, _)| name));
        body.for_each(|statement| self.statement(statement));
        self.lexical.truncate(depth);
    }

    fn variables(&mut self, declaration: &VariableDeclaration<'a>) {
        if declaration.kind == VariableDeclarationKind::Var {
            self.names.extend(declared_names(declaration).into_iter().map(|(name, _)| name));
        }
    }

    fn looped(&mut self, head: Option<&VariableDeclaration<'a>>, body: &Statement<'a>) {
        let depth = self.lexical.len();
        for (name, mutability) in head.into_iter().flat_map(declared_names) {
            if mutability == Mutability::Var { &mut self.names } else { &mut self.lexical }.push(name);
        }
        self.statement(body);
        self.lexical.truncate(depth);
    }

    fn statement(&mut self, statement: &Statement<'a>) {
        fn head<'s, 'a>(left: &'s ForStatementLeft<'a>) -> Option<&'s VariableDeclaration<'a>> {
            if let ForStatementLeft::VariableDeclaration(head) = left { Some(head) } else { None }
        }
        match statement {
            Statement::BlockStatement(it) => self.block(it.body.iter()),
            Statement::IfStatement(it) => self.block([&it.consequent].into_iter().chain(&it.alternate)),
            Statement::SwitchStatement(it) => self.block(it.cases.iter().flat_map(|case| &case.consequent)),
            Statement::DoWhileStatement(it) => self.statement(&it.body),
            Statement::WhileStatement(it) => self.statement(&it.body),
            Statement::LabeledStatement(it) => self.statement(&it.body),
            Statement::WithStatement(it) => self.statement(&it.body),
            Statement::ForInStatement(it) => self.looped(head(&it.left), &it.body),
            Statement::ForOfStatement(it) => self.looped(head(&it.left), &it.body),
            Statement::ForStatement(it) => match &it.init {
                Some(ForStatementInit::VariableDeclaration(head)) => self.looped(Some(head), &it.body),
                _ => self.statement(&it.body),
            },
            Statement::TryStatement(it) => {
                let blocks = [Some(&it.block), it.handler.as_ref().map(|handler| &handler.body), it.finalizer.as_ref()];
                blocks.into_iter().flatten().for_each(|block| self.block(block.body.iter()));
            }
            _ => match declaration(statement) {
                Some(Declaration::VariableDeclaration(variables)) => self.variables(variables),
                // It may add to a class or an enum.
                Some(Declaration::TSNamespaceDeclaration(it)) => {
                    self.names.extend(Some(it.id.name.as_str()).filter(|name| !self.lexical.contains(name)));
                }
                Some(Declaration::FunctionDeclaration(function))
                    if !self.is_strict && !function.r#async && !function.generator =>
                {
                    self.names.extend(Some(name_or_default(&function.id)).filter(|name| !self.lexical.contains(name)));
                }
                _ => {}
            },
        }
    }
}

impl<'a> Compiler<'a, '_> {
    /// BlockDeclarationInstantiation. A `switch` can skip a declaration, so its bindings need checks at run time.
    pub(super) fn instantiate_block<'s>(
        &mut self,
        body: impl Iterator<Item = &'s Statement<'a>> + Clone,
        is_switch: bool,
    ) -> Emitted
    where
        'a: 's,
    {
        for (name, mutability) in body.clone().flat_map(lexical_names) {
            self.declare(name, mutability, is_switch);
        }
        let functions = body.filter_map(declared_function);
        functions.clone().for_each(|function| self.declare(name_or_default(&function.id), Mutability::Let, false));
        for function in functions {
            self.with_temporaries(|this| {
                let code = this.declared_function(function)?;
                let closure = this.produce(|dst| Op::Closure { dst, code });
                this.initialize(name_or_default(&function.id), closure);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Annex B.3.3: when a sloppy block reaches a function declaration, the `var` of that name gets the function.
    pub(super) fn lift_function(&mut self, name: &str) {
        if self.unit.code.is_strict
            || self.unit.parameter_names.contains(&name)
            || self.innermost().get(name).is_none_or(|binding| binding.mutability == Mutability::Var)
        {
            return;
        }
        let function = self.loaded(name);
        let block = self.unit.scopes.pop();
        let outer = self.unit.scopes.iter().rev().find_map(|scope| scope.get(name));
        if outer.map_or(self.outer.is_empty(), |binding| binding.mutability == Mutability::Var) {
            self.store(name, function);
        }
        self.unit.scopes.extend(block);
    }

    pub(super) fn variable_declaration(&mut self, declaration: &VariableDeclaration<'a>) -> Emitted {
        let is_var = declaration.kind == VariableDeclarationKind::Var;
        for declarator in declaration.declarations.iter().filter(|declarator| !is_var || declarator.init.is_some()) {
            self.with_temporaries(|this| {
                let value = match &declarator.init {
                    Some(init) => {
                        this.named_value(init, declarator.id.get_identifier_name().map(|name| name.as_str()))?
                    }
                    None => this.constant(Value::Undefined),
                };
                match (&declarator.id, &declarator.init) {
                    // Here V8 describes the value, and not the code.
                    (BindingPattern::ArrayPattern(_), Some(Expression::CallExpression(call)))
                        if call.callee.is_member_expression() =>
                    {
                        this.at_unnamed(call.span)
                    }
                    (_, init) => this.at(init.as_ref().map_or(declarator.span, GetSpan::span)),
                }
                if declaration.kind.is_using() {
                    this.add_resource(declarator.span, value);
                }
                this.bind(&declarator.id, value, is_var)
            })?;
        }
        Ok(())
    }
}
