//! The `with` statement, which compiled templates use: Vue's, lodash's and EJS's.
//!
//! Its object is held by a binding in a scope of its own. A name that is not declared inside of that scope is looked for
//! in the object first, when the code runs.
//!
//! <https://tc39.es/ecma262/#sec-object-environment-records>

use oxc_ast::ast::WithStatement;
use oxc_span::GetSpan;

use super::scope::Mutability;
use super::usage::THIS;
use super::{Compiler, Emitted};
use crate::Value;
use crate::bytecode::{Comparison, Op, Reg, Test, Unary};
use crate::realm::names;

/// How the name of such a binding starts. No identifier does.
const OBJECT: &str = "with.";

impl<'a> Compiler<'a, '_> {
    pub(super) fn with_statement(&mut self, it: &WithStatement<'a>) -> Emitted {
        let src = self.value(&it.object)?;
        self.at(it.object.span());
        self.scoped(|this| {
            let convert = |dst| Op::Unary { operator: Unary::ToObject, dst, src };
            this.define(&format!("{OBJECT}{}", it.span.start), Mutability::Const, true, convert);
            this.with_depth += 1;
            let body = this.statement(&it.body, &[]);
            this.with_depth -= 1;
            body
        })
    }

    /// The bindings of the objects that may hide this name, the innermost first.
    fn objects_before(&self, name: &str) -> Vec<String> {
        if self.with_depth == 0 || name == THIS || !oxc_syntax::identifier::is_identifier_name(name) {
            return Vec::new();
        }
        let scopes = self.outer.iter().chain([&self.unit]).flat_map(|unit| &unit.scopes).rev();
        let inner = scopes.take_while(|scope| !scope.contains_key(name));
        inner.flat_map(|scope| scope.keys()).filter(|it| it.starts_with(OBJECT)).cloned().collect()
    }

    pub(super) fn may_be_hidden(&self, name: &str) -> bool {
        !self.objects_before(name).is_empty()
    }

    /// A register with the object that has the name, or else `undefined`. `None` if there can be none.
    pub(super) fn holder(&mut self, name: &str) -> Option<Reg> {
        let objects = Some(self.objects_before(name)).filter(|it| !it.is_empty())?;
        let (holder, dst, found) = (self.register(), self.register(), self.label());
        let (text, key) = (self.text(name), self.key(name));
        for object in objects {
            let next = self.label();
            self.load(&object, holder);
            self.load_constant(dst, text);
            self.emit(Op::Compare { operator: Comparison::In, dst, left: dst, right: holder });
            self.jump_if(Test::Falsy, dst, next);
            self.emit(Op::GetNamed { dst, object: holder, key: names::SYMBOL_UNSCOPABLES });
            self.jump_if(Test::Nullish, dst, found);
            self.emit(Op::GetNamed { dst, object: dst, key });
            self.jump_if(Test::Falsy, dst, found);
            self.place(next);
        }
        self.load_constant(holder, Value::Undefined);
        self.place(found);
        Some(holder)
    }

    /// Emits what `member` does with the [holder](Self::holder) if there is one, and `declared` for the other case.
    pub(super) fn by_holder(
        &mut self,
        holder: Option<Reg>,
        member: impl FnOnce(&mut Self, Reg),
        declared: impl FnOnce(&mut Self),
    ) {
        let Some(holder) = holder else { return declared(self) };
        let (other, end) = (self.label(), self.label());
        self.jump_if(Test::Undefined, holder, other);
        member(self, holder);
        self.jump(end);
        self.place(other);
        declared(self);
        self.place(end);
    }

    pub(super) fn load_from(&mut self, holder: Option<Reg>, name: &str, dst: Reg) {
        let member = |this: &mut Self, object| {
            let key = this.key(name);
            this.emit(Op::GetNamed { dst, object, key })
        };
        self.by_holder(holder, member, |this| this.load(name, dst))
    }

    pub(super) fn store_in(&mut self, holder: Option<Reg>, name: &str, src: Reg) {
        let member = |this: &mut Self, object| {
            let key = this.key(name);
            this.emit(Op::SetNamed { object, key, src })
        };
        self.by_holder(holder, member, |this| this.store(name, src))
    }
}
