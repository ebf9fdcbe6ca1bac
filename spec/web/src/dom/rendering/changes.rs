//! `style-change`: the moment at which styles take effect, and so transitions and animations start or are cancelled.
//!
//! <https://drafts.csswg.org/css-transitions-1/#starting>

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use loopcheck_event_loop::Engine;
use loopcheck_host::{Host, host_of};
use loopcheck_script::{Abrupt, JsResult, Ref, Vm};

use super::choices::either;
use super::context::follows_font;
use super::hearing::{follows_styles, hear};
use super::manual::STYLE_CHANGE;
use super::motions::{self, Course, Motion, Phase};
use super::shorthands::covers;
use super::styles::{Owner, Screen, Style, Styler, Styles};
use super::timing::{self, OF_ANIMATIONS, Transitions, may_be_discrete, may_be_in_transition};
use super::values::{self, BROWSERS_OWN, Change, Values};
use crate::dom::boxes::SIDES;
use crate::dom::cascade::Sheets;
use crate::dom::node::{is_any, is_in_page};
use crate::dom::slots::{flat_ancestors, flat_contains};
use crate::media::queries;

/// Transitions that overlap for ever must not make new states for ever.
const LAST_GENERATION: u8 = 7;
/// A browser gives these margins in ems, unless one list is inside another.
const IN_EMS: &str = "ul ol menu dl hr";

/// The styles as of the last style change event.
#[derive(Clone, Debug, Default, Hash)]
struct InEffect(Styles);

pub(super) fn screen(vm: &Vm) -> Screen {
    vm.host::<Host>().peek().copied().unwrap_or_default()
}

fn in_effect(vm: &Vm) -> Styles {
    vm.host::<Host>().peek::<InEffect>().map(|it| it.0.clone()).unwrap_or_default()
}

/// Asks the page's sheets, and again for as long as that raises a question about the screen which `settles` wants settled.
fn on_one_screen<T>(vm: &mut Vm, settles: fn(&mut Vm) -> bool, ask: impl Fn(Styler) -> T) -> T {
    loop {
        let sheets = Sheets::of_page(vm);
        let answer = ask(Styler { vm, sheets: &sheets, screen: screen(vm) });
        match sheets.open_test.into_inner() {
            Some(test) if settles(vm) => queries::settle(vm, test),
            _ => return answer,
        }
    }
}

/// A script asks how long an element's transitions take, most often in order to wait for them.
pub(super) fn settle_timing(vm: &mut Vm, element: Ref) {
    let settles = |vm: &mut Vm| {
        hear(vm);
        true
    };
    on_one_screen(vm, settles, |styler| styler.of_element(element, false));
}

fn compute(vm: &mut Vm, lingers: impl Fn(&Vm, Owner, &Style) -> bool) -> JsResult<Styles> {
    let of_page = |styler: Styler| styler.of_page(|owner, style| lingers(styler.vm, owner, style));
    let styles = on_one_screen(vm, |vm| follows_styles(vm), of_page);
    vm.spend_on_state(20 * styles.len() as u64).map(|()| styles)
}

/// Whether `visibility` has hidden the element, and no transition of that is left on it or above it.
pub(super) fn has_faded(vm: &Vm, element: Ref) -> bool {
    let is_hidden = |style: &Style| style.values.get("visibility").is_some_and(|all| !all.contains(&"visible".into()));
    in_effect(vm).iter().any(|(owner, style)| *owner == element.into() && is_hidden(style))
        && !motions::bears_on(vm, element, "visibility")
}

/// What a style change event would give now.
pub(super) fn current(vm: &mut Vm) -> JsResult<Styles> {
    // A transition of `display` keeps an element until it ends. Firefox has none.
    let styles = compute(vm, |vm, owner, style| {
        let was_shown = || in_effect(vm).iter().any(|(it, old)| *it == owner && !old.is_removed());
        let is_leaving = || motions::running(vm).any(|it| it.owner == owner && it.is_transition_of("display"));
        may_be_discrete(style) && may_be_in_transition(style, "display") && (was_shown() || is_leaving())
    })?;
    if styles.iter().any(|(_, style)| style.is_removed()) && host_of(vm).follows(Engine::Firefox) {
        return compute(vm, |_, _, _| false);
    }
    Ok(styles)
}

pub(super) fn are_in_effect(vm: &Vm, styles: &Styles) -> bool {
    in_effect(vm) == *styles
}

/// A script asks for an element's style. An engine may leave the others as they are, if they do not bear on that.
pub(super) fn apply_for(vm: &mut Vm, element: Ref) -> JsResult<()> {
    let styles = current(vm)?;
    if are_in_effect(vm, &styles) {
        return Ok(());
    }
    let path: HashSet<Owner> = flat_ancestors(vm, element).map(Owner::from).collect();
    let on_path = |all: &[(Owner, Arc<Style>)]| Vec::from_iter(all.iter().filter(|it| path.contains(&it.0)).cloned());
    let ways = ["has all styles take effect", "needs no other style to take effect"];
    if on_path(&in_effect(vm)) != on_path(&styles) || either(vm, element.into(), ways) {
        apply(vm, styles)
    } else {
        Ok(())
    }
}

/// A style change event, if anything can tell.
pub(super) fn apply_all(vm: &mut Vm) -> JsResult<()> {
    if follows_styles(vm) { current(vm).and_then(|styles| apply(vm, styles)) } else { Ok(()) }
}

/// A style change event.
pub(super) fn apply(vm: &mut Vm, styles: Styles) -> JsResult<()> {
    if are_in_effect(vm, &styles) {
        return Ok(());
    }
    host_of(vm).cite(&STYLE_CHANGE);
    host_of(vm).cannot_be_forced("the moment at which styles take effect");
    let old = std::mem::replace(&mut host_of(vm).state::<InEffect>().0, styles.clone());
    let (old, kept): (HashMap<_, _>, HashSet<_>) = (old.into_iter().collect(), styles.iter().map(|it| it.0).collect());
    motions::cancel(vm, |it| !kept.contains(&it.owner));
    for (owner, after) in &styles {
        let before = old.get(owner);
        if before == Some(after) {
            continue;
        }
        update_animations(vm, *owner, before.map(|it| &**it), after)?;
        let starting = || Styler { vm, sheets: &Sheets::of_page(vm), screen: screen(vm) }.starting(*owner);
        let has_transitions = after.values.keys().any(|name| name.starts_with("transition-"));
        if let Some(before) = before.cloned().or_else(|| has_transitions.then(starting)) {
            update_transitions(vm, *owner, &before, after)?;
        }
    }
    Ok(())
}

/// What leaves the page loses its style at once, even if it comes back within the same task.
pub(super) fn after_removal(vm: &mut Vm) {
    let gone: HashSet<Owner> = in_effect(vm).iter().map(|it| it.0).filter(|it| !is_in_page(vm, it.element)).collect();
    if !gone.is_empty() {
        host_of(vm).state::<InEffect>().0.retain(|it| !gone.contains(&it.0));
        motions::cancel(vm, |it| gone.contains(&it.owner));
    }
}

/// <https://drafts.csswg.org/css-animations-1/#animations>
fn update_animations(vm: &mut Vm, owner: Owner, before: Option<&Style>, after: &Style) -> JsResult<()> {
    let is_same = |before: &Style| {
        before.keyframes.keys().eq(after.keyframes.keys())
            && OF_ANIMATIONS.iter().all(|&name| before.values.get(name) == after.values.get(name))
    };
    if before.is_some_and(is_same) {
        return Ok(());
    }
    let old = before.map_or(Ok(Vec::new()), |before| timing::animations(vm, owner, before))?;
    let mut new = timing::animations(vm, owner, after)?;
    if after.may_be_removed
        && !new.is_empty()
        && !either(vm, owner, ["is shown on this screen", "is not shown on this screen"])
    {
        new.clear();
    }
    let is_own = |it: &Motion| it.owner == owner && it.course.is_none();
    motions::cancel(vm, |it| is_own(it) && new.iter().all(|new| new.name != it.name));
    for animation in new {
        let is_it = |it: &Motion| is_own(it) && it.name == animation.name;
        let Some(old) = old.iter().find(|old| old.name == animation.name) else {
            motions::start(
                vm,
                Motion { is_paused: animation.is_paused, ..Motion::new(owner, animation.name, animation.timing) },
            );
            continue;
        };
        let lasts_longer = animation.timing.end().is_none_or(|end| old.timing.end().is_some_and(|old| old < end));
        if old.timing != animation.timing && (lasts_longer || motions::running(vm).any(|it| is_it(&it))) {
            let name = &animation.name;
            return Err(
                vm.unsupported(format!("changing the timing of the CSS animation `{name:.40}` after it has begun"))
            );
        }
        motions::set_paused(vm, is_it, animation.is_paused);
    }
    Ok(())
}

/// What a property's value is compared by.
fn comparable(vm: &Vm, owner: Owner, style: &Style, name: &str) -> Values {
    let mut all = style.get(vm, owner, name);
    // Engines differ on how wide a line is that has no style.
    if let Some(line) = name.strip_suffix("-width").filter(|it| it.starts_with("border") || *it == "outline") {
        let is_drawn = style.may_have(&format!("{line}-style"), |it| !["none", "hidden", ""].contains(&it));
        for value in &mut all {
            *value = match value.as_str() {
                "thin" => "1px".into(),
                "medium" => "3px".into(),
                "thick" => "5px".into(),
                _ => continue,
            };
        }
        all.extend((!is_drawn).then(|| "0".into()));
    }
    all
}

fn change(vm: &Vm, owner: Owner, name: &str, [before, after]: [&Style; 2], [from, to]: [&Values; 2]) -> Change {
    let (colour, font) =
        (|style: &Style| style.get(vm, owner, "color"), |style: &Style| style.get(vm, owner, "font-size"));
    if from == to {
        let is_own_margin = name.starts_with("margin") && from == &[BROWSERS_OWN] && is_any(vm, owner.element, IN_EMS);
        let follows_font = is_own_margin || from.iter().any(|it| follows_font(it));
        let by_context = before.context.change(&after.context, name, from);
        return match (&font(before)[..], &font(after)[..]) {
            _ if from.len() > 1 && before.circumstances != after.circumstances => Change::Unknown,
            _ if by_context != Change::None => by_context,
            _ if !follows_font || name == "font-size" => Change::None,
            (old, new)
                if old == new && before.context.change(&after.context, "font-size", &font(after)) == Change::None =>
            {
                Change::None
            }
            (old, new) if old == new || is_own_margin => Change::Unknown,
            ([old], [new]) if from.len() == 1 && !after.inherited.iter().any(|it| it == "font-size" || it == name) => {
                values::change("font-size", old, new)
            }
            _ => Change::Unknown,
        };
    }
    let resolve = |all: &Values, style| -> Values {
        all.iter()
            .flat_map(|it| if it.eq_ignore_ascii_case("currentcolor") { colour(style) } else { vec![it.clone()] })
            .collect()
    };
    let (plain, (from, to)) = ([from, to], (resolve(from, before), resolve(to, after)));
    let mut changes = from.iter().flat_map(|from| to.iter().map(move |to| values::change(name, from, to)));
    match changes.next().filter(|&first| changes.all(|it| it == first)) {
        // `currentcolor` is not the same value as the colour that it stands for.
        Some(Change::None) if plain != [&from, &to] => Change::Unknown,
        Some(Change::Discrete)
            if after.values.contains_key("interpolate-size")
                && (name.ends_with("width") || name.ends_with("height")) =>
        {
            Change::Unknown
        }
        Some(change) => change,
        None => Change::Unknown,
    }
}

fn update_transitions(vm: &mut Vm, owner: Owner, before: &Style, after: &Style) -> JsResult<()> {
    if before.context.has_other_writing_mode != after.context.has_other_writing_mode
        && timing::may_have_transitions(after)
    {
        return Err(refuse_writing_mode(vm, owner));
    }
    let running: Vec<Motion> = motions::running(vm).filter(|it| it.owner == owner && it.course.is_some()).collect();
    // A browser's own margins follow the size of the font.
    let margins = ["margin-top", "margin-bottom"].map(String::from);
    let own = Vec::from_iter(before.context.names().chain(after.context.names()).chain(margins));
    let names = before.values.keys().chain(after.values.keys()).chain(running.iter().map(|it| &it.name)).chain(&own);
    let is_plain = |name: &&String| !name.starts_with("transition") && !name.starts_with("animation");
    let (mut lists, mut guesses, mut cancelled, mut started) = (None, HashMap::new(), Vec::new(), Vec::new());
    for name in names.filter(is_plain).collect::<BTreeSet<_>>() {
        let old = running.iter().find(|it| it.name == *name);
        if old.is_none() && !may_be_in_transition(after, name) {
            continue;
        }
        let [from, to] = [before, after].map(|style| comparable(vm, owner, style, name));
        let change = change(vm, owner, name, [before, after], [&from, &to]);
        let is_sided = SIDES.iter().chain(&["width", "height"]).any(|it| name.contains(it));
        if is_sided && after.context.has_other_writing_mode && change != Change::None {
            return Err(refuse_writing_mode(vm, owner));
        }
        let list = "transition-property";
        if change == Change::None && (old.is_none() || before.values.get(list) == after.values.get(list)) {
            continue;
        }
        let matching = lists.get_or_insert_with(|| Transitions::of(vm, owner, after)).matching(vm, name)?;
        if change == Change::None && matching.is_some() {
            continue;
        }
        cancelled.extend(old.map(|_| name));
        let Some((timing, allows_discrete)) = matching.filter(|(it, _)| it.duration + it.delay > 0) else { continue };
        let returns = old.and_then(|it| it.course.as_ref()).is_some_and(|it| {
            it.from == to || matches!((&it.from[..], &to[..]), ([one], [other]) if values::change(name, one, other) == Change::None)
        });
        // An animation of the same property may keep it from starting, and so may being where it is to go.
        let is_animated =
            [before, after].iter().flat_map(|it| it.keyframes.values().flatten()).any(|it| covers(it, name));
        let is_unsure = match change {
            Change::Discrete if !allows_discrete => continue,
            _ if returns && old.is_some_and(|it| motions::is_at_start(vm, it)) => continue,
            _ => change == Change::Unknown || returns || is_animated || after.may_be_removed || before.may_be_removed,
        };
        // The sides of a box go together, and so does all that turns back.
        let family = (from == to).then(|| SIDES.iter().fold(name.clone(), |it, side| it.replace(side, "")));
        let key = (!returns).then(|| (from.clone(), to.clone(), family));
        let ways = [format!("gets a transition of `{name}`"), format!("gets no transition of `{name}`")];
        if is_unsure
            && !*guesses
                .entry((key, returns && old.is_some_and(|it| it.phase == Phase::Active)))
                .or_insert_with(|| either(vm, owner, [&ways[0], &ways[1]]))
        {
            continue;
        }
        if after.inherited.contains(name) {
            refuse_inherited(vm, owner, name)?;
        }
        let course = Some(Course { from, is_shortened: returns, generation: 0 });
        started.push(Motion { course, ..Motion::new(owner, name.clone(), timing) });
    }
    motions::cancel(vm, |it| it.owner == owner && it.course.is_some() && cancelled.contains(&&it.name));
    let older = running.iter().filter(|it| !cancelled.contains(&&it.name)).filter_map(|it| it.course.as_ref());
    let generation = older.map(|it| LAST_GENERATION.min(it.generation + 1)).max().unwrap_or(0);
    for mut motion in started {
        motion.course.iter_mut().for_each(|course| course.generation = generation);
        motions::start(vm, motion);
    }
    Ok(())
}

/// Logical properties are taken for those of the sides that they have in English.
fn refuse_writing_mode(vm: &Vm, owner: Owner) -> Abrupt {
    let element = owner.describe(vm);
    vm.unsupported(format!(
        "a CSS transition on {element}, which has logical properties in text that may not run left to right,"
    ))
}

/// Engines start it again and again while the ancestor's value moves, each in its own way.
fn refuse_inherited(vm: &Vm, owner: Owner, name: &str) -> JsResult<()> {
    let is_above = |it: &Motion| {
        it.owner != owner && it.owner.pseudo.is_empty() && flat_contains(vm, it.owner.element, owner.element)
    };
    if motions::running(vm).any(|it| it.is_transition_of(name) && is_above(&it)) {
        let element = owner.describe(vm);
        return Err(
            vm.unsupported(format!("a CSS transition of `{name}` on {element}, which inherits it from another,"))
        );
    }
    Ok(())
}
