//! Which declarations an element gets, from its own style and from the sheets that reach it. Nothing is laid out.
//!
//! <https://drafts.csswg.org/css-cascade-5/#cascade-sort>

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use loopcheck_host::{Host, settings_of};
use loopcheck_script::{Ref, Vm};

use super::hooks::Loader;
use super::node::*;
use super::selector::{Asked, Relation};
use super::sheets::{self, Conditions, NO_LAYER, Sheet};
use super::style::{self, Declaration};
use super::{attributes, cssom, shadow, slots};
use crate::media::queries::{self, Query, Test};
use crate::surroundings::simulator::{Simulator, simulator};

/// The sheets of a document or a shadow root.
#[derive(Default)]
struct Scope {
    /// Each with the screens to which it applies, unless that is all.
    sheets: Vec<(Rc<Sheet>, Option<Rc<Query>>)>,
    /// Some other is linked or imported, whose text is not known.
    has_unread: bool,
}

/// The sheets that are in the page now. Those of a tree are looked for when one of its elements is asked about.
pub(super) struct Sheets {
    has_any: bool,
    simulator: Option<Simulator>,
    scopes: RefCell<HashMap<Ref, Rc<Scope>>>,
    /// The first question about the screen that should have been settled before they were asked.
    pub open_test: OnceCell<Test>,
}

/// The greater wins: by importance, tree, being inline, layer, specificity, sheet, and place in that.
type Rank = (bool, usize, bool, usize, u32, usize, usize);

/// Of two normal declarations the outer tree's wins, and of two important ones the inner's.
fn by_tree(depth: usize, is_important: bool) -> usize {
    if is_important { depth } else { !depth }
}

fn rank_in_sheet(
    it: &Declaration,
    rule: &sheets::Rule,
    (depth, weight, sheet, place): (usize, u32, usize, usize),
) -> Rank {
    let layer = if it.is_important { !rule.layer } else { rule.layer };
    (it.is_important, by_tree(depth, it.is_important), false, layer, weight, sheet, place)
}

fn inline(vm: &Vm, element: Ref, trees: &[(Ref, Relation)]) -> impl Iterator<Item = (Rank, Declaration, bool)> + use<> {
    let depth = trees.iter().position(|&(_, relation)| relation == Relation::Inside).unwrap_or(0);
    let own = style::declarations(vm, element).into_iter().enumerate();
    own.map(move |(place, it)| ((it.is_important, by_tree(depth, it.is_important), true, 0, 0, 0, place), it, false))
}

impl Scope {
    fn of(vm: &Vm, tree: Ref) -> Self {
        let mut scope = Scope::default();
        for element in inclusive_descendants(vm, tree).filter(|&it| is_any(vm, it, "style link")) {
            scope.add_element(vm, element);
        }
        let adopted = cssom::adopted_texts(vm, tree);
        scope.has_unread |= adopted.is_none();
        adopted.into_iter().flatten().for_each(|text| scope.add(&text, ""));
        scope
    }

    fn add_element(&mut self, vm: &Vm, element: Ref) {
        let attribute = |name| attributes::get(vm, element, name).unwrap_or_default();
        let text = match is(vm, element, "style") {
            true => Some(cssom::text_of_element(vm, element)),
            false if attributes::has(vm, element, "disabled") => return,
            false => (settings_of::<Loader>(vm).linked_sheet)(vm, &attribute("href")),
        };
        self.has_unread |= text.is_none() && attribute("rel").to_ascii_lowercase().contains("stylesheet");
        text.into_iter().for_each(|text| self.add(&text, &attribute("media")));
    }

    fn add(&mut self, text: &str, media: &str) {
        let applies = sheets::applies(media);
        let sheet = (applies != Some(false)).then(|| sheets::parse(text));
        self.has_unread |= sheet.as_ref().is_some_and(|it| it.has_gaps);
        self.sheets.extend(sheet.map(|sheet| (sheet, applies.is_none().then(|| Query::of_media(media).into()))));
    }

    fn lacks_rules(&self) -> bool {
        self.has_unread || self.sheets.iter().any(|(sheet, _)| sheet.has_macros)
    }
}

/// Whether a `style` or a `link` element brings in a sheet whose rules are not all known.
pub(super) fn is_unread(vm: &Vm, element: Ref) -> bool {
    let mut scope = Scope::default();
    scope.add_element(vm, element);
    scope.lacks_rules()
}

impl Sheets {
    pub fn of_page(vm: &Vm) -> Self {
        let has_any = vm.host::<Host>().peek::<super::State>().is_some_and(|state| state.has_had_sheets);
        Sheets { has_any, simulator: simulator(vm), scopes: RefCell::default(), open_test: OnceCell::new() }
    }

    fn scope(&self, vm: &Vm, tree: Ref) -> Rc<Scope> {
        Rc::clone(self.scopes.borrow_mut().entry(tree).or_insert_with(|| Rc::new(Scope::of(vm, tree))))
    }

    /// The trees whose sheets may style the element, the outermost first.
    fn trees(&self, vm: &Vm, element: Ref) -> Vec<(Ref, Relation)> {
        if !self.has_any {
            return Vec::new();
        } else if !slots::are_in_use(vm) || matches!(self.simulator, Some(Simulator::Jsdom(..30))) {
            return vec![(document(vm), Relation::Inside)];
        }
        let hosts = std::iter::successors(shadow::containing_host(vm, element), |&it| shadow::containing_host(vm, it));
        let hosts = hosts.filter(|_| attributes::has(vm, element, "part"));
        let mut trees: Vec<_> = hosts.map(|host| (root(vm, host), Relation::Part)).collect();
        trees.reverse();
        trees.push((
            if shadow::containing_host(vm, element).is_some() { root(vm, element) } else { document(vm) },
            Relation::Inside,
        ));
        let slots = std::iter::successors(slots::slot_of(vm, element), |&it| slots::slot_of(vm, it));
        trees.extend(slots.map(|slot| (root(vm, slot), Relation::Slotted)));
        trees.extend(shadow_of(vm, element).map(|root| (root, Relation::Host)));
        trees
    }

    /// Whether a sheet that is not known may style the element. A simulator loads none.
    pub fn has_unread(&self, vm: &Vm, element: Ref) -> bool {
        self.simulator.is_none() && self.trees(vm, element).into_iter().any(|(tree, _)| self.scope(vm, tree).has_unread)
    }

    /// The same, or one to which a build step would add rules.
    pub fn lack_rules(&self, vm: &Vm, element: Ref) -> bool {
        self.trees(vm, element).into_iter().any(|(tree, _)| self.scope(vm, tree).lacks_rules())
    }

    /// Each declaration that may win among those of the properties that pass a test. `None` is none at all.
    pub fn winners(&self, vm: &Vm, element: Ref, is_wanted: impl Fn(&str) -> bool) -> Vec<Option<Declaration>> {
        if !is_element(vm, element) {
            return vec![None];
        }
        let (trees, asked) = (self.trees(vm, element), Asked { element, pseudo: "", pointer: None });
        let mut declared: Vec<(Rank, Declaration, bool)> = Vec::new();
        for (depth, &(tree, relation)) in trees.iter().enumerate() {
            for (number, (sheet, media)) in self.scope(vm, tree).sheets.iter().enumerate() {
                let wanted = sheet.declarations.iter().filter(|(name, _)| is_wanted(name)).flat_map(|(_, all)| all);
                for (place, rule, it) in wanted.filter(|(_, rule, _)| self.reads(rule)) {
                    let Some((weight, is_unsure)) = rule.selector.weigh(vm, asked, shadow_host(vm, tree), relation)
                    else {
                        continue;
                    };
                    let rank = rank_in_sheet(it, rule, (depth, weight, number, *place));
                    declared.push((rank, it.clone(), media.is_some() || rule.is_conditional || is_unsure));
                }
            }
        }
        declared.extend(inline(vm, element, &trees).filter(|(_, it, _)| is_wanted(&it.name)));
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

    /// All that may be declared for an element in a browser, the weakest first, each with whether that is unsure.
    pub fn cascade(&self, vm: &Vm, asked: Asked, is_starting: bool) -> Vec<(Declaration, bool)> {
        let (element, mut declared) = (asked.element, Vec::new());
        let [id, classes] = ["id", "class"].map(|name| attributes::get(vm, element, name).unwrap_or_default());
        let (trees, name) = (self.trees(vm, element), local_name(vm, element));
        let keys: Vec<_> =
            classes.split_ascii_whitespace().chain(["", &id, &name]).map(str::to_ascii_lowercase).collect();
        for (depth, &(tree, relation)) in trees.iter().enumerate() {
            for (number, (sheet, media)) in self.scope(vm, tree).sheets.iter().enumerate() {
                let mut blocks: Vec<_> = keys.iter().filter_map(|key| sheet.blocks.get(key)).flatten().collect();
                blocks.sort_by_key(|block| block.place);
                blocks.dedup_by_key(|block| block.place);
                for block in blocks.into_iter().filter(|block| is_starting || !block.rule.is_starting) {
                    let rule = &block.rule;
                    let Some((weight, is_unsure)) = rule.selector.weigh(vm, asked, shadow_host(vm, tree), relation)
                    else {
                        continue;
                    };
                    declared.extend((block.place..).zip(&block.declarations).filter_map(|(place, it)| {
                        let rank = rank_in_sheet(it, rule, (depth, weight, number, place));
                        let is_timing = it.name.contains("transition") || it.name.contains("animation");
                        let holds = self.hold(vm, media, &rule.conditions, is_timing);
                        (holds != Some(false)).then(|| (rank, it.clone(), holds.is_none() || is_unsure))
                    }));
                }
            }
        }
        if asked.pseudo.is_empty() {
            declared.extend(inline(vm, element, &trees));
        }
        declared.sort_by_key(|&(rank, ..)| rank);
        declared.into_iter().map(|(_, declaration, is_unsure)| (declaration, is_unsure)).collect()
    }

    /// Whether the conditions of a sheet and of a rule hold. Only transitions and animations are worth a run for each screen:
    /// for other declarations, all but the preference for reduced motion stays unknown.
    fn hold(&self, vm: &Vm, media: &Option<Rc<Query>>, own: &Conditions, is_timing: bool) -> Option<bool> {
        let each = || own.iter().chain(media.is_some().then_some(media));
        let counts = |test: &Test| is_timing || *test == Test::ReducesMotion;
        let answer = |test: &Test| queries::answer(vm, test).filter(|_| counts(test));
        let holds = queries::all(each().map(|it| it.as_ref()?.holds(answer)));
        let mut tests = each().flatten().flat_map(|it| it.terms()).map(|(test, _)| test);
        if holds.is_none()
            && let Some(test) = tests.find(|it| counts(it) && answer(it).is_none())
        {
            self.open_test.get_or_init(|| test.clone());
        }
        holds
    }

    /// The properties of the `@keyframes` of this name that count for the element.
    pub fn keyframes(&self, vm: &Vm, element: Ref, name: &str) -> Option<Vec<String>> {
        self.trees(vm, element).into_iter().rev().find_map(|(tree, _)| {
            self.scope(vm, tree).sheets.iter().rev().find_map(|(sheet, media)| {
                let mut all = sheet.keyframes.get(name)?.iter().rev();
                all.find(|(own, _)| self.hold(vm, media, own, true) != Some(false)).map(|it| it.1.clone())
            })
        })
    }

    /// Those that may style the element, in their order.
    pub fn around(&self, vm: &Vm, element: Ref) -> Vec<Rc<Sheet>> {
        let scopes: Vec<_> = self.trees(vm, element).into_iter().map(|(tree, _)| self.scope(vm, tree)).collect();
        scopes.iter().flat_map(|scope| &scope.sheets).map(|(sheet, _)| Rc::clone(sheet)).collect()
    }

    fn reads(&self, rule: &sheets::Rule) -> bool {
        match self.simulator {
            _ if rule.is_starting => false,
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
