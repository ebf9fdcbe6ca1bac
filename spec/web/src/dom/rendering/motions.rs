//! The transitions and the animations that are under way, and how far each has come.
//!
//! Those that begin in one frame form a *group*, and keep time together. Each moment at which one of them has something to
//! tell is a *mark* of the group, with a timer. A frame is stamped before it runs, and an animation may begin some frames
//! late, so a mark has a stretch of time in which a frame may or may not have reached it.
//!
//! <https://drafts.csswg.org/css-transitions-2/#event-dispatch>, <https://drafts.csswg.org/css-animations-2/#event-dispatch>

use std::collections::BTreeSet;

use loopcheck_event_loop::{Engine, TimerGroup};
use loopcheck_host::scheduling::after_timeout;
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_host::{Host, host_of};
use loopcheck_script::{JsResult, Ref, Value, Vm};

use super::choices::{choose, either};
use super::manual::MOTION_TIME;
use super::styles::Owner;
use super::timing::Timing;
use super::values::Values;
use crate::dom::fire::is_heard;
use crate::dom::slots::flat_contains;

/// ASSUMPTION: a frame may reach a mark so many milliseconds early, and may miss it until it is so many late.
const LEAD: i64 = 15;
const LAG: i64 = 35;
/// With more iterations than this, their events are not told apart.
const MOST_ITERATIONS: i64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Phase {
    /// No frame has looked at it yet.
    Idle,
    Before,
    Active,
    After,
}

/// What only a transition has.
#[derive(Clone, Debug, Hash)]
pub(super) struct Course {
    /// The "reversing-adjusted start value".
    pub from: Values,
    /// It turns another back, and takes any part of its time.
    pub is_shortened: bool,
    /// It is higher than that of each transition of its owner that an earlier style change has begun.
    pub generation: u8,
}

#[derive(Clone, Debug, Hash)]
pub(super) struct Motion {
    pub owner: Owner,
    /// That of its property or its keyframes.
    pub name: String,
    pub timing: Timing,
    pub course: Option<Course>,
    pub is_paused: bool,
    /// As its events have told.
    pub phase: Phase,
    pub group: Option<Ref>,
    /// The last of its moments that it has reached.
    pub reached: i64,
    /// That, as it joined its group. It is `None` unless it has been paused on its way.
    pub resumed_at: Option<i64>,
    /// For an endless animation: the timer of its iterations, and how many have passed untold, up to 2.
    pub beat: Option<(Ref, u8)>,
}

#[derive(Clone, Debug, Hash)]
struct Mark {
    group: Ref,
    at: i64,
    timer: Ref,
    /// Its time is exact, and so it bounds the older groups.
    is_exact: bool,
    /// 1 once a frame may reach it, and 2 once it must.
    ripeness: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Run,
    Start,
    Iteration,
    End,
    Cancel,
}

/// Something that a frame tells of a motion.
#[derive(Clone, Debug, Hash)]
pub(super) struct News {
    pub motion: Motion,
    pub kind: Kind,
}

#[derive(Clone, Debug, Default, Hash)]
struct State {
    /// The oldest first, as are the marks' groups.
    motions: Vec<Motion>,
    marks: Vec<Mark>,
    /// The transitions that have started and all that has been cancelled since the last frame's events, in order.
    log: Vec<News>,
}

fn state(vm: &mut Vm) -> &mut State {
    host_of(vm).state()
}

pub(super) fn running(vm: &Vm) -> impl Iterator<Item = Motion> + use<> {
    vm.host::<Host>().peek::<State>().map(|it| it.motions.clone()).into_iter().flatten()
}

/// Whether the property is in transition on the element or above it.
pub(super) fn bears_on(vm: &Vm, element: Ref, property: &str) -> bool {
    running(vm).any(|it| {
        it.is_transition_of(property) && it.owner.pseudo.is_empty() && flat_contains(vm, it.owner.element, element)
    })
}

impl Motion {
    pub fn new(owner: Owner, name: String, timing: Timing) -> Self {
        let (course, is_paused, group, reached, resumed_at, beat) = Default::default();
        Motion { owner, name, timing, course, is_paused, phase: Phase::Idle, group, reached, resumed_at, beat }
    }

    pub fn is_transition_of(&self, property: &str) -> bool {
        self.course.is_some() && self.name == property
    }

    pub fn is_shortened(&self) -> bool {
        self.course.as_ref().is_some_and(|it| it.is_shortened)
    }

    pub fn event(&self, kind: Kind) -> &'static str {
        let names = match self.course {
            Some(_) => ["transitionrun", "transitionstart", "", "transitionend", "transitioncancel"],
            None => ["", "animationstart", "animationiteration", "animationend", "animationcancel"],
        };
        names[kind as usize]
    }

    fn has_few_iterations(&self) -> bool {
        self.timing.active.is_some_and(|active| active <= MOST_ITERATIONS * self.timing.duration)
    }

    /// The number of the iteration that it is in, from 0.
    pub fn iteration(&self) -> i64 {
        (self.reached - self.timing.delay).max(0).checked_div(self.timing.duration).unwrap_or(0)
    }

    /// Those that it has yet to reach, by the time of its group.
    fn moments(&self) -> impl Iterator<Item = i64> {
        let Timing { delay, duration, active } = self.timing;
        let starts =
            (0..if self.has_few_iterations() { MOST_ITERATIONS } else { 1 }).map(move |count| count * duration);
        let all =
            starts.filter(move |&it| active.is_none_or(|active| it < active)).chain(active).map(move |it| delay + it);
        all.filter(|&it| it > self.reached).map(|it| it - self.resumed_at.unwrap_or(0))
    }

    pub fn true_phase(&self) -> Phase {
        match self.timing.end() {
            _ if self.reached < self.timing.delay => Phase::Before,
            Some(end) if self.reached >= end => Phase::After,
            _ => Phase::Active,
        }
    }
}

/// Whether a transition surely still has the value that it began with.
pub(super) fn is_at_start(vm: &Vm, motion: &Motion) -> bool {
    let host = vm.host::<Host>();
    let mut marks = host.peek::<State>().into_iter().flat_map(|it| &it.marks);
    let may_have_begun =
        marks.any(|it| Some(it.group) == motion.group && it.at >= motion.timing.delay && it.ripeness > 0);
    // Firefox may start its clock as the first frame begins, and is a little further by that frame's callbacks.
    let is_unseen = motion.group.is_none() && motion.phase == Phase::Idle;
    motion.timing.delay >= 0 && (is_unseen || (motion.true_phase() == Phase::Before && !may_have_begun))
}

pub(super) fn start(vm: &mut Vm, motion: Motion) {
    state(vm).log.extend(motion.course.is_some().then(|| News { motion: motion.clone(), kind: Kind::Run }));
    state(vm).motions.push(motion);
}

pub(super) fn cancel(vm: &mut Vm, is_it: impl Fn(&Motion) -> bool) {
    if running(vm).any(|it| is_it(&it)) {
        let gone: Vec<Motion> = state(vm).motions.extract_if(.., |it| is_it(it)).collect();
        for motion in gone {
            motion.beat.into_iter().for_each(|(timer, _)| host_of(vm).clear_timeout(timer));
            state(vm).log.push(News { motion: Motion { group: None, beat: None, ..motion }, kind: Kind::Cancel });
        }
        drop_idle_marks(vm);
    }
}

pub(super) fn set_paused(vm: &mut Vm, is_it: impl Fn(&Motion) -> bool, is_paused: bool) {
    for motion in state(vm).motions.iter_mut().filter(|it| is_it(it) && it.is_paused != is_paused) {
        motion.is_paused = is_paused;
        if motion.group.take().is_some() {
            motion.resumed_at = Some(motion.reached);
        }
    }
    drop_idle_marks(vm);
}

fn drop_idle_marks(vm: &mut Vm) {
    let State { motions, marks, .. } = state(vm);
    let is_awaited =
        |mark: &Mark| motions.iter().any(|it| it.group == Some(mark.group) && it.moments().any(|at| at == mark.at));
    let idle: Vec<Mark> = marks.extract_if(.., |mark| !is_awaited(mark)).collect();
    idle.into_iter().for_each(|mark| host_of(vm).clear_timeout(mark.timer));
}

fn set_timer(vm: &mut Vm, delay: i64, what: String, steps: Steps) -> JsResult<()> {
    let (timer, delay) = (object(steps.values[0]), delay.clamp(0, i32::MAX.into()) as u32);
    after_timeout(vm, TimerGroup::Animation, timer, delay, Task::new(what, None, &MOTION_TIME, steps))
}

/// The values are a mark's timer, and how long its stretch is.
fn ripen(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let (timer, stretch) = (object(values[0]), vm.to_length(values[1])?);
    let mark = state(vm).marks.iter_mut().find(|it| it.timer == timer).expect("a mark's timer goes with it");
    mark.ripeness += 1;
    let what = format!("the latest moment for {} ms of a CSS transition or animation", mark.at);
    if mark.ripeness > 1 { Ok(()) } else { set_timer(vm, stretch as i64, what, Steps::new(values, ripen)) }
}

/// Starts the clocks of all that this frame has shown for the first time.
pub(super) fn start_clocks(vm: &mut Vm) -> JsResult<()> {
    let is_new = |it: &Motion| it.group.is_none() && !it.is_paused;
    // What takes an unknown part of its time shares a group only with its like.
    let kind = |it: &Motion| (it.is_shortened() || it.resumed_at.is_some()).then_some((it.timing, it.resumed_at));
    while let Some(first) = running(vm).find(is_new) {
        let (group, mut moments) = (vm.new_object(), BTreeSet::new());
        for motion in state(vm).motions.iter_mut().filter(|it| is_new(it) && kind(it) == kind(&first)) {
            motion.group = Some(group);
            moments.extend(motion.moments());
        }
        let shift = moments.first().copied().unwrap_or(0);
        for at in moments {
            let (timer, is_exact) = (vm.new_object(), kind(&first).is_none());
            state(vm).marks.push(Mark { group, at, timer, is_exact, ripeness: 0 });
            let earliest = match first.resumed_at {
                Some(_) => at - shift,
                None if is_exact => at,
                None => first.timing.delay,
            };
            let what = format!("the earliest moment for {at} ms of a CSS transition or animation");
            let earliest = (earliest - LEAD).max(0);
            let stretch = (at + LAG - earliest) as f64;
            set_timer(vm, earliest, what, Steps::new(&[timer.into(), stretch.into()], ripen))?;
        }
        keep_beats(vm, Some(group))?;
    }
    Ok(())
}

/// An endless animation has a timer only while its iterations are heard. Those of the `fresh` group have just begun.
pub(super) fn keep_beats(vm: &mut Vm, fresh: Option<Ref>) -> JsResult<()> {
    let repeats = |it: &Motion| it.course.is_none() && !it.has_few_iterations() && it.timing.duration > 0;
    let many: Vec<(usize, Motion)> = running(vm).enumerate().filter(|(_, it)| repeats(it)).collect();
    for (index, motion) in many {
        let is_wanted = motion.group.is_some() && is_heard(vm, motion.owner.element, "animationiteration")?;
        match motion.beat {
            _ if is_wanted && motion.timing.active.is_some() => {
                return Err(vm.unsupported(format!(
                    "`animationiteration` of an animation that ends after over {MOST_ITERATIONS} rounds"
                )));
            }
            None if is_wanted => {
                let (timer, Timing { delay, duration, .. }) = (vm.new_object(), motion.timing);
                state(vm).motions[index].beat = Some((timer, 0));
                let is_fresh = motion.group == fresh && motion.resumed_at.is_none();
                let first = if delay < 0 { duration + delay % duration } else { delay + duration };
                set_timer(
                    vm,
                    if is_fresh { first - LEAD } else { 0 },
                    ROUND.into(),
                    Steps::new(&[timer.into()], beat),
                )?;
            }
            Some((timer, _)) if !is_wanted => {
                state(vm).motions[index].beat = None;
                host_of(vm).clear_timeout(timer);
            }
            _ => {}
        }
    }
    Ok(())
}

const ROUND: &str = "a round of a CSS animation";

fn beat(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let timer = object(values[0]);
    let motion = state(vm).motions.iter_mut().find(|it| it.beat.is_some_and(|it| it.0 == timer));
    let motion = motion.expect("an animation's timer goes with it");
    motion.beat = motion.beat.map(|(timer, untold)| (timer, (untold + 1).min(2)));
    let duration = motion.timing.duration;
    set_timer(vm, duration, ROUND.into(), Steps::new(values, beat))
}

/// Whether the next frame may have something to tell, or a clock to start.
pub(super) fn want_frame(vm: &Vm) -> bool {
    let has_news = |it: &Motion| {
        it.phase != it.true_phase() || (it.group.is_none() && !it.is_paused) || it.beat.is_some_and(|it| it.1 > 0)
    };
    vm.host::<Host>().peek::<State>().is_some_and(|State { motions, marks, log }| {
        !log.is_empty() || marks.iter().any(|it| it.ripeness > 0) || motions.iter().any(has_news)
    })
}

/// Decides how far this frame has come in each group.
fn advance(vm: &mut Vm) {
    let marks = state(vm).marks.clone();
    // What began in an earlier frame has run for no less time.
    let mut floor = 0;
    for own in marks.chunk_by(|one, other| one.group == other.group).rev() {
        let is_sure = |it: &&Mark| it.ripeness > 1 || (it.is_exact && it.at <= floor);
        let sure = own.iter().filter(is_sure).map(|it| it.at).max().unwrap_or(0);
        let open = own.iter().rev().filter(|it| it.ripeness > 0 && it.at > sure).map(|it| it.at);
        let options: Vec<i64> = open.chain([sure]).collect();
        let words = |_: &Vm, pick: usize| match pick.checked_sub(1).filter(|_| pick + 1 == options.len()) {
            Some(next) => format!("the frame is stamped before {} ms of a CSS transition or animation", options[next]),
            None => format!("the frame is stamped after {} ms of a CSS transition or animation", options[pick]),
        };
        let now = options[choose(vm, options.len(), words)];
        floor = if own[0].is_exact { floor.max(now) } else { floor };
        for motion in state(vm).motions.iter_mut().filter(|it| it.group == Some(own[0].group)) {
            let latest = motion.moments().filter(|&at| at <= now).max();
            motion.reached = latest.map_or(motion.reached, |at| at + motion.resumed_at.unwrap_or(0));
        }
    }
}

/// Whether what began outside a frame is still "pending" in the first. In Chromium a transition never is.
fn is_pending(vm: &mut Vm, motion: &Motion, known: &mut [Option<bool>; 2]) -> JsResult<bool> {
    let is_transition = motion.course.is_some();
    if motion.phase != Phase::Idle || motion.group.is_some() || motion.true_phase() == Phase::Before {
        return Ok(false);
    } else if let Some(known) = known[usize::from(is_transition)] {
        return Ok(known);
    }
    let is_pending = is_heard(vm, motion.owner.element, motion.event(Kind::Start))? && {
        let starts_now = (is_transition && host_of(vm).follows(Engine::Chromium))
            || either(vm, motion.owner, ["starts to move in this frame", "starts to move in the next frame"]);
        *known[usize::from(is_transition)].insert(!starts_now)
    };
    Ok(is_pending)
}

/// "Update animations": gives the log, and what each motion has to tell since the last frame.
pub(super) fn sample(vm: &mut Vm) -> JsResult<[Vec<News>; 2]> {
    let old: Vec<Motion> = running(vm).collect();
    advance(vm);
    let (mut all, mut pending) = (Vec::new(), [None; 2]);
    for (index, old) in old.into_iter().enumerate() {
        let mut motion = state(vm).motions[index].clone();
        let phase = if is_pending(vm, &motion, &mut pending)? { Phase::Before } else { motion.true_phase() };
        let was_active = old.phase == Phase::Active;
        let turns = match motion.beat {
            Some((_, 1)) if was_active => {
                either(vm, motion.owner, ["has begun another round", "is still in its round"])
            }
            Some((_, untold)) => untold > 0,
            None => motion.has_few_iterations() && motion.iteration() != old.iteration(),
        };
        motion.beat = motion.beat.map(|(timer, untold)| (timer, if turns { 0 } else { untold }));
        let kinds = [
            (Kind::Run, motion.course.is_some() && old.phase == Phase::Idle),
            (Kind::Start, old.phase < Phase::Active && phase >= Phase::Active),
            (Kind::Iteration, was_active && phase == Phase::Active && turns),
            (Kind::End, phase == Phase::After),
        ];
        all.extend(
            kinds
                .into_iter()
                .filter(|it| it.1)
                .map(|(kind, _)| News { motion: Motion { phase: old.phase, ..motion.clone() }, kind }),
        );
        state(vm).motions[index] = Motion { phase, ..motion };
    }
    state(vm).motions.retain(|it| it.phase != Phase::After);
    drop_idle_marks(vm);
    Ok([std::mem::take(&mut state(vm).log), all])
}
