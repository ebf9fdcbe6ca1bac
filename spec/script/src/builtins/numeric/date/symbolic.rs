//! The fields of a date whose time is symbolic. Those up to the day are remainders, and stay linear. For the others the
//! run is split by month.

use super::calendar::{DAY, HOURS, MILLISECONDS, MONTH, YEAR, fields_of, make_date};
use crate::symbolic::{BUILT_IN, Rounding, Tag};
use crate::{Form, Value, Vm};

/// It is read as if it were one more field.
pub(super) const WEEK_DAY: usize = 7;
/// In milliseconds, from the day on.
const LENGTHS: [f64; 5] = [86_400_000.0, 3_600_000.0, 60_000.0, 1000.0, 1.0];
const MOST_MONTHS: f64 = 60.0;

/// The start of the day, hour, minute or second that the time lies in.
fn start_of(vm: &Vm, time: &Form, field: usize) -> Option<Form> {
    let length = LENGTHS[field - DAY];
    vm.rounded(&time.clone().over(length), Rounding::Down).map(|count| count.times(length))
}

fn start_of_month(year: f64, month: f64) -> f64 {
    make_date([year, month, 1.0, 0.0, 0.0, 0.0, 0.0])
}

/// The year, and the month if the run is split by that too.
fn split(vm: &Vm, time: &Form, by_month: bool) -> Option<(f64, f64)> {
    let (least, most) = vm.ask(|oracle, _| oracle.bounds(time));
    let fields = (most - least < MOST_MONTHS * 28.0 * LENGTHS[0]).then(|| fields_of(least))?;
    let (step, first) = if by_month { (1.0, fields[MONTH] as f64) } else { (12.0, 0.0) };
    let mut months = std::iter::successors(Some(first), |month| Some(month + step));
    let year = fields[YEAR] as f64;
    let month =
        months.find(|month| vm.is_negative(&time.clone().shifted(-start_of_month(year, month + step)), false))?;
    Some((year + (month / 12.0).floor(), month % 12.0))
}

fn field_of(vm: &Vm, time: &Form, field: usize) -> Option<Form> {
    Some(match field {
        YEAR => split(vm, time, false)?.0.into(),
        MONTH => split(vm, time, true)?.1.into(),
        DAY => {
            let (year, month) = split(vm, time, true)?;
            start_of(vm, time, DAY)?.shifted(-start_of_month(year, month)).over(LENGTHS[0]).shifted(1.0)
        }
        // 1 January 1970 was a Thursday.
        WEEK_DAY => {
            let days = start_of(vm, time, DAY)?.over(LENGTHS[0]).shifted(4.0);
            days.clone().plus(-7.0, &vm.rounded(&days.over(7.0), Rounding::Down)?)
        }
        HOURS..=MILLISECONDS => {
            start_of(vm, time, field)?.plus(-1.0, &start_of(vm, time, field - 1)?).over(LENGTHS[field - DAY])
        }
        _ => unreachable!("there is no such field"),
    })
}

/// `None` unless the time is symbolic, and what is read of it here steers.
pub(super) fn field(vm: &Vm, time: Value, field: usize) -> Option<Form> {
    vm.form(time).filter(|time| vm.blur(time, BUILT_IN).is_none()).and_then(|time| field_of(vm, time, field))
}

/// The time with the `given` fields, from `first` on. `None` unless it is vague or symbolic, and they are numbers.
pub(super) fn with_fields(vm: &mut Vm, time: Value, first: usize, given: &[Value]) -> Option<Value> {
    if let Value::Abstract(origin, estimate) = time {
        let time = Value::Abstract(origin.signed(crate::symbolic::Sign::Any), estimate);
        let is_finite = |it: &Value| it.estimate().is_some_and(f64::is_finite);
        // Nothing depends on an estimate, so it need not move.
        return (origin.has(Tag::Reading) && !given.is_empty() && given.iter().all(is_finite)).then_some(time);
    }
    let time = vm.form(time).filter(|_| !given.is_empty())?.clone();
    let whole = |&field: &Value| vm.rounded(&vm.as_form(vm.unless_vague(field))?, Rounding::TowardsZero);
    let given = given.iter().map(whole).collect::<Option<Vec<_>>>()?;
    let new = |field: usize| given.get(field.checked_sub(first)?);

    let mut moved = time.clone();
    if first < DAY {
        let (year, month) = split(vm, &time, true)?;
        let exact = |form: &Form| form.as_constant().unwrap_or_else(|| vm.ask(|it, at| it.value(form, None, at)));
        let (new_year, new_month) = (new(YEAR).map_or(year, exact), new(MONTH).map_or(month, exact));
        moved = moved.shifted(start_of_month(new_year, new_month) - start_of_month(year, month));
    }
    for (field, new) in (DAY..=MILLISECONDS).filter_map(|field| Some((field, new(field)?))) {
        moved = moved.plus(LENGTHS[field - DAY], &new.clone().plus(-1.0, &field_of(vm, &time, field)?));
    }
    moved.is_finite().then(|| vm.number_of(moved))
}
