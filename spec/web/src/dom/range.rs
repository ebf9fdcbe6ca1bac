//! `Range` and `StaticRange`.
//!
//! <https://dom.spec.whatwg.org/#ranges>

use std::cmp::Ordering::{Greater, Less};

use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::boundaries::{self, END, Point, START, length};
use super::node::*;
use super::tree::{self, By};
use super::{edits, node_members, selection, traversal};
use crate::idl::{member, prototype_for_new, prototype_of};

pub(super) const CLASS: &str = "Range";
pub(super) const CONSTANTS: &str = "START_TO_START START_TO_END END_TO_END END_TO_START";

pub(super) const TABLES: &[Table] = &[
    (
        "Document",
        &[Method("createRange", 0, |vm, node, _| create(vm, [Point { node, offset: 0 }; 2]).map(Value::from))],
    ),
    (
        "AbstractRange",
        &[
            Getter("startContainer", |vm, this, _| Ok(vm.slot(this, START))),
            Getter("startOffset", |vm, this, _| Ok(vm.slot(this, START + 1))),
            Getter("endContainer", |vm, this, _| Ok(vm.slot(this, END))),
            Getter("endOffset", |vm, this, _| Ok(vm.slot(this, END + 1))),
            Getter("collapsed", |vm, this, _| Ok(is_collapsed(vm, this).into())),
        ],
    ),
    (
        CLASS,
        &[
            Getter("commonAncestorContainer", |vm, this, _| Ok(common_ancestor(vm, ends(vm, this)).into())),
            Action("setStart", 2, |vm, this, call| point(vm, call, 0).and_then(|it| set_end(vm, this, START, it))),
            Action("setEnd", 2, |vm, this, call| point(vm, call, 0).and_then(|it| set_end(vm, this, END, it))),
            Action("setStartBefore", 1, |vm, this, call| {
                around(vm, call).and_then(|it| set_end(vm, this, START, it[0]))
            }),
            Action("setStartAfter", 1, |vm, this, call| {
                around(vm, call).and_then(|it| set_end(vm, this, START, it[1]))
            }),
            Action("setEndBefore", 1, |vm, this, call| around(vm, call).and_then(|it| set_end(vm, this, END, it[0]))),
            Action("setEndAfter", 1, |vm, this, call| around(vm, call).and_then(|it| set_end(vm, this, END, it[1]))),
            Action("collapse", 0, |vm, this, call| {
                set(vm, this, [Point::of(vm, this, if is_true(vm, call, 0) { START } else { END }); 2])
            }),
            Action("selectNode", 1, |vm, this, call| around(vm, call).and_then(|ends| set(vm, this, ends))),
            Action("selectNodeContents", 1, |vm, this, call| {
                container(vm, call, 0).and_then(|node| set(vm, this, Point::at_ends_of(vm, node)))
            }),
            Method("compareBoundaryPoints", 2, compare_ends),
            Method("comparePoint", 2, |vm, this, call| match place(vm, this, call)? {
                Some(side) => Ok(side.into()),
                None => Err(fail(
                    vm,
                    call,
                    "WrongDocumentError",
                    "The node provided and the Range are not in the same tree.",
                )),
            }),
            Method("isPointInRange", 2, |vm, this, call| Ok((place(vm, this, call)? == Some(0)).into())),
            Method("intersectsNode", 1, |vm, this, call| {
                let (node, [start, end]) = (node_argument(vm, call, 0)?, ends(vm, this));
                let overlaps = |(before, after): (Point, Point)| {
                    before.compare(vm, end) == Less && after.compare(vm, start) == Greater
                };
                let sides = Point::before(vm, node).zip(Point::after(vm, node));
                Ok((root(vm, node) == root(vm, start.node) && sides.is_none_or(overlaps)).into())
            }),
            Method("cloneContents", 0, |vm, this, call| contents(vm, ends(vm, this), call, false).map(Value::from)),
            Method("extractContents", 0, |vm, this, call| extract(vm, this, call).map(Value::from)),
            Action("deleteContents", 0, |vm, this, _| delete(vm, this)),
            Action("insertNode", 1, |vm, this, call| {
                node_argument(vm, call, 0).and_then(|it| insert(vm, this, call, it))
            }),
            Action("surroundContents", 1, surround),
            Method("cloneRange", 0, |vm, this, _| create(vm, ends(vm, this)).map(Value::from)),
            Action("detach", 0, |_, _, _| Ok(())),
            Method("toString", 0, |vm, this, _| text_of(vm, this)),
            Method("createContextualFragment", 1, |vm, this, call| {
                let (markup, start) = (text(vm, call, 0)?, Point::of(vm, this, START).node);
                let context = parent(vm, start).filter(|_| is_character_data(vm, start)).unwrap_or(start);
                let fragment = edits::parse_for(vm, context, &markup)?;
                // Unlike those of `innerHTML`, these scripts run once they are inserted.
                for script in select(vm, fragment, |vm, it| is(vm, it, "script"))? {
                    set_flag(vm, script, Rare::AlreadyStarted, false);
                }
                Ok(fragment.into())
            }),
        ],
    ),
];

fn slots_of([start, end]: [Point; 2]) -> [Value; 4] {
    [start.node.into(), start.offset.into(), end.node.into(), end.offset.into()]
}

pub(super) fn create(vm: &mut Vm, ends: [Point; 2]) -> JsResult<Ref> {
    let range = vm.new_record(prototype_of(vm, CLASS), CLASS, &slots_of(ends));
    boundaries::set_live(vm, range, true).map(|()| range)
}

pub(super) fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = prototype_for_new(vm, call)?;
    let range = create(vm, [Point { node: document(vm), offset: 0 }; 2])?;
    vm.inherit(range, prototype);
    Ok(range.into())
}

pub(super) fn construct_static(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = prototype_for_new(vm, call)?;
    let mut end = |name: &str| {
        let node = member(vm, call.argument(0), &format!("{name}Container"))?;
        let offset = member(vm, call.argument(0), &format!("{name}Offset"))?;
        let node = as_node(vm, node).filter(|_| !offset.is_undefined());
        let node =
            node.ok_or_else(|| vm.type_error("Failed to construct 'StaticRange': Required member is undefined."))?;
        vm.to_uint32(offset).map(|offset| Point { node, offset: offset as usize })
    };
    let (last, first) = (end("end")?, end("start")?);
    Ok(vm.new_record(prototype, "StaticRange", &slots_of([first, last])).into())
}

pub(super) fn ends(vm: &Vm, range: Ref) -> [Point; 2] {
    [START, END].map(|end| Point::of(vm, range, end))
}

pub(super) fn is_collapsed(vm: &Vm, range: Ref) -> bool {
    Point::of(vm, range, START) == Point::of(vm, range, END)
}

fn common_ancestor(vm: &Vm, [start, end]: [Point; 2]) -> Ref {
    inclusive_ancestors(vm, start.node).find(|&it| contains(vm, it, end.node)).unwrap_or(start.node)
}

fn set(vm: &mut Vm, range: Ref, new: [Point; 2]) -> JsResult<()> {
    if ends(vm, range) == new {
        return Ok(());
    }
    new[0].store(vm, range, START);
    new[1].store(vm, range, END);
    selection::range_changed(vm, range)
}

/// "Set the start or end". The other end follows if the two would cross, or lie in different trees.
fn set_end(vm: &mut Vm, range: Ref, which: usize, point: Point) -> JsResult<()> {
    let [start, end] = ends(vm, range);
    let new = if which == START { [point, end] } else { [start, point] };
    let is_valid = root(vm, new[0].node) == root(vm, new[1].node) && new[0].compare(vm, new[1]) != Greater;
    set(vm, range, if is_valid { new } else { [point; 2] })
}

/// An argument in which a boundary point can lie.
pub(super) fn container(vm: &mut Vm, call: &Call, index: usize) -> JsResult<Ref> {
    let node = node_argument(vm, call, index)?;
    if kind(vm, node) == Kind::Doctype {
        return Err(fail(vm, call, "InvalidNodeTypeError", "The node provided is a doctype."));
    }
    Ok(node)
}

/// The point that the argument at `index` and the next one give.
pub(super) fn point(vm: &mut Vm, call: &Call, index: usize) -> JsResult<Point> {
    let (node, offset) = (container(vm, call, index)?, vm.to_uint32(call.argument(index + 1))? as usize);
    if offset > 0 && offset > length(vm, node) {
        let reason = match is_character_data(vm, node) {
            true => format!("The offset {offset} is larger than the node's length ({}).", length(vm, node)),
            false => format!("There is no child at offset {offset}."),
        };
        return Err(fail(vm, call, "IndexSizeError", &reason));
    }
    Ok(Point { node, offset })
}

/// The points on either side of the first argument.
fn around(vm: &mut Vm, call: &Call) -> JsResult<[Point; 2]> {
    let node = node_argument(vm, call, 0)?;
    let sides = Point::before(vm, node).zip(Point::after(vm, node));
    sides.map(Into::into).ok_or_else(|| fail(vm, call, "InvalidNodeTypeError", "the given Node has no parent."))
}

fn compare_ends(vm: &mut Vm, range: Ref, call: &Call) -> JsResult {
    let (how, other) = (vm.to_uint32(call.argument(0))? as u16, argument_of(vm, call, 1, CLASS)?);
    let Some(&(own, its)) = [(START, START), (END, START), (END, END), (START, END)].get(usize::from(how)) else {
        return Err(fail(vm, call, "NotSupportedError", "The comparison method provided is not one of the four."));
    };
    let (own, its) = (Point::of(vm, range, own), Point::of(vm, other, its));
    if root(vm, own.node) != root(vm, its.node) {
        return Err(fail(
            vm,
            call,
            "WrongDocumentError",
            "The source range is in a different document than this range.",
        ));
    }
    Ok((own.compare(vm, its) as i32).into())
}

/// Whether the point in the arguments lies before the range, in it or after it. `None` if it is in another tree.
fn place(vm: &mut Vm, range: Ref, call: &Call) -> JsResult<Option<i32>> {
    let (node, [start, end]) = (node_argument(vm, call, 0)?, ends(vm, range));
    if root(vm, node) != root(vm, start.node) {
        return Ok(None);
    }
    let point = point(vm, call, 0)?;
    Ok(Some(i32::from(point.compare(vm, end) == Greater) - i32::from(point.compare(vm, start) == Less)))
}

/// The nodes that begin between the two points, in tree order. Those that hold the end do not lie wholly there.
fn entered(vm: &mut Vm, [start, end]: [Point; 2]) -> JsResult<Vec<Ref>> {
    let top = root(vm, start.node);
    let next = |it: Point| children(vm, it.node).nth(it.offset).or_else(|| traversal::after(vm, it.node, top));
    let stop = next(end);
    let nodes = std::iter::successors(next(start), |&it| following(vm, it, top));
    let nodes: Vec<Ref> = nodes.take_while(|&it| Some(it) != stop).collect();
    vm.spend(nodes.len() as u64).map(|()| nodes)
}

/// The part of a node's data that lies in the range.
fn part(vm: &Vm, node: Ref, [start, end]: [Point; 2]) -> std::ops::Range<usize> {
    let length = length(vm, node);
    let to = if node == end.node { end.offset.min(length) } else { length };
    (if node == start.node { start.offset.min(to) } else { 0 })..to
}

pub(super) fn text_of(vm: &mut Vm, range: Ref) -> JsResult {
    let (ends, mut units) = (ends(vm, range), Vec::new());
    for node in [ends[0].node].into_iter().chain(entered(vm, ends)?) {
        if kind(vm, node) == Kind::Text {
            units.extend_from_slice(&data(vm, node)[part(vm, node, ends)]);
        }
    }
    Ok(vm.string(units))
}

/// Where a range ends up once its contents have gone.
fn gap(vm: &Vm, [start, end]: [Point; 2]) -> Point {
    let outermost = inclusive_ancestors(vm, start.node).take_while(|&it| !contains(vm, it, end.node)).last();
    outermost.and_then(|it| Point::after(vm, it)).unwrap_or(start)
}

pub(super) fn delete(vm: &mut Vm, range: Ref) -> JsResult<()> {
    let ends @ [start, end] = ends(vm, range);
    let (gap, mut whole) = (gap(vm, ends), entered(vm, ends)?);
    let stays = |node| contains(vm, node, start.node) || contains(vm, node, end.node);
    whole.retain(|&it| !stays(it) && parent(vm, it).is_some_and(stays));
    let trim = |vm: &mut Vm, node| match is_character_data(vm, node) && start != end {
        true => tree::replace_data(vm, node, part(vm, node, ends), &[]),
        false => Ok(()),
    };
    trim(vm, start.node)?;
    whole.into_iter().try_for_each(|node| tree::remove(vm, node))?;
    if end.node != start.node {
        trim(vm, end.node)?;
    }
    set(vm, range, [gap; 2])
}

fn extract(vm: &mut Vm, range: Ref, call: &Call) -> JsResult<Ref> {
    let (ends, gap) = (ends(vm, range), gap(vm, ends(vm, range)));
    let fragment = contents(vm, ends, call, true)?;
    set(vm, range, [gap; 2]).map(|()| fragment)
}

/// "Clone the contents", or "extract" them if it `takes` them.
fn contents(vm: &mut Vm, ends @ [start, end]: [Point; 2], call: &Call, takes: bool) -> JsResult<Ref> {
    let (owner, top) = (node_document(vm, start.node), common_ancestor(vm, ends));
    let fragment = create_fragment(vm, owner);
    let mut nodes = Vec::from_iter(inclusive_ancestors(vm, start.node).find(|&it| parent(vm, it) == Some(top)));
    nodes.extend(entered(vm, ends)?.into_iter().filter(|&it| parent(vm, it) == Some(top)));
    nodes.extend((start != end && is_character_data(vm, top)).then_some(top));
    if nodes.iter().any(|&it| kind(vm, it) == Kind::Doctype) {
        return Err(fail(vm, call, "HierarchyRequestError", "The Range contains a doctype node."));
    }
    for node in nodes {
        let [has_start, has_end] = ends.map(|it| contains(vm, node, it.node));
        let is_whole = !has_start && !has_end;
        let piece = if is_whole && takes { node } else { node_members::clone(vm, node, owner, is_whole)? };
        if !is_whole && is_character_data(vm, node) {
            let part = part(vm, node, ends);
            set_text(vm, piece, DATA, &data(vm, node)[part.clone()]);
            if takes {
                tree::replace_data(vm, node, part, &[])?;
            }
        } else if !is_whole {
            let [first, last] = Point::at_ends_of(vm, node);
            let inner = if has_start { [start, last] } else { [first, end] };
            let inner = vm.nested(|vm| contents(vm, inner, call, takes))?;
            tree::insert(vm, inner, piece, None, By::Script)?;
        }
        tree::insert(vm, piece, fragment, None, By::Script)?;
    }
    Ok(fragment)
}

fn insert(vm: &mut Vm, range: Ref, call: &Call, node: Ref) -> JsResult<()> {
    let start = Point::of(vm, range, START);
    let is_text = kind(vm, start.node) == Kind::Text;
    let holder = if is_text { parent(vm, start.node) } else { Some(start.node) };
    let Some(holder) = holder.filter(|&it| !is_character_data(vm, it) && start.node != node) else {
        return Err(fail(vm, call, "HierarchyRequestError", "The node cannot be inserted at the start of this Range."));
    };
    let mut next = if is_text { Some(start.node) } else { children(vm, holder).nth(start.offset) };
    edits::ensure_valid(vm, call, node, holder, next, &[])?;
    if is_text {
        next = Some(tree::split_text(vm, start.node, start.offset)?);
    } else if next == Some(node) {
        next = link(vm, node, NEXT);
    }
    tree::remove(vm, node)?;
    edits::pre_insert(vm, call, node, holder, next)?;
    let offset = next.map_or_else(|| length(vm, holder), |next| index(vm, next));
    if is_collapsed(vm, range) { set_end(vm, range, END, Point { node: holder, offset }) } else { Ok(()) }
}

fn surround(vm: &mut Vm, range: Ref, call: &Call) -> JsResult<()> {
    let (wrapper, ends) = (node_argument(vm, call, 0)?, ends(vm, range));
    let [first, last] =
        ends.map(|it| parent(vm, it.node).filter(|_| kind(vm, it.node) == Kind::Text).unwrap_or(it.node));
    if first != last {
        return Err(fail(vm, call, "InvalidStateError", "The Range has partially selected a non-Text node."));
    } else if matches!(kind(vm, wrapper), Kind::Document | Kind::Doctype | Kind::Fragment) {
        return Err(fail(vm, call, "InvalidNodeTypeError", "The node provided cannot hold the Range's contents."));
    }
    let fragment = extract(vm, range, call)?;
    tree::replace_all(vm, None, wrapper)?;
    insert(vm, range, call, wrapper)?;
    edits::pre_insert(vm, call, fragment, wrapper, None)?;
    around(vm, call).and_then(|ends| set(vm, range, ends))
}
