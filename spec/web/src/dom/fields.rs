//! The value of an `input` or a `textarea`, and the checkedness of a box.
//!
//! <https://html.spec.whatwg.org/multipage/input.html#common-input-element-apis>

use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::node::*;
use super::reflect::{self, control_type, double, number};
use super::{attributes, caret, dates, forms, options, transfer};

pub(super) const TABLES: &[Table] = &[
    (
        "HTMLInputElement HTMLTextAreaElement",
        &[Property(
            "value",
            |vm, this, _| {
                if control_type(vm, this) == "color" && !is_hex_colour(&value(vm, this)) {
                    return Err(vm.unsupported("the value of a colour's field that was not given as `#rrggbb`"));
                }
                give(vm, |vm| value(vm, this))
            },
            assign,
        )],
    ),
    (
        "HTMLInputElement",
        &[
            Property(
                "checked",
                |vm, this, _| Ok(has_flag(vm, this, Rare::Checked).into()),
                |vm, this, call| check(vm, this, is_true(vm, call, 0)),
            ),
            Property(
                "indeterminate",
                |vm, this, _| Ok(has_flag(vm, this, Rare::Indeterminate).into()),
                |vm, this, call| {
                    set_flag(vm, this, Rare::Indeterminate, is_true(vm, call, 0));
                    Ok(())
                },
            ),
            Property(
                "valueAsNumber",
                |vm, this, _| {
                    Ok(is_numeric(vm, this)?.then(|| number(&value(vm, this))).flatten().unwrap_or(f64::NAN).into())
                },
                |vm, this, call| {
                    if !is_numeric(vm, this)? {
                        return Err(fail(
                            vm,
                            call,
                            "InvalidStateError",
                            "This input element does not support Number values.",
                        ));
                    }
                    let number = vm.to_number(call.argument(0))?;
                    vm.to_text(number.into()).map(|text| set_value(vm, this, &text))
                },
            ),
        ],
    ),
    (
        "HTMLTextAreaElement",
        &[
            Getter("type", |vm, _, _| Ok(vm.string("textarea"))),
            Getter("textLength", |vm, this, _| Ok(value(vm, this).encode_utf16().count().into())),
            Property("defaultValue", |vm, this, _| Ok(vm.string(child_text(vm, this))), reflect::set_text_content),
        ],
    ),
    (
        "HTMLOutputElement",
        &[Property("value", |vm, this, _| Ok(vm.string(descendant_text(vm, this))), reflect::set_text_content)],
    ),
];

fn is_numeric(vm: &Vm, input: Ref) -> JsResult<bool> {
    match control_type(vm, input) {
        "date" | "datetime-local" | "month" | "time" | "week" => Err(vm.unsupported("a date or a time as a number")),
        kind => Ok(matches!(kind, "number" | "range")),
    }
}

pub(super) fn is_checkable(vm: &Vm, element: Ref) -> bool {
    matches!(control_type(vm, element), "checkbox" | "radio")
}

/// Whether it has a value of its own, apart from its attribute.
pub(super) fn is_field(vm: &Vm, element: Ref) -> bool {
    is(vm, element, "textarea")
        || !matches!(
            control_type(vm, element),
            "" | "button" | "checkbox" | "file" | "hidden" | "image" | "radio" | "reset" | "submit"
        )
}

/// The value of any control.
pub(super) fn value(vm: &Vm, control: Ref) -> String {
    let (own, attribute) = (rare(vm, control, Rare::Value), attributes::get(vm, control, "value"));
    match control_type(vm, control) {
        _ if is(vm, control, "select") => options::select_value(vm, control),
        _ if is_field(vm, control) && !own.is_undefined() => sanitize(vm, control, &string(vm, own).to_string()),
        _ if is(vm, control, "textarea") => sanitize(vm, control, &child_text(vm, control).to_string()),
        _ if is_field(vm, control) => sanitize(vm, control, &attribute.unwrap_or_default()),
        "checkbox" | "radio" => attribute.unwrap_or("on".into()),
        "file" => transfer::first_name(vm, control).map(|name| format!(r"C:\fakepath\{name}")).unwrap_or_default(),
        _ => attribute.unwrap_or_default(),
    }
}

/// The distance between a numeric field's allowed values, and the one that they count from.
pub(super) fn step(vm: &Vm, input: Ref) -> Option<(f64, f64)> {
    let base = double(vm, input, "min").or(double(vm, input, "value")).unwrap_or(0.0);
    let is_any = attributes::get(vm, input, "step").is_some_and(|step| step.eq_ignore_ascii_case("any"));
    (!is_any).then(|| (double(vm, input, "step").filter(|&step| step > 0.0).unwrap_or(1.0), base))
}

fn is_hex_colour(text: &str) -> bool {
    text.strip_prefix('#').is_some_and(|digits| digits.len() == 6 && digits.bytes().all(|it| it.is_ascii_hexdigit()))
}

fn sanitize(vm: &Vm, field: Ref, text: &str) -> String {
    match control_type(vm, field) {
        "" => text.replace("\r\n", "\n").replace('\r', "\n"),
        "number" => number(text).map(|_| text.into()).unwrap_or_default(),
        "email" | "url" => text.replace(['\r', '\n'], "").trim_ascii().into(),
        "color" if text.is_empty() => "#000000".into(),
        "color" => text.to_ascii_lowercase(),
        kind @ ("date" | "datetime-local" | "month" | "time" | "week") => {
            dates::sanitize(kind, text).unwrap_or_default()
        }
        "range" => {
            let min = double(vm, field, "min").unwrap_or(0.0);
            let max = double(vm, field, "max").unwrap_or(100.0).max(min);
            let wanted = number(text).unwrap_or(min.midpoint(max)).clamp(min, max);
            let allowed = step(vm, field).map_or(wanted, |(step, base)| {
                let nearest = base + ((wanted - base) / step + 0.5).floor() * step;
                if nearest > max + step / 1e6 { nearest - step } else { nearest }
            });
            // Engines count in decimals, so 3 steps of 0.1 are 0.3.
            ((allowed * 1e9).round() / 1e9).to_string()
        }
        _ => text.replace(['\r', '\n'], ""),
    }
}

pub(super) fn set_value(vm: &mut Vm, field: Ref, text: &str) {
    let text = vm.string(sanitize(vm, field, text));
    set_rare(vm, field, Rare::Value, text);
    set_flag(vm, field, Rare::IsEdited, false);
    set_rare(vm, field, Rare::Caret, Value::Undefined);
}

/// A value that does not change leaves the caret where it is.
fn assign_text(vm: &mut Vm, field: Ref, text: &str) {
    let may_stay = caret::moved(vm, field).is_some() || rare(vm, field, Rare::Value).is_undefined();
    let kept = (may_stay && value(vm, field) == sanitize(vm, field, text)).then(|| caret::of(vm, field));
    set_value(vm, field, text);
    kept.into_iter().for_each(|kept| caret::put(vm, field, kept));
}

fn assign(vm: &mut Vm, control: Ref, call: &Call) -> JsResult<()> {
    let text = null_to_empty(vm, call.argument(0))?;
    match control_type(vm, control) {
        _ if is_field(vm, control) => assign_text(vm, control, &text.to_string()),
        "file" if text.is_empty() => set_rare(vm, control, Rare::Files, Value::Undefined),
        "file" => {
            let reason =
                "This input element accepts a filename, which may only be programmatically set to the empty string.";
            return Err(fail(vm, call, "InvalidStateError", reason));
        }
        _ => attributes::set(vm, control, "value", text)?,
    }
    Ok(())
}

/// The radio buttons of a button's group, itself included.
pub(super) fn group(vm: &mut Vm, radio: Ref) -> JsResult<Vec<Ref>> {
    let name = attributes::get(vm, radio, "name").filter(|name| !name.is_empty() && control_type(vm, radio) == "radio");
    let Some(name) = name else { return Ok(vec![radio]) };
    let form = forms::owner(vm, radio);
    select(vm, root(vm, radio), |vm, it| {
        attributes::equals(vm, it, "name", &name) && control_type(vm, it) == "radio" && forms::owner(vm, it) == form
    })
}

/// A checked radio button unchecks the rest of its group.
pub(super) fn enforce_group(vm: &mut Vm, input: Ref) -> JsResult<()> {
    if has_flag(vm, input, Rare::Checked) {
        group(vm, input)?.into_iter().for_each(|it| set_flag(vm, it, Rare::Checked, it == input));
    }
    Ok(())
}

pub(super) fn check(vm: &mut Vm, input: Ref, is_checked: bool) -> JsResult<()> {
    set_flag(vm, input, Rare::IsDirty, true);
    set_flag(vm, input, Rare::Checked, is_checked);
    enforce_group(vm, input)
}

/// Makes checkedness follow the attribute, unless it has been set in another way.
pub(super) fn follow_default(vm: &mut Vm, input: Ref) -> JsResult<()> {
    if !has_flag(vm, input, Rare::IsDirty) {
        set_flag(vm, input, Rare::Checked, attributes::has(vm, input, "checked"));
    }
    enforce_group(vm, input)
}

/// An `input` that stops being a field hands its value over to its attribute.
pub(super) fn type_changed(vm: &mut Vm, input: Ref) -> JsResult<()> {
    if !is_field(vm, input) {
        let own = string(vm, rare(vm, input, Rare::Value));
        set_rare(vm, input, Rare::Value, Value::Undefined);
        if !own.is_empty() && control_type(vm, input) != "file" {
            attributes::set(vm, input, "value", own)?;
        }
    }
    enforce_group(vm, input)
}

pub(super) fn reset(vm: &mut Vm, field: Ref) -> JsResult<()> {
    for key in [Rare::Value, Rare::IsDirty, Rare::IsEdited, Rare::ValueBeforeEdit, Rare::Caret, Rare::Files] {
        set_rare(vm, field, key, Value::Undefined);
    }
    follow_default(vm, field)
}
