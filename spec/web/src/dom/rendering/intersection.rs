//! `IntersectionObserver`. An element's position is a choice, wherever something may have changed it.
//!
//! <https://w3c.github.io/IntersectionObserver/#intersection-observer-processing-model>

use loopcheck_event_loop::{Engine, Pace, Source};
use loopcheck_host::turn::{call_back, then};
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_host::{Assumption, Host, clock, host_of};
use loopcheck_script::intrinsics::OBJECT_PROTOTYPE;
use loopcheck_script::{Call, JsResult, NativeFn, OnWrite, Ref, Site, Value, Vm};

use super::choices::{any_order, choose, either};
use super::layout::Layout;
use super::manual::{INTERSECTION_TASK, INTERSECTION_VIEW};
use super::observers::{self, CALLBACK, any_between, lazily, this, this_and_target};
use super::place::Place;
use super::styles::Owner;
use super::syntax::{dimension, pixels};
use crate::dom::node::{Kind, as_node, is_element, items, kind, new_list, string};
use crate::dom::slots::flat_contains;
use crate::events::{event, exception};
use crate::idl::{define_interface, define_slots, flag, illegal_constructor, member, prototype_for_new, prototype_of};
use crate::surroundings::mentions::{Among, is_mentioned};

const OBSERVER: &str = "IntersectionObserver";
const ROOT: usize = 1;
const ROOT_MARGIN: usize = 2;
const SCROLL_MARGIN: usize = 3;
const THRESHOLDS: usize = 4;
const THRESHOLD_LIST: usize = 5;

const ENTRY: &str = "IntersectionObserverEntry";
const TARGET: usize = 0;
const RATIO: usize = 3;
/// The least and the greatest ratio that it may have.
const RATIOS: [usize; 2] = [4, 5];

/// The "IntersectionObserver task source". No port gets so high a number.
const SOURCE: Source = Source::Channel(1_000_003);
const MOST_THRESHOLDS: usize = 250;
/// The search follows an element out of view so many times, and lets so many of its entries wait.
const MOST_DEPARTURES: u8 = 3;
const MOST_WAITING: usize = 6;

const ASSUMPTION: &str = "The window shows at least 320 pixels each way. An observed element that is shown may come into \
    view at any time, and does at last if it surely lies within those. It leaves only by a scroll or a change to the page.";

/// How many thresholds it has reached. `None` is out of view.
type Position = Option<u8>;

#[derive(Clone, Debug, Hash)]
struct Observation {
    target: Ref,
    at: Site,
    /// As of the last frame, if there has been one.
    seen: Option<(Option<Place>, Position)>,
    is_scrolled: bool,
    /// What names the wait for its coming further into view, and whether that is over.
    approach: Option<(Ref, bool)>,
    departures: u8,
}

#[derive(Clone, Debug, Hash)]
struct Watch {
    observer: Ref,
    observations: Vec<Observation>,
    entries: Vec<Ref>,
}

#[derive(Clone, Debug, Default, Hash)]
struct State {
    /// Those that have targets or entries.
    watches: Vec<Watch>,
    is_task_queued: bool,
    /// From then on nothing is surely in view.
    has_scrolled: bool,
    /// The focus has moved while no source named this class, so nobody asked whether that scrolls.
    has_unjudged_focus: bool,
}

fn state(vm: &mut Vm) -> &mut State {
    host_of(vm).state()
}

fn watches(vm: &Vm) -> Vec<Watch> {
    vm.host::<Host>().peek::<State>().map(|it| it.watches.clone()).unwrap_or_default()
}

pub(super) fn is_in_use(vm: &Vm) -> bool {
    vm.host::<Host>().peek::<State>().is_some_and(|it| it.watches.iter().any(|it| !it.observations.is_empty()))
}

pub(super) fn install(vm: &mut Vm) {
    let prototype = define_interface(vm, OBSERVER, None, construct);
    let slots =
        [("root", ROOT), ("rootMargin", ROOT_MARGIN), ("scrollMargin", SCROLL_MARGIN), ("thresholds", THRESHOLDS)];
    define_slots(vm, prototype, OBSERVER, &slots);
    vm.lacks(prototype, "IntersectionObserver.", "delay trackVisibility", OnWrite::Refuse);
    let methods: [(&str, u32, NativeFn); 4] = [
        ("observe", 1, observe),
        ("unobserve", 1, |vm, call| {
            let (observer, target) = this_and_target(vm, call, OBSERVER, "unobserve")?;
            Ok(forget(vm, observer, Some(target)))
        }),
        ("disconnect", 0, |vm, call| this(vm, call, OBSERVER).map(|observer| forget(vm, observer, None))),
        ("takeRecords", 0, |vm, call| {
            let entries = this(vm, call, OBSERVER).map(|observer| take_entries(vm, observer))?;
            Ok(vm.new_array(entries).into())
        }),
    ];
    vm.define_methods(prototype, &methods);

    let prototype = define_interface(vm, ENTRY, None, illegal_constructor);
    define_slots(vm, prototype, ENTRY, &[("target", TARGET), ("isIntersecting", 1), ("time", 2)]);
    vm.define_accessor(prototype, "intersectionRatio", ratio, None, &[]);
    vm.lacks(
        prototype,
        "IntersectionObserverEntry.",
        "boundingClientRect intersectionRect rootBounds isVisible",
        OnWrite::Refuse,
    );
}

fn ratio(vm: &mut Vm, call: &Call) -> JsResult {
    let entry = this(vm, call, ENTRY)?;
    lazily(vm, entry, RATIO, |vm| {
        let [least, most] = RATIOS.map(|slot| vm.as_number(vm.slot(entry, slot)).unwrap_or_default());
        let owner = object(vm.slot(entry, TARGET)).into();
        if least == most || (most > 1.0 && either(vm, owner, ["is wholly in view", "is partly in view"])) {
            return Ok(most.min(1.0).into());
        }
        // Only an element that just touches the edge intersects by nothing.
        any_between(vm, least.max(1e-6), most.min(1.0))
    })
}

fn margin(vm: &mut Vm, options: Value, name: &str) -> JsResult {
    let given = member(vm, options, name)?;
    let text = if given.is_undefined() { String::new() } else { vm.to_text(given)?.to_ascii_lowercase() };
    let side = |word| match dimension(word)? {
        (number, "%") => Some(format!("{number}%")),
        (_, "px" | "pt" | "pc" | "in" | "cm" | "mm") => pixels(word).map(|it| format!("{}px", it.floor())),
        _ => None,
    };
    let Some(sides) = text.split_ascii_whitespace().map(side).collect::<Option<Vec<_>>>().filter(|it| it.len() <= 4)
    else {
        let message =
            format!("Failed to construct '{OBSERVER}': {name} must be specified in absolute length units or percent.");
        return Err(exception::dom_exception(vm, "SyntaxError", &message));
    };
    let each =
        [0, 1, 2, 3].map(|side| sides.get(side).or(sides.get(side % 2)).or(sides.first()).map_or("0px", |it| it));
    Ok(vm.string(each.join(" ")))
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let (prototype, callback) = (prototype_for_new(vm, call)?, observers::callback(vm, call, OBSERVER)?);
    let options = call.argument(1);
    let fail = |vm: &mut Vm, name: &str, fault: &str| {
        let place =
            format!("Failed to construct '{OBSERVER}': Failed to read the '{name}' property from '{OBSERVER}Init'");
        Err(vm.type_error(format!("{place}: The provided {fault}.")))
    };
    if !options.is_object() && !options.is_nullish() {
        return Err(vm.type_error(format!(
            "Failed to construct '{OBSERVER}': The provided value is not of type '{OBSERVER}Init'."
        )));
    } else if flag(vm, options, "delay")? || flag(vm, options, "trackVisibility")? {
        return Err(vm.unsupported("an `IntersectionObserver` with `delay` or `trackVisibility`"));
    }
    let root = match member(vm, options, "root")? {
        root if root.is_nullish() => Value::Null,
        root if as_node(vm, root).is_some_and(|it| matches!(kind(vm, it), Kind::Element | Kind::Document)) => root,
        _ => return fail(vm, "root", "value is not of type '(Document or Element)'"),
    };
    let margins = [margin(vm, options, "rootMargin")?, margin(vm, options, "scrollMargin")?];
    let given = match member(vm, options, "threshold")? {
        Value::Undefined => Vec::new(),
        list @ Value::Object(_) => vm.iterable_to_list(list)?,
        one => vec![one],
    };
    let mut thresholds = given.into_iter().map(|it| vm.to_number(it)).collect::<JsResult<Vec<f64>>>()?;
    if thresholds.iter().any(|it| !it.is_finite()) {
        return fail(vm, "threshold", "double value is non-finite");
    } else if thresholds.iter().any(|it| !(0.0..=1.0).contains(it)) {
        return Err(vm.range_error(format!(
            "Failed to construct '{OBSERVER}': Threshold values must be numbers between 0 and 1"
        )));
    } else if thresholds.len() > MOST_THRESHOLDS {
        return Err(vm.unsupported(format!("an `IntersectionObserver` with over {MOST_THRESHOLDS} thresholds")));
    }
    thresholds.sort_by(f64::total_cmp);
    thresholds.extend(thresholds.is_empty().then_some(0.0));
    let array = vm.new_array(thresholds.iter().map(|&it| it.into()).collect());
    event::freeze(vm, array)?;
    thresholds.dedup();
    let list = new_list(vm, thresholds);
    Ok(vm.new_record(prototype, OBSERVER, &[callback, root, margins[0], margins[1], array.into(), list]).into())
}

fn observe(vm: &mut Vm, call: &Call) -> JsResult {
    let ((observer, target), at) = (this_and_target(vm, call, OBSERVER, "observe")?, vm.site());
    if let State { has_unjudged_focus: true, has_scrolled: false, .. } = state(vm) {
        return Err(vm.unsupported("an `IntersectionObserver` whose code is first loaded after a move of the focus"));
    }
    vm.assume(ASSUMPTION);
    host_of(vm).is_version_2();
    let watches = &mut state(vm).watches;
    let index = watches.iter().position(|it| it.observer == observer).unwrap_or(watches.len());
    watches.extend((index == watches.len()).then(|| Watch { observer, observations: Vec::new(), entries: Vec::new() }));
    let own = &mut watches[index].observations;
    if own.iter().all(|it| it.target != target) {
        own.push(Observation { target, at, seen: None, is_scrolled: false, approach: None, departures: 0 });
    }
    Ok(Value::Undefined)
}

fn end_approach(vm: &mut Vm, approach: Option<(Ref, bool)>) {
    let Some((name, false)) = approach else { return };
    let is_it = |task: &Task| matches!(task, Task::Other(it) if it.steps.values.first() == Some(&name.into()));
    let serial = host_of(vm).parallel_work().find(|(_, task)| is_it(task)).map(|(serial, _)| serial);
    serial.into_iter().for_each(|serial| host_of(vm).cancel_parallel(serial));
}

/// Stops observing one target, or all. Only Chromium drops the entries that wait.
fn forget(vm: &mut Vm, observer: Ref, target: Option<Ref>) -> Value {
    let Some(index) = watches(vm).iter().position(|it| it.observer == observer) else { return Value::Undefined };
    let is_meant = |it: Ref| target.is_none_or(|target| target == it);
    let gone: Vec<_> = state(vm).watches[index].observations.extract_if(.., |it| is_meant(it.target)).collect();
    gone.into_iter().for_each(|it| end_approach(vm, it.approach));
    let entries = &watches(vm)[index].entries;
    let kept: Vec<Ref> = entries.iter().copied().filter(|&it| !is_meant(object(vm.slot(it, TARGET)))).collect();
    if kept.len() < entries.len() && host_of(vm).follows(Engine::Chromium) {
        state(vm).watches[index].entries = kept;
    }
    drop_idle(vm);
    Value::Undefined
}

fn drop_idle(vm: &mut Vm) {
    state(vm).watches.retain(|it| !it.observations.is_empty() || !it.entries.is_empty());
}

/// Chromium keeps them with their targets, and so gives them target by target.
fn take_entries(vm: &mut Vm, observer: Ref) -> Vec<Value> {
    let watch = state(vm).watches.iter_mut().find(|it| it.observer == observer);
    let (mut entries, observations) =
        watch.map(|it| (std::mem::take(&mut it.entries), it.observations.clone())).unwrap_or_default();
    drop_idle(vm);
    let place = |vm: &Vm, entry| observations.iter().position(|it| vm.slot(entry, TARGET) == it.target.into());
    if !entries.is_sorted_by_key(|&it| place(vm, it)) && host_of(vm).follows(Engine::Chromium) {
        entries.sort_by_key(|&it| place(vm, it));
    }
    entries.into_iter().map(Value::from).collect()
}

/// Whether to work out if a move of the focus scrolls. That matters to an observer that is made later too, but takes a
/// layout, which other programs must be spared.
pub(super) fn minds_focus(vm: &mut Vm) -> bool {
    let minds = is_in_use(vm) || is_mentioned(vm, OBSERVER, Among::AllSources);
    if !minds {
        state(vm).has_unjudged_focus = true;
    }
    minds
}

pub(super) fn scrolled(vm: &mut Vm) {
    state(vm).has_scrolled = true;
    state(vm).watches.iter_mut().flat_map(|it| &mut it.observations).for_each(|it| it.is_scrolled = true);
}

fn thresholds(vm: &Vm, observer: Ref) -> Vec<f64> {
    items(vm, vm.slot(observer, THRESHOLD_LIST)).iter().filter_map(|&it| vm.as_number(it)).collect()
}

/// Where the target lies as this observer sees it. `None` if it cannot intersect.
fn place(vm: &mut Vm, layout: &Layout, observer: Ref, target: Ref) -> Option<Place> {
    let root = as_node(vm, vm.slot(observer, ROOT));
    let has_scrolled = vm.host::<Host>().peek::<State>().is_some_and(|it| it.has_scrolled);
    let place = layout
        .place(vm, target, has_scrolled)
        .filter(|_| root.is_none_or(|root| root != target && flat_contains(vm, root, target)))?;
    let is_narrowed = has_scrolled
        || root.is_some_and(|it| is_element(vm, it))
        || [ROOT_MARGIN, SCROLL_MARGIN]
            .iter()
            .any(|&slot| string(vm, vm.slot(observer, slot)).to_string().contains('-'));
    // Where it is exactly makes no difference while it is surely in view.
    let (begins_in_view, ends_in_view) = (place.begins_in_view && !is_narrowed, place.ends_in_view && !is_narrowed);
    let is_settled = ends_in_view || (begins_in_view && thresholds(vm, observer) == [0.0]);
    Some(Place { begins_in_view, ends_in_view, causes: if is_settled { 0 } else { place.causes }, ..place })
}

impl Observation {
    fn may_have_moved(&self, place: Option<Place>) -> bool {
        let key = |place: Option<Place>| place.map(|it| it.causes);
        self.seen.is_none_or(|(old, _)| key(old) != key(place)) || (self.is_scrolled && place.is_some())
    }
}

pub(super) fn want_frame(vm: &mut Vm, layout: &Layout) -> bool {
    watches(vm).into_iter().any(|Watch { observer, observations, .. }| {
        observations
            .iter()
            .any(|it| it.approach.is_some_and(|it| it.1) || it.may_have_moved(place(vm, layout, observer, it.target)))
    })
}

/// One of the positions that pass a test, the furthest in view first. `None` if none does.
fn choose_position(
    vm: &mut Vm,
    target: Owner,
    thresholds: &[f64],
    passes: impl Fn(Position) -> bool,
) -> Option<Position> {
    let reached = (u8::from(thresholds[0] == 0.0)..=thresholds.len() as u8).rev().map(Some);
    let options: Vec<Position> = reached.chain([None]).filter(|&it| passes(it)).collect();
    let pick = choose(vm, options.len(), |vm, pick| match options[pick] {
        None => format!("{} is out of view", target.describe(vm)),
        Some(_) if thresholds == [0.0] => format!("{} is in view", target.describe(vm)),
        Some(count) => format!("{} is in view, and has reached {count} of its thresholds", target.describe(vm)),
    });
    options.get(pick).copied()
}

/// Where the target is in this frame. It may leave a wait behind, after which it is further in view.
fn locate(vm: &mut Vm, observation: &mut Observation, place: Option<Place>, thresholds: &[f64]) -> Position {
    let (owner, old) = (Owner::from(observation.target), observation.seen.and_then(|it| it.1));
    let (has_moved, has_come) = (observation.may_have_moved(place), observation.approach.is_some_and(|it| it.1));
    if !has_moved && !has_come {
        return old;
    }
    end_approach(vm, observation.approach.take());
    let (place, furthest) = (place?, Some(thresholds.len() as u8));
    host_of(vm).cite(&INTERSECTION_VIEW);
    // What is surely in view does not leave it unless the page is scrolled.
    let may_leave = if has_moved { observation.is_scrolled || !place.begins_in_view } else { place.may_drift };
    if old.is_some() && may_leave && observation.departures == MOST_DEPARTURES {
        host_of(vm).rely_on(Assumption::Restless(observation.at));
        return old;
    }
    let passes = |it: Position| match has_moved {
        true => may_leave || old.is_none() || it.is_some(),
        false if place.ends_in_view => it == furthest,
        false => it > old || (may_leave && it != old),
    };
    let new = choose_position(vm, owner, thresholds, passes).unwrap_or(old);
    // Each step back of a drift counts, or it would go to and fro for ever.
    observation.departures += u8::from(new < old && (new.is_none() || !has_moved));
    let must_come = place.ends_in_view || (place.begins_in_view && new.is_none());
    if (new < furthest || place.may_drift) && (must_come || either(vm, owner, ["moves on later", "stays where it is"]))
    {
        let name = vm.new_record(OBJECT_PROTOTYPE, "List", &[]);
        observation.approach = Some((name, false));
        let steps = Steps::new(&[name.into()], |vm, values| {
            let all = state(vm).watches.iter_mut().flat_map(|it| &mut it.observations);
            all.filter_map(|it| it.approach.as_mut()).for_each(|it| it.1 |= values[0] == it.0.into());
            Ok(())
        });
        let task = Task::new("an observed element's coming into view", Some(observation.at), &INTERSECTION_VIEW, steps);
        host_of(vm).run_in_parallel(task.at_pace(Pace::Unbounded));
    }
    new
}

/// "Run the update intersection observations steps".
pub(super) fn update(vm: &mut Vm, layout: &Layout) {
    for (index, Watch { observer, mut observations, mut entries }) in watches(vm).into_iter().enumerate() {
        let thresholds = thresholds(vm, observer);
        for observation in &mut observations {
            let (target, old) = (observation.target, observation.seen.map(|it| it.1));
            let place = place(vm, layout, observer, target);
            let new = locate(vm, observation, place, &thresholds);
            (observation.seen, observation.is_scrolled) = (Some((place, new)), false);
            // Engines take what is below the first threshold for out of view.
            let is_partial = |it: Position| it.is_none_or(|it| it == 0);
            let is_in_engine =
                |vm: &mut Vm| host_of(vm).follows(Engine::Chromium) || host_of(vm).follows(Engine::Firefox);
            if old == Some(new) || (old.is_some_and(is_partial) && is_partial(new) && is_in_engine(vm)) {
                continue;
            } else if entries.iter().filter(|&&it| vm.slot(it, TARGET) == target.into()).count() == MOST_WAITING {
                host_of(vm).rely_on(Assumption::Restless(observation.at));
                continue;
            }
            let ratios = match new.map(usize::from) {
                None => [0.0; 2],
                Some(count) if count == thresholds.len() && place.is_some_and(|it| it.ends_in_view) => [1.0; 2],
                Some(count) if thresholds.get(count.wrapping_sub(1)) == Some(&1.0) => [1.0; 2],
                Some(count) => {
                    [thresholds.get(count.wrapping_sub(1)).unwrap_or(&0.0), thresholds.get(count).unwrap_or(&2.0)]
                        .map(|it| *it)
                }
            };
            let is_intersecting = new.is_some() && !(is_partial(new) && is_in_engine(vm));
            let slots = [
                target.into(),
                is_intersecting.into(),
                clock::frame_time(vm),
                Value::Undefined,
                ratios[0].into(),
                ratios[1].into(),
            ];
            entries.push(vm.new_record(prototype_of(vm, ENTRY), ENTRY, &slots));
            if !std::mem::replace(&mut state(vm).is_task_queued, true) {
                let task =
                    Task::new("the intersection observers", None, &INTERSECTION_TASK, Steps::new(&[], notify_all));
                host_of(vm).queue_task(SOURCE, task);
            }
        }
        state(vm).watches[index] = Watch { observer, observations, entries };
    }
}

/// The text gives the observers no order.
fn notify_all(vm: &mut Vm, _: &[Value]) -> JsResult<()> {
    state(vm).is_task_queued = false;
    let mut observers: Vec<Ref> =
        watches(vm).iter().filter(|it| !it.entries.is_empty()).map(|it| it.observer).collect();
    any_order(vm, &mut observers, "the intersection observers");
    observers.into_iter().rev().for_each(|observer| then(vm, Steps::new(&[observer.into()], notify)));
    Ok(())
}

fn notify(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let entries = take_entries(vm, object(values[0]));
    if entries.is_empty() {
        return Ok(());
    }
    let (entries, callback) = (vm.new_array(entries), vm.slot(object(values[0]), CALLBACK));
    call_back(vm, |vm| vm.call(callback, values[0], &[entries.into(), values[0]]))
}
