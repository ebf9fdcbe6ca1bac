//! The `load` and `error` events of images. No file is read: either may come, unless `@respond` says that it fails.
//!
//! An image gets a task only once the program could tell, so a page of pictures adds no schedules.
//!
//! <https://html.spec.whatwg.org/multipage/images.html#update-the-image-data>

use std::collections::{BTreeMap, BTreeSet};

use loopcheck_event_loop::manual::NET_ANY_ORDER;
use loopcheck_host::host_of;
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_script::{Attributes, Call, JsResult, Ref, Value, Vm};

use super::end::{self, Stage};
use super::{is_captured, state};
use crate::dom::attributes;
use crate::dom::node::{self, Rare};
use crate::events::dispatch::{self, in_order};
use crate::events::target;
use crate::idl::{illegal_invocation, interface_object, prototype_of};
use crate::network::{self, Prospect, object_url};

const ASSUMPTION: &str =
    "No image is read. Each may be in the cache, or load or fail after any delay, unless @respond makes it fail.";

/// The addresses from which an image is known to have loaded. Each is a hash, as bytes, since the machine takes a
/// 128-bit number for a cell.
pub(super) type Loaded = BTreeSet<[u8; 16]>;

pub(super) fn install(vm: &mut Vm) {
    // `Image` is a second constructor for this prototype, and must not displace the first.
    let prototype = prototype_of(vm, "HTMLImageElement");
    let first = interface_object(vm, prototype);
    vm.define_class("Image", 0, construct, prototype);
    vm.put(prototype, "constructor", first, Attributes::HIDDEN);
    vm.define_accessor(prototype, "complete", is_complete, None, &[]);
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    crate::idl::prototype_for_new(vm, call)?;
    let image = node::create_element(vm, node::document(vm), node::HTML, "img");
    for (name, &size) in ["width", "height"].into_iter().zip(call.arguments) {
        vm.to_uint32(size).and_then(|size| attributes::set(vm, image, name, size.to_string()))?;
    }
    Ok(image.into())
}

fn is_complete(vm: &mut Vm, call: &Call) -> JsResult {
    let image = node::as_node(vm, call.this).filter(|&it| node::is(vm, it, "img"));
    let image = image.ok_or_else(|| illegal_invocation(vm))?;
    take_interest(vm, image)?;
    if node::rare(vm, image, Rare::Loading).is_undefined() || attributes::equals(vm, image, "src", "") {
        return Ok(true.into());
    }
    // The "list of available images" may have it, if only from an earlier visit, and may drop it at any time.
    if node::rare(vm, image, Rare::IsAvailable).is_undefined() && host_of(vm).is_version_2() {
        let (src, is_likely) = (attributes::get(vm, image, "src").unwrap_or_default(), has_loaded(vm, image));
        let is_available = !surely_fails(vm, &src)? && is_likely == (host_of(vm).choose(2) == 0);
        host_of(vm).label(|| format!("an image is {}in the cache", if is_available { "" } else { "not " }));
        node::set_rare(vm, image, Rare::IsAvailable, is_available);
    }
    Ok(node::has_flag(vm, image, Rare::IsAvailable).into())
}

fn key(vm: &mut Vm, image: Ref) -> Option<[u8; 16]> {
    let url = attributes::get(vm, image, "src").and_then(|src| network::url::resolve(vm, &src))?;
    Some(xxhash_rust::xxh3::xxh3_128(url.as_str().as_bytes()).to_le_bytes())
}

fn has_loaded(vm: &mut Vm, image: Ref) -> bool {
    key(vm, image).is_some_and(|key| state(vm).images.contains(&key))
}

/// Whether no image can come from there.
fn surely_fails(vm: &mut Vm, src: &str) -> JsResult<bool> {
    /// How the formats start that every browser shows, or else what stands after the first field.
    const SIGNATURES: [&[u8]; 7] = [b"GIF8", b"\x89PNG", b"\xff\xd8\xff", b"RIFF", b"BM", b"\0\0\x01\0", b"ftypavif"];
    if !src.starts_with("data:") || !host_of(vm).is_version_2() {
        return Ok(src.is_empty() || network::prospect(vm, src) == Prospect::Fails);
    }
    let Some((mime, bytes)) = object_url::contents(vm, src)? else { return Ok(true) };
    let is_at =
        |offset| SIGNATURES.iter().any(|it| bytes.get(offset..).is_some_and(|rest: &[u8]| rest.starts_with(it)));
    // What starts as an image may still be broken further on.
    Ok(!(is_at(0) || is_at(4) || mime.starts_with("image/svg+xml")))
}

/// The new `src` replaces any request that is under way.
pub(super) fn source_changed(vm: &mut Vm, image: Ref) -> JsResult<()> {
    let src = attributes::get(vm, image, "src");
    let earlier = host_of(vm).turn_state::<NewImages>().0.insert(image, src.clone());
    // React sets it twice. A second task would only add the orders in which the first does nothing.
    if earlier.as_ref() == Some(&src) && host_of(vm).is_version_2() {
        return Ok(());
    }
    node::set_flag(vm, image, Rare::Loading, src.is_some());
    node::set_rare(vm, image, Rare::IsAvailable, Value::Undefined);
    let mut is_heard = false;
    for name in ["load", "error"] {
        is_heard |=
            target::listens_for(vm, image, name)? || (is_captured(vm, image, name)? && host_of(vm).is_version_2());
    }
    if is_heard { take_interest(vm, image) } else { Ok(()) }
}

/// An image that nobody has watched may have arrived in any earlier turn.
pub(super) fn take_interest(vm: &mut Vm, image: Ref) -> JsResult<()> {
    if attributes::has(vm, image, "srcset") || node::parent(vm, image).is_some_and(|it| node::is(vm, it, "picture")) {
        return Err(vm.unsupported("waiting for an image that has several sources"));
    } else if !node::has_flag(vm, image, Rare::Loading) || node::node_document(vm, image) != node::document(vm) {
        return Ok(());
    }
    vm.assume(ASSUMPTION);
    if !host_of(vm).turn_state::<NewImages>().0.contains_key(&image)
        && host_of(vm).choose_among(&["an image is still loading", "an image has loaded already"]) == 1
    {
        node::set_flag(vm, image, Rare::Loading, false);
        return Ok(());
    }
    // It is told from a later request by its address.
    let request = vm.new_object();
    node::set_rare(vm, image, Rare::Loading, request);
    let is_lazy = attributes::equals(vm, image, "loading", "lazy");
    let delays_load = state(vm).stage != Stage::Complete && !is_lazy;
    state(vm).scripts.awaited += u32::from(delays_load);
    let steps = Steps::new(&[image.into(), request.into(), delays_load.into()], arrive);
    let what = format!("the image {:.60}", attributes::get(vm, image, "src").unwrap_or_default());
    let task = Task::new(what, Some(vm.site()), &NET_ANY_ORDER, steps);
    host_of(vm).run_in_parallel(task);
    Ok(())
}

fn arrive(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let announce = Steps::new(&values[..2], |vm, values| {
        let image = object(values[0]);
        if node::rare(vm, image, Rare::Loading) != values[1] {
            return Ok(());
        }
        node::set_flag(vm, image, Rare::Loading, false);
        let src = attributes::get(vm, image, "src").unwrap_or_default();
        let is_repeated = has_loaded(vm, image) && network::prospect(vm, &src) != Prospect::MayFail;
        let is_sure = node::has_flag(vm, image, Rare::IsAvailable) || (is_repeated && host_of(vm).is_version_2());
        let fails = !is_sure
            && (surely_fails(vm, &src)?
                || host_of(vm).choose_among(&["an image loads", "an image fails to load"]) == 1);
        node::set_rare(vm, image, Rare::IsAvailable, Value::Undefined);
        let loaded = key(vm, image).filter(|_| !fails);
        state(vm).images.extend(loaded);
        dispatch::fire(vm, image, if fails { "error" } else { "load" })
    });
    let release = Steps::new(&values[2..], |vm, values| {
        state(vm).scripts.awaited -= u32::from(vm.to_boolean(values[0]));
        end::wait_for_resources(vm);
        Ok(())
    });
    in_order(vm, vec![announce, release])
}

/// Those that were given a source in this turn, and so cannot have arrived.
#[derive(Clone, Default)]
struct NewImages(BTreeMap<Ref, Option<String>>);
