//! Class definitions and private members.

use crate::bytecode::Member;
use crate::object::{Content, Property};
use crate::realm::{intrinsics, names};
use crate::{Attributes, JsResult, Key, Ref, Value, Vm};

impl Vm {
    /// <https://tc39.es/ecma262/#sec-runtime-semantics-classdefinitionevaluation>, steps 7 to 18. Returns the prototype.
    pub(super) fn new_class(&mut self, constructor: Ref, heritage: Value) -> JsResult<Ref> {
        let parent = match heritage {
            Value::Empty => Some(intrinsics::OBJECT_PROTOTYPE),
            Value::Null => None,
            Value::Object(parent) if self.is_constructor(heritage) => {
                self.inherit(constructor, parent);
                match self.get(parent, names::PROTOTYPE)? {
                    prototype @ (Value::Object(_) | Value::Null) => prototype.as_object(),
                    other => {
                        let shown = self.describe(other);
                        return Err(self.type_error(format!(
                            "Class extends value does not have valid prototype property {shown}"
                        )));
                    }
                }
            }
            _ => {
                return Err(self.type_error(format!(
                    "Class extends value {} is not a constructor or null",
                    self.describe(heritage)
                )));
            }
        };
        let prototype = self.object_create(parent);
        self.closure_mut(constructor).home = Some(prototype);
        self.put(constructor, names::PROTOTYPE, prototype, Attributes::CONSTANT);
        self.put(prototype, names::CONSTRUCTOR, constructor, Attributes::HIDDEN);
        Ok(prototype)
    }

    fn private_element(&mut self, base: Value, name: Key, verb: &str, preposition: &str) -> JsResult<(Ref, Property)> {
        let found = base.as_object().and_then(|object| Some((object, self.object(object).properties.get(name)?)));
        found.ok_or_else(|| {
            let name = self.key_text(name);
            self.type_error(format!(
                "Cannot {verb} private member {name} {preposition} an object whose class did not declare it"
            ))
        })
    }

    pub(super) fn get_private(&mut self, base: Value, name: Key) -> JsResult {
        match self.private_element(base, name, "read", "from")?.1 {
            Property { content: Content::Accessor { get: None, .. }, .. } => {
                Err(self.type_error(format!("'{}' was defined without a getter", self.key_text(name))))
            }
            element => self.property_value(element, base),
        }
    }

    pub(super) fn set_private(&mut self, base: Value, name: Key, value: Value) -> JsResult<()> {
        let (object, element) = self.private_element(base, name, "write", "to")?;
        match element.content {
            Content::Data(_) if element.attributes.writable => self.put(object, name, value, element.attributes),
            Content::Accessor { set: Some(setter), .. } => _ = self.call(setter.into(), base, &[value])?,
            Content::Data(_) => {
                return Err(self.type_error(format!("Private method '{}' is not writable", self.key_text(name))));
            }
            Content::Accessor { .. } => {
                return Err(self.type_error(format!("'{}' was defined without a setter", self.key_text(name))));
            }
        }
        Ok(())
    }

    pub(super) fn has_private(&mut self, base: Value, name: Key) -> JsResult<bool> {
        let shown = self.string(self.key_text(name));
        self.searched_object(shown, base).map(|object| self.object(object).properties.get(name).is_some())
    }

    pub(super) fn define_private(&mut self, member: Member, object: Ref, name: Key, value: Value) -> JsResult<()> {
        let function = value.as_object();
        let content = match (member, self.object(object).properties.get(name).map(|existing| existing.content)) {
            (Member::Field | Member::Method, None) => Content::Data(value),
            (Member::Getter, None) => Content::Accessor { get: function, set: None },
            (Member::Setter, None) => Content::Accessor { get: None, set: function },
            (Member::Getter, Some(Content::Accessor { get: None, set })) => Content::Accessor { get: function, set },
            (Member::Setter, Some(Content::Accessor { get, set: None })) => Content::Accessor { get, set: function },
            _ => {
                return Err(
                    self.type_error(format!("Cannot initialize {} twice on the same object", self.key_text(name)))
                );
            }
        };
        let attributes = Attributes { writable: member == Member::Field, ..Attributes::CONSTANT };
        self.object_mut(object).properties.insert(name, Property { content, attributes });
        Ok(())
    }
}
