//! The styles of all that is rendered: the cascade, with variables, shorthands and inheritance worked out.

use std::collections::{BTreeMap, HashMap};
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

use loopcheck_script::{Ref, Vm};
use xxhash_rust::xxh3::Xxh3;

use super::context::{Context, Inherited, Styled};
use super::shorthands::{self, WIDE_KEYWORDS, initial_timing};
use super::syntax::{digest, is_among, list, without_comments};
use super::values::{self, BROWSERS_OWN, INHERITED, Table, UNKNOWN, Values};
use crate::dom::cascade::Sheets;
use crate::dom::matching::Pointer;
use crate::dom::node::*;
use crate::dom::selector::Asked;
use crate::dom::{attributes, boxes, fields, longhands, slots, visibility};

/// With more ways to resolve its variables, or a longer result, a value counts as unknown.
const MOST_VARIANTS: usize = 8;
const LONGEST: usize = 4096;
const DEEPEST: usize = 16;

/// What HTML puts above and below these elements.
const MARGINS: [(&str, &str); 6] = [
    ("p blockquote figure pre h3", "1em"),
    ("h1", "0.67em"),
    ("h2", "0.83em"),
    ("h4", "1.33em"),
    ("h5", "1.67em"),
    ("h6", "2.33em"),
];

/// An element, or one of its pseudo-elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Owner {
    pub element: Ref,
    pub pseudo: &'static str,
}

impl From<Ref> for Owner {
    fn from(element: Ref) -> Self {
        Owner { element, pseudo: "" }
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Style {
    digest: u128,
    /// Longhands that the page declares or that are inherited, and custom properties that have a type.
    pub values: Table,
    /// Those that it has only by inheritance.
    pub inherited: Vec<String>,
    /// The properties of the keyframes that it names.
    pub keyframes: BTreeMap<String, Vec<String>>,
    /// On some screens it is not rendered.
    pub may_be_removed: bool,
    /// It changes when something does that may decide between several values.
    pub circumstances: u64,
    pub context: Context,
}

impl Hash for Style {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // The machine takes 128 bits at once for an address.
        (self.digest as u64, (self.digest >> 64) as u64).hash(state);
    }
}

/// In tree order.
pub(super) type Styles = Vec<(Owner, Arc<Style>)>;

/// What a property is where the page says nothing.
fn undeclared(vm: &Vm, Owner { element, pseudo }: Owner, name: &str) -> String {
    let is_of_box = ["margin", "padding", "border", "font", "outline"].iter().any(|it| name.starts_with(it));
    let is_styled = match name {
        _ if pseudo == "backdrop" => name == "background-color",
        _ if !pseudo.is_empty() || !is_html(vm, element) || local_name(vm, element).contains('-') => false,
        "color" | "background-color" => longhands::has_default(vm, element, name),
        "width" | "height" => attributes::has(vm, element, name),
        _ => is_of_box && boxes::may_be_styled(vm, element, name),
    };
    match initial_timing(name) {
        Some(initial) => initial.into(),
        None if name == "display" && pseudo.is_empty() => longhands::default_display(vm, element, None).into(),
        None if is_styled && is_among("margin-top margin-bottom", name) => {
            let margin = MARGINS.iter().find(|(elements, _)| is_any(vm, element, elements));
            margin.map_or(BROWSERS_OWN, |it| it.1).into()
        }
        None if is_styled => BROWSERS_OWN.into(),
        None => values::initial(name).into(),
    }
}

impl Style {
    pub fn get(&self, vm: &Vm, owner: Owner, name: &str) -> Values {
        self.values.get(name).cloned().unwrap_or_else(|| vec![undeclared(vm, owner, name)])
    }

    /// Whether the page may give it a value that passes the test.
    pub fn may_have(&self, name: &str, test: impl Fn(&str) -> bool) -> bool {
        self.values.get(name).is_some_and(|all| all.iter().any(|it| test(it)))
    }

    pub fn is_removed(&self) -> bool {
        self.values.get("display").is_some_and(|all| all == &["none"])
    }
}

/// A style, with what its children inherit besides.
#[derive(Clone, Default)]
pub(super) struct Computed {
    pub style: Arc<Style>,
    variables: Rc<Table>,
    inherited: Inherited,
}

/// What the user has done that selectors and media queries can tell.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(super) struct Screen {
    pub pointer: Pointer,
    pub resizes: u32,
}

pub(super) struct Styler<'a> {
    pub vm: &'a Vm,
    pub sheets: &'a Sheets,
    pub screen: Screen,
}

/// An unsure declaration adds to what a property may be, and a sure one replaces that.
fn declare(table: &mut Table, name: String, values: Values, is_unsure: bool) {
    let known = table.entry(name).or_insert_with(|| vec!["unset".into()]);
    known.retain(|it| is_unsure && !values.contains(it));
    known.extend(values);
}

/// Each text that its `var()`s may give. A variable that is missing leaves `unset`.
fn substitute(value: &str, variables: &Table, depth: usize) -> Values {
    let Some((head, rest)) = value.split_once("var(") else { return vec![value.into()] };
    let mut open = 1;
    let closes = |letter| {
        open += i32::from(letter == '(') - i32::from(letter == ')');
        open == 0
    };
    let (inside, tail) = rest.split_once(closes).unwrap_or((rest, ""));
    let (name, fallback) = inside.split_once(',').map_or((inside, None), |(name, fallback)| (name, Some(fallback)));
    let given = variables.get(name.trim()).cloned().unwrap_or_else(|| vec!["unset".into()]);
    let mut results = Vec::new();
    for given in &given {
        let given = if is_among(WIDE_KEYWORDS, given) { fallback.filter(|_| depth < DEEPEST) } else { Some(&**given) };
        let middles = given.filter(|_| depth < DEEPEST).map(|it| substitute(it.trim(), variables, depth + 1));
        for middle in middles.unwrap_or_else(|| vec!["unset".into()]) {
            results.extend(substitute(tail, variables, depth).into_iter().map(|tail| match (&*middle, &*tail) {
                ("unset", _) | (_, "unset") => "unset".to_owned(),
                _ => format!("{head}{middle}{tail}"),
            }));
            if results.len() > MOST_VARIANTS || results.iter().any(|it| it.len() > LONGEST) {
                return vec![format!("{UNKNOWN}({})", digest((value, variables)))];
            }
        }
    }
    results
}

impl Styler<'_> {
    pub fn compute(&self, owner: Owner, parent: &Computed, is_starting: bool) -> Computed {
        let Owner { element, pseudo } = owner;
        let vm = self.vm;
        let declared =
            self.sheets.cascade(vm, Asked { element, pseudo, pointer: Some(self.screen.pointer) }, is_starting);
        let (custom, plain): (Vec<_>, Vec<_>) = declared.into_iter().partition(|(it, _)| it.name.starts_with("--"));
        let mut variables = Rc::clone(&parent.variables);
        for (it, is_unsure) in custom.iter().filter(|(it, _)| it.value != "inherit") {
            declare(Rc::make_mut(&mut variables), it.name.clone(), vec![without_comments(&it.value)], *is_unsure);
        }
        // A child inherits what a variable has come to here.
        for (it, _) in custom.iter().filter(|(it, _)| it.value.contains("var(")) {
            let resolved = variables[&it.name].iter().flat_map(|value| substitute(value, &variables, 0)).collect();
            Rc::make_mut(&mut variables).insert(it.name.clone(), resolved);
        }

        let has_logical = plain.iter().any(|(it, _)| {
            let names = if it.name.starts_with("transition") { &it.value } else { &it.name };
            names.contains("inline") || names.contains("block")
        });
        let mut values = self.presented(owner);
        for (it, is_unsure) in plain {
            if it.name == "all" {
                values.retain(|_, _| is_unsure);
                continue;
            }
            let variants = substitute(&without_comments(&it.value), &variables, 0);
            let mut parts = Table::new();
            for (name, value) in variants.iter().flat_map(|value| shorthands::expand(&it.name, value)) {
                parts.entry(name).or_default().push(value);
            }
            parts.into_iter().for_each(|(name, part)| declare(&mut values, name, part, is_unsure));
        }
        let mut style = Style { values, ..Style::default() };
        self.inherit(owner, &mut style, &parent.style);
        self.finish(owner, &mut style, &variables);
        style.may_be_removed =
            parent.style.may_be_removed || style.may_have("display", |it| it == "none") && !style.is_removed();
        let styled = Styled { element, is_pseudo: !pseudo.is_empty(), values: &style.values, has_logical };
        let inherited = parent.inherited.to(vm, &styled, self.screen.pointer);
        style.context = Context::of(vm, &styled, &inherited, (self.screen.pointer, self.screen.resizes));
        let mut hasher = Xxh3::new();
        (&style.values, &style.inherited, &style.keyframes, style.may_be_removed, style.circumstances, &style.context)
            .hash(&mut hasher);
        style.digest = hasher.digest128();
        Computed { style: style.into(), variables, inherited }
    }

    /// What the markup gives it, below any declaration.
    fn presented(&self, Owner { element, pseudo }: Owner) -> Table {
        let (vm, mut table) = (self.vm, Table::new());
        if pseudo.is_empty() && visibility::is_removed_by_default(vm, element) {
            table.insert("display".into(), vec!["none".into()]);
        }
        for attribute in attributes::each(vm, element).filter(|_| pseudo.is_empty() && !is_html(vm, element)) {
            let name = local_name(vm, attribute);
            if is_among(INHERITED, &name) || is_among("opacity transform r cx cy x y width height d", &name) {
                table.insert(name, vec![data(vm, attribute).to_string()]);
            }
        }
        table
    }

    fn inherit(&self, owner: Owner, style: &mut Style, parent: &Style) {
        for (name, _) in parent.values.iter().filter(|(name, _)| is_among(INHERITED, name)) {
            style.values.entry(name.clone()).or_insert_with(|| vec!["unset".into()]);
        }
        for (name, all) in &mut style.values {
            let own = || undeclared(self.vm, owner, name);
            let mut resolved = Vec::new();
            for value in all.drain(..) {
                let is_unset = is_among("unset revert revert-layer", &value);
                if value == "inherit" || (is_unset && is_among(INHERITED, name) && own() != BROWSERS_OWN) {
                    let initial = || vec![initial_timing(name).unwrap_or(values::initial(name)).into()];
                    resolved.extend(parent.values.get(name).cloned().unwrap_or_else(initial));
                    style.inherited.push(name.clone());
                } else if value == "initial" {
                    resolved.push(initial_timing(name).unwrap_or(values::initial(name)).into());
                } else {
                    resolved.push(if is_unset { own() } else { value });
                }
            }
            resolved.sort();
            resolved.dedup();
            *all = resolved;
        }
    }

    fn finish(&self, Owner { element, .. }: Owner, style: &mut Style, variables: &Table) {
        let vm = self.vm;
        if style.values.keys().any(|name| initial_timing(name).is_some()) {
            let names = style.values.get("animation-name").cloned().unwrap_or_default();
            for name in names.iter().flat_map(|it| list(it)).map(|it| it.trim_matches(['"', '\''])) {
                style.keyframes.extend(self.sheets.keyframes(vm, element, name).map(|it| (name.into(), it)));
            }
            for sheet in self.sheets.around(vm, element) {
                let typed = sheet.typed.iter().filter_map(|name| Some((name.clone(), variables.get(name)?.clone())));
                style.values.extend(typed);
            }
        }
        if style.values.values().any(|all| all.len() > 1) {
            let value = is_any(vm, element, "input select textarea").then(|| fields::value(vm, element));
            style.circumstances = digest((self.screen.resizes, value));
        }
    }

    /// That of an element in the page, whether or not it is rendered.
    pub fn of_element(&self, element: Ref, is_starting: bool) -> Computed {
        let path: Vec<Ref> = slots::flat_ancestors(self.vm, element).filter(|&it| is_element(self.vm, it)).collect();
        let descend = |parent, &it: &Ref| self.compute(it.into(), &parent, is_starting && it == element);
        path.iter().rev().fold(Computed::default(), descend)
    }

    /// Where `@starting-style` has something begin.
    pub fn starting(&self, owner: Owner) -> Arc<Style> {
        let own = self.of_element(owner.element, owner.pseudo.is_empty());
        if owner.pseudo.is_empty() { own.style } else { self.compute(owner, &own, true).style }
    }

    /// One that has `display: none` is left out with all inside it, unless it `lingers`.
    pub fn of_page(&self, lingers: impl Fn(Owner, &Style) -> bool) -> Styles {
        let (vm, mut styles) = (self.vm, Styles::new());
        let mut rendered = HashMap::from([(document(vm), Computed::default())]);
        for element in deep_descendants(vm, document(vm)).filter(|&it| is_element(vm, it)) {
            let parent = slots::flat_ancestors(vm, element).skip(1).find(|&it| shadow_host(vm, it).is_none());
            let Some(parent) = parent.and_then(|it| rendered.get(&it)) else { continue };
            let own = self.compute(element.into(), parent, false);
            if visibility::is_always_removed(vm, element)
                || (own.style.is_removed() && !lingers(element.into(), &own.style))
            {
                continue;
            }
            styles.push((element.into(), Arc::clone(&own.style)));
            for pseudo in ["backdrop", "before", "after"] {
                let owner = Owner { element, pseudo };
                let may_exist = match pseudo {
                    "backdrop" => has_flag(vm, element, Rare::IsModal),
                    _ => !is_any(vm, element, "img br select textarea video canvas iframe"),
                };
                let asked = Asked { element, pseudo, pointer: Some(self.screen.pointer) };
                if !may_exist || self.sheets.cascade(vm, asked, false).is_empty() {
                    continue;
                }
                let style = self.compute(owner, &own, false).style;
                let has_box =
                    pseudo == "backdrop" || style.may_have("content", |it| !["none", "normal", ""].contains(&it));
                styles.extend((has_box && !style.is_removed()).then_some((owner, style)));
            }
            rendered.insert(element, own);
        }
        styles
    }
}
