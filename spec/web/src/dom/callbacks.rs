//! `custom-reactions`: when the callbacks of custom elements run.
//!
//! <https://html.spec.whatwg.org/multipage/custom-elements.html#custom-element-reactions>

use html5ever::Attribute;
use loopcheck_host::turn::{call_back, then};
use loopcheck_host::work::Steps;
use loopcheck_host::{errors, host_of};
use loopcheck_script::{JsResult, Ref, Value, Vm, caught};

use super::custom::{self, CALLBACKS, OBSERVED, definition_of};
use super::manual::CUSTOM_REACTIONS;
use super::node::*;
use super::{attributes, parse};

#[derive(Clone, Copy)]
pub(super) enum Callback {
    Connected,
    Disconnected,
    Adopted,
    AttributeChanged,
}

impl Callback {
    pub const NAMES: [&str; 4] =
        ["connectedCallback", "disconnectedCallback", "adoptedCallback", "attributeChangedCallback"];
}

#[derive(Clone, Debug, Hash)]
enum Reaction {
    Upgrade(Ref),
    Call(Value, Box<[Value]>),
}

/// Both lists are empty between tasks.
#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Queues {
    /// The element queues of all the DOM calls that are running, the outermost first.
    elements: Vec<Ref>,
    reactions: Vec<(Ref, Reaction)>,
}

fn queues(vm: &mut Vm) -> &mut Queues {
    &mut host_of(vm).state::<super::State>().callbacks
}

fn push(vm: &mut Vm, element: Ref, reaction: Reaction) {
    queues(vm).elements.push(element);
    queues(vm).reactions.push((element, reaction));
}

pub(super) fn enqueue_upgrade(vm: &mut Vm, element: Ref, definition: Ref) {
    push(vm, element, Reaction::Upgrade(definition));
}

pub(super) fn enqueue(vm: &mut Vm, element: Ref, definition: Ref, callback: Callback, arguments: &[Value]) {
    let function = vm.slot(definition, CALLBACKS + callback as usize);
    if !function.is_undefined() {
        push(vm, element, Reaction::Call(function, arguments.into()));
    }
}

fn enqueue_attribute(vm: &mut Vm, element: Ref, definition: Ref, attribute: Ref, [old, new]: [Value; 2]) {
    let name = vm.slot(attribute, NAME);
    if items(vm, vm.slot(definition, OBSERVED)).iter().any(|&observed| vm.strict_equals(observed, name)) {
        enqueue(vm, element, definition, Callback::AttributeChanged, &[name, old, new, vm.slot(attribute, NAMESPACE)]);
    }
}

/// Announces the attributes that the element already has.
pub(super) fn enqueue_attributes(vm: &mut Vm, element: Ref, definition: Ref) {
    for attribute in attributes::list(vm, element) {
        enqueue_attribute(vm, element, definition, attribute, [Value::Null, vm.slot(attribute, DATA)]);
    }
}

pub(super) fn forget(vm: &mut Vm, element: Ref) {
    queues(vm).reactions.retain(|&(other, _)| other != element);
}

/// To change an attribute is the last thing that any call does, so the callback need not wait for its end.
pub(super) fn attribute_changed(vm: &mut Vm, element: Ref, attribute: Ref, values: [Value; 2]) -> JsResult<()> {
    let Some(definition) = definition_of(vm, element) else { return Ok(()) };
    around(vm, |vm| {
        enqueue_attribute(vm, element, definition, attribute, values);
        Ok(())
    })
}

/// `node` has entered or left `parent`, with all that is below it.
pub(super) fn moved(vm: &mut Vm, node: Ref, parent: Ref, callback: Callback) -> JsResult<()> {
    if !custom::are_in_use(vm) || !is_connected(vm, parent) {
        return Ok(());
    }
    for element in select_deep(vm, node, is_html)? {
        match (definition_of(vm, element), callback) {
            (Some(definition), _) => enqueue(vm, element, definition, callback, &[]),
            (None, Callback::Connected) => custom::try_to_upgrade_one(vm, element),
            (None, _) => {}
        }
    }
    Ok(())
}

fn take_next(vm: &mut Vm, element: Ref) -> JsResult<Option<Reaction>> {
    let reactions = &mut queues(vm).reactions;
    let work = reactions.len() as u64 / 16;
    let next = reactions.iter().position(|&(other, _)| other == element).map(|place| reactions.remove(place).1);
    vm.spend(work).map(|()| next)
}

fn invoke(vm: &mut Vm, element: Ref, reaction: Reaction) -> JsResult<()> {
    host_of(vm).cite(&CUSTOM_REACTIONS);
    match reaction {
        Reaction::Upgrade(definition) => custom::upgrade(vm, element, definition),
        Reaction::Call(function, arguments) => vm.call(function, element.into(), &arguments).map(drop),
    }
}

/// `[CEReactions]`: runs `steps`, and then the reactions of the elements that they touched.
pub(super) fn around<T>(vm: &mut Vm, steps: impl FnOnce(&mut Vm) -> JsResult<T>) -> JsResult<T> {
    let start = queues(vm).elements.len();
    let result = caught(steps(vm))?;
    let mut next = start;
    while let Some(&element) = queues(vm).elements.get(next) {
        match take_next(vm, element)? {
            None => next += 1,
            Some(reaction) => {
                if let Err(exception) = caught(invoke(vm, element, reaction))? {
                    errors::report_exception(vm, exception, errors::thrown_at(vm, exception))?;
                }
            }
        }
    }
    queues(vm).elements.truncate(start);
    result.map_err(loopcheck_script::Abrupt::Throw)
}

/// Whether the page's parser has left reactions for [`run_in_task`].
pub(crate) fn are_waiting(vm: &mut Vm) -> bool {
    !queues(vm).elements.is_empty()
}

/// With no script on the stack, a checkpoint follows each callback. It must be the last act of a task's step.
pub(crate) fn run_in_task(vm: &mut Vm) -> JsResult<()> {
    while let Some(&element) = queues(vm).elements.first() {
        if let Some(reaction) = take_next(vm, element)? {
            then(vm, Steps::new(&[], |vm, _| run_in_task(vm)));
            return call_back(vm, |vm| invoke(vm, element, reaction));
        }
        queues(vm).elements.remove(0);
    }
    Ok(())
}

/// Gives an element that the page's parser has constructed all of its attributes, before it hears of any.
pub(crate) fn add_attributes(vm: &mut Vm, element: Ref, added: &[Attribute]) -> JsResult<()> {
    let Some(definition) = definition_of(vm, element) else { return parse::add_attributes(vm, element, added) };
    set_rare(vm, element, Rare::Definition, false);
    parse::add_attributes(vm, element, added)?;
    set_rare(vm, element, Rare::Definition, definition);
    enqueue_attributes(vm, element, definition);
    Ok(())
}
