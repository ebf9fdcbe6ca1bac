//! Autonomous custom elements: the registry, and how an element comes to be one.
//!
//! <https://html.spec.whatwg.org/multipage/custom-elements.html>

use loopcheck_host::work::object;
use loopcheck_host::{errors, host_of};
use loopcheck_script::intrinsics::{GLOBAL, OBJECT_PROTOTYPE};
use loopcheck_script::{Abrupt, Attributes, Call, JsResult, OnWrite, Ref, Value, Vm, caught, names};

use super::binding::Member::*;
use super::binding::*;
use super::callbacks::{self, Callback};
use super::node::*;
use crate::events::exception;
use crate::idl::{intrinsic, keep, member, promised, prototype_of};

pub(super) const CLASS: &str = "CustomElementRegistry";
/// The registry's slots: lists of definitions, and of each awaited name with its promise.
const DEFINITIONS: usize = 0;
const AWAITED: usize = 1;

/// A definition's slots. Its callbacks follow these.
const LOCAL_NAME: usize = 0;
const CONSTRUCTOR: usize = 1;
pub(super) const OBSERVED: usize = 2;
/// The element that is being upgraded, and null once `super()` has returned it.
const UPGRADING: usize = 3;
pub(super) const CALLBACKS: usize = 4;

const RESERVED: &str = "annotation-xml color-profile font-face font-face-src font-face-uri font-face-format \
    font-face-name missing-glyph";

pub(super) const TABLES: &[Table] = &[(
    CLASS,
    &[
        Action("define", 2, define),
        Method("get", 1, |vm, _, call| {
            text(vm, call, 0).map(|name| named(vm, &name).map(|it| vm.slot(it, CONSTRUCTOR)).unwrap_or_default())
        }),
        Method("getName", 1, |vm, _, call| {
            Ok(of_constructor(vm, call.argument(0)).map_or(Value::Null, |it| vm.slot(it, LOCAL_NAME)))
        }),
        Method("whenDefined", 1, when_defined),
        Action("upgrade", 1, |vm, _, call| node_argument(vm, call, 0).and_then(|root| try_to_upgrade(vm, root))),
    ],
)];

pub(super) fn install(vm: &mut Vm) {
    let prototype = prototype_of(vm, CLASS);
    vm.lacks(prototype, "customElements.", "initialize", OnWrite::Define);
    let registry = vm.new_record(prototype, CLASS, &[Value::Undefined; 2]);
    keep(vm, "customElements", registry);
    vm.put(GLOBAL, "customElements", registry, Attributes::PLAIN);
}

fn definitions(vm: &Vm) -> Vec<Ref> {
    objects(vm, vm.slot(intrinsic(vm, "customElements"), DEFINITIONS))
}

pub(super) fn are_in_use(vm: &Vm) -> bool {
    !definitions(vm).is_empty()
}

fn named(vm: &Vm, name: &str) -> Option<Ref> {
    definitions(vm).into_iter().find(|&it| spells(vm, vm.slot(it, LOCAL_NAME), name))
}

fn of_constructor(vm: &Vm, constructor: Value) -> Option<Ref> {
    definitions(vm).into_iter().find(|&it| vm.slot(it, CONSTRUCTOR) == constructor)
}

/// "Look up a custom element definition".
pub(crate) fn look_up(vm: &Vm, owner: Ref, namespace: &str, name: &str) -> Option<Ref> {
    (name.contains('-') && namespace == HTML && owner == document(vm)).then(|| named(vm, name)).flatten()
}

/// That of an element whose constructor has succeeded.
pub(super) fn definition_of(vm: &Vm, node: Ref) -> Option<Ref> {
    rare(vm, node, Rare::Definition).as_object()
}

fn valid_name(vm: &mut Vm, call: &Call) -> JsResult<String> {
    let name = text(vm, call, 0)?;
    let is_barred = |it: char| it.is_ascii_uppercase() || it.is_ascii_whitespace() || "\0/>".contains(it);
    if !name.starts_with(|it: char| it.is_ascii_lowercase())
        || !name.contains('-')
        || name.contains(is_barred)
        || RESERVED.split(' ').any(|it| it == name)
    {
        return Err(fail(vm, call, "SyntaxError", &format!("\"{name}\" is not a valid custom element name")));
    }
    Ok(name)
}

fn define(vm: &mut Vm, registry: Ref, call: &Call) -> JsResult<()> {
    let constructor = call.argument(1);
    if !vm.is_constructor(constructor) {
        return Err(fail(vm, call, "TypeError", "parameter 2 is not of type 'Function'."));
    }
    let name = valid_name(vm, call)?;
    let taken = named(vm, &name).map(|_| format!("the name \"{name}\""));
    if let Some(taken) = taken.or(of_constructor(vm, constructor).map(|_| "this constructor".into())) {
        return Err(fail(vm, call, "NotSupportedError", &format!("{taken} has already been used with this registry")));
    } else if !member(vm, call.argument(2), "extends")?.is_undefined() {
        return Err(vm.unsupported("a custom element that `extends` a built-in one"));
    }
    let mut slots = vec![vm.string(name.as_str()), constructor, Value::Undefined, Value::Undefined];
    let prototype = vm.get(constructor, names::PROTOTYPE)?;
    for name in Callback::NAMES {
        match vm.get(prototype, name)? {
            callback if callback.is_undefined() || vm.is_callable(callback) => slots.push(callback),
            _ => return Err(fail(vm, call, "TypeError", &format!("The \"{name}\" property is not a function."))),
        }
    }
    if !slots[CALLBACKS + Callback::AttributeChanged as usize].is_undefined()
        && let observed @ Value::Object(_) = vm.get(constructor, "observedAttributes")?
    {
        let names = vm.iterable_to_list(observed)?.into_iter().map(|it| vm.to_string(it).map(|it| vm.string(it)));
        let names = names.collect::<JsResult<Vec<Value>>>()?;
        slots[OBSERVED] = new_list(vm, names);
    }
    if crate::idl::flag(vm, constructor, "formAssociated")? {
        return Err(vm.unsupported("a form-associated custom element"));
    }
    let definition = vm.new_record(OBJECT_PROTOTYPE, "CustomElementDefinition", &slots);
    let all = [definitions(vm), vec![definition]].concat();
    let all = new_list(vm, all);
    vm.set_slot(registry, DEFINITIONS, all);
    for element in select_deep(vm, document(vm), |vm, it| is(vm, it, &name))? {
        callbacks::enqueue_upgrade(vm, element, definition);
    }
    awaited(vm, registry, &name).map_or(Ok(()), |promise| vm.resolve_promise(promise, constructor))
}

fn awaited(vm: &Vm, registry: Ref, name: &str) -> Option<Ref> {
    items(vm, vm.slot(registry, AWAITED)).chunks(2).find(|pair| spells(vm, pair[0], name)).map(|pair| object(pair[1]))
}

fn when_defined(vm: &mut Vm, registry: Ref, call: &Call) -> JsResult {
    let name = match caught(valid_name(vm, call))? {
        Ok(name) => name,
        Err(error) => return promised(vm, |_, _| Err(Abrupt::Throw(error))),
    };
    match (named(vm, &name), awaited(vm, registry, &name)) {
        (Some(known), _) => promised(vm, |vm, promise| vm.resolve_promise(promise, vm.slot(known, CONSTRUCTOR))),
        (None, Some(promise)) => Ok(promise.into()),
        (None, None) => promised(vm, |vm, promise| {
            let mut all = items(vm, vm.slot(registry, AWAITED)).to_vec();
            all.extend([vm.string(name), promise.into()]);
            let all = new_list(vm, all);
            vm.set_slot(registry, AWAITED, all);
            Ok(())
        }),
    }
}

/// The constructor `HTMLElement`.
pub(super) fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let definition = call.new_target.and_then(|target| of_constructor(vm, target.into()));
    let definition =
        definition.ok_or_else(|| vm.type_error("Failed to construct 'HTMLElement': Illegal constructor"))?;
    let prototype = crate::idl::prototype_for_new(vm, call)?;
    let element = match vm.slot(definition, UPGRADING) {
        Value::Object(element) => {
            vm.set_slot(definition, UPGRADING, Value::Null);
            element
        }
        Value::Null => {
            return Err(vm.type_error("Failed to construct 'HTMLElement': This instance is already constructed"));
        }
        _ => {
            let element = blank(vm, definition);
            set_rare(vm, element, Rare::Definition, definition);
            element
        }
    };
    vm.inherit(element, prototype);
    Ok(element.into())
}

fn blank(vm: &mut Vm, definition: Ref) -> Ref {
    let name = string(vm, vm.slot(definition, LOCAL_NAME)).to_string();
    create_element(vm, document(vm), HTML, &name)
}

fn run_constructor(vm: &mut Vm, definition: Ref) -> JsResult<Ref> {
    let constructor = object(vm.slot(definition, CONSTRUCTOR));
    vm.construct(constructor, &[], constructor)
}

/// "Create an element", with the synchronous custom elements flag.
pub(crate) fn create(vm: &mut Vm, definition: Ref) -> JsResult<Ref> {
    let made = run_constructor(vm, definition).and_then(|made| {
        let fault = match as_node(vm, made.into()).filter(|&it| definition_of(vm, it) == Some(definition)) {
            None => "have the same localName",
            Some(_) if !super::attributes::list(vm, made).is_empty() => "not have attributes",
            Some(_) if children(vm, made).next().is_some() => "not have children",
            Some(_) if parent(vm, made).is_some() => "not have a parent",
            Some(_) => return Ok(made),
        };
        let message = format!("Failed to execute 'createElement' on 'Document': The result must {fault}");
        Err(exception::dom_exception(vm, "NotSupportedError", &message))
    });
    caught(made)?.or_else(|exception| {
        errors::report_exception(vm, exception, errors::thrown_at(vm, exception))?;
        let failed = blank(vm, definition);
        set_rare(vm, failed, Rare::Definition, false);
        vm.inherit(failed, prototype_of(vm, "HTMLUnknownElement"));
        Ok(failed)
    })
}

/// For `root` and all that is below it.
pub(super) fn try_to_upgrade(vm: &mut Vm, root: Ref) -> JsResult<()> {
    if are_in_use(vm) {
        select_deep(vm, root, is_html)?.into_iter().for_each(|element| try_to_upgrade_one(vm, element));
    }
    Ok(())
}

/// In the page, Chromium upgrades new markup before the elements that it replaces hear of their removal. Firefox does
/// so afterwards, when it is inserted.
pub(super) fn upgrade_parsed(vm: &mut Vm, fragment: Ref, context: Ref) -> JsResult<()> {
    let is_custom = |vm: &Vm, it| is_html(vm, it) && named(vm, &local_name(vm, it)).is_some();
    let may_matter = are_in_use(vm)
        && is_in_page(vm, context)
        && find(vm, fragment, is_custom)?.is_some()
        && find(vm, context, |vm, it| it != context && is_custom(vm, it))?.is_some();
    if may_matter
        && host_of(vm).choose_among(&[
            "custom elements are upgraded before they are inserted",
            "custom elements are upgraded as they are inserted",
        ]) == 1
    {
        Ok(())
    } else {
        try_to_upgrade(vm, fragment)
    }
}

pub(super) fn try_to_upgrade_one(vm: &mut Vm, element: Ref) {
    if let Some(definition) = look_up(vm, node_document(vm, element), HTML, &local_name(vm, element)) {
        callbacks::enqueue_upgrade(vm, element, definition);
    }
}

/// "Upgrade an element". While its constructor runs, the element gets no further callbacks.
pub(super) fn upgrade(vm: &mut Vm, element: Ref, definition: Ref) -> JsResult<()> {
    if !rare(vm, element, Rare::Definition).is_undefined() {
        return Ok(());
    }
    set_rare(vm, element, Rare::Definition, false);
    callbacks::enqueue_attributes(vm, element, definition);
    if is_in_page(vm, element) {
        callbacks::enqueue(vm, element, definition, Callback::Connected, &[]);
    }
    let outer = vm.slot(definition, UPGRADING);
    vm.set_slot(definition, UPGRADING, element);
    let made = run_constructor(vm, definition);
    vm.set_slot(definition, UPGRADING, outer);
    if matches!(made, Ok(made) if made == element) {
        set_rare(vm, element, Rare::Definition, definition);
        return Ok(());
    }
    callbacks::forget(vm, element);
    made.and_then(|_| {
        Err(vm.type_error("custom element constructors must call super() first and must not return a different object"))
    })
}
