//! `getComputedStyle`. A value that depends on the layout, the screen or a browser's own sheet is refused.
//!
//! <https://drafts.csswg.org/cssom/#dom-window-getcomputedstyle>

use loopcheck_script::{Call, JsResult, Ref, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::cascade::Sheets;
use super::node::*;
use super::{attributes, boxes, longhands, rendering, slots, style};
use crate::surroundings::simulator::Simulator::{self, HappyDom, Jsdom};
use crate::surroundings::simulator::simulator;

pub(super) const TABLES: &[Table] = &[("Window", &[Method("getComputedStyle", 1, create)])];

fn create(vm: &mut Vm, _: Ref, call: &Call) -> JsResult {
    let (element, pseudo) = (argument_of(vm, call, 0, "Element")?, nullable_text(vm, call, 1)?.to_string());
    // A simulator gives the element's own style for one.
    if pseudo.starts_with(':') && matches!(simulator(vm), None | Some(Jsdom(31..))) {
        return Err(vm.unsupported(format!("the computed style of the pseudo-element `{pseudo:.40}`")));
    }
    Ok(style::new_computed(vm, element).into())
}

pub(super) fn value(vm: &mut Vm, element: Ref, name: &str) -> JsResult<String> {
    if simulator(vm).is_none() {
        rendering::need_style(vm, element)?;
        // It is read only to have the styles take effect.
        if vm.is_result_dropped() {
            return Ok(String::new());
        }
        rendering::need_value(vm, element, name)?;
    }
    let styles = Styles { vm, sheets: Sheets::of_page(vm), simulator: simulator(vm) };
    let is_styled = is_in_page(vm, element) || matches!(styles.simulator, Some(Jsdom(..31)));
    let value = if is_styled && style::is_property(name) { styles.resolved(element, name) } else { Ok(String::new()) };
    let value = value
        .map_err(|why| vm.unsupported(format!("the computed `{name}` of `<{}>`, {why},", local_name(vm, element))))?;
    vm.spend(4).map(|()| value)
}

/// A value, or else why it is not known.
type Known<T = String> = Result<T, &'static str>;

const BY_DEFAULT: &str = "which a browser's own style sheet may set";
const BY_VALUE: &str = "whose declared value is not worked out";
const BY_LAYOUT: &str = "which is not modelled";

struct Styles<'vm> {
    vm: &'vm Vm,
    sheets: Sheets,
    simulator: Option<Simulator>,
}

/// What a simple shorthand gives to one of its parts.
fn part_of(shorthand: &str, value: &str, name: &str) -> Option<String> {
    let is_word = !value.contains([' ', '(']);
    let given = match (shorthand, name) {
        ("overflow", _) => is_word.then_some(value),
        ("background", "background-color") => longhands::colour(&value.to_ascii_lowercase()).map(|_| value),
        ("transition" | "animation", _) if value == "none" => {
            Some(if name.ends_with("property") { "none" } else { "initial" })
        }
        _ => return boxes::side_of(shorthand, value, name),
    };
    given.map(String::from)
}

impl Styles<'_> {
    /// The "cascaded value".
    fn declared(&self, element: Ref, name: &str) -> Known<Option<String>> {
        if self.sheets.has_unread(self.vm, element) {
            return Err("which a style sheet that was not read may set");
        }
        let is_split = !self.simulator.is_some_and(|simulator| is_unsplit(name, simulator));
        let is_related = |other: &str| {
            other == name || (is_split && style::is_part_of(name, other)) || style::is_part_of(other, name)
        };
        let mut winners = self.sheets.winners(self.vm, element, is_related);
        winners.dedup();
        match &winners[..] {
            [None] => Ok(None),
            [Some(it)] if it.name == name => Ok(Some(it.value.clone())),
            [Some(it)] => {
                part_of(&it.name, &it.value, name).map(Some).ok_or("which is declared with a shorthand or in parts")
            }
            _ => Err("which depends on the screen or the pointer"),
        }
    }

    fn parent(&self, element: Ref) -> Option<Ref> {
        match self.simulator {
            Some(Jsdom(..30)) => parent(self.vm, element).filter(|&it| is_element(self.vm, it)),
            _ => slots::flat_ancestors(self.vm, element).skip(1).find(|&it| is_element(self.vm, it)),
        }
    }

    fn resolved(&self, element: Ref, name: &str) -> Known {
        match (self.simulator, name) {
            (Some(simulator @ (Jsdom(..29) | HappyDom(_))), _) => self.as_declared(element, name, simulator),
            (Some(Jsdom(29)), "overflow") if self.declared(element, name)?.is_none() => Ok(String::new()),
            (Some(simulator), _) if longhands::named(name).is_none() && !name.starts_with("--") => {
                match self.declared(element, name)? {
                    None => boxes::undeclared(self.vm, element, name, simulator).map(String::from).ok_or(BY_LAYOUT),
                    Some(size) if boxes::is_in_pixels(&size) => Ok(size),
                    Some(size) if matches!(name, "width" | "height") && (size.ends_with('%') || size == "auto") => {
                        Ok(size)
                    }
                    Some(_) => Err(BY_VALUE),
                }
            }
            (None, _) if !slots::flat_contains(self.vm, document(self.vm), element) => Ok(String::new()),
            (None, _) if let Some(timing) = rendering::computed_timing(self.vm, &self.sheets, element, name) => timing,
            (None, "display") => self.display(element),
            (_, "overflow" | "overflow-x" | "overflow-y") => self.overflow(element, name),
            _ => self.computed(element, name),
        }
    }

    fn computed(&self, element: Ref, name: &str) -> Known {
        let (vm, longhand) = (self.vm, longhands::named(name));
        if longhand.is_none() && !name.starts_with("--") {
            return Err(BY_LAYOUT);
        }
        let (initial, is_inherited) = longhand.map_or(("", true), |it| (it.initial, it.is_inherited));
        for each in std::iter::successors(Some(element), |&it| self.parent(it)) {
            let declared = self.declared(each, name)?;
            self.require_still(each, name, declared.is_some())?;
            let direction = attributes::get(vm, each, "dir").filter(|_| name == "direction");
            match declared.or(direction).as_deref() {
                None if name == "display" => return Ok(longhands::default_display(vm, each, self.simulator).into()),
                None if longhands::has_default(vm, each, name) => return Err(BY_DEFAULT),
                Some("inherit") => {}
                None | Some("unset") if is_inherited => {}
                None | Some("unset" | "initial") => break,
                Some(value) if longhand.is_none() => {
                    return (!value.contains("var(")).then(|| value.into()).ok_or(BY_VALUE);
                }
                Some(value) => return longhand.and_then(|it| it.compute(&value.to_ascii_lowercase())).ok_or(BY_VALUE),
            }
        }
        let root = document_element(vm, document(vm)).filter(|_| name == "color");
        match root.map(|root| self.declared(root, "color-scheme")).transpose()?.flatten() {
            Some(scheme) if !scheme.contains("light") => Err(BY_DEFAULT),
            _ => Ok(initial.into()),
        }
    }

    /// A value that is in transition, or animated, changes from frame to frame.
    fn require_still(&self, element: Ref, name: &str, is_declared: bool) -> Known<()> {
        let can_move = matches!(
            name,
            "opacity" | "color" | "background-color" | "transform" | "translate" | "rotate" | "scale" | "filter"
        );
        let has = |names: [&str; 2]| {
            let winners = self.sheets.winners(self.vm, element, |it| names.contains(&it));
            winners.into_iter().flatten().any(|it| !["none", "0s"].contains(&it.value.as_str()))
        };
        let has_transition = || (is_declared || name == "opacity") && has(["transition", "transition-duration"]);
        match self.simulator.is_none() && can_move && (has_transition() || has(["animation", "animation-name"])) {
            true => Err("which a transition or an animation may change"),
            false => Ok(()),
        }
    }

    /// <https://drafts.csswg.org/css-display-3/#transformations>
    fn display(&self, element: Ref) -> Known {
        let display = self.computed(element, "display")?;
        let blockified = match display.strip_prefix("inline-") {
            Some(inner) => inner,
            None if display == "inline" || display.starts_with("table-") => "block",
            None => return Ok(display),
        };
        let has = |name, values: [&str; 2]| {
            self.declared(element, name).map(|it| it.is_some_and(|it| values.contains(&it.as_str())))
        };
        let mut is_block = has("position", ["absolute", "fixed"])? || has("float", ["left", "right"])?;
        for holder in std::iter::successors(self.parent(element), |&it| self.parent(it)) {
            let display = self.computed(holder, "display")?;
            is_block |= display.ends_with("flex") || display.ends_with("grid");
            if display != "contents" {
                break;
            }
        }
        Ok(if is_block { blockified.into() } else { display })
    }

    /// An axis cannot be visible while the other scrolls.
    fn overflow(&self, element: Ref, name: &str) -> Known {
        let (across, down) = (self.computed(element, "overflow-x")?, self.computed(element, "overflow-y")?);
        let scrolls = [&across, &down].iter().any(|it| !["visible", "clip"].contains(&it.as_str()));
        let [across, down] = [across.as_str(), down.as_str()].map(|it| match it {
            "visible" if scrolls => "auto",
            "clip" if scrolls => "hidden",
            _ => it,
        });
        Ok(match name {
            "overflow" if across != down => format!("{across} {down}"),
            "overflow-y" => down.into(),
            _ => across.into(),
        })
    }

    fn has_own_default(&self, element: Ref, name: &str, simulator: Simulator) -> bool {
        match simulator {
            _ if name.starts_with("overflow") || name == "position" => false,
            _ if !longhands::has_default(self.vm, element, name) => false,
            _ if longhands::named(name).is_some() => true,
            Jsdom(_) => is_html(self.vm, element) && boxes::may_be_styled(self.vm, element, name),
            HappyDom(_) => false,
        }
    }

    /// The older simulators compute next to nothing: a property is empty unless it is declared, and few are inherited.
    fn as_declared(&self, element: Ref, name: &str, simulator: Simulator) -> Known {
        let (inherited, initial) = match (simulator, name) {
            (Jsdom(_), "visibility") => (true, Ok("visible")),
            (Jsdom(21..), "pointer-events") => (true, Ok("auto")),
            (Jsdom(22), "color") => (true, Ok("")),
            (Jsdom(23..27), "color") => (true, Ok("canvastext")),
            (Jsdom(27..), "color") => (true, Ok("rgb(0, 0, 0)")),
            (Jsdom(22..), "background-color") => (false, Ok("rgba(0, 0, 0, 0)")),
            (Jsdom(22..), _) if name.ends_with("-color") => (false, Err(BY_DEFAULT)),
            (HappyDom(_), "visibility" | "color") => (true, Ok("")),
            (HappyDom(_), "direction") => (true, Ok("ltr")),
            (HappyDom(_), "font-weight" | "line-height") => (true, Ok("normal")),
            (HappyDom(_), _) if name.starts_with("font") => (true, Err(BY_DEFAULT)),
            (HappyDom(_), _) if name.starts_with("--") => (true, Ok("")),
            _ => (false, Ok("")),
        };
        let holders = std::iter::successors(Some(element), |&it| self.parent(it).filter(|_| inherited));
        for each in holders {
            match self.declared(each, name)? {
                None if name == "display" => {
                    return Ok(longhands::default_display(self.vm, each, Some(simulator)).into());
                }
                None if let Some(value) = boxes::undeclared(self.vm, each, name, simulator) => return Ok(value.into()),
                None if self.has_own_default(each, name, simulator) => return Err(BY_DEFAULT),
                None => {}
                Some(value) => return respell(&value, name, simulator),
            }
        }
        initial.map(String::from)
    }
}

/// Whether the simulator leaves the property alone when its shorthand is declared.
fn is_unsplit(name: &str, simulator: Simulator) -> bool {
    match name.split_once('-') {
        Some(("overflow", _)) => matches!(simulator, Jsdom(..29) | HappyDom(_)),
        Some(("animation" | "transition", _)) => !matches!(simulator, Jsdom(31..)),
        _ => false,
    }
}

fn respell(value: &str, name: &str, simulator: Simulator) -> Known {
    let is_relative = value.ends_with("em") || value.ends_with("vw") || value.ends_with("vh") || value.contains("var(");
    match simulator {
        _ if ["inherit", "unset", "initial"].contains(&value) => Err(BY_VALUE),
        HappyDom(_) if is_relative => Err(BY_VALUE),
        Jsdom(22..) if name.ends_with("color") && !name.starts_with("--") => {
            Ok(longhands::colour(&value.to_ascii_lowercase()).unwrap_or(value.into()))
        }
        _ => Ok(value.into()),
    }
}
