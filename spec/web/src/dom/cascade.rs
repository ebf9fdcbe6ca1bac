//! Which declarations an element gets, from its own style and from the sheets that reach it. Nothing is laid out.
//!
//! <https://drafts.csswg.org/css-cascade-5/#cascade-sort>

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use loopcheck_host::{Host, settings_of};
use loopcheck_script::{Ref, Vm};

use super::hooks::Loader;
use super::node::*;
use super::selector::Reach;
use super::sheets::{self, NO_LAYER, Sheet};
use super::style::{self, Declaration};
use super::{attributes, cssom, shadow, slots};
use crate::surroundings::simulator::{Simulator, simulator};

/// The sheets of a document or a shadow root.
#[derive(Default)]
struct Scope {
    /// Each with whether it applies only on some screens.
    sheets: Vec<(Rc<Sheet>, bool)>,
    /// Some other is linked or imported, whose text is not known.
    has_unread: bool,
}

/// The sheets that are in the page now. Those of a tree are looked for when one of its elements is asked about.
pub(super) struct Sheets {
    has_any: bool,
    simulator: Option<Simulator>,
    scopes: RefCell<HashMap<Ref, Rc<Scope>>>,
}

/// The greater wins: by importance, tree, being inline, layer, specificity, sheet, and place in that.
type Rank = (bool, usize, bool, usize, u32, usize, usize);

impl Scope {
    fn of(vm: &Vm, tree: Ref) -> Self {
        let mut scope = Scope::default();
        for element in inclusive_descendants(vm, tree).filter(|&it| is_any(vm, it, "style link")) {
            let attribute = |name| attributes::get(vm, element, name).unwrap_or_default();
            let text = match is(vm, element, "style") {
                true => Some(cssom::text_of_element(vm, element)),
                false if attributes::has(vm, element, "disabled") => continue,
                false => (settings_of::<Loader>(vm).linked_sheet)(vm, &attribute("href")),
            };
            scope.has_unread |= text.is_none() && attribute("rel").to_ascii_lowercase().contains("stylesheet");
            text.into_iter().for_each(|text| scope.add(&text, sheets::applies(&attribute("media"))));
        }
        let adopted = cssom::adopted_texts(vm, tree);
        scope.has_unread |= adopted.is_none();
        adopted.into_iter().flatten().for_each(|text| scope.add(&text, Some(true)));
        scope
    }

    fn add(&mut self, text: &str, applies: Option<bool>) {
        let sheet = (applies != Some(false)).then(|| sheets::parse(text));
        self.has_unread |= sheet.as_ref().is_some_and(|it| it.has_imports);
        self.sheets.extend(sheet.map(|sheet| (sheet, applies.is_none())));
    }
}

impl Sheets {
    pub fn of_page(vm: &Vm) -> Self {
        let has_any = vm.host::<Host>().peek::<super::State>().is_some_and(|state| state.has_had_sheets);
        Sheets { has_any, simulator: simulator(vm), scopes: RefCell::default() }
    }

    fn scope(&self, vm: &Vm, tree: Ref) -> Rc<Scope> {
        Rc::clone(self.scopes.borrow_mut().entry(tree).or_insert_with(|| Rc::new(Scope::of(vm, tree))))
    }

    /// The trees whose sheets may style the element, the outermost first.
    fn trees(&self, vm: &Vm, element: Ref) -> Vec<(Ref, Reach)> {
        if !self.has_any {
            return Vec::new();
        } else if !slots::are_in_use(vm) || matches!(self.simulator, Some(Simulator::Jsdom(..30))) {
            return vec![(document(vm), Reach::Inside)];
        }
        let hosts = std::iter::successors(shadow::containing_host(vm, element), |&it| shadow::containing_host(vm, it));
        let hosts = hosts.filter(|_| attributes::has(vm, element, "part"));
        let mut trees: Vec<_> = hosts.map(|host| (root(vm, host), Reach::Part)).collect();
        trees.reverse();
        trees.push((
            if shadow::containing_host(vm, element).is_some() { root(vm, element) } else { document(vm) },
            Reach::Inside,
        ));
        let slots = std::iter::successors(slots::slot_of(vm, element), |&it| slots::slot_of(vm, it));
        trees.extend(slots.map(|slot| (root(vm, slot), Reach::Slotted)));
        trees.extend(shadow_of(vm, element).map(|root| (root, Reach::Host)));
        trees
    }

    /// Whether a sheet that is not known may style the element. A simulator loads none.
    pub fn has_unread(&self, vm: &Vm, element: Ref) -> bool {
        self.simulator.is_none() && self.trees(vm, element).into_iter().any(|(tree, _)| self.scope(vm, tree).has_unread)
    }

    /// Each declaration that may win among those of the properties that pass a test. `None` is none at all.
    pub fn winners(&self, vm: &Vm, element: Ref, is_wanted: impl Fn(&str) -> bool) -> Vec<Option<Declaration>> {
        if !is_element(vm, element) {
            return vec![None];
        }
        let trees = self.trees(vm, element);
        // Of two normal declarations the outer tree's wins, and of two important ones the inner's.
        let by_tree = |depth: usize, is_important| if is_important { depth } else { !depth };
        let mut declared: Vec<(Rank, Declaration, bool)> = Vec::new();
        for (depth, &(tree, reach)) in trees.iter().enumerate() {
            for (number, (sheet, is_conditional)) in self.scope(vm, tree).sheets.iter().enumerate() {
                let wanted = sheet.declarations.iter().filter(|(name, _)| is_wanted(name)).flat_map(|(_, all)| all);
                for (place, rule, it) in wanted.filter(|(_, rule, _)| self.reads(rule)) {
                    let Some((weight, is_unsure)) = rule.selector.weigh(vm, element, shadow_host(vm, tree), reach)
                    else {
                        continue;
                    };
                    let layer = if it.is_important { !rule.layer } else { rule.layer };
                    let rank = (it.is_important, by_tree(depth, it.is_important), false, layer, weight, number, *place);
                    declared.push((rank, it.clone(), *is_conditional || rule.is_conditional || is_unsure));
                }
            }
        }
        let depth = trees.iter().position(|&(_, reach)| reach == Reach::Inside).unwrap_or(0);
        for (place, it) in style::declarations(vm, element).into_iter().enumerate().filter(|it| is_wanted(&it.1.name)) {
            declared.push(((it.is_important, by_tree(depth, it.is_important), true, 0, 0, 0, place), it, false));
        }
        match self.simulator {
            // There the last declaration wins, whatever its selector or its importance.
            Some(Simulator::Jsdom(..28)) => {
                declared.sort_by_key(|&((_, _, is_inline, _, _, number, place), ..)| (is_inline, number, place))
            }
            _ => declared.sort_by_key(|&(rank, ..)| rank),
        }
        let surest = declared.iter().rposition(|&(.., is_conditional)| !is_conditional);
        let winners = declared.into_iter().skip(surest.unwrap_or(0)).map(|(_, declaration, _)| Some(declaration));
        winners.chain(surest.is_none().then_some(None)).collect()
    }

    fn reads(&self, rule: &sheets::Rule) -> bool {
        match self.simulator {
            Some(Simulator::Jsdom(..28)) => !rule.is_conditional && rule.layer == NO_LAYER,
            Some(Simulator::Jsdom(..31)) => !rule.is_conditional,
            _ => true,
        }
    }

    /// Each value that the page may give the element for this property, in lower case.
    pub fn values(&self, vm: &Vm, element: Ref, property: &str) -> Vec<Option<String>> {
        let winners = self.winners(vm, element, |name| name == property).into_iter();
        winners.map(|winner| winner.map(|it| it.value.to_ascii_lowercase())).collect()
    }
}
