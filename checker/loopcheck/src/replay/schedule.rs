//! A run as a short string, and back. `docs/reference/schedules.md` gives the format.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;
use std::sync::Arc;

use loopcheck_host::{
    DRAW_UNITS, Engine, InBrowser, InNode, MAIN, Model, Platform, Quirks, Source, Speculations, Start, Supplied,
    SuppliedKind, Transcript, Turn,
};

const VERSION: u32 = 2;
/// Stands for any bound on latency. A single run is held to none, and only asks whether there is one.
pub const SOME_LATENCY: u32 = i32::MAX.cast_unsigned();
/// A few characters can name any number of turns, and each takes memory.
const MOST_TURNS: usize = 5_000_000;
/// The queues that a turn can be taken from without a step of the world's.
const QUEUES: [(char, Source); 6] = [
    ('d', Source::DomManipulation),
    ('m', Source::PostedMessage),
    ('p', Source::Port),
    ('u', Source::UserInteraction),
    ('i', Source::Idle),
    ('s', Source::Scheduler),
];

/// Node's turns that have no serial.
const NODE_TURNS: [(&str, InNode); 7] = [
    ("d", InNode::Main),
    ("i", InNode::Immediate),
    ("c", InNode::Close),
    ("r", InNode::Drain),
    ("b", InNode::BeforeExit),
    ("e", InNode::Exit),
    ("o", InNode::Rest),
];

/// What follows the timing: whose rules the run obeys.
const RULES: [(&str, Platform, Quirks); 6] = [
    ("n", Platform::Node, Quirks::None),
    ("o", Platform::Node, Quirks::Of(Engine::Node20)),
    ("p", Platform::Node, Quirks::Of(Engine::Node26_15)),
    ("c", Platform::Browser, Quirks::Of(Engine::Chromium)),
    ("f", Platform::Browser, Quirks::Of(Engine::Firefox)),
    ("", Platform::Browser, Quirks::None),
];

/// The numbers that a turn may be given, each with how many of its units make 1 as it is written.
const NUMBERS: [(char, SuppliedKind, i64); 6] = [
    ('c', SuppliedKind::Reading, 1000),
    ('r', SuppliedKind::Draw, DRAW_UNITS),
    ('u', SuppliedKind::LaterDate, 1000),
    ('p', SuppliedKind::LaterStartup, 1000),
    ('e', SuppliedKind::Engine, 1),
    ('f', SuppliedKind::Fineness, 1),
];
/// No number of a schedule is greater, as it is written. That is some thirty years in milliseconds.
const GREATEST_NUMBER: i64 = 1_000_000_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    pub model: Model,
    /// Only those are written that decide which turns there are, or when a cycle closes.
    pub speculations: Speculations,
    pub stem: Vec<Token>,
    /// One round of what repeats for ever, if anything does.
    pub cycle: Vec<Token>,
}

/// One turn, and the choices inside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub turn: Turn,
    /// Shared, since one part of a schedule can give its choices to millions of turns.
    pub picks: Arc<[u8]>,
    pub numbers: Arc<[Supplied]>,
}

impl Token {
    pub fn new(turn: Turn, transcript: &Transcript, numbers: &[Supplied]) -> Self {
        Token { turn, picks: transcript.named_picks[..].into(), numbers: numbers.into() }
    }

    /// With the first option of each choice, and the usual numbers.
    pub fn plain(turn: Turn) -> Self {
        Token { turn, picks: [].into(), numbers: [].into() }
    }

    /// With these choices, and the usual numbers.
    pub fn picking(turn: Turn, picks: &[u8]) -> Self {
        Token { turn, picks: picks.into(), numbers: Arc::default() }
    }

    /// The same with a serial that is `count` higher, if it has one.
    fn later(&self, count: usize) -> Option<Token> {
        let mut start = self.turn.start;
        let serial = serial_of(&mut start)?;
        *serial = serial.checked_add(count.try_into().ok()?)?;
        Some(Token { turn: Turn { start, ..self.turn }, ..self.clone() })
    }
}

pub(super) fn serial_of(start: &mut Start) -> Option<&mut u32> {
    match start {
        Start::Browser(InBrowser::Timer(serial) | InBrowser::Parallel(serial))
        | Start::Node(InNode::Timer(serial) | InNode::Io(serial) | InNode::Message(serial)) => Some(serial),
        _ => None,
    }
}

pub fn name(Turn { on, start }: Turn) -> String {
    let name = match start {
        Start::Browser(InBrowser::Timer(serial)) | Start::Node(InNode::Timer(serial)) => format!("t{serial}"),
        Start::Browser(InBrowser::Parallel(serial)) | Start::Node(InNode::Io(serial)) => format!("n{serial}"),
        Start::Browser(InBrowser::Frame) => "f".into(),
        Start::Browser(InBrowser::Queued(Source::Channel(number))) => format!("c{number}"),
        Start::Browser(InBrowser::Queued(source)) => {
            QUEUES.iter().find(|queue| queue.1 == source).unwrap_or(&QUEUES[0]).0.into()
        }
        Start::Node(InNode::Message(serial)) => format!("p{serial}"),
        Start::Node(turn) => NODE_TURNS.iter().find(|named| named.1 == turn).unwrap_or(&NODE_TURNS[0]).0.into(),
    };
    if on == MAIN { name } else { format!("w{on}{name}") }
}

/// The digits that `text` starts with, and the rest.
fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len()))
}

/// The point is a comma, since a full stop ends a turn.
fn spell_number(&Supplied { kind, index, value }: &Supplied) -> String {
    let &(letter, _, unit) = NUMBERS.iter().find(|number| number.1 == kind).expect("each kind has a letter");
    let (whole, fraction) = (value.abs() / unit, (value.abs() % unit + unit).to_string());
    let fraction = fraction[1..].trim_end_matches('0');
    let (sign, comma) = (if value < 0 { "-" } else { "" }, if fraction.is_empty() { "" } else { "," });
    format!("@{letter}{index}={sign}{whole}{comma}{fraction}")
}

fn parse_number(text: &str) -> Option<Supplied> {
    let (name, value) = text.split_once('=')?;
    let (kind, unit, index) =
        NUMBERS.iter().find_map(|&(letter, kind, unit)| Some((kind, unit, name.strip_prefix(letter)?)))?;
    let (sign, value) = value.strip_prefix('-').map_or((1, value), |rest| (-1, rest));
    let (whole, fraction) = value.split_once(',').unwrap_or((value, ""));
    let (whole, digits) = (number::<i64>(whole).filter(|&it| it <= GREATEST_NUMBER)?, unit.ilog10() as usize);
    let fraction = if digits == 0 && fraction.is_empty() {
        0
    } else {
        number(&format!("{fraction:0<digits$}")).filter(|_| fraction.len() <= digits)?
    };
    let value = sign * whole.checked_mul(unit)?.checked_add(fraction)?;
    let is_in_range = match kind {
        SuppliedKind::Draw => (0..DRAW_UNITS).contains(&value),
        SuppliedKind::Engine => (0..loopcheck_host::ENGINES.len() as i64).contains(&value),
        _ => true,
    };
    is_in_range.then_some(Supplied { kind, index: number(index)?, value })
}

pub fn spell(mut rest: &[Token]) -> String {
    let mut parts = Vec::new();
    while let [first, ..] = rest {
        let same = rest.iter().take_while(|token| *token == first).count();
        let rising = (0..).zip(rest).take_while(|(count, token)| first.later(*count).as_ref() == Some(token)).count();
        let mut part = name(first.turn);
        if same > 1 {
            part += &format!("x{same}");
        } else if rising > 1 {
            part += &format!("-{}", &name(Turn { on: MAIN, ..rest[rising - 1].turn })[1..]);
        }
        part.extend(first.picks.iter().map(|pick| format!("/{pick}")));
        part.extend(first.numbers.iter().map(spell_number));
        parts.push(part);
        rest = &rest[same.max(rising)..];
    }
    parts.join(".")
}

impl Display for Schedule {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let timing = self.model.jitter.map_or("s".into(), |jitter| format!("j{jitter}"));
        let faults = if self.model.faults == 0 { String::new() } else { format!("x{}", self.model.faults) };
        let latency = if self.model.latency == Some(SOME_LATENCY) { "b" } else { "" };
        // A single run follows the first engine that it may.
        let quirks = self.model.engines().iter().next().flatten().map_or(Quirks::None, Quirks::Of);
        let rules =
            RULES.iter().find(|rules| (rules.1, rules.2) == (self.model.platform, quirks)).map_or("", |rules| rules.0);
        let lines = if self.speculations.others_are_silent { "" } else { "l" };
        let clocks = if self.speculations.loops_share_time { "" } else { "t" };
        let drift = if self.speculations.nothing_drifts { "" } else { "d" };
        let files = if self.speculations.file_times_are_unread { "" } else { "m" };
        let styles = if self.speculations.styles_are_unheard { "" } else { "a" };
        let cycle = if self.cycle.is_empty() { String::new() } else { format!(":{}", spell(&self.cycle)) };
        let version = if self.model.is_version_1 { 1 } else { VERSION };
        write!(
            f,
            "{version}{timing}{faults}{latency}{rules}{lines}{clocks}{drift}{files}{styles}:{}{cycle}",
            spell(&self.stem)
        )
    }
}

/// Digits only: `parse` would also take a sign.
fn number<T: FromStr>(text: &str) -> Option<T> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

fn serial(digits: &str) -> Result<u32, &'static str> {
    number(digits).filter(|&serial| serial > 0).ok_or("`t` and `n` take a number, from 1")
}

fn parse_in_browser(name: &str) -> Result<InBrowser, &'static str> {
    Ok(match name.split_at_checked(1) {
        Some(("c", digits)) => {
            InBrowser::Queued(Source::Channel(number(digits).filter(|&it| it < 1 << 30).ok_or("`c` takes a number")?))
        }
        Some(("t", digits)) => InBrowser::Timer(serial(digits)?),
        Some(("n", digits)) => InBrowser::Parallel(serial(digits)?),
        _ if name == "f" => InBrowser::Frame,
        _ => {
            (QUEUES.iter().find(|(letter, _)| name.chars().eq([*letter])).map(|&(_, source)| InBrowser::Queued(source)))
                .ok_or("a turn is `d`, `m`, `p`, `u`, `i`, `s`, `f`, or `t`, `n` or `c` with a number")?
        }
    })
}

fn parse_in_node(name: &str) -> Result<InNode, &'static str> {
    match name.split_at_checked(1) {
        Some(("t", digits)) => serial(digits).map(InNode::Timer),
        Some(("n", digits)) => serial(digits).map(InNode::Io),
        Some(("p", digits)) => serial(digits).map(InNode::Message).or(Err("under Node, `p` takes a number, from 1")),
        _ => (NODE_TURNS.iter().find(|named| named.0 == name).map(|named| named.1))
            .ok_or("a turn of Node's is `d`, `i`, `c`, `r`, `b`, `e`, or `t`, `n` or `p` with a number"),
    }
}

/// A part's first turn, how many turns it stands for, and whether their serials rise.
fn parse_part(part: &str, platform: Platform) -> Result<(Token, usize, bool), &'static str> {
    let mut numbers = part.split('@');
    let mut fields = numbers.next().unwrap_or_default().split('/');
    let numbers = numbers
        .map(parse_number)
        .collect::<Option<_>>()
        .ok_or("a number after `@` looks like `c0=12,5` or `r1=0,25`")?;
    let head = fields.next().unwrap_or_default();
    let picks = fields.map(number).collect::<Option<_>>().ok_or("a choice after `/` is a number from 0 to 255")?;
    let (name, repeat) = head.split_at(head.find(['x', '-']).unwrap_or(head.len()));
    let (on, name) = match name.strip_prefix('w').map(split_digits) {
        Some((digits, name)) => {
            (number(digits).filter(|&on| on != MAIN).ok_or("`w` takes the number of a loop, from 1")?, name)
        }
        None => (MAIN, name),
    };
    let mut start = match platform {
        Platform::Browser => Start::Browser(parse_in_browser(name)?),
        Platform::Node => Start::Node(parse_in_node(name)?),
    };
    let (count, rises) = match (repeat.split_at_checked(1), serial_of(&mut start).copied()) {
        (None, _) => (1, false),
        (Some(("x", count)), _) => {
            (number(count).filter(|&count| count > 0).ok_or("`x` takes a count, from 1")?, false)
        }
        (Some((_, last)), Some(first)) => {
            let more = number::<u32>(last).and_then(|last| last.checked_sub(first));
            (more.ok_or("a range ends in a number that is no lower than its start")? as usize + 1, true)
        }
        _ => return Err("only `t` and `n` can have a range"),
    };
    Ok((Token { turn: Turn { on, start }, picks, numbers }, count, rises))
}

/// `before` is the number of turns ahead of these.
fn parse_turns(text: &str, before: usize, platform: Platform) -> Result<Vec<Token>, String> {
    let mut tokens = Vec::new();
    for part in text.split('.').filter(|_| !text.is_empty()) {
        let taken = before + tokens.len();
        let fault = |why: &str| format!("the schedule is malformed at turn {}, `{part}`: {why}", taken + 1);
        let (first, count, rises) = parse_part(part, platform).map_err(fault)?;
        if count > MOST_TURNS - taken {
            return Err(fault(&format!("a schedule has at most {MOST_TURNS} turns")));
        }
        tokens.extend((0..count).filter_map(|count| if rises { first.later(count) } else { Some(first.clone()) }));
    }
    Ok(tokens)
}

impl FromStr for Schedule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let malformed = |why: &str| format!("the schedule is malformed: {why}; one looks like `1j4:d.t1-3.n1`");
        let text = text.trim();
        let (version, rest) = split_digits(text);
        let is_version_1 = match number(version) {
            Some(version @ 1..=VERSION) => version == 1,
            Some(later) if later > VERSION => {
                return Err(format!(
                    "the schedule is of version {later}, and this loopcheck reads versions up to {VERSION}: \
                     replay it with the release that wrote it"
                ));
            }
            _ => return Err(malformed("it must start with its version")),
        };
        let (timing, stem, cycle) = match rest.split(':').collect::<Vec<_>>()[..] {
            [timing, stem] => (timing, stem, ""),
            [timing, stem, cycle] if !cycle.is_empty() => (timing, stem, cycle),
            _ => return Err(malformed("its turns follow one `:`, and its cycle, if it has one, another")),
        };
        let without = |text, letter| str::strip_suffix(text, letter).map_or((text, true), |rest| (rest, false));
        let (timing, styles_are_unheard) = without(timing, 'a');
        let (timing, file_times_are_unread) = without(timing, 'm');
        let (timing, nothing_drifts) = without(timing, 'd');
        let (timing, loops_share_time) = without(timing, 't');
        let (timing, others_are_silent) = without(timing, 'l');
        let speculations = Speculations {
            others_are_silent,
            loops_share_time,
            nothing_drifts,
            file_times_are_unread,
            styles_are_unheard,
            ..Speculations::default()
        };
        let &(suffix, platform, quirks) =
            RULES.iter().find(|rules| timing.ends_with(rules.0)).expect("the last is empty");
        let timing = &timing[..timing.len() - suffix.len()];
        let (timing, is_unbounded) = without(timing, 'b');
        let latency = (!is_unbounded).then_some(SOME_LATENCY);
        let (timing, faults) = timing.split_once('x').map_or((timing, Some(0)), |(rest, count)| (rest, number(count)));
        let faults = faults.filter(|&it| it == 0 || !is_version_1);
        let faults = faults.ok_or_else(|| malformed("from version 2 on, `x` gives how many faults a run may have"))?;
        let jitter = match timing.strip_prefix('j').and_then(number::<i32>) {
            None if timing != "s" => return Err(malformed("after the version comes `j` with the jitter, or `s`")),
            jitter => jitter.map(i32::cast_unsigned),
        };
        let stem = parse_turns(stem, 0, platform)?;
        if is_version_1 && (text.contains('@') || suffix == "o") {
            return Err(malformed("version 1 has neither `@` nor `o`"));
        }
        Ok(Schedule {
            model: Model { platform, jitter, latency, faults, quirks, is_version_1, ..Model::default() },
            speculations,
            cycle: parse_turns(cycle, stem.len(), platform)?,
            stem,
        })
    }
}

#[cfg(test)]
mod tests {
    use quickcheck::quickcheck;

    use super::*;

    /// Few kinds and few picks, in runs, so that counts and ranges meet and overlap.
    fn tokens(seeds: Vec<(u8, u8, u8)>) -> Vec<Token> {
        let run = |(kind, serial, shape): (u8, u8, u8)| {
            let serial = if serial > 240 { u32::MAX - u32::from(serial % 3) } else { u32::from(serial % 4) + 1 };
            let start = match kind % 12 {
                11 => InBrowser::Queued(Source::Channel(serial % 7)),
                0..=2 => InBrowser::Timer(serial),
                3 => InBrowser::Parallel(serial),
                4 => InBrowser::Frame,
                queue => InBrowser::Queued(QUEUES[usize::from(queue) - 5].1),
            };
            let first = Token {
                turn: Turn { on: u16::from(shape % 5 / 3) * 12, start: Start::Browser(start) },
                picks: [0, shape][..usize::from(kind / 100)].into(),
                numbers: (NUMBERS.iter().take(usize::from(shape % 7).saturating_sub(2)))
                    .map(|&(_, kind, unit)| {
                        let value = if kind == SuppliedKind::Draw {
                            unit / 256 * i64::from(shape)
                        } else {
                            i64::from(shape) * 70 - 9000
                        };
                        Supplied { kind, index: serial % 3, value }
                    })
                    .collect(),
            };
            (0..=usize::from(shape % 3))
                .map(move |count| first.later(count).filter(|_| shape % 2 == 0).unwrap_or_else(|| first.clone()))
        };
        seeds.into_iter().flat_map(run).collect()
    }

    quickcheck! {
        fn a_schedule_survives_being_written(jitter: Option<u16>, stem: Vec<(u8, u8, u8)>, cycle: Vec<(u8, u8, u8)>) -> bool {
            let schedule = Schedule { model: Model { jitter: jitter.map(u32::from), faults: (stem.len() % 3) as u8, quirks: Quirks::None, ..Model::default() }, speculations: Speculations { others_are_silent: stem.len().is_multiple_of(2), loops_share_time: cycle.len().is_multiple_of(2), ..Speculations::default() }, stem: tokens(stem), cycle: tokens(cycle) };
            schedule.to_string().parse() == Ok(schedule)
        }

        fn a_damaged_schedule_is_refused_or_means_what_it_is_written_as(edits: Vec<(usize, usize)>) -> bool {
            let alphabet: Vec<char> = "0129tnfpwcx-+/.:é @=,r".chars().collect();
            edits.into_iter().all(|(place, letter)| {
                let mut text: Vec<char> = "2j4:d.t1-3@c0=-1,5.n2/1@r1=0,25.px30:f".chars().collect();
                let place = place % text.len();
                text[place] = alphabet[letter % alphabet.len()];
                String::from_iter(text).parse::<Schedule>().ok().is_none_or(|read| read.to_string().parse() == Ok(read))
            })
        }
    }

    #[test]
    fn version_1_keeps_its_spelling() {
        let text = "1j4:d.t1-3.n2/1.px30:m.f";
        let schedule: Schedule = text.parse().unwrap();
        assert_eq!((schedule.stem.len(), schedule.cycle.len(), schedule.to_string().as_str()), (35, 2, text));
        assert_eq!(schedule.stem[3].turn.start, Start::Browser(InBrowser::Timer(3)));
        assert_eq!(
            schedule.stem[4],
            Token {
                picks: [1].into(),
                ..Token::plain(Turn { on: MAIN, start: Start::Browser(InBrowser::Parallel(2)) })
            }
        );

        let text = "1sn:d.t1-3.r.n2.p3-4.ix2.c.b.e";
        assert_eq!(text.parse::<Schedule>().map(|it| (it.stem.len(), it.to_string())), Ok((13, text.into())));
    }
}
