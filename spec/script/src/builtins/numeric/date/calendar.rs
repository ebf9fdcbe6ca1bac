//! Between time values and the proleptic Gregorian calendar.
//!
//! <https://tc39.es/ecma262/#sec-overview-of-date-objects-and-definitions-of-abstract-operations>

pub(super) const YEAR: usize = 0;
/// January is 0.
pub(super) const MONTH: usize = 1;
pub(super) const DAY: usize = 2;
pub(super) const HOURS: usize = 3;
pub(super) const MINUTES: usize = 4;
pub(super) const SECONDS: usize = 5;
pub(super) const MILLISECONDS: usize = 6;

/// A date and a time of day, in the order of the constructor's arguments. A field may overflow into the one before.
pub(super) type Fields = [f64; 7];

const MS_PER_DAY: i64 = 86_400_000;
const LATEST_TIME: f64 = 8.64e15;
/// Far beyond the last valid date, and small enough to count its days exactly.
const LATEST_YEAR: f64 = 1e12;

/// DayFromYear.
fn first_day_of_year(year: i64) -> i64 {
    let leap_days = (year - 1969).div_euclid(4) - (year - 1901).div_euclid(100) + (year - 1601).div_euclid(400);
    365 * (year - 1970) + leap_days
}

fn first_day_of_month(year: i64, month: usize) -> i64 {
    const DAYS_BEFORE: [i64; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
    let is_leap = first_day_of_year(year + 1) - first_day_of_year(year) == 366;
    first_day_of_year(year) + DAYS_BEFORE[month] + i64::from(is_leap && month >= 2)
}

/// MakeDate of MakeDay and MakeTime, before clipping.
pub(super) fn make_date(fields: Fields) -> f64 {
    let [year, month, day, hours, minutes, seconds, milliseconds] = fields.map(f64::trunc);
    let year = year + (month / 12.0).floor();
    if !fields.iter().all(|field| field.is_finite()) || year.abs() > LATEST_YEAR {
        return f64::NAN;
    }
    let day = first_day_of_month(year as i64, month.rem_euclid(12.0) as usize) as f64 + day - 1.0;
    day * MS_PER_DAY as f64 + (hours * 3_600_000.0 + minutes * 60_000.0 + seconds * 1000.0 + milliseconds)
}

pub(super) fn time_clip(time: f64) -> f64 {
    if time.abs() <= LATEST_TIME { time.trunc() + 0.0 } else { f64::NAN }
}

/// The fields of a valid time value.
pub(super) fn fields_of(time: f64) -> [i64; 7] {
    let (day, rest) = ((time as i64).div_euclid(MS_PER_DAY), (time as i64).rem_euclid(MS_PER_DAY));
    // Four centuries have 146,097 days, which gives the year to within one.
    let mut year = 1970 + (day * 400).div_euclid(146_097) + 1;
    while first_day_of_year(year) > day {
        year -= 1;
    }
    let month = (1..12).take_while(|&month| first_day_of_month(year, month) <= day).count();
    let day = day - first_day_of_month(year, month) + 1;
    [year, month as i64, day, rest / 3_600_000, rest / 60_000 % 60, rest / 1000 % 60, rest % 1000]
}

/// Sunday is 0.
pub(super) fn week_day(time: f64) -> usize {
    ((time as i64).div_euclid(MS_PER_DAY) + 4).rem_euclid(7) as usize
}
