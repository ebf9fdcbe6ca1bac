//! `ResizeObserver`. A size that only a layout could tell is any number, and may change with whatever bears on it.
//!
//! <https://drafts.csswg.org/resize-observer-1/#processing-model>

use loopcheck_event_loop::Engine;
use loopcheck_host::turn::{call_back, then};
use loopcheck_host::work::{Steps, object};
use loopcheck_host::{Counter, FindingKind, Host, host_of};
use loopcheck_script::intrinsics::{GLOBAL, OBJECT_PROTOTYPE};
use loopcheck_script::{Call, JsResult, NativeFn, OnWrite, Ref, Site, Value, Vm};

use super::changes;
use super::choices::either;
use super::extent::{Extent, Moving};
use super::layout::Layout;
use super::manual::RESIZE_LOOP;
use super::observers::{self, CALLBACK, any_between, lazily, this, this_and_target};
use crate::dom::node::is_element;
use crate::dom::slots::flat_ancestors;
use crate::events::dispatch::Dispatch;
use crate::events::{event, reporting};
use crate::idl::{define_interface, define_slots, illegal_constructor, member, prototype_for_new, prototype_of};
use crate::scripted::primitives::{place_of_site, site_of_place};

const OBSERVER: &str = "ResizeObserver";
const SERIAL: usize = 1;

const ENTRY: &str = "ResizeObserverEntry";
/// Its slots are the target, the two axes, and then these.
const RECT: usize = 3;
const CONTENT_BOX: usize = 4;
const BORDER_BOX: usize = 5;

/// The slots of an axis. What is unknown is undefined until it is read.
const CONTENT: usize = 0;
const PADDING: usize = 1;
const EDGES: usize = 2;
const LEAST: usize = 3;
/// ASSUMPTION: nothing is larger.
const MOST_PIXELS: f64 = 100_000.0;

const SIZE: &str = "ResizeObserverSize";
const DOM_RECT: &str = "DOMRectReadOnly";
const RECT_MEMBERS: [&str; 8] = ["x", "y", "width", "height", "top", "right", "bottom", "left"];
const UNDELIVERED: &str = "ResizeObserver loop completed with undelivered notifications.";

#[derive(Clone, Debug, Hash)]
struct Observation {
    target: Ref,
    at: Site,
    is_of_border: bool,
    /// As it was last looked at, with the records that entries share.
    seen: Option<[(Extent, Ref); 2]>,
    /// The sizes near it that are under a transition.
    moving: Moving,
    /// Its size has changed since it was last reported, and whether that is sure.
    news: Option<bool>,
    is_active: bool,
}

/// Each observer that has targets, in the order of getting its first.
#[derive(Clone, Debug, Default, Hash)]
struct Watches(Vec<(Ref, Vec<Observation>)>);

fn watches(vm: &Vm) -> Vec<(Ref, Vec<Observation>)> {
    vm.host::<Host>().peek::<Watches>().map(|it| it.0.clone()).unwrap_or_default()
}

fn state(vm: &mut Vm) -> &mut Vec<(Ref, Vec<Observation>)> {
    &mut host_of(vm).state::<Watches>().0
}

pub(super) fn is_in_use(vm: &Vm) -> bool {
    vm.host::<Host>().peek::<Watches>().is_some_and(|it| !it.0.is_empty())
}

pub(super) fn install(vm: &mut Vm) {
    let prototype = define_interface(vm, OBSERVER, None, |vm, call| {
        let (prototype, callback) = (prototype_for_new(vm, call)?, observers::callback(vm, call, OBSERVER)?);
        // Observers are called in the order of their creation, which a state's identity has to keep.
        vm.give_up_footprint();
        let serial = match host_of(vm).next_handle(Counter::MutationObserver).into() {
            Value::Id(id) => id.number.into(),
            serial => serial,
        };
        Ok(vm.new_record(prototype, OBSERVER, &[callback, serial]).into())
    });
    let methods: [(&str, u32, NativeFn); 3] = [
        ("observe", 1, observe),
        ("unobserve", 1, |vm, call| {
            this_and_target(vm, call, OBSERVER, "unobserve")
                .map(|(observer, target)| forget(vm, observer, Some(target)))
        }),
        ("disconnect", 0, |vm, call| this(vm, call, OBSERVER).map(|observer| forget(vm, observer, None))),
    ];
    vm.define_methods(prototype, &methods);

    let prototype = define_interface(vm, ENTRY, None, illegal_constructor);
    define_slots(vm, prototype, ENTRY, &[("target", 0)]);
    vm.define_accessor(prototype, "contentRect", content_rect, None, &[]);
    vm.define_accessor(prototype, "contentBoxSize", |vm, call| box_size(vm, call, CONTENT_BOX), None, &[]);
    vm.define_accessor(prototype, "borderBoxSize", |vm, call| box_size(vm, call, BORDER_BOX), None, &[]);
    vm.lacks(prototype, "ResizeObserverEntry.", "devicePixelContentBoxSize", OnWrite::Refuse);

    let prototype = define_interface(vm, SIZE, None, illegal_constructor);
    define_slots(vm, prototype, SIZE, &[("inlineSize", 0), ("blockSize", 1)]);
    let prototype = define_interface(vm, DOM_RECT, None, |vm, _| Err(vm.unsupported("`new DOMRectReadOnly`")));
    define_slots(vm, prototype, DOM_RECT, &Vec::from_iter(RECT_MEMBERS.into_iter().zip(0..)));
    vm.define_method(prototype, "toJSON", 0, |vm, call| {
        let (rect, plain) = (this(vm, call, DOM_RECT)?, vm.new_object());
        for (slot, name) in RECT_MEMBERS.into_iter().enumerate() {
            vm.create_data_property(plain, name, vm.slot(rect, slot))?;
        }
        Ok(plain.into())
    });
}

/// A part of an entry's width and of its height.
fn lengths(vm: &mut Vm, entry: Ref, part: usize) -> JsResult<[Value; 2]> {
    let mut of_axis = |slot: usize| {
        let axis = object(vm.slot(entry, slot));
        let least = vm.as_number(vm.slot(axis, LEAST)).filter(|_| part == CONTENT).unwrap_or(0.0);
        lazily(vm, axis, part, |vm| {
            // No draw is exactly 0, and programs test for that.
            let ways = [["has some width", "has no width"], ["has some height", "has no height"]][slot - 1];
            let is_zero = part == CONTENT && least == 0.0 && !either(vm, object(vm.slot(entry, 0)).into(), ways);
            if is_zero { Ok(0.0.into()) } else { any_between(vm, least, MOST_PIXELS) }
        })
    };
    Ok([of_axis(1)?, of_axis(2)?])
}

fn content_rect(vm: &mut Vm, call: &Call) -> JsResult {
    let entry = this(vm, call, ENTRY)?;
    lazily(vm, entry, RECT, |vm| {
        let ([x, y], [width, height]) = (lengths(vm, entry, PADDING)?, lengths(vm, entry, CONTENT)?);
        let slots = [x, y, width, height, y, vm.combine(x, 1.0, width)?, vm.combine(y, 1.0, height)?, x];
        Ok(vm.new_record(prototype_of(vm, DOM_RECT), DOM_RECT, &slots).into())
    })
}

fn box_size(vm: &mut Vm, call: &Call, slot: usize) -> JsResult {
    let entry = this(vm, call, ENTRY)?;
    lazily(vm, entry, slot, |vm| {
        let mut sizes = lengths(vm, entry, CONTENT)?;
        if slot == BORDER_BOX {
            let [across, down] = lengths(vm, entry, EDGES)?;
            sizes = [vm.combine(sizes[0], 1.0, across)?, vm.combine(sizes[1], 1.0, down)?];
        }
        let size = vm.new_record(prototype_of(vm, SIZE), SIZE, &sizes);
        let list = vm.new_array(vec![size.into()]);
        event::freeze(vm, list).map(|()| list.into())
    })
}

fn observe(vm: &mut Vm, call: &Call) -> JsResult {
    let ((observer, target), at) = (this_and_target(vm, call, OBSERVER, "observe")?, vm.site());
    let given = member(vm, call.argument(1), "box")?;
    let is_of_border = match (!given.is_undefined()).then(|| vm.to_text(given)).transpose()?.as_deref() {
        None | Some("content-box" | "device-pixel-content-box") => false,
        Some("border-box") => true,
        Some(other) => {
            let place = format!(
                "Failed to execute 'observe' on '{OBSERVER}': Failed to read the 'box' property from '{OBSERVER}Options'"
            );
            let fault = format!("The provided value '{other}' is not a valid enum value of type {OBSERVER}BoxOptions.");
            return Err(vm.type_error(format!("{place}: {fault}")));
        }
    };
    host_of(vm).is_version_2();
    let mut own = watches(vm).into_iter().filter(|it| it.0 == observer).flat_map(|it| it.1);
    // The text starts afresh, and engines do nothing.
    if own.any(|it| (it.target, it.is_of_border) == (target, is_of_border))
        && (host_of(vm).follows(Engine::Chromium) || host_of(vm).follows(Engine::Firefox))
    {
        return Ok(Value::Undefined);
    }
    let all = state(vm);
    let index = all.iter().position(|it| it.0 == observer).unwrap_or(all.len());
    all.extend((index == all.len()).then(|| (observer, Vec::new())));
    all[index].1.retain(|it| it.target != target);
    all[index].1.push(Observation {
        target,
        at,
        is_of_border,
        seen: None,
        moving: Moving::default(),
        news: Some(true),
        is_active: false,
    });
    Ok(Value::Undefined)
}

fn forget(vm: &mut Vm, observer: Ref, target: Option<Ref>) -> Value {
    let own = state(vm).iter_mut().filter(|it| it.0 == observer);
    own.for_each(|(_, all)| all.retain(|it| target.is_some_and(|target| target != it.target)));
    state(vm).retain(|(_, all)| !all.is_empty());
    Value::Undefined
}

pub(super) fn want_frame(vm: &mut Vm, layout: &Layout) -> bool {
    let all: Vec<Observation> = watches(vm).into_iter().flat_map(|it| it.1).collect();
    all.into_iter()
        .any(|it| it.news.is_some() || it.seen.map(|it| it.map(|it| it.0)) != Some(layout.extents(vm, it.target)))
}

/// Whether the size that is observed differs, if that is known.
fn differs(old: Extent, new: Extent, is_of_border: bool) -> Option<bool> {
    let size = |it: Extent| if is_of_border { Some(it.content? + it.edges?) } else { it.content };
    match (size(old), size(new), old.filling.zip(new.filling)) {
        _ if old == new => Some(false),
        (Some(old), Some(new), _) => Some(old != new),
        (Some(0), ..) if new.is_positive => Some(true),
        (_, Some(0), _) if old.is_positive => Some(true),
        (.., Some((old, new))) if old.0 != new.0 && old.0.cmp(&new.0) == old.1.cmp(&new.1) => Some(true),
        _ => None,
    }
}

fn new_axis(vm: &mut Vm, extent: Extent) -> Ref {
    let known = |size: Option<i64>| size.map_or(Value::Undefined, |it| (it as f64 / 64.0).into());
    let slots =
        [known(extent.content), known(extent.padding), known(extent.edges), u32::from(extent.is_positive).into()];
    vm.new_record(OBJECT_PROTOTYPE, "List", &slots)
}

impl Observation {
    /// Decides whether its size has changed since it was last looked at.
    fn look(&mut self, vm: &mut Vm, layout: &Layout) -> JsResult<()> {
        let (new, moving) = (layout.extents(vm, self.target), layout.moving_sizes(vm, self.target));
        let has_box = |extents: [Extent; 2]| extents.iter().any(|it| it.content != Some(0));
        let (has_begun, is_animated) = (moving.has_begun_since(&self.moving), moving.is_animated);
        self.moving = moving;
        let is_sliding =
            self.seen.is_some_and(|old| has_box(old.map(|it| it.0)) && old.map(|it| it.0) != new) && has_begun;
        if has_box(new) && (is_animated || is_sliding) {
            return vm.at_site(self.at, |vm| {
                Err(vm.unsupported("observing a size that a CSS transition or animation changes"))
            });
        }
        let Some(old) = self.seen else {
            self.seen = Some(new.map(|it| (it, new_axis(vm, it))));
            return Ok(());
        };
        let changes = [0, 1].map(|axis| differs(old[axis].0, new[axis], self.is_of_border));
        let is_sure = changes.contains(&Some(true));
        let has_changed = is_sure
            || (changes.contains(&None)
                && either(vm, self.target.into(), ["has changed its size", "has kept its size"]));
        self.seen = Some([0, 1].map(|axis| {
            let is_kept = old[axis].0 == new[axis] || (!has_changed && changes[axis].is_none());
            (new[axis], if is_kept { old[axis].1 } else { new_axis(vm, new[axis]) })
        }));
        self.news = self.news.max(has_changed.then_some(is_sure));
        Ok(())
    }
}

/// One round of the loop, for the elements that lie deeper than `depth`. It must be its caller's last act.
pub(super) fn broadcast(vm: &mut Vm, depth: usize) -> JsResult<()> {
    if !is_in_use(vm) {
        return Ok(());
    }
    host_of(vm).cite(&RESIZE_LOOP);
    let (layout, mut all) = (Layout::of_page(vm)?, watches(vm));
    let (mut shallowest, mut skipped) = (usize::MAX, None);
    for observation in all.iter_mut().flat_map(|it| &mut it.1) {
        observation.look(vm, &layout)?;
        let Some(is_sure) = observation.news else { continue };
        let own = flat_ancestors(vm, observation.target).filter(|&it| is_element(vm, it)).count();
        observation.is_active = own > depth;
        if observation.is_active {
            shallowest = shallowest.min(own);
        } else {
            skipped = skipped.max(Some((is_sure, observation.at)));
        }
    }
    let mut observers: Vec<Ref> = all.iter().filter(|it| it.1.iter().any(|it| it.is_active)).map(|it| it.0).collect();
    *state(vm) = all;
    if observers.is_empty() {
        return skipped.map_or(Ok(()), |(is_sure, at)| report(vm, is_sure, at));
    }
    // Firefox keeps the order in which they began to observe.
    let serial = |vm: &Vm, observer| vm.as_number(vm.slot(observer, SERIAL)).unwrap_or_default() as u32;
    if !observers.is_sorted_by_key(|&it| serial(vm, it)) && !host_of(vm).follows(Engine::Firefox) {
        observers.sort_by_key(|&it| serial(vm, it));
    }
    then(
        vm,
        Steps::new(&[shallowest.into()], |vm, values| {
            let depth = vm.to_length(values[0])? as usize;
            changes::apply_all(vm).and_then(|()| broadcast(vm, depth))
        }),
    );
    observers.into_iter().rev().for_each(|observer| then(vm, Steps::new(&[observer.into()], notify)));
    Ok(())
}

fn notify(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let observer = object(values[0]);
    let mut own = watches(vm).into_iter().filter(|it| it.0 == observer).flat_map(|it| it.1);
    if own.all(|it| !it.is_active) {
        return Ok(());
    }
    // An earlier callback of this round may have changed a size. The entry has the new one.
    let (layout, mut all, mut entries) = (Layout::of_page(vm)?, watches(vm), Vec::new());
    for observation in all.iter_mut().filter(|it| it.0 == observer).flat_map(|it| &mut it.1).filter(|it| it.is_active) {
        observation.look(vm, &layout)?;
        (observation.news, observation.is_active) = (None, false);
        let mut slots = [Value::Undefined; BORDER_BOX + 1];
        slots[0] = observation.target.into();
        observation.seen.into_iter().flatten().zip(1..).for_each(|((_, axis), slot)| slots[slot] = axis.into());
        entries.push(vm.new_record(prototype_of(vm, ENTRY), ENTRY, &slots).into());
    }
    *state(vm) = all;
    let (entries, callback) = (vm.new_array(entries), vm.slot(observer, CALLBACK));
    call_back(vm, |vm| vm.call(callback, values[0], &[entries.into(), values[0]]))
}

/// "Deliver resize loop error". It is a finding only if a size has surely changed, and no engine prints it.
fn report(vm: &mut Vm, is_sure: bool, at: Site) -> JsResult<()> {
    let details = [("cancelable", true.into()), ("error", Value::Null), ("message", vm.string(UNDELIVERED))];
    let details = [details, reporting::place_details(vm, at)].concat();
    let fired = event::trusted(vm, "ErrorEvent", "error", &details);
    let conclude = Steps::new(&[is_sure.into(), place_of_site(at)], |vm, values| {
        if values[0] == true.into() && values[2] == true.into() {
            let at = site_of_place(vm, values[1])?;
            host_of(vm).find(FindingKind::UncaughtError, at, UNDELIVERED.into());
        }
        Ok(())
    });
    Dispatch::new(vm, GLOBAL, fired).afterwards(conclude).run(vm)
}
