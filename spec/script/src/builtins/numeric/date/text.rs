//! Dates as text. The functions that write one take a valid time value.

use super::calendar::{DAY, Fields, HOURS, MILLISECONDS, MINUTES, MONTH, SECONDS, YEAR};
use super::calendar::{fields_of, make_date, time_clip, week_day};

pub(super) const WEEK_DAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

pub(super) fn iso_string(time: f64) -> String {
    let [year, month, day, .., milliseconds] = fields_of(time);
    let year = if (0..=9999).contains(&year) { format!("{year:04}") } else { format!("{year:+07}") };
    format!("{year}-{:02}-{day:02}T{}.{milliseconds:03}Z", month + 1, clock(time))
}

pub(super) fn date_string(time: f64) -> String {
    let [week_day, month, day, year] = words(time);
    format!("{week_day} {month} {day} {year}")
}

pub(super) fn time_string(time: f64) -> String {
    format!("{} GMT+0000 (Coordinated Universal Time)", clock(time))
}

pub(super) fn full_string(time: f64) -> String {
    format!("{} {}", date_string(time), time_string(time))
}

pub(super) fn utc_string(time: f64) -> String {
    let [week_day, month, day, year] = words(time);
    format!("{week_day}, {day} {month} {year} {} GMT", clock(time))
}

fn words(time: f64) -> [String; 4] {
    let [year, month, day, ..] = fields_of(time);
    let year = format!("{}{:04}", if year < 0 { "-" } else { "" }, year.abs());
    [WEEK_DAYS[week_day(time)][..3].into(), MONTHS[month as usize][..3].into(), format!("{day:02}"), year]
}

fn clock(time: f64) -> String {
    let [.., hours, minutes, seconds, _] = fields_of(time);
    format!("{hours:02}:{minutes:02}:{seconds:02}")
}

/// The time value that `text` names, or NaN if it names none. It is `None` for a format at which engines only guess.
pub(crate) fn parse(text: &str) -> Option<f64> {
    if !text.contains(|character: char| character.is_ascii_digit()) {
        return Some(f64::NAN);
    }
    let (fields, offset) = Reader(text).iso().or_else(|| Reader(text).written()).or_else(|| Reader(text).slashed())?;
    let [_, month, day, hours, minutes, seconds, milliseconds] = fields;
    let is_end_of_day = hours == 24.0 && minutes + seconds + milliseconds == 0.0;
    let is_date = (0.0..12.0).contains(&month) && (1.0..=31.0).contains(&day);
    let is_time = (hours < 24.0 || is_end_of_day) && minutes < 60.0 && seconds < 60.0;
    Some(if is_date && is_time { time_clip(make_date(fields) - offset * 60_000.0) } else { f64::NAN })
}

/// The text that is still to be read.
struct Reader<'text>(&'text str);

impl<'text> Reader<'text> {
    /// The Date Time String Format, also with a space for its `T`. Returns the fields and the zone's offset.
    fn iso(mut self) -> Option<(Fields, f64)> {
        let mut fields = [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
        fields[YEAR] = match self.sign() {
            Some(sign) => {
                self.number(6, 6).map(|year| if year == 0.0 && sign < 0.0 { f64::NAN } else { sign * year })?
            }
            None => self.number(4, 4)?,
        };
        if self.eat("-") {
            fields[MONTH] = self.number(2, 2)? - 1.0;
            if self.eat("-") {
                fields[DAY] = self.number(2, 2)?;
            }
        }
        if self.eat("T") || self.eat(" ") {
            self.time_of_day(&mut fields, 2)?;
        }
        let offset = self.zone()?;
        self.0.is_empty().then_some((fields, offset))
    }

    /// What `toString` and `toUTCString` write, where the week day, the time and the zone may be left out.
    fn written(mut self) -> Option<(Fields, f64)> {
        let mut fields = [0.0; 7];
        self.name_among(&WEEK_DAYS);
        let day = self.number(1, 2);
        fields[MONTH] = self.name_among(&MONTHS)? as f64;
        fields[DAY] = day.or_else(|| self.number(1, 2))?;
        self.skip_separators();
        fields[YEAR] = self.sign().unwrap_or(1.0) * self.number(4, 6)?;
        self.time_and_zone(fields)
    }

    /// `10/31/2010` or `2010/10/31`, which no standard has and all engines read alike. They differ on short years.
    fn slashed(mut self) -> Option<(Fields, f64)> {
        let mut fields = [0.0; 7];
        let order = if self.0.find('/')? == 4 { [YEAR, MONTH, DAY] } else { [MONTH, DAY, YEAR] };
        for field in order {
            (field == order[0] || self.eat("/")).then_some(())?;
            fields[field] = self.number(1, if field == YEAR { 4 } else { 2 })?;
        }
        fields[MONTH] -= 1.0;
        (fields[YEAR] >= 1000.0 && (self.0.is_empty() || self.0.starts_with([' ', ',']))).then_some(())?;
        self.time_and_zone(fields)
    }

    /// What may follow a date that is not in the ISO format.
    fn time_and_zone(mut self, mut fields: Fields) -> Option<(Fields, f64)> {
        self.skip_separators();
        if !self.0.is_empty() {
            self.time_of_day(&mut fields, 1)?;
            if let Some(start) =
                [(" AM", 0.0), (" PM", 12.0)].into_iter().find_map(|(mark, start)| self.eat(mark).then_some(start))
            {
                (self.0.is_empty() || self.0.starts_with(' ')).then_some(())?;
                fields[HOURS] = if fields[HOURS] <= 12.0 { start + fields[HOURS] % 12.0 } else { f64::NAN };
            }
        }
        self.skip_separators();
        _ = self.eat("GMT") || self.eat("UTC");
        let offset = self.zone()?;
        self.skip_separators();
        (self.0.is_empty() || (self.0.starts_with('(') && self.0.ends_with(')'))).then_some((fields, offset))
    }

    fn time_of_day(&mut self, fields: &mut Fields, hour_digits: usize) -> Option<()> {
        fields[HOURS] = self.number(hour_digits, 2)?;
        self.eat(":").then_some(())?;
        fields[MINUTES] = self.number(2, 2)?;
        if self.eat(":") {
            fields[SECONDS] = self.number(2, 2)?;
            if self.eat(".") {
                let fraction =
                    Some(self.take_while(u8::is_ascii_digit, usize::MAX)).filter(|digits| !digits.is_empty())?;
                fields[MILLISECONDS] = format!("{fraction:0<3.3}").parse().ok()?;
            }
        }
        Some(())
    }

    /// The minutes by which the zone is ahead of UTC.
    fn zone(&mut self) -> Option<f64> {
        let Some(sign) = self.sign() else {
            self.eat("Z");
            return Some(0.0);
        };
        let hours = self.number(2, 2)?;
        self.eat(":");
        let minutes = self.number(2, 2)?;
        Some(if hours < 24.0 && minutes < 60.0 { sign * (60.0 * hours + minutes) } else { f64::NAN })
    }

    /// Reads one of `names`, whole or cut to at least three letters, with the separators around it.
    fn name_among(&mut self, names: &[&str]) -> Option<usize> {
        let mut ahead = Reader(self.0);
        ahead.skip_separators();
        let word = ahead.take_while(u8::is_ascii_alphabetic, usize::MAX);
        let begins = |name: &&str| name.get(..word.len().max(3)).is_some_and(|start| start.eq_ignore_ascii_case(word));
        let index = names.iter().position(begins)?;
        ahead.skip_separators();
        *self = ahead;
        Some(index)
    }

    fn sign(&mut self) -> Option<f64> {
        [("+", 1.0), ("-", -1.0)].into_iter().find_map(|(mark, sign)| self.eat(mark).then_some(sign))
    }

    fn number(&mut self, fewest_digits: usize, most_digits: usize) -> Option<f64> {
        Some(self.take_while(u8::is_ascii_digit, most_digits))
            .filter(|digits| digits.len() >= fewest_digits)?
            .parse()
            .ok()
    }

    fn skip_separators(&mut self) {
        self.0 = self.0.trim_start_matches([' ', ',']);
    }

    fn take_while(&mut self, is_wanted: fn(&u8) -> bool, at_most: usize) -> &'text str {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.bytes().take(at_most).take_while(is_wanted).count());
        taken
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.0.strip_prefix(prefix).map(|rest| self.0 = rest).is_some()
    }
}
