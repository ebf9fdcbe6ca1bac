//! `parser-chunks`: the page's tree is built in tasks, from one script to the next.
//!
//! <https://html.spec.whatwg.org/multipage/parsing.html#scriptEndTag>

use std::sync::Arc;

use html5ever::{Attribute, QualName};
use loopcheck_host::turn::{call_back, then};
use loopcheck_host::work::{Steps, object};
use loopcheck_host::{Host, host_of, settings_of};
use loopcheck_script::{JsResult, Ref, Value, Vm};

use super::{end, has_company, manual, scripts, spin, state};
use crate::dom::hooks::Frames;
use crate::dom::node::{self, Kind, Rare};
use crate::dom::tree::{self, By};
use crate::dom::{self, callbacks, custom};
use crate::surroundings::markup::{Markup, Position, Step};

const CHUNKS: &str =
    "The page arrives in pieces that each end before a start tag or after a script, never inside a text.";

const LONG_PAGE: &str =
    "The page is long, so no piece ends before an element that has the same name, id and class as an earlier one.";

#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Parser {
    /// How many of the markup's steps have been taken.
    taken: usize,
    nodes: Vec<Ref>,
}

/// What the windows of a realm show.
#[derive(Clone, Default)]
struct Page(Option<Arc<Markup>>);

/// It is for use before any program has run.
pub fn set_markup(vm: &mut Vm, markup: Arc<Markup>) {
    host_of(vm).settings_mut::<Page>().0 = Some(markup);
}

pub(super) fn markup(vm: &Vm) -> Option<Arc<Markup>> {
    vm.host::<Host>().settings::<Page>().and_then(|page| page.0.clone())
}

pub(super) fn begin(vm: &mut Vm) -> JsResult<()> {
    let document = node::document(vm);
    tree::replace_all(vm, None, document)?;
    state(vm).parser.nodes.push(document);
    parse_chunk(vm, false)
}

/// Goes on after a script, in a later task if anything could come between.
pub(super) fn resume(vm: &mut Vm) -> JsResult<()> {
    spin(vm, "more of the page", &manual::PARSER_CHUNKS, Steps::new(&[], |vm, _| parse_chunk(vm, false)))
}

/// A task that runs meanwhile can see the tree only as it is at a cut, and single elements reach every cut. So the
/// choice is between one element and all of them, unless a mutation observer can tell how they were grouped.
fn parse_chunk(vm: &mut Vm, mut has_grown: bool) -> JsResult<()> {
    let markup = markup(vm).expect("only a page is parsed");
    let mut may_cut = has_company(vm) && !is_unwatched(vm, &markup);
    loop {
        let step = markup.steps.get(state(vm).parser.taken);
        if matches!(step, Some(Step::Element(_)) | None)
            && !markup.repetitions.contains(&state(vm).parser.taken)
            && std::mem::take(&mut has_grown)
            && (std::mem::take(&mut may_cut) || dom::has_pending_observers(vm))
        {
            vm.assume(CHUNKS);
            if !markup.repetitions.is_empty() {
                vm.assume(LONG_PAGE);
            }
            let pauses = host_of(vm).choose_openly(2) == 1;
            host_of(vm).label(|| if pauses { "" } else { "the parser goes on" }.into());
            if pauses {
                if host_of(vm).is_recording() {
                    let elements =
                        markup.steps[..state(vm).parser.taken].iter().filter(|it| matches!(it, Step::Element(_)));
                    host_of(vm).give(loopcheck_host::Topic::ElementsAtCut, elements.count() as f64);
                }
                return resume(vm);
            }
        }
        let Some(step) = step else {
            state(vm).parser = Parser::default();
            return end::stop_parsing(vm);
        };
        state(vm).parser.taken += 1;
        has_grown |= match step {
            Step::Element(tag) => !tag.is("script"),
            Step::Text(_, text) => !text.trim_ascii().is_empty(),
            _ => false,
        };
        vm.spend(1)?;
        if let Step::EndScript(script) = *step {
            let values = [state(vm).parser.nodes[script].into(), script.into()];
            let prepare = Steps::new(&values, |vm, values| {
                let number = vm.to_length(values[1])?;
                scripts::prepare_parsed(vm, object(values[0]), number as usize)
            });
            // There is a checkpoint first.
            then(vm, prepare);
            return call_back(vm, |_| Ok(()));
        }
        let go_on = || Steps::new(&[], |vm, _| parse_chunk(vm, true));
        if let Step::Element(tag) = step
            && let Some(definition) = custom::look_up(vm, node::document(vm), &tag.name.ns, &tag.name.local)
            && !is_for_a_template(vm, &markup)
        {
            then(vm, go_on());
            then(vm, Steps::new(&[definition.into()], construct));
            return call_back(vm, |_| Ok(()));
        }
        take(vm, step)?;
        if let Step::Insert(_, new) = *step
            && let Some(&element) = state(vm).parser.nodes.get(new)
            && node::is(vm, element, "iframe")
            && node::is_in_page(vm, element)
        {
            // Its page may run, and post, before the next element is there.
            then(vm, go_on());
            return (settings_of::<Frames>(vm).connected)(vm, element);
        }
        if callbacks::are_waiting(vm) {
            then(vm, go_on());
            return callbacks::run_in_task(vm);
        }
    }
}

/// Whether this is a tab or a frame that has no code yet, and no claim on it, so that nothing could see a cut.
fn is_unwatched(vm: &mut Vm, markup: &Markup) -> bool {
    let (taken, host) = (state(vm).parser.taken, host_of(vm));
    let is_claimed = host.id == loopcheck_host::MAIN && crate::Surroundings::of(&host.options).has_invariant;
    let has_code = |step: &Step| matches!(step, Step::EndScript(_));
    (host.has_tabs || host.seat().is_frame)
        && !is_claimed
        && !markup.steps[..taken].iter().any(has_code)
        && markup.code.iter().all(|(specifier, _)| specifier.via != loopcheck_script::Via::Handler)
        && !host.has_pending_work()
}

/// Whether the element of the step that has just been taken will lie in a template, where it stays undefined.
fn is_for_a_template(vm: &mut Vm, markup: &Markup) -> bool {
    let Some(&Step::Insert(position, _)) = markup.steps.get(state(vm).parser.taken) else { return false };
    locate(vm, position).is_none_or(|(parent, _)| node::node_document(vm, parent) != node::document(vm))
}

/// Makes the custom element of the step that has just been taken. A checkpoint comes before it gets its attributes.
fn construct(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let finish = Steps::new(&[], |vm, _| {
        let (markup, parser) = (markup(vm).expect("only a page is parsed"), &state(vm).parser);
        if let (Step::Element(tag), Some(&element)) = (&markup.steps[parser.taken - 1], parser.nodes.last()) {
            add_attributes(vm, element, &tag.attributes)?;
        }
        callbacks::run_in_task(vm)
    });
    then(vm, finish);
    call_back(vm, |vm| custom::create(vm, object(values[0])).map(|element| state(vm).parser.nodes.push(element)))
}

fn take(vm: &mut Vm, step: &Step) -> JsResult<()> {
    let (document, node_at) = (node::document(vm), |vm: &mut Vm, number: usize| state(vm).parser.nodes[number]);
    let created = match step {
        Step::Element(tag) => {
            let element = node::create_element(vm, document, &tag.name.ns, &tag.name.local);
            node::set_flag(vm, element, Rare::IsOrdered, tag.is("script"));
            add_attributes(vm, element, &tag.attributes).map(|()| element)?
        }
        Step::Comment(text) => node::create_data(vm, document, Kind::Comment, text.as_str()),
        Step::Doctype(parts) => node::create_doctype(vm, document, parts.each_ref().map(String::as_str)),
        Step::Content(template) => {
            let template = node_at(vm, *template);
            object(node::rare(vm, template, Rare::Content))
        }
        Step::Insert(position, new) => {
            let (place, new) = (locate(vm, *position), node_at(vm, *new));
            return place.map_or(Ok(()), |(parent, child)| tree::insert(vm, new, parent, child, By::Parser));
        }
        Step::Text(position, text) => {
            return locate(vm, *position).map_or(Ok(()), |(parent, child)| tree::insert_text(vm, text, parent, child));
        }
        Step::AddAttributes(element, attributes) => {
            let element = node_at(vm, *element);
            return add_attributes(vm, element, attributes);
        }
        Step::Remove(removed) => {
            let removed = node_at(vm, *removed);
            return tree::remove(vm, removed);
        }
        Step::MoveChildren(from, to) => {
            let (from, to) = (node_at(vm, *from), node_at(vm, *to));
            let moved: Vec<Ref> = node::children(vm, from).collect();
            return moved.into_iter().try_for_each(|child| tree::insert(vm, child, to, None, By::Parser));
        }
        Step::Quirky => {
            node::set_flag(vm, document, Rare::IsQuirky, true);
            return Ok(());
        }
        Step::EndScript(_) => return Ok(()),
    };
    state(vm).parser.nodes.push(created);
    Ok(())
}

/// A parent, and the child to insert before.
fn locate(vm: &mut Vm, position: Position) -> Option<(Ref, Option<Ref>)> {
    match position {
        Position::In(parent) => Some((state(vm).parser.nodes[parent], None)),
        Position::Before(sibling, fallback) => {
            let sibling = state(vm).parser.nodes[sibling];
            let beside = node::parent(vm, sibling).map(|parent| (parent, Some(sibling)));
            beside.or_else(|| locate(vm, Position::In(fallback?)))
        }
    }
}

fn add_attributes(vm: &mut Vm, element: Ref, attributes: &[(QualName, String)]) -> JsResult<()> {
    let attributes =
        attributes.iter().map(|(name, value)| Attribute { name: name.clone(), value: value.as_str().into() });
    callbacks::add_attributes(vm, element, &attributes.collect::<Vec<_>>())
}
