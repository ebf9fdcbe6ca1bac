//! The top level of a CommonJS file: the body of a function that takes `exports`, `require` and `module`.

use oxc_ast::ast::*;

use super::declarations::{declared_function, lexical_names, name_or_default, var_names};
use super::parse::COMMONJS_NAMES;
use super::scope::{Mutability, Scope};
use super::usage::{ARGUMENTS, NEW_TARGET, THIS};
use super::{Compiler, Emitted};
use crate::bytecode::{Op, Variable};
use crate::{Key, Value};

impl<'a> Compiler<'a, '_> {
    /// A file that throws is run again by the next `require`, with new variables.
    pub(super) fn commonjs(&mut self, body: &[Statement<'a>]) -> Emitted {
        self.unit.scopes.push(Scope::default());
        self.receive_arguments(|this, name| this.declare(name, Mutability::Var, false));
        self.unit.scopes.push(Scope::default());
        self.body(body)
    }

    /// The entry runs once, and claims look at its variables, so they are cells that exist from the start.
    pub(super) fn commonjs_entry(&mut self, body: &[Statement<'a>]) -> Emitted {
        for name in var_names(body, self.unit.code.is_strict) {
            self.declare_static(name, Mutability::Var, Value::Undefined, Variable::Static);
        }
        self.receive_arguments(|this, name| {
            this.declare_static(name, Mutability::Var, Value::Undefined, Variable::Static);
        });
        for (name, mutability) in body.iter().flat_map(lexical_names) {
            self.declare_static(name, mutability, Value::Empty, Variable::Static);
        }
        body.iter().filter_map(declared_function).try_for_each(|function| {
            self.with_temporaries(|this| {
                let code = this.declared_function(function)?;
                let closure = this.produce(|dst| Op::Closure { dst, code });
                this.initialize(name_or_default(&function.id), closure);
                Ok(())
            })
        })
    }

    fn receive_arguments(&mut self, declare: impl Fn(&mut Self, &str)) {
        let list = self.unit.code.parameters;
        self.unit.code.wants_list = true;
        let bind = |this: &mut Self, name, value| {
            declare(this, name);
            this.initialize(name, value);
        };
        for (name, index) in COMMONJS_NAMES.into_iter().zip(0..).chain([(THIS, 0)]) {
            let value = self.produce(|dst| Op::GetNamed { dst, object: list, key: Key::Index(index) });
            bind(self, name, value);
        }
        if self.unit.usage.mentions(ARGUMENTS) {
            let arguments = self.produce(|dst| Op::NewArguments { dst, list, is_mapped: false });
            bind(self, ARGUMENTS, arguments);
        }
        if self.unit.usage.mentions(NEW_TARGET) {
            let undefined = self.constant(Value::Undefined);
            bind(self, NEW_TARGET, undefined);
        }
    }
}
