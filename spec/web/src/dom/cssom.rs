//! Style sheets as objects: those that a script constructs, and those of `style` elements. A rule is only its text.
//!
//! <https://drafts.csswg.org/cssom/#css-style-sheets>

use loopcheck_host::host_of;
use loopcheck_host::work::object;
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::node::*;
use super::selector::{Selector, Unreadable};
use super::{attributes, lists, rendering, sheets};
use crate::idl::{flag, is_set, member, promised, prototype_for_new, prototype_of};

const CLASS: &str = "CSSStyleSheet";
const RULES: usize = 0;
/// Its `style` element, or null if it was constructed.
const OWNER: usize = 1;
/// The text that its element had when it was made.
const SOURCE: usize = 2;
const IS_DISABLED: usize = 3;
const RULE_LIST: usize = 4;

const RULE: &str = "CSSRule";

pub(super) const TABLES: &[Table] = &[
    (
        "Document ShadowRoot",
        &[
            Property(
                "adoptedStyleSheets",
                |vm, this, _| same_object(vm, this, Rare::Adopted, |vm| vm.new_array(Vec::new())),
                adopt,
            ),
            Getter("styleSheets", |vm, this, _| {
                if find(vm, this, |vm, it| is(vm, it, "link") && attributes::equals(vm, it, "rel", "stylesheet"))?
                    .is_some()
                {
                    return Err(vm.unsupported("`styleSheets`, where a sheet is linked,"));
                }
                let elements = select(vm, this, |vm, it| is(vm, it, "style") && is_connected(vm, it))?;
                let sheets = elements.into_iter().map(|it| of_element(vm, it).into()).collect();
                Ok(lists::fixed(vm, "StyleSheetList", sheets, &[]).into())
            }),
        ],
    ),
    (
        "HTMLStyleElement",
        &[Getter("sheet", |vm, this, _| Ok(nullable(is_connected(vm, this).then(|| of_element(vm, this)))))],
    ),
    (
        "StyleSheet",
        &[
            Getter("type", |vm, _, _| Ok(vm.string("text/css"))),
            Getter("href", |_, _, _| Ok(Value::Null)),
            Getter("ownerNode", |vm, this, _| Ok(vm.slot(this, OWNER))),
            Property(
                "disabled",
                |vm, this, _| Ok(vm.slot(this, IS_DISABLED)),
                |vm, this, call| {
                    vm.set_slot(this, IS_DISABLED, is_true(vm, call, 0));
                    Ok(())
                },
            ),
        ],
    ),
    (
        CLASS,
        &[
            Getter("cssRules", |vm, this, _| Ok(vm.slot(this, RULE_LIST))),
            Getter("rules", |vm, this, _| Ok(vm.slot(this, RULE_LIST))),
            Method("insertRule", 1, insert),
            Action("deleteRule", 1, |vm, this, call| {
                let index = index_below(vm, call, 0, items(vm, vm.slot(this, RULES)).len())?;
                lists::edit(vm, this, |_, rules| rules.remove(index));
                Ok(())
            }),
            Action("replaceSync", 1, replace),
            Method("replace", 1, |vm, this, call| {
                promised(vm, |vm, promise| {
                    replace(vm, this, call).and_then(|()| vm.resolve_promise(promise, this.into()))
                })
            }),
        ],
    ),
];

fn create(vm: &mut Vm, prototype: Ref, owner: Value, source: Value) -> Ref {
    let sheet = vm.new_record(prototype, CLASS, &[Value::Undefined, owner, source, false.into(), Value::Undefined]);
    let list = lists::live(vm, "CSSRuleList", sheet);
    vm.set_slot(sheet, RULE_LIST, list);
    sheet
}

pub(super) fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let (prototype, is_disabled) = (prototype_for_new(vm, call)?, flag(vm, call.argument(0), "disabled")?);
    if !member(vm, call.argument(0), "media")?.is_undefined() {
        return Err(vm.unsupported("constructing a style sheet for some `media`"));
    }
    host_of(vm).state::<super::State>().has_had_sheets = true;
    let sheet = create(vm, prototype, Value::Null, Value::Undefined);
    vm.set_slot(sheet, IS_DISABLED, is_disabled);
    Ok(sheet.into())
}

/// A change to an element's text gives it a new sheet.
fn current(vm: &Vm, element: Ref) -> Option<Ref> {
    rare(vm, element, Rare::Sheet).as_object().filter(|&it| string(vm, vm.slot(it, SOURCE)) == child_text(vm, element))
}

fn of_element(vm: &mut Vm, element: Ref) -> Ref {
    current(vm, element).unwrap_or_else(|| {
        let text = child_text(vm, element);
        let source = vm.string(text.clone());
        let sheet = create(vm, prototype_of(vm, CLASS), element.into(), source);
        set_rules(vm, sheet, rules_in(&text.to_string()));
        set_rare(vm, element, Rare::Sheet, sheet);
        sheet
    })
}

/// The text of each rule, but for those that a browser would drop for their selectors.
fn rules_in(text: &str) -> Vec<String> {
    let rule = |(head, block): (&str, Option<&str>)| match block {
        None => head.starts_with('@').then(|| format!("{head};")),
        Some(_) if !head.starts_with('@') && matches!(Selector::parse(head), Err(Unreadable::Invalid)) => None,
        Some(block) => Some(format!("{head}{{{block}}}")),
    };
    sheets::items(text).into_iter().filter_map(rule).collect()
}

fn new_rule(vm: &mut Vm, text: String) -> Value {
    rendering::rule_made(vm, &text);
    let slots = [vm.string(text)];
    vm.new_record(prototype_of(vm, RULE), RULE, &slots).into()
}

fn set_rules(vm: &mut Vm, sheet: Ref, texts: Vec<String>) {
    let rules: Vec<Value> = texts.into_iter().map(|text| new_rule(vm, text)).collect();
    lists::edit(vm, sheet, |_, old| *old = rules);
}

fn index_below(vm: &mut Vm, call: &Call, argument: usize, end: usize) -> JsResult<usize> {
    match vm.to_uint32(call.argument(argument))? as usize {
        index if index < end => Ok(index),
        index => Err(fail(vm, call, "IndexSizeError", &format!("The index provided ({index}) is out of range."))),
    }
}

fn insert(vm: &mut Vm, sheet: Ref, call: &Call) -> JsResult {
    let (text, count) = (text(vm, call, 0)?, items(vm, vm.slot(sheet, RULES)).len());
    let index = index_below(vm, call, 1, count + 1)?;
    let Ok([rule]) = <[String; 1]>::try_from(rules_in(&text)) else {
        return Err(fail(vm, call, "SyntaxError", &format!("Failed to parse the rule '{text}'.")));
    };
    let rule = new_rule(vm, rule);
    lists::edit(vm, sheet, |_, rules| rules.insert(index, rule));
    vm.spend(count as u64 / 4).map(|()| index.into())
}

fn replace(vm: &mut Vm, sheet: Ref, call: &Call) -> JsResult<()> {
    let text = text(vm, call, 0)?;
    if vm.slot(sheet, OWNER).is_object() {
        return Err(fail(vm, call, "NotAllowedError", "Can't replace the rules of non-constructed CSSStyleSheets."));
    }
    set_rules(vm, sheet, rules_in(&text).into_iter().filter(|it| !it.starts_with("@import")).collect());
    vm.spend(text.len() as u64 / 4)
}

fn adopt(vm: &mut Vm, tree: Ref, call: &Call) -> JsResult<()> {
    let sheets = vm.iterable_to_list(call.argument(0))?;
    for &sheet in &sheets {
        match vm.as_record(sheet, CLASS) {
            None => return Err(fail(vm, call, "TypeError", "Failed to convert value to 'CSSStyleSheet'.")),
            Some(sheet) if vm.slot(sheet, OWNER).is_object() => {
                return Err(fail(vm, call, "NotAllowedError", "Can't adopt non-constructed stylesheets."));
            }
            Some(_) => {}
        }
    }
    let array = same_object(vm, tree, Rare::Adopted, |vm| vm.new_array(Vec::new())).map(object)?;
    vm.set(array, "length", 0)?;
    (0u64..).zip(sheets).try_for_each(|(index, sheet)| vm.create_data_property(array, index, sheet))
}

fn text_of(vm: &Vm, sheet: Ref) -> String {
    let rules = objects(vm, vm.slot(sheet, RULES)).into_iter().filter(|_| !is_set(vm, sheet, IS_DISABLED));
    rules.map(|rule| string(vm, vm.slot(rule, 0)).to_string()).collect()
}

/// What a `style` element's sheet says now.
pub(super) fn text_of_element(vm: &Vm, element: Ref) -> String {
    current(vm, element).map_or_else(|| child_text(vm, element).to_string(), |sheet| text_of(vm, sheet))
}

/// `None` if a script has put in the array what a browser would have thrown at.
pub(super) fn adopted_texts(vm: &Vm, tree: Ref) -> Option<Vec<String>> {
    let Value::Object(array) = rare(vm, tree, Rare::Adopted) else { return Some(Vec::new()) };
    vm.peek_elements(array)?.into_iter().map(|it| Some(text_of(vm, vm.as_record(it, CLASS)?))).collect()
}
