//! `JSON`.
//!
//! <https://tc39.es/ecma262/#sec-json-object>

mod parse;
mod stringify;

use crate::realm::intrinsics;
use crate::{Attributes, JsResult, Key, OnWrite, Ref, Vm};

pub(super) fn install(vm: &mut Vm) {
    let json = vm.new_object();
    vm.define_methods(json, &[("parse", 2, parse::parse), ("stringify", 3, stringify::stringify)]);
    vm.define_tag(json, "JSON");
    vm.lacks(json, "JSON.", "rawJSON isRawJSON", OnWrite::Define);
    vm.put(intrinsics::GLOBAL, "JSON", json, Attributes::HIDDEN);
}

impl Vm {
    /// EnumerableOwnProperties, for the keys alone.
    pub(crate) fn enumerable_string_keys(&mut self, object: Ref) -> JsResult<Vec<Key>> {
        let mut keys = Vec::new();
        for key in self.own_keys(object)? {
            if key.is_string() && self.is_enumerable(object, key)? {
                keys.push(key);
            }
        }
        Ok(keys)
    }
}
