//! The texts that a field for a date or a time accepts.
//!
//! <https://html.spec.whatwg.org/multipage/common-microsyntaxes.html#dates-and-times>

/// The value that a field of this type keeps of the text, which is none if it is invalid.
pub(super) fn sanitize(kind: &str, text: &str) -> Option<String> {
    match kind {
        "date" => date(text),
        "month" => month(text).map(drop),
        "week" => week(text),
        "time" => time(text),
        _ => {
            let (day, clock) = text.split_once(['T', ' '])?;
            date(day).and(time(clock))?;
            // It is kept in its shortest form.
            let clock = if clock.contains('.') { clock.trim_end_matches('0').trim_end_matches('.') } else { clock };
            let is_whole_minute = clock.len() == "00:00:00".len() && clock.ends_with(":00");
            return Some(format!("{day}T{}", if is_whole_minute { &clock[..5] } else { clock }));
        }
    }
    .map(|()| text.into())
}

fn digits(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| text.bytes().all(|it| it.is_ascii_digit()))
}

fn two_digits(text: &str, range: std::ops::RangeInclusive<u32>) -> Option<u32> {
    digits(text).filter(|number| text.len() == 2 && range.contains(number))
}

fn year(text: &str) -> Option<u32> {
    digits(text).filter(|&year| (4..=6).contains(&text.len()) && year > 0)
}

fn is_leap(year: u32) -> bool {
    year.is_multiple_of(400) || (year.is_multiple_of(4) && !year.is_multiple_of(100))
}

/// How many days it has.
fn month(text: &str) -> Option<u32> {
    let (first, second) = text.split_once('-')?;
    Some(match (year(first)?, two_digits(second, 1..=12)?) {
        (year, 2) => 28 + u32::from(is_leap(year)),
        (_, 4 | 6 | 9 | 11) => 30,
        _ => 31,
    })
}

fn date(text: &str) -> Option<()> {
    let (first, day) = text.rsplit_once('-')?;
    two_digits(day, 1..=month(first)?).map(drop)
}

fn week(text: &str) -> Option<()> {
    const THURSDAY: u32 = 4;
    let (first, second) = text.split_once("-W")?;
    let year = year(first)?;
    let last_weekday = |year: u32| (year + year / 4 - year / 100 + year / 400) % 7;
    let is_long = last_weekday(year) == THURSDAY || last_weekday(year - 1) == THURSDAY - 1;
    two_digits(second, 1..=52 + u32::from(is_long)).map(drop)
}

fn time(text: &str) -> Option<()> {
    let (hour, rest) = text.split_once(':')?;
    let (minute, seconds) = rest.split_once(':').unwrap_or((rest, "00"));
    let (second, fraction) = seconds.split_once('.').unwrap_or((seconds, "0"));
    two_digits(hour, 0..=23).and(two_digits(minute, 0..=59)).and(two_digits(second, 0..=59))?;
    digits(fraction).filter(|_| fraction.len() <= 3).map(drop)
}
