//! The internal methods of a proxy.

use super::{Descriptor, Property, Proxy};
use crate::{JsResult, Key, Ref, Value, Vm};

impl Vm {
    pub(crate) fn proxy_get_prototype_of(&mut self, _proxy: Proxy) -> JsResult<Option<Ref>> {
        Err(self.unsupported("Proxy"))
    }

    pub(crate) fn proxy_set_prototype_of(&mut self, _proxy: Proxy, _prototype: Option<Ref>) -> JsResult<bool> {
        Err(self.unsupported("Proxy"))
    }

    pub(crate) fn proxy_is_extensible(&mut self, _proxy: Proxy) -> JsResult<bool> {
        Err(self.unsupported("Proxy"))
    }

    pub(crate) fn proxy_prevent_extensions(&mut self, _proxy: Proxy) -> JsResult<bool> {
        Err(self.unsupported("Proxy"))
    }

    pub(crate) fn proxy_get_own_property(&mut self, _proxy: Proxy, _key: Key) -> JsResult<Option<Property>> {
        Err(self.unsupported("Proxy"))
    }

    pub(crate) fn proxy_define_own_property(&mut self, _proxy: Proxy, _key: Key, _descriptor: Descriptor) -> JsResult<bool> {
        Err(self.unsupported("Proxy"))
    }

    pub(crate) fn proxy_has(&mut self, _proxy: Proxy, _key: Key) -> JsResult<bool> {
        Err(self.unsupported("Proxy"))
    }

    pub(crate) fn proxy_get(&mut self, _proxy: Proxy, _key: Key, _receiver: Value) -> JsResult<Value> {
        Err(self.unsupported("Proxy"))
    }

    pub(crate) fn proxy_set(&mut self, _proxy: Proxy, _key: Key, _value: Value, _receiver: Value) -> JsResult<bool> {
        Err(self.unsupported("Proxy"))
    }

    pub(crate) fn proxy_delete(&mut self, _proxy: Proxy, _key: Key) -> JsResult<bool> {
        Err(self.unsupported("Proxy"))
    }

    pub(crate) fn proxy_own_keys(&mut self, _proxy: Proxy) -> JsResult<Vec<Key>> {
        Err(self.unsupported("Proxy"))
    }

    pub(crate) fn proxy_call(&mut self, _proxy: Proxy, _this: Value, _arguments: &[Value]) -> JsResult<Value> {
        Err(self.unsupported("Proxy"))
    }

    pub(crate) fn proxy_construct(&mut self, _proxy: Proxy, _arguments: &[Value], _new_target: Ref) -> JsResult<Ref> {
        Err(self.unsupported("Proxy"))
    }

}
