//! A host's records whose indexed and named properties are computed, such as a live list of nodes.
//!
//! <https://webidl.spec.whatwg.org/#js-legacy-platform-objects>

use std::sync::Arc;

use super::{Attributes, Kind, Property};
use crate::{JsResult, Key, Ref, Value, Vm};

type Write = fn(&mut Vm, Ref, Key, Option<Value>) -> JsResult<Option<bool>>;

/// How the records of one class answer for string keys.
pub struct Legacy {
    pub get: fn(&mut Vm, Ref, Key) -> JsResult<Option<Value>>,
    /// The keys that are listed. The others that `get` knows are not enumerable.
    pub keys: fn(&mut Vm, Ref) -> JsResult<Vec<Key>>,
    /// Writes a property, or deletes it for `None`. Answers `None` to leave that to the ordinary steps.
    pub set: Write,
    /// Whether named properties hide those of the prototypes.
    pub overrides: bool,
    pub enumerates_names: bool,
}

impl Vm {
    pub fn define_legacy(&mut self, class: &'static str, hooks: &'static Legacy) {
        Arc::make_mut(&mut self.realm).legacy.insert(class, hooks);
    }

    /// Subjects a record to the hooks of its class.
    pub fn make_legacy(&mut self, record: Ref) {
        self.object_mut(record).is_legacy = true;
    }

    fn hooks(&self, record: Ref) -> &'static Legacy {
        let Kind::Record(class, _) = self.object(record).kind else { unreachable!("not a record") };
        self.realm.legacy[class]
    }

    pub(super) fn legacy_property(&mut self, record: Ref, key: Key) -> JsResult<Option<Property>> {
        let (hooks, stored) = (self.hooks(record), self.object(record).properties.get(key));
        let mut chain = std::iter::successors(Some(record), |&link| self.object(link).prototype);
        let is_hidden = !hooks.overrides && chain.any(|link| self.object(link).properties.get(key).is_some());
        if stored.is_some() || is_hidden || !key.is_string() {
            return Ok(stored);
        }
        let enumerable = hooks.enumerates_names || matches!(key, Key::Index(_));
        let attributes = Attributes { enumerable, ..Attributes::PLAIN };
        Ok((hooks.get)(self, record, key)?.map(|value| Property::data(value, attributes)))
    }

    pub(super) fn legacy_set(&mut self, record: Ref, key: Key, value: Option<Value>) -> JsResult<Option<bool>> {
        if self.object(record).is_legacy && key.is_string() {
            (self.hooks(record).set)(self, record, key, value)
        } else {
            Ok(None)
        }
    }

    pub(super) fn legacy_keys(&mut self, record: Ref) -> JsResult<Vec<Key>> {
        let mut keys = (self.hooks(record).keys)(self, record)?;
        keys.retain(|&key| self.object(record).properties.get(key).is_none());
        Ok(keys)
    }
}
