//! Forms: which controls and labels belong together, and submitting and resetting.
//!
//! <https://html.spec.whatwg.org/multipage/form-control-infrastructure.html>

use loopcheck_host::work::{Steps, object};
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::fire::{self, BUBBLES, CANCELABLE, in_order};
use super::node::*;
use super::queries::Query;
use super::reflect::{control_type, keyword};
use super::{attributes, collections, disclosure, fields, options, validity};

pub(super) const DISABLEABLE: &str = "button fieldset input optgroup option select textarea";
const LISTED: &str = "button fieldset input object output select textarea";

pub(super) const TABLES: &[Table] = &[
    (
        "HTMLFormElement HTMLFieldSetElement",
        &[Getter("elements", |vm, this, _| {
            same_object(vm, this, Rare::Members, |vm| collections::live(vm, Query::Controls, this, ""))
        })],
    ),
    (
        "HTMLFormElement",
        &[
            Getter("length", |vm, this, _| Ok(controls(vm, this)?.len().into())),
            Action("submit", 0, |vm, this, _| send(vm, this, None)),
            Action("requestSubmit", 0, request_submit),
            Action("reset", 0, |vm, this, _| reset(vm, this)),
        ],
    ),
    (
        "HTMLButtonElement HTMLFieldSetElement HTMLInputElement HTMLOutputElement HTMLSelectElement HTMLTextAreaElement",
        &[Getter("form", |vm, this, _| Ok(nullable(owner(vm, this))))],
    ),
    (
        "HTMLButtonElement HTMLInputElement HTMLSelectElement HTMLTextAreaElement",
        &[Getter("labels", |vm, this, _| Ok(collections::live(vm, Query::Labels, this, "").into()))],
    ),
    ("HTMLLabelElement", &[Getter("control", |vm, this, _| Ok(nullable(labeled(vm, this))))]),
    (
        "RadioNodeList",
        &[Property(
            "value",
            |vm, list, _| {
                let checked = radios(vm, list)?.into_iter().find(|&it| has_flag(vm, it, Rare::Checked));
                give(vm, |vm| checked.map(|it| fields::value(vm, it)).unwrap_or_default())
            },
            |vm, list, call| {
                let wanted = text(vm, call, 0)?;
                let radio = radios(vm, list)?.into_iter().find(|&it| fields::value(vm, it) == wanted);
                radio.map_or(Ok(()), |radio| fields::check(vm, radio, true))
            },
        )],
    ),
];

fn radios(vm: &mut Vm, list: Ref) -> JsResult<Vec<Ref>> {
    Ok(collections::nodes(vm, list)?.into_iter().filter(|&it| control_type(vm, it) == "radio").collect())
}

/// The element in the same tree whose id is this attribute's value. The outer option is that of the attribute.
fn referred_to(vm: &Vm, element: Ref, attribute: &str) -> Option<Option<Ref>> {
    let id = attributes::get(vm, element, attribute)?;
    Some(inclusive_descendants(vm, root(vm, element)).find(|&it| attributes::equals(vm, it, "id", &id)))
}

pub(crate) fn owner(vm: &Vm, control: Ref) -> Option<Ref> {
    match referred_to(vm, control, "form").filter(|_| is_connected(vm, control)) {
        Some(named) => named.filter(|&it| is(vm, it, "form")),
        None => along(vm, control, PARENT).find(|&it| is(vm, it, "form")),
    }
}

/// The `elements` of a form or a `fieldset`.
pub(super) fn controls(vm: &mut Vm, holder: Ref) -> JsResult<Vec<Ref>> {
    let is_form = is(vm, holder, "form");
    select(vm, if is_form { root(vm, holder) } else { holder }, |vm, it| {
        is_any(vm, it, LISTED)
            && it != holder
            && (!is_form || (owner(vm, it) == Some(holder) && control_type(vm, it) != "image"))
    })
}

pub(super) fn labeled(vm: &Vm, label: Ref) -> Option<Ref> {
    let is_labelable = |&it: &Ref| {
        is_any(vm, it, "button input meter output progress select textarea") && control_type(vm, it) != "hidden"
    };
    referred_to(vm, label, "for")
        .map_or_else(|| inclusive_descendants(vm, label).find(is_labelable), |it| it.filter(is_labelable))
}

pub(super) fn labels(vm: &mut Vm, control: Ref) -> JsResult<Vec<Ref>> {
    select(vm, root(vm, control), |vm, it| is(vm, it, "label") && labeled(vm, it) == Some(control))
}

/// "Actually disabled".
pub(super) fn is_disabled(vm: &Vm, element: Ref) -> bool {
    let disables = |holder, child| {
        let legend = || children(vm, holder).find(|&it| is(vm, it, "legend"));
        attributes::has(vm, holder, "disabled")
            && if is_any(vm, element, "option optgroup") {
                is(vm, holder, "optgroup")
            } else {
                is(vm, holder, "fieldset") && legend() != Some(child)
            }
    };
    is_any(vm, element, DISABLEABLE)
        && (attributes::has(vm, element, "disabled")
            || inclusive_ancestors(vm, element)
                .any(|child| parent(vm, child).is_some_and(|holder| disables(holder, child))))
}

pub(super) fn is_submit_button(vm: &Vm, element: Ref) -> bool {
    matches!(control_type(vm, element), "submit" | "image")
}

/// "Construct the entry list", for `new FormData(form, submitter)`. It is `None` for what is no form.
pub(crate) fn entries(vm: &mut Vm, form: Value, submitter: Value) -> JsResult<Option<Vec<(String, String)>>> {
    let Some(form) = as_node(vm, form).filter(|&it| is(vm, it, "form")) else { return Ok(None) };
    let mut entries = Vec::new();
    for control in controls(vm, form)? {
        let name = attributes::get(vm, control, "name").unwrap_or_default();
        let values = match control_type(vm, control) {
            _ if name.is_empty() || is_disabled(vm, control) || is_any(vm, control, "fieldset object output") => {
                continue;
            }
            "file" => return Err(vm.unsupported("`new FormData(form)` with a field for files")),
            "checkbox" | "radio" if !has_flag(vm, control, Rare::Checked) => continue,
            "submit" | "reset" | "button" if submitter != control.into() => continue,
            _ if is(vm, control, "select") => {
                let enabled = options::selected(vm, control).into_iter().filter(|&it| !is_disabled(vm, it));
                enabled.map(|it| options::value(vm, it)).collect()
            }
            _ => vec![fields::value(vm, control)],
        };
        entries.extend(values.into_iter().map(|value| (name.clone(), value)));
    }
    Ok(Some(entries))
}

fn request_submit(vm: &mut Vm, form: Ref, call: &Call) -> JsResult<()> {
    match optional_node(vm, call, 0)? {
        Some(it) if !is_submit_button(vm, it) => {
            Err(fail(vm, call, "TypeError", "The specified element is not a submit button."))
        }
        Some(it) if owner(vm, it) != Some(form) => {
            Err(fail(vm, call, "NotFoundError", "The specified element is not owned by this form element."))
        }
        submitter => submit(vm, form, submitter),
    }
}

/// Takes steps during which the same cannot begin again.
pub(super) fn exclusively(vm: &mut Vm, element: Ref, flag: Rare, steps: Steps) -> JsResult<()> {
    if has_flag(vm, element, flag) {
        return Ok(());
    }
    set_flag(vm, element, flag, true);
    let release = Steps::new(&[element.into(), (flag == Rare::IsResetting).into()], |vm, values| {
        set_flag(vm, object(values[0]), if values[1] == true.into() { Rare::IsResetting } else { Rare::IsBusy }, false);
        Ok(())
    });
    in_order(vm, vec![steps, release])
}

pub(super) fn submit(vm: &mut Vm, form: Ref, submitter: Option<Ref>) -> JsResult<()> {
    if !is_in_page(vm, form) {
        return Ok(());
    }
    let steps = Steps::new(&[form.into(), nullable(submitter)], |vm, values| {
        let (form, submitter) = (object(values[0]), values[1].as_object());
        let is_trusting = attributes::has(vm, form, "novalidate")
            || submitter.is_some_and(|it| attributes::has(vm, it, "formnovalidate"));
        let invalid = if is_trusting { Vec::new() } else { validity::invalid_in(vm, form)? };
        if !invalid.is_empty() {
            return validity::announce(vm, &invalid, true);
        }
        let send = Steps::new(values, |vm, values| send(vm, object(values[0]), values[1].as_object()));
        fire::unless_canceled(
            vm,
            form,
            ("SubmitEvent", "submit"),
            &[BUBBLES, CANCELABLE, ("submitter", values[1])],
            send,
        )
    });
    exclusively(vm, form, Rare::IsBusy, steps)
}

fn send(vm: &mut Vm, form: Ref, submitter: Option<Ref>) -> JsResult<()> {
    let (holder, name) =
        submitter.filter(|&it| attributes::has(vm, it, "formmethod")).map_or((form, "method"), |it| (it, "formmethod"));
    if !is_in_page(vm, form) {
        return Ok(());
    }
    if keyword(vm, holder, name, "get dialog") != "dialog" {
        if super::user::stays_on_the_page(vm) {
            return Ok(());
        }
        return Err(vm.unsupported("the navigation that submitting a form starts, unless `submit` is cancelled,"));
    }
    let result = submitter.and_then(|it| attributes::get(vm, it, "value")).map(|it| vm.string(it));
    let dialog = inclusive_ancestors(vm, form).find(|&it| is(vm, it, "dialog"));
    dialog.map_or(Ok(()), |dialog| disclosure::close(vm, dialog, result.unwrap_or_default()))
}

pub(super) fn reset(vm: &mut Vm, form: Ref) -> JsResult<()> {
    let steps = Steps::new(&[form.into()], |vm, values| {
        let restore = Steps::new(values, |vm, values| {
            let controls = controls(vm, object(values[0]))?;
            controls
                .into_iter()
                .try_for_each(|it| if is(vm, it, "select") { options::reset(vm, it) } else { fields::reset(vm, it) })
        });
        fire::unless_canceled(vm, object(values[0]), ("Event", "reset"), &[BUBBLES, CANCELABLE], restore)
    });
    exclusively(vm, form, Rare::IsResetting, steps)
}

/// What Enter does in a field.
pub(super) fn submit_implicitly(vm: &mut Vm, field: Ref) -> JsResult<()> {
    let Some(form) = owner(vm, field) else { return Ok(()) };
    let all = controls(vm, form)?;
    match all.iter().find(|&&it| is_submit_button(vm, it)) {
        Some(&button) => super::activation::click(vm, button, true),
        None if all.iter().filter(|&&it| is(vm, it, "input") && fields::is_field(vm, it)).count() > 1 => Ok(()),
        None => submit(vm, form, None),
    }
}
