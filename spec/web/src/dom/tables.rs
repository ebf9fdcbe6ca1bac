//! The sections, rows and cells of tables.
//!
//! <https://html.spec.whatwg.org/multipage/tables.html>

use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::collections;
use super::node::*;
use super::queries::Query;
use super::tree::{self, By};

pub(super) const TABLES: &[Table] = &[
    (
        "HTMLTableElement HTMLTableSectionElement",
        &[
            Getter("rows", |vm, this, _| Ok(parts(vm, this).into())),
            Method("insertRow", 0, |vm, this, call| insert(vm, this, call, "tr")),
            Action("deleteRow", 1, delete),
        ],
    ),
    (
        "HTMLTableElement",
        &[
            Getter("tBodies", |vm, this, _| Ok(collections::live(vm, Query::ChildrenNamed, this, "tbody").into())),
            Property("caption", |vm, this, _| Ok(first(vm, this, "caption")), replace_section),
            Property("tHead", |vm, this, _| Ok(first(vm, this, "thead")), replace_section),
            Property("tFoot", |vm, this, _| Ok(first(vm, this, "tfoot")), replace_section),
            Method("createCaption", 0, |vm, this, _| create_section(vm, this, "caption")),
            Method("createTHead", 0, |vm, this, _| create_section(vm, this, "thead")),
            Method("createTBody", 0, |vm, this, _| create_section(vm, this, "tbody")),
            Method("createTFoot", 0, |vm, this, _| create_section(vm, this, "tfoot")),
        ],
    ),
    (
        "HTMLTableRowElement",
        &[
            Getter("cells", |vm, this, _| Ok(parts(vm, this).into())),
            Getter("rowIndex", |vm, this, _| index_in(vm, this, "table")),
            Getter("sectionRowIndex", |vm, this, _| index_in(vm, this, "table thead tbody tfoot")),
            Method("insertCell", 0, |vm, this, call| insert(vm, this, call, "td")),
            Action("deleteCell", 1, delete),
        ],
    ),
    ("HTMLTableCellElement", &[Getter("cellIndex", |vm, this, _| index_in(vm, this, "tr"))]),
];

/// A row's cells, or the rows of anything else.
fn parts(vm: &mut Vm, holder: Ref) -> Ref {
    match local_name(vm, holder).as_str() {
        "table" => collections::live(vm, Query::TableRows, holder, ""),
        "tr" => collections::live(vm, Query::ChildrenNamed, holder, "td th"),
        _ => collections::live(vm, Query::ChildrenNamed, holder, "tr"),
    }
}

fn list(vm: &mut Vm, holder: Ref) -> JsResult<Vec<Ref>> {
    let parts = parts(vm, holder);
    collections::nodes(vm, parts)
}

fn index_in(vm: &mut Vm, part: Ref, holders: &str) -> JsResult {
    let holder = along(vm, part, PARENT).find(|&it| is_any(vm, it, holders));
    let all = holder.map(|holder| list(vm, holder)).transpose()?.unwrap_or_default();
    Ok(all.iter().position(|&it| it == part).map_or((-1).into(), Value::from))
}

/// The index that the first argument gives, which must be under `end`. It is `None` for −1.
fn index(vm: &mut Vm, call: &Call, end: usize) -> JsResult<Option<usize>> {
    match if call.argument(0).is_undefined() { -1 } else { vm.to_int32(call.argument(0))? } {
        -1 => Ok(None),
        index if (0..end as i32).contains(&index) => Ok(Some(index as usize)),
        index => Err(fail(vm, call, "IndexSizeError", &format!("The index provided ({index}) is out of range."))),
    }
}

fn insert(vm: &mut Vm, holder: Ref, call: &Call, name: &str) -> JsResult {
    let (all, owner) = (list(vm, holder)?, node_document(vm, holder));
    let next = index(vm, call, all.len() + 1)?.and_then(|index| all.get(index).copied());
    let body = children(vm, holder).filter(|&it| is(vm, it, "tbody")).last();
    let place = match next.or(all.last().copied()).and_then(|it| parent(vm, it)).or(body) {
        Some(place) => place,
        None if is(vm, holder, "table") => {
            let body = create_element(vm, owner, HTML, "tbody");
            tree::insert(vm, body, holder, None, By::Script).map(|()| body)?
        }
        None => holder,
    };
    let part = create_element(vm, owner, HTML, name);
    tree::insert(vm, part, place, next, By::Script).map(|()| part.into())
}

fn delete(vm: &mut Vm, holder: Ref, call: &Call) -> JsResult<()> {
    let all = list(vm, holder)?;
    let part = index(vm, call, all.len())?.map_or(all.last(), |index| all.get(index));
    part.map_or(Ok(()), |&part| tree::remove(vm, part))
}

fn first(vm: &Vm, table: Ref, name: &str) -> Value {
    children(vm, table).find(|&it| is(vm, it, name)).map_or(Value::Null, Value::from)
}

fn replace_section(vm: &mut Vm, _: Ref, _: &Call) -> JsResult<()> {
    Err(vm.unsupported("assigning a table's caption, head or foot"))
}

/// A table has one of each but for bodies.
fn create_section(vm: &mut Vm, table: Ref, name: &str) -> JsResult {
    if name != "tbody" && first(vm, table, name).is_object() {
        return Ok(first(vm, table, name));
    }
    let all: Vec<Ref> = children(vm, table).collect();
    let place = match name {
        "caption" => Some(0),
        "thead" => all.iter().position(|&it| is_element(vm, it) && !is_any(vm, it, "caption colgroup")),
        "tbody" => all.iter().rposition(|&it| is(vm, it, "tbody")).map(|last| last + 1),
        _ => None,
    };
    let section = create_element(vm, node_document(vm, table), HTML, name);
    tree::insert(vm, section, table, place.and_then(|it| all.get(it).copied()), By::Script).map(|()| section.into())
}
