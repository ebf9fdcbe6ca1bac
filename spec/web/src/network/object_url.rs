//! URLs that stand for bytes in memory: `blob:`, and `data:`.
//!
//! <https://w3c.github.io/FileAPI/#url>

use loopcheck_host::host_of;
use loopcheck_script::{JsResult, Ref, Value, Vm};

use super::binding::{Blame, decode, packed_length, text, text_slot, unpack};
use super::exchange::{self, Answer};
use super::{blob, data_url, headers};
use crate::crypto;
use crate::surroundings::origin::origin;

/// Each URL of this loop, with its blob until it is revoked.
pub(super) type Store = Vec<(String, Option<Ref>)>;

fn store(vm: &mut Vm) -> &mut Store {
    &mut host_of(vm).state::<super::State>().object_urls
}

pub(super) fn install(vm: &mut Vm, class: Ref) {
    vm.define_method(class, "createObjectURL", 1, |vm, call| {
        let blob = vm.as_record(call.argument(0), blob::CLASS);
        let blob = blob.ok_or_else(|| Blame(call, "URL").error(vm, "Overload resolution failed."))?;
        let id = crypto::uuid(vm)?;
        let url = format!("blob:{}/{}", origin(vm).serialized(), vm.to_text(id)?);
        store(vm).push((url.clone(), Some(blob)));
        Ok(vm.string(url))
    });
    vm.define_method(class, "revokeObjectURL", 1, |vm, call| {
        let url = text(vm, call.argument(0))?;
        store(vm).iter_mut().filter(|(known, _)| *known == url).for_each(|(_, blob)| *blob = None);
        Ok(Value::Undefined)
    });
}

/// `None` if it has been revoked.
pub(super) fn find(vm: &mut Vm, url: &str) -> JsResult<Option<Ref>> {
    let url = url.split('#').next().unwrap_or(url);
    let found = store(vm).iter().find(|(known, _)| known == url).map(|&(_, blob)| blob);
    found.ok_or_else(|| vm.unsupported("a `blob:` URL that this loop has not made"))
}

pub(super) fn answer(vm: &mut Vm, blob: Ref) -> JsResult<Answer> {
    let (mime, body) = (text_slot(vm, blob, blob::TYPE), vm.slot(blob, blob::BYTES));
    let headers = headers::with_default(vm, Value::Undefined, headers::CONTENT_TYPE, &mime)?;
    let headers = headers::with_default(vm, headers, "content-length", &packed_length(vm, body).to_string())?;
    Ok(Answer { status: 200, headers, body })
}

pub(crate) fn is_in_memory(url: &str) -> bool {
    url.starts_with("blob:") || url.starts_with("data:")
}

/// The type and the bytes at a `blob:` or `data:` URL, or `None` if it is revoked or malformed.
pub(crate) fn contents(vm: &mut Vm, url: &str) -> JsResult<Option<(String, Vec<u8>)>> {
    if url.starts_with("data:") {
        // Parsing drops line breaks, which matters after a `//` comment.
        return Ok(data_url::read(exchange::parsed(url).as_str()));
    }
    let Some(blob) = find(vm, url)? else { return Ok(None) };
    Ok(Some((text_slot(vm, blob, blob::TYPE), unpack(vm, vm.slot(blob, blob::BYTES))?)))
}

/// The same as code, and whether its type is one of JavaScript's.
pub(crate) fn script_at(vm: &mut Vm, url: &str) -> JsResult<Option<(String, bool)>> {
    if url.starts_with("data:") {
        vm.assume("A worker from a `data:` URL has the page's origin. In a browser it has one of its own.");
    }
    let is_javascript = |mime: &str| crate::mime::is_javascript(mime.split(';').next().unwrap_or(mime).trim_ascii());
    Ok(contents(vm, url)?.map(|(mime, bytes)| (decode(&bytes), is_javascript(&mime))))
}
