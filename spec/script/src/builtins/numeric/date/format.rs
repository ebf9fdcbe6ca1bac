//! Dates as English writes them, in UTC: `Intl.DateTimeFormat` and the `toLocale` methods. Any other locale, zone or set of
//! fields is refused.
//!
//! Options become a pattern of <https://unicode.org/reports/tr35/tr35-dates.html#Date_Field_Symbol_Table>.

use super::calendar::{DAY, HOURS, MINUTES, MONTH, SECONDS, YEAR, fields_of, week_day};
use super::text::{MONTHS, WEEK_DAYS};
use super::{INVALID, clipped, formatted, local, stored_time};
use crate::realm::names;
use crate::{Attributes, Call, JsResult, OnWrite, Ref, Value, Vm};

const CLASS: &str = "Intl.DateTimeFormat";
const OTHER_OPTIONS: [&str; 5] = ["calendar", "numberingSystem", "era", "dayPeriod", "fractionalSecondDigits"];
/// Each option that asks for a field, its letter in a pattern, and its values by how often the letter stands there.
const FIELDS: [(&str, char, [&str; 4]); 8] = [
    ("weekday", 'E', ["", "", "short", "long"]),
    ("year", 'y', ["numeric", "2-digit", "", ""]),
    ("month", 'M', ["numeric", "2-digit", "short", "long"]),
    ("day", 'd', ["numeric", "2-digit", "", ""]),
    ("hour", 'h', ["numeric", "2-digit", "", ""]),
    ("minute", 'm', ["numeric", "2-digit", "", ""]),
    ("second", 's', ["numeric", "2-digit", "", ""]),
    ("timeZoneName", 'z', ["short", "", "", "long"]),
];
/// The widths that `dateStyle` and `timeStyle` stand for.
const STYLES: [(&str, [[usize; 4]; 2]); 4] = [
    ("full", [[4, 1, 4, 1], [1, 2, 2, 4]]),
    ("long", [[0, 1, 4, 1], [1, 2, 2, 1]]),
    ("medium", [[0, 1, 3, 1], [1, 2, 2, 0]]),
    ("short", [[0, 2, 1, 1], [1, 2, 0, 0]]),
];
const USUAL: [[usize; 4]; 2] = [[0, 1, 1, 1], [1, 2, 2, 0]];
/// It stands for " at ", whose letters would be fields.
const AT: char = '@';

/// Of the date and of the time: whether a field of it can stand alone, and whether it is shown if none does.
#[derive(Clone, Copy)]
pub(super) struct Defaults {
    pub required: [bool; 2],
    pub shown: [bool; 2],
}

pub(in crate::builtins::numeric) fn install(vm: &mut Vm, namespace: Ref) {
    let (constructor, prototype) = (vm.new_constructor("DateTimeFormat", 0, construct), vm.new_object());
    vm.put(namespace, "DateTimeFormat", constructor, Attributes::HIDDEN);
    vm.put(constructor, names::PROTOTYPE, prototype, Attributes::CONSTANT);
    vm.put(prototype, names::CONSTRUCTOR, constructor, Attributes::HIDDEN);
    vm.define_tag(prototype, CLASS);
    vm.define_accessor(prototype, "format", |vm, call| vm.this_record(call, CLASS).map(|it| vm.slot(it, 0)), None, &[]);
    vm.define_methods(prototype, &[("formatToParts", 1, format_to_parts), ("resolvedOptions", 0, resolved_options)]);
    vm.lacks(constructor, "Intl.DateTimeFormat.", "supportedLocalesOf", OnWrite::Define);
    vm.lacks(prototype, "Intl.DateTimeFormat.prototype.", "formatRange formatRangeToParts", OnWrite::Define);
}

fn option(vm: &mut Vm, call: &Call, name: &str) -> JsResult<Option<String>> {
    let value = if call.argument(1).is_undefined() { Value::Undefined } else { vm.get(call.argument(1), name)? };
    (!value.is_undefined()).then(|| vm.to_text(value)).transpose()
}

/// From the arguments `locales` and `options`.
fn pattern(vm: &mut Vm, call: &Call, defaults: Defaults) -> JsResult<String> {
    match call.argument(0) {
        Value::Undefined => vm.assume("The locale is en-US."),
        Value::String(tag) if ["en", "en-US"].iter().any(|english| vm.text(tag) == english) => {}
        _ => return Err(vm.unsupported("a date in a locale other than en-US")),
    }
    vm.host.get_mut().warm_up(crate::Slow::Locale);
    let refuse = |vm: &Vm, name: &str, value: &str| vm.unsupported(format!("a date format with `{name}: {value:?}`"));
    for name in OTHER_OPTIONS {
        option(vm, call, name)?.map_or(Ok(()), |value| Err(refuse(vm, name, &value)))?;
    }
    match option(vm, call, "timeZone")? {
        None => _ = local(vm),
        Some(zone) if zone.eq_ignore_ascii_case("UTC") => {}
        Some(zone) => return Err(refuse(vm, "timeZone", &zone)),
    }
    let has_halves = match (option(vm, call, "hour12")?.as_deref(), option(vm, call, "hourCycle")?.as_deref()) {
        (Some("true"), _) | (None, None | Some("h12")) => true,
        (Some("false"), _) | (None, Some("h23")) => false,
        (Some(other), _) => return Err(refuse(vm, "hour12", other)),
        (None, Some(other)) => return Err(refuse(vm, "hourCycle", other)),
    };
    let mut widths = [[0; 4]; 2];
    for (width, (name, _, values)) in widths.as_flattened_mut().iter_mut().zip(FIELDS) {
        if let Some(value) = option(vm, call, name)? {
            let index = values.iter().position(|it| !it.is_empty() && *it == value);
            *width = index.ok_or_else(|| refuse(vm, name, &value))? + 1;
        }
    }
    let (has_fields, mut has_style) = (widths != [[0; 4]; 2], false);
    for (half, name) in ["dateStyle", "timeStyle"].into_iter().enumerate() {
        let Some(value) = option(vm, call, name)? else { continue };
        let style = STYLES.iter().find(|it| it.0 == value).filter(|_| !has_fields && defaults.required[half]);
        (widths[half], has_style) = (style.ok_or_else(|| refuse(vm, name, &value))?.1[half], true);
    }
    let is_given = [widths[0] != [0; 4], widths[1][..3] != [0; 3]];
    if !has_style && !(0..2).any(|half| defaults.required[half] && is_given[half]) {
        for half in (0..2).filter(|&half| defaults.shown[half]) {
            widths[half] = std::array::from_fn(|field| widths[half][field].max(USUAL[half][field]));
        }
    }
    lay_out(widths, has_halves).ok_or_else(|| vm.unsupported("a date format with this set of fields"))
}

/// As CLDR has it for English.
fn lay_out(widths: [[usize; 4]; 2], has_halves: bool) -> Option<String> {
    let [weekday, year, month, day, hour, _, _, zone] =
        std::array::from_fn(|field| FIELDS[field].1.to_string().repeat(widths[field / 4][field % 4]));
    let (is_named, has) = (month.len() > 2, widths.map(|half| half.map(|width| width > 0)));
    let date = match has[0] {
        [_, true, true, true] if is_named => format!("{month} {day}, {year}"),
        [_, true, true, true] => format!("{month}/{day}/{year}"),
        [_, false, true, true] => format!("{month}{}{day}", if is_named { ' ' } else { '/' }),
        [false, true, true, false] => format!("{month}{}{year}", if is_named { ' ' } else { '/' }),
        _ if has[0].iter().filter(|&&it| it).count() <= 1 => [&*year, &month, &day].concat(),
        _ => return None,
    };
    let date = if has[0][0] && has[0][2] { format!("{weekday}, {date}") } else { weekday + &date };
    let rest = match has[1] {
        [false, false, false, false] => return Some(date),
        [true, false, false, false] => "",
        [true, true, false, _] => ":mm",
        [true, true, true, _] => ":mm:ss",
        _ => return None,
    };
    let time = if has_halves { format!("{hour}{rest} a {zone}") } else { format!("HH{rest} {zone}") };
    match has[0] {
        [false, false, false, false] => Some(time.trim_end().into()),
        [.., true, true] => Some(format!("{date}{}{}", if month.len() == 4 { "@" } else { ", " }, time.trim_end())),
        _ => None,
    }
}

/// Each with its type.
fn parts(pattern: &str, time: f64) -> Vec<(&'static str, String)> {
    let (fields, letters) = (fields_of(time), pattern.chars().collect::<Vec<_>>());
    let runs = letters.chunk_by(|one, other| one == other || !one.is_alphabetic() && !other.is_alphabetic());
    let part = |run: &[char]| {
        let width = run.len();
        let (number, word) =
            (|it: i64| format!("{it:0width$}"), |it: &str| it[..if width == 3 { 3 } else { it.len() }].into());
        // A year before the era is counted backwards, from 1.
        let year = fields[YEAR].max(1 - fields[YEAR]);
        match run[0] {
            'E' => ("weekday", word(WEEK_DAYS[week_day(time)])),
            'y' => ("year", number(if width == 2 { year % 100 } else { year })),
            'M' if width > 2 => ("month", word(MONTHS[fields[MONTH] as usize])),
            'M' => ("month", number(fields[MONTH] + 1)),
            'd' => ("day", number(fields[DAY])),
            'h' => ("hour", number((fields[HOURS] + 11) % 12 + 1)),
            'H' => ("hour", number(fields[HOURS])),
            'm' => ("minute", number(fields[MINUTES])),
            's' => ("second", number(fields[SECONDS])),
            'a' => ("dayPeriod", if fields[HOURS] < 12 { "AM" } else { "PM" }.into()),
            'z' => ("timeZoneName", if width == 1 { "UTC" } else { "Coordinated Universal Time" }.into()),
            AT => ("literal", " at ".into()),
            _ => ("literal", run.iter().collect()),
        }
    };
    runs.map(part).collect()
}

fn written(vm: &mut Vm, pattern: &str, time: Value) -> Option<Value> {
    formatted(vm, time, |time| parts(pattern, time).into_iter().map(|(_, text)| text).collect(), false)
}

pub(super) fn to_locale_string(vm: &mut Vm, call: &Call, defaults: Defaults) -> JsResult {
    let (time, pattern) = (stored_time(vm, call)?, pattern(vm, call, defaults)?);
    Ok(written(vm, &pattern, time).unwrap_or_else(|| vm.string(INVALID)))
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let default = vm.get(call.callee, names::PROTOTYPE).and_then(|it| vm.to_object(it))?;
    let prototype = vm.prototype_from_constructor(call.new_target, default)?;
    let pattern = pattern(vm, call, Defaults { required: [true; 2], shown: [true, false] })?;
    let (pattern, locale) = (vm.string(pattern), call.argument(0));
    let locale = if locale.is_undefined() { vm.string("en-US") } else { locale };
    let [date_style, time_style] = ["dateStyle", "timeStyle"].map(|name| option(vm, call, name));
    let [date_style, time_style] = [date_style?, time_style?].map(|it| it.map(|it| vm.string(it)).unwrap_or_default());
    let format = vm.new_function("", 1, format, &[pattern]);
    Ok(vm.new_record(prototype, CLASS, &[format.into(), pattern, locale, date_style, time_style]).into())
}

fn given_time(vm: &mut Vm, call: &Call) -> JsResult {
    if call.argument(0).is_undefined() { Ok(vm.now()) } else { clipped(vm, call.argument(0)) }
}

fn format(vm: &mut Vm, call: &Call) -> JsResult {
    let ([pattern], time) = (vm.captured(call).map(|it| vm.describe(it)), given_time(vm, call)?);
    written(vm, &pattern, time).ok_or_else(|| vm.range_error("Invalid time value"))
}

fn record(vm: &mut Vm, members: &[(&str, Value)]) -> Value {
    let object = vm.new_object();
    members.iter().for_each(|&(name, value)| vm.put(object, name, value, Attributes::PLAIN));
    object.into()
}

fn format_to_parts(vm: &mut Vm, call: &Call) -> JsResult {
    let pattern = vm.this_record(call, CLASS).map(|it| vm.describe(vm.slot(it, 1)))?;
    let time = given_time(vm, call).and_then(|time| vm.to_number(time))?;
    if time.is_nan() {
        return Err(vm.range_error("Invalid time value"));
    }
    let part = |(kind, text): (&str, String)| {
        let members = [("type", vm.string(kind)), ("value", vm.string(text))];
        record(vm, &members)
    };
    let all = parts(&pattern, time).into_iter().map(part).collect();
    Ok(vm.new_array(all).into())
}

fn resolved_options(vm: &mut Vm, call: &Call) -> JsResult {
    let this = vm.this_record(call, CLASS)?;
    let (pattern, mut members) = (vm.describe(vm.slot(this, 1)), vec![("locale", vm.slot(this, 2))]);
    let fixed = [("calendar", "gregory"), ("numberingSystem", "latn"), ("timeZone", "UTC")];
    members.extend(fixed.map(|(name, value)| (name, vm.string(value))));
    if pattern.contains(['h', 'H']) {
        let has_halves = pattern.contains('h');
        members
            .extend([("hourCycle", vm.string(if has_halves { "h12" } else { "h23" })), ("hour12", has_halves.into())]);
    }
    let styles = [("dateStyle", vm.slot(this, 3)), ("timeStyle", vm.slot(this, 4))];
    let (count, pattern) = (members.len(), pattern.replace('H', "h"));
    members.extend(styles.into_iter().filter(|(_, style)| !style.is_undefined()));
    for (name, letter, values) in if members.len() == count { &FIELDS[..] } else { &[] } {
        members.extend(pattern.matches(*letter).count().checked_sub(1).map(|index| (*name, vm.string(values[index]))));
    }
    Ok(record(vm, &members))
}
