//! The `load` and `error` events of images. No file is read: either may come, unless `@respond` says that it fails.
//!
//! An image gets a task only once the program could tell, so a page of pictures adds no schedules.
//!
//! <https://html.spec.whatwg.org/multipage/images.html#update-the-image-data>

use loopcheck_event_loop::Rule;
use loopcheck_event_loop::manual::NET_ANY_ORDER;
use loopcheck_script::{Attributes, Call, JsResult, Ref, Value, Vm};

use super::end::{self, Stage};
use super::state;
use crate::api::dispatch::{self, in_order};
use crate::api::dom::attributes;
use crate::api::dom::node::{self, Rare};
use crate::api::{browser, illegal_invocation, interface_object, network, prototype_of, target};
use crate::work::{Steps, Task, object};

const ASSUMPTION: &str = "No image is read. Each may load or fail, after any delay, unless @respond makes it fail.";

pub(super) fn install(vm: &mut Vm) {
    // `Image` is a second constructor for this prototype, and must not displace the first.
    let prototype = prototype_of(vm, "HTMLImageElement");
    let first = interface_object(vm, prototype);
    vm.define_class("Image", 0, construct, prototype);
    vm.put(prototype, "constructor", first, Attributes::HIDDEN);
    vm.define_accessor(prototype, "complete", is_complete, None, &[]);
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    crate::api::prototype_for_new(vm, call)?;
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
    Ok((node::rare(vm, image, Rare::Loading).is_undefined() || attributes::equals(vm, image, "src", "")).into())
}

/// The new `src` replaces any request that is under way.
pub(super) fn source_changed(vm: &mut Vm, image: Ref) -> JsResult<()> {
    node::set_flag(vm, image, Rare::Loading, attributes::has(vm, image, "src"));
    browser(vm).turn.new_images.insert(image);
    let is_heard = target::listens_for(vm, image, "load")? || target::listens_for(vm, image, "error")?;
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
    if !browser(vm).turn.new_images.contains(&image) && browser(vm).choose(2) == 1 {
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
    browser(vm).apply(Rule::StartParallel(task));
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
        let fails = src.is_empty() || network::surely_fails(vm, &src) || browser(vm).choose(2) == 1;
        dispatch::fire(vm, image, if fails { "error" } else { "load" })
    });
    let release = Steps::new(&values[2..], |vm, values| {
        state(vm).scripts.awaited -= u32::from(vm.to_boolean(values[0]));
        end::wait_for_resources(vm);
        Ok(())
    });
    in_order(vm, vec![announce, release])
}
