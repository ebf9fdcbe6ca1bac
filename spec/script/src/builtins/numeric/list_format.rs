//! Lists as English writes them out. Any other locale or style is refused.
//!
//! <https://tc39.es/ecma402/#listformat-objects>

use crate::realm::names;
use crate::{Attributes, Call, JsResult, OnWrite, Ref, Value, Vm};

const CLASS: &str = "Intl.ListFormat";

pub(super) fn install(vm: &mut Vm, namespace: Ref) {
    let (constructor, prototype) = (vm.new_constructor("ListFormat", 0, construct), vm.new_object());
    vm.put(namespace, "ListFormat", constructor, Attributes::HIDDEN);
    vm.put(constructor, names::PROTOTYPE, prototype, Attributes::CONSTANT);
    vm.put(prototype, names::CONSTRUCTOR, constructor, Attributes::HIDDEN);
    vm.define_tag(prototype, CLASS);
    vm.define_method(prototype, "format", 1, format);
    vm.lacks(constructor, "Intl.ListFormat.", "supportedLocalesOf", OnWrite::Define);
    vm.lacks(prototype, "Intl.ListFormat.prototype.", "formatToParts resolvedOptions", OnWrite::Define);
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let default = vm.get(call.callee, names::PROTOTYPE).and_then(|it| vm.to_object(it))?;
    let prototype = vm.prototype_from_constructor(call.new_target, default)?;
    super::locale::require_english(vm, call.argument(0), "a list")?;
    let mut option = |name: &str, usual: &str| -> JsResult<String> {
        let value = if call.argument(1).is_undefined() { Value::Undefined } else { vm.get(call.argument(1), name)? };
        if value.is_undefined() { Ok(usual.into()) } else { vm.to_text(value) }
    };
    let word = match (option("type", "conjunction")?.as_str(), option("style", "long")?.as_str()) {
        ("conjunction", "long") => vm.string("and"),
        ("disjunction", "long" | "short" | "narrow") => vm.string("or"),
        (kind, style) => {
            return Err(vm.unsupported(format!("a list format of the type `{kind}` and the style `{style}`")));
        }
    };
    Ok(vm.new_record(prototype, CLASS, &[word]).into())
}

fn format(vm: &mut Vm, call: &Call) -> JsResult {
    let word = vm.this_record(call, CLASS).map(|format| vm.describe(vm.slot(format, 0)))?;
    let mut items = Vec::new();
    if !call.argument(0).is_undefined() {
        let iterator = vm.get_iterator(call.argument(0))?;
        while let Some(item) = vm.iterator_step_value(iterator)? {
            if !matches!(item, Value::String(_)) {
                return Err(vm.type_error("Iterable yielded a value which is not a string"));
            }
            items.push(vm.to_text(item)?);
        }
    }
    Ok(vm.string(match &items[..] {
        [first, second] => format!("{first} {word} {second}"),
        [others @ .., last] if !others.is_empty() => format!("{}, {word} {last}", others.join(", ")),
        _ => items.concat(),
    }))
}
