//! When the transitions and the animations that a style asks for begin and end.

use loopcheck_script::{JsResult, Ref, Vm};

use super::choices::choose;
use super::shorthands::{covers, initial_timing};
use super::styles::{Owner, Screen, Style, Styler};
use super::syntax::{dimension, list, milliseconds};
use crate::dom::cascade::Sheets;

/// About 11 days. Times are kept in 32 bits.
const LONGEST: f64 = 1e9;

/// In milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Timing {
    pub delay: i64,
    pub duration: i64,
    /// Of all iterations together. `None` is for ever.
    pub active: Option<i64>,
}

impl Timing {
    pub fn end(self) -> Option<i64> {
        self.active.map(|active| self.delay + active)
    }
}

/// The lists of some longhands, on one of the screens if they differ.
fn lists<const N: usize>(vm: &mut Vm, owner: Owner, style: &Style, names: [&str; N]) -> [Vec<String>; N] {
    names.map(|name| {
        let all = style.get(vm, owner, name);
        let pick = choose(vm, all.len(), |vm, pick| format!("`{name}` of {} is `{}`", owner.describe(vm), all[pick]));
        list(&all[pick]).into_iter().map(String::from).collect()
    })
}

/// A list that is too short repeats.
fn item(list: &[String], index: usize) -> &str {
    &list[index % list.len()]
}

fn time(vm: &Vm, list: &[String], index: usize) -> JsResult<i64> {
    let word = item(list, index);
    match milliseconds(word).map(|it| it.clamp(-LONGEST, LONGEST)) {
        Some(time) if time > 0.0 && time < 1.0 => Ok(1),
        Some(time) => Ok(time.round() as i64),
        None if word == "auto" => Ok(0),
        None => Err(vm.unsupported(format!("the time `{word:.40}` of a CSS transition or animation"))),
    }
}

/// Whether the style may have this property in transition for any time.
pub(super) fn may_be_in_transition(style: &Style, property: &str) -> bool {
    let names = |value: &str| list(value).into_iter().any(|it| covers(&fold(it), property));
    may_have_transitions(style)
        && (!style.values.contains_key("transition-property") || style.may_have("transition-property", names))
}

pub(super) fn may_have_transitions(style: &Style) -> bool {
    let takes_time = |value: &str| list(value).into_iter().any(|it| milliseconds(it) != Some(0.0));
    style.may_have("transition-duration", takes_time) || style.may_have("transition-delay", takes_time)
}

pub(super) fn may_be_discrete(style: &Style) -> bool {
    style.may_have("transition-behavior", |it| it.contains("allow-discrete"))
}

fn fold(name: &str) -> String {
    if name.starts_with("--") { name.into() } else { name.to_ascii_lowercase() }
}

pub(super) struct Transitions([Vec<String>; 4]);

impl Transitions {
    pub fn of(vm: &mut Vm, owner: Owner, style: &Style) -> Self {
        let names = ["transition-property", "transition-duration", "transition-delay", "transition-behavior"];
        Transitions(lists(vm, owner, style, names))
    }

    /// The timing of the last item that names the property, and whether that allows a discrete change.
    pub fn matching(&self, vm: &Vm, property: &str) -> JsResult<Option<(Timing, bool)>> {
        let [names, durations, delays, behaviours] = &self.0;
        let Some(index) = names.iter().rposition(|it| covers(&fold(it), property)) else { return Ok(None) };
        let duration = time(vm, durations, index)?.max(0);
        let timing = Timing { delay: time(vm, delays, index)?, duration, active: Some(duration) };
        Ok(Some((timing, item(behaviours, index) == "allow-discrete")))
    }
}

pub(super) const OF_ANIMATIONS: [&str; 5] =
    ["animation-name", "animation-duration", "animation-delay", "animation-iteration-count", "animation-play-state"];

pub(super) struct Animation {
    pub name: String,
    pub timing: Timing,
    pub is_paused: bool,
}

/// Those that have keyframes.
pub(super) fn animations(vm: &mut Vm, owner: Owner, style: &Style) -> JsResult<Vec<Animation>> {
    if style.keyframes.is_empty() {
        return Ok(Vec::new());
    } else if style.may_have("animation-timeline", |it| !["auto", ""].contains(&it)) {
        return Err(vm.unsupported("a CSS animation with an `animation-timeline`"));
    }
    let [names, durations, delays, counts, states] = lists(vm, owner, style, OF_ANIMATIONS);
    let names = names.iter().map(|name| name.trim_matches(['"', '\''])).enumerate();
    let animation = |(index, name): (usize, &str)| {
        let (duration, count) = (time(vm, &durations, index)?.max(0), item(&counts, index));
        let active = match dimension(count) {
            Some((count @ 0.0.., "")) => Some((duration as f64 * count).min(LONGEST).round() as i64),
            _ if count == "infinite" => (duration == 0).then_some(0),
            _ => return Err(vm.unsupported(format!("the `animation-iteration-count` `{count:.40}`"))),
        };
        let timing = Timing { delay: time(vm, &delays, index)?, duration, active };
        Ok(Animation { name: name.into(), timing, is_paused: item(&states, index) == "paused" })
    };
    names.filter(|(_, name)| style.keyframes.contains_key(*name)).map(animation).collect()
}

/// What `getComputedStyle` gives for a part of `transition` or `animation`, or else why that is not known.
pub(super) fn computed(
    vm: &Vm,
    sheets: &Sheets,
    screen: Screen,
    element: Ref,
    name: &str,
) -> Option<Result<String, &'static str>> {
    initial_timing(name)?;
    if sheets.lack_rules(vm, element) {
        return Some(Err("which a style sheet that was not read may set"));
    }
    let style = Styler { vm, sheets, screen }.of_element(element, false).style;
    let [value] = &style.get(vm, element.into(), name)[..] else {
        return Some(Err("which depends on the screen or the pointer"));
    };
    let items = list(value).into_iter().map(|it| match name.rsplit('-').next() {
        Some("duration" | "delay") => milliseconds(it).map(|time| format!("{}s", time.round() / 1000.0)),
        Some("name") => Some(it.into()),
        _ => Some(fold(it)),
    });
    Some(items.collect::<Option<Vec<_>>>().map(|it| it.join(", ")).ok_or("whose declared value is not worked out"))
}
