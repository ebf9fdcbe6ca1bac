//! `Blob` and `File`.
//!
//! <https://w3c.github.io/FileAPI/>

use loopcheck_script::{Call, JsResult, OnWrite, Ref, Value, Vm};

use super::binding::{
    Blame, display_attributes, optional_text, pack, packed_length, set_length, set_text, text, text_member, unpack,
};
use super::body::{self, Format};
use super::contents;
use super::pairs::sequence;
use crate::idl::{define_interface, define_slots, is_set, member, promised, prototype_for_new, prototype_of};

/// A file is a record of this class too, with a name.
pub(super) const CLASS: &str = "Blob";
const FILE: &str = "File";

pub(super) const BYTES: usize = 0;
const SIZE: usize = 1;
pub(super) const TYPE: usize = 2;
pub(super) const NAME: usize = 3;
/// Undefined if the program gave none. Reading the clock for every file would refute a speculation in each such program.
const LAST_MODIFIED: usize = 4;
/// Whether it was made of several parts, which its stream may give one by one.
const HAS_PARTS: usize = 5;

pub(super) fn install(vm: &mut Vm) {
    let blob = define_interface(vm, CLASS, None, |vm, call| construct(vm, call, CLASS));
    define_slots(vm, blob, CLASS, &[("size", SIZE), ("type", TYPE)]);
    vm.define_methods(
        blob,
        &[
            ("slice", 0, slice),
            ("stream", 0, stream),
            ("text", 0, |vm, call| read(vm, call, Format::Text)),
            ("arrayBuffer", 0, |vm, call| read(vm, call, Format::ArrayBuffer)),
            ("bytes", 0, |vm, call| read(vm, call, Format::Bytes)),
        ],
    );

    let file = define_interface(vm, FILE, Some(blob), |vm, call| construct(vm, call, FILE));
    set_length(vm, file, 2);
    loopcheck_host::host_of(vm).hooks.interface_of_copy =
        |class, slots| if class == CLASS && !slots[NAME].is_undefined() { FILE } else { class };
    define_slots(vm, file, CLASS, &[("name", NAME)]);
    vm.define_accessor(file, "lastModified", last_modified, None, &[]);
    vm.lacks(file, "file.", "webkitRelativePath lastModifiedDate", OnWrite::Refuse);
    display_attributes(vm, file, CLASS, "size type name lastModified");
}

fn new_record(vm: &mut Vm, prototype: Ref, bytes: Value, mime: &str) -> Ref {
    let is_printable = mime.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    let mime = vm.string(if is_printable { mime.to_ascii_lowercase() } else { String::new() });
    let none = Value::Undefined;
    vm.new_record(prototype, CLASS, &[bytes, packed_length(vm, bytes).into(), mime, none, none, none])
}

pub(super) fn new_blob(vm: &mut Vm, bytes: &[u8], mime: &str) -> JsResult<Ref> {
    pack(vm, bytes).map(|bytes| new_record(vm, prototype_of(vm, CLASS), bytes, mime))
}

/// A file with the contents of `blob`.
pub(super) fn named(vm: &mut Vm, blob: Ref, name: &str) -> Ref {
    let mut slots = [BYTES, SIZE, TYPE, NAME, LAST_MODIFIED, HAS_PARTS].map(|slot| vm.slot(blob, slot));
    slots[NAME] = vm.string(name);
    vm.new_record(prototype_of(vm, FILE), CLASS, &slots)
}

fn construct(vm: &mut Vm, call: &Call, interface: &'static str) -> JsResult {
    let (prototype, blame, is_file) = (prototype_for_new(vm, call)?, Blame(call, interface), interface == FILE);
    blame.require(vm, if is_file { 2 } else { 0 })?;
    let has_parts = is_file || !call.argument(0).is_undefined();
    let mut bytes = Vec::new();
    let parts = if has_parts { sequence(vm, blame, call.argument(0))? } else { Vec::new() };
    for &part in &parts {
        bytes.extend(match (vm.as_record(part, CLASS), vm.bytes_of(part)) {
            (Some(blob), _) => unpack(vm, vm.slot(blob, BYTES))?,
            (_, Some(bytes)) => bytes,
            _ => text(vm, part)?.into_bytes(),
        });
        vm.reserve(bytes.len() as u64)?;
    }
    let name = is_file.then(|| text(vm, call.argument(1))).transpose()?;
    let options = blame.dictionary(vm, 1 + usize::from(is_file), "BlobPropertyBag")?;
    if text_member(vm, options, "endings")?.is_some_and(|endings| endings != "transparent") {
        return Err(vm.unsupported("a blob's `endings`"));
    }
    let (mime, bytes) = (text_member(vm, options, "type")?.unwrap_or_default(), pack(vm, &bytes)?);
    let blob = new_record(vm, prototype, bytes, &mime);
    if parts.len() > 1 {
        vm.set_slot(blob, HAS_PARTS, true);
    }
    if let Some(name) = name {
        set_text(vm, blob, NAME, &name);
        let time = member(vm, options, "lastModified")?;
        if !time.is_undefined() {
            let time = vm.to_integer(time)?;
            vm.set_slot(blob, LAST_MODIFIED, if time.is_finite() { time } else { 0.0 });
        }
    }
    Ok(blob.into())
}

fn last_modified(vm: &mut Vm, call: &Call) -> JsResult {
    let file = Blame(call, CLASS).this(vm, 0)?;
    if vm.slot(file, LAST_MODIFIED).is_undefined() {
        vm.assume("A file that was given no `lastModified` has the time at which that is first read.");
        let now = vm.now();
        vm.set_slot(file, LAST_MODIFIED, now);
    }
    Ok(vm.slot(file, LAST_MODIFIED))
}

fn slice(vm: &mut Vm, call: &Call) -> JsResult {
    let blob = Blame(call, CLASS).this(vm, 0)?;
    let bytes = unpack(vm, vm.slot(blob, BYTES))?;
    let size = bytes.len() as f64;
    let mut bound = |index, default: f64| -> JsResult<usize> {
        let given = call.argument(index);
        let offset = if given.is_undefined() { default } else { vm.to_number(given)?.round_ties_even() };
        Ok(if offset < 0.0 { size + offset } else { offset }.clamp(0.0, size) as usize)
    };
    let (start, end) = (bound(0, 0.0)?, bound(1, size)?);
    let mime = optional_text(vm, call.argument(2))?.unwrap_or_default();
    new_blob(vm, &bytes[start..end.max(start)], &mime).map(Value::Object)
}

fn stream(vm: &mut Vm, call: &Call) -> JsResult {
    /// Engines read so much at a time.
    const ONE_CHUNK: usize = 64 * 1024;
    let blob = Blame(call, CLASS).this(vm, 0)?;
    let body = contents::new(vm, vm.slot(blob, BYTES));
    contents::set_cost(vm, body, contents::ReadCost::OfBlob);
    if is_set(vm, blob, HAS_PARTS) || packed_length(vm, vm.slot(blob, BYTES)) > ONE_CHUNK {
        vm.set_slot(body, contents::MAY_CUT_AGAIN, Value::Null);
    }
    contents::stream(vm, body)
}

fn read(vm: &mut Vm, call: &Call, format: Format) -> JsResult {
    promised(vm, |vm, promise| {
        let blob = Blame(call, CLASS).this(vm, 0)?;
        body::read_blob(vm, promise, vm.slot(blob, BYTES), format)
    })
}
