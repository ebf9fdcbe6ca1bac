//! Regular expressions.

use crate::{JsResult, JsString, Ref, Vm};

#[derive(Debug, Hash)]
pub(crate) struct Pattern;

impl Vm {
    /// RegExpCreate, as a literal does it.
    pub(crate) fn regexp_create(&mut self, _source: JsString, _flags: JsString) -> JsResult<Ref> {
        Err(self.unsupported("RegExp"))
    }
}
