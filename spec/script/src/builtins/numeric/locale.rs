//! Numbers as English writes them: `toLocaleString` and `Intl.NumberFormat`. Any other locale or option is refused.
//!
//! <https://tc39.es/ecma402/#numberformat-objects>

use num_bigint::BigUint;

use super::digits;
use crate::object::Kind;
use crate::realm::{intrinsics, names};
use crate::{Attributes, Call, JsResult, OnWrite, Ref, Value, Vm};

const CLASS: &str = "Intl.NumberFormat";
const OTHER_SERVICES: &str = "Collator DisplayNames DurationFormat Locale PluralRules \
    RelativeTimeFormat Segmenter getCanonicalLocales supportedValuesOf";
const OTHER_OPTIONS: &str = "compactDisplay currencyDisplay currencySign maximumSignificantDigits \
    minimumSignificantDigits notation numberingSystem roundingIncrement roundingMode roundingPriority signDisplay \
    trailingZeroDisplay unit unitDisplay";
/// Each with its sign and its usual number of places.
const CURRENCIES: [(&str, &str, usize); 4] = [("USD", "$", 2), ("EUR", "€", 2), ("GBP", "£", 2), ("JPY", "¥", 0)];

pub(super) fn install(vm: &mut Vm) {
    let (namespace, prototype) = (vm.new_object(), vm.new_object());
    vm.put(intrinsics::GLOBAL, "Intl", namespace, Attributes::HIDDEN);
    vm.define_tag(namespace, "Intl");
    vm.lacks(namespace, "Intl.", OTHER_SERVICES, OnWrite::Define);
    super::date::format::install(vm, namespace);
    super::list_format::install(vm, namespace);
    let constructor = vm.new_constructor("NumberFormat", 0, construct);
    vm.put(namespace, "NumberFormat", constructor, Attributes::HIDDEN);
    vm.put(constructor, names::PROTOTYPE, prototype, Attributes::CONSTANT);
    vm.put(prototype, names::CONSTRUCTOR, constructor, Attributes::HIDDEN);
    vm.define_tag(prototype, CLASS);
    vm.define_accessor(prototype, "format", |vm, call| vm.this_record(call, CLASS).map(|it| vm.slot(it, 0)), None, &[]);
    vm.lacks(constructor, "Intl.NumberFormat.", "supportedLocalesOf", OnWrite::Define);
    let others = "formatRange formatRangeToParts formatToParts resolvedOptions";
    vm.lacks(prototype, "Intl.NumberFormat.prototype.", others, OnWrite::Define);
}

/// For the prototypes of numbers and of BigInts.
pub(super) fn define_to_locale_string(vm: &mut Vm, prototype: Ref) {
    vm.define_method(prototype, "toLocaleString", 0, |vm, call| {
        let this = if let Some(&Kind::Primitive(wrapped)) = vm.kind_of(call.this) { wrapped } else { call.this };
        if !matches!(
            this,
            Value::Number(_) | Value::Id(_) | Value::Abstract(..) | Value::Symbolic(_) | Value::BigInt(_)
        ) {
            return Err(super::wrong_receiver(vm, call, "Number"));
        }
        Style::of(vm, call)?.spell(vm, this)
    });
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let default = vm.get(call.callee, names::PROTOTYPE).and_then(|it| vm.to_object(it))?;
    let prototype = vm.prototype_from_constructor(call.new_target, default)?;
    let Style { sign, is_percent, is_grouped, whole_digits, places } = Style::of(vm, call)?;
    let style =
        [vm.string(sign), is_percent.into(), is_grouped.into(), whole_digits.into(), places.0.into(), places.1.into()];
    let format = vm.new_function("", 1, format, &style);
    Ok(vm.new_record(prototype, CLASS, &[format.into()]).into())
}

fn format(vm: &mut Vm, call: &Call) -> JsResult {
    let [sign, is_percent, is_grouped, counts @ ..] = vm.captured::<6>(call);
    let [whole_digits, least, most] = counts.map(|count| vm.as_number(count).unwrap_or_default() as usize);
    let [is_percent, is_grouped] = [is_percent, is_grouped].map(|flag| vm.to_boolean(flag));
    let style = Style { sign: vm.describe(sign), is_percent, is_grouped, whole_digits, places: (least, most) };
    match call.argument(0) {
        // Such text is read as an exact decimal, and not as a double.
        Value::String(text) if vm.text(text).length() > 15 => Err(vm.unsupported("formatting a long numeric string")),
        value => vm.to_numeric(value).and_then(|number| style.spell(vm, number)),
    }
}

/// `what` is to be written in the locale.
pub(super) fn require_english(vm: &mut Vm, locale: Value, what: &str) -> JsResult<()> {
    match locale {
        Value::Undefined => vm.assume("The locale is en-US."),
        Value::String(tag) if ["en", "en-US"].iter().any(|english| vm.text(tag) == english) => {}
        _ => return Err(vm.unsupported(format!("{what} in a locale other than en-US"))),
    }
    vm.host.get_mut().warm_up(crate::Slow::Locale);
    Ok(())
}

struct Style {
    /// A currency's.
    sign: String,
    is_percent: bool,
    is_grouped: bool,
    whole_digits: usize,
    /// The least and the most digits after the point.
    places: (usize, usize),
}

impl Style {
    /// From the arguments `locales` and `options`.
    fn of(vm: &mut Vm, call: &Call) -> JsResult<Self> {
        require_english(vm, call.argument(0), "a number")?;
        let options = call.argument(1);
        let option = |vm: &mut Vm, name: &str| -> JsResult<Option<Value>> {
            let value = if options.is_undefined() { options } else { vm.get(options, name)? };
            Ok((!value.is_undefined()).then_some(value))
        };
        let text = |vm: &mut Vm, name: &str| option(vm, name)?.map(|value| vm.to_text(value)).transpose();
        let count = |vm: &mut Vm, name: &str, least: f64, most: f64| -> JsResult<Option<usize>> {
            match option(vm, name)?.map(|value| vm.to_number(value)).transpose()? {
                Some(count) if !(least..=most).contains(&count) => {
                    Err(vm.range_error(format!("{name} value is out of range.")))
                }
                count => Ok(count.map(|count| count as usize)),
            }
        };
        for name in OTHER_OPTIONS.split_ascii_whitespace() {
            if option(vm, name)?.is_some() {
                return Err(vm.unsupported(format!("a number format with `{name}`")));
            }
        }
        let (style, currency) = (text(vm, "style")?, text(vm, "currency")?);
        let (sign, usual) = match (style.as_deref(), currency) {
            (None | Some("decimal"), _) => ("", (0, 3)),
            (Some("percent"), _) => ("", (0, 0)),
            (Some("currency"), None) => return Err(vm.type_error("Currency code is required with currency style.")),
            (Some("currency"), Some(code)) => match CURRENCIES.iter().find(|it| it.0.eq_ignore_ascii_case(&code)) {
                Some(&(_, sign, places)) => (sign, (places, places)),
                None => return Err(vm.unsupported(format!("the currency `{code}`"))),
            },
            (Some(style), _) => return Err(vm.unsupported(format!("the number style `{style}`"))),
        };
        let whole_digits = count(vm, "minimumIntegerDigits", 1.0, 21.0)?.unwrap_or(1);
        let places =
            match (count(vm, "minimumFractionDigits", 0.0, 100.0)?, count(vm, "maximumFractionDigits", 0.0, 100.0)?) {
                (Some(least), Some(most)) if least > most => {
                    return Err(vm.range_error("maximumFractionDigits value is out of range."));
                }
                (Some(least), most) => (least, most.unwrap_or(least.max(usual.1))),
                (None, Some(most)) => (most.min(usual.0), most),
                (None, None) => usual,
            };
        let is_grouped = match option(vm, "useGrouping")? {
            None => true,
            Some(Value::Bool(is_grouped)) => is_grouped,
            Some(_) => return Err(vm.unsupported("a `useGrouping` that is no boolean")),
        };
        Ok(Style {
            sign: sign.into(),
            is_percent: style.as_deref() == Some("percent"),
            is_grouped,
            whole_digits,
            places,
        })
    }

    /// `value` is a number or a BigInt. No content of it can make this fail, so a vague number stays vague.
    fn spell(&self, vm: &mut Vm, value: Value) -> JsResult {
        let (text, origin) = vm.hushed(|vm| -> JsResult<String> {
            let (is_negative, magnitude) = if let Value::BigInt(integer) = value {
                vm.spend(vm.big_int(integer).bits() / 4)?;
                let written = vm.big_int(integer).to_string();
                let digits = written.trim_start_matches('-');
                (digits.len() < written.len(), self.magnitude(digits, digits.len() as i32 - 1))
            } else {
                let number = vm.to_number(value)?;
                let magnitude = match number.abs() {
                    f64::INFINITY => "∞".into(),
                    size if size.is_nan() => "NaN".into(),
                    size => {
                        let (digits, exponent) = digits::shortest(size);
                        self.magnitude(&digits, exponent)
                    }
                };
                (number.is_sign_negative() && !number.is_nan(), magnitude)
            };
            let (minus, percent) = (if is_negative { "-" } else { "" }, if self.is_percent { "%" } else { "" });
            Ok(format!("{minus}{}{magnitude}{percent}", self.sign))
        });
        let text = vm.string(text?);
        Ok(vm.bounded_string(text, origin))
    }

    /// Engines round the shortest decimal that names a double, half up. `exponent` is the first digit's power of ten.
    fn magnitude(&self, digits: &str, exponent: i32) -> String {
        let (least, most) = self.places;
        let shift = exponent + 1 - digits.len() as i32 + most as i32 + 2 * i32::from(self.is_percent);
        let (number, power) =
            (digits.parse::<BigUint>().unwrap_or_default(), BigUint::from(10u8).pow(shift.unsigned_abs()));
        let scaled = if shift >= 0 { number * power } else { (number + &power / 2u8) / power };
        let scaled = format!("{:0>width$}", scaled.to_string(), width = most + self.whole_digits);
        let (whole, fraction) = scaled.split_at(scaled.len() - most);
        let mut text = String::new();
        for (index, digit) in whole.char_indices() {
            text.extend((self.is_grouped && index > 0 && (whole.len() - index) % 3 == 0).then_some(','));
            text.push(digit);
        }
        match &fraction[..fraction.trim_end_matches('0').len().max(least)] {
            "" => text,
            fraction => format!("{text}.{fraction}"),
        }
    }
}
