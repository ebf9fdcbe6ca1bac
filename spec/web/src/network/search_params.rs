//! `URLSearchParams`.
//!
//! <https://url.spec.whatwg.org/#interface-urlsearchparams>

use loopcheck_script::{Call, JsResult, NativeFn, Ref, Value, Vm};
use url::form_urlencoded;

use super::binding::{Blame, define_display, optional_text, text};
use super::pairs::{self, Pairs};
use crate::idl::{define_interface, prototype_for_new, prototype_of};

pub(super) const CLASS: &str = "URLSearchParams";
/// The URL whose query this is, or undefined.
const URL: usize = 1;

/// Node's console breaks a longer list of pairs into lines.
const LINE_WIDTH: usize = 80;

pub(super) fn install(vm: &mut Vm) {
    let prototype = define_interface(vm, CLASS, None, construct);
    pairs::define_getters(vm, CLASS);
    pairs::define_iteration(vm, CLASS);
    vm.define_methods(
        prototype,
        &[
            ("append", 2, |vm, call| add(vm, call, |pairs, name, value| pairs.push((name, value)))),
            ("set", 2, |vm, call| add(vm, call, |pairs, name, value| pairs::set(pairs, name, value, str::eq))),
            ("has", 1, |vm, call| Ok((!partition(vm, call)?.1.is_empty()).into())),
            ("delete", 1, |vm, call| partition(vm, call).and_then(|(params, _, others)| update(vm, params, others))),
            ("sort", 0, |vm, call| {
                let params = Blame(call, CLASS).this(vm, 0)?;
                let mut pairs = pairs::read(vm, params)?;
                pairs.sort_by(|(left, _), (right, _)| left.encode_utf16().cmp(right.encode_utf16()));
                update(vm, params, pairs)
            }),
            ("toString", 0, |vm, call| {
                let params = Blame(call, CLASS).this(vm, 0)?;
                serialize(vm, params).map(|query| vm.string(query))
            }),
        ],
    );
    let size: NativeFn = |vm, call| {
        let params = Blame(call, CLASS).this(vm, 0)?;
        Ok(pairs::read(vm, params)?.len().into())
    };
    vm.define_accessor(prototype, "size", size, None, &[]);
    define_display(vm, prototype, show, &[]);
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = prototype_for_new(vm, call)?;
    let pairs = if let Value::Object(init) = call.argument(0) {
        let given =
            pairs::convert(vm, Blame(call, CLASS), init, "Sequence initializer must only contain pair elements")?;
        given.into_iter().map(|[name, value]| text_pair(vm, name, value)).collect::<JsResult<_>>()?
    } else {
        let query = optional_text(vm, call.argument(0))?.unwrap_or_default();
        parse(vm, query.strip_prefix('?').unwrap_or(&query).as_bytes())
    };
    let list = pairs::to_list(vm, pairs);
    Ok(vm.new_record(prototype, CLASS, &[list, Value::Undefined]).into())
}

fn text_pair(vm: &mut Vm, name: Value, value: Value) -> JsResult<(String, Value)> {
    Ok((text(vm, name)?, text(vm, value).map(|value| vm.string(value))?))
}

pub(super) fn parse(vm: &mut Vm, query: &[u8]) -> Pairs {
    form_urlencoded::parse(query).map(|(name, value)| (name.into_owned(), vm.string(&*value))).collect()
}

pub(super) fn of_url(vm: &mut Vm, url: Ref, query: &str) -> Ref {
    let params = vm.new_record(prototype_of(vm, CLASS), CLASS, &[Value::Undefined, url.into()]);
    fill(vm, params, query);
    params
}

pub(super) fn fill(vm: &mut Vm, params: Ref, query: &str) {
    let pairs = parse(vm, query.as_bytes());
    pairs::write(vm, params, pairs);
}

pub(super) fn serialize(vm: &mut Vm, params: Ref) -> JsResult<String> {
    let mut query = form_urlencoded::Serializer::new(String::new());
    for (name, value) in pairs::read(vm, params)? {
        query.append_pair(&name, &text(vm, value)?);
    }
    Ok(query.finish())
}

fn update(vm: &mut Vm, params: Ref, pairs: Pairs) -> JsResult {
    pairs::write(vm, params, pairs);
    if let Value::Object(url) = vm.slot(params, URL) {
        let query = serialize(vm, params)?;
        super::url::set_query(vm, url, &query)?;
    }
    Ok(Value::Undefined)
}

fn add(vm: &mut Vm, call: &Call, edit: fn(&mut Pairs, String, Value)) -> JsResult {
    let params = Blame(call, CLASS).this(vm, 2)?;
    let (name, value) = text_pair(vm, call.argument(0), call.argument(1))?;
    let mut pairs = pairs::read(vm, params)?;
    edit(&mut pairs, name, value);
    update(vm, params, pairs)
}

/// The receiver, its pairs that have the call's name and optional value, and its others.
fn partition(vm: &mut Vm, call: &Call) -> JsResult<(Ref, Pairs, Pairs)> {
    let params = Blame(call, CLASS).this(vm, 1)?;
    let name = text(vm, call.argument(0))?;
    let value = optional_text(vm, call.argument(1))?.map(|value| vm.string(value));
    let (matching, others) = pairs::read(vm, params)?
        .into_iter()
        .partition(|pair| pair.0 == name && value.is_none_or(|value| vm.strict_equals(value, pair.1)));
    Ok((params, matching, others))
}

fn show(vm: &mut Vm, call: &Call) -> JsResult {
    let Some(params) = vm.as_record(call.this, CLASS) else { return Ok(call.this) };
    if vm.as_number(call.argument(0)).is_some_and(|depth| depth < 0.0) {
        return Ok(vm.string("[Object]"));
    }
    let mut items = Vec::new();
    for (name, value) in pairs::read(vm, params)? {
        let name = vm.string(name);
        items.push(format!("{} => {}", vm.inspect(name)?, vm.inspect(value)?));
    }
    Ok(vm.string(match items.join(", ") {
        line if line.is_empty() => format!("{CLASS} {{}}"),
        line if line.len() > LINE_WIDTH => format!("{CLASS} {{\n  {} }}", items.join(",\n  ")),
        line => format!("{CLASS} {{ {line} }}"),
    }))
}
