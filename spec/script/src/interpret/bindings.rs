//! Variables that are not registers, and the global scope.

use super::dispatch::address;
use crate::bytecode::Variable;
use crate::compile::Static;
use crate::object::{Content, Property};
use crate::realm::intrinsics::GLOBAL;
use crate::{Abrupt, Attributes, Descriptor, ErrorKind, JsResult, Key, Ref, Site, Value, Vm};

const NO_THIS_YET: &str =
    "Must call super constructor in derived class before accessing 'this' or returning from derived constructor";

impl Vm {
    #[inline]
    pub(super) fn locate(&self, variable: Variable, base: usize) -> Ref {
        match variable {
            Variable::Local(register) => address(self.stack.registers[base + usize::from(register)]),
            Variable::Captured(index) => {
                self.closure(self.stack.top().closure).captures.get(index).expect("the compiler has captured it")
            }
            Variable::Static(cell) => cell,
            Variable::Imported(cell) => address(self.variable(cell)),
        }
    }

    #[inline]
    pub(super) fn load(&mut self, variable: Ref) -> JsResult {
        match self.variable(variable) {
            Value::Empty => Err(self.uninitialized()),
            value => Ok(value),
        }
    }

    #[inline]
    pub(super) fn store(&mut self, variable: Ref, value: Value) -> JsResult<()> {
        self.load(variable).map(|_| self.set_variable(variable, value))
    }

    #[cold]
    fn uninitialized(&mut self) -> Abrupt {
        match self.quoted() {
            name if name == "this" || name == "super" => self.throw(ErrorKind::Reference, NO_THIS_YET),
            name => self.throw(ErrorKind::Reference, format!("Cannot access '{name}' before initialization")),
        }
    }

    pub(super) fn bind_this(&mut self, variable: Ref, this: Value) -> JsResult<()> {
        if self.variable(variable) != Value::Empty {
            return Err(self.throw(ErrorKind::Reference, "Super constructor may only be called once"));
        }
        self.set_variable(variable, this);
        Ok(())
    }

    pub(super) fn derived_result(&mut self, returned: Value, this: Ref) -> JsResult {
        match (returned, self.variable(this)) {
            (Value::Object(_), _) => Ok(returned),
            (Value::Undefined, Value::Empty) => Err(self.throw(ErrorKind::Reference, NO_THIS_YET)),
            (Value::Undefined, this) => Ok(this),
            _ => Err(self.type_error("Derived constructors may only return object or undefined")),
        }
    }

    /// The top-level `let`, `const` or `class` of this name, if a script that has started declares one.
    #[inline]
    pub(crate) fn lexical(&self, key: Key) -> Option<Static> {
        self.realm.lexicals.get(&key)?.iter().copied().find(|it| self.variable(it.has_started) == true.into())
    }

    /// The checks of GlobalDeclarationInstantiation. A script that fails one declares nothing.
    pub(crate) fn declare_lexicals(&mut self, source: u32) -> JsResult<()> {
        let Some(globals) = &self.realm.sources[source as usize].top_level.globals else { return Ok(()) };
        let is_fixed = |key| self.object(GLOBAL).properties.get(key).is_some_and(|it| !it.attributes.configurable);
        let clash = (globals.lexicals.iter().find(|&&key| is_fixed(key)))
            .or_else(|| globals.lexicals.iter().chain(&globals.variables).find(|&&key| self.lexical(key).is_some()));
        if let Some(&key) = clash {
            let text = &self.realm.sources[source as usize].text;
            let (name, start) = (self.key_text(key), text.len() - text.trim_start().len());
            let error = self.new_error(ErrorKind::Syntax, format!("Identifier '{name}' has already been declared"));
            self.place_error(error.into(), Site { source, offset: start as u32 });
            return Err(Abrupt::Throw(error.into()));
        }
        self.set_variable(globals.has_started, true.into());
        Ok(())
    }

    /// CreateGlobalVarBinding, or CreateGlobalFunctionBinding if there is a function.
    pub(super) fn declare_global(&mut self, key: Key, function: Option<Value>, is_deletable: bool) -> JsResult<()> {
        if is_deletable && self.lexical(key).is_some() {
            let name = self.key_text(key);
            return Err(self.throw(ErrorKind::Syntax, format!("Identifier '{name}' has already been declared")));
        }
        let attributes = Attributes { configurable: is_deletable, ..Attributes::PLAIN };
        let descriptor = match (self.get_own_property(GLOBAL, key)?, function) {
            (Some(_), None) => return Ok(()),
            (None, None) if self.is_surely_lacking(GLOBAL, key) => return Ok(()),
            (None, None) => {
                self.refuse_gap_write(GLOBAL, key).map(|()| Descriptor::data(Value::Undefined, attributes))?
            }
            (Some(existing), Some(_)) if !existing.attributes.configurable => {
                Descriptor { value: function, ..Descriptor::default() }
            }
            _ => Descriptor::data(function.unwrap_or_default(), attributes),
        };
        self.define_property_or_throw(GLOBAL, key, descriptor)
    }

    #[inline]
    pub(super) fn get_global(&mut self, key: Key) -> JsResult {
        if let Some(Property { content: Content::Data(value), .. }) = self.object(GLOBAL).properties.get(key)
            && self.lexical(key).is_none()
        {
            return Ok(value);
        }
        match self.find_global(key)? {
            Some(value) => Ok(value),
            None => self.read_gap_variable(key)?.ok_or_else(|| self.not_defined(key)),
        }
    }

    pub(super) fn find_global(&mut self, key: Key) -> JsResult<Option<Value>> {
        if let Some(lexical) = self.lexical(key) {
            return self.load(lexical.cell).map(Some);
        }
        self.has_property(GLOBAL, key)?.then(|| self.get(GLOBAL, key)).transpose()
    }

    pub(super) fn set_global(&mut self, key: Key, value: Value) -> JsResult<()> {
        match self.lexical(key) {
            Some(lexical) if lexical.is_constant => Err(self.type_error("Assignment to constant variable.")),
            Some(lexical) => self.store(lexical.cell, value),
            None if self.is_strict() && !self.has_property(GLOBAL, key)? => {
                Err(self.read_gap_variable(key).err().unwrap_or_else(|| self.not_defined(key)))
            }
            None => self.set_member(GLOBAL.into(), key, value),
        }
    }

    fn not_defined(&mut self, key: Key) -> Abrupt {
        self.throw(ErrorKind::Reference, format!("{} is not defined", self.key_text(key)))
    }
}
