//! `eval`, and the constructors of functions. Each text is a source, which the [`Loader`](crate::Loader) adds.

use crate::compile::Dynamic;
use crate::realm::intrinsics::{EVAL, FUNCTION_PROTOTYPE, GLOBAL};
use crate::{Attributes, Call, JsResult, JsString, Ref, Specifier, Value, Via, Vm};

/// An engine compiles about so many characters in the time of one call.
const CHARACTERS_PER_UNIT: usize = 4;

pub(super) fn install(vm: &mut Vm) {
    let eval = vm.new_function("eval", 1, |vm, call| vm.evaluate(call.argument(0), None), &[]);
    vm.make_intrinsic(EVAL, eval);
    vm.put(GLOBAL, "eval", EVAL, Attributes::HIDDEN);
}

impl Vm {
    /// What a call of `function` by the name `eval` calls. `scope` is the closure that has the variables around it.
    pub(crate) fn direct_eval(&mut self, function: Value, scope: Value) -> Value {
        let evaluate = |vm: &mut Vm, call: &Call| vm.evaluate(call.argument(0), vm.captured::<1>(call)[0].as_object());
        if function == EVAL.into() { self.new_function("eval", 1, evaluate, &[scope]).into() } else { function }
    }

    /// PerformEval.
    fn evaluate(&mut self, code: Value, scope: Option<Ref>) -> JsResult {
        let Value::String(code) = code else { return Ok(code) };
        let (text, around) = (self.text(code).clone(), scope.map(|scope| self.closure(scope).clone()));
        let how = around.as_ref().map_or(Dynamic::IndirectEval, |it| Dynamic::DirectEval(self.code(it.code).site()));
        let text = self.well_formed(&text)?;
        self.run_dynamic(text, how, around.map(|it| it.captures.cells().into()).unwrap_or_default())
    }

    /// CreateDynamicFunction. `keyword` starts the function's text.
    pub(crate) fn create_function(&mut self, call: &Call, keyword: &str, prototype: Ref) -> JsResult {
        let parts = call.arguments.iter().map(|&part| self.to_string(part).and_then(|it| self.well_formed(&it)));
        let mut parts = parts.collect::<JsResult<Vec<_>>>()?;
        let body = parts.pop().unwrap_or_default();
        let head = format!("{keyword} anonymous({}\n) ", parts.join(","));
        let function =
            self.run_dynamic(format!("{head}{{\n{body}\n}}"), Dynamic::Function(head.len() as u32), Box::default())?;
        let (function, prototype) =
            (self.to_object(function)?, self.prototype_from_constructor(call.new_target, prototype)?);
        self.object_mut(function).prototype = Some(prototype);
        Ok(function.into())
    }

    fn well_formed(&self, text: &JsString) -> JsResult<String> {
        String::from_utf16(text).map_err(|_| self.unsupported("code that is made of a string with a lone surrogate"))
    }

    fn run_dynamic(&mut self, text: String, how: Dynamic, captures: Box<[Ref]>) -> JsResult {
        self.spend((text.len() / CHARACTERS_PER_UNIT) as u64)?;
        let referrer = if let Dynamic::DirectEval(at) = how { at.source } else { self.site().source };
        // With no code of its own running, a worker's place is in the page's first source, which it does not have.
        if self.realm.sources.get(referrer as usize).is_none_or(|it| it.body == FUNCTION_PROTOTYPE) {
            return Err(self.unsupported("`eval` or `Function` as a worker's callback"));
        }
        let source =
            self.resolution(referrer, Specifier { text, via: Via::Dynamic(how) })?.expect("text is never missing");
        let code = self.closure(self.realm.sources[source as usize].body).code;
        let body = self.new_closure(code, captures);
        self.call(body.into(), Value::Undefined, &[])
    }
}
