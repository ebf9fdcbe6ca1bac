//! `Date`.
//!
//! ASSUMPTION: the local time zone is UTC, so that a verdict does not depend on the machine that reached it.
//!
//! <https://tc39.es/ecma262/#sec-date-objects>

mod calendar;
pub(super) mod format;
mod symbolic;
pub(super) mod text;

use calendar::{DAY, HOURS, MILLISECONDS, MINUTES, MONTH, SECONDS, YEAR, fields_of, make_date, time_clip, week_day};

use crate::operations::Hint;
use crate::realm::{intrinsics, names};
use crate::symbolic::{Rounding, Tag};
use crate::{Attributes, Call, JsResult, OnWrite, Ref, Value, Vm};

const CLASS: &str = "Date";
/// It is vague or symbolic only if it comes from the clock, and then it is a valid time.
const DATE_VALUE: usize = 0;
const INVALID: &str = "Invalid Date";

pub(super) fn install(vm: &mut Vm) {
    let prototype = intrinsics::DATE_PROTOTYPE;
    let constructor = vm.define_class(CLASS, 7, construct, prototype);
    vm.define_methods(
        constructor,
        &[
            ("now", 0, |vm, _| Ok(vm.now())),
            ("parse", 1, |vm, call| parse(vm, call.argument(0))),
            ("UTC", 7, |vm, call| time_from_arguments(vm, call).map(Value::from)),
        ],
    );
    vm.define_methods(
        prototype,
        &[
            ("getDay", 0, |vm, call| field(local(vm), call, symbolic::WEEK_DAY)),
            ("getTime", 0, stored_time),
            ("getTimezoneOffset", 0, |vm, call| {
                stored_time(local(vm), call)
                    .map(|time| if time.as_plain_number().is_some_and(f64::is_nan) { time } else { 0.into() })
            }),
            ("getUTCDay", 0, |vm, call| field(vm, call, symbolic::WEEK_DAY)),
            ("setTime", 1, set_time),
            ("toDateString", 0, |vm, call| spell(local(vm), call, text::date_string)),
            ("toISOString", 0, to_iso_string),
            ("toJSON", 1, to_json),
            ("toLocaleDateString", 0, |vm, call| spell_in_locale(vm, call, [true, false])),
            ("toLocaleString", 0, |vm, call| spell_in_locale(vm, call, [true, true])),
            ("toLocaleTimeString", 0, |vm, call| spell_in_locale(vm, call, [false, true])),
            ("toString", 0, |vm, call| spell(local(vm), call, text::full_string)),
            ("toTimeString", 0, |vm, call| spell(local(vm), call, text::time_string)),
            ("valueOf", 0, stored_time),
        ],
    );
    define_field::<YEAR, 3>(vm, "FullYear");
    define_field::<MONTH, 2>(vm, "Month");
    define_field::<DAY, 1>(vm, "Date");
    define_field::<HOURS, 4>(vm, "Hours");
    define_field::<MINUTES, 3>(vm, "Minutes");
    define_field::<SECONDS, 2>(vm, "Seconds");
    define_field::<MILLISECONDS, 1>(vm, "Milliseconds");
    let utc_string = vm.define_method(prototype, "toUTCString", 0, |vm, call| spell(vm, call, text::utc_string));
    vm.put(prototype, "toGMTString", utc_string, Attributes::HIDDEN);
    let primitive = vm.define_method(prototype, names::SYMBOL_TO_PRIMITIVE, 1, to_primitive);
    vm.put(prototype, names::SYMBOL_TO_PRIMITIVE, primitive, Attributes::READ_ONLY);

    let missing = "getYear setYear toTemporalInstant";
    vm.lacks(prototype, "Date.prototype.", missing, OnWrite::Define);
}

/// The getters and setters of one field. A setter takes up to `COUNT` fields, from that one on.
fn define_field<const FIELD: usize, const COUNT: u32>(vm: &mut Vm, name: &str) {
    vm.define_methods(
        intrinsics::DATE_PROTOTYPE,
        &[
            (&format!("get{name}"), 0, |vm, call| field(local(vm), call, FIELD)),
            (&format!("getUTC{name}"), 0, |vm, call| field(vm, call, FIELD)),
            (&format!("set{name}"), COUNT, |vm, call| set_fields(local(vm), call, FIELD, COUNT as usize)),
            (&format!("setUTC{name}"), COUNT, |vm, call| set_fields(vm, call, FIELD, COUNT as usize)),
        ],
    );
}

impl Vm {
    pub fn new_date(&mut self, time: f64) -> Ref {
        self.new_record(intrinsics::DATE_PROTOTYPE, CLASS, &[time_clip(time).into()])
    }

    /// `Date.now()`.
    pub fn now(&mut self) -> Value {
        let (at, work) = (self.code_site(), self.time_of_turn());
        self.reading(at, |vm, steers| vm.host.get_mut().now(steers, work))
    }

    /// The time value of `value`, if it is a date.
    pub(crate) fn time_value(&self, value: Value) -> Option<f64> {
        self.as_number(self.slot(self.as_record(value, CLASS)?, DATE_VALUE))
    }

    /// How a console shows a date with this time value.
    pub(crate) fn date_text(time: f64) -> String {
        if time.is_nan() { INVALID.into() } else { text::iso_string(time) }
    }
}

/// For whatever depends on the time zone.
fn local(vm: &mut Vm) -> &mut Vm {
    vm.assume("The local time zone is UTC.");
    vm
}

/// TimeClip. What comes from the clock is in range.
fn clipped(vm: &mut Vm, time: Value) -> JsResult {
    match vm.to_stored_number(time)? {
        Value::Abstract(origin, estimate) if origin.has(Tag::Reading) && !time_clip(estimate).is_nan() => {
            Ok(Value::Abstract(origin.signed(crate::symbolic::Sign::Any), time_clip(estimate)))
        }
        time if vm.form(time).is_some_and(|form| !time_clip(vm.estimate(form)).is_nan()) => {
            vm.round(time, Rounding::TowardsZero, f64::trunc)
        }
        time => vm.to_number(time).map(|time| time_clip(time).into()),
    }
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    if call.new_target.is_none() {
        let time = local(vm).now();
        let (text, origin) = vm.hushed(|vm| vm.as_number(time).map_or(String::new(), text::full_string));
        let text = vm.string(text);
        return Ok(vm.bounded_string(text, origin));
    }
    let time: Value = match *call.arguments {
        [] => vm.now(),
        [date] if let Some(date) = vm.as_record(date, CLASS) => vm.slot(date, DATE_VALUE),
        [value] => match vm.to_primitive(value, Hint::Default)? {
            text @ Value::String(_) => parse(vm, text)?,
            primitive => clipped(vm, primitive)?,
        },
        _ => time_from_arguments(local(vm), call)?.into(),
    };
    let prototype = vm.prototype_from_constructor(call.new_target, intrinsics::DATE_PROTOTYPE)?;
    Ok(vm.new_record(prototype, CLASS, &[time]).into())
}

fn parse(vm: &mut Vm, text: Value) -> JsResult {
    let text = vm.to_text(text)?;
    vm.spend(text.len() as u64 / 4)?;
    if text.contains(':') && !text.ends_with('Z') {
        local(vm);
    }
    let time = text::parse(&text)
        .ok_or_else(|| vm.unsupported(format!("a date in a non-standard format (\"{text:.40}\")")))?;
    Ok(vm.parsed(time.into()))
}

fn time_from_arguments(vm: &mut Vm, call: &Call) -> JsResult<f64> {
    let mut fields = [f64::NAN, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
    for (field, &argument) in fields.iter_mut().zip(call.arguments) {
        *field = vm.to_number(argument)?;
    }
    if let year @ 0.0..=99.0 = fields[YEAR].trunc() {
        fields[YEAR] = 1900.0 + year;
    }
    Ok(time_clip(make_date(fields)))
}

/// The receiver, and its time value unless that is NaN.
fn this_date(vm: &mut Vm, call: &Call) -> JsResult<(Ref, Option<f64>)> {
    match (call.this, vm.time_value(call.this)) {
        (Value::Object(date), Some(time)) => Ok((date, Some(time).filter(|time| !time.is_nan()))),
        _ => Err(vm.type_error("this is not a Date object.")),
    }
}

fn stored_time(vm: &mut Vm, call: &Call) -> JsResult {
    let date = vm.as_record(call.this, CLASS).ok_or_else(|| vm.type_error("this is not a Date object."))?;
    Ok(vm.slot(date, DATE_VALUE))
}

/// One of the [`calendar::Fields`], or the day of the week.
fn field(vm: &mut Vm, call: &Call, index: usize) -> JsResult {
    let time = stored_time(vm, call)?;
    if let Some(form) = symbolic::field(vm, time, index) {
        return Ok(vm.number_of(form));
    }
    let part = |time| if index == symbolic::WEEK_DAY { week_day(time) as f64 } else { fields_of(time)[index] as f64 };
    vm.total(|vm| Ok(this_date(vm, call)?.1.map_or(f64::NAN, part)))
}

/// A time value in a format, unless it is invalid. A format that `keeps_all` of the time can be read back.
fn formatted(vm: &mut Vm, time: Value, format: impl Fn(f64) -> String, keeps_all: bool) -> Option<Value> {
    let (time, origin) = vm.hushed(|vm| match time {
        Value::Symbolic(cell) => Some(vm.look_at(cell, keeps_all)),
        _ => vm.as_number(time),
    });
    let text = time.filter(|time| !time.is_nan()).map(|time| vm.string(format(time)));
    text.map(|text| vm.bounded_string(text, origin))
}

fn spell(vm: &mut Vm, call: &Call, format: fn(f64) -> String) -> JsResult {
    let time = stored_time(vm, call)?;
    Ok(formatted(vm, time, format, false).unwrap_or_else(|| vm.string(INVALID)))
}

/// `halves` says whether the method is for the date, and whether for the time.
fn spell_in_locale(vm: &mut Vm, call: &Call, halves: [bool; 2]) -> JsResult {
    format::to_locale_string(vm, call, format::Defaults { required: halves, shown: halves })
}

fn store(vm: &mut Vm, call: &Call, time: Value) -> JsResult {
    let time = clipped(vm, time)?;
    call.this.as_object().into_iter().for_each(|date| vm.set_slot(date, DATE_VALUE, time));
    Ok(time)
}

fn set_time(vm: &mut Vm, call: &Call) -> JsResult {
    stored_time(vm, call).and_then(|_| store(vm, call, call.argument(0)))
}

fn set_fields(vm: &mut Vm, call: &Call, first: usize, count: usize) -> JsResult {
    let (time, given) = (stored_time(vm, call)?, &call.arguments[..call.arguments.len().min(count)]);
    if let Some(time) = symbolic::with_fields(vm, time, first, given) {
        return store(vm, call, time);
    }
    let (_, time) = this_date(vm, call)?;
    let mut fields = fields_of(time.unwrap_or(0.0)).map(|field| field as f64);
    for index in 0..call.arguments.len().clamp(1, count) {
        fields[first + index] = vm.to_number(call.argument(index))?;
    }
    // Only a new year can make an invalid date valid.
    if time.is_none() && first != YEAR { Ok(f64::NAN.into()) } else { store(vm, call, make_date(fields).into()) }
}

fn to_iso_string(vm: &mut Vm, call: &Call) -> JsResult {
    let time = stored_time(vm, call)?;
    formatted(vm, time, text::iso_string, true).ok_or_else(|| vm.range_error("Invalid time value"))
}

fn to_json(vm: &mut Vm, call: &Call) -> JsResult {
    let object = vm.to_object(call.this)?;
    let time = vm.to_primitive(object.into(), Hint::Number)?;
    let is_own = vm.as_record(call.this, CLASS).is_some_and(|date| vm.slot(date, DATE_VALUE) == time);
    match if is_own { time } else { vm.exact(time) } {
        Value::Number(time) if !time.get().is_finite() => Ok(Value::Null),
        _ => vm.invoke(object, "toISOString", &[]),
    }
}

fn to_primitive(vm: &mut Vm, call: &Call) -> JsResult {
    let object = call.this.as_object().ok_or_else(|| vm.incompatible_receiver(call, CLASS))?;
    let hint = match call.argument(0) {
        Value::String(hint) if *vm.text(hint) == "string" || *vm.text(hint) == "default" => Hint::String,
        Value::String(hint) if *vm.text(hint) == "number" => Hint::Number,
        other => return Err(vm.type_error(format!("Invalid hint: {}", vm.describe(other)))),
    };
    vm.ordinary_to_primitive(object, hint)
}
