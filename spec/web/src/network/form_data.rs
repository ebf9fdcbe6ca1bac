//! `FormData`, and its encoding as `multipart/form-data`.
//!
//! <https://xhr.spec.whatwg.org/#interface-formdata>, <https://html.spec.whatwg.org/#multipart-form-data>

use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::{Blame, define_display, likeness, optional_text, text, text_slot, unpack};
use super::pairs::{self, Pairs};
use super::{blob, headers, search_params};
use crate::idl::{define_interface, prototype_for_new, prototype_of};

pub(super) const CLASS: &str = "FormData";

/// An engine draws one at random.
const BOUNDARY: &str = "----FormBoundaryq7Zk2XwB9dLr4TnV";
/// How a name is escaped in a part's header.
const ESCAPES: [(&str, &str); 3] = [("\n", "%0A"), ("\r", "%0D"), ("\"", "%22")];

pub(super) fn install(vm: &mut Vm) {
    let prototype = define_interface(vm, CLASS, None, |vm, call| {
        let prototype = prototype_for_new(vm, call)?;
        let form = vm.new_record(prototype, CLASS, &[Value::Undefined]);
        if !call.argument(0).is_undefined() {
            let Some(entries) = crate::dom::forms::entries(vm, call.argument(0), call.argument(1))? else {
                return Err(Blame(call, CLASS).error(vm, "parameter 1 is not of type 'HTMLFormElement'."));
            };
            let entries = entries.into_iter().map(|(name, value)| (name, vm.string(value))).collect();
            pairs::write(vm, form, entries);
        }
        Ok(form.into())
    });
    pairs::define_getters(vm, CLASS);
    pairs::define_iteration(vm, CLASS);
    vm.define_methods(
        prototype,
        &[
            ("append", 2, |vm, call| add(vm, call, |pairs, name, value| pairs.push((name, value)))),
            ("set", 2, |vm, call| add(vm, call, |pairs, name, value| pairs::set(pairs, name, value, str::eq))),
            ("has", 1, |vm, call| {
                let (form, wanted) = (Blame(call, CLASS).this(vm, 1)?, text(vm, call.argument(0))?);
                Ok(pairs::read(vm, form)?.iter().any(|(name, _)| *name == wanted).into())
            }),
            ("delete", 1, |vm, call| {
                let (form, unwanted) = (Blame(call, CLASS).this(vm, 1)?, text(vm, call.argument(0))?);
                let kept = pairs::read(vm, form)?.into_iter().filter(|(name, _)| *name != unwanted).collect();
                pairs::write(vm, form, kept);
                Ok(Value::Undefined)
            }),
        ],
    );
    define_display(vm, prototype, show, &[]);
}

/// "Create an entry", and add it.
fn add(vm: &mut Vm, call: &Call, edit: fn(&mut Pairs, String, Value)) -> JsResult {
    let blame = Blame(call, CLASS);
    let (form, name) = (blame.this(vm, 2)?, text(vm, call.argument(0))?);
    let value = match vm.as_record(call.argument(1), blob::CLASS) {
        Some(given) => match optional_text(vm, call.argument(2))? {
            None if !vm.slot(given, blob::NAME).is_undefined() => given.into(),
            name => blob::named(vm, given, name.as_deref().unwrap_or("blob")).into(),
        },
        None if call.arguments.len() > 2 => return Err(blame.error(vm, "parameter 2 is not of type 'Blob'.")),
        None => text(vm, call.argument(1)).map(|value| vm.string(value))?,
    };
    let mut pairs = pairs::read(vm, form)?;
    edit(&mut pairs, name, value);
    pairs::write(vm, form, pairs);
    Ok(Value::Undefined)
}

fn show(vm: &mut Vm, call: &Call) -> JsResult {
    let Some(form) = vm.as_record(call.this, CLASS) else { return Ok(call.this) };
    let mut groups = Vec::<(String, Vec<Value>)>::new();
    for (name, value) in pairs::read(vm, form)? {
        vm.spend(groups.len() as u64)?;
        match groups.iter_mut().find(|(known, _)| *known == name) {
            Some((_, values)) => values.push(value),
            None => groups.push((name, vec![value])),
        }
    }
    let one_or_all = |(name, values): (_, Vec<_>)| match values[..] {
        [only] => (name, only),
        _ => (name, vm.new_array(values).into()),
    };
    let shown = groups.into_iter().map(one_or_all).collect();
    Ok(likeness(vm, form, shown))
}

/// The bytes and the type of a body.
pub(super) fn encode(vm: &mut Vm, form: Ref) -> JsResult<(Vec<u8>, String)> {
    let crlf = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n").replace('\n', "\r\n");
    let escape = |name: String| ESCAPES.iter().fold(name, |name, (plain, escaped)| name.replace(plain, escaped));
    let mut bytes = Vec::new();
    for (name, value) in pairs::read(vm, form)? {
        let (more, content) = match value {
            Value::Object(file) => {
                let (name, mime) = (escape(text_slot(vm, file, blob::NAME)), text_slot(vm, file, blob::TYPE));
                let mime = if mime.is_empty() { "application/octet-stream" } else { &mime };
                (format!("; filename=\"{name}\"\r\nContent-Type: {mime}"), unpack(vm, vm.slot(file, blob::BYTES))?)
            }
            _ => (String::new(), crlf(&text(vm, value)?).into_bytes()),
        };
        let name = escape(crlf(&name));
        let head = format!("--{BOUNDARY}\r\nContent-Disposition: form-data; name=\"{name}\"{more}\r\n\r\n");
        bytes.extend([head.as_bytes(), &content, b"\r\n"].concat());
        vm.reserve(bytes.len() as u64)?;
    }
    bytes.extend(format!("--{BOUNDARY}--\r\n").bytes());
    Ok((bytes, format!("multipart/form-data; boundary={BOUNDARY}")))
}

/// The form that a body of this type holds, if it holds one.
pub(super) fn decode(vm: &mut Vm, bytes: &[u8], mime: &str) -> JsResult<Option<Ref>> {
    let pairs = match headers::essence(mime).as_str() {
        "application/x-www-form-urlencoded" => Some(search_params::parse(vm, bytes)),
        "multipart/form-data" => parts(bytes, mime).map(|parts| entries(vm, parts)).transpose()?,
        _ => None,
    };
    Ok(pairs.map(|pairs| {
        let list = pairs::to_list(vm, pairs);
        vm.new_record(prototype_of(vm, CLASS), CLASS, &[list])
    }))
}

struct Part {
    name: String,
    file_name: Option<String>,
    mime: String,
    content: Vec<u8>,
}

fn entries(vm: &mut Vm, parts: Vec<Part>) -> JsResult<Pairs> {
    let entry = |Part { name, file_name, mime, content }| {
        let Some(file_name) = file_name else { return Ok((name, vm.string(&*String::from_utf8_lossy(&content)))) };
        let content = blob::new_blob(vm, &content, &mime)?;
        Ok((name, blob::named(vm, content, &file_name).into()))
    };
    parts.into_iter().map(entry).collect()
}

fn parts(bytes: &[u8], mime: &str) -> Option<Vec<Part>> {
    let to_bytes = |text: &str| text.chars().map(|character| character as u8).collect::<Vec<u8>>();
    let boundary = mime.split(';').find_map(|parameter| parameter.trim().strip_prefix("boundary="))?.trim_matches('"');
    // One character for each byte, so that the body can be split as text.
    let body: String = b"\r\n".iter().chain(bytes).copied().map(char::from).collect();
    let (body, _) = body.rsplit_once(&format!("\r\n--{boundary}--"))?;
    let part = |part: &str| {
        let (head, content) = part.split_once("\r\n\r\n")?;
        let head = String::from_utf8_lossy(&to_bytes(head)).into_owned();
        let header = |wanted: &str| {
            let mut fields = head.lines().filter_map(|line| line.split_once(':'));
            fields.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
        };
        let disposition = header("content-disposition")?;
        let parameter = |name: &str| {
            let value = disposition.split_once(&format!("; {name}=\""))?.1.split_once('"')?.0.to_owned();
            Some(ESCAPES.iter().fold(value, |value, (plain, escaped)| value.replace(escaped, plain)))
        };
        let mime = header(headers::CONTENT_TYPE).unwrap_or("text/plain").into();
        Some(Part { name: parameter("name")?, file_name: parameter("filename"), mime, content: to_bytes(content) })
    };
    body.split(&format!("\r\n--{boundary}\r\n")).skip(1).map(part).collect()
}
