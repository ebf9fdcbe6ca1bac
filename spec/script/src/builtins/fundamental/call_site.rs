//! What `Error.prepareStackTrace` is given: <https://v8.dev/docs/stack-trace-api>

use crate::{JsResult, Named, NativeFn, Ref, Value, Vm};

impl Vm {
    /// The `stack` that the program's own function makes, if it has one and that is not running.
    pub(super) fn prepared_stack(&mut self, error: Ref, frames: &[Named]) -> JsResult<Option<Value>> {
        let Some(prepare) = self.stack_preparer() else { return Ok(None) };
        let sites = frames.iter().map(|frame| self.call_site(frame).into()).collect();
        let sites = self.new_array(sites);
        self.call(prepare.into(), Value::Undefined, &[error.into(), sites.into()]).map(Some)
    }

    pub(super) fn stack_preparer(&mut self) -> Option<Ref> {
        let prepare =
            self.member_of_error_class("prepareStackTrace").filter(|&it| self.is_callable(it))?.as_object()?;
        self.caller_of(prepare).is_none().then_some(prepare)
    }

    fn call_site(&mut self, frame: &Named) -> Ref {
        let (url, line, column) = self.position(frame.at);
        let file = self.commonjs_path(frame.at.source).map_or(url, String::from);
        let name = Some(&frame.name).filter(|name| !name.starts_with('('));
        let place = format!("{file}:{line}:{column}");
        let text = self.string(name.map_or_else(|| place.clone(), |name| format!("{name} ({place})")));
        let (name, file) = (name.map_or(Value::Null, |name| self.string(name.as_str())), self.string(file));
        let answers = [
            ("getFileName getScriptNameOrSourceURL", file),
            ("getLineNumber", line.into()),
            ("getColumnNumber", column.into()),
            ("getFunctionName", name),
            ("toString", text),
            ("getThis getFunction getEvalOrigin", Value::Undefined),
            ("getTypeName getMethodName getPromiseIndex", Value::Null),
            ("isToplevel", true.into()),
            ("isEval isNative isConstructor isAsync isPromiseAll", false.into()),
        ];
        // Libraries copy a call site by the names of its prototype.
        let (prototype, answer): (_, NativeFn) = (self.new_object(), |vm, call| Ok(vm.captured::<1>(call)[0]));
        for (methods, value) in answers {
            for method in methods.split(' ') {
                let function = self.new_function(method, 0, answer, &[value]);
                self.put(prototype, method, function, crate::Attributes::HIDDEN);
            }
        }
        self.object_create(Some(prototype))
    }
}
