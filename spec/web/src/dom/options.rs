//! `select` and its options.
//!
//! <https://html.spec.whatwg.org/multipage/form-elements.html#the-select-element>

use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::document::collapse;
use super::node::*;
use super::queries::Query;
use super::{attributes, collections, edits, forms, reflect, tree};

pub(super) const TABLES: &[Table] = &[
    (
        "HTMLSelectElement",
        &[
            Getter("type", |vm, this, _| {
                Ok(vm.string(if is_multiple(vm, this) { "select-multiple" } else { "select-one" }))
            }),
            Getter("options", |vm, this, _| {
                same_object(vm, this, Rare::Members, |vm| collections::live(vm, Query::Options, this, ""))
            }),
            Getter("selectedOptions", |vm, this, _| Ok(collections::live(vm, Query::SelectedOptions, this, "").into())),
            Property(
                "value",
                |vm, this, _| give(vm, |vm| select_value(vm, this)),
                |vm, this, call| {
                    let wanted = text(vm, call, 0)?;
                    pick(vm, this, list(vm, this).into_iter().find(|&it| value(vm, it) == wanted));
                    Ok(())
                },
            ),
            Method("item", 1, |vm, this, call| at(vm, this, call.argument(0)).map(nullable)),
        ],
    ),
    (
        "HTMLSelectElement HTMLOptionsCollection",
        &[
            Property(
                "length",
                |vm, this, _| {
                    collections::look_up(vm, Query::Options, select_for(vm, this), None).map(|(count, _)| count.into())
                },
                |vm, this, call| {
                    let (length, options) = (vm.to_uint32(call.argument(0))? as usize, list(vm, select_for(vm, this)));
                    let surplus =
                        options.get(length..).ok_or_else(|| vm.unsupported("raising the `length` of a `select`"))?;
                    surplus.iter().try_for_each(|&option| tree::remove(vm, option))
                },
            ),
            Property(
                "selectedIndex",
                |vm, this, _| Ok(index_where(vm, select_for(vm, this), |it| has_flag(vm, it, Rare::Checked))),
                |vm, this, call| at(vm, this, call.argument(0)).map(|option| pick(vm, select_for(vm, this), option)),
            ),
            Action("add", 1, |vm, this, call| {
                let (select, option) = (select_for(vm, this), argument_of(vm, call, 0, "HTMLElement")?);
                let before = match call.argument(1) {
                    Value::Undefined | Value::Null => None,
                    Value::Object(_) => Some(node_argument(vm, call, 1)?),
                    index => at(vm, select, index)?,
                };
                let holder = before.and_then(|it| parent(vm, it)).filter(|&it| contains(vm, select, it));
                edits::pre_insert(vm, call, option, holder.unwrap_or(select), before)
            }),
            Action("remove", 0, |vm, this, call| {
                let node =
                    if call.arguments.is_empty() { as_node(vm, this.into()) } else { at(vm, this, call.argument(0))? };
                node.map_or(Ok(()), |node| edits::remove(vm, node, call))
            }),
        ],
    ),
    (
        "HTMLOptionElement",
        &[
            Property(
                "value",
                |vm, this, _| give(vm, |vm| value(vm, this)),
                |vm, this, call| set(vm, this, call, "value"),
            ),
            Property(
                "label",
                |vm, this, _| give(vm, |vm| or_text(vm, this, "label")),
                |vm, this, call| set(vm, this, call, "label"),
            ),
            Property(
                "text",
                |vm, this, _| give(vm, |vm| collapse(descendant_text(vm, this))),
                reflect::set_text_content,
            ),
            Property(
                "selected",
                |vm, this, _| Ok(has_flag(vm, this, Rare::Checked).into()),
                |vm, this, call| {
                    set_flag(vm, this, Rare::IsDirty, true);
                    set_selectedness(vm, this, is_true(vm, call, 0))
                },
            ),
            Getter("index", |vm, this, _| {
                Ok(select_of(vm, this).map_or(0.into(), |select| index_where(vm, select, |it| it == this)))
            }),
        ],
    ),
];

/// `new Option(text, value, defaultSelected, selected)`.
pub(super) fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    crate::idl::prototype_for_new(vm, call)?;
    let option = create_element(vm, document(vm), HTML, "option");
    if !call.argument(0).is_undefined() {
        reflect::set_text_content(vm, option, call)?;
    }
    if !call.argument(1).is_undefined() {
        text(vm, call, 1).and_then(|value| attributes::set(vm, option, "value", value))?;
    }
    attributes::switch(vm, option, "selected", is_true(vm, call, 2))?;
    set_flag(vm, option, Rare::Checked, is_true(vm, call, 3));
    Ok(option.into())
}

fn set(vm: &mut Vm, option: Ref, call: &Call, name: &str) -> JsResult<()> {
    text(vm, call, 0).and_then(|value| attributes::set(vm, option, name, value))
}

/// The receiver, or the element that it is the `options` of.
fn select_for(vm: &Vm, this: Ref) -> Ref {
    as_node(vm, this.into()).unwrap_or_else(|| collections::subject(vm, this))
}

pub(super) fn select_of(vm: &Vm, node: Ref) -> Option<Ref> {
    inclusive_ancestors(vm, node).find(|&it| is(vm, it, "select"))
}

fn is_multiple(vm: &Vm, select: Ref) -> bool {
    attributes::has(vm, select, "multiple")
}

pub(super) fn list(vm: &Vm, select: Ref) -> Vec<Ref> {
    inclusive_descendants(vm, select).filter(|&it| is(vm, it, "option")).collect()
}

pub(super) fn selected(vm: &Vm, select: Ref) -> Vec<Ref> {
    list(vm, select).into_iter().filter(|&it| has_flag(vm, it, Rare::Checked)).collect()
}

fn at(vm: &mut Vm, this: Ref, index: Value) -> JsResult<Option<Ref>> {
    let (index, select) = (vm.to_uint32(index)? as usize, select_for(vm, this));
    collections::look_up(vm, Query::Options, select, Some(index)).map(|(_, option)| option)
}

fn index_where(vm: &Vm, select: Ref, test: impl Fn(Ref) -> bool) -> Value {
    list(vm, select).into_iter().position(test).map_or((-1).into(), Value::from)
}

pub(super) fn or_text(vm: &Vm, option: Ref, attribute: &str) -> String {
    attributes::get(vm, option, attribute).unwrap_or_else(|| collapse(descendant_text(vm, option)))
}

pub(super) fn value(vm: &Vm, option: Ref) -> String {
    or_text(vm, option, "value")
}

pub(super) fn select_value(vm: &Vm, select: Ref) -> String {
    selected(vm, select).first().map(|&option| value(vm, option)).unwrap_or_default()
}

fn select_only(vm: &mut Vm, select: Ref, option: Option<Ref>) {
    list(vm, select).into_iter().for_each(|it| set_flag(vm, it, Rare::Checked, Some(it) == option));
}

/// Selects this option alone, or none, whatever the markup says from now on.
pub(super) fn pick(vm: &mut Vm, select: Ref, option: Option<Ref>) {
    select_only(vm, select, option);
    option.into_iter().for_each(|option| set_flag(vm, option, Rare::IsDirty, true));
}

pub(super) fn set_selectedness(vm: &mut Vm, option: Ref, is_selected: bool) -> JsResult<()> {
    set_flag(vm, option, Rare::Checked, is_selected);
    select_of(vm, option).map_or(Ok(()), |select| settle(vm, select, Some(option)))
}

/// The "selectedness setting algorithm". A selected option in `newest` wins over the others.
pub(super) fn settle(vm: &mut Vm, select: Ref, newest: Option<Ref>) -> JsResult<()> {
    if is_multiple(vm, select) {
        return Ok(());
    }
    let (all, is_drop_down) = (list(vm, select), reflect::integer(vm, select, "size").is_none_or(|size| size <= 1));
    let chosen = [newest, Some(select)].into_iter().flatten().find_map(|part| selected(vm, part).pop());
    let first = all.iter().copied().find(|&it| is_drop_down && !forms::is_disabled(vm, it));
    select_only(vm, select, chosen.or(first));
    vm.spend(all.len() as u64 / 2)
}

/// Whether the `select` has a selected option, and the nodes that have just entered or left it have none.
pub(super) fn keeps_selection(vm: &Vm, select: Ref, moved: &[Ref]) -> bool {
    let has_selected =
        |root| inclusive_descendants(vm, root).any(|it| has_flag(vm, it, Rare::Checked) && is(vm, it, "option"));
    is_multiple(vm, select) || !moved.iter().copied().any(has_selected) && has_selected(select)
}

/// `first` is the first of the nodes that has an option.
pub(super) fn inserted(vm: &mut Vm, parent: Ref, nodes: &[Ref], first: Ref) -> JsResult<()> {
    let select = select_of(vm, parent).filter(|&select| !keeps_selection(vm, select, nodes));
    select.map_or(Ok(()), |select| settle(vm, select, Some(first)))
}

pub(super) fn reset(vm: &mut Vm, select: Ref) -> JsResult<()> {
    for option in list(vm, select) {
        set_flag(vm, option, Rare::Checked, attributes::has(vm, option, "selected"));
        set_flag(vm, option, Rare::IsDirty, false);
    }
    settle(vm, select, None)
}
