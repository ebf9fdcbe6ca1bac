//! `motion-events`: in which order a frame fires the events of transitions and animations.
//!
//! <https://drafts.csswg.org/web-animations-1/#update-animations-and-send-events>

use std::collections::HashMap;

use loopcheck_event_loop::Engine;
use loopcheck_host::host_of;
use loopcheck_host::work::Steps;
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{JsResult, Ref, Vm};

use super::choices::{any_order, choose};
use super::manual::MOTION_EVENTS;
use super::motions::{self, Kind, Motion, News, Phase};
use super::observers::refuse_in_frame;
use super::timing::Timing;
use crate::dom::fire::{self, BUBBLES, CANCELABLE, in_order, is_heard};
use crate::dom::node::{deep_descendants, document};
use crate::dom::slots::next_on_path;
use crate::events::target::listens_for;

/// Each is heard under its old name where nothing listens for the new.
pub(super) const OLD_NAMES: [(&str, &str); 4] = [
    ("transitionend", "webkitTransitionEnd"),
    ("animationstart", "webkitAnimationStart"),
    ("animationiteration", "webkitAnimationIteration"),
    ("animationend", "webkitAnimationEnd"),
];

/// An endless animation's events count up to so many rounds.
const MOST_ROUNDS: f64 = 1e6;

impl News {
    fn name(&self) -> &'static str {
        self.motion.event(self.kind)
    }

    fn is_of(&self, other: &Motion) -> bool {
        (self.motion.owner, &self.motion.name, self.motion.course.is_some())
            == (other.owner, &other.name, other.course.is_some())
    }

    /// When it was due, by the time of its group.
    fn due(&self) -> i64 {
        let Timing { delay, duration, .. } = self.motion.timing;
        match self.kind {
            Kind::Run | Kind::Cancel => 0,
            Kind::Start => delay.max(0),
            Kind::Iteration => delay + duration * self.motion.iteration(),
            Kind::End => self.motion.timing.end().unwrap_or(0).max(0),
        }
    }
}

/// It must be its caller's last act.
pub(super) fn send(vm: &mut Vm) -> JsResult<()> {
    let [log, sampled] = motions::sample(vm)?;
    let by_text = in_text_order(vm, &log, &sampled);
    // A listener may add others, so all are fired if any is heard.
    let of_chromium = logged_by_chromium(&log);
    let (heard, heard_in_chromium) = (count_heard(vm, &by_text)?, count_heard(vm, &of_chromium)?);
    if heard + heard_in_chromium == 0 {
        return Ok(());
    }
    refuse_in_frame(vm, "the events of a CSS transition or animation")?;
    let is_logged = |it: &&News| it.motion.course.is_some() && it.motion.phase == Phase::Idle && it.due() == 0;
    let rest: Vec<News> = sampled.iter().filter(|it| !is_logged(it)).cloned().collect();
    let may_differ = heard_in_chromium + count_heard(vm, &rest)? != heard || has_rivals(vm, &by_text)?;
    let all = if may_differ && host_of(vm).follows(Engine::Chromium) {
        in_chromiums_order(vm, of_chromium, rest)?
    } else {
        in_any_order_of_groups(vm, by_text)?
    };
    host_of(vm).cite(&MOTION_EVENTS);
    let steps = all.iter().map(|news| step(vm, news)).collect::<JsResult<_>>()?;
    in_order(vm, steps)
}

fn is_told(vm: &mut Vm, news: &News) -> JsResult<bool> {
    let element = news.motion.owner.element;
    if let Some(&(name, old)) = OLD_NAMES.iter().find(|it| it.0 == news.name()) {
        let path: Vec<Ref> = std::iter::successors(Some(element), |&it| next_on_path(vm, it)).chain([GLOBAL]).collect();
        for target in path {
            if listens_for(vm, target, old)? && !listens_for(vm, target, name)? {
                return Err(vm.unsupported(format!("the `{old}` event")));
            }
        }
    }
    is_heard(vm, element, news.name())
}

fn count_heard(vm: &mut Vm, all: &[News]) -> JsResult<usize> {
    all.iter().try_fold(0, |count, news| Ok(count + usize::from(is_told(vm, news)?)))
}

/// Whether more than one motion is heard of.
fn has_rivals(vm: &mut Vm, all: &[News]) -> JsResult<bool> {
    let mut first: Option<&News> = None;
    for news in all {
        if is_told(vm, news)? && !first.get_or_insert(news).is_of(&news.motion) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Puts the stretches that are heard in any order. Neighbours that pass the test form one.
fn shuffled(
    vm: &mut Vm,
    all: &[News],
    go_together: impl FnMut(&News, &News) -> bool,
    what: &str,
) -> JsResult<Vec<News>> {
    let mut stretches: Vec<&[News]> = all.chunk_by(go_together).collect();
    let mut places = Vec::new();
    for (place, stretch) in stretches.iter().enumerate() {
        places.extend((count_heard(vm, stretch)? > 0).then_some(place));
    }
    let mut heard: Vec<_> = places.iter().map(|&place| stretches[place]).collect();
    any_order(vm, &mut heard, what);
    places.into_iter().zip(heard).for_each(|(place, stretch)| stretches[place] = stretch);
    Ok(stretches.concat())
}

/// Whether it is an animation, where its owner is, and a transition's generation and property.
type Rank = (bool, usize, bool, &'static str, Option<(u8, String)>);

/// The "composite order". Animations keep the order of their names.
fn composite(vm: &Vm) -> impl Fn(&News) -> Rank + use<> {
    let places: HashMap<Ref, usize> = deep_descendants(vm, document(vm)).zip(1..).collect();
    move |News { motion: Motion { owner, course, name, .. }, .. }| {
        let place = places.get(&owner.element).copied().unwrap_or(0);
        (
            course.is_none(),
            place,
            owner.pseudo == "after",
            owner.pseudo,
            course.as_ref().map(|it| (it.generation, name.clone())),
        )
    }
}

/// By group, and there by time and in composite order. What is cancelled before a frame has seen it tells nothing.
fn in_text_order(vm: &Vm, log: &[News], sampled: &[News]) -> Vec<News> {
    let cancelled = log.iter().filter(|it| it.kind == Kind::Cancel && it.motion.phase != Phase::Idle);
    let mut all: Vec<News> = cancelled.chain(sampled).cloned().collect();
    if all.len() > 1 {
        let (composite, groups) = (composite(vm), Vec::from_iter(all.iter().map(|it| it.motion.group)));
        let age = |it: &News| groups.iter().position(|&group| group == it.motion.group);
        all.sort_by_cached_key(|it| {
            (it.motion.group.is_none() && it.kind != Kind::Cancel, age(it), it.due(), composite(it))
        });
    }
    all
}

/// Groups keep time apart, so either may be due first. A transition is still cancelled before its successor runs.
fn in_any_order_of_groups(vm: &mut Vm, all: Vec<News>) -> JsResult<Vec<News>> {
    let key = |it: &News| (it.motion.group, it.kind == Kind::Cancel);
    let mut all =
        shuffled(vm, &all, |one, other| key(one) == key(other), "the events of transitions that began apart")?;
    // What has just begun or has been cancelled may also be due at one time.
    let is_fresh = |it: &News| it.kind == Kind::Cancel || (it.motion.phase == Phase::Idle && it.due() == 0);
    let (mut merged, composite) = (all.clone(), composite(vm));
    merged.sort_by_cached_key(|it| is_fresh(it).then(|| (composite(it), it.kind != Kind::Cancel)));
    let heard = |vm: &mut Vm, all: &[News]| {
        let told =
            all.iter().map(|it| Ok(is_told(vm, it)?.then(|| (it.motion.owner, it.motion.name.clone(), it.kind))));
        told.filter_map(Result::transpose).collect::<JsResult<Vec<_>>>()
    };
    let words =
        |_: &Vm, pick| format!("what has just begun or been cancelled is due {}", ["apart", "at one time"][pick]);
    if heard(vm, &merged)? != heard(vm, &all)? && choose(vm, 2, words) == 1 {
        all = merged;
    }
    while let Some((run, cancel)) = (0..all.len()).filter(|&it| all[it].kind == Kind::Cancel).find_map(|cancel| {
        let is_successor = |it: &News| it.kind != Kind::Cancel && it.is_of(&all[cancel].motion);
        Some((all[..cancel].iter().position(is_successor)?, cancel))
    }) {
        all[run..=cancel].rotate_right(1);
    }
    Ok(all)
}

/// Chromium queues these events as it starts and cancels, and not when a frame looks.
fn logged_by_chromium(log: &[News]) -> Vec<News> {
    let mut all = Vec::new();
    for news in log {
        let is_unseen = news.motion.course.is_none() && news.motion.phase == Phase::Idle;
        all.extend((!is_unseen).then(|| news.clone()));
        all.extend(
            (news.kind == Kind::Run && news.motion.timing.delay <= 0)
                .then(|| News { kind: Kind::Start, ..news.clone() }),
        );
    }
    all
}

/// It goes through an element's properties, and through the elements, in an order of its own.
fn in_chromiums_order(vm: &mut Vm, logged: Vec<News>, mut sampled: Vec<News>) -> JsResult<Vec<News>> {
    let mut all = Vec::new();
    let is_cancel = |it: &News| it.kind == Kind::Cancel;
    for stretch in logged.chunk_by(|one, other| {
        (is_cancel(one) && is_cancel(other))
            || (one.motion.owner == other.motion.owner && is_cancel(one) == is_cancel(other))
    }) {
        all.extend(shuffled(vm, stretch, |one, other| one.is_of(&other.motion), "the properties")?);
    }
    sampled.sort_by_cached_key(composite(vm));
    let key = |it: &News| (it.motion.owner, it.motion.course.is_none(), it.motion.group);
    for class in sampled.chunk_by(|one, other| key(one).1 == key(other).1) {
        all.extend(shuffled(vm, class, |one, other| key(one) == key(other), "the elements")?);
    }
    Ok(all)
}

/// In seconds. Where it depends on the very moment, it is any that fits.
fn elapsed_time(vm: &mut Vm, News { motion, kind }: &News) -> JsResult {
    let Timing { delay, duration, active } = motion.timing;
    let whole = active.map_or(MOST_ROUNDS * duration as f64, |it| it as f64);
    let (least, most) = match kind {
        Kind::Run | Kind::Start => [(-delay as f64).clamp(0.0, whole); 2].into(),
        Kind::Iteration if active.is_none() => (duration as f64, whole),
        Kind::Iteration => [(duration * motion.iteration()) as f64; 2].into(),
        Kind::End if !motion.is_shortened() => (whole, whole),
        Kind::End | Kind::Cancel => (0.0, whole),
    };
    if least == most {
        return Ok((least / 1000.0 + 0.0).into());
    }
    let share = vm.random();
    vm.combine((least / 1000.0).into(), (most - least) / 1000.0, share)
}

fn step(vm: &mut Vm, news: &News) -> JsResult<Steps> {
    let Motion { owner, course, name, .. } = &news.motion;
    let (interface, member) =
        if course.is_some() { ("TransitionEvent", "propertyName") } else { ("AnimationEvent", "animationName") };
    let pseudo = if owner.pseudo.is_empty() { String::new() } else { format!("::{}", owner.pseudo) };
    let elapsed = elapsed_time(vm, news)?;
    let details = [
        BUBBLES,
        CANCELABLE,
        (member, vm.string(name.as_str())),
        ("elapsedTime", elapsed),
        ("pseudoElement", vm.string(pseudo)),
    ];
    Ok(fire::step(vm, owner.element, (interface, news.name()), &details))
}
