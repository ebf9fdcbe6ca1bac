//! Constraint validation, which decides whether a form fires `submit`.
//!
//! <https://html.spec.whatwg.org/multipage/form-control-infrastructure.html#constraints>

use loopcheck_host::work::{Steps, object};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Call, JsResult, Ref, Value, Vm, caught};

use super::binding::Member::*;
use super::binding::*;
use super::fire::{self, CANCELABLE, in_order};
use super::node::*;
use super::reflect::{control_type, double, integer, number};
use super::tokens::element_of;
use super::{attributes, fields, focus, forms};
use crate::idl::{intrinsic, keep, prototype_of};
use crate::surroundings::simulator::simulator;

const CLASS: &str = "ValidityState";
const FAULTS: &str = "valueMissing typeMismatch patternMismatch tooLong tooShort rangeUnderflow rangeOverflow stepMismatch badInput customError";

const CHECKS: &[Member] = &[
    Method("checkValidity", 0, |vm, this, _| check(vm, this, false)),
    Method("reportValidity", 0, |vm, this, _| check(vm, this, true)),
];
const CONTROLS: &str =
    "HTMLButtonElement HTMLFieldSetElement HTMLInputElement HTMLOutputElement HTMLSelectElement HTMLTextAreaElement";

pub(super) const TABLES: &[Table] = &[
    ("HTMLFormElement", CHECKS),
    (CONTROLS, CHECKS),
    (
        CONTROLS,
        &[
            Getter("willValidate", |vm, this, _| Ok(will_validate(vm, this).into())),
            Getter("validity", |vm, this, _| Ok(vm.new_record(prototype_of(vm, CLASS), CLASS, &[this.into()]).into())),
            Getter("validationMessage", |vm, this, _| match faults(vm, this)?.last() {
                Some(&"customError") if will_validate(vm, this) => Ok(rare(vm, this, Rare::CustomValidity)),
                Some(_) if will_validate(vm, this) && simulator(vm).is_some() => {
                    Ok(vm.string("Constraints not satisfied"))
                }
                Some(_) if will_validate(vm, this) => Err(vm.unsupported("a browser's own `validationMessage`")),
                _ => Ok(vm.string("")),
            }),
            Action("setCustomValidity", 1, |vm, this, call| {
                let message = Some(text(vm, call, 0)?).filter(|it| !it.is_empty()).map(|it| vm.string(it));
                set_rare(vm, this, Rare::CustomValidity, message.unwrap_or_default());
                Ok(())
            }),
        ],
    ),
    (CLASS, &[Getter("valid", |vm, this, _| Ok(faults(vm, element_of(vm, this))?.is_empty().into()))]),
];

pub(super) fn install(vm: &mut Vm) {
    let get = |vm: &mut Vm, call: &Call| {
        let (state, [_, fault]) = (receiver(vm, call)?, vm.captured(call));
        Ok(faults(vm, element_of(vm, state))?.iter().any(|it| spells(vm, fault, it)).into())
    };
    for fault in FAULTS.split(' ') {
        let captured = [vm.string(CLASS), vm.string(fault)];
        vm.define_accessor(prototype_of(vm, CLASS), fault, get, None, &captured);
    }
    let key = vm.key("RegExp");
    let constructor = object(vm.peek_property(GLOBAL, key).unwrap_or_default());
    keep(vm, "RegExp constructor", constructor);
}

fn will_validate(vm: &Vm, control: Ref) -> bool {
    let is_barred = matches!(control_type(vm, control), "hidden" | "reset" | "button")
        || forms::is_disabled(vm, control)
        || (is_any(vm, control, "input textarea") && attributes::has(vm, control, "readonly"));
    is_any(vm, control, "button input select textarea") && !is_barred
}

fn is_email(text: &str) -> bool {
    let is_label = |it: &str| {
        (1..=63).contains(&it.len())
            && it.trim_matches('-') == it
            && it.chars().all(|it| it.is_ascii_alphanumeric() || it == '-')
    };
    text.split_once('@').is_some_and(|(local, domain)| {
        let is_allowed = |it: char| it.is_ascii_alphanumeric() || ".!#$%&'*+/=?^_`{|}~-".contains(it);
        !local.is_empty() && local.chars().all(is_allowed) && domain.split('.').all(is_label)
    })
}

/// A pattern that does not compile constrains nothing.
fn mismatches(vm: &mut Vm, pattern: &str, value: &str) -> JsResult<bool> {
    let (constructor, arguments) =
        (intrinsic(vm, "RegExp constructor"), [vm.string(format!("^(?:{pattern})$")), vm.string("v")]);
    let Ok(pattern) = caught(vm.construct(constructor, &arguments, constructor))? else { return Ok(false) };
    let value = vm.string(value);
    Ok(vm.invoke(pattern, "test", &[value])? == false.into())
}

/// The names of the constraints that a control breaks, in the order of `FAULTS`.
fn faults(vm: &mut Vm, control: Ref) -> JsResult<Vec<&'static str>> {
    let (kind, value) = (control_type(vm, control), fields::value(vm, control));
    let is_required = |vm: &Vm, it| attributes::has(vm, it, "required");
    let is_missing = match kind {
        "checkbox" | "radio" => {
            let group = fields::group(vm, control)?;
            group.iter().any(|&it| is_required(vm, it)) && !group.iter().any(|&it| has_flag(vm, it, Rare::Checked))
        }
        "submit" | "image" => false,
        _ => is_required(vm, control) && value.is_empty() && will_validate(vm, control),
    };
    let is_bounded = ["min", "max", "step"].iter().any(|name| attributes::has(vm, control, name));
    if matches!(kind, "date" | "datetime-local" | "month" | "time" | "week") && is_bounded && !value.is_empty() {
        return Err(vm.unsupported("validating a date or a time against `min`, `max` or `step`"));
    }
    let is_text = !value.is_empty() && matches!(kind, "text" | "search" | "url" | "tel" | "email" | "password");
    let is_mistyped = match kind {
        "email" if attributes::has(vm, control, "multiple") => !value.split(',').all(|it| is_email(it.trim())),
        "email" => !is_email(&value),
        _ => kind == "url" && url::Url::parse(&value).is_err(),
    };
    let pattern = attributes::get(vm, control, "pattern").filter(|_| is_text);
    let is_unlike = pattern.map_or(Ok(false), |pattern| mismatches(vm, &pattern, &value))?;
    let length =
        Some(value.encode_utf16().count() as i32).filter(|&it| it > 0 && has_flag(vm, control, Rare::IsEdited));
    let limit = |name| length.zip(integer(vm, control, name).filter(|&it| it >= 0));
    let amount = number(&value).filter(|_| kind == "number");
    let steps = amount.zip(fields::step(vm, control)).map(|(amount, (step, base))| (amount - base) / step);
    let broken = [
        is_missing,
        is_text && is_mistyped,
        is_unlike,
        limit("maxlength").is_some_and(|(length, most)| length > most),
        limit("minlength").is_some_and(|(length, least)| length < least),
        amount.zip(double(vm, control, "min")).is_some_and(|(amount, min)| amount < min),
        amount.zip(double(vm, control, "max")).is_some_and(|(amount, max)| amount > max),
        steps.is_some_and(|steps| (steps - steps.round()).abs() > 1e-7),
        false,
        !rare(vm, control, Rare::CustomValidity).is_undefined(),
    ];
    Ok(FAULTS.split(' ').zip(broken).filter_map(|(name, is_broken)| is_broken.then_some(name)).collect())
}

/// The invalid controls of a form, or a control itself if it is invalid.
pub(super) fn invalid_in(vm: &mut Vm, element: Ref) -> JsResult<Vec<Ref>> {
    let mut invalid = Vec::new();
    for control in if is(vm, element, "form") { forms::controls(vm, element)? } else { vec![element] } {
        if will_validate(vm, control) && !faults(vm, control)?.is_empty() {
            invalid.push(control);
        }
    }
    Ok(invalid)
}

/// Fires `invalid` at each. To report is to focus the first of them too, unless its event is cancelled.
pub(super) fn announce(vm: &mut Vm, invalid: &[Ref], reports: bool) -> JsResult<()> {
    let focuses = reports && simulator(vm).is_none();
    let announce = |(index, &control): (usize, &Ref)| {
        Steps::new(&[control.into(), (focuses && index == 0).into()], |vm, values| {
            let report = Steps::new(values, |vm, values| {
                if values[1] == true.into() { focus::reveal_and_focus(vm, object(values[0])) } else { Ok(()) }
            });
            fire::unless_canceled(vm, object(values[0]), ("Event", "invalid"), &[CANCELABLE], report)
        })
    };
    in_order(vm, invalid.iter().enumerate().map(announce).collect())
}

fn check(vm: &mut Vm, element: Ref, reports: bool) -> JsResult {
    let invalid = invalid_in(vm, element)?;
    announce(vm, &invalid, reports).map(|()| Value::Bool(invalid.is_empty()))
}
