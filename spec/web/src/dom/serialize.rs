//! Nodes as text: their markup, their `innerText`, and what the console shows.

use html5ever::serialize::{HtmlSerializer, SerializeOpts, Serializer, TraversalScope};
use html5ever::{QualName, ns};
use loopcheck_script::{Attributes, Call, JsResult, Key, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::cascade::Sheets;
use super::node::*;
use super::node_members::{content_holder, node_name};
use super::tree::{self, By};
use super::{attributes, collections};
use crate::idl::prototype_of;

pub(super) const TABLES: &[Table] = &[("HTMLElement", &[Property("innerText", inner_text, set_inner_text)])];

const BLOCKS: &str = "address article aside blockquote body caption dd details dialog div dl dt fieldset figcaption \
    figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol option pre section summary table tr ul";

/// The nearest element, as a selector.
fn name_of_part(vm: &Vm, object: Ref) -> Option<String> {
    let element = inclusive_ancestors(vm, as_node(vm, object.into())?).find(|&node| is_element(vm, node))?;
    let [id, class] = ["id", "class"].map(|name| super::attributes::get(vm, element, name));
    let class = class.and_then(|all| Some(format!(".{}", all.split_whitespace().next()?)));
    Some(local_name(vm, element) + &id.map(|id| format!("#{id}")).or(class).unwrap_or_default())
}

pub(super) fn install(vm: &mut Vm) {
    loopcheck_host::host_of(vm).hooks.name_of_part = name_of_part;
    let custom = Key::Symbol(vm.new_symbol(Some("nodejs.util.inspect.custom".into())));
    let method = vm.new_function("inspect", 0, |vm, call| show(vm, call.this).map(|text| vm.string(text)), &[]);
    for interface in ["Node", "NodeList", "HTMLCollection"] {
        vm.put(prototype_of(vm, interface), custom, method, Attributes::HIDDEN);
    }
}

fn show(vm: &mut Vm, value: Value) -> JsResult<String> {
    if let Some(list) = vm.as_record(value, collections::CLASS) {
        let nodes = collections::nodes(vm, list)?;
        let shown = nodes.into_iter().map(|node| show(vm, node.into())).collect::<JsResult<Vec<_>>>()?;
        return Ok(format!("{}({}) [{}]", collections::interface(vm, list), shown.len(), shown.join(", ")));
    }
    let Some(node) = as_node(vm, value) else { return Ok("{}".into()) };
    Ok(match kind(vm, node) {
        Kind::Text => format!("#text {:?}", data(vm, node)),
        Kind::Attribute => format!("{}={:?}", node_name(vm, node), data(vm, node)),
        Kind::Document | Kind::Fragment => node_name(vm, node),
        _ => markup(vm, node, true)?,
    })
}

/// A step of a walk that meets each node twice.
enum Visit {
    Enter(Ref),
    Leave(Ref),
}

fn descend(vm: &Vm, node: Ref, pending: &mut Vec<Visit>) {
    let start = pending.len();
    pending.extend(children(vm, node).map(Visit::Enter));
    pending[start..].reverse();
}

/// <https://html.spec.whatwg.org/multipage/parsing.html#serialising-html-fragments>
pub(super) fn markup(vm: &mut Vm, root: Ref, includes_root: bool) -> JsResult<String> {
    let name = |vm: &Vm, node| {
        QualName::new(None, if is_html(vm, node) { ns!(html) } else { ns!(svg) }, qualified_name(vm, node).into())
    };
    let (mut pending, mut traversal_scope) = (vec![Visit::Enter(root)], TraversalScope::IncludeNode);
    if !includes_root {
        (pending, traversal_scope) = (Vec::new(), TraversalScope::ChildrenOnly(Some(name(vm, root))));
        descend(vm, content_holder(vm, root), &mut pending);
    }
    let mut out = HtmlSerializer::new(Vec::new(), SerializeOpts { traversal_scope, ..SerializeOpts::default() });
    while let Some(visit) = pending.pop() {
        let before = out.writer.len();
        let written = match visit {
            Visit::Leave(element) => out.end_elem(name(vm, element)),
            Visit::Enter(node) => match kind(vm, node) {
                Kind::Element => {
                    pending.push(Visit::Leave(node));
                    descend(vm, content_holder(vm, node), &mut pending);
                    let pair =
                        |it| (QualName::new(None, ns!(), qualified_name(vm, it).into()), data(vm, it).to_string());
                    let pairs: Vec<_> = attributes::list(vm, node).into_iter().map(pair).collect();
                    out.start_elem(name(vm, node), pairs.iter().map(|(name, value)| (name, value.as_str())))
                }
                Kind::Comment => out.write_comment(&data(vm, node).to_string()),
                Kind::Doctype => out.write_doctype(&local_name(vm, node)),
                Kind::Instruction => {
                    out.write_processing_instruction(&local_name(vm, node), &data(vm, node).to_string())
                }
                _ => out.write_text(&data(vm, node).to_string()),
            },
        };
        written.expect("a vector takes every write");
        vm.spend(2 + (out.writer.len() - before) as u64 / 16)?;
    }
    Ok(String::from_utf8_lossy(&out.writer).into_owned())
}

/// <https://html.spec.whatwg.org/multipage/dom.html#rendered-text-collection-steps>
fn inner_text(vm: &mut Vm, root: Ref, _: &Call) -> JsResult {
    super::rendering::need_style(vm, root)?;
    let sheets = Sheets::of_page(vm);
    if !sheets.render(vm, root) {
        return Ok(vm.string(descendant_text(vm, root)));
    }
    vm.assume("`innerText` follows the default styles, `display: none` and `visibility`, and no other style.");
    // What must separate the text so far from the next: line breaks, or else a space.
    let (mut text, mut breaks, mut has_space) = (String::new(), 0, false);
    let mut pending = Vec::new();
    descend(vm, root, &mut pending);
    while let Some(visit) = pending.pop() {
        vm.spend(4)?;
        let (Visit::Enter(node) | Visit::Leave(node)) = visit;
        if sheets.remove(vm, node) || super::slots::flat_parent(vm, node).is_none() || is_any(vm, node, "textarea") {
            continue;
        }
        breaks = breaks.max(if is(vm, node, "p") { 2 } else { is_any(vm, node, BLOCKS).into() });
        let is_more_cells = || is_any(vm, node, "td th") && along(vm, node, NEXT).any(|it| is_any(vm, it, "td th"));
        let (piece, is_literal) = match visit {
            Visit::Leave(_) if is(vm, node, "br") => ("\n".into(), true),
            Visit::Leave(_) if is_more_cells() => ("\t".into(), true),
            Visit::Enter(_) if kind(vm, node) == Kind::Text && !sheets.veil(vm, node) => {
                (data(vm, node).to_string(), inclusive_ancestors(vm, node).any(|it| is(vm, it, "pre")))
            }
            Visit::Enter(_) if is_element(vm, node) => {
                pending.push(Visit::Leave(node));
                descend(vm, node, &mut pending);
                continue;
            }
            _ => continue,
        };
        for character in piece.chars() {
            if character.is_ascii_whitespace() && !is_literal {
                has_space = true;
                continue;
            }
            if !text.is_empty() && breaks > 0 {
                text.push_str(&"\n".repeat(breaks));
            } else if has_space && !character.is_ascii_whitespace() && text.ends_with(|it| !"\n\t".contains(it)) {
                text.push(' ');
            }
            text.push(character);
            (breaks, has_space) = (0, false);
        }
    }
    Ok(vm.string(text))
}

fn set_inner_text(vm: &mut Vm, element: Ref, call: &Call) -> JsResult<()> {
    if vm.text_with_numbers(call.argument(0)).is_some_and(|(_, template, _)| !template.contains(['\n', '\r'])) {
        return tree::replace_with_value(vm, call.argument(0), element);
    }
    let (text, owner) = (null_to_empty(vm, call.argument(0))?.to_string(), node_document(vm, element));
    let fragment = create_fragment(vm, owner);
    for (index, line) in text.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
        let line_break = (index > 0).then(|| create_element(vm, owner, HTML, "br"));
        let line = (!line.is_empty()).then(|| create_data(vm, owner, Kind::Text, line));
        line_break.into_iter().chain(line).try_for_each(|it| tree::insert(vm, it, fragment, None, By::Parser))?;
    }
    tree::replace_all(vm, Some(fragment), element)
}
