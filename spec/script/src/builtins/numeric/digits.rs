//! The digits of a finite number that is not negative.
//!
//! Rust's formatting rounds an exact tie to even, and JavaScript's rounds it up, so the rounding is done here.

use num_bigint::BigUint;
use num_traits::Float;

use super::number::MAX_SAFE_INTEGER;
use crate::operations::number_to_string;

/// The digits of the integer nearest to `number` × 10^`power`, computed exactly.
fn scaled(number: f64, power: i32) -> String {
    let (mantissa, exponent, _) = number.integer_decode();
    let factor = |twos: i32, tens: i32| BigUint::from(10u8).pow(tens.max(0).cast_unsigned()) << twos.max(0);
    let (numerator, denominator) = (factor(exponent.into(), power) * mantissa, factor((-exponent).into(), -power));
    ((numerator * 2u8 + &denominator) / (denominator * 2u8)).to_string()
}

/// The power of ten of the first digit, in Rust's scientific notation.
fn exponent_of(scientific: &str) -> i32 {
    scientific.split_once('e').and_then(|(_, exponent)| exponent.parse().ok()).unwrap_or_default()
}

/// The digits that `toString` gives, and the power of ten of the first.
pub(super) fn shortest(number: f64) -> (String, i32) {
    let digits: String =
        number_to_string(number).chars().take_while(|&next| next != 'e').filter(char::is_ascii_digit).collect();
    (format!("{:0>1}", digits.trim_matches('0')), exponent_of(&format!("{number:e}")))
}

/// The first `count` digits, rounded, and the power of ten of the first.
fn significant(number: f64, count: usize) -> (String, i32) {
    // No double is so close below a power of ten that 40 digits would round it up.
    let exponent = exponent_of(&format!("{number:.40e}"));
    let digits = format!("{:0>count$}", scaled(number, count as i32 - 1 - exponent));
    (digits[..count].to_owned(), exponent + i32::from(digits.len() > count))
}

/// Puts a point before the last `places` digits.
fn with_point(digits: &str, places: usize) -> String {
    let mut text = format!("{digits:0>width$}", width = places + 1);
    if places > 0 {
        text.insert(text.len() - places, '.');
    }
    text
}

pub(super) fn fixed(number: f64, places: usize) -> String {
    if number >= 1e21 { number_to_string(number) } else { with_point(&scaled(number, places as i32), places) }
}

/// Without `places`, it has as many as are needed to tell the number from its neighbours.
pub(super) fn exponential(number: f64, places: Option<usize>) -> String {
    let (digits, exponent) = places.map_or_else(|| shortest(number), |places| significant(number, places + 1));
    format!("{}e{exponent:+}", with_point(&digits, digits.len() - 1))
}

pub(super) fn with_precision(number: f64, precision: usize) -> String {
    let (digits, exponent) = significant(number, precision);
    match usize::try_from(precision as i32 - 1 - exponent) {
        Ok(places) if exponent >= -6 => with_point(&digits, places),
        _ => exponential(number, Some(precision - 1)),
    }
}

/// The standard leaves the last digits open. As in engines, they stop once they say more than the double knows.
pub(super) fn in_radix(number: f64, radix: u32) -> String {
    let base = f64::from(radix);
    let (mut whole, mut rest) = (number.floor(), number.fract());
    let mut uncertainty = ((number.next_up() - number) / 2.0).max(0f64.next_up());
    let mut fraction = Vec::new();
    while rest >= uncertainty {
        (rest, uncertainty) = (rest * base, uncertainty * base);
        let digit = rest as u32;
        fraction.push(digit);
        rest = rest.fract();
        if (rest > 0.5 || (rest == 0.5 && digit % 2 == 1)) && rest + uncertainty > 1.0 {
            while fraction.pop_if(|last| *last + 1 == radix).is_some() {}
            match fraction.last_mut() {
                Some(last) => *last += 1,
                None => whole += 1.0,
            }
            break;
        }
    }

    let mut reversed = Vec::new();
    while whole > 0.0 || reversed.is_empty() {
        let digit = if whole / base > MAX_SAFE_INTEGER { 0.0 } else { whole % base };
        reversed.push(digit as u32);
        whole = (whole - digit) / base;
    }
    let digits = reversed.iter().rev().chain(&fraction).filter_map(|&digit| char::from_digit(digit, radix));
    with_point(&digits.collect::<String>(), fraction.len())
}
