//! URLs that stand for bytes in memory: `blob:`, and for a worker's script `data:` too.
//!
//! <https://w3c.github.io/FileAPI/#url>

use loopcheck_script::{JsResult, Ref, Value, Vm};

use super::binding::{Blame, decode, text, text_slot, unpack};
use super::exchange::Answer;
use super::url::ORIGIN;
use super::{blob, headers};
use crate::api::{browser, crypto, encoding};

/// Each URL of this loop, with its blob until it is revoked.
pub(super) type Store = Vec<(String, Option<Ref>)>;

fn store(vm: &mut Vm) -> &mut Store {
    &mut browser(vm).world.network.object_urls
}

pub(super) fn install(vm: &mut Vm, class: Ref) {
    vm.define_method(class, "createObjectURL", 1, |vm, call| {
        let blob = vm.as_record(call.argument(0), blob::CLASS);
        let blob = blob.ok_or_else(|| Blame(call, "URL").error(vm, "Overload resolution failed."))?;
        let id = crypto::uuid(vm)?;
        let url = format!("blob:{ORIGIN}/{}", vm.to_text(id)?);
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
    let headers = headers::with_default(vm, Value::Undefined, headers::CONTENT_TYPE, &text_slot(vm, blob, blob::TYPE))?;
    Ok(Answer { status: 200, headers, body: vm.slot(blob, blob::BYTES) })
}

/// The code at a `blob:` or `data:` URL, or `None` for any other.
pub(crate) fn script_at(vm: &mut Vm, url: &str) -> JsResult<Option<String>> {
    let bytes = if url.starts_with("blob:") {
        find(vm, url)?.map(|blob| unpack(vm, vm.slot(blob, blob::BYTES))).transpose()?
    } else if let Some(rest) = url.strip_prefix("data:") {
        vm.assume("A worker from a `data:` URL has the page's origin. In a browser it has one of its own.");
        // Parsing a URL drops these, which matters after a `//` comment.
        let rest = rest.split('#').next().unwrap_or(rest).replace(['\t', '\n', '\r'], "");
        rest.split_once(',').and_then(|(mime, data)| {
            let bytes: Vec<u8> = percent_encoding::percent_decode_str(data).collect();
            if mime.ends_with(";base64") { encoding::from_base64(&decode(&bytes)) } else { Some(bytes) }
        })
    } else {
        return Ok(None);
    };
    let bytes =
        bytes.ok_or_else(|| vm.unsupported(format!("a script at `{url:.60}`, which is revoked or malformed,")))?;
    Ok(Some(decode(&bytes)))
}
