//! Values as Node's `console` shows them.

use crate::{JsResult, Value, Vm};

impl Vm {
    /// Node's `util.format`: the text that `console.log` prints for these arguments.
    pub fn format(&mut self, arguments: &[Value]) -> JsResult<String> {
        Ok(arguments.iter().map(|&value| self.describe(value)).collect::<Vec<_>>().join(" "))
    }
}
